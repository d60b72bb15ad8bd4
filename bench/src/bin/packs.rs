//! Shader packs to optimized GLSL ES, against the time that glslang needs only to check them. The folder holds stages
//! named `.vsh` and `.fsh`. Both sides get them with their includes pasted in.

use hachure::{Compiler, Kind, Options, Output, Source};
use hachure_bench::peers::khronos;
use hachure_bench::{Arguments, Outcome, pack_options, paste_includes, race};

/// One stage, as each side takes it.
struct Job {
    text: String,
    kind: Kind,
    stage: &'static str,
}

/// For how long one compiler is kept, with what it has learnt of the pack's includes.
#[derive(Clone, Copy, PartialEq)]
enum Lifetime {
    Stage,
    Pass,
    Race,
}

const ROWS: [(&str, Lifetime); 3] = [
    ("each stage with a new compiler", Lifetime::Stage),
    ("the pack with one new compiler", Lifetime::Pass),
    ("the pack again with that compiler", Lifetime::Race),
];

fn compile(compiler: &mut Compiler, job: &Job, options: &Options) -> Option<Output> {
    compiler.compile(&Source::glsl(&job.text, job.kind), options).ok()
}

fn main() {
    let arguments = Arguments::parse();
    let (root, cases) = (arguments.subfolder("shaders"), arguments.cases("shaders", &["vsh", "fsh"]));
    let job = |name: &str| {
        let (kind, stage) = if name.ends_with(".vsh") { (Kind::Vertex, "vert") } else { (Kind::Fragment, "frag") };
        Some(Job { text: paste_includes(&root, &root.join(name))?, kind, stage })
    };
    let jobs = Vec::from_iter(cases.iter().filter_map(|case| Some((&*case.name, job(&case.name)?))));
    let (mut compiler, options) = (Compiler::new(), pack_options());
    let preamble = khronos::preamble(&options.defines);
    let check =
        |&(_, job): &(usize, &Job)| khronos::glslang_checks(job.text.as_bytes(), &preamble, job.stage).then_some(());
    Outcome::print_header();
    for (row, lifetime) in ROWS {
        let mut last = 0;
        let ours = |&(index, job): &(usize, &Job)| {
            if lifetime == Lifetime::Stage || lifetime == Lifetime::Pass && index <= last {
                compiler = Compiler::new();
            }
            last = index;
            compile(&mut compiler, job, &options)
        };
        let cases = jobs.iter().enumerate().map(|(index, (name, job))| (*name, (index, job)));
        race(&arguments, cases, ours, check).print(row, "glslang, only checking");
    }

    let mut unoptimized = options.clone();
    unoptimized.optimize = false;
    let mut length = |job: &Job, options: &Options| Some(compile(&mut compiler, job, options)?.text()?.len() as f64);
    let growth =
        jobs.iter().filter_map(|(name, job)| Some((length(job, &options)? / length(job, &unoptimized)?, name)));
    if let Some((growth, name)) = growth.max_by(|a, b| a.0.total_cmp(&b.0)) {
        println!("\nThe text at `-O1` is at most {growth:.2} times as long as at `-O0` ({name}).");
    }
}
