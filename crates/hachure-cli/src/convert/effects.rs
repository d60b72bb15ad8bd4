//! Reads the effects of a conversion, and gives them their uniforms and children.

use super::Convert;
use crate::bindings::{self, Clock, Values};
use crate::media::{self, Ratio};
use crate::report::Failure;
use crate::{Context, files};
use hachure::pixel::{Size, effects_named};
use hachure::render::Effect;
use hachure::{Compiler, Language, Options, Target};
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
            let ((mut chosen, name), texture) = (effects_named(&effects, name)?, media::read_texture(path)?);
            chosen.try_for_each(|number| effects[number].set_child(name, &texture.picture))?;
        }
        let mut clocks = Vec::new();
        for (number, (effect, values)) in (1..).zip(effects.iter_mut().zip(&values)) {
            bindings::set_all(effect, values)?;
            bindings::set_resolution(effect, values, [size.width, size.height])?;
            if let Some(mut clock) = Clock::start(effect, None, values, rate)? {
                clock.name = format!("{number}:{}", clock.name);
                clocks.push(clock);
            }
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
        let (text, name, mut options) =
            (files::read_shader(path)?, files::input_name(path), Options::new(Target::Spirv));
        options.lenient = self.lenient;
        let effect = Compiler::new().effect(&hachure::Source::new(Language::Sksl, &text).named(&name), &options)?;
        context.reporter.diagnostics(effect.warnings());
        Ok(effect)
    }
}
