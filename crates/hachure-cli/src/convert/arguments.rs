//! The options of `hachure convert`.

use crate::bindings::{FILTERS, TILES, parse_child, parse_choice, parse_uniform};
use crate::devices::Device;
use crate::input::one_of;
use crate::macros::Macros;
use crate::media::{Container, MATRICES, Ratio, parse_size};
use hachure::pixel::{
    Axis, Conversion, Dither, Format, Kernel, Matrix, Primaries, Range, Rect, Siting, Size, ToneMap, Transfer, Turn,
};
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
const TONE_MAPS: &[(&str, ToneMap)] =
    &[("bt2390", ToneMap::Bt2390), ("hable", ToneMap::Hable), ("clip", ToneMap::Clip)];
const ROTATIONS: &[(&str, Turn)] = &[("90", Turn::ROTATE_90), ("180", Turn::ROTATE_180), ("270", Turn::ROTATE_270)];
const FLIPS: &[(&str, Turn)] = &[("horizontal", Turn::FLIP_HORIZONTAL), ("vertical", Turn::FLIP_VERTICAL)];

const GEOMETRY: &str = "Geometry, in this order";
const COLOUR: &str = "Colour";
const EFFECTS: &str = "Effects";

#[derive(Clone, Copy)]
pub enum Resize {
    Exactly(Size),
    /// To that length along one axis, keeping the shape.
    Along(Axis, u32),
}

fn parse_resize(text: &str) -> Result<Resize, String> {
    let resize = match text.split_once('x') {
        Some((width, "")) => parse_size(&format!("{width}x1")).map(|size| Resize::Along(Axis::Horizontal, size.width)),
        Some(("", height)) => parse_size(&format!("1x{height}")).map(|size| Resize::Along(Axis::Vertical, size.height)),
        _ => parse_size(text).map(Resize::Exactly),
    };
    resize.map_err(|cause| format!("{cause}, or only one of them, such as 640x or x360"))
}

fn parse_crop(text: &str) -> Result<Rect, &'static str> {
    let rect = text.split_once('+').and_then(|(size, corner)| {
        let (x, y) = corner.split_once('+')?;
        Some(Rect { x: x.parse().ok()?, y: y.parse().ok()?, size: parse_size(size).ok()? })
    });
    rect.ok_or("expected a size and the offsets of its top left corner, such as 1920x800+0+140")
}

fn parse_peak(text: &str) -> Result<u32, String> {
    let nits = text.parse::<f64>().ok().filter(|nits| (1.0..=Conversion::MAX_PEAK.into()).contains(nits));
    nits.map(|nits| nits.round() as u32).ok_or_else(|| format!("expected nits from 1 to {}", Conversion::MAX_PEAK))
}

/// Convert video or a picture to another pixel format, size or colour space
///
/// Y4M, PNG and JPEG describe themselves; raw video needs --from and --size. `hachure formats` lists the pixel formats.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  hachure convert clip.y4m -o small.y4m --resize 1280x720
  hachure convert frame.nv12 -o frame.png --from nv12 --size 1920x1080
  hachure convert hdr.y4m -o sdr.y4m --to yuv420p --in-transfer pq --out-transfer bt709
  hachure convert photo.jpg -o thumbnail.png --resize 320x --lut look.cube")]
pub struct Convert {
    /// Raw video, Y4M, PNG or JPEG
    #[arg(required_unless_present_any = ["explain", "shader"])]
    pub input: Option<PathBuf>,
    /// Where to write the frames. With a `%03d` in its name, each is a PNG of its own, numbered from 0
    #[arg(short, long, value_name = "OUT", requires = "input", required_unless_present_any = ["explain", "shader"])]
    pub output: Option<PathBuf>,
    /// The pixel format of raw input
    #[arg(long, value_name = "PIXFMT", requires = "size")]
    pub from: Option<Format>,
    /// The size of raw input
    #[arg(long, value_name = "WxH", value_parser = parse_size, requires = "from")]
    pub size: Option<Size>,
    /// The pixel format to write [default: the input's, or the nearest that PNG or Y4M has]
    #[arg(long, value_name = "PIXFMT")]
    pub to: Option<Format>,
    /// Convert only this frame, counted from 0
    #[arg(long, value_name = "N")]
    pub frame: Option<u32>,
    /// How to resample chroma where the picture is not resized
    #[arg(long, value_name = "FILTER", value_parser = one_of(KERNELS), default_value = "area")]
    pub chroma_filter: Kernel,
    /// How YUV relates to RGB [default: Y4M's XMATRIX; bt601 for yuvj* and gray; bt2020 for pq and hlg; bt709 from a
    /// width of 1280 or a height of 577, else bt601]
    #[arg(long, value_parser = one_of(MATRICES))]
    pub matrix: Option<Matrix>,
    /// Another matrix for the output [default: that of --matrix; bt709 from HDR to SDR; that of YUV input]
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

    /// Keep only this part
    #[arg(long, value_name = "WxH+X+Y", value_parser = parse_crop, help_heading = GEOMETRY)]
    pub crop: Option<Rect>,
    /// Turn clockwise
    #[arg(long, value_name = "DEGREES", value_parser = one_of(ROTATIONS), help_heading = GEOMETRY)]
    pub rotate: Option<Turn>,
    /// Mirror left and right, or top and bottom
    #[arg(long, value_name = "DIRECTION", value_parser = one_of(FLIPS), help_heading = GEOMETRY)]
    pub flip: Option<Turn>,
    /// The new size. With only a width or a height, the picture keeps its shape and gets square pixels
    #[arg(long, value_name = "WxH|Wx|xH", value_parser = parse_resize, help_heading = GEOMETRY)]
    pub resize: Option<Resize>,
    /// Resize to the largest picture of the same shape that fits in this size. With subsampled chroma, its sides are
    /// even, as encoders want them
    #[arg(long, value_name = "WxH", value_parser = parse_size, conflicts_with = "resize", help_heading = GEOMETRY)]
    pub fit: Option<Size>,
    /// How to resize
    #[arg(long, value_parser = one_of(KERNELS), default_value = "bicubic", help_heading = GEOMETRY)]
    pub filter: Kernel,
    /// Resize light, not coded values
    #[arg(long, help_heading = GEOMETRY)]
    pub linear_light: bool,
    /// Centre the picture on black of this size
    #[arg(long, value_name = "WxH", value_parser = parse_size, help_heading = GEOMETRY)]
    pub pad: Option<Size>,

    /// The input's transfer: bt709, srgb, gamma22, linear, pq or hlg, or FFmpeg's name [default: by its tags; bt709 for
    /// YUV video, else srgb]
    #[arg(long, value_name = "TRANSFER", help_heading = COLOUR)]
    pub in_transfer: Option<Transfer>,
    /// The output's transfer [default: the input's]
    #[arg(long, value_name = "TRANSFER", help_heading = COLOUR)]
    pub out_transfer: Option<Transfer>,
    /// The input's primaries: bt709, bt2020, display-p3, smpte170m or bt470bg, or FFmpeg's name [default: by its tags;
    /// bt2020 for pq and hlg, else bt709]
    #[arg(long, value_name = "PRIMARIES", help_heading = COLOUR)]
    pub in_primaries: Option<Primaries>,
    /// The output's primaries [default: bt709 from HDR to SDR, and bt2020 to HDR; else the input's]
    #[arg(long, value_name = "PRIMARIES", help_heading = COLOUR)]
    pub out_primaries: Option<Primaries>,
    /// How to go from HDR to SDR
    #[arg(long, value_name = "CURVE", value_parser = one_of(TONE_MAPS), default_value = "bt2390", help_heading = COLOUR)]
    pub tonemap: ToneMap,
    /// The brightest light of the HDR input, which becomes white
    #[arg(long, value_name = "NITS", value_parser = parse_peak, default_value = "1000", help_heading = COLOUR)]
    pub peak: u32,
    /// A 1D or 3D lookup table for the output's red, green and blue
    #[arg(long, value_name = "FILE.cube", help_heading = COLOUR)]
    pub lut: Option<PathBuf>,

    /// An effect to apply before encoding: SkSL, or GLSL for Shadertoy, WebGL or Flutter (repeatable). Its first free child is the frame
    #[arg(long, value_name = "FILE", help_heading = EFFECTS)]
    pub effect: Vec<PathBuf>,
    /// Set a uniform of each effect that has it, or with `2:NAME` of the second (repeatable)
    #[arg(long, value_name = "NAME=V,V,...", value_parser = parse_uniform, requires = "effect", help_heading = EFFECTS)]
    pub uniform: Vec<(String, Vec<f64>)>,
    /// Set uniforms from an object of lists of numbers. Names that an effect lacks are ignored
    #[arg(long, value_name = "FILE.json", requires = "effect", help_heading = EFFECTS)]
    pub uniforms: Option<PathBuf>,
    /// Bind a PNG, a JPEG or a Y4M video to a child, which is named as a uniform is (repeatable)
    #[arg(long, value_name = "NAME=FILE", value_parser = parse_child, requires = "effect", help_heading = EFFECTS)]
    pub child: Vec<(String, PathBuf)>,
    /// What lies beyond a child's edges: clamp, repeat, mirror or decal (repeatable)
    #[arg(long, value_name = "CHILD=MODE", value_parser = |text: &str| parse_choice(TILES, text), requires = "effect", help_heading = EFFECTS)]
    pub tile: Vec<(String, hachure::render::Tile)>,
    /// How a child is filtered: nearest, linear or mipmap (repeatable)
    #[arg(long, value_name = "CHILD=FILTER", value_parser = |text: &str| parse_choice(FILTERS, text), requires = "effect", help_heading = EFFECTS)]
    pub sampling: Vec<(String, hachure::render::Filter)>,
    /// Accept what drivers and newer SkSL accept beyond the strict rules, with warnings
    #[arg(long, requires = "effect", help_heading = EFFECTS)]
    pub lenient: bool,
    #[command(flatten)]
    pub macros: Macros,
    /// Also search DIR for included files (repeatable)
    #[arg(short = 'I', value_name = "DIR", help_heading = "GLSL input")]
    pub include_folders: Vec<PathBuf>,
}
