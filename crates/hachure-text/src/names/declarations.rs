//! Names a module's globals, structs and functions.
//!
//! The interface chooses first, and a name that must change or be made up depends only on the old name, the location or
//! the binding. So stages that are compiled apart agree.

use super::{Name, Names, Scope, reset, type_slot, type_slots};
use crate::is_table;
use crate::literal::decimal;
use crate::reserved::{Words, hash};
use hachure_ir::{
    Const, Decoration, FuncId, Global, GlobalId, Module, StorageClass, StructId, Symbol, Type, TypeId, Value,
};
use hachure_passes::legalize::specs::{ingredients, lengths};

/// Whether the host or another stage can see a global.
pub fn is_interface(global: &Global) -> bool {
    !matches!(global.class, StorageClass::Private | StorageClass::Workgroup)
}

impl Names {
    /// The symbol of an interface name, which is listed as renamed if it differs from the old one.
    pub fn publish(&self, module: &mut Module, old: Symbol, name: Name) -> Symbol {
        if module[old] == *self.get(name) {
            return old;
        }
        let new = module.strings.add(self.get(name));
        if !old.is_none() {
            module.renamed.push((old, new));
        }
        new
    }

    /// Forgets the previous module. The interface is named next, and then [the rest](Names::name_rest).
    pub fn begin_module(&mut self, module: &Module, words: &'static Words) {
        self.words = Some(words);
        self.text.clear();
        self.global_scope.clear();
        self.members.clear();
        self.global_temporaries = 0;
        reset(&mut self.structs, type_slots(module));
        reset(&mut self.globals, module.global_bound());
        reset(&mut self.blocks, module.global_bound());
        reset(&mut self.functions, module.function_bound());
        reset(&mut self.constants, module.consts.bound());
        self.twins.find(module);
    }

    /// Notes that a struct is part of the interface, and whether it is declared as a block and so has no name of its own.
    pub fn expose(&mut self, ty: TypeId, is_block: bool) {
        let names = &mut self.structs[type_slot(ty)];
        (names.is_interface, names.is_block) = (true, names.is_block || is_block);
    }

    /// Names everything, for a language that has no blocks and links by numbers. The entry point gets `entry_name`.
    ///
    /// Of the constants that are computed from specialization constants, those for lengths and sizes are declared.
    pub(crate) fn name_module(
        &mut self,
        module: &mut Module,
        words: &'static Words,
        functions: &[FuncId],
        entry_name: &str,
    ) {
        self.begin_module(module, words);
        let name = self.claim(entry_name, Scope::Global);
        self.functions[module.entry_points[0].function.index()] = name;
        module.entry_points[0].name = module.strings.add(self.get(name));
        self.name_interface(module);
        let mut declared = Default::default();
        if !module.consts.specs().is_empty() {
            let sizes = module.entry_points[0].workgroup_size.into_iter().flatten();
            let operands = module.functions().flat_map(|(_, function)| function.body.operands()).copied();
            let initializers = module.globals().filter_map(|(_, global)| global.init);
            declared = ingredients(module, lengths(module, &|_| true).chain(sizes).chain(operands).chain(initializers));
        }
        self.name_rest(module, functions, &|module, value| {
            declared.contains(&value) || matches!(module.consts.get(value), Some(Const::Spec(_)))
        });
    }

    fn name_interface(&mut self, module: &mut Module) {
        for id in (0..module.global_bound() as u32).map(GlobalId) {
            let global = &module[id];
            if global.removed || !is_interface(global) {
                continue;
            }
            let (old, ty) = (global.name, module.types.innermost(global.ty));
            let block = module.types.as_struct(ty).map(|block| &module[block.name]);
            if block.is_some() {
                self.expose(ty, false);
            }
            let name = match block.filter(|name| name.starts_with(|it: char| it.is_ascii_uppercase())) {
                _ if !old.is_none() => self.claim(&module[old], Scope::Global),
                Some(block) => self.claim(&block.to_ascii_lowercase(), Scope::Global),
                None => self.claim(&made_up_name(module, id), Scope::Global),
            };
            self.globals[id.index()] = name;
            module[id].name = self.publish(module, old, name);
        }
    }

    /// Names the structs, the other globals, the functions, and the specialization constants that `is_declared` picks.
    pub fn name_rest(
        &mut self,
        module: &mut Module,
        functions: &[FuncId],
        is_declared: &dyn Fn(&Module, Value) -> bool,
    ) {
        self.name_structs(module);
        for id in (0..module.global_bound() as u32).map(GlobalId) {
            let global = &module[id];
            let is_instance = !global.name.is_none() && self.blocks[id.index()].len != 0;
            if !global.removed && (is_instance || !is_interface(global)) {
                let name = self
                    .claim(or(&module[global.name], if is_table(global) { "table" } else { "global" }), Scope::Global);
                self.globals[id.index()] = name;
                if is_instance {
                    module[id].name = self.publish(module, module[id].name, name);
                }
            }
        }
        for (value, info) in module.consts.specs().iter().filter(|(value, _)| is_declared(module, *value)) {
            let name = self.claim(or(&module[info.name], "spec"), Scope::Global);
            self.constants[value.const_index().unwrap_or_default()] = name;
        }
        for &function in functions.iter().filter(|&&function| function != module.entry_points[0].function) {
            // glslang appends the parameters' types, after a parenthesis.
            let wish = module[module[function].name].split('(').next().unwrap_or_default();
            self.functions[function.index()] = self.claim(or(wish, "function"), Scope::Global);
        }
    }

    fn name_structs(&mut self, module: &mut Module) {
        let end = if module.types.has_structs() { module.types.bound() } else { 0 };
        let types = (TypeId::VOID.0 + 1..end as u32).map(TypeId);
        for ty in types.clone().rev() {
            if let (true, Some(definition)) = (self.structs[type_slot(ty)].is_interface, module.types.as_struct(ty)) {
                let parts = definition.members.iter().map(|member| module.types.innermost(member.ty));
                for part in parts.chain([self.twins.first(ty)]).filter(|part| !part.is_numeric()) {
                    self.structs[type_slot(part)].is_interface = true;
                }
            }
        }
        for is_interface in [true, false] {
            for ty in types.clone() {
                if let Type::Struct(definition) = module.types.get(ty)
                    && self.structs[type_slot(ty)].is_interface == is_interface
                {
                    self.name_struct(module, ty, definition);
                }
            }
        }
    }

    fn name_struct(&mut self, module: &mut Module, ty: TypeId, id: StructId) {
        let (definition, slot) = (&module.types[id], type_slot(ty));
        let is_block = self.structs[slot].is_block;
        let is_built_in = definition.members.first().is_some_and(|it| it.decorations.has(Decoration::BuiltIn));
        let first = self.twins.first(ty);
        // A block is seldom a value's type as well, so its struct is named only if that happens.
        if first != ty {
            self.structs[slot].name = self.of_struct(first);
        } else if !is_block && !is_built_in && self.structs[slot].is_interface && definition.name.is_none() {
            self.structs[slot].name = self.claim(&format!("Struct_{:x}", self.shape(module, ty)), Scope::Global);
        } else if !is_block && !is_built_in {
            self.structs[slot].name = self.claim(or(&module[definition.name], "Struct"), Scope::Global);
        } else {
            self.structs[slot].name = self.table(module.consts.bound() + slot);
        }
        if is_built_in {
            self.structs[slot].members = Some(self.members.len() as u32);
            self.members.extend((0..definition.members.len() as u32).map(|start| Name { start, len: 0 }));
        } else if self.structs[slot].members.is_none() {
            self.inner_scope.clear();
            let hides_types = self.words().members_hide_types;
            for member in definition.members.iter().filter(|_| hides_types) {
                let part = module.types.innermost(member.ty);
                if module.types.as_struct(part).is_some() {
                    self.keep_from_members(self.of_struct(part));
                }
            }
            self.name_members(module, ty, id, Scope::Struct);
        }
    }

    /// A hash of a struct's members, which is the same in every stage. Those that are structs have their names.
    fn shape(&self, module: &Module, ty: TypeId) -> u32 {
        let mut text = String::new();
        for member in module.types.as_struct(ty).into_iter().flat_map(|it| &it.members) {
            let mut part = member.ty;
            text += &module[member.name];
            while let Type::Array { element, .. } = module.types.get(part) {
                decimal(&mut text, module.part_count(part).unwrap_or(0).into());
                part = element;
            }
            text += &if part.is_numeric() { part.glsl_name() } else { self.get(self.of_struct(part)).to_owned() };
        }
        hash(text.as_bytes())
    }

    /// Names a struct's members.
    pub fn name_members(&mut self, module: &mut Module, ty: TypeId, id: StructId, scope: Scope) {
        self.structs[type_slot(ty)].members = Some(self.members.len() as u32);
        for index in 0..module.types[id].members.len() {
            let old = module.types[id].members[index].name;
            let name = match old.is_none() {
                true => self.claim(&numbered("member", index as u32), scope),
                false => self.claim(&module[old], scope),
            };
            self.members.push(name);
            if self.structs[type_slot(ty)].is_interface {
                module.types[id].members[index].name = self.publish(module, old, name);
            }
        }
    }
}

/// Stripped modules need many of these, for which `format!` is slow.
fn numbered(stem: &str, number: u32) -> String {
    let mut name = String::with_capacity(24) + stem;
    decimal(&mut name, number.into());
    name
}

fn or<'a>(name: &'a str, otherwise: &'a str) -> &'a str {
    if name.is_empty() { otherwise } else { name }
}

/// A name for a global that has none, from its kind and its place.
pub fn made_up_name(module: &Module, id: GlobalId) -> String {
    let global = &module[id];
    let location = global.decorations.get(Decoration::Location);
    let kind = match global.class {
        StorageClass::Input => "input",
        StorageClass::Output => "output",
        StorageClass::PushConstant => return "push_constants".into(),
        _ if module.is_storage_buffer(global) => "buffer",
        StorageClass::Uniform => "uniforms",
        _ => match module.types.as_image(module.types.innermost(global.ty)) {
            Some(image) if image.storage => "image",
            Some(_) => "texture",
            None if module.types.get(module.types.innermost(global.ty)) == Type::Sampler => "sampler",
            None => "uniform",
        },
    };
    let place = [Decoration::DescriptorSet, Decoration::Binding].map(|kind| global.decorations.get(kind));
    // A resource may have been moved, and in each stage to another binding.
    match global.note.as_ref().map_or(place, |note| [note.set, note.binding]) {
        [Some(set @ 1..), Some(binding)] => format!("{kind}{set}_{binding}"),
        [_, binding] => numbered(kind, binding.or(location).unwrap_or(0)),
    }
}
