//! glslc's command line. It is that of a C compiler, with long options after one dash and an order that matters, which
//! clap cannot parse.

use crate::files;
use crate::input::look_up;
use hachure::shaderc::{self, LIMITS, Resource, Settings};
use hachure::{Environment, Kind, SpirvText};
use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::PathBuf;

const ENVIRONMENTS: &[(&str, Environment)] = &[("vulkan", Environment::Vulkan1_0), ("opengl4.5", Environment::OpenGl)];

const FORMATS: &[(&str, Option<SpirvText>)] =
    &[("bin", None), ("num", Some(SpirvText::Numbers)), ("c", Some(SpirvText::CArray))];

/// The kinds in `-fKIND-binding-base`. Only HLSL has the last.
const BASES: &[(&str, Option<Resource>)] = &[
    ("image", Some(Resource::Image)),
    ("sampler", Some(Resource::Sampler)),
    ("texture", Some(Resource::Texture)),
    ("ubo", Some(Resource::UniformBuffer)),
    ("cbuffer", Some(Resource::UniformBuffer)),
    ("ssbo", Some(Resource::StorageBuffer)),
    ("uav", None),
];

/// Where to stop. Each overrules those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    #[default]
    Link,
    Compile,
    Assemble,
    Preprocess,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dependencies {
    Only,
    Beside,
}

pub struct Input {
    pub path: PathBuf,
    /// What `-fshader-stage` has said before it.
    pub kind: Option<Kind>,
    /// What `-x` has said before it.
    pub is_hlsl: Option<bool>,
}

#[derive(Default)]
pub struct Arguments {
    /// What to print in place of compiling.
    pub information: Option<String>,
    pub inputs: Vec<Input>,
    pub output: Option<PathBuf>,
    pub goal: Goal,
    pub format: Option<Option<SpirvText>>,
    pub settings: Settings,
    pub include_folders: Vec<PathBuf>,
    pub limit_files: Vec<PathBuf>,
    pub dependencies: Option<Dependencies>,
    pub dependency_file: Option<PathBuf>,
    pub dependency_target: Option<OsString>,
    kind: Option<Kind>,
    is_hlsl: Option<bool>,
}

/// The stage that an extension names.
pub fn stage_by_extension(name: &str) -> Option<Kind> {
    look_up(Kind::NAMED, name).filter(|kind| !matches!(kind, Kind::Shader | Kind::ColorFilter | Kind::Blender))
}

fn stage(name: &str) -> Option<Kind> {
    stage_by_extension(name).or_else(|| shaderc::stage_by_name(name))
}

fn number(text: &str) -> Option<u32> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |digits| u32::from_str_radix(digits, 16).ok())
}

impl Arguments {
    pub fn parse(words: Vec<OsString>) -> Result<Arguments, String> {
        let (mut arguments, mut words) = (Arguments::default(), VecDeque::from(words));
        while let Some(word) = words.pop_front().filter(|_| arguments.information.is_none()) {
            if word == "-" || !word.as_encoded_bytes().starts_with(b"-") {
                arguments.inputs.push(Input { path: word.into(), kind: arguments.kind, is_hlsl: arguments.is_hlsl });
                continue;
            }
            let option = word.to_str().ok_or_else(|| format!("the option {word:?} is not UTF-8"))?;
            if !arguments.take_switch(option)? && !arguments.take_setting(option)? {
                arguments.take_with_words(option, &mut words)?;
            }
        }
        if arguments.information.is_none() {
            arguments.check()?;
        }
        Ok(arguments)
    }

    /// Takes an option that has no value, and says whether it is one.
    fn take_switch(&mut self, option: &str) -> Result<bool, String> {
        let settings = &mut self.settings;
        match option {
            "-h" | "--help" => self.information = Some(include_str!("help.txt").to_owned()),
            "--version" => {
                let version = env!("CARGO_PKG_VERSION");
                self.information =
                    Some(format!("shaderc v2026.3 as hachure {version} offers it\n\nTarget: SPIR-V 1.0\n"));
            }
            "--show-limits" => {
                self.information = Some(LIMITS.iter().map(|(name, value)| format!("{name} {value}\n")).collect())
            }
            "-c" => self.goal = self.goal.max(Goal::Compile),
            "-S" => self.goal = self.goal.max(Goal::Assemble),
            "-E" => self.goal = Goal::Preprocess,
            "-M" | "-MM" | "-MD" => {
                let wanted = if option == "-MD" { Dependencies::Beside } else { Dependencies::Only };
                if self.dependencies.replace(wanted).is_some_and(|earlier| earlier != wanted) {
                    return Err("-M and -MD do not go together".to_owned());
                }
            }
            "-O" | "-Os" | "-O0" => (settings.optimize, settings.prefer_size) = (option != "-O0", option == "-Os"),
            "-g" => settings.debug_info = true,
            "-w" => settings.suppress_warnings = true,
            "-Werror" => settings.warnings_as_errors = true,
            "-fauto-bind-uniforms" => settings.auto_bindings = true,
            "-fauto-map-locations" => settings.auto_locations = true,
            "-fauto-combined-image-sampler" => settings.combine_samplers = true,
            "-fpreserve-bindings" => settings.preserve_bindings = true,
            "-finvert-y" => settings.invert_y = true,
            "-fnan-clamp" => settings.nan_clamp = true,
            "-fhlsl-offsets" => settings.hlsl_offsets = true,
            "-fhlsl-iomap" => settings.hlsl_bindings = true,
            "-fhlsl-16bit-types" | "-fhlsl-functionality1" | "-fhlsl_functionality1" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Takes an option of the form `NAME=VALUE`, and says whether it is one.
    fn take_setting(&mut self, option: &str) -> Result<bool, String> {
        let Some((name, value)) = option.split_once('=') else { return Ok(false) };
        let invalid = || format!("invalid value '{value}' in '{option}'");
        match name {
            "-fshader-stage" => self.kind = Some(stage(value).ok_or_else(invalid)?),
            "-std" => self.settings.glsl_version = Some(shaderc::parse_version(value).ok_or_else(invalid)?),
            "-mfmt" => self.format = Some(look_up(FORMATS, value).ok_or_else(invalid)?),
            "--target-env" => {
                let environment = look_up(ENVIRONMENTS, value).or(look_up(Environment::NAMED, value));
                self.settings.environment = environment.ok_or_else(invalid)?;
            }
            "--target-spv" => {
                let minor = (0..=6).find(|minor| value == format!("spv1.{minor}"));
                self.settings.spirv_version = Some(minor.ok_or_else(invalid)?);
            }
            "-flimit" => self.set_limits(value)?,
            "-fmax-id-bound" => _ = number(value).ok_or_else(invalid)?,
            "-fentry-point" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Takes any other option, with the words after it that it needs.
    fn take_with_words(&mut self, option: &str, words: &mut VecDeque<OsString>) -> Result<(), String> {
        let missing = || format!("argument to '{option}' is missing");
        let base = option.strip_prefix("-f").and_then(|rest| look_up(BASES, rest.strip_suffix("-binding-base")?));
        if base.is_some() || option == "-fresource-set-binding" {
            let only = words.front().and_then(|word| stage(word.to_str()?)).inspect(|_| _ = words.pop_front());
            let Some(resource) = base else { return skip_registers(words).ok_or_else(missing) };
            let value = words.pop_front().ok_or_else(missing)?;
            let value =
                value.to_str().and_then(number).ok_or_else(|| format!("invalid value {value:?} for '{option}'"))?;
            self.settings.binding_bases.extend(resource.map(|resource| (only, resource, value)));
            return Ok(());
        }
        let is_whole = matches!(option, "-MF" | "-MT" | "-flimit-file");
        let (name, joined) = option.split_at_checked(2).filter(|_| !is_whole).unwrap_or((option, ""));
        let mut value = || if joined.is_empty() { words.pop_front().ok_or_else(missing) } else { Ok(joined.into()) };
        match name {
            "-o" => self.output = Some(value()?.into()),
            "-I" => self.include_folders.push(value()?.into()),
            "-MF" => self.dependency_file = Some(value()?.into()),
            "-MT" => self.dependency_target = Some(value()?),
            "-flimit-file" => {
                let path = PathBuf::from(value()?);
                self.set_limits(&files::read_text(&path)?)?;
                self.limit_files.push(path);
            }
            "-x" => match value()? {
                language if language == "glsl" || language == "hlsl" => self.is_hlsl = Some(language == "hlsl"),
                language => return Err(format!("language not recognized: '{}'", language.display())),
            },
            "-D" => match joined.split_once('=').unwrap_or((joined, "")) {
                ("", _) => return Err(missing()),
                (name, _) if name.starts_with("GL_") => {
                    return Err(format!("the macro in '{option}' belongs to the language"));
                }
                (name, value) => self.settings.define(name, value),
            },
            "-O" => return Err(format!("invalid value '{joined}' in '{option}'")),
            _ => return Err(format!("unknown argument: '{option}'")),
        }
        Ok(())
    }

    fn set_limits(&mut self, text: &str) -> Result<(), String> {
        let mut words = text.split_whitespace();
        while let Some(name) = words.next() {
            let value = words.next().and_then(|value| value.parse().ok());
            let value = value.ok_or_else(|| format!("a number must follow the limit '{name}'"))?;
            match LIMITS.iter().position(|&(each, _)| each == name) {
                Some(index) => self.settings.limits.push((index, value)),
                // glslang's own files also have switches for GLSL ES 1.00, which start in lower case.
                None if name.starts_with(char::is_lowercase) => {}
                None => return Err(format!("there is no limit '{name}'")),
            }
        }
        Ok(())
    }

    /// Refuses the options that do not go together.
    fn check(&mut self) -> Result<(), &'static str> {
        if self.dependencies == Some(Dependencies::Only) {
            (self.goal, self.settings.suppress_warnings) = (Goal::Preprocess, true);
        }
        let names_rule = self.dependency_file.is_some() || self.dependency_target.is_some();
        let joins_texts = self.goal == Goal::Preprocess && self.dependencies.is_none();
        Err(match self.inputs.len() {
            0 => "no input files",
            2.. if self.goal == Goal::Link => "several inputs cannot be linked; give -c to compile each by itself",
            2.. if self.output.is_some()
                && !(joins_texts && self.output.as_deref().is_some_and(files::is_standard)) =>
            {
                "-o cannot name the outputs of several inputs"
            }
            2.. if names_rule => "-MF and -MT cannot serve several inputs",
            _ if names_rule && self.dependencies.is_none() => "-MF and -MT need -M or -MD",
            _ if self.format.is_some() && self.goal >= Goal::Assemble => "-mfmt applies only to binary SPIR-V",
            _ => return Ok(()),
        })
    }
}

/// Skips the triples of an HLSL register, a set and a binding, of which there must be one.
fn skip_registers(words: &mut VecDeque<OsString>) -> Option<()> {
    let is_number = |word: Option<&OsString>| word.and_then(|word| number(word.to_str()?)).is_some();
    let before = words.len();
    while is_number(words.get(1)) && is_number(words.get(2)) && !words[0].as_encoded_bytes().starts_with(b"-") {
        words.drain(..3);
    }
    (words.len() < before).then_some(())
}
