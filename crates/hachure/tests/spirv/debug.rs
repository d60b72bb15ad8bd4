//! Debug information: what `debug_info` adds to source text, and what SPIR-V input keeps.

use hachure::{Compiler, Kind, Options, Source, Target};
use hachure_testkit::tools;

const SHADER: &str = "#version 450
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 colour;
float unused(float x) { return x; }
float root(float x) {
    float sum = 0.0;
    for (int i = 0; i < 4; i++) { float part = sqrt(x + i); if (part > 2.0) break; sum += part; }
    return sum;
}
void main() {
    float first = root(at.x);
    colour = at * first;
}";

/// The valid module that a source gives, as text.
fn compile(source: Source<'_>, change: impl FnOnce(&mut Options)) -> String {
    let mut options = Options::new(Target::Spirv);
    change(&mut options);
    let output = Compiler::new().compile(&source, &options).unwrap();
    tools::assert_valid(output.spirv().unwrap());
    tools::disassemble(output.spirv().unwrap())
}

/// The file and the line that are in force at the first instruction with some words.
#[track_caller]
fn place_of<'a>(text: &'a str, words: &str) -> (&'a str, u32) {
    let before = &text[..text.find(words).unwrap_or_else(|| panic!("no {words} in {text}"))];
    let line = Vec::from_iter(before[before.rfind("OpLine").unwrap()..].split(' ').take(3));
    let name = text.split_once(&format!("{} = OpString \"", line[1])).unwrap().1;
    (name.split('"').next().unwrap(), line[2].parse().unwrap())
}

#[test]
fn lines_lead_through_includes_and_survive_the_optimizer() {
    let included = "// a library\nfloat root(float x) {\n  return sqrt(x);\n}";
    let resolve = |_: &str, _: &str| Ok(("lib/root.glsl".to_owned(), included.into()));
    let text = "#version 450\n#include \"root\"\nlayout(location = 0) in float x;\nvoid main() {\n  gl_PointSize = root(x) * SIZE;\n\
                #line 50 \"made.glsl\"\n  gl_Position = vec4(sin(x));\n}";
    let source = Source::glsl(text, Kind::Vertex).named("main.vert").includes(&resolve);
    for optimize in [false, true] {
        let module = compile(source, |options| {
            (options.optimize, options.debug_info) = (optimize, true);
            options.defines.push(("SIZE".into(), "3.0".into()));
        });
        let places =
            ["Sqrt", "OpFMul", " Sin "].map(|words| place_of(&module[module.find("OpString").unwrap() - 20..], words));
        assert_eq!(places, [("lib/root.glsl", 3), ("main.vert", 5), ("made.glsl", 50)]);
        assert!(module.contains(included) && module.contains(&text.replace('"', "\\\"")), "{module}");
        assert_eq!(module.matches("OpSource GLSL 450").count(), 2);
    }
}

#[test]
fn without_the_option_source_text_leaves_nothing() {
    let module = compile(Source::glsl(SHADER, Kind::Fragment), |options| options.optimize = false);
    assert!(!module.contains("OpSource") && !module.contains("OpLine"), "{module}");
}

#[test]
fn a_long_source_is_continued_and_read_back_whole() {
    let text = format!("#version 310 es\n// {}\nvoid main() {{}}", "é".repeat(100_000));
    let mut options = Options::new(Target::Spirv);
    options.debug_info = true;
    let first = Compiler::new().compile(&Source::glsl(&text, Kind::Vertex), &options).unwrap();
    let module = compile(Source::spirv_words(first.spirv().unwrap()), |options| options.optimize = false);
    assert!(module.contains("OpSource ESSL 310") && module.contains("OpSourceContinued"));
    assert_eq!(module.matches('é').count(), 100_000);
}

#[test]
fn the_sources_of_spirv_stay_unoptimized_or_on_request() {
    let input = tools::glslang("frag", SHADER.as_bytes(), &["--target-env", "vulkan1.1", "-g"]).unwrap();
    for (optimize, debug_info, strip_names, stays) in [
        (false, false, false, true),
        (true, true, false, true),
        (true, false, false, false),
        (false, false, true, false),
    ] {
        let module = compile(Source::spirv_words(&input), |options| {
            (options.optimize, options.debug_info, options.strip_names) = (optimize, debug_info, strip_names);
        });
        assert_eq!([SHADER, "OpModuleProcessed", "OpLine"].map(|words| module.contains(words)), [stays; 3], "{module}");
        assert!(!stays || place_of(&module, " Sqrt ") == ("in.frag", 7));
    }
}

#[test]
fn the_records_of_glslang_survive_unoptimized() {
    let input = tools::glslang("frag", SHADER.as_bytes(), &["--target-env", "vulkan1.1", "-gVS"]).unwrap();
    let (before, after) = (tools::disassemble(&input), compile(Source::spirv_words(&input), |it| it.optimize = false));
    for record in [
        "DebugSource",
        "DebugFunction ",
        "DebugFunctionDefinition",
        "DebugLocalVariable",
        "DebugDeclare",
        "DebugGlobalVariable",
    ] {
        assert!(
            before.contains(record) && after.matches(record).count() == before.matches(record).count(),
            "{record}: {after}"
        );
    }
    // What is in force at an instruction is what was in force before.
    let line_at = |text: &str| {
        let head = &text[..text.find(" Sqrt ").unwrap()];
        assert!(head.rfind("DebugScope") > head.rfind("OpLabel"), "{text}");
        head[head.rfind("DebugLine").unwrap()..].split(' ').nth(2).unwrap().to_owned()
    };
    assert_eq!(line_at(&after), line_at(&before));
    assert!(!compile(Source::spirv_words(&input), |options| options.debug_info = true).contains("DebugInfo"));
}

#[test]
fn records_with_literals_and_lost_operands_stay_valid() {
    let input = tools::assemble(
        r#"OpCapability Shader
        %set = OpExtInstImport "OpenCL.DebugInfo.100"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %name = OpString "x"
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %bits = OpConstant %uint 32
        %file = OpExtInst %void %set DebugSource %name
        %unit = OpExtInst %void %set DebugCompilationUnit 1 4 %file HLSL
        %type = OpExtInst %void %set DebugTypeBasic %name %bits Unsigned
        %kind = OpExtInst %void %set DebugTypeFunction FlagIsPublic %void
        %entry = OpExtInst %void %set DebugFunction %name %kind %file 3 1 %unit %name FlagIsPublic 3 %main
        %other = OpExtInst %void %set DebugFunction %name %kind %file 9 1 %unit %name FlagIsPublic 9 %uncalled
        %local = OpExtInst %void %set DebugLocalVariable %name %type %file 4 7 %entry FlagIsLocal
        %plain = OpExtInst %void %set DebugExpression
        %main = OpFunction %void None %action
        %start = OpLabel
        %scope = OpExtInst %void %set DebugScope %entry
        %sum = OpIAdd %uint %bits %bits
        %value = OpExtInst %void %set DebugValue %local %sum %plain
        OpReturn
        OpFunctionEnd
        %uncalled = OpFunction %void None %action
        %first = OpLabel
        OpReturn
        OpFunctionEnd"#,
    );
    let module = compile(Source::spirv_words(&input), |options| options.optimize = false);
    let sum = module.split(" = OpIAdd").next().unwrap().rsplit(' ').next().unwrap();
    let value = module.lines().find(|line| line.contains("DebugValue")).unwrap();
    assert!(
        value.contains(&format!(" {sum} ")) && module.contains("DebugInfoNone") && module.contains(" 4 7 "),
        "{module}"
    );
}
