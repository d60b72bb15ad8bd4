//! The storage classes that only SPIR-V has: what task, mesh and ray tracing shaders hand to each other, tile images,
//! and those that the source names by number.

use super::declaration::ANYWHERE;
use super::spirv_version::{Late, require_version};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{EXTRAS, Feature, Features, Stages};
use crate::language::Block;
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers, Words, packing};
use crate::tree::{Facts, Storage, VarId, Variable};
use crate::ty::Contents;
use hachure_ir::{
    BuiltIn, Capability, Decoration, Environment, ExecutionModel, GlobalId, Module, StorageClass as Class,
};

const MAX_VARIABLES: usize = 256;

struct Row {
    word: Words,
    class: Class,
    /// The stages that can declare it, and those among them that cannot change it.
    stages: Stages,
    readers: Stages,
    /// Whether a stage has at most one.
    is_single: bool,
    /// The kinds that it shares its locations with, if it has locations.
    located_among: Words,
}

const fn row(word: Words, class: Class, stages: Stages, readers: Stages, is_single: bool, located_among: Words) -> Row {
    Row { word, class, stages, readers, is_single, located_among }
}

const PAYLOADS: Words = Words::RAY_PAYLOAD_EXT.union(Words::RAY_PAYLOAD_IN_EXT);
const CALLABLES: Words = Words::CALLABLE_DATA_EXT.union(Words::CALLABLE_DATA_IN_EXT);
const NO_STAGE: Stages = Stages::empty();

#[rustfmt::skip]
static ROWS: [Row; 8] = [
    row(Words::TASK_PAYLOAD_SHARED_EXT, Class::TaskPayloadWorkgroupEXT, Stages::TASK.union(Stages::MESH), Stages::MESH, true, Words::empty()),
    row(Words::RAY_PAYLOAD_EXT, Class::RayPayloadKHR, Stages::TRACING, NO_STAGE, false, PAYLOADS),
    row(Words::RAY_PAYLOAD_IN_EXT, Class::IncomingRayPayloadKHR, Stages::HIT.union(Stages::MISS), NO_STAGE, true, PAYLOADS),
    row(Words::HIT_ATTRIBUTE_EXT, Class::HitAttributeKHR, Stages::HIT.union(Stages::INTERSECTION), Stages::HIT, true, Words::empty()),
    row(Words::CALLABLE_DATA_EXT, Class::CallableDataKHR, Stages::TRACING.union(Stages::CALLABLE), NO_STAGE, false, CALLABLES),
    row(Words::CALLABLE_DATA_IN_EXT, Class::IncomingCallableDataKHR, Stages::CALLABLE, NO_STAGE, true, CALLABLES),
    row(Words::HIT_OBJECT_ATTRIBUTE_EXT, Class::HitObjectAttributeEXT, Stages::TRACING, NO_STAGE, false, Words::HIT_OBJECT_ATTRIBUTE_EXT),
    row(Words::TILE_IMAGE_EXT, Class::TileImageEXT, Stages::FRAGMENT, Stages::FRAGMENT, false, Words::TILE_IMAGE_EXT),
];

fn row_of(qualifiers: &Qualifiers) -> Option<&'static Row> {
    ROWS.iter().find(|row| qualifiers.has(row.word))
}

/// Where a global lives that has one of [`Words::CLASSES`].
pub fn storage(p: &mut Parser<'_>, qualifiers: &Qualifiers) -> Storage {
    let span = qualifiers.span;
    let Some(row) = row_of(qualifiers) else {
        let class = Class(qualifiers.layout.get(Key::StorageClass).unwrap_or(0));
        if matches!(class, Class::Function | Class::Generic | Class::Image | Class::PhysicalStorageBuffer) {
            error!(p, span, "a global cannot have the storage class {class}");
        }
        return Storage::of(class);
    };
    if !row.stages.contains(p.stage) {
        error!(p, span, "{} shader has no `{}`", p.stage.name(), row.word.spelling());
    }
    p.module.require_spirv(span.into(), &format!("`{}`", row.word.spelling()));
    Storage::of(row.class)
}

pub fn check_qualifiers(p: &mut Parser<'_>, qualifiers: &Qualifiers) {
    if !EXTRAS {
        return;
    }
    let (words, keys): (_, &[Key]) = match row_of(qualifiers) {
        Some(row) if row.located_among.is_empty() => (row.word, &[]),
        Some(row) => (row.word, &[Key::Location]),
        None => (
            Words::SPIRV_STORAGE_CLASS | Words::MEMORY,
            &[Key::Location, Key::Binding, Key::Set, Key::Packing, Key::RowMajor],
        ),
    };
    p.allow(qualifiers, words | ANYWHERE, keys, "this kind of variable");
}

pub fn check_block(p: &mut Parser<'_>, block: &mut Block) {
    if !EXTRAS {
        return;
    }
    check_qualifiers(p, &block.qualifiers);
    if block.qualifiers.has(Words::TASK_PAYLOAD_SHARED_EXT | Words::TILE_IMAGE_EXT) {
        error!(p, block.span, "a block cannot be `{}`", (block.qualifiers.words & Words::CLASSES).spelling());
    }
    let layout = &mut block.qualifiers.layout;
    let usual = match layout.get(Key::StorageClass).map(Class) {
        Some(Class::Uniform) => Some(packing::STD140),
        Some(Class::StorageBuffer | Class::PushConstant | Class::ShaderRecordBufferKHR) => Some(packing::STD430),
        _ => None,
    };
    layout.get(Key::Packing).or(usual).inspect(|&packing| layout.set(Key::Packing, packing));
    let keys: &[Key] = if layout.has(Key::Packing) { &[Key::RowMajor, Key::Offset, Key::Align] } else { &[] };
    block.members.iter().for_each(|member| p.allow(&member.qualifiers, ANYWHERE, keys, "a member of this block"));
}

/// Checks a variable of one of these classes, or a shader record, against those before it.
pub fn check_variable(p: &mut Parser<'_>, id: VarId) {
    if !EXTRAS {
        return;
    }
    let Variable { ty, span, ref qualifiers, .. } = p.tree[id];
    let mut others = p.tree.payloads.iter().map(|&other| &p.tree[other].qualifiers);
    let location = qualifiers.layout.get(Key::Location);
    let (is_given, fault) = match row_of(qualifiers) {
        Some(row) => {
            let fault = if p.tree.types.contains(ty, Contents::UNSIZED) {
                Some("this array needs a length")
            } else if row.word == Words::TILE_IMAGE_EXT && location.is_none() {
                Some("a tile image needs a `location`")
            } else {
                others.find_map(|other| match other.has(row.word) && row.is_single {
                    true => Some("a stage can have only one variable of this kind"),
                    false => (other.has(row.located_among)
                        && location.is_some()
                        && other.layout.get(Key::Location) == location)
                        .then_some("another variable has this location"),
                })
            };
            (row.readers.contains(p.stage), fault)
        }
        None if qualifiers.layout.has(Key::ShaderRecord) => {
            let is_alone =
                !others.any(|other| other.layout.has(Key::ShaderRecord)) && p.tree.types.as_array(ty).is_none();
            let fits = is_alone && Stages::RAYS.contains(p.stage);
            (true, (!fits).then_some("only a ray tracing stage has a shader record, and only one"))
        }
        None => return,
    };
    if p.tree.payloads.len() == MAX_VARIABLES {
        error!(p, span, "a stage can have at most {MAX_VARIABLES} payloads, attributes and tile images");
    } else {
        p.tree.payloads.push(id);
    }
    fault.inspect(|fault| _ = error!(p, span, "{fault}"));
    p.tree[id].facts.set(Facts::GIVEN, is_given);
}

/// Declares the capabilities of a stage and its extensions. Without them the grammar would offer NVIDIA's.
pub fn require_capabilities(module: &mut Module, stage: Stages, extensions: Features) {
    if Stages::RAYS.contains(stage) {
        module.require(Capability::RayTracingKHR);
    }
    // The flag for micromaps may come from memory, so its use cannot be seen.
    if extensions.has(Feature::Micromaps) && (Stages::RAYS.contains(stage) || extensions.has(Feature::RayQueries)) {
        module.require(Capability::RayTracingOpacityMicromapEXT);
    }
}

/// Settles what a task, mesh or ray tracing stage needs as a whole.
pub fn finish(p: &mut Parser<'_>, main: Span) {
    if !EXTRAS {
        return;
    }
    let late = match p.stage {
        Stages::TASK | Stages::MESH => Late::MeshStages,
        stage if Stages::RAYS.contains(stage) => Late::RayStages,
        _ => return,
    };
    let stage = format!("{} shader", p.stage.name());
    p.module.only_for_spirv = None;
    p.module.require_spirv(main.into(), &stage);
    if p.module.environment == Environment::OpenGl {
        let message = format_args!("OpenGL's SPIR-V cannot hold {stage}");
        p.module.unfit_for_spirv = Some(hachure_ir::Error::new(main.into(), message));
    }
    require_version(p.module, late, |_| Some(main.into()));
    // These locations only pick the variable of a call.
    let located = PAYLOADS | CALLABLES | Words::HIT_OBJECT_ATTRIBUTE_EXT;
    for variable in p.tree.variables.iter_mut().filter(|each| each.qualifiers.has(located)) {
        variable.qualifiers.layout.remove(Key::Location);
    }
}

/// Marks the built-ins that can change while a ray tracing shader runs.
///
/// An invocation may come back from a call in another subgroup, and a hit that is accepted shortens the ray.
pub fn mark_volatile_built_ins(module: &mut Module) {
    if !EXTRAS {
        return;
    }
    let model = module.entry_points[0].model;
    if !(Stages::RAYS - Stages::ANY_HIT).contains(Stages::of(model)) {
        return;
    }
    for id in (0..module.global_bound() as u32).map(GlobalId) {
        let decorations = &mut module[id].decorations;
        let is_volatile = decorations.built_in().is_some_and(|built_in| match built_in {
            BuiltIn::RayTmaxKHR => model == ExecutionModel::IntersectionKHR,
            BuiltIn::SubgroupSize | BuiltIn::SubgroupLocalInvocationId => true,
            _ => (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in),
        });
        decorations.add_if(is_volatile, Decoration::Volatile);
    }
}
