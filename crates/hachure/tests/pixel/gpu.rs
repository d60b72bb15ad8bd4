//! Shaders against the oracle and the CPU. `HACHURE_TEST_GPU=1` runs them on a real device.

use crate::conversion;
use hachure::pixel::{
    Bound, Conversion, Converter, Format, Kernel, Lut, Op, Placement, Primaries, Shader, Shape, Size, Storage, ToneMap,
    Transfer, Turn, VulkanConverter,
};
use hachure::vulkan::{self, Buffer, Device, Frames, Image, ImageUsage};
use hachure::{Options, Target};
use hachure_oracle::pixel::{Memory, Random, Trial};
use hachure_testkit::vulkan::Vulkan;
use std::collections::BTreeSet;

/// The seeds of a test. `HACHURE_ROUNDS=100` makes them that many times more.
fn seeds(count: u64) -> impl Iterator<Item = Random> {
    (0..count * std::env::var("HACHURE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())).map(Random)
}

pub struct Gpu {
    pub device: Device,
    _validated: Vulkan,
}

impl Gpu {
    pub fn new() -> Gpu {
        let validated = Vulkan::new();
        Gpu { device: Device::from(validated.device().clone()), _validated: validated }
    }

    pub fn buffer(&self, bytes: &[u8]) -> Buffer {
        let size = bytes.len().max(1).next_multiple_of(4) as u64;
        let mut buffer = Buffer::new(&self.device, size, vulkan::Memory::Readback).unwrap();
        buffer.mapped().unwrap()[..bytes.len()].copy_from_slice(bytes);
        buffer
    }

    pub fn run(
        &self,
        record: impl FnOnce(&mut vulkan::Frame) -> Result<(), vulkan::Error>,
    ) -> Result<(), vulkan::Error> {
        let mut frames = Frames::new(&self.device, 1)?;
        let ticket = frames.submit(record)?;
        frames.wait(ticket)
    }

    /// Runs a trial with each frame's planes in one buffer, at offsets that are multiples of `alignment`.
    fn run_on_buffers(&self, trial: &Trial, alignment: usize) -> Memory {
        let ((input, from), (before, to)) = (join(&trial.input, alignment), join(&trial.canvas, alignment));
        let converter = VulkanConverter::new(&self.device, &trial.list, Storage::Buffer(from), Storage::Buffer(to));
        let (converter, input, mut output) = (converter.unwrap(), self.buffer(&input), self.buffer(&before));
        self.run(|frame| converter.record(frame, Bound::Buffer(&input), Bound::Buffer(&output))).unwrap();
        let (after, mut result) = (&output.mapped().unwrap()[..before.len()], trial.canvas.clone());
        for ((plane, _), placement) in result.0.iter_mut().zip(to) {
            *plane = after[placement.offset as usize..][..plane.len()].to_vec();
        }
        assert!(join(&result, alignment).0 == after, "a byte between the planes has changed");
        result
    }

    /// Whether a software driver can run it. One in hundreds nests so many taps that it is too much for its loops.
    fn can_run(&self, conversion: &Conversion) -> bool {
        let made = VulkanConverter::new(&self.device, &conversion.list().unwrap(), Storage::Packed, Storage::Packed);
        !made.is_err_and(|error| error.to_string().contains("too many others for a software driver"))
    }

    fn check(&self, conversion: &Conversion, alignment: usize, random: &mut Random) {
        self.check_with(conversion, None, alignment, random);
    }

    fn check_with(&self, conversion: &Conversion, lut: Option<&Lut>, alignment: usize, random: &mut Random) {
        let words = [conversion.input, conversion.output].map(|frame| word_bytes(&frame.shape().unwrap()));
        let alignment = alignment.max(words[0]).max(words[1]);
        let trial = Trial::with_lut(conversion, lut, alignment, random);
        let (ours, mut on_cpu) = (self.run_on_buffers(&trial, alignment), trial.canvas.clone());
        Converter::new(&trial.list).unwrap().convert(&trial.input.planes(), &mut on_cpu.planes_mut()).unwrap();
        // After a map, each may be off by its doubt.
        let has_map = trial.list.ops().iter().any(|op| matches!(op, Op::Map(_)));
        let verdict = trial
            .check(&ours)
            .and_then(|()| if has_map { trial.check(&on_cpu) } else { trial.compare(&ours, &on_cpu) });
        verdict.unwrap_or_else(|fault| panic!("{fault}\n{conversion:?}, aligned to {alignment}\n{}", trial.list));
    }
}

fn word_bytes(shape: &Shape) -> usize {
    shape.planes().map(|(_, plane)| plane.word_bytes()).max().unwrap_or(1)
}

/// The planes one after another, with gaps.
fn join(memory: &Memory, alignment: usize) -> (Vec<u8>, [Placement; 4]) {
    let mut bytes = Vec::new();
    let placements = memory.0.each_ref().map(|(plane, stride)| {
        bytes.resize((bytes.len() + 1).next_multiple_of(alignment), 0x5a);
        bytes.extend(plane);
        Placement { offset: (bytes.len() - plane.len()) as u32, stride: *stride as u32 }
    });
    (bytes, placements)
}

/// Each format is read once and written once. The halves are two tests, so that they run side by side.
fn check_every_format(half: usize) {
    let (gpu, formats) = (Gpu::new(), Format::all().collect::<Vec<_>>());
    for mut random in seeds(1) {
        let distance = 67 + random.0 as usize;
        for (index, from) in formats.iter().enumerate().skip(half).step_by(2) {
            let to = formats[(index + distance) % formats.len()];
            // Mostly whole tiles, whose code is the quickest to compile.
            let (width, height) = if index % 8 < 2 { (37, 5) } else { (32, 4) };
            gpu.check(&conversion(&from.to_string(), &to.to_string(), width, height), 16, &mut random);
        }
    }
}

#[test]
fn even_formats_agree_with_the_cpu() {
    check_every_format(0);
}

#[test]
fn odd_formats_agree_with_the_cpu() {
    check_every_format(1);
}

/// Checks that many conversions, which `make` makes between random formats.
fn check_random(count: u64, make: fn(&mut Random, Format, Format) -> (Conversion, Option<Lut>)) {
    let (gpu, mut refused) = (Gpu::new(), 0);
    for mut random in seeds(count) {
        let (from, to, alignment) = (random.format(), random.format(), random.pick(&[1, 1, 4, 8, 16]));
        let (conversion, lut) = make(&mut random, from, to);
        if gpu.can_run(&conversion) {
            gpu.check_with(&conversion, lut.as_ref(), alignment, &mut random);
        } else {
            refused += 1;
        }
    }
    assert!(25 * refused <= seeds(count).count(), "{refused} were refused");
}

#[test]
fn random_conversions_stay_within_a_code() {
    check_random(40, |random, from, to| (random.conversion(from, to), None));
}

#[test]
fn random_geometry_stays_within_a_code() {
    check_random(40, |random, from, to| (random.geometry(from, to), None));
}

#[test]
fn random_colour_stays_within_its_doubt() {
    check_random(40, Random::colour);
}

/// These take the rougher formulas, and PQ takes its table unless the resizing needs the shared memory.
#[test]
fn hdr_comes_down_to_eight_bits_within_its_doubt() {
    let gpu = Gpu::new();
    for mut random in seeds(24) {
        let from = random.pick(&["p010le", "p010le", "yuv420p10le", "yuv444p12le", "x2rgb10le", "rgba64le", "nv12"]);
        let to = random.pick(&["nv12", "nv12", "yuv420p", "rgba", "rgb565le", "gray"]);
        let [wide, narrow] = random.pick(&[[1, 1], [1, 1], [1, 1], [2, 1], [24, 13]]);
        let (across, down) = (1 + random.below(300 / wide), 1 + random.below(30 / wide));
        let mut conversion = conversion(from, to, wide * across, wide * down);
        conversion.output.size = Size::new(narrow * across, narrow * down);
        conversion.input.transfer = random.pick(&[Transfer::Pq, Transfer::Pq, Transfer::Hlg]);
        conversion.output.transfer = random.pick(&[Transfer::Bt709, Transfer::Gamma22, Transfer::Srgb]);
        conversion.output.primaries = random.pick(&[Primaries::Bt709, Primaries::Bt709, Primaries::Bt2020]);
        conversion.tone_map = random.pick(&[ToneMap::Bt2390, ToneMap::Bt2390, ToneMap::Hable, ToneMap::Clip]);
        conversion.peak = random.pick(&[204, 250, 1000, 4000, 10_000]);
        gpu.check(&conversion, 16, &mut random);
    }
}

/// These pictures take several workgroups each way, which share memory unless the ratio is simple.
#[test]
fn large_pictures_are_resized_without_seams() {
    let gpu = Gpu::new();
    for mut random in seeds(8) {
        let (from, to) =
            (random.pick(&["nv12", "yuv420p10le", "rgba", "gray"]), random.pick(&["nv12", "rgb24", "yuv420p"]));
        let mut conversion = conversion(from, to, 8 * (20 + random.below(30)), 2 * (15 + random.below(20)));
        conversion.filter =
            random.pick(&[Kernel::Nearest, Kernel::Area, Kernel::Bicubic, Kernel::Bicubic, Kernel::Lanczos]);
        let (Size { width, height }, other) =
            (conversion.input.size, Size::new(130 + random.below(300), 9 + random.below(60)));
        let size = random.pick(&[other, other, Size::new(width / 2, height / 2), Size::new(width / 9, height / 7)]);
        conversion.turn = random.pick(&[Turn::NONE, Turn::NONE, Turn::ROTATE_180]);
        conversion.picture = Some(size);
        conversion.output.size = random.pick(&[size, size, Size::new(size.width + 300, size.height + 20)]);
        gpu.check(&conversion, 16, &mut random);
    }
}

/// On a device that has dot products, these take them: with constant weights by a simple ratio, and else with computed.
#[test]
fn planes_of_bytes_shrink_within_a_code() {
    let gpu = Gpu::new();
    for mut random in seeds(16) {
        let (from, to) =
            (random.pick(&["nv12", "nv21", "yuv420p", "yuv422p", "gray"]), random.pick(&["nv12", "rgba", "gray"]));
        let ([wide, narrow], [high, low]) = (
            random.pick(&[[2, 1], [3, 2], [3, 1], [9, 4], [24, 13], [37, 11]]),
            random.pick(&[[1, 1], [2, 1], [3, 2], [1, 2], [24, 13]]),
        );
        let (across, down) = (1 + random.below(200 / wide), 1 + random.below(50 / high));
        let mut conversion = conversion(from, to, wide * across, high * down);
        conversion.filter =
            random.pick(&[Kernel::Area, Kernel::Bilinear, Kernel::Bicubic, Kernel::Bicubic, Kernel::Lanczos]);
        conversion.picture = Some(Size::new(narrow * across, low * down));
        conversion.output.size = Size::new(narrow * across + random.pick(&[0, 0, 21]), low * down);
        gpu.check(&conversion, random.pick(&[4, 16]), &mut random);
    }
}

/// These take no dot products. Their tiles are several rows tall, and the last ones hang over the edge.
#[test]
fn rgb_and_deep_samples_shrink_by_simple_ratios_within_a_code() {
    let gpu = Gpu::new();
    for mut random in seeds(10) {
        let from = random.pick(&["rgba", "bgr0", "rgb24", "x2rgb10le", "p010le", "yuv420p10le"]);
        let to = random.pick(&["nv12", "yuv420p", "rgba", "p010le"]);
        let [wide, narrow] = random.pick(&[[2, 1], [3, 2], [4, 3]]);
        let (across, down) = (1 + random.below(200 / wide), 1 + random.below(60 / wide));
        let mut conversion = conversion(from, to, wide * across, wide * down);
        conversion.output.size = Size::new(narrow * across, narrow * down);
        conversion.filter = random.pick(&[Kernel::Bilinear, Kernel::Bicubic, Kernel::Bicubic]);
        gpu.check(&conversion, 16, &mut random);
    }
}

/// Each plane of these has workgroups of its own, and most have more than one row of those.
#[test]
fn planes_that_shrink_apart_keep_their_places() {
    let (gpu, mut random) = (Gpu::new(), seeds(1).next().unwrap());
    for (from, to, [width, height], picture, padded) in [
        ("nv12", "nv12", [1056, 44], [528, 22], [528, 22]),
        ("yuv420p", "nv12", [120, 54], [80, 36], [80, 36]),
        ("nv21", "yuv420p", [96, 66], [48, 33], [48, 33]),
        ("yuv420p", "yuv420p", [192, 96], [104, 52], [104, 52]),
        ("yuv444p", "yuv444p", [96, 72], [24, 18], [40, 26]),
        ("gbrp", "gbrp", [72, 45], [24, 15], [24, 15]),
    ] {
        let mut conversion = conversion(from, to, width, height);
        conversion.picture = Some(Size::new(picture[0], picture[1]));
        conversion.output.size = Size::new(padded[0], padded[1]);
        gpu.check(&conversion, 16, &mut random);
    }
}

#[test]
fn random_lists_stay_within_a_code() {
    let gpu = Gpu::new();
    for mut random in seeds(10) {
        let trial = Trial::of_list(&random.list(), 4, &mut random);
        trial.check(&gpu.run_on_buffers(&trial, 4)).unwrap_or_else(|fault| panic!("{fault}\n{}", trial.list));
    }
}

#[test]
fn images_give_what_the_cpu_gives() {
    let (gpu, mut random) = (Gpu::new(), Random(1));
    let mut resized = conversion("yuv420p", "rgb565be", 19, 7);
    resized.output.size = Size::new(11, 9);
    let pairs = [
        ("nv12", "rgba"),
        ("yuyv422", "p010le"),
        ("x2rgb10le", "gbrpf32le"),
        ("rgbaf32le", "uyvy422"),
        ("rgbaf16le", "gbrpf16le"),
    ];
    for conversion in pairs.map(|(from, to)| conversion(from, to, 19, 7)).into_iter().chain([resized]) {
        let trial = Trial::of_conversion(&conversion, 4, &mut random);
        let converter = VulkanConverter::new(&gpu.device, &trial.list, Storage::Images, Storage::Images).unwrap();
        let image = |(format, size)| Image::new(&gpu.device, format, size, ImageUsage::STORAGE | ImageUsage::TRANSFER);
        let inputs: Vec<_> = converter.input_images().map(|it| image(it).unwrap()).collect();
        let outputs: Vec<_> = converter.output_images().map(|it| image(it).unwrap()).collect();
        let packed = |shape: &Shape, memory: &Memory| -> Vec<Buffer> {
            let rows =
                |index: usize, bytes| memory.0[index].0.chunks(memory.0[index].1).flat_map(move |row| &row[..bytes]);
            shape
                .planes()
                .map(|(index, plane)| gpu.buffer(&rows(index, plane.row_bytes()).copied().collect::<Vec<_>>()))
                .collect()
        };
        let (uploads, mut downloads) =
            (packed(trial.list.input(), &trial.input), packed(trial.list.output(), &trial.canvas));
        gpu.run(|frame| {
            uploads.iter().zip(&inputs).try_for_each(|(buffer, image)| frame.upload(buffer, image))?;
            converter.record(
                frame,
                Bound::Images(&Vec::from_iter(&inputs)),
                Bound::Images(&Vec::from_iter(&outputs)),
            )?;
            outputs.iter().zip(&downloads).try_for_each(|(image, buffer)| frame.download(image, buffer))
        })
        .unwrap();
        let mut result = trial.canvas.clone();
        for ((index, plane), download) in trial.list.output().planes().zip(&mut downloads) {
            let ((bytes, stride), rows) = (&mut result.0[index], download.mapped().unwrap().chunks(plane.row_bytes()));
            bytes.chunks_mut(*stride).zip(rows).for_each(|(to, from)| to[..from.len()].copy_from_slice(from));
        }
        trial.check(&result).unwrap_or_else(|fault| panic!("{fault}\n{conversion:?}"));
    }
}

#[test]
fn a_conversion_sees_the_one_before_it() {
    let gpu = Gpu::new();
    let converter = |from, to| {
        let list = conversion(from, to, 64, 64).list().unwrap();
        VulkanConverter::new(&gpu.device, &list, Storage::Packed, Storage::Packed).unwrap()
    };
    let (there, back) = (converter("rgba", "gbrap"), converter("gbrap", "rgba"));
    let picture = Vec::from_iter((0..4 * 64 * 64).map(|index| (index % 251) as u8));
    let [input, between, mut output] = [&picture[..], &[0; 4 * 64 * 64], &[0; 4 * 64 * 64]].map(|it| gpu.buffer(it));
    gpu.run(|frame| {
        there.record(frame, Bound::Buffer(&input), Bound::Buffer(&between))?;
        back.record(frame, Bound::Buffer(&between), Bound::Buffer(&output))
    })
    .unwrap();
    assert!(output.mapped().unwrap()[..] == picture);
}

#[test]
fn exact_ratios_stay_within_a_code() {
    let (gpu, mut random) = (Gpu::new(), Random(2));
    for (from, to, width, height) in [("gray", "gray", 32, 18), ("gray", "gray", 16, 9), ("nv12", "rgba", 64, 36)] {
        let mut conversion = conversion(from, to, 48, 27);
        conversion.output.size = Size::new(width, height);
        gpu.check(&conversion, 16, &mut random);
    }
}

#[test]
fn resources_that_do_not_fit_are_refused() {
    let (gpu, list) = (Gpu::new(), conversion("rgb24", "rgba", 8, 2).list().unwrap());
    let refusal = |input, output| VulkanConverter::new(&gpu.device, &list, input, output).unwrap_err().to_string();
    assert!(refusal(Storage::Images, Storage::Images).contains("no storage image has texels of 3 u8"));
    let narrow = Storage::Buffer([Placement { offset: 0, stride: 23 }; 4]);
    assert!(refusal(narrow, Storage::Packed).contains("a stride of 23, but a row takes 24 bytes"));

    let converter = VulkanConverter::new(&gpu.device, &list, Storage::Packed, Storage::Images).unwrap();
    let refusal = |input, output| gpu.run(|frame| converter.record(frame, input, output)).unwrap_err().to_string();
    let (short, whole) = (gpu.buffer(&[0; 44]), gpu.buffer(&[0; 48]));
    assert!(refusal(Bound::Buffer(&short), Bound::Images(&[])).contains("takes 48 bytes, but its buffer has 44"));
    assert!(refusal(Bound::Buffer(&whole), Bound::Buffer(&whole)).contains("takes its output in images"));
    assert!(
        refusal(Bound::Buffer(&whole), Bound::Images(&[])).contains("needs a 8x2 image of the format R8G8B8A8_UNORM")
    );
}

#[test]
fn a_shader_is_valid_essl() {
    let mut resized = conversion("nv12", "rgb24", 35, 9);
    resized.output.size.width = 20;
    let (edges, images) = (conversion("nv12", "rgba", 35, 9), conversion("rgba", "bgra", 8, 8));
    for (conversion, storage) in [(edges, Storage::Packed), (images, Storage::Images), (resized, Storage::Packed)] {
        let shader = Shader::new(&conversion.list().unwrap(), storage, storage, &Options::new(Target::Essl)).unwrap();
        hachure_testkit::tools::assert_valid_glsl("comp", shader.output().text().unwrap());
    }
}

#[test]
fn essl_stays_within_the_units_that_every_driver_has() {
    let list = conversion("nv12", "rgba", 8, 8).list().unwrap();
    let mut options = Options::new(Target::Essl);
    options.reflect = true;
    let bindings = |storage, options: &Options| {
        let shader = Shader::new(&list, storage, storage, options).unwrap();
        let reflection = shader.output().reflection().unwrap();
        let blocks = reflection.blocks.iter().map(|it| it.binding.unwrap());
        Vec::from_iter(BTreeSet::from_iter(blocks.chain(reflection.images.iter().map(|it| it.binding.unwrap()))))
    };
    assert_eq!(bindings(Storage::Packed, &options), [0, 1]);
    assert_eq!(bindings(Storage::Images, &options), [0, 1, 2]);
    options.gl.limits.storage_buffers = Some(8);
    assert_eq!(bindings(Storage::Packed, &options), [0, 4]);
}

#[test]
fn unrolling_is_bounded() {
    for (from, to) in [("yuv444p12be", "bgra"), ("gbrap16be", "yuva420p16be"), ("nv12", "rgb24")] {
        for (filter, width, height) in [(Kernel::Area, 32, 5), (Kernel::Bilinear, 64, 9), (Kernel::Lanczos, 128, 18)] {
            let mut conversion = conversion(from, to, 256, 36);
            (conversion.output.size, conversion.filter) = (Size::new(width, height), filter);
            let (list, options) = (conversion.list().unwrap(), Options::new(Target::Spirv));
            let shader = Shader::new(&list, Storage::Packed, Storage::Packed, &options).unwrap();
            let bytes = shader.output().to_bytes().len();
            assert!(bytes < 200_000, "{bytes} bytes for {conversion:?}");
        }
    }
}

#[test]
fn a_shader_is_valid_spirv() {
    let list = conversion("nv12", "yuyv422", 35, 9).list().unwrap();
    for storage in [Storage::Packed, Storage::Images] {
        let shader = Shader::new(&list, storage, storage, &Options::new(Target::Spirv)).unwrap();
        hachure_testkit::tools::validate(shader.output().spirv().unwrap(), "vulkan1.0").unwrap();
    }
}
