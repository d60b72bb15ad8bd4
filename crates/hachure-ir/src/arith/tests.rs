use super::*;
use Op::*;
use Scalar::*;

fn ints(scalar: Scalar, values: &[i64]) -> Num {
    Num::from_fn(scalar.vector(values.len() as u32), |lane| values[lane] as u64)
}

fn floats(ty: TypeId, values: &[f64]) -> Num {
    Num::from_fn(ty, |lane| from_f64(ty.scalar().unwrap(), values[lane]))
}

fn vector(values: &[f64]) -> Num {
    floats(F32.vector(values.len() as u32), values)
}

#[track_caller]
fn check(op: Op, args: &[Num], expected: Num) {
    assert_eq!(evaluate(op, expected.ty, args), Some(expected));
}

#[test]
fn integers_wrap_at_their_width() {
    check(IAdd, &[ints(U8, &[200, 1]), ints(U8, &[100, 2])], ints(U8, &[44, 3]));
    check(ShiftRightArithmetic, &[ints(U16, &[0x8000]), ints(U32, &[15])], ints(U16, &[0xffff]));
    check(SConvert, &[ints(I8, &[-3])], ints(I64, &[-3]));
    check(FindSMsb, &[ints(I32, &[-1, 0, -2, 5])], ints(I32, &[-1, -1, 0, 2]));
    check(BitFieldSExtract, &[ints(I32, &[0xf0, 0x70]), ints(U32, &[4]), ints(U32, &[4])], ints(I32, &[-1, 7]));
    check(BitFieldInsert, &[1, -1, 64, 0].map(|each| ints(U64, &[each])), ints(U64, &[1]));
}

#[test]
fn remainders_take_the_sign_of_the_right_operand() {
    let args = [ints(I32, &[7, -7, 7, -6]), ints(I32, &[3, 3, -3, 3])];
    check(SRem, &args, ints(I32, &[1, -1, 1, 0]));
    check(SMod, &args, ints(I32, &[1, 2, -2, 0]));
    check(FMod, &[vector(&[-7.0, 7.0]), vector(&[3.0, -3.0])], vector(&[2.0, -2.0]));
}

#[test]
fn undefined_results_are_refused() {
    assert_eq!(evaluate(SDiv, I8.ty(), &[ints(I8, &[-128]), ints(I8, &[-1])]), None);
    assert_eq!(evaluate(UMod, U32.ty(), &[ints(U32, &[1]), ints(U32, &[0])]), None);
    assert_eq!(evaluate(ShiftLeftLogical, U32.ty(), &[ints(U32, &[1]), ints(U32, &[32])]), None);
    assert_eq!(evaluate(ConvertFToS, I32.ty(), &[vector(&[2147483648.0])]), None);
    assert_eq!(evaluate(ConvertFToU, U32.ty(), &[vector(&[-1.0])]), None);
    assert_eq!(evaluate(Pow, F32.ty(), &[vector(&[-2.0]), vector(&[2.0])]), None);
    assert_eq!(evaluate(MatrixInverse, F32.matrix(2, 2), &[Num::zero(F32.matrix(2, 2))]), None);
}

#[test]
fn conversions_round_once() {
    check(FConvert, &[floats(F64.ty(), &[2049.0 + 1e-9])], floats(F16.ty(), &[2050.0]));
    check(FConvert, &[floats(F64.ty(), &[2049.0])], floats(F16.ty(), &[2048.0]));
    let above_a_tie = (1 << 60) + (1 << 36) + 1;
    check(ConvertUToF, &[ints(U64, &[above_a_tie])], vector(&[((1u64 << 60) + (1 << 37)) as f64]));
}

#[test]
fn matrices_are_stored_by_column() {
    let wide = floats(F32.matrix(3, 2), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    check(MatrixTimesVector, &[wide, vector(&[1.0, 10.0, 100.0])], vector(&[531.0, 642.0]));
    check(VectorTimesMatrix, &[vector(&[1.0, 10.0]), wide], vector(&[21.0, 43.0, 65.0]));
    check(Transpose, &[wide], floats(F32.matrix(2, 3), &[1.0, 3.0, 5.0, 2.0, 4.0, 6.0]));
    let square = floats(F32.matrix(3, 3), &[1.0, 0.0, 5.0, 2.0, 1.0, 6.0, 3.0, 4.0, 0.0]);
    check(MatrixInverse, &[square], floats(square.ty, &[-24.0, 20.0, -5.0, 18.0, -15.0, 4.0, 5.0, -4.0, 1.0]));
    let mut consts = Constants::default();
    let constant = wide.to_const(&mut consts);
    assert_eq!(Num::of_const(&consts, constant), Some(wide));
}

#[test]
fn the_first_lane_packs_into_the_lowest_bits() {
    check(PackSnorm4x8, &[vector(&[1.0, -2.0, 0.0, 0.25])], ints(U32, &[0x2000_817f]));
    check(UnpackHalf2x16, &[ints(U32, &[0xc000_3c00])], vector(&[1.0, -2.0]));
    check(Bitcast, &[ints(U16, &[1, 2, 3, 4])], ints(U32, &[0x2_0001, 0x4_0003]));
}

#[test]
fn pairs_give_both_halves() {
    let product = evaluate_pair(SMulExtended, [I32.ty(); 2], &[ints(I32, &[-2]), ints(I32, &[3])]);
    assert_eq!(product, Some([ints(I32, &[-6]), ints(I32, &[-1])]));
    let parts = evaluate_pair(FrexpStruct, [F32.ty(), I32.ty()], &[vector(&[0.1875])]);
    assert_eq!(parts, Some([vector(&[0.75]), ints(I32, &[-2])]));
}

#[test]
fn unfit_types_never_panic() {
    let types = [Bool.ty(), I8.vector(3), U64.ty(), F16.vector(4), F32.ty(), F64.matrix(4, 4), F32.matrix(2, 3)];
    let ops = Op::ALL.iter().filter(|op| op.effect() <= crate::Effect::Guarded);
    for (&op, result) in ops.flat_map(|op| types.map(|ty| (op, ty))) {
        for (first, rest) in types.into_iter().zip(types.into_iter().rev()).chain([(result, result)]) {
            let args = [first, rest, rest, rest].map(|ty| Num::from_fn(ty, |_| u64::MAX));
            (0..=4).for_each(|count| _ = evaluate(op, result, &args[..count]));
        }
    }
}
