//! Runs a list on the CPU.
//!
//! The list's graph is covered with *tasks*. A task is a vector kernel that makes one row from rows of the input or of
//! other tasks, and keeps its latest rows in a ring, so that all that lies between input and output stays in the cache.

mod kernels;
mod plan;
mod worker;

use crate::error::{Result, ensure};
use crate::graph::Graph;
use crate::opaque::{Opaque, OpaqueAlpha};
use crate::{List, MAX_PLANES, Op, Plane, Shape};
use fearless_simd::Level;
use plan::{Plan, Source};
use std::fmt;
use worker::{Band, Context, Tail, Worker};

/// The bytes of input and output that make another thread worth waking.
const BYTES_PER_THREAD: usize = 1 << 18;
/// The same with an effect or a map, which costs much more than moving its pixels.
const ROWS_PER_EFFECT_THREAD: usize = 16;

/// What the rows that an effect is given hold beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectInput {
    /// The colours that go into it.
    Pixel,
    /// Nothing of use: it finds its input elsewhere.
    Nothing,
}

/// Given the numbers of an effect and of a row, replaces that row's red, green, blue and alpha.
pub type RowEffect<'a> = dyn Fn(usize, u32, [&mut [f32]; 4]) + 'a;

/// Called on the thread of each slice, it readies a [`RowEffect`] and hands it to the slice's work.
pub type SliceEffect<'a> = dyn Fn(&mut dyn FnMut(&RowEffect<'_>)) + Sync + 'a;

/// A list, compiled for this processor, with the memory that it runs in. It displays as its kernels.
#[derive(Debug)]
pub struct Program {
    plan: Plan,
    level: Level,
    input: Shape,
    output: Shape,
    tails: [Tail; MAX_PLANES],
    workers: Vec<Worker>,
    /// A quicker program for opaque frames.
    opaque: Option<(OpaqueAlpha, Box<Program>)>,
}

impl Program {
    /// Compiles a list that has no effect, for at most that many threads of the current rayon pool.
    pub fn new(list: &List, threads: usize) -> Result<Program> {
        ensure!(!list.ops().contains(&Op::Effect), "the list calls an effect, but none was given");
        Ok(Program::with_effects(list, threads, &[]))
    }

    /// Compiles a list for [`Program::run_with_effect`], given what each of its effects takes.
    pub fn with_effects(list: &List, threads: usize, effect_inputs: &[EffectInput]) -> Program {
        let useful = match list.ops().iter().any(|op| matches!(op, Op::Effect | Op::Map(_))) {
            true => list.output().planes().map(|(_, plane)| plane.rows() / ROWS_PER_EFFECT_THREAD).fold(1, usize::max),
            false => (list.input().frame_bytes() + list.output().frame_bytes()) / BYTES_PER_THREAD,
        };
        Program::with_level(list, threads.min(useful), Level::new(), effect_inputs)
    }

    /// A program for each instruction set that this processor has kernels for, in exactly that many slices: for tests.
    pub fn for_each_level(list: &List, slices: usize) -> Vec<Program> {
        kernels::levels().into_iter().map(|level| Program::with_level(list, slices, level, &[])).collect()
    }

    fn with_level(list: &List, slices: usize, level: Level, effect_inputs: &[EffectInput]) -> Program {
        let plan = plan::plan(&Graph::new(list), list.input(), effect_inputs);
        let workers = (0..slices.max(1)).map(|_| Worker::new(&plan)).collect();
        let (input, output) = (list.input().clone(), list.output().clone());
        let compile = |list| Box::new(Program::with_level(list, slices, level, effect_inputs));
        let opaque = list.opaque().map(|Opaque { alpha, list }| (*alpha, compile(list)));
        Program { tails: plan.reach.map(Tail::new), plan, level, input, output, workers, opaque }
    }

    /// Converts a frame.
    pub fn run(&mut self, input: &[Plane<&[u8]>], output: &mut [Plane<&mut [u8]>]) -> Result<()> {
        self.run_with_effect(input, output, &|work| work(&|_, _, _| {}))
    }

    /// Converts a frame through an effect.
    pub fn run_with_effect(
        &mut self,
        input: &[Plane<&[u8]>],
        output: &mut [Plane<&mut [u8]>],
        effect: &SliceEffect<'_>,
    ) -> Result<()> {
        self.input.check("input", input)?;
        self.output.check("output", output)?;
        if let Some((_, program)) = self.opaque.as_mut().filter(|(alpha, _)| alpha.fills(input)) {
            return program.run_with_effect(input, output, effect);
        }
        self.tails.iter_mut().zip(input).for_each(|(tail, plane)| tail.fill(plane.data));
        let mut bands = <[Band<'_>; MAX_PLANES]>::default();
        let is_written = |index: &usize| self.plan.roots.iter().any(|root| root.plane == *index);
        let planes = output.iter_mut().enumerate().filter(|(index, _)| is_written(index));
        for ((band, root), (_, plane)) in bands.iter_mut().zip(&self.plan.roots).zip(planes) {
            *band = Band { rows: 0..root.shape.rows(), plane: Plane { data: plane.data, stride: plane.stride } };
        }
        let (plan, level, shape, tails) = (&self.plan, self.level, &self.input, &self.tails);
        share(&mut self.workers, bands, &|worker, bands| {
            effect(&mut |effect| worker.run(&Context { plan, level, shape, input, tails, effect }, bands));
        });
        Ok(())
    }
}

type Bands<'a> = [Band<'a>; MAX_PLANES];

/// Divides bands among workers.
fn share(workers: &mut [Worker], mut upper: Bands<'_>, work: &(dyn Fn(&mut Worker, &mut Bands<'_>) + Sync)) {
    let (count, half) = (workers.len(), workers.len() / 2);
    if let [worker] = workers {
        return work(worker, &mut upper);
    }
    let lower = upper.each_mut().map(|Band { rows, plane }| {
        let kept = rows.len() * half / count;
        let data = plane.data.split_off_mut(kept * plane.stride..).unwrap_or_default();
        let end = std::mem::replace(&mut rows.end, rows.start + kept);
        Band { rows: rows.end..end, plane: Plane { data, stride: plane.stride } }
    });
    let (first, second) = workers.split_at_mut(half);
    rayon::join(|| share(first, upper, work), || share(second, lower, work));
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Source::Plane(plane) => write!(f, "input plane {plane}"),
            Source::Task(index) => write!(f, "t{index}"),
        }
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, task) in self.plan.tasks.iter().enumerate() {
            let inputs: Vec<_> = task.inputs.iter().map(|input| input.source.to_string()).collect();
            writeln!(f, "t{index} = {} ({})", task.kernel.name(), inputs.join(", "))?;
        }
        self.plan.roots.iter().try_for_each(|root| writeln!(f, "output plane {} = {}", root.plane, root.source))?;
        self.opaque.iter().try_for_each(|(_, program)| write!(f, "\nfor an opaque frame:\n{program}"))
    }
}
