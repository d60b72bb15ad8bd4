//! What a language offers, and how it behaves. Shared code asks about these, and never which language it is in.

use hachure_ir::{ExecutionModel, Scalar, TypeId};

/// Something that a version of a language, or an extension, has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Always,
    /// A `//` comment that ends in a backslash takes the next line too.
    ContinuedComments,

    // Types.
    Unsigned,
    Double,
    Int64,
    Int16,
    Int8,
    Float16,
    BFloat16,
    FloatE5M2,
    FloatE4M3,
    FloatE2M1,
    /// These say that a narrow type can be computed with, and not only be stored.
    Int16Math,
    Int8Math,
    Float16Math,
    SizedTypeNames,
    LongVectors,
    NonSquareMatrices,
    ArraysOfArrays,
    NestedStructs,

    // Expressions.
    BitOperators,
    FloatSuffix,
    IntToFloat,
    IntToUnsigned,
    ArrayValues,
    /// A struct that holds an array can be assigned, even where an array cannot.
    StructValues,
    ArrayResults,
    ArrayLength,
    OpenArrayLength,
    VectorLength,
    DynamicIndexing,
    DynamicBlockIndexing,
    ScalarSwizzles,
    MatrixFromMatrix,
    ConstantSequences,
    InitializerLists,
    NullInitializers,

    // Statements.
    Switch,
    FreeLoops,
    Discard,
    Demote,
    Terminate,
    Attributes,
    LocalPrototypes,

    // Declarations.
    RunTimeConstants,
    RunTimeGlobals,
    AnyQualifierOrder,
    PrecisionQualifiers,
    OpenArrays,
    MemoryQualifiers,
    VaryingLocations,
    Invariant,
    Centroid,
    Interpolation,
    NoPerspective,
    SampleQualifier,
    Precise,
    InOut,
    Layouts,
    Locations,
    Bindings,
    EnhancedLayouts,
    ScalarLayout,
    UniformBlocks,
    StageBlocks,
    StorageBlocks,
    SharedBlocks,
    UniformInitializers,
    NonUniform,
    Vulkan,
    Legacy,
    FixedFunction,
    Subroutines,
    References,
    ReferenceMath,
    Views,
    DualSource,
    AdvancedBlending,
    FramebufferFetch,
    TileImages,
    DescriptorHeaps,
    Intrinsics,
    // Stages.
    Geometry,
    Tessellation,
    Compute,
    MeshShaders,
    RayTracing,

    // Built-in functions and variables.
    ModernMath,
    Inverse,
    Determinant,
    BitCasts,
    Packing,
    BytePacking,
    BitFields,
    Fma,
    IntegerMix,
    Derivatives,
    DerivativeControl,
    InterpolateAt,
    Streams,
    AtomicCounters,
    AtomicCounterOps,
    FloatAtomics,
    MemoryScopes,
    Vote,
    Barriers,
    FragDepth,
    Subgroups,
    Interlock,
    Clock,
    ClipDistance,
    CullDistance,
    SampleVariables,
    PrimitiveId,
    Viewports,
    VertexLayer,
    DrawParameters,
    Multiview,
    DeviceGroup,
    HelperInvocation,
    StencilExport,
    IntegerDot,
    TrinaryMinMax,
    Expectations,
    Ballot,
    Barycentrics,
    ComputeDerivatives,
    /// These say that the source has the feature from NVIDIA's extension, which SPIR-V then names too.
    NvBarycentrics,
    NvComputeDerivatives,
    ViewportMasks,
    ShadingRate,
    FragmentDensity,
    DebugPrint,
    AccelerationStructures,
    RayQueries,
    RayCullMask,
    PositionFetch,
    PrimitiveCulling,
    Micromaps,
    HitObjects,
    CooperativeMatrices,
    /// Tensors, and the operations on cooperative matrices that take a function.
    Tensors,
    VectorDecoding,
    BoundingBox,
    WholeArrayInputs,

    // Textures and images.
    ModernTextures,
    Textures1D,
    Textures3D,
    ShadowTextures,
    ArrayTextures,
    RectangleTextures,
    BufferTextures,
    MultisampleTextures,
    CubeArrayTextures,
    Gather,
    QueryLod,
    QueryLevels,
    QuerySamples,
    SparseTextures,
    ShadowLod,
    SamplerlessTextures,
    Images,
    Int64Images,
    ExternalTextures,
    VariableOffsets,
    UnindexedAttachments,
    SamplesIdentical,
}

/// Whether this build has Vulkan's newer stages and extensions. As a constant, it lets the compiler drop their code.
pub const EXTRAS: bool = cfg!(feature = "vulkan-extras");

impl Feature {
    /// Whether this build has it.
    #[inline(always)]
    pub const fn is_built(self) -> bool {
        use Feature::*;
        EXTRAS
            || !matches!(self, BFloat16 | FloatE5M2 | FloatE4M3 | FloatE2M1 | LongVectors | Tensors | VectorDecoding)
                && !matches!(self, TileImages | DescriptorHeaps | Intrinsics | MeshShaders)
                && !matches!(self, RayTracing | RayCullMask | PositionFetch | Micromaps | HitObjects)
    }
}

/// A set of features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features([u64; 3]);

impl Features {
    pub const fn of(features: &[Feature]) -> Features {
        Features([0; 3]).with(&[Feature::Always]).with(features)
    }

    #[must_use]
    pub const fn with(mut self, mut features: &[Feature]) -> Features {
        while let [first, rest @ ..] = features {
            self.0[*first as usize / 64] |= 1 << (*first as u32 % 64);
            features = rest;
        }
        self
    }

    #[must_use]
    pub fn union(self, other: Features) -> Features {
        Features(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline(always)]
    pub fn has(self, feature: Feature) -> bool {
        feature.is_built() && self.0[feature as usize / 64] >> (feature as u32 % 64) & 1 != 0
    }

    /// The 32-bit type to compute with in place of a narrow one, if that can only be stored.
    #[inline]
    pub fn stand_in(self, ty: TypeId) -> Option<TypeId> {
        let (needs, wide) = match ty.scalar()? {
            Scalar::F16 => (Feature::Float16Math, Scalar::F32),
            Scalar::I16 => (Feature::Int16Math, Scalar::I32),
            Scalar::U16 => (Feature::Int16Math, Scalar::U32),
            Scalar::I8 => (Feature::Int8Math, Scalar::I32),
            Scalar::U8 => (Feature::Int8Math, Scalar::U32),
            _ => return None,
        };
        (!self.has(needs)).then(|| ty.with_scalar(wide))
    }
}

bitflags::bitflags! {
    /// The points on which languages behave differently.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Rules: u32 {
        /// Precision is part of a type, and a literal takes the type that its place needs.
        const GRADED_TYPES = 1;
        /// Precision qualifiers have an effect.
        const DECLARED_PRECISION = 1 << 1;
        /// Nothing is computed at reduced precision.
        const HIGH_PRECISION = 1 << 2;
        /// A swizzle may hold `0`, `1` and `LTRB`.
        const RICH_SWIZZLES = 1 << 3;
        /// A constructor takes exactly the scalars that it needs.
        const EXACT_CONSTRUCTORS = 1 << 4;
        /// A constant must fit its type and is never infinite, and none divides by zero.
        const CHECKED_CONSTANTS = 1 << 5;
        /// A function must return its value and set its outputs, even if nothing calls it.
        const CHECKED_FUNCTIONS = 1 << 6;
        /// A declaration needs a name and braces around it, and a loop's body is a scope of its own.
        const BRACED_SCOPES = 1 << 7;
        /// A compound assignment reads its target before it evaluates its right side.
        const TARGET_FIRST = 1 << 8;
        /// Variables without an initializer start as zero.
        const ZEROED_VARIABLES = 1 << 9;
        /// What drivers let through is a warning, not an error.
        const LENIENT = 1 << 10;
        /// A variable and a function of one scope may share a name.
        const SEPARATE_FUNCTION_NAMES = 1 << 11;
        /// The offsets of a block's members need not increase.
        const ANY_OFFSET_ORDER = 1 << 12;
        /// An input or uniform may be changed, which changes a copy.
        const WRITABLE_INPUTS = 1 << 13;
        /// The overload that is called must fit no argument worse than another does.
        const DOMINANT_OVERLOADS = 1 << 14;
        /// A unary plus gives its operand itself, so it can be assigned.
        const TRANSPARENT_PLUS = 1 << 15;
        /// `continue` cannot leave a `switch`.
        const CLOSED_SWITCHES = 1 << 16;
        /// A function's body is a scope of its own, so its variables may hide the parameters.
        const BODY_SCOPES = 1 << 17;
        /// A float needs a point or an exponent, even with a suffix.
        const POINTED_FLOATS = 1 << 18;
        /// A sampler or an image has no precision unless the language or the source gives it one.
        const TEXTURE_PRECISION = 1 << 19;
        /// Constant expressions of floats are computed with doubles.
        const WIDE_CONSTANTS = 1 << 24;
        /// A variable that is passed to a function is read only after all the arguments have been evaluated.
        const LATE_ARGUMENTS = 1 << 25;
        /// From SPIR-V 1.6 on, `discard` leaves a helper invocation running.
        const DEMOTING_DISCARD = 1 << 26;
    }
}

bitflags::bitflags! {
    /// A set of stages.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Stages: u16 {
        const VERTEX = 1;
        const CONTROL = 2;
        const EVALUATION = 4;
        const GEOMETRY = 8;
        const FRAGMENT = 16;
        const COMPUTE = 32;
        const TASK = 1 << 6;
        const MESH = 1 << 7;
        const RAY_GENERATION = 1 << 8;
        const INTERSECTION = 1 << 9;
        const ANY_HIT = 1 << 10;
        const CLOSEST_HIT = 1 << 11;
        const MISS = 1 << 12;
        const CALLABLE = 1 << 13;
    }
}

/// The execution model and the name of each stage, in the order of their bits.
const STAGES: [(ExecutionModel, &str); 14] = [
    (ExecutionModel::Vertex, "a vertex"),
    (ExecutionModel::TessellationControl, "a tessellation control"),
    (ExecutionModel::TessellationEvaluation, "a tessellation evaluation"),
    (ExecutionModel::Geometry, "a geometry"),
    (ExecutionModel::Fragment, "a fragment"),
    (ExecutionModel::GLCompute, "a compute"),
    (ExecutionModel::TaskEXT, "a task"),
    (ExecutionModel::MeshEXT, "a mesh"),
    (ExecutionModel::RayGenerationKHR, "a ray generation"),
    (ExecutionModel::IntersectionKHR, "an intersection"),
    (ExecutionModel::AnyHitKHR, "an any-hit"),
    (ExecutionModel::ClosestHitKHR, "a closest-hit"),
    (ExecutionModel::MissKHR, "a miss"),
    (ExecutionModel::CallableKHR, "a callable"),
];

impl Stages {
    /// The stages that run in workgroups.
    pub const GROUPED: Stages = Stages::COMPUTE.union(Stages::TASK).union(Stages::MESH);
    /// The stages of a ray tracing pipeline.
    pub const RAYS: Stages = Stages::from_bits_truncate(!(Stages::RAY_GENERATION.bits() - 1));
    /// Those that can trace a ray.
    pub const TRACING: Stages = Stages::RAY_GENERATION.union(Stages::CLOSEST_HIT).union(Stages::MISS);
    /// Those that are given a hit.
    pub const HIT: Stages = Stages::ANY_HIT.union(Stages::CLOSEST_HIT);

    /// The set of one stage.
    pub fn of(model: ExecutionModel) -> Stages {
        Stages::from_bits_truncate(STAGES.iter().position(|row| row.0 == model).map_or(0, |bit| 1 << bit))
    }

    /// What the first of them is called, with its article.
    pub fn name(self) -> &'static str {
        STAGES.get(self.bits().trailing_zeros() as usize).map_or("an unknown", |row| row.1)
    }

    /// The same, without the article.
    pub fn noun(self) -> &'static str {
        self.name().split_once(' ').map_or("", |(_, noun)| noun)
    }
}
