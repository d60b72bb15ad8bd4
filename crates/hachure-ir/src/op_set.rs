//! A set of operations.

use crate::Op;

/// One bit for each [`Op`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OpSet([u64; Op::ALL.len().div_ceil(64)]);

impl OpSet {
    #[inline]
    pub fn insert(&mut self, op: Op) {
        self.0[op as usize / 64] |= 1 << (op as usize % 64);
    }

    #[inline]
    pub fn contains(&self, op: Op) -> bool {
        self.0[op as usize / 64] & 1 << (op as usize % 64) != 0
    }

    /// Whether `test` accepts any of them.
    pub fn any(&self, test: &dyn Fn(Op) -> bool) -> bool {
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
