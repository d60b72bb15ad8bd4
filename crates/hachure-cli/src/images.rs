//! `hachure texels`, and the options for storage image formats.

use crate::report::Failure;
use crate::{files, overwrite};
use hachure::Options;
use hachure::images::{ImageFormat, Rows, Widen};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Storage images")]
pub struct ImageOptions {
    /// Compile the image NAME, if it declares no format, with this one: rg16f, GL_RG16F or 0x822F, for example
    /// (repeatable)
    #[arg(long, value_name = "NAME=FORMAT", value_parser = parse_binding)]
    bind_image: Vec<(String, ImageFormat)>,
    /// The original format of a widened texture that the sampler NAME reads, so that the shader can decode it
    /// (repeatable)
    #[arg(long, value_name = "NAME=FORMAT", value_parser = parse_binding)]
    bind_sampler: Vec<(String, ImageFormat)>,
    /// Which of the formats that GLSL ES lacks to replace with their carriers, the wider formats that it has [default:
    /// all for essl, otherwise none]
    #[arg(long, value_name = "all|none|FORMAT,...", value_parser = parse_widen)]
    widen: Option<Widen>,
}

impl ImageOptions {
    pub fn apply(&self, options: &mut Options) {
        options.image_formats.clone_from(&self.bind_image);
        options.sampler_formats.clone_from(&self.bind_sampler);
        options.widen = self.widen.clone().unwrap_or_default();
    }
}

fn parse_format(name: &str) -> Result<ImageFormat, String> {
    ImageFormat::from_name(name)
        .ok_or_else(|| format!("`{name}` is no storage image format; `hachure formats --images` lists them"))
}

fn parse_binding(text: &str) -> Result<(String, ImageFormat), String> {
    let (name, format) = text.rsplit_once('=').ok_or("expected NAME=FORMAT, such as normals=rg16f")?;
    Ok((name.to_owned(), parse_format(format)?))
}

fn parse_widen(text: &str) -> Result<Widen, String> {
    match text {
        "all" => Ok(Widen::All),
        "none" => Ok(Widen::Only(Vec::new())),
        _ => text.split(',').map(parse_format).collect::<Result<_, _>>().map(Widen::Only),
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Direction {
    /// From the application's format to its carrier, for upload
    ToCarrier,
    /// From the carrier to the application's format, after readback
    FromCarrier,
}

/// Convert texels between a storage image format and its carrier, the format that stands in for it on OpenGL ES
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hachure texels to-carrier --format rg16_snorm normals.bin -o upload.bin")]
pub struct Texels {
    /// The direction of the conversion
    direction: Direction,
    /// The application's format, such as rg16f
    #[arg(long, value_parser = parse_format)]
    format: ImageFormat,
    /// The file of texels, tightly packed and little-endian
    input: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Texels {
    pub fn run(&self) -> Result<(), Failure> {
        overwrite::check([&self.input], [&self.output])?;
        let (source, is_upload) = (files::read(&self.input)?, self.direction == Direction::ToCarrier);
        let (from, to) =
            if is_upload { (self.format, self.format.carrier()) } else { (self.format.carrier(), self.format) };
        let count = source.len() / from.bytes() as usize;
        if count * from.bytes() as usize != source.len() {
            let (name, len, size) = (files::input_name(&self.input), source.len(), from.bytes());
            return Err(Failure::Message(format!(
                "{name}: {len} bytes are no whole number of {from} texels of {size} bytes"
            )));
        }
        let mut converted = vec![0; count * to.bytes() as usize];
        let convert = if is_upload { ImageFormat::to_carrier } else { ImageFormat::from_carrier };
        convert(self.format, &source, &mut converted, Rows::new(count, 1))
            .map_err(|error| Failure::Message(error.to_string()))?;
        files::write(&self.output, &converted)
    }
}
