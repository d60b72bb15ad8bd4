//! Gives arrays of blocks one dimension, which is all that ES allows them.

use super::Target;
use super::lowerings;
use hachure_ir::{Args, GlobalId, Module, Op, Result, Scalar, StorageClass, Type, bail, ensure};
use hachure_passes::legalize::edit::{emit_like, report, retire, rewrite_all};
use hachure_passes::legalize::query::{globals_where, trace};

/// Replaces each array of arrays of buffers by one array, whose elements keep their bindings.
pub fn flatten_block_arrays(module: &mut Module, target: Target<'_>) -> Result<()> {
    let nested = globals_where(module, |global| {
        let is_nested = |element| matches!(module.types.get(element), Type::Array { .. });
        matches!(global.class, StorageClass::Uniform | StorageClass::StorageBuffer)
            && target.es
            && matches!(module.types.get(global.ty), Type::Array { element, .. } if is_nested(element))
    });
    if nested.is_empty() {
        return Ok(());
    }
    let flat = nested.iter().map(|&id| add_flat(module, id)).collect::<Result<Vec<_>>>()?;
    rewrite_all(module, |b, inst| {
        let pointer = inst.args.first().filter(|_| !inst.op.is_access_chain() && inst.op != Op::CopyObject);
        let Some((root, indices)) = pointer.map(|&pointer| trace(b.body(), pointer)) else { return Ok(None) };
        let Some(at) = root.as_global().and_then(|id| nested.binary_search(&id).ok()) else { return Ok(None) };
        let (global, lengths) = &flat[at];
        ensure!(indices.len() >= lengths.len(), b.span, "GLSL ES cannot express an array of blocks as a value");
        let (mut known, mut computed) = (0_u32, None);
        for (&index, &length) in indices.iter().zip(lengths) {
            let constant = b.module.consts.as_u32(index);
            let own = constant.is_none().then(|| b.convert(index, Scalar::U32));
            let before = computed.map(|outer| b.binary_number(Op::IMul, outer, length.into()));
            known = known.wrapping_mul(length).wrapping_add(constant.unwrap_or(0));
            computed = before.into_iter().chain(own).reduce(|before, own| b.binary(Op::IAdd, before, own));
        }
        let known = b.u32(known);
        let mut path = Args::from_slice(&[computed.map_or(known, |computed| b.binary(Op::IAdd, computed, known))]);
        path.extend(indices.into_iter().skip(lengths.len()));
        let mut args = Args::from_slice(inst.args);
        args[0] = b.access((*global).into(), &path);
        Ok(Some(emit_like(b, inst, &args)))
    })?;
    retire(module, &nested)
}

/// The new variable, and the lengths of the old one's dimensions.
fn add_flat(module: &mut Module, id: GlobalId) -> Result<(GlobalId, Vec<u32>)> {
    let old = module[id].clone();
    let (class, mut ty, mut lengths) = (old.class, old.ty, Vec::new());
    while let Type::Array { element, .. } = module.types.get(ty) {
        let Some(length) = module.part_count(ty) else {
            bail!(old.span, "GLSL ES cannot express an array of arrays of blocks whose length is not fixed");
        };
        lengths.push(length);
        ty = element;
    }
    let ty = module.array(ty, lengths.iter().fold(1, |all, &length| length.saturating_mul(all)));
    let flat = module.push_global(old);
    module.retype_global(flat, class, ty);
    report(module, flat, lowerings::FLAT_BLOCK_ARRAY);
    Ok((flat, lengths))
}
