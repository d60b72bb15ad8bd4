//! Declares the buffers and images of a frame, and emits their loads and stores.

use super::value::{Coordinate, Emitter, Integer, Position};
use super::{LUT_BINDING, OUTPUT_BINDING, Placement, Views, image_format};
use crate::graph::Viewed;
use crate::{Axis, MAX_PLANES, Place, PlaneShape, Shape, Type};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Decoration, Decorations, Dim, ImageType, Member, Module, Op, Scalar, Scope, StorageClass, Struct, Symbol, TypeId,
    Value,
};

/// What a shader reads and writes.
pub struct Variables {
    pub input: Memory,
    pub output: Memory,
    /// The buffer of the lookup table, once it is declared.
    pub lut: Option<Value>,
}

/// The input or the output.
pub struct Memory {
    name: &'static str,
    binding: u32,
    pub shape: Shape,
    /// Images have none.
    pub placements: Option<[Placement; MAX_PLANES]>,
    views: Views,
    /// The variables so far: an image for each plane, or the one buffer as an array of 1 to 4 words.
    variables: [Option<Value>; 4],
}

impl Placement {
    pub(super) fn is_aligned(&self, bytes: u32) -> bool {
        self.offset.is_multiple_of(bytes) && self.stride.is_multiple_of(bytes)
    }

    /// The most words that can be moved at once, where tiles take that many from a row.
    fn lanes(&self, words: u32, views: Views) -> u32 {
        let fits = |&lanes: &u32| views == Views::Several && words.is_multiple_of(lanes) && self.is_aligned(4 * lanes);
        [4, 2].into_iter().find(fits).unwrap_or(1)
    }
}

impl Memory {
    pub fn new(
        name: &'static str,
        binding: u32,
        shape: &Shape,
        placements: Option<[Placement; MAX_PLANES]>,
        views: Views,
    ) -> Memory {
        Memory { name, binding, shape: shape.clone(), placements, views, variables: [None; 4] }
    }

    /// The buffer as an array of vectors with that many words.
    fn buffer(&mut self, module: &mut Module, lanes: u32) -> Value {
        let add = || add_buffer(module, self.name, self.binding, Scalar::U32.vector(lanes));
        *self.variables[lanes as usize - 1].get_or_insert_with(add)
    }

    fn image(&mut self, module: &mut Module, plane: u8) -> Value {
        if let Some(variable) = self.variables[usize::from(plane)] {
            return variable;
        }
        let shape = self.shape.plane(plane);
        let format = image_format(&shape).expect("a plane that was checked");
        let image = ImageType { storage: true, format, ..ImageType::texture(texel_scalar(&shape), Dim::Dim2D) };
        let ty = module.types.intern(hachure_ir::Type::Image(image));
        let access = if self.binding == OUTPUT_BINDING { Decoration::NonReadable } else { Decoration::NonWritable };
        let (name, decorations) =
            (module.strings.add(&format!("{}_{plane}", self.name)), bound_at(self.binding + u32::from(plane)));
        let global = module.add_global(name, StorageClass::UniformConstant, ty, decorations.with(access, &[]));
        *self.variables[usize::from(plane)].insert(global.into())
    }
}

fn bound_at(binding: u32) -> Decorations {
    Decorations::default().with(Decoration::DescriptorSet, &[0]).with(Decoration::Binding, &[binding])
}

/// Declares a buffer that is an array of vectors.
fn add_buffer(module: &mut Module, name: &str, binding: u32, element: TypeId) -> Value {
    let lanes = element.lanes();
    let ty = module.types.intern(hachure_ir::Type::Array { element, len: None, stride: 4 * lanes });
    let mut decorations = Decorations::default().with(Decoration::Offset, &[0]);
    if binding != OUTPUT_BINDING {
        decorations.add(Decoration::NonWritable);
    }
    let members = vec![Member { name: module.strings.add(&format!("{name}_x{lanes}")), ty, decorations }];
    let name = module.strings.add(&format!("{name}_block_x{lanes}"));
    // This is the spelling of a storage buffer that needs no extension.
    let decorations = Decorations::default().with(Decoration::BufferBlock, &[]);
    let block = module.types.add_struct(Struct { name, decorations, members });
    module.add_global(Symbol::NONE, StorageClass::Uniform, block, bound_at(binding)).into()
}

fn texel_scalar(shape: &PlaneShape) -> Scalar {
    if shape.word == Type::U32 { Scalar::U32 } else { Scalar::F32 }
}

/// Where the word that starts at a bit of a row lies in its `uint`. Single bits count from the top of their byte.
pub fn shift_of(word: Type, bit: u32) -> u32 {
    (bit % 32) ^ if word == Type::Bit { 7 } else { 0 }
}

impl Emitter<'_> {
    pub fn load(&mut self, place: &Place, position: Position) -> Integer {
        // Only what lies in the tile's own part of a row is worth a wide load.
        let is_own = !matches!(position[0], Coordinate::InTile { step, offset } if !(0..step).contains(&offset));
        let Some(Viewed { place: real, view }) = self.graph.viewed(place.plane.into()) else {
            return self.load_real(place, position, is_own);
        };
        let (walks, turn) = (view.walks(), view.turn);
        let moved = [0, 1].map(|axis| match (position[axis], walks[axis]) {
            (Coordinate::InTile { step, offset }, (start, direction)) if !turn.transposes => {
                Coordinate::InTile { step: direction * step, offset: start + direction * offset }
            }
            (_, (start, direction)) => {
                let within = self.coordinate_within(position, axis, place.size.along(Axis::BOTH[axis]));
                Coordinate::Any(self.linear(within, direction, start))
            }
        });
        self.load_real(&Place { offset: place.offset, ..real }, turn.swapped(moved), is_own)
    }

    /// A whole word of a plane of bytes. In a tile, its column is that of its first pixel, and else it counts words.
    pub fn load_bytes(&mut self, place: &Place, position: Position) -> Value {
        let (column, placements) = match position[0] {
            Coordinate::Any(column) => (column, self.variables.input.placements.expect("a buffer")),
            Coordinate::InTile { step, offset } => {
                let is_inside = self.overruns(position, 0, [0, place.size.width.into()]) == [false; 2];
                let is_own = is_inside && (0..step).contains(&offset);
                return self.load_real(&Place { offset: 0, ..*place }, position, is_own).bits;
            }
        };
        let y = self.coordinate_within(position, 1, place.size.height);
        let index = self.element(placements[usize::from(place.plane)], 1, [column, y], 1, 0);
        self.load_element(1, index)
    }

    fn load_real(&mut self, place: &Place, position: Position, is_own: bool) -> Integer {
        let input = &self.variables.input;
        let (shape, views) = (input.shape.plane(place.plane), input.views);
        let Some(placements) = input.placements else { return self.load_texel(place, position) };
        let (placement, y) = (placements[usize::from(place.plane)], self.coordinate_within(position, 1, shape.rows));
        let [pitch, first] = [place.step, place.offset].map(|words| i64::from(words) * i64::from(place.word.bits()));
        let (x, last, advance, bit) = match position[0] {
            Coordinate::InTile { step, offset } if step * pitch % 32 == 0 && placement.is_aligned(4) => {
                (self.tile[0], self.last_tile[0], step * pitch, offset * pitch + first)
            }
            _ => (self.coordinate_within(position, 0, place.size.width), i64::from(place.size.width) - 1, pitch, first),
        };
        if advance % 32 != 0 || !placement.is_aligned(4) {
            return self.load_anywhere(place, placement, x, y);
        }
        let (advance, word, row_words) = (advance / 32, bit.div_euclid(32), shape.row_bytes().div_ceil(4) as i64);
        let [least, greatest] = [word.min(word + last * advance), word.max(word + last * advance)];
        // A wide load must not pass the end of the row, unless all that it is for does.
        let wide = i64::from(placement.lanes(advance.unsigned_abs() as u32, views));
        let lanes = if is_own && (row_words % wide == 0 || greatest < row_words / wide * wide) && row_words >= wide {
            wide
        } else {
            1
        };
        let index = if least >= 0 && greatest < row_words {
            self.element(placement, lanes, [x, y], advance, word)
        } else {
            let column = self.linear(x, advance / lanes, word.div_euclid(lanes));
            let column = self.clamp_where(column, [least < 0, greatest >= row_words], (row_words / lanes) as u32);
            self.element(placement, lanes, [column, y], lanes, 0)
        };
        let words = self.load_element(lanes as u32, index);
        Integer {
            bits: self.b.extract(words, word.rem_euclid(lanes) as u32),
            shift: shift_of(place.word, bit.rem_euclid(32) as u32),
        }
    }

    /// The index of the vector that holds word `x * advance + word` of row `y`.
    fn element(&mut self, placement: Placement, lanes: i64, [x, y]: [Value; 2], advance: i64, word: i64) -> Value {
        let row = self.linear(y, i64::from(placement.stride) / 4 / lanes, i64::from(placement.offset) / 4 / lanes);
        let column = self.int_op(Op::IMul, x, advance / lanes);
        let start = self.b.binary(Op::IAdd, row, column);
        self.int_op(Op::IAdd, start, word / lanes)
    }

    fn pointer(&mut self, buffer: Value, index: Value) -> Value {
        let member = self.b.i32(0);
        self.b.access(buffer, &[member, index])
    }

    fn output_pointer(&mut self, lanes: u32, index: Value) -> Value {
        let buffer = self.variables.output.buffer(self.b.module, lanes);
        self.pointer(buffer, index)
    }

    fn load_element(&mut self, lanes: u32, index: Value) -> Value {
        let key = (self.variables.input.buffer(self.b.module, lanes), index);
        self.known.loads.get(&key).copied().unwrap_or_else(|| {
            let pointer = self.pointer(key.0, index);
            *self.known.loads.entry(key).or_insert(self.b.load(pointer))
        })
    }

    /// An entry of the lookup table, as a `vec4`.
    pub fn load_entry(&mut self, index: Value) -> Value {
        let module = &mut *self.b.module;
        let buffer = *self.variables.lut.get_or_insert_with(|| add_buffer(module, "lut", LUT_BINDING, TypeId::VEC4));
        let pointer = self.pointer(buffer, index);
        self.b.load(pointer)
    }

    /// The `uint` that holds a bit of a row, and the number of that bit in it.
    pub fn locate_bit(&mut self, placement: Placement, y: Value, bit: Value) -> (Value, Value) {
        let row = self.linear(y, placement.stride.into(), placement.offset.into());
        let mut bit = bit;
        if !placement.is_aligned(4) {
            let odd_bytes = self.int_op(Op::BitwiseAnd, row, 3);
            let odd_bits = self.int_op(Op::ShiftLeftLogical, odd_bytes, 3);
            bit = self.b.binary(Op::IAdd, bit, odd_bits);
        }
        let (row, word) =
            (self.int_op(Op::ShiftRightArithmetic, row, 2), self.int_op(Op::ShiftRightArithmetic, bit, 5));
        (self.b.binary(Op::IAdd, row, word), self.int_op(Op::BitwiseAnd, bit, 31))
    }

    /// Loads a word whose place in its `uint` is not known.
    fn load_anywhere(&mut self, place: &Place, placement: Placement, x: Value, y: Value) -> Integer {
        let [pitch, first] = [place.step, place.offset].map(|words| u32::from(words) * place.word.bits());
        // Words that always share a `uint` share its load.
        let shift = if 32 % pitch == 0 && placement.is_aligned(pitch.div_ceil(8)) { first } else { 0 };
        let bit = self.linear(x, pitch.into(), (first - shift).into());
        let (index, mut bit) = self.locate_bit(placement, y, bit);
        if place.word == Type::Bit {
            bit = self.int_op(Op::BitwiseXor, bit, 7);
        }
        let word = self.load_element(1, index);
        Integer { bits: self.b.binary(Op::ShiftRightLogical, word, bit), shift }
    }

    fn load_texel(&mut self, place: &Place, position: Position) -> Integer {
        let shape = self.variables.input.shape.plane(place.plane);
        let (per_texel, [x, y]) =
            (i64::from(shape.unit_words / u32::from(place.step)), self.coordinates_within(position, place.size));
        let column = self.int_op(Op::ShiftRightArithmetic, x, per_texel.ilog2().into());
        let key = (self.variables.input.image(self.b.module, place.plane), self.b.vector(&[column, y]));
        let texel = self.known.loads.get(&key).copied().unwrap_or_else(|| {
            let access = Access::new(AccessKind::Read, self.b.load(key.0), key.1);
            *self.known.loads.entry(key).or_insert(self.b.image_access(texel_scalar(&shape).vector(4), &access))
        });
        let value = if per_texel == 1 {
            self.b.extract(texel, place.offset.into())
        } else {
            let sample = self.int_op(Op::BitwiseAnd, x, per_texel - 1);
            let channel = self.linear(sample, place.step.into(), place.offset.into());
            self.b.emit(Op::VectorExtractDynamic, texel_scalar(&shape).ty(), &[texel, channel])
        };
        if place.word.bits() == 32 {
            return Integer { bits: self.b.bitcast(value, Scalar::U32), shift: 0 };
        }
        if place.word == Type::F16 {
            return self.encode_half(value);
        }
        let code = self.b.binary_number(Op::FMul, value, place.word.max());
        self.round(code)
    }

    /// Stores the words of a unit, each in a `uint` of its own.
    pub fn store_texel(&mut self, plane: usize, position: Position, words: &[Value]) {
        let shape = self.variables.output.shape.plane(plane as u8);
        let words: [Value; 4] = std::array::from_fn(|channel| words[channel % words.len()]);
        let words = if shape.word == Type::F16 { words.map(|bits| self.decode_half(bits)) } else { words };
        let words = self.b.vector(&words);
        let texel = if shape.word.bits() == 32 || shape.word == Type::F16 {
            self.b.bitcast(words, texel_scalar(&shape))
        } else {
            let codes = self.b.convert(words, Scalar::F32);
            self.b.binary_number(Op::FMul, codes, 1.0 / shape.word.max())
        };
        let (image, place) = (
            self.variables.output.image(self.b.module, plane as u8),
            [0, 1].map(|axis| self.coordinate(position, axis)),
        );
        let mut access = Access::new(AccessKind::Write, self.b.load(image), self.b.vector(&place));
        access.texel = Some(texel);
        self.b.image_access(TypeId::VOID, &access);
    }

    /// Stores the `uint`s that start at `x` times their number in row `y`.
    pub fn store_words(&mut self, placement: Placement, position: [Value; 2], words: &[Value]) {
        let (count, lanes) = (words.len() as u32, placement.lanes(words.len() as u32, self.variables.output.views));
        for (word, part) in (0..).step_by(lanes as usize).zip(words.chunks(lanes as usize)) {
            let index = self.element(placement, lanes.into(), position, count.into(), word);
            let (pointer, vector) = (self.output_pointer(lanes, index), self.b.vector(part));
            self.b.store(pointer, vector);
        }
    }

    /// Stores the bits of a `uint` that a mask chooses. The others may be another invocation's, or the caller's.
    pub fn store_masked(&mut self, index: Value, bits: Value, mask: Value) {
        let (pointer, all) = (self.output_pointer(1, index), self.b.u32(u32::MAX));
        let is_whole = self.b.compare(Op::IEqual, mask, all);
        self.b.begin_if(is_whole);
        self.b.store(pointer, bits);
        self.b.begin_else();
        let (scope, relaxed, kept) = (self.b.u32(Scope::Device.0), self.b.u32(0), self.b.unary(Op::Not, mask));
        self.b.emit(Op::AtomicAnd, TypeId::U32, &[pointer, scope, relaxed, kept]);
        self.b.emit(Op::AtomicOr, TypeId::U32, &[pointer, scope, relaxed, bits]);
        self.b.end();
    }
}
