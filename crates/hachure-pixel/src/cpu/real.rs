//! Chooses the tasks for real numbers: in fixed point where [`super::precision`] allows it, and else in floats.

use super::EffectInput;
use super::fixed::{self, Rounding, Sample};
use super::float;
use super::kernel::Kernel;
use super::plan::{Input, Planner, Source};
use super::precision::{Precision, TOLERANCE, vertical_filter};
use super::window::{Windows, doubling};
use crate::graph::{Id, Node, Run, Sum, Word};
use crate::op::ones;
use crate::{Axis, Filter, Place, Size, Type};

/// The form in which a task gives real numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    Fixed,
    Float,
}

/// A kernel with its inputs.
pub type Recipe = (Kernel, Vec<Input>);

impl Planner<'_> {
    fn size_of(&self, sum: &Sum) -> Size {
        self.graph.size(sum.terms[0].0)
    }

    fn shift_of(&self, sum: &Sum) -> i32 {
        self.precisions.of_operand(sum).expect("a value that has a fixed-point form").shift
    }

    /// Rounds a sum to integers of a type.
    pub fn round(&mut self, sum: &Sum, min: u32, max: u32, ty: Type) -> Recipe {
        match self.precisions.of_sum(sum, 14).filter(|it| it.error < TOLERANCE && ty != Type::U32 && min < 1 << 15) {
            Some(Precision { shift, .. }) => {
                let sample = if ty == Type::U8 { Sample::Byte } else { Sample::Word };
                let rounding = Rounding { shift: shift as u32, min: min as i16, max: max.min(32767) as i16, sample };
                self.filter_to_byte(sum, rounding).unwrap_or_else(|| self.fixed_sum(sum, shift, Some(rounding)))
            }
            None => {
                let (least, greatest) = self.graph.bounds_of(sum);
                let saturates = ty != Type::U32 && (min, max.into()) == (0, ty.max()) && greatest.max(-least) < 4e6;
                self.float_sum(sum, (!saturates).then_some((min as f32, max as f32)), ty)
            }
        }
    }

    /// A horizontal filter that rounds its own results.
    fn filter_to_byte(&mut self, sum: &Sum, rounding: Rounding) -> Option<Recipe> {
        let Node::Filter { input, filter } = &self.graph[sum.as_node()?] else { return None };
        (filter.axis == Axis::Horizontal && filter.period() != (2, 1) && rounding.is_to_byte()).then_some(())?;
        Some(self.fixed_filter(input, filter, self.shift_of(input) - rounding.shift as i32, Some(rounding)))
    }

    /// The offset that gives a fixed-point sum its true value at the centre, whatever its products are rounded to.
    pub fn fixed_offset(&self, sum: &Sum, shift: i32) -> i16 {
        let products = sum.terms.iter().map(|&(id, _)| {
            let centre = self.graph.centre(sum, id) * 2f64.powi(self.shift_of(&Sum::of(id)));
            fixed::product(centre as i32, self.fixed_weight(sum, id, shift))
        });
        // Sums wrap, so the offset by itself need not fit.
        ((self.graph.value_at_centre(sum) * 2f64.powi(shift)).round() as i64 - i64::from(products.sum::<i32>())) as i16
    }

    pub fn fixed_weight(&self, sum: &Sum, id: Id, shift: i32) -> i16 {
        fixed::weight(sum.factor_of(id) * 2f64.powi(shift - self.shift_of(&Sum::of(id))))
    }

    fn fixed_sum(&mut self, sum: &Sum, shift: i32, rounding: Option<Rounding>) -> Recipe {
        let offset = self.fixed_offset(sum, shift);
        if let Some((input, filter)) = vertical_filter(self.graph, sum) {
            let (taps, factor) = (self.taps(filter), sum.terms[0].1 * 2f64.powi(shift - self.shift_of(input)));
            let phase = |weights: &[f64]| {
                fixed::quantize(weights.iter().map(|weight| weight * factor), 32768.0)
                    .map(fixed::weight)
                    .collect::<Vec<_>>()
            };
            let weights = taps.weights.chunks(taps.count).flat_map(phase).collect();
            let (input, sample) = self.fixed_rows(input);
            let kernel = fixed::Sum { sample, weights, offset, rounding };
            return (Kernel::FixedSum(kernel), vec![Input { vertical: Some(taps), ..input }]);
        }
        let ids: Vec<Id> = sum.terms.iter().map(|term| term.0).collect();
        let (inputs, sample) = match ids[..] {
            [id] => {
                let (input, sample) = self.fixed_rows(&Sum::of(id));
                (vec![input], sample)
            }
            _ => self.alike_fixed_rows(&ids),
        };
        let weights = ids.iter().map(|&id| self.fixed_weight(sum, id, shift)).collect();
        (Kernel::FixedSum(fixed::Sum { sample, weights, offset, rounding }), inputs)
    }

    /// The integer, if a sum is only its value.
    fn as_number(&self, sum: &Sum) -> Option<Word> {
        if let Node::Number(word) = self.graph[sum.as_node()?] { Some(word) } else { None }
    }

    /// The input plane and the bits of its words, if a sum is only a field of those.
    fn as_field(&self, sum: &Sum) -> Option<(Place, Run)> {
        let word = self.as_number(sum).filter(|word| word.min() == 0)?;
        let [run @ Run { to: 0, .. }] = word.runs()[..] else { return None };
        if let Node::Load(place @ Place { step: 1, .. }) = self.graph[run.source] { Some((place, run)) } else { None }
    }

    fn is_byte(&self, sum: &Sum) -> bool {
        self.as_number(sum).is_some_and(|word| self.graph.as_byte(&word).is_some())
    }

    /// Rows of a sum in fixed point, in whichever form needs the least preparation.
    fn fixed_rows(&mut self, sum: &Sum) -> (Input, Sample) {
        let Some((Place { word: Type::U16, plane, size, .. }, run)) = self.as_field(sum) else {
            return self.plain_fixed_rows(sum);
        };
        let left = self.shift_of(sum) as u32;
        let field = Sample::Field { right: run.from, left, mask: (ones(run.len) << left) as u16 };
        (Input::new(Source::Plane(plane.into()), size.width, 2), field)
    }

    /// Rows of a sum in fixed point, as bytes or words.
    pub fn plain_fixed_rows(&mut self, sum: &Sum) -> (Input, Sample) {
        let size = self.size_of(sum);
        match self.as_number(sum).filter(|_| self.is_byte(sum)) {
            Some(word) => (Input::new(self.word(word, 1, size), size.width, 1), Sample::Byte),
            None => (Input::new(self.dense_fixed(sum), size.width, 2), Sample::Word),
        }
    }

    /// Rows of some nodes in fixed point, all as bytes or all as words.
    pub fn alike_fixed_rows(&mut self, ids: &[Id]) -> (Vec<Input>, Sample) {
        let (sums, width) = (ids.iter().copied().map(Sum::of), self.graph.size(ids[0]).width);
        if sums.clone().all(|sum| self.is_byte(&sum)) {
            return (sums.map(|sum| self.plain_fixed_rows(&sum).0).collect(), Sample::Byte);
        }
        (sums.map(|sum| Input::new(self.dense_fixed(&sum), width, 2)).collect(), Sample::Word)
    }

    /// A task that gives a sum as 16-bit fixed-point numbers.
    pub fn dense_fixed(&mut self, sum: &Sum) -> Source {
        let (graph, size, shift) = (self.graph, self.size_of(sum), self.shift_of(sum));
        self.remember(sum, Domain::Fixed, |this| {
            let (kernel, inputs) = match sum.as_node().map(|id| &graph[id]) {
                Some(Node::Number(word)) if graph.as_byte(word).is_none_or(|place| place.step != 1) => {
                    return this.word(word.moved(0, shift as u32, 16), 2, size);
                }
                Some(Node::Filter { input, filter }) if filter.axis == Axis::Horizontal => {
                    this.fixed_filter(input, filter, this.shift_of(input) - shift, None)
                }
                _ => this.fixed_sum(sum, shift, None),
            };
            this.add_task(kernel, inputs, size, 16)
        })
    }

    fn fixed_filter(&mut self, input: &Sum, filter: &Filter, lost: i32, rounding: Option<Rounding>) -> Recipe {
        let (taps, source) = (self.taps(filter), self.dense_fixed(input));
        let (windows, factor) = (Windows::new(&taps), 2f64.powi(-lost));
        let weights = |phase| fixed::quantize(taps.phase(phase).iter().map(|it| it * factor), 32768.0).collect();
        let kernel = match doubling(&taps, windows.left, weights) {
            Some(phases) => {
                let stored = |taps: Vec<_>| taps.into_iter().map(|(at, weight)| (at, fixed::weight(weight))).collect();
                Kernel::FixedDouble(fixed::Double { phases: phases.map(stored) })
            }
            None => Kernel::FixedFilter(fixed::Filter::new(&windows, &taps.weights, taps.count, lost, rounding)),
        };
        (kernel, vec![self.with_margins(source, &windows, fixed::Filter::span(taps.count))])
    }

    fn float_sum(&mut self, sum: &Sum, limits: Option<(f32, f32)>, result: Type) -> Recipe {
        let (graph, offset) = (self.graph, self.graph.value_at_centre(sum) as f32);
        if let Some((input, filter)) = vertical_filter(graph, sum) {
            let (taps, (input, sample)) = (self.taps(filter), self.float_rows(input));
            let weights = taps.weights.iter().map(|weight| (weight * sum.terms[0].1) as f32).collect();
            let kernel = float::Sum { samples: vec![sample; taps.count], weights, offset, limits, result };
            return (Kernel::FloatSum(kernel), vec![Input { vertical: Some(taps), ..input }]);
        }
        let term = |&(id, _): &(Id, f64)| {
            let (input, sample) = self.float_rows(&Sum::of(id));
            (input, float::Sample { centre: graph.centre(sum, id) as f32, ..sample })
        };
        let (inputs, samples) = sum.terms.iter().map(term).unzip();
        let weights = sum.terms.iter().map(|&(_, factor)| factor as f32).collect();
        (Kernel::FloatSum(float::Sum { samples, weights, offset, limits, result }), inputs)
    }

    /// Rows of a sum for a kernel on floats, which may be plain integers.
    fn float_rows(&mut self, sum: &Sum) -> (Input, float::Sample) {
        let size = self.size_of(sum);
        if let Some((Place { word: ty @ (Type::U16 | Type::U32), plane, .. }, run)) = self.as_field(sum) {
            let sample = float::Sample { shift: run.from, mask: ones(run.len), ..float::Sample::whole(ty) };
            return (Input::new(Source::Plane(plane.into()), size.width, ty.bytes()), sample);
        }
        let (source, ty) = match sum.as_node().map(|id| &self.graph[id]) {
            Some(Node::Number(word)) => {
                let ty = Type::for_bits(word.width());
                (self.word(*word, ty.bytes(), size), ty)
            }
            Some(&Node::Effect(channel)) => {
                let input = Input::new(self.effect(), size.width, 4);
                let start = (usize::from(channel) * input.reach) as isize;
                return (Input { start, ..input }, float::Sample::whole(Type::F32));
            }
            Some(Node::Decode(word)) => (self.word(*word, 4, size), Type::F32),
            _ => (self.dense_floats(sum), Type::F32),
        };
        (Input::new(source, size.width, ty.bytes()), float::Sample::whole(ty))
    }

    /// The task whose rows hold the four channels of the effect's result, one after another.
    fn effect(&mut self) -> Source {
        let (sums, size) = self.graph.effect.as_ref().expect("an effect for its channels");
        self.effect.unwrap_or_else(|| {
            let needed = &sums[..if self.effect_input == EffectInput::Pixel { 4 } else { 0 }];
            let channel = |sum: &Sum| match sum.terms[..] {
                [] => Input::new(self.word(Word::constant((sum.offset as f32).to_bits()), 4, *size), size.width, 4),
                _ => Input::new(self.dense_floats(sum), size.width, 4),
            };
            let inputs = needed.iter().map(channel).collect();
            let source = self.add_task(Kernel::Effect, inputs, *size, 4 * 32);
            *self.effect.insert(source)
        })
    }

    /// A task that gives a sum as floats.
    pub fn dense_floats(&mut self, sum: &Sum) -> Source {
        let (graph, size) = (self.graph, self.size_of(sum));
        self.remember(sum, Domain::Float, |this| {
            let (kernel, inputs) = match sum.as_node().map(|id| &graph[id]) {
                Some(Node::Threshold) => (Kernel::Thresholds(float::Thresholds), Vec::new()),
                Some(Node::Clamp { input, min, max }) => {
                    this.float_sum(input, Some((*min as f32, *max as f32)), Type::F32)
                }
                Some(Node::Filter { input, filter }) if filter.axis == Axis::Horizontal => {
                    this.float_filter(input, filter)
                }
                _ => this.float_sum(sum, None, Type::F32),
            };
            this.add_task(kernel, inputs, size, 32)
        })
    }

    fn float_filter(&mut self, input: &Sum, filter: &Filter) -> Recipe {
        let (taps, source) = (self.taps(filter), self.dense_floats(input));
        let windows = Windows::new(&taps);
        let kernel = match doubling(&taps, windows.left, |phase| taps.phase(phase).to_vec()) {
            Some(phases) => {
                let stored = |taps: Vec<_>| taps.into_iter().map(|(at, weight)| (at, weight as f32)).collect();
                Kernel::FloatDouble(float::Double { phases: phases.map(stored) })
            }
            None => Kernel::FloatFilter(float::Filter::new(&windows, &taps.weights, taps.count)),
        };
        (kernel, vec![self.with_margins(source, &windows, float::Filter::span(taps.count))])
    }

    /// The input of a horizontal filter that reads `span` samples for an output.
    fn with_margins(&mut self, source: Source, windows: &Windows, span: usize) -> Input {
        let Source::Task(index) = source else { unreachable!("dense reals come from a task") };
        let task = &mut self.plan.tasks[index];
        let (bytes, right) = (task.sample_bits / 8, windows.last + span as i64 - i64::from(task.size.width));
        task.margins = (task.margins.0.max(windows.left), task.margins.1.max(right.max(0) as usize));
        Input {
            source,
            vertical: None,
            start: -((windows.left * bytes) as isize),
            reach: (windows.furthest + span) * bytes,
        }
    }

    /// Makes the task for a plain node only once.
    fn remember(&mut self, sum: &Sum, domain: Domain, make: impl FnOnce(&mut Self) -> Source) -> Source {
        let Some(id) = sum.as_node() else { return make(self) };
        self.reals.get(&(id, domain)).copied().unwrap_or_else(|| {
            let source = make(self);
            self.reals.insert((id, domain), source);
            source
        })
    }
}
