//! The video filters of Debian's FFmpeg, on one thread.

use hachure::pixel::Frame;
use std::path::Path;
use std::process::Command;

const FFMPEG: &str = "/usr/bin/ffmpeg";

/// A frame in a file, and the filters that take it to a pixel format.
pub struct Chain<'a> {
    pub file: &'a Path,
    pub input: Frame,
    pub filters: &'a str,
    pub output: Frame,
}

impl Chain<'_> {
    /// Filters the frame that many times, and gives what FFmpeg has written and what it has said.
    fn run(&self, frames: u32, container: &str) -> (Vec<u8>, String) {
        let Chain { file, input: Frame { format, size, .. }, filters, output } = self;
        let options =
            format!("-hide_banner -benchmark -threads 1 -filter_threads 1 -f rawvideo -pix_fmt {format} -s {size}");
        let filters = format!("loop={}:1,{filters},format={}", frames - 1, output.format);
        let mut command = Command::new(FFMPEG);
        command.args(options.split(' ')).arg("-i").arg(file).args(["-vf", &filters, "-f", container, "-"]);
        let done = command.output().expect("Debian's FFmpeg");
        let said = String::from_utf8_lossy(&done.stderr).into_owned();
        assert!(done.status.success(), "{said}");
        (done.stdout, said)
    }

    /// The filtered frame.
    pub fn result(&self) -> Vec<u8> {
        self.run(1, "rawvideo").0
    }

    /// The seconds that each further frame takes by FFmpeg's own clock, so that starting and reading do not count.
    pub fn seconds(&self) -> f64 {
        const FRAMES: [u32; 2] = [2, 22];
        let [few, many] = FRAMES.map(|frames| {
            let said = self.run(frames, "null").1;
            let seconds = said.split_once("rtime=").and_then(|(_, rest)| rest.split_once('s')?.0.parse::<f64>().ok());
            seconds.expect("the time in FFmpeg's report")
        });
        (many - few) / f64::from(FRAMES[1] - FRAMES[0])
    }
}
