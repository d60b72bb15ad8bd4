//! Long and deep input, on a small stack.

use crate::{Compiled, assert_refused, glsl, run};

fn on_small_stack(globals: &str, body: String) -> Compiled {
    let text = format!("{globals}\nvarying vec4 u; void main() {{ float x = u.y; {body}; gl_FragColor = vec4(x); }}");
    std::thread::Builder::new().stack_size(512 << 10).spawn(move || glsl(&text)).unwrap().join().unwrap()
}

#[test]
fn chains_may_be_long() {
    let first = |body| run(&on_small_stack("", body).unwrap())[0];
    assert_eq!(first(format!("x = x{}", " + x".repeat(4999))), 5000.0);
    assert_eq!(first("x += u.y;\n".repeat(50_000)), 50_001.0);
    assert_eq!(first((1..=500).rev().map(|arm| format!("if (x == {arm}.0) x = 7.0; else ")).collect()), 7.0);
}

#[test]
fn nesting_is_capped() {
    for (open, close) in
        [("(", ")"), ("abs(", ")"), ("float(", ")"), ("- ", ""), ("x > 0.0 ? x : ", ""), ("u[int(", ")]")]
    {
        assert!(on_small_stack("", format!("x = {}x{}", open.repeat(30), close.repeat(30))).is_ok());
        assert_refused(
            on_small_stack("", format!("x = {}x{}", open.repeat(999), close.repeat(999))),
            &["nests more than"],
        );
    }
    for open in ["{", "if (x > 0.0) ", "for (;;) {"] {
        assert_refused(on_small_stack("", open.repeat(999)), &["nests more than"]);
    }
    let deep = on_small_stack("#define F(a) a", format!("x = {}x{}", "F(".repeat(999), ")".repeat(999)));
    assert_refused(deep, &["macros nest more than"]);
}

#[test]
fn expansion_is_capped() {
    let doubling: String =
        (1..40).map(|level| format!("#define M{level} M{0} M{0} M{0} M{0} M{0} M{0} M{0} M{0}\n", level - 1)).collect();
    assert_refused(on_small_stack(&doubling, "M39".to_owned()), &["macros make more than"]);
}
