//! The passes that every target shares.

use crate::{Diagnostic, Kind, Options, Severity, Source, SpecValue, Target};
use hachure_ir::{Decoration, EntryPoint, Module, Result, Scalar, Span, SpecInfo, TypeId, Value, bail};
use hachure_passes::{self as passes, Goal};

/// What the options ask of the optimizer, if anything.
pub fn goal(options: &Options) -> Option<Goal> {
    options.optimize.then_some(match options.target {
        _ if options.prefer_size => Goal::Size,
        Target::Spirv | Target::Ir => Goal::Speed,
        // These can express a loop, an index or a mask only if they see the constants behind it.
        Target::Essl | Target::Glsl if crate::back::gl_target(options).is_old() => Goal::Speed,
        _ => Goal::Text,
    })
}

pub fn optimize(module: &mut Module, options: &Options) -> Result<()> {
    goal(options).map_or(Ok(()), |goal| passes::optimize(module, goal))
}

pub fn require_one_entry_point(module: &Module, options: &Options) -> Result<()> {
    if !matches!(options.target, Target::Spirv | Target::Ir) && module.entry_points.len() > 1 {
        bail!(Span::NONE, "text holds one entry point, so choose by name or kind among: {}", entry_points(module));
    }
    Ok(())
}

/// Keeps the entry points that were asked for, and fixes the specialization constants that were given.
pub fn apply_choices(
    module: &mut Module,
    source: &Source<'_>,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    choose_entry_point(module, source, options)?;
    let mut values = Vec::new();
    for &(id, value) in &options.specializations {
        let has_id = |(_, info): &&(Value, SpecInfo)| info.decorations.get(Decoration::SpecId) == Some(id);
        let constants: Vec<Value> =
            module.consts.specs().iter().filter(has_id).map(|&(constant, _)| constant).collect();
        if constants.is_empty() {
            let message = format_args!("no specialization constant has id {id}");
            warnings.push(Diagnostic::new(Severity::Warning, source.name, message));
        }
        for constant in constants {
            values.push((constant, spec_value(module, id, module.consts.type_of(constant), value)?));
        }
    }
    passes::specialize(module, &values)
}

fn spec_value(module: &mut Module, id: u32, ty: TypeId, value: SpecValue) -> Result<Value> {
    let Some(scalar) = ty.scalar().filter(|_| ty.is_scalar()) else {
        bail!(Span::NONE, "specialization constant {id} has a type that only the driver can set");
    };
    let most = scalar.mask() >> u32::from(scalar.is_signed());
    let least = if scalar.is_signed() { -1 - most.cast_signed() } else { 0 };
    let range = i128::from(least)..=most.into();
    Ok(match value {
        SpecValue::Bool(value) if scalar == Scalar::Bool => module.consts.bool(value),
        SpecValue::Float(value) if scalar.is_real() => module.consts.number(ty, value),
        SpecValue::Int(value) if scalar.is_real() => module.consts.number(ty, value as f64),
        SpecValue::Int(value) if range.contains(&value) => module.consts.scalar(ty, value as u64),
        _ if scalar.is_real() => bail!(Span::NONE, "specialization constant {id} takes a number"),
        _ if scalar == Scalar::Bool => bail!(Span::NONE, "specialization constant {id} takes true or false"),
        _ => bail!(Span::NONE, "specialization constant {id} takes an integer from {least} to {most}"),
    })
}

/// Whether an entry point has the name and the kind that were asked for.
pub fn is_chosen(module: &Module, entry: &EntryPoint, kind: Option<Kind>, options: &Options) -> bool {
    options.entry_point.as_ref().is_none_or(|name| module[entry.name] == **name)
        && kind.is_none_or(|kind| kind.runs_as(entry.model))
}

fn choose_entry_point(module: &mut Module, source: &Source<'_>, options: &Options) -> Result<()> {
    // An effect may have become a compute shader.
    let kind = source.kind.filter(|_| source.language != crate::Language::Sksl);
    if options.entry_point.is_none() && kind.is_none() {
        return passes::remove_unreachable_functions(module);
    }
    let fits = |entry| is_chosen(module, entry, kind, options);
    let fitting: Vec<usize> =
        (0..module.entry_points.len()).filter(|&index| fits(&module.entry_points[index])).collect();
    match fitting[..] {
        [index] => passes::keep_entry_point(module, index),
        [] => bail!(Span::NONE, "no entry point has that name and kind; there are: {}", entry_points(module)),
        _ => bail!(Span::NONE, "several entry points fit, so give both name and kind: {}", entry_points(module)),
    }
}

fn entry_points(module: &Module) -> String {
    let describe = |entry: &EntryPoint| format!("`{}` ({})", &module[entry.name], entry.model);
    module.entry_points.iter().map(describe).collect::<Vec<_>>().join(", ")
}
