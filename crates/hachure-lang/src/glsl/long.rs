//! `vector<T, N>`: vectors of any length, which may be a specialization constant.
//!
//! An operation on them is checked as one on vectors of four lanes, whose nodes then get the longer types.

use super::cooperative::element_of;
use crate::Span;
use crate::diagnostic::error;
use crate::feature::EXTRAS;
use crate::language::ForeignUse;
use crate::lower::long::{STAND_IN, vector};
use crate::names::Name;
use crate::parse::Parser;
use crate::tree::{Expr, ExprId, ExprKind, Operation, Traits};
use crate::ty::{Contents, Length, Ty};
use hachure_ir::Value;

pub const VECTOR: Ty = Ty::template(3);

/// The most lanes, which an instruction must be able to list.
const MAX_LANES: u32 = 1 << 14;
/// The most lanes that all operations have together, since each may have to list them.
const MAX_LANES_IN_ALL: u32 = 1 << 22;

pub fn instantiate(p: &mut Parser<'_>, component: Ty, args: &[ExprId], span: Span) -> Ty {
    let scalar = component.id().scalar().filter(|_| component.id().is_scalar());
    let len = match *args {
        [len] if p.tree[len].ty.id().bits() == 32 => Some(p.integer(len, "the length of a vector")),
        _ => None,
    };
    let len = match (scalar, len.and_then(|len| Some((p.tree[len].constant()?, p.known(len))))) {
        (Some(scalar), Some((_, Some(lanes @ 2.0..=4.0)))) => return Ty::vector(scalar, lanes as u32),
        (Some(_), Some((_, Some(lanes)))) if (1.0..=MAX_LANES.into()).contains(&lanes) => {
            p.module.consts.u32(lanes as u32)
        }
        (Some(_), Some((len, None))) => len,
        _ => {
            if component != Ty::Error && !p.is_poisoned(args) {
                error!(p, span, "`vector` takes the type of a scalar, and a constant length from 1 to {MAX_LANES}");
            }
            return Ty::Error;
        }
    };
    p.tree.has_long_vectors = true;
    p.module.require_spirv(span.into(), "long vectors");
    scalar.map_or(Ty::Error, |scalar| Ty::Foreign(vector(p.module, scalar, len)))
}

/// Whether a type has a long vector that no buffer can hold: its lanes have no address, or their number is not known.
pub fn has_no_layout(p: &Parser<'_>, ty: Ty) -> bool {
    if !EXTRAS || !p.tree.has_long_vectors {
        return false;
    }
    let (types, mut pending, mut seen) = (&p.tree.types, vec![ty], Vec::new());
    while let Some(ty) = pending.pop().map(|ty| types.innermost(ty)) {
        if p.long_parts(ty)
            .is_some_and(|(component, length)| component.id().bits() < 8 || matches!(length, Length::Spec(_)))
        {
            return true;
        } else if types.contains(ty, Contents::FOREIGN) && !seen.contains(&ty) {
            seen.push(ty);
            pending.extend(types.members(ty).iter().map(|member| member.ty));
        }
    }
    false
}

fn length_of(p: &Parser<'_>, ty: Ty) -> Option<Value> {
    let Ty::Foreign(id) = ty else { return None };
    Some(p.module.types.as_long_vector(id)?.1)
}

fn count_lanes(p: &mut Parser<'_>, expr: ExprId) {
    let lanes = length_of(p, p.tree[expr].ty).and_then(|len| p.module.consts.as_u32(len));
    p.tree.long_lanes = p.tree.long_lanes.saturating_add(lanes.unwrap_or(1));
    if p.tree.long_lanes > MAX_LANES_IN_ALL {
        error!(p, p.tree[expr].span, "the operations on long vectors have over {MAX_LANES_IN_ALL} lanes");
    }
}

/// What `check` makes of some scalars and long vectors of one length.
fn by_stand_ins(
    p: &mut Parser<'_>,
    args: &[ExprId],
    check: &dyn Fn(&mut Parser<'_>) -> Option<ExprId>,
) -> Option<ExprId> {
    let types: Vec<Ty> = args.iter().map(|&arg| p.tree[arg].ty).collect();
    let len = types.iter().find_map(|&ty| length_of(p, ty))?;
    types.iter().all(|&ty| ty.id().is_scalar() || length_of(p, ty) == Some(len)).then_some(())?;
    for (&arg, &ty) in args.iter().zip(&types) {
        p.tree[arg].ty = p.long_parts(ty).map_or(ty, |(component, _)| component.with_lanes(STAND_IN));
    }
    let (first, result) = (p.tree.exprs.len() as u32, check(p));
    for id in (first..p.tree.exprs.len() as u32).map(ExprId) {
        let Expr { kind, ty, span, .. } = p.tree[id];
        let Some(scalar) = ty.id().scalar().filter(|_| ty.id().is_vector()) else { continue };
        if let ExprKind::Const(value) = kind {
            let lane = p.constant(p.module.consts.parts(value)[0], ty.component(), span);
            p.tree[id].kind = ExprKind::Apply(Operation::Construct, p.tree.expr_list(&[lane]));
        }
        p.tree[id].ty = Ty::Foreign(vector(p.module, scalar, len));
        count_lanes(p, id);
    }
    args.iter().zip(types).for_each(|(&arg, ty)| p.tree[arg].ty = ty);
    result
}

/// A call of a built-in function with a long vector.
pub fn call(p: &mut Parser<'_>, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
    (EXTRAS && p.tree.has_long_vectors).then_some(())?;
    by_stand_ins(p, args, &|p| {
        let candidate = p.best_builtin(name, args).filter(|candidate| candidate.is_lanewise())?;
        // An output is not converted.
        let call = p.call_builtin(name, &candidate, args, span);
        let ExprKind::Apply(_, operands) = p.tree[call].kind else { return Some(call) };
        let is_converted = |&arg: &ExprId| matches!(p.tree[arg].kind, ExprKind::Output { target, .. } if p.tree[target].ty != p.tree[arg].ty);
        (!p.tree.exprs_of(operands).iter().any(is_converted)).then_some(call)
    })
}

pub fn operate(p: &mut Parser<'_>, usage: ForeignUse<'_>, span: Span) -> Option<ExprId> {
    (EXTRAS && p.tree.has_long_vectors).then_some(())?;
    match usage {
        ForeignUse::Prefix(kind, operand) => by_stand_ins(p, &[operand], &|p| Some(p.prefix(kind, operand, span))),
        ForeignUse::Step(operator, target, gives_old) => {
            by_stand_ins(p, &[target], &|p| Some(p.step(operator, target, gives_old, span)))
        }
        ForeignUse::Binary(operator, left, right) => {
            by_stand_ins(p, &[left, right], &|p| Some(p.binary(operator, left, right)))
        }
        ForeignUse::Index(base, index) => {
            let (component, length) = p.long_parts(p.tree[base].ty)?;
            let limit = if let Length::Fixed(len) = length { len } else { u32::MAX };
            if let Some(at) = p.known(index).filter(|at| !(0.0..limit.into()).contains(at)) {
                error!(p, p.tree[index].span, "the index {at} is out of range for `{}`", p.spell(p.tree[base].ty));
            }
            Some(element_of(p, base, component, index, span))
        }
        ForeignUse::Construct(ty, args) => construct(p, ty, args, span),
    }
}

/// A constructor that makes or takes a long vector.
fn construct(p: &mut Parser<'_>, ty: Ty, args: &[ExprId], span: Span) -> Option<ExprId> {
    let shape = |p: &Parser<'_>, ty: Ty| match ty.id().columns() {
        1 => Some((ty.component(), Length::Fixed(ty.id().lanes()))),
        _ => p.long_parts(ty),
    };
    let (component, length) = shape(p, ty)?;
    let shapes: Vec<_> = args.iter().map(|&arg| shape(p, p.tree[arg].ty)).collect::<Option<_>>()?;
    (ty.is_foreign() || args.iter().any(|&arg| p.tree[arg].ty.is_foreign())).then_some(())?;
    // A lane stands for the others in being checked.
    for (&arg, &(from, _)) in args.iter().zip(&shapes) {
        let lane = p.leaf(ExprKind::Error, from, p.tree[arg].span, Traits::RUN_TIME);
        p.convert(lane, component);
    }
    let count = |length| if let Length::Fixed(len) = length { Some(len as usize) } else { None };
    let operation = match (args, &shapes[..]) {
        (&[only], [(_, own)]) if *own == length && ty.is_foreign() && p.tree[only].ty.is_foreign() => {
            Operation::Convert
        }
        (&[only], _) if p.tree[only].ty.id().is_scalar() => Operation::Construct,
        _ => {
            let given: usize = shapes.iter().map(|&(_, length)| count(length)).sum::<Option<_>>()?;
            let surplus = given.checked_sub(count(length)?)?;
            (surplus < count(shapes.last()?.1)?).then_some(Operation::Construct)?
        }
    };
    // The traits keep the node from being folded, as no constant has such a type.
    let kind = ExprKind::Apply(operation, p.tree.expr_list(args));
    let traits = args.iter().fold(Traits::empty(), |traits, &arg| traits | p.tree[arg].traits);
    let node = p.node(kind, ty, span, args, Traits::RUN_TIME);
    p.tree[node].traits = traits;
    count_lanes(p, node);
    Some(node)
}
