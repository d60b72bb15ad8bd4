//! Sampling, fetches, gathers, image loads and stores, and queries.

use crate::expression::Prec;
use crate::names::Name;
use crate::printer::Printer;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Dim, ExecutionModel, ImageType, Inst, Op, Scalar, TypeId, Value};
use hachure_passes::lower::Feature;

/// The lanes of a storage image's coordinate, in which a cube's face and layer are one number.
pub(crate) fn texel_lanes(image: &ImageType) -> u32 {
    (image.axes() + u32::from(image.arrayed)).min(3)
}

impl Printer<'_> {
    fn image_type(&mut self, value: Value) -> Option<ImageType> {
        let image = self.module.types.as_image(self.type_of(value));
        if image.is_none() {
            self.refuse("an access to an image of an unknown kind");
        }
        image
    }

    /// What GLSL's function gives for a texel, where the instruction gives `ty`.
    pub fn texel_type(&mut self, image: Value, ty: TypeId) -> TypeId {
        match self.image_type(image) {
            Some(image) if image.depth == 1 && !image.storage && ty.is_scalar() => TypeId::F32,
            image => image.map_or(ty, |image| image.scalar.vector(4)),
        }
    }

    /// The first lanes of an operand, with another component.
    pub fn first_lanes(&mut self, value: Value, scalar: Scalar, lanes: u32) {
        let own = self.type_of(value);
        if own.lanes() <= lanes || own.scalar() != Some(scalar) {
            self.operand_as(value, scalar.vector(lanes), Prec::Lowest);
        } else {
            self.swizzle(value, &[0, 1, 2, 3][..lanes as usize], Prec::Lowest);
        }
    }

    fn next_argument(&mut self, value: Option<Value>, scalar: Scalar, lanes: u32) {
        if let Some(value) = value {
            self.put(", ");
            self.first_lanes(value, scalar, lanes);
        }
    }

    /// An access. A sparse one gives its residency code, and puts the texel in the variable `sparse_texel`.
    pub fn image_access(&mut self, inst: Inst<'_>, sparse_texel: Option<Name>) {
        let Some(mut access) = Access::unpack(inst.op, inst.args) else { return self.refuse("these image operands") };
        if access.kind == AccessKind::Sample && access.lod.is_some() && self.loads_external(access.image) {
            access.lod = None;
        }
        let Some(image) = self.image_type(access.image) else { return };
        // Outside fragment shaders the plain lookup reads level 0, and needs no extension.
        let is_cube_array_shadow = access.dref.is_some() && image.dim == Dim::Cube && image.arrayed;
        if is_cube_array_shadow && self.entry.model != ExecutionModel::Fragment {
            access.lod.take_if(|&mut lod| self.module.consts.bits(lod) == Some(0));
        }
        let given = if sparse_texel.is_some() || inst.ty == TypeId::VOID {
            inst.ty
        } else {
            self.texel_type(access.image, inst.ty)
        };
        let (is_cast, _) = self.open_cast(given, inst.ty, Prec::Lowest);
        self.require_access(&access, &image);
        self.access_function(&access);
        self.expression(access.image, Prec::Lowest);
        self.put(", ");
        match access.kind {
            AccessKind::Sample => self.sample_coordinate(&access, &image),
            AccessKind::Gather => {
                self.first_lanes(access.coordinate, Scalar::F32, image.axes() + u32::from(image.arrayed));
                self.next_argument(access.dref, Scalar::F32, 1);
            }
            _ => self.first_lanes(access.coordinate, Scalar::I32, texel_lanes(&image)),
        }
        let has_levels = !image.storage && !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer);
        match (access.kind, access.lod) {
            (AccessKind::Fetch, None) if has_levels => self.put(", 0"),
            (AccessKind::Fetch, lod) => self.next_argument(lod.filter(|_| has_levels), Scalar::I32, 1),
            (_, lod) => self.next_argument(lod.filter(|_| has_levels), Scalar::F32, 1),
        }
        for gradient in access.grad.into_iter().flatten() {
            self.next_argument(Some(gradient), Scalar::F32, image.axes());
        }
        self.next_argument(access.sample, Scalar::I32, 1);
        self.next_argument(access.offset, Scalar::I32, image.axes());
        if let Some(offsets) = access.offsets {
            self.put(", ");
            self.expression(offsets, Prec::Lowest);
        }
        self.next_argument(access.min_lod, Scalar::F32, 1);
        if let Some(name) = sparse_texel {
            self.put(", ");
            self.name(name);
        }
        self.next_argument(access.bias, Scalar::F32, 1);
        self.next_argument(access.component.filter(|&it| self.module.consts.bits(it) != Some(0)), Scalar::I32, 1);
        if let Some(texel) = access.texel {
            self.stored_texel(texel, image.scalar);
        }
        self.put(")");
        self.close(is_cast);
    }

    /// Whether a handle is that of an external texture, which has one level and no function that names it.
    fn loads_external(&self, handle: Value) -> bool {
        let load = self.body.def(handle).filter(|inst| inst.op == Op::Load);
        load.and_then(|load| self.body.root(load.args[0]).as_global())
            .is_some_and(|id| self.is_external(&self.module[id]))
    }

    fn require_access(&mut self, access: &Access, image: &ImageType) {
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
        needs.into_iter().filter(|&(holds, _)| holds).for_each(|(_, feature)| self.require(feature));
        let lacking = match access.kind {
            _ if is_variable(access.offsets) || is_variable(access.component) => "a gather with variable operands",
            AccessKind::Gather if access.lod.or(access.bias).is_some() => "a gather at another level of detail",
            AccessKind::Read | AccessKind::Write if access.lod.is_some() => "a level of a storage image",
            _ if access.projective && access.min_lod.is_some() => "a projective lookup with a least level of detail",
            _ if access.grad.is_some() && access.dref.is_some() && image.dim == Dim::Cube && image.arrayed => {
                "gradients on a cube array shadow sampler"
            }
            _ => return,
        };
        self.refuse(lacking);
    }

    fn access_function(&mut self, access: &Access) {
        let (plain, sparse) = match access.kind {
            AccessKind::Sample => ("texture", "sparseTexture"),
            AccessKind::Fetch => ("texelFetch", "sparseTexelFetch"),
            AccessKind::Gather => ("textureGather", "sparseTextureGather"),
            AccessKind::Read => ("imageLoad", "sparseImageLoad"),
            AccessKind::Write => ("imageStore", ""),
        };
        self.put(if access.sparse { sparse } else { plain });
        // A rectangle has one level, and no function that names it.
        let is_rectangle = self.module.types.as_image(self.type_of(access.image)).is_some_and(|it| it.dim == Dim::Rect);
        let parts = [
            (access.projective, "Proj"),
            (access.kind == AccessKind::Sample && access.lod.is_some() && !is_rectangle, "Lod"),
            (access.grad.is_some(), "Grad"),
            (access.offset.is_some(), "Offset"),
            (access.offsets.is_some(), "Offsets"),
            (access.min_lod.is_some(), "Clamp"),
            (access.sparse || access.min_lod.is_some(), "ARB"),
        ];
        parts.into_iter().filter(|&(holds, _)| holds).for_each(|(_, part)| self.put(part));
        self.put("(");
    }

    /// GLSL packs the depth into the coordinate: in the third lane or after the layer, and before the divisor.
    fn sample_coordinate(&mut self, access: &Access, image: &ImageType) {
        let (coordinate, lanes) = (access.coordinate, image.axes() + u32::from(image.arrayed));
        let Some(dref) = access.dref else {
            return self.first_lanes(coordinate, Scalar::F32, lanes + u32::from(access.projective));
        };
        if lanes == 4 {
            self.first_lanes(coordinate, Scalar::F32, 4);
            return self.next_argument(Some(dref), Scalar::F32, 1);
        }
        let (depth_lane, total) = (lanes.max(2), lanes.max(2) + 1 + u32::from(access.projective));
        let is_packed = self.inline(dref).is_some_and(|inst| {
            inst.op == Op::CompositeExtract && inst.args == [coordinate, hachure_ir::lit(depth_lane)]
        });
        if is_packed && !access.projective {
            return self.first_lanes(coordinate, Scalar::F32, total);
        }
        self.type_name(Scalar::F32.vector(total));
        self.put("(");
        self.first_lanes(coordinate, Scalar::F32, lanes);
        self.put(if lanes == 1 { ", 0.0, " } else { ", " });
        self.expression(dref, Prec::Lowest);
        if access.projective {
            self.put(", ");
            self.swizzle(coordinate, &[lanes as u8], Prec::Lowest);
        }
        self.put(")");
    }

    fn stored_texel(&mut self, texel: Value, scalar: Scalar) {
        self.put(", ");
        let lanes = self.type_of(texel).lanes();
        if matches!(lanes, 1 | 4) {
            return self.operand_as(texel, scalar.vector(4), Prec::Lowest);
        }
        self.type_name(scalar.vector(4));
        self.put("(");
        self.expression(texel, Prec::Lowest);
        self.put(if lanes == 2 { ", 0, 0)" } else { ", 0)" });
    }

    pub fn image_query(&mut self, inst: Inst<'_>) {
        let Some(image) = self.image_type(inst.args[0]) else { return };
        let size = Scalar::I32.vector(image.size_lanes());
        let (function, given, feature) = match (inst.op, image.storage) {
            (Op::ImageQueryLod, _) => ("textureQueryLod(", TypeId::VEC2, Some(Feature::QueryLod)),
            (Op::ImageQueryLevels, _) => ("textureQueryLevels(", TypeId::I32, Some(Feature::QueryLevels)),
            (Op::ImageQuerySamples, false) => ("textureSamples(", TypeId::I32, Some(Feature::QuerySamples)),
            (Op::ImageQuerySamples, true) => ("imageSamples(", TypeId::I32, Some(Feature::QuerySamples)),
            (_, false) => ("textureSize(", size, None),
            (_, true) => ("imageSize(", size, Some(Feature::ImageSize)),
        };
        feature.into_iter().for_each(|feature| self.require(feature));
        let (is_cast, _) = self.open_cast(given, inst.ty, Prec::Lowest);
        self.put(function);
        self.expression(inst.args[0], Prec::Lowest);
        let has_levels = !image.storage && !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer);
        match inst.op {
            Op::ImageQueryLod => self.next_argument(Some(inst.args[1]), Scalar::F32, image.axes()),
            Op::ImageQuerySizeLod if has_levels => self.next_argument(Some(inst.args[1]), Scalar::I32, 1),
            Op::ImageQuerySize if has_levels => self.put(", 0"),
            _ => {}
        }
        self.put(")");
        self.close(is_cast);
    }
}
