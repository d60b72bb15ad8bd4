//! Sampling, fetches, gathers, image loads and stores, and queries.

use crate::Feature;
use crate::dialect::Glsl;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Dim, ExecutionModel, ImageType, Inst, Op, Scalar, TypeId, Value};
use hachure_text::Name;
use hachure_text::Prec;
use hachure_text::Printer;

/// The lanes of a storage image's coordinate, in which a cube's face and layer are one number.
pub(crate) fn texel_lanes(image: &ImageType) -> u32 {
    (image.axes() + u32::from(image.arrayed)).min(3)
}

impl Glsl<'_> {
    fn image_type(&self, p: &mut Printer<'_>, value: Value) -> Option<ImageType> {
        let image = p.module.types.as_image(p.type_of(value));
        if image.is_none() {
            p.refuse("an access to an image of an unknown kind");
        }
        image
    }

    /// What GLSL's function gives for a texel, where the instruction gives `ty`.
    pub fn texel_type(&self, p: &mut Printer<'_>, image: Value, ty: TypeId) -> TypeId {
        match self.image_type(p, image) {
            Some(image) if image.depth == 1 && !image.storage && ty.is_scalar() => TypeId::F32,
            image => image.map_or(ty, |image| image.scalar.vector(4)),
        }
    }

    /// The first lanes of an operand, with another component.
    pub fn first_lanes(&self, p: &mut Printer<'_>, value: Value, scalar: Scalar, lanes: u32) {
        let own = p.type_of(value);
        if own.lanes() <= lanes || own.scalar() != Some(scalar) {
            p.operand_as(value, scalar.vector(lanes), Prec::Lowest);
        } else {
            p.swizzle(value, &[0, 1, 2, 3][..lanes as usize], Prec::Lowest);
        }
    }

    fn next_argument(&self, p: &mut Printer<'_>, value: Option<Value>, scalar: Scalar, lanes: u32) {
        if let Some(value) = value {
            p.put(", ");
            self.first_lanes(p, value, scalar, lanes);
        }
    }

    /// An access. A sparse one gives its residency code, and puts the texel in the variable `sparse_texel`.
    pub fn image_access(&self, p: &mut Printer<'_>, inst: Inst<'_>, sparse_texel: Option<Name>) {
        let Some(mut access) = Access::unpack(inst.op, inst.args) else { return p.refuse("these image operands") };
        if access.kind == AccessKind::Sample && access.lod.is_some() && self.loads_external(p, access.image) {
            access.lod = None;
        }
        let Some(image) = self.image_type(p, access.image) else { return };
        // Outside fragment shaders the plain lookup reads level 0, and needs no extension.
        let is_cube_array_shadow = access.dref.is_some() && image.dim == Dim::Cube && image.arrayed;
        if is_cube_array_shadow && p.entry.model != ExecutionModel::Fragment {
            access.lod.take_if(|&mut lod| p.module.consts.bits(lod) == Some(0));
        }
        let given = if sparse_texel.is_some() || inst.ty == TypeId::VOID {
            inst.ty
        } else {
            self.texel_type(p, access.image, inst.ty)
        };
        let (is_cast, _) = p.open_cast(given, inst.ty, Prec::Lowest);
        self.require_access(p, &access, &image);
        let is_old = self.target.predates(Feature::Texels);
        if is_old {
            self.old_access_function(p, &mut access, &image);
        } else {
            self.access_function(p, &access);
        }
        p.expression(access.image, Prec::Lowest);
        p.put(", ");
        match access.kind {
            AccessKind::Sample => self.sample_coordinate(p, &access, &image),
            AccessKind::Gather => {
                self.first_lanes(p, access.coordinate, Scalar::F32, image.axes() + u32::from(image.arrayed));
                self.next_argument(p, access.dref, Scalar::F32, 1);
            }
            _ => self.first_lanes(p, access.coordinate, Scalar::I32, texel_lanes(&image)),
        }
        let has_levels = !image.storage && !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer);
        match (access.kind, access.lod) {
            (AccessKind::Fetch, None) if has_levels => p.put(", 0"),
            (AccessKind::Fetch, lod) => self.next_argument(p, lod.filter(|_| has_levels), Scalar::I32, 1),
            (_, lod) => self.next_argument(p, lod.filter(|_| has_levels), Scalar::F32, 1),
        }
        for gradient in access.grad.into_iter().flatten() {
            self.next_argument(p, Some(gradient), Scalar::F32, image.axes());
        }
        self.next_argument(p, access.sample, Scalar::I32, 1);
        self.next_argument(p, access.offset, Scalar::I32, image.axes());
        if let Some(offsets) = access.offsets {
            p.put(", ");
            p.expression(offsets, Prec::Lowest);
        }
        self.next_argument(p, access.min_lod, Scalar::F32, 1);
        if let Some(name) = sparse_texel {
            p.put(", ");
            p.name(name);
        }
        self.next_argument(p, access.bias, Scalar::F32, 1);
        self.next_argument(p, access.component.filter(|&it| p.module.consts.bits(it) != Some(0)), Scalar::I32, 1);
        if let Some(texel) = access.texel {
            self.stored_texel(p, texel, image.scalar);
        }
        // The desktop's old shadow functions give a vector.
        p.put(if is_old && !self.target.es && access.dref.is_some() { ").x" } else { ")" });
        p.close(is_cast);
    }

    /// Whether a handle is that of an external texture, which has one level and no function that names it.
    fn loads_external(&self, p: &Printer<'_>, handle: Value) -> bool {
        let load = p.body.def(handle).filter(|inst| inst.op == Op::Load);
        load.and_then(|load| p.body.root(load.args[0]).as_global()).is_some_and(|id| self.is_external(&p.module[id]))
    }

    fn require_access(&self, p: &mut Printer<'_>, access: &Access, image: &ImageType) {
        let is_gather = access.kind == AccessKind::Gather;
        let is_variable = |operand: Option<Value>| operand.is_some_and(|value| !value.is_const());
        let is_wide_shadow = access.dref.is_some() && image.axes() + u32::from(image.arrayed) > 2;
        let lacks_bias = image.arrayed && access.bias.is_some();
        let needs = [
            (is_gather, Feature::Gather),
            (is_gather && (access.offsets.is_some() || is_variable(access.offset)), Feature::GatherOffsets),
            (!is_gather && is_variable(access.offset), Feature::VariableOffsets),
            (is_wide_shadow && (access.lod.is_some() || lacks_bias), Feature::ShadowLod),
            (access.sparse, Feature::Sparse),
            (access.min_lod.is_some(), Feature::LodClamp),
        ];
        needs.into_iter().filter(|&(holds, _)| holds).for_each(|(_, feature)| self.require(p, feature));
        let lacking = match access.kind {
            _ if is_variable(access.offsets) || is_variable(access.component) => "a gather with variable operands",
            AccessKind::Gather if access.lod.or(access.bias).is_some() => "a gather at another level of detail",
            AccessKind::Read | AccessKind::Write if access.lod.is_some() => "a level of a storage image",
            _ if access.sparse && image.axes() == 1 => "a sparse 1D texture or buffer",
            _ if access.projective && access.min_lod.is_some() => "a projective lookup with a least level of detail",
            _ if access.grad.is_some() && access.dref.is_some() && image.dim == Dim::Cube && image.arrayed => {
                "gradients on a cube array shadow sampler"
            }
            _ => return,
        };
        p.refuse(lacking);
    }

    fn access_function(&self, p: &mut Printer<'_>, access: &Access) {
        let (plain, sparse) = match access.kind {
            AccessKind::Sample => ("texture", "sparseTexture"),
            AccessKind::Fetch => ("texelFetch", "sparseTexelFetch"),
            AccessKind::Gather => ("textureGather", "sparseTextureGather"),
            AccessKind::Read => ("imageLoad", "sparseImageLoad"),
            AccessKind::Write => ("imageStore", ""),
        };
        p.put(if access.sparse { sparse } else { plain });
        // A rectangle has one level, and no function that names it.
        let is_rectangle = p.module.types.as_image(p.type_of(access.image)).is_some_and(|it| it.dim == Dim::Rect);
        let parts = [
            (access.projective, "Proj"),
            (access.kind == AccessKind::Sample && access.lod.is_some() && !is_rectangle, "Lod"),
            (access.grad.is_some(), "Grad"),
            (access.offset.is_some(), "Offset"),
            (access.offsets.is_some(), "Offsets"),
            (access.min_lod.is_some(), "Clamp"),
            (access.sparse || access.min_lod.is_some(), "ARB"),
        ];
        parts.into_iter().filter(|&(holds, _)| holds).for_each(|(_, part)| p.put(part));
        p.put("(");
    }

    /// GLSL packs the depth into the coordinate: in the third lane or after the layer, and before the divisor.
    fn sample_coordinate(&self, p: &mut Printer<'_>, access: &Access, image: &ImageType) {
        let (coordinate, lanes) = (access.coordinate, image.axes() + u32::from(image.arrayed));
        let Some(dref) = access.dref else {
            return self.first_lanes(p, coordinate, Scalar::F32, lanes + u32::from(access.projective));
        };
        if lanes == 4 {
            self.first_lanes(p, coordinate, Scalar::F32, 4);
            return self.next_argument(p, Some(dref), Scalar::F32, 1);
        }
        let (depth_lane, total) = (lanes.max(2), lanes.max(2) + 1 + u32::from(access.projective));
        let is_packed = p.inline(dref).is_some_and(|inst| {
            inst.op == Op::CompositeExtract && inst.args == [coordinate, hachure_ir::lit(depth_lane)]
        });
        if is_packed && !access.projective {
            return self.first_lanes(p, coordinate, Scalar::F32, total);
        }
        p.type_name(Scalar::F32.vector(total));
        p.put("(");
        self.first_lanes(p, coordinate, Scalar::F32, lanes);
        p.put(if lanes == 1 { ", 0.0, " } else { ", " });
        p.expression(dref, Prec::Lowest);
        if access.projective {
            p.put(", ");
            p.swizzle(coordinate, &[lanes as u8], Prec::Lowest);
        }
        p.put(")");
    }

    fn stored_texel(&self, p: &mut Printer<'_>, texel: Value, scalar: Scalar) {
        p.put(", ");
        let lanes = p.type_of(texel).lanes();
        if matches!(lanes, 1 | 4) {
            return p.operand_as(texel, scalar.vector(4), Prec::Lowest);
        }
        p.type_name(scalar.vector(4));
        p.put("(");
        p.expression(texel, Prec::Lowest);
        p.put(if lanes == 2 { ", 0, 0)" } else { ", 0)" });
    }

    pub fn image_query(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some(image) = self.image_type(p, inst.args[0]) else { return };
        let size = Scalar::I32.vector(image.size_lanes());
        let (function, given, feature) = match (inst.op, image.storage) {
            (Op::ImageQueryLod, _) => ("textureQueryLod(", TypeId::VEC2, Some(Feature::QueryLod)),
            (Op::ImageQueryLevels, _) => ("textureQueryLevels(", TypeId::I32, Some(Feature::QueryLevels)),
            (Op::ImageQuerySamples, false) => ("textureSamples(", TypeId::I32, Some(Feature::QuerySamples)),
            (Op::ImageQuerySamples, true) => ("imageSamples(", TypeId::I32, Some(Feature::QuerySamples)),
            (_, false) => ("textureSize(", size, Some(Feature::Texels)),
            (_, true) => ("imageSize(", size, Some(Feature::ImageSize)),
        };
        feature.into_iter().for_each(|feature| self.require(p, feature));
        let (is_cast, _) = p.open_cast(given, inst.ty, Prec::Lowest);
        p.put(function);
        p.expression(inst.args[0], Prec::Lowest);
        let has_levels = !image.storage && !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer);
        match inst.op {
            Op::ImageQueryLod => self.next_argument(p, Some(inst.args[1]), Scalar::F32, image.axes()),
            Op::ImageQuerySizeLod if has_levels => self.next_argument(p, Some(inst.args[1]), Scalar::I32, 1),
            Op::ImageQuerySize if has_levels => p.put(", 0"),
            _ => {}
        }
        p.put(")");
        p.close(is_cast);
    }
}
