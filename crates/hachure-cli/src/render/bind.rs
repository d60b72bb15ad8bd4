//! Gives an effect the uniforms and pictures that the command line names.

use super::Render;
use super::output::Container;
use crate::convert::{ColourChunks, Decoded, decode_png};
use crate::files;
use crate::report::{Failure, Reporter};
use crate::uniforms::{self, Clock, Values, count_of};
use hachure::pixel::{Conversion, Converter, Frame};
use hachure::render::{Effect, Format, Layout, Picture};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;

/// The largest PNG. A small file can hold one, and each pixel then takes 16 bytes.
const MAX_PIXELS: u64 = 1 << 27;

pub struct Scene {
    pub size: [u32; 2],
    /// For an animation, the uniform that counts seconds.
    pub clock: Option<Clock>,
    /// What the picture that is being changed says of its colours.
    pub colour: ColourChunks,
}

impl Render {
    pub(super) fn bind(&self, effect: &mut Effect, reporter: &Reporter) -> Result<Scene, Failure> {
        let mut values =
            self.uniforms.as_deref().map(|path| read_uniforms(path, effect)).transpose()?.unwrap_or_default();
        values.extend(self.uniform.iter().cloned());
        uniforms::set_all(effect, &values)?;
        let mut scene = self.bind_pictures(effect, reporter)?;
        uniforms::set_resolution(effect, &values, scene.size)?;
        if let Some(frames) = self.frames {
            scene.clock = Clock::start(effect, self.time_uniform.as_deref(), &values, self.fps)?;
            if scene.clock.is_none() && frames.get() > 1 {
                let warning = "no uniform is called `time`, so all frames are alike; --time-uniform names another";
                reporter.message("warning", warning);
            }
        }
        warn_of_unbound(effect, reporter);
        Ok(scene)
    }

    /// Binds the input and the children. The picture that is being changed is the input, or else the first child.
    /// Any other may be a mere texture, whose colour space is not the result's.
    fn bind_pictures(&self, effect: &mut Effect, reporter: &Reporter) -> Result<Scene, Failure> {
        let (mut size, mut colour) = (self.size.map(|size| [size.width, size.height]), ColourChunks::default());
        let children = self.child.iter().map(|(name, path)| (Some(name), path));
        for (index, (child, path)) in self.input.iter().map(|path| (None, path)).chain(children).enumerate() {
            let loaded = read_picture(path)?;
            if index == 0 {
                colour = loaded.colour;
                if let Some(loss) = loaded.loss.filter(|_| matches!(self.container(), Ok(Container::Png))) {
                    reporter.message("warning", loss);
                }
            }
            size.get_or_insert(loaded.picture.size());
            match child {
                Some(name) => effect.set_child(name, &loaded.picture)?,
                None => effect.set_input(&loaded.picture)?,
            }
        }
        let missing = || Failure::Usage("give --size, as there is no picture to take the size from".to_owned());
        Ok(Scene { size: size.ok_or_else(missing)?, clock: None, colour })
    }
}

fn warn_of_unbound(effect: &Effect, reporter: &Reporter) {
    uniforms::warn_of_unset(effect, reporter);
    for child in effect.children().iter().filter(|child| !child.is_set()) {
        reporter.message("warning", &format!("the child `{}` is not bound, so it is transparent", child.name()));
    }
    if effect.input().is_some_and(|input| !input.is_set()) {
        reporter.message("warning", "there is no --input, so the colour filter reads transparent black");
    }
}

/// The entries of a JSON file that the effect has a use for.
fn read_uniforms(path: &Path, effect: &Effect) -> Result<Values, Failure> {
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

/// A PNG as an effect reads it.
pub struct Loaded {
    pub picture: Picture,
    colour: ColourChunks,
    /// The warning for what its colour chunks have lost on the way to RGBA.
    loss: Option<&'static str>,
}

pub fn read_picture(path: &Path) -> Result<Loaded, Failure> {
    let fail = |why: String| Failure::Message(format!("cannot read {} as a PNG: {why}", files::input_name(path)));
    let Decoded { frame, mut pixels, mut colour } = decode_png(&files::read(path)?, check_size).map_err(fail)?;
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
    let (picture, loss) = (Picture::new(&pixels, layout), colour.convert(&frame, &wanted));
    Ok(Loaded { picture: picture.map_err(|error| fail(error.to_string()))?, colour, loss })
}
