//! `hachure formats`.

use crate::files;
use crate::report::Failure;
use hachure::pixel::{Format, Model};
use std::path::Path;

/// List the pixel formats that `convert` reads and writes
#[derive(clap::Args)]
pub struct Formats {}

impl Formats {
    pub fn run(self) -> Result<(), Failure> {
        files::write(Path::new("-"), Format::all().map(describe).collect::<String>().as_bytes())
    }
}

fn describe(format: Format) -> String {
    let block = format.chroma_block();
    let model = match format.model() {
        Model::Rgb => "RGB".to_owned(),
        Model::Yuv => format!("YUV 4:{}:{}", 4 / block.width, if block.height == 1 { 4 / block.width } else { 0 }),
        _ => "gray".to_owned(),
    };
    let depth = if format.is_float() { "float".to_owned() } else { format!("{}-bit", format.depth()) };
    let (planes, alpha) = (format.plane_count(), if format.has_alpha() { ", alpha" } else { "" });
    format!("{format:16}{model}{alpha}, {depth}, {planes} plane{}\n", if planes == 1 { "" } else { "s" })
}
