//! An application with its own Vulkan device, image and command buffer has hachure draw an effect there.
//!
//!     cargo run --example vulkan_image --features render,vulkan

#![allow(unsafe_code)]

use std::error::Error;

use ash::vk::{self, Handle};
use hachure::render::VulkanEffect;
use hachure::vulkan::{self, Buffer, Device, Format, Frames, Image, ImageUsage, Layout, Memory};
use hachure::{Compiler, Options, Source, Target};

const RINGS: &str = "
    uniform float2 centre;
    half4 main(float2 pixel) {
        return half3(0.5 + 0.5 * cos(0.9 * length((pixel - centre) * float2(0.5, 1)))).rgb1;
    }";

const SIZE: [u32; 2] = [64, 24];
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

fn main() -> Result<(), Box<dyn Error>> {
    let mut effect = Compiler::new().effect(&Source::sksl(RINGS), &Options::new(Target::Spirv))?;
    effect.set_uniform("centre", &[32.0, 12.0])?;

    let app = Application::new()?;
    // SAFETY: the application is dropped last, and has waited for its commands by then.
    unsafe {
        // Once: hand over the device and the image.
        let device = Device::adopt(&app.handles())?;
        let usage = ImageUsage(usage().as_raw());
        let target =
            Image::adopt(&device, app.image.as_raw(), Format(FORMAT.as_raw()), SIZE, usage, Layout::UNDEFINED)?;
        let mut on_device = VulkanEffect::new(&device, &effect)?;
        let mut frames = Frames::new(&device, 2)?;
        let mut pixels = Buffer::new(&device, u64::from(SIZE[0] * SIZE[1] * 4), Memory::Readback)?;

        // For each frame: record among the application's own commands, and leave the image ready to be sampled.
        app.device.begin_command_buffer(app.commands, &vk::CommandBufferBeginInfo::default())?;
        frames.record_into(app.commands.as_raw(), |frame| {
            on_device.record(frame, &effect, &target)?;
            frame.transition(&target, Layout(vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL.as_raw()))
        })?;
        app.device.end_command_buffer(app.commands)?;
        app.device.queue_submit(
            app.queue,
            &[vk::SubmitInfo::default().command_buffers(&[app.commands])],
            vk::Fence::null(),
        )?;

        // There is no window, so show the image as text.
        let ticket = frames.submit(|frame| frame.download(&target, &pixels))?;
        frames.wait(ticket)?;
        for row in pixels.mapped()?.as_chunks::<4>().0.chunks(SIZE[0] as usize) {
            println!("{}", String::from_iter(row.iter().map(|[red, ..]| [' ', '.', '+', '#'][usize::from(red / 64)])));
        }
    }
    Ok(())
}

fn usage() -> vk::ImageUsageFlags {
    vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC
}

/// What any Vulkan program has. Nothing from here on is special to hachure, apart from `handles`.
struct Application {
    entry: ash::Entry,
    instance: ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: ash::Device,
    family: u32,
    queue: vk::Queue,
    image: vk::Image,
    memory: vk::DeviceMemory,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
}

impl Application {
    fn new() -> Result<Application, Box<dyn Error>> {
        // SAFETY: each call takes what the one before it made.
        unsafe {
            let entry = ash::Entry::load()?;
            let about = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let instance = entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&about), None)?;
            let physical_device = *instance.enumerate_physical_devices()?.first().ok_or("no Vulkan device")?;
            let families = instance.get_physical_device_queue_family_properties(physical_device);
            let wanted = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let family =
                families.iter().position(|it| it.queue_flags.contains(wanted)).ok_or("no graphics queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(physical_device, &info, None)?;

            let info = vk::ImageCreateInfo::default()
                .image_type(vk::ImageType::TYPE_2D)
                .format(FORMAT)
                .extent(vk::Extent3D { width: SIZE[0], height: SIZE[1], depth: 1 })
                .mip_levels(1)
                .array_layers(1)
                .samples(vk::SampleCountFlags::TYPE_1)
                .usage(usage());
            let image = device.create_image(&info, None)?;
            let needs = device.get_image_memory_requirements(image);
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
            let memory =
                device.allocate_memory(&info.memory_type_index(needs.memory_type_bits.trailing_zeros()), None)?;
            device.bind_image_memory(image, memory, 0)?;

            let pool =
                device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(family), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            let (commands, queue) = (device.allocate_command_buffers(&info)?[0], device.get_device_queue(family, 0));
            Ok(Application { entry, instance, physical_device, device, family, queue, image, memory, pool, commands })
        }
    }

    fn handles(&self) -> vulkan::Handles {
        let find = self.entry.static_fn().get_instance_proc_addr;
        vulkan::Handles {
            // SAFETY: the two function types differ only in how they spell an instance.
            get_instance_proc_addr: unsafe {
                std::mem::transmute::<vk::PFN_vkGetInstanceProcAddr, vulkan::GetInstanceProcAddr>(find)
            },
            instance: self.instance.handle().as_raw(),
            api_version: vk::API_VERSION_1_1,
            physical_device: self.physical_device.as_raw(),
            device: self.device.handle().as_raw(),
            features: vulkan::Features::default(),
            queue_family: self.family,
            queue: self.queue.as_raw(),
        }
    }
}

impl Drop for Application {
    fn drop(&mut self) {
        // SAFETY: once the device is idle, nothing uses these.
        unsafe {
            _ = self.device.device_wait_idle();
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_image(self.image, None);
            self.device.free_memory(self.memory, None);
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

#[test]
fn it_runs() -> Result<(), Box<dyn Error>> {
    main()
}
