//! The entry point, and its inputs and outputs.

use crate::dialect::Msl;
use crate::reserved::FETCHED;
use crate::target::Feature;
use hachure_ir::{
    BuiltIn, Decoration, ExecutionMode, ExecutionModel, Global, GlobalId, Inst, Lowering, Op, Scalar, StorageClass,
    TypeId, Value,
};
use hachure_passes::legalize::edit::BuiltInPlace;
use hachure_passes::legalize::query::trace;
use hachure_passes::legalize::varyings::CLIP_LOCATIONS;
use hachure_text::{Interpolation, Prec, Printer, Sampling};

/// Each built-in with its attribute and what that needs. All integers among them are unsigned.
#[rustfmt::skip]
const BUILT_INS: [(BuiltIn, &str, Feature); 26] = {
    use BuiltIn as B;
    [
        (B::VertexIndex, "vertex_id", Feature::CORE),
        (B::InstanceIndex, "instance_id", Feature::CORE),
        (B::BaseVertex, "base_vertex", Feature::CORE),
        (B::BaseInstance, "base_instance", Feature::CORE),
        (B::Position, "position", Feature::CORE),
        (B::PointSize, "point_size", Feature::CORE),
        (B::ClipDistance, "clip_distance", Feature::CORE),
        (B::Layer, "render_target_array_index", Feature::LAYERS),
        (B::ViewportIndex, "viewport_array_index", Feature::LAYERS),
        (B::FragCoord, "position", Feature::CORE),
        (B::FrontFacing, "front_facing", Feature::CORE),
        (B::PointCoord, "point_coord", Feature::CORE),
        (B::PrimitiveId, "primitive_id", Feature::PRIMITIVE_ID),
        (B::SampleId, "sample_id", Feature::CORE),
        (B::SampleMask, "sample_mask", Feature::CORE),
        (B::FragDepth, "depth", Feature::CORE),
        (B::FragStencilRefEXT, "stencil", Feature::STENCIL),
        (B::GlobalInvocationId, "thread_position_in_grid", Feature::CORE),
        (B::LocalInvocationId, "thread_position_in_threadgroup", Feature::CORE),
        (B::LocalInvocationIndex, "thread_index_in_threadgroup", Feature::CORE),
        (B::WorkgroupId, "threadgroup_position_in_grid", Feature::CORE),
        (B::NumWorkgroups, "threadgroups_per_grid", Feature::CORE),
        (B::SubgroupSize, "threads_per_simdgroup", Feature::SIMD_GROUPS),
        (B::SubgroupLocalInvocationId, "thread_index_in_simdgroup", Feature::SIMD_GROUPS),
        (B::SubgroupId, "simdgroup_index_in_threadgroup", Feature::SIMD_GROUPS),
        (B::NumSubgroups, "simdgroups_per_threadgroup", Feature::SIMD_GROUPS),
    ]
};

/// The built-in that a variable is declared as. Distances that are handed on as ordinary values are none.
fn built_in(global: &Global) -> Option<BuiltIn> {
    global.decorations.built_in().filter(|_| !global.decorations.has(Decoration::Location))
}

/// Prints the name of the input that has the sample's number, and says whether there is one.
fn sample_id(p: &mut Printer<'_>) -> bool {
    BuiltInPlace::find(p.module, 0, StorageClass::Input, BuiltIn::SampleId)
        .map(|place| p.global_name(place.global))
        .is_some()
}

impl Msl<'_> {
    pub fn place_of(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        let global = &p.module[id];
        let which = if global.class == StorageClass::Input || global.class == StorageClass::Output {
            built_in(global)
        } else {
            None
        };
        match (global.class, which) {
            (_, Some(BuiltIn::HelperInvocation)) => {
                self.require(p, Feature::HELPERS);
                p.put("simd_is_helper_thread()");
            }
            (_, Some(BuiltIn::SamplePosition)) => {
                p.put("get_sample_position(");
                sample_id(p);
                p.put(")");
            }
            (class, which) => {
                p.put(if class == StorageClass::Output {
                    "out."
                } else {
                    if class == StorageClass::Input && which.is_none() { "in." } else { "" }
                });
                p.global_name(id);
            }
        }
        if self.lowered.interpolants.contains(&id) {
            match p.interpolation(global).map(|(_, sampling)| sampling) {
                Some(Sampling::Sample) => {
                    p.put(".interpolate_at_sample(");
                    sample_id(p);
                    p.put(")");
                }
                Some(Sampling::Centroid) => p.put(".interpolate_at_centroid()"),
                _ => p.put(".interpolate_at_center()"),
            }
        }
        if which != Some(BuiltIn::SampleMask) {
            self.subscripts(p, global.ty, indices);
        }
    }

    /// Before MSL 2.1, a packed vector's lanes have only numbers.
    fn subscripts(&self, p: &mut Printer<'_>, mut ty: TypeId, indices: &[Value]) {
        let mut is_packed = false;
        for &index in indices {
            let known = p.module.consts.as_u32(index);
            if let Some(member) = p.module.types.as_struct(ty).zip(known).map(|(it, at)| &it.members[at as usize]) {
                is_packed = member.decorations.has(Decoration::CPacked);
            }
            match known.filter(|_| is_packed && ty.is_vector()) {
                Some(lane) => p.element(ty, lane.min(ty.lanes() - 1)),
                None => ty = p.subscript(ty, index),
            }
        }
    }

    pub fn interpolate(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (root, indices) = trace(p.body, inst.args[0]);
        let Some(id) = root.as_global().filter(|id| self.lowered.interpolants.contains(id)) else {
            return p.load_plainly(inst.args[0], inst.ty);
        };
        p.put("in.");
        p.global_name(id);
        match inst.op {
            Op::InterpolateAtCentroid => p.put(".interpolate_at_centroid("),
            Op::InterpolateAtSample => {
                p.put(".interpolate_at_sample(");
                p.operand_as(inst.args[1], TypeId::U32, Prec::Lowest);
            }
            // Metal counts from the pixel's corner.
            _ => {
                p.put(".interpolate_at_offset(");
                p.operand_as(inst.args[1], TypeId::VEC2, Prec::Sum);
                p.put(" + 0.5");
            }
        }
        p.put(")");
        p.subscripts(p.module[id].ty, &indices);
    }

    pub fn begin_entry_point(&self, p: &mut Printer<'_>) {
        let (inputs, outputs) = (p.interface(StorageClass::Input), p.interface(StorageClass::Output));
        let has_mode = |mode| p.entry.mode(mode).is_some();
        let is_early = has_mode(ExecutionMode::EarlyFragmentTests) || has_mode(ExecutionMode::PostDepthCoverage);
        p.put(if is_early { "[[early_fragment_tests]]\n" } else { "" });
        p.put(match p.entry.model {
            ExecutionModel::Vertex => "vertex ",
            ExecutionModel::Fragment => "fragment ",
            _ => "kernel ",
        });
        p.put(if self.has_outputs { "Outputs " } else { "void " });
        p.name(p.names.functions[p.function.index()]);
        p.put("(\n");
        if inputs.iter().any(|&id| built_in(&p.module[id]).is_none()) {
            p.put("    Inputs in [[stage_in]],\n");
        }
        self.resource_parameters(p);
        let module = p.module;
        let fetched = || outputs.iter().copied().filter(|&id| module[id].has_lowering(Lowering::FRAMEBUFFER_FETCH));
        let location = |id: GlobalId| module[id].decorations.get(Decoration::Location).unwrap_or(0);
        for id in fetched() {
            self.require(p, Feature::FRAMEBUFFER_FETCH);
            p.put("    ");
            p.type_name(module[id].ty);
            p.put(" ");
            p.numbered(FETCHED, location(id), " [[color(");
            p.numbered("", location(id), ")]],\n");
        }
        let is_parameter = |which| !matches!(which, BuiltIn::HelperInvocation | BuiltIn::SamplePosition);
        for &id in inputs.iter().filter(|&&id| built_in(&module[id]).is_some_and(is_parameter)) {
            self.varying(p, id);
            p.put(",\n");
        }
        p.out.truncate(p.out.trim_end_matches([',', '\n']).len());
        p.put(if self.has_outputs { ") {\n    Outputs out = {};\n" } else { ") {\n" });
        for id in fetched() {
            p.put("    out.");
            p.global_name(id);
            p.put(" = ");
            p.numbered(FETCHED, location(id), ";\n");
        }
        self.move_to_sample(p);
        self.variables(p);
    }

    /// Where each sample is shaded, Vulkan's position is the sample's, and Metal's still the centre.
    fn move_to_sample(&self, p: &mut Printer<'_>) {
        let input = |which| {
            BuiltInPlace::find(p.module, 0, StorageClass::Input, which).map(|it| p.names.globals[it.global.index()])
        };
        if let Some((sample, position)) =
            input(BuiltIn::SampleId).and_then(|sample| Some((sample, input(BuiltIn::FragCoord)?)))
        {
            p.template("$0.xy = floor($0.xy) + get_sample_position($1);", &[position, sample]);
        }
    }

    pub fn interface_structs(&self, p: &mut Printer<'_>) {
        let mut inputs = p.interface(StorageClass::Input);
        inputs.retain(|id| built_in(&p.module[*id]).is_none());
        for (name, ids) in [("struct Inputs {\n", inputs), ("struct Outputs {\n", p.interface(StorageClass::Output))] {
            if !ids.is_empty() {
                p.begin_braces();
                p.put(name);
                for id in ids {
                    self.varying(p, id);
                    p.put(";\n");
                }
                p.put("};\n\n");
            }
        }
    }

    fn varying(&self, p: &mut Printer<'_>, id: GlobalId) {
        let (global, own) = (&p.module[id], p.module.types.innermost(p.module[id].ty));
        let is_interpolant = self.lowered.interpolants.contains(&id);
        p.span = global.span;
        if own.bits() == 64 {
            p.refuse("an input or output of 64 bits");
        }
        p.put(if is_interpolant { "    interpolant<" } else { "    " });
        p.type_name(if own.is_int() && built_in(global).is_some() { own.with_scalar(Scalar::U32) } else { own });
        if is_interpolant {
            self.require(p, Feature::INTERPOLANTS);
            let is_linear = global.decorations.has(Decoration::NoPerspective);
            p.put(if is_linear { ", interpolation::no_perspective>" } else { ", interpolation::perspective>" });
        }
        p.put(" ");
        p.global_name(id);
        p.put(" [[");
        match built_in(global) {
            Some(which) => self.built_in_attribute(p, global, which),
            None => location_attribute(p, global, is_interpolant),
        }
        p.put("]]");
        if built_in(global) == Some(BuiltIn::ClipDistance) {
            p.put(" ");
            p.lengths(global.ty);
        }
    }

    fn built_in_attribute(&self, p: &mut Printer<'_>, global: &Global, which: BuiltIn) {
        let is_in_stage =
            |row: &&(_, _, Feature)| row.2.0 != Feature::SIMD_GROUPS.0 || p.entry.model != ExecutionModel::Vertex;
        let Some(&(_, name, feature)) = BUILT_INS.iter().find(|row| row.0 == which).filter(is_in_stage) else {
            return p.refuse(format_args!("the built-in {which} in this stage"));
        };
        self.require(p, feature);
        p.put(name);
        let has_mode = |mode| p.entry.mode(mode).is_some();
        let (tail, feature) = match which {
            BuiltIn::FragDepth if has_mode(ExecutionMode::DepthGreater) => ("(greater)", Feature::CORE),
            BuiltIn::FragDepth if has_mode(ExecutionMode::DepthLess) => ("(less)", Feature::CORE),
            BuiltIn::FragDepth => ("(any)", Feature::CORE),
            BuiltIn::Position if global.decorations.has(Decoration::Invariant) => (", invariant", Feature::INVARIANCE),
            BuiltIn::SampleMask
                if global.class == StorageClass::Input && has_mode(ExecutionMode::PostDepthCoverage) =>
            {
                (", post_depth_coverage", Feature::POST_DEPTH_COVERAGE)
            }
            _ => return,
        };
        self.require(p, feature);
        p.put(tail);
    }
}

fn location_attribute(p: &mut Printer<'_>, global: &Global, is_interpolant: bool) {
    let location = global.decorations.get(Decoration::Location).unwrap_or(0);
    match (p.entry.model, p.interpolation(global)) {
        (_, Some(_)) if global.decorations.built_in() == Some(BuiltIn::CullDistance) => p.refuse("cull distances"),
        (_, Some(_)) if global.decorations.built_in().is_some() => {
            p.numbered("user(clip", location - CLIP_LOCATIONS, ")")
        }
        (_, Some(_)) => p.numbered("user(locn", location, ")"),
        (ExecutionModel::Vertex, None) if location < 31 => p.numbered("attribute(", location, ")"),
        (ExecutionModel::Fragment, None) if location < 8 => p.numbered("color(", location, ")"),
        _ => p.refuse(format_args!("location {location}")),
    }
    if global.class == StorageClass::Output && p.has_two_sources() {
        p.numbered(", index(", global.decorations.get(Decoration::Index).unwrap_or(0), ")");
    }
    match p.interpolation(global).filter(|_| global.class == StorageClass::Input && !is_interpolant) {
        None | Some((Interpolation::Perspective, Sampling::Centre)) => {}
        Some((Interpolation::Flat, _)) => p.put(", flat"),
        Some((kind, sampling)) => {
            p.put([", center", ", centroid", ", sample"][sampling as usize]);
            p.put(if kind == Interpolation::Linear { "_no_perspective" } else { "_perspective" });
        }
    }
}
