//! Decides what becomes of each variable, and which slots each construct has to carry.

use super::Privates;
use super::slots::{MAX_SLOTS, Place, slot_count, split_count};
use hachure_ir::view::{Chain, CopyMemory, Store};
use hachure_ir::{
    Body, Decoration, Decorations, Effect, Flags, FuncId, Inst, InstId, Module, Op, OpSet, StorageClass, Symbol, Type,
    TypeId, Value, sort_by_key,
};
use smallvec::{SmallVec, smallvec};

const NONE: u32 = u32::MAX;
/// Jumps times slots can grow with the square of the code. Past this many for each instruction, memory is cheaper.
const MAX_CARRIED_PER_INST: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    Promoted,
    /// Nothing loads it, so it goes with its stores.
    Dropped,
    /// It stays in memory, and its only store becomes this initializer.
    Initialized(Value),
}

pub(super) struct Variable {
    pub pointer: Value,
    pub ty: TypeId,
    pub fate: Fate,
    pub is_split: bool,
    pub first_slot: usize,
    pub slot_count: usize,
    uses: Uses,
}

/// What the code does with a variable. Places are instruction numbers.
#[derive(Default)]
struct Uses {
    escapes: bool,
    is_indexed_freely: bool,
    has_partial_stores: bool,
    stores: u32,
    stored_value: Option<Value>,
    last_load: Option<u32>,
    last_access: u32,
    /// Where it was declared, and, if its first access stores all of it, that place and the end of its region.
    declared: u32,
    first_store: Option<(u32, u32)>,
    /// The latest case that stores it and falls through.
    falling_case: u32,
}

impl Uses {
    /// The place before which its contents cannot matter.
    fn birth(&self) -> u32 {
        self.first_store
            .filter(|&(_, region_end)| self.last_access < region_end)
            .map_or(self.declared, |(place, _)| place)
    }
}

/// The region that an instruction stands in.
#[derive(Clone, Copy)]
struct Region {
    label: InstId,
    end: u32,
    /// The innermost case around it that falls through.
    falling_case: u32,
}

pub(super) struct Slot {
    pub ty: TypeId,
    pub flags: Flags,
    pub name: Symbol,
}

/// A slot that a construct stores to.
#[derive(Clone, Copy)]
pub(super) struct Stored {
    label: InstId,
    pub slot: usize,
    /// Whether it may be loaded after the construct or in a later round, and so needs `Param`s.
    pub is_carried: bool,
}

pub(super) struct Plan {
    pub variables: Vec<Variable>,
    pub slots: Vec<Slot>,
    /// For a pointer its variable, and for a marker its label. The globals follow the instructions.
    owners: Vec<u32>,
    /// Sorted by label.
    stored: Vec<Stored>,
}

impl Plan {
    /// Gives nothing if there is nothing to do.
    pub fn make(module: &Module, function: FuncId, privates: &Privates) -> Option<Plan> {
        let body = &module[function].body;
        let owned = privates.owned_by(module, function);
        if owned.is_empty() && !body.has(Op::Variable) {
            return None;
        }
        let owners = vec![NONE; body.len() + module.global_bound() + 1];
        let (variables, slots) = (Vec::with_capacity(16), Vec::with_capacity(16));
        let mut plan = Plan { variables, slots, owners, stored: Vec::new() };
        for id in owned {
            // An initializer would be shared with the other entry points.
            let stores = u32::from(module[id].init.is_some() || module.entry_points.len() > 1);
            plan.add(body.len() + id.index(), id.into(), module[id].ty, Uses { stores, ..Uses::default() });
        }
        plan.survey(module, body);
        (0..plan.variables.len()).for_each(|index| plan.decide(module, body, index));
        let has_work = plan.variables.iter().any(|variable| variable.fate != Fate::Kept);
        (has_work && plan.find_stored(module, body)).then_some(plan)
    }

    #[inline]
    fn owner(&self, body: &Body, pointer: Value) -> Option<usize> {
        // Whatever is neither an instruction nor a global finds the spare place at the end. That takes no branch.
        let of_global = body.len().saturating_add(pointer.global_place());
        let place = pointer.inst_place().min(of_global).min(self.owners.len() - 1);
        Some(self.owners[place]).filter(|&owner| owner != NONE).map(|owner| owner as usize)
    }

    /// The variable that a pointer points into.
    #[inline]
    pub fn variable(&self, body: &Body, pointer: Value) -> Option<&Variable> {
        self.owner(body, pointer).map(|index| &self.variables[index])
    }

    pub fn label_of(&self, marker: InstId) -> InstId {
        InstId(self.owners[marker.index()])
    }

    pub fn stored_in(&self, label: InstId) -> &[Stored] {
        let rest = &self.stored[self.stored.partition_point(|each| each.label < label)..];
        &rest[..rest.partition_point(|each| each.label == label)]
    }

    fn add(&mut self, place: usize, pointer: Value, ty: TypeId, uses: Uses) {
        self.owners[place] = self.variables.len() as u32;
        self.variables.push(Variable {
            pointer,
            ty,
            fate: Fate::Kept,
            is_split: false,
            first_slot: 0,
            slot_count: 1,
            uses,
        });
    }

    fn survey(&mut self, module: &Module, body: &Body) {
        let (mut region, mut outer) =
            (Region { label: InstId(0), end: body.len() as u32, falling_case: 0 }, Vec::<Region>::new());
        for inst in body.iter() {
            if inst.op == Op::Variable {
                let (_, ty) = module.types.as_pointer(inst.ty).unwrap_or((StorageClass::Function, inst.ty));
                let stores = inst.args.len() as u32;
                self.add(inst.id.index(), inst.value(), ty, Uses { declared: inst.id.0, stores, ..Uses::default() });
            }
            for (position, &arg) in inst.args.iter().enumerate() {
                if let Some(index) = self.owner(body, arg).filter(|_| position > 0 || !inst.op.is_jump()) {
                    self.note_use(module, body, inst, (index, position), region);
                }
            }
            if !inst.op.is_marker() {
                continue;
            }
            let label = if inst.op.is_label() { inst.id } else { region.label };
            self.owners[inst.id.index()] = label.0;
            if !inst.op.is_label() {
                region = outer.pop().unwrap_or(region);
            }
            if inst.op != Op::End {
                let falls = inst.op == Op::Case && body.terminator(inst.id).op == Op::Fallthrough;
                let falling_case = if falls { inst.id.0 } else { region.falling_case };
                outer.push(std::mem::replace(
                    &mut region,
                    Region { label, end: body.next_marker(inst.id).0, falling_case },
                ));
            }
        }
    }

    /// Notes that operand `position` of an instruction points into variable `index`.
    #[inline(never)]
    fn note_use(
        &mut self,
        module: &Module,
        body: &Body,
        inst: Inst<'_>,
        (index, position): (usize, usize),
        Region { end: region_end, falling_case, .. }: Region,
    ) {
        let (pointer, place) = (inst.args[position], inst.id.0);
        let variable = &mut self.variables[index];
        let (is_whole, uses) = (pointer == variable.pointer, &mut variable.uses);
        let is_typed = |pointer| module.types.as_pointer(module.type_of(body, pointer)).is_some();
        let is_plain = !inst.flags.contains(Flags::DECORATED)
            && inst.args.len() == 1 + usize::from(inst.op != Op::Load)
            && (inst.op != Op::CopyMemory || is_typed(inst.args[1 - position]));
        match (inst.op, position) {
            (Op::AccessChain | Op::InBoundsAccessChain, 0) => {
                let Chain { indices, .. } = Chain::unpack(inst.args);
                uses.is_indexed_freely |= !has_known_path(module, module.type_of(body, pointer), indices);
                self.owners[inst.id.index()] = index as u32;
                return;
            }
            (Op::Load, 0) | (Op::CopyMemory, 1) if is_plain => uses.last_load = Some(place),
            (Op::Store | Op::CopyMemory, 0) if is_plain => {
                let reads_itself =
                    || inst.op == Op::CopyMemory && body.root(CopyMemory::unpack(inst.args).source) == pointer;
                let is_first = is_whole && uses.last_access == 0 && !reads_itself();
                uses.first_store = uses.first_store.or(is_first.then_some((place, region_end)));
                uses.stored_value = (is_whole && inst.op == Op::Store).then(|| Store::unpack(inst.args).value);
                uses.has_partial_stores |= !is_whole;
                uses.falling_case = uses.falling_case.max(falling_case);
                uses.stores += 1;
            }
            _ => uses.escapes = true,
        }
        // One more, so that 0 can mean none.
        uses.last_access = place + 1;
    }

    fn decide(&mut self, module: &Module, body: &Body, index: usize) {
        let variable = &mut self.variables[index];
        let (uses, ty) = (&variable.uses, variable.ty);
        let is_split = uses.has_partial_stores && split_count(module, ty).is_some();
        let count = if is_split { slot_count(module, ty) } else { 1 };
        let can_promote = !uses.is_indexed_freely && uses.falling_case <= uses.birth() && count <= MAX_SLOTS;
        variable.fate = match uses.stored_value {
            _ if uses.escapes || uses.last_access == 0 && variable.pointer.as_global().is_some() => Fate::Kept,
            _ if uses.last_load.is_none() => Fate::Dropped,
            _ if can_promote && (module.is_storable(ty) || uses.stores == 1 && uses.birth() != uses.declared) => {
                Fate::Promoted
            }
            Some(constant) if uses.stores == 1 && constant.is_const() && !module.consts.is_undef(constant) => {
                Fate::Initialized(constant)
            }
            _ => Fate::Kept,
        };
        if variable.fate != Fate::Promoted {
            return;
        }
        (variable.is_split, variable.first_slot, variable.slot_count) = (is_split, self.slots.len(), count);
        let (name, flags) = match (variable.pointer.as_global(), body.def(variable.pointer)) {
            (Some(global), _) => (module[global].name, precision(&module[global].decorations)),
            (_, def) => def.map_or_else(Default::default, |def| (body.name(def.id), def.flags & Flags::RELAXED)),
        };
        // glslang calls every argument's temporary this, which says less than the names that its values may yet get.
        let name = if &module[name] == "param" { Symbol::NONE } else { name };
        add_slots(module, Slot { ty, flags, name }, is_split, &mut self.slots);
    }

    /// Lists the slots that each construct stores to, and says whether their number is bearable.
    fn find_stored(&mut self, module: &Module, body: &Body) -> bool {
        if !body.has_any(&OpSet::LABELS) {
            return true;
        }
        let budget = MAX_CARRIED_PER_INST * body.len() + (1 << 16);
        self.stored.reserve(2 * self.slots.len());
        // The constructs that were open at a slot's previous store have it already.
        let mut previous_stores: SmallVec<[u32; 32]> = smallvec![0; self.slots.len()];
        let (mut open, mut loops) = (SmallVec::<[InstId; 16]>::new(), SmallVec::<[InstId; 16]>::new());
        for inst in body.iter().filter(|inst| inst.op.effect() == Effect::Writes) {
            if inst.op.is_label() {
                open.push(inst.id);
                loops.extend((inst.op == Op::Loop).then_some(inst.id));
            } else if inst.op == Op::End && open.pop() == loops.last().copied() {
                loops.pop();
            }
            let is_store = matches!(inst.op, Op::Store | Op::CopyMemory) && !open.is_empty();
            let Some(index) = is_store.then(|| self.owner(body, inst.pointer())).flatten() else { continue };
            let variable = &self.variables[index];
            if variable.fate != Fate::Promoted {
                continue;
            }
            let (birth, last_load) = (variable.uses.birth(), variable.uses.last_load.unwrap_or(0));
            let is_within_life = |label: &InstId| label.0 >= birth;
            let outermost_loop = loops.get(loops.partition_point(|label| !is_within_life(label)));
            let Place { first, count, .. } = Place::of(module, body, variable, inst.pointer());
            for (slot, previous) in previous_stores.iter_mut().enumerate().skip(first).take(count) {
                let previous = std::mem::replace(previous, inst.id.0);
                for &label in open.iter().rev().take_while(|label| is_within_life(label) && label.0 >= previous) {
                    let horizon = outermost_loop
                        .filter(|&&outer| outer <= label)
                        .map_or_else(|| body.end_of(label), |&outer| outer);
                    self.stored.push(Stored { label, slot, is_carried: last_load > horizon.0 });
                }
            }
            if self.stored.len() > budget {
                return false;
            }
        }
        sort_by_key(&mut self.stored, |each| (each.label, each.slot));
        let jumps = body.iter().filter(|inst| inst.op.is_jump());
        self.stored.len() <= MAX_CARRIED_PER_INST
            || jumps.map(|jump| self.stored_in(jump.target()).len()).sum::<usize>() <= budget
    }
}

fn precision(decorations: &Decorations) -> Flags {
    if decorations.has(Decoration::RelaxedPrecision) { Flags::RELAXED } else { Flags::empty() }
}

fn add_slots(module: &Module, whole: Slot, is_split: bool, slots: &mut Vec<Slot>) {
    let Some(count) = split_count(module, whole.ty).filter(|_| is_split) else { return slots.push(whole) };
    for index in 0..count {
        let part = match module.types.get(whole.ty) {
            Type::Struct(id) => {
                let member = &module.types[id].members[index as usize];
                Slot { ty: member.ty, flags: precision(&member.decorations), name: member.name }
            }
            _ => Slot { ty: module.types.part(whole.ty, index).unwrap_or(whole.ty), ..whole },
        };
        add_slots(module, part, is_split, slots);
    }
}

/// Whether each index is a constant in range, or else picks a vector's lane.
fn has_known_path(module: &Module, pointer: TypeId, indices: &[Value]) -> bool {
    let step = |ty: TypeId, &index: &Value| match module.consts.bits(index) {
        Some(known) => module
            .types
            .part(ty, known as u32)
            .filter(|_| Some(known) < module.part_count(ty).map(u64::from) && known <= Value::MAX_LITERAL.into()),
        None => ty.is_vector().then(|| ty.with_lanes(1)),
    };
    module.types.as_pointer(pointer).and_then(|(_, pointee)| indices.iter().try_fold(pointee, step)).is_some()
}
