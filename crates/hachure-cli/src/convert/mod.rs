//! `hachure convert`.

mod arguments;
mod engine;

use crate::applicable::Need;
use crate::bindings::{self, Clock, Values};
use crate::compile::TARGETS;
use crate::devices::Device;
use crate::input::look_up;
use crate::media::{self, Container, Ratio, Sink, Source, Video, picture, y4m};
use crate::report::Failure;
use crate::{Context, files, overwrite};
pub use arguments::Convert;
use engine::Job;
use hachure::pixel::{Conversion, Dither, Frame, Matrix, Model, Shader, Siting, Size, Storage};
use hachure::render::Effect;
use hachure::{Compiler, Language, Options, Target};
use std::io::Write;
use std::path::Path;

impl Convert {
    pub fn run(self, context: &Context) -> Result<(), Failure> {
        let children = self.child.iter().map(|(_, path)| path);
        overwrite::check(
            self.input.iter().chain(&self.effect).chain(children),
            self.output.iter().chain(&self.shader),
        )?;
        let raw = self.from.zip(self.size).map(|(format, size)| Frame::new(format, size));
        let source = self.input.as_deref().map(|path| Source::open(path, raw)).transpose()?;
        let Some(mut video) = source.as_ref().map(|source| source.video).or(raw.map(Video::new)) else {
            return Err(Failure::Usage("give an input, or --from and --size".into()));
        };
        video.rate = self.fps.unwrap_or(video.rate);
        if self.interlaced && !video.is_interlaced() {
            video.scan = 't';
        }
        let container = self.container(source.as_ref().is_some_and(Source::is_y4m))?;
        let conversion = self.conversion(&video, container);
        context.given.check(|need| self.meets(need, &conversion, container))?;
        let mut effect = self.effect.as_deref().map(|path| read_effect(path, context)).transpose()?;
        let bind = |effect| self.bind(effect, conversion.output.size, video.rate, context);
        let clock = effect.as_mut().map(bind).transpose()?.flatten();
        context.given.check(|need| (need == Need::Time).then(|| container == Container::Y4m || clock.is_some()))?;
        let list = if effect.is_some() { conversion.list_with_effect() } else { conversion.list() };
        let job = Job { conversion, list: list?.optimized(), effect, clock };
        let write_shader = || self.shader.as_deref().map_or(Ok(()), |path| self.write_shader(&job, path));
        let (Some(mut source), Some(path)) = (source, &self.output) else {
            write_shader()?;
            return if self.explain { self.explain(&job) } else { Ok(()) };
        };
        let mut colour = std::mem::take(&mut source.colour);
        if let Some(loss) =
            colour.convert(&conversion.input, &conversion.output).filter(|_| container == Container::Png)
        {
            context.reporter.message("warning", loss);
        }
        if container == Container::Y4m && self.out_matrix.or(self.matrix).is_none() {
            warn_of_unusual_matrix(&conversion.output, context);
        }
        let mut sink = Sink::create(path, container, &video.converted_to(conversion.output))?.with_colour(colour);
        write_shader()?;
        if self.explain {
            self.explain(&job)?;
        }
        job.run(self.device, context, &mut source, &mut sink)?;
        sink.finish()
    }

    /// Whether the job gives an option what that needs.
    fn meets(&self, need: Need, Conversion { input, output, .. }: &Conversion, container: Container) -> Option<bool> {
        Some(match need {
            Need::Frames => self.output.is_some(),
            Need::Device => self.output.is_some() || self.explain,
            Need::Time => self.output.is_some() && (container == Container::Y4m || self.effect.is_some()),
            Need::YuvOutput => output.format.model() != Model::Rgb,
            Need::Resizing => self.resize.is_some(),
            Need::Subsampling => is_subsampled(input) || is_subsampled(output),
            Need::SubsampledInput => is_subsampled(input),
            Need::SubsampledOutput => is_subsampled(output),
            Need::Rounding => self.dither == Dither::None || !output.format.is_float(),
            _ => return None,
        })
    }

    /// Gives an effect its uniforms and children, for output of a size and a frame rate.
    fn bind(&self, effect: &mut Effect, size: Size, rate: Ratio, context: &Context) -> Result<Option<Clock>, Failure> {
        let values = Values::from_iter(self.uniform.iter().cloned());
        bindings::set_all(effect, &values)?;
        bindings::set_resolution(effect, &values, [size.width, size.height])?;
        let clock = Clock::start(effect, None, &values, rate)?;
        for (name, path) in &self.child {
            effect.set_child(name, &media::read_texture(path)?.picture)?;
        }
        // The host of a shader sets its uniforms.
        if self.output.is_some() {
            bindings::warn_of_unset(effect, &context.reporter);
        }
        // A shader's first free child is the frame.
        bindings::warn_of_unbound_children(effect, usize::from(effect.input().is_none()), &context.reporter);
        Ok(clock)
    }

    fn container(&self, is_y4m: bool) -> Result<Container, Failure> {
        let path = self.output.as_deref().unwrap_or(Path::new(""));
        match self.container {
            Some(container) => Ok(container),
            None if files::is_standard(path) && is_y4m && self.to.is_none_or(y4m::holds) => Ok(Container::Y4m),
            None => Container::for_extension(&files::extension(path)).map_err(Failure::Usage),
        }
    }

    /// What is written, unless options say otherwise. `input` is `video`'s frame as the options have corrected it.
    fn natural_output(&self, video: &Video, input: Frame, container: Container) -> Frame {
        let format = match self.to {
            Some(format) => format,
            None if container == Container::Png => picture::format_for(input.format),
            None => return input,
        };
        let mut output = Frame::new(format, input.size);
        // What one header says of the range, another can say again.
        let is_range_stated = video.frame.range != Frame::new(input.format, input.size).range;
        if container == Container::Y4m && is_range_stated && format.model() == input.format.model() {
            output.range = input.range;
        }
        output
    }

    fn conversion(&self, video: &Video, container: Container) -> Conversion {
        let mut input = video.frame;
        input.matrix = self.matrix.unwrap_or(input.matrix);
        input.range = self.in_range.unwrap_or(input.range);
        input.siting = self.in_siting.unwrap_or(input.siting);
        let mut output = self.natural_output(video, input, container);
        output.size = self.resize.unwrap_or(output.size);
        output.matrix = self.out_matrix.or(self.matrix).unwrap_or(Matrix::Auto);
        output.range = self.out_range.unwrap_or(output.range);
        output.siting = self.out_siting.unwrap_or(output.siting);
        let mut conversion = Conversion::new(input, output).resolved();
        if container == Container::Y4m && self.out_siting.is_none() && y4m::misplaces_chroma(&conversion.output) {
            conversion.output.siting = Siting::Left;
        }
        (conversion.filter, conversion.chroma_filter) = (self.filter, self.chroma_filter);
        (conversion.dither, conversion.interlaced) = (self.dither, video.is_interlaced());
        conversion
    }

    fn write_shader(&self, Job { list, effect, .. }: &Job, path: &Path) -> Result<(), Failure> {
        let (target, spirv_text) = shader_target(path)?;
        let mut options = Options::new(target);
        options.spirv_text = spirv_text;
        let storage = if self.images { Storage::Images } else { Storage::Packed };
        let shader = match effect {
            Some(effect) => Shader::with_effect(list, effect, storage, storage, &options)?,
            None => Shader::new(list, storage, storage, &options)?,
        };
        files::write(path, &shader.output().to_bytes())?;
        let [x, y, z] = shader.workgroups();
        self.print(&format!("dispatch {x} {y} {z}\n"))
    }

    fn explain(&self, job @ Job { conversion, list, .. }: &Job) -> Result<(), Failure> {
        let mut text = format!("from {}\nto   {}\n\n{list}", describe(&conversion.input), describe(&conversion.output));
        if self.device != Device::Vulkan {
            text += &format!("\n{}", job.on_cpu(1)?);
        }
        self.print(&text)
    }

    /// Prints to standard output, unless the frames go there.
    fn print(&self, text: &str) -> Result<(), Failure> {
        if self.output.as_deref().is_some_and(files::is_standard) {
            _ = std::io::stderr().write_all(text.as_bytes());
            return Ok(());
        }
        files::write(Path::new("-"), text.as_bytes())
    }
}

fn shader_target(path: &Path) -> Result<crate::compile::Format, Failure> {
    look_up(TARGETS, &files::extension(path)).ok_or_else(|| {
        let extensions = Vec::from_iter(TARGETS.iter().map(|(extension, _)| format!(".{extension}")));
        let (last, others) = extensions.split_last().expect("at least one target");
        Failure::Usage(format!("the file of --shader must end in {} or {last}", others.join(", ")))
    })
}

fn warn_of_unusual_matrix(output: &Frame, context: &Context) {
    if let Some(field) = y4m::matrix_field(output) {
        let warning = format!(
            "the header says {field}, but other programs ignore that and assume another matrix at {}; \
             --out-matrix converts to theirs",
            output.size
        );
        context.reporter.message("warning", &warning);
    }
}

fn read_effect(path: &Path, context: &Context) -> Result<Effect, Failure> {
    let (text, name) = (files::read_shader(path)?, files::input_name(path));
    let source = hachure::Source::new(Language::Sksl, &text).named(&name);
    let effect = Compiler::new().effect(&source, &Options::new(Target::Spirv))?;
    context.reporter.diagnostics(effect.warnings());
    Ok(effect)
}

fn is_subsampled(frame: &Frame) -> bool {
    frame.format.chroma_block() != Size::new(1, 1)
}

fn describe(frame @ &Frame { format, size, matrix, range, siting, .. }: &Frame) -> String {
    let mut text = format!("{format} {size}, {range:?} range");
    if format.model() != Model::Rgb {
        text += &format!(", {matrix:?}");
    }
    if is_subsampled(frame) {
        text += &format!(", chroma {siting:?}");
    }
    text.to_lowercase()
}
