//! The table of pixel formats.

use crate::error::{Error, Result};
use crate::{Field, Place, Size, Type};
use std::fmt;
use std::str::FromStr;

/// Formats that differ only in depth and byte order.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Family {
    /// `#` stands for the depth, which a name leaves out if it is 8. Words of several bytes add `le` or `be`.
    name: &'static str,
    /// The words of each plane, in memory order. `x` is padding that is written as ones. Letters with widths are the
    /// fields of a single word from its top bit down, where `_` is written as zeros.
    planes: &'static str,
    /// The bits of a word that count. 32 in a word without fields means a float.
    depths: &'static [u8],
    /// The pixels across and down that share a chroma sample.
    block: [u8; 2],
    quirk: Quirk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Quirk {
    None,
    /// The value lies in the high bits of its word.
    High,
    /// Full range and centred chroma.
    Jpeg,
    /// Zero is white.
    Inverted,
    /// Its words are floats of 16 bits.
    Half,
}

const fn family(name: &'static str, planes: &'static str, depths: &'static [u8]) -> Family {
    Family { name, planes, depths, block: [1, 1], quirk: Quirk::None }
}

impl Family {
    const fn block(self, across: u8, down: u8) -> Family {
        Family { block: [across, down], ..self }
    }

    const fn with(self, quirk: Quirk) -> Family {
        Family { quirk, ..self }
    }
}

const EVERY_DEPTH: &[u8] = &[8, 9, 10, 12, 14, 16];

static FAMILIES: &[Family] = &[
    family("yuv420p#", "y|u|v", EVERY_DEPTH).block(2, 2),
    family("yuv422p#", "y|u|v", EVERY_DEPTH).block(2, 1),
    family("yuv444p#", "y|u|v", EVERY_DEPTH),
    family("yuv444p#msb", "y|u|v", &[10, 12]).with(Quirk::High),
    family("yuv440p#", "y|u|v", &[8, 10, 12]).block(1, 2),
    family("yuv411p", "y|u|v", &[8]).block(4, 1),
    family("yuv410p", "y|u|v", &[8]).block(4, 4),
    family("yuvj420p", "y|u|v", &[8]).block(2, 2).with(Quirk::Jpeg),
    family("yuvj422p", "y|u|v", &[8]).block(2, 1).with(Quirk::Jpeg),
    family("yuvj444p", "y|u|v", &[8]).with(Quirk::Jpeg),
    family("yuvj440p", "y|u|v", &[8]).block(1, 2).with(Quirk::Jpeg),
    family("yuvj411p", "y|u|v", &[8]).block(4, 1).with(Quirk::Jpeg),
    family("yuva420p#", "y|u|v|a", &[8, 9, 10, 16]).block(2, 2),
    family("yuva422p#", "y|u|v|a", &[8, 9, 10, 12, 16]).block(2, 1),
    family("yuva444p#", "y|u|v|a", &[8, 9, 10, 12, 16]),
    family("nv12", "y|uv", &[8]).block(2, 2),
    family("nv21", "y|vu", &[8]).block(2, 2),
    family("nv16", "y|uv", &[8]).block(2, 1),
    family("nv20", "y|uv", &[10]).block(2, 1),
    family("nv24", "y|uv", &[8]),
    family("nv42", "y|vu", &[8]),
    family("p0#", "y|uv", &[10, 12, 16]).block(2, 2).with(Quirk::High),
    family("p2#", "y|uv", &[10, 12, 16]).block(2, 1).with(Quirk::High),
    family("p4#", "y|uv", &[10, 12, 16]).with(Quirk::High),
    family("yuyv422", "yuyv", &[8]).block(2, 1),
    family("yvyu422", "yvyu", &[8]).block(2, 1),
    family("uyvy422", "uyvy", &[8]).block(2, 1),
    family("y2#", "yuyv", &[10, 12, 16]).block(2, 1).with(Quirk::High),
    family("vyu444", "vyu", &[8]),
    family("ayuv", "ayuv", &[8]),
    family("uyva", "uyva", &[8]),
    family("vuya", "vuya", &[8]),
    family("vuyx", "vuyx", &[8]),
    family("ayuv64", "ayuv", &[16]),
    family("xv30", "x2 v10 y10 u10", &[32]),
    family("v30x", "v10 y10 u10 x2", &[32]),
    family("xv36", "uyvx", &[12]).with(Quirk::High),
    family("xv48", "uyvx", &[16]),
    family("gray#", "y", EVERY_DEPTH),
    family("grayf16", "y", &[16]).with(Quirk::Half),
    family("grayf32", "y", &[32]),
    family("ya8", "ya", &[8]),
    family("ya16", "ya", &[16]),
    family("yaf16", "ya", &[16]).with(Quirk::Half),
    family("yaf32", "ya", &[32]),
    family("monob", "y", &[1]),
    family("monow", "y", &[1]).with(Quirk::Inverted),
    family("rgb24", "rgb", &[8]),
    family("bgr24", "bgr", &[8]),
    family("rgba", "rgba", &[8]),
    family("bgra", "bgra", &[8]),
    family("argb", "argb", &[8]),
    family("abgr", "abgr", &[8]),
    family("rgb0", "rgbx", &[8]),
    family("bgr0", "bgrx", &[8]),
    family("0rgb", "xrgb", &[8]),
    family("0bgr", "xbgr", &[8]),
    family("rgb48", "rgb", &[16]),
    family("bgr48", "bgr", &[16]),
    family("rgba64", "rgba", &[16]),
    family("bgra64", "bgra", &[16]),
    family("rgbf16", "rgb", &[16]).with(Quirk::Half),
    family("rgbaf16", "rgba", &[16]).with(Quirk::Half),
    family("rgbf32", "rgb", &[32]),
    family("rgbaf32", "rgba", &[32]),
    family("x2rgb10", "x2 r10 g10 b10", &[32]),
    family("x2bgr10", "x2 b10 g10 r10", &[32]),
    family("rgb565", "r5 g6 b5", &[16]),
    family("bgr565", "b5 g6 r5", &[16]),
    family("rgb555", "_1 r5 g5 b5", &[16]),
    family("bgr555", "_1 b5 g5 r5", &[16]),
    family("rgb444", "_4 r4 g4 b4", &[16]),
    family("bgr444", "_4 b4 g4 r4", &[16]),
    family("rgb8", "r3 g3 b2", &[8]),
    family("bgr8", "b2 g3 r3", &[8]),
    family("rgb4_byte", "_4 r1 g2 b1", &[8]),
    family("bgr4_byte", "_4 b1 g2 r1", &[8]),
    family("gbrp#", "g|b|r", EVERY_DEPTH),
    family("gbrp#msb", "g|b|r", &[10, 12]).with(Quirk::High),
    family("gbrpf16", "g|b|r", &[16]).with(Quirk::Half),
    family("gbrpf32", "g|b|r", &[32]),
    family("gbrap#", "g|b|r|a", &[8, 10, 12, 14, 16]),
    family("gbrapf16", "g|b|r|a", &[16]).with(Quirk::Half),
    family("gbrapf32", "g|b|r|a", &[32]),
];

/// The letters of each component. Padding takes the place of alpha.
const LETTERS: [&[char]; 4] = [&['r', 'y'], &['g', 'u'], &['b', 'v'], &['a', 'x']];

/// A pixel format, with FFmpeg's name and memory layout. Parse its name to get one.
///
/// As in FFmpeg, a name without `le` or `be` means the little-endian format.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Format {
    family: &'static Family,
    depth: u8,
    big_endian: bool,
}

/// What the components of a [`Format`] mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Model {
    /// Luma alone.
    Gray,
    /// Luma and two colour differences.
    Yuv,
    /// Red, green and blue.
    Rgb,
}

/// Where a format keeps one component: the word, and the bits of it that count.
#[derive(Clone, Copy, Debug)]
pub struct Storage {
    /// The word that holds it.
    pub place: Place,
    /// Its bits in that word.
    pub field: Field,
}

impl Format {
    /// Every format.
    pub fn all() -> impl Iterator<Item = Format> {
        FAMILIES.iter().flat_map(Format::members)
    }

    fn members(family: &'static Family) -> impl Iterator<Item = Format> {
        family.depths.iter().flat_map(move |&depth| {
            let orders: &[bool] = if depth > 8 { &[false, true] } else { &[false] };
            orders.iter().map(move |&big_endian| Format { family, depth, big_endian })
        })
    }

    /// What its components mean.
    pub fn model(self) -> Model {
        match (self.family.planes.contains('r'), self.family.planes.contains('u')) {
            (true, _) => Model::Rgb,
            (_, true) => Model::Yuv,
            _ => Model::Gray,
        }
    }

    /// Whether it has an alpha component.
    pub fn has_alpha(self) -> bool {
        self.family.planes.contains('a')
    }

    /// Whether its components are floats, of 16 or 32 bits.
    pub fn is_float(self) -> bool {
        !self.word().is_integer()
    }

    /// The bits of its deepest component.
    pub fn depth(self) -> u32 {
        let fields = self.storage(Size::new(1, 1)).into_iter().flatten().map(|storage| storage.field.bits);
        fields.max().unwrap_or(0).into()
    }

    /// The number of its planes.
    pub fn plane_count(self) -> usize {
        self.family.planes.split('|').count()
    }

    /// The block of pixels that share a chroma sample: 2x2 for 4:2:0, and 1x1 without subsampling.
    pub fn chroma_block(self) -> Size {
        Size::new(self.family.block[0].into(), self.family.block[1].into())
    }

    pub(crate) fn quirk(self) -> Quirk {
        self.family.quirk
    }

    #[doc(hidden)]
    pub fn is_big_endian(self) -> bool {
        self.big_endian
    }

    /// Whether all components are fields of one word.
    pub(crate) fn has_fields(self) -> bool {
        self.family.planes.contains(' ')
    }

    pub(crate) fn word(self) -> Type {
        match self.depth {
            1 => Type::Bit,
            2..=8 => Type::U8,
            _ if self.quirk() == Quirk::Half => Type::F16,
            9..=16 => Type::U16,
            _ if self.has_fields() => Type::U32,
            _ => Type::F32,
        }
    }

    /// Where the components of a frame are: R, G, B or Y, U, V, and then alpha or padding.
    #[doc(hidden)]
    pub fn storage(self, size: Size) -> [Option<Storage>; 4] {
        std::array::from_fn(|component| match self.has_fields() {
            true => self.field(component).map(|field| Storage { place: Place::planar(0, self.word(), size), field }),
            false => self.whole_word(component, size),
        })
    }

    fn field(self, component: usize) -> Option<Field> {
        let mut shift = self.depth;
        self.family.planes.split(' ').find_map(|field| {
            let bits: u8 = field[1..].parse().expect("a width in the table");
            shift -= bits;
            field.starts_with(LETTERS[component]).then_some(Field { shift, bits })
        })
    }

    fn whole_word(self, component: usize, size: Size) -> Option<Storage> {
        let letters = LETTERS[component];
        let (plane, words) = (0..).zip(self.family.planes.split('|')).find(|(_, words)| words.contains(letters))?;
        let block = if matches!(component, 1 | 2) { self.chroma_block() } else { Size::new(1, 1) };
        let size = Size::new(size.width.div_ceil(block.width), size.height.div_ceil(block.height));
        let (step, offset) = (words.len() / words.matches(letters).count(), words.find(letters)?);
        let shift = if self.quirk() == Quirk::High { self.word().bits() as u8 - self.depth } else { 0 };
        let place = Place::planar(plane, self.word(), size).interleaved(step as u8, offset as u8);
        Some(Storage { place, field: Field { shift, bits: self.depth } })
    }

    fn is_named(self, name: &str) -> bool {
        let own = self.to_string();
        own == name || own.strip_suffix("le") == Some(name)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.family.name;
        f.pad(&match (self.depth, self.big_endian) {
            (..=8, _) => name.replace('#', ""),
            (depth, big_endian) => name.replace('#', &depth.to_string()) + if big_endian { "be" } else { "le" },
        })
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format> {
        let is_related = |family: &&Family| family.name.split('#').next().is_some_and(|stem| name.starts_with(stem));
        let found = FAMILIES.iter().filter(is_related).flat_map(Format::members).find(|format| format.is_named(name));
        found.ok_or_else(|| {
            let lower = name.to_ascii_lowercase();
            let scored = Format::all().map(|format| (strsim::osa_distance(&lower, &format.to_string()), format));
            match scored.min_by_key(|&(distance, _)| distance) {
                Some((..=2, near)) => Error::new(format_args!("unknown pixel format `{name}`; did you mean `{near}`?")),
                _ => Error::new(format_args!("unknown pixel format `{name}`")),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_parses_to_its_format() {
        assert!(Format::all().count() > 200);
        Format::all().for_each(|format| assert_eq!(format.to_string().parse(), Ok(format)));
        assert_eq!("p010".parse::<Format>(), "p010le".parse());
    }

    #[test]
    fn a_misspelled_name_gets_a_suggestion() {
        let error = "YUV402P".parse::<Format>().unwrap_err();
        assert_eq!(error.to_string(), "unknown pixel format `YUV402P`; did you mean `yuv420p`?");
    }
}
