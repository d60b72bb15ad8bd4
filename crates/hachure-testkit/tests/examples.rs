//! Each helper in use, and each judge shown to be able to fail.

use hachure_testkit::gl::{Api, Format, Gl, glow};
use hachure_testkit::vulkan::{Binding, Vulkan};
use hachure_testkit::{bytes, tools};

const DOUBLE: &str = "#version 310 es
    layout(local_size_x = 1) in;
    layout(binding = 0, std430) buffer Data { uint data[]; };
    void main() { data[gl_GlobalInvocationID.x] *= 2u; }";

#[test]
fn tools_accept_the_valid_and_refuse_the_invalid() {
    let module = tools::glsl_to_spirv("comp", DOUBLE);
    tools::assert_valid(&tools::spirv_opt(&module).unwrap());
    let text = tools::disassemble(&module);
    tools::assert_valid(&tools::assemble(&text));
    assert!(tools::validate(&tools::assemble(&text.replace("OpIMul", "OpFMul")), "vulkan1.1").is_err());

    tools::assert_valid_glsl("comp", DOUBLE);
    assert!(tools::check_glsl(&[("comp", &DOUBLE.replace("2u", "2.0"))]).is_err());
}

#[test]
fn every_driver_computes() {
    let mut data = [1, 2, 3];
    Vulkan::new().compute(&tools::glsl_to_spirv("comp", DOUBLE), [3, 1, 1], &mut [(0, Binding::Storage(&mut data))]);
    let contexts = [Api::Es, Api::Core, Api::Compatibility].map(Gl::new);
    contexts.iter().for_each(|gl| gl.compute(DOUBLE, [2, 1, 1], &mut data));
    assert_eq!(data, [16, 32, 6]);
}

#[test]
#[should_panic(expected = "the validation layers said")]
fn a_message_of_the_layers_fails_the_test() {
    let module = tools::glsl_to_spirv("comp", DOUBLE);
    Vulkan::new().compute(&module, [1, 1, 1], &mut [(0, Binding::Uniforms(bytes(&[0u32; 4])))]);
}

#[test]
fn gl_draws_with_attributes_uniforms_and_textures() {
    let vertex = "#version 310 es\n in vec2 corner; void main() { gl_Position = vec4(corner, 0, 1); }";
    let fragment = "#version 310 es
        precision highp float;
        uniform float scale[2];
        layout(binding = 1) uniform highp sampler2D ramp;
        out vec4 color;
        void main() { color = texelFetch(ramp, ivec2(gl_FragCoord), 0) * scale[1]; }";
    for api in [Api::Es, Api::Core] {
        let gl = Gl::new(api);
        gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [2, 1, 1], &[[1f32; 4], [2.0; 4]]).bind(1);
        let program = gl.program(&[("vert", vertex), ("frag", fragment)]);
        program.uniform("scale", &[0.0, -3.0]).attribute("corner", &[[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]]);
        assert_eq!(program.draw(glow::TRIANGLES, 3, [2, 1]), [[-3.0; 4], [-6.0; 4]]);
        assert!(gl.link(&[("vert", "#version 310 es\n void main() { oops; }")]).is_err());
    }
}

#[test]
fn gl_stores_to_images() {
    let source = "#version 320 es
        layout(local_size_x = 1) in;
        layout(binding = 0, r32ui) uniform highp uimage2DArray layers;
        layout(binding = 1, r32ui) uniform highp uimageBuffer row;
        void main() { imageStore(layers, ivec3(1, 0, 1), imageLoad(row, 1)); }";
    for api in [Api::Es, Api::Core] {
        let gl = Gl::new(api);
        let layers = gl.texture(glow::TEXTURE_2D_ARRAY, Format::R32UI, [2, 1, 2], &[1u32, 2, 3, 4]);
        layers.bind_image(0);
        gl.buffer_texture(Format::R32UI, &gl.buffer(&[8u32, 9])).bind_image(1);
        gl.program(&[("comp", source)]).dispatch([1, 1, 1]);
        assert_eq!(layers.read::<u32>(), [1, 2, 3, 9]);
    }
}
