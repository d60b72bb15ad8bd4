//! Handles 64-bit numbers in the ways that NVIDIA's OpenGL compiler gets right.

use super::{is_own, pointer_type, steps};
use hachure_ir::{Body, Global, Inst, Module, Op, OpSet, Result, StorageClass, TypeId, Value, op_set};
use hachure_passes::legalize::edit::{emit_like, rewrite_ops};
use hachure_passes::legalize::parameters::inline_calls;
use hachure_passes::legalize::query::{contains, has_specializable_length, interface_block, is_array_of_numbers};
use hachure_passes::legalize::words::{can_be_words, keep_variables_as_words};

/// Keeps a variable as an array of `uint` if it has 64-bit numbers, and the driver would put it in memory.
///
/// A local array that a variable indexes has only 32 bits for each number there, and shared memory can lose the
/// third and fourth lanes, and parts of nested types.
pub fn spare_wide_numbers(module: &mut Module) -> Result<()> {
    let mut types = types_at_risk(module);
    if types.is_empty() {
        return Ok(());
    }
    // Each access must lead to its variable, which may turn out to be a larger one than a parameter showed.
    loop {
        let is_at_risk = |module: &Module, body: &Body, pointer| {
            pointer_type(module, body, pointer).is_some_and(|it| types.contains(&it))
        };
        let passes_one = |module: &Module, body: &Body, call: Inst<'_>| {
            call.args[1..].iter().any(|&arg| is_at_risk(module, body, arg) || is_at_risk(module, body, body.root(arg)))
        };
        if !inline_calls(module, &passes_one)? {
            break;
        }
        types = types_at_risk(module);
    }
    for (_, global) in module.globals() {
        let is_overlaid = global.class == StorageClass::Workgroup && interface_block(module, global).is_some();
        if is_overlaid || global.init.is_some_and(|init| module.consts.is_spec(init)) {
            types.retain(|&(_, ty)| ty != global.ty);
        }
    }
    types.retain(|&root| !has_wide_atomics(module, root));
    keep_variables_as_words(module, &types)
}

/// Subtracts from zero for each negation and `abs` of an integer, if the shader makes doubles or 64-bit numbers of integers.
///
/// The driver merges a negation into such a conversion and then rejects it, and applies both to all 64 bits of a packing.
pub fn negate_by_subtracting(module: &mut Module) -> Result<()> {
    const SIGNS: OpSet = op_set!(SNegate | SAbs);
    if !module.has_any(&SIGNS) {
        return Ok(());
    }
    let packs = has_wide(module, &op_set!(Bitcast | PackDouble2x32), &|body, inst| {
        module.type_of(body, inst.args[0]).bits() < 64
    });
    if !packs && !has_wide(module, &op_set!(ConvertSToF | ConvertUToF), &|_, _| true) {
        return Ok(());
    }
    let test = |_: &Module, _: &Body, inst: Inst<'_>| packs || inst.op == Op::SNegate;
    rewrite_ops(module, &SIGNS, &test, &mut |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let zero = b.module.consts.zero(inst.ty);
            let negated = emit_like(b, Inst { op: Op::ISub, ..inst }, &[zero, inst.args[0]]);
            if inst.op == Op::SAbs {
                emit_like(b, Inst { op: Op::SMax, ..inst }, &[inst.args[0], negated])
            } else {
                negated
            }
        }))
    })
}

/// Shifts a 64-bit number left in two steps where the count may be above 32, if the shader adds or subtracts such numbers.
///
/// The driver merges the shift into an addition, which keeps only five bits of a count that it knows.
pub fn halve_long_shifts(module: &mut Module) -> Result<()> {
    let test = |module: &Module, _: &Body, inst: Inst<'_>| {
        inst.ty.bits() == 64 && module.consts.splat_bits(inst.args[1]).is_none_or(|count| count > 32)
    };
    if !module.has(Op::ShiftLeftLogical) || !has_wide(module, &op_set!(IAdd | ISub), &|_, _| true) {
        return Ok(());
    }
    rewrite_ops(module, &op_set!(ShiftLeftLogical), &test, &mut |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let (count, ty) = (inst.args[1], b.type_of(inst.args[1]));
            let [half, rest] = match b.module.consts.splat_bits(count) {
                Some(known) => [known / 2, known - known / 2].map(|part| b.module.consts.splat(ty, part)),
                None => {
                    let half = b.binary_number(Op::ShiftRightLogical, count, 1.0);
                    [half, b.binary(Op::ISub, count, half)]
                }
            };
            let shifted = emit_like(b, inst, &[inst.args[0], half]);
            emit_like(b, inst, &[shifted, rest])
        }))
    })
}

/// Whether `test` accepts some instruction that has one of some operations and gives 64-bit numbers.
fn has_wide(module: &Module, ops: &OpSet, test: &dyn Fn(&Body, Inst<'_>) -> bool) -> bool {
    module.functions().any(|(_, it)| it.body.among(ops).any(|inst| inst.ty.bits() == 64 && test(&it.body, inst)))
}

/// Whether a buffer that the driver would lay out wrongly loses nothing by becoming words.
pub fn can_spare_layout(module: &Module, buffer: &Global) -> bool {
    !has_specializable_length(module, buffer.ty) && !has_wide_atomics(module, (buffer.class, buffer.ty))
}

/// Whether any variable of a class and type has atomics of 64 bits, which words cannot have.
fn has_wide_atomics(module: &Module, root: (StorageClass, TypeId)) -> bool {
    module.functions().map(|(_, function)| &function.body).any(|body| {
        body.iter().filter(|inst| inst.op.is_atomic()).map(|atomic| atomic.args[0]).any(|pointer| {
            pointer_type(module, body, pointer).is_some_and(|(_, ty)| ty.bits() == 64)
                && pointer_type(module, body, body.root(pointer)) == Some(root)
        })
    })
}

fn types_at_risk(module: &Module) -> Vec<(StorageClass, TypeId)> {
    let mut found = Vec::new();
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| matches!(inst.op, Op::Load | Op::Store)) {
            let root = type_at_risk(module, body, inst.args[0]).filter(|root| !found.contains(root));
            found.extend(root.filter(|&(_, ty)| can_be_words(module, ty)));
        }
    }
    found
}

fn type_at_risk(module: &Module, body: &Body, pointer: Value) -> Option<(StorageClass, TypeId)> {
    let (class, ty) = pointer_type(module, body, body.root(pointer))?;
    let is_indexed = || steps(module, body, pointer).iter().any(|(ty, index)| !ty.is_vector() && !index.is_const());
    let is_at_risk = match class {
        StorageClass::Workgroup => {
            let is_simple = ty.is_numeric() || is_array_of_numbers(module, ty);
            contains(module, ty, &|ty| ty.bits() == 64 && (ty.lanes() > 2 || !is_simple))
        }
        _ => is_own(class) && contains(module, ty, &|ty| ty.bits() == 64) && is_indexed(),
    };
    is_at_risk.then_some((class, ty))
}
