//! Views buffer images as 32-bit words, and packs and unpacks their texels in the shader.
//!
//! A buffer's bytes are the application's, so they cannot move into a wider carrier.

use super::codec::{Channels, channels_of, texel_of};
use super::storage_images;
use super::uses::{Change, pointer_of, retype};
use super::widen::{fits_buffer, refusal};
use hachure_ir::format::Format;
use hachure_ir::image::{Access, EXTENSION_BITS};
use hachure_ir::view::Atomic;
use hachure_ir::{
    Args, Decoration, Dim, Flags, GlobalId, ImageFormat, ImageType, Inst, Module, Op, Result, Rewriter, Scalar, Scope,
    StorageClass, TypeId, Value,
};

/// Says whether there were any such images.
pub fn view_as_words(module: &mut Module, widens: &dyn Fn(&Format) -> bool) -> Result<bool> {
    let change = |(global, image): (GlobalId, ImageType)| {
        let format = Format::of(image.format)
            .filter(|format| image.dim == Dim::Buffer && !fits_buffer(format) && widens(format))?;
        Some(Change {
            global,
            image: ImageType { scalar: Scalar::U32, format: ImageFormat::R32ui, ..image },
            detail: format,
        })
    };
    let changes: Vec<_> = storage_images(module).filter_map(change).collect();
    for &Change { global, detail: format, .. } in &changes {
        module.note(global).format = Some(format.spirv);
        let decorations = &mut module[global].decorations;
        decorations.remove(Decoration::RelaxedPrecision);
        if format.bytes() < 4 && !decorations.has(Decoration::NonWritable) {
            // Its stores are atomics, which read too, and which the invocation's own loads must see.
            decorations.remove(Decoration::NonReadable);
            if !module.vulkan_memory_model {
                module[global].decorations.add(Decoration::Coherent);
            }
        }
    }
    retype(module, &changes, |b, inst, change| match Access::unpack(inst.op, inst.args) {
        Some(access) if !access.sparse => {
            let access = Access { other_bits: access.other_bits & !EXTENSION_BITS, ..access };
            let words = Words::locate(b, access, change.detail);
            Ok(Some(match access.texel {
                Some(texel) => words.store(b, texel),
                None => words.load(b, inst.ty),
            }))
        }
        None if inst.op == Op::ImageQuerySize => Ok(Some(size(b, inst, change.detail))),
        _ => Err(refusal(b, inst, change)),
    })
}

fn size(b: &mut Rewriter<'_>, inst: Inst<'_>, format: &Format) -> Value {
    let words = b.emit(inst.op, inst.ty, inst.args);
    match format.bytes() {
        4 => words,
        8 => b.binary_number(Op::ShiftRightLogical, words, 1.0),
        bytes => b.binary_number(Op::IMul, words, f64::from(4 / bytes)),
    }
}

/// Where one texel lies.
struct Words<'f> {
    format: &'f Format,
    /// An access to each of its words.
    accesses: Vec<Access>,
    /// For a texel smaller than a word, its lowest bit.
    shift: Option<Value>,
}

impl<'f> Words<'f> {
    fn locate(b: &mut Rewriter<'_>, access: Access, format: &'f Format) -> Words<'f> {
        let index = b.extract(access.coordinate, 0);
        let index = b.convert(index, Scalar::I32);
        let (indices, shift) = match format.bytes() {
            4 => (vec![index], None),
            8 => {
                let first = b.binary_number(Op::IMul, index, 2.0);
                (vec![first, b.binary_number(Op::IAdd, first, 1.0)], None)
            }
            bytes => {
                let within = b.binary_number(Op::BitwiseAnd, index, f64::from(4 / bytes - 1));
                let word = b.binary_number(Op::ShiftRightArithmetic, index, f64::from((4 / bytes).ilog2()));
                (vec![word], Some(b.binary_number(Op::IMul, within, f64::from(8 * bytes))))
            }
        };
        Words {
            format,
            accesses: indices.into_iter().map(|coordinate| Access { coordinate, ..access }).collect(),
            shift,
        }
    }

    /// For a texel in one word, the lowest bit of each channel.
    fn offsets(&self, b: &mut Rewriter<'_>) -> Option<Value> {
        let offset = |channel: u32| self.format.bits[..channel as usize].iter().sum::<u32>().into();
        (self.accesses.len() == 1 && self.format.channels() > 1)
            .then(|| Channels::of(self.format).constant(b, Scalar::U32, offset))
    }

    fn load(&self, b: &mut Rewriter<'_>, ty: TypeId) -> Value {
        let read = |access| {
            let texel = b.image_access(Scalar::U32.vector(4), access);
            b.extract(texel, 0)
        };
        let words: Args = self.accesses.iter().map(read).collect();
        let (channels, mut codes) = (Channels::of(self.format), b.vector(&words));
        if let Some(shift) = self.shift {
            codes = b.binary(Op::ShiftRightLogical, codes, shift);
        }
        if let Some(offsets) = self.offsets(b) {
            let copies = b.splat(codes, self.format.channels());
            codes = b.binary(Op::ShiftRightLogical, copies, offsets);
        }
        if self.format.bits[0] < 32 {
            let mask = channels.mask(b);
            codes = b.binary(Op::BitwiseAnd, codes, mask);
        }
        let values = channels.decode(b, codes);
        texel_of(b, values, ty)
    }

    fn store(&self, b: &mut Rewriter<'_>, texel: Value) -> Value {
        let values = channels_of(b, self.format, texel);
        let mut words = Channels::of(self.format).encode(b, values);
        if let Some(offsets) = self.offsets(b) {
            let placed = b.binary(Op::ShiftLeftLogical, words, offsets);
            words = b.extract(placed, 0);
            for channel in 1..self.format.channels() {
                let next = b.extract(placed, channel);
                words = b.binary(Op::BitwiseOr, words, next);
            }
        }
        match self.shift {
            Some(shift) => self.store_part(b, words, shift),
            None => {
                for (lane, access) in (0..).zip(&self.accesses) {
                    let word = b.extract(words, lane);
                    let texel = Some(b.splat(word, 4));
                    b.image_access(TypeId::VOID, &Access { texel, ..*access });
                }
            }
        }
        Value::NONE
    }

    /// Other invocations may be storing the word's other texels, so only atomics will do.
    fn store_part(&self, b: &mut Rewriter<'_>, bits: Value, shift: Value) {
        let Access { image, coordinate, .. } = self.accesses[0];
        let flags = b.def(image).map_or(Flags::empty(), |def| def.flags & Flags::NON_UNIFORM);
        let (handle, pointer, zero) =
            (pointer_of(b, image), b.module.types.pointer(StorageClass::Image, TypeId::U32), b.u32(0));
        let word = b.emit_with(flags, Op::ImageTexelPointer, pointer, &[handle, coordinate, zero]);
        let scope = if b.module.vulkan_memory_model { Scope::QueueFamily } else { Scope::Device };
        let (scope, ones) = (b.u32(scope.0), b.u32((1 << (8 * self.format.bytes())) - 1));
        let (own, placed) = (b.binary(Op::ShiftLeftLogical, ones, shift), b.binary(Op::ShiftLeftLogical, bits, shift));
        let others = b.unary(Op::Not, own);
        for (op, value) in [(Op::AtomicAnd, others), (Op::AtomicOr, placed)] {
            let atomic = Atomic { pointer: word, scope, semantics: zero, value: Some(value), comparison: None };
            b.emit(op, TypeId::U32, &atomic.pack());
        }
    }
}
