//! Pictures and video in files and pipes: PNG, JPEG, Y4M and raw frames. This module knows no command.

mod arguments;
mod colour_chunks;
mod drafts;
mod icc;
mod jpeg;
mod numbering;
mod picture;
pub mod png_file;
mod sink;
mod source;
mod texture;
mod video;
pub mod y4m;

pub use arguments::{MATRICES, parse_size};
pub use colour_chunks::ColourChunks;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
pub use numbering::Numbering;
pub use picture::{Purpose, Tags, allocate};
pub use sink::{Container, Sink};
pub use source::Source;
pub use texture::Texture;
pub use video::{Ratio, Video};

/// A count of frames, which shows only on a terminal and is cleared when dropped.
pub fn progress_bar(frames: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = frames.map_or_else(ProgressBar::no_length, ProgressBar::new);
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
