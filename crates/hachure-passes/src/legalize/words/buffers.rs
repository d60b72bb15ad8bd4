//! Declares a buffer as words, where the target cannot declare its layout.

use super::{Address, UVEC4, access};
use crate::legalize::copies::split_accesses;
use crate::legalize::edit::{report, retire, rewrite_all};
use crate::legalize::lowerings;
use crate::legalize::query::{ByteOffset, byte_offset, trace, with_innermost};
use hachure_ir::layout::reach;
use hachure_ir::{
    Args, Builder, Const, Decoration, Decorations, GlobalId, Member, Module, Op, Result, Struct, Type, TypeId, Value,
};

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

/// The offset, the length and the stride of the array that ends a type, if its length can be specialized.
fn growing_end(module: &Module, ty: TypeId) -> Option<(u32, Value, u32)> {
    let (start, last) = match module.types.get(ty) {
        Type::Array { len: Some(len), stride, .. } if module.consts.is_spec(len) => return Some((0, len, stride)),
        Type::Array { element, stride, .. } => (module.part_count(ty)?.saturating_sub(1).checked_mul(stride), element),
        Type::Struct(id) => {
            module.types[id].members.iter().map(|it| (it.decorations.get(Decoration::Offset), it.ty)).max()?
        }
        _ => return None,
    };
    let (offset, len, stride) = growing_end(module, last)?;
    Some((offset.saturating_add(start?), len, stride))
}

/// How many vectors of four words cover a block.
fn count_vectors(module: &mut Module, block: TypeId) -> Value {
    if let Some((offset, len, stride)) = growing_end(module, block) {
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
