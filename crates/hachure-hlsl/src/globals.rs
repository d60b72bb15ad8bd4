//! The declarations of resources and variables.

use crate::dialect::Hlsl;
use hachure_ir::{Decoration, Global, GlobalId, StorageClass, Type, Value};
use hachure_passes::legalize::query::{is_resource, is_varying};
use hachure_passes::legalize::resources::{Usage, is_coherent};
use hachure_text::{Prec, Printer, is_table};

/// The class of a resource's register.
pub(crate) fn class_of(global: &Global) -> &'static str {
    global.note.as_ref().and_then(|note| note.slot_class).unwrap_or_default()
}

impl Hlsl<'_> {
    pub fn globals(&self, p: &mut Printer<'_>) {
        let module = p.module;
        for (id, global) in module.globals().filter(|&(id, it)| !is_varying(it) && self.lowered.resources.is_used(id)) {
            p.span = global.span;
            match global.class {
                _ if is_resource(module, global) => self.resource(p, id),
                StorageClass::Workgroup => {
                    p.put("groupshared ");
                    self.typed_name(p, global.ty, p.names.globals[id.index()]);
                }
                StorageClass::Private => {
                    p.put(if is_table(global) { "static const " } else { "static " });
                    self.typed_name(p, global.ty, p.names.globals[id.index()]);
                    p.put(" = ");
                    if let Some(value) = global.init { p.initializer(value) } else { p.zero(global.ty, Prec::Lowest) }
                }
                class => p.refuse(format_args!("the storage class {class}")),
            }
            p.put(";\n");
        }
    }

    fn resource(&self, p: &mut Printer<'_>, id: GlobalId) {
        let (module, global) = (p.module, &p.module[id]);
        let (element, class) = (module.types.innermost(global.ty), class_of(global));
        p.put(if class == "u" && is_coherent(module, global) { "globallycoherent " } else { "" });
        match (module.types.as_image(element), class) {
            (Some(image), _) => self.texture_type(p, &image, class == "u"),
            (_, "s") if self.lowered.resources.usage(id).contains(Usage::COMPARES) => p.put("SamplerComparisonState"),
            (_, "s") => p.put("SamplerState"),
            (_, "t") => p.put("ByteAddressBuffer"),
            (_, "u") => p.put("RWByteAddressBuffer"),
            _ if element == global.ty => p.put("cbuffer"),
            _ => {
                p.put("ConstantBuffer<");
                p.type_name(element);
                p.put(">");
            }
        }
        p.put(" ");
        p.global_name(id);
        p.lengths(global.ty);
        p.put(" : register(");
        p.numbered(class, global.decorations.get(Decoration::Binding).unwrap_or(0), "");
        global
            .decorations
            .get(Decoration::DescriptorSet)
            .filter(|&set| set > 0)
            .into_iter()
            .for_each(|set| p.numbered(", space", set, ""));
        p.put(")");
        // A cbuffer's members would be global names, so it holds one struct.
        if class == "b" && element == global.ty {
            p.put(" { ");
            self.typed_name(p, element, p.names.globals[id.index()]);
            p.put("; }");
        }
    }

    /// A global that is no input or output, or a part of one.
    pub fn resource_place(&self, p: &mut Printer<'_>, id: GlobalId, mut indices: &[Value]) {
        let mut ty = p.module[id].ty;
        p.global_name(id);
        while self.lowered.has_divergent_indices
            && is_resource(p.module, &p.module[id])
            && let (Type::Array { element, .. }, Some((&index, rest))) = (p.module.types.get(ty), indices.split_first())
        {
            if index.is_const() {
                p.subscript(ty, index);
            } else {
                p.put("[NonUniformResourceIndex(");
                p.index(index);
                p.put(")]");
            }
            (ty, indices) = (element, rest);
        }
        p.subscripts(ty, indices);
    }
}
