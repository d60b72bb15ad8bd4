//! Linked programs, their uniforms and attributes, and running them.

use glow::HasContext;

use super::{Format, Gl};
use crate::numbered;

/// A linked program.
pub struct Program<'gl> {
    gl: &'gl Gl,
    /// Its name.
    pub raw: glow::Program,
}

impl Gl {
    /// Compiles and links stages, each `vert`, `tesc`, `tese`, `geom`, `frag` or `comp` with its text.
    pub fn link(&self, stages: &[(&str, &str)]) -> Result<Program<'_>, String> {
        self.link_capturing(stages, &[])
    }

    /// Like [`link`](Self::link), with the outputs that transform feedback captures.
    pub fn link_capturing(&self, stages: &[(&str, &str)], captured: &[&str]) -> Result<Program<'_>, String> {
        // SAFETY: the context is current.
        self.checked(|gl| unsafe {
            let raw = gl.create_program()?;
            for &(stage, source) in stages {
                let shader = gl.create_shader(shader_type(stage))?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                if !gl.get_shader_compile_status(shader) {
                    return Err(format!("{}\n{}", gl.get_shader_info_log(shader), numbered(source)));
                }
                gl.attach_shader(raw, shader);
                gl.delete_shader(shader);
            }
            if !captured.is_empty() {
                gl.transform_feedback_varyings(raw, captured, glow::INTERLEAVED_ATTRIBS);
            }
            gl.link_program(raw);
            if !gl.get_program_link_status(raw) {
                let sources = String::from_iter(stages.iter().map(|(_, source)| numbered(source)));
                return Err(format!("{}\n{sources}", gl.get_program_info_log(raw)));
            }
            Ok(Program { gl: self, raw })
        })
    }

    /// Like [`link`](Self::link), but panics with the driver's log.
    #[track_caller]
    pub fn program(&self, stages: &[(&str, &str)]) -> Program<'_> {
        self.link(stages).unwrap_or_else(|log| panic!("{log}"))
    }
}

impl Program<'_> {
    /// Sets an active uniform, or the unit of a sampler. The numbers take its type; matrices go by columns.
    #[track_caller]
    pub fn uniform(&self, name: &str, numbers: &[f64]) -> &Self {
        let floats = &Vec::from_iter(numbers.iter().map(|&number| number as f32));
        let ints = &Vec::from_iter(numbers.iter().map(|&number| number as i32));
        let uints = &Vec::from_iter(numbers.iter().map(|&number| number as u32));
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe {
            gl.use_program(Some(self.raw));
            let location = gl.get_uniform_location(self.raw, name);
            let at = Some(location.as_ref().unwrap_or_else(|| panic!("the program has no active uniform `{name}`")));
            // An array is listed by its first element.
            let stem = |name: &str| name.strip_suffix(']').and_then(|it| it.rfind('[')).unwrap_or(name.len());
            let mut active = (0..gl.get_active_uniforms(self.raw)).filter_map(|i| gl.get_active_uniform(self.raw, i));
            match active.find(|it| it.name[..stem(&it.name)] == name[..stem(name)]).expect("its description").utype {
                glow::FLOAT => gl.uniform_1_f32_slice(at, floats),
                glow::FLOAT_VEC2 => gl.uniform_2_f32_slice(at, floats),
                glow::FLOAT_VEC3 => gl.uniform_3_f32_slice(at, floats),
                glow::FLOAT_VEC4 => gl.uniform_4_f32_slice(at, floats),
                glow::FLOAT_MAT2 => gl.uniform_matrix_2_f32_slice(at, false, floats),
                glow::FLOAT_MAT2x3 => gl.uniform_matrix_2x3_f32_slice(at, false, floats),
                glow::FLOAT_MAT2x4 => gl.uniform_matrix_2x4_f32_slice(at, false, floats),
                glow::FLOAT_MAT3x2 => gl.uniform_matrix_3x2_f32_slice(at, false, floats),
                glow::FLOAT_MAT3 => gl.uniform_matrix_3_f32_slice(at, false, floats),
                glow::FLOAT_MAT3x4 => gl.uniform_matrix_3x4_f32_slice(at, false, floats),
                glow::FLOAT_MAT4x2 => gl.uniform_matrix_4x2_f32_slice(at, false, floats),
                glow::FLOAT_MAT4x3 => gl.uniform_matrix_4x3_f32_slice(at, false, floats),
                glow::FLOAT_MAT4 => gl.uniform_matrix_4_f32_slice(at, false, floats),
                glow::UNSIGNED_INT => gl.uniform_1_u32_slice(at, uints),
                glow::UNSIGNED_INT_VEC2 => gl.uniform_2_u32_slice(at, uints),
                glow::UNSIGNED_INT_VEC3 => gl.uniform_3_u32_slice(at, uints),
                glow::UNSIGNED_INT_VEC4 => gl.uniform_4_u32_slice(at, uints),
                glow::INT_VEC2 | glow::BOOL_VEC2 => gl.uniform_2_i32_slice(at, ints),
                glow::INT_VEC3 | glow::BOOL_VEC3 => gl.uniform_3_i32_slice(at, ints),
                glow::INT_VEC4 | glow::BOOL_VEC4 => gl.uniform_4_i32_slice(at, ints),
                _ => gl.uniform_1_i32_slice(at, ints),
            }
        });
        self
    }

    /// Feeds an active vertex input from an array with one element for each vertex.
    #[track_caller]
    pub fn attribute<const N: usize>(&self, name: &str, vertices: &[[f32; N]]) -> &Self {
        self.gl.buffer(vertices.as_flattened());
        // SAFETY: the context is current, and a buffer is bound, so the offset is no pointer.
        self.gl.checked(|gl| unsafe {
            let location = gl.get_attrib_location(self.raw, name);
            let location = location.unwrap_or_else(|| panic!("the program has no active attribute `{name}`"));
            gl.vertex_attrib_pointer_f32(location, N as i32, glow::FLOAT, false, 0, 0);
            gl.enable_vertex_attrib_array(location);
        });
        self
    }

    /// Runs a compute program, and makes what it wrote visible.
    #[track_caller]
    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe {
            gl.use_program(Some(self.raw));
            gl.dispatch_compute(x, y, z);
            gl.memory_barrier(glow::ALL_BARRIER_BITS);
        });
    }

    /// Draws `count` vertices as `mode`, such as `TRIANGLES`, into a cleared image. Returns its rows from the bottom.
    #[track_caller]
    pub fn draw(&self, mode: u32, count: u32, size: [u32; 2]) -> Vec<[f32; 4]> {
        // SAFETY: the context is current.
        self.draw_with(size, |gl| unsafe { gl.draw_arrays(mode, 0, count as i32) })
    }

    /// Draws one point, and gives the first `count` floats that transform feedback captures.
    #[track_caller]
    pub fn capture(&self, count: usize) -> Vec<f32> {
        let buffer = self.gl.buffer(&vec![0f32; count]).bind(glow::TRANSFORM_FEEDBACK_BUFFER, 0);
        // SAFETY: the context is current.
        self.draw_with([1, 1], |gl| unsafe {
            gl.begin_transform_feedback(glow::POINTS);
            gl.draw_arrays(glow::POINTS, 0, 1);
            gl.end_transform_feedback();
        });
        buffer.read()
    }

    /// Draws a triangle into `count` draw buffers of one pixel, and gives each.
    #[track_caller]
    pub fn draw_to_buffers(&self, count: u32) -> Vec<[f32; 4]> {
        let target = |_| self.gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [1, 1, 1], &[[0f32; 4]]);
        let (targets, places) = (Vec::from_iter((0..count).map(target)), glow::COLOR_ATTACHMENT0..);
        // SAFETY: the context is current.
        self.draw_with([1, 1], |gl| unsafe {
            for (target, place) in targets.iter().zip(places.clone()) {
                gl.framebuffer_texture_2d(glow::FRAMEBUFFER, place, glow::TEXTURE_2D, Some(target.raw), 0);
            }
            gl.draw_buffers(&Vec::from_iter(places.take(count as usize)));
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        });
        targets.iter().flat_map(|target| target.read()).collect()
    }

    /// Like [`draw`](Self::draw), with any draw calls.
    #[track_caller]
    pub fn draw_with(&self, [width, height]: [u32; 2], calls: impl FnOnce(&glow::Context)) -> Vec<[f32; 4]> {
        let zeros = vec![[0f32; 4]; (width * height) as usize];
        let target = self.gl.texture(glow::TEXTURE_2D, Format::RGBA32F, [width, height, 1], &zeros);
        // SAFETY: the context is current.
        self.gl.checked(|gl| unsafe {
            target.attach(0);
            gl.viewport(0, 0, width as i32, height as i32);
            gl.use_program(Some(self.raw));
            calls(gl);
            gl.memory_barrier(glow::ALL_BARRIER_BITS);
        });
        target.read()
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the context is current.
        unsafe { self.gl.raw().delete_program(self.raw) }
    }
}

fn shader_type(stage: &str) -> u32 {
    match stage {
        "vert" => glow::VERTEX_SHADER,
        "tesc" => glow::TESS_CONTROL_SHADER,
        "tese" => glow::TESS_EVALUATION_SHADER,
        "geom" => glow::GEOMETRY_SHADER,
        "frag" => glow::FRAGMENT_SHADER,
        "comp" => glow::COMPUTE_SHADER,
        _ => panic!("`{stage}` is no stage"),
    }
}
