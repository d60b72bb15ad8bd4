//! `shaderc_compile_options_t`.

use crate::includes::{Callbacks, Release, Resolve};
use crate::numbers::{self, Stage, nth};
use crate::{bytes, string};
use hachure::Kind;
use hachure::shaderc::{LIMITS, Profile, Settings, parse_version};
use std::ffi::{c_char, c_int, c_uint, c_void};

/// How to compile. One can serve any number of threads at once.
#[derive(Clone, Default)]
pub struct Options {
    pub(crate) settings: Settings,
    pub(crate) callbacks: Callbacks,
    /// The options that were last set to a wrong value, each with what is wrong.
    pub(crate) faults: Vec<(&'static str, &'static str)>,
}

fn change(options: Option<&mut Options>, how: impl FnOnce(&mut Settings)) {
    if let Some(options) = options {
        how(&mut options.settings);
    }
}

/// Sets an option whose value may be wrong.
fn try_change(
    options: Option<&mut Options>,
    name: &'static str,
    how: impl FnOnce(&mut Settings) -> Result<(), &'static str>,
) {
    if let Some(options) = options {
        options.faults.retain(|&(each, _)| each != name);
        options.faults.extend(how(&mut options.settings).err().map(|why| (name, why)));
    }
}

/// Makes the default options.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_initialize() -> Box<Options> {
    Box::default()
}

/// Copies options, or for NULL makes the default ones.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_clone(options: Option<&Options>) -> Box<Options> {
    Box::new(options.cloned().unwrap_or_default())
}

/// Frees options.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_release(options: Option<Box<Options>>) {
    drop(options);
}

/// Defines a macro, or gives it a new value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_add_macro_definition(
    options: Option<&mut Options>,
    name: *const c_char,
    name_length: usize,
    value: *const c_char,
    value_length: usize,
) {
    // SAFETY: the header's rule for these pointers.
    let [name, value] = unsafe { [bytes(name, name_length), bytes(value, value_length)] }.map(String::from_utf8_lossy);
    change(options, |settings| settings.define(&name, &value));
}

/// Sets the language. Any but GLSL is refused when a source is compiled.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_source_language(options: Option<&mut Options>, language: c_int) {
    change(options, |settings| settings.is_hlsl = language != 0);
}

/// Sets whether to optimize: 1 for size, and 2 for speed.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_optimization_level(options: Option<&mut Options>, level: c_int) {
    change(options, |settings| (settings.optimize, settings.prefer_size) = (matches!(level, 1 | 2), level == 1));
}

/// Overrules `#version`.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_forced_version_profile(
    options: Option<&mut Options>,
    version: c_int,
    profile: c_int,
) {
    try_change(options, "version", |settings| {
        let forced = u32::try_from(version).ok().zip(nth(&Profile::ALL, profile));
        settings.glsl_version = Some(forced.ok_or("the forced version or profile is unknown")?);
        Ok(())
    });
}

/// Sets what finds included files, and what frees them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_compile_options_set_include_callbacks(
    options: Option<&mut Options>,
    resolve: Option<Resolve>,
    release: Option<Release>,
    user_data: *mut c_void,
) {
    if let Some(options) = options {
        options.callbacks = Callbacks { resolve, release, user_data };
    }
}

/// Sets the API that takes the output, and its version.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_target_env(options: Option<&mut Options>, target: c_int, version: u32) {
    try_change(options, "environment", |settings| {
        numbers::environment(target, version).map(|it| settings.environment = it)
    });
}

/// Sets the version of SPIR-V, as its header spells it.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_target_spirv(options: Option<&mut Options>, version: u32) {
    try_change(options, "SPIR-V", |settings| {
        let [0, 1, minor @ 0..=6, 0] = version.to_be_bytes() else { return Err("the version of SPIR-V is unknown") };
        settings.spirv_version = Some(minor);
        Ok(())
    });
}

/// Sets a limit. One that a later shaderc has added cannot bear on a shader that hachure takes, and is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_limit(options: Option<&mut Options>, limit: c_int, value: c_int) {
    if let Some(index) = usize::try_from(limit).ok().filter(|&index| index < LIMITS.len()) {
        change(options, |settings| {
            settings.limits.retain(|&(each, _)| each != index);
            settings.limits.push((index, value));
        });
    }
}

/// Sets what is added to the bindings of a kind of resource.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_binding_base(options: Option<&mut Options>, kind: c_int, base: u32) {
    set_base(options, Some(None), kind, base);
}

/// The same, for one stage.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_binding_base_for_stage(
    options: Option<&mut Options>,
    stage: c_int,
    kind: c_int,
    base: u32,
) {
    let only = match numbers::stage(stage) {
        Some(Stage::Given(stage) | Stage::Default(stage)) => Some(Some(stage)),
        _ => None,
    };
    set_base(options, only, kind, base);
}

fn set_base(options: Option<&mut Options>, only: Option<Option<Kind>>, kind: c_int, base: u32) {
    match only.zip(numbers::resource(kind)) {
        Some((only, Some(resource))) => change(options, |settings| {
            settings.binding_bases.retain(|&(stage, each, _)| (stage, each) != (only, resource));
            settings.binding_bases.push((only, resource, base));
        }),
        Some((_, None)) => {}
        None => try_change(options, "base", |_| Err("a binding base was set for an unknown stage or kind of resource")),
    }
}

/// Puts the source and its lines in the output.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_generate_debug_info(options: Option<&mut Options>) {
    change(options, |settings| settings.debug_info = true);
}

/// Says nothing of warnings, even if they are errors.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_suppress_warnings(options: Option<&mut Options>) {
    change(options, |settings| settings.suppress_warnings = true);
}

/// Makes every warning an error.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_warnings_as_errors(options: Option<&mut Options>) {
    change(options, |settings| settings.warnings_as_errors = true);
}

/// Sets whether a resource without a binding gets one.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_auto_bind_uniforms(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.auto_bindings = is_on);
}

/// Sets whether an input or output without a location gets one.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_auto_map_locations(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.auto_locations = is_on);
}

/// Sets whether textures become combined image samplers.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_auto_combined_image_sampler(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.combine_samplers = is_on);
}

/// Sets whether the optimizer keeps unused resources.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_preserve_bindings(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.preserve_bindings = is_on);
}

/// Sets whether Vulkan's GLSL may have loose uniforms.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_vulkan_rules_relaxed(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.relaxed_rules = is_on);
}

/// Sets whether to negate `gl_Position.y`.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_invert_y(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.invert_y = is_on);
}

/// Sets whether `min`, `max` and `clamp` prefer a number to NaN.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_nan_clamp(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.nan_clamp = is_on);
}

/// Asks for HLSL's rules for bindings. A shader that they could change is refused.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_hlsl_io_mapping(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.hlsl_bindings = is_on);
}

/// Asks for HLSL's layout of blocks. A shader that has a block is refused.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_hlsl_offsets(options: Option<&mut Options>, is_on: bool) {
    change(options, |settings| settings.hlsl_offsets = is_on);
}

/// Has no effect: it only lifts a limit of shaderc's optimizer.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_max_id_bound(_: Option<&mut Options>, _: u32) {}

/// Has no effect on GLSL.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_hlsl_functionality1(_: Option<&mut Options>, _: bool) {}

/// Has no effect on GLSL.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_hlsl_16bit_types(_: Option<&mut Options>, _: bool) {}

/// Has no effect on GLSL.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_hlsl_register_set_and_binding(
    _: Option<&mut Options>,
    _register: *const c_char,
    _set: *const c_char,
    _binding: *const c_char,
) {
}

/// Has no effect on GLSL.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_compile_options_set_hlsl_register_set_and_binding_for_stage(
    _: Option<&mut Options>,
    _stage: c_int,
    _register: *const c_char,
    _set: *const c_char,
    _binding: *const c_char,
) {
}

/// Reads a text such as `450core`, and says whether it names a version and a profile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn shaderc_parse_version_profile(
    text: *const c_char,
    version: Option<&mut c_int>,
    profile: Option<&mut c_int>,
) -> bool {
    // SAFETY: the header's rule for this pointer.
    let parsed = str::from_utf8(unsafe { string(text) }).ok().and_then(parse_version);
    let (Some((number, named)), Some(version), Some(profile)) = (parsed, version, profile) else { return false };
    (*version, *profile) = (number as c_int, named as c_int);
    true
}

/// Gives the newest version of SPIR-V that can be made, as its header spells it, and its revision.
#[unsafe(no_mangle)]
pub extern "C" fn shaderc_get_spv_version(version: Option<&mut c_uint>, revision: Option<&mut c_uint>) {
    version.into_iter().for_each(|version| *version = 0x0001_0600);
    revision.into_iter().for_each(|revision| *revision = 1);
}
