//! IR to SPIR-V.
//!
//! Types and constants are written when first needed, so each appears once and unused ones not at all. The functions
//! must have been through `legalize_exits`.

mod debug;
mod declarations;
mod function;
mod header;
mod limits;

use hachure_ir::{Error, Module, Op, Result, Span};
use rustc_hash::FxHashMap;

/// Writes SPIR-V modules, keeping its buffers from one to the next.
#[derive(Debug, Default)]
pub struct Writer {
    /// Whether to write the module's lines and its other debug information.
    pub keep_lines: bool,
    /// Whether to leave out every `OpName` and `OpMemberName`.
    pub strip_names: bool,
    sections: Sections,
    ids: Ids,
    flow: function::Flow,
}

/// A run of instructions.
#[derive(Debug, Default)]
struct Section {
    words: Vec<u32>,
    /// The first instruction or string that is too long.
    excess: Option<Error>,
}

/// The parts of a module that grow side by side, in the order in which they are finally joined.
#[derive(Debug, Default)]
struct Sections {
    imports: Section,
    entry_points: Section,
    modes: Section,
    strings: Section,
    names: Section,
    annotations: Section,
    declarations: Section,
    code: Section,
}

/// The ids given out so far. A table holds 0 for what has not been written.
#[derive(Debug, Default)]
struct Ids {
    bound: u32,
    types: Vec<u32>,
    consts: Vec<u32>,
    records: Vec<u32>,
    strings: FxHashMap<hachure_ir::Symbol, u32>,
    sets: Vec<(String, u32)>,
    glsl_set: u32,
    /// Function types, by the ids of their result and parameters.
    signatures: FxHashMap<smallvec::SmallVec<[u32; 6]>, u32>,
    /// Buffer pointers that are declared ahead and not yet defined.
    forward: Vec<hachure_ir::TypeId>,
    /// How many declarations are being written, one inside the other.
    nesting: u32,
}

/// One module being written.
struct Output<'a> {
    module: &'a Module,
    sections: &'a mut Sections,
    ids: &'a mut Ids,
    keep_lines: bool,
    /// The variable or function being written, which is blamed for its types.
    span: Span,
    /// How many local variables have been written.
    locals: usize,
    /// The first thing that is past one of SPIR-V's limits.
    excess: Option<Error>,
}

impl Writer {
    /// Replaces the contents of `out` by the module's words.
    pub fn write(&mut self, module: &Module, out: &mut Vec<u32>) -> Result<()> {
        self.sections.all().into_iter().for_each(Section::clear);
        self.ids.reset(module);
        let keep_lines = self.keep_lines && module.lines.len() + module.debug.records.len() > 0;
        let mut output = Output {
            module,
            sections: &mut self.sections,
            ids: &mut self.ids,
            keep_lines,
            span: Span::NONE,
            locals: 0,
            excess: None,
        };
        let functions = module.call_order()?;
        output.declare_interface();
        // Callers first, as glslang has it.
        for &function in functions.iter().rev() {
            function::write(&mut output, &mut self.flow, function);
        }
        output.write_entry_points(&functions)?;
        if cfg!(feature = "debug-info") && self.keep_lines {
            output.write_debug_info(&functions);
        }
        output.check(limits::ID_BOUND, output.ids.bound as usize, Span::NONE);
        let excess = output.excess;

        if self.strip_names {
            self.sections.names.clear();
        }
        out.clear();
        out.reserve(64 + self.sections.all().iter().map(|section| section.words.len()).sum::<usize>());
        let mut joined = Section { words: std::mem::take(out), excess };
        header::write_header(module, self.ids.bound, &self.sections.imports, &mut joined);
        for section in &mut self.sections.all()[1..] {
            joined.words.extend_from_slice(&section.words);
            joined.excess = joined.excess.or(section.excess.take());
        }
        *out = joined.words;
        joined.excess.map_or(Ok(()), Err)
    }
}

impl Sections {
    fn all(&mut self) -> [&mut Section; 8] {
        let Sections { imports, entry_points, modes, strings, names, annotations, declarations, code } = self;
        [imports, entry_points, modes, strings, names, annotations, declarations, code]
    }
}

impl Ids {
    fn reset(&mut self, module: &Module) {
        // Globals and functions have the first ids, in order, since they can be named before they are written.
        self.bound = 1 + (module.global_bound() + module.function_bound()) as u32;
        for (table, len) in [(&mut self.types, module.types.bound()), (&mut self.consts, module.consts.bound())] {
            table.clear();
            table.resize(len, 0);
        }
        self.records.clear();
        self.records.resize(module.debug.records.len(), 0);
        self.strings.clear();
        self.sets.clear();
        self.glsl_set = 0;
        self.signatures.clear();
    }

    #[inline]
    fn fresh(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }
}

impl Section {
    fn clear(&mut self) {
        self.words.clear();
        self.excess = None;
    }

    /// Starts an instruction, for [`Section::close`] to finish.
    #[inline]
    fn open(&mut self) -> usize {
        self.words.push(0);
        self.words.len() - 1
    }

    #[inline]
    fn close(&mut self, start: usize, op: Op) {
        let count = self.words.len() - start;
        limits::WORDS.check(count, Span::NONE, &mut self.excess);
        self.words[start] = (count as u32) << 16 | u32::from(op.opcode());
    }

    #[inline]
    fn emit(&mut self, op: Op, operands: &[u32]) {
        self.emit_both(op, operands, &[]);
    }

    #[inline]
    fn emit_both(&mut self, op: Op, first: &[u32], rest: &[u32]) {
        let start = self.open();
        self.words.extend_from_slice(first);
        rest.iter().for_each(|&word| self.words.push(word));
        self.close(start, op);
    }

    /// An instruction that the grammar may not know.
    #[cold]
    fn emit_opcode(&mut self, opcode: u32, first: &[u32], rest: &[u32]) {
        let start = self.words.len();
        self.emit_both(Op::Nop, first, rest);
        self.words[start] |= opcode & 0xffff;
    }

    fn emit_text(&mut self, op: Op, before: &[u32], text: &str, after: &[u32]) {
        if text.len() > usize::from(u16::MAX) {
            limits::CHARACTERS.check(text.chars().count(), Span::NONE, &mut self.excess);
        }
        let start = self.open();
        self.words.extend(before.iter().copied());
        let (whole, rest) = text.as_bytes().as_chunks();
        self.words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.push(rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte)));
        self.words.extend(after.iter().copied());
        self.close(start, op);
    }
}
