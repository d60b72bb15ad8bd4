//! Tells which private variables a function may treat as its own.

use hachure_ir::{Effect, FuncId, GlobalId, Inst, Module, Op, StorageClass, sort_by_key};

/// What the whole module does with one variable.
#[derive(Clone, Copy, Default)]
struct Uses {
    is_read: bool,
    is_written: bool,
    /// Whether a function that is called mentions it.
    is_shared: bool,
}

/// It stays true while code is only simplified.
pub(crate) struct Privates {
    /// By global and by function. Both are empty if nothing is called.
    uses: Vec<Uses>,
    is_called: Vec<bool>,
    has_any: bool,
}

/// What only computes a number, or points further into a variable, is no use of it.
fn may_use_pointer(inst: &Inst<'_>) -> bool {
    !(inst.op.effect() == Effect::Pure && inst.ty.is_numeric() || inst.op.is_access_chain())
}

impl Privates {
    pub fn survey(module: &Module) -> Privates {
        let has_any = module.globals().any(|(_, global)| global.class == StorageClass::Private);
        let mut privates = Privates { uses: Vec::new(), is_called: Vec::new(), has_any };
        let bodies = || module.functions().map(|(id, function)| (id, &function.body));
        if !has_any || !bodies().any(|(_, body)| body.has_operand(|operand| operand.as_function().is_some())) {
            return privates;
        }
        privates.uses.resize(module.global_bound(), Uses::default());
        privates.is_called.resize(module.function_bound(), false);
        let callees = bodies().flat_map(|(_, body)| body.operands()).filter_map(|operand| operand.as_function());
        callees.for_each(|callee| privates.is_called[callee.index()] = true);
        for (function, body) in bodies() {
            for inst in body.iter().filter(may_use_pointer) {
                for (position, &arg) in inst.args.iter().enumerate() {
                    let Some(global) = body.root(arg).as_global() else { continue };
                    let uses = &mut privates.uses[global.index()];
                    // A pointer that is passed on may be used either way.
                    uses.is_read |= inst.op != Op::Store || position > 0;
                    uses.is_written |= inst.op != Op::Load;
                    uses.is_shared |= privates.is_called[function.index()];
                }
            }
        }
        privates
    }

    /// The private variables that a function mentions, and through which no other can give it a value or take one.
    pub fn owned_by(&self, module: &Module, function: FuncId) -> Vec<GlobalId> {
        if !self.has_any {
            return Vec::new();
        }
        let is_entry = self.is_called.get(function.index()) != Some(&true)
            && module.entry_points.iter().any(|entry| entry.function == function);
        let is_owned = |id: &GlobalId| match self.uses.get(id.index()) {
            Some(uses) => is_entry && !uses.is_shared || !uses.is_read || !uses.is_written,
            None => is_entry,
        };
        let mentioned = module[function].body.operands().iter().filter_map(|operand| operand.as_global());
        let mut owned =
            Vec::from_iter(mentioned.filter(|&id| module[id].class == StorageClass::Private).filter(is_owned));
        sort_by_key(&mut owned, |&id| id);
        owned.dedup();
        owned
    }
}
