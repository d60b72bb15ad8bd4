//! Makes a list shorter and cheaper.
//!
//! Steps are first split so that each works on one component. A sweep then offers each operation to the rules, which
//! look at it and at what next happens to its components, until a sweep changes nothing. Last, equal steps are joined.

use crate::facts::{self, EXACT_IN_F32, Fact, Facts};
use crate::op::{IDENTITY, Rows, ones, row_inputs};
use crate::{Axis, Component, Components, Op, Step, Type};

pub(crate) fn optimize(ops: &[Op]) -> Vec<Op> {
    let mut list = split_steps(ops);
    remove_unused(&mut list);
    while sweep(&mut list) {
        remove_unused(&mut list);
    }
    join_steps(list)
}

fn split_steps(ops: &[Op]) -> Vec<Op> {
    let mut list = Vec::with_capacity(2 * ops.len());
    for op in ops {
        match *op {
            Op::Each(components, step) => list.extend(components.indices().map(|index| single(index, step))),
            _ => list.push(op.clone()),
        }
    }
    list
}

/// Swaps each filter along that axis with one along the other that it follows at once. The result is the same.
pub(crate) fn filter_first(ops: &[Op], axis: Axis) -> Vec<Op> {
    let mut list = split_steps(ops);
    let filtered = |op: &Op, is_along: bool| match *op {
        Op::Each(component, Step::Filter(filter)) if (filter.axis == axis) == is_along => Some(component),
        _ => None,
    };
    for at in 0..list.len() {
        let next = filtered(&list[at], false)
            .and_then(|component| (at + 1..list.len()).find(|&later| touches(&list[later], component)));
        if let Some(next) = next.filter(|&next| filtered(&list[next], true).is_some()) {
            list.swap(at, next);
        }
    }
    list
}

fn single(component: usize, step: Step) -> Op {
    Op::Each(Components::only(component), step)
}

fn touches(op: &Op, components: Components) -> bool {
    (op.inputs() | op.outputs()).meets(components)
}

/// Drops what no write depends on.
fn remove_unused(list: &mut Vec<Op>) {
    let mut used = Components::NONE;
    for at in (0..list.len()).rev() {
        let op = &mut list[at];
        for index in op.outputs().without(used).indices() {
            match op {
                Op::Swizzle(sources) => sources[index] = Component::ALL[index],
                Op::Unpack(fields) => fields[index] = None,
                Op::Matrix(rows) => rows[index] = IDENTITY[index],
                Op::Multiply(components, _) | Op::Divide(components, _) => {
                    *components = components.without(Components::only(index));
                }
                _ => {}
            }
        }
        if op.outputs().meets(used) || op.as_write().is_some() {
            used = used.without(op.outputs()) | op.inputs();
        } else {
            list.remove(at);
        }
    }
}

fn sweep(list: &mut Vec<Op>) -> bool {
    let (mut site, mut has_changed) = (Site { list, at: 0, before: Facts::default() }, false);
    while site.at < site.list.len() {
        if site.simplify().is_some() {
            has_changed = true;
        } else {
            site.before = site.after();
            site.at += 1;
        }
    }
    has_changed
}

/// An operation in its list. Each rule gives `Some` if it has changed the list, from here on only.
struct Site<'a> {
    list: &'a mut Vec<Op>,
    at: usize,
    before: Facts,
}

impl Site<'_> {
    fn after(&self) -> Facts {
        facts::apply(&self.list[self.at], &self.before).expect("the rules keep a list valid")
    }

    fn replace(&mut self, ops: impl IntoIterator<Item = Op>) -> Option<()> {
        self.list.splice(self.at..=self.at, ops);
        Some(())
    }

    /// The next operation after `at` that has to do with any of the components.
    fn next(&self, at: usize, components: Components) -> Option<usize> {
        (at + 1..self.list.len()).find(|&later| touches(&self.list[later], components))
    }

    /// What next happens to a component, if that is a step.
    fn next_step(&self, at: usize, component: usize) -> Option<(usize, Step)> {
        let next = self.next(at, Components::only(component))?;
        if let Op::Each(_, step) = self.list[next] { Some((next, step)) } else { None }
    }

    fn simplify(&mut self) -> Option<()> {
        match self.list[self.at] {
            Op::Each(_, Step::Clear(..)) => None,
            Op::Each(components, step) => {
                let component = components.indices().next()?;
                let fact = self.before[component]?;
                (self.fold_constant(component))
                    .or_else(|| self.drop_idle(step, fact))
                    .or_else(|| self.drop_dither(component, step, fact))
                    .or_else(|| self.drop_nan_check(component, step))
                    .or_else(|| self.merge_steps(component, step, fact))
                    .or_else(|| self.scale_as_integer(component, step, fact))
                    .or_else(|| self.scale_into_matrix(component, step))
            }
            Op::Matrix(rows) => (self.drop_constant_inputs(rows))
                .or_else(|| self.merge_into_matrix(rows))
                .or_else(|| self.demote_matrix(rows)),
            Op::Swizzle(sources) => (self.merge_swizzle(sources)).or_else(|| self.delay_swizzle(sources)),
            Op::Unpack(fields) => {
                // Only a word without spare bits comes back as it was.
                let next = self.next(self.at, self.list[self.at].outputs() | Component::X)?;
                let bits: u32 = fields.iter().flatten().map(|field| u32::from(field.bits)).sum();
                let is_used_later = self.next(next, Component::Y | Component::Z | Component::W).is_some();
                (self.list[next] == Op::Pack(fields) && bits == self.before[0]?.ty.bits() && !is_used_later).then(
                    || {
                        self.list.remove(next);
                        self.list.remove(self.at);
                    },
                )
            }
            _ => None,
        }
    }

    fn fold_constant(&mut self, component: usize) -> Option<()> {
        self.before[component]?.constant()?;
        let fact = self.after()[component]?;
        self.replace([single(component, Step::Clear(fact.ty, fact.constant()?))])
    }

    /// A clamp before an effect stays: the least rounding error beyond 1 would make `sqrt(1 - colour)` NaN.
    fn drop_idle(&mut self, step: Step, fact: Fact) -> Option<()> {
        let guards_effect = || matches!(step, Step::Clamp(..)) && self.list[self.at..].contains(&Op::Effect);
        (is_idle(step, fact) && !guards_effect()).then(|| self.replace([]))?
    }

    /// Rounding undoes the dither of a whole number.
    fn drop_dither(&mut self, component: usize, step: Step, fact: Fact) -> Option<()> {
        (step == Step::Dither && fact.is_whole).then_some(())?;
        let rounding = match self.next_step(self.at, component)? {
            (clamp, Step::Clamp(..)) => self.next_step(clamp, component)?.1,
            (_, next) => next,
        };
        matches!(rounding, Step::Convert(ty) if ty.is_integer()).then(|| self.replace([]))?
    }

    /// Rounding, and clamping from zero up, treat NaN as they treat zero.
    fn drop_nan_check(&mut self, component: usize, step: Step) -> Option<()> {
        (step == Step::ReplaceNan(0.0)).then_some(())?;
        let mut next = self.next_step(self.at, component)?;
        while let (scale, Step::Scale(_)) = next {
            next = self.next_step(scale, component)?;
        }
        let is_alike = match next.1 {
            Step::Convert(ty) => ty.is_integer(),
            Step::Clamp(min, _) => min >= 0.0,
            _ => false,
        };
        is_alike.then(|| self.replace([]))?
    }

    fn merge_steps(&mut self, component: usize, first: Step, fact: Fact) -> Option<()> {
        let (next, second) = self.next_step(self.at, component)?;
        let merged = merged_steps(first, second, fact)?;
        self.list.remove(next);
        self.replace(merged.map(|step| single(component, step)))
    }

    /// Turns a round trip through floats for the sake of a whole factor into integer code.
    fn scale_as_integer(&mut self, component: usize, step: Step, fact: Fact) -> Option<()> {
        match step {
            Step::Convert(Type::F32) => {
                let (second, Step::Scale(factor)) = self.next_step(self.at, component)? else { return None };
                let (third, Step::Convert(ty)) = self.next_step(second, component)? else { return None };
                let fits = factor >= 1.0 && fact.max * factor <= ty.max().min(EXACT_IN_F32);
                (fact.ty.is_integer() && ty.is_integer() && factor.fract() == 0.0 && fits).then(|| {
                    self.list.remove(third);
                    self.list[self.at] = single(component, Step::Convert(ty));
                })
            }
            Step::Scale(factor) if fact.ty.is_integer() && fact.max > 0.0 && (factor as u32).is_power_of_two() => {
                self.replace([single(component, Step::ShiftLeft((factor as u32).ilog2() as u8))])
            }
            _ => None,
        }
    }

    fn scale_into_matrix(&mut self, component: usize, step: Step) -> Option<()> {
        let next = self.next(self.at, Components::only(component))?;
        let (Step::Scale(factor), Op::Matrix(rows)) = (step, &self.list[next]) else { return None };
        self.list[next] = Op::Matrix(product(rows, &scaling(component, factor))?);
        self.replace([])
    }

    fn drop_constant_inputs(&mut self, mut rows: Rows) -> Option<()> {
        let (op, before) = (&self.list[self.at], self.before);
        let constants = op.inputs().indices().filter_map(|index| Some((index, before[index]?.constant()?)));
        let (column, value) = constants.into_iter().find(|(_, value)| value.is_finite())?;
        for index in op.outputs().indices() {
            let term = std::mem::take(&mut rows[index][column]) * value;
            rows[index][4] = exact_sum([rows[index][4], term])?;
        }
        self.replace([Op::Matrix(rows)])
    }

    /// Takes in the matrix or the scale that follows.
    fn merge_into_matrix(&mut self, rows: Rows) -> Option<()> {
        let op = &self.list[self.at];
        let involved = op.inputs() | op.outputs();
        let next = self.next(self.at, involved)?;
        let second = match self.list[next] {
            Op::Matrix(second) => second,
            Op::Each(components, Step::Scale(factor)) => scaling(components.indices().next()?, factor),
            _ => return None,
        };
        // Nothing in between has to do with this matrix, so it can wait for the second.
        self.list[next] = Op::Matrix(product(&second, &rows)?);
        self.replace([])
    }

    /// Takes a constant or a plain scale out of a matrix, or finds that the whole is a swizzle.
    fn demote_matrix(&mut self, rows: Rows) -> Option<()> {
        let outputs = self.list[self.at].outputs();
        if outputs == Components::NONE {
            return self.replace([]);
        }
        for index in outputs.indices() {
            let (row, mut rest) = (rows[index], rows);
            rest[index] = IDENTITY[index];
            let is_alone = row_inputs(&row) == Components::only(index) && !Op::Matrix(rest).inputs().has(index);
            if row_inputs(&row) == Components::NONE {
                return self.replace([Op::Matrix(rest), single(index, Step::Clear(Type::F32, row[4]))]);
            } else if is_alone && row[4] == 0.0 {
                return self.replace([Op::Matrix(rest), single(index, Step::Scale(row[index]))]);
            }
        }
        let source = |row| IDENTITY.iter().position(|unit| *unit == row).map(|index| Component::ALL[index]);
        self.replace([Op::Swizzle([source(rows[0])?, source(rows[1])?, source(rows[2])?, source(rows[3])?])])
    }

    /// Merges a swizzle into the next, or into the writes that end the list.
    fn merge_swizzle(&mut self, sources: [Component; 4]) -> Option<()> {
        match &mut self.list[self.at + 1..] {
            [Op::Swizzle(second), ..] => *second = second.map(|source| sources[source as usize]),
            rest if rest.iter().all(|op| op.as_write().is_some()) => {
                for op in rest {
                    if let Op::Write(component, _) | Op::WritePadded(component, ..) = op {
                        *component = sources[*component as usize];
                    }
                }
            }
            _ => return None,
        }
        self.replace([])
    }

    /// Does a step once before a swizzle, if all copies of a component would next undergo it.
    fn delay_swizzle(&mut self, sources: [Component; 4]) -> Option<()> {
        let is_used = |index| self.next(self.at, Components::only(index)).is_some();
        let (source, step, mut places) = Component::ALL.into_iter().find_map(|source| {
            let copies = (0..4).filter(|&index| sources[index] == source && is_used(index));
            let steps: Vec<_> = copies.map(|index| self.next_step(self.at, index)).collect::<Option<_>>()?;
            let &(_, step) = steps.first()?;
            let places: Vec<_> = steps.iter().map(|&(place, _)| place).collect();
            steps.iter().all(|&(_, other)| other == step).then_some((source, step, places))
        })?;
        places.sort_unstable();
        places.into_iter().rev().for_each(|place| _ = self.list.remove(place));
        self.replace([single(source as usize, step), Op::Swizzle(sources)])
    }
}

fn is_idle(step: Step, fact: Fact) -> bool {
    match step {
        Step::SwapBytes => fact.ty.bytes() == 1,
        Step::ShiftLeft(bits) | Step::ShiftRight(bits) => bits == 0,
        Step::Mask(bits) => fact.max <= ones(bits.into()).into(),
        Step::Convert(ty) => ty == fact.ty,
        Step::Scale(factor) => factor == 1.0,
        Step::Clamp(min, max) => min <= fact.min && fact.max <= max && (fact.max - fact.min).is_finite(),
        Step::Filter(filter) => fact.size.is_some_and(|size| filter.is_identity(size)),
        Step::ReplaceNan(_) => (fact.max - fact.min).is_finite(),
        Step::Clear(..) | Step::Reinterpret | Step::Dither => false,
    }
}

/// What two steps in a row amount to, if that is one step or none. `fact` holds before the first.
fn merged_steps(first: Step, second: Step, fact: Fact) -> Option<Option<Step>> {
    Some(Some(match (first, second) {
        (Step::SwapBytes, Step::SwapBytes) | (Step::Reinterpret, Step::Reinterpret) => return Some(None),
        (Step::ShiftLeft(a), Step::ShiftLeft(b)) if u32::from(a + b) < fact.ty.bits() => Step::ShiftLeft(a + b),
        (Step::ShiftRight(a), Step::ShiftRight(b)) if u32::from(a + b) < fact.ty.bits() => Step::ShiftRight(a + b),
        (Step::Scale(a), Step::Scale(b)) => Step::Scale(exact_sum([a * b])?),
        (Step::Convert(Type::F16), _) | (_, Step::Convert(Type::F16)) => return None,
        (Step::Convert(_), _) if fact.ty == Type::F16 => return None,
        (Step::Convert(between), Step::Convert(_)) if fact.is_whole && fact.min >= 0.0 => {
            (fact.max <= between.max().min(EXACT_IN_F32)).then_some(second)?
        }
        // Conversion saturates by itself.
        (Step::Clamp(min, max), Step::Convert(ty)) if ty.is_integer() && min <= 0.0 && max >= ty.max() => second,
        _ => return None,
    }))
}

fn scaling(component: usize, factor: f64) -> Rows {
    let mut rows = IDENTITY;
    rows[component][component] = factor;
    rows
}

/// The map that applies `first` and then `second`, unless its numbers are too large.
fn product(second: &Rows, first: &Rows) -> Option<Rows> {
    let mut rows = IDENTITY;
    for (row, factors) in rows.iter_mut().zip(second) {
        for (column, number) in row.iter_mut().enumerate() {
            let [a, b, c, d] = [0, 1, 2, 3].map(|inner| factors[inner] * first[inner][column]);
            *number = exact_sum([a, b, c, d, if column == 4 { factors[4] } else { 0.0 }])?;
        }
    }
    Some(rows)
}

/// Adds products of rational coefficients. A sum within their rounding error of a whole number is that number, which
/// is how a map and its inverse cancel.
fn exact_sum<const N: usize>(terms: [f64; N]) -> Option<f64> {
    let (sum, magnitude) = terms.iter().fold((0.0, 0.0), |(sum, magnitude), term| (sum + term, magnitude + term.abs()));
    (sum as f32).is_finite().then(|| if (sum - sum.round()).abs() <= 1e-13 * magnitude { sum.round() } else { sum })
}

/// Joins each step to the latest equal one that it can move up to.
fn join_steps(list: Vec<Op>) -> Vec<Op> {
    let mut joined: Vec<Op> = Vec::with_capacity(list.len());
    for op in list {
        if let Op::Each(components, step) = op {
            let mut passable = joined.iter_mut().rev().take_while(|earlier| !touches(earlier, components));
            if let Some(Op::Each(others, _)) =
                passable.find(|earlier| matches!(earlier, Op::Each(_, it) if *it == step))
            {
                *others = *others | components;
                continue;
            }
        }
        joined.push(op);
    }
    joined
}
