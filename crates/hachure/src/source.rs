//! What goes in.

use crate::Include;
use hachure_ir::ExecutionModel;

/// The language of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// A SPIR-V binary, version 1.0 to 1.6, in either byte order.
    Spirv,
    /// SkSL or AGSL: a program or a runtime effect.
    Sksl,
    /// GLSL 1.10 to 4.60, or GLSL ES 1.00 to 3.20. It needs a [kind](Source::kind) or `#pragma shader_stage`.
    Glsl,
    /// The text form of hachure's IR. It is for debugging, and may change in any release.
    Ir,
}

impl Language {
    /// Detects the language from the contents of a file. Only SPIR-V can be detected, by its magic number.
    pub fn detect(bytes: &[u8]) -> Option<Language> {
        hachure_spirv::is_spirv(bytes).then_some(Language::Spirv)
    }
}

/// The pipeline stage of a shader, or the kind of an SkSL runtime effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A vertex shader.
    Vertex,
    /// A tessellation control shader.
    TessControl,
    /// A tessellation evaluation shader.
    TessEvaluation,
    /// A geometry shader.
    Geometry,
    /// A fragment shader.
    Fragment,
    /// A compute shader.
    Compute,
    /// An SkSL runtime shader: `half4 main(float2 position)`.
    Shader,
    /// An SkSL runtime colour filter: `half4 main(half4 color)`.
    ColorFilter,
    /// An SkSL runtime blender: `half4 main(half4 src, half4 dst)`.
    Blender,
    /// A task shader.
    Task,
    /// A mesh shader.
    Mesh,
    /// A ray generation shader.
    RayGeneration,
    /// An intersection shader.
    Intersection,
    /// An any-hit shader.
    AnyHit,
    /// A closest-hit shader.
    ClosestHit,
    /// A miss shader.
    Miss,
    /// A callable shader.
    Callable,
}

impl Kind {
    /// Each kind with its name, as `--kind` takes it. That of a stage is its usual file extension.
    pub const NAMED: &[(&str, Kind)] = &[
        ("vert", Kind::Vertex),
        ("tesc", Kind::TessControl),
        ("tese", Kind::TessEvaluation),
        ("geom", Kind::Geometry),
        ("frag", Kind::Fragment),
        ("comp", Kind::Compute),
        ("task", Kind::Task),
        ("mesh", Kind::Mesh),
        ("rgen", Kind::RayGeneration),
        ("rint", Kind::Intersection),
        ("rahit", Kind::AnyHit),
        ("rchit", Kind::ClosestHit),
        ("rmiss", Kind::Miss),
        ("rcall", Kind::Callable),
        ("shader", Kind::Shader),
        ("color-filter", Kind::ColorFilter),
        ("blender", Kind::Blender),
    ];

    /// The kind of GLSL for a stage.
    pub(crate) fn of(model: ExecutionModel) -> Option<Kind> {
        use Kind::*;
        let graphics = [Vertex, TessControl, TessEvaluation, Geometry, Fragment, Compute, Task, Mesh];
        let rays = [RayGeneration, Intersection, AnyHit, ClosestHit, Miss, Callable];
        graphics.into_iter().chain(rays).find(|kind| kind.model() == model)
    }

    /// The stage that it runs as.
    pub(crate) fn model(self) -> ExecutionModel {
        match self {
            Kind::Vertex => ExecutionModel::Vertex,
            Kind::TessControl => ExecutionModel::TessellationControl,
            Kind::TessEvaluation => ExecutionModel::TessellationEvaluation,
            Kind::Geometry => ExecutionModel::Geometry,
            Kind::Fragment | Kind::Shader | Kind::ColorFilter | Kind::Blender => ExecutionModel::Fragment,
            Kind::Compute => ExecutionModel::GLCompute,
            Kind::Task => ExecutionModel::TaskEXT,
            Kind::Mesh => ExecutionModel::MeshEXT,
            Kind::RayGeneration => ExecutionModel::RayGenerationKHR,
            Kind::Intersection => ExecutionModel::IntersectionKHR,
            Kind::AnyHit => ExecutionModel::AnyHitKHR,
            Kind::ClosestHit => ExecutionModel::ClosestHitKHR,
            Kind::Miss => ExecutionModel::MissKHR,
            Kind::Callable => ExecutionModel::CallableKHR,
        }
    }

    /// Whether an entry point of some stage is of this kind. SPIR-V has NVIDIA's task and mesh stages too.
    pub(crate) fn runs_as(self, model: ExecutionModel) -> bool {
        self.model() == model
            || matches!((self, model), (Kind::Task, ExecutionModel::TaskNV) | (Kind::Mesh, ExecutionModel::MeshNV))
    }
}

/// A function that finds the file for a GLSL `#include`. Its arguments are the name as written in the directive, and
/// the name of the including file.
///
/// It returns the file's resolved name, which diagnostics use, and the file's contents. If there is no such file, it
/// returns the reason.
pub type Resolver<'a> = dyn Fn(&str, &str) -> Result<(String, Vec<u8>), String> + Sync + 'a;

/// A [`Resolver`] that gets the details of the `#include`, such as whether the name is in quotes or in angle brackets.
pub type RequestResolver<'a> = dyn Fn(&Include<'_>) -> Result<(String, Vec<u8>), String> + Sync + 'a;

/// A shader to compile.
///
/// ```
/// use hachure::{Kind, Source};
///
/// # let bytes = [];
/// let source = Source::spirv(&bytes).named("water.spv").kind(Kind::Fragment);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub(crate) language: Language,
    pub(crate) bytes: &'a [u8],
    pub(crate) name: &'a str,
    pub(crate) kind: Option<Kind>,
    pub(crate) default_kind: Option<Kind>,
    pub(crate) resolver: Option<hachure_lang::glsl::Resolver<'a>>,
}

impl<'a> Source<'a> {
    /// A source with the contents of a file in the given language.
    pub fn new(language: Language, bytes: &'a [u8]) -> Source<'a> {
        Source { language, bytes, name: "shader", kind: None, default_kind: None, resolver: None }
    }

    /// A SPIR-V binary. The bytes need no alignment.
    pub fn spirv(bytes: &'a [u8]) -> Source<'a> {
        Source::new(Language::Spirv, bytes)
    }

    /// A SPIR-V binary as words, such as those of [`Output::spirv`](crate::Output::spirv).
    pub fn spirv_words(words: &'a [u32]) -> Source<'a> {
        Source::spirv(bytemuck::cast_slice(words))
    }

    /// SkSL text. Unless a [kind](Source::kind) is given, the signature of `main` determines which kind of effect it
    /// is. If `main` fits no effect, the source is a fragment program.
    ///
    /// ```
    /// use hachure::{Compiler, Options, Source, Target};
    ///
    /// let effect = "uniform shader image; half4 main(float2 p) { return image.eval(p).bgra; }";
    /// let output = Compiler::new().compile(&Source::sksl(effect), &Options::new(Target::Spirv))?;
    /// assert!(output.spirv().is_some());
    /// # Ok::<(), hachure::Error>(())
    /// ```
    pub fn sksl(text: &'a str) -> Source<'a> {
        Source::new(Language::Sksl, text.as_bytes())
    }

    /// GLSL text for one stage.
    ///
    /// ```
    /// use hachure::{Compiler, Kind, Options, Source, Target};
    ///
    /// let text = "uniform sampler2D tex; varying vec2 uv; void main() { gl_FragColor = texture2D(tex, uv); }";
    /// let output = Compiler::new().compile(&Source::glsl(text, Kind::Fragment), &Options::new(Target::Spirv))?;
    /// assert!(output.spirv().is_some());
    /// # Ok::<(), hachure::Error>(())
    /// ```
    pub fn glsl(text: &'a str, kind: Kind) -> Source<'a> {
        Source::new(Language::Glsl, text.as_bytes()).kind(kind)
    }

    /// Sets the function that finds the files for GLSL's `#include`. hachure does not read files itself.
    ///
    /// ```
    /// use hachure::{Compiler, Kind, Options, Source, Target};
    ///
    /// let resolve = |name: &str, _from: &str| match name {
    ///     "tint.glsl" => Ok((name.to_owned(), b"const vec4 TINT = vec4(1.0);".to_vec())),
    ///     _ => Err("there is no such file".to_owned()),
    /// };
    /// let text = "#include \"tint.glsl\"\nvoid main() { gl_FragColor = TINT; }";
    /// let source = Source::glsl(text, Kind::Fragment).includes(&resolve);
    /// Compiler::new().compile(&source, &Options::new(Target::Spirv))?;
    /// # Ok::<(), hachure::Error>(())
    /// ```
    #[must_use]
    pub fn includes(self, resolver: &'a Resolver<'a>) -> Source<'a> {
        Source { resolver: Some(hachure_lang::glsl::Resolver::ByName(resolver)), ..self }
    }

    /// Like [`Source::includes`], but with a resolver that gets the details of each `#include`.
    #[must_use]
    pub fn includes_by_request(self, resolver: &'a RequestResolver<'a>) -> Source<'a> {
        Source { resolver: Some(hachure_lang::glsl::Resolver::ByRequest(resolver)), ..self }
    }

    /// Sets the name that diagnostics use for this source. The default is `shader`.
    #[must_use]
    pub fn named(self, name: &'a str) -> Source<'a> {
        Source { name, ..self }
    }

    /// Sets the stage, or the kind of effect. For a SPIR-V module with several entry points, this selects those of that
    /// stage.
    #[must_use]
    pub fn kind(self, kind: Kind) -> Source<'a> {
        Source { kind: Some(kind), ..self }
    }

    /// Sets the stage of GLSL that has no `#pragma shader_stage`. To override the pragma as well, use [`Source::kind`].
    #[must_use]
    pub fn default_kind(self, kind: Kind) -> Source<'a> {
        Source { default_kind: Some(kind), ..self }
    }
}
