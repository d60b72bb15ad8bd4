//! SPIR-V to IR.
//!
//! One walk takes in the declarations and finds each function's blocks. Then each function is imported by its declared
//! merges ([`structure`]), and its types are checked, so that nothing later has to.
//!
//! What does not change a module's meaning and is not kept: names of labels and of ordinary constants, loop controls
//! beyond the unrolling hints, and branch weights. Debug information is read only on request ([`debug`]).

mod annotations;
mod blocks;
mod code;
mod debug;
mod declarations;
mod entry_points;
mod escapes;
mod ids;
mod raw;
mod structure;

use crate::{GLSL_SET, HEADER_WORDS, MAGIC, model};
use annotations::Annotations;
use blocks::Blocks;
use hachure_ir::{
    Capability, LineMark, Module, Op, Result, Span, Symbol, Value, ValueKind, Version, bail, ensure, verify,
};
use ids::{Def, Ids};
use raw::Raw;

/// Whether the bytes start with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// Reads SPIR-V modules, keeping its buffers from one to the next.
#[derive(Debug, Default)]
pub struct Reader {
    words: Vec<u32>,
    tables: Tables,
    blocks: Blocks,
}

#[derive(Debug, Default)]
struct Tables {
    ids: Ids,
    annotations: Annotations,
    /// The offsets of the entry points and execution modes, which name what comes after them.
    deferred: Vec<u32>,
    /// The offsets of `OpSource` and its kin, and of the imports of debug information sets.
    debug: Vec<u32>,
    bulk: verify::Bulk,
    /// The constant that is decorated as the `WorkgroupSize` built-in.
    workgroup_size: Option<(Value, Span)>,
    has_forward_pointers: bool,
    needs_promotion: bool,
}

/// One module being read.
struct Input<'a> {
    words: &'a [u32],
    tables: &'a mut Tables,
    module: &'a mut Module,
}

impl Reader {
    /// The greatest input, in bytes.
    pub const MAX_BYTES: usize = 64 << 20;

    /// Replaces the contents of `module`. After an error they are incomplete, but their lines can be looked up.
    pub fn read(&mut self, bytes: &[u8], module: &mut Module) -> Result<()> {
        module.clear();
        self.load(bytes)?;
        let Reader { words, tables, blocks } = self;
        let [_, major, minor, _] = words[1].to_be_bytes();
        ensure!(major == 1 && minor <= 6, Span(1), "SPIR-V {major}.{minor} is not supported, only 1.0 to 1.6");
        module.version = Version(minor);
        tables.ids.reset(words[3], words.len());
        tables.annotations.clear();
        tables.deferred.clear();
        tables.debug.clear();
        tables.bulk.clear();
        (tables.workgroup_size, tables.has_forward_pointers, tables.needs_promotion) = (None, false, false);

        let mut input = Input { words, tables, module };
        let first_function = input.read_declarations()?;
        blocks.scan(&mut input, first_function)?;
        input.read_entry_points()?;
        for function in 0..blocks.functions.len() {
            structure::import(&mut input, blocks, function)?;
        }
        verify::declarations(module)?;
        verify::built_ins(module)?;
        module.functions().try_for_each(|(function, _)| verify::types(module, function))?;
        if module.functions().any(|(_, it)| it.body.has_operand(|operand| operand.as_function().is_some())) {
            module.call_order_from(module.functions().map(|(function, _)| function))?;
        }
        Ok(())
    }

    /// Whether the last module was given variables that SPIR-V may forbid, so that it must be promoted at any level.
    pub fn needs_promotion(&self) -> bool {
        self.tables.needs_promotion
    }

    fn load(&mut self, bytes: &[u8]) -> Result<()> {
        ensure!(is_spirv(bytes), Span(0), "this is not SPIR-V: it does not start with the magic number");
        ensure!(bytes.len() <= Reader::MAX_BYTES, Span(0), "the module is over {} MB", Reader::MAX_BYTES >> 20);
        let (words, odd) = bytes.as_chunks();
        let end = Span(words.len() as u32);
        ensure!(odd.is_empty(), end, "the module is truncated: its last word has only {} bytes", odd.len());
        ensure!(words.len() >= HEADER_WORDS, end, "the module is truncated within its header");
        self.words.clear();
        self.words.extend(words.iter().map(|&word| u32::from_le_bytes(word)));
        if self.words[0] != MAGIC {
            self.words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        Ok(())
    }
}

impl Input<'_> {
    /// Reads up to the first function, and gives its offset.
    fn read_declarations(&mut self) -> Result<u32> {
        let (mut at, mut has_model) = (HEADER_WORDS as u32, false);
        while (at as usize) < self.words.len() {
            let raw = Raw::at(self.words, at)?;
            let Tables { ids, annotations, deferred, debug, .. } = &mut *self.tables;
            match raw.op {
                Op::Function => break,
                Op::Decorate
                | Op::DecorateId
                | Op::DecorateString
                | Op::MemberDecorate
                | Op::MemberDecorateString
                | Op::MemberDecorateIdEXT => annotations.decorate(ids, &raw)?,
                Op::DecorationGroup => ids.define(raw.exactly::<1>()?[0], Def::Group, &raw)?,
                Op::GroupDecorate | Op::GroupMemberDecorate => annotations.apply_group(ids, &raw)?,
                Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId => deferred.push(at),
                Op::Name | Op::MemberName | Op::String | Op::Extension | Op::ExtInstImport => self.read_text(&raw)?,
                Op::Capability => self.read_capability(&raw)?,
                Op::MemoryModel => has_model = self.read_memory_model(&raw).map(|()| true)?,
                Op::Nop => {}
                Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => debug.push(at),
                Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.read_debug(&raw)?,
                _ => self.read_declaration(&raw)?,
            }
            at = raw.end();
        }
        ensure!(has_model, Span(at), "the module has no OpMemoryModel");
        self.finish_declarations(Span(at))?;
        Ok(at)
    }

    fn read_capability(&mut self, raw: &Raw<'_>) -> Result<()> {
        const MAX: usize = 1024;
        ensure!(self.module.capabilities.len() < MAX, raw.span(), "the module declares over {MAX} capabilities");
        let capability = Capability(raw.exactly::<1>()?[0]);
        ensure!(capability != Capability::Kernel, raw.span(), "this is an OpenCL kernel, not a shader");
        self.module.require(capability);
        Ok(())
    }

    fn read_memory_model(&mut self, raw: &Raw<'_>) -> Result<()> {
        let [addressing, memory] = raw.exactly()?;
        let is_shaders = matches!(addressing, model::LOGICAL | model::PHYSICAL_STORAGE_BUFFER)
            && memory <= model::VULKAN
            && memory != model::KERNEL;
        ensure!(is_shaders, raw.span(), "shaders cannot have addressing model {addressing} with memory model {memory}");
        self.module.physical_addressing = addressing == model::PHYSICAL_STORAGE_BUFFER;
        self.module.vulkan_memory_model = memory == model::VULKAN;
        Ok(())
    }

    fn read_text(&mut self, raw: &Raw<'_>) -> Result<()> {
        let Tables { ids, annotations, debug, .. } = &mut *self.tables;
        let before = match raw.op {
            Op::Extension => 0,
            Op::MemberName => 2,
            _ => 1,
        };
        let (targets, words) = raw.words.split_at_checked(before).ok_or_else(|| raw.too_short())?;
        let (text, _) = raw.string(words, &mut self.module.strings)?;
        match raw.op {
            Op::Extension => self.module.extensions.push(text),
            Op::Name => ids.slot_mut(targets[0], raw)?.name = text,
            Op::MemberName => annotations.name_member(ids, targets[0], targets[1], text, raw)?,
            Op::String => ids.define(targets[0], Def::Shared(text.into()), raw)?,
            _ => {
                let set = instruction_set(&self.module[text], text);
                debug.extend((set == Def::Debug).then_some(raw.at));
                ids.define(targets[0], set, raw)?;
            }
        }
        Ok(())
    }

    /// Reads what may stand between declarations and between functions.
    fn read_debug(&mut self, raw: &Raw<'_>) -> Result<()> {
        match raw.op {
            Op::Line => {
                let [file, line, column] = raw.exactly()?;
                let ValueKind::String(file) = self.tables.ids.operand(file, raw)?.kind() else {
                    return Err(self.tables.ids.misused(file, "a string", raw));
                };
                self.module.lines.push(LineMark { start: raw.span(), file, line, column });
            }
            Op::NoLine => self.end_line(raw.span()),
            _ => {
                let ([_, id, set], _) = raw.split()?;
                match self.tables.ids.def(set) {
                    Def::Debug => {}
                    Def::OtherSet(name) if self.module[name].starts_with("NonSemantic.") => {}
                    _ => bail!(raw.span(), "only non-semantic instructions may stand outside functions"),
                }
                self.tables.ids.define(id, Def::Debug, raw)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn end_line(&mut self, start: Span) {
        if self.module.lines.last().is_some_and(|mark| mark.line != 0) {
            self.module.lines.push(LineMark { start, file: Symbol::NONE, line: 0, column: 0 });
        }
    }
}

fn instruction_set(name: &str, symbol: Symbol) -> Def {
    match name {
        GLSL_SET => Def::GlslSet,
        "DebugInfo" | "OpenCL.DebugInfo.100" => Def::Debug,
        _ if name.starts_with("NonSemantic.Shader.DebugInfo") => Def::Debug,
        _ => Def::OtherSet(symbol),
    }
}
