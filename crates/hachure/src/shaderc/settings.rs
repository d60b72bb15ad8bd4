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
    /// No profile is named.
    Unnamed,
    /// `core`.
    Core,
    /// `compatibility`.
    Compatibility,
    /// `es`.
    Es,
}

impl Profile {
    /// All the profiles, in the order of shaderc's enumeration.
    pub const ALL: [Profile; 4] = [Profile::Unnamed, Profile::Core, Profile::Compatibility, Profile::Es];

    fn name(self) -> Option<&'static str> {
        [None, Some("core"), Some("compatibility"), Some("es")][self as usize]
    }
}

/// Parses a version and a profile from a text such as `450core`. It does not check that the version has that profile.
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
    /// Whether to optimize. Optimizing also removes unused inputs and resources, and all names unless `debug_info` is
    /// set.
    pub optimize: bool,
    /// Whether to optimize for [size](Options::prefer_size).
    pub prefer_size: bool,
    /// Whether the output includes the source text and line numbers.
    pub debug_info: bool,
    /// The API that the output is for.
    pub environment: Environment,
    /// The minor version of SPIR-V, from 0 to 6. With [`None`], the environment determines it.
    pub spirv_version: Option<u8>,
    /// A version and a profile that override the source's `#version`.
    pub glsl_version: Option<(u32, Profile)>,
    /// The limits that differ from their defaults, each as an index into [`LIMITS`] and a value. If a limit is listed
    /// twice, the later value wins.
    pub limits: Vec<(usize, i32)>,
    /// Whether to suppress warnings. This overrides `warnings_as_errors`.
    pub suppress_warnings: bool,
    /// Whether warnings are treated as errors.
    pub warnings_as_errors: bool,
    /// Whether a resource without a binding gets one automatically. Otherwise a missing binding is an error.
    pub auto_bindings: bool,
    /// Whether an input or output without a location gets one automatically. Otherwise a missing location is an error.
    pub auto_locations: bool,
    /// The number to add to the bindings of a kind of resource, in one stage or, with [`None`], in all stages. The last
    /// entry that applies wins.
    pub binding_bases: Vec<(Option<Kind>, Resource, u32)>,
    /// Whether the optimizer keeps resources that are not used.
    pub preserve_bindings: bool,
    /// Whether separate textures become combined image samplers, and separate samplers are removed.
    pub combine_samplers: bool,
    /// Whether Vulkan's GLSL may have loose uniforms, which are gathered in `gl_DefaultUniformBlock`.
    pub relaxed_rules: bool,
    /// Whether to negate `gl_Position.y`.
    pub invert_y: bool,
    /// Whether `min`, `max` and `clamp` return the other operand when one is NaN.
    pub nan_clamp: bool,
    /// Whether blocks are laid out by HLSL's rules. A shader that has a block is then refused.
    pub hlsl_offsets: bool,
    /// Whether bindings are assigned by HLSL's rules. A shader is then refused if any binding would be assigned
    /// automatically or moved by a base.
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
