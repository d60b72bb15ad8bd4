//! SkSL effects to optimized SPIR-V, against the time that Skia needs only to create them.
//!
//! The folder holds effects. Skia runs in `skia-python`. It times itself, and
//! the two sides take turns as in the other races.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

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

fn main() {
    let arguments = Arguments::parse();
    let cases = arguments.cases("sksl", &["sksl", "agsl", "rts", "rtcf", "rtb"]);
    let installed = concat!(env!("CARGO_MANIFEST_DIR"), "/target/peers/skia/bin/python");
    let mut python = Command::new(std::env::var("SKIA_PYTHON").unwrap_or(installed.to_owned()));
    python.args(["-c", include_str!("../peers/skia_create.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut python = python.spawn().expect("a Python with skia-python");
    let (mut requests, mut replies) = (python.stdin.take().unwrap(), BufReader::new(python.stdout.take().unwrap()).lines());
    let mut skia = |cases: &[&Case]| -> Vec<Option<f64>> {
        let texts = cases.iter().map(|case| (kind_of(case).map(|(name, _)| name), String::from_utf8_lossy(&case.bytes)));
        writeln!(requests, "{}", serde_json::json!(texts.collect::<Vec<_>>())).expect("a running Skia");
        serde_json::from_str(&replies.next().expect("skia-python").expect("a reply")).expect("a list of times")
    };
    let (mut compiler, options) = (Compiler::new(), Options::new(Target::Spirv));
    let mut ours = |case: &Case| compiler.compile(&Source::new(Language::Sksl, &case.bytes).kind(kind_of(case)?.1), &options).ok();
    let valid: Vec<&Case> = cases.iter().filter(|case| kind_of(case).is_some() && case.entry["expect"] != "refused").collect();
    let accepted = valid.iter().zip(skia(&valid)).filter(|(_, time)| time.is_some()).map(|(&case, _)| case);
    let (cases, refused): (Vec<&Case>, Vec<&Case>) = accepted.partition(|case| ours(case).is_some());
    let round = |_| (cases.iter().map(|case| seconds(|| ours(case))).collect(), skia(&cases));
    let rounds: Vec<(Vec<f64>, Vec<Option<f64>>)> = (0..arguments.rounds).map(round).collect();
    let time = |(index, case): (usize, &&Case)| {
        let (ours, theirs) = (rounds.iter().map(|round| round.0[index]), rounds.iter().filter_map(|round| round.1[index]));
        (case.name.clone(), median(ours), median(theirs))
    };
    let refused = refused.iter().map(|case| case.name.clone()).collect();
    Outcome::print_header();
    Outcome { times: cases.iter().enumerate().map(time).collect(), refused, worst: arguments.worst }.print("SkSL to SPIR-V, `-O1`", "Skia, creating the effect");
    drop(requests);
    python.wait().expect("python3 ends with its input");
}
