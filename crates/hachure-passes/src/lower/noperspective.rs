//! Interpolates in screen space where the target has no `noperspective`.
//!
//! The rasterizer interpolates `v / w` and `1 / w` linearly, and divides the first by the second. So a varying that
//! leaves multiplied by `w` arrives as the linear value times `w`, and `gl_FragCoord.w` is `1 / w`. A stage cannot know
//! which one follows it, so geometry and tessellation control shaders divide what they are given by its vertex's `w`.

use super::copies::split_accesses;
use super::edit::{
    BuiltInPlace, MAX_PARTS, add_varying, at_start, before_output, built_in_input, emit_like, report, rewrite_all,
    spend,
};
use super::query::{built_in_at, decorations_along, globals_where, stage, trace};
use super::{Feature, Target};
use hachure_ir::{
    Body, Builder, BuiltIn, Decoration, Decorations, ExecutionModel, GlobalId, Inst, Lowering, Module, Op, Result,
    StorageClass, Type, TypeId, Value,
};

fn is_linear(decorations: &Decorations) -> bool {
    decorations.has(Decoration::NoPerspective) && !decorations.has(Decoration::Flat)
}

/// Removes `NoPerspective`, and scales the varyings that had it on both sides of the rasterizer.
pub fn undo_perspective(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::NoPerspective) {
        return Ok(());
    }
    let varyings = globals_where(module, |global| {
        let members = || module.types.as_struct(module.types.innermost(global.ty)).map_or(&[][..], |it| &it.members);
        matches!(global.class, StorageClass::Input | StorageClass::Output)
            && (is_linear(&global.decorations) || members().iter().any(|member| is_linear(&member.decorations)))
    });
    if varyings.is_empty() {
        return Ok(());
    }
    let model = stage(module);
    let is_scaled = |&id: &GlobalId| match module[id].class {
        StorageClass::Input => !matches!(model, ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation),
        _ => !matches!(model, ExecutionModel::Fragment | ExecutionModel::TessellationControl),
    };
    let scaled = varyings.iter().copied().filter(is_scaled);
    let (inputs, outputs): (Vec<_>, Vec<_>) = scaled.partition(|&id| module[id].class == StorageClass::Input);
    if !inputs.is_empty() {
        scale_inputs(module, &inputs)?;
    }
    if !outputs.is_empty() {
        scale_outputs(module, &outputs)?;
    }
    inputs.into_iter().chain(outputs).for_each(|id| report(module, id, Lowering::NoPerspective));
    let strip = |decorations: &mut Decorations| {
        if decorations.remove(Decoration::NoPerspective) {
            decorations.remove(Decoration::RelaxedPrecision);
        }
    };
    for id in varyings {
        strip(&mut module[id].decorations);
        if let Type::Struct(block) = module.types.get(module.types.innermost(module[id].ty)) {
            module.types[block].members.iter_mut().for_each(|member| strip(&mut member.decorations));
        }
    }
    Ok(())
}

fn points_to_linear(module: &Module, body: &Body, pointer: Value) -> bool {
    let (root, indices) = trace(body, pointer);
    root.as_global().is_some_and(|id| decorations_along(module, id, &indices).into_iter().flatten().any(is_linear))
}

fn scale(b: &mut Builder<'_>, value: Value, factor: Value) -> Value {
    let ty = b.type_of(value);
    let Some(scalar) = ty.scalar().filter(|scalar| scalar.is_float()) else { return value };
    let op =
        [(ty.is_matrix(), Op::MatrixTimesScalar), (ty.is_vector(), Op::VectorTimesScalar)].into_iter().find(|it| it.0);
    let factor = b.convert(factor, scalar);
    b.binary(op.map_or(Op::FMul, |(_, op)| op), value, factor)
}

fn scale_outputs(module: &mut Module, outputs: &[GlobalId]) -> Result<()> {
    let position = BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::Position).unwrap_or_else(|| {
        let decorations = Decorations::default().with(Decoration::BuiltIn, &[BuiltIn::Position.0]);
        let global = add_varying(module, "", StorageClass::Output, TypeId::VEC4, decorations);
        BuiltInPlace { global, member: None }
    });
    let is_written = module.functions().any(|(_, function)| {
        let mut stores = function.body.iter().filter(|inst| inst.op == Op::Store);
        stores
            .any(|store| built_in_at(module, &function.body, store.args[0]).is_some_and(|it| it.1 == BuiltIn::Position))
    });
    if !is_written {
        at_start(module, |b| {
            let (pointer, ones) = (position.pointer(b), b.number(TypeId::VEC4, 1.0));
            b.store(pointer, ones);
            Ok(())
        })?;
    }
    before_output(module, 0, |b, changed| {
        let position = position.pointer(b);
        let w = b.access_at(position, 3);
        let (w, budget) = (b.load(w), &mut { MAX_PARTS });
        let mut pending: Vec<Value> = outputs.iter().rev().map(|&id| id.into()).collect();
        while let Some(pointer) = pending.pop() {
            if !b.pointee(pointer).is_numeric() {
                let count = spend(b, b.pointee(pointer), budget)?;
                pending.extend((0..count).rev().map(|index| b.access_at(pointer, index)));
            } else if points_to_linear(b.module, b.body(), pointer) {
                let value = b.load(pointer);
                let scaled = scale(b, value, w);
                b.store(pointer, scaled);
                changed.push((pointer, value));
            }
        }
        Ok(())
    })
}

fn scale_inputs(module: &mut Module, inputs: &[GlobalId]) -> Result<()> {
    split_accesses(module, inputs)?;
    rewrite_all(module, |b, inst| {
        let reads =
            matches!(inst.op, Op::Load | Op::InterpolateAtCentroid | Op::InterpolateAtSample | Op::InterpolateAtOffset);
        let is_input = || b.body().root(inst.args[0]).as_global().is_some_and(|id| inputs.contains(&id));
        if !(reads && is_input() && points_to_linear(b.module, b.body(), inst.args[0])) {
            return Ok(None);
        }
        let value = emit_like(b, Inst { flags: hachure_ir::Flags::empty(), ..inst }, inst.args);
        let mut factor = inverse_w(b, inst.args[0]);
        if inst.op == Op::InterpolateAtOffset {
            let slopes = [b.unary(Op::DPdx, factor), b.unary(Op::DPdy, factor)];
            let slopes = b.vector(&slopes);
            let change = b.emit(Op::Dot, TypeId::F32, &[slopes, inst.args[1]]);
            factor = b.binary(Op::FAdd, factor, change);
        }
        Ok(Some(scale(b, value, factor)))
    })
}

/// The `1 / w` of the fragment, or of the vertex whose input a pointer points into.
fn inverse_w(b: &mut Builder<'_>, pointer: Value) -> Value {
    let (root, indices) = trace(b.body(), pointer);
    let array = root.as_global().map(|id| b.module.types.get(b.module[id].ty));
    let (Some(Type::Array { len, .. }), Some(&vertex), false) =
        (array, indices.first(), stage(b.module) == ExecutionModel::Fragment)
    else {
        let frag_coord = built_in_input(b.module, BuiltIn::FragCoord, TypeId::VEC4);
        let pointer = b.access_at(frag_coord.into(), 3);
        return b.load(pointer);
    };
    let ty = b.module.types.intern(Type::Array { element: TypeId::VEC4, len, stride: 0 });
    let (positions, lane, one) = (built_in_input(b.module, BuiltIn::Position, ty), b.i32(3), b.f32(1.0));
    let pointer = b.access(positions.into(), &[vertex, lane]);
    let w = b.load(pointer);
    b.binary(Op::FDiv, one, w)
}
