//! Interpolates in screen space where the target has no `noperspective`.
//!
//! The rasterizer interpolates `v / w` and `1 / w` linearly, and divides the first by the second. So a varying that
//! leaves multiplied by `w` arrives as the linear value times `w`, and `gl_FragCoord.w` is `1 / w`.
//!
//! In a linked program only the last stage before the rasterizer multiplies, and it does so in a second output, so that
//! transform feedback captures the first as it was written. A stage that stands alone cannot know which one follows it.
//! It multiplies in place, and geometry and tessellation control shaders divide what they are given.

use super::Linkage;
use super::lowerings;
use super::{Choices, Feature, Target};
use hachure_ir::{
    Body, Builder, BuiltIn, Decoration, Decorations, ExecutionMode, ExecutionModel, GlobalId, Inst, Module, Op, Result,
    Scalar, StorageClass, Type, TypeId, Value, ensure,
};
use hachure_passes::legalize::copies::split_accesses;
use hachure_passes::legalize::edit::{
    BuiltInPlace, MAX_PARTS, add_varying, at_start, before_output, built_in_input, emit_like, report, rewrite_all,
    spend,
};
use hachure_passes::legalize::query::{
    built_in_at, decorations_along, globals_where, has_anywhere, has_location, interface_block, stage, trace,
    with_innermost,
};

fn is_linear(decorations: &Decorations) -> bool {
    decorations.has(Decoration::NoPerspective) && !decorations.has(Decoration::Flat)
}

/// Removes `NoPerspective`, and scales the varyings that had it on both sides of the rasterizer.
pub fn undo_perspective(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&Linkage>,
) -> Result<()> {
    if target.has(Feature::NoPerspective) {
        return Ok(());
    }
    let mut varyings = globals_where(module, |global| {
        let members = || module.types.as_struct(module.types.innermost(global.ty)).map_or(&[][..], |it| &it.members);
        matches!(global.class, StorageClass::Input | StorageClass::Output)
            && (is_linear(&global.decorations) || members().iter().any(|member| is_linear(&member.decorations)))
    });
    if varyings.is_empty() {
        return Ok(());
    }
    let model = stage(module);
    let is_scaled = |&id: &GlobalId| match (module[id].class, model) {
        (StorageClass::Input, ExecutionModel::Fragment) => true,
        (StorageClass::Input, ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation) => false,
        (StorageClass::Input, _) => linkage.is_none_or(|it| it.index_of(model) == 0),
        (_, ExecutionModel::Fragment | ExecutionModel::TessellationControl) => false,
        _ => linkage.is_none_or(|it| it.next_vertex_stage(model).is_none()),
    };
    let scaled = varyings.iter().copied().filter(is_scaled);
    let (inputs, outputs): (Vec<_>, Vec<_>) = scaled.partition(|&id| module[id].class == StorageClass::Input);
    let mut pairs = Vec::new();
    for id in outputs {
        let is_captured = is_laid_out_for_capture(module, id);
        ensure!(
            linkage.is_some() || !is_captured,
            module[id].span,
            "transform feedback would capture this `noperspective` output times `w`; link the stages, as with `hachure link`"
        );
        // OpenGL's applications can capture any output by its name.
        let is_copied =
            linkage.is_some() && (is_captured || !choices.links_by_number || !has_location(module, &module[id]));
        pairs.push((id, if is_copied { add_copy(module, id) } else { id }));
    }
    if !inputs.is_empty() {
        scale_inputs(module, &inputs)?;
    }
    if !pairs.is_empty() {
        scale_outputs(module, &pairs)?;
    }
    for id in inputs {
        report(module, id, lowerings::NO_PERSPECTIVE);
        if linkage.is_some() && model == ExecutionModel::Fragment && is_matched_by_name(module, id, choices) {
            rename(module, id);
        }
    }
    for (id, copy) in pairs {
        report(module, copy, lowerings::NO_PERSPECTIVE);
        varyings.extend((copy != id).then_some(copy));
    }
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

fn is_laid_out_for_capture(module: &Module, id: GlobalId) -> bool {
    // What the host has named for capturing has no mode.
    (module.entry_points[0].mode(ExecutionMode::Xfb).is_some() || module[id].decorations.has(Decoration::XfbStride))
        && has_anywhere(module, &module[id], Decoration::Offset)
}

/// OpenGL matches blocks by name even if they have locations.
fn is_matched_by_name(module: &Module, id: GlobalId, choices: &Choices<'_>) -> bool {
    !has_location(module, &module[id]) || !choices.links_by_number && interface_block(module, &module[id]).is_some()
}

/// Gives a varying the name of the multiplied copy.
fn rename(module: &mut Module, id: GlobalId) {
    let block = interface_block(module, &module[id]);
    let stem = module[block.map_or(module[id].name, |block| module.types[block].name)].to_owned();
    module[id].name = module.strings.add(&format!("hachure_linear_{stem}"));
    if let Some(block) = block {
        module.types[block].name = module.strings.add(&format!("hachure_Linear_{stem}"));
    }
}

/// A second output like one, which takes over its locations.
fn add_copy(module: &mut Module, id: GlobalId) -> GlobalId {
    let is_kept = |kind| !matches!(kind, Decoration::Location | Decoration::Component);
    let is_uncaptured = |kind| !matches!(kind, Decoration::XfbBuffer | Decoration::XfbStride | Decoration::Offset);
    let copy = module.push_global(module[id].clone());
    module[copy].decorations.retain(is_uncaptured);
    module.entry_points[0].interface.push(copy);
    module.note(copy);
    module[id].decorations.retain(is_kept);
    if let Some(block) = interface_block(module, &module[id]) {
        let mut twin = module.types[block].clone();
        twin.members.iter_mut().for_each(|member| member.decorations.retain(is_uncaptured));
        let element = module.types.add_struct(twin);
        let ty = with_innermost(module, module[id].ty, element);
        module.retype_global(copy, StorageClass::Output, ty);
        module.types[block].members.iter_mut().for_each(|member| member.decorations.retain(is_kept));
    }
    rename(module, copy);
    copy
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

/// Writes each first output to the second, which may be the same one.
fn scale_outputs(module: &mut Module, pairs: &[(GlobalId, GlobalId)]) -> Result<()> {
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
        let mut pending: Vec<(Value, Value)> = pairs.iter().rev().map(|&(from, to)| (from.into(), to.into())).collect();
        while let Some((from, to)) = pending.pop() {
            let is_linear = points_to_linear(b.module, b.body(), from);
            if !b.pointee(from).is_numeric() {
                for index in (0..spend(b, b.pointee(from), budget)?).rev() {
                    let part = b.access_at(from, index);
                    pending.push((part, if from == to { part } else { b.access_at(to, index) }));
                }
            } else if is_linear || from != to {
                let value = b.load(from);
                let scaled = if is_linear { scale(b, value, w) } else { value };
                b.store(to, scaled);
                changed.extend((from == to).then_some((from, value)));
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
            let offset = b.convert(inst.args[1], Scalar::F32);
            let change = b.emit(Op::Dot, TypeId::F32, &[slopes, offset]);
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
