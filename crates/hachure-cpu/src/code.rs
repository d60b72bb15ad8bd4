//! The bytecode.

use hachure_ir::Span;

/// A block of pixels is this wide and high. Its lanes go row by row, so both neighbours in a quad are at hand.
pub const BLOCK: [usize; 2] = [16, 8];
pub const LANES: usize = BLOCK[0] * BLOCK[1];

/// One bit for each lane.
pub type Mask = u128;

/// A register, which holds 32 bits for each lane. A boolean is all ones or all zeros.
pub type Reg = u32;

/// The register that [`Step::ExpandMask`] writes.
pub const MASK: Reg = 0;
/// The registers of the pixel's centre.
pub const POSITION: [Reg; 2] = [1, 2];
/// The registers of the colour that comes from the caller's rows.
pub const ROW_INPUT: [Reg; 4] = [3, 4, 5, 6];
pub const FIRST_FREE: Reg = 7;

/// An operation on up to four operands `a, b, c, d`, lane by lane.
///
/// All give some result for any operands, so they may run in inactive lanes. Those that do several things round after
/// each, like the operations that they replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Copy,
    /// The first lane of `a`, in every lane.
    Broadcast,
    /// `a ? b : c`
    Select,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// These give `b` if `a` is a NaN. `b` must be none.
    FMin,
    FMax,
    /// These pass over a NaN on either side.
    MinNumber,
    MaxNumber,
    /// `a * b + c`
    MulAdd,
    /// `a * b - c`
    MulSub,
    /// `c - a * b`
    NegMulAdd,
    /// `(a + b) * c`
    AddMul,
    /// `(a - b) * c`
    SubMul,
    /// `a * b + c * d`
    Dot2,
    Mix,
    Clamp,
    /// `t * t * (3 - 2 * t)`, where `t` is `a` clamped to 0..1.
    Smooth,
    Mod,
    Fract,
    Floor,
    Ceil,
    Trunc,
    Round,
    Sqrt,
    Sign,
    Sin,
    Cos,
    Exp2,
    Log2,
    /// `a` to the power of `b`, which is zero unless `a` is positive or `b` is zero.
    Pow,
    Atan2,
    FEqual,
    FLess,
    FLessEqual,
    IAdd,
    ISub,
    IMul,
    SDiv,
    UDiv,
    SMulHigh,
    UMulHigh,
    SMin,
    SMax,
    UMin,
    UMax,
    IEqual,
    SLess,
    ULess,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    BitCount,
    BitReverse,
    LeadingZeros,
    FloatToSigned,
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    FloatToHalf,
    HalfToFloat,
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Alu,
    /// Whether it runs in all lanes. For a value that is the same in all, the first is enough.
    pub is_wide: bool,
    pub to: Reg,
    pub args: [Reg; 4],
    /// The number of the last instruction that reads the result, if no step reads it later. Else it is `u32::MAX`.
    pub last_reader: u32,
}

/// A value that is known when drawing starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Const(u32),
    /// This word of the uniforms.
    Uniform(u32),
    /// A texture's width (axis 0) or height, as an integer.
    Size {
        texture: u32,
        axis: u8,
    },
}

/// Consecutive registers, of which each lane picks one. A wild index picks the last.
#[derive(Clone, Copy, Debug)]
pub struct Indexed {
    pub first: Reg,
    pub last: Reg,
    pub index: Reg,
}

/// Lanes that jump forward wait at a label, until the code gets there. Whenever no lane is left active, the code goes
/// on at step `skip`: the nearest label where some may be waiting.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// Runs `insts[start..end]`.
    Run {
        start: u32,
        end: u32,
    },
    Set {
        to: Reg,
        value: Given,
    },
    /// Reads the word of the uniforms that each lane names.
    LoadUniform {
        to: Reg,
        index: Reg,
    },
    Load {
        to: Reg,
        from: Indexed,
    },
    /// Writes in the active lanes.
    Store {
        to: Indexed,
        from: Reg,
    },
    Clear {
        first: Reg,
        last: Reg,
    },
    /// The difference between the two pixels of a quad along an axis.
    Derivative {
        to: Reg,
        from: Reg,
        axis: u8,
    },
    /// Filters a texture at a position in texels.
    Sample {
        to: [Reg; 4],
        texture: u32,
        at: [Reg; 2],
    },
    /// Makes [`MASK`] true in the active lanes.
    ExpandMask,
    /// The active lanes in which `condition` is `when` jump to a label.
    Branch {
        condition: Reg,
        is_narrow: bool,
        when: bool,
        label: u32,
        skip: u32,
    },
    /// All active lanes jump to a label.
    Jump {
        label: u32,
        skip: u32,
    },
    /// The lanes that wait at a label become active too.
    Resume {
        label: u32,
        skip: u32,
    },
    /// Goes back to the start of a loop of about `cost` instructions.
    Repeat {
        start: u32,
        cost: u32,
        span: Span,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub insts: Vec<Inst>,
    /// The steps before `body` run once, and the others for each block.
    pub steps: Vec<Step>,
    pub body: usize,
    pub registers: u32,
    /// The registers that hold one value in all lanes from the start of the body on, in order.
    pub constants: Vec<Reg>,
    pub labels: u32,
    pub colour: [Reg; 4],
    pub cost: u64,
}
