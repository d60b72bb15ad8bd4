//! `hachure render`.

mod arguments;
mod bind;
mod output;
mod painter;
mod watch;

use crate::applicable::Need;
use crate::report::Failure;
use crate::{Context, files, media, overwrite};
pub use arguments::Render;
use hachure::render::Layout;
use hachure::{Compiler, Options, Target};
use indicatif::ProgressBar;
use output::Output;
use painter::Painter;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

/// A frame that takes less is not worth starting threads for.
const MIN_SHARED_TIME: Duration = Duration::from_micros(100);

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
        let (container, mut options) = (self.container()?, Options::new(Target::Spirv));
        self.source.apply(&mut options)?;
        let input = self.source.read(&self.shader)?;
        context.given.check(|need| self.meets(need, container).or_else(|| input.meets(need, &options)))?;
        let mut effect = self.source.with_source(&input, included, |source| compiler.effect(source, &options))?;
        context.given.check(|need| (need == Need::ColourFilter).then(|| effect.input().is_some()))?;
        overwrite::check(self.inputs().chain(included.iter().map(PathBuf::as_path)), self.replaced_files(container))?;
        context.reporter.diagnostics(effect.warnings());
        self.step_budget.inspect(|&steps| effect.set_step_budget(steps));
        let scene = self.bind(&mut effect, &context.reporter)?;
        let (layout, frames) = (Layout::new(container.format(), scene.size), self.frames.map_or(1, u32::from));
        let mut pixels = media::allocate(layout.bytes()).map_err(Failure::Message)?;
        let mut output = Output::create(self, container, &scene)?;
        let frame_time = effect.estimate(scene.size);
        let seconds = frame_time.as_secs_f64() * f64::from(frames) / context.jobs() as f64;
        let mut painter = Painter::new(self.device, seconds, &effect, &mut pixels, layout)?;
        let is_shared = matches!(painter, Painter::Cpu) && frame_time >= MIN_SHARED_TIME;
        effect.set_threads(if is_shared { context.start_threads() } else { NonZeroUsize::MIN });
        let progress = progress_bar(frames);
        for frame in 0..frames {
            if let Some(clock) = &scene.clock {
                effect.set_uniform(&clock.name, &clock.at(frame.into()))?;
            }
            painter.draw(&effect, &mut pixels, layout)?;
            output.write(frame, &pixels)?;
            progress.inc(1);
        }
        output.finish()
    }
}

/// It shows only for an animation.
fn progress_bar(frames: u32) -> ProgressBar {
    if frames == 1 {
        return ProgressBar::hidden();
    }
    media::progress_bar(Some(frames.into()), "{wide_bar} {pos}/{len} frames, {eta} left")
}
