//! Random formats, conversions and lists.

use hachure_pixel::internals::{Facts, IDENTITY, facts_after};
use hachure_pixel::{
    Axis, Component, Components, Conversion, Dither, Field, Filter, Format, Frame, Kernel, List, Lut, Matrix, Op,
    Place, Primaries, Range, Rect, Siting, Size, Step, ToneMap, Transfer, Turn, Type,
};

const KERNELS: [Kernel; 5] = [Kernel::Nearest, Kernel::Area, Kernel::Bilinear, Kernel::Bicubic, Kernel::Lanczos];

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
    pub(super) fn sample(&mut self) -> f32 {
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

    fn turn(&mut self) -> Turn {
        Turn::from_exif(1 + self.below(8)).expect("an orientation")
    }

    /// A conversion that also crops, turns or pads. Some are tall enough for several batches of turned rows.
    pub fn geometry(&mut self, from: Format, to: Format) -> Conversion {
        let mut conversion = self.conversion(from, to);
        let is_resized = conversion.input.size != conversion.output.size;
        if self.below(4) == 0 {
            conversion.input.size = Size::new(1 + self.below(50), 1 + self.below(50));
        }
        conversion.orientation = if self.below(3) == 0 { self.turn() } else { Turn::NONE };
        conversion.turn = if self.below(3) > 0 { self.turn() } else { Turn::NONE };
        if self.below(2) == 0 {
            let Size { width, height } = conversion.orientation.size(conversion.input.size);
            let (x, y) = (self.below(width.div_ceil(2)), self.below(height.div_ceil(2)));
            let size =
                Size::new(width - x - self.below((width - x).min(5)), height - y - self.below((height - y).min(5)));
            conversion.crop = Some(Rect { x, y, size });
        }
        if !is_resized {
            conversion.output.size = conversion.view().expect("a crop within the picture").size();
        }
        if self.below(2) == 0 {
            let (size, widest) = (conversion.output.size, self.pick(&[1, 4, 20, 140]));
            conversion.picture = Some(size);
            conversion.output.size = Size::new(size.width + self.below(widest), size.height + self.below(10));
        }
        // Fields allow only some crops and turns.
        conversion.interlaced &= conversion.list().is_ok();
        conversion
    }

    /// A conversion of transfers and primaries, perhaps with any geometry, in linear light or through a lookup table.
    pub fn colour(&mut self, from: Format, to: Format) -> (Conversion, Option<Lut>) {
        let mut conversion = if self.below(4) == 0 { self.geometry(from, to) } else { self.conversion(from, to) };
        let transfers = Vec::from_iter(Transfer::all().chain([Transfer::Auto, Transfer::Pq]));
        let primaries = Vec::from_iter(Primaries::all().chain([Primaries::Auto; 4]));
        for frame in [&mut conversion.input, &mut conversion.output] {
            (frame.transfer, frame.primaries) = (self.pick(&transfers), self.pick(&primaries));
        }
        conversion.tone_map = self.pick(&[ToneMap::Bt2390, ToneMap::Bt2390, ToneMap::Hable, ToneMap::Clip]);
        conversion.peak = self.pick(&[100, 203, 204, 220, 400, 1000, 1000, 4000, 10_000]);
        conversion.linear_light = self.below(3) == 0;
        (conversion, (self.below(3) == 0).then(|| self.lut()))
    }

    /// Curves, a cube or both, with entries and domains that reach a little outside 0..1.
    fn lut(&mut self) -> Lut {
        let (curves, cube) = (2 + self.below(9), 2 + self.below(4));
        let (mut text, rows) = match self.below(4) {
            0 => (format!("LUT_1D_SIZE {curves}\n"), curves),
            1 => (
                format!("LUT_1D_SIZE {curves}\nLUT_3D_SIZE {cube}\nLUT_3D_INPUT_RANGE 0.1 1.5\n"),
                curves + cube.pow(3),
            ),
            _ => (format!("LUT_3D_SIZE {cube}\n"), cube.pow(3)),
        };
        if self.below(3) == 0 {
            text += "DOMAIN_MIN 0.1 -0.25 0\nDOMAIN_MAX 0.9 1 2\n";
        }
        for _ in 0..rows {
            let [red, green, blue] = [(); 3].map(|()| f64::from(self.below(1200)) / 1000.0 - 0.1);
            text += &format!("{red} {green} {blue}\n");
        }
        Lut::from_cube(text.as_bytes()).expect("a valid file")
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
            if let Some(after) = facts_after(&op, facts).ok().filter(|after| is_modest(after) && !magnifies) {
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
