//! The bytes of the few x86-64 instructions that are used, as volume 2 of Intel's manual gives them.

/// The vectors that the code works on: 32 bytes with VEX prefixes, or 64 with EVEX.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Ymm,
    Zmm,
}

impl Width {
    /// How many vector registers there are.
    pub fn registers(self) -> u8 {
        if self == Width::Zmm { 32 } else { 16 }
    }
}

/// The general registers that hold addresses, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// `rax`: the vector of the first register that the loop has come to.
    Vector = 0,
    /// `rdx`: the literals.
    Literals = 2,
    /// `rdi`: the first vector of the first register.
    Registers = 7,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Vector(u8),
    Memory(Base, u32),
}

/// An instruction of the form `destination, first, second`, where the second may be memory.
#[derive(Clone, Copy)]
pub struct Opcode {
    /// None, `66` or `F3`, as 0, 1 and 2.
    prefix: u8,
    /// `0F`, `0F38` or `0F3A`, as 1, 2 and 3.
    map: u8,
    byte: u8,
    immediate: Option<u8>,
}

const fn opcode(prefix: u8, map: u8, byte: u8) -> Opcode {
    Opcode { prefix, map, byte, immediate: None }
}

impl Opcode {
    const fn with(self, immediate: u8) -> Opcode {
        Opcode { immediate: Some(immediate), ..self }
    }
}

const LOAD: Opcode = opcode(0, 1, 0x28);
const STORE: Opcode = opcode(0, 1, 0x29);
const MASK_TO_VECTOR: Opcode = opcode(2, 2, 0x38);

pub const SQRT: Opcode = opcode(0, 1, 0x51);
pub const AND: Opcode = opcode(0, 1, 0x54);
pub const OR: Opcode = opcode(0, 1, 0x56);
pub const XOR: Opcode = opcode(0, 1, 0x57);
pub const ADD: Opcode = opcode(0, 1, 0x58);
pub const MUL: Opcode = opcode(0, 1, 0x59);
pub const SUB: Opcode = opcode(0, 1, 0x5c);
pub const MIN: Opcode = opcode(0, 1, 0x5d);
pub const DIV: Opcode = opcode(0, 1, 0x5e);
pub const MAX: Opcode = opcode(0, 1, 0x5f);
pub const MIN_NUMBER: Opcode = opcode(1, 3, 0x50).with(4);
pub const MAX_NUMBER: Opcode = MIN_NUMBER.with(5);
pub const SIGNED_TO_FLOAT: Opcode = opcode(0, 1, 0x5b);
pub const FLOAT_TO_SIGNED: Opcode = opcode(2, 1, 0x5b);
pub const ROUND: Opcode = opcode(1, 3, 0x08).with(8);
pub const FLOOR: Opcode = ROUND.with(9);
pub const CEIL: Opcode = ROUND.with(10);
pub const TRUNC: Opcode = ROUND.with(11);
pub const EQUAL: Opcode = opcode(0, 1, 0xc2).with(0);
pub const UNORDERED: Opcode = EQUAL.with(3);
pub const LESS: Opcode = EQUAL.with(0x11);
pub const LESS_EQUAL: Opcode = EQUAL.with(0x12);
pub const INT_EQUAL: Opcode = opcode(1, 1, 0x76);
pub const INT_GREATER: Opcode = opcode(1, 1, 0x66);
pub const INT_ADD: Opcode = opcode(1, 1, 0xfe);
pub const INT_SUB: Opcode = opcode(1, 1, 0xfa);
pub const INT_MUL: Opcode = opcode(1, 2, 0x40);
pub const SIGNED_MIN: Opcode = opcode(1, 2, 0x39);
pub const UNSIGNED_MIN: Opcode = opcode(1, 2, 0x3b);
pub const SIGNED_MAX: Opcode = opcode(1, 2, 0x3d);
pub const UNSIGNED_MAX: Opcode = opcode(1, 2, 0x3f);
pub const SHIFT_RIGHT: Opcode = opcode(1, 2, 0x45);
pub const SHIFT_RIGHT_SIGNED: Opcode = opcode(1, 2, 0x46);
pub const SHIFT_LEFT: Opcode = opcode(1, 2, 0x47);

/// Takes the second operand where a vector register has its signs set, and else the first. AVX-512 lacks it.
pub const fn blend_by(mask: u8) -> Opcode {
    opcode(1, 3, 0x4a).with(mask << 4)
}

pub struct Assembler {
    pub width: Width,
    bytes: Vec<u8>,
}

impl Assembler {
    pub fn new(width: Width) -> Assembler {
        Assembler { width, bytes: Vec::new() }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    /// Starts a function that runs what follows for each bit of `esi`, and gives its offset.
    pub fn begin_loop(&mut self) -> u32 {
        const TRAP: u8 = 0xcc;
        self.bytes.resize(self.bytes.len().next_multiple_of(32), TRAP);
        let start = self.bytes.len() as u32;
        self.bytes.extend([0xf3, 0x0f, 0xbc, 0xc6]); // tzcnt eax, esi
        self.bytes.extend([0xc1, 0xe0, if self.width == Width::Zmm { 6 } else { 5 }]); // shl eax, log2(width)
        self.bytes.extend([0x48, 0x01, 0xf8]); // add rax, rdi
        start
    }

    pub fn end_loop(&mut self, start: u32) {
        self.bytes.extend([0x8d, 0x4e, 0xff]); // lea ecx, [rsi - 1]
        self.bytes.extend([0x21, 0xce]); // and esi, ecx
        self.bytes.extend([0x0f, 0x85]); // jnz start
        let distance = start.wrapping_sub(self.bytes.len() as u32 + 4);
        self.bytes.extend(distance.to_le_bytes());
        self.bytes.extend([0xc5, 0xf8, 0x77, 0xc3]); // vzeroupper; ret
    }

    pub fn load(&mut self, to: u8, from: Operand) {
        self.unary(LOAD, to, from);
    }

    pub fn store(&mut self, to: Operand, from: u8) {
        self.unary(STORE, from, to);
    }

    pub fn unary(&mut self, opcode: Opcode, to: u8, from: Operand) {
        self.binary(opcode, to, 0, from);
    }

    /// Gives all ones where a comparison holds. AVX-512 goes by way of the mask register `k1`.
    pub fn compare(&mut self, opcode: Opcode, to: u8, first: u8, second: Operand) {
        if self.width == Width::Ymm {
            return self.binary(opcode, to, first, second);
        }
        self.binary(opcode, 1, first, second);
        self.unary(MASK_TO_VECTOR, to, Operand::Vector(1));
    }

    pub fn binary(&mut self, Opcode { prefix, map, byte, immediate }: Opcode, to: u8, first: u8, second: Operand) {
        let last = match second {
            Operand::Vector(number) => number,
            Operand::Memory(base, _) => base as u8,
        };
        // The prefixes hold the upper bits of the registers' numbers, inverted.
        let bit = |number: u8, index: u8| !number >> index & 1;
        let (upper, middle) =
            (bit(to, 3) << 7 | bit(last, 4) << 6 | bit(last, 3) << 5, (!first & 15) << 3 | 4 | prefix);
        match self.width {
            Width::Ymm => self.bytes.extend([0xc4, upper | map, middle]),
            Width::Zmm => self.bytes.extend([0x62, upper | bit(to, 4) << 4 | map, middle, 0x40 | bit(first, 4) << 3]),
        }
        let fields = (to & 7) << 3 | last & 7;
        match second {
            Operand::Vector(_) => self.bytes.extend([byte, 0xc0 | fields]),
            Operand::Memory(_, offset) => {
                self.bytes.extend([byte, 0x80 | fields].into_iter().chain(offset.to_le_bytes()))
            }
        }
        self.bytes.extend(immediate);
    }
}
