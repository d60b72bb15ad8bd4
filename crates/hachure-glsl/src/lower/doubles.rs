//! Demotes doubles to floats. Buffers that hold doubles have become words before, and so keep their layout.

use super::Choices;
use super::lowerings;
use hachure_ir::{
    Args, Builder, Const, GlobalId, Inst, Mode, Module, Op, Result, Rewriter, Scalar, Span, StorageClass, Type, TypeId,
    Value, ensure,
};
use hachure_passes::for_functions;
use hachure_passes::legalize::edit::report;
use hachure_passes::legalize::query::{contains, globals_where};

const UVEC2: TypeId = Scalar::U32.vector(2);
/// What the exponent's bias differs by.
const REBIAS: f64 = 1023.0 - 127.0;

fn is_double(ty: TypeId) -> bool {
    ty.scalar() == Some(Scalar::F64)
}

fn narrow(ty: TypeId) -> TypeId {
    if is_double(ty) { ty.with_scalar(Scalar::F32) } else { ty }
}

/// Makes every double a float, if the host has asked for that.
pub fn demote_doubles(module: &mut Module, choices: &Choices<'_>) -> Result<()> {
    if !choices.demote_doubles {
        return Ok(());
    }
    let has_spec = module.consts.specs().iter().any(|&(value, _)| is_double(module.consts.type_of(value)));
    ensure!(!has_spec, Span::NONE, "a double that can be specialized cannot be demoted, so give it a value");
    for id in globals_where(module, |it| !matches!(it.class, StorageClass::Private | StorageClass::Workgroup)) {
        if contains(module, module[id].ty, &is_double) {
            report(module, id, lowerings::DOUBLE_AS_FLOAT);
        }
    }
    let constants = narrow_constants(module);
    let constant = |value: Value| value.const_index().and_then(|index| constants.get(index).copied()).unwrap_or(value);
    narrow_types(module);
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        let global = &mut module[id];
        (global.ty, global.init) = (narrow(global.ty), global.init.map(constant));
        global.note.iter_mut().for_each(|note| note.default = note.default.map(constant));
    }
    for_functions(module, |module, function| {
        module[function].result = narrow(module[function].result);
        Rewriter::walk(module, function, Mode::Exact, |b, old| {
            for inst in old.iter() {
                let args: Args = inst.args.iter().map(|&operand| constant(b.map(operand))).collect();
                let takes_double = inst.args.first().is_some_and(|&operand| is_double(b.module.type_of(old, operand)));
                match convert(b, Inst { args: &args, ..inst }, takes_double) {
                    Some(value) => b.replace(inst.id, value),
                    None => b.copy_as(Inst { ty: narrow(inst.ty), args: &args, ..inst }),
                }
            }
        });
    });
    Ok(())
}

/// What each constant becomes.
fn narrow_constants(module: &mut Module) -> Vec<Value> {
    let mut narrowed: Vec<Value> = Vec::new();
    for value in module.consts.values() {
        let (ty, parts) = (module.consts.type_of(value), module.consts.parts(value));
        let new = match module.consts.get(value) {
            Some(Const::Scalar(bits)) if is_double(ty) => module.consts.f32(f64::from_bits(bits) as f32),
            Some(Const::Undef) => module.consts.undef(narrow(ty)),
            Some(Const::Composite(_) | Const::SpecComposite(_)) if module.consts.spec_info(value).is_none() => {
                let new =
                    |part: &Value| part.const_index().and_then(|index| narrowed.get(index).copied()).unwrap_or(*part);
                let parts: Args = parts.iter().map(new).collect();
                module.consts.composite(narrow(ty), &parts)
            }
            _ => value,
        };
        narrowed.push(new);
    }
    narrowed
}

/// Changes what the types mean, so that their ids stay.
fn narrow_types(module: &mut Module) {
    for (id, ty) in module.types.iter().collect::<Vec<_>>() {
        match ty {
            Type::Array { element, len, stride } if is_double(element) => {
                module.types.define(id, Type::Array { element: narrow(element), len, stride });
            }
            Type::Pointer { class, pointee, stride } if is_double(pointee) => {
                module.types.define(id, Type::Pointer { class, pointee: narrow(pointee), stride });
            }
            Type::Struct(id) => module.types[id].members.iter_mut().for_each(|member| member.ty = narrow(member.ty)),
            _ => {}
        }
    }
}

/// The instructions that look at a double's width or bits.
fn convert(b: &mut Builder<'_>, inst: Inst<'_>, takes_double: bool) -> Option<Value> {
    let casts = matches!(inst.op, Op::Bitcast | Op::PackDouble2x32 | Op::UnpackDouble2x32);
    let source = *inst.args.first().filter(|_| !b.is_dead())?;
    if inst.op == Op::FConvert && b.type_of(source) == narrow(inst.ty) || casts && takes_double && is_double(inst.ty) {
        return Some(source);
    }
    let recast =
        |b: &mut Builder<'_>, value, ty| if b.type_of(value) == ty { value } else { b.emit(Op::Bitcast, ty, &[value]) };
    if casts && is_double(inst.ty) {
        let lanes = (0..inst.ty.lanes()).map(|lane| {
            let width = b.type_of(source).lanes() / inst.ty.lanes();
            let piece = b.swizzle(source, &(lane * width..(lane + 1) * width).collect::<Vec<_>>());
            let words = recast(b, piece, UVEC2);
            from_words(b, words)
        });
        let lanes: Args = lanes.collect();
        return Some(b.vector(&lanes));
    }
    (casts && takes_double).then(|| {
        let count = b.type_of(source).lanes();
        let pieces = (0..count).map(|lane| {
            let value = b.extract(source, lane);
            let words = to_words(b, value);
            recast(b, words, inst.ty.with_lanes(inst.ty.lanes() / count))
        });
        let pieces: Args = pieces.collect();
        b.vector(&pieces)
    })
}

/// `value >> shift & mask`, or with a negative shift to the left.
fn field(b: &mut Builder<'_>, value: Value, shift: i32, mask: u32) -> Value {
    let op = if shift < 0 { Op::ShiftLeftLogical } else { Op::ShiftRightLogical };
    let shifted = if shift == 0 { value } else { b.binary_number(op, value, shift.abs().into()) };
    if mask == u32::MAX { shifted } else { b.binary_number(Op::BitwiseAnd, shifted, mask.into()) }
}

/// `chosen` if `value` compares so with a number, and else `otherwise`.
fn pick(b: &mut Builder<'_>, (value, op, number): (Value, Op, f64), chosen: Value, otherwise: Value) -> Value {
    let number = b.number(TypeId::U32, number);
    let holds = b.compare(op, value, number);
    b.select(holds, chosen, otherwise)
}

/// The float nearest to the double with these bits. What is too small for a normal float becomes zero.
fn from_words(b: &mut Builder<'_>, words: Value) -> Value {
    let (low, high) = (b.extract(words, 0), b.extract(words, 1));
    let (exponent, magnitude) = (field(b, high, 20, 0x7ff), field(b, high, 0, 0x7fff_ffff));
    let rebiased = b.binary_number(Op::ISub, magnitude, REBIAS * f64::from(1 << 20));
    let (upper, lower, half) = (field(b, rebiased, -3, u32::MAX), field(b, low, 29, u32::MAX), field(b, low, 28, 1));
    let cut = b.binary(Op::BitwiseOr, upper, lower);
    let (mut bits, [zero, infinity, nan]) =
        (b.binary(Op::IAdd, cut, half), [0, 0x7f80_0000, 0x7fc0_0000].map(|it| b.u32(it)));
    bits = pick(b, (exponent, Op::ULessThanEqual, REBIAS), zero, bits);
    bits = pick(b, (exponent, Op::UGreaterThanEqual, REBIAS + 255.0), infinity, bits);
    bits = pick(b, (magnitude, Op::UGreaterThan, f64::from(0x7ff0_0000)), nan, bits);
    let sign = field(b, high, 0, 1 << 31);
    let bits = b.binary(Op::BitwiseOr, sign, bits);
    b.bitcast(bits, Scalar::F32)
}

fn to_words(b: &mut Builder<'_>, value: Value) -> Value {
    let bits = b.bitcast(value, Scalar::U32);
    let (exponent, shifted, zero) = (field(b, bits, 23, 0xff), field(b, bits, 3, 0x0fff_ffff), b.u32(0));
    let (mut high, endless) = (
        b.binary_number(Op::IAdd, shifted, REBIAS * f64::from(1 << 20)),
        b.binary_number(Op::BitwiseOr, shifted, f64::from(0x7ff0_0000)),
    );
    high = pick(b, (exponent, Op::IEqual, 255.0), endless, high);
    high = pick(b, (exponent, Op::IEqual, 0.0), zero, high);
    let (sign, low) = (field(b, bits, 0, 1 << 31), field(b, bits, -29, u32::MAX));
    let (low, high) = (pick(b, (exponent, Op::IEqual, 0.0), zero, low), b.binary(Op::BitwiseOr, sign, high));
    b.vector(&[low, high])
}
