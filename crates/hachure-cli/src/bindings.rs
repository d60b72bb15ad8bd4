//! What `render` and `convert` give an effect: the user's uniforms and children, the picture's size and the time.

use crate::files;
use crate::input::look_up;
use crate::media::Ratio;
use crate::report::{Failure, Reporter};
use hachure::pasted::Role;
use hachure::render::{Effect, Error, Filter, Sampling, Tile};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const TILES: &[(&str, Tile)] =
    &[("clamp", Tile::Clamp), ("repeat", Tile::Repeat), ("mirror", Tile::Mirror), ("decal", Tile::Decal)];
pub const FILTERS: &[(&str, Filter)] =
    &[("nearest", Filter::Nearest), ("linear", Filter::Linear), ("mipmap", Filter::Mipmap)];

/// The uniforms that the user has given, by name.
pub type Values = BTreeMap<String, Vec<f64>>;

pub fn parse_uniform(text: &str) -> Result<(String, Vec<f64>), String> {
    let (name, values) = text.split_once('=').ok_or("expected NAME=V,V,..., such as tint=1,0.5,0,1")?;
    let number = |value: &str| value.trim().parse().map_err(|_| format!("`{value}` is not a number"));
    Ok((name.to_owned(), values.split(',').map(number).collect::<Result<_, _>>()?))
}

pub fn parse_child(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, path) = text.split_once('=').ok_or("expected NAME=FILE")?;
    Ok((name.to_owned(), path.into()))
}

/// Parses `CHILD=CHOICE`, for one of a table's choices.
pub fn parse_choice<T: Copy>(table: &[(&str, T)], text: &str) -> Result<(String, T), String> {
    let parsed = text.split_once('=').and_then(|(child, name)| Some((child.to_owned(), look_up(table, name)?)));
    parsed.ok_or_else(|| format!("expected CHILD={}", Vec::from_iter(table.iter().map(|&(name, _)| name)).join("|")))
}

/// Changes a part of how a child is read.
pub fn resample(effect: &mut Effect, name: &str, change: impl FnOnce(&mut Sampling)) -> Result<(), Error> {
    let child = effect.children().iter().find(|child| child.name() == name);
    let mut sampling = child.map(|child| child.sampling()).unwrap_or_default();
    change(&mut sampling);
    effect.set_sampling(name, sampling)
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
        let number = |value: &Value| value.as_f64().or(value.as_bool().map(f64::from));
        let numbers = |(name, value): (&String, &Value)| {
            let list = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let refusal = || Failure::Message(format!("{}: `{name}` is not a flat list of numbers", self.name));
            Ok((name.clone(), list.iter().map(number).collect::<Option<_>>().ok_or_else(refusal)?))
        };
        self.entries.iter().filter(|(name, _)| count_of(effect, name).is_some()).map(numbers).collect()
    }
}

pub fn set_all(effect: &mut Effect, values: &Values) -> Result<(), Error> {
    values.iter().try_for_each(|(name, numbers)| effect.set_uniform(name, numbers))
}

/// The uniforms that have a role, each with its name and how many numbers it takes.
fn with_roles(effect: &Effect) -> Vec<(String, Role, usize)> {
    let role = |name, count| Role::of(name).filter(|role| role.fits(count));
    let all = effect.uniforms().iter().map(|uniform| (uniform.name(), uniform.count()));
    all.filter_map(|(name, count)| Some((name.to_owned(), role(name, count)?, count))).collect()
}

/// Sets the uniforms that stand for something that is the same in all frames, unless the user has.
pub fn set_constants(effect: &mut Effect, values: &Values, size: [u32; 2], rate: Ratio) {
    for (name, role, count) in with_roles(effect).into_iter().filter(|(name, ..)| !values.contains_key(name)) {
        let numbers = match role {
            Role::Resolution => [size[0].into(), size[1].into(), 1.0, 0.0],
            Role::TimeDelta => [rate.seconds(1); 4],
            Role::FrameRate => [rate.seconds(1).recip(); 4],
            Role::SampleRate => [44_100.0; 4],
            Role::Mouse => [0.0; 4],
            _ => continue,
        };
        // A frame rate or a step of time may be declared as an integer that cannot hold it, and is then left unset.
        _ = effect.set_uniform(&name, &numbers[..count]);
    }
}

pub fn warn_of_unset(effect: &Effect, reporter: &Reporter) {
    for uniform in effect.uniforms().iter().filter(|uniform| !uniform.is_set()) {
        reporter.message("warning", &format!("the uniform `{}` is not set, so it is zero", uniform.name()));
    }
}

/// Warns of each child without a picture, after the first `filled_later` of them.
pub fn warn_of_unbound_children(effect: &Effect, filled_later: usize, reporter: &Reporter) {
    for child in effect.children().iter().filter(|child| !child.is_set()).skip(filled_later).filter(|it| it.is_used()) {
        reporter.message("warning", &format!("the child `{}` is not bound, so it is transparent", child.name()));
    }
}

/// The uniforms that change from frame to frame.
pub struct Clock {
    /// Each with its role and its value in the first frame.
    uniforms: Vec<(String, Role, Vec<f64>)>,
    rate: Ratio,
}

impl Clock {
    /// Sets those uniforms for the first frame. The seconds are counted in the one with that name, or else with a usual one.
    pub fn start(
        effect: &mut Effect,
        name: Option<&str>,
        values: &Values,
        rate: Ratio,
    ) -> Result<Option<Clock>, Error> {
        let mut running = with_roles(effect);
        if let Some(name) = name {
            running.retain(|(each, role, _)| *role != Role::Time && each != name);
            running.push((name.to_owned(), Role::Time, 1));
        }
        let given = |(name, role, _): &(String, Role, usize)| values.get(name)?.first().filter(|_| *role == Role::Time);
        let seconds = running.iter().find_map(given).copied().unwrap_or(0.0);
        let with_first = |(name, role, count): (String, Role, usize)| {
            let first = match role {
                Role::Time | Role::Frame => vec![0.0; count],
                Role::ChannelTime => vec![seconds; count],
                // The same command always draws the same picture, so the date is not today's.
                Role::Date => vec![2000.0, 0.0, 1.0, seconds],
                _ => return None,
            };
            Some((name.clone(), role, values.get(&name).cloned().unwrap_or(first)))
        };
        let clock = Clock { uniforms: running.into_iter().filter_map(with_first).collect(), rate };
        clock.tick(0, |name, numbers| effect.set_uniform(name, numbers))?;
        Ok(Some(clock).filter(|clock| !clock.uniforms.is_empty()))
    }

    /// The same clock for one of several effects, whose uniforms have a prefix.
    pub fn with_prefix(mut self, prefix: &str) -> Clock {
        self.uniforms.iter_mut().for_each(|(name, ..)| name.insert_str(0, prefix));
        self
    }

    /// Calls `set` with each uniform's value in a frame, counted from 0.
    pub fn tick<E>(&self, frame: u64, mut set: impl FnMut(&str, &[f64]) -> Result<(), E>) -> Result<(), E> {
        let seconds = self.rate.seconds(frame);
        self.uniforms.iter().try_for_each(|(name, role, first)| {
            let steps = match role {
                Role::Frame => [frame as f64; 4],
                Role::Date => [0.0, 0.0, 0.0, seconds],
                _ => [seconds; 4],
            };
            set(name, &Vec::from_iter(first.iter().zip(steps).map(|(first, step)| first + step)))
        })
    }
}
