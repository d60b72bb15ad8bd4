//! What the fuzzers have found.

use crate::routes;
use hachure::{Compiler, Kind, Options, Source, Target, Workaround};
use hachure_testkit::tools;

#[test]
fn a_position_of_another_type_is_not_adjusted() {
    let module = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %position
         OpDecorate %position BuiltIn Position
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32
         %pointer = OpTypePointer Output %float %position = OpVariable %pointer Output
         %main = OpFunction %void None %action %entry = OpLabel OpReturn OpFunctionEnd",
    );
    for mut options in routes() {
        options.invert_y = true;
        let refusal = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap_err();
        assert!(refusal.to_string().contains("Position has the wrong type"), "{refusal}");
    }
}

#[test]
fn a_copy_through_an_untyped_pointer_stays_a_copy() {
    let text = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %pointer = OpTypePointer Function %int
         %untyped = OpTypeFloat 12 %anywhere = OpUndef %untyped
         %main = OpFunction %void None %action %entry = OpLabel %local = OpVariable %pointer Function
         OpCopyMemory %local %anywhere OpCopyMemory %anywhere %local OpReturn OpFunctionEnd";
    // Older assemblers lack OpTypeUntypedPointerKHR, so a float stands in for it. 12 is the class StorageBuffer.
    let [type_float, type_untyped_pointer, copy_memory] = [22, 4417, 63].map(|opcode| 3 << 16 | opcode);
    let module = tools::assemble(text).into_iter();
    let module = Vec::from_iter(module.map(|word| if word == type_float { type_untyped_pointer } else { word }));
    let output = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Spirv)).unwrap();
    assert!(output.spirv().unwrap().contains(&copy_memory));
}

fn compile(text: &str, kind: Kind, target: Target) -> Result<hachure::Output, String> {
    Compiler::new().compile(&Source::glsl(text, kind), &Options::new(target)).map_err(|error| error.to_string())
}

#[test]
fn a_broadcast_may_choose_its_lane_at_run_time() {
    let text = "#version 450
        #extension GL_KHR_shader_subgroup_ballot : require
        #extension GL_KHR_shader_subgroup_quad : require
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data { uint lane; vec2 data[]; };
        void main() { data[0] = subgroupBroadcast(data[gl_LocalInvocationIndex], lane) + subgroupQuadBroadcast(data[1], lane); }";
    let spirv = compile(text, Kind::Compute, Target::Spirv).unwrap();
    tools::assert_valid(spirv.spirv().unwrap());
    assert_eq!(tools::disassemble(spirv.spirv().unwrap()).matches("OpGroupNonUniformQuadBroadcast").count(), 4);
    tools::assert_valid_glsl("comp", compile(text, Kind::Compute, Target::Glsl).unwrap().text().unwrap());
}

#[test]
fn a_texel_has_four_components_to_gather() {
    let text = |component| {
        format!(
            "#version 450\nuniform sampler2D s; out vec4 c; void main() {{ c = textureGather(s, c.xy, {component}); }}"
        )
    };
    assert!(compile(&text(3), Kind::Fragment, Target::Glsl).is_ok());
    for component in [-1, 4] {
        assert!(compile(&text(component), Kind::Fragment, Target::Glsl).unwrap_err().contains("0, 1, 2 or 3"));
    }
}

#[test]
fn es_writes_no_depth_after_early_tests() {
    let text = "#version 450\nlayout(early_fragment_tests) in; out vec4 c; void main() { gl_FragDepth = 0.5; c = vec4(gl_FragDepth); }";
    let essl = compile(text, Kind::Fragment, Target::Essl).unwrap();
    assert!(!essl.text().unwrap().contains("gl_FragDepth"));
    tools::assert_valid_glsl("frag", essl.text().unwrap());
}

#[test]
fn only_desktop_attributes_may_share_a_location() {
    let text = "#version 330\nlayout(location = 0) in mat2 a; layout(location = 1) in vec4 b; void main() { gl_Position = b * a[0].x; }";
    assert!(compile(text, Kind::Vertex, Target::Glsl).is_ok());
    assert!(
        compile(text, Kind::Vertex, Target::Essl).unwrap_err().contains("two attributes of such types at location 1")
    );
}

#[test]
fn a_varying_is_not_split_into_thousands() {
    let text = "#version 450\nin vec4 parts[2][30000]; void main() { gl_Position = parts[1][2]; }";
    assert!(compile(text, Kind::Vertex, Target::Essl).unwrap_err().contains("it is huge"));
}

#[test]
fn no_binding_follows_the_greatest() {
    let mut options = Options::new(Target::Spirv);
    options.uniform_block = Some((0, u32::MAX));
    let source = Source::sksl("uniform shader image; half4 main(float2 p) { return image.eval(p); }");
    assert!(Compiler::new().compile(&source, &options).unwrap_err().to_string().contains("no binding is left"));
}

#[test]
fn a_signed_counter_is_not_moved_into_a_buffer() {
    let module = tools::assemble(
        "OpCapability Shader OpCapability AtomicStorage OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1
         %zero = OpConstant %int 0 %one = OpConstant %int 1
         %pointer = OpTypePointer AtomicCounter %int %counter = OpVariable %pointer AtomicCounter
         %main = OpFunction %void None %action %entry = OpLabel
         %old = OpAtomicIIncrement %int %counter %one %zero OpReturn OpFunctionEnd",
    );
    let mut options = Options::new(Target::Essl);
    options.gl.counter_bindings = Some(4);
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap_err();
    assert!(refusal.to_string().contains("must be a `uint`"), "{refusal}");
}

#[test]
fn odd_sources_give_valid_spirv() {
    for (kind, text) in [
        (
            Kind::Fragment,
            "uniform sampler2D s; void main() { ivec2 at = ivec2(1); gl_FragColor = textureGatherOffset(s, vec2(0), at >> 0); }",
        ),
        (
            Kind::Vertex,
            "out gl_PerVertex { noperspective vec4 gl_TexCoord[1]; }; void main() { gl_TexCoord[0] = gl_Color; }",
        ),
        (
            Kind::Vertex,
            "uniform vec4 a[2], b[2]; uniform int i; void main() { return; gl_Position = (i > 0 ? a : b)[i]; }",
        ),
    ] {
        for optimize in [false, true] {
            let (text, mut options) = (format!("#version 450 compatibility\n{text}"), Options::new(Target::Spirv));
            options.optimize = optimize;
            tools::assert_valid(
                Compiler::new().compile(&Source::glsl(&text, kind), &options).unwrap().spirv().unwrap(),
            );
        }
    }
}

#[test]
fn what_no_driver_would_take_is_refused() {
    for (text, words) in [
        ("layout(rgba8ui) uniform uimage2D i; void main() { imageAtomicAdd(i, ivec2(0), 1u); }", "not `rgba8ui`"),
        ("layout(constant_id = 0) const int N = 0; buffer B { float a[1 / N]; }; void main() {}", "is undefined"),
        ("layout(stream = 1) out float x; void main() {}", "only a geometry shader"),
        ("layout(constant_id = 0) const int N = 0; float a[N]; void main() {}", "positive by default"),
        (
            "layout(location = 0) in vec4 a; layout(location = 0, component = 0) in int b; void main() { gl_Position = a * b; }",
            "two attributes",
        ),
    ] {
        let refusal = compile(&format!("#version 450\n{text}"), Kind::Vertex, Target::Essl).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_memory_barrier_in_glsl_330_has_its_extension() {
    let mut options = Options::new(Target::Glsl);
    options.gl.version = Some(330);
    let source = Source::glsl("#version 450\nvoid main() { memoryBarrier(); }", Kind::Vertex);
    tools::assert_valid_glsl("vert", Compiler::new().compile(&source, &options).unwrap().text().unwrap());
}

#[test]
fn a_uniform_block_has_no_length_at_run_time() {
    let module = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 4 OpDecorate %floats ArrayStride 4
         %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %floats = OpTypeRuntimeArray %uint
         %Block = OpTypeStruct %floats %pointer = OpTypePointer Uniform %Block %block = OpVariable %pointer Uniform
         %to_uint = OpTypePointer Workgroup %uint %out = OpVariable %to_uint Workgroup
         %main = OpFunction %void None %action %entry = OpLabel
         %len = OpArrayLength %uint %block 0 OpStore %out %len OpReturn OpFunctionEnd",
    );
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Essl)).unwrap_err();
    assert!(refusal.to_string().contains("OpArrayLength"), "{refusal}");
}

#[test]
fn a_texel_of_a_foreign_type_is_not_widened() {
    let module = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %int = OpTypeInt 32 1
         %ivec2 = OpTypeVector %int 2 %long = OpTypeVector %float 8 %at = OpConstantNull %ivec2
         %image = OpTypeImage %float 2D 0 0 0 2 Rg16 %pointer = OpTypePointer UniformConstant %image
         %map = OpVariable %pointer UniformConstant %texel = OpUndef %long
         %main = OpFunction %void None %action %entry = OpLabel
         %handle = OpLoad %image %map OpImageWrite %handle %at %texel OpReturn OpFunctionEnd",
    );
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Essl)).unwrap_err();
    assert!(refusal.to_string().contains("no image has"), "{refusal}");
}

#[test]
fn a_foreign_type_is_no_sampler() {
    let module = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %long = OpTypeVector %float 8
         %image = OpTypeImage %float 2D 0 0 0 1 Unknown %sampled = OpTypeSampledImage %image
         %texture = OpUndef %image %sampler = OpUndef %long
         %main = OpFunction %void None %action %entry = OpLabel
         %both = OpSampledImage %sampled %texture %sampler OpReturn OpFunctionEnd",
    );
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Spirv)).unwrap_err();
    assert!(refusal.to_string().contains("needs a sampler"), "{refusal}");
}

#[test]
fn the_vulkan_memory_model_needs_vulkan_1_1() {
    let source = Source::glsl("#version 450\n#pragma use_vulkan_memory_model\nvoid main() {}", Kind::Vertex);
    let mut options = Options::new(Target::Spirv);
    assert!(Compiler::new().compile(&source, &options).is_ok());
    options.environment = Some(hachure::Environment::Vulkan1_0);
    let refusal = Compiler::new().compile(&source, &options).unwrap_err();
    assert!(refusal.to_string().contains("Vulkan 1.1 and later"), "{refusal}");
}

/// Compiles a module with a function that does `code`, and writes `%result` to an output.
fn compile_assembly(stage: &str, declarations: [&str; 2], code: &str, target: Target) -> Result<String, String> {
    let [decorations, variables] = declarations;
    let module = tools::assemble(&format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint {stage} %main \"main\" %in %out
         OpDecorate %out Location 0 {decorations}
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
         %bool = OpTypeBool %uint = OpTypeInt 32 0 %three = OpConstant %uint 3 %input = OpTypePointer Input %vec4
         %output = OpTypePointer Output %vec4 %in = OpVariable %input Input %out = OpVariable %output Output {variables}
         %main = OpFunction %void None %action %entry = OpLabel %result = OpLoad %vec4 %in {code}
         OpStore %out %result OpReturn OpFunctionEnd"
    ));
    let mut options = Options::new(target);
    options.hlsl.patch_vertices = Some(3);
    let output = Compiler::new().compile(&Source::spirv_words(&module), &options);
    output.map(|output| output.text().unwrap_or_default().to_owned()).map_err(|error| error.to_string())
}

#[test]
fn a_vertex_index_of_floats_is_refused() {
    let refusal = compile_assembly("Vertex", ["OpDecorate %in BuiltIn VertexIndex", ""], "", Target::Hlsl).unwrap_err();
    assert!(refusal.contains("VertexIndex has the wrong type"), "{refusal}");
}

#[test]
fn a_built_in_of_the_wrong_type_is_refused_though_only_a_pass_would_read_it() {
    let variable = "%pointer = OpTypePointer Input %float %odd = OpVariable %pointer Input";
    for name in ["FragCoord", "PointCoord", "FrontFacing", "HelperInvocation", "SampleMask", "NumSubgroups"] {
        let decorations = format!("OpDecorate %in Location 0 OpDecorate %odd BuiltIn {name}");
        let refusal = compile_assembly("Fragment", [&decorations, variable], "", Target::Spirv).unwrap_err();
        assert!(refusal.contains(&format!("{name} has the wrong type")), "{refusal}");
    }
}

#[test]
fn a_location_on_a_built_in_is_ignored() {
    for target in [Target::Hlsl, Target::Msl, Target::Wgsl] {
        let text = |more: &str| {
            compile_assembly("Fragment", [&format!("OpDecorate %in BuiltIn FragCoord {more}"), ""], "", target).unwrap()
        };
        assert_eq!(text("OpDecorate %in Location 3"), text(""));
    }
}

#[test]
fn a_subgroup_operation_keeps_the_type_of_its_value() {
    for code in
        ["%a = OpGroupNonUniformBroadcastFirst %bool %three %result", "%a = OpSubgroupAllEqualKHR %void %result"]
    {
        let refusal = compile_assembly("Vertex", ["OpDecorate %in Location 0", ""], code, Target::Spirv).unwrap_err();
        assert!(refusal.contains("do not fit"), "{refusal}");
    }
}

#[test]
fn an_input_cannot_be_written() {
    let declarations = ["OpDecorate %in Location 0", ""];
    let refusal = compile_assembly("Vertex", declarations, "OpStore %in %result", Target::Essl).unwrap_err();
    assert!(refusal.contains("cannot write to an input"), "{refusal}");
}

#[test]
fn the_greatest_binding_does_not_overflow() {
    let decorations = "OpDecorate %in Location 0 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 1 OpDecorate %buffer Binding 4294967295";
    let variables = "%block = OpTypeStruct %vec4 %pointer = OpTypePointer Uniform %block
        %buffer = OpVariable %pointer Uniform";
    let text = compile_assembly("Vertex", [decorations, variables], "", Target::Glsl).unwrap();
    assert!(!text.contains("binding = 4294967295"), "{text}");
}

#[test]
fn a_decorated_local_survives_the_emulation_of_subgroups() {
    let module = tools::assemble(
        "OpCapability Shader OpCapability GroupNonUniformBallot OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 64 1 1 OpDecorate %local XfbStride 4
         %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %three = OpConstant %uint 3
         %bool = OpTypeBool %pointer = OpTypePointer Function %uint %shared = OpTypePointer Workgroup %uint
         %cell = OpVariable %shared Workgroup
         %main = OpFunction %void None %action %entry = OpLabel %local = OpVariable %pointer Function
         %old = OpLoad %uint %cell OpStore %local %old %is_small = OpULessThan %bool %old %three
         OpSelectionMerge %merge None OpBranchConditional %is_small %then %merge
         %then = OpLabel %first = OpGroupNonUniformBroadcastFirst %uint %three %old OpStore %local %first OpBranch %merge
         %merge = OpLabel %new = OpLoad %uint %local OpStore %cell %new OpReturn OpFunctionEnd",
    );
    let mut options = Options::new(Target::Essl);
    options.optimize = false;
    options.gl.workarounds.push(Workaround::EmulateSubgroups);
    let output = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap();
    let text = output.text().unwrap();
    assert!(text.contains("barrier()") && !text.contains("GL_KHR_shader_subgroup"), "{text}");
}

#[test]
fn an_unbounded_array_of_textures_is_indexed_as_it_is_for_fxc() {
    let text = "#version 450\n#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) uniform texture2D pictures[]; layout(set = 1, binding = 0) uniform sampler linear;
        layout(location = 0) flat in int which; layout(location = 0) out vec4 colour;
        void main() { colour = texture(sampler2D(pictures[which], linear), vec2(0.5)); }";
    let mut options = Options::new(Target::Hlsl);
    options.hlsl.shader_model = 51;
    let output = Compiler::new().compile(&Source::glsl(text, Kind::Fragment), &options).unwrap();
    assert!(output.text().unwrap().contains("pictures[input.which.x]"), "{}", output.text().unwrap());
}

#[test]
fn an_emulated_ballot_may_be_signed() {
    let module = tools::assemble(
        "OpCapability Shader OpCapability GroupNonUniformBallot OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 64 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %ivec4 = OpTypeVector %int 4
         %bool = OpTypeBool %yes = OpConstantTrue %bool %three = OpConstant %int 3
         %pointer = OpTypePointer Workgroup %ivec4 %votes = OpVariable %pointer Workgroup
         %main = OpFunction %void None %action %entry = OpLabel %ballot = OpGroupNonUniformBallot %ivec4 %three %yes
         OpStore %votes %ballot OpReturn OpFunctionEnd",
    );
    let mut options = Options::new(Target::Essl);
    (options.gl.extensions, options.optimize) = (Some(Vec::new()), false);
    let output = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap();
    assert!(output.text().unwrap().contains("ivec4("), "{}", output.text().unwrap());
}

#[test]
fn a_location_cannot_hold_both_one_value_and_one_for_each_vertex() {
    let decorations = "OpExecutionMode %main OutputVertices 3 OpDecorate %in Location 0 OpDecorate %each Location 0";
    let variables = "%array = OpTypeArray %vec4 %three %pointer = OpTypePointer Input %array
        %each = OpVariable %pointer Input %one = OpConstant %uint 1";
    let code = "%place = OpAccessChain %input %each %one %other = OpLoad %vec4 %place OpStore %out %other";
    let refusal = compile_assembly("TessellationControl", [decorations, variables], code, Target::Hlsl).unwrap_err();
    assert!(refusal.contains("these variables at location 0"), "{refusal}");
}

#[test]
fn the_greatest_float_is_not_spelled_above_itself() {
    let text = "#version 450\nlayout(location = 0) out float x; void main() { x = -3.402823466e38; }";
    let output = compile(text, Kind::Fragment, Target::Wgsl).unwrap();
    let digits = output.text().unwrap().split("= -").nth(1).unwrap().split('f').next().unwrap();
    let number: f64 = digits.parse().unwrap();
    assert!(number <= f32::MAX.into() && number as f32 == f32::MAX, "{digits}");
}

#[test]
fn an_offset_of_a_foreign_type_is_refused_before_it_is_turned_over() {
    let module = tools::assemble(
        "OpCapability Shader %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %in OpExecutionMode %main OriginLowerLeft OpDecorate %in Location 0
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %long = OpTypeVector %float 8
         %input = OpTypePointer Input %float %in = OpVariable %input Input %offset = OpUndef %long
         %main = OpFunction %void None %action %entry = OpLabel
         %value = OpExtInst %float %glsl InterpolateAtOffset %in %offset OpReturn OpFunctionEnd",
    );
    let mut options = Options::new(Target::Hlsl);
    options.optimize = false;
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap_err();
    assert!(refusal.to_string().contains("cannot express the type"), "{refusal}");
    let refusal = Compiler::new().compile_effect(&Source::spirv_words(&module), &options).unwrap_err();
    assert!(refusal.to_string().contains("cannot be drawn"), "{refusal}");
}

#[test]
fn a_short_shader_cannot_be_inlined_to_millions_of_instructions() {
    let calls = String::from_iter((1..13).map(|at| format!("void f{at}() {{ f{0}(); f{0}(); f{0}(); }}\n", at - 1)));
    let text = format!("#version 450\nout vec4 c; void f0() {{ c.x += 1.; }}\n{calls}void main() {{ f12(); }}");
    let (source, options) = (Source::glsl(&text, Kind::Fragment), Options::new(Target::Spirv));
    let refusal = Compiler::new().compile_effect(&source, &options).unwrap_err().to_string();
    assert!(refusal.contains("over 1048576 instructions"), "{refusal}");
}

#[test]
fn a_foreign_type_does_not_excuse_a_choice_of_another_type() {
    let module = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %long = OpTypeVector %float 8
         %bool = OpTypeBool %yes = OpConstantTrue %bool %some = OpUndef %long
         %main = OpFunction %void None %action %entry = OpLabel
         %chosen = OpSelect %long %yes %float %some OpReturn OpFunctionEnd",
    );
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Spirv)).unwrap_err();
    assert!(refusal.to_string().contains("both choices must have its type"), "{refusal}");
}

#[test]
fn a_signed_length_keeps_its_type_in_a_buffer_of_words() {
    let module = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %B Block OpMemberDecorate %B 0 Offset 0 OpDecorate %open ArrayStride 12
         OpDecorate %b Binding 0 OpDecorate %b DescriptorSet 0
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1
         %open = OpTypeRuntimeArray %int %B = OpTypeStruct %open %to_B = OpTypePointer StorageBuffer %B
         %b = OpVariable %to_B StorageBuffer %to_int = OpTypePointer Workgroup %int %count = OpVariable %to_int Workgroup
         %main = OpFunction %void None %action %entry = OpLabel
         %length = OpArrayLength %int %b 0 OpStore %count %length OpReturn OpFunctionEnd",
    );
    let output = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Essl)).unwrap();
    tools::assert_valid_glsl("comp", output.text().unwrap());
}
