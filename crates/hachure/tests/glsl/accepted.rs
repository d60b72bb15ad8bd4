//! Valid GLSL of the rarer sorts.

use crate::{assert_has, assert_spirv_has, compile, essl, spirv};
use hachure::{Environment, Kind, Options, SpecValue, Target};
use hachure_testkit::tools;

#[track_caller]
fn refusal(text: &str, kind: Kind) -> String {
    compile(text, kind, Target::Spirv, |_| {}).unwrap_err()
}

#[test]
fn barriers_and_atomics_need_scopes_and_semantics_that_have_a_meaning() {
    let shader = |statement: &str| {
        format!(
            "#version 450\n#extension GL_KHR_memory_scope_semantics : require
            layout(binding = 0) buffer B {{ uint x; }};
            const int G = gl_ScopeWorkgroup, S = gl_StorageSemanticsBuffer, A = gl_SemanticsAcquire, R = gl_SemanticsRelease;
            const int AR = gl_SemanticsAcquireRelease, AV = gl_SemanticsMakeAvailable, VI = gl_SemanticsMakeVisible;
            void main() {{\n{statement}; }}"
        )
    };
    let allowed = "controlBarrier(G, G, 0, 0); memoryBarrier(G, S, AR | AV | VI); atomicStore(x, 1u, G, S, R | AV);
        atomicLoad(x, G, S, A | VI | gl_SemanticsVolatile); atomicCompSwap(x, 0u, 1u, G, S, AR, S, A); memoryBarrier()";
    assert_spirv_has(&shader(allowed), Kind::Compute, &["OpControlBarrier", "OpAtomicCompareExchange"]);
    for (statement, why) in [
        ("controlBarrier(gl_ScopeDevice, G, S, AR)", "only wait for its workgroup"),
        ("atomicAdd(x, 1u, 9, 0, 0)", "none of the `gl_Scope` constants"),
        ("atomicAdd(x, 1u, G, S, 1)", "not made of"),
        ("atomicAdd(x, 1u, G, S, A | R)", "only one of"),
        ("atomicLoad(x, G, S, AR)", "cannot release"),
        ("atomicCompSwap(x, 0u, 1u, G, S, R, S, R)", "cannot release"),
        ("atomicStore(x, 1u, G, S, A)", "cannot acquire"),
        ("memoryBarrier(G, S, 0)", "must acquire or release"),
        ("controlBarrier(G, G, 0, AR)", "needs storage semantics"),
        ("memoryBarrier(G, S, A | AV)", "can make available"),
        ("memoryBarrier(G, S, R | VI)", "can make visible"),
        ("memoryBarrier(G, S, R | gl_SemanticsVolatile)", "only for atomic functions"),
        ("atomicCompSwap(x, 0u, 1u, G, 0, gl_SemanticsVolatile, 0, 0)", "both outcomes"),
    ] {
        assert_has(&refusal(&shader(statement), Kind::Compute), &[why, "shader:7:"]);
    }
}

#[test]
fn an_atomic_function_needs_the_format_of_its_image() {
    let text = "#version 450\nlayout(binding = 0) uniform uimage2D i; void main() { imageAtomicAdd(i, ivec2(0), 1u); }";
    assert_has(&refusal(text, Kind::Compute), &["names its format", "shader:2:"]);
}

#[test]
fn an_atomic_load_only_reads_and_a_store_only_writes() {
    let shader = |statement: &str| {
        format!(
            "#version 450\n#extension GL_KHR_memory_scope_semantics : require
            layout(binding = 0) readonly buffer A {{ uint flag; }}; layout(binding = 1) buffer B {{ uint seen; }};
            layout(binding = 2, r32ui) readonly uniform uimage2D from; layout(binding = 3, r32ui) writeonly uniform uimage2D to;
            layout(constant_id = 0) const int scope = 1; void main() {{ {statement}; }}"
        )
    };
    let loads =
        shader("seen = atomicLoad(flag, gl_ScopeDevice, 0, 0) + imageAtomicLoad(from, ivec2(0), gl_ScopeDevice, 0, 0)");
    assert_spirv_has(&loads, Kind::Compute, &["OpAtomicLoad", "%A 0 NonWritable", "%from NonWritable"]);
    tools::assert_valid_glsl("comp", &essl(&loads, Kind::Compute));
    assert_spirv_has(
        &shader("imageAtomicStore(to, ivec2(0), 1u, gl_ScopeDevice, 0, 0)"),
        Kind::Compute,
        &["OpAtomicStore"],
    );
    for (statement, why) in [
        ("atomicStore(flag, 1u, gl_ScopeDevice, 0, 0)", "`readonly`"),
        ("imageAtomicAdd(from, ivec2(0), 1u)", "`readonly`"),
        ("imageAtomicLoad(to, ivec2(0), gl_ScopeDevice, 0, 0)", "`writeonly`"),
        ("atomicLoad(flag, scope, 0, 0)", "cannot be a specialization constant"),
    ] {
        assert_has(&refusal(&shader(statement), Kind::Compute), &[why]);
    }
}

#[test]
fn a_computed_length_need_not_be_positive_by_default() {
    for length in ["width / 4", "int(width) - 6"] {
        let text = format!(
            "#version 450\nlayout(constant_id = 0) const uint width = 2; shared vec4 tile[{length}];
            layout(binding = 0) buffer B {{ vec4 o; vec4 rest[{length}]; }};
            void main() {{ vec4 part[{length}]; part[0] = o; tile[int(o.x)] = rest[0]; o = part[int(o.y)] * 2.0 + tile[0]; }}"
        );
        assert_spirv_has(&text, Kind::Compute, &["OpSpecConstantOp"]);
        let fixed = |options: &mut Options| options.specializations.push((0, SpecValue::Int(8)));
        let output = compile(&text, Kind::Compute, Target::Spirv, fixed).unwrap();
        tools::assert_valid(output.spirv().unwrap());
        let output = compile(&text, Kind::Compute, Target::Essl, fixed).unwrap();
        tools::assert_valid_glsl("comp", output.text().unwrap());
        assert_has(output.text().unwrap(), &["tile[2]"]);
        let by_host = essl(&text, Kind::Compute).replacen('\n', "\n#define SPEC_CONSTANT_0 8u\n", 1);
        tools::assert_valid_glsl("comp", &by_host);
    }
    let direct = "#version 450\nlayout(constant_id = 0) const int n = 0; shared float a[n]; void main() {}";
    assert_has(&refusal(direct, Kind::Compute), &["must be positive by default"]);
}

#[test]
fn attributes_that_share_a_location_become_one_in_es() {
    let shader = |other: &str, position: &str| {
        format!(
            "#version 330\nlayout(location = 1) in vec2 a; layout(location = 1) in {other} b; uniform bool first;
            void main() {{ gl_Position = {position}; }}"
        )
    };
    for (other, position, kept) in [
        ("vec3", "a.xyxy", "vec2 a"),
        ("mat2", "vec4(b)", "mat2 b"),
        ("ivec4", "a.xyxy", "vec2 a"),
        ("vec3", "first ? a.xyxy : b.xyzz", "vec3 b"),
    ] {
        let text = essl(&shader(other, position), Kind::Vertex);
        tools::assert_valid_glsl("vert", &text);
        assert_has(&text, &[&format!("layout(location = 1) in {kept};")]);
        assert_eq!(text.matches("location = 1").count(), 1, "{text}");
        assert_eq!(text.contains("a = b.xy;"), position.contains('?'), "{text}");
    }
    let mixed = compile(&shader("ivec4", "first ? a.xyxy : vec4(b)"), Kind::Vertex, Target::Essl, |_| {});
    assert_has(&mixed.unwrap_err(), &["two attributes of such types at location 1"]);
}

#[test]
fn the_extended_types_of_subgroups_come_with_their_extension() {
    let types = [
        ("int8", "int8_t u8vec4"),
        ("int16", "uint16_t i16vec2"),
        ("int64", "int64_t u64vec3"),
        ("float16", "float16_t f16vec4"),
    ];
    for (suffix, names) in types {
        for ty in names.split(' ') {
            let text = format!(
                "#version 450\n#extension GL_KHR_shader_subgroup_arithmetic : require
                #extension GL_EXT_shader_subgroup_extended_types_{suffix} : require
                layout(binding = 0) buffer B {{ {ty} v; bool b; }}; void main() {{ {ty} sum = subgroupAdd(v); v = sum * sum; }}"
            );
            assert_spirv_has(&text, Kind::Compute, &["Add %", " Reduce "]);
            let vote = text.replace("arithmetic", "vote").replace("subgroupAdd(v)", "v; b = subgroupAllEqual(v)");
            for text in [text, vote] {
                for target in [Target::Glsl, Target::Essl] {
                    let output = compile(&text, Kind::Compute, target, |_| {});
                    if (suffix, target) == ("int64", Target::Essl) {
                        assert_has(&output.unwrap_err(), &["cannot express 64-bit integers"]);
                    } else {
                        tools::assert_valid_glsl("comp", output.unwrap().text().unwrap());
                    }
                }
            }
        }
    }
}

#[test]
fn texel_offsets_may_vary_by_extension() {
    let body = "layout(binding = 0) uniform sampler2D s; layout(location = 0) flat in ivec2 o; layout(location = 0) out vec4 c;
        void main() { c = textureOffset(s, vec2(0.5), o) + textureLodOffset(s, vec2(0.5), 1.0, o) + texelFetchOffset(s, o, 0, o); }";
    assert_has(&refusal(&format!("#version 450\n{body}"), Kind::Fragment), &["must be a constant expression"]);
    let text = format!("#version 450\n#extension GL_EXT_texture_offset_non_const : require\n{body}");
    let output = compile(&text, Kind::Fragment, Target::Spirv, |_| {}).unwrap();
    let assembly = tools::disassemble(output.spirv().unwrap());
    assert_eq!((assembly.matches("Offset %").count(), assembly.contains("ConstOffset")), (3, false), "{assembly}");
    assert_has(&assembly, &["ImageGatherExtended"]);
    assert_has(
        &essl(&text, Kind::Fragment),
        &["#extension GL_EXT_texture_offset_non_const", "textureOffset(s, vec2(0.5), o)"],
    );
    let lacking = compile(&text, Kind::Fragment, Target::Essl, |options| options.gl.extensions = Some(Vec::new()));
    assert_has(&lacking.unwrap_err(), &["a texel offset that is not constant"]);
}

#[test]
fn a_single_input_attachment_needs_no_index_by_extension() {
    let shader = |length: &str, element: &str| {
        format!(
            "#version 450\n#extension GL_EXT_optional_input_attachment_index : require
            layout(binding = 0) uniform subpassInput depth{length}; layout(location = 0) out vec4 c;
            void main() {{ c = subpassLoad(depth{element}); }}"
        )
    };
    let output = compile(&shader("", ""), Kind::Fragment, Target::Spirv, |_| {}).unwrap();
    let assembly = tools::disassemble(output.spirv().unwrap());
    assert!(assembly.contains("SubpassData") && !assembly.contains("InputAttachmentIndex"), "{assembly}");
    assert_has(&refusal(&shader("[2]", "[0]"), Kind::Fragment), &["needs `layout(input_attachment_index = N)`"]);
}

#[test]
fn compute_shaders_take_derivatives_by_extension() {
    let shader = |layout: &str| {
        format!(
            "#version 450\n#extension GL_NV_compute_shader_derivatives : require\nlayout({layout}) in;
            layout(binding = 0) buffer B {{ vec4 v; }}; layout(binding = 1) uniform sampler2D s;
            void main() {{ v = texture(s, dFdx(v.xy) + textureQueryLod(s, v.zw)); barrier(); }}"
        )
    };
    let grouped = shader("derivative_group_quadsNV, local_size_x = 2, local_size_y = 2");
    let pieces = ["SPV_NV_compute_shader_derivatives", "DerivativeGroupQuads", "OpDPdx", "ImplicitLod", "%uint_264"];
    assert_spirv_has(&grouped, Kind::Compute, &pieces);
    assert_has(&compile(&grouped, Kind::Compute, Target::Glsl, |_| {}).unwrap_err(), &["DerivativeGroupQuads"]);
    assert_has(&essl(&shader("local_size_x = 3"), Kind::Compute), &["textureLod(s, vec2(0.0), 0.0)"]);
    assert_has(
        &refusal(&shader("derivative_group_quadsNV, local_size_x = 4"), Kind::Compute),
        &["even width and height"],
    );
    assert_has(&refusal(&shader("derivative_group_linearNV, local_size_x = 6"), Kind::Compute), &["a multiple of 4"]);
}

#[test]
fn viewport_masks_and_relative_layers_are_kept_in_spirv_and_refused_in_text() {
    for (code, piece) in [
        ("void main() { gl_ViewportMask[0] = 3; }", "BuiltIn ViewportMaskNV"),
        ("layout(viewport_relative) out int gl_Layer; void main() { gl_Layer = 1; }", "ViewportRelativeNV"),
    ] {
        let text = format!("#version 450\n#extension GL_NV_viewport_array2 : require\n{code}");
        assert_has(
            &tools::disassemble(spirv(&text, Kind::Vertex)[0].spirv().unwrap()),
            &[piece, "SPV_NV_viewport_array2"],
        );
        let on_opengl = |options: &mut Options| options.environment = Some(Environment::OpenGl);
        assert_has(&compile(&text, Kind::Vertex, Target::Glsl, on_opengl).unwrap_err(), &["cannot express"]);
    }
}

#[test]
fn samples_are_never_known_to_be_identical() {
    let text = "#version 150\n#extension GL_EXT_shader_samples_identical : require
        uniform usampler2DMSArray s; out vec4 c; void main() { c = vec4(textureSamplesIdenticalEXT(s, ivec3(1)) ? 1.0 : 2.0); }";
    assert_has(&essl(text, Kind::Fragment), &["c = vec4(2.0);"]);
}

#[test]
fn the_first_name_of_a_declaration_may_be_missing() {
    let shader = |global: &str| {
        format!(
            "#version 450\nlayout(location = 0) out float o;\n{global}\nvoid main() {{ float, b = 2.0; o = a * b; }}"
        )
    };
    assert_spirv_has(&shader("const float, a = 0.625;"), Kind::Fragment, &["1.25"]);
    assert!(refusal(&shader("float, a() { return 1.0; }"), Kind::Fragment).contains("found `,`"));
}
