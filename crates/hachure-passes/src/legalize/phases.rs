//! The runs of passes that HLSL, MSL and WGSL all need, in the order in which a back end calls them.

use super::built_ins::{self, Sources};
use super::parameters::{Calls, inline_references, inline_where};
use super::query::{INTERPOLATIONS, is_overlapping};
use super::signature::{Signature, settle_signature};
use super::slots::{Bindings, Slots};
use super::{atomics, barriers, copies, counters, initializers, library, loose, specs, tables, varyings, zeros};
use crate::run;
use hachure_ir::{
    Body, ExecutionMode, ExecutionModel, Global, ModeSetting, Module, Op, Result, Span, StorageClass, Type, TypeId,
    bail, ensure,
};
use std::fmt::Display;

/// What the host chooses for any of these targets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices<'a> {
    /// The slots.
    pub bindings: Bindings<'a>,
    /// Whether every draw starts at vertex 0 and instance 0.
    pub has_zero_bases: bool,
    /// The entry point's name in the text.
    pub entry_name: Option<&'a str>,
    /// Whether to leave out the names of all but the interface.
    pub strips_names: bool,
}

/// What the stages of a program share, as they are written in order.
#[derive(Debug, Default)]
pub struct Linkage {
    /// The outputs of the latest stage.
    pub signature: Signature,
    /// The slots so far.
    pub slots: Slots,
    /// Whether the program has a stage after the one that is being written.
    pub has_next: bool,
}

impl Linkage {
    /// Settles the slots after all stages have been written, and says whether they must be written again.
    pub fn settle(&mut self) -> bool {
        self.signature = Signature::default();
        self.slots.settle()
    }
}

/// The modes that need no more than these languages give: those of captured outputs and of other stages, and hints.
const HARMLESS_MODES: [ExecutionMode; 10] = {
    use ExecutionMode as Mode;
    [
        Mode::OriginUpperLeft,
        Mode::OriginLowerLeft,
        Mode::PixelCenterInteger,
        Mode::DepthReplacing,
        Mode::DepthGreater,
        Mode::DepthLess,
        Mode::DepthUnchanged,
        Mode::Xfb,
        Mode::SubgroupUniformControlFlowKHR,
        Mode::StencilRefReplacingEXT,
    ]
};

fn is_met(module: &Module, setting: &ModeSetting, modes: &[ExecutionMode]) -> bool {
    let is_float_control =
        (ExecutionMode::DenormPreserve.0..=ExecutionMode::RoundingModeRTZ.0).contains(&setting.mode.0);
    match setting.args.first().and_then(|width| width.as_literal()).filter(|_| is_float_control) {
        // Only a compiler's flag settles what becomes of the denormals of 32 bits.
        Some(width) => {
            let computes = |body: &Body| body.iter().any(|inst| inst.ty.is_float() && inst.ty.bits() == width);
            setting.mode == ExecutionMode::RoundingModeRTE
                || width != 32 && modes.contains(&setting.mode)
                || !module.functions().any(|(_, function)| computes(&function.body))
        }
        None => HARMLESS_MODES.contains(&setting.mode) || modes.contains(&setting.mode),
    }
}

/// Refuses what no pass could look at or remove: other stages and modes, foreign types, and pointers into buffers.
pub fn check(module: &Module, target: &dyn Display, stages: &[ExecutionModel], modes: &[ExecutionMode]) -> Result<()> {
    let [entry] = &module.entry_points[..] else { bail!(Span::NONE, "{target} holds exactly one entry point") };
    ensure!(stages.contains(&entry.model), Span::NONE, "{target} cannot express the stage {}", entry.model);
    if let Some(setting) = entry.modes.iter().find(|setting| !is_met(module, setting, modes)) {
        bail!(Span::NONE, "{target} cannot express the mode {}", setting.mode);
    }
    let is_shared = |&(id, global): &(_, &Global)| global.class == StorageClass::Workgroup && module.mentions(id);
    if let Some((_, global)) = module.globals().filter(|_| entry.model != ExecutionModel::GLCompute).find(is_shared) {
        bail!(global.span, "only a compute shader has shared variables");
    }
    let overlaps = |&(id, it): &(_, &Global)| is_overlapping(module, it) && (it.init.is_some() || module.mentions(id));
    if let Some((_, global)) = module.globals().filter(overlaps).nth(1) {
        bail!(global.span, "{target} cannot express shared blocks that overlap");
    }
    for (_, ty) in module.types.iter() {
        match ty {
            Type::Foreign(id) => bail!(Span::NONE, "{target} cannot express the type {}", module.types[id].op),
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                bail!(Span::NONE, "{target} cannot express buffer references")
            }
            _ => {}
        }
    }
    Ok(())
}

/// Goes first, since every later pass traces a pointer or a handle to its variable within one function.
pub fn lower_calls(module: &mut Module, calls: Calls) -> Result<()> {
    run!(inline_references(module, calls));
    // Only the entry point has the inputs themselves.
    run!(inline_where(module, &INTERPOLATIONS));
    // These write through a pointer, which the later passes expect only of stores and atomics.
    if module.has(Op::Modf) || module.has(Op::Frexp) {
        run!(library::expand_library(module, &|_, _, inst| matches!(inst.op, Op::Modf | Op::Frexp)));
    }
    Ok(())
}

/// Leaves variables and constants that can be declared, and copies that can be spelled. `is_unfit` picks the scalars that
/// a declaration cannot hold.
pub fn lower_variables(module: &mut Module, is_unfit: &dyn Fn(TypeId, u64) -> bool) -> Result<()> {
    // This reads semantics, which the passes that split accesses drop.
    run!(atomics::fence_atomics(module));
    initializers::report_uniform_initializers(module);
    // This makes stores of whole blocks, which are split next.
    run!(initializers::move_initializers(module));
    run!(copies::split_copies(module));
    run!(zeros::fill_open_arrays(module));
    // What is computed in code is no table.
    run!(specs::compute_in_code(module, is_unfit));
    run!(tables::mark_tables(module));
    run!(counters::store_counters_in_buffers(module, 0));
    run!(loose::gather_uniforms(module));
    // Only now are all buffers there.
    run!(barriers::merge_barriers(module));
    run!(atomics::simplify_atomics(module));
    Ok(())
}

/// Leaves scalars and vectors with a location each, and the built-ins that the target has, all used by the entry point
/// alone. The passes that add built-ins must have run.
pub fn lower_interface(
    module: &mut Module,
    sources: &Sources<'_>,
    fills_colours: bool,
    linkage: Option<&mut Linkage>,
) -> Result<()> {
    run!(built_ins::settle_outputs(module));
    run!(built_ins::follow_samples(module));
    run!(built_ins::replace_built_ins(module, sources));
    run!(settle_signature(module, fills_colours, linkage.map(|linkage| &mut linkage.signature)));
    built_ins::remove_unused_built_ins(module);
    run!(varyings::keep_in_entry_point(module));
    Ok(())
}
