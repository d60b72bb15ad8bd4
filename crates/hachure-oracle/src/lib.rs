//! For hachure's own tests: random inputs, and plain interpreters that say what each must give.
//!
//! | module | what it holds |
//! | --- | --- |
//! | [`eval`] | the reference evaluator of IR |
//! | [`generate`] | random programs in IR |
//! | `pixel` | behind its feature, the same two for lists of pixel operations |
//!
//! This crate knows no pass and no back end, so it cannot share their faults. Only tests and benchmarks depend on it.

pub mod eval;
pub mod generate;
#[cfg(feature = "pixel")]
pub mod pixel;
