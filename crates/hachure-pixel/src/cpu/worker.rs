//! Runs a plan on some rows of a frame.
//!
//! Rows are pulled: a task runs when a row of it is wanted and is not in its ring. Nothing is allocated on the way.

use super::RowEffect;
use super::kernel::{Job, Kernel};
use super::plan::{Input, Plan, Root, Source, Task};
use crate::{MAX_PLANES, Plane, Shape};
use fearless_simd::Level;
use std::ops::Range;

const CACHE_LINE: usize = 64;

/// What a worker needs during a frame.
pub struct Context<'a> {
    pub plan: &'a Plan,
    pub level: Level,
    pub shape: &'a Shape,
    pub input: &'a [Plane<&'a [u8]>],
    pub tails: &'a [Tail; MAX_PLANES],
    pub effect: &'a RowEffect<'a>,
}

/// A copy of the last rows of an input plane, for kernels that would read past its end.
#[derive(Clone, Debug, Default)]
pub struct Tail {
    /// The first place in the plane from which a whole reach cannot be read.
    start: usize,
    bytes: Vec<u8>,
}

impl Tail {
    pub fn new(reach: usize) -> Tail {
        Tail { start: 0, bytes: vec![0; 2 * reach] }
    }

    pub fn fill(&mut self, plane: &[u8]) {
        self.start = (plane.len() + 1).saturating_sub(self.bytes.len() / 2);
        let rest = plane.get(self.start..).unwrap_or_default();
        self.bytes[..rest.len()].copy_from_slice(rest);
    }
}

/// Some rows of an output plane.
#[derive(Default)]
pub struct Band<'a> {
    pub rows: Range<usize>,
    /// From the first of them on.
    pub plane: Plane<&'a mut [u8]>,
}

/// The latest rows of a task.
#[derive(Debug)]
struct Ring {
    bytes: Vec<u8>,
    /// Where the first sample of the first slot is, and how far apart the slots are.
    start: usize,
    pitch: usize,
    /// The row in each slot.
    rows: Vec<Option<usize>>,
}

impl Ring {
    fn new(task: &Task) -> Ring {
        let [before, after] = [task.room.0, task.room.1].map(|bytes| bytes.next_multiple_of(CACHE_LINE));
        let pitch = before + after;
        // A task that only writes to the output keeps nothing.
        let bytes = vec![0; if task.readers == 0 { 0 } else { task.slots * pitch + CACHE_LINE }];
        let start = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE + before;
        Ring { bytes, start, pitch, rows: vec![None; task.slots] }
    }

    fn slot(&self, y: usize) -> usize {
        y % self.rows.len()
    }
}

/// The memory of one thread.
#[derive(Debug)]
pub struct Worker {
    rings: Vec<Ring>,
    /// An empty list, kept for its capacity.
    rows: Vec<&'static [u8]>,
    /// The last block of an output row, which may not fit in the row.
    spill: Vec<u8>,
}

/// Empties a list of rows, so that it can hold others. Collecting in place keeps its memory.
fn recycle<'a>(mut rows: Vec<&[u8]>) -> Vec<&'a [u8]> {
    rows.clear();
    rows.into_iter().map(|_| &[][..]).collect()
}

/// The rows of an input that row `y` needs.
fn rows_for(context: &Context<'_>, input: &Input, y: usize) -> impl Iterator<Item = usize> {
    let height = match input.source {
        Source::Plane(plane) => context.shape.plane(plane as u8).rows,
        Source::Task(index) => context.plan.tasks[index].size.height,
    };
    let (first, count) = input.vertical.as_ref().map_or((0, 1), |taps| (taps.locate(y).1, taps.count as i64));
    (0..count).map(move |tap| {
        input.vertical.as_ref().map_or(y, |taps| taps.filter.clamp(first + tap * taps.filter.pitch, height))
    })
}

impl Worker {
    pub fn new(plan: &Plan) -> Worker {
        let taps = |input: &Input| input.vertical.as_ref().map_or(1, |taps| taps.count);
        let rows = plan.tasks.iter().map(|task| task.inputs.iter().map(taps).sum()).max().unwrap_or(0);
        let spill = vec![0; plan.tasks.iter().map(Task::block_bytes).max().unwrap_or(0)];
        Worker { rings: plan.tasks.iter().map(Ring::new).collect(), rows: Vec::with_capacity(rows), spill }
    }

    /// Fills a band for each root. Their rows are made in step, so that they find what they share still at hand.
    pub fn run(&mut self, context: &Context<'_>, bands: &mut [Band<'_>; MAX_PLANES]) {
        self.rings.iter_mut().for_each(|ring| ring.rows.fill(None));
        let steps = bands.iter().map(|band| band.rows.len()).max().unwrap_or(0);
        for step in 0..steps {
            for (root, Band { rows, plane }) in context.plan.roots.iter().zip(&mut *bands) {
                for row in step * rows.len() / steps..(step + 1) * rows.len() / steps {
                    let out = &mut plane.data[row * plane.stride..][..root.shape.row_bytes()];
                    self.write(context, root, rows.start + row, out);
                }
            }
        }
    }

    fn write(&mut self, context: &Context<'_>, root: &Root, y: usize, out: &mut [u8]) {
        match root.source {
            Source::Task(index) if context.plan.tasks[index].readers == 0 => {
                let task = &context.plan.tasks[index];
                self.pull_inputs(context, task, y);
                let whole = out.len() / task.block_bytes();
                let (body, rest) = out.split_at_mut(whole * task.block_bytes());
                if !body.is_empty() {
                    self.compute(context, task, y, 0..whole, body);
                }
                if !rest.is_empty() {
                    let mut spill = std::mem::take(&mut self.spill);
                    self.compute(context, task, y, whole..whole + 1, &mut spill[..task.block_bytes()]);
                    rest.copy_from_slice(&spill[..rest.len()]);
                    self.spill = spill;
                }
            }
            source => {
                if let Source::Task(index) = source {
                    self.pull(context, index, y);
                }
                out.copy_from_slice(&self.row(context, source, y, 0)[..out.len()]);
            }
        }
    }

    /// Brings a row of a task into its ring.
    fn pull(&mut self, context: &Context<'_>, index: usize, y: usize) {
        let (task, slot) = (&context.plan.tasks[index], self.rings[index].slot(y));
        if self.rings[index].rows[slot] == Some(y) {
            return;
        }
        self.pull_inputs(context, task, y);
        let ring = &mut self.rings[index];
        let (mut bytes, start) = (std::mem::take(&mut ring.bytes), ring.start + slot * ring.pitch);
        ring.rows[slot] = Some(y);
        self.compute(context, task, y, 0..task.blocks(), &mut bytes[start..][..task.blocks() * task.block_bytes()]);
        match task.sample_bits {
            _ if task.margins == (0, 0) => {}
            16 => repeat_edges::<2>(task, &mut bytes, start),
            _ => repeat_edges::<4>(task, &mut bytes, start),
        }
        self.rings[index].bytes = bytes;
    }

    /// Pulls later tasks first: they may displace rows of earlier ones, but not the reverse.
    fn pull_inputs(&mut self, context: &Context<'_>, task: &Task, y: usize) {
        let mut limit = Source::Task(usize::MAX);
        while let Some(input) = task.inputs.iter().filter(|input| input.source < limit).max_by_key(|input| input.source)
        {
            let Source::Task(index) = input.source else { return };
            rows_for(context, input, y).for_each(|row| self.pull(context, index, row));
            limit = input.source;
        }
    }

    /// A row that is at hand, from byte `start` on.
    fn row<'a>(&'a self, context: &Context<'a>, source: Source, y: usize, start: isize) -> &'a [u8] {
        match source {
            Source::Plane(plane) => {
                let (Plane { data, stride }, tail) = (context.input[plane], &context.tails[plane]);
                (y * stride).checked_sub(tail.start).map_or_else(|| &data[y * stride..], |at| &tail.bytes[at..])
            }
            Source::Task(index) => {
                let ring = &self.rings[index];
                debug_assert_eq!(ring.rows[ring.slot(y)], Some(y));
                &ring.bytes[(ring.start + ring.slot(y) * ring.pitch).wrapping_add_signed(start)..]
            }
        }
    }

    fn compute(&mut self, context: &Context<'_>, task: &Task, y: usize, blocks: Range<usize>, out: &mut [u8]) {
        let (mut rows, mut phase) = (recycle(std::mem::take(&mut self.rows)), 0);
        for input in &task.inputs {
            phase = input.vertical.as_ref().map_or(phase, |taps| taps.locate(y).0);
            rows.extend(rows_for(context, input, y).map(|row| self.row(context, input.source, row, input.start)));
        }
        task.kernel.run(context.level, Job { rows: &rows, y, phase, blocks, out });
        self.rows = recycle(rows);
        if let Kernel::Effect = task.kernel {
            let floats: &mut [f32] = bytemuck::cast_slice_mut(out);
            let mut channels = floats.chunks_exact_mut(floats.len() / 4);
            let channel = |()| &mut channels.next().expect("four channels")[..task.size.width as usize];
            (context.effect)(y as u32, [(); 4].map(channel));
        }
    }
}

/// Fills the margins of the row that starts at `start`, whose samples have `N` bytes.
fn repeat_edges<const N: usize>(task: &Task, bytes: &mut [u8], start: usize) {
    let ((left, right), width) = (task.margins, task.size.width as usize);
    let samples = &mut bytes[start - left * N..].as_chunks_mut::<N>().0[..left + width + right];
    let (first, last) = (samples[left], samples[left + width - 1]);
    samples[..left].fill(first);
    samples[left + width..].fill(last);
}
