//! The flags for HLSL, MSL and WGSL.

use crate::gl::{Place, parse_place, parse_remap};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hachure::Options;

const SHADER_MODELS: [&str; 12] = ["5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8", "6.9"];

#[derive(clap::Args)]
#[command(next_help_heading = "HLSL, MSL and WGSL")]
pub struct PlatformFlags {
    /// What to call the entry point [default: main, and in MSL main0]
    #[arg(long, value_name = "NAME")]
    entry_name: Option<String>,
    /// Move the sampler of a combined sampler (repeatable). --remap moves its texture
    #[arg(long, value_name = "[SET:]BINDING=[SET:]SLOT", value_parser = parse_remap)]
    remap_sampler: Vec<(Place, Place)>,
    /// The slot of the push constants
    #[arg(long, value_name = "[SET:]SLOT", value_parser = parse_place)]
    push_constant_slot: Option<Place>,
    /// The slot of the block in which the host supplies values, such as the base vertex
    #[arg(long, value_name = "[SET:]SLOT", value_parser = parse_place)]
    host_slot: Option<Place>,
    /// Take every draw to start at vertex 0 and instance 0
    #[arg(long)]
    zero_bases: bool,
    /// The shader model of HLSL: 5 for FXC, 6 for DXC [default: 6.0]
    #[arg(long, value_name = "MODEL", value_parser = PossibleValuesParser::new(SHADER_MODELS).try_map(|it| parse_version(&it)))]
    shader_model: Option<u32>,
    /// In HLSL, give read-only storage buffers `u` registers
    #[arg(long)]
    read_buffers_as_uav: bool,
    /// In HLSL, give read-only storage images `t` registers
    #[arg(long)]
    read_images_as_srv: bool,
    /// In HLSL, how many control points a tessellation stage is given
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=32))]
    patch_vertices: Option<u32>,
    /// In HLSL, the semantic of a vertex attribute (repeatable) [default: TEXCOORD and its location]
    #[arg(long, value_name = "LOCATION=NAME", value_parser = parse_semantic)]
    semantic: Vec<(u32, String)>,
    /// The newest MSL that the shader may need, as in 2.3 or 20300 [default: the lowest that holds the shader]
    #[arg(long, value_name = "N", value_parser = parse_version)]
    msl_version: Option<u32>,
    /// Write MSL for iOS
    #[arg(long)]
    ios: bool,
    /// In MSL, make each descriptor set an argument buffer
    #[arg(long)]
    argument_buffers: bool,
    /// In MSL, leave indices, texel coordinates, divisors and loops unchecked
    #[arg(long)]
    trusted: bool,
    /// Allow `enable subgroups` in WGSL
    #[arg(long)]
    wgsl_subgroups: bool,
}

impl PlatformFlags {
    pub fn apply(&self, options: &mut Options) {
        options.entry_name.clone_from(&self.entry_name);
        options.slots.samplers.clone_from(&self.remap_sampler);
        options.slots.push_constants = self.push_constant_slot;
        options.slots.host_values = self.host_slot;
        options.zero_bases = self.zero_bases;
        options.hlsl.shader_model = self.shader_model.unwrap_or(options.hlsl.shader_model);
        options.hlsl.read_buffers_as_uav = self.read_buffers_as_uav;
        options.hlsl.read_images_as_srv = self.read_images_as_srv;
        options.hlsl.patch_vertices = self.patch_vertices;
        options.hlsl.semantics.clone_from(&self.semantic);
        options.msl.version = self.msl_version;
        options.msl.ios = self.ios;
        options.msl.argument_buffers = self.argument_buffers;
        options.msl.trusted = self.trusted;
        options.wgsl.subgroups = self.wgsl_subgroups;
    }
}

/// Takes a version with or without its point, or as SPIRV-Cross spells it.
fn parse_version(text: &str) -> Result<u32, &'static str> {
    match *text.as_bytes() {
        [major @ b'2'..=b'9'] => Ok(u32::from(major - b'0') * 10),
        [major @ b'2'..=b'9', minor @ b'0'..=b'9']
        | [major @ b'2'..=b'9', b'.', minor @ b'0'..=b'9']
        | [major @ b'2'..=b'9', b'0', minor @ b'0'..=b'9', b'0', b'0'] => {
            Ok(u32::from((major - b'0') * 10 + (minor - b'0')))
        }
        _ => Err("expected a version from 2.0 on"),
    }
}

fn parse_semantic(text: &str) -> Result<(u32, String), &'static str> {
    text.split_once('=')
        .and_then(|(location, name)| Some((location.parse().ok()?, name.to_owned())))
        .ok_or("expected the like of 0=POSITION")
}
