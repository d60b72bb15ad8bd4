#![no_main]

use hachure::pixel::{Conversion, Converter, Frame, Lut, Size};
use hachure_fuzz::watch;

libfuzzer_sys::fuzz_target!(|input: &[u8]| watch(input, read));

/// Reads a lookup table, and looks up colours from inside and far outside any domain.
fn read(file: &[u8]) {
    let Ok(lut) = Lut::from_cube(file) else { return };
    let colours = [0.0, 0.5, 1.0, f32::INFINITY, f32::NAN, f32::MIN, 1.0, 1.0, 1.0].map(f32::to_le_bytes);
    let (frame, mut output) = (Frame::new("rgbf32le".parse().expect("a format"), Size::new(3, 1)), [0; 36]);
    let list = Conversion::new(frame, frame).list_with(Some(&lut), 0).expect("a valid conversion");
    Converter::new(&list)
        .expect("no effect")
        .convert_packed(colours.as_flattened(), &mut output)
        .expect("whole frames");
    assert!(output.as_chunks().0.iter().all(|&bytes| f32::from_le_bytes(bytes).is_finite()));
}
