//! SPIR-V in; SPIR-V and GLSL ES out. The folder holds `.spv` files.

use hachure::{Compiler, Options, Source, Target};
use hachure_bench::peers::{khronos, naga::Naga, spirv_cross};
use hachure_bench::{Arguments, Case, Outcome, race};

fn main() {
    let arguments = Arguments::parse();
    let races = Races { cases: arguments.cases("spirv", &["spv"]), arguments };
    let mut naga = Naga::default();
    Outcome::print_header();
    races.run("naga", Target::Spirv, false, |words| naga.round_trip(words)).print("SPIR-V to SPIR-V, `-O0`", "naga");
    races.run("opt_size", Target::Spirv, true, khronos::spirv_opt).print("SPIR-V to SPIR-V, `-O1`", "spirv-opt -O");
    races.run("essl", Target::Essl, false, spirv_cross::to_essl).print("SPIR-V to ESSL, `-O0`", "SPIRV-Cross");
    races.run("essl", Target::Essl, true, spirv_cross::to_essl).print("SPIR-V to ESSL, `-O1`", "SPIRV-Cross");
}

struct Races {
    arguments: Arguments,
    cases: Vec<Case>,
}

impl Races {
    /// Races over the cases that suit the peer's `job` in the manifest.
    fn run<T>(&self, job: &str, target: Target, optimize: bool, mut peer: impl FnMut(&[u32]) -> Option<T>) -> Outcome {
        let cases = self.cases.iter().filter(|case| case.suits(job)).map(|case| {
            let mut options = Options::new(target);
            options.optimize = optimize;
            if target == Target::Essl {
                options.entry_point = case.entry["entry"].as_str().map(String::from);
            }
            (case.name.as_str(), (Source::spirv(&case.bytes), options, case.words()))
        });
        let mut compiler = Compiler::new();
        race(
            &self.arguments,
            cases,
            |(source, options, _)| compiler.compile(source, options).ok(),
            |case| peer(&case.2),
        )
    }
}
