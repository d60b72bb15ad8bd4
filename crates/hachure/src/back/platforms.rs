//! HLSL, MSL and WGSL output.

use super::Written;
use crate::features::require;
use crate::output::Code;
use crate::{Options, Target};
use hachure_ir::{Decoration, Module, Result, Span, ensure};
use hachure_passes::legalize::origin::keep_opengls_window;
use hachure_passes::legalize::phases::{Choices, Linkage};
use hachure_passes::legalize::position::{DepthRange, adjust_position};
use hachure_passes::legalize::slots::Bindings;
use hachure_passes::run;
use hachure_text::Writer;

pub fn write(
    writer: &mut Writer,
    module: &mut Module,
    options: &Options,
    linkage: Option<&mut Linkage>,
) -> Result<Written> {
    let write = match options.target {
        Target::Hlsl => {
            require!("hlsl-out", "writing HLSL");
            hlsl
        }
        Target::Msl => {
            require!("msl-out", "writing MSL");
            msl
        }
        _ => {
            require!("wgsl-out", "writing WGSL");
            wgsl
        }
    };
    let depth = if options.fix_depth_range { DepthRange::ToVulkan } else { DepthRange::Keep };
    adjust_position(module, options.invert_y, depth)?;
    // Code with foreign types is hardly checked, and each of these targets is about to refuse it.
    if !module.types.has_foreign() {
        run!(keep_opengls_window(module, options.invert_y));
    }
    let (resources, samplers) = (super::remaps(&options.remaps), super::remaps(&options.slots.samplers));
    let (push_constants, host_values) = (options.slots.push_constants, options.slots.host_values);
    let choices = Choices {
        bindings: Bindings { resources: &resources, samplers: &samplers, push_constants, host_values },
        has_zero_bases: options.zero_bases,
        entry_name: options.entry_name.as_deref(),
        strips_names: options.strip_names,
    };
    write(writer, module, options, &choices, linkage)
}

fn hlsl(
    writer: &mut Writer,
    module: &mut Module,
    options: &Options,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<Written> {
    let (own, model) = (&options.hlsl, options.hlsl.shader_model);
    ensure!(matches!(model, 50 | 51 | 60..=69), Span::NONE, "the shader models are 50, 51 and 60 to 69, not {model}");
    let target = hachure_hlsl::Target {
        model,
        binds_all_buffers_as_uav: own.read_buffers_as_uav,
        binds_read_images_as_srv: own.read_images_as_srv,
        packs_varyings: own.pack_varyings,
        patch_vertices: own.patch_vertices,
        semantics: &own.semantics,
    };
    let code = Code::Text(hachure_hlsl::write(writer, module, target, choices, linkage)?);
    let macros =
        module.consts.specs().iter().filter_map(|(_, info)| info.decorations.get(Decoration::SpecId)).collect();
    Ok(Written { code, version: Some(model), macros })
}

fn msl(
    writer: &mut Writer,
    module: &mut Module,
    options: &Options,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<Written> {
    let own = &options.msl;
    let is_known = own.version.is_none_or(|version| (hachure_msl::Target::OLDEST..100).contains(&version));
    ensure!(is_known, Span::NONE, "a version of MSL has two digits, from 20 for 2.0 on");
    let target = hachure_msl::Target {
        version: own.version,
        is_ios: own.ios,
        has_argument_buffers: own.argument_buffers,
        is_trusted: own.trusted,
        fetched_attachments: &own.fetched_attachments,
    };
    let hachure_msl::Written { text, version, macros } = hachure_msl::write(writer, module, target, choices, linkage)?;
    Ok(Written { code: Code::Text(text), version: Some(version), macros })
}

fn wgsl(
    writer: &mut Writer,
    module: &mut Module,
    options: &Options,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<Written> {
    let target = hachure_wgsl::Target { has_subgroups: options.wgsl.subgroups };
    hachure_wgsl::write(writer, module, target, choices, linkage).map(|text| Code::Text(text).into())
}
