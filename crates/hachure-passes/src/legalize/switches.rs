//! Removes what a strict `switch` cannot do: run from one case into the next, or have nothing but a default.

use crate::for_functions;
use hachure_ir::{Args, Body, Builder, Inst, InstId, Mode, Module, Op, Rewriter, Value};

fn cases(body: &Body, switch: InstId) -> impl Iterator<Item = Inst<'_>> + Clone {
    body.markers(switch).map(|id| body.get(id)).filter(|inst| inst.op == Op::Case)
}

fn falls_through(body: &Body, case: InstId) -> bool {
    body.terminator(case).op == Op::Fallthrough
}

/// Joins the cases that run into each other. The code of each is then guarded by a test of the selector, so none is
/// copied. A switch with only a default becomes a block.
pub fn simplify_switches(module: &mut Module) {
    for_functions(module, |module, function| {
        let body = &module[function].body;
        let is_lone = |body: &Body, inst: Inst<'_>| inst.op == Op::Switch && is_one_run(body, inst.id);
        if !body.has(Op::Switch) || !body.has(Op::Fallthrough) && !body.iter().any(|inst| is_lone(body, inst)) {
            return;
        }
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            let mut open: Vec<Switch> = Vec::new();
            for inst in old.iter() {
                match inst.op {
                    Op::Switch => {
                        let is_block = is_one_run(old, inst.id);
                        open.push(Switch {
                            selector: b.map(inst.condition()),
                            is_block,
                            run: Vec::new(),
                            is_guarded: false,
                            tested: None,
                        });
                        if is_block {
                            let label = b.begin_block();
                            b.set_label(inst.id, label);
                        } else {
                            b.copy(inst);
                        }
                    }
                    Op::Case => open.last_mut().into_iter().for_each(|switch| switch.begin_case(b, inst)),
                    Op::Fallthrough if open.last().is_some_and(|switch| switch.is_guarded) => _ = b.end(),
                    Op::Fallthrough => {}
                    _ => {
                        open.pop_if(|_| inst.op == Op::End && old.op(old.next_marker(inst.id)) == Op::Switch);
                        b.copy(inst);
                    }
                }
            }
        });
    });
}

/// Whether all cases run into the last.
fn is_one_run(body: &Body, switch: InstId) -> bool {
    cases(body, switch).filter(|case| !falls_through(body, case.id)).count() == 1
}

struct Switch {
    selector: Value,
    is_block: bool,
    /// The cases that run into each other, around the current one.
    run: Vec<InstId>,
    is_guarded: bool,
    /// How many cases of the run the latest guard covers, and its condition, which the next one extends.
    tested: Option<(usize, Value)>,
}

impl Switch {
    fn begin_case(&mut self, b: &mut Rewriter<'_>, case: Inst<'_>) {
        let old = b.old();
        let constants = |cases: &[InstId]| cases.iter().flat_map(|&case| old.get(case).args).copied().collect::<Args>();
        let has_default = |cases: &[InstId]| cases.iter().any(|&case| old.get(case).args.is_empty());
        if self.run.last().is_none_or(|&last| last < case.id) {
            let next = |&case: &InstId| falls_through(old, case).then(|| old.next_marker(case));
            (self.run, self.tested) = (std::iter::successors(Some(case.id), next).collect(), None);
            if !self.is_block {
                b.begin_case(&if has_default(&self.run) { Args::new() } else { constants(&self.run) });
            }
        }
        let (entered, later) = self.run.split_at(self.run.partition_point(|&each| each <= case.id));
        self.is_guarded = !later.is_empty() && old.op(InstId(case.id.0 + 1)) != Op::Fallthrough;
        if self.is_guarded {
            let (new, earlier) = self.tested.map_or((entered, None), |(count, holds)| (&entered[count..], Some(holds)));
            let condition = if has_default(new) {
                test(b, self.selector, &constants(later), [Op::INotEqual, Op::LogicalAnd])
            } else {
                let own = test(b, self.selector, &constants(new), [Op::IEqual, Op::LogicalOr]);
                earlier.map_or(own, |earlier| b.binary(Op::LogicalOr, earlier, own))
            };
            self.tested = Some((entered.len(), condition));
            b.begin_if(condition);
        }
    }
}

fn test(b: &mut Builder<'_>, selector: Value, constants: &[Value], [compare, join]: [Op; 2]) -> Value {
    let tests: Args = constants.iter().map(|&constant| b.compare(compare, selector, constant)).collect();
    tests.into_iter().reduce(|all, next| b.binary(join, all, next)).expect("a case with a constant")
}
