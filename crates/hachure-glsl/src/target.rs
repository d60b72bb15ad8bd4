//! What each version of OpenGL's shading languages offers, and through which extensions.

/// The language, version and driver that a shader is bound for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// Whether it is OpenGL ES.
    pub es: bool,
    /// The version, or [`None`] for the lowest usual one that holds the shader.
    pub version: Option<u32>,
    /// The driver's extensions, if they are known.
    pub extensions: Option<&'a [String]>,
}

/// How a shader comes by a [`Feature`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// It is part of this version and the later ones.
    Core(u32),
    /// It enables this extension, which applies from this version on.
    Extension(&'static str, u32),
}

impl Target<'_> {
    /// The versions that can be asked for.
    pub fn versions(&self) -> &'static [u32] {
        if self.es { &[100, 300, 310, 320] } else { &[120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460] }
    }

    /// Whether it is before GLSL 3.30 or GLSL ES 3.00.
    pub fn is_old(&self) -> bool {
        self.floor() < 300
    }

    /// Whether it is one of the old versions and lacks a feature. Without the Cargo feature for those versions this is
    /// a constant, and the code that serves them is dropped.
    #[inline]
    pub(crate) fn predates(&self, feature: Feature) -> bool {
        cfg!(feature = "old-versions") && !self.has(feature)
    }

    /// The lowest version that the shader may get.
    pub fn floor(&self) -> u32 {
        self.version.unwrap_or(if self.es { 310 } else { 450 })
    }

    /// The highest version that the shader may get.
    pub fn ceiling(&self) -> u32 {
        self.version.unwrap_or(if self.es { 320 } else { 460 })
    }

    fn support(&self, feature: Feature) -> &'static Support {
        if self.es { &ROWS[feature as usize].es } else { &ROWS[feature as usize].desktop }
    }

    /// The extensions that bring a feature to this version, the usual one first.
    pub fn candidates(&self, feature: Feature) -> impl Iterator<Item = &'static str> {
        let list = feature.text(if self.es { Column::EsExtensions } else { Column::DesktopExtensions });
        if self.ceiling() >= self.support(feature).extensible { list } else { "" }.split_terminator(' ')
    }

    fn offered(&self, feature: Feature) -> Option<&'static str> {
        let offered = self.extensions?;
        self.candidates(feature).find(|name| offered.iter().any(|each| each == name))
    }

    /// Whether the feature is sure to be there, at no cost in version.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.support(feature).core <= self.floor() || self.offered(feature).is_some()
    }

    /// Whether the feature is sure to be there, if need be in a later version.
    #[inline]
    pub fn reaches(&self, feature: Feature) -> bool {
        self.support(feature).core <= self.ceiling() || self.offered(feature).is_some()
    }

    /// Whether glslang takes a feature's usual extension in this version. If not, only a driver's word counts.
    fn may_assume(&self, feature: Feature) -> bool {
        use Feature::*;
        let since = match feature {
            _ if self.es => return feature != Int64,
            // The drivers of OpenGL 3.3 have long had all of these.
            _ if self.floor() == 330 => return true,
            BitEncoding => 150,
            Multiview | SampleVariables => 330,
            EnhancedLayouts => 410,
            Compute | StorageBuffers | ImageSize => 420,
            TrinaryMinMax | Vote => 430,
            Gcn | Int64Atomics => 440,
            AmdBallot | Clock | Int64 | Interlock | RealtimeClock => 450,
            ArraysOfArrays | CullDistance | FragmentLayer | InstanceId => NEVER,
            _ => 0,
        };
        self.floor() >= since
    }

    /// The best way to a feature. An unknown driver is taken to have the usual extension.
    pub fn route(&self, feature: Feature) -> Option<Route> {
        let Support { core, extensible } = *self.support(feature);
        let is_assumed = || self.extensions.is_none() && self.may_assume(feature);
        let usual = || self.candidates(feature).next().filter(|_| is_assumed());
        match self.offered(feature) {
            _ if core <= self.floor() => Some(Route::Core(core)),
            Some(name) => Some(Route::Extension(name, extensible)),
            None if core <= self.ceiling() => Some(Route::Core(core)),
            None => usual().map(|name| Route::Extension(name, extensible)),
        }
    }
}

impl std::fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if self.es { "GLSL ES" } else { "GLSL" })?;
        self.version.map_or(Ok(()), |version| write!(f, " {}.{:02}", version / 100, version % 100))
    }
}

struct Support {
    /// The version that made it core.
    core: u32,
    /// The lowest version that its extensions apply to.
    extensible: u32,
}

struct Row {
    /// Its texts, by [`Column`], with a line break between them. A pointer for each would make the table thrice as large.
    texts: &'static str,
    desktop: Support,
    es: Support,
}

enum Column {
    Description,
    DesktopExtensions,
    EsExtensions,
}

const NEVER: u32 = u32::MAX;

macro_rules! features {
    ($(
        $name:ident $what:literal:
        ($core:tt $(from $from:literal)? [$($desktop:ident)*]) ($es_core:tt $(from $es_from:literal)? [$($es:ident)*])
    )*) => {
        /// Something that not every target has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature { $(#[doc = $what] $name,)* }

        impl Feature {
            /// Every feature, so that `ALL[feature as usize] == feature`.
            pub const ALL: &[Feature] = &[$(Feature::$name),*];

            /// What a diagnostic calls it.
            pub fn description(self) -> &'static str {
                self.text(Column::Description)
            }

            fn text(self, column: Column) -> &'static str {
                ROWS[self as usize].texts.split('\n').nth(column as usize).unwrap_or_default()
            }
        }

        static ROWS: &[Row] = &[$(Row {
            texts: concat!($what, "\n", $("GL_", stringify!($desktop), " ",)* "\n", $("GL_", stringify!($es), " ",)*),
            desktop: Support { core: $core, extensible: [$($from,)? 150][0] },
            es: Support { core: $es_core, extensible: [$($es_from,)? 300][0] },
        }),*];
    };
}

// Desktop first, then ES: the version that made it core, and the extensions that offer it before. Those apply from 1.50
// and from ES 3.00, unless the row names another version.
features! {
    Declarations "`in` and `out` variables": (130 []) (300 [])
    EdgeLocations "locations on attributes and colours": (330 from 130 [ARB_explicit_attrib_location]) (300 [])
    UniformBlocks "uniform blocks": (140 from 130 [ARB_uniform_buffer_object]) (300 [])
    Flat "varyings that are `flat` or hold integers": (130 []) (300 [])
    Centroid "`centroid`": (120 []) (300 [])
    Switch "`switch`": (130 []) (300 [])
    GeneralLoops "loops without a counter": (120 []) (300 [])
    GeneralIndices "indices that are not made of constants and counters": (120 []) (300 [])
    ArrayValues "arrays as values": (120 []) (300 [])
    MatrixShapes "matrices that are not square": (120 []) (300 [])
    Integers "unsigned integers and bit operations": (130 []) (300 [])
    BitEncoding "the bits of a float, or a constant that is infinite, denormal or NaN":
        (330 from 130 [ARB_shader_bit_encoding]) (300 [])
    LaterFunctions "rounding and hyperbolic functions": (130 []) (300 [])
    // GLSL 1.40 has `inverse`, but glslang's does not.
    Inverse "`inverse` and `determinant`": (150 []) (300 [])
    Derivatives "derivatives": (120 []) (300 from 100 [OES_standard_derivatives])
    FragDepth "`gl_FragDepth`": (120 []) (300 from 100 [EXT_frag_depth])
    DrawBuffers "several draw buffers": (120 []) (300 from 100 [EXT_draw_buffers])
    VertexId "the index of the vertex": (130 []) (300 [])
    InstanceId "the index of the instance": (140 from 120 [ARB_draw_instanced]) (300 [])
    Texels "a fetch or a texel offset that may be on another level than the first": (130 []) (300 [])
    Volumes "3D textures": (120 []) (300 from 100 [OES_texture_3D])
    ArrayTextures "array textures": (130 []) (300 [])
    IntegerTextures "textures of integers": (130 []) (300 [])
    Shadows "shadow samplers": (120 []) (300 from 100 [EXT_shadow_samplers])
    CubeShadows "cube shadow samplers": (130 []) (300 [])
    ExplicitLod "gradients, or a level of detail in a fragment shader":
        (130 from 120 [ARB_shader_texture_lod]) (300 from 100 [EXT_shader_texture_lod])
    OldExternalTextures "external textures": (NEVER []) (NEVER from 100 [OES_EGL_image_external])

    Compute "compute shaders": (430 [ARB_compute_shader]) (310 [])
    Geometry "geometry shaders": (150 []) (320 from 310 [EXT_geometry_shader OES_geometry_shader])
    GeometryInvocations "instanced geometry shaders": (400 [ARB_gpu_shader5]) (310 [])
    Streams "geometry streams": (400 [ARB_gpu_shader5]) (NEVER [])
    Tessellation "tessellation shaders":
        (400 [ARB_tessellation_shader]) (320 from 310 [EXT_tessellation_shader OES_tessellation_shader])

    Doubles "doubles": (400 [ARB_gpu_shader_fp64]) (NEVER [])
    DoubleAttributes "attributes of doubles": (410 [ARB_vertex_attrib_64bit]) (NEVER [])
    Float16 "16-bit floats":
        (NEVER from 450 [EXT_shader_explicit_arithmetic_types_float16 AMD_gpu_shader_half_float NV_gpu_shader5])
        (NEVER from 310 [EXT_shader_explicit_arithmetic_types_float16])
    Int8 "8-bit integers":
        (NEVER from 450 [EXT_shader_explicit_arithmetic_types_int8 NV_gpu_shader5])
        (NEVER from 310 [EXT_shader_explicit_arithmetic_types_int8])
    Int16 "16-bit integers":
        (NEVER from 450 [EXT_shader_explicit_arithmetic_types_int16 AMD_gpu_shader_int16 NV_gpu_shader5])
        (NEVER from 310 [EXT_shader_explicit_arithmetic_types_int16])
    Int64 "64-bit integers":
        (NEVER from 400 [ARB_gpu_shader_int64 NV_gpu_shader5]) (NEVER from 310 [EXT_shader_explicit_arithmetic_types_int64])
    Storage8 "8-bit integers in buffers": (NEVER from 450 [EXT_shader_8bit_storage NV_gpu_shader5]) (NEVER from 310 [EXT_shader_8bit_storage])
    Storage16 "16-bit types in an interface":
        (NEVER from 450 [EXT_shader_16bit_storage AMD_gpu_shader_half_float NV_gpu_shader5])
        (NEVER from 310 [EXT_shader_16bit_storage])
    ArraysOfArrays "arrays of arrays": (430 [ARB_arrays_of_arrays]) (310 [])

    BitFunctions "bit-field, carry and exponent functions": (400 [ARB_gpu_shader5]) (310 [])
    Pack4x8 "4x8 packing functions": (400 [ARB_shading_language_packing]) (310 [])
    Pack2x16 "2x16 packing functions": (420 [ARB_shading_language_packing]) (300 [])
    Precise "`precise` and `fma`": (400 [ARB_gpu_shader5]) (320 from 310 [EXT_gpu_shader5 OES_gpu_shader5])
    IntegerMix "`mix` on integers and booleans": (450 [EXT_shader_integer_mix]) (310 [EXT_shader_integer_mix])
    DerivativeControl "fine and coarse derivatives": (450 [ARB_derivative_control]) (NEVER [])
    TrinaryMinMax "three-operand minima and maxima": (NEVER [AMD_shader_trinary_minmax]) (NEVER [])
    Gcn "GCN's cube face and time functions": (NEVER [AMD_gcn_shader]) (NEVER [])
    Clock "the subgroup clock": (NEVER [ARB_shader_clock]) (NEVER [])
    RealtimeClock "the device clock": (NEVER [EXT_shader_realtime_clock]) (NEVER [EXT_shader_realtime_clock])

    Bindings "bindings": (420 [ARB_shading_language_420pack]) (310 [])
    UniformLocations "uniform locations": (430 [ARB_explicit_uniform_location]) (310 [])
    UniformInitializers "uniform initializers": (120 []) (NEVER [])
    VaryingLocations "locations on varyings": (410 [ARB_separate_shader_objects]) (310 [])
    IoBlocks "input and output blocks": (150 []) (320 from 310 [EXT_shader_io_blocks OES_shader_io_blocks])
    EnhancedLayouts "components, offsets and transform feedback layouts": (440 [ARB_enhanced_layouts]) (NEVER [])
    NoPerspective "`noperspective`": (130 []) (NEVER [NV_shader_noperspective_interpolation])
    SampleInterpolation "interpolation at samples": (400 [ARB_gpu_shader5]) (320 [OES_shader_multisample_interpolation])
    DualSource "dual-source blending": (330 []) (NEVER from 100 [EXT_blend_func_extended])
    AdvancedBlending "advanced blend equations": (NEVER [KHR_blend_equation_advanced]) (320 [KHR_blend_equation_advanced])
    FramebufferFetch "framebuffer fetch": (NEVER [EXT_shader_framebuffer_fetch]) (NEVER [EXT_shader_framebuffer_fetch])

    StorageBuffers "storage buffers": (430 [ARB_shader_storage_buffer_object]) (310 [])
    AtomicCounters "atomic counters": (420 [ARB_shader_atomic_counters]) (310 [])
    AtomicCounterOps "arithmetic on atomic counters": (460 [ARB_shader_atomic_counter_ops]) (NEVER [])
    Int64Atomics "64-bit atomics": (NEVER [NV_shader_atomic_int64 EXT_shader_atomic_int64]) (NEVER [])
    FloatAtomics "float atomics": (NEVER from 450 [EXT_shader_atomic_float NV_shader_atomic_float]) (NEVER [])
    DynamicIndexing "sampler and block arrays indexed by a variable":
        (400 [ARB_gpu_shader5]) (320 from 310 [EXT_gpu_shader5 OES_gpu_shader5])

    StorageImages "storage images": (420 [ARB_shader_image_load_store]) (310 [])
    ImageSize "`imageSize`": (430 [ARB_shader_image_size]) (310 [])
    ImageAtomics "image atomics": (420 [ARB_shader_image_load_store]) (320 from 310 [OES_shader_image_atomic])
    ImageFormats "the desktop's further image formats": (130 []) (NEVER from 310 [NV_image_formats])
    FormatlessLoads "loads from an image without a format": (NEVER [EXT_shader_image_load_formatted]) (NEVER [])
    MultisampleImages "multisampled storage images": (130 []) (NEVER [])
    Lines "1D textures": (120 []) (NEVER [])
    Rectangles "rectangle textures": (140 []) (NEVER [])
    BufferTextures "buffer textures": (140 []) (320 from 310 [EXT_texture_buffer OES_texture_buffer])
    CubeArrays "cube map arrays":
        (400 [ARB_texture_cube_map_array]) (320 from 310 [EXT_texture_cube_map_array OES_texture_cube_map_array])
    Multisample "multisampled textures": (150 []) (310 [])
    MultisampleArrays "multisampled array textures": (150 []) (320 from 310 [OES_texture_storage_multisample_2d_array])
    ExternalTextures "external textures": (NEVER []) (NEVER [OES_EGL_image_external_essl3])
    Gather "`textureGather`": (400 [ARB_gpu_shader5]) (310 [])
    GatherOffsets "gathers with variable or several offsets":
        (400 [ARB_gpu_shader5]) (320 from 310 [EXT_gpu_shader5 OES_gpu_shader5])
    VariableOffsets "a texel offset that is not constant":
        (NEVER [EXT_texture_offset_non_const]) (NEVER [EXT_texture_offset_non_const])
    ShadowLod "a level of detail on array and cube shadow samplers":
        (NEVER [EXT_texture_shadow_lod]) (NEVER from 320 [EXT_texture_shadow_lod])
    QueryLod "`textureQueryLod`": (400 []) (NEVER [])
    QueryLevels "`textureQueryLevels`": (430 [ARB_texture_query_levels]) (NEVER [])
    QuerySamples "`textureSamples`": (450 [ARB_shader_texture_image_samples]) (NEVER [])
    Sparse "sparse residency": (NEVER from 450 [ARB_sparse_texture2]) (NEVER [])
    LodClamp "a least level of detail": (NEVER from 450 [ARB_sparse_texture_clamp]) (NEVER [])

    DrawParameters "draw parameters": (460 [ARB_shader_draw_parameters]) (NEVER [])
    ClipDistance "clip distances": (130 []) (NEVER [EXT_clip_cull_distance ANGLE_clip_cull_distance])
    CullDistance "cull distances": (450 [ARB_cull_distance]) (NEVER [EXT_clip_cull_distance ANGLE_clip_cull_distance])
    GeometryPointSize "the point size in geometry shaders":
        (150 []) (NEVER [EXT_geometry_point_size OES_geometry_point_size])
    TessellationPointSize "the point size in tessellation shaders":
        (150 []) (NEVER [EXT_tessellation_point_size OES_tessellation_point_size])
    ViewportIndex "the viewport index": (410 [ARB_viewport_array]) (NEVER from 320 [OES_viewport_array])
    EarlyLayer "the layer and viewport index before the geometry stage":
        (NEVER from 410 [ARB_shader_viewport_layer_array NV_viewport_array2]) (NEVER from 310 [NV_viewport_array2])
    FragmentLayer "the layer and viewport index in fragment shaders":
        (430 [ARB_fragment_layer_viewport]) (320 from 310 [EXT_geometry_shader OES_geometry_shader])
    SampleVariables "the sample's index, position and mask": (400 [ARB_sample_shading]) (320 [OES_sample_variables])
    HelperInvocation "`gl_HelperInvocation`": (450 []) (310 [])
    Multiview "multiview": (NEVER [OVR_multiview2]) (NEVER [OVR_multiview2])
    StencilExport "stencil export": (NEVER [ARB_shader_stencil_export]) (NEVER [])
    Barycentrics "barycentric coordinates":
        (NEVER from 450 [EXT_fragment_shader_barycentric]) (NEVER from 320 [EXT_fragment_shader_barycentric])

    FragCoordConventions "other conventions for `gl_FragCoord`": (150 []) (NEVER [])
    ConservativeDepth "conservative depth": (420 [ARB_conservative_depth]) (NEVER [EXT_conservative_depth])
    EarlyTests "early fragment tests": (420 [ARB_shader_image_load_store]) (310 [])
    PostDepthCoverage "post-depth coverage": (NEVER [ARB_post_depth_coverage]) (NEVER [EXT_post_depth_coverage])
    Interlock "fragment interlock": (NEVER from 420 [ARB_fragment_shader_interlock]) (NEVER [])
    Demote "demotion to a helper invocation":
        (NEVER [EXT_demote_to_helper_invocation]) (NEVER [EXT_demote_to_helper_invocation])

    Vote "votes": (NEVER [ARB_shader_group_vote]) (NEVER [])
    Ballot "ballots": (NEVER [ARB_shader_ballot]) (NEVER [])
    AmdBallot "AMD's group arithmetic": (NEVER [AMD_shader_ballot]) (NEVER [])
    Subgroups "subgroups": (NEVER [KHR_shader_subgroup_basic]) (NEVER from 310 [KHR_shader_subgroup_basic])
    SubgroupVote "subgroup votes": (NEVER [KHR_shader_subgroup_vote]) (NEVER from 310 [KHR_shader_subgroup_vote])
    SubgroupBallot "subgroup ballots": (NEVER [KHR_shader_subgroup_ballot]) (NEVER from 310 [KHR_shader_subgroup_ballot])
    SubgroupArithmetic "subgroup arithmetic":
        (NEVER [KHR_shader_subgroup_arithmetic]) (NEVER from 310 [KHR_shader_subgroup_arithmetic])
    SubgroupShuffle "subgroup shuffles": (NEVER [KHR_shader_subgroup_shuffle]) (NEVER from 310 [KHR_shader_subgroup_shuffle])
    SubgroupShuffleRelative "relative subgroup shuffles":
        (NEVER [KHR_shader_subgroup_shuffle_relative]) (NEVER from 310 [KHR_shader_subgroup_shuffle_relative])
    SubgroupClustered "clustered subgroup operations":
        (NEVER [KHR_shader_subgroup_clustered]) (NEVER from 310 [KHR_shader_subgroup_clustered])
    SubgroupQuad "quad operations": (NEVER [KHR_shader_subgroup_quad]) (NEVER from 310 [KHR_shader_subgroup_quad])
    SubgroupFloat16 "subgroup operations on 16-bit floats":
        (NEVER from 450 [EXT_shader_subgroup_extended_types_float16])
        (NEVER from 310 [EXT_shader_subgroup_extended_types_float16])
    SubgroupInt8 "subgroup operations on 8-bit integers":
        (NEVER from 450 [EXT_shader_subgroup_extended_types_int8])
        (NEVER from 310 [EXT_shader_subgroup_extended_types_int8])
    SubgroupInt16 "subgroup operations on 16-bit integers":
        (NEVER from 450 [EXT_shader_subgroup_extended_types_int16])
        (NEVER from 310 [EXT_shader_subgroup_extended_types_int16])
    SubgroupInt64 "subgroup operations on 64-bit integers":
        (NEVER from 400 [EXT_shader_subgroup_extended_types_int64])
        (NEVER from 310 [EXT_shader_subgroup_extended_types_int64])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offered_extension_saves_a_version() {
        let offered = ["GL_OES_geometry_shader".to_owned()];
        let route = |version, extensions| Target { es: true, version, extensions }.route(Feature::Geometry);
        assert_eq!(route(None, None), Some(Route::Core(320)));
        assert_eq!(route(None, Some(&offered)), Some(Route::Extension("GL_OES_geometry_shader", 310)));
        assert_eq!(route(Some(310), None), Some(Route::Extension("GL_EXT_geometry_shader", 310)));
        assert_eq!(route(Some(310), Some(&[])), None);
        assert_eq!(route(Some(300), None), None);
    }
}
