//! The words that a name must not be, in any version of either language.

use hachure_text::reserved::{Reserved, Words};

/// Keywords, reserved words and predefined macros, but for the families of type names. glslang takes any `.length` for
/// the method.
const KEYWORDS: &str = "active asm atomic_uint attribute bool break buffer case cast centroid class coherent common const \
    continue default defined demote devicecoherent discard do double else enum extern external false filter fixed flat \
    float float16_t float32_t float64_t for goto hachure_once half highp if in inline inout input int int16_t int32_t int64_t int8_t \
    interface invariant layout length long lowp main mediump namespace noinline nonprivate nonuniformEXT noperspective \
    out output packed partition patch pervertexEXT pervertexNV precise precision public queuefamilycoherent readonly \
    resource restrict return row_major sample shadercallcoherent shared short sizeof smooth static \
    struct subgroupcoherent subroutine superp switch template this true typedef uint uint16_t uint32_t uint64_t uint8_t \
    uniform union unsigned using varying void volatile while workgroupcoherent writeonly VULKAN";

const FUNCTIONS: &str = "abs acos acosh all allInvocations allInvocationsEqual any anyInvocation asin asinh atan atanh \
    atomicAdd atomicAnd atomicCompSwap atomicCounter atomicCounterAdd atomicCounterAnd atomicCounterCompSwap \
    atomicCounterDecrement atomicCounterExchange atomicCounterIncrement atomicCounterMax atomicCounterMin atomicCounterOr \
    atomicCounterSubtract atomicCounterXor atomicExchange atomicLoad atomicMax atomicMin atomicOr atomicStore atomicXor \
    average averageRounded absoluteDifference addSaturate barrier bitCount bitfieldExtract bitfieldInsert \
    bitfieldReverse ceil clamp controlBarrier cos cosh countLeadingZeros countTrailingZeros cross dFdx dFdxCoarse \
    dFdxFine dFdy dFdyCoarse dFdyFine degrees determinant distance dot doubleBitsToInt64 doubleBitsToUint64 \
    EmitStreamVertex EmitVertex EndPrimitive EndStreamPrimitive equal exp exp2 faceforward findLSB findMSB \
    float16BitsToInt16 float16BitsToUint16 floatBitsToInt floatBitsToUint floor fma fract frexp ftransform fwidth \
    fwidthCoarse fwidthFine greaterThan greaterThanEqual groupMemoryBarrier imageAtomicAdd imageAtomicAnd \
    imageAtomicLoad imageAtomicStore textureFootprintNV \
    imageAtomicCompSwap imageAtomicExchange imageAtomicMax imageAtomicMin imageAtomicOr imageAtomicXor imageLoad \
    imageSamples imageSize imageStore imulExtended int16BitsToFloat16 int64BitsToDouble intBitsToFloat \
    interpolateAtCentroid interpolateAtOffset interpolateAtSample inverse inversesqrt isinf isnan ldexp lessThan \
    lessThanEqual log log2 matrixCompMult max max3 memoryBarrier memoryBarrierAtomicCounter memoryBarrierBuffer \
    memoryBarrierImage memoryBarrierShared mid3 min min3 mix mod modf multiply32x16 noise1 noise2 noise3 noise4 normalize not \
    notEqual outerProduct pack16 pack32 pack64 packDouble2x32 packFloat2x16 packHalf2x16 packInt2x16 packInt2x32 \
    packInt4x16 packSnorm2x16 packSnorm4x8 packUint2x16 packUint2x32 packUint4x16 packUnorm2x16 packUnorm4x8 pow radians \
    reflect refract round roundEven shadow1D shadow1DLod shadow1DProj shadow1DProjLod shadow2D shadow2DLod \
    shadow2DProj shadow2DProjLod sign sin sinh \
    smoothstep sqrt step subtractSaturate tan tanh texelFetch texelFetchOffset texture texture1DLod texture1DProj \
    texture1DProjLod texture2DLod texture2DProj texture2DProjLod texture3DLod texture3DProj texture3DProjLod \
    textureCubeLod textureGather textureGatherOffset textureGatherOffsets textureGrad textureGradOffset textureLod \
    textureLodOffset textureOffset textureProj textureProjGrad textureProjGradOffset textureProjLod textureProjLodOffset \
    textureProjOffset textureQueryLevels textureQueryLod textureSamples textureSize transpose trunc uaddCarry \
    uint16BitsToFloat16 uint64BitsToDouble uintBitsToFloat umulExtended unpack16 unpack32 unpack8 unpackDouble2x32 \
    unpackFloat2x16 unpackHalf2x16 unpackInt2x16 unpackInt2x32 unpackInt4x16 unpackSnorm2x16 unpackSnorm4x8 \
    unpackUint2x16 unpackUint2x32 unpackUint4x16 unpackUnorm2x16 unpackUnorm4x8 usubBorrow";

/// WebGL reserves the last two prefixes.
pub(crate) static WORDS: Words =
    Words::new(KEYWORDS, FUNCTIONS, families).with_prefixes(&["gl_", "GL_"], &["webgl_", "_webgl_"]);

fn families(word: &[u8]) -> Option<Reserved> {
    if is_numeric_type(word) || is_opaque_type(word) {
        return Some(Reserved::Keyword);
    }
    is_extension_function(word).then_some(Reserved::Function)
}

/// `vec3`, `dmat2x4`, `u16vec2` and their kin.
fn is_numeric_type(word: &[u8]) -> bool {
    let prefix = match word {
        [prefix @ .., b'v', b'e', b'c', b'2'..=b'4']
        | [prefix @ .., b'm', b'a', b't', b'2'..=b'4']
        | [prefix @ .., b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4'] => prefix,
        _ => return false,
    };
    match prefix {
        [] | [b'b' | b'd' | b'f' | b'h' | b'i' | b'u'] => true,
        [b'f' | b'i' | b'u', bits @ ..] => matches!(bits, b"8" | b"16" | b"32" | b"64"),
        _ => false,
    }
}

/// `sampler2D`, `uimageCubeArray`, `texture3D` and their kin.
fn is_opaque_type(word: &[u8]) -> bool {
    fn after<'a>(word: &'a [u8], choices: &[&str]) -> Option<&'a [u8]> {
        choices.iter().find_map(|choice| word.strip_prefix(choice.as_bytes()))
    }
    if word.len() < 7 || !matches!(word[0], b's' | b'i' | b'u' | b't') {
        return false;
    }
    let families = ["sampler", "image", "texture", "subpass"];
    let Some(shape) = after(word, &families).or_else(|| after(after(word, &["i", "u"])?, &families)) else {
        return false;
    };
    let traits = after(shape, &["1D", "2D", "3D", "Cube", "Buffer", "Input", "ExternalOES"]);
    let skip = |rest, part| after(rest, &[part]).unwrap_or(rest);
    traits.is_some_and(|rest| ["Rect", "MS", "Array", "Shadow"].into_iter().fold(rest, skip).is_empty())
}

fn is_extension_function(word: &[u8]) -> bool {
    matches!(word, [b'a'..=b'z', .., b'a'..=b'z' | b'0'..=b'9', b'A', b'R', b'B'] | [b'a'..=b'z', .., b'A', b'M', b'D'])
        || matches!(word, [b'a'..=b'z', .., b'a'..=b'z' | b'0'..=b'9', b'E', b'X', b'T'])
        || matches!(word, [b's', b'u', b'b', b'g', b'r', b'o', b'u', b'p', b'A'..=b'Z', ..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(word: &str) -> Option<Reserved> {
        WORDS.reserved(word, hachure_text::reserved::hash(word.as_bytes()))
    }

    #[test]
    fn every_listed_word_is_found() {
        assert!(KEYWORDS.split(' ').all(|word| check(word) == Some(Reserved::Keyword)));
        assert!(FUNCTIONS.split(' ').all(|word| check(word) == Some(Reserved::Function)));
    }

    #[test]
    fn families_of_types_are_taken_and_their_neighbours_are_not() {
        for word in ["vec2", "dmat3x4", "u16vec4", "isampler2DMSArray", "image1D", "iimageCube", "sampler2DRectShadow"]
        {
            assert_eq!(check(word), Some(Reserved::Keyword), "{word}");
        }
        for word in ["vec", "vec5", "myvec2", "image", "image0", "sampler2Dx", "textureColor", "format2"] {
            assert_eq!(check(word), None, "{word}");
        }
    }
}
