//! hachure's passes. This crate is internal: use `hachure` instead.
//!
//! A pass is a function on a module, named by a verb. It first makes a cheap test of whether there is anything to do,
//! and in debug builds verifies what it leaves. This crate knows no input or output syntax.

mod arguments;
mod dead_code;
mod divisions;
mod exits;
pub mod images;
mod inline;
mod interface;
pub mod legalize;
pub mod link;
mod loops;
mod nvidia;
mod optimize;
mod promote;
mod simplify;
mod specialize;
pub mod to_compute;

pub use dead_code::remove_dead_code;
pub use divisions::split_divisions;
pub use exits::{Jumps, hoist_continuing, legalize_exits, nest_early_exits};
pub use inline::inline;
pub use interface::{keep_entry_point, remove_unreachable_functions, strip_internal_names};
pub use nvidia::{mask_constant_lanes, negate_tests_of_starts, settle_loop_values, widen_arguments};
pub use optimize::{Goal, optimize};
pub use promote::promote;
pub use simplify::simplify;
pub use specialize::specialize;

use hachure_ir::{FuncId, Module};

/// Whether the Cargo feature `full-optimizer` is on. Without it, the code of the passes that it adds is dropped.
const IS_FULL: bool = cfg!(feature = "full-optimizer");

/// Verifies a module in debug builds.
///
/// # Panics
///
/// If the pass has broken it.
#[inline]
pub fn debug_verify(module: &Module, pass: &str) {
    if cfg!(debug_assertions)
        && let Err(error) = hachure_ir::verify(module)
    {
        panic!("after {pass}: {error}");
    }
}

/// Runs a pass that can refuse, whose first argument is the module, and in debug builds verifies what it leaves.
#[macro_export]
macro_rules! run {
    ($($pass:ident)::+($module:ident $(, $argument:expr)*)) => {
        $($pass)::+($module $(, $argument)*)?;
        $crate::debug_verify($module, stringify!($($pass)::+));
    };
}

/// Calls `visit` with each function that has a body, letting it change the module.
#[inline]
pub fn for_functions(module: &mut Module, mut visit: impl FnMut(&mut Module, FuncId)) {
    for function in (0..module.function_bound() as u32).map(FuncId) {
        if !module[function].body.is_empty() {
            visit(module, function);
        }
    }
}
