//! Waiting for files to be saved.
//!
//! They are polled by name. For a few files that costs nothing, and it also sees editors that replace a file, and
//! network file systems.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const INTERVAL: Duration = Duration::from_millis(50);

/// Calls `work` now and after each change to the files, until it fails. It lists the further files that it has read.
pub fn on_change<E>(paths: &[&Path], mut work: impl FnMut(&mut Vec<PathBuf>) -> Result<(), E>) -> Result<(), E> {
    loop {
        let (mut drawn, started, mut further) =
            (Vec::from_iter(paths.iter().map(stamp)), SystemTime::now(), Vec::new());
        work(&mut further)?;
        // One that was saved meanwhile may have been read before that. The clock that stamps files lags by a tick.
        let was_read = |&(saved, _): &Stamp| !(started - INTERVAL..SystemTime::now()).contains(&saved);
        drawn.extend(further.iter().map(|path| stamp(path).filter(was_read)));
        let stamps = || Vec::from_iter(paths.iter().map(stamp).chain(further.iter().map(stamp)));
        // An editor may save in several steps, so the files must also have been still for one interval.
        let mut current = stamps();
        loop {
            std::thread::sleep(INTERVAL);
            let previous = std::mem::replace(&mut current, stamps());
            if current != drawn && current == previous {
                break;
            }
        }
    }
}

/// When a file was saved, and its length.
type Stamp = (SystemTime, u64);

fn stamp(path: impl AsRef<Path>) -> Option<Stamp> {
    let file = path.as_ref().metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}
