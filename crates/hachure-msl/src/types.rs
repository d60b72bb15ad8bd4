//! The names of types, the members of structs, and literals.

use crate::dialect::Msl;
use crate::target::Feature;
use hachure_ir::arith::to_f64;
use hachure_ir::{Decoration, Scalar, Type, TypeId};
use hachure_passes::legalize::packing::Packing;
use hachure_text::names::PADDING_PREFIX;
use hachure_text::{Printer, literal};

const SCALARS: [&str; Scalar::COMPUTED] =
    ["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];

impl Msl<'_> {
    fn scalar_name(&self, p: &mut Printer<'_>, scalar: Scalar) -> &'static str {
        match scalar {
            Scalar::F64 => p.refuse("doubles"),
            Scalar::I64 | Scalar::U64 => self.require(p, Feature::LONGS),
            _ => {}
        }
        SCALARS[scalar as usize]
    }

    /// With `is_packed`, the vectors in it are aligned like their lanes.
    pub fn whole_name(&self, p: &mut Printer<'_>, ty: TypeId, is_packed: bool) {
        match (p.module.types.get(ty), ty.scalar()) {
            (_, Some(scalar)) => {
                let name = self.scalar_name(p, scalar);
                p.put(if is_packed { "packed_" } else { "" });
                p.put(name);
                p.shape(ty);
            }
            (Type::Array { element, len, .. }, _) => {
                p.put("array<");
                self.whole_name(p, element, is_packed);
                p.put(", ");
                len.into_iter().for_each(|len| p.index(len));
                p.put(">");
            }
            (Type::Struct(_), _) => p.struct_name(ty),
            _ => p.refuse("a pointer, an image or a sampler as a value"),
        }
    }

    pub fn struct_members(&self, p: &mut Printer<'_>, ty: TypeId) {
        let module = p.module;
        let Some(definition) = module.types.as_struct(ty) else { return };
        for (index, gap) in (0..).zip(Packing::Filled.gaps(module, definition)) {
            if gap > 0 || definition.members.is_empty() {
                p.put("    char ");
                p.numbered(PADDING_PREFIX, index, "");
                if gap > 0 { p.numbered("[", gap, "];\n") } else { p.put(";\n") }
            }
            let Some(member) = definition.members.get(index as usize) else { return };
            // A runtime array is declared with one element, as in C.
            let (own, tail) = match module.types.get(member.ty) {
                Type::Array { element, len: None, .. } => (element, "[1];\n"),
                _ => (member.ty, ";\n"),
            };
            p.put("    ");
            self.whole_name(p, own, member.decorations.has(Decoration::CPacked));
            p.put(" ");
            p.name(p.names.member(ty, index));
            p.put(tail);
        }
    }

    pub fn scalar_literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        let name = self.scalar_name(p, scalar);
        let is_least = scalar.is_signed() && bits == 1 << (scalar.bits() - 1);
        let suffix = if scalar.bits() == 64 { "ul" } else { "u" };
        match scalar {
            Scalar::Bool => p.put(if bits != 0 { "true" } else { "false" }),
            Scalar::I32 | Scalar::I64 if !is_least => {
                literal::signed(&mut p.out, scalar.sign_extend(bits), &suffix[1..])
            }
            Scalar::U32 | Scalar::U64 => literal::unsigned(&mut p.out, bits, suffix),
            _ if scalar.is_int() => {
                p.put(name);
                p.put("(");
                match scalar.bits() {
                    32.. => literal::unsigned(&mut p.out, bits, suffix),
                    _ => literal::signed(
                        &mut p.out,
                        if scalar.is_signed() { scalar.sign_extend(bits) } else { bits as i64 },
                        "",
                    ),
                }
                p.put(")");
            }
            _ if to_f64(scalar, bits).is_finite() => {
                literal::float(&mut p.out, to_f64(scalar, bits) as f32);
                p.put(if scalar == Scalar::F16 { "h" } else { "" });
            }
            _ => {
                p.put(if scalar == Scalar::F16 { "as_type<half>(ushort(" } else { "as_type<float>(uint(" });
                literal::unsigned(&mut p.out, bits, "u))");
            }
        }
    }
}
