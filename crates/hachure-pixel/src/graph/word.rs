//! Integers, as the origins of their bits.

use super::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bit {
    Zero,
    One,
    /// That bit of an integer node.
    Of(Id, u8),
}

/// An integer, from its lowest bit up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word(pub [Bit; 32]);

/// Adjacent bits of a node that stay adjacent in a word.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub source: Id,
    pub from: u32,
    pub to: u32,
    pub len: u32,
}

impl Word {
    pub(super) fn from_fn(bit: impl Fn(usize) -> Option<Bit>) -> Word {
        Word(std::array::from_fn(|index| bit(index).unwrap_or(Bit::Zero)))
    }

    pub fn constant(value: u32) -> Word {
        Word::from_fn(|index| (value >> index & 1 != 0).then_some(Bit::One))
    }

    /// The low bits of a node.
    pub fn of(id: Id, bits: u32) -> Word {
        Word::from_fn(|index| (index < bits as usize).then_some(Bit::Of(id, index as u8)))
    }

    /// The `bits` bits at `from`, moved to `to`.
    pub fn moved(&self, from: u32, to: u32, bits: u32) -> Word {
        let source = |index: usize| index.checked_sub(to as usize).filter(|&index| index < bits as usize);
        Word::from_fn(|index| self.0.get(source(index)? + from as usize).copied())
    }

    /// Both words, unless they overlap.
    pub(super) fn union(&self, other: &Word) -> Option<Word> {
        let is_disjoint = self.0.iter().zip(&other.0).all(|(&a, &b)| a == Bit::Zero || b == Bit::Zero);
        is_disjoint.then(|| Word::from_fn(|index| Some(if self.0[index] == Bit::Zero { other } else { self }.0[index])))
    }

    fn mask(&self, test: impl Fn(Bit) -> bool) -> u32 {
        self.0.iter().rev().fold(0, |mask, &bit| mask << 1 | u32::from(test(bit)))
    }

    /// The bits that are always set, which is its least value.
    pub fn min(&self) -> u32 {
        self.mask(|bit| bit == Bit::One)
    }

    /// The bits that can be set, which is its greatest value.
    pub fn max(&self) -> u32 {
        self.mask(|bit| bit != Bit::Zero)
    }

    /// The number of bits up to the highest that can be set.
    pub fn width(&self) -> u32 {
        32 - self.max().leading_zeros()
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (to, bit) in (0..).zip(self.0) {
            let Bit::Of(source, from) = bit else { continue };
            match runs.last_mut() {
                Some(run) if (run.source, run.from + run.len, run.to + run.len) == (source, from.into(), to) => {
                    run.len += 1;
                }
                _ => runs.push(Run { source, from: from.into(), to, len: 1 }),
            }
        }
        runs
    }

    pub fn first_source(&self) -> Option<Id> {
        self.0.iter().find_map(|bit| if let Bit::Of(id, _) = bit { Some(*id) } else { None })
    }
}
