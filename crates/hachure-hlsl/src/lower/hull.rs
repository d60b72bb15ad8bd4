//! Makes a tessellation control shader fit to be run for one vertex after another.
//!
//! Direct3D has no barrier between the invocations of a patch, and computes what belongs to the patch in a function of
//! its own. So the code between two barriers becomes a phase, which is run for all vertices before the next begins.
//! Whatever an invocation keeps from one phase to another lives in an array, with an element for each.

use hachure_ir::{
    Body, Builder, BuiltIn, ExecutionMode, ExecutionModel, GlobalId, Inst, InstId, Mode, Module, Op, Result, Rewriter,
    StorageClass, TypeId, Value, ensure, joined,
};
use hachure_passes::formula;
use hachure_passes::legalize::demote::writes_memory;
use hachure_passes::legalize::edit::{access_through, add_private, at_start, built_in_input, redirect};
use hachure_passes::legalize::query::{globals_where, stage};
use hachure_text::is_table;

pub fn output_vertices(module: &Module) -> u32 {
    let count = module.entry_points[0].mode(ExecutionMode::OutputVertices).and_then(|args| args.first()?.as_literal());
    count.unwrap_or(1).max(1)
}

/// If the shader has barriers, gives the variable that picks a phase, and the number of phases.
pub fn separate_phases(module: &mut Module) -> Result<Option<(GlobalId, u32)>> {
    if stage(module) != ExecutionModel::TessellationControl {
        return Ok(None);
    }
    let main = module.entry_points[0].function;
    let body = &module[main].body;
    let barriers = body.iter().filter(|inst| inst.op == Op::ControlBarrier).count() as u32;
    let is_outermost = top_level(body).filter(|inst| inst.op == Op::ControlBarrier).count() as u32 == barriers;
    ensure!(is_outermost, module[main].span, "HLSL cannot express a barrier inside a branch or a loop of this stage");
    if let Some(write) = body.iter().find(|&inst| writes_memory(module, body, inst)) {
        hachure_ir::bail!(
            body.span(write.id),
            "HLSL cannot express a write to memory here, as this stage's code runs more than once"
        );
    }
    let invocation = built_in_input(module, BuiltIn::InvocationId, TypeId::I32);
    module[invocation].name = module.strings.add("gl_InvocationID");
    let privates = globals_where(module, |global| global.class == StorageClass::Private && !is_table(global));
    at_start(module, |b| {
        for &id in &privates {
            b.module[id].init.take().into_iter().for_each(|value| b.store(id.into(), value));
        }
        Ok(())
    })?;
    if barriers == 0 {
        return Ok(None);
    }
    let count = output_vertices(module);
    for &id in &privates {
        let ty = module.array(module[id].ty, count);
        module.retype_global(id, StorageClass::Private, ty);
    }
    redirect(module, &privates, &mut |b, inst, id, indices| {
        let own = b.load(invocation.into());
        let pointer = b.access(id.into(), &joined(&[own], indices));
        Ok(access_through(b, inst, pointer))
    })?;
    let phase = add_private(module, "phase", TypeId::U32, None);
    Rewriter::walk(module, main, Mode::Exact, |b, old| {
        Phases { phase, invocation, count, kept: Vec::new() }.rewrite(b, old)
    });
    Ok(Some((phase, barriers + 1)))
}

/// The instructions outside all constructs, with the labels of the outermost ones.
fn top_level(body: &Body) -> impl Iterator<Item = Inst<'_>> {
    let next = |&id: &InstId| {
        let next = InstId(if body.op(id).is_label() { body.end_of(id).0 } else { id.0 } + 1);
        (next.index() < body.len()).then_some(next)
    };
    std::iter::successors(Some(InstId(0)), next).map(|id| body.get(id))
}

struct Phases {
    phase: GlobalId,
    invocation: GlobalId,
    count: u32,
    /// The instructions that a later phase needs, in order, each with its array. A pointer or handle is made again instead.
    kept: Vec<(InstId, Option<GlobalId>)>,
}

impl Phases {
    fn own_element(&self, b: &mut Builder<'_>, array: GlobalId) -> Value {
        let own = b.load(self.invocation.into());
        b.access(array.into(), &[own])
    }

    fn begin(&self, b: &mut Rewriter<'_>, number: u32, at: InstId, last_uses: &[InstId]) {
        let phase = b.load(self.phase.into());
        let is_due = formula!(b, (IEqual phase number));
        b.begin_if(is_due);
        for &(id, array) in self.kept.iter().filter(|kept| last_uses[kept.0.index()] > at) {
            let inst = b.old().get(id);
            match array.map(|array| self.own_element(b, array)) {
                Some(pointer) => {
                    let value = if inst.op == Op::Variable { pointer } else { b.load(pointer) };
                    b.replace(id, value);
                }
                None => copy_with_types(b, inst),
            }
        }
    }

    fn rewrite(&mut self, b: &mut Rewriter<'_>, old: &Body) {
        let is_remade = |module: &Module, inst: Inst<'_>| {
            inst.op != Op::Variable && inst.ty != TypeId::VOID && !module.is_storable(inst.ty)
        };
        let mut last_uses = vec![InstId(0); old.len()];
        for inst in old.iter().rev() {
            let at = if is_remade(b.module, inst) { last_uses[inst.id.index()].max(inst.id) } else { inst.id };
            for id in inst.args_without_label().iter().filter_map(|operand| operand.as_inst()) {
                last_uses[id.index()] = last_uses[id.index()].max(at);
            }
        }
        let barriers = Vec::from_iter(old.iter().filter(|inst| inst.op == Op::ControlBarrier).map(|inst| inst.id));
        let (mut number, mut unsaved) = (0, 0);
        self.begin(b, 0, InstId(0), &last_uses);
        for inst in old.iter() {
            let crosses = barriers.get(number).is_some_and(|&barrier| last_uses[inst.id.index()] > barrier);
            if inst.op == Op::ControlBarrier {
                for &(id, array) in self.kept[unsaved..].iter().filter(|kept| old.op(kept.0) != Op::Variable) {
                    if let Some(array) = array {
                        let (pointer, value) = (self.own_element(b, array), b.map(id.into()));
                        b.store(pointer, value);
                    }
                }
                b.end();
                (number, unsaved) = (number + 1, self.kept.len());
                self.begin(b, number as u32, inst.id, &last_uses);
            } else if crosses && !is_remade(b.module, inst) {
                self.keep(b, inst);
            } else {
                self.kept.extend(crosses.then_some((inst.id, None)));
                copy_with_types(b, inst);
            }
        }
        b.end();
    }

    fn keep(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        let own = b.module.types.as_pointer(inst.ty).map_or(inst.ty, |(_, pointee)| pointee);
        let (ty, name) = (b.module.array(own, self.count), b.module[b.old().name(inst.id)].to_owned());
        let array = add_private(b.module, &name, ty, None);
        self.kept.push((inst.id, Some(array)));
        if inst.op != Op::Variable {
            return b.copy(inst);
        }
        let pointer = self.own_element(b, array);
        inst.args.iter().for_each(|&value| b.store(pointer, value));
        b.replace(inst.id, pointer);
    }
}

/// Copies an instruction whose pointer may now lead into a global.
fn copy_with_types(b: &mut Rewriter<'_>, inst: Inst<'_>) {
    if !inst.op.is_access_chain() || b.is_dead() {
        return b.copy(inst);
    }
    let args = b.args(inst);
    let pointer = b.access(args[0], &args[1..]);
    b.replace(inst.id, pointer);
}
