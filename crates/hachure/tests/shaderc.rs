//! shaderc's options. The numbers that are expected here are those that shaderc 2026.3 gives.

use hachure::shaderc::{LIMITS, Outcome, Product, Profile, Resource, Settings, Status, parse_version};
use hachure::{Compiler, Environment, Kind, Source};
use hachure_testkit::tools;

fn outcome(text: &str, kind: Kind, change: impl FnOnce(&mut Settings)) -> Outcome {
    let mut settings = Settings::default();
    change(&mut settings);
    let text = if text.starts_with("#version") { text.to_owned() } else { format!("#version 450\n{text}") };
    Compiler::new().compile_as_shaderc(&Source::glsl(&text, kind).named("f"), &settings, Product::Spirv)
}

/// The valid module that a shader gives, as text.
#[track_caller]
fn module(text: &str, kind: Kind, change: impl FnOnce(&mut Settings)) -> String {
    let mut env = "vulkan1.2";
    let outcome = outcome(text, kind, |settings| {
        change(settings);
        env = if settings.environment == Environment::OpenGl { "opengl4.5" } else { env };
    });
    let output = outcome.output.expect(&outcome.messages);
    tools::validate(output.spirv().unwrap(), env).unwrap();
    tools::disassemble(output.spirv().unwrap())
}

#[track_caller]
fn assert_refused(text: &str, kind: Kind, words: &str, change: impl FnOnce(&mut Settings)) {
    let outcome = outcome(text, kind, change);
    assert!(outcome.status == Status::Refused && outcome.messages.contains(words), "{}", outcome.messages);
    assert!(outcome.output.is_none() && outcome.errors > 0);
}

/// Each variable that has a decoration, with its value.
fn numbers(module: &str, decoration: &str) -> String {
    let pairs =
        module.lines().filter_map(|line| line.split_once("OpDecorate %")?.1.split_once(&format!(" {decoration} ")));
    Vec::from_iter(pairs.map(|(name, value)| format!("{name}={value}"))).join(" ")
}

const RESOURCES: &str = "
    uniform sampler2D unused;
    uniform texture2D plain;
    uniform U { vec4 u; } block;
    layout(binding = 1) uniform sampler state;
    uniform sampler2D several[3];
    buffer S { vec4 s; } storage;
    layout(rgba8) uniform image2D picture;
    layout(set = 1) uniform sampler2D other;
    layout(binding = 3) uniform sampler2D idle;
    uniform sampler2D skipped;
    in vec4 spare; in mat2 turn; in vec2 uv;
    out vec4 unwritten; out vec4 colour;
    void main() {
        colour = texture(other, uv) + imageLoad(picture, ivec2(0)) + storage.s + texture(several[1], uv) + block.u
            + texture(sampler2D(plain, state), turn * uv);
        if (false) colour = texture(skipped, uv);
    }";

fn automatic(settings: &mut Settings) {
    (settings.auto_bindings, settings.auto_locations) = (true, true);
}

#[test]
fn bindings_and_locations_go_by_declaration() {
    let text = module(RESOURCES, Kind::Fragment, automatic);
    assert_eq!(
        numbers(&text, "Binding"),
        "unused=0 plain=0 block=2 state=1 several=4 storage=5 picture=6 other=0 idle=3 skipped=0"
    );
    assert_eq!(numbers(&text, "Location"), "spare=0 turn=1 uv=3 unwritten=0 colour=1");
}

#[test]
fn bases_move_each_kind_in_their_stage() {
    let text = module(RESOURCES, Kind::Fragment, |settings| {
        automatic(settings);
        settings.binding_bases = vec![
            (None, Resource::Texture, 10),
            (None, Resource::UniformBuffer, 20),
            (None, Resource::Sampler, 30),
            (None, Resource::Image, 40),
            (Some(Kind::Fragment), Resource::StorageBuffer, 50),
            (Some(Kind::Vertex), Resource::StorageBuffer, 60),
        ];
    });
    assert_eq!(
        numbers(&text, "Binding"),
        "unused=0 plain=10 block=20 state=31 several=0 storage=50 picture=40 other=0 idle=3 skipped=0"
    );
}

#[test]
fn opengl_counts_elements_and_numbers_its_uniforms() {
    let text = "uniform float a; uniform vec4 b[2]; uniform sampler2D maps[3]; uniform U { vec4 u; } block;
        void main() { gl_Position = a * b[1] + texture(maps[1], vec2(0)) + block.u; }";
    let text = module(text, Kind::Vertex, |settings| {
        automatic(settings);
        settings.environment = Environment::OpenGl;
    });
    assert_eq!([numbers(&text, "Location"), numbers(&text, "Binding")], ["a=0 b=1 maps=3", "maps=0 block=3"]);
}

#[test]
fn nothing_is_numbered_unasked() {
    assert_refused(RESOURCES, Kind::Fragment, "f:3: error: `unused` needs `layout(binding", |it| {
        it.auto_locations = true
    });
    assert_refused(RESOURCES, Kind::Fragment, "`spare` needs `layout(location", |it| it.auto_bindings = true);
}

#[test]
fn optimizing_drops_what_is_unused_unless_it_is_preserved() {
    let optimized = |preserve_bindings| {
        module(RESOURCES, Kind::Fragment, |settings| {
            automatic(settings);
            (settings.optimize, settings.debug_info, settings.preserve_bindings) = (true, true, preserve_bindings);
        })
    };
    assert_eq!(numbers(&optimized(false), "Binding"), "plain=0 block=2 state=1 several=4 storage=5 picture=6 other=0");
    assert_eq!(numbers(&optimized(false), "Location"), "turn=1 uv=3 unwritten=0 colour=1");
    assert!(numbers(&optimized(true), "Binding").contains("idle=3"));
    assert!(!module("void main() {}", Kind::Vertex, |settings| settings.optimize = true).contains("OpName"));
}

#[test]
fn loose_uniforms_need_the_relaxed_rules() {
    let text = "uniform float gain; uniform sampler2D map; void main() { gl_Position = gain * texture(map, vec2(gl_InstanceID)); }";
    assert_refused(text, Kind::Vertex, "outside blocks", automatic);
    let text = module(text, Kind::Vertex, |settings| (settings.auto_bindings, settings.relaxed_rules) = (true, true));
    assert!(text.contains("gl_DefaultUniformBlock") && numbers(&text, "Binding").starts_with("map=1 "), "{text}");
    assert!(!text.contains("BaseInstance"));
}

#[test]
fn textures_can_bring_their_own_samplers() {
    let text = "#extension GL_EXT_nonuniform_qualifier : require
        #extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0) uniform texture2D maps[4]; layout(binding = 1) uniform sampler state;
        layout(binding = 2) uniform samplerShadow compare; layout(binding = 3) uniform textureBuffer table;
        layout(location = 0) flat in int i; layout(location = 0) out vec4 c;
        vec4 read(texture2D map, sampler how) { return texture(sampler2D(map, how), vec2(0)); }
        void main() {
            c = read(maps[1], state) + texture(nonuniformEXT(sampler2D(maps[i], state)), vec2(1))
                + texture(sampler2DShadow(maps[2], compare), vec3(0)) + texelFetch(maps[3], ivec2(0), 0)
                + texelFetch(table, 0) + textureSize(sampler2D(maps[0], state), 0).x;
        }";
    for optimize in [false, true] {
        let text = module(text, Kind::Fragment, |it| (it.combine_samplers, it.optimize) = (true, optimize));
        assert!(
            !text.contains("OpTypeSampler") && !text.contains("OpSampledImage") && text.contains("NonUniform"),
            "{text}"
        );
        assert_eq!(text.matches(" Binding ").count(), 2);
    }
}

#[test]
fn nan_clamp_and_invert_y_change_the_code() {
    let text = "layout(location = 0) in vec4 v; void main() { gl_Position = clamp(min(v, v.x), 0.0, max(v.y, 1.0)); }";
    let has = |text: &str| ["NMin", "NMax", "NClamp", "OpFNegate"].map(|op| text.contains(op));
    assert_eq!(has(&module(text, Kind::Vertex, |_| {})), [false; 4]);
    assert_eq!(
        has(&module(text, Kind::Vertex, |it| (it.nan_clamp, it.invert_y, it.optimize) = (true, true, true))),
        [true; 4]
    );
}

#[test]
fn limits_are_constants_and_are_checked() {
    let set = |name: &'static str, value| {
        move |it: &mut Settings| it.limits.push((LIMITS.iter().position(|limit| limit.0 == name).unwrap(), value))
    };
    let size = "layout(local_size_x = 2048) in; shared int a[gl_MaxComputeWorkGroupSize.x]; void main() { a[0] = 1; }";
    assert_refused(size, Kind::Compute, "2048 is over the 1024", |_| {});
    assert!(module(size, Kind::Compute, set("MaxComputeWorkGroupSizeX", 3000)).contains("3000"));
    let offset = "layout(binding = 0) uniform sampler2D map; void main() { gl_Position = textureOffset(map, vec2(0), ivec2(0, 9)); }";
    assert_refused(offset, Kind::Vertex, "offset 9", |_| {});
    module(offset, Kind::Vertex, set("MaxProgramTexelOffset", 9));
}

#[test]
fn versions_can_be_forced_and_old_ones_are_refused() {
    assert_eq!(
        ["450core", "310es", "451", "450x"].map(parse_version),
        [Some((450, Profile::Core)), Some((310, Profile::Es)), None, None]
    );
    let text = "#version 110\n#if __VERSION__ == 310 && defined(GL_ES)\nvoid main() {}\n#endif";
    assert_refused(text, Kind::Vertex, "#version 140", |_| {});
    let forced = outcome(text, Kind::Vertex, |settings| settings.glsl_version = Some((310, Profile::Es)));
    assert_eq!((forced.status, forced.warnings), (Status::Done, 1));
    assert_refused(text, Kind::Vertex, "forced version", |settings| settings.glsl_version = Some((450, Profile::Es)));
    let spirv = outcome("void main() {}", Kind::Vertex, |settings| settings.spirv_version = Some(4));
    assert_eq!(spirv.output.unwrap().spirv().unwrap()[1], 0x10400);
}

#[test]
fn warnings_can_be_hidden_or_be_errors() {
    let counts = |suppress, as_errors| {
        let change = |it: &mut Settings| (it.suppress_warnings, it.warnings_as_errors) = (suppress, as_errors);
        let outcome = outcome("#extension GL_ABC_new : enable\nvoid main() {}", Kind::Vertex, change);
        (outcome.output.is_some(), outcome.messages)
    };
    assert_eq!(counts(false, false), (true, "f:2: warning: extension not supported: GL_ABC_new\n".to_owned()));
    assert_eq!(counts(false, true), (false, "f:2: error: extension not supported: GL_ABC_new\n".to_owned()));
    assert_eq!(counts(true, true), (true, String::new()));
}

#[test]
fn what_is_hlsls_is_refused_where_it_could_matter() {
    let block = "layout(binding = 0) uniform U { float a; vec2 b; }; void main() { gl_PointSize = b.x; }";
    assert_refused(block, Kind::Vertex, "HLSL", |settings| settings.is_hlsl = true);
    assert_refused(block, Kind::Vertex, "HLSL", |settings| settings.hlsl_offsets = true);
    assert_refused(RESOURCES, Kind::Fragment, "HLSL", |it| {
        (it.hlsl_bindings, it.auto_bindings, it.auto_locations) = (true, true, true)
    });
    module(block, Kind::Vertex, |settings| settings.hlsl_bindings = true);
    module("void main() {}", Kind::Vertex, |settings| settings.hlsl_offsets = true);
}

#[test]
fn the_relaxed_rules_say_what_they_cannot_keep() {
    let relaxed = |settings: &mut Settings| (settings.auto_bindings, settings.relaxed_rules) = (true, true);
    let mixed =
        "struct S { float x; sampler2D t; }; uniform S q; void main() { gl_Position = texture(q.t, vec2(q.x)); }";
    assert_refused(mixed, Kind::Vertex, "holds a sampler", relaxed);
    let initialized = outcome("uniform float z = 2.0; void main() { gl_PointSize = z; }", Kind::Vertex, relaxed);
    assert!(initialized.warnings == 1 && initialized.messages.contains("initializer"), "{}", initialized.messages);
}

#[test]
fn a_texel_buffer_among_combined_samplers_has_no_base() {
    let text = "#version 450\n#extension GL_EXT_samplerless_texture_functions : require
        uniform textureBuffer tb; uniform sampler2D b; void main() { gl_Position = texelFetch(tb, 0) + texture(b, vec2(0)); }";
    let module = module(text, Kind::Vertex, |settings| {
        (settings.auto_bindings, settings.combine_samplers) = (true, true);
        settings.binding_bases.push((None, Resource::Texture, 100));
    });
    assert_eq!(numbers(&module, "Binding"), "tb=0 b=1");
}

#[test]
fn the_vertices_of_a_patch_have_every_member_but_only_the_capabilities_in_use() {
    let text = module(
        "layout(triangles) in; void main() { gl_Position = gl_in[0].gl_Position; }",
        Kind::TessEvaluation,
        |_| {},
    );
    assert!(
        text.contains("3 BuiltIn CullDistance")
            && !text.contains("Capability Cull")
            && !text.contains("Capability TessellationP"),
        "{text}"
    );
}
