//! Removes the jumps that a target cannot spell.
//!
//! The IR lets a jump leave any number of constructs, and lets a continuing region hold anything. Afterwards:
//!
//! - An `Exit` ends a region of the very construct that it names, or is a `break`: it names the innermost loop, switch
//!   or block, with only `If`s between. For SPIR-V it may also leave the innermost loop through switches.
//! - A `Continue` names the innermost loop.
//! - A continuing region is just `Unreachable`, or is left only at its end: by its `Repeat`, or by one `If` right
//!   before that, whose arms are nothing but an `Exit` from the loop and an `Exit` from itself.
//! - For SPIR-V no `Block` is left: each has become a switch with only a default.

mod continuing;
mod routes;
mod tails;

pub(crate) use tails::nest_early_exits;

use crate::{debug_verify, for_functions};
use hachure_ir::{Module, Op};

/// Whose jumps to keep.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// SPIR-V's.
    Spirv,
    /// GLSL's.
    Glsl,
}

/// Brings all jumps into the form that this file describes, and says whether that took new variables.
pub fn legalize_exits(module: &mut Module, dialect: Dialect) -> bool {
    let mut has_variables = false;
    for_functions(module, |module, function| {
        if !module[function].body.has_op(Op::is_label) {
            return;
        }
        continuing::hoist_in(module, function);
        let body = &module[function].body;
        if body.has_op(|op| op == Op::Block) || !routes::is_legal(body, dialect) {
            nest_early_exits(module, function);
            has_variables |= routes::reroute(module, function, dialect);
        }
    });
    debug_verify(module, "legalize_exits");
    has_variables
}
