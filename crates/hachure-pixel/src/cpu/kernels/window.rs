//! Where the taps of a horizontal filter lie, in the form that its kernels want.

use super::BLOCK;
use crate::filter::{Taps, gcd};

/// The outputs that a filter kernel computes at once.
pub const GROUP: usize = 32;

/// The taps of each output, for as many groups as it takes them to repeat.
pub struct Windows {
    /// For each output, its phase, and its first tap counted from the start of the left margin.
    pub outputs: Vec<(usize, usize)>,
    /// The samples that pass before they repeat.
    pub advance: usize,
    /// The samples that are needed before the row.
    pub left: usize,
    /// The position of the last real output's first tap.
    pub last: i64,
    /// The furthest that any first tap lies from the start of the margin, counting the outputs that fill a block.
    pub furthest: usize,
}

impl Windows {
    pub fn new(taps: &Taps) -> Windows {
        let (length, (period, advance)) = (taps.filter.length as usize, taps.filter.period());
        let (rounds, padded) = (GROUP / gcd(period, GROUP as i64) as usize, length.next_multiple_of(BLOCK));
        let (count, left) = (padded.min(rounds.saturating_mul(period as usize)), (-taps.firsts[0]).max(0));
        let last = taps.locate(length - 1);
        let outputs = taps.samples().chain(std::iter::repeat(last)).take(count);
        let outputs: Vec<_> = outputs.map(|(phase, first)| (phase, (first + left) as usize)).collect();
        let advance = rounds * advance as usize;
        let furthest = (padded - 1) / count * advance + outputs[(padded - 1) % count].1;
        let furthest = furthest.max((last.1 + left) as usize);
        Windows { outputs, advance, left: left as usize, last: last.1, furthest }
    }
}
