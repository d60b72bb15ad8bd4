//! Pointers, which text spells as the variable or the part of one that they point to.

use crate::{Prec, Printer};
use hachure_ir::{Inst, Op, TypeId, Value};
use hachure_passes::legalize::query::trace;

impl Printer<'_> {
    /// What a pointer points to.
    pub fn place(&mut self, pointer: Value) {
        match pointer.as_global() {
            Some(global) => self.dialect.global_place(self, global, &[]),
            None if self.inline(pointer).is_none_or(|inst| inst.op == Op::Variable) => self.root(pointer),
            None => {
                let (root, indices) = trace(self.body, pointer);
                self.path(root, &indices);
            }
        }
    }

    fn root(&mut self, root: Value) {
        match self.body.def(root) {
            Some(param) if self.is_explicit_pointer(param) => {
                self.put("(*");
                self.local(param.id);
                self.put(")");
            }
            Some(Inst { op: Op::Variable | Op::Param, .. }) => self.expression(root, Prec::Postfix),
            Some(inst) => self.refuse(format_args!("a pointer that comes from {}", inst.op)),
            None => self.refuse("a null or undefined pointer"),
        }
    }

    /// Whether an instruction is a parameter that the language makes a pointer.
    pub(crate) fn is_explicit_pointer(&self, inst: Inst<'_>) -> bool {
        self.syntax.has_let
            && inst.op == Op::Param
            && inst.id.index() < self.body.params().len()
            && self.plan.writes_param(self.function, inst.id.index())
    }

    /// The pointer itself, in a language that has them.
    pub fn address(&mut self, pointer: Value) {
        match self.body.def(pointer).filter(|&inst| self.is_explicit_pointer(inst)) {
            Some(param) => self.local(param.id),
            None => {
                self.put("&");
                self.place(pointer);
            }
        }
    }

    /// The part of a variable that some indices lead to.
    pub fn path(&mut self, root: Value, indices: &[Value]) {
        if let Some(global) = root.as_global() {
            return self.dialect.global_place(self, global, indices);
        }
        self.root(root);
        let pointee = self.module.types.as_pointer(self.type_of(root)).map_or(TypeId::VOID, |(_, pointee)| pointee);
        self.subscripts(pointee, indices);
    }

    /// The selectors that lead from a type to a part.
    #[inline]
    pub fn subscripts(&mut self, ty: TypeId, indices: &[Value]) {
        indices.iter().fold(ty, |ty, &index| self.subscript(ty, index));
    }

    /// What a pointer points to, converted to `ty` if the language gives it another.
    pub fn load_plainly(&mut self, pointer: Value, ty: TypeId) {
        let own = self.module.types.as_pointer(self.type_of(pointer)).map_or(ty, |(_, pointee)| pointee);
        let (is_cast, _) = self.open_cast(self.dialect.native_type(self, pointer, own), ty, Prec::Lowest);
        self.place(pointer);
        self.close(is_cast);
    }

    /// Whether two pointers are printed alike, and so name the same place when evaluated together.
    pub fn is_same_place(&self, one: Value, other: Value) -> bool {
        let (Some(first), Some(second)) = (self.inline(one), self.inline(other)) else { return one == other };
        let is_alike = |(&one, &other)| self.is_same_place(one, other);
        one == other
            || first.op == second.op
                && (first.op == Op::Load || first.op.is_access_chain())
                && first.args.len() == second.args.len()
                && first.args.iter().zip(second.args).all(is_alike)
    }
}
