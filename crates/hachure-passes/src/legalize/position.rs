//! Moves the position from one API's clip space to another's.

use super::edit::{BuiltInPlace, before_output};
use hachure_ir::{BuiltIn, Decoration, ExecutionModel, Module, Op, Result, StorageClass, Type, TypeId, bail, ensure};

/// What to do with the depth in clip space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthRange {
    /// Nothing.
    Keep,
    /// From Vulkan's 0 to `w`, to OpenGL's `-w` to `w`.
    ToOpenGl,
    /// The reverse.
    ToVulkan,
}

/// Negates `y` if asked, and maps the depth, in the position that each entry point hands on.
pub fn adjust_position(module: &mut Module, flip_y: bool, depth: DepthRange) -> Result<()> {
    if !flip_y && depth == DepthRange::Keep {
        return Ok(());
    }
    for entry in 0..module.entry_points.len() {
        let (model, function) = (module.entry_points[entry].model, module.entry_points[entry].function);
        if matches!(model, ExecutionModel::MeshEXT | ExecutionModel::MeshNV) {
            bail!(module[function].span, "the positions of a mesh shader cannot be adjusted");
        }
        let place = BuiltInPlace::find(module, entry, StorageClass::Output, BuiltIn::Position);
        let is_done = module.entry_points[..entry].iter().any(|earlier| earlier.function == function);
        let Some(place) = place.filter(|_| model != ExecutionModel::TessellationControl && !is_done) else { continue };
        before_output(module, entry, |b, changed| {
            let position = place.pointer(b);
            ensure!(b.pointee(position) == TypeId::VEC4, b.module[place.global].span, "the position is no `vec4`");
            if flip_y {
                let pointer = b.access_at(position, 1);
                let y = b.load(pointer);
                let negated = b.unary(Op::FNegate, y);
                b.store(pointer, negated);
                changed.push((pointer, y));
            }
            if depth != DepthRange::Keep {
                let (pointer, w) = (b.access_at(position, 2), b.access_at(position, 3));
                let (z, w) = (b.load(pointer), b.load(w));
                let mapped = if depth == DepthRange::ToOpenGl {
                    let doubled = b.binary_number(Op::FMul, z, 2.0);
                    b.binary(Op::FSub, doubled, w)
                } else {
                    let sum = b.binary(Op::FAdd, z, w);
                    b.binary_number(Op::FMul, sum, 0.5)
                };
                b.store(pointer, mapped);
                changed.push((pointer, z));
            }
            Ok(())
        })?;
    }
    crate::debug_verify(module, "adjust_position");
    Ok(())
}

/// Declares the position that a stage writes `invariant`.
pub fn make_position_invariant(module: &mut Module) {
    let Some(BuiltInPlace { global, member }) = BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::Position)
    else {
        return;
    };
    match (member, module.types.get(module.types.innermost(module[global].ty))) {
        (Some(member), Type::Struct(block)) => {
            module.types[block].members[member as usize].decorations.add(Decoration::Invariant)
        }
        _ => module[global].decorations.add(Decoration::Invariant),
    }
}
