//! Reads and writes a buffer as plain words where the target cannot declare its layout.

use super::copies::{part_of, split_accesses};
use super::edit::{emit_like, report, retire, rewrite_all};
use super::lowerings;
use super::query::{globals_where, trace, with_innermost};
use hachure_ir::layout::{Major, reach};
use hachure_ir::{
    Args, Builder, Decoration, Decorations, Global, GlobalId, Inst, Member, Module, Op, Result, Scalar, Scope, Struct,
    Type, TypeId, Value, bail,
};

const UVEC4: TypeId = Scalar::U32.vector(4);

/// Where a value lies in a buffer of words.
#[derive(Clone, Copy)]
struct Address {
    /// The pointer to the array of words, or in a uniform buffer of vectors of four.
    words: Value,
    /// The part of the offset in bytes that is computed, and the part that is known.
    computed: Option<Value>,
    known: u32,
    /// The bytes from one column of a matrix to the next, and from one lane to the next, or 0 if they touch.
    column_stride: u32,
    lane_stride: u32,
}

/// Replaces the buffers that `is_unfit` picks by arrays of `uint`, or for uniform buffers `uvec4`, over the same bytes.
pub fn view_buffers_as_words(module: &mut Module, is_unfit: &dyn Fn(&Module, &Global) -> bool) -> Result<()> {
    let is_block = |global: &Global| module.types.as_struct(module.types.innermost(global.ty)).is_some();
    let olds = globals_where(module, |it| it.class.is_buffer() && is_block(it) && is_unfit(module, it));
    if olds.is_empty() {
        return Ok(());
    }
    let views: Vec<GlobalId> = olds.iter().map(|&id| add_view(module, id)).collect();
    split_accesses(module, &olds)?;
    rewrite_all(module, |b, inst| {
        let pointer = inst.args.first().filter(|_| !inst.op.is_access_chain() && inst.op != Op::CopyObject);
        let Some((root, indices)) = pointer.map(|&pointer| trace(b.body(), pointer)) else { return Ok(None) };
        let Some(at) = root.as_global().and_then(|id| olds.binary_search(&id).ok()) else { return Ok(None) };
        let address = locate(b, olds[at], views[at], &indices);
        access(b, inst, address).map(Some)
    })?;
    retire(module, &olds)
}

fn add_view(module: &mut Module, id: GlobalId) -> GlobalId {
    let (old, block) = (module[id].clone(), module.types.innermost(module[id].ty));
    let words = if module.is_storage_buffer(&old) {
        Type::Array { element: TypeId::U32, len: None, stride: 4 }
    } else {
        let vectors = reach(module, block, &Decorations::default()).div_ceil(16).max(1);
        Type::Array { element: UVEC4, len: Some(module.consts.u32(vectors)), stride: 16 }
    };
    let definition = module.types.as_struct(block).cloned().unwrap_or_default();
    // What all members promise holds for the words.
    let mut decorations = Decorations::default().with(Decoration::Offset, &[0]);
    let has = |kind| definition.members.iter().map(move |member| member.decorations.has(kind));
    [Decoration::Coherent, Decoration::Volatile]
        .into_iter()
        .filter(|&it| has(it).any(|it| it))
        .for_each(|it| decorations.add(it));
    if has(Decoration::NonWritable).all(|it| it) {
        decorations.add(Decoration::NonWritable);
    }
    let name = module.strings.add(&format!("{}_words", &module[definition.name]));
    let members = vec![Member { name, ty: module.types.intern(words), decorations }];
    let block = module.types.add_struct(Struct { members, ..definition });
    let (class, ty) = (old.class, with_innermost(module, old.ty, block));
    let view = module.push_global(old);
    module.retype_global(view, class, ty);
    report(module, view, lowerings::BUFFER_AS_WORDS);
    view
}

fn byte_count(ty: TypeId) -> u32 {
    if ty.is_bool() { 4 } else { ty.bits() / 8 }
}

impl Address {
    /// The distance between the parts of a matrix or vector.
    fn stride(&self, ty: TypeId) -> u32 {
        let stride = if ty.is_matrix() { self.column_stride } else { self.lane_stride };
        if stride == 0 { byte_count(ty) } else { stride }
    }

    fn plus(self, bytes: u32) -> Address {
        Address { known: self.known.wrapping_add(bytes), ..self }
    }

    /// The offset, shifted right and masked.
    fn field(self, b: &mut Builder<'_>, shift: u32, mask: u32) -> Value {
        let Some(computed) = self.computed else { return b.u32(self.known >> shift & mask) };
        let mut value = computed;
        for (op, operand, is_idle) in
            [(Op::IAdd, self.known, 0), (Op::ShiftRightLogical, shift, 0), (Op::BitwiseAnd, mask, u32::MAX)]
        {
            if operand != is_idle {
                value = b.binary_number(op, value, operand.into());
            }
        }
        value
    }

    /// The pointer to the word that holds its first byte.
    fn word(self, b: &mut Builder<'_>) -> Value {
        if b.module.types.part(b.pointee(self.words), 0) == Some(UVEC4) {
            let indices = [self.field(b, 4, u32::MAX), self.field(b, 2, 3)];
            return b.access(self.words, &indices);
        }
        let index = self.field(b, 2, u32::MAX);
        b.access(self.words, &[index])
    }

    /// The first bit within that word.
    fn bit(self, b: &mut Builder<'_>) -> Value {
        let byte = self.field(b, 0, 3);
        b.binary_number(Op::IMul, byte, 8.0)
    }
}

fn locate(b: &mut Builder<'_>, old: GlobalId, view: GlobalId, mut indices: &[Value]) -> Address {
    let (mut ty, mut outer) = (b.module[old].ty, Args::new());
    while let Type::Array { element, .. } = b.module.types.get(ty) {
        outer.extend(indices.split_off_first().copied());
        ty = element;
    }
    outer.push(b.i32(0));
    let words = b.access(view.into(), &outer);
    let mut address = Address { words, computed: None, known: 0, column_stride: 0, lane_stride: 0 };
    for &index in indices {
        let known = b.module.consts.as_u32(index);
        let stride = match b.module.types.get(ty) {
            Type::Struct(id) => {
                let member = &b.module.types[id].members[known.unwrap_or(0) as usize].decorations;
                let (stride, is_by_rows) =
                    (member.get(Decoration::MatrixStride).unwrap_or(0), Major::of(member) == Major::Row);
                (address.column_stride, address.lane_stride) = if is_by_rows { (0, stride) } else { (stride, 0) };
                address = address.plus(member.get(Decoration::Offset).unwrap_or(0));
                0
            }
            Type::Array { stride, .. } => stride,
            _ => address.stride(ty),
        };
        if let Some(known) = known {
            address = address.plus(known.wrapping_mul(stride));
        } else {
            let index = b.convert(index, Scalar::U32);
            let bytes = b.binary_number(Op::IMul, index, stride.into());
            address.computed = Some(address.computed.map_or(bytes, |sum| b.binary(Op::IAdd, sum, bytes)));
        }
        ty = b.module.types.part(ty, known.unwrap_or(0)).unwrap_or(ty);
    }
    address
}

fn access(b: &mut Builder<'_>, inst: Inst<'_>, address: Address) -> Result<Value> {
    let ty = b.pointee(inst.args[0]);
    match inst.op {
        Op::Load if ty.is_numeric() => Ok(load(b, address, ty)),
        Op::Store if ty.is_numeric() => {
            store(b, address, inst.args[1]);
            Ok(Value::NONE)
        }
        Op::ArrayLength if b.module.part_count(b.pointee(address.words)).is_none() => Ok(length(b, inst, address, ty)),
        Op::AtomicSMin | Op::AtomicSMax if ty.is_int() && ty.bits() == 32 => Ok(signed_extreme(b, inst, address)),
        op if op.is_atomic() && ty.is_int() && ty.bits() == 32 => {
            let cast = |&operand: &Value| {
                if b.type_of(operand) == TypeId::I32 { b.bitcast(operand, Scalar::U32) } else { operand }
            };
            let values = inst.args.len() - [Op::AtomicCompareExchange].iter().filter(|&&it| it == op).count() - 1;
            let mut args = Args::from_slice(&inst.args[..values.max(3)]);
            args.extend(inst.args[values.max(3)..].iter().map(cast).collect::<Args>());
            args[0] = address.word(b);
            if inst.ty == TypeId::VOID {
                return Ok(emit_like(b, inst, &args));
            }
            let old = b.emit(op, TypeId::U32, &args);
            Ok(b.bitcast(old, inst.ty.scalar().unwrap_or(Scalar::U32)))
        }
        op => bail!(b.span, "the target cannot express {op} on a buffer of this layout"),
    }
}

/// The words are unsigned, so a signed minimum or maximum is swapped in until no other invocation came between.
fn signed_extreme(b: &mut Builder<'_>, inst: Inst<'_>, address: Address) -> Value {
    let &[_, scope, semantics, operand] = inst.args else { unreachable!("an atomic with one operand") };
    let (pointer, zero, operand) = (address.word(b), b.u32(0), b.bitcast(operand, Scalar::I32));
    let (label, expected) = b.begin_loop(&[zero]);
    let old = b.bitcast(expected[0], Scalar::I32);
    let new = b.binary(if inst.op == Op::AtomicSMin { Op::SMin } else { Op::SMax }, old, operand);
    let new = b.bitcast(new, Scalar::U32);
    let found = b.emit(Op::AtomicCompareExchange, TypeId::U32, &[pointer, scope, semantics, zero, new, expected[0]]);
    let is_done = b.compare(Op::IEqual, found, expected[0]);
    b.begin_if(is_done);
    b.exit(label, &[found]);
    b.end();
    b.continue_loop(label, &[found]);
    let next = b.begin_continuing();
    b.repeat(&next);
    let old = b.end()[0];
    b.bitcast(old, inst.ty.scalar().unwrap_or(Scalar::I32))
}

fn length(b: &mut Builder<'_>, inst: Inst<'_>, address: Address, block: TypeId) -> Value {
    let member = b.module.types.as_struct(block).map(|it| &it.members[inst.args[1].literal() as usize]);
    let offset = member.and_then(|it| it.decorations.get(Decoration::Offset)).unwrap_or(0);
    let stride = member.map(|it| if let Type::Array { stride, .. } = b.module.types.get(it.ty) { stride } else { 0 });
    let (view, mut indices) = trace(b.body(), address.words);
    indices.pop();
    let view = b.access(view, &indices);
    let words = b.emit(Op::ArrayLength, TypeId::U32, &[view, hachure_ir::lit(0)]);
    let bytes = b.binary_number(Op::IMul, words, 4.0);
    let rest = b.binary_number(Op::ISub, bytes, offset.into());
    b.binary_number(Op::UDiv, rest, stride.unwrap_or(0).max(1).into())
}

fn load(b: &mut Builder<'_>, address: Address, ty: TypeId) -> Value {
    if let Some((count, part)) = b.module.part_count(ty).zip(b.module.types.part(ty, 0)) {
        let parts: Args =
            (0..count).map(|index| load(b, address.plus(index.wrapping_mul(address.stride(ty))), part)).collect();
        return b.construct(ty, &parts);
    }
    let (scalar, pointer) = (ty.scalar().unwrap_or(Scalar::U32), address.word(b));
    let word = b.load(pointer);
    match scalar.bits() {
        1 => b.convert(word, scalar),
        32 => b.bitcast(word, scalar),
        64 => {
            let high = load(b, address.plus(4), TypeId::U32);
            let both = b.vector(&[word, high]);
            b.emit(Op::Bitcast, ty, &[both])
        }
        _ => {
            let bit = address.bit(b);
            let shifted = b.binary(Op::ShiftRightLogical, word, bit);
            let narrow = b.convert(shifted, scalar.to_int(false));
            b.bitcast(narrow, scalar)
        }
    }
}

fn store(b: &mut Builder<'_>, address: Address, value: Value) {
    let ty = b.type_of(value);
    if let Some(count) = b.module.part_count(ty) {
        for index in 0..count {
            let part = part_of(b, value, index);
            store(b, address.plus(index.wrapping_mul(address.stride(ty))), part);
        }
        return;
    }
    let scalar = ty.scalar().unwrap_or(Scalar::U32);
    if scalar.bits() == 64 {
        let both = b.emit(Op::Bitcast, Scalar::U32.vector(2), &[value]);
        return store(b, Address { lane_stride: 0, ..address }, both);
    }
    let (unsigned, pointer) = (b.bitcast(value, scalar.to_int(false)), address.word(b));
    let word = b.convert(unsigned, Scalar::U32);
    if matches!(scalar.bits(), 1 | 32) {
        return b.store(pointer, word);
    }
    // The rest of the word may be another invocation's.
    let (bit, mask) = (address.bit(b), b.u32(scalar.mask() as u32));
    let (mask, word) = (b.binary(Op::ShiftLeftLogical, mask, bit), b.binary(Op::ShiftLeftLogical, word, bit));
    let (others, scope, relaxed) = (b.unary(Op::Not, mask), b.u32(Scope::Device.0), b.u32(0));
    b.emit(Op::AtomicAnd, TypeId::U32, &[pointer, scope, relaxed, others]);
    b.emit(Op::AtomicOr, TypeId::U32, &[pointer, scope, relaxed, word]);
}
