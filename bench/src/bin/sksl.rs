//! SkSL effects to optimized SPIR-V, against the time that Skia needs only to create them.
//!
//! Skia runs in `skia-python` and times itself. The two sides take turns as in the other races.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_bench::{Arguments, Case, Outcome, median, seconds};

fn kind_of(case: &Case) -> Option<(&'static str, Kind)> {
    match case.entry["kind"].as_str().or(case.name.rsplit('.').next())? {
        "shader" | "sksl" | "agsl" | "rts" => Some(("shader", Kind::Shader)),
        "color-filter" | "rtcf" => Some(("color-filter", Kind::ColorFilter)),
        "blender" | "rtb" => Some(("blender", Kind::Blender)),
        _ => None,
    }
}

struct Skia {
    python: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Skia {
    fn start() -> Skia {
        let installed = concat!(env!("CARGO_MANIFEST_DIR"), "/target/peers/skia/bin/python");
        let mut python = Command::new(std::env::var("SKIA_PYTHON").unwrap_or(installed.to_owned()));
        python.args(["-c", include_str!("../peers/skia_create.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut python = python.spawn().expect("a Python with skia-python");
        Skia { replies: BufReader::new(python.stdout.take().unwrap()).lines(), python }
    }

    /// The seconds that it takes to create each effect, unless it refuses.
    fn create(&mut self, cases: &[&Case]) -> Vec<Option<f64>> {
        let text =
            |case: &&Case| (kind_of(case).map(|(name, _)| name), String::from_utf8_lossy(&case.bytes).into_owned());
        let request = serde_json::json!(cases.iter().map(text).collect::<Vec<_>>());
        writeln!(self.python.stdin.as_ref().unwrap(), "{request}").expect("a running Skia");
        serde_json::from_str(&self.replies.next().expect("skia-python").expect("a reply")).expect("a list of times")
    }
}

fn race(arguments: &Arguments, skia: &mut Skia, cases: &[Case]) -> Outcome {
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Spirv));
    let mut ours =
        |case: &Case| compiler.compile(&Source::new(Language::Sksl, &case.bytes).kind(kind_of(case)?.1), &options).ok();
    let is_valid = |case: &&Case| kind_of(case).is_some() && case.entry["expect"] != "refused";
    let valid: Vec<&Case> = cases.iter().filter(is_valid).collect();
    let accepted = valid.iter().zip(skia.create(&valid)).filter(|(_, time)| time.is_some()).map(|(&case, _)| case);
    let (cases, refused): (Vec<&Case>, Vec<&Case>) = accepted.partition(|case| ours(case).is_some());
    let round = |_| (cases.iter().map(|case| seconds(|| ours(case))).collect(), skia.create(&cases));
    let rounds: Vec<(Vec<f64>, Vec<Option<f64>>)> = (0..arguments.rounds).map(round).collect();
    let time = |(index, case): (usize, &&Case)| {
        let ours = median(rounds.iter().map(|round| round.0[index]));
        (case.name.clone(), ours, median(rounds.iter().filter_map(|round| round.1[index])))
    };
    let refused = refused.iter().map(|case| case.name.clone()).collect();
    Outcome { times: cases.iter().enumerate().map(time).collect(), refused, worst: arguments.worst }
}

fn main() {
    let (arguments, mut skia) = (Arguments::parse(), Skia::start());
    let tests = arguments.cases("sksl", &["sksl", "agsl", "rts", "rtcf", "rtb"]);
    Outcome::print_header();
    for (what, cases) in [("applications' effects", arguments.effects()), ("test effects", tests)] {
        race(&arguments, &mut skia, &cases)
            .print(&format!("SkSL to SPIR-V, `-O1`: {what}"), "Skia, creating the effect");
    }
    skia.python.wait().expect("Python ends with its input");
}
