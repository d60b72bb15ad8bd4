//! `-O1` and `-Os`: a fixed list of passes.

use crate::exits::nest_early_exits;
use crate::loops::{self, Allowance};
use crate::promote::Privates;
use crate::{IS_FULL, arguments, dead_code, debug_verify, inline, promote, remove_unreachable_functions, simplify};
use hachure_ir::{FuncId, Module, Op, Result};

/// Each round can make an index or a branch constant, and so open the way for the next.
const MAX_ROUNDS: usize = 3;
/// Unrolling a loop can make the bounds of those inside it constant.
const MAX_UNROLLINGS: usize = 3;

/// What longer code may be traded for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// For SPIR-V and the CPU: calls are inlined within a budget.
    Speed,
    /// For text, which a driver has to parse: calls are inlined where the code does not grow by it.
    Text,
    /// The same, and loops stay as they are.
    Size,
}

/// Inlines, promotes variables, simplifies, unrolls, hoists and drops dead code. The interface and all float results stay
/// as they are.
pub fn optimize(module: &mut Module, goal: Goal) -> Result<()> {
    let mut allowance = Allowance::new(goal);
    if IS_FULL && goal == Goal::Speed {
        clean_before_copying(module)?;
    }
    inline::inline_for(module, goal)?;
    optimize_functions(module, goal, &mut allowance)?;
    // What was too long for the budget may have shrunk, or lost calls.
    if goal == Goal::Speed && inline::inline_for(module, goal)? {
        optimize_functions(module, goal, &mut allowance)?;
    }
    dead_code::remove_unused_globals(module);
    debug_verify(module, "optimize");
    Ok(())
}

/// What is known of the rest of a module while one function is optimized.
struct Surroundings {
    privates: Privates,
    /// By function, whether a call is needed only for its result.
    is_pure: Vec<bool>,
}

/// Cleans the functions of which inlining will make many copies, which is quicker than cleaning those.
fn clean_before_copying(module: &mut Module) -> Result<()> {
    if module.function_bound() < 2 {
        return Ok(());
    }
    let mut around = None;
    for function in inline::often_copied(module)? {
        if module[function].body.has(Op::Variable) {
            let survey = || Surroundings { privates: Privates::survey(module), is_pure: Vec::new() };
            let around = around.get_or_insert_with(survey);
            clean(module, function, around);
        }
    }
    Ok(())
}

fn optimize_functions(module: &mut Module, goal: Goal, allowance: &mut Allowance) -> Result<()> {
    let has_calls = module.has(Op::FunctionCall);
    let mut around = Surroundings { privates: Privates::survey(module), is_pure: Vec::new() };
    around.is_pure.resize(if has_calls { module.function_bound() } else { 0 }, false);
    let mut ignored = vec![0; around.is_pure.len()];
    if IS_FULL && has_calls {
        arguments::pass_constants(module)?;
    }
    for function in module.call_order()? {
        if IS_FULL && has_calls {
            arguments::drop_ignored_arguments(module, function, &ignored)?;
        }
        clean(module, function, &around);
        if IS_FULL && goal != Goal::Size && module[function].body.has(Op::Loop) {
            for _ in 0..MAX_UNROLLINGS {
                if !loops::unroll(module, function, allowance) {
                    break;
                }
                clean(module, function, &around);
            }
            loops::hoist_invariants(module, function);
        }
        if has_calls {
            around.is_pure[function.index()] = dead_code::is_pure(module, &module[function].body, &around.is_pure);
            ignored[function.index()] = if IS_FULL { arguments::ignored_params(&module[function].body) } else { 0 };
        }
    }
    if has_calls { remove_unreachable_functions(module) } else { Ok(()) }
}

fn clean(module: &mut Module, function: FuncId, around: &Surroundings) {
    for round in 0..MAX_ROUNDS {
        let has_blocks = module[function].body.has(Op::Block);
        let has_nested = has_blocks && nest_early_exits(module, function);
        let has_promoted = promote::promote_in(module, function, &around.privates);
        if round > 0 && !has_nested && !has_promoted {
            return;
        }
        if has_promoted {
            dead_code::remove_in(module, function, &around.is_pure);
        }
        if !has_promoted || simplify::has_work(module, &module[function].body) {
            simplify::simplify_in(module, function);
            dead_code::remove_in(module, function, &around.is_pure);
        }
    }
}
