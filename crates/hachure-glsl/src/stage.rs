//! The stage's own layout declarations, from its execution modes.

use crate::Feature;
use crate::dialect::Glsl;
use crate::globals::Layout;
use hachure_ir::{ExecutionMode, ExecutionModel, Lowering};
use hachure_text::Printer;

/// The qualifier for a mode, whether it is declared on `in`, and what it needs.
#[rustfmt::skip]
fn qualifier(mode: ExecutionMode, stage: ExecutionModel) -> Option<(&'static str, bool, Option<Feature>)> {
    use {ExecutionMode as M, ExecutionModel as S, Feature as F};
    let input = |name| Some((name, true, None));
    let output = |name| Some((name, false, None));
    match (stage, mode) {
        (S::Geometry, M::Invocations) => Some(("invocations", true, Some(F::GeometryInvocations))),
        (S::Geometry, M::InputPoints) => input("points"),
        (S::Geometry, M::InputLines) => input("lines"),
        (S::Geometry, M::InputLinesAdjacency) => input("lines_adjacency"),
        (S::Geometry, M::InputTrianglesAdjacency) => input("triangles_adjacency"),
        (S::Geometry, M::OutputPoints) => output("points"),
        (S::Geometry, M::OutputLineStrip) => output("line_strip"),
        (S::Geometry, M::OutputTriangleStrip) => output("triangle_strip"),
        (S::Geometry, M::OutputVertices) => output("max_vertices"),
        (S::Geometry | S::TessellationEvaluation, M::Triangles) => input("triangles"),
        (S::TessellationControl, M::OutputVertices) => output("vertices"),
        (S::TessellationEvaluation, M::Quads) => input("quads"),
        (S::TessellationEvaluation, M::Isolines) => input("isolines"),
        (S::TessellationEvaluation, M::SpacingEqual) => input("equal_spacing"),
        (S::TessellationEvaluation, M::SpacingFractionalEven) => input("fractional_even_spacing"),
        (S::TessellationEvaluation, M::SpacingFractionalOdd) => input("fractional_odd_spacing"),
        (S::TessellationEvaluation, M::VertexOrderCw) => input("cw"),
        (S::TessellationEvaluation, M::VertexOrderCcw) => input("ccw"),
        (S::TessellationEvaluation, M::PointMode) => input("point_mode"),
        (_, M::EarlyFragmentTests) => Some(("early_fragment_tests", true, Some(F::EarlyTests))),
        (_, M::PostDepthCoverage) => Some(("post_depth_coverage", true, Some(F::PostDepthCoverage))),
        (_, M::PixelInterlockOrderedEXT) => Some(("pixel_interlock_ordered", true, Some(F::Interlock))),
        (_, M::PixelInterlockUnorderedEXT) => Some(("pixel_interlock_unordered", true, Some(F::Interlock))),
        (_, M::SampleInterlockOrderedEXT) => Some(("sample_interlock_ordered", true, Some(F::Interlock))),
        (_, M::SampleInterlockUnorderedEXT) => Some(("sample_interlock_unordered", true, Some(F::Interlock))),
        _ => None,
    }
}

/// Whether a mode without a qualifier changes what the shader computes, beyond hints and the rounding that GL leaves open.
fn is_binding(mode: ExecutionMode) -> bool {
    use ExecutionMode as M;
    matches!(
        mode,
        M::DerivativeGroupQuadsKHR
            | M::DerivativeGroupLinearKHR
            | M::ShadingRateInterlockOrderedEXT
            | M::ShadingRateInterlockUnorderedEXT
            | M::QuadDerivativesKHR
            | M::RequireFullQuadsKHR
    )
}

impl Glsl<'_> {
    pub fn require_stage(&self, p: &mut Printer<'_>) {
        match p.entry.model {
            ExecutionModel::Vertex | ExecutionModel::Fragment => {}
            ExecutionModel::GLCompute => self.require(p, Feature::Compute),
            ExecutionModel::Geometry => self.require(p, Feature::Geometry),
            ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation => {
                self.require(p, Feature::Tessellation);
            }
            other => p.refuse(format_args!("the stage {other}")),
        }
    }

    pub fn stage_layout(&self, p: &mut Printer<'_>) {
        if let (ExecutionModel::GLCompute, Some(size)) = (p.entry.model, p.entry.workgroup_size) {
            let axes = ["layout(local_size_x = ", ", local_size_y = ", ", local_size_z = "];
            for (axis, length) in axes.into_iter().zip(size) {
                p.put(axis);
                // ES takes only a literal here, which the macro is.
                match p.spec_id(length) {
                    Some(id) => p.spec_macro(id),
                    None if self.target.es && p.module.consts.is_spec(length) => {
                        p.refuse("a workgroup size that is computed from specialization constants");
                    }
                    None => p.index(length),
                }
            }
            p.put(") in;\n");
        }
        if let Some(views) = p.entry.views {
            self.require(p, Feature::Multiview);
            p.put("layout(num_views = ");
            p.number(views);
            p.put(") in;\n");
        }
        self.modes(p, true);
        self.modes(p, false);
        if p.entry.model == ExecutionModel::Fragment {
            self.fragment_conventions(p);
            if p.module.globals().any(|(_, global)| global.has_lowering(Lowering::ADVANCED_BLENDING)) {
                self.require(p, Feature::AdvancedBlending);
                p.put("layout(blend_support_all_equations) out;\n");
            }
        }
    }

    fn modes(&self, p: &mut Printer<'_>, of_input: bool) {
        let mut layout = Layout::default();
        for setting in &p.entry.modes {
            let word = |&operand| p.module.consts.word(operand).or(p.module.consts.as_u32(operand));
            match (qualifier(setting.mode, p.entry.model), setting.args.first().and_then(word)) {
                (None, _) if is_binding(setting.mode) => p.refuse(format_args!("the execution mode {}", setting.mode)),
                (Some(("invocations", ..)), Some(0 | 1)) => {}
                (Some((name, is_input, feature)), number) if is_input == of_input => {
                    feature.into_iter().for_each(|feature| self.require(p, feature));
                    match number {
                        Some(_) => self.layout_number(p, &mut layout, name, number),
                        None => self.layout_word(p, &mut layout, name),
                    }
                }
                _ => {}
            }
        }
        if self.end_layout(p, layout) {
            p.put(if of_input { "in;\n" } else { "out;\n" });
        }
    }

    fn fragment_conventions(&self, p: &mut Printer<'_>) {
        let has = |mode| p.entry.mode(mode).is_some();
        let depths = [
            (ExecutionMode::DepthGreater, "layout(depth_greater) "),
            (ExecutionMode::DepthLess, "layout(depth_less) "),
            (ExecutionMode::DepthUnchanged, "layout(depth_unchanged) "),
        ];
        let depth = depths.into_iter().find(|&(mode, _)| has(mode));
        // Vulkan's upper left is the first row in memory, as OpenGL's lower left is.
        let is_flipped = has(ExecutionMode::OriginUpperLeft) && p.module.environment == hachure_ir::Environment::OpenGl;
        let conventions =
            [(is_flipped, "origin_upper_left"), (has(ExecutionMode::PixelCenterInteger), "pixel_center_integer")];

        // A promise about the depth is only a hint.
        if let Some((_, layout)) = depth.filter(|_| self.target.has(Feature::ConservativeDepth)) {
            self.require(p, Feature::ConservativeDepth);
            p.put(layout);
            p.put(if self.target.es { "out highp float gl_FragDepth;\n" } else { "out float gl_FragDepth;\n" });
        }
        let mut layout = Layout::default();
        conventions.iter().filter(|(holds, _)| *holds).for_each(|(_, word)| self.layout_word(p, &mut layout, word));
        if self.end_layout(p, layout) {
            self.require(p, Feature::FragCoordConventions);
            p.put("in vec4 gl_FragCoord;\n");
        }
    }
}
