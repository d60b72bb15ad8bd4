//! Puts resources into descriptor sets.

use super::session::{Buffer, LAYOUT, Session};
use crate::platforms::slots::{Content, Slot};
use hachure_vulkan::ash::Device;
use hachure_vulkan::vk::{self, DescriptorType as Type, ImageUsageFlags as Usage, ShaderStageFlags as Stages};

/// Resources that have been bound for the commands that follow.
pub struct Bound {
    pub layout: vk::PipelineLayout,
    /// For each slot that a shader can write, the buffer that will have its contents.
    pub written: Vec<Option<Buffer>>,
}

fn type_of(slot: &Slot<'_>) -> Option<Type> {
    Some(match slot.content {
        Content::PushConstants(_) => return None,
        Content::Uniforms(_) => Type::UNIFORM_BUFFER,
        Content::Storage(_) => Type::STORAGE_BUFFER,
        Content::Combined(_) => Type::COMBINED_IMAGE_SAMPLER,
        Content::Texture(_) => Type::SAMPLED_IMAGE,
        Content::Sampler(_) => Type::SAMPLER,
        Content::Image(_) => Type::STORAGE_IMAGE,
    })
}

impl Bound {
    pub fn new(session: &Session<'_>, slots: &[Slot<'_>], point: vk::PipelineBindPoint) -> Bound {
        let (gpu, last_set) = (session.gpu, slots.iter().map(|slot| slot.set).max().unwrap_or(0));
        let layouts = Vec::from_iter((0..=last_set).map(|set| set_layout(session, slots, set)));
        let sizes = Vec::from_iter(
            slots
                .iter()
                .filter_map(type_of)
                .chain([Type::SAMPLER])
                .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 }),
        );
        let pool = vk::DescriptorPoolCreateInfo::default().max_sets(last_set + 1).pool_sizes(&sizes);
        // Every device has room for this many bytes of push constants.
        let ranges = [vk::PushConstantRange { stage_flags: Stages::ALL, offset: 0, size: 128 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&ranges);
        // SAFETY: every object is of this session, and the pool has room for each slot.
        unsafe {
            let layout = session.own(gpu.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout);
            let pool = session.own(gpu.create_descriptor_pool(&pool, None), Device::destroy_descriptor_pool);
            let sets = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
            let sets = gpu.allocate_descriptor_sets(&sets).expect("descriptor sets");
            let written = slots.iter().map(|slot| write(session, layout, sets[slot.set as usize], slot)).collect();
            gpu.cmd_bind_descriptor_sets(session.commands, point, layout, 0, &sets, &[]);
            Bound { layout, written }
        }
    }
}

fn set_layout(session: &Session<'_>, slots: &[Slot<'_>], set: u32) -> vk::DescriptorSetLayout {
    let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(Stages::ALL);
    let describe = |slot: &Slot<'_>| Some(one.binding(slot.binding).descriptor_type(type_of(slot)?));
    let bindings = Vec::from_iter(slots.iter().filter(|slot| slot.set == set).filter_map(describe));
    let is_repeated = |at: usize| bindings[..at].iter().any(|earlier| earlier.binding == bindings[at].binding);
    assert!(!(0..bindings.len()).any(is_repeated), "two resources share a slot of set {set}");
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    // SAFETY: the bindings are distinct.
    session.own(unsafe { session.gpu.create_descriptor_set_layout(&info, None) }, Device::destroy_descriptor_set_layout)
}

fn write(session: &Session<'_>, layout: vk::PipelineLayout, set: vk::DescriptorSet, slot: &Slot<'_>) -> Option<Buffer> {
    let mut image = vk::DescriptorImageInfo::default().image_layout(LAYOUT);
    let contents = match &slot.content {
        Content::PushConstants(bytes) => {
            // SAFETY: the layout has one range, for all stages.
            unsafe { session.gpu.cmd_push_constants(session.commands, layout, Stages::ALL, 0, bytes) };
            return None;
        }
        Content::Uniforms(bytes) | Content::Storage(bytes) => session.buffer(bytes),
        Content::Combined(texture)
        | Content::Texture(texture)
        | Content::Sampler(texture)
        | Content::Image(texture) => {
            let usage = if matches!(slot.content, Content::Image(_)) { Usage::STORAGE } else { Usage::SAMPLED };
            let (view, texels) = session.image(texture, usage);
            image = image.image_view(view).sampler(session.sampler(texture));
            texels
        }
    };
    let (images, buffers) = ([image], [vk::DescriptorBufferInfo::default().buffer(contents.raw).range(vk::WHOLE_SIZE)]);
    let update =
        vk::WriteDescriptorSet::default().dst_set(set).dst_binding(slot.binding).descriptor_type(type_of(slot)?);
    // SAFETY: the set is not yet in use, and Vulkan reads only the description that suits the type.
    unsafe { session.gpu.update_descriptor_sets(&[update.image_info(&images).buffer_info(&buffers)], &[]) };
    matches!(slot.content, Content::Storage(_) | Content::Image(_)).then_some(contents)
}
