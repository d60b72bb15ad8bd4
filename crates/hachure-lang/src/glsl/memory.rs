//! What SPIR-V must be told about memory, beyond the types: alignments, and the layout of shared blocks.

use super::spirv_version::{Late, require_version};
use hachure_ir::view::Chain;
use hachure_ir::{
    Args, Capability, Decoration, GlobalId, Inst, Mode, Module, Op, Result, StorageClass, Type, TypeId, Value, ensure,
    lit, rewrite,
};
use rustc_hash::FxHashSet;

const ALIGNED: u32 = 0x2;

/// Where the memory operands of a load or store begin.
pub fn mask_position(op: Op) -> Option<usize> {
    Some(match op {
        Op::Load => 1,
        Op::Store => 2,
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV => 3,
        Op::CooperativeMatrixStoreKHR => 4,
        _ => return None,
    })
}

/// The operands of a load or store, with more bits in its mask and the operand that they bring.
///
/// The alignment must be added first, as the operands stand in the order of their bits.
pub fn with_memory_operand(inst: Inst<'_>, bits: u32, operand: Option<Value>) -> Option<Args> {
    let (position, mut args) = (mask_position(inst.op)?, Args::from_slice(inst.args));
    if args.len() == position {
        args.push(lit(0));
    }
    let old = args[position].literal();
    args[position] = lit(old | bits);
    operand.inspect(|&operand| args.insert(position + 1 + usize::from(old & ALIGNED != 0), operand));
    Some(args)
}

/// Gives each access through a buffer reference its alignment. `declared` knows that of each type of reference.
pub fn align_accesses(module: &mut Module, declared: &dyn Fn(TypeId) -> Option<u32>) {
    rewrite(module, Mode::Exact, |b, inst| {
        let pointer = mask_position(inst.op).map(|_| inst.args[0])?;
        b.module
            .types
            .as_pointer(b.type_of(pointer))
            .filter(|&(class, _)| class == StorageClass::PhysicalStorageBuffer)?;
        let chain = b.def(pointer).filter(|chain| chain.op == Op::AccessChain).map(|chain| Chain::unpack(chain.args));
        let known = chain.and_then(|Chain { base, indices }| {
            Some(declared(b.type_of(base))? | possible_offsets(b.module, b.pointee(base), indices))
        });
        let offsets = known.unwrap_or(1);
        // Vulkan wants every access aligned to its largest scalar.
        let widest = 1 << scalar_sizes(b.module, b.pointee(pointer)).max(1).ilog2();
        let align = (1 << offsets.trailing_zeros()).max(widest);
        let args = with_memory_operand(inst, ALIGNED, Some(lit(align.min(16))))?;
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

/// The sizes in bytes of the scalars in a type, as a set of bits.
fn scalar_sizes(module: &Module, ty: TypeId) -> u32 {
    let (mut pending, mut seen, mut sizes) = (vec![ty], FxHashSet::default(), 0);
    while let Some(ty) = pending.pop().map(|ty| module.types.innermost(ty)) {
        match module.types.as_struct(ty) {
            Some(definition) if seen.insert(ty) => pending.extend(definition.members.iter().map(|member| member.ty)),
            Some(_) => {}
            None if let Some((scalar, _)) = module.types.as_long_vector(ty) => sizes |= scalar.bits() / 8,
            None => sizes |= if ty.is_numeric() { ty.bits() / 8 } else { 8 },
        }
    }
    sizes
}

/// Declares what shared blocks need. All of them begin at the same address.
pub fn lay_out_shared_blocks(module: &mut Module) -> Result<()> {
    let is_block = |ty| {
        module.types.as_struct(module.types.innermost(ty)).is_some_and(|each| each.decorations.has(Decoration::Block))
    };
    let shared = module.globals().filter(|(_, global)| global.class == StorageClass::Workgroup);
    let blocks: Vec<GlobalId> = shared.clone().filter(|(_, global)| is_block(global.ty)).map(|(id, _)| id).collect();
    let Some(&first) = blocks.first() else { return Ok(()) };
    let span = module[first].span;
    ensure!(blocks.len() == shared.count(), span, "if one shared variable is a block, all must be");
    require_version(module, Late::SharedBlocks, |_| Some(span));
    module.require(Capability::WorkgroupMemoryExplicitLayoutKHR);
    for &id in &blocks {
        if blocks.len() > 1 {
            module[id].decorations.add(Decoration::Aliased);
        }
    }
    let sizes = blocks.iter().fold(0, |sizes, &id| sizes | scalar_sizes(module, module[id].ty));
    let narrow = [
        (1, Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR),
        (2, Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR),
    ];
    narrow.into_iter().filter(|(size, _)| sizes & size != 0).for_each(|(_, capability)| module.require(capability));
    Ok(())
}
