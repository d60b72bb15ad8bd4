//! Computes the functions of GLSL's library from simpler ones, for languages whose libraries are smaller.

mod bits;
mod doubles;
mod floats;
mod subgroups;

use super::arithmetic::{self, Lacks, has_long_exponent, ordered_opposite};
use super::edit::{Helpers, rewrite_ops};
use hachure_ir::{Body, Builder, Flags, Inst, Module, Op, OpSet, Result, Value, op_set};

pub use doubles::is_derived_for_doubles;
pub(super) use subgroups::{combination, is_derived as is_derived_subgroup_operation, lanes_below};

/// A replacement may need further ones, but none leads back to itself.
const MAX_ROUNDS: usize = 12;

/// The operations that are too long to spell out at each use, with the names of their functions.
const HELPERS: [(Op, &str); 9] = [
    (Op::MatrixInverse, "inverse"),
    (Op::FMod, "floored_mod"),
    (Op::Ldexp, "scale_by_exponent"),
    (Op::FrexpStruct, "split_exponent"),
    (Op::UMulExtended, "multiply_extended"),
    (Op::SMulExtended, "multiply_extended"),
    (Op::BitFieldInsert, "insert_field"),
    (Op::BitFieldSExtract, "extract_field"),
    (Op::BitFieldUExtract, "extract_field"),
];

/// Whether an instruction is one that HLSL, MSL and WGSL all lack, or that their compilers optimize away.
pub fn is_particular_to_glsl(module: &Module, body: &Body, inst: Inst<'_>) -> bool {
    use Op::*;
    match inst.op {
        FMod | SMod | NMin | NMax | NClamp | QuantizeToF16 | FOrdNotEqual | FUnordEqual | IsNan | IsInf => true,
        OuterProduct | MatrixInverse | Modf | ModfStruct | Frexp | FrexpStruct | FwidthFine | FwidthCoarse => true,
        IAddCarry | ISubBorrow | UMulExtended | SMulExtended | CompositeConstructReplicateEXT => true,
        PackDouble2x32 | UnpackDouble2x32 | SDot | UDot | SUDot => true,
        Length | Distance | Normalize | Reflect | Refract | FaceForward => {
            module.type_of(body, inst.args[0]).is_scalar()
        }
        Ldexp => has_long_exponent(module, body, inst),
        BitCount => module.type_of(body, inst.args[0]).bits() != 32 || inst.ty.bits() != 32,
        op if op < GroupNonUniformElect || (Round..=NClamp).contains(&op) => ordered_opposite(op).is_some(),
        _ => subgroups::is_derived(inst),
    }
}

/// All but the commonest operations, about which no target need be asked.
const UNCOMMON: OpSet = {
    use Op::*;
    op_set!(op => !(op.is_structure()
        || matches!(op, Load | Store | AccessChain | CompositeConstruct | CompositeExtract | VectorShuffle)
        || matches!(op, IAdd | FAdd | FSub | FMul | VectorTimesScalar | Variable)))
};

/// Replaces each instruction that the target lacks, and then those that this brings.
pub fn expand_library(module: &mut Module, lacks: &Lacks<'_>) -> Result<()> {
    let mut helpers = Helpers::default();
    for _ in 0..MAX_ROUNDS {
        let mut has_changed = false;
        rewrite_ops(module, &UNCOMMON, lacks, &mut |b, inst| {
            let is_lacking = lacks(b.module, b.body(), inst);
            has_changed |= is_lacking;
            Ok(is_lacking.then(|| expand(b, inst, &mut helpers)))
        })?;
        if !has_changed {
            break;
        }
        helpers.build(module, &|b, inst| spell_out(b, inst).unwrap_or_else(|| arithmetic::helper(b, inst)));
    }
    Ok(())
}

fn expand(b: &mut Builder<'_>, inst: Inst<'_>, helpers: &mut Helpers) -> Value {
    b.flags = inst.flags & Flags::PRECISE;
    match HELPERS.iter().find(|helper| helper.0 == inst.op).filter(|_| b.flags.is_empty()) {
        _ if has_long_exponent(b.module, b.body(), inst) => arithmetic::expand(b, inst, helpers),
        Some(&(op, name)) => helpers.call(b, op, name, inst.ty, inst.args),
        None => spell_out(b, inst).unwrap_or_else(|| arithmetic::expand(b, inst, helpers)),
    }
}

fn spell_out(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    doubles::expand(b, inst)
        .or_else(|| floats::expand(b, inst))
        .or_else(|| bits::expand(b, inst))
        .or_else(|| subgroups::expand(b, inst))
}
