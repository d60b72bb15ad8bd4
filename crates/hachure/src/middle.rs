//! The passes that every target shares.

use crate::{Diagnostic, Options, Source, Target};
use hachure_ir::{EntryPoint, Module, Result, Span, bail};
use hachure_passes as passes;

/// Runs all that comes between a front end and a back end.
pub fn prepare(
    module: &mut Module,
    source: &Source<'_>,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    apply_choices(module, source, options, warnings)?;
    if matches!(options.target, Target::Essl | Target::Glsl) && module.entry_points.len() > 1 {
        bail!(Span::NONE, "GLSL holds one entry point, so choose by name or kind among: {}", entry_points(module));
    }
    Ok(())
}

/// Keeps the entry points that were asked for, and fixes the specialization constants that were given.
pub fn apply_choices(
    module: &mut Module,
    source: &Source<'_>,
    options: &Options,
    _warnings: &mut Vec<Diagnostic>,
) -> Result<()> {
    choose_entry_point(module, source, options)
}

fn choose_entry_point(module: &mut Module, source: &Source<'_>, options: &Options) -> Result<()> {
    if options.entry_point.is_none() && source.kind.is_none() {
        return passes::remove_unreachable_functions(module);
    }
    let fits = |entry: &EntryPoint| {
        options.entry_point.as_ref().is_none_or(|name| module[entry.name] == **name)
            && source.kind.is_none_or(|kind| kind.model() == entry.model)
    };
    let fitting: Vec<usize> =
        (0..module.entry_points.len()).filter(|&index| fits(&module.entry_points[index])).collect();
    match fitting[..] {
        [index] => passes::keep_entry_point(module, index),
        [] => bail!(Span::NONE, "no entry point has that name and kind; there are: {}", entry_points(module)),
        _ => bail!(Span::NONE, "several entry points fit, so give both name and kind: {}", entry_points(module)),
    }
}

fn entry_points(module: &Module) -> String {
    let describe = |entry: &EntryPoint| format!("{:?} ({})", &module[entry.name], entry.model);
    module.entry_points.iter().map(describe).collect::<Vec<_>>().join(", ")
}
