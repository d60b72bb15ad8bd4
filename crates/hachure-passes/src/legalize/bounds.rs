//! Keeps indices and texel coordinates in range and divisors from zero, for a target in which anything may follow otherwise.

use super::edit::{Helpers, emit_like, rewrite_ops};
use super::loops::counted;
use crate::formula;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::view::{Chain, TexelPointer};
use hachure_ir::{
    Args, Body, Builder, Constants, Dim, Global, ImageType, Inst, InstId, Module, Op, OpSet, Result, Scalar, Type,
    TypeId, Value, bail, lit, op_set,
};

/// The greatest value that an index can have at some place, read without a sign, if that shows at a glance.
fn greatest(consts: &Constants, body: &Body, index: Value, at: InstId) -> Option<u64> {
    let Some(inst) = body.def(index) else { return consts.bits(index) };
    match inst.op {
        Op::BitwiseAnd | Op::UMin => inst.args.iter().filter_map(|&operand| consts.bits(operand)).min(),
        Op::UMod => consts.bits(inst.args[1])?.checked_sub(1),
        Op::Param => {
            let label = body.range(InstId(0)..inst.id).rfind(|it| it.op != Op::Param).filter(|it| it.op == Op::Loop)?;
            counted(consts, body, label.id).filter(|it| it.counter == index && it.test < at)?.greatest
        }
        _ => None,
    }
}

/// The indices of an instruction that may be out of range: the place of each among its operands, and what it indexes.
fn unsafe_indices(module: &Module, body: &Body, inst: Inst<'_>) -> impl Iterator<Item = (usize, TypeId)> {
    let (mut ty, first) = match inst.op {
        op if op.is_access_chain() => {
            (module.types.as_pointer(module.type_of(body, Chain::unpack(inst.args).base)).map_or(inst.ty, |it| it.1), 1)
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic => (module.type_of(body, inst.args[0]), inst.args.len() - 1),
        _ => (TypeId::VOID, inst.args.len()),
    };
    (first..inst.args.len()).filter_map(move |at| {
        let (whole, index) = (ty, inst.args[at]);
        ty = module.types.part(whole, module.consts.as_u32(index).unwrap_or(0)).unwrap_or(whole);
        // The writer keeps a constant within a known length.
        let count = module.part_count(whole).map_or(1, u64::from);
        let is_safe = module.consts.bits(index).is_some() && module.part_count(whole).is_some()
            || greatest(&module.consts, body, index, inst.id).is_some_and(|greatest| greatest < count);
        (!is_safe).then_some((at, whole))
    })
}

/// Clamps each index that may be out of range, but for those into the globals that `spares` picks.
pub fn clamp_indices(module: &mut Module, spares: fn(&Module, &Global) -> bool) -> Result<()> {
    let is_spared = |module: &Module, body: &Body, inst: Inst<'_>| {
        body.root(inst.args[0]).as_global().is_some_and(|id| spares(module, &module[id]))
    };
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        unsafe_indices(module, body, inst).next().is_some() && !is_spared(module, body, inst)
    };
    let ops = &op_set!(AccessChain | InBoundsAccessChain | VectorExtractDynamic | VectorInsertDynamic);
    rewrite_ops(module, ops, &test, &mut |b, inst| {
        let (old, own) = (b.old(), b.old().get(inst.id));
        let picked = Vec::from_iter(unsafe_indices(b.module, old, own).filter(|_| !is_spared(b.module, old, own)));
        let mut args = Args::from_slice(inst.args);
        for &(at, whole) in &picked {
            let (index, last) = (b.convert(args[at], Scalar::U32), last_index(b, whole, inst.args[0])?);
            args[at] = formula!(b, (UMin index last));
        }
        Ok((!picked.is_empty()).then(|| emit_like(b, inst, &args)))
    })
}

fn last_index(b: &mut Builder<'_>, whole: TypeId, pointer: Value) -> Result<Value> {
    let count = match (b.module.part_count(whole), b.module.types.get(whole)) {
        (Some(count), _) => return Ok(b.u32(count.saturating_sub(1))),
        (_, Type::Array { len: Some(len), .. }) => b.convert(len, Scalar::U32),
        _ => {
            let block = b.body().root(pointer);
            let members = b.module.types.as_struct(b.pointee(block)).map_or(&[][..], |block| &block.members);
            let Some(member) = members.iter().rposition(|member| member.ty == whole) else {
                bail!(b.span, "this index cannot be kept in range, since the length of its array is unknown");
            };
            let length = b.emit(Op::ArrayLength, TypeId::U32, &[block, lit(member as u32)]);
            formula!(b, (UMax length 1))
        }
    };
    Ok(formula!(b, (ISub count 1)))
}

/// Makes a divisor 1 where it is zero, or where the quotient would overflow.
pub fn guard_divisions(module: &mut Module) -> Result<()> {
    let is_unsafe = |module: &Module, inst: Inst<'_>| {
        let is_harmless = |value| {
            module.consts.bits(value).is_some_and(|bits| bits != 0 && Some(bits) != inst.ty.scalar().map(Scalar::mask))
        };
        let is_known = |divisor| {
            is_harmless(divisor)
                || !module.consts.is_spec(divisor)
                    && module.consts.parts(divisor).iter().copied().map(is_harmless).reduce(|a, b| a && b) == Some(true)
        };
        !is_known(inst.args[1])
    };
    let mut helpers = Helpers::default();
    rewrite_ops(module, &OpSet::DIVISIONS, &|module, _, inst| is_unsafe(module, inst), &mut |b, inst| {
        let name = if matches!(inst.op, Op::SDiv | Op::UDiv) { "quotient" } else { "remainder_of" };
        Ok(is_unsafe(b.module, inst).then(|| helpers.call(b, inst.op, name, inst.ty, inst.args)))
    })?;
    helpers.build(module, &|b, inst| {
        let (x, y) = (inst.args[0], inst.args[1]);
        let mut is_unfit = formula!(b, (IEqual y 0));
        if matches!(inst.op, Op::SDiv | Op::SRem) {
            let least = b.module.consts.splat(b.type_of(x), 1 << (inst.ty.bits() - 1));
            is_unfit = formula!(b, (LogicalOr is_unfit (LogicalAnd (IEqual x least) (IEqual y {-1}))));
        }
        let divisor = formula!(b, (Select is_unfit 1 y));
        emit_like(b, inst, &[x, divisor])
    });
    Ok(())
}

/// Makes a read outside an image give zero, and a write there do nothing. The accesses must have been normalized.
pub fn guard_texels(module: &mut Module) -> Result<()> {
    let test = |body: &Body, inst: Inst<'_>| {
        !inst.op.is_atomic() || body.def(inst.pointer()).is_some_and(|pointer| pointer.op == Op::ImageTexelPointer)
    };
    rewrite_ops(
        module,
        &op_set!(op => op.is_atomic() || matches!(op, Op::ImageFetch | Op::ImageRead | Op::ImageWrite)),
        &|_, body, inst| test(body, inst),
        &mut |b, inst| {
            let Some((access, image)) = test(b.body(), inst).then(|| texel_access(b, inst)).flatten() else {
                return Ok(None);
            };
            let is_inside = is_inside(b, &access, &image);
            let (label, count) = (b.begin_if(is_inside), usize::from(inst.ty != TypeId::VOID));
            let result = emit_like(b, inst, inst.args);
            b.exit(label, &[result][..count]);
            b.begin_else();
            let zero = if count == 0 { Value::NONE } else { b.module.consts.zero(inst.ty) };
            b.exit(label, &[zero][..count]);
            Ok(Some(b.end().first().copied().unwrap_or(Value::NONE)))
        },
    )
}

fn texel_access(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<(Access, ImageType)> {
    let access = Access::unpack(inst.op, inst.args).or_else(|| {
        let TexelPointer { image, coordinate, .. } = TexelPointer::unpack(b.def(inst.pointer())?.args);
        let coordinate = super::accesses::to_words(b, coordinate);
        Some(Access::new(AccessKind::Read, b.load(image), coordinate))
    })?;
    Some((access, b.module.types.as_image(b.type_of(access.image))?))
}

fn is_inside(b: &mut Builder<'_>, access: &Access, image: &ImageType) -> Value {
    let (ty, mut tests) = (Scalar::U32.vector(image.size_lanes()), Args::new());
    let mut size = match access.lod.filter(|&level| b.module.consts.bits(level) != Some(0)) {
        Some(level) => {
            let (level, levels) =
                (b.convert(level, Scalar::U32), b.emit(Op::ImageQueryLevels, TypeId::U32, &[access.image]));
            tests.push(formula!(b, (ULessThan level levels)));
            let level = formula!(b, (UMin level (ISub levels 1)));
            b.emit(Op::ImageQuerySizeLod, ty, &[access.image, level])
        }
        None => b.emit(Op::ImageQuerySize, ty, &[access.image]),
    };
    if image.dim == Dim::Cube {
        let cubes = if image.arrayed { b.extract(size, 2) } else { b.u32(1) };
        let parts = [b.truncate(size, 2), formula!(b, (IMul cubes 6))];
        size = b.vector(&parts);
    }
    let coordinate = b.truncate(access.coordinate, b.type_of(size).lanes());
    tests.push(formula!(b, (All (ULessThan coordinate size))));
    if let Some(sample) = access.sample {
        let samples = b.emit(Op::ImageQuerySamples, TypeId::U32, &[access.image]);
        tests.push(formula!(b, (ULessThan sample samples)));
    }
    tests.into_iter().reduce(|all, next| b.binary(Op::LogicalAnd, all, next)).expect("the test of the coordinate")
}
