//! The meaning of a list: a plain interpreter in double precision, for tests to compare the back ends with.
//!
//! Near black, a transfer function turns the least error of single precision into whole codes. So from the first
//! [`Map`] on, each sample comes with its *doubt*: how far off a back end may be.

use hachure_pixel::internals::{Facts, dither_threshold, facts_after, ones, row_inputs};
use hachure_pixel::{Axis, Error, Filter, List, Map, Op, Padding, Place, Plane, Size, Step, Transfer, Type};

/// What a back end's input of a map may be off by, as a share of the pixel's greatest channel.
const INPUT_DOUBT: f64 = 2e-6;

/// The same for a signal that comes of codes, whatever its size.
const SIGNAL_DOUBT: f64 = 1e-6;

/// The samples of a component, by rows. A constant has one.
#[derive(Clone, Default)]
struct Picture {
    size: Option<Size>,
    samples: Vec<f64>,
    /// There are none before the first map.
    doubts: Vec<f64>,
}

impl Picture {
    fn new(size: Option<Size>, mut sample: impl FnMut(usize, usize) -> f64) -> Picture {
        let Size { width, height } = size.unwrap_or(Size::new(1, 1));
        let positions = (0..height as usize).flat_map(|y| (0..width as usize).map(move |x| (x, y)));
        Picture { size, samples: positions.map(|(x, y)| sample(x, y)).collect(), doubts: Vec::new() }
    }

    fn doubt(&self, x: usize, y: usize) -> f64 {
        self.doubts.get(self.size.map_or(0, |size| y * size.width as usize + x)).copied().unwrap_or(0.0)
    }

    /// Moves each sample by its doubt in a direction, and then by an amount.
    fn settle(&mut self, direction: f64, amount: f64) {
        let sign = if direction == 0.0 { 0.0 } else { direction.signum() };
        let doubts = std::mem::take(&mut self.doubts).into_iter().chain(std::iter::repeat(0.0));
        self.samples
            .iter_mut()
            .zip(doubts)
            .filter(|_| sign != 0.0)
            .for_each(|(sample, doubt)| *sample += sign * doubt + amount);
    }

    fn at(&self, x: usize, y: usize) -> f64 {
        self.samples[self.size.map_or(0, |size| y * size.width as usize + x)]
    }
}

/// Adds up what `term` makes of the weight, the column and the row of each tap of a new sample.
fn filtered(filter: &Filter, size: Size, x: usize, y: usize, term: impl Fn(f64, usize, usize) -> f64) -> f64 {
    let (is_horizontal, mut weights) = (filter.axis == Axis::Horizontal, Vec::new());
    let first = filter.weights(if is_horizontal { x } else { y } as i64, &mut weights);
    let taps = (0..).map(|tap| filter.clamp(first + tap * filter.pitch, size.along(filter.axis)));
    let weighted = weights.into_iter().zip(taps).filter(|&(weight, _)| weight != 0.0);
    weighted.map(|(weight, at)| if is_horizontal { term(weight, at, y) } else { term(weight, x, at) }).sum()
}

/// The byte in which a sample starts.
pub(super) fn address(place: &Place, stride: usize, x: usize, y: usize) -> usize {
    y * stride + (x * usize::from(place.step) + usize::from(place.offset)) * place.word.bits() as usize / 8
}

pub(super) fn load(plane: &Plane<&[u8]>, place: &Place, x: usize, y: usize) -> f64 {
    let bytes = &plane.data[address(place, plane.stride, x, y)..][..place.word.bytes()];
    let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    match place.word {
        Type::Bit => (word >> (7 - x % 8) & 1).into(),
        ty => ty.value_of(word),
    }
}

fn store(plane: &mut Plane<&mut [u8]>, place: &Place, picture: &Picture, padding: Option<Padding>) {
    let value = |x: usize, y: usize| {
        let Some(Padding { rect, fill }) = padding else { return picture.at(x, y) };
        let (x, y) = (x.wrapping_sub(rect.x as usize), y.wrapping_sub(rect.y as usize));
        if x < rect.size.width as usize && y < rect.size.height as usize { picture.at(x, y) } else { fill }
    };
    for y in 0..place.size.height as usize {
        for x in 0..place.size.width as usize {
            let word = place.word.bits_of(value(x, y)) << if place.word == Type::Bit { 7 - x % 8 } else { 0 };
            let bytes = &mut plane.data[address(place, plane.stride, x, y)..][..place.word.bytes()];
            bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
        }
    }
}

/// Runs a list that has no effect.
pub fn run(list: &List, input: &[Plane<&[u8]>], output: &mut [Plane<&mut [u8]>]) -> Result<(), Error> {
    run_with_bias(list, input, output, 0.0)
}

/// The same, but adds a bias to each float before it is rounded to an integer. Each that is stored in any type is also
/// moved by its doubt, in the direction of the bias.
pub(super) fn run_with_bias(
    list: &List,
    input: &[Plane<&[u8]>],
    output: &mut [Plane<&mut [u8]>],
    bias: f64,
) -> Result<(), Error> {
    assert!(!list.ops().contains(&Op::Effect), "the oracle runs no effects");
    list.input().check("input", input)?;
    list.output().check("output", output)?;
    for (index, shape) in list.output().planes() {
        let Plane { data, stride } = &mut output[index];
        data.chunks_mut(*stride).take(shape.rows()).for_each(|row| row[..shape.row_bytes()].fill(0));
    }
    let is_deep = |op: &Op| {
        matches!(op, Op::Each(_, Step::Clamp(_, max)) if *max > 255.0)
            || op.as_write().is_some_and(|write| !write.1.word.is_integer())
    };
    let is_coarse = list.ops().iter().any(|op| matches!(op, Op::Each(_, Step::Convert(ty)) if ty.is_integer()))
        && !list.ops().iter().any(is_deep);
    let (mut before, mut pictures) = (Facts::default(), <[Picture; 4]>::default());
    for op in list.ops() {
        if let Some((component, place, padding)) = op.as_write() {
            pictures[component as usize].settle(bias, 0.0);
            store(&mut output[usize::from(place.plane)], &place, &pictures[component as usize], padding);
        }
        if let Op::Each(components, step @ (Step::Convert(_) | Step::Reinterpret)) = op {
            let rounding = if matches!(step, Step::Convert(ty) if ty.is_integer()) { bias } else { 0.0 };
            for index in components.indices().filter(|&index| before[index].is_some_and(|fact| fact.ty == Type::F32)) {
                pictures[index].settle(bias, rounding);
                // No clamp follows a value that cannot pass the greatest code, so its doubt must not either.
                if let Some(fact) = before[index].filter(|_| rounding > 0.0) {
                    let greatest = (fact.max - 1e-6).ceil();
                    pictures[index]
                        .samples
                        .iter_mut()
                        .filter(|sample| **sample > greatest)
                        .for_each(|sample| *sample = greatest);
                }
            }
        }
        let after = facts_after(op, &before)?;
        let has_doubts =
            matches!(op, Op::Map(_)) || op.inputs().indices().any(|index| !pictures[index].doubts.is_empty());
        let compute = |index: usize| {
            let (size, ty) = (after[index].and_then(|fact| fact.size), before[index].map_or(Type::F32, |fact| fact.ty));
            let mut picture = Picture::new(size, |x, y| sample(op, input, &pictures, (index, ty), x, y));
            if has_doubts {
                picture.doubts = Picture::new(size, |x, y| doubt(op, &pictures, index, is_coarse, x, y)).samples;
            }
            (index, picture)
        };
        for (index, picture) in op.outputs().indices().map(compute).collect::<Vec<_>>() {
            pictures[index] = picture;
        }
        before = after;
    }
    Ok(())
}

/// One new sample of a component, which had the type `ty`.
fn sample(op: &Op, input: &[Plane<&[u8]>], old: &[Picture; 4], (index, ty): (usize, Type), x: usize, y: usize) -> f64 {
    let own = &old[index];
    match (op, own.size) {
        (Op::Read(_, place), _) => load(&input[usize::from(place.plane)], place, x, y),
        (Op::ReadView(_, place, view), _) => {
            let [x, y] = view.source([x as u32, y as u32]);
            load(&input[usize::from(place.plane)], place, x as usize, y as usize)
        }
        (Op::Map(map), _) => map.evaluate([0, 1, 2].map(|channel| old[channel].at(x, y)))[index],
        (Op::Each(_, Step::Clear(_, constant)), _) => *constant,
        (Op::Each(_, Step::Dither), Some(_)) => own.at(x, y) + dither_threshold(x, y),
        (Op::Each(_, Step::Filter(filter)), Some(size)) => {
            filtered(filter, size, x, y, |weight, x, y| weight * own.at(x, y))
        }
        (Op::Each(_, step), _) => step.evaluate(ty, own.at(x, y)),
        (Op::Swizzle(sources), _) => old[sources[index] as usize].at(x, y),
        (Op::Unpack(fields), _) => {
            fields[index].map_or(0, |field| old[0].at(x, y) as u32 >> field.shift & ones(field.bits.into())).into()
        }
        (Op::Pack(fields), _) => {
            let parts = fields.iter().zip(old).filter_map(|(field, old)| field.map(|it| (it, old.at(x, y) as u32)));
            parts.map(|(field, part)| f64::from((part & ones(field.bits.into())) << field.shift)).sum()
        }
        (Op::Matrix(rows), _) => {
            let row = &rows[index];
            row_inputs(row).indices().map(|column| row[column] * old[column].at(x, y)).sum::<f64>() + row[4]
        }
        (Op::Multiply(..) | Op::Divide(..), _) => {
            let (arithmetic, by) = op.as_arithmetic().expect("arithmetic");
            arithmetic.evaluate(own.at(x, y), old[by].at(x, y))
        }
        _ => unreachable!("the interpreter does not know what `{op}` sets"),
    }
}

/// The doubt of one new sample of a component. `is_coarse` says that the output has at most 8 bits.
fn doubt(op: &Op, old: &[Picture; 4], index: usize, is_coarse: bool, x: usize, y: usize) -> f64 {
    let spread = |function: &dyn Fn(f64, f64) -> f64, by: usize| {
        let [(value, own), (other, doubt)] = [index, by].map(|at| (old[at].at(x, y), old[at].doubt(x, y)));
        let corners = [-own, own]
            .into_iter()
            .flat_map(|first| [-doubt, doubt].map(|second| function(value + first, other + second)));
        corners.map(|corner| (corner - function(value, other)).abs()).fold(0.0, f64::max)
    };
    match (op, old[index].size) {
        (Op::Map(map), _) => {
            doubt_of_map(map, [0, 1, 2].map(|at| (old[at].at(x, y), old[at].doubt(x, y))), index, is_coarse)
        }
        (Op::Each(_, Step::Filter(filter)), Some(size)) => {
            // A weight is off by a little, even where it is next to nothing.
            let term = |weight: f64, x, y| {
                weight.abs() * old[index].doubt(x, y)
                    + INPUT_DOUBT * old[index].at(x, y).abs() / filter.tap_count() as f64
            };
            filtered(filter, size, x, y, term)
        }
        (Op::Each(_, step), _) => spread(&|value, _| step.evaluate(Type::F32, value), index),
        (Op::Swizzle(sources), _) => old[sources[index] as usize].doubt(x, y),
        (Op::Matrix(rows), _) => {
            row_inputs(&rows[index]).indices().map(|at| rows[index][at].abs() * old[at].doubt(x, y)).sum()
        }
        _ => op
            .as_arithmetic()
            .map_or(0.0, |(arithmetic, by)| spread(&|value, other| arithmetic.evaluate(value, other), by)),
    }
}

/// What a map makes of the doubts of a colour, plus what its own formula or table may be off by.
fn doubt_of_map(map: &Map, colour: [(f64, f64); 3], channel: usize, is_coarse: bool) -> f64 {
    let greatest = colour.iter().map(|(value, _)| value.abs()).fold(0.0, f64::max);
    let least = INPUT_DOUBT * greatest + if matches!(map, Map::ToLight(_) | Map::Lut(_)) { SIGNAL_DOUBT } else { 0.0 };
    let at =
        |corner: usize| std::array::from_fn(|at| colour[at].0 + (colour[at].1 + least) * [-1.0, 1.0][corner >> at & 1]);
    let exact = map.evaluate(colour.map(|(value, _)| value))[channel];
    let inherited = (0..8).map(|corner| (map.evaluate(at(corner))[channel] - exact).abs()).fold(0.0, f64::max);
    let (share, floor) = match map {
        Map::ToLight(Transfer::Pq) if is_coarse => (2e-4, 1e-7),
        Map::Tone(..) if is_coarse => (6e-4, 0.0),
        // The toe meets the curve at a slight angle, which the CPU's cubics round off.
        Map::ToLight(Transfer::Srgb) => (1e-5, 4e-7),
        Map::ToSignal(_) | Map::Lut(_) => (1e-5, 4e-6),
        _ => (1e-5, 1e-12),
    };
    inherited + share * exact.abs() + floor
}
