//! Conversion on the CPU.

use super::{Error, List, Plane};
use hachure_pixel::cpu::Program;
use std::fmt;

/// Converts frames on the CPU. It is quick to make, and allocates nothing for a frame.
///
/// It displays as the vector kernels that it runs, in words that may change.
///
/// ```
/// use hachure::pixel::{Component, Converter, List, Op, Place, Size, Step, Type};
///
/// // A list of the caller's own: keep the high byte of each big-endian word.
/// let (x, size) = (Component::X, Size::new(2, 1));
/// let list = List::new(vec![
///     Op::Read(x, Place::planar(0, Type::U16, size)),
///     Op::Each(x.into(), Step::SwapBytes),
///     Op::Each(x.into(), Step::ShiftRight(8)),
///     Op::Each(x.into(), Step::Convert(Type::U8)),
///     Op::Write(x, Place::planar(0, Type::U8, size)),
/// ])?;
/// let mut bytes = [0; 2];
/// Converter::new(&list)?.convert_packed(&[1, 2, 3, 4], &mut bytes)?;
/// assert_eq!(bytes, [1, 3]);
/// # Ok::<(), hachure::pixel::Error>(())
/// ```
#[derive(Debug)]
pub struct Converter {
    list: List,
    program: Program,
    #[cfg(feature = "render")]
    effects: super::effect::OnCpu,
}

impl Converter {
    /// Optimizes a list and compiles it, to run on the calling thread.
    pub fn new(list: &List) -> Result<Converter, Error> {
        Converter::with_threads(list, 1)
    }

    /// Like [`new`](Self::new), but a large frame is cut into up to that many slices, which run on rayon's pool. The
    /// result does not depend on their number.
    pub fn with_threads(list: &List, threads: usize) -> Result<Converter, Error> {
        let list = list.optimized();
        Ok(Converter {
            program: Program::new(&list, threads)?,
            list,
            #[cfg(feature = "render")]
            effects: Default::default(),
        })
    }

    /// The optimized list.
    pub fn list(&self) -> &List {
        &self.list
    }

    /// Converts a frame. All planes are checked first, and no byte outside the output's rows is written.
    pub fn convert(&mut self, input: &[Plane<&[u8]>], output: &mut [Plane<&mut [u8]>]) -> Result<(), Error> {
        #[cfg(feature = "render")]
        if !self.effects.effects.is_empty() {
            return self.effects.run(&mut self.program, input, output);
        }
        self.program.run(input, output)
    }

    /// Converts a frame whose rows and planes follow each other without padding, as in a raw video file.
    pub fn convert_packed(&mut self, input: &[u8], output: &mut [u8]) -> Result<(), Error> {
        let (input, mut output) = (self.list.input().split(input)?, self.list.output().split_mut(output)?);
        self.convert(&input, &mut output)
    }
}

#[cfg(feature = "render")]
impl Converter {
    /// Like [`with_threads`](Self::with_threads), for a list with an [`Op::Effect`](super::Op::Effect).
    ///
    /// The frame is the input of a colour filter, or the first child of a shader that is not set. The effect's other
    /// children and its uniforms are taken as they are now.
    ///
    /// ```
    /// use hachure::pixel::{Conversion, Converter, Frame, Size};
    /// use hachure::{Compiler, Language, Options, Source, Target};
    ///
    /// let text = "uniform half gain; half4 main(half4 colour) { return half4(colour.rgb * gain, colour.a); }";
    /// let effect = Compiler::new().effect(&Source::new(Language::Sksl, text.as_bytes()), &Options::new(Target::Spirv))?;
    /// let frame = Frame::new("rgb24".parse()?, Size::new(1, 1));
    /// let mut converter = Converter::with_effect(&Conversion::new(frame, frame).list_with_effect()?, &effect, 1)?;
    /// converter.set_uniform("gain", &[0.5])?;
    ///
    /// let mut dimmed = [0; 3];
    /// converter.convert_packed(&[200, 100, 50], &mut dimmed)?;
    /// assert_eq!(dimmed, [100, 50, 25]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_effect(list: &List, effect: &crate::render::Effect, threads: usize) -> Result<Converter, Error> {
        Converter::with_effects(list, std::slice::from_ref(effect), threads)
    }

    /// The same for a list with that many effects, each of which has the result of the one before as its frame.
    pub fn with_effects(list: &List, effects: &[crate::render::Effect], threads: usize) -> Result<Converter, Error> {
        let list = list.optimized();
        let effects = super::effect::OnCpu::new(&list, effects, threads)?;
        Ok(Converter { program: effects.compile(&list, threads), list, effects })
    }

    /// Sets a uniform, as [`Effect::set_uniform`](crate::render::Effect::set_uniform) does, in the effects that
    /// [its name is for](super::effects_named).
    pub fn set_uniform<T: Copy + Into<f64>>(&mut self, name: &str, numbers: &[T]) -> Result<(), Error> {
        super::effect::set_uniform(&mut self.effects.effects, name, numbers)
    }

    /// Gives another picture to a child that had one when the converter was made, such as the next frame of a video.
    pub fn set_child(&mut self, name: &str, picture: &crate::render::Picture) -> Result<(), Error> {
        super::effect::set_child(&mut self.effects.effects, name, picture).map(drop)
    }
}

impl fmt::Display for Converter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.fmt(f)
    }
}
