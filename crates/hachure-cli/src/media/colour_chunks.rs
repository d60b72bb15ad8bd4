//! The chunks of a PNG that say which colours its codes stand for.

use super::icc;
use hachure::pixel::{Frame, Model, Primaries, Range, Transfer};
use png::chunk::{self, ChunkType};
use png::{Info, SourceChromaticities};

/// Each chunk, with whether the decoder has found it sound.
type Kind = (ChunkType, fn(&Info<'_>) -> bool);

const KINDS: [Kind; 7] = [
    (chunk::cICP, |info| info.coding_independent_code_points.is_some()),
    (chunk::mDCV, |info| info.mastering_display_color_volume.is_some()),
    (chunk::cLLI, |info| info.content_light_level.is_some()),
    (chunk::iCCP, |info| info.icc_profile.is_some()),
    (chunk::sRGB, |info| info.srgb.is_some()),
    (chunk::gAMA, |info| info.gama_chunk.is_some()),
    (chunk::cHRM, |info| info.chrm_chunk.is_some()),
];

/// The powers that `gAMA` may stand for. Writers round them in several ways. For BT.709, FFmpeg writes the camera's.
const POWERS: [(f32, Transfer); 4] =
    [(1.0, Transfer::Linear), (2.2, Transfer::Gamma22), (2.4, Transfer::Bt709), (1.961, Transfer::Bt709)];
const POWER_TOLERANCE: f32 = 0.003;
const CHROMATICITY_TOLERANCE: f64 = 0.001;

/// The number in `cICP` that states nothing.
const UNSPECIFIED: u8 = 2;
/// Where `cICP` has its flag for the full range.
const FULL_RANGE_BYTE: usize = 3;

#[derive(Clone, Default)]
pub struct ColourChunks {
    chunks: Vec<(ChunkType, Vec<u8>)>,
    /// An ICC profile that has not come from a chunk.
    pub profile: Option<Vec<u8>>,
    /// The tag that states a transfer which hachure does not have, and the one that states such primaries.
    pub strange_transfer: Option<&'static str>,
    pub strange_primaries: Option<&'static str>,
}

/// A tag's name, and what it states if that is known.
type Stated<T> = (&'static str, Option<T>);

fn stated_by_profile(profile: &[u8]) -> (Stated<Transfer>, Stated<Primaries>) {
    let (transfer, primaries) = icc::recognize(profile);
    (("ICC profile", transfer), ("ICC profile", primaries))
}

/// `cICP` outranks `iCCP`, that outranks `sRGB`, and `gAMA` and `cHRM` come last.
fn stated_by(info: &Info<'_>) -> (Stated<Transfer>, Stated<Primaries>) {
    if let Some(codes) = info.coding_independent_code_points {
        let transfer = Transfer::from_code(codes.transfer_function)
            .or((codes.transfer_function == UNSPECIFIED).then_some(Transfer::Auto));
        let primaries = Primaries::from_code(codes.color_primaries)
            .or((codes.color_primaries == UNSPECIFIED).then_some(Primaries::Auto));
        return (("cICP", transfer), ("cICP", primaries));
    }
    if let Some(profile) = &info.icc_profile {
        return stated_by_profile(profile);
    }
    if info.srgb.is_some() {
        return (("sRGB", Some(Transfer::Srgb)), ("sRGB", Some(Primaries::Bt709)));
    }
    let transfer = info.gama_chunk.map_or(Some(Transfer::Auto), |gamma| {
        POWERS.iter().find(|(power, _)| (power * gamma.into_value() - 1.0).abs() < POWER_TOLERANCE).map(|row| row.1)
    });
    (("gAMA", transfer), ("cHRM", info.chrm_chunk.map_or(Some(Primaries::Auto), primaries_at)))
}

fn primaries_at(SourceChromaticities { white, red, green, blue }: SourceChromaticities) -> Option<Primaries> {
    let stated = [white, red, green, blue].map(|(x, y)| [x, y].map(|it| f64::from(it.into_value())));
    Primaries::all().find(|primaries| {
        let standard = primaries.chromaticities();
        standard.as_flattened().iter().zip(stated.as_flattened()).all(|(a, b)| (a - b).abs() < CHROMATICITY_TOLERANCE)
    })
}

impl ColourChunks {
    /// Those of a file whose header has been decoded. `frame` gets what they state.
    pub fn of(file: &[u8], info: &Info<'_>, frame: &mut Frame) -> ColourChunks {
        let body = |name| chunks(file).find(|chunk| chunk.0 == name).map(|(_, body)| (name, body.to_vec()));
        if info.coding_independent_code_points.is_some_and(|codes| !codes.is_video_full_range_image) {
            frame.range = Range::Limited;
        }
        let chunks = KINDS.iter().filter(|kind| kind.1(info)).filter_map(|kind| body(kind.0)).collect();
        ColourChunks { chunks, ..ColourChunks::stating(stated_by(info), frame) }
    }

    /// Those for an ICC profile. `frame` gets what it states.
    pub fn of_profile(profile: Vec<u8>, frame: &mut Frame) -> ColourChunks {
        let stated = ColourChunks::stating(stated_by_profile(&profile), frame);
        ColourChunks { profile: Some(profile), ..stated }
    }

    fn stating((transfer, primaries): (Stated<Transfer>, Stated<Primaries>), frame: &mut Frame) -> ColourChunks {
        (frame.transfer, frame.primaries) = (transfer.1.unwrap_or_default(), primaries.1.unwrap_or_default());
        ColourChunks {
            strange_transfer: transfer.1.is_none().then_some(transfer.0),
            strange_primaries: primaries.1.is_none().then_some(primaries.0),
            ..ColourChunks::default()
        }
    }

    /// The `cICP` of a frame that has been resolved.
    pub fn for_frame(frame: &Frame) -> ColourChunks {
        let [primaries, transfer] =
            [frame.primaries.code(), frame.transfer.code()].map(|code| code.unwrap_or(UNSPECIFIED));
        let body = vec![primaries, transfer, 0, u8::from(frame.range == Range::Full)];
        ColourChunks { chunks: vec![(chunk::cICP, body)], ..ColourChunks::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty() && self.profile.is_none()
    }

    pub fn has_code_points(&self) -> bool {
        self.chunks.iter().any(|chunk| chunk.0 == chunk::cICP)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(ChunkType, Vec<u8>)> {
        self.chunks.iter()
    }

    /// Fits them to a picture that changes its format or its range, but not its colours. It gives a warning for what
    /// is lost.
    pub fn convert(&mut self, input: &Frame, output: &Frame) -> Option<&'static str> {
        if let Some((_, body)) = self.chunks.iter_mut().find(|chunk| chunk.0 == chunk::cICP)
            && let Some(is_full_range) = body.get_mut(FULL_RANGE_BYTE)
        {
            *is_full_range = u8::from(output.range == Range::Full);
        }
        let [was_gray, is_gray] = [input, output].map(|frame| frame.format.model() == Model::Gray);
        if was_gray == is_gray {
            return None;
        }
        let had_chunk = self.chunks.extract_if(.., |chunk| chunk.0 == chunk::iCCP).count() > 0;
        (self.profile.take().is_some() || had_chunk).then_some(
            "the ICC profile is left out, since PNG allows none for gray on a picture in colour, nor the reverse",
        )
    }
}

/// The names and bodies of the chunks before the pixels.
fn chunks(file: &[u8]) -> impl Iterator<Item = (ChunkType, &[u8])> {
    super::png_file::chunks(file).take_while(|&(name, _)| name != chunk::IDAT)
}
