//! The types of textures, and their accesses and queries.

use crate::dialect::Msl;
use crate::target::Feature;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Dim, GlobalId, ImageType, Inst, Op, Scalar, Value};
use hachure_passes::legalize::resources::Usage;
use hachure_text::{Prec, Printer};

/// Prints the arguments that name a texel: its place, its face and its layer.
pub(crate) fn texel_address(p: &mut Printer<'_>, coordinate: Value, image: &ImageType) {
    let axes = image.size_lanes() - u32::from(image.arrayed);
    p.lanes_as(coordinate, 0..axes, Scalar::U32);
    let tails: &[_] = match (image.dim == Dim::Cube, image.arrayed) {
        (true, true) => &[" % 6u", " / 6u"],
        (false, false) => &[],
        _ => &[""],
    };
    for tail in tails {
        p.put(", ");
        p.lanes_as(coordinate, axes..axes + 1, Scalar::U32);
        p.put(tail);
    }
}

impl Msl<'_> {
    fn usage(&self, id: GlobalId) -> Usage {
        self.lowered.resources.usage(id)
    }

    pub fn texture_type(&self, p: &mut Printer<'_>, id: GlobalId, image: &ImageType) {
        let usage = self.usage(id);
        if image.multisampled && usage.contains(Usage::WRITTEN) || image.scalar.bits() > 32 {
            p.refuse(format_args!("this use of the type {}", image.glsl_name("image")));
        }
        let (shape, feature) = match image.dim {
            Dim::Buffer => ("_buffer", Feature::TEXEL_BUFFERS),
            Dim::Dim3D => ("3d", Feature::CORE),
            Dim::Cube => ("cube", Feature::CORE),
            _ if image.multisampled => {
                ("2d_ms", if image.arrayed { Feature::MULTISAMPLED_ARRAYS } else { Feature::CORE })
            }
            _ => ("2d", Feature::CORE),
        };
        self.require(p, feature);
        p.put(if usage.contains(Usage::DEPTH) { "depth" } else { "texture" });
        p.put(shape);
        p.put(if image.arrayed { "_array<" } else { "<" });
        p.type_name(image.scalar.ty());
        p.put(match (usage.contains(Usage::READ), usage.contains(Usage::WRITTEN)) {
            _ if !image.storage => ">",
            (true, true) => ", access::read_write>",
            (false, true) => ", access::write>",
            (_, false) => ", access::read>",
        });
    }

    /// A read that follows sees the write only after a fence.
    pub fn image_write(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some((access, (id, image))) = Access::unpack(inst.op, inst.args).zip(p.texture_of(inst.args[0])) else {
            return;
        };
        p.begin_line();
        p.texture(access.image);
        p.put(".write(");
        access.texel.into_iter().for_each(|texel| p.expression(texel, Prec::Lowest));
        p.put(", ");
        texel_address(p, access.coordinate, &image);
        access.lod.into_iter().for_each(|level| p.argument_as(level, Scalar::U32));
        p.put(");\n");
        if self.usage(id).contains(Usage::READ) {
            p.begin_line();
            p.texture(access.image);
            p.put(".fence();\n");
        }
    }

    pub fn image_use(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let Some((id, image)) = p.texture_of(inst.args[0]) else { return p.refuse(inst.op) };
        let Some(access) = Access::unpack(inst.op, inst.args) else { return self.query(p, inst, &image) };
        if access.sparse {
            return p.refuse("sparse textures");
        }
        // A depth is the first of the four lanes that other textures give.
        let is_depth = self.usage(id).contains(Usage::DEPTH);
        let is_widened = is_depth && access.dref.is_none() && access.kind != AccessKind::Gather;
        p.put(if is_widened { "float4(" } else { "" });
        p.texture(access.image);
        if matches!(access.kind, AccessKind::Sample | AccessKind::Gather) {
            self.filter(p, &access, &image, is_depth);
        } else {
            p.put(".read(");
            texel_address(p, access.coordinate, &image);
            access.sample.or(access.lod).into_iter().for_each(|operand| p.argument_as(operand, Scalar::U32));
        }
        p.put(if is_widened { "), 0.0, 0.0, 1.0)" } else { ")" });
    }

    fn filter(&self, p: &mut Printer<'_>, access: &Access, image: &ImageType, is_depth: bool) {
        let (is_gather, axes) = (access.kind == AccessKind::Gather, image.axes());
        p.put(if is_gather { ".gather" } else { ".sample" });
        p.put(if access.dref.is_some() { "_compare(" } else { "(" });
        p.sampler(&self.lowered.resources, access.image, access.dref.is_some());
        p.put(", ");
        p.lanes_as(access.coordinate, 0..axes, Scalar::F32);
        if image.arrayed {
            p.put(", uint(rint(max(");
            p.lanes_as(access.coordinate, axes..axes + 1, Scalar::F32);
            p.put(", 0.0)))");
        }
        access.dref.into_iter().for_each(|dref| p.argument_as(dref, Scalar::F32));
        self.level_options(p, access, image);
        access.offset.into_iter().for_each(|offset| p.argument_as(offset, Scalar::I32));
        match access.component.map(|component| p.module.consts.as_u32(component)) {
            None | Some(Some(0)) => {}
            Some(Some(lane @ 1..4)) if !is_depth => {
                p.put(if access.offset.is_none() && image.dim != Dim::Cube { ", int2(0)" } else { "" });
                p.put(", component::");
                p.put(["x", "y", "z", "w"][lane as usize]);
            }
            _ => p.refuse("a gather of this component"),
        }
    }

    fn level_options(&self, p: &mut Printer<'_>, access: &Access, image: &ImageType) {
        let has_level = access.bias.or(access.lod).is_some() || access.grad.is_some();
        match access.kind {
            AccessKind::Gather if has_level => return p.refuse("a gather from a level of detail"),
            _ if access.dref.is_some() && access.is_at_first_level(&p.module.consts) => return p.put(", level(0.0)"),
            _ if access.dref.is_some() && has_level => self.require(p, Feature::COMPARISON_LEVELS),
            _ => {}
        }
        let option = |p: &mut Printer<'_>, name: &str, operands: &[Value]| {
            for (index, &operand) in operands.iter().enumerate() {
                p.put(if index == 0 { name } else { ", " });
                p.expression(operand, Prec::Lowest);
            }
            p.put(if operands.is_empty() { "" } else { ")" });
        };
        let gradient = match image.dim {
            Dim::Dim3D => ", gradient3d(",
            Dim::Cube => ", gradientcube(",
            _ => ", gradient2d(",
        };
        option(p, ", bias(", access.bias.as_slice());
        option(p, ", level(", access.lod.as_slice());
        option(p, gradient, access.grad.as_slice().as_flattened());
        option(p, ", min_lod_clamp(", access.min_lod.as_slice());
        if access.min_lod.is_some() {
            self.require(p, Feature::LEAST_LEVEL);
        }
    }

    fn query(&self, p: &mut Printer<'_>, inst: Inst<'_>, image: &ImageType) {
        let sizes = [".get_width(", ".get_height(", ".get_depth("];
        let methods = match inst.op {
            Op::ImageQueryLevels => &[".get_num_mip_levels("][..],
            Op::ImageQuerySamples => &[".get_num_samples("],
            Op::ImageQueryLod => &[".calculate_clamped_lod(", ".calculate_unclamped_lod("],
            _ => &sizes[..(image.size_lanes() - u32::from(image.arrayed)) as usize],
        };
        let (is_cast, _) = p.open_cast(hachure_ir::TypeId::U32, inst.ty, Prec::Lowest);
        for (index, method) in methods.iter().enumerate() {
            p.comma(index);
            p.texture(inst.args[0]);
            p.put(method);
            match inst.args.get(1) {
                Some(&coordinate) if inst.op == Op::ImageQueryLod => {
                    self.require(p, Feature::LEVEL_QUERIES);
                    p.sampler(&self.lowered.resources, inst.args[0], false);
                    p.put(", ");
                    p.lanes_as(coordinate, 0..image.axes(), Scalar::F32);
                }
                Some(&level) if p.module.consts.bits(level) != Some(0) => p.lanes_as(level, 0..1, Scalar::U32),
                _ => {}
            }
            p.put(")");
        }
        if inst.ty.lanes() as usize > methods.len() {
            p.put(", ");
            p.texture(inst.args[0]);
            p.put(".get_array_size()");
        }
        p.close(is_cast);
    }
}
