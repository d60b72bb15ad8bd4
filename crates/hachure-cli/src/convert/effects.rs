//! Reads the effects of a conversion, and gives them their uniforms and children.

use super::Convert;
use crate::bindings::{self, Clock, Values, resample};
use crate::includes::Includes;
use crate::input::Input;
use crate::media::{Ratio, Texture};
use crate::report::Failure;
use crate::{Context, files, overwrite};
use hachure::pixel::{Size, effects_named};
use hachure::render::{Effect, Filter, Sampling, Tile};
use hachure::{Compiler, Options, Target};
use std::path::Path;

impl Convert {
    /// The effects for a picture of a size and a frame rate, and the clocks of those whose time runs.
    pub(super) fn effects(
        &self,
        size: Size,
        rate: Ratio,
        context: &Context,
    ) -> Result<(Vec<Effect>, Vec<Clock>), Failure> {
        let mut effects =
            self.effect.iter().map(|path| self.read_effect(path, context)).collect::<Result<Vec<_>, _>>()?;
        let file = self.uniforms.as_deref().map(bindings::UniformsFile::read).transpose()?.unwrap_or_default();
        let mut values = effects.iter().map(|effect| file.values_for(effect)).collect::<Result<Vec<Values>, _>>()?;
        for (name, numbers) in &self.uniform {
            let (chosen, name) = effects_named(&effects, name)?;
            chosen.for_each(|number| _ = values[number].insert(name.to_owned(), numbers.clone()));
        }
        for (name, path) in &self.child {
            let ((chosen, name), texture) = (effects_named(&effects, name)?, Texture::open(path)?);
            if texture.is_video() {
                let name = files::input_name(path);
                return Err(Failure::Message(format!("{name} is a video, which only `render` takes as a child")));
            }
            for number in chosen {
                let picture = texture.picture_for(&effects[number])?;
                effects[number].set_child(name, &picture)?;
            }
        }
        for (name, tile) in &self.tile {
            let (mut chosen, name) = effects_named(&effects, name)?;
            chosen.try_for_each(|number| {
                // A conversion has no mipmaps, which Shadertoy's children have until they are changed.
                resample(&mut effects[number], name, |it| *it = Sampling::new(*tile, Filter::Linear))
            })?;
        }
        for (name, filter) in &self.sampling {
            let (chosen, name) = effects_named(&effects, name)?;
            for number in chosen {
                // The frame does not repeat unless it is told to.
                let is_frame =
                    effects[number].children().iter().find(|it| !it.is_set()).is_some_and(|it| it.name() == name);
                resample(&mut effects[number], name, |it| {
                    *it = Sampling::new(
                        if is_frame && it.filter == Filter::Mipmap { Tile::Clamp } else { it.tile },
                        *filter,
                    );
                })?;
            }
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
            // A shader's first free child is the frame.
            bindings::warn_of_unbound_children(effect, usize::from(effect.input().is_none()), &context.reporter);
        }
        Ok((effects, clocks))
    }

    fn read_effect(&self, path: &Path, context: &Context) -> Result<Effect, Failure> {
        let (input, mut options) = (Input::read_effect(path)?, Options::new(Target::Spirv));
        options.lenient = self.lenient;
        let includes = Includes::new(&[]);
        let resolve = |name: &str, from: &str| includes.resolve(name, from);
        let effect = Compiler::new().effect(&input.source().includes(&resolve), &options)?;
        overwrite::check(includes.into_files(), &self.output)?;
        context.reporter.diagnostics(effect.warnings());
        Ok(effect)
    }
}
