//! Moving pixels without changing them: cropping, turning, mirroring and padding.

use crate::error::{Result, ensure};
use crate::{Axis, Size};
use std::fmt;

/// A part of a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rect {
    /// The columns to its left.
    pub x: u32,
    /// The rows above it.
    pub y: u32,
    /// Its size.
    pub size: Size,
}

impl Rect {
    /// All of a picture.
    pub const fn whole(size: Size) -> Rect {
        Rect { x: 0, y: 0, size }
    }

    pub(crate) fn start(self, axis: Axis) -> u32 {
        if axis == Axis::Horizontal { self.x } else { self.y }
    }

    /// `what` names it in the message.
    pub(crate) fn check_within(self, what: &str, picture: Size) -> Result<()> {
        self.size.check()?;
        let fits = |axis| self.start(axis).saturating_add(self.size.along(axis)) <= picture.along(axis);
        ensure!(Axis::BOTH.into_iter().all(fits), "the {what} {self} does not lie within the picture of {picture}");
        Ok(())
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}+{}+{}", self.size, self.x, self.y)
    }
}

/// One of the eight ways to turn and mirror a picture. The default leaves it alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Turn {
    /// Whether rows become columns.
    pub(crate) transposes: bool,
    /// For each axis of the result, whether it is then reversed.
    pub(crate) reverses: [bool; 2],
}

impl Turn {
    /// No change.
    pub const NONE: Turn = Turn { transposes: false, reverses: [false, false] };
    /// A quarter turn clockwise.
    pub const ROTATE_90: Turn = Turn { transposes: true, reverses: [true, false] };
    /// A half turn.
    pub const ROTATE_180: Turn = Turn { transposes: false, reverses: [true, true] };
    /// A quarter turn anticlockwise.
    pub const ROTATE_270: Turn = Turn { transposes: true, reverses: [false, true] };
    /// Left and right change places.
    pub const FLIP_HORIZONTAL: Turn = Turn { transposes: false, reverses: [true, false] };
    /// Top and bottom change places.
    pub const FLIP_VERTICAL: Turn = Turn { transposes: false, reverses: [false, true] };

    /// All, in the order of their numbers in EXIF, each with its name.
    const ALL: [(Turn, &str); 8] = [
        (Turn::NONE, "not turned"),
        (Turn::FLIP_HORIZONTAL, "flipped horizontally"),
        (Turn::ROTATE_180, "rotated by 180"),
        (Turn::FLIP_VERTICAL, "flipped vertically"),
        (Turn::ROTATE_90.then(Turn::FLIP_HORIZONTAL), "rotated by 90 and flipped horizontally"),
        (Turn::ROTATE_90, "rotated by 90"),
        (Turn::ROTATE_90.then(Turn::FLIP_VERTICAL), "rotated by 90 and flipped vertically"),
        (Turn::ROTATE_270, "rotated by 270"),
    ];

    /// What sets a picture upright that has this orientation in EXIF, from 1 to 8.
    pub fn from_exif(orientation: u32) -> Option<Turn> {
        Turn::ALL.get(orientation.checked_sub(1)? as usize).map(|row| row.0)
    }

    /// This, followed by another.
    #[must_use]
    pub const fn then(self, next: Turn) -> Turn {
        let ([across, down], [next_across, next_down]) = (self.reverses, next.reverses);
        let (across, down) = if next.transposes { (down, across) } else { (across, down) };
        Turn { transposes: self.transposes ^ next.transposes, reverses: [across ^ next_across, down ^ next_down] }
    }

    /// Whether width and height change places.
    pub fn swaps_axes(self) -> bool {
        self.transposes
    }

    /// Whether the last row, or after a quarter turn the last column, comes to the top.
    pub fn reverses_rows(self) -> bool {
        self.reverses[Axis::Vertical as usize]
    }

    /// What becomes of a picture's size.
    pub fn size(self, size: Size) -> Size {
        let [width, height] = self.swapped([size.width, size.height]);
        Size::new(width, height)
    }

    /// Takes what holds for each axis before it to what holds after it, or the reverse.
    pub(crate) fn swapped<T>(self, [across, down]: [T; 2]) -> [T; 2] {
        if self.transposes { [down, across] } else { [across, down] }
    }
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Turn::ALL.iter().find(|row| row.0 == *self).expect("one of eight").1)
    }
}

/// A part of a picture, turned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The part.
    pub rect: Rect,
    /// What is then done to it.
    pub turn: Turn,
}

impl View {
    /// The size of what it shows.
    pub fn size(self) -> Size {
        self.turn.size(self.rect.size)
    }

    /// For each of its axes, the picture's coordinate at its start, and the direction in which that moves.
    pub(crate) fn walks(self) -> [(i64, i64); 2] {
        let sources = self.turn.swapped(Axis::BOTH);
        std::array::from_fn(|axis| {
            let (start, length) = (self.rect.start(sources[axis]), self.rect.size.along(sources[axis]));
            if self.turn.reverses[axis] { ((start + length - 1).into(), -1) } else { (start.into(), 1) }
        })
    }

    /// The column and row of the picture that it shows at a column and row.
    #[doc(hidden)]
    pub fn source(self, place: [u32; 2]) -> [u32; 2] {
        let walks = self.walks();
        self.turn.swapped([0, 1].map(|axis| (walks[axis].0 + walks[axis].1 * i64::from(place[axis])) as u32))
    }

    /// The view of a part of what this one shows.
    pub(crate) fn cropped(self, Rect { x, y, size }: Rect) -> View {
        let ([x, y], [other_x, other_y]) =
            (self.source([x, y]), self.source([x + size.width - 1, y + size.height - 1]));
        View { rect: Rect { x: x.min(other_x), y: y.min(other_y), size: self.turn.size(size) }, turn: self.turn }
    }
}

/// Where a component lies in a larger place, and what surrounds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Padding {
    /// The samples that come from the component.
    pub rect: Rect,
    /// The value of all others, which has the component's type.
    pub fill: f64,
}
