//! Fits a module to HLSL, so that the dialect only prints.

mod compilers;
pub(crate) mod hull;
mod structs;

use crate::Target;
use crate::buffers::needs_splitting;
use crate::signature::{REGISTERS, own_location};
use crate::spelling::lacks;
use crate::texture::texel_lanes;
use hachure_ir::{
    BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, Flags, Global, GlobalId, Module, Op, Result, Scalar, Span,
    StorageClass, Type, TypeId, bail, ensure,
};
use hachure_passes::legalize::accesses::{self, Accesses};
use hachure_passes::legalize::built_ins::{self, Source};
use hachure_passes::legalize::edit::{BuiltInPlace, built_in_input};
use hachure_passes::legalize::narrow::{self, Narrow};
use hachure_passes::legalize::packing::{self, Packing};
use hachure_passes::legalize::parameters::Calls;
use hachure_passes::legalize::phases::{self, Choices, Linkage};
use hachure_passes::legalize::query::{contains, globals_where, has_flags, is_block, is_varying, stage};
use hachure_passes::legalize::resources::{Resources, Usage};
use hachure_passes::legalize::slots::{Class, Slots};
use hachure_passes::legalize::varyings::{self, is_distances};
use hachure_passes::legalize::{
    arrays, bounds, comparisons, copies, demote, discards, library, loops, loose, presets, shapes, subpass, switches,
    waves,
};
use hachure_passes::{Jumps, legalize_exits, run};

const STAGES: [ExecutionModel; 5] = {
    use ExecutionModel as Model;
    [Model::Vertex, Model::TessellationControl, Model::TessellationEvaluation, Model::Geometry, Model::Fragment]
};

#[rustfmt::skip]
const MODES: [ExecutionMode; 20] = {
    use ExecutionMode as M;
    [
        M::EarlyFragmentTests, M::DenormPreserve, M::Invocations, M::OutputVertices,
        M::InputPoints, M::InputLines, M::InputLinesAdjacency, M::Triangles, M::InputTrianglesAdjacency,
        M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip,
        M::Quads, M::Isolines, M::PointMode, M::VertexOrderCw, M::VertexOrderCcw,
        M::SpacingEqual, M::SpacingFractionalEven, M::SpacingFractionalOdd,
    ]
};

/// The most control points in a patch.
const MAX_PATCH_VERTICES: u32 = 32;

/// What the dialect must know beside the module.
pub(crate) struct Lowered {
    pub resources: Resources,
    /// Whether any index into an array of resources may differ between invocations.
    pub has_divergent_indices: bool,
    /// How many vertices the stage is given.
    pub vertices: u32,
    /// For a hull shader with barriers, the variable that picks the code between two, and how many parts there are.
    pub phases: Option<(GlobalId, u32)>,
    /// Whether the stage before writes the primitive's number, which Direct3D would otherwise make.
    pub is_given_primitive: bool,
    /// Whether the inputs are [spread](crate::signature).
    pub spreads_inputs: bool,
    /// Whether the outputs are.
    pub spreads_outputs: bool,
}

pub(crate) fn lower(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<Lowered> {
    let is_compute = module.entry_points.iter().any(|entry| entry.model == ExecutionModel::GLCompute);
    phases::check(module, &target, if is_compute { &[ExecutionModel::GLCompute] } else { &STAGES }, &MODES)?;
    let (has_divergent_indices, vertices) = (has_flags(module, Flags::NON_UNIFORM), input_vertices(module, target)?);
    // The stream and the patch are the entry point's.
    if !is_compute && !matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment) {
        run!(hachure_passes::inline(module, |_, _| true));
        hachure_passes::remove_unreachable_functions(module)?;
    }
    phases::lower_calls(module, Calls { take_parts: false, take_handles: false, give_arrays: false })?;
    if target.model >= 60 {
        run!(waves::number_subgroups(module));
    }
    phases::lower_variables(module, &|_, _| false)?;
    run!(comparisons::compare_by_derivatives(module, &|access| target.model
        < if access.lod.is_some() { 67 } else { 68 }));
    if target.model < 60 && (module.has(Op::IsHelperInvocationEXT) || asks_for_helpers(module)) {
        run!(demote::defer_discards(module));
    }
    run!(discards::end_discards(module, false));
    if target.model < 60 {
        run!(compilers::allow_common_stores(module));
        run!(compilers::seem_to_initialize(module));
    } else {
        run!(compilers::seem_to_emit(module));
        run!(compilers::split_returning_copies(module));
    }
    if target.model < 66 {
        run!(compilers::store_common_longs(module));
    }
    if target.model >= 61 && reads_layers_of_views(module) {
        bail!(Span::NONE, "{target} cannot express a subpass input of each view; before 6.1, each is drawn by itself");
    }
    run!(subpass::fetch_subpass_inputs(module, &[]));
    let is_given_primitive = stage(module) == ExecutionModel::Fragment
        && linkage.as_ref().is_some_and(|linkage| linkage.signature.built_ins.contains(&BuiltIn::PrimitiveId));
    let (spreads_inputs, spreads_outputs) = lower_interface(module, target, choices, vertices, linkage.as_deref_mut())?;
    let phases = hull::separate_phases(module)?;
    lower_resources(module, target)?;
    // Any pass may have made arithmetic that HLSL lacks, and the library's makes narrow arithmetic.
    run!(library::expand_library(module, &|module, body, inst| lacks(module, body, inst, target)));
    run!(narrow::compute_in_words(module, Narrow { is_absent: absent_scalars(target), promotes: false }));
    // To DXC, a specialization constant is a literal.
    run!(compilers::avoid_zero_divisors(module, target.model < 60 || !module.consts.specs().is_empty()));
    if target.model < 60 {
        run!(compilers::store_at_known_lanes(module));
        run!(structs::wrap_indexed_structs(module));
        // FXC refuses an index that it finds out of range, also where a test keeps it from being used (X3504).
        let is_spared = |module: &Module, global: &Global| {
            let is_unbounded = matches!(module.types.get(global.ty), Type::Array { len: None, .. });
            module.is_storage_buffer(global) || is_varying(global) || is_unbounded
        };
        run!(bounds::clamp_indices(module, is_spared));
        run!(compilers::veil_inputs(module));
    }
    switches::simplify_switches(module);
    if target.model < 60 {
        loops::bound_loops(module, compilers::looks_up_before_testing, loops::Count::First);
    }
    // Both compilers refuse a loop without an exit.
    loops::bound_loops(module, loops::is_endless, loops::Count::AfterTest);
    // FXC cannot continue from within a switch, and a block is a `do`, which would catch the jump.
    legalize_exits(module, Jumps { continue_depth: 0, ..Jumps::C });
    presets::preset_results(module);
    let (resources, mut alone) = (Resources::survey(module, true)?, Slots::default());
    let slots = linkage.map_or(&mut alone, |linkage| &mut linkage.slots);
    if target.model < 51 {
        // All stages share the `u` registers of Direct3D 11.1, with the pixel shader's colours.
        slots.reserve(0, colour_count(module));
    }
    slots.assign(module, &resources, &choices.bindings, &|module, id| class_of(module, &resources, id, target))?;
    Ok(Lowered {
        resources,
        has_divergent_indices,
        vertices,
        phases,
        is_given_primitive,
        spreads_inputs,
        spreads_outputs,
    })
}

fn asks_for_helpers(module: &Module) -> bool {
    module.globals().any(|(_, global)| global.decorations.built_in() == Some(BuiltIn::HelperInvocation))
}

fn reads_layers_of_views(module: &Module) -> bool {
    module.types.has_image(|image| image.dim == Dim::SubpassData)
        && BuiltInPlace::find(module, 0, StorageClass::Input, BuiltIn::ViewIndex)
            .is_some_and(|it| module.mentions(it.global))
}

/// Says which scalars are kept in 32 bits.
pub(crate) fn absent_scalars(target: Target<'_>) -> fn(Scalar) -> bool {
    if target.model >= 62 { |scalar| scalar.bits() == 8 } else { |scalar| matches!(scalar.bits(), 8 | 16) }
}

fn input_vertices(module: &Module, target: Target<'_>) -> Result<u32> {
    let entry = &module.entry_points[0];
    let of_control_stage = || entry.mode(ExecutionMode::OutputVertices).and_then(|args| args.first()?.as_literal());
    let count = match entry.model {
        ExecutionModel::Geometry => return Ok(crate::stage::primitive(entry).1),
        ExecutionModel::TessellationControl => target.patch_vertices,
        ExecutionModel::TessellationEvaluation => of_control_stage().or(target.patch_vertices),
        _ => return Ok(1),
    };
    let Some(count) = count else {
        bail!(
            Span::NONE,
            "Direct3D wants the size of the input patch in the shader; give it, as in --patch-vertices 3"
        );
    };
    ensure!(
        (1..=MAX_PATCH_VERTICES).contains(&count),
        Span::NONE,
        "a patch has from 1 to {MAX_PATCH_VERTICES} vertices"
    );
    Ok(count)
}

/// Says whether the inputs are spread, and whether the outputs are.
fn lower_interface(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    vertices: u32,
    linkage: Option<&mut Linkage>,
) -> Result<(bool, bool)> {
    run!(varyings::split_varyings(module));
    run!(built_ins::drop_point_size(module));
    let mut distances = globals_where(module, |global| is_varying(global) && is_distances(&global.decorations));
    distances.retain(|&id| module.mentions(id));
    run!(varyings::spread_distances(module, &distances, 4));
    // Stages are matched by the order of their variables, so all have the position.
    match stage(module) {
        ExecutionModel::Vertex | ExecutionModel::GLCompute | ExecutionModel::Fragment => {}
        model => {
            let outputs = (model == ExecutionModel::TessellationControl).then(|| hull::output_vertices(module));
            built_ins::require_position(module, StorageClass::Input, Some(vertices));
            built_ins::require_position(module, StorageClass::Output, outputs);
        }
    }
    let reads_w = built_ins::may_read_clip_w(module);
    let sources = |which| match which {
        BuiltIn::BaseVertex | BuiltIn::BaseInstance if choices.has_zero_bases => Source::Constant(0),
        BuiltIn::VertexIndex | BuiltIn::InstanceIndex => Source::WithoutBase,
        BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex | BuiltIn::NumWorkgroups => Source::Host,
        BuiltIn::ViewIndex if target.model < 61 => Source::Host,
        BuiltIn::HelperInvocation if target.model < 60 => Source::Uncovered,
        BuiltIn::FragCoord if reads_w => Source::WithClipW,
        BuiltIn::PointCoord => Source::Constant(0.5_f32.to_bits()),
        BuiltIn::PatchVertices => Source::Constant(vertices),
        _ => Source::Native,
    };
    let given = linkage.as_ref().map(|linkage| linkage.signature.built_ins.clone()).unwrap_or_default();
    let (has_previous, has_next) = linkage.as_ref().map_or((false, false), |it| (it.signature.is_known(), it.has_next));
    phases::lower_interface(module, &sources, false, linkage)?;
    let inputs = module.globals().filter(|(_, global)| global.class == StorageClass::Input);
    let last = inputs.filter_map(|(_, global)| own_location(global)).max();
    // A stage that gives a location beyond the registers is refused unless it packs, so its reader packs too.
    let may_spread = last.is_some_and(|last| last < REGISTERS - 1) && stage(module) != ExecutionModel::Vertex;
    let spreads_inputs = may_spread && !has_previous && !target.packs_varyings;
    if stage(module) == ExecutionModel::Fragment {
        declare_earlier_built_ins(module, &given, spreads_inputs);
    }
    Ok((spreads_inputs, stage(module) != ExecutionModel::Fragment && !has_next && !target.packs_varyings))
}

/// A pixel shader's input lies in the register of its output only if it declares all that stand before it.
fn declare_earlier_built_ins(module: &mut Module, given: &[BuiltIn], is_position_first: bool) {
    use BuiltIn as B;
    let (mut is_needed, is_written) = (false, given.contains(&B::PrimitiveId));
    // The primitive's number comes last if Direct3D makes it.
    let (generated, written) = if is_written { (None, Some(B::PrimitiveId)) } else { (Some(B::PrimitiveId), None) };
    let from_last = generated.into_iter().chain([B::ViewportIndex, B::Layer]).chain(written);
    for which in from_last.chain([B::CullDistance, B::ClipDistance, B::FragCoord]) {
        let ty = match which {
            B::FragCoord => Some(TypeId::VEC4),
            B::Layer | B::ViewportIndex | B::PrimitiveId if given.contains(&which) => Some(TypeId::I32),
            _ => None,
        };
        if BuiltInPlace::find(module, 0, StorageClass::Input, which).is_some() {
            is_needed = true;
        } else if let Some(ty) = ty.filter(|_| is_needed || is_position_first && which == B::FragCoord) {
            let id = built_in_input(module, which, ty);
            module[id].name = module.strings.add(&format!("gl_{which}"));
        }
    }
}

fn lower_resources(module: &mut Module, target: Target<'_>) -> Result<()> {
    // Model 5.0 takes only literal indices, and no later one has arrays of arrays of constant buffers.
    let is_unfit = |module: &Module, global: &Global| {
        let is_nested = module.types.part(global.ty, 0) != Some(module.types.innermost(global.ty));
        target.model < 51 || is_nested && is_block(global)
    };
    let arrays = arrays::resource_arrays(module, &is_unfit);
    run!(arrays::split_arrays(module, &arrays));
    run!(shapes::make_images_2d(module, &[Dim::Rect]));
    run!(accesses::store_cubes_as_arrays(module));
    run!(accesses::normalize_accesses(module, Accesses { texel_lanes, takes_any_offset: |_| true }));
    run!(loose::gather_host_values(module));
    let is_unfit = |module: &Module, id: GlobalId| {
        // Only DXC loads anything but words from a storage buffer.
        let has_wide_ones = target.model >= 60 || !module.is_storage_buffer(&module[id]);
        let is_odd = |scalar: Scalar| match scalar.bits() {
            64 => !has_wide_ones || scalar.is_int() && target.model < 60,
            bits => bits == 1 || absent_scalars(target)(scalar),
        };
        contains(module, module[id].ty, &|ty: TypeId| ty.scalar().is_some_and(is_odd))
    };
    let rules = |module: &Module, global: &Global| (!module.is_storage_buffer(global)).then_some(Packing::Registers);
    run!(packing::fit_blocks(module, &rules, &is_unfit));
    if module.globals().any(|(_, global)| module.is_storage_buffer(global)) {
        run!(copies::split_where(module, &needs_splitting));
    }
    Ok(())
}

fn class_of(module: &Module, resources: &Resources, id: GlobalId, target: Target<'_>) -> Class {
    let (global, element) = (&module[id], module.types.innermost(module[id].ty));
    let is_read_only = || resources.is_read_only(module, id);
    let is_unordered = match module.types.as_image(element) {
        // Before shader model 6.7, only a texture has samples.
        Some(image) if image.multisampled && target.model < 67 => resources.usage(id).contains(Usage::WRITTEN),
        Some(image) => image.storage && !(target.binds_read_images_as_srv && is_read_only()),
        None => module.is_storage_buffer(global) && (target.binds_all_buffers_as_uav || !is_read_only()),
    };
    // The limits are those of Direct3D 11.1.
    let (name, table, slots) = match module.types.get(element) {
        _ if is_unordered => ("u", 0, 64),
        Type::Sampler => ("s", 1, 16),
        Type::Struct(_) if !module.is_storage_buffer(global) => ("b", 2, 14),
        _ => ("t", 3, 128),
    };
    Class {
        name,
        table,
        slots: if target.model < 51 { slots } else { u32::MAX },
        has_sets: target.model >= 51,
        shift: 0,
    }
}

fn colour_count(module: &Module) -> u32 {
    let colours = module
        .globals()
        .filter(|(_, it)| (stage(module), it.class) == (ExecutionModel::Fragment, StorageClass::Output));
    let number = |global: &Global| {
        Some(global.decorations.get(Decoration::Location)? + global.decorations.get(Decoration::Index).unwrap_or(0))
    };
    colours.filter_map(|(_, global)| number(global)).max().map_or(0, |last| last.saturating_add(1))
}
