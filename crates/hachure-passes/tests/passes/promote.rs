use crate::{check, check_unchanged};
use hachure_passes::promote;

#[test]
fn a_variable_whose_address_is_passed_on_stays() {
    check_unchanged(
        promote,
        "%p = var i32; call @g, %p; %x = Load %p; Store @out, %x --- fn @g(%p: *Function i32) { Store %p, 1 }",
    );
}

#[test]
fn arms_meet_in_a_result() {
    check(
        promote,
        "%p = var i32 = 1; if %c { EmitVertex; Store %p, %n }; %x = Load %p; Store @out, %x",
        "%x = if %c { EmitVertex; yield %n } else { yield 1 }; Store @out, %x",
    );
}

#[test]
fn a_loop_carries_what_it_changes() {
    check(
        promote,
        "%p = var i32; Store %p, 0
         loop $l { %i = Load %p; %done = IEqual %i, %n; if %done { exit $l }; %j = IAdd %i, 1; Store %p, %j }
         %x = Load %p; Store @out, %x",
        "%x = loop $l (%i = 0) { %done = IEqual %i, %n; if %done { exit $l %i }; %j = IAdd %i, 1; continue $l %j }
         continuing (%k) { repeat %k }
         Store @out, %x",
    );
}

#[test]
fn a_struct_is_split_into_its_members() {
    check(
        promote,
        "%p = var !Pair; %x = AccessChain %p, 0; %y = AccessChain %p, 1; Store %x, %n; Store %y, 2.0
         %all = Load %p; %first = CompositeExtract %all, #0; Store @out, %first",
        "Store @out, %n",
    );
}

#[test]
fn a_lane_may_be_picked_at_run_time() {
    check(
        promote,
        "%p = var f32x4; Store %p, %v; %lane = AccessChain %p, %n; Store %lane, 1.0; %w = Load %p; Store @colour, %w",
        "%w = VectorInsertDynamic %v, 1.0, %n; Store @colour, %w",
    );
}

#[test]
fn a_table_indexed_at_run_time_gets_an_initializer() {
    let lookup = "%at = AccessChain %p, %n; %x = Load %at; Store @out, %x";
    check(
        promote,
        &format!("%p = var [i32; 2u]; Store %p, [i32; 2u](3, 4); {lookup}"),
        &format!("%p = var [i32; 2u] = [i32; 2u](3, 4); {lookup}"),
    );
}

#[test]
fn a_variable_that_falls_through_stays() {
    check_unchanged(
        promote,
        "%p = var i32 = 0
         switch %n { case 0: Store %p, 1; fallthrough
                     default: %x = Load %p; Store @out, %x }",
    );
}

#[test]
fn a_non_uniform_load_leaves_its_mark() {
    let before = "%p = var i32; Store %p, %n; %x = Load %p <nonuniform>; Store @out, %x";
    check(promote, before, "%x = CopyObject %n <nonuniform>; Store @out, %x");
}
