//! Desktop GLSL lets attributes share a location, and GLSL ES does not.

use super::Target;
use super::varyings::is_attribute;
use hachure_ir::{Decoration, Global, GlobalId, Module, Result, bail, sort_by_key};
use hachure_passes::legalize::edit::{at_start, make_private, rewrite_all};

/// Leaves one attribute at each location. One that the code does not read gives way, and so does a vector that is the
/// first lanes of another.
pub fn merge_attributes(module: &mut Module, target: Target<'_>) -> Result<()> {
    let is_first = |global: &Global| global.decorations.get(Decoration::Component).unwrap_or(0) == 0;
    let attributes = module.globals().filter(|(_, it)| is_attribute(module, it) && is_first(it));
    let mut placed =
        Vec::from_iter(attributes.filter_map(|(id, it)| Some((it.decorations.get(Decoration::Location)?, id))));
    sort_by_key(&mut placed, |&(location, _)| location);
    let overlap = |module: &Module, [(start, one), (next, _)]: [(u32, GlobalId); 2]| {
        next - start < module.locations(module[one].ty)
    };
    if !placed.array_windows().any(|&pair| overlap(module, pair)) {
        return Ok(());
    }
    let mut is_read = vec![false; module.global_bound()];
    let operands = module.functions().flat_map(|(_, function)| function.body.iter()).flat_map(|inst| inst.args);
    operands.filter_map(|operand| operand.as_global()).for_each(|id| is_read[id.index()] = true);

    let (mut kept, mut copies) = (placed[0], Vec::new());
    for &next in &placed[1..] {
        if !overlap(module, [kept, next]) {
            kept = next;
            continue;
        }
        let mut pair = [kept, next];
        let worth = |(_, id): (u32, GlobalId)| (is_read[id.index()], module[id].ty.lanes());
        if worth(next) > worth(kept) {
            pair.reverse();
        }
        let (stays, goes) = (pair[0].1, pair[1].1);
        let (whole, part) = (module[stays].ty, module[goes].ty);
        if is_read[goes.index()] {
            if whole.columns() != 1 || whole.with_lanes(part.lanes()) != part || kept.0 != next.0 {
                bail!(
                    module[next.1].span,
                    "{target} cannot express two attributes of such types at location {}",
                    next.0
                );
            }
            copies.push((stays, goes));
        }
        let name = module[module[goes].name].to_owned();
        make_private(module, goes, &name);
        kept = pair[0];
    }
    rewrite_all(module, |_, _| Ok(None))?;
    at_start(module, |b| {
        // An attribute that stayed may have given way to a longer one later.
        for &(stays, goes) in copies.iter().rev() {
            let (whole, lanes) = (b.load(stays.into()), b.module[goes].ty.lanes());
            let part = b.truncate(whole, lanes);
            b.store(goes.into(), part);
        }
        Ok(())
    })
}
