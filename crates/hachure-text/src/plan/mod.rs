//! Decides, before a function is printed, where each value is computed and which variable holds it.
//!
//! [`inline`] walks backwards and picks the instructions that are printed inside their user's expression. [`homes`]
//! then walks forwards and lets values whose lives do not overlap share a variable, which turns `Param`s back into the
//! assignments that they came from. Both take linear time.

mod homes;
mod inline;
mod operands;

pub use inline::gives_pair;
pub use operands::swizzled;
pub(crate) use operands::{Run, arm_truth, known_truth, runs, shuffle_runs};

use crate::Dialect;
use hachure_ir::{Body, BuiltIn, Decoration, ExecutionModel, FuncId, InstId, Module, Op, StorageClass, Value};

/// No instruction. As a place in a body, it comes after all.
const NOWHERE: u32 = u32::MAX;

bitflags::bitflags! {
    /// What the plan says about an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Marks: u16 {
        /// Nothing is printed in its own place: it is unused, or inline.
        const SILENT = 1;
        /// It is printed wherever it is used.
        const INLINE = 1 << 1;
        /// Its result is held in a variable.
        const HELD = 1 << 2;
        /// A jump that leads where the end of its region does anyway.
        const IMPLIED = 1 << 3;
        /// A loop with a `continue` in it.
        const CONTINUED = 1 << 4;
        /// An `If` that is printed as `?:`, `&&` or `||`.
        const EXPRESSION = 1 << 5;
        /// A use is evaluated only under a condition.
        const LAZY = 1 << 6;
        /// A use is not `precise`.
        const IMPRECISE_USE = 1 << 7;
        /// A use is something else than the whole right side of a statement.
        const NESTED_USE = 1 << 8;
        /// A variable that is passed to a function which only reads it.
        const ARGUMENT = 1 << 9;
        /// Its variable is assigned again after it is declared.
        const ASSIGNED = 1 << 10;
    }
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    /// The last place where it is evaluated. A use in a loop that began later counts as the loop's end.
    latest: u32,
    /// The instruction whose variable holds it. For a `Variable`, the store that declares it, and for a jump
    /// its destination.
    home: u32,
    /// For a variable or pointer parameter, the next write.
    next_write: u32,
    /// How often it is printed, up to 255.
    uses: u8,
    /// For a `Variable`, how many operands name it, up to 255.
    mentions: u8,
    /// The deepest that a use lies in an expression, and in constructs.
    nesting: u8,
    depth: u16,
    marks: Marks,
}

impl Slot {
    const UNUSED: Slot = Slot {
        latest: 0,
        home: NOWHERE,
        next_write: NOWHERE,
        uses: 0,
        mentions: 0,
        nesting: 0,
        depth: 0,
        marks: Marks::empty(),
    };
}

/// Who can change a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sharing {
    Nobody,
    /// This invocation, through this variable. The function and place are those of the next write.
    Own(FuncId, u32),
    /// Other invocations, or another variable for the same memory.
    Anybody,
}

/// What a caller must know about a function.
#[derive(Clone, Copy, Debug, Default)]
struct Summary {
    /// Whether it does more than give a result and write its parameters.
    has_effects: bool,
    /// Where its parameters start in [`Plan::written_params`].
    params: u32,
}

/// The decisions for the function being printed, and what is known about those before it.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    slots: Vec<Slot>,
    globals: Vec<Sharing>,
    summaries: Vec<Summary>,
    written_params: Vec<bool>,
    frames: Vec<inline::Frame>,
    /// The labels and ends of the loops around a place, outermost first.
    loops: Vec<(u32, u32)>,
    /// For each variable, the last use of any value in it so far.
    busy_until: Vec<u32>,
    /// For each variable, how many pending copies of a jump read it. All are zero between jumps.
    pub readers: Vec<u32>,
}

impl Plan {
    pub fn begin_module(&mut self, module: &Module) {
        self.summaries.clear();
        self.summaries.resize(module.function_bound(), Summary::default());
        self.written_params.clear();
        self.globals.clear();
        self.globals.resize(module.global_bound(), Sharing::Nobody);
        let shares_outputs = module.entry_points[0].model == ExecutionModel::TessellationControl;
        for (id, global) in module.globals() {
            self.globals[id.index()] = match global.class {
                StorageClass::Input
                    if global.decorations.get(Decoration::BuiltIn) == Some(BuiltIn::HelperInvocation.0) =>
                {
                    Sharing::Anybody
                }
                StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant => Sharing::Nobody,
                StorageClass::Uniform if !module.is_storage_buffer(global) => Sharing::Nobody,
                StorageClass::Output if shares_outputs => Sharing::Anybody,
                StorageClass::Output | StorageClass::Private => Sharing::Own(FuncId(NOWHERE), NOWHERE),
                _ => Sharing::Anybody,
            };
        }
    }

    /// Plans a function, after all that it calls.
    pub fn make(&mut self, module: &Module, function: FuncId, dialect: &dyn Dialect) {
        let body = &module[function].body;
        self.slots.clear();
        self.slots.resize(body.len(), Slot::UNUSED);
        let has_effects = inline::choose(self, module, function, dialect);
        self.summaries[function.index()] = Summary { has_effects, params: self.written_params.len() as u32 };
        self.written_params.extend(body.params().map(|param| self.slots[param.id.index()].next_write != NOWHERE));
        homes::choose(self, module, body, dialect.syntax().has_let);
        self.readers.resize(body.len(), 0);
    }

    #[inline]
    pub fn is(&self, id: InstId, marks: Marks) -> bool {
        self.slots[id.index()].marks.intersects(marks)
    }

    /// The instruction whose variable holds a result.
    #[inline]
    pub fn home(&self, id: InstId) -> InstId {
        let slot = &self.slots[id.index()];
        if slot.marks.contains(Marks::HELD) { InstId(slot.home) } else { id }
    }

    /// The variable that holds an operand, if one does.
    #[inline]
    pub fn holder(&self, value: Value) -> Option<InstId> {
        value.as_inst().filter(|&id| self.is(id, Marks::HELD)).map(|id| self.home(id))
    }

    /// Whether a result needs a variable declared for it.
    #[inline]
    pub fn declares(&self, id: InstId) -> bool {
        self.is(id, Marks::HELD) && self.home(id) == id
    }

    /// The store that gives a `Variable` its first value, if the declaration can wait for it.
    #[inline]
    pub fn first_store(&self, variable: InstId) -> Option<InstId> {
        Some(InstId(self.slots[variable.index()].home)).filter(|store| store.0 != NOWHERE)
    }

    /// Whether a `Variable` appears in the text.
    pub fn is_declared_variable(&self, variable: InstId) -> bool {
        let slot = &self.slots[variable.index()];
        slot.uses > 0 && !slot.marks.contains(Marks::INLINE)
    }

    /// The marker whose `Param`s a jump sets, if it carries values.
    #[inline]
    pub fn destination(&self, jump: InstId) -> InstId {
        InstId(self.slots[jump.index()].home)
    }

    /// Whether a variable is not needed after some place.
    pub fn ends_by(&self, variable: InstId, place: InstId) -> bool {
        let shared = if self.is(variable, Marks::HELD) { self.busy_until[variable.index()] } else { 0 };
        self.slots[variable.index()].latest.max(shared) <= place.0
    }

    pub fn writes_param(&self, function: FuncId, index: usize) -> bool {
        self.written_params[self.summaries[function.index()].params as usize + index]
    }

    /// Visits the variables of the values that an operand's expression reads.
    pub fn for_each_holder(&self, module: &Module, body: &Body, value: Value, visit: &mut dyn FnMut(InstId)) {
        let Some(inst) = body.def(value) else { return };
        let mut descend = |operand| self.for_each_holder(module, body, operand, visit);
        match inst.op {
            _ if !self.is(inst.id, Marks::INLINE) => self.holder(value).into_iter().for_each(visit),
            Op::Variable => self.first_store(inst.id).into_iter().for_each(|store| descend(body.get(store).args[1])),
            Op::Param => {
                let label = body.next_marker(InstId(inst.id.0 - 1));
                descend(body.get(label).args[0]);
                for exit in [body.terminator(label), body.terminator(body.next_marker(label))] {
                    if known_truth(body, exit, exit.args[1]).is_none() {
                        descend(exit.args[1]);
                    }
                }
            }
            _ => operands::for_each(module, body, inst, |operand, _| descend(operand)),
        }
    }
}
