//! Frames from a file or a pipe.

use super::ColourChunks;
use super::picture::{self, Decoded};
use super::sink::Container;
use super::y4m::{self, Video};
use crate::files;
use crate::report::Failure;
use hachure::pixel::Frame;
use indicatif::ProgressBar;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

pub struct Source {
    pub video: Video,
    /// What a PNG says of its colours.
    pub colour: ColourChunks,
    name: String,
    reader: Box<dyn BufRead>,
    container: Container,
    /// The first PNG, which was decoded to learn its format.
    first_picture: Option<Decoded>,
    frames: u64,
    progress: ProgressBar,
}

fn refuse(name: &str, cause: impl Display) -> Failure {
    Failure::Message(format!("cannot read {name}: {cause}"))
}

impl Source {
    /// Opens Y4M or PNG by its signature, or else raw video with frames of that kind.
    pub fn open(path: &Path, raw: Option<Frame>) -> Result<Source, Failure> {
        let name = files::input_name(path);
        let unreadable = |error: io::Error| refuse(&name, error);
        let (mut stream, len): (Box<dyn Read>, _) = if files::is_standard(path) {
            (Box::new(io::stdin()), None)
        } else {
            let file = File::open(path).map_err(unreadable)?;
            let len = file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            (Box::new(file), len)
        };
        let mut start = Vec::new();
        stream.by_ref().take(y4m::START_LEN as u64).read_to_end(&mut start).map_err(unreadable)?;
        let (is_y4m, is_png) = (y4m::is_start(&start), start.starts_with(picture::SIGNATURE));
        let mut reader: Box<dyn BufRead> = Box::new(BufReader::new(Cursor::new(start).chain(stream)));
        let (container, video, first_picture) = if is_y4m {
            (Container::Y4m, Video::read(&mut reader).map_err(unreadable)?, None)
        } else if is_png {
            let first = read_picture(&mut reader).map_err(unreadable)?.expect("a PNG after its signature");
            (Container::Png, Video::new(first.frame), Some(first))
        } else {
            let cause = "it is neither Y4M nor PNG, and raw video needs --from and --size";
            (Container::Raw, Video::new(raw.ok_or_else(|| refuse(&name, cause))?), None)
        };
        let len = len.filter(|_| !is_png);

        let (Frame { format, size, .. }, bytes) = (video.frame, video.frame.shape()?.frame_bytes() as u64);
        if raw.is_some_and(|raw| (raw.format, raw.size) != (format, size)) {
            return Err(refuse(
                &name,
                format_args!("it says that it holds {format} {size}, so leave out --from and --size"),
            ));
        }
        if let Some(len) = len.filter(|len| !is_y4m && len % bytes != 0) {
            return Err(refuse(&name, format_args!("its {len} bytes are not whole {size} {format} frames of {bytes}")));
        }
        let count = len.map(|len| len / (bytes + if is_y4m { b"FRAME\n".len() as u64 } else { 0 }));
        let colour = first_picture.as_ref().map(|first| first.colour.clone()).unwrap_or_default();
        Ok(Source { video, colour, name, reader, container, first_picture, frames: 0, progress: progress_bar(count) })
    }

    pub fn is_y4m(&self) -> bool {
        self.container == Container::Y4m
    }

    /// The number of the frame that was read last, counted from 0.
    pub fn latest(&self) -> u64 {
        self.frames - 1
    }

    /// Whether any bytes are left.
    pub fn has_more(&mut self) -> bool {
        self.reader.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
    }

    /// Fills `frame` with the next one, and says whether there was one.
    pub fn read(&mut self, frame: &mut [u8]) -> Result<bool, Failure> {
        let number = self.frames + 1;
        let found =
            self.read_frame(frame).map_err(|error| refuse(&self.name, format_args!("frame {number}: {error}")))?;
        if !found && self.frames == 0 {
            return Err(refuse(&self.name, "it holds no frame"));
        }
        self.frames += u64::from(found);
        self.progress.set_position(self.frames);
        Ok(found)
    }

    fn read_frame(&mut self, frame: &mut [u8]) -> io::Result<bool> {
        if self.container == Container::Png {
            return self.read_next_picture(frame);
        }
        if self.reader.fill_buf()?.is_empty() {
            return Ok(false);
        }
        if self.is_y4m() {
            y4m::read_frame_header(&mut self.reader)?;
        }
        let mut filled = 0;
        while filled < frame.len() {
            match self.reader.read(&mut frame[filled..]) {
                Ok(0) => {
                    return Err(io::Error::other(format!("it is truncated after {filled} of {} bytes", frame.len())));
                }
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    fn read_next_picture(&mut self, frame: &mut [u8]) -> io::Result<bool> {
        let first = self.video.frame;
        let next = match self.first_picture.take() {
            Some(picture) => Some(picture),
            None => read_picture(&mut self.reader)?,
        };
        match next {
            Some(Decoded { frame: next, pixels, .. }) if next == first => frame.copy_from_slice(&pixels),
            Some(Decoded { frame: Frame { format, size, .. }, .. }) => {
                let cause = format!("it is {format} {size}, but the first is {} {}", first.format, first.size);
                return Err(io::Error::other(cause));
            }
            // A PNG may have bytes after its end, but they must not hide further frames.
            None if picture::is_ahead(&mut self.reader)? => return Err(io::Error::other("it is no PNG")),
            None => return Ok(false),
        }
        Ok(true)
    }
}

fn read_picture(reader: &mut dyn Read) -> io::Result<Option<Decoded>> {
    let is_still = |info: &png::Info<'_>| match info.animation_control.map(|animation| animation.num_frames) {
        Some(frames @ 2..) => Err(format!("it is an animation of {frames} frames, and APNG is not supported")),
        _ => Ok(()),
    };
    picture::take_file(reader)?.map(|file| picture::decode(&file, is_still).map_err(io::Error::other)).transpose()
}

fn progress_bar(frames: Option<u64>) -> ProgressBar {
    let template = match frames {
        Some(_) => "{wide_bar} frame {pos} of {len}, {per_sec:0}, {eta} left",
        None => "frame {pos}, {per_sec:0}",
    };
    super::progress_bar(frames, template)
}
