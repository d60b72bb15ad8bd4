//! The rate, the shape and the fields of a stream of frames.

use hachure::pixel::{Conversion, Error, Frame};
use std::str::FromStr;

/// A frame rate, or the shape of a pixel. `0:0` means unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ratio(pub(super) u32, pub(super) u32);

impl Ratio {
    /// The frame rate of video that states none.
    const USUAL_RATE: Ratio = Ratio(25, 1);
    pub const UNKNOWN: Ratio = Ratio(0, 0);
    pub const SQUARE: Ratio = Ratio(1, 1);

    /// The ratio in its lowest terms. It is unknown if either is zero, or too great for readers that take them as signed.
    pub fn reduced(above: u64, below: u64) -> Ratio {
        let (mut common, mut rest) = (above, below);
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        let reduced =
            |term: u64| u32::try_from(term.checked_div(common)?).ok().filter(|term| (1..1 << 31).contains(term));
        reduced(above).zip(reduced(below)).map_or(Ratio::UNKNOWN, |(above, below)| Ratio(above, below))
    }

    pub fn terms(self) -> Option<[u32; 2]> {
        self.is_known().then_some([self.0, self.1])
    }

    pub fn is_known(self) -> bool {
        self.0 != 0
    }

    /// The seconds that some frames last at this rate.
    pub fn seconds(self, frames: u64) -> f64 {
        let Ratio(above, below) = if self.is_known() { self } else { Ratio::USUAL_RATE };
        frames as f64 * f64::from(below) / f64::from(above)
    }
}

impl FromStr for Ratio {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Ratio, &'static str> {
        const EXPECTED: &str = "expected a number, or a ratio such as 30000/1001";
        if let Some((whole, fraction)) = text.split_once('.') {
            let terms = format!("{whole}{fraction}").parse().ok().zip(10u64.checked_pow(fraction.len() as u32));
            return terms.map(|(above, below)| Ratio::reduced(above, below)).filter(|it| it.is_known()).ok_or(EXPECTED);
        }
        let (above, below) = text.split_once([':', '/']).unwrap_or((text, "1"));
        let ratio = above.parse().ok().zip(below.parse().ok()).filter(|&(above, below)| (above == 0) == (below == 0));
        ratio.map(|(above, below)| Ratio(above, below)).ok_or(EXPECTED)
    }
}

/// All that is known of a stream beyond its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Video {
    pub frame: Frame,
    pub rate: Ratio,
    pub aspect: Ratio,
    /// `p` for progressive, and `t` or `b` for the field that comes first.
    pub scan: char,
}

impl Video {
    pub fn new(frame: Frame) -> Video {
        Video { frame, rate: Ratio::USUAL_RATE, aspect: Ratio::UNKNOWN, scan: 'p' }
    }

    pub fn is_interlaced(&self) -> bool {
        matches!(self.scan, 't' | 'b')
    }

    /// What a conversion makes of it. Its pixels get the shape that keeps the picture's.
    pub fn converted_by(&self, conversion: &Conversion) -> Result<Video, Error> {
        let (view, new) = (conversion.view()?, conversion.picture_rect()?.size);
        let (old, Ratio(width, height)) = (view.size(), self.aspect);
        let (width, height) = if view.turn.swaps_axes() { (height, width) } else { (width, height) };
        let above = u64::from(width) * u64::from(old.width) * u64::from(new.height);
        let below = u64::from(height) * u64::from(old.height) * u64::from(new.width);
        let scan = match (self.scan, view.turn.reverses_rows()) {
            ('t', true) => 'b',
            ('b', true) => 't',
            (scan, _) => scan,
        };
        Ok(Video { frame: conversion.output, rate: self.rate, aspect: Ratio::reduced(above, below), scan })
    }
}
