use crate::{check_exactly, check_unchanged};
use hachure_passes::legalize::presets::preset_results;

/// Four branches that give these values.
fn tree([a, b, c, d]: [&str; 4]) -> String {
    format!(
        "%x = if $outer %c {{ %y = if $left %d {{ exit $left {a} }} else {{ exit $left {b} }}; exit $outer %y }}
         else {{ %z = if $right %d {{ exit $right {c} }} else {{ EmitVertex; exit $right {d} }}; exit $outer %z }}
         Store @out, %x"
    )
}

#[test]
fn a_tree_without_a_usual_value_stays() {
    check_unchanged(preset_results, &tree(["1", "2", "1", "2"]));
}

#[test]
fn the_usual_value_is_set_once() {
    let after = "%p = var i32; Store %p, %n
                 if %c { if %d {} else { Store %p, 2 } } else { if %d {} else { EmitVertex } }
                 %x = Load %p; Store @out, %x";
    check_exactly(preset_results, &tree(["%n", "2", "%n", "%n"]), after);
}
