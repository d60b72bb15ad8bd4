//! Passes that remove what OpenGL's shading languages lack, so that the writer only prints.
//!
//! Each has one job, and returns after a cheap test if it has nothing to do. Where the host has a part in a lowering,
//! the pass says so in the [`hachure_ir::HostNote`] of the global concerned, under a name from `docs/gles.md`.

mod aliases;
mod arithmetic;
mod bindings;
mod block_arrays;
mod builtins;
mod clip;
mod colours;
mod copies;
mod counters;
mod demote;
mod doubles;
mod edit;
mod halves;
mod indexing;
mod initializers;
mod layout;
mod lookups;
mod noperspective;
mod nvidia;
mod ordering;
mod parameters;
mod point_size;
mod position;
mod precision;
mod query;
mod row_major;
mod samplers;
mod shapes;
mod shared_uniforms;
mod split;
mod subpass;
mod tables;
mod target;
mod twins;
mod units;
mod varyings;
mod words;
mod zeros;

pub(crate) use bindings::Descriptor;
pub use bindings::{Remap, remap_bindings};
pub use colours::{broadcast_colour, clamp_colours};
pub use indexing::unsign_negative_indices;
pub use layout::{Arrangement, Placed, arrange};
pub(crate) use point_size::reads_point_size;
pub use position::{DepthRange, adjust_position};
pub use query::{contains, interface_block, is_built_in, is_per_vertex, trace, with_innermost};
pub use target::{Feature, Route, Target};
pub use twins::Twins;
pub use units::{Limits, ResourceKind};

use crate::{Dialect, Linkage, debug_verify, legalize_exits};
use hachure_ir::{Module, Result, Span, Type, bail};
use query::OpSet;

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
    /// Whether doubles may become floats.
    pub demote_doubles: bool,
    /// The input attachments that are also colour attachments: their indices, and their locations as outputs.
    pub fetched_attachments: &'a [(u32, u32)],
}

/// Fits a module that has one entry point to a target. The stages of a program share a `linkage`.
pub fn lower_for_gl(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<()> {
    macro_rules! run {
        ($pass:path $(, $argument:expr)*) => {
            $pass(module $(, $argument)*)?;
            debug_verify(module, stringify!($pass));
        };
    }
    // Code that works with a foreign type is not checked, so no pass may look at it.
    if let Some((_, Type::Foreign(id))) = module.types.iter().find(|(_, ty)| matches!(ty, Type::Foreign(_))) {
        bail!(Span::NONE, "{target} cannot express the type {}", module.types[id].op);
    }
    let ops = &mut OpSet::of(module);
    run!(parameters::inline_references, ops);
    run!(parameters::inline_external_textures, target);
    run!(ordering::lift_control_barriers, ops);
    run!(ordering::qualify_resources, target, ops, linkage.as_deref());
    run!(ordering::fence_atomics, ops);
    run!(initializers::move_initializers, target);
    run!(shared_uniforms::raise_precision, target, choices);
    run!(copies::split_copies, ops);
    run!(zeros::fill_open_arrays);
    run!(tables::mark_tables);
    run!(halves::pack_halves, ops);
    run!(counters::store_counters_in_buffers, choices);
    run!(words::view_buffers_as_words, choices);
    run!(doubles::demote_doubles, choices);
    run!(row_major::simplify_row_major, choices);
    let has_variable_index = nvidia::has_variable_index(module);
    run!(nvidia::store_columns, has_variable_index);
    if has_variable_index {
        run!(nvidia::load_whole_vectors);
        run!(nvidia::avoid_variable_lanes);
        run!(nvidia::clamp_tested_indices);
    }
    run!(nvidia::hold_returned_arrays);
    run!(nvidia::reread_after_atomics, ops);
    run!(nvidia::sign_bit_numbers, ops);
    run!(nvidia::fold_constant_members);
    run!(clip::clip_by_discard, target, choices, ops, linkage.as_deref_mut());
    run!(demote::defer_discards, target, ops);
    run!(point_size::pass_point_size, target, linkage.as_deref());
    run!(builtins::replace_built_ins, target, linkage.as_deref());
    run!(builtins::declare_views, choices, linkage.as_deref());
    run!(noperspective::undo_perspective, target, choices, linkage.as_deref());
    run!(split::split_varyings, target, choices, linkage.as_deref());
    run!(varyings::widen_inputs, linkage.as_deref_mut());
    run!(varyings::place_varyings, target);
    run!(subpass::fetch_subpass_inputs, target, choices);
    run!(lookups::add_fetch_offsets, ops);
    run!(shapes::make_images_2d, target);
    run!(block_arrays::flatten_block_arrays, target);
    run!(indexing::branch_on_indices, target);
    run!(samplers::combine_samplers, ops);
    run!(lookups::expand_lookups, target, ops);
    run!(shared_uniforms::name_blocks_apart, target, choices, linkage.as_deref());
    run!(bindings::flatten_sets, target, choices, linkage);
    run!(bindings::bind_by_name, choices);
    run!(bindings::check_limits, choices);
    run!(bindings::name_push_constant_range);
    run!(arithmetic::expand_arithmetic, target, ops);
    run!(precision::keep_high_precision, target);
    legalize_exits(module, Dialect::Glsl);
    Ok(())
}
