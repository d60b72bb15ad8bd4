//! Sets of primaries, from ITU-T H.273, and the matrices between them.

use super::Named;
use crate::Error;
use crate::op::{IDENTITY, Rows};
use std::fmt;
use std::str::FromStr;

/// Which red, green and blue a frame's light is made of. White is D65 in all. It parses from its name or FFmpeg's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Primaries {
    /// The input's are BT.2020 for PQ and HLG, and else BT.709. The output keeps them, except that they become BT.709
    /// from HDR to SDR, and BT.2020 from any other transfer to HDR.
    #[default]
    Auto,
    /// ITU-R BT.709, and sRGB.
    Bt709,
    /// ITU-R BT.2020 and BT.2100.
    Bt2020,
    /// Those of digital cinema, with D65 for white.
    DisplayP3,
    /// Standard definition with 525 lines.
    Smpte170m,
    /// Standard definition with 625 lines.
    Bt470bg,
}

static PRIMARIES: &[Named<Primaries>] = &[
    Named(Primaries::Bt709, &["bt709", "srgb"], &[1]),
    Named(Primaries::Bt2020, &["bt2020"], &[9]),
    Named(Primaries::DisplayP3, &["display-p3", "smpte432"], &[12]),
    Named(Primaries::Smpte170m, &["smpte170m", "smpte240m"], &[6, 7]),
    Named(Primaries::Bt470bg, &["bt470bg"], &[5]),
];

const D65: [f64; 2] = [0.3127, 0.3290];

type Vector = [f64; 3];

fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

fn determinant([a, b, c]: [Vector; 3]) -> f64 {
    a.iter().zip(cross(b, c)).map(|(a, product)| a * product).sum()
}

/// How much of each of three colours makes another, by Cramer's rule.
fn amounts([r, g, b]: [Vector; 3], colour: Vector) -> Vector {
    [[colour, g, b], [r, colour, b], [r, g, colour]].map(|columns| determinant(columns) / determinant([r, g, b]))
}

impl Primaries {
    /// Every set but `Auto`.
    pub fn all() -> impl Iterator<Item = Primaries> {
        PRIMARIES.iter().map(|row| row.0)
    }

    /// The set that has this number in ITU-T H.273, as in PNG's `cICP` and FFmpeg's `color_primaries`.
    pub fn from_code(code: u8) -> Option<Primaries> {
        Named::from_code(PRIMARIES, code)
    }

    /// Its number in ITU-T H.273. `Auto` has none.
    pub fn code(self) -> Option<u8> {
        Named::code(PRIMARIES, self)
    }

    /// The x and y of its white, red, green and blue. `Auto` has those of BT.709.
    pub fn chromaticities(self) -> [[f64; 2]; 4] {
        match self {
            Primaries::Auto | Primaries::Bt709 => [D65, [0.64, 0.33], [0.30, 0.60], [0.15, 0.06]],
            Primaries::Bt2020 => [D65, [0.708, 0.292], [0.170, 0.797], [0.131, 0.046]],
            Primaries::DisplayP3 => [D65, [0.68, 0.32], [0.265, 0.69], [0.15, 0.06]],
            Primaries::Smpte170m => [D65, [0.63, 0.34], [0.31, 0.595], [0.155, 0.07]],
            Primaries::Bt470bg => [D65, [0.64, 0.33], [0.29, 0.60], [0.15, 0.06]],
        }
    }

    /// Its red, green and blue in CIE XYZ, at the strengths that add up to white.
    fn colours(self) -> [Vector; 3] {
        let [white, colours @ ..] = self.chromaticities().map(|[x, y]| [x / y, 1.0, (1.0 - x - y) / y]);
        let strengths = amounts(colours, white);
        std::array::from_fn(|index| colours[index].map(|number| number * strengths[index]))
    }

    /// The matrix that takes its light to another's.
    pub(crate) fn matrix_to(self, other: Primaries) -> Rows {
        let mut rows = IDENTITY;
        for (column, colour) in self.colours().into_iter().enumerate() {
            for (row, amount) in rows.iter_mut().zip(amounts(other.colours(), colour)) {
                // A primary that both sets have takes nothing of the others.
                row[column] = if amount.abs() < 1e-12 { 0.0 } else { amount };
            }
        }
        rows
    }
}

impl fmt::Display for Primaries {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Named::name(PRIMARIES, *self))
    }
}

impl FromStr for Primaries {
    type Err = Error;

    fn from_str(name: &str) -> Result<Primaries, Error> {
        Named::parse(PRIMARIES, name)
    }
}
