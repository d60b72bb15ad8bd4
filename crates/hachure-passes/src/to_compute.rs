//! Turns a fragment shader that needs no rasterizer into a compute shader that writes a storage image.

use crate::debug_verify;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Builder, BuiltIn, Decoration, Decorations, Dim, Effect, ExecutionModel, GlobalId, ImageFormat, ImageType, Mode,
    Module, Op, Scalar, StorageClass, Type, TypeId, Value, rewrite,
};

/// The pixels of a workgroup: as many as every device allows.
pub const WORKGROUP: [u32; 2] = [16, 8];

/// Whether a module is one function that reads no input but its position, and does not look at its neighbours.
///
/// Its textures are taken to have one level, so sampling them needs no derivatives.
pub fn can_become_compute(module: &Module) -> bool {
    let needs_rasterizer = |op: Op| match op {
        Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT | Op::FunctionCall => true,
        _ => matches!(op.effect(), Effect::Derivative | Effect::Convergent) && !op.is_image_access(),
    };
    let is_other_input = |id: GlobalId| {
        module[id].class == StorageClass::Input && module[id].decorations.built_in() != Some(BuiltIn::FragCoord)
    };
    let reads_other_input = |operand: Value| operand.as_global().is_some_and(is_other_input);
    !module.has_op(needs_rasterizer) && !module.functions().any(|(_, each)| each.body.has_operand(reads_other_input))
}

/// Makes each invocation write the `vec4` output at location 0 to a new image, or zero if it discards.
///
/// The image has this format and binding, in set 0. [`can_become_compute`] must hold.
pub fn fragment_to_compute(module: &mut Module, format: ImageFormat, binding: u32) {
    let (positions, colour) = make_varyings_private(module);
    let ty = ImageType { storage: true, format, ..ImageType::texture(Scalar::F32, Dim::Dim2D) };
    let (name, ty) = (module.strings.add("target"), module.types.intern(Type::Image(ty)));
    let bound = Decorations::default().with(Decoration::DescriptorSet, &[0]).with(Decoration::Binding, &[binding]);
    let image = module.add_global(name, StorageClass::UniformConstant, ty, bound.with(Decoration::NonReadable, &[]));
    let built_in = Decorations::default().with(Decoration::BuiltIn, &[BuiltIn::GlobalInvocationId.0]);
    let invocation = module.add_global(Default::default(), StorageClass::Input, Scalar::U32.vector(3), built_in);

    let mut target = None;
    rewrite(module, Mode::Exact, |b, inst| {
        let target = *target.get_or_insert_with(|| start(b, image, invocation, &positions));
        if inst.op == Op::Return || inst.op.is_abort() {
            let kept = colour.filter(|_| inst.op == Op::Return).map(|colour| b.load(colour.into()));
            let texel = kept.unwrap_or_else(|| b.number(TypeId::VEC4, 0.0));
            b.image_access(TypeId::VOID, &Access { texel: Some(texel), ..target });
            b.terminate(Op::Return, &[]);
            return Some(Value::NONE);
        }
        let access = Access::unpack(inst.op, inst.args).filter(|_| inst.op.effect() == Effect::Derivative)?;
        let lod = Some(b.f32(0.0));
        Some(b.image_access(inst.ty, &Access { lod, bias: None, min_lod: None, ..access }))
    });

    let size = [WORKGROUP[0], WORKGROUP[1], 1].map(|side| module.consts.u32(side));
    let entry = &mut module.entry_points[0];
    (entry.model, entry.workgroup_size) = (ExecutionModel::GLCompute, Some(size));
    entry.modes.clear();
    debug_verify(module, "fragment_to_compute");
}

/// Gives the variables that stood for the position, and the one for the colour.
fn make_varyings_private(module: &mut Module) -> (Vec<GlobalId>, Option<GlobalId>) {
    let varyings = module.globals().filter(|(_, it)| matches!(it.class, StorageClass::Input | StorageClass::Output));
    let (mut positions, mut colour) = (Vec::new(), None);
    for id in Vec::from_iter(varyings.map(|(id, _)| id)) {
        let decorations = std::mem::take(&mut module[id].decorations);
        let is_first =
            decorations.get(Decoration::Location) == Some(0) && decorations.get(Decoration::Index) != Some(1);
        if decorations.built_in() == Some(BuiltIn::FragCoord) {
            positions.push(id);
        } else if is_first && module[id].class == StorageClass::Output {
            colour = Some(id);
        }
        module.retype_global(id, StorageClass::Private, module[id].ty);
        module.entry_points[0].interface.retain(|&each| each != id);
    }
    (positions, colour)
}

/// Ends the invocations beyond the image, sets the position, and gives the write of the invocation's own texel.
fn start(b: &mut Builder<'_>, image: GlobalId, invocation: GlobalId, positions: &[GlobalId]) -> Access {
    let (image, invocation) = (b.load(image.into()), b.load(invocation.into()));
    let pixel = b.truncate(invocation, 2);
    let pixel = b.bitcast(pixel, Scalar::I32);
    let size = b.emit(Op::ImageQuerySize, Scalar::I32.vector(2), &[image]);
    let is_beyond = b.compare(Op::SGreaterThanEqual, pixel, size);
    let is_outside = b.emit(Op::Any, TypeId::BOOL, &[is_beyond]);
    b.begin_if(is_outside);
    b.terminate(Op::Return, &[]);
    b.end();

    let corner = b.convert(pixel, Scalar::F32);
    let parts = [b.binary_number(Op::FAdd, corner, 0.5), b.f32(0.0), b.f32(1.0)];
    let position = b.vector(&parts);
    positions.iter().for_each(|&variable| b.store(variable.into(), position));
    Access::new(AccessKind::Write, image, pixel)
}
