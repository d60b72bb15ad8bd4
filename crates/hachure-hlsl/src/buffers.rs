//! Storage buffers, which are addressed by bytes: a `StructuredBuffer` packs by rules of its own.

use crate::dialect::Hlsl;
use hachure_ir::view::Store;
use hachure_ir::{Body, Inst, Module, Scalar, Type, TypeId, Value};
use hachure_passes::legalize::query::{ByteOffset, byte_offset, runtime_array, trace};
use hachure_text::{Prec, Printer};

fn is_in_buffer(module: &Module, body: &Body, pointer: Value) -> bool {
    body.root(pointer).as_global().is_some_and(|id| module.is_storage_buffer(&module[id]))
}

/// Whether a pointer points into a storage buffer.
pub(crate) fn is_addressed(p: &Printer<'_>, pointer: Value) -> bool {
    is_in_buffer(p.module, p.body, pointer)
}

/// The variable, how many indices pick a buffer from it, all indices, and where the others lead.
fn locate(module: &Module, body: &Body, pointer: Value) -> (Value, usize, hachure_ir::Args, ByteOffset) {
    let (root, indices) = trace(body, pointer);
    let (mut ty, mut outer) = (root.as_global().map_or(TypeId::VOID, |id| module[id].ty), 0);
    while let Type::Array { element, .. } = module.types.get(ty) {
        (ty, outer) = (element, outer + 1);
    }
    let outer = outer.min(indices.len());
    let offset = byte_offset(module, ty, &indices[outer..]);
    (root, outer, indices, offset)
}

/// Whether a pointer into a storage buffer points to more than a scalar, or a vector whose lanes touch.
pub(crate) fn needs_splitting(module: &Module, body: &Body, pointer: Value) -> bool {
    let pointee = module.types.as_pointer(module.type_of(body, pointer)).map_or(TypeId::VOID, |(_, pointee)| pointee);
    !pointee.is_scalar()
        && is_in_buffer(module, body, pointer)
        && (!pointee.is_vector() || locate(module, body, pointer).3.lane_stride != 0)
}

impl Hlsl<'_> {
    /// Prints `buffer.Method(offset`. `method` prints the name.
    pub fn open_method(&self, p: &mut Printer<'_>, pointer: Value, method: &dyn Fn(&mut Printer<'_>)) {
        let (root, outer, indices, offset) = locate(p.module, p.body, pointer);
        p.path(root, &indices[..outer]);
        p.put(".");
        method(p);
        p.put("(");
        for (at, &(index, stride)) in offset.terms.iter().enumerate() {
            p.put(if at > 0 { " + " } else { "" });
            p.operand_as(index, TypeId::U32, Prec::Product);
            p.numbered(" * ", stride, "u");
        }
        if offset.known > 0 || offset.terms.is_empty() {
            p.numbered(if offset.terms.is_empty() { "" } else { " + " }, offset.known, "u");
        }
    }

    /// `Load3` or `Store3` for words, and `Load<T>` or `Store<T>` for anything else.
    fn open_access(&self, p: &mut Printer<'_>, pointer: Value, name: &str, ty: TypeId) {
        self.open_method(p, pointer, &|p| {
            p.put(name);
            if ty.bits() == 32 {
                return p.shape(ty);
            }
            p.put("<");
            p.type_name(ty);
            p.put(">");
        });
    }

    pub fn load_bytes(&self, p: &mut Printer<'_>, pointer: Value, ty: TypeId) {
        let own = p.module.types.as_pointer(p.type_of(pointer)).map_or(ty, |(_, pointee)| pointee);
        let is_float = ty.scalar() == Some(Scalar::F32);
        p.put(if is_float { "asfloat(" } else { "" });
        let loaded = if own.bits() == 32 && !is_float { own.with_scalar(Scalar::U32) } else { own };
        let (is_cast, _) = p.open_cast(loaded, ty, Prec::Lowest);
        self.open_access(p, pointer, "Load", own);
        p.put(")");
        p.close(is_cast || is_float);
    }

    pub fn store_bytes(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Store { pointer, value, .. } = Store::unpack(inst.args);
        let ty = p.type_of(value);
        let is_float = ty.scalar() == Some(Scalar::F32);
        p.begin_statement();
        self.open_access(p, pointer, "Store", ty);
        p.put(if is_float { ", asuint(" } else { ", " });
        p.operand_as(value, if ty.bits() == 32 && !is_float { ty.with_scalar(Scalar::U32) } else { ty }, Prec::Lowest);
        p.put(if is_float { "))" } else { ")" });
        p.end_statement();
    }

    pub fn array_length(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let block = p.module.types.as_pointer(p.type_of(inst.args[0])).map_or(TypeId::VOID, |(_, block)| block);
        let ((offset, stride), bytes) = (runtime_array(p.module, block, inst), p.names.temporary());
        p.template("uint $0;", &[bytes]);
        p.begin_line();
        p.place(inst.args[0]);
        p.put(".GetDimensions(");
        p.name(bytes);
        p.put(");\n");
        p.begin_line();
        p.define(inst);
        p.put(if offset > 0 { "(max(" } else { "" });
        p.name(bytes);
        if offset > 0 {
            p.numbered(", ", offset, "u)");
            p.numbered(" - ", offset, "u)");
        }
        p.numbered(" / ", stride, "u;\n");
    }
}
