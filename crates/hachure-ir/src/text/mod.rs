//! The IR as text, for debugging and for tests. The syntax may change in any release.
//!
//! ```
//! let module = hachure_ir::text::parse(
//!     "struct !Data <BufferBlock> { values: [u32 stride 4] <Offset 0> }
//!      global @data: Uniform !Data <DescriptorSet 0, Binding 0>
//!      entry GLCompute @main size(1u, 1u, 1u)
//!
//!      fn @triangle(%n: u32) -> u32 {
//!        %total = loop $sum (%i = 0u, %so_far = 0u) {
//!          %done = UGreaterThan %i, %n
//!          if %done { exit $sum %so_far }
//!        } continuing {
//!          %next = IAdd %i, 1u; %more = IAdd %so_far, %i
//!          repeat %next, %more
//!        }
//!        return %total
//!      }
//!
//!      fn @main() {
//!        %value = call @triangle, 4u
//!        %place = AccessChain @data, 0, 0
//!        Store %place, %value
//!      }",
//! )?;
//! assert!(hachure_ir::text::print(&module).contains("repeat %next, %more"));
//! # Ok::<(), hachure_ir::Error>(())
//! ```
//!
//! | what | spelled |
//! | --- | --- |
//! | names | `%local`, `@global` (also functions and specialization constants), `!type`, `$label` |
//! | types | `bool`, `u8`, `f32x4`, `f32x2x3` (2 columns), `[f32; 4u]`, `[f32 stride 4]`, `*Private i32`, `sampler`, `image(f32 Dim2D arrayed)`, `sampled image(..)` |
//! | constants | `true`, `-1`, `0xffu`, `1i8`, `1.5`, `1.5f16`, `f32(0x7f800000)`, `f32x2(1.0, 2.0)`, `f32x4(0.0)`, `[i32; 2u](1, 2)`, `undef(i32)`, `null(!S)` |
//! | other operands | the literal `#2`, `"a string"`, `type(f32)` |
//! | attributes | `<relaxed, precise, nonuniform, flatten, dontflatten, Location 0, BuiltIn FragCoord>` after what they describe |
//! | instructions | `%x = FAdd %a, %b`, `%x: i32 = ConvertFToS %a`, `Store %p, %x`, `%p = var i32`, `%p = var i32 = 1`, `call @f, %x` |
//! | constructs | `block {}`, `if %c {} else {}`, `switch %x { case 1, 2: .. default: .. }`, `loop (%i = 0) {} continuing (%j) {}` |
//! | terminators | `exit $label values`, `yield values` (exits the innermost construct), `continue $label values`, `repeat values`, `fallthrough`, `return`, `Kill` |
//! | declarations | `version 1.3`, `environment opengl`, `capability Int64`, `extension "SPV_.."`, `spec @n: i32 <SpecId 0> = 4`, `spec @m: i32 = IAdd @n, 1`, `entry Fragment @f "name" interface(@a) modes(OriginUpperLeft)` |
//!
//! A statement ends at a new line or `;`, and `//` starts a comment. Operations are named in any case. A result's type
//! can be left out where the operands give it. A region without a terminator exits its construct, or in a loop goes on.
//!
//! `%x` and `%x.2` both have the source name `x`, `%"any text"` quotes one, and `%2` has none. Source positions and
//! [`crate::HostNote`]s are not part of the text.

mod lex;
mod parse;
mod parse_body;
mod parse_value;
mod print;
mod print_body;
#[cfg(test)]
mod tests;

use crate::{Flags, Module, Op, Scalar, StorageClass, Type, TypeId, Value};
pub use parse::{parse, parse_into};
pub use print::print;

const SCALAR_NAMES: [&str; Scalar::ALL.len()] =
    ["bool", "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "f32", "f64", "bf16", "e5m2", "e4m3", "e2m1"];

const FLAG_NAMES: [(Flags, &str); 5] = [
    (Flags::RELAXED, "relaxed"),
    (Flags::PRECISE, "precise"),
    (Flags::NON_UNIFORM, "nonuniform"),
    (Flags::FLATTEN, "flatten"),
    (Flags::DONT_FLATTEN, "dontflatten"),
];

/// The type of a result that does not state one. A pointer is described, as it may not be interned yet.
#[derive(Clone, Copy)]
enum Implied {
    Type(TypeId),
    Pointer(StorageClass, TypeId),
}

impl Implied {
    fn of(module: &Module, op: Op, args: &[Value], type_of: impl Fn(Value) -> TypeId) -> Option<Implied> {
        use Op::*;
        let (first, rest) = args.split_first()?;
        let (source, types) = (type_of(*first), &module.types);
        let numeric = Some(source).filter(|ty| ty.is_numeric());
        Some(Implied::Type(match op {
            FunctionCall => module[first.as_function()?].result,
            Load => types.as_pointer(source)?.1,
            AccessChain | InBoundsAccessChain => {
                let (class, whole) = types.as_pointer(source)?;
                let step = |ty, &index| types.part(ty, module.consts.as_u32(index).unwrap_or(0));
                return Some(Implied::Pointer(class, rest.iter().try_fold(whole, step)?));
            }
            CompositeExtract => rest.iter().try_fold(source, |ty, index| types.part(ty, index.as_literal()?))?,
            Select | CompositeInsert | MatrixTimesVector => type_of(*rest.first()?),
            VectorShuffle if matches!(rest.len(), 3..=5) => numeric?.with_lanes(rest.len() as u32 - 1),
            Dot | Length | Distance | Determinant | VectorExtractDynamic | Any | All => numeric?.with_lanes(1),
            IsNan | IsInf => numeric?.with_scalar(Scalar::Bool),
            _ if (IEqual..=FUnordGreaterThanEqual).contains(&op) => numeric?.with_scalar(Scalar::Bool),
            _ => source,
        }))
    }

    fn is(self, module: &Module, ty: TypeId) -> bool {
        match self {
            Implied::Type(implied) => implied == ty,
            Implied::Pointer(class, pointee) => module.types.get(ty) == Type::Pointer { class, pointee, stride: 0 },
        }
    }
}
