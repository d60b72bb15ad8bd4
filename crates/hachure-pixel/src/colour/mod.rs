//! What happens to red, green and blue beyond matrices: transfer functions, tone mapping and lookup tables.
//!
//! A *signal* runs from 0 to 1. *Light* is the display's, and 1 is the white of standard dynamic range.

mod cube;
pub(crate) mod lut;
pub(crate) mod polynomial;
mod primaries;
pub(crate) mod tone;
pub(crate) mod transfer;

pub use lut::Lut;
pub use primaries::Primaries;
use std::fmt;
use tone::ToneCurve;
pub use tone::ToneMap;
pub use transfer::Transfer;

/// The nits of a light of 1, as in ITU-R BT.2408.
pub(crate) const WHITE_NITS: f64 = 203.0;

/// More light than this counts as this much, so that no product with it overflows.
pub(crate) const MAX_LIGHT: f64 = (1u64 << 40) as f64;

/// A function of a pixel's red, green and blue. NaN counts as the least that it takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Map {
    /// From a signal to light. A signal under 0 is black.
    ToLight(Transfer),
    /// From light to a signal. Light under 0 is black.
    ToSignal(Transfer),
    /// Fits light that reaches that many nits, and any negative light, into 0..1.
    Tone(ToneMap, u32),
    /// Looks a signal up in a table.
    Lut(Lut),
}

impl Map {
    /// Its result.
    #[doc(hidden)]
    pub fn evaluate(&self, colour: [f64; 3]) -> [f64; 3] {
        let (min, max) = self.domain();
        let colour = colour.map(|channel| channel.max(min).min(max));
        match self {
            Map::ToLight(transfer) => transfer.to_light(colour),
            Map::ToSignal(transfer) => transfer.to_signal(colour),
            &Map::Tone(method, peak) => ToneCurve::new(method, peak).map(colour),
            Map::Lut(lut) => lut.look_up(colour),
        }
    }

    /// What each channel is clamped to first.
    pub(crate) fn domain(&self) -> (f64, f64) {
        match self {
            Map::ToLight(transfer) => (0.0, transfer.max_signal()),
            Map::ToSignal(_) => (0.0, MAX_LIGHT),
            Map::Tone(..) | Map::Lut(_) => (-MAX_LIGHT, MAX_LIGHT),
        }
    }

    /// The bounds of its results, if no channel is greater than `max`.
    pub(crate) fn bounds(&self, max: f64) -> (f64, f64) {
        match self {
            // HLG gives a channel its most light in grey, and its greatest signal in pure blue.
            Map::ToLight(_) => (0.0, self.evaluate([max; 3])[0]),
            Map::ToSignal(_) => (0.0, self.evaluate([0.0, 0.0, max])[2]),
            Map::Tone(..) => (0.0, 1.0),
            Map::Lut(lut) => lut.bounds(),
        }
    }
}

impl fmt::Display for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Map::ToLight(transfer) => write!(f, "{transfer} to light"),
            Map::ToSignal(transfer) => write!(f, "light to {transfer}"),
            Map::Tone(method, peak) => write!(f, "tones by {} from {peak} nits", format!("{method:?}").to_lowercase()),
            Map::Lut(lut) => write!(f, "{lut:?}"),
        }
    }
}

/// Something that has names, and numbers in ITU-T H.273. The first of each is its own.
struct Named<T: 'static>(T, &'static [&'static str], &'static [u8]);

impl<T: Copy + PartialEq> Named<T> {
    fn of(table: &'static [Named<T>], item: T) -> Option<&'static Named<T>> {
        table.iter().find(|row| row.0 == item)
    }

    fn name(table: &'static [Named<T>], item: T) -> &'static str {
        Named::of(table, item).map_or("auto", |row| row.1[0])
    }

    fn code(table: &'static [Named<T>], item: T) -> Option<u8> {
        Named::of(table, item).map(|row| row.2[0])
    }

    fn from_code(table: &[Named<T>], code: u8) -> Option<T> {
        table.iter().find(|row| row.2.contains(&code)).map(|row| row.0)
    }

    fn parse(table: &[Named<T>], name: &str) -> Result<T, crate::Error> {
        let found = table.iter().find(|row| row.1.iter().any(|known| known.eq_ignore_ascii_case(name)));
        found.map(|row| row.0).ok_or_else(|| {
            let names = Vec::from_iter(table.iter().map(|row| row.1[0]));
            crate::Error::new(format_args!("`{name}` is none of {}", names.join(", ")))
        })
    }
}
