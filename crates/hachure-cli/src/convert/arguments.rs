//! The options of `hachure convert`.

use crate::bindings::{parse_child, parse_uniform};
use crate::devices::Device;
use crate::input::one_of;
use crate::media::{Container, MATRICES, Ratio, parse_size};
use hachure::pixel::{Dither, Format, Kernel, Matrix, Range, Siting, Size};
use std::path::PathBuf;

const KERNELS: &[(&str, Kernel)] = &[
    ("nearest", Kernel::Nearest),
    ("area", Kernel::Area),
    ("bilinear", Kernel::Bilinear),
    ("bicubic", Kernel::Bicubic),
    ("lanczos", Kernel::Lanczos),
];
const RANGES: &[(&str, Range)] = &[("limited", Range::Limited), ("full", Range::Full)];
const SITINGS: &[(&str, Siting)] = &[("left", Siting::Left), ("center", Siting::Center), ("topleft", Siting::TopLeft)];
const DITHERS: &[(&str, Dither)] = &[("none", Dither::None), ("ordered", Dither::Ordered)];

/// Convert video or a picture to another pixel format or size
///
/// Y4M and PNG describe themselves; raw video needs --from and --size. `hachure formats` lists the pixel formats.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure convert clip.y4m -o small.y4m --resize 1280x720
  hachure convert frame.nv12 -o frame.png --from nv12 --size 1920x1080")]
pub struct Convert {
    /// Raw video, Y4M or PNG
    #[arg(required_unless_present_any = ["explain", "shader"])]
    pub input: Option<PathBuf>,
    /// Where to write the frames
    #[arg(short, long, value_name = "OUT", requires = "input", required_unless_present_any = ["explain", "shader"])]
    pub output: Option<PathBuf>,
    /// The pixel format of raw input
    #[arg(long, value_name = "PIXFMT", requires = "size")]
    pub from: Option<Format>,
    /// The size of raw input
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "from")]
    pub size: Option<Size>,
    /// The pixel format to write [default: the input's, or for PNG the nearest]
    #[arg(long, value_name = "PIXFMT")]
    pub to: Option<Format>,
    /// The size to write
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub resize: Option<Size>,
    /// How to resize
    #[arg(long, value_parser = one_of(KERNELS), default_value = "bicubic")]
    pub filter: Kernel,
    /// How to resample chroma where the picture is not resized
    #[arg(long, value_name = "FILTER", value_parser = one_of(KERNELS), default_value = "area")]
    pub chroma_filter: Kernel,
    /// How YUV relates to RGB [default: Y4M's XMATRIX; bt601 for yuvj* and gray; bt709 from a width of 1280 or a
    /// height of 577, else bt601]
    #[arg(long, value_parser = one_of(MATRICES))]
    pub matrix: Option<Matrix>,
    /// Another matrix for the output [default: that of --matrix, or of YUV input]
    #[arg(long, value_name = "MATRIX", value_parser = one_of(MATRICES))]
    pub out_matrix: Option<Matrix>,
    /// The input's range [default: limited for YUV; full for yuvj*, gray and RGB]
    #[arg(long, value_name = "RANGE", value_parser = one_of(RANGES))]
    pub in_range: Option<Range>,
    /// The output's range [default: the input's without --to, or for Y4M if the input's header has one; else as above]
    #[arg(long, value_name = "RANGE", value_parser = one_of(RANGES))]
    pub out_range: Option<Range>,
    /// Where the input's chroma lies [default: left; center for yuvj*]
    #[arg(long, value_name = "SITING", value_parser = one_of(SITINGS))]
    pub in_siting: Option<Siting>,
    /// Where the output's chroma lies [default: where the input's does, if the output can say so; else as above]
    #[arg(long, value_name = "SITING", value_parser = one_of(SITINGS))]
    pub out_siting: Option<Siting>,
    /// Keep the two fields apart, as Y4M's `It` and `Ib` also ask
    #[arg(long)]
    pub interlaced: bool,
    /// How to round
    #[arg(long, value_parser = one_of(DITHERS), default_value = "none")]
    pub dither: Dither,
    /// An SkSL colour filter or shader to apply between decoding and encoding. A shader's first free child is the frame
    #[arg(long, value_name = "FILE.sksl")]
    pub effect: Option<PathBuf>,
    /// Set a uniform of the effect (repeatable)
    #[arg(long, value_name = "NAME=V,V,...", value_parser = parse_uniform, requires = "effect")]
    pub uniform: Vec<(String, Vec<f64>)>,
    /// Bind a picture to a child of the effect (repeatable)
    #[arg(long, value_name = "NAME=IMAGE.png", value_parser = parse_child, requires = "effect")]
    pub child: Vec<(String, PathBuf)>,
    /// What to write [default: by OUT's extension; on standard output, Y4M stays Y4M if it can; else raw]
    #[arg(long)]
    pub container: Option<Container>,
    /// The frame rate of Y4M output and of an effect's time, such as 30000/1001 [default: the input's, or 25]
    #[arg(long, value_name = "RATE")]
    pub fps: Option<Ratio>,
    /// Where to convert
    #[arg(long, default_value = "auto")]
    pub device: Device,
    /// Print the optimized list of operations
    #[arg(long)]
    pub explain: bool,
    /// Write the conversion as a compute shader in the language that its extension names, and print its workgroups
    #[arg(long, value_name = "FILE")]
    pub shader: Option<PathBuf>,
    /// Make that shader work on storage images, not on buffers
    #[arg(long, requires = "shader")]
    pub images: bool,
}
