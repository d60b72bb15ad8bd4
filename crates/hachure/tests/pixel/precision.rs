//! Where single precision is hard pressed, on both back ends.

use crate::conversion;
use crate::gpu::Gpu;
use hachure::pixel::{Bound, Conversion, Converter, Dither, Kernel, Size, Storage, VulkanConverter};

/// The results of the CPU and of Vulkan.
pub fn convert(gpu: &Gpu, conversion: &Conversion, input: &[u8]) -> [Vec<u8>; 2] {
    let list = conversion.list().unwrap();
    let on_gpu = VulkanConverter::new(&gpu.device, &list, Storage::Packed, Storage::Packed).unwrap();
    let mut output = vec![0; list.output().frame_bytes()];
    let (from, mut to) = (gpu.buffer(input), gpu.buffer(&output));
    Converter::new(&list).unwrap().convert_packed(input, &mut output).unwrap();
    gpu.run(|frame| on_gpu.record(frame, Bound::Buffer(&from), Bound::Buffer(&to))).unwrap();
    let on_gpu = to.mapped().unwrap()[..output.len()].to_vec();
    [output, on_gpu]
}

/// The resizing of a row, and of a column.
fn resizings(format: &str, filter: Kernel, from: u32, to: u32) -> [Conversion; 2] {
    [([from, 1], [to, 1]), ([1, from], [1, to])].map(|(from, to)| {
        let mut conversion = conversion(format, format, from[0], from[1]);
        (conversion.output.size, conversion.filter) = (Size::new(to[0], to[1]), filter);
        conversion
    })
}

#[test]
fn an_infinite_sample_reaches_only_where_it_has_weight() {
    // The old and the new length, the infinite sample, and the new samples that it reaches.
    let cases: [(Kernel, u32, u32, usize, &[usize]); 6] = [
        (Kernel::Nearest, 16, 24, 6, &[9, 10]),
        (Kernel::Bilinear, 11, 33, 4, &[11, 12, 13, 14, 15]),
        (Kernel::Area, 22, 10, 11, &[5]),
        (Kernel::Area, 300, 3, 100, &[1]),
        (Kernel::Bicubic, 11, 33, 4, &[8, 9, 11, 12, 13, 14, 15, 17, 18]),
        (Kernel::Lanczos, 33, 11, 13, &[4]),
    ];
    let gpu = Gpu::new();
    for (filter, from, to, infinite, reached) in cases {
        let samples = (0..from as usize).map(|index| if index == infinite { f32::INFINITY } else { 0.5 });
        let input = Vec::from_iter(samples.flat_map(f32::to_le_bytes));
        for conversion in resizings("grayf32le", filter, from, to) {
            for output in convert(&gpu, &conversion, &input) {
                let samples = Vec::from_iter(output.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)));
                let is_right = |(index, sample): (usize, &f32)| match reached.contains(&index) {
                    true => sample.is_infinite(),
                    false => (sample - 0.5).abs() < 1e-6,
                };
                assert!(samples.iter().enumerate().all(is_right), "{conversion:?}: {samples:?}");
            }
        }
    }
}

#[test]
fn thousands_of_taps_keep_a_level() {
    let gpu = Gpu::new();
    for (filter, length) in [(Kernel::Area, 4000), (Kernel::Area, 19_000), (Kernel::Lanczos, 3000)] {
        for conversion in resizings("gray16le", filter, length, 1) {
            for code in [65534u16, 43_691].map(u16::to_le_bytes) {
                assert_eq!(convert(&gpu, &conversion, &code.repeat(length as usize)), [code; 2], "{conversion:?}");
            }
        }
    }
}

#[test]
fn dither_leaves_whole_codes_alone() {
    let gpu = Gpu::new();
    // 162 is two thirds of the way from black to white, which is a whole code at both depths.
    for (to, luma, code) in [("rgb48le", 235, 65535u16), ("rgb48le", 162, 43690), ("gbrp12le", 162, 2730)] {
        for width in [16, 7] {
            let mut conversion = conversion("yuv420p", to, 16, 16);
            (conversion.dither, conversion.output.size.width) = (Dither::Ordered, width);
            let (input, flat) =
                ([&[luma; 256][..], &[128; 128]].concat(), code.to_le_bytes().repeat(48 * width as usize));
            assert!(convert(&gpu, &conversion, &input) == [&flat[..]; 2], "{conversion:?} of {luma}");
        }
    }
}
