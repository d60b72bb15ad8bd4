//! One shader for each family of extensions.

use crate::{assert_has, assert_spirv_has, compile, essl, spirv};
use hachure::{Environment, Kind, Options, Target};
use hachure_testkit::gl::{Api, Gl, glow};
use hachure_testkit::tools;

/// Covers the picture once for every three vertices.
const COVER: &str = "#version 300 es
    void main() { int i = gl_VertexID % 3; gl_Position = vec4((i & 1) * 4 - 1, (i >> 1) * 4 - 1, 0, 1); }";

/// A shader of version 4.60 that requires some extensions.
fn with(extensions: &str, text: &str) -> String {
    let lines: String = extensions.split(' ').map(|name| format!("#extension GL_{name} : require\n")).collect();
    format!("#version 460\n{lines}{text}")
}

#[test]
fn the_framebuffer_is_read_before_it_is_written() {
    let shaders = [
        "#version 300 es\n#extension GL_EXT_shader_framebuffer_fetch : require
         inout highp vec4 c; void main() { c = c * 2.0 + 1.0; }",
        "#version 100\n#extension GL_EXT_shader_framebuffer_fetch : require
         void main() { gl_FragColor = vec4(1); gl_FragColor += gl_LastFragData[0] * 2.0; }",
        "#version 300 es\n#extension GL_ARM_shader_framebuffer_fetch : require
         out highp vec4 c; void main() { c = vec4(1); c += gl_LastFragColorARM * 2.0; }",
    ];
    let gl = Gl::new(Api::Es);
    for text in shaders {
        let program = gl.program(&[("vert", &essl(COVER, Kind::Vertex)), ("frag", &essl(text, Kind::Fragment))]);
        assert_eq!(program.draw(glow::TRIANGLES, 6, [1, 1]), [[3.0; 4]], "{text}");
        assert_has(
            &compile(text, Kind::Fragment, Target::Spirv, |_| {}).unwrap_err(),
            &["cannot read the framebuffer"],
        );
    }
}

#[test]
fn blending_keeps_its_declarations() {
    let advanced = "#version 320 es\nlayout(blend_support_multiply, blend_support_hsl_hue) out; out highp vec4 c;
        void main() { c = vec4(1); }";
    let text = essl(advanced, Kind::Fragment);
    assert_has(&text, &["layout(blend_support_all_equations) out;"]);
    tools::assert_valid_glsl("frag", &text);
    spirv(advanced, Kind::Fragment);

    let dual = "#version 100\n#extension GL_EXT_blend_func_extended : require
        void main() { gl_FragColor = vec4(1); gl_SecondaryFragColorEXT = vec4(0.5); }";
    assert_has(&essl(dual, Kind::Fragment), &["layout(location = 0, index = 1) out vec4 compat_SecondaryFragColor;"]);
}

#[test]
fn a_lane_of_a_colour_takes_a_variable_index() {
    let source = "#version 330\nuniform int i; out vec4 c; void main() { c = vec4(1); c[i] += 2.0; }";
    let (gl, text) = (Gl::new(Api::Es), essl(source, Kind::Fragment));
    tools::assert_valid_glsl("frag", &text);
    let program = gl.program(&[("vert", &essl(COVER, Kind::Vertex)), ("frag", &text)]);
    assert_eq!(program.uniform("i", &[2.0]).draw(glow::TRIANGLES, 3, [1, 1]), [[1.0, 1.0, 3.0, 1.0]]);
}

#[test]
fn a_subroutine_uniform_is_an_index() {
    let source = "#version 400
        subroutine float Shade(float x, out float y);
        subroutine uniform Shade shades[2];
        out vec4 c;
        void main() { c.x = shades[0](1, c.y); c.z = shades[1](10, c.w); }
        layout(index = 0) subroutine(Shade) float more(float x, out float y) { y = x + 1; return x + 2; }
        subroutine(Shade) float less(float x, out float y) { y = x - 1; return x - 2; }";
    let output = compile(source, Kind::Fragment, Target::Essl, |_| {}).unwrap();
    let uniform = &output.reflection().unwrap().uniforms[0];
    assert_eq!(
        (uniform.name.as_str(), uniform.builtin.as_deref()),
        ("shades_fragment", Some("subroutine(more=0,less=1)"))
    );
    let gl = Gl::new(Api::Es);
    let program = gl.program(&[("vert", &essl(COVER, Kind::Vertex)), ("frag", output.text().unwrap())]);
    assert_eq!(
        program.uniform("shades_fragment", &[1.0, 0.0]).draw(glow::TRIANGLES, 3, [1, 1]),
        [[-1.0, 0.0, 12.0, 11.0]]
    );
    spirv(source, Kind::Fragment);
}

#[test]
fn dot_products_of_integers_take_any_signs() {
    let text = "buffer B { int s; uint u; ivec3 v; uvec3 w; };
        void main() { s = dotPacked4x8AccSatEXT(u, s, 1) + dotEXT(v, v); u = dotEXT(w, w); }";
    let pieces = ["OpSUDotAccSat", "PackedVectorFormat4x8Bit", "OpSDot", "OpUDot", "DotProductInputAll"];
    assert_spirv_has(&with("EXT_integer_dot_product", text), Kind::Compute, &pieces);
}

#[test]
fn ballots_have_64_bits() {
    let text = "buffer B { uint64_t m; uint u; };
        void main() { m = ballotARB(u > 1u) & gl_SubGroupLtMaskARB; u = readInvocationARB(gl_SubGroupSizeARB, 1u); }";
    let text = with("ARB_shader_ballot", text);
    assert_spirv_has(&text, Kind::Compute, &["OpSubgroupBallotKHR", "SubgroupLtMask", "OpSubgroupReadInvocationKHR"]);
    tools::assert_valid_glsl("comp", compile(&text, Kind::Compute, Target::Glsl, |_| {}).unwrap().text().unwrap());
}

#[test]
fn subgroups_need_a_version_of_spirv_that_has_them() {
    let text =
        with("KHR_shader_subgroup_vote", "buffer B { uint u; };\nvoid main() { u = uint(subgroupAny(u > 1u)); }");
    let refusal = compile(&text, Kind::Compute, Target::Spirv, |it| it.environment = Some(Environment::Vulkan1_0));
    assert_has(&refusal.unwrap_err(), &[":4:", "only for Vulkan 1.1 and later"]);
}

#[test]
fn shared_blocks_overlap() {
    let text =
        "shared A { uint a[4]; }; shared B { uvec4 b; }; buffer C { uvec4 c; }; void main() { a[1] = 2u; c = b; }";
    assert_spirv_has(
        &with("EXT_shared_memory_block", text),
        Kind::Compute,
        &["Aliased", "WorkgroupMemoryExplicitLayoutKHR"],
    );
    for target in [Target::Glsl, Target::Hlsl, Target::Msl, Target::Wgsl] {
        let vulkan = |it: &mut Options| it.environment = Some(Environment::Vulkan1_3);
        let refusal = compile(&with("EXT_shared_memory_block", text), Kind::Compute, target, vulkan);
        assert_has(&refusal.unwrap_err(), &["cannot express shared blocks that overlap"]);
    }
}

#[test]
fn a_fragment_can_see_its_vertices_and_its_rate() {
    let text = "pervertexEXT in ivec2 id[]; out vec4 c;
        void main() { c = vec4(gl_BaryCoordEXT * id[2].x, gl_ShadingRateEXT & gl_ShadingRateFlag2VerticalPixelsEXT); }";
    let text = with("EXT_fragment_shader_barycentric EXT_fragment_shading_rate", text);
    assert_spirv_has(&text, Kind::Fragment, &["PerVertexKHR", "BaryCoordKHR", "ShadingRateKHR"]);
}

#[test]
fn atomics_take_floats_and_wide_texels() {
    let text = "layout(r64ui) uniform u64image2D depth; buffer B { float f; };
        void main() { imageAtomicMax(depth, ivec2(0), 1ul); atomicMin(f, 2.0); }";
    let text = with("EXT_shader_image_int64 ARB_gpu_shader_int64 EXT_shader_atomic_float2", text);
    assert_spirv_has(&text, Kind::Compute, &["R64ui", "OpAtomicUMax", "OpAtomicFMinEXT"]);
}

#[test]
fn references_link_cast_and_advance() {
    let text = "layout(buffer_reference) buffer Node;
        layout(buffer_reference, std430, buffer_reference_align = 16) buffer Node { vec4 v; Node next; uint n; };
        layout(buffer_reference, buffer_reference_align = 4) readonly buffer Floats { float all[]; };
        layout(push_constant) uniform P { Node first; uvec2 table; };
        void step_on(inout Node node) { node = node.next; }
        void main() {
            Node node = first;
            for (; uint64_t(node) != 0ul; step_on(node)) node.v *= Floats(table).all[atomicAdd(node.n, 1u)];
            node += 2; node[1].n = uint(node - first);
        }";
    let text = with("EXT_buffer_reference2 EXT_buffer_reference_uvec2 ARB_gpu_shader_int64", text);
    assert_spirv_has(
        &text,
        Kind::Compute,
        &["Aligned 16", "Aligned 8", "Aligned 4", "OpConstant %long 32", "OpConvertUToPtr"],
    );
    for (from, to, refusal) in [
        ("node[1].n =", "Floats(node).all[0] =", "`all` is `readonly`"),
        ("uint64_t(node) != 0ul", "node != first", "`!=` cannot take `Node` and `Node`"),
        ("void step_on", "layout(buffer_reference) buffer Lost; void step_on", "`Lost` is declared, but never defined"),
    ] {
        assert_has(&compile(&text.replace(from, to), Kind::Compute, Target::Spirv, |_| {}).unwrap_err(), &[refusal]);
    }
}

/// Debian 12's SPIRV-Tools are older than the extension, so this reads the IR.
#[test]
fn cooperative_matrices_are_loaded_multiplied_and_stored() {
    let text = "layout(constant_id = 0) const uint N = 16; shared int8_t tile[256]; buffer B { float sums[]; };
        #define MATRIX(T, USE) coopmat<T, gl_ScopeSubgroup, N, N, gl_MatrixUse##USE>
        void main() {
            MATRIX(int8_t, A) a; MATRIX(uint8_t, B) b = MATRIX(uint8_t, B)(1); MATRIX(int, Accumulator) c[2];
            coopMatLoad(a, tile, 0, N, gl_CooperativeMatrixLayoutRowMajor);
            c[1] = coopMatMulAdd(a, b, MATRIX(int, Accumulator)(0));
            for (int i = 0; i < c[1].length(); i++) c[1][i] += i;
            c[1] += 2 * -c[1];
            coopMatStore(MATRIX(float, Accumulator)(c[1]), sums, 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
        }";
    let text = with("KHR_cooperative_matrix KHR_memory_scope_semantics EXT_shader_explicit_arithmetic_types", text);
    let ir = compile(&text, Kind::Compute, Target::Ir, |_| {}).unwrap();
    let ops = [
        "vulkan_memory_model",
        "MatrixLoadKHR",
        "MulAddKHR",
        "LengthKHR",
        "MatrixTimesScalar",
        "ConvertSToF",
        "MatrixStoreKHR",
    ];
    assert_has(ir.text().unwrap(), &ops);
    let swapped = compile(&text.replace("Add(a, b", "Add(b, a"), Kind::Compute, Target::Ir, |_| {});
    assert_has(&swapped.unwrap_err(), &["no function matches `coopMatMulAdd("]);
}

#[test]
fn a_ray_query_is_passed_by_its_address() {
    let text = "uniform accelerationStructureEXT scene; out vec4 c;
        float nearest(rayQueryEXT q) { while (rayQueryProceedEXT(q)) {} return rayQueryGetIntersectionTEXT(q, true); }
        void main() {
            rayQueryEXT q;
            rayQueryInitializeEXT(q, scene, gl_RayFlagsOpaqueEXT, 0xff, gl_FragCoord.xyz, 0.01, vec3(0, 0, 1), 100);
            c = vec4(nearest(q), rayQueryGetIntersectionObjectToWorldEXT(q, false)[3]);
        }";
    assert_spirv_has(
        &with("EXT_ray_query", text),
        Kind::Fragment,
        &["OpRayQueryInitializeKHR", "OpRayQueryGetIntersectionTKHR"],
    );
}

#[test]
fn a_print_reaches_spirv_and_is_left_out_of_glsl() {
    let text = with("EXT_debug_printf", r#"void main() { debugPrintfEXT("at \"%v3u\" // %d", gl_WorkGroupID, 1); }"#);
    assert_spirv_has(&text, Kind::Compute, &[r#"OpString "at \"%v3u\" // %d""#, "NonSemantic.DebugPrintf"]);
    tools::assert_valid_glsl("comp", &essl(&text, Kind::Compute));
}

#[test]
fn empty_braces_are_zero() {
    let text = "shared uint n = {}; shared vec2 s[4] = {}; buffer B { vec2 v; }; void main() { mat2 m = {}; v = m[1] + s[n]; }";
    assert_spirv_has(&with("EXT_null_initializer", text), Kind::Compute, &["OpConstantNull", "OpControlBarrier"]);
}

#[test]
fn narrow_types_that_only_move_need_no_arithmetic() {
    let text = "buffer B { f16vec4 v[]; }; void main() { v[0].g = v[1].r; v[2] = f16vec4(vec4(v[3]) * int(v[4].w)); v[5].x = float16_t(7u * gl_WorkGroupID.x); }";
    for output in spirv(&with("EXT_shader_16bit_storage", text), Kind::Compute) {
        assert!(!tools::disassemble(output.spirv().unwrap()).contains("Capability Float16"));
    }
    let text = "buffer B { float16_t a, b; bool less; }; void main() { less = a < b; }";
    assert_spirv_has(
        &with("EXT_shader_explicit_arithmetic_types_float16", text),
        Kind::Compute,
        &["Capability Float16"],
    );
    let text = "in f16vec2 h; out vec2 c; void main() { c = fwidth(h); }";
    assert_spirv_has(
        &with("EXT_shader_explicit_arithmetic_types_float16", text),
        Kind::Fragment,
        &["OpFwidth %v2float"],
    );
}

#[test]
fn an_external_texture_stays_one_for_gles() {
    let source = "#version 100\n#extension GL_OES_EGL_image_external : require
        uniform samplerExternalOES camera; attribute vec2 at;
        vec4 look(samplerExternalOES s) { return texture2D(s, at); } void main() { gl_Position = look(camera); }";
    for optimize in [false, true] {
        let output = compile(source, Kind::Vertex, Target::Essl, |options| options.optimize = optimize).unwrap();
        assert_has(
            output.text().unwrap(),
            &["GL_OES_EGL_image_external_essl3", "uniform mediump samplerExternalOES camera;"],
        );
        tools::assert_valid_glsl("vert", output.text().unwrap());
    }
    let [output, _] = spirv(source, Kind::Vertex);
    assert_eq!(output.reflection().unwrap().samplers[0].origin.as_ref().unwrap().lowerings, ["external-texture"]);
}

#[test]
fn the_number_of_views_stays_in_the_text() {
    let source = "#version 300 es\n#extension GL_OVR_multiview2 : require
        layout(num_views = 2) in; uniform vec4 eyes[2]; void main() { gl_Position = eyes[gl_ViewID_OVR]; }";
    let text = essl(source, Kind::Vertex);
    assert_has(&text, &["layout(num_views = 2) in;", "gl_ViewID_OVR"]);
    tools::assert_valid_glsl("vert", &text);
    assert_spirv_has(source, Kind::Vertex, &["ViewIndex"]);
}
