//! Frames in memory: their sizes, planes and strides.

use crate::error::{Result, ensure};
use crate::{Axis, Place, Type};
use std::fmt;

/// The most planes that a frame has.
pub const MAX_PLANES: usize = 4;

/// A width and a height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// The samples in a row.
    pub width: u32,
    /// The rows.
    pub height: u32,
}

impl Size {
    /// The greatest width or height.
    pub const MAX: u32 = 65535;

    /// That width and height.
    pub const fn new(width: u32, height: u32) -> Size {
        Size { width, height }
    }

    #[doc(hidden)]
    pub fn along(self, axis: Axis) -> u32 {
        if axis == Axis::Horizontal { self.width } else { self.height }
    }

    pub(crate) fn with(self, axis: Axis, length: u32) -> Size {
        if axis == Axis::Horizontal { Size { width: length, ..self } } else { Size { height: length, ..self } }
    }

    pub(crate) fn check(self) -> Result<()> {
        let fits = |length| (1..=Size::MAX).contains(&length);
        ensure!(fits(self.width) && fits(self.height), "the size {self} is outside 1x1 to {0}x{0}", Size::MAX);
        Ok(())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// The memory of one plane: `&[u8]` for input, and `&mut [u8]` for output.
///
/// It needs no alignment, and the last row needs no padding.
#[derive(Clone, Copy, Debug, Default)]
pub struct Plane<Bytes> {
    /// The rows, from the top.
    pub data: Bytes,
    /// The bytes from the start of one row to the start of the next.
    pub stride: usize,
}

/// The dimensions of one plane. A row consists of *units*, each of which holds the same components in the same order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaneShape {
    pub(crate) word: Type,
    pub(crate) unit_words: u32,
    pub(crate) units: u32,
    pub(crate) rows: u32,
}

impl PlaneShape {
    /// The bytes of a row, without padding.
    pub fn row_bytes(&self) -> usize {
        (self.units as usize * self.unit_bits()).div_ceil(8)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows as usize
    }

    /// The bytes of its words, which a shader needs offsets and strides to be multiples of.
    pub fn word_bytes(&self) -> usize {
        self.word.bytes()
    }

    pub(crate) fn unit_bits(&self) -> usize {
        (self.unit_words * self.word.bits()) as usize
    }

    /// Checks that `len` bytes hold the plane at that stride.
    #[doc(hidden)]
    pub fn check(&self, side: &str, index: usize, len: u64, stride: u64) -> Result<()> {
        let (row, rows) = (self.row_bytes() as u64, self.rows);
        ensure!(stride >= row, "{side} plane {index} has a stride of {stride}, but a row takes {row} bytes");
        let needed = u128::from(stride) * u128::from(rows - 1) + u128::from(row);
        ensure!(
            u128::from(len) >= needed,
            "{side} plane {index} has {len} bytes, but {rows} rows at a stride of {stride} take {needed}"
        );
        Ok(())
    }
}

/// The planes that a list reads or writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shape([Option<PlaneShape>; MAX_PLANES]);

impl Shape {
    /// The least shape that has all these places.
    pub(crate) fn of(places: impl Iterator<Item = Place> + Clone) -> Result<Shape> {
        let mut shape = Shape::default();
        for (index, slot) in shape.0.iter_mut().enumerate() {
            let own = places.clone().filter(|place| usize::from(place.plane) == index);
            let Some(widest) = own.clone().max_by_key(|place| place.step) else { continue };
            let mut plane = PlaneShape { word: widest.word, unit_words: widest.step.into(), units: 0, rows: 0 };
            for Place { word, step, size, .. } in own {
                let is_alike = word == widest.word && size.height == widest.size.height && widest.step % step == 0;
                ensure!(is_alike, "the components of plane {index} differ in type or height, or their steps clash");
                plane.units = plane.units.max((size.width * u32::from(step)).div_ceil(plane.unit_words));
                plane.rows = size.height;
            }
            *slot = Some(plane);
        }
        let bytes: u64 = shape.planes().map(|(_, plane)| plane.row_bytes() as u64 * u64::from(plane.rows)).sum();
        ensure!(isize::try_from(bytes).is_ok(), "a frame of {bytes} bytes does not fit in memory");
        Ok(shape)
    }

    /// Each plane, with its number.
    pub fn planes(&self) -> impl Iterator<Item = (usize, PlaneShape)> + Clone + use<> {
        self.0.into_iter().enumerate().filter_map(|(index, plane)| Some((index, plane?)))
    }

    /// The bytes of a frame whose rows and planes follow each other without padding, as in a raw video file.
    pub fn frame_bytes(&self) -> usize {
        self.planes().map(|(_, plane)| plane.row_bytes() * plane.rows()).sum()
    }

    /// The planes of a frame without padding.
    pub fn split<'a>(&self, mut frame: &'a [u8]) -> Result<[Plane<&'a [u8]>; MAX_PLANES]> {
        self.check_frame(frame.len())?;
        Ok(self.packed().map(|(len, stride)| Plane { data: frame.split_off(..len).unwrap_or_default(), stride }))
    }

    /// [`Shape::split`], for output.
    pub fn split_mut<'a>(&self, mut frame: &'a mut [u8]) -> Result<[Plane<&'a mut [u8]>; MAX_PLANES]> {
        self.check_frame(frame.len())?;
        Ok(self.packed().map(|(len, stride)| Plane { data: frame.split_off_mut(..len).unwrap_or_default(), stride }))
    }

    /// The length and the stride of each plane without padding.
    fn packed(&self) -> [(usize, usize); MAX_PLANES] {
        self.0.map(|plane| plane.map_or((0, 0), |plane| (plane.row_bytes() * plane.rows(), plane.row_bytes())))
    }

    fn check_frame(&self, len: usize) -> Result<()> {
        ensure!(len == self.frame_bytes(), "a frame takes {} bytes, not {len}", self.frame_bytes());
        Ok(())
    }

    /// Checks that the memory holds each plane.
    #[doc(hidden)]
    pub fn check<Bytes: AsRef<[u8]>>(&self, side: &str, planes: &[Plane<Bytes>]) -> Result<()> {
        self.planes().try_for_each(|(index, shape)| {
            ensure!(index < planes.len(), "{side} plane {index} is missing");
            shape.check(side, index, planes[index].data.as_ref().len() as u64, planes[index].stride as u64)
        })
    }

    pub(crate) fn plane(&self, index: u8) -> PlaneShape {
        self.0[usize::from(index)].expect("a plane that the list uses")
    }
}
