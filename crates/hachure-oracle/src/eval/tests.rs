use super::{Datum, Evaluator, Outcome};
use hachure_ir::{FuncId, GlobalId, Result, text};

/// Calls the first function.
fn call(text: &str, argument: i32) -> Result<Outcome> {
    let module = text::parse(text).unwrap();
    let mut evaluator = Evaluator::new(&module);
    evaluator.steps = 1000;
    evaluator.call(FuncId(0), &[argument.into()])
}

#[track_caller]
fn check(text: &str, cases: &[(i32, i32)]) {
    for &(argument, result) in cases {
        assert_eq!(call(text, argument), Ok(Outcome::Returned(result.into())), "for {argument}");
    }
}

#[test]
fn loop_parameters_change_all_at_once() {
    let fibonacci = "fn @f(%n: i32) -> i32 {
        %r = loop $l (%i = 0, %a = 0, %b = 1) { %done = IEqual %i, %n; if %done { exit $l %a } }
            continuing { %j = IAdd %i, 1; %c = IAdd %a, %b; repeat %j, %b, %c }
        return %r }";
    check(fibonacci, &[(0, 0), (1, 1), (10, 55)]);
}

#[test]
fn cases_fall_through_the_default() {
    let text = "fn @f(%x: i32) -> i32 {
            %v = var i32 = 0
            switch %x { case 1, 2: call @push, %v, 1; fallthrough; default: call @push, %v, 2; fallthrough
                        case 3: call @push, %v, 3; case 4: return -1 }
            %r = Load %v; return %r }
        fn @push(%p: *Function i32, %digit: i32) { %a = Load %p; %b = IMul %a, 10; %c = IAdd %b, %digit; Store %p, %c }";
    check(text, &[(2, 123), (9, 23), (3, 3), (4, -1)]);
}

#[test]
fn an_undefined_lane_leaves_the_others_alone() {
    let text = "fn @f(%lane: i32) -> i32 {
        %v = CompositeInsert 4, undef(i32x2), #0; %w = IAdd %v, %v; %x = VectorExtractDynamic %w, %lane
        switch %x { default: }; return %x }";
    check(text, &[(0, 8)]);
    assert_eq!(call(text, 1).unwrap_err().message(), "a switch depends on an undefined value");
    assert_eq!(call(text, 2).unwrap_err().message(), "index 2 is not below 2");
}

#[test]
fn a_variable_is_fresh_each_time_it_runs() {
    let text = "fn @f(%x: i32) -> i32 {
        loop (%first = true) { %v = var i32; if %first { Store %v, 1 } else { %r = Load %v; return %r } }
        continuing { repeat false } }";
    assert_eq!(call(text, 0), Ok(Outcome::Returned(Datum::Undefined)));
}

#[test]
fn faults_are_errors() {
    assert_eq!(call("fn @f(%x: i32) { loop {} }", 0).unwrap_err().message(), "the step budget is spent");
    assert_eq!(
        call("fn @f(%x: i32) { %y = SDiv 1, %x }", 0).unwrap_err().message(),
        "OpSDiv has undefined behaviour here"
    );
    assert_eq!(call("fn @f(%x: i32) { call @g }; fn @g() { Kill }", 0), Ok(Outcome::Killed));
}

#[test]
fn buffers_are_read_and_written() {
    let text = "spec @n: u32 = 2u; spec @m: u32 = IMul @n, 5u
        struct !B { data: [u32] }; global @b: StorageBuffer !B; entry GLCompute @main
        fn @main() {
            %len: u32 = ArrayLength @b, #0; %p = AccessChain @b, 0, 1; %old: u32 = AtomicIAdd %p, 1u, 0u, @m
            %q = AccessChain @b, 0, 0; %sum = IAdd %old, %len; Store %q, %sum }";
    let module = text::parse(text).unwrap();
    let mut evaluator = Evaluator::new(&module);
    evaluator.set(GlobalId(0), Datum::of([Datum::of([0u32, 5, 7])]));
    evaluator.run().unwrap();
    assert_eq!(evaluator.get(GlobalId(0)).scalars().unwrap(), [8, 15, 7]);
}
