//! The flags for HLSL, MSL and WGSL.

use crate::gl::{Place, parse_place, parse_remap};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hachure::Options;

const SHADER_MODELS: [&str; 12] = ["5.0", "5.1", "6.0", "6.1", "6.2", "6.3", "6.4", "6.5", "6.6", "6.7", "6.8", "6.9"];

#[derive(clap::Args)]
#[command(next_help_heading = "HLSL, MSL and WGSL output")]
pub struct PlatformFlags {
    /// The name of the entry point [default: main, or main0 in MSL]
    #[arg(long, value_name = "NAME")]
    entry_name: Option<String>,
    /// Set the slot for the sampler half of a combined sampler (repeatable). --remap sets that of its texture
    #[arg(long, value_name = "[SET:]BINDING=[SET:]SLOT", value_parser = parse_remap)]
    remap_sampler: Vec<(Place, Place)>,
    /// The slot of the push constants
    #[arg(long, value_name = "[SET:]SLOT", value_parser = parse_place)]
    push_constant_slot: Option<Place>,
    /// The slot of the block in which the host supplies values, such as the base vertex
    #[arg(long, value_name = "[SET:]SLOT", value_parser = parse_place)]
    host_slot: Option<Place>,
    /// Assume that every draw starts at vertex 0 and instance 0, so that the host need not supply those
    #[arg(long)]
    zero_bases: bool,
    /// The shader model: 5.x for FXC, or 6.x for DXC [default: 6.0]
    #[arg(long, value_name = "MODEL", help_heading = "HLSL output")]
    #[arg(value_parser = PossibleValuesParser::new(SHADER_MODELS).try_map(|it| parse_version(&it)))]
    shader_model: Option<u32>,
    /// Give read-only storage buffers `u` registers instead of `t` registers
    #[arg(long, help_heading = "HLSL output")]
    read_buffers_as_uav: bool,
    /// Give read-only storage images `t` registers instead of `u` registers
    #[arg(long, help_heading = "HLSL output")]
    read_images_as_srv: bool,
    /// Declare varyings as SPIRV-Cross does, instead of giving each location a register. Stages that are compiled apart
    /// must then declare the same varyings
    #[arg(long, help_heading = "HLSL output")]
    pack_varyings: bool,
    /// The number of control points in the input patch of a tessellation stage
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=32), help_heading = "HLSL output")]
    patch_vertices: Option<u32>,
    /// Set the semantic of a vertex attribute (repeatable) [default: TEXCOORD followed by the location]
    #[arg(long, value_name = "LOCATION=NAME", value_parser = parse_semantic, help_heading = "HLSL output")]
    semantic: Vec<(u32, String)>,
    /// The newest version of MSL that the output may use, as in 2.3 or 20300 [default: no limit]
    #[arg(long, value_name = "N", value_parser = parse_version, help_heading = "MSL output")]
    msl_version: Option<u32>,
    /// Write for iOS instead of macOS
    #[arg(long, help_heading = "MSL output")]
    ios: bool,
    /// Make each descriptor set an argument buffer
    #[arg(long, help_heading = "MSL output")]
    argument_buffers: bool,
    /// Leave out the run-time checks on indices, texel coordinates, divisors and loops
    #[arg(long, help_heading = "MSL output")]
    trusted: bool,
    /// Allow subgroup operations, which need `enable subgroups`
    #[arg(long, help_heading = "WGSL output")]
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
        options.hlsl.pack_varyings = self.pack_varyings;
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
