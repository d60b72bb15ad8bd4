//! Removes what cannot affect the result.
//!
//! Everything starts out dead, and is brought to life by an effect or by something alive that needs it (Cytron and
//! others, "Efficiently Computing Static Single Assignment Form and the Control Dependence Graph", section 7.1). So
//! unused `Param`s go, with the cycles that feed them, and so do whole constructs. A loop that has an exit and no effect
//! is taken to end, unless it reads what another invocation may write.

use crate::{debug_verify, for_functions};
use hachure_ir::{
    Args, Body, Effect, FuncId, GlobalId, Inst, InstId, Mode, Module, Op, Rewriter, Sharing, StorageClass, Value,
};
use smallvec::SmallVec;

const NONE: u32 = u32::MAX;
/// How many later stores a store is compared with.
const MAX_OVERWRITES: usize = 8;

/// Removes dead instructions, `Param`s and constructs, overwritten stores, and unused private and shared variables.
pub fn remove_dead_code(module: &mut Module) {
    for_functions(module, remove_in);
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
        module[id].removed |= !is_used && is_internal(module[id].class);
    }
    let mut entry_points = std::mem::take(&mut module.entry_points);
    entry_points.iter_mut().for_each(|entry| entry.interface.retain(|&id| !module[id].removed));
    module.entry_points = entry_points;
}

pub(crate) fn remove_in(module: &mut Module, function: FuncId) {
    let nodes = Liveness::find(module, &module[function].body);
    if nodes.iter().all(|node| node.is_live) {
        return;
    }
    let is_live = |id: InstId| nodes[id.index()].is_live;
    Rewriter::walk(module, function, Mode::Exact, |b, old| {
        for inst in old.iter().filter(|inst| is_live(inst.id)) {
            let (marker, fixed) = match inst.op {
                Op::Exit | Op::Continue | Op::Repeat => (old.destination(inst), 1),
                Op::Loop => (inst.id, 0),
                _ => {
                    b.copy(inst);
                    continue;
                }
            };
            let carried = old.params_of(marker).zip(&inst.args[fixed..]).filter(|(param, _)| is_live(param.id));
            let args: Args =
                inst.args[..fixed].iter().chain(carried.map(|(_, arg)| arg)).map(|&arg| b.map(arg)).collect();
            b.copy_as(Inst { args: &args, ..inst });
        }
    });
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

struct Liveness<'a> {
    body: &'a Body,
    nodes: Vec<Node>,
    pending: Vec<InstId>,
}

impl Liveness<'_> {
    fn find(module: &Module, body: &Body) -> Vec<Node> {
        let blank = Node { is_live: false, parent: NONE, first_dependent: NONE, next_dependent: NONE };
        let mut liveness = Liveness { body, nodes: vec![blank; body.len()], pending: Vec::with_capacity(body.len()) };
        liveness.link(module);
        while let Some(id) = liveness.pending.pop() {
            liveness.spread(body.get(id));
        }
        liveness.nodes
    }

    #[inline]
    fn mark(&mut self, id: u32) {
        if let Some(node) = self.nodes.get_mut(id as usize).filter(|node| !node.is_live) {
            node.is_live = true;
            self.pending.push(InstId(id));
        }
    }

    #[inline]
    fn mark_value(&mut self, value: Value) {
        self.mark(value.as_inst().map_or(NONE, |id| id.0));
    }

    fn depend(&mut self, dependent: InstId, on: InstId) {
        self.nodes[dependent.index()].next_dependent =
            std::mem::replace(&mut self.nodes[on.index()].first_dependent, dependent.0);
    }

    /// Walks backwards, filling in the nodes and marking what is alive by itself.
    fn link(&mut self, module: &Module) {
        let body = self.body;
        let mut open: SmallVec<[InstId; 16]> = SmallVec::new();
        let mut loops = 0;
        let mut overwritten: SmallVec<[Value; MAX_OVERWRITES]> = SmallVec::new();
        for inst in body.iter().rev() {
            if inst.op == Op::End {
                open.push(body.next_marker(inst.id));
            } else if inst.op.is_label() {
                open.pop();
            }
            loops = loops + u32::from(inst.op == Op::End && body.op(body.next_marker(inst.id)) == Op::Loop)
                - u32::from(inst.op == Op::Loop);
            let parent = open.last().copied();
            self.nodes[inst.id.index()].parent = parent.map_or(NONE, |label| label.0);
            let sharing = match inst.op {
                Op::Load | Op::Store => module.sharing(body, inst.op, inst.args),
                Op::ImageRead | Op::ImageSparseRead => module.texel_sharing(body, inst),
                _ => Sharing::Constant,
            };
            if inst.op == Op::Store && sharing == Sharing::Plain {
                self.link_store(inst, &mut overwritten);
                continue;
            }
            if sharing != Sharing::Constant || inst.op.effect() == Effect::Writes {
                overwritten.clear();
            }
            let is_needed = sharing == Sharing::Volatile || sharing == Sharing::Coherent && loops > 0;
            match (inst.op, parent) {
                (op, _) if op.is_jump() => self.depend(inst.id, inst.target()),
                (op, _) if op.is_label() => self.link_construct(inst),
                (op, Some(label)) if op.is_marker() || op == Op::Unreachable => self.depend(inst.id, label),
                (op, _) if op.effect() == Effect::Writes || is_needed => self.mark(inst.id.0),
                _ => {}
            }
        }
        body.params().for_each(|param| self.mark(param.id.0));
    }

    fn link_store(&mut self, store: Inst<'_>, overwritten: &mut SmallVec<[Value; MAX_OVERWRITES]>) {
        let (pointer, root) = (store.args[0], self.body.root(store.args[0]));
        if overwritten.iter().any(|&later| later == pointer || later == root) {
            return;
        }
        if overwritten.len() < MAX_OVERWRITES {
            overwritten.push(pointer);
        }
        match self.body.def(root).filter(|def| def.op == Op::Variable) {
            Some(variable) => self.depend(store.id, variable.id),
            None => self.mark(store.id.0),
        }
    }

    fn link_construct(&mut self, label: Inst<'_>) {
        for marker in self.body.markers(label.id) {
            self.body.params_of(marker).for_each(|param| self.nodes[param.id.index()].parent = marker.0);
        }
        // Without it, whatever follows an endless loop would run.
        if label.op == Op::Loop && self.body.op(InstId(self.body.end_of(label.id).0 + 1)) == Op::Unreachable {
            self.mark(label.id.0);
        }
    }

    fn dependents(&self, id: InstId) -> SmallVec<[InstId; 8]> {
        let some = |id: u32| (id != NONE).then_some(InstId(id));
        std::iter::successors(some(self.nodes[id.index()].first_dependent), |each| {
            some(self.nodes[each.index()].next_dependent)
        })
        .collect()
    }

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

    fn spread_param(&mut self, param: InstId, marker: InstId) {
        let (body, slot) = (self.body, (param.0 - marker.0 - 1) as usize);
        let (label, jump) = match body.op(marker) {
            Op::Loop => (marker, Op::Repeat),
            Op::Continuing => (InstId(self.nodes[marker.index()].parent), Op::Continue),
            _ => (body.next_marker(marker), Op::Exit),
        };
        if jump == Op::Repeat {
            self.mark_value(body.get(label).args[slot]);
        }
        for id in self.dependents(label).into_iter().filter(|&id| body.op(id) == jump) {
            self.mark_value(body.get(id).args[slot + 1]);
        }
    }
}
