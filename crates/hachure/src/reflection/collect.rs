//! Reads the reflection off a module that is ready to be written.

use super::spelling::{flatten, number, type_name};
use super::usage::{Usage, Used};
use super::{
    Block, BlockKind, Capture, EntryPoint, Image, Member, Origin, Reflection, Rename, Sampler, SpecializationConstant,
    Uniform, Varying,
};
use crate::back::Written;
use crate::images::ImageFormat;
use hachure_ir::format::Format;
use hachure_ir::{
    Const, Decoration, Decorations, Global, HostNote, Module, Result, Span, StorageClass, Symbol, Type, TypeId, bail,
};
use hachure_passes::images::is_storage;
use hachure_passes::legalize::query::{interface_block, is_per_vertex};
use hachure_passes::link::named::CAPTURED_COPY;

/// The most members and default values in one reflection. Types and constants can share parts, so a small module can
/// describe far more.
const MAX_ITEMS: u32 = 1 << 20;
/// A member counts as one item for each level that it is nested, and one more for each so many bytes of its names.
const BYTES_PER_ITEM: usize = 32;

/// Without `written` it describes a module that no back end has lowered, as its source declares it.
pub fn reflect(
    module: &Module,
    effect: Option<&hachure_lang::sksl::Effect>,
    written: Option<&Written>,
) -> Result<Reflection> {
    let mut collector = Collector {
        module,
        reflection: Reflection { version: written.and_then(|written| written.version), ..Reflection::default() },
        usage: Usage::find(module),
        is_source: written.is_none(),
        budget: MAX_ITEMS,
    };
    for (id, global) in
        module.globals().filter(|(_, global)| global.note.as_ref().is_none_or(|note| note.alias_of.is_none()))
    {
        if collector.add(global, collector.usage.of(id)).is_none() {
            bail!(Span::NONE, "the reflection would have over {MAX_ITEMS} members and values");
        }
    }
    let (mut reflection, name) = (collector.reflection, |symbol: Symbol| module[symbol].to_owned());
    for entry in &module.entry_points {
        let workgroup_size =
            entry.workgroup_size.map(|size| size.map(|part| module.consts.default_bits(part).unwrap_or(1) as u32));
        reflection.workgroup_size = reflection.workgroup_size.or(workgroup_size);
        reflection.entry_points.push(EntryPoint {
            name: name(entry.name),
            stage: entry.extension(),
            workgroup_size,
            modes: entry.modes.iter().map(|setting| setting.mode.to_string()).collect(),
        });
    }
    for (value, info) in module.consts.specs() {
        let ty = module.consts.type_of(*value);
        if let (Some(id), Some(Const::Spec(bits)), Some(scalar)) =
            (info.decorations.get(Decoration::SpecId), module.consts.get(*value), ty.scalar())
        {
            let constant = SpecializationConstant {
                id,
                name: name(info.name),
                ty: type_name(module, ty),
                default: number(scalar, bits),
                is_macro: written.is_some_and(|written| written.macros.contains(&id)),
            };
            reflection.specialization_constants.push(constant);
        }
    }
    hachure_ir::sort_by_key(&mut reflection.captured, |it| (it.buffer, it.offset));
    let mut seen = rustc_hash::FxHashSet::default();
    let distinct = module.renamed.iter().filter(|&&(from, to)| seen.insert((&module[from], &module[to])));
    reflection.renamed = distinct.map(|&(from, to)| Rename { from: name(from), to: name(to) }).collect();
    reflection.effect = effect.map(|effect| super::Effect::new(effect, &reflection));
    Ok(reflection)
}

struct Collector<'m> {
    module: &'m Module,
    reflection: Reflection,
    budget: u32,
    usage: Usage,
    is_source: bool,
}

impl Collector<'_> {
    /// Gives nothing if the budget ran out.
    fn add(&mut self, global: &Global, used: Used) -> Option<()> {
        let element = self.module.types.innermost(global.ty);
        let is_handle =
            self.module.types.is_handle(element) || matches!(self.module.types.get(element), Type::Foreign(_));
        match global.class {
            StorageClass::Input | StorageClass::Output => return self.add_varying(global, used),
            _ if self.module.is_storage_buffer(global) => return self.add_block(global, used, BlockKind::Storage),
            _ if global.has_lowering(hachure_glsl::PLAIN_UNIFORMS) => {
                return self.add_block(global, used, BlockKind::Plain);
            }
            StorageClass::Uniform => return self.add_block(global, used, BlockKind::Uniform),
            StorageClass::PushConstant => return self.add_block(global, used, BlockKind::PushConstant),
            StorageClass::ShaderRecordBufferKHR => return self.add_block(global, used, BlockKind::ShaderRecord),
            _ if global.decorations.built_in().is_some() => {}
            StorageClass::UniformConstant if is_handle => self.add_handle(global, used),
            StorageClass::UniformConstant | StorageClass::AtomicCounter => return self.add_uniform(global, used),
            _ => {}
        }
        Some(())
    }

    fn name(&self, symbol: Symbol) -> String {
        self.module[symbol].to_owned()
    }

    /// The source calls a variable that stands in for a built-in by that. Only `gl_TexCoord` has several.
    fn variable_name(&self, global: &Global) -> String {
        let is_own_name = |name: &String| self.is_source && name.starts_with("gl_") && name != "gl_TexCoord";
        self.builtin(global).filter(is_own_name).unwrap_or_else(|| self.name(global.name))
    }

    fn builtin(&self, global: &Global) -> Option<String> {
        global.note.as_ref().filter(|note| !note.builtin.is_none()).map(|note| self.name(note.builtin))
    }

    fn origin(&self, global: &Global) -> Option<Origin> {
        global.note.is_some().then(|| self.as_declared(global))
    }

    fn as_declared(&self, global: &Global) -> Origin {
        let [set, binding] = place(&global.decorations);
        let Some(note) = &global.note else {
            return Origin {
                name: self.name(global.name),
                set,
                binding,
                element: Vec::new(),
                sampler: None,
                lowerings: Vec::new(),
            };
        };
        let element = note.sampler_element.clone();
        let sampler = note.sampler.map(|id| Box::new(Origin { element, ..self.as_declared(&self.module[id]) }));
        Origin {
            name: self.name(note.name),
            set: note.set,
            binding: note.binding,
            element: note.element.clone(),
            sampler,
            lowerings: note.lowerings.iter().map(|lowering| lowering.0).collect(),
        }
    }

    fn add_varying(&mut self, global: &Global, used: Used) -> Option<()> {
        let members =
            self.module.types.as_struct(self.module.types.innermost(global.ty)).map_or(&[][..], |block| &block.members);
        let is_built_in = global.decorations.built_in().is_some()
            || members.iter().any(|member| member.decorations.built_in().is_some());
        if global.class == StorageClass::Output {
            self.add_captures(global, members, is_built_in)?;
        }
        // A built-in is listed only if the host must know what became of it.
        if is_built_in && global.note.is_none() || self.is_source && global.has_lowering(CAPTURED_COPY) {
            return Some(());
        }
        let varying = Varying {
            name: self.variable_name(global),
            ty: type_name(self.module, global.ty),
            location: global.decorations.get(Decoration::Location),
            component: global.decorations.get(Decoration::Component),
            index: global.decorations.get(Decoration::Index),
            is_block: interface_block(self.module, global).is_some(),
            is_per_vertex: self.module.entry_points.iter().any(|entry| is_per_vertex(self.module, entry.model, global)),
            stage: None,
            builtin: self.builtin(global),
            members: self.members(global.ty, used, 1)?,
            used: used != Used::No,
            origin: self.origin(global),
        };
        let Reflection { inputs, outputs, .. } = &mut self.reflection;
        if global.class == StorageClass::Input { inputs } else { outputs }.push(varying);
        Some(())
    }

    fn add_captures(&mut self, global: &Global, members: &[hachure_ir::Member], is_built_in: bool) -> Option<()> {
        let (module, outer) = (self.module, &global.decorations);
        let is_block = interface_block(module, global).is_some();
        let prefix = if is_built_in || global.name.is_none() {
            String::new()
        } else {
            type_name(module, module.types.innermost(global.ty)) + "."
        };
        let parts = members.iter().filter(|_| is_block).map(|it| (prefix.as_str(), it.name, it.ty, &it.decorations));
        for (prefix, name, ty, own) in parts.chain((!is_block).then_some(("", global.name, global.ty, outer))) {
            let number = |kind| own.get(kind).or(outer.get(kind));
            let Some((buffer, offset)) = number(Decoration::XfbBuffer).zip(own.get(Decoration::Offset)) else {
                continue;
            };
            let name =
                own.built_in().map_or_else(|| format!("{prefix}{}", &module[name]), |which| format!("gl_{which}"));
            let original = global
                .note
                .as_ref()
                .filter(|_| !is_block)
                .map(|it| if it.builtin.is_none() { it.name } else { it.builtin });
            let source_name = original.filter(|it| !it.is_none()).map_or_else(|| name.clone(), |it| self.name(it));
            let (stride, members) = (number(Decoration::XfbStride), self.members(ty, Used::Wholly, 1)?);
            self.reflection.captured.push(Capture {
                name: if self.is_source { source_name.clone() } else { name },
                source_name,
                ty: type_name(module, ty),
                buffer,
                offset,
                stride,
                members,
            });
        }
        Some(())
    }

    fn add_block(&mut self, global: &Global, used: Used, kind: BlockKind) -> Option<()> {
        let declared = global.note.as_ref().and_then(|note| note.declared).unwrap_or(global.ty);
        let ([set, binding], element) = (place(&global.decorations), self.module.types.innermost(declared));
        let block = Block {
            name: type_name(self.module, element),
            instance: self.name(global.name),
            ty: type_name(self.module, declared),
            class: class(global),
            kind,
            set,
            binding,
            members: self.members(declared, used, 1)?,
            size: size(self.module, element, &Decorations::default()),
            used: used != Used::No,
            origin: self.origin(global),
        };
        // Loose uniforms that were gathered in a block are listed too, if they have defaults or are built in. So are all
        // members that have become plain uniforms.
        let notes = global.note.iter().flat_map(|note| &note.members).map(|(index, note)| (*index, note));
        let (notes, blank) = (rustc_hash::FxHashMap::from_iter(notes), HostNote::default());
        let prefix = self.prefix(global, kind);
        for (index, member) in (0..).zip(&block.members) {
            let Some(note) = notes.get(&index).copied().or(prefix.as_ref().map(|_| &blank)) else { continue };
            let Member { name, ty, used, offset, members, .. } = member.clone();
            let name = prefix.clone().unwrap_or_default() + &name;
            let (default, builtin) =
                (self.default(note.default)?, Some(self.name(note.builtin)).filter(|name| !name.is_empty()));
            let uniform =
                Uniform { name, ty, used, location: None, binding, offset, default, builtin, members, origin: None };
            self.reflection.uniforms.push(uniform);
        }
        if kind == BlockKind::Plain && prefix.is_none() {
            self.add_uniform(global, used)?;
        }
        self.reflection.blocks.push(block);
        Some(())
    }

    /// What OpenGL puts before the names of a block's members, if they are plain uniforms and the block is no array.
    fn prefix(&self, global: &Global, kind: BlockKind) -> Option<String> {
        let is_listed = kind == BlockKind::Plain && self.module.types.as_struct(global.ty).is_some();
        is_listed.then(|| self.name(global.name) + if global.name.is_none() { "" } else { "." })
    }

    /// The numbers of an initializer, if there is one.
    fn default(&mut self, value: Option<hachure_ir::Value>) -> Option<Option<Vec<super::Number>>> {
        let Some(value) = value else { return Some(None) };
        let mut numbers = Vec::new();
        flatten(self.module, self.module.consts.type_of(value), Some(value), &mut numbers, &mut self.budget)?;
        Some(Some(numbers))
    }

    fn add_uniform(&mut self, global: &Global, used: Used) -> Option<()> {
        let default = self.default(global.note.as_ref().and_then(|note| note.default).or(global.init))?;
        let ty = type_name(self.module, global.ty);
        let uniform = Uniform {
            name: self.variable_name(global),
            ty: if global.class == StorageClass::AtomicCounter { format!("atomic_{ty}") } else { ty },
            location: global.decorations.get(Decoration::Location),
            binding: global.decorations.get(Decoration::Binding),
            offset: global.decorations.get(Decoration::Offset),
            default,
            builtin: self.builtin(global),
            members: self.members(global.ty, used, 1)?,
            used: used != Used::No,
            origin: self.origin(global),
        };
        self.reflection.uniforms.push(uniform);
        Some(())
    }

    fn add_handle(&mut self, global: &Global, used: Used) {
        let (name, ty, origin) = (self.name(global.name), type_name(self.module, global.ty), self.origin(global));
        let ([set, binding], stored) = (place(&global.decorations), global.note.as_ref().and_then(|note| note.format));
        let location = global.decorations.get(Decoration::Location);
        match self.module.types.as_image(self.module.types.innermost(global.ty)).filter(is_storage) {
            Some(image) => {
                let (format, carrier) = (stored.unwrap_or(image.format).qualifier(), image.format.qualifier());
                self.reflection.images.push(Image {
                    name,
                    ty,
                    set,
                    location,
                    binding,
                    class: class(global),
                    used: used != Used::No,
                    format,
                    carrier,
                    origin,
                });
            }
            None => {
                let input_attachment = global.decorations.get(Decoration::InputAttachmentIndex);
                let format = stored.and_then(Format::of).map(ImageFormat);
                self.reflection.samplers.push(Sampler {
                    name,
                    ty,
                    set,
                    location,
                    binding,
                    class: class(global),
                    used: used != Used::No,
                    input_attachment,
                    format,
                    origin,
                });
            }
        }
    }

    fn members(&mut self, ty: TypeId, used: Used, level: usize) -> Option<Vec<Member>> {
        let types = &self.module.types;
        let Type::Struct(id) = types.get(types.innermost(ty)) else { return Some(Vec::new()) };
        let member = |(index, member): (u32, &hachure_ir::Member)| {
            let (name, mut ty) = (self.name(member.name), type_name(self.module, member.ty));
            // A front end lists them in order.
            if self.is_source && self.module.stored_bools.binary_search(&(id, index)).is_ok() {
                ty = ty.replace("uint", "bool").replace("uvec", "bvec");
            }
            let used = self.usage.of_member(used, index);
            self.budget = self.budget.checked_sub((level + (name.len() + ty.len()) / BYTES_PER_ITEM) as u32)?;
            let array = |ty| {
                if let Type::Array { element, stride, .. } = types.get(ty) { Some((element, stride)) } else { None }
            };
            let levels = std::iter::successors(array(member.ty), |&(element, _)| array(element));
            Some(Member {
                name,
                ty,
                used: used != Used::No,
                offset: member.decorations.get(Decoration::Offset),
                array_strides: levels.map(|(_, stride)| stride).filter(|&stride| stride != 0).collect(),
                matrix_stride: member.decorations.get(Decoration::MatrixStride),
                row_major: member.decorations.has(Decoration::RowMajor),
                location: member.decorations.get(Decoration::Location),
                members: self.members(member.ty, used, level + 1)?,
            })
        };
        (0..).zip(&types[id].members).map(member).collect()
    }
}

fn class(global: &Global) -> Option<&'static str> {
    global.note.as_ref()?.slot_class
}

fn place(decorations: &Decorations) -> [Option<u32>; 2] {
    [Decoration::DescriptorSet, Decoration::Binding].map(|kind| decorations.get(kind))
}

/// The room that a member with these decorations takes, by its explicit layout.
fn size(module: &Module, ty: TypeId, decorations: &Decorations) -> u32 {
    match module.types.get(ty) {
        Type::Numeric if ty.is_matrix() => {
            let count = if decorations.has(Decoration::RowMajor) { ty.lanes() } else { ty.columns() };
            decorations.get(Decoration::MatrixStride).unwrap_or(0).saturating_mul(count)
        }
        Type::Numeric => ty.lanes() * if ty.is_bool() { 4 } else { ty.bits() / 8 },
        Type::Array { len, stride, .. } => {
            stride.saturating_mul(len.and_then(|len| module.consts.default_bits(len)).unwrap_or(0) as u32)
        }
        Type::Struct(id) => {
            let end = |member: &hachure_ir::Member| {
                member.decorations.get(Decoration::Offset).unwrap_or(0).saturating_add(size(
                    module,
                    member.ty,
                    &member.decorations,
                ))
            };
            module.types[id].members.iter().map(end).max().unwrap_or(0)
        }
        Type::Pointer { .. } => 8,
        _ => 0,
    }
}
