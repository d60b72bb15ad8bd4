//! Gives an effect the uniforms and pictures that the command line names.

use super::Render;
use super::output::Container;
use crate::bindings::{self, Clock, UniformsFile};
use crate::media::{ColourChunks, read_texture};
use crate::report::{Failure, Reporter};
use hachure::render::Effect;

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
            self.uniforms.as_deref().map(UniformsFile::read).transpose()?.unwrap_or_default().values_for(effect)?;
        values.extend(self.uniform.iter().cloned());
        bindings::set_all(effect, &values)?;
        let mut scene = self.bind_pictures(effect, reporter)?;
        bindings::set_resolution(effect, &values, scene.size)?;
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
            let loaded = read_texture(path)?;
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
    bindings::warn_of_unset(effect, reporter);
    bindings::warn_of_unbound_children(effect, 0, reporter);
    if effect.input().is_some_and(|input| !input.is_set()) {
        reporter.message("warning", "there is no --input, so the colour filter reads transparent black");
    }
}
