//! Values that the standards give, and what `.cube` files and geometry must come to, on both back ends.

use crate::conversion;
use crate::gpu::Gpu;
use hachure::pixel::{
    Axis, Bound, Conversion, Converter, Dither, Kernel, Lut, Primaries, Rect, Size, Storage, ToneMap, Transfer, Turn,
    VulkanConverter,
};

/// The results of the CPU and of Vulkan.
fn convert(gpu: &Gpu, conversion: &Conversion, lut: Option<&Lut>, input: &[u8]) -> [Vec<u8>; 2] {
    let list = conversion.list_with(lut, 0).unwrap();
    let mut output = vec![0; list.output().frame_bytes()];
    let (from, mut to) = (gpu.buffer(input), gpu.buffer(&output));
    Converter::new(&list).unwrap().convert_packed(input, &mut output).unwrap();
    let on_gpu = VulkanConverter::new(&gpu.device, &list, Storage::Packed, Storage::Packed).unwrap();
    gpu.run(|frame| on_gpu.record(frame, Bound::Buffer(&from), Bound::Buffer(&to))).unwrap();
    [to.mapped().unwrap()[..output.len()].to_vec(), output]
}

fn between(from: Transfer, to: Transfer) -> Conversion {
    let mut conversion = conversion("rgbf32le", "rgbf32le", 1, 1);
    (conversion.input.transfer, conversion.output.transfer) = (from, to);
    conversion
}

#[track_caller]
fn expect(gpu: &Gpu, conversion: &Conversion, lut: Option<&Lut>, input: [f32; 3], wanted: [f32; 3]) {
    for output in convert(gpu, conversion, lut, input.map(f32::to_le_bytes).as_flattened()) {
        let found = Vec::from_iter(output.as_chunks().0.iter().copied().map(f32::from_le_bytes));
        assert!(found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 2e-4), "{found:?} for {wanted:?}");
    }
}

/// ITU-R BT.2408 has the signals of white, which is 203 nits.
#[test]
fn transfers_have_the_values_of_the_standards() {
    let gpu = Gpu::new();
    for (transfer, light, signal) in [
        (Transfer::Pq, 1.0, 0.5807),
        (Transfer::Pq, 1000.0 / 203.0, 0.751_83),
        (Transfer::Hlg, 1.0, 0.7499),
        (Transfer::Hlg, 1000.0 / 203.0, 1.0),
        (Transfer::Srgb, 0.214_04, 0.5),
        (Transfer::Srgb, 0.001, 0.012_92),
        (Transfer::Bt709, 0.189_46, 0.5),
        (Transfer::Gamma22, 0.217_64, 0.5),
    ] {
        expect(&gpu, &between(Transfer::Linear, transfer), None, [light; 3], [signal; 3]);
    }
    expect(&gpu, &between(Transfer::Pq, Transfer::Linear), None, [0.580_689; 3], [1.0; 3]);
}

/// ITU-R BT.2087 has the matrix.
#[test]
fn red_of_bt709_is_where_bt2020_has_it() {
    let mut conversion = between(Transfer::Linear, Transfer::Linear);
    conversion.output.primaries = Primaries::Bt2020;
    expect(&Gpu::new(), &conversion, None, [1.0, 0.0, 0.0], [0.6274, 0.0691, 0.0164]);
}

#[test]
fn the_peak_becomes_white_and_shadows_stay() {
    let (gpu, mut conversion) = (Gpu::new(), between(Transfer::Pq, Transfer::Bt709));
    for tone_map in [ToneMap::Bt2390, ToneMap::Hable, ToneMap::Clip] {
        conversion.tone_map = tone_map;
        [(0.0, 0.0), (0.751_83, 1.0), (1.0, 1.0)]
            .into_iter()
            .for_each(|(from, to)| expect(&gpu, &conversion, None, [from; 3], [to; 3]));
    }
    // PQ has 10 nits at 0.2997.
    conversion.tone_map = ToneMap::Bt2390;
    expect(&gpu, &conversion, None, [0.299_70; 3], [(10f32 / 203.0).powf(1.0 / 2.4); 3]);
}

/// Just above white, the curve bends within a fraction of a percent of the light.
#[test]
fn the_curve_holds_for_a_peak_near_white() {
    let (gpu, mut conversion) = (Gpu::new(), between(Transfer::Pq, Transfer::Gamma22));
    let signal = |nits: f64| {
        let power = (nits / 10_000.0).powf(2610.0 / 16384.0);
        ((3424.0 + 77216.0 * power) / (4096.0 + 76544.0 * power)).powf(2523.0 / 32.0)
    };
    for peak in [204, 205, 208, 215] {
        conversion.peak = peak;
        let (white, top) = (signal(203.0), signal(peak.into()));
        let knee = 1.5 * white - 0.5 * top;
        // BT.2390's spline has come seven eighths of the way to white when it is halfway to the peak.
        let middle = knee + 0.875 * (white - knee);
        let nits = (190_000..203_000).map(|it| f64::from(it) / 1000.0).find(|&nits| signal(nits) >= middle).unwrap();
        for (from, light) in [(signal(195.0), 195.0), ((knee + top) / 2.0, nits), (top, 203.0), (1.0, 203.0)] {
            expect(&gpu, &conversion, None, [from as f32; 3], [(light / 203.0).powf(1.0 / 2.2) as f32; 3]);
        }
    }
}

/// A power magnifies the least error in the light.
#[test]
fn a_channel_without_light_stays_zero() {
    let gpu = Gpu::new();
    let mut green = conversion("rgb48le", "rgb24", 16, 16);
    (green.input.transfer, green.output.transfer, green.dither) = (Transfer::Pq, Transfer::Bt709, Dither::Ordered);
    for output in convert(&gpu, &green, None, &[0, 49000, 0].map(u16::to_le_bytes).as_flattened().repeat(256)) {
        assert!(output.chunks(3).all(|pixel| pixel[0] == 0 && pixel[1] > 250), "{output:?}");
    }
    for (transfer, side) in Transfer::all().flat_map(|transfer| [(transfer, 13), (transfer, 24)]) {
        let mut black = conversion("nv12", "rgb24", 16, 16);
        (black.input.transfer, black.output.transfer) = (transfer, Transfer::Bt709);
        black.output.size = Size::new(side, side);
        for output in convert(&gpu, &black, None, &[&[16; 256][..], &[128; 128]].concat()) {
            assert!(output.iter().all(|&code| code == 0), "{black:?}");
        }
    }
}

#[test]
fn black_and_white_average_to_half_the_light() {
    let mut conversion = conversion("gray", "gray", 2, 1);
    (conversion.output.size, conversion.filter, conversion.linear_light) = (Size::new(1, 1), Kernel::Area, true);
    assert_eq!(convert(&Gpu::new(), &conversion, None, &[0, 255]), [[188]; 2]);
}

#[test]
fn halves_round_to_nearest() {
    let floats = [1.0, 1.000_49, 1.000_48, -2.0, 65504.0, 6e-8].map(f32::to_le_bytes);
    let halves = [0x3c00, 0x3c01, 0x3c00, 0xc000, 0x7bff, 1].map(u16::to_le_bytes);
    let outputs = convert(&Gpu::new(), &conversion("rgbf32le", "rgbf16le", 2, 1), None, floats.as_flattened());
    assert_eq!(outputs, [halves.as_flattened(); 2]);
}

/// Only its white corner is not black, so each result is the least of the three fractions.
const CORNER: &str = "TITLE \"a # b\"\nLUT_3D_SIZE 2\n0 0 0\n0 0 0\n0 0 0\n0 0 0\n0 0 0\n0 0 0\n0 0 0\n1 2 -1\n";

#[test]
fn a_cube_is_interpolated_in_tetrahedra() {
    let (gpu, conversion) = (Gpu::new(), between(Transfer::Auto, Transfer::Auto));
    let lut = |text: &str| Lut::from_cube(text.as_bytes()).unwrap();
    expect(&gpu, &conversion, Some(&lut(CORNER)), [0.5, 0.25, 7.0], [0.25, 0.5, -0.25]);
    expect(&gpu, &conversion, Some(&lut(&format!("DOMAIN_MAX 2 2 2\n{CORNER}"))), [0.5, 1.0, 1.5], [0.25, 0.5, -0.25]);
    let shaped = CORNER.replace("SIZE 2\n", "SIZE 2\nLUT_1D_SIZE 2\n1 1 1\n0 0 0\n");
    expect(&gpu, &conversion, Some(&lut(&shaped)), [0.1, 0.75, 0.3], [0.25, 0.5, -0.25]);
}

#[test]
fn a_cube_file_may_be_saved_in_any_way() {
    let clean = Lut::from_cube(CORNER.as_bytes()).unwrap();
    let wide = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(format!("\u{feff}{CORNER}").encode_utf16().flat_map(bytes));
    let texts = [
        CORNER.replace('\n', " \r\n\r\n"),
        CORNER.replace('\n', "\r").replace(' ', "\t"),
        format!("\u{feff}{}", CORNER.trim()),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([wide(u16::to_le_bytes), wide(u16::to_be_bytes)]) {
        assert_eq!(Lut::from_cube(&file).unwrap(), clean);
    }
}

#[test]
fn a_broken_cube_file_names_its_line() {
    for (old, new, message) in [
        ("SIZE 2", "SIZE 257", "line 2: the size must be from 2 to 256, not 257"),
        ("1 2 -1", "1 nan 1", "line 10: `nan` is not a number from"),
        ("1 2 -1", "1 0,5 1", "line 10: `0,5` is not a number; write decimal points"),
        ("1 2 -1", "1 2", "line 10: expected 3 numbers, but found 2"),
        ("1 2 -1", "", "line 9: the file ends after 7 of 8 rows"),
        ("1 2 -1", "1 1 1\n1 1 1", "line 11: there are more rows"),
        ("LUT_3D_SIZE 2", "", "line 3: a row comes before"),
        ("LUT_3D", "DOMAIN_MIN 0 1 0\nLUT_3D", "line 2: the domain 1 to 1 is empty"),
        ("SIZE 2", "SIZE 2\nLUT_3D_SIZE 3", "line 3: it contradicts line 2"),
        ("TITLE", "NAME", "line 1: `NAME` is neither"),
    ] {
        let error = Lut::from_cube(CORNER.replace(old, new).as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn a_picture_is_cropped_turned_and_padded_in_that_order() {
    let (gpu, mut conversion) = (Gpu::new(), conversion("gray", "gray", 4, 3));
    conversion.crop = Some(Rect { x: 1, y: 1, size: Size::new(3, 2) });
    (conversion.turn, conversion.picture, conversion.output.size) =
        (Turn::ROTATE_90, Some(Size::new(2, 3)), Size::new(5, 3));
    let padded = [0, 10, 6, 0, 0, 0, 11, 7, 0, 0, 0, 12, 8, 0, 0];
    assert_eq!(convert(&gpu, &conversion, None, &Vec::from_iter(1..=12)), [padded; 2]);
    assert_eq!(conversion.size_keeping_shape(Axis::Horizontal, 10, [1, 1]).unwrap(), Size::new(10, 15));
}

#[test]
fn chroma_keeps_its_place_in_the_picture() {
    // It lies on the even columns, and rises by 10 a column.
    let (gpu, frame) = (Gpu::new(), [[50; 8].as_slice(), &[100, 120, 140, 160], &[128; 4]].concat());
    let (mut cropped, mut mirrored) = (conversion("yuv422p", "yuv422p", 8, 1), conversion("yuv422p", "yuv444p", 8, 1));
    (cropped.crop, cropped.output.size) = (Some(Rect { x: 1, y: 0, size: Size::new(6, 1) }), Size::new(6, 1));
    mirrored.turn = Turn::FLIP_HORIZONTAL;
    for output in convert(&gpu, &cropped, None, &frame) {
        assert_eq!(output[6..9], [110, 130, 150]);
    }
    for output in convert(&gpu, &mirrored, None, &frame) {
        assert_eq!(output[8..16], [160, 160, 150, 140, 130, 120, 110, 100]);
    }
}
