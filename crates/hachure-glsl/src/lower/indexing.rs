//! Says which indices OpenGL wants constant.

use super::varyings::has_vertices;
use crate::{Feature, Target};
use hachure_ir::{Body, Decoration, ExecutionModel, Global, GlobalId, Inst, Module, Op, Result, StorageClass, Type};
use hachure_passes::legalize::indexing::{Rule, make_indices_constant};
use hachure_passes::legalize::parameters::inline_handles;
use hachure_passes::legalize::query::{has_anywhere, has_specializable_length, is_built_in, is_per_vertex, stage};
use std::cell::LazyCell;

/// Replaces each access to an array of resources or colours, whose index may not vary, by a switch over the elements.
pub fn branch_on_indices(module: &mut Module, target: Target<'_>) -> Result<()> {
    let is_fragment = stage(module) == ExecutionModel::Fragment;
    let is_mixed = LazyCell::new(|| has_qualified_input(module));
    let rule = |module: &Module, id: GlobalId, global: &Global| {
        let (element, is_dynamic) = (module.types.innermost(global.ty), target.reaches(Feature::DynamicIndexing));
        let is_constant = match module.types.get(element) {
            _ if global.class == StorageClass::Output && is_fragment => {
                let is_colour = target.es && global.decorations.built_in().is_none();
                return (is_colour && has_variable_index(module, id)).then_some(Rule::Lanes);
            }
            // NVIDIA's OpenGL reads another input at a variable index, unless all are interpolated alike.
            _ if is_fragment && (global.ty.is_matrix() || !global.ty.is_numeric()) && is_input(module, global) => {
                let is_at_risk = *is_mixed && has_variable_index(module, id);
                return (is_at_risk && !has_specializable_length(module, global.ty)).then_some(Rule::Lanes);
            }
            _ if element == global.ty => return None,
            // A variable index would need `gl_PerVertex` redeclared, and then the stage before would have to match it.
            _ if is_per_vertex(module, stage(module), global) && is_built_in(module, global) => {
                return Some(Rule::All { skipped: 1, keeps_arrays: false });
            }
            Type::Sampler => true,
            Type::Image(image) if image.storage => target.es,
            Type::Image(_) | Type::SampledImage(_) => !is_dynamic,
            _ if module.is_storage_buffer(global) => target.es,
            _ if global.class == StorageClass::Uniform => !is_dynamic,
            _ => return None,
        };
        Some(if is_constant { Rule::Outer } else { Rule::IfNonUniform })
    };
    let rules: Vec<_> = module.globals().filter_map(|(id, global)| Some((id, rule(module, id, global)?))).collect();
    if rules.is_empty() {
        return Ok(());
    }
    if rules.iter().any(|&(id, rule)| rule == Rule::Outer && module.types.is_handle(module[id].ty)) {
        inline_handles(module)?;
    }
    make_indices_constant(module, &rules)
}

fn is_input(module: &Module, global: &Global) -> bool {
    global.class == StorageClass::Input && !is_built_in(module, global) && !has_vertices(module, global)
}

fn has_qualified_input(module: &Module) -> bool {
    const QUALIFIERS: [Decoration; 4] =
        [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];
    let is_qualified = |global| QUALIFIERS.iter().any(|&kind| has_anywhere(module, global, kind));
    module.globals().any(|(_, global)| is_input(module, global) && is_qualified(global))
}

fn has_variable_index(module: &Module, id: GlobalId) -> bool {
    let has_one = |body: &Body, inst: Inst<'_>| {
        inst.op.is_access_chain()
            && inst.args[1..].iter().any(|index| !index.is_const())
            && body.root(inst.args[0]) == id.into()
    };
    module.has_op(Op::is_access_chain)
        && module.functions().any(|(_, function)| function.body.iter().any(|inst| has_one(&function.body, inst)))
}
