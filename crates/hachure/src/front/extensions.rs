//! Which of the extensions that GLSL input may use can be delivered by text output, on a driver that is known.

use crate::{Kind, Options, Target};
use hachure_glsl::Feature::{self, *};

/// What the output needs for an extension.
enum Need {
    /// Each of these features, from its version or from the driver.
    All(&'static [Feature]),
    /// SPIR-V, since no text has it.
    Spirv,
}
use Need::{All, Spirv};

/// Extensions without `GL_`, and what they need. Any other needs nothing: it is only syntax, or hachure lowers it.
#[rustfmt::skip]
const NEEDS: &[(&str, Need)] = &[
    ("OES_standard_derivatives", All(&[Derivatives])),
    ("EXT_frag_depth", All(&[FragDepth])),
    ("EXT_draw_buffers", All(&[DrawBuffers])),
    ("ARB_shader_texture_lod EXT_shader_texture_lod", All(&[ExplicitLod])),
    ("OES_texture_3D", All(&[Volumes])),
    ("EXT_shadow_samplers", All(&[Shadows])),
    ("EXT_texture_array", All(&[ArrayTextures])),
    ("ARB_draw_instanced EXT_draw_instanced", All(&[InstanceId])),
    ("ARB_shader_bit_encoding", All(&[BitEncoding])),
    ("EXT_gpu_shader4", All(&[Integers])),

    ("ARB_compute_shader", All(&[Compute])),
    ("ARB_geometry_shader4 EXT_geometry_shader4 EXT_geometry_shader OES_geometry_shader", All(&[Geometry])),
    ("EXT_geometry_point_size OES_geometry_point_size", All(&[GeometryPointSize])),
    ("ARB_tessellation_shader EXT_tessellation_shader OES_tessellation_shader", All(&[Tessellation])),
    ("ANDROID_extension_pack_es31a", All(&[
        AdvancedBlending, SampleVariables, SampleInterpolation, ImageAtomics, MultisampleArrays, Geometry, Tessellation,
        Precise, GatherOffsets, BufferTextures, CubeArrays,
    ])),
    ("EXT_tessellation_point_size OES_tessellation_point_size", All(&[TessellationPointSize])),

    ("ARB_gpu_shader_fp64 ARB_vertex_attrib_64bit EXT_shader_explicit_arithmetic_types_float64", All(&[Doubles])),
    ("AMD_gpu_shader_half_float EXT_shader_explicit_arithmetic_types_float16", All(&[Float16])),
    ("EXT_shader_explicit_arithmetic_types_int8", All(&[Int8])),
    ("AMD_gpu_shader_int16 EXT_shader_explicit_arithmetic_types_int16", All(&[Int16])),
    ("ARB_gpu_shader_int64 EXT_shader_explicit_arithmetic_types_int64", All(&[Int64])),
    ("EXT_shader_explicit_arithmetic_types NV_gpu_shader5", All(&[Doubles, Float16, Int8, Int16, Int64])),
    ("EXT_shader_8bit_storage", All(&[Storage8])),
    ("EXT_shader_16bit_storage", All(&[Storage16])),
    ("ARB_arrays_of_arrays", All(&[ArraysOfArrays])),

    ("ARB_gpu_shader5", All(&[BitFunctions, Pack4x8, Precise, GatherOffsets, SampleInterpolation, Streams])),
    ("MESA_shader_integer_functions", All(&[BitFunctions])),
    ("EXT_gpu_shader5 OES_gpu_shader5", All(&[Precise, GatherOffsets])),
    ("ARB_shading_language_packing", All(&[Pack4x8, Pack2x16])),
    ("ARB_shader_clock", All(&[Clock])),
    ("EXT_shader_realtime_clock", All(&[RealtimeClock])),

    ("ARB_enhanced_layouts", All(&[EnhancedLayouts])),
    ("OES_shader_multisample_interpolation", All(&[SampleInterpolation])),
    ("EXT_blend_func_extended", All(&[DualSource])),
    ("KHR_blend_equation_advanced", All(&[AdvancedBlending])),
    ("EXT_shader_framebuffer_fetch ARM_shader_framebuffer_fetch", All(&[FramebufferFetch])),

    ("ARB_shader_storage_buffer_object KHR_memory_scope_semantics", All(&[StorageBuffers])),
    ("ARB_shader_atomic_counters", All(&[AtomicCounters])),
    ("ARB_shader_atomic_counter_ops", All(&[AtomicCounterOps])),
    ("EXT_shader_atomic_int64 NV_shader_atomic_int64", All(&[Int64, Int64Atomics])),
    ("EXT_shader_atomic_float NV_shader_atomic_float", All(&[FloatAtomics])),

    ("ARB_shader_image_load_store EXT_shader_image_load_store OES_shader_image_atomic", All(&[StorageImages, ImageAtomics])),
    ("ARB_shader_image_size", All(&[ImageSize])),
    ("NV_image_formats", All(&[StorageImages])),
    ("EXT_shader_image_load_formatted", All(&[FormatlessLoads])),
    ("ARB_texture_cube_map_array EXT_texture_cube_map_array OES_texture_cube_map_array", All(&[CubeArrays])),
    ("ARB_texture_multisample OES_texture_storage_multisample_2d_array", All(&[Multisample, MultisampleArrays])),
    ("OES_EGL_image_external OES_EGL_image_external_essl3", All(&[ExternalTextures])),
    ("ARB_texture_gather", All(&[Gather])),
    ("EXT_texture_offset_non_const", All(&[VariableOffsets])),
    ("EXT_texture_shadow_lod", All(&[ShadowLod])),
    ("ARB_sparse_texture2", All(&[Sparse])),
    ("ARB_sparse_texture_clamp", All(&[LodClamp])),

    ("ARB_cull_distance EXT_clip_cull_distance ANGLE_clip_cull_distance", All(&[CullDistance])),
    ("ARB_viewport_array OES_viewport_array", All(&[ViewportIndex])),
    ("ARB_shader_viewport_layer_array AMD_vertex_shader_viewport_index NV_viewport_array2", All(&[EarlyLayer, ViewportIndex])),
    ("AMD_vertex_shader_layer", All(&[EarlyLayer])),
    ("ARB_fragment_layer_viewport", All(&[FragmentLayer, ViewportIndex])),
    ("ARB_sample_shading OES_sample_variables", All(&[SampleVariables])),
    ("ARB_ES3_1_compatibility", All(&[HelperInvocation])),
    ("EXT_multiview OVR_multiview OVR_multiview2", All(&[Multiview])),
    ("ARB_shader_stencil_export AMD_shader_stencil_export", All(&[StencilExport])),
    ("EXT_fragment_shader_barycentric NV_fragment_shader_barycentric", All(&[Barycentrics])),
    ("ARB_post_depth_coverage EXT_post_depth_coverage", All(&[PostDepthCoverage])),
    ("ARB_fragment_shader_interlock NV_fragment_shader_interlock", All(&[Interlock])),

    ("ARB_shader_group_vote EXT_shader_group_vote", All(&[Vote])),
    ("ARB_shader_ballot", All(&[Ballot, Int64])),
    ("KHR_shader_subgroup_basic", All(&[Subgroups])),
    ("KHR_shader_subgroup_vote", All(&[SubgroupVote])),
    ("KHR_shader_subgroup_ballot", All(&[SubgroupBallot])),
    ("KHR_shader_subgroup_arithmetic", All(&[SubgroupArithmetic])),
    ("KHR_shader_subgroup_shuffle", All(&[SubgroupShuffle])),
    ("KHR_shader_subgroup_shuffle_relative", All(&[SubgroupShuffleRelative])),
    ("KHR_shader_subgroup_clustered", All(&[SubgroupClustered])),
    ("KHR_shader_subgroup_quad", All(&[SubgroupQuad])),
    ("EXT_shader_subgroup_extended_types_float16", All(&[Float16, SubgroupFloat16])),
    ("EXT_shader_subgroup_extended_types_int8", All(&[Int8, SubgroupInt8])),
    ("EXT_shader_subgroup_extended_types_int16", All(&[Int16, SubgroupInt16])),
    ("EXT_shader_subgroup_extended_types_int64", All(&[Int64, SubgroupInt64])),

    ("KHR_shader_subgroup_rotate EXT_shader_quad_control", Spirv),
    ("KHR_compute_shader_derivatives NV_compute_shader_derivatives", Spirv),
    ("EXT_maximal_reconvergence EXT_subgroup_uniform_control_flow", Spirv),
    ("EXT_buffer_reference EXT_buffer_reference2 EXT_buffer_reference_uvec2 EXT_shared_memory_block", Spirv),
    ("EXT_ray_query KHR_cooperative_matrix EXT_integer_dot_product", Spirv),
    ("EXT_shader_atomic_float2 EXT_shader_image_int64", Spirv),
    ("EXT_fragment_invocation_density EXT_fragment_shading_rate", Spirv),
];

/// The extensions that no target but SPIR-V has, on any driver.
const ONLY_IN_SPIRV: &str = "EXT_bfloat16 EXT_descriptor_heap EXT_float_e2m1 EXT_float_e4m3 EXT_float_e5m2 \
    EXT_long_vector EXT_mesh_shader EXT_opacity_micromap EXT_ray_cull_mask EXT_ray_flags_primitive_culling \
    EXT_ray_tracing EXT_ray_tracing_position_fetch EXT_shader_invocation_reorder EXT_shader_tile_image \
    EXT_spirv_intrinsics NV_cooperative_matrix2 NV_cooperative_matrix_decode_vector";

/// Whether the macro of an extension is defined, if the target or the list of the driver's extensions decides that.
///
/// It is not if the output cannot deliver the extension, so that a shader which tests the macro takes its other way.
pub fn announces(name: &str, kind: Kind, options: &Options) -> Option<bool> {
    let is_it = |each: &str| name.strip_prefix("GL_") == Some(each);
    if !matches!(options.target, Target::Spirv | Target::Ir) && ONLY_IN_SPIRV.split(' ').any(is_it) {
        return Some(false);
    }
    let offered = options.gl.extensions.as_ref().filter(|_| matches!(options.target, Target::Essl | Target::Glsl))?;
    let target = crate::back::gl_target(options);

    let can_deliver = match NEEDS.iter().find(|(names, _)| names.split(' ').any(is_it)) {
        Some((_, All(features))) => features.iter().all(|&feature| has(feature, target, kind, options)),
        Some((_, Spirv)) => false,
        None => true,
    };
    (!can_deliver || offered.iter().any(|each| each == name)).then_some(can_deliver)
}

fn has(feature: Feature, target: hachure_glsl::Target<'_>, kind: Kind, options: &Options) -> bool {
    target.reaches(feature)
        || match feature {
            Doubles => options.gl.demote_doubles,
            AtomicCounters | AtomicCounterOps => {
                options.gl.counter_bindings.is_some() && target.reaches(StorageBuffers)
            }
            // The desktop takes an external texture as a 2D one.
            ExternalTextures => !target.es || target.is_old() && target.reaches(OldExternalTextures),
            Streams => kind != Kind::Geometry,
            _ => false,
        }
}
