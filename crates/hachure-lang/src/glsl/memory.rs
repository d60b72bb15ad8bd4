//! What SPIR-V must be told about memory, beyond the types: alignments, Vulkan's memory model, and shared blocks.

use hachure_ir::grammar::semantics::{ACQUIRE, ACQUIRE_RELEASE, OUTPUT_MEMORY, RELEASE};
use hachure_ir::image::{Access, AccessKind, VOLATILE_TEXEL};
use hachure_ir::{
    Capability, Decoration, Decorations, GlobalId, Mode, Module, Op, Result, Scope, StorageClass, Type, TypeId, Value,
    ensure, lit, rewrite,
};
use rustc_hash::FxHashSet;

const VOLATILE: u32 = 0x1;
const ALIGNED: u32 = 0x2;
const MAKE_POINTER_AVAILABLE: u32 = 0x8;
const MAKE_POINTER_VISIBLE: u32 = 0x10;
const NON_PRIVATE_POINTER: u32 = 0x20;
const NON_PRIVATE_TEXEL: u32 = 0x400;

/// Where the memory operands of a load or store begin.
fn mask_position(op: Op) -> Option<usize> {
    let accesses = [Op::Load, Op::Store, Op::CooperativeMatrixLoadKHR, Op::CooperativeMatrixStoreKHR];
    accesses.iter().position(|&each| each == op).map(|at| at + 1)
}

/// Gives each access through a buffer reference its alignment. `declared` knows that of each type of reference.
pub fn align_accesses(module: &mut Module, declared: &dyn Fn(TypeId) -> Option<u32>) {
    rewrite(module, Mode::Exact, |b, inst| {
        let pointer = mask_position(inst.op).map(|_| inst.args[0])?;
        let chain = b.def(pointer).filter(|chain| chain.op == Op::AccessChain)?;
        let (reference, indices) = (b.type_of(chain.args[0]), &chain.args[1..]);
        let offsets = declared(reference)? | possible_offsets(b.module, b.pointee(chain.args[0]), indices);
        let align = (1 << offsets.trailing_zeros()).max(widest_scalar(b.module, b.pointee(pointer)));
        let args = [inst.args, &[lit(ALIGNED), lit(align.min(16))]].concat();
        Some(b.emit_with(inst.flags, inst.op, inst.ty, &args))
    });
}

/// A number whose lowest set bit divides every offset that some indices can give.
fn possible_offsets(module: &Module, mut ty: TypeId, indices: &[Value]) -> u32 {
    let mut bits = 0;
    for index in indices.iter().map(|&index| module.consts.as_u32(index)) {
        bits |= match module.types.get(ty) {
            Type::Struct(id) => {
                module.types[id].members[index.unwrap_or(0) as usize].decorations.get(Decoration::Offset).unwrap_or(1)
            }
            Type::Array { stride, .. } => stride.wrapping_mul(index.unwrap_or(1)),
            _ => ty.bits() / 8,
        };
        ty = module.types.part(ty, index.unwrap_or(0)).unwrap_or(ty);
    }
    bits
}

/// The size of a type's largest scalar, which Vulkan wants every access aligned to.
fn widest_scalar(module: &Module, ty: TypeId) -> u32 {
    let (mut pending, mut seen, mut widest) = (vec![ty], FxHashSet::default(), 1);
    while let Some(ty) = pending.pop().map(|ty| module.types.innermost(ty)) {
        match module.types.as_struct(ty) {
            Some(definition) if seen.insert(ty) => pending.extend(definition.members.iter().map(|member| member.ty)),
            Some(_) => {}
            None => widest = widest.max(if ty.is_numeric() { ty.bits() / 8 } else { 8 }),
        }
    }
    widest
}

/// Applies Vulkan's memory model: replaces the decorations `Coherent` and `Volatile` by operands of accesses.
///
/// If anything has one, all buffers and images are taken to have it. That is stronger than needed, and never wrong.
pub fn apply_model(module: &mut Module, is_for_spirv: bool) -> Result<()> {
    ensure!(
        !is_for_spirv || module.version.0 >= 3,
        hachure_ir::Span::NONE,
        "SPIR-V has Vulkan's memory model only for Vulkan 1.1 and later"
    );
    let (mut is_coherent, mut is_volatile) = (false, false);
    let mut strip = |decorations: &mut Decorations| {
        is_volatile |= decorations.remove(Decoration::Volatile);
        is_coherent |= decorations.remove(Decoration::Coherent) || is_volatile;
    };
    (0..module.global_bound() as u32).for_each(|id| strip(&mut module[GlobalId(id)].decorations));
    let members = module.types.structs_mut().iter_mut().flat_map(|definition| &mut definition.members);
    members.for_each(|member| strip(&mut member.decorations));
    module.require(Capability::VulkanMemoryModelDeviceScope);
    module.require(Capability::VulkanMemoryModel);
    rewrite(module, Mode::Exact, |b, inst| {
        let mut args = b.args(inst);
        if let Some(mut access) = Access::unpack(inst.op, &args) {
            let is_storage = matches!(access.kind, AccessKind::Read | AccessKind::Write);
            access.scope = Some(b.u32(Scope::Device.0));
            access.other_bits |= NON_PRIVATE_TEXEL | if is_volatile { VOLATILE_TEXEL } else { 0 };
            let (op, args) = access.pack();
            return (is_coherent && is_storage).then(|| b.emit_with(inst.flags, op, inst.ty, &args));
        }
        let bit = match inst.op {
            Op::Load | Op::CooperativeMatrixLoadKHR => MAKE_POINTER_VISIBLE,
            Op::Store | Op::CooperativeMatrixStoreKHR => MAKE_POINTER_AVAILABLE,
            // The barrier of a tessellation control shader no longer orders its outputs by itself.
            Op::ControlBarrier
                if b.module.consts.as_u32(args[1]) == Some(Scope::Invocation.0)
                    && b.module.consts.as_u32(args[2])? & (ACQUIRE | RELEASE | ACQUIRE_RELEASE) == 0 =>
            {
                let semantics = b.u32(OUTPUT_MEMORY | ACQUIRE_RELEASE);
                return Some(b.emit(inst.op, inst.ty, &[args[0], args[0], semantics]));
            }
            _ => return None,
        };
        let (scope, is_volatile) = match b.module.types.as_pointer(b.type_of(args[0]))?.0 {
            StorageClass::Workgroup => (Scope::Workgroup, false),
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Uniform
                if is_coherent =>
            {
                (Scope::Device, is_volatile)
            }
            _ => return None,
        };
        let bits = bit | NON_PRIVATE_POINTER | if is_volatile { VOLATILE } else { 0 };
        match args.get_mut(mask_position(inst.op)?) {
            Some(mask) => *mask = lit(mask.literal() | bits),
            None => args.push(lit(bits)),
        }
        args.push(b.u32(scope.0));
        Some(b.emit_with(inst.flags, inst.op, inst.ty, &args))
    });
    Ok(())
}

/// Declares what shared blocks need. All of them begin at the same address.
pub fn lay_out_shared_blocks(module: &mut Module, is_for_spirv: bool) -> Result<()> {
    let is_block = |ty| {
        module.types.as_struct(module.types.innermost(ty)).is_some_and(|each| each.decorations.has(Decoration::Block))
    };
    let shared = module.globals().filter(|(_, global)| global.class == StorageClass::Workgroup);
    let blocks: Vec<GlobalId> = shared.clone().filter(|(_, global)| is_block(global.ty)).map(|(id, _)| id).collect();
    let Some(&first) = blocks.first() else { return Ok(()) };
    let span = module[first].span;
    ensure!(blocks.len() == shared.count(), span, "if one shared variable is a block, all must be");
    ensure!(!is_for_spirv || module.version.0 >= 4, span, "SPIR-V has shared blocks only for Vulkan 1.2 and later");
    module.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
    for &id in &blocks {
        if blocks.len() > 1 {
            module[id].decorations.add(Decoration::Aliased);
        }
    }
    let has_bits = |module: &Module, bits| {
        let structs = module.types.iter().filter_map(|(ty, _)| module.types.as_struct(ty));
        structs.flat_map(|each| &each.members).any(|member| module.types.innermost(member.ty).bits() == bits)
    };
    let narrow = [
        (8, Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
        (16, Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
    ];
    for (bits, capability) in narrow {
        if has_bits(module, bits) {
            module.require(capability);
        }
    }
    Ok(())
}
