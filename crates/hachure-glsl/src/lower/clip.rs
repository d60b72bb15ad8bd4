//! Clips in the fragment shader where the target has no clip distances.
//!
//! The distances travel in ordinary varyings, four to a vector, and a uniform holds the bits that enable them.

use super::Linkage;
use super::lowerings;
use super::{Choices, Feature, Target};
use hachure_ir::{
    Args, Builder, BuiltIn, Decorations, ExecutionMode, ExecutionModel, GlobalId, Module, Op, Result, Span,
    StorageClass, TypeId, Value, bail, ensure,
};
use hachure_passes::legalize::edit::{
    add_private, add_varying, at_start, before_output, host_uniform, report, rewrite_all,
};
use hachure_passes::legalize::query::{built_in_at, is_built_in, is_per_vertex, stage, trace};

const MAX_DISTANCES: u32 = 8;

/// Replaces `gl_ClipDistance`. A shader that also culls needs the extension anyway, and is left alone.
pub fn clip_by_discard(
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<()> {
    if target.has(Feature::ClipDistance) {
        return Ok(());
    }
    let is_fragment = stage(module) == ExecutionModel::Fragment;
    let used = used_distances(module)?;
    let count = match linkage.as_ref().and_then(|linkage| linkage.clip_distances) {
        _ if !is_fragment => used.unwrap_or(0),
        // The stage before has no distances, or has them natively.
        Some(0) => 0,
        written => used.unwrap_or(0).max(written.unwrap_or(choices.clip_distances)),
    };
    let has_mask = linkage.as_ref().is_none_or(|linkage| !linkage.clips_by_planes);
    if let Some(linkage) = linkage {
        linkage.clip_distances = Some(count);
    }
    if count == 0 {
        return Ok(());
    }
    ensure!(count <= MAX_DISTANCES, Span::NONE, "{target} cannot express more than {MAX_DISTANCES} clip distances");
    let (ty, zero) = (module.array(TypeId::F32, count), module.consts.f32(0.0));
    let initial = module.consts.zero(ty);
    let distances = Value::from(add_private(module, "clip_distance", ty, Some(initial)));
    rewrite_all(module, |b, inst| {
        let pointer = inst.args.first().filter(|_| matches!(inst.op, Op::Load | Op::Store));
        let is_distance = |&&pointer: &&Value| {
            built_in_at(b.module, b.body(), pointer).is_some_and(|it| it.1 == BuiltIn::ClipDistance)
        };
        let Some(index) = pointer.filter(is_distance).and_then(|&pointer| trace(b.body(), pointer).1.pop()) else {
            return Ok(None);
        };
        let mut args = Args::from_slice(inst.args);
        args[0] = b.access(distances, &[index]);
        Ok(Some(b.emit(inst.op, inst.ty, &args)))
    })?;
    let class = if is_fragment { StorageClass::Input } else { StorageClass::Output };
    let add = |group| {
        let id =
            add_varying(module, &format!("hachure_ClipDistance{group}"), class, TypeId::VEC4, Decorations::default());
        module.note(id).builtin = module.strings.add("gl_ClipDistance");
        report(module, id, lowerings::CLIP_DISTANCE);
        id
    };
    let varyings: Vec<GlobalId> = (0..count.div_ceil(4)).map(add).collect();
    if is_fragment {
        let tests_early = module.entry_points[0].modes.iter().any(|it| it.mode == ExecutionMode::EarlyFragmentTests);
        ensure!(!tests_early, Span::NONE, "with early fragment tests, clipping needs GL_EXT_clip_cull_distance");
        at_start(module, |b| {
            receive(b, distances, &varyings, count, has_mask);
            Ok(())
        })?;
        return Ok(());
    }
    before_output(module, 0, |b, _| {
        for (first, &varying) in (0..).step_by(4).zip(&varyings) {
            let lanes = [0, 1, 2, 3].map(|lane| {
                let pointer = (first + lane < count).then(|| b.access_at(distances, first + lane));
                pointer.map_or(zero, |pointer| b.load(pointer))
            });
            let packed = b.vector(&lanes);
            b.store(varying.into(), packed);
        }
        Ok(())
    })
}

/// The length of `gl_ClipDistance`, if the code uses it and no cull distance.
fn used_distances(module: &Module) -> Result<Option<u32>> {
    let length_in = |id: GlobalId| {
        let members = module.types.as_struct(module.types.innermost(module[id].ty)).map_or(&[][..], |it| &it.members);
        let mut candidates =
            members.iter().map(|it| (&it.decorations, it.ty)).chain([(&module[id].decorations, module[id].ty)]);
        module.default_length(
            candidates.find(|(decorations, _)| decorations.built_in() == Some(BuiltIn::ClipDistance))?.1,
        )
    };
    if !module
        .globals()
        .any(|(id, global)| !global.ty.is_numeric() && is_built_in(module, global) && length_in(id).is_some())
    {
        return Ok(None);
    }
    let mut found = None;
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| inst.op == Op::Load && inst.ty == TypeId::F32 || inst.op == Op::Store) {
            match built_in_at(module, body, inst.args[0]) {
                Some((_, BuiltIn::CullDistance)) => return Ok(None),
                Some((id, BuiltIn::ClipDistance))
                    if found.is_none() || is_per_vertex(module, stage(module), &module[id]) =>
                {
                    found = Some((id, body.span(inst.id)));
                }
                _ => {}
            }
        }
    }
    match found {
        Some((id, span)) if is_per_vertex(module, stage(module), &module[id]) => {
            bail!(
                span,
                "GLSL ES passes clip distances to tessellation and geometry only if GL_EXT_clip_cull_distance is offered"
            )
        }
        found => Ok(found.and_then(|(id, _)| length_in(id))),
    }
}

fn receive(b: &mut Builder<'_>, distances: Value, varyings: &[GlobalId], count: u32, has_mask: bool) {
    let mask = has_mask.then(|| host_uniform(b.module, "ClipDistanceMask", TypeId::I32));
    let (mask, zero, none) = (mask.map(|mask| b.load(mask.into())), b.f32(0.0), b.i32(0));
    for index in 0..count {
        let source = b.access_at(varyings[index as usize / 4].into(), index % 4);
        let (distance, place) = (b.load(source), b.access_at(distances, index));
        b.store(place, distance);
        let is_enabled = mask.map(|mask| {
            let bit = b.binary_number(Op::BitwiseAnd, mask, f64::from(1 << index));
            b.compare(Op::INotEqual, bit, none)
        });
        let is_outside = b.compare(Op::FOrdLessThan, distance, zero);
        let is_clipped = is_enabled.map_or(is_outside, |is_enabled| b.binary(Op::LogicalAnd, is_enabled, is_outside));
        b.begin_if(is_clipped);
        // The neighbours on the other side of the plane still take derivatives.
        b.emit(Op::DemoteToHelperInvocation, TypeId::VOID, &[]);
        b.end();
    }
}
