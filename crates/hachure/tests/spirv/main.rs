//! SPIR-V in and out, through the public API.

mod assembly;
mod debug;
mod keeps;
mod limits;
mod reflection;
mod refusals;
mod specialization;

use hachure::{Compiler, Error, Options, Output, Source, Target};
use hachure_testkit::{bytes, tools};

fn compile_with(spirv: &[u32], change: impl FnOnce(&mut Options)) -> Result<Output, Error> {
    let mut options = Options::new(Target::Spirv);
    change(&mut options);
    Compiler::new().compile(&Source::spirv(bytes(spirv)), &options)
}

/// The text of a module once it has been compiled to valid SPIR-V.
fn round_trip(spirv: &[u32], change: impl FnOnce(&mut Options)) -> String {
    let output = compile_with(spirv, change).unwrap();
    tools::assert_valid(output.spirv().unwrap());
    tools::disassemble(output.spirv().unwrap())
}

/// A compute shader with some annotations, declarations and code.
fn assemble(annotations: &str, declarations: &str, code: &str) -> Vec<u32> {
    tools::assemble(&format!(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         {annotations}
         %void = OpTypeVoid
         %action = OpTypeFunction %void
         %bool = OpTypeBool
         %int = OpTypeInt 32 1
         %float = OpTypeFloat 32
         %one = OpConstant %int 1
         %half = OpConstant %float 0.5
         {declarations}
         %main = OpFunction %void None %action
         %entry = OpLabel
         {code}
         OpReturn
         OpFunctionEnd"
    ))
}
