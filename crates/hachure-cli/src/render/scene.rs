//! All that a frame is drawn from: the passes, and what each of them reads.

use crate::bindings::Clock;
use crate::media::{ColourChunks, Ratio, Texture};
use crate::report::Failure;
use hachure::render::{Child, Effect, Error, Picture};

/// The name of the last pass, which is the shader whose picture is written.
pub const MAIN: &str = "main";

pub struct Scene {
    pub passes: Vec<Pass>,
    pub textures: Vec<Texture>,
    /// The size of every pass's picture.
    pub size: [u32; 2],
    pub rate: Ratio,
    /// What the picture that is being changed says of its colours.
    pub colour: ColourChunks,
}

pub struct Pass {
    pub name: String,
    pub effect: Effect,
    /// The children that have been given something to read, by name. The input is among them.
    pub reads: Vec<(String, Feed)>,
    pub clock: Option<Clock>,
}

/// What a child reads, by its place in the [`Scene`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Feed {
    Texture(usize),
    /// The latest picture of a pass. Unless that comes before the reader, it is of the frame before.
    Pass(usize),
}

impl Pass {
    pub fn new(name: &str, effect: Effect) -> Pass {
        Pass { name: name.to_owned(), effect, reads: Vec::new(), clock: None }
    }

    /// The child or the input with that name.
    pub fn child(&self, name: &str) -> Option<&Child> {
        self.effect.children().iter().chain(self.effect.input()).find(|child| child.name() == name)
    }

    /// Gives a picture to each child that reads from `feed`.
    pub fn supply(&mut self, feed: Feed, picture: &Picture) -> Result<(), Error> {
        for (name, _) in self.reads.iter().filter(|&&(_, each)| each == feed) {
            match self.effect.input() {
                Some(input) if input.name() == name => self.effect.set_input(picture)?,
                _ => self.effect.set_child(name, picture)?,
            }
        }
        Ok(())
    }

    pub fn has_feed(&self, feed: Feed) -> bool {
        self.reads.iter().any(|&(_, each)| each == feed)
    }
}

impl Scene {
    /// Gives the current pixels of a texture to all that read it.
    pub fn supply_texture(&mut self, index: usize) -> Result<(), Failure> {
        for pass in self.passes.iter_mut().filter(|pass| pass.has_feed(Feed::Texture(index))) {
            pass.supply(Feed::Texture(index), &self.textures[index].picture_for(&pass.effect)?)?;
        }
        Ok(())
    }

    /// Moves the clocks and the videos on to a frame. Says whether the first video, if there is one, lasts that long.
    pub fn go_to(&mut self, frame: u64) -> Result<bool, Failure> {
        for Pass { effect, clock, .. } in &mut self.passes {
            clock.iter().try_for_each(|clock| clock.tick(frame, |name, numbers| effect.set_uniform(name, numbers)))?;
        }
        let (first_video, mut lasts) = (self.textures.iter().position(Texture::is_video), true);
        for index in 0..self.textures.len() {
            let progress = self.textures[index].go_to(self.rate.seconds(frame))?;
            lasts &= !progress.has_ended || Some(index) != first_video;
            if progress.has_changed {
                self.supply_texture(index)?;
            }
        }
        Ok(lasts)
    }
}
