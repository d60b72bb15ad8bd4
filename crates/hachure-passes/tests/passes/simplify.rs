use crate::{check, check_unchanged};
use hachure_passes::simplify;

#[test]
fn inexact_float_rules_are_not_applied() {
    for expression in ["FAdd %v, f32x4(0.0)", "FMul %v, f32x4(0.0)", "FSub %v, %v", "FDiv %v, %v"] {
        check_unchanged(simplify, &format!("%x = {expression}; Store @colour, %x"));
    }
}

#[test]
fn exact_float_rules_are() {
    for expression in ["FAdd %v, f32x4(-0.0)", "FMul f32x4(1.0), %v", "FSub %v, f32x4(0.0)"] {
        check(simplify, &format!("%x = {expression}; Store @colour, %x"), "Store @colour, %v");
    }
}

#[test]
fn constants_fold_unless_the_result_is_undefined() {
    check(simplify, "%x = IMul 6, 7; %y = SMod %x, 5; Store @out, %y", "Store @out, 2");
    check_unchanged(simplify, "%x = SDiv 1, 0; Store @out, %x");
    check_unchanged(simplify, "%x = ShiftLeftLogical 1, 32; Store @out, %x");
}

#[test]
fn duplicates_merge_only_if_their_flags_agree() {
    let after = "%x = IAdd %n, 1; %z = IMul %x, %x; Store @out, %z";
    check(simplify, "%x = IAdd %n, 1; %y = IAdd 1, %n; %z = IMul %x, %y; Store @out, %z", after);
    check_unchanged(simplify, "%x = Sqrt %v <relaxed>; %y = Sqrt %v; %z = FAdd %x, %y; Store @colour, %z");
}

#[test]
fn a_duplicate_in_another_arm_is_out_of_scope() {
    check_unchanged(
        simplify,
        "if %c { %x = IMul %n, 3; Store @out, %x } else { %y = IMul %n, 3; %p = AccessChain @data, 0; Store %p, %y }",
    );
}

#[test]
fn a_copy_that_marks_a_value_non_uniform_stays() {
    check_unchanged(simplify, "%x = CopyObject %n <nonuniform>; Store @out, %x");
    check(simplify, "%x = CopyObject %n; Store @out, %x", "Store @out, %n");
}

#[test]
fn lanes_are_traced_to_their_source() {
    let before = "%x = CompositeExtract %v, #3; %s = VectorShuffle %v, %v, #2, #1, #0
                  %w: f32x4 = CompositeConstruct %x, %s; Store @colour, %w";
    check(simplify, before, "%w = VectorShuffle %v, %v, #3, #2, #1, #0; Store @colour, %w");
}

#[test]
fn a_known_branch_leaves_only_its_arm() {
    check(simplify, "if false { Store @out, 1 } else { Store @out, 2 }", "Store @out, 2");
    let switch = "switch 1 { case 0: Store @out, 0
                             case 1: EmitVertex; fallthrough
                             default: Store @out, 2 }";
    check(simplify, switch, "EmitVertex; Store @out, 2");
}

#[test]
fn short_arms_become_a_select_unless_they_can_trap() {
    let after = "%y = IAdd %n, 1; %x = Select %c, %y, 0; Store @out, %x";
    check(simplify, "%x = if %c { %y = IAdd %n, 1; yield %y } else { yield 0 }; Store @out, %x", after);
    check_unchanged(simplify, "%x = if %c { %y = SDiv 9, %n; yield %y } else { yield 0 }; Store @out, %x");
}

#[test]
fn a_loop_that_never_repeats_is_no_loop() {
    check(simplify, "loop $once { Store @out, %n; exit $once }", "Store @out, %n");
}

#[test]
fn a_load_sees_the_store_before_it() {
    let store = "%a = AccessChain @data, 0; Store %a, %n";
    let load = "%x = Load %a; Store @out, %x";
    check(simplify, &format!("{store}; {load}"), &format!("{store}; Store @out, %n"));
    let beside = "%b = AccessChain @data, 1; Store %b, 7";
    check(simplify, &format!("{store}; {beside}; {load}"), &format!("{store}; {beside}; Store @out, %n"));
}

#[test]
fn a_load_stays_if_memory_may_have_changed() {
    for between in ["%b = AccessChain @other, 1; Store %b, 7", "MemoryBarrier 1u, 72u", "if %c { Store %a, 1 }"] {
        check_unchanged(
            simplify,
            &format!("%a = AccessChain @data, 0; Store %a, %n; {between}; %x = Load %a; Store @out, %x"),
        );
    }
    check_unchanged(simplify, "%a = AccessChain @shared, 0; Store %a, %n; %x = Load %a; Store @out, %x");
    let in_loop = "%a = AccessChain @data, 0; Store %a, %n
                   loop $l { %x = Load %a; %y = IMul %x, 3; Store %a, %y; if %c { exit $l } }";
    check_unchanged(simplify, in_loop);
}
