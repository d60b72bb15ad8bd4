//! A compiled effect, with what is bound to it.

use super::{Error, ErrorKind, Layout, Picture, Uniform};
use crate::{Diagnostic, Position};
use hachure_cpu::{Bindings, Level, Program, Runaway, Target};
use hachure_ir::{GlobalId, Module, Span};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

/// The sampler from which the SkSL front end has a colour filter read its argument.
const INPUT: &str = "sk_Input";
/// How many loops have their positions looked up in advance, for the message when one runs away.
const LOCATED_LOOPS: usize = 64;
/// About how many of [`Program::cost`]'s instructions a core with AVX2 runs in a second.
const INSTRUCTIONS_PER_SECOND: f64 = 15e9;
/// With more instructions for each pixel, a frame keeps a GPU busy for longer than a desktop's watchdog waits.
const MAX_BOUNDED_INSTRUCTIONS: u64 = 1 << 20;

/// A shader that is ready to draw, with its uniforms and children. See the [module](super) for an example.
///
/// Clones share the compiled code, and are set independently.
#[derive(Clone, Debug)]
pub struct Effect {
    pub(crate) code: Arc<Code>,
    /// The uniform blocks, where the program's interface puts them.
    pub(crate) words: Vec<u32>,
    /// One for each of the program's textures, but for the input.
    children: Vec<Child>,
    input: Option<Child>,
    uniforms: Vec<Uniform>,
    threads: Option<NonZeroUsize>,
    pub(crate) step_budget: u64,
}

/// What the clones of an effect share.
#[derive(Debug)]
pub(crate) struct Code {
    /// Optimized, with one fragment entry point.
    pub module: Module,
    pub program: Program,
    warnings: Vec<Diagnostic>,
    loops: Vec<(Span, Option<Position>)>,
}

/// An image that an [`Effect`] reads: a `uniform shader`, or a sampler. It is transparent until it is set.
#[derive(Clone, Debug)]
pub struct Child {
    name: String,
    pub(crate) global: GlobalId,
    pub(crate) picture: Option<Picture>,
}

impl Child {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it has been set.
    pub fn is_set(&self) -> bool {
        self.picture.is_some()
    }
}

impl Effect {
    pub(crate) fn new(
        module: Module,
        program: Program,
        warnings: Vec<Diagnostic>,
        locate: impl Fn(Span) -> Option<Position>,
    ) -> Effect {
        let interface = program.interface();
        let child = |&global: &GlobalId| Child { name: module[module[global].name].to_owned(), global, picture: None };
        let mut children: Vec<Child> = interface.textures.iter().map(child).collect();
        let input = children.iter().position(|child| child.name == INPUT).map(|at| children.remove(at));
        let mut words = vec![0; interface.blocks.last().map_or(0, |(_, words)| words.end)];
        let uniforms = Uniform::list(&module, interface, &mut words);
        let loops = program.loops().take(LOCATED_LOOPS).map(|span| (span, locate(span))).collect();
        let code = Arc::new(Code { module, program, warnings, loops });
        Effect { code, words, children, input, uniforms, threads: None, step_budget: Bindings::STEP_BUDGET }
    }

    /// What the compiler warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.code.warnings
    }

    /// Its uniforms, in the order of their declaration.
    pub fn uniforms(&self) -> &[Uniform] {
        &self.uniforms
    }

    /// Its children, in the order of their declaration.
    pub fn children(&self) -> &[Child] {
        &self.children
    }

    /// The image that it filters, if it is a colour filter.
    pub fn input(&self) -> Option<&Child> {
        self.input.as_ref()
    }

    /// Sets a uniform from a flat list of floats or integers. Matrices go by column, and there is no padding.
    pub fn set_uniform<T: Copy + Into<f64>>(&mut self, name: &str, numbers: &[T]) -> Result<(), Error> {
        match self.uniforms.iter_mut().find(|uniform| uniform.name() == name) {
            Some(uniform) => uniform.set(&mut self.words, numbers.iter().map(|&number| number.into())),
            None => Err(Error::unknown("uniform", name, self.uniforms.iter().map(Uniform::name))),
        }
    }

    /// Sets a child. Its texel (i, j) is centred on (i + 0.5, j + 0.5).
    pub fn set_child(&mut self, name: &str, picture: &Picture) -> Result<(), Error> {
        match self.children.iter_mut().find(|child| child.name == name) {
            Some(child) => child.picture = Some(picture.clone()),
            None => return Err(Error::unknown("child", name, self.children.iter().map(Child::name))),
        }
        Ok(())
    }

    /// Sets the image that a colour filter reads, pixel for pixel from the top left.
    pub fn set_input(&mut self, picture: &Picture) -> Result<(), Error> {
        let input = self
            .input
            .as_mut()
            .ok_or_else(|| Error::new(ErrorKind::UnknownName, "only a colour filter has an input"))?;
        input.picture = Some(picture.clone());
        Ok(())
    }

    /// Caps the threads of [`Effect::draw`]. A small job takes only the caller's. A large one is shared with the current
    /// `rayon` pool, which by default has a thread for each core.
    pub fn set_threads(&mut self, threads: NonZeroUsize) {
        self.threads = Some(threads);
    }

    /// Sets about how many operations a pixel may spend in loops on the CPU. The default is 200 million, which a loop
    /// that never ends spends in about a second.
    pub fn set_step_budget(&mut self, steps: u64) {
        self.step_budget = steps;
    }

    /// A guess at how long one core takes to draw a picture, for choosing a device. It takes loops to be short.
    pub fn estimate(&self, size: [u32; 2]) -> Duration {
        let pixels = f64::from(size[0]) * f64::from(size[1]);
        Duration::try_from_secs_f64(pixels * self.code.program.cost() as f64 / INSTRUCTIONS_PER_SECOND)
            .unwrap_or(Duration::MAX)
    }

    /// Whether every pixel is sure to be done within about a million operations, and within the step budget, whatever
    /// the uniforms and the children are. A Vulkan device has no budget, so any other effect could hang it.
    ///
    /// It holds where loops count from one constant to another. Finding out can take some milliseconds.
    pub fn is_bounded(&self) -> bool {
        self.code.program.loops().next().is_none()
            || super::bound::ends_within(&self.code.module, self.step_budget.min(MAX_BOUNDED_INSTRUCTIONS))
    }

    /// Draws on the CPU, replacing every pixel of `bytes` and leaving the padding alone. After an error some may be drawn.
    pub fn draw(&self, bytes: &mut [u8], layout: Layout) -> Result<(), Error> {
        layout.check(bytes.len())?;
        let target = Target { bytes, size: layout.size, stride: layout.stride, format: layout.format.internal() };
        let textures: Vec<_> = self.textures().map(|child| child.picture.as_ref().map(|picture| &*picture.0)).collect();
        let bindings =
            Bindings { uniforms: &self.words, textures: &textures, step_budget: self.step_budget, level: Level::new() };
        self.code.program.draw(&bindings, target, self.threads).map_err(|runaway| self.explain(runaway))
    }

    /// The children and the input, in the order of the program's textures.
    pub(crate) fn textures(&self) -> impl Iterator<Item = &Child> {
        let before = |child: &Child| self.input.as_ref().is_none_or(|input| child.global < input.global);
        let (before, after) = self.children.split_at(self.children.partition_point(before));
        before.iter().chain(&self.input).chain(after)
    }

    pub(crate) fn explain(&self, runaway: Runaway) -> Error {
        let position =
            self.code.loops.iter().find(|(span, _)| *span == runaway.span).and_then(|(_, position)| position.as_ref());
        let place = position.map_or(String::new(), |position| format!("{position}: "));
        Error::new(ErrorKind::StepBudget, format_args!("{place}{runaway} of {} operations", self.step_budget))
    }
}
