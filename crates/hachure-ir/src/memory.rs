//! What may be assumed about the memory behind a pointer.

use crate::image::{Access, VOLATILE_TEXEL};
use crate::view::{Chain, Load, Store};
use crate::{Body, BuiltIn, Decoration, Decorations, Global, GlobalId, Inst, Module, Op, StorageClass, TypeId, Value};

/// Who else can change some memory, from nobody to anybody at any time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// Nothing changes it while the shader runs.
    Constant,
    /// It changes only by this invocation's own writes, barriers and calls.
    Plain,
    /// Other invocations' writes show up in it, so a loop may be waiting for one.
    Coherent,
    /// Each access must happen as written.
    Volatile,
}

const VOLATILE_ACCESS: u32 = 0x1;
/// `Aligned` and `Nontemporal`, which say nothing about other invocations.
const HARMLESS_ACCESS: u32 = 0x2 | 0x4;

fn declared(decorations: &Decorations) -> Sharing {
    match (decorations.has(Decoration::Volatile), decorations.has(Decoration::Coherent)) {
        (true, _) => Sharing::Volatile,
        (_, true) => Sharing::Coherent,
        _ => Sharing::Constant,
    }
}

impl Module {
    /// The sharing of what a `Load` or `Store` of `body` reaches, given its operands.
    #[inline]
    pub fn sharing(&self, body: &Body, op: Op, args: &[Value]) -> Sharing {
        let (pointer, memory) = if op == Op::Store {
            let Store { pointer, memory, .. } = Store::unpack(args);
            (pointer, memory)
        } else {
            let Load { pointer, memory } = Load::unpack(args);
            (pointer, memory)
        };
        let of_memory = match body.root(pointer) {
            root if let Some(global) = root.as_global() => self.sharing_of(&self[global]),
            root => match self.types.as_pointer(self.type_of(body, root)) {
                Some((StorageClass::Function | StorageClass::Private, _)) => Sharing::Plain,
                Some((StorageClass::UniformConstant, _)) => Sharing::Constant,
                _ => Sharing::Coherent,
            },
        };
        match memory.first().map(|mask| mask.as_literal().unwrap_or(u32::MAX)) {
            Some(mask) if mask & VOLATILE_ACCESS != 0 => Sharing::Volatile,
            Some(mask) if mask & !HARMLESS_ACCESS != 0 => of_memory.max(Sharing::Coherent),
            _ => of_memory,
        }
    }

    /// Whether a pointer of `body` is a global, or a part that it is sure to have.
    ///
    /// An element of an array in a buffer is none, since the range that is bound may end before it.
    pub fn is_fixed_place(&self, body: &Body, pointer: Value) -> bool {
        let Some(chain) = body.def(pointer) else { return true };
        let global = chain.args.first().and_then(|base| base.as_global()).filter(|_| chain.op.is_access_chain());
        global.map(|id| &self[id]).is_some_and(|global| {
            let step = |ty: TypeId, &index: &Value| {
                let (index, count) = (self.consts.as_u32(index)?, self.part_count(ty)?);
                let may_be_cut = global.class.is_buffer() && self.types.innermost(ty) != ty;
                self.types.part(ty, index).filter(|_| index < count && !may_be_cut)
            };
            Chain::unpack(chain.args).indices.iter().try_fold(global.ty, step).is_some()
        })
    }

    /// Whether a global surely has memory. An array of inputs or buffers may be cut short, and a buffer that is not read
    /// need have nothing bound to it.
    pub fn has_memory(&self, id: GlobalId, was_read: impl FnOnce() -> bool) -> bool {
        self.types.innermost(self[id].ty) == self[id].ty && (!self[id].class.is_buffer() || was_read())
    }

    #[inline]
    fn sharing_of(&self, global: &Global) -> Sharing {
        match global.class {
            // On an image the decorations are about its texels, not its handle.
            StorageClass::UniformConstant | StorageClass::PushConstant => Sharing::Constant,
            StorageClass::Function | StorageClass::Private | StorageClass::Output => Sharing::Plain,
            StorageClass::Input => match global.decorations.built_in() {
                Some(BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR) => Sharing::Coherent,
                Some(_) if global.decorations.has(Decoration::Volatile) => Sharing::Coherent,
                _ => Sharing::Constant,
            },
            _ => self.sharing_of_shared(global),
        }
    }

    fn sharing_of_shared(&self, global: &Global) -> Sharing {
        match global.class {
            _ if self.is_storage_buffer(global) => {
                let members =
                    self.types.as_struct(self.types.innermost(global.ty)).map_or(&[][..], |block| &block.members);
                let of_members = members.iter().map(|member| declared(&member.decorations));
                of_members.fold(declared(&global.decorations).max(Sharing::Plain), Sharing::max)
            }
            StorageClass::Uniform => Sharing::Constant,
            _ => declared(&global.decorations).max(Sharing::Coherent),
        }
    }

    /// The sharing of the texels that an `ImageRead` or `ImageSparseRead` of `body` reaches.
    pub fn texel_sharing(&self, body: &Body, read: Inst<'_>) -> Sharing {
        let load = body.def(read.args[0]).filter(|image| image.op == Op::Load);
        let global = load.and_then(|load| body.root(load.pointer()).as_global());
        match (Access::unpack(read.op, read.args), global) {
            (Some(access), _) if access.other_bits & VOLATILE_TEXEL != 0 => Sharing::Volatile,
            (Some(Access { scope: None, .. }), Some(global)) => declared(&self[global].decorations).max(Sharing::Plain),
            _ => Sharing::Coherent,
        }
    }
}

impl StorageClass {
    /// Whether it is that of a uniform buffer or a storage buffer.
    #[inline]
    pub fn is_buffer(self) -> bool {
        matches!(self, StorageClass::Uniform | StorageClass::StorageBuffer)
    }
}
