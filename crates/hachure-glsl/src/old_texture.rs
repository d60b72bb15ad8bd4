//! The lookups of GLSL 1.20 and GLSL ES 1.00, whose names have the texture's shape in them.

use crate::Feature;
use crate::dialect::Glsl;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Dim, ExecutionModel, ImageType};
use hachure_text::Printer;

impl Glsl<'_> {
    /// Prints a lookup up to its parenthesis, and drops a level that the function does not take.
    pub fn old_access_function(&self, p: &mut Printer<'_>, access: &mut Access, image: &ImageType) {
        let (es, is_fragment) = (self.target.es, p.entry.model == ExecutionModel::Fragment);
        let (is_shadow, has_gradients) = (access.dref.is_some(), access.grad.is_some());
        if access.kind != AccessKind::Sample || access.offset.is_some() {
            self.require(p, Feature::Texels);
        }
        // Outside fragment shaders the plain lookup reads level 0.
        access.lod.take_if(|&mut lod| !is_fragment && p.module.consts.bits(lod) == Some(0));
        let is_extended = has_gradients || access.lod.is_some() && is_fragment;
        if is_extended || access.lod.is_some() && !es && self.target.route(Feature::ExplicitLod).is_some() {
            self.require(p, Feature::ExplicitLod);
        }
        if es && is_shadow && (has_gradients || access.lod.or(access.bias).is_some()) {
            p.refuse("a level of detail on a shadow sampler");
        } else if es && is_extended && image.dim == Dim::Dim3D {
            p.refuse("a level of detail on a 3D texture");
        } else if es && has_gradients && !is_fragment {
            p.refuse("gradients in a vertex shader");
        }
        let parts = [
            (true, if is_shadow { "shadow" } else { "texture" }),
            (true, image.dim.glsl_suffix().unwrap_or_default()),
            (access.projective, "Proj"),
            (access.lod.is_some(), "Lod"),
            (has_gradients, "Grad"),
            (es && (is_extended || is_shadow), "EXT"),
            (!es && has_gradients, "ARB"),
        ];
        parts.into_iter().filter(|&(holds, _)| holds).for_each(|(_, part)| p.put(part));
        p.put("(");
    }
}
