//! Vulkan pipelines with any slots. `hachure-vulkan` has only those that the product needs.
//!
//! The validation layers check every call here, and nothing is submitted once they have complained.

#![allow(unsafe_code)]

mod descriptors;
mod session;

use super::front_ends::Stage;
use super::slots::Slot;
use super::{Draw, Texture};
use crate::vulkan::{Vulkan, hold_devices};
use crate::{bytes, values};
use descriptors::Bound;
use hachure_vulkan::ash::Device;
use hachure_vulkan::vk::{self, ShaderStageFlags as Stages};
use session::{LAYOUT, Session};

const RGBA32F: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

/// Runs a compute shader, and returns the contents of each slot that it can write.
pub fn dispatch(
    vulkan: &Vulkan,
    stage: &Stage,
    slots: &[Slot<'_>],
    [x, y, z]: [u32; 3],
) -> Result<Vec<Option<Vec<u8>>>, String> {
    let _devices = hold_devices();
    let session = Session::new(vulkan);
    let (gpu, commands) = (session.gpu, session.commands);
    let bound = Bound::new(&session, slots, vk::PipelineBindPoint::COMPUTE);
    let entry =
        |(&(constant_id, _), index): (_, u32)| vk::SpecializationMapEntry { constant_id, offset: 4 * index, size: 4 };
    let entries = Vec::from_iter(stage.constants.iter().zip(0..).map(entry));
    let words = Vec::from_iter(stage.constants.iter().map(|&(_, bits)| bits));
    let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytes(&words));
    let stage = session.stage(stage, Stages::COMPUTE)?.specialization_info(&constants);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(bound.layout);
    // SAFETY: every object is of this session, whose commands are being recorded.
    unsafe {
        let made = gpu.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
        let pipeline = session.own(made.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline);
        gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
        gpu.cmd_dispatch(commands, x, y, z);
    }
    session.finish()?;
    Ok(bound.written.iter().map(|buffer| buffer.map(|buffer| session.read(buffer))).collect())
}

/// Draws, with vertices and instances whose indices start at `counts_from`.
pub fn draw(
    vulkan: &Vulkan,
    stages: &[Stage; 2],
    slots: &[Slot<'_>],
    draw: &Draw,
    counts_from: [u32; 2],
) -> Result<Vec<[f32; 4]>, String> {
    let _devices = hold_devices();
    let session = Session::new(vulkan);
    let (gpu, commands, [width, height]) = (session.gpu, session.commands, draw.size);
    let bound = Bound::new(&session, slots, vk::PipelineBindPoint::GRAPHICS);
    let transparent = Texture {
        view: vk::ImageViewType::TYPE_2D,
        format: RGBA32F,
        size: [width, height, 1],
        layers: 1,
        levels: 1,
        filter: vk::Filter::NEAREST,
        bytes: vec![0; 16 * (width * height) as usize],
    };
    let (view, pixels) = session.image(&transparent, vk::ImageUsageFlags::COLOR_ATTACHMENT);
    let (views, pass, area) = ([view], render_pass(&session), vk::Rect2D::from(vk::Extent2D { width, height }));
    let pipeline = graphics_pipeline(&session, stages, bound.layout, pass, draw)?;
    let target = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(1);
    let skipped = 16 * u64::from(draw.bases[0] - counts_from[0]);
    // SAFETY: every object is of this session, whose commands are being recorded.
    unsafe {
        let target = session.own(gpu.create_framebuffer(&target, None), Device::destroy_framebuffer);
        let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(target).render_area(area);
        gpu.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
        gpu.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
        for (location, attribute) in (0..).zip(&draw.attributes) {
            gpu.cmd_bind_vertex_buffers(commands, location, &[session.buffer(bytes(attribute)).raw], &[skipped]);
        }
        gpu.cmd_draw(commands, draw.counts[0], draw.counts[1], counts_from[0], counts_from[1]);
        gpu.cmd_end_render_pass(commands);
    }
    session.finish()?;
    Ok(values(&session.read(pixels)))
}

fn render_pass(session: &Session<'_>) -> vk::RenderPass {
    let attachment = vk::AttachmentDescription::default().format(RGBA32F).samples(vk::SampleCountFlags::TYPE_1);
    let attachments = [attachment.initial_layout(LAYOUT).final_layout(LAYOUT)];
    let colours = [vk::AttachmentReference { attachment: 0, layout: LAYOUT }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colours)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: the description is complete, and refers to no object.
    session.own(unsafe { session.gpu.create_render_pass(&info, None) }, Device::destroy_render_pass)
}

fn graphics_pipeline(
    session: &Session<'_>,
    [vertex, fragment]: &[Stage; 2],
    layout: vk::PipelineLayout,
    pass: vk::RenderPass,
    draw: &Draw,
) -> Result<vk::Pipeline, String> {
    let stages = [session.stage(vertex, Stages::VERTEX)?, session.stage(fragment, Stages::FRAGMENT)?];
    let (locations, [width, height]) = (0..draw.attributes.len() as u32, draw.size);
    let buffer = |location| vk::VertexInputBindingDescription::default().binding(location).stride(16);
    let attribute =
        |location| vk::VertexInputAttributeDescription { location, binding: location, format: RGBA32F, offset: 0 };
    let (buffers, attributes): (Vec<_>, Vec<_>) = locations.map(|at| (buffer(at), attribute(at))).unzip();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let viewports = [vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0)];
    let scissors = [vk::Extent2D { width, height }.into()];
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let writes = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&writes);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .render_pass(pass);
    // SAFETY: every object is of this session.
    let made = unsafe { session.gpu.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    Ok(session.own(made.map(|all| all[0]).map_err(|(_, error)| error), Device::destroy_pipeline))
}
