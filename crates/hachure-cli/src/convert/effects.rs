//! Reads the effects of a conversion, and gives them their uniforms and children.

use super::Convert;
use crate::bindings::{self, Clock, Values, resample};
use crate::includes::Includes;
use crate::input::Input;
use crate::media::{Ratio, Texture};
use crate::report::Failure;
use crate::{Context, overwrite};
use hachure::pixel::{Size, effects_named};
use hachure::render::{Effect, Picture, Sampling};
use hachure::{Compiler, Options, Target};
use std::path::Path;

/// The effects of a conversion, with all that changes in them from frame to frame.
pub struct Effects {
    pub all: Vec<Effect>,
    clocks: Vec<Clock>,
    videos: Vec<Video>,
    rate: Ratio,
}

/// A video that a child shows.
struct Video {
    texture: Texture,
    child: String,
    /// The numbers of the effects that have that child.
    readers: Vec<usize>,
}

/// A change that a converter must be told of.
pub enum Change<'a> {
    Uniform(&'a [f64]),
    Child(&'a Picture),
}

impl Effects {
    /// Whether the frame rate matters to them.
    pub fn are_timed(&self) -> bool {
        !self.clocks.is_empty() || !self.videos.is_empty()
    }

    /// Moves the clocks and the videos on to a frame.
    pub fn go_to(
        &mut self,
        frame: u64,
        mut apply: impl FnMut(&str, Change<'_>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for clock in &self.clocks {
            clock.tick(frame, |name, numbers| apply(name, Change::Uniform(numbers)))?;
        }
        for Video { texture, child, readers } in &mut self.videos {
            let has_changed = texture.go_to(self.rate.seconds(frame))?.has_changed;
            for &number in readers.iter().filter(|_| has_changed) {
                let picture = texture.picture_for(&self.all[number])?;
                // A converter that takes over later starts from the effect.
                self.all[number].set_child(child, &picture)?;
                apply(&format!("{}:{child}", number + 1), Change::Child(&picture))?;
            }
        }
        Ok(())
    }
}

impl Convert {
    /// The effects for a picture of a size and a frame rate.
    pub(super) fn effects(&self, size: Size, rate: Ratio, context: &Context) -> Result<Effects, Failure> {
        let mut effects =
            self.effect.iter().map(|path| self.read_effect(path, context)).collect::<Result<Vec<_>, _>>()?;
        let file = self.uniforms.as_deref().map(bindings::UniformsFile::read).transpose()?.unwrap_or_default();
        let mut values = effects.iter().map(|effect| file.values_for(effect)).collect::<Result<Vec<Values>, _>>()?;
        for (name, numbers) in &self.uniform {
            let (chosen, name) = effects_named(&effects, name)?;
            chosen.for_each(|number| _ = values[number].insert(name.to_owned(), numbers.clone()));
        }
        let videos = self.bind_children(&mut effects)?;
        for (name, tile) in &self.tile {
            let (mut chosen, name) = effects_named(&effects, name)?;
            chosen.try_for_each(|number| resample(&mut effects[number], name, |it| it.tile = *tile))?;
        }
        for (name, filter) in &self.sampling {
            let (mut chosen, name) = effects_named(&effects, name)?;
            chosen.try_for_each(|number| resample(&mut effects[number], name, |it| it.filter = *filter))?;
        }
        let mut clocks = Vec::new();
        for (number, (effect, values)) in (1..).zip(effects.iter_mut().zip(&values)) {
            bindings::set_all(effect, values)?;
            bindings::set_constants(effect, values, [size.width, size.height], rate);
            clocks.extend(Clock::start(effect, None, values, rate)?.map(|it| it.with_prefix(&format!("{number}:"))));
            // The host of a shader sets its uniforms.
            if self.output.is_some() {
                bindings::warn_of_unset(effect, &context.reporter);
            }
            bindings::warn_of_unbound_children(effect, usize::from(effect.input().is_none()), &context.reporter);
        }
        Ok(Effects { all: effects, clocks, videos, rate })
    }

    /// Gives the children their pictures, of which the later option holds, and returns those that are videos.
    fn bind_children(&self, effects: &mut [Effect]) -> Result<Vec<Video>, Failure> {
        let mut videos = Vec::<Video>::new();
        for (name, path) in &self.child {
            let ((chosen, name), texture) = (effects_named(effects, name)?, Texture::open(path)?);
            let readers = Vec::from_iter(chosen);
            for &number in &readers {
                let picture = texture.picture_for(&effects[number])?;
                effects[number].set_child(name, &picture)?;
            }
            for earlier in videos.iter_mut().filter(|video| video.child == name) {
                earlier.readers.retain(|number| !readers.contains(number));
            }
            videos.extend(texture.is_video().then(|| Video { texture, child: name.to_owned(), readers }));
        }
        // On Shadertoy only still pictures repeat and have mipmaps. A shader's first free child is the frame.
        for (number, effect) in effects.iter_mut().enumerate() {
            let frame = effect.children().iter().find(|child| !child.is_set()).map(|child| child.name().to_owned());
            let shown = videos.iter().filter(|video| video.readers.contains(&number)).map(|video| &video.child);
            frame.iter().chain(shown).try_for_each(|name| effect.set_sampling(name, Sampling::default()))?;
        }
        Ok(videos)
    }

    fn read_effect(&self, path: &Path, context: &Context) -> Result<Effect, Failure> {
        let (input, mut options) = (Input::read_effect(path)?, Options::new(Target::Spirv));
        options.lenient = self.lenient;
        self.macros.apply(&mut options);
        let includes = Includes::new(&self.include_folders);
        let resolve = |name: &str, from: &str| includes.resolve(name, from);
        let effect = Compiler::new().effect(&input.source().includes(&resolve), &options)?;
        overwrite::check(includes.into_files(), &self.output)?;
        context.reporter.diagnostics(effect.warnings());
        Ok(effect)
    }
}
