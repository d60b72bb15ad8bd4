//! `hachure convert`.

mod arguments;
mod effects;
mod engine;
mod plan;

use crate::applicable::Need;
use crate::compile::TARGETS;
use crate::devices::Device;
use crate::input::look_up;
use crate::media::{Container, Numbering, Sink, Source, Tags, Video, y4m};
use crate::report::Failure;
use crate::{Context, files, overwrite};
pub use arguments::Convert;
use engine::Job;
use hachure::Options;
use hachure::pixel::{Conversion, Dither, Frame, Lut, Model, Shader, Size, Storage};
use std::io::Write;
use std::path::Path;

impl Convert {
    pub fn run(self, context: &Context) -> Result<(), Failure> {
        self.check_files()?;
        let raw = self.from.zip(self.size).map(|(format, size)| Frame::new(format, size));
        let source = self.input.as_deref().map(|path| Source::open(path, raw)).transpose()?;
        let Some(mut video) = source.as_ref().map(|source| source.video).or(raw.map(Video::new)) else {
            return Err(Failure::Usage("give an input, or --from and --size".into()));
        };
        video.rate = self.fps.unwrap_or(video.rate);
        if self.interlaced && !video.is_interlaced() {
            video.scan = 't';
        }
        let tags = source.as_ref().map(|source| source.tags.clone()).unwrap_or_default();
        let container = self.container(source.as_ref().is_some_and(Source::is_y4m))?;
        let conversion = self.conversion(&video, &tags, container)?;
        context.given.check(|need| self.meets(need, &conversion, container))?;
        let effects = self.effects(conversion.picture_rect()?.size, video.rate, context)?;
        context.given.check(|need| (need == Need::Time).then(|| container == Container::Y4m || effects.are_timed()))?;
        let lut = self.lut.as_deref().map(read_lut).transpose()?;
        let mut job =
            Job { conversion, list: conversion.list_with(lut.as_ref(), effects.all.len())?.optimized(), effects };

        let sink = self
            .output
            .as_deref()
            .map(|path| self.sink(path, container, &video, &tags, &conversion, context))
            .transpose()?;
        self.shader.as_deref().map_or(Ok(()), |path| self.write_shader(&job, path))?;
        if self.explain {
            self.explain(&job)?;
        }
        let (Some(mut source), Some(mut sink)) = (source, sink) else { return Ok(()) };
        (source.chosen, source.needs_colours) =
            (self.frame.map(u64::from), self.needs_colours() || container != Container::Raw);
        job.run(self.device, context, &mut source, &mut sink)?;
        sink.finish()
    }

    /// The names of the output's files, if it has one for each frame.
    fn numbering(&self) -> Option<Numbering> {
        Numbering::stated(self.output.as_deref()?).filter(|_| matches!(self.container(false), Ok(Container::Png)))
    }

    /// Refuses to write over a file that is read.
    fn check_files(&self) -> Result<(), Failure> {
        let children = self.child.iter().map(|(_, path)| path);
        let read = self.input.iter().chain(&self.lut).chain(&self.effect).chain(&self.uniforms).chain(children);
        let numbers = self.frame.map_or(0..u64::MAX, |frame| frame.into()..u64::from(frame) + 1);
        let written =
            self.numbering().map_or(Vec::from_iter(self.output.clone()), |numbering| numbering.existing(numbers));
        overwrite::check(read, written.iter().chain(&self.shader))
    }

    /// Opens the output, and warns of what it cannot say.
    fn sink(
        &self,
        path: &Path,
        container: Container,
        input: &Video,
        tags: &Tags,
        conversion: &Conversion,
        context: &Context,
    ) -> Result<Sink, Failure> {
        let output = self.output_video(input, &tags.colour, conversion)?;
        if let Some(tag) = self.unknown_colours(&tags.colour).filter(|_| container != Container::Png) {
            let warning = format!("only PNG can keep the input's {tag}, without which other colours will be assumed");
            context.reporter.message("warning", &warning);
        }
        if container != Container::Png && Numbering::stated(path).is_some() {
            context.reporter.message("warning", "only PNGs are numbered, so this is one file with a `%` in its name");
        }
        let (tags, loss) = self.output_tags([input, &output], tags, conversion)?;
        if let Some(loss) = loss.filter(|_| container == Container::Png) {
            context.reporter.message("warning", loss);
        }
        if container == Container::Y4m && self.out_matrix.or(self.matrix).is_none() {
            warn_of_unusual_matrix(&conversion.output, context);
        }
        let sink = match self.numbering() {
            Some(numbering) => Sink::numbered(path, numbering, self.frame.unwrap_or(0).into(), &output),
            None => Sink::create(path, container, &output),
        };
        Ok(sink?.with_tags(tags))
    }

    /// Whether the job gives an option what that needs.
    fn meets(
        &self,
        need: Need,
        conversion @ Conversion { input, output, .. }: &Conversion,
        container: Container,
    ) -> Option<bool> {
        Some(match need {
            Need::GlslInput => !self.effect.is_empty(),
            Need::Frames => self.output.is_some(),
            Need::Device => self.output.is_some() || self.explain,
            Need::Time => self.output.is_some() && (container == Container::Y4m || !self.effect.is_empty()),
            Need::YuvOutput => output.format.model() != Model::Rgb,
            Need::Resizing => self.resize.is_some() || self.fit.is_some(),
            Need::Subsampling => is_subsampled(input) || is_subsampled(output),
            Need::SubsampledInput => is_subsampled(input),
            Need::SubsampledOutput => is_subsampled(output),
            Need::Rounding => self.dither == Dither::None || !output.format.is_float(),
            Need::ToneMapping => conversion.maps_tones(),
            _ => return None,
        })
    }

    fn container(&self, is_y4m: bool) -> Result<Container, Failure> {
        let path = self.output.as_deref().unwrap_or(Path::new(""));
        match self.container {
            Some(container) => Ok(container),
            None if files::is_standard(path) && is_y4m && self.to.is_none_or(y4m::holds) => Ok(Container::Y4m),
            None => Container::for_extension(&files::extension(path)).map_err(Failure::Usage),
        }
    }

    fn write_shader(&self, Job { list, effects, .. }: &Job, path: &Path) -> Result<(), Failure> {
        let (target, spirv_text) = shader_target(path)?;
        let mut options = Options::new(target);
        options.spirv_text = spirv_text;
        let storage = if self.images { Storage::Images } else { Storage::Packed };
        let shader = Shader::with_effects(list, &effects.all, storage, storage, &options)?;
        files::write(path, &shader.output().to_bytes())?;
        let [x, y, z] = shader.workgroups();
        self.print(&format!("dispatch {x} {y} {z}\n"))
    }

    fn explain(&self, job @ Job { conversion, list, .. }: &Job) -> Result<(), Failure> {
        let [from, to] = [conversion.input, conversion.output].map(|frame| match self.needs_colours() {
            true => format!("{}, transfer {}, primaries {}", describe(&frame), frame.transfer, frame.primaries),
            false => describe(&frame),
        });
        let mut text = format!("from {from}\nto   {to}\n\n{list}");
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

fn read_lut(path: &Path) -> Result<Lut, Failure> {
    let file = files::read_up_to(path, Lut::MAX_FILE_BYTES as u64 + 1).map_err(Failure::Message)?;
    Lut::from_cube(&file).map_err(|error| Failure::Message(format!("cannot read {}: {error}", files::input_name(path))))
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
