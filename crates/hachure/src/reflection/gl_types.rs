//! OpenGL's numbers for types.

/// Runs of consecutive numbers: the first, and the names of the types.
#[rustfmt::skip]
const RUNS: &[(u32, &str)] = &[
    (0x1404, "int uint float"), (0x140A, "double"), (0x140E, "int64_t uint64_t"),
    (0x8B50, "vec2 vec3 vec4 ivec2 ivec3 ivec4 bool bvec2 bvec3 bvec4 mat2 mat3 mat4 sampler1D sampler2D sampler3D samplerCube \
        sampler1DShadow sampler2DShadow sampler2DRect sampler2DRectShadow mat2x3 mat2x4 mat3x2 mat3x4 mat4x2 mat4x3"),
    (0x8DC0, "sampler1DArray sampler2DArray samplerBuffer sampler1DArrayShadow sampler2DArrayShadow samplerCubeShadow \
        uvec2 uvec3 uvec4 isampler1D isampler2D isampler3D isamplerCube isampler2DRect isampler1DArray isampler2DArray \
        isamplerBuffer usampler1D usampler2D usampler3D usamplerCube usampler2DRect usampler1DArray usampler2DArray usamplerBuffer"),
    (0x8F46, "dmat2 dmat3 dmat4 dmat2x3 dmat2x4 dmat3x2 dmat3x4 dmat4x2 dmat4x3"),
    (0x8FE0, "int8_t i8vec2 i8vec3 i8vec4 int16_t i16vec2 i16vec3 i16vec4"), (0x8FE9, "i64vec2 i64vec3 i64vec4"),
    (0x8FEC, "uint8_t u8vec2 u8vec3 u8vec4 uint16_t u16vec2 u16vec3 u16vec4"),
    (0x8FF5, "u64vec2 u64vec3 u64vec4 float16_t f16vec2 f16vec3 f16vec4 dvec2 dvec3 dvec4"),
    (0x900C, "samplerCubeArray samplerCubeArrayShadow isamplerCubeArray usamplerCubeArray"),
    (0x904C, "image1D image2D image3D image2DRect imageCube imageBuffer image1DArray image2DArray imageCubeArray image2DMS \
        image2DMSArray iimage1D iimage2D iimage3D iimage2DRect iimageCube iimageBuffer iimage1DArray iimage2DArray \
        iimageCubeArray iimage2DMS iimage2DMSArray uimage1D uimage2D uimage3D uimage2DRect uimageCube uimageBuffer \
        uimage1DArray uimage2DArray uimageCubeArray uimage2DMS uimage2DMSArray"),
    (0x9108, "sampler2DMS isampler2DMS usampler2DMS sampler2DMSArray isampler2DMSArray usampler2DMSArray"),
    (0x92DB, "atomic_uint"),
];

/// What an `external-texture` is, which is otherwise described as 2D.
pub const SAMPLER_EXTERNAL: u32 = 0x8D66;

/// The number of a type that is no array, or 0 if OpenGL has none.
pub fn gl_type(name: &str) -> u32 {
    RUNS.iter().find_map(|(first, names)| Some(first + names.split(' ').position(|it| it == name)? as u32)).unwrap_or(0)
}

/// The columns and the rows of a type.
pub fn shape(name: &str) -> (u32, u32) {
    let digit = |at: usize| name.as_bytes().get(at).map(|digit| u32::from(digit.wrapping_sub(b'0')));
    match (name.find("mat"), name.find("vec")) {
        (Some(at), _) => (digit(at + 3).unwrap_or(1), digit(at + 5).or(digit(at + 3)).unwrap_or(1)),
        (_, Some(at)) => (1, digit(at + 3).filter(|&lanes| lanes <= 4).unwrap_or(1)),
        _ => (1, 1),
    }
}
