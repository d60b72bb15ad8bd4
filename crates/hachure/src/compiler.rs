//! The compiler: a front end, the passes and a back end, around one module.

use crate::back::{self, Backs, Linkage};
use crate::front::{self, Fronts};
use crate::output::Code;
use crate::reflection::reflect;
use crate::{
    Diagnostic, Environment, Error, FixedFunction, Language, LinkOptions, Options, Output, Position, Shader, Source,
    Target, images, middle,
};
use hachure_ir::{Module, Span, StorageClass};
use hachure_lang::sksl;

/// Compiles shaders. Keep one for each thread, since it reuses its memory from one shader to the next, and does
/// not read again what large GLSL sources have in common.
///
/// A compiler can be sent to another thread, and separate compilers share nothing. The same input and options always
/// give the same output, whatever was compiled before.
#[derive(Debug, Default)]
pub struct Compiler {
    pub(crate) module: Module,
    pub(crate) fronts: Fronts,
    backs: Backs,
}

impl Compiler {
    /// Creates a compiler. This is very cheap.
    pub fn new() -> Compiler {
        Compiler::default()
    }

    /// Compiles one shader.
    pub fn compile(&mut self, source: &Source<'_>, options: &Options) -> Result<Output, Error> {
        let (output, warnings) = self.with_module(source, options, |compiler, effect| {
            middle::optimize(&mut compiler.module, options)?;
            compiler.write(source.language, effect.as_ref(), options, None)
        })?;
        Ok(Output { warnings, ..output })
    }

    /// Checks one shader without generating code, and returns its warnings. It does not check whether the target can
    /// express the shader.
    pub fn check(&mut self, source: &Source<'_>, options: &Options) -> Result<Vec<Diagnostic>, Error> {
        let check = |compiler: &mut Compiler, _| match options.target {
            Target::Spirv => back::check_for_spirv(&compiler.module),
            _ => Ok(()),
        };
        self.with_module(source, options, check).map(|((), warnings)| warnings)
    }

    /// Preprocesses GLSL (`-E`), and returns the result as the output's [text](Output::text). The target and the
    /// environment determine the predefined macros. The source does not need a kind.
    ///
    /// ```
    /// use hachure::{Compiler, Language, Options, Source, Target};
    ///
    /// let source = Source::new(Language::Glsl, b"#define SIZE 4\nfloat weights[SIZE];");
    /// let output = Compiler::new().preprocess(&source, &Options::new(Target::Spirv))?;
    /// assert_eq!(output.text(), Some("\nfloat weights[4];\n"));
    /// # Ok::<(), hachure::Error>(())
    /// ```
    pub fn preprocess(&mut self, source: &Source<'_>, options: &Options) -> Result<Output, Error> {
        if source.language != Language::Glsl {
            return Err(front::text::refusal(
                source,
                &hachure_ir::Error::new(Span::NONE, "only GLSL has a preprocessor"),
            ));
        }
        let (warnings, text) = front::glsl::preprocess(&mut self.fronts.text, source, options)?;
        Error::from_warnings(&warnings, options)?;
        Ok(Output { code: Code::Text(text), reflection: None, warnings })
    }

    /// Does the first half of [`Compiler::compile`]: it reads the source, selects the entry point, specializes and
    /// optimizes. [`Compiler::emit`] can then generate code from the result any number of times.
    ///
    /// ```no_run
    /// use hachure::images::ImageFormat;
    /// use hachure::{Compiler, Options, Source, Target};
    ///
    /// # let spirv = [];
    /// let (mut compiler, mut options) = (Compiler::new(), Options::new(Target::Essl));
    /// let shader = compiler.parse(&Source::spirv(&spirv), &options)?;
    /// // At draw time, when the application has bound another texture:
    /// options.image_formats = vec![("normals".to_owned(), ImageFormat::from_name("rg16f").unwrap())];
    /// let output = compiler.emit(&shader, &options)?;
    /// # Ok::<(), hachure::Error>(())
    /// ```
    pub fn parse(&mut self, source: &Source<'_>, options: &Options) -> Result<Shader, Error> {
        let (effect, warnings) = self.with_module(source, options, |compiler, effect| {
            middle::optimize(&mut compiler.module, options).map(|()| effect)
        })?;
        // These are what a back end most often refuses.
        let globals = self.module.globals().map(|(_, global)| global);
        let blamed = globals.filter(|it| it.class == StorageClass::Output || self.module.types.is_handle(it.ty));
        let spans = blamed.map(|it| it.span).chain(self.module.unfit_for_spirv.as_ref().map(|error| error.span()));
        let positions = spans.filter_map(|span| Some((span, self.position(span, source)?))).collect();
        let mut module = Module::default();
        module.copy_from(&self.module);
        Ok(Shader { module, effect, language: source.language, name: source.name.to_owned(), warnings, positions })
    }

    /// Does the second half of [`Compiler::compile`]: it generates code for a parsed shader. Only the options that
    /// concern the output are used.
    ///
    /// A shader can be emitted for any target, not only the one that it was parsed for. However, it keeps the macros
    /// and the [rules](Options::environment) that it was read with. GLSL that is parsed for GLSL output is read by
    /// OpenGL's rules by default, and would give SPIR-V that Vulkan does not accept. Emitting such a shader as SPIR-V
    /// is therefore an error, unless the options ask for [`Environment::OpenGl`].
    pub fn emit(&mut self, shader: &Shader, options: &Options) -> Result<Output, Error> {
        self.module.copy_from(&shader.module);
        let is_opengls =
            shader.language == Language::Glsl && self.module.environment == hachure_ir::Environment::OpenGl;
        let output =
            if is_opengls && options.target == Target::Spirv && options.environment != Some(Environment::OpenGl) {
                let message =
                    "this was read by OpenGL's rules; for Vulkan's SPIR-V, parse it with a Vulkan environment";
                Err(hachure_ir::Error::new(Span::NONE, message))
            } else {
                self.write(shader.language, shader.effect.as_ref(), options, None)
            };
        output.map_err(|error| Error { diagnostics: vec![shader.locate(&error)] })
    }

    /// Reads a source, keeps what the options choose of it, and goes on with `then`. Gives the warnings too.
    pub(crate) fn with_module<T>(
        &mut self,
        source: &Source<'_>,
        options: &Options,
        then: impl FnOnce(&mut Compiler, Option<sksl::Effect>) -> hachure_ir::Result<T>,
    ) -> Result<(T, Vec<Diagnostic>), Error> {
        let (mut diagnostics, effect) = self.fronts.read(source, options, &mut self.module)?;
        match middle::apply_choices(&mut self.module, source, options, &mut diagnostics)
            .and_then(|()| then(self, effect))
        {
            Ok(result) => Error::from_warnings(&diagnostics, options).map(|()| (result, diagnostics)),
            Err(error) => {
                diagnostics.push(self.fronts.locate(&error, source, &self.module));
                Err(Error { diagnostics })
            }
        }
    }

    /// Compiles a module that no front end has made.
    #[cfg(feature = "pixel")]
    pub(crate) fn compile_module(mut module: Module, options: &Options) -> hachure_ir::Result<Output> {
        middle::optimize(&mut module, options)?;
        Compiler { module, ..Compiler::default() }.write(Language::Ir, None, options, None)
    }

    /// Where a span of the module that was read last lies in its source text.
    fn position(&self, span: Span, source: &Source<'_>) -> Option<Position> {
        self.fronts.locate(&hachure_ir::Error::new(span, ""), source, &self.module).position
    }

    pub(crate) fn write(
        &mut self,
        from: Language,
        effect: Option<&sksl::Effect>,
        options: &Options,
        mut linkage: Option<&mut Linkage>,
    ) -> hachure_ir::Result<Output> {
        middle::require_one_entry_point(&self.module, options)?;
        if linkage.is_none() {
            let is_plain = options.link == LinkOptions::default() && options.fixed_function == FixedFunction::default();
            hachure_ir::ensure!(is_plain, Span::NONE, "these options are for a whole program; link the stages");
            back::settle_alone(&mut self.module, from, effect.is_some(), options.target)?;
        }
        images::lower(&mut self.module, options, linkage.as_mut().map(|linkage| &mut linkage.images))?;
        let written = self.backs.write(&mut self.module, from, options, linkage)?;
        let reflection =
            options.reflect.then(|| reflect(&self.module, effect, Some(&written))).transpose()?.map(Box::new);
        Ok(Output { code: written.code, reflection, warnings: Vec::new() })
    }
}

#[cfg(feature = "render")]
impl Compiler {
    /// Compiles a shader to be [drawn](crate::render). The options' target and those about output are not looked at.
    ///
    /// It is an SkSL effect, an effect for [Shadertoy, WebGL or Flutter](crate::pasted), or another fragment shader
    /// that reads only its position, uniform blocks and 2D textures.
    pub fn effect(&mut self, source: &Source<'_>, options: &Options) -> Result<crate::render::Effect, Error> {
        let ((code, effect), mut warnings) =
            self.with_effect(source, options, hachure_passes::Goal::Speed, |compiler, effect, conventions| {
                Ok((crate::render::Code::new(compiler.module.clone(), conventions)?, effect))
            })?;
        warnings
            .extend(effect.iter().flat_map(|effect| crate::front::sksl::unlinked_children(effect, source, options)));
        Ok(crate::render::Effect::new(code, warnings, |span| self.position(span, source)))
    }
}
