//! Gives an effect the uniforms and pictures that the command line names.

use super::Render;
use crate::convert::decode_png;
use crate::files;
use crate::report::{Failure, Reporter};
use hachure::pixel::{Conversion, Converter, Frame};
use hachure::render::{Effect, Format, Layout, Picture};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// What effects commonly call the seconds since the start, and the picture's size.
const TIME_NAMES: [&str; 4] = ["time", "iTime", "uTime", "u_time"];
const RESOLUTION_NAMES: [&str; 4] = ["resolution", "iResolution", "uResolution", "u_resolution"];
/// The largest PNG. A small file can hold one, and each pixel then takes 16 bytes.
const MAX_PIXELS: u64 = 1 << 27;

pub struct Scene {
    pub size: [u32; 2],
    /// For an animation, the uniform that counts seconds, and its value in the first frame.
    pub clock: Option<(String, f64)>,
}

impl Render {
    pub(super) fn bind(&self, effect: &mut Effect, reporter: &Reporter) -> Result<Scene, Failure> {
        let mut values =
            self.uniforms.as_deref().map(|path| read_uniforms(path, effect)).transpose()?.unwrap_or_default();
        values.extend(self.uniform.iter().cloned());
        values.iter().try_for_each(|(name, numbers)| effect.set_uniform(name, numbers))?;
        let size = self.bind_pictures(effect)?;
        for name in RESOLUTION_NAMES {
            if let Some(count @ 2..=3) = count_of(effect, name).filter(|_| !values.contains_key(name)) {
                effect.set_uniform(name, &[size[0], size[1], 1][..count])?;
            }
        }
        let usual = TIME_NAMES.into_iter().find(|name| count_of(effect, name) == Some(1));
        let clock = self.frames.and(self.time_uniform.as_deref().or(usual));
        let clock = clock.map(|name| (name.to_owned(), values.get(name).map_or(0.0, |numbers| numbers[0])));
        match &clock {
            Some((name, start)) => effect.set_uniform(name, &[*start])?,
            None if self.frames.is_some_and(|frames| frames.get() > 1) => {
                reporter.message(
                    "warning",
                    "no uniform is called `time`, so all frames are alike; --time-uniform names another",
                );
            }
            None => {}
        }
        warn_of_unbound(effect, reporter);
        Ok(Scene { size, clock })
    }

    /// Binds the input and the children, and gives the size to draw.
    fn bind_pictures(&self, effect: &mut Effect) -> Result<[u32; 2], Failure> {
        let mut size = self.size.map(|size| [size.width, size.height]);
        let children = self.child.iter().map(|(name, path)| (Some(name), path));
        for (child, path) in self.input.iter().map(|path| (None, path)).chain(children) {
            let picture = read_picture(path)?;
            size.get_or_insert(picture.size());
            match child {
                Some(name) => effect.set_child(name, &picture)?,
                None => effect.set_input(&picture)?,
            }
        }
        size.ok_or_else(|| Failure::Usage("give --size, as there is no picture to take the size from".to_owned()))
    }
}

fn count_of(effect: &Effect, name: &str) -> Option<usize> {
    effect.uniforms().iter().find(|uniform| uniform.name() == name).map(|uniform| uniform.count())
}

fn warn_of_unbound(effect: &Effect, reporter: &Reporter) {
    for uniform in effect.uniforms().iter().filter(|uniform| !uniform.is_set()) {
        reporter.message("warning", &format!("the uniform `{}` is not set, so it is zero", uniform.name()));
    }
    for child in effect.children().iter().filter(|child| !child.is_set()) {
        reporter.message("warning", &format!("the child `{}` is not bound, so it is transparent", child.name()));
    }
    if effect.input().is_some_and(|input| !input.is_set()) {
        reporter.message("warning", "there is no --input, so the colour filter reads transparent black");
    }
}

/// The entries of a JSON file that the effect has a use for.
fn read_uniforms(path: &Path, effect: &Effect) -> Result<BTreeMap<String, Vec<f64>>, Failure> {
    let fail = |why: String| Failure::Message(format!("{}: {why}", files::input_name(path)));
    let entries: BTreeMap<String, Value> = serde_json::from_str(&files::read_text(path).map_err(Failure::Message)?)
        .map_err(|error| fail(error.to_string()))?;
    let numbers = |(name, value): (String, Value)| {
        let list = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
        let numbers = list.iter().map(Value::as_f64).collect::<Option<_>>();
        numbers.ok_or_else(|| fail(format!("`{name}` is not a flat list of numbers"))).map(|numbers| (name, numbers))
    };
    entries.into_iter().filter(|(name, _)| count_of(effect, name).is_some()).map(numbers).collect()
}

fn check_size(&png::Info { width, height, .. }: &png::Info<'_>) -> Result<(), String> {
    let fits = u64::from(width) * u64::from(height) <= MAX_PIXELS;
    fits.then_some(()).ok_or_else(|| format!("{width}x{height} is over the limit of {MAX_PIXELS} pixels"))
}

pub fn read_picture(path: &Path) -> Result<Picture, Failure> {
    let fail = |why: String| Failure::Message(format!("cannot read {} as a PNG: {why}", files::input_name(path)));
    let (frame, mut pixels) = decode_png(&files::read(path)?, check_size).map_err(fail)?;
    let (name, format) =
        if frame.format.depth() > 8 { ("rgbaf32le", Format::RgbaF32) } else { ("rgba", Format::StraightRgba8) };
    let (wanted, layout) =
        (Frame::new(name.parse()?, frame.size), Layout::new(format, [frame.size.width, frame.size.height]));
    if wanted != frame {
        let mut converted = crate::convert::allocate(layout.bytes()).map_err(fail)?;
        Converter::new(&Conversion::new(frame, wanted).list()?)?.convert_packed(&pixels, &mut converted)?;
        pixels = converted;
    }
    if format == Format::RgbaF32 {
        for pixel in pixels.as_chunks_mut::<4>().0.as_chunks_mut::<4>().0 {
            let [r, g, b, a] = pixel.map(f32::from_le_bytes);
            *pixel = [r * a, g * a, b * a, a].map(f32::to_ne_bytes);
        }
    }
    Picture::new(&pixels, layout).map_err(|error| fail(error.to_string()))
}
