//! Resampling along one axis, for resizing and for chroma alike.

use crate::Size;
use std::f64::consts::PI;
use std::fmt;

/// A smaller weight is the rounding error of a kernel's zero, which must not let an infinite sample through.
const LEAST_WEIGHT: f64 = 1e-9;

/// The most taps that are simply added up. Beyond that, the rounding errors of single precision come to a notable part
/// of a 16-bit code, and so are carried along.
pub(crate) const MAX_PLAIN_TAPS: usize = 16;

/// The direction in which a [`Filter`] works.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Along rows.
    Horizontal,
    /// Along columns.
    Vertical,
}

impl Axis {
    pub(crate) const BOTH: [Axis; 2] = [Axis::Horizontal, Axis::Vertical];
}

/// The shape of a [`Filter`]. All but the first are widened when they shrink a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// The nearest sample, or of two the earlier.
    Nearest,
    /// The mean of what the new sample covers. When it enlarges, this is `Bilinear`.
    Area,
    /// A triangle.
    Bilinear,
    /// The Catmull-Rom spline.
    Bicubic,
    /// A sinc in a window of three lobes.
    Lanczos,
}

impl Kernel {
    /// How far it reaches to each side when it is widened by `scale`.
    pub(crate) fn radius(self, scale: f64) -> f64 {
        match self {
            Kernel::Nearest => 0.5,
            Kernel::Area => (scale + 1.0) / 2.0,
            Kernel::Bilinear => scale,
            Kernel::Bicubic => 2.0 * scale,
            Kernel::Lanczos => 3.0 * scale,
        }
    }

    /// A bound on the sum of its negative weights, which is how far it can overshoot.
    pub(crate) fn overshoot(self) -> f64 {
        match self {
            Kernel::Nearest | Kernel::Area | Kernel::Bilinear => 0.0,
            Kernel::Bicubic => 0.15,
            Kernel::Lanczos => 0.3,
        }
    }

    fn weight(self, distance: f64, scale: f64) -> f64 {
        let x = distance / scale;
        match self {
            Kernel::Nearest => 1.0,
            _ if distance >= self.radius(scale) => 0.0,
            Kernel::Area => (self.radius(scale) - distance).min(1.0),
            Kernel::Bilinear => 1.0 - x,
            Kernel::Bicubic if x < 1.0 => (1.5 * x - 2.5) * x * x + 1.0,
            Kernel::Bicubic => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
            Kernel::Lanczos if x.fract() == 0.0 => f64::from(x == 0.0),
            Kernel::Lanczos => {
                // The sine of the whole angle follows from that of its third.
                let third = (x * (PI / 3.0)).sin();
                3.0 * third * third * (3.0 - 4.0 * third * third) / (PI * PI * x * x)
            }
        }
    }
}

/// Resamples a component along one axis. Beyond its edges, the outermost samples repeat. A sample whose
/// weight is zero has no effect, even if it is infinite or NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Filter {
    #[doc(hidden)]
    pub axis: Axis,
    pub(crate) kernel: Kernel,
    pub(crate) length: u32,
    pub(crate) step: i64,
    pub(crate) origin: i64,
    pub(crate) unit: i64,
    /// The distance between taps: 2 if each field of an interlaced picture is filtered by itself.
    #[doc(hidden)]
    pub pitch: i64,
}

pub(crate) fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

impl Filter {
    /// Makes `length` samples, of which number `i` lies at the old position `(i * step + origin) / unit`.
    pub fn new(axis: Axis, kernel: Kernel, length: u32, step: u32, origin: i32, unit: u32) -> Filter {
        let (step, origin, unit) = (step.into(), origin.into(), unit.into());
        let common = gcd(gcd(step, origin), unit).max(1);
        Filter { axis, kernel, length, step: step / common, origin: origin / common, unit: unit / common, pitch: 1 }
    }

    /// Stretches `from` samples to `to`, with their centres at halves.
    pub fn resize(axis: Axis, kernel: Kernel, from: u16, to: u16) -> Filter {
        Filter::new(axis, kernel, to.into(), 2 * u32::from(from), i32::from(from) - i32::from(to), 2 * u32::from(to))
    }

    /// Makes even rows from even rows only, and odd rows from odd ones.
    #[must_use]
    pub fn interlaced(self) -> Filter {
        Filter { pitch: 2, ..self }
    }

    pub(crate) fn is_identity(&self, size: Size) -> bool {
        self.step == self.unit && self.origin == 0 && size.along(self.axis) == self.length
    }

    /// By how much the kernel is widened.
    pub(crate) fn scale(&self) -> f64 {
        (self.step as f64 / self.unit as f64).max(1.0)
    }

    #[doc(hidden)]
    pub fn tap_count(&self) -> usize {
        (2.0 * self.kernel.radius(self.scale())).ceil() as usize
    }

    /// After how many new samples the weights repeat, and how many old ones have passed by then.
    pub(crate) fn period(&self) -> (i64, i64) {
        let common = gcd(self.step, self.unit);
        (self.unit / common * self.pitch, self.step / common * self.pitch)
    }

    /// Appends the weights of new sample `index`, and gives the position of its first tap.
    #[doc(hidden)]
    pub fn weights(&self, index: i64, weights: &mut Vec<f64>) -> i64 {
        let (field, unit) = (index.rem_euclid(self.pitch), self.unit * self.pitch);
        let position = index * self.step + self.origin - field * self.unit;
        let (whole, rest) = (position.div_euclid(unit), position.rem_euclid(unit));
        let (fraction, scale) = (rest as f64 / unit as f64, self.scale());
        let first = match self.kernel {
            Kernel::Nearest => i64::from(2 * rest > unit),
            kernel => (fraction - kernel.radius(scale)).floor() as i64 + 1,
        };
        let start = weights.len();
        let distances = (first..first + self.tap_count() as i64).map(|tap| (tap as f64 - fraction).abs());
        let rough = distances.map(|distance| self.kernel.weight(distance, scale));
        weights.extend(rough.map(|weight| if weight.abs() < LEAST_WEIGHT { 0.0 } else { weight }));
        let total: f64 = weights[start..].iter().sum();
        weights[start..].iter_mut().for_each(|weight| *weight /= total);
        (whole + first) * self.pitch + field
    }

    /// The sample that stands in for `position` among `length`: the nearest of the same field.
    #[doc(hidden)]
    pub fn clamp(&self, position: i64, length: u32) -> usize {
        let (last, field) = (i64::from(length) - 1, position & (self.pitch - 1));
        position.min(last - ((last - field) & (self.pitch - 1))).max(field).min(last) as usize
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Filter { axis, kernel, length, step, origin, unit, pitch } = *self;
        let (name, sign) = (format!("{axis:?} {kernel:?}").to_lowercase(), if origin < 0 { '-' } else { '+' });
        write!(f, "{name}, {length} samples at ({step} i {sign} {}) / {unit}", origin.abs())?;
        f.write_str(if pitch > 1 { ", by fields" } else { "" })
    }
}

/// Rounds weights to multiples of `1 / unit` in such a way that their sum is rounded too, and flat stays flat.
pub(crate) fn quantize(weights: impl Iterator<Item = f64>, unit: f64) -> impl Iterator<Item = f64> {
    weights.scan((0.0, 0.0), move |(exact, rounded): &mut (f64, f64), weight| {
        *exact += weight * unit;
        let before = std::mem::replace(rounded, nearest(*exact).into());
        Some((*rounded - before) / unit)
    })
}

/// Rounds without the call that `f64::round` is on x86.
pub(crate) fn nearest(number: f64) -> i32 {
    (number + 0.5f64.copysign(number)) as i32
}

/// The fraction bits of a filter's weights as whole numbers.
pub(crate) const WHOLE_SHIFT: i32 = 14;

/// The weights of a filter, worked out once for each phase.
#[derive(Clone, Debug)]
pub(crate) struct Taps {
    pub filter: Filter,
    /// The taps of each sample.
    pub count: usize,
    /// The old samples that pass in one round of the phases.
    pub advance: i64,
    /// The position of each phase's first tap.
    pub firsts: Vec<i64>,
    pub weights: Vec<f64>,
    /// The weights as whole numbers, and the greatest sum of the magnitudes of a phase's errors by that.
    pub wholes: Vec<i16>,
    pub roundoff: f64,
    /// The greatest weight, and the greatest sum of the magnitudes of a phase's weights.
    pub greatest: f64,
    pub gain: f64,
}

impl Taps {
    pub fn new(filter: Filter) -> Taps {
        let ((phases, advance), room) = (filter.period(), filter.tap_count());
        let phases = phases.min(filter.length.into());
        let mut weights = Vec::with_capacity(phases as usize * room);
        let firsts = (0..phases).map(|phase| filter.weights(phase, &mut weights)).collect();
        let used = |phase: &[f64]| phase.iter().rposition(|&weight| weight != 0.0).map_or(1, |last| last + 1);
        let count = weights.chunks(room).map(used).max().unwrap_or(1);
        if count < room {
            weights = weights.chunks(room).flat_map(|phase| &phase[..count]).copied().collect();
        }
        let greatest = weights.iter().copied().fold(0.0, f64::max);
        let gain = weights.chunks(count).map(|phase| phase.iter().copied().map(f64::abs).sum()).fold(1.0, f64::max);
        let (unit, mut wholes, mut roundoff) = (f64::from(1 << WHOLE_SHIFT), Vec::with_capacity(weights.len()), 0.0);
        for phase in weights.chunks(count) {
            let rounded = quantize(phase.iter().copied(), unit).inspect(|weight| wholes.push((weight * unit) as i16));
            roundoff = rounded.zip(phase).map(|(rounded, exact)| (rounded - exact).abs()).sum::<f64>().max(roundoff);
        }
        Taps { filter, count, advance, firsts, weights, wholes, roundoff, greatest, gain }
    }

    /// The phase of new sample `index`, and the position of its first tap.
    pub fn locate(&self, index: usize) -> (usize, i64) {
        let (index, phases) = (index as u32, self.firsts.len() as u32);
        let (round, phase) = (index / phases, (index % phases) as usize);
        (phase, self.firsts[phase] + i64::from(round) * self.advance)
    }

    /// [`Taps::locate`] for each new sample in turn.
    pub fn samples(&self) -> impl Iterator<Item = (usize, i64)> {
        let round = move |round| self.firsts.iter().map(move |first| first + round * self.advance).enumerate();
        (0..).flat_map(round).take(self.filter.length as usize)
    }

    pub fn whole_phase(&self, phase: usize) -> &[i16] {
        &self.wholes[phase * self.count..][..self.count]
    }

    pub fn phase(&self, phase: usize) -> &[f64] {
        &self.weights[phase * self.count..][..self.count]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_kernel_overshoots_its_bound() {
        for kernel in [Kernel::Area, Kernel::Bilinear, Kernel::Bicubic, Kernel::Lanczos] {
            for from in (61..400).step_by(3) {
                let taps = Taps::new(Filter::resize(Axis::Horizontal, kernel, from, 97));
                for phase in taps.weights.chunks(taps.count) {
                    let negative: f64 = phase.iter().map(|weight| weight.min(0.0)).sum();
                    assert!(-negative <= kernel.overshoot(), "{kernel:?} from {from}: {negative}");
                }
            }
        }
    }

    #[test]
    fn a_field_is_clamped_to_its_own_rows() {
        let filter = Filter::resize(Axis::Vertical, Kernel::Bilinear, 5, 10).interlaced();
        assert_eq!([-2, -1, 4, 5, 6, 7].map(|row| filter.clamp(row, 5)), [0, 1, 4, 3, 4, 3]);
        assert_eq!([-1, 0, 1, 2].map(|row| filter.clamp(row, 1)), [0; 4]);
    }
}
