//! What SPIR-V says on single instructions, and GLSL has to be told in other ways.

use hachure::{Compiler, Language, Options, Source, Target};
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
