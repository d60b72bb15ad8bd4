use crate::{check, check_unchanged, module};
use hachure_ir::{Module, Op, text};
use hachure_passes::{Goal, optimize};

/// Optimizes `@f` without inlining it, so that it can be compared.
fn optimized(goal: Goal) -> impl Fn(&mut Module) {
    move |module| {
        module[hachure_ir::FuncId(1)].control = hachure_ir::Function::DONT_INLINE;
        optimize(module, goal).unwrap();
        module[hachure_ir::FuncId(1)].control = 0;
    }
}

/// A loop whose `%i` counts from 0 up to a bound.
fn counting(hint: &str, bound: &str, body: &str) -> String {
    format!(
        "loop $l (%i = 0) {hint} {{ %go = SLessThan %i, {bound}; if %go {{}} else {{ exit $l }}; {body} }}
         continuing {{ %next = IAdd %i, 1; repeat %next }}"
    )
}

fn count(code: &str, goal: Goal, op: Op) -> usize {
    let mut module = module(code);
    optimize(&mut module, goal).unwrap();
    println!("{}", text::print(&module));
    module.functions().flat_map(|(_, function)| function.body.iter()).filter(|inst| inst.op == op).count()
}

const EMIT: &str = "Store @out, %i; EmitVertex";

#[test]
fn a_loop_that_gains_nothing_stays() {
    check_unchanged(optimized(Goal::Speed), &counting("", "2", EMIT));
}

#[test]
fn a_loop_that_asks_for_it_is_unrolled() {
    let after = "Store @out, 0; EmitVertex; Store @out, 1; EmitVertex";
    check(optimized(Goal::Speed), &counting("<flatten>", "2", EMIT), after);
    check(optimized(Goal::Text), &(counting("<flatten>", "0", EMIT) + "; EmitVertex"), "EmitVertex");
}

#[test]
fn a_loop_keeps_its_hint_if_it_is_not_unrolled() {
    check_unchanged(optimized(Goal::Speed), &counting("<flatten>", "%n", EMIT));
    check_unchanged(optimized(Goal::Speed), &counting("<flatten>", "100000", EMIT));
    check_unchanged(optimized(Goal::Size), &counting("<flatten>", "2", EMIT));
}

#[test]
fn a_test_that_a_continue_can_skip_does_not_count_the_rounds() {
    let code =
        "loop $l (%i = 0) <flatten> { EmitVertex; if %c { continue $l }; %end = IEqual %i, 1; if %end { exit $l } }
                continuing { %next = IAdd %i, 1; repeat %next }";
    assert_eq!(count(code, Goal::Speed, Op::Loop), 1);
}

#[test]
fn a_counter_that_only_some_rounds_step_does_not_count_them() {
    let code = "loop $l (%i = 0) <flatten> {
                  %end = IEqual %i, 2; if %end { exit $l }
                  EmitVertex; if %c { continue $l %i }; %j = IAdd %i, 1; continue $l %j
                } continuing (%k) { repeat %k }";
    assert_eq!(count(code, Goal::Speed, Op::Loop), 1);
}

#[test]
fn an_outer_loop_is_unrolled_if_its_counter_is_the_inner_bound() {
    let inner = counting("<flatten>", "BOUND", "EmitVertex").replace('%', "%inner_").replace("$l", "$m");
    for (bound, loops_and_bodies) in [("%i", [0, 6]), ("%n", [2, 1])] {
        let code = counting("<flatten>", "4", &inner.replace("BOUND", bound));
        assert_eq!([Op::Loop, Op::EmitVertex].map(|op| count(&code, Goal::Speed, op)), loops_and_bodies);
    }
}

#[test]
fn a_short_loop_is_unrolled_to_free_an_array() {
    let fill = |hint| counting(hint, "3", "%p = AccessChain %a, %i; %x = IMul %n, %i; Store %p, %x");
    let code = |hint, index| {
        format!("%a = var [i32; 3u]; {}; %q = AccessChain %a, {index}; %y = Load %q; Store @out, %y", fill(hint))
    };
    check(optimized(Goal::Speed), &code("", "2"), "%y = IMul %n, 2; Store @out, %y");
    assert_eq!(count(&code("", "%n"), Goal::Speed, Op::Loop), 1, "the array would stay");
    assert_eq!(count(&code("<dontflatten>", "2"), Goal::Speed, Op::Loop), 1);
}

#[test]
fn nested_loops_are_unrolled_only_so_far() {
    let nest = |inner: String, depth: u32| {
        let own =
            counting("<flatten>", "2", "BODY").replace("$l", &format!("$l{depth}")).replace('%', &format!("%v{depth}"));
        own.replace("BODY", &inner)
    };
    let code = (0..14).fold("EmitVertex".to_owned(), nest);
    assert!((2..1 << 14).contains(&count(&code, Goal::Speed, Op::EmitVertex)));
}

#[test]
fn what_every_round_computes_alike_moves_before_the_loop() {
    let after = format!("%x = IMul %n, %n; {}", counting("", "%n", "%y = IAdd %x, %i; Store @out, %y; EmitVertex"));
    let before = counting("", "%n", "%x = IMul %n, %n; %y = IAdd %x, %i; Store @out, %y; EmitVertex");
    check(optimized(Goal::Speed), &before, &after);
}

#[test]
fn what_may_be_undefined_or_changed_or_skipped_stays_in_the_loop() {
    for body in [
        "%x = SDiv 100, %n; Store @out, %x; EmitVertex",
        "%y = Load @out; %x = IMul %y, %n; Store @out, %x; EmitVertex",
        "if %c { %x = IMul %n, %n; Store @out, %x; EmitVertex }",
    ] {
        check_unchanged(optimized(Goal::Speed), &counting("", "%n", body));
    }
}
