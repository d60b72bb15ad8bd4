//! SkSL's keywords and types.

use super::Kind;
use crate::feature::Feature;
use crate::language::{Keyword, Meaning, Word};
use crate::qualifier::Words;
use crate::ty::{EffectKind, Grade, Texture, Ty, Usage, from_glsl_name, split_shape};
use hachure_ir::{Dim, Scalar, TypeId};

pub const SAMPLER: Ty = Ty::Texture(Texture::new(Usage::Sampled, Scalar::F32, Dim::Dim2D));
pub const TEXTURE: Ty = Ty::Texture(Texture::new(Usage::Separate, Scalar::F32, Dim::Dim2D));
pub const IMAGE: Ty = Ty::Texture(Texture::new(Usage::Storage, Scalar::F32, Dim::Dim2D));

const fn subpass(is_multisampled: bool) -> Ty {
    let mut texture = Texture::new(Usage::Storage, Scalar::F32, Dim::SubpassData);
    texture.is_multisampled = is_multisampled;
    Ty::Texture(texture)
}

const COMPONENTS: [(&str, Scalar, Grade); 7] = [
    ("float", Scalar::F32, Grade::Full),
    ("half", Scalar::F32, Grade::Relaxed),
    ("int", Scalar::I32, Grade::Full),
    ("short", Scalar::I32, Grade::Relaxed),
    ("uint", Scalar::U32, Grade::Full),
    ("ushort", Scalar::U32, Grade::Relaxed),
    ("bool", Scalar::Bool, Grade::Full),
];

/// The other types. The first name of each is the one that diagnostics use.
const OTHER_TYPES: [(&str, Ty); 15] = [
    ("void", Ty::Void),
    ("shader", Ty::Child(EffectKind::Shader)),
    ("colorFilter", Ty::Child(EffectKind::ColorFilter)),
    ("blender", Ty::Child(EffectKind::Blender)),
    ("sampler2D", SAMPLER),
    ("sampler2DRect", SAMPLER),
    ("samplerExternalOES", SAMPLER),
    ("sampler", Ty::Sampler),
    ("texture2D", TEXTURE),
    ("readWriteTexture2D", IMAGE),
    ("readonlyTexture2D", IMAGE),
    ("writeonlyTexture2D", IMAGE),
    ("subpassInput", subpass(false)),
    ("subpassInputMS", subpass(true)),
    ("atomicUint", Ty::Atomic),
];

pub const VOCABULARY: &str = "float float2 float3 float4 half half2 half3 half4 float2x2 float3x3 float4x4 half2x2 half3x3 \
half4x4 int2 int3 int4 bool uniform const return shader colorFilter blender sampler2D sample";

fn numeric_type(text: &str) -> Option<Ty> {
    let (stem, columns, rows) = split_shape(text);
    match COMPONENTS.iter().find(|&&(name, ..)| name == stem) {
        Some(&(_, scalar, grade)) => {
            (columns == 1 || scalar.is_float()).then(|| Ty::Numeric(scalar.matrix(columns, rows), grade))
        }
        None if rows > 1 => from_glsl_name(text).filter(|id| id.is_bool() || id.bits() == 32).map(Ty::of),
        None => None,
    }
}

pub fn word(text: &str, kind: Kind) -> Word {
    let is_effect = matches!(kind, Kind::Effect(_));
    let qualifier = |words| Word::new(Meaning::Qualifier(words), Feature::Always);
    let precision = |words| Word::new(Meaning::Qualifier(words), Feature::PrecisionQualifiers);
    if let Some(keyword) = Keyword::common(text) {
        let needs = match keyword {
            Keyword::While | Keyword::Do => Feature::FreeLoops,
            Keyword::Discard => Feature::Discard,
            _ => Feature::Always,
        };
        return Word::new(Meaning::Keyword(keyword), needs);
    } else if let Some(ty) = numeric_type(text) {
        let needs = match ty.id() {
            id if id.scalar() == Some(Scalar::U32) || id.is_int() && ty.grade() == Grade::Relaxed => Feature::Unsigned,
            id if id.is_matrix() && id.columns() != id.lanes() => Feature::NonSquareMatrices,
            _ => Feature::Always,
        };
        // A program may take GLSL's names for its own use.
        let is_alias = text.contains("vec") || text.starts_with("mat");
        return Word { is_reserved: is_effect || !is_alias, ..Word::new(Meaning::Type(ty), needs) };
    }
    match (OTHER_TYPES.iter().find(|&&(name, _)| name == text).map(|&(_, ty)| ty), text) {
        (Some(Ty::Child(_)), _) if !is_effect => Word::FREE,
        (Some(ty @ (Ty::Void | Ty::Child(_))), _) => Word::new(Meaning::Type(ty), Feature::Always),
        (Some(TEXTURE), _) if kind == Kind::Compute => Word::new(Meaning::Type(IMAGE), Feature::Always),
        (Some(ty), _) => Word::new(Meaning::Type(ty), Feature::ModernTextures),
        (_, "const") => qualifier(Words::CONST),
        (_, "in") => qualifier(Words::IN),
        (_, "out") => qualifier(Words::OUT),
        (_, "inout") => qualifier(Words::INOUT),
        (_, "uniform") => qualifier(Words::UNIFORM),
        (_, "buffer") => qualifier(Words::BUFFER),
        (_, "workgroup") => qualifier(Words::WORKGROUP),
        (_, "flat") => qualifier(Words::FLAT),
        (_, "noperspective") => qualifier(Words::NOPERSPECTIVE),
        (_, "readonly") => qualifier(Words::READONLY),
        (_, "writeonly") => qualifier(Words::WRITEONLY),
        (_, "inline") => qualifier(Words::INLINE),
        (_, "noinline") => qualifier(Words::NOINLINE),
        (_, "layout") => qualifier(Words::LAYOUT),
        (_, "lowp") => precision(Words::LOWP),
        (_, "mediump") => precision(Words::MEDIUMP),
        (_, "highp") => precision(Words::HIGHP),
        _ if is_reserved(text) => Word::RESERVED,
        _ => Word::FREE,
    }
}

#[rustfmt::skip]
fn is_reserved(text: &str) -> bool {
    text.starts_with("gl_") || matches!(
        text,
        "asm" | "atomic" | "attribute" | "cast" | "class" | "double" | "dvec2" | "dvec3" | "dvec4" | "enum" | "extern"
        | "external" | "fixed" | "fvec2" | "fvec3" | "fvec4" | "goto" | "hvec2" | "hvec3" | "hvec4" | "input"
        | "interface" | "invariant" | "long" | "namespace" | "output" | "packed" | "precision" | "public" | "sampler1D"
        | "sampler1DShadow" | "sampler2DRectShadow" | "sampler2DShadow" | "sampler3D" | "sampler3DRect" | "samplerCube"
        | "sizeof" | "static" | "superp" | "template" | "this" | "typedef" | "union" | "unsigned" | "using" | "varying"
        | "volatile"
    )
}

pub fn spell(ty: Ty) -> String {
    let Ty::Numeric(id, grade) = ty else {
        return OTHER_TYPES.iter().find(|&&(_, each)| each == ty).map_or("unknown", |&(name, _)| name).to_owned();
    };
    let is_component = |&&(_, scalar, each): &&(&str, Scalar, Grade)| {
        id.scalar() == Some(scalar) && (each == grade || grade == Grade::Literal)
    };
    let name = COMPONENTS.iter().find(is_component).map_or("unknown", |&(name, ..)| name);
    match id {
        _ if id.is_matrix() => format!("{name}{}x{}", id.columns(), id.lanes()),
        _ if id.is_vector() => format!("{name}{}", id.lanes()),
        TypeId::U32 if grade == Grade::Literal => "int".to_owned(),
        _ => name.to_owned(),
    }
}

/// SkSL's way to say what a word of GLSL or Shadertoy says.
pub fn hint(text: &str, is_effect: bool) -> Option<&'static str> {
    Some(match (text, is_effect) {
        ("texture" | "texture2D" | "textureLod" | "texelFetch" | "sample" | "sampler2D", true) => {
            "declare `uniform shader image;` and call `image.eval(xy)`, with `xy` in pixels"
        }
        ("texture" | "texture2D", false) => "SkSL calls it `sample(sampler, uv)`",
        ("textureLod", false) => "SkSL calls it `sampleLod`",
        ("textureGrad", false) => "SkSL calls it `sampleGrad`",
        ("mainImage", _) => "instead of `mainImage`, write `half4 main(float2 fragCoord)` and return the colour",
        ("gl_FragCoord" | "sk_FragCoord" | "fragCoord", true) => {
            "the position is the parameter of `half4 main(float2 fragCoord)`"
        }
        ("gl_FragColor" | "sk_FragColor" | "fragColor", true) => "return the colour from `main`",
        ("gl_FragCoord", false) => "SkSL calls it `sk_FragCoord`",
        ("gl_FragColor", false) => "SkSL calls it `sk_FragColor`",
        ("gl_FrontFacing", false) => "SkSL calls it `sk_Clockwise`",
        ("gl_Position", false) => "SkSL calls it `sk_Position`",
        ("gl_VertexID" | "gl_VertexIndex", false) => "SkSL calls it `sk_VertexID`",
        ("iTime", _) => "declare `uniform float iTime;` and set it from the application",
        ("iResolution", _) => "declare `uniform float3 iResolution;` and set it from the application",
        ("precision", _) => "SkSL has no `precision` statement: write `half` where `mediump` will do",
        ("varying" | "attribute", false) => "SkSL writes `in` and `out`",
        _ => return None,
    })
}
