//! The operands of an instruction by name, so that SPIR-V's order is written down once.
//!
//! A view borrows a list of operands, which may be that of an [`Inst`], a mapped copy, or one yet to be emitted. It
//! assumes as many as the grammar asks for, and once it is inlined it leaves only a test of their count.
//! Image accesses are in [`crate::image`].
//!
//! ```
//! use hachure_ir::view::Shuffle;
//! use hachure_ir::{InstId, lit};
//!
//! let args = [InstId(4).into(), InstId(7).into(), lit(2), lit(0)];
//! let Shuffle { second, lanes, .. } = Shuffle::unpack(&args);
//! assert_eq!((second.as_inst(), lanes), (Some(InstId(7)), &[lit(2), lit(0)][..]));
//! ```

use crate::{Args, FuncId, GroupOperation, Inst, Op, Value};

#[cold]
fn malformed() -> ! {
    panic!("the operands do not fit the operation")
}

impl<'a> Inst<'a> {
    /// The pointer of a `Load`, a `Store` or an atomic operation, or the target of a `CopyMemory`.
    #[inline]
    pub fn pointer(&self) -> Value {
        debug_assert!(matches!(self.op, Op::Load | Op::Store | Op::CopyMemory) || self.op.is_atomic());
        self.args[0]
    }

    /// The condition of an `If`, or the selector of a `Switch`.
    #[inline]
    pub fn condition(&self) -> Value {
        debug_assert!(matches!(self.op, Op::If | Op::Switch));
        self.args[0]
    }

    /// The values that a jump carries to the `Param`s of its destination.
    #[inline]
    pub fn carried(&self) -> &'a [Value] {
        debug_assert!(self.op.is_jump());
        &self.args[1..]
    }

    /// Its operands, without the label if it is a jump.
    #[inline]
    pub fn args_without_label(&self) -> &'a [Value] {
        &self.args[usize::from(self.op.is_jump())..]
    }
}

/// Declares views whose operands have fixed places, which are the order of their fields.
macro_rules! views {
    ($(
        $(#[$doc:meta])*
        struct $name:ident $(<$life:lifetime>)? {
            $($(#[$field_doc:meta])* $field:ident,)*
        } $(and { $(#[$rest_doc:meta])* $rest:ident })?
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name $(<$life>)? {
            $($(#[$field_doc])* pub $field: Value,)*
            $($(#[$rest_doc])* pub $rest: &'a [Value],)?
        }

        impl $(<$life>)? $name $(<$life>)? {
            /// Names the operands.
            #[inline]
            pub fn unpack(args: &$($life)? [Value]) -> Self {
                let &[$($field,)* $(ref $rest @ ..)?] = args else { malformed() };
                $name { $($field,)* $($rest)? }
            }
        }
    )*};
}

views! {
    /// A `Load`.
    struct Load<'a> {
        /// Where it reads.
        pointer,
    } and {
        /// Its memory operands, if it has any: a mask, and what the mask's bits bring.
        memory
    }

    /// A `Store`.
    struct Store<'a> {
        /// Where it writes.
        pointer,
        /// What it writes.
        value,
    } and {
        /// Its memory operands, as for a [`Load`].
        memory
    }

    /// A `CopyMemory`.
    struct CopyMemory<'a> {
        /// Where it writes.
        target,
        /// Where it reads.
        source,
    } and {
        /// Memory operands for both pointers, or those of the target and then those of the source.
        memory
    }

    /// An `AccessChain` or `InBoundsAccessChain`.
    struct Chain<'a> {
        /// The pointer that it starts from.
        base,
    } and {
        /// The values that pick a part, from the outermost on.
        indices
    }

    /// A `CompositeExtract` or `VectorExtractDynamic`.
    struct Extract<'a> {
        /// The composite or vector.
        whole,
    } and {
        /// The literals that lead to the part, or the one value that picks a lane.
        indices
    }

    /// A `VectorShuffle`.
    struct Shuffle<'a> {
        /// The vector whose lanes are numbered from 0.
        first,
        /// The vector whose lanes are numbered after those of the first.
        second,
    } and {
        /// For each lane of the result, the number of its source as a literal.
        lanes
    }

    /// A `Select`.
    struct Select {
        /// One boolean, or one for each lane.
        condition,
        /// The result where it holds.
        if_true,
        /// The result where it does not.
        if_false,
    }

    /// A `SampledImage`.
    struct SampledImage {
        /// The texture.
        image,
        /// The sampler that it is combined with.
        sampler,
    }

    /// An `ImageTexelPointer`.
    struct TexelPointer {
        /// A pointer to the image.
        image,
        /// The texel's coordinate.
        coordinate,
        /// Its sample, which is zero unless the image is multisampled.
        sample,
    }
}

/// A `CompositeInsert` or `VectorInsertDynamic`, whose first two operands come in opposite orders.
#[derive(Clone, Copy, Debug)]
pub struct Insert<'a> {
    /// The composite or vector, before the change.
    pub whole: Value,
    /// What is put into it.
    pub part: Value,
    /// The literals that lead to the part, or the one value that picks a lane.
    pub indices: &'a [Value],
}

impl<'a> Insert<'a> {
    /// Names the operands.
    #[inline]
    pub fn unpack(op: Op, args: &'a [Value]) -> Self {
        debug_assert!(matches!(op, Op::CompositeInsert | Op::VectorInsertDynamic));
        let &[first, second, ref indices @ ..] = args else { malformed() };
        let (part, whole) = if op == Op::CompositeInsert { (first, second) } else { (second, first) };
        Insert { whole, part, indices }
    }
}

/// A `FunctionCall`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// The function.
    pub callee: FuncId,
    /// A value for each of its parameters.
    pub arguments: &'a [Value],
}

impl<'a> Call<'a> {
    /// Names the operands of a call that the verifier accepts.
    #[inline]
    pub fn unpack(args: &'a [Value]) -> Self {
        let [callee, arguments @ ..] = args else { malformed() };
        Call { callee: callee.as_function().unwrap_or_else(|| malformed()), arguments }
    }
}

/// A `BitFieldInsert`, `BitFieldSExtract` or `BitFieldUExtract`.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// The integers that hold the field.
    pub base: Value,
    /// The integers whose low bits are inserted. An extraction has none.
    pub inserted: Option<Value>,
    /// The field's lowest bit.
    pub offset: Value,
    /// Its number of bits.
    pub count: Value,
}

impl BitField {
    /// Names the operands.
    #[inline]
    pub fn unpack(args: &[Value]) -> Self {
        let &[base, ref inserted @ .., offset, count] = args else { malformed() };
        BitField { base, inserted: inserted.first().copied(), offset, count }
    }
}

/// An operation for which [`Op::is_atomic`] holds.
#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    /// What it accesses.
    pub pointer: Value,
    /// The invocations among which it is atomic.
    pub scope: Value,
    /// How it orders memory, as bits of [`crate::grammar::semantics`].
    pub semantics: Value,
    /// What it stores or combines with. A load, an increment and a decrement have none.
    pub value: Option<Value>,
    /// The further operands of an `AtomicCompareExchange`.
    pub comparison: Option<Comparison>,
}

/// The condition of an `AtomicCompareExchange`.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// What the memory must hold for the value to be stored.
    pub comparator: Value,
    /// The semantics if it holds something else.
    pub unequal_semantics: Value,
}

impl Atomic {
    /// Names the operands.
    #[inline]
    pub fn unpack(args: &[Value]) -> Self {
        let &[pointer, scope, semantics, ref rest @ ..] = args else { malformed() };
        let (value, comparison) = match *rest {
            [unequal_semantics, value, comparator] => (Some(value), Some(Comparison { comparator, unequal_semantics })),
            _ => (rest.first().copied(), None),
        };
        Atomic { pointer, scope, semantics, value, comparison }
    }

    /// The operands in their order.
    #[inline]
    pub fn pack(self) -> Args {
        let mut args = Args::from_slice(&[self.pointer, self.scope, self.semantics]);
        self.comparison.inspect(|comparison| args.push(comparison.unequal_semantics));
        self.value.inspect(|&value| args.push(value));
        self.comparison.inspect(|comparison| args.push(comparison.comparator));
        args
    }
}

/// A `ControlBarrier` or `MemoryBarrier`.
#[derive(Clone, Copy, Debug)]
pub struct Barrier {
    /// The invocations that wait for each other. At a `MemoryBarrier`, none do.
    pub execution_scope: Option<Value>,
    /// The invocations for which it orders memory.
    pub memory_scope: Value,
    /// Which memory it orders and how, as bits of [`crate::grammar::semantics`].
    pub semantics: Value,
}

impl Barrier {
    /// Names the operands.
    #[inline]
    pub fn unpack(args: &[Value]) -> Self {
        let &[ref execution @ .., memory_scope, semantics] = args else { malformed() };
        Barrier { execution_scope: execution.first().copied(), memory_scope, semantics }
    }

    /// The operands in their order.
    #[inline]
    pub fn pack(self) -> Args {
        crate::joined(self.execution_scope.as_slice(), &[self.memory_scope, self.semantics])
    }
}

/// An operation for which [`Op::is_group_operation`] holds, or a `GroupNonUniformRotateKHR`.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    /// The invocations that take part.
    pub scope: Value,
    /// Whether it reduces or scans. Only arithmetic and the count of a ballot's bits say so.
    pub operation: Option<GroupOperation>,
    /// What each invocation brings. An election has none.
    pub value: Option<Value>,
    /// What follows the value: an invocation, a distance, a direction, or the size of a cluster.
    pub rest: &'a [Value],
}

impl<'a> Group<'a> {
    /// Names the operands.
    #[inline]
    pub fn unpack(op: Op, args: &'a [Value]) -> Self {
        let has_operation = op.is_group_arithmetic() || op == Op::GroupNonUniformBallotBitCount;
        match *args {
            [scope, operation, value, ref rest @ ..] if has_operation => {
                // A literal too wide for an operand is no known operation either.
                let operation = GroupOperation(operation.as_literal().unwrap_or(u32::MAX));
                Group { scope, operation: Some(operation), value: Some(value), rest }
            }
            [scope, value, ref rest @ ..] => Group { scope, operation: None, value: Some(value), rest },
            [scope] => Group { scope, operation: None, value: None, rest: &[] },
            [] => malformed(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit;

    const ARGS: [Value; 6] = [lit(0), lit(1), lit(2), lit(3), lit(4), lit(5)];

    #[test]
    fn the_two_insertions_have_opposite_orders() {
        let [fixed, dynamic] = [Op::CompositeInsert, Op::VectorInsertDynamic].map(|op| Insert::unpack(op, &ARGS[..3]));
        assert_eq!((fixed.part, fixed.whole, fixed.indices), (lit(0), lit(1), &[lit(2)][..]));
        assert_eq!((dynamic.whole, dynamic.part, dynamic.indices), (lit(0), lit(1), &[lit(2)][..]));
    }

    #[test]
    fn an_exchange_has_its_value_before_its_comparator() {
        let Atomic { value, comparison, .. } = Atomic::unpack(&ARGS);
        let Comparison { comparator, unequal_semantics } = comparison.unwrap();
        assert_eq!((unequal_semantics, value, comparator), (lit(3), Some(lit(4)), lit(5)));
    }

    #[test]
    fn packing_undoes_unpacking() {
        for args in [&ARGS[..3], &ARGS[..4], &ARGS] {
            assert_eq!(&Atomic::unpack(args).pack()[..], args);
        }
        for args in [&ARGS[..2], &ARGS[..3]] {
            assert_eq!(&Barrier::unpack(args).pack()[..], args);
        }
    }

    #[test]
    fn only_some_group_operations_name_a_reduction() {
        let sum = Group::unpack(Op::GroupNonUniformIAdd, &ARGS[..3]);
        assert_eq!((sum.operation, sum.value), (Some(GroupOperation::InclusiveScan), Some(lit(2))));
        let shuffle = Group::unpack(Op::GroupNonUniformShuffle, &ARGS[..3]);
        assert_eq!((shuffle.operation, shuffle.value, shuffle.rest), (None, Some(lit(1)), &[lit(2)][..]));
    }
}
