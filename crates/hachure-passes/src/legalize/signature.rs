//! Gives each location one variable, and linked stages the same variables on both sides.
//!
//! Vulkan lets variables share a location, lets an input be shorter than its output, and lets outputs go unread.

use super::edit::{access_through, part_at, redirect, report};
use super::lowerings;
use super::query::{globals_where, is_per_vertex, is_varying, mentioned, stage};
use super::varyings::{is_distances, own_type};
use hachure_ir::{
    Builder, BuiltIn, Decoration, Decorations, ExecutionModel, Global, GlobalId, Inst, Module, Op, Result, Scalar,
    StorageClass, Type, TypeId, Value, ensure,
};
use smallvec::SmallVec;

/// What tells the variables of an interface apart: whether one is of the patch, its location, and its blending index.
type Key = (bool, u32, u32);

/// The outputs of the stage that was written last.
#[derive(Debug, Default)]
pub struct Signature {
    /// Those with a location, each with the type that it has for one vertex. Nothing, before the first stage.
    placed: Option<Vec<(Key, TypeId, Decorations)>>,
    /// The built-ins that it writes.
    pub built_ins: Vec<BuiltIn>,
}

impl Signature {
    /// Whether a stage has been written.
    pub fn is_known(&self) -> bool {
        self.placed.is_some()
    }
}

fn key(global: &Global) -> Option<Key> {
    let number = |kind| global.decorations.get(kind);
    let location = number(Decoration::Location).filter(|_| is_varying(global))?;
    Some((global.decorations.has(Decoration::Patch), location, number(Decoration::Index).unwrap_or(0)))
}

fn component(global: &Global) -> u32 {
    global.decorations.get(Decoration::Component).unwrap_or(0)
}

/// Merges the variables of a location into one of four lanes, and fits the inputs to the outputs `before`, which it
/// replaces by this stage's. The variables must be scalars and vectors.
///
/// With `fills_colours`, each colour gets four lanes, as its attachment may need them.
pub fn settle_signature(module: &mut Module, fills_colours: bool, before: Option<&mut Signature>) -> Result<()> {
    let given = before.as_ref().and_then(|signature| signature.placed.as_deref());
    given.into_iter().for_each(|given| remove_unfed(module, given));
    let given = given.unwrap_or_default();
    let mut placed = SmallVec::<[_; 16]>::new();
    module.globals().filter_map(|(id, it)| Some(((it.class.0, key(it)?), id))).for_each(|each| placed.push(each));
    hachure_ir::sort_by_key(&mut placed, |&each| each);
    // Each variable that goes, with its first lane in the one that takes its place.
    let mut moves = Vec::new();
    for group in placed.chunk_by(|one, other| one.0 == other.0) {
        let (first, key) = (&module[group[0].1], group[0].0.1);
        let own = own_type(module, first);
        let fed = given.iter().find(|output| output.0 == key && first.class == StorageClass::Input);
        let is_shared = group.iter().any(|&(_, id)| component(&module[id]) > 0) && !is_distances(&first.decorations);
        let is_colour = (stage(module), first.class) == (ExecutionModel::Fragment, StorageClass::Output);
        let end = |global: &Global| component(global).saturating_add(own_type(module, global).lanes()).min(4);
        let widest = group.iter().map(|&(_, id)| end(&module[id])).max().unwrap_or(1);
        let lanes = if is_shared || is_colour && fills_colours { 4 } else { widest }
            .max(fed.map_or(0, |output| output.1.lanes()));
        if group.len() == 1 && lanes == own.lanes() {
            continue;
        }
        for global in group.iter().map(|&(_, id)| &module[id]) {
            let ty = own_type(module, global);
            let fits = ty.bits() == own.bits() && ty.bits() <= 32 && component(global).saturating_add(ty.lanes()) <= 4;
            let is_arrayed_alike = (ty == global.ty) == (own == first.ty);
            ensure!(
                fits && is_arrayed_alike,
                global.span,
                "the target cannot express these variables at location {}",
                key.1
            );
        }
        let merged = merge(module, group[0].1, own.with_lanes(lanes));
        for kind in [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample] {
            let is_asked_for = group.iter().any(|&(_, id)| module[id].decorations.has(kind));
            module[merged].decorations.add_if(is_asked_for, kind);
        }
        moves.extend(group.iter().map(|&(_, id)| (id, merged, component(&module[id]))));
    }
    hachure_ir::sort_by_key(&mut moves, |&(id, ..)| id);
    let olds = Vec::from_iter(moves.iter().map(|&(id, ..)| id));
    redirect(module, &olds, &mut |b, inst, id, indices| {
        let (_, merged, first) = moves[olds.partition_point(|&each| each < id)];
        Ok(access(b, inst, (id, merged, first), indices))
    })?;
    olds.iter().for_each(|&id| module.remove_global(id));
    if let Some(signature) = before {
        add_unread(module, signature.placed.as_deref().unwrap_or_default());
        let outputs = || module.globals().filter(|(_, global)| global.class == StorageClass::Output);
        let placed = outputs().filter_map(|(_, it)| Some((key(it)?, own_type(module, it), it.decorations.clone())));
        let written = outputs().filter_map(|(id, it)| it.decorations.built_in().filter(|_| module.mentions(id)));
        *signature = Signature { placed: Some(placed.collect()), built_ins: written.collect() };
    }
    Ok(())
}

/// These APIs refuse an input without an output even if it is not used.
fn remove_unfed(module: &mut Module, given: &[(Key, TypeId, Decorations)]) {
    let is_unfed = |key: Key| given.iter().all(|output| output.0 != key);
    let is_used = mentioned(module);
    for id in globals_where(module, |global| global.class == StorageClass::Input && key(global).is_some_and(is_unfed)) {
        if !is_used[id.index()] {
            module.remove_global(id);
        }
    }
}

fn merge(module: &mut Module, like: GlobalId, own: TypeId) -> GlobalId {
    let ty = match module.types.get(module[like].ty) {
        Type::Array { len, stride, .. } => module.types.intern(Type::Array { element: own, len, stride }),
        _ => own,
    };
    let id = module.push_global(module[like].clone());
    module.retype_global(id, module[id].class, ty);
    module[id].decorations.remove(Decoration::Component);
    if !is_distances(&module[id].decorations) {
        report(module, id, lowerings::MERGED_VARYING);
    }
    id
}

fn access(
    b: &mut Builder<'_>,
    inst: Inst<'_>,
    (old, merged, first): (GlobalId, GlobalId, u32),
    indices: &[Value],
) -> Value {
    let (own, wide) = (own_type(b.module, &b.module[old]), own_type(b.module, &b.module[merged]));
    let (vertex, lane) = indices.split_at(usize::from(own != b.module[old].ty).min(indices.len()));
    let pointer = b.access(merged.into(), vertex);
    if inst.op != Op::Store {
        let whole = access_through(b, Inst { ty: wide, ..inst }, pointer);
        let value = b.swizzle(whole, &[0, 1, 2, 3][first as usize..(first + own.lanes()) as usize]);
        let value = b.bitcast(value, own.scalar().unwrap_or(Scalar::F32));
        return part_at(b, value, lane);
    }
    let value = b.bitcast(inst.args[1], wide.scalar().unwrap_or(Scalar::F32));
    for index in 0..b.type_of(value).lanes() {
        let (part, start) = (b.extract(value, index), b.u32(first + index));
        let picked = lane.first().map(|&lane| b.convert(lane, Scalar::U32));
        let lane = picked.map_or(start, |picked| b.binary(Op::IAdd, picked, start));
        let place = if wide.is_scalar() { pointer } else { b.access(pointer, &[lane]) };
        b.store(place, part);
    }
    Value::NONE
}

/// Declares the inputs that the stage has no use for, since Direct3D matches stages by the order of their variables.
fn add_unread(module: &mut Module, given: &[(Key, TypeId, Decorations)]) {
    let model = stage(module);
    let inputs = globals_where(module, |global| global.class == StorageClass::Input);
    let arrayed = inputs.iter().map(|&id| &module[id]).find(|it| is_per_vertex(module, model, it)).map(|it| it.ty);
    let vertices = arrayed.and_then(|ty| module.part_count(ty)).unwrap_or(1);
    for (wanted, own, decorations) in given {
        if inputs.iter().all(|&id| key(&module[id]) != Some(*wanted)) {
            let ty = if model == ExecutionModel::Fragment || wanted.0 { *own } else { module.array(*own, vertices) };
            let name =
                if is_distances(decorations) { "unread_distances".into() } else { format!("unread{}", wanted.1) };
            let name = module.strings.add(&name);
            module.add_global(name, StorageClass::Input, ty, decorations.clone());
        }
    }
}
