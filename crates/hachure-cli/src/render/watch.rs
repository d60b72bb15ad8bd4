//! Waiting for files to be saved.
//!
//! They are polled by name. For a few files that costs nothing, and it also sees editors that replace a file, and
//! network file systems.

use std::path::Path;
use std::time::{Duration, SystemTime};

const INTERVAL: Duration = Duration::from_millis(50);

/// Calls `work` now and after each change to the files, until it fails.
pub fn on_change<E>(paths: &[&Path], mut work: impl FnMut() -> Result<(), E>) -> Result<(), E> {
    let mut current = stamps(paths);
    loop {
        let drawn = current.clone();
        work()?;
        // An editor may save in several steps, so the files must also have been still for one interval.
        loop {
            std::thread::sleep(INTERVAL);
            let previous = std::mem::replace(&mut current, stamps(paths));
            if current != drawn && current == previous {
                break;
            }
        }
    }
}

fn stamps(paths: &[&Path]) -> Vec<Option<(SystemTime, u64)>> {
    paths.iter().map(|path| path.metadata().ok().and_then(|file| Some((file.modified().ok()?, file.len())))).collect()
}
