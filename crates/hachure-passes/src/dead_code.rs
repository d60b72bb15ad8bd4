//! Removes what cannot affect the result.
//!
//! Everything starts out dead, and is brought to life by an effect or by something alive that needs it (Cytron and
//! others, "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph", section 7.1). So
//! unused `Param`s go, with the cycles that feed them, and so do whole constructs. A loop that has an exit and no effect
//! is taken to end, unless it reads what another invocation may write.

use crate::{debug_verify, for_functions};
use hachure_ir::view::Call;
use hachure_ir::{
    Body, Decoration, Effect, FuncId, GlobalId, Inst, InstId, Module, Op, Sharing, StorageClass, Value, retain,
};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;
/// How many later stores a store is compared with.
const MAX_OVERWRITES: usize = 8;

/// Removes dead instructions, `Param`s and constructs, overwritten stores, and unused private and shared variables.
pub fn remove_dead_code(module: &mut Module) {
    for_functions(module, |module, function| remove_in(module, function, &[]));
    remove_unused_globals(module);
    debug_verify(module, "remove_dead_code");
}

pub(crate) fn remove_unused_globals(module: &mut Module) {
    let is_internal = |class| matches!(class, StorageClass::Private | StorageClass::Workgroup);
    if !module.globals().any(|(_, global)| is_internal(global.class)) {
        return;
    }
    let mut is_used = vec![false; module.global_bound()];
    let operands = module.functions().flat_map(|(_, function)| function.body.operands().iter().copied());
    let mentioned = operands.chain(module.globals().filter_map(|(_, global)| global.init));
    mentioned.filter_map(Value::as_global).for_each(|global| is_used[global.index()] = true);
    for (id, is_used) in (0..).map(GlobalId).zip(&is_used) {
        let global = &mut module[id];
        // Its initializer also fills the blocks that it overlaps.
        let fills_others = global.init.is_some() && global.decorations.has(Decoration::Aliased);
        global.removed |= !is_used && is_internal(global.class) && !fills_others;
    }
    let mut entry_points = std::mem::take(&mut module.entry_points);
    entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&id| !module[id].removed));
    module.entry_points = entry_points;
}

/// `pure_functions` tells by function which calls can go if their results are not used.
pub(crate) fn remove_in(module: &mut Module, function: FuncId, pure_functions: &[bool]) {
    let nodes = Liveness::find(module, &module[function].body, pure_functions);
    if !nodes.iter().all(|node| node.is_live) {
        retain(module, function, |id| nodes[id.index()].is_live);
    }
}

/// Whether a function does nothing but compute its result, given the same of its callees.
pub(crate) fn is_pure(module: &Module, body: &Body, pure_functions: &[bool]) -> bool {
    let is_own = |pointer| body.def(body.root(pointer)).is_some_and(|def| def.op == Op::Variable);
    body.iter().filter(|inst| inst.op.effect() > Effect::Derivative).all(|inst| match inst.op {
        Op::Load => module.sharing(body, inst.op, inst.args) <= Sharing::Plain,
        Op::Store => module.sharing(body, inst.op, inst.args) == Sharing::Plain && is_own(inst.pointer()),
        Op::ImageRead | Op::ImageSparseRead => module.texel_sharing(body, inst) <= Sharing::Plain,
        Op::FunctionCall => calls_pure_function(inst, pure_functions),
        Op::Loop => !lacks_exit(body, inst.id),
        op => op.effect() < Effect::Writes || op.is_structure() && !op.is_abort(),
    })
}

fn calls_pure_function(call: Inst<'_>, pure_functions: &[bool]) -> bool {
    pure_functions.get(Call::unpack(call.args).callee.index()) == Some(&true)
}

fn lacks_exit(body: &Body, label: InstId) -> bool {
    body.op(InstId(body.end_of(label).0 + 1)) == Op::Unreachable
}

#[derive(Clone, Copy)]
struct Node {
    is_live: bool,
    /// The label of the construct that it stands in, or for a `Param` the marker that it follows.
    parent: u32,
    /// What lives if this does: for a label its markers and jumps, and for a variable its stores.
    first_dependent: u32,
    next_dependent: u32,
}

/// One walk from the last instruction to the first, which so meets most uses before their values.
struct Liveness<'a> {
    body: &'a Body,
    pure_functions: &'a [bool],
    nodes: Vec<Node>,
    /// The instruction that the walk has reached.
    place: u32,
    /// The instructions that came to life after the walk had passed them.
    pending: SmallVec<[InstId; 16]>,
    /// The label of the innermost construct around the place, and how many of those constructs are loops.
    label: u32,
    loops: u32,
    /// The pointers that are stored through before anything could read what they held.
    overwritten: SmallVec<[Value; MAX_OVERWRITES]>,
}

impl Liveness<'_> {
    fn find(module: &Module, body: &Body, pure_functions: &[bool]) -> Vec<Node> {
        let blank = Node { is_live: false, parent: NONE, first_dependent: NONE, next_dependent: NONE };
        // What is no instruction marks a spare node at the end, which lives already.
        let (nodes, pending, overwritten) = (vec![blank; body.len() + 1], SmallVec::new(), SmallVec::new());
        let mut liveness =
            Liveness { body, pure_functions, nodes, place: NONE, pending, label: NONE, loops: 0, overwritten };
        liveness.nodes[body.len()].is_live = true;
        body.iter().rev().for_each(|inst| liveness.visit(module, inst));
        liveness.nodes.pop();
        liveness.nodes
    }

    #[inline]
    fn visit(&mut self, module: &Module, inst: Inst<'_>) {
        self.place = inst.id.0;
        if inst.op.effect() <= Effect::Derivative {
            let (nodes, spare) = (&mut self.nodes[..], self.body.len());
            nodes[inst.id.index()].parent = self.label;
            // All that it needs comes before it, where the walk has yet to look. So this takes no branch.
            let is_live = nodes[inst.id.index()].is_live;
            nodes[spare.min(self.label as usize)].is_live |= is_live;
            inst.args.iter().for_each(|arg| nodes[spare.min(arg.inst_place())].is_live |= is_live);
            return;
        }
        if self.link(module, inst) || self.nodes[inst.id.index()].is_live {
            self.nodes[inst.id.index()].is_live = true;
            self.spread(inst);
            while let Some(id) = self.pending.pop() {
                self.spread(self.body.get(id));
            }
        }
    }

    #[inline]
    fn mark(&mut self, id: u32) {
        let node = &mut self.nodes[self.body.len().min(id as usize)];
        if !std::mem::replace(&mut node.is_live, true) & (id > self.place) {
            self.pending.push(InstId(id));
        }
    }

    /// The bits of any other operand are beyond all instructions.
    #[inline]
    fn mark_value(&mut self, value: Value) {
        self.mark(value.to_bits());
    }

    /// Says whether the dependent lives already.
    fn depend(&mut self, dependent: InstId, on: InstId) -> bool {
        let on = &mut self.nodes[on.index()];
        let (next, is_live) = (std::mem::replace(&mut on.first_dependent, dependent.0), on.is_live);
        self.nodes[dependent.index()].next_dependent = next;
        is_live
    }

    /// Fills in the node of an instruction that is not pure, and says whether it is needed whatever uses it.
    fn link(&mut self, module: &Module, inst: Inst<'_>) -> bool {
        if inst.op == Op::Param {
            return self.link_param(inst.id);
        }
        if inst.op == Op::End {
            let label = self.body.next_marker(inst.id);
            self.nodes[label.index()].parent = std::mem::replace(&mut self.label, label.0);
            self.loops += u32::from(self.body.op(label) == Op::Loop);
        } else if inst.op.is_label() {
            self.label = self.nodes[inst.id.index()].parent;
            self.loops -= u32::from(inst.op == Op::Loop);
        }
        self.nodes[inst.id.index()].parent = self.label;
        let sharing = match inst.op {
            Op::Load | Op::Store => module.sharing(self.body, inst.op, inst.args),
            Op::ImageRead | Op::ImageSparseRead => module.texel_sharing(self.body, inst),
            _ => Sharing::Constant,
        };
        if inst.op == Op::Store && sharing == Sharing::Plain {
            return self.link_store(module, inst);
        }
        if sharing != Sharing::Constant || inst.op.effect() == Effect::Writes {
            self.overwritten.clear();
        }
        match inst.op {
            op if op.is_jump() => self.link_jump(inst),
            // Without it, whatever follows an endless loop would run.
            Op::Loop => lacks_exit(self.body, inst.id),
            Op::FunctionCall => !calls_pure_function(inst, self.pure_functions),
            op if op.is_label() => false,
            op if (op.is_marker() || op == Op::Unreachable) && self.label != NONE => {
                self.depend(inst.id, InstId(self.label))
            }
            op if op.effect() == Effect::Writes => true,
            _ => sharing == Sharing::Volatile || sharing == Sharing::Coherent && self.loops > 0,
        }
    }

    /// A function's own parameters always stay.
    fn link_param(&mut self, param: InstId) -> bool {
        let is_param = |id: u32| self.body.op(InstId(id)) == Op::Param;
        let marker = match is_param(param.0 + 1) {
            true => self.nodes[param.index() + 1].parent,
            false => (0..param.0).rfind(|&id| !is_param(id)).unwrap_or(NONE),
        };
        self.nodes[param.index()].parent = marker;
        marker == NONE
    }

    fn link_jump(&mut self, jump: Inst<'_>) -> bool {
        if matches!(jump.op, Op::Exit | Op::Continue) {
            for (param, &arg) in (self.body.destination(jump).index() + 1..).zip(jump.carried()) {
                if self.nodes[param].is_live {
                    self.mark_value(arg);
                }
            }
        }
        self.depend(jump.id, jump.target())
    }

    fn link_store(&mut self, module: &Module, store: Inst<'_>) -> bool {
        let (pointer, root) = (store.pointer(), self.body.root(store.pointer()));
        if self.overwritten.iter().any(|&later| later == pointer || later == root) {
            return false;
        }
        // Through an untyped pointer, an earlier store may have written more.
        let is_typed = module.types.as_pointer(module.type_of(self.body, pointer)).is_some();
        if self.overwritten.len() < MAX_OVERWRITES && is_typed {
            self.overwritten.push(pointer);
        }
        let variable = self.body.def(root).filter(|def| def.op == Op::Variable);
        variable.is_none_or(|variable| self.depend(store.id, variable.id))
    }

    /// Brings to life what a live instruction needs.
    fn spread(&mut self, inst: Inst<'_>) {
        let Node { parent, first_dependent: mut next, .. } = self.nodes[inst.id.index()];
        self.mark(parent);
        while next != NONE {
            self.mark(next);
            next = self.nodes[next as usize].next_dependent;
        }
        match inst.op {
            Op::Param if parent != NONE => self.spread_param(inst.id, InstId(parent)),
            // What these carry lives only if the `Param` for it does.
            Op::Loop | Op::Exit | Op::Continue | Op::Repeat => {}
            _ => inst.args.iter().for_each(|&arg| self.mark_value(arg)),
        }
    }

    /// The jumps that the walk has yet to reach look at the `Param`s themselves.
    fn spread_param(&mut self, param: InstId, marker: InstId) {
        let (body, slot) = (self.body, (param.0 - marker.0 - 1) as usize);
        let (label, jump) = match body.op(marker) {
            Op::Loop => (marker, Op::Repeat),
            Op::Continuing => (body.next_marker(body.next_marker(marker)), Op::Continue),
            _ => (body.next_marker(marker), Op::Exit),
        };
        if jump == Op::Repeat {
            self.mark_value(body.get(label).args[slot]);
        }
        let mut next = self.nodes[label.index()].first_dependent;
        while next != NONE {
            if body.op(InstId(next)) == jump {
                self.mark_value(body.get(InstId(next)).carried()[slot]);
            }
            next = self.nodes[next as usize].next_dependent;
        }
    }
}
