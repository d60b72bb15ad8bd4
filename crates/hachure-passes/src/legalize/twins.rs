//! Finds the structs that text can declare once.
//!
//! SPIR-V repeats a struct for each layout that it is used with. GLSL takes the layout from the block, and matches
//! struct names between stages, so the repeats must become one again.

use hachure_ir::{Decoration, Module, Struct, Type, TypeId};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

/// For each struct, the first one with the same names, member types and precisions.
#[derive(Debug, Default)]
pub struct Twins {
    firsts: FxHashMap<TypeId, TypeId>,
    by_hash: FxHashMap<u64, TypeId>,
}

impl Twins {
    /// Forgets what it knew, and looks at a module.
    pub fn find(&mut self, module: &Module) {
        self.firsts.clear();
        self.by_hash.clear();
        let is_block =
            |it: &Struct| it.decorations.has(Decoration::Block) || it.decorations.has(Decoration::BufferBlock);
        if module.types.structs().iter().filter(|definition| !is_block(definition)).nth(1).is_none() {
            return;
        }
        let structs = || module.types.iter().filter_map(|(ty, _)| Some((ty, module.types.as_struct(ty)?)));
        for (ty, definition) in structs().filter(|(_, definition)| !is_block(definition)) {
            let mut hasher = FxHasher::default();
            module[definition.name].hash(&mut hasher);
            for member in &definition.members {
                (&module[member.name], self.first(module.types.innermost(member.ty))).hash(&mut hasher);
            }
            let first = *self.by_hash.entry(hasher.finish()).or_insert(ty);
            if first != ty && module.types.as_struct(first).is_some_and(|it| self.are_equal(module, it, definition)) {
                self.firsts.insert(ty, first);
            }
        }
    }

    fn are_equal(&self, module: &Module, one: &Struct, other: &Struct) -> bool {
        module[one.name] == module[other.name]
            && one.members.len() == other.members.len()
            && one.members.iter().zip(&other.members).all(|(one, other)| {
                let relaxed = [one, other].map(|member| member.decorations.has(Decoration::RelaxedPrecision));
                module[one.name] == module[other.name]
                    && relaxed[0] == relaxed[1]
                    && self.are_same(module, one.ty, other.ty)
            })
    }

    /// The struct that stands for this one. Any other type stands for itself.
    #[inline]
    pub fn first(&self, ty: TypeId) -> TypeId {
        if self.firsts.is_empty() { ty } else { self.firsts.get(&ty).copied().unwrap_or(ty) }
    }

    /// Whether two types are one in text.
    pub fn are_same(&self, module: &Module, one: TypeId, other: TypeId) -> bool {
        match (module.types.get(one), module.types.get(other)) {
            (Type::Array { element, len, .. }, Type::Array { element: other_element, len: other_len, .. }) => {
                let count = module.part_count(one);
                (len == other_len || count.is_some() && count == module.part_count(other))
                    && self.are_same(module, element, other_element)
            }
            _ => self.first(one) == self.first(other),
        }
    }
}
