//! `hachure render`.

mod arguments;
mod bind;
mod output;
mod painter;
mod scene;
mod watch;

use crate::applicable::Need;
use crate::input::{Input, any_meets};
use crate::report::Failure;
use crate::{Context, files, media, overwrite};
pub use arguments::Render;
use hachure::render::Layout;
use hachure::{Compiler, Options, Target};
use indicatif::ProgressBar;
use output::{Container, Output};
use painter::Painter;
use scene::{MAIN, Pass};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// A frame that takes less is not worth starting threads for.
const MIN_SHARED_TIME: Duration = Duration::from_micros(100);
/// How long a video is taken to be, when a device is chosen for it.
const USUAL_VIDEO_FRAMES: u32 = 300;

impl Render {
    pub fn run(&self, context: &Context) -> Result<(), Failure> {
        let mut compiler = Compiler::new();
        if !self.watch {
            return self.draw(context, &mut compiler, &mut Vec::new());
        }
        if self.inputs().any(files::is_standard) {
            return Err(Failure::Usage("--watch cannot watch standard input".to_owned()));
        }
        watch::on_change(&Vec::from_iter(self.inputs()), |included| {
            match self.draw(context, &mut compiler, included) {
                Ok(()) => context.reporter.message("note", &format!("drew {}", self.output.display())),
                Err(failure @ Failure::Usage(_)) => return Err(failure),
                Err(failure) => _ = context.reporter.fail(&failure),
            }
            Ok(())
        })
    }

    fn draw(&self, context: &Context, compiler: &mut Compiler, included: &mut Vec<PathBuf>) -> Result<(), Failure> {
        let container = self.container()?;
        let passes = self.compile(context, compiler, container, included)?;
        overwrite::check(self.inputs().chain(included.iter().map(PathBuf::as_path)), self.replaced_files(container))?;
        passes.iter().for_each(|pass| context.reporter.diagnostics(pass.effect.warnings()));
        let mut scene = self.bind(passes, &context.reporter)?;
        let layout = Layout::new(container.format(), scene.size);
        let mut pixels = media::allocate(layout.bytes()).map_err(Failure::Message)?;
        let mut output = Output::create(self, container, &scene)?;

        let follows_video = self.holds_frames(container) && scene.textures.iter().any(media::Texture::is_video);
        let frames = self.frames.map(u32::from).or((!follows_video).then_some(1));
        let frame_time = scene
            .passes
            .iter()
            .map(|pass| pass.effect.estimate(scene.size))
            .fold(Duration::ZERO, Duration::saturating_add);
        let seconds =
            frame_time.as_secs_f64() * f64::from(frames.unwrap_or(USUAL_VIDEO_FRAMES)) / context.jobs() as f64;
        let mut painter = Painter::new(self.device, seconds, &mut scene, &mut pixels, layout)?;
        let is_shared = painter.is_on_cpu() && frame_time >= MIN_SHARED_TIME;
        let threads = if is_shared { context.start_threads() } else { NonZeroUsize::MIN };
        scene.passes.iter_mut().for_each(|pass| pass.effect.set_threads(threads));
        let progress = progress_bar(frames);
        for frame in 0..frames.unwrap_or(u32::MAX) {
            if !scene.go_to(frame.into())? && frames.is_none() {
                break;
            }
            painter.draw(&mut scene, &mut pixels, layout)?;
            output.write(&pixels)?;
            progress.inc(1);
        }
        output.finish()
    }

    /// The passes in the order in which they are drawn, of which the last is the shader itself.
    fn compile(
        &self,
        context: &Context,
        compiler: &mut Compiler,
        container: Container,
        included: &mut Vec<PathBuf>,
    ) -> Result<Vec<Pass>, Failure> {
        let mut options = Options::new(Target::Spirv);
        self.source.apply(&mut options)?;
        let inputs = self.pass.iter().map(|(_, path)| Input::read_effect(path));
        let inputs = inputs.chain([self.source.read(&self.shader)]).collect::<Result<Vec<_>, _>>()?;
        context.given.check(|need| self.meets(need, container).or_else(|| any_meets(&inputs, need, &options)))?;
        let mut unlinked = options.clone();
        unlinked.sksl.children.clear();

        let mut passes = Vec::<Pass>::new();
        for (name, input) in self.pass.iter().map(|(name, _)| name.as_str()).chain([MAIN]).zip(&inputs) {
            if name.is_empty() || name.contains(':') || passes.iter().any(|pass| pass.name == name) {
                return Err(Failure::Usage(format!(
                    "each pass needs a name of its own, without `:` and other than `{MAIN}`"
                )));
            }
            let options = if name == MAIN { &options } else { &unlinked };
            let mut effect = self.source.with_source(input, included, |source| compiler.effect(source, options))?;
            self.step_budget.inspect(|&steps| effect.set_step_budget(steps));
            effect.set_keeps_alpha(name != MAIN);
            passes.push(Pass::new(name, effect));
        }
        let has_input = || passes.iter().any(|pass| pass.effect.input().is_some());
        context.given.check(|need| (need == Need::ColourFilter).then(has_input))?;
        Ok(passes)
    }
}

/// It shows only for an animation.
fn progress_bar(frames: Option<u32>) -> ProgressBar {
    match frames {
        Some(1) => ProgressBar::hidden(),
        Some(frames) => media::progress_bar(Some(frames.into()), "{wide_bar} {pos}/{len} frames, {eta} left"),
        None => media::progress_bar(None, "{pos} frames"),
    }
}
