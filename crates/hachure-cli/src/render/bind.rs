//! Gives the passes the uniforms and pictures that the command line names.

use super::Render;
use super::arguments::pass_in;
use super::output::Container;
use super::scene::{Feed, Pass, Scene};
use crate::bindings::{self, Clock, UniformsFile, resample};
use crate::media::{Purpose, Texture};
use crate::report::{Failure, Reporter};
use hachure::pixel::Size;
use hachure::render::{Picture, Sampling};
use std::path::Path;

const USUAL_RATE: &str = "30";

impl Render {
    pub(super) fn bind(&self, mut passes: Vec<Pass>, reporter: &Reporter) -> Result<Scene, Failure> {
        let textures = self.connect(&mut passes)?;
        self.set_samplings(&mut passes, &textures)?;
        // The first picture is the one that is being changed. Any other may be a mere texture, in another colour space.
        let first = textures.first();
        if let Some(loss) = first.and_then(|it| it.loss).filter(|_| matches!(self.container(), Ok(Container::Png))) {
            reporter.message("warning", loss);
        }
        let size = self.size.map(|size| [size.width, size.height]).or(first.map(Texture::size));
        let size =
            size.ok_or_else(|| Failure::Usage("give --size, as there is no picture to take the size from".into()))?;
        let rate = self.fps.or_else(|| textures.iter().find_map(Texture::rate)).or(USUAL_RATE.parse().ok());
        let colour = first.map(|it| it.colour.clone()).unwrap_or_default();
        let mut scene = Scene { passes, textures, size, rate: rate.expect("a rate"), colour };

        (0..scene.textures.len()).try_for_each(|index| scene.supply_texture(index))?;
        self.start_passes(&mut scene)?;
        self.set_uniforms(&mut scene)?;
        let changes =
            |pass: &Pass| pass.clock.is_some() || pass.reads.iter().any(|it| is_moving(it.1, &scene.textures));
        if self.frames.is_some_and(|frames| frames.get() > 1) && !scene.passes.iter().any(changes) {
            let warning = "no uniform is called `time`, so all frames are alike; --time-uniform names another";
            reporter.message("warning", warning);
        }
        scene.passes.iter().for_each(|pass| warn_of_unbound(pass, reporter));
        Ok(scene)
    }

    /// Settles what each child reads, and gives the files that are read.
    ///
    /// The first of these holds: a `--child` that names its pass, an earlier pass with the child's name, any other
    /// `--child`, and a pass with the child's name that is not earlier.
    fn connect(&self, passes: &mut [Pass]) -> Result<Vec<Texture>, Failure> {
        let input = passes.iter().find_map(|pass| pass.effect.input()).map(|input| input.name().to_owned());
        let given =
            input.as_ref().zip(self.input.as_ref()).into_iter().chain(self.child.iter().map(|it| (&it.0, &it.1)));
        let (mut textures, mut candidates) = (Vec::new(), Vec::new());
        for (name, path) in given {
            let (chosen, child) = choose(passes, name, |pass, name| pass.child(name).is_some())?;
            if passes[chosen[0]].child(child).is_none() {
                // The library's refusal lists the children that there are.
                passes[chosen[0]].effect.set_sampling(child, Sampling::default())?;
            }
            let (rank, feed) = (if child == name { 2 } else { 4 }, open(path, passes, &mut textures)?);
            candidates.extend(chosen.into_iter().map(|reader| (rank, reader, child.to_owned(), feed)));
        }
        for (reader, (index, pass)) in
            (0..passes.len()).flat_map(|it| std::iter::repeat(it).zip(passes.iter().enumerate()))
        {
            if passes[reader].child(&pass.name).is_some() {
                candidates.push((if index < reader { 3 } else { 1 }, reader, pass.name.clone(), Feed::Pass(index)));
            }
        }
        candidates.sort_by_key(|&(rank, ..)| rank);
        for (_, reader, child, feed) in candidates {
            passes[reader].reads.retain(|(name, _)| *name != child);
            passes[reader].reads.push((child, feed));
        }
        Ok(textures)
    }

    fn set_samplings(&self, passes: &mut [Pass], textures: &[Texture]) -> Result<(), Failure> {
        // On Shadertoy only still pictures repeat and have mipmaps.
        for Pass { effect, reads, .. } in passes.iter_mut() {
            let moving = reads.iter().filter(|&&(_, feed)| is_moving(feed, textures));
            let moving =
                Vec::from_iter(moving.filter(|(name, _)| effect.children().iter().any(|it| it.name() == name)));
            moving.into_iter().try_for_each(|(name, _)| effect.set_sampling(name, Sampling::default()))?;
        }
        let has = |pass: &Pass, name: &str| pass.child(name).is_some();
        for (name, tile) in plain_first(&self.tile) {
            let (chosen, name) = choose(passes, name, has)?;
            chosen.into_iter().try_for_each(|index| resample(&mut passes[index].effect, name, |it| it.tile = *tile))?;
        }
        for (name, filter) in plain_first(&self.sampling) {
            let (chosen, name) = choose(passes, name, has)?;
            chosen
                .into_iter()
                .try_for_each(|index| resample(&mut passes[index].effect, name, |it| it.filter = *filter))?;
        }
        Ok(())
    }

    /// Checks that each pass has a reader. Until it has been drawn, its picture is transparent.
    fn start_passes(&self, Scene { passes, size, .. }: &mut Scene) -> Result<(), Failure> {
        for (index, (name, _)) in self.pass.iter().enumerate() {
            if !passes.iter().enumerate().any(|(reader, pass)| reader != index && pass.has_feed(Feed::Pass(index))) {
                return Err(Failure::Usage(format!(
                    "no other pass reads `{name}`; give a child `--child NAME=@{name}`"
                )));
            }
        }
        if passes.iter().flat_map(|pass| &pass.reads).any(|(_, feed)| matches!(feed, Feed::Pass(_))) {
            let fits = Purpose::Texture.check(Size::new(size[0], size[1]));
            fits.map_err(|why| Failure::Message(format!("the picture of a pass is too large: {why}")))?;
        }
        let blank = Picture::transparent([1, 1])?;
        for index in 0..passes.len() {
            passes.iter_mut().try_for_each(|pass| pass.supply(Feed::Pass(index), &blank))?;
        }
        Ok(())
    }

    fn set_uniforms(&self, Scene { passes, textures, size, rate, .. }: &mut Scene) -> Result<(), Failure> {
        let file = self.uniforms.as_deref().map(UniformsFile::read).transpose()?.unwrap_or_default();
        let mut values = passes.iter().map(|pass| file.values_for(&pass.effect)).collect::<Result<Vec<_>, _>>()?;
        let has = |pass: &Pass, name: &str| pass.effect.uniforms().iter().any(|uniform| uniform.name() == name);
        for (name, numbers) in plain_first(&self.uniform) {
            let (chosen, name) = choose(passes, name, has)?;
            chosen.into_iter().for_each(|index| _ = values[index].insert(name.to_owned(), numbers.clone()));
        }
        let timed = self.time_uniform.as_deref().map(|name| choose(passes, name, has)).transpose()?;
        let is_animated = self.frames.is_some() || textures.iter().any(Texture::is_video);
        for (index, (Pass { effect, clock, .. }, values)) in passes.iter_mut().zip(&values).enumerate() {
            bindings::set_all(effect, values)?;
            bindings::set_constants(effect, values, *size, *rate);
            if is_animated || effect.conventions().is_shadertoy {
                let name = timed.as_ref().filter(|(chosen, _)| chosen.contains(&index)).map(|&(_, name)| name);
                *clock = Clock::start(effect, name, values, *rate)?;
            }
        }
        Ok(())
    }
}

fn is_moving(feed: Feed, textures: &[Texture]) -> bool {
    !matches!(feed, Feed::Texture(index) if !textures[index].is_video())
}

/// A setting for one pass overrules one for all.
fn plain_first<T>(settings: &[(String, T)]) -> impl Iterator<Item = &(String, T)> {
    [false, true].into_iter().flat_map(move |has_pass| settings.iter().filter(move |it| it.0.contains(':') == has_pass))
}

/// The passes that a name is for, and the name without `PASS:`. A plain name is for all that have it, or else for the
/// last, which will refuse it.
fn choose<'a>(
    passes: &[Pass],
    name: &'a str,
    has: impl Fn(&Pass, &str) -> bool,
) -> Result<(Vec<usize>, &'a str), Failure> {
    if let Some((pass, name)) = name.split_once(':') {
        return Ok((vec![find(passes, pass)?], name));
    }
    let chosen = Vec::from_iter((0..passes.len()).filter(|&index| has(&passes[index], name)));
    Ok((if chosen.is_empty() { vec![passes.len() - 1] } else { chosen }, name))
}

fn find(passes: &[Pass], name: &str) -> Result<usize, Failure> {
    passes.iter().position(|pass| pass.name == name).ok_or_else(|| {
        let names = Vec::from_iter(passes.iter().map(|pass| format!("`{}`", pass.name)));
        Failure::Usage(format!("there is no pass `{name}`; there are {}", names.join(", ")))
    })
}

fn open(path: &Path, passes: &[Pass], textures: &mut Vec<Texture>) -> Result<Feed, Failure> {
    if let Some(name) = pass_in(path) {
        return find(passes, name).map(Feed::Pass);
    }
    textures.push(Texture::open(path)?);
    Ok(Feed::Texture(textures.len() - 1))
}

fn warn_of_unbound(Pass { effect, .. }: &Pass, reporter: &Reporter) {
    bindings::warn_of_unset(effect, reporter);
    bindings::warn_of_unbound_children(effect, 0, reporter);
    if effect.input().is_some_and(|input| !input.is_set()) {
        reporter.message("warning", "there is no --input, so the colour filter reads transparent black");
    }
}
