//! `-O1`: a fixed list of passes.

use crate::exits::nest_early_exits;
use crate::{dead_code, debug_verify, for_functions, inline, promote, simplify};
use hachure_ir::{FuncId, Module, Op, Result};

/// Each round can make an index or a branch constant, and so open the way for the next.
const MAX_ROUNDS: usize = 3;

/// Inlines, promotes variables, simplifies and drops dead code. The interface and all float results stay as they are.
pub fn optimize(module: &mut Module) -> Result<()> {
    inline::inline_within_budget(module)?;
    debug_verify(module, "inline");
    for_functions(module, optimize_function);
    dead_code::remove_unused_globals(module);
    debug_verify(module, "optimize");
    Ok(())
}

fn optimize_function(module: &mut Module, function: FuncId) {
    for round in 0..MAX_ROUNDS {
        let has_blocks = module[function].body.has(Op::Block);
        let has_nested = has_blocks && nest_early_exits(module, function);
        let has_promoted = promote::promote_in(module, function);
        if round > 0 && !has_nested && !has_promoted {
            return;
        }
        if has_promoted {
            dead_code::remove_in(module, function);
        }
        if !has_promoted || simplify::has_work(module, &module[function].body) {
            simplify::simplify_in(module, function);
            dead_code::remove_in(module, function);
        }
    }
}
