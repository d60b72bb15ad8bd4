//! SPIR-V's vocabulary, as tables generated from its grammar.
//!
//! [`Op`] has one variant for each core instruction, one for each GLSL.std.450 instruction, and the IR's own markers.
//! The enumerations are open: a value that the tables lack is still carried.

mod outline;
mod runs;

pub use outline::Outline;
use runs::{Runs, runs};
use std::fmt;

/// One step in the description of an instruction's operand words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// One id.
    Id,
    /// Ids up to the end.
    Ids,
    /// One literal word.
    Literal,
    /// Literal words up to the end.
    Literals,
    /// A string that ends in a zero byte.
    Text,
    /// The operands may stop anywhere from here on.
    Optional,
    /// A mask: see [`Operand::parameters`].
    ImageOperands,
    /// A mask.
    MemoryAccess,
    /// A mask.
    TensorAddressingOperands,
    /// A mask.
    TensorOperands,
}

/// What an instruction defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defines {
    /// No id.
    Nothing,
    /// An id without a type, such as a type or a label.
    Untyped,
    /// A value.
    Typed,
}

/// How SPIR-V spells an [`Op`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// With this opcode.
    Core(u16),
    /// As this instruction of GLSL.std.450.
    Glsl(u16),
    /// Not at all: it is the IR's own.
    Internal,
}

/// What the grammar says about one value of an enumeration.
#[derive(Clone, Copy, Debug)]
pub struct Enumerant {
    /// Its name.
    pub name: &'static str,
    /// The operands that follow it.
    pub operands: &'static [Operand],
    /// The capabilities, any one of which allows it. For a capability, those that it implies.
    pub capabilities: &'static [Capability],
    /// The minor version of SPIR-V in which it became core, or 255.
    pub since: u8,
    /// The extension that offers it before then, or "".
    pub extension: &'static str,
}

macro_rules! ops {
    (core $core:tt glsl $glsl:tt) => {
        ops! {
            own {
                Block [] If [] Else [] Case [] Loop [] Continuing [] End [] Param []
                Exit [] Continue [] Repeat [] Fallthrough []
            }
            $core
            $glsl
        }
    };
    (
        own { $($own:ident $none:tt)* }
        { $($core:ident = $opcode:literal, $defines:ident ($($operand:ident)*) $needs:tt;)* }
        { $($glsl:ident = $number:literal, ($($glsl_operand:ident)*) $glsl_needs:tt;)* }
    ) => {
        /// An operation. Its operands are SPIR-V's, in SPIR-V's order, except for those described in [`crate::body`].
        #[allow(missing_docs, clippy::upper_case_acronyms)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u16)]
        pub enum Op { $($own,)* $($core,)* $($glsl,)* }

        const OP_COUNT: usize = Op::ALL.len();
        static NAMES: Runs<str, OP_COUNT> = runs!($(stringify!($own),)* $(stringify!($core),)* $(stringify!($glsl),)*);
        static OPERANDS: Runs<[Operand], OP_COUNT> =
            runs!(Operand: $($none)* $([$($operand)*])* $([$($glsl_operand)*])*);
        static OUTLINES: [Outline; OP_COUNT] = [
            $(Outline::of(&$none),)*
            $(Outline::of(&[$(Operand::$operand),*]),)*
            $(Outline::of(&[$(Operand::$glsl_operand),*]),)*
        ];
        static CAPABILITIES: Runs<[Capability], OP_COUNT> = runs!(Capability: $($none)* $($needs)* $($glsl_needs)*);

        impl Op {
            /// Every operation, so that `ALL[op as usize] == op`.
            pub const ALL: &[Op] = &[$(Op::$own,)* $(Op::$core,)* $(Op::$glsl,)*];

            /// The operation with this SPIR-V opcode.
            #[inline]
            pub fn from_opcode(opcode: u16) -> Option<Op> {
                // The common opcodes are small, and a table beats the search that the whole `match` becomes.
                static SMALL: [Option<Op>; 404] = {
                    let (mut table, mut opcode) = ([None; 404], 0);
                    while opcode < table.len() {
                        table[opcode] = Op::search_opcode(opcode as u16);
                        opcode += 1;
                    }
                    table
                };
                SMALL.get(opcode as usize).copied().unwrap_or_else(|| Op::search_opcode(opcode))
            }

            const fn search_opcode(opcode: u16) -> Option<Op> {
                Some(match opcode { $($opcode => Op::$core,)* _ => return None })
            }

            /// The operation with this number in GLSL.std.450.
            pub fn from_glsl(number: u32) -> Option<Op> {
                Some(match number { $($number => Op::$glsl,)* _ => return None })
            }

            /// Its spelling in SPIR-V.
            #[inline]
            pub fn encoding(self) -> Encoding {
                match self {
                    $(Op::$own)|* => Encoding::Internal,
                    $(Op::$core)|* => Encoding::Core(self.opcode()),
                    $(Op::$glsl => Encoding::Glsl($number),)*
                }
            }

            /// What it defines.
            #[inline]
            pub const fn defines(self) -> Defines {
                match self {
                    $(Op::$own)|* => Defines::Nothing,
                    $(Op::$core => Defines::$defines,)*
                    $(Op::$glsl)|* => Defines::Typed,
                }
            }

            /// The SPIR-V opcode, which is that of `OpExtInst` for GLSL.std.450 and of `OpNop` for a marker.
            #[inline]
            pub const fn opcode(self) -> u16 {
                match self { $(Op::$own => 0,)* $(Op::$core => $opcode,)* $(Op::$glsl => 12,)* }
            }
        }
    };
}

impl Op {
    /// Its name, without `Op`.
    pub fn name(self) -> &'static str {
        NAMES.get(self as usize)
    }

    /// The operands after the type and the result.
    #[inline]
    pub fn operands(self) -> &'static [Operand] {
        OPERANDS.get(self as usize)
    }

    /// What those operands usually are.
    #[inline]
    pub fn outline(self) -> Outline {
        OUTLINES[self as usize]
    }

    /// The capabilities, any one of which allows it.
    #[inline]
    pub fn capabilities(self) -> &'static [Capability] {
        CAPABILITIES.get(self as usize)
    }

    /// The operation of that name. This is a linear search.
    pub fn from_name(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.name() == name)
    }
}

impl Decoration {
    /// Whether its operands are ids, and not literals.
    pub fn takes_ids(self) -> bool {
        self.info().is_some_and(|info| matches!(info.operands, [Operand::Id | Operand::Ids, ..]))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if matches!(self.encoding(), Encoding::Core(_)) { "Op" } else { "" };
        write!(f, "{prefix}{}", self.name())
    }
}

macro_rules! enumeration {
    ($kind:ident: $($name:ident = $value:literal, ($($operand:ident)*) $needs:tt $since:literal $ext:literal;)*) => {
        #[doc = concat!("SPIR-V's `", stringify!($kind), "`.")]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $kind(pub u32);

        #[allow(missing_docs, non_upper_case_globals)]
        impl $kind {
            $(pub const $name: Self = Self($value);)*
        }

        impl $kind {
            const COUNT: usize = [$($value),*].len();

            fn table() -> &'static Table<{ $kind::COUNT }> {
                static TABLE: Table<{ $kind::COUNT }> = Table {
                    values: [$($value),*],
                    since: [$($since),*],
                    names: runs!($(stringify!($name),)*),
                    operands: runs!(Operand: $([$($operand)*])*),
                    capabilities: runs!(Capability: $($needs)*),
                    extensions: runs!($($ext,)*),
                };
                &TABLE
            }

            /// What the grammar says about it, if it knows it.
            #[inline]
            pub fn info(self) -> Option<Enumerant> {
                find(&Self::table().values, self.0).map(|row| Self::table().get(row))
            }

            /// The value of that name. This is a linear search.
            pub fn from_name(name: &str) -> Option<Self> {
                let table = Self::table();
                (0..Self::COUNT).find(|&row| table.names.get(row) == name).map(|row| Self(table.values[row]))
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self.info() {
                    Some(entry) => f.write_str(entry.name),
                    None => write!(f, "{}", self.0),
                }
            }
        }

        impl fmt::Debug for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    };
}

/// The columns of an enumeration, in the order of its values.
struct Table<const N: usize> {
    values: [u32; N],
    since: [u8; N],
    names: Runs<str, N>,
    operands: Runs<[Operand], N>,
    capabilities: Runs<[Capability], N>,
    extensions: Runs<str, N>,
}

impl<const N: usize> Table<N> {
    /// Inlined, so that the columns which the caller does not look at cost nothing.
    #[inline(always)]
    fn get(&self, row: usize) -> Enumerant {
        Enumerant {
            name: self.names.get(row),
            operands: self.operands.get(row),
            capabilities: self.capabilities.get(row),
            since: self.since[row],
            extension: self.extensions.get(row),
        }
    }
}

#[inline]
fn find(values: &[u32], value: u32) -> Option<usize> {
    // The common values are small and nearly contiguous, so they stand at or just before their own index. The count of
    // those that are less takes no branch.
    let first = (value as usize).saturating_sub(3);
    let near = values.get(first..).and_then(<[u32]>::first_chunk::<4>);
    let row = near.map(|near| first + near.iter().filter(|&&each| each < value).count());
    row.filter(|&row| values.get(row) == Some(&value)).or_else(|| values.binary_search(&value).ok())
}

macro_rules! masks {
    ($($kind:ident { $($bit:literal ($($operand:ident)*))* })*) => {
        impl Operand {
            /// For a mask, the operands that each set bit appends, lowest bit first.
            pub fn parameters(self) -> &'static [(u32, &'static [Operand])] {
                match self {
                    $(Operand::$kind => &[$(($bit, &[$(Operand::$operand),*])),*],)*
                    _ => &[],
                }
            }
        }
    };
}

include!("generated_ops.rs");
include!("generated_enums.rs");

/// The bits of SPIR-V's `MemorySemantics`.
#[allow(missing_docs)]
pub mod semantics {
    pub const ACQUIRE: u32 = 0x2;
    pub const RELEASE: u32 = 0x4;
    pub const ACQUIRE_RELEASE: u32 = 0x8;
    pub const SEQUENTIALLY_CONSISTENT: u32 = 0x10;
    pub const UNIFORM_MEMORY: u32 = 0x40;
    pub const WORKGROUP_MEMORY: u32 = 0x100;
    pub const ATOMIC_COUNTER_MEMORY: u32 = 0x400;
    pub const IMAGE_MEMORY: u32 = 0x800;
    pub const OUTPUT_MEMORY: u32 = 0x1000;
}
