//! Constants, and the operations that depend on nothing but their operands.

use super::{Datum, Evaluator};
use hachure_ir::arith::{self, Num};
use hachure_ir::{Const, Effect, Op, Result, Span, Type, TypeId, Value, bail, ensure};

/// An operation with the values and types of its operands. Literals are scalars of type void.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub op: Op,
    pub result: TypeId,
    pub args: &'a [Datum],
    pub types: &'a [TypeId],
}

impl Call<'_> {
    fn nums(&self) -> Option<Vec<Num>> {
        self.args.iter().zip(self.types).map(|(arg, &ty)| arg.to_num(ty)).collect()
    }
}

pub(super) fn path(indices: &[Datum]) -> Result<Vec<u64>> {
    indices.iter().map(|index| index.bits("an index")).collect()
}

impl Evaluator<'_> {
    /// The value of a constant or literal.
    pub(super) fn constant(&mut self, value: Value) -> Datum {
        let consts = &self.module.consts;
        let Some(index) = value.const_index() else { return consts.word(value).map_or(Datum::Undefined, Datum::from) };
        if let Some(known) = &self.constants[index] {
            return known.clone();
        }
        let (ty, parts) = (consts.type_of(value), consts.parts(value));
        let args: Vec<Datum> = parts.iter().map(|&part| self.constant(part)).collect();
        let datum = match consts.get(value) {
            Some(Const::Scalar(bits) | Const::Spec(bits)) => Some(Datum::Scalar(bits)),
            Some(Const::Composite(_) | Const::SpecComposite(_)) => Some(Datum::of(args)),
            Some(Const::Null) => Some(self.filled(ty, &Datum::Scalar(0))),
            Some(Const::SpecOp(op, _)) => {
                let types: Vec<_> = parts.iter().map(|&part| consts.type_of(part)).collect();
                self.compute(Call { op, result: ty, args: &args, types: &types }).ok()
            }
            _ => None,
        };
        let datum = datum.unwrap_or_else(|| self.filled(ty, &Datum::Undefined));
        self.constants[index].insert(datum).clone()
    }

    /// A value of a type with `scalar` in every place.
    pub(super) fn filled(&mut self, ty: TypeId, scalar: &Datum) -> Datum {
        let module = self.module;
        let (part, count) = match module.types.get(ty) {
            Type::Struct(id) => {
                return Datum::of(module.types[id].members.iter().map(|each| self.filled(each.ty, scalar)));
            }
            Type::Array { element, len, .. } => (element, len.and_then(|len| self.constant(len).bits("").ok())),
            _ => match module.types.part(ty, 0) {
                Some(part) => (part, module.part_count(ty).map(u64::from)),
                None => return scalar.clone(),
            },
        };
        Datum::of(std::iter::repeat_n(self.filled(part, scalar), count.unwrap_or(0) as usize))
    }

    pub(super) fn compute(&mut self, call: Call<'_>) -> Result<Datum> {
        use Op::*;
        Ok(match (call.op, call.args) {
            (CopyObject | CopyLogical, [value]) => value.clone(),
            (CompositeExtract | VectorExtractDynamic, [whole, indices @ ..]) => whole.at(&path(indices)?)?.clone(),
            (CompositeInsert, [part, whole, indices @ ..]) | (VectorInsertDynamic, [whole, part, indices @ ..]) => {
                let mut whole = whole.clone();
                *whole.at_mut(&path(indices)?)? = part.clone();
                whole
            }
            (CompositeConstruct, parts) if call.result.is_vector() => Datum::of(
                parts
                    .iter()
                    .flat_map(|part| if part.parts().is_empty() { std::slice::from_ref(part) } else { part.parts() })
                    .cloned(),
            ),
            (CompositeConstruct, parts) => Datum::of(parts.iter().cloned()),
            (VectorShuffle, [first, second, lanes @ ..]) => {
                let both = [first.parts(), second.parts()].concat();
                Datum::of(path(lanes)?.iter().map(|&lane| both.get(lane as usize).cloned().unwrap_or(Datum::Undefined)))
            }
            (Select, [Datum::Scalar(choice), if_true, if_false]) => {
                if *choice != 0 { if_true } else { if_false }.clone()
            }
            (Select, [Datum::Undefined, ..]) => self.filled(call.result, &Datum::Undefined),
            (LogicalAnd, [known @ Datum::Scalar(0), _] | [_, known @ Datum::Scalar(0)]) => known.clone(),
            (LogicalOr, [known @ Datum::Scalar(1), _] | [_, known @ Datum::Scalar(1)]) => known.clone(),
            (IAddCarry | ISubBorrow | UMulExtended | SMulExtended | ModfStruct | FrexpStruct, _) => {
                let member = |index| self.module.types.part(call.result, index).unwrap_or(TypeId::VOID);
                self.pair(call, [member(0), member(1)])
            }
            _ => self.arithmetic(call)?,
        })
    }

    pub(super) fn pair(&mut self, call: Call<'_>, members: [TypeId; 2]) -> Datum {
        match call.nums().and_then(|nums| arith::evaluate_pair(call.op, members, &nums)) {
            Some(pair) => Datum::of(pair),
            None => Datum::of(members.map(|ty| self.filled(ty, &Datum::Undefined))),
        }
    }

    fn arithmetic(&mut self, call: Call<'_>) -> Result<Datum> {
        let Call { op, result, args, types } = call;
        let is_numeric = result.is_numeric() && types.iter().all(|ty| ty.is_numeric());
        ensure!(is_numeric && op.effect() <= Effect::Guarded, Span::NONE, "the evaluator cannot run {op}");
        match call.nums().map(|nums| arith::evaluate(op, result, &nums)) {
            Some(Some(num)) => return Ok(num.into()),
            Some(None) if op.effect() == Effect::Guarded => bail!(Span::NONE, "{op} has undefined behaviour here"),
            _ => {}
        }
        let is_alike = |ty: &TypeId| ty.is_scalar() || ty.is_vector() && ty.lanes() == result.lanes();
        let is_by_lane = op == Op::Select || !arith::mixes_lanes(op) && types[0].is_vector();
        if !(result.is_vector() && is_by_lane && types.iter().all(is_alike)) {
            return Ok(self.filled(result, &Datum::Undefined));
        }
        // One undefined lane does not spoil the others.
        let types: Vec<TypeId> = types.iter().map(|ty| ty.with_lanes(1)).collect();
        let lanes = (0..result.lanes() as usize).map(|lane| {
            let args: Vec<Datum> = args.iter().map(|arg| arg.parts().get(lane).unwrap_or(arg).clone()).collect();
            self.compute(Call { op, result: result.with_lanes(1), args: &args, types: &types })
        });
        lanes.collect::<Result<Vec<_>>>().map(Datum::of)
    }
}
