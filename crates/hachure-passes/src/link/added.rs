//! Makes the stages that desktop OpenGL does without, and other APIs do not.

use super::MAX_LOCATIONS;
use super::locations::may_read;
use crate::formula;
use crate::legalize::edit::{add_varying, built_in_input, host_uniform};
use crate::legalize::query::{globals_where, interface_block, is_built_in, is_per_vertex, trace, with_innermost};
use hachure_ir::{
    Builder, BuiltIn, Decoration, Decorations, EntryPoint, Environment, ExecutionMode, ExecutionModel, GlobalId, Mode,
    Module, Op, StorageClass, TypeId, Value, lit,
};

/// The most vertices that a patch has in any API.
const MAX_PATCH_VERTICES: u32 = 32;

/// A fragment stage that does nothing, for the program that `like` is a stage of.
pub fn empty_fragment_stage(like: &Module) -> Module {
    let mut module = Module::default();
    (module.version, module.environment) = (like.version, like.environment);
    start_anew(&mut module, ExecutionModel::Fragment);
    let is_opengl = like.environment == Environment::OpenGl;
    let origin = if is_opengl { ExecutionMode::OriginLowerLeft } else { ExecutionMode::OriginUpperLeft };
    module.entry_points[0].set_mode(origin, &[]);
    let main = module.entry_points[0].function;
    Builder::new(&mut module, Mode::Exact).finish(main);
    module
}

/// Gives a module an entry point without code, in place of all its functions.
fn start_anew(module: &mut Module, model: ExecutionModel) {
    crate::for_functions(module, |module, function| _ = module.take_body(function));
    let name = module.strings.add("main");
    let main = module.add_function(name, TypeId::VOID);
    module.entry_points = vec![EntryPoint::new(name, model, main)];
}

/// A control stage that hands patches of any size on to `evaluation`, with the levels that the host supplies.
///
/// One stage cannot have an input and an output of one name, so the evaluation stage's inputs get new ones.
pub fn passing_control_stage(evaluation: &mut Module) -> Module {
    let is_passed = |module: &Module, id: GlobalId| {
        is_per_vertex(module, ExecutionModel::TessellationEvaluation, &module[id]) && module.mentions(id)
    };
    let mut control = evaluation.clone();
    start_anew(&mut control, ExecutionModel::TessellationControl);
    let (passed, others): (Vec<_>, _) =
        globals_where(&control, |_| true).into_iter().partition(|&id| is_passed(evaluation, id));
    others.into_iter().for_each(|id| control.remove_global(id));
    let vertices = vertices_read(evaluation, &passed);
    control.entry_points[0].set_mode(ExecutionMode::OutputVertices, &[lit(vertices)]);
    let outputs = Vec::from_iter(passed.iter().map(|&id| add_output(&mut control, evaluation, id, vertices)));
    let size = pass_size(&mut control, evaluation);

    let main = control.entry_points[0].function;
    let mut builder = Builder::new(&mut control, Mode::Exact);
    let b = &mut builder;
    let [own, given] = [BuiltIn::InvocationId, BuiltIn::PatchVertices].map(|which| {
        let input = built_in_input(b.module, which, TypeId::I32);
        b.load(input.into())
    });
    let source = formula!(b, (SMin own (ISub given 1)));
    for (&input, &output) in passed.iter().zip(&outputs) {
        let (from, to) = (b.access(input.into(), &[source]), b.access(output.into(), &[own]));
        // To copy a built-in that is not read could need an extension, or turn clipping on.
        let is_block = is_built_in(b.module, &b.module[input]) && b.module.types.as_struct(b.pointee(from)).is_some();
        let is_wanted = |member: u32| !is_block || may_read(evaluation, input, Some(member as usize));
        copy(b, from, to, &is_wanted);
    }
    size.into_iter().for_each(|size| b.store(size.into(), given));
    write_levels(b, BuiltIn::TessLevelOuter, "PatchDefaultOuterLevel", 4);
    write_levels(b, BuiltIn::TessLevelInner, "PatchDefaultInnerLevel", 2);
    builder.finish(main);
    crate::debug_verify(&control, "passing_control_stage");
    control
}

/// Copies between two types that differ only in which block they name.
fn copy(b: &mut Builder<'_>, from: Value, to: Value, is_wanted: &dyn Fn(u32) -> bool) {
    if b.pointee(from) == b.pointee(to) {
        let value = b.load(from);
        return b.store(to, value);
    }
    let count = b.module.part_count(b.pointee(from)).unwrap_or(0).min(MAX_LOCATIONS as u32);
    for part in (0..count).filter(|&part| is_wanted(part)) {
        let (from, to) = (b.access_at(from, part), b.access_at(to, part));
        copy(b, from, to, &|_| true);
    }
}

/// How many vertices of its patch the evaluation stage may read.
fn vertices_read(module: &Module, inputs: &[GlobalId]) -> u32 {
    let mut count = 1;
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter().filter(|inst| !inst.op.is_access_chain() && inst.op != Op::CopyObject) {
            for (root, indices) in inst.args.iter().map(|&operand| trace(body, operand)) {
                if root.as_global().is_some_and(|id| inputs.contains(&id)) {
                    let known = indices.first().and_then(|&index| module.consts.as_u32(index));
                    count = count.max(known.unwrap_or(u32::MAX).saturating_add(1));
                }
            }
        }
    }
    count.min(MAX_PATCH_VERTICES)
}

fn add_output(control: &mut Module, evaluation: &mut Module, id: GlobalId, vertices: u32) -> GlobalId {
    let (input, is_own) = (control[id].clone(), !is_built_in(control, &control[id]));
    let mut element = control.types.part(input.ty, 0).unwrap_or(input.ty);
    let name = if is_own { format!("hachure_Passed{}", id.0) } else { "gl_out".to_owned() };
    match interface_block(control, &input).map(|block| control.types[block].clone()) {
        // Blocks link by their own names, which may yet be changed on one side.
        Some(block) => {
            let block = control.types.add_struct(block);
            element = with_innermost(control, element, block);
        }
        None if is_own => evaluation[id].name = evaluation.strings.add(&name),
        None => {}
    }
    control.entry_points[0].interface.push(id);
    let ty = control.array(element, vertices);
    add_varying(control, &name, StorageClass::Output, ty, input.decorations)
}

/// The patch that the evaluation stage is given no longer has the size of the host's, so a varying takes that there.
fn pass_size(control: &mut Module, evaluation: &mut Module) -> Option<GlobalId> {
    const NAME: &str = "hachure_PatchVertices";
    let mut sizes = evaluation.globals().filter(|(_, it)| it.decorations.built_in() == Some(BuiltIn::PatchVertices));
    let (id, _) = sizes.find(|&(id, it)| it.ty == TypeId::I32 && evaluation.mentions(id))?;
    drop(sizes);
    let decorations = Decorations::default().with(Decoration::Patch, &[]);
    (evaluation[id].name, evaluation[id].decorations) = (evaluation.strings.add(NAME), decorations.clone());
    Some(add_varying(control, NAME, StorageClass::Output, TypeId::I32, decorations))
}

fn write_levels(b: &mut Builder<'_>, which: BuiltIn, supplied: &str, count: u32) {
    let (ty, vector) = (b.module.array(TypeId::F32, count), TypeId::F32.with_lanes(count));
    let decorations = Decorations::default().with(Decoration::BuiltIn, &[which.0]).with(Decoration::Patch, &[]);
    let output = add_varying(b.module, &format!("gl_{which}"), StorageClass::Output, ty, decorations);
    let uniform = host_uniform(b.module, supplied, vector);
    b.module[uniform].init = Some(b.number(vector, 1.0));
    let levels = b.load(uniform.into());
    for index in 0..count {
        let (place, level) = (b.access_at(output.into(), index), b.extract(levels, index));
        b.store(place, level);
    }
}
