//! The entry point, whose parameters are the inputs and whose result holds the outputs.

use crate::dialect::{Needs, Wgsl};
use hachure_ir::{BuiltIn, Decoration, ExecutionModel, Global, GlobalId, Scalar, StorageClass, TypeId, Value};
use hachure_text::{Interpolation, Prec, Printer, Sampling};

/// Each built-in with its class, its name and what it needs. All integers among them are unsigned.
#[rustfmt::skip]
const BUILT_INS: [(BuiltIn, StorageClass, &str, Needs); 20] = {
    use {BuiltIn as B, StorageClass as Class};
    let core = Needs::empty();
    [
        (B::VertexIndex, Class::Input, "vertex_index", core),
        (B::InstanceIndex, Class::Input, "instance_index", core),
        (B::Position, Class::Output, "position", core),
        (B::ClipDistance, Class::Output, "clip_distances", Needs::CLIP_DISTANCES),
        (B::FragCoord, Class::Input, "position", core),
        (B::FrontFacing, Class::Input, "front_facing", core),
        (B::PrimitiveId, Class::Input, "primitive_index", Needs::PRIMITIVE_INDEX),
        (B::SampleId, Class::Input, "sample_index", core),
        (B::SampleMask, Class::Input, "sample_mask", core),
        (B::SampleMask, Class::Output, "sample_mask", core),
        (B::FragDepth, Class::Output, "frag_depth", core),
        (B::LocalInvocationId, Class::Input, "local_invocation_id", core),
        (B::LocalInvocationIndex, Class::Input, "local_invocation_index", core),
        (B::GlobalInvocationId, Class::Input, "global_invocation_id", core),
        (B::WorkgroupId, Class::Input, "workgroup_id", core),
        (B::NumWorkgroups, Class::Input, "num_workgroups", core),
        (B::SubgroupLocalInvocationId, Class::Input, "subgroup_invocation_id", Needs::SUBGROUPS),
        (B::SubgroupSize, Class::Input, "subgroup_size", Needs::SUBGROUPS),
        (B::SubgroupId, Class::Input, "subgroup_id", Needs::SUBGROUPS),
        (B::NumSubgroups, Class::Input, "num_subgroups", Needs::SUBGROUPS),
    ]
};

/// A global, or a part of one.
pub(crate) fn place(p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
    let global = &p.module[id];
    if global.class == StorageClass::Output {
        p.put("out.");
    }
    p.global_name(id);
    if !indices.is_empty() && global.decorations.built_in() != Some(BuiltIn::SampleMask) {
        p.subscripts(global.ty, indices);
    }
}

impl Wgsl<'_> {
    pub fn begin_entry_point(&self, p: &mut Printer<'_>) {
        p.put(match p.entry.model {
            ExecutionModel::Vertex => "@vertex",
            ExecutionModel::Fragment => "@fragment",
            _ => "@compute @workgroup_size(",
        });
        if p.entry.model == ExecutionModel::GLCompute {
            for index in 0..3 {
                p.comma(index);
                match p.entry.workgroup_size.map(|size| size[index]) {
                    Some(size) if p.module.consts.is_spec(size) => p.operand_as(size, TypeId::U32, Prec::Lowest),
                    size => p.number(size.and_then(|size| p.module.consts.as_u32(size)).unwrap_or(1)),
                }
            }
            p.put(")");
        }
        p.put("\nfn ");
        p.name(p.names.functions[p.function.index()]);
        let inputs = p.interface(StorageClass::Input);
        p.put(if inputs.is_empty() { "(" } else { "(\n" });
        inputs.iter().for_each(|&id| self.varying(p, id));
        p.put(if self.has_outputs { ") -> Outputs {\n    var out: Outputs;\n" } else { ") {\n" });
    }

    pub fn output_struct(&self, p: &mut Printer<'_>) {
        if self.has_outputs {
            p.put("struct Outputs {\n");
            p.interface(StorageClass::Output).iter().for_each(|&id| self.varying(p, id));
            p.put("};\n");
        }
    }

    fn varying(&self, p: &mut Printer<'_>, id: GlobalId) {
        let global = &p.module[id];
        p.span = global.span;
        p.refuse_fetching(global);
        p.put("    ");
        let ty = match global.decorations.built_in() {
            Some(which) => self.built_in(p, global, which),
            None => self.location(p, global),
        };
        p.global_name(id);
        p.put(": ");
        self.whole_name(p, ty);
        p.put(",\n");
    }

    /// Prints the attribute, and gives the type.
    fn built_in(&self, p: &mut Printer<'_>, global: &Global, which: BuiltIn) -> TypeId {
        let Some(&(.., name, needs)) = BUILT_INS.iter().find(|row| (row.0, row.1) == (which, global.class)) else {
            p.refuse(format_args!("the built-in {which} in this stage"));
            return TypeId::U32;
        };
        self.need(needs);
        if needs.contains(Needs::SUBGROUPS) {
            self.need_subgroups(p);
        }
        p.put("@builtin(");
        p.put(name);
        p.put(if which == BuiltIn::Position && global.decorations.has(Decoration::Invariant) {
            ") @invariant "
        } else {
            ") "
        });
        match which {
            BuiltIn::SampleMask => TypeId::U32,
            _ if global.ty.is_int() => global.ty.with_scalar(Scalar::U32),
            _ => global.ty,
        }
    }

    fn location(&self, p: &mut Printer<'_>, global: &Global) -> TypeId {
        let number = |kind| global.decorations.get(kind).unwrap_or(0);
        p.numbered("@location(", number(Decoration::Location), ") ");
        if global.class == StorageClass::Output && p.has_two_sources() {
            let is_colour = |it: &Global| it.class == StorageClass::Output && it.decorations.built_in().is_none();
            if p.module.globals().filter(|(_, it)| is_colour(it)).count() != 2 || number(Decoration::Location) != 0 {
                p.refuse("a second colour source, except with the first alone");
            }
            self.need(Needs::DUAL_SOURCES);
            p.numbered("@blend_src(", number(Decoration::Index), ") ");
        }
        match p.interpolation(global) {
            None | Some((Interpolation::Perspective, Sampling::Centre)) => {}
            Some((kind, sampling)) => {
                p.put(["@interpolate(perspective", "@interpolate(linear", "@interpolate(flat"][kind as usize]);
                p.put([") ", ", centroid) ", ", sample) "][sampling as usize]);
            }
        }
        global.ty
    }
}
