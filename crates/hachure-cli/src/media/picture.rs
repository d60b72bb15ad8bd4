//! PNG files, as single frames.

use super::ColourChunks;
use hachure::pixel::{Format, Frame, Model, Size};
use png::{BitDepth, ColorType};
use std::io::{self, Cursor, Read, Write};

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// No deflate stream grows by more than this, and no pixel by more than 32 when it is expanded.
const MAX_GROWTH: usize = 1032 * 32;

const FORMATS: [(&str, ColorType, BitDepth); 9] = [
    ("gray", ColorType::Grayscale, BitDepth::Eight),
    ("ya8", ColorType::GrayscaleAlpha, BitDepth::Eight),
    ("rgb24", ColorType::Rgb, BitDepth::Eight),
    ("rgba", ColorType::Rgba, BitDepth::Eight),
    ("gray16be", ColorType::Grayscale, BitDepth::Sixteen),
    ("ya16be", ColorType::GrayscaleAlpha, BitDepth::Sixteen),
    ("rgb48be", ColorType::Rgb, BitDepth::Sixteen),
    ("rgba64be", ColorType::Rgba, BitDepth::Sixteen),
    ("monob", ColorType::Grayscale, BitDepth::One),
];

fn format_at(index: usize) -> Format {
    FORMATS[index].0.parse().expect("a format's name")
}

/// The format of PNG that loses nothing of another.
pub fn format_for(format: Format) -> Format {
    let (has_colour, is_deep) = (format.model() != Model::Gray, format.depth() > 8);
    format_at(usize::from(format.has_alpha()) + 2 * usize::from(has_colour) + 4 * usize::from(is_deep))
}

/// How PNG spells a format.
pub fn layout_of(format: Format) -> Result<(ColorType, BitDepth), String> {
    let found = FORMATS.iter().find(|row| row.0 == format.to_string()).map(|row| (row.1, row.2));
    found.ok_or_else(|| format!("PNG cannot hold {format}; it takes {}", FORMATS.map(|row| row.0).join(", ")))
}

/// Takes one file from a stream, up to its last chunk. If what follows is no PNG, it gives nothing.
pub fn take_file(stream: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
    let mut file = Vec::new();
    let mut append = |file: &mut Vec<u8>, len: u64| stream.take(len).read_to_end(file);
    if append(&mut file, SIGNATURE.len() as u64)? == 0 || !SIGNATURE.starts_with(&file) {
        return Ok(None);
    }
    // A chunk is its length, its name, its data and a checksum. One that is cut short is for the decoder to report.
    while append(&mut file, 8)? == 8 {
        let &[a, b, c, d, ref name @ ..] = file.last_chunk::<8>().expect("what was just read");
        let is_last = name == b"IEND";
        append(&mut file, u64::from(u32::from_be_bytes([a, b, c, d])) + 4)?;
        if is_last {
            break;
        }
    }
    Ok(Some(file))
}

/// Whether the header of a PNG comes within the next megabyte of a stream.
pub fn is_ahead(stream: &mut dyn Read) -> io::Result<bool> {
    let mut bytes = Vec::new();
    stream.take(1 << 20).read_to_end(&mut bytes)?;
    Ok(bytes.windows(4).any(|name| name == b"IHDR"))
}

pub struct Decoded {
    pub frame: Frame,
    pub pixels: Vec<u8>,
    pub colour: ColourChunks,
}

/// Decodes a file, if `check` has nothing against its header.
pub fn decode(file: &[u8], check: fn(&png::Info<'_>) -> Result<(), String>) -> Result<Decoded, String> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
    check(reader.info())?;
    let colour = ColourChunks::of(file, reader.info());
    let (layout, (width, height)) = (reader.output_color_type(), reader.info().size());
    let index = FORMATS.iter().position(|row| (row.1, row.2) == layout).ok_or("its colour type is not supported")?;
    let frame = Frame::new(format_at(index), Size::new(width, height));
    let bytes = frame.shape().map_err(|error| error.to_string())?.frame_bytes();
    if bytes / MAX_GROWTH > file.len() {
        return Err(format!("it is too short for a picture of {}", frame.size));
    }
    let mut pixels = super::allocate(bytes)?;
    reader.next_frame(&mut pixels).map_err(|error| error.to_string())?;
    Ok(Decoded { frame, pixels, colour })
}

pub fn encode(
    out: impl Write,
    size: Size,
    layout: (ColorType, BitDepth),
    colour: &ColourChunks,
    pixels: &[u8],
) -> io::Result<()> {
    let mut encoder = png::Encoder::new(out, size.width, size.height);
    encoder.set_color(layout.0);
    encoder.set_depth(layout.1);
    let mut writer = encoder.write_header()?;
    colour.iter().try_for_each(|(name, body)| writer.write_chunk(*name, body))?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}
