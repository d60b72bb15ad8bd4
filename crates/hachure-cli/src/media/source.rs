//! Frames from a file or a pipe.

use super::picture::{Decoded, Kind, Purpose, Tags};
use super::{Video, jpeg, y4m};
use crate::files;
use crate::report::Failure;
use hachure::pixel::{Conversion, Frame};
use indicatif::ProgressBar;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

pub struct Source {
    pub video: Video,
    /// What a picture says beyond that.
    pub tags: Tags,
    /// Whether pictures that follow each other must state the same colours.
    pub needs_colours: bool,
    /// The one frame to give, if not all.
    pub chosen: Option<u64>,
    name: String,
    reader: Box<dyn BufRead>,
    kind: Stream,
    /// The first picture, which was decoded to learn its format.
    first_picture: Option<Decoded>,
    /// How many pictures are yet to come that belong to the latest frame.
    attachments: u32,
    frames: u64,
    progress: ProgressBar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Raw,
    Y4m,
    Pictures(Kind),
}

fn refuse(name: &str, cause: impl Display) -> Failure {
    Failure::Message(format!("cannot read {name}: {cause}"))
}

/// A file or a pipe, of which enough has been read to tell what it holds.
pub(super) struct Opened {
    pub name: String,
    pub start: Vec<u8>,
    pub stream: Box<dyn Read>,
    len: Option<u64>,
}

impl Opened {
    pub fn new(path: &Path) -> Result<Opened, Failure> {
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
        Ok(Opened { name, start, stream, len })
    }
}

impl Source {
    /// Opens Y4M, PNG or JPEG by its signature, or else raw video with frames of that kind.
    pub fn open(path: &Path, raw: Option<Frame>) -> Result<Source, Failure> {
        Source::from_file(Opened::new(path)?, raw)
    }

    pub(super) fn from_file(
        Opened { name, start, stream, len }: Opened,
        raw: Option<Frame>,
    ) -> Result<Source, Failure> {
        let unreadable = |error: io::Error| refuse(&name, error);
        // Raw video may well start with the few bytes that a JPEG does.
        let is_raw = |kind: &Kind| *kind == Kind::Jpeg && raw.is_some();
        let (is_y4m, pictures) = (y4m::is_start(&start), Kind::of(&start).filter(|kind| !is_raw(kind)));
        let mut reader: Box<dyn BufRead> = Box::new(BufReader::new(Cursor::new(start).chain(stream)));
        let (kind, video, first_picture) = if is_y4m {
            (Stream::Y4m, Video::read(&mut reader).map_err(unreadable)?, None)
        } else if let Some(kind) = pictures {
            let first =
                kind.read(&mut reader, Purpose::Frame).map_err(unreadable)?.expect("a picture after its signature");
            (Stream::Pictures(kind), Video { aspect: first.tags.aspect(), ..Video::new(first.frame) }, Some(first))
        } else {
            let cause = "it is not Y4M, PNG or JPEG, and raw video needs --from and --size";
            (Stream::Raw, Video::new(raw.ok_or_else(|| refuse(&name, cause))?), None)
        };
        let len = len.filter(|_| pictures.is_none());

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
        let (tags, progress) =
            (first_picture.as_ref().map(|first| first.tags.clone()).unwrap_or_default(), progress_bar(count));
        Ok(Source {
            video,
            tags,
            needs_colours: false,
            chosen: None,
            name,
            reader,
            kind,
            first_picture,
            attachments: 0,
            frames: 0,
            progress,
        })
    }

    pub(super) fn hide_progress(&mut self) {
        self.progress = ProgressBar::hidden();
    }

    pub fn is_y4m(&self) -> bool {
        self.kind == Stream::Y4m
    }

    /// The number of the frame that was read last, counted from 0.
    pub fn latest(&self) -> u64 {
        self.frames - 1
    }

    /// Whether more may follow the frame that was read last.
    pub fn has_more(&mut self) -> bool {
        self.chosen.is_none() && self.reader.fill_buf().is_ok_and(|bytes| !bytes.is_empty())
    }

    /// Fills `frame` with the next one, and says whether there was one.
    pub fn read(&mut self, frame: &mut [u8]) -> Result<bool, Failure> {
        let Some(chosen) = self.chosen else { return self.read_next(frame) };
        let is_due = self.frames <= chosen;
        while self.frames <= chosen {
            if !self.read_next(frame)? {
                return Err(refuse(
                    &self.name,
                    format_args!("it has no frame {chosen}: counted from 0, its last is {}", self.latest()),
                ));
            }
        }
        Ok(is_due)
    }

    fn read_next(&mut self, frame: &mut [u8]) -> Result<bool, Failure> {
        let number = self.frames;
        let found = self
            .read_frame(frame)
            .map_err(|error| refuse(&self.name, format_args!("frame {number}, counted from 0: {error}")))?;
        if !found && self.frames == 0 {
            return Err(refuse(&self.name, "it holds no frame"));
        }
        self.frames += u64::from(found);
        self.progress.set_position(self.frames);
        Ok(found)
    }

    fn read_frame(&mut self, frame: &mut [u8]) -> io::Result<bool> {
        if let Stream::Pictures(kind) = self.kind {
            return self.read_next_picture(kind, frame);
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

    fn read_next_picture(&mut self, kind: Kind, frame: &mut [u8]) -> io::Result<bool> {
        let next = match self.first_picture.take() {
            Some(picture) => Some(picture),
            None if kind == Kind::Jpeg && !self.pass_to_next_jpeg()? => return Ok(false),
            None => kind.read(&mut self.reader, Purpose::Frame)?,
        };
        let Some(next) = next else {
            // A picture may have bytes after its end, which must not hide further frames. But a phone's photo may have
            // anything there, even a film.
            let hides_more = (kind == Kind::Png || self.frames > 1) && kind.is_ahead(&mut self.reader)?;
            let name = if kind == Kind::Png { "PNG" } else { "JPEG" };
            return if hides_more { Err(io::Error::other(format!("it is no {name}"))) } else { Ok(false) };
        };
        self.check_like_first(&next).map_err(io::Error::other)?;
        frame.copy_from_slice(&next.pixels);
        self.attachments = next.attachments;
        Ok(true)
    }

    /// Passes over what belongs to the JPEG that was read last. Says whether that was all as its index had promised.
    fn pass_to_next_jpeg(&mut self) -> io::Result<bool> {
        jpeg::skip_filler(&mut self.reader)?;
        for _ in 0..std::mem::take(&mut self.attachments) {
            // Editors drop or cut the attachments, and keep the index.
            if !jpeg::take(&mut self.reader).is_ok_and(|file| file.is_some()) {
                return Ok(false);
            }
            jpeg::skip_filler(&mut self.reader)?;
        }
        Ok(true)
    }

    fn check_like_first(&self, Decoded { frame, tags, .. }: &Decoded) -> Result<(), String> {
        let first = self.video.frame;
        let meaning = |frame: Frame, tags: &Tags| {
            let strange = [tags.colour.strange_transfer, tags.colour.strange_primaries];
            (Conversion::new(frame, frame).resolved().input, strange.map(|tag| tag.is_some()))
        };
        if (frame.format, frame.size) != (first.format, first.size) {
            Err(format!("it is {} {}, but the first is {} {}", frame.format, frame.size, first.format, first.size))
        } else if tags.orientation != self.tags.orientation {
            Err("its orientation is not that of the first".to_owned())
        } else if frame.range != first.range
            || self.needs_colours && meaning(*frame, tags) != meaning(first, &self.tags)
        {
            Err("it states other colours than the first".to_owned())
        } else {
            Ok(())
        }
    }
}

fn progress_bar(frames: Option<u64>) -> ProgressBar {
    let template = match frames {
        Some(_) => "{wide_bar} frame {pos} of {len}, {per_sec:0}, {eta} left",
        None => "frame {pos}, {per_sec:0}",
    };
    super::progress_bar(frames, template)
}
