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
        Ok(Converter { program: Program::new(&list, threads)?, list })
    }

    /// The optimized list.
    pub fn list(&self) -> &List {
        &self.list
    }

    /// Converts a frame. All planes are checked first, and no byte outside the output's rows is written.
    pub fn convert(&mut self, input: &[Plane<&[u8]>], output: &mut [Plane<&mut [u8]>]) -> Result<(), Error> {
        self.program.run(input, output)
    }

    /// Converts a frame whose rows and planes follow each other without padding, as in a raw video file.
    pub fn convert_packed(&mut self, input: &[u8], output: &mut [u8]) -> Result<(), Error> {
        let (input, mut output) = (self.list.input().split(input)?, self.list.output().split_mut(output)?);
        self.convert(&input, &mut output)
    }
}

impl fmt::Display for Converter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.fmt(f)
    }
}
