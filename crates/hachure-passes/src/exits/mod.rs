//! Removes the jumps that a target cannot spell.
//!
//! The IR lets a jump leave any number of constructs, and lets a continuing region hold anything. Afterwards:
//!
//! - An `Exit` ends a region of the very construct that it names, or is a `break`: it names the innermost loop, switch
//!   or block, with only `If`s between. [`Jumps`] may also let it leave the innermost loop through switches.
//! - A `Continue` names the innermost loop.
//! - No loop holds a return, unless [`Jumps`] allows it.
//! - A continuing region is just `Unreachable`, or is left only at its end: by its `Repeat`, or by one `If` right
//!   before that, whose arms are nothing but an `Exit` from the loop and an `Exit` from itself.

mod continuing;
mod routes;
mod tails;

pub use continuing::hoist_continuing;
pub use tails::nest_early_exits;

use crate::{debug_verify, for_functions};
use hachure_ir::{Module, Op, OpSet};

/// The jumps that a target has beyond a plain `break` and `continue`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Jumps {
    /// Whether a `Block` can stay one. Otherwise it becomes a switch with only a default.
    pub has_blocks: bool,
    /// Whether a loop can be left from inside a switch or block.
    pub breaks_through_switches: bool,
    /// From inside how many nested switches or blocks a loop can be continued.
    pub continue_depth: usize,
    /// Whether a function can return from inside a loop.
    pub returns_from_loops: bool,
}

impl Jumps {
    /// Those of SPIR-V.
    pub const SPIRV: Jumps = Jumps { has_blocks: false, breaks_through_switches: true, ..Jumps::C };
    /// Those of C, with some way to spell a block.
    pub const C: Jumps = Jumps {
        has_blocks: true,
        breaks_through_switches: false,
        continue_depth: usize::MAX,
        returns_from_loops: true,
    };
}

/// Brings all jumps into the form that this file describes, and says whether that took new variables.
pub fn legalize_exits(module: &mut Module, jumps: Jumps) -> bool {
    let mut has_variables = false;
    for_functions(module, |module, function| {
        if !module[function].body.has_any(&OpSet::LABELS) {
            return;
        }
        hoist_continuing(module, function, &|_, _| false);
        let body = &module[function].body;
        if body.has(Op::Block) || !routes::is_legal(body, jumps) {
            nest_early_exits(module, function);
            has_variables |= routes::reroute(module, function, jumps);
        }
    });
    debug_verify(module, "legalize_exits");
    has_variables
}
