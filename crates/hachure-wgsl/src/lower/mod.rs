//! Fits a module to WGSL, so that the dialect only prints.

pub(crate) mod atomics;
mod constants;
mod uniformity;

use crate::spelling::lacks;
use crate::types::{Mode, is_absent};
use hachure_ir::{
    BuiltIn, Decoration, Dim, ExecutionModel, Global, GlobalId, ImageType, Module, Op, Result, Scalar, StorageClass,
    Type, TypeId,
};
use hachure_passes::legalize::accesses::{self, Accesses};
use hachure_passes::legalize::built_ins::{self, Source};
use hachure_passes::legalize::edit::{BuiltInPlace, rewrite_where};
use hachure_passes::legalize::narrow::{self, Narrow};
use hachure_passes::legalize::packing::{self, Packing};
use hachure_passes::legalize::parameters::Calls;
use hachure_passes::legalize::phases::{self, Choices, Linkage};
use hachure_passes::legalize::query::{contains, stage};
use hachure_passes::legalize::resources::{Resources, Usage};
use hachure_passes::legalize::slots::{Class, Slots};
use hachure_passes::legalize::{
    arrays, comparisons, discards, library, lookups, loops, loose, lowerings, presets, shapes, subpass, switches,
    varyings,
};
use hachure_passes::{Jumps, legalize_exits, run};

const STAGES: [ExecutionModel; 3] = [ExecutionModel::Vertex, ExecutionModel::Fragment, ExecutionModel::GLCompute];

/// Every WebGPU has 1,000 bindings in a group. The stages of a pipeline share them, so what is added has fixed ones.
const BINDINGS: u32 = 1000;
const SAMPLER_SHIFT: u32 = 500;
const PUSH_CONSTANTS: u32 = 499;
/// These two are for a fragment shader one less.
const HOST_VALUES: u32 = 498;
const GATHERED_UNIFORMS: u32 = 496;

/// What the dialect must know beside the module.
pub(crate) struct Lowered {
    pub resources: Resources,
    /// The shared variable that is read with `workgroupUniformLoad`.
    pub vote: Option<GlobalId>,
}

pub(crate) fn lower(module: &mut Module, choices: &Choices<'_>, mut linkage: Option<&mut Linkage>) -> Result<Lowered> {
    // A shader without side effects cannot tell when its fragments are tested.
    let early = hachure_ir::ExecutionMode::EarlyFragmentTests;
    let is_harmless = module.entry_points.iter().any(|entry| entry.mode(early).is_some())
        && !module.globals().any(|(id, it)| writes_to(module, id, it))
        && !replaces_coverage(module);
    phases::check(module, &"WGSL", &STAGES, &[early][..usize::from(is_harmless)])?;
    phases::lower_calls(module, Calls { take_parts: false, take_handles: false, give_arrays: true })?;
    let needs_analysis = uniformity::prepare(module)?;
    run!(constants::freeze_lengths(module));
    phases::lower_variables(module, &constants::is_unspellable)?;
    run!(comparisons::compare_by_derivatives(module, &|_| true));
    run!(discards::end_discards(module, false));
    run!(subpass::fetch_subpass_inputs(module, &[]));
    lower_interface(module, choices, linkage.as_deref_mut())?;
    lower_images(module)?;
    lower_buffers(module)?;
    // Any pass may have made arithmetic that WGSL lacks, and the library's makes narrow arithmetic.
    run!(library::expand_library(module, &lacks));
    // The library's subgroup operations read built-ins.
    run!(varyings::keep_in_entry_point(module));
    run!(narrow::compute_in_words(module, Narrow { is_absent, promotes: false }));
    run!(constants::wrap_lanes(module));
    run!(constants::fill_long_arrays(module));
    switches::simplify_switches(module);
    // Tint refuses a loop without an exit.
    loops::bound_loops(module, loops::is_endless, loops::Count::AfterTest);
    legalize_exits(module, Jumps::C);
    presets::preset_results(module);
    // These two judge the text that will be printed, so nothing may change the code after them.
    run!(constants::hide_constants(module));
    let vote = if needs_analysis { uniformity::make_barriers_uniform(module)? } else { None };
    let resources = Resources::survey(module, true)?;
    let mut alone = Slots::default();
    let slots = linkage.map_or(&mut alone, |linkage| &mut linkage.slots);
    slots.assign(module, &resources, &choices.bindings, &|module, id| class_of(module, &resources, id))?;
    Ok(Lowered { resources, vote })
}

fn writes_to(module: &Module, id: GlobalId, global: &Global) -> bool {
    (module.is_storage_image(global) && module.has(Op::ImageWrite)
        || module.is_storage_buffer(global)
        || global.class == StorageClass::AtomicCounter)
        && !global.decorations.has(Decoration::NonWritable)
        && module.mentions(id)
}

/// Whether the shader's own results take part in the tests of its fragment.
fn replaces_coverage(module: &Module) -> bool {
    let has = |which| BuiltInPlace::find(module, 0, StorageClass::Output, which).is_some();
    let discards = |op| matches!(op, Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation);
    module.entry_points.len() == 1 && (module.has_op(discards) || has(BuiltIn::SampleMask))
}

fn lower_interface(module: &mut Module, choices: &Choices<'_>, linkage: Option<&mut Linkage>) -> Result<()> {
    run!(varyings::split_varyings(module));
    run!(built_ins::drop_point_size(module));
    let sources = |which| match which {
        BuiltIn::BaseVertex | BuiltIn::BaseInstance if choices.has_zero_bases => Source::Constant(0),
        BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex | BuiltIn::ViewIndex => Source::Host,
        BuiltIn::PointCoord => Source::Constant(0.5_f32.to_bits()),
        _ => Source::Native,
    };
    phases::lower_interface(module, &sources, true, linkage)
}

fn lower_images(module: &mut Module) -> Result<()> {
    let arrays = arrays::resource_arrays(module, &|_, _| true);
    run!(arrays::split_arrays(module, &arrays));
    if !module.types.has_image(|_| true) {
        return Ok(());
    }
    let is_buffer = |image: &ImageType| image.dim == Dim::Buffer;
    shapes::report_images(module, is_buffer, lowerings::TEXEL_BUFFER_AS_ROW);
    shapes::redefine_images(module, |image| is_buffer(&image).then_some(ImageType { dim: Dim::Dim1D, ..image }));
    // WGSL's own 1D textures have neither layers nor levels.
    run!(shapes::make_images_2d(module, &[Dim::Dim1D, Dim::Rect]));
    run!(accesses::store_cubes_as_arrays(module));
    run!(accesses::normalize_accesses(module, Accesses { texel_lanes: |_| 4, takes_any_offset: |_| false }));
    if !module.has(Op::ImageQueryLod) {
        return Ok(());
    }
    rewrite_where(
        module,
        |_, _, inst| inst.op == Op::ImageQueryLod,
        |b, inst| {
            let image = shapes::accessed_image(b, inst).filter(|_| inst.op == Op::ImageQueryLod);
            Ok(image.map(|image| lookups::level_of_detail(b, inst, &image)))
        },
    )
}

fn lower_buffers(module: &mut Module) -> Result<()> {
    run!(loose::gather_host_values(module));
    let rules = |module: &Module, global: &Global| {
        Some(if module.is_storage_buffer(global) { Packing::Aligned } else { Packing::AlignedTo16 })
    };
    let is_foreign = |ty: TypeId| ty.scalar().is_some_and(|it| is_absent(it) || it.bits() == 64 || it == Scalar::Bool);
    // An atomic's type decides its layout, and a block that becomes words needs its atomics anew.
    run!(atomics::declare_atomics(module));
    run!(packing::fit_blocks(module, &rules, &|module, id| contains(module, module[id].ty, &is_foreign)));
    run!(atomics::declare_atomics(module));
    Ok(())
}

/// The classes are the types of WebGPU's bind group layouts.
fn class_of(module: &Module, resources: &Resources, id: GlobalId) -> Class {
    let (global, element) = (&module[id], module.types.innermost(module[id].ty));
    let name = match (module.types.as_image(element), Mode::of(module, resources, id)) {
        (Some(image), mode) if image.storage => mode.of_texture(),
        (Some(_), _) if resources.usage(id).contains(Usage::DEPTH) => "depth-texture",
        (Some(_), _) => "texture",
        _ if resources.usage(id).contains(Usage::COMPARES) => "comparison-sampler",
        _ if module.types.get(element) == Type::Sampler => "sampler",
        (_, Mode::Read) if module.is_storage_buffer(global) => "read-only-storage",
        _ if module.is_storage_buffer(global) => "storage",
        _ => "uniform",
    };
    let of_stage = u32::from(stage(module) == ExecutionModel::Fragment);
    let shift = match global.class {
        StorageClass::PushConstant => PUSH_CONSTANTS,
        _ if global.has_lowering(lowerings::HOST_VALUES) => HOST_VALUES - of_stage,
        _ if global.has_lowering(lowerings::GATHERED_UNIFORMS) => GATHERED_UNIFORMS - of_stage,
        _ if global.has_lowering(lowerings::SAMPLER_OF_COMBINED) => SAMPLER_SHIFT,
        _ => 0,
    };
    Class { name, table: 0, slots: BINDINGS, has_sets: true, shift }
}
