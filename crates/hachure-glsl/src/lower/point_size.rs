//! Hands the point size from stage to stage in a varying, since ES shows it to later stages only by extensions.

use super::Linkage;
use super::Target;
use hachure_ir::{
    Args, BuiltIn, Decorations, ExecutionMode, ExecutionModel, GlobalId, Module, Op, Result, Span, StorageClass, Type,
    TypeId,
};
use hachure_passes::legalize::edit::{add_varying, rewrite_all};
use hachure_passes::legalize::query::{built_in_at, is_built_in, stage, trace};

/// The variable through which a stage reads the point sizes that it is given, and the place of the first read.
pub(super) fn point_size_input(module: &Module) -> Option<(GlobalId, Span)> {
    if matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment | ExecutionModel::GLCompute) {
        return None;
    }
    module.functions().find_map(|(_, function)| {
        let body = &function.body;
        body.iter().filter(|inst| matches!(inst.op, Op::Load | Op::CopyMemory)).find_map(|inst| {
            let pointer = inst.args[usize::from(inst.op == Op::CopyMemory)];
            let id = body.root(pointer).as_global()?;
            // A copy of a whole vertex names no built-in, and may have it too.
            let is_size = built_in_at(module, body, pointer).is_none_or(|(_, which)| which == BuiltIn::PointSize);
            (module[id].class == StorageClass::Input && is_built_in(module, &module[id]) && is_size)
                .then(|| (id, body.span(inst.id)))
        })
    })
}

/// Whether a stage reads the point sizes that it is given.
pub(crate) fn reads_point_size(module: &Module) -> bool {
    point_size_input(module).is_some()
}

/// Replaces `gl_PointSize` at both ends, wherever a linked stage reads it from the one before.
pub fn pass_point_size(module: &mut Module, target: Target<'_>, linkage: Option<&Linkage>) -> Result<()> {
    let (Some(linkage), model) = (linkage.filter(|_| target.es), stage(module)) else { return Ok(()) };
    let index = linkage.index_of(model);
    let name = |reader: usize| format!("hachure_PointSize{reader}");
    let input = point_size_input(module).filter(|_| index > 0).and_then(|(id, _)| {
        let Type::Array { len, .. } = module.types.get(module[id].ty) else { return None };
        let ty = module.types.intern(Type::Array { element: TypeId::F32, len, stride: 0 });
        Some(add_varying(module, &name(index), StorageClass::Input, ty, Decorations::default()))
    });
    let output = linkage.next_vertex_stage(model).filter(|next| next.reads_point_size).map(|_| {
        let vertices = module.entry_points[0].mode(ExecutionMode::OutputVertices).and_then(|it| it.first());
        let vertices = vertices.and_then(|&count| module.consts.word(count));
        let ty = match vertices.filter(|_| model == ExecutionModel::TessellationControl) {
            Some(count) => module.array(TypeId::F32, count),
            None => TypeId::F32,
        };
        add_varying(module, &name(index + 1), StorageClass::Output, ty, Decorations::default())
    });
    if input.is_none() && output.is_none() {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        let pointer = inst.args.first().filter(|_| matches!(inst.op, Op::Load | Op::Store));
        let Some((id, BuiltIn::PointSize)) = pointer.and_then(|&it| built_in_at(b.module, b.body(), it)) else {
            return Ok(None);
        };
        Ok(if b.module[id].class == StorageClass::Input { input } else { output }.map(|varying| {
            let (mut vertex, mut args) = (trace(b.body(), inst.args[0]).1, Args::from_slice(inst.args));
            vertex.truncate(usize::from(b.module[varying].ty != TypeId::F32));
            args[0] = b.access(varying.into(), &vertex);
            b.emit(inst.op, inst.ty, &args)
        }))
    })
}
