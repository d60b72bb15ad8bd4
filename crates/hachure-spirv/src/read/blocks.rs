//! Finds the functions and their blocks, and works out how the blocks connect.

use super::Input;
use super::ids::{Def, Ids};
use super::raw::Raw;
use super::structure::Role;
use hachure_ir::{Decoration, FuncId, Op, OpSet, Result, Span, bail, ensure, op_set};
use std::ops::Range;

/// Stands for no block, and no offset.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Block {
    pub id: u32,
    /// The offsets of what follows its label, of what follows its phis, of its merge instruction and of its terminator.
    pub start: u32,
    pub code: u32,
    pub merge: u32,
    pub terminator: u32,
    /// The reachable blocks that branch forward to it.
    pub predecessors: u32,
    /// The latest block that it immediately dominates and where paths join without a declared merge.
    pub first_join: u32,
    /// The next such block, going backwards, of its own dominator.
    pub next_join: u32,
    /// What a branch to it means while a construct is open.
    pub role: Role,
    pub is_imported: bool,
    /// Where in its phis the next predecessor is likely to stand.
    pub phi_cursor: usize,
    /// Whether it is a merge block, a continue target or a case.
    is_declared: bool,
    /// Its place in post-order, or a state of the search.
    order: u32,
    successors: Range<u32>,
    dominator: u32,
    newest_predecessor: u32,
}

const UNSEEN: u32 = u32::MAX;
const ON_PATH: u32 = u32::MAX - 1;

#[derive(Clone, Debug)]
pub struct FunctionText {
    pub id: FuncId,
    /// The offset of its `OpFunction`.
    pub at: u32,
    pub blocks: Range<u32>,
}

#[derive(Debug, Default)]
pub struct Blocks {
    pub functions: Vec<FunctionText>,
    pub list: Vec<Block>,
    edges: Vec<u32>,
    post_order: Vec<u32>,
    path: Vec<(u32, u32)>,
    /// The ids of the 64-bit integer types, and of the values that have one: they change how a switch is encoded.
    wide: rustc_hash::FxHashSet<u32>,
}

impl Blocks {
    /// Walks the functions from offset `at` on, declaring each and noting where its blocks stand.
    pub fn scan(&mut self, input: &mut Input<'_>, mut at: u32) -> Result<()> {
        self.functions.clear();
        self.list.clear();
        self.wide.clear();
        while (at as usize) < input.words.len() {
            let raw = Raw::at(input.words, at)?;
            at = match raw.op {
                Op::Function => self.scan_function(input, &raw)?,
                Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                    input.read_debug(&raw).map(|()| raw.end())?
                }
                op => bail!(raw.span(), "{op} cannot stand between functions"),
            };
        }
        Ok(())
    }

    fn scan_function(&mut self, input: &mut Input<'_>, head: &Raw<'_>) -> Result<u32> {
        let id = declare_function(input, head)?;
        let (first, mut at, mut is_open) = (self.list.len() as u32, head.end(), false);
        // Whether a block is open and has no merge instruction yet, so that any code may come.
        let mut is_plain = false;
        loop {
            if is_plain {
                at = skip_code(input.words, at);
            }
            ensure!((at as usize) < input.words.len(), Span(at), "the module is truncated within a function");
            let raw = Raw::at(input.words, at)?;
            at = raw.end();
            let has_blocks = self.list.len() as u32 > first;
            match (raw.op, self.list.last_mut().filter(|_| is_open)) {
                (Op::Line | Op::NoLine, _) => input.read_debug(&raw)?,
                (Op::Label, None) => {
                    let [label] = raw.exactly()?;
                    input.tables.ids.define(label, Def::Block(self.list.len() as u32), &raw)?;
                    self.list.push(Block::new(label, at));
                    is_open = true;
                }
                (Op::FunctionEnd, None) => break,
                (Op::FunctionParameter, None) if !has_blocks => {}
                (Op::ExtInst, None) => input.read_debug(&raw)?,
                (op, None) => bail!(raw.span(), "{op} stands outside any block"),
                (Op::Label | Op::FunctionEnd, Some(_)) => bail!(raw.span(), "the block before this has no terminator"),
                (Op::Phi, Some(block)) => block.code = at,
                (Op::LoopMerge | Op::SelectionMerge, Some(block)) if block.merge == NONE => block.merge = raw.at,
                (op, Some(block))
                    if op.is_terminator() || matches!(op, Op::Branch | Op::BranchConditional | Op::Switch) =>
                {
                    (block.terminator, is_open) = (raw.at, false);
                    input.end_line(Span(at));
                }
                (op, Some(block)) => {
                    ensure!(block.merge == NONE, raw.span(), "{op} stands between a merge instruction and its branch");
                }
            }
            is_plain = is_open && self.list.last().is_some_and(|block| block.merge == NONE);
        }
        ensure!(self.list.len() as u32 > first, head.span(), "a function has no body, and linking is not supported");
        self.functions.push(FunctionText { id, at: head.at, blocks: first..self.list.len() as u32 });
        Ok(at)
    }

    /// The block with a label, which must be one of the function's, but not its first.
    #[inline]
    pub fn target(ids: &Ids, function: &FunctionText, label: u32, raw: &Raw<'_>) -> Result<u32> {
        match ids.def(label) {
            Def::Block(block) if block > function.blocks.start && block < function.blocks.end => Ok(block),
            _ => Err(ids.misused(label, "a later block of its function", raw)),
        }
    }

    /// Counts each block's predecessors and finds the undeclared joins.
    pub fn connect(&mut self, input: &Input<'_>, function: &FunctionText) -> Result<()> {
        if function.blocks.len() == 1 && self.leaves_function(input, function.blocks.start) {
            return Ok(());
        }
        self.edges.clear();
        self.post_order.clear();
        self.path.clear();
        let mut has_joins = false;
        self.discover(input, function, function.blocks.start)?;
        while let Some(&(block, edge)) = self.path.last() {
            if edge == self.list[block as usize].successors.end {
                self.list[block as usize].order = self.post_order.len() as u32;
                self.post_order.push(block);
                self.path.pop();
                continue;
            }
            self.path.last_mut().into_iter().for_each(|top| top.1 += 1);
            let successor = self.edges[edge as usize];
            let target = &mut self.list[successor as usize];
            target.predecessors += u32::from(target.order != ON_PATH);
            has_joins |= target.predecessors > 1 && !target.is_declared;
            if target.order == UNSEEN {
                self.discover(input, function, successor)?;
            }
        }
        if has_joins {
            self.place_joins();
        }
        Ok(())
    }

    fn leaves_function(&self, input: &Input<'_>, block: u32) -> bool {
        let Block { merge, terminator, .. } = self.list[block as usize];
        merge == NONE && Op::from_opcode(input.words[terminator as usize] as u16).is_some_and(Op::is_terminator)
    }

    /// Reads a block's edges, each target once, and puts it on the path.
    fn discover(&mut self, input: &Input<'_>, function: &FunctionText, block: u32) -> Result<()> {
        let Block { merge, terminator, .. } = self.list[block as usize];
        let target = |label: u32, raw: &Raw<'_>| Blocks::target(&input.tables.ids, function, label, raw);
        if merge != NONE {
            let raw = Raw::at(input.words, merge)?;
            for &label in raw.words.iter().take(if raw.op == Op::LoopMerge { 2 } else { 1 }) {
                let declared = target(label, &raw)?;
                self.list[declared as usize].is_declared |= declared != block;
            }
        }
        let raw = Raw::at(input.words, terminator)?;
        let (first, rest, step): (&[u32], &[u32], usize) = match (raw.op, raw.words) {
            (Op::Branch, [_]) => (raw.words, &[], 1),
            (Op::BranchConditional, [_, _, _] | [_, _, _, _, _]) => (&raw.words[1..3], &[], 1),
            (Op::Switch, [selector, _, cases @ ..]) => {
                (&raw.words[1..2], cases, 1 + self.case_words(input, *selector)?)
            }
            (Op::Branch | Op::BranchConditional | Op::Switch, _) => {
                bail!(raw.span(), "{} has the wrong operands", raw.op)
            }
            _ => (&[], &[], 1),
        };
        ensure!(rest.len() % step == 0, raw.span(), "the cases of OpSwitch do not fit its selector");
        let start = self.edges.len() as u32;
        for &label in first.iter().chain(rest.iter().skip(step - 1).step_by(step)) {
            let successor = target(label, &raw)?;
            let entry = &mut self.list[successor as usize];
            entry.is_declared |= raw.op == Op::Switch;
            if std::mem::replace(&mut entry.newest_predecessor, block) != block {
                self.edges.push(successor);
            }
        }
        let entry = &mut self.list[block as usize];
        (entry.order, entry.successors) = (ON_PATH, start..self.edges.len() as u32);
        self.path.push((block, start));
        Ok(())
    }

    /// The number of words in each case value of a switch, whose selector has not been imported yet.
    pub fn case_words(&mut self, input: &Input<'_>, selector: u32) -> Result<usize> {
        if self.wide.is_empty() {
            // No id is 0, so this only marks the search as done.
            self.wide.insert(0);
            let mut at = crate::HEADER_WORDS as u32;
            while (at as usize) < input.words.len() {
                let raw = Raw::at(input.words, at)?;
                let is_typed = raw.op.defines() == hachure_ir::grammar::Defines::Typed;
                match *raw.words {
                    [id, 64, _] if raw.op == Op::TypeInt => _ = self.wide.insert(id),
                    _ if raw.op == Op::Function && self.wide.len() == 1 => break,
                    [ty, id, ..] if is_typed && self.wide.len() > 1 && self.wide.contains(&ty) => {
                        _ = self.wide.insert(id)
                    }
                    _ => {}
                }
                at = raw.end();
            }
        }
        Ok(1 + usize::from(self.wide.contains(&selector)))
    }

    /// Hangs each undeclared join on its immediate dominator (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance
    /// Algorithm"; one round does, since back edges are left out).
    fn place_joins(&mut self) {
        for &block in self.post_order.iter().rev() {
            let Block { order, dominator, predecessors, is_declared, ref successors, .. } = self.list[block as usize];
            let successors = successors.start as usize..successors.end as usize;
            if predecessors > 1 && !is_declared {
                self.list[block as usize].next_join =
                    std::mem::replace(&mut self.list[dominator as usize].first_join, block);
            }
            for &successor in &self.edges[successors] {
                if self.list[successor as usize].order < order {
                    self.list[successor as usize].dominator =
                        self.common_dominator(block, self.list[successor as usize].dominator);
                }
            }
        }
    }

    fn common_dominator(&self, mut a: u32, mut b: u32) -> u32 {
        while a != b && b != NONE {
            let later = if self.list[a as usize].order < self.list[b as usize].order { &mut a } else { &mut b };
            *later = self.list[*later as usize].dominator;
        }
        a
    }
}

impl Block {
    fn new(id: u32, start: u32) -> Block {
        Block {
            id,
            start,
            code: start,
            merge: NONE,
            terminator: NONE,
            predecessors: 0,
            first_join: NONE,
            next_join: NONE,
            role: Role::Plain,
            is_imported: false,
            phi_cursor: 0,
            is_declared: false,
            order: UNSEEN,
            successors: 0..0,
            dominator: NONE,
            newest_predecessor: NONE,
        }
    }
}

/// The offset of the first instruction from `at` on that is cut short, or that has a part in the shape of the function.
fn skip_code(words: &[u32], at: u32) -> u32 {
    const SKIPPED: OpSet = op_set!(op => op.is_code() && !op.is_terminator());
    let mut rest = words.get(at as usize..).unwrap_or_default();
    while let Some(&head) = rest.first()
        && Op::from_opcode(head as u16).is_some_and(|op| SKIPPED.contains(op))
        && let Some(after) = rest.get((head >> 16) as usize..).filter(|_| head >> 16 != 0)
    {
        rest = after;
    }
    (words.len() - rest.len()) as u32
}

fn declare_function(input: &mut Input<'_>, raw: &Raw<'_>) -> Result<FuncId> {
    let [result, id, control, signature] = raw.exactly()?;
    let ids = &mut input.tables.ids;
    if !matches!(ids.def(signature), Def::Signature(_)) {
        return Err(ids.misused(signature, "a function type", raw));
    }
    let function = input.module.add_function(ids.slot(id).name, ids.ty(result, raw)?);
    let entry = &mut input.module[function];
    (entry.control, entry.span) = (control, raw.span());
    entry.decorations = input.tables.annotations.collect(input.words, ids, id, &mut [])?;
    entry.decorations.remove(Decoration::CounterBuffer);
    ids.define(id, Def::Shared(function.into()), raw)?;
    Ok(function)
}
