//! Built-in variables: their names, what they need, and the redeclarations that give them sizes and qualifiers.

use crate::dialect::Glsl;
use crate::globals::Layout;
use crate::{Feature, Route};
use hachure_ir::{
    BuiltIn, Decoration, Decorations, ExecutionMode, ExecutionModel, GlobalId, Scalar, StorageClass, TypeId,
};
use hachure_passes::legalize::query::is_per_vertex;
use hachure_text::Printer;

/// A built-in that the text mentions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct UsedBuiltIn {
    which: BuiltIn,
    global: GlobalId,
    ty: TypeId,
    is_invariant: bool,
    xfb_offset: Option<u32>,
}

/// A built-in's name, the component that GLSL gives it if that is an integer, and what it needs in any stage.
#[rustfmt::skip]
fn describe(which: BuiltIn) -> Option<(&'static str, Option<Scalar>, Option<Feature>)> {
    use {BuiltIn as B, Feature as F};
    const INT: Option<Scalar> = Some(Scalar::I32);
    const UINT: Option<Scalar> = Some(Scalar::U32);
    Some(match which {
        B::Position => ("gl_Position", None, None),
        B::PointSize => ("gl_PointSize", None, None),
        B::ClipDistance => ("gl_ClipDistance", None, Some(F::ClipDistance)),
        B::CullDistance => ("gl_CullDistance", None, Some(F::CullDistance)),
        B::VertexId | B::VertexIndex => ("gl_VertexID", INT, Some(F::VertexId)),
        B::InstanceId => ("gl_InstanceID", INT, Some(F::InstanceId)),
        B::BaseVertex => ("gl_BaseVertex", INT, Some(F::DrawParameters)),
        B::BaseInstance => ("gl_BaseInstance", INT, Some(F::DrawParameters)),
        B::DrawIndex => ("gl_DrawID", INT, Some(F::DrawParameters)),
        B::ViewIndex => ("gl_ViewID_OVR", UINT, Some(F::Multiview)),
        B::PrimitiveId => ("gl_PrimitiveID", INT, None),
        B::InvocationId => ("gl_InvocationID", INT, Some(F::GeometryInvocations)),
        B::Layer => ("gl_Layer", INT, None),
        B::ViewportIndex => ("gl_ViewportIndex", INT, Some(F::ViewportIndex)),
        B::TessLevelOuter => ("gl_TessLevelOuter", None, None),
        B::TessLevelInner => ("gl_TessLevelInner", None, None),
        B::TessCoord => ("gl_TessCoord", None, None),
        B::PatchVertices => ("gl_PatchVerticesIn", INT, None),
        B::FragCoord => ("gl_FragCoord", None, None),
        B::PointCoord => ("gl_PointCoord", None, None),
        B::FrontFacing => ("gl_FrontFacing", None, None),
        B::FragDepth => ("gl_FragDepth", None, Some(F::FragDepth)),
        B::SampleId => ("gl_SampleID", INT, Some(F::SampleVariables)),
        B::SamplePosition => ("gl_SamplePosition", None, Some(F::SampleVariables)),
        B::SampleMask => ("gl_SampleMask", INT, Some(F::SampleVariables)),
        B::HelperInvocation => ("gl_HelperInvocation", None, Some(F::HelperInvocation)),
        B::FragStencilRefEXT => ("gl_FragStencilRefARB", INT, Some(F::StencilExport)),
        B::BaryCoordKHR => ("gl_BaryCoordEXT", None, Some(F::Barycentrics)),
        B::BaryCoordNoPerspKHR => ("gl_BaryCoordNoPerspEXT", None, Some(F::Barycentrics)),
        B::NumWorkgroups => ("gl_NumWorkGroups", UINT, None),
        B::WorkgroupId => ("gl_WorkGroupID", UINT, None),
        B::LocalInvocationId => ("gl_LocalInvocationID", UINT, None),
        B::GlobalInvocationId => ("gl_GlobalInvocationID", UINT, None),
        B::LocalInvocationIndex => ("gl_LocalInvocationIndex", UINT, None),
        B::SubgroupSize => ("gl_SubgroupSize", UINT, Some(F::Subgroups)),
        B::NumSubgroups => ("gl_NumSubgroups", UINT, Some(F::Subgroups)),
        B::SubgroupId => ("gl_SubgroupID", UINT, Some(F::Subgroups)),
        B::SubgroupLocalInvocationId => ("gl_SubgroupInvocationID", UINT, Some(F::Subgroups)),
        B::SubgroupEqMask => ("gl_SubgroupEqMask", UINT, Some(F::SubgroupBallot)),
        B::SubgroupGeMask => ("gl_SubgroupGeMask", UINT, Some(F::SubgroupBallot)),
        B::SubgroupGtMask => ("gl_SubgroupGtMask", UINT, Some(F::SubgroupBallot)),
        B::SubgroupLeMask => ("gl_SubgroupLeMask", UINT, Some(F::SubgroupBallot)),
        B::SubgroupLtMask => ("gl_SubgroupLtMask", UINT, Some(F::SubgroupBallot)),
        _ => return None,
    })
}

pub(crate) fn native_scalar(which: BuiltIn) -> Option<Scalar> {
    describe(which)?.1
}

/// What `GL_ARB_shader_ballot` calls a subgroup's built-in.
fn ballot_name(which: BuiltIn) -> Option<&'static str> {
    Some(match which {
        BuiltIn::SubgroupSize => "gl_SubGroupSizeARB",
        BuiltIn::SubgroupLocalInvocationId => "gl_SubGroupInvocationARB",
        BuiltIn::SubgroupEqMask => "uvec4(unpackUint2x32(gl_SubGroupEqMaskARB), 0u, 0u)",
        BuiltIn::SubgroupGeMask => "uvec4(unpackUint2x32(gl_SubGroupGeMaskARB), 0u, 0u)",
        BuiltIn::SubgroupGtMask => "uvec4(unpackUint2x32(gl_SubGroupGtMaskARB), 0u, 0u)",
        BuiltIn::SubgroupLeMask => "uvec4(unpackUint2x32(gl_SubGroupLeMaskARB), 0u, 0u)",
        BuiltIn::SubgroupLtMask => "uvec4(unpackUint2x32(gl_SubGroupLtMaskARB), 0u, 0u)",
        _ => return None,
    })
}

/// The members of `gl_PerVertex`, in order.
const PER_VERTEX: [BuiltIn; 4] = [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

impl Glsl<'_> {
    /// The name of the built-in that `decorations` mark, which is `global` or a member of it.
    pub fn built_in(&self, p: &mut Printer<'_>, global: GlobalId, ty: TypeId, decorations: &Decorations) {
        let Some(which) = decorations.built_in() else { return p.refuse("a block of built-ins and other members") };
        let Some((name, _, feature)) = describe(which) else {
            return p.refuse(format_args!("the built-in {which}"));
        };
        if decorations.has(Decoration::ViewportRelativeNV) {
            return p.refuse("a layer that is relative to the viewport");
        }
        if let Some(name) = ballot_name(which).filter(|_| self.prefers_arb_ballot(p)) {
            self.require(p, Feature::Ballot);
            self.require(p, Feature::Int64);
            return p.put(name);
        }
        let is_input = p.module[global].class == StorageClass::Input;
        if !self.built_ins.borrow().iter().any(|used| (used.which, used.global) == (which, global)) {
            let is_invariant = !is_input
                && (decorations.has(Decoration::Invariant) || p.module[global].decorations.has(Decoration::Invariant));
            let xfb_offset = decorations.get(Decoration::Offset).filter(|_| self.captures(p) && !is_input);
            self.built_ins.borrow_mut().push(UsedBuiltIn { which, global, ty, is_invariant, xfb_offset });
            feature.into_iter().chain(self.stage_feature(p, which)).for_each(|feature| self.require(p, feature));
        }
        p.put(name);
        match which {
            BuiltIn::PrimitiveId if is_input && p.entry.model == ExecutionModel::Geometry => p.put("In"),
            BuiltIn::SampleMask if is_input => p.put("In"),
            BuiltIn::InstanceId => self.arb_suffix(p, Feature::InstanceId),
            BuiltIn::FragDepth if self.target.es && self.target.is_old() => p.put("EXT"),
            _ if feature == Some(Feature::DrawParameters) => self.arb_suffix(p, Feature::DrawParameters),
            _ => {}
        }
    }

    /// `ARB`, if the feature comes from its extension.
    pub fn arb_suffix(&self, p: &mut Printer<'_>, feature: Feature) {
        if matches!(self.target.route(feature), Some(Route::Extension(..))) {
            p.put("ARB");
        }
    }

    fn prefers_arb_ballot(&self, p: &Printer<'_>) -> bool {
        p.module.capabilities.contains(&hachure_ir::Capability::SubgroupBallotKHR)
            && !p.module.capabilities.contains(&hachure_ir::Capability::GroupNonUniform)
    }

    fn stage_feature(&self, p: &Printer<'_>, which: BuiltIn) -> Option<Feature> {
        use ExecutionModel as Stage;
        match (which, p.entry.model) {
            (BuiltIn::PointSize, Stage::Geometry) => Some(Feature::GeometryPointSize),
            (BuiltIn::PointSize, Stage::TessellationControl | Stage::TessellationEvaluation) => {
                Some(Feature::TessellationPointSize)
            }
            (BuiltIn::PrimitiveId, Stage::Fragment) => Some(Feature::Geometry),
            (BuiltIn::Layer | BuiltIn::ViewportIndex, Stage::Fragment) => Some(Feature::FragmentLayer),
            (BuiltIn::Layer | BuiltIn::ViewportIndex, stage) if stage != Stage::Geometry => Some(Feature::EarlyLayer),
            _ => None,
        }
    }

    /// Whether transform feedback is laid out in the text. ES leaves that to the host.
    pub fn captures(&self, p: &Printer<'_>) -> bool {
        !self.target.es && p.entry.mode(ExecutionMode::Xfb).is_some()
    }

    pub fn redeclare_built_ins(&self, p: &mut Printer<'_>) {
        for class in [StorageClass::Input, StorageClass::Output] {
            let mut used = self.built_ins.borrow().clone();
            used.retain(|used| p.module[used.global].class == class);
            let is_arrayed = |used: &UsedBuiltIn| is_per_vertex(p.module, p.entry.model, &p.module[used.global]);
            let is_sized = |used: &UsedBuiltIn| PER_VERTEX[2..].contains(&used.which);
            let needs_block = |used: &UsedBuiltIn| {
                PER_VERTEX.contains(&used.which) && (used.xfb_offset.is_some() || is_arrayed(used) && used.is_invariant)
            };
            if let Some(first) = used.iter().find(|used| needs_block(used)) {
                self.redeclare_block(p, first.global, &used);
                used.retain(|used| !PER_VERTEX.contains(&used.which));
            }
            for used in &used {
                if is_sized(used) && !is_arrayed(used) {
                    p.put(if class == StorageClass::Input { "in " } else { "out " });
                    self.built_in_declarator(p, used);
                }
                if let (true, Some((name, ..))) = (used.is_invariant, describe(used.which)) {
                    p.put("invariant ");
                    p.put(name);
                    p.put(";\n");
                }
            }
        }
    }

    fn redeclare_block(&self, p: &mut Printer<'_>, id: GlobalId, used: &[UsedBuiltIn]) {
        let global = &p.module[id];
        self.varying_layout(p, &global.decorations, global.class, false);
        p.put(if global.class == StorageClass::Input { "in gl_PerVertex {\n" } else { "out gl_PerVertex {\n" });
        for member in PER_VERTEX.iter().filter_map(|&which| used.iter().find(|used| used.which == which)) {
            p.put("    ");
            let mut layout = Layout::default();
            self.layout_number(p, &mut layout, "xfb_offset", member.xfb_offset);
            self.end_layout(p, layout);
            if member.is_invariant {
                p.put("invariant ");
            }
            self.built_in_declarator(p, member);
        }
        p.put(match (is_per_vertex(p.module, p.entry.model, global), global.class) {
            (false, _) => "};\n",
            (true, StorageClass::Input) => "} gl_in[];\n",
            (true, _) => "} gl_out[];\n",
        });
    }

    fn built_in_declarator(&self, p: &mut Printer<'_>, used: &UsedBuiltIn) {
        p.put(if self.target.es { "highp " } else { "" });
        self.element_name(p, p.module.types.innermost(used.ty));
        p.put(" ");
        p.put(describe(used.which).map_or("", |(name, ..)| name));
        self.brackets(p, used.ty);
        p.put(";\n");
    }
}
