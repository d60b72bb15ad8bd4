//! Names the interface as OpenGL needs it: stages link by name, and a block's members may stand in the global scope.

use crate::lower::lowerings;
use crate::reserved::WORDS;
use crate::{Feature, Target};
use hachure_ir::{
    Decoration, ExecutionModel, FuncId, Global, GlobalId, Module, Result, StorageClass, Symbol, Type, ensure,
};
use hachure_passes::legalize::query::{interface_block, is_built_in, stage, with_innermost};
use hachure_text::names::{Name, Names, Scope, is_interface, made_up_name};
use rustc_hash::FxHashSet;
use std::borrow::Cow;

/// Names all but the insides of functions. The names that change are listed in [`Module::renamed`].
pub(crate) fn name_module(
    names: &mut Names,
    module: &mut Module,
    target: Target<'_>,
    functions: &[FuncId],
) -> Result<()> {
    separate_blocks(module);
    rename_hidden_structs(module);
    names.begin_module(module, &WORDS);
    let mut namer = Namer { names, varying_blocks: Vec::new() };
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        let global = &module[id];
        let has_own_name = !is_built_in(module, global) && !is_built_in_colour(module, global, target);
        if !global.removed && is_interface(global) && has_own_name {
            namer.name_interface(module, id)?;
        }
    }
    names.name_rest(module, functions, &|_, _| true);
    Ok(())
}

struct Namer<'a> {
    names: &'a mut Names,
    /// The names of blocks of varyings that no buffer shares yet.
    varying_blocks: Vec<Name>,
}

impl Namer<'_> {
    fn name_interface(&mut self, module: &mut Module, id: GlobalId) -> Result<()> {
        let global = &module[id];
        let (ty, block) = (module.types.innermost(global.ty), interface_block(module, global));
        if let Some(definition) = module.types.as_struct(ty) {
            self.names.expose(ty, block.is_some());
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
            let old = module.types[block].name;
            let name = self.claim_block(module, id, old);
            self.names.blocks[id.index()] = name;
            module.types[block].name = self.names.publish(module, old, name);
        }
        if let (true, Type::Struct(definition)) = (module[id].name.is_none(), module.types.get(ty)) {
            self.names.name_members(module, ty, definition, Scope::Global);
        } else if block.is_none() {
            let (global, wish) = (&module[id], &module[module[id].name]);
            let name = self.names.claim(&with_stage(module, id, wish), Scope::Global);
            // The other end might give the name to the variable that has it here.
            let is_made_up =
                global.has_lowering(lowerings::SPLIT_VARYING) && !global.decorations.has(Decoration::Location);
            let is_attribute =
                (module.entry_points[0].model, global.class) == (ExecutionModel::Vertex, StorageClass::Input);
            ensure!(
                !(is_made_up && self.names.was_taken && !is_attribute),
                global.span,
                "a part of this varying would be called `{wish}`, which is taken; rename one, or link the stages, as with `hachure link`"
            );
            self.names.globals[id.index()] = name;
            module[id].name = self.names.publish(module, module[id].name, name);
        }
        Ok(())
    }

    /// A block of varyings may share its name with a block of another kind, and both must keep it to link.
    fn claim_block(&mut self, module: &Module, id: GlobalId, wish: Symbol) -> Name {
        if wish.is_none() {
            return self
                .names
                .claim(&with_stage(module, id, &format!("{}_block", made_up_name(module, id))), Scope::Global);
        }
        let class = module[id].class;
        if !matches!(class, StorageClass::Input | StorageClass::Output) {
            // DXC names a block after its struct, which two buffers of one program may share.
            if module[wish].starts_with("type.") && !module[id].name.is_none() {
                return self
                    .names
                    .claim(&with_stage(module, id, &format!("type_{}", &module[module[id].name])), Scope::Global);
            } else if is_named_by_stage(&module[id]) {
                return self.names.claim(&with_stage(module, id, &module[wish]), Scope::Global);
            }
            return match self.varying_blocks.iter().position(|&name| *self.names.get(name) == module[wish]) {
                Some(index) => self.varying_blocks.swap_remove(index),
                None => self.names.claim(&module[wish], Scope::Global),
            };
        }
        let namesakes =
            module.globals().filter(|(other, _)| *self.names.get(self.names.blocks[other.index()]) == module[wish]);
        match namesakes.clone().next() {
            Some((other, _)) if namesakes.clone().all(|(_, each)| each.class != class) => {
                self.names.blocks[other.index()]
            }
            _ => {
                let name = self.names.claim(&module[wish], Scope::Global);
                *self.varying_blocks.push_mut(name)
            }
        }
    }
}

/// Whether a global is `gl_FragColor` or an element of `gl_FragData`, and has that for its name.
pub(crate) fn is_built_in_colour(module: &Module, global: &Global, target: Target<'_>) -> bool {
    target.predates(Feature::Declarations)
        && (stage(module), global.class) == (ExecutionModel::Fragment, StorageClass::Output)
        && !is_built_in(module, global)
}

/// Whether a global's members stand in the global scope.
pub(crate) fn is_nameless(module: &Module, global: &Global) -> bool {
    global.name.is_none() && is_interface(global) && module.types.as_struct(global.ty).is_some()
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

/// Gives each block a struct of its own, since in GLSL a block's name stands for one variable.
fn separate_blocks(module: &mut Module) {
    let mut seen = FxHashSet::default();
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        let global = &module[id];
        let Some(block) = interface_block(module, global).filter(|_| !global.removed) else { continue };
        let (class, ty) = (global.class, global.ty);
        if !seen.insert(block.0) && !is_built_in(module, global) {
            let copy = module.types.add_struct(module.types[block].clone());
            let ty = with_innermost(module, ty, copy);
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
