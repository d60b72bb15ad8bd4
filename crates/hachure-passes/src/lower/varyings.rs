//! Fits inputs and outputs to the types and layouts that a target allows them.

use super::aliases::merge_attributes;
use super::copies::split_accesses;
use super::edit::{add_varying, emit_like, report, rewrite_all};
use super::indexing::{Rule, make_indices_constant};
use super::query::{globals_where, interface_block, is_built_in, is_per_vertex, stage, trace};
use super::{Feature, Target};
use hachure_ir::{
    Args, Builder, Decoration, Decorations, ExecutionModel, Global, GlobalId, Lowering, Module, Op, Result,
    StorageClass, Type, TypeId, Value, bail, sort_by_key,
};
use rustc_hash::FxHashMap;

/// The most variables that splitting makes. No driver has a tenth as many locations.
const MAX_LEAVES: usize = 4096;

fn is_varying(module: &Module, global: &Global) -> bool {
    matches!(global.class, StorageClass::Input | StorageClass::Output) && !is_built_in(module, global)
}

pub(super) fn is_attribute(module: &Module, global: &Global) -> bool {
    (stage(module), global.class) == (ExecutionModel::Vertex, StorageClass::Input)
}

fn is_colour(module: &Module, global: &Global) -> bool {
    (stage(module), global.class) == (ExecutionModel::Fragment, StorageClass::Output)
}

/// What a variable holds for one vertex.
fn own_type(module: &Module, global: &Global) -> TypeId {
    let element = module.types.part(global.ty, 0).filter(|_| is_per_vertex(module, stage(module), global));
    element.unwrap_or(global.ty)
}

/// The variables that stand for the parts of split ones, by the indices that led to them.
type Leaves = FxHashMap<(GlobalId, Vec<u32>), GlobalId>;

/// Gives each scalar, vector and matrix a variable of its own, in the inputs and outputs that ES cannot declare whole.
///
/// Those are arrays of arrays, arrays as attributes or in a patch's vertices, and in ES 3.00 blocks. Structs are split
/// too, since ES neither nests them nor interpolates their members at a sample.
pub fn split_varyings(module: &mut Module, target: Target<'_>) -> Result<()> {
    let is_in_patch = |global: &Global| {
        let ends = [
            (ExecutionModel::TessellationControl, StorageClass::Output),
            (ExecutionModel::TessellationEvaluation, StorageClass::Input),
        ];
        ends.contains(&(stage(module), global.class)) && is_per_vertex(module, stage(module), global)
    };
    let is_illegal = |global: &Global| {
        let ty = own_type(module, global);
        match module.types.get(ty) {
            _ if interface_block(module, global).is_some() => {
                let splits_here = matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment);
                splits_here && target.route(Feature::IoBlocks).is_none()
            }
            Type::Array { element, .. } => !element.is_numeric() || is_attribute(module, global) || is_in_patch(global),
            Type::Struct(_) => true,
            _ => false,
        }
    };
    let split =
        globals_where(module, |it| target.es && !it.ty.is_numeric() && is_varying(module, it) && is_illegal(it));
    if split.is_empty() {
        return Ok(());
    }
    let mut leaves = Leaves::default();
    split.iter().try_for_each(|&id| add_leaves(module, id, &mut leaves))?;
    split_accesses(module, &split)?;
    let skipped = |id: GlobalId| usize::from(is_per_vertex(module, stage(module), &module[id]));
    let rules: Vec<_> = split.iter().map(|&id| (id, Rule::All { skipped: skipped(id) })).collect();
    make_indices_constant(module, &rules)?;
    rewrite_all(module, |b, inst| {
        let pointer = inst.args.first().filter(|_| !inst.op.is_access_chain() && inst.op != Op::CopyObject);
        let Some(leaf) = pointer.and_then(|&pointer| leaf_pointer(b, pointer, &split, &leaves)) else {
            return Ok(None);
        };
        let mut args = Args::from_slice(inst.args);
        args[0] = leaf;
        Ok(Some(emit_like(b, inst, &args)))
    })?;
    super::edit::retire(module, &split)
}

fn add_leaves(module: &mut Module, id: GlobalId, leaves: &mut Leaves) -> Result<()> {
    let whole = module[id].clone();
    let name = interface_block(module, &whole).map_or(whole.name, |block| module.types[block].name);
    let (ty, mut location) = (own_type(module, &whole), whole.decorations.get(Decoration::Location));
    let stem = if name.is_none() { format!("varying{}", location.unwrap_or(0)) } else { module[name].to_owned() };
    let mut pending = vec![(ty, Vec::new(), stem, whole.decorations.clone())];
    while let Some((ty, path, name, mut decorations)) = pending.pop() {
        if path.last().is_some_and(|&index| index > 0) && decorations.has(Decoration::Location) {
            location = decorations.get(Decoration::Location);
        }
        location = location.or(decorations.get(Decoration::Location));
        decorations.retain(|kind| !matches!(kind, Decoration::Location | Decoration::Offset));
        if ty.is_numeric() {
            location.into_iter().for_each(|location| decorations.set(Decoration::Location, location));
            location = location.map(|location| location.saturating_add(module.locations(ty)));
            let ty = match module.types.get(whole.ty) {
                Type::Array { len, .. } if own_type(module, &whole) != whole.ty => {
                    module.types.intern(Type::Array { element: ty, len, stride: 0 })
                }
                _ => ty,
            };
            let leaf = add_varying(module, &name, whole.class, ty, decorations);
            module.note(leaf).name = whole.name;
            report(module, leaf, Lowering::SplitVarying);
            leaves.insert((id, path), leaf);
            continue;
        }
        let Some(count) = module.part_count(ty).filter(|&count| count as usize + leaves.len() <= MAX_LEAVES) else {
            bail!(whole.span, "GLSL ES needs `{name}` split, but it is huge or its length can be specialized");
        };
        for index in (0..count).rev() {
            let member = module.types.as_struct(ty).map(|definition| &definition.members[index as usize]);
            let suffix =
                member.filter(|it| !it.name.is_none()).map_or(index.to_string(), |it| module[it.name].to_owned());
            let inherited = member.iter().flat_map(|it| it.decorations.iter()).chain(decorations.iter());
            let own = inherited.fold(
                Decorations::default(),
                |all, (kind, words)| if all.has(kind) { all } else { all.with(kind, words) },
            );
            let part = module.types.part(ty, index).unwrap_or(TypeId::F32);
            pending.push((part, [&path[..], &[index]].concat(), format!("{name}_{suffix}"), own));
        }
    }
    Ok(())
}

fn leaf_pointer(b: &mut Builder<'_>, pointer: Value, split: &[GlobalId], leaves: &Leaves) -> Option<Value> {
    let (root, mut indices) = trace(b.body(), pointer);
    let id = root.as_global().filter(|id| split.binary_search(id).is_ok())?;
    let (mut ty, mut key) = (own_type(b.module, &b.module[id]), (id, Vec::new()));
    let first = usize::from(ty != b.module[id].ty);
    while !ty.is_numeric() {
        let index =
            b.module.consts.as_u32(*indices.get(first)?).unwrap_or(0).min(b.module.part_count(ty)?.checked_sub(1)?);
        indices.remove(first);
        key.1.push(index);
        ty = b.module.types.part(ty, index)?;
    }
    Some(b.access((*leaves.get(&key)?).into(), &indices))
}

/// Links by a name made from the location where the target cannot say that, and numbers the colours that need it.
pub fn place_varyings(module: &mut Module, target: Target<'_>) -> Result<()> {
    let (has_locations, has_components) = (target.has(Feature::VaryingLocations), target.has(Feature::EnhancedLayouts));
    let is_unplaceable = |it: &Global| match it.decorations.get(Decoration::Location) {
        Some(_) if !has_locations => true,
        _ => !has_components && it.decorations.get(Decoration::Component).is_some_and(|component| component > 0),
    };
    let is_between = |it: &Global| is_varying(module, it) && !is_attribute(module, it) && !is_colour(module, it);
    for id in globals_where(module, |global| is_unplaceable(global) && is_between(global)) {
        link_by_name(module, id)?;
    }
    if stage(module) == ExecutionModel::Fragment && target.es {
        number_colours(module);
    }
    if stage(module) == ExecutionModel::Vertex && target.es { merge_attributes(module, target) } else { Ok(()) }
}

fn link_by_name(module: &mut Module, id: GlobalId) -> Result<()> {
    let number = |kind| module[id].decorations.get(kind).unwrap_or(0);
    let name = format!("varying{}_{}", number(Decoration::Location), number(Decoration::Component));
    let is_namesake = |(_, other): (_, &Global)| module[other.name] == *name && other.class != module[id].class;
    if module.globals().any(is_namesake) {
        bail!(module[id].span, "the target links this location by name, which an input and an output cannot share");
    }
    report(module, id, Lowering::LinkedByName);
    module[id].decorations.retain(|kind| !matches!(kind, Decoration::Location | Decoration::Component));
    let name = module.strings.add(&name);
    match interface_block(module, &module[id]) {
        Some(block) => module.types[block].name = name,
        None => module[id].name = name,
    }
    Ok(())
}

/// ES wants a location on every output of a fragment shader that has several.
fn number_colours(module: &mut Module) {
    let colours =
        || module.globals().filter(|(_, global)| global.class == StorageClass::Output && is_varying(module, global));
    if colours().nth(1).is_none() || colours().all(|(_, global)| global.decorations.has(Decoration::Location)) {
        return;
    }
    let span_of = |start: u32, ty| start..start.saturating_add(module.locations(ty));
    let mut taken: Vec<_> =
        colours().filter_map(|(_, it)| Some(span_of(it.decorations.get(Decoration::Location)?, it.ty))).collect();
    let mut chosen = Vec::new();
    for (id, global) in colours().filter(|(_, global)| !global.decorations.has(Decoration::Location)) {
        sort_by_key(&mut taken, |range| range.start);
        let fit = |free: std::ops::Range<u32>, range: &std::ops::Range<u32>| {
            if free.end <= range.start || range.end <= free.start { free } else { span_of(range.end, global.ty) }
        };
        let free = taken.iter().fold(span_of(0, global.ty), fit);
        chosen.push((id, free.start));
        taken.push(free);
    }
    for (id, location) in chosen {
        report(module, id, Lowering::AssignedLocation);
        module[id].decorations.set(Decoration::Location, location);
    }
}
