//! The flags that fit a shader to another API, and to an OpenGL driver.

use crate::input::{look_up, one_of};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hachure::{BindingLimits, Options, Workaround};

/// A descriptor set and a binding.
pub type Place = (u32, u32);

/// Picks one of the limits.
type Limit = fn(&mut BindingLimits) -> &mut Option<u32>;

const LIMITS: &[(&str, Limit)] = &[
    ("uniform-buffers", |limits| &mut limits.uniform_buffers),
    ("storage-buffers", |limits| &mut limits.storage_buffers),
    ("textures", |limits| &mut limits.textures),
    ("images", |limits| &mut limits.images),
];

const WORKAROUNDS: &[(&str, Workaround)] =
    &[("invariant-position", Workaround::InvariantPosition), ("emulate-subgroups", Workaround::EmulateSubgroups)];

/// Those of GLSL ES, and then those of GLSL.
const VERSIONS: &str = "100 300 310 320 120 130 140 150 330 400 410 420 430 440 450 460";

#[derive(clap::Args)]
#[command(next_help_heading = "GLSL and GLSL ES output")]
pub struct GlFlags {
    /// The version to write [default: 310 for GLSL ES and 450 for GLSL, or 320 and 460 if the shader needs them]
    #[arg(long, value_name = "N", value_parser = version_parser())]
    glsl_version: Option<u32>,
    /// The extensions that the driver offers. No others are used [default: emulate features where possible, and enable
    /// extensions for the rest]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    extensions: Option<Vec<String>>,
    /// Turn uniform blocks and push constants into plain uniforms, which are set by glUniform
    #[arg(long)]
    plain_uniforms: bool,
    /// Negate gl_Position.y
    #[arg(long, help_heading = "Output")]
    invert_y: bool,
    /// Map gl_Position.z from Vulkan's depth range to OpenGL's in GLSL and ESSL output, and the other way for every
    /// other target
    #[arg(long, help_heading = "Output")]
    fix_depth_range: bool,
    /// Move a resource to another binding (repeatable). If SET is left out, it is 0
    #[arg(long, value_name = "[SET:]BINDING=[SET:]BINDING", value_parser = parse_remap, help_heading = "Output")]
    remap: Vec<(Place, Place)>,
    /// Put binding B of descriptor set S on unit S * N + B, in every stage
    #[arg(long, value_name = "N")]
    bindings_per_set: Option<u32>,
    /// How many binding units of a kind the driver has: uniform-buffers, storage-buffers, textures or images
    /// (repeatable)
    #[arg(long, value_name = "KIND=N", value_parser = parse_limit)]
    limit: Vec<(Limit, u32)>,
    /// The number of views that a multiview shader draws
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    views: Option<u32>,
    /// How many draw buffers gl_FragColor is written to [default: 8 on desktop OpenGL, otherwise 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=8))]
    #[arg(help_heading = "Fixed-function state")]
    draw_buffers: Option<u32>,
    /// Do not clamp gl_FrontColor and the other built-in vertex colours
    #[arg(long, help_heading = "Fixed-function state")]
    no_clamp_colors: bool,
    /// Bind the image, sampler or block NAME to unit N (repeatable)
    #[arg(long, value_name = "NAME=N", value_parser = parse_named::<u32>)]
    unit: Vec<(String, u32)>,
    /// Make a fragment shader clip by the N clip distances of the previous stage, for a driver that does not support
    /// clip distances
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    clip_distances: u32,
    /// Store atomic counters in storage buffers. Each buffer's binding is that of its counters plus N
    #[arg(long, value_name = "N")]
    counter_bindings: Option<u32>,
    /// Compute with floats in place of doubles. Buffers keep their layout
    #[arg(long)]
    demote_doubles: bool,
    /// Turn on workarounds for driver bugs that are off by default, because they have a cost
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = one_of(WORKAROUNDS))]
    workaround: Vec<Workaround>,
    /// Read an input attachment from a colour output by framebuffer fetch (repeatable). This works in MSL, and in GLSL
    /// or ESSL if --extensions lists framebuffer fetch
    #[arg(long, value_name = "INDEX=LOCATION", value_parser = parse_pair, help_heading = "Output")]
    fetch_attachment: Vec<(u32, u32)>,
}

impl GlFlags {
    pub fn apply(&self, options: &mut Options) {
        options.invert_y = self.invert_y;
        options.fix_depth_range = self.fix_depth_range;
        options.remaps.clone_from(&self.remap);
        options.draw_buffers = self.draw_buffers;
        options.clamp_colors = !self.no_clamp_colors;
        options.gl.views = self.views;
        self.limit.iter().for_each(|&(field, count)| *field(&mut options.gl.limits) = Some(count));
        options.gl.version = self.glsl_version;
        options.gl.plain_uniforms = self.plain_uniforms;
        options.gl.extensions.clone_from(&self.extensions);
        options.gl.bindings_per_set = self.bindings_per_set;
        options.gl.units.clone_from(&self.unit);
        options.gl.clip_distances = self.clip_distances;
        options.gl.counter_bindings = self.counter_bindings;
        options.gl.workarounds.clone_from(&self.workaround);
        options.gl.demote_doubles = self.demote_doubles;
        options.gl.fetched_attachments.clone_from(&self.fetch_attachment);
        options.msl.fetched_attachments.clone_from(&self.fetch_attachment);
    }
}

fn version_parser() -> impl TypedValueParser<Value = u32> {
    PossibleValuesParser::new(VERSIONS.split(' ')).try_map(|text| text.parse::<u32>())
}

pub fn parse_place(text: &str) -> Result<Place, &'static str> {
    let (set, binding) = text.split_once(':').unwrap_or(("0", text));
    set.parse().ok().zip(binding.parse().ok()).ok_or("expected the like of 4 or 1:4")
}

pub fn parse_remap(text: &str) -> Result<(Place, Place), &'static str> {
    let places = text.split_once('=').and_then(|(from, to)| parse_place(from).ok().zip(parse_place(to).ok()));
    places.ok_or("expected the like of 1:0=4")
}

fn parse_pair(text: &str) -> Result<(u32, u32), &'static str> {
    text.split_once('=')
        .and_then(|(from, to)| Some((from.parse().ok()?, to.parse().ok()?)))
        .ok_or("expected the like of 0=1")
}

pub fn parse_named<T: std::str::FromStr>(text: &str) -> Result<(String, T), &'static str> {
    text.split_once('=')
        .and_then(|(name, unit)| Some((name.to_owned(), unit.parse().ok()?)))
        .ok_or("expected a name, `=` and a number")
}

fn parse_limit(text: &str) -> Result<(Limit, u32), &'static str> {
    text.split_once('=')
        .and_then(|(kind, count)| Some((look_up(LIMITS, kind)?, count.parse().ok()?)))
        .ok_or("expected uniform-buffers, storage-buffers, textures or images, as in images=8")
}
