//! bfloat16 and the floats of 8 and 4 bits, which can be moved and converted but have no arithmetic.

use super::cooperative;
use crate::Span;
use crate::builtin::Param::{self, Any, Like};
use crate::builtin::common::{UINT, bit_cast, op, vector};
use crate::builtin::{Builtin, Call, Passing};
use crate::feature::Feature::{self, *};
use crate::feature::{EXTRAS, Features};
use crate::lower::by_kind;
use crate::names::Table;
use crate::parse::Parser;
use crate::tree::ExprId;
use crate::ty::{Contents, Ty};
use hachure_ir::Scalar::{self, *};
use hachure_ir::{Builder, Decoration, Decorations, Flags, Op, Value};

const TYPES: [Feature; 4] = [BFloat16, FloatE5M2, FloatE4M3, FloatE2M1];

macro_rules! cast {
    ($from:ident, $to:ident, $needs:ident) => {
        bit_cast(&[Ty::vector($from, 1)], $to).needs($needs)
    };
}

const fn repack(from: &'static [Param], to: Scalar, lanes: u32) -> Builtin {
    Builtin::fixed(Ty::vector(to, lanes), from, op(Op::Bitcast)).needs(FloatE2M1)
}

#[rustfmt::skip]
pub static FUNCTIONS: Table<Builtin> = Table::new(&[
    ("bfloat16BitsToIntEXT", cast!(BF16, I16, BFloat16)), ("bfloat16BitsToUintEXT", cast!(BF16, U16, BFloat16)),
    ("intBitsToBFloat16EXT", cast!(I16, BF16, BFloat16)), ("uintBitsToBFloat16EXT", cast!(U16, BF16, BFloat16)),
    ("floate5m2BitsToIntEXT", cast!(E5M2, I8, FloatE5M2)), ("floate5m2BitsToUintEXT", cast!(E5M2, U8, FloatE5M2)),
    ("intBitsToFloate5m2EXT", cast!(I8, E5M2, FloatE5M2)), ("uintBitsToFloate5m2EXT", cast!(U8, E5M2, FloatE5M2)),
    ("floate4m3BitsToIntEXT", cast!(E4M3, I8, FloatE4M3)), ("floate4m3BitsToUintEXT", cast!(E4M3, U8, FloatE4M3)),
    ("intBitsToFloate4m3EXT", cast!(I8, E4M3, FloatE4M3)), ("uintBitsToFloate4m3EXT", cast!(U8, E4M3, FloatE4M3)),
    ("packFloat2xfe2m1EXT", repack(&[vector(E2M1, 2)], U8, 1)), ("packFloat4xfe2m1EXT", repack(&[vector(E2M1, 4)], U16, 1)),
    ("unpackFloat2xfe2m1EXT", repack(&[vector(U8, 1)], E2M1, 2)), ("unpackFloat4xfe2m1EXT", repack(&[vector(U16, 1)], E2M1, 4)),
    ("bitcastExtractfe2m1EXT", Builtin::new(&[Ty::vector(U8, 1)], Like(E2M1), &[Any, UINT], op(Op::BitcastExtractEXT)).needs(FloatE2M1).guarded()),
]);

/// An encoded float converts by itself to the wider floats that have arithmetic, and to bfloat16.
#[cold]
pub fn conversion_cost(from: Scalar, to: Scalar, features: Features) -> Option<u32> {
    let (rank, needs) = match to {
        F32 => (4, Always),
        F16 => (5, Float16Math),
        BF16 => (6, BFloat16),
        F64 => (7, Double),
        _ => return None,
    };
    (from.is_encoded() && from.bits() < to.bits() && features.has(needs)).then_some(rank)
}

/// `saturatedConvertEXT(result, value)`, which gives the greatest number of 8 bits in place of what is too large.
pub fn convert_saturated(p: &mut Parser<'_>, args: &[ExprId], span: Span) -> Option<ExprId> {
    static CONVERT: Builtin = Builtin::code(saturate).impure();
    let &[result, value] = args else { return None };
    let (to, from) = match cooperative::converted_components(p, p.tree[result].ty, value) {
        Some(components) => components,
        None => match (p.long_parts(p.tree[result].ty), p.long_parts(p.tree[value].ty)) {
            (Some((to, wanted)), Some((from, length))) if length == wanted => (to.id(), from.id()),
            _ => (p.tree[result].ty.id(), p.tree[value].ty.id()),
        },
    };
    let is_source =
        (from.is_int() || from.is_real() && from.bits() > 8) && (from.lanes(), from.columns()) == (to.lanes(), 1);
    (is_source && to.is_encoded() && to.bits() == 8).then(|| {
        let output = p.argument(result, p.tree[result].ty, Passing::Out);
        p.call_code(&CONVERT, Ty::Void, &[output, value], span)
    })
}

fn saturate(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[output, value] = call.args else { unreachable!("the call was checked") };
    let (ty, mark) = (b.pointee(output), Decoration::SaturatedToLargestFloat8NormalConversionEXT);
    cooperative::note_conversion(b, value, ty);
    let from = cooperative::component(b, b.type_of(value));
    let from = b.module.types.as_long_vector(from).map_or(from, |(scalar, _)| scalar.ty());
    let op = if from.is_int() { by_kind(from, [Op::Nop, Op::ConvertSToF, Op::ConvertUToF]) } else { Op::FConvert };
    let result = b.emit_decorated(Flags::empty(), op, ty, &[value], Decorations::default().with(mark, &[]));
    b.store(output, result);
    Value::NONE
}

/// Keeps a source that has an encoded float from the targets that have none.
pub fn note_first_use(p: &mut Parser<'_>) {
    if !EXTRAS {
        return;
    }
    // Leniency brings the types without their extensions, with a warning.
    if !TYPES.iter().any(|&each| p.has(each)) && p.report.list.is_empty() {
        return;
    }
    let declared = p.tree.variables.iter().map(|each| (each.ty, each.span));
    let members = p.tree.types.structs.iter().flat_map(|each| &each.members).map(|each| (each.ty, each.span));
    let results = p.tree.functions.iter().map(|each| (each.result, each.span));
    let mut all = declared.chain(members).chain(results).chain(p.tree.exprs.iter().map(|each| (each.ty, each.span)));
    let types = &p.tree.types;
    if let Some((ty, span)) =
        all.find(|&(ty, _)| types.contains(ty, Contents::ENCODED) && !types.contains(ty, Contents::STRUCT))
    {
        p.module.require_spirv(span.into(), &format!("`{}`", types.innermost(ty).id().glsl_name()));
    }
}
