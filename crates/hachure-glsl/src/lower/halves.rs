//! Spells conversions between floats and the bits of halves with `packHalf2x16` and `unpackHalf2x16`.
//!
//! HLSL's `f32tof16` and `f16tof32` arrive by way of 16-bit types, which few OpenGL drivers have.

use hachure_ir::{Args, Body, Builder, Flags, Inst, Module, Op, Result, Scalar, TypeId, Value};
use hachure_passes::legalize::edit::rewrite_where;

/// The most casts between the two ends of a conversion.
const MAX_STEPS: usize = 6;

/// Replaces each chain of conversions that starts and ends in 32 bits and has nothing but halves' bits between.
pub fn pack_halves(module: &mut Module) -> Result<()> {
    if !module.has(Op::FConvert) {
        return Ok(());
    }
    let mut has_changed = false;
    rewrite_where(
        module,
        |module, body, inst| source_of(module, body, inst).is_some(),
        |b, inst| {
            let source = source_of(b.module, b.body(), inst);
            has_changed |= source.is_some();
            Ok(source.map(|source| convert(b, source, inst.ty)))
        },
    )?;
    if has_changed {
        hachure_passes::remove_dead_code(module);
    }
    Ok(())
}

/// The 32-bit value at the start of the chain that an instruction ends.
fn source_of(module: &Module, body: &Body, last: Inst<'_>) -> Option<Value> {
    let is_edge = |inst: Inst<'_>| {
        matches!(inst.op, Op::FConvert | Op::UConvert | Op::Bitcast) && !inst.flags.contains(Flags::DECORATED)
    };
    if !is_edge(last) || last.ty.bits() != 32 || last.ty.is_matrix() || module.type_of(body, last.args[0]).bits() != 16
    {
        return None;
    }
    let is_cast = |inst: &Inst<'_>| {
        matches!(inst.op, Op::Bitcast | Op::CopyObject) && module.type_of(body, inst.args[0]).bits() == 16
    };
    let chain = std::iter::successors(body.def(last.args[0]), |inst| body.def(*inst.args.first()?));
    let first = chain.take(MAX_STEPS).find(|inst| !is_cast(inst)).filter(|&it| is_edge(it) || it.op == Op::SConvert)?;
    let source = module.type_of(body, first.args[0]);
    // A float's own bits are no halves, so a cast must have integers on its wide side.
    let is_plain = |edge: Inst<'_>, wide: TypeId| edge.op != Op::Bitcast || wide.is_int();
    let has_halves = first.op == Op::FConvert || last.op == Op::FConvert;
    (source.bits() == 32 && has_halves && is_plain(first, source) && is_plain(last, last.ty)).then_some(first.args[0])
}

/// An integer holds one half, or two where the floats have twice its lanes.
fn convert(b: &mut Builder<'_>, source: Value, to: TypeId) -> Value {
    let (from, zero) = (b.type_of(source), b.f32(0.0));
    let words = from.lanes().min(to.lanes());
    let word = |index: u32| {
        let packed = match (from.is_float(), from.lanes() > words) {
            (true, is_paired) => {
                let first = b.extract(source, index << u32::from(is_paired));
                let second = if is_paired { b.extract(source, 2 * index + 1) } else { zero };
                let pair = b.vector(&[first, second]);
                b.emit(Op::PackHalf2x16, TypeId::U32, &[pair])
            }
            (false, _) => {
                let word = b.extract(source, index);
                b.bitcast(word, Scalar::U32)
            }
        };
        match to.scalar().filter(|scalar| scalar.is_int()) {
            Some(scalar) => b.bitcast(packed, scalar),
            None => {
                let pair = b.emit(Op::UnpackHalf2x16, TypeId::VEC2, &[packed]);
                b.truncate(pair, to.lanes() / words)
            }
        }
    };
    let parts: Args = (0..words).map(word).collect();
    b.vector(&parts)
}
