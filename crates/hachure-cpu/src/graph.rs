//! A shader as a list of scalar SSA nodes with forward jumps and loops: the form between the IR and the bytecode.

use crate::code::{Alu, Given, Reg};
use hachure_ir::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A node, and the scalar that it gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

impl Id {
    /// The constant whose bits are all zero. It also fills the operands that an operation does not have.
    pub const ZERO: Id = Id(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Scalars = SmallVec<[Id; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);

/// A scalar of a variable: the one at `offset` plus `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub variable: u32,
    pub offset: u32,
    pub index: Option<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Given(Given),
    /// A register that is filled for each block.
    Input(Reg),
    Alu(Alu, [Id; 4]),
    LoadUniform(Id),
    Derivative(Id, u8),
    /// Its four [`Node::Channel`]s have the next ids.
    Sample(u32, [Id; 2]),
    Channel(Id),
    Clear(u32),
    Load(Slot),
    Store(Slot, Id),
    /// What the jumps to a label carry. It stands in no list: [`Node::Move`]s set it.
    Param(Label),
    /// Unless it is masked, it may also change lanes that are not active.
    Move {
        param: Id,
        value: Id,
        is_masked: bool,
    },
    /// From here on lanes may wait at the label. Labels are placed in the reverse order of their opening.
    Open(Label),
    Branch {
        condition: Id,
        when: bool,
        label: Label,
    },
    Jump(Label),
    Place(Label),
    /// Places a loop's first label, which only [`Node::Repeat`] goes back to.
    Loop(Label),
    Repeat(Label),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        let operands = match self {
            Node::Alu(_, args) => args,
            Node::Sample(_, [x, y]) => [x, y, Id::ZERO, Id::ZERO],
            Node::Store(slot, value) => [slot.index.unwrap_or(Id::ZERO), value, Id::ZERO, Id::ZERO],
            Node::Load(Slot { index: Some(id), .. })
            | Node::LoadUniform(id)
            | Node::Derivative(id, _)
            | Node::Channel(id)
            | Node::Move { value: id, .. }
            | Node::Branch { condition: id, .. } => [id, Id::ZERO, Id::ZERO, Id::ZERO],
            _ => [Id::ZERO; 4],
        };
        operands.into_iter().filter(|&id| id != Id::ZERO)
    }
}

#[derive(Clone, Debug, Default)]
pub struct LabelInfo {
    pub params: Scalars,
    /// For a loop, where it is in the input.
    pub span: Span,
    /// Whether lanes may wait at it, as opposed to just running into it.
    pub is_awaited: bool,
    loop_depth: u32,
    arrivals: u32,
    /// Where in the body the newest jump to it begins and ends, and what it carries.
    newest: (usize, usize, Scalars),
}

/// The region of the nodes that no pixel changes, which never closes.
const SETUP: u32 = 0;

#[derive(Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// For each node, the run of code that it was made in. It can be used again while that is open.
    pub regions: Vec<u32>,
    /// The nodes that depend only on what is [`Given`], in order.
    pub setup: Vec<Id>,
    /// The other nodes, in order.
    pub body: Vec<Id>,
    pub labels: Vec<LabelInfo>,
    /// The number of scalars in each variable.
    pub variables: Vec<u32>,
    pub colour: [Id; 4],
    open_regions: Vec<u32>,
    region_count: u32,
    known: FxHashMap<Node, Id>,
    /// What was stored since the last label.
    stored: FxHashMap<Slot, Id>,
    /// The contents of the variables that never change.
    frozen: FxHashMap<Slot, Id>,
    loop_depth: u32,
}

impl Graph {
    pub fn new() -> Graph {
        let mut graph = Graph {
            nodes: Vec::with_capacity(256),
            regions: Vec::with_capacity(256),
            setup: Vec::new(),
            body: Vec::with_capacity(256),
            labels: Vec::new(),
            variables: Vec::new(),
            colour: [Id::ZERO; 4],
            open_regions: vec![SETUP, SETUP + 1],
            region_count: 2,
            known: FxHashMap::default(),
            stored: FxHashMap::default(),
            frozen: FxHashMap::default(),
            loop_depth: 0,
        };
        graph.bits(0);
        graph
    }

    pub fn node(&self, id: Id) -> Node {
        self.nodes[id.index()]
    }

    fn add(&mut self, node: Node, region: u32) -> Id {
        self.nodes.push(node);
        self.regions.push(region);
        Id(self.nodes.len() as u32 - 1)
    }

    /// Appends a node to the body.
    pub fn push(&mut self, node: Node) -> Id {
        let id = self.add(node, self.open_regions[self.open_regions.len() - 1]);
        self.body.push(id);
        id
    }

    /// The value of a node that depends only on its operands, made unless it is at hand.
    pub fn pure(&mut self, node: Node) -> Id {
        let is_at_hand = |id: &&Id| self.open_regions.binary_search(&self.regions[id.index()]).is_ok();
        if let Some(&id) = self.known.get(&node).filter(is_at_hand) {
            return id;
        }
        let can_move = matches!(node, Node::Given(_) | Node::Alu(..) | Node::LoadUniform(_));
        let id = if can_move && node.operands().all(|id| self.is_fixed(id)) {
            let id = self.add(node, SETUP);
            self.setup.push(id);
            id
        } else {
            self.push(node)
        };
        self.known.insert(node, id);
        id
    }

    /// Whether no pixel changes a node.
    pub fn is_fixed(&self, id: Id) -> bool {
        self.regions[id.index()] == SETUP
    }

    /// Whether a node is a constant that is no NaN.
    pub fn is_number(&self, id: Id) -> bool {
        matches!(self.node(id), Node::Given(Given::Const(bits)) if !f32::from_bits(bits).is_nan())
    }

    pub fn bits(&mut self, bits: u32) -> Id {
        self.pure(Node::Given(Given::Const(bits)))
    }

    pub fn float(&mut self, number: f32) -> Id {
        self.bits(number.to_bits())
    }

    pub fn as_bits(&self, id: Id) -> Option<u32> {
        if let Node::Given(Given::Const(bits)) = self.node(id) { Some(bits) } else { None }
    }

    pub fn alu<const N: usize>(&mut self, op: Alu, args: [Id; N]) -> Id {
        let args: [Id; 4] = std::array::from_fn(|index| args.get(index).copied().unwrap_or(Id::ZERO));
        let is_one = |id| self.as_bits(id) == Some(1f32.to_bits());
        match (op, args) {
            (Alu::FMul | Alu::FDiv, [x, one, ..]) if is_one(one) => x,
            (Alu::FMul, [one, x, ..]) if is_one(one) => x,
            (Alu::IMul, [x, one, ..]) if self.as_bits(one) == Some(1) => x,
            (Alu::FSub | Alu::IAdd | Alu::ISub | Alu::Or | Alu::ShiftLeft | Alu::ShiftRight, [x, Id::ZERO, ..]) => x,
            (Alu::IAdd | Alu::Or, [Id::ZERO, x, ..]) | (Alu::Select, [Id::ZERO, _, x, _]) => x,
            _ => self.pure(Node::Alu(op, args)),
        }
    }

    pub fn sample(&mut self, texture: u32, at: [Id; 2]) -> [Id; 4] {
        let sample = self.pure(Node::Sample(texture, at));
        if sample.index() + 1 == self.nodes.len() {
            (0..4).for_each(|_| _ = self.push(Node::Channel(sample)));
        }
        [1, 2, 3, 4].map(|channel| Id(sample.0 + channel))
    }

    /// A new variable, full of zeros.
    pub fn variable(&mut self, len: u32) -> u32 {
        self.variables.push(len.max(1));
        let variable = self.variables.len() as u32 - 1;
        self.push(Node::Clear(variable));
        variable
    }

    /// Promises that a variable keeps the contents that were just stored in it.
    pub fn freeze(&mut self, variable: u32, contents: Scalars) {
        self.frozen.extend((0..).map(|offset| Slot { variable, offset, index: None }).zip(contents));
    }

    pub fn load(&mut self, slot: Slot) -> Id {
        self.stored.get(&slot).or(self.frozen.get(&slot)).copied().unwrap_or_else(|| self.push(Node::Load(slot)))
    }

    pub fn store(&mut self, slot: Slot, value: Id) {
        self.push(Node::Store(slot, value));
        if slot.index.is_some() { self.forget_stores() } else { _ = self.stored.insert(slot, value) }
    }

    fn forget_stores(&mut self) {
        // Clearing a table takes as long as it was ever large.
        self.stored = FxHashMap::default();
    }

    /// Starts code that may be skipped, or that only some lanes run.
    pub fn open_region(&mut self) {
        self.open_regions.push(self.region_count);
        self.region_count += 1;
    }

    pub fn close_region(&mut self) {
        self.open_regions.pop();
    }

    pub fn open(&mut self) -> Label {
        let label = Label(self.labels.len() as u32);
        self.labels.push(LabelInfo { loop_depth: self.loop_depth, ..LabelInfo::default() });
        self.push(Node::Open(label));
        label
    }

    pub fn branch(&mut self, condition: Id, when: bool, label: Label) {
        self.labels[label.0 as usize].arrivals += 1;
        match self.node(condition) {
            Node::Alu(Alu::Xor, [inverse, ones, ..]) if self.as_bits(ones) == Some(!0) => {
                self.push(Node::Branch { condition: inverse, when: !when, label })
            }
            _ => self.push(Node::Branch { condition, when, label }),
        };
    }

    fn set_params(&mut self, label: Label, values: &[Id], is_masked: bool) {
        for (index, &value) in values.iter().enumerate() {
            if index == self.labels[label.0 as usize].params.len() {
                let param = self.add(Node::Param(label), u32::MAX);
                self.labels[label.0 as usize].params.push(param);
            }
            let param = self.labels[label.0 as usize].params[index];
            if param != value {
                self.push(Node::Move { param, value, is_masked });
            }
        }
    }

    pub fn jump(&mut self, label: Label, values: &[Id]) {
        let (info, start) = (&self.labels[label.0 as usize], self.body.len());
        // Before the first jump no lane waits at the label, unless a loop has been here before.
        self.set_params(label, values, info.arrivals > 0 || info.loop_depth != self.loop_depth);
        self.push(Node::Jump(label));
        let info = &mut self.labels[label.0 as usize];
        info.arrivals += 1;
        info.newest = (start, self.body.len(), values.into());
    }

    /// Places a label, and gives what the jumps to it carry. A jump right before it is taken back.
    pub fn place(&mut self, label: Label) -> Scalars {
        let info = &mut self.labels[label.0 as usize];
        let (start, end, values) = std::mem::take(&mut info.newest);
        let is_adjacent = end == self.body.len();
        if is_adjacent && info.arrivals == 1 {
            info.params.clear();
            self.body.truncate(start);
            self.push(Node::Place(label));
            return values;
        }
        let params = info.params.clone();
        info.is_awaited = info.arrivals > 0;
        self.body.truncate(self.body.len() - usize::from(is_adjacent));
        self.push(Node::Place(label));
        self.forget_stores();
        params
    }

    /// Starts a loop, and gives its label and parameters.
    pub fn begin_loop(&mut self, initial: &[Id], span: Span) -> (Label, Scalars) {
        let label = self.open();
        self.set_params(label, initial, false);
        self.push(Node::Loop(label));
        self.forget_stores();
        self.loop_depth += 1;
        self.labels[label.0 as usize].span = span;
        (label, self.labels[label.0 as usize].params.clone())
    }

    /// Lanes that have left a loop have no use for its parameters, so these are set without a mask.
    pub fn repeat(&mut self, label: Label, values: &[Id]) {
        let saved = |(index, &value): (usize, &Id)| {
            let is_overwritten =
                self.node(value) == Node::Param(label) && value < self.labels[label.0 as usize].params[index];
            if is_overwritten { self.push(Node::Alu(Alu::Copy, [value, Id::ZERO, Id::ZERO, Id::ZERO])) } else { value }
        };
        let values: Scalars = values.iter().enumerate().map(saved).collect();
        self.set_params(label, &values, false);
        self.push(Node::Repeat(label));
    }

    pub fn end_loop(&mut self) {
        self.loop_depth -= 1;
    }
}
