//! Does to the fixed-function colours what OpenGL does outside the shader, now that they are ordinary outputs.

use super::edit::{add_varying, before_output};
use super::query::{globals_where, is_built_in, stage, supplied};
use hachure_ir::{
    Decoration, Decorations, ExecutionModel, Global, Lowering, Module, Op, Result, StorageClass, TypeId, bail,
};

/// The outputs for front and back faces, of the first colour and of the second.
pub const VERTEX_COLOURS: [&str; 4] =
    ["gl_FrontColor", "gl_BackColor", "gl_FrontSecondaryColor", "gl_BackSecondaryColor"];

/// Copies `gl_FragColor` to the draw buffers after the first, unless blending allows only one.
pub fn broadcast_colour(module: &mut Module, draw_buffers: u32) -> Result<()> {
    let colour = module.globals().find(|(_, it)| supplied(module, it) == "gl_FragColor");
    let Some((colour, global)) = colour.filter(|_| draw_buffers > 1) else { return Ok(()) };
    let outputs =
        module.globals().filter(|(_, it)| it.class == StorageClass::Output && !is_built_in(module, it)).count();
    if outputs > 1 || global.has_lowering(Lowering::ADVANCED_BLENDING) {
        return Ok(());
    }
    let (ty, place) = (module.array(TypeId::VEC4, draw_buffers - 1), Decorations::default());
    let copies =
        add_varying(module, "compat_FragColorCopies", StorageClass::Output, ty, place.with(Decoration::Location, &[1]));
    module.note(copies).builtin = module.strings.add("gl_FragColor");
    before_output(module, 0, |b, _| {
        let value = b.load(colour.into());
        for index in 0..draw_buffers - 1 {
            let place = b.access_at(copies.into(), index);
            b.store(place, value);
        }
        Ok(())
    })
}

/// Clamps the colours that a stage hands to the rasterizer. A stage that `is_alone` may not be handed any, as the one
/// before it could not know that it was not the last.
pub fn clamp_colours(module: &mut Module, is_alone: bool) -> Result<()> {
    let is_passed =
        |it: &Global| supplied(module, it).strip_prefix("gl_in.").is_some_and(|it| VERTEX_COLOURS.contains(&it));
    if let Some((_, input)) = module.globals().find(|(_, it)| is_alone && is_passed(it)) {
        bail!(
            input.span,
            "the stage before clamps this colour unless it knows of this one; link the stages, as with `hachure link`"
        );
    }
    let colours = globals_where(module, |it| VERTEX_COLOURS.contains(&supplied(module, it)) && it.ty == TypeId::VEC4);
    if colours.is_empty() || stage(module) == ExecutionModel::TessellationControl {
        return Ok(());
    }
    before_output(module, 0, |b, changed| {
        let [zero, one] = [0.0, 1.0].map(|number| b.number(TypeId::VEC4, number));
        for &id in &colours {
            let value = b.load(id.into());
            let clamped = b.ternary(Op::FClamp, value, zero, one);
            b.store(id.into(), clamped);
            changed.push((id.into(), value));
        }
        Ok(())
    })
}
