//! Gives a storage image without a format the one that the application has bound to it.

use super::uses::{Change, retype};
use super::{host_name, storage_images};
use hachure_ir::format::Format;
use hachure_ir::{ImageFormat, ImageType, Module, Result, Scalar, ensure};

/// Leaves alone declared formats, sampled images and images that `bound` does not know. Says whether it baked any.
pub fn bake(module: &mut Module, bound: &dyn Fn(&str) -> Option<&'static Format>) -> Result<bool> {
    let mut changes = Vec::new();
    for (global, image) in storage_images(module).filter(|(_, image)| image.format == ImageFormat::Unknown) {
        let name = &host_name(module, global, "image");
        let Some(format) = bound(name) else { continue };
        let (declared, given) = (describe(image.scalar), describe(format.class.scalar()));
        ensure!(
            declared == given,
            module[global].span,
            "image `{name}` holds {declared}, but {} holds {given}",
            format.name
        );
        changes.push(Change { global, image: ImageType { format: format.spirv, ..image }, detail: () });
    }
    retype(module, &changes, |_, _, _| Ok(None))
}

pub fn describe(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I64 | Scalar::U64 => "64-bit integers",
        _ if scalar.is_float() => "floats",
        _ if scalar.is_signed() => "signed integers",
        _ => "unsigned integers",
    }
}
