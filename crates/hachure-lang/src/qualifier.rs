//! What stands before the type in a declaration.

use crate::Span;
use crate::feature::Feature;
use crate::names::Table;
use hachure_ir::{ExecutionMode, ImageFormat, Scope};
use smallvec::SmallVec;

bitflags::bitflags! {
    /// The qualifiers that are one word. Each is named as it is spelled.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Words: u64 {
        const CONST = 1;
        const IN = 1 << 1;
        const OUT = 1 << 2;
        const UNIFORM = 1 << 3;
        const BUFFER = 1 << 4;
        const SHARED = 1 << 5;
        const WORKGROUP = 1 << 6;
        const ATTRIBUTE = 1 << 7;
        const VARYING = 1 << 8;
        const CENTROID = 1 << 9;
        const SAMPLE = 1 << 10;
        const PATCH = 1 << 11;
        const FLAT = 1 << 12;
        const SMOOTH = 1 << 13;
        const NOPERSPECTIVE = 1 << 14;
        const INVARIANT = 1 << 15;
        const PRECISE = 1 << 16;
        const COHERENT = 1 << 17;
        const VOLATILE = 1 << 18;
        const RESTRICT = 1 << 19;
        const READONLY = 1 << 20;
        const WRITEONLY = 1 << 21;
        const LOWP = 1 << 22;
        const MEDIUMP = 1 << 23;
        const HIGHP = 1 << 24;
        const NONUNIFORM = 1 << 25;
        const INLINE = 1 << 26;
        const NOINLINE = 1 << 27;
        const LAYOUT = 1 << 28;
        const PERVERTEX = 1 << 29;
        const DEVICECOHERENT = 1 << 30;
        const QUEUEFAMILYCOHERENT = 1 << 31;
        const WORKGROUPCOHERENT = 1 << 32;
        const SUBGROUPCOHERENT = 1 << 33;
        const NONPRIVATE = 1 << 34;
        const SHADERCALLCOHERENT = 1 << 35;
        const PERPRIMITIVE_EXT = 1 << 36;
        const SPIRV_BY_REFERENCE = 1 << 37;
        const SPIRV_LITERAL = 1 << 38;
        const TASK_PAYLOAD_SHARED_EXT = 1 << 39;
        const RAY_PAYLOAD_EXT = 1 << 40;
        const RAY_PAYLOAD_IN_EXT = 1 << 41;
        const HIT_ATTRIBUTE_EXT = 1 << 42;
        const CALLABLE_DATA_EXT = 1 << 43;
        const CALLABLE_DATA_IN_EXT = 1 << 44;
        const HIT_OBJECT_ATTRIBUTE_EXT = 1 << 45;
        const TILE_IMAGE_EXT = 1 << 46;
        const SPIRV_STORAGE_CLASS = 1 << 47;
        const SPIRV_INSTRUCTION = 1 << 48;
        const SPIRV_EXECUTION_MODE = 1 << 49;
        const SPIRV_EXECUTION_MODE_ID = 1 << 50;
        const SPIRV_DECORATE = 1 << 51;
        const SPIRV_DECORATE_ID = 1 << 52;
        const SPIRV_DECORATE_STRING = 1 << 53;
    }
}

impl Words {
    pub const INOUT: Words = Words::IN.union(Words::OUT);
    /// Those that name a storage class which only SPIR-V has.
    pub const CLASSES: Words = Words::run(Words::TASK_PAYLOAD_SHARED_EXT, Words::SPIRV_STORAGE_CLASS);
    pub const STORAGE: Words = Words::run(Words::IN, Words::VARYING).union(Words::CLASSES);
    /// Those that take operands of SPIR-V in parentheses.
    pub const INTRINSICS: Words = Words::run(Words::SPIRV_STORAGE_CLASS, Words::SPIRV_DECORATE_STRING);
    pub const AUXILIARY: Words = Words::CENTROID.union(Words::SAMPLE).union(Words::PATCH);
    pub const INTERPOLATION: Words = Words::FLAT.union(Words::SMOOTH).union(Words::NOPERSPECTIVE);
    /// `coherent`, and its kin that name a scope.
    pub const COHERENCE: Words = Words::COHERENT
        .union(Words::DEVICECOHERENT)
        .union(Words::QUEUEFAMILYCOHERENT)
        .union(Words::WORKGROUPCOHERENT)
        .union(Words::SUBGROUPCOHERENT)
        .union(Words::SHADERCALLCOHERENT);
    /// What says that other invocations see some memory.
    pub const SHARING: Words = Words::COHERENCE.union(Words::NONPRIVATE);
    pub const MEMORY: Words = Words::run(Words::COHERENT, Words::WRITEONLY).union(Words::SHARING);
    pub const PRECISION: Words = Words::LOWP.union(Words::MEDIUMP).union(Words::HIGHP);

    const fn run(first: Words, last: Words) -> Words {
        Words::from_bits_retain(last.bits() * 2 - first.bits())
    }

    /// The spelling of the first of them.
    pub fn spelling(self) -> String {
        let name = self.iter_names().next().map_or("", |(name, _)| name);
        let Some(stem) = name.strip_suffix("_EXT") else { return name.to_ascii_lowercase() };
        let mut text = String::new();
        for part in stem.split('_') {
            let (capital, rest) = part.split_at(usize::from(!text.is_empty()));
            text = text + capital + &rest.to_ascii_lowercase();
        }
        text + "EXT"
    }
}

/// How far the qualifiers make memory coherent under Vulkan's memory model, from the widest scope to none.
///
/// While a stage is being made, the operand of a `Coherent` decoration is its row here, unless that is [`USUAL_REACH`].
pub const REACHES: [(Words, Option<Scope>); 6] = [
    (Words::DEVICECOHERENT, Some(Scope::Device)),
    (Words::COHERENT.union(Words::VOLATILE).union(Words::QUEUEFAMILYCOHERENT), Some(Scope::QueueFamily)),
    (Words::SHADERCALLCOHERENT, Some(Scope::ShaderCallKHR)),
    (Words::WORKGROUPCOHERENT, Some(Scope::Workgroup)),
    (Words::SUBGROUPCOHERENT, Some(Scope::Subgroup)),
    (Words::NONPRIVATE, None),
];
pub const USUAL_REACH: usize = 1;

/// The precision of a value, where it is not part of the type. That of an operation is the greatest of its operands'.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    #[default]
    None,
    Relaxed,
    High,
}

/// What a layout qualifier sets. Those that exclude each other share a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Location,
    Component,
    Index,
    Binding,
    Set,
    Offset,
    Align,
    PushConstant,
    Heap,
    HeapStride,
    ShaderRecord,
    PrimitiveCulling,
    InputAttachment,
    ConstantId,
    Reference,
    ReferenceAlign,
    XfbBuffer,
    XfbOffset,
    XfbStride,
    Stream,
    ViewportRelative,
    /// One of the values in [`packing`].
    Packing,
    /// 1 for `row_major`, 0 for `column_major`.
    RowMajor,
    /// An [`ImageFormat`].
    Format,
    /// The format of a storage image by its size: 16 times the number of channels, plus the bytes of one.
    TexelSize,
    Color,
    /// A back end that SkSL addresses a declaration to.
    Backend,
    LocalSize(u8),
    LocalSizeId(u8),
    MaxVertices,
    MaxPrimitives,
    Vertices,
    Invocations,
    Views,
    /// Whether advanced blend equations are allowed. To allow one is to allow all.
    AdvancedBlending,
    /// The following hold an [`ExecutionMode`].
    Primitive,
    Spacing,
    Winding,
    PointMode,
    Depth,
    EarlyTests,
    PostDepthCoverage,
    Interlock,
    Origin,
    PixelCenter,
    FullQuads,
    QuadDerivatives,
    DerivativeGroup,
    Reconvergence,
    UniformFlow,
    /// For the colours, the depth and the stencil.
    UnorderedReads(u8),
    /// The following hold what an intrinsic qualifier has in its parentheses: a storage class, or a place in a list.
    StorageClass,
    Instruction,
    Decorations,
}

impl Key {
    /// Whether it is set by a qualifier other than `layout`.
    pub fn is_intrinsic(self) -> bool {
        matches!(self, Key::StorageClass | Key::Instruction | Key::Decorations)
    }
}

/// The values of [`Key::Packing`].
pub mod packing {
    pub const STD140: u32 = 0;
    pub const STD430: u32 = 1;
    pub const SCALAR: u32 = 2;
}

/// A layout qualifier: what it sets, its value unless the source gives one, and what it needs.
pub type LayoutWord = (Key, Option<u32>, Feature);

const fn number(key: Key, needs: Feature) -> LayoutWord {
    (key, None, needs)
}

const fn choice(key: Key, value: u32, needs: Feature) -> LayoutWord {
    (key, Some(value), needs)
}

const fn mode(key: Key, mode: ExecutionMode) -> LayoutWord {
    (key, Some(mode.0), Feature::Always)
}

const fn derivatives(group: ExecutionMode) -> LayoutWord {
    choice(Key::DerivativeGroup, group.0, Feature::ComputeDerivatives)
}

const fn unordered_reads(aspect: u8) -> LayoutWord {
    let mode = ExecutionMode::NonCoherentColorAttachmentReadEXT.0 + aspect as u32;
    choice(Key::UnorderedReads(aspect), mode, Feature::TileImages)
}

static LAYOUT_WORDS: Table<LayoutWord> = Table::new(&[
    ("location", number(Key::Location, Feature::Locations)),
    ("component", number(Key::Component, Feature::EnhancedLayouts)),
    ("index", number(Key::Index, Feature::Locations)),
    ("binding", number(Key::Binding, Feature::Bindings)),
    ("set", number(Key::Set, Feature::Always)),
    ("offset", number(Key::Offset, Feature::Always)),
    ("align", number(Key::Align, Feature::Always)),
    ("push_constant", choice(Key::PushConstant, 1, Feature::Vulkan)),
    ("descriptor_heap", choice(Key::Heap, 1, Feature::DescriptorHeaps)),
    ("descriptor_stride", number(Key::HeapStride, Feature::DescriptorHeaps)),
    ("shaderRecordEXT", choice(Key::ShaderRecord, 1, Feature::RayTracing)),
    ("primitive_culling", choice(Key::PrimitiveCulling, 1, Feature::PrimitiveCulling)),
    ("input_attachment_index", number(Key::InputAttachment, Feature::Vulkan)),
    ("constant_id", number(Key::ConstantId, Feature::Always)),
    ("buffer_reference", choice(Key::Reference, 1, Feature::References)),
    ("buffer_reference_align", number(Key::ReferenceAlign, Feature::References)),
    ("num_views", number(Key::Views, Feature::Views)),
    ("xfb_buffer", number(Key::XfbBuffer, Feature::EnhancedLayouts)),
    ("xfb_offset", number(Key::XfbOffset, Feature::EnhancedLayouts)),
    ("xfb_stride", number(Key::XfbStride, Feature::EnhancedLayouts)),
    ("stream", number(Key::Stream, Feature::Streams)),
    ("viewport_relative", choice(Key::ViewportRelative, 1, Feature::ViewportMasks)),
    // The host asks the driver for the offsets in these two, so any layout will do.
    ("shared", choice(Key::Packing, packing::STD140, Feature::Always)),
    ("packed", choice(Key::Packing, packing::STD140, Feature::Always)),
    ("std140", choice(Key::Packing, packing::STD140, Feature::Always)),
    ("std430", choice(Key::Packing, packing::STD430, Feature::Always)),
    ("scalar", choice(Key::Packing, packing::SCALAR, Feature::ScalarLayout)),
    ("row_major", choice(Key::RowMajor, 1, Feature::Always)),
    ("column_major", choice(Key::RowMajor, 0, Feature::Always)),
    ("size1x8", choice(Key::TexelSize, 0x11, Feature::Images)),
    ("size1x16", choice(Key::TexelSize, 0x12, Feature::Images)),
    ("size1x32", choice(Key::TexelSize, 0x14, Feature::Images)),
    ("size2x32", choice(Key::TexelSize, 0x24, Feature::Images)),
    ("size4x32", choice(Key::TexelSize, 0x44, Feature::Images)),
    ("color", choice(Key::Color, 1, Feature::Always)),
    ("vulkan", choice(Key::Backend, 0, Feature::Always)),
    ("spirv", choice(Key::Backend, 0, Feature::Always)),
    ("local_size_x", number(Key::LocalSize(0), Feature::Always)),
    ("local_size_y", number(Key::LocalSize(1), Feature::Always)),
    ("local_size_z", number(Key::LocalSize(2), Feature::Always)),
    ("local_size_x_id", number(Key::LocalSizeId(0), Feature::Always)),
    ("local_size_y_id", number(Key::LocalSizeId(1), Feature::Always)),
    ("local_size_z_id", number(Key::LocalSizeId(2), Feature::Always)),
    ("max_vertices", number(Key::MaxVertices, Feature::Always)),
    ("max_primitives", number(Key::MaxPrimitives, Feature::MeshShaders)),
    ("vertices", number(Key::Vertices, Feature::Always)),
    ("invocations", number(Key::Invocations, Feature::Always)),
    ("points", mode(Key::Primitive, ExecutionMode::InputPoints)),
    ("lines", mode(Key::Primitive, ExecutionMode::InputLines)),
    ("lines_adjacency", mode(Key::Primitive, ExecutionMode::InputLinesAdjacency)),
    ("triangles", mode(Key::Primitive, ExecutionMode::Triangles)),
    ("triangles_adjacency", mode(Key::Primitive, ExecutionMode::InputTrianglesAdjacency)),
    ("quads", mode(Key::Primitive, ExecutionMode::Quads)),
    ("isolines", mode(Key::Primitive, ExecutionMode::Isolines)),
    ("line_strip", mode(Key::Primitive, ExecutionMode::OutputLineStrip)),
    ("triangle_strip", mode(Key::Primitive, ExecutionMode::OutputTriangleStrip)),
    ("equal_spacing", mode(Key::Spacing, ExecutionMode::SpacingEqual)),
    ("fractional_even_spacing", mode(Key::Spacing, ExecutionMode::SpacingFractionalEven)),
    ("fractional_odd_spacing", mode(Key::Spacing, ExecutionMode::SpacingFractionalOdd)),
    ("cw", mode(Key::Winding, ExecutionMode::VertexOrderCw)),
    ("ccw", mode(Key::Winding, ExecutionMode::VertexOrderCcw)),
    ("point_mode", mode(Key::PointMode, ExecutionMode::PointMode)),
    ("depth_any", mode(Key::Depth, ExecutionMode::DepthReplacing)),
    ("depth_greater", mode(Key::Depth, ExecutionMode::DepthGreater)),
    ("depth_less", mode(Key::Depth, ExecutionMode::DepthLess)),
    ("depth_unchanged", mode(Key::Depth, ExecutionMode::DepthUnchanged)),
    ("early_fragment_tests", mode(Key::EarlyTests, ExecutionMode::EarlyFragmentTests)),
    ("post_depth_coverage", mode(Key::PostDepthCoverage, ExecutionMode::PostDepthCoverage)),
    ("pixel_interlock_ordered", mode(Key::Interlock, ExecutionMode::PixelInterlockOrderedEXT)),
    ("pixel_interlock_unordered", mode(Key::Interlock, ExecutionMode::PixelInterlockUnorderedEXT)),
    ("sample_interlock_ordered", mode(Key::Interlock, ExecutionMode::SampleInterlockOrderedEXT)),
    ("sample_interlock_unordered", mode(Key::Interlock, ExecutionMode::SampleInterlockUnorderedEXT)),
    ("full_quads", mode(Key::FullQuads, ExecutionMode::RequireFullQuadsKHR)),
    ("quad_derivatives", mode(Key::QuadDerivatives, ExecutionMode::QuadDerivativesKHR)),
    ("derivative_group_quadsNV", derivatives(ExecutionMode::DerivativeGroupQuadsKHR)),
    ("derivative_group_quadsKHR", derivatives(ExecutionMode::DerivativeGroupQuadsKHR)),
    ("derivative_group_linearNV", derivatives(ExecutionMode::DerivativeGroupLinearKHR)),
    ("derivative_group_linearKHR", derivatives(ExecutionMode::DerivativeGroupLinearKHR)),
    ("non_coherent_attachment_readEXT", unordered_reads(0)),
    ("non_coherent_color_attachment_readEXT", unordered_reads(0)),
    ("non_coherent_depth_attachment_readEXT", unordered_reads(1)),
    ("non_coherent_stencil_attachment_readEXT", unordered_reads(2)),
    ("blend_support_all_equations", choice(Key::AdvancedBlending, 1, Feature::AdvancedBlending)),
    ("origin_upper_left", mode(Key::Origin, ExecutionMode::OriginUpperLeft)),
    ("pixel_center_integer", mode(Key::PixelCenter, ExecutionMode::PixelCenterInteger)),
]);

const BLEND_EQUATIONS: &str = "multiply screen overlay darken lighten colordodge colorburn hardlight softlight difference \
exclusion hsl_hue hsl_saturation hsl_color hsl_luminosity";

/// What a word in `layout(...)` means.
pub fn layout_word(text: &str) -> Option<LayoutWord> {
    let format = || {
        let letters = || text.bytes().filter(|&byte| byte != b'_');
        let mut formats = (1..).map_while(|value| ImageFormat(value).info().map(|info| (value, info.name)));
        formats.find(|(_, name)| name.bytes().map(|byte| byte.to_ascii_lowercase()).eq(letters()))
    };
    let is_equation = |name| BLEND_EQUATIONS.split(' ').any(|each| each == name);
    let is_blending = text.strip_prefix("blend_support_").is_some_and(is_equation);
    let text = if is_blending { "blend_support_all_equations" } else { text };
    LAYOUT_WORDS.get(text).copied().or_else(|| Some(choice(Key::Format, format()?.0, Feature::Always)))
}

pub fn layout_names() -> impl Iterator<Item = &'static str> {
    LAYOUT_WORDS.names()
}

/// How a layout qualifier is written.
pub fn layout_spelling(key: Key, value: u32) -> &'static str {
    let fits = |&&(_, (each, fixed, _)): &&(&str, LayoutWord)| each == key && fixed.is_none_or(|fixed| fixed == value);
    LAYOUT_WORDS.rows.iter().rfind(fits).map_or("format", |&(name, _)| name)
}

/// The layout qualifiers of a declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout(SmallVec<[(Key, u32); 3]>);

impl Layout {
    #[inline]
    pub fn get(&self, key: Key) -> Option<u32> {
        self.iter().find(|&(each, _)| each == key).map(|(_, value)| value)
    }

    #[inline]
    pub fn has(&self, key: Key) -> bool {
        self.get(key).is_some()
    }

    pub fn set(&mut self, key: Key, value: u32) {
        self.remove(key);
        self.0.push((key, value));
    }

    pub fn remove(&mut self, key: Key) {
        self.0.retain(|&mut (each, _)| each != key);
    }

    /// Takes these keys from `defaults`, where it has none of its own.
    pub fn inherit(&mut self, defaults: &Layout, keys: &[Key]) {
        for (key, value) in defaults.iter() {
            if keys.contains(&key) && !self.has(key) {
                self.0.push((key, value));
            }
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (Key, u32)> {
        self.0.iter().copied()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Qualifiers {
    pub words: Words,
    /// The declared precision, or once the type is known the default one.
    pub precision: Precision,
    pub layout: Layout,
    pub span: Span,
}

impl Qualifiers {
    /// Whether it has any of these words.
    #[inline]
    pub fn has(&self, words: Words) -> bool {
        self.words.intersects(words)
    }
}
