//! Compiles GLSL with shaderc's options, defaults and messages. `libshaderc.so.1` and `hachure glslc` are thin layers
//! over this module. `docs/shaderc.md` lists the differences from the real shaderc.
//!
//! ```
//! use hachure::shaderc::{Product, Settings, Status};
//! use hachure::{Compiler, Kind, Source};
//!
//! let source = Source::glsl("#version 450\nvoid main() { missing(); }", Kind::Vertex).named("a.vert");
//! let outcome = Compiler::new().compile_as_shaderc(&source, &Settings::default(), Product::Spirv);
//! assert_eq!(outcome.status, Status::Refused);
//! assert!(outcome.messages.starts_with("a.vert:2: error: "));
//! ```

mod bindings;
mod changes;
mod limits;
mod settings;

use crate::front::glsl;
use crate::{Compiler, Diagnostic, Environment, Error, Kind, Language, Output, Severity, Source, SpirvText, middle};
pub use bindings::Resource;
use hachure_ir::{Span, ensure};
pub use settings::{LIMITS, Profile, Settings, parse_version, stage_by_name};
use std::fmt::Write;

/// The kind of output to produce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Product {
    /// Binary SPIR-V.
    Spirv,
    /// SPIR-V as text.
    Text(SpirvText),
    /// The source after preprocessing.
    Preprocessed,
}

/// How a compilation ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The compilation succeeded, and there is an output.
    Done,
    /// Neither the host nor the source has named a stage.
    NoStage,
    /// The source has errors, or asks for what hachure cannot do.
    Refused,
}

/// The result of a compilation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How the compilation ended.
    pub status: Status,
    /// The output, if the status is [`Status::Done`].
    pub output: Option<Output>,
    /// A line for each error and warning, in the form `file:line: error: cause`.
    pub messages: String,
    /// The number of errors in `messages`.
    pub errors: usize,
    /// The number of warnings in `messages`.
    pub warnings: usize,
}

impl Outcome {
    /// The outcome for a source that is refused as a whole, with one error message that has no line.
    pub fn refusal(name: &str, cause: &str) -> Outcome {
        let mut outcome =
            Outcome { status: Status::Refused, output: None, messages: String::new(), errors: 0, warnings: 0 };
        outcome.add(&Diagnostic::new(Severity::Error, name, cause), &Settings::default());
        outcome
    }

    fn add(&mut self, diagnostic: &Diagnostic, settings: &Settings) {
        let (severity, count) = match diagnostic.severity {
            Severity::Warning if settings.suppress_warnings => return,
            Severity::Warning if !settings.warnings_as_errors => (Severity::Warning, &mut self.warnings),
            _ => (Severity::Error, &mut self.errors),
        };
        *count += 1;
        let place =
            diagnostic.position.as_ref().map_or(diagnostic.source.clone(), |at| format!("{}:{}", at.file, at.line));
        let help = diagnostic.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        _ = writeln!(self.messages, "{place}: {severity}: {}{help}", diagnostic.message);
    }
}

impl Compiler {
    /// Compiles or preprocesses GLSL as shaderc would.
    pub fn compile_as_shaderc(&mut self, source: &Source<'_>, settings: &Settings, product: Product) -> Outcome {
        if settings.is_hlsl || source.language != Language::Glsl {
            return Outcome::refusal(source.name, "hachure stands in for shaderc only on GLSL, and does not read HLSL");
        }
        let result = match product {
            // shaderc preprocesses every source as a vertex shader.
            Product::Preprocessed => self.preprocess(&source.kind(Kind::Vertex), &settings.options(None)),
            Product::Spirv => self.compile_glsl(source, settings, None),
            Product::Text(form) => self.compile_glsl(source, settings, Some(form)),
        };
        let frontend = &self.fronts.text;
        if product != Product::Preprocessed && glsl::lacks_stage(frontend, source) && frontend.diagnostics().is_empty()
        {
            let cause = "the stage is neither given nor named by `#pragma shader_stage`";
            return Outcome { status: Status::NoStage, ..Outcome::refusal(source.name, cause) };
        }
        // Whatever else is wrong may follow from the version.
        if let Some(cause) = frontend.glsl_version().and_then(|version| refuse_version(version, settings.environment)) {
            return Outcome::refusal(source.name, cause);
        }
        let mut outcome =
            Outcome { status: Status::Done, output: None, messages: String::new(), errors: 0, warnings: 0 };
        result
            .as_ref()
            .map_or_else(Error::diagnostics, Output::warnings)
            .iter()
            .for_each(|it| outcome.add(it, settings));
        match result {
            Ok(output) if outcome.errors == 0 => outcome.output = Some(output),
            _ => outcome.status = Status::Refused,
        }
        outcome
    }

    fn compile_glsl(
        &mut self,
        source: &Source<'_>,
        settings: &Settings,
        text: Option<SpirvText>,
    ) -> Result<Output, Error> {
        let options = settings.options(text);
        let mut dropped = Vec::new();
        let (output, mut warnings) = self.with_module(source, &options, |compiler, _| {
            let module = &mut compiler.module;
            limits::check(module, &settings.limits)?;
            let has_blocks = module.globals().any(|(_, global)| bindings::is_block(module, global));
            ensure!(
                !settings.hlsl_offsets || !has_blocks,
                Span::NONE,
                "hachure cannot lay out blocks by HLSL's offsets"
            );
            if settings.combine_samplers {
                changes::combine_samplers(module)?;
            }
            bindings::assign(module, settings, compiler.fronts.loose_block)?;
            let notes = compiler.fronts.loose_block.and_then(|id| module[id].note.as_ref());
            dropped.extend(notes.iter().flat_map(|note| &note.members).filter(|(_, note)| note.default.is_some()).map(
                |_| {
                    Diagnostic::new(
                        Severity::Warning,
                        source.name,
                        "the initializer of a uniform is ignored, as it moves into a block",
                    )
                },
            ));
            if settings.nan_clamp {
                changes::prefer_numbers_to_nan(module)?;
            }
            middle::optimize(module, &options)?;
            if settings.optimize {
                changes::remove_unused_variables(module, settings.preserve_bindings);
            }
            compiler.write(Language::Glsl, None, &options, None)
        })?;
        warnings.append(&mut dropped);
        Ok(Output { warnings, ..output })
    }
}

/// Why shaderc makes no SPIR-V from a version of GLSL. hachure could, but the host would not know its interface.
fn refuse_version((number, profile): (u32, &str), environment: Environment) -> Option<&'static str> {
    Some(match (profile, environment) {
        ("es", _) if number < 310 => "SPIR-V needs `#version 310 es` or later",
        ("es", _) => return None,
        (_, Environment::OpenGl) if number < 330 => "SPIR-V for OpenGL needs `#version 330` or later",
        _ if number < 140 => "SPIR-V for Vulkan needs `#version 140` or later",
        ("compatibility", _) if number > 140 => "SPIR-V cannot be made from the compatibility profile",
        _ => return None,
    })
}
