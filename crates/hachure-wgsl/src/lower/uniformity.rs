//! WGSL wants proof that all invocations of a workgroup reach a barrier together.
//!
//! Its analysis takes whatever is read from writable memory for varying. A condition that is otherwise the same for all
//! is therefore handed from the first invocation to the others with `workgroupUniformLoad`. One that depends on the
//! invocation is refused: the barrier is undefined then, and no rewrite would keep what GPUs happen to do.

use hachure_ir::grammar::semantics;
use hachure_ir::view::Store;
use hachure_ir::{
    Body, BuiltIn, Decorations, Effect, ExecutionModel, GlobalId, Inst, InstId, Module, Op, Result, Scalar,
    StorageClass, TypeId, Value, bail, ensure, op_set,
};
use hachure_passes::formula;
use hachure_passes::legalize::barriers::ordered_by;
use hachure_passes::legalize::edit::built_in_input;
use hachure_passes::legalize::query::{is_declared_read_only, stage};

/// The analysis goes over the code until nothing changes, which takes a round for each loop that a change passes.
const MAX_ROUNDS: usize = 256;

/// How far a value may differ between invocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Uniform,
    /// All read it from the same place in memory that can be written.
    Read,
    Varying,
}

const fn is_barrier(op: Op) -> bool {
    matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
}

/// Says whether there is anything to analyse, and then leaves all code in the entry point and in SSA form.
pub fn prepare(module: &mut Module) -> Result<bool> {
    if stage(module) != ExecutionModel::GLCompute || !module.has_any(&op_set!(op => is_barrier(op) || op.is_atomic())) {
        return Ok(false);
    }
    let main = module.entry_points[0].function;
    if module.functions().any(|(id, function)| id != main && function.body.has_op(is_barrier))
        || !governing(&module[main].body).is_empty()
    {
        hachure_passes::inline(module, |_, _| true)?;
        hachure_passes::remove_unreachable_functions(module)?;
        hachure_passes::promote(module);
    }
    Ok(true)
}

/// The `If`s and switches that decide whether a barrier is reached, in order.
fn governing(body: &Body) -> Vec<InstId> {
    // A point is a barrier, or a jump that would skip or repeat one. A jump's range is the code that it does so with.
    let (mut is_point, mut jumps, mut open) = (vec![false; body.len()], Vec::new(), Vec::new());
    let outermost_loop = |open: &[InstId]| open.iter().copied().find(|&label| body.op(label) == Op::Loop);
    for inst in body.iter() {
        match inst.op {
            op if op.is_label() => open.push(inst.id),
            Op::End => _ = open.pop(),
            Op::Exit | Op::Continue => {
                let inside = &open[open.partition_point(|&label| label < inst.target())..];
                jumps.push((inst.id, outermost_loop(inside).unwrap_or(inst.id), end_of_skipped(body, inst)));
            }
            Op::Return => jumps.push((inst.id, outermost_loop(&open).unwrap_or(inst.id), InstId(body.len() as u32))),
            op => is_point[inst.id.index()] = is_barrier(op),
        }
    }
    let mut before = vec![0_u32; body.len() + 1];
    for _ in 0..MAX_ROUNDS {
        (0..body.len()).for_each(|at| before[at + 1] = before[at] + u32::from(is_point[at]));
        let count = jumps.len();
        jumps.retain(|&(jump, start, end)| {
            is_point[jump.index()] = before[end.index()] > before[start.index()];
            !is_point[jump.index()]
        });
        if jumps.len() == count {
            break;
        }
    }
    let has_point = |label: InstId| before[body.end_of(label).index()] > before[label.index()];
    body.iter()
        .filter(|inst| matches!(inst.op, Op::If | Op::Switch) && has_point(inst.id))
        .map(|inst| inst.id)
        .collect()
}

/// Where the code that a jump skips ends: of an `If` or a switch, it skips only the rest of its own region.
fn end_of_skipped(body: &Body, jump: Inst<'_>) -> InstId {
    match body.op(jump.target()) {
        Op::Loop => body.end_of(jump.target()),
        _ => body.markers(jump.target()).find(|&marker| marker > jump.id).unwrap_or(jump.id),
    }
}

struct Analysis<'a> {
    module: &'a Module,
    body: &'a Body,
    governing: &'a [InstId],
    /// By instruction: of its value, of what a variable holds, or of the conditions under which a construct is left.
    levels: Vec<Level>,
    privates: Vec<Level>,
    has_changed: bool,
}

impl Analysis<'_> {
    fn of(&self, value: Value) -> Level {
        let Some(id) = value.as_global() else {
            return value.as_inst().map_or(Level::Uniform, |id| self.levels[id.index()]);
        };
        let global = &self.module[id];
        match (global.class, global.decorations.built_in()) {
            (_, Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::SubgroupSize)) => Level::Uniform,
            (StorageClass::Input, _) => Level::Varying,
            (StorageClass::Private, _) => self.privates[id.index()],
            (StorageClass::Workgroup, _) => Level::Read,
            _ if is_declared_read_only(self.module, id) => Level::Uniform,
            _ if self.module.is_storage_buffer(global) => Level::Read,
            _ => Level::Uniform,
        }
    }

    fn raise(&mut self, value: Value, level: Level) {
        let slot = match (value.as_inst(), value.as_global()) {
            (Some(id), _) => &mut self.levels[id.index()],
            (_, Some(id)) => &mut self.privates[id.index()],
            _ => return,
        };
        self.has_changed |= level > *slot;
        *slot = level.max(*slot);
    }

    fn pass(&mut self, values: &[Value], marker: InstId, flow: Level) {
        for (param, &value) in self.body.params_of(marker).zip(values) {
            self.raise(param.value(), self.of(value).max(flow));
        }
    }

    fn round(&mut self) {
        // For each open construct, how far it differs between invocations whether its code runs.
        let mut flows = vec![Level::Uniform];
        for inst in self.body.iter() {
            let flow = flows[flows.len() - 1];
            match inst.op {
                Op::If | Op::Switch if self.governing.binary_search(&inst.id).is_err() => {
                    flows.push(flow.max(self.of(inst.value())).max(self.of(inst.condition())));
                }
                op if op.is_label() => {
                    self.pass(if op == Op::Loop { inst.args } else { &[] }, inst.id, flow);
                    flows.push(flow.max(self.of(inst.value())));
                }
                Op::End => _ = flows.pop(),
                Op::Exit | Op::Continue | Op::Repeat => {
                    self.raise(inst.target().into(), flow);
                    self.pass(inst.carried(), self.body.destination(inst), flow);
                }
                Op::Store => {
                    let Store { pointer, value, .. } = Store::unpack(inst.args);
                    self.raise(self.body.root(pointer), self.of(pointer).max(self.of(value)).max(flow));
                }
                op => {
                    let own = match op {
                        _ if op.is_atomic() && op != Op::AtomicLoad || op.effect() == Effect::Convergent => {
                            Level::Varying
                        }
                        Op::ImageRead => Level::Read,
                        _ => Level::Uniform,
                    };
                    // An array's length is the same for all, whatever is written to the array.
                    let operands = if op == Op::ArrayLength { &[] } else { inst.args };
                    self.raise(inst.value(), operands.iter().fold(own, |level, &operand| level.max(self.of(operand))));
                }
            }
        }
    }
}

/// Does what this file describes, and gives the variable through which conditions are handed on.
pub fn make_barriers_uniform(module: &mut Module) -> Result<Option<GlobalId>> {
    let main = module.entry_points[0].function;
    let body = &module[main].body;
    let governing = governing(body);
    if governing.is_empty() {
        return Ok(None);
    }
    let (levels, privates) = (vec![Level::Uniform; body.len()], vec![Level::Read; module.global_bound()]);
    let mut analysis = Analysis { module, body, governing: &governing, levels, privates, has_changed: true };
    for _ in 0..MAX_ROUNDS {
        if std::mem::take(&mut analysis.has_changed) {
            analysis.round();
        }
    }
    ensure!(
        !analysis.has_changed,
        module[main].span,
        "the loops around this shader's barriers nest too deeply to analyse"
    );
    // A memory barrier becomes a control barrier, but need not have been reached by all.
    let has_fence =
        body.iter().any(|it| it.op == Op::MemoryBarrier && ordered_by(module, it) & semantics::WORKGROUP_MEMORY != 0);
    let mut voted = Vec::new();
    for label in governing.iter().copied() {
        match analysis.of(body.get(label).condition()) {
            Level::Uniform => {}
            Level::Read if !has_fence => voted.push(label),
            _ => bail!(
                body.span(label),
                "WGSL needs all invocations to reach a barrier together, but this condition may differ between them"
            ),
        }
    }
    if voted.is_empty() {
        return Ok(None);
    }
    let name = module.strings.add("vote");
    let vote = module.add_global(name, StorageClass::Workgroup, TypeId::U32, Decorations::default());
    let index = built_in_input(module, BuiltIn::LocalInvocationIndex, TypeId::U32);
    module[index].name = module.strings.add("gl_LocalInvocationIndex");
    hachure_ir::Rewriter::walk(module, main, hachure_ir::Mode::Exact, |b, old| {
        for inst in old.iter() {
            if voted.binary_search(&inst.id).is_err() {
                b.copy(inst);
                continue;
            }
            let (condition, index) = (b.map(inst.condition()), b.load(index.into()));
            let (word, is_first) = (b.convert(condition, Scalar::U32), formula!(b, (IEqual index 0)));
            b.begin_if(is_first);
            b.store(vote.into(), word);
            b.end();
            let (word, own) = (b.load(vote.into()), b.type_of(condition).scalar().unwrap_or(Scalar::Bool));
            let agreed = b.convert(word, own);
            b.copy_as(Inst { args: &[agreed], ..inst });
        }
    });
    Ok(Some(vote))
}
