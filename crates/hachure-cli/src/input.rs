//! The options that say how to read a shader, which several commands share.

use crate::applicable::Need;
use crate::files;
use crate::includes::Includes;
use crate::macros::Macros;
use crate::report::Failure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hachure::images::Widen;
use hachure::pasted::Dialect;
use hachure::reflection::Reflection;
use hachure::{Child, Compiler, Environment, Kind, Language, Options, Source, SpecValue, Target};
use std::convert::Infallible;
use std::path::{Path, PathBuf};

const LANGUAGES: &[(&str, Language)] =
    &[("spv", Language::Spirv), ("sksl", Language::Sksl), ("glsl", Language::Glsl), ("ir", Language::Ir)];

/// The versions of GLSL ES. Desktop GLSL has none of these numbers.
const ESSL_VERSIONS: [u32; 4] = [100, 300, 310, 320];

/// What each file extension says about its contents.
const EXTENSIONS: &[(&str, (Language, Option<Kind>))] = &[
    ("spv", (Language::Spirv, None)),
    ("ir", (Language::Ir, None)),
    ("glsl", (Language::Glsl, None)),
    ("vert", (Language::Glsl, Some(Kind::Vertex))),
    ("tesc", (Language::Glsl, Some(Kind::TessControl))),
    ("tese", (Language::Glsl, Some(Kind::TessEvaluation))),
    ("geom", (Language::Glsl, Some(Kind::Geometry))),
    ("frag", (Language::Glsl, Some(Kind::Fragment))),
    ("comp", (Language::Glsl, Some(Kind::Compute))),
    ("task", (Language::Glsl, Some(Kind::Task))),
    ("mesh", (Language::Glsl, Some(Kind::Mesh))),
    ("rgen", (Language::Glsl, Some(Kind::RayGeneration))),
    ("rint", (Language::Glsl, Some(Kind::Intersection))),
    ("rahit", (Language::Glsl, Some(Kind::AnyHit))),
    ("rchit", (Language::Glsl, Some(Kind::ClosestHit))),
    ("rmiss", (Language::Glsl, Some(Kind::Miss))),
    ("rcall", (Language::Glsl, Some(Kind::Callable))),
    ("vsh", (Language::Glsl, Some(Kind::Vertex))),
    ("gsh", (Language::Glsl, Some(Kind::Geometry))),
    ("fsh", (Language::Glsl, Some(Kind::Fragment))),
    ("csh", (Language::Glsl, Some(Kind::Compute))),
    ("sksl", (Language::Sksl, None)),
    ("agsl", (Language::Sksl, None)),
    ("rts", (Language::Sksl, Some(Kind::Shader))),
    ("rtcf", (Language::Sksl, Some(Kind::ColorFilter))),
    ("rtb", (Language::Sksl, Some(Kind::Blender))),
    ("compute", (Language::Sksl, Some(Kind::Compute))),
];

/// The value that a table has for a name.
pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(each, _)| *each == name).map(|&(_, value)| value)
}

/// The name that a table has for a value.
pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|(_, each)| *each == value).map_or("", |&(name, _)| name)
}

/// Parses one of a table's names.
pub fn one_of<T: Copy + Send + Sync>(table: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(table.iter().map(|&(name, _)| name))
        .try_map(|name| look_up(table, &name).ok_or("unknown"))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct InputOptions {
    /// The input's language [default: by the SPIR-V magic number, then the extension]
    #[arg(long, value_name = "LANGUAGE", value_parser = one_of(LANGUAGES))]
    from: Option<Language>,
    /// The shader's stage, or the kind of an SkSL effect [default: by `#pragma shader_stage`, then the extension]
    #[arg(long, value_parser = one_of(Kind::NAMED))]
    kind: Option<Kind>,
    /// The SPIR-V entry point to keep
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Fix a specialization constant to true, false or a number (repeatable)
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_spec)]
    spec: Vec<(u32, SpecValue)>,
    /// The API whose rules apply to source text and to the SPIR-V made from it. SPIR-V input keeps its own environment
    /// [default: opengl from GLSL to GLSL or ESSL, otherwise vulkan1.1, or vulkan1.2 for a stage that needs it]
    #[arg(long, value_parser = one_of(Environment::NAMED))]
    env: Option<Environment>,
    /// Accept, with warnings, code that breaks the language's rules but that desktop drivers or newer versions of SkSL
    /// accept
    #[arg(long)]
    lenient: bool,
    /// The binding of the block that collects uniforms declared outside any block [default: the first free binding of
    /// set 0]
    #[arg(long, value_name = "SET:BINDING", value_parser = parse_binding)]
    uniform_block: Option<(u32, u32)>,
    /// `-Werror` makes every warning an error
    #[arg(short = 'W', value_name = "error", value_parser = ["error"], hide_possible_values = true)]
    warnings: Vec<String>,
    #[command(flatten)]
    macros: Macros,
    /// Read the source as glslang does where the meaning would differ, as in the predefined macros, the integer width
    /// of `#if` and the precision of constants
    #[arg(long, help_heading = "GLSL input")]
    like_glslang: bool,
    /// Set the driver's value of a built-in constant, such as gl_MaxDrawBuffers (repeatable)
    #[arg(long, value_name = "NAME=N", value_parser = crate::gl::parse_named::<i32>, help_heading = "GLSL input")]
    constant: Vec<(String, i32)>,
    /// Also search DIR for included files (repeatable)
    #[arg(short = 'I', value_name = "DIR", help_heading = "GLSL input")]
    include_folders: Vec<PathBuf>,
    /// Give `half` and `short` full precision
    #[arg(long, help_heading = "SkSL input")]
    high_precision: bool,
    /// Add the uniform `sk_RTFlip`, with which the host can flip the y axis
    #[arg(long, help_heading = "SkSL input")]
    flip_y: bool,
    /// The bias that `sample` adds to the level of detail
    #[arg(
        long,
        value_name = "BIAS",
        default_value_t = 0.0,
        allow_negative_numbers = true,
        help_heading = "SkSL input"
    )]
    lod_bias: f32,
    /// Compile an effect as a compute shader that writes the image `sk_Output`
    #[arg(long, help_heading = "SkSL input")]
    as_compute: bool,
    /// Compile the effect in FILE in as the child CHILD. Without FILE, leave that child unbound (repeatable)
    #[arg(long, value_name = "CHILD[=FILE]", value_parser = parse_link, help_heading = "SkSL input")]
    link: Vec<(String, Option<PathBuf>)>,
}

impl InputOptions {
    pub fn apply(&self, options: &mut Options) -> Result<(), Failure> {
        options.entry_point.clone_from(&self.entry);
        options.specializations.clone_from(&self.spec);
        options.environment = self.env;
        options.lenient = self.lenient;
        options.warnings_as_errors = !self.warnings.is_empty();
        options.like_glslang = self.like_glslang;
        options.limits.clone_from(&self.constant);
        self.macros.apply(options);
        options.uniform_block = self.uniform_block;
        options.sksl.high_precision = self.high_precision;
        options.sksl.flip_y = self.flip_y;
        options.sksl.lod_bias = self.lod_bias;
        options.sksl.compute = self.as_compute;
        for (name, path) in &self.link {
            let text = path.as_deref().map(files::read_text).transpose().map_err(Failure::Message)?;
            options.sksl.children.push((name.clone(), text.map_or(Child::Unbound, Child::Effect)));
        }
        Ok(())
    }

    /// The files of the linked effects.
    pub fn linked(&self) -> impl Iterator<Item = &PathBuf> {
        self.link.iter().filter_map(|(_, path)| path.as_ref())
    }

    /// Reads a shader, and gives it the language and the kind that the options or its name say.
    pub fn read(&self, path: &Path) -> Result<Input, Failure> {
        let (bytes, name) = (files::read_shader(path)?, files::input_name(path));
        let by_extension = look_up(EXTENSIONS, &files::extension(path));
        let language = self.from.or_else(|| Language::detect(&bytes)).or(by_extension.map(|(language, _)| language));
        let is_pasted = || Dialect::guess(&bytes).is_some();
        let language = language.or_else(|| is_pasted().then_some(Language::Glsl));
        let language = language.ok_or_else(|| unknown_language(&name, &bytes))?;
        // `water.frag.glsl` says its stage one extension further in.
        let by_stem =
            look_up(EXTENSIONS, &files::extension(&path.with_extension(""))).filter(|_| language == Language::Glsl);
        let fits = |own| own == language || (own, language) == (Language::Glsl, Language::Sksl);
        let implied_kind =
            [by_extension, by_stem].into_iter().flatten().find_map(|(own, kind)| kind.filter(|_| fits(own)));
        let implied_kind =
            implied_kind.or_else(|| (language == Language::Glsl && is_pasted()).then_some(Kind::Fragment));
        Ok(Input { name, bytes, language, kind: self.kind.or(implied_kind), is_kind_given: self.kind.is_some() })
    }

    /// Calls `then` with an input as a source, and adds the files that it includes, even if `then` fails.
    pub fn with_source<T>(&self, input: &Input, included: &mut Vec<PathBuf>, then: impl FnOnce(&Source<'_>) -> T) -> T {
        self.with_sources(std::slice::from_ref(input), included, |sources| then(&sources[0]))
    }

    /// [`InputOptions::with_source`], for several inputs at once.
    pub fn with_sources<T>(
        &self,
        inputs: &[Input],
        included: &mut Vec<PathBuf>,
        then: impl FnOnce(&[Source<'_>]) -> T,
    ) -> T {
        let includes = Includes::new(&self.include_folders);
        let resolve = |name: &str, from: &str| includes.resolve(name, from);
        let result = then(&Vec::from_iter(inputs.iter().map(|input| input.source().includes(&resolve))));
        included.extend(includes.into_files());
        result
    }
}

/// A shader that has been read.
pub struct Input {
    name: String,
    bytes: Vec<u8>,
    language: Language,
    kind: Option<Kind>,
    is_kind_given: bool,
}

impl Input {
    /// Reads an effect that no option describes. It is SkSL unless its contents show otherwise.
    pub fn read_effect(path: &Path) -> Result<Input, Failure> {
        let (bytes, name) = (files::read_shader(path)?, files::input_name(path));
        let is_named_glsl = matches!(look_up(EXTENSIONS, &files::extension(path)), Some((Language::Glsl, _)));
        let is_sksl =
            || Compiler::new().check(&Source::new(Language::Sksl, &bytes), &Options::new(Target::Spirv)).is_ok();
        let language = match Language::detect(&bytes) {
            Some(language) => language,
            None if Dialect::guess(&bytes).is_some() || is_named_glsl && !is_sksl() => Language::Glsl,
            None => Language::Sksl,
        };
        Ok(Input { name, bytes, language, kind: None, is_kind_given: false })
    }

    pub fn source(&self) -> Source<'_> {
        let source = Source::new(self.language, &self.bytes).named(&self.name);
        match self.kind {
            Some(kind) if self.language == Language::Glsl && !self.is_kind_given => source.default_kind(kind),
            Some(kind) => source.kind(kind),
            None => source,
        }
    }

    /// Whether it gives an option what that needs, if the need has to do with shaders.
    pub fn meets(&self, need: Need, options: &Options) -> Option<bool> {
        let (is_glsl, is_sksl) = (self.language == Language::Glsl, self.language == Language::Sksl);
        let is_effect = |kind| matches!(kind, Kind::Shader | Kind::ColorFilter | Kind::Blender);
        let (is_code, is_text) = (options.target != Target::Ir, matches!(options.target, Target::Essl | Target::Glsl));
        let is_platform = matches!(options.target, Target::Hlsl | Target::Msl | Target::Wgsl);
        const FRAGMENT_KINDS: [&str; 4] = ["frag", "shader", "color-filter", "blender"];
        Some(match need {
            Need::SpirvInput => !is_glsl && !is_sksl,
            Need::SourceInput => is_glsl || is_sksl,
            Need::Rules => is_glsl || is_sksl || is_text && options.environment == Some(Environment::OpenGl),
            Need::GlslInput => is_glsl,
            Need::FragmentStage => self.may_be(&["frag"]),
            Need::VertexStage => self.may_be(&["vert", "tese", "geom"]),
            Need::FragmentGlsl => is_glsl && self.may_be(&["frag"]),
            Need::VertexGlsl => is_glsl && self.may_be(&["vert", "tesc", "tese", "geom"]),
            Need::SkslInput => is_sksl,
            Need::SpecializableInput => !is_sksl,
            Need::EffectInput | Need::CompiledEffect => is_sksl && self.kind.is_none_or(is_effect),
            Need::GatheredUniforms => {
                is_sksl || is_glsl && options.environment.map_or(!is_text, |rules| rules != Environment::OpenGl)
            }
            Need::StorageImages => {
                let seems_effect = || self.shows(|reflection| reflection.effect.is_some()) == Some(true);
                !is_sksl || options.sksl.compute || !self.kind.map_or_else(seems_effect, is_effect)
            }
            Need::Widening => match &options.widen {
                Widen::Auto => options.target == Target::Essl,
                widen => *widen != Widen::Only(Vec::new()),
            },
            Need::SpirvOutput => options.target == Target::Spirv,
            Need::CodeOutput => is_code,
            Need::TextOutput => is_text,
            Need::VersionOfTarget => ESSL_VERSIONS.contains(&options.gl.version?) == (options.target == Target::Essl),
            Need::Inverting if is_platform && self.may_be(&FRAGMENT_KINDS) => {
                !is_glsl && !is_sksl || options.environment == Some(Environment::OpenGl)
            }
            Need::VertexOutput | Need::Inverting => is_code && self.may_be(&["vert", "tese", "geom", "mesh"]),
            Need::FragmentText => is_text && self.may_be(&FRAGMENT_KINDS),
            Need::Fetching => (is_text || options.target == Target::Msl) && self.may_be(&FRAGMENT_KINDS),
            Need::PlatformOutput => is_platform,
            Need::DrawnVertices => is_platform && self.may_be(&["vert"]),
            Need::HlslOutput => options.target == Target::Hlsl,
            Need::HlslPatches => options.target == Target::Hlsl && self.may_be(&["tesc", "tese"]),
            Need::HlslAttributes => options.target == Target::Hlsl && self.may_be(&["vert"]),
            Need::MslOutput => options.target == Target::Msl,
            Need::WgslOutput => options.target == Target::Wgsl,
            _ => return None,
        })
    }

    /// Whether it may be of a kind with one of these names. Where that cannot be told, compiling will say why.
    fn may_be(&self, kinds: &[&str]) -> bool {
        match (self.kind, self.language) {
            (Some(kind), _) => kinds.contains(&name_of(Kind::NAMED, kind)),
            (None, Language::Sksl) => kinds.contains(&"frag"),
            (None, Language::Glsl) => true,
            (None, _) => {
                self.shows(|it| it.entry_points.iter().any(|entry| kinds.contains(&entry.stage))) != Some(false)
            }
        }
    }

    /// Whether its reflection passes a test, if it compiles with no options.
    fn shows(&self, test: impl FnOnce(&Reflection) -> bool) -> Option<bool> {
        let mut options = Options::new(Target::Spirv);
        (options.optimize, options.reflect) = (false, true);
        Compiler::new().compile(&self.source(), &options).ok()?.reflection().map(test)
    }
}

/// Whether any of some inputs gives an option what that needs.
pub fn any_meets<'a>(inputs: impl IntoIterator<Item = &'a Input>, need: Need, options: &Options) -> Option<bool> {
    inputs.into_iter().try_fold(false, |is_met, input| Some(is_met || input.meets(need, options)?))
}

fn unknown_language(name: &str, bytes: &[u8]) -> Failure {
    // The library's refusal tells what a file seems to be.
    let refusal = Compiler::new().check(&Source::spirv(bytes), &Options::new(Target::Spirv)).err();
    let hint = refusal.and_then(|error| error.diagnostics()[0].help.clone());
    let hint = hint.map(|hint| format!(" ({hint})")).unwrap_or_default();
    Failure::Message(format!("{name}: cannot tell its language from its name, and there is no --from{hint}"))
}

fn parse_spec(text: &str) -> Result<(u32, SpecValue), String> {
    let (id, value) = text.split_once('=').ok_or("expected ID=VALUE, such as 0=1.5")?;
    let id = id.parse().map_err(|_| format!("`{id}` is no specialization constant's id"))?;
    let hexadecimal = value.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
    let parsed = (value.parse().ok().map(SpecValue::Bool))
        .or(hexadecimal.or(value.parse().ok()).map(SpecValue::Int))
        .or(value.parse().ok().map(SpecValue::Float));
    Ok((id, parsed.ok_or_else(|| format!("`{value}` is not true, false or a number"))?))
}

fn parse_binding(text: &str) -> Result<(u32, u32), String> {
    let numbers =
        text.split_once(':').and_then(|(set, binding)| set.parse::<u16>().ok().zip(binding.parse::<u16>().ok()));
    numbers
        .map(|(set, binding)| (set.into(), binding.into()))
        .ok_or_else(|| "expected SET:BINDING, such as 0:1".to_owned())
}

fn parse_link(text: &str) -> Result<(String, Option<PathBuf>), Infallible> {
    Ok(text.split_once('=').map_or((text.to_owned(), None), |(name, path)| (name.to_owned(), Some(path.into()))))
}
