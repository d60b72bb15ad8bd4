//! Chooses the tasks for real numbers: in fixed point where [`super::precision`] allows it, and else in floats.

use super::precision::{Precision, TOLERANCE, vertical_filter};
use super::{Input, Planner, Recipe, Source, recipe};
use crate::cpu::kernels::double::Double;
use crate::cpu::kernels::fixed::{self, Rounding, Sample};
use crate::cpu::kernels::half::DecodeHalf;
use crate::cpu::kernels::halve::Halve;
use crate::cpu::kernels::pointwise::{Combine, Operand, ReplaceNan};
use crate::cpu::kernels::window::Windows;
use crate::cpu::kernels::{filter, float};
use crate::graph::{Id, Node, Run, Sum, Word};
use crate::op::ones;
use crate::{Axis, Filter, Place, Size, Type};

/// The form in which a task gives real numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// With that many interleaved channels.
    Fixed(usize),
    Float,
}

/// Some bits of each sample of an input plane, whose samples can be read as whole words.
#[derive(Clone, Copy)]
pub struct Field {
    pub source: Source,
    pub ty: Type,
    pub shift: u32,
    pub bits: u32,
}

impl Planner<'_> {
    fn size_of(&self, sum: &Sum) -> Size {
        self.graph.size(sum.terms[0].0)
    }

    fn shift_of(&self, sum: &Sum) -> i32 {
        self.precisions.of_operand(sum).expect("a value that has a fixed-point form").shift
    }

    /// Rounds a sum to integers of a type.
    pub(super) fn round(&mut self, sum: &Sum, min: u32, max: u32, ty: Type) -> Recipe {
        match self.precisions.of_sum(sum, 14).filter(|it| it.error < TOLERANCE && ty != Type::U32 && min < 1 << 15) {
            Some(Precision { shift, .. }) => {
                let (min, max) = (min as i16, max.min(32767) as i16);
                let rounding = Rounding { shift: shift as u32, min, max, is_byte: ty == Type::U8 };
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
        (filter.axis == Axis::Horizontal && filter.period() != (2, 1) && rounding.is_to_whole_byte()).then_some(())?;
        Some(self.fixed_filter(input, filter, self.shift_of(input) - rounding.shift as i32, Some(rounding.shift)))
    }

    /// The offset that gives a fixed-point sum its true value at the centre, whatever its products are rounded to.
    fn fixed_offset(&self, sum: &Sum, shift: i32) -> i16 {
        let products = sum.terms.iter().map(|&(id, _)| {
            let centre = self.graph.centre(sum, id) * 2f64.powi(self.shift_of(&Sum::of(id)));
            fixed::product(centre as i32, self.fixed_weight(sum, id, shift))
        });
        // Sums wrap, so the offset by itself need not fit.
        ((self.graph.value_at_centre(sum) * 2f64.powi(shift)).round() as i64 - i64::from(products.sum::<i32>())) as i16
    }

    fn fixed_weight(&self, sum: &Sum, id: Id, shift: i32) -> i16 {
        fixed::weight(sum.factor_of(id) * 2f64.powi(shift - self.shift_of(&Sum::of(id))))
    }

    fn fixed_sum(&mut self, sum: &Sum, shift: i32, rounding: Option<Rounding>) -> Recipe {
        if let Some((input, filter)) = vertical_filter(self.graph, sum) {
            let offset = (sum.offset * 2f64.powi(shift)).round() as i64 as i16;
            let (taps, factor) = (self.taps(filter), sum.terms[0].1 * 2f64.powi(shift - self.shift_of(input)));
            let weights = (0..taps.firsts.len()).flat_map(|phase| fixed::weights(&taps, phase, factor)).collect();
            // Rows that are read often are worth preparing.
            let is_reused = taps.count as f64 > 2.5 * filter.scale();
            let (input, sample) = if is_reused { self.word_rows(input) } else { self.fixed_rows(input) };
            let kernel = fixed::Sum { sample, channels: self.channels, weights, offset, rounding };
            return recipe(kernel, [input.filtered(Some(taps))]);
        }
        let ids: Vec<Id> = sum.terms.iter().map(|term| term.0).collect();
        let (inputs, sample) = match ids[..] {
            [id] => {
                let (input, sample) = self.fixed_rows(&Sum::of(id));
                (vec![input], sample)
            }
            _ => self.alike_fixed_rows(&ids),
        };
        let offset = self.fixed_offset(sum, shift);
        let weights = ids.iter().map(|&id| self.fixed_weight(sum, id, shift)).collect();
        recipe(fixed::Sum { sample, channels: self.channels, weights, offset, rounding }, inputs)
    }

    /// The integer, if a sum is only its value.
    pub(super) fn as_number(&self, sum: &Sum) -> Option<Word> {
        if let Node::Number(word) = self.graph[sum.as_node()?] { Some(word) } else { None }
    }

    /// The field, if a sum is only its value.
    pub(super) fn as_field(&self, sum: &Sum) -> Option<Field> {
        let word = self.as_number(sum).filter(|word| word.min() == 0)?;
        let [Run { source, from, to: 0, len }] = word.runs()[..] else { return None };
        let Node::Load(place) = self.graph[source] else { return None };
        let ty =
            [Type::U16, Type::U32].into_iter().find(|ty| ty.bits() == place.word.bits() * u32::from(place.step))?;
        let shift = from + u32::from(place.offset) * place.word.bits();
        Some(Field { source: Source::Plane(place.plane.into()), ty, shift, bits: len })
    }

    /// The place in the input, if a sum is only a byte from there.
    pub(super) fn as_byte(&self, sum: &Sum) -> Option<Place> {
        self.graph.as_byte(&self.as_number(sum)?)
    }

    /// Rows of a sum in fixed point, in whichever form needs the least preparation.
    fn fixed_rows(&mut self, sum: &Sum) -> (Input, Sample) {
        if let Some(place) = self.as_byte(sum).filter(|place| usize::from(place.step) == self.channels) {
            return (Input::new(Source::Plane(place.plane.into()), place.size.width, self.channels), Sample::Byte);
        }
        let Some(Field { source, ty: Type::U16, shift, bits }) = self.as_field(sum) else {
            return self.plain_fixed_rows(sum);
        };
        let left = self.shift_of(sum) as u32;
        let field = Sample::Field { right: shift, left, mask: (ones(bits) << left) as u16 };
        (Input::new(source, self.size_of(sum).width, 2), field)
    }

    /// Rows of a sum in fixed point, as bytes or words.
    fn plain_fixed_rows(&mut self, sum: &Sum) -> (Input, Sample) {
        let size = self.size_of(sum);
        match self.as_number(sum).filter(|_| self.as_byte(sum).is_some()) {
            Some(word) => (Input::new(self.word(word, 1, size), size.width, 1), Sample::Byte),
            None => self.word_rows(sum),
        }
    }

    fn word_rows(&mut self, sum: &Sum) -> (Input, Sample) {
        (Input::new(self.dense_fixed(sum), self.size_of(sum).width, 2 * self.channels), Sample::Word)
    }

    /// Rows of some nodes in fixed point, all as bytes or all as words.
    fn alike_fixed_rows(&mut self, ids: &[Id]) -> (Vec<Input>, Sample) {
        let (sums, width) = (ids.iter().copied().map(Sum::of), self.graph.size(ids[0]).width);
        if sums.clone().all(|sum| self.as_byte(&sum).is_some()) {
            return (sums.map(|sum| self.plain_fixed_rows(&sum).0).collect(), Sample::Byte);
        }
        (sums.map(|sum| Input::new(self.dense_fixed(&sum), width, 2)).collect(), Sample::Word)
    }

    /// A task that gives a sum as 16-bit fixed-point numbers.
    pub(super) fn dense_fixed(&mut self, sum: &Sum) -> Source {
        let (graph, size, shift) = (self.graph, self.size_of(sum), self.shift_of(sum));
        self.remember(sum, Domain::Fixed(self.channels), |this| {
            let recipe = match sum.as_node().map(|id| &graph[id]) {
                Some(Node::Number(word))
                    if graph.as_byte(word).is_none_or(|place| usize::from(place.step) != this.channels) =>
                {
                    return this.word(word.moved(0, shift as u32, 16), 2, size);
                }
                Some(Node::Number(_)) => recipe(fixed::Widen, [this.fixed_rows(sum).0]),
                Some(Node::Filter { input, filter }) if filter.axis == Axis::Horizontal => {
                    this.fixed_filter(input, filter, this.shift_of(input) - shift, None)
                }
                _ => this.fixed_sum(sum, shift, None),
            };
            this.add_task(recipe, size, 16 * this.channels)
        })
    }

    fn fixed_filter(&mut self, input: &Sum, filter: &Filter, lost: i32, rounding: Option<u32>) -> Recipe {
        let (taps, source) = (self.taps(filter), self.dense_fixed(input));
        let (windows, factor) = (Windows::new(&taps), 2f64.powi(-lost));
        let input = self.with_margins(source, &windows, filter::Filter::span(taps.count));
        match Double::new(&taps, &windows, |phase| fixed::weights(&taps, phase, factor).collect()) {
            Some(double) if self.channels == 1 => recipe(double, [input]),
            _ => recipe(filter::Filter::new(&taps, &windows, self.channels, lost, rounding), [input]),
        }
    }

    fn float_sum(&mut self, sum: &Sum, limits: Option<(f32, f32)>, result: Type) -> Recipe {
        let (graph, offset) = (self.graph, self.graph.value_at_centre(sum) as f32);
        if let Some((input, filter)) = vertical_filter(graph, sum) {
            let (taps, (input, sample)) = (self.taps(filter), self.float_rows(input));
            let weights = taps.weights.iter().map(|weight| (weight * sum.terms[0].1) as f32).collect();
            let kernel = float::Sum { samples: vec![sample; taps.count], weights, offset, limits, result };
            return recipe(kernel, [input.filtered(Some(taps))]);
        }
        let term = |&(id, _): &(Id, f64)| {
            let (input, sample) = self.float_rows(&Sum::of(id));
            (input, float::Sample { centre: graph.centre(sum, id) as f32, ..sample })
        };
        let (inputs, samples): (Vec<_>, _) = sum.terms.iter().map(term).unzip();
        let weights = sum.terms.iter().map(|&(_, factor)| factor as f32).collect();
        recipe(float::Sum { samples, weights, offset, limits, result }, inputs)
    }

    /// Rows of a sum for a kernel on floats, which may be plain integers.
    pub(super) fn float_rows(&mut self, sum: &Sum) -> (Input, float::Sample) {
        let size = self.size_of(sum);
        if let Some(Field { source, ty, shift, bits }) = self.as_field(sum) {
            let sample = float::Sample { shift, mask: ones(bits), ..float::Sample::whole(ty) };
            return (Input::new(source, size.width, ty.bytes()), sample);
        }
        let (source, ty) = match sum.as_node().map(|id| &self.graph[id]) {
            Some(Node::Number(word)) => {
                let ty = Type::for_bits(word.width());
                (self.word(*word, ty.bytes(), size), ty)
            }
            Some(&Node::Result { call, channel }) => {
                let input = Input::new(self.call(call), size.width, 4);
                return (Input { start: (channel * input.reach) as isize, ..input }, float::Sample::whole(Type::F32));
            }
            Some(Node::Clamp { input, min, max }) if self.is_result(input) => {
                let (input, sample) = self.float_rows(input);
                return (input, float::Sample { limits: Some((*min as f32, *max as f32)), ..sample });
            }
            Some(Node::Decode(word)) => (self.word(*word, 4, size), Type::F32),
            _ => (self.dense_floats(sum), Type::F32),
        };
        (Input::new(source, size.width, ty.bytes()), float::Sample::whole(ty))
    }

    pub(super) fn is_result(&self, sum: &Sum) -> bool {
        sum.as_node().is_some_and(|id| matches!(self.graph[id], Node::Result { .. }))
    }

    /// Rows of a sum as floats. It may be constant.
    fn plain_floats(&mut self, sum: &Sum, size: Size) -> Input {
        let source = match sum.terms[..] {
            [] => self.word(Word::constant((sum.offset as f32).to_bits()), 4, size),
            _ => self.dense_floats(sum),
        };
        Input::new(source, size.width, 4)
    }

    /// Rows of a sum for a kernel that scales and offsets them itself.
    fn operand(&mut self, sum: &Sum, size: Size) -> (Input, Operand) {
        let [(id, factor)] = sum.terms[..] else {
            let sample = float::Sample::whole(Type::F32);
            return (self.plain_floats(sum, size), Operand { sample, factor: 1.0, offset: 0.0 });
        };
        let (input, sample) = self.float_rows(&Sum::of(id));
        (input, Operand { sample, factor: factor as f32, offset: sum.offset as f32 })
    }

    /// A task that gives a sum as floats.
    pub(super) fn dense_floats(&mut self, sum: &Sum) -> Source {
        let (graph, size) = (self.graph, self.size_of(sum));
        self.remember(sum, Domain::Float, |this| {
            let recipe = match sum.as_node().map(|id| &graph[id]) {
                Some(Node::DecodeHalf(word)) => {
                    recipe(DecodeHalf, [Input::new(this.word(*word, 2, size), size.width, 2)])
                }
                Some(Node::Threshold) => recipe(float::Thresholds::new(), []),
                Some(Node::Clamp { input, min, max }) => {
                    this.float_sum(input, Some((*min as f32, *max as f32)), Type::F32)
                }
                Some(Node::Filter { input, filter }) if filter.axis == Axis::Horizontal => {
                    this.float_filter(input, filter)
                }
                Some(Node::ReplaceNan { input, number }) => {
                    let (input, operand) = this.operand(input, size);
                    recipe(ReplaceNan(operand, *number as f32), [input])
                }
                Some(Node::Combine(arithmetic, operands)) => {
                    let [(value, first), (by, second)] = operands.each_ref().map(|sum| this.operand(sum, size));
                    recipe(Combine(*arithmetic, [first, second]), [value, by])
                }
                _ => this.float_sum(sum, None, Type::F32),
            };
            this.add_task(recipe, size, 32)
        })
    }

    fn float_filter(&mut self, input: &Sum, filter: &Filter) -> Recipe {
        let (taps, source, is_finite) = (self.taps(filter), self.dense_floats(input), self.graph.is_finite(input));
        let windows = Windows::new(&taps);
        let input = self.with_margins(source, &windows, float::Filter::span(taps.count));
        if let Some(halve) = Halve::new(&taps, &windows).filter(|_| is_finite) {
            let reach = halve.reach(filter.length as usize);
            return recipe(halve, [Input { reach, ..input }]);
        }
        match Double::new(&taps, &windows, |phase| taps.phase(phase).iter().map(|&weight| weight as f32).collect()) {
            // That kernel cannot keep an infinite sample from a weight of zero.
            Some(double) if is_finite || !taps.weights.contains(&0.0) => recipe(double, [input]),
            _ => recipe(float::Filter::new(&windows, &taps.weights, taps.count, is_finite), [input]),
        }
    }

    /// The input of a horizontal filter that reads `span` samples for an output.
    fn with_margins(&mut self, source: Source, windows: &Windows, span: usize) -> Input {
        let Source::Task(index) = source else { unreachable!("dense reals come from a task") };
        let task = &self.plan.tasks[index];
        let (bytes, right) = (task.sample_bits / 8, windows.last + span as i64 - i64::from(task.size.width));
        self.widen_margins(source, (windows.left, right.max(0) as usize));
        Input {
            start: -((windows.left * bytes) as isize),
            ..Input::reaching(source, (windows.furthest + span) * bytes)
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
