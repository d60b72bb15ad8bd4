//! Effects between the two halves of a conversion.
//!
//! Lists carry straight alpha and effects premultiplied colours, so each back end converts around a call. Only
//! Shadertoy's effects read straight colours.

mod cpu;
mod function;
mod import;
mod reach;

use super::{Error, List, Size};
use crate::render::{Child, Effect};
pub(super) use cpu::OnCpu;
pub(super) use function::as_functions;
use hachure_ir::image::Access;
use hachure_ir::{GlobalId, Op};

/// The child through which an effect reads the frame, if it has one.
fn frame_child(effect: &Effect) -> Option<&Child> {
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
            Some(frame) if effect.input().is_some() || reach::reads_only_own_pixel(&effect.code.module, frame) => {
                Reading::OwnPixel(frame)
            }
            Some(frame) => Reading::Anywhere(frame),
        }
    }
}

/// The number of the last effect that reads its frame at other pixels than its own, unless that is the first effect.
#[cfg(feature = "vulkan")]
pub(super) fn last_reading_anywhere(effects: &[Effect]) -> Option<usize> {
    (1..effects.len()).rfind(|&number| matches!(Reading::of(&effects[number]), Reading::Anywhere(_)))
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
pub(super) fn pictures(effect: &Effect) -> impl Iterator<Item = crate::render::Picture> {
    let transparent = || crate::render::Picture(hachure_cpu::Texture::from_rows([1, 1], |_, _| {}).into());
    other_children(effect).map(move |child| child.picture.clone().unwrap_or_else(transparent))
}

/// The effects as a list runs them, each with the size of its picture built in.
pub(super) fn fitted(list: &List, effects: &[Effect]) -> Result<Vec<Effect>, Error> {
    let fit = |(effect, (_, size)): (&Effect, (List, Size))| {
        let frame = frame_child(effect).map(|child| child.global);
        let fitted = effect.for_conversion([size.width, size.height], frame).map_err(Error::new)?;
        // Pixels are not computed in quads, and every one must be written.
        if fitted.code.module.has_op(|op: Op| op.effect() == hachure_ir::Effect::Derivative) {
            return Err(Error::new("an effect in a conversion cannot take derivatives"));
        }
        if fitted.code.module.has_op(|op| op.is_abort() || op == Op::DemoteToHelperInvocation) {
            return Err(Error::new("an effect in a conversion cannot discard pixels"));
        }
        Ok(fitted)
    };
    effects.iter().zip(check(list, effects)?).map(fit).collect()
}

/// Checks that a list has a place for each effect. For each, gives the list that decodes its input, with the size of that.
fn check(list: &List, effects: &[Effect]) -> Result<Vec<(List, Size)>, Error> {
    let places = Vec::from_iter((0..).map_while(|number| list.before_effect(number)));
    match (places.len(), effects.len()) {
        (0, 1..) => return Err(Error::new("the list has no place for an effect")),
        (wanted, given) if wanted != given => {
            return Err(Error::new(format_args!("the number of effects must be {wanted} for this list, not {given}")));
        }
        _ => {}
    }
    let with_size = |decoding: List| {
        let (_, floats) = decoding.output().planes().next().expect("a plane of floats");
        let size = Size::new((floats.row_bytes() / size_of::<[f32; 4]>()) as u32, floats.rows() as u32);
        (decoding, size)
    };
    Ok(places.into_iter().map(with_size).collect())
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
