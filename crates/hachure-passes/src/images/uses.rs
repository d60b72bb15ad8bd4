//! Finds the variable behind each use of an image, so that either all its accesses are rewritten or none.

use crate::inline;
use hachure_ir::{
    Body, GlobalId, ImageType, Inst, Mode, Module, Op, Result, Rewriter, Type, TypeId, Value, ensure, try_rewrite,
};

/// Whether a type is, holds or points to an image that `test` accepts.
pub fn holds(module: &Module, ty: TypeId, test: &dyn Fn(&ImageType) -> bool) -> bool {
    match module.types.get(module.types.innermost(ty)) {
        Type::Image(image) => test(&image),
        Type::SampledImage(inner)
        | Type::Pointer {
            class: hachure_ir::StorageClass::UniformConstant | hachure_ir::StorageClass::Function,
            pointee: inner,
            ..
        } => holds(module, inner, test),
        Type::Struct(id) => module.types[id].members.iter().any(|member| holds(module, member.ty, test)),
        _ => false,
    }
}

/// Inlines the functions that take or return such images: a parameter has one type, and its arguments may get several.
pub fn inline_users(module: &mut Module, test: impl Fn(&ImageType) -> bool) -> Result<()> {
    inline(module, |module, function| {
        let mut types = module[function].body.params().map(|param| param.ty).chain([module[function].result]);
        types.any(|ty| holds(module, ty, &test))
    })
}

/// Whether an operation gives a handle, or a pointer to one, that stands for its first operand's image.
fn passes_on(op: Op) -> bool {
    op.is_access_chain() || matches!(op, Op::Load | Op::CopyObject | Op::SampledImage | Op::Image)
}

/// The variable that a handle, or a pointer to one, comes from.
pub fn origin(body: &Body, mut handle: Value) -> Option<GlobalId> {
    while let Some(def) = body.def(handle).filter(|def| passes_on(def.op)) {
        handle = def.args[0];
    }
    handle.as_global()
}

/// The variable whose image an instruction accesses or asks about.
pub fn accessed(body: &Body, inst: Inst<'_>) -> Option<GlobalId> {
    let is_query =
        (Op::ImageQuerySizeLod..=Op::ImageQuerySamples).contains(&inst.op) || inst.op == Op::ImageTexelPointer;
    (is_query || inst.op.is_image_access()).then(|| origin(body, inst.args[0])).flatten()
}

/// Fails unless every use of the picked variables can be traced to them.
pub fn require_traceable(module: &Module, is_picked: impl Fn(GlobalId) -> bool) -> Result<()> {
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| !passes_on(inst.op) && accessed(body, *inst).is_none()) {
            let lost = inst
                .args
                .iter()
                .filter(|&&arg| !module.type_of(body, arg).is_numeric())
                .find_map(|&arg| origin(body, arg).filter(|&id| is_picked(id)));
            let name = lost.map_or("", |id| &module[module[id].name]);
            ensure!(lost.is_none(), body.span(inst.id), "cannot change image `{name}`, because {} takes it", inst.op);
        }
    }
    Ok(())
}

/// A variable that gets another image type, and what its pass knows about it.
pub struct Change<T> {
    pub global: GlobalId,
    pub image: ImageType,
    pub detail: T,
}

/// Retypes some variables, and lets `lower` replace the instructions that access or ask about them.
///
/// Says whether there were any.
pub fn retype<T>(
    module: &mut Module,
    changes: &[Change<T>],
    mut lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>, &Change<T>) -> Result<Option<Value>>,
) -> Result<bool> {
    if changes.is_empty() {
        return Ok(false);
    }
    let change_of =
        |id: GlobalId| changes.binary_search_by_key(&id, |change| change.global).ok().map(|at| &changes[at]);
    let old_images: Vec<_> =
        changes.iter().map(|change| module.types.as_image(module.types.innermost(module[change.global].ty))).collect();
    inline_users(module, |image| old_images.contains(&Some(*image)))?;
    require_traceable(module, |id| change_of(id).is_some())?;
    for change in changes {
        let ty = with_image(module, module[change.global].ty, change.image);
        module.retype_global(change.global, module[change.global].class, ty);
    }
    try_rewrite(module, Mode::Exact, |b, inst| {
        if matches!(inst.op, Op::SampledImage | Op::Image)
            && let Some(change) = origin(b.body(), inst.args[0]).and_then(change_of)
        {
            let depth = b.module.types.as_image(inst.ty).map_or(0, |image| image.depth);
            let ty = with_image(b.module, inst.ty, ImageType { depth, ..change.image });
            return Ok(Some(b.emit_with(inst.flags, inst.op, ty, inst.args)));
        }
        let Some(change) = accessed(b.body(), inst).and_then(change_of) else { return Ok(None) };
        // The verifier lets through whatever touches a foreign type.
        let mut types = inst.args.iter().filter(|arg| arg.is_typed()).map(|&arg| b.type_of(arg)).chain([inst.ty]);
        let is_foreign = types.any(|ty| matches!(b.module.types.get(ty), Type::Foreign(_)));
        ensure!(!is_foreign, b.span, "{} has an operand or a result of a type that no image has", inst.op);
        lower(b, inst, change)
    })?;
    Ok(true)
}

/// The same arrays of the same kind of handle, with another image.
fn with_image(module: &mut Module, ty: TypeId, image: ImageType) -> TypeId {
    let new = match module.types.get(ty) {
        Type::Array { element, len, stride } => {
            Type::Array { element: with_image(module, element, image), len, stride }
        }
        Type::SampledImage(inner) => Type::SampledImage(with_image(module, inner, image)),
        _ => Type::Image(image),
    };
    module.types.intern(new)
}

/// The pointer that a handle was loaded through.
pub fn pointer_of(b: &Rewriter<'_>, mut handle: Value) -> Value {
    while let Some(def) = b.def(handle).filter(|def| matches!(def.op, Op::CopyObject | Op::Load)) {
        handle = def.args[0];
    }
    handle
}
