//! Branches on the indices that a target wants constant.

use super::edit::{emit_like, rewrite_where};
use super::query::{is_array_of_numbers, trace};
use hachure_ir::{
    Args, Body, Builder, Effect, Flags, GlobalId, Inst, Module, Op, Result, StorageClass, Type, TypeId, Value, bail,
};

/// The most copies that are made of one access.
const MAX_CASES: u32 = 4096;
/// The most steps from a variable to the use of a pointer or handle that are followed.
const MAX_STEPS: u32 = 16;

/// Which indices into a global's arrays must be constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Those that differ between invocations.
    IfNonUniform,
    /// Those of its own levels of array.
    Outer,
    /// The same, and a specialization constant will not do.
    Known,
    /// Those of its arrays and of its lanes.
    Lanes,
    /// Those of all arrays in it, after skipping some levels, and perhaps but for the innermost arrays of numbers.
    All {
        /// How many levels are skipped.
        skipped: usize,
        /// Whether the innermost arrays of numbers are.
        keeps_arrays: bool,
    },
}

/// Replaces each access whose index may not vary by a switch over the elements. The rules are sorted by global.
pub fn make_indices_constant(module: &mut Module, rules: &[(GlobalId, Rule)]) -> Result<()> {
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        !derives(module, inst)
            && inst.args.iter().any(|&arg| varying_index(module, body, arg, rules, Flags::empty(), MAX_STEPS).is_some())
    };
    rewrite_where(module, test, |b, inst| {
        test(b.module, b.body(), inst).then(|| branch(b, inst, rules, &mut { MAX_CASES })).transpose()
    })
}

/// Whether an instruction only makes a pointer or handle from another.
fn derives(module: &Module, inst: Inst<'_>) -> bool {
    match inst.op {
        Op::Load | Op::CopyObject => module.types.is_handle(inst.ty) || module.types.as_pointer(inst.ty).is_some(),
        op => op.is_access_chain() || matches!(op, Op::SampledImage | Op::Image | Op::ImageTexelPointer),
    }
}

/// An index behind a pointer or handle that must be made constant, the array's type, and whether it is not uniform.
///
/// Vulkan asks for `NonUniform` only on the handle that is finally used, so `outer_flags` has those of the later steps.
fn varying_index(
    module: &Module,
    body: &Body,
    value: Value,
    rules: &[(GlobalId, Rule)],
    outer_flags: Flags,
    steps: u32,
) -> Option<(Value, TypeId, bool)> {
    let inst = body.def(value).filter(|&inst| steps > 0 && derives(module, inst))?;
    if !inst.op.is_access_chain() {
        return inst
            .args
            .iter()
            .find_map(|&arg| varying_index(module, body, arg, rules, outer_flags | inst.flags, steps - 1));
    }
    let (root, indices) = trace(body, value);
    let (id, rule) = rules[rules.binary_search_by_key(&root.as_global()?, |&(id, _)| id).ok()?];
    let mut ty = module[id].ty;
    for (level, &index) in indices.iter().enumerate() {
        let is_array = matches!(module.types.get(ty), Type::Array { .. });
        let diverges = (outer_flags | inst.flags | body.def(index).map_or(Flags::empty(), |it| it.flags))
            .contains(Flags::NON_UNIFORM);
        let is_bound = match rule {
            Rule::All { skipped, keeps_arrays } => {
                is_array && level >= skipped && !(keeps_arrays && is_array_of_numbers(module, ty))
            }
            Rule::Lanes => true,
            _ if !is_array => return None,
            _ => rule != Rule::IfNonUniform || diverges,
        };
        let is_constant = if matches!(rule, Rule::All { .. } | Rule::Known) {
            module.consts.bits(index).is_some()
        } else {
            index.is_const()
        };
        if is_bound && !is_constant {
            return Some((index, ty, diverges));
        }
        ty = module.types.part(ty, module.consts.as_u32(index).unwrap_or(0))?;
    }
    None
}

/// Derives a pointer or handle again, with a constant for an index.
fn rederive(b: &mut Builder<'_>, value: Value, index: Value, constant: Value, steps: u32) -> Value {
    let Some(inst) = b.def(value).filter(|&inst| steps > 0 && derives(b.module, inst)) else { return value };
    let (op, flags, ty, mut args) = (inst.op, inst.flags, inst.ty, Args::from_slice(inst.args));
    for arg in &mut args {
        *arg = if *arg == index { constant } else { rederive(b, *arg, index, constant, steps - 1) };
    }
    b.emit_with(flags, op, ty, &args)
}

fn branch(b: &mut Builder<'_>, inst: Inst<'_>, rules: &[(GlobalId, Rule)], budget: &mut u32) -> Result<Value> {
    let found =
        inst.args.iter().find_map(|&arg| varying_index(b.module, b.body(), arg, rules, Flags::empty(), MAX_STEPS));
    let Some((index, array, diverges)) = found else { return Ok(emit_like(b, inst, inst.args)) };
    let Some(count) = b.module.part_count(array).filter(|&count| count < *budget) else {
        bail!(
            b.span,
            "the target needs a constant index here, and the array is too long, or of no fixed length, to branch on it"
        );
    };
    *budget -= count.max(2);
    let mut case = |b: &mut Builder<'_>, constant| {
        let args: Args = inst.args.iter().map(|&arg| rederive(b, arg, index, constant, MAX_STEPS)).collect();
        branch(b, Inst { args: &args, ..inst }, rules, budget)
    };
    let class = b.module.types.as_pointer(b.type_of(inst.args[0])).map(|(class, _)| class);
    if (class == Some(StorageClass::Input) || diverges && inst.op.effect() == Effect::Derivative)
        && inst.ty.is_numeric()
    {
        // Derivatives and interpolation need all neighbours in one branch, so every element is read.
        let constants: Vec<Value> = (0..count).map(|number| b.number(b.type_of(index), number.into())).collect();
        let mut result = case(b, constants[0])?;
        for (number, &constant) in (1..).zip(&constants[1..]) {
            let value = case(b, constant)?;
            result = choose(b, index, number, value, result);
        }
        return Ok(result);
    }
    branch_on(b, index, count, case)
}

/// `chosen` if an index is `number`, and else `other`.
pub fn choose(b: &mut Builder<'_>, index: Value, number: u32, chosen: Value, other: Value) -> Value {
    let number = b.number(b.type_of(index), number.into());
    let is_chosen = b.compare(Op::IEqual, index, number);
    b.select(is_chosen, chosen, other)
}

/// Switches on an index that is below `count`. Gives what `case` makes of each of its values, which may be nothing.
pub fn branch_on(
    b: &mut Builder<'_>,
    index: Value,
    count: u32,
    mut case: impl FnMut(&mut Builder<'_>, Value) -> Result<Value>,
) -> Result<Value> {
    let label = b.begin_switch(index);
    for number in 0..count {
        let constant = b.number(b.type_of(index), number.into());
        b.begin_case(&[constant][..usize::from(number + 1 < count)]);
        let result = case(b, constant)?;
        b.exit(label, &[result][..usize::from(b.type_of(result) != TypeId::VOID)]);
    }
    Ok(b.end().first().copied().unwrap_or(Value::NONE))
}

/// Spells each negative constant index without a sign. Folding leaves them in code that never runs, and spirv-val
/// refuses them even there.
pub fn unsign_negative_indices(module: &mut Module) -> Result<()> {
    let negative = |module: &Module, index: Value| {
        let (bits, scalar) = (module.consts.bits(index)?, module.consts.type_of(index).scalar()?);
        (scalar.is_signed() && scalar.sign_extend(bits) < 0).then_some((scalar, bits))
    };
    let test = |module: &Module, _: &Body, inst: Inst<'_>| {
        inst.op.is_access_chain() && inst.args[1..].iter().any(|&index| negative(module, index).is_some())
    };
    rewrite_where(module, test, |b, inst| {
        Ok(test(b.module, b.body(), inst).then(|| {
            let mut args = Args::from_slice(inst.args);
            for index in &mut args[1..] {
                if let Some((scalar, bits)) = negative(b.module, *index) {
                    *index = b.module.consts.scalar(scalar.to_int(false).ty(), bits);
                }
            }
            emit_like(b, inst, &args)
        }))
    })
}
