//! The words that C++ and Metal's library keep, and those that the text needs for itself.

use hachure_text::reserved::{Reserved, Words, is_of_clang, without_shape};

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t class compl \
concept const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default delete do \
dynamic_cast else enum explicit export extern false final for friend goto if inline mutable namespace new noexcept not \
not_eq nullptr operator or or_eq override private protected public register reinterpret_cast requires restrict return \
signed sizeof static static_assert static_cast struct switch template this thread_local throw true try typedef typeid \
typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq \
kernel vertex fragment compute mesh object visible stitchable device constant thread threadgroup \
threadgroup_imageblock ray_data object_data coherent main metal std simd assert defined \
size_t ptrdiff_t intptr_t uintptr_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t \
array array_ref vec matrix packed_vec atomic atomic_bool atomic_int atomic_uint atomic_float atomic_ulong \
NULL NAN INFINITY MAXFLOAT MAXHALF HUGE_VAL HUGE_VALF HUGE_VALH CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN \
UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_MAX LONG_MIN ULONG_MAX \
FP_ILOGB0 FP_ILOGBNAN is_function_constant_defined";

/// The library's names are all visible, so a global of the same name would be ambiguous.
const LIBRARY: &str = "Inputs Outputs in out \
access address bias border_color compare_func component coord filter gradient2d gradient3d gradientcube interpolant \
interpolation level mag_filter mem_flags memory_order min_filter min_lod_clamp mip_filter sampler thread_scope \
fast precise numeric_limits uniform enable_if declval is_integral lane lanes \
depth2d depth2d_array depth2d_ms depth2d_ms_array depthcube depthcube_array texture1d texture1d_array texture2d \
texture2d_array texture2d_ms texture2d_ms_array texture3d texture_buffer texturecube texturecube_array imageblock \
abs absdiff acos acosh addsat all any as_type asin asinh atan atan2 atanh ceil clamp clz copysign cos cosh cospi cross \
ctz determinant dfdx dfdy discard_fragment distance distance_squared divide dot exp exp10 exp2 extract_bits fabs \
faceforward fdim floor fma fmax fmax3 fmedian3 fmin fmin3 fmod fract frexp fwidth get_num_samples get_sample_position \
hadd ilogb insert_bits isfinite isinf isnan isnormal isordered isunordered ldexp length length_squared log log10 log2 \
mad24 madhi madsat max max3 median3 min min3 mix modf mul24 mulhi nextafter normalize popcount pow powr reflect refract \
reverse_bits rhadd rint rotate round rsqrt saturate select sign signbit sin sincos sinh sinpi smoothstep sqrt step \
subsat tan tanh tanpi transpose trunc simdgroup_barrier threadgroup_barrier";

const SCALARS: [&[u8]; 13] = [
    b"bool", b"char", b"uchar", b"short", b"ushort", b"int", b"uint", b"long", b"ulong", b"half", b"bfloat", b"float",
    b"double",
];
const MACROS: [&[u8]; 5] = [b"M_", b"FLT_", b"DBL_", b"HALF_", b"METAL_"];
const FUNCTIONS: [&[u8]; 8] =
    [b"simd_", b"quad_", b"atomic_", b"memory_order_", b"thread_scope_", b"pack_float_", b"pack_half_", b"unpack_"];

fn families(word: &[u8]) -> Option<Reserved> {
    let starts = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| word.starts_with(prefix));
    let is_type = SCALARS.contains(&without_shape(word.strip_prefix(b"packed_").unwrap_or(word)));
    if is_type || is_of_clang(word) || starts(&MACROS) {
        Some(Reserved::Keyword)
    } else {
        starts(&FUNCTIONS).then_some(Reserved::Function)
    }
}

/// The starts of the names of argument buffers, and of the colours that are fetched.
pub(crate) const SET_TYPE: &str = "DescriptorSet";
pub(crate) const SET: &str = "descriptor_set";
pub(crate) const FETCHED: &str = "fetched_colour";

pub(crate) static WORDS: Words =
    Words::new(KEYWORDS, LIBRARY, families).with_prefixes(&[], &[SET_TYPE, SET, FETCHED]).like_cpp();
