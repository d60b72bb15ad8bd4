//! GLSL's keywords and types.

use super::version::{NEVER, Version};
use super::{cooperative, long, tensors, tiles};
use crate::feature::{Feature, Features};
use crate::language::{Keyword, Meaning, Word};
use crate::lexer::Token;
use crate::names::{Names, Table};
use crate::qualifier::Words;
use crate::ty::{Texture, Ty, Usage, from_glsl_name};
use hachure_ir::{Dim, Scalar};

/// A word's meaning, what that needs, and from which desktop and ES version it is reserved even without that.
type Row = (Meaning, Feature, u32, u32);

const fn qualifier(words: Words, needs: Feature, desktop: u32, es: u32) -> Row {
    (Meaning::Qualifier(words), needs, desktop, es)
}

/// A word that only an extension reserves.
const fn added(meaning: Meaning, needs: Feature) -> Row {
    (meaning, needs, NEVER, NEVER)
}

const fn always(words: Words) -> Row {
    qualifier(words, Feature::Always, 0, 0)
}

const fn reserved(desktop: u32, es: u32) -> Row {
    (Meaning::None, Feature::Always, desktop, es)
}

const FUTURE: Row = reserved(0, 0);

pub const EXTERNAL: Texture = {
    let mut texture = Texture::new(Usage::Sampled, Scalar::F32, Dim::Dim2D);
    texture.is_external = true;
    texture
};

#[rustfmt::skip]
static WORDS: Table<Row> = Table::new(&[
    ("void", (Meaning::Type(Ty::Void), Feature::Always, 0, 0)),
    ("atomic_uint", (Meaning::Type(Ty::AtomicCounter), Feature::AtomicCounters, NEVER, 300)),
    ("sampler", (Meaning::Type(Ty::Sampler), Feature::Vulkan, NEVER, NEVER)),
    ("samplerShadow", (Meaning::Type(Ty::Sampler), Feature::Vulkan, NEVER, NEVER)),
    ("samplerExternalOES", (Meaning::Type(Ty::Texture(EXTERNAL)), Feature::ExternalTextures, NEVER, NEVER)),
    ("accelerationStructureEXT", (Meaning::Type(Ty::AccelerationStructure), Feature::AccelerationStructures, NEVER, NEVER)),
    ("rayQueryEXT", (Meaning::Type(Ty::RayQuery), Feature::RayQueries, NEVER, NEVER)),
    ("hitObjectEXT", added(Meaning::Type(Ty::HitObject), Feature::HitObjects)),
    ("coopmat", added(Meaning::Type(cooperative::MATRIX), Feature::CooperativeMatrices)),
    ("vector", added(Meaning::Type(long::VECTOR), Feature::LongVectors)),
    ("tensorLayoutNV", added(Meaning::Type(tensors::LAYOUT), Feature::Tensors)),
    ("tensorViewNV", added(Meaning::Type(tensors::VIEW), Feature::Tensors)),
    ("attachmentEXT", added(Meaning::Type(tiles::attachment(Scalar::F32)), Feature::TileImages)),
    ("iattachmentEXT", added(Meaning::Type(tiles::attachment(Scalar::I32)), Feature::TileImages)),
    ("uattachmentEXT", added(Meaning::Type(tiles::attachment(Scalar::U32)), Feature::TileImages)),
    ("spirv_type", added(Meaning::Keyword(Keyword::SpirvType), Feature::Intrinsics)),
    ("ignoreIntersectionEXT", added(Meaning::Keyword(Keyword::IgnoreIntersection), Feature::RayTracing)),
    ("terminateRayEXT", added(Meaning::Keyword(Keyword::TerminateRay), Feature::RayTracing)),
    ("precision", (Meaning::Keyword(Keyword::Precision), Feature::PrecisionQualifiers, 120, 0)),
    ("subroutine", (Meaning::Keyword(Keyword::Subroutine), Feature::Subroutines, NEVER, 300)),
    ("demote", (Meaning::Keyword(Keyword::Demote), Feature::Demote, NEVER, NEVER)),
    ("terminateInvocation", (Meaning::Keyword(Keyword::Terminate), Feature::Terminate, NEVER, NEVER)),
    ("const", always(Words::CONST)),
    ("in", always(Words::IN)),
    ("out", always(Words::OUT)),
    ("inout", always(Words::INOUT)),
    ("uniform", always(Words::UNIFORM)),
    ("attribute", qualifier(Words::ATTRIBUTE, Feature::Legacy, 0, 0)),
    ("varying", qualifier(Words::VARYING, Feature::Legacy, 0, 0)),
    ("buffer", qualifier(Words::BUFFER, Feature::StorageBlocks, NEVER, NEVER)),
    ("shared", qualifier(Words::SHARED, Feature::Compute, NEVER, NEVER)),
    ("layout", qualifier(Words::LAYOUT, Feature::Layouts, NEVER, NEVER)),
    ("centroid", qualifier(Words::CENTROID, Feature::Centroid, NEVER, NEVER)),
    ("sample", qualifier(Words::SAMPLE, Feature::SampleQualifier, NEVER, 300)),
    ("patch", qualifier(Words::PATCH, Feature::Tessellation, NEVER, 300)),
    ("flat", qualifier(Words::FLAT, Feature::Interpolation, NEVER, 0)),
    ("smooth", qualifier(Words::SMOOTH, Feature::Interpolation, NEVER, NEVER)),
    ("noperspective", qualifier(Words::NOPERSPECTIVE, Feature::NoPerspective, NEVER, 300)),
    ("invariant", qualifier(Words::INVARIANT, Feature::Invariant, NEVER, NEVER)),
    ("precise", qualifier(Words::PRECISE, Feature::Precise, NEVER, NEVER)),
    ("coherent", qualifier(Words::COHERENT, Feature::MemoryQualifiers, NEVER, 300)),
    ("devicecoherent", qualifier(Words::DEVICECOHERENT, Feature::MemoryScopes, NEVER, NEVER)),
    ("queuefamilycoherent", qualifier(Words::QUEUEFAMILYCOHERENT, Feature::MemoryScopes, NEVER, NEVER)),
    ("workgroupcoherent", qualifier(Words::WORKGROUPCOHERENT, Feature::MemoryScopes, NEVER, NEVER)),
    ("subgroupcoherent", qualifier(Words::SUBGROUPCOHERENT, Feature::MemoryScopes, NEVER, NEVER)),
    ("nonprivate", qualifier(Words::NONPRIVATE, Feature::MemoryScopes, NEVER, NEVER)),
    ("volatile", qualifier(Words::VOLATILE, Feature::MemoryQualifiers, 0, 0)),
    ("restrict", qualifier(Words::RESTRICT, Feature::MemoryQualifiers, NEVER, 300)),
    ("readonly", qualifier(Words::READONLY, Feature::MemoryQualifiers, NEVER, 300)),
    ("writeonly", qualifier(Words::WRITEONLY, Feature::MemoryQualifiers, NEVER, 300)),
    ("lowp", qualifier(Words::LOWP, Feature::PrecisionQualifiers, 120, 0)),
    ("mediump", qualifier(Words::MEDIUMP, Feature::PrecisionQualifiers, 120, 0)),
    ("highp", qualifier(Words::HIGHP, Feature::PrecisionQualifiers, 120, 0)),
    ("pervertexEXT", qualifier(Words::PERVERTEX, Feature::Barycentrics, NEVER, NEVER)),
    ("pervertexNV", qualifier(Words::PERVERTEX, Feature::Barycentrics, NEVER, NEVER)),
    ("nonuniformEXT", qualifier(Words::NONUNIFORM, Feature::NonUniform, NEVER, NEVER)),
    ("perprimitiveEXT", added(Meaning::Qualifier(Words::PERPRIMITIVE_EXT), Feature::MeshShaders)),
    ("taskPayloadSharedEXT", added(Meaning::Qualifier(Words::TASK_PAYLOAD_SHARED_EXT), Feature::MeshShaders)),
    ("shadercallcoherent", added(Meaning::Qualifier(Words::SHADERCALLCOHERENT), Feature::RayTracing)),
    ("rayPayloadEXT", added(Meaning::Qualifier(Words::RAY_PAYLOAD_EXT), Feature::RayTracing)),
    ("rayPayloadInEXT", added(Meaning::Qualifier(Words::RAY_PAYLOAD_IN_EXT), Feature::RayTracing)),
    ("hitAttributeEXT", added(Meaning::Qualifier(Words::HIT_ATTRIBUTE_EXT), Feature::RayTracing)),
    ("callableDataEXT", added(Meaning::Qualifier(Words::CALLABLE_DATA_EXT), Feature::RayTracing)),
    ("callableDataInEXT", added(Meaning::Qualifier(Words::CALLABLE_DATA_IN_EXT), Feature::RayTracing)),
    ("hitObjectAttributeEXT", added(Meaning::Qualifier(Words::HIT_OBJECT_ATTRIBUTE_EXT), Feature::HitObjects)),
    ("tileImageEXT", added(Meaning::Qualifier(Words::TILE_IMAGE_EXT), Feature::TileImages)),
    ("spirv_by_reference", added(Meaning::Qualifier(Words::SPIRV_BY_REFERENCE), Feature::Intrinsics)),
    ("spirv_literal", added(Meaning::Qualifier(Words::SPIRV_LITERAL), Feature::Intrinsics)),
    ("spirv_storage_class", added(Meaning::Qualifier(Words::SPIRV_STORAGE_CLASS), Feature::Intrinsics)),
    ("spirv_instruction", added(Meaning::Qualifier(Words::SPIRV_INSTRUCTION), Feature::Intrinsics)),
    ("spirv_execution_mode", added(Meaning::Qualifier(Words::SPIRV_EXECUTION_MODE), Feature::Intrinsics)),
    ("spirv_execution_mode_id", added(Meaning::Qualifier(Words::SPIRV_EXECUTION_MODE_ID), Feature::Intrinsics)),
    ("spirv_decorate", added(Meaning::Qualifier(Words::SPIRV_DECORATE), Feature::Intrinsics)),
    ("spirv_decorate_id", added(Meaning::Qualifier(Words::SPIRV_DECORATE_ID), Feature::Intrinsics)),
    ("spirv_decorate_string", added(Meaning::Qualifier(Words::SPIRV_DECORATE_STRING), Feature::Intrinsics)),
    ("asm", FUTURE), ("class", FUTURE), ("union", FUTURE), ("enum", FUTURE), ("typedef", FUTURE), ("template", FUTURE),
    ("this", FUTURE), ("goto", FUTURE), ("inline", FUTURE), ("noinline", FUTURE), ("public", FUTURE), ("static", FUTURE),
    ("extern", FUTURE), ("external", FUTURE), ("interface", FUTURE), ("long", FUTURE), ("short", FUTURE), ("half", FUTURE),
    ("fixed", FUTURE), ("unsigned", FUTURE), ("input", FUTURE), ("output", FUTURE), ("sizeof", FUTURE), ("cast", FUTURE),
    ("namespace", FUTURE), ("using", FUTURE), ("sampler3DRect", FUTURE),
    ("hvec2", FUTURE), ("hvec3", FUTURE), ("hvec4", FUTURE), ("fvec2", FUTURE), ("fvec3", FUTURE), ("fvec4", FUTURE),
    ("superp", reserved(130, 0)),
    ("common", reserved(130, 300)),
    ("partition", reserved(130, 300)),
    ("active", reserved(130, 300)),
    ("filter", reserved(130, 300)),
    ("resource", reserved(420, 300)),
]);

const STEMS: [(&str, Usage); 3] =
    [("sampler", Usage::Sampled), ("texture", Usage::Separate), ("image", Usage::Storage)];

/// Takes a word off the front of a name, if it is there.
pub fn take(rest: &mut &str, word: &str) -> bool {
    rest.strip_prefix(word).map(|after| *rest = after).is_some()
}

pub fn take_dim(rest: &mut &str) -> Option<Dim> {
    // `2DRect` must be tried before `2D`.
    (Dim::Dim1D.0..=Dim::Buffer.0).rev().map(Dim).find(|dim| dim.glsl_suffix().is_some_and(|name| take(rest, name)))
}

fn texture_type(text: &str) -> Option<Texture> {
    let (scalar, mut rest) = match text.as_bytes() {
        [b'i', b'6', b'4', b'i', ..] => (Scalar::I64, &text[3..]),
        [b'u', b'6', b'4', b'i', ..] => (Scalar::U64, &text[3..]),
        [b'i', b's' | b't' | b'i', ..] => (Scalar::I32, &text[1..]),
        [b'u', ..] => (Scalar::U32, &text[1..]),
        _ => (Scalar::F32, text),
    };
    let mut texture = match STEMS.iter().find(|(stem, _)| take(&mut rest, stem)) {
        Some(&(_, usage)) => Texture::new(usage, scalar, take_dim(&mut rest)?),
        None if take(&mut rest, "subpassInput") => Texture::new(Usage::Storage, scalar, Dim::SubpassData),
        None => return None,
    };
    let dim = texture.dim();
    texture.is_multisampled = matches!(dim, Dim::Dim2D | Dim::SubpassData) && take(&mut rest, "MS");
    texture.is_arrayed = matches!(dim, Dim::Dim1D | Dim::Dim2D | Dim::Cube) && take(&mut rest, "Array");
    let can_compare =
        (texture.usage, scalar) == (Usage::Sampled, Scalar::F32) && !matches!(dim, Dim::Dim3D | Dim::Buffer);
    texture.is_shadow = can_compare && !texture.is_multisampled && take(&mut rest, "Shadow");
    rest.is_empty().then_some(texture)
}

fn texture_row(texture: Texture) -> Row {
    let (needs, desktop, es) = match texture.dim() {
        _ if texture.usage == Usage::Separate || texture.dim() == Dim::SubpassData => (Feature::Vulkan, NEVER, NEVER),
        _ if texture.scalar.bits() == 64 => (Feature::Int64Images, NEVER, NEVER),
        Dim::Cube if texture.is_arrayed => (Feature::CubeArrayTextures, NEVER, 310),
        _ if texture.usage == Usage::Storage => (Feature::Images, 130, 300),
        _ if texture.is_multisampled => (Feature::MultisampleTextures, NEVER, 300),
        Dim::Buffer => (Feature::BufferTextures, 130, 300),
        _ if texture.is_arrayed => (Feature::ArrayTextures, NEVER, NEVER),
        _ if texture.scalar != Scalar::F32 => (Feature::Unsigned, NEVER, NEVER),
        Dim::Dim1D => (Feature::Textures1D, 0, 0),
        Dim::Dim3D => (Feature::Textures3D, 0, 0),
        Dim::Rect => (Feature::RectangleTextures, 0, 0),
        _ if texture.is_shadow => (Feature::ShadowTextures, 0, 0),
        _ => (Feature::Always, 0, 0),
    };
    (Meaning::Type(Ty::Texture(texture)), needs, desktop, es)
}

fn numeric_row(text: &str) -> Option<Row> {
    const SIZED: [(&str, &str); 8] = [
        ("int32_t", "int"),
        ("uint32_t", "uint"),
        ("float32_t", "float"),
        ("float64_t", "double"),
        ("i32", "i"),
        ("u32", "u"),
        ("f32", ""),
        ("f64", "d"),
    ];
    let Some(id) = from_glsl_name(text) else {
        let is_sized = text.ends_with("_t") || text.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        let plain = SIZED
            .iter()
            .take_while(|_| is_sized)
            .find_map(|(sized, plain)| Some([plain, text.strip_prefix(sized)?].concat()))?;
        let id = from_glsl_name(&plain).filter(|id| text.ends_with("_t") || !id.is_scalar())?;
        return Some((Meaning::Type(Ty::of(id)), Feature::SizedTypeNames, NEVER, NEVER));
    };
    let (needs, since) = match id.scalar()? {
        Scalar::F64 => (Feature::Double, if id.is_matrix() { NEVER } else { 0 }),
        Scalar::F16 => (Feature::Float16, NEVER),
        Scalar::BF16 => (Feature::BFloat16, NEVER),
        Scalar::E5M2 => (Feature::FloatE5M2, NEVER),
        Scalar::E4M3 => (Feature::FloatE4M3, NEVER),
        Scalar::E2M1 => (Feature::FloatE2M1, NEVER),
        Scalar::U32 => (Feature::Unsigned, NEVER),
        Scalar::I64 | Scalar::U64 => (Feature::Int64, NEVER),
        Scalar::I16 | Scalar::U16 => (Feature::Int16, NEVER),
        Scalar::I8 | Scalar::U8 => (Feature::Int8, NEVER),
        _ if id.is_matrix() && text.contains('x') => (Feature::NonSquareMatrices, NEVER),
        _ => (Feature::Always, 0),
    };
    Some((Meaning::Type(Ty::of(id)), needs, since, since))
}

pub fn word(text: &str, version: Version, features: Features, is_lenient: bool) -> Word {
    if let Some(keyword) = Keyword::common(text) {
        return Word::new(Meaning::Keyword(keyword), Feature::Always);
    }
    let row = WORDS.get(text).copied().or_else(|| numeric_row(text)).or_else(|| texture_type(text).map(texture_row));
    let Some((meaning, needs, desktop, es)) = row.filter(|row| row.1.is_built()) else { return Word::FREE };
    // Shaders that were not written for Vulkan often call a variable `sampler`, and drivers let `sample` through.
    let is_common_name =
        needs == Feature::Vulkan || is_lenient && matches!(text, "sample" | "buffer" | "shared" | "patch");
    let is_keyword = meaning != Meaning::None && features.has(needs) && !is_common_name;
    Word { meaning, needs, is_reserved: is_keyword || version.is_from(desktop, es) && !is_lenient, ..Word::FREE }
}

/// Replaces `unsigned int`, which is how `GL_EXT_gpu_shader4` spells `uint`.
pub fn join_unsigned(tokens: &mut Vec<Token>, names: &mut Names) {
    let [unsigned, int, uint] = ["unsigned", "int", "uint"].map(|text| names.intern(text));
    tokens.dedup_by(|second, first| {
        let is_pair = (first.name, second.name) == (unsigned, int);
        first.name = if is_pair { uint } else { first.name };
        is_pair
    });
}

pub fn spell(ty: Ty) -> String {
    match ty {
        Ty::Numeric(id, _) => id.glsl_name(),
        Ty::FUNCTION => "function".to_owned(),
        Ty::Opaque(_) => "spirv_type".to_owned(),
        Ty::Texture(texture) if !texture.is_external && !tiles::is_attachment(ty) => {
            let stem = STEMS.iter().find(|&&(_, usage)| usage == texture.usage).map_or("", |&(stem, _)| stem);
            let dim = texture.dim().glsl_suffix();
            let parts = [
                (true, texture.scalar.glsl_prefix()),
                (dim.is_some(), stem),
                (true, dim.unwrap_or("subpassInput")),
                (texture.is_multisampled, "MS"),
                (texture.is_arrayed, "Array"),
                (texture.is_shadow, "Shadow"),
            ];
            parts.iter().filter(|(is_there, _)| *is_there).map(|&(_, part)| part).collect()
        }
        _ => WORDS
            .rows
            .iter()
            .find(|(_, row)| row.0 == Meaning::Type(ty))
            .map_or("unknown", |&(name, _)| name)
            .to_owned(),
    }
}

pub const VOCABULARY: &str = "float vec2 vec3 vec4 ivec2 ivec3 ivec4 uvec2 uvec3 uvec4 mat2 mat3 mat4 bool uint uniform \
varying attribute const return sampler2D samplerCube image2D texture texture2D textureLod textureGrad textureSize texelFetch \
imageLoad imageStore";

/// GLSL's way to say what a word of another language says.
pub fn hint(text: &str) -> Option<&'static str> {
    Some(match text {
        "float2" | "float3" | "float4" | "half2" | "half3" | "half4" => {
            "GLSL calls its vectors `vec2`, `vec3` and `vec4`"
        }
        "saturate" => "write `clamp(x, 0.0, 1.0)`",
        "lerp" => "GLSL calls it `mix`",
        "frac" => "GLSL calls it `fract`",
        "atan2" => "GLSL calls it `atan(y, x)`",
        "mainImage" => "call `mainImage` from a `void main()`, with an output and `gl_FragCoord.xy`",
        _ => return None,
    })
}
