//! Frames to a file or a pipe.

use super::y4m::Video;
use super::{ColourChunks, picture};
use crate::files::{self, OutputFile};
use crate::report::Failure;
use hachure::pixel::Frame;
use std::io::Write;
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
    file: OutputFile,
    container: Container,
    frame: Frame,
    colour: ColourChunks,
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
        Ok(Sink {
            path: path.to_owned(),
            file,
            container,
            frame: video.frame,
            colour: ColourChunks::default(),
            preface,
            is_empty: true,
        })
    }

    /// Sets what a PNG says of its colours.
    pub fn with_colour(self, colour: ColourChunks) -> Sink {
        Sink { colour, ..self }
    }

    pub fn write(&mut self, frame: &[u8]) -> Result<(), Failure> {
        let written = match self.container {
            Container::Raw => self.file.write_all(frame),
            Container::Y4m => writeln!(self.file, "{}FRAME", self.preface).and_then(|()| self.file.write_all(frame)),
            Container::Png if self.is_empty => {
                let layout = picture::layout_of(self.frame.format).map_err(Failure::Usage)?;
                picture::encode(&mut self.file, self.frame.size, layout, &self.colour, frame)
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
