//! Runs code through the simplifying builder, with what takes a wider view than the builder has.
//!
//! That is: loads of what is known to be in memory, loops that never repeat, and loop parameters that never change.

use crate::{debug_verify, for_functions};
use hachure_ir::view::{Chain, Store};
use hachure_ir::{
    Args, Body, Effect, Flags, FuncId, Inst, InstId, MAX_SPECULATED, Mode, Module, Op, Rewriter, Sharing, StorageClass,
    Value, lit,
};
use smallvec::SmallVec;

/// How many places in memory are remembered, so that a store takes constant time.
const MAX_KNOWN: usize = 16;

/// Folds, shortens and merges instructions, and removes branches that cannot be taken. Dead code stays.
pub fn simplify(module: &mut Module) {
    for_functions(module, simplify_in);
    debug_verify(module, "simplify");
}

pub(crate) fn simplify_in(module: &mut Module, function: FuncId) {
    Rewriter::walk(module, function, Mode::Simplify, |b, old| {
        let mut memory = Memory::default();
        for inst in old.iter() {
            if inst.op.effect() <= Effect::Derivative {
                b.copy(inst);
                continue;
            }
            match (inst.op, loop_of(old, inst)) {
                (Op::Load | Op::Store, _) if !b.is_dead() => memory.access(b, inst),
                (_, Some(label)) if !repeats(old, label) => run_once(b, inst, label),
                (Op::Loop, _) => begin_loop(b, inst),
                _ => b.copy(inst),
            }
            memory.pass(inst);
        }
    });
}

/// Whether this pass could do more for code that has been through the simplifying builder, and has since lost only what
/// was dead.
pub(crate) fn has_work(module: &Module, body: &Body) -> bool {
    // A bit for each pointer that has been used so far. Pointers share bits, so one that is set is only a hint.
    let (mut used, bit) = (0_u128, |pointer: Value| 1_u128 << (pointer.to_bits() % 127));
    body.iter().any(|inst| match inst.op {
        Op::Load | Op::Store => {
            let base = body.def(inst.pointer()).and_then(|def| def.args.first()).map_or(0, |&base| bit(base));
            let may_be_known = inst.op == Op::Load && used & (bit(inst.pointer()) | base) != 0;
            used |= bit(inst.pointer());
            may_be_known && module.sharing(body, inst.op, inst.args) == Sharing::Plain
        }
        Op::Loop => !repeats(body, inst.id) || (0..inst.args.len()).any(|slot| is_unchanging(body, inst, slot)),
        Op::If => may_become_selects(body, inst.id),
        _ => false,
    })
}

fn repeats(body: &Body, label: InstId) -> bool {
    body.terminator(body.next_marker(label)).op == Op::Repeat
}

/// Whether a parameter of a loop that repeats always has its first value.
fn is_unchanging(body: &Body, label: Inst<'_>, slot: usize) -> bool {
    let next = body.terminator(body.next_marker(label.id)).carried()[slot];
    next == label.args[slot] || next == InstId(label.id.0 + 1 + slot as u32).into()
}

fn may_become_selects(body: &Body, label: InstId) -> bool {
    let arms = body.range(InstId(label.0 + 1)..body.end_of(label));
    let is_fit = |inst: Inst<'_>| match inst.op {
        Op::Exit => inst.target() == label,
        op => matches!(op, Op::Else | Op::Load) || op.effect() == Effect::Pure,
    };
    // Beside their code, the arms have two exits and the divider.
    arms.len() <= MAX_SPECULATED + 3 && arms.into_iter().all(is_fit)
}

/// The loop that an instruction opens, divides, ends or continues.
fn loop_of(body: &Body, inst: Inst<'_>) -> Option<InstId> {
    match inst.op {
        Op::Loop => Some(inst.id),
        Op::Continue => Some(inst.target()),
        Op::Continuing => Some(body.next_marker(body.next_marker(inst.id))),
        _ => None,
    }
}

/// Rewrites part of a loop that never repeats, as a block for its `Continue`s inside one for its `Exit`s.
fn run_once(b: &mut Rewriter<'_>, inst: Inst<'_>, label: InstId) {
    let continuing = b.old().next_marker(label);
    let received = match inst.op {
        Op::Loop => {
            for marker in [label, continuing] {
                let block = b.begin_block();
                b.set_label(marker, block);
            }
            b.args(inst)
        }
        Op::Continuing => b.end(),
        _ => {
            let (block, values) = (b.label(continuing), b.map_all(inst.carried()));
            return b.exit(block, &values);
        }
    };
    b.receive(received);
}

fn begin_loop(b: &mut Rewriter<'_>, inst: Inst<'_>) {
    let (old, initial) = (b.old(), b.args(inst));
    let (label, mut params) = b.begin_loop(&initial);
    b.hint(label, inst.flags);
    b.set_label(inst.id, label);
    for slot in (0..params.len()).filter(|&slot| is_unchanging(old, inst, slot)) {
        params[slot] = initial[slot];
    }
    b.receive(params);
}

/// What some places in memory are known to hold.
#[derive(Default)]
struct Memory {
    known: SmallVec<[Known; MAX_KNOWN]>,
    depth: u32,
}

/// The same as `retain`, which is slow for a `SmallVec`.
#[inline]
fn keep(list: &mut SmallVec<[Known; MAX_KNOWN]>, test: impl Fn(Known) -> bool) {
    let (items, mut count) = (&mut list[..], 0);
    for at in 0..items.len() {
        items[count] = items[at];
        count += usize::from(test(items[at]));
    }
    list.truncate(count);
}

#[derive(Clone, Copy)]
struct Known {
    pointer: Value,
    value: Value,
    /// How many constructs were open when it was learned. It holds until that region ends.
    depth: u32,
}

impl Memory {
    /// Forgets what an instruction other than a load or store may change.
    fn pass(&mut self, inst: Inst<'_>) {
        match inst.op {
            Op::Store => {}
            op if op.is_label() => {
                self.depth += 1;
                if op == Op::Loop {
                    self.known.clear();
                }
            }
            op if op.is_marker() => {
                keep(&mut self.known, |known| known.depth < self.depth);
                self.depth -= u32::from(op == Op::End);
            }
            op if op.effect() == Effect::Writes && !op.is_terminator() => self.known.clear(),
            _ => {}
        }
    }

    fn access(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        let args = b.args(inst);
        let pointer = b.map(inst.pointer());
        let is_plain =
            (inst.flags - Flags::RELAXED).is_empty() && b.module.sharing(b.body(), inst.op, &args) == Sharing::Plain;
        if inst.op == Op::Store {
            keep(&mut self.known, |known| !may_alias(b, known.pointer, pointer));
        } else if is_plain && let Some(value) = self.recall(b, inst, pointer) {
            return b.replace(inst.id, value);
        }
        b.copy_as(Inst { args: &args, ..inst });
        // A relaxed load may have lost bits that the next one keeps.
        if is_plain && (inst.op == Op::Store || inst.flags.is_empty() || is_relaxed(b, pointer)) {
            if self.known.len() == MAX_KNOWN {
                self.known.remove(0);
            }
            let value = if inst.op == Op::Store { Store::unpack(&args).value } else { b.map(inst.value()) };
            self.known.push(Known { pointer, value, depth: self.depth });
        }
    }

    fn recall(&self, b: &mut Rewriter<'_>, load: Inst<'_>, pointer: Value) -> Option<Value> {
        let held = |pointer| self.known.iter().find(|known| known.pointer == pointer).map(|known| known.value);
        if let Some(value) = held(pointer) {
            return Some(value).filter(|&value| b.type_of(value) == load.ty);
        }
        // A module may be allowed to load and store small scalars, but not to extract them.
        let chain =
            b.def(pointer).filter(|def| def.op.is_access_chain() && def.args.len() > 1 && load.ty.bits() >= 32)?;
        let Chain { base, indices } = Chain::unpack(chain.args);
        let (mut args, mut ty) = (Args::from_slice(&[held(base)?]), b.pointee(base));
        for &index in indices {
            let index = b
                .module
                .consts
                .as_u32(index)
                .filter(|&index| Some(index) < b.module.part_count(ty) && index <= Value::MAX_LITERAL)?;
            ty = b.module.types.part(ty, index)?;
            args.push(lit(index));
        }
        Some(b.emit_with(load.flags, Op::CompositeExtract, load.ty, &args))
    }
}

fn is_relaxed(b: &Rewriter<'_>, pointer: Value) -> bool {
    let root = b.body().root(pointer);
    let of_global =
        root.as_global().map(|global| b.module[global].decorations.has(hachure_ir::Decoration::RelaxedPrecision));
    of_global.unwrap_or_else(|| b.def(root).is_some_and(|def| def.flags.contains(Flags::RELAXED)))
}

fn may_alias(b: &Rewriter<'_>, first: Value, second: Value) -> bool {
    let body = b.body();
    let roots = [body.root(first), body.root(second)];
    if roots[0] != roots[1] {
        // Only buffers can be bound to the same memory, and only a parameter can be another variable.
        let is_own = |root: Value| match root.as_global() {
            Some(global) => matches!(b.module[global].class, StorageClass::Private | StorageClass::Output),
            None => body.def(root).is_some_and(|def| def.op == Op::Variable),
        };
        let is_named = |root: Value| root.as_global().is_some() || is_own(root);
        return !(roots.iter().all(|&root| is_named(root)) && roots.iter().any(|&root| is_own(root)));
    }
    let indices = |pointer| {
        let chain = body.def(pointer).filter(|def| def.op.is_access_chain()).map(|def| Chain::unpack(def.args));
        chain.filter(|chain| chain.base == roots[0]).map_or(&[][..], |chain| chain.indices)
    };
    let consts = &b.module.consts;
    let differ = |(&x, &y): (&Value, &Value)| consts.bits(x).zip(consts.bits(y)).is_some_and(|(x, y)| x != y);
    // The elements of an array of buffers may be one buffer.
    let is_buffer_array = roots[0]
        .as_global()
        .map(|id| &b.module[id])
        .is_some_and(|global| b.module.is_storage_buffer(global) && b.module.types.as_struct(global.ty).is_none());
    is_buffer_array || !indices(first).iter().zip(indices(second)).any(differ)
}
