//! The chunks of a PNG that say which colours its codes stand for.
//!
//! Colour spaces are not converted, so a picture that is made of another has the same ones.

use hachure::pixel::{Frame, Model, Range};
use png::Info;
use png::chunk::{self, ChunkType};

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

#[derive(Clone, Default)]
pub struct ColourChunks(Vec<(ChunkType, Vec<u8>)>);

impl ColourChunks {
    /// Those of a file whose header has been decoded.
    pub fn of(file: &[u8], info: &Info<'_>) -> ColourChunks {
        let body = |name| chunks(file).find(|chunk| chunk.0 == name).map(|(_, body)| (name, body.to_vec()));
        ColourChunks(KINDS.iter().filter(|kind| kind.1(info)).filter_map(|kind| body(kind.0)).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &(ChunkType, Vec<u8>)> {
        self.0.iter()
    }

    /// Fits them to a picture that is converted. It gives a warning for what is lost.
    pub fn convert(&mut self, input: &Frame, output: &Frame) -> Option<&'static str> {
        if input.range != output.range
            && let Some((_, body)) = self.0.iter_mut().find(|chunk| chunk.0 == chunk::cICP)
            && let Some(is_full_range) = body.get_mut(3)
        {
            *is_full_range = u8::from(output.range == Range::Full);
        }
        let [was_gray, is_gray] = [input, output].map(|frame| frame.format.model() == Model::Gray);
        let profile = self.0.iter().position(|chunk| chunk.0 == chunk::iCCP).filter(|_| was_gray != is_gray)?;
        self.0.remove(profile);
        Some("the ICC profile is left out, since PNG allows none for gray on a picture in colour, nor the reverse")
    }
}

/// The names and bodies of the chunks before the pixels. A chunk is its length, its name, its body and a checksum.
fn chunks(file: &[u8]) -> impl Iterator<Item = (ChunkType, &[u8])> {
    let mut rest = file.get(super::picture::SIGNATURE.len()..).unwrap_or_default();
    let all = std::iter::from_fn(move || {
        let (&[a, b, c, d, ref name @ ..], after) = rest.split_first_chunk::<8>()?;
        let (body, after) = after.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize)?;
        rest = after.get(4..)?;
        Some((ChunkType(*name), body))
    });
    all.take_while(|&(name, _)| name != chunk::IDAT)
}
