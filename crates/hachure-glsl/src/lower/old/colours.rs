//! Writes the colours to `gl_FragColor` or `gl_FragData`, where a fragment shader cannot declare outputs.

use super::super::varyings::is_colour;
use crate::{Feature, Target};
use hachure_ir::{
    Builder, Decoration, Decorations, GlobalId, Lowering, Module, Op, Result, Scalar, StorageClass, Type, TypeId,
    Value, ensure,
};
use hachure_passes::legalize::edit::{add_varying, before_output, make_private, rewrite_all};
use hachure_passes::legalize::query::{globals_where, is_built_in};

/// More than any driver has.
const MAX_BUFFERS: u32 = 16;

/// A draw buffer, and the index in dual-source blending.
type Slot = (u32, u32);

/// Some lanes of one draw buffer, and the variable or element that holds them.
struct Part {
    slot: Slot,
    first_lane: u32,
    holder: GlobalId,
    element: Option<u32>,
}

/// Leaves one output of four floats for each draw buffer, whose name is the built-in that it is.
pub fn use_built_in_colours(module: &mut Module, target: Target<'_>) -> Result<()> {
    if target.has(Feature::Declarations) {
        return Ok(());
    }
    let colours = globals_where(module, |it| is_colour(module, it) && !is_built_in(module, it));
    let mut parts = Vec::new();
    for &id in &colours {
        ensure!(colours.len() <= 4 * MAX_BUFFERS as usize, module[id].span, "{target} cannot express so many outputs");
        list_parts(module, id, target, &mut parts)?;
    }
    // An output that is never written must not ask for a draw buffer.
    parts.retain(|part| module.mentions(part.holder));
    let is_lone = parts.iter().all(|part| part.slot.0 == 0);
    let name_of = |slot: Slot| match (is_lone, slot) {
        (true, (_, 0)) => "gl_FragColor".to_owned(),
        (true, _) => "gl_SecondaryFragColorEXT".to_owned(),
        (false, (location, 0)) => format!("gl_FragData[{location}]"),
        (false, (location, _)) => format!("gl_SecondaryFragDataEXT[{location}]"),
    };
    let mut outputs: Vec<(Slot, GlobalId)> = Vec::new();
    for id in colours {
        let (origin, old) = (module.note(id).clone(), module[id].clone());
        let own = Vec::from_iter(parts.iter().filter(|part| part.holder == id).map(|part| part.slot));
        if let ([slot], true) = (&own[..], old.ty == TypeId::VEC4 && is_only_written(module, id)) {
            module[id].name = module.strings.add(&name_of(*slot));
            module[id].decorations.set(Decoration::Location, slot.0);
            parts.retain(|part| part.holder != id);
            continue;
        }
        let name = module[old.name].to_owned();
        make_private(module, id, &name);
        module[id].decorations = old.decorations;
        module[id].decorations.retain(|kind| kind == Decoration::RelaxedPrecision);
        for slot in own {
            if outputs.iter().all(|it| it.0 != slot) {
                let mut place = Decorations::default().with(Decoration::Location, &[slot.0]);
                if slot.1 > 0 {
                    place.set(Decoration::Index, slot.1);
                }
                let output = add_varying(module, &name_of(slot), StorageClass::Output, TypeId::VEC4, place);
                (module[output].span, *module.note(output)) = (old.span, origin.clone());
                outputs.push((slot, output));
            }
        }
    }
    rewrite_all(module, |_, _| Ok(None))?;
    before_output(module, 0, |b, _| {
        for &(slot, output) in &outputs {
            let colour = gather(b, parts.iter().filter(|part| part.slot == slot));
            b.store(output.into(), colour);
        }
        Ok(())
    })
}

fn list_parts(module: &Module, id: GlobalId, target: Target<'_>, parts: &mut Vec<Part>) -> Result<()> {
    let (global, number) = (&module[id], |kind| module[id].decorations.get(kind).unwrap_or(0));
    let (ty, count) = match module.types.get(global.ty) {
        Type::Array { element, .. } => (element, Some(module.part_count(global.ty).unwrap_or(u32::MAX))),
        _ => (global.ty, None),
    };
    let (location, first_lane) = (number(Decoration::Location), number(Decoration::Component));
    let lacking = [
        (ty.scalar() != Some(Scalar::F32) || ty.is_matrix(), "an output that is not of floats"),
        (first_lane.saturating_add(ty.lanes()) > 4, "an output of more than four components"),
        (global.has_lowering(Lowering::FRAMEBUFFER_FETCH), Feature::FramebufferFetch.description()),
        (location.saturating_add(count.unwrap_or(1)) > MAX_BUFFERS, "so many draw buffers"),
    ];
    for (holds, what) in lacking {
        ensure!(!holds, global.span, "{target} cannot express {what}");
    }
    let part = |index| Part {
        slot: (location + index, number(Decoration::Index)),
        first_lane,
        holder: id,
        element: count.map(|_| index),
    };
    // Old shaders declare all of `gl_FragData`, and write its first elements.
    parts.extend((0..count.unwrap_or(1)).filter(|&index| count.is_none() || may_use(module, id, index)).map(part));
    Ok(())
}

/// Whether the code may name an element of an array.
fn may_use(module: &Module, id: GlobalId, element: u32) -> bool {
    let mut code = module.functions().flat_map(|(_, function)| function.body.iter());
    code.any(|inst| {
        let index = inst.args.get(1).filter(|_| inst.op.is_access_chain()).and_then(|&it| module.consts.as_u32(it));
        inst.args.contains(&id.into()) && index.is_none_or(|index| index == element)
    })
}

/// The built-ins are `mediump`, so what is read back from one may have lost precision.
fn is_only_written(module: &Module, id: GlobalId) -> bool {
    module.functions().map(|(_, function)| &function.body).all(|body| {
        let mut uses = body.iter().filter(|inst| inst.args.iter().any(|&arg| body.root(arg) == id.into()));
        uses.all(|inst| inst.op == Op::Store || inst.op.is_access_chain())
    })
}

/// The colour of one draw buffer. A lane that nothing writes is undefined, and gets what a texture without it would give.
fn gather<'a>(b: &mut Builder<'_>, parts: impl Iterator<Item = &'a Part>) -> Value {
    let mut lanes = [0.0, 0.0, 0.0, 1.0].map(|number| b.f32(number));
    for part in parts {
        let place = part.element.map_or(part.holder.into(), |index| b.access_at(part.holder.into(), index));
        let value = b.load(place);
        for lane in 0..b.type_of(value).lanes() {
            lanes[(part.first_lane + lane) as usize] = b.extract(value, lane);
        }
    }
    b.vector(&lanes)
}
