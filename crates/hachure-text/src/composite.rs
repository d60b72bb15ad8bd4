//! Constructors, swizzles and member selection.

use crate::expression::Prec;
use crate::plan::{Run, runs, shuffle_runs};
use crate::{Aggregates, Printer};
use hachure_ir::{Const, Inst, Op, Type, TypeId, Value};

pub(crate) const LANE_NAMES: [char; 4] = ['x', 'y', 'z', 'w'];

impl Printer<'_> {
    /// A constructor with one argument for each part.
    pub fn construct(&mut self, ty: TypeId, parts: &[Value]) {
        if !self.needs_list(ty) {
            self.type_name(ty);
        }
        let is_call = ty.is_numeric() || self.syntax.aggregates == Aggregates::Calls;
        self.put(if is_call { "(" } else { "{" });
        // A struct without members is declared with an unused one.
        self.put(if parts.is_empty() { "0" } else { "" });
        let fillers = self.module.types.as_struct(ty).map(|definition| self.dialect.fillers(self.module, definition));
        let mut fillers = fillers.as_deref().unwrap_or_default();
        for (index, &part) in parts.iter().enumerate() {
            self.comma(index);
            while let [(before, filler), rest @ ..] = fillers
                && *before == index
            {
                self.put(filler);
                self.put(", ");
                fillers = rest;
            }
            self.item(part);
        }
        self.put(if is_call { ")" } else { "}" });
    }

    /// Opens a cast in C's manner. Its operand must bind like a unary one, and [`Printer::close`] ends it.
    pub fn open_c_cast(&mut self, ty: TypeId, min: Prec) -> bool {
        let is_open = self.open(Prec::Unary, min);
        self.put("(");
        self.type_name(ty);
        self.put(")");
        is_open
    }

    pub(crate) fn construct_any(&mut self, inst: Inst<'_>, min: Prec) {
        if inst.ty.is_vector() {
            self.vector(inst.ty, &runs(self.module, self.body, inst.args), min);
        } else {
            self.construct(inst.ty, inst.args);
        }
    }

    pub(crate) fn shuffle(&mut self, inst: Inst<'_>, min: Prec) {
        self.vector(inst.ty, &shuffle_runs(self.module, self.body, inst.args), min);
    }

    fn vector(&mut self, ty: TypeId, runs: &[Run], min: Prec) {
        if let [only] = runs
            && !only.lanes.is_empty()
        {
            return self.swizzle(only.source, &only.lanes, min);
        }
        if let ([only], false) = (runs, self.syntax.has_splat_constructors) {
            let is_open = self.open_c_cast(ty, min);
            self.expression(only.source, Prec::Unary);
            return self.close(is_open);
        }
        self.type_name(ty);
        self.put("(");
        let min = if self.syntax.has_strict_operators && ty.is_bool() { Prec::Shift } else { Prec::Lowest };
        for (index, run) in runs.iter().enumerate() {
            self.comma(index);
            self.swizzle(run.source, &run.lanes, min);
        }
        self.put(")");
    }

    /// Some lanes of a vector. With none, or all in order, the value itself.
    pub fn swizzle(&mut self, source: Value, lanes: &[u8], min: Prec) {
        if lanes.is_empty() || lanes.iter().copied().eq(0..self.type_of(source).lanes() as u8) {
            return self.expression(source, min);
        }
        if let ([lane], Some(Const::Composite(parts) | Const::SpecComposite(parts))) =
            (lanes, self.module.consts.get(source))
        {
            return self.constant(parts[*lane as usize], min);
        }
        if let Some(inner) = self.inline(source).filter(|inner| inner.op == Op::VectorShuffle)
            && let [run] = &shuffle_runs(self.module, self.body, inner.args)[..]
        {
            let mut composed = [0; 4];
            composed.iter_mut().zip(lanes).for_each(|(slot, &lane)| *slot = run.lanes[lane as usize]);
            return self.swizzle(run.source, &composed[..lanes.len()], min);
        }
        let load = self.inline(source).filter(|inner| inner.op == Op::Load);
        if !load.is_some_and(|load| self.dialect.padded_place(self, load.pointer())) {
            self.expression(source, Prec::Postfix);
        }
        self.lanes(lanes);
    }

    /// A point and the names of some lanes.
    pub fn lanes(&mut self, lanes: &[u8]) {
        self.put(".");
        lanes.iter().for_each(|&lane| self.out.push(LANE_NAMES[lane as usize & 3]));
    }

    pub(crate) fn extract(&mut self, composite: Value, indices: &[Value], min: Prec) {
        let ty = self.type_of(composite);
        match indices {
            [] => self.expression(composite, min),
            [lane] if ty.is_vector() => self.swizzle(composite, &[lane.literal() as u8], min),
            // DXC cannot pick from a cast.
            _ if self.needs_list(ty) && self.is_spelled_as_zero(composite) => {
                let part = |ty, index: &Value| self.module.types.part(ty, index.as_literal().unwrap_or(0));
                self.zero(indices.iter().try_fold(ty, part).unwrap_or(ty), min);
            }
            _ => {
                self.expression(composite, Prec::Postfix);
                self.literal_path(ty, indices);
            }
        }
    }

    fn is_spelled_as_zero(&self, mut value: Value) -> bool {
        while let Some(part) = self.inline(value).filter(|it| it.op == Op::CompositeExtract) {
            value = part.args[0];
        }
        matches!(self.module.consts.get(value), Some(Const::Null | Const::Undef))
    }

    /// The selectors that lead from a type to a part.
    pub fn literal_path(&mut self, ty: TypeId, indices: &[Value]) {
        indices.iter().fold(ty, |ty, &index| self.selector(ty, self.module.consts.word(index).unwrap_or(0)));
    }

    /// One member, lane or element. An index out of bounds gives no defined value, but a compiler would refuse it.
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

    pub(crate) fn dynamic_lane(&mut self, inst: Inst<'_>) {
        self.expression(inst.args[0], Prec::Postfix);
        self.subscript(self.type_of(inst.args[0]), inst.args[1]);
    }
}
