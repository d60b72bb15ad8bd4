use crate::check_exactly;
use hachure_passes::{Jumps, legalize_exits};

fn check(jumps: Jumps, before: &str, after: &str) {
    check_exactly(|module| _ = legalize_exits(module, jumps), before, after);
}

const LOOP_EXIT_IN_SWITCH: &str = "loop $l { switch %n { case 0: exit $l
                                                         default: }; EmitVertex }";

#[test]
fn spirv_can_leave_a_loop_from_a_switch() {
    check(Jumps::SPIRV, LOOP_EXIT_IN_SWITCH, LOOP_EXIT_IN_SWITCH);
}

#[test]
fn glsl_needs_a_flag_for_that() {
    let after = "%flag = var bool = false
                 loop $l { switch %n { case 0: Store %flag, true
                                       default: }
                           %leave = Load %flag; if %leave { exit $l }; EmitVertex }";
    check(Jumps::C, LOOP_EXIT_IN_SWITCH, after);
}

#[test]
fn an_early_exit_nests_the_rest() {
    check(
        Jumps::C,
        "block $b { if %c { Store @out, 1; exit $b }; EmitVertex }",
        "if %c { Store @out, 1 } else { EmitVertex }",
    );
}

#[test]
fn a_block_that_stays_is_a_switch_in_spirv() {
    let body = "if %c { if %d { exit $b }; EndPrimitive }; EmitVertex";
    check(Jumps::SPIRV, &format!("block $b {{ {body} }}"), &format!("switch $b 0u {{ default: {body} }}"));
}

#[test]
fn a_kill_moves_out_of_a_continuing_region() {
    check(Jumps::SPIRV, "loop { EmitVertex } continuing { if %c { Kill } }", "loop { EmitVertex; if %c { Kill } }");
}

#[test]
fn the_test_of_a_do_while_stays_in_its_continuing_region() {
    let code = "loop $l { EmitVertex } continuing { if %c { exit $l } }";
    check(Jumps::SPIRV, code, code);
}
