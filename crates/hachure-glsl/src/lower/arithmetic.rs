//! Says which operations GLSL has no operator or function for.

use crate::{Feature, Target};
use hachure_ir::{Body, Flags, Inst, Module, Op, Result};
use hachure_passes::legalize::arithmetic::{self, ordered_opposite};

/// Expands remainders, unordered comparisons, minima that pass over a NaN, and what the target's version lacks.
pub fn expand_arithmetic(module: &mut Module, target: Target<'_>) -> Result<()> {
    let may_lack = |op| match op {
        Op::SRem => true,
        // Its usual expansion has bit operations.
        Op::SMod => target.has(Feature::Integers),
        Op::FRem | Op::NMin | Op::NMax | Op::NClamp | Op::QuantizeToF16 | Op::FOrdNotEqual | Op::FUnordEqual => true,
        Op::CompositeConstructReplicateEXT | Op::Bitcast | Op::Frexp | Op::Ldexp => true,
        Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset => target.es,
        Op::Fma => !target.has(Feature::Precise),
        Op::Select => true,
        Op::DPdxFine | Op::DPdyFine | Op::FwidthFine | Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse => {
            !target.has(Feature::DerivativeControl)
        }
        _ => ordered_opposite(op).is_some(),
    };
    if !module.has_op(may_lack) {
        return Ok(());
    }
    let lacks = |module: &Module, body: &Body, inst: Inst<'_>| match inst.op {
        _ if !may_lack(inst.op) => false,
        Op::Ldexp => arithmetic::has_long_exponent(module, body, inst),
        Op::Fma => !inst.flags.contains(Flags::PRECISE),
        Op::Select if !inst.ty.is_numeric() => module.is_storable(inst.ty),
        Op::Select => {
            !inst.ty.is_float() && module.type_of(body, inst.args[0]).is_vector() && !target.has(Feature::IntegerMix)
        }
        Op::Bitcast => {
            inst.ty.is_vector()
                && module.type_of(body, inst.args[0]).is_vector()
                && module.type_of(body, inst.args[0]).bits() != inst.ty.bits()
        }
        _ => true,
    };
    arithmetic::expand_arithmetic(module, &lacks)
}
