use super::{compute, fragment, outputs};
use hachure_ir::{Op, text};
use std::collections::BTreeSet;

#[test]
fn programs_are_defined_and_survive_the_text_form() {
    for seed in 0..40 {
        let module = compute(seed, 50);
        let (printed, inputs) = (text::print(&module), [0, 1, 0xdead_beef]);
        let parsed = text::parse(&printed).unwrap();
        assert_eq!(text::print(&parsed), printed);
        let hashes = outputs(&module, &inputs).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(outputs(&parsed, &inputs).unwrap(), hashes);
        assert_eq!(BTreeSet::from_iter(hashes).len(), inputs.len(), "seed {seed} forgets its input");
    }
}

#[test]
fn programs_have_every_kind_of_jump() {
    let module = fragment(1, 8000);
    let mut seen = BTreeSet::new();
    for (_, function) in module.functions() {
        let body = &function.body;
        for jump in body.iter().filter(|inst| inst.op.is_jump()) {
            let mut between = body.range(jump.target()..jump.id).skip(1);
            let leaves_a_loop = between.any(|inst| inst.op == Op::Loop && body.end_of(inst.id) > jump.id);
            seen.insert((jump.op, body.op(jump.target()), jump.args.len() > 1, leaves_a_loop));
        }
    }
    for label in [Op::Block, Op::If, Op::Switch, Op::Loop] {
        assert!(seen.contains(&(Op::Exit, label, true, true)), "no value leaves a loop for {label}");
    }
    assert!(seen.contains(&(Op::Continue, Op::Loop, true, true)));
    assert!(seen.contains(&(Op::Fallthrough, Op::Switch, false, false)));
}
