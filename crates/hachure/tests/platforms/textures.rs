//! Lookups read the same texels.

use crate::drawing::{COVER, DRAWING, compare, link, noise, one_triangle};
use hachure_testkit::platforms::vk::{Format, ImageViewType as View};
use hachure_testkit::platforms::{Inputs, Language, Resource};

/// Draws each lookup in a band of its own, so that lookup N has the rows from 4 N on. All of them run in every pixel.
#[track_caller]
fn check(languages: &[Language], lookups: &[&str]) {
    let (colour, depth) = (Format::R32G32B32A32_SFLOAT, Format::D32_SFLOAT);
    let textures = [
        ("sampler2D flat_map", noise(View::TYPE_2D, colour, [16, 8, 1], [1, 4])),
        ("sampler2DArray layers", noise(View::TYPE_2D_ARRAY, colour, [8, 8, 1], [3, 2])),
        ("samplerCube cube", noise(View::CUBE, colour, [8, 8, 1], [6, 3])),
        ("sampler3D volume", noise(View::TYPE_3D, colour, [4, 8, 4], [1, 2])),
        ("sampler2DShadow shadow", noise(View::TYPE_2D, depth, [16, 16, 1], [1, 4])),
        ("sampler2DArrayShadow cascades", noise(View::TYPE_2D_ARRAY, depth, [16, 16, 1], [3, 3])),
        ("samplerCubeShadow lamp", noise(View::CUBE, depth, [8, 8, 1], [6, 1])),
        ("texture2D bare", noise(View::TYPE_2D, colour, [4, 4, 1], [1, 1])),
        ("sampler apart", noise(View::TYPE_2D, colour, [1, 1, 1], [1, 1])),
    ];
    let (mut fragment, mut inputs) = (String::new(), Inputs::default());
    for (index, (declaration, texture)) in (0..).zip(textures) {
        if lookups.iter().any(|lookup| lookup.contains(declaration.split(' ').next_back().unwrap())) {
            fragment += &format!("layout(set = {}, binding = {}) uniform {declaration};\n", index % 2, index / 2);
            inputs = inputs.with((index % 2, index / 2), Resource::Texture(texture));
        }
    }
    // `p` moves by less than one texel of the first level from pixel to pixel, and `level` differs within a quad.
    fragment += "
        layout(location = 0) out vec4 colour;
        void main() {
            ivec2 pixel = ivec2(gl_FragCoord.xy) & ivec2(15, 3);
            vec2 p = (vec2(pixel) + vec2(0.3, 2.2)) / 17.0;
            vec3 ray = vec3(p * 3.0 - 1.4, 0.7);
            float level = float((pixel.x + pixel.y) % 3), depth = 0.2 + 0.61 * p.x;
            int band = int(gl_FragCoord.y) / 4;\n";
    for (index, lookup) in lookups.iter().enumerate() {
        fragment += &format!("vec4 found{index} = vec4({lookup}); if (band == {index}) colour = found{index};\n");
    }
    fragment += "}";
    compare(languages, &one_triangle([16, 4 * lookups.len() as u32]), &inputs, |route| link(route, COVER, &fragment));
}

#[test]
fn colours_are_sampled() {
    let lookups = [
        "texture(flat_map, p)",
        "texture(flat_map, p, 2.0)",
        "textureLod(flat_map, p, level)",
        "textureGrad(flat_map, p, vec2(0.25, 0), vec2(0, 0.1))",
        "textureOffset(flat_map, p, ivec2(-3, 2))",
        "textureLodOffset(flat_map, p, 1.0, ivec2(1, -1))",
        "textureProj(flat_map, vec3(p, 2.0))",
        "textureProjLod(flat_map, vec4(p, 9.0, 0.5), 1.0)",
        "texture(sampler2D(bare, apart), p)",
    ];
    check(&DRAWING, &lookups);
}

#[test]
fn layers_faces_and_slices_are_chosen() {
    let lookups = [
        "texture(layers, vec3(p, float(pixel.x) * 0.3 - 1.1))",
        "textureLod(layers, vec3(p, 1.6), 1.0)",
        "texture(cube, ray)",
        "textureLod(cube, ray.zxy, level)",
        "texture(volume, vec3(p, p.x))",
        "textureProjLod(volume, vec4(ray, 2.0), 1.0)",
    ];
    check(&DRAWING, &lookups);
}

#[test]
fn texels_are_fetched_gathered_and_counted() {
    let lookups = [
        "texelFetch(flat_map, pixel / 2, 1)",
        "texelFetchOffset(flat_map, pixel / 2, 0, ivec2(3, 1))",
        "texelFetch(layers, ivec3(pixel / 2, level), 0)",
        "texelFetch(volume, ivec3(pixel.yx / 2, level), 0)",
        "textureGather(flat_map, p)",
        "textureGather(layers, vec3(p, level), 2)",
        "textureGather(cube, ray, 3)",
        "textureGatherOffset(flat_map, p, ivec2(2, -1), 1)",
        "textureGatherOffset(flat_map, p, pixel % 3 - 1)",
        "textureGatherOffsets(flat_map, p, ivec2[](ivec2(0, 1), ivec2(-2, 3), ivec2(4, 0), ivec2(1, -1)), 2)",
        "textureSize(flat_map, 1), textureSize(cube, 2)",
        "textureSize(layers, 1), textureQueryLevels(flat_map)",
        "textureSize(volume, 0), textureQueryLevels(cube)",
    ];
    check(&DRAWING, &lookups);
}

#[test]
fn depths_are_compared() {
    let lookups = [
        "texture(shadow, vec3(p, depth))",
        "textureOffset(shadow, vec3(p, depth), ivec2(2, -3))",
        "textureProj(shadow, vec4(p, depth, 1.5))",
        "textureLod(shadow, vec3(p, depth), 0.0)",
        "texture(cascades, vec4(p, level, depth))",
        "texture(lamp, vec4(ray, depth))",
        "textureGatherOffset(cascades, vec3(p, level), depth, ivec2(1, 2))",
    ];
    check(&DRAWING, &lookups);
    // glslang writes invalid SPIR-V for a `GatherCmp` without an offset.
    check(&[Language::Wgsl], &["textureGather(shadow, p, depth)"]);
}

#[test]
fn depths_are_compared_at_other_levels() {
    let lookups = [
        "textureLod(shadow, vec3(p, depth), 2.0)",
        "textureLod(shadow, vec3(p, depth), level)",
        "textureLodOffset(shadow, vec3(p, depth), 1.0, ivec2(1, -2))",
        "textureProjLod(shadow, vec4(p, depth, 1.5), 1.0)",
        "texture(shadow, vec3(p, depth), 2.0)",
        "textureGrad(shadow, vec3(p, depth), vec2(0.25, 0), vec2(0, 0.125))",
        "textureGrad(shadow, vec3(p, depth), vec2(0, 0.01), vec2(exp2(level) / 16.0, 0))",
        "textureGrad(cascades, vec4(p, level, depth), vec2(0.125, 0), vec2(0, 0.125))",
    ];
    check(&DRAWING, &lookups);
}
