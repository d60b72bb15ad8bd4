//! The printer that hachure's text writers share. This crate is internal: use `hachure` instead.
//!
//! A writer fits a module to its target with passes, gives everything a legal name ([`Names`]), and hands a
//! [`Printer`] its [`Dialect`]. Each function is planned (which values are printed inside their user's expression, and
//! which share a variable) and printed. Declarations come last, when it is known what the code needs, and are put in
//! front.
//!
//! It changes no meaning, and knows no language by name. What a dialect cannot spell, it refuses by name.

mod assign;
mod composite;
mod constants;
mod control;
mod dialect;
mod expression;
mod function;
mod handles;
mod index;
mod interface;
pub mod literal;
mod loops;
pub mod names;
mod place;
mod plan;
mod printer;
pub mod reserved;
pub mod spelling;
mod types;

pub use constants::{SPEC_MACRO_PREFIX, is_table};
pub use dialect::{Aggregates, Cases, Counts, Dialect, FinalReturn, Syntax, Zeroed};
pub use expression::Prec;
pub use function::Initial;
pub use interface::{Interpolation, Sampling, has_interface};
pub use names::{Name, Names};
pub use plan::{gives_pair, swizzled};
pub use printer::{Printer, Writer};
