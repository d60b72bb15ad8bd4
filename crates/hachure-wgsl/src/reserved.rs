//! The words that WGSL keeps, and those that the text needs for itself.

use hachure_text::reserved::{Reserved, Words};

const KEYWORDS: &str = "_ alias break case const const_assert continue continuing default diagnostic discard else enable \
false fn for if let loop override requires return struct switch true var while \
NULL Self abstract active alignas alignof as asm asm_fragment async attribute auto await become binding_array cast \
catch class co_await co_return co_yield coherent column_major common compile compile_fragment concept const_cast \
consteval constexpr constinit crate debugger decltype delete demote demote_to_helper do dynamic_cast enum explicit \
export extends extern external fallthrough filter final finally friend from fxgroup get goto groupshared highp impl \
implements import inline instanceof interface layout lowp macro macro_rules match mediump meta mod module move mut \
mutable namespace new nil noexcept noinline nointerpolation non_coherent noncoherent noperspective null nullptr of \
operator package packoffset partition pass patch pixelfragment precise precision premerge priv protected pub public \
readonly ref regardless register reinterpret_cast require resource restrict self set shared sizeof smooth snorm \
static static_assert static_cast std subroutine super target template this thread_local throw trait try type typedef \
typeid typename typeof union unless unorm unsafe unsized use using varying virtual volatile wgsl where with \
writeonly yield";

/// A declaration may hide one of these, and the text could then not name the built-in one.
const PREDECLARED: &str = "Outputs out float_from_bits \
array atomic bool f16 f32 f64 i32 i64 u32 u64 ptr sampler sampler_comparison \
function private workgroup uniform storage read write read_write \
abs acos acosh all any arrayLength asin asinh atan atan2 atanh bitcast ceil clamp cos cosh countLeadingZeros \
countOneBits countTrailingZeros cross degrees determinant distance dot dpdx dpdxCoarse dpdxFine dpdy dpdyCoarse \
dpdyFine exp exp2 extractBits faceForward firstLeadingBit firstTrailingBit floor fma fract frexp fwidth insertBits \
inverseSqrt ldexp length log log2 max min mix modf normalize pow radians reflect refract reverseBits round select \
sign sin sinh smoothstep sqrt step tan tanh transpose trunc \
pack2x16float pack2x16snorm pack2x16unorm pack4x8snorm pack4x8unorm \
unpack2x16float unpack2x16snorm unpack2x16unorm unpack4x8snorm unpack4x8unorm \
atomicAdd atomicAnd atomicCompareExchangeWeak atomicExchange atomicLoad atomicMax atomicMin atomicOr atomicStore \
atomicSub atomicXor storageBarrier textureBarrier workgroupBarrier workgroupUniformLoad \
textureDimensions textureGather textureGatherCompare textureLoad textureNumLayers textureNumLevels textureNumSamples \
textureSample textureSampleBias textureSampleCompare textureSampleCompareLevel textureSampleGrad textureSampleLevel \
textureStore texture_2d texture_2d_array texture_3d texture_cube texture_cube_array texture_multisampled_2d \
texture_depth_2d texture_depth_2d_array texture_depth_cube texture_depth_cube_array texture_depth_multisampled_2d \
texture_storage_2d texture_storage_2d_array texture_storage_3d \
quadBroadcast quadSwapDiagonal quadSwapX quadSwapY";

/// Vectors, matrices, texel formats and the subgroup functions.
fn families(word: &[u8]) -> Option<Reserved> {
    let is_taken = match word {
        [b'v', b'e', b'c', b'2'..=b'4', rest @ ..] | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', rest @ ..] => {
            matches!(rest, [] | [b'f' | b'h' | b'i' | b'u'])
        }
        [b'r', ..] => {
            [&b"norm"[..], b"int", b"float"].iter().any(|end| word.ends_with(end))
                && word.iter().any(u8::is_ascii_digit)
        }
        _ => word.strip_prefix(b"subgroup").is_some_and(|rest| rest.first().is_some_and(u8::is_ascii_uppercase)),
    };
    is_taken.then_some(Reserved::Function)
}

/// naga takes these for its own, whatever a shader declares.
const NAGAS_CONSTANTS: [&str; 2] = ["RAY_FLAG_", "RAY_QUERY_INTERSECTION_"];

pub(crate) static WORDS: Words = Words::new(KEYWORDS, PREDECLARED, families).with_prefixes(&[], &NAGAS_CONSTANTS);
