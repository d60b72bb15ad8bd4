//! PNG, JPEG and Y4M files, as pictures for an effect to read.

use super::picture::{Decoded, Kind, Purpose, Tags};
use super::source::Opened;
use super::{ColourChunks, Ratio, Source, allocate, y4m};
use crate::report::Failure;
use hachure::pixel::{Conversion, Converter, Frame};
use hachure::render::{Effect, Format, Layout, Picture};
use std::io::{BufReader, Cursor, Read};
use std::path::Path;

/// A picture, or the current frame of a video, as an effect reads it: upright, and with its colours as they are.
pub struct Texture {
    /// Bytes or floats that are not premultiplied.
    pixels: Vec<u8>,
    size: [u32; 2],
    has_floats: bool,
    video: Option<Playing>,
    pub colour: ColourChunks,
    /// The warning for what its colour chunks have lost on the way to RGBA.
    pub loss: Option<&'static str>,
}

struct Playing {
    source: Source,
    converter: Converter,
    stored: Vec<u8>,
}

/// What has become of a texture when time has moved on.
pub struct Progress {
    pub has_changed: bool,
    /// Whether a video is past its last frame, which it goes on showing.
    pub has_ended: bool,
}

impl Texture {
    pub fn open(path: &Path) -> Result<Texture, Failure> {
        let file = Opened::new(path)?;
        if y4m::is_start(&file.start) {
            return Texture::of_video(file);
        }
        let Opened { name, start, stream, .. } = file;
        let fail = |why: String| Failure::Message(format!("cannot read {name} as a PNG, a JPEG or Y4M: {why}"));
        let (kind, mut reader) = (Kind::of(&start), BufReader::new(Cursor::new(start).chain(stream)));
        let decoded = kind.map(|kind| kind.read(&mut reader, Purpose::Texture)).transpose();
        let Decoded { frame, pixels: stored, tags, .. } =
            decoded
                .map_err(|error| fail(error.to_string()))?
                .flatten()
                .ok_or_else(|| fail("it has none of their signatures".into()))?;
        let (mut texture, conversion) = Texture::blank(frame, tags, &name)?;
        Converter::new(&conversion.list()?)?.convert_packed(&stored, &mut texture.pixels)?;
        Ok(texture)
    }

    fn of_video(file: Opened) -> Result<Texture, Failure> {
        let name = file.name.clone();
        let mut source = Source::from_file(file, None)?;
        source.hide_progress();
        let (mut texture, mut conversion) = Texture::blank(source.video.frame, Tags::default(), &name)?;
        conversion.interlaced = source.video.is_interlaced();
        let mut converter = Converter::new(&conversion.list()?)?;
        let mut stored = allocate(converter.list().input().frame_bytes()).map_err(Failure::Message)?;
        source.read(&mut stored)?;
        converter.convert_packed(&stored, &mut texture.pixels)?;
        Ok(Texture { video: Some(Playing { source, converter, stored }), ..texture })
    }

    /// A texture for such a frame, and the conversion that fills it.
    fn blank(
        frame: Frame,
        Tags { mut colour, orientation, .. }: Tags,
        name: &str,
    ) -> Result<(Texture, Conversion), Failure> {
        let fail = |why: String| Failure::Message(format!("cannot read {name}: {why}"));
        Purpose::Texture.check(frame.size).map_err(fail)?;
        let has_floats = frame.format.depth() > 8;
        let wanted = Frame::new(if has_floats { "rgbaf32le" } else { "rgba" }.parse()?, orientation.size(frame.size));
        let mut conversion = Conversion::new(frame, wanted);
        conversion.orientation = orientation;
        let (pixels, loss) = (allocate(wanted.shape()?.frame_bytes()).map_err(fail)?, colour.convert(&frame, &wanted));
        let size = [wanted.size.width, wanted.size.height];
        Ok((Texture { pixels, size, has_floats, video: None, colour, loss }, conversion))
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub fn is_video(&self) -> bool {
        self.video.is_some()
    }

    /// A video's frame rate, if it states one.
    pub fn rate(&self) -> Option<Ratio> {
        self.video.as_ref().map(|video| video.source.video.rate).filter(|rate| rate.is_known())
    }

    /// Moves a video on to the frame that shows at some time.
    pub fn go_to(&mut self, seconds: f64) -> Result<Progress, Failure> {
        let mut progress = Progress { has_changed: false, has_ended: false };
        let Some(Playing { source, converter, stored }) = &mut self.video else { return Ok(progress) };
        // At the video's own rate, rounding must not leave the quotient just short of a frame.
        let wanted = (seconds / source.video.rate.seconds(1) + 1e-6) as u64;
        while source.latest() < wanted && !progress.has_ended {
            progress.has_ended = !source.read(stored)?;
            progress.has_changed |= !progress.has_ended;
        }
        if progress.has_changed {
            converter.convert_packed(stored, &mut self.pixels)?;
        }
        Ok(progress)
    }

    /// Its pixels as an effect expects them: premultiplied, unless the effect is Shadertoy's.
    pub fn picture_for(&self, effect: &Effect) -> Result<Picture, Failure> {
        let premultiplies = !effect.conventions().is_shadertoy;
        if !self.has_floats {
            let format = if premultiplies { Format::StraightRgba8 } else { Format::Rgba8 };
            return Ok(Picture::new(&self.pixels, Layout::new(format, self.size))?);
        }
        let convert = |pixel: &[[u8; 4]; 4]| {
            let [r, g, b, a] = pixel.map(f32::from_le_bytes);
            let scale = if premultiplies { a } else { 1.0 };
            [r * scale, g * scale, b * scale, a].map(f32::to_ne_bytes)
        };
        let floats = Vec::from_iter(self.pixels.as_chunks().0.as_chunks().0.iter().map(convert));
        Ok(Picture::new(floats.as_flattened().as_flattened(), Layout::new(Format::RgbaF32, self.size))?)
    }
}
