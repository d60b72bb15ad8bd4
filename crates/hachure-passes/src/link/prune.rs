//! Removes what nothing reads, across stages: varyings, the code that feeds them, and resources.

use super::locations::Pairs;
use super::matching::pairs;
use super::narrow::narrow_varyings;
use super::{is_captured, supplied, varyings};
use crate::legalize::edit::{make_private, redirect, rewrite_all};
use crate::legalize::query::{globals_where, has_anywhere, is_built_in, is_resource, mentioned, stage};
use hachure_ir::{Decoration, ExecutionModel, Global, GlobalId, Module, Op, Result, StorageClass, Value};

/// Removes a module's dead code, as thoroughly as the host wants it optimized.
pub type Clean<'a> = dyn Fn(&mut Module) -> Result<()> + 'a;

/// Each round takes one level of structs and arrays apart, and the last their vectors.
const MAX_LEVELS: usize = 4;

/// The outputs that the next stage does not read, but that fixed-function state may have a use for.
const STATE_READS: [&str; 3] = ["gl_BackColor", "gl_BackSecondaryColor", "gl_ClipVertex"];

/// Prunes the stages from last to first. With `spares_state`, it keeps what only fixed-function state reads.
pub fn prune(stages: &mut [Module], spares_state: bool, clean: &Clean<'_>) -> Result<(), super::StageError> {
    for index in (0..stages.len()).rev() {
        prune_stage(stages, index, spares_state, clean).map_err(|error| (index, error))?;
    }
    Ok(())
}

/// Whether the stages have outputs that only fixed-function state could read.
pub fn has_spared_outputs(stages: &[Module]) -> bool {
    stages.iter().any(|module| module.globals().any(|(_, global)| STATE_READS.contains(&supplied(module, global))))
}

fn prune_stage(stages: &mut [Module], index: usize, spares_state: bool, clean: &Clean<'_>) -> Result<()> {
    if index + 1 < stages.len() {
        let mut has_changed = false;
        for round in 0..=MAX_LEVELS {
            has_changed |= remove_unread_outputs(stages, index, spares_state)?;
            if round == MAX_LEVELS || !spares_state || !narrow_varyings(stages, index + 1)? {
                break;
            }
            has_changed = true;
            clean(&mut stages[index + 1])?;
            remove_unused(&mut stages[index + 1]);
        }
        if has_changed {
            clean(&mut stages[index])?;
        }
    }
    remove_unused(&mut stages[index]);
    Ok(())
}

/// Removes the inputs and the resources that the code does not use.
fn remove_unused(module: &mut Module) {
    // The stages share a default, which this may be the only one to declare.
    let has_default = |it: &Global| {
        it.init.is_some() || it.note.iter().flat_map(|note| &note.members).any(|(_, note)| note.default.is_some())
    };
    let may_go = |it: &Global| match it.class {
        // To declare one by sample makes each sample run.
        StorageClass::Input => !is_built_in(module, it) && !has_anywhere(module, it, Decoration::Sample),
        StorageClass::UniformConstant | StorageClass::AtomicCounter => !has_default(it),
        _ => is_resource(module, it) && !has_default(it),
    };
    let is_used = mentioned(module);
    for id in globals_where(module, may_go).into_iter().filter(|id| !is_used[id.index()]) {
        module.remove_global(id);
    }
}

/// Says whether it removed any.
fn remove_unread_outputs(stages: &mut [Module], index: usize, spares_state: bool) -> Result<bool> {
    let mut read = Vec::from_iter(pairs(stages, index + 1).into_iter().filter_map(|(_, output)| output));
    read.extend(Pairs::find(stages, index + 1).iter().flat_map(Pairs::feeding));
    let (module, is_last) = (&stages[index], stage(&stages[index + 1]) == ExecutionModel::Fragment);
    let is_spared = |global: &Global| {
        is_captured(module, global) || spares_state && is_last && STATE_READS.contains(&supplied(module, global))
    };
    let outputs = varyings(stages, index, StorageClass::Output).map(|entry| entry.id);
    let unread = Vec::from_iter(outputs.filter(|&id| !read.contains(&id) && !is_spared(&module[id])));
    let (mut loaded, stored): (Vec<_>, Vec<_>) = unread.into_iter().partition(|&id| is_read_back(module, id));
    let module = &mut stages[index];
    // The other invocations of a control stage read its outputs too.
    loaded.retain(|_| stage(module) != ExecutionModel::TessellationControl);
    redirect(module, &stored, &mut |_, _, _, _| Ok(Value::NONE))?;
    stored.iter().for_each(|&id| module.remove_global(id));
    loaded.iter().for_each(|&id| hide(module, id));
    if !loaded.is_empty() {
        rewrite_all(module, |_, _| Ok(None))?;
    }
    Ok(!stored.is_empty() || !loaded.is_empty())
}

/// Makes an output a private variable of the same name. A rewrite of all functions must follow.
pub(super) fn hide(module: &mut Module, id: GlobalId) {
    let (name, precision) = (module[module[id].name].to_owned(), module[id].decorations.precision());
    make_private(module, id, &name);
    module[id].decorations.add_if(!precision.is_empty(), Decoration::RelaxedPrecision);
    module[id].note = None;
}

/// Whether the code does anything with an output but store to it.
fn is_read_back(module: &Module, id: GlobalId) -> bool {
    module.functions().any(|(_, function)| {
        let mut uses = function.body.iter().filter(|inst| inst.op != Op::Store && !inst.op.is_access_chain());
        uses.any(|inst| inst.args.iter().any(|&operand| function.body.root(operand) == id.into()))
    })
}
