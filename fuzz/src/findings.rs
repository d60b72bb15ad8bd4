//! Keeps a finding and goes on. Were the fuzzer to stop at each, a common fault would hide all the others.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::{env, fs};

/// A step that takes more of the processor than this is a finding.
const MAX_SECONDS: libc::time_t = 3;

/// When the current step began, and the seconds of the input's longest so far.
static STEPS: Mutex<[libc::time_t; 2]> = Mutex::new([0; 2]);

/// The name and the message of a panic, even one that the C library has caught.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

/// Where findings go. Without it, a panic stops the fuzzer as usual.
static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = env::var_os("HACHURE_FUZZ_FINDINGS")?;
    panic::set_hook(Box::new(|info| {
        let place =
            info.location().map(|at| format!("{}:{}", at.file().rsplit("/src/").next().unwrap_or(""), at.line()));
        let name = kind_of(&place.unwrap_or_default(), info.payload_as_str().unwrap_or(""));
        *PANIC.lock().unwrap() = Some((name, format!("{info}\n")));
    }));
    Some(folder.into())
});

/// Runs a target on an input.
pub fn watch(input: &[u8], target: impl FnOnce(&[u8])) {
    let Some(folder) = &*FOLDER else { return target(input) };
    *STEPS.lock().unwrap() = [processor_seconds(), 0];
    _ = panic::catch_unwind(AssertUnwindSafe(|| target(input)));
    let seconds = end_step();
    if let Some((name, message)) = PANIC.lock().unwrap().take() {
        keep(&folder.join(name), input, &message);
    } else if seconds > MAX_SECONDS {
        keep(&folder.join(format!("slow-{}", input.len())), input, &format!("it takes {seconds} s\n"));
    }
}

/// Ends one of the steps of a target that does several with its input. Gives the seconds of the longest.
pub fn end_step() -> libc::time_t {
    let (mut steps, now) = (STEPS.lock().unwrap(), processor_seconds());
    *steps = [now, steps[1].max(now - steps[0])];
    steps[1]
}

/// A file name that the panics of one kind share.
fn kind_of(place: &str, message: &str) -> String {
    let words = message.lines().next().unwrap_or("").split(|each: char| !each.is_ascii_alphabetic());
    let words = Vec::from_iter(words.filter(|word| word.len() > 2).take(12));
    format!("{}-{:.100}", place.replace(['/', ':', '.'], "_"), words.join("-"))
}

/// Keeps the shortest input of each kind.
fn keep(path: &Path, input: &[u8], message: &str) {
    if !fs::metadata(path).is_ok_and(|known| known.len() <= input.len() as u64) {
        fs::write(path, input).and_then(|()| fs::write(path.with_extension("txt"), message)).expect("a folder");
    }
}

/// Unlike the clock on the wall, this does not run while the machine is busy with something else.
fn processor_seconds() -> libc::time_t {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec
}
