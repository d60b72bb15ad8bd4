//! Gathers loose uniforms into blocks: OpenGL's own, and those in which the host supplies something.

use super::copies::split_accesses;
use super::edit::{redirect, report};
use super::lowerings;
use super::query::{contains, globals_where};
use hachure_ir::layout::{Major, Rules, align_up};
use hachure_ir::{
    Decoration, Decorations, Global, GlobalId, Member, Module, Op, Result, Scalar, StorageClass, Struct, Type, TypeId,
    ensure, joined,
};
use rustc_hash::FxHashMap;

fn is_loose(module: &Module, global: &Global) -> bool {
    global.class == StorageClass::UniformConstant && !module.types.is_handle(global.ty)
}

fn is_supplied(global: &Global) -> bool {
    global.note.as_ref().is_some_and(|note| !note.builtin.is_none())
}

/// Gathers the uniforms that stand outside blocks. The block follows std140.
pub fn gather_uniforms(module: &mut Module) -> Result<()> {
    let has_handles = |global: &Global| contains(module, global.ty, &|ty| module.types.is_handle(ty));
    let mut loose = globals_where(module, |global| is_loose(module, global) && !is_supplied(global));
    for &id in loose.iter().filter(|&&id| has_handles(&module[id])) {
        let (span, name) = (module[id].span, &module[module[id].name]);
        ensure!(!module.mentions(id), span, "`{name}` has samplers in a struct, which only Vulkan's rules take apart");
    }
    loose.retain(|&id| !has_handles(&module[id]));
    gather(module, &loose, ["Uniforms", "uniforms"], lowerings::GATHERED_UNIFORMS)
}

/// Gathers those that [`super::edit::host_uniform`] has made.
pub fn gather_host_values(module: &mut Module) -> Result<()> {
    let supplied = globals_where(module, |global| is_loose(module, global) && is_supplied(global));
    gather(module, &supplied, ["HachureHost", "hachure_host"], lowerings::HOST_VALUES)
}

fn gather(module: &mut Module, loose: &[GlobalId], names: [&str; 2], lowering: hachure_ir::Lowering) -> Result<()> {
    if loose.is_empty() {
        return Ok(());
    }
    split_accesses(module, loose)?;
    let member =
        |&id: &GlobalId| Member { name: module[id].name, ty: module[id].ty, decorations: Decorations::default() };
    let (members, decorations) =
        (loose.iter().map(member).collect(), Decorations::default().with(Decoration::Block, &[]));
    // Each stage has a block of its own.
    let name = module.strings.add(&format!("{}_{}", names[0], module.entry_points[0].extension()));
    let instance = module.strings.add(names[1]);
    let ty = lay_out_struct(module, Struct { name, decorations, members }, &mut FxHashMap::default());
    let block = module.add_global(instance, StorageClass::Uniform, ty, Decorations::default());
    report(module, block, lowering);
    for (index, &id) in (0..).zip(loose) {
        let note = module[id].note.take();
        module.note(block).members.extend(note.map(|note| (index, *note)));
    }
    redirect(module, loose, &mut |b, inst, id, indices| {
        ensure!(inst.op == Op::Load, b.span, "a uniform outside a block can only be loaded");
        let member = b.i32(loose.partition_point(|&each| each < id) as i32);
        let pointer = b.access(block.into(), &joined(&[member], indices));
        let value = b.load(pointer);
        Ok(if inst.ty.is_bool() { b.convert(value, Scalar::Bool) } else { value })
    })?;
    loose.iter().for_each(|&id| module.remove_global(id));
    Ok(())
}

/// The type with std140's offsets and strides, and with words for booleans.
fn lay_out(module: &mut Module, ty: TypeId, known: &mut FxHashMap<TypeId, TypeId>) -> TypeId {
    let laid = match module.types.get(ty) {
        _ if known.contains_key(&ty) => return known[&ty],
        Type::Array { element, len, .. } => {
            let element = lay_out(module, element, known);
            let stride = Rules::Std140.array_stride(Rules::Std140.measure(module, element, Major::Column));
            module.types.intern(Type::Array { element, len, stride })
        }
        Type::Struct(id) => lay_out_struct(module, module.types[id].clone(), known),
        _ if ty.is_bool() => ty.with_scalar(Scalar::U32),
        _ => ty,
    };
    known.insert(ty, laid);
    laid
}

fn lay_out_struct(module: &mut Module, mut definition: Struct, known: &mut FxHashMap<TypeId, TypeId>) -> TypeId {
    let mut end = 0;
    for member in &mut definition.members {
        member.ty = lay_out(module, member.ty, known);
        let (extent, innermost) =
            (Rules::Std140.measure(module, member.ty, Major::Column), module.types.innermost(member.ty));
        let offset = align_up(end, extent.align);
        member.decorations = Decorations::default().with(Decoration::Offset, &[offset]);
        if innermost.is_matrix() {
            member.decorations.set(Decoration::MatrixStride, Rules::Std140.matrix_stride(innermost, Major::Column));
        }
        end = offset.saturating_add(extent.size);
    }
    module.types.add_struct(definition)
}
