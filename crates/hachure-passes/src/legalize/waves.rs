//! Numbers the subgroups of a workgroup, for a target that has subgroups but does not count them.

use super::edit::{SHARED_ORDERING, add_private, at_start, barrier, redirect};
use super::query::globals_where;
use super::subgroups::{known_invocations, own_index};
use crate::formula;
use hachure_ir::{
    Builder, BuiltIn, Decorations, ExecutionModel, GlobalId, GroupOperation, Module, Op, Result, Scalar, Scope,
    StorageClass, TypeId, Value,
};

/// The most in a workgroup of Direct3D.
const MAX_INVOCATIONS: u32 = 1024;

/// Computes `gl_SubgroupID` and `gl_NumSubgroups` as a compute shader starts.
///
/// Nothing promises which invocations share a subgroup, so each subgroup marks its lowest index in shared memory. Its
/// number is then the count of marks below its own, which is the usual quotient wherever subgroups are runs of indices.
pub fn number_subgroups(module: &mut Module) -> Result<()> {
    let mut inputs = globals_where(module, |it| {
        matches!(it.decorations.built_in(), Some(BuiltIn::SubgroupId | BuiltIn::NumSubgroups))
    });
    inputs.retain(|&id| module.mentions(id));
    let entry = &module.entry_points[0];
    let Some(sides) = entry.workgroup_size.filter(|_| entry.model == ExecutionModel::GLCompute && !inputs.is_empty())
    else {
        return Ok(());
    };
    let [number, count] = ["subgroup_id", "subgroup_count"].map(|name| add_private(module, name, TypeId::U32, None));
    redirect(module, &inputs, &mut |b, inst, id, _| {
        let is_number = b.module[id].decorations.built_in() == Some(BuiltIn::SubgroupId);
        let value = b.load(if is_number { number } else { count }.into());
        Ok(b.convert(value, inst.ty.scalar().unwrap_or(Scalar::U32)))
    })?;
    inputs.into_iter().for_each(|id| module.remove_global(id));
    let known = known_invocations(module);
    let words = known.unwrap_or(MAX_INVOCATIONS).clamp(1, MAX_INVOCATIONS).div_ceil(32);
    let (name, ty) = (module.strings.add("subgroup_marks"), module.array(TypeId::U32, words));
    let marks = module.add_global(name, StorageClass::Workgroup, ty, Decorations::default());
    at_start(module, |b| {
        let [x, y, z] = sides.map(|side| b.convert(side, Scalar::U32));
        let words = if known.is_some() { b.u32(words) } else { formula!(b, (UDiv (IAdd (IMul (IMul x y) z) 31) 32)) };
        let lowest = mark(b, marks, words);
        let word = formula!(b, (UDiv lowest 32));
        let own = read(b, marks, word);
        let below = formula!(b, (BitCount (BitwiseAnd own (ISub {bit_of(b, lowest)} 1))));
        for (result, end, first) in [(number, word, below), (count, words, b.u32(0))] {
            let sum =
                b.count_up(end, first, &mut |b, word, sum| formula!(b, (IAdd sum (BitCount {read(b, marks, word)}))));
            b.store(result.into(), sum);
        }
        Ok(())
    })
}

/// Leaves only the bit of each subgroup's lowest index set in the first `words`, and gives this subgroup's index.
fn mark(b: &mut Builder<'_>, marks: GlobalId, words: Value) -> Value {
    let (index, zero, subgroup, workgroup) =
        (own_index(b), b.u32(0), b.u32(Scope::Subgroup.0), b.u32(Scope::Workgroup.0));
    let reduce = b.module.consts.literal(GroupOperation::Reduce.0);
    let lowest = b.emit(Op::GroupNonUniformUMin, TypeId::U32, &[subgroup, reduce, index]);
    let clears = formula!(b, (ULessThan index words));
    b.begin_if(clears);
    let place = b.access(marks.into(), &[index]);
    b.store(place, zero);
    b.end();
    barrier(b, SHARED_ORDERING);
    let is_lowest = formula!(b, (IEqual index lowest));
    b.begin_if(is_lowest);
    let (word, bit) = (formula!(b, (UDiv lowest 32)), bit_of(b, lowest));
    let place = b.access(marks.into(), &[word]);
    b.emit(Op::AtomicOr, TypeId::U32, &[place, workgroup, zero, bit]);
    b.end();
    barrier(b, SHARED_ORDERING);
    lowest
}

fn bit_of(b: &mut Builder<'_>, index: Value) -> Value {
    formula!(b, (ShiftLeftLogical {b.u32(1)} (BitwiseAnd index 31)))
}

fn read(b: &mut Builder<'_>, marks: GlobalId, word: Value) -> Value {
    let place = b.access(marks.into(), &[word]);
    b.load(place)
}
