//! What the races in `src/bin` share: their arguments, their inputs, the stopwatch and the peers.
//!
//! A race is one file there, with a `[[bin]]` entry in `Cargo.toml` that names the peers it needs. It prints a table in
//! Markdown. Both sides do the same work, from bytes in memory to bytes in memory, on one thread.

mod corpus;
pub mod heap;
mod packs;
pub mod peers;
mod race;
#[cfg(feature = "scenes")]
mod scene;

pub use corpus::{Arguments, Case};
pub use packs::{pack_options, paste_includes};
pub use race::{Outcome, median, race, seconds};
#[cfg(feature = "scenes")]
pub use scene::Scene;
