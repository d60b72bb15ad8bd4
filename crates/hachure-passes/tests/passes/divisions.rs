use crate::{check, check_unchanged};
use hachure_passes::split_divisions;

#[test]
fn scalars_and_floats_are_left_alone() {
    check_unchanged(split_divisions, "%x = SDiv %n, 3; Store @out, %x; %y = FDiv %v, %v; Store @colour, %y");
}

#[test]
fn a_vector_is_divided_lane_by_lane() {
    let sum = "%s = IAdd %a, %b; Store @out, %s";
    let before = "%w: i32x2 = CompositeConstruct %n, 7; %q = SDiv %w, i32x2(3, 2)
                  %a = CompositeExtract %q, #0; %b = CompositeExtract %q, #1";
    check(split_divisions, &format!("{before}; {sum}"), "%a = SDiv %n, 3; %s = IAdd %a, 3; Store @out, %s");
}
