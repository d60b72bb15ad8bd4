//! Every operation against the evaluator's arithmetic.

use crate::{draw, levels, shader};
use hachure_cpu::Bindings;
use hachure_ir::arith::{self, Num};
use hachure_ir::{Op, Scalar, TypeId, text};

const FLOATS: [f32; 16] =
    [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 0.3, -0.7, 7.25, 1e-3, -19.0, 0.99, 1.5, f32::INFINITY, f32::NAN];
const INTEGERS: [i32; 16] = [0, 1, 2, 3, 5, 8, 13, 31, 32, -1, -2, -7, 0x1234_5678, 0x3c00_c200, i32::MAX, i32::MIN];

fn type_name(ty: TypeId) -> String {
    let sizes = [ty.columns(), ty.lanes()].into_iter().filter(|&size| size > 1);
    sizes.fold(format!("{:?}", ty.scalar().unwrap()).to_lowercase(), |name, size| format!("{name}x{size}"))
}

/// Operand number `which` for a pixel: all pairs of the table come up in the first two.
fn operand(ty: TypeId, which: usize, pixel: usize) -> Num {
    Num::from_fn(ty, |lane| {
        let at = ([pixel, pixel / 16, pixel * 7 + pixel / 16, pixel / 3][which] + lane * (lane + 2 + which)) % 16;
        // Infinities and NaNs would swamp the operations that mix lanes.
        if ty.is_float() {
            FLOATS[if ty.is_scalar() { at } else { at % 14 }].to_bits().into()
        } else {
            INTEGERS[at] as u64
        }
    })
}

/// Runs an operation on operands that each pixel looks up, and gives the result's first four components.
fn run(op: Op, result: TypeId, operands: &[TypeId], pixels: usize, bindings: &Bindings<'_>) -> Vec<[f32; 4]> {
    let (mut members, mut code, mut uniforms) = (String::new(), String::from("%i: u32 = ConvertFToU %x\n"), Vec::new());
    for (which, &ty) in operands.iter().enumerate() {
        let layout = if ty.is_matrix() { ", ColMajor, MatrixStride 16" } else { "" };
        members +=
            &format!("{which}: [{}; {pixels}u stride 64] <Offset {}{layout}>,", type_name(ty), uniforms.len() * 4);
        code += &format!("%at = AccessChain @block, {which}, %i; %{which} = Load %at\n");
        for num in (0..pixels).map(|pixel| operand(ty, which, pixel)) {
            uniforms.extend((0..16).map(|word| num.lanes[word / 4 * ty.lanes() as usize + word % 4] as u32));
        }
    }
    let args: Vec<String> = (0..operands.len()).map(|which| format!("%{which}")).collect();
    code += &format!("%r: {} = {} {}\n", type_name(result), op.name(), args.join(", "));
    for channel in 0..4 {
        let (at, rows) = (channel % (result.lanes() * result.columns()), result.lanes());
        code += &match result {
            _ if result.is_matrix() => format!("%s = CompositeExtract %r, #{}, #{}", at / rows, at % rows),
            _ if result.is_vector() => format!("%s = CompositeExtract %r, #{at}"),
            TypeId::BOOL => "%s = Select %r, 1, 0".into(),
            _ => "%s = CopyObject %r".into(),
        };
        code += &format!("; %c{channel}: f32 = {} %s\n", if result.is_float() { "CopyObject" } else { "Bitcast" });
    }
    code += "%c: f32x4 = CompositeConstruct %c0, %c1, %c2, %c3; Store @colour, %c";
    let module = shader(&format!("struct !Block <Block> {{ {members} }}\nglobal @block: Uniform !Block"), &code);
    draw(&module, &Bindings { uniforms: &uniforms, ..*bindings }, [pixels as u32, 1])
}

#[track_caller]
fn check(ops: &str, result: TypeId, operands: &[TypeId], tolerance: f32) {
    let pixels = if operands.len() == 1 { 16 } else { 256 };
    for (op, bindings) in
        ops.split_whitespace().flat_map(|name| levels().map(|level| (Op::from_name(name).unwrap(), level)))
    {
        let mut compared = 0;
        for (pixel, colour) in run(op, result, operands, pixels, &bindings).into_iter().enumerate() {
            let args: Vec<Num> = operands.iter().enumerate().map(|(which, &ty)| operand(ty, which, pixel)).collect();
            let is_special = |arg: &Num| arg.ty.is_float() && !f32::from_bits(arg.lanes[0] as u32).is_finite();
            let expected =
                arith::evaluate(op, result, &args).filter(|_| tolerance == 0.0 || !args.iter().any(is_special));
            for (&bits, ours) in expected.iter().flat_map(Num::components).zip(colour) {
                let exact = f32::from_bits(bits as u32);
                let is_close = exact == ours
                    || exact.is_nan() && ours.is_nan()
                    || (exact - ours).abs() <= tolerance * exact.abs().max(1.0);
                let agrees = if result.is_float() { is_close } else { bits == ours.to_bits().into() };
                assert!(
                    agrees,
                    "{op} of {:x?} gave {ours} ({:#x}), not {exact} ({bits:#x})",
                    args.iter().map(Num::components).collect::<Vec<_>>(),
                    ours.to_bits()
                );
                compared += 1;
            }
        }
        assert!(compared >= 4, "{op} was undefined nearly everywhere");
    }
}

#[test]
fn float_operations_round_like_the_evaluator() {
    let f = TypeId::F32;
    check("FNegate FAbs FSign Floor Ceil Trunc RoundEven Fract Sqrt Radians Degrees QuantizeToF16", f, &[f], 0.0);
    check("FAdd FSub FMul FDiv FMod FRem FMin FMax NMin NMax Step", f, &[f; 2], 0.0);
    check("FMix FClamp", f, &[f; 3], 0.0);
    check("Fma NClamp SmoothStep", f, &[f; 3], 1e-6);
    check("IsNan IsInf", TypeId::BOOL, &[f], 0.0);
    for relation in ["Equal", "NotEqual", "LessThan", "GreaterThan", "LessThanEqual", "GreaterThanEqual"] {
        check(&format!("FOrd{relation} FUnord{relation}"), TypeId::BOOL, &[f; 2], 0.0);
    }
    check("InverseSqrt Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Log Exp2 Log2", f, &[f], 2e-6);
    check("Pow", f, &[f; 2], 2e-5);
    check("Ldexp", f, &[f, TypeId::I32], 1e-9);
}

#[test]
fn integer_operations_are_exact() {
    let (i, u, f) = (TypeId::I32, TypeId::U32, TypeId::F32);
    check("SNegate Not SAbs SSign BitCount BitReverse FindILsb FindSMsb FindUMsb", i, &[i], 0.0);
    check("IAdd ISub IMul SDiv SRem SMod SMin SMax ShiftLeftLogical ShiftRightArithmetic", i, &[i; 2], 0.0);
    check("UDiv UMod UMin UMax BitwiseAnd BitwiseOr BitwiseXor ShiftRightLogical", u, &[u; 2], 0.0);
    check("SClamp UClamp BitFieldSExtract BitFieldUExtract", i, &[i; 3], 0.0);
    check("BitFieldInsert", u, &[u; 4], 0.0);
    for relation in ["LessThan", "GreaterThan", "LessThanEqual", "GreaterThanEqual"] {
        check(&format!("S{relation} U{relation}"), TypeId::BOOL, &[i; 2], 0.0);
    }
    check("ConvertSToF ConvertUToF", f, &[i], 0.0);
    check("ConvertFToS ConvertFToU", u, &[f], 0.0);
    check("PackSnorm4x8 PackUnorm4x8", u, &[TypeId::VEC4], 0.0);
    check("PackSnorm2x16 PackUnorm2x16 PackHalf2x16", u, &[TypeId::VEC2], 0.0);
    check("UnpackSnorm4x8 UnpackUnorm4x8", TypeId::VEC4, &[u], 0.0);
    check("UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16", TypeId::VEC2, &[u], 0.0);
}

#[test]
fn geometry_rounds_like_the_evaluator() {
    let (f, v) = (TypeId::F32, TypeId::VEC3);
    check("Length", f, &[v], 0.0);
    check("Dot Distance", f, &[v; 2], 0.0);
    check("Normalize", v, &[v], 0.0);
    check("Cross Reflect", v, &[v; 2], 0.0);
    check("FaceForward", v, &[v; 3], 0.0);
    check("Refract", v, &[v, v, f], 1e-9);
    for matrix in (2..=4).map(|size| Scalar::F32.matrix(size, size)) {
        check("Determinant", f, &[matrix], 0.0);
        check("MatrixInverse Transpose", matrix, &[matrix], 0.0);
    }
}

#[test]
fn operations_with_two_results_give_both() {
    for (op, args, members, expected) in [
        ("IAddCarry", "0xffffffffu, 3u", "u32, b: u32", [2, 1]),
        ("ISubBorrow", "1u, 3u", "u32, b: u32", [-2i32 as u32, 1]),
        ("UMulExtended", "0xffffffffu, 3u", "u32, b: u32", [-3i32 as u32, 2]),
        ("SMulExtended", "-1, 3", "i32, b: i32", [-3i32 as u32, !0]),
        ("ModfStruct", "-2.25", "f32, b: f32", [-0.25f32, -2.0].map(f32::to_bits)),
        ("FrexpStruct", "-12.0", "f32, b: i32", [(-0.75f32).to_bits(), 4]),
    ] {
        let code = format!(
            "fn @main() {{ %r: !Pair = {op} {args}; %a = CompositeExtract %r, #0; %b = CompositeExtract %r, #1
                %a: f32 = Bitcast %a; %b: f32 = Bitcast %b; %c: f32x4 = CompositeConstruct %a, %b, %a, %b; Store @colour, %c }}"
        );
        let module = text::parse(&format!("{}\nstruct !Pair {{ a: {members} }}\n{code}", crate::INTERFACE)).unwrap();
        assert_eq!(draw(&module, &Bindings::default(), [1, 1])[0].map(f32::to_bits)[..2], expected, "{op}");
    }
}

#[test]
fn transcendentals_keep_their_stated_accuracy() {
    type Case = (&'static str, [f32; 2], fn(f64) -> f64, fn(f64) -> f64);
    let cases: [Case; 8] = [
        ("Sin %t", [-7.0, 7.0], f64::sin, |_| 3e-7),
        ("Sin %t", [-1e4, 1e4], f64::sin, |_| 3e-7),
        ("Cos %t", [-1e4, 1e4], f64::cos, |_| 3e-7),
        ("Exp2 %t", [-126.0, 127.9], f64::exp2, |exact| 3e-7 * exact),
        ("Log2 %t", [1e-3, 4.0], f64::log2, |exact| 3e-7 * exact.abs().max(1.0)),
        ("Log2 %t", [1.0, 1e30], f64::log2, |exact| 3e-7 * exact.abs().max(1.0)),
        ("Atan2 %t, -1.5", [-9.0, 9.0], |y| y.atan2(-1.5), |_| 5e-7),
        ("Atan2 -0.5, %t", [-2.0, 2.0], |x| (-0.5f64).atan2(x), |_| 5e-7),
    ];
    for ((call, [low, high], function, bound), bindings) in
        cases.into_iter().flat_map(|case| levels().map(|level| (case, level)))
    {
        let code = format!(
            "%row = FMul %y, 0.25; %t = FAdd %x, %row; %t = FDiv %t, 1024.5; %t = FMix {low:?}, {high:?}, %t
             %r = {call}; %c: f32x4 = CompositeConstruct %t, %r, %t, %r; Store @colour, %c"
        );
        for [t, ours, ..] in draw(&shader("", &code), &bindings, [1024, 4]) {
            let exact = function(t.into());
            assert!((f64::from(ours) - exact).abs() <= bound(exact), "{call} at {t} gave {ours}, not {exact}");
        }
    }
}

/// What some code makes of `%n`, which is -0.5, and of `%z`, which is zero, though neither is a constant.
fn outside_the_domain(code: &str) -> [f32; 2] {
    let code = format!(
        "%n = FNegate %x; %z = FSub %x, %y; {code}; %c: f32x4 = CompositeConstruct %r, %r, %r, %r; Store @colour, %c"
    );
    levels().map(|bindings| draw(&shader("", &code), &bindings, [1, 1])[0][0])
}

#[test]
fn the_power_of_a_negative_base_is_black() {
    for exponent in ["0.5", "2.2", "3.0", "5.0", "6.0", "-1.0", "-2.0"] {
        assert_eq!(outside_the_domain(&format!("%r = Pow %n, {exponent}")), [0.0; 2], "{exponent}");
    }
    for exponent in ["1.0", "2.0", "3.0", "0.5", "-1.0"] {
        let code = format!("%e = FAdd %z, {exponent}; %r = Pow %n, %e");
        assert_eq!(outside_the_domain(&code), [0.0; 2], "{exponent}, computed");
    }
    for exponent in ["%z", "0.0", "-1.0", "2.5"] {
        assert_eq!(outside_the_domain(&format!("%r = Pow %z, {exponent}")), [0.0; 2], "zero to {exponent}");
    }
}

#[test]
fn powers_that_drivers_work_out_exactly_are_exact() {
    let cases = [
        ("%n, 0.0", 1.0),
        ("%n, 1.0", -0.5),
        ("%n, 2.0", 0.25),
        ("%n, 4.0", 0.0625),
        ("-2.0, 6.0", 64.0),
        ("-2.0, 3.0", -8.0),
    ];
    for (operands, power) in cases {
        assert_eq!(outside_the_domain(&format!("%r = Pow {operands}")), [power; 2], "{operands}");
    }
}

#[test]
fn other_functions_are_nan_outside_their_domains() {
    for call in ["Sqrt %n", "InverseSqrt %n", "Log %n", "Log2 %n", "Asin %b", "Acos %b", "Atanh %b", "Acosh %x"] {
        let results = outside_the_domain(&format!("%b = FAdd %x, 1.0; %r = {call}"));
        assert!(results.iter().all(|result| result.is_nan()), "{call}: {results:?}");
    }
}
