//! Global variables, and the block that loose uniforms are gathered in.

use super::types::{Cursor, Maker, Setting};
use super::{Program, Slot};
use crate::feature::Rules;
use crate::names::Name;
use crate::qualifier::{Key, Words};
use crate::tree::{Facts, Marks, Storage, VarId, Variable};
use crate::ty::{Contents, Ty};
use hachure_ir::layout::Rules::Std140;
use hachure_ir::{
    Decoration, Decorations, Environment, GlobalId, HostNote, Lowering, Module, Result, StorageClass, Struct, Symbol,
    Type, sort_by_key,
};
use hachure_passes::link::{LOOSE_BLOCK_NAME, type_text};
use rustc_hash::FxHashMap;

/// What the reflection and the GLSL writer know the marks as.
const MARKS: [(Marks, Lowering); 3] = [
    (Marks::FETCHED, Lowering::FRAMEBUFFER_FETCH),
    (Marks::BLENDED, Lowering::ADVANCED_BLENDING),
    (Marks::EXTERNAL, Lowering::EXTERNAL_TEXTURE),
];

/// Where a resource is bound. What is left open is assigned when the stages are linked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding.
    pub binding: Option<u32>,
}

/// The offsets of the loose uniforms of a program, on which all its stages agree.
#[derive(Clone, Debug)]
pub struct LooseUniforms {
    /// Where their block is bound.
    pub placement: Placement,
    /// The block of the stage that was read last, if it has one.
    pub block: Option<GlobalId>,
    /// The offset and the type of each.
    placed: FxHashMap<String, (u32, String)>,
    cursor: Cursor,
    /// Whether a further stage will look at `placed`.
    is_shared: bool,
}

impl LooseUniforms {
    /// For one stage alone.
    pub fn new(placement: Placement) -> LooseUniforms {
        let cursor = Cursor::new(Some(Std140));
        LooseUniforms { placement, block: None, placed: FxHashMap::default(), cursor, is_shared: false }
    }

    /// For all the stages of a program.
    pub fn shared(placement: Placement) -> LooseUniforms {
        LooseUniforms { is_shared: true, ..LooseUniforms::new(placement) }
    }
}

impl<'a> Program<'a> {
    fn maker<'m>(&'m mut self, module: &'m mut Module) -> Maker<'m> {
        Maker { cache: self.types, module, types: &self.tree.types, names: self.names }
    }

    /// Makes the globals. With `loose`, the uniforms that are neither opaque nor blocks share one block.
    pub fn globals(&mut self, module: &mut Module, loose: Option<&mut LooseUniforms>) -> Result<()> {
        let mut gathered = Vec::new();
        for (id, variable) in self.tree.globals() {
            let is_needed = variable.storage != Storage::Private && !variable.facts.contains(Facts::IMPLICIT);
            let is_loose = variable.storage == Storage::Uniform
                && !self.tree.types.is_block(variable.ty)
                && !self.tree.types.contains(variable.ty, Contents::OPAQUE);
            let is_fixed = variable.storage == Storage::Private && !variable.facts.contains(Facts::WRITTEN);
            match variable.value {
                _ if !is_needed && !variable.facts.contains(Facts::USED) || matches!(variable.ty, Ty::Child(_)) => {}
                Some(value) if is_fixed => self.slots[id.0 as usize] = Slot::Value(value),
                _ if is_loose && loose.is_some() => gathered.push(id),
                _ => self.global(module, id, variable),
            }
        }
        if let Some(loose) = loose.filter(|_| !gathered.is_empty()) {
            self.gather(module, &gathered, loose);
        }
        self.types.error.take().or(self.error.take()).map_or(Ok(()), Err)
    }

    /// The global that has been made for a variable.
    pub fn global_of(&self, id: VarId) -> Option<GlobalId> {
        if let Slot::Pointer(pointer) = self.slots[id.0 as usize] { pointer.as_global() } else { None }
    }

    fn class_of(&self, module: &Module, variable: &Variable) -> StorageClass {
        match variable.storage {
            Storage::Input => StorageClass::Input,
            Storage::Output => StorageClass::Output,
            Storage::Workgroup => StorageClass::Workgroup,
            Storage::Class(class) => StorageClass(class.into()),
            Storage::Buffer if variable.qualifiers.layout.has(Key::ShaderRecord) => StorageClass::ShaderRecordBufferKHR,
            Storage::Buffer if module.version.0 >= 3 => StorageClass::StorageBuffer,
            Storage::Buffer => StorageClass::Uniform,
            Storage::Uniform if variable.qualifiers.layout.has(Key::PushConstant) => StorageClass::PushConstant,
            Storage::Uniform if self.tree.types.is_block(variable.ty) => StorageClass::Uniform,
            Storage::Uniform if self.tree.types.innermost(variable.ty) == Ty::AtomicCounter => {
                StorageClass::AtomicCounter
            }
            Storage::Uniform => StorageClass::UniformConstant,
            Storage::Private | Storage::Local | Storage::Parameter => StorageClass::Private,
        }
    }

    fn global(&mut self, module: &mut Module, id: VarId, variable: &Variable) {
        let (class, mut qualifiers) = (self.class_of(module, variable), variable.qualifiers.clone());
        if self.tree.types.is_block(variable.ty) {
            // The members have these already.
            qualifiers.words &= Words::PATCH | Words::PERVERTEX | Words::PERPRIMITIVE_EXT;
        }
        let mut maker = self.maker(module);
        let (ty, _) = maker.make(variable.ty, Setting::default().within(&qualifiers));
        let mut decorations = maker.decorations(variable.ty, &qualifiers);
        variable.built_in.inspect(|built_in| decorations.push(Decoration::BuiltIn, &[built_in.0]));
        if module.environment == Environment::OpenGl {
            decorations.remove(Decoration::DescriptorSet);
        }
        if let Type::Struct(block) = module.types.get(module.types.innermost(ty))
            && (variable.storage, class) == (Storage::Buffer, StorageClass::Uniform)
        {
            module.types[block].decorations = Decorations::default().with(Decoration::BufferBlock, &[]);
        }
        let name = module.strings.add(&self.names[variable.name]);
        let global = module.add_global(name, class, ty, decorations);
        let is_zeroed = class == StorageClass::Private && self.rules.contains(Rules::ZEROED_VARIABLES);
        module[global].init = variable.value.or_else(|| is_zeroed.then(|| module.consts.zero(ty)));
        module[global].span = variable.span.into();
        if variable.supplies != Name::NONE {
            module.note(global).builtin = module.strings.add(&self.names[variable.supplies]);
            module.note(global).is_smooth = variable.qualifiers.has(Words::SMOOTH);
        }
        for (_, lowering) in MARKS.into_iter().filter(|&(mark, _)| variable.marks.contains(mark)) {
            module.note(global).lowerings.push(lowering);
        }
        if matches!(self.tree.types.innermost(variable.ty), Ty::Texture(texture) if texture.stands_in_as_2d(module)) {
            module.note(global).lowerings.push(Lowering::RECTANGLE_AS_2D);
        }
        if class != StorageClass::Private {
            self.interface.push(global);
        }
        self.slots[id.0 as usize] = Slot::Pointer(global.into());
    }

    fn gather(&mut self, module: &mut Module, uniforms: &[VarId], loose: &mut LooseUniforms) {
        let setting = Setting { rules: Some(Std140), ..Setting::default() };
        let mut members = Vec::with_capacity(uniforms.len());
        for &id in uniforms {
            let Variable { name, ty, ref qualifiers, span, .. } = self.tree[id];
            let (mut member, extent) = self.maker(module).member(name, ty, qualifiers, setting);
            let name = &self.names[name];
            let offset = match loose.placed.get(name) {
                Some((offset, ty)) if *ty == type_text(module, member.ty) => Ok(*offset),
                Some(_) => Err(format!("the uniform `{name}` has another type in an earlier stage")),
                None => loose.cursor.place(extent, qualifiers),
            };
            let offset = offset.map_err(|why| self.fail(span.into(), why)).unwrap_or(0);
            if loose.is_shared {
                loose.placed.insert(name.to_owned(), (offset, type_text(module, member.ty)));
            }
            member
                .decorations
                .retain(|kind| !matches!(kind, Decoration::Location | Decoration::Binding | Decoration::DescriptorSet));
            member.decorations.push(Decoration::Offset, &[offset]);
            members.push((id, member));
        }
        sort_by_key(&mut members, |(_, member)| member.decorations.get(Decoration::Offset));
        let (ids, members): (Vec<VarId>, _) = members.into_iter().unzip();
        let definition = Struct {
            name: module.strings.add(LOOSE_BLOCK_NAME),
            decorations: Decorations::default().with(Decoration::Block, &[]),
            members,
        };
        let ty = module.types.add_struct(definition);
        let mut decorations = Decorations::default();
        if module.environment == Environment::Vulkan {
            decorations.push(Decoration::DescriptorSet, &[loose.placement.set]);
        }
        loose.placement.binding.inspect(|&binding| decorations.push(Decoration::Binding, &[binding]));
        let block = module.add_global(Symbol::NONE, StorageClass::Uniform, ty, decorations);
        module[block].span = self.tree[uniforms[0]].span.into();
        self.interface.push(block);
        (self.loose_block, loose.block) = (Some(block), Some(block));
        for (index, id) in (0..).zip(ids) {
            self.slots[id.0 as usize] = Slot::Gathered(block, index);
            let Variable { supplies, value, .. } = self.tree[id];
            if supplies != Name::NONE || value.is_some() {
                let builtin = module.strings.add(&self.names[supplies]);
                module.note(block).members.push((index, HostNote { builtin, default: value, ..HostNote::default() }));
            }
        }
    }
}
