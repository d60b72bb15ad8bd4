//! What the stages of one program must have in common once they are lowered for OpenGL.

use super::bindings::Descriptor;
use super::per_vertex::Tessellation;
use super::point_size::reads_point_size;
use hachure_ir::{BuiltIn, Decoration, ExecutionModel, Module, StorageClass, TypeId};
use hachure_passes::legalize::query::stage;
use rustc_hash::{FxHashMap, FxHashSet};

/// What a stage's neighbours must know of it before it is lowered.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    pub model: ExecutionModel,
    pub reads_point_size: bool,
    pub reads_view: bool,
    /// If an input and an output share a location, what its outputs' names end in where they link by those.
    pub suffix: Option<&'static str>,
}

/// What lowering has settled in the stages so far, which come in the order of the pipeline.
#[derive(Default)]
pub struct Linkage {
    pub(crate) stages: Vec<Stage>,
    /// The names of all the stages' own inputs and outputs.
    pub(crate) varying_names: FxHashSet<String>,
    pub(crate) tessellation: Tessellation,
    /// The uniforms and blocks to which some stages give a lower precision than others, by name.
    pub(crate) mixed_precisions: FxHashSet<String>,
    /// The bindings that have been given out, each as its start and its end.
    pub(crate) bindings: FxHashMap<Descriptor, (u32, u32)>,
    /// What each instance of a block that became a plain uniform stands for.
    pub(crate) instances: FxHashMap<String, String>,
    /// How many clip distances the latest stage hands on in varyings.
    pub(crate) clip_distances: Option<u32>,
    /// Whether those come from planes, which clip nothing while they are zero, so that no mask need enable them.
    pub clips_by_planes: bool,
    /// The vectors that the latest stage hands on, by location and component.
    pub(crate) vectors: FxHashMap<(u32, u32), TypeId>,
}

impl Linkage {
    /// Starts a round of lowering.
    pub fn begin(&mut self, stages: &[Module]) {
        *self = Linkage::default();
        self.mixed_precisions = super::shared_uniforms::mixed_precisions(stages);
        self.tessellation = Tessellation::of(stages);
        for module in stages {
            let globals = || module.globals().map(|(_, global)| global);
            let locations = |class| {
                globals().filter(move |it| it.class == class).filter_map(|it| it.decorations.get(Decoration::Location))
            };
            let is_between = !matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment);
            let inputs: FxHashSet<u32> = locations(StorageClass::Input).filter(|_| is_between).collect();
            let shares_location = locations(StorageClass::Output).any(|location| inputs.contains(&location));
            self.stages.push(Stage {
                suffix: shares_location.then(|| module.entry_points[0].extension()),
                model: module.entry_points[0].model,
                reads_point_size: reads_point_size(module),
                reads_view: module
                    .globals()
                    .any(|(id, it)| it.decorations.built_in() == Some(BuiltIn::ViewIndex) && module.mentions(id)),
            });
            let varyings = globals().filter(|it| matches!(it.class, StorageClass::Input | StorageClass::Output));
            self.varying_names.extend(varyings.map(|it| module[it.name].to_owned()));
        }
    }

    /// A stage's place in the pipeline.
    pub(crate) fn index_of(&self, model: ExecutionModel) -> usize {
        self.stages.iter().position(|stage| stage.model == model).unwrap_or(0)
    }

    /// What the names of a stage's inputs or outputs end in, where they link by names that are made from locations.
    pub(crate) fn suffix(&self, model: ExecutionModel, class: StorageClass) -> Option<&'static str> {
        self.stages.get(self.index_of(model).checked_sub((class == StorageClass::Input).into())?)?.suffix
    }

    /// The stage after one, unless that is the fragment stage.
    pub(crate) fn next_vertex_stage(&self, model: ExecutionModel) -> Option<Stage> {
        self.stages.get(self.index_of(model) + 1).copied().filter(|next| next.model != ExecutionModel::Fragment)
    }
}
