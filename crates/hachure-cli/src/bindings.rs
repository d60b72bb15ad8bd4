//! What `render` and `convert` give an effect: the user's uniforms and children, the picture's size and the time.

use crate::files;
use crate::media::Ratio;
use crate::report::{Failure, Reporter};
use hachure::render::{Effect, Error};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// What effects commonly call the seconds since the start, and the picture's size.
const TIME_NAMES: [&str; 4] = ["time", "iTime", "uTime", "u_time"];
const RESOLUTION_NAMES: [&str; 4] = ["resolution", "iResolution", "uResolution", "u_resolution"];

/// The uniforms that the user has given, by name.
pub type Values = BTreeMap<String, Vec<f64>>;

pub fn parse_uniform(text: &str) -> Result<(String, Vec<f64>), String> {
    let (name, values) = text.split_once('=').ok_or("expected NAME=V,V,..., such as tint=1,0.5,0,1")?;
    let number = |value: &str| value.trim().parse().map_err(|_| format!("`{value}` is not a number"));
    Ok((name.to_owned(), values.split(',').map(number).collect::<Result<_, _>>()?))
}

pub fn parse_child(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, path) = text.split_once('=').ok_or("expected NAME=IMAGE.png")?;
    Ok((name.to_owned(), path.into()))
}

/// How many numbers a uniform takes, if there is one of that name.
fn count_of(effect: &Effect, name: &str) -> Option<usize> {
    effect.uniforms().iter().find(|uniform| uniform.name() == name).map(|uniform| uniform.count())
}

/// The file of `--uniforms`.
#[derive(Default)]
pub struct UniformsFile {
    name: String,
    entries: BTreeMap<String, Value>,
}

impl UniformsFile {
    pub fn read(path: &Path) -> Result<UniformsFile, Failure> {
        let (name, text) = (files::input_name(path), files::read_text(path).map_err(Failure::Message)?);
        let entries = serde_json::from_str(&text).map_err(|error| Failure::Message(format!("{name}: {error}")))?;
        Ok(UniformsFile { name, entries })
    }

    /// The entries that an effect has a use for.
    pub fn values_for(&self, effect: &Effect) -> Result<Values, Failure> {
        let numbers = |(name, value): (&String, &Value)| {
            let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let refusal = || Failure::Message(format!("{}: `{name}` is not a flat list of numbers", self.name));
            Ok((name.clone(), list.iter().map(Value::as_f64).collect::<Option<_>>().ok_or_else(refusal)?))
        };
        self.entries.iter().filter(|(name, _)| count_of(effect, name).is_some()).map(numbers).collect()
    }
}

pub fn set_all(effect: &mut Effect, values: &Values) -> Result<(), Error> {
    values.iter().try_for_each(|(name, numbers)| effect.set_uniform(name, numbers))
}

/// Sets the uniforms that stand for the picture's size, unless the user has.
pub fn set_resolution(effect: &mut Effect, values: &Values, [width, height]: [u32; 2]) -> Result<(), Error> {
    for name in RESOLUTION_NAMES {
        if let Some(count @ 2..=3) = count_of(effect, name).filter(|_| !values.contains_key(name)) {
            effect.set_uniform(name, &[width, height, 1][..count])?;
        }
    }
    Ok(())
}

pub fn warn_of_unset(effect: &Effect, reporter: &Reporter) {
    for uniform in effect.uniforms().iter().filter(|uniform| !uniform.is_set()) {
        reporter.message("warning", &format!("the uniform `{}` is not set, so it is zero", uniform.name()));
    }
}

/// Warns of each child without a picture, after the first `filled_later` of them.
pub fn warn_of_unbound_children(effect: &Effect, filled_later: usize, reporter: &Reporter) {
    for child in effect.children().iter().filter(|child| !child.is_set()).skip(filled_later) {
        reporter.message("warning", &format!("the child `{}` is not bound, so it is transparent", child.name()));
    }
}

/// The uniform that counts seconds.
pub struct Clock {
    pub name: String,
    start: f64,
    rate: Ratio,
}

impl Clock {
    /// Sets the uniform with that name, or else with a usual one, to the time of the first frame.
    pub fn start(
        effect: &mut Effect,
        name: Option<&str>,
        values: &Values,
        rate: Ratio,
    ) -> Result<Option<Clock>, Error> {
        let usual = TIME_NAMES.into_iter().find(|name| count_of(effect, name) == Some(1));
        let Some(name) = name.or(usual) else { return Ok(None) };
        let start = values.get(name).map_or(0.0, |numbers| numbers[0]);
        effect.set_uniform(name, &[start])?;
        Ok(Some(Clock { name: name.to_owned(), start, rate }))
    }

    /// The uniform's value in a frame, counted from 0.
    pub fn at(&self, frame: u64) -> [f64; 1] {
        [self.start + self.rate.seconds(frame)]
    }
}
