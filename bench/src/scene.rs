//! Effects to draw, with their uniforms and pictures.

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use hachure::render::{Effect, Format, Layout, Picture};
use hachure::{Compiler, Kind, Language, Options, Source, Target};
use serde_json::Value;

use crate::Arguments;

/// What a colour filter's input is called among the pictures.
const INPUT: &str = "sk_Input";

/// An effect, set up for a square picture.
pub struct Scene {
    /// Its file's name.
    pub name: String,
    /// Its SkSL.
    pub source: String,
    /// `shader` or `color-filter`.
    pub kind: String,
    /// The width and height of the picture, and of those that it reads.
    pub side: u32,
    /// The uniforms by name.
    pub uniforms: BTreeMap<String, Vec<f64>>,
    /// The children by name, as premultiplied RGBA bytes.
    pub pictures: BTreeMap<String, Vec<u8>>,
}

impl Scene {
    /// The effects in a folder's `sksl/effects`, with the values that its `manifest.json` gives.
    ///
    /// A uniform called `size` is set to the picture's, and children are tiled to it.
    pub fn all(arguments: &Arguments, side: u32) -> Vec<Scene> {
        let root = arguments.subfolder("sksl");
        let read = |name: &Value| fs::read(root.join(name.as_str().expect("a path"))).expect("a file of the manifest");
        let scene = |entry: &Value| {
            let mut uniforms: BTreeMap<String, Vec<f64>> = serde_json::from_value(entry["uniforms"].clone()).ok()?;
            uniforms.entry("size".into()).and_modify(|size| size.fill(side.into()));
            let children = entry["children"].as_object().into_iter().flatten().map(|(name, path)| (&name[..], path));
            let pictures = children.chain(entry.get("input").map(|path| (INPUT, path)));
            Some(Scene {
                name: Path::new(entry["path"].as_str()?).file_stem()?.display().to_string(),
                source: String::from_utf8(read(&entry["path"])).ok()?,
                kind: entry["kind"].as_str()?.into(),
                side,
                uniforms,
                pictures: pictures.map(|(name, path)| (name.into(), tiled(&read(path), side as usize))).collect(),
            })
        };
        let drawn = arguments.effects().into_iter().filter(|case| case.entry["kind"] != "blender");
        drawn.map(|case| scene(&case.entry).expect("a well-formed entry")).collect()
    }

    /// It as hachure's input.
    pub fn as_source(&self) -> Source<'_> {
        let kind = if self.kind == "shader" { Kind::Shader } else { Kind::ColorFilter };
        Source::new(Language::Sksl, self.source.as_bytes()).kind(kind)
    }

    /// How the pictures are stored.
    pub fn layout(&self) -> Layout {
        Layout::new(Format::Rgba8, [self.side; 2])
    }

    /// The pictures in hachure's form.
    pub fn load_pictures(&self) -> Vec<Picture> {
        self.pictures.values().map(|bytes| Picture::new(bytes, self.layout()).expect("a picture")).collect()
    }

    /// Compiles it with a new compiler, and sets it up.
    pub fn compile(&self, pictures: &[Picture]) -> Effect {
        let mut effect = Compiler::new().effect(&self.as_source(), &Options::new(Target::Spirv)).expect("an effect");
        self.uniforms.iter().for_each(|(name, numbers)| effect.set_uniform(name, numbers).expect("a uniform"));
        for (name, picture) in self.pictures.keys().zip(pictures) {
            if name == INPUT { effect.set_input(picture) } else { effect.set_child(name, picture) }.expect("a child");
        }
        effect
    }
}

fn tiled(file: &[u8], side: usize) -> Vec<u8> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().expect("a PNG");
    let mut bytes = vec![0; reader.output_buffer_size().expect("a size")];
    let info = reader.next_frame(&mut bytes).expect("a picture");
    assert_eq!(info.color_type, png::ColorType::Rgba);
    let (tile, width, height) = (bytes.as_chunks::<4>().0, info.width as usize, info.height as usize);
    let premultiply =
        |[r, g, b, a]: [u8; 4]| [r, g, b, 255].map(|channel| ((u32::from(channel) * u32::from(a) + 127) / 255) as u8);
    (0..side * side).flat_map(|at| premultiply(tile[at / side % height * width + at % side % width])).collect()
}
