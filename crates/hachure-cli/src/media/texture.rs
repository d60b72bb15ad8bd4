//! PNG and JPEG files, as pictures for an effect to read.

use super::picture::{Decoded, Kind, Purpose, Tags};
use super::{ColourChunks, allocate};
use crate::files;
use crate::report::Failure;
use hachure::pixel::{Conversion, Converter, Frame};
use hachure::render::{Format, Layout, Picture};
use std::path::Path;

/// A picture as an effect reads it: upright, and with its colours as they are.
pub struct Texture {
    pub picture: Picture,
    pub colour: ColourChunks,
    /// The warning for what its colour chunks have lost on the way to RGBA.
    pub loss: Option<&'static str>,
}

pub fn read_texture(path: &Path) -> Result<Texture, Failure> {
    let fail =
        |why: String| Failure::Message(format!("cannot read {} as a PNG or JPEG: {why}", files::input_name(path)));
    let file = files::read(path)?;
    let decoded = Kind::of(&file).map(|kind| kind.read(&mut &file[..], Purpose::Texture)).transpose();
    let Decoded { frame, pixels: stored, tags: Tags { mut colour, orientation, .. }, .. } = decoded
        .map_err(|error| fail(error.to_string()))?
        .flatten()
        .ok_or_else(|| fail("it has neither signature".into()))?;
    let (name, format) =
        if frame.format.depth() > 8 { ("rgbaf32le", Format::RgbaF32) } else { ("rgba", Format::StraightRgba8) };
    let wanted = Frame::new(name.parse()?, orientation.size(frame.size));
    let (layout, mut conversion) =
        (Layout::new(format, [wanted.size.width, wanted.size.height]), Conversion::new(frame, wanted));
    conversion.orientation = orientation;
    let mut pixels = allocate(layout.bytes()).map_err(fail)?;
    Converter::new(&conversion.list()?)?.convert_packed(&stored, &mut pixels)?;
    drop(stored);
    if format == Format::RgbaF32 {
        for pixel in pixels.as_chunks_mut::<4>().0.as_chunks_mut::<4>().0 {
            let [r, g, b, a] = pixel.map(f32::from_le_bytes);
            *pixel = [r * a, g * a, b * a, a].map(f32::to_ne_bytes);
        }
    }
    let (picture, loss) = (Picture::new(&pixels, layout), colour.convert(&frame, &wanted));
    Ok(Texture { picture: picture.map_err(|error| fail(error.to_string()))?, colour, loss })
}
