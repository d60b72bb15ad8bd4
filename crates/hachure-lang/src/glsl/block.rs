//! Interface blocks.

use super::declaration::{ANYWHERE, check_lengths, check_name};
use super::varying::{INPUT_KEYS, OUTPUT_KEYS, VARYING, check_passed_type};
use super::vertices::{is_per_vertex, size_per_vertex};
use super::{Glsl, classes, heap, long};
use crate::diagnostic::error;
use crate::feature::{EXTRAS, Feature, Stages};
use crate::language::Block;
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Words, packing};
use crate::tree::{Facts, Storage, VarId};
use crate::ty::{Contents, Length, Member, Ty, Types};

const BLOCK_KEYS: &[Key] = &[Key::Packing, Key::RowMajor, Key::Align, Key::Binding, Key::Set, Key::PushConstant];

const RECORD_KEYS: &[Key] = &[Key::Packing, Key::RowMajor, Key::Align, Key::ShaderRecord];

/// How many locations an input or output takes.
fn locations(types: &Types, ty: Ty) -> u32 {
    match (types.as_array(ty), ty.id()) {
        (Some(array), _) => {
            locations(types, array.element).saturating_mul(if let Length::Fixed(len) = array.length { len } else { 1 })
        }
        (_, id) if id.is_numeric() => id.locations(),
        _ => types.members(ty).iter().map(|member| locations(types, member.ty)).fold(0, u32::saturating_add),
    }
}

impl Glsl<'_> {
    pub(super) fn block(&self, p: &mut Parser<'_>, mut block: Block) {
        let (storage, span) = (self.storage(p, &mut block.qualifiers), block.span);
        match &p.names[block.name] {
            _ if block.members.is_empty() => {}
            "gl_PerVertex" => return self.per_vertex(p, block, storage),
            "gl_MeshPerVertexEXT" | "gl_MeshPerPrimitiveEXT" if EXTRAS => return self.mesh_block(p, block, storage),
            _ => {}
        }
        check_name(p, block.name, span);
        block.instance.inspect(|&(name, span)| check_name(p, name, span));
        for member in &block.members {
            if p.tree.types.contains(member.ty, Contents::OPAQUE | Contents::SUB_BYTE)
                || long::has_no_layout(p, member.ty)
            {
                error!(p, member.span, "a block cannot hold a `{}`", p.spell(member.ty));
            }
        }
        if block.qualifiers.layout.has(Key::Reference) {
            return self.declare_reference(p, block, storage);
        }
        match (storage, p.stage) {
            (Storage::Uniform | Storage::Buffer | Storage::Workgroup, _) => {
                self.check_memory_block(p, &mut block, storage)
            }
            (Storage::Class(_), _) => classes::check_block(p, &mut block),
            (Storage::Input, Stages::VERTEX) | (Storage::Output, Stages::FRAGMENT) | (Storage::Private, _) => {
                error!(p, span, "a block must be `uniform` or `buffer`, or pass from one stage to the next");
            }
            _ => self.check_stage_block(p, &mut block, storage),
        }
        let is_known = self.first_variable > 0 || p.scopes.get(block.name) == Binding::Block;
        let earlier = is_known.then(|| find_block(p, block.name, storage)).flatten();
        p.declare(block.name, Binding::Block, span);
        match earlier {
            Some(id) if id.0 < self.first_variable => return join_block(p, id, &block),
            Some(_) => _ = error!(p, span, "there is already a block `{}` of this kind", &p.names[block.name]),
            None => {}
        }
        let may_be_open = is_per_vertex(p, storage, &block.qualifiers) || p.has(Feature::NonUniform);
        let id = p.add_block(block, storage);
        check_lengths(p, p.tree[id].ty, may_be_open, span);
        if matches!(storage, Storage::Class(_)) || p.tree[id].qualifiers.layout.has(Key::ShaderRecord) {
            classes::check_variable(p, id);
        }
        size_per_vertex(p, id);
    }

    pub(super) fn check_memory_block(&self, p: &mut Parser<'_>, block: &mut Block, storage: Storage) {
        let (needs, words, keys) = match storage {
            Storage::Uniform => (Feature::UniformBlocks, Words::UNIFORM | Words::MEMORY, BLOCK_KEYS),
            Storage::Buffer if block.qualifiers.layout.has(Key::ShaderRecord) => {
                (Feature::StorageBlocks, Words::BUFFER | Words::MEMORY, RECORD_KEYS)
            }
            Storage::Buffer => (Feature::StorageBlocks, Words::BUFFER | Words::MEMORY, &BLOCK_KEYS[..5]),
            _ => (Feature::SharedBlocks, Words::SHARED, &BLOCK_KEYS[..3]),
        };
        p.require(needs, block.span, "this kind of block");
        let rest = heap::check(p, &block.qualifiers, storage != Storage::Workgroup && block.lengths.len() == 1);
        p.allow(rest.as_ref().unwrap_or(&block.qualifiers), words | ANYWHERE, keys, "this block");
        if storage == Storage::Uniform {
            block.qualifiers.words -= Words::MEMORY;
        }
        if block.lengths.len() > 1 && storage != Storage::Workgroup && p.has(Feature::Vulkan) {
            error!(p, block.span, "Vulkan has no arrays of arrays of blocks").help("use one flat array");
        } else if block.lengths.len() > 1 && storage != Storage::Workgroup && self.header.version.is_es() {
            p.pedantic(block.span, "GLSL ES has no arrays of arrays of blocks");
        }
        let layout = &mut block.qualifiers.layout;
        let is_pushed = layout.has(Key::PushConstant);
        let own = &p.tree.variables[self.first_variable as usize..];
        if !is_pushed {
            let defaults = &self.standing.block_defaults.borrow()[usize::from(storage != Storage::Uniform)];
            layout.inherit(defaults, &[Key::Packing, Key::RowMajor]);
        } else if own.iter().any(|each| each.qualifiers.layout.has(Key::PushConstant)) {
            error!(p, block.span, "a stage can have only one block of push constants");
        } else if layout.has(Key::Binding) || layout.has(Key::Set) || !block.lengths.is_empty() {
            error!(p, block.span, "a block of push constants has no binding or set, and is no array");
        }
        let is_tight = storage != Storage::Uniform || is_pushed;
        match layout.get(Key::Packing) {
            None => layout.set(Key::Packing, if is_tight { packing::STD430 } else { packing::STD140 }),
            Some(packing::STD430) if !is_tight => {
                p.require(Feature::ScalarLayout, block.span, "`std430` on a uniform block")
            }
            Some(_) => {}
        }
        let count = block.members.len();
        for (index, member) in block.members.iter_mut().enumerate() {
            check_name(p, member.name, member.span);
            p.allow(
                &member.qualifiers,
                words | ANYWHERE,
                &[Key::RowMajor, Key::Offset, Key::Align],
                "a member of this block",
            );
            member.qualifiers.layout.inherit(layout, &[Key::Align]);
            if member.qualifiers.layout.get(Key::Align).is_some_and(|align| !align.is_power_of_two()) {
                error!(p, member.span, "an alignment must be a power of two");
            }
            check_lengths(p, member.ty, storage == Storage::Buffer && index + 1 == count, member.span);
        }
    }

    fn check_stage_block(&self, p: &mut Parser<'_>, block: &mut Block, storage: Storage) {
        let (words, keys) = match storage {
            Storage::Input => (Words::IN, INPUT_KEYS),
            _ => (Words::OUT, if p.stage == Stages::MESH { INPUT_KEYS } else { OUTPUT_KEYS }),
        };
        p.require(Feature::StageBlocks, block.span, "a block of inputs or outputs");
        p.allow(&block.qualifiers, words | VARYING, keys, "this block");
        if block.qualifiers.layout.has(Key::Component) || block.qualifiers.layout.has(Key::Index) {
            error!(p, block.span, "a block has no `component` or `index`");
        }
        for member in &mut block.members {
            check_name(p, member.name, member.span);
            p.allow(&member.qualifiers, words | VARYING, keys, "a member of this block");
            member.qualifiers.words |= block.qualifiers.words & VARYING;
            check_passed_type(p, storage, member.ty, &mut member.qualifiers, member.span);
            member.qualifiers.words -= Words::PERVERTEX;
            check_lengths(p, member.ty, false, member.span);
        }
        block.qualifiers.words -= Words::INVARIANT;
        let of_all = block.members.iter().fold(Words::all(), |words, member| words & member.qualifiers.words);
        block.qualifiers.words |= of_all & (Words::PATCH | Words::PERPRIMITIVE_EXT);
        let is_odd = |member: &&Member| (member.qualifiers.words - of_all).contains(Words::PERPRIMITIVE_EXT);
        if let Some(member) = block.members.iter().find(is_odd).filter(|_| storage == Storage::Output) {
            error!(p, member.span, "if one member of an output block is `perprimitiveEXT`, all must be");
        }
        // SPIR-V wants a location on the block, or on each of its members.
        if block.members.iter().any(|member| member.qualifiers.layout.has(Key::Location)) {
            let mut next = block.qualifiers.layout.get(Key::Location);
            let must_have_all = next.is_none();
            block.qualifiers.layout.remove(Key::Location);
            for member in &mut block.members {
                let Some(location) = member.qualifiers.layout.get(Key::Location).or(next.filter(|_| !must_have_all))
                else {
                    return error!(p, member.span, "this member has no location, though others do")
                        .help("give the block one");
                };
                member.qualifiers.layout.set(Key::Location, location);
                next = Some(location.saturating_add(locations(&p.tree.types, member.ty)));
            }
            if block.lengths.len() > usize::from(is_per_vertex(p, storage, &block.qualifiers)) {
                error!(p, block.span, "the members of an array of blocks cannot have locations");
            }
        }
        if storage == Storage::Output {
            self.place_captured_members(p, block);
        }
    }
}

fn find_block(p: &Parser<'_>, name: Name, storage: Storage) -> Option<VarId> {
    let types = &p.tree.types;
    let has_name = |ty| types.as_struct(types.innermost(ty)).is_some_and(|each| each.is_block && each.name == name);
    p.tree.globals().find(|(_, each)| each.storage == storage && has_name(each.ty)).map(|(id, _)| id)
}

/// Takes a block as the one that an earlier source of the stage declared.
fn join_block(p: &mut Parser<'_>, id: VarId, block: &Block) {
    super::declaration::join_places(p, id, &block.qualifiers, block.span);
    let members = p.tree.types.members(p.tree.types.innermost(p.tree[id].ty));
    let key = |member: &Member| (member.name, p.spell(member.ty));
    if !members.iter().map(key).eq(block.members.iter().map(key))
        || p.tree[id].facts.contains(Facts::ANONYMOUS) != block.instance.is_none()
    {
        error!(p, block.span, "another source of this stage declares the block `{}` differently", &p.names[block.name]);
    } else if let Some((name, span)) = block.instance {
        p.declare(name, Binding::Variable(id), span);
    } else {
        (0..)
            .zip(&block.members)
            .for_each(|(index, member)| p.declare(member.name, Binding::Member(id, index), member.span));
    }
}
