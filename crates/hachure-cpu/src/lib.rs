//! Internal to hachure, with no stable API: runs fragment shaders on the CPU.
//!
//! A module becomes register bytecode in which every register holds one scalar for a whole block of pixels, so the
//! cost of interpreting is shared by all of them. Branches narrow a mask of active lanes, and code that no lane reaches
//! is skipped.
//!
//! | step | module | what it does |
//! | --- | --- | --- |
//! | 1 | `lower` | inlines, splits composites into scalars, merges duplicates, and sets aside what no pixel changes |
//! | 2 | `analyze` | finds what is dead and what is equal in all lanes, and fuses pairs of operations |
//! | 3 | `emit` | assigns registers and writes the bytecode |
//! | 4 | `run` | interprets it, with the best SIMD instructions that the CPU has |
//! | 5 | `native` | for a large job on x86-64, turns its runs of arithmetic into machine code |
//!
//! Any verified module runs as it is, but one whose variables were promoted to values runs faster.
//!
//! ```
//! use hachure_cpu::{Bindings, Format, Program, Target};
//!
//! let module = hachure_ir::text::parse(
//!     "global @position: Input f32x4 <BuiltIn FragCoord>
//!      global @colour: Output f32x4 <Location 0>
//!      entry Fragment @main
//!      fn @main() { %p = Load @position; %c = FMul %p, f32x4(0.25, 0.0, 0.0, 1.0); Store @colour, %c }",
//! )?;
//! let mut bytes = [0; 8];
//! let target = Target { bytes: &mut bytes, size: [2, 1], stride: 8, format: Format::Rgba8 };
//! Program::new(&module, None)?.draw(&Bindings::default(), target, None)?;
//! assert_eq!(bytes, [32, 0, 0, 255, 96, 0, 0, 255]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyze;
mod code;
mod draw;
mod emit;
mod graph;
mod lower;
mod mipmap;
#[cfg_attr(not(target_arch = "x86_64"), path = "no_native.rs")]
mod native;
mod run;

pub use draw::{Format, Target};
pub use fearless_simd::Level;
use hachure_ir::{GlobalId, Module, Result};
pub use run::{Machine, Texture, Workspace};
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A fragment shader, ready to run.
#[derive(Clone, Debug)]
pub struct Program {
    code: code::Code,
    interface: Interface,
    native: Arc<OnceLock<Option<native::Native>>>,
}

/// Where a [`Program`] looks for each of its module's resources.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// The uniform blocks, each with the words of [`Bindings::uniforms`] that hold it in its declared layout.
    pub blocks: Vec<(GlobalId, Range<usize>)>,
    /// The textures, in the order of [`Bindings::textures`].
    pub textures: Vec<GlobalId>,
}

/// What a [`Program`] runs with.
#[derive(Clone, Copy, Debug)]
pub struct Bindings<'a> {
    /// The uniform blocks. Words beyond these are zero.
    pub uniforms: &'a [u32],
    /// The textures. Those that are missing are one transparent texel.
    pub textures: &'a [Option<&'a Texture>],
    /// How many instructions the loops may run for one block of pixels.
    pub step_budget: u64,
    /// The SIMD instructions to use.
    pub level: Level,
}

impl Bindings<'_> {
    /// The default of [`Bindings::step_budget`], which a runaway loop spends in about a second.
    pub const STEP_BUDGET: u64 = 200_000_000;
}

impl Default for Bindings<'_> {
    fn default() -> Self {
        Bindings { uniforms: &[], textures: &[], step_budget: Bindings::STEP_BUDGET, level: Level::new() }
    }
}

/// A loop ran past [`Bindings::step_budget`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Runaway {
    /// Where the loop is in the input.
    pub span: hachure_ir::Span,
}

impl fmt::Display for Runaway {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a loop did not end within the step budget")
    }
}

impl std::error::Error for Runaway {}

impl Program {
    /// Compiles the first fragment entry point of a verified module. Its output at location 0 is the colour.
    ///
    /// `row_input` names a global that stands for the input of [`Machine::run_row`]: a `vec4` input, or a texture, which
    /// then has that colour wherever it is sampled.
    pub fn new(module: &Module, row_input: Option<GlobalId>) -> Result<Program> {
        let (mut graph, interface) = lower::lower(module, row_input)?;
        let facts = analyze::analyze(&mut graph);
        Ok(Program { code: emit::emit(&graph, &facts), interface, native: Arc::default() })
    }

    /// Makes machine code for the runs that follow at this level, and says whether there is any. It is made only once.
    ///
    /// A large draw does this by itself. The results are the same either way.
    pub fn make_native(&self, level: Level) -> bool {
        self.native.get_or_init(|| native::Native::new(&self.code, level)).is_some()
    }

    /// Where it looks for its resources.
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Where its loops are in the input.
    pub fn loops(&self) -> impl Iterator<Item = hachure_ir::Span> {
        self.code
            .steps
            .iter()
            .filter_map(|step| if let code::Step::Repeat { span, .. } = step { Some(*span) } else { None })
    }

    /// A rough count of the instructions that a pixel takes, for deciding how to share out work.
    pub fn cost(&self) -> u64 {
        self.code.cost
    }
}
