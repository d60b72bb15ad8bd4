//! A set of operations.

use crate::{Effect, Op};

/// One bit for each [`Op`]. [`op_set!`](crate::op_set) makes one at compile time.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpSet([u64; Op::ALL.len().div_ceil(64)]);

/// The [`OpSet`] of the operations that match a pattern, or with `op =>` of those for which a constant expression holds.
#[macro_export]
macro_rules! op_set {
    ($op:ident => $test:expr) => {
        const {
            let (mut set, mut index) = ($crate::OpSet::EMPTY, 0);
            while index < $crate::Op::ALL.len() {
                let $op = $crate::Op::ALL[index];
                if $test {
                    set.insert($op);
                }
                index += 1;
            }
            set
        }
    };
    ($($name:ident)|+) => {
        $crate::op_set!(op => matches!(op, $($crate::Op::$name)|+))
    };
}

impl OpSet {
    /// None.
    pub const EMPTY: OpSet = OpSet([0; _]);
    /// Those that open a construct.
    pub const LABELS: OpSet = op_set!(op => op.is_label());
    /// The atomic accesses.
    pub const ATOMICS: OpSet = op_set!(op => op.is_atomic());
    /// Those that look at neighbouring fragments.
    pub const DERIVATIVES: OpSet = op_set!(op => matches!(crate::effect::effect_of(op), Effect::Derivative));
    /// The quotients and remainders of integers, as C has them.
    pub const DIVISIONS: OpSet = op_set!(UDiv | SDiv | UMod | SRem);

    /// Adds one.
    #[inline]
    pub const fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    /// Whether it has this one.
    #[inline]
    pub const fn contains(&self, op: Op) -> bool {
        self.0[op as usize / 64] & 1 << (op as usize % 64) != 0
    }

    /// Whether two sets have one in common.
    #[inline]
    pub fn meets(&self, other: &OpSet) -> bool {
        self.0.iter().zip(other.0).fold(0, |common, (own, other)| common | own & other) != 0
    }

    /// Whether `test` accepts any of them.
    pub(crate) fn any(&self, test: &dyn Fn(Op) -> bool) -> bool {
        for (ops, mut bits) in Op::ALL.chunks(64).zip(self.0) {
            while bits != 0 {
                if test(ops[bits.trailing_zeros() as usize]) {
                    return true;
                }
                bits &= bits - 1;
            }
        }
        false
    }
}
