//! What passes may assume about each operation.

use crate::Op;
use crate::grammar::Defines;

/// How an operation is tied to its place, from the freest to the most fixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// Its result depends only on its operands, and it may run where it did not.
    Pure,
    /// Pure, but undefined for some operands or costly, so it may not run where it did not.
    Guarded,
    /// It looks at neighbouring fragments. An equal one in scope can stand in, but it cannot move into a branch.
    Derivative,
    /// It reads memory that may change. It can be dropped if unused.
    Reads,
    /// It depends on which invocations are active. It can be dropped if unused, but not merged or moved.
    Convergent,
    /// Anything at all: the default.
    Writes,
}

/// What passes ask of every instruction, looked up in one step.
#[derive(Clone, Copy)]
struct Facts {
    effect: Effect,
    traits: u8,
}

const TERMINATOR: u8 = 1;
const STRUCTURE: u8 = 1 << 1;
const COMMUTATIVE: u8 = 1 << 2;
const CODE: u8 = 1 << 3;

static FACTS: [Facts; Op::ALL.len()] = {
    let mut table = [facts_of(Op::Nop); Op::ALL.len()];
    let mut index = 0;
    while index < table.len() {
        table[index] = facts_of(Op::ALL[index]);
        index += 1;
    }
    table
};

const fn facts_of(op: Op) -> Facts {
    use Op::*;
    let is_terminator = op.is_jump() || op.is_abort() || matches!(op, Return | ReturnValue | Unreachable);
    let is_declaration = within(op, Undef, FunctionEnd) && !matches!(op, ExtInst)
        || within(op, Decorate, GroupMemberDecorate)
        || matches!(op, NoLine | ModuleProcessed | ExecutionModeId | DecorateId | ExtInstWithForwardRefsKHR)
        || matches!(op, DecorateString | MemberDecorateString | MemberDecorateIdEXT)
        || matches!(op.defines(), Defines::Untyped);
    let is_code = op as u16 >= Nop as u16 && !is_declaration && !within(op, Phi, Switch);
    let is_structure = is_terminator || op.is_marker() || matches!(op, Param | Nop);
    let is_commutative = matches!(op, IAdd | IMul | FAdd | FMul | BitwiseAnd | BitwiseOr | BitwiseXor)
        || matches!(op, IEqual | INotEqual | FOrdEqual | FUnordEqual | FOrdNotEqual | FUnordNotEqual)
        || matches!(op, LogicalAnd | LogicalOr | LogicalEqual | LogicalNotEqual);
    let traits = TERMINATOR * is_terminator as u8
        + STRUCTURE * is_structure as u8
        + COMMUTATIVE * is_commutative as u8
        + CODE * is_code as u8;
    Facts { effect: effect_of(op), traits }
}

impl Op {
    #[inline]
    const fn is(self, wanted: u8) -> bool {
        FACTS[self as usize].traits & wanted != 0
    }

    /// What it does beside giving a result.
    #[inline]
    pub fn effect(self) -> Effect {
        FACTS[self as usize].effect
    }

    /// Whether SPIR-V allows it inside a block, and the IR keeps it there: it is no declaration, phi or branch.
    #[inline]
    pub const fn is_code(self) -> bool {
        self.is(CODE)
    }

    /// Whether it defines a type in SPIR-V.
    #[inline]
    pub fn declares_type(self) -> bool {
        use Op::*;
        within(self, TypeVoid, TypePipe)
            || matches!(self, TypePipeStorage | TypeNamedBarrier | TypeTensorARM | TypeGraphARM | TypeUntypedPointerKHR)
            || matches!(self, TypeCooperativeMatrixKHR | TypeCooperativeMatrixNV | TypeVectorIdEXT | TypeBufferEXT)
            || matches!(self, TypeRayQueryKHR | TypeHitObjectNV | TypeHitObjectEXT | TypeAccelerationStructureKHR)
            || matches!(self, TypeNodePayloadArrayAMDX | TypeTensorLayoutNV | TypeTensorViewNV)
    }

    /// Whether it defines a constant or a specialization constant that has a type, in SPIR-V.
    #[inline]
    pub fn declares_constant(self) -> bool {
        use Op::*;
        within(self, ConstantTrue, SpecConstantOp)
            || matches!(self, ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT)
            || matches!(self, ConstantSizeOfEXT | ConstantDataKHR | SpecConstantDataKHR)
    }

    /// Whether it opens a construct.
    #[inline]
    pub const fn is_label(self) -> bool {
        matches!(self, Op::Block | Op::If | Op::Switch | Op::Loop)
    }

    /// Whether it opens, divides or ends a construct.
    #[inline]
    pub const fn is_marker(self) -> bool {
        self.is_label() || matches!(self, Op::Else | Op::Case | Op::Continuing | Op::End)
    }

    /// Whether it is a terminator that names a label.
    #[inline]
    pub const fn is_jump(self) -> bool {
        matches!(self, Op::Exit | Op::Continue | Op::Repeat | Op::Fallthrough)
    }

    /// Whether it is a terminator that ends the whole invocation.
    #[inline]
    pub const fn is_abort(self) -> bool {
        use Op::*;
        matches!(
            self,
            Kill | TerminateInvocation | IgnoreIntersectionKHR | TerminateRayKHR | EmitMeshTasksEXT | AbortKHR
        )
    }

    /// Whether it ends a region.
    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is(TERMINATOR)
    }

    /// Whether it is a marker, a terminator, a `Param` or a gap, and so computes nothing.
    #[inline]
    pub const fn is_structure(self) -> bool {
        self.is(STRUCTURE)
    }

    /// Whether it points into its first operand, by the indices that follow.
    #[inline]
    pub const fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// Whether it is an atomic access through its first operand.
    #[inline]
    pub const fn is_atomic(self) -> bool {
        within(self, Op::AtomicLoad, Op::AtomicXor)
            || matches!(self, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
    }

    /// Whether it is one of SPIR-V 1.3's operations on the active invocations of a group, such as a ballot.
    #[inline]
    pub const fn is_group_operation(self) -> bool {
        within(self, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
    }

    /// For an operation of the older subgroup extensions, the one that replaced it. That takes a scope first.
    #[inline]
    pub const fn as_group_operation(self) -> Option<Op> {
        Some(match self {
            Op::SubgroupBallotKHR => Op::GroupNonUniformBallot,
            Op::SubgroupFirstInvocationKHR => Op::GroupNonUniformBroadcastFirst,
            Op::SubgroupAllKHR => Op::GroupNonUniformAll,
            Op::SubgroupAnyKHR => Op::GroupNonUniformAny,
            Op::SubgroupAllEqualKHR => Op::GroupNonUniformAllEqual,
            Op::SubgroupReadInvocationKHR => Op::GroupNonUniformShuffle,
            _ => return None,
        })
    }

    /// Whether it reduces or scans the values of a group's invocations.
    #[inline]
    pub const fn is_group_arithmetic(self) -> bool {
        within(self, Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor)
    }

    /// Whether its two operands can be swapped.
    #[inline]
    pub fn is_commutative(self) -> bool {
        self.is(COMMUTATIVE)
    }

    /// The comparison that is true exactly when this one is false. Of the floats' orderings, a NaN fails both.
    pub fn negation(self) -> Option<Op> {
        use Op::*;
        const PAIRS: [(Op, Op); 7] = [
            (FOrdEqual, FUnordNotEqual),
            (IEqual, INotEqual),
            (LogicalEqual, LogicalNotEqual),
            (SLessThan, SGreaterThanEqual),
            (SGreaterThan, SLessThanEqual),
            (ULessThan, UGreaterThanEqual),
            (UGreaterThan, ULessThanEqual),
        ];
        PAIRS.iter().find_map(|&(one, other)| if self == one { Some(other) } else { (self == other).then_some(one) })
    }
}

/// Whether `op` is one of a run of operations, in the order of their opcodes.
const fn within(op: Op, first: Op, last: Op) -> bool {
    first as u16 <= op as u16 && op as u16 <= last as u16
}

pub(crate) const fn effect_of(op: Op) -> Effect {
    use Op::*;
    match op {
        UDiv
        | SDiv
        | UMod
        | SRem
        | SMod
        | VectorExtractDynamic
        | VectorInsertDynamic
        | ConvertFToU
        | ConvertFToS
        | ImageSampleExplicitLod
        | ImageSampleDrefExplicitLod
        | ImageSampleProjExplicitLod
        | ImageSampleProjDrefExplicitLod
        | ImageFetch
        | ImageGather
        | ImageDrefGather
        | ImageQuerySizeLod
        | ImageQuerySize
        | ImageQueryLevels
        | ImageQuerySamples
        | ImageSparseSampleExplicitLod
        | ImageSparseSampleDrefExplicitLod
        | ImageSparseFetch
        | ImageSparseGather
        | ImageSparseDrefGather
        | ImageTexelPointer
        | ArrayLength
        | PtrAccessChain
        | MatrixTimesMatrix
        | MatrixInverse
        | Determinant
        | ConvertUToAccelerationStructureKHR
        | InterpolateAtCentroid
        | InterpolateAtSample => Effect::Guarded,
        ImageSampleImplicitLod
        | ImageSampleDrefImplicitLod
        | ImageSampleProjImplicitLod
        | ImageSampleProjDrefImplicitLod
        | ImageSparseSampleImplicitLod
        | ImageSparseSampleDrefImplicitLod
        | ImageQueryLod
        | InterpolateAtOffset => Effect::Derivative,
        Load | ImageRead | ImageSparseRead | Variable | Param | IsHelperInvocationEXT => Effect::Reads,
        Modf | Frexp => Effect::Writes,
        Nop
        | AccessChain
        | InBoundsAccessChain
        | SampledImage
        | Image
        | ImageSparseTexelsResident
        | CopyLogical
        | Bitcast
        | ConvertPtrToU
        | ConvertUToPtr
        | CompositeConstructReplicateEXT => Effect::Pure,
        _ if within(op, VectorShuffle, Transpose)
            || within(op, ConvertSToF, QuantizeToF16)
            || within(op, SNegate, BitCount)
            || within(op, SDot, SUDotAccSat)
            || within(op, Round, NClamp) =>
        {
            Effect::Pure
        }
        _ if within(op, DPdx, FwidthCoarse) => Effect::Derivative,
        _ if op.is_group_operation() => Effect::Convergent,
        SubgroupBallotKHR
        | SubgroupFirstInvocationKHR
        | SubgroupAllKHR
        | SubgroupAnyKHR
        | SubgroupAllEqualKHR
        | GroupNonUniformRotateKHR
        | SubgroupReadInvocationKHR => Effect::Convergent,
        _ => Effect::Writes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A newer grammar may bring operations that belong in these lists.
    #[test]
    fn the_lists_agree_with_the_grammar() {
        for &op in Op::ALL {
            let (name, defines) = (op.name(), op.defines());
            assert_eq!(op.declares_type(), defines == Defines::Untyped && name.starts_with("Type"), "{op}");
            assert_eq!(op.declares_constant(), defines == Defines::Typed && name.contains("Constant"), "{op}");
            assert_eq!(op.compares_depth(), op.is_image_access() && name.contains("Dref"), "{op}");
        }
    }
}
