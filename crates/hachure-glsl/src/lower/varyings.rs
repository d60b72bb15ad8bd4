//! Gives inputs and outputs the names, locations and widths by which OpenGL matches them.

use super::Linkage;
use super::aliases::merge_attributes;
use super::lowerings;
use super::{Feature, Target};
use hachure_ir::{
    Decoration, ExecutionModel, Global, GlobalId, Inst, Module, Op, Result, StorageClass, Type, TypeId, bail,
    sort_by_key,
};
use hachure_passes::legalize::edit::{emit_like, report, rewrite_all};
use hachure_passes::legalize::query::{
    globals_where, has_anywhere, interface_block, is_built_in, is_per_vertex, stage,
};

/// Whether a global is an input or an output that is no built-in.
pub(super) fn is_user_varying(module: &Module, global: &Global) -> bool {
    matches!(global.class, StorageClass::Input | StorageClass::Output) && !is_built_in(module, global)
}

pub(super) fn is_attribute(module: &Module, global: &Global) -> bool {
    (stage(module), global.class) == (ExecutionModel::Vertex, StorageClass::Input)
}

pub(super) fn is_colour(module: &Module, global: &Global) -> bool {
    (stage(module), global.class) == (ExecutionModel::Fragment, StorageClass::Output)
}

/// Whether a variable has an element for each vertex, as barycentric inputs of the fragment stage do too.
pub(super) fn has_vertices(module: &Module, global: &Global) -> bool {
    is_per_vertex(module, stage(module), global) || has_anywhere(module, global, Decoration::PerVertexKHR)
}

/// What a variable holds for one vertex.
pub(super) fn own_type(module: &Module, global: &Global) -> TypeId {
    let element = module.types.part(global.ty, 0).filter(|_| has_vertices(module, global));
    element.unwrap_or(global.ty)
}

/// Gives an input as many components as the output that feeds it. Vulkan lets it have fewer, and OpenGL does not.
pub fn widen_inputs(module: &mut Module, linkage: Option<&mut Linkage>) -> Result<()> {
    let Some(linkage) = linkage else { return Ok(()) };
    let (given, mut widened) = (std::mem::take(&mut linkage.vectors), Vec::new());
    for id in globals_where(module, |it| is_user_varying(module, it) && it.decorations.has(Decoration::Location)) {
        let (global, own) = (&module[id], own_type(module, &module[id]));
        let [location, component] =
            [Decoration::Location, Decoration::Component].map(|kind| global.decorations.get(kind).unwrap_or(0));
        if global.class == StorageClass::Output {
            linkage.vectors.extend(own.is_vector().then_some(((location, component), own)));
        } else if let Some(&wide) = given.get(&(location, component))
            && (own.is_scalar() || own.is_vector())
            && own.lanes() < wide.lanes()
        {
            let ty = match module.types.get(global.ty) {
                Type::Array { len, stride, .. } => module.types.intern(Type::Array { element: wide, len, stride }),
                _ => wide,
            };
            module.retype_global(id, StorageClass::Input, ty);
            widened.push(id);
        }
    }
    if widened.is_empty() {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        let reads = inst.op == Op::Load || (Op::InterpolateAtCentroid..=Op::InterpolateAtOffset).contains(&inst.op);
        let is_widened = || b.body().root(inst.args[0]).as_global().is_some_and(|id| widened.contains(&id));
        Ok((reads && is_widened()).then(|| {
            let ty = b.pointee(inst.args[0]);
            let value = emit_like(b, Inst { ty, ..inst }, inst.args);
            if ty == inst.ty { value } else { b.truncate(value, inst.ty.lanes()) }
        }))
    })
}

/// Links by a name made from the location where the target cannot say that, and numbers the colours that need it.
pub fn place_varyings(module: &mut Module, target: Target<'_>, linkage: Option<&Linkage>) -> Result<()> {
    let (has_locations, has_components) = (target.has(Feature::VaryingLocations), target.has(Feature::EnhancedLayouts));
    let is_unplaceable = |it: &Global| match it.decorations.get(Decoration::Location) {
        Some(_) if !has_locations => true,
        _ => !has_components && it.decorations.get(Decoration::Component).is_some_and(|component| component > 0),
    };
    let is_between = |it: &Global| is_user_varying(module, it) && !is_attribute(module, it) && !is_colour(module, it);
    for id in globals_where(module, |global| is_unplaceable(global) && is_between(global)) {
        link_by_name(module, id, linkage)?;
    }
    if stage(module) == ExecutionModel::Fragment && (target.es || !target.has(Feature::Declarations)) {
        number_colours(module);
    }
    if stage(module) == ExecutionModel::Vertex && target.es { merge_attributes(module, target) } else { Ok(()) }
}

/// Stores zero to each captured output that nothing writes, since Mesa's linker would not find it.
pub fn write_captured(module: &mut Module) -> Result<()> {
    let is_captured = |it: &Global| it.class == StorageClass::Output && it.decorations.has(Decoration::Offset);
    let mut idle = globals_where(module, is_captured);
    idle.retain(|&id| !module.mentions(id) && module.types.innermost(module[id].ty).is_numeric());
    if idle.is_empty() {
        return Ok(());
    }
    hachure_passes::legalize::edit::at_start(module, |b| {
        for id in idle {
            let zero = b.module.consts.zero(b.module[id].ty);
            b.store(id.into(), zero);
        }
        Ok(())
    })
}

fn link_by_name(module: &mut Module, id: GlobalId, linkage: Option<&Linkage>) -> Result<()> {
    let number = |kind| module[id].decorations.get(kind).unwrap_or(0);
    let mut name = format!("varying{}_{}", number(Decoration::Location), number(Decoration::Component));
    if let Some(suffix) = linkage.and_then(|it| it.suffix(stage(module), module[id].class)) {
        name = format!("{name}_{suffix}");
    }
    let is_namesake = |(_, other): (_, &Global)| module[other.name] == *name && other.class != module[id].class;
    if module.globals().any(is_namesake) {
        bail!(
            module[id].span,
            "the target links this location by name, which an input and an output cannot share; link the stages, as with `hachure link`"
        );
    }
    report(module, id, lowerings::LINKED_BY_NAME);
    module[id].decorations.retain(|kind| !matches!(kind, Decoration::Location | Decoration::Component));
    let name = module.strings.add(&name);
    match interface_block(module, &module[id]) {
        Some(block) => module.types[block].name = name,
        None => module[id].name = name,
    }
    Ok(())
}

/// ES wants a location on every output of a fragment shader that has several, and so does `gl_FragData`.
fn number_colours(module: &mut Module) {
    let colours = || {
        module.globals().filter(|(_, global)| global.class == StorageClass::Output && is_user_varying(module, global))
    };
    if colours().nth(1).is_none() || colours().all(|(_, global)| global.decorations.has(Decoration::Location)) {
        return;
    }
    let span_of = |start: u32, ty| start..start.saturating_add(module.locations(ty));
    let mut taken: Vec<_> =
        colours().filter_map(|(_, it)| Some(span_of(it.decorations.get(Decoration::Location)?, it.ty))).collect();
    let mut chosen = Vec::new();
    // Desktop drivers number only the outputs that are written, so the others come last.
    let mut open = Vec::from_iter(colours().filter(|(_, global)| !global.decorations.has(Decoration::Location)));
    sort_by_key(&mut open, |&(id, _)| (!module.mentions(id), id));
    for (id, global) in open {
        sort_by_key(&mut taken, |range| range.start);
        let fit = |free: std::ops::Range<u32>, range: &std::ops::Range<u32>| {
            if free.end <= range.start || range.end <= free.start { free } else { span_of(range.end, global.ty) }
        };
        let free = taken.iter().fold(span_of(0, global.ty), fit);
        chosen.push((id, free.start));
        taken.push(free);
    }
    for (id, location) in chosen {
        report(module, id, lowerings::ASSIGNED_LOCATION);
        module[id].decorations.set(Decoration::Location, location);
    }
}
