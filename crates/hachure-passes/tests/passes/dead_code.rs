use crate::check_exactly as check;
use hachure_passes::remove_dead_code;

fn check_unchanged(code: &str) {
    check(remove_dead_code, code, code);
}

#[test]
fn effects_stay_even_if_their_results_are_unused() {
    check_unchanged("%a = AccessChain @data, 0; %old: i32 = AtomicIAdd %a, 1u, 0u, 1");
    check_unchanged("%a = AccessChain @data, 0; %x = Load %a, #1");
    check_unchanged("if %c { Kill }");
    check_unchanged("if %c { return }; Store @out, 1");
}

#[test]
fn a_cycle_of_parameters_goes_with_its_loop() {
    let before =
        "loop $l (%i = 0) { %done = IEqual %i, %n; if %done { exit $l } } continuing { %j = IAdd %i, 1; repeat %j }";
    check(remove_dead_code, before, "");
}

#[test]
fn a_loop_that_waits_for_another_invocation_stays() {
    check_unchanged("%a = AccessChain @shared, 0; loop $l { %x = Load %a; %set = IEqual %x, 1; if %set { exit $l } }");
}

#[test]
fn only_the_unused_result_goes() {
    check(
        remove_dead_code,
        "%x, %y = if %c { %z = IMul %n, %n; yield %z, 1 } else { yield 0, 2 }; Store @out, %y",
        "%y = if %c { yield 1 } else { yield 2 }; Store @out, %y",
    );
}

#[test]
fn an_overwritten_store_goes_unless_it_can_be_seen() {
    check(remove_dead_code, "Store @out, 1; Store @out, 2", "Store @out, 2");
    check_unchanged("Store @out, 1; EmitVertex; Store @out, 2");
    check_unchanged("Store @out, 1; if %c { return }; Store @out, 2");
    check_unchanged("%a = AccessChain @data, 0; %b = AccessChain @other, 0; Store %a, 1; %x = Load %b; Store %a, %x");
}
