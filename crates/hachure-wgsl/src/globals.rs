//! The declarations of resources, variables and overrides.

use crate::dialect::Wgsl;
use crate::types::Mode;
use hachure_ir::arith::to_f64;
use hachure_ir::{Const, Decoration, ExecutionModel, GlobalId, Scalar, StorageClass, Type, Value};
use hachure_passes::legalize::query::is_varying;
use hachure_passes::legalize::resources::Usage;
use hachure_text::{Prec, Printer};

/// The greatest id of an override.
const MAX_ID: u32 = 65_535;

impl Wgsl<'_> {
    pub fn globals(&self, p: &mut Printer<'_>) {
        let module = p.module;
        for (id, global) in module.globals().filter(|&(id, it)| !is_varying(it) && self.lowered.resources.is_used(id)) {
            p.span = global.span;
            if let Some(binding) = global.decorations.get(Decoration::Binding) {
                p.numbered("@group(", global.decorations.get(Decoration::DescriptorSet).unwrap_or(0), ") ");
                p.numbered("@binding(", binding, ") ");
            }
            self.address_space(p, id);
            p.global_name(id);
            p.put(": ");
            match (module.types.get(global.ty), module.types.as_image(global.ty)) {
                (_, Some(image)) => self.texture_type(p, id, &image),
                (Type::Sampler, _) if self.lowered.resources.usage(id).contains(Usage::COMPARES) => {
                    p.put("sampler_comparison")
                }
                (Type::Sampler, _) => p.put("sampler"),
                _ => self.whole_name(p, global.ty),
            }
            if let Some(value) = global.init.filter(|&value| !module.consts.is_undef(value)) {
                p.put(" = ");
                p.initializer(value);
            }
            p.put(";\n");
        }
    }

    fn address_space(&self, p: &mut Printer<'_>, id: GlobalId) {
        let (global, resources) = (&p.module[id], &self.lowered.resources);
        let is_written = resources.usage(id).contains(Usage::WRITTEN) && global.class != StorageClass::Private;
        if is_written && p.entry.model == ExecutionModel::Vertex {
            p.refuse("a vertex shader that writes to a buffer or an image");
        }
        match global.class {
            _ if p.module.is_storage_buffer(global) => {
                p.put("var<storage, ");
                p.put(Mode::of(p.module, resources, id).keyword());
                p.put("> ");
            }
            StorageClass::Uniform | StorageClass::PushConstant => p.put("var<uniform> "),
            StorageClass::UniformConstant => p.put("var "),
            StorageClass::Private => p.put("var<private> "),
            StorageClass::Workgroup => p.put("var<workgroup> "),
            class => p.refuse(format_args!("the storage class {class}")),
        }
    }

    /// Several constants may have one id, and only the first can be the override. If their defaults differ, it has none.
    pub fn declare_override(&self, p: &mut Printer<'_>, value: Value, id: u32, default: u64) {
        let (consts, ty) = (&p.module.consts, p.module.consts.type_of(value));
        let scalar = ty.scalar().unwrap_or(Scalar::U32);
        if id > MAX_ID || scalar.is_float() && !to_f64(scalar, default).is_finite() {
            p.refuse(format_args!("a specialization constant that is not finite, or has an id over {MAX_ID}"));
        }
        let namesakes =
            || consts.specs().iter().filter(|(_, info)| info.decorations.get(Decoration::SpecId) == Some(id));
        let first = namesakes().next().map_or(value, |&(first, _)| first);
        if first != value {
            p.begin_constant("override ", value);
            p.operand_as(first, ty, Prec::Lowest);
            if ty.is_float() != consts.type_of(first).is_float() {
                p.refuse("a float and an integer that are specialized by one id");
            }
        } else {
            p.numbered("@id(", id, ") ");
            p.begin_constant("override ", value);
            match namesakes().all(|&(other, _)| consts.get(other) == Some(Const::Spec(default))) {
                true => p.literal(scalar, default, Prec::Lowest),
                false => p.out.truncate(p.out.len() - " = ".len()),
            }
        }
        p.put(";\n");
    }
}
