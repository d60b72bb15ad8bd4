//! SkSL effects give the same pictures.

use crate::drawing::{COVER, DRAWING, compare, noise, one_triangle};
use hachure::{Kind, Source};
use hachure_testkit::platforms::{Inputs, Resource, Route, vk};

fn check(sksl: &str, uniforms: &[(&str, &[f32])]) {
    let reference = Route::REFERENCE.compile(&Source::sksl(sksl));
    let (reflection, mut inputs) = (reference.reflection().unwrap(), Inputs::default());
    let block = &reflection.blocks[0];
    let mut floats = vec![0.0; block.size.next_multiple_of(16) as usize / 4];
    for member in &block.members {
        let (_, values) = uniforms.iter().find(|(name, _)| *name == member.name).expect("a value for each uniform");
        floats[member.offset.unwrap() as usize / 4..][..values.len()].copy_from_slice(values);
    }
    inputs = inputs.buffer(block.binding.unwrap(), &floats);
    for sampler in &reflection.samplers {
        let picture = noise(vk::ImageViewType::TYPE_2D, vk::Format::R32G32B32A32_SFLOAT, [32, 24, 1], [1, 1]);
        inputs = inputs.with((0, sampler.binding.unwrap()), Resource::Texture(picture));
    }
    let vertex = format!("#version 460\n{}", COVER.replace("layout(location = 0) out ", ""));
    compare(&DRAWING, &one_triangle([32, 24]), &inputs, |route| {
        let (mut options, mut compiler) = (route.options(), hachure::Compiler::new());
        // The stages are not linked, so a block of the host's could take one of the effect's slots.
        options.zero_bases = true;
        // The driver would compute SPIR-V's `half` with 16 bits.
        options.sksl.high_precision = true;
        [Source::glsl(&vertex, Kind::Vertex), Source::sksl(sksl)]
            .map(|source| compiler.compile(&source, &options).unwrap())
    });
}

#[test]
fn contours() {
    check(include_str!("../../../../examples/contours.sksl"), &[("resolution", &[32.0, 24.0]), ("time", &[1.5])]);
}

#[test]
fn halftone() {
    check(include_str!("../../../../examples/halftone.sksl"), &[("pitch", &[5.3])]);
}

#[test]
fn ripple() {
    let sksl = include_str!("../../../hachure-cli/tests/snapshots/inputs/ripple.sksl");
    check(sksl, &[("centre", &[11.0, 7.0]), ("time", &[0.7]), ("tint", &[1.0, 0.5, 0.25, 0.75])]);
}
