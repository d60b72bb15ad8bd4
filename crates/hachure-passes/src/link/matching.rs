//! Matches each stage's inputs and resources with those of the others, and mends what a target cannot link as it is.

use super::locations::Pairs;
use super::{Entry, StageError, assign_locations, free_name, has_on_members, link_name, varyings, vertex_type};
use crate::legalize::query::{globals_where, interface_block};
use hachure_ir::{
    Decoration, Decorations, Error, ExecutionMode, ExecutionModel, Global, GlobalId, Module, StorageClass, StructId,
    Type, TypeId, ensure,
};
use rustc_hash::FxHashMap;

/// How much of a type must agree.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Detail {
    Shape,
    /// The names of members too.
    Names,
    /// Their places in a buffer too.
    Layout,
    /// All that GLSL declares of a block, but for precision.
    Declaration,
}

fn describe(module: &Module, ty: TypeId, detail: Detail, text: &mut String) {
    use std::fmt::Write;
    match module.types.get(ty) {
        _ if text.len() > 1 << 16 => {}
        Type::Array { element, stride, .. } => {
            describe(module, element, detail, text);
            _ = write!(text, "[{}]", module.part_count(ty).map_or_else(String::new, |len| len.to_string()));
            if detail >= Detail::Layout {
                _ = write!(text, "{stride}");
            }
        }
        Type::Struct(id) => {
            *text += if detail == Detail::Declaration { &module[module.types[id].name] } else { "" };
            text.push('{');
            for member in &module.types[id].members {
                describe(module, member.ty, detail, text);
                if detail >= Detail::Names {
                    _ = write!(text, " {}", &module[member.name]);
                }
                for (kind, operands) in member.decorations.iter().filter(|_| detail >= Detail::Layout) {
                    let is_place = matches!(kind, Decoration::Offset | Decoration::MatrixStride | Decoration::RowMajor);
                    if is_place || detail == Detail::Declaration && kind != Decoration::RelaxedPrecision {
                        _ = write!(text, " {}:{}", kind.0, operands.first().unwrap_or(&0));
                    }
                }
                text.push_str("; ");
            }
            text.push('}');
        }
        Type::Numeric => *text += &ty.glsl_name(),
        _ => match module.types.as_image(ty) {
            Some(image) => {
                *text += &image.glsl_name(if image.storage { "image" } else { "sampler" });
                if detail == Detail::Declaration {
                    _ = write!(text, " {} {}", image.depth, image.format.0);
                }
            }
            None => text.push_str("sampler"),
        },
    }
}

fn text_of(module: &Module, ty: TypeId, detail: Detail) -> String {
    let mut text = String::new();
    describe(module, ty, detail, &mut text);
    text
}

/// A type as text, without the layout and precision that need not agree between stages.
pub fn type_text(module: &Module, ty: TypeId) -> String {
    text_of(module, ty, Detail::Names)
}

/// A text that two resources have in common only if their parts lie in the same places.
pub(super) fn layout_text(module: &Module, global: &Global) -> String {
    let offset = global.decorations.get(Decoration::Offset).map_or(-1, i64::from);
    format!("{} {offset}", text_of(module, global.ty, Detail::Layout))
}

/// A type as text, without names.
pub(super) fn shape_text(module: &Module, ty: TypeId) -> String {
    text_of(module, ty, Detail::Shape)
}

/// A text that two resources have in common only if GLSL declares them alike.
pub(super) fn declaration_text(module: &Module, global: &Global) -> String {
    let is_told = |kind| matches!(kind, Decoration::NonWritable | Decoration::NonReadable);
    let mut text = text_of(module, global.ty, Detail::Declaration);
    text.extend(global.decorations.iter().filter(|it| is_told(it.0)).map(|(kind, _)| format!(" {}", kind.0)));
    text + if global.name.is_none() { "" } else { " named" }
}

/// Checks that each input that a stage reads is written by the one before.
pub fn check_varyings(stages: &[Module]) -> Result<(), StageError> {
    (1..stages.len()).try_for_each(|stage| check_inputs(stages, stage).map_err(|error| (stage, error)))
}

/// Gives each end of a varying the locations that only the other end, or its members, declare.
pub fn share_locations(stages: &mut [Module]) {
    for stage in 1..stages.len() {
        if Pairs::find(stages, stage).is_some() {
            continue;
        }
        for (input, output) in pairs(stages, stage).into_iter().filter_map(|(input, output)| Some((input, output?))) {
            let [.., before, module] = &mut stages[..=stage] else { unreachable!("a stage before") };
            copy_locations((before, output), (module, input));
            copy_locations((module, input), (before, output));
        }
    }
}

fn copy_locations((source, from): (&Module, GlobalId), (module, to): (&mut Module, GlobalId)) {
    let is_placed = |module: &Module, id| has_on_members(module, &module[id], Decoration::Location);
    if is_placed(module, to) || module[to].decorations.has(Decoration::Location) {
        return;
    }
    let copy = |from: &Decorations, to: &mut Decorations| {
        for kind in [Decoration::Location, Decoration::Component] {
            from.get(kind).inspect(|&at| to.set(kind, at));
        }
    };
    copy_between_ends((source, from), (module, to), &copy);
}

/// Copies from the decorations of one end of a varying to the other's, and likewise for each member of a block.
fn copy_between_ends(
    (source, from): (&Module, GlobalId),
    (target, to): (&mut Module, GlobalId),
    copy: &dyn Fn(&Decorations, &mut Decorations),
) {
    copy(&source[from].decorations, &mut target[to].decorations);
    if let Some(block) = source.types.as_struct(source.types.innermost(source[from].ty))
        && block.decorations.has(Decoration::Block)
        && let Type::Struct(id) = target.types.get(target.types.innermost(target[to].ty))
    {
        let members = block.members.iter().zip(&mut target.types[id].members);
        members.for_each(|(from, to)| copy(&from.decorations, &mut to.decorations));
    }
}

/// Each input of a stage, with the output of the stage before that feeds it.
pub(super) fn pairs(stages: &[Module], stage: usize) -> Vec<(GlobalId, Option<GlobalId>)> {
    let slot = |global: &Global| {
        let component = global.decorations.get(Decoration::Component).unwrap_or(0);
        global.decorations.get(Decoration::Location).map(|location| (location, component))
    };
    let (before, module) = (&stages[stage - 1], &stages[stage]);
    let (mut by_slot, mut by_name) = (FxHashMap::default(), FxHashMap::default());
    for Entry { id, .. } in varyings(stages, stage - 1, StorageClass::Output) {
        by_slot.extend(slot(&before[id]).map(|slot| (slot, id)));
        by_name.insert(link_name(before, &before[id]), id);
    }
    let output_for = |input: &Global| {
        let namesake =
            by_name.get(link_name(module, input)).filter(|&&id| slot(input).and(slot(&before[id])).is_none());
        slot(input).and_then(|slot| by_slot.get(&slot)).or(namesake).copied()
    };
    varyings(stages, stage, StorageClass::Input).map(|entry| (entry.id, output_for(&module[entry.id]))).collect()
}

/// The inputs of a stage that an output of just their shape feeds as a whole, each with that output.
pub(super) fn whole_pairs(stages: &[Module], stage: usize) -> Vec<(GlobalId, GlobalId)> {
    let shape = |module: &Module, id: GlobalId| {
        let is_spread = has_on_members(module, &module[id], Decoration::Location);
        (!is_spread).then(|| shape_text(module, vertex_type(module, &module[id])))
    };
    let is_whole = |&(input, output): &(GlobalId, GlobalId)| {
        shape(&stages[stage], input).is_some_and(|own| Some(own) == shape(&stages[stage - 1], output))
    };
    pairs(stages, stage).into_iter().filter_map(|(input, output)| Some((input, output?))).filter(is_whole).collect()
}

/// Declares outputs that nothing writes, for the inputs that desktop drivers link without one.
///
/// Those are the fixed-function ones and, with `is_lenient`, all plain numbers, for which it gives warnings.
pub fn add_missing_outputs(stages: &mut [Module], is_lenient: bool) -> Vec<StageError> {
    let mut warnings = Vec::new();
    for stage in 1..stages.len() {
        let by_location = Pairs::find(stages, stage);
        let is_fed = |id| by_location.as_ref().is_some_and(|pairs| pairs.feeds(id));
        for (id, _) in pairs(stages, stage).into_iter().filter(|&(id, output)| output.is_none() && !is_fed(id)) {
            let [.., before, module] = &mut stages[..=stage] else { unreachable!("a stage before") };
            let (input, name) = (&module[id], &module[module[id].name]);
            let (mut ty, entry) = (vertex_type(module, input), &before.entry_points[0]);
            if !ty.is_numeric() || input.note.is_none() && !is_lenient || !module.mentions(id) {
                continue;
            } else if input.note.is_none() {
                warnings.push((
                    stage,
                    Error::new(input.span, format!("the stage before does not write the input `{name}`")),
                ));
            }
            if let (ExecutionModel::TessellationControl, Some(&[vertices])) =
                (entry.model, entry.mode(ExecutionMode::OutputVertices))
                && !input.decorations.has(Decoration::Patch)
            {
                ty = before.array(ty, vertices.literal());
            }
            let name = before.strings.add(name);
            let output = before.add_global(name, StorageClass::Output, ty, input.decorations.clone());
            before.entry_points[0].interface.push(output);
        }
    }
    warnings
}

fn check_inputs(stages: &[Module], stage: usize) -> hachure_ir::Result<()> {
    let (before, module) = (&stages[stage - 1], &stages[stage]);
    if let Some(pairs) = Pairs::find(stages, stage) {
        return pairs.check(before, module);
    }
    for (id, output) in pairs(stages, stage) {
        let (input, name) = (&module[id], link_name(module, &module[id]));
        let Some(output) = output else {
            ensure!(!module.mentions(id), input.span, "the stage before has no output for the input `{name}`");
            continue;
        };
        let ours = type_text(module, vertex_type(module, input));
        let theirs = type_text(before, vertex_type(before, &before[output]));
        ensure!(ours == theirs, input.span, "the input `{name}` is `{ours}`, but the stage before writes `{theirs}`");
    }
    Ok(())
}

/// Gives the outputs that reach the fragment shader the interpolation of its inputs, which alone counts on the desktop.
///
/// OpenGL ES wants both ends alike. The interfaces must have been checked.
pub fn share_interpolation(stages: &mut [Module], kinds: &[Decoration]) {
    if !matches!(stages, [.., _, last] if last.entry_points[0].model == ExecutionModel::Fragment) {
        return;
    }
    let (by_location, pairs) = (Pairs::find(stages, stages.len() - 1), pairs(stages, stages.len() - 1));
    let [.., before, last] = stages else { return };
    if let Some(pairs) = by_location {
        return pairs.copy_back(before, last, kinds);
    }
    for (input, output) in pairs.into_iter().filter_map(|(input, output)| Some((input, output?))) {
        copy_qualifiers((last, input), (before, output), kinds);
    }
}

/// Gives one end of a varying just those of some qualifiers that the other has.
fn copy_qualifiers(source: (&Module, GlobalId), target: (&mut Module, GlobalId), kinds: &[Decoration]) {
    copy_between_ends(source, target, &|from, to| {
        for &kind in kinds {
            if from.has(kind) { to.add(kind) } else { _ = to.remove(kind) }
        }
    });
}

/// Makes inputs `invariant` just where their outputs are, as GLSL wants before 4.20.
pub fn share_invariance(stages: &mut [Module]) {
    for stage in 1..stages.len() {
        for (input, output) in pairs(stages, stage) {
            let ([.., before], [after, ..]) = stages.split_at_mut(stage) else { return };
            match output {
                Some(output) => copy_qualifiers((before, output), (after, input), &[Decoration::Invariant]),
                None => _ = after[input].decorations.remove(Decoration::Invariant),
            }
        }
    }
}

/// Takes some qualifiers from the variables that the rasterizer gets, so that an unread one has no say in its location.
pub fn forget_interpolation(stages: &mut [Module], kinds: &[Decoration]) {
    if let [.., before, last] = stages
        && last.entry_points[0].model == ExecutionModel::Fragment
    {
        for id in globals_where(before, |global| global.class == StorageClass::Output) {
            before[id].decorations.retain(|kind| !kinds.contains(&kind));
        }
    }
}

/// Gives the evaluation stage the modes that SPIR-V may have on the control stage, as GLSL takes them only from there.
pub fn share_tessellation_modes(stages: &mut [Module]) {
    let control = stages.iter().position(|it| it.entry_points[0].model == ExecutionModel::TessellationControl);
    let Some([control, evaluation, ..]) = control.map(|index| &mut stages[index..]) else { return };
    let evaluation = &mut evaluation.entry_points[0];
    let modes = control.entry_points[0].modes.iter().filter(|setting| setting.args.is_empty());
    for setting in modes.filter(|_| evaluation.model == ExecutionModel::TessellationEvaluation).collect::<Vec<_>>() {
        evaluation.set_mode(setting.mode, &[]);
    }
}

/// Gives both tessellation stages the modes of either, the size of the patch between them included.
pub fn share_patch_modes(stages: &mut [Module]) {
    let tessellates = |module: &&mut Module| {
        matches!(
            module.entry_points[0].model,
            ExecutionModel::TessellationControl | ExecutionModel::TessellationEvaluation
        )
    };
    let mut entries = stages.iter_mut().filter(tessellates).map(|module| &mut module.entry_points[0]);
    if let Some((control, evaluation)) = entries.next().zip(entries.next()) {
        control.modes.iter().for_each(|setting| evaluation.set_mode(setting.mode, &setting.args));
        control.modes.clone_from(&evaluation.modes);
    }
}

/// Renames each block of outputs that has the name of one of its stage's inputs, and the next stage's to match.
pub fn separate_blocks(stages: &mut [Module]) {
    for stage in 1..stages.len() {
        let readers = if stage + 1 < stages.len() { pairs(stages, stage + 1) } else { Vec::new() };
        let blocks = |stages: &[Module], class| {
            let ids = varyings(stages, stage, class).map(|entry| entry.id);
            Vec::from_iter(ids.filter_map(|id| Some((id, interface_block(&stages[stage], &stages[stage][id])?))))
        };
        for (output, block) in blocks(stages, StorageClass::Output) {
            let module = &stages[stage];
            let mut name = module[module.types[block].name].to_owned();
            let is_namesake = |&(_, input): &(_, StructId)| input != block && module[module.types[input].name] == name;
            if name.is_empty() || !blocks(stages, StorageClass::Input).iter().any(is_namesake) {
                continue;
            }
            name = free_name(stages, format!("{name}_{}", module.entry_points[0].extension()));
            let reader = readers.iter().find(|pair| pair.1 == Some(output)).map(|pair| (stage + 1, pair.0));
            for (stage, id) in [(stage, output)].into_iter().chain(reader) {
                let (new, module) = (stages[stage].strings.add(&name), &mut stages[stage]);
                if let Some(block) = interface_block(module, &module[id]) {
                    let old = std::mem::replace(&mut module.types[block].name, new);
                    module.renamed.push((old, new));
                }
            }
        }
    }
}

/// An output without a location that has the name of an input, as when a stage passes on a fixed-function variable.
fn namesake(module: &Module) -> Option<&Global> {
    let fixed =
        |class| module.globals().map(|(_, each)| each).filter(move |each| each.class == class && each.note.is_some());
    let is_input = |name| fixed(StorageClass::Input).any(|input| module[input.name] == module[name]);
    fixed(StorageClass::Output).find(|output| !output.decorations.has(Decoration::Location) && is_input(output.name))
}

/// Settles what GLSL output cannot link by name. `stages` are in pipeline order.
///
/// An input and an output of one name are linked by locations, and push constants that differ get names of their own.
pub fn separate_names(stages: &mut [Module]) -> Result<(), StageError> {
    for stage in 0..stages.len() {
        let Some(output) = namesake(&stages[stage]) else { continue };
        if stage == 0 {
            let name = &stages[stage][output.name];
            let message =
                format!("`{name}` is both an input and an output, so this stage must be linked with the others");
            return Err((stage, Error::new(output.span, message)));
        }
        assign_locations(stages, stage);
        assign_locations(stages, stage + 1);
    }
    let mut seen = FxHashMap::default();
    for (stage, module) in stages.iter_mut().enumerate() {
        let is_named =
            |(_, each): &(GlobalId, &Global)| each.class == StorageClass::PushConstant && !each.name.is_none();
        let Some((id, &Global { name, ty, .. })) = module.globals().find(is_named) else { continue };
        let text = text_of(module, ty, Detail::Declaration);
        if *seen.entry(module[name].to_owned()).or_insert_with(|| text.clone()) != text {
            module[id].name = module.strings.add(&format!("{}_stage{stage}", &module[name]));
            module.renamed.push((name, module[id].name));
        }
    }
    Ok(())
}
