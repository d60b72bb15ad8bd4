//! Pictures and video in files and pipes: PNG, Y4M and raw frames. This module knows no command.

mod arguments;
mod colour_chunks;
pub mod picture;
mod sink;
mod source;
mod texture;
pub mod y4m;

pub use arguments::{MATRICES, parse_size};
pub use colour_chunks::ColourChunks;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub use sink::{Container, Sink};
pub use source::Source;
pub use texture::read_texture;
pub use y4m::{Ratio, Video};

/// Zeroed memory, which costs nothing until it is used.
pub fn allocate(bytes: usize) -> Result<Vec<u8>, String> {
    Vec::<u8>::new()
        .try_reserve_exact(bytes)
        .map_err(|_| format!("there is no memory for a frame of {bytes} bytes"))?;
    Ok(vec![0; bytes])
}

/// A count of frames, which shows only on a terminal and is cleared when dropped.
pub fn progress_bar(frames: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = frames.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
