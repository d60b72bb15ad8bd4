//! Bit casts, and the functions that give two results.

use crate::Feature;
use crate::dialect::Glsl;
use hachure_ir::{Inst, Op, Scalar, TypeId, Value};
use hachure_text::spelling::{Sign, Spelling, with_sign};
use hachure_text::{Prec, Printer};

/// The functions that give a float's bits and make a float from bits, as signed and as unsigned integers.
fn bit_functions(float: Scalar) -> [[&'static str; 2]; 2] {
    match float {
        Scalar::F16 => [["float16BitsToUint16", "float16BitsToInt16"], ["uint16BitsToFloat16", "int16BitsToFloat16"]],
        Scalar::F64 => [["doubleBitsToUint64", "doubleBitsToInt64"], ["uint64BitsToDouble", "int64BitsToDouble"]],
        _ => [["floatBitsToUint", "floatBitsToInt"], ["uintBitsToFloat", "intBitsToFloat"]],
    }
}

/// The function that joins a vector into a scalar or splits one, with the types that it takes and gives.
fn packing(from: TypeId, to: TypeId) -> Option<(&'static str, TypeId, TypeId)> {
    let (vector, scalar) = if from.is_vector() { (from, to) } else { (to, from) };
    let unsigned = |ty: TypeId| Some(ty.with_scalar(ty.scalar()?.to_int(false)));
    let (names, vector, scalar) = match (vector.scalar()?, vector.lanes(), scalar.scalar()?) {
        _ if !scalar.is_scalar() => return None,
        (Scalar::F16, 2, _) => (["packFloat2x16", "unpackFloat2x16"], vector, TypeId::U32),
        (lane, 2, Scalar::F64) if lane.bits() == 32 => {
            (["packDouble2x32", "unpackDouble2x32"], unsigned(vector)?, scalar)
        }
        (lane, lanes, _) => {
            let names = match (lane.bits(), lanes) {
                (32, 2) => ["packUint2x32", "unpackUint2x32"],
                (16, 2) => ["packUint2x16", "unpackUint2x16"],
                (16, 4) => ["packUint4x16", "unpackUint4x16"],
                (8, 2) => ["pack16", "unpack8"],
                (8, 4) => ["pack32", "unpack8"],
                _ => return None,
            };
            (names, unsigned(vector)?, unsigned(scalar)?)
        }
    };
    Some(if from.is_vector() { (names[0], vector, scalar) } else { (names[1], scalar, vector) })
}

/// Widens the operands of a bit field to 32 bits. Neither that nor `bitfieldReverse` takes 64.
pub fn for_width(spelling: Spelling, inst: Inst<'_>) -> Option<Spelling> {
    let signature: &[u8] = match (inst.op, inst.ty.bits()) {
        (Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract | Op::BitReverse, 64) => return None,
        (Op::BitFieldInsert, ..32) => b"wwwii",
        (Op::BitFieldSExtract, ..32) => b"iiii",
        (Op::BitFieldUExtract, ..32) => b"wwii",
        _ => return Some(spelling),
    };
    Some(if let Spelling::Call(name, _) = spelling { Spelling::Call(name, signature) } else { spelling })
}

pub fn refuse_width(p: &mut Printer<'_>, inst: Inst<'_>, ty: TypeId) {
    p.refuse(format_args!("{} on {} bits", inst.op, ty.bits()));
}

impl Glsl<'_> {
    pub fn bitcast(&self, p: &mut Printer<'_>, value: Value, to: TypeId, min: Prec) {
        let from = p.type_of(value);
        if !from.is_numeric() || !to.is_numeric() {
            return p.refuse("a cast of a pointer");
        }
        if self.target.predates(Feature::Integers) && from.is_int() && to.is_int() && from.bits() == to.bits() {
            return p.expression(value, min);
        }
        if from.lanes() == to.lanes() {
            return self.reinterpret(p, from, to, min, |p, ty, min| p.operand_as(value, ty, min));
        }
        let Some((function, takes, gives)) = packing(from, to) else {
            return p.refuse("a bit cast between these widths");
        };
        self.reinterpret(p, gives, to, min, |p, wanted, min| {
            let (is_cast, _) = p.open_cast(gives, wanted, min);
            [takes, gives].iter().filter_map(|ty| ty.scalar()).for_each(|scalar| self.require_scalar(p, scalar));
            p.put(function);
            p.put("(");
            self.reinterpret(p, from, takes, Prec::Lowest, |p, ty, min| p.operand_as(value, ty, min));
            p.put(")");
            p.close(is_cast);
        });
    }

    /// The same bits in another type of the same shape. `operand` prints them as the type that it is given.
    fn reinterpret(
        &self,
        p: &mut Printer<'_>,
        from: TypeId,
        to: TypeId,
        min: Prec,
        operand: impl FnOnce(&mut Printer<'_>, TypeId, Prec),
    ) {
        let (function, float, integer) = match (from.scalar(), to.scalar()) {
            (Some(float), Some(integer)) if float.is_float() && integer.is_int() => (0, float, integer),
            (Some(integer), Some(float)) if float.is_float() && integer.is_int() => (1, float, integer),
            _ => return operand(p, to, min),
        };
        self.require(p, Feature::BitEncoding);
        self.require_scalar(p, float);
        self.require_scalar(p, integer);
        p.put(bit_functions(float)[function][usize::from(integer.is_signed())]);
        p.put("(");
        operand(p, from, Prec::Lowest);
        p.put(")");
    }

    /// An instruction that gives a struct of two, of which GLSL's function returns at most one.
    pub fn pair(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let members = [0, 1].map(|index| p.module.types.part(inst.ty, index).unwrap_or(TypeId::I32));
        let (signed, unsigned) = (with_sign(members[0], Sign::Signed), with_sign(members[0], Sign::Unsigned));
        let (function, types) = match inst.op {
            Op::ModfStruct => ("modf(", members),
            Op::FrexpStruct => ("frexp(", [members[0], members[1].with_scalar(Scalar::I32)]),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended if signed.bits() != 32 => {
                return refuse_width(p, inst, signed);
            }
            Op::IAddCarry => ("uaddCarry(", [unsigned; 2]),
            Op::ISubBorrow => ("usubBorrow(", [unsigned; 2]),
            Op::UMulExtended => ("umulExtended(", [unsigned; 2]),
            Op::SMulExtended => ("imulExtended(", [signed; 2]),
            _ => ("", [TypeId::I32, self.texel_type(p, inst.args[0], members[1])]),
        };
        let (names, is_product) =
            ([(); 2].map(|()| p.names.temporary()), matches!(inst.op, Op::UMulExtended | Op::SMulExtended));
        for index in if is_product { 0..2 } else { 1..2 } {
            p.begin_line();
            self.typed_name(p, types[index], false, names[index]);
            p.put(";\n");
        }
        p.begin_line();
        if !is_product {
            self.typed_name(p, types[0], false, names[0]);
            p.put(" = ");
        }
        if function.is_empty() {
            self.image_access(p, inst, Some(names[1]));
        } else {
            if inst.op != Op::ModfStruct {
                self.require(p, Feature::BitFunctions);
            }
            p.put(function);
            for &operand in inst.args {
                p.operand_as(operand, types[0], Prec::Lowest);
                p.put(", ");
            }
            p.name(names[1]);
            if is_product {
                p.put(", ");
                p.name(names[0]);
            }
            p.put(")");
        }
        p.put(";\n");
        p.begin_line();
        p.define(inst);
        p.type_name(inst.ty);
        for (index, opening) in ["(", ", "].into_iter().enumerate() {
            p.put(opening);
            let (is_cast, _) = p.open_cast(types[index], members[index], Prec::Lowest);
            p.name(names[index]);
            p.close(is_cast);
        }
        p.put(");\n");
    }
}
