//! The objects and the command buffer of one run.

use crate::platforms::Texture;
use crate::platforms::front_ends::Stage;
use crate::vulkan::Vulkan;
use hachure_vulkan::ash::{self, Device, prelude::VkResult};
use hachure_vulkan::vk::{self, ImageLayout as Layout};
use std::cell::RefCell;

/// The layout in which shaders find every image.
pub const LAYOUT: Layout = Layout::GENERAL;
const WRITES: vk::AccessFlags = vk::AccessFlags::MEMORY_WRITE;

/// Memory that the host can read.
#[derive(Clone, Copy)]
pub struct Buffer {
    pub raw: vk::Buffer,
    mapped: *mut u8,
    size: usize,
}

type Destroy<T> = unsafe fn(&Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// Commands are recorded from its start until [`Session::finish`]. Its objects last until it is dropped.
pub struct Session<'a> {
    pub gpu: &'a Device,
    pub commands: vk::CommandBuffer,
    vulkan: &'a Vulkan,
    destructors: RefCell<Vec<Box<dyn FnOnce() + 'a>>>,
    downloads: RefCell<Vec<(vk::ImageMemoryBarrier<'static>, Buffer, Vec<vk::BufferImageCopy>)>>,
}

impl<'a> Session<'a> {
    pub fn new(vulkan: &'a Vulkan) -> Session<'a> {
        let (gpu, commands) = (vulkan.device().raw(), vk::CommandBuffer::null());
        let mut session = Session { gpu, commands, vulkan, destructors: <_>::default(), downloads: <_>::default() };
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(vulkan.device().handles().queue_family);
        // SAFETY: the family is that of the device's queue, and the buffer is new.
        unsafe {
            let pool = session.own(gpu.create_command_pool(&pool, None), Device::destroy_command_pool);
            let one = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            session.commands = gpu.allocate_command_buffers(&one).expect("a command buffer")[0];
            gpu.begin_command_buffer(session.commands, &<_>::default()).expect("a command buffer");
        }
        session
    }

    /// Takes an object that has just been made.
    #[track_caller]
    pub fn own<T: Copy + 'a>(&self, made: VkResult<T>, destroy: Destroy<T>) -> T {
        let (gpu, object) = (self.gpu, made.expect("a Vulkan object"));
        // SAFETY: this runs once, when the queue is idle, after what was made from the object has been destroyed.
        self.destructors.borrow_mut().push(Box::new(move || unsafe { destroy(gpu, object, None) }));
        object
    }

    /// Fails if the module is invalid, since the driver might crash on it.
    pub fn stage(
        &self,
        stage: &Stage,
        kind: vk::ShaderStageFlags,
    ) -> Result<vk::PipelineShaderStageCreateInfo<'static>, String> {
        // SAFETY: the driver only copies the words.
        let made =
            unsafe { self.gpu.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&stage.words), None) };
        let module = made.map(|module| self.own(Ok(module), Device::destroy_shader_module));
        self.vulkan.complaints()?;
        let module = module.map_err(|error| error.to_string())?;
        Ok(vk::PipelineShaderStageCreateInfo::default().stage(kind).module(module).name(c"main"))
    }

    fn allocate(&self, needs: vk::MemoryRequirements, properties: vk::MemoryPropertyFlags) -> vk::DeviceMemory {
        let handles = self.vulkan.device().handles();
        let loader = ash::StaticFn { get_instance_proc_addr: handles.get_instance_proc_addr };
        // SAFETY: the handles belong together, and the type of memory is one of the device's.
        unsafe {
            let instance = ash::Instance::load(&loader, handles.instance);
            let memory = instance.get_physical_device_memory_properties(handles.physical_device);
            let suits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && memory.memory_types[index as usize].property_flags.contains(properties)
            };
            let index = (0..memory.memory_type_count).find(suits).expect("a type of memory");
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            self.own(self.gpu.allocate_memory(&info, None), Device::free_memory)
        }
    }

    pub fn buffer(&self, contents: &[u8]) -> Buffer {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Property};
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::VERTEX_BUFFER;
        let (gpu, size, usage) = (self.gpu, contents.len(), usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: the memory is new, visible to the host, and at least as large as the contents.
        unsafe {
            let raw = self.own(gpu.create_buffer(&info, None), Device::destroy_buffer);
            let needs = gpu.get_buffer_memory_requirements(raw);
            let memory = self.allocate(needs, Property::HOST_VISIBLE | Property::HOST_COHERENT);
            gpu.bind_buffer_memory(raw, memory, 0).expect("memory for a buffer");
            let mapped = gpu.map_memory(memory, 0, vk::WHOLE_SIZE, <_>::default()).expect("a mapping").cast::<u8>();
            mapped.copy_from(contents.as_ptr(), size);
            Buffer { raw, mapped, size }
        }
    }

    pub fn read(&self, buffer: Buffer) -> Vec<u8> {
        // SAFETY: the memory stays mapped, and the device works only during `finish`.
        unsafe { std::slice::from_raw_parts(buffer.mapped, buffer.size) }.to_vec()
    }

    /// A view of a new image, and the buffer that has its texels after [`Session::finish`].
    pub fn image(&self, texture: &Texture, usage: vk::ImageUsageFlags) -> (vk::ImageView, Buffer) {
        use vk::{ImageAspectFlags as Aspect, ImageUsageFlags as Usage, ImageViewType as View};
        let &Texture { view, format, layers: layer_count, levels, .. } = texture;
        let aspect_mask = if format == vk::Format::D32_SFLOAT { Aspect::DEPTH } else { Aspect::COLOR };
        let all =
            vk::ImageSubresourceRange::default().aspect_mask(aspect_mask).level_count(levels).layer_count(layer_count);
        let extent = |[width, height, depth]: [u32; 3]| vk::Extent3D { width, height, depth };
        let info = vk::ImageCreateInfo::default()
            .flags(if view == View::CUBE { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { <_>::default() })
            .image_type(if view == View::TYPE_3D { vk::ImageType::TYPE_3D } else { vk::ImageType::TYPE_2D })
            .format(format)
            .extent(extent(texture.size))
            .mip_levels(levels)
            .array_layers(layer_count)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        let (gpu, texels) = (self.gpu, self.buffer(&texture.bytes));
        let texel_bytes = texture.bytes.len() / texture.texels_before(levels);
        let regions = Vec::from_iter((0..levels).map(|mip_level| {
            vk::BufferImageCopy::default()
                .buffer_offset((texel_bytes * texture.texels_before(mip_level)) as u64)
                .image_subresource(vk::ImageSubresourceLayers {
                    aspect_mask,
                    mip_level,
                    base_array_layer: 0,
                    layer_count,
                })
                .image_extent(extent(texture.size_at(mip_level)))
        }));
        // SAFETY: the image is new, and the regions lie within it and the buffer.
        unsafe {
            let image = self.own(gpu.create_image(&info, None), Device::destroy_image);
            let memory = self.allocate(gpu.get_image_memory_requirements(image), <_>::default());
            gpu.bind_image_memory(image, memory, 0).expect("memory for an image");
            let whole = vk::ImageMemoryBarrier::default().image(image).subresource_range(all);
            let whole = whole.src_access_mask(WRITES).dst_access_mask(WRITES | vk::AccessFlags::MEMORY_READ);
            self.barrier(&[whole.new_layout(Layout::TRANSFER_DST_OPTIMAL)]);
            gpu.cmd_copy_buffer_to_image(self.commands, texels.raw, image, Layout::TRANSFER_DST_OPTIMAL, &regions);
            self.barrier(&[whole.old_layout(Layout::TRANSFER_DST_OPTIMAL).new_layout(LAYOUT)]);
            self.downloads.borrow_mut().push((whole, texels, regions));
            let info =
                vk::ImageViewCreateInfo::default().image(image).view_type(view).format(format).subresource_range(all);
            (self.own(gpu.create_image_view(&info, None), Device::destroy_image_view), texels)
        }
    }

    pub fn sampler(&self, texture: &Texture) -> vk::Sampler {
        let info = vk::SamplerCreateInfo::default()
            .min_filter(texture.filter)
            .mag_filter(texture.filter)
            .max_lod(vk::LOD_CLAMP_NONE)
            .compare_enable(texture.format == vk::Format::D32_SFLOAT)
            .compare_op(vk::CompareOp::LESS);
        // SAFETY: the description needs no optional feature.
        self.own(unsafe { self.gpu.create_sampler(&info, None) }, Device::destroy_sampler)
    }

    /// Makes all later work, and the host, wait for all earlier work.
    fn barrier(&self, images: &[vk::ImageMemoryBarrier<'_>]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let memory = vk::MemoryBarrier::default().src_access_mask(Access::MEMORY_WRITE);
        let memory = [memory.dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE)];
        let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        // SAFETY: the commands are being recorded, outside a render pass.
        unsafe { self.gpu.cmd_pipeline_barrier(self.commands, before, after, <_>::default(), &memory, &[], images) }
    }

    /// Runs the commands, and waits for them.
    pub fn finish(&self) -> Result<(), String> {
        let (gpu, queue, commands) = (self.gpu, self.vulkan.device().handles().queue, [self.commands]);
        self.barrier(&[]);
        // SAFETY: the layers have found no fault in the commands, and a test has its device to itself.
        unsafe {
            for (whole, texels, regions) in self.downloads.take() {
                let layout = Layout::TRANSFER_SRC_OPTIMAL;
                self.barrier(&[whole.old_layout(LAYOUT).new_layout(layout)]);
                gpu.cmd_copy_image_to_buffer(self.commands, whole.image, layout, texels.raw, &regions);
            }
            self.barrier(&[]);
            gpu.end_command_buffer(self.commands).expect("complete commands");
            self.vulkan.complaints()?;
            let submit = vk::SubmitInfo::default().command_buffers(&commands);
            gpu.queue_submit(queue, &[submit], vk::Fence::null())
                .and_then(|()| gpu.queue_wait_idle(queue))
                .expect("a run");
        }
        self.vulkan.complaints()
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.destructors.take().into_iter().rev().for_each(|destroy| destroy());
    }
}
