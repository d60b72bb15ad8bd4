//! How many units OpenGL has for each kind of resource, and how stages that are compiled apart share them.

use super::{Choices, Target};
use hachure_ir::ExecutionModel;
use std::ops::Range;

/// A kind of resource. OpenGL numbers each apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ResourceKind {
    /// A uniform block.
    UniformBuffer,
    /// A storage block.
    StorageBuffer,
    /// A sampler.
    Texture,
    /// A storage image.
    Image,
}

/// How many units the host says that its driver has, for uniform buffers, storage buffers, textures and images.
pub type Limits = [Option<u32>; 4];

impl ResourceKind {
    /// What a diagnostic calls its units.
    pub(super) fn units(self) -> &'static str {
        ["uniform buffer bindings", "storage buffer bindings", "texture units", "image units"][self as usize]
    }

    /// How many units every driver of a target has.
    pub(super) fn guaranteed(self, target: Target<'_>) -> u32 {
        let counts = match (target.es, target.floor()) {
            (true, 100) | (false, 120) => [0, 0, 8, 0],
            (false, 130 | 140) => [24, 8, 32, 8],
            (true, 300) => [24, 4, 32, 4],
            (true, _) => [36, 4, 48, 4],
            (false, 150 | 330) => [36, 8, 48, 8],
            (false, ..=440) => [60, 8, 80, 8],
            (false, _) => [84, 8, 80, 8],
        };
        counts[self as usize]
    }
}

/// A division of the units in which no two stages can give one unit to different resources.
///
/// The first bindings of each descriptor set have units of their own. All else that a stage has, such as arrays and
/// further pairs of a texture and a sampler, goes into that stage's pool.
pub(super) struct Shares {
    /// The widths of sets 0 to 3, and then of the pools of the vertex and the fragment stage.
    widths: [u32; 6],
}

impl Shares {
    /// Four units cannot be divided, so buffers and images reach to 8, which desktop OpenGL and ANGLE have.
    pub fn new(kind: ResourceKind, target: Target<'_>, choices: &Choices<'_>) -> Shares {
        let (limit, set_width) = (choices.limits[kind as usize], choices.bindings_per_set);
        let is_oldest = target.floor() <= if target.es { 300 } else { 140 };
        let widths = match kind {
            ResourceKind::UniformBuffer if is_oldest => [8, 2, 2, 2, 4, 6],
            ResourceKind::UniformBuffer => [12, 4, 2, 2, 6, 10],
            ResourceKind::Texture if is_oldest => [8, 2, 0, 0, 6, 16],
            ResourceKind::Texture => [16, 6, 4, 0, 6, 16],
            _ if choices.is_always_alone => [4, 0, 0, 0, 2, 2],
            ResourceKind::StorageBuffer if target.es => [6, 2, 0, 0, 0, 0],
            ResourceKind::StorageBuffer => [8, 4, 2, 2, 0, 0],
            ResourceKind::Image if target.es => [8, 0, 0, 0, 0, 0],
            ResourceKind::Image => [16, 0, 0, 0, 0, 0],
        };
        let total: u32 = widths.iter().sum();
        let scale = |width: u32| limit.map_or(width, |limit| width * limit.min(MAX_UNITS) / total);
        let mut widths = widths.map(scale);
        set_width.inspect(|&width| widths[..4].fill(width.min(MAX_UNITS)));
        Shares { widths }
    }

    fn share(&self, index: usize) -> Range<u32> {
        let start = self.widths[..index].iter().sum();
        start..start + self.widths[index]
    }

    /// The unit that belongs to a descriptor, if one does.
    pub fn unit(&self, set: u32, binding: u32) -> Option<u32> {
        (set < 4).then(|| self.share(set as usize).nth(binding as usize)).flatten()
    }

    /// A stage's pool. A driver that has tessellation or geometry has more units, so theirs come after the rest.
    pub fn pool(&self, stage: ExecutionModel) -> Range<u32> {
        let (vertex, fragment) = (self.share(4), self.share(5));
        let later = |index: u32| fragment.end + index * self.widths[4]..fragment.end + (index + 1) * self.widths[4];
        match stage {
            ExecutionModel::Vertex => vertex,
            ExecutionModel::Geometry => later(0),
            ExecutionModel::TessellationEvaluation => later(1),
            ExecutionModel::TessellationControl => later(2),
            _ => fragment,
        }
    }

    /// The units after all pools, for a fragment stage that needs more than any driver must have.
    pub fn overflow(&self) -> Range<u32> {
        self.pool(ExecutionModel::TessellationControl).end..MAX_UNITS
    }
}

/// More than any driver has.
pub(super) const MAX_UNITS: u32 = 1 << 16;
