//! How many locations the variables of an interface take.

use crate::{Module, Type, TypeId};
use rustc_hash::FxHashMap;

impl TypeId {
    /// How many locations an input or output of a scalar, vector or matrix type takes.
    pub fn locations(self) -> u32 {
        self.columns().max(1) * if self.bits() * self.lanes() > 128 { 2 } else { 1 }
    }
}

impl Module {
    /// How many locations an input or output of a type takes.
    pub fn locations(&self, ty: TypeId) -> u32 {
        self.count_leaves(ty, TypeId::locations)
    }

    /// The sum of `leaf` over the parts of a type that are neither arrays nor structs.
    pub fn count_leaves(&self, ty: TypeId, leaf: fn(TypeId) -> u32) -> u32 {
        count(self, ty, leaf, &mut FxHashMap::default())
    }
}

fn count(module: &Module, ty: TypeId, leaf: fn(TypeId) -> u32, known: &mut FxHashMap<TypeId, u32>) -> u32 {
    let total = match module.types.get(ty) {
        Type::Array { .. } | Type::Struct(_) if known.contains_key(&ty) => return known[&ty],
        Type::Array { element, .. } => {
            count(module, element, leaf, known).saturating_mul(module.default_length(ty).unwrap_or(1))
        }
        Type::Struct(id) => {
            module.types[id].members.iter().map(|each| count(module, each.ty, leaf, known)).fold(0, u32::saturating_add)
        }
        _ => return leaf(ty),
    };
    known.insert(ty, total);
    total
}
