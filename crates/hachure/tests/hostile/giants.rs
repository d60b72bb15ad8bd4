//! Each limit holds on a small stack. `bench/run limits` measures what the same shaders cost.

use crate::routes;
use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_testkit::giants::{self, Fate, Giant};

/// What optimized GLSL ES and then plain SPIR-V say against a giant. Each is made only when it is asked for.
fn refusals(giant: &Giant, count: usize) -> impl Iterator<Item = Option<String>> {
    let language = match giant.language {
        "glsl" => Language::Glsl,
        "sksl" => Language::Sksl,
        _ => Language::Spirv,
    };
    let bytes = giant.make(count);
    routes().step_by(3).map(move |options| {
        let resolve = |name: &str, _: &str| Ok((name.to_owned(), giants::included(name)));
        let source = Source::new(language, &bytes).kind(Kind::Fragment).includes(&resolve);
        let thread = std::thread::Builder::new().name(giant.name.clone()).stack_size(giants::STACK_BYTES);
        let compile = || Compiler::new().compile(&source, &options).err().map(|error| error.to_string());
        std::thread::scope(|scope| thread.spawn_scoped(scope, compile).unwrap().join().unwrap())
    })
}

#[test]
fn what_is_within_the_limits_compiles() {
    for giant in giants::all().iter().filter(|giant| !giant.is_costly) {
        let count = match giant.fate {
            Fate::Grows => giant.count / 200,
            Fate::Passes => giant.count,
            Fate::Refused(_) => continue,
        };
        assert_eq!(refusals(giant, count).flatten().next(), None, "{}", giant.name);
    }
}

#[test]
fn what_is_past_a_limit_is_told_which() {
    for giant in giants::all().iter().filter(|giant| !giant.is_costly) {
        if let Fate::Refused(words) = &giant.fate {
            let refusal = refusals(giant, giant.count).flatten().next().unwrap_or_default();
            assert!(refusal.contains(words), "{}: {refusal:.300}", giant.name);
        }
    }
}

#[test]
fn long_code_reaches_the_writer() {
    for (name, count) in [("long body", 50_000), ("long sum", 5_000), ("else-if chain", 500)] {
        let giant = giants::all().into_iter().find(|giant| giant.name == name).unwrap();
        assert_eq!(refusals(&giant, count).next(), Some(None), "{name}");
    }
}

#[test]
fn a_huge_file_is_refused_for_its_size() {
    let mut bytes = vec![0; (64 << 20) + 4];
    bytes[..4].copy_from_slice(&0x0723_0203u32.to_le_bytes());
    for (language, words) in [
        (Language::Spirv, "over 64 MB"),
        (Language::Ir, "over 64 MB"),
        (Language::Glsl, "over 32 MB"),
        (Language::Sksl, "over 32 MB"),
    ] {
        let source = Source::new(language, &bytes).kind(Kind::Fragment);
        let refusal = Compiler::new().check(&source, &routes().next().unwrap()).unwrap_err().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn an_enormous_array_is_not_filled_with_copies() {
    let refusal = |declarations: &str, code: &str| {
        let module = hachure_testkit::tools::assemble(&format!(
            "OpCapability Tessellation OpMemoryModel Logical GLSL450
             OpEntryPoint TessellationEvaluation %main \"main\" %sizes OpExecutionMode %main Triangles
             OpDecorate %sizes BuiltIn PointSize
             %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %int = OpTypeInt 32 1
             %most = OpConstant %int 2147483647 %floats = OpTypeArray %float %most
             %to_floats = OpTypePointer Input %floats %sizes = OpVariable %to_floats Input {declarations}
             %main = OpFunction %void None %action %entry = OpLabel {code} OpReturn OpFunctionEnd"
        ));
        let mut options = Options::new(Target::Hlsl);
        options.hlsl.patch_vertices = Some(3);
        Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap_err().to_string()
    };
    let copies_size = "%place = OpAccessChain %to_float %sizes %zero %size = OpLoad %float %place OpStore %kept %size";
    let declarations = "%zero = OpConstant %int 0 %to_float = OpTypePointer Input %float
        %to_kept = OpTypePointer Output %float %kept = OpVariable %to_kept Output";
    let said = refusal(declarations, copies_size);
    assert!(said.contains("a fixed number up to 256"), "{said}");
    // The assembler is older than OpCompositeConstructReplicateEXT.
    let said = refusal("%one = OpConstant %float 1", "!0x0004116f %floats %all %one");
    assert!(said.contains("does not fill the result"), "{said}");
}
