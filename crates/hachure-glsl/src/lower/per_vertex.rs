//! ES's extensions for point sizes and distances add members to `gl_PerVertex`, so both tessellation stages must enable
//! what one of them does.

use super::{Feature, Linkage, Target};
use hachure_ir::{BuiltIn, ExecutionMode, ExecutionModel, Module, Op, Result};
use hachure_passes::legalize::query::{built_in_at, stage};

/// The features, each with the name under which a module's extensions tell the dialect to enable it.
pub(crate) const SHARED_FEATURES: [(Feature, &str); 2] =
    [(Feature::TessellationPointSize, "hachure_point_sizes"), (Feature::CullDistance, "hachure_distances")];

/// What the tessellation stages of a program have between them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tessellation {
    writes_size: bool,
    clips: bool,
    culls: bool,
    makes_points: bool,
}

fn tessellates(module: &Module) -> bool {
    matches!(stage(module), ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation)
}

impl Tessellation {
    pub fn of(stages: &[Module]) -> Tessellation {
        let mut found = Tessellation::default();
        for module in stages.iter().filter(|module| tessellates(module)) {
            found.makes_points |= module.entry_points[0].mode(ExecutionMode::PointMode).is_some();
            for body in module.functions().map(|(_, function)| &function.body) {
                for inst in body.iter().filter(|inst| matches!(inst.op, Op::Load | Op::Store)) {
                    let which = built_in_at(module, body, inst.args[0]).map(|(_, which)| which);
                    found.writes_size |= inst.op == Op::Store && which == Some(BuiltIn::PointSize);
                    found.clips |= which == Some(BuiltIn::ClipDistance);
                    found.culls |= which == Some(BuiltIn::CullDistance);
                }
            }
        }
        found
    }
}

pub fn share_extensions(module: &mut Module, target: Target<'_>, linkage: Option<&Linkage>) -> Result<()> {
    let Some(linkage) = linkage.filter(|_| target.es && tessellates(module)) else { return Ok(()) };
    let (found, [size, distances]) = (linkage.tessellation, SHARED_FEATURES);
    let draws_points =
        found.makes_points && linkage.next_vertex_stage(ExecutionModel::TessellationEvaluation).is_none();
    if found.writes_size && (target.reaches(size.0) || draws_points && target.route(size.0).is_some()) {
        module.require_extension(size.1);
    }
    if found.culls || found.clips && target.has(Feature::ClipDistance) {
        module.require_extension(distances.1);
    }
    Ok(())
}
