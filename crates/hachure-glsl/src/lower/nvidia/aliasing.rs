//! Keeps NVIDIA's OpenGL compiler from misjudging which accesses reach the same place.
//!
//! Both passes use `bitCount(0)`, which only the driver's last stage folds.

use super::{Steps, has_storage_buffer, is_own, pointer_type, steps};
use hachure_ir::view::Store;
use hachure_ir::{
    Body, Builder, Flags, FuncId, Global, Inst, Module, Op, OpSet, Result, Scalar, StorageClass, Type, TypeId, Value,
    op_set,
};
use hachure_passes::legalize::edit::{access_through, emit_like, rewrite_dyn};
use hachure_passes::legalize::query::trace;
use rustc_hash::FxHashMap;

/// A load, a store or an atomic on memory that the shader can write, but for its own scalars and vectors.
struct Access {
    /// A storage buffer and the number of one of its members, or another variable and zero. Local variables of
    /// different functions may be taken for one, which only adds caution.
    member: (Value, u32),
    class: StorageClass,
    /// The steps from the member to the place.
    path: Steps,
}

impl Access {
    fn of(module: &Module, body: &Body, inst: Inst<'_>) -> Option<Access> {
        let &pointer = inst.args.first().filter(|_| matches!(inst.op, Op::Load | Op::Store) || inst.op.is_atomic())?;
        let root = body.root(pointer);
        let (class, ty) = pointer_type(module, body, root)?;
        if is_own(class) && (ty.is_scalar() || ty.is_vector()) {
            return None;
        }
        if is_own(class) || class == StorageClass::Workgroup {
            return Some(Access { member: (root, 0), class, path: steps(module, body, pointer) });
        }
        root.as_global().filter(|&id| module.is_storage_buffer(&module[id]))?;
        let mut path = steps(module, body, pointer);
        let block = path.iter().position(|(ty, _)| module.types.as_struct(*ty).is_some())?;
        let member = (root, module.consts.as_u32(path[block].1)?);
        path.drain(..=block);
        Some(Access { member, class, path })
    }

    /// The index into an array without a length.
    fn open_index(&self, module: &Module) -> Option<Value> {
        let &(ty, index) = self.path.first()?;
        matches!(module.types.get(ty), Type::Array { len: None, .. }).then_some(index)
    }

    fn is_nested(&self, module: &Module) -> bool {
        self.path.len() > 1 || self.path.iter().any(|(ty, _)| module.types.as_struct(*ty).is_some())
    }
}

bitflags::bitflags! {
    /// How a member is accessed anywhere in the shader.
    #[derive(Clone, Copy, Default)]
    struct Uses: u32 {
        const LOADED = 1;
        /// The driver may fold all indices of some load.
        const LOADED_AT_CONSTANT = 1 << 1;
        /// A lane of a matrix is written, or a variable lane of a vector that a variable picks.
        const LANE_WRITE = 1 << 2;
        /// A part is written of something that a variable picks.
        const VARIABLE_WRITE = 1 << 3;
        /// It is an array without a length, and the driver may fold some index.
        const FOLDABLE_INDEX = 1 << 4;
        /// It is such an array, and some index is not a constant.
        const VARIABLE_INDEX = 1 << 5;
    }
}

fn find_uses(module: &Module) -> FxHashMap<(Value, u32), Uses> {
    let mut found = FxHashMap::<_, Uses>::default();
    for body in module.functions().map(|(_, function)| &function.body) {
        let unknown = unknown_values(module, body, Certainty::Surely);
        for inst in body.iter() {
            let Some(access) = Access::of(module, body, inst) else { continue };
            let uses = found.entry(access.member).or_default();
            let mut note = |flag, holds| uses.set(flag, holds || uses.contains(flag));
            if let Some(index) = access.open_index(module) {
                note(Uses::FOLDABLE_INDEX, !is_among(&unknown, index));
                note(Uses::VARIABLE_INDEX, !index.is_const());
            }
            if inst.op == Op::Load {
                note(Uses::LOADED, true);
                note(Uses::LOADED_AT_CONSTANT, !access.path.iter().any(|&(_, index)| is_among(&unknown, index)));
            } else if let [outer @ .., (ty, lane)] = &access.path[..] {
                let is_missed = |(ty, index): &(TypeId, Value)| ty.is_matrix() || !index.is_const() && !lane.is_const();
                note(Uses::LANE_WRITE, ty.is_vector() && outer.iter().any(is_missed));
                note(Uses::VARIABLE_WRITE, outer.iter().any(|(_, index)| !index.is_const()));
            }
        }
    }
    found
}

/// Whether the values that come from parameters and private variables count as unknown to the driver.
#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Surely,
    Perhaps,
}

/// Marks the values that come from outside the invocation, and the counters that run up to one. The driver may fold
/// any other to a constant, once it has inlined calls and unrolled loops.
fn unknown_values(module: &Module, body: &Body, certainty: Certainty) -> Vec<bool> {
    let (mut is_unknown, mut last_label) = (vec![false; body.len()], Op::Nop);
    for inst in body.iter() {
        let is_from_outside = |&arg: &Value| match arg.as_global() {
            Some(id) => module[id].class != StorageClass::Private || certainty == Certainty::Perhaps,
            None => is_among(&is_unknown, arg),
        };
        let mark = match inst.op {
            Op::Store => is_from_outside(&Store::unpack(inst.args).value),
            Op::BitCount => true,
            Op::Param if body.is_param(inst.value()) => certainty == Certainty::Perhaps,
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

fn is_among(marks: &[bool], value: Value) -> bool {
    value.as_inst().is_some_and(|id| marks[id.index()])
}

fn hidden_zero(b: &mut Builder<'_>) -> Value {
    let zero = b.i32(0);
    b.emit_with(Flags::empty(), Op::BitCount, TypeId::I32, &[zero])
}

/// Adds a hidden zero to the indices of an array without a length, if some could fold and not all are constants.
///
/// The driver makes the array end at the highest index that it has folded. It then loses, reorders or rejects other
/// accesses.
pub fn hide_array_ends(module: &mut Module, has_variable_index: bool) -> Result<()> {
    let ends_open = |global: &Global| {
        let last = module.types.as_struct(module.types.innermost(global.ty)).and_then(|block| block.members.last());
        last.is_some_and(|last| matches!(module.types.get(last.ty), Type::Array { len: None, .. }))
    };
    if !has_variable_index || !module.globals().any(|(_, global)| ends_open(global)) {
        return Ok(());
    }
    let found = find_uses(module);
    let at_risk = |module: &Module, body: &Body, inst: Inst<'_>| {
        let is_mixed = |uses: &Uses| uses.contains(Uses::FOLDABLE_INDEX | Uses::VARIABLE_INDEX);
        Access::of(module, body, inst).filter(|it| !it.path.is_empty() && found.get(&it.member).is_some_and(is_mixed))
    };
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let (body, mut zero) = (&module[function].body, None);
        if !body.iter().any(|inst| at_risk(module, body, inst).is_some()) {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            let zero = *zero.get_or_insert_with(|| {
                let (count, name) = (hidden_zero(b), b.module.strings.add("zero"));
                let held = b.emit_with(Flags::empty(), Op::CopyObject, TypeId::I32, &[count]);
                b.name(held, name);
                held
            });
            Ok(at_risk(b.module, b.old(), b.old().get(inst.id)).map(|access| {
                let (root, mut indices) = trace(b.body(), inst.args[0]);
                let place = indices.len() - access.path.len();
                b.flags = Flags::empty();
                indices[place] = if b.module.consts.as_u32(indices[place]) == Some(0) {
                    zero
                } else {
                    let index = b.convert(indices[place], Scalar::I32);
                    b.binary(Op::IAdd, index, zero)
                };
                let pointer = b.access(root, &indices);
                access_through(b, inst, pointer)
            }))
        })?;
    }
    Ok(())
}

/// Puts an access under `if (bitCount(0) == 0)` where the driver could miss that a write changes what a load reads.
///
/// Within a basic block, it takes an element at a constant index for another place than one at a variable index, and
/// misses atomics, even past a barrier. So those writes get a block of their own. Outside buffers, it is right about
/// the elements of a simple array. Across blocks, it repeats a load where its value is used, and misses writes of some
/// lanes on the way. So those loads get a block.
///
/// `volatile` would help buffers too, but Mesa does not link stages that disagree on it.
pub fn isolate_accesses(module: &mut Module, has_variable_index: bool) -> Result<()> {
    let has_shared = || module.globals().any(|(_, global)| global.class == StorageClass::Workgroup);
    if !has_variable_index && !has_storage_buffer(module) && !has_shared() || !has_tricky_write(module) {
        return Ok(());
    }
    let found = find_uses(module);
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let body = &module[function].body;
        let unknown = unknown_values(module, body, Certainty::Perhaps);
        let is_at_risk = |inst: Inst<'_>| {
            let Some(access) = Access::of(module, body, inst) else { return false };
            let (uses, is_buffer) = (found.get(&access.member).copied().unwrap_or_default(), access.class.is_buffer());
            let is_variable = |&(ty, index): &(TypeId, Value)| {
                !ty.is_vector() && if is_buffer { !index.is_const() } else { is_among(&unknown, index) }
            };
            let can_be_missed = is_buffer || access.is_nested(module);
            match inst.op {
                Op::Load => uses.contains(Uses::LANE_WRITE) && !is_own(access.class),
                // It takes a store to a lane of a row-major matrix to cover the same lane of its neighbours.
                Op::Store if is_buffer && uses.contains(Uses::LANE_WRITE | Uses::VARIABLE_WRITE) => true,
                Op::Store => {
                    can_be_missed && uses.contains(Uses::LOADED_AT_CONSTANT) && access.path.iter().any(is_variable)
                }
                _ => can_be_missed && uses.contains(Uses::LOADED),
            }
        };
        let marks = Vec::from_iter(body.iter().map(is_at_risk));
        if marks.contains(&true) {
            rewrite_dyn(module, function, &mut |b, inst| Ok(marks[inst.id.index()].then(|| isolate(b, inst))))?;
        }
    }
    Ok(())
}

/// Whether there is an atomic, or a store at a variable index or to a lane of a matrix. Nothing else is ever missed.
fn has_tricky_write(module: &Module) -> bool {
    let is_tricky = |body: &Body, store: Inst<'_>| {
        let pointer = Store::unpack(store.args).pointer;
        let is_scalar = || pointer_type(module, body, pointer).is_some_and(|(_, ty)| ty.is_scalar());
        body.def(pointer).is_some_and(|it| it.op != Op::Variable)
            && steps(module, body, pointer).iter().any(|(ty, index)| !index.is_const() || ty.is_matrix() && is_scalar())
    };
    module.has_any(&OpSet::ATOMICS)
        || module.functions().any(|(_, it)| it.body.among(&op_set!(Store)).any(|store| is_tricky(&it.body, store)))
}

fn isolate(b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
    b.flags = Flags::empty();
    let result = (inst.ty != TypeId::VOID).then(|| b.variable(inst.ty));
    if let Some(variable) = result.filter(|_| inst.ty.is_numeric()) {
        let unused = b.module.consts.zero(inst.ty);
        b.store(variable, unused);
    }
    let (count, zero) = (hidden_zero(b), b.i32(0));
    let always = b.compare(Op::IEqual, count, zero);
    b.begin_if(always);
    let value = emit_like(b, inst, inst.args);
    result.inspect(|&variable| b.store(variable, value));
    b.end();
    result.map_or(Value::NONE, |variable| b.load(variable))
}
