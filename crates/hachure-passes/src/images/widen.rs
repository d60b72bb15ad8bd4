//! Moves images into their carriers, masking each load and store to what the true format holds.

use super::codec::{Channels, channels_of, pad, texel_of};
use super::storage_images;
use super::uses::{Change, retype};
use hachure_ir::format::{Class, Format};
use hachure_ir::image::{Access, AccessKind, EXTENSION_BITS};
use hachure_ir::{Builder, Decoration, Dim, Error, GlobalId, ImageType, Inst, Module, Op, Result, Value, ensure};

/// Whether the bytes of a buffer mean the same in a format's carrier.
pub fn fits_buffer(format: &Format) -> bool {
    format.bytes() == format.carrier().bytes()
}

/// Leaves alone the buffer images whose carrier is larger. Says whether it widened any.
pub fn widen(module: &mut Module, widens: &dyn Fn(&Format) -> bool) -> Result<bool> {
    let change = |(global, image): (GlobalId, ImageType)| {
        let format = Format::of(image.format).filter(|format| !format.is_core() && widens(format))?;
        let scalar = if format.travels_as_codes() { format.carrier().class.scalar() } else { image.scalar };
        let image = ImageType { scalar, format: format.carrier, ..image };
        (image.dim != Dim::Buffer || fits_buffer(format)).then_some(Change { global, image, detail: format })
    };
    let changes: Vec<_> = storage_images(module).filter_map(change).collect();
    for &Change { global, image, detail: format } in &changes {
        let fits = image.scalar.is_float() == format.carrier().class.scalar().is_float();
        ensure!(fits, module[global].span, "the type of this image does not fit the format {}", format.name);
        module.note(global).format = Some(format.spirv);
        if format.travels_as_codes() {
            module[global].decorations.remove(Decoration::RelaxedPrecision);
        }
    }
    retype(module, &changes, |b, inst, change| match Access::unpack(inst.op, inst.args) {
        Some(access) if !access.sparse => Ok(Some(lower_access(b, inst, access, change.detail))),
        None if inst.op != Op::ImageTexelPointer => Ok(None),
        _ => Err(refusal(b, inst, change)),
    })
}

/// Says that an instruction has no equal once its image has changed.
pub fn refusal(b: &Builder<'_>, inst: Inst<'_>, change: &Change<&'static Format>) -> Error {
    let name = &b.module[b.module[change.global].name];
    Error::new(
        b.span,
        format_args!("{} cannot be done on `{name}` once its {} texels are in a carrier", inst.op, change.detail.name),
    )
}

fn lower_access(b: &mut Builder<'_>, inst: Inst<'_>, mut access: Access, format: &Format) -> Value {
    let (channels, scalar) = (Channels::of(format), format.carrier().class.scalar());
    if format.travels_as_codes() {
        access.other_bits &= !EXTENSION_BITS;
    }
    let Some(texel) = access.texel else {
        debug_assert_eq!(access.kind, AccessKind::Read);
        if !format.travels_as_codes() {
            b.flags = inst.flags;
        }
        let held =
            b.image_access(if format.travels_as_codes() { scalar.vector(4) } else { inst.ty.with_lanes(4) }, &access);
        let held = b.truncate(held, format.channels());
        let values = if format.travels_as_codes() { channels.decode(b, held) } else { held };
        return texel_of(b, values, inst.ty);
    };
    let is_packed = format.bits[0] != format.carrier().bits[0];
    let stored = if is_packed || format.travels_as_codes() {
        let values = channels_of(b, format, texel);
        if format.class == Class::Float { channels.quantize(b, values) } else { channels.encode(b, values) }
    } else {
        pad(b, texel, format.channels(), 1.0)
    };
    // Samplers see the padding, so it must be what they would see of the true format.
    let opaque = if format.travels_as_codes() { format.max_code(3).into() } else { 1.0 };
    access.texel = Some(pad(b, stored, 4, opaque));
    b.image_access(inst.ty, &access)
}
