//! The names of types, the members of structs, and literals.

use crate::dialect::Hlsl;
use crate::lower::absent_scalars;
use hachure_ir::arith::to_f64;
use hachure_ir::{Decoration, Module, Scalar, Struct, Type, TypeId};
use hachure_passes::legalize::packing::Packing;
use hachure_text::names::PADDING_PREFIX;
use hachure_text::{Name, Printer, literal};
use std::fmt::Write;
use std::ops::Range;

#[rustfmt::skip]
const SCALARS: [&str; Scalar::COMPUTED] =
    ["bool", "", "", "int16_t", "uint16_t", "int", "uint", "int64_t", "uint64_t", "float16_t", "float", "double"];

impl Hlsl<'_> {
    /// The scalar that holds another one in the text.
    pub fn held_as(&self, scalar: Scalar) -> Scalar {
        match absent_scalars(self.target)(scalar) {
            true if scalar.is_float() => Scalar::F32,
            true => Scalar::U32.to_int(scalar.is_signed()),
            false => scalar,
        }
    }

    fn scalar_name(&self, p: &mut Printer<'_>, scalar: Scalar) -> &'static str {
        if scalar.is_int() && scalar.bits() == 64 {
            self.require(p, 60, "integers of 64 bits");
        }
        SCALARS[self.held_as(scalar) as usize]
    }

    /// The type under all levels of array.
    pub fn element_name(&self, p: &mut Printer<'_>, ty: TypeId) {
        let ty = p.module.types.innermost(ty);
        match (p.module.types.get(ty), ty.scalar()) {
            (_, Some(scalar)) => {
                let name = self.scalar_name(p, scalar);
                p.put(name);
                p.shape(ty);
            }
            (Type::Struct(_), _) => p.struct_name(ty),
            (Type::Void, _) => p.put("void"),
            _ => p.refuse("a pointer, an image or a sampler as a value"),
        }
    }

    pub fn typed_name(&self, p: &mut Printer<'_>, ty: TypeId, name: Name) {
        self.element_name(p, ty);
        p.put(" ");
        p.name(name);
        p.lengths(ty);
    }

    pub fn struct_members(&self, p: &mut Printer<'_>, ty: TypeId) {
        let (module, mut count) = (p.module, 0);
        let Some(definition) = module.types.as_struct(ty) else { return };
        if definition.members.is_empty() {
            return pad(p, 0..4, &mut count);
        }
        for (index, gap) in (0..).zip(gaps(module, definition)) {
            pad(p, gap, &mut count);
            let Some(member) = definition.members.get(index as usize) else { return };
            // Its rows are the columns of the shader's matrix.
            p.put(if module.types.innermost(member.ty).is_matrix() { "    row_major " } else { "    " });
            self.typed_name(p, member.ty, p.names.member(ty, index));
            p.put(";\n");
        }
    }

    pub fn scalar_literal(&self, p: &mut Printer<'_>, scalar: Scalar, bits: u64) {
        let (name, held) = (self.scalar_name(p, scalar), self.held_as(scalar));
        let is_least = held.is_signed() && bits == 1 << (held.bits() - 1) && held.bits() >= 32;
        let is_cast = is_least || held.bits() == 16;
        if is_cast {
            p.put(name);
            p.put("(");
        }
        let suffix = if scalar.bits() == 64 { "ull" } else { "u" };
        match scalar {
            Scalar::Bool => p.put(if bits != 0 { "true" } else { "false" }),
            _ if scalar.is_signed() && !is_least => literal::signed(&mut p.out, scalar.sign_extend(bits), &suffix[1..]),
            _ if scalar.is_int() => literal::unsigned(&mut p.out, bits, suffix),
            _ => float(&mut p.out, to_f64(scalar, bits), scalar == Scalar::F64),
        }
        p.close(is_cast);
    }
}

/// FXC reads a negative zero as a positive one.
fn float(out: &mut String, number: f64, is_double: bool) {
    let (is_plain, bits) = (number.is_finite() && !(number == 0.0 && number.is_sign_negative()), number.to_bits());
    match (is_plain, is_double) {
        (true, false) => {
            literal::float(out, number as f32);
            out.push('f');
        }
        (false, false) => _ = write!(out, "asfloat({:#x}u)", (number as f32).to_bits()),
        (true, true) => literal::double(out, number, "L"),
        (false, true) => _ = write!(out, "asdouble({:#x}u, {:#x}u)", bits as u32, bits >> 32),
    }
}

/// The bytes of padding before each member of a struct, and last those after them all.
fn gaps<'a>(module: &'a Module, definition: &'a Struct) -> impl Iterator<Item = Range<u32>> + 'a {
    let offsets = definition.members.iter().map(|member| member.decorations.get(Decoration::Offset));
    let ends = offsets.chain([definition.decorations.get(Decoration::ArrayStride)]);
    ends.zip(Packing::Registers.gaps(module, definition)).map(|(end, gap)| end.map_or(0..0, |end| end - gap..end))
}

/// The members that fill some bytes of a constant buffer, each as a type and a length. Whole registers are one array.
fn padding(mut bytes: Range<u32>) -> impl Iterator<Item = (&'static str, u32)> {
    std::iter::from_fn(move || {
        let left = bytes.end.checked_sub(bytes.start).filter(|&left| left > 0)?;
        let (name, size, length) = match bytes.start {
            start if start.is_multiple_of(16) && left >= 16 => ("uint4", 16, left / 16),
            start if start.is_multiple_of(4) && left >= 4 => ("uint", 4, 1),
            _ => ("uint16_t", 2, 1),
        };
        bytes.start = bytes.start.saturating_add(size * length);
        Some((name, length))
    })
}

fn pad(p: &mut Printer<'_>, bytes: Range<u32>, count: &mut u32) {
    for (name, length) in padding(bytes) {
        ["    ", name, " "].into_iter().for_each(|text| p.put(text));
        p.numbered(PADDING_PREFIX, *count, "");
        if length > 1 {
            p.numbered("[", length, "];\n")
        } else {
            p.put(";\n")
        }
        *count += 1;
    }
}

/// [`hachure_text::Dialect::fillers`].
pub fn fillers(module: &Module, definition: &Struct) -> Vec<(usize, String)> {
    let zero = |(name, length)| if length > 1 { format!("({name}[{length}])0") } else { format!("({name})0") };
    let zeros = |(index, gap)| padding(gap).map(move |member| (index, zero(member)));
    gaps(module, definition).enumerate().flat_map(zeros).collect()
}
