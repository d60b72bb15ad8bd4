//! Frames to a file or a pipe.

use super::picture;
use super::y4m::Video;
use crate::files::{self, OutputFile};
use crate::report::Failure;
use hachure::pixel::Frame;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Container {
    Raw,
    Y4m,
    Png,
}

pub struct Sink {
    path: PathBuf,
    file: OutputFile,
    container: Container,
    frame: Frame,
    /// What goes before the next frame.
    preface: String,
    is_empty: bool,
}

impl Sink {
    pub fn create(path: &Path, container: Container, video: &Video) -> Result<Sink, Failure> {
        let preface = match container {
            Container::Raw => String::new(),
            Container::Y4m => video.header().map_err(Failure::Usage)?,
            Container::Png => picture::layout_of(video.frame.format).map(|_| String::new()).map_err(Failure::Usage)?,
        };
        let file = OutputFile::create(path)?;
        Ok(Sink { path: path.to_owned(), file, container, frame: video.frame, preface, is_empty: true })
    }

    pub fn write(&mut self, frame: &[u8]) -> Result<(), Failure> {
        let written = match self.container {
            Container::Raw => self.file.write_all(frame),
            Container::Y4m => writeln!(self.file, "{}FRAME", self.preface).and_then(|()| self.file.write_all(frame)),
            Container::Png if self.is_empty => {
                let layout = picture::layout_of(self.frame.format).map_err(Failure::Usage)?;
                picture::encode(&mut self.file, self.frame.size, layout, frame)
            }
            Container::Png => Err(std::io::Error::other("a PNG file holds one frame, but the input has more")),
        };
        self.preface.clear();
        self.is_empty = false;
        // A reader of live video should not wait for the next frame to get the end of this one.
        written.and_then(|()| self.file.flush()).map_err(|error| files::cannot_write(&self.path, &error))
    }

    pub fn finish(self) -> Result<(), Failure> {
        self.file.finish()
    }
}
