//! The types of textures, and their accesses and queries.

use crate::dialect::Wgsl;
use crate::types::Mode;
use hachure_ir::format::{Class, Format};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Dim, GlobalId, ImageFormat, ImageType, Inst, Op, Scalar};
use hachure_passes::legalize::resources::Usage;
use hachure_text::{Prec, Printer};

fn format_name(p: &mut Printer<'_>, format: &Format) {
    match format.spirv {
        ImageFormat::R11fG11fB10f => return p.put("rg11b10ufloat"),
        _ if format.bits[0] == 10 => p.put("rgb10a2"),
        _ => p.numbered(&"rgba"[..format.bits.len()], format.bits[0], ""),
    }
    p.put(match format.class {
        Class::Float => "float",
        Class::Unorm => "unorm",
        Class::Snorm => "snorm",
        Class::Sint => "sint",
        Class::Uint => "uint",
    });
}

impl Wgsl<'_> {
    fn is_depth(&self, id: GlobalId) -> bool {
        self.lowered.resources.usage(id).contains(Usage::DEPTH)
    }

    pub fn texture_type(&self, p: &mut Printer<'_>, id: GlobalId, image: &ImageType) {
        if image.multisampled && (image.arrayed || image.storage) || image.scalar.bits() != 32 {
            p.refuse(format_args!("the type {}", image.glsl_name(if image.storage { "image" } else { "texture" })));
        }
        p.put("texture_");
        let parts = [(image.storage, "storage_"), (self.is_depth(id), "depth_"), (image.multisampled, "multisampled_")];
        parts.iter().filter(|(applies, _)| *applies).for_each(|(_, part)| p.put(part));
        p.put(match image.dim {
            Dim::Dim3D => "3d",
            Dim::Cube => "cube",
            _ => "2d",
        });
        p.put(if image.arrayed { "_array" } else { "" });
        if self.is_depth(id) {
            return;
        }
        p.put("<");
        match Format::of(image.format) {
            _ if !image.storage => p.type_name(image.scalar.ty()),
            Some(format) => {
                format_name(p, format);
                p.put(", ");
                p.put(Mode::of(p.module, &self.lowered.resources, id).keyword());
            }
            None => p.refuse("a storage image without a format; give it one, as with --bind-image"),
        }
        p.put(">");
    }

    pub fn image_use(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some((id, image)) = p.texture_of(inst.args[0]) else { return p.refuse(inst.op) };
        let Some(access) = Access::unpack(inst.op, inst.args) else { return query(p, inst, &image) };
        let (is_depth, filters) = (self.is_depth(id), matches!(access.kind, AccessKind::Sample | AccessKind::Gather));
        let function = match function(p, &access, &image, is_depth) {
            Ok(function) => function,
            Err(what) => return p.refuse(what),
        };
        // A depth is the first of the four lanes that other textures give.
        let is_widened = is_depth && access.dref.is_none() && access.kind != AccessKind::Gather;
        p.put(if is_widened { "vec4f(" } else { "" });
        p.put(function);
        p.put("(");
        if let Some(component) = access.component.filter(|_| !is_depth) {
            p.numbered("", p.module.consts.as_u32(component).unwrap_or(0).min(3), ", ");
        }
        p.texture(access.image);
        if filters {
            p.put(", ");
            p.sampler(&self.lowered.resources, access.image, access.dref.is_some());
        }
        let (axes, scalar) = (image.axes(), p.type_of(access.coordinate).scalar().unwrap_or(Scalar::F32));
        p.put(", ");
        p.lanes_as(access.coordinate, 0..axes, scalar);
        if image.arrayed {
            p.put(if filters { ", i32(round(" } else { ", " });
            p.lanes_as(access.coordinate, axes..axes + 1, scalar);
            p.put(if filters { "))" } else { "" });
        }
        match access.kind {
            _ if access.dref.is_some() => access.dref.into_iter().for_each(|dref| p.argument_as(dref, Scalar::F32)),
            AccessKind::Sample if is_depth => {
                access.lod.into_iter().for_each(|level| p.argument_as(level, Scalar::I32))
            }
            AccessKind::Fetch if access.sample.or(access.lod).is_none() => p.put(", 0"),
            _ => {
                let operands = [access.bias, access.lod, access.sample, access.texel].into_iter().flatten();
                for operand in operands.chain(access.grad.into_iter().flatten()) {
                    p.put(", ");
                    p.expression(operand, Prec::Lowest);
                }
            }
        }
        access.offset.into_iter().for_each(|offset| p.argument_as(offset, Scalar::I32));
        p.put(if is_widened { "), 0.0, 0.0, 1.0)" } else { ")" });
    }
}

/// The function for an access, or what WGSL lacks for it.
fn function(p: &Printer<'_>, access: &Access, image: &ImageType, is_depth: bool) -> Result<&'static str, &'static str> {
    let component = access.component.map(|component| p.module.consts.as_u32(component));
    Ok(match access.kind {
        _ if access.sparse => return Err("sparse textures"),
        _ if access.min_lod.is_some() => return Err("a least level of detail"),
        AccessKind::Fetch | AccessKind::Read => "textureLoad",
        AccessKind::Write => "textureStore",
        AccessKind::Gather if access.bias.or(access.lod).is_some() => return Err("a gather from a level of detail"),
        AccessKind::Gather if access.dref.is_some() => "textureGatherCompare",
        AccessKind::Gather if component == Some(None) || is_depth && component != Some(Some(0)) => {
            return Err("a gather of this component");
        }
        AccessKind::Gather => "textureGather",
        _ if !image.scalar.is_float() => return Err("sampling a texture of integers; fetch from it instead"),
        _ if access.dref.is_some() && access.is_at_first_level(&p.module.consts) => "textureSampleCompareLevel",
        _ if access.dref.is_some() && (access.bias.or(access.lod).is_some() || access.grad.is_some()) => {
            return Err("a comparison with a bias, with gradients, or at a level other than the first");
        }
        _ if access.dref.is_some() => "textureSampleCompare",
        _ if access.lod.is_some() => "textureSampleLevel",
        _ if is_depth && (access.bias.is_some() || access.grad.is_some()) => {
            return Err("a bias or gradients for a depth texture");
        }
        _ if access.bias.is_some() => "textureSampleBias",
        _ if access.grad.is_some() => "textureSampleGrad",
        _ => "textureSample",
    })
}

fn query(p: &mut Printer<'_>, inst: Inst<'_>, image: &ImageType) {
    let call = |p: &mut Printer<'_>, function| {
        p.put(function);
        p.texture(inst.args[0]);
        inst.args
            .get(1)
            .filter(|_| function == "textureDimensions(")
            .into_iter()
            .for_each(|&it| p.argument_as(it, Scalar::I32));
        p.put(")");
    };
    let (is_cast, _) = p.open_cast(Scalar::U32.vector(inst.ty.lanes()), inst.ty, Prec::Lowest);
    match inst.op {
        Op::ImageQueryLevels => call(p, "textureNumLevels("),
        Op::ImageQuerySamples => call(p, "textureNumSamples("),
        _ if image.arrayed => {
            p.put("vec3u(");
            call(p, "textureDimensions(");
            p.put(", ");
            call(p, "textureNumLayers(");
            p.put(")");
        }
        _ => call(p, "textureDimensions("),
    }
    p.close(is_cast);
}
