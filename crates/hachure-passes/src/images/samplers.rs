//! Decodes what samplers read from textures whose carrier holds integer codes.
//!
//! An integer texture cannot be filtered, so the host must sample it with `GL_NEAREST`.

use super::Formats;
use super::bake::describe;
use super::codec::{Channels, texel_of};
use super::uses::{Change, retype};
use super::widen::refusal;
use crate::legalize::query::contains;
use hachure_ir::format::Format;
use hachure_ir::image::Access;
use hachure_ir::{
    Decoration, Dim, ImageType, Inst, Module, Result, Rewriter, Scalar, StorageClass, TypeId, Value, bail, ensure,
};

/// Leaves alone samplers of other formats, since a carrier's padding is what they would have seen anyway. Says
/// whether there were any to decode.
pub fn decode_samplers(module: &mut Module, sampled: &Formats<'_>) -> Result<bool> {
    let mut changes = Vec::new();
    for (global, variable) in module.globals().filter(|(_, variable)| variable.class == StorageClass::UniformConstant) {
        let name = &super::host_name(module, global, "texture");
        if let Some(member) = coded_member(module, variable.ty, name, sampled) {
            bail!(variable.span, "sampler `{member}` is in a struct, where its codes cannot be decoded");
        }
        let Some(format) = sampled(name).filter(|format| format.travels_as_codes()) else { continue };
        // Buffers are never widened, so a buffer texture keeps its true format unless the carrier has its size.
        let is_widened =
            |image: &ImageType| !image.storage && (image.dim != Dim::Buffer || super::widen::fits_buffer(format));
        let Some(image) = module.types.as_image(module.types.innermost(variable.ty)).filter(is_widened) else {
            continue;
        };
        let declared = describe(image.scalar);
        ensure!(
            image.scalar.is_float(),
            variable.span,
            "sampler `{name}` reads {declared}, but {} holds floats",
            format.name
        );
        changes.push(Change { global, image: ImageType { scalar: Scalar::U32, ..image }, detail: format });
    }
    for &Change { global, detail: format, .. } in &changes {
        module.note(global).format = Some(format.spirv);
        module[global].decorations.remove(Decoration::RelaxedPrecision);
    }
    let lower = |b: &mut Rewriter<'_>, inst: Inst<'_>, change: &Change<&'static Format>| match Access::unpack(
        inst.op, inst.args,
    ) {
        Some(access) => decode(b, inst, &access, change.detail).map(Some).ok_or_else(|| refusal(b, inst, change)),
        None => Ok(None),
    };
    retype(module, &changes, lower)
}

/// The name of a sampler within a struct that is bound to codes.
fn coded_member(module: &Module, ty: TypeId, path: &str, sampled: &Formats<'_>) -> Option<String> {
    let holds_image = |ty| contains(module, ty, &|part| module.types.as_image(part).is_some());
    let members = &module.types.as_struct(module.types.innermost(ty))?.members;
    members.iter().filter(|member| holds_image(member.ty)).find_map(|member| {
        let path = format!("{path}.{}", &module[member.name]);
        let is_coded = sampled(&path).is_some_and(Format::travels_as_codes);
        if is_coded { Some(path) } else { coded_member(module, member.ty, &path, sampled) }
    })
}

fn decode(b: &mut Rewriter<'_>, inst: Inst<'_>, access: &Access, format: &Format) -> Option<Value> {
    let gathered = access.component.map(|component| b.module.consts.as_u32(component));
    if access.sparse || access.dref.is_some() || gathered == Some(None) {
        return None;
    }
    let values = match gathered.flatten() {
        Some(channel) if channel >= format.channels() => return Some(b.number(inst.ty, f64::from(channel == 3))),
        only => {
            let codes = b.image_access(Scalar::U32.vector(4), access);
            let codes = if only.is_some() { codes } else { b.truncate(codes, format.channels()) };
            Channels { format, only }.decode(b, codes)
        }
    };
    Some(texel_of(b, values, inst.ty))
}
