//! Checks a shader against the limits that its host has stated.

use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Const, ExecutionMode, ExecutionModel as Model, Module, Result, ensure};
use hachure_lang::glsl::Glslang;

pub fn check(module: &Module, limits: &[(usize, i32)]) -> Result<()> {
    let (entry, glslang) = (&module.entry_points[0], Glslang { version: None, limits });
    let (consts, span) = (&module.consts, module[entry.function].span);
    let sizes = match entry.model {
        Model::GLCompute => Some("MaxComputeWorkGroupSize"),
        Model::TaskEXT => Some("MaxTaskWorkGroupSizeEXT"),
        Model::MeshEXT => Some("MaxMeshWorkGroupSizeEXT"),
        _ => None,
    };
    if let Some((name, size)) = sizes.zip(entry.workgroup_size) {
        for (part, most) in size.into_iter().zip(glslang.axes(name).unwrap_or_default()) {
            let Some(Const::Scalar(part) | Const::Spec(part)) = consts.get(part) else { continue };
            ensure!(part as i64 <= most.into(), span, "the workgroup size {part} is over the {most} of gl_{name}");
        }
    }
    for setting in &entry.modes {
        let name = match (setting.mode, entry.model) {
            (ExecutionMode::OutputVertices, Model::Geometry) => "MaxGeometryOutputVertices",
            (ExecutionMode::OutputVertices, Model::MeshEXT) => "MaxMeshOutputVerticesEXT",
            (ExecutionMode::OutputPrimitivesEXT, Model::MeshEXT) => "MaxMeshOutputPrimitivesEXT",
            _ => continue,
        };
        let (count, most) = (consts.word(setting.args[0]).unwrap_or(0), glslang.limit(name).unwrap_or(0));
        ensure!(i64::from(count) <= most.into(), span, "{count} outputs are over the {most} of gl_{name}");
    }
    if matches!(entry.model, Model::TessellationControl | Model::TessellationEvaluation) {
        // It is the length of `gl_in`.
        ensure!(glslang.limit("MaxPatchVertices") == Some(32), span, "hachure cannot change gl_MaxPatchVertices");
    }
    check_offsets(module, glslang)
}

fn check_offsets(module: &Module, glslang: Glslang<'_>) -> Result<()> {
    let mut range = None;
    for (_, function) in module.functions() {
        for inst in function.body.iter().filter(|inst| inst.op.is_image_access()) {
            let access = Access::unpack(inst.op, inst.args).filter(|access| access.kind != AccessKind::Gather);
            let Some(offset) = access.and_then(|access| access.offset).filter(|offset| offset.is_const()) else {
                continue;
            };
            let [least, most] = *range.get_or_insert_with(|| {
                ["MinProgramTexelOffset", "MaxProgramTexelOffset"].map(|it| glslang.limit(it).unwrap_or(0))
            });
            for lane in module.consts.parts(offset).into_iter().chain([offset]).filter_map(|it| module.consts.bits(it))
            {
                let (lane, span) = (lane as i32, function.body.span(inst.id));
                ensure!((least..=most).contains(&lane), span, "the texel offset {lane} is not from {least} to {most}");
            }
        }
    }
    Ok(())
}
