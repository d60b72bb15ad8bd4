//! Takes apart the inputs and outputs that a target cannot declare whole, or would match by their members' names.

use super::Linkage;
use super::lowerings;
use super::varyings::{has_vertices, is_attribute, is_colour, is_user_varying, own_type};
use super::{Choices, Feature, Target};
use hachure_ir::{
    Args, Builder, Decoration, Decorations, ExecutionModel, Global, GlobalId, Module, Op, Result, StorageClass, Type,
    TypeId, Value, bail,
};
use hachure_passes::legalize::copies::split_accesses;
use hachure_passes::legalize::edit::{add_varying, emit_like, report, retire, rewrite_all};
use hachure_passes::legalize::indexing::{Rule, make_indices_constant};
use hachure_passes::legalize::query::{
    globals_where, has_location, interface_block, is_array_of_numbers, is_per_vertex, stage, trace,
};
use rustc_hash::FxHashMap;

/// The most variables that splitting makes. No driver has a tenth as many locations.
const MAX_LEAVES: usize = 4096;

/// The variables that stand for the parts of split ones, by the indices that led to them.
type Leaves = FxHashMap<(GlobalId, Vec<u32>), GlobalId>;

/// Whether a target has ES's limits on inputs and outputs, as the desktop did before it had blocks of them.
fn is_restricted(target: Target<'_>) -> bool {
    target.es || !target.has(Feature::IoBlocks)
}

/// Whether there can be no array of numbers in a variable's place: as an attribute, or in a patch's vertices.
fn forbids_arrays(module: &Module, target: Target<'_>, global: &Global) -> bool {
    let patch_ends = [
        (ExecutionModel::TessellationControl, StorageClass::Output),
        (ExecutionModel::TessellationEvaluation, StorageClass::Input),
    ];
    let is_in_patch =
        patch_ends.contains(&(stage(module), global.class)) && is_per_vertex(module, stage(module), global);
    is_restricted(target) && (is_in_patch || is_attribute(module, global))
}

/// Gives each part a variable of its own.
///
/// ES needs that for arrays of arrays, for the arrays that it forbids, and in 3.00 for blocks. Structs are split too,
/// since ES neither nests them nor interpolates their members at a sample. Where the input matches by location, any
/// target needs it for blocks, structs and arrays of arrays, whose names and shapes OpenGL would compare.
/// No target has a block or a struct as an attribute or a colour.
pub fn split_varyings(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&Linkage>,
) -> Result<()> {
    let is_matched_by_location =
        |global: &Global| choices.links_by_number && has_location(module, global) && !is_attribute(module, global);
    // The other end may group the same numbers in another way.
    let may_differ = |global: &Global| {
        let ty = own_type(module, global);
        is_matched_by_location(global) && !ty.is_numeric() && !is_array_of_numbers(module, ty) && can_split(module, ty)
    };
    let is_illegal = |global: &Global| match module.types.get(own_type(module, global)) {
        Type::Array { element, .. } if module.types.innermost(element) != element => true,
        _ if interface_block(module, global).is_some() => {
            let splits_here = matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment);
            splits_here && target.route(Feature::IoBlocks).is_none()
        }
        Type::Array { element, .. } => !element.is_numeric() || forbids_arrays(module, target, global),
        ty => matches!(ty, Type::Struct(_)),
    };
    let is_grouped_at_an_end = |global: &Global| {
        (is_attribute(module, global) || is_colour(module, global))
            && module.types.as_struct(module.types.innermost(global.ty)).is_some()
    };
    let split = globals_where(module, |it| {
        !it.ty.is_numeric()
            && is_user_varying(module, it)
            && (is_restricted(target) && is_illegal(it) || may_differ(it) || is_grouped_at_an_end(it))
    });
    if split.is_empty() {
        return Ok(());
    }
    // The other end may declare an inner array as a variable of its own, which stays whole.
    let keeps_arrays = |it: &Global| is_matched_by_location(it) && !forbids_arrays(module, target, it);
    let plans =
        Vec::from_iter(split.iter().map(|&id| (id, has_vertices(module, &module[id]), keeps_arrays(&module[id]))));
    let (mut leaves, mut rules) = (Leaves::default(), Vec::new());
    for (id, has_vertices, keeps_arrays) in plans {
        add_leaves(module, id, keeps_arrays, linkage, &mut leaves)?;
        rules.push((id, Rule::All { skipped: has_vertices.into(), keeps_arrays }));
    }
    split_accesses(module, &split)?;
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
    retire(module, &split)
}

/// A part that is yet to get its variables.
struct Part {
    ty: TypeId,
    path: Vec<u32>,
    name: String,
    decorations: Decorations,
    /// Whether transform feedback captures it.
    is_captured: bool,
}

fn add_leaves(
    module: &mut Module,
    id: GlobalId,
    keeps_arrays: bool,
    linkage: Option<&Linkage>,
    leaves: &mut Leaves,
) -> Result<()> {
    let whole = module[id].clone();
    let name = interface_block(module, &whole).map_or(whole.name, |block| module.types[block].name);
    let (ty, mut location, mut offset) = (own_type(module, &whole), whole.decorations.get(Decoration::Location), 0_u32);
    let name = if name.is_none() { format!("varying{}", location.unwrap_or(0)) } else { module[name].to_owned() };
    let mut pending =
        vec![Part { ty, path: Vec::new(), name, decorations: whole.decorations.clone(), is_captured: false }];
    while let Some(Part { ty, path, mut name, mut decorations, is_captured }) = pending.pop() {
        let is_captured = is_captured || decorations.has(Decoration::Offset);
        location = decorations.get(Decoration::Location).or(location);
        offset = decorations.get(Decoration::Offset).unwrap_or(offset);
        decorations.retain(|kind| !matches!(kind, Decoration::Location | Decoration::Offset));
        if ty.is_numeric() || keeps_arrays && is_array_of_numbers(module, ty) {
            location.into_iter().for_each(|location| decorations.set(Decoration::Location, location));
            location = location.map(|location| location.saturating_add(module.locations(ty)));
            if is_captured {
                offset = offset.saturating_add(offset.wrapping_neg() % (module.types.innermost(ty).bits() / 8).max(1));
                decorations.set(Decoration::Offset, offset);
                offset = offset.saturating_add(module.count_leaves(ty, |it| it.columns() * it.lanes() * it.bits() / 8));
            }
            let ty = match module.types.get(whole.ty) {
                Type::Array { len, .. } if has_vertices(module, &whole) => {
                    module.types.intern(Type::Array { element: ty, len, stride: 0 })
                }
                _ => ty,
            };
            while linkage.is_some_and(|linkage| linkage.varying_names.contains(&name)) {
                name += "_part";
            }
            let leaf = add_varying(module, &name, whole.class, ty, decorations);
            (module[leaf].span, module.note(leaf).name) = (whole.span, whole.name);
            report(module, leaf, lowerings::SPLIT_VARYING);
            leaves.insert((id, path), leaf);
            continue;
        }
        let Some(count) = module.part_count(ty).filter(|&count| count as usize + leaves.len() <= MAX_LEAVES) else {
            bail!(whole.span, "GLSL needs `{name}` split, but it is huge or its length can be specialized");
        };
        for index in (0..count).rev() {
            let member = module.types.as_struct(ty).map(|definition| &definition.members[index as usize]);
            let suffix =
                member.filter(|it| !it.name.is_none()).map_or(index.to_string(), |it| module[it.name].to_owned());
            let inherited = member.iter().flat_map(|it| it.decorations.iter()).chain(decorations.iter());
            let decorations =
                inherited.fold(
                    Decorations::default(),
                    |all, (kind, words)| if all.has(kind) { all } else { all.with(kind, words) },
                );
            let (ty, path) = (module.types.part(ty, index).unwrap_or(TypeId::F32), [&path[..], &[index]].concat());
            pending.push(Part { ty, path, name: format!("{name}_{suffix}"), decorations, is_captured });
        }
    }
    Ok(())
}

/// Whether no length can be specialized, but for those of arrays of numbers.
fn can_split(module: &Module, ty: TypeId) -> bool {
    match module.types.get(ty) {
        Type::Array { element, .. } => {
            element.is_numeric() || module.part_count(ty).is_some() && can_split(module, element)
        }
        Type::Struct(id) => module.types[id].members.iter().all(|member| can_split(module, member.ty)),
        _ => true,
    }
}

fn leaf_pointer(b: &mut Builder<'_>, pointer: Value, split: &[GlobalId], leaves: &Leaves) -> Option<Value> {
    let (root, mut indices) = trace(b.body(), pointer);
    let id = root.as_global().filter(|id| split.binary_search(id).is_ok())?;
    let (mut ty, mut key) = (own_type(b.module, &b.module[id]), (id, Vec::new()));
    let first = usize::from(ty != b.module[id].ty);
    while !leaves.contains_key(&key) {
        let index =
            b.module.consts.as_u32(*indices.get(first)?).unwrap_or(0).min(b.module.part_count(ty)?.checked_sub(1)?);
        indices.remove(first);
        key.1.push(index);
        ty = b.module.types.part(ty, index)?;
    }
    Some(b.access(leaves[&key].into(), &indices))
}
