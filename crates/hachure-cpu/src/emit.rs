//! Assigns registers by a linear scan, and writes the bytecode.
//!
//! A freed register is the first to be used again, which keeps the working set within the first-level cache.

use crate::analyze::Facts;
use crate::code::{Alu, Code, FIRST_FREE, Indexed, Inst, MASK, Reg, Step};
use crate::graph::{Graph, Id, Label, Node, Slot};

const NO_REG: Reg = Reg::MAX;
const NEVER: usize = usize::MAX;
/// How often [`Code::cost`] takes a loop to run.
const ASSUMED_ROUNDS: u64 = 8;

pub fn emit(graph: &Graph, facts: &Facts) -> Code {
    let order = [&graph.setup[..], &graph.body].concat();
    let lives = Lives::find(graph, facts, &order);
    let mut endings: Vec<Id> = (0..graph.nodes.len() as u32).map(Id).filter(|id| facts.is_live[id.index()]).collect();
    endings.sort_unstable_by_key(|id| std::cmp::Reverse(lives.last_use[id.index()]));
    let mut emitter = Emitter {
        graph,
        facts,
        code: Code { registers: FIRST_FREE, labels: graph.labels.len() as u32, ..Code::default() },
        regs: vec![NO_REG; graph.nodes.len()],
        variables: vec![NO_REG; graph.variables.len()],
        free: Vec::new(),
        open: Vec::new(),
        skips: vec![Vec::new(); graph.labels.len()],
        loops: vec![(0, 0, 0); graph.labels.len()],
        run_start: 0,
        is_mask_expanded: false,
        lives: &lives,
    };
    // The last instruction that each node has become.
    let mut insts = Vec::with_capacity(order.len());
    for (at, &id) in order.iter().enumerate() {
        if at == graph.setup.len() {
            (emitter.code.body, emitter.code.cost) = (emitter.boundary() as usize, 0);
        }
        while let Some(ended) = endings.pop_if(|id| lives.last_use[id.index()] <= at) {
            emitter.release(ended);
        }
        let before = emitter.code.insts.len();
        emitter.node(id);
        insts.push((before..emitter.code.insts.len()).next_back());
    }
    for (&id, &inst) in order.iter().zip(&insts).filter(|(id, _)| lives.home[id.index()].is_none()) {
        let last_reader = insts.get(lives.last_use[id.index()]).copied().flatten();
        if let (Node::Alu(..), Some(inst), Some(last_reader)) = (graph.node(id), inst, last_reader) {
            emitter.code.insts[inst].last_reader = last_reader as u32;
        }
    }
    let lasting = graph.setup.iter().filter(|id| lives.last_use[id.index()] == NEVER);
    emitter.code.constants = lasting.map(|&id| emitter.reg(id)).collect();
    emitter.code.constants.sort_unstable();
    emitter.code.colour = graph.colour.map(|id| emitter.reg(id));
    emitter.code
}

/// How long each value needs its register, by places in the order of the nodes.
struct Lives {
    last_use: Vec<usize>,
    /// The parameter in whose register a value is computed, so that it needs no move.
    home: Vec<Option<Id>>,
}

impl Lives {
    fn find(graph: &Graph, facts: &Facts, order: &[Id]) -> Lives {
        let (mut repeated_at, mut opened_at) = (vec![None; graph.labels.len()], vec![0; graph.labels.len()]);
        for (at, &id) in order.iter().enumerate() {
            if let Node::Repeat(label) = graph.node(id) {
                repeated_at[label.0 as usize] = Some(at);
            }
        }
        let (mut made_at, mut last_use) = (vec![0; graph.nodes.len()], vec![0; graph.nodes.len()]);
        // The open loops, with their starts and ends. The body runs again for each block, so it counts as one.
        let (mut loops, mut moves) = (Vec::new(), Vec::new());
        for (at, &id) in order.iter().enumerate() {
            let node = graph.node(id);
            (made_at[id.index()], last_use[id.index()]) = (at, at + 1);
            loops.extend((at == graph.setup.len()).then_some((at, NEVER)));
            for operand in node.operands() {
                let around = loops.get(loops.partition_point(|&(start, _)| start <= made_at[operand.index()]));
                last_use[operand.index()] = last_use[operand.index()].max(around.map_or(at, |&(_, end)| end));
            }
            match node {
                Node::Open(label) => opened_at[label.0 as usize] = at,
                Node::Place(label) | Node::Loop(label) => {
                    graph.labels[label.0 as usize].params.iter().for_each(|param| made_at[param.index()] = at);
                    loops.extend(repeated_at[label.0 as usize].map(|end| (at, end)));
                }
                Node::Repeat(_) => _ = loops.pop(),
                Node::Move { param, value, is_masked: false } => moves.push((at, param, value)),
                _ => {}
            }
        }
        graph.colour.iter().chain(&[Id::ZERO]).for_each(|id| last_use[id.index()] = NEVER);
        let mut home = vec![None; graph.nodes.len()];
        for (at, param, value) in moves {
            let (Node::Param(label), Node::Alu(..)) = (graph.node(param), graph.node(value)) else { continue };
            let made = made_at[value.index()];
            let is_free = match made_at[param.index()] < at {
                true => made > made_at[param.index()] && last_use[param.index()] <= made,
                false => made > opened_at[label.0 as usize] && last_use[value.index()] == at,
            };
            let needs_broadcast = facts.is_varying[param.index()] || facts.is_read_wide[param.index()];
            if is_free && (facts.is_varying[value.index()] || !needs_broadcast) {
                home[value.index()].get_or_insert(param);
            }
        }
        for (info, end) in graph.labels.iter().zip(repeated_at) {
            info.params
                .iter()
                .for_each(|param| last_use[param.index()] = last_use[param.index()].max(end.unwrap_or(0)));
        }
        Lives { last_use, home }
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    facts: &'a Facts,
    lives: &'a Lives,
    code: Code,
    regs: Vec<Reg>,
    /// The first register of each variable.
    variables: Vec<Reg>,
    free: Vec<Reg>,
    /// The labels that are yet to be placed, nearest last.
    open: Vec<Label>,
    /// For each label, the steps that skip to it.
    skips: Vec<Vec<usize>>,
    /// For each loop, the number of steps and instructions and the cost where it starts.
    loops: Vec<(u32, usize, u64)>,
    /// The first step that more instructions may join: nothing jumps to a later one.
    run_start: usize,
    is_mask_expanded: bool,
}

impl Emitter<'_> {
    fn reg(&self, id: Id) -> Reg {
        self.regs[id.index()]
    }

    fn fresh(&mut self, count: u32) -> Reg {
        self.code.registers += count;
        self.code.registers - count
    }

    fn assign(&mut self, id: Id) -> Reg {
        self.regs[id.index()] = match self.lives.home[id.index()] {
            Some(param) => self.reg(param),
            None => self.free.pop().unwrap_or_else(|| self.fresh(1)),
        };
        self.reg(id)
    }

    fn release(&mut self, id: Id) {
        if (FIRST_FREE..NO_REG).contains(&self.reg(id)) && self.lives.home[id.index()].is_none() {
            self.free.push(self.reg(id));
        }
    }

    /// The number of the next step, to which the code may then jump.
    fn boundary(&mut self) -> u32 {
        self.run_start = self.code.steps.len();
        self.is_mask_expanded = false;
        self.run_start as u32
    }

    fn step(&mut self, step: Step) {
        self.code.cost += if matches!(step, Step::Sample { .. }) { 30 } else { 1 };
        self.code.steps.push(step);
    }

    fn inst(&mut self, is_wide: bool, op: Alu, to: Reg, args: [Reg; 4]) {
        self.code.insts.push(Inst { op, is_wide, to, args, last_reader: u32::MAX });
        self.code.cost +=
            if matches!(op, Alu::Sin | Alu::Cos | Alu::Exp2 | Alu::Log2 | Alu::Pow | Alu::Atan2) { 6 } else { 1 };
        let end = self.code.insts.len() as u32;
        match self.code.steps[self.run_start..].last_mut() {
            Some(Step::Run { end: last, .. }) => *last = end,
            _ => self.code.steps.push(Step::Run { start: end - 1, end }),
        }
    }

    fn masked_copy(&mut self, to: Reg, from: Reg) {
        if !std::mem::replace(&mut self.is_mask_expanded, true) {
            self.step(Step::ExpandMask);
        }
        self.inst(true, Alu::Select, to, [MASK, from, to, to]);
    }

    fn indexed(&self, slot: Slot) -> Indexed {
        let base = self.variables[slot.variable as usize];
        let last = base + self.graph.variables[slot.variable as usize] - 1;
        Indexed {
            first: last.min(base.saturating_add(slot.offset)),
            last,
            index: self.reg(slot.index.unwrap_or(Id::ZERO)),
        }
    }

    fn node(&mut self, id: Id) {
        match self.graph.node(id) {
            Node::Input(reg) => self.regs[id.index()] = reg,
            Node::Given(value) => self.produce(id, |to| Step::Set { to, value }),
            Node::Alu(op, args) => self.alu(id, op, args),
            Node::LoadUniform(index) => {
                let index = self.reg(index);
                self.produce(id, |to| Step::LoadUniform { to, index });
            }
            Node::Derivative(from, axis) => {
                let from = self.reg(from);
                self.produce(id, |to| Step::Derivative { to, from, axis });
            }
            Node::Sample(texture, at) => self.sample(id, texture, at),
            Node::Channel(_) | Node::Param(_) => {}
            Node::Clear(variable) => {
                let len = self.graph.variables[variable as usize];
                let first = self.fresh(len);
                self.variables[variable as usize] = first;
                self.step(Step::Clear { first, last: first + len - 1 });
            }
            Node::Load(slot) => self.load(id, slot),
            Node::Store(slot @ Slot { index: None, .. }, value) => {
                self.masked_copy(self.indexed(slot).first, self.reg(value))
            }
            Node::Store(slot, value) => self.step(Step::Store { to: self.indexed(slot), from: self.reg(value) }),
            Node::Move { param, value, is_masked } => self.set_param(param, value, is_masked),
            control => self.control(control),
        }
    }

    fn produce(&mut self, id: Id, step: impl FnOnce(Reg) -> Step) {
        let to = self.assign(id);
        self.step(step(to));
    }

    fn alu(&mut self, id: Id, op: Alu, args: [Id; 4]) {
        let (args, to, is_varying) =
            (args.map(|arg| self.reg(arg)), self.assign(id), self.facts.is_varying[id.index()]);
        self.inst(is_varying, op, to, args);
        if !is_varying && self.facts.is_read_wide[id.index()] {
            self.inst(true, Alu::Broadcast, to, [to; 4]);
        }
    }

    fn sample(&mut self, id: Id, texture: u32, at: [Id; 2]) {
        // The channels that nothing reads go to the register of the mask.
        let channels = [1, 2, 3, 4].map(|channel| Id(id.0 + channel));
        let to = channels.map(|channel| if self.facts.is_live[channel.index()] { self.assign(channel) } else { MASK });
        self.is_mask_expanded &= !to.contains(&MASK);
        self.step(Step::Sample { to, texture, at: at.map(|id| self.reg(id)) });
    }

    fn load(&mut self, id: Id, slot: Slot) {
        let (from, to) = (self.indexed(slot), self.assign(id));
        if slot.index.is_some() {
            self.step(Step::Load { to, from })
        } else {
            self.inst(true, Alu::Copy, to, [from.first; 4])
        }
    }

    fn set_param(&mut self, param: Id, value: Id, is_masked: bool) {
        let (to, from, facts) = (self.reg(param), self.reg(value), self.facts);
        match (facts.is_varying[param.index()], facts.is_varying[value.index()]) {
            _ if to == from => {}
            (true, _) if is_masked => self.masked_copy(to, from),
            (true, true) => self.inst(true, Alu::Copy, to, [from; 4]),
            (false, _) if !facts.is_read_wide[param.index()] => self.inst(false, Alu::Copy, to, [from; 4]),
            _ => self.inst(true, Alu::Broadcast, to, [from; 4]),
        }
    }

    /// Emits a step that skips to the nearest open label, or if there is none to the end.
    fn skipping(&mut self, step: Step) {
        if let Some(nearest) = self.open.last() {
            self.skips[nearest.0 as usize].push(self.code.steps.len());
        }
        self.step(step);
        self.is_mask_expanded = false;
    }

    fn control(&mut self, node: Node) {
        let (graph, facts, skip) = (self.graph, self.facts, u32::MAX);
        match node {
            Node::Open(label) => {
                self.open.push(label);
                let params = graph.labels[label.0 as usize].params.iter();
                params.filter(|param| facts.is_live[param.index()]).for_each(|&param| _ = self.assign(param));
            }
            Node::Branch { condition, when, label } => {
                let is_narrow = !facts.is_varying[condition.index()];
                self.skipping(Step::Branch { condition: self.reg(condition), is_narrow, when, label: label.0, skip });
            }
            Node::Jump(label) => self.skipping(Step::Jump { label: label.0, skip }),
            Node::Place(label) => self.place(label),
            Node::Loop(label) => {
                self.open.pop();
                self.loops[label.0 as usize] = (self.boundary(), self.code.insts.len(), self.code.cost);
            }
            Node::Repeat(label) => {
                let (start, insts, cost_before) = self.loops[label.0 as usize];
                let cost = (self.code.insts.len() - insts + self.code.steps.len() + 1) as u32 - start;
                self.step(Step::Repeat { start, cost, span: graph.labels[label.0 as usize].span });
                self.code.cost = (cost_before + (self.code.cost - cost_before) * ASSUMED_ROUNDS).min(u32::MAX.into());
            }
            _ => unreachable!("{node:?} is no control flow"),
        }
    }

    fn place(&mut self, label: Label) {
        self.open.pop();
        let mut skips = std::mem::take(&mut self.skips[label.0 as usize]);
        if let Some(next) = self.open.last().filter(|_| !self.graph.labels[label.0 as usize].is_awaited) {
            return self.skips[next.0 as usize].append(&mut skips);
        }
        let here = self.boundary();
        for at in skips {
            if let Step::Branch { skip, .. } | Step::Jump { skip, .. } | Step::Resume { skip, .. } =
                &mut self.code.steps[at]
            {
                *skip = here;
            }
        }
        self.skipping(Step::Resume { label: label.0, skip: u32::MAX });
    }
}
