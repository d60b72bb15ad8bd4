//! What a test gives to a shader.

use crate::{Pod, bytes, values};
use hachure_vulkan::vk;
use std::collections::BTreeMap;

/// The resources and constants of a dispatch or a draw.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// The resources, by their sets and bindings in the source.
    pub resources: BTreeMap<(u32, u32), Resource>,
    /// The bytes of the push constants.
    pub push_constants: Vec<u8>,
    /// The specialization constants that are set once the shader has been compiled, by their ids.
    pub constants: Vec<(u32, f64)>,
}

impl Inputs {
    /// Adds a buffer at a binding of set 0.
    pub fn buffer<T: Pod>(self, binding: u32, contents: &[T]) -> Inputs {
        self.with((0, binding), Resource::Buffer(bytes(contents).to_vec()))
    }

    /// Adds a resource at a set and a binding.
    pub fn with(mut self, place: (u32, u32), resource: Resource) -> Inputs {
        self.resources.insert(place, resource);
        self
    }

    /// The contents of the buffer or the texture at a binding of set 0.
    pub fn read<T: Pod>(&self, binding: u32) -> Vec<T> {
        let (Resource::Buffer(bytes) | Resource::Texture(Texture { bytes, .. })) = &self.resources[&(0, binding)];
        values(bytes)
    }
}

/// What stands at a binding.
#[derive(Clone, Debug, PartialEq)]
pub enum Resource {
    /// The bytes of a uniform or storage buffer.
    Buffer(Vec<u8>),
    /// A texture, a sampler, both together, or a storage image.
    Texture(Texture),
}

/// An image, and how it is sampled. It repeats at its edges, and a comparison passes if the reference is less.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// Its shape.
    pub view: vk::ImageViewType,
    /// Its format. The sampler compares if this is `D32_SFLOAT`.
    pub format: vk::Format,
    /// The width, the height and the depth of its first level.
    pub size: [u32; 3],
    /// The number of its layers or faces.
    pub layers: u32,
    /// The number of its levels, of which the nearest is sampled.
    pub levels: u32,
    /// The filter within a level.
    pub filter: vk::Filter,
    /// The texels, level after level, and layer after layer within a level.
    pub bytes: Vec<u8>,
}

impl Texture {
    /// The size of a level.
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size.map(|side| (side >> level).max(1))
    }

    /// How many texels lie in the levels before this one.
    pub fn texels_before(&self, level: u32) -> usize {
        (0..level).map(|level| (self.size_at(level).iter().product::<u32>() * self.layers) as usize).sum()
    }
}

/// A list of triangles, drawn into a transparent image of floats.
#[derive(Clone, Debug, Default)]
pub struct Draw {
    /// The size of the image.
    pub size: [u32; 2],
    /// The numbers of vertices and of instances.
    pub counts: [u32; 2],
    /// The first vertex and the first instance.
    pub bases: [u32; 2],
    /// By location, the values of an attribute from vertex 0 on.
    pub attributes: Vec<Vec<[f32; 4]>>,
}
