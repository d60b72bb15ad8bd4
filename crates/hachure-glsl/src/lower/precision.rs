//! Keeps `highp` operations from being computed as `mediump`.
//!
//! SPIR-V gives an operation the precision of its result, and GLSL ES the highest among its operands. Where no operand
//! is sure to be `highp`, one is copied, and the writer keeps each copy in a variable.

use super::Target;
use crate::spelling::{optional, spelling};
use hachure_ir::arith::{Num, from_f64, to_f64};
use hachure_ir::{
    Args, Body, BuiltIn, Decoration, Decorations, Effect, Flags, FuncId, Inst, InstId, Mode, Module, Op, Result,
    Rewriter, Scalar, TypeId, Value, op_set, sort_by_key,
};
use hachure_passes::legalize::edit::rewrite_ops;
use hachure_passes::legalize::query::trace;
use hachure_passes::legalize::shapes::is_image_use;
use hachure_text::spelling::{Sign, Spelling, with_sign};

/// The least precision that an expression can have in the text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precision {
    /// A literal or a boolean, which takes its neighbours'.
    None,
    Medium,
    High,
}

/// Copies an operand of each operation that would otherwise lose precision.
pub fn keep_high_precision(module: &mut Module, target: Target<'_>) -> Result<()> {
    if !target.es {
        return Ok(());
    }
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let copies = find_copies(module, &module[function].body);
        if copies.is_empty() {
            continue;
        }
        let mut copies = copies.into_iter().peekable();
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            for inst in old.iter() {
                let mut args: Args = b.args(inst);
                while let Some((_, operand)) = copies.next_if(|&(id, _)| id == inst.id) {
                    let ty = b.type_of(args[operand]);
                    args[operand] = b.emit_with(Flags::empty(), Op::CopyObject, ty, &[args[operand]]);
                }
                b.copy_as(Inst { args: &args, ..inst });
            }
        });
    }
    Ok(())
}

/// Makes the cast of a bit's number to `uint` an instruction, so that it can be raised.
///
/// At the function's low precision, -1 would lose its upper bits.
pub fn cast_bit_numbers(module: &mut Module) -> Result<()> {
    let test = |_: &Module, _: &Body, inst: Inst<'_>| !inst.ty.is_signed();
    rewrite_ops(module, &op_set!(FindILsb | FindSMsb | FindUMsb), &test, &mut |b, inst| {
        let signed = b.emit_with(inst.flags, inst.op, with_sign(inst.ty, Sign::Signed), inst.args);
        Ok(Some(if inst.ty.is_signed() { signed } else { b.emit_with(inst.flags, Op::Bitcast, inst.ty, &[signed]) }))
    })
}

fn is_relaxed(decorations: &Decorations) -> bool {
    decorations.has(Decoration::RelaxedPrecision)
        || matches!(decorations.built_in(), Some(BuiltIn::PointCoord | BuiltIn::SamplePosition | BuiltIn::SampleId))
}

/// Whether the variable or member that a pointer leads to is declared below `highp`.
fn points_to_relaxed(module: &Module, body: &Body, pointer: Value) -> bool {
    let root = body.root(pointer);
    let (mut relaxed, mut ty) = match root.as_global() {
        Some(id) => (is_relaxed(&module[id].decorations), module[id].ty),
        None => {
            let pointee = module.types.as_pointer(module.type_of(body, root)).map(|(_, pointee)| pointee);
            (body.def(root).is_some_and(|inst| inst.flags.contains(Flags::RELAXED)), pointee.unwrap_or(TypeId::VOID))
        }
    };
    if root != pointer && module.types.as_struct(module.types.innermost(ty)).is_some() {
        for index in trace(body, pointer).1 {
            let index = module.consts.as_u32(index).unwrap_or(0);
            if let Some(member) = module.types.as_struct(ty).and_then(|it| it.members.get(index as usize)) {
                relaxed = is_relaxed(&member.decorations);
            }
            ty = module.types.part(ty, index).unwrap_or(ty);
        }
    }
    relaxed
}

/// The instructions that need a copy, each with the index of the operand.
fn find_copies(module: &Module, body: &Body) -> Vec<(InstId, usize)> {
    let known = vec![Precision::High; body.len()];
    let (mut finder, mut has_medium) = (Finder { module, body, known, copies: Vec::new() }, false);
    for inst in body.iter() {
        if has_medium {
            finder.protect_literals(inst);
            finder.protect_casts(inst);
        }
        if let Some((id, precision)) = finder.result_of(inst) {
            finder.known[id.index()] = precision;
            has_medium |= precision == Precision::Medium;
        }
    }
    sort_by_key(&mut finder.copies, |&each| each);
    finder.copies.dedup();
    finder.copies
}

struct Finder<'a> {
    module: &'a Module,
    body: &'a Body,
    known: Vec<Precision>,
    copies: Vec<(InstId, usize)>,
}

impl Finder<'_> {
    fn of(&self, value: Value) -> Precision {
        value.as_inst().map_or(Precision::None, |id| self.known[id.index()])
    }

    fn highest(&self, operands: &[Value]) -> Precision {
        operands.iter().map(|&operand| self.of(operand)).max().unwrap_or(Precision::None)
    }

    fn first_medium(&self, operands: &[Value]) -> Option<usize> {
        operands.iter().position(|&operand| self.of(operand) == Precision::Medium)
    }

    /// A literal takes the precision of the operand beside it. This raises those that have no other reason to be.
    fn protect_literals(&mut self, inst: Inst<'_>) {
        let body = self.body;
        let beside = match inst.op {
            _ if inst.flags.contains(Flags::RELAXED) => return,
            Op::Switch => body.markers(inst.id).flat_map(|marker| body.get(marker).args).copied().collect(),
            Op::End => conditional_values(body, inst.id).map(|exit| exit.args[1]).collect(),
            Op::CompositeConstruct if !inst.ty.is_numeric() => return,
            Op::CompositeConstruct | Op::VectorShuffle | Op::Select => Args::from_slice(inst.args),
            op if inst.ty.is_bool() && op.effect() == Effect::Pure => Args::from_slice(inst.args),
            _ => return,
        };
        let is_cut = |&value: &Value| self.of(value) == Precision::None && !fits_16_bits(self.module, body, value);
        if self.highest(&beside) == Precision::Medium && beside.iter().any(is_cut) {
            let at = self.first_medium(&beside).unwrap_or(0);
            self.copies.push(conditional_values(body, inst.id).nth(at).map_or((inst.id, at), |exit| (exit.id, 1)));
        }
    }

    /// The writer casts an integer that an operation reads with the other sign. This raises it first, so that it keeps
    /// its upper bits.
    fn protect_casts(&mut self, inst: Inst<'_>) {
        if inst.flags.contains(Flags::RELAXED) {
            return;
        }
        let type_of = |operand| self.module.type_of(self.body, operand);
        for (at, &operand) in inst.args.iter().enumerate().take(deciding_operands(inst.op)) {
            if self.of(operand) != Precision::Medium || !type_of(operand).is_int() {
                continue;
            }
            let read = match spelling(inst).or_else(|| Some(optional(inst.op)?.1)) {
                Some(Spelling::Infix(.., sign) | Spelling::Prefix(_, sign)) => with_sign(inst.ty, sign),
                Some(Spelling::Compare(_, sign) | Spelling::CompareBy(_, sign)) => {
                    with_sign(type_of(inst.args[1 - at]), sign)
                }
                Some(Spelling::Convert(sign)) => with_sign(type_of(operand), sign),
                Some(Spelling::Call(_, letters)) => match letters.get(at + 1) {
                    Some(b's') => TypeId::I32,
                    Some(b'u') => TypeId::U32,
                    Some(b'r') => inst.ty,
                    _ => continue,
                },
                _ => continue,
            };
            if read.is_signed() != type_of(operand).is_signed() {
                self.copies.push((inst.id, at));
            }
        }
    }

    /// The value whose precision an instruction settles, unless that stays high.
    fn result_of(&mut self, inst: Inst<'_>) -> Option<(InstId, Precision)> {
        let Finder { module, body, .. } = *self;
        let medium_if = |is_medium| if is_medium { Precision::Medium } else { Precision::High };
        let precision = match inst.op {
            // The result of an `If` may be printed as `?:`, which has no variable to raise it.
            Op::Exit if inst.args.len() == 2 && body.op(inst.target()) == Op::If => {
                let result = InstId(body.end_of(inst.target()).0 + 1);
                return (self.of(inst.args[1]) < Precision::High).then_some((result, Precision::Medium));
            }
            _ if inst.ty == TypeId::VOID => return None,
            _ if inst.ty.is_bool() => Precision::None,
            _ if inst.flags.contains(Flags::RELAXED) => Precision::Medium,
            Op::Param | Op::Variable | Op::CopyObject | Op::AccessChain | Op::InBoundsAccessChain => return None,
            Op::Load => medium_if(points_to_relaxed(module, body, inst.args[0])),
            Op::FunctionCall => medium_if(is_relaxed(&module[inst.args[0].as_function()?].decorations)),
            Op::CompositeExtract if has_relaxed_member(module, module.type_of(body, inst.args[0])) => Precision::Medium,
            Op::CompositeExtract | Op::VectorExtractDynamic | Op::SampledImage | Op::Image => self.of(inst.args[0]),
            Op::CompositeConstruct | Op::VectorShuffle | Op::Select | Op::CompositeInsert => self.highest(inst.args),
            Op::BitCount => {
                // A negative number has fewer ones at a lower precision.
                self.copies.extend(self.first_medium(inst.args).map(|at| (inst.id, at)));
                Precision::Medium
            }
            Op::FindILsb | Op::FindSMsb | Op::FindUMsb => Precision::Medium,
            Op::UnpackHalf2x16 | Op::UnpackUnorm4x8 | Op::UnpackSnorm4x8 => Precision::Medium,
            op if op.is_image_access() => self.of(inst.args[0]),
            op if !inst.ty.is_numeric() || op.effect() > Effect::Derivative || is_image_use(op) => return None,
            _ => self.raise_operation(inst),
        };
        Some((inst.id, precision))
    }

    /// Asks for a copy if some arithmetic needs one, and gives the precision that it then has.
    fn raise_operation(&mut self, inst: Inst<'_>) -> Precision {
        let deciding = &inst.args[..deciding_operands(inst.op).min(inst.args.len())];
        let has_count = inst.ty.is_int() && deciding.len() < inst.args.len();
        let operand = match self.highest(deciding) {
            Precision::Medium => self.first_medium(deciding).unwrap_or(0),
            // llvmpipe gives a literal there the low precision of the count beside it.
            Precision::None
                if has_count && (inst.op != Op::ShiftLeftLogical || self.highest(inst.args) == Precision::Medium) =>
            {
                0
            }
            precision => return precision,
        };
        if self.module.type_of(self.body, inst.args[operand]).is_numeric() {
            self.copies.push((inst.id, operand));
        }
        Precision::High
    }
}

fn has_relaxed_member(module: &Module, ty: TypeId) -> bool {
    let whole = module.types.as_struct(module.types.innermost(ty));
    whole.is_some_and(|it| it.members.iter().any(|member| is_relaxed(&member.decorations)))
}

/// If an instruction ends an `If` that may be printed as `?:` and is not relaxed, the exits of its two arms.
fn conditional_values(body: &Body, end: InstId) -> impl Iterator<Item = Inst<'_>> {
    let label = (body.op(end) == Op::End).then(|| body.next_marker(end)).filter(|&label| body.op(label) == Op::If);
    let label = label.filter(|_| body.params_of(end).all(|result| !result.flags.contains(Flags::RELAXED)));
    let exits = label.into_iter().flat_map(|label| [label, body.next_marker(label)]).map(|arm| body.terminator(arm));
    exits.filter(move |exit| exit.op == Op::Exit && Some(exit.target()) == label && exit.args.len() == 2)
}

/// Whether an operand without a precision of its own is sure to be the same as `mediump`.
fn fits_16_bits(module: &Module, body: &Body, value: Value) -> bool {
    let ty = module.type_of(body, value);
    let Some(scalar) = ty.scalar().filter(|scalar| scalar.bits() == 32) else { return true };
    let fits = |&bits: &u64| match scalar {
        Scalar::F32 => from_f64(scalar, to_f64(Scalar::F16, from_f64(Scalar::F16, to_f64(scalar, bits)))) == bits,
        _ => i16::try_from(bits as i32).is_ok_and(|small| small >= 0 || scalar.is_signed()),
    };
    module.consts.is_undef(value)
        || Num::of_const(&module.consts, value).is_some_and(|num| num.components().iter().all(fits))
}

/// How many operands, from the first, set the precision of an operation.
fn deciding_operands(op: Op) -> usize {
    match op {
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::Ldexp => 1,
        Op::BitFieldSExtract | Op::BitFieldUExtract => 1,
        Op::BitFieldInsert => 2,
        _ => usize::MAX,
    }
}
