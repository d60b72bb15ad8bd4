//! Turns a run of instructions into one function, and chooses which values stay in the CPU's registers.

use super::encode::{self as x86, Assembler, Base, Opcode, Operand};
use crate::code::{Alu, Code, Inst, Reg};
use crate::run::Register;
use rustc_hash::FxHashMap;

/// The numbers that some operations need, each in a whole vector.
#[repr(C, align(64))]
pub struct Literals([[u32; 16]; 4]);

pub static LITERALS: Literals = Literals([[0; 16], [1f32.to_bits(); 16], [3f32.to_bits(); 16], [31; 16]]);
const ZERO: Operand = Operand::Memory(Base::Literals, 0);
const ONE: Operand = Operand::Memory(Base::Literals, 64);
const THREE: Operand = Operand::Memory(Base::Literals, 128);
const SHIFT_BITS: Operand = Operand::Memory(Base::Literals, 192);

/// The vector registers that hold no value: one for a first operand that is in memory, and one for a partial result.
const LOADED: u8 = 0;
const PARTIAL: u8 = 1;
const FIRST_HOLDER: u8 = 2;

/// How an operation is computed.
enum Recipe {
    Unary(Opcode),
    Binary(Opcode),
    Comparison(Opcode),
    Shift(Opcode),
    /// Several instructions, which get the destination and the operands. No operand is in the destination.
    Steps(fn(&mut Assembler, u8, [Operand; 4])),
}

/// `to = first (opcode) second`. Gives the result as an operand.
fn apply(code: &mut Assembler, opcode: Opcode, to: u8, first: Operand, second: Operand) -> Operand {
    let first = in_register(code, first);
    code.binary(opcode, to, first, second);
    Operand::Vector(to)
}

fn in_register(code: &mut Assembler, operand: Operand) -> u8 {
    let Operand::Vector(number) = operand else {
        code.load(LOADED, operand);
        return LOADED;
    };
    number
}

/// `to = (a (inner) b) (outer) c`.
fn nested(code: &mut Assembler, [inner, outer]: [Opcode; 2], to: u8, [a, b, c, _]: [Operand; 4]) {
    let partial = apply(code, inner, to, a, b);
    apply(code, outer, to, partial, c);
}

/// `to = a * b + c * d`.
fn sum_of_products(code: &mut Assembler, to: u8, [a, b, c, d]: [Operand; 4]) {
    let (left, right) = (apply(code, x86::MUL, to, a, b), apply(code, x86::MUL, PARTIAL, c, d));
    apply(code, x86::ADD, to, left, right);
}

/// The minimum or maximum that passes over a NaN on either side. Only AVX-512 has the `sure` instruction.
fn past_nan(code: &mut Assembler, [quick, sure]: [Opcode; 2], to: u8, [a, b, ..]: [Operand; 4]) {
    if code.width == x86::Width::Zmm {
        apply(code, sure, to, a, b);
        return;
    }
    apply(code, quick, to, a, b);
    apply(code, x86::UNORDERED, PARTIAL, b, b);
    code.binary(x86::blend_by(PARTIAL), to, to, a);
}

/// Each must round as `run::alu` does, and keep its order of operands, which decides what becomes of a NaN.
fn recipe(op: Alu) -> Option<Recipe> {
    use {Recipe::*, x86::*};
    Some(match op {
        Alu::Copy => Steps(|code, to, [a, ..]| code.load(to, a)),
        Alu::FAdd => Binary(ADD),
        Alu::FSub => Binary(SUB),
        Alu::FMul => Binary(MUL),
        Alu::FDiv => Binary(DIV),
        Alu::FMin => Binary(MIN),
        Alu::FMax => Binary(MAX),
        Alu::MinNumber => Steps(|code, to, args| past_nan(code, [MIN, MIN_NUMBER], to, args)),
        Alu::MaxNumber => Steps(|code, to, args| past_nan(code, [MAX, MAX_NUMBER], to, args)),
        Alu::Floor => Unary(FLOOR),
        Alu::Ceil => Unary(CEIL),
        Alu::Trunc => Unary(TRUNC),
        Alu::Round => Unary(ROUND),
        Alu::Sqrt => Unary(SQRT),
        Alu::FEqual => Comparison(EQUAL),
        Alu::FLess => Comparison(LESS),
        Alu::FLessEqual => Comparison(LESS_EQUAL),
        Alu::IAdd => Binary(INT_ADD),
        Alu::ISub => Binary(INT_SUB),
        Alu::IMul => Binary(INT_MUL),
        Alu::SMin => Binary(SIGNED_MIN),
        Alu::SMax => Binary(SIGNED_MAX),
        Alu::UMin => Binary(UNSIGNED_MIN),
        Alu::UMax => Binary(UNSIGNED_MAX),
        Alu::IEqual => Comparison(INT_EQUAL),
        Alu::And => Binary(AND),
        Alu::Or => Binary(OR),
        Alu::Xor => Binary(XOR),
        Alu::ShiftLeft => Shift(SHIFT_LEFT),
        Alu::ShiftRight => Shift(SHIFT_RIGHT),
        Alu::ShiftRightSigned => Shift(SHIFT_RIGHT_SIGNED),
        Alu::FloatToSigned => Unary(FLOAT_TO_SIGNED),
        Alu::SignedToFloat => Unary(SIGNED_TO_FLOAT),
        Alu::MulAdd => Steps(|code, to, args| nested(code, [MUL, ADD], to, args)),
        Alu::MulSub => Steps(|code, to, args| nested(code, [MUL, SUB], to, args)),
        Alu::AddMul => Steps(|code, to, args| nested(code, [ADD, MUL], to, args)),
        Alu::SubMul => Steps(|code, to, args| nested(code, [SUB, MUL], to, args)),
        Alu::Clamp => Steps(|code, to, args| nested(code, [MAX, MIN], to, args)),
        Alu::Dot2 => Steps(sum_of_products),
        Alu::NegMulAdd => Steps(|code, to, [a, b, c, _]| {
            let product = apply(code, MUL, to, a, b);
            apply(code, SUB, to, c, product);
        }),
        Alu::Mix => Steps(|code, to, [a, b, t, _]| {
            let rest = apply(code, SUB, to, ONE, t);
            sum_of_products(code, to, [rest, a, b, t]);
        }),
        Alu::Select => Steps(|code, to, [condition, yes, no, _]| {
            nested(code, [XOR, AND], to, [yes, no, condition, ZERO]);
            code.binary(XOR, to, to, no);
        }),
        Alu::SLess => Steps(|code, to, [a, b, ..]| {
            let b = in_register(code, b);
            code.compare(INT_GREATER, to, b, a);
        }),
        Alu::Smooth => Steps(|code, to, [a, ..]| {
            nested(code, [MAX, MIN], to, [a, ZERO, ONE, ZERO]);
            let t = Operand::Vector(to);
            let twice = apply(code, ADD, PARTIAL, t, t);
            let slope = apply(code, SUB, PARTIAL, THREE, twice);
            nested(code, [MUL, MUL], to, [t, t, slope, ZERO]);
        }),
        Alu::Fract => Steps(|code, to, [a, ..]| {
            code.unary(FLOOR, to, a);
            apply(code, SUB, to, a, Operand::Vector(to));
        }),
        Alu::Mod => Steps(|code, to, [a, b, ..]| {
            let quotient = apply(code, DIV, to, a, b);
            code.unary(FLOOR, to, quotient);
            code.binary(MUL, to, to, b);
            apply(code, SUB, to, a, Operand::Vector(to));
        }),
        _ => return None,
    })
}

/// Whether an instruction can be part of a function.
pub fn handles(inst: &Inst) -> bool {
    inst.is_wide && recipe(inst.op).is_some()
}

/// A value in one of the CPU's registers.
#[derive(Clone, Copy)]
struct Held {
    reg: Reg,
    /// The last instruction of the run that reads it.
    until: usize,
    is_stored: bool,
}

/// Appends the function for the instructions that come before number `end` of the code, and gives its offset.
pub fn function(assembler: &mut Assembler, code: &Code, insts: &[Inst], end: u32) -> u32 {
    let start = assembler.begin_loop();
    let mut holders: Vec<Option<Held>> = vec![None; usize::from(assembler.width.registers() - FIRST_HOLDER)];
    let number = |holder: usize| FIRST_HOLDER + holder as u8;
    let place = |reg: Reg| {
        // Reading one vector of a constant again and again leaves more of the cache to the rest.
        let base = if code.constants.binary_search(&reg).is_ok() { Base::Registers } else { Base::Vector };
        Operand::Memory(base, reg * size_of::<Register>() as u32)
    };
    for (at, (inst, until)) in insts.iter().zip(last_reads(insts)).enumerate() {
        let holder = choose_holder(&holders, inst);
        if let Some(Held { reg, is_stored: false, .. }) = holders[holder].take() {
            assembler.store(place(reg), number(holder));
        }
        let find = |reg| holders.iter().position(|held| held.is_some_and(|held| held.reg == reg));
        let args = inst.args.map(|reg| find(reg).map_or(place(reg), |holder| Operand::Vector(number(holder))));
        compute(assembler, inst.op, number(holder), args);

        let is_stored = inst.last_reader >= end;
        if is_stored {
            assembler.store(place(inst.to), number(holder));
        }
        holders.iter_mut().for_each(|held| _ = held.take_if(|held| held.until <= at));
        holders[holder] = until.map(|until| Held { reg: inst.to, until, is_stored });
    }
    assembler.end_loop(start);
    start
}

/// For each instruction, the last one of the run that reads its result.
fn last_reads(insts: &[Inst]) -> Vec<Option<usize>> {
    let (mut reads, mut last) = (FxHashMap::default(), vec![None; insts.len()]);
    for (at, inst) in insts.iter().enumerate().rev() {
        last[at] = reads.remove(&inst.to);
        inst.args.iter().for_each(|&reg| _ = reads.entry(reg).or_insert(at));
    }
    last
}

/// A free register, or else that of the value which is needed longest and is no operand.
fn choose_holder(holders: &[Option<Held>], inst: &Inst) -> usize {
    let worth = |held: &Option<Held>| match held {
        None => usize::MAX,
        Some(held) if inst.args.contains(&held.reg) => 0,
        Some(held) => held.until + 1,
    };
    (0..holders.len()).max_by_key(|&holder| worth(&holders[holder])).expect("more registers than operands")
}

fn compute(code: &mut Assembler, op: Alu, to: u8, args @ [a, b, ..]: [Operand; 4]) {
    match recipe(op).expect("an instruction that is handled") {
        Recipe::Unary(opcode) => code.unary(opcode, to, a),
        Recipe::Binary(opcode) => _ = apply(code, opcode, to, a, b),
        Recipe::Comparison(opcode) => {
            let a = in_register(code, a);
            code.compare(opcode, to, a, b);
        }
        Recipe::Shift(opcode) => {
            let count = apply(code, x86::AND, to, b, SHIFT_BITS);
            apply(code, opcode, to, a, count);
        }
        Recipe::Steps(emit) => emit(code, to, args),
    }
}
