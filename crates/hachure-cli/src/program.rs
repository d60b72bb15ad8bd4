//! The flags that only a whole program has.

use crate::gl::parse_named;
use crate::input::one_of;
use hachure::{AlphaTest, Options};

const ALPHA_TESTS: &[(&str, AlphaTest)] = &[
    ("never", AlphaTest::Never),
    ("less", AlphaTest::Less),
    ("equal", AlphaTest::Equal),
    ("lequal", AlphaTest::LessOrEqual),
    ("greater", AlphaTest::Greater),
    ("notequal", AlphaTest::NotEqual),
    ("gequal", AlphaTest::GreaterOrEqual),
    ("always", AlphaTest::Always),
];

#[derive(clap::Args)]
#[command(next_help_heading = "Fixed-function state")]
pub struct ProgramFlags {
    /// Remove the varyings, attributes and resources that nothing uses, and the code that computes them
    #[arg(long, help_heading = "Linking")]
    prune: bool,
    /// The program is only part of a pipeline, so do not add an empty fragment stage
    #[arg(long, help_heading = "Linking")]
    separable: bool,
    /// Give a location to a vertex attribute that declares none (repeatable)
    #[arg(long, value_name = "NAME=LOCATION", value_parser = parse_named::<u32>, help_heading = "Linking")]
    attribute: Vec<(String, u32)>,
    /// Give a location, and an index for dual-source blending, to a colour output that declares none (repeatable)
    #[arg(long = "output", value_name = "NAME=LOCATION[:INDEX]", value_parser = parse_output, help_heading = "Linking")]
    outputs: Vec<(String, (u32, u32))>,
    /// The outputs that transform feedback captures, in order
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', help_heading = "Linking")]
    capture: Vec<String>,
    /// Capture each output of --capture in its own buffer
    #[arg(long, requires = "capture", help_heading = "Linking")]
    capture_separately: bool,
    /// Discard fragments whose alpha fails this comparison with a reference value, which the host supplies in a uniform
    #[arg(long, value_name = "TEST", value_parser = one_of(ALPHA_TESTS))]
    alpha_test: Option<AlphaTest>,
    /// Clip gl_ClipVertex against N user clip planes, which the host supplies in a uniform
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=8))]
    clip_planes: Option<u32>,
    /// Use gl_BackColor and gl_BackSecondaryColor on back faces
    #[arg(long)]
    two_sided: bool,
    /// Do not interpolate gl_Color and gl_SecondaryColor, as under glShadeModel(GL_FLAT)
    #[arg(long)]
    flat_shading: bool,
    /// Replace these elements of gl_TexCoord with gl_PointCoord, for point sprites
    #[arg(long, value_name = "UNIT,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(..8))]
    sprite_coordinates: Vec<u32>,
    /// Measure the coordinates within a point sprite from its bottom edge
    #[arg(long)]
    sprite_origin_lower_left: bool,
}

impl ProgramFlags {
    pub fn apply(&self, options: &mut Options) {
        let (link, state) = (&mut options.link, &mut options.fixed_function);
        (link.prune, link.capture_separately) = (self.prune, self.capture_separately);
        link.separable = self.separable;
        link.attributes.clone_from(&self.attribute);
        link.outputs.clone_from(&self.outputs);
        link.capture.clone_from(&self.capture);
        state.alpha_test = self.alpha_test.unwrap_or_default();
        state.clip_planes = self.clip_planes.unwrap_or(0);
        (state.two_sided, state.flat_shading) = (self.two_sided, self.flat_shading);
        state.sprite_coordinates = self.sprite_coordinates.iter().fold(0, |bits, unit| bits | 1 << unit);
        state.sprite_origin_lower_left = self.sprite_origin_lower_left;
    }
}

fn parse_output(text: &str) -> Result<(String, (u32, u32)), &'static str> {
    let (rest, index) = text.split_once(':').unwrap_or((text, "0"));
    let parsed = parse_named(rest).ok().zip(index.parse().ok().filter(|&index| index <= 1));
    parsed
        .map(|((name, location), index)| (name, (location, index)))
        .ok_or("expected the like of colour=0 or second=0:1")
}
