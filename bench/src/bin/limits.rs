//! What very long, deep and hostile shaders cost, on a small stack. It fails unless each stays within the bounds of
//! `docs/limits.md`, and the long ones grow linearly. For Linux.

use std::process::{Command, ExitCode};
use std::{env, fs, thread};

use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_bench::heap;
use hachure_testkit::giants::{self, Fate, Giant};

const MAX_SECONDS: f64 = 5.0;
const MAX_BYTES: f64 = 1e9;
/// The most that ten times the count may cost. Caches make it more than 10, and a quadratic pass makes it 100.
const MAX_GROWTH: f64 = 35.0;
/// The growth of anything quicker than this is noise.
const MIN_SECONDS: f64 = 0.05;
/// How often a growth that is too steep is measured, as a busy machine may have caused it.
const ATTEMPTS: u32 = 3;

#[global_allocator]
static ALLOCATOR: heap::Counting = heap::Counting;

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args().skip(1));
    let giants = giants::all();
    let wanted = match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["--only", index] => return report(&giants[index.parse::<usize>().expect("an index")], ATTEMPTS),
        ["--match", text] => text,
        _ => "",
    };
    println!("| shader | count | worst route | time | peak heap | growth of time, heap | |");
    println!("| --- | ---: | --- | ---: | ---: | ---: | --- |");
    let mut failures = 0;
    for (index, giant) in giants.iter().enumerate().filter(|(_, giant)| title(giant).contains(wanted)) {
        // In a process of its own, which may overflow its stack, or run out of time or memory.
        let script = format!("ulimit -t 30 -v 4000000; exec \"$0\" --only {index} 2>/dev/null");
        let status = Command::new("bash").args(["-c", &script]).arg(env::current_exe().expect("a path")).status();
        let status = status.expect("a shell");
        if status.code().is_none_or(|code| code > 1) {
            println!("| {} | {} | | | | | FAILS: {status} |", title(giant), giant.count);
        }
        failures += u32::from(!status.success());
    }
    println!("\n{failures} fail");
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn title(giant: &Giant) -> String {
    format!("{}: {}", giant.language, giant.name)
}

/// Prints one row.
fn report(giant: &Giant, attempts: u32) -> ExitCode {
    let full = costs(giant, giant.count);
    let worst = full.iter().max_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("some routes");
    let bytes = full.iter().map(|cost| cost.bytes).fold(0.0, f64::max);
    let (mut growth, mut is_linear) = (String::new(), true);
    if giant.fate == Fate::Grows {
        let tenth = costs(giant, giant.count / 10);
        let in_time = worst.seconds / tenth.iter().map(|cost| cost.seconds).fold(0.0, f64::max);
        let in_heap = bytes / tenth.iter().map(|cost| cost.bytes).fold(0.0, f64::max);
        is_linear = (in_time <= MAX_GROWTH || worst.seconds < MIN_SECONDS) && in_heap <= MAX_GROWTH;
        growth = format!("{in_time:.1}, {in_heap:.1}");
    }
    if !is_linear && attempts > 1 {
        return report(giant, attempts - 1);
    }
    let mut refusals = full.iter().filter_map(|cost| cost.refusal.as_ref());
    let meets_fate = match &giant.fate {
        Fate::Refused(words) => refusals.clone().any(|refusal| refusal.contains(words)),
        _ => refusals.clone().next().is_none(),
    };
    let fault = match () {
        () if worst.seconds > MAX_SECONDS || bytes > MAX_BYTES => "FAILS: it costs too much".to_owned(),
        () if !meets_fate => format!("FAILS: {:.150}", refusals.next().map_or("it compiles", String::as_str)),
        () if !is_linear => "FAILS: it is not linear".to_owned(),
        () => String::new(),
    };
    let (milliseconds, megabytes) = (worst.seconds * 1e3, bytes / 1e6);
    let size = format!("{} | {}", title(giant), giant.count);
    println!("| {size} | {} | {milliseconds:.0} ms | {megabytes:.0} MB | {growth} | {fault} |", worst.route);
    if fault.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Cost {
    route: String,
    seconds: f64,
    bytes: f64,
    refusal: Option<String>,
}

fn costs(giant: &Giant, count: usize) -> Vec<Cost> {
    let bytes = giant.make(count);
    let language = match giant.language {
        "glsl" => Language::Glsl,
        "sksl" => Language::Sksl,
        _ => Language::Spirv,
    };
    let resolve = |name: &str, _: &str| Ok((name.to_owned(), giants::included(name)));
    let source = Source::new(language, &bytes).kind(Kind::Fragment).includes(&resolve);
    let measure = |target, optimize| {
        let mut options = Options::new(target);
        (options.optimize, options.reflect) = (optimize, true);
        let (start, mut refusal) = (processor_seconds(), None);
        let bytes = heap::peak(|| refusal = Compiler::new().compile(&source, &options).err()) as f64;
        let (seconds, route) = (processor_seconds() - start, format!("{target:?} `-O{}`", u8::from(optimize)));
        // These three have few slots and locations, so they may refuse what is merely large.
        let refusal = refusal.filter(|_| !matches!(target, Target::Hlsl | Target::Msl | Target::Wgsl));
        Cost { route, seconds, bytes, refusal: refusal.map(|error| error.to_string().replace('\n', " ")) }
    };
    let routes = [Target::Spirv, Target::Essl, Target::Glsl, Target::Hlsl, Target::Msl, Target::Wgsl].into_iter();
    let all = || routes.flat_map(|target| [measure(target, false), measure(target, true)]).collect();
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(giants::STACK_BYTES).spawn_scoped(scope, all);
        thread.expect("a thread").join().expect("no panic")
    })
}

/// How long this thread has run, whatever else the machine is busy with.
fn processor_seconds() -> f64 {
    // The figure is brought up to date when the thread gives way.
    thread::yield_now();
    let figures = fs::read_to_string("/proc/thread-self/schedstat").expect("Linux");
    figures.split(' ').next().and_then(|nanoseconds| nanoseconds.parse::<f64>().ok()).expect("a number") / 1e9
}
