//! Reads and writes a buffer or a variable as plain words, where the target cannot declare its layout or its type.

use super::atomics::update_by_exchange;
use super::copies::{part_of, split_accesses, split_where};
use super::edit::{MAX_PARTS, emit_like, report, retire, rewrite_all, rewrite_ops};
use super::lowerings;
use super::query::{
    ByteOffset, byte_offset, contains, globals_where, has_specializable_length, part_stride, runtime_array, trace,
    with_innermost,
};
use hachure_ir::layout::reach;
use hachure_ir::{
    Args, Body, Builder, Const, Decoration, Decorations, GlobalId, Inst, Member, Module, Op, Result, Scalar, Scope,
    StorageClass, Struct, Type, TypeId, Value, bail, op_set,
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

/// Replaces some blocks, which are sorted, by arrays of `uint`, or for uniform buffers `uvec4`, over the same bytes.
pub fn view_buffers_as_words(module: &mut Module, olds: &[GlobalId]) -> Result<()> {
    if olds.is_empty() {
        return Ok(());
    }
    let views: Vec<GlobalId> = olds.iter().map(|&id| add_view(module, id)).collect();
    split_accesses(module, olds)?;
    rewrite_all(module, |b, inst| {
        let pointer = inst.args.first().filter(|_| !inst.op.is_access_chain() && inst.op != Op::CopyObject);
        let Some((root, indices)) = pointer.map(|&pointer| trace(b.body(), pointer)) else { return Ok(None) };
        let Some(at) = root.as_global().and_then(|id| olds.binary_search(&id).ok()) else { return Ok(None) };
        let address = locate(b, olds[at], views[at], &indices);
        access(b, inst, address).map(Some)
    })?;
    retire(module, olds)
}

fn add_view(module: &mut Module, id: GlobalId) -> GlobalId {
    let (old, block) = (module[id].clone(), module.types.innermost(module[id].ty));
    let words = if module.is_storage_buffer(&old) {
        Type::Array { element: TypeId::U32, len: None, stride: 4 }
    } else {
        Type::Array { element: UVEC4, len: Some(count_vectors(module, block)), stride: 16 }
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

/// How many vectors of four words cover a block. It grows with a last member whose length can be specialized.
fn count_vectors(module: &mut Module, block: TypeId) -> Value {
    let members = module.types.as_struct(block).into_iter().flat_map(|it| &it.members);
    let last = members.map(|it| (it.decorations.get(Decoration::Offset), it.ty)).max();
    if let Some((Some(offset), ty)) = last
        && let Type::Array { len: Some(len), stride, .. } = module.types.get(ty)
        && module.consts.is_spec(len)
    {
        let steps = [(Op::IMul, stride), (Op::IAdd, offset.saturating_add(15)), (Op::ShiftRightLogical, 4)];
        return steps.into_iter().fold(len, |value, (op, number)| {
            let ty = module.consts.type_of(len);
            let operands = [value, module.consts.scalar(ty, number.into())];
            module.consts.add_spec(ty, Const::SpecOp(op, &operands), Default::default())
        });
    }
    let vectors = reach(module, block, &Decorations::default()).div_ceil(16).max(1);
    module.consts.u32(vectors)
}

/// Whether [`keep_variables_as_words`] takes a type.
pub fn can_be_words(module: &Module, ty: TypeId) -> bool {
    (1..MAX_PARTS).contains(&packed_size(module, ty))
        && !contains(module, ty, &|leaf| !leaf.is_bool() && leaf.bits() < 32)
        && !has_specializable_length(module, ty)
}

/// Replaces each variable of some classes and types by an array of `uint`. No call may be given a pointer into one.
pub fn keep_variables_as_words(module: &mut Module, types: &[(StorageClass, TypeId)]) -> Result<()> {
    let chosen = |module: &Module, pointer: TypeId| module.types.as_pointer(pointer).filter(|it| types.contains(it));
    let is_initialized =
        |module: &Module, _: &Body, inst: Inst<'_>| !inst.args.is_empty() && chosen(module, inst.ty).is_some();
    rewrite_ops(module, &op_set!(Variable), &is_initialized, &mut |b, inst| {
        Ok(is_initialized(b.module, b.body(), inst).then(|| {
            let variable = emit_like(b, inst, &[]);
            b.store(variable, inst.args[0]);
            variable
        }))
    })?;
    split_where(module, &|module: &Module, body: &Body, pointer| {
        let pointee = module.types.as_pointer(module.type_of(body, pointer));
        chosen(module, module.type_of(body, body.root(pointer))).is_some()
            && pointee.is_some_and(|(_, ty)| !ty.is_numeric())
    })?;
    let olds = globals_where(module, |global| types.contains(&(global.class, global.ty)));
    let mut views = Vec::new();
    for &id in &olds {
        let mut view = module[id].clone();
        let (class, ty) = (view.class, packed_type(module, view.ty));
        view.init = view.init.map(|init| {
            let mut words = Vec::new();
            push_words(module, init, &mut words);
            module.consts.composite(ty, &words)
        });
        let view = module.push_global(view);
        module.retype_global(view, class, ty);
        views.push((Value::from(id), Value::from(view)));
    }
    rewrite_all(module, |b, inst| {
        if let Some((_, ty)) = chosen(b.module, inst.ty).filter(|_| inst.op == Op::Variable) {
            let (ty, name) = (packed_type(b.module, ty), b.old().name(inst.id));
            let (old, view) = (emit_like(b, inst, inst.args), b.variable(ty));
            b.name(view, name);
            views.push((old, view));
            return Ok(Some(old));
        }
        let pointer = inst.args.first().filter(|_| matches!(inst.op, Op::Load | Op::Store) || inst.op.is_atomic());
        let Some((root, indices)) = pointer.map(|&pointer| trace(b.body(), pointer)) else { return Ok(None) };
        let Some((_, ty)) = chosen(b.module, b.type_of(root)) else { return Ok(None) };
        // Functions number their variables alike, and the current one's come last.
        let Some(&(_, words)) = views.iter().rfind(|&&(old, _)| old == root) else { return Ok(None) };
        let address = locate_packed(b, words, ty, &indices);
        access(b, inst, address).map(Some)
    })?;
    retire(module, &olds)
}

/// The bytes of a type without any padding.
fn packed_size(module: &Module, ty: TypeId) -> u32 {
    module.count_leaves(ty, |leaf| leaf.columns() * leaf.lanes() * leaf.bits().max(32) / 8)
}

fn packed_type(module: &mut Module, ty: TypeId) -> TypeId {
    let len = module.consts.u32(packed_size(module, ty) / 4);
    module.types.intern(Type::Array { element: TypeId::U32, len: Some(len), stride: 0 })
}

fn push_words(module: &mut Module, constant: Value, words: &mut Vec<Value>) {
    if let Some(Const::Composite(_)) = module.consts.get(constant) {
        return module.consts.parts(constant).into_iter().for_each(|part| push_words(module, part, words));
    }
    let bits = module.consts.bits(constant).unwrap_or(0);
    for word in 0..packed_size(module, module.consts.type_of(constant)) / 4 {
        words.push(module.consts.u32(bits.unbounded_shr(word * 32) as u32));
    }
}

fn locate_packed(b: &mut Builder<'_>, words: Value, mut ty: TypeId, indices: &[Value]) -> Address {
    let mut address = Address { words, computed: None, known: 0, column_stride: 0, lane_stride: 0 };
    for &index in indices {
        let known = b.module.consts.as_u32(index);
        let part = b.module.types.part(ty, known.unwrap_or(0)).unwrap_or(ty);
        let size = packed_size(b.module, part);
        address = match (known, b.module.types.as_struct(ty)) {
            (Some(known), Some(it)) => {
                address.plus(it.members[..known as usize].iter().map(|it| packed_size(b.module, it.ty)).sum())
            }
            (Some(known), None) => address.plus(known.wrapping_mul(size)),
            (None, _) => address.indexed(b, index, size),
        };
        ty = part;
    }
    Address { column_stride: packed_size(b.module, ty) / ty.columns().max(1), ..address }
}

impl Address {
    fn indexed(self, b: &mut Builder<'_>, index: Value, stride: u32) -> Address {
        let index = b.convert(index, Scalar::U32);
        let bytes = b.binary_number(Op::IMul, index, stride.into());
        Address { computed: Some(self.computed.map_or(bytes, |sum| b.binary(Op::IAdd, sum, bytes))), ..self }
    }

    /// The distance between the parts of a matrix or vector.
    fn stride(&self, ty: TypeId) -> u32 {
        part_stride(ty, self.column_stride, self.lane_stride)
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
    let ByteOffset { known, terms, column_stride, lane_stride } = byte_offset(b.module, ty, indices);
    let start = Address { words, computed: None, known, column_stride, lane_stride };
    terms.into_iter().fold(start, |address, (index, stride)| address.indexed(b, index, stride))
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
        Op::AtomicSMin | Op::AtomicSMax | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
            if ty.bits() == 32 =>
        {
            let word = address.word(b);
            Ok(update_by_exchange(b, inst, word))
        }
        op if op.is_atomic() && ty.bits() == 32 => {
            let cast = |&operand: &Value| b.bitcast(operand, Scalar::U32);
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

fn length(b: &mut Builder<'_>, inst: Inst<'_>, address: Address, block: TypeId) -> Value {
    let (offset, stride) = runtime_array(b.module, block, inst);
    let (view, mut indices) = trace(b.body(), address.words);
    indices.pop();
    let view = b.access(view, &indices);
    let words = b.emit(Op::ArrayLength, TypeId::U32, &[view, hachure_ir::lit(0)]);
    let bytes = b.binary_number(Op::IMul, words, 4.0);
    let rest = b.binary_number(Op::ISub, bytes, offset.into());
    let count = b.binary_number(Op::UDiv, rest, stride.into());
    b.convert(count, inst.ty.scalar().unwrap_or(Scalar::U32))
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
