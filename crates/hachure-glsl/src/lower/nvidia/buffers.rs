//! Keeps NVIDIA's OpenGL compiler from moving or reusing a load of a storage buffer across a write that changes it.
//!
//! The driver takes an element at a constant index for another place than one at a variable index, and misses that an
//! atomic changes what a plain load reads, even past a barrier.

use super::steps;
use crate::lower::Linkage;
use hachure_ir::view::Store;
use hachure_ir::{
    Body, Decoration, ExecutionModel, Flags, FuncId, GlobalId, Inst, InstId, Module, Op, OpSet, Result, StorageClass,
    TypeId, Value, op_set, sort_by_key,
};
use hachure_passes::legalize::edit::{access_through, rewrite_dyn};
use hachure_passes::legalize::query::{globals_where, stage, trace};
use hachure_passes::link::link_name;
use rustc_hash::FxHashSet;

/// A buffer, and the number of one of its members.
type Member = (GlobalId, u32);

/// The members that are written in ways that the driver can miss, sorted.
#[derive(Default)]
struct Written {
    by_atomics: Vec<Member>,
    at_variable_index: Vec<Member>,
}

fn member_at(module: &Module, body: &Body, pointer: Value) -> Option<Member> {
    let buffer = body.root(pointer).as_global().filter(|&id| module.is_storage_buffer(&module[id]))?;
    let (_, index) = steps(module, body, pointer).into_iter().find(|(ty, _)| module.types.as_struct(*ty).is_some())?;
    Some((buffer, module.consts.as_u32(index)?))
}

/// The steps of a pointer that lie within a block, and so not in an array of blocks, each with its place in the path.
fn inner_steps(module: &Module, body: &Body, pointer: Value) -> impl Iterator<Item = (usize, (TypeId, Value))> {
    steps(module, body, pointer)
        .into_iter()
        .enumerate()
        .skip_while(|(_, (ty, _))| module.types.as_struct(*ty).is_none())
}

fn find_writes(module: &Module) -> Written {
    let mut found = Written::default();
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| inst.op == Op::Store || inst.op.is_atomic()) {
            let Some(member) = member_at(module, body, inst.args[0]) else { continue };
            if inst.op != Op::Store {
                found.by_atomics.push(member);
            }
            if inner_steps(module, body, inst.args[0]).any(|(_, (ty, index))| !index.is_const() && !ty.is_vector()) {
                found.at_variable_index.push(member);
            }
        }
    }
    for members in [&mut found.by_atomics, &mut found.at_variable_index] {
        sort_by_key(members, |&each| each);
    }
    found
}

/// Marks the values that come from outside the invocation, and the counters that run up to one. The driver may fold
/// any other to a constant, once it has inlined calls and unrolled loops.
fn unknown_values(module: &Module, body: &Body) -> Vec<bool> {
    let (mut is_unknown, mut last_label) = (vec![false; body.len()], Op::Nop);
    for inst in body.iter() {
        let is_from_outside = |&arg: &Value| match arg.as_global() {
            Some(id) => module[id].class != StorageClass::Private,
            None => arg.as_inst().is_some_and(|id| is_unknown[id.index()]),
        };
        let mark = match inst.op {
            Op::Store => is_from_outside(&Store::unpack(inst.args).value),
            // The other factor may turn out to be zero.
            Op::IMul if !inst.args.iter().any(|arg| arg.is_const()) => inst.args.iter().all(is_from_outside),
            _ => inst.args_without_label().iter().any(is_from_outside),
        };
        let marked = match (inst.op, inst.args.first().and_then(|&first| body.def(first))) {
            (Op::Store, Some(variable)) => variable,
            (Op::If, Some(test)) if last_label == Op::Loop && mark => {
                let counter = test.args.first().and_then(|&left| body.def(left)).unwrap_or(test);
                if counter.op == Op::Load { body.def(counter.args[0]).unwrap_or(test) } else { counter }
            }
            _ => inst,
        };
        is_unknown[marked.id.index()] = mark;
        last_label = if inst.op.is_label() { inst.op } else { last_label };
    }
    is_unknown
}

/// The loads of a function that the driver could get wrong: those whose index can be hidden, each with that index's
/// place in the path, and the buffers of the others.
fn find_risks(module: &Module, body: &Body, written: &Written) -> (Vec<(InstId, usize)>, Vec<GlobalId>) {
    let (mut hidden, mut stale) = (Vec::new(), Vec::new());
    let is_unknown = std::cell::LazyCell::new(|| unknown_values(module, body));
    for Inst { id, args, .. } in body.among(&op_set!(Load)) {
        let Some(member @ (buffer, _)) = member_at(module, body, args[0]) else { continue };
        let is_among = |members: &[Member]| members.binary_search(&member).is_ok();
        let path = || inner_steps(module, body, args[0]);
        let is_fixed = || !path().any(|(_, (_, index))| index.as_inst().is_some_and(|id| is_unknown[id.index()]));
        let can_hide = |&(_, (ty, index)): &(usize, (TypeId, Value))| {
            module.types.innermost(ty) != ty && module.type_of(body, index).bits() == 32
        };
        match (is_among(&written.at_variable_index) && is_fixed()).then(|| path().find(can_hide)) {
            Some(Some((place, _))) => hidden.push((id, place)),
            Some(None) => stale.push(buffer),
            None => {}
        }
        stale.extend(is_among(&written.by_atomics).then_some(buffer));
    }
    (hidden, stale)
}

fn has_storage_buffer(module: &Module) -> bool {
    module.globals().any(|(_, global)| module.is_storage_buffer(global))
}

/// The names of the buffers that some stage of a program needs to be `volatile`.
pub fn stale_buffers(stages: &[Module]) -> FxHashSet<String> {
    let mut names = FxHashSet::default();
    for module in stages.iter().filter(|module| has_storage_buffer(module)) {
        let written = find_writes(module);
        let stale = module.functions().flat_map(|(_, function)| find_risks(module, &function.body, &written).1);
        names.extend(stale.map(|id| link_name(module, &module[id]).to_owned()));
    }
    names
}

/// Hides from the driver that the index of a load is constant, where it could get the load wrong.
///
/// Where that cannot help, the buffer becomes `volatile`. Its namesakes in other stages must agree, so a program's stages
/// do so together, and a stage that stands alone gives it a name of its own if the host binds it by number.
pub fn reread_buffers(
    module: &mut Module,
    has_variable_index: bool,
    binds_by_number: bool,
    linkage: Option<&Linkage>,
) -> Result<()> {
    let is_compute = stage(module) == ExecutionModel::GLCompute;
    if let Some(names) = linkage.map(|it| &it.stale_buffers).filter(|names| !is_compute && !names.is_empty()) {
        for id in globals_where(module, |it| module.is_storage_buffer(it) && names.contains(link_name(module, it))) {
            module[id].decorations.add(Decoration::Volatile);
        }
    }
    if !has_variable_index && !module.has_any(&OpSet::ATOMICS) || !has_storage_buffer(module) {
        return Ok(());
    }
    let written = find_writes(module);
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let (hidden, stale) = find_risks(module, &module[function].body, &written);
        for id in stale {
            if is_compute {
                module[id].decorations.add(Decoration::Volatile);
            } else if binds_by_number && linkage.is_none() && module[id].decorations.has(Decoration::Binding) {
                module[id].decorations.add(Decoration::Volatile);
                module.note(id).is_named_by_stage = true;
            }
        }
        if !hidden.is_empty() {
            hide_indices(module, function, &hidden)?;
        }
    }
    Ok(())
}

/// Adds `bitCount(0)`, which only the driver's last stage folds, to the index at a place in the path of some loads.
fn hide_indices(module: &mut Module, function: FuncId, places: &[(InstId, usize)]) -> Result<()> {
    let mut zero = None;
    rewrite_dyn(module, function, &mut |b, inst| {
        let zero = *zero.get_or_insert_with(|| {
            let (none, name) = (b.i32(0), b.module.strings.add("zero"));
            let count = b.emit_with(Flags::empty(), Op::BitCount, TypeId::I32, &[none]);
            let held = b.emit_with(Flags::empty(), Op::CopyObject, TypeId::I32, &[count]);
            b.name(held, name);
            held
        });
        Ok(places.binary_search_by_key(&inst.id, |it| it.0).ok().map(|found| {
            let place = places[found].1;
            let (root, mut path) = trace(b.body(), inst.args[0]);
            let (index, is_first) = (path[place], b.module.consts.as_u32(path[place]) == Some(0));
            path[place] =
                if is_first { zero } else { b.emit_with(Flags::empty(), Op::IAdd, TypeId::I32, &[index, zero]) };
            let pointer = b.access(root, &path);
            access_through(b, inst, pointer)
        }))
    })
}
