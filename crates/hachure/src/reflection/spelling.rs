//! Types and constants, as the reflection gives them.

use super::Number;
use hachure_ir::arith::{self};
use hachure_ir::{Const, Module, Op, Scalar, Type, TypeId, Value};

pub fn type_name(module: &Module, mut ty: TypeId) -> String {
    let mut lengths = String::new();
    while let Type::Array { element, len, .. } = module.types.get(ty) {
        let len = len.and_then(|len| module.consts.default_bits(len));
        lengths += &len.map_or("[]".to_owned(), |len| format!("[{len}]"));
        ty = element;
    }
    element_name(module, ty) + &lengths
}

fn element_name(module: &Module, ty: TypeId) -> String {
    match (module.types.get(ty), module.types.as_image(ty)) {
        (Type::SampledImage(_), Some(image)) => {
            image.glsl_name("sampler") + if image.depth == 1 { "Shadow" } else { "" }
        }
        (_, Some(image)) => image.glsl_name(if image.storage { "image" } else { "texture" }),
        (Type::Sampler, _) => "sampler".to_owned(),
        (Type::Struct(id), _) => module[module.types[id].name].to_owned(),
        (Type::Pointer { .. }, _) => "pointer".to_owned(),
        (Type::Foreign(id), _) if module.types[id].op == Op::TypeAccelerationStructureKHR => {
            "accelerationStructureEXT".to_owned()
        }
        _ if let Some((scalar, len)) = module.types.as_long_vector(ty) => {
            format!("vector<{}, {}>", scalar.glsl_name(), module.consts.default_bits(len).unwrap_or(0))
        }
        (Type::Foreign(id), _) => module.types[id].op.to_string(),
        _ => ty.glsl_name(),
    }
}

pub fn number(scalar: Scalar, bits: u64) -> Number {
    match scalar {
        Scalar::F64 => Number::Double(f64::from_bits(bits)),
        _ if scalar.is_real() => Number::Float(arith::to_f64(scalar, bits) as f32),
        _ if scalar.is_signed() => Number::Int(scalar.sign_extend(bits).into()),
        _ => Number::Int(bits.into()),
    }
}

/// Appends the scalars of a constant of type `ty`, or zeros without one. Gives nothing if there are too many.
pub fn flatten(
    module: &Module,
    ty: TypeId,
    value: Option<Value>,
    out: &mut Vec<Number>,
    budget: &mut u32,
) -> Option<()> {
    *budget = budget.checked_sub(1)?;
    if let Some(scalar) = ty.scalar().filter(|_| ty.is_scalar()) {
        out.push(number(scalar, value.and_then(|value| module.consts.default_bits(value)).unwrap_or(0)));
        return Some(());
    }
    let parts = match value.and_then(|value| module.consts.get(value)) {
        Some(Const::Composite(parts) | Const::SpecComposite(parts)) => parts,
        _ => &[],
    };
    let count = module.part_count(ty).unwrap_or(parts.len() as u32);
    (0..count).try_for_each(|index| {
        flatten(module, module.types.part(ty, index)?, parts.get(index as usize).copied(), out, budget)
    })
}
