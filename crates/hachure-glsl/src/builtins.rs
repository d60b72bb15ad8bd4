//! Built-in variables: their names, what they need, and the redeclarations that give them sizes and qualifiers.

use crate::printer::Printer;
use hachure_ir::{
    BuiltIn, Decoration, Decorations, ExecutionMode, ExecutionModel, GlobalId, Scalar, StorageClass, TypeId,
};
use hachure_passes::lower::{Feature, Route, is_per_vertex};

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
        B::VertexId | B::VertexIndex => ("gl_VertexID", INT, None),
        B::InstanceId => ("gl_InstanceID", INT, None),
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
        B::FragDepth => ("gl_FragDepth", None, None),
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

impl Printer<'_> {
    /// The name of the built-in that `decorations` mark, which is `global` or a member of it.
    pub fn built_in(&mut self, global: GlobalId, ty: TypeId, decorations: &Decorations) {
        let Some(which) = decorations.built_in() else { return self.refuse("a block of built-ins and other members") };
        let Some((name, _, feature)) = describe(which) else {
            return self.refuse(format_args!("the built-in {which}"));
        };
        if decorations.has(Decoration::ViewportRelativeNV) {
            return self.refuse("a layer that is relative to the viewport");
        }
        if let Some(name) = ballot_name(which).filter(|_| self.prefers_arb_ballot()) {
            self.require(Feature::Ballot);
            self.require(Feature::Int64);
            return self.put(name);
        }
        let is_input = self.module[global].class == StorageClass::Input;
        if !self.built_ins.iter().any(|used| (used.which, used.global) == (which, global)) {
            let is_invariant = !is_input
                && (decorations.has(Decoration::Invariant)
                    || self.module[global].decorations.has(Decoration::Invariant));
            let xfb_offset = decorations.get(Decoration::Offset).filter(|_| self.captures() && !is_input);
            self.built_ins.push(UsedBuiltIn { which, global, ty, is_invariant, xfb_offset });
            feature.into_iter().chain(self.stage_feature(which)).for_each(|feature| self.require(feature));
        }
        self.put(name);
        match which {
            BuiltIn::PrimitiveId if is_input && self.entry.model == ExecutionModel::Geometry => self.put("In"),
            BuiltIn::SampleMask if is_input => self.put("In"),
            _ if feature == Some(Feature::DrawParameters) => self.arb_suffix(Feature::DrawParameters),
            _ => {}
        }
    }

    /// `ARB`, if the feature comes from its extension.
    pub fn arb_suffix(&mut self, feature: Feature) {
        if matches!(self.target.route(feature), Some(Route::Extension(..))) {
            self.put("ARB");
        }
    }

    fn prefers_arb_ballot(&self) -> bool {
        self.module.capabilities.contains(&hachure_ir::Capability::SubgroupBallotKHR)
            && !self.module.capabilities.contains(&hachure_ir::Capability::GroupNonUniform)
    }

    fn stage_feature(&self, which: BuiltIn) -> Option<Feature> {
        use ExecutionModel as Stage;
        match (which, self.entry.model) {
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
    pub fn captures(&self) -> bool {
        !self.target.es && self.entry.mode(ExecutionMode::Xfb).is_some()
    }

    pub fn redeclare_built_ins(&mut self) {
        for class in [StorageClass::Input, StorageClass::Output] {
            let mut used = self.built_ins.clone();
            used.retain(|used| self.module[used.global].class == class);
            let is_arrayed =
                |used: &UsedBuiltIn| is_per_vertex(self.module, self.entry.model, &self.module[used.global]);
            let is_sized = |used: &UsedBuiltIn| PER_VERTEX[2..].contains(&used.which);
            let needs_block = |used: &UsedBuiltIn| {
                PER_VERTEX.contains(&used.which) && (used.xfb_offset.is_some() || is_arrayed(used) && used.is_invariant)
            };
            if let Some(first) = used.iter().find(|used| needs_block(used)) {
                self.redeclare_block(first.global, &used);
                used.retain(|used| !PER_VERTEX.contains(&used.which));
            }
            for used in &used {
                if is_sized(used) && !is_arrayed(used) {
                    self.put(if class == StorageClass::Input { "in " } else { "out " });
                    self.built_in_declarator(used);
                }
                if let (true, Some((name, ..))) = (used.is_invariant, describe(used.which)) {
                    self.put("invariant ");
                    self.put(name);
                    self.put(";\n");
                }
            }
        }
    }

    fn redeclare_block(&mut self, id: GlobalId, used: &[UsedBuiltIn]) {
        let global = &self.module[id];
        self.varying_layout(&global.decorations, global.class, false);
        self.put(if global.class == StorageClass::Input { "in gl_PerVertex {\n" } else { "out gl_PerVertex {\n" });
        for member in PER_VERTEX.iter().filter_map(|&which| used.iter().find(|used| used.which == which)) {
            self.put("    ");
            let mut layout = self.begin_layout();
            self.layout_number(&mut layout, "xfb_offset", member.xfb_offset);
            self.end_layout(layout);
            if member.is_invariant {
                self.put("invariant ");
            }
            self.built_in_declarator(member);
        }
        self.put(match (is_per_vertex(self.module, self.entry.model, global), global.class) {
            (false, _) => "};\n",
            (true, StorageClass::Input) => "} gl_in[];\n",
            (true, _) => "} gl_out[];\n",
        });
    }

    fn built_in_declarator(&mut self, used: &UsedBuiltIn) {
        self.put(if self.target.es { "highp " } else { "" });
        self.element_name(self.module.types.innermost(used.ty));
        self.put(" ");
        self.put(describe(used.which).map_or("", |(name, ..)| name));
        self.lengths(used.ty);
        self.put(";\n");
    }
}
