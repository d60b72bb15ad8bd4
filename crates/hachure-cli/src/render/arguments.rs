//! The command line of `hachure render`.

use super::output::Container;
use crate::applicable::Need;
use crate::bindings::{parse_child, parse_uniform};
use crate::devices::Device;
use crate::files;
use crate::input::{InputOptions, one_of};
use crate::media::{MATRICES, Numbering, Ratio, parse_size};
use crate::report::Failure;
use clap::ValueEnum;
use hachure::pixel::{Matrix, Size};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

/// Draw an SkSL effect, or a fragment shader that needs no vertices
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure render examples/contours.sksl -o contours.png --size 1920x1080 --uniform time=2
  hachure render examples/contours.sksl -o contours.y4m --size 1280x720 --frames 300 --fps 60
  hachure render examples/halftone.sksl -o dots.png --child image=photo.png --uniform pitch=8 --watch")]
pub struct Render {
    /// The shader
    pub(super) shader: PathBuf,
    /// The file to write: .png (not premultiplied), .f32 (rows of four floats, as they were computed) or .y4m
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: PathBuf,
    /// What to write [default: by OUT's extension]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Container>,
    /// How Y4M's YUV relates to RGB [default: bt709 from a width of 1280 or a height of 577, else bt601]
    #[arg(long, value_parser = one_of(MATRICES))]
    pub(super) matrix: Option<Matrix>,
    /// The picture's size [default: that of --input, or of the first child]
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub(super) size: Option<Size>,
    /// Set a uniform, with matrices by column (repeatable)
    #[arg(long, value_name = "NAME=V,V,...", value_parser = parse_uniform)]
    pub(super) uniform: Vec<(String, Vec<f64>)>,
    /// Set uniforms from an object of lists of numbers. Names that the shader lacks are ignored
    #[arg(long, value_name = "FILE.json")]
    pub(super) uniforms: Option<PathBuf>,
    /// Bind a picture to a child shader or sampler (repeatable)
    #[arg(long, value_name = "NAME=IMAGE.png", value_parser = parse_child)]
    pub(super) child: Vec<(String, PathBuf)>,
    /// The picture that a colour filter reads
    #[arg(long, value_name = "IMAGE.png")]
    pub(super) input: Option<PathBuf>,
    /// Where to draw. `auto` takes the CPU for short jobs, for loops without a known bound, and where there is no GPU
    #[arg(long, default_value = "auto")]
    pub(super) device: Device,
    /// About how many operations a pixel may spend in loops on the CPU [default: 200000000]
    #[arg(long, value_name = "N")]
    pub(super) step_budget: Option<u64>,
    /// Draw again whenever the shader or another input file is saved
    #[arg(long)]
    pub(super) watch: bool,
    /// Draw this many frames. PNGs are numbered from 0, at a `%04d` in OUT's name or else before its extension
    #[arg(long, value_name = "N", help_heading = "Animation")]
    pub(super) frames: Option<NonZeroU32>,
    /// Frames in a second, such as 60 or 30000/1001
    #[arg(long, value_name = "RATE", default_value = "30", value_parser = parse_rate, help_heading = "Animation")]
    pub(super) fps: Ratio,
    /// The uniform that counts the seconds, from its given value [default: time, iTime, uTime or u_time]
    #[arg(long, value_name = "NAME", requires = "frames", help_heading = "Animation")]
    pub(super) time_uniform: Option<String>,
    #[command(flatten)]
    pub(super) source: InputOptions,
}

impl Render {
    /// The files that the picture depends on, apart from those that the shader includes.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        let children = self.child.iter().map(|(_, path)| path);
        let named = [&self.shader].into_iter().chain(&self.uniforms).chain(&self.input);
        named.chain(children).chain(self.source.linked()).map(PathBuf::as_path)
    }

    /// The files that drawing may replace.
    pub(super) fn replaced_files(&self, container: Container) -> Vec<PathBuf> {
        match self.frames.filter(|_| container == Container::Png) {
            Some(frames) => Numbering::new(&self.output).existing(0..frames.get().into()),
            None => vec![self.output.clone()],
        }
    }

    /// Whether the job gives an option what that needs, if the need has to do with drawing.
    pub(super) fn meets(&self, need: Need, container: Container) -> Option<bool> {
        Some(match need {
            Need::CompiledEffect | Need::GatheredUniforms => false,
            Need::CpuDevice => self.device != Device::Vulkan,
            Need::Time => container == Container::Y4m || self.frames.is_some(),
            Need::Matrix => container == Container::Y4m,
            _ => return None,
        })
    }

    pub(super) fn container(&self) -> Result<Container, Failure> {
        let container = self.to.or_else(|| Container::from_str(&files::extension(&self.output), true).ok());
        container.ok_or_else(|| Failure::Usage("OUT does not end in .png, .f32 or .y4m, so give --to".to_owned()))
    }
}

fn parse_rate(text: &str) -> Result<Ratio, &'static str> {
    Some(text.parse::<Ratio>()?).filter(|rate| rate.is_known()).ok_or("expected a rate above zero")
}
