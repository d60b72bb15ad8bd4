//! Time and memory for generated modules of 200 kB and 2 MB. It fails unless both grow linearly.

use std::process::ExitCode;

use hachure::{Compiler, Language, Options, Source, Target};
use hachure_bench::{Arguments, heap, median, seconds};
use hachure_ir::text;
use hachure_oracle::generate;

/// The most that ten times the bytes may cost, and the most heap for each byte of input.
const LIMITS: (f64, f64) = (12.0, 20.0);

#[global_allocator]
static ALLOCATOR: heap::Counting = heap::Counting;

fn main() -> ExitCode {
    let rounds = Arguments::parse().rounds * 3;
    let (small, large) = (module_of(200_000), module_of(2_000_000));
    let mut is_linear = true;
    println!("| job | 200 kB | 2 MB | growth | peak heap, as a multiple of the input |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for (name, target) in [("SPIR-V", Target::Spirv), ("ESSL", Target::Essl)] {
        for level in [0, 1] {
            let options = options(target, level == 1);
            let mut compiler = Compiler::new();
            let mut time = |module| seconds(|| compiler.compile(&Source::spirv(module), &options).expect("valid"));
            let times = Vec::from_iter((0..rounds).map(|_| (time(&small), time(&large))));
            let (brief, long) = (median(times.iter().map(|it| it.0 * 1e3)), median(times.iter().map(|it| it.1 * 1e3)));
            let growth = long / brief * (10 * small.len()) as f64 / large.len() as f64;
            let peak =
                heap::peak(|| Compiler::new().compile(&Source::spirv(&large), &options)) as f64 / large.len() as f64;
            println!("| SPIR-V to {name}, `-O{level}` | {brief:.2} ms | {long:.1} ms | {growth:.1} | {peak:.1} |");
            is_linear &= growth <= LIMITS.0 && peak < LIMITS.1;
        }
    }
    if is_linear { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn options(target: Target, optimize: bool) -> Options {
    let mut options = Options::new(target);
    options.optimize = optimize;
    options
}

/// A random program of about this size.
fn module_of(bytes: usize) -> Vec<u8> {
    let write = |statements: usize| {
        let text = text::print(&generate::compute(1, statements as u32));
        let output =
            Compiler::new().compile(&Source::new(Language::Ir, text.as_bytes()), &options(Target::Spirv, false));
        output.expect("a valid module").to_bytes()
    };
    let guess = bytes / 300;
    write(guess * bytes / write(guess).len())
}
