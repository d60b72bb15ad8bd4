use crate::module;
use hachure_ir::{Module, Op, text};
use hachure_passes::{Goal, inline, optimize};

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
    optimize(&mut module, Goal::Speed).unwrap();
    assert!(!module.has_op(|op| matches!(op, Op::Block | Op::FunctionCall)), "{}", text::print(&module));
}

#[test]
fn growth_is_bounded() {
    let mut module = doubling(40);
    optimize(&mut module, Goal::Speed).unwrap();
    assert!(size(&module) < 100_000 && module.has_op(|op| op == Op::FunctionCall));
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
    let optimized = std::thread::Builder::new()
        .stack_size(512 << 10)
        .spawn(move || optimize(&mut module, Goal::Speed).map(|()| module));
    assert!(size(&optimized.unwrap().join().unwrap().unwrap()) < 200);
}

/// `@g`, which is too long to be worth copying into text, with some last statement.
fn long_function(last: &str) -> String {
    let steps = String::from_iter((0..12).map(|step| format!("%x{} = IMul %x{step}, %x{step}; ", step + 1)));
    format!(
        "--- fn @g(%x0: i32) -> i32 {{ {steps} {last}; return %x12 }} global @kept: Private i32 global @own: Private i32"
    )
}

fn calls_left(code: &str, goal: Goal) -> (usize, Module) {
    let mut module = module(code);
    optimize(&mut module, goal).unwrap();
    let calls = module.functions().flat_map(|(_, it)| it.body.iter()).filter(|inst| inst.op == Op::FunctionCall);
    (calls.count(), module)
}

#[test]
fn text_keeps_a_long_function_that_is_called_twice() {
    let code = format!("%a = call @g, %n; %b = call @g, %a; Store @out, %b {}", long_function("EmitVertex"));
    assert_eq!([Goal::Speed, Goal::Text, Goal::Size].map(|goal| calls_left(&code, goal).0), [0, 2, 2]);
}

#[test]
fn an_unused_call_goes_only_if_it_has_no_effect() {
    for (last, calls) in
        [("%unused = Load @out", 0), ("Store @out, %x12", 2), ("%z = IEqual %x1, 0; if %z { Kill }", 2)]
    {
        let code = format!("%a = call @g, %n; %b = call @g, %a {}", long_function(last));
        assert_eq!(calls_left(&code, Goal::Text).0, calls, "{last}");
    }
}

#[test]
fn only_a_private_variable_that_a_callee_uses_stays_in_memory() {
    let callee = long_function("%k = Load @kept; Store @out, %k");
    let code = format!("Store @kept, %n; Store @own, %n; %a = call @g, %n; %m = Load @own; %b = call @g, %m {callee}");
    let (_, module) = calls_left(&code, Goal::Text);
    let privates = module.globals().filter(|(_, global)| global.class == hachure_ir::StorageClass::Private);
    assert_eq!(Vec::from_iter(privates.map(|(_, global)| &module[global.name])), ["kept"]);
}

#[test]
fn a_call_that_stays_passes_its_constants_and_drops_what_is_ignored() {
    let callee = long_function("EmitVertex; if %is_on { Store @out, %rare }")
        .replace("%x0: i32", "%x0: i32, %is_on: bool, %rare: i32");
    for (second, divisions) in [("false", false), ("true", true)] {
        let calls =
            format!("%q = SDiv 9, %n; %a = call @g, %n, false, %q; %b = call @g, %a, {second}, %q; Store @out, %b");
        let (count, module) = calls_left(&format!("{calls} {callee}"), Goal::Text);
        assert_eq!((count, module.has(Op::SDiv)), (2, divisions));
    }
}
