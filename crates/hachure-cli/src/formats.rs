//! `hachure formats`.

use crate::files;
use crate::report::Failure;
use hachure::images::ImageFormat;
use hachure::pixel::{Format, Model};
use std::path::Path;

/// List the pixel formats that `convert` reads and writes
#[derive(clap::Args)]
pub struct Formats {
    /// List the storage image formats instead, each with its carrier and its OpenGL enumerant
    #[arg(long)]
    images: bool,
}

impl Formats {
    pub fn run(self) -> Result<(), Failure> {
        let list: String = if self.images {
            ImageFormat::all().map(describe_image).collect()
        } else {
            Format::all().map(describe).collect()
        };
        files::write(Path::new("-"), list.as_bytes())
    }
}

fn describe(format: Format) -> String {
    let block = format.chroma_block();
    let model = match format.model() {
        Model::Rgb => "RGB".to_owned(),
        Model::Yuv => format!("YUV 4:{}:{}", 4 / block.width, if block.height == 1 { 4 / block.width } else { 0 }),
        _ => "gray".to_owned(),
    };
    let depth = match (format.is_float(), format.depth()) {
        (true, 16) => "half float".to_owned(),
        (true, _) => "float".to_owned(),
        (false, bits) => format!("{bits}-bit"),
    };
    let (planes, alpha) = (format.plane_count(), if format.has_alpha() { ", alpha" } else { "" });
    format!("{format:16}{model}{alpha}, {depth}, {planes} plane{}\n", if planes == 1 { "" } else { "s" })
}

fn describe_image(format: ImageFormat) -> String {
    let codes = if format.travels_as_codes() { "  as integer codes" } else { "" };
    format!("{format:16}{:13}0x{:04X}{codes}\n", format.carrier(), format.gl())
}
