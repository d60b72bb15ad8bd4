//! GLSL and GLSL ES output.

use crate::features::require;
use crate::{Language, Options, Target, Workaround};
use hachure_glsl::{Choices, Linkage};
use hachure_ir::{Environment, Module, Result, Span, ensure};
use hachure_passes as passes;
use hachure_passes::legalize::position::{DepthRange, adjust_position, make_position_invariant};
use hachure_text::Writer;

/// What the options say of the driver.
pub fn target(options: &Options) -> hachure_glsl::Target<'_> {
    hachure_glsl::Target {
        es: options.target == Target::Essl,
        version: options.gl.version,
        extensions: options.gl.extensions.as_deref(),
    }
}

/// Whether the output has `gl_FragColor`, which reaches every draw buffer by itself.
pub fn has_frag_color(options: &Options) -> bool {
    super::is_for_opengl(options.target) && !target(options).has(hachure_glsl::Feature::Declarations)
}

/// Gives the text and its version.
pub fn write(
    writer: &mut Writer,
    module: &mut Module,
    from: Language,
    options: &Options,
    linkage: Option<&mut Linkage>,
) -> Result<(String, u32)> {
    require!("glsl-out", "writing GLSL");
    let (target, gl) = (target(options), &options.gl);
    let versions = || Vec::from_iter(target.versions().iter().map(u32::to_string)).join(", ");
    ensure!(
        target.versions().contains(&target.floor()),
        Span::NONE,
        "there is no output for {target}; the versions are {}",
        versions()
    );
    if target.is_old() {
        require!("old-glsl-out", "writing GLSL before 3.30 or GLSL ES 1.00");
    }
    ensure!(module.entry_points.len() == 1, Span::NONE, "GLSL needs an entry point, and the module has none");

    ensure!(gl.views != Some(0), Span::NONE, "there must be at least one view");

    let depth = if options.fix_depth_range { DepthRange::ToOpenGl } else { DepthRange::Keep };
    adjust_position(module, options.invert_y, depth)?;
    if gl.workarounds.contains(&Workaround::InvariantPosition) {
        make_position_invariant(module);
    }
    let emulates_subgroups = gl.workarounds.contains(&Workaround::EmulateSubgroups);
    if emulates_subgroups {
        require!("programs", "emulating subgroups");
    }
    let remaps = super::remaps(&options.remaps);
    let choices = Choices {
        remaps: &remaps,
        units: &gl.units,
        bindings_per_set: gl.bindings_per_set,
        limits: [gl.limits.uniform_buffers, gl.limits.storage_buffers, gl.limits.textures, gl.limits.images],
        links_by_number: from == Language::Spirv || from == Language::Glsl && module.environment == Environment::Vulkan,
        is_always_alone: from == Language::Sksl,
        views: gl.views,
        clip_distances: gl.clip_distances,
        counter_bindings: gl.counter_bindings,
        plain_uniforms: gl.plain_uniforms,
        demote_doubles: gl.demote_doubles,
        emulates_subgroups,
        fetched_attachments: &gl.fetched_attachments,
    };
    hachure_glsl::lower(module, target, &choices, linkage)?;
    if options.strip_names {
        passes::strip_internal_names(module);
    }
    hachure_glsl::write(writer, module, target)
}
