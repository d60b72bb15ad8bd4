//! What a caller of the CPU's converter relies on.

use crate::conversion;
use hachure::pixel::{Conversion, Converter, Dither, Kernel, Matrix, Plane, Range, Size};

fn convert(conversion: &Conversion, input: &[u8]) -> Vec<u8> {
    let list = conversion.list().unwrap();
    let mut output = vec![0; list.output().frame_bytes()];
    Converter::new(&list).unwrap().convert_packed(input, &mut output).unwrap();
    output
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn primaries_have_the_codes_of_the_standards() {
    let red = [(Matrix::Bt601, [81, 90, 240]), (Matrix::Bt709, [63, 102, 240]), (Matrix::Bt2020, [74, 97, 240])];
    for (matrix, codes) in red {
        let mut conversion = conversion("rgb24", "yuv444p", 1, 1);
        conversion.output.matrix = matrix;
        assert_eq!(convert(&conversion, &[255, 0, 0]), codes);
    }
}

#[test]
fn limited_range_shifts_and_full_range_stretches() {
    assert_eq!(convert(&conversion("yuv444p", "yuv444p10le", 1, 1), &[235, 128, 240]), words(&[940, 512, 960]));
    assert_eq!(convert(&conversion("gray", "gray16le", 2, 1), &[255, 1]), words(&[65535, 257]));
    let mut expansion = conversion("gray", "gray", 3, 1);
    expansion.input.range = Range::Limited;
    assert_eq!(convert(&expansion, &[16, 235, 255]), [0, 255, 255]);
}

#[test]
fn bits_lie_where_ffmpeg_has_them() {
    let rgb: [(&str, &[u8]); 6] = [
        ("0bgr", &[0xff, 0, 0, 0xff]),
        ("gbrp", &[0, 0, 0xff]),
        ("rgb565be", &[0xf8, 0]),
        ("bgr444le", &[0x0f, 0]),
        ("x2rgb10le", &[0, 0, 0xf0, 0xff]),
        ("rgb4_byte", &[8]),
    ];
    for (name, bytes) in rgb {
        assert_eq!(convert(&conversion("rgb24", name, 1, 1), &[255, 0, 0]), bytes, "{name}");
    }
    assert_eq!(convert(&conversion("yuv422p", "uyvy422", 3, 1), &[1, 2, 3, 4, 5, 6, 7]), [4, 1, 6, 2, 5, 3, 7, 3]);
    assert_eq!(convert(&conversion("yuv420p", "p010le", 1, 1), &[1, 2, 3]), words(&[0x100, 0x200, 0x300]));
    assert_eq!(convert(&conversion("p010le", "yuv420p10le", 1, 1), &words(&[0x7f; 3])), words(&[1; 3]));
    assert_eq!(convert(&conversion("gray", "monow", 3, 1), &[0, 255, 0]), [0b1010_0000]);
}

#[test]
fn chroma_is_interpolated_at_its_site() {
    let frame = [16, 16, 16, 16, 0, 80, 0, 0];
    assert_eq!(convert(&conversion("yuv422p", "yuv444p", 4, 1), &frame)[4..8], [0, 40, 80, 80]);
    assert_eq!(convert(&conversion("yuvj422p", "yuvj444p", 4, 1), &frame)[4..8], [0, 20, 60, 80]);
}

#[test]
fn fields_keep_their_own_chroma() {
    let mut conversion = conversion("yuv420p", "yuv422p", 1, 8);
    conversion.interlaced = true;
    let frame = [[16; 8], [0, 200, 80, 120, 0, 0, 0, 0]].concat();
    // The chroma of the top field lies a quarter of the way from its first row to its second, and the bottom's at three.
    assert_eq!(convert(&conversion, &frame)[8..16], [0, 200, 30, 190, 70, 150, 80, 120]);
}

#[test]
fn resizing_has_its_centres_at_halves() {
    let mut conversion = conversion("gray", "gray", 2, 1);
    conversion.output.size = Size::new(4, 1);
    for (filter, expected) in [(Kernel::Nearest, [0, 0, 200, 200]), (Kernel::Bilinear, [0, 50, 150, 200])] {
        conversion.filter = filter;
        assert_eq!(convert(&conversion, &[0, 200]), expected);
    }
}

#[test]
fn full_range_chroma_survives_a_trip_through_16_bits() {
    let codes = Vec::from_iter((0..3 * 256).map(|index| index as u8));
    let mut there = conversion("yuvj444p", "yuv444p16le", 256, 1);
    there.output.range = there.input.range;
    let back = Conversion::new(there.output, there.input);
    assert_eq!(convert(&back, &convert(&there, &codes)), codes);
}

#[test]
fn dither_keeps_the_mean_level() {
    let mut conversion = conversion("gray10le", "gray", 16, 16);
    (conversion.input.range, conversion.output.range) = (Range::Limited, Range::Limited);
    conversion.dither = Dither::Ordered;
    let sum = |code| convert(&conversion, &words(&[code; 256])).into_iter().map(u32::from).sum::<u32>();
    assert_eq!([sum(400), sum(401)], [25600, 25664]);
}

#[test]
fn every_grey_stays_grey() {
    for name in ["yuv420p", "yuvj444p"] {
        let conversion = conversion(name, "rgb24", 256, 1);
        let mut frame = Vec::from_iter(0..=255);
        frame.resize(conversion.input.shape().unwrap().frame_bytes(), 128);
        assert!(convert(&conversion, &frame).chunks(3).all(|rgb| rgb == [rgb[0]; 3]), "{name}");
    }
}

#[test]
fn threads_change_nothing() {
    let mut conversion = conversion("yuv420p", "nv12", 640, 401);
    conversion.output.size.height = 333;
    let list = conversion.list().unwrap();
    let input: Vec<u8> = (0..list.input().frame_bytes()).map(|index| (index * index / 7) as u8).collect();
    let mut output = vec![0; list.output().frame_bytes()];
    Converter::with_threads(&list, 3).unwrap().convert_packed(&input, &mut output).unwrap();
    assert!(output == convert(&conversion, &input));
}

#[test]
fn planes_are_checked_before_anything_is_written() {
    let mut converter = Converter::new(&conversion("nv12", "gray", 4, 2).list().unwrap()).unwrap();
    let mut output = [7; 8];
    let mut refusal = |input: &[Plane<&[u8]>], stride| {
        converter.convert(input, &mut [Plane { data: &mut output, stride }]).unwrap_err().to_string()
    };
    let plane = |len, stride| Plane { data: &[0; 16][..len], stride };
    assert_eq!(refusal(&[plane(8, 4)], 4), "input plane 1 is missing");
    assert_eq!(refusal(&[plane(8, 3)], 4), "input plane 0 has a stride of 3, but a row takes 4 bytes");
    assert_eq!(refusal(&[plane(8, 5)], 4), "input plane 0 has 8 bytes, but 2 rows at a stride of 5 take 9");
    assert!(refusal(&[plane(8, 4), plane(4, 4)], usize::MAX).starts_with("output plane 0 has 8 bytes"));
    assert_eq!(output, [7; 8]);
    assert!(conversion("nv12", "gray", 0, 2).list().unwrap_err().to_string().contains("the size 0x2 is outside"));
}
