//! Modules compiled for a device.

use std::ffi::CStr;
use std::sync::Arc;

use ash::vk;

use crate::device::Device;
use crate::error::{During, Result, ensure};
use crate::module::{self, COVER_VIEWPORT, Stage};

/// The push constants that every pipeline may use: what all devices offer.
pub const PUSH_CONSTANT_BYTES: u32 = 128;

/// What a binding of set 0 holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A uniform block.
    UniformBuffer,
    /// A storage block.
    StorageBuffer,
    /// A 2D storage image.
    StorageImage,
    /// A 2D image combined with a sampler that clamps to the edge and filters as given.
    Texture(vk::Filter),
}

impl Kind {
    pub(crate) fn descriptor_type(self) -> vk::DescriptorType {
        match self {
            Self::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
            Self::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
            Self::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
            Self::Texture(_) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        }
    }
}

/// A compute module, or a fragment module that is run on every pixel of an image.
#[derive(Clone)]
pub struct Pipeline(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub device: Device,
    pub raw: vk::Pipeline,
    pub bindings: Vec<(u32, Kind)>,
    pub stage: vk::ShaderStageFlags,
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
    /// One for each binding; null but for textures.
    samplers: Vec<vk::Sampler>,
    /// What it draws into; `UNDEFINED` and null for compute.
    pub format: vk::Format,
    pub pass: vk::RenderPass,
}

impl Pipeline {
    /// Compiles a compute module. `bindings` gives the number and kind of each resource, in the order of a dispatch.
    pub fn compute(device: &Device, spirv: &[u32], bindings: &[(u32, Kind)]) -> Result<Self> {
        let entry = module::check(device, spirv, Stage::Compute)?;
        let mut shared = Shared::with_layout(device, vk::ShaderStageFlags::COMPUTE, bindings)?;
        let module = ShaderModule::new(device, spirv)?;
        let info = vk::ComputePipelineCreateInfo::default().stage(module.stage(shared.stage, &entry));
        let infos = [info.layout(shared.layout)];
        // SAFETY: the module is trusted, and the device has what it asks for.
        let made = device.with_cache(|cache| unsafe { device.raw().create_compute_pipelines(cache, &infos, None) });
        shared.raw = made.map_err(|(_, error)| error).during("vkCreateComputePipelines")?[0];
        Ok(Self(Arc::new(shared)))
    }

    /// Compiles a fragment module with built-in inputs only, whose output 0 replaces the pixels of a `format` image.
    pub fn fragment(device: &Device, spirv: &[u32], bindings: &[(u32, Kind)], format: vk::Format) -> Result<Self> {
        let name = &device.info().name;
        let draws = device.family().queue_flags.contains(vk::QueueFlags::GRAPHICS);
        ensure!(draws, Unsupported, "the queue of {name} cannot draw");
        let renderable = device.format_features(format).contains(vk::FormatFeatureFlags::COLOR_ATTACHMENT);
        ensure!(renderable, Unsupported, "{name} cannot draw into {format:?} images");
        let entry = module::check(device, spirv, Stage::Fragment)?;
        let mut shared = Shared::with_layout(device, vk::ShaderStageFlags::FRAGMENT, bindings)?;
        shared.format = format;
        shared.pass = create_render_pass(device, format)?;

        let (vertex, fragment) = (ShaderModule::new(device, COVER_VIEWPORT)?, ShaderModule::new(device, spirv)?);
        let stages = [vertex.stage(vk::ShaderStageFlags::VERTEX, c"main"), fragment.stage(shared.stage, &entry)];
        let input = vk::PipelineVertexInputStateCreateInfo::default();
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        // The triangle runs clockwise, and fragments should find themselves facing the front.
        let raster = vk::PipelineRasterizationStateCreateInfo::default().front_face(vk::FrontFace::CLOCKWISE);
        let raster = raster.line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let replace =
            [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&replace);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let infos = [vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(shared.layout)
            .render_pass(shared.pass)];
        // SAFETY: the module is trusted, and the device has what it asks for.
        let made = device.with_cache(|cache| unsafe { device.raw().create_graphics_pipelines(cache, &infos, None) });
        shared.raw = made.map_err(|(_, error)| error).during("vkCreateGraphicsPipelines")?[0];
        Ok(Self(Arc::new(shared)))
    }

    /// Whether it is dispatched, and not drawn with.
    pub fn is_compute(&self) -> bool {
        self.0.stage == vk::ShaderStageFlags::COMPUTE
    }
}

impl Shared {
    fn with_layout(device: &Device, stage: vk::ShaderStageFlags, bindings: &[(u32, Kind)]) -> Result<Self> {
        check_bindings(device, bindings)?;
        let mut shared = Self {
            device: device.clone(),
            raw: vk::Pipeline::null(),
            bindings: bindings.to_vec(),
            stage,
            set_layout: vk::DescriptorSetLayout::null(),
            layout: vk::PipelineLayout::null(),
            samplers: Vec::new(),
            format: vk::Format::UNDEFINED,
            pass: vk::RenderPass::null(),
        };
        for &(_, kind) in bindings {
            shared.samplers.push(match kind {
                Kind::Texture(filter) => create_sampler(device, filter)?,
                _ => vk::Sampler::null(),
            });
        }
        let entries = Vec::from_iter(bindings.iter().zip(&shared.samplers).map(|(&(number, kind), sampler)| {
            let entry = vk::DescriptorSetLayoutBinding::default().binding(number).stage_flags(stage);
            let entry = entry.descriptor_type(kind.descriptor_type()).descriptor_count(1);
            match kind {
                Kind::Texture(_) => entry.immutable_samplers(std::slice::from_ref(sampler)),
                _ => entry,
            }
        }));
        let push = [vk::PushConstantRange { stage_flags: stage, offset: 0, size: PUSH_CONSTANT_BYTES }];
        // SAFETY: the bindings are distinct and within the limits.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            let sets =
                [device.raw().create_descriptor_set_layout(&info, None).during("vkCreateDescriptorSetLayout")?];
            shared.set_layout = sets[0];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
            shared.layout = device.raw().create_pipeline_layout(&info, None).during("vkCreatePipelineLayout")?;
        }
        Ok(shared)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let gpu = self.device.raw();
        // SAFETY: a frame in flight would hold a reference, and null handles are ignored.
        unsafe {
            gpu.destroy_pipeline(self.raw, None);
            gpu.destroy_render_pass(self.pass, None);
            gpu.destroy_pipeline_layout(self.layout, None);
            gpu.destroy_descriptor_set_layout(self.set_layout, None);
            self.samplers.iter().for_each(|&sampler| gpu.destroy_sampler(sampler, None));
        }
    }
}

fn check_bindings(device: &Device, bindings: &[(u32, Kind)]) -> Result<()> {
    let (limits, name) = (device.limits(), &device.info().name);
    let textures = limits.max_per_stage_descriptor_samplers.min(limits.max_per_stage_descriptor_sampled_images);
    for (ty, what, most) in [
        (vk::DescriptorType::UNIFORM_BUFFER, "uniform buffers", limits.max_per_stage_descriptor_uniform_buffers),
        (vk::DescriptorType::STORAGE_BUFFER, "storage buffers", limits.max_per_stage_descriptor_storage_buffers),
        (vk::DescriptorType::STORAGE_IMAGE, "storage images", limits.max_per_stage_descriptor_storage_images),
        (vk::DescriptorType::COMBINED_IMAGE_SAMPLER, "textures", textures),
    ] {
        let count = bindings.iter().filter(|(_, kind)| kind.descriptor_type() == ty).count();
        ensure!(count <= most as usize, Unsupported, "the shader uses {count} {what}, but {name} allows {most}");
    }
    for (index, (number, _)) in bindings.iter().enumerate() {
        ensure!(bindings[..index].iter().all(|other| other.0 != *number), Invalid, "binding {number} is given twice");
    }
    Ok(())
}

fn create_sampler(device: &Device, filter: vk::Filter) -> Result<vk::Sampler> {
    let clamp = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let info = vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter);
    let info = info.address_mode_u(clamp).address_mode_v(clamp).address_mode_w(clamp);
    // SAFETY: this needs no optional feature.
    unsafe { device.raw().create_sampler(&info, None) }.during("vkCreateSampler")
}

/// A pass that clears the pixels that a shader discards. Those of one format are compatible with each other.
pub(crate) fn create_render_pass(device: &Device, format: vk::Format) -> Result<vk::RenderPass> {
    let layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
    let attachments = [vk::AttachmentDescription::default()
        .format(format)
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .store_op(vk::AttachmentStoreOp::STORE)
        .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
        .stencil_store_op(vk::AttachmentStoreOp::DONT_CARE)
        .initial_layout(layout)
        .final_layout(layout)];
    let colors = [vk::AttachmentReference { attachment: 0, layout }];
    let subpasses = [vk::SubpassDescription::default().color_attachments(&colors)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: callers have checked that the format can be drawn into.
    unsafe { device.raw().create_render_pass(&info, None) }.during("vkCreateRenderPass")
}

/// Lives only while a pipeline is made from it.
struct ShaderModule<'a>(&'a Device, vk::ShaderModule);

impl<'a> ShaderModule<'a> {
    fn new(device: &'a Device, spirv: &[u32]) -> Result<Self> {
        // SAFETY: the module is trusted.
        let raw =
            unsafe { device.raw().create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None) };
        Ok(Self(device, raw.during("vkCreateShaderModule")?))
    }

    fn stage<'s>(&self, stage: vk::ShaderStageFlags, entry: &'s CStr) -> vk::PipelineShaderStageCreateInfo<'s> {
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(self.1).name(entry)
    }
}

impl Drop for ShaderModule<'_> {
    fn drop(&mut self) {
        // SAFETY: pipelines do not refer to their modules.
        unsafe { self.0.raw().destroy_shader_module(self.1, None) }
    }
}
