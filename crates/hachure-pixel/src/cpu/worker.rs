//! Runs a plan on some rows of a frame.
//!
//! Rows are pulled: a task runs when a row of it is wanted and is not in its ring. Nothing is allocated on the way.

use super::RowEffect;
use super::kernels::Job;
use super::plan::{Input, Plan, Root, Source, Task};
use crate::{MAX_PLANES, Plane, Shape};
use fearless_simd::Level;
use std::ops::Range;

const CACHE_LINE: usize = 64;

/// What an empty slot holds.
const NO_ROW: usize = usize::MAX;

/// What a worker needs during a frame.
pub struct Context<'a> {
    pub plan: &'a Plan,
    pub level: Level,
    pub shape: &'a Shape,
    pub input: &'a [Plane<&'a [u8]>],
    pub tails: &'a [Tail; MAX_PLANES],
    pub effect: &'a RowEffect<'a>,
}

impl<'a> Context<'a> {
    /// A row of an input plane.
    #[inline(always)]
    fn row(&self, plane: usize, y: usize) -> &'a [u8] {
        let (Plane { data, stride }, tail) = (self.input[plane], &self.tails[plane]);
        (y * stride).checked_sub(tail.start).map_or_else(|| &data[y * stride..], |at| &tail.bytes[at..])
    }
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
    rows: Vec<usize>,
}

impl Ring {
    fn new(task: &Task) -> Ring {
        let [before, after] = [task.room.0, task.room.1].map(|bytes| bytes.next_multiple_of(CACHE_LINE));
        let pitch = before + after;
        // A task that only writes to the output keeps nothing.
        let bytes = vec![0; if task.readers == 0 { 0 } else { task.slots * pitch + CACHE_LINE }];
        let start = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE + before;
        Ring { bytes, start, pitch, rows: vec![NO_ROW; task.slots] }
    }

    fn slot(&self, y: usize) -> usize {
        y & (self.rows.len() - 1)
    }

    /// A row that it holds, from byte `start` on.
    #[inline(always)]
    fn row(&self, y: usize, start: isize) -> &[u8] {
        debug_assert_eq!(self.rows[self.slot(y)], y);
        &self.bytes[(self.start + self.slot(y) * self.pitch).wrapping_add_signed(start)..]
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

/// The phase of an input's filter for row `y`, and the rows of the input that it needs.
#[inline(always)]
fn rows_for(input: &Input, y: usize) -> (usize, impl Iterator<Item = usize>) {
    let (phase, first, count, pitch, edge) = match &input.vertical {
        None => (0, y as i64, 1, 1, None),
        Some(taps) => {
            let ((phase, first), count, pitch) = (taps.locate(y), taps.count as i64, taps.filter.pitch);
            (
                phase,
                first,
                count,
                pitch,
                (first < 0 || first + count * pitch > input.height.into()).then_some(&taps.filter),
            )
        }
    };
    let clamp = move |row: i64| edge.map_or(row as usize, |filter| filter.clamp(row, input.height));
    (phase, (0..count as usize).map(move |tap| clamp(first + tap as i64 * pitch)))
}

impl Worker {
    pub fn new(plan: &Plan) -> Worker {
        let taps = |input: &Input| input.vertical.as_ref().map_or(1, |taps| taps.count);
        let rows = plan.tasks.iter().map(|task| task.inputs.iter().map(taps).sum()).max().unwrap_or(0);
        let spill = vec![0; plan.tasks.iter().map(Task::block_bytes).max().unwrap_or(0)];
        Worker { rings: plan.tasks.iter().map(Ring::new).collect(), rows: Vec::with_capacity(rows), spill }
    }

    /// Fills a band for each root. If they have rows in common, they are made in step, to find those still at hand.
    pub fn run(&mut self, context: &Context<'_>, bands: &mut [Band<'_>; MAX_PLANES]) {
        self.rings.iter_mut().for_each(|ring| ring.rows.fill(NO_ROW));
        let tallest = bands.iter().map(|band| band.rows.len()).max().unwrap_or(0);
        let steps = if context.plan.shares_rows() { tallest } else { 1 };
        // For each root, the bytes of a row and the rows that are done.
        let mut progress = [(0, 0); MAX_PLANES];
        for ((root, band), progress) in context.plan.roots.iter().zip(&mut *bands).zip(&mut progress) {
            *progress = (root.shape.row_bytes(), if steps == 1 { self.write_as_one(context, root, band) } else { 0 });
        }
        for step in 1..=steps {
            for ((root, band), (row_bytes, done)) in context.plan.roots.iter().zip(&mut *bands).zip(&mut progress) {
                while (*done + 1) * steps <= step * band.rows.len() {
                    let out = &mut band.plane.data[*done * band.plane.stride..][..*row_bytes];
                    self.write(context, root.source, band.rows.start + *done, out);
                    *done += 1;
                }
            }
        }
    }

    /// If one kernel can make most of a band in one call, has it do so. Gives the number of rows that are done.
    fn write_as_one(&mut self, context: &Context<'_>, root: &Root, Band { rows, plane }: &mut Band<'_>) -> usize {
        let Source::Task(index) = root.source else { return 0 };
        let (task, mut end) = (&context.plan.tasks[index], rows.end);
        for input in &task.inputs {
            let Source::Plane(from) = input.source else { return 0 };
            let stride = context.input[from].stride;
            let is_tight = stride == context.shape.plane(from as u8).row_bytes();
            end = end.min(if is_tight { context.tails[from].start / stride } else { 0 });
        }
        let blocks = end.saturating_sub(rows.start) * plane.stride / task.block_bytes();
        if !context.plan.is_flat || plane.stride != root.shape.row_bytes() || blocks == 0 {
            return 0;
        }
        self.compute(context, task, rows.start, 0, &mut plane.data[..blocks * task.block_bytes()]);
        blocks * task.block_bytes() / plane.stride
    }

    fn write(&mut self, context: &Context<'_>, source: Source, y: usize, out: &mut [u8]) {
        match source {
            Source::Task(index) if context.plan.tasks[index].readers == 0 => {
                let task = &context.plan.tasks[index];
                self.pull_inputs(context, task, y);
                let whole = (out.len() as u32 / task.block_bytes() as u32) as usize;
                let (body, rest) = out.split_at_mut(whole * task.block_bytes());
                if !body.is_empty() {
                    self.compute(context, task, y, 0, body);
                }
                if !rest.is_empty() {
                    let mut spill = std::mem::take(&mut self.spill);
                    self.compute(context, task, y, whole, &mut spill[..task.block_bytes()]);
                    rest.copy_from_slice(&spill[..rest.len()]);
                    self.spill = spill;
                }
            }
            Source::Task(index) => {
                self.pull(context, index, y);
                out.copy_from_slice(&self.rings[index].row(y, 0)[..out.len()]);
            }
            Source::Plane(plane) => out.copy_from_slice(&context.row(plane, y)[..out.len()]),
        }
    }

    /// Brings a row of a task into its ring.
    #[inline(always)]
    fn pull(&mut self, context: &Context<'_>, index: usize, y: usize) {
        let ring = &self.rings[index];
        if ring.rows[ring.slot(y)] != y {
            self.make(context, index, y);
        }
    }

    #[inline(never)]
    fn make(&mut self, context: &Context<'_>, index: usize, y: usize) {
        let task = &context.plan.tasks[index];
        self.pull_inputs(context, task, y);
        let y = y & !(task.batch - 1);
        let (slot, ring) = (self.rings[index].slot(y), &mut self.rings[index]);
        let (mut bytes, start) = (std::mem::take(&mut ring.bytes), ring.start + slot * ring.pitch);
        (0..task.batch).for_each(|row| ring.rows[slot + row] = y + row);
        let out = &mut bytes[start..]
            [..if task.batch == 1 { task.blocks() * task.block_bytes() } else { task.batch * ring.pitch }];
        self.compute(context, task, y, 0, out);
        if let Some(effect) = task.effect {
            apply_effect(context, effect, task, y, out);
        }
        match task.sample_bits {
            _ if task.margins == (0, 0) => {}
            8 => repeat_edges::<1>(task, &mut bytes, start),
            16 => repeat_edges::<2>(task, &mut bytes, start),
            32 => repeat_edges::<4>(task, &mut bytes, start),
            _ => repeat_edges::<8>(task, &mut bytes, start),
        }
        self.rings[index].bytes = bytes;
    }

    #[inline(always)]
    fn pull_inputs(&mut self, context: &Context<'_>, task: &Task, y: usize) {
        for &(index, input) in &task.pulled {
            for row in rows_for(&task.inputs[input], y).1 {
                self.pull(context, index, row);
            }
        }
    }

    fn compute(&mut self, context: &Context<'_>, task: &Task, y: usize, block: usize, out: &mut [u8]) {
        let (mut rows, mut phase) = (recycle(std::mem::take(&mut self.rows)), 0);
        for input in &task.inputs {
            let (own, numbers) = rows_for(input, y);
            phase = phase.max(own);
            match input.source {
                Source::Plane(plane) => {
                    for y in numbers {
                        rows.push(context.row(plane, y));
                    }
                }
                Source::Task(index) => {
                    let ring = &self.rings[index];
                    for y in numbers {
                        rows.push(ring.row(y, input.start));
                    }
                }
            }
        }
        task.kernel.run(context.level, Job { rows: &rows, frame: context.input, y, phase, block, out });
        self.rows = recycle(rows);
    }
}

/// Hands the four channels of a row to an effect.
fn apply_effect(context: &Context<'_>, effect: usize, task: &Task, y: usize, row: &mut [u8]) {
    let floats: &mut [f32] = bytemuck::cast_slice_mut(row);
    let mut channels = floats.chunks_exact_mut(floats.len() / 4);
    let channel = |()| &mut channels.next().expect("four channels")[..task.size.width as usize];
    (context.effect)(effect, y as u32, [(); 4].map(channel));
}

/// Fills the margins of the row that starts at `start`, whose samples have `N` bytes.
fn repeat_edges<const N: usize>(task: &Task, bytes: &mut [u8], start: usize) {
    let ((left, right), width) = (task.margins, task.size.width as usize);
    let samples = &mut bytes[start - left * N..].as_chunks_mut::<N>().0[..left + width + right];
    let (first, last) = (samples[left], samples[left + width - 1]);
    samples[..left].fill(first);
    samples[left + width..].fill(last);
}
