//! The 32-bit handles, and the operand that can hold any of them.

use crate::{Symbol, TypeId};
use smallvec::SmallVec;
use std::fmt;
use std::hint::select_unpredictable;

/// A short list of operands that seldom allocates.
pub type Args = SmallVec<[Value; 8]>;

/// Two short lists as one.
pub fn joined(first: &[Value], second: &[Value]) -> Args {
    let (mut inline, len) = ([Value::NONE; 8], first.len() + second.len());
    if len > inline.len() {
        return Args::from_vec([first, second].concat());
    }
    inline.iter_mut().zip(first.iter().chain(second)).for_each(|(place, &arg)| *place = arg);
    Args::from_buf_and_len(inline, len)
}

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// Its place in a side table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use handle;

handle! {
    /// An instruction, by its place in its body. Later instructions have greater ids.
    InstId
}
handle! {
    /// A global variable.
    GlobalId
}
handle! {
    /// A function.
    FuncId
}

/// An operand: a value, or a literal, type, function or string in a place where SPIR-V has one.
///
/// A tag keeps the kinds apart, so a pass can carry an instruction that it does not understand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// A [`Value`], unpacked for matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of an instruction in the same body, or the label of a construct.
    Inst(InstId),
    /// A constant, which [`crate::Constants::get`] describes.
    Const(Value),
    /// The pointer to a global variable.
    Global(GlobalId),
    /// A literal word.
    Literal(u32),
    /// A literal word too large for [`lit`], held by this constant.
    WideLiteral(Value),
    /// A type.
    Type(TypeId),
    /// A function.
    Function(FuncId),
    /// An `OpString`, or the name of the instruction set of an `ExtInst`.
    String(Symbol),
}

const SHIFT: u32 = 29;
const INST: u32 = 0;
const CONST: u32 = 1;
const GLOBAL: u32 = 2;
const LITERAL: u32 = 3;
const WIDE_LITERAL: u32 = 4;
const TYPE: u32 = 5;
const FUNCTION: u32 = 6;
const STRING: u32 = 7;

/// A literal operand below 2^29, such as an index or a mask. [`crate::Constants::literal`] takes any word.
#[inline]
pub const fn lit(word: u32) -> Value {
    Value::new(LITERAL, word)
}

impl Value {
    /// Stands where there is no value, such as for the result of a store.
    pub const NONE: Value = Value(u32::MAX);
    /// The greatest word that [`lit`] takes.
    pub const MAX_LITERAL: u32 = (1 << SHIFT) - 1;

    #[inline]
    const fn new(tag: u32, payload: u32) -> Value {
        debug_assert!(payload <= Value::MAX_LITERAL);
        Value(tag << SHIFT | payload)
    }

    #[inline]
    const fn payload(self, tag: u32) -> Option<u32> {
        if self.0 >> SHIFT == tag { Some(self.0 & Value::MAX_LITERAL) } else { None }
    }

    #[inline]
    pub(crate) const fn constant(index: usize) -> Value {
        Value::new(CONST, index as u32)
    }

    pub(crate) const fn wide_literal(constant: Value) -> Value {
        Value::new(WIDE_LITERAL, constant.0 & Value::MAX_LITERAL)
    }

    /// Unpacks it.
    #[inline]
    pub fn kind(self) -> ValueKind {
        let payload = self.0 & Value::MAX_LITERAL;
        match self.0 >> SHIFT {
            INST => ValueKind::Inst(InstId(payload)),
            CONST => ValueKind::Const(self),
            GLOBAL => ValueKind::Global(GlobalId(payload)),
            LITERAL => ValueKind::Literal(payload),
            WIDE_LITERAL => ValueKind::WideLiteral(Value::new(CONST, payload)),
            TYPE => ValueKind::Type(TypeId(payload)),
            FUNCTION => ValueKind::Function(FuncId(payload)),
            _ => ValueKind::String(Symbol(payload)),
        }
    }

    /// The instruction that it is the result of.
    #[inline]
    pub fn as_inst(self) -> Option<InstId> {
        self.payload(INST).map(InstId)
    }

    /// Its place in a table by instruction. That of any other operand is beyond all tables, so one test does for both.
    #[inline]
    pub const fn inst_place(self) -> usize {
        self.place(INST)
    }

    /// The same for a table by constant.
    #[inline]
    pub const fn const_place(self) -> usize {
        self.place(CONST)
    }

    /// The same for a table by global.
    #[inline]
    pub const fn global_place(self) -> usize {
        self.place(GLOBAL)
    }

    #[inline]
    const fn place(self, tag: u32) -> usize {
        self.0.wrapping_sub(tag << SHIFT) as usize
    }

    /// What a table by instruction has for it, or itself if it is no instruction's result. This takes no branch.
    #[inline]
    pub(crate) fn mapped(self, table: &[Value]) -> Value {
        let found = table.get(self.inst_place());
        *select_unpredictable(found.is_some(), found, Some(&self)).unwrap_or(&self)
    }

    /// The global variable that it points to.
    #[inline]
    pub fn as_global(self) -> Option<GlobalId> {
        self.payload(GLOBAL).map(GlobalId)
    }

    /// The function that it names.
    #[inline]
    pub fn as_function(self) -> Option<FuncId> {
        self.payload(FUNCTION).map(FuncId)
    }

    /// The word, if it is a literal below 2^29.
    #[inline]
    pub fn as_literal(self) -> Option<u32> {
        self.payload(LITERAL)
    }

    /// The word of an operand that the verifier requires to be a literal.
    #[inline]
    pub fn literal(self) -> u32 {
        debug_assert!(self.as_literal().is_some(), "{self:?} is no literal");
        self.0 & Value::MAX_LITERAL
    }

    /// A constant's place in a side table.
    #[inline]
    pub fn const_index(self) -> Option<usize> {
        self.payload(CONST).map(|index| index as usize)
    }

    /// Whether it is a constant of any kind, undefined values and specialization constants included.
    #[inline]
    pub fn is_const(self) -> bool {
        self.0 >> SHIFT == CONST
    }

    /// Whether it has a type: it is an instruction's result, a constant or a global.
    #[inline]
    pub fn is_typed(self) -> bool {
        self.0 >> SHIFT <= GLOBAL
    }

    /// Packs it into a word, as the operands of [`crate::Decorations`] hold it.
    #[inline]
    pub const fn to_bits(self) -> u32 {
        self.0
    }

    /// The inverse of [`Value::to_bits`].
    #[inline]
    pub const fn from_bits(bits: u32) -> Value {
        Value(bits)
    }
}

macro_rules! value_from {
    ($($handle:ty => $tag:ident),*) => {$(
        impl From<$handle> for Value {
            #[inline]
            fn from(handle: $handle) -> Value {
                Value::new($tag, handle.0)
            }
        }
    )*};
}
value_from!(InstId => INST, GlobalId => GLOBAL, TypeId => TYPE, FuncId => FUNCTION, Symbol => STRING);

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = ["%", "const", "global", "", "wide", "type", "function", "string"][(self.0 >> SHIFT) as usize];
        if *self == Value::NONE { f.write_str("none") } else { write!(f, "{prefix}{}", self.0 & Value::MAX_LITERAL) }
    }
}
