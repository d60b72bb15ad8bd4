//! Lookup tables.

use std::fmt;
use std::sync::Arc;

/// A colour lookup table: three curves, a cube, or both in that order. Clones share the entries.
///
/// It takes and gives signals, not light. Curves are interpolated linearly, and a cube tetrahedrally.
#[derive(Clone, PartialEq)]
pub struct Lut(pub(super) Arc<[Table]>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Curves,
    Cube,
}

#[derive(PartialEq)]
pub(crate) struct Table {
    pub kind: Kind,
    /// The entries along each axis.
    pub size: u32,
    /// For each channel, the signals of the first and the last entry.
    pub domain: [[f64; 2]; 3],
    /// Red, green, blue and a zero. In a cube, red changes fastest.
    pub entries: Vec<[f32; 4]>,
    /// No number of an entry is less, and none is greater.
    pub bounds: (f64, f64),
}

impl Table {
    /// The factor and the offset that take a channel's signal to its place among the entries.
    pub fn placing(&self, channel: usize) -> (f64, f64) {
        let [first, last] = self.domain[channel];
        let factor = f64::from(self.size - 1) / (last - first);
        (factor, -first * factor)
    }

    /// The entries that a step along each axis of a cube passes.
    pub fn strides(&self) -> [u32; 3] {
        [1, self.size, self.size * self.size]
    }

    fn look_up(&self, colour: [f64; 3]) -> [f64; 3] {
        // For each channel, the entry before it and the way from there to the next.
        let places: [(u32, f64); 3] = std::array::from_fn(|channel| {
            let (factor, offset) = self.placing(channel);
            let place = (colour[channel] * factor + offset).clamp(0.0, (self.size - 1).into());
            let before = (place as u32).min(self.size - 2);
            (before, place - f64::from(before))
        });
        let entry = |index: u32, channel: usize| f64::from(self.entries[index as usize][channel]);
        std::array::from_fn(|channel| {
            let (mut index, mut steps) = match self.kind {
                Kind::Curves => (places[channel].0, [(1, places[channel].1), (0, 0.0), (0, 0.0)]),
                Kind::Cube => (
                    places.iter().zip(self.strides()).map(|(place, stride)| place.0 * stride).sum(),
                    std::array::from_fn(|axis| (self.strides()[axis], places[axis].1)),
                ),
            };
            // The path along the cell's edges takes the greatest fraction first.
            steps.sort_by(|a, b| b.1.total_cmp(&a.1));
            steps.into_iter().fold(entry(index, channel), |sum, (stride, fraction)| {
                index += stride;
                sum + fraction * (entry(index, channel) - entry(index - stride, channel))
            })
        })
    }
}

impl Lut {
    pub(crate) fn tables(&self) -> &[Table] {
        &self.0
    }

    /// What a shader's buffer for it holds: red, green, blue and a zero for each row of its file.
    pub fn entries(&self) -> impl Iterator<Item = [f32; 4]> {
        self.0.iter().flat_map(|table| table.entries.iter().copied())
    }

    pub(super) fn look_up(&self, colour: [f64; 3]) -> [f64; 3] {
        self.0.iter().fold(colour, |colour, table| table.look_up(colour))
    }

    pub(super) fn bounds(&self) -> (f64, f64) {
        self.0.last().expect("a table").bounds
    }
}

impl fmt::Debug for Lut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |table: &Table| format!("{:?} of {} points", table.kind, table.size).to_lowercase();
        f.write_str(&Vec::from_iter(self.0.iter().map(describe)).join(", then "))
    }
}
