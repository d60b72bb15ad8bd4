//! The typing rules of subgroup operations.

use super::operations::{Check, Rule, is_bools, is_floats, is_int, is_ints, require};
use crate::{Op, TypeId, Value};

fn is_ballot(ty: TypeId) -> bool {
    is_ints(ty) && ty.lanes() == 4 && ty.bits() == 32
}

impl Check<'_> {
    /// The operands are as [`Group`](crate::view::Group) names them.
    pub(super) fn subgroup(&self, op: Op, value: Option<Value>, rest: &[Value]) -> Rule {
        use Op::*;
        let (result, value) = (self.inst.ty, value.map_or(TypeId::VOID, |value| self.type_of(value)));
        let is_plain = value.is_numeric() && !value.is_matrix();
        let fits = match op {
            GroupNonUniformElect => result == TypeId::BOOL,
            GroupNonUniformAllEqual => result == TypeId::BOOL && is_plain,
            GroupNonUniformAll | GroupNonUniformAny => result == TypeId::BOOL && value == result,
            GroupNonUniformBallot => is_ballot(result) && value == TypeId::BOOL,
            GroupNonUniformInverseBallot | GroupNonUniformBallotBitExtract => {
                result == TypeId::BOOL && is_ballot(value)
            }
            GroupNonUniformBallotBitCount | GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB => {
                is_int(result) && is_ballot(value)
            }
            _ if value != result => false,
            GroupNonUniformLogicalAnd | GroupNonUniformLogicalOr | GroupNonUniformLogicalXor => is_bools(value),
            GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax => is_floats(value),
            _ if op.is_group_arithmetic() => is_ints(value),
            _ => is_plain,
        };
        // A partitioned operation takes a ballot.
        let is_lane = |ty| is_int(ty) || op.is_group_arithmetic() && is_ballot(ty);
        require(fits && rest.iter().all(|&other| is_lane(self.type_of(other))), "its operands and result do not fit")
    }
}
