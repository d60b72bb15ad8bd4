//! Random conversions and lists, and the comparison of a back end with the oracle: for the tests of both back ends.

use crate::facts::{self, Facts};
use crate::format::Storage;
use crate::op::{IDENTITY, ones};
use crate::{
    Axis, Component, Components, Conversion, Dither, Field, Filter, Format, Frame, Kernel, List, MAX_PLANES, Matrix,
    Op, Place, Plane, Range, Shape, Siting, Size, Step, Type, oracle,
};

const KERNELS: [Kernel; 5] = [Kernel::Nearest, Kernel::Area, Kernel::Bilinear, Kernel::Bicubic, Kernel::Lanczos];

/// What a back end may be wrong by before it rounds. Below a half, it is within one code of the true value, and exact
/// where that is whole.
const ERROR: f64 = 0.49;

/// A seeded source of choices: SplitMix64.
#[derive(Clone, Debug)]
pub struct Random(pub u64);

impl Random {
    /// A number below the bound.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (((mixed >> 32) * u64::from(bound)) >> 32) as u32
    }

    /// One of some items.
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    /// A float as a frame might hold it: a little outside 0..1, or now and then NaN.
    fn sample(&mut self) -> f32 {
        if self.below(50) == 0 { f32::NAN } else { self.below(1200) as f32 / 1000.0 - 0.1 }
    }

    /// A size from 1x1 up, often tiny, and sometimes wider than two blocks of the CPU's kernels.
    pub fn size(&mut self) -> Size {
        let widest = self.pick(&[3, 20, 20, 70, 150]);
        Size::new(1 + self.below(widest), 1 + self.below(if widest > 20 { 4 } else { 10 }))
    }

    /// A format. The common ones have kernels of their own, and come up as often as all the others.
    pub fn format(&mut self) -> Format {
        let common = [
            "yuv420p",
            "nv12",
            "nv21",
            "yuv444p",
            "yuvj422p",
            "uyvy422",
            "rgba",
            "argb",
            "bgr0",
            "rgb24",
            "gray",
            "p010le",
            "yuv420p10le",
            "rgba64le",
            "rgb48be",
            "gbrpf32le",
            "yuva420p",
        ];
        match self.below(2) {
            0 => self.pick(&common).parse().expect("a format's name"),
            _ => self.pick(&Format::all().collect::<Vec<_>>()),
        }
    }

    fn frame(&mut self, format: Format, size: Size) -> Frame {
        let mut frame = Frame::new(format, size);
        if self.below(3) == 0 {
            frame.matrix = self.pick(&[Matrix::Bt601, Matrix::Bt709, Matrix::Bt2020]);
            frame.range = self.pick(&[Range::Limited, Range::Full]);
            frame.siting = self.pick(&[Siting::Left, Siting::Center, Siting::TopLeft]);
        }
        frame
    }

    /// A conversion between two formats, with any sizes and settings.
    pub fn conversion(&mut self, from: Format, to: Format) -> Conversion {
        let size = self.size();
        let near = Size::new(size.width / 2 + 1 + self.below(size.width), 1 + self.below(size.height + 2));
        let sizes = [size, size, size, size, near, self.size(), Size::new(2 * size.width, size.height.div_ceil(2))];
        let new_size = self.pick(&sizes);
        let mut conversion = Conversion::new(self.frame(from, size), self.frame(to, new_size));
        conversion.filter = self.pick(&KERNELS);
        if self.below(3) == 0 {
            conversion.chroma_filter = self.pick(&KERNELS);
            conversion.dither = self.pick(&[Dither::None, Dither::Ordered]);
            conversion.interlaced = self.below(2) == 0;
        }
        conversion
    }

    /// A list such as a caller might build: any integer operations, then any on floats, and a plane for each component.
    pub fn list(&mut self) -> List {
        let (size, word) = (self.size(), self.pick(&[Type::U8, Type::U16]));
        let read = |component| Op::Read(component, Place::planar(0, word, size).interleaved(4, component as u8));
        let (mut ops, mut facts) = (Vec::new(), Facts::default());
        let mut offer = |op: Op, facts: &mut Facts| {
            // Values far beyond the range of the output would lose whole codes in single precision.
            let is_modest = |facts: &Facts| facts.iter().flatten().all(|fact| fact.max.max(-fact.min) < 3e5);
            // Dither is meant for rounding to hide, and a product would magnify it.
            let is_dithered = ops.iter().any(|op| matches!(op, Op::Each(_, Step::Dither)));
            let magnifies = is_dithered && matches!(op, Op::Multiply(..));
            if let Some(after) = facts::apply(&op, facts).ok().filter(|after| is_modest(after) && !magnifies) {
                *facts = after;
                ops.push(op);
            }
        };
        Component::ALL.into_iter().for_each(|component| offer(read(component), &mut facts));
        (0..self.below(8)).for_each(|_| offer(self.integer_op(), &mut facts));
        offer(Op::Each(Components::ALL, Step::Convert(Type::F32)), &mut facts);
        (0..self.below(7)).for_each(|_| offer(self.float_op(size), &mut facts));
        let word = self.pick(&[Type::U8, Type::U16]);
        offer(Op::Each(Components::ALL, Step::Convert(word)), &mut facts);
        for component in Component::ALL {
            let size = facts[component as usize].and_then(|fact| fact.size).unwrap_or(size);
            offer(Op::Write(component, Place::planar(component as u8, word, size)), &mut facts);
        }
        List::new(ops).expect("operations that were checked")
    }

    fn components(&mut self) -> Components {
        let mask = self.below(24).min(14) + 1;
        Components::those(|index| mask >> index & 1 != 0)
    }

    fn swizzle(&mut self) -> Op {
        Op::Swizzle([(); 4].map(|()| self.pick(&Component::ALL)))
    }

    fn integer_op(&mut self) -> Op {
        let (bits, ty) = (self.below(9) as u8, self.pick(&[Type::U8, Type::U16, Type::U32]));
        let fields = [(0, 3), (3, 2), (5, 3)].map(|(shift, bits)| Some(Field { shift, bits }));
        let fields = [fields[0], fields[1], fields[2], None];
        let steps = [
            Step::SwapBytes,
            Step::ShiftLeft(bits),
            Step::ShiftRight(bits),
            Step::Mask(bits),
            Step::Convert(ty),
            Step::Clear(ty, bits.into()),
            Step::Scale(self.pick(&[0.0, 2.0, 3.0, 257.0])),
        ];
        match self.below(8) {
            0 => self.swizzle(),
            1 => Op::Unpack(fields),
            2 => Op::Pack(fields),
            _ => Op::Each(self.components(), self.pick(&steps)),
        }
    }

    fn float_op(&mut self, size: Size) -> Op {
        let numbers = [0.0, 0.0, 0.0, 1.0, 1.0, -1.0, 0.5, 0.3, 2.0, -0.7];
        let (axis, kernel) = (self.pick(&[Axis::Horizontal, Axis::Vertical]), self.pick(&KERNELS));
        let length = size.along(axis);
        let steps = [
            Step::Scale(self.pick(&numbers)),
            Step::Clamp(self.pick(&[f64::NEG_INFINITY, 0.0, 20.5]), self.pick(&[f64::INFINITY, 255.0, 100.0])),
            Step::Clear(Type::F32, 7.25),
            Step::Dither,
            Step::ReplaceNan(3.0),
            Step::Filter(Filter::new(axis, kernel, length, 4, self.below(17) as i32 - 8, 4)),
            Step::Filter(Filter::resize(axis, kernel, length as u16, 1 + self.below(2 * length) as u16)),
        ];
        match self.below(7) {
            0 => self.swizzle(),
            6 => Op::Multiply(self.components(), self.pick(&Component::ALL)),
            1 | 2 => {
                Op::Matrix(IDENTITY.map(|row| if self.below(4) == 0 { row } else { row.map(|_| self.pick(&numbers)) }))
            }
            _ => Op::Each(self.components(), self.pick(&steps)),
        }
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
            let word = if format.is_float() { alpha.to_bits() } else { code() };
            let bytes = &mut data[oracle::address(&place, *stride, x, y)..][..place.word.bytes()];
            bytes.copy_from_slice(&word.to_le_bytes()[..place.word.bytes()]);
            if format.is_big_endian() {
                bytes.reverse();
            }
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
        let (list, Conversion { input: from, output: to, .. }) = (conversion.list().expect("valid sizes"), conversion);
        let mut input = Memory::new(&from.shape().expect("a valid size"), alignment, random);
        if from.format.is_float() {
            let encode = if from.format.is_big_endian() { f32::to_be_bytes } else { f32::to_le_bytes };
            for (data, stride) in input.0.iter_mut().filter(|(_, stride)| *stride > 0) {
                let words = data.chunks_mut(*stride).flat_map(|row| row.as_chunks_mut().0);
                words.for_each(|word| *word = encode(random.sample()));
            }
        }
        if let Some(alpha) = from.storage()[3].filter(|_| list.opaque().is_some()) {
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
            oracle::run_with_bias(list, &input.planes(), &mut bound.planes_mut(), bias).expect("frames that fit");
            bound
        });
        let whole = |place: Place| Storage { place, field: Field { shift: 0, bits: place.word.bits() as u8 } };
        let written = |op: &Op| if let Op::Write(_, place) = op { Some(whole(*place)) } else { None };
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
                        Type::F32 => f64::from(f32::from_bits(word)) * 65535.0,
                        _ => (word >> field.shift & ones(field.bits.into())).into(),
                    };
                    let slack = if place.word == Type::F32 { 1.0 } else { slack };
                    if !(code(min) - slack..=code(max) + slack).contains(&code(ours)) || (ours ^ min) & spare != 0 {
                        return Err(format!("at {x}, {y} in {place}: {ours:#x} for {min:#x} to {max:#x}"));
                    }
                }
            }
        }
        Ok(())
    }

    fn word(&self, memory: &Memory, place: Place, x: usize, y: usize) -> u32 {
        let bits = Place { word: if place.word == Type::F32 { Type::U32 } else { place.word }, ..place };
        let word = oracle::load(&memory.planes()[usize::from(place.plane)], &bits, x, y);
        let is_swapped = self.format.is_some_and(Format::is_big_endian);
        (if is_swapped { Step::SwapBytes.evaluate(bits.word, word) } else { word }) as u32
    }
}
