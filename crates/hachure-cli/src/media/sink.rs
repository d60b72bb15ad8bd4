//! Frames to a file or a pipe.

use super::Video;
use super::drafts::Drafts;
use super::{Numbering, Tags, png_file};
use crate::files::{self, OutputFile};
use crate::report::Failure;
use hachure::pixel::Frame;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// The extensions of files that other programs would not expect raw frames in.
const FOREIGN_EXTENSIONS: &str = "apng avif bmp dds dpx exr gif hdr heic heif ico j2k jp2 jpeg jpg jxl ktx ktx2 pam pbm \
    pfm pgm pnm ppm psd qoi svg tga tif tiff webp 264 265 3gp av1 avi flv h264 h265 hevc ivf m2ts m4v mjpeg mkv mov mp4 \
    mpeg mpg mxf nut obu ogv ts webm wmv";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Container {
    Raw,
    Y4m,
    Png,
}

impl Container {
    pub fn for_extension(extension: &str) -> Result<Container, String> {
        match extension {
            "y4m" => Ok(Container::Y4m),
            "png" => Ok(Container::Png),
            _ if FOREIGN_EXTENSIONS.split(' ').any(|foreign| foreign == extension) => Err(format!(
                "hachure cannot write .{extension} files, only .png, .y4m and raw video; for raw frames under this name, \
                 give --container raw"
            )),
            _ => Ok(Container::Raw),
        }
    }
}

pub struct Sink {
    path: PathBuf,
    target: Target,
    container: Container,
    frame: Frame,
    tags: Tags,
    /// What goes before the next frame.
    preface: String,
    is_empty: bool,
}

enum Target {
    File(OutputFile),
    /// A PNG for each frame.
    Numbered(Drafts),
}

impl Sink {
    pub fn create(path: &Path, container: Container, video: &Video) -> Result<Sink, Failure> {
        Sink::new(path, container, video, || OutputFile::create(path).map(Target::File))
    }

    /// One that makes a PNG of each frame, with numbers from `first` on.
    pub fn numbered(path: &Path, numbering: Numbering, first: u64, video: &Video) -> Result<Sink, Failure> {
        Sink::new(path, Container::Png, video, || {
            Drafts::new(numbering, first).map(Target::Numbered).map_err(|error| files::cannot_write(path, &error))
        })
    }

    fn new(
        path: &Path,
        container: Container,
        video: &Video,
        open: impl FnOnce() -> Result<Target, Failure>,
    ) -> Result<Sink, Failure> {
        let preface = match container {
            Container::Raw => String::new(),
            Container::Y4m => video.header().map_err(Failure::Usage)?,
            Container::Png => png_file::layout_of(video.frame.format).map(|_| String::new()).map_err(Failure::Usage)?,
        };
        let (path, frame) = (path.to_owned(), video.frame);
        Ok(Sink { path, target: open()?, container, frame, tags: Tags::default(), preface, is_empty: true })
    }

    /// Sets what a PNG says of its colours and the size of its pixels.
    pub fn with_tags(self, tags: Tags) -> Sink {
        Sink { tags, ..self }
    }

    pub fn write(&mut self, frame: &[u8]) -> Result<(), Failure> {
        let written = self.write_frame(frame);
        self.preface.clear();
        self.is_empty = false;
        written.map_err(|error| files::cannot_write(&self.path, &error))
    }

    fn write_frame(&mut self, frame: &[u8]) -> io::Result<()> {
        let file = match &mut self.target {
            Target::File(file) => file,
            Target::Numbered(drafts) => {
                let mut draft = BufWriter::new(drafts.add()?);
                return png_file::encode(&mut draft, &self.frame, &self.tags, frame).and_then(|()| draft.flush());
            }
        };
        match self.container {
            Container::Raw => file.write_all(frame)?,
            Container::Y4m => writeln!(file, "{}FRAME", self.preface).and_then(|()| file.write_all(frame))?,
            Container::Png if self.is_empty => png_file::encode(&mut *file, &self.frame, &self.tags, frame)?,
            Container::Png => {
                let help = "choose one with --frame, or number the files with %03d in the name";
                return Err(io::Error::other(format!("a PNG file holds one frame, but the input has more; {help}")));
            }
        }
        // A reader of live video should not wait for the next frame to get the end of this one.
        file.flush()
    }

    pub fn finish(self) -> Result<(), Failure> {
        match self.target {
            Target::File(file) => file.finish(),
            Target::Numbered(drafts) => drafts.finish(),
        }
    }
}
