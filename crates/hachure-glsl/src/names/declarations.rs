//! Names a module's globals, blocks, structs and functions.
//!
//! Stages are compiled apart and link by name. So the interface chooses first, and a name that must change or be made up
//! depends only on the old name, the location or the binding.

use super::{Name, Names, Scope, reset, type_slot, type_slots};
use crate::globals::is_table;
use crate::literal::decimal;
use crate::reserved::hash;
use hachure_ir::{
    Decoration, ExecutionModel, FuncId, Global, GlobalId, Lowering, Module, Result, StorageClass, StructId, Symbol,
    Type, TypeId, ensure,
};
use hachure_passes::lower::{interface_block, is_built_in};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

fn is_interface(global: &Global) -> bool {
    !matches!(global.class, StorageClass::Private | StorageClass::Workgroup)
}

/// Whether a global's members stand in the global scope.
pub(crate) fn is_nameless(module: &Module, global: &Global) -> bool {
    global.name.is_none() && is_interface(global) && module.types.as_struct(global.ty).is_some()
}

impl Names {
    /// The symbol of an interface name, which is listed as renamed if it differs from the old one.
    fn publish(&self, module: &mut Module, old: Symbol, name: Name) -> Symbol {
        if module[old] == *self.get(name) {
            return old;
        }
        let new = module.strings.add(self.get(name));
        if !old.is_none() {
            module.renamed.push((old, new));
        }
        new
    }

    /// Names all but the insides of functions.
    pub fn name_module(&mut self, module: &mut Module, functions: &[FuncId]) -> Result<()> {
        separate_blocks(module);
        rename_hidden_structs(module);
        self.text.clear();
        self.global_scope.clear();
        self.members.clear();
        self.varying_blocks.clear();
        self.global_temporaries = 0;
        reset(&mut self.structs, type_slots(module));
        reset(&mut self.globals, module.global_bound());
        reset(&mut self.blocks, module.global_bound());
        reset(&mut self.functions, module.function_bound());
        reset(&mut self.constants, module.consts.bound());
        self.twins.find(module);

        let ids = (0..module.global_bound() as u32).map(GlobalId);
        for id in ids.clone() {
            if !module[id].removed && is_interface(&module[id]) && !is_built_in(module, &module[id]) {
                self.name_interface(module, id)?;
            }
        }
        self.name_structs(module);
        for id in ids {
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
        for (value, info) in module.consts.specs() {
            let name = self.claim(or(&module[info.name], "spec"), Scope::Global);
            self.constants[value.const_index().unwrap_or_default()] = name;
        }
        for &function in functions.iter().filter(|&&function| function != module.entry_points[0].function) {
            // glslang appends the parameters' types, after a parenthesis.
            let wish = module[module[function].name].split('(').next().unwrap_or_default();
            self.functions[function.index()] = self.claim(or(wish, "function"), Scope::Global);
        }
        Ok(())
    }

    fn name_interface(&mut self, module: &mut Module, id: GlobalId) -> Result<()> {
        let global = &module[id];
        let (ty, block) = (module.types.innermost(global.ty), interface_block(module, global));
        if let Some(definition) = module.types.as_struct(ty) {
            self.structs[type_slot(ty)].is_interface = true;
            let has_names = definition.members.iter().any(|member| !member.name.is_none());
            let may_be_nameless = has_names
                && !is_named_by_stage(global)
                && (block.is_some() || global.class == StorageClass::PushConstant);
            if global.name.is_none() && !(may_be_nameless && ty == global.ty) {
                module[id].name = module.strings.add(&made_up_name(module, id));
            }
        } else if global.name.is_none() {
            module[id].name = module.strings.add(&made_up_name(module, id));
        }
        if let Some(block) = block {
            self.structs[type_slot(ty)].is_block = true;
            let old = module.types[block].name;
            let name = self.claim_block(module, id, old);
            self.blocks[id.index()] = name;
            module.types[block].name = self.publish(module, old, name);
        }
        if let (true, Type::Struct(definition)) = (module[id].name.is_none(), module.types.get(ty)) {
            self.name_members(module, ty, definition, Scope::Global);
        } else if block.is_none() {
            let (global, wish) = (&module[id], &module[module[id].name]);
            let name = self.claim(&with_stage(module, id, wish), Scope::Global);
            // The other end might give the name to the variable that has it here.
            let is_made_up =
                global.has_lowering(Lowering::SplitVarying) && !global.decorations.has(Decoration::Location);
            let is_attribute =
                (module.entry_points[0].model, global.class) == (ExecutionModel::Vertex, StorageClass::Input);
            ensure!(
                !(is_made_up && self.was_taken && !is_attribute),
                global.span,
                "a part of this varying would be called `{wish}`, which is taken; rename one, or link the stages, as with `hachure link`"
            );
            self.globals[id.index()] = name;
            module[id].name = self.publish(module, module[id].name, name);
        }
        Ok(())
    }

    /// A block of varyings may share its name with a block of another kind, and both must keep it to link.
    fn claim_block(&mut self, module: &Module, id: GlobalId, wish: Symbol) -> Name {
        if wish.is_none() {
            return self.claim(&with_stage(module, id, &format!("{}_block", made_up_name(module, id))), Scope::Global);
        }
        let class = module[id].class;
        if !matches!(class, StorageClass::Input | StorageClass::Output) {
            // DXC names a block after its struct, which two buffers of one program may share.
            if module[wish].starts_with("type.") && !module[id].name.is_none() {
                return self
                    .claim(&with_stage(module, id, &format!("type_{}", &module[module[id].name])), Scope::Global);
            } else if is_named_by_stage(&module[id]) {
                return self.claim(&with_stage(module, id, &module[wish]), Scope::Global);
            }
            return match self.varying_blocks.iter().position(|&name| *self.get(name) == module[wish]) {
                Some(index) => self.varying_blocks.swap_remove(index),
                None => self.claim(&module[wish], Scope::Global),
            };
        }
        let namesakes = module.globals().filter(|(other, _)| *self.get(self.blocks[other.index()]) == module[wish]);
        match namesakes.clone().next() {
            Some((other, _)) if namesakes.clone().all(|(_, each)| each.class != class) => self.blocks[other.index()],
            _ => {
                let name = self.claim(&module[wish], Scope::Global);
                *self.varying_blocks.push_mut(name)
            }
        }
    }

    fn name_structs(&mut self, module: &mut Module) {
        let types = (TypeId::VOID.0 + 1..module.types.bound() as u32).map(TypeId);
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
            self.clear_inner_scope();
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

    fn name_members(&mut self, module: &mut Module, ty: TypeId, id: StructId, scope: Scope) {
        self.structs[type_slot(ty)].members = Some(self.members.len() as u32);
        for index in 0..module.types[id].members.len() {
            let old = module.types[id].members[index].name;
            let name = match old.is_none() {
                true => self.claim(&format!("member{index}"), scope),
                false => self.claim(&module[old], scope),
            };
            self.members.push(name);
            if self.structs[type_slot(ty)].is_interface {
                module.types[id].members[index].name = self.publish(module, old, name);
            }
        }
    }
}

fn or<'a>(name: &'a str, otherwise: &'a str) -> &'a str {
    if name.is_empty() { otherwise } else { name }
}

fn is_named_by_stage(global: &Global) -> bool {
    global.note.as_ref().is_some_and(|note| note.is_named_by_stage)
}

/// A name for a global, which ends in that of the stage if its note asks for that.
fn with_stage<'a>(module: &Module, id: GlobalId, name: &'a str) -> Cow<'a, str> {
    if is_named_by_stage(&module[id]) {
        format!("{name}_{}", module.entry_points[0].extension()).into()
    } else {
        name.into()
    }
}

fn made_up_name(module: &Module, id: GlobalId) -> String {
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
            None => "uniform",
        },
    };
    let place = [Decoration::DescriptorSet, Decoration::Binding].map(|kind| global.decorations.get(kind));
    // A resource may have been moved, and in each stage to another binding.
    match global.note.as_ref().map_or(place, |note| [note.set, note.binding]) {
        [Some(set @ 1..), Some(binding)] => format!("{kind}{set}_{binding}"),
        [_, binding] => format!("{kind}{}", binding.or(location).unwrap_or(0)),
    }
}

/// Gives each block a struct of its own, since in GLSL a block's name stands for one variable.
fn separate_blocks(module: &mut Module) {
    let mut is_seen: smallvec::SmallVec<[bool; 64]> = smallvec::smallvec![false; type_slots(module)];
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        let global = &module[id];
        let Some(block) = interface_block(module, global).filter(|_| !global.removed) else { continue };
        let (class, ty) = (global.class, global.ty);
        if std::mem::replace(&mut is_seen[type_slot(module.types.innermost(ty))], true) && !is_built_in(module, global)
        {
            let copy = module.types.add_struct(module.types[block].clone());
            let ty = hachure_passes::lower::with_innermost(module, ty, copy);
            module.retype_global(id, class, ty);
        }
    }
}

/// Renames a struct if a member that has its name comes before one that has its type, which NVIDIA cannot parse.
fn rename_hidden_structs(module: &mut Module) {
    let mut hidden = Vec::new();
    let struct_of = |ty| match module.types.get(module.types.innermost(ty)) {
        Type::Struct(id) => Some(id),
        _ => None,
    };
    for (_, ty) in module.types.iter() {
        let Type::Struct(id) = ty else { continue };
        let members = &module.types[id].members;
        if members.iter().skip(1).all(|member| member.ty.is_numeric()) {
            continue;
        }
        let mut earlier = FxHashSet::default();
        for member in members {
            let own = struct_of(member.ty).filter(|&own| !module.types[own].name.is_none());
            hidden.extend(own.filter(|&own| earlier.contains(&module[module.types[own].name])));
            earlier.insert(&module[member.name]);
        }
    }
    hachure_ir::sort_by_key(&mut hidden, |id| id.0);
    hidden.dedup();
    for id in hidden {
        module.types[id].name = module.strings.add(&format!("{}_t", &module[module.types[id].name]));
    }
}
