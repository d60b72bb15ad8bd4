//! SPIR-V in; HLSL, MSL and WGSL out. The folder holds `.spv` files.

use hachure::{Compiler, Options, Source, Target};
use hachure_bench::peers::{naga::Naga, spirv_cross};
use hachure_bench::{Arguments, Case, Outcome, race};

fn main() {
    let arguments = Arguments::parse();
    let (cases, mut naga) = (arguments.cases("spirv", &["spv"]), Naga::default());
    Outcome::print_header();
    for (level, optimize) in [("`-O0`", false), ("`-O1`", true)] {
        let job = |language| format!("SPIR-V to {language}, {level}");
        run(&arguments, &cases, Target::Hlsl, optimize, spirv_cross::to_hlsl).print(&job("HLSL"), "SPIRV-Cross");
        run(&arguments, &cases, Target::Msl, optimize, spirv_cross::to_msl).print(&job("MSL"), "SPIRV-Cross");
        run(&arguments, &cases, Target::Wgsl, optimize, |words| naga.to_wgsl(words)).print(&job("WGSL"), "naga");
    }
}

fn run<T>(
    arguments: &Arguments,
    cases: &[Case],
    target: Target,
    optimize: bool,
    mut peer: impl FnMut(&[u32]) -> Option<T>,
) -> Outcome {
    let is_core = |case: &&Case| case.entry["tier"].as_str().is_none_or(|tier| tier == "core");
    let is_common = |case: &&Case| case.entry["stage"].as_str().is_none_or(|it| ["vert", "frag", "comp"].contains(&it));
    let cases = cases.iter().filter(is_core).filter(is_common).map(|case| {
        let mut options = Options::new(target);
        options.optimize = optimize;
        options.entry_point = case.entry["entry"].as_str().map(String::from);
        (case.name.as_str(), (Source::spirv(&case.bytes), options, case.words()))
    });
    let mut compiler = Compiler::new();
    race(arguments, cases, |(source, options, _)| compiler.compile(source, options).ok(), |case| peer(&case.2))
}
