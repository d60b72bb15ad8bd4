//! Draws down the routes through HLSL and WGSL, and compares the pixels with those of SPIR-V.

use hachure::{Compiler, Kind, Output, Source};
use hachure_testkit::platforms::{Draw, Host, Inputs, Language, Route, Texture, listing, vk};
use hachure_testkit::{Random, bytes};
use std::collections::BTreeSet;

pub const DRAWING: [Language; 3] = [Language::Wgsl, Language::Hlsl(50), Language::Hlsl(60)];

/// Covers the image with one triangle, and gives `uv` from 0 to 1.
pub const COVER: &str = "
    layout(location = 0) out vec2 uv;
    void main() {
        uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
        gl_Position = vec4(uv * 2.0 - 1.0, 0, 1);
    }";

pub fn one_triangle(size: [u32; 2]) -> Draw {
    Draw { size, counts: [3, 1], ..Draw::default() }
}

/// A texture of random texels, in which a depth has one lane and a colour four.
pub fn noise(view: vk::ImageViewType, format: vk::Format, size: [u32; 3], [layers, levels]: [u32; 2]) -> Texture {
    let mut texture = Texture { view, format, size, layers, levels, filter: vk::Filter::LINEAR, bytes: Vec::new() };
    let count = texture.texels_before(levels) * if format == vk::Format::D32_SFLOAT { 1 } else { 4 };
    let mut random = Random::new(count as u64);
    texture.bytes = bytes(&Vec::from_iter((0..count).map(|_| random.below(256) as f32 / 256.0))).to_vec();
    texture
}

pub fn link(route: Route, vertex: &str, fragment: &str) -> [Output; 2] {
    let [vertex, fragment] = [vertex, fragment].map(|text| format!("#version 460\n{text}"));
    let sources = [Source::glsl(&vertex, Kind::Vertex), Source::glsl(&fragment, Kind::Fragment)];
    let program = Compiler::new().link(&sources, &route.options()).unwrap_or_else(|error| panic!("{route:?}: {error}"));
    [Kind::Vertex, Kind::Fragment].map(|kind| program.stage(kind).unwrap().clone())
}

/// Compares the pictures of the stages that `compile` gives for each route. A fault names the rows that differ.
#[track_caller]
pub fn compare(languages: &[Language], draw: &Draw, inputs: &Inputs, compile: impl Fn(Route) -> [Output; 2]) {
    let (host, mut seen, mut faults) = (Host::new(), BTreeSet::new(), Vec::new());
    let expected = host.draw(Language::Spirv, compile(Route::REFERENCE).each_ref(), draw, inputs).unwrap();
    let colours = BTreeSet::from_iter(expected.iter().map(|pixel| pixel.map(f32::to_bits)));
    assert!(colours.len() >= 8, "the picture is too plain to show a fault: {colours:?}");
    for route in Route::through(languages) {
        let stages = compile(route);
        if !seen.insert(stages.each_ref().map(Output::to_bytes)) {
            continue;
        }
        let pixels = host.draw(route.language, stages.each_ref(), draw, inputs);
        if let Err(fault) = pixels.and_then(|pixels| judge(&pixels, &expected, draw.size[0] as usize)) {
            println!("{route:?}\n{}{}", listing(&stages[0]), listing(&stages[1]));
            faults.push(format!("{route:?}: {fault}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn judge(pixels: &[[f32; 4]], expected: &[[f32; 4]], width: usize) -> Result<(), String> {
    let is_near =
        |at: usize| pixels[at].iter().zip(expected[at]).all(|(x, y)| (x - y).abs() <= 1e-3 * y.abs().max(1.0));
    let wrong = Vec::from_iter((0..pixels.len()).filter(|&at| !is_near(at)));
    let Some(&first) = wrong.first() else { return Ok(()) };
    let (count, rows) = (wrong.len(), BTreeSet::from_iter(wrong.iter().map(|at| at / width)));
    Err(format!(
        "{count} pixels differ, in the rows {rows:?}. The first is {:?}, not {:?}",
        pixels[first], expected[first]
    ))
}
