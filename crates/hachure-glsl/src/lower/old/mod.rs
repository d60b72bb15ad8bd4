//! Fits a module to the versions before GLSL 3.30 and GLSL ES 3.00.
//!
//! Each pass tests for the feature that it replaces, since these versions differ much among themselves.

mod arrays;
mod colours;
mod functions;
mod indices;
mod integers;
mod interface;
mod loops;
mod matrices;
mod ranges;
mod switches;
mod textures;

pub(crate) use integers::is_in_range;

use crate::{Feature, Target};
use hachure_ir::{Args, Builder, BuiltIn, Decoration, ExecutionModel, Module, Op, Result, Scalar, Span, Value, ensure};
use hachure_passes::legalize::query::{globals_where, stage};
use hachure_passes::{legalize_exits, promote, remove_dead_code, run};

/// Comes before the passes that make variables on purpose, and those that would refuse a compute shader for less.
pub(super) fn prepare(module: &mut Module, target: Target<'_>) -> Result<()> {
    let has_stage = matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment);
    ensure!(
        has_stage || target.has(Feature::Integers),
        Span::NONE,
        "{target} cannot express the stage {}",
        stage(module)
    );
    // Counters and ranges are known by values, which code that was not optimized keeps in variables.
    if !target.has(Feature::GeneralLoops) && module.has(Op::Loop)
        || !target.has(Feature::Integers) && module.has_op(integers::depends_on_sign)
    {
        promote(module);
        remove_dead_code(module);
    }
    Ok(())
}

/// Changes what the host sees. The samplers have been combined, and the varyings split.
pub(super) fn lower_interface(module: &mut Module, target: Target<'_>) -> Result<()> {
    run!(colours::use_built_in_colours(module, target));
    run!(interface::write_idle_varyings(module, target));
    // This knows sizes and uniforms by their instructions and types, which the next two replace.
    run!(integers::check_signs(module, target));
    run!(textures::supply_sizes(module, target));
    run!(interface::retype_integers(module, target));
    // GLSL ES 1.00 declares it so, and what is computed from it must not be.
    for id in globals_where(module, |it| target.es && it.decorations.built_in() == Some(BuiltIn::FragCoord)) {
        module[id].decorations.add(Decoration::RelaxedPrecision);
    }
    Ok(())
}

/// Changes the code, once no other pass adds operations or constructs.
pub(super) fn lower_code(module: &mut Module, target: Target<'_>) -> Result<()> {
    run!(functions::expand_functions(module, target));
    run!(integers::expand_integers(module, target));
    run!(switches::remove_switches(module, target));
    run!(loops::hoist_all_but_steps(module, target));
    run!(arrays::dissolve_arrays(module, target));
    // The flags that this makes would come between a loop and its header.
    legalize_exits(module, super::jumps(target));
    run!(loops::shape_loops(module, target));
    // Only now is it known which variables are counters.
    run!(indices::restrict_indices(module, target));
    Ok(())
}

/// One of two scalars or vectors, chosen lane by lane with `?:`, since `mix` takes no booleans before GLSL 1.30.
fn select_lanes(b: &mut Builder<'_>, condition: Value, if_true: Value, if_false: Value) -> Value {
    let count = b.type_of(condition).lanes();
    let lane = |lane| {
        let [condition, if_true, if_false] = [condition, if_true, if_false].map(|each| b.extract(each, lane));
        b.select(condition, if_true, if_false)
    };
    let lanes: Args = (0..count).map(lane).collect();
    b.vector(&lanes)
}

/// Ones where a comparison with a number holds, and zeros elsewhere, in the type of the value.
fn flag(b: &mut Builder<'_>, op: Op, value: Value, number: f64) -> Value {
    let ty = b.type_of(value);
    let number = b.number(ty, number);
    let holds = b.compare(op, value, number);
    b.convert(holds, ty.scalar().unwrap_or(Scalar::F32))
}
