//! Constants in expressions, and the declarations of those that have names: tables and specialization constants.

use crate::names::type_slot;
use crate::printer::Demand;
use crate::{Aggregates, Prec, Printer, literal};
use hachure_ir::{Const, Decoration, Flags, Global, Inst, InstId, Op, Scalar, StorageClass, Type, TypeId, Value};

/// Where a language has no specialization, the constant with id 3 takes its value from the macro `SPEC_CONSTANT_3`.
pub const SPEC_MACRO_PREFIX: &str = "SPEC_CONSTANT_";

/// Whether a global is declared as a constant.
pub fn is_table(global: &Global) -> bool {
    global.class == StorageClass::Private && global.init.is_some() && global.decorations.has(Decoration::NonWritable)
}

/// The most parts that the zero of one type may be spelled with.
const MAX_ZERO_PARTS: u32 = 1 << 16;
/// Each use spells a zero again, so none is begun once the text is this long.
const MAX_BYTES_BEFORE_ZERO: usize = 32 << 20;

impl Printer<'_> {
    /// A constant.
    pub fn constant(&mut self, value: Value, min: Prec) {
        self.constant_as(value, self.module.consts.type_of(value), min);
    }

    /// A constant, read as a type of the same shape and width.
    pub fn constant_as(&mut self, value: Value, ty: TypeId, min: Prec) {
        let (Some(constant), Some(index)) = (self.module.consts.get(value), value.const_index()) else { return };
        match (constant, ty.scalar()) {
            (Const::Scalar(bits), Some(scalar)) => self.literal(scalar, bits, min),
            (Const::Composite(parts), Some(_)) => self.numeric_constant(ty, parts),
            (Const::Null | Const::Undef, _) => self.zero(ty, min),
            _ if self.module.consts.spec_info(value).is_some() => self.name(self.names.constants[index]),
            (Const::SpecComposite(parts), Some(_)) => self.construct(ty, parts),
            (Const::Composite(parts) | Const::SpecComposite(parts), _) if self.is_small(parts) => {
                self.construct(ty, parts);
            }
            _ => {
                if self.buffers.constants[index] == Demand::Unused {
                    self.buffers.constants[index] = Demand::Wanted;
                    self.names.constants[index] = self.names.table(index);
                }
                self.name(self.names.constants[index]);
            }
        }
    }

    fn is_small(&self, parts: &[Value]) -> bool {
        self.syntax.aggregates != Aggregates::Lists
            && parts.len() <= 4
            && parts.iter().all(|&part| self.module.consts.type_of(part).is_numeric())
    }

    /// A scalar constant.
    #[inline]
    pub fn literal(&mut self, scalar: Scalar, bits: u64, min: Prec) {
        let is_open = min > Prec::Unary && literal::is_negative(scalar, bits) && self.open(Prec::Unary, min);
        self.dialect.literal(self, scalar, bits);
        self.close(is_open);
    }

    fn numeric_constant(&mut self, ty: TypeId, parts: &[Value]) {
        let part = if ty.is_matrix() { ty.column() } else { ty.with_lanes(1) };
        let is_splat =
            ty.is_vector() && self.syntax.has_splat_constructors && parts.iter().all(|&each| each == parts[0]);
        let count = if is_splat { 1 } else { parts.len() };
        self.type_name(ty);
        self.put("(");
        for (index, &each) in parts[..count].iter().enumerate() {
            self.comma(index);
            self.constant_as(each, part, Prec::Lowest);
        }
        self.put(")");
    }

    /// A constant in full, where it is printed only once.
    pub fn initializer(&mut self, value: Value) {
        match self.module.consts.get(value) {
            Some(Const::Composite(parts)) if !self.module.consts.type_of(value).is_numeric() => {
                self.construct(self.module.consts.type_of(value), parts);
            }
            _ => self.constant(value, Prec::Lowest),
        }
    }

    /// The zero of a type.
    pub fn zero(&mut self, ty: TypeId, min: Prec) {
        match ty.scalar().filter(|_| ty.is_scalar()) {
            Some(scalar) => self.literal(scalar, 0, min),
            None => self.dialect.zero(self, ty, min),
        }
    }

    /// The zero of a type, as a constructor with the zero of each part.
    pub fn spell_zero(&mut self, ty: TypeId) {
        self.zero_parts(ty, &mut { MAX_ZERO_PARTS });
    }

    fn zero_parts(&mut self, ty: TypeId, budget: &mut u32) {
        if ty.is_scalar() {
            return self.zero(ty, Prec::Lowest);
        }
        self.type_name(ty);
        self.put("(");
        match self.module.part_count(ty) {
            _ if ty.is_numeric() => self.zero(ty.with_lanes(1), Prec::Lowest),
            Some(0) => self.put("0"),
            Some(count) if count <= *budget && self.out.len() < MAX_BYTES_BEFORE_ZERO => {
                *budget -= count;
                for index in 0..count {
                    self.comma(index as usize);
                    self.zero_parts(self.module.types.part(ty, index).unwrap_or(TypeId::I32), budget);
                }
            }
            _ => self.refuse("the zero of a type that is huge, opaque or of a length that is not fixed"),
        }
        self.put(")");
    }

    /// Declares what the rest of the text has asked for, each thing after what it needs.
    pub fn constants_and_structs(&mut self) {
        let consts = &self.module.consts;
        if !consts.specs().is_empty() || self.buffers.constants.contains(&Demand::Wanted) {
            self.named_constants();
        }
        for (ty, kind) in self.module.types.iter() {
            if matches!(kind, Type::Struct(_)) && self.buffers.types[type_slot(ty)] == Demand::Wanted {
                self.define_struct(ty);
            }
        }
    }

    fn named_constants(&mut self) {
        let consts = &self.module.consts;
        let values: Vec<Value> = consts.values().collect();
        // Printing a constant asks for its parts, which come before it. So a rehearsal runs backwards.
        let start = self.out.len();
        for (index, &value) in values.iter().enumerate().rev() {
            if consts.spec_info(value).is_some() && self.names.constants[index].is_spelled() {
                self.buffers.constants[index] = Demand::Wanted;
            }
            let has_tables = |parts: &[Value]| parts.iter().any(|&part| !consts.type_of(part).is_numeric());
            if self.buffers.constants[index] == Demand::Wanted && has_tables(&consts.parts(value)) {
                self.define_constant(value);
                self.out.truncate(start);
            }
        }
        for (index, &value) in values.iter().enumerate() {
            if self.buffers.constants[index] == Demand::Wanted {
                self.define_struct(consts.type_of(value));
                consts.parts(value).iter().for_each(|&part| self.define_struct(consts.type_of(part)));
                self.define_constant(value);
            }
        }
    }

    /// Declares a constant that has a name, up to its value.
    pub fn begin_constant(&mut self, keyword: &str, value: Value) {
        let consts = &self.module.consts;
        let flags = consts.spec_info(value).map_or(Flags::empty(), |info| info.decorations.precision());
        self.put(keyword);
        let name = self.names.constants[value.const_index().unwrap_or_default()];
        self.dialect.declarator(self, consts.type_of(value), flags, name);
        self.put(" = ");
    }

    /// Declares a specialization constant that takes its value from a macro.
    pub fn macro_constant(&mut self, value: Value, id: u32, default: u64) {
        let ty = self.module.consts.type_of(value);
        for directive in ["#ifndef ", "\n#define "] {
            self.put(directive);
            self.spec_macro(id);
        }
        self.put(" ");
        self.literal(ty.scalar().unwrap_or(Scalar::U32), default, Prec::Lowest);
        self.put("\n#endif\n");
        self.begin_constant(self.syntax.constant, value);
        // The macro is the host's, and constants of several types may share it.
        self.open_cast(TypeId::VOID, ty, Prec::Lowest);
        self.spec_macro(id);
        self.put(");\n");
    }

    fn define_constant(&mut self, value: Value) {
        let consts = &self.module.consts;
        let (Some(constant), ty) = (consts.get(value), consts.type_of(value)) else { return };
        if let (Const::Spec(bits), Some(id)) = (constant, self.spec_id(value)) {
            return self.dialect.specialization_constant(self, value, id, bits);
        }
        let is_computed = matches!(constant, Const::SpecOp(..));
        self.begin_constant(if is_computed { self.syntax.computed_constant } else { self.syntax.constant }, value);
        match constant {
            Const::Spec(bits) => self.literal(ty.scalar().unwrap_or(Scalar::U32), bits, Prec::Lowest),
            Const::SpecOp(op, args) => self.spec_operation(Inst { id: InstId(0), op, flags: Flags::empty(), ty, args }),
            Const::SpecComposite(parts) => self.construct(ty, parts),
            Const::Foreign(op, _) => self.refuse(op),
            _ => self.initializer(value),
        }
        self.put(";\n");
    }

    /// The id of a constant that the host can set.
    pub fn spec_id(&self, value: Value) -> Option<u32> {
        self.module.consts.spec_info(value)?.decorations.get(Decoration::SpecId)
    }

    /// The macro that gives such a constant its value.
    pub fn spec_macro(&mut self, id: u32) {
        self.put(SPEC_MACRO_PREFIX);
        self.number(id);
    }

    /// The operations that passes remove from code must stay constant expressions here.
    fn spec_operation(&mut self, inst: Inst<'_>) {
        let template = match inst.op {
            Op::SRem => "a - b * (a / b)",
            Op::SMod => "a - b * (a / b) + (b & (((a ^ b) & -abs(a - b * (a / b))) >> 31))",
            Op::CompositeInsert if inst.ty.is_vector() => return self.vector_with_lane(inst),
            _ => return self.operation(inst, Prec::Lowest),
        };
        let signed = inst.ty.with_scalar(inst.ty.scalar().map_or(Scalar::I32, |scalar| scalar.to_int(true)));
        let (is_cast, _) = self.open_cast(signed, inst.ty, Prec::Lowest);
        for token in template.split_inclusive([' ', '(', ')']) {
            match token.split_at(token.len() - 1) {
                ("a", rest) | ("b", rest) => {
                    self.operand_as(inst.args[usize::from(token.starts_with('b'))], signed, Prec::Postfix);
                    self.put(rest);
                }
                _ => self.put(token),
            }
        }
        self.close(is_cast);
    }

    fn vector_with_lane(&mut self, inst: Inst<'_>) {
        self.type_name(inst.ty);
        self.put("(");
        for lane in 0..inst.ty.lanes() {
            self.comma(lane as usize);
            if lane == inst.args[2].literal() {
                self.expression(inst.args[0], Prec::Lowest);
            } else {
                self.swizzle(inst.args[1], &[lane as u8], Prec::Lowest);
            }
        }
        self.put(")");
    }
}
