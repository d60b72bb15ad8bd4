//! Where the frames go.

use super::Render;
use super::bind::Scene;
use crate::files;
use crate::media::{self, ColourChunks, Sink, Video};
use crate::report::Failure;
use hachure::pixel::{Conversion, Converter, Frame, Size};
use hachure::render::Format;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Container {
    Png,
    F32,
    Y4m,
}

impl Container {
    /// What is drawn for it. Video has no alpha, and a premultiplied colour is the picture over black.
    pub fn format(self) -> Format {
        match self {
            Container::Png => Format::StraightRgba8,
            Container::F32 => Format::RgbaF32,
            Container::Y4m => Format::Rgba8,
        }
    }
}

pub enum Output {
    /// One file that takes the frames as they are.
    Plain(Sink),
    /// One file of video, with the converter and a frame for it to fill.
    Video(Sink, Box<Converter>, Vec<u8>),
    /// A PNG for each frame.
    Numbered(Numbering, Video, ColourChunks),
}

impl Output {
    pub fn create(render: &Render, container: Container, scene: &Scene) -> Result<Output, Failure> {
        let ([width, height], colour) = (scene.size, scene.colour.clone());
        let frame = |format: &str| format.parse().map(|format| Frame::new(format, Size::new(width, height)));
        let (path, picture) = (&render.output, Video::new(frame("rgba")?));
        Ok(match container {
            Container::F32 => Output::Plain(Sink::create(path, media::Container::Raw, &picture)?),
            Container::Png if render.frames.is_none() => {
                Output::Plain(Sink::create(path, media::Container::Png, &picture)?.with_colour(colour))
            }
            Container::Png if files::is_standard(path) => {
                return Err(Failure::Usage("numbered PNGs cannot go to standard output; --to y4m can".to_owned()));
            }
            Container::Png => Output::Numbered(Numbering::new(path), picture, colour),
            Container::Y4m => {
                let mut conversion = Conversion::new(frame("rgb0")?, frame("yuv420p")?);
                conversion.output.matrix = render.matrix.unwrap_or_default();
                let video = Video { rate: render.fps, ..Video::new(conversion.resolved().output) };
                let converter = Converter::new(&conversion.list()?)?;
                let converted = media::allocate(converter.list().output().frame_bytes()).map_err(Failure::Message)?;
                Output::Video(Sink::create(path, media::Container::Y4m, &video)?, Box::new(converter), converted)
            }
        })
    }

    pub fn write(&mut self, number: u32, pixels: &[u8]) -> Result<(), Failure> {
        match self {
            Output::Plain(sink) => sink.write(pixels),
            Output::Video(sink, converter, converted) => {
                converter.convert_packed(pixels, converted)?;
                sink.write(converted)
            }
            Output::Numbered(numbering, picture, colour) => {
                let sink = Sink::create(&numbering.path(number), media::Container::Png, picture)?;
                let mut sink = sink.with_colour(colour.clone());
                sink.write(pixels).and_then(|()| sink.finish())
            }
        }
    }

    pub fn finish(self) -> Result<(), Failure> {
        match self {
            Output::Plain(sink) | Output::Video(sink, ..) => sink.finish(),
            Output::Numbered(..) => Ok(()),
        }
    }
}

/// The names of numbered files.
pub struct Numbering {
    pattern: PathBuf,
    before: String,
    digits: usize,
    after: String,
}

impl Numbering {
    /// The number goes where the file's name has a `%d` or `%05d`, or else before its extension.
    pub fn new(pattern: &Path) -> Numbering {
        let name = pattern.file_name().unwrap_or_default().to_string_lossy();
        let placed = name.rsplit_once('%').and_then(|(before, rest)| {
            let (digits, after) = rest.split_once('d')?;
            Some((before.to_owned(), if digits.is_empty() { 0 } else { digits.parse::<u8>().ok()? }, after))
        });
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let (before, digits, after) = placed.unwrap_or_else(|| (format!("{stem}-"), 4, extension));
        Numbering { pattern: pattern.to_owned(), before, digits: digits.into(), after: after.to_owned() }
    }

    fn path(&self, number: u32) -> PathBuf {
        let Numbering { pattern, before, digits, after } = self;
        pattern.with_file_name(format!("{before}{number:0digits$}{after}"))
    }

    /// The files among the first `count` that may be there already. There can be billions, so the folder is searched.
    pub fn existing(&self, count: u32) -> Vec<PathBuf> {
        let number_in = |entry: std::fs::DirEntry| {
            // Some file systems take capitals and small letters for the same.
            let [name, before, after] =
                [entry.file_name().to_str()?, &self.before, &self.after].map(|text| text.to_lowercase());
            name.strip_prefix(&before)?.strip_suffix(&after)?.parse::<u32>().ok()
        };
        let entries = std::fs::read_dir(files::destination(files::folder_of(&self.pattern))).into_iter().flatten();
        let numbers = BTreeSet::from_iter(entries.flatten().filter_map(number_in).filter(|&number| number < count));
        numbers.into_iter().map(|number| self.path(number)).collect()
    }
}
