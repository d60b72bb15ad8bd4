//! Recognises the planes that the kernels of [`expand`](crate::cpu::kernels::expand) make.

use super::precision::{TOLERANCE, vertical_filter};
use super::real::Field;
use super::{Input, Planner, Recipe, Source, recipe};
use crate::cpu::kernels::bits::MoveBits;
use crate::cpu::kernels::expand::{EXPAND_SHIFT, Fixed, Float, FloatSums, Form, Layout, pixel_of_lane};
use crate::cpu::kernels::{BLOCK, NO_BYTE, Table, fixed};
use crate::filter::Taps;
use crate::graph::{Graph, Id, Node, Output, Sum, Word};
use crate::op::ones;
use crate::{Axis, Filter, Kernel, Type};
use std::sync::Arc;

/// Three sums in the shape that the kernels take.
struct Matrix {
    /// Which of the sums each channel is.
    order: [usize; 3],
    terms: [Id; 3],
    /// That of the first term, two of the second, and two of the third.
    factors: [f64; 5],
    centres: [f64; 3],
    /// The value of all channels at the centres.
    grey: f64,
    /// The greatest magnitude of a channel.
    magnitude: f64,
}

impl Matrix {
    fn new(graph: &Graph, sums: [&Sum; 3]) -> Option<Matrix> {
        let middle = sums.iter().position(|sum| sum.terms.len() == 3)?;
        let order = [(middle + 1) % 3, middle, (middle + 2) % 3];
        let [x, y, z] = order.map(|index| sums[index]);
        (x.terms.len() == 2 && z.terms.len() == 2).then_some(())?;
        let term = |is_in: [bool; 2]| {
            y.terms.iter().map(|term| term.0).find(|&id| [x, z].map(|sum| sum.factor_of(id) != 0.0) == is_in)
        };
        let terms @ [first, second, third] = [term([true, true])?, term([true, false])?, term([false, true])?];
        let are_equal = |[a, b, c]: [f64; 3]| (a - b).abs().max((c - b).abs()) <= 1e-9 * b.abs().max(1.0);
        let is_grey = are_equal(sums.map(|sum| graph.value_at_centre(sum)));
        let magnitude = sums.map(|sum| graph.bounds_of(sum)).iter().fold(0.0, |all, it| it.1.max(-it.0).max(all));
        (is_grey && are_equal(sums.map(|sum| sum.factor_of(first)))).then(|| Matrix {
            order,
            terms,
            factors: [(y, first), (x, second), (y, second), (y, third), (z, third)].map(|(sum, id)| sum.factor_of(id)),
            centres: terms.map(|id| graph.centre(y, id)),
            grey: graph.value_at_centre(y),
            magnitude,
        })
    }

    /// A kernel for terms that come as these multiples of their values, with these errors. Its loads are left to fill
    /// in.
    fn in_fixed_point(&self, form: Form, units: [f64; 3], errors: [f64; 3], layout: Layout) -> Option<Fixed> {
        let one = f64::from(1 << EXPAND_SHIFT);
        let weights: [f64; 5] =
            std::array::from_fn(|index| (self.factors[index] * one * 32768.0 / units[index.div_ceil(2)]).round());
        // Each term has its weight and its product rounded.
        let error = |index: usize| self.factors[index].abs() * errors[index.div_ceil(2)] + 1.0 / one;
        let greatest = error(0) + error(1).max(error(2) + error(3)).max(error(4)) + 0.5 / one;
        let is_near = greatest < TOLERANCE && !self.centres.contains(&0.0);
        let fits = (self.magnitude + 2.0) * one < 32767.0 && weights.iter().all(|weight| weight.abs() < 32767.0);
        (is_near && fits).then(|| Fixed {
            form,
            picks: Default::default(),
            advances: [0; 2],
            lifts: [1; 3],
            mask: -1,
            blends: vec![Default::default()],
            centres: std::array::from_fn(|term| (self.centres[term] * units[term]) as i32 as i16),
            weights: weights.map(|weight| weight as i16),
            offset: ((self.grey + 0.5) * one).round() as i16,
            layout,
        })
    }
}

/// The sum of the weights of the four bytes of a filtered term. It is negative, because 128 is no signed byte.
const FILTERED_UNIT: f64 = -128.0;

/// A byte of the input, through filters of at most two taps.
struct FilteredByte {
    word: Word,
    across: Arc<Taps>,
    down: Option<Arc<Taps>>,
}

/// How a kernel takes a [`FilteredByte`] from its rows.
struct Pick {
    input: Input,
    indices: Table,
    /// The bytes that sixteen pixels move on by.
    advance: usize,
}

impl FilteredByte {
    fn is_single(&self) -> bool {
        self.across.count == 1 && self.down.as_ref().is_none_or(|taps| taps.count == 1)
    }

    /// The phase and the first tap of the pixel in a lane.
    fn lane(&self, lane: usize) -> (usize, i64) {
        self.across.locate(pixel_of_lane(lane).min(self.across.filter.length as usize - 1))
    }

    /// The first and the last sample that some pixels from the start of a row read.
    fn extent(&self, pixels: u32) -> (i64, i64) {
        let last = self.across.locate(pixels.min(self.across.filter.length) as usize - 1).1;
        (self.across.firsts[0], last + self.across.count as i64 - 1)
    }

    /// The weights of the bytes of both rows for each phase, if they are exact.
    fn blends(&self) -> Option<Vec<[Table; 2]>> {
        let weight = |phase: &[f64], tap: usize| phase.get(tap).copied().unwrap_or(0.0);
        let (mut is_exact, (weights, count)) =
            (true, self.down.as_ref().map_or((&[1.0][..], 1), |taps| (&taps.weights, taps.count)));
        let mut table = |down: f64| {
            Table::of_bytes(|byte| {
                let exact = FILTERED_UNIT * down * weight(self.across.phase(self.lane(byte / 2).0), byte % 2);
                is_exact &= (FILTERED_UNIT..=0.0).contains(&exact) && exact == f64::from(exact as i8);
                exact as i8 as u8
            })
        };
        let blends = weights.chunks(count).map(|phase| [0, 1].map(|row| table(weight(phase, row)))).collect();
        is_exact.then_some(blends)
    }
}

impl Planner<'_> {
    /// Computes three words of each unit of a plane together.
    pub(super) fn expand(&mut self, Output { shape, slots, .. }: &Output) -> Option<()> {
        let (graph, ty) = (self.graph, shape.word);
        (matches!(ty, Type::U8 | Type::U16) && slots.iter().all(|slot| slot.per_unit == 1)).then_some(())?;
        let channel = |index: usize| {
            let id = slots.get(index)?.word.first_source()?;
            let Node::Round { input, min: 0, max } = &graph[id] else { return None };
            (*max == ones(ty.bits())).then_some((id, input))
        };
        // The fourth is at either end, and may be rounded too.
        let attempt = |start: usize| Some((start, [channel(start)?, channel(start + 1)?, channel(start + 2)?]));
        let candidates = [attempt(0), attempt(1)];
        candidates.into_iter().flatten().find_map(|(start, channels)| {
            let (sums, spare) = (channels.map(|(_, sum)| sum), 3 * (1 - start));
            let constant = slots.get(spare).map(|slot| slot.word.min());
            let layout = |order: [usize; 3]| {
                let mut words: Vec<usize> = (0..3).filter_map(|sum| order.iter().position(|&it| it == sum)).collect();
                words.splice(spare..spare, constant.map(|_| 3));
                Layout::new(&words, ty.bytes(), constant.unwrap_or(0) as u16)
            };
            let recipe = match (Matrix::new(graph, sums), ty) {
                (Some(matrix), Type::U8) => (self.expand_bytes(&matrix, layout(matrix.order)))
                    .or_else(|| self.expand_words(&matrix, layout(matrix.order)))?,
                (Some(matrix), _) => self.expand_floats(&matrix, layout(matrix.order))?,
                (None, Type::U16) => self.scale_floats(sums, layout([0, 1, 2]))?,
                (None, _) => return None,
            };
            let mut words = channels.map(|(id, _)| Word::of(id, ty.bits())).to_vec();
            words.splice(spare..spare, constant.map(Word::constant));
            self.add_interleaved(recipe, graph.size(channels[0].0), &words, ty);
            Some(())
        })
    }

    fn as_filtered_byte(&self, mut id: Id) -> Option<FilteredByte> {
        let (width, mut filters) = (self.graph.size(id).width, [None, None]);
        while let Node::Filter { input, filter } = &self.graph[id] {
            let taps = Some(self.taps(filter)).filter(|taps| taps.count <= 2)?;
            filters[filter.axis as usize].replace(taps).is_none().then_some(())?;
            id = input.as_node()?;
        }
        let Node::Number(word) = self.graph[id] else { return None };
        self.graph.as_byte(&word)?;
        let same = || Arc::new(Taps::new(Filter::new(Axis::Horizontal, Kernel::Nearest, width, 1, 0, 1)));
        let [across, down] = filters;
        let byte = FilteredByte { word, across: across.unwrap_or_else(same), down };
        let ((first, last), (phases, advance)) = (byte.extent(16), byte.across.filter.period());
        (16 % phases == 0 && advance <= phases && first <= 0 && last - first < 16).then_some(byte)
    }

    /// Reads the input plane itself, unless the taps pass its edges or lie too far apart.
    fn pick(&mut self, byte: &FilteredByte, is_filtered: bool) -> Pick {
        let place = self.graph.as_byte(&byte.word).expect("a byte of the input");
        let ((first, last), end) = (byte.extent(16), byte.extent(u32::MAX).1);
        let margins = (first.unsigned_abs() as usize, (end + 1 - i64::from(place.size.width)).max(0) as usize);
        let (mut source, mut pitch, mut offset) = (Source::Plane(place.plane.into()), place.step.into(), place.offset);
        if margins != (0, 0) || last as usize * pitch + usize::from(offset) >= 16 {
            (source, pitch, offset) = (self.word(byte.word, 1, place.size), 1, 0);
        }
        if margins != (0, 0) {
            if let Source::Plane(_) = source {
                source =
                    self.add_task(recipe(MoveBits::copy(), [Input::new(source, place.size.width, 1)]), place.size, 8);
            }
            self.widen_margins(source, margins);
        }
        let index = |at: usize| {
            let tap = if is_filtered { (at % 2).min(byte.across.count - 1) } else { 0 };
            let sample = (byte.lane(at / 2).1 - first) as usize + tap;
            if is_filtered || at % 2 == 1 { (sample * pitch) as u8 + offset } else { NO_BYTE }
        };
        let ((phases, samples), width) = (byte.across.filter.period(), byte.across.filter.length as usize);
        let advance = (16 / phases * samples) as usize * pitch;
        let reach = (width.next_multiple_of(BLOCK) / 16 - 1) * advance + 16;
        let input = Input { start: first as isize, ..Input::reaching(source, reach) }.filtered(byte.down.clone());
        Pick { input, indices: Table::of_bytes(index), advance }
    }

    fn expand_bytes(&mut self, matrix: &Matrix, layout: Layout) -> Option<Recipe> {
        let [first, second, third] = matrix.terms.map(|id| self.as_filtered_byte(id));
        let bytes @ [first, second, third] = &[first?, second?, third?];
        let likeness = |byte: &FilteredByte| {
            let place = self.graph.as_byte(&byte.word).map(|place| (place.step, place.size));
            (byte.across.filter, byte.down.as_ref().map(|taps| taps.filter), place)
        };
        // One ring cannot serve two different choices of rows at once.
        let is_apart = first.word != second.word && first.word != third.word;
        (first.is_single() && first.down.is_none() && is_apart && likeness(second) == likeness(third)).then_some(())?;
        let (form, unit) = if second.is_single() { (Form::Bytes, 256.0) } else { (Form::Filtered, FILTERED_UNIT) };
        let (kernel, blends) = (matrix.in_fixed_point(form, [256.0, unit, unit], [0.0; 3], layout)?, second.blends()?);
        let [a, b, c] = [0, 1, 2].map(|term| self.pick(&bytes[term], term > 0 && form == Form::Filtered));
        let kernel =
            Fixed { picks: [a.indices, b.indices, c.indices], advances: [a.advance, b.advance], blends, ..kernel };
        (b.advance == c.advance).then(|| recipe(kernel, [a.input, b.input, c.input]))
    }

    /// What the second and the third term are blended from, and their filter, if that has at most two taps.
    fn as_blends(&self, matrix: &Matrix) -> Option<([Sum; 2], Arc<Taps>)> {
        let [(a, filter), (b, other)] = [
            vertical_filter(self.graph, &Sum::of(matrix.terms[1]))?,
            vertical_filter(self.graph, &Sum::of(matrix.terms[2]))?,
        ];
        // One ring cannot serve two different choices of rows at once.
        let is_apart = [a, b].iter().all(|sum| sum.as_node() != Some(matrix.terms[0]));
        (filter == other && filter.tap_count() <= 2 && is_apart).then(|| ([a.clone(), b.clone()], self.taps(filter)))
    }

    fn expand_words(&mut self, matrix: &Matrix, layout: Layout) -> Option<Recipe> {
        let (graph, terms) = (self.graph, matrix.terms.map(Sum::of));
        let [first, second, third] = matrix.terms.map(|id| self.precisions.of_node(id));
        let precisions = [first?, second?, third?];
        // The kernel blends by a difference, which must not overflow, and keeps the fraction bits.
        let keeps_form = |sum: &Sum, term: usize| {
            let shift = self.precisions.of_operand(sum).map(|precision| precision.shift);
            graph.bounds_of(sum).0 >= 0.0 && shift == Some(precisions[term].shift)
        };
        let blended = self.as_blends(matrix).filter(|([a, b], _)| keeps_form(a, 1) && keeps_form(b, 2));
        let field = self.as_field(&terms[0]).filter(|field| field.ty == Type::U16);
        // About its centre, a term may have a bit to spare, and then its weight can be twice as great.
        let mut units = precisions.map(|precision| 2f64.powi(precision.shift));
        let mut lifts: [u16; 3] = std::array::from_fn(|term| {
            let (min, max) = graph.bounds(matrix.terms[term]);
            if (max - min + 4.0) * units[term] < 32768.0 { 2 } else { 1 }
        });
        units = std::array::from_fn(|term| units[term] * f64::from(lifts[term]));
        let mut mask = u16::MAX;
        if let Some(Field { shift, bits, .. }) = field {
            (units[0], lifts[0], mask) = (f64::from(1 << (16 - bits)), 1 << (16 - bits - shift), mask << (16 - bits));
        }
        let kernel = matrix.in_fixed_point(Form::Words, units, precisions.map(|it| it.error), layout)?;
        let mut kernel = Fixed { lifts: lifts.map(|lift| lift as i16), mask: mask as i16, ..kernel };

        let width = graph.size(matrix.terms[0]).width;
        let first = field.map_or_else(|| self.dense_fixed(&terms[0]), |field| field.source);
        let [_, second, third] = terms;
        let (sums, vertical) = blended.map_or(([second, third], None), |(sums, taps)| (sums, Some(taps)));
        if let Some(taps) = &vertical {
            let table = |weight: f64| Table::of_words(|_| fixed::weight(weight) as u16);
            kernel.blends = both_weights(taps).map(|weights| weights.map(table)).collect();
        }
        let [second, third] = sums.map(|sum| Input::new(self.dense_fixed(&sum), width, 2).filtered(vertical.clone()));
        Some(recipe(kernel, [Input::new(first, width, 2), second, third]))
    }

    fn expand_floats(&mut self, matrix: &Matrix, layout: Layout) -> Option<Recipe> {
        let ([first, second, third], size) = (matrix.terms.map(Sum::of), self.graph.size(matrix.terms[0]));
        let word = self.as_number(&first).filter(|word| word.width() <= 16 && matrix.magnitude < 4e6)?;
        let (first, shift, bits) = match self.as_field(&first).filter(|field| field.ty == Type::U16) {
            Some(field) => (field.source, field.shift, field.bits),
            None => (self.word(word, 2, size), 0, 16),
        };
        let (sums, vertical) =
            self.as_blends(matrix).map_or(([second, third], None), |(sums, taps)| (sums, Some(taps)));
        let narrow = |weights: [f64; 2]| weights.map(|weight| weight as f32);
        let blends = vertical.as_ref().map_or(vec![[1.0, 0.0]], |taps| both_weights(taps).map(narrow).collect());
        let [second, third] =
            sums.map(|sum| Input::new(self.dense_floats(&sum), size.width, 4).filtered(vertical.clone()));
        let mut weights = matrix.factors.map(|factor| factor as f32);
        weights[0] /= (1 << shift) as f32;
        let sums = FloatSums::Mixed {
            mask: (ones(bits) << shift) as u16,
            blends,
            centres: narrow([matrix.centres[1], matrix.centres[2]]),
            weights,
            offset: (matrix.grey - matrix.factors[0] * matrix.centres[0]) as f32,
        };
        Some(recipe(Float { sums, layout }, [Input::new(first, size.width, 2), second, third]))
    }

    /// Takes each channel from a float of its own.
    fn scale_floats(&mut self, sums: [&Sum; 3], layout: Layout) -> Option<Recipe> {
        let is_float = |id: Id| matches!(self.graph[id], Node::Decode(_) | Node::Result { .. } | Node::Combine(..));
        sums.iter().all(|sum| matches!(sum.terms[..], [(id, _)] if is_float(id))).then_some(())?;
        let kernel =
            Float { sums: FloatSums::Apart(sums.map(|sum| (sum.terms[0].1 as f32, sum.offset as f32))), layout };
        Some(recipe(kernel, sums.map(|sum| self.float_rows(&Sum::of(sum.terms[0].0)).0)))
    }
}

/// The weights of each phase of a filter of one or two taps.
fn both_weights(taps: &Taps) -> impl Iterator<Item = [f64; 2]> {
    taps.weights.chunks(taps.count).map(|phase| [phase[0], phase.get(1).copied().unwrap_or(0.0)])
}
