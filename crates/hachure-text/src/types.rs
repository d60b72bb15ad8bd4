//! Type names and struct definitions.

use crate::Printer;
use crate::names::type_slot;
use crate::printer::Demand;
use hachure_ir::{Type, TypeId};

impl Printer<'_> {
    /// A type, as a constructor or a function's result spells it.
    #[inline]
    pub fn type_name(&mut self, ty: TypeId) {
        self.dialect.type_name(self, ty);
    }

    /// The name of a struct, which will then be defined.
    pub fn struct_name(&mut self, ty: TypeId) {
        let demand = &mut self.buffers.types[type_slot(self.names.twins.first(ty))];
        if *demand == Demand::Unused {
            *demand = Demand::Wanted;
        }
        self.name(self.names.of_struct(ty));
    }

    /// What follows a scalar's name in that of a vector or a matrix, as in `float3` and `float4x3`.
    #[inline]
    pub fn shape(&mut self, ty: TypeId) {
        if ty.is_matrix() {
            self.numbered("", ty.columns(), "x");
        }
        if !ty.is_scalar() {
            self.number(ty.lanes());
        }
    }

    /// The brackets of all levels of array, as C has them.
    #[inline]
    pub fn lengths(&mut self, mut ty: TypeId) {
        while let Type::Array { element, len, .. } = self.module.types.get(ty) {
            self.put("[");
            if let Some(len) = len {
                self.index(len);
            }
            self.put("]");
            ty = element;
        }
    }

    /// Defines the struct under a type, after those that it is made of, unless it is defined.
    pub(crate) fn define_struct(&mut self, ty: TypeId) {
        let ty = self.module.types.innermost(ty);
        let Some(definition) = self.module.types.as_struct(ty).filter(|it| !self.dialect.has_struct(it)) else {
            return;
        };
        let ty = self.names.twins.first(ty);
        if std::mem::replace(&mut self.buffers.types[type_slot(ty)], Demand::Declared) == Demand::Declared {
            return;
        }
        definition.members.iter().for_each(|member| self.define_struct(member.ty));
        self.begin_braces();
        self.put("struct ");
        self.name(self.names.of_struct(ty));
        self.put(" {\n");
        self.dialect.members(self, ty);
        self.put("};\n\n");
    }

    /// Puts an empty line before a declaration of several lines, unless one is there.
    pub fn begin_braces(&mut self) {
        if !self.out.ends_with("\n\n") {
            self.put("\n");
        }
    }
}
