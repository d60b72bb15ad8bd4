//! Fits a module to one of OpenGL's shading languages, so that the dialect only prints.
//!
//! The passes here are OpenGL's own. Those that other targets share are in [`hachure_passes::legalize`].

mod aliases;
mod arithmetic;
mod bindings;
mod block_arrays;
mod builtins;
mod clip;
mod doubles;
mod halves;
mod indexing;
mod layout;
mod linkage;
mod lookups;
pub(crate) mod lowerings;
mod noperspective;
mod nvidia;
pub(crate) mod old;
mod ordering;
pub(crate) mod per_vertex;
mod plain_uniforms;
mod point_size;
mod precision;
mod row_major;
mod samplers;
mod shared_uniforms;
mod split;
mod units;
mod varyings;

pub(crate) use layout::arrange;
pub use linkage::Linkage;
pub use units::Limits;

use crate::{Feature, Target};
use hachure_ir::{Dim, ExecutionModel, Global, Lowering, Module, Op, Result, Scalar, Span, Type, bail};
use hachure_passes::legalize::parameters::{Calls, inline_handles, inline_references};
use hachure_passes::legalize::query::{contains, globals_where};
use hachure_passes::legalize::remap::Remap;
use hachure_passes::legalize::{
    self, atomics, copies, counters, demote, initializers, shapes, subpass, tables, words, zeros,
};
use hachure_passes::{Jumps, legalize_exits, run};

/// What the host chooses, beside the target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices<'a> {
    /// Bindings that the host has chosen.
    pub remaps: &'a [Remap],
    /// Those that it has chosen by name.
    pub units: &'a [(String, u32)],
    /// How many bindings each descriptor set gets, if they are to be numbered alike in every stage.
    pub bindings_per_set: Option<u32>,
    /// How many units of each kind the driver has.
    pub limits: Limits,
    /// Whether the input's stages match by locations and bindings alone, so that their names and precisions may differ.
    pub links_by_number: bool,
    /// Whether the input's language has no linking, so that each stage needs a pool of every kind of unit.
    pub is_always_alone: bool,
    /// How many views are drawn at once.
    pub views: Option<u32>,
    /// How many clip distances the stage before a fragment shader writes.
    pub clip_distances: u32,
    /// The first storage binding for atomic counters, if they are to be kept in storage buffers.
    pub counter_bindings: Option<u32>,
    /// Whether uniform blocks become plain uniforms even where the target has blocks.
    pub plain_uniforms: bool,
    /// Whether doubles may become floats.
    pub demote_doubles: bool,
    /// Whether subgroup operations go through shared memory even where the target has them.
    pub emulates_subgroups: bool,
    /// The input attachments that are also colour attachments: their indices, and their locations as outputs.
    pub fetched_attachments: &'a [(u32, u32)],
}

/// Fits a module that has one entry point to a target. The stages of a program share a `linkage`.
pub fn lower(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<()> {
    // Code that works with a foreign type is not checked, so no pass may look at it.
    if let Some((_, Type::Foreign(id))) = module.types.iter().find(|(_, ty)| matches!(ty, Type::Foreign(_))) {
        bail!(Span::NONE, "{target} cannot express the type {}", module.types[id].op);
    }
    // This optimizes what it has made, which would undo any other lowering.
    if lacks_subgroups(module, target, choices) {
        run!(legalize::subgroups::emulate_subgroups(module));
    }
    // Calls go next, since every later pass traces a pointer to its variable within one function.
    lower_calls(module, target)?;
    let is_old = cfg!(feature = "old-versions") && target.is_old();
    if is_old {
        old::prepare(module, target)?;
    }
    // What is no longer a buffer needs neither a layout nor a binding.
    run!(plain_uniforms::make_uniforms_plain(module, target, choices, linkage.as_deref_mut()));
    lower_memory(module, target, choices, linkage.as_deref())?;
    // The passes on memory make variable indices, and those on the interface read what is spelled here.
    avoid_driver_faults(module, target)?;
    lower_interface(module, target, choices, linkage.as_deref_mut())?;
    lower_resources(module, target, choices)?;
    // Only now are all resources there, the combined samplers included.
    bind(module, target, choices, linkage)?;
    if is_old {
        old::lower_interface(module, target)?;
    }
    // Any pass may have made arithmetic that the target lacks, and all of it needs a precision.
    run!(arithmetic::expand_arithmetic(module, target));
    if is_old {
        old::lower_code(module, target)?;
    }
    legalize::presets::preset_results(module);
    run!(precision::keep_high_precision(module, target));
    // Any pass may have made constructs.
    legalize_exits(module, jumps(target));
    Ok(())
}

/// Whether a compute shader cannot have the driver's subgroup operations.
fn lacks_subgroups(module: &Module, target: Target<'_>, choices: &Choices<'_>) -> bool {
    let uses = |test: fn(Op) -> bool| module.functions().any(|(_, function)| function.body.has_op(test));
    let has_older_ones = || {
        let votes = |op| matches!(op, Op::SubgroupAllKHR | Op::SubgroupAnyKHR | Op::SubgroupAllEqualKHR);
        !uses(Op::is_group_operation) && (target.has(Feature::Ballot) || target.has(Feature::Vote) && uses(votes))
    };
    cfg!(feature = "programs")
        && legalize::query::stage(module) == ExecutionModel::GLCompute
        && (choices.emulates_subgroups
            || target.extensions.is_some() && !target.has(Feature::Subgroups) && !has_older_ones())
}

fn jumps(target: Target<'_>) -> Jumps {
    Jumps {
        // Without `switch` a block is spelled as a loop, which would catch a `continue`. Mesa lets the outer of two
        // switches catch it.
        continue_depth: target.has(Feature::Switch).into(),
        // After such a `return`, NVIDIA's driver 580 still runs the loop's step, and can lose the value of a later one.
        returns_from_loops: false,
        ..Jumps::C
    }
}

fn lower_calls(module: &mut Module, target: Target<'_>) -> Result<()> {
    // An argument's index cannot be searched for.
    let take_parts = target.has(Feature::GeneralIndices);
    run!(inline_references(module, Calls { take_parts, take_handles: true, give_arrays: true }));
    // The type of a parameter would not say that its texture is external.
    if target.es && module.globals().any(|(_, global)| global.has_lowering(Lowering::EXTERNAL_TEXTURE)) {
        run!(inline_handles(module));
    }
    run!(ordering::lift_control_barriers(module));
    Ok(())
}

fn lower_memory(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&Linkage>,
) -> Result<()> {
    // These two read memory operands and semantics, which the passes that split accesses drop.
    run!(ordering::qualify_resources(module, target, linkage));
    run!(atomics::fence_atomics(module));
    if !target.has(Feature::UniformInitializers) {
        initializers::report_uniform_initializers(module);
    }
    // This makes stores of whole blocks, which are split next.
    run!(initializers::move_initializers(module));
    run!(shared_uniforms::raise_precision(module, target, choices, linkage));
    run!(copies::split_copies(module));
    // A variable that is filled by a loop is no table.
    run!(zeros::fill_open_arrays(module));
    run!(tables::mark_tables(module));
    run!(halves::pack_halves(module));
    if let Some(first_binding) = choices.counter_bindings {
        run!(counters::store_counters_in_buffers(module, first_binding));
    }
    // Buffers of doubles become words before the doubles become floats, and so keep their layout.
    let is_unfit = |module: &Module, global: &Global| {
        // An OpenGL application may ask the driver where the members are.
        arrange(module, global)
            .is_none_or(|it| it.is_misread && choices.links_by_number && nvidia::can_spare_layout(module, global))
            || choices.demote_doubles && contains(module, global.ty, &|ty| ty.scalar() == Some(Scalar::F64))
    };
    let is_block = |global: &Global| module.types.as_struct(module.types.innermost(global.ty)).is_some();
    let unfit = globals_where(module, |it| it.class.is_buffer() && is_block(it) && is_unfit(module, it));
    run!(words::view_buffers_as_words(module, &unfit));
    run!(doubles::demote_doubles(module, choices));
    run!(row_major::simplify_row_major(module, choices));
    run!(ordering::keep_stores_before_atomics(module));
    Ok(())
}

fn avoid_driver_faults(module: &mut Module, target: Target<'_>) -> Result<()> {
    let has_variable_index = nvidia::has_variable_index(module);
    let has_wide_words = !target.es && target.has(Feature::BitEncoding);
    if has_wide_words && (has_variable_index || legalize::query::stage(module) == ExecutionModel::GLCompute) {
        run!(nvidia::spare_wide_numbers(module));
    }
    run!(nvidia::store_columns(module, has_variable_index));
    if has_variable_index {
        run!(nvidia::load_whole_vectors(module));
        run!(nvidia::clamp_tested_indices(module));
    }
    run!(nvidia::rebuild_matrices(module));
    if has_variable_index {
        // The passes above make variable lanes.
        run!(nvidia::avoid_variable_lanes(module));
    }
    run!(nvidia::hold_returned_arrays(module));
    run!(nvidia::hold_struct_arguments(module));
    if target.route(Feature::BitFunctions).is_some() {
        // A load at a hidden index gives no reason to isolate a store.
        run!(nvidia::hide_array_ends(module, has_variable_index));
        // For local variables alone, `bitCount` is not worth an extension or a later version.
        run!(nvidia::isolate_accesses(module, has_variable_index && target.has(Feature::BitFunctions)));
    }
    run!(nvidia::hold_converted_parts(module));
    // Only a signed bit number is given its sign.
    run!(precision::cast_bit_numbers(module));
    run!(nvidia::sign_bit_numbers(module));
    run!(nvidia::negate_by_comparing(module));
    run!(nvidia::fold_constant_members(module));
    if !target.es {
        run!(nvidia::negate_by_subtracting(module));
        run!(nvidia::halve_long_shifts(module));
    }
    Ok(())
}

fn lower_interface(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<()> {
    // Clipping demotes the fragments that it drops.
    run!(clip::clip_by_discard(module, target, choices, linkage.as_deref_mut()));
    if !target.has(Feature::Demote) {
        run!(demote::defer_discards(module));
    }
    // These add varyings, which the last three split, widen and place.
    run!(per_vertex::share_extensions(module, target, linkage.as_deref()));
    run!(point_size::pass_point_size(module, target, linkage.as_deref()));
    run!(builtins::replace_built_ins(module, target, linkage.as_deref()));
    run!(builtins::declare_views(module, choices, linkage.as_deref()));
    run!(noperspective::undo_perspective(module, target, choices, linkage.as_deref()));
    run!(split::split_varyings(module, target, choices, linkage.as_deref()));
    if cfg!(feature = "programs") && linkage.is_some() {
        run!(varyings::write_captured(module));
    }
    run!(varyings::widen_inputs(module, linkage.as_deref_mut()));
    run!(varyings::place_varyings(module, target, linkage.as_deref()));
    Ok(())
}

fn lower_resources(module: &mut Module, target: Target<'_>, choices: &Choices<'_>) -> Result<()> {
    let fetched = if target.has(Feature::FramebufferFetch) { choices.fetched_attachments } else { &[] };
    run!(subpass::fetch_subpass_inputs(module, fetched));
    run!(legalize::lookups::add_fetch_offsets(module));
    if !target.has(Feature::Rectangles) {
        let dims: &[Dim] = if target.has(Feature::Lines) { &[Dim::Rect] } else { &[Dim::Dim1D, Dim::Rect] };
        run!(shapes::make_images_2d(module, dims));
    }
    // A flat index is branched on once, and a sampler is combined only at a constant index.
    run!(block_arrays::flatten_block_arrays(module, target));
    run!(indexing::branch_on_indices(module, target));
    run!(samplers::combine_samplers(module));
    // What the host is asked about a texture is named after the combined sampler.
    run!(lookups::expand_lookups(module, target));
    Ok(())
}

fn bind(module: &mut Module, target: Target<'_>, choices: &Choices<'_>, linkage: Option<&mut Linkage>) -> Result<()> {
    // This compares the bindings of the input, which the next pass replaces.
    run!(shared_uniforms::name_blocks_apart(module, target, choices, linkage.as_deref()));
    run!(bindings::flatten_sets(module, target, choices, linkage));
    run!(bindings::bind_by_name(module, choices));
    run!(bindings::check_limits(module, choices));
    run!(bindings::name_push_constant_range(module));
    Ok(())
}
