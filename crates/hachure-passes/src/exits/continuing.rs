//! Moves continuing regions that a target cannot hold to the end of their loop's body.

use hachure_ir::{Body, FuncId, Inst, InstId, Mode, Module, Op, Rewriter, op_set};

/// Moves the continuing region of each loop that is not legal as it is, or that `picks` names by its label.
///
/// The old body becomes a block that each `Continue` exits, so invocations still meet before the moved code.
pub fn hoist_continuing(module: &mut Module, function: FuncId, picks: &dyn Fn(&Body, InstId) -> bool) {
    let body = &module[function].body;
    let picked: Vec<InstId> = body
        .among(&op_set!(Loop))
        .filter(|inst| !is_legal(body, inst.id) || picks(body, inst.id))
        .map(|inst| inst.id)
        .collect();
    if picked.is_empty() {
        return;
    }
    Rewriter::walk(module, function, Mode::Exact, |b, old| {
        for inst in old.iter() {
            let label = match inst.op {
                Op::Continue | Op::Repeat => inst.target(),
                Op::Continuing => old.next_marker(old.next_marker(inst.id)),
                Op::End => old.next_marker(inst.id),
                _ => inst.id,
            };
            if picked.binary_search(&label).is_ok() { hoist(b, inst, label) } else { b.copy(inst) }
        }
    });
}

/// Rewrites one of the markers or jumps of the loop `label`.
fn hoist(b: &mut Rewriter<'_>, inst: Inst<'_>, label: InstId) {
    let continuing = b.old().next_marker(label);
    let carried = b.map_all(inst.args.get(1..).unwrap_or_default());
    match inst.op {
        Op::Loop => {
            b.copy(inst);
            let block = b.begin_block();
            b.set_label(continuing, block);
        }
        Op::Continue => {
            let block = b.label(continuing);
            b.exit(block, &carried);
        }
        Op::Continuing => {
            let values = b.end();
            b.receive(values);
        }
        Op::Repeat => {
            let label = b.label(label);
            b.continue_loop(label, &carried);
        }
        _ => {
            let next = b.begin_continuing();
            b.repeat(&next);
            b.copy(inst);
        }
    }
}

/// Whether a loop's continuing region has the form that both targets can spell.
fn is_legal(body: &Body, label: InstId) -> bool {
    let continuing = body.next_marker(label);
    let (mut code, last) = (body.region(continuing), body.terminator(continuing));
    if last.op != Op::Repeat {
        return last.op == Op::Unreachable && last.id == code.start;
    }
    code.end = do_while_test(body, label, last.id).unwrap_or(last.id);
    body.range(code).all(|inst| !inst.op.is_terminator() || inst.op.is_jump() && inst.target() > continuing)
}

/// The `If` right before a `Repeat` that does nothing but leave the loop on one side.
fn do_while_test(body: &Body, label: InstId, repeat: InstId) -> Option<InstId> {
    let test = InstId(repeat.0.checked_sub(5)?);
    let at = |offset| body.get(InstId(test.0 + offset));
    if ![0, 1, 2, 3, 4].map(|offset| at(offset).op).eq(&[Op::If, Op::Exit, Op::Else, Op::Exit, Op::End]) {
        return None;
    }
    let targets = [at(1).target(), at(3).target()];
    (targets == [label, test] || targets == [test, label]).then_some(test)
}
