//! Peepholes that see through the building and taking apart of vectors, matrices, arrays and structs.

use super::Builder;
use super::simplify::Draft;
use crate::view::{Extract, Insert, Shuffle};
use crate::{Args, Const, Flags, Inst, Op, Type, TypeId, Value, fold, joined, lit};

/// How far back a part is traced, so that a long run of insertions takes linear time.
const MAX_STEPS: usize = 32;
/// The longest composite that is built anew in order to change one part.
const MAX_REBUILT: usize = 16;

/// Where one lane of a vector comes from. An undefined lane has neither.
#[derive(Clone, Copy, Default)]
struct Lane {
    /// A scalar that holds it.
    scalar: Option<Value>,
    /// A vector that holds it, and where.
    within: Option<(Value, u32)>,
}

/// Whether an operation only moves the parts of its operands.
fn moves_parts(op: Op) -> bool {
    use Op::*;
    matches!(op, CompositeExtract | CompositeInsert | CompositeConstruct | VectorShuffle | CopyLogical)
}

impl Builder<'_> {
    pub(super) fn shorten_composite(&mut self, draft: Draft<'_>) -> Option<Value> {
        if self.has_foreign(draft.ty, draft.args) {
            return None;
        }
        match draft.op {
            Op::CompositeExtract => self.shorten_extract(draft),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.settle_index(draft),
            _ if draft.ty.is_vector() => self.assemble(draft),
            Op::CompositeInsert => self.shorten_insert(draft),
            _ => self.reunite(draft),
        }
    }

    /// The instruction that gives a value, if it is one that can be seen through.
    #[inline]
    fn plain_def(&self, value: Value) -> Option<Inst<'_>> {
        let is_plain = |def: &Inst<'_>| !def.flags.contains(Flags::DECORATED) && !self.has_foreign(def.ty, def.args);
        value.as_inst().filter(|&id| moves_parts(self.body.op(id))).map(|id| self.body.get(id)).filter(is_plain)
    }

    /// Whether an instruction is exempt from the verifier's rules.
    #[inline]
    pub(super) fn has_foreign(&self, ty: TypeId, args: &[Value]) -> bool {
        self.module.types.has_foreign() && self.mentions_foreign(ty, args)
    }

    #[cold]
    fn mentions_foreign(&self, ty: TypeId, args: &[Value]) -> bool {
        let is_foreign = |ty: TypeId| matches!(self.module.types.get(ty), Type::Foreign(_));
        let pointee = |ty: TypeId| self.module.types.as_pointer(ty).map_or(ty, |(_, pointee)| pointee);
        is_foreign(pointee(ty)) || args.iter().any(|&arg| is_foreign(pointee(self.type_of(arg))))
    }

    fn settle_index(&mut self, Draft { flags, op, ty, args }: Draft<'_>) -> Option<Value> {
        let lane = self.module.consts.as_u32(*args.last()?).filter(|&lane| lane < self.type_of(args[0]).lanes())?;
        Some(match op {
            Op::VectorExtractDynamic => self.emit_with(flags, Op::CompositeExtract, ty, &[args[0], lit(lane)]),
            _ => {
                let Insert { whole, part, .. } = Insert::unpack(op, args);
                self.emit_with(flags, Op::CompositeInsert, ty, &[part, whole, lit(lane)])
            }
        })
    }

    fn shorten_extract(&mut self, draft: Draft<'_>) -> Option<Value> {
        let given = Extract::unpack(draft.args);
        if !given.indices.is_empty() && self.def(given.whole).is_some_and(|def| !moves_parts(def.op)) {
            return None;
        }
        let (mut whole, mut path) = (given.whole, Args::from_slice(given.indices));
        for _ in 0..MAX_STEPS {
            let Some(&index) = path.first() else { return Some(whole) };
            if self.type_of(whole).is_vector() {
                match self.trace(whole, index.literal()) {
                    Lane { scalar: Some(scalar), .. } => return Some(scalar),
                    Lane { within: Some((vector, lane)), .. } => (whole, path[0]) = (vector, lit(lane)),
                    _ => return Some(self.module.consts.undef(draft.ty)),
                }
                if self.plain_def(whole).is_none_or(|def| def.op != Op::CompositeExtract) {
                    break;
                }
            }
            if let Some(part) = whole.is_const().then(|| fold::part(self.module, whole, index.literal())).flatten() {
                (whole, _) = (part, path.remove(0));
                continue;
            }
            let Some(def) = self.plain_def(whole) else { break };
            match def.op {
                Op::CompositeExtract => {
                    let outer = Extract::unpack(def.args);
                    path.insert_from_slice(0, outer.indices);
                    whole = outer.whole;
                    break;
                }
                Op::CompositeConstruct if self.module.part_count(def.ty) == Some(def.args.len() as u32) => {
                    (whole, _) = (def.args[index.literal() as usize], path.remove(0));
                }
                Op::CopyLogical if draft.ty.is_numeric() => whole = def.args[0],
                Op::CompositeInsert => match Insert::unpack(def.op, def.args) {
                    insert if path.starts_with(insert.indices) => {
                        path.drain(..insert.indices.len());
                        whole = insert.part;
                    }
                    insert if !insert.indices.starts_with(&path) => whole = insert.whole,
                    _ => break,
                },
                _ => break,
            }
        }
        if path.is_empty() {
            return Some(whole);
        }
        (whole != given.whole).then(|| self.emit_once(Draft { args: &joined(&[whole], &path), ..draft }))
    }

    fn shorten_insert(&mut self, draft: Draft<'_>) -> Option<Value> {
        let Insert { whole, part, indices: path } = Insert::unpack(draft.op, draft.args);
        let extract =
            self.plain_def(part).filter(|def| def.op == Op::CompositeExtract).map(|def| Extract::unpack(def.args));
        let is_unchanged = extract.is_some_and(|extract| extract.whole == whole && extract.indices == path);
        if is_unchanged || self.module.consts.is_undef(part) {
            return Some(whole);
        }
        let mut parts = match self.plain_def(whole) {
            Some(def) if def.op == Op::CompositeInsert => {
                let earlier = Insert::unpack(def.op, def.args);
                let args = earlier.indices.starts_with(path).then(|| joined(&[part, earlier.whole], path))?;
                return Some(self.emit_once(Draft { args: &args, ..draft }));
            }
            Some(def) if def.op == Op::CompositeConstruct && def.args.len() <= MAX_REBUILT => {
                Args::from_slice(def.args)
            }
            Some(_) => return None,
            None => fold::parts(self.module, whole).filter(|parts| parts.len() <= MAX_REBUILT)?,
        };
        let slot = parts.get_mut(path[0].literal() as usize)?;
        *slot = match path {
            [_] => part,
            _ => {
                let args = joined(&[part, *slot], &path[1..]);
                self.emit_with(draft.flags, Op::CompositeInsert, self.type_of(*slot), &args)
            }
        };
        Some(self.emit_with(draft.flags, Op::CompositeConstruct, draft.ty, &parts))
    }

    /// The composite that all these parts were taken from, in this order.
    fn reunite(&mut self, draft: Draft<'_>) -> Option<Value> {
        let source = |(index, &part): (usize, &Value)| {
            let def = self.plain_def(part).filter(|def| def.op == Op::CompositeExtract)?;
            def.args.split_last().filter(|(last, _)| **last == lit(index as u32)).map(|(_, whole)| whole)
        };
        let mut sources = draft.args.iter().enumerate().map(source);
        let whole = sources.next()??;
        let step = |ty, index: &Value| self.module.types.part(ty, index.literal());
        let is_same = sources.all(|other| other == Some(whole))
            && whole[1..].iter().try_fold(self.type_of(whole[0]), step) == Some(draft.ty);
        match Args::from_slice(is_same.then_some(whole)?)[..] {
            [value] => Some(value),
            ref args => Some(self.emit_once(Draft { op: Op::CompositeExtract, args, ..draft })),
        }
    }

    fn lane_of_scalar(&self, scalar: Value) -> Lane {
        let extract =
            self.plain_def(scalar).filter(|def| def.op == Op::CompositeExtract).map(|def| Extract::unpack(def.args));
        let of_vector = extract.filter(|extract| self.type_of(extract.whole).is_vector());
        let within = of_vector.map(|Extract { whole, indices }| (whole, indices[0].literal()));
        Lane { scalar: Some(scalar).filter(|&scalar| !self.module.consts.is_undef(scalar)), within }
    }

    /// One step back from a lane of what these operands make: a scalar, or a vector and a lane of it.
    fn source(&self, op: Op, args: &[Value], mut lane: u32) -> Option<(Value, u32)> {
        let sources = match op {
            Op::CompositeInsert => {
                let Insert { whole, part, indices } = Insert::unpack(op, args);
                return Some((if indices[0] == lit(lane) { part } else { whole }, lane));
            }
            Op::VectorShuffle => {
                let Shuffle { first, second, lanes } = Shuffle::unpack(args);
                lane = lanes[lane as usize].literal();
                &[first, second]
            }
            Op::CompositeConstruct => args,
            _ => return None,
        };
        for &source in sources {
            match self.type_of(source).lanes() {
                0 => return None,
                lanes if lane < lanes => return Some((source, lane)),
                lanes => lane -= lanes,
            }
        }
        None
    }

    /// Follows a lane back to where it was computed.
    fn trace(&self, mut value: Value, mut lane: u32) -> Lane {
        for _ in 0..MAX_STEPS {
            if self.type_of(value).is_scalar() {
                return self.lane_of_scalar(value);
            }
            let earlier = match self.module.consts.get(value) {
                Some(Const::Undef) => return Lane::default(),
                Some(Const::Composite(parts)) => Some((parts[lane as usize], 0)),
                _ => self.plain_def(value).and_then(|def| self.source(def.op, def.args, lane)),
            };
            let Some(earlier) = earlier else { break };
            (value, lane) = earlier;
        }
        if self.type_of(value).is_scalar() {
            self.lane_of_scalar(value)
        } else {
            Lane { scalar: None, within: Some((value, lane)) }
        }
    }

    /// The vector that a draft makes, if at most one instruction can make it from where its lanes were computed.
    fn assemble(&mut self, draft: Draft<'_>) -> Option<Value> {
        let lanes = &mut [Lane::default(); 4][..draft.ty.lanes() as usize];
        for (lane, at) in lanes.iter_mut().zip(0..) {
            let (value, from) = self.source(draft.op, draft.args, at)?;
            *lane = self.trace(value, from);
        }
        self.as_shuffle(draft, lanes).or_else(|| self.as_construct(draft, lanes))
    }

    fn as_shuffle(&mut self, draft: Draft<'_>, lanes: &[Lane]) -> Option<Value> {
        let is_known = |scalar: Value| self.module.consts.bits(scalar).is_some();
        let mut sources = Args::new();
        let mut has_constants = false;
        for lane in lanes {
            match (lane.within, lane.scalar) {
                (Some((vector, _)), _) if !sources.contains(&vector) => sources.push(vector),
                (None, Some(scalar)) if is_known(scalar) => has_constants = true,
                (None, Some(_)) => return None,
                _ => {}
            }
        }
        let is_in_place = |(lane, at): (&Lane, u32)| lane.within.is_none_or(|(_, from)| from == at);
        match sources[..] {
            [] => return None,
            [only] if !has_constants && self.type_of(only) == draft.ty && lanes.iter().zip(0..).all(is_in_place) => {
                return Some(only);
            }
            // A whole vector beside constants reads better as a constructor.
            [only] if has_constants && self.runs(lanes).is_some_and(|parts| parts.contains(&only)) => return None,
            [_] | [_, _] if sources.len() + usize::from(has_constants) <= 2 => {}
            _ => return None,
        }
        if has_constants {
            let zero = self.module.consts.zero(draft.ty.with_lanes(1));
            let known: Args =
                lanes.iter().map(|lane| lane.scalar.filter(|_| lane.within.is_none()).unwrap_or(zero)).collect();
            sources.push(self.module.consts.composite(draft.ty, &known));
        }
        let (first, second) = (sources[0], sources[sources.len() - 1]);
        let offset = self.type_of(first).lanes();
        let index = |(lane, at): (&Lane, u32)| match (lane.within, lane.scalar) {
            (Some((vector, from)), _) => lit(from + if vector == first { 0 } else { offset }),
            (None, Some(_)) => lit(offset + at),
            (None, None) => lit(at.min(offset - 1)),
        };
        let mut args = [first, second, first, first, first, first];
        args[2..].iter_mut().zip(lanes.iter().zip(0..)).for_each(|(arg, lane)| *arg = index(lane));
        Some(self.emit_once(Draft { op: Op::VectorShuffle, args: &args[..2 + lanes.len()], ..draft }))
    }

    /// The lanes as whole vectors and scalars, with [`Value::NONE`] for an undefined one.
    fn runs(&self, mut lanes: &[Lane]) -> Option<Args> {
        let mut parts = Args::new();
        while let Some(first) = lanes.first() {
            let whole = first.within.map(|(vector, _)| (vector, self.type_of(vector).lanes() as usize));
            let is_here = |&(vector, len): &(Value, usize)| {
                len <= lanes.len() && lanes[..len].iter().zip(0..).all(|(lane, at)| lane.within == Some((vector, at)))
            };
            let (part, len) = match (whole.filter(is_here), first.scalar) {
                (Some(run), _) => run,
                (None, Some(scalar)) => (scalar, 1),
                (None, None) => whole.is_none().then_some((Value::NONE, 1))?,
            };
            parts.push(part);
            lanes = &lanes[len..];
        }
        Some(parts)
    }

    fn as_construct(&mut self, draft: Draft<'_>, lanes: &[Lane]) -> Option<Value> {
        let mut parts = self.runs(lanes)?;
        for part in parts.iter_mut().filter(|part| **part == Value::NONE) {
            *part = self.module.consts.undef(draft.ty.with_lanes(1));
        }
        let known = fold::known_composite(self.module, draft.ty, &parts);
        Some(known.unwrap_or_else(|| self.emit_once(Draft { op: Op::CompositeConstruct, args: &parts, ..draft })))
    }
}
