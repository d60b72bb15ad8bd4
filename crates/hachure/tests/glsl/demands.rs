//! SPIR-V asks no more of a device than its source did, going by what glslang makes of the same source.

use crate::{assert_has, assert_spirv_has, compile, spirv, stage_name};
use hachure::{Compiler, Environment, Kind, Options, Source, Target};
use hachure_testkit::demands::Demands;
use hachure_testkit::tools;

const MODEL: &str = "#extension GL_KHR_memory_scope_semantics : require\n#pragma use_vulkan_memory_model\n";
const STORAGE: &str = "#extension GL_EXT_shader_16bit_storage : require\n#extension GL_EXT_shader_8bit_storage : require
    layout(binding = 0) buffer B { float16_t h; uint16_t s; int8_t c; f16vec2 h2; f16vec4 h4; u8vec4 c4; float f; int n; };";

/// Compares both levels with glslang, and gives the assembly of the shader as written.
#[track_caller]
fn assert_modest(code: &str, kind: Kind) -> String {
    let text = format!("#version 460\n{code}");
    let reference = tools::glslang(stage_name(kind), text.as_bytes(), &["--target-env", "vulkan1.2"]).unwrap();
    let outputs = spirv(&text, kind);
    for output in &outputs {
        let excess = Demands::of(output.spirv().unwrap()).beyond(&Demands::of(&reference));
        assert!(excess.is_empty(), "{excess:?} in:\n{text}");
    }
    tools::disassemble(outputs[0].spirv().unwrap())
}

#[test]
fn the_comparison_finds_each_kind_of_excess() {
    let demands = |qualifier, statement| {
        let text = format!(
            "#version 450\nlayout(binding = 0) {qualifier} buffer B {{ uint x; }}; void main() {{ {statement} }}"
        );
        Demands::of(&tools::glsl_to_spirv("comp", &text))
    };
    let plain = demands("", "x = 1u;");
    assert_eq!(demands("", "x = uint(double(x));").beyond(&plain), ["the capability Float64"]);
    assert_eq!(demands("", "atomicAdd(x, 1u);").beyond(&plain), ["the scope Device on an atomic"]);
    assert_eq!(plain.beyond(&demands("coherent", "x = 1u;")), [r#"{} on "x" of "B", and not {"Coherent"}"#]);
}

#[test]
fn the_memory_model_has_the_scope_of_the_device_only_where_the_source_names_it() {
    let cases = [
        ("", "x = 1u;", false),
        (
            "coherent",
            "x = x + atomicAdd(x, 1u); memoryBarrier(); memoryBarrierImage(); imageStore(i, ivec2(0), uvec4(x));",
            false,
        ),
        ("volatile", "x = imageAtomicCompSwap(i, ivec2(0), x, 1u);", false),
        ("workgroupcoherent", "x = imageLoad(i, ivec2(0)).x;", false),
        ("nonprivate", "x = imageLoad(i, ivec2(0)).x;", false),
        ("devicecoherent", "x = 1u;", true),
        ("", "atomicAdd(x, 1u); atomicAdd(x, 1u, gl_ScopeDevice, 0, 0);", true),
        ("", "memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);", true),
    ];
    for (qualifier, statements, has_device_scope) in cases {
        let code = format!(
            "{MODEL}layout(binding = 0) {qualifier} buffer B {{ uint x; }};
            layout(binding = 1, r32ui) {qualifier} uniform uimage2D i; void main() {{ {statements} }}"
        );
        let assembly = assert_modest(&code, Kind::Compute);
        assert_eq!(assembly.contains("VulkanMemoryModelDeviceScope"), has_device_scope, "{assembly}");
    }
}

#[test]
fn under_the_memory_model_only_qualified_memory_is_coherent() {
    let code = "layout(binding = 0) buffer B { uint plain; coherent uint seen; volatile uint flag; };
        layout(binding = 1, r32ui) coherent uniform uimage2D shared_image; layout(binding = 2, r32ui) uniform uimage2D own;
        uint read(coherent uimage2D image) { return imageSize(image).x; }
        void main() { plain = 1u; seen = 2u; flag = 3u; atomicAdd(flag, 4u);
            imageStore(own, ivec2(0), imageLoad(shared_image, ivec2(0))); }";
    let assembly = assert_modest(&format!("{MODEL}{code}"), Kind::Compute);
    let expected = [
        "%uint_1\n",
        "%uint_2 MakePointerAvailable|NonPrivatePointer %uint_5\n",
        "%uint_3 Volatile|MakePointerAvailable|NonPrivatePointer %uint_5\n",
        "%uint_5 %uint_32768 %uint_4\n",
        "MakeTexelVisible|NonPrivateTexel %uint_5\n",
    ];
    assert_has(&assembly, &expected);
    assert!(!assembly.contains("MakeTexelAvailable"), "{assembly}");
}

#[test]
fn each_variable_and_member_has_its_own_scope() {
    let code = "layout(binding = 0) workgroupcoherent buffer B { uint group; coherent uint family; };
        layout(binding = 1) buffer C { nonprivate uint unscoped; subgroupcoherent uint near; devicecoherent uint unused; };
        layout(binding = 2, r32ui) workgroupcoherent uniform uimage2D own;
        layout(binding = 3, r32ui) devicecoherent uniform uimage2D idle;
        void main() { group = 11u; family = 12u; unscoped = 13u; near = 14u; imageStore(own, ivec2(0), uvec4(1)); }";
    let assembly = assert_modest(&format!("{MODEL}{code}"), Kind::Compute);
    let expected = [
        "%uint_11 MakePointerAvailable|NonPrivatePointer %uint_2\n",
        "%uint_12 MakePointerAvailable|NonPrivatePointer %uint_5\n",
        "%uint_13 NonPrivatePointer\n",
        "%uint_14 MakePointerAvailable|NonPrivatePointer %uint_3\n",
        "MakeTexelAvailable|NonPrivateTexel %uint_2\n",
    ];
    assert_has(&assembly, &expected);
    assert!(!assembly.contains("DeviceScope"), "{assembly}");

    let old = format!("#version 460\n#extension GL_KHR_memory_scope_semantics : require\n{code}");
    assert_spirv_has(&old, Kind::Compute, &["%B 0 Coherent\n", "%own Coherent\n"]);
}

#[test]
fn only_a_variable_choice_of_descriptor_needs_non_uniform_indexing() {
    for (block, needs_it) in [("[1]", false), ("[nonuniformEXT(i)]", true), ("[i]", true)] {
        let text = format!(
            "#version 460\n#extension GL_EXT_nonuniform_qualifier : require
            layout(binding = 0) buffer S {{ vec4 w[4]; }} s[2]; layout(binding = 1) uniform U {{ vec4 w[4]; }} u[2];
            layout(location = 0) flat in int i; layout(location = 0) out vec4 c;
            void main() {{ c = s{block}.w[nonuniformEXT(i)] + u{block}.w[nonuniformEXT(i)]; }}"
        );
        for output in spirv(&text, Kind::Fragment) {
            let assembly = tools::disassemble(output.spirv().unwrap());
            assert_eq!(assembly.matches("BufferArrayNonUniformIndexing").count(), 2 * usize::from(needs_it), "{block}");
        }
    }
}

#[test]
fn volatile_memory_is_coherent_too() {
    let code =
        "layout(binding = 0) volatile buffer B { uint flag; }; layout(binding = 1, r32ui) volatile uniform uimage2D i;
        layout(binding = 2) restrict buffer C { volatile uint one; readonly uint other; };
        void main() { flag = imageLoad(i, ivec2(one + other)).x; }";
    assert_has(&assert_modest(code, Kind::Compute), &["%i Coherent", "%B 0 Coherent", "%C 0 Coherent"]);
}

#[test]
fn types_that_can_only_be_stored_need_no_arithmetic() {
    for statements in [
        "h = float16_t(0.0); s = uint16_t(0); c = int8_t(-1);",
        "h2 = f16vec2(0.5); c4 = u8vec4(uvec4(1, 2, 3, 4)); h4.y = float16_t(2);",
        "h2 = f16vec2(f); h4 = f16vec4(h); c4 = u8vec4(n);",
        "h2 = f16vec2(h4); f = vec2(h4).y + float(h2); h2 = f16vec2(h2);",
        "f = float(h = float16_t(0.1)); h4.z = h2.x = float16_t(1.0);",
        "float x = 2.0; for (int i = 0; i < n; i++) { if (f > x) { h = float16_t(x); return; } s = uint16_t(true); }",
    ] {
        let assembly = assert_modest(&format!("{STORAGE} void main() {{ {statements} }}"), Kind::Compute);
        assert!(["Float16", "Int16", "Int8"].iter().all(|name| !assembly.contains(&format!("Capability {name}"))));
    }
}

#[test]
fn a_specialization_constant_is_narrowed_at_run_time() {
    let code = "layout(constant_id = 0) const int K = 3; layout(constant_id = 1) const float F = 3.0;
        void main() { s = uint16_t(K); c = int8_t(K + 1); h = float16_t(F); c4 = u8vec4(ivec4(K, 1, 2, K)); n = int(uint16_t(K)); }";
    let assembly = assert_modest(&format!("{STORAGE} {code}"), Kind::Compute);
    assert_has(&assembly, &["OpUConvert %ushort", "OpSConvert %char"]);
    assert!(["Float16", "Int16", "Int8"].iter().all(|name| !assembly.contains(&format!("Capability {name}"))));
}

#[test]
fn a_stored_constant_keeps_its_value() {
    let assembly =
        assert_modest(&format!("{STORAGE} void main() {{ h = float16_t(0.75); c = int8_t(-3); }}"), Kind::Compute);
    assert_has(&assembly, &["OpFConvert %half %float_0_75", "OpSConvert %char %int_n3"]);
}

#[test]
fn a_stored_type_that_leaves_a_loop_of_spirv_input_needs_no_arithmetic() {
    let module = tools::assemble(
        "OpCapability Shader\nOpCapability StorageBuffer16BitAccess\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
        OpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0\nOpMemberDecorate %B 1 Offset 4
        OpDecorate %b DescriptorSet 0\nOpDecorate %b Binding 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool\n%half = OpTypeFloat 16\n%int = OpTypeInt 32 1
        %B = OpTypeStruct %half %int\n%pB = OpTypePointer StorageBuffer %B\n%ph = OpTypePointer StorageBuffer %half
        %pi = OpTypePointer StorageBuffer %int\n%b = OpVariable %pB StorageBuffer\n%0 = OpConstant %int 0\n%1 = OpConstant %int 1
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%at = OpAccessChain %ph %b %0\n%count = OpAccessChain %pi %b %1
        OpBranch %head\n%head = OpLabel\n%h = OpLoad %half %at\n%n = OpAtomicIDecrement %int %count %1 %0
        %more = OpSGreaterThan %bool %n %1\nOpLoopMerge %end %next None\nOpBranchConditional %more %body %end
        %body = OpLabel\n%m = OpLoad %int %count\n%stop = OpIEqual %bool %m %1\nOpBranchConditional %stop %end %next
        %next = OpLabel\nOpBranch %head\n%end = OpLabel\nOpStore %at %h\nOpReturn\nOpFunctionEnd",
    );
    tools::assert_valid(&module);
    for optimize in [false, true] {
        let mut options = Options::new(Target::Spirv);
        options.optimize = optimize;
        let output = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap();
        tools::assert_valid(output.spirv().unwrap());
        assert_eq!(Demands::of(output.spirv().unwrap()).beyond(&Demands::of(&module)), [""; 0]);
    }
}

#[test]
fn what_no_code_uses_asks_for_nothing() {
    let uncalled = "layout(location = 0) out vec4 c; void deep() { gl_FragDepth = float(gl_SampleID + gl_Layer); }
        void main() { c = gl_FragCoord; }";
    assert!(!assert_modest(uncalled, Kind::Fragment).contains("DepthReplacing"));
    assert_modest(
        "void clip() { gl_ClipDistance[0] = float(gl_DrawID); } void main() { gl_Position = vec4(1); }",
        Kind::Vertex,
    );
    let beside = "#extension GL_EXT_shared_memory_block : require\n#extension GL_EXT_shader_16bit_storage : require
        layout(binding = 0) buffer B { uint16_t s; }; shared S { uint w; }; void main() { w = uint(s); }";
    assert_modest(beside, Kind::Compute);
}

#[test]
fn of_several_features_that_would_do_the_one_that_the_source_names_is_taken() {
    let rays = "#extension GL_EXT_ray_query : require
        layout(binding = 0) uniform accelerationStructureEXT scene;
        void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0u, 1u, vec3(0), 0.0, vec3(1), 1.0); }";
    assert_modest(rays, Kind::Compute);
    for vendor in ["NV", "EXT"] {
        let code = format!(
            "#extension GL_{vendor}_fragment_shader_barycentric : require
            layout(location = 0) out vec3 c; void main() {{ c = gl_BaryCoord{vendor}; }}"
        );
        assert_modest(&code, Kind::Fragment);
    }
}

#[test]
fn what_is_too_new_for_the_version_of_spirv_is_refused_at_its_line() {
    let cases = [
        ("KHR_shader_subgroup_basic", "void main() {\nsubgroupElect(); }", "subgroup operations"),
        ("KHR_shader_subgroup_basic", "void main() {\nsubgroupBarrier(); }", "subgroup operations"),
        ("KHR_shader_subgroup_basic", "shared uint n; void main() {\nn = gl_SubgroupID; }", "subgroup operations"),
        ("KHR_memory_scope_semantics", "\n#pragma use_vulkan_memory_model\nvoid main() {}", "memory model"),
        (
            "KHR_memory_scope_semantics",
            "shared uint n; void main() {\natomicAdd(n, 1u, gl_ScopeQueueFamily, 0, 0); }",
            "memory model",
        ),
        ("KHR_cooperative_matrix", "void main() {\ncoopmat<float, 3, 8, 8, 0> m; }", "memory model"),
        ("EXT_shared_memory_block", "\nshared S { uint w; };\nvoid main() {}", "shared blocks"),
        ("EXT_buffer_reference", "\nlayout(buffer_reference) buffer R { uint w; } r;\nvoid main() {}", "instance name"),
    ];
    for (extension, code, what) in cases {
        let text = format!("#version 450\n#extension GL_{extension} : require\n{code}");
        let old = |options: &mut Options| options.environment = Some(Environment::Vulkan1_0);
        assert_has(
            &compile(&text, Kind::Compute, Target::Spirv, old).unwrap_err(),
            &["shader:4:", what, "only for Vulkan"],
        );
    }
}
