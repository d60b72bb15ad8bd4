//! Gives each loop the only form that WebGL 1 takes, which is that of appendix A of GLSL ES 1.00:
//!
//! ```text
//! for (int i = constant; i < constant; i += constant) { /* nothing assigns i */ }
//! ```
//!
//! A loop that counts keeps its counter. If its test is not against a constant, the test stays in the body, and the
//! header gets one that always holds. Any other loop gets a counter that never moves. All else that passes from round to
//! round goes through variables, so that the printer finds nothing more to put in the header.

use crate::{Feature, Target};
use hachure_ir::{
    Args, Body, Builder, Effect, Flags, Inst, InstId, Label, Mode, Module, Op, Result, Rewriter, StorageClass, TypeId,
    Value,
};
use hachure_passes::legalize::edit::emit_like;
use hachure_passes::legalize::loops::{carried_by, rises, step_of};
use hachure_passes::{for_functions, hoist_continuing, remove_dead_code};
use rustc_hash::FxHashMap;

/// The largest step of a counter that is taken never to wrap around.
const MAX_STEP: i64 = 1 << 12;

/// The most parameters of a loop that are looked at for its counter, and the most results that its header may give.
const MAX_SLOTS: usize = 64;

/// The header of a `for`.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub start: Value,
    /// The comparison under which the loop goes on, and the constant on its right.
    pub test: (Op, Value),
    /// A sum or a difference, and the constant on its right.
    pub step: (Op, Value),
}

impl Header {
    /// Opens the loop, and gives its label and the counter's variable.
    pub fn begin(self, b: &mut Builder<'_>) -> (Label, Value) {
        let pointer = b.module.types.pointer(StorageClass::Function, b.type_of(self.start));
        let counter = b.emit_with(Flags::empty(), Op::Variable, pointer, &[]);
        b.store(counter, self.start);
        let (label, _) = b.begin_loop(&[]);
        let value = b.load(counter);
        let goes_on = b.compare(self.test.0, value, self.test.1);
        b.exit_unless(goes_on, label);
        (label, counter)
    }

    /// Closes the loop.
    pub fn end(self, b: &mut Builder<'_>, counter: Value) {
        b.begin_continuing();
        let value = b.load(counter);
        let next = b.binary(self.step.0, value, self.step.1);
        b.store(counter, next);
        b.end();
    }
}

/// Leaves in each continuing region at most one step. This makes blocks, so the exits are legalized next.
pub fn hoist_all_but_steps(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::GeneralLoops) || !module.has(Op::Loop) {
        return Ok(());
    }
    for_functions(module, |module, function| {
        hoist_continuing(module, function, &|body, label| !has_only_step(body, label))
    });
    Ok(())
}

fn has_only_step(body: &Body, label: InstId) -> bool {
    let mut code = body.range(body.region(body.next_marker(label))).filter(|it| !matches!(it.op, Op::Param | Op::Nop));
    let is_step = |inst: Inst<'_>| step_of(inst).is_some_and(|(from, _)| is_param_of(body, from, label));
    code.next().is_some_and(|first| {
        matches!(first.op, Op::Repeat | Op::Unreachable)
            || is_step(first) && code.next().is_some_and(|it| it.op == Op::Repeat)
    })
}

fn is_param_of(body: &Body, value: Value, marker: InstId) -> bool {
    value.as_inst().is_some_and(|id| id > marker && body.params_of(marker).any(|param| param.id == id))
}

/// The `Continue`s of each loop that has any.
pub(super) fn continues_of(body: &Body) -> FxHashMap<InstId, Vec<InstId>> {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    body.iter()
        .filter(|inst| inst.op == Op::Continue)
        .for_each(|inst| all.entry(inst.target()).or_default().push(inst.id));
    all
}

/// The start and the step of a loop's parameter, if it counts from a constant by the same constant in each round.
pub(super) fn counting(body: &Body, label: InstId, slot: usize, continues: &[InstId]) -> Option<(Value, (Op, Value))> {
    let param = (slot < MAX_SLOTS).then(|| body.params_of(label).nth(slot))??;
    let repeat = body.terminator(body.next_marker(label));
    let start = Some(body.get(label).args[slot]).filter(|start| start.is_const() && repeat.op == Op::Repeat)?;
    let step = |&jump: &InstId| {
        let next = body.def(carried_by(body, body.get(jump), repeat.carried()[slot]))?;
        let (from, step) = step_of(next)?;
        (carried_by(body, body.get(jump), from) == param.value()).then_some(step)
    };
    let first = step(continues.first()?)?;
    (param.ty.is_scalar() && continues.iter().all(|jump| step(jump) == Some(first))).then_some((start, first))
}

/// How far an integer counter moves in each round, if that is known and small.
pub(super) fn stride(module: &Module, (op, by): (Op, Value)) -> Option<i64> {
    let by = i64::from(module.consts.bits(by).filter(|_| matches!(op, Op::IAdd | Op::ISub))? as i32);
    Some(if op == Op::IAdd { by } else { -by }).filter(|by| by.abs() <= MAX_STEP)
}

/// The comparisons by the types that they take: `<`, `>`, `>=`, `<=`, `==` and `!=`.
#[rustfmt::skip]
fn comparisons(ty: TypeId) -> [Op; 6] {
    use Op::*;
    match ty {
        TypeId::I32 => [SLessThan, SGreaterThan, SGreaterThanEqual, SLessThanEqual, IEqual, INotEqual],
        TypeId::U32 => [ULessThan, UGreaterThan, UGreaterThanEqual, ULessThanEqual, IEqual, INotEqual],
        _ => [FOrdLessThan, FOrdGreaterThan, FOrdGreaterThanEqual, FOrdLessThanEqual, FOrdEqual, FUnordNotEqual],
    }
}
/// For each of those, the one that holds for the swapped operands, and the one that holds when it does not.
const SWAPPED: [usize; 6] = [1, 0, 3, 2, 4, 5];
const OPPOSITE: [usize; 6] = [2, 3, 0, 1, 5, 4];

/// A test at the top of a loop that moves into the header.
#[derive(Clone, Copy)]
struct Test {
    /// Its `If`, and the `Exit` in one of its arms.
    label: InstId,
    exit: InstId,
}

/// How a loop is rebuilt.
struct Shape {
    header: Header,
    /// The parameter that is the header's counter.
    counter: Option<usize>,
    /// The variables of the parameters, the results and the counter.
    params: Args,
    results: Args,
    variable: Value,
    /// A result that follows the counter, which itself ends with the loop.
    follower: Option<Value>,
}

/// The test of a counter against a constant with which a loop starts, and the comparison under which it goes on.
fn leading_test(body: &Body, label: InstId, counter: Inst<'_>) -> Option<(Test, (Op, Value))> {
    let is_idle = |it: &Inst<'_>| {
        matches!(it.op, Op::Param | Op::Nop | Op::Variable) || it.op.effect() == Effect::Pure && !it.op.is_structure()
    };
    let test = body.range(body.region(label)).find(|it| !is_idle(it)).filter(|it| it.op == Op::If)?;
    let (condition, all) = (body.def(test.condition())?, comparisons(counter.ty));
    let kind = all.iter().position(|&op| op == condition.op)?;
    let (kind, bound) = match *condition.args {
        [left, right] if left == counter.value() && right.is_const() => (kind, right),
        [left, right] if right == counter.value() && left.is_const() => (SWAPPED[kind], left),
        _ => return None,
    };
    let exit_in = |arm| {
        body.range(body.region(arm)).find(|it| it.op != Op::Nop).filter(|it| it.op == Op::Exit && it.target() == label)
    };
    let (exit, kind) = match exit_in(body.next_marker(test.id)) {
        Some(exit) => (exit, kind),
        None => (exit_in(test.id)?, OPPOSITE[kind]),
    };
    // The header cannot set results, so each must be in its variable already.
    let is_ready = |(&value, result): (&Value, Inst<'_>)| {
        body.def(value).is_none_or(|it| {
            let is_precise_enough = result.flags.contains(it.flags & Flags::RELAXED);
            it.id < label || is_param_of(body, value, label) && is_precise_enough
        })
    };
    let carried = exit.carried();
    let is_shared =
        |(index, value): (usize, &Value)| is_param_of(body, *value, label) && carried[..index].contains(value);
    (carried.len() <= MAX_SLOTS
        && carried.iter().zip(body.params_of(body.end_of(label))).all(is_ready)
        && !carried.iter().enumerate().any(is_shared))
    .then_some((Test { label: test.id, exit: exit.id }, (all[kind], bound)))
}

fn choose_header(b: &mut Rewriter<'_>, label: InstId, continues: &[InstId]) -> (Header, Option<usize>, Option<Test>) {
    let (body, mut untested) = (b.old(), None);
    for (slot, param) in body.params_of(label).enumerate().filter(|(_, it)| it.ty.bits() == 32) {
        let Some((start, step)) = counting(body, label, slot, continues) else { continue };
        if b.module.consts.is_undef(start) || b.module.consts.type_of(step.1) != param.ty {
            continue;
        }
        // NVIDIA's driver 580 miscounts a loop whose counter moves away from the bound in its header.
        let [less, greater, at_least, at_most, ..] = comparisons(param.ty);
        let away = if rises(&b.module.consts, step) { [greater, at_least] } else { [less, at_most] };
        let fits = |&(_, (op, bound)): &(Test, _)| b.module.consts.type_of(bound) == param.ty && !away.contains(&op);
        if let Some((test, bound)) = leading_test(body, label, param).filter(fits) {
            return (Header { start, test: bound, step }, Some(slot), Some(test));
        }
        // The counter never comes to the number behind its start.
        let behind = stride(b.module, step).zip(b.module.consts.as_u32(start));
        let behind = behind.map(|(by, start)| start.wrapping_add_signed(if by < 0 { 1 } else { -1 }));
        let always = behind.map(|behind| (Op::INotEqual, b.module.consts.scalar(param.ty, behind.into())));
        untested = untested.or(always.map(|test| (Header { start, test, step }, Some(slot), None)));
    }
    untested.unwrap_or_else(|| {
        let (zero, one) = (b.i32(0), b.i32(1));
        (Header { start: zero, test: (Op::SLessThan, one), step: (Op::IAdd, zero) }, None, None)
    })
}

/// Rebuilds each loop around its header. The exits must be legal, and stay so.
pub fn shape_loops(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::GeneralLoops) || !module.has(Op::Loop) {
        return Ok(());
    }
    for_functions(module, |module, function| {
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            let mut shaper = Shaper {
                continues: continues_of(old),
                shapes: FxHashMap::default(),
                moved: None,
                dropped_arms: Vec::new(),
                skipped_to: InstId(0),
            };
            old.iter().for_each(|inst| shaper.copy(b, inst));
        });
    });
    remove_dead_code(module);
    Ok(())
}

struct Shaper {
    continues: FxHashMap<InstId, Vec<InstId>>,
    shapes: FxHashMap<InstId, Shape>,
    /// The test of the loop that began last, and the second arms of such tests that are yet to be dropped.
    moved: Option<Test>,
    dropped_arms: Vec<InstId>,
    /// The instructions before this one have been dealt with.
    skipped_to: InstId,
}

impl Shaper {
    fn copy(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        let old = b.old();
        match inst.op {
            _ if inst.id < self.skipped_to => {}
            Op::Loop => self.begin(b, inst),
            Op::Continuing => self.end(b, old.next_marker(inst.id)),
            Op::Exit | Op::Continue if let Some(shape) = self.shapes.get(&inst.target()) => jump(b, inst, shape),
            // Of a test that has moved, only the arm that stays in the loop is left. Its block leaves no trace.
            Op::If if let Some(test) = self.moved.filter(|test| test.label == inst.id) => {
                let (block, second) = (b.begin_block(), old.next_marker(inst.id));
                b.set_label(inst.id, block);
                if test.exit < second {
                    self.skipped_to = InstId(second.0 + 1);
                } else {
                    self.dropped_arms.push(second);
                }
            }
            Op::Else if self.dropped_arms.pop_if(|arm| *arm == inst.id).is_some() => {
                self.skipped_to = old.next_marker(inst.id);
            }
            _ => b.copy(inst),
        }
    }

    fn begin(&mut self, b: &mut Rewriter<'_>, label: Inst<'_>) {
        let (old, initial) = (b.old(), b.args(label));
        b.span = old.span(label.id);
        let Some(continues) = self.continues.get(&label.id) else {
            // It never repeats.
            let block = b.begin_block();
            b.set_label(label.id, block);
            return b.receive(initial);
        };
        let (header, counter, test) = choose_header(b, label.id, continues);
        let mut params = Args::new();
        for (slot, param) in old.params_of(label.id).enumerate() {
            params.push(if Some(slot) == counter { Value::NONE } else { declare(b, param, Some(initial[slot])) });
        }
        let (mut results, mut follower) = (Args::new(), None);
        for (slot, result) in old.params_of(old.end_of(label.id)).enumerate() {
            let value = test.map(|test| old.get(test.exit).carried()[slot]);
            results.push(match value.and_then(|value| old.params_of(label.id).position(|it| it.value() == value)) {
                Some(slot) if Some(slot) == counter => *follower.insert(declare(b, result, Some(header.start))),
                Some(slot) => params[slot],
                None => declare(b, result, value.map(|value| b.map(value))),
            });
        }
        let (new, variable) = header.begin(b);
        b.set_label(label.id, new);
        let name = counter.map(|slot| old.name(InstId(label.id.0 + 1 + slot as u32)));
        let name = name.unwrap_or_else(|| b.module.strings.add("forever"));
        b.name(variable, name);
        counter.inspect(|&slot| params[slot] = variable);
        let values = params.iter().map(|&variable| read(b, variable)).collect();
        b.receive(values);
        self.moved = test;
        self.shapes.insert(label.id, Shape { header, counter, params, results, variable, follower });
    }

    fn end(&mut self, b: &mut Rewriter<'_>, end: InstId) {
        let Some(shape) = self.shapes.remove(&b.old().next_marker(end)) else {
            self.skipped_to = end;
            return;
        };
        shape.header.end(b, shape.variable);
        let values = shape.results.iter().map(|&variable| read(b, variable)).collect();
        b.receive(values);
        self.skipped_to = InstId(end.0 + 1);
    }
}

/// A variable that stands for a `Param`.
fn declare(b: &mut Rewriter<'_>, param: Inst<'_>, initial: Option<Value>) -> Value {
    let (pointer, name) = (b.module.types.pointer(StorageClass::Function, param.ty), b.old().name(param.id));
    let variable = b.emit_with(param.flags & Flags::RELAXED, Op::Variable, pointer, &[]);
    b.name(variable, name);
    initial.into_iter().for_each(|value| assign(b, variable, value));
    variable
}

fn assign(b: &mut Builder<'_>, variable: Value, value: Value) {
    if !b.module.consts.is_undef(value) {
        b.store(variable, value);
    }
}

fn read(b: &mut Builder<'_>, variable: Value) -> Value {
    let flags = b.def(variable).map_or(Flags::empty(), |inst| inst.flags);
    b.emit_with(flags, Op::Load, b.pointee(variable), &[variable])
}

/// Puts what a jump carries into variables, and jumps without it.
fn jump(b: &mut Rewriter<'_>, jump: Inst<'_>, shape: &Shape) {
    let (old, label) = (b.old(), b.label(jump.target()));
    if jump.op == Op::Exit {
        for (&variable, value) in shape.results.iter().zip(b.map_all(jump.carried())) {
            assign(b, variable, value);
        }
        return b.exit(label, &[]);
    }
    let continuing = old.next_marker(jump.target());
    let repeat = Some(old.terminator(continuing)).filter(|it| it.op == Op::Repeat);
    for (slot, (param, &next)) in
        old.params_of(jump.target()).zip(repeat.map_or(&[][..], |it| it.carried())).enumerate()
    {
        let next = carried_by(old, jump, next);
        let variable = if Some(slot) == shape.counter { shape.follower } else { Some(shape.params[slot]) };
        let Some(variable) = variable.filter(|_| next != param.value()) else { continue };
        let value = match old.def(next).filter(|it| it.id > continuing) {
            // This is the one step that the continuing region may hold.
            Some(step) => {
                let operands = b.args(step);
                emit_like(b, step, &operands)
            }
            None => b.map(next),
        };
        assign(b, variable, value);
    }
    b.continue_loop(label, &[]);
}
