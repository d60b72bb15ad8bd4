//! JPEG files. YCbCr is kept as it is, so that it is converted once, and its chroma interpolated as that of any video.

use super::ColourChunks;
use super::picture::{Decoded, MAX_FILE_BYTES, Purpose, Tags, allocate, exif_number, orientation_in};
use hachure::pixel::{Frame, Size};
use png::{PixelDimensions, Unit};
use std::io::{self, BufRead, Read};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The marker that starts a file, and the first byte of the next.
pub const SIGNATURE: &[u8] = b"\xff\xd8\xff";
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;

/// The tag that counts the pictures of a multi-picture file (CIPA DC-007).
const NUMBER_OF_IMAGES: exif::Tag = exif::Tag(exif::Context::Tiff, 0xb001);

/// No file has more pixels for each of its bytes: a block of 64 takes at least a bit.
const MAX_GROWTH: u64 = 8 * 64;

/// The formats for the usual blocks of pixels that share their chroma.
const FORMATS: [([usize; 2], &str); 5] =
    [([1, 1], "yuvj444p"), ([2, 1], "yuvj422p"), ([2, 2], "yuvj420p"), ([1, 2], "yuvj440p"), ([4, 1], "yuvj411p")];

type Decoder<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

/// Takes one file from a stream, up to its last marker. If what follows is no JPEG, it gives nothing.
pub fn take(stream: &mut dyn BufRead) -> io::Result<Option<Vec<u8>>> {
    let (mut file, mut stream) = (Vec::new(), stream.take(MAX_FILE_BYTES));
    stream.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut file)?;
    if file != SIGNATURE {
        return Ok(None);
    }
    let mut is_in_scan = false;
    // The file so far ends in 0xff, which may start a marker.
    while stream.by_ref().take(1).read_to_end(&mut file)? == 1 {
        match file[file.len() - 1] {
            END_OF_IMAGE => return Ok(Some(file)),
            0xff => continue,
            // A zero makes it a byte of data, and these markers stand alone.
            0x00 | 0x01 | 0xd0..=0xd8 => {}
            marker => {
                is_in_scan = marker == START_OF_SCAN;
                stream.by_ref().take(2).read_to_end(&mut file)?;
                let length = u16::from_be_bytes(*file.last_chunk().expect("at least the signature"));
                stream.by_ref().take(length.saturating_sub(2).into()).read_to_end(&mut file)?;
            }
        }
        let end = file.len();
        stream.read_until(0xff, &mut file)?;
        if !is_in_scan && file.ends_with(&[0xff]) {
            // Cameras leave stray bytes between segments, which viewers pass over. A marker may have any number of 0xff.
            file[end..].fill(0xff);
        }
    }
    Err(io::Error::other(format!("the JPEG is cut short after byte {}", file.len())))
}

/// Passes over what streams have between their JPEGs: zeros to fill a block, or the text of a multipart header.
pub fn skip_filler(stream: &mut dyn BufRead) -> io::Result<()> {
    loop {
        let is_filler = |byte: &&u8| **byte == 0 || byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        match stream.fill_buf()?.iter().take_while(is_filler).count() {
            0 => return Ok(()),
            count => stream.consume(count),
        }
    }
}

/// How many further JPEGs belong to one that has an index of them. If that is broken, all do.
fn attachments(index: &[u8]) -> u32 {
    let count = exif_number(index, NUMBER_OF_IMAGES);
    count.map_or(u32::MAX, |count| count.saturating_sub(1))
}

pub fn decode(file: &[u8], purpose: Purpose) -> Result<Decoded, String> {
    // Without strictness, a broken picture would come out partly grey.
    let options = DecoderOptions::default().set_strict_mode(true);
    let options = options.set_max_width(Size::MAX as usize).set_max_height(Size::MAX as usize);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().map_err(|error| describe(&mut decoder, &error))?;
    let info = decoder.info().expect("headers that were decoded");
    let size = Size::new(info.width.into(), info.height.into());
    purpose.check(size)?;
    if u64::from(size.width) * u64::from(size.height) / MAX_GROWTH > file.len() as u64 {
        return Err(format!("it is too short for a picture of {size}"));
    }
    let planar = planar_format(&mut decoder);
    let mut frame = Frame::new(planar.unwrap_or("rgb24").parse().expect("a format's name"), size);
    let shape = frame.shape().map_err(|error| error.to_string())?;
    let mut pixels = allocate(shape.frame_bytes())?;
    let decoded = if planar.is_some() {
        let planes = shape.split_mut(&mut pixels).expect("a whole frame").into_iter().take(shape.planes().count());
        let (mut planes, strides): (Vec<_>, Vec<_>) = planes.map(|plane| (plane.data, plane.stride)).unzip();
        decoder.raw_output().decode_into_planes_strided(&mut planes, &strides)
    } else {
        decoder.decode_into(&mut pixels)
    };
    decoded.map_err(|error| describe(&mut decoder, &error))?;
    // A profile for four inks says nothing of the RGB that is made of them.
    let colour = decoder
        .icc_profile()
        .filter(|_| info.components < 4)
        .map(|profile| ColourChunks::of_profile(profile, &mut frame));
    let orientation = decoder.exif().map(|exif| orientation_in(exif)).unwrap_or_default();
    let tags = Tags { colour: colour.unwrap_or_default(), orientation, density: density(file) };
    Ok(Decoded { frame, pixels, tags, attachments: info.multi_picture_information.as_deref().map_or(0, attachments) })
}

fn describe(decoder: &mut Decoder<'_>, error: &DecodeErrors) -> String {
    let (byte, cause) = (decoder.inner_reader().position().unwrap_or(0), error.to_string());
    format!("near byte {byte}: {}", cause.trim().trim_matches('"'))
}

/// The format that has a file's planes as they are, if one has.
fn planar_format(decoder: &mut Decoder<'_>) -> Option<&'static str> {
    let (space, raw) = (decoder.input_colorspace()?, decoder.raw_output());
    let [luma, blue, red, _] =
        raw.layout()?.map(|plane| [plane.horizontal_sampling_factor, plane.vertical_sampling_factor]);
    match (space, raw.num_components()?) {
        (_, 1) => Some("gray"),
        (ColorSpace::YCbCr, 3) if blue == red => {
            FORMATS.iter().find(|(block, _)| [block[0] * blue[0], block[1] * blue[1]] == luma).map(|row| row.1)
        }
        _ => None,
    }
}

/// That of the JFIF header, which comes first if there is one.
fn density(file: &[u8]) -> Option<PixelDimensions> {
    let header = file.strip_prefix(SIGNATURE)?.strip_prefix(b"\xe0")?.get(2..)?.strip_prefix(b"JFIF\0")?;
    let &[_, _, unit, across_high, across_low, down_high, down_low] = header.first_chunk()?;
    let [across, down] = [[across_high, across_low], [down_high, down_low]].map(u16::from_be_bytes);
    // The unit is an inch, a centimetre, or none.
    let (unit, to_a_metre) = match unit {
        1 => (Unit::Meter, 1.0 / 0.0254),
        2 => (Unit::Meter, 100.0),
        _ if across == down => return None,
        _ => (Unit::Unspecified, 1.0),
    };
    let [xppu, yppu] = [across, down].map(|count| (f64::from(count) * to_a_metre).round() as u32);
    Some(PixelDimensions { xppu, yppu, unit })
}
