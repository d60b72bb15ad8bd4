//! Reads an input as calls of the C interface. Pointers are valid or NULL, as the header asks; all else may be wrong.

use hachure::images::ImageFormat;
use hachure::pixel::Format;
use hachure_capi::{
    border::*, compiler::*, conversion::*, frame::*, images::*, includes::*, objects::*, options::*, pixel::*,
    program::*, render::*, resources::*,
};
use libfuzzer_sys::arbitrary::Unstructured;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::ptr::null;

const NAMES: [&str; 8] = ["main", "image", "gain", "N", "a.glsl", "rg16f", "GL_EXT_clip_cull_distance", ""];

const SOURCES: [(HachureLanguage, HachureKind, &str); 7] = [
    (
        HACHURE_LANGUAGE_GLSL,
        HACHURE_KIND_VERTEX,
        "attribute vec4 at; varying vec4 v; void main() { gl_Position = v = at; }",
    ),
    (
        HACHURE_LANGUAGE_GLSL,
        HACHURE_KIND_FRAGMENT,
        "varying vec4 v; uniform sampler2D image; void main() { gl_FragColor = texture2D(image, v.xy); }",
    ),
    (
        HACHURE_LANGUAGE_GLSL,
        HACHURE_KIND_FRAGMENT,
        "#include \"a.glsl\"\nuniform float gain[N]; void main() { gl_FragColor = vec4(gain[0]); }",
    ),
    (
        HACHURE_LANGUAGE_GLSL,
        HACHURE_KIND_COMPUTE,
        "#version 450\nlayout(local_size_x_id = 0) in; layout(constant_id = 1) const int N = 1; shared float gain[N];
         writeonly uniform image2D image; void main() { imageStore(image, ivec2(N), vec4(gain[0])); }",
    ),
    (
        HACHURE_LANGUAGE_SKSL,
        HACHURE_KIND_AUTO,
        "uniform shader image; uniform half2 gain; half4 main(float2 p) { return image.eval(p * gain); }",
    ),
    (
        HACHURE_LANGUAGE_SKSL,
        HACHURE_KIND_AUTO,
        "uniform int N; uniform half2x2 gain; half4 main(half4 c) { return c * half4(gain) / half(7 / N); }",
    ),
    (HACHURE_LANGUAGE_SKSL, HACHURE_KIND_AUTO, "half4 main(float2 p) { return half4(p, 0, 1); }"),
];

pub fn call(input: &[u8]) {
    let mut caller =
        Caller { input: Input { rest: Unstructured::new(input), kept: Vec::new() }, handles: Handles::default() };
    caller.handles.compiler = hachure_compiler_new();
    caller.handles.options = hachure_options_new(caller.input.below(3));
    while !caller.input.rest.is_empty() {
        // SAFETY: every pointer is NULL, or leads to a handle or to what `Input` keeps.
        unsafe {
            match caller.input.below(5) {
                0 => caller.set_option(),
                1 => caller.compile(),
                2 => caller.draw(),
                3 => caller.convert(),
                _ => caller.move_texels(),
            }
            look_at(hachure_last_error());
        }
    }
}

#[derive(Default)]
struct Handles {
    compiler: Option<Box<HachureCompiler>>,
    options: Option<Box<HachureOptions>>,
    shader: Option<Box<HachureShader>>,
    output: Option<Box<HachureOutput>>,
    effect: Option<Box<HachureEffect>>,
}

struct Caller<'a> {
    input: Input<'a>,
    handles: Handles,
}

/// Makes arguments, and keeps what they point to.
struct Input<'a> {
    rest: Unstructured<'a>,
    kept: Vec<Vec<u8>>,
}

impl Input<'_> {
    fn below(&mut self, bound: u32) -> u32 {
        self.rest.int_in_range(0..=bound - 1).unwrap_or(0)
    }

    /// Mostly below `bound`, and sometimes anything.
    fn number(&mut self, bound: u32) -> u32 {
        if self.below(32) < 31 { self.below(bound) } else { self.rest.arbitrary().unwrap_or(u32::MAX) }
    }

    fn size(&mut self, usual: usize) -> usize {
        match self.below(16) {
            13 => usual.wrapping_sub(1),
            14 => usual.wrapping_add(self.below(9) as usize),
            15 => self.rest.arbitrary().unwrap_or(usize::MAX),
            _ => usual,
        }
    }

    fn keep(&mut self, bytes: Vec<u8>) -> *mut u8 {
        self.kept.push(bytes);
        self.kept.last_mut().expect("just pushed").as_mut_ptr()
    }

    fn any_bytes(&mut self) -> Vec<u8> {
        let len = self.below(64) as usize;
        self.rest.bytes(len.min(self.rest.len())).unwrap_or_default().to_vec()
    }

    /// Mostly `usual`, and sometimes NULL or anything.
    fn string(&mut self, usual: &str) -> *const c_char {
        let bytes = match self.below(16) {
            14 => return null(),
            15 => self.any_bytes(),
            _ => usual.into(),
        };
        self.keep(CString::new(bytes).unwrap_or_default().into_bytes_with_nul()).cast()
    }

    fn name(&mut self) -> *const c_char {
        let usual = self.rest.choose(&NAMES).expect("some names");
        self.string(usual)
    }

    fn image_format(&mut self) -> u32 {
        let index = self.number(40);
        ImageFormat::all().nth(index.min(99) as usize).map_or(index, ImageFormat::gl)
    }

    fn source(&mut self, spirv: Option<&HachureOutput>) -> HachureSource {
        let &(mut language, mut kind, text) = self.rest.choose(&SOURCES).expect("some sources");
        let mut bytes = text.as_bytes().to_vec();
        match self.below(8) {
            4 => (language, kind) = (self.number(3), self.number(10)),
            5 => {
                let at = self.below(bytes.len() as u32) as usize;
                bytes.splice(at..at, self.any_bytes());
            }
            6 | 7 => {
                let (data, size) = (hachure_output_spirv(spirv).cast(), hachure_output_size(spirv));
                return HachureSource { language: HACHURE_LANGUAGE_SPIRV, kind, data, size, name: self.name() };
            }
            _ => {}
        }
        HachureSource { language, kind, size: bytes.len(), data: self.keep(bytes).cast(), name: self.name() }
    }

    /// Memory of its own, so that valgrind sees a step outside, mostly with room for these rows.
    fn rows(&mut self, row_bytes: usize, rows: usize) -> HachureRows {
        let stride = self.size(row_bytes);
        let size = self.size(stride.wrapping_mul(rows.saturating_sub(1)).wrapping_add(row_bytes)) % (1 << 14);
        let (offset, filling) = (self.below(4) as usize, self.below(256) as u8);
        HachureRows { data: self.keep(vec![filling; offset + size]).wrapping_add(offset).cast(), size, stride }
    }

    fn bitmap(&mut self) -> HachureBitmap {
        let (format, width, height) = (self.number(4), self.number(10), self.number(4));
        let bytes = if format == HACHURE_COLOR_RGBA_F32 { 16 } else { 4 };
        HachureBitmap { format, width, height, rows: self.rows(bytes * width as usize, height as usize) }
    }

    fn side(&mut self, bound: u32) -> u32 {
        // A conversion of a great size is no fault, only slow to set up.
        Some(self.number(bound)).filter(|&it| it < 300).unwrap_or(1 << 16)
    }

    unsafe fn frame(&mut self) -> Option<Box<HachureFrame>> {
        let format = Format::all().nth(self.below(Format::all().count() as u32) as usize).expect("in range");
        let mut frame = unsafe { hachure_frame_new(self.string(&format.to_string()), self.side(40), self.side(8)) };
        for _ in 0..self.below(5) {
            let property = self.number(5);
            let value = self.number(if property >= HACHURE_FRAME_TRANSFER { 19 } else { 4 });
            hachure_frame_set(frame.as_deref_mut(), property, value);
        }
        frame
    }

    unsafe fn conversion(&mut self, effect: Option<&HachureEffect>) -> Option<Box<HachureConversion>> {
        let mut conversion = hachure_conversion_new();
        for _ in 0..self.below(8) {
            let conversion = conversion.as_deref_mut();
            match self.number(15) {
                11 => {
                    hachure_conversion_set_crop(conversion, self.number(9), self.number(4), self.side(30), self.side(6))
                }
                12 => hachure_conversion_set_picture_size(conversion, self.side(30), self.side(6)),
                13 => {
                    let file = [&b"LUT_1D_SIZE 2\n0 1 0\n1 0 1\n"[..], &self.any_bytes()].concat();
                    unsafe { hachure_conversion_set_lut(conversion, file.as_ptr().cast(), file.len()) }
                }
                14 => hachure_conversion_add_effect(conversion, effect),
                option @ HACHURE_CONVERSION_ROTATE => {
                    hachure_conversion_set(conversion, option, self.number(4).wrapping_mul(90))
                }
                option @ HACHURE_CONVERSION_THREADS => hachure_conversion_set(conversion, option, self.below(2)),
                option => hachure_conversion_set(conversion, option, self.number(9)),
            };
        }
        conversion
    }

    unsafe fn planes(&mut self, frame: Option<&HachureFrame>) -> Vec<HachureRows> {
        let (mut planes, mut row_bytes, mut rows) = (Vec::new(), MaybeUninit::new(0), MaybeUninit::new(0));
        unsafe {
            while hachure_frame_plane_size(frame, planes.len(), Some(&mut row_bytes), Some(&mut rows)) {
                planes.push(self.rows(row_bytes.assume_init(), rows.assume_init()));
            }
        }
        let count = self.size(planes.len()) % 6;
        planes.resize_with(count, || self.rows(1, 1));
        planes
    }
}

unsafe fn link_objects(
    mut compiler: Option<&mut HachureCompiler>,
    sources: &[HachureSource],
    options: Option<&HachureOptions>,
) {
    unsafe {
        let objects =
            Vec::from_iter(sources.iter().map(|it| hachure_compile_object(compiler.as_deref_mut(), Some(it), options)));
        let pointers = Vec::from_iter(objects.iter().map(|it| it.as_deref().map_or(null(), std::ptr::from_ref)));
        let linked = hachure_link_objects(compiler.as_deref_mut(), pointers.as_ptr(), pointers.len(), options);
        let program = hachure_emit_program(compiler.as_deref_mut(), linked.as_deref(), options);
        for interface in [hachure_linked_interface(linked.as_deref()), hachure_program_interface(program.as_deref())] {
            (0..)
                .map_while(|index| hachure_interface_resource(interface, index))
                .for_each(|it| look_at(it.source_name));
        }
        look_at(hachure_compiler_log(compiler.as_deref()));
    }
}

impl Caller<'_> {
    unsafe fn set_option(&mut self) {
        let (input, options) = (&mut self.input, self.handles.options.as_deref_mut());
        unsafe {
            match input.below(15) {
                0 => hachure_options_set_entry_point(options, input.name()),
                1 => hachure_options_define(options, input.name(), input.string("2")),
                2 => {
                    let bytes = input.any_bytes();
                    hachure_options_add_include(options, input.name(), bytes.as_ptr().cast(), bytes.len())
                }
                3 => hachure_options_specialize_int(options, input.number(2), input.size(1) as i64),
                4 => hachure_options_specialize_float(options, input.number(2), input.rest.arbitrary().unwrap_or(0.0)),
                5 => hachure_options_remap(options, input.number(1), input.number(2), input.number(2), input.number(4)),
                6 => hachure_options_set_uniform_block(options, input.number(2), input.number(2)),
                7 if input.number(1) == 0 => hachure_options_set_unit(options, input.name(), input.number(4)),
                7 => hachure_options_set_extensions(options, input.name()),
                8 => hachure_options_bind_image(options, input.name(), input.image_format()),
                9 => hachure_options_bind_sampler(options, input.name(), input.image_format()),
                10 => {
                    let (.., effect) = input.rest.choose(&SOURCES[4..]).expect("some effects");
                    hachure_options_link_child(options, input.name(), input.string(effect))
                }
                11 if input.below(4) == 0 => match input.below(4) {
                    0 => hachure_options_bind_attribute(options, input.name(), input.number(4)),
                    1 => hachure_options_bind_output(options, input.name(), input.number(4), input.number(1)),
                    2 => {
                        hachure_options_capture(options, [input.name(), input.name()].as_ptr(), input.below(3) as usize)
                    }
                    _ => hachure_options_set_limit(options, input.name(), input.size(8) as i32),
                },
                11 => hachure_options_set(options, input.number(48), input.number(3)),
                12 => hachure_options_set(options, input.number(25), input.number(47).wrapping_mul(10)),
                13 => hachure_options_undefine(options, input.name()),
                _ => {
                    hachure_options_free(std::mem::replace(
                        &mut self.handles.options,
                        hachure_options_new(input.number(3)),
                    ));
                    true
                }
            }
        };
    }

    unsafe fn compile(&mut self) {
        let Caller { input, handles } = self;
        let (compiler, options) = (handles.compiler.as_deref_mut(), handles.options.as_deref());
        let sources = Vec::from_iter((0..input.below(4)).map(|_| input.source(handles.output.as_deref())));
        unsafe {
            match input.below(5) {
                4 => link_objects(compiler, &sources, options),
                0 if input.below(4) == 0 => handles.output = hachure_preprocess(compiler, sources.first(), options),
                0 => handles.output = hachure_compile(compiler, sources.first(), options),
                1 => handles.shader = hachure_parse(compiler, sources.first(), options),
                2 => handles.output = hachure_emit(compiler, handles.shader.as_deref(), options),
                _ => {
                    let program = hachure_link(compiler, sources.as_ptr(), sources.len(), options);
                    look_at(hachure_program_reflection(program.as_deref()));
                    look_at(hachure_output_text(hachure_program_stage(program.as_deref(), input.number(10))));
                    hachure_program_free(program);
                }
            }
            hachure_shader_has_formatless_image(handles.shader.as_deref());
            look_at(hachure_output_text(handles.output.as_deref()));
            look_at(hachure_output_reflection(handles.output.as_deref()));
            for diagnostic in (0..).map_while(|index| hachure_compiler_diagnostic(handles.compiler.as_deref(), index)) {
                look_at(diagnostic.message);
                look_at(diagnostic.file);
            }
        }
    }

    unsafe fn draw(&mut self) {
        let Caller { input, handles } = self;
        let effect = handles.effect.as_deref_mut();
        unsafe {
            match input.below(7) {
                5 => _ = hachure_effect_set_sampling(effect, input.name(), input.number(4), input.number(3)),
                6 => {
                    let mut picture = hachure_picture_new(input.below(9), input.below(9));
                    hachure_effect_draw_into(effect.as_deref(), picture.as_deref_mut());
                    hachure_effect_set_child_picture(effect, input.name(), picture.as_deref());
                    hachure_picture_free(picture);
                }
                0 => {
                    let (source, options) = (input.source(handles.output.as_deref()), handles.options.as_deref());
                    handles.effect = hachure_effect_new(handles.compiler.as_deref_mut(), Some(&source), options);
                    hachure_effect_set_step_budget(handles.effect.as_deref_mut(), input.below(1000).into());
                }
                1 => {
                    let numbers = Vec::from_iter((0..input.below(6)).map(|_| input.rest.arbitrary().unwrap_or(1.0)));
                    hachure_effect_set_uniform(effect, input.name(), numbers.as_ptr(), numbers.len());
                }
                2 => _ = hachure_effect_set_child(effect, input.name(), Some(&input.bitmap())),
                3 => _ = hachure_effect_set_threads(effect, input.size(1)),
                _ => _ = hachure_effect_draw(effect.as_deref(), Some(&input.bitmap())),
            }
            let (effect, index) = (handles.effect.as_deref(), input.size(0));
            hachure_effect_uniform_count(effect, index);
            look_at(hachure_effect_uniform_name(effect, index));
            look_at(hachure_effect_child_name(effect, index));
        }
    }

    unsafe fn convert(&mut self) {
        let input = &mut self.input;
        unsafe {
            let (from, to, conversion) =
                (input.frame(), input.frame(), input.conversion(self.handles.effect.as_deref()));
            let (mut width, mut height, pixel) = (input.number(2), input.number(2), [input.number(4), input.number(4)]);
            hachure_conversion_keep_shape(
                conversion.as_deref(),
                from.as_deref(),
                pixel[0],
                pixel[1],
                Some(&mut width),
                Some(&mut height),
            );
            let mut converter = hachure_converter_compile(from.as_deref(), to.as_deref(), conversion.as_deref());
            hachure_converter_set_uniform(converter.as_deref_mut(), input.name(), &1.0, 1);
            hachure_converter_set_child(converter.as_deref_mut(), input.name(), Some(&input.bitmap()));
            let (from, to) = (input.planes(from.as_deref()), input.planes(to.as_deref()));
            hachure_convert(converter.as_deref_mut(), from.as_ptr(), from.len(), to.as_ptr(), to.len());
            hachure_converter_free(converter);
        }
    }

    unsafe fn move_texels(&mut self) {
        let input = &mut self.input;
        let (format, width, height) = (input.image_format(), input.size(9), input.size(2));
        let [narrow, wide] = [|it| it, ImageFormat::carrier].map(|side: fn(ImageFormat) -> ImageFormat| {
            let bytes = ImageFormat::from_gl(format).map_or(1, |format| side(format).bytes());
            input.rows(width.wrapping_mul(bytes as usize), height)
        });
        hachure_image_format(format, Some(&mut MaybeUninit::uninit()));
        unsafe {
            hachure_image_format_named(input.name());
            let direction = input.number(2);
            let (from, to) = if direction == HACHURE_TO_CARRIER { (narrow, wide) } else { (wide, narrow) };
            hachure_convert_texels(direction, format, width, height, from, to)
        };
    }
}

/// Reads a string that the library gave.
unsafe fn look_at(string: *const c_char) {
    assert!(string.is_null() || unsafe { CStr::from_ptr(string) }.to_str().is_ok(), "a string is not UTF-8");
}
