//! Mesa's llvmpipe, running the GLSL ES that hachure makes of an effect.

use hachure::{Compiler, Options, Target};
use hachure_testkit::gl::{Api, Format, Gl, HasContext, glow};

use crate::{Scene, median, seconds};

const COVER: &str = "#version 310 es
void main() { gl_Position = vec4(gl_VertexID / 2 * 4 - 1, gl_VertexID % 2 * 4 - 1, 0, 1); }";

/// Draws into `pixels` on one thread, in turns with `ours`, which times itself. Gives the median of its seconds,
/// compilation aside, and that of their ratios to ours.
pub fn draw(scene: &Scene, rounds: usize, pixels: &mut [u8], mut ours: impl FnMut() -> f64) -> Option<[f64; 2]> {
    let mut options = Options::new(Target::Essl);
    // llvmpipe would emulate 16-bit floats for `mediump`, which only slows it down.
    options.sksl.high_precision = true;
    let essl = Compiler::new().compile(&scene.as_source(), &options).ok()?;
    // SAFETY: no other thread is running.
    unsafe { std::env::set_var("LP_NUM_THREADS", "0") };
    let (gl, size) = (Gl::new(Api::Es), [scene.side, scene.side, 1]);
    let program = gl.program(&[("vert", COVER), ("frag", essl.text()?)]);
    let target = gl.texture(glow::TEXTURE_2D, Format::RGBA8, size, pixels);
    let mut turns = Vec::new();
    // SAFETY: the context is current, and the objects are its own.
    program.draw_with([1, 1], |raw| unsafe {
        let transparent = vec![0; scene.layout().bytes()];
        let uniforms =
            (0..raw.get_active_uniforms(program.raw)).filter_map(|at| raw.get_active_uniform(program.raw, at));
        for sampler in uniforms.filter(|uniform| uniform.utype == glow::SAMPLER_2D) {
            let (location, mut unit) = (raw.get_uniform_location(program.raw, &sampler.name).expect("a place"), [0]);
            raw.get_uniform_i32(program.raw, &location, &mut unit);
            let picture = scene.pictures.get(&sampler.name).unwrap_or(&transparent);
            gl.texture(glow::TEXTURE_2D, Format::RGBA8, size, picture).filter(glow::LINEAR).bind(unit[0] as u32);
        }
        gl.uniform_buffer(0, &uniform_block(raw, program.raw, scene));
        raw.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, Some(target.raw), 0);
        raw.viewport(0, 0, scene.side as i32, scene.side as i32);
        let draw = || {
            raw.draw_arrays(glow::TRIANGLES, 0, 3);
            raw.finish();
        };
        draw();
        turns.extend((0..3 * rounds).map(|_| [ours(), seconds(draw)]));
    });
    pixels.copy_from_slice(&target.read());
    Some([median(turns.iter().map(|turn| turn[1])), median(turns.iter().map(|turn| turn[1] / turn[0]))])
}

/// The uniforms in the std140 layout, where each element and column takes four words.
unsafe fn uniform_block(gl: &glow::Context, program: glow::Program, scene: &Scene) -> Vec<u32> {
    let mut words = vec![0; 4096];
    // SAFETY: the caller's context is current.
    for index in 0..unsafe { gl.get_active_uniforms(program) } {
        // SAFETY: as above.
        let (uniform, offset) = unsafe {
            let offsets = gl.get_active_uniforms_parameter(program, &[index], glow::UNIFORM_OFFSET);
            (gl.get_active_uniform(program, index).expect("a uniform"), offsets[0] as usize / 4)
        };
        let Some(numbers) = scene.uniforms.get(uniform.name.trim_end_matches("[0]")) else { continue };
        let each = numbers.len() / uniform.size as usize;
        let rows = if (glow::FLOAT_MAT2..=glow::FLOAT_MAT4).contains(&uniform.utype) { each.isqrt() } else { each };
        let is_int = uniform.utype == glow::INT || (glow::INT_VEC2..=glow::INT_VEC4).contains(&uniform.utype);
        for (at, &number) in numbers.iter().enumerate() {
            words[offset + at / rows * 4 + at % rows] =
                if is_int { number as i32 as u32 } else { (number as f32).to_bits() };
        }
    }
    words
}
