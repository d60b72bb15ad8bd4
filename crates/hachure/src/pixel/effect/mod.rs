//! Effects between the two halves of a conversion.
//!
//! Lists carry straight alpha and effects premultiplied colours, so each back end converts around a call. Only
//! Shadertoy's effects read straight colours.
//!
//! Most effects run on the pixels as they pass. One that needs its neighbours is [drawn](why_drawn) as a whole picture.

mod cpu;
mod function;
mod import;
mod reach;

use super::{Error, List, Size};
use crate::render::{Child, Effect, Picture};
pub(super) use cpu::OnCpu;
pub(super) use function::as_functions;
use hachure_ir::image::Access;
use hachure_ir::{GlobalId, Op};

/// The child through which an effect reads the frame, if it has one.
pub(super) fn frame_child(effect: &Effect) -> Option<&Child> {
    effect.input().or_else(|| effect.children().iter().find(|child| !child.is_set()))
}

/// How an effect reads the frame, and through which texture.
#[derive(Clone, Copy)]
enum Reading {
    Never,
    OwnPixel(GlobalId),
    Anywhere(GlobalId),
}

impl Reading {
    fn of(effect: &Effect) -> Reading {
        match frame_child(effect).map(|child| child.global) {
            None => Reading::Never,
            Some(frame) if why_drawn(effect).is_some() => Reading::Anywhere(frame),
            Some(frame) if effect.input().is_some() || reach::reads_only_own_pixel(&effect.code.module, frame) => {
                Reading::OwnPixel(frame)
            }
            Some(frame) => Reading::Anywhere(frame),
        }
    }
}

/// What an effect does that only a draw of the whole picture, in quads, provides for.
pub(super) fn why_drawn(effect: &Effect) -> Option<String> {
    let module = &effect.code.module;
    if let Some(&child) = effect.code.mipmapped.first() {
        Some(format!("reads `{}` with mipmaps", &module[module[child].name]))
    } else if module.has_op(|op: Op| op.effect() == hachure_ir::Effect::Derivative) {
        Some("takes derivatives".into())
    } else {
        module.has_op(|op| op.is_abort() || op == Op::DemoteToHelperInvocation).then(|| "discards pixels".into())
    }
}

/// The number of the last effect that cannot share a dispatch with what comes before it.
#[cfg(feature = "vulkan")]
pub(super) fn last_apart(effects: &[Effect]) -> Option<usize> {
    let reads_anywhere = |number: usize| matches!(Reading::of(&effects[number]), Reading::Anywhere(_));
    (0..effects.len()).rfind(|&number| why_drawn(&effects[number]).is_some() || number > 0 && reads_anywhere(number))
}

fn is_plain(access: &Access) -> bool {
    !access.projective && access.offset.is_none() && access.dref.is_none()
}

/// The children beside that one.
fn other_children(effect: &Effect) -> impl Iterator<Item = &Child> {
    let frame = frame_child(effect).map(|child| child.global);
    effect.textures().filter(move |child| Some(child.global) != frame)
}

/// The picture of each of the other children. One that is not set is transparent.
#[cfg(feature = "vulkan")]
pub(super) fn pictures(effect: &Effect) -> impl Iterator<Item = Picture> {
    let transparent = || Picture(hachure_cpu::Texture::from_rows([1, 1], |_, _| {}).into());
    other_children(effect).map(move |child| child.picture.clone().unwrap_or_else(transparent))
}

/// The effects as a list runs them, each with the size of its picture built in.
pub(super) fn fitted(list: &List, effects: &[Effect]) -> Result<Vec<Effect>, Error> {
    let fit = |(effect, decoding): (&Effect, List)| {
        let (frame, size) = (frame_child(effect).map(|child| child.global), size_of_floats(&decoding));
        effect.for_conversion([size.width, size.height], frame).map_err(Error::new)
    };
    effects.iter().zip(check(list, effects)?).map(fit).collect()
}

/// Checks that a list has a place for each effect. For each, gives the list that decodes its input.
fn check(list: &List, effects: &[Effect]) -> Result<Vec<List>, Error> {
    let places = Vec::from_iter((0..).map_while(|number| list.before_effect(number)));
    match (places.len(), effects.len()) {
        (0, 1..) => return Err(Error::new("the list has no place for an effect")),
        (wanted, given) if wanted != given => {
            return Err(Error::new(format_args!("the number of effects must be {wanted} for this list, not {given}")));
        }
        _ => {}
    }
    Ok(places)
}

/// The size of the picture that a list from [`List::before_effect`] writes.
pub(super) fn size_of_floats(decoding: &List) -> Size {
    let (_, floats) = decoding.output().planes().next().expect("a plane of floats");
    Size::new((floats.row_bytes() / size_of::<[f32; 4]>()) as u32, floats.rows() as u32)
}

/// Which of some effects a uniform's or a child's name is for, and the name itself.
///
/// `2:gain` is for the second. A plain name is for all that have it, or else for the first, which will refuse it.
///
/// ```
/// use hachure::pixel::effects_named;
/// # use hachure::{Compiler, Language, Options, Source, Target};
/// # let text = b"uniform half gain; half4 main(half4 colour) { return colour * gain; }";
/// # let dim = Compiler::new().effect(&Source::new(Language::Sksl, text), &Options::new(Target::Spirv))?;
///
/// let effects = [dim.clone(), dim];
/// let (numbers, name) = effects_named(&effects, "2:gain")?;
/// assert_eq!((Vec::from_iter(numbers), name), (vec![1], "gain"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn effects_named<'a>(
    effects: &[Effect],
    name: &'a str,
) -> Result<(impl Iterator<Item = usize> + use<>, &'a str), Error> {
    if effects.is_empty() {
        return Err(Error::new("the converter has no effect"));
    }
    let has = |effect: &Effect| {
        effect.uniforms().iter().any(|uniform| uniform.name() == name)
            || effect.children().iter().any(|child| child.name() == name)
    };
    let (chosen, name): (smallvec::SmallVec<[usize; 8]>, _) = match name.split_once(':') {
        Some((number, name)) => {
            let number = number.parse().ok().filter(|number| (1..=effects.len()).contains(number));
            let cause = || Error::new(format_args!("the effect before `:{name}` must be from 1 to {}", effects.len()));
            (smallvec::smallvec![number.ok_or_else(cause)? - 1], name)
        }
        None if effects.iter().any(has) => ((0..effects.len()).filter(|&number| has(&effects[number])).collect(), name),
        None => (smallvec::smallvec![0], name),
    };
    Ok((chosen.into_iter(), name))
}

pub(super) fn set_uniform<T: Copy + Into<f64>>(effects: &mut [Effect], name: &str, numbers: &[T]) -> Result<(), Error> {
    let (mut chosen, name) = effects_named(effects, name)?;
    chosen.try_for_each(|number| effects[number].set_uniform(name, numbers).map_err(Error::new))
}

/// Gives the numbers of the effects that have changed.
pub(super) fn set_child(effects: &mut [Effect], name: &str, picture: &Picture) -> Result<Vec<usize>, Error> {
    let (chosen, name) = effects_named(effects, name)?;
    let chosen = Vec::from_iter(chosen);
    // Setting it could make another child the frame.
    let is_unset = |number: &usize| effects[*number].children().iter().any(|it| it.name() == name && !it.is_set());
    if chosen.iter().any(is_unset) {
        return Err(Error::new(format_args!("`{name}` had no picture when the converter was made")));
    }
    chosen.iter().try_for_each(|&number| effects[number].set_child(name, picture).map_err(Error::new))?;
    Ok(chosen)
}
