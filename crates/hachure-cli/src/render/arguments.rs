//! The command line of `hachure render`.

use super::output::Container;
use crate::applicable::Need;
use crate::bindings::{FILTERS, TILES, parse_child, parse_choice, parse_uniform};
use crate::devices::Device;
use crate::files;
use crate::input::{InputOptions, one_of};
use crate::media::{MATRICES, Numbering, Ratio, parse_size};
use crate::report::Failure;
use clap::ValueEnum;
use hachure::pixel::{Matrix, Size};
use hachure::render::{Filter, Tile};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

const CHILDREN: &str = "Children and passes";

/// Draw an effect: SkSL, GLSL for Shadertoy, WebGL or Flutter, or another fragment shader that needs no vertices
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure render examples/ridges.glsl -o ridges.png --size 1920x1080 --uniform iTime=2
  hachure render examples/contours.sksl -o contours.y4m --size 1280x720 --frames 300 --fps 60
  hachure render examples/trails.glsl -o trails.y4m --size 1280x720 --frames 300 --child iChannel0=@main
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
    /// Give a child shader or sampler a PNG, a JPEG, a Y4M video, or as `@PASS` the picture of a pass (repeatable)
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_child, help_heading = CHILDREN)]
    pub(super) child: Vec<(String, PathBuf)>,
    /// The picture, video or `@PASS` that a colour filter reads
    #[arg(long, value_name = "FILE", help_heading = CHILDREN)]
    pub(super) input: Option<PathBuf>,
    /// What lies beyond a child's edges: clamp, repeat, mirror or decal (repeatable) [default: clamp; for Shadertoy's pictures, repeat]
    #[arg(long, value_name = "CHILD=MODE", value_parser = |text: &str| parse_choice(TILES, text), help_heading = CHILDREN)]
    pub(super) tile: Vec<(String, Tile)>,
    /// How a child is filtered: nearest, linear or mipmap (repeatable) [default: linear; for Shadertoy's pictures, mipmap]
    #[arg(long, value_name = "CHILD=FILTER", value_parser = |text: &str| parse_choice(FILTERS, text), help_heading = CHILDREN)]
    pub(super) sampling: Vec<(String, Filter)>,
    /// Draw another effect first, for children called NAME to read (repeatable). `NAME:` before the name of a uniform or a
    /// child picks this pass alone, and `main:` the shader
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_child, help_heading = CHILDREN)]
    pub(super) pass: Vec<(String, PathBuf)>,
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
    /// [default: for Y4M and such names, as many as the first video among the children has; else 1]
    #[arg(long, value_name = "N", help_heading = "Animation")]
    pub(super) frames: Option<NonZeroU32>,
    /// Frames in a second, such as 60 or 30000/1001 [default: that of the first video among the children, or 30]
    #[arg(long, value_name = "RATE", value_parser = parse_rate, help_heading = "Animation")]
    pub(super) fps: Option<Ratio>,
    /// The uniform that counts the seconds, from its given value [default: time, iTime, uTime or u_time]
    #[arg(long, value_name = "NAME", help_heading = "Animation")]
    pub(super) time_uniform: Option<String>,
    #[command(flatten)]
    pub(super) source: InputOptions,
}

impl Render {
    /// The files that the picture depends on, apart from those that the shader includes.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &Path> {
        let pictures = self.input.iter().chain(self.child.iter().map(|(_, path)| path));
        let passes = self.pass.iter().map(|(_, path)| path);
        let named = [&self.shader].into_iter().chain(passes).chain(&self.uniforms).chain(self.source.linked());
        named.chain(pictures.filter(|path| pass_in(path).is_none())).map(PathBuf::as_path)
    }

    /// The names of the files, if PNGs are to be numbered.
    pub(super) fn numbering(&self) -> Option<Numbering> {
        if self.frames.is_some() { Some(Numbering::new(&self.output)) } else { Numbering::stated(&self.output) }
    }

    /// Whether the output can be an animation without `--frames`.
    pub(super) fn holds_frames(&self, container: Container) -> bool {
        container == Container::Y4m || container == Container::Png && self.numbering().is_some()
    }

    /// The files that drawing may replace.
    pub(super) fn replaced_files(&self, container: Container) -> Vec<PathBuf> {
        match self.numbering().filter(|_| container == Container::Png) {
            Some(numbering) => numbering.existing(0..self.frames.map_or(u64::MAX, |frames| frames.get().into())),
            None => vec![self.output.clone()],
        }
    }

    /// Whether the job gives an option what that needs, if the need has to do with drawing.
    pub(super) fn meets(&self, need: Need, container: Container) -> Option<bool> {
        Some(match need {
            Need::CompiledEffect | Need::GatheredUniforms => false,
            Need::CpuDevice => self.device != Device::Vulkan,
            Need::Time => self.holds_frames(container) || self.frames.is_some(),
            Need::Matrix => container == Container::Y4m,
            _ => return None,
        })
    }

    pub(super) fn container(&self) -> Result<Container, Failure> {
        let container = self.to.or_else(|| Container::from_str(&files::extension(&self.output), true).ok());
        container.ok_or_else(|| Failure::Usage("OUT does not end in .png, .f32 or .y4m, so give --to".to_owned()))
    }
}

/// The name of the pass, if a child is given as `@PASS`. A file of that very name comes first.
pub(super) fn pass_in(path: &Path) -> Option<&str> {
    path.to_str()?.strip_prefix('@').filter(|_| !path.exists())
}

fn parse_rate(text: &str) -> Result<Ratio, &'static str> {
    Some(text.parse::<Ratio>()?).filter(|rate| rate.is_known()).ok_or("expected a rate above zero")
}
