//! Picks, among spellings that mean the same, those that NVIDIA's OpenGL compiler gets right.
//!
//! Each fault was seen on driver 580. The text is the same for every driver, as ordinary shaders pay little for this.

mod aliasing;
mod lanes;
mod matrices;
mod wide;

pub use aliasing::{hide_array_ends, isolate_accesses};
pub use lanes::{avoid_variable_lanes, load_whole_vectors};
pub use matrices::{rebuild_matrices, store_columns};
pub use wide::{can_spare_layout, halve_long_shifts, negate_by_subtracting, spare_wide_numbers};

use hachure_ir::view::Extract;
use hachure_ir::{
    Args, Body, Builder, Const, Decoration, Flags, FuncId, Inst, InstId, Module, Op, Result, StorageClass, TypeId,
    Value, joined, op_set,
};
use hachure_passes::legalize::edit::{emit_like, rewrite_all, rewrite_dyn, rewrite_ops, rewrite_where};
use hachure_passes::legalize::query::trace;
use smallvec::SmallVec;

fn pointer_type(module: &Module, body: &Body, pointer: Value) -> Option<(StorageClass, TypeId)> {
    module.types.as_pointer(module.type_of(body, pointer))
}

fn has_storage_buffer(module: &Module) -> bool {
    module.globals().any(|(_, global)| module.is_storage_buffer(global))
}

fn is_own(class: StorageClass) -> bool {
    matches!(class, StorageClass::Function | StorageClass::Private)
}

/// The type that each index of a pointer picks from, with that index.
type Steps = SmallVec<[(TypeId, Value); 4]>;

fn steps(module: &Module, body: &Body, pointer: Value) -> Steps {
    let (root, indices) = trace(body, pointer);
    let mut ty = pointer_type(module, body, root).map_or(TypeId::VOID, |(_, pointee)| pointee);
    let step = |index| {
        let part = module.types.part(ty, module.consts.as_u32(index).unwrap_or(0)).unwrap_or(TypeId::VOID);
        (std::mem::replace(&mut ty, part), index)
    };
    indices.iter().copied().map(step).collect()
}

/// Whether any index is not a constant. Most shaders have none, and skip the passes that look for one.
pub fn has_variable_index(module: &Module) -> bool {
    let has_one = |body: &Body, id| match body.op(id) {
        op if op.is_access_chain() => body.get(id).args[1..].iter().any(|index| !index.is_const()),
        op => matches!(op, Op::VectorExtractDynamic | Op::VectorInsertDynamic),
    };
    module.functions().any(|(_, it)| (0..it.body.len() as u32).any(|index| has_one(&it.body, InstId(index))))
}

/// Returns a new array through a variable. The driver refuses to return a constructor that has `mediump` arguments.
pub fn hold_returned_arrays(module: &mut Module) -> Result<()> {
    if module.functions().all(|(_, function)| module.types.innermost(function.result) == function.result) {
        return Ok(());
    }
    let test = |_: &Module, body: &Body, inst: Inst<'_>| {
        let value = inst.args.first().filter(|_| inst.op == Op::ReturnValue).and_then(|&value| body.def(value));
        value.is_some_and(|value| value.op == Op::CompositeConstruct && !value.ty.is_numeric())
    };
    rewrite_where(module, test, |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let held = b.unary(Op::CopyObject, inst.args[0]);
            b.return_value(held);
            Value::NONE
        }))
    })
}

/// Passes a struct from a storage buffer through a variable. The driver refuses it if it is `coherent` or `volatile`.
pub fn hold_struct_arguments(module: &mut Module) -> Result<()> {
    let is_stored = |module: &Module, body: &Body, value: Value| {
        let root =
            body.def(value).filter(|it| it.op == Op::Load && !it.ty.is_numeric()).map(|it| body.root(it.args[0]));
        root.and_then(Value::as_global).is_some_and(|id| module.is_storage_buffer(&module[id]))
    };
    let test = |module: &Module, body: &Body, inst: Inst<'_>| inst.args.iter().any(|&arg| is_stored(module, body, arg));
    rewrite_ops(module, &op_set!(FunctionCall), &test, &mut |b, inst| {
        let mut args = Args::from_slice(inst.args);
        for arg in &mut args {
            if is_stored(b.module, b.body(), *arg) {
                *arg = b.unary(Op::CopyObject, *arg);
            }
        }
        Ok((*args != *inst.args).then(|| emit_like(b, inst, &args)))
    })
}

/// Keeps a new vector in a variable if a conversion is among its parts, and lanes are taken from it.
///
/// The driver takes such a lane from before the conversion, as in `ivec3(ivec2(v), 1).y`.
pub fn hold_converted_parts(module: &mut Module) -> Result<()> {
    let test = |_: &Module, body: &Body, inst: Inst<'_>| inst.args.iter().any(|&arg| has_converted_part(body, arg));
    rewrite_ops(module, &op_set!(CompositeExtract | VectorShuffle), &test, &mut |b, inst| {
        let mut args = Args::from_slice(inst.args);
        for arg in &mut args {
            if let Some(vector) = b.body().def(*arg).filter(|_| has_converted_part(b.body(), *arg)) {
                b.flags = vector.flags & Flags::RELAXED;
                *arg = b.unary(Op::CopyObject, *arg);
            }
        }
        Ok((*args != *inst.args).then(|| emit_like(b, inst, &args)))
    })
}

fn has_converted_part(body: &Body, vector: Value) -> bool {
    let is_converted = |&part: &Value| {
        let is_pick = |it: &&Inst<'_>| matches!(it.op, Op::VectorShuffle | Op::CompositeExtract);
        let mut sources =
            std::iter::successors(body.def(part), |it| body.def(Some(it).filter(is_pick)?.args[0])).take(4);
        sources.any(|it| (Op::ConvertFToU..=Op::Bitcast).contains(&it.op) || it.op == Op::Select)
    };
    body.def(vector).is_some_and(|it| {
        let is_new = it.op == Op::CompositeConstruct || it.op == Op::VectorShuffle && it.args[0] != it.args[1];
        is_new && it.ty.is_vector() && it.args.iter().any(is_converted)
    })
}

/// Spells a bit's number, or a count of bits, in an unsigned number with a `max`, if the shader has a signed minimum,
/// maximum, clamp, `abs`, `sign` or conversion to a float or another width.
///
/// The driver takes its result for unsigned, and so picks the unsigned one of those.
pub fn sign_bit_numbers(module: &mut Module) -> Result<()> {
    let is_count = |op| matches!(op, Op::FindUMsb | Op::FindILsb | Op::BitCount);
    if !module.has_op(is_count)
        || !module.has_any(&op_set!(SMin | SMax | SClamp | SAbs | SSign | ConvertSToF | SConvert))
    {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        Ok((is_count(inst.op)
            && inst.ty.is_signed()
            && (inst.op == Op::FindUMsb || !b.type_of(inst.args[0]).is_signed()))
        .then(|| {
            let (least, found) = (b.number(inst.ty, -1.0), emit_like(b, inst, inst.args));
            b.binary(Op::SMax, least, found)
        }))
    })
}

/// Spells `not(v)` as a comparison with false, if the shader rearranges booleans and `v` may have come from that.
///
/// The driver merges `not` into an earlier comparison or `not`, even through variables, and loses a swizzle in between.
pub fn negate_by_comparing(module: &mut Module) -> Result<()> {
    let has_booleans =
        |ops| module.functions().any(|(_, it)| it.body.among(ops).any(|it| it.ty.is_bool() && it.ty.is_vector()));
    if !module.has(Op::LogicalNot)
        || !has_booleans(&op_set!(LogicalNot))
        || !has_booleans(&op_set!(VectorShuffle | CompositeConstruct | CompositeInsert))
    {
        return Ok(());
    }
    let test = |_: &Module, body: &Body, inst: Inst<'_>| {
        let is_comparison = |def: Inst<'_>| (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&def.op);
        inst.ty.is_vector() && !body.def(inst.args[0]).is_some_and(is_comparison)
    };
    rewrite_ops(module, &op_set!(LogicalNot), &test, &mut |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let none = b.module.consts.zero(inst.ty);
            b.compare(Op::LogicalEqual, inst.args[0], none)
        }))
    })
}

/// Replaces a read of a constant struct's member by its value. The driver can lose it in an array's constructor.
pub fn fold_constant_members(module: &mut Module) -> Result<()> {
    if !module.consts.values().any(|value| module.types.as_struct(module.consts.type_of(value)).is_some()) {
        return Ok(());
    }
    let test = |module: &Module, body: &Body, inst: Inst<'_>| constant_member(module, body, inst).is_some();
    rewrite_where(module, test, |b, inst| Ok(constant_member(b.module, b.body(), inst)))
}

/// The number, vector or matrix that an instruction takes out of a constant or a table, if a struct lies on the way.
fn constant_member(module: &Module, body: &Body, inst: Inst<'_>) -> Option<Value> {
    let (mut value, mut path, mut source) = (Value::NONE, Args::new(), Some(inst).filter(|it| it.ty.is_numeric()));
    while let Some(step) = source {
        if step.op == Op::CompositeExtract {
            let Extract { whole, indices } = Extract::unpack(step.args);
            (value, path, source) = (whole, joined(indices, &path), body.def(whole));
        } else {
            let &pointer = step.args.first().filter(|_| step.op == Op::Load)?;
            let table = &module[body.root(pointer).as_global()?];
            let is_table = table.class == StorageClass::Private && table.decorations.has(Decoration::NonWritable);
            (value, path, source) = (table.init.filter(|_| is_table)?, joined(&trace(body, pointer).1, &path), None);
        }
    }
    let mut has_struct = false;
    for index in path {
        let Const::Composite(parts) = module.consts.get(value)? else { return None };
        has_struct |= module.types.as_struct(module.consts.type_of(value)).is_some();
        let index = index.as_literal().or_else(|| module.consts.as_u32(index))?;
        value = *parts.get(index as usize)?;
    }
    has_struct.then_some(value)
}

/// Clamps an index into a local array, a table or a value, where the code tests that index against a constant.
///
/// The driver reads the element before it makes the test. An index far out of range then crashes its compiler, or
/// spoils the result of `||`.
pub fn clamp_tested_indices(module: &mut Module) -> Result<()> {
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let body = &module[function].body;
        if !body.iter().any(|inst| !variable_indices(module, body, inst).is_empty()) {
            continue;
        }
        let tested = tested_values(body);
        // A caller may have tested an argument, and the driver inlines.
        let is_tested = |body: &Body, index| {
            body.is_param(origin(body, index)) || tested.binary_search(&origin(body, index)).is_ok()
        };
        if !body
            .iter()
            .any(|inst| variable_indices(module, body, inst).iter().any(|it| is_tested(body, inst.args[it.0])))
        {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            let (old, mut args) = (b.old().get(inst.id), Args::from_slice(inst.args));
            for (position, count) in variable_indices(b.module, b.old(), old) {
                if is_tested(b.old(), old.args[position]) {
                    args[position] = clamp(b, args[position], count);
                }
            }
            Ok((*args != *inst.args).then(|| emit_like(b, inst, &args)))
        })?;
    }
    Ok(())
}

/// The operands of an instruction that are variable indices into an invocation's own data, each with the length there.
#[inline]
fn variable_indices(module: &Module, body: &Body, inst: Inst<'_>) -> Vec<(usize, u32)> {
    let mut found = Vec::new();
    let mut ty = match inst.op {
        Op::VectorExtractDynamic => module.type_of(body, inst.args[0]),
        op if op.is_access_chain() && inst.args[1..].iter().any(|index| !index.is_const()) => {
            pointer_type(module, body, inst.args[0]).filter(|it| is_own(it.0)).map_or(TypeId::VOID, |it| it.1)
        }
        _ => return found,
    };
    for (position, &index) in inst.args.iter().enumerate().skip(1) {
        found.extend(module.part_count(ty).filter(|_| !index.is_const()).map(|count| (position, count)));
        ty = module.types.part(ty, module.consts.as_u32(index).unwrap_or(0)).unwrap_or(TypeId::VOID);
    }
    found
}

/// What two reads of one index have in common: the variable, or else the value that it is cast or picked from.
fn origin(body: &Body, mut value: Value) -> Value {
    while let Some(inst) =
        body.def(value).filter(|inst| matches!(inst.op, Op::Bitcast | Op::CopyObject | Op::CompositeExtract | Op::Load))
    {
        value = body.root(inst.args[0]);
    }
    value
}

/// The origins of the integers that are compared with a constant, sorted. The test that ends a loop does not count.
fn tested_values(body: &Body) -> Vec<Value> {
    let ends_loop = |label: Inst<'_>| {
        [label.id, body.next_marker(label.id)].into_iter().any(|arm| {
            let last = body.terminator(arm);
            last.op == Op::Exit && body.op(last.target()) == Op::Loop && last.id.0 == arm.0 + 1
        })
    };
    let mut loop_tests =
        Vec::from_iter(body.iter().filter(|it| it.op == Op::If && ends_loop(*it)).map(|it| it.args[0]));
    hachure_ir::sort_by_key(&mut loop_tests, |&each| each);
    let comparisons = body.iter().filter(|inst| {
        (Op::UGreaterThan..=Op::SLessThanEqual).contains(&inst.op)
            && inst.args.iter().any(|arg| arg.is_const())
            && loop_tests.binary_search(&inst.value()).is_err()
    });
    let operands = comparisons.flat_map(|inst| inst.args).filter(|arg| !arg.is_const());
    let mut tested = Vec::from_iter(operands.map(|&arg| origin(body, arg)));
    hachure_ir::sort_by_key(&mut tested, |&each| each);
    tested
}

fn clamp(b: &mut Builder<'_>, index: Value, count: u32) -> Value {
    let ty = b.type_of(index);
    if ty.bits() != 32 {
        return index;
    }
    let [zero, last] = [0, count.saturating_sub(1)].map(|number| b.number(ty, number.into()));
    if ty.is_signed() { b.ternary(Op::SClamp, index, zero, last) } else { b.binary(Op::UMin, index, last) }
}
