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
    assert!(tie.to_string().contains("\"main\" (Vertex), \"main\" (Fragment)"), "{tie}");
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
