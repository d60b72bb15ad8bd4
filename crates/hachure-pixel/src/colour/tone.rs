//! Tone and gamut mapping, from a high dynamic range to the standard one.

use super::{Transfer, WHITE_NITS};

/// How light beyond the output's white is brought under it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ToneMap {
    /// The curve of ITU-R BT.2390, which leaves all below its knee alone. Hues are kept.
    #[default]
    Bt2390,
    /// John Hable's filmic curve, which darkens everything. Hues are kept.
    Hable,
    /// Each channel is clipped.
    Clip,
}

/// Hable's curve is `x (a x + b) / (x (c x + d) + e)`. These follow from his 0.15, 0.5, 0.1, 0.2, 0.02 and 0.3, and
/// unlike his difference of two terms they lose nothing near black.
pub(crate) const HABLE_ABOVE: [f64; 2] = [0.14, 1.0 / 60.0];
pub(crate) const HABLE_BELOW: [f64; 3] = [0.15, 0.5, 0.06];

/// Where a grey goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ToneCurve {
    pub bend: Bend,
    /// The light that becomes white.
    pub peak: f64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Bend {
    None,
    /// Hable's curve, times a factor.
    Hable(f64),
    /// The PQ signals of the knee, of white and of the peak.
    Spline {
        knee: f64,
        white: f64,
        top: f64,
    },
}

fn hable(light: f64) -> f64 {
    let ([a, b], [c, d, e]) = (HABLE_ABOVE, HABLE_BELOW);
    light * (a * light + b) / (light * (c * light + d) + e)
}

impl ToneCurve {
    pub fn new(method: ToneMap, nits: u32) -> ToneCurve {
        let peak = f64::from(nits) / WHITE_NITS;
        match method {
            ToneMap::Hable => ToneCurve { bend: Bend::Hable(1.0 / hable(peak)), peak },
            ToneMap::Bt2390 if peak > 1.0 => {
                let [white, top] = [1.0, peak].map(|light| Transfer::Pq.encode(light));
                ToneCurve { bend: Bend::Spline { knee: 1.5 * white - 0.5 * top, white, top }, peak }
            }
            _ => ToneCurve { bend: Bend::None, peak: 1.0 },
        }
    }

    /// The light up to which it changes nothing, if it starts to bend at a point.
    pub fn knee(self) -> Option<f64> {
        if let Bend::Spline { knee, .. } = self.bend { Some(Transfer::Pq.decode(knee)) } else { None }
    }

    /// Its value from black to the peak. It goes on smoothly for a little way beyond.
    pub fn at(self, light: f64) -> f64 {
        match self.bend {
            Bend::None => light,
            Bend::Hable(factor) => factor * hable(light),
            Bend::Spline { knee, white, top } => {
                // With the report's knee, its Hermite spline is a plain cube.
                let rest = (top - Transfer::Pq.encode(light)) / (top - knee);
                if rest < 1.0 { Transfer::Pq.decode(white - (white - knee) * rest.powi(3)) } else { light }
            }
        }
    }

    /// Adds grey until no channel is negative, and then scales all three so that the greatest is what the curve makes
    /// of its former value. Neither step changes the hue.
    pub fn map(self, colour: [f64; 3]) -> [f64; 3] {
        let (least, greatest) = (colour.into_iter().fold(0.0, f64::min), colour.into_iter().fold(0.0, f64::max));
        let factor = if greatest > 0.0 { self.at(greatest.min(self.peak)) / (greatest - least) } else { 0.0 };
        colour.map(|channel| (channel - least) * factor)
    }
}
