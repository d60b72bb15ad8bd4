use crate::module;
use hachure_ir::{Module, Op, text};
use hachure_passes::{inline, optimize};

/// Functions that each call the next one twice, so that inlining them all doubles the code `levels` times.
fn doubling(levels: u32) -> Module {
    let level = |n| format!("fn @g{n}() {{ call @g{0}; call @g{0} }}\n", n + 1);
    module(&format!("call @g0 --- {} fn @g{levels}() {{ EmitVertex }}", String::from_iter((0..levels).map(level))))
}

fn size(module: &Module) -> usize {
    module.functions().map(|(_, function)| function.body.len()).sum()
}

#[test]
fn an_early_return_becomes_the_other_arm() {
    let mut module = module(
        "%x = call @g, %c; Store @out, %x
         --- fn @g(%c: bool) -> i32 { if %c { return 1 }; EmitVertex; return 2 }",
    );
    optimize(&mut module).unwrap();
    assert!(!module.has_op(|op| matches!(op, Op::Block | Op::FunctionCall)), "{}", text::print(&module));
}

#[test]
fn growth_is_bounded() {
    let mut module = doubling(40);
    optimize(&mut module).unwrap();
    assert!(size(&module) < 50_000 && module.has_op(|op| op == Op::FunctionCall));
}

#[test]
fn required_inlining_that_would_explode_is_refused() {
    let error = inline(&mut doubling(40), |_, _| true).unwrap_err();
    assert!(error.message().contains("inlining"), "{error}");
}

#[test]
fn a_long_chain_of_calls_needs_no_deep_stack() {
    let link = |n| format!("fn @g{n}() {{ call @g{} }}\n", n + 1);
    let mut module =
        module(&format!("call @g0 --- {} fn @g3000() {{ EmitVertex }}", String::from_iter((0..3000).map(link))));
    let optimized =
        std::thread::Builder::new().stack_size(512 << 10).spawn(move || optimize(&mut module).map(|()| module));
    assert!(size(&optimized.unwrap().join().unwrap().unwrap()) < 200);
}
