//! Tile images, through which a fragment shader reads what the attachments hold at its own place.

use crate::builtin::common::op;
use crate::builtin::{Builtin, Param};
use crate::feature::{Feature, Stages};
use crate::ty::{Texture, Ty, Usage};
use hachure_ir::{Dim, Op, Scalar};

pub const fn attachment(scalar: Scalar) -> Ty {
    Ty::Texture(Texture::new(Usage::Storage, scalar, Dim::TileImageDataEXT))
}

pub fn is_attachment(ty: Ty) -> bool {
    matches!(ty, Ty::Texture(texture) if texture.dim() == Dim::TileImageDataEXT)
}

pub const fn read(result: Ty, params: &'static [Param], instruction: Op) -> Builtin {
    Builtin::fixed(result, params, op(instruction)).needs(Feature::TileImages).only(Stages::FRAGMENT).impure()
}

pub const fn colour(scalar: Scalar, params: &'static [Param]) -> Builtin {
    read(Ty::vector(scalar, 4), params, Op::ColorAttachmentReadEXT)
}
