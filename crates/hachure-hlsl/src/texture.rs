//! The types of textures, and their accesses and queries.

use crate::dialect::Hlsl;
use hachure_ir::format::{Class, Format};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Dim, ImageType, Inst, Op, Scalar, Value};
use hachure_text::{Prec, Printer};

/// The lanes of a storage image's texel: those of its format, since atomics and the plainest loads want just one.
pub(crate) fn texel_lanes(image: &ImageType) -> u32 {
    Format::of(image.format).filter(|_| image.storage).map_or(4, Format::channels)
}

/// Prints the brackets that pick a texel.
pub(crate) fn subscript(p: &mut Printer<'_>, coordinate: Value) {
    p.put("[");
    p.expression(coordinate, Prec::Lowest);
    p.put("]");
}

impl Hlsl<'_> {
    pub fn texture_type(&self, p: &mut Printer<'_>, image: &ImageType, is_writable: bool) {
        if image.multisampled && is_writable {
            self.require(p, 67, "writing to a multisampled image");
        }
        p.put(if is_writable { "RW" } else { "" });
        p.put(match image.dim {
            Dim::Buffer => "Buffer",
            Dim::Dim1D => "Texture1D",
            Dim::Dim3D => "Texture3D",
            Dim::Cube => "TextureCube",
            _ if image.multisampled => "Texture2DMS",
            _ => "Texture2D",
        });
        p.put(if image.arrayed { "Array<" } else { "<" });
        p.put(match Format::of(image.format).filter(|_| is_writable).map(|format| format.class) {
            Some(Class::Unorm) => "unorm ",
            Some(Class::Snorm) => "snorm ",
            _ => "",
        });
        p.type_name(image.scalar.vector(texel_lanes(image)));
        p.put(">");
    }

    fn texel(&self, p: &mut Printer<'_>, access: &Access) {
        if access.lod.is_some() {
            p.refuse("a level of detail for a storage image");
        }
        p.texture(access.image);
        if let Some(sample) = access.sample {
            p.put(".sample");
            subscript(p, sample);
        }
        subscript(p, access.coordinate);
    }

    pub fn image_write(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some(access) = Access::unpack(inst.op, inst.args) else { return };
        p.begin_line();
        self.texel(p, &access);
        p.put(" = ");
        access.texel.into_iter().for_each(|texel| p.expression(texel, Prec::Lowest));
        p.put(";\n");
    }

    pub fn image_use(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some((_, image)) = p.texture_of(inst.args[0]) else { return p.refuse(inst.op) };
        let Some(access) = Access::unpack(inst.op, inst.args) else { return self.level_of_detail(p, inst, &image) };
        match access.kind {
            _ if access.sparse => p.refuse("sparse textures"),
            AccessKind::Read | AccessKind::Write => self.texel(p, &access),
            AccessKind::Fetch => fetch(p, &access, &image),
            AccessKind::Sample | AccessKind::Gather => self.filter(p, access, &image),
        }
    }

    /// The method that samples or gathers, and the shader model that it came with.
    fn method(&self, p: &mut Printer<'_>, access: &Access) -> (&'static str, u32) {
        let has_level = access.bias.or(access.lod).is_some();
        match (access.dref.is_some(), access.component.map(|component| p.module.consts.as_u32(component))) {
            (_, component) if access.kind == AccessKind::Gather && (has_level || component == Some(None)) => {
                p.refuse("a gather from a level of detail, or of a component that is not known");
                ("", 0)
            }
            (_, Some(component)) => {
                (["GatherRed", "GatherGreen", "GatherBlue", "GatherAlpha"][component.unwrap_or(0).min(3) as usize], 0)
            }
            _ if access.kind == AccessKind::Gather => ("GatherCmp", 0),
            (true, _) if access.is_at_first_level(&p.module.consts) => ("SampleCmpLevelZero", 0),
            (true, _) if access.lod.is_some() => ("SampleCmpLevel", 67),
            (true, _) if access.bias.is_some() => ("SampleCmpBias", 68),
            (true, _) if access.grad.is_some() => ("SampleCmpGrad", 68),
            (true, _) => ("SampleCmp", 0),
            _ if access.lod.is_some() => ("SampleLevel", 0),
            _ if access.bias.is_some() => ("SampleBias", 0),
            _ if access.grad.is_some() => ("SampleGrad", 0),
            _ => ("Sample", 0),
        }
    }

    fn filter(&self, p: &mut Printer<'_>, mut access: Access, image: &ImageType) {
        let (method, model) = self.method(p, &access);
        self.require(p, model, "a comparison with a bias, with gradients, or at a level other than the first");
        if access.kind == AccessKind::Sample && !image.scalar.is_float() {
            self.require(p, 67, "sampling a texture of integers");
        }
        if access.dref.is_some() && access.is_at_first_level(&p.module.consts) {
            (access.lod, access.grad) = (None, None);
        }
        p.texture(access.image);
        p.put(".");
        p.put(method);
        p.put("(");
        p.sampler(&self.lowered.resources, access.image, access.dref.is_some());
        let operands = [Some(access.coordinate), access.dref, access.bias, access.lod].into_iter().flatten();
        operands.chain(access.grad.into_iter().flatten()).for_each(|operand| p.argument_as(operand, Scalar::F32));
        match access.offset {
            Some(offset) => p.argument_as(offset, Scalar::I32),
            None if access.min_lod.is_some() && image.dim != Dim::Cube => p.put(", 0"),
            None => {}
        }
        access.min_lod.into_iter().for_each(|least| p.argument_as(least, Scalar::F32));
        p.put(")");
    }

    fn level_of_detail(&self, p: &mut Printer<'_>, inst: Inst<'_>, image: &ImageType) {
        p.open_cast(hachure_ir::TypeId::VOID, inst.ty, Prec::Lowest);
        for (index, method) in [".CalculateLevelOfDetail(", ".CalculateLevelOfDetailUnclamped("].into_iter().enumerate()
        {
            p.comma(index);
            p.texture(inst.args[0]);
            p.put(method);
            p.sampler(&self.lowered.resources, inst.args[0], false);
            p.put(", ");
            p.lanes_as(inst.args[1], 0..image.axes(), Scalar::F32);
            p.put(")");
        }
        p.put(")");
    }

    /// One method gives the size, the layers, and the levels or the samples, each through an argument.
    pub fn dimensions(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some((_, image)) = p.texture_of(inst.args[0]) else { return p.refuse(inst.op) };
        let (lanes, has_levels) =
            (image.size_lanes() as u8, !image.storage && !image.multisampled && image.dim != Dim::Buffer);
        let (count, all) = (lanes + u8::from(has_levels || image.multisampled), p.names.temporary());
        p.template("uint4 $0;", &[all]);
        p.begin_line();
        p.texture(inst.args[0]);
        p.put(".GetDimensions(");
        if has_levels {
            if let Some(&level) = inst.args.get(1) { p.lanes_as(level, 0..1, Scalar::U32) } else { p.put("0u") }
        }
        for lane in 0..count {
            p.comma(usize::from(lane) + usize::from(has_levels));
            p.name(all);
            p.lanes(&[lane]);
        }
        p.put(");\n");
        p.begin_line();
        p.define(inst);
        let (is_cast, _) = p.open_cast(Scalar::U32.vector(inst.ty.lanes()), inst.ty, Prec::Lowest);
        p.name(all);
        match inst.op {
            Op::ImageQueryLevels | Op::ImageQuerySamples if count == lanes => {
                p.refuse(format_args!("{} for this image", inst.op))
            }
            Op::ImageQueryLevels | Op::ImageQuerySamples => p.lanes(&[lanes]),
            _ => p.lanes(&[0, 1, 2][..lanes.into()]),
        }
        p.close(is_cast);
        p.put(";\n");
    }
}

/// The level is the coordinate's last lane.
fn fetch(p: &mut Printer<'_>, access: &Access, image: &ImageType) {
    let (lanes, has_levels) = (p.type_of(access.coordinate).lanes(), !image.multisampled && image.dim != Dim::Buffer);
    p.texture(access.image);
    if has_levels {
        p.numbered(".Load(int", lanes + 1, "(")
    } else {
        p.put(".Load(")
    }
    p.lanes_as(access.coordinate, 0..lanes, Scalar::I32);
    match access.sample.or(access.lod.filter(|_| has_levels)) {
        Some(last) => p.argument_as(last, Scalar::I32),
        None => p.put(if has_levels { ", 0" } else { "" }),
    }
    p.put(if has_levels { "))" } else { ")" });
}
