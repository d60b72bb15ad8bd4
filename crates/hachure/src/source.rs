//! What goes in.

use hachure_ir::ExecutionModel;

/// The language of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// A SPIR-V binary, version 1.0 to 1.6, in either byte order.
    Spirv,
    /// SkSL or AGSL: a program or a runtime effect.
    Sksl,
    /// The text form of hachure's IR. It is for debugging, and may change in any release.
    Ir,
}

impl Language {
    /// The language that some bytes are sure to be in. Only SPIR-V can be told so, by its magic number.
    pub fn detect(bytes: &[u8]) -> Option<Language> {
        hachure_spirv::is_spirv(bytes).then_some(Language::Spirv)
    }
}

/// What a shader is for.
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
}

impl Kind {
    /// The stage that it runs as.
    pub(crate) fn model(self) -> ExecutionModel {
        match self {
            Kind::Vertex => ExecutionModel::Vertex,
            Kind::TessControl => ExecutionModel::TessellationControl,
            Kind::TessEvaluation => ExecutionModel::TessellationEvaluation,
            Kind::Geometry => ExecutionModel::Geometry,
            Kind::Fragment | Kind::Shader | Kind::ColorFilter | Kind::Blender => ExecutionModel::Fragment,
            Kind::Compute => ExecutionModel::GLCompute,
        }
    }
}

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
}

impl<'a> Source<'a> {
    /// The contents of a file in some language.
    pub fn new(language: Language, bytes: &'a [u8]) -> Source<'a> {
        Source { language, bytes, name: "shader", kind: None }
    }

    /// A SPIR-V binary. The bytes need no alignment.
    pub fn spirv(bytes: &'a [u8]) -> Source<'a> {
        Source::new(Language::Spirv, bytes)
    }

    /// SkSL text. Unless a [kind](Source::kind) is given, it is the effect that its `main` fits, or else a fragment
    /// program.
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

    /// Sets what diagnostics call it.
    #[must_use]
    pub fn named(self, name: &'a str) -> Source<'a> {
        Source { name, ..self }
    }

    /// Says what it is for. Among several SPIR-V entry points, this picks those of one stage.
    #[must_use]
    pub fn kind(self, kind: Kind) -> Source<'a> {
        Source { kind: Some(kind), ..self }
    }
}
