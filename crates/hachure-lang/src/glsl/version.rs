//! Which version or extension of GLSL has which feature.

use crate::feature::Feature::{self, *};
use crate::feature::Features;
use crate::names::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Core,
    Compatibility,
    Es,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u32,
    pub profile: Profile,
}

/// For a profile that has a feature in no version.
pub const NEVER: u32 = u32::MAX;

/// Each run of features with the desktop version and the ES version that brought them.
#[rustfmt::skip]
const HISTORY: &[(u32, u32, &[Feature])] = &[
    (110, 300, &[Derivatives, Textures3D, ShadowTextures, FragDepth]),
    (110, NEVER, &[Textures1D, RectangleTextures, RunTimeGlobals, OpenArrays]),
    (120, 100, &[Invariant, MatrixFromMatrix]),
    (120, 300, &[NonSquareMatrices, FloatSuffix, ArrayValues, ArrayResults, ArrayLength, Centroid]),
    (120, NEVER, &[IntToFloat, UniformInitializers]),
    (130, 100, &[PrecisionQualifiers]),
    (130, 300, &[Unsigned, BitOperators, Switch, Interpolation, InOut, ModernMath, ModernTextures, ArrayTextures]),
    (130, NEVER, &[NoPerspective, ClipDistance]),
    (140, 300, &[Layouts, UniformBlocks, Inverse]),
    (140, 320, &[BufferTextures]),
    (150, 300, &[Determinant]),
    (150, 310, &[MultisampleTextures]),
    (150, 320, &[Geometry, StageBlocks]),
    (330, 300, &[Locations, BitCasts]),
    (400, 300, &[Packing]),
    (400, 310, &[BytePacking, BitFields, Gather]),
    (400, 320, &[Tessellation, SampleQualifier, Precise, Fma, InterpolateAt, SampleVariables, CubeArrayTextures, DynamicBlockIndexing]),
    (400, NEVER, &[Double, IntToUnsigned, Streams, QueryLod]),
    (410, 310, &[VaryingLocations]),
    (410, NEVER, &[Viewports]),
    (420, 310, &[Bindings, AnyQualifierOrder, AtomicCounters, Images]),
    (420, NEVER, &[VectorLength, ScalarSwizzles, InitializerLists, RunTimeConstants]),
    (430, 310, &[ArraysOfArrays, StorageBlocks, Compute]),
    (430, NEVER, &[QueryLevels]),
    (440, NEVER, &[EnhancedLayouts, MemberOffsets]),
    (450, 310, &[IntegerMix, HelperInvocation]),
    (450, NEVER, &[DerivativeControl, CullDistance, QuerySamples]),
    (460, NEVER, &[AtomicCounterOps, Vote, DrawParameters]),
];

const GEOMETRY: &[Feature] = &[Geometry, StageBlocks];
const TESSELLATION: &[Feature] = &[Tessellation, StageBlocks];
const ES_SHADER5: &[Feature] = &[Precise, Fma, DynamicBlockIndexing];

/// The extensions, without `GL_`, and what each adds. Those that add nothing only lift limits that hachure lacks.
#[rustfmt::skip]
pub static EXTENSIONS: Table<&[Feature]> = Table::new(&[
    ("ARB_arrays_of_arrays", &[ArraysOfArrays]),
    ("ARB_compatibility", &[Legacy, FixedFunction]),
    ("ARB_compute_shader", &[Compute, Layouts]),
    ("ARB_conservative_depth", &[Layouts]),
    ("ARB_cull_distance", &[CullDistance]),
    ("ARB_derivative_control", &[DerivativeControl]),
    ("ARB_draw_buffers", &[]),
    ("ARB_draw_instanced", &[]),
    ("ARB_enhanced_layouts", &[EnhancedLayouts, MemberOffsets]),
    ("ARB_ES2_compatibility", &[]),
    ("ARB_ES3_1_compatibility", &[HelperInvocation, IntegerMix]),
    ("ARB_explicit_attrib_location", &[InOut, Layouts, Locations]),
    ("ARB_explicit_uniform_location", &[Layouts, Locations]),
    ("ARB_fragment_coord_conventions", &[Layouts, InOut]),
    ("ARB_fragment_layer_viewport", &[Viewports]),
    ("ARB_fragment_shader_interlock", &[Interlock]),
    ("ARB_gpu_shader5", &[IntToUnsigned, Streams, Precise, Fma, BitFields, BitCasts, Packing, BytePacking, InterpolateAt, SampleQualifier, Gather, DynamicBlockIndexing]),
    ("ARB_gpu_shader_fp64", &[Double]),
    ("ARB_gpu_shader_int64", &[Int64]),
    ("ARB_post_depth_coverage", &[]),
    ("ARB_sample_shading", &[SampleVariables]),
    ("ARB_separate_shader_objects", &[InOut, Layouts, Locations, VaryingLocations]),
    ("ARB_shader_atomic_counter_ops", &[AtomicCounterOps]),
    ("ARB_shader_atomic_counters", &[AtomicCounters, Layouts, Bindings]),
    ("ARB_shader_bit_encoding", &[BitCasts]),
    ("ARB_shader_clock", &[Clock]),
    ("ARB_shader_draw_parameters", &[DrawParameters]),
    ("ARB_shader_group_vote", &[Vote]),
    ("ARB_shader_image_load_store", &[Images, CubeArrayTextures, Layouts]),
    ("ARB_shader_image_size", &[]),
    ("ARB_shader_precision", &[]),
    ("ARB_shader_stencil_export", &[StencilExport]),
    ("ARB_shader_storage_buffer_object", &[StorageBlocks, Layouts, Bindings]),
    ("ARB_shader_texture_image_samples", &[QuerySamples]),
    ("ARB_shader_texture_lod", &[]),
    ("ARB_shader_viewport_layer_array", &[VertexLayer]),
    ("ARB_shading_language_420pack", &[Layouts, Bindings, AnyQualifierOrder, VectorLength, ScalarSwizzles, InitializerLists, RunTimeConstants]),
    ("ARB_shading_language_include", &[]),
    ("ARB_shading_language_packing", &[Packing, BytePacking]),
    ("ARB_sparse_texture2", &[SparseTextures]),
    ("ARB_sparse_texture_clamp", &[SparseTextures]),
    ("ARB_tessellation_shader", TESSELLATION),
    ("ARB_texture_cube_map_array", &[CubeArrayTextures]),
    ("ARB_texture_gather", &[Gather]),
    ("ARB_texture_multisample", &[MultisampleTextures]),
    ("ARB_texture_query_levels", &[QueryLevels]),
    ("ARB_texture_query_lod", &[QueryLod]),
    ("ARB_texture_rectangle", &[]),
    ("ARB_uniform_buffer_object", &[UniformBlocks, Layouts]),
    ("ARB_vertex_attrib_64bit", &[Double]),
    ("ARB_viewport_array", &[Viewports]),
    ("AMD_gpu_shader_half_float", &[Float16]),
    ("AMD_gpu_shader_int16", &[Int16]),
    ("AMD_vertex_shader_layer", &[VertexLayer]),
    ("AMD_vertex_shader_viewport_index", &[VertexLayer]),
    ("EXT_blend_func_extended", &[]),
    ("EXT_clip_cull_distance", &[ClipDistance, CullDistance]),
    ("EXT_conservative_depth", &[]),
    ("EXT_control_flow_attributes", &[Attributes]),
    ("EXT_control_flow_attributes2", &[Attributes]),
    ("EXT_demote_to_helper_invocation", &[Demote]),
    ("EXT_device_group", &[DeviceGroup]),
    ("EXT_draw_buffers", &[]),
    ("EXT_frag_depth", &[FragDepth]),
    ("EXT_geometry_point_size", &[]),
    ("EXT_geometry_shader", GEOMETRY),
    ("EXT_gpu_shader4", &[Unsigned, BitOperators, Interpolation, NoPerspective, Centroid, ModernMath, ModernTextures, ArrayTextures, BufferTextures, IntToFloat, AnyQualifierOrder]),
    ("EXT_gpu_shader5", ES_SHADER5),
    ("EXT_multiview", &[Multiview]),
    ("EXT_nonuniform_qualifier", &[NonUniform, DynamicBlockIndexing]),
    ("EXT_post_depth_coverage", &[]),
    ("EXT_samplerless_texture_functions", &[SamplerlessTextures]),
    ("EXT_scalar_block_layout", &[ScalarLayout]),
    ("EXT_separate_shader_objects", &[Layouts, Locations, VaryingLocations]),
    ("EXT_shader_16bit_storage", &[Int16, Float16]),
    ("EXT_shader_8bit_storage", &[Int8]),
    ("EXT_shader_atomic_float", &[FloatAtomics]),
    ("EXT_shader_atomic_int64", &[]),
    ("EXT_shader_explicit_arithmetic_types", &[Int8, Int16, Int64, Float16, Double, SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_float16", &[Float16, SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_float32", &[SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_float64", &[Double, SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_int16", &[Int16, SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_int32", &[SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_int64", &[Int64, SizedTypeNames]),
    ("EXT_shader_explicit_arithmetic_types_int8", &[Int8, SizedTypeNames]),
    ("EXT_shader_image_load_formatted", &[]),
    ("EXT_shader_image_load_store", &[Images, Layouts]),
    ("EXT_shader_implicit_conversions", &[IntToFloat, IntToUnsigned]),
    ("EXT_shader_integer_mix", &[IntegerMix]),
    ("EXT_shader_io_blocks", &[StageBlocks]),
    ("EXT_shader_non_constant_global_initializers", &[RunTimeGlobals]),
    ("EXT_shader_realtime_clock", &[Clock]),
    ("EXT_shader_subgroup_extended_types_float16", &[]),
    ("EXT_shader_subgroup_extended_types_int16", &[]),
    ("EXT_shader_subgroup_extended_types_int64", &[]),
    ("EXT_shader_subgroup_extended_types_int8", &[]),
    ("EXT_shader_texture_lod", &[]),
    ("EXT_shadow_samplers", &[ShadowTextures]),
    ("EXT_shared_memory_block", &[SharedBlocks]),
    ("EXT_terminate_invocation", &[Terminate]),
    ("EXT_tessellation_point_size", &[]),
    ("EXT_tessellation_shader", TESSELLATION),
    ("EXT_texture_array", &[ArrayTextures]),
    ("EXT_texture_buffer", &[BufferTextures]),
    ("EXT_texture_cube_map_array", &[CubeArrayTextures]),
    ("EXT_texture_shadow_lod", &[ShadowLod]),
    ("GOOGLE_cpp_style_line_directive", &[]),
    ("GOOGLE_include_directive", &[]),
    ("KHR_memory_scope_semantics", &[MemoryScopes]),
    ("KHR_shader_subgroup_arithmetic", &[Subgroups]),
    ("KHR_shader_subgroup_ballot", &[Subgroups]),
    ("KHR_shader_subgroup_basic", &[Subgroups]),
    ("KHR_shader_subgroup_clustered", &[Subgroups]),
    ("KHR_shader_subgroup_quad", &[Subgroups]),
    ("KHR_shader_subgroup_shuffle", &[Subgroups]),
    ("KHR_shader_subgroup_shuffle_relative", &[Subgroups]),
    ("KHR_shader_subgroup_vote", &[Subgroups]),
    ("KHR_vulkan_glsl", &[]),
    ("NV_image_formats", &[]),
    ("NV_shader_noperspective_interpolation", &[NoPerspective]),
    ("OES_geometry_point_size", &[]),
    ("OES_geometry_shader", GEOMETRY),
    ("OES_gpu_shader5", ES_SHADER5),
    ("OES_sample_variables", &[SampleVariables]),
    ("OES_shader_image_atomic", &[]),
    ("OES_shader_io_blocks", &[StageBlocks]),
    ("OES_shader_multisample_interpolation", &[SampleQualifier, InterpolateAt]),
    ("OES_standard_derivatives", &[Derivatives]),
    ("OES_tessellation_point_size", &[]),
    ("OES_tessellation_shader", TESSELLATION),
    ("OES_texture_3D", &[Textures3D]),
    ("OES_texture_buffer", &[BufferTextures]),
    ("OES_texture_cube_map_array", &[CubeArrayTextures]),
    ("OES_texture_storage_multisample_2d_array", &[]),
    ("OES_viewport_array", &[Viewports]),
]);

impl Version {
    /// That of a source without `#version`.
    pub const DEFAULT: Version = Version { number: 110, profile: Profile::Compatibility };

    /// The version that the words after `#version` name.
    pub fn parse(number: &str, profile: Option<&str>) -> Option<Version> {
        let number = number.parse().ok()?;
        let profile = match (number, profile) {
            (100, None) | (300 | 310 | 320, Some("es")) => Profile::Es,
            (110 | 120 | 130 | 140, None) => Profile::Compatibility,
            (150 | 330 | 400 | 410 | 420 | 430 | 440 | 450 | 460, _) => match profile {
                None | Some("core") => Profile::Core,
                Some("compatibility") => Profile::Compatibility,
                _ => return None,
            },
            _ => return None,
        };
        Some(Version { number, profile })
    }

    pub fn is_es(self) -> bool {
        self.profile == Profile::Es
    }

    /// Whether it is at least this desktop version, or this ES version.
    pub fn is_from(self, desktop: u32, es: u32) -> bool {
        self.number >= if self.is_es() { es } else { desktop }
    }

    pub fn features(self) -> Features {
        let base = Features::of(&[DynamicIndexing, FreeLoops, Discard]);
        let until = [
            (420, 300, Legacy),
            (120, 300, NestedStructs),
            (120, 300, ConstantSequences),
            (NEVER, 300, LocalPrototypes),
            // The specification of ES 1.00 forbids these, but WebGL 1 has them and its shaders use them.
            (NEVER, 300, RunTimeGlobals),
        ];
        let lasting = until.iter().filter(|&&(desktop, es, _)| !self.is_from(desktop, es));
        let features = lasting.fold(base, |all, &(.., feature)| all.with(&[feature]));
        let features =
            if self.profile == Profile::Compatibility { features.with(&[Legacy, FixedFunction]) } else { features };
        HISTORY
            .iter()
            .filter(|&&(desktop, es, _)| self.is_from(desktop, es))
            .fold(features, |all, (.., more)| all.with(more))
    }

    /// Whether an extension's vendor serves this profile.
    pub fn offers(self, extension: &str) -> bool {
        let is_foreign = if self.is_es() {
            extension.starts_with("ARB") || extension.starts_with("AMD")
        } else {
            extension.starts_with("OES")
        };
        !is_foreign && EXTENSIONS.get(extension).is_some()
    }

    /// Says how a shader of this version can get a feature.
    pub fn explain(self, feature: Feature) -> Option<String> {
        let row = HISTORY.iter().find(|(.., features)| features.contains(&feature));
        let since =
            row.map(|&(desktop, es, _)| if self.is_es() { es } else { desktop }).filter(|&since| since != NEVER);
        let version = since.map(|since| format!("`#version {since}{}`", if self.is_es() { " es" } else { "" }));
        let fitting =
            EXTENSIONS.rows.iter().filter(|(name, features)| features.contains(&feature) && self.offers(name));
        let extension = fitting
            .min_by_key(|(_, features)| features.len())
            .map(|(name, _)| format!("`#extension GL_{name} : enable`"));
        match (version, extension, feature) {
            (.., Legacy | FixedFunction) => Some("only old versions and the compatibility profile have it".to_owned()),
            (.., NestedStructs) => Some("define the inner struct first".to_owned()),
            (Some(version), Some(extension), _) => Some(format!("it needs {version} or {extension}")),
            (Some(way), None, _) | (None, Some(way), _) => Some(format!("it needs {way}")),
            (None, None, _) => row.map(|_| "only desktop GLSL has it".to_owned()),
        }
    }
}
