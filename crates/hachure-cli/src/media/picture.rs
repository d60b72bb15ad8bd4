//! Pictures in PNG and JPEG files, as single frames.

use super::video::Ratio;
use super::{ColourChunks, jpeg, png_file};
use hachure::pixel::{Frame, Size, Turn};
use png::{PixelDimensions, Unit};
use std::io::{self, BufRead, Read};

/// The longest file.
pub const MAX_FILE_BYTES: u64 = 1 << 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Png,
    Jpeg,
}

/// What a picture's pixels are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Frame,
    /// An effect reads them, and each then takes 16 bytes.
    Texture,
}

impl Purpose {
    /// A small file can hold a great picture.
    pub fn check(self, size: Size) -> Result<(), String> {
        const MAX_TEXELS: u64 = 1 << 27;
        let fits = self == Purpose::Frame || u64::from(size.width) * u64::from(size.height) <= MAX_TEXELS;
        fits.then_some(()).ok_or_else(|| format!("{size} is over the limit of {MAX_TEXELS} pixels"))
    }
}

pub struct Decoded {
    /// It has the transfer and the primaries that the file states, if they are known ones.
    pub frame: Frame,
    pub pixels: Vec<u8>,
    pub tags: Tags,
    /// How many of the pictures that follow in the stream belong to it, as a phone's depth map or gain map does.
    pub attachments: u32,
}

/// What a file says beyond its frame.
#[derive(Clone, Default)]
pub struct Tags {
    pub colour: ColourChunks,
    /// What sets it upright.
    pub orientation: Turn,
    /// Its pixels to a unit of length, across and down.
    pub density: Option<PixelDimensions>,
}

impl Kind {
    /// That of a stream that starts with these bytes.
    pub fn of(start: &[u8]) -> Option<Kind> {
        let signatures = [(png_file::SIGNATURE, Kind::Png), (jpeg::SIGNATURE, Kind::Jpeg)];
        signatures.into_iter().find(|(signature, _)| start.starts_with(signature)).map(|(_, kind)| kind)
    }

    /// Takes a picture from a stream. If what follows is of no such file, it gives nothing.
    pub fn read(self, stream: &mut dyn BufRead, purpose: Purpose) -> io::Result<Option<Decoded>> {
        let decoded = match self {
            Kind::Png => png_file::take(stream)?.map(|file| png_file::decode(&file, purpose)),
            Kind::Jpeg => jpeg::take(stream)?.map(|file| jpeg::decode(&file, purpose)),
        };
        decoded.transpose().map_err(io::Error::other)
    }

    /// Whether such a picture seems to start within the next megabyte of a stream.
    pub fn is_ahead(self, stream: &mut dyn BufRead) -> io::Result<bool> {
        let (mark, mut bytes) = (if self == Kind::Png { b"IHDR" } else { jpeg::SIGNATURE }, Vec::new());
        stream.take(1 << 20).read_to_end(&mut bytes)?;
        Ok(bytes.windows(mark.len()).any(|window| window == mark))
    }
}

/// What sets a picture upright, by its EXIF. Viewers take one whose EXIF is broken as it is.
pub fn orientation_in(exif: &[u8]) -> Turn {
    exif_number(exif, exif::Tag::Orientation).and_then(Turn::from_exif).unwrap_or_default()
}

/// The value of a tag in the first directory of EXIF, or of other data in the form of TIFF.
pub fn exif_number(exif: &[u8], tag: exif::Tag) -> Option<u32> {
    let mut reader = exif::Reader::new();
    let tiff = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif).to_vec();
    let fields = reader.continue_on_error(true).read_raw(tiff).or_else(|error| error.distill_partial_result(|_| {}));
    fields.ok()?.get_field(tag, exif::In::PRIMARY)?.value.get_uint(0)
}

impl Tags {
    /// The width of a pixel to its height. A wide one has fewer to a unit across.
    pub fn aspect(&self) -> Ratio {
        self.density.map_or(Ratio::UNKNOWN, |density| Ratio::reduced(density.yppu.into(), density.xppu.into()))
    }

    /// The density of a picture that is made of this one by a turn, and has pixels of a shape. It stays as it is if
    /// that still fits.
    pub fn density_after(&self, turn: Turn, aspect: Ratio) -> Option<PixelDimensions> {
        let turned = |it: PixelDimensions| {
            if turn.swaps_axes() { PixelDimensions { xppu: it.yppu, yppu: it.xppu, ..it } } else { it }
        };
        let (kept, [yppu, xppu]) = (Tags { density: self.density.map(turned), ..Tags::default() }, aspect.terms()?);
        if kept.aspect() == aspect {
            return kept.density;
        }
        (xppu != yppu).then_some(PixelDimensions { xppu, yppu, unit: Unit::Unspecified })
    }
}

/// Zeroed memory, which costs nothing until it is used.
pub fn allocate(bytes: usize) -> Result<Vec<u8>, String> {
    Vec::<u8>::new()
        .try_reserve_exact(bytes)
        .map_err(|_| format!("there is no memory for a frame of {bytes} bytes"))?;
    Ok(vec![0; bytes])
}
