//! Debug information. It is read after the module, and only on request. What is malformed in it is left out.

use super::Reader;
use super::ids::Def;
use super::raw::Raw;
use crate::HEADER_WORDS;
use crate::spellings::{Piece, Spellings, string_bytes};
use hachure_ir::debug::{Operand, Record, Role, SourceFile};
use hachure_ir::grammar::Defines;
use hachure_ir::{Module, Op, Span, Symbol, ValueKind};
use rustc_hash::FxHashMap;

impl Reader {
    /// Adds `OpSource` and its kin to the module that has just been read.
    pub fn read_sources(&self, module: &mut Module) {
        let mut raws = self.debug_instructions().peekable();
        while let Some(raw) = raws.next() {
            match (raw.op, raw.words) {
                (Op::Source, &[language, version, ref rest @ ..]) => {
                    let name = rest.first().and_then(|&id| match self.tables.ids.operand(id, &raw).ok()?.kind() {
                        ValueKind::String(name) => Some(name),
                        _ => None,
                    });
                    // A character may be split between two instructions.
                    let mut bytes = Vec::from_iter(string_bytes(rest.get(1..).unwrap_or_default()));
                    while let Some(more) = raws.next_if(|next| next.op == Op::SourceContinued) {
                        bytes.extend(string_bytes(more.words));
                    }
                    let text = module.strings.add(&String::from_utf8_lossy(&bytes));
                    module.debug.sources.push(SourceFile { language, version, name, text });
                }
                (Op::SourceExtension | Op::ModuleProcessed, words) => {
                    module.debug.remarks.extend(raw.string(words, &mut module.strings).map(|(text, _)| (raw.op, text)));
                }
                _ => {}
            }
        }
    }

    /// Adds the instructions of the debug information sets to the module that has just been read.
    pub fn read_debug_records(&self, module: &mut Module) {
        let mut sets = FxHashMap::<u32, Symbol>::default();
        for raw in self.debug_instructions().filter(|raw| raw.op == Op::ExtInstImport) {
            sets.extend(raw.string(&raw.words[1..], &mut module.strings).map(|(name, _)| (raw.words[0], name)));
        }
        if sets.is_empty() {
            return;
        }
        let (mut records, mut operands) = (Vec::<Record>::new(), Vec::new());
        // What the ids stand for that the reader has not kept, and the first record of the open block.
        let (mut known, mut block) = (FxHashMap::default(), None);
        let first = Raw::at(&self.words, HEADER_WORDS as u32).ok();
        let next =
            |raw: &Raw<'_>| ((raw.end() as usize) < self.words.len()).then(|| Raw::at(&self.words, raw.end()).ok())?;
        for raw in std::iter::successors(first, next) {
            match (raw.op, raw.words) {
                (Op::Label | Op::FunctionEnd, _) => {
                    let from = std::mem::replace(&mut block, (raw.op == Op::Label).then_some(records.len()));
                    from.into_iter()
                        .for_each(|from| records[from..].iter_mut().for_each(|it| it.block_end = raw.span()));
                }
                (Op::ExtInst | Op::ExtInstWithForwardRefsKHR, &[_, id, set, number, ref rest @ ..])
                    if let Some(&set) = sets.get(&set) =>
                {
                    let record = Record {
                        span: raw.span(),
                        block_end: Span::NONE,
                        op: raw.op,
                        set,
                        number,
                        operands: Vec::new(),
                    };
                    known.extend((record.role() == Role::Description).then_some((id, Operand::Record(records.len()))));
                    records.push(record);
                    operands.push(rest);
                }
                (op, &[ty, id, ..]) if op.defines() == Defines::Typed && self.tables.ids.def(id) == Def::Retired => {
                    known.extend(self.tables.ids.ty(ty, &raw).map(|ty| (id, Operand::Local(raw.span(), ty))));
                }
                _ => {}
            }
        }
        let resolve = |id: u32| match self.tables.ids.def(id) {
            Def::Shared(value) => Operand::Shared(value),
            _ => known.get(&id).copied().unwrap_or(Operand::Missing),
        };
        let mut spellings = None;
        for (record, mut words) in records.iter_mut().zip(operands) {
            let set = &module[record.set];
            // Only the older sets have literals.
            if !set.starts_with("NonSemantic.") {
                let spellings = spellings.get_or_insert_with(Spellings::new);
                let (_, kinds) = spellings.get(set, record.number).unwrap_or_default();
                spellings.walk(kinds, &mut words, &mut |piece| match piece {
                    Piece::Type(id) | Piece::Result(id) | Piece::Id(id) => record.operands.push(resolve(id)),
                    Piece::Int(word) | Piece::Float(word) | Piece::Named(word, _) => {
                        record.operands.push(Operand::Word(word));
                    }
                    Piece::Text(words) => record.operands.extend(words.iter().copied().map(Operand::Word)),
                });
            }
            record.operands.extend(words.iter().map(|&id| resolve(id)));
        }
        module.debug.records = records;
    }

    fn debug_instructions(&self) -> impl Iterator<Item = Raw<'_>> {
        self.tables.debug.iter().filter_map(|&at| Raw::at(&self.words, at).ok())
    }
}
