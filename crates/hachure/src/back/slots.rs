//! Settles how stages find each other's varyings and resources, which a front end leaves open.
//!
//! OpenGL's text links by names. Every other target links by numbers, so there everything gets a location or a binding.

use crate::{Language, Target};
use hachure_ir::{Decoration, GlobalId, Module, Result};
use hachure_passes::link;

/// Whether a target is one of OpenGL's languages.
pub fn is_for_opengl(target: Target) -> bool {
    matches!(target, Target::Essl | Target::Glsl)
}

/// Whether a target is HLSL, MSL or WGSL.
pub fn is_for_platform(target: Target) -> bool {
    cfg!(any(feature = "hlsl-out", feature = "msl-out", feature = "wgsl-out"))
        && matches!(target, Target::Hlsl | Target::Msl | Target::Wgsl)
}

/// Prepares a stage that stands alone. SPIR-V and an SkSL effect have all their numbers already.
pub fn settle_alone(module: &mut Module, from: Language, is_effect: bool, target: Target) -> Result<()> {
    let stages = std::slice::from_mut(module);
    match from {
        Language::Glsl if is_for_opengl(target) => return link::separate_names(stages).map_err(|(_, error)| error),
        Language::Glsl | Language::Sksl if !is_effect && !is_for_opengl(target) => link::assign_slots(stages),
        _ => {}
    }
    Ok(())
}

/// Checks that the stages of a program agree, and shares what only some declare. `loose` has the block of loose uniforms of each.
pub fn match_stages(
    modules: &mut [Module],
    loose: &[Option<GlobalId>],
    target: Target,
) -> Result<(), link::StageError> {
    link::name_loose_blocks(modules, loose);
    link::check_varyings(modules)?;
    link::share_locations(modules);
    link::share_resources(modules, loose, is_for_opengl(target))
}

/// Gives what passes between matched stages the names or the numbers that the target links by.
pub fn connect(modules: &mut [Module], target: Target) -> Result<(), link::StageError> {
    if is_for_opengl(target) {
        link::share_interpolation(modules, &[Decoration::Flat, Decoration::NoPerspective, Decoration::Sample]);
        link::share_invariance(modules);
        link::share_tessellation_modes(modules);
        link::separate_blocks(modules);
        link::separate_names(modules)
    } else {
        link::assign_slots(modules);
        if is_for_platform(target) {
            // WebGPU wants the same qualifiers on both sides, and Direct3D packs by them.
            use Decoration as D;
            let kinds = [D::Flat, D::NoPerspective, D::Centroid, D::Sample];
            link::forget_interpolation(modules, &kinds);
            link::share_interpolation(modules, &kinds);
            link::share_patch_modes(modules);
        }
        Ok(())
    }
}
