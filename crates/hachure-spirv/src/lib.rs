//! hachure's SPIR-V reader and writer. This crate is internal: use `hachure` instead.
//!
//! Both work from the grammar, so an instruction needs code here only if the IR spells it differently. Spans are word
//! offsets. This crate knows no source language and no pass.

mod assembly;
mod read;
mod requirements;
mod scan;
mod spellings;
mod write;

pub use assembly::disassemble;
pub use read::{Reader, is_spirv};
pub use requirements::declare_requirements;
pub use scan::scan_storage_formats;
pub use write::Writer;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;
const GLSL_SET: &str = "GLSL.std.450";

/// The operands of `OpMemoryModel`.
mod model {
    pub const LOGICAL: u32 = 0;
    pub const PHYSICAL_STORAGE_BUFFER: u32 = 5348;
    pub const GLSL: u32 = 1;
    pub const KERNEL: u32 = 2;
    pub const VULKAN: u32 = 3;
}

use hachure_ir::{Decoration, Flags};

/// The decorations that are bits of an instruction.
const FLAG_DECORATIONS: [(Flags, Decoration); 3] = [
    (Flags::RELAXED, Decoration::RelaxedPrecision),
    (Flags::PRECISE, Decoration::NoContraction),
    (Flags::NON_UNIFORM, Decoration::NonUniform),
];

/// The two lowest bits of both `LoopControl` and `SelectionControl`.
const HINTS: [(Flags, u32); 2] = [(Flags::FLATTEN, 1), (Flags::DONT_FLATTEN, 2)];
