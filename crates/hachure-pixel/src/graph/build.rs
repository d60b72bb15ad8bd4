//! Makes the graph of a list.

use super::{Border, Call, Callee, Entry, Graph, Id, Node, Output, Slot, Sum, Viewed, Word};
use crate::facts::filtered_bounds;
use crate::op::{dither_threshold, row_inputs};
use crate::{Field, Filter, List, MAX_PLANES, Op, Padding, Place, PlaneShape, Size, Step, Type};

/// What arithmetic in single precision may be wrong by, as a share of the greatest code.
const FLOAT_ERROR: f64 = 1.0 / (1 << 20) as f64;

const UNBOUNDED: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

#[derive(Clone, Debug)]
enum Value {
    /// An `F16` is kept as its bits too.
    Integer(Type, Word),
    Real(Sum),
}

impl Graph {
    pub fn new(list: &List) -> Graph {
        let blank = Slot::plain(Word::constant(0));
        let output = |(plane, shape): (usize, PlaneShape)| Output {
            plane,
            shape,
            slots: vec![blank; shape.unit_words as usize],
        };
        let mut graph = Graph { outputs: list.output().planes().map(output).collect(), ..Graph::default() };
        let mut values = std::array::from_fn(|_| Value::Real(Sum::default()));
        let mut facts = crate::facts::Facts::default();
        for op in list.ops() {
            facts = crate::facts::apply(op, &facts).expect("a checked list");
            if let Some((component, place, padding)) = op.as_write() {
                graph.write(&values[component as usize], &place, padding);
            }
            let size = |index: usize| facts[index].and_then(|fact| fact.size);
            if matches!(op, Op::Effect | Op::Map(_)) {
                graph.call(op, &mut values, size(0));
                continue;
            }
            let results = op.outputs().indices().map(|index| (index, graph.result(op, index, &values, size(index))));
            results.collect::<Vec<_>>().into_iter().for_each(|(index, value)| values[index] = value);
        }
        graph
    }

    fn add(&mut self, node: Node, size: Size) -> Id {
        let known = self.entries.iter().position(|entry| entry.size == size && entry.node == node);
        Id(known.unwrap_or_else(|| {
            let bounds = match &node {
                Node::Number(word) => (word.min().into(), word.max().into()),
                Node::Threshold => (-0.5, 0.5),
                &Node::Clamp { min, max, .. } => (min, max),
                Node::Filter { input, filter } => {
                    filtered_bounds(filter, self.bounds_of(input).0, self.bounds_of(input).1)
                }
                Node::Combine(arithmetic, [value, by]) => arithmetic.bounds(self.bounds_of(value), self.bounds_of(by)),
                &Node::Result { call, .. } => self.bounds_of_call(&self.calls[call]),
                _ => UNBOUNDED,
            };
            let inputs = self.inputs(&node);
            let mut filter_depth = inputs.iter().map(|&id| self.filter_depth(id)).max().unwrap_or(0);
            let mut samples = inputs.iter().map(|&id| self.samples(id)).max().unwrap_or(1);
            if let Node::Filter { filter, .. } = node {
                (filter_depth, samples) = (filter_depth + 1, samples.saturating_mul(filter.tap_count() as u64));
            }
            let follows_call = matches!(node, Node::Result { .. }) || inputs.iter().any(|&id| self.follows_call(id));
            self.entries.push(Entry { node, size, bounds, filter_depth, samples, follows_call });
            self.entries.len() - 1
        }) as u16)
    }

    fn bounds_of_call(&self, Call { callee, inputs, .. }: &Call) -> (f64, f64) {
        let Callee::Map(map) = callee else { return UNBOUNDED };
        map.bounds(self.bounds_of_all(inputs).1)
    }

    /// A node of the same size as a sum that is not constant.
    fn add_like(&mut self, sum: &Sum, node: impl FnOnce(Sum) -> Node) -> Id {
        self.add(node(sum.clone()), self.size(sum.terms[0].0))
    }

    /// The value as a real number.
    fn real(&mut self, value: &Value) -> Sum {
        match value {
            Value::Real(sum) => sum.clone(),
            &Value::Integer(ty, word) => match word.first_source() {
                Some(source) if ty == Type::F16 => Sum::of(self.add(Node::DecodeHalf(word), self.size(source))),
                Some(source) => Sum::of(self.add(Node::Number(word), self.size(source))),
                None => Sum::constant(ty.value_of(word.min())),
            },
        }
    }

    /// The bits of the value.
    fn bits(&mut self, value: &Value) -> Word {
        match value {
            Value::Integer(_, word) => *word,
            Value::Real(sum) if sum.terms.is_empty() => Word::constant((sum.offset as f32).to_bits()),
            Value::Real(sum) => match sum.as_node().map(|id| &self[id]) {
                Some(Node::Decode(word)) => *word,
                _ => Word::of(self.add_like(sum, Node::Encode), 32),
            },
        }
    }

    /// The value of a type that has these bits.
    fn value_of(&mut self, ty: Type, word: Word) -> Value {
        match (ty, word.first_source()) {
            (Type::F32, Some(source)) => Value::Real(Sum::of(self.add(Node::Decode(word), self.size(source)))),
            (Type::F32, None) => Value::Real(Sum::constant(f32::from_bits(word.min()).into())),
            _ => Value::Integer(ty, word),
        }
    }

    fn round(&mut self, sum: Sum, ty: Type) -> Value {
        if sum.terms.is_empty() {
            return Value::Integer(ty, Word::constant(ty.bits_of(ty.fit(sum.offset))));
        }
        if ty == Type::F16 {
            let id = self.add_like(&sum, Node::EncodeHalf);
            return Value::Integer(ty, self.word(id));
        }
        let (mut input, min, max) = match sum.as_node().map(|id| &self[id]) {
            Some(Node::Clamp { input, min, max }) => (input.clone(), ty.fit(*min) as u32, ty.fit(*max) as u32),
            _ => (sum, 0, ty.max() as u32),
        };
        self.weaken_dither(&mut input, max);
        let id = self.add_like(&input, |input| Node::Round { input, min, max });
        Value::Integer(ty, self.word(id))
    }

    /// Keeps the pattern so far from a half that no error of arithmetic can make it move a whole code up to `max`.
    fn weaken_dither(&self, sum: &mut Sum, max: u32) {
        let room = 0.5 - FLOAT_ERROR * self.bounds_of(sum).1.min(max.into());
        if let Some((_, factor)) = sum.terms.iter_mut().find(|term| self[term.0] == Node::Threshold && term.1 == 1.0) {
            *factor = (room / -dither_threshold(0, 0)).clamp(f64::from(f32::EPSILON), 1.0);
        }
    }

    /// The new value of one component.
    fn result(&mut self, op: &Op, index: usize, old: &[Value; 4], size: Option<Size>) -> Value {
        let type_of = |index: usize| if let Value::Integer(ty, _) = old[index] { ty } else { Type::F32 };
        match op {
            Op::Read(_, place) => self.load(*place),
            &Op::ReadView(_, place, view) => {
                let viewed = Viewed { place: Place { offset: 0, ..place }, view };
                let number = self.views.iter().position(|known| *known == viewed).unwrap_or(self.views.len());
                self.views.extend((number == self.views.len()).then_some(viewed));
                self.load(Place { plane: (MAX_PLANES + number) as u8, size: view.size(), ..place })
            }
            &Op::Each(_, Step::Clear(ty, constant)) => self.convert(&Value::Real(Sum::constant(constant)), ty),
            &Op::Each(_, Step::Convert(ty)) => self.convert(&old[index], ty),
            Op::Each(_, step) => match &old[index] {
                &Value::Integer(ty, word) => self.step_integer(step, ty, word),
                Value::Real(sum) => self.step_real(step, sum, size),
            },
            Op::Swizzle(sources) => old[sources[index] as usize].clone(),
            Op::Unpack(fields) => {
                let Field { shift, bits } = fields[index].expect("a field for each output");
                Value::Integer(type_of(0), self.bits(&old[0]).moved(shift.into(), 0, bits.into()))
            }
            Op::Pack(fields) => {
                let (mut ty, mut word) = (Type::U32, Word::constant(0));
                for (index, field) in fields.iter().enumerate().filter_map(|(index, field)| Some((index, (*field)?))) {
                    let part = self.bits(&old[index]).moved(0, field.shift.into(), field.bits.into());
                    (ty, word) = (type_of(index), word.union(&part).expect("checked fields"));
                }
                Value::Integer(ty, word)
            }
            Op::Matrix(rows) => {
                let add = |sum: Sum, column: usize| sum.plus(&self.real(&old[column]), rows[index][column]);
                Value::Real(row_inputs(&rows[index]).indices().fold(Sum::constant(rows[index][4]), add))
            }
            Op::Multiply(..) | Op::Divide(..) => {
                let (arithmetic, by) = op.as_arithmetic().expect("arithmetic");
                let operands = [index, by].map(|operand| self.real(&old[operand]));
                Value::Real(match size.filter(|_| operands.iter().any(|sum| !sum.terms.is_empty())) {
                    Some(size) => Sum::of(self.add(Node::Combine(arithmetic, operands), size)),
                    None => Sum::constant(arithmetic.evaluate(operands[0].offset, operands[1].offset)),
                })
            }
            Op::Effect | Op::Map(_) | Op::Write(..) | Op::WritePadded(..) => {
                unreachable!("no operation on one component")
            }
        }
    }

    fn load(&mut self, place: Place) -> Value {
        let id = self.add(Node::Load(place), place.size);
        self.value_of(place.word, self.word(id))
    }

    /// Replaces values by what an effect or a map makes of them.
    fn call(&mut self, op: &Op, values: &mut [Value; 4], size: Option<Size>) {
        let inputs = Vec::from_iter(op.inputs().indices().map(|index| self.real(&values[index])));
        let callee =
            if let Op::Map(map) = op { Callee::Map(map.clone()) } else { Callee::Effect(self.effects().count()) };
        if let (Callee::Map(map), true) = (&callee, inputs.iter().all(|sum| sum.terms.is_empty())) {
            let colour = map.evaluate(std::array::from_fn(|channel| inputs[channel].offset));
            values.iter_mut().zip(colour).for_each(|(value, channel)| *value = Value::Real(Sum::constant(channel)));
            return;
        }
        let (call, size) = (self.calls.len(), size.expect("a picture"));
        self.calls.push(Call { callee, inputs, size });
        for channel in op.outputs().indices() {
            values[channel] = Value::Real(Sum::of(self.add(Node::Result { call, channel }, size)));
        }
    }

    fn convert(&mut self, value: &Value, ty: Type) -> Value {
        match value {
            _ if ty == Type::F32 => Value::Real(self.real(value)),
            Value::Integer(_, word) if word.width() <= ty.bits() => Value::Integer(ty, *word),
            _ => {
                let sum = self.real(value);
                self.round(sum, ty)
            }
        }
    }

    fn step_integer(&mut self, step: &Step, ty: Type, word: Word) -> Value {
        let moved = match *step {
            Step::SwapBytes => {
                Word::from_fn(|index| word.0.get(ty.bytes().checked_sub(index / 8 + 1)? * 8 + index % 8).copied())
            }
            Step::ShiftLeft(bits) => word.moved(0, bits.into(), ty.bits() - u32::from(bits)),
            Step::ShiftRight(bits) => word.moved(bits.into(), 0, 32),
            Step::Mask(bits) => word.moved(0, 0, bits.into()),
            Step::Reinterpret => return self.value_of(ty.reinterpreted().expect("a checked type"), word),
            Step::Scale(factor) => {
                // A factor such as 257 only repeats the bits.
                let copies = (0..32).filter(|bit| factor as u32 >> bit & 1 != 0).map(|bit| word.moved(0, bit, 32));
                let repeated = copies.into_iter().try_fold(Word::constant(0), |all, copy| all.union(&copy));
                let Some(repeated) = repeated else {
                    let product = Sum::default().plus(&self.real(&Value::Integer(ty, word)), factor);
                    return self.round(product, ty);
                };
                repeated.moved(0, 0, ty.bits())
            }
            _ => unreachable!("a step on floats"),
        };
        Value::Integer(ty, moved)
    }

    fn step_real(&mut self, step: &Step, sum: &Sum, size: Option<Size>) -> Value {
        Value::Real(match (*step, size) {
            (Step::Reinterpret, _) => return Value::Integer(Type::U32, self.bits(&Value::Real(sum.clone()))),
            (Step::Scale(factor), _) => Sum::default().plus(sum, factor),
            (Step::Dither, Some(size)) => sum.clone().plus(&Sum::of(self.add(Node::Threshold, size)), 1.0),
            _ if sum.terms.is_empty() => Sum::constant(step.evaluate(Type::F32, sum.offset)),
            (Step::Clamp(min, max), _) => Sum::of(self.add_like(sum, |input| Node::Clamp { input, min, max })),
            (Step::ReplaceNan(number), _) => Sum::of(self.add_like(sum, |input| Node::ReplaceNan { input, number })),
            (Step::Filter(filter), Some(size)) => self.filter(sum, filter, size),
            _ => unreachable!("a step on integers"),
        })
    }

    /// Chroma that is mixed from the result of a call is subsampled first, which leaves fewer samples to mix.
    fn filter(&mut self, sum: &Sum, filter: Filter, size: Size) -> Sum {
        let is_channel = |&(id, _): &(Id, f64)| self.follows_call(id) && self.is_finite(&Sum::of(id));
        let is_mixed_later = filter.scale() > 1.0 && sum.terms.len() == 3 && sum.terms.iter().all(is_channel);
        let mut filtered = |input: Sum| Sum::of(self.add(Node::Filter { input, filter }, size));
        if !is_mixed_later {
            return filtered(sum.clone());
        }
        sum.terms.iter().fold(Sum::constant(sum.offset), |all, &(id, factor)| all.plus(&filtered(Sum::of(id)), factor))
    }

    fn write(&mut self, value: &Value, place: &Place, padding: Option<Padding>) {
        let word = self.bits(value);
        let border = padding.map(|Padding { rect, fill }| Border { rect, fill: place.word.bits_of(fill) });
        let output = self.outputs.iter_mut().find(|output| output.plane == usize::from(place.plane));
        let slots = &mut output.expect("a plane of the list").slots;
        let per_unit = slots.len() as u32 / u32::from(place.step);
        for (sample, slot) in (0..).zip(slots[place.offset.into()..].iter_mut().step_by(place.step.into())) {
            *slot = Slot { word, per_unit, sample, border };
        }
    }
}
