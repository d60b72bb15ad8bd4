//! Takes apart each value that has an array in it. GLSL ES 1.00 can neither build, copy nor return an array.
//!
//! Such a value becomes a list of its *pieces*, the largest parts that have no array in them. Variables stay as they are.

use crate::{Feature, Target};
use hachure_ir::view::{Extract, Insert, Store};
use hachure_ir::{
    Args, Const, Decoration, Flags, FuncId, Inst, InstId, Mode, Module, Op, Result, Rewriter, StorageClass, Type,
    TypeId, Value, bail,
};
use hachure_passes::legalize::copies::part_of;
use hachure_passes::legalize::edit::{at_start, spend};
use hachure_passes::legalize::query::globals_where;
use hachure_passes::{inline, remove_dead_code, remove_unreachable_functions};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The most pieces that one module may have to handle.
const MAX_PIECES: u32 = 1 << 20;

/// Replaces the loads, stores, constructors, constants and results that are arrays or hold one.
pub fn dissolve_arrays(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::ArrayValues) {
        return Ok(());
    }
    let counts = count_pieces(module);
    if counts.is_empty() {
        return Ok(());
    }
    let passes_one = |module: &Module, id: FuncId| {
        counts.contains_key(&module[id].result) || module[id].body.params().any(|it| counts.contains_key(&it.ty))
    };
    inline(module, passes_one)?;
    remove_unreachable_functions(module)?;
    store_initializers(module, &counts)?;
    let mut dissolver = Dissolver { counts, pieces: FxHashMap::default(), received: Vec::new(), budget: MAX_PIECES };
    for function in (0..module.function_bound() as u32).map(FuncId) {
        if !module[function].body.is_empty() {
            dissolver.pieces.clear();
            Rewriter::run(module, function, Mode::Exact, |b, old| old.iter().try_for_each(|it| dissolver.copy(b, it)))?;
        }
    }
    remove_dead_code(module);
    Ok(())
}

/// How many pieces each type has that holds an array. Textures are left out, as they are never copied.
fn count_pieces(module: &Module) -> FxHashMap<TypeId, usize> {
    let (mut counts, mut opaque) = (FxHashMap::<TypeId, usize>::default(), FxHashSet::default());
    for (ty, kind) in module.types.iter() {
        let count_of = |part| counts.get(&part).copied();
        let (count, is_opaque) = match kind {
            Type::Array { element, .. } => {
                let length = module.part_count(ty).unwrap_or(u32::MAX) as usize;
                (Some(count_of(element).unwrap_or(1).saturating_mul(length)), opaque.contains(&element))
            }
            Type::Struct(id) => {
                let parts = || module.types[id].members.iter().map(|member| member.ty);
                let sum = parts().map(|part| count_of(part).unwrap_or(1)).fold(0, usize::saturating_add);
                (parts().find_map(count_of).map(|_| sum), parts().any(|part| opaque.contains(&part)))
            }
            _ => (None, module.types.is_handle(ty)),
        };
        opaque.extend(is_opaque.then_some(ty));
        counts.extend(count.filter(|_| !is_opaque).map(|count| (ty, count)));
    }
    counts
}

/// Fills tables and other globals when the shader starts.
fn store_initializers(module: &mut Module, counts: &FxHashMap<TypeId, usize>) -> Result<()> {
    let mut stores = Vec::new();
    for id in globals_where(module, |it| it.class == StorageClass::Private && counts.contains_key(&it.ty)) {
        module[id].decorations.remove(Decoration::NonWritable);
        stores.extend(module[id].init.take().map(|value| (id, value)));
    }
    at_start(module, |b| {
        stores.iter().for_each(|&(id, value)| b.store(id.into(), value));
        Ok(())
    })
}

struct Dissolver {
    counts: FxHashMap<TypeId, usize>,
    /// The pieces of the old instructions' results.
    pieces: FxHashMap<InstId, Vec<Value>>,
    /// What the next `Param`s stand for, last first.
    received: Vec<Value>,
    budget: u32,
}

impl Dissolver {
    fn is_dissolved(&self, ty: TypeId) -> bool {
        self.counts.contains_key(&ty)
    }

    fn copy(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) -> Result<()> {
        let old = b.old();
        b.span = old.span(inst.id);
        let takes_one = inst.args.iter().any(|&arg| self.is_dissolved(b.module.type_of(old, arg)));
        match inst.op {
            Op::Loop => {
                let initial = self.pieces_of(b, inst.args)?;
                let (label, params) = b.begin_loop(&initial);
                b.set_label(inst.id, label);
                self.receive(params);
            }
            Op::Continuing => self.receive(b.begin_continuing()),
            Op::End => self.receive(b.end()),
            Op::Param if inst.id.index() >= old.params().len() => self.param(b, inst)?,
            _ if !takes_one && !self.is_dissolved(inst.ty) => b.copy(inst),
            op if op.is_jump() => {
                let mut args = vec![b.map(inst.args[0])];
                args.extend(self.pieces_of(b, inst.carried())?);
                b.copy_as(Inst { args: &args, ..inst });
            }
            _ => {
                let pieces = self.compute(b, inst)?;
                self.define(b, inst, pieces);
            }
        }
        Ok(())
    }

    fn receive(&mut self, values: Args) {
        self.received = values.into_iter().rev().collect();
    }

    fn param(&mut self, b: &mut Rewriter<'_>, param: Inst<'_>) -> Result<()> {
        let mut pieces = Vec::new();
        match self.received.len().checked_sub(self.counts.get(&param.ty).copied().unwrap_or(1)) {
            Some(rest) => pieces.extend(self.received.drain(rest..).rev()),
            None => {
                let undefined = b.module.consts.undef(param.ty);
                self.spell(b, undefined, &mut pieces)?;
            }
        }
        if !self.is_dissolved(param.ty) {
            b.set_param_flags(pieces[0], param.flags);
        }
        self.define(b, param, pieces);
        Ok(())
    }

    fn define(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>, pieces: Vec<Value>) {
        if self.is_dissolved(inst.ty) {
            self.pieces.insert(inst.id, pieces);
        } else {
            b.replace(inst.id, pieces.first().copied().unwrap_or(Value::NONE));
        }
    }

    /// The pieces of an instruction's result.
    fn compute(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) -> Result<Vec<Value>> {
        Ok(match inst.op {
            Op::Load => {
                let places = self.places(b, b.map(inst.pointer()))?;
                places.into_iter().map(|place| b.load(place)).collect()
            }
            Op::Store => {
                let Store { pointer, value, .. } = Store::unpack(inst.args);
                self.store(b, b.map(pointer), value)?;
                Vec::new()
            }
            Op::Variable => {
                let variable = b.emit_with(inst.flags & Flags::RELAXED, Op::Variable, inst.ty, &[]);
                self.store(b, variable, inst.args[0])?;
                vec![variable]
            }
            Op::CompositeExtract => {
                let Extract { whole, indices } = Extract::unpack(inst.args);
                let ((range, rest), pieces) = (self.locate(b, whole, indices), self.pieces_of(b, &[whole])?);
                match rest {
                    [] => pieces[range].to_vec(),
                    _ => vec![b.emit(inst.op, inst.ty, &[&pieces[range], rest].concat())],
                }
            }
            Op::CompositeInsert => {
                let Insert { whole, part, indices } = Insert::unpack(inst.op, inst.args);
                let ((range, rest), mut pieces) = (self.locate(b, whole, indices), self.pieces_of(b, &[whole])?);
                let mut new = self.pieces_of(b, &[part])?;
                if !rest.is_empty() {
                    let (piece, ty) = (pieces[range.start], b.type_of(pieces[range.start]));
                    new = vec![b.emit(inst.op, ty, &[&[new[0], piece], rest].concat())];
                }
                pieces.splice(range, new);
                pieces
            }
            Op::CompositeConstruct | Op::CopyObject => self.pieces_of(b, inst.args)?,
            Op::CopyLogical => {
                let (mut likes, undefined) = (Vec::new(), b.module.consts.undef(inst.ty));
                self.spell(b, undefined, &mut likes)?;
                let pieces = self.pieces_of(b, inst.args)?;
                let convert = |(piece, like)| match b.type_of(like) {
                    ty if ty == b.type_of(piece) => piece,
                    ty => b.emit(Op::CopyLogical, ty, &[piece]),
                };
                pieces.into_iter().zip(likes).map(convert).collect()
            }
            op => bail!(b.span, "GLSL ES 1.00 cannot express {op} with an array for an operand"),
        })
    }

    fn store(&mut self, b: &mut Rewriter<'_>, pointer: Value, old: Value) -> Result<()> {
        for (place, piece) in self.places(b, pointer)?.into_iter().zip(self.pieces_of(b, &[old])?) {
            if !b.module.consts.is_undef(piece) {
                b.store(place, piece);
            }
        }
        Ok(())
    }

    /// The pieces that some indices lead to in an old value, and the indices that go on inside a single piece.
    fn locate<'a>(&self, b: &Rewriter<'_>, whole: Value, mut indices: &'a [Value]) -> (Range<usize>, &'a [Value]) {
        let (mut ty, mut start) = (b.module.type_of(b.old(), whole), 0_usize);
        let count = |ty| self.counts.get(&ty).copied().unwrap_or(1);
        while self.is_dissolved(ty)
            && let Some(index) = indices.split_off_first().map(|index| index.literal() as usize)
        {
            let part = b.module.types.part(ty, index as u32).unwrap_or(TypeId::F32);
            let before = match b.module.types.as_struct(ty) {
                Some(definition) => {
                    definition.members[..index].iter().map(|it| count(it.ty)).fold(0, usize::saturating_add)
                }
                None => count(part).saturating_mul(index),
            };
            (ty, start) = (part, start.saturating_add(before));
        }
        (start..start.saturating_add(count(ty)), indices)
    }

    /// The pieces of some old operands, one after another.
    fn pieces_of(&mut self, b: &mut Rewriter<'_>, operands: &[Value]) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        for &operand in operands {
            match operand.as_inst().and_then(|id| self.pieces.get(&id)) {
                Some(pieces) => {
                    let Some(left) = self.budget.checked_sub(pieces.len() as u32) else {
                        bail!(b.span, "GLSL ES 1.00 needs arrays copied element by element, and these are too many");
                    };
                    self.budget = left;
                    all.extend(pieces);
                }
                None => self.spell(b, b.map(operand), &mut all)?,
            }
        }
        Ok(all)
    }

    /// Appends the pieces of a constant, or a value that is its own only piece.
    fn spell(&mut self, b: &mut Rewriter<'_>, value: Value, pieces: &mut Vec<Value>) -> Result<()> {
        let ty = b.type_of(value);
        if !self.is_dissolved(ty) {
            pieces.push(value);
            return Ok(());
        }
        for index in 0..spend(b, ty, &mut self.budget)? {
            let part = match (b.module.consts.get(value), b.module.types.part(ty, index)) {
                (Some(Const::Undef), Some(part)) => b.module.consts.undef(part),
                (Some(Const::SpecComposite(parts)), _) => parts[index as usize],
                (Some(Const::Composite(_) | Const::Null), _) => part_of(b, value, index),
                _ => {
                    bail!(b.span, "GLSL ES 1.00 cannot express an array that is computed from specialization constants")
                }
            };
            self.spell(b, part, pieces)?;
        }
        Ok(())
    }

    /// The pointers to the pieces of what a pointer points to.
    fn places(&mut self, b: &mut Rewriter<'_>, pointer: Value) -> Result<Vec<Value>> {
        let ty = b.pointee(pointer);
        if !self.is_dissolved(ty) {
            return Ok(vec![pointer]);
        }
        let mut places = Vec::new();
        for index in 0..spend(b, ty, &mut self.budget)? {
            let part = b.access_at(pointer, index);
            places.extend(self.places(b, part)?);
        }
        Ok(places)
    }
}
