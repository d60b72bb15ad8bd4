use crate::{assemble, compile_with, round_trip};
use hachure::{Compiler, Kind, Options, Source, Target};
use hachure_testkit::{bytes, tools};

const FRAGMENT: &str = "#version 450
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform texture2D maps[];
    layout(binding = 1) uniform sampler smooth_;
    layout(binding = 2) uniform Unused { layout(row_major) mat3x2 turn; } unused;
    layout(location = 0) flat in int which;
    layout(location = 1) in mediump vec2 uv;
    layout(location = 0) out vec4 colour;
    vec4 look_up(int index) { return texture(nonuniformEXT(sampler2D(maps[index], smooth_)), uv); }
    void main() {
        mediump vec2 doubled = uv + uv;
        precise vec4 exact = look_up(which) * doubled.x + 1.0;
        colour = exact;
    }";

#[test]
fn optimization_keeps_the_interface_and_the_marks() {
    let text = round_trip(&tools::glsl_to_spirv("frag", FRAGMENT), |_| {});
    for kept in ["%unused = OpVariable", "RowMajor", "\"turn\"", "NoContraction", "NonUniform"] {
        assert!(text.contains(kept), "{kept} is not in\n{text}");
    }
    let id_of = |op: &str| text.lines().find(|line| line.contains(op)).unwrap().split_whitespace().next().unwrap();
    assert!(text.contains(&format!("OpDecorate {} RelaxedPrecision", id_of("OpFAdd %v2float"))), "{text}");
    assert!(text.contains(&format!("OpDecorate {} NonUniform", id_of("= OpSampledImage"))), "{text}");
    assert!(!text.contains("OpFunctionCall") && !text.contains("Function\n"), "{text}");
}

#[test]
fn names_can_be_stripped() {
    assert!(
        !round_trip(&tools::glsl_to_spirv("frag", FRAGMENT), |options| options.strip_names = true).contains("Name")
    );
}

#[test]
fn byte_order_and_history_make_no_difference() {
    let spirv = tools::glsl_to_spirv("frag", FRAGMENT);
    let swapped = Vec::from_iter(spirv.iter().map(|word| word.swap_bytes()));
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Spirv));
    let mut compile =
        |words: &[u32]| compiler.compile(&Source::spirv(bytes(words)), &options).map(|output| output.to_bytes());
    let first = compile(&spirv).unwrap();
    compile(&spirv[..spirv.len() - 9]).unwrap_err();
    compile(&assemble("", "", "")).unwrap();
    assert_eq!(compile(&swapped).unwrap(), first);
}

#[test]
fn a_large_id_bound_is_ordinary() {
    let mut spirv = assemble("", "", "");
    let expected = compile_with(&spirv, |_| {}).unwrap().to_bytes();
    spirv[3] = u32::MAX;
    assert_eq!(compile_with(&spirv, |_| {}).unwrap().to_bytes(), expected);
}

#[test]
fn decoration_groups_are_applied_to_their_targets() {
    let spirv = assemble(
        "OpName %Data \"Data\"
         OpName %data \"data\"
         OpDecorate %places DescriptorSet 2
         OpDecorate %places Binding 5
         OpDecorate %first Offset 8
         OpDecorate %Data BufferBlock
         %places = OpDecorationGroup
         %first = OpDecorationGroup
         OpGroupDecorate %places %data
         OpGroupDecorate %places %data
         OpGroupMemberDecorate %first %Data 0",
        "%Data = OpTypeStruct %int
         %pointer = OpTypePointer Uniform %Data
         %data = OpVariable %pointer Uniform",
        "",
    );
    let text = round_trip(&spirv, |_| {});
    for decoration in ["%data DescriptorSet 2", "%data Binding 5", "%Data 0 Offset 8"] {
        assert_eq!(text.matches(decoration).count(), 1, "{text}");
    }
}

#[test]
fn lines_stay_unless_optimizing() {
    let spirv = assemble("%file = OpString \"sum.comp\"", "", "OpLine %file 7 3\n%sum = OpIAdd %int %one %one");
    assert!(round_trip(&spirv, |options| options.optimize = false).contains(" 7 3"));
    assert!(!round_trip(&spirv, |_| {}).contains("OpLine"));
}

#[test]
fn ray_queries_and_buffer_pointers_pass_through() {
    let source = "#version 460
        #extension GL_EXT_ray_query : require
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Node;
        layout(buffer_reference) buffer Node { Node next; float reach; };
        layout(push_constant) uniform Push { Node first; };
        layout(binding = 0) uniform accelerationStructureEXT scene;
        void main() {
            rayQueryEXT query;
            rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0.0, vec3(1), first.next.reach);
            while (rayQueryProceedEXT(query)) {}
            first.reach = rayQueryGetIntersectionTEXT(query, true);
        }";
    let text = round_trip(&tools::glsl_to_spirv("comp", source), |_| {});
    for kept in ["OpTypeForwardPointer", "OpRayQueryInitializeKHR", "OpRayQueryProceedKHR", "Aligned"] {
        assert!(text.contains(kept), "{kept} is not in\n{text}");
    }
}

#[test]
fn an_entry_point_is_chosen_by_name_and_kind() {
    let spirv = tools::assemble(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint Vertex %first \"main\"
         OpEntryPoint Fragment %second \"main\"
         OpExecutionMode %second OriginUpperLeft
         %void = OpTypeVoid
         %action = OpTypeFunction %void
         %first = OpFunction %void None %action
         %1 = OpLabel
         OpReturn
         OpFunctionEnd
         %second = OpFunction %void None %action
         %2 = OpLabel
         OpKill
         OpFunctionEnd",
    );
    assert_eq!(round_trip(&spirv, |_| {}).matches("OpEntryPoint").count(), 2);
    let tie = compile_with(&spirv, |options| options.entry_point = Some("main".into())).unwrap_err();
    assert!(tie.to_string().contains("`main` (Vertex), `main` (Fragment)"), "{tie}");
    let source = Source::spirv(bytes(&spirv)).kind(Kind::Vertex);
    let text =
        tools::disassemble(Compiler::new().compile(&source, &Options::new(Target::Spirv)).unwrap().spirv().unwrap());
    assert!(text.contains("OpEntryPoint Vertex") && !text.contains("OpKill"), "{text}");
}

#[test]
fn the_deepest_nesting_that_spirv_allows_needs_no_deep_stack() {
    let open = |n| {
        format!(
            "OpSelectionMerge %m{n} None\nOpBranchConditional %flag %t{n} %m{n}\n%t{n} = OpLabel\nOpStore %place %one\n"
        )
    };
    let close = |n| format!("OpBranch %m{n}\n%m{n} = OpLabel\n");
    let code = String::from_iter((0..1023).map(open).chain((0..1023).rev().map(close)));
    let declarations = "%flag = OpSpecConstantTrue %bool\n%pointer = OpTypePointer Workgroup %int\n%place = OpVariable %pointer Workgroup";
    let spirv = assemble("", declarations, &code);
    let compile = move || compile_with(&spirv, |_| {}).unwrap();
    let output = std::thread::Builder::new().stack_size(512 << 10).spawn(compile).unwrap().join().unwrap();
    assert_eq!(tools::disassemble(output.spirv().unwrap()).matches("OpSelectionMerge").count(), 1023);
}

#[test]
fn a_buffer_is_not_read_where_the_source_does_not_read_it() {
    for (flag, is_branching) in [("pushed", true), ("own", false)] {
        let source = format!(
            "#version 450
            layout(push_constant) uniform P {{ int pushed; }};
            layout(binding = 0) uniform U {{ vec4 tint; int own; }};
            layout(location = 0) out vec4 o;
            void main() {{ vec4 c = vec4(1); if ({flag} != 0) c = tint; o = c; }}"
        );
        let text = round_trip(&tools::glsl_to_spirv("frag", &source), |_| {});
        assert_eq!(text.contains("OpBranchConditional"), is_branching, "{text}");
    }
}

#[test]
fn folding_leaves_no_negative_index() {
    let source = "#version 450
        layout(binding = 0) uniform U { vec4 a[8]; int on; };
        layout(location = 0) out vec4 o;
        vec4 previous(int i) { return on != 0 ? a[i - 1] : a[i + 1]; }
        void main() { o = previous(0); }";
    assert!(!round_trip(&tools::glsl_to_spirv("frag", source), |_| {}).contains("%int_n1"));
}

/// A fragment shader with an array of textures, in which `%x` is an integer input and `%y` a float.
fn with_textures(header: &str, annotations: &str, functions: &str, code: &str) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader {header} OpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %in %out %maps OpExecutionMode %main OriginUpperLeft
         OpDecorate %in Location 0 OpDecorate %in Flat OpDecorate %out Location 0
         OpDecorate %maps Binding 0 OpDecorate %maps DescriptorSet 0 {annotations}
         %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %float = OpTypeFloat 32
         %int = OpTypeInt 32 1 %vec2 = OpTypeVector %float 2 %vec4 = OpTypeVector %float 4
         %image = OpTypeImage %float 2D 0 0 0 1 Unknown %map = OpTypeSampledImage %image
         %zero = OpConstant %int 0 %one = OpConstant %int 1 %four = OpConstant %int 4 %uv = OpConstantNull %vec2
         %array = OpTypeArray %map %four %to_array = OpTypePointer UniformConstant %array
         %to_map = OpTypePointer UniformConstant %map %to_in = OpTypePointer Input %int
         %to_out = OpTypePointer Output %vec4 %maps = OpVariable %to_array UniformConstant
         %in = OpVariable %to_in Input %out = OpVariable %to_out Output
         {functions}
         %main = OpFunction %void None %action %entry = OpLabel %x = OpLoad %int %in %y = OpConvertSToF %float %x
         {code}
         OpStore %out %colour OpReturn OpFunctionEnd"
    );
    tools::assemble_for(&text, "vulkan1.2")
}

/// The text of a module for Vulkan 1.2, which is still valid.
fn optimized(spirv: &[u32]) -> String {
    let output = compile_with(spirv, |_| {}).unwrap();
    tools::validate(output.spirv().unwrap(), "vulkan1.2").unwrap();
    tools::disassemble(output.spirv().unwrap())
}

#[test]
fn an_inlined_parameter_stays_non_uniform() {
    let text = optimized(&with_textures(
        "OpCapability ShaderNonUniform OpCapability SampledImageArrayNonUniformIndexing",
        "OpDecorate %given NonUniform",
        "%type = OpTypeFunction %vec4 %map %look = OpFunction %vec4 None %type %given = OpFunctionParameter %map
         %start = OpLabel %seen = OpImageSampleImplicitLod %vec4 %given %uv OpReturnValue %seen OpFunctionEnd",
        "%at = OpAccessChain %to_map %maps %x %chosen = OpLoad %map %at %colour = OpFunctionCall %vec4 %look %chosen",
    ));
    assert!(text.contains(" NonUniform\n") && !text.contains("OpFunctionCall"), "{text}");
}

#[test]
fn a_function_that_chooses_a_texture_stays_a_function() {
    let text = optimized(&with_textures(
        "",
        "",
        "%type = OpTypeFunction %map %bool %pick = OpFunction %map None %type %is_first = OpFunctionParameter %bool
         %start = OpLabel OpSelectionMerge %no None OpBranchConditional %is_first %yes %no
         %yes = OpLabel %at0 = OpAccessChain %to_map %maps %zero %first = OpLoad %map %at0 OpReturnValue %first
         %no = OpLabel %at1 = OpAccessChain %to_map %maps %one %second = OpLoad %map %at1 OpReturnValue %second
         OpFunctionEnd",
        "%is = OpIEqual %bool %x %four %chosen = OpFunctionCall %map %pick %is
         %colour = OpImageSampleImplicitLod %vec4 %chosen %uv",
    ));
    assert!(text.contains("OpFunctionCall"), "{text}");
}

#[test]
fn a_negated_comparison_keeps_its_decoration() {
    let spirv = assemble(
        "OpDecorate %equal FPFastMathMode None",
        "%to_float = OpTypePointer Workgroup %float %to_bool = OpTypePointer Workgroup %bool
         %in = OpVariable %to_float Workgroup %out = OpVariable %to_bool Workgroup",
        "%x = OpLoad %float %in %equal = OpFOrdEqual %bool %x %x %nan = OpLogicalNot %bool %equal OpStore %out %nan",
    );
    let text = tools::disassemble(compile_with(&spirv, |_| {}).unwrap().spirv().unwrap());
    assert!(text.contains("FPFastMathMode None"), "{text}");
}

#[test]
fn a_struct_that_leaves_its_loop_needs_no_variable() {
    let spirv = assemble(
        "OpDecorate %buffer Binding 0 OpDecorate %buffer DescriptorSet 0 OpDecorate %Block BufferBlock
         OpMemberDecorate %Block 0 Offset 0 OpMemberDecorate %Item 0 Offset 0",
        "%Item = OpTypeStruct %int %Block = OpTypeStruct %Item %zero = OpConstant %int 0
         %to_block = OpTypePointer Uniform %Block %to_item = OpTypePointer Uniform %Item
         %buffer = OpVariable %to_block Uniform",
        "%at = OpAccessChain %to_item %buffer %zero OpBranch %head
         %head = OpLabel %item = OpLoad %Item %at %x = OpCompositeExtract %int %item 0 %more = OpIEqual %bool %x %one
         OpLoopMerge %after %next None OpBranchConditional %more %next %after
         %next = OpLabel OpBranch %head
         %after = OpLabel OpStore %at %item",
    );
    let text = round_trip(&spirv, |options| options.optimize = false);
    assert!(!text.contains("OpTypePointer Function"), "{text}");
}

#[test]
fn a_shared_scalar_starts_as_the_null_constant() {
    let declarations = "%to_int = OpTypePointer Workgroup %int %null = OpConstantNull %int
                        %count = OpVariable %to_int Workgroup %null";
    let text = round_trip(&assemble("", declarations, "OpStore %count %one"), |_| {});
    assert!(text.contains("OpConstantNull %int"), "{text}");
    let other = assemble("", &declarations.replace("Workgroup %null", "Workgroup %one"), "OpStore %count %one");
    assert!(tools::disassemble(compile_with(&other, |_| {}).unwrap().spirv().unwrap()).contains("Workgroup %int_1"));
}

#[test]
fn an_unused_shared_block_still_clears_those_that_it_overlaps() {
    let spirv = tools::assemble_for(
        "OpCapability Shader OpCapability WorkgroupMemoryExplicitLayoutKHR
         OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\" OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %cleared %used OpExecutionMode %main LocalSize 1 1 1
         OpName %cleared \"cleared\" OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
         OpDecorate %cleared Aliased OpDecorate %used Aliased
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %block = OpTypeStruct %int
         %to_block = OpTypePointer Workgroup %block %null = OpConstantNull %block
         %cleared = OpVariable %to_block Workgroup %null %used = OpVariable %to_block Workgroup
         %main = OpFunction %void None %action %entry = OpLabel %old = OpLoad %block %used OpStore %used %old
         OpReturn OpFunctionEnd",
        "vulkan1.2",
    );
    let text = tools::disassemble(compile_with(&spirv, |_| {}).unwrap().spirv().unwrap());
    assert!(text.contains("\"main\" %cleared") && text.contains("%cleared = OpVariable"), "{text}");
    let refusal = Compiler::new().compile(&Source::spirv_words(&spirv), &Options::new(Target::Wgsl)).unwrap_err();
    assert!(refusal.to_string().contains("shared blocks that overlap"), "{refusal}");
}
