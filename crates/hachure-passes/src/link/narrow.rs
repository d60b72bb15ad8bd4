//! Passes only those parts of a varying that are read: some members or elements, or some lanes of a vector.

use super::matching::whole_pairs;
use super::prune::hide;
use super::{MAX_LOCATIONS, free_name, is_captured, link_name, vertex_type};
use crate::legalize::edit::{access_through, add_varying, before_output, part_at, redirect, rewrite_all};
use crate::legalize::query::{interface_block, stage, trace};
use hachure_ir::{
    Args, Builder, Decoration, ExecutionModel, GlobalId, Inst, Module, Op, Result, StorageClass, Type, TypeId, Value,
    joined,
};

/// A varying that is replaced.
struct Narrowed {
    input: GlobalId,
    output: GlobalId,
    /// The parts that are read, in order.
    parts: Vec<u32>,
    /// The inputs and outputs that take its place: one for each of those parts, or one for all lanes of a vector.
    ends: Vec<[GlobalId; 2]>,
}

/// Narrows the varyings that enter a stage by one level, and says whether there were any.
pub(super) fn narrow_varyings(stages: &mut [Module], index: usize) -> Result<bool> {
    // A control stage has no place at which it hands its outputs on.
    if stage(&stages[index - 1]) == ExecutionModel::TessellationControl {
        return Ok(false);
    }
    let (reads, mut narrowed) = (parts_read(&stages[index]), Vec::new());
    for (input, output) in whole_pairs(stages, index) {
        let (reader, writer) = (&stages[index], &stages[index - 1]);
        let count = reader.part_count(vertex_type(reader, &reader[input])).unwrap_or(0);
        let Some(mut parts) = reads[input.index()].clone() else { continue };
        hachure_ir::sort_by_key(&mut parts, |&part| part);
        parts.dedup();
        // The elements of an array of blocks would all link by the block's name.
        let is_block_array =
            interface_block(writer, &writer[output]).is_some() && writer.types.as_struct(writer[output].ty).is_none();
        let is_fit = !writer[output].ty.is_matrix()
            && !is_block_array
            && writer.locations(writer[output].ty) as usize <= MAX_LOCATIONS
            && reader[input].note.is_none()
            && !is_captured(writer, &writer[output]);
        if is_fit && parts.len() < count as usize && parts.last().is_some_and(|&last| last < count) {
            let ends = add_ends(&mut stages[..=index], (input, output), &parts);
            narrowed.push(Narrowed { input, output, parts, ends });
        }
    }
    let [.., writer, reader] = &mut stages[..=index] else { return Ok(false) };
    if narrowed.is_empty() {
        return Ok(false);
    }
    let inputs = Vec::from_iter(narrowed.iter().map(|it| it.input));
    redirect(reader, &inputs, &mut |b, inst, id, indices| {
        Ok(read(b, inst, &narrowed[inputs.partition_point(|&each| each < id)], indices))
    })?;
    inputs.into_iter().for_each(|id| reader.remove_global(id));
    narrowed.iter().for_each(|it| hide(writer, it.output));
    rewrite_all(writer, |_, _| Ok(None))?;
    before_output(writer, 0, |b, _| {
        narrowed.iter().for_each(|it| write(b, it));
        Ok(())
    })?;
    Ok(true)
}

/// By global, the outermost parts that are read, unless something may read them all.
fn parts_read(module: &Module) -> Vec<Option<Vec<u32>>> {
    let mut reads = vec![Some(Vec::new()); module.global_bound()];
    let mut note = |id: GlobalId, part: Option<u32>| match (&mut reads[id.index()], part) {
        (Some(parts), Some(part)) => parts.push(part),
        (parts, _) => *parts = None,
    };
    for body in module.functions().map(|(_, function)| &function.body) {
        // The input that a pointer leads into, whether it has picked a vertex if it must, and its next index.
        let follow = |pointer: Value| {
            let (root, indices) = trace(body, pointer);
            let id = root.as_global().filter(|&id| module[id].class == StorageClass::Input)?;
            let depth = usize::from(vertex_type(module, &module[id]) != module[id].ty);
            Some((id, indices.len() >= depth, indices.get(depth).copied()))
        };
        let loaded_whole = |value: Value| match follow(body.def(value).filter(|it| it.op == Op::Load)?.pointer())? {
            (id, true, None) => Some(id),
            _ => None,
        };
        for inst in body.iter().filter(|inst| !inst.op.is_access_chain()) {
            for (at, &operand) in inst.args.iter().enumerate() {
                match (follow(operand), loaded_whole(operand), inst.op) {
                    (Some((_, true, None)), _, Op::Load) => {}
                    (Some((id, _, index)), _, Op::Load) => note(id, index.and_then(|it| module.consts.as_u32(it))),
                    (Some((id, ..)), ..) => note(id, None),
                    (_, Some(id), Op::CompositeExtract) => note(id, inst.args[1].as_literal()),
                    (_, Some(id), Op::VectorShuffle) => {
                        let first = if at == 0 { 0 } else { module.type_of(body, inst.args[0]).lanes() };
                        let lanes = inst.args[2..].iter().filter_map(|lane| lane.literal().checked_sub(first));
                        lanes
                            .filter(|&lane| lane < module.type_of(body, operand).lanes())
                            .for_each(|lane| note(id, Some(lane)));
                    }
                    (_, Some(id), _) => note(id, None),
                    _ => {}
                }
            }
        }
    }
    reads
}

fn add_ends(stages: &mut [Module], (input, output): (GlobalId, GlobalId), parts: &[u32]) -> Vec<[GlobalId; 2]> {
    let (reader, writer) = (stages.len() - 1, stages.len() - 2);
    let (stem, ty) = (link_name(&stages[writer], &stages[writer][output]).to_owned(), stages[writer][output].ty);
    let groups = parts.chunks(if ty.is_vector() { parts.len() } else { 1 });
    let add = |group: &[u32]| {
        let member = stages[writer].types.as_struct(ty).map(|it| &stages[writer][it.members[group[0] as usize].name]);
        let suffix = match member {
            _ if ty.is_vector() => group.iter().map(|&lane| ['x', 'y', 'z', 'w'][lane as usize]).collect(),
            Some(name) if !name.is_empty() => name.to_owned(),
            _ => group[0].to_string(),
        };
        let name = free_name(
            stages,
            format!("{}_{suffix}", if stem.is_empty() { "varying" } else { stem.trim_end_matches('_') }),
        );
        [(reader, input), (writer, output)].map(|(stage, id)| add_end(&mut stages[stage], id, group, &name))
    };
    groups.map(add).collect()
}

fn add_end(module: &mut Module, like: GlobalId, group: &[u32], name: &str) -> GlobalId {
    let (whole, mut decorations) = (vertex_type(module, &module[like]), module[like].decorations.clone());
    let part = |index| module.types.part(whole, index).unwrap_or(whole);
    let mut ty = if whole.is_vector() { whole.with_lanes(group.len() as u32) } else { part(group[0]) };
    if let Some(definition) = module.types.as_struct(whole) {
        let own = definition.members[group[0] as usize].decorations.iter();
        let added = own.filter(|&(kind, _)| !module[like].decorations.has(kind) && !is_of_layout(kind));
        added.for_each(|(kind, operands)| decorations.push(kind, operands));
    }
    if let Some(first) = decorations.get(Decoration::Location).filter(|_| !whole.is_vector()) {
        let skipped = (0..group[0]).map(|index| module.locations(part(index))).fold(first, u32::saturating_add);
        decorations.set(Decoration::Location, skipped);
    }
    if let (true, Type::Array { len, .. }) = (whole != module[like].ty, module.types.get(module[like].ty)) {
        ty = module.types.intern(Type::Array { element: ty, len, stride: 0 });
    }
    let id = add_varying(module, name, module[like].class, ty, decorations);
    module[id].span = module[like].span;
    id
}

fn is_of_layout(kind: Decoration) -> bool {
    matches!(kind, Decoration::Offset | Decoration::MatrixStride | Decoration::RowMajor | Decoration::ColMajor)
}

fn read(b: &mut Builder<'_>, load: Inst<'_>, it: &Narrowed, indices: &[Value]) -> Value {
    let whole = vertex_type(b.module, &b.module[it.input]);
    let (vertex, indices) = indices.split_at(usize::from(whole != b.module[it.input].ty));
    let load_end = |b: &mut Builder<'_>, at: usize, indices: &[Value]| {
        let pointer = b.access(it.ends[at][0].into(), &joined(vertex, indices));
        access_through(b, Inst { ty: b.pointee(pointer), ..load }, pointer)
    };
    let place = |part: u32| it.parts.binary_search(&part).ok();
    let known = indices.first().and_then(|&index| place(b.module.consts.as_u32(index)?));
    if let (Some(at), false) = (known, whole.is_vector()) {
        return load_end(b, at, &indices[1..]);
    }
    let (lanes, mut parts) = (whole.is_vector().then(|| load_end(b, 0, &[])), Args::new());
    for part in 0..b.module.part_count(whole).unwrap_or(0) {
        parts.push(match (place(part), lanes) {
            (Some(at), Some(lanes)) => b.extract(lanes, at as u32),
            (Some(at), None) => load_end(b, at, &[]),
            (None, _) => b.module.consts.zero(b.module.types.part(whole, part).unwrap_or(TypeId::F32)),
        });
    }
    let value = b.construct(whole, &parts);
    part_at(b, value, indices)
}

fn write(b: &mut Builder<'_>, it: &Narrowed) {
    if b.module[it.output].ty.is_vector() {
        let whole = b.load(it.output.into());
        let lanes = b.swizzle(whole, &it.parts);
        return b.store(it.ends[0][1].into(), lanes);
    }
    for (&part, [_, output]) in it.parts.iter().zip(&it.ends) {
        let source = b.access_at(it.output.into(), part);
        let value = b.load(source);
        b.store((*output).into(), value);
    }
}
