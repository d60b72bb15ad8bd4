//! The predefined macros tell the truth about the stage, and about the extensions that the output can deliver.

use crate::{compile, stage_name};
use hachure::{Kind, Options, Target};
use hachure_testkit::tools;

const STAGES: [(Kind, &str, &str); 6] = [
    (Kind::Vertex, "GL_VERTEX_SHADER", ""),
    (Kind::TessControl, "GL_TESSELLATION_CONTROL_SHADER", "layout(vertices = 3) out;"),
    (Kind::TessEvaluation, "GL_TESSELLATION_EVALUATION_SHADER", "layout(quads) in;"),
    (Kind::Geometry, "GL_GEOMETRY_SHADER", "layout(points) in; layout(points, max_vertices = 1) out;"),
    (Kind::Fragment, "GL_FRAGMENT_SHADER", ""),
    (Kind::Compute, "GL_COMPUTE_SHADER", ""),
];

#[test]
fn each_stage_of_desktop_glsl_has_its_macro_as_in_glslang() {
    for (kind, own, layout) in STAGES {
        for (version, count) in [("450", 1), ("320 es", 0)] {
            let sum = STAGES.map(|(_, name, _)| format!("defined({name})")).join(" + ");
            let text = format!(
                "#version {version}\n#if {sum} != {count} || {count} && {own} != 1\n#error\n#endif\n{layout} void main() {{}}"
            );
            compile(&text, kind, Target::Spirv, |_| {}).unwrap();
            tools::assert_valid_glsl(stage_name(kind), &text);
        }
    }
}

/// Extensions, each with a declaration and a statement of a fragment shader that needs it.
#[rustfmt::skip]
const USES: &[(&str, &str, &str)] = &[
    ("KHR_shader_subgroup_arithmetic", "", "c = subgroupAdd(v);"),
    ("KHR_shader_subgroup_quad", "", "c = subgroupQuadSwapDiagonal(v);"),
    ("KHR_shader_subgroup_rotate", "", "c = subgroupRotate(v, 1u);"),
    ("ARB_shader_group_vote", "", "c = vec4(anyInvocationARB(v.x > 0.0));"),
    ("ARB_shader_ballot", "", "c = readFirstInvocationARB(v);"),
    ("ARB_gpu_shader5", "", "c = textureGatherOffset(s, fma(v, v, v).xy, bitCount(ivec2(v)));"),
    ("ARB_gpu_shader_fp64", "", "c = vec4(dvec4(v) / 3.0lf);"),
    ("ARB_gpu_shader_int64", "", "c = vec4(i64vec4(v) * 3l);"),
    ("EXT_shader_explicit_arithmetic_types_float16", "", "c = vec4(f16vec4(v) * 3.0hf);"),
    ("ARB_shading_language_packing", "", "c = unpackSnorm4x8(packHalf2x16(v.xy));"),
    ("ARB_derivative_control", "", "c = dFdxFine(v);"),
    ("ARB_texture_gather", "", "c = textureGather(s, v.xy);"),
    ("ARB_texture_query_lod", "", "c.xy = textureQueryLOD(s, v.xy);"),
    ("ARB_texture_query_levels", "", "c = vec4(textureQueryLevels(s));"),
    ("ARB_texture_cube_map_array", "uniform samplerCubeArray t;", "c = texture(t, v);"),
    ("ARB_texture_multisample", "uniform sampler2DMSArray t;", "c = texelFetch(t, ivec3(v), 1);"),
    ("EXT_texture_shadow_lod", "uniform samplerCubeShadow t;", "c.x = textureLod(t, v, v.x);"),
    ("EXT_texture_offset_non_const", "", "c = textureOffset(s, v.xy, ivec2(v));"),
    ("ARB_sparse_texture2", "", "c.x = float(sparseTextureARB(s, v.xy, c));"),
    ("ARB_shader_image_load_store", "layout(r32i) uniform iimage2D t;", "imageAtomicAdd(t, ivec2(v), 1);"),
    ("ARB_shader_storage_buffer_object", "buffer B { vec4 b; };", "c = b;"),
    ("ARB_shader_atomic_counters", "layout(binding = 0) uniform atomic_uint n;", "atomicCounterIncrement(n);"),
    ("ARB_shader_clock", "", "c.xy = vec2(clock2x32ARB());"),
    ("ARB_sample_shading", "", "c.xy = gl_SamplePosition;"),
    ("ARB_shader_stencil_export", "", "gl_FragStencilRefARB = 1;"),
    ("ARB_fragment_shader_interlock", "", "beginInvocationInterlockARB(); endInvocationInterlockARB();"),
    ("EXT_demote_to_helper_invocation", "", "if (v.x > 0.0) demote;"),
    ("EXT_fragment_shading_rate", "", "c = vec4(gl_ShadingRateEXT);"),
    ("EXT_integer_dot_product", "", "c = vec4(dotEXT(ivec4(v), ivec4(v)));"),
    ("EXT_shader_framebuffer_fetch", "", "c = gl_LastFragData[0];"),
];

/// Compiles a shader that uses an extension only if its macro is defined, and says whether it was.
#[track_caller]
fn is_announced(name: &str, target: Target, change: impl Fn(&mut Options)) -> bool {
    let &(_, declaration, statement) = USES.iter().find(|row| row.0 == name).unwrap();
    let text = format!(
        "#version 330\n#ifdef GL_{name}\n#extension GL_{name} : require\n#warning announced\n{declaration}\n#endif
        in vec4 v; out vec4 c; uniform sampler2D s; void main() {{ c = v;\n#ifdef GL_{name}\n{statement}\n#endif\n}}"
    );
    let output = compile(&text, Kind::Fragment, target, change).unwrap_or_else(|why| panic!("{name}: {why}"));
    output.warnings().iter().any(|warning| warning.message.contains("announced"))
}

fn driver(version: Option<u32>, extensions: &[&str]) -> impl Fn(&mut Options) {
    move |options| {
        options.gl.version = version;
        options.gl.extensions = Some(extensions.iter().map(|name| format!("GL_{name}")).collect());
    }
}

#[test]
fn a_shader_that_tests_its_macros_compiles_for_any_driver() {
    let all = Vec::from_iter(USES.iter().map(|row| row.0));
    for (target, versions) in [(Target::Essl, [300, 310, 320]), (Target::Glsl, [330, 450, 460])] {
        for version in versions.map(Some).into_iter().chain([None]) {
            for offered in [&[][..], &all] {
                let count = all.iter().filter(|name| is_announced(name, target, driver(version, offered))).count();
                assert!((4..all.len()).contains(&count), "{count} for {target:?} {version:?}");
            }
        }
    }
}

#[test]
fn a_macro_is_defined_if_its_extension_is_core_lowered_or_offered() {
    let in_es = |name, version, offered: &[&str]| is_announced(name, Target::Essl, driver(version, offered));
    let subgroups = "KHR_shader_subgroup_arithmetic";
    assert!(!in_es(subgroups, None, &["EXT_texture_buffer"]));
    assert!(in_es(subgroups, None, &[subgroups]));
    assert!(!in_es(subgroups, Some(300), &[subgroups]));
    assert!(is_announced(subgroups, Target::Essl, |_| {}));
    assert!(is_announced(subgroups, Target::Spirv, driver(None, &[])));

    let cubes = "ARB_texture_cube_map_array";
    assert!(
        in_es(cubes, None, &[])
            && in_es(cubes, Some(310), &["OES_texture_cube_map_array"])
            && !in_es(cubes, Some(310), &[])
    );
    assert!(in_es("ARB_texture_query_levels", Some(300), &[]));

    let fetch = "EXT_shader_framebuffer_fetch";
    assert!(in_es(fetch, None, &[fetch]) && !in_es(fetch, None, &[]) && !is_announced(fetch, Target::Essl, |_| {}));
    let demoted = |options: &mut Options| (options.gl.extensions, options.gl.demote_doubles) = (Some(Vec::new()), true);
    assert!(is_announced("ARB_gpu_shader_fp64", Target::Essl, demoted) && !in_es("ARB_gpu_shader_fp64", None, &[]));
}

#[test]
fn an_extension_that_only_spirv_has_is_a_macro_only_there() {
    let text = "#version 450\n#ifdef GL_EXT_bfloat16\n#error announced\n#endif\nvoid main() {}";
    for target in [Target::Spirv, Target::Essl, Target::Hlsl, Target::Msl] {
        assert_eq!(compile(text, Kind::Compute, target, |_| {}).is_err(), target == Target::Spirv, "{target:?}");
    }
}
