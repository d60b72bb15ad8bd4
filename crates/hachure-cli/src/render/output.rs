//! Where the frames go.

use super::Render;
use super::scene::Scene;
use crate::files;
use crate::media::{self, Sink, Tags, Video};
use crate::report::Failure;
use hachure::pixel::{Conversion, Converter, Frame, Size};
use hachure::render::Format;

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
    /// It takes the frames as they are.
    Plain(Sink),
    /// One file of video, with the converter and a frame for it to fill.
    Video(Sink, Box<Converter>, Vec<u8>),
}

impl Output {
    pub fn create(render: &Render, container: Container, scene: &Scene) -> Result<Output, Failure> {
        let ([width, height], tags) = (scene.size, Tags { colour: scene.colour.clone(), ..Tags::default() });
        let frame = |format: &str| format.parse().map(|format| Frame::new(format, Size::new(width, height)));
        let (path, picture) = (&render.output, Video::new(frame("rgba")?));
        Ok(match container {
            Container::F32 => Output::Plain(Sink::create(path, media::Container::Raw, &picture)?),
            Container::Png => Output::Plain(
                match render.numbering() {
                    None => Sink::create(path, media::Container::Png, &picture)?,
                    Some(_) if files::is_standard(path) => {
                        return Err(Failure::Usage("numbered PNGs cannot go to standard output; --to y4m can".into()));
                    }
                    Some(numbering) => Sink::numbered(path, numbering, 0, &picture)?,
                }
                .with_tags(tags),
            ),
            Container::Y4m => {
                let mut conversion = Conversion::new(frame("rgb0")?, frame("yuv420p")?);
                conversion.output.matrix = render.matrix.unwrap_or_default();
                let (mut video, resolved) = (Video::new(conversion.output), conversion.resolved().output);
                (video.rate, video.frame.matrix, video.frame.siting) = (scene.rate, resolved.matrix, resolved.siting);
                let converter = Converter::new(&conversion.list()?)?;
                let converted = media::allocate(converter.list().output().frame_bytes()).map_err(Failure::Message)?;
                Output::Video(Sink::create(path, media::Container::Y4m, &video)?, Box::new(converter), converted)
            }
        })
    }

    pub fn write(&mut self, pixels: &[u8]) -> Result<(), Failure> {
        match self {
            Output::Plain(sink) => sink.write(pixels),
            Output::Video(sink, converter, converted) => {
                converter.convert_packed(pixels, converted)?;
                sink.write(converted)
            }
        }
    }

    pub fn finish(self) -> Result<(), Failure> {
        let (Output::Plain(sink) | Output::Video(sink, ..)) = self;
        sink.finish()
    }
}
