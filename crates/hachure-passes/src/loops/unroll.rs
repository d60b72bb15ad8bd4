//! Replaces a loop by a copy of its code for each round.
//!
//! The copies stand in a block, which the loop's `Exit`s leave. Each body has a block of its own for its `Continue`s. The
//! builder folds the counters and their tests as it goes.

use super::plan::{Allowance, choose};
use hachure_ir::{Args, FuncId, Inst, InstId, Mode, Module, Op, Rewriter};
use std::ops::Range;

/// Unrolls what is worth it and within the allowance. Says whether there was any.
pub(crate) fn unroll(module: &mut Module, function: FuncId, allowance: &mut Allowance) -> bool {
    let body = module.take_body(function);
    let chosen = choose(module, &body, allowance);
    module[function].body = body;
    if chosen.is_empty() {
        return false;
    }
    Rewriter::walk(module, function, Mode::Simplify, |b, old| {
        Unroller { chosen: &chosen }.copy(b, InstId(0)..InstId(old.len() as u32));
    });
    crate::debug_verify(module, "unroll");
    true
}

#[derive(Clone, Copy)]
struct Unroller<'a> {
    chosen: &'a [(InstId, u32)],
}

impl Unroller<'_> {
    fn rounds(self, label: InstId) -> Option<u32> {
        self.chosen.binary_search_by_key(&label, |&(each, _)| each).ok().map(|index| self.chosen[index].1)
    }

    fn copy(self, b: &mut Rewriter<'_>, mut range: Range<InstId>) {
        let old = b.old();
        while range.start < range.end {
            let inst = old.get(range.start);
            range.start.0 += 1;
            match inst.op {
                Op::Loop if let Some(rounds) = self.rounds(inst.id) => {
                    self.copy_rounds(b, inst, rounds);
                    range.start = old.end_of(inst.id);
                }
                Op::Continue if self.rounds(inst.target()).is_some() => {
                    let (block, values) = (b.label(old.next_marker(inst.target())), b.map_all(inst.carried()));
                    b.exit(block, &values);
                }
                _ => b.copy(inst),
            }
        }
    }

    /// Copies a loop up to its `End`, which then closes the block.
    fn copy_rounds(self, b: &mut Rewriter<'_>, label: Inst<'_>, rounds: u32) {
        let (old, whole) = (b.old(), b.begin_block());
        let continuing = old.next_marker(label.id);
        let repeat = old.terminator(continuing);
        b.set_label(label.id, whole);
        let mut values: Args = b.args(label);
        for _ in 0..rounds {
            if b.is_dead() {
                break;
            }
            let block = b.begin_block();
            b.set_label(continuing, block);
            b.receive(values);
            self.copy(b, old.region(label.id));
            let continued = b.end();
            b.receive(continued);
            self.copy(b, old.region(continuing).start..repeat.id);
            values = b.map_all(repeat.carried());
        }
        b.terminate(Op::Unreachable, &[]);
    }
}
