//! The built-in functions that all languages have, and the words in which the tables are written.

use super::Param::*;
use super::{Builtin, Call, Code, Param, Passing};
use crate::feature::{Feature::*, Stages};
use crate::lower::by_columns;
use crate::names::Table;
use crate::ty::{Grade, Ty};
use hachure_ir::Scalar::{self, *};
use hachure_ir::{Builder, Member, Op, Struct, Symbol, TypeId, Value, arith};

const fn full(scalar: Scalar) -> Ty {
    Ty::of(scalar.ty())
}

const fn relaxed(scalar: Scalar) -> Ty {
    Ty::Numeric(scalar.ty(), Grade::Relaxed)
}

/// Every component, in such an order that the families are runs.
#[rustfmt::skip]
pub const COMPONENTS: &[Ty] = &[
    full(F32), relaxed(F32), full(F16), full(F64),
    full(I32), relaxed(I32), full(I64), full(I16), full(I8),
    full(U32), relaxed(U32), full(U64), full(U16), full(U8),
    full(Bool),
];
pub const SINGLES: &[Ty] = COMPONENTS.split_at(3).0;
pub const FLOATS: &[Ty] = COMPONENTS.split_at(4).0;
pub const NUMBERS: &[Ty] = COMPONENTS.split_at(14).0;
pub const INTEGERS: &[Ty] = NUMBERS.split_at(4).1;
pub const SIGNED: &[Ty] = INTEGERS.split_at(5).0;
pub const DISCRETE: &[Ty] = COMPONENTS.split_at(4).1;
pub const WORDS: &[Ty] = &[Ty::INT, Ty::UINT, relaxed(I32), relaxed(U32)];
pub const BOOLS: &[Ty] = &[Ty::BOOL];

pub const INT: Param = Fixed(Ty::INT);
pub const UINT: Param = Fixed(Ty::UINT);
pub const COMPONENT: Param = Lanes(1);
pub const OUT: Param = Passed(Passing::Out, &Any);

pub const fn vector(scalar: Scalar, lanes: u32) -> Param {
    Fixed(Ty::vector(scalar, lanes))
}

pub const fn op(op: Op) -> Code {
    Code::Op(op)
}

const fn unary(family: &'static [Ty], op: Op) -> Builtin {
    Builtin::new(family, Any, &[Any], Code::Op(op))
}

const fn comparison(family: &'static [Ty], ops: [Op; 3]) -> Builtin {
    Builtin::new(family, Like(Bool), &[Vector, Vector], Code::ByKind(ops))
}

/// The same bits in another component.
pub const fn bit_cast(from: &'static [Ty], to: Scalar) -> Builtin {
    Builtin::new(from, Like(to), &[Any], op(Op::Bitcast)).high()
}

pub const fn derivative(op: Op) -> Builtin {
    Builtin::new(SINGLES, Any, &[Any], Code::Derivative(op)).needs(Derivatives).only(Stages::FRAGMENT).guarded()
}

const fn pack(params: &'static [Param], op: Op) -> Builtin {
    Builtin::fixed(Ty::UINT, params, Code::Op(op)).needs(Packing).high()
}

const fn unpack(lanes: u32, op: Op) -> Builtin {
    Builtin::fixed(Ty::vector(F32, lanes), &[UINT], Code::Op(op)).needs(Packing).high()
}

const fn bits(ops: [Op; 3]) -> Builtin {
    Builtin::new(WORDS, Like(I32), &[Any], Code::ByKind(ops)).needs(BitFields).high()
}

#[rustfmt::skip]
pub static FUNCTIONS: Table<Builtin> = Table::new(&[
    ("radians", unary(SINGLES, Op::Radians)),
    ("degrees", unary(SINGLES, Op::Degrees)),
    ("sin", unary(SINGLES, Op::Sin)),
    ("cos", unary(SINGLES, Op::Cos)),
    ("tan", unary(SINGLES, Op::Tan)),
    ("asin", unary(SINGLES, Op::Asin)),
    ("acos", unary(SINGLES, Op::Acos)),
    ("atan", unary(SINGLES, Op::Atan)),
    ("atan", Builtin::new(SINGLES, Any, &[Any, Any], op(Op::Atan2))),
    ("sinh", unary(SINGLES, Op::Sinh).needs(ModernMath)),
    ("cosh", unary(SINGLES, Op::Cosh).needs(ModernMath)),
    ("tanh", unary(SINGLES, Op::Tanh).needs(ModernMath)),
    ("asinh", unary(SINGLES, Op::Asinh).needs(ModernMath)),
    ("acosh", unary(SINGLES, Op::Acosh).needs(ModernMath)),
    ("atanh", unary(SINGLES, Op::Atanh).needs(ModernMath)),
    ("pow", Builtin::new(SINGLES, Any, &[Any, Any], op(Op::Pow))),
    ("exp", unary(SINGLES, Op::Exp)),
    ("log", unary(SINGLES, Op::Log)),
    ("exp2", unary(SINGLES, Op::Exp2)),
    ("log2", unary(SINGLES, Op::Log2)),
    ("sqrt", unary(FLOATS, Op::Sqrt)),
    ("inversesqrt", unary(FLOATS, Op::InverseSqrt)),

    ("abs", unary(FLOATS, Op::FAbs)),
    ("abs", unary(SIGNED, Op::SAbs).needs(ModernMath)),
    ("sign", unary(FLOATS, Op::FSign)),
    ("sign", unary(SIGNED, Op::SSign).needs(ModernMath)),
    ("floor", unary(FLOATS, Op::Floor)),
    ("ceil", unary(FLOATS, Op::Ceil)),
    ("fract", unary(FLOATS, Op::Fract)),
    ("trunc", unary(FLOATS, Op::Trunc).needs(ModernMath)),
    ("round", unary(FLOATS, Op::Round).needs(ModernMath)),
    ("roundEven", unary(FLOATS, Op::RoundEven).needs(ModernMath)),
    ("mod", Builtin::new(FLOATS, Any, &[Any, Spread], op(Op::FMod))),
    ("modf", Builtin::new(FLOATS, Any, &[Any, OUT], Code::Custom(|b, call| split(b, Op::ModfStruct, call))).needs(ModernMath)),
    ("min", Builtin::new(FLOATS, Any, &[Any, Spread], op(Op::FMin))),
    ("min", Builtin::new(INTEGERS, Any, &[Any, Spread], Code::ByKind([Op::FMin, Op::SMin, Op::UMin])).needs(ModernMath)),
    ("max", Builtin::new(FLOATS, Any, &[Any, Spread], op(Op::FMax))),
    ("max", Builtin::new(INTEGERS, Any, &[Any, Spread], Code::ByKind([Op::FMax, Op::SMax, Op::UMax])).needs(ModernMath)),
    ("clamp", Builtin::new(FLOATS, Any, &[Any, Spread, Spread], op(Op::FClamp))),
    ("clamp", Builtin::new(INTEGERS, Any, &[Any, Spread, Spread], Code::ByKind([Op::FClamp, Op::SClamp, Op::UClamp])).needs(ModernMath)),
    ("mix", Builtin::new(FLOATS, Any, &[Any, Any, Spread], op(Op::FMix))),
    ("mix", Builtin::new(FLOATS, Any, &[Any, Any, Like(Bool)], Code::Custom(choose)).needs(ModernMath)),
    ("mix", Builtin::new(DISCRETE, Any, &[Any, Any, Like(Bool)], Code::Custom(choose)).needs(IntegerMix)),
    ("step", Builtin::new(FLOATS, Any, &[Spread, Any], op(Op::Step))),
    ("smoothstep", Builtin::new(FLOATS, Any, &[Spread, Spread, Any], Code::Custom(smoothstep))),
    ("isnan", Builtin::new(FLOATS, Like(Bool), &[Any], op(Op::IsNan)).needs(ModernMath)),
    ("isinf", Builtin::new(FLOATS, Like(Bool), &[Any], op(Op::IsInf)).needs(ModernMath)),
    ("fma", Builtin::new(FLOATS, Any, &[Any, Any, Any], op(Op::Fma)).needs(Fma)),
    ("frexp", Builtin::new(FLOATS, Any, &[Any, Passed(Passing::Out, &Like(I32))], Code::Custom(|b, call| split(b, Op::FrexpStruct, call))).needs(BitFields).high()),
    ("ldexp", Builtin::new(FLOATS, Any, &[Any, Like(I32)], op(Op::Ldexp)).needs(BitFields).high()),

    ("floatBitsToInt", bit_cast(&[Ty::FLOAT], I32).needs(BitCasts)),
    ("floatBitsToUint", bit_cast(&[Ty::FLOAT], U32).needs(BitCasts)),
    ("intBitsToFloat", bit_cast(&[Ty::INT], F32).needs(BitCasts)),
    ("uintBitsToFloat", bit_cast(&[Ty::UINT], F32).needs(BitCasts)),
    ("packUnorm2x16", pack(&[vector(F32, 2)], Op::PackUnorm2x16)),
    ("packSnorm2x16", pack(&[vector(F32, 2)], Op::PackSnorm2x16)),
    ("packHalf2x16", pack(&[vector(F32, 2)], Op::PackHalf2x16)),
    ("packUnorm4x8", pack(&[vector(F32, 4)], Op::PackUnorm4x8).needs(BytePacking)),
    ("packSnorm4x8", pack(&[vector(F32, 4)], Op::PackSnorm4x8).needs(BytePacking)),
    ("unpackUnorm2x16", unpack(2, Op::UnpackUnorm2x16)),
    ("unpackSnorm2x16", unpack(2, Op::UnpackSnorm2x16)),
    ("unpackHalf2x16", unpack(2, Op::UnpackHalf2x16)),
    ("unpackUnorm4x8", unpack(4, Op::UnpackUnorm4x8).needs(BytePacking)),
    ("unpackSnorm4x8", unpack(4, Op::UnpackSnorm4x8).needs(BytePacking)),
    ("bitCount", bits([Op::BitCount; 3])),
    ("findLSB", bits([Op::FindILsb; 3])),
    ("findMSB", bits([Op::FindSMsb, Op::FindSMsb, Op::FindUMsb])),

    ("length", Builtin::new(FLOATS, COMPONENT, &[Any], op(Op::Length))),
    ("distance", Builtin::new(FLOATS, COMPONENT, &[Any, Any], op(Op::Distance))),
    ("dot", Builtin::new(FLOATS, COMPONENT, &[Any, Any], Code::Custom(dot))),
    ("cross", Builtin::new(FLOATS, Lanes(3), &[Lanes(3), Lanes(3)], op(Op::Cross))),
    ("normalize", unary(FLOATS, Op::Normalize)),
    ("faceforward", Builtin::new(FLOATS, Any, &[Any, Any, Any], op(Op::FaceForward))),
    ("reflect", Builtin::new(FLOATS, Any, &[Any, Any], op(Op::Reflect))),
    ("refract", Builtin::new(FLOATS, Any, &[Any, Any, COMPONENT], op(Op::Refract))),

    ("matrixCompMult", Builtin::new(FLOATS, Matrix, &[Matrix, Matrix], Code::Custom(|b, call| by_columns(b, Op::FMul, call.result, call.args)))),
    ("outerProduct", Builtin::new(FLOATS, Matrix, &[Column, Row], op(Op::OuterProduct)).needs(NonSquareMatrices)),
    ("transpose", Builtin::new(FLOATS, Transposed, &[Matrix], op(Op::Transpose)).needs(NonSquareMatrices)),
    ("determinant", Builtin::new(FLOATS, COMPONENT, &[Square], op(Op::Determinant)).needs(Determinant)),
    ("inverse", Builtin::new(FLOATS, Square, &[Square], op(Op::MatrixInverse)).needs(Inverse)),

    ("lessThan", comparison(NUMBERS, [Op::FOrdLessThan, Op::SLessThan, Op::ULessThan])),
    ("lessThanEqual", comparison(NUMBERS, [Op::FOrdLessThanEqual, Op::SLessThanEqual, Op::ULessThanEqual])),
    ("greaterThan", comparison(NUMBERS, [Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan])),
    ("greaterThanEqual", comparison(NUMBERS, [Op::FOrdGreaterThanEqual, Op::SGreaterThanEqual, Op::UGreaterThanEqual])),
    ("equal", comparison(NUMBERS, [Op::FOrdEqual, Op::IEqual, Op::IEqual])),
    ("equal", comparison(BOOLS, [Op::LogicalEqual; 3])),
    ("notEqual", comparison(NUMBERS, [Op::FUnordNotEqual, Op::INotEqual, Op::INotEqual])),
    ("notEqual", comparison(BOOLS, [Op::LogicalNotEqual; 3])),
    ("any", Builtin::new(BOOLS, COMPONENT, &[Vector], op(Op::Any))),
    ("all", Builtin::new(BOOLS, COMPONENT, &[Vector], op(Op::All))),
    ("not", Builtin::new(BOOLS, Vector, &[Vector], op(Op::LogicalNot))),

    ("dFdx", derivative(Op::DPdx)),
    ("fwidth", derivative(Op::Fwidth)),
]);

fn choose(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    b.select(call.args[2], call.args[1], call.args[0])
}

fn dot(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let op = if b.type_of(call.args[0]).is_scalar() { Op::FMul } else { Op::Dot };
    b.emit(op, call.result, call.args)
}

/// Shaders rely on the formula for reversed edges, where the instruction is undefined.
fn smoothstep(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[from, to, x] = call.args else { unreachable!("the row has three parameters") };
    let edge = |value| arith::Num::of_const(&b.module.consts, value);
    let ordered = call.result.with_scalar(Bool);
    let order = edge(from).zip(edge(to)).and_then(|(from, to)| arith::evaluate(Op::FOrdLessThan, ordered, &[from, to]));
    if order.is_none_or(|order| !order.components().contains(&0)) {
        return b.emit(Op::SmoothStep, call.result, call.args);
    }
    let (offset, width) = (b.binary(Op::FSub, x, from), b.binary(Op::FSub, to, from));
    let (t, zero, one) = (b.binary(Op::FDiv, offset, width), b.number(call.result, 0.0), b.number(call.result, 1.0));
    b.ternary(Op::SmoothStep, zero, one, t)
}

/// The struct of two members that some instructions give.
pub fn pair_type(b: &mut Builder<'_>, types: [TypeId; 2]) -> TypeId {
    let is_pair = |each: &Struct| {
        let is_plain = each.name.is_none() && each.members.iter().all(|member| member.name.is_none());
        is_plain && each.members.iter().map(|member| member.ty).eq(types)
    };
    let all = &b.module.types;
    let existing = all.iter().map(|(id, _)| id).find(|&id| all.as_struct(id).is_some_and(is_pair));
    existing.unwrap_or_else(|| {
        let members = types.map(|ty| Member { name: Symbol::NONE, ty, decorations: Default::default() }).into();
        b.module.types.add_struct(Struct { members, ..Struct::default() })
    })
}

/// An instruction with two results, of which the second goes to the last argument.
pub fn split(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let (&output, inputs) = call.args.split_last().expect("an output");
    let ty = pair_type(b, [call.result, b.pointee(output)]);
    let pair = b.emit_with(Default::default(), op, ty, inputs);
    let second = b.extract(pair, 1);
    b.store(output, second);
    b.extract(pair, 0)
}

/// An instruction on a pointer, with relaxed ordering among all that share the memory.
pub fn atomic(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let (scope, relaxed) = (b.u32(hachure_ir::Scope::Device.0), b.u32(0));
    let operands = [call.args[0], scope, relaxed].into_iter().chain(call.args[1..].iter().copied());
    b.emit(op, call.result, &operands.collect::<hachure_ir::Args>())
}

/// Waits for the workgroup, and makes these kinds of memory agree.
pub fn control_barrier(b: &mut Builder<'_>, memory: u32) -> Value {
    let scope = b.u32(hachure_ir::Scope::Workgroup.0);
    let semantics = b.u32(memory | hachure_ir::grammar::semantics::ACQUIRE_RELEASE);
    b.emit(Op::ControlBarrier, TypeId::VOID, &[scope, scope, semantics])
}
