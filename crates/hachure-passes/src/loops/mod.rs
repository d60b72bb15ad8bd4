//! The optimizations of loops. Both expect variables to have been promoted.

mod count;
mod hoist;
mod plan;
mod unroll;

pub(crate) use hoist::hoist_invariants;
pub(crate) use plan::Allowance;
pub(crate) use unroll::unroll;
