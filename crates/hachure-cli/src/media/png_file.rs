//! PNG files.

use super::ColourChunks;
use super::picture::{Decoded, MAX_FILE_BYTES, Purpose, Tags, allocate, orientation_in};
use hachure::pixel::{Format, Frame, Model, Size};
use png::chunk::{self, ChunkType};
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
pub fn take(stream: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
    let (mut file, mut stream) = (Vec::new(), stream.take(MAX_FILE_BYTES));
    let mut append = |file: &mut Vec<u8>, len: u64| stream.by_ref().take(len).read_to_end(file);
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

/// The names and bodies of a file's chunks, as far as they are whole.
pub fn chunks(file: &[u8]) -> impl Iterator<Item = (ChunkType, &[u8])> {
    let mut rest = file.get(SIGNATURE.len()..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (&[a, b, c, d, ref name @ ..], after) = rest.split_first_chunk::<8>()?;
        let (body, after) = after.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize)?;
        rest = after.get(4..)?;
        Some((ChunkType(*name), body))
    })
}

pub fn decode(file: &[u8], purpose: Purpose) -> Result<Decoded, String> {
    let mut cursor = Cursor::new(file);
    decode_from(file, &mut cursor, purpose).map_err(|cause| match cause {
        Refusal::Broken(error) => format!("near byte {}: {error}", cursor.position()),
        Refusal::Other(cause) => cause,
    })
}

enum Refusal {
    Broken(png::DecodingError),
    Other(String),
}

fn decode_from(file: &[u8], cursor: &mut Cursor<&[u8]>, purpose: Purpose) -> Result<Decoded, Refusal> {
    let mut decoder = png::Decoder::new(cursor);
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(Refusal::Broken)?;
    let (mut frame, mut pixels) =
        make_room(reader.info(), reader.output_color_type(), file.len(), purpose).map_err(Refusal::Other)?;
    reader.next_frame(&mut pixels).map_err(Refusal::Broken)?;
    // Some writers put it after the pixels.
    let exif = chunks(file).find(|&(name, _)| name == chunk::eXIf);
    let orientation = exif.map(|(_, body)| orientation_in(body)).unwrap_or_default();
    let tags = Tags {
        colour: ColourChunks::of(file, reader.info(), &mut frame),
        orientation,
        density: reader.info().pixel_dims,
    };
    Ok(Decoded { frame, pixels, tags, attachments: 0 })
}

/// The frame that a file of that many bytes has by its header, and memory for it.
fn make_room(
    info: &png::Info<'_>,
    layout: (ColorType, BitDepth),
    file_bytes: usize,
    purpose: Purpose,
) -> Result<(Frame, Vec<u8>), String> {
    if let (Some(frames @ 2..), Purpose::Frame) =
        (info.animation_control.map(|animation| animation.num_frames), purpose)
    {
        return Err(format!("it is an animation of {frames} frames, and APNG is not supported"));
    }
    let index = FORMATS.iter().position(|row| (row.1, row.2) == layout).ok_or("its colour type is not supported")?;
    let frame = Frame::new(format_at(index), Size::new(info.width, info.height));
    purpose.check(frame.size)?;
    let bytes = frame.shape().map_err(|error| error.to_string())?.frame_bytes();
    if bytes / MAX_GROWTH > file_bytes {
        return Err(format!("it is too short for a picture of {}", frame.size));
    }
    Ok((frame, allocate(bytes)?))
}

/// Writes an upright picture.
pub fn encode(out: impl Write, frame: &Frame, tags: &Tags, pixels: &[u8]) -> io::Result<()> {
    let mut info = png::Info::with_size(frame.size.width, frame.size.height);
    (info.color_type, info.bit_depth) = layout_of(frame.format).map_err(io::Error::other)?;
    (info.icc_profile, info.pixel_dims) = (tags.colour.profile.as_deref().map(Into::into), tags.density);
    let mut writer = png::Encoder::with_info(out, info)?.write_header()?;
    tags.colour.iter().try_for_each(|(name, body)| writer.write_chunk(*name, body))?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
}
