//! Transfer functions, from ITU-R BT.1886 and BT.2100, and IEC 61966-2-1.

use super::{Named, WHITE_NITS};
use crate::{Error, Matrix};
use std::fmt;
use std::str::FromStr;

/// How a signal stands for light. It parses from its name or FFmpeg's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Transfer {
    /// The output keeps the input's. The input's is `Bt709` for YUV, and `Srgb` for `yuvj*`, gray and RGB.
    #[default]
    Auto,
    /// The display of ITU-R BT.1886: a power of 2.4.
    Bt709,
    /// IEC 61966-2-1, with its straight toe.
    Srgb,
    /// A power of 2.2.
    Gamma22,
    /// Light itself, where 1 is 203 nits. Nothing is tone mapped to or from it.
    Linear,
    /// The perceptual quantizer of HDR10, up to 10,000 nits.
    Pq,
    /// Hybrid log-gamma, on a display of 1000 nits.
    Hlg,
}

static TRANSFERS: &[Named<Transfer>] = &[
    Named(
        Transfer::Bt709,
        &["bt709", "bt1886", "smpte170m", "bt2020-10", "bt2020-12", "bt2020_10", "bt2020_12"],
        &[1, 6, 14, 15],
    ),
    Named(Transfer::Srgb, &["srgb", "iec61966-2-1", "iec61966_2_1"], &[13]),
    Named(Transfer::Gamma22, &["gamma22", "bt470m"], &[4]),
    Named(Transfer::Linear, &["linear"], &[8]),
    Named(Transfer::Pq, &["pq", "smpte2084"], &[16]),
    Named(Transfer::Hlg, &["hlg", "arib-std-b67"], &[18]),
];

/// The constants of the perceptual quantizer, by their names in BT.2100.
pub(crate) mod pq {
    pub const M1: f64 = 2610.0 / 16384.0;
    pub const M2: f64 = 2523.0 / 32.0;
    pub const C1: f64 = 3424.0 / 4096.0;
    pub const C2: f64 = 2413.0 / 128.0;
    pub const C3: f64 = 2392.0 / 128.0;
    /// The light of a signal of 1.
    pub const PEAK: f64 = 10_000.0 / super::WHITE_NITS;

    /// For output of 8 bits, light is the square of the signal times the quotient of these polynomials. A minimax fit
    /// has made them right to 0.02%, plus a ten-millionth of white.
    pub const QUICK: (&[f64], &[f64]) = (
        &[70.508_526_722, 14.767_799_878, 166.896_569_843, 61.011_676_775, 0.440_881_321],
        &[65.781_307_223, -241.482_102_039, 219.382_746_548, 1.0],
    );
}

/// Those of hybrid log-gamma.
pub(crate) mod hlg {
    pub const A: f64 = 0.178_832_77;
    pub const B: f64 = 0.284_668_92;
    pub const C: f64 = 0.559_910_73;
    /// The power that takes the luminance of the scene to that of the display.
    pub const GAMMA: f64 = 1.2;
}

/// Those of sRGB.
pub(crate) mod srgb {
    pub const POWER: f64 = 2.4;
    pub const LIFT: f64 = 0.055;
    /// The slope of the toe, and the signal and the light at which it ends.
    pub const SLOPE: f64 = 12.92;
    pub const TOE_SIGNAL: f64 = 0.04045;
    pub const TOE_LIGHT: f64 = 0.003_130_8;
}

/// A factor for all three channels, which is a power of their luminance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gain {
    pub factor: f64,
    pub power: f64,
}

impl Gain {
    const HLG_PEAK: f64 = 1000.0 / WHITE_NITS;

    /// From HLG's scene to the display.
    pub fn to_display() -> Gain {
        Gain { factor: Gain::HLG_PEAK, power: hlg::GAMMA - 1.0 }
    }

    /// The reverse.
    pub fn to_scene() -> Gain {
        Gain { factor: Gain::HLG_PEAK.powf(-1.0 / hlg::GAMMA), power: 1.0 / hlg::GAMMA - 1.0 }
    }

    /// The weights of the channels in the luminance.
    pub fn weights() -> [f64; 3] {
        Matrix::Bt2020.weights()
    }

    pub fn at(self, luminance: f64) -> f64 {
        if luminance > 0.0 { self.factor * luminance.powf(self.power) } else { 0.0 }
    }

    fn apply(self, colour: [f64; 3]) -> [f64; 3] {
        let gain = self.at(colour.iter().zip(Gain::weights()).map(|(channel, weight)| channel * weight).sum());
        colour.map(|channel| channel * gain)
    }
}

impl Transfer {
    /// Every one but `Auto`.
    pub fn all() -> impl Iterator<Item = Transfer> {
        TRANSFERS.iter().map(|row| row.0)
    }

    /// The one that has this number in ITU-T H.273, as in PNG's `cICP` and FFmpeg's `color_trc`.
    pub fn from_code(code: u8) -> Option<Transfer> {
        Named::from_code(TRANSFERS, code)
    }

    /// Its number in ITU-T H.273. `Auto` has none.
    pub fn code(self) -> Option<u8> {
        Named::code(TRANSFERS, self)
    }

    /// Whether it has a high dynamic range.
    pub fn is_hdr(self) -> bool {
        matches!(self, Transfer::Pq | Transfer::Hlg)
    }

    /// Whether it has a standard dynamic range. `Linear` has neither.
    pub fn is_sdr(self) -> bool {
        matches!(self, Transfer::Bt709 | Transfer::Srgb | Transfer::Gamma22)
    }

    /// The power that takes its signal to light, if it is just that.
    pub(crate) fn power(self) -> Option<f64> {
        match self {
            Transfer::Bt709 => Some(2.4),
            Transfer::Gamma22 => Some(2.2),
            Transfer::Linear => Some(1.0),
            _ => None,
        }
    }

    /// A greater signal, which only floats can hold, counts as this one.
    pub(crate) fn max_signal(self) -> f64 {
        match self {
            Transfer::Pq => 1.0,
            Transfer::Hlg => 2.0,
            Transfer::Linear => super::MAX_LIGHT,
            _ => 65536.0,
        }
    }

    /// The light of one channel's signal, which is not negative. For HLG, it is the scene's.
    #[doc(hidden)]
    pub fn decode(self, signal: f64) -> f64 {
        match self {
            Transfer::Srgb if signal <= srgb::TOE_SIGNAL => signal / srgb::SLOPE,
            Transfer::Srgb => ((signal + srgb::LIFT) / (1.0 + srgb::LIFT)).powf(srgb::POWER),
            Transfer::Pq => {
                let root = signal.powf(1.0 / pq::M2);
                ((root - pq::C1).max(0.0) / (pq::C2 - pq::C3 * root)).powf(1.0 / pq::M1) * pq::PEAK
            }
            Transfer::Hlg if signal <= 0.5 => signal * signal / 3.0,
            Transfer::Hlg => (((signal - hlg::C) / hlg::A).exp() + hlg::B) / 12.0,
            _ => signal.powf(self.power().expect("a resolved transfer")),
        }
    }

    /// The reverse.
    pub(crate) fn encode(self, light: f64) -> f64 {
        match self {
            Transfer::Srgb if light <= srgb::TOE_LIGHT => light * srgb::SLOPE,
            Transfer::Srgb => (1.0 + srgb::LIFT) * light.powf(1.0 / srgb::POWER) - srgb::LIFT,
            Transfer::Pq => {
                let power = (light / pq::PEAK).powf(pq::M1);
                ((pq::C1 + pq::C2 * power) / (1.0 + pq::C3 * power)).powf(pq::M2)
            }
            Transfer::Hlg if light <= 1.0 / 12.0 => (3.0 * light).sqrt(),
            Transfer::Hlg => hlg::A * (12.0 * light - hlg::B).ln() + hlg::C,
            _ => light.powf(1.0 / self.power().expect("a resolved transfer")),
        }
    }

    pub(super) fn to_light(self, signal: [f64; 3]) -> [f64; 3] {
        let light = signal.map(|channel| self.decode(channel));
        if self == Transfer::Hlg { Gain::to_display().apply(light) } else { light }
    }

    pub(super) fn to_signal(self, light: [f64; 3]) -> [f64; 3] {
        let light = if self == Transfer::Hlg { Gain::to_scene().apply(light) } else { light };
        light.map(|channel| self.encode(channel))
    }
}

impl fmt::Display for Transfer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Named::name(TRANSFERS, *self))
    }
}

impl FromStr for Transfer {
    type Err = Error;

    fn from_str(name: &str) -> Result<Transfer, Error> {
        Named::parse(TRANSFERS, name)
    }
}
