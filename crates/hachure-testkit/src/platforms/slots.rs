//! Decides from the reflection what goes into each slot.

use super::{Draw, Inputs, Resource, Texture};
use crate::bytes;
use hachure::reflection::{Block, BlockKind, Origin, Reflection};

/// How a shader is started, which the values that the host supplies depend on.
#[derive(Clone, Copy)]
pub enum Launch<'a> {
    Groups([u32; 3]),
    Draw(&'a Draw),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content<'a> {
    Uniforms(Vec<u8>),
    Storage(Vec<u8>),
    /// Vulkan's own, which have no binding.
    PushConstants(Vec<u8>),
    Combined(&'a Texture),
    Texture(&'a Texture),
    Sampler(&'a Texture),
    Image(&'a Texture),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Slot<'a> {
    pub set: u32,
    pub binding: u32,
    pub content: Content<'a>,
    /// The set and the binding in the source.
    source: Option<(u32, u32)>,
}

/// HLSL numbers each class of registers apart, and Vulkan has one range of bindings for them all.
pub fn first_binding(class: &str) -> u32 {
    ["t", "u", "s"].iter().zip(1..).find(|(name, _)| **name == class).map_or(0, |(_, index)| 100 * index)
}

pub fn fill<'a>(reflection: &Reflection, inputs: &'a Inputs, launch: Launch<'_>) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    let mut add = |class: Option<&str>, set: Option<u32>, binding: Option<u32>, source, content| {
        let binding = first_binding(class.unwrap_or_default()) + binding.unwrap_or(0);
        let slot = Slot { set: set.unwrap_or(0), binding, content, source };
        // In SPIR-V, several blocks may view one binding.
        if !slots.contains(&slot) {
            slots.push(slot);
        }
    };
    for block in &reflection.blocks {
        let source = source_of(&block.origin, block.set, block.binding);
        let is_supplied = block.origin.as_ref().is_some_and(|origin| origin.lowerings.contains(&"host-values"));
        let bytes = match source.map(|place| &inputs.resources[&place]) {
            _ if is_supplied => host_values(block, reflection, inputs, launch),
            None => inputs.push_constants.clone(),
            Some(Resource::Buffer(bytes)) => bytes.clone(),
            Some(Resource::Texture(_)) => panic!("`{}` is given a texture", block.name),
        };
        let content = match block.kind {
            BlockKind::Storage => Content::Storage(bytes),
            _ if block.binding.is_none() => Content::PushConstants(bytes),
            _ => Content::Uniforms(bytes),
        };
        add(block.class, block.set, block.binding, source, content);
    }
    let texture = |source: Option<(u32, u32)>| match source.and_then(|place| inputs.resources.get(&place)) {
        Some(Resource::Texture(texture)) => texture,
        _ => panic!("no texture is given at {source:?}"),
    };
    for handle in &reflection.samplers {
        let source = source_of(&handle.origin, handle.set, handle.binding);
        let content = match handle.class {
            _ if matches!(handle.ty.as_str(), "sampler" | "samplerShadow") => Content::Sampler,
            None if handle.ty.contains("sampler") => Content::Combined,
            _ => Content::Texture,
        };
        add(handle.class, handle.set, handle.binding, source, content(texture(source)));
    }
    for image in &reflection.images {
        let source = source_of(&image.origin, image.set, image.binding);
        add(image.class, image.set, image.binding, source, Content::Image(texture(source)));
    }
    slots
}

fn source_of(origin: &Option<Origin>, set: Option<u32>, binding: Option<u32>) -> Option<(u32, u32)> {
    let (set, binding) = origin.as_ref().map_or((set, binding), |origin| (origin.set, origin.binding));
    binding.map(|binding| (set.unwrap_or(0), binding))
}

fn host_values(block: &Block, reflection: &Reflection, inputs: &Inputs, launch: Launch<'_>) -> Vec<u8> {
    let mut words = vec![0; block.size.next_multiple_of(16) as usize / 4];
    for member in &block.members {
        let uniform = reflection.uniforms.iter().find(|uniform| uniform.name == member.name);
        let wanted = uniform.and_then(|uniform| uniform.builtin.as_deref()).expect("the meaning of a supplied value");
        let size_of = |(&(set, binding), resource): (&(u32, u32), &Resource)| match resource {
            Resource::Buffer(bytes) if wanted == format!("BufferSize({set},{binding})") => Some(bytes.len() as u32),
            _ => None,
        };
        let value = match (wanted, launch) {
            ("gl_NumWorkGroups", Launch::Groups(groups)) => groups.to_vec(),
            ("gl_BaseVertex", Launch::Draw(draw)) => vec![draw.bases[0]],
            ("gl_BaseInstance", Launch::Draw(draw)) => vec![draw.bases[1]],
            ("FramebufferHeight", Launch::Draw(draw)) => vec![(draw.size[1] as f32).to_bits()],
            _ => vec![inputs.resources.iter().find_map(size_of).unwrap_or_else(|| panic!("cannot supply {wanted}"))],
        };
        words[member.offset.expect("an offset") as usize / 4..][..value.len()].copy_from_slice(&value);
    }
    bytes(&words).to_vec()
}

/// The inputs after a run, which has left these contents in the slots that can be written.
///
/// WebGPU, Direct3D 11 and Metal forbid such a resource to be in a second slot.
pub fn read_back(inputs: &Inputs, slots: &[Slot<'_>], contents: Vec<Option<Vec<u8>>>) -> Inputs {
    let mut after = inputs.clone();
    for (slot, written) in slots.iter().zip(contents) {
        let (Some(place), Some(written)) = (slot.source, written) else { continue };
        assert!(slots.iter().all(|other| other == slot || other.source != slot.source), "{place:?} is in two slots");
        let (Resource::Buffer(bytes) | Resource::Texture(Texture { bytes, .. })) =
            after.resources.get_mut(&place).expect("a copy of the inputs");
        *bytes = written;
    }
    after
}

/// The value of a specialization constant, as HLSL and MSL spell it.
pub fn literal(reflection: &Reflection, id: u32, value: f64) -> String {
    match constant_type(reflection, id) {
        "bool" => (value != 0.0).to_string(),
        "float" => format!("{value:?}"),
        "uint" => format!("{value}u"),
        _ => value.to_string(),
    }
}

pub fn constant_type(reflection: &Reflection, id: u32) -> &str {
    let constant = reflection.specialization_constants.iter().find(|constant| constant.id == id);
    &constant.unwrap_or_else(|| panic!("the reflection lacks specialization constant {id}")).ty
}
