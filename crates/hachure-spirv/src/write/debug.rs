//! Debug information: the sources, and the records of the debug information sets.
//!
//! A record that stood in a function is written before the first instruction that stood after it. One whose operands
//! are gone or out of scope is left out, and in a description `DebugInfoNone` takes their place.

use super::Output;
use hachure_ir::debug::{Operand, Record, Role};
use hachure_ir::{Body, FuncId, InstId, LineMark, Op, Span, TypeId, ValueKind, sort_by_key};
use rustc_hash::FxHashMap;

/// The most bytes of text in one instruction, which keeps it within the limits on words and on characters.
const MAX_TEXT: usize = 60_000;

/// Where the records of one function go.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// The records that set the scope, and those that set the line.
    states: [Vec<usize>; 2],
    /// The one of each that is in force in the block with the label `block`.
    current: [Option<usize>; 2],
    block: u32,
    /// The other records, each with the instruction that it stands before, in the reverse order of writing.
    events: Vec<(InstId, usize)>,
    /// The instruction that has each span and type.
    locals: FxHashMap<(u32, TypeId), InstId>,
}

/// Whether an instruction is written where it stands, so that lines and records can go before it.
#[inline]
pub(super) fn is_anchor(op: Op) -> bool {
    use Op::*;
    !matches!(op, Nop | Param | SampledImage | Variable | Else | Case | Continuing | End)
}

impl Output<'_> {
    #[cold]
    pub(super) fn write_line(&mut self, mark: LineMark) {
        let file = self.string(mark.file);
        self.sections.code.emit(Op::Line, &[file, mark.line, mark.column]);
    }

    pub(super) fn has_records(&self) -> bool {
        cfg!(feature = "debug-info") && self.keep_lines && !self.module.debug.records.is_empty()
    }

    /// Writes all that stands outside functions. `functions` are those that have been written.
    pub(super) fn write_debug_info(&mut self, functions: &[FuncId]) {
        let module = self.module;
        if self.has_records() {
            let mut is_written = vec![false; module.function_bound()];
            functions.iter().for_each(|function| is_written[function.index()] = true);
            self.write_descriptions(&is_written);
        }
        for source in &module.debug.sources {
            let (head, name) = ([source.language, source.version], source.name.map(|name| self.string(name)));
            let Some(name) = name.filter(|_| !source.text.is_none()) else {
                self.sections.strings.emit_both(Op::Source, &head, name.as_slice());
                continue;
            };
            let (mut op, mut head, mut text) = (Op::Source, &[head[0], head[1], name][..], &module[source.text]);
            while !text.is_empty() {
                let (piece, rest) = text.split_at(text.floor_char_boundary(MAX_TEXT));
                self.sections.strings.emit_text(op, head, piece, &[]);
                (op, head, text) = (Op::SourceContinued, &[], rest);
            }
        }
        for &(op, text) in &module.debug.remarks {
            let section = if op == Op::ModuleProcessed { &mut self.sections.names } else { &mut self.sections.strings };
            section.emit_text(op, &[], &module[text], &[]);
        }
    }

    fn write_descriptions(&mut self, is_written: &[bool]) {
        let (module, mut nothing) = (self.module, FxHashMap::default());
        for (index, record) in module.debug.records.iter().enumerate().filter(|(_, it)| it.role() == Role::Description)
        {
            let (ty, set) = (self.ty(TypeId::VOID), self.other_set(&module[record.set]));
            let mut words = vec![ty, self.record_id(index), set, record.number];
            for &operand in &record.operands {
                let is_gone = matches!(operand, Operand::Shared(it) if it.as_function().is_some_and(|it| !is_written[it.index()]));
                words.push(self.debug_operand(operand).filter(|_| !is_gone).unwrap_or_else(|| {
                    *nothing.entry(set).or_insert_with(|| {
                        let id = self.ids.fresh();
                        self.sections.declarations.emit(Op::ExtInst, &[ty, id, set, Record::NONE]);
                        id
                    })
                }));
            }
            self.sections.declarations.emit(record.op, &words);
        }
    }

    /// Descriptions can be named before they are written, so each is given its id on first use.
    fn record_id(&mut self, index: usize) -> u32 {
        if self.ids.records[index] == 0 {
            self.ids.records[index] = self.ids.fresh();
        }
        self.ids.records[index]
    }

    /// The word for an operand that is not local, if the output has it.
    fn debug_operand(&mut self, operand: Operand) -> Option<u32> {
        match operand {
            Operand::Word(word) => Some(word),
            Operand::Record(index) => Some(self.record_id(index)),
            Operand::Shared(value) => match value.kind() {
                ValueKind::Global(id) if self.module[id].removed => None,
                ValueKind::Function(id) if self.module[id].body.is_empty() => None,
                _ => Some(self.shared(value)),
            },
            Operand::Local(..) | Operand::Missing => None,
        }
    }
}

impl Plan {
    pub fn new(out: &Output<'_>, function: FuncId) -> Plan {
        let (body, records, mut plan) = (&out.module[function].body, &out.module.debug.records, Plan::default());
        let mut anchors = Vec::new();
        for inst in body.iter().filter(|inst| body.span(inst.id) != Span::NONE) {
            anchors.extend(is_anchor(inst.op).then_some((body.span(inst.id), inst.id)));
            if inst.op != Op::SampledImage {
                plan.locals.insert((body.span(inst.id).0, inst.ty), inst.id);
            }
        }
        sort_by_key(&mut anchors, |&each| each);
        let (Some(first), Some(&(last, _))) = (body.iter().find(|inst| is_anchor(inst.op)), anchors.last()) else {
            return plan;
        };
        let (start, ends) = (records.partition_point(|it| it.span < out.module[function].span), region_ends(body));
        for (index, record) in records.iter().enumerate().skip(start).take_while(|(_, it)| it.span < last) {
            let (span, next) = anchors[anchors.partition_point(|&(span, _)| span < record.span)];
            let is_usable = |operand: &Operand| {
                let &Operand::Local(span, ty) = operand else { return true };
                plan.locals.get(&(span.0, ty)).is_some_and(|&local| match body.op(local) {
                    Op::Variable => true,
                    _ if record.role() == Role::Declaration => local.index() < body.params().len(),
                    _ => local < next && next < ends[local.index()],
                })
            };
            match record.role() {
                Role::Scope => plan.states[0].push(index),
                Role::Line => plan.states[1].push(index),
                Role::Definition => plan.events.push((first.id, index)),
                Role::Value if span > record.block_end => {}
                Role::Declaration | Role::Value if record.operands.iter().all(is_usable) => {
                    plan.events.push((next, index))
                }
                _ => {}
            }
        }
        sort_by_key(&mut plan.events, |&each| std::cmp::Reverse(each));
        plan
    }

    /// Writes the records that go before an instruction. `ids` are those of the function's results.
    pub fn write_before(&mut self, out: &mut Output<'_>, block: u32, id: InstId, span: Span, ids: &[u32]) {
        if std::mem::replace(&mut self.block, block) != block {
            self.current = [None; 2];
        }
        while let Some((anchor, index)) = self.events.pop_if(|&mut (anchor, _)| anchor <= id) {
            // A jump that has become an edge has no block for its values.
            if anchor == id || out.module.debug.records[index].role() != Role::Value {
                self.set_state(out, out.module.debug.records[index].span);
                self.write_record(out, &out.module.debug.records[index], ids);
            }
        }
        self.set_state(out, span);
    }

    fn set_state(&mut self, out: &mut Output<'_>, span: Span) {
        let records = &out.module.debug.records;
        for (kind, clearing) in [Record::NO_SCOPE, Record::NO_LINE].into_iter().enumerate() {
            let before = &self.states[kind][..self.states[kind].partition_point(|&index| records[index].span < span)];
            let wanted =
                before.last().copied().filter(|&it| span < records[it].block_end && records[it].number != clearing);
            match (std::mem::replace(&mut self.current[kind], wanted), wanted) {
                (old, _) if old == wanted => {}
                (_, Some(new)) => self.write_record(out, &records[new], &[]),
                (Some(old), None) => {
                    self.write_record(out, &Record { number: clearing, operands: Vec::new(), ..records[old] }, &[]);
                }
                (None, None) => {}
            }
        }
    }

    fn write_record(&self, out: &mut Output<'_>, record: &Record, ids: &[u32]) {
        let word = |&operand: &Operand| match operand {
            Operand::Local(span, ty) => ids.get(self.locals.get(&(span.0, ty))?.index()).copied().filter(|&id| id != 0),
            _ => out.debug_operand(operand),
        };
        if let Some(operands) = record.operands.iter().map(word).collect::<Option<Vec<u32>>>() {
            let head = [out.ty(TypeId::VOID), out.ids.fresh(), out.other_set(&out.module[record.set]), record.number];
            out.sections.code.emit_both(Op::ExtInst, &head, &operands);
        }
    }
}

/// For each instruction, where its result goes out of scope.
fn region_ends(body: &Body) -> Vec<InstId> {
    let mut open = vec![InstId(body.len() as u32)];
    let end_of = |inst: hachure_ir::Inst<'_>| {
        if matches!(inst.op, Op::Else | Op::Case | Op::Continuing | Op::End) {
            open.pop();
        }
        if inst.op.is_label() || matches!(inst.op, Op::Else | Op::Case | Op::Continuing) {
            open.push(body.next_marker(inst.id));
        }
        open[open.len() - 1]
    };
    body.iter().map(end_of).collect()
}
