//! A compiled effect, with what is bound to it.

use super::{Code, Error, ErrorKind, Format, Layout, Picture, Sampling, Uniform};
use crate::pasted::Conventions;
use crate::{Diagnostic, Position};
use hachure_cpu::{Bindings, Level, Runaway, Target, Texture};
use hachure_ir::{GlobalId, Span};
use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

/// The sampler from which the SkSL front end has a colour filter read its argument.
const INPUT: &str = "sk_Input";
/// How many loops have their positions looked up in advance, for the message when one runs away.
const LOCATED_LOOPS: usize = 64;
/// About how many of [`hachure_cpu::Program::cost`]'s instructions a core with AVX2 runs in a second.
const INSTRUCTIONS_PER_SECOND: f64 = 15e9;
/// With more instructions for each pixel, a frame keeps a GPU busy for longer than a desktop's watchdog waits.
const MAX_BOUNDED_INSTRUCTIONS: u64 = 1 << 20;

/// A shader that is ready to draw, with its uniforms and children. See the [module](super) for an example.
///
/// Clones share the compiled code, and are set independently.
#[derive(Clone, Debug)]
pub struct Effect {
    pub(crate) code: Arc<Code>,
    notes: Arc<Notes>,
    /// The shader's own uniform blocks, where the program's interface puts them.
    pub(crate) words: Vec<u32>,
    /// One for each of the shader's textures, but for the input.
    children: Vec<Child>,
    input: Option<Child>,
    uniforms: Vec<Uniform>,
    threads: Option<NonZeroUsize>,
    pub(crate) step_budget: u64,
    keeps_alpha: bool,
}

/// What the compiler had to say about an effect.
#[derive(Debug)]
struct Notes {
    warnings: Vec<Diagnostic>,
    loops: Vec<(Span, Option<Position>)>,
}

/// An image that an [`Effect`] reads: a `uniform shader`, or a sampler. It is transparent until it is set.
#[derive(Clone, Debug)]
pub struct Child {
    name: String,
    pub(crate) global: GlobalId,
    pub(crate) picture: Option<Picture>,
    sampling: Sampling,
    pub(crate) is_sampling_set: bool,
    is_used: bool,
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

    /// Whether the code reads it. A Shadertoy effect has all four channels, whichever it reads.
    pub fn is_used(&self) -> bool {
        self.is_used
    }

    /// How it is read.
    pub fn sampling(&self) -> Sampling {
        self.sampling
    }
}

impl Effect {
    pub(crate) fn new(code: Code, warnings: Vec<Diagnostic>, locate: impl Fn(Span) -> Option<Position>) -> Effect {
        let (module, blocks) = (&code.module, code.own_blocks());
        let child = |&global: &GlobalId| Child {
            name: module[module[global].name].to_owned(),
            global,
            picture: None,
            sampling: Sampling::usual(code.conventions),
            is_sampling_set: false,
            is_used: module.mentions(global),
        };
        let mut children: Vec<Child> = code.own_textures().iter().map(child).collect();
        let input = children.iter().position(|child| child.name == INPUT).map(|at| children.remove(at));
        let mut words = vec![0; blocks.last().map_or(0, |(_, words)| words.end)];
        let uniforms = Uniform::list(module, blocks, &mut words);
        let loops = code.program.loops().take(LOCATED_LOOPS).map(|span| (span, locate(span))).collect();
        let (code, notes, step_budget) = (Arc::new(code), Arc::new(Notes { warnings, loops }), Bindings::STEP_BUDGET);
        Effect { code, notes, words, children, input, uniforms, threads: None, step_budget, keeps_alpha: false }
    }

    /// What the compiler warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.notes.warnings
    }

    /// Where its origin is, and whether it is Shadertoy's.
    pub fn conventions(&self) -> Conventions {
        self.code.conventions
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
        let index = self.find_child(name)?;
        self.children[index].picture = Some(picture.clone());
        Ok(())
    }

    /// Sets how a child is read. That is part of the code, so a change compiles the effect again: do it before making a
    /// `VulkanEffect` or a converter from the effect.
    pub fn set_sampling(&mut self, name: &str, sampling: Sampling) -> Result<(), Error> {
        let index = self.find_child(name)?;
        if self.children[index].sampling != sampling {
            let others = self.children.iter().map(|child| (child.global, child.sampling));
            let all = Vec::from_iter([(self.children[index].global, sampling)].into_iter().chain(others));
            self.code = Arc::new(self.code.variant(&all, None).map_err(Error::invalid)?);
        }
        (self.children[index].sampling, self.children[index].is_sampling_set) = (sampling, true);
        Ok(())
    }

    /// Makes a Shadertoy effect draw the alpha that it computes, as the site's buffers do. By default it is opaque, as
    /// the site's image is. Other effects always draw their alpha.
    pub fn set_keeps_alpha(&mut self, keeps_alpha: bool) {
        self.keeps_alpha = keeps_alpha;
    }

    fn find_child(&self, name: &str) -> Result<usize, Error> {
        let found = self.children.iter().position(|child| child.name == name);
        found.ok_or_else(|| Error::unknown("child", name, self.children.iter().map(Child::name)))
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
        self.run(bytes, layout, self.keeps_alpha)
    }

    /// Draws a pass on the CPU: a picture for effects to read, whose floats and alpha stay as they were computed.
    ///
    /// Clones of the picture keep the old pixels, so an effect can draw into the picture that it reads.
    ///
    /// ```
    /// use hachure::render::{Format, Layout, Picture};
    /// use hachure::{Compiler, Options, Source, Target};
    ///
    /// let source = Source::sksl("uniform shader before; half4 main(float2 p) { return before.eval(p) + 0.2; }");
    /// let mut effect = Compiler::new().effect(&source, &Options::new(Target::Spirv))?;
    /// let mut state = Picture::transparent([1, 1])?;
    /// for _frame in 0..3 {
    ///     effect.draw_into(&mut state)?;
    ///     effect.set_child("before", &state)?;
    /// }
    /// let mut pixel = [0; 4];
    /// state.copy_to(&mut pixel, Layout::new(Format::Rgba8, [1, 1]))?;
    /// assert_eq!(pixel, [153; 4]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn draw_into(&self, picture: &mut Picture) -> Result<(), Error> {
        if Arc::get_mut(&mut picture.0).is_none() {
            *picture = Picture::transparent(picture.size())?;
        }
        let layout = Layout::new(Format::RgbaF32, picture.size());
        Arc::make_mut(&mut picture.0).refill(|texels, stride| {
            self.run(bytemuck::cast_slice_mut(texels), layout.with_stride(stride * size_of::<[f32; 4]>()), true)
        })
    }

    fn run(&self, bytes: &mut [u8], layout: Layout, keeps_alpha: bool) -> Result<(), Error> {
        let target = Target { bytes, size: layout.size, stride: layout.stride, format: layout.format.internal() };
        let textures = Vec::from_iter(self.pictures().map(|picture| picture.map(|texture| &**texture)));
        let uniforms = &self.words_with(layout.size, keeps_alpha);
        let bindings = Bindings { uniforms, textures: &textures, step_budget: self.step_budget, level: Level::new() };
        self.code.program.draw(&bindings, target, self.threads).map_err(|runaway| self.explain(runaway))
    }

    /// All the uniform blocks of the program, for a target of some size.
    #[cfg(feature = "vulkan")]
    pub(crate) fn words_for(&self, size: [u32; 2]) -> Cow<'_, [u32]> {
        self.words_with(size, self.keeps_alpha)
    }

    fn words_with(&self, size: [u32; 2], keeps_alpha: bool) -> Cow<'_, [u32]> {
        let mut words = Cow::from(&self.words);
        let [width, height] = size.map(|side| side as f32);
        if let Some(resolution) = self.implied_resolution() {
            resolution.write(words.to_mut(), &[width, height, 1.0]);
        }
        if self.code.target_block.is_some() {
            words.to_mut().extend([width, height, keeps_alpha.into(), 0.0].map(f32::to_bits));
        }
        words
    }

    /// Shadertoy's `iResolution`, unless the host has set it.
    fn implied_resolution(&self) -> Option<&Uniform> {
        let is_it = |uniform: &&Uniform| uniform.name() == "iResolution" && !uniform.is_set();
        self.code.conventions.is_shadertoy.then(|| self.uniforms.iter().find(is_it))?
    }

    /// The effect as a conversion runs it, for a target of one size. `frame` is the child that reads the video, and which
    /// therefore neither repeats nor has mipmaps unless it is told to. Nor has a child without a picture.
    #[cfg(feature = "pixel")]
    pub(crate) fn for_conversion(&self, size: [u32; 2], frame: Option<GlobalId>) -> Result<Effect, Error> {
        let mut fitted = self.clone();
        for child in fitted.children.iter_mut().filter(|child| !child.is_sampling_set && !child.is_set()) {
            child.sampling.filter = super::Filter::Linear;
            if Some(child.global) == frame {
                child.sampling = Sampling::default();
            }
        }
        if !self.code.conventions.is_sksl_effect {
            let all = Vec::from_iter(fitted.children.iter().map(|child| (child.global, child.sampling)));
            fitted.code = Arc::new(self.code.variant(&all, Some(size)).map_err(Error::invalid)?);
            fitted.words = fitted.words_with(size, false).into_owned();
        }
        Ok(fitted)
    }

    /// What each texture of the program holds: the children and the input, and then the smaller levels of some.
    pub(crate) fn pictures(&self) -> impl Iterator<Item = Option<&Arc<Texture>>> {
        let levels = self.code.mipmapped.iter().map(|&global| {
            let child = self.children.iter().find(|child| child.global == global)?;
            Some(child.picture.as_ref()?.0.smaller_levels())
        });
        self.textures().map(|child| child.picture.as_ref().map(|picture| &picture.0)).chain(levels)
    }

    /// The children and the input, in the order of the program's textures.
    pub(crate) fn textures(&self) -> impl Iterator<Item = &Child> {
        let before = |child: &Child| self.input.as_ref().is_none_or(|input| child.global < input.global);
        let (before, after) = self.children.split_at(self.children.partition_point(before));
        before.iter().chain(&self.input).chain(after)
    }

    pub(crate) fn explain(&self, runaway: Runaway) -> Error {
        let position =
            self.notes.loops.iter().find(|(span, _)| *span == runaway.span).and_then(|(_, position)| position.as_ref());
        let place = position.map_or(String::new(), |position| format!("{position}: "));
        Error::new(ErrorKind::StepBudget, format_args!("{place}{runaway} of {} operations", self.step_budget))
    }
}
