//! The typing rules of image operations.

use super::operations::{Check, Rule, is_floats, is_int, is_ints, require};
use crate::image::{Access, AccessKind};
use crate::view::TexelPointer;
use crate::{Dim, ImageType, Op, StorageClass, Type, TypeId, Value};

impl Check<'_> {
    /// Holds for any operation that is not about images.
    pub(super) fn image_operation(&self) -> Rule {
        let (types, ty) = (&self.module.types, self.inst.ty);
        match self.inst.op {
            Op::SampledImage => {
                // The two image types may differ in their depth hint.
                let plain = |ty| types.as_image(ty).map(|image| ImageType { depth: 0, ..image });
                let has_parts =
                    matches!((types.get(self.arg(0)), types.get(self.arg(1))), (Type::Image(_), Type::Sampler));
                let combines = matches!(types.get(ty), Type::SampledImage(_)) && plain(ty) == plain(self.arg(0));
                require(has_parts && combines, "it needs a sampler and an image of the result's kind")
            }
            Op::Image => {
                require(types.get(self.arg(0)) == Type::SampledImage(ty), "it needs a sampled image of its type")
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let lanes = self.image(self.arg(0), false)?.size_lanes();
                let has_lod = self.inst.op == Op::ImageQuerySize || is_int(self.arg(1));
                require(is_ints(ty) && ty.lanes() == lanes && has_lod, "the result needs one integer for each axis")
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples => {
                self.image(self.arg(0), false).and(require(is_int(ty), "the result must be an integer"))
            }
            Op::ImageQueryLod => {
                let fits = is_floats(self.arg(1)) && self.arg(1).lanes() >= self.image(self.arg(0), true)?.axes();
                require(fits && is_floats(ty) && ty.lanes() == 2, "it needs a coordinate and gives two floats")
            }
            Op::ImageSparseTexelsResident => require(ty == TypeId::BOOL && is_int(self.arg(0)), "it needs a code"),
            Op::ImageTexelPointer => self.texel_pointer(),
            op if op.is_image_access() => {
                self.access(&Access::unpack(op, self.inst.args).ok_or("its operands do not fit its mask")?)
            }
            _ => Ok(()),
        }
    }

    fn image(&self, ty: TypeId, has_sampler: bool) -> Result<ImageType, &'static str> {
        let fits = matches!(self.module.types.get(ty), Type::SampledImage(_)) == has_sampler;
        let rule = if has_sampler { "it needs a sampled image" } else { "it needs an image" };
        let image = self.module.types.as_image(ty).filter(|_| fits).ok_or(rule)?;
        require(image.dim != Dim::SubpassData || self.inst.op == Op::ImageRead, "a subpass input can only be read")?;
        Ok(image)
    }

    fn texel_pointer(&self) -> Rule {
        let image = self.image(self.pointee(0).unwrap_or(TypeId::VOID), false)?;
        let points_to_texel = |(class, texel): (_, TypeId)| class == StorageClass::Image && texel.is_numeric();
        require(self.module.types.as_pointer(self.inst.ty).is_some_and(points_to_texel), "it must point to a texel")?;
        let TexelPointer { coordinate, sample, .. } = TexelPointer::unpack(self.inst.args);
        let (coordinate, sample) = (self.type_of(coordinate), self.type_of(sample));
        let has_place = is_ints(coordinate) && coordinate.lanes() >= storage_lanes(&image) && is_int(sample);
        require(has_place, "it needs an integer coordinate and sample")
    }

    fn access(&self, access: &Access) -> Rule {
        let filters = matches!(access.kind, AccessKind::Sample | AccessKind::Gather);
        let image = self.image(self.type_of(access.image), filters)?;
        let is_storage = matches!(access.kind, AccessKind::Read | AccessKind::Write);
        require(image.storage == is_storage, "textures are sampled and fetched, storage images read and written")?;
        require(image.multisampled == access.sample.is_some(), "exactly multisampled images need a sample")?;
        require(!filters || image.dim != Dim::Buffer && !image.multisampled, "this image cannot be filtered")?;
        let can_project = !image.arrayed && image.dim != Dim::Cube;
        require(can_project || !access.projective, "arrays and cubes cannot be sampled projectively")?;
        let can_gather = matches!(image.dim, Dim::Dim2D | Dim::Cube | Dim::Rect);
        require(can_gather || access.kind != AccessKind::Gather, "this image cannot be gathered from")?;
        let may_hold_depths = image.dim != Dim::Dim3D && image.scalar.is_float();
        require(may_hold_depths || access.dref.is_none(), "3D images and images of integers hold no depths")?;

        let coordinate = self.type_of(access.coordinate);
        let lanes = if is_storage { storage_lanes(&image) } else { image.axes() + u32::from(image.arrayed) };
        let has_kind = if filters { is_floats(coordinate) } else { is_ints(coordinate) };
        require(has_kind && coordinate.lanes() >= lanes + u32::from(access.projective), "the coordinate does not fit")?;
        self.optional_operands(access, &image)?;
        self.texel(access, &image)
    }

    fn optional_operands(&self, access: &Access, image: &ImageType) -> Rule {
        let is = |operand: Option<Value>, test: &dyn Fn(TypeId) -> bool| {
            operand.is_none_or(|value| test(self.type_of(value)))
        };
        let is_float = |ty: TypeId| ty.is_float() && ty.is_scalar();
        let filters = matches!(access.kind, AccessKind::Sample | AccessKind::Gather);
        let are_floats = [access.dref, access.bias, access.min_lod].iter().all(|&each| is(each, &is_float));
        let are_ints = [access.component, access.sample, access.scope].iter().all(|&each| is(each, &is_int));
        let has_lod = is(access.lod, &|ty| if filters { is_float(ty) } else { is_int(ty) });
        let is_gradient = |ty: TypeId| is_floats(ty) && ty.lanes() == image.axes();
        let has_gradients = access.grad.iter().flatten().all(|&each| is_gradient(self.type_of(each)));
        let has_offset = is(access.offset, &|ty| is_ints(ty) && ty.lanes() == image.axes() && image.dim != Dim::Cube);
        let is_offset = |ty: TypeId| is_ints(ty) && ty.lanes() == 2;
        let are_offsets =
            |ty| self.module.part_count(ty) == Some(4) && self.module.types.part(ty, 0).is_some_and(is_offset);
        let fits = are_floats && are_ints && has_lod && has_gradients && has_offset && is(access.offsets, &are_offsets);
        require(fits, "an optional operand has the wrong type")?;
        let levels = [access.bias.is_some(), access.lod.is_some(), access.grad.is_some()];
        let is_placed = (filters || access.bias.or(access.min_lod).is_none())
            && (access.kind == AccessKind::Sample || access.grad.is_none())
            && (access.kind == AccessKind::Gather && access.offset.is_none() || access.offsets.is_none());
        require(is_placed && levels.iter().filter(|&&given| given).count() <= 1, "its optional operands conflict")
    }

    fn texel(&self, access: &Access, image: &ImageType) -> Rule {
        let mut ty = access.texel.map_or(self.inst.ty, |texel| self.type_of(texel));
        if access.sparse {
            let members = self.module.types.as_struct(ty).map_or(&[][..], |pair| &pair.members);
            require(members.len() == 2 && is_int(members[0].ty), "the result needs a code and a texel")?;
            ty = members[1].ty;
        }
        let lanes_fit = match access.kind {
            AccessKind::Read | AccessKind::Write => true,
            AccessKind::Sample if access.dref.is_some() => ty.is_scalar(),
            _ => ty.lanes() == 4,
        };
        let class_fits = if image.scalar.is_float() { is_floats(ty) } else { is_ints(ty) };
        require(lanes_fit && class_fits, "the texel's type does not fit the image")
    }
}

/// The lanes of a texel's position in a storage image, where a cube's faces count as layers.
fn storage_lanes(image: &ImageType) -> u32 {
    image.axes() + u32::from(image.arrayed && image.dim != Dim::Cube)
}
