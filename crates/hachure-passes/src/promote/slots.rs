//! Loads and stores of promoted variables, as reads and writes of their slots.

use super::Promoter;
use super::plan::{Fate, Variable};
use hachure_ir::view::Chain;
use hachure_ir::{Args, Body, Flags, Module, Op, Rewriter, Type, TypeId, Value, joined, lit};

/// The most slots that one variable is split into.
pub(crate) const MAX_SLOTS: usize = 256;

/// The number of parts, if values of a type are split further.
pub(super) fn split_count(module: &Module, ty: TypeId) -> Option<u32> {
    module.part_count(ty).filter(|&count| count > 0 && !ty.is_numeric())
}

/// The number of slots that a type splits into, or some number above [`MAX_SLOTS`].
pub(crate) fn slot_count(module: &Module, ty: TypeId) -> usize {
    match (split_count(module, ty), module.types.get(ty)) {
        (Some(len), Type::Array { element, .. }) => {
            (len as usize).min(MAX_SLOTS + 1) * slot_count(module, element).min(MAX_SLOTS + 1)
        }
        (Some(_), Type::Struct(id)) => {
            let mut counts = module.types[id].members.iter().map(|member| slot_count(module, member.ty));
            counts.try_fold(0, |sum, count| Some(sum + count).filter(|&sum| sum <= MAX_SLOTS)).unwrap_or(MAX_SLOTS + 1)
        }
        _ => 1,
    }
}

/// A part of a variable: some whole slots, or something inside one.
pub(super) struct Place {
    pub first: usize,
    pub count: usize,
    /// The type of those slots together.
    pub ty: TypeId,
    /// The old indices that go on inside the one slot.
    pub inner: Args,
}

impl Place {
    /// Where an old pointer into a promoted variable points.
    pub fn of(module: &Module, body: &Body, variable: &Variable, mut pointer: Value) -> Place {
        let mut place =
            Place { first: variable.first_slot, count: variable.slot_count, ty: variable.ty, inner: Args::new() };
        while let Some(chain) = body.def(pointer).filter(|def| def.op.is_access_chain()) {
            let Chain { base, indices } = Chain::unpack(chain.args);
            place.inner.insert_from_slice(0, indices);
            pointer = base;
        }
        while variable.is_split && !place.inner.is_empty() && split_count(module, place.ty).is_some() {
            let (whole, index) = (place.ty, module.consts.as_u32(place.inner.remove(0)).unwrap_or(0));
            let part = |index| module.types.part(whole, index).unwrap_or(whole);
            (place.ty, place.count) = (part(index), slot_count(module, part(index)));
            place.first += (0..index).map(|earlier| slot_count(module, part(earlier))).sum::<usize>();
        }
        place
    }

    /// The indices inside the slot: literals, and perhaps a last one that picks a lane at run time.
    fn path(&self, b: &Rewriter<'_>) -> (Args, Option<Value>) {
        let known = |&index: &Value| b.module.consts.as_u32(index).map(lit);
        let path: Args = self.inner.iter().map_while(known).collect();
        let lane = self.inner.get(path.len()).map(|&index| b.map(index));
        (path, lane)
    }
}

fn extract(b: &mut Rewriter<'_>, flags: Flags, whole: Value, path: &[Value]) -> Value {
    let step = |ty, index: &Value| b.module.types.part(ty, index.literal());
    match path.iter().try_fold(b.type_of(whole), step) {
        Some(ty) if !path.is_empty() => b.emit_with(flags, Op::CompositeExtract, ty, &joined(&[whole], path)),
        _ => whole,
    }
}

impl Promoter<'_> {
    pub(super) fn initialize(&mut self, b: &mut Rewriter<'_>, variable: &Variable, init: Option<Value>) {
        self.values[variable.first_slot..][..variable.slot_count].fill(Value::NONE);
        if let Some(init) = init {
            self.scatter(b, variable.is_split, &mut variable.first_slot.clone(), init);
        }
    }

    /// Reads through an old pointer, whether or not its variable is promoted.
    pub(super) fn load(&mut self, b: &mut Rewriter<'_>, pointer: Value, flags: Flags) -> Value {
        let Some(variable) = self.plan.variable(b.old(), pointer).filter(|variable| variable.fate == Fate::Promoted)
        else {
            let pointer = b.map(pointer);
            return b.load(pointer);
        };
        let (place, precision) = (Place::of(b.module, b.old(), variable, pointer), flags & Flags::RELAXED);
        let (path, lane) = place.path(b);
        let whole = self.gather(b, variable.is_split, &mut place.first.clone(), place.ty);
        let mut value = extract(b, precision, whole, &path);
        if let Some(lane) = lane {
            let ty = b.type_of(value).with_lanes(1);
            value = b.emit_with(precision, Op::VectorExtractDynamic, ty, &[value, lane]);
        }
        let ty = b.type_of(value);
        if flags.contains(Flags::NON_UNIFORM) { b.emit_with(flags, Op::CopyObject, ty, &[value]) } else { value }
    }

    /// Writes through an old pointer, whatever becomes of its variable.
    pub(super) fn store(&mut self, b: &mut Rewriter<'_>, pointer: Value, mut value: Value) {
        let variable = match self.plan.variable(b.old(), pointer) {
            Some(variable) if variable.fate == Fate::Promoted => variable,
            Some(variable) if variable.fate != Fate::Kept => return,
            _ => {
                let pointer = b.map(pointer);
                return b.store(pointer, value);
            }
        };
        let place = Place::of(b.module, b.old(), variable, pointer);
        if !place.inner.is_empty() {
            let ((path, lane), flags) = (place.path(b), self.plan.slots[place.first].flags);
            let whole = self.value(b, place.first);
            if let Some(lane) = lane {
                let vector = extract(b, flags, whole, &path);
                let ty = b.type_of(vector);
                value = b.emit_with(flags, Op::VectorInsertDynamic, ty, &[vector, value, lane]);
            }
            if !path.is_empty() {
                value = b.emit_with(flags, Op::CompositeInsert, place.ty, &joined(&[value, whole], &path));
            }
        }
        self.scatter(b, variable.is_split, &mut place.first.clone(), value);
    }

    /// Builds a value from the slots that start at `next`.
    fn gather(&self, b: &mut Rewriter<'_>, is_split: bool, next: &mut usize, ty: TypeId) -> Value {
        let Some(count) = split_count(b.module, ty).filter(|_| is_split) else {
            *next += 1;
            return self.value(b, *next - 1);
        };
        let part = |index| {
            let part = b.module.types.part(ty, index).unwrap_or(ty);
            self.gather(b, is_split, next, part)
        };
        let parts: Args = (0..count).map(part).collect();
        b.emit_with(Flags::empty(), Op::CompositeConstruct, ty, &parts)
    }

    /// Takes a value apart into the slots that start at `next`.
    fn scatter(&mut self, b: &mut Rewriter<'_>, is_split: bool, next: &mut usize, value: Value) {
        let Some(count) = split_count(b.module, b.type_of(value)).filter(|_| is_split) else {
            self.set(b, *next, value);
            *next += 1;
            return;
        };
        for index in 0..count {
            let is_numeric = b.module.types.part(b.type_of(value), index).is_some_and(TypeId::is_numeric);
            let flags = if is_numeric { self.plan.slots[*next].flags } else { Flags::empty() };
            let part = extract(b, flags, value, &[lit(index)]);
            self.scatter(b, is_split, next, part);
        }
    }
}
