//! The comparison of a back end with the interpreter, on a random frame.

use super::{Random, interpret};
use hachure_pixel::internals::{Storage, ones};
use hachure_pixel::{Conversion, Field, Format, List, Lut, MAX_PLANES, Op, Place, Plane, Shape, Step, Type};

/// What a back end may be wrong by before it rounds. Below a half, it is within one code of the true value, and exact
/// where that is whole.
const ERROR: f64 = 0.49;

/// Stores a word in a format's byte order.
fn put(bytes: &mut [u8], word: u32, format: Format) {
    bytes.copy_from_slice(&word.to_le_bytes()[..bytes.len()]);
    if format.is_big_endian() {
        bytes.reverse();
    }
}

/// The planes of a frame, each with a stride of its own and a last row without padding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory(pub [(Vec<u8>, usize); MAX_PLANES]);

impl Memory {
    /// Random bytes, in which the extremes are frequent. Strides are multiples of `alignment`.
    pub fn new(shape: &Shape, alignment: usize, random: &mut Random) -> Memory {
        let (mut memory, is_tight) = (Memory::default(), random.below(2) == 0);
        for (index, plane) in shape.planes() {
            let stride = (plane.row_bytes() + if is_tight { 0 } else { random.pick(&[0, 1, 2, 7, 64]) })
                .next_multiple_of(alignment);
            let len = stride * (plane.rows() - 1) + plane.row_bytes();
            memory.0[index] = ((0..len).map(|_| random.below(320).saturating_sub(32).min(255) as u8).collect(), stride);
        }
        memory
    }

    /// Makes alpha at least a half, and in some frames opaque. Where a filter's lobes all but cancel it, the colour that
    /// is divided by it cannot be held to a code.
    fn raise_alpha(&mut self, format: Format, Storage { place, field }: Storage, random: &mut Random) {
        let ((data, stride), is_opaque) = (&mut self.0[usize::from(place.plane)], random.below(3) == 0);
        for (x, y) in (0..place.size.height as usize).flat_map(|y| (0..place.size.width as usize).map(move |x| (x, y)))
        {
            let alpha = if is_opaque { 1.0 } else { 1.0 - random.below(500) as f32 / 1000.0 };
            let code = || ((alpha * ones(field.bits.into()) as f32) as u32) << field.shift;
            let word = if format.is_float() { place.word.bits_of(alpha.into()) } else { code() };
            put(&mut data[interpret::address(&place, *stride, x, y)..][..place.word.bytes()], word, format);
        }
    }

    /// As input.
    pub fn planes(&self) -> [Plane<&[u8]>; MAX_PLANES] {
        self.0.each_ref().map(|(data, stride)| Plane { data: &data[..], stride: *stride })
    }

    /// As output.
    pub fn planes_mut(&mut self) -> [Plane<&mut [u8]>; MAX_PLANES] {
        self.0.each_mut().map(|(data, stride)| Plane { data: &mut data[..], stride: *stride })
    }
}

/// A list with an input, and what the oracle makes of it.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The optimized list. The oracle has run the naive one.
    pub list: List,
    /// The input.
    pub input: Memory,
    /// What the output holds beforehand.
    pub canvas: Memory,
    /// The least and the greatest that each sample may be.
    bounds: [Memory; 2],
    components: Vec<Storage>,
    format: Option<Format>,
}

impl Trial {
    /// A trial of a conversion, with strides that are multiples of `alignment`.
    pub fn of_conversion(conversion: &Conversion, alignment: usize, random: &mut Random) -> Trial {
        Trial::with_lut(conversion, None, alignment, random)
    }

    /// The same, perhaps through a lookup table.
    pub fn with_lut(conversion: &Conversion, lut: Option<&Lut>, alignment: usize, random: &mut Random) -> Trial {
        let (list, Conversion { input: from, output: to, .. }) =
            (conversion.list_with(lut, 0).expect("valid sizes"), conversion);
        let mut input = Memory::new(&from.shape().expect("a valid size"), alignment, random);
        if from.format.is_float() {
            let ty = from.storage()[0].expect("a first component").place.word;
            for (data, stride) in input.0.iter_mut().filter(|(_, stride)| *stride > 0) {
                for bytes in data.chunks_mut(*stride).flat_map(|row| row.chunks_exact_mut(ty.bytes())) {
                    put(bytes, ty.bits_of(random.sample().into()), from.format);
                }
            }
        }
        if let Some(alpha) = from.storage()[3].filter(|_| list.has_opaque_shortcut()) {
            input.raise_alpha(from.format, alpha, random);
        }
        let components = to.format.storage(to.size).into_iter().flatten().collect();
        Trial { components, format: Some(to.format), ..Trial::new(&list, input, alignment, random) }
    }

    /// A trial of a list that writes whole integers.
    pub fn of_list(list: &List, alignment: usize, random: &mut Random) -> Trial {
        Trial::new(list, Memory::new(list.input(), alignment, random), alignment, random)
    }

    fn new(list: &List, input: Memory, alignment: usize, random: &mut Random) -> Trial {
        let canvas = Memory::new(list.output(), alignment, random);
        let bounds = [-ERROR, ERROR].map(|bias| {
            let mut bound = canvas.clone();
            interpret::run_with_bias(list, &input.planes(), &mut bound.planes_mut(), bias).expect("frames that fit");
            bound
        });
        let whole = |place: Place| Storage { place, field: Field { shift: 0, bits: place.word.bits() as u8 } };
        let written = |op: &Op| Some(whole(op.as_write()?.1));
        let components = list.ops().iter().filter_map(written).collect();
        Trial { list: list.optimized(), input, canvas, bounds, components, format: None }
    }

    /// Checks that each sample is the oracle's value rounded one way or the other, and that spare bits and padding are
    /// as they should be.
    pub fn check(&self, output: &Memory) -> Result<(), String> {
        self.check_between(output, self.bounds.each_ref(), 0.0)
    }

    /// Checks that two outputs are within a code of each other.
    pub fn compare(&self, output: &Memory, other: &Memory) -> Result<(), String> {
        self.check_between(output, [other; 2], 1.0)
    }

    fn check_between(&self, output: &Memory, [least, greatest]: [&Memory; 2], slack: f64) -> Result<(), String> {
        for (index, shape) in self.list.output().planes() {
            let ((ours, stride), (old, _)) = (&output.0[index], &self.canvas.0[index]);
            if let Some(at) = (0..old.len()).find(|at| at % stride >= shape.row_bytes() && ours[*at] != old[*at]) {
                return Err(format!("byte {at} of plane {index} lies outside the rows, but has changed"));
            }
        }
        for &Storage { place, field } in &self.components {
            let sharing = self.components.iter().filter(|other| other.place == place);
            let spare = !sharing.fold(0, |mask, other| mask | ones(other.field.bits.into()) << other.field.shift);
            for y in 0..place.size.height as usize {
                for x in 0..place.size.width as usize {
                    let [ours, min, max] = [output, least, greatest].map(|memory| self.word(memory, place, x, y));
                    let code = |word: u32| match place.word {
                        Type::F16 | Type::F32 => place.word.value_of(word) * 65535.0,
                        _ => (word >> field.shift & ones(field.bits.into())).into(),
                    };
                    // A float may be off by a 16-bit code, and a half may then be rounded the other way.
                    let slack = match place.word {
                        Type::F32 => 1.0,
                        Type::F16 => 1.0 + code(ours).abs() / 1024.0,
                        _ => slack,
                    };
                    if !(code(min) - slack..=code(max) + slack).contains(&code(ours)) || (ours ^ min) & spare != 0 {
                        return Err(format!("at {x}, {y} in {place}: {ours:#x} for {min:#x} to {max:#x}"));
                    }
                }
            }
        }
        Ok(())
    }

    fn word(&self, memory: &Memory, place: Place, x: usize, y: usize) -> u32 {
        let bits = Place {
            word: match place.word {
                Type::F16 => Type::U16,
                Type::F32 => Type::U32,
                ty => ty,
            },
            ..place
        };
        let word = interpret::load(&memory.planes()[usize::from(place.plane)], &bits, x, y);
        let is_swapped = self.format.is_some_and(Format::is_big_endian);
        (if is_swapped { Step::SwapBytes.evaluate(bits.word, word) } else { word }) as u32
    }
}
