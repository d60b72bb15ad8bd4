//! The meaning of a list: a plain interpreter in double precision, for tests to compare the back ends with.

use hachure_pixel::internals::{Facts, dither_threshold, facts_after, ones, row_inputs};
use hachure_pixel::{Axis, Error, Filter, List, Op, Place, Plane, Size, Step, Type};

/// The samples of a component, by rows. A constant has one.
#[derive(Clone, Default)]
struct Picture {
    size: Option<Size>,
    samples: Vec<f64>,
}

impl Picture {
    fn new(size: Option<Size>, mut sample: impl FnMut(usize, usize) -> f64) -> Picture {
        let Size { width, height } = size.unwrap_or(Size::new(1, 1));
        let positions = (0..height as usize).flat_map(|y| (0..width as usize).map(move |x| (x, y)));
        Picture { size, samples: positions.map(|(x, y)| sample(x, y)).collect() }
    }

    fn at(&self, x: usize, y: usize) -> f64 {
        self.samples[self.size.map_or(0, |size| y * size.width as usize + x)]
    }

    fn filtered(&self, filter: &Filter, size: Size, x: usize, y: usize) -> f64 {
        let (is_horizontal, mut weights) = (filter.axis == Axis::Horizontal, Vec::new());
        let first = filter.weights(if is_horizontal { x } else { y } as i64, &mut weights);
        let taps = (0..).map(|tap| filter.clamp(first + tap * filter.pitch, size.along(filter.axis)));
        let samples = taps.map(|at| if is_horizontal { self.at(at, y) } else { self.at(x, at) });
        weights.iter().zip(samples).filter(|&(&weight, _)| weight != 0.0).map(|(weight, sample)| weight * sample).sum()
    }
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
        Type::F32 => f32::from_bits(word).into(),
        _ => word.into(),
    }
}

fn store(plane: &mut Plane<&mut [u8]>, place: &Place, picture: &Picture) {
    for y in 0..place.size.height as usize {
        for x in 0..place.size.width as usize {
            let word = match place.word {
                Type::Bit => (picture.at(x, y) as u32) << (7 - x % 8),
                Type::F32 => (picture.at(x, y) as f32).to_bits(),
                _ => picture.at(x, y) as u32,
            };
            let bytes = &mut plane.data[address(place, plane.stride, x, y)..][..place.word.bytes()];
            bytes.iter_mut().zip(word.to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
        }
    }
}

/// Runs a list that has no effect.
pub fn run(list: &List, input: &[Plane<&[u8]>], output: &mut [Plane<&mut [u8]>]) -> Result<(), Error> {
    run_with_bias(list, input, output, 0.0)
}

/// The same, but adds a bias to each float before it is rounded to an integer.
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
    let (mut before, mut pictures) = (Facts::default(), <[Picture; 4]>::default());
    for op in list.ops() {
        if let Op::Write(component, place) = op {
            store(&mut output[usize::from(place.plane)], place, &pictures[*component as usize]);
        }
        if let Op::Each(components, Step::Convert(Type::Bit | Type::U8 | Type::U16 | Type::U32)) = op {
            for index in components.indices().filter(|&index| before[index].is_some_and(|fact| fact.ty == Type::F32)) {
                pictures[index].samples.iter_mut().for_each(|sample| *sample += bias);
            }
        }
        let after = facts_after(op, &before)?;
        let compute = |index: usize| {
            let (size, ty) = (after[index].and_then(|fact| fact.size), before[index].map_or(Type::F32, |fact| fact.ty));
            (index, Picture::new(size, |x, y| sample(op, input, &pictures, (index, ty), x, y)))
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
        (Op::Each(_, Step::Clear(_, constant)), _) => *constant,
        (Op::Each(_, Step::Dither), Some(_)) => own.at(x, y) + dither_threshold(x, y),
        (Op::Each(_, Step::Filter(filter)), Some(size)) => own.filtered(filter, size, x, y),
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
