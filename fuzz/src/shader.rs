//! Compiles an input at both levels and for every target. Its last bytes choose the other options.

use crate::findings::end_step;
use hachure::images::{ImageFormat, Widen};
use hachure::pasted::Dialect;
use hachure::{
    AlphaTest, Child, Compiler, Environment, Kind, Language, Options, Output, Source, SpecValue, SpirvText, Target,
};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::{env, fs};

/// The bytes after the shader: its kind, and two of switches.
pub const TRAILER: usize = 3;

/// The first byte of the trailer counts in this list, which `seed.py` follows.
#[rustfmt::skip]
const KINDS: [Option<Kind>; 18] = {
    use Kind::*;
    [
        None, Some(Vertex), Some(TessControl), Some(TessEvaluation), Some(Geometry), Some(Fragment), Some(Compute),
        Some(Shader), Some(ColorFilter), Some(Blender), Some(Task), Some(Mesh),
        Some(RayGeneration), Some(Intersection), Some(AnyHit), Some(ClosestHit), Some(Miss), Some(Callable),
    ]
};

/// What is left of that byte counts in these.
const ESSL_VERSIONS: [u32; 3] = [300, 100, 320];
const GLSL_VERSIONS: [u32; 12] = [330, 120, 130, 140, 150, 400, 410, 420, 430, 440, 450, 460];
const SHADER_MODELS: [u32; 5] = [60, 50, 51, 62, 68];

const TARGETS: [Target; 6] = [Target::Essl, Target::Glsl, Target::Spirv, Target::Hlsl, Target::Msl, Target::Wgsl];

const ENVIRONMENTS: [Option<Environment>; 4] =
    [None, Some(Environment::OpenGl), Some(Environment::Vulkan1_0), Some(Environment::Vulkan1_3)];

pub fn compile(language: Language, input: &[u8]) {
    let Some((bytes, &[kind, low, high])) = input.split_last_chunk::<TRAILER>() else { return };
    let resolve = |name: &str, _: &str| match name {
        "x0" => Ok((name.to_owned(), bytes.to_vec())),
        _ => Ok((name.to_owned(), b"#pragma once\nconst float included = 1.0;".to_vec())),
    };
    let source = Source::new(language, bytes).includes(&resolve);
    let source = KINDS[usize::from(kind) % KINDS.len()].map_or(source, |kind| source.kind(kind));
    let options =
        |target, optimize| options(target, optimize, u16::from_le_bytes([low, high]), usize::from(kind) / KINDS.len());

    let mut compiler = Compiler::new();
    if language == Language::Glsl {
        crate::shaderc::compile(&mut compiler, &source, u16::from_le_bytes([low, high]));
        end_step();
        reuse(bytes, usize::from(low), &|compiler, text| {
            let resolved = Source::new(language, text).includes(&resolve);
            let source = KINDS[usize::from(kind) % KINDS.len()].map_or(resolved, |kind| resolved.kind(kind));
            format!("{:?}", compiler.compile(&source, &options(Target::Spirv, false)))
        });
    }
    // GLSL has other rules when it is bound for GLSL.
    let readings: &[Target] =
        if language == Language::Glsl { &[Target::Spirv, Target::Glsl] } else { &[Target::Spirv] };
    if readings.iter().all(|&target| compiler.check(&source, &options(target, false)).is_err()) {
        return;
    }
    let routes = TARGETS.into_iter().flat_map(|target| [(target, false), (target, true)]);
    for (route, (target, optimize)) in routes.enumerate() {
        let options = options(target, optimize);
        end_step();
        if route == input.len() % (2 * TARGETS.len()) {
            link(&mut compiler, &source, &options);
            end_step();
            _ = (Dialect::guess(bytes), compiler.compile_effect(&source, &options));
            end_step();
        }
        let Ok(output) = compiler.compile(&source, &options) else { continue };
        let code = output.to_bytes();
        if route == input.len() % (2 * TARGETS.len()) {
            let afresh = Compiler::new().compile(&source, &options).map(|output| output.to_bytes());
            assert!(afresh.as_ref() == Ok(&code), "the output depends on what was compiled before");
        }
        // An intrinsic may be an instruction that the reader does not know.
        let has_intrinsics = bytes.windows(6).any(|text| text == b"spirv_");
        if target == Target::Spirv && !has_intrinsics {
            let read_back = compiler.check(&Source::spirv(&code), &Options::new(target));
            assert!(read_back.is_ok(), "refused {}", read_back.unwrap_err());
            let mut as_text = options.clone();
            as_text.spirv_text = Some(SpirvText::Assembly);
            assert!(optimize || compiler.compile(&source, &as_text).is_ok(), "there are words, but no assembly");
        }
        if let Some(folder) = env::var_os("HACHURE_FUZZ_OUTPUTS") {
            save(Path::new(&folder), input, &options, &output);
        }
    }
}

/// Compiles a text that is made large, after two that share some 256ths of it.
fn reuse(text: &[u8], shared: usize, compile: &dyn Fn(&mut Compiler, &[u8]) -> String) {
    let padded = |text: &[u8]| [text, &[b'\n'; 8 << 10]].concat();
    let (start, whole, mut compiler) = (padded(&text[..text.len() * shared / 256]), padded(text), Compiler::new());
    let afresh = compile(&mut Compiler::new(), &whole);
    for text in [&start, &start, &whole, &whole, &whole] {
        let results = compile(&mut compiler, text);
        assert!(*text != whole || results == afresh, "the result depends on what was compiled before");
        end_step();
    }
}

/// Links a shader alone, and with a stage at either end that matches it only by chance.
fn link(compiler: &mut Compiler, source: &Source<'_>, options: &Options) {
    const VERTEX: &[u8] =
        b"#version 450\nlayout(location = 0) out vec4 x0; void main() { x0 = gl_Position = vec4(1); }";
    const FRAGMENT: &[u8] = b"#version 450\nlayout(location = 0) in vec4 x0; out vec4 o; void main() { o = x0; }";
    let stage = |text, kind| Source::new(Language::Glsl, text).kind(kind);
    let stages = [stage(VERTEX, Kind::Vertex), *source, stage(FRAGMENT, Kind::Fragment)];
    let mut whole = options.clone();
    (whole.link.prune, whole.link.capture) = (true, vec!["gl_Position".to_owned(); options.lenient.into()]);
    let state = &mut whole.fixed_function;
    (state.alpha_test, state.clip_planes, state.sprite_coordinates) = (AlphaTest::Less, 2, 1);
    (state.two_sided, state.flat_shading, state.sprite_origin_lower_left) = [options.strip_names; 3].into();
    for range in [1..2, 0..2, 1..3, 0..3] {
        _ = compiler.link(&stages[range], options);
        end_step();
    }
    // An empty object beside it makes its stage one that is joined from tokens.
    let spare = stage(b"#version 450".as_slice(), if options.invert_y { Kind::Vertex } else { Kind::Fragment });
    let objects = stages.iter().chain([&spare]).filter_map(|stage| compiler.compile_object(stage, options).ok());
    let objects = Vec::from_iter(objects);
    let linked = compiler.link_objects(&Vec::from_iter(&objects), &whole);
    if let Ok(program) = linked.and_then(|linked| compiler.emit_program(&linked, &whole)) {
        _ = program.reflection().map(|reflection| reflection.resources());
    }
}

fn options(target: Target, optimize: bool, switches: u16, choice: usize) -> Options {
    let mut switches = (0..16).map(|bit| switches >> bit & 1 == 1);
    let mut next = || switches.next().expect("enough bits");
    let mut options = Options::new(target);
    options.optimize = optimize;
    options.prefer_size = choice % 4 == 3;
    options.reflect = true;
    options.environment = ENVIRONMENTS[usize::from(next()) + 2 * usize::from(next())];
    options.lenient = next();
    options.strip_names = next();
    (options.invert_y, options.fix_depth_range, options.sksl.flip_y) = [next(); 3].into();
    let versions: &[u32] = if target == Target::Essl { &ESSL_VERSIONS } else { &GLSL_VERSIONS };
    options.gl.version = next().then_some(versions[choice % versions.len()]);
    options.gl.plain_uniforms = choice % 5 == 4;
    options.gl.extensions = next().then(Vec::new);
    (options.gl.demote_doubles, options.clamp_colors) = [next(); 2].into();
    options.gl.counter_bindings = next().then_some(4);
    options.gl.clip_distances = if next() { 2 } else { 0 };
    options.gl.bindings_per_set = next().then_some(16);
    options.gl.views = options.lenient.then_some(2);
    options.gl.limits.textures = options.strip_names.then_some(96);
    options.hlsl.shader_model = SHADER_MODELS[choice % SHADER_MODELS.len()];
    options.hlsl.patch_vertices = Some(3);
    options.hlsl.pack_varyings = options.lenient;
    (options.hlsl.read_images_as_srv, options.msl.argument_buffers) = [options.strip_names; 2].into();
    (options.zero_bases, options.msl.trusted) = [options.invert_y; 2].into();
    options.msl.version = options.gl.version.map(|_| 21);
    options.wgsl.subgroups = options.lenient;
    (options.debug_info, options.like_glslang) = (options.gl.demote_doubles, options.gl.counter_bindings.is_some());
    options.sksl.high_precision = next();
    options.sksl.compute = next();
    if next() {
        options.widen = Widen::All;
        let names = ["x0", "x1", "img", "image", "uImage", "tex", "s"].map(String::from);
        options.image_formats = names.into_iter().zip(ImageFormat::all().step_by(5)).collect();
        options.sampler_formats.clone_from(&options.image_formats);
    }
    if next() {
        options.specializations = (0..4).map(|id| (id, SpecValue::Int(i128::from(id)))).collect();
    }
    if next() {
        let effect = Child::Effect("uniform half4 tint; half4 main(float2 p) { return tint * half(p.x); }".to_owned());
        options.sksl.children = ["x0", "child", "image"].map(|name| (name.to_owned(), effect.clone())).into();
    }
    options
}

/// Writes an input and one of its outputs, under names from which `validate.py` knows how to check them.
fn save(folder: &Path, input: &[u8], options: &Options, output: &Output) {
    let name = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(input));
    let extension = match (options.target, options.environment) {
        (Target::Spirv, Some(Environment::OpenGl)) => "opengl4.5.spv".to_owned(),
        (Target::Spirv, _) => "vulkan1.3.spv".to_owned(),
        // The Khronos tools do not check these.
        (Target::Hlsl | Target::Msl | Target::Wgsl, _) => return,
        (target, _) => format!("{target:?}.{}", output.reflection().expect("asked for").entry_points[0].stage),
    };
    let level = u8::from(options.optimize);
    fs::write(folder.join(format!("{name}.O{level}.{extension}")), output.to_bytes()).expect("a folder");
    fs::write(folder.join(name), input).expect("a folder");
}
