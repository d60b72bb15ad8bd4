//! Computes the built-in inputs that a target lacks, or means differently.

use super::copies::split_accesses;
use super::edit::{
    BuiltInPlace, access_through, add_varying, built_in_input, host_uniform, make_private, part_at, redirect, report,
    rewrite_all,
};
use super::library::lanes_below;
use super::lowerings;
use super::query::{globals_where, mentioned, stage};
use super::varyings::shadow;
use crate::formula;
use hachure_ir::{
    Body, Builder, BuiltIn, Decoration, Decorations, ExecutionMode, ExecutionModel, Global, GlobalId, Inst, Module, Op,
    Result, Scalar, StorageClass, TypeId, Value, ensure,
};

/// Where a target gets a built-in from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// It has it, or must refuse it.
    Native,
    /// The host supplies it.
    Host,
    /// It is this in every lane.
    Constant(u32),
    /// Its own counts from the first vertex or instance of the draw.
    WithoutBase,
    /// Its own position has `w` itself, and not the reciprocal.
    WithClipW,
    /// A helper invocation is one that covers no sample.
    Uncovered,
}

/// Says where a target gets each built-in from.
pub type Sources<'a> = dyn Fn(BuiltIn) -> Source + 'a;

const SUPPLIED: [(BuiltIn, &str); 5] = [
    (BuiltIn::BaseVertex, "gl_BaseVertex"),
    (BuiltIn::BaseInstance, "gl_BaseInstance"),
    (BuiltIn::DrawIndex, "gl_DrawID"),
    (BuiltIn::ViewIndex, "gl_ViewIndex"),
    (BuiltIn::NumWorkgroups, "gl_NumWorkGroups"),
];

/// Replaces the built-in inputs that are not native. The variables must have been split.
///
/// OpenGL's vertex and instance numbers, the device's index and the masks of subgroups are never native.
pub fn replace_built_ins(module: &mut Module, sources: &Sources<'_>) -> Result<()> {
    let is_integer = module.entry_points[0].mode(ExecutionMode::PixelCenterInteger).is_some();
    let is_replaced = |which| match which {
        BuiltIn::VertexId | BuiltIn::InstanceId | BuiltIn::DeviceIndex => true,
        BuiltIn::FragCoord if is_integer => true,
        _ => is_mask(which) || sources(which) != Source::Native,
    };
    let olds = globals_where(module, |it| {
        it.class == StorageClass::Input && it.decorations.built_in().is_some_and(is_replaced)
    });
    redirect(module, &olds, &mut |b, inst, id, indices| {
        ensure!(inst.op == Op::Load, b.span, "the target cannot express {} on this built-in", inst.op);
        let (which, ty) = (b.module[id].decorations.built_in().unwrap_or(BuiltIn::Position), b.module[id].ty);
        let mut value = compute(b, which, ty, sources);
        if which == BuiltIn::FragCoord && is_integer {
            let parts = [0.5, 0.5, 0.0, 0.0].map(|part| b.f32(part));
            let shift = b.vector(&parts);
            value = formula!(b, (FSub value shift));
        }
        ensure!(b.type_of(value) == ty, b.span, "the built-in {which} has the wrong type");
        Ok(part_at(b, value, indices))
    })
}

/// Whether the code may look at the last lane of the fragment's position. Most takes only the first two.
pub fn may_read_clip_w(module: &Module) -> bool {
    let Some(place) = BuiltInPlace::find(module, 0, StorageClass::Input, BuiltIn::FragCoord) else { return false };
    let position = Value::from(place.global);
    let reads = |body: &Body, inst: Inst<'_>| {
        let is_whole = |&arg: &Value| body.def(arg).is_some_and(|it| it.op == Op::Load && it.pointer() == position);
        match inst.op {
            Op::Load => false,
            op if op.is_access_chain() && inst.args[0] == position => {
                inst.args.get(1).and_then(|&lane| module.consts.as_u32(lane)).is_none_or(|lane| lane >= 3)
            }
            // The lanes of a second vector have higher numbers still.
            Op::CompositeExtract | Op::VectorShuffle if inst.args.iter().any(is_whole) => {
                inst.args.iter().filter_map(|arg| arg.as_literal()).any(|lane| lane >= 3)
            }
            _ => inst.args.iter().any(|arg| *arg == position || is_whole(arg)),
        }
    };
    module.functions().any(|(_, it)| it.body.iter().any(|inst| reads(&it.body, inst)))
}

fn is_mask(which: BuiltIn) -> bool {
    (BuiltIn::SubgroupEqMask.0..=BuiltIn::SubgroupLtMask.0).contains(&which.0)
}

fn compute(b: &mut Builder<'_>, which: BuiltIn, ty: TypeId, sources: &Sources<'_>) -> Value {
    let scalar = ty.scalar().unwrap_or(Scalar::U32);
    let read = |b: &mut Builder<'_>, id: GlobalId| {
        let value = b.load(id.into());
        if b.type_of(value).columns() == 1 { b.convert(value, scalar) } else { value }
    };
    let native = |b: &mut Builder<'_>, which| {
        let input = built_in_input(b.module, which, ty);
        read(b, input)
    };
    match (which, sources(which)) {
        _ if ty.columns() != 1 => native(b, which),
        (BuiltIn::VertexId, _) => compute(b, BuiltIn::VertexIndex, ty, sources),
        (BuiltIn::InstanceId, _) if sources(BuiltIn::InstanceIndex) == Source::WithoutBase => {
            native(b, BuiltIn::InstanceIndex)
        }
        (BuiltIn::InstanceId, _) => {
            let (index, base) = (native(b, BuiltIn::InstanceIndex), compute(b, BuiltIn::BaseInstance, ty, sources));
            if b.module.consts.bits(base) == Some(0) { index } else { formula!(b, (ISub index base)) }
        }
        (BuiltIn::DeviceIndex, _) => b.number(ty, 0.0),
        (_, Source::Constant(bits)) => b.module.consts.splat(ty, bits.into()),
        (_, Source::WithoutBase) => {
            let base = if which == BuiltIn::VertexIndex { BuiltIn::BaseVertex } else { BuiltIn::BaseInstance };
            let (index, base) = (native(b, which), compute(b, base, ty, sources));
            if b.module.consts.bits(base) == Some(0) { index } else { formula!(b, (IAdd index base)) }
        }
        (_, Source::WithClipW) => {
            let position = native(b, which);
            let (xyz, w) = (b.truncate(position, 3), b.extract(position, 3));
            let reciprocal = formula!(b, (FDiv 1 w));
            b.vector(&[xyz, reciprocal])
        }
        (_, Source::Uncovered) => {
            let words = b.module.array(TypeId::I32, 1);
            let mask = built_in_input(b.module, BuiltIn::SampleMask, words);
            let first = b.access_at(mask.into(), 0);
            formula!(b, (IEqual {b.load(first)} 0))
        }
        (_, Source::Host) if let Some(&(_, name)) = SUPPLIED.iter().find(|row| row.0 == which) => {
            let supplied = if ty.is_vector() { Scalar::U32.vector(3) } else { TypeId::I32 };
            let uniform = host_uniform(b.module, name, supplied);
            read(b, uniform)
        }
        _ if is_mask(which) => {
            let mask = subgroup_mask(b, which, sources);
            b.convert(mask, scalar)
        }
        _ => native(b, which),
    }
}

fn subgroup_mask(b: &mut Builder<'_>, which: BuiltIn, sources: &Sources<'_>) -> Value {
    let mut lane = compute(b, BuiltIn::SubgroupLocalInvocationId, TypeId::U32, sources);
    let own = lane;
    if !matches!(which, BuiltIn::SubgroupLtMask | BuiltIn::SubgroupGeMask) {
        lane = formula!(b, (IAdd lane 1));
    }
    let other_end = match which {
        BuiltIn::SubgroupLtMask | BuiltIn::SubgroupLeMask => return lanes_below(b, lane),
        BuiltIn::SubgroupEqMask => own,
        _ => compute(b, BuiltIn::SubgroupSize, TypeId::U32, sources),
    };
    let (one, other) = (lanes_below(b, lane), lanes_below(b, other_end));
    formula!(b, (BitwiseXor one other))
}

/// Makes the point size an ordinary variable, for an API whose points are one pixel wide. The reflection says so.
pub fn drop_point_size(module: &mut Module) -> Result<()> {
    const MAX_VERTICES: usize = 256;
    let sizes = globals_where(module, |global| global.decorations.built_in() == Some(BuiltIn::PointSize));
    let mut has_changed = false;
    for id in sizes {
        if module.mentions(id) {
            let outer = shadow(module, id);
            report(module, outer, lowerings::NO_POINT_SIZE);
            if module[outer].class == StorageClass::Input {
                let (ty, one) = (module[id].ty, module.consts.f32(1.0));
                let count = module.part_count(ty).unwrap_or(0) as usize;
                let is_known = ty.is_scalar() || (1..=MAX_VERTICES).contains(&count);
                hachure_ir::ensure!(
                    is_known,
                    module[id].span,
                    "the vertices must be a fixed number up to {MAX_VERTICES}"
                );
                module[id].init = Some(if count == 0 { one } else { module.consts.composite(ty, &vec![one; count]) });
            }
            has_changed = true;
        }
    }
    if has_changed { rewrite_all(module, |_, _| Ok(None)) } else { Ok(()) }
}

/// Adds a position to the inputs or the outputs, unless they have one. With `vertices`, it is an array.
pub fn require_position(module: &mut Module, class: StorageClass, vertices: Option<u32>) {
    if BuiltInPlace::find(module, 0, class, BuiltIn::Position).is_none() {
        let ty = vertices.map_or(TypeId::VEC4, |count| module.array(TypeId::VEC4, count));
        add_varying(
            module,
            "gl_Position",
            class,
            ty,
            Decorations::default().with(Decoration::BuiltIn, &[BuiltIn::Position.0]),
        );
    }
}

/// Gives a vertex shader a position, and takes from a fragment shader the depth that its early tests would ignore.
pub fn settle_outputs(module: &mut Module) -> Result<()> {
    if stage(module) == ExecutionModel::Vertex {
        require_position(module, StorageClass::Output, None);
    }
    let is_early = module.entry_points[0].mode(ExecutionMode::EarlyFragmentTests).is_some();
    match is_early.then(|| BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::FragDepth)).flatten() {
        Some(depth) => make_private(module, depth.global, "ignored_depth"),
        None => return Ok(()),
    }
    rewrite_all(module, |_, _| Ok(None))
}

/// Where each sample is shaded, the coverage has only its bit. An input that is taken at each sample makes the position
/// the sample's too, which a writer learns from there being a sample's number.
pub fn follow_samples(module: &mut Module) -> Result<()> {
    let used =
        |which| BuiltInPlace::find(module, 0, StorageClass::Input, which).filter(|it| module.mentions(it.global));
    let asks = |(id, global): (GlobalId, &Global)| {
        let is_listed = || module.entry_points[0].interface.contains(&id) || module.mentions(id);
        let is_per_sample = matches!(global.decorations.built_in(), Some(BuiltIn::SampleId | BuiltIn::SamplePosition));
        global.class == StorageClass::Input
            && (global.decorations.has(Decoration::Sample) || is_per_sample && is_listed())
    };
    if stage(module) != ExecutionModel::Fragment || !module.globals().any(asks) {
        return Ok(());
    }
    let masks = Vec::from_iter(used(BuiltIn::SampleMask).map(|place| place.global));
    if masks.is_empty() && used(BuiltIn::FragCoord).is_none() {
        return Ok(());
    }
    let sample = built_in_input(module, BuiltIn::SampleId, TypeId::I32);
    if !module.entry_points[0].interface.contains(&sample) {
        module.entry_points[0].interface.push(sample);
    }
    split_accesses(module, &masks)?;
    redirect(module, &masks, &mut |b, inst, id, indices| {
        let (pointer, own, one) = (b.access(id.into(), indices), b.load(sample.into()), b.number(inst.ty, 1.0));
        let (mask, bit) = (access_through(b, inst, pointer), b.emit(Op::ShiftLeftLogical, inst.ty, &[one, own]));
        Ok(b.binary(Op::BitwiseAnd, mask, bit))
    })
}

/// Removes the built-ins that no code uses, and names the others. The sample's number stays, as it makes each sample run.
pub fn remove_unused_built_ins(module: &mut Module) {
    let (is_used, mut shades_samples) = (mentioned(module), false);
    for id in globals_where(module, |global| global.decorations.built_in().is_some() && global.note.is_none()) {
        let which = module[id].decorations.built_in().unwrap_or(BuiltIn::Position);
        let is_listed = || module.entry_points[0].interface.contains(&id);
        shades_samples |=
            matches!(which, BuiltIn::SampleId | BuiltIn::SamplePosition) && (is_used[id.index()] || is_listed());
        // The neighbouring stage may expect the position and the distances, whether they are used or not.
        if !is_used[id.index()] && which != BuiltIn::Position && !module[id].decorations.has(Decoration::Location) {
            module.remove_global(id);
        } else if module[id].name.is_none() {
            module[id].name = module.strings.add(&format!("gl_{which}"));
        }
    }
    if shades_samples {
        let id = built_in_input(module, BuiltIn::SampleId, TypeId::I32);
        module[id].name = module.strings.add("gl_SampleID");
    }
}
