//! OpenGL's shader objects: sources that are compiled alone, and linked later.

use super::stages::{Stage, Stages, check_sources, entry_points, is_for_opengl};
use super::{Linked, refusal};
use crate::features::require;
use crate::front::{glsl, text};
use crate::{Compiler, Diagnostic, Environment, Error, Kind, Language, Options, Source, Target};
use hachure_ir::Module;
use hachure_lang::glsl::Unit;
use hachure_lang::{Frontend, LooseUniforms};
use std::sync::Arc;

/// A source that has been compiled but not linked, like a shader object in OpenGL. [`Compiler::compile_object`] returns
/// one.
///
/// An object can be shared between threads, and any compiler can link it into any number of programs.
#[derive(Clone, Debug)]
pub struct ShaderObject(Content);

#[derive(Clone, Debug)]
enum Content {
    /// A stage for each entry point.
    Spirv(Vec<(Stage, Module)>),
    Glsl(Box<Text>),
}

#[derive(Clone, Debug)]
struct Text {
    stage: Stage,
    unit: Unit,
    /// The stage that it makes, unless it needs other objects for that, or shares offsets with other stages.
    whole: Option<Module>,
    /// What it was read with.
    options: Options,
}

impl ShaderObject {
    /// The warnings from compiling the object.
    pub fn warnings(&self) -> &[Diagnostic] {
        match &self.0 {
            Content::Spirv(_) => &[],
            Content::Glsl(text) => &text.stage.warnings,
        }
    }
}

impl Compiler {
    /// Compiles GLSL as `glCompileShader` does, or reads a SPIR-V module. Only the options that concern the input are
    /// used, along with the target, which determines the rules and the predefined macros.
    ///
    /// The source may lack `main`, and may call functions that other objects of the same stage define. The checks that
    /// need a whole stage are left to [`Compiler::link_objects`].
    ///
    /// ```
    /// use hachure::{AlphaTest, Compiler, Kind, Options, Source, Target};
    ///
    /// let (mut compiler, mut options) = (Compiler::new(), Options::new(Target::Essl));
    /// let mut compile = |text, kind| compiler.compile_object(&Source::glsl(text, kind), &options);
    /// let vertex = compile("void main() { gl_Position = gl_Vertex; }", Kind::Vertex)?;
    /// let fragment = compile("vec4 shade(); void main() { gl_FragColor = shade(); }", Kind::Fragment)?;
    /// let library = compile("uniform vec4 tint; vec4 shade() { return tint; }", Kind::Fragment)?;
    /// let linked = compiler.link_objects(&[&vertex, &fragment, &library], &options)?;
    /// // At draw time:
    /// options.fixed_function.alpha_test = AlphaTest::Greater;
    /// let program = compiler.emit_program(&linked, &options)?;
    /// assert!(program.stage(Kind::Fragment).unwrap().text().unwrap().contains("discard"));
    /// # Ok::<(), hachure::Error>(())
    /// ```
    pub fn compile_object(&mut self, source: &Source<'_>, options: &Options) -> Result<ShaderObject, Error> {
        require!("programs", "a shader object", |error| refusal(source.name, error));
        if source.language == Language::Spirv {
            return entry_points(self, source, options).map(|stages| ShaderObject(Content::Spirv(stages)));
        }
        let source = Source { kind: glsl::find_kind(source, options), ..*source };
        check_sources(&[source])?;
        let (mut loose, mut module) = (LooseUniforms::new(text::placement(options)), Module::default());
        let (warnings, unit) = glsl::read_unit(&mut self.fronts.text, &source, options, &mut loose, &mut module)?;
        Error::from_warnings(&warnings, options)?;
        let stage = Stage::new(source.kind.unwrap_or(Kind::Vertex), source.name, Some(unit.sources.clone()), warnings);
        let whole = (unit.is_whole && loose.block.is_none()).then_some(module);
        Ok(ShaderObject(Content::Glsl(Box::new(Text { stage, unit, whole, options: options.clone() }))))
    }

    /// Links objects as `glLinkProgram` does, by the rules of [`Compiler::link`], and optimizes the result. The options
    /// that it uses are [`Options::link`], the target, the specializations, and whether to optimize, reflect and be
    /// lenient.
    ///
    /// A feature that the target cannot express is reported only later, by [`Compiler::emit_program`].
    pub fn link_objects(&mut self, objects: &[&ShaderObject], options: &Options) -> Result<Linked, Error> {
        require!("programs", "a shader object", |error| refusal("program", error));
        let (mut binaries, mut texts) = (Vec::new(), Vec::new());
        for ShaderObject(content) in objects {
            match content {
                Content::Spirv(stages) => binaries.extend_from_slice(stages),
                Content::Glsl(text) => texts.push(&**text),
            }
        }
        let stages = Stages::gather(binaries, Vec::new(), options, &mut |kind, loose, module| {
            let own = Vec::from_iter(texts.iter().copied().filter(|text| text.stage.kind == kind));
            (!own.is_empty()).then(|| join(&mut self.fronts.text, &own, loose, module))
        })?;
        if let Some(odd) = stages.modules.iter().position(|it| is_for_opengl(it) != is_for_opengl(&stages.modules[0])) {
            return Err(mixed_rules(&stages.stages[odd], &stages.stages[0]));
        }
        let first = &stages.stages[0];
        if options.target == Target::Essl
            && !options.link.separable
            && !matches!(first.kind, Kind::Vertex | Kind::Compute)
        {
            return Err(refusal(
                &first.name,
                "OpenGL ES has no fixed-function vertex stage; add one, or link this as separable",
            ));
        }
        let mut linked = stages.link(self, options)?;
        linked.settle_interface(options)?;
        Ok(linked)
    }
}

fn mixed_rules(odd: &Stage, first: &Stage) -> Error {
    let advice = "compile both for one environment";
    refusal(&odd.name, format_args!("this and {} follow the rules of different APIs; {advice}", first.name))
}

/// Makes a stage of its objects. Its warnings are only those that the objects have not given.
fn join(
    frontend: &mut Frontend,
    texts: &[&Text],
    loose: &mut LooseUniforms,
    module: &mut Module,
) -> Result<Stage, Error> {
    let Text { stage, options, .. } = texts[0];
    if let [Text { whole: Some(whole), .. }] = texts {
        module.copy_from(whole);
        return Ok(Stage { warnings: Vec::new(), ..stage.clone() });
    }
    let rules = |text: &Text| glsl::environment(&text.options, stage.kind.model()) == Environment::OpenGl;
    if let Some(odd) = texts.iter().find(|text| rules(text) != rules(texts[0])) {
        return Err(mixed_rules(&odd.stage, stage));
    }
    let (first, units) =
        (Source::glsl("", stage.kind).named(&stage.name), Vec::from_iter(texts.iter().map(|it| &it.unit)));
    let options = Options { lenient: texts.iter().any(|text| text.options.lenient), ..options.clone() };
    let is_new = |new: &Diagnostic| {
        let mut old = texts.iter().flat_map(|text| &text.stage.warnings);
        !old.any(|old| (&old.message, &old.position) == (&new.message, &new.position))
    };
    let mut warnings = glsl::join_units(frontend, (&first, &units), &options, loose, module)?;
    warnings.retain(is_new);
    Ok(Stage::new(stage.kind, &stage.name, Some(Arc::new(frontend.sources().clone())), warnings))
}
