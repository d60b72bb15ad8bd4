//! Declares the buffers and images of a frame, and emits their loads and stores.

use super::value::{Coordinate, Emitter, Integer, Position};
use super::{OUTPUT_BINDING, Placement, Views, image_format};
use crate::{MAX_PLANES, Place, PlaneShape, Shape, Type};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Decoration, Decorations, Dim, ImageType, Member, Module, Op, Scalar, Scope, StorageClass, Struct, Symbol, TypeId,
    Value,
};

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

    fn decorations(&self, plane: u32) -> Decorations {
        Decorations::default().with(Decoration::DescriptorSet, &[0]).with(Decoration::Binding, &[self.binding + plane])
    }

    /// The buffer as an array of vectors with that many words.
    fn buffer(&mut self, module: &mut Module, lanes: u32) -> Value {
        if let Some(variable) = self.variables[lanes as usize - 1] {
            return variable;
        }
        let element = Scalar::U32.vector(lanes);
        let ty = module.types.intern(hachure_ir::Type::Array { element, len: None, stride: 4 * lanes });
        let mut decorations = Decorations::default().with(Decoration::Offset, &[0]);
        if self.binding != OUTPUT_BINDING {
            decorations.add(Decoration::NonWritable);
        }
        let members = vec![Member { name: module.strings.add(&format!("{}_x{lanes}", self.name)), ty, decorations }];
        let name = module.strings.add(&format!("{}_block_x{lanes}", self.name));
        // This is the spelling of a storage buffer that needs no extension.
        let decorations = Decorations::default().with(Decoration::BufferBlock, &[]);
        let block = module.types.add_struct(Struct { name, decorations, members });
        let global = module.add_global(Symbol::NONE, StorageClass::Uniform, block, self.decorations(0));
        *self.variables[lanes as usize - 1].insert(global.into())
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
            (module.strings.add(&format!("{}_{plane}", self.name)), self.decorations(plane.into()));
        let global = module.add_global(name, StorageClass::UniformConstant, ty, decorations.with(access, &[]));
        *self.variables[usize::from(plane)].insert(global.into())
    }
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
        let Some(placements) = self.memories[0].placements else { return self.load_texel(place, position) };
        let (placement, y) = (placements[usize::from(place.plane)], self.coordinate(position, 1));
        let [pitch, first] = [place.step, place.offset].map(|words| u32::from(words) * place.word.bits());
        let (x, advance, bit) = match position[0] {
            Coordinate::InTile { step, offset } if (step as u32 * pitch).is_multiple_of(32) => {
                (self.tile[0], step as u32 * pitch, offset as u32 * pitch + first)
            }
            _ => (self.coordinate(position, 0), pitch, first),
        };
        if advance % 32 != 0 || !placement.is_aligned(4) {
            let x = self.coordinate(position, 0);
            return self.load_anywhere(place, placement, x, y);
        }
        // A wide load must stay within the tile's own part of a row, which must all exist.
        let row_bits = 8 * self.memories[0].shape.plane(place.plane).row_bytes() as i64;
        let is_own = bit < advance && (x != self.tile[0] || (self.last_tile[0] + 1) * i64::from(advance) <= row_bits);
        let lanes = if is_own { placement.lanes(advance / 32, self.memories[0].views) } else { 1 };
        let index = self.element(placement, lanes, [x, y], advance / 32, bit / 32);
        let words = self.load_element(lanes, index);
        Integer { bits: self.b.extract(words, bit / 32 % lanes), shift: shift_of(place.word, bit) }
    }

    /// The index of the vector that holds word `x * advance + word` of row `y`.
    fn element(&mut self, placement: Placement, lanes: u32, [x, y]: [Value; 2], advance: u32, word: u32) -> Value {
        let row = self.linear(y, (placement.stride / 4 / lanes).into(), (placement.offset / 4 / lanes).into());
        let column = self.int_op(Op::IMul, x, (advance / lanes).into());
        let start = self.b.binary(Op::IAdd, row, column);
        self.int_op(Op::IAdd, start, (word / lanes).into())
    }

    fn pointer(&mut self, side: usize, lanes: u32, index: Value) -> Value {
        let (buffer, member) = (self.memories[side].buffer(self.b.module, lanes), self.b.i32(0));
        self.b.access(buffer, &[member, index])
    }

    fn load_element(&mut self, lanes: u32, index: Value) -> Value {
        let key = (self.memories[0].buffer(self.b.module, lanes), index);
        self.known.loads.get(&key).copied().unwrap_or_else(|| {
            let pointer = self.pointer(0, lanes, index);
            *self.known.loads.entry(key).or_insert(self.b.load(pointer))
        })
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
        let shape = self.memories[0].shape.plane(place.plane);
        let (per_texel, [x, y]) =
            (i64::from(shape.unit_words / u32::from(place.step)), [0, 1].map(|axis| self.coordinate(position, axis)));
        let column = self.int_op(Op::ShiftRightArithmetic, x, per_texel.ilog2().into());
        let key = (self.memories[0].image(self.b.module, place.plane), self.b.vector(&[column, y]));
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
        let code = self.b.binary_number(Op::FMul, value, place.word.max());
        self.round(code)
    }

    /// Stores the words of a unit, each in a `uint` of its own.
    pub fn store_texel(&mut self, plane: usize, position: Position, words: &[Value]) {
        let shape = self.memories[1].shape.plane(plane as u8);
        let words: [Value; 4] = std::array::from_fn(|channel| words[channel % words.len()]);
        let words = self.b.vector(&words);
        let texel = if shape.word.bits() == 32 {
            self.b.bitcast(words, texel_scalar(&shape))
        } else {
            let codes = self.b.convert(words, Scalar::F32);
            self.b.binary_number(Op::FMul, codes, 1.0 / shape.word.max())
        };
        let (image, place) =
            (self.memories[1].image(self.b.module, plane as u8), [0, 1].map(|axis| self.coordinate(position, axis)));
        let mut access = Access::new(AccessKind::Write, self.b.load(image), self.b.vector(&place));
        access.texel = Some(texel);
        self.b.image_access(TypeId::VOID, &access);
    }

    /// Stores the `uint`s that start at `x` times their number in row `y`.
    pub fn store_words(&mut self, placement: Placement, position: [Value; 2], words: &[Value]) {
        let (count, lanes) = (words.len() as u32, placement.lanes(words.len() as u32, self.memories[1].views));
        for (word, part) in (0..).step_by(lanes as usize).zip(words.chunks(lanes as usize)) {
            let index = self.element(placement, lanes, position, count, word);
            let (pointer, vector) = (self.pointer(1, lanes, index), self.b.vector(part));
            self.b.store(pointer, vector);
        }
    }

    /// Stores the bits of a `uint` that a mask chooses. The others may be another invocation's, or the caller's.
    pub fn store_masked(&mut self, index: Value, bits: Value, mask: Value) {
        let (pointer, all) = (self.pointer(1, 1, index), self.b.u32(u32::MAX));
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
