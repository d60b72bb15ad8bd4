//! shaderc's options.

use super::Resource;
use crate::options::Overrides;
use crate::{Environment, Kind, Options, SpirvText, Target};
use hachure_lang::glsl::STAGE_NAMES;

/// The names of the limits with their defaults, in the order of shaderc's enumeration.
pub const LIMITS: &[(&str, i32)] = hachure_lang::glsl::LIMITS;

/// A profile of GLSL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// None is named.
    Unnamed,
    /// `core`.
    Core,
    /// `compatibility`.
    Compatibility,
    /// `es`.
    Es,
}

impl Profile {
    /// All of them, in the order of shaderc's enumeration.
    pub const ALL: [Profile; 4] = [Profile::Unnamed, Profile::Core, Profile::Compatibility, Profile::Es];

    fn name(self) -> Option<&'static str> {
        [None, Some("core"), Some("compatibility"), Some("es")][self as usize]
    }
}

/// The version and the profile in a text such as `450core`. They need not go together.
pub fn parse_version(text: &str) -> Option<(u32, Profile)> {
    let (number, rest) = text.split_at(text.find(|each: char| !each.is_ascii_digit()).unwrap_or(text.len()));
    let is_known = |number: &u32| number.is_multiple_of(10) && matches!(number, 100..=150 | 300..=330 | 400..=460);
    let profile = Profile::ALL.into_iter().find(|profile| profile.name().unwrap_or_default() == rest.trim());
    number.parse().ok().filter(is_known).zip(profile)
}

/// The kind that a name in `#pragma shader_stage` stands for.
pub fn stage_by_name(name: &str) -> Option<Kind> {
    STAGE_NAMES.iter().find(|&&(each, _)| each == name).and_then(|&(_, model)| Kind::of(model))
}

/// How to compile. The defaults are shaderc's: Vulkan 1.0, no optimization, and no automatic bindings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    defines: Vec<(String, String)>,
    /// Whether the source is HLSL, which is refused.
    pub is_hlsl: bool,
    /// Whether to optimize. That also drops unused inputs and resources, and without `debug_info` all names.
    pub optimize: bool,
    /// Whether that is for [size](Options::prefer_size).
    pub prefer_size: bool,
    /// Whether the output holds the source and its lines.
    pub debug_info: bool,
    /// The API that takes the output.
    pub environment: Environment,
    /// The minor version of SPIR-V, from 0 to 6, if it is not to be that of the environment.
    pub spirv_version: Option<u8>,
    /// The version that overrules `#version`.
    pub glsl_version: Option<(u32, Profile)>,
    /// The limits that differ from their defaults, by their places in [`LIMITS`]. The last setting of one holds.
    pub limits: Vec<(usize, i32)>,
    /// Whether to say nothing of warnings. This overrules `warnings_as_errors`.
    pub suppress_warnings: bool,
    /// Whether a warning refuses the shader.
    pub warnings_as_errors: bool,
    /// Whether a resource without a binding gets one. Otherwise it is an error.
    pub auto_bindings: bool,
    /// Whether an input or output without a location gets one. Otherwise it is an error.
    pub auto_locations: bool,
    /// What is added to the bindings of a kind of resource, in one stage or in all. The last setting that applies holds.
    pub binding_bases: Vec<(Option<Kind>, Resource, u32)>,
    /// Whether the optimizer keeps resources that are not used.
    pub preserve_bindings: bool,
    /// Whether textures become combined image samplers, and samplers go.
    pub combine_samplers: bool,
    /// Whether Vulkan's GLSL may have loose uniforms, which are gathered in `gl_DefaultUniformBlock`.
    pub relaxed_rules: bool,
    /// Whether to negate `gl_Position.y`.
    pub invert_y: bool,
    /// Whether `min`, `max` and `clamp` prefer a number to NaN.
    pub nan_clamp: bool,
    /// Whether blocks are laid out by HLSL's rules. A shader that has a block is then refused.
    pub hlsl_offsets: bool,
    /// Whether bindings are chosen by HLSL's rules. A shader that leaves any to be chosen or moved is then refused.
    pub hlsl_bindings: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            defines: Vec::new(),
            is_hlsl: false,
            optimize: false,
            prefer_size: false,
            debug_info: false,
            environment: Environment::Vulkan1_0,
            spirv_version: None,
            glsl_version: None,
            limits: Vec::new(),
            suppress_warnings: false,
            warnings_as_errors: false,
            auto_bindings: false,
            auto_locations: false,
            binding_bases: Vec::new(),
            preserve_bindings: false,
            combine_samplers: false,
            relaxed_rules: false,
            invert_y: false,
            nan_clamp: false,
            hlsl_offsets: false,
            hlsl_bindings: false,
        }
    }
}

impl Settings {
    /// Defines a macro, or gives it a new value.
    pub fn define(&mut self, name: &str, value: &str) {
        self.defines.retain(|(each, _)| each != name);
        self.defines.push((name.to_owned(), value.to_owned()));
    }

    pub(super) fn options(&self, spirv_text: Option<SpirvText>) -> Options {
        Options {
            optimize: self.optimize,
            prefer_size: self.prefer_size,
            environment: Some(self.environment),
            strip_names: self.optimize && !self.debug_info,
            debug_info: self.debug_info,
            spirv_text,
            like_glslang: true,
            invert_y: self.invert_y,
            // glslang adds none of OpenGL's fixed functions.
            draw_buffers: Some(1),
            clamp_colors: false,
            defines: self.defines.clone(),
            overrides: Overrides {
                spirv_version: self.spirv_version.map(|minor| minor.min(6)),
                glsl_version: self.glsl_version.map(|(number, profile)| (number, profile.name())),
                limits: self.limits.clone(),
                #[cfg(feature = "pasted-effects")]
                pasted: Default::default(),
            },
            ..Options::new(Target::Spirv)
        }
    }
}
