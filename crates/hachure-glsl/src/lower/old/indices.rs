//! Leaves only the indices that WebGL 1 takes: those made of constants and the counters of loops.
//!
//! Any other index is compared with each number that it can be. Only a vertex shader may index its uniforms freely.

use super::loops::Header;
use crate::{Feature, Target};
use hachure_ir::view::{Extract, Insert, Store};
use hachure_ir::{
    Args, Body, Builder, ExecutionModel, Flags, FuncId, Inst, InstId, Module, Op, Result, Rewriter, Scalar,
    StorageClass, Type, TypeId, Value, bail,
};
use hachure_passes::legalize::edit::{emit_like, rewrite_dyn};
use hachure_passes::legalize::query::{stage, trace};
use hachure_passes::remove_dead_code;
use rustc_hash::FxHashSet;

/// The deepest expression that is kept as an index. The printer would put a much deeper one in a variable.
const MAX_DEPTH: u32 = 4;
/// The most elements that are tested one by one. More get a loop.
const MAX_UNROLLED: u32 = 4;
/// The most indices of one access that are searched for, each inside the search for the one before.
const MAX_SEARCHES: usize = 6;

/// Rewrites each access that has a variable index. The loops must have their final shape.
pub fn restrict_indices(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::GeneralIndices) {
        return Ok(());
    }
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let old = counters_of(&module[function].body);
        if module[function].body.is_empty() {
            continue;
        }
        let mut counters = Counters(FxHashSet::default());
        rewrite_dyn(module, function, &mut |b, inst| {
            if inst.op == Op::Variable && old.contains(&inst.id) {
                let variable = emit_like(b, inst, inst.args);
                counters.0.insert(variable);
                return Ok(Some(variable));
            }
            counters.lower(b, inst)
        })?;
    }
    remove_dead_code(module);
    Ok(())
}

/// The variables that the continuing regions step.
fn counters_of(body: &Body) -> FxHashSet<InstId> {
    let steps = body.iter().filter(|it| it.op == Op::Continuing).flat_map(|it| body.range(body.region(it.id)));
    steps.filter(|it| it.op == Op::Store).filter_map(|store| store.pointer().as_inst()).collect()
}

/// The variables of the loops' counters, in the new body.
struct Counters(FxHashSet<Value>);

type Access<'a> = dyn FnMut(&mut Builder<'_>, Value) + 'a;

impl Counters {
    fn lower(&self, b: &mut Rewriter<'_>, inst: Inst<'_>) -> Result<Option<Value>> {
        Ok(Some(match inst.op {
            Op::VectorExtractDynamic => {
                let Extract { whole, indices } = Extract::unpack(inst.args);
                let ty = b.type_of(whole);
                let vector = hold(b, inst.flags, ty);
                b.store(vector, whole);
                self.load(b, inst, vector, indices)?
            }
            Op::VectorInsertDynamic => {
                let Insert { whole, part, indices } = Insert::unpack(inst.op, inst.args);
                let vector = hold(b, inst.flags, inst.ty);
                b.store(vector, whole);
                self.reach(b, vector, indices, &mut |b, place| b.store(place, part))?;
                b.emit_with(inst.flags & Flags::RELAXED, Op::Load, inst.ty, &[vector])
            }
            Op::Load | Op::Store => {
                let (root, indices) = trace(b.body(), inst.pointer());
                if indices.iter().all(|index| index.is_const()) || is_free(b, root, inst.ty) {
                    return Ok(None);
                } else if inst.op == Op::Load {
                    return self.load(b, inst, root, &indices).map(Some);
                }
                let value = Store::unpack(inst.args).value;
                self.reach(b, root, &indices, &mut |b, place| b.store(place, value))?;
                Value::NONE
            }
            _ => return Ok(None),
        }))
    }

    fn load(&self, b: &mut Builder<'_>, inst: Inst<'_>, root: Value, indices: &[Value]) -> Result<Value> {
        let read = |b: &mut Builder<'_>, place| b.emit_with(inst.flags & Flags::RELAXED, Op::Load, inst.ty, &[place]);
        if indices.iter().all(|&index| self.is_allowed(b.body(), index, MAX_DEPTH)) {
            let indices: Args = indices.iter().map(|&index| repeat(b, index)).collect();
            let place = b.access(root, &indices);
            return Ok(read(b, place));
        }
        let result = hold(b, inst.flags, inst.ty);
        self.reach(b, root, indices, &mut |b, place| {
            let value = read(b, place);
            b.store(result, value);
        })?;
        Ok(read(b, result))
    }

    /// Makes an access to the part that some indices lead to.
    fn reach(&self, b: &mut Builder<'_>, root: Value, indices: &[Value], access: &mut Access<'_>) -> Result<()> {
        let (mut ty, mut searches) = (b.pointee(root), Vec::new());
        for (level, &index) in indices.iter().enumerate() {
            if !self.is_allowed(b.body(), index, MAX_DEPTH) {
                searches.push((level, length(b, ty)?));
            }
            ty = b.module.types.part(ty, b.module.consts.as_u32(index).unwrap_or(0)).unwrap_or(ty);
        }
        if searches.len() > MAX_SEARCHES {
            bail!(b.span, "GLSL ES 1.00 cannot express an access with so many variable indices");
        }
        search(b, root, Args::from_slice(indices), &searches, access);
        Ok(())
    }

    fn is_allowed(&self, body: &Body, value: Value, depth: u32) -> bool {
        use Op::*;
        let Some(inst) = body.def(value) else { return value.is_const() };
        match inst.op {
            Load => self.0.contains(&inst.pointer()),
            IAdd | ISub | IMul | SDiv | UDiv | SNegate | Bitcast | CopyObject | ConvertFToS | ConvertFToU | FAdd
            | FSub => depth > 0 && inst.args.iter().all(|&operand| self.is_allowed(body, operand, depth - 1)),
            _ => false,
        }
    }
}

/// Whether an access may have any index. Those of textures are constant already.
fn is_free(b: &Builder<'_>, root: Value, ty: TypeId) -> bool {
    let class = root.as_global().map(|id| b.module[id].class);
    let is_uniform = matches!(class, Some(StorageClass::UniformConstant | StorageClass::PushConstant));
    is_uniform && (stage(b.module) == ExecutionModel::Vertex || !b.module.is_storable(ty))
}

fn hold(b: &mut Builder<'_>, flags: Flags, ty: TypeId) -> Value {
    let pointer = b.module.types.pointer(StorageClass::Function, ty);
    b.emit_with(flags & Flags::RELAXED, Op::Variable, pointer, &[])
}

/// The number of a composite's parts, as a constant.
fn length(b: &mut Builder<'_>, ty: TypeId) -> Result<Value> {
    match (b.module.part_count(ty), b.module.types.get(ty)) {
        (Some(count), _) => Ok(b.i32(count.min(i32::MAX as u32) as i32)),
        (None, Type::Array { len: Some(len), .. }) if b.type_of(len).bits() == 32 => Ok(len),
        _ => bail!(b.span, "GLSL ES 1.00 cannot express an array without a length of 32 bits"),
    }
}

/// Computes an allowed index again. With one use, it is printed between its brackets and not kept in a variable.
fn repeat(b: &mut Builder<'_>, value: Value) -> Value {
    let Some(inst) = b.def(value) else { return value };
    let (op, ty, mut operands) = (inst.op, inst.ty, Args::from_slice(inst.args));
    if op != Op::Load {
        operands.iter_mut().for_each(|operand| *operand = repeat(b, *operand));
    }
    if op == Op::CopyObject { operands[0] } else { b.emit_with(Flags::empty(), op, ty, &operands) }
}

/// Tries each number for the indices at some levels, which are given with their lengths.
fn search(b: &mut Builder<'_>, root: Value, indices: Args, levels: &[(usize, Value)], access: &mut Access<'_>) {
    let Some((&(level, length), rest)) = levels.split_first() else {
        let indices: Args = indices.iter().map(|&index| repeat(b, index)).collect();
        let place = b.access(root, &indices);
        return access(b, place);
    };
    let wanted = b.convert(indices[level], Scalar::I32);
    let mut attempt = |b: &mut Builder<'_>, number| {
        let (is_it, mut indices) = (b.compare(Op::IEqual, wanted, number), indices.clone());
        indices[level] = number;
        b.begin_if(is_it);
        search(b, root, indices, rest, access);
        b.end();
    };
    if let Some(count) = b.module.consts.as_u32(length).filter(|&count| count <= MAX_UNROLLED && rest.len() < 2) {
        for number in 0..count {
            let number = b.i32(number as i32);
            attempt(b, number);
        }
        return;
    }
    let ty = b.type_of(length);
    let (start, one) = (b.number(ty, 0.0), b.number(ty, 1.0));
    let is_less = if ty.is_signed() { Op::SLessThan } else { Op::ULessThan };
    let header = Header { start, test: (is_less, length), step: (Op::IAdd, one) };
    let (_, counter) = header.begin(b);
    let (name, number) = (b.module.strings.add("k"), b.load(counter));
    b.name(counter, name);
    attempt(b, number);
    header.end(b, counter);
}
