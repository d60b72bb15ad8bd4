//! Fits a module to MSL, so that the dialect only prints.

use crate::Target;
use crate::spelling::lacks;
use hachure_ir::image::AccessKind;
use hachure_ir::{
    Body, BuiltIn, Decoration, Dim, ExecutionMode, ExecutionModel, Flags, Global, GlobalId, Module, Op, Result, Scalar,
    StorageClass, Type, TypeId, Value, op_set,
};
use hachure_passes::legalize::accesses::{self, Accesses};
use hachure_passes::legalize::built_ins::Source;
use hachure_passes::legalize::edit::{BuiltInPlace, before_output, built_in_input, host_uniform, rewrite_ops};
use hachure_passes::legalize::narrow::{self, Narrow};
use hachure_passes::legalize::packing::{self, Packing};
use hachure_passes::legalize::parameters::Calls;
use hachure_passes::legalize::phases::{self, Choices, Linkage};
use hachure_passes::legalize::query::{
    INTERPOLATIONS, contains, globals_where, has_flags, interpolates, is_block, runtime_array,
};
use hachure_passes::legalize::resources::{Resources, is_coherent};
use hachure_passes::legalize::slots::{Class, Slots};
use hachure_passes::legalize::varyings::{self, is_distances};
use hachure_passes::legalize::{
    arrays, bounds, copies, demote, discards, library, loops, loose, lowerings, presets, shapes, subpass,
};
use hachure_passes::{Jumps, formula, legalize_exits, run};

const STAGES: [ExecutionModel; 3] = [ExecutionModel::Vertex, ExecutionModel::Fragment, ExecutionModel::GLCompute];
const MODES: [ExecutionMode; 2] = [ExecutionMode::EarlyFragmentTests, ExecutionMode::PostDepthCoverage];

const BUFFERS: u32 = 31;
const TEXTURES: u32 = 128;
const SAMPLERS: u32 = 16;
/// The ids in an argument buffer.
const ARGUMENTS: u32 = 500_000;

/// What the dialect must know beside the module.
pub(crate) struct Lowered {
    pub resources: Resources,
    /// The inputs that are interpolated by functions.
    pub interpolants: Vec<GlobalId>,
    /// Whether the shader asks for helper invocations to go on after a discard.
    pub demotes: bool,
    pub is_precise: bool,
    /// The buffers in which other invocations' writes must show, in order.
    pub coherent: Vec<GlobalId>,
}

pub(crate) fn lower(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    mut linkage: Option<&mut Linkage>,
) -> Result<Lowered> {
    phases::check(module, &target, &STAGES, &MODES)?;
    let is_precise = has_flags(module, Flags::PRECISE);
    phases::lower_calls(module, Calls { take_parts: false, take_handles: false, give_arrays: true })?;
    phases::lower_variables(module, &|_, _| false)?;
    let demotes = lower_discards(module)?;
    run!(subpass::fetch_subpass_inputs(module, target.fetched_attachments));
    let interpolants = lower_interface(module, choices, linkage.as_deref_mut())?;
    let coherent = lower_resources(module, target)?;
    // Any pass may have made arithmetic that MSL lacks. The library's divides, and all of it may be narrow.
    run!(library::expand_library(module, &lacks));
    // The library's subgroup operations read built-ins.
    run!(varyings::keep_in_entry_point(module));
    if !target.is_trusted {
        run!(bounds::guard_divisions(module));
        loops::bound_loops(module, loops::may_not_end, loops::Count::AfterTest);
    }
    run!(narrow::compute_in_words(module, Narrow { is_absent: |_| false, promotes: true }));
    legalize_exits(module, Jumps::C);
    presets::preset_results(module);
    let (resources, mut alone) = (Resources::survey(module, false)?, Slots::default());
    let slots = linkage.map_or(&mut alone, |linkage| &mut linkage.slots);
    if target.has_argument_buffers {
        // The argument buffer of set N is buffer N.
        let sets = module.globals().filter_map(|(_, global)| global.decorations.get(Decoration::DescriptorSet));
        let mapped = choices.bindings.resources.iter().chain(choices.bindings.samplers).map(|remap| remap.to.0);
        slots.reserve(0, sets.chain(mapped).max().unwrap_or(0).saturating_add(1));
    }
    slots.assign(module, &resources, &choices.bindings, &|module, id| class_of(module, &module[id], target))?;
    Ok(Lowered { resources, interpolants, demotes, is_precise, coherent })
}

/// On some devices a helper invocation goes on writing. Says whether one must go on at all.
fn lower_discards(module: &mut Module) -> Result<bool> {
    let writes =
        || module.functions().any(|(_, it)| it.body.iter().any(|inst| demote::writes_memory(module, &it.body, inst)));
    if module.has(Op::DemoteToHelperInvocation) && writes() {
        run!(demote::defer_discards(module));
    }
    let demotes = module.has(Op::DemoteToHelperInvocation);
    run!(discards::end_discards(module, true));
    Ok(demotes)
}

fn lower_interface(module: &mut Module, choices: &Choices<'_>, linkage: Option<&mut Linkage>) -> Result<Vec<GlobalId>> {
    run!(varyings::split_varyings(module));
    run!(pass_distances(module));
    let sources = |which| match which {
        BuiltIn::BaseVertex | BuiltIn::BaseInstance if choices.has_zero_bases => Source::Constant(0),
        BuiltIn::DrawIndex | BuiltIn::ViewIndex => Source::Host,
        _ => Source::Native,
    };
    phases::lower_interface(module, &sources, true, linkage)?;
    if !module.has_any(&INTERPOLATIONS) {
        return Ok(Vec::new());
    }
    let body = &module[module.entry_points[0].function].body;
    let is_interpolated =
        |id: GlobalId| body.iter().any(|inst| interpolates(inst.op) && body.root(inst.args[0]) == id.into());
    let inputs =
        module.globals().filter(|(_, it)| it.class == StorageClass::Input && !it.decorations.has(Decoration::Flat));
    let interpolants = Vec::from_iter(inputs.map(|(id, _)| id).filter(|&id| is_interpolated(id)));
    if interpolants.iter().any(|&id| module[id].decorations.has(Decoration::Sample)) {
        let sample = built_in_input(module, BuiltIn::SampleId, TypeId::I32);
        module[sample].name = module.strings.add("gl_SampleID");
    }
    Ok(interpolants)
}

/// A fragment shader can read clip distances only as ordinary inputs, so a vertex shader hands them on as those too.
fn pass_distances(module: &mut Module) -> Result<()> {
    let is_used = |&id: &GlobalId| module.mentions(id);
    let mut spread = globals_where(module, |it| it.class == StorageClass::Input && is_distances(&it.decorations));
    spread.retain(is_used);
    let written = BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::ClipDistance).map(|place| place.global);
    if let Some(written) = written.filter(is_used) {
        let copy = module.push_global(module[written].clone());
        before_output(module, 0, |b, _| {
            let distances = b.load(written.into());
            b.store(copy.into(), distances);
            Ok(())
        })?;
        copies::split_accesses(module, &[written])?;
        spread.push(copy);
    }
    varyings::spread_distances(module, &spread, 1)
}

/// Gives the coherent buffers.
fn lower_resources(module: &mut Module, target: Target<'_>) -> Result<Vec<GlobalId>> {
    // An argument can be one level of array, of textures or samplers.
    let is_unfit = |module: &Module, global: &Global| {
        is_block(global) || module.types.part(global.ty, 0) != Some(module.types.innermost(global.ty))
    };
    for id in arrays::resource_arrays(module, &|_, _| true) {
        arrays::fixed_lengths(module, &module[id])?;
    }
    let arrays = arrays::resource_arrays(module, &is_unfit);
    run!(arrays::split_arrays(module, &arrays));
    // Metal's own 1D textures have no levels.
    run!(shapes::make_images_2d(module, &[Dim::Dim1D, Dim::Rect]));
    // Nor have its cubes atomics.
    if module.has(Op::ImageTexelPointer) {
        run!(accesses::store_cubes_as_arrays(module));
    }
    // Metal's offsets run from -8 to 7. So do Vulkan's least, but those of gathers are mostly wider.
    let takes_any_offset = |kind| kind != AccessKind::Gather;
    run!(accesses::normalize_accesses(module, Accesses { texel_lanes: |_| 4, takes_any_offset }));
    let has_doubles =
        |module: &Module, id: GlobalId| contains(module, module[id].ty, &|ty| ty.scalar() == Some(Scalar::F64));
    run!(packing::fit_blocks(module, &|_, _| Some(Packing::Filled), &has_doubles));
    run!(packing::spare_padding(module, Packing::Filled));
    // Only a scalar can be read and written as `volatile`.
    let coherent = globals_where(module, |global| is_block(global) && is_coherent(module, global));
    if !coherent.is_empty() {
        let splits = |module: &Module, body: &Body, pointer: Value| {
            let pointee = module.types.as_pointer(module.type_of(body, pointer)).map(|(_, pointee)| pointee);
            body.root(pointer).as_global().is_some_and(|id| coherent.contains(&id))
                && pointee.is_some_and(|it| !it.is_scalar())
        };
        run!(copies::split_where(module, &splits));
    }
    if !target.is_trusted {
        run!(bounds::clamp_indices(module, |_, _| false));
        run!(bounds::guard_texels(module));
    }
    // Clamping asks for lengths, and the lengths for the host's block.
    run!(ask_for_lengths(module));
    run!(loose::gather_host_values(module));
    Ok(coherent)
}

/// Computes the length of a runtime array from the size of its buffer, which the host supplies.
fn ask_for_lengths(module: &mut Module) -> Result<()> {
    rewrite_ops(module, &op_set!(ArrayLength), &|_, _, _| true, &mut |b, inst| {
        let Some(id) = b.body().root(inst.args[0]).as_global() else { return Ok(None) };
        let ((offset, stride), note) = (runtime_array(b.module, b.module[id].ty, inst), b.module.note(id));
        let place = [note.set.unwrap_or(0), note.binding.unwrap_or(0)].into_iter().chain(note.element.iter().copied());
        let name = format!("BufferSize({})", Vec::from_iter(place.map(|number| number.to_string())).join(","));
        let size = host_uniform(b.module, &name, TypeId::U32);
        let mut bytes = b.load(size.into());
        if offset > 0 {
            bytes = formula!(b, (ISub (UMax bytes offset) offset));
        }
        let length = formula!(b, (UDiv bytes stride));
        Ok(Some(b.convert(length, inst.ty.scalar().unwrap_or(Scalar::U32))))
    })
}

/// Whether a resource is a member of an argument buffer. What belongs to no descriptor set is not.
pub(crate) fn is_argument(global: &Global, target: Target<'_>) -> bool {
    let is_added = global.has_lowering(lowerings::HOST_VALUES) || global.has_lowering(lowerings::GATHERED_UNIFORMS);
    target.has_argument_buffers && global.class != StorageClass::PushConstant && !is_added
}

fn class_of(module: &Module, global: &Global, target: Target<'_>) -> Class {
    let (name, table, slots) = match module.types.get(module.types.innermost(global.ty)) {
        _ if is_argument(global, target) => ("id", 3, ARGUMENTS),
        Type::Struct(_) => ("buffer", 0, BUFFERS),
        Type::Sampler => ("sampler", 1, SAMPLERS),
        _ => ("texture", 2, TEXTURES),
    };
    Class { name, table, slots, has_sets: is_argument(global, target), shift: 0 }
}
