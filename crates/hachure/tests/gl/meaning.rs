//! What SPIR-V says on single instructions, and GLSL has to be told in other ways.

use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_testkit::gl::{Api, Gl};
use hachure_testkit::{bytes, tools};

fn essl(stage: &str, source: &Source<'_>, optimize: bool) -> String {
    let mut options = Options::new(Target::Essl);
    options.optimize = optimize;
    let text = Compiler::new().compile(source, &options).unwrap().text().unwrap().to_owned();
    tools::assert_valid_glsl(stage, &text);
    text
}

fn from_glsl(stage: &str, source: &str, optimize: bool) -> String {
    essl(stage, &Source::spirv(bytes(&tools::glsl_to_spirv(stage, source))), optimize)
}

fn from_ir(stage: &str, source: &str) -> String {
    essl(stage, &Source::new(Language::Ir, source.as_bytes()), false)
}

#[test]
fn a_wide_literal_beside_a_promoted_mediump_value_keeps_its_bits() {
    let source = "#version 310 es
        layout(local_size_x = 1) in;
        layout(binding = 0, std430) buffer Data { highp int data[]; };
        void main() {
            mediump int small = data[0];
            small += 1;
            highp int wide = small;
            data[1] = int(wide < 65536);
            data[2] = data[0] == 4 ? 70000 : wide;
            data[3] = ivec2(wide, 100000)[data[0] - 3];
            switch (wide) { case 65541: data[4] = 1; break; default: data[4] = 2; }
        }";
    let mut data = [4, 0, 0, 0, 0];
    Gl::new(Api::Es).compute(&from_glsl("comp", source, true), [1; 3], &mut data);
    assert_eq!(data, [4, 1, 70000, 100000, 2]);
}

/// A shader in which `code` makes `%result` from the first word, `%word`.
fn with_word(code: &str) -> String {
    let spirv = tools::assemble(&format!(
        "OpCapability Shader %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Data BufferBlock OpMemberDecorate %Data 0 Offset 0 OpDecorate %small RelaxedPrecision
         OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %uint = OpTypeInt 32 0
         %float = OpTypeFloat 32 %pair = OpTypeVector %uint 2
         %Data = OpTypeStruct %uint %to_data = OpTypePointer Uniform %Data
         %to_word = OpTypePointer Uniform %uint %data = OpVariable %to_data Uniform %zero = OpConstant %uint 0
         %main = OpFunction %void None %action %entry = OpLabel
         %place = OpAccessChain %to_word %data %zero %word = OpLoad %uint %place %small = OpNot %int %word
         {code} OpStore %place %result OpReturn OpFunctionEnd"
    ));
    essl("comp", &Source::spirv_words(&spirv), false)
}

#[test]
fn an_unsigned_bit_number_of_zero_has_all_its_bits_set() {
    for operation in ["FindILsb", "FindSMsb", "FindUMsb"] {
        let text = with_word(&format!(
            "%both = OpCompositeConstruct %pair %word %word %found = OpExtInst %pair %glsl {operation} %both
             %result = OpVectorExtractDynamic %uint %found %word"
        ));
        let mut data = [0];
        Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
        assert_eq!(data, [u32::MAX], "{text}");
    }
}

#[test]
fn a_bit_number_is_signed_before_it_becomes_a_float() {
    let text = with_word(
        "%found = OpExtInst %uint %glsl FindUMsb %word %real = OpConvertSToF %float %found
         %result = OpBitcast %uint %real",
    );
    let mut data = [0];
    Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
    assert_eq!(data, [(-1.0_f32).to_bits()]);
    assert!(text.contains("max(-1, "), "{text}");
}

#[test]
fn a_mediump_integer_is_raised_before_it_is_cast() {
    for code in ["%result = OpIAdd %uint %small %word", "%result = OpExtInst %uint %glsl UMax %word %small"] {
        let (text, mut data) = (with_word(code), [0]);
        Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
        assert_eq!(data, [u32::MAX], "{text}");
        let raised = text.lines().find_map(|line| line.trim().strip_prefix("int ")?.split(' ').next());
        assert!(raised.is_some_and(|name| text.contains(&format!("uint({name})"))), "{text}");
    }
}

#[test]
fn the_ones_of_a_mediump_integer_are_counted_in_32_bits() {
    let (text, mut data) = (with_word("%result = OpBitCount %uint %small"), [0]);
    Gl::new(Api::Es).compute(&text, [1; 3], &mut data);
    assert_eq!(data, [32], "{text}");
    let raised = text.lines().find_map(|line| line.trim().strip_prefix("int ")?.split(' ').next());
    assert!(raised.is_some_and(|name| text.contains(&format!("bitCount({name})"))), "{text}");
}

#[test]
fn an_array_for_each_vertex_is_an_array_of_arrays() {
    let source = "#version 450
        layout(points) in; layout(points, max_vertices = 1) out; in vec4 pair[][2];
        void main() { gl_Position = pair[0][1]; EmitVertex(); }";
    let mut options = Options::new(Target::Glsl);
    options.gl.version = Some(410);
    let error = Compiler::new().compile(&Source::glsl(source, Kind::Geometry), &options).unwrap_err();
    assert!(error.to_string().contains("cannot express arrays of arrays"), "{error}");
    options.gl.extensions = Some(vec!["GL_ARB_arrays_of_arrays".to_owned()]);
    let output = Compiler::new().compile(&Source::glsl(source, Kind::Geometry), &options).unwrap();
    assert!(output.text().unwrap().contains("#extension GL_ARB_arrays_of_arrays"), "{output:?}");
}

#[test]
fn an_array_without_a_length_is_moved_by_padding() {
    let source = "#version 450
        layout(local_size_x = 1) in;
        layout(binding = 0, std430) buffer Data { int first; layout(offset = 12) int rest[]; };
        void main() { rest[0] = first; }";
    let output = Compiler::new().compile(&Source::glsl(source, Kind::Compute), &Options::new(Target::Glsl)).unwrap();
    let mut data = [7, 0, 0, 0];
    Gl::new(Api::Core).compute(output.text().unwrap(), [1; 3], &mut data);
    assert_eq!(data, [7, 0, 0, 7]);
}

#[test]
fn a_linear_varying_is_interpolated_at_an_offset_of_halves() {
    let text = from_ir(
        "frag",
        "global @x: Input f32 <Location 0, NoPerspective>
         global @colour: Output f32 <Location 0>
         entry Fragment @main
         fn @main() {
           %offset: f16x2 = FConvert f32x2(0.25); %value: f32 = InterpolateAtOffset @x, %offset; Store @colour, %value
         }",
    );
    assert!(text.contains("interpolateAtOffset(x, ") && text.contains("dot("), "{text}");
}

#[test]
fn ordered_accesses_get_qualifiers_and_barriers() {
    let source = "#version 450
        #pragma use_vulkan_memory_model
        #extension GL_KHR_memory_scope_semantics : require
        layout(binding = 0) coherent buffer Work { uint result; };
        layout(binding = 1) readonly buffer Signal { uint ready; };
        void main() { result = atomicLoad(ready, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsAcquire); }";
    let text = from_glsl("comp", source, true);
    assert!(text.contains("coherent buffer Work") && !text.contains("readonly"), "{text}");
    assert!(text.find("atomicAdd").unwrap() < text.find("memoryBarrier").unwrap(), "{text}");
}

#[test]
fn a_non_uniform_handle_is_not_indexed_directly() {
    let text = from_ir(
        "frag",
        "global @maps: UniformConstant [sampled image(f32 Dim2D); 2u] <Binding 0>
         global @which: Input i32 <Location 0, Flat>
         global @colour: Output f32x4 <Location 0>
         entry Fragment @main
         fn @main() {
           %which = Load @which; %place = AccessChain @maps, %which; %map = Load %place <nonuniform>
           %texel: f32x4 = ImageSampleImplicitLod %map, f32x2(0.5); Store @colour, %texel
         }",
    );
    assert!(text.contains("maps[0]") && text.contains("maps[1]"), "{text}");
}

#[test]
fn a_multisampled_fetch_adds_its_offset() {
    let text = from_ir(
        "frag",
        "global @map: UniformConstant sampled image(f32 Dim2D multisampled) <Binding 0>
         global @colour: Output f32x4 <Location 0>
         entry Fragment @main
         fn @main() {
           %both = Load @map; %map: image(f32 Dim2D multisampled) = Image %both
           %texel: f32x4 = ImageFetch %map, i32x2(5, 6), #72, i32x2(1, 2), 0; Store @colour, %texel
         }",
    );
    assert!(text.contains("ivec2(5, 6) + ivec2(1, 2)"), "{text}");
}

#[test]
fn a_conditional_store_to_an_argument_stays_conditional() {
    let text = from_ir(
        "frag",
        "global @x: Input f32 <Location 0>
         global @out: Output f32 <Location 0>
         entry Fragment @main
         fn @read(%p: *Function f32) -> f32 { %v = Load %p; return %v }
         fn @main() {
           %argument = var f32 = 1.0; %x = Load @x; %c = FOrdLessThan %x, 0.0; %d = FOrdLessThan %x, 1.0
           if %c { %y = FMul %x, %x; Store %argument, %y }
           if %d { %r = call @read, %argument; Store @out, %r }
         }",
    );
    assert!(text.contains("read(argument)"), "{text}");
}

#[test]
fn a_control_barrier_comes_out_of_a_switch_that_only_groups() {
    let text = from_ir(
        "tesc",
        "entry TessellationControl @main modes(OutputVertices 3)
         fn @main() { switch 0u { default: ControlBarrier 2u, 4u, 0u } }",
    );
    assert!(text.contains("barrier()") && !text.contains("switch"), "{text}");
}
