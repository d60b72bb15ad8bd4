//! Moves atomic counters into storage buffers, of which drivers have more, and on which ES has all arithmetic.

use super::edit::{emit_like, report, retire, rewrite_all};
use super::lowerings;
use super::query::{globals_where, trace};
use hachure_ir::{
    Args, Decoration, Decorations, GlobalId, Member, Module, Op, Result, Scalar, StorageClass, Struct, Symbol, Type,
    TypeId, ensure,
};

/// Makes each counter binding a buffer of words, in which every counter keeps its offset.
///
/// Its binding is the counters' plus `first_binding`.
pub fn store_counters_in_buffers(module: &mut Module, first_binding: u32) -> Result<()> {
    let counters = globals_where(module, |global| global.class == StorageClass::AtomicCounter);
    if counters.is_empty() {
        return Ok(());
    }
    let binding_of = |module: &Module, id: GlobalId| module[id].decorations.get(Decoration::Binding).unwrap_or(0);
    let mut buffers = rustc_hash::FxHashMap::default();
    for &id in &counters {
        ensure!(module.types.innermost(module[id].ty) == TypeId::U32, module[id].span, "a counter must be a `uint`");
        let binding = binding_of(module, id);
        buffers.entry(binding).or_insert_with(|| add_buffer(module, binding, first_binding));
    }
    rewrite_all(module, |b, inst| {
        let Some(&pointer) = inst.args.first().filter(|_| inst.op.is_atomic()) else { return Ok(None) };
        let (root, indices) = trace(b.body(), pointer);
        let Some(id) = root.as_global().filter(|id| counters.binary_search(id).is_ok()) else { return Ok(None) };
        let (mut ty, mut element) = (b.module[id].ty, None);
        for index in indices {
            let (length, index) = (b.module.default_length(ty).unwrap_or(1), b.convert(index, Scalar::U32));
            let before = element.map(|outer| b.binary_number(Op::IMul, outer, length.into()));
            element = Some(before.map_or(index, |before| b.binary(Op::IAdd, before, index)));
            ty = b.module.types.part(ty, 0).unwrap_or(ty);
        }
        let offset = b.module[id].decorations.get(Decoration::Offset).unwrap_or(0);
        let (buffer, first) = (buffers[&binding_of(b.module, id)], b.u32(offset / 4));
        let path = [b.i32(0), element.map_or(first, |element| b.binary(Op::IAdd, first, element))];
        let mut args = Args::from_slice(inst.args);
        args[0] = b.access(buffer.into(), &path);
        Ok(Some(emit_like(b, inst, &args)))
    })?;
    retire(module, &counters)
}

fn add_buffer(module: &mut Module, binding: u32, first_binding: u32) -> GlobalId {
    let [name, member] = ["Counters", "counters"].map(|stem| module.strings.add(&format!("hachure_{stem}{binding}")));
    let ty = module.types.intern(Type::Array { element: TypeId::U32, len: None, stride: 4 });
    let with = |kind, operands: &[u32]| Decorations::default().with(kind, operands);
    let members = vec![Member { name: member, ty, decorations: with(Decoration::Offset, &[0]) }];
    let block = module.types.add_struct(Struct { name, decorations: with(Decoration::Block, &[]), members });
    let id = module.add_global(Symbol::NONE, StorageClass::StorageBuffer, block, with(Decoration::Binding, &[binding]));
    report(module, id, lowerings::COUNTERS_AS_BUFFER);
    module[id].decorations.set(Decoration::Binding, first_binding.saturating_add(binding));
    id
}
