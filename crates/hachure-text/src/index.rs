//! Subscripts. A driver refuses a constant index that is out of range, also in code that a test keeps from running.

use crate::expression::Prec;
use crate::is_table;
use crate::plan::Marks;
use crate::printer::Printer;
use hachure_ir::{InstId, Op, Type, TypeId, Value};

impl Printer<'_> {
    /// What stands between brackets. A pointer there stands for the variable.
    pub fn index(&mut self, index: Value) {
        match self.module.consts.as_u32(index) {
            Some(known) => self.number(known),
            None if matches!(self.type_of(index).bits(), 0 | 32) => self.expression(index, Prec::Lowest),
            None => self.operand_as(index, TypeId::I32, Prec::Lowest),
        }
    }

    /// A selector whose index is a value.
    #[inline]
    pub fn subscript(&mut self, ty: TypeId, index: Value) -> TypeId {
        if let Some(known) = self.module.consts.bits(index) {
            return self.selector(ty, known.try_into().unwrap_or(u32::MAX));
        }
        self.put("[");
        if self.is_constant_expression(index) {
            self.clamped(ty, |p| p.operand_as(index, TypeId::I32, Prec::Lowest));
        } else {
            self.index(index);
        }
        self.put("]");
        self.module.types.part(ty, 0).unwrap_or(ty)
    }

    /// An element or a column by its number, which is in range if the length is known.
    pub fn element(&mut self, ty: TypeId, index: u32) {
        let is_specializable = matches!(self.module.types.get(ty), Type::Array { len: Some(_), .. })
            && self.module.part_count(ty).is_none();
        self.put("[");
        if is_specializable && index > 0 {
            self.clamped(ty, |p| p.number(index))
        } else {
            self.number(index)
        }
        self.put("]");
    }

    /// Keeps a signed index inside a type, with a call that is still a constant expression.
    fn clamped(&mut self, ty: TypeId, index: impl FnOnce(&mut Self)) {
        let is_open_ended = matches!(self.module.types.get(ty), Type::Array { len: None, .. });
        let by_floats = !is_open_ended && !self.dialect.clamps_integers();
        self.put(if by_floats {
            "int(clamp(float("
        } else if is_open_ended {
            "max("
        } else {
            "clamp("
        });
        index(self);
        self.put(if by_floats {
            "), 0.0, float("
        } else if is_open_ended {
            ", 0"
        } else {
            ", 0, "
        });
        if let Some(count) = self.module.part_count(ty) {
            self.number(count.saturating_sub(1));
        } else if let Type::Array { len: Some(len), .. } = self.module.types.get(ty) {
            self.operand_as(len, TypeId::I32, Prec::Sum);
            self.put(" - 1");
        }
        self.put(if by_floats { ")))" } else { ")" });
    }

    /// Whether a driver may compute the text of a value while it compiles.
    fn is_constant_expression(&self, value: Value) -> bool {
        let Some(inst) = self.body.def(value) else {
            return value.as_global().is_none_or(|id| is_table(&self.module[id]));
        };
        let is_constant = |value: &Value| self.is_constant_expression(*value);
        let choice = |condition, arms: [Value; 2]| is_constant(&condition) && arms.iter().any(is_constant);
        match (inst.op, inst.args) {
            _ if self.plan.is(inst.id, Marks::HELD) => false,
            (Op::Param, _) if self.plan.is(inst.id, Marks::INLINE) => {
                let label = self.body.next_marker(InstId(inst.id.0 - 1));
                let arms = [label, self.body.next_marker(label)].map(|arm| self.body.terminator(arm).args[1]);
                choice(self.body.get(label).args[0], arms)
            }
            (Op::Param | Op::Variable | Op::FunctionCall, _) => false,
            (Op::Select, &[condition, if_true, if_false]) => choice(condition, [if_true, if_false]),
            (Op::LogicalAnd | Op::LogicalOr, args) => is_constant(&args[0]),
            (_, args) => args.iter().all(is_constant),
        }
    }
}
