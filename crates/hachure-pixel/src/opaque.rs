//! A shortcut for frames whose alpha hides nothing.
//!
//! Weighing colours by alpha takes floats and a division, and costs the CPU several times as much as resizing bytes.
//! Most frames with an alpha channel are opaque, and finding that out costs little.

use crate::format::Storage;
use crate::op::ones;
use crate::{Format, List, Place, Plane};

/// The bytes that are compared at once. The unit of every plane with alpha divides them.
const SPAN: usize = 16;

/// The list that does the same as another for an opaque frame, and how to know such a frame.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Opaque {
    pub alpha: OpaqueAlpha,
    pub list: List,
}

/// What the rows that hold alpha look like in an opaque frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct OpaqueAlpha {
    place: Place,
    /// The bits that are alpha's, and what they are.
    mask: [u8; SPAN],
    bits: [u8; SPAN],
}

impl Opaque {
    pub fn new(format: Format, Storage { place, field }: Storage, list: List) -> Opaque {
        let (all, bytes) = (ones(field.bits.into()) << field.shift, place.word.bytes());
        let spread = |word: u32| {
            std::array::from_fn(|at| {
                let byte = if format.is_big_endian() { bytes - 1 - at % bytes } else { at % bytes };
                let is_alpha = at / bytes % usize::from(place.step) == usize::from(place.offset);
                if is_alpha { word.to_le_bytes()[byte] } else { 0 }
            })
        };
        let one = if format.is_float() { place.word.bits_of(1.0) } else { all };
        Opaque { alpha: OpaqueAlpha { place, mask: spread(all), bits: spread(one) }, list }
    }
}

impl OpaqueAlpha {
    /// Whether a frame, whose planes have been checked, is opaque.
    pub fn fills(&self, input: &[Plane<&[u8]>]) -> bool {
        let OpaqueAlpha { place, mask, bits } = *self;
        let Plane { data, stride } = input[usize::from(place.plane)];
        let row_bytes = place.size.width as usize * usize::from(place.step) * place.word.bytes();
        data.chunks(stride).take(place.size.height as usize).all(|row| {
            let (spans, rest) = row[..row_bytes].as_chunks::<SPAN>();
            let mut differences = [0; SPAN];
            // Without an early exit, this is vectorized.
            for span in spans {
                differences = std::array::from_fn(|at| differences[at] | (span[at] ^ bits[at]));
            }
            rest.iter().enumerate().for_each(|(at, byte)| differences[at] |= byte ^ bits[at]);
            u128::from_ne_bytes(differences) & u128::from_ne_bytes(mask) == 0
        })
    }
}
