//! Work that the source does only behind a test stays there.

use crate::*;

const GLOBALS: &str = "layout(local_size_x = 1) in;
    layout(constant_id = 0) const int K = 2;
    layout(binding = 0) buffer Results { int n; int r; };
    layout(binding = 1) uniform Many { int v; } many[4];
    layout(binding = 2) uniform One { int first; int items[8]; float f; } one;
    layout(push_constant) uniform Push { int sized[K]; } push;
    shared int common_value;";

/// The assembly of `main` before its first branch, and after.
fn around_branch(expression: &str, optimize: bool) -> (String, String) {
    let source = format!("{GLOBALS} void main() {{ int x = n + one.first; float y = one.f; r = {expression}; }}");
    let output = try_compile(("comp", &source), &with(Options::new(Target::Spirv), |it| it.optimize = optimize));
    let assembly = tools::disassemble(output.unwrap().spirv().unwrap());
    let code = assembly.split_once("OpLabel").unwrap().1;
    let (before, after) = code.split_once("OpBranchConditional").unwrap_or((code, ""));
    (before.to_owned(), after.to_owned())
}

#[test]
fn what_may_be_undefined_is_not_computed_early() {
    let cases = [
        ("K != 0 ? x / K : 0", "OpSDiv"),
        ("int(K != 0 && x % K == 0)", "OpSMod"),
        ("int(K == 0 || x / K > 1)", "OpSDiv"),
        ("x != 0x80000000 ? x / -1 : 0", "OpSDiv"),
        ("x > 0 ? (ivec2(x) / ivec2(2, -1)).y : 0", "OpSDiv"),
        ("abs(y) < 1e9 ? int(y) : 0", "OpConvertFToS"),
    ];
    for ((expression, op), optimize) in cases.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let (before, after) = around_branch(expression, optimize);
        assert!(!before.contains(op) && after.contains(op), "{expression}\n{before}{after}");
    }
}

#[test]
fn memory_that_may_be_missing_is_not_read_early() {
    for read in ["many[3].v", "one.items[7]", "push.sized[3]", "common_value"] {
        for optimize in [false, true] {
            assert_has(&around_branch(&format!("x > 3 ? {read} * 2 : 0"), optimize).1, &["OpLoad"]);
        }
    }
}

#[test]
fn an_index_that_is_known_late_may_be_out_of_range() {
    for index in ["5u", "0xae7c31e6u", "-1"] {
        let source = format!(
            "{GLOBALS} void main() {{ uint i = uint({index}); r = i < 3u ? ivec3(n, 1, 2)[i] + int[](n, 1, 2)[i] : 7; }}"
        );
        tools::assert_valid(try_compile(("comp", &source), &Options::new(Target::Spirv)).unwrap().spirv().unwrap());
    }
}

#[test]
fn harmless_work_still_needs_no_branch() {
    assert_eq!(around_branch("x > 3 ? one.first * 2 : x + 1", true).1, "");
}
