//! Each test shows the least program that has some behaviour, before and after a pass.

mod dead_code;
mod divisions;
mod exits;
mod inline;
mod loops;
mod presets;
mod promote;
mod simplify;

use hachure_ir::{Module, text};
use hachure_passes::{remove_dead_code, strip_internal_names};

const GLOBALS: &str = "
    struct !Data <BufferBlock> { a: i32 <Offset 0>, b: i32 <Offset 4> }
    struct !Pair { x: i32, y: f32 }
    global @data: Uniform !Data <Binding 0>
    global @other: Uniform !Data <Binding 1>
    global @shared: Uniform !Data <Binding 2, Coherent>
    global @out: Output i32
    global @colour: Output f32x4
    entry Fragment @main
    fn @main() { %n = Load @n; %c = SLessThan %n, 5; %d = SLessThan %n, 9; %v = Load @v; call @f, %n, %c, %d, %v }
    global @n: Input i32
    global @v: Input f32x4
";

/// A module in which `code` is the body of `@f(%n: i32, %c: bool, %d: bool, %v: f32x4)`, perhaps with more functions.
fn module(code: &str) -> Module {
    let (body, functions) = code.split_once("---").unwrap_or((code, ""));
    let source = format!("{GLOBALS}\nfn @f(%n: i32, %c: bool, %d: bool, %v: f32x4) {{\n{body}\n}}\n{functions}");
    let module =
        text::parse(&source).unwrap_or_else(|error| panic!("{error} at {}", &source[error.span().0 as usize..]));
    hachure_ir::verify(&module).unwrap();
    module
}

fn print_f(mut module: Module) -> String {
    strip_internal_names(&mut module);
    let printed = text::print(&module);
    let start = printed.find("\nfn @1(").unwrap();
    printed[start..].split("\n}").next().unwrap().to_owned()
}

#[track_caller]
fn check_exactly(pass: impl Fn(&mut Module), before: &str, after: &str) {
    let mut changed = module(before);
    pass(&mut changed);
    hachure_ir::verify(&changed).unwrap();
    let (got, wanted) = (print_f(changed), print_f(module(after)));
    assert!(got == wanted, "got{got}\nwanted{wanted}");
}

/// Like [`check_exactly`], after what the pass left dead has gone.
#[track_caller]
fn check(pass: impl Fn(&mut Module), before: &str, after: &str) {
    let both = |module: &mut Module| {
        pass(module);
        remove_dead_code(module);
    };
    check_exactly(both, before, after);
}

#[track_caller]
fn check_unchanged(pass: impl Fn(&mut Module), code: &str) {
    check(pass, code, code);
}
