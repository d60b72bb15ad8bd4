//! Vulkan's memory model, under which each access says what it is coherent with.
//!
//! Whether a shader has this model is known only once its code is made. Until then the code is that of the old model,
//! with the scope `Device` as the default. A scope that the source names is an `int`, and a default is a `uint`.

use super::memory::{mask_position, with_memory_operand};
use super::ordering::{VOLATILE_SEMANTICS, ordering_operands};
use super::spirv_version::find_instruction;
use crate::qualifier::{REACHES, USUAL_REACH};
use hachure_ir::grammar::semantics::{ACQUIRE, ACQUIRE_RELEASE, OUTPUT_MEMORY, RELEASE};
use hachure_ir::image::{Access, AccessKind, VOLATILE_TEXEL};
use hachure_ir::view::{Barrier, Chain, TexelPointer};
use hachure_ir::{
    Args, Builder, Capability, Decoration, Decorations, GlobalId, Inst, Mode, Module, Op, Scope, Span, StorageClass,
    Value, rewrite,
};

const VOLATILE: u32 = 0x1;
const MAKE_POINTER_AVAILABLE: u32 = 0x8;
const MAKE_POINTER_VISIBLE: u32 = 0x10;
const NON_PRIVATE_POINTER: u32 = 0x20;
const NON_PRIVATE_TEXEL: u32 = 0x400;

/// The place of a scope or of semantics that only this model defines.
pub fn first_use(module: &Module) -> Option<Span> {
    let word = |&operand: &Value| module.consts.as_u32(operand).unwrap_or(0);
    find_instruction(module, &|inst: Inst<'_>| {
        ordering_operands(inst.op).is_some_and(|(scopes, semantics)| {
            inst.args[scopes].iter().map(word).any(|scope| scope == Scope::QueueFamily.0)
                || inst.args[semantics].iter().map(word).any(|bits| bits >= OUTPUT_MEMORY)
        })
    })
}

/// Replaces the decorations `Coherent` and `Volatile` by operands of the accesses, and the default scopes by this model's.
pub fn apply(module: &mut Module) {
    module.vulkan_memory_model = true;
    let model = Model { any_image: sharing_of_used_images(module) };
    rewrite(module, Mode::Exact, |b, inst| {
        let args = match Access::unpack(inst.op, inst.args) {
            Some(access) => model.texel_operands(b, access),
            None => model.ordered_operands(b, inst).or_else(|| model.pointer_operands(b, inst)),
        }?;
        Some(b.emit_with(inst.flags, inst.op, inst.ty, &args))
    });
    change_decorations(module, |decorations| {
        decorations.retain(|kind| !matches!(kind, Decoration::Coherent | Decoration::Volatile));
    });
}

/// Takes the operands off `Coherent`, for the old model, which has one scope for all memory.
pub fn forget_scopes(module: &mut Module) {
    change_decorations(module, |decorations| {
        if decorations.get(Decoration::Coherent).is_some() {
            decorations.remove(Decoration::Coherent);
            decorations.add(Decoration::Coherent);
        }
    });
}

fn change_decorations(module: &mut Module, change: fn(&mut Decorations)) {
    (0..module.global_bound() as u32).for_each(|id| change(&mut module[GlobalId(id)].decorations));
    let members = module.types.structs_mut().iter_mut().flat_map(|definition| &mut definition.members);
    members.for_each(|member| change(&mut member.decorations));
}

/// What the qualifiers say of some memory.
#[derive(Clone, Copy)]
struct Sharing {
    /// Its row of [`REACHES`], or their count if it is private.
    reach: usize,
    is_volatile: bool,
}

impl Sharing {
    const PRIVATE: Sharing = Sharing { reach: REACHES.len(), is_volatile: false };

    /// What serves both this and memory with some decorations.
    fn and(self, decorations: &Decorations) -> Sharing {
        if !decorations.has(Decoration::Coherent) {
            return self;
        }
        let reach = decorations.get(Decoration::Coherent).map_or(USUAL_REACH, |row| row as usize);
        Sharing { reach: self.reach.min(reach), is_volatile: self.is_volatile || decorations.has(Decoration::Volatile) }
    }
}

fn sharing_of_used_images(module: &Module) -> Sharing {
    let mut sharing = Sharing::PRIVATE;
    for (_, function) in module.functions() {
        for inst in function.body.iter() {
            for global in inst.args.iter().filter_map(|arg| arg.as_global()).map(|id| &module[id]) {
                if global.class == StorageClass::UniformConstant {
                    sharing = sharing.and(&global.decorations);
                }
            }
        }
    }
    sharing
}

/// The operand for a scope. That of the whole device is a feature of its own.
fn scope_operand(b: &mut Builder<'_>, scope: Scope) -> Value {
    if scope == Scope::Device {
        b.module.require(Capability::VulkanMemoryModelDeviceScope);
    }
    b.u32(scope.0)
}

struct Model {
    /// What holds for an image that is a parameter, which may be any that the stage uses.
    any_image: Sharing,
}

impl Model {
    /// What the qualifiers say of the memory that a pointer or an image leads to.
    fn sharing(&self, b: &Builder<'_>, place: Value) -> Sharing {
        let Some(def) = b.def(place) else {
            return place.as_global().map_or(Sharing::PRIVATE, |id| Sharing::PRIVATE.and(&b.module[id].decorations));
        };
        let is_image =
            |ty| b.module.types.as_pointer(ty).is_none_or(|(class, _)| class == StorageClass::UniformConstant);
        match def.op {
            Op::AccessChain => {
                let Chain { base, indices } = Chain::unpack(def.args);
                let (mut ty, mut sharing) = (b.pointee(base), self.sharing(b, base));
                for index in indices.iter().map(|&index| b.module.consts.as_u32(index).unwrap_or(0)) {
                    let member = b.module.types.as_struct(ty).map(|block| &block.members[index as usize]);
                    sharing = member.map_or(sharing, |member| sharing.and(&member.decorations));
                    ty = b.module.types.part(ty, index).unwrap_or(ty);
                }
                sharing
            }
            Op::ImageTexelPointer => self.sharing(b, TexelPointer::unpack(def.args).image),
            Op::Load if is_image(def.ty) => self.sharing(b, def.pointer()),
            _ if is_image(def.ty) => self.any_image,
            _ => Sharing::PRIVATE,
        }
    }

    fn texel_operands(&self, b: &mut Builder<'_>, mut access: Access) -> Option<Args> {
        let is_storage = matches!(access.kind, AccessKind::Read | AccessKind::Write);
        let sharing = is_storage.then(|| self.sharing(b, access.image))?;
        access.scope = REACHES.get(sharing.reach)?.1.map(|scope| scope_operand(b, scope));
        access.other_bits |= NON_PRIVATE_TEXEL | if sharing.is_volatile { VOLATILE_TEXEL } else { 0 };
        Some(access.pack().1)
    }

    fn pointer_operands(&self, b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Args> {
        let pointer = mask_position(inst.op).map(|_| inst.args[0])?;
        let (scope, is_volatile) = match b.module.types.as_pointer(b.type_of(pointer))?.0 {
            StorageClass::Input => {
                let input =
                    b.body().root(pointer).as_global().filter(|&id| b.module[id].decorations.has(Decoration::Volatile));
                return input.and_then(|_| with_memory_operand(inst, VOLATILE, None));
            }
            StorageClass::Workgroup => (Some(Scope::Workgroup), false),
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Uniform => {
                let sharing = self.sharing(b, pointer);
                (REACHES.get(sharing.reach)?.1, sharing.is_volatile)
            }
            _ => return None,
        };
        let is_load = matches!(inst.op, Op::Load | Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadTensorNV);
        let bits = NON_PRIVATE_POINTER
            | scope.map_or(0, |_| if is_load { MAKE_POINTER_VISIBLE } else { MAKE_POINTER_AVAILABLE })
            | if is_volatile { VOLATILE } else { 0 };
        with_memory_operand(inst, bits, scope.map(|scope| scope_operand(b, scope)))
    }

    /// The operands of a barrier or an atomic instruction.
    fn ordered_operands(&self, b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Args> {
        let ((scopes, semantics), mut args) = (ordering_operands(inst.op)?, Args::from_slice(inst.args));
        // The barrier of a tessellation control shader no longer orders its outputs by itself.
        if inst.op == Op::ControlBarrier
            && let Barrier { execution_scope: Some(waiting), memory_scope, semantics } = Barrier::unpack(inst.args)
            && b.module.consts.as_u32(memory_scope) == Some(Scope::Invocation.0)
            && b.module.consts.as_u32(semantics)? & (ACQUIRE | RELEASE | ACQUIRE_RELEASE) == 0
        {
            let semantics = b.u32(OUTPUT_MEMORY | ACQUIRE_RELEASE);
            args = Barrier { execution_scope: Some(waiting), memory_scope: waiting, semantics }.pack();
        }
        for operand in &mut args[scopes] {
            let is_default = *operand == b.u32(Scope::Device.0);
            let scope = if is_default { Scope::QueueFamily } else { Scope(b.module.consts.as_u32(*operand)?) };
            *operand = scope_operand(b, scope);
        }
        if inst.op.is_atomic() && self.sharing(b, inst.pointer()).is_volatile {
            for operand in &mut args[semantics] {
                *operand = b.u32(b.module.consts.as_u32(*operand)? | VOLATILE_SEMANTICS);
            }
        }
        Some(args)
    }
}
