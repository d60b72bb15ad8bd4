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
        self.0.iter().enumerate().any(|(word, &bits)| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).any(|rest| test(Op::ALL[word * 64 + rest.trailing_zeros() as usize]))
        })
    }
}
