//! Effects as people write them, and how they read their children: on the CPU and on a Vulkan device.

#![cfg(all(feature = "render", feature = "vulkan"))]

mod pasted;
mod sampling;

use hachure::render::{Effect, Format, Layout, Picture, VulkanEffect};
use hachure::{Compiler, Language, Options, Source, Target, vulkan};
use hachure_testkit::{bytes, values};

type Pixel = [f32; 4];

fn glsl(text: &str) -> Source<'_> {
    Source::new(Language::Glsl, text.as_bytes()).named("pasted.glsl")
}

fn effect(source: Source<'_>) -> Effect {
    Compiler::new().effect(&source, &Options::new(Target::Spirv)).unwrap_or_else(|error| panic!("{error}"))
}

fn picture(size: [u32; 2], texels: &[Pixel]) -> Picture {
    Picture::new(bytes(texels.as_flattened()), Layout::new(Format::RgbaF32, size)).unwrap()
}

/// Checks the rows of a picture, from the top, on both devices.
#[track_caller]
fn check(effect: &Effect, size: [u32; 2], expected: &[Pixel], what: &str) {
    let layout = Layout::new(Format::RgbaF32, size);
    let (mut on_cpu, mut on_device) = (vec![0; layout.bytes()], vec![0; layout.bytes()]);
    effect.draw(&mut on_cpu, layout).unwrap();
    let device = vulkan::Device::open(0).unwrap();
    VulkanEffect::new(&device, effect).unwrap().draw(effect, &mut on_device, layout).unwrap();
    // A device may round its weights to 8 bits.
    for (name, drawn, tolerance) in [("CPU", on_cpu, 1e-4), ("device", on_device, 5e-3)] {
        let drawn = values::<f32>(&drawn);
        assert_eq!(drawn.len(), 4 * expected.len());
        for (index, (got, wanted)) in drawn.chunks(4).zip(expected).enumerate() {
            let is_close = got.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= tolerance);
            assert!(is_close, "{what}, on the {name}: pixel {index} is {got:?}, not {wanted:?}");
        }
    }
}
