//! Output at one of SPIR-V's universal limits is valid, and output past it is refused by name.

use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_testkit::tools;

fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

fn compile(source: &Source<'_>) -> Result<Vec<u32>, String> {
    let mut options = Options::new(Target::Spirv);
    options.optimize = false;
    let output = Compiler::new().compile(source, &options).map_err(|error| error.to_string())?;
    Ok(output.spirv().unwrap().to_vec())
}

fn compile_glsl(code: &str) -> Result<Vec<u32>, String> {
    compile(&Source::glsl(&format!("#version 450\nshared int x;\n{code}"), Kind::Compute))
}

/// `place` is how the diagnostic names the line.
#[track_caller]
fn assert_limit(most: usize, what: &str, place: &str, module: impl Fn(usize) -> Result<Vec<u32>, String>) {
    assert_eq!(tools::validate(&module(most).unwrap(), "vulkan1.1"), Ok(()));
    let said = module(most + 1).map(drop).unwrap_err();
    assert!(said.contains(&format!("SPIR-V allows at most {most} {what}")) && said.contains(place), "{said:.300}");
}

#[test]
fn cases_of_a_switch() {
    assert_limit(16_383, "cases in a switch", ":3:", |count| {
        compile_glsl(&format!(
            "void main() {{ switch (x) {{ {} x = 1; }} }}",
            repeat(count, |at| format!("case {at}:"))
        ))
    });
}

#[test]
fn members_of_a_struct() {
    assert_limit(16_383, "members of a struct", ":3:", |count| {
        compile_glsl(&format!("buffer B {{ {} }};\nvoid main() {{}}", repeat(count, |at| format!("int m{at};"))))
    });
}

#[test]
fn parameters_of_a_function() {
    assert_limit(255, "parameters of a function", ":3:", |count| {
        let (params, args) = (repeat(count - 1, |at| format!(", int p{at}")), ", x".repeat(count - 1));
        compile_glsl(&format!("void f(int p{params}) {{ x = p; }}\nvoid main() {{ f(x{args}); }}"))
    });
}

#[test]
fn global_variables() {
    assert_limit(65_535, "global variables", ":3:", |count| {
        compile_glsl(&format!("{}\nvoid main() {{}}", repeat(count - 1, |at| format!("shared int g{at};"))))
    });
}

#[test]
fn characters_of_a_name() {
    assert_limit(65_535, "characters", "", |count| {
        compile_glsl(&format!("shared int {};void main() {{}}", "n".repeat(count)))
    });
}

#[test]
fn words_of_an_instruction() {
    assert_limit(65_535, "words in one instruction", ":3:", |words| {
        let count = words - 3;
        compile_glsl(&format!("void main() {{ int y = x; int a[] = int[](y{}); x = a[x]; }}", ", y".repeat(count - 1)))
    });
}

#[test]
fn local_variables() {
    let said = compile_glsl(&format!("void main() {{ {} }}", "{int v;}".repeat(524_288))).map(drop).unwrap_err();
    assert!(said.contains("at most 524287 local variables"), "{said:.300}");
}

#[test]
fn levels_of_control_flow() {
    let nested = |depth| {
        let opening = repeat(depth, |at| {
            format!("OpSelectionMerge %m{at} None\nOpBranchConditional %c %t{at} %m{at}\n%t{at} = OpLabel\n")
        });
        let closing = repeat(depth, |at| format!("OpStore %v %c\nOpBranch %m{0}\n%m{0} = OpLabel\n", depth - 1 - at));
        let module = tools::assemble(&format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"
            OpExecutionMode %main LocalSize 1 1 1\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%bool = OpTypeBool
            %p = OpTypePointer Workgroup %bool\n%v = OpVariable %p Workgroup\n%main = OpFunction %void None %fn
            %entry = OpLabel\n%c = OpLoad %bool %v\n{opening}{closing}OpReturn\nOpFunctionEnd"
        ));
        compile(&Source::new(Language::Spirv, hachure_testkit::bytes(&module)))
    };
    // The validator takes a minute over the deepest module, so it gets a shallower one.
    assert_eq!(tools::validate(&nested(100).unwrap(), "vulkan1.1"), Ok(()));
    assert_eq!(nested(1_023).map(drop), Ok(()));
    let said = nested(1_024).map(drop).unwrap_err();
    assert!(said.contains("at most 1023 levels of nested control flow") && said.contains("word"), "{said:.300}");
}
