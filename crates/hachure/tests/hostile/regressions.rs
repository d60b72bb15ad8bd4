//! What the fuzzers have found.

use crate::routes;
use hachure::{Compiler, Options, Source, Target};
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
        assert!(refusal.to_string().contains("`vec4`"), "{refusal}");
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
