//! Machine code, against the interpreter. `draw` makes the comparison.

use crate::{draw, shader};
use hachure_cpu::{Bindings, Level, Program};
use hachure_oracle::generate;
use std::fmt::Write;

/// Each level of this CPU that has machine code.
fn levels() -> Vec<Level> {
    let best = Level::new();
    best.as_avx2().map(Level::Avx2).into_iter().chain(best.as_avx512().map(Level::Avx512)).collect()
}

#[test]
fn every_operation_gives_the_same_bits_for_awkward_operands() {
    let awkward =
        [0.0, -0.0, 1.0, -1.5, 2.5, 0.3, -7e9, 1e-40, 33.0, f32::MAX, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let uniforms = Vec::from_iter(awkward.iter().map(|number| number.to_bits()).chain([33, 31, !0]));
    let table = "struct !Table <Block> { all: [f32; 16u stride 4] <Offset 0> }\nglobal @table: PushConstant !Table";
    let operands = "%i: i32 = ConvertFToS %x; %j: i32 = ConvertFToS %y; %k = BitwiseXor %i, %j
        %pa = AccessChain @table, 0, %i; %pb = AccessChain @table, 0, %j; %pc = AccessChain @table, 0, %k
        %a = Load %pa; %b = Load %pb; %c = Load %pc; %m: i32 = Bitcast %a; %n: i32 = Bitcast %b";
    let each = |ops: &'static str, form: &'static str| ops.split(' ').map(move |op| form.replace("OP", op));
    let cases = each("FAdd FSub FMul FDiv FMin FMax FMod FRem Step", "%r = OP %a, %b")
        .chain(each("Floor Ceil Trunc RoundEven Sqrt Fract FNegate FAbs", "%r = OP %a"))
        .chain(each("FClamp FMix SmoothStep Fma", "%r = OP %a, %b, %c"))
        .chain(each("FAdd FSub", "%t = FMul %a, %b; %r = OP %t, %c"))
        .chain(each("FAdd FSub", "%t = OP %a, %b; %r = FMul %t, %c"))
        .chain(each("FAdd FSub", "%t = FMul %a, %b; %u = FMul %b, %c; %r = OP %t, %u"))
        .chain(each("FOrdEqual FOrdLessThan FOrdLessThanEqual", "%t = OP %a, %b; %r = Select %t, %c, %x"))
        .chain(each("IEqual SLessThan", "%t = OP %m, %n; %r = Select %t, %c, %x"))
        .chain(each("ConvertFToS", "%t: i32 = OP %a; %r: f32 = ConvertSToF %t"))
        .chain(each(
            "IAdd ISub IMul SMin SMax UMin UMax BitwiseAnd BitwiseOr ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic",
            "%t = OP %m, %n; %u = BitwiseAnd %t, 65535; %v = ShiftRightLogical %t, 16; %w = BitwiseXor %u, %v
             %r: f32 = ConvertSToF %w",
        ));
    for case in cases {
        // The sum makes the run long enough, and has the result read from one of the CPU's registers too.
        let colour = "%s = FAdd %r, %y; %all: f32x4 = CompositeConstruct %r, %s, %r, %r; Store @colour, %all";
        let module = shader(table, &format!("{operands}\n{case}\n{colour}"));
        for level in levels() {
            assert!(Program::new(&module, None).unwrap().make_native(level), "{case}");
            draw(&module, &Bindings { uniforms: &uniforms, level, ..Bindings::default() }, [16, 16]);
        }
    }
}

#[test]
fn more_values_than_registers_are_kept_apart() {
    let mut code = "%v0 = FDiv %x, %y".to_owned();
    for index in 1..80 {
        write!(code, "\n%w{index} = FAdd %v{}, {index}.5; %v{index} = Sqrt %w{index}", index - 1).unwrap();
    }
    code += "\n%s80 = FSub %x, %y";
    for index in (0..80).rev() {
        write!(code, "\n%s{index} = FMix %s{}, %v{index}, 0.1", index + 1).unwrap();
    }
    let module =
        shader("", &format!("{code}\n%all: f32x4 = CompositeConstruct %s0, %v3, %s40, %w9; Store @colour, %all"));
    for level in levels() {
        let pixels = draw(&module, &Bindings { level, ..Bindings::default() }, [19, 11]);
        assert_eq!(pixels[0][1], (((1.0f32 + 1.5).sqrt() + 2.5).sqrt() + 3.5).sqrt());
    }
}

/// Set `HACHURE_SEEDS` to try more.
#[test]
fn random_programs_agree_with_the_interpreter() {
    for seed in 0..std::env::var("HACHURE_SEEDS").map_or(40, |count| count.parse().unwrap()) {
        let mut module = generate::fragment(seed, 15 + seed as u32 % 50);
        hachure_passes::optimize(&mut module, hachure_passes::Goal::Speed).unwrap();
        for level in levels() {
            draw(&module, &Bindings { level, ..Bindings::default() }, [21, 10]);
        }
    }
}
