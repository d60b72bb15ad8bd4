//! Replaces arrays of resources by their elements.

use super::edit::{access_through, redirect, report};
use super::indexing::{Rule, make_indices_constant};
use super::lowerings;
use super::query::{globals_where, is_resource};
use hachure_ir::{Decoration, Global, GlobalId, Module, Result, Type, bail};

/// The most elements that an array is split into. No API binds as many one by one.
const MAX_ELEMENTS: u32 = 1024;

/// The arrays of resources that the code uses and `test` accepts.
pub fn resource_arrays(module: &Module, test: &dyn Fn(&Module, &Global) -> bool) -> Vec<GlobalId> {
    let is_array =
        |global: &Global| matches!(module.types.get(global.ty), Type::Array { .. }) && is_resource(module, global);
    let mut arrays = globals_where(module, |global| is_array(global) && test(module, global));
    arrays.retain(|&id| module.mentions(id));
    arrays
}

/// The lengths of a global's levels of array, or a refusal if one is not fixed.
pub fn fixed_lengths(module: &Module, global: &Global) -> Result<Vec<u32>> {
    let (mut lengths, mut ty, name) = (Vec::new(), global.ty, &module[global.name]);
    while let Type::Array { element, len, .. } = module.types.get(ty) {
        match (module.part_count(ty), len) {
            (Some(count), _) => lengths.push(count),
            (None, Some(_)) => {
                bail!(global.span, "the length of `{name}` decides its slots, so give its constant a value")
            }
            (None, None) => {
                bail!(global.span, "the target cannot express `{name}`, an array of resources without a length")
            }
        }
        ty = element;
    }
    Ok(lengths)
}

/// Gives each element of some arrays a variable and a binding of its own. An index that varies is branched on.
pub fn split_arrays(module: &mut Module, arrays: &[GlobalId]) -> Result<()> {
    if arrays.is_empty() {
        return Ok(());
    }
    let mut shapes = Vec::new();
    for &id in arrays {
        let lengths = fixed_lengths(module, &module[id])?;
        let Some(count) =
            lengths.iter().try_fold(1, |count: u32, &len| count.checked_mul(len)).filter(|&it| it <= MAX_ELEMENTS)
        else {
            bail!(
                module[id].span,
                "the target binds the elements of this array one by one, and it has over {MAX_ELEMENTS}"
            );
        };
        shapes.push((module.global_bound() as u32, lengths.clone()));
        (0..count).for_each(|number| add_element(module, id, &lengths, number));
    }
    let rules = Vec::from_iter(arrays.iter().map(|&id| (id, Rule::Known)));
    make_indices_constant(module, &rules)?;
    redirect(module, arrays, &mut |b, inst, id, indices| {
        let (first, lengths) = &shapes[arrays.partition_point(|&each| each < id)];
        let Some((outer, inner)) = indices.split_at_checked(lengths.len()) else {
            bail!(b.span, "the target cannot copy a whole array of resources");
        };
        let step =
            |number, (&index, &len): (_, &u32)| number * len + b.module.consts.as_u32(index).unwrap_or(0).min(len - 1);
        let element = GlobalId(first + outer.iter().zip(lengths).fold(0, step));
        let pointer = b.access(element.into(), inner);
        Ok(access_through(b, inst, pointer))
    })?;
    arrays.iter().for_each(|&id| module.remove_global(id));
    Ok(())
}

fn add_element(module: &mut Module, array: GlobalId, lengths: &[u32], number: u32) {
    let (id, ty) = (module.push_global(module[array].clone()), module.types.innermost(module[array].ty));
    module.retype_global(id, module[id].class, ty);
    report(module, id, lowerings::SPLIT_ARRAY);
    let index = |level: usize| number / lengths[level + 1..].iter().product::<u32>() % lengths[level];
    module.note(id).element = (0..lengths.len()).map(index).collect();
    module[id].name = module.strings.add(&format!("{}_{number}", &module[module[array].name]));
    if let Some(binding) = module[id].decorations.get(Decoration::Binding) {
        module[id].decorations.set(Decoration::Binding, binding.saturating_add(number));
    }
}
