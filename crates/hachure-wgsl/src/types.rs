//! The names of types, the members of structs, and literals.

use crate::dialect::{Needs, Wgsl};
use hachure_ir::arith::to_f64;
use hachure_ir::{Decoration, ExecutionModel, GlobalId, Module, Scalar, Type, TypeId};
use hachure_passes::legalize::packing::Packing;
use hachure_passes::legalize::query::{is_declared_read_only, stage};
use hachure_passes::legalize::resources::{Resources, Usage};
use hachure_passes::legalize::stored::is_atomic;
use hachure_text::names::PADDING_PREFIX;
use hachure_text::{Printer, literal};

/// Whether WGSL keeps a scalar in a wider one.
pub(crate) fn is_absent(scalar: Scalar) -> bool {
    scalar.is_int() && scalar.bits() < 32
}

/// The access mode of a storage buffer or a storage texture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Read,
    Write,
    ReadWrite,
}

impl Mode {
    pub fn of(module: &Module, resources: &Resources, id: GlobalId) -> Mode {
        let usage = resources.usage(id);
        // A buffer keeps what it declares, so that all stages agree, and an atomic needs a writable one.
        let may_be_written = module.is_storage_buffer(&module[id]) && stage(module) != ExecutionModel::Vertex;
        match (usage.contains(Usage::READ), usage.contains(Usage::WRITTEN)) {
            (_, false) if is_declared_read_only(module, id) => Mode::Read,
            (_, _) if may_be_written => Mode::ReadWrite,
            (true, true) => Mode::ReadWrite,
            (false, true) => Mode::Write,
            (false, false) if module[id].decorations.has(Decoration::NonReadable) => Mode::Write,
            (_, false) => Mode::Read,
        }
    }

    pub fn keyword(self) -> &'static str {
        ["read", "write", "read_write"][self as usize]
    }

    /// The class of a storage texture's slot.
    pub fn of_texture(self) -> &'static str {
        ["read-only-storage-texture", "write-only-storage-texture", "read-write-storage-texture"][self as usize]
    }
}

impl Wgsl<'_> {
    /// A scalar's name, and the letter that stands for it in those of vectors and in literals.
    fn scalar(&self, p: &mut Printer<'_>, scalar: Scalar) -> (&'static str, &'static str) {
        match scalar {
            Scalar::Bool => ("bool", "<bool>"),
            Scalar::F32 => ("f32", "f"),
            Scalar::F16 => {
                self.need(Needs::F16);
                ("f16", "h")
            }
            _ => {
                if scalar.bits() == 64 {
                    p.refuse("numbers of 64 bits");
                }
                if scalar.is_signed() { ("i32", "i") } else { ("u32", "u") }
            }
        }
    }

    pub fn whole_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        match (p.module.types.get(ty), ty.scalar()) {
            (_, Some(scalar)) => {
                let (name, letter) = self.scalar(p, scalar);
                match (ty.columns(), ty.lanes()) {
                    (_, 1) => p.put(name),
                    (1, lanes) => p.numbered("vec", lanes, letter),
                    (columns, rows) => {
                        p.numbered("mat", columns, "x");
                        p.numbered("", rows, letter);
                    }
                }
            }
            (Type::Array { element, len, .. }, _) => {
                p.put("array<");
                self.whole_name(p, element);
                if let Some(len) = len {
                    p.put(", ");
                    p.index(len);
                }
                p.put(">");
            }
            (Type::Struct(id), _) if is_atomic(&p.module.types[id]) => {
                p.put("atomic<");
                self.whole_name(p, p.module.types[id].members[0].ty);
                p.put(">");
            }
            (Type::Struct(_), _) => p.struct_name(ty),
            _ => p.refuse("a pointer, an image or a sampler as a value"),
        }
    }

    pub fn struct_members(&self, p: &mut Printer<'_>, ty: TypeId) {
        let module = p.module;
        let Some(definition) = module.types.as_struct(ty) else { return };
        let mut gaps = Packing::Aligned.gaps(module, definition);
        match gaps.next() {
            Some(gap @ 1..) => p.numbered("    @size(", gap, ") "),
            _ if definition.members.is_empty() => p.put("    "),
            _ => return self.padded_members(p, ty, gaps),
        }
        p.put(PADDING_PREFIX);
        // The filler must not raise the struct's alignment.
        let is_narrow = definition.members.first().is_some_and(|it| Packing::Aligned.member(module, it).align < 4);
        p.put(if is_narrow { ": f16,\n" } else { ": u32,\n" });
        self.padded_members(p, ty, gaps);
    }

    /// Each member is made as large as the gap after it asks.
    fn padded_members(&self, p: &mut Printer<'_>, ty: TypeId, gaps: impl Iterator<Item = u32>) {
        let members = p.module.types.as_struct(ty).map_or(&[][..], |definition| &definition.members);
        for ((index, member), gap) in (0..).zip(members).zip(gaps) {
            p.put("    ");
            if gap > 0 {
                p.numbered("@size(", Packing::Aligned.member(p.module, member).size.saturating_add(gap), ") ");
            }
            p.name(p.names.member(ty, index));
            p.put(": ");
            self.whole_name(p, member.ty);
            p.put(",\n");
        }
    }

    /// Each has a suffix, or it would be abstract and might end as another type.
    pub fn scalar_literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        let (name, suffix) = self.scalar(p, scalar);
        match scalar {
            Scalar::Bool => p.put(if bits != 0 { "true" } else { "false" }),
            Scalar::I32 if bits == 1 << 31 => p.put("i32(-2147483648)"),
            _ if scalar.is_signed() => literal::signed(&mut p.out, scalar.sign_extend(bits), suffix),
            _ if scalar.is_int() => literal::unsigned(&mut p.out, bits, suffix),
            _ if to_f64(scalar, bits).is_finite() => {
                literal::float(&mut p.out, to_f64(scalar, bits) as f32);
                p.put(suffix);
            }
            _ => {
                self.need(Needs::FROM_BITS);
                p.put(name);
                p.put("(float_from_bits(");
                let word = if scalar == Scalar::F32 { bits } else { (to_f64(scalar, bits) as f32).to_bits().into() };
                literal::unsigned(&mut p.out, word, "u))");
            }
        }
    }
}
