//! The commands of one frame.

use std::borrow::Borrow;
use std::sync::Arc;

use ash::vk::{
    self, AccessFlags as Access, BufferUsageFlags as BufferUsage, ImageLayout as Layout, ImageUsageFlags as ImageUsage,
    PipelineStageFlags as Stages,
};

use crate::buffer::Slice;
use crate::error::{Error, Result, ensure};
use crate::image::{Image, SUBRESOURCE};
use crate::pipeline::{Kind, PUSH_CONSTANT_BYTES, Pipeline};
use crate::scratch::{ImageUse, Scratch};

/// What is given to one binding of a pipeline.
#[derive(Clone, Copy)]
pub enum Resource<'a> {
    /// The contents of a uniform block, which the frame copies.
    Uniforms(&'a [u8]),
    /// A storage or uniform buffer. The offset must have the alignment that the device's limits ask for.
    Buffer(Slice<'a>),
    /// A storage image or a texture.
    Image(&'a Image),
}

/// A frame that is being recorded. Each command sees the results of those before it.
pub struct Frame<'a> {
    pub(crate) commands: vk::CommandBuffer,
    pub(crate) scratch: &'a mut Scratch,
}

impl Frame<'_> {
    /// The same frame by value, for a wrapper to own.
    pub fn reborrow(&mut self) -> Frame<'_> {
        Frame { commands: self.commands, scratch: self.scratch }
    }

    /// Runs `groups` workgroups of a compute pipeline, with one resource for each of its bindings.
    pub fn dispatch<'r>(
        &mut self,
        pipeline: &Pipeline,
        resources: impl IntoIterator<Item: Borrow<Resource<'r>>, IntoIter: Clone>,
        push: &[u8],
        groups: [u32; 3],
    ) -> Result<()> {
        ensure!(pipeline.is_compute(), Invalid, "a fragment pipeline cannot be dispatched");
        let most = self.scratch.device.limits().max_compute_work_group_count;
        let fits = groups.iter().zip(most).all(|(&count, most)| count <= most);
        ensure!(fits, Unsupported, "{groups:?} workgroups are past the device's limit of {most:?}");
        self.bind(pipeline, vk::PipelineBindPoint::COMPUTE, resources.into_iter().map(|it| *it.borrow()), push)?;
        if self.scratch.ends_in_dispatch {
            self.barrier_between_dispatches(pipeline);
        } else {
            self.barrier(Stages::COMPUTE_SHADER, Access::empty(), &[]);
        }
        self.scratch.ends_in_dispatch = true;
        // SAFETY: the pipeline and all its resources are bound.
        unsafe { self.gpu().cmd_dispatch(self.commands, groups[0], groups[1], groups[2]) };
        Ok(())
    }

    /// Runs a fragment pipeline on every pixel of `target`, with one resource for each of its bindings.
    ///
    /// A pixel that the shader discards becomes transparent.
    pub fn draw<'r>(
        &mut self,
        pipeline: &Pipeline,
        resources: impl IntoIterator<Item = Resource<'r>, IntoIter: Clone>,
        push: &[u8],
        target: &Image,
    ) -> Result<()> {
        let (made_for, format) = (pipeline.0.format, target.desc().format);
        ensure!(!pipeline.is_compute(), Invalid, "a compute pipeline cannot draw");
        ensure!(made_for == format, Invalid, "the pipeline draws into {made_for:?} images, not {format:?}");
        let resources = resources.into_iter();
        target.check_unread(resources.clone())?;
        self.bind(pipeline, vk::PipelineBindPoint::GRAPHICS, resources, push)?;
        self.use_image(target, ImageUsage::COLOR_ATTACHMENT, Layout::COLOR_ATTACHMENT_OPTIMAL)?;
        self.barrier(Stages::ALL_GRAPHICS, Access::empty(), &[]);

        let area = vk::Rect2D::from(target.0.extent());
        let [width, height] = target.desc().size.map(|side| side as f32);
        let viewport = vk::Viewport { width, height, max_depth: 1.0, ..Default::default() };
        let pass = vk::RenderPassBeginInfo::default().render_pass(pipeline.0.pass).framebuffer(target.0.framebuffer);
        let (gpu, commands, transparent) = (self.gpu(), self.commands, [vk::ClearValue::default()]);
        // SAFETY: the pipeline and all its resources are bound, and the target has its format and the pass's layout.
        unsafe {
            gpu.cmd_begin_render_pass(
                commands,
                &pass.render_area(area).clear_values(&transparent),
                vk::SubpassContents::INLINE,
            );
            gpu.cmd_set_viewport(commands, 0, &[viewport]);
            gpu.cmd_set_scissor(commands, 0, &[area]);
            gpu.cmd_draw(commands, 3, 1, 0, 0);
            gpu.cmd_end_render_pass(commands);
        }
        Ok(())
    }

    /// Sets every bit of an image to zero.
    pub fn clear(&mut self, image: &Image) -> Result<()> {
        let layout = Layout::TRANSFER_DST_OPTIMAL;
        self.use_image(image, ImageUsage::TRANSFER_DST, layout)?;
        self.barrier(Stages::TRANSFER, Access::empty(), &[]);
        // SAFETY: the image has the usage and the layout.
        unsafe {
            self.gpu().cmd_clear_color_image(self.commands, image.raw(), layout, &Default::default(), &[SUBRESOURCE])
        };
        Ok(())
    }

    /// Copies between two ranges of one size that do not overlap.
    pub fn copy(&mut self, from: Slice, to: Slice) -> Result<()> {
        self.use_buffer(from, BufferUsage::TRANSFER_SRC)?;
        self.use_buffer(to, BufferUsage::TRANSFER_DST)?;
        ensure!(from.size == to.size, Invalid, "cannot copy {} bytes onto {}", from.size, to.size);
        let apart = from.buffer.raw != to.buffer.raw || from.offset.abs_diff(to.offset) >= from.size;
        ensure!(apart, Invalid, "the two ranges of a copy overlap");
        self.barrier(Stages::TRANSFER, Access::empty(), &[]);
        let region = vk::BufferCopy { src_offset: from.offset, dst_offset: to.offset, size: from.size };
        // SAFETY: both ranges were checked.
        unsafe { self.gpu().cmd_copy_buffer(self.commands, from.buffer.raw, to.buffer.raw, &[region]) };
        Ok(())
    }

    /// Fills an image from tightly packed rows at the start of `from`.
    pub fn upload(&mut self, from: Slice, to: &Image) -> Result<()> {
        let (region, layout) = (whole_image(from, to)?, Layout::TRANSFER_DST_OPTIMAL);
        self.use_buffer(from, BufferUsage::TRANSFER_SRC)?;
        self.use_image(to, ImageUsage::TRANSFER_DST, layout)?;
        self.barrier(Stages::TRANSFER, Access::empty(), &[]);
        // SAFETY: the range holds the image, which has the usage and the layout.
        unsafe { self.gpu().cmd_copy_buffer_to_image(self.commands, from.buffer.raw, to.raw(), layout, &[region]) };
        Ok(())
    }

    /// Copies an image to tightly packed rows at the start of `to`.
    pub fn download(&mut self, from: &Image, to: Slice) -> Result<()> {
        let (region, layout) = (whole_image(to, from)?, Layout::TRANSFER_SRC_OPTIMAL);
        self.use_buffer(to, BufferUsage::TRANSFER_DST)?;
        self.use_image(from, ImageUsage::TRANSFER_SRC, layout)?;
        self.barrier(Stages::TRANSFER, Access::empty(), &[]);
        // SAFETY: the range holds the image, which has the usage and the layout.
        unsafe { self.gpu().cmd_copy_image_to_buffer(self.commands, from.raw(), layout, to.buffer.raw, &[region]) };
        Ok(())
    }

    /// Puts an image in the layout that the caller's own commands expect after this frame.
    pub fn transition(&mut self, image: &Image, layout: Layout) -> Result<()> {
        let usage = match layout {
            Layout::GENERAL => ImageUsage::empty(),
            Layout::COLOR_ATTACHMENT_OPTIMAL => ImageUsage::COLOR_ATTACHMENT,
            Layout::SHADER_READ_ONLY_OPTIMAL => ImageUsage::SAMPLED,
            Layout::TRANSFER_SRC_OPTIMAL => ImageUsage::TRANSFER_SRC,
            Layout::TRANSFER_DST_OPTIMAL => ImageUsage::TRANSFER_DST,
            Layout::PRESENT_SRC_KHR | Layout::SHARED_PRESENT_KHR if image.0.is_adopted() => ImageUsage::empty(),
            _ => return Err(Error::Invalid(format!("this image cannot be left in the layout {layout:?}"))),
        };
        self.use_image(image, usage, layout)
    }

    fn gpu(&self) -> &ash::Device {
        self.scratch.device.raw()
    }

    /// Makes `stages` wait for all earlier work on the queue, and see what it wrote.
    ///
    /// Each command here fills the device and feeds the next, so finer tracking would find nothing to overlap.
    pub(crate) fn barrier(&mut self, stages: Stages, also: Access, images: &[vk::ImageMemoryBarrier]) {
        self.scratch.ends_in_dispatch = false;
        let memory = [vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE | also)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is recording, outside a render pass.
        unsafe {
            self.gpu().cmd_pipeline_barrier(self.commands, Stages::ALL_COMMANDS, stages, flags, &memory, &[], images)
        }
    }

    /// Makes a dispatch wait for the one before it, which has waited for all else. On NVIDIA's GPUs that takes half the
    /// time of a full barrier.
    fn barrier_between_dispatches(&self, next: &Pipeline) {
        let mut access = Access::SHADER_READ | Access::SHADER_WRITE;
        if next.0.bindings.iter().any(|(_, kind)| matches!(kind, Kind::UniformBuffer)) {
            access |= Access::UNIFORM_READ;
        }
        let memory = [vk::MemoryBarrier::default().src_access_mask(Access::SHADER_WRITE).dst_access_mask(access)];
        let (stage, flags) = (Stages::COMPUTE_SHADER, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is recording, outside a render pass.
        unsafe { self.gpu().cmd_pipeline_barrier(self.commands, stage, stage, flags, &memory, &[], &[]) }
    }

    fn use_buffer(&mut self, slice: Slice, usage: BufferUsage) -> Result<()> {
        slice.check(&self.scratch.device, usage)?;
        slice.buffer.flush()?;
        self.scratch.buffers.push(Arc::clone(slice.buffer));
        Ok(())
    }

    fn use_image(&mut self, image: &Image, usage: ImageUsage, layout: Layout) -> Result<()> {
        image.0.check(&self.scratch.device, usage)?;
        let images = &mut self.scratch.images;
        let used = match images.iter().position(|used| Arc::ptr_eq(&used.image, &image.0)) {
            Some(index) => &mut images[index],
            None => images.push_mut(ImageUse::of(image)),
        };
        let old = std::mem::replace(&mut used.last, layout);
        if old != layout {
            let transition = vk::ImageMemoryBarrier::default()
                .src_access_mask(Access::MEMORY_WRITE)
                .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)
                .old_layout(old)
                .new_layout(layout)
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .image(image.raw())
                .subresource_range(SUBRESOURCE);
            self.barrier(Stages::ALL_COMMANDS, Access::empty(), &[transition]);
        }
        Ok(())
    }

    fn bind<'r>(
        &mut self,
        pipeline: &Pipeline,
        point: vk::PipelineBindPoint,
        resources: impl Iterator<Item = Resource<'r>> + Clone,
        push: &[u8],
    ) -> Result<()> {
        let pipeline = &pipeline.0;
        self.scratch.device.check_owns(&pipeline.device, "pipeline")?;
        let (given, wanted) = (resources.clone().count(), pipeline.bindings.len());
        ensure!(given == wanted, Invalid, "the pipeline has {wanted} bindings, but {given} resources were given");
        let fits = push.len() <= PUSH_CONSTANT_BYTES as usize && push.len().is_multiple_of(4);
        ensure!(fits, Invalid, "push constants must be whole words, and at most {PUSH_CONSTANT_BYTES} bytes");
        self.scratch.pipelines.push(Arc::clone(pipeline));

        let set = self.scratch.descriptor_set(pipeline)?;
        for (&(number, kind), resource) in pipeline.bindings.iter().zip(resources.clone()) {
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(number);
            let write = write.descriptor_type(kind.descriptor_type());
            let (buffer, image);
            let write = match (kind, resource) {
                (Kind::UniformBuffer, Resource::Uniforms(bytes)) => {
                    buffer = [self.describe_uniforms(bytes)?];
                    write.buffer_info(&buffer)
                }
                (Kind::UniformBuffer | Kind::StorageBuffer, Resource::Buffer(slice)) => {
                    buffer = [self.describe_buffer(slice, kind)?];
                    write.buffer_info(&buffer)
                }
                (Kind::StorageImage | Kind::Texture(_), Resource::Image(given)) => {
                    // An image has one layout at a time, and storage needs the general one.
                    let stored = pipeline.bindings.iter().zip(resources.clone()).any(|(binding, other)| {
                        binding.1 == Kind::StorageImage
                            && matches!(other, Resource::Image(it) if it.raw() == given.raw())
                    });
                    let layout = if stored { Layout::GENERAL } else { Layout::SHADER_READ_ONLY_OPTIMAL };
                    image = [self.describe_image(given, kind, layout)?];
                    write.image_info(&image)
                }
                _ => {
                    return Err(Error::Invalid(format!(
                        "binding {number} is a {kind:?}, and was given something else"
                    )));
                }
            };
            // SAFETY: the set is new, and the resource was checked against its binding.
            unsafe { self.gpu().update_descriptor_sets(&[write], &[]) };
        }
        let (gpu, commands) = (self.gpu(), self.commands);
        // SAFETY: the set has the pipeline's layout, whose range holds the push constants.
        unsafe {
            gpu.cmd_bind_pipeline(commands, point, pipeline.raw);
            gpu.cmd_bind_descriptor_sets(commands, point, pipeline.layout, 0, &[set], &[]);
            if !push.is_empty() {
                gpu.cmd_push_constants(commands, pipeline.layout, pipeline.stage, 0, push);
            }
        }
        Ok(())
    }

    fn describe_uniforms(&mut self, bytes: &[u8]) -> Result<vk::DescriptorBufferInfo> {
        let (size, most) = (bytes.len(), self.scratch.device.limits().max_uniform_buffer_range);
        ensure!(size <= most as usize, Unsupported, "{size} bytes of uniforms are past the device's limit of {most}");
        self.scratch.uniforms(bytes)
    }

    fn describe_buffer(&mut self, slice: Slice, kind: Kind) -> Result<vk::DescriptorBufferInfo> {
        let (limits, Slice { offset, size, .. }) = (self.scratch.device.limits(), slice);
        let (usage, alignment, most) = if kind == Kind::StorageBuffer {
            (BufferUsage::STORAGE_BUFFER, limits.min_storage_buffer_offset_alignment, limits.max_storage_buffer_range)
        } else {
            (BufferUsage::UNIFORM_BUFFER, limits.min_uniform_buffer_offset_alignment, limits.max_uniform_buffer_range)
        };
        ensure!(
            offset.is_multiple_of(alignment),
            Unsupported,
            "buffer offset {offset} is not a multiple of {alignment}"
        );
        ensure!(size <= most.into(), Unsupported, "a binding of {size} bytes is past the device's limit of {most}");
        self.use_buffer(slice, usage)?;
        Ok(vk::DescriptorBufferInfo { buffer: slice.buffer.raw, offset, range: size })
    }

    fn describe_image(&mut self, image: &Image, kind: Kind, layout: Layout) -> Result<vk::DescriptorImageInfo> {
        let filters = image.0.features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR);
        let works = filters || kind != Kind::Texture(vk::Filter::LINEAR);
        ensure!(works, Unsupported, "the device cannot filter {:?} images", image.desc().format);
        let usage = if kind == Kind::StorageImage { ImageUsage::STORAGE } else { ImageUsage::SAMPLED };
        self.use_image(image, usage, layout)?;
        Ok(vk::DescriptorImageInfo::default().image_view(image.0.view).image_layout(layout))
    }
}

/// The region that copies all of an image to or from the start of a range.
fn whole_image(slice: Slice, image: &Image) -> Result<vk::BufferImageCopy> {
    let ([width, height], texel) = (image.desc().size, u64::from(image.texel_bytes()));
    let (needed, Slice { offset, size, .. }) = (image.bytes(), slice);
    ensure!(needed <= size, Invalid, "the {width}x{height} image takes {needed} bytes, but the range has {size}");
    ensure!(offset.is_multiple_of(texel), Invalid, "offset {offset} is not a multiple of the texel's {texel} bytes");
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(SUBRESOURCE.aspect_mask).layer_count(1);
    Ok(vk::BufferImageCopy::default()
        .buffer_offset(offset)
        .image_subresource(layers)
        .image_extent(image.0.extent().into()))
}
