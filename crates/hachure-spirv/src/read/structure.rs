//! Turns a function's blocks into nested constructs.
//!
//! The declared merges give the constructs, since they fix where invocations reconverge. Opening one gives its merge
//! block (and continue target) a [`Role`], so that a branch there becomes a jump, which carries the values of the
//! block's phis. A branch to any other block just goes on with that block's code. Paths that join without a declared
//! merge do so after a `Block`. Unreachable blocks are never visited.

use super::Input;
use super::blocks::{Block, Blocks, FunctionText, NONE};
use super::code::Code;
use super::ids::Def;
use super::raw::Raw;
use crate::HINTS;
use hachure_ir::{Args, Builder, Flags, Label, Mode, Op, Result, Span, TypeId, Value, bail, ensure, sort_by_key};

/// SPIR-V allows 1,023 levels, and some take two constructs here.
const MAX_DEPTH: usize = 2048;

/// What a branch to a block means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its code comes next.
    Plain,
    Exit(Label),
    Continue(Label),
    /// The back edge: it leaves this block, which spans the continuing region.
    BackEdge(Label),
    /// It falls through to a case of the switch at this place on the stack.
    Case(usize),
}

/// A block about to be entered, with the values for its phis.
type Arrival = (u32, Args);

/// A construct that is open.
struct Open {
    stage: Stage,
    /// The block that follows it, or [`NONE`], and the role that it had before.
    merge: u32,
    outer_role: Role,
}

enum Stage {
    /// Only its end is to come.
    Last,
    /// The second arm is to come: the edge between these two blocks.
    Then(u32, u32),
    Body {
        header: u32,
        continue_target: u32,
        outer_role: Role,
    },
    Continuing {
        header: u32,
    },
    Cases(Box<Cases>),
}

struct Cases {
    header: u32,
    list: Vec<Case>,
    /// The cases that nothing falls into and that are yet to come, last first.
    starts: Vec<usize>,
    /// The block around the current case, which it leaves in order to fall through, and the case that it falls to.
    inner: Option<Label>,
    falls_to: u32,
}

struct Case {
    target: u32,
    constants: Args,
    /// Whether another case falls through to it. Its phis then go through these variables.
    is_fallen_into: bool,
    variables: Args,
}

struct Importer<'a> {
    code: Code<'a>,
    blocks: &'a mut Blocks,
    function: &'a FunctionText,
    open: Vec<Open>,
}

/// Builds the body of the function at this place in [`Blocks::functions`].
pub fn import(input: &mut Input<'_>, blocks: &mut Blocks, index: usize) -> Result<()> {
    let function = blocks.functions[index].clone();
    blocks.connect(input, &function)?;
    let b = Builder::new(input.module, Mode::Exact);
    let code = Code { words: input.words, tables: input.tables, b, has_escapes: false };
    let mut importer = Importer { code, blocks, function: &function, open: Vec::new() };
    importer.code.read_params(&Raw::at(input.words, function.at)?)?;
    let mut next = Some((function.blocks.start, Args::new()));
    while next.is_some() || !importer.open.is_empty() {
        next = match next {
            Some((block, values)) => importer.arrive(block, &values)?,
            None => importer.advance()?,
        };
    }
    let Code { b, has_escapes, .. } = importer.code;
    b.finish(function.id);
    input.tables.ids.retire_locals();
    input.tables.bulk.add_code(input.module, &input.module[function.id].body)?;
    input.tables.needs_promotion |= has_escapes && super::escapes::mend(input.module, function.id)?;
    Ok(())
}

fn hint(control: u32) -> Flags {
    HINTS.iter().find(|&&(_, bit)| control & bit != 0).map_or(Flags::empty(), |&(flag, _)| flag)
}

impl<'a> Importer<'a> {
    #[inline]
    fn block(&mut self, block: u32) -> &mut Block {
        &mut self.blocks.list[block as usize]
    }

    #[inline]
    fn target(&self, label: u32, raw: &Raw<'_>) -> Result<u32> {
        Blocks::target(&self.code.tables.ids, self.function, label, raw)
    }

    /// Calls `visit` with each phi of a block. Only debug instructions may stand among them.
    #[inline]
    fn for_phis(&mut self, block: u32, mut visit: impl FnMut(&mut Self, Raw<'a>) -> Result<()>) -> Result<()> {
        let Block { start: mut at, code, .. } = *self.block(block);
        while at < code {
            let raw = Raw::at(self.code.words, at)?;
            match raw.op {
                Op::Phi => visit(self, raw)?,
                Op::Line | Op::NoLine | Op::ExtInst => {}
                op => bail!(raw.span(), "{op} cannot come before an OpPhi"),
            }
            at = raw.end();
        }
        Ok(())
    }

    /// The values that the phis of `to` take on the edge from `from`.
    fn edge(&mut self, from: u32, to: u32) -> Result<Arrival> {
        let (label, mut values) = (self.block(from).id, Args::new());
        self.for_phis(to, |this, phi| {
            let ([ty, _], pairs) = phi.split()?;
            let (pairs, _) = pairs.as_chunks::<2>();
            let cursor = this.block(to).phi_cursor.min(pairs.len());
            let Some(found) = (cursor..pairs.len()).chain(0..cursor).find(|&at| pairs[at][1] == label) else {
                bail!(phi.span(), "OpPhi has no value for its predecessor %{label}");
            };
            this.block(to).phi_cursor = found;
            let value = this.code.value(pairs[found][0], &phi)?;
            let fits = this.code.b.type_of(value) == this.code.tables.ids.ty(ty, &phi)?;
            ensure!(fits, phi.span(), "ill-typed OpPhi: %{} does not have its type", pairs[found][0]);
            values.push(value);
            Ok(())
        })?;
        Ok((to, values))
    }

    fn bind_phis(&mut self, block: u32, values: &[Value]) -> Result<()> {
        let mut values = values.iter();
        self.for_phis(block, |Importer { code, .. }, phi| {
            let (([_, id], _), tables) = (phi.split()?, &mut *code.tables);
            let Some(&value) = values.next() else { bail!(phi.span(), "OpPhi stands in a block without predecessors") };
            let (flags, _) = tables.annotations.flags(code.words, &tables.ids, id)?;
            code.b.set_param_flags(value, flags);
            code.b.name(value, tables.ids.slot(id).name);
            tables.ids.define(id, Def::Local(value), &phi)
        })
    }

    /// Takes a branch, and gives the next one, unless the region has ended.
    fn arrive(&mut self, block: u32, values: &[Value]) -> Result<Option<Arrival>> {
        match self.block(block).role {
            Role::Plain => return self.enter(block, values),
            Role::Exit(label) | Role::BackEdge(label) => self.code.b.exit(label, values),
            Role::Continue(label) => self.code.b.continue_loop(label, values),
            Role::Case(depth) => match &mut self.open[depth].stage {
                Stage::Cases(cases) if [NONE, block].contains(&cases.falls_to) && cases.inner.is_some() => {
                    cases.falls_to = block;
                    cases.inner.into_iter().for_each(|inner| self.code.b.exit(inner, values));
                }
                _ => bail!(self.code.b.span, "a case falls through to more than one other"),
            },
        }
        Ok(None)
    }

    /// Imports a block's code and opens the constructs that it heads.
    fn enter(&mut self, block: u32, values: &[Value]) -> Result<Option<Arrival>> {
        let Block { id, code, merge, terminator, is_imported, first_join, .. } = *self.block(block);
        ensure!(!is_imported, self.code.b.span, "the branch to %{id} breaks the rules of structured control flow");
        self.block(block).is_imported = true;
        let head = if merge == NONE { None } else { Some(Raw::at(self.code.words, merge)?) };
        match head.filter(|head| head.op == Op::LoopMerge) {
            Some(head) => self.open_loop(block, &head, values)?,
            None => self.bind_phis(block, values)?,
        }
        self.code.read_run(code, merge.min(terminator))?;

        let raw = Raw::at(self.code.words, terminator)?;
        self.code.b.span = raw.span();
        let mut selection = match head.filter(|head| head.op == Op::SelectionMerge) {
            Some(head) => {
                head.exactly().and_then(|[merge, control]| Ok(Some((self.target(merge, &head)?, hint(control)))))?
            }
            None => None,
        };
        let branches = matches!(raw.op, Op::BranchConditional | Op::Switch);
        ensure!(branches || selection.is_none(), raw.span(), "{} cannot follow OpSelectionMerge", raw.op);
        if first_join != NONE {
            self.open_joins(first_join, selection.take().map(|(merge, _)| merge))?;
        }
        match raw.op {
            Op::Branch => self.edge(block, self.target(raw.words[0], &raw)?).map(Some),
            Op::BranchConditional => self.open_if(block, &raw, selection).map(Some),
            Op::Switch => self.open_switch(block, &raw, selection).map(|()| None),
            _ => self.code.read_exit(&raw).map(|()| None),
        }
    }

    fn push(&mut self, stage: Stage, label: Label, merge: u32) -> Result<()> {
        ensure!(self.code.b.depth() <= MAX_DEPTH, self.code.b.span, "control flow nests deeper than SPIR-V allows");
        let outer_role = match merge {
            NONE => Role::Plain,
            _ => std::mem::replace(&mut self.block(merge).role, Role::Exit(label)),
        };
        self.open.push(Open { stage, merge, outer_role });
        Ok(())
    }

    /// Opens a block for each join, inside one for the selection's own merge, which then has to come after them.
    fn open_joins(&mut self, mut join: u32, merge: Option<u32>) -> Result<()> {
        if let Some(merge) = merge {
            let label = self.code.b.begin_block();
            self.push(Stage::Last, label, merge)?;
        }
        while join != NONE {
            let label = self.code.b.begin_block();
            self.push(Stage::Last, label, join)?;
            join = self.block(join).next_join;
        }
        Ok(())
    }

    fn open_loop(&mut self, header: u32, head: &Raw<'_>, values: &[Value]) -> Result<()> {
        let ([merge, continue_target, control], _) = head.split()?;
        let (merge, continue_target) = (self.target(merge, head)?, self.target(continue_target, head)?);
        ensure!(merge != continue_target && merge != header, head.span(), "a loop's merge block must be its own");
        self.code.b.span = head.span();
        let (label, params) = self.code.b.begin_loop(values);
        self.code.b.hint(label, hint(control));
        self.bind_phis(header, &params)?;
        let outer_role = std::mem::replace(&mut self.block(continue_target).role, Role::Continue(label));
        self.push(Stage::Body { header, continue_target, outer_role }, label, merge)
    }

    fn open_if(&mut self, block: u32, raw: &Raw<'_>, selection: Option<(u32, Flags)>) -> Result<Arrival> {
        let condition = self.code.value(raw.words[0], raw)?;
        ensure!(self.code.b.type_of(condition) == TypeId::BOOL, raw.span(), "a branch's condition must be a boolean");
        let (yes, no) = (self.target(raw.words[1], raw)?, self.target(raw.words[2], raw)?);
        let (yes_rank, no_rank) = (self.rank(yes), self.rank(no));
        if selection.is_none() && yes == no {
            return self.edge(block, yes);
        }
        if selection.is_none() && yes_rank.min(no_rank) < Importer::PLAIN_RANK {
            // Without a merge, one side jumps away and the other goes on in this region.
            let (leaves, stays) = if yes_rank < no_rank { (yes, no) } else { (no, yes) };
            self.code.b.begin_if(condition);
            if leaves == no {
                self.code.b.begin_else();
            }
            let (_, values) = self.edge(block, leaves)?;
            self.arrive(leaves, &values)?;
            self.code.b.end();
            return self.edge(block, stays);
        }
        let (merge, hint) = selection.unwrap_or((NONE, Flags::empty()));
        let label = if yes == no { self.code.b.begin_block() } else { self.code.b.begin_if(condition) };
        self.code.b.hint(label, if yes == no { Flags::empty() } else { hint });
        self.push(if yes == no { Stage::Last } else { Stage::Then(block, no) }, label, merge)?;
        self.edge(block, yes)
    }

    const PLAIN_RANK: u32 = 4;

    /// How well a branch to a block suits the end of the current region.
    fn rank(&self, block: u32) -> u32 {
        let role = self.blocks.list[block as usize].role;
        match role {
            Role::Plain => Importer::PLAIN_RANK,
            Role::BackEdge(_) | Role::Case(_) => 3,
            Role::Exit(label) | Role::Continue(label) if Some(label) == self.code.b.innermost() => {
                1 + u32::from(role == Role::Continue(label))
            }
            Role::Exit(_) | Role::Continue(_) => 0,
        }
    }

    fn open_switch(&mut self, header: u32, raw: &Raw<'_>, selection: Option<(u32, Flags)>) -> Result<()> {
        let selector = self.code.value(raw.words[0], raw)?;
        let (merge, hint) = selection.unwrap_or((NONE, Flags::empty()));
        let mut list = self.group_cases(raw, self.code.b.type_of(selector))?;
        for case in &mut list {
            let target = &self.blocks.list[case.target as usize];
            case.is_fallen_into = case.target != merge && target.role == Role::Plain && target.predecessors > 1;
            if case.is_fallen_into {
                ensure!(!target.is_imported, raw.span(), "case %{} is entered from outside its switch", target.id);
                self.block(case.target).role = Role::Case(self.open.len());
                for value in self.edge(header, case.target)?.1 {
                    let variable = self.code.b.variable(self.code.b.type_of(value));
                    self.code.b.store(variable, value);
                    case.variables.push(variable);
                }
            }
        }
        let mut starts: Vec<usize> = (0..list.len()).rev().filter(|&index| !list[index].is_fallen_into).collect();
        // The default comes last, where a reader expects it.
        sort_by_key(&mut starts, |&index| !list[index].constants.is_empty());
        let label = self.code.b.begin_switch(selector);
        self.code.b.hint(label, hint);
        self.push(Stage::Cases(Box::new(Cases { header, list, starts, inner: None, falls_to: NONE })), label, merge)
    }

    /// One case for each target, in the order of the blocks. Values that lead to the default are left out.
    fn group_cases(&mut self, raw: &Raw<'_>, ty: TypeId) -> Result<Vec<Case>> {
        ensure!(ty.is_scalar() && ty.is_int(), raw.span(), "a switch's selector must be an integer");
        let (default, words) = (self.target(raw.words[1], raw)?, ty.bits().div_ceil(32) as usize);
        let mut pairs: Vec<(u32, Value)> = Vec::new();
        pairs.push((default, Value::NONE));
        for case in raw.words[2..].chunks_exact(words + 1) {
            let bits = case[..words].iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
            pairs.push((self.target(case[words], raw)?, self.code.b.module.consts.scalar(ty, bits)));
        }
        sort_by_key(&mut pairs, |&(target, _)| target);
        let case = |group: &[(u32, Value)]| Case {
            target: group[0].0,
            constants: group.iter().filter(|&&(target, _)| target != default).map(|&(_, value)| value).collect(),
            is_fallen_into: false,
            variables: Args::new(),
        };
        Ok(pairs.chunk_by(|a, b| a.0 == b.0).map(case).collect())
    }

    /// Goes on to the next region of the innermost construct, or past its end.
    fn advance(&mut self) -> Result<Option<Arrival>> {
        let top = self.open.len() - 1;
        match std::mem::replace(&mut self.open[top].stage, Stage::Last) {
            Stage::Then(from, to) => {
                self.code.b.begin_else();
                self.edge(from, to).map(Some)
            }
            Stage::Body { header, continue_target, outer_role } => {
                self.block(continue_target).role = outer_role;
                let values = self.code.b.begin_continuing();
                if self.code.b.is_dead() || continue_target == header {
                    self.code.b.repeat(&values);
                    return Ok(None);
                }
                self.block(header).role = Role::BackEdge(self.code.b.begin_block());
                self.open[top].stage = Stage::Continuing { header };
                Ok(Some((continue_target, values)))
            }
            Stage::Continuing { header } => {
                self.block(header).role = Role::Plain;
                let values = self.code.b.end();
                self.code.b.repeat(&values);
                Ok(None)
            }
            Stage::Cases(cases) => self.next_case(cases),
            Stage::Last => {
                let Open { merge, outer_role, .. } = self.open.swap_remove(top);
                let values = self.code.b.end();
                if merge != NONE {
                    self.block(merge).role = outer_role;
                }
                Ok((!self.code.b.is_dead()).then_some((merge, values)))
            }
        }
    }

    fn next_case(&mut self, mut cases: Box<Cases>) -> Result<Option<Arrival>> {
        let carried = cases.inner.take().map(|_| self.code.b.end()).unwrap_or_default();
        let fallen_into =
            cases.list.binary_search_by_key(&std::mem::replace(&mut cases.falls_to, NONE), |case| case.target);
        let index = match (fallen_into, cases.starts.pop_if(|_| fallen_into.is_err())) {
            (Ok(index), _) => {
                cases.list[index]
                    .variables
                    .iter()
                    .zip(carried)
                    .for_each(|(&variable, value)| self.code.b.store(variable, value));
                self.code.b.fallthrough();
                index
            }
            (_, Some(index)) => index,
            (_, None) => {
                let is_done = |case: &Case| !case.is_fallen_into || self.blocks.list[case.target as usize].is_imported;
                let span = Span(self.blocks.list[cases.header as usize].terminator);
                ensure!(cases.list.iter().all(is_done), span, "a case is entered from outside its switch");
                return Ok(None);
            }
        };
        let case = &cases.list[index];
        self.code.b.begin_case(&case.constants);
        let arrival = match case.is_fallen_into {
            true => (case.target, case.variables.iter().map(|&variable| self.code.b.load(variable)).collect()),
            false => self.edge(cases.header, case.target)?,
        };
        if case.is_fallen_into {
            self.block(case.target).role = Role::Plain;
        }
        cases.inner = Some(self.code.b.begin_block());
        let top = self.open.len() - 1;
        self.open[top].stage = Stage::Cases(cases);
        Ok(Some(arrival))
    }
}
