//! PNG files, as pictures for an effect to read.

use super::picture::{self, Decoded};
use super::{ColourChunks, allocate};
use crate::files;
use crate::report::Failure;
use hachure::pixel::{Conversion, Converter, Frame};
use hachure::render::{Format, Layout, Picture};
use std::path::Path;

/// The largest PNG. A small file can hold one, and each pixel then takes 16 bytes.
const MAX_PIXELS: u64 = 1 << 27;

fn check_size(&png::Info { width, height, .. }: &png::Info<'_>) -> Result<(), String> {
    let fits = u64::from(width) * u64::from(height) <= MAX_PIXELS;
    fits.then_some(()).ok_or_else(|| format!("{width}x{height} is over the limit of {MAX_PIXELS} pixels"))
}

/// A PNG as an effect reads it.
pub struct Texture {
    pub picture: Picture,
    pub colour: ColourChunks,
    /// The warning for what its colour chunks have lost on the way to RGBA.
    pub loss: Option<&'static str>,
}

pub fn read_texture(path: &Path) -> Result<Texture, Failure> {
    let fail = |why: String| Failure::Message(format!("cannot read {} as a PNG: {why}", files::input_name(path)));
    let Decoded { frame, mut pixels, mut colour } = picture::decode(&files::read(path)?, check_size).map_err(fail)?;
    let (name, format) =
        if frame.format.depth() > 8 { ("rgbaf32le", Format::RgbaF32) } else { ("rgba", Format::StraightRgba8) };
    let (wanted, layout) =
        (Frame::new(name.parse()?, frame.size), Layout::new(format, [frame.size.width, frame.size.height]));
    if wanted != frame {
        let mut converted = allocate(layout.bytes()).map_err(fail)?;
        Converter::new(&Conversion::new(frame, wanted).list()?)?.convert_packed(&pixels, &mut converted)?;
        pixels = converted;
    }
    if format == Format::RgbaF32 {
        for pixel in pixels.as_chunks_mut::<4>().0.as_chunks_mut::<4>().0 {
            let [r, g, b, a] = pixel.map(f32::from_le_bytes);
            *pixel = [r * a, g * a, b * a, a].map(f32::to_ne_bytes);
        }
    }
    let (picture, loss) = (Picture::new(&pixels, layout), colour.convert(&frame, &wanted));
    Ok(Texture { picture: picture.map_err(|error| fail(error.to_string()))?, colour, loss })
}
