//! Tells how loops end, and makes sure that they do.

use crate::{for_functions, formula};
use hachure_ir::{Args, Body, Constants, Flags, Inst, InstId, Mode, Module, Op, Rewriter, StorageClass, TypeId, Value};

/// A loop that steps a counter towards a bound, and cannot pass it.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    /// The counter.
    pub counter: Value,
    /// The `If` that tests it.
    pub test: InstId,
    /// The instruction that steps it, which cannot overflow if `is_signed`.
    pub step: InstId,
    /// Whether the test reads it as signed.
    pub is_signed: bool,
    /// The greatest value that passes the test, if that is known and the counter is never negative there.
    pub greatest: Option<u64>,
    /// Whether every invocation runs the same, known number of rounds, unless it leaves early.
    pub is_fixed: bool,
}

/// The `If` with which a loop's body starts, if one arm only leaves the loop, and the marker of the other arm.
fn leading_test(body: &Body, label: InstId) -> Option<(InstId, InstId)> {
    let test = body.range(body.region(label)).find(|inst| inst.op.is_label()).filter(|inst| inst.op == Op::If)?.id;
    let leaves = |arm: InstId| {
        let first = body.get(InstId(arm.0 + 1));
        first.op == Op::Exit && first.target() == label
    };
    let other = body.next_marker(test);
    if leaves(other) { Some((test, test)) } else { leaves(test).then_some((test, other)) }
}

/// Tells whether a loop is of that kind.
pub fn counted(consts: &Constants, body: &Body, label: InstId) -> Option<Counted> {
    use Op::*;
    let (test, stay) = leading_test(body, label)?;
    let comparison = body.def(body.get(test).condition())?;
    let op = if stay == test { comparison.op } else { comparison.op.negation()? };
    let &[counter, bound] = comparison.args else { return None };
    let index = body.params_of(label).position(|param| param.value() == counter)?;
    let repeat = Some(body.terminator(body.next_marker(label))).filter(|inst| inst.op == Repeat)?;
    let next = body.def(repeat.carried()[index]).filter(|it| matches!(it.op, IAdd | ISub) && it.args[0] == counter)?;
    let scalar = next.ty.scalar()?;
    let step = i128::from(scalar.sign_extend(consts.bits(next.args[1])?)) * if next.op == IAdd { 1 } else { -1 };
    let (is_signed, direction, is_strict) = match op {
        SLessThan | SLessThanEqual => (true, 1, op == SLessThan),
        ULessThan | ULessThanEqual => (false, 1, op == ULessThan),
        SGreaterThan | SGreaterThanEqual => (true, -1, op == SGreaterThan),
        UGreaterThan | UGreaterThanEqual => (false, -1, op == UGreaterThan),
        _ => return None,
    };
    let number = |value| {
        consts.bits(value).map(|bits| if is_signed { scalar.sign_extend(bits).into() } else { i128::from(bits) })
    };
    let least = if is_signed { -(1_i128 << (scalar.bits() - 1)) } else { 0 };
    let (first, last) =
        (number(body.get(label).args[index]), number(bound).map(|it| it - direction * i128::from(is_strict)));
    let never_wraps = last.is_some_and(|last| (least..=least + i128::from(scalar.mask())).contains(&(last + step)));
    let ends = step.signum() == direction && (never_wraps || is_strict && step == direction);
    let greatest =
        first.zip(last).filter(|&(first, last)| first.min(last) >= 0).map(|(first, last)| first.max(last) as u64);
    ends.then_some(Counted {
        counter,
        test,
        step: next.id,
        is_signed,
        greatest,
        is_fixed: first.is_some() && last.is_some(),
    })
}

/// What a value of the continuing region is when one of the `Continue`s leads there.
pub fn carried_by(body: &Body, jump: Inst<'_>, value: Value) -> Value {
    let slot = value.as_inst().and_then(|id| id.0.checked_sub(body.destination(jump).0 + 1));
    slot.and_then(|slot| jump.carried().get(slot as usize).copied()).unwrap_or(value)
}

/// What an instruction adds a constant to, and how.
pub fn step_of(inst: Inst<'_>) -> Option<(Value, (Op, Value))> {
    match (inst.op, inst.args) {
        (Op::IAdd | Op::ISub | Op::FAdd | Op::FSub, &[from, by]) if by.is_const() => Some((from, (inst.op, by))),
        (Op::IAdd | Op::FAdd, &[by, from]) if by.is_const() => Some((from, (inst.op, by))),
        _ => None,
    }
}

fn has_top_bit(consts: &Constants, constant: Value) -> bool {
    consts.bits(constant).is_some_and(|bits| bits >> (consts.type_of(constant).bits() - 1) == 1)
}

/// Whether a step makes its counter greater.
pub fn rises(consts: &Constants, (op, by): (Op, Value)) -> bool {
    matches!(op, Op::IAdd | Op::FAdd) != has_top_bit(consts, by)
}

/// The instruction that gives a loop's parameter, or the variable that a value is loaded from, its next value.
fn next_of(body: &Body, label: InstId, counter: Value) -> Option<Inst<'_>> {
    let last = Some(body.terminator(label)).filter(|jump| jump.op == Op::Continue);
    let def = |value| body.def(last.map_or(value, |jump| carried_by(body, jump, value)));
    // The test may be of the next value.
    let counter = def(counter)?;
    let counter = step_of(counter).map_or(Some(counter), |(from, _)| def(from))?;
    if counter.op == Op::Load {
        let sets = |inst: &Inst<'_>| inst.op == Op::Store && inst.args[0] == counter.args[0];
        return body.def(body.range(label..body.end_of(label)).rfind(sets)?.args[1]);
    }
    let repeat = Some(body.terminator(body.next_marker(label))).filter(|jump| jump.op == Op::Repeat)?;
    def(*repeat.carried().get(counter.id.0.checked_sub(label.0 + 1)? as usize)?)
}

/// Whether a loop compares a counter with a constant that it may only reach by wrapping around, or never. It goes on while
/// the `condition` is `goes_on`.
///
/// NVIDIA's OpenGL miscounts such a loop, and takes an unsigned counter for a signed one.
pub fn may_miss_bound(consts: &Constants, body: &Body, label: InstId, condition: Inst<'_>, goes_on: bool) -> bool {
    use Op::*;
    let (counter, bound, is_swapped) = match *condition.args {
        [left, right] if right.is_const() => (left, right, false),
        [left, right] if left.is_const() => (right, left, true),
        _ => return false,
    };
    let Some((_, step)) = next_of(body, label, counter).and_then(step_of) else { return false };
    let (rises, ty) = (rises(consts, step), consts.type_of(bound));
    let must_rise = match condition.op {
        _ if ty.is_int() && !ty.is_signed() && (!rises || has_top_bit(consts, bound)) => return true,
        SLessThan | SLessThanEqual | ULessThan | ULessThanEqual | FOrdLessThan | FOrdLessThanEqual => true,
        IEqual | INotEqual | FOrdEqual | FUnordNotEqual => return false,
        _ => false,
    };
    rises != (must_rise ^ is_swapped ^ !goes_on)
}

/// Whether nothing leads out of a loop.
pub fn is_endless(module: &Module, body: &Body, label: InstId) -> bool {
    let (consts, mut at, end) = (&module.consts, label, body.end_of(label));
    while at < end {
        let inst = body.get(at);
        let skips_to = match inst.op {
            Op::Exit if inst.target() <= label => return false,
            Op::Continue if inst.target() < label => return false,
            Op::Return | Op::ReturnValue => return false,
            // The arm that a constant rules out is no way out.
            Op::If if consts.bits(inst.condition()) == Some(0) => body.next_marker(at),
            Op::Else if consts.bits(body.get(body.next_marker(body.next_marker(at))).condition()) == Some(1) => {
                body.next_marker(at)
            }
            _ => at,
        };
        at = InstId(skips_to.0 + 1);
    }
    true
}

/// Whether a loop is not known to end.
pub fn may_not_end(module: &Module, body: &Body, label: InstId) -> bool {
    counted(&module.consts, body, label).is_none()
}

/// Where a loop counts its rounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Count {
    /// Before all else.
    First,
    /// After the test that could stand in its header.
    AfterTest,
}

/// Makes the loops that `test` picks end after 2^32 rounds, which is long after any GPU has given up.
pub fn bound_loops(module: &mut Module, test: fn(&Module, &Body, InstId) -> bool, count: Count) {
    for_functions(module, |module, function| {
        let body = &module[function].body;
        if !body.has(Op::Loop) {
            return;
        }
        let loops = body.iter().filter(|inst| inst.op == Op::Loop).map(|inst| inst.id);
        let picked = Vec::from_iter(loops.filter(|&id| test(module, body, id)));
        if picked.is_empty() {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            // The instruction after which the count goes, the loop, and its counter.
            let mut pending = Vec::new();
            for inst in old.iter() {
                if inst.op == Op::Loop && picked.binary_search(&inst.id).is_ok() {
                    let (ty, zero) = (b.module.types.pointer(StorageClass::Function, TypeId::U32), b.u32(0));
                    let (rounds, name) =
                        (b.emit_with(Flags::empty(), Op::Variable, ty, &[zero]), b.module.strings.add("rounds"));
                    b.name(rounds, name);
                    let last_param = InstId(inst.id.0 + inst.args.len() as u32);
                    let test = leading_test(old, inst.id).filter(|_| count == Count::AfterTest);
                    pending.push((test.map_or(last_param, |(_, stay)| stay), inst.id, rounds));
                }
                b.copy(inst);
                if let Some((_, label, rounds)) = pending.pop_if(|next| next.0 == inst.id) {
                    count_round(b, label, rounds);
                }
            }
        });
    });
}

fn count_round(b: &mut Rewriter<'_>, label: InstId, rounds: Value) {
    let before = b.load(rounds);
    let after = formula!(b, (IAdd before 1));
    b.store(rounds, after);
    let count = b.load(rounds);
    let has_wrapped = formula!(b, (IEqual count 0));
    let results: Args = b.old().params_of(b.old().end_of(label)).map(|param| b.module.consts.undef(param.ty)).collect();
    b.begin_if(has_wrapped);
    let label = b.label(label);
    b.exit(label, &results);
    b.end();
}
