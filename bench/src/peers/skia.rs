//! Skia's CPU back end, by way of `skia-python` in a process that keeps its own time.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::json;

use crate::Scene;

/// The running script.
pub struct Skia(Child, BufReader<ChildStdout>);

impl Skia {
    /// Starts it with the Python that `run` installed, or the one that `SKIA_PYTHON` names.
    pub fn start() -> Self {
        let installed = concat!(env!("CARGO_MANIFEST_DIR"), "/target/peers/skia/bin/python");
        let mut command = Command::new(std::env::var("SKIA_PYTHON").as_deref().unwrap_or(installed));
        command.args(["-c", include_str!("skia.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().expect("a Python with skia-python");
        let answers = BufReader::new(child.stdout.take().expect("a pipe"));
        Self(child, answers)
    }

    /// Draws into `pixels`, and gives the seconds that it took, with the compilation if `compiles`.
    pub fn draw(&mut self, scene: &Scene, compiles: bool, pixels: &mut [u8]) -> f64 {
        let Scene { source, kind, side, uniforms, pictures, .. } = scene;
        let names = Vec::from_iter(pictures.keys());
        let job = json!({
            "source": source, "kind": kind, "side": side, "uniforms": uniforms, "pictures": names, "compiles": compiles
        });
        let jobs = self.0.stdin.as_mut().expect("a pipe");
        jobs.write_all(format!("{job}\n").as_bytes()).expect("Skia to listen");
        pictures.values().for_each(|picture| jobs.write_all(picture).expect("Skia to listen"));
        let mut line = String::new();
        self.1.read_line(&mut line).and_then(|_| self.1.read_exact(pixels)).expect("Skia to answer");
        line.trim().parse().expect("the seconds")
    }
}

impl Drop for Skia {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.0.wait();
    }
}
