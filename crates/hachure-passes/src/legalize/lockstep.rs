//! Makes all invocations of a workgroup reach certain instructions together, whichever way their own control flow goes.
//!
//! The constructs around those *points* are flattened. What lies between their markers and the points is a *run*, and each
//! invocation has the number of its next run in a variable, so that it skips the others. A loop goes round until none of
//! them is left in it. Values travel between runs in variables, which promotion later removes.

use super::query::contains;
use crate::formula;
use hachure_ir::{
    Body, Builder, FuncId, Inst, InstId, Label, Mode, Module, Op, Result, Rewriter, TypeId, Value, ensure,
};

/// The number of no run.
const DONE: u32 = u32::MAX;

/// What the points are, and what takes their place.
pub trait Points {
    /// Whether an instruction is one.
    fn is_point(&self, module: &Module, inst: Inst<'_>) -> bool;
    /// The code for one, which all invocations run. The operands of those that are not active are undefined.
    fn emit(&mut self, b: &mut Builder<'_>, inst: Inst<'_>, is_active: Value) -> Result<Value>;
    /// Whether a condition holds for any invocation.
    fn any(&mut self, b: &mut Builder<'_>, condition: Value) -> Value;
}

/// Rebuilds an entry point, whose callees have no points.
pub fn run_in_lockstep(module: &mut Module, main: FuncId, points: &mut dyn Points) -> Result<()> {
    Rewriter::run(module, main, Mode::Exact, |b, old| {
        let is_boundary = boundaries(old, &|inst| points.is_point(b.module, inst));
        let next = b.variable(TypeId::U32);
        let mut walk = Walk { places: declare_places(b, &is_boundary), is_boundary, next };
        walk.go_to(b, 0);
        let (mut start, mut loops) = (0, Vec::new());
        for inst in old.iter().filter(|inst| walk.is_boundary[inst.id.index()]).collect::<Vec<_>>() {
            walk.run(b, start, Some(inst))?;
            start = inst.id.0 + 1;
            match inst.op {
                Op::Loop => loops.push((b.begin_loop(&[]).0, start, old.end_of(inst.id))),
                Op::End if let Some((label, head, _)) = loops.pop_if(|open| open.2 == inst.id) => {
                    let is_inside = walk.is_at(b, head);
                    let goes_on = points.any(b, is_inside);
                    b.exit_unless(goes_on, label);
                    b.continue_loop(label, &[]);
                    b.begin_continuing();
                    b.repeat(&[]);
                    b.end();
                }
                op if op.is_marker() => {}
                _ => walk.point(b, inst, points)?,
            }
        }
        walk.run(b, start, None)
    })
}

/// By instruction, whether it is a point, or a marker of a construct that has one.
fn boundaries(body: &Body, is_point: &dyn Fn(Inst<'_>) -> bool) -> Vec<bool> {
    let (mut is_boundary, mut open) = (vec![false; body.len()], Vec::new());
    for inst in body.iter() {
        match inst.op {
            op if op.is_label() => open.push(inst.id),
            Op::End => _ = open.pop(),
            _ if is_point(inst) => {
                is_boundary[inst.id.index()] = true;
                for &label in open.iter().rev() {
                    if is_boundary[label.index()] {
                        break;
                    }
                    body.markers(label).for_each(|marker| is_boundary[marker.index()] = true);
                }
            }
            _ => {}
        }
    }
    is_boundary
}

/// By instruction, the variable that holds its value or that it is, if a later run can see it and it can be stored.
fn declare_places(b: &mut Rewriter<'_>, is_boundary: &[bool]) -> Vec<Option<Value>> {
    let (mut places, mut depth) = (vec![None; is_boundary.len()], 0);
    for inst in b.old().iter() {
        let is_opaque = |ty| b.module.types.is_handle(ty) || b.module.types.as_pointer(ty).is_some();
        match inst.op {
            op if op.is_marker() && is_boundary[inst.id.index()] => {}
            op if op.is_label() => depth += 1,
            Op::End => depth -= 1,
            _ if depth > 0 || inst.ty == TypeId::VOID => {}
            Op::Variable => places[inst.id.index()] = Some(b.emit_with(inst.flags, Op::Variable, inst.ty, &[])),
            _ if contains(b.module, inst.ty, &is_opaque) => {}
            _ => places[inst.id.index()] = Some(b.variable(inst.ty)),
        }
    }
    places
}

struct Walk {
    is_boundary: Vec<bool>,
    places: Vec<Option<Value>>,
    /// The variable with the number of the invocation's next run or point, which is that of its first instruction.
    next: Value,
}

impl Walk {
    fn go_to(&self, b: &mut Builder<'_>, number: u32) {
        let number = b.u32(number);
        b.store(self.next, number);
    }

    fn is_at(&self, b: &mut Builder<'_>, number: u32) -> Value {
        let (next, number) = (b.load(self.next), b.u32(number));
        formula!(b, (IEqual next number))
    }

    /// Brings into scope what some instructions use of those before `start`. Pointers and handles are made again.
    fn fetch(&self, b: &mut Rewriter<'_>, users: &mut dyn Iterator<Item = Inst<'_>>, start: u32) -> Result<()> {
        let old = b.old();
        let earlier = |operand: &Value| operand.as_inst().filter(|&id| id.0 < start && !old.op(id).is_label());
        let mut pending = Vec::from_iter(users.flat_map(|inst| inst.args.iter().filter_map(earlier)));
        let mut needed = std::collections::BTreeSet::new();
        while let Some(id) = pending.pop() {
            if needed.insert(id.0) && self.places[id.index()].is_none() {
                ensure!(
                    !matches!(old.op(id), Op::Param | Op::FunctionCall),
                    old.span(id),
                    "a variable pointer cannot be kept over a subgroup operation"
                );
                pending.extend(old.get(id).args.iter().filter_map(earlier));
            }
        }
        for inst in needed.into_iter().map(|id| old.get(InstId(id))) {
            match self.places[inst.id.index()] {
                Some(place) => {
                    let value = if inst.op == Op::Variable { place } else { b.load(place) };
                    b.replace(inst.id, value);
                }
                None => b.copy(inst),
            }
        }
        Ok(())
    }

    /// Emits the run from `start` to a boundary or the end.
    fn run(&mut self, b: &mut Rewriter<'_>, start: u32, end: Option<Inst<'_>>) -> Result<()> {
        let old = b.old();
        let (params, label) = (
            old.range(InstId(start)..InstId(old.len() as u32)).take_while(|it| it.op == Op::Param),
            end.filter(|it| it.op.is_label()),
        );
        let first = start + params.count() as u32;
        let code = old.range(InstId(first)..end.map_or(InstId(old.len() as u32), |inst| inst.id));
        let is_due = self.is_at(b, start);
        b.begin_if(is_due);
        let block = b.begin_block();
        self.fetch(b, &mut code.clone().chain(label), first)?;
        for inst in code {
            self.copy(b, inst, block);
        }
        match end.filter(|_| !b.is_dead()) {
            Some(inst) if inst.op.is_label() => self.enter(b, inst),
            Some(point) => self.go_to(b, point.id.0),
            None => {}
        }
        b.end();
        b.end();
        Ok(())
    }

    fn copy(&self, b: &mut Rewriter<'_>, inst: Inst<'_>, run: Label) {
        let is_jump = matches!(inst.op, Op::Exit | Op::Continue | Op::Repeat | Op::Fallthrough);
        match (inst.op, self.places[inst.id.index()]) {
            _ if b.is_dead() => return b.copy(inst),
            (Op::Return, _) => self.go_to(b, DONE),
            (Op::Fallthrough, _) if self.is_boundary[inst.target().index()] => self.go_to(b, inst.id.0 + 2),
            _ if is_jump && self.is_boundary[inst.target().index()] => {
                self.pass(b, inst.carried(), b.old().destination(inst))
            }
            (Op::Variable, Some(place)) => {
                inst.args.first().inspect(|&&initial| b.store(place, initial));
                return b.replace(inst.id, place);
            }
            (_, place) => {
                b.copy(inst);
                // Nothing may stand between the results of a construct.
                if b.old().op(InstId(inst.id.0 + 1).min(InstId(b.old().len() as u32 - 1))) != Op::Param
                    && place.is_some()
                {
                    self.keep(b, inst);
                }
                return;
            }
        }
        b.exit(run, &[]);
    }

    /// Stores a value for later runs, and the results that came just before it.
    fn keep(&self, b: &mut Rewriter<'_>, last: Inst<'_>) {
        let earlier =
            b.old().range(InstId(0)..last.id).rev().take_while(|it| it.op == Op::Param && last.op == Op::Param);
        for inst in earlier.chain([last]) {
            let value = b.map(inst.value());
            self.places[inst.id.index()].inspect(|&place| b.store(place, value));
        }
    }

    /// Hands values to the `Param`s of a marker, and goes on after it.
    fn pass(&self, b: &mut Rewriter<'_>, values: &[Value], marker: InstId) {
        for (param, value) in b.old().params_of(marker).zip(b.map_all(values)) {
            self.places[param.id.index()].inspect(|&place| b.store(place, value));
        }
        self.go_to(b, marker.0 + 1);
    }

    fn enter(&self, b: &mut Rewriter<'_>, label: Inst<'_>) {
        let old = b.old();
        let chosen = match label.op {
            Op::If => {
                let [yes, no] = [label.id, old.next_marker(label.id)].map(|marker| b.u32(marker.0 + 1));
                let condition = b.map(label.condition());
                b.select(condition, yes, no)
            }
            Op::Switch => {
                let cases = old.markers(label.id).map(|marker| old.get(marker)).filter(|it| it.op == Op::Case);
                let default = cases.clone().find(|case| case.args.is_empty()).map_or(DONE, |case| case.id.0 + 1);
                let (selector, mut chosen) = (b.map(label.condition()), b.u32(default));
                for (case, &constant) in
                    cases.flat_map(|case| case.args.iter().map(move |constant| (case.id, constant)))
                {
                    let (is_it, number) = (b.compare(Op::IEqual, selector, constant), b.u32(case.0 + 1));
                    chosen = b.select(is_it, number, chosen);
                }
                chosen
            }
            _ => return self.pass(b, label.args, label.id),
        };
        b.store(self.next, chosen);
    }

    fn point(&self, b: &mut Rewriter<'_>, inst: Inst<'_>, points: &mut dyn Points) -> Result<()> {
        self.fetch(b, &mut [inst].into_iter(), inst.id.0)?;
        b.span = b.old().span(inst.id);
        let (is_active, args) = (self.is_at(b, inst.id.0), b.args(inst));
        let result = points.emit(b, Inst { args: &args, ..inst }, is_active)?;
        b.begin_if(is_active);
        self.places[inst.id.index()].inspect(|&place| b.store(place, result));
        self.go_to(b, inst.id.0 + 1);
        b.end();
        Ok(())
    }
}
