//! What [`Mode::Simplify`](super::Mode) does with each instruction: fold it, shorten it, or find an equal one.

use super::{Builder, is_visible};
use crate::memory::Sharing;
use crate::view::{Chain, Load, SampledImage};
use crate::{Args, Effect, Flags, InstId, Op, StorageClass, TypeId, Value, fold, joined, lit};
use rustc_hash::FxHasher;
use std::hash::Hasher;

/// The most instructions that may run needlessly so that an `If` can become `Select`s.
pub const MAX_SPECULATED: usize = 6;

/// An instruction that is yet to be emitted.
#[derive(Clone, Copy)]
pub(crate) struct Draft<'a> {
    pub flags: Flags,
    pub op: Op,
    pub ty: TypeId,
    pub args: &'a [Value],
}

impl Draft<'_> {
    fn hash(&self) -> u32 {
        let mut hasher = FxHasher::default();
        hasher.write_u64(u64::from(self.ty.0) << 32 | (self.op as u64) << 16 | u64::from(self.flags.bits()));
        match *self.args {
            [a, b] if self.op.is_commutative() => {
                hasher.write_u64(u64::from(a.min(b).to_bits()) << 32 | u64::from(a.max(b).to_bits()))
            }
            _ => self.args.iter().for_each(|arg| hasher.write_u32(arg.to_bits())),
        }
        hasher.finish() as u32
    }
}

/// How many instructions before a branch are searched for a read of a buffer.
const MAX_LOOK_BACK: u32 = 64;

impl Builder<'_> {
    pub(crate) fn emit_simplified(&mut self, draft: Draft<'_>) -> Value {
        let Draft { flags, op, ty, args } = draft;
        let is_constant_load = op == Op::Load && self.module.sharing(&self.body, op, args) == Sharing::Constant;
        if op.effect() > Effect::Derivative && !is_constant_load {
            return self.push(op, flags, ty, args).into();
        }
        let is_foldable = args.iter().fold(true, |all, arg| all & (arg.is_const() | !arg.is_typed()));
        let folded = if is_foldable { fold(self.module, op, ty, args) } else { None };
        match folded.or_else(|| self.shorten(draft)) {
            Some(value) if self.keeps_flags(flags, value) => value,
            _ => self.emit_once(draft),
        }
    }

    /// Whether a value can stand in for one with these flags.
    fn keeps_flags(&self, flags: Flags, value: Value) -> bool {
        !flags.contains(Flags::NON_UNIFORM) || self.def(value).is_none_or(|def| def.flags.contains(Flags::NON_UNIFORM))
    }

    fn shorten(&mut self, draft: Draft<'_>) -> Option<Value> {
        match draft.op {
            // A combination is made again in each block that uses it, which a marked copy of it would not be.
            Op::CopyObject => match self.def(draft.args[0]).filter(|def| def.op == Op::SampledImage) {
                Some(def) => {
                    let (flags, args) = ((def.flags | draft.flags) - Flags::DECORATED, Args::from_slice(def.args));
                    Some(self.emit_once(Draft { flags, op: Op::SampledImage, args: &args, ..draft }))
                }
                None => Some(draft.args[0]),
            },
            Op::Load => self.load_whole_input(draft),
            Op::AccessChain | Op::InBoundsAccessChain => self.join_chains(draft),
            Op::Image => {
                let combined = self.def(draft.args[0]).filter(|def| def.op == Op::SampledImage)?;
                Some(SampledImage::unpack(combined.args).image).filter(|&image| self.type_of(image) == draft.ty)
            }
            Op::CompositeExtract
            | Op::CompositeInsert
            | Op::CompositeConstruct
            | Op::VectorShuffle
            | Op::VectorExtractDynamic
            | Op::VectorInsertDynamic => self.shorten_composite(draft),
            _ if draft.ty.is_numeric() || draft.op == Op::Select => self.apply_algebra(draft),
            _ => None,
        }
    }

    /// Emits an instruction as it is, unless an equal one is in scope.
    pub(super) fn emit_once(&mut self, draft: Draft<'_>) -> Value {
        let Draft { flags, op, ty, args } = draft;
        let (hash, body, tables) = (draft.hash(), &self.body, &mut *self.tables);
        let is_equal = |id: u32| {
            let inst = body.get(InstId(id));
            let is_swapped = || op.is_commutative() && inst.args.iter().eq(args.iter().rev());
            (inst.op, inst.ty, inst.flags) == (op, ty, flags) && (inst.args.iter().eq(args) || is_swapped())
        };
        let next = body.len() as u32;
        let id = tables.values.find_or_add(hash, next, is_equal);
        if *id != next && is_visible(&tables.hidden, InstId(*id)) {
            return InstId(*id).into();
        }
        *id = next;
        self.push(op, flags, ty, args).into()
    }

    fn join_chains(&mut self, Draft { flags, op, ty, args }: Draft<'_>) -> Option<Value> {
        let Chain { base, indices } = Chain::unpack(args);
        if indices.is_empty() {
            return Some(base).filter(|&base| self.type_of(base) == ty);
        }
        let inner = self.def(base).filter(|def| def.op.is_access_chain() && !def.flags.contains(Flags::DECORATED))?;
        let joined = joined(inner.args, indices);
        let op = if inner.op == op { op } else { Op::AccessChain };
        Some(self.emit_once(Draft { flags: flags | inner.flags & Flags::NON_UNIFORM, op, ty, args: &joined }))
    }

    /// Loads one lane of an input by way of the whole vector, which then serves the other lanes too.
    fn load_whole_input(&mut self, draft: Draft<'_>) -> Option<Value> {
        let Load { pointer, memory } = Load::unpack(draft.args);
        let chain = self.def(pointer).filter(|def| def.op.is_access_chain() && memory.is_empty())?;
        let &[input, index] = chain.args else { return None };
        let global = &self.module[input.as_global()?];
        let lane = self.module.consts.as_u32(index).filter(|&lane| lane < global.ty.lanes())?;
        if global.class != StorageClass::Input || !global.ty.is_vector() || global.ty.bits() != 32 {
            return None;
        }
        let whole = self.emit_once(Draft { ty: global.ty, args: &[input], ..draft });
        Some(self.emit_once(Draft { op: Op::CompositeExtract, args: &[whole, lit(lane)], ..draft }))
    }

    /// Whether an instruction is cheap, and harmless where it did not run.
    fn can_speculate(&self, id: InstId, label: InstId) -> bool {
        let inst = self.body.get(id);
        match inst.op {
            _ if inst.flags.contains(Flags::DECORATED) => false,
            Op::Load => {
                let is_constant = self.module.sharing(&self.body, inst.op, inst.args) == Sharing::Constant;
                inst.ty.is_numeric()
                    && is_constant
                    && self.module.is_fixed_place(&self.body, inst.pointer())
                    && self.is_bound(self.body.root(inst.pointer()), label)
            }
            Op::InBoundsAccessChain => self.module.is_fixed_place(&self.body, inst.value()),
            op => op.effect() == Effect::Pure,
        }
    }

    /// Whether a variable surely has memory at `place`.
    fn is_bound(&self, root: Value, place: InstId) -> bool {
        let Some(global) = root.as_global() else { return false };
        let reads_it = |id: InstId| {
            self.body.op(id) == Op::Load
                && self.body.root(self.body.get(id).pointer()) == root
                && is_visible(&self.tables.hidden, id)
        };
        self.module
            .has_memory(global, || (place.0.saturating_sub(MAX_LOOK_BACK)..place.0).rev().map(InstId).any(reads_it))
    }

    /// Turns the `If` whose second arm has just ended into `Select`s, if both arms are short and only compute.
    pub(super) fn convert_to_selects(&mut self, label: InstId, divider: InstId) -> Option<Args> {
        let exits = [InstId(divider.0 - 1), InstId(self.body.len() as u32 - 1)];
        let is_own_exit = |&id: &InstId| self.body.op(id) == Op::Exit && self.body.get(id).target() == label;
        let is_selectable = |&value: &Value| {
            let ty = self.type_of(value);
            (ty.is_scalar() || ty.is_vector()) && (ty.bits() >= 32 || ty.is_bool())
        };
        let code = (label.0 + 1..exits[0].0).chain(divider.0 + 1..exits[1].0).map(InstId);
        let real = code.filter(|&id| self.body.op(id) != Op::Nop);
        let is_worth_it = exits.iter().all(is_own_exit)
            && !self.body.get(label).flags.contains(Flags::DONT_FLATTEN)
            && self.body.get(exits[0]).carried().iter().all(is_selectable)
            && real.enumerate().all(|(count, id)| count < MAX_SPECULATED && self.can_speculate(id, label));
        if !is_worth_it {
            return None;
        }
        let (condition, yes) = (self.body.get(label).condition(), Args::from_slice(self.body.get(exits[0]).args));
        let no = self.pop();
        for id in [label, exits[0], divider] {
            let stored = &mut self.body.insts[id.index()];
            (stored.op, stored.len) = (Op::Nop, 0);
        }
        self.body.ops.insert(Op::Nop);
        self.reveal_from(label.0);
        (self.is_dead, self.newest_params) = (false, 0..0);
        let select = |(&yes, &no): (&Value, &Value)| {
            let defs = [yes, no].map(|value| self.def(value).map(|def| def.flags & Flags::RELAXED));
            let flags = defs[0].unwrap_or_default() & defs[1].unwrap_or_default();
            self.emit_with(flags, Op::Select, self.type_of(yes), &[condition, yes, no])
        };
        Some(yes[1..].iter().zip(&no[1..]).map(select).collect())
    }
}
