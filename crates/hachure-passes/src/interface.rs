//! Passes that trim what a module shows to the outside.

use crate::for_functions;
use hachure_ir::{GlobalId, Module, Result, StorageClass, Symbol, sort_by_key};

/// Removes all entry points but one, with the functions and globals that only they use.
///
/// A global that no entry point lists or uses stays, since it may belong to this one's interface.
pub fn keep_entry_point(module: &mut Module, index: usize) -> Result<()> {
    if module.entry_points.len() > 1 {
        let (mut is_ours, mut is_theirs) = (vec![false; module.global_bound()], vec![false; module.global_bound()]);
        let kept = module.entry_points.swap_remove(index);
        let others = std::mem::replace(&mut module.entry_points, vec![kept]);
        for (entries, marks) in [(&module.entry_points, &mut is_ours), (&others, &mut is_theirs)] {
            let functions = module.call_order_from(entries.iter().map(|entry| entry.function))?;
            let operands = functions.iter().flat_map(|&function| module[function].body.operands());
            let listed = entries.iter().flat_map(|entry| entry.interface.iter().copied());
            listed.chain(operands.filter_map(|operand| operand.as_global())).for_each(|id| marks[id.index()] = true);
        }
        for id in (0..module.global_bound() as u32).map(GlobalId) {
            let is_varying = matches!(module[id].class, StorageClass::Input | StorageClass::Output);
            module[id].removed |= !is_ours[id.index()] && (is_theirs[id.index()] || is_varying);
        }
    }
    remove_unreachable_functions(module)
}

/// Drops the bodies of the functions that no entry point reaches.
pub fn remove_unreachable_functions(module: &mut Module) -> Result<()> {
    if module.function_bound() > 1 {
        let mut reached = module.call_order()?;
        sort_by_key(&mut reached, |&each| each);
        for_functions(module, |module, function| {
            if reached.binary_search(&function).is_err() {
                let body = module.take_body(function);
                module.recycle(body);
            }
        });
    }
    Ok(())
}

/// Forgets the names of functions, locals, and private and shared variables. GLSL links by the others.
pub fn strip_internal_names(module: &mut Module) {
    for_functions(module, |module, function| {
        module[function].name = Symbol::NONE;
        module[function].body.strip_names();
    });
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        if matches!(module[id].class, StorageClass::Private | StorageClass::Workgroup) {
            module[id].name = Symbol::NONE;
        }
    }
}
