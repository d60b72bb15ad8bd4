#![no_main]

use hachure::pixel::{Conversion, Converter, Frame};
use hachure_fuzz::watch;
use media::picture::{Decoded, Kind, Purpose, Tags};
use media::png_file;

#[allow(dead_code, reason = "the command uses the rest of it")]
#[path = "../../crates/hachure-cli/src/media"]
mod media {
    pub mod colour_chunks;
    pub mod icc;
    pub mod jpeg;
    pub mod picture;
    pub mod png_file;
    pub mod video;

    pub use colour_chunks::ColourChunks;
}

/// A greater picture is no fault, only slow to convert.
const MAX_BYTES: usize = 1 << 12;

libfuzzer_sys::fuzz_target!(|input: &[u8]| watch(input, read));

/// Reads a PNG or a JPEG, sets it upright, and writes it as a PNG that must give the same pixels.
fn read(mut file: &[u8]) {
    // A PNG's checksum would stop nearly every damaged profile.
    media::icc::recognize(file);
    let Some(Ok(Some(decoded))) = Kind::of(file).map(|kind| kind.read(&mut file, Purpose::Frame)) else { return };
    let Decoded { frame, pixels, mut tags, .. } = decoded;
    if pixels.len() > MAX_BYTES {
        return;
    }
    let mut conversion =
        Conversion::new(frame, Frame::new(png_file::format_for(frame.format), tags.orientation.size(frame.size)));
    conversion.orientation = tags.orientation;
    let mut converter = Converter::new(&conversion.list().expect("valid sizes")).expect("no effect");
    let (mut upright, mut written) = (vec![0; converter.list().output().frame_bytes()], Vec::new());
    converter.convert_packed(&pixels, &mut upright).expect("whole frames");
    tags.colour.convert(&frame, &conversion.output);
    let tags = Tags { density: tags.density_after(tags.orientation, tags.aspect()), ..tags };
    png_file::encode(&mut written, &conversion.output, &tags, &upright).expect("a format of PNG");
    assert!(png_file::decode(&written, Purpose::Frame).expect("our own file").pixels == upright);
}
