//! Constructors, swizzles, member selection and bit casts.

use crate::expression::Prec;
use crate::plan::{Run, runs, shuffle_runs};
use crate::printer::Printer;
use hachure_ir::{Const, Inst, Op, Scalar, Type, TypeId, Value};

pub(crate) const LANE_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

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

impl Printer<'_> {
    /// A constructor with one argument for each part.
    pub fn construct(&mut self, ty: TypeId, parts: &[Value]) {
        self.type_name(ty);
        self.put(if parts.is_empty() { "(0" } else { "(" });
        for (index, &part) in parts.iter().enumerate() {
            self.comma(index);
            self.expression(part, Prec::Lowest);
        }
        self.put(")");
    }

    pub fn construct_any(&mut self, inst: Inst<'_>, min: Prec) {
        if inst.ty.is_vector() {
            self.vector(inst.ty, &runs(self.module, self.body, inst.args), min);
        } else {
            self.construct(inst.ty, inst.args);
        }
    }

    pub fn shuffle(&mut self, inst: Inst<'_>, min: Prec) {
        self.vector(inst.ty, &shuffle_runs(self.module, self.body, inst.args), min);
    }

    fn vector(&mut self, ty: TypeId, runs: &[Run], min: Prec) {
        if let [only] = runs
            && !only.lanes.is_empty()
        {
            return self.swizzle(only.source, &only.lanes, min);
        }
        self.type_name(ty);
        self.put("(");
        for (index, run) in runs.iter().enumerate() {
            self.comma(index);
            self.swizzle(run.source, &run.lanes, Prec::Lowest);
        }
        self.put(")");
    }

    /// Some lanes of a vector. With none, or all in order, the value itself.
    pub fn swizzle(&mut self, source: Value, lanes: &[u8], min: Prec) {
        if lanes.is_empty() || lanes.iter().copied().eq(0..self.type_of(source).lanes() as u8) {
            return self.expression(source, min);
        }
        if let ([lane], Some(Const::Composite(parts))) = (lanes, self.module.consts.get(source)) {
            return self.constant(parts[*lane as usize], min);
        }
        if let Some(inner) = self.inline(source).filter(|inner| inner.op == Op::VectorShuffle)
            && let [run] = &shuffle_runs(self.module, self.body, inner.args)[..]
        {
            let mut composed = [0; 4];
            composed.iter_mut().zip(lanes).for_each(|(slot, &lane)| *slot = run.lanes[lane as usize]);
            return self.swizzle(run.source, &composed[..lanes.len()], min);
        }
        self.expression(source, Prec::Postfix);
        self.lanes(lanes);
    }

    pub fn lanes(&mut self, lanes: &[u8]) {
        self.put(".");
        lanes.iter().for_each(|&lane| self.out.push(LANE_NAMES[lane as usize & 3]));
    }

    pub fn extract(&mut self, composite: Value, indices: &[Value], min: Prec) {
        let ty = self.type_of(composite);
        match indices {
            [] => self.expression(composite, min),
            [lane] if ty.is_vector() => self.swizzle(composite, &[lane.literal() as u8], min),
            _ => {
                self.expression(composite, Prec::Postfix);
                self.literal_path(ty, indices);
            }
        }
    }

    /// The selectors that lead from a type to a part.
    pub fn literal_path(&mut self, ty: TypeId, indices: &[Value]) {
        indices.iter().fold(ty, |ty, &index| self.selector(ty, self.module.consts.word(index).unwrap_or(0)));
    }

    /// One member, lane or element. An index out of bounds gives no defined value, but GLSL would refuse it.
    pub fn selector(&mut self, ty: TypeId, index: u32) -> TypeId {
        let index = index.min(self.module.part_count(ty).map_or(i32::MAX as u32, |count| count.saturating_sub(1)));
        if matches!(self.module.types.get(ty), Type::Struct(_)) {
            self.put(".");
            self.name(self.names.member(ty, index));
        } else if ty.is_vector() {
            self.lanes(&[index as u8]);
        } else {
            self.element(ty, index);
        }
        self.module.types.part(ty, index).unwrap_or(ty)
    }

    pub fn dynamic_lane(&mut self, inst: Inst<'_>) {
        self.expression(inst.args[0], Prec::Postfix);
        self.subscript(self.type_of(inst.args[0]), inst.args[1]);
    }

    pub fn bitcast(&mut self, value: Value, to: TypeId, min: Prec) {
        let from = self.type_of(value);
        if !from.is_numeric() || !to.is_numeric() {
            return self.refuse("a cast of a pointer");
        }
        if from.lanes() == to.lanes() {
            return self.reinterpret(from, to, min, |p, ty, min| p.operand_as(value, ty, min));
        }
        let Some((function, takes, gives)) = packing(from, to) else {
            return self.refuse("a bit cast between these widths");
        };
        self.reinterpret(gives, to, min, |p, wanted, min| {
            let (is_cast, _) = p.open_cast(gives, wanted, min);
            [takes, gives].iter().filter_map(|ty| ty.scalar()).for_each(|scalar| p.require_scalar(scalar));
            p.put(function);
            p.put("(");
            p.reinterpret(from, takes, Prec::Lowest, |p, ty, min| p.operand_as(value, ty, min));
            p.put(")");
            p.close(is_cast);
        });
    }

    /// The same bits in another type of the same shape. `operand` prints them as the type that it is given.
    fn reinterpret(&mut self, from: TypeId, to: TypeId, min: Prec, operand: impl FnOnce(&mut Self, TypeId, Prec)) {
        let (function, float, integer) = match (from.scalar(), to.scalar()) {
            (Some(float), Some(integer)) if float.is_float() && integer.is_int() => (0, float, integer),
            (Some(integer), Some(float)) if float.is_float() && integer.is_int() => (1, float, integer),
            _ => return operand(self, to, min),
        };
        self.require_scalar(float);
        self.require_scalar(integer);
        self.put(bit_functions(float)[function][usize::from(integer.is_signed())]);
        self.put("(");
        operand(self, from, Prec::Lowest);
        self.put(")");
    }
}
