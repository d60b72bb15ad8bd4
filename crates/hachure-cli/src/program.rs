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
pub struct ProgramFlags {
    /// Drop what nothing uses, across stages: varyings, the code that feeds them, and resources
    #[arg(long)]
    prune: bool,
    /// Add no empty fragment stage, as the program is only part of a pipeline
    #[arg(long)]
    separable: bool,
    /// The location of an attribute that declares none (repeatable)
    #[arg(long, value_name = "NAME=LOCATION", value_parser = parse_named::<u32>)]
    attribute: Vec<(String, u32)>,
    /// The location of a colour output that declares none, and its index in dual-source blending (repeatable)
    #[arg(long = "output", value_name = "NAME=LOCATION[:INDEX]", value_parser = parse_output)]
    outputs: Vec<(String, (u32, u32))>,
    /// The outputs that transform feedback captures, in order
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    capture: Vec<String>,
    /// Capture each of those in a buffer of its own
    #[arg(long, requires = "capture")]
    capture_separately: bool,
    /// Discard the fragments whose alpha does not compare so with a uniform
    #[arg(long, value_name = "TEST", value_parser = one_of(ALPHA_TESTS))]
    alpha_test: Option<AlphaTest>,
    /// Clip gl_ClipVertex by N planes, which are uniforms
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=8))]
    clip_planes: Option<u32>,
    /// Give back faces gl_BackColor and gl_BackSecondaryColor
    #[arg(long)]
    two_sided: bool,
    /// Make gl_Color and gl_SecondaryColor flat
    #[arg(long)]
    flat_shading: bool,
    /// Replace these elements of gl_TexCoord by the coordinates within a point
    #[arg(long, value_name = "UNIT,...", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(..8))]
    sprite_coordinates: Vec<u32>,
    /// Count the coordinates within a point from its bottom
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
