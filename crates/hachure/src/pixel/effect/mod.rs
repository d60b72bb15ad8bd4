//! An effect between the two halves of a conversion.
//!
//! Lists carry straight alpha and effects premultiplied colours, so each back end converts around the call.

mod cpu;
mod function;

use super::{Error, List, Size};
use crate::render::{Child, Effect};
pub(super) use cpu::OnCpu;
pub(super) use function::as_function;
use hachure_ir::Op;

/// The binding of an effect's first resource, after those of the frames.
pub(super) const FIRST_BINDING: u32 = 2 * super::MAX_PLANES as u32;

/// The child through which an effect reads the frame, if it has one.
fn frame_child(effect: &Effect) -> Option<&Child> {
    effect.input().or_else(|| effect.children().iter().find(|child| !child.is_set()))
}

/// The children beside that one.
fn other_children(effect: &Effect) -> impl Iterator<Item = &Child> {
    let frame = frame_child(effect).map(|child| child.global);
    effect.textures().filter(move |child| Some(child.global) != frame)
}

/// The picture of each of the other children. One that is not set is transparent.
#[cfg(feature = "vulkan")]
pub(super) fn pictures(effect: &Effect) -> impl Iterator<Item = crate::render::Picture> {
    let transparent = || crate::render::Picture(hachure_cpu::Texture::from_rows([1, 1], |_, _| {}).into());
    other_children(effect).map(move |child| child.picture.clone().unwrap_or_else(transparent))
}

/// Checks that an effect can run in a list, and gives the list that decodes its input, with the size of that.
fn check(list: &List, effect: &Effect) -> Result<(List, Size), Error> {
    let decoding = list.before_effect().ok_or_else(|| Error::new("the list has no place for an effect"))?;
    // Pixels are not computed in quads, and every one must be written.
    if effect.code.module.has_op(|op: Op| op.effect() == hachure_ir::Effect::Derivative) {
        return Err(Error::new("an effect in a conversion cannot take derivatives, nor sample at an implicit level"));
    }
    if effect.code.module.has_op(|op| op.is_abort() || op == Op::DemoteToHelperInvocation) {
        return Err(Error::new("an effect in a conversion cannot discard pixels"));
    }
    let (_, floats) = decoding.output().planes().next().expect("a plane of floats");
    let size = Size::new((floats.row_bytes() / size_of::<[f32; 4]>()) as u32, floats.rows() as u32);
    Ok((decoding, size))
}
