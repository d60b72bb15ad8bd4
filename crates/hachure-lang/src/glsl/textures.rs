//! The names of the texture and image functions, which spell out what each does.

use super::words::{take, take_dim};
use crate::Span;
use crate::builtin::texture::{Action, Extras};
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::names::Name;
use crate::parse::Parser;
use crate::qualifier::{Key, Words};
use crate::tree::{ExprId, Storage};
use crate::ty::{Texture, Ty};
use hachure_ir::Dim;
use hachure_ir::ImageFormat;
use hachure_ir::format::Format;

/// What a name asks for.
#[derive(Clone, Copy)]
pub struct Request {
    action: Action,
    extras: Extras,
    needs: Feature,
    /// The shape that an old name is for, and whether it has layers.
    shape: Option<(Dim, bool)>,
}

/// What each name starts with. One that is the start of another comes after it.
const STEMS: [(&str, Action, Feature); 17] = [
    ("textureSize", Action::Size, Feature::ModernTextures),
    ("textureQueryLod", Action::Lod, Feature::QueryLod),
    ("textureQueryLOD", Action::Lod, Feature::QueryLod),
    ("textureQueryLevels", Action::Levels, Feature::QueryLevels),
    ("textureSamples", Action::Samples, Feature::QuerySamples),
    ("textureGather", Action::Gather, Feature::Gather),
    ("texture", Action::Sample, Feature::ModernTextures),
    ("shadow", Action::Sample, Feature::Legacy),
    ("texelFetch", Action::Fetch, Feature::ModernTextures),
    ("imageLoad", Action::Read, Feature::Images),
    ("imageStore", Action::Write, Feature::Images),
    ("imageSize", Action::Size, Feature::Images),
    ("imageSamples", Action::Samples, Feature::QuerySamples),
    ("subpassLoad", Action::Read, Feature::Vulkan),
    ("sparseTextureGather", Action::Gather, Feature::SparseTextures),
    ("sparseTexture", Action::Sample, Feature::SparseTextures),
    ("sparseTexelFetch", Action::Fetch, Feature::SparseTextures),
];

const EXTRAS: [(&str, Extras); 6] = [
    ("Proj", Extras::PROJ),
    ("Lod", Extras::LOD),
    ("Grad", Extras::GRAD),
    ("Offsets", Extras::OFFSETS),
    ("Offset", Extras::OFFSET),
    ("Clamp", Extras::CLAMP),
];

pub fn request(text: &str) -> Option<Request> {
    if text == "sparseImageLoadARB" {
        return Some(Request {
            action: Action::Read,
            extras: Extras::SPARSE,
            needs: Feature::SparseTextures,
            shape: None,
        });
    }
    let mut rest = text;
    let &(stem, action, mut needs) = STEMS.iter().find(|(stem, ..)| take(&mut rest, stem))?;
    let shape = take_dim(&mut rest).map(|dim| (dim, take(&mut rest, "Array")));
    let mut extras =
        EXTRAS.iter().filter(|(word, _)| take(&mut rest, word)).fold(Extras::empty(), |all, &(_, extra)| all | extra);
    let allowed = match action {
        Action::Sample if extras.contains(Extras::LOD) => Extras::PROJ | Extras::LOD | Extras::OFFSET,
        Action::Sample if stem.starts_with("sparse") => Extras::GRAD | Extras::OFFSET | Extras::CLAMP,
        Action::Sample => Extras::PROJ | Extras::GRAD | Extras::OFFSET | Extras::CLAMP,
        Action::Gather => Extras::OFFSET | Extras::OFFSETS,
        Action::Fetch => Extras::OFFSET,
        _ => Extras::empty(),
    };
    let may_have_suffix =
        shape.is_some() || action == Action::Lod || needs == Feature::SparseTextures || extras.contains(Extras::CLAMP);
    if !allowed.contains(extras)
        || !(rest.is_empty() || may_have_suffix && matches!(rest, "ARB" | "EXT" | "NV"))
        || stem == "shadow" && shape.is_none()
    {
        return None;
    }
    extras.set(Extras::SPARSE, stem.starts_with("sparse"));
    extras.set(Extras::WIDE, stem == "shadow" && !matches!(rest, "EXT" | "NV"));
    if extras.contains(Extras::CLAMP) {
        needs = Feature::SparseTextures;
    } else if shape.is_some() && action == Action::Sample {
        needs = Feature::Legacy;
    }
    Some(Request { action, extras, needs, shape })
}

pub fn call(p: &mut Parser<'_>, request: Request, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
    let text = &p.names[name];
    let Ty::Texture(texture) = p.tree[*args.first()?].ty else { return None };
    if !fits(request, text, texture) {
        return None;
    }
    let is_wide_shadow =
        texture.is_shadow && (texture.dim() == Dim::Cube || texture.is_arrayed && texture.dim() == Dim::Dim2D);
    // Desktop GLSL, which alone has 1D textures, could always give these an offset.
    let is_late_offset =
        request.action == Action::Sample && request.extras == Extras::OFFSET && !p.has(Feature::Textures1D);
    let needs = if is_wide_shadow && (request.extras.contains(Extras::LOD) || is_late_offset) {
        Feature::ShadowLod
    } else {
        request.needs
    };
    if !p.has(needs) {
        p.lacks(needs, span, &format!("`{text}`"));
    }
    p.texture_call(request.action, request.extras, args, span)
}

/// Whether a name and its arguments spell a texture function exactly.
pub fn is_exact(p: &mut Parser<'_>, name: Name, args: &[ExprId]) -> bool {
    let (text, first) = (&p.names[name], args.first().map(|&first| p.tree[first].ty));
    let (Some(request), Some(Ty::Texture(texture))) = (request(text), first) else { return false };
    p.has(request.needs)
        && fits(request, text, texture)
        && p.is_exact_texture_call(request.action, request.extras, args)
}

fn fits(request: Request, text: &str, texture: Texture) -> bool {
    let is_storage = text.starts_with("image") || text.starts_with("subpass") || text.starts_with("sparseImage");
    let has_shape = request.shape.is_none_or(|shape| shape == (texture.dim(), texture.is_arrayed));
    let is_old_sample = request.shape.is_some() && request.action == Action::Sample;
    is_storage == (texture.usage == crate::ty::Usage::Storage)
        && text.starts_with("subpass") == (texture.dim() == Dim::SubpassData)
        && has_shape
        && (!is_old_sample || text.starts_with("shadow") == texture.is_shadow)
}

/// The atomic function of this name, on a texel.
pub fn image_atomic(p: &mut Parser<'_>, name: &str, args: &[ExprId], span: Span) -> Option<ExprId> {
    let Ty::Texture(texture) = p.tree[*args.first()?].ty else { return None };
    let (place, rest) = args.split_at_checked(2 + usize::from(texture.is_multisampled))?;
    let image = p.tree.root(args[0]).map(|id| &p.tree[id]);
    let format = image.and_then(|image| image.qualifiers.layout.get(Key::Format));
    // A parameter may leave the format to its argument.
    if format.is_none() && image.is_some_and(|image| image.storage == Storage::Uniform) {
        error!(p, span, "an atomic function needs an image that names its format");
    }
    if let Some(format) = format.and_then(|format| Format::of(ImageFormat(format)))
        && !matches!(format.bits, [32 | 64])
    {
        error!(p, span, "an atomic function needs an image with one channel of 32 or 64 bits, not `{}`", format.name);
    }
    let forbidding = match name {
        "atomicLoad" => Words::WRITEONLY,
        "atomicStore" => Words::READONLY,
        _ => Words::READONLY | Words::WRITEONLY,
    };
    p.check_image_qualifiers(args[0], forbidding, span);
    let texel = p.texture_call(Action::Point, Extras::empty(), place, span)?;
    p.call_by_name(name, &[&[texel], rest].concat(), span)
}
