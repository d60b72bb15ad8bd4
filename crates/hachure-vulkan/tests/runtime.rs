//! The runtime on lavapipe. `Vulkan` fails a test on any message of the validation layers, leaks included.

#![allow(unsafe_code)]

use std::sync::LazyLock;

use hachure_testkit::vulkan::{Binding, Vulkan};
use hachure_testkit::{bytes, tools, values};
use hachure_vulkan::vk::{ImageLayout as Layout, ImageUsageFlags as Usage};
use hachure_vulkan::*;

/// `data = data * 10 + digit + extra`, so that the result spells the order of the dispatches.
static APPEND: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let source = "#version 450
        layout(binding = 0) buffer Data { uint data; };
        layout(binding = 3) uniform Digit { uint digit; };
        layout(push_constant) uniform Push { uint extra; };
        void main() { data = data * 10 + digit + extra; }";
    tools::glsl_to_spirv("comp", source)
});
const APPEND_BINDINGS: [(u32, Kind); 2] = [(0, Kind::StorageBuffer), (3, Kind::UniformBuffer)];

fn append(frame: &mut Frame, pipeline: &Pipeline, data: &Buffer, digit: u32) -> Result<()> {
    let block = [digit - 1];
    frame.dispatch(pipeline, &[Resource::Buffer(data.all()), Resource::Uniforms(bytes(&block))], bytes(&[1u32]), [1; 3])
}

fn zeroed(device: &Device, size: u64) -> Result<Buffer> {
    let mut buffer = Buffer::new(device, size, Memory::Readback)?;
    buffer.mapped()?.fill(0);
    Ok(buffer)
}

#[track_caller]
fn assert_says<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn frames_in_flight_run_in_order_with_their_own_uniforms() -> Result<()> {
    let vulkan = Vulkan::new();
    let pipeline = Pipeline::compute(vulkan.device(), &APPEND, &APPEND_BINDINGS)?;
    let mut data = zeroed(vulkan.device(), 4)?;
    let mut frames = Frames::new(vulkan.device(), 3)?;
    let mut tickets = Vec::new();
    for digit in [1, 3, 5, 7] {
        tickets.push(frames.submit(|frame| (digit..digit + 2).try_for_each(|it| append(frame, &pipeline, &data, it)))?);
    }
    drop(pipeline);
    assert_says(data.mapped(), "in flight");
    assert_eq!(frames.elapsed(tickets[0])?, None);
    assert!(frames.elapsed(tickets[3])?.is_some());
    assert_eq!(values::<u32>(data.mapped()?), [12_345_678]);
    Ok(())
}

#[test]
fn a_frame_grows_past_its_first_pools() -> Result<()> {
    let vulkan = Vulkan::new();
    let pipeline = Pipeline::compute(vulkan.device(), &APPEND, &APPEND_BINDINGS)?;
    let mut data = zeroed(vulkan.device(), 4)?;
    let digits = || (0..40u32).map(|index| index % 7);
    Frames::new(vulkan.device(), 1)?.submit(|frame| {
        digits().try_for_each(|digit| {
            let block = [digit; 1024];
            frame.dispatch(
                &pipeline,
                &[Resource::Buffer(data.all()), Resource::Uniforms(bytes(&block))],
                &[0; 4],
                [1; 3],
            )
        })
    })?;
    let expected = digits().fold(0u32, |sum, digit| sum.wrapping_mul(10).wrapping_add(digit));
    assert_eq!(values::<u32>(data.mapped()?), [expected]);
    Ok(())
}

#[test]
fn fragments_have_coordinates_derivatives_and_textures() {
    let source = "#version 450
        layout(binding = 0) uniform Block { float scale; };
        layout(binding = 1) uniform sampler2D ramp;
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(gl_FragCoord.xy, dFdy(gl_FragCoord.y * scale), texture(ramp, vec2(0.5)).r);
            if (!gl_FrontFacing || gl_FragCoord.xy == vec2(1.5)) discard;
        }";
    let (scale, ramp) = ([3f32; 4], [[0.0; 4], [8.0; 4]]);
    let bindings = &mut [(0, Binding::Uniforms(bytes(&scale))), (1, Binding::Texture([2, 1], &ramp))];
    let pixels = Vulkan::new().fragment(&tools::glsl_to_spirv("frag", source), [2, 2], bindings);
    assert_eq!(pixels, [[0.5, 0.5, 3.0, 4.0], [1.5, 0.5, 3.0, 4.0], [0.5, 1.5, 3.0, 4.0], [0.0; 4]]);
}

#[test]
fn storage_images_are_read_and_written() {
    let source = "#version 450
        layout(binding = 0, rg8ui) uniform uimage2D image;
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(image, at, imageLoad(image, at).grba); }";
    let mut texels = [1, 2, 3, 4, 5, 6];
    let bindings = &mut [(0, Binding::Image(vk::Format::R8G8_UINT, [1, 3], &mut texels))];
    Vulkan::new().compute(&tools::glsl_to_spirv("comp", source), [1, 3, 1], bindings);
    assert_eq!(texels, [2, 1, 4, 3, 6, 5]);
}

#[test]
fn an_adopted_device_obeys_the_callers_timeline() -> Result<()> {
    let host = Vulkan::new();
    let (gpu, mut data) = (host.device().raw(), zeroed(host.device(), 4)?);
    // SAFETY: the host outlives all that is made here, and the semaphore outlives its frame.
    unsafe {
        let device = Device::adopt(host.device().handles())?;
        let adopted = Buffer::adopt(&device, data.raw(), 4, vk::BufferUsageFlags::STORAGE_BUFFER);
        let pipeline = Pipeline::compute(&device, &APPEND, &APPEND_BINDINGS)?;
        let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let timeline = gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None).unwrap();

        let mut frames = Frames::new(&device, 2)?;
        let semaphores = Semaphores { wait: &[(timeline, 1)], signal: &[(timeline, 2)] };
        frames.submit_with(semaphores, |frame| append(frame, &pipeline, &adopted, 2))?;
        data.mapped()?[0] = 4;
        gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(1)).unwrap();
        frames.wait_all()?;
        // The signals of one submission come in any order, so the frame's own may come first.
        let wait = vk::SemaphoreWaitInfo::default().semaphores(std::slice::from_ref(&timeline)).values(&[2]);
        assert_eq!(gpu.wait_semaphores(&wait, 60_000_000_000), Ok(()));
        gpu.destroy_semaphore(timeline, None);
    }
    assert_eq!(values::<u32>(data.mapped()?), [42]);
    Ok(())
}

#[test]
fn frames_go_into_the_callers_command_buffer_and_image() -> Result<()> {
    let host = Vulkan::new();
    let (device, gpu) = (host.device(), host.device().raw());
    let source = "#version 450\n layout(location = 0) out vec4 color; void main() { color = vec4(1, 0, 0.2, 1); }";
    let usage = Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC;
    let desc = ImageDesc { format: vk::Format::B8G8R8A8_UNORM, size: [1, 1], usage };
    let pipeline = Pipeline::fragment(device, &tools::glsl_to_spirv("frag", source), &[], desc.format)?;
    let (image, mut pixel, mut frames) = (Image::new(device, &desc)?, zeroed(device, 4)?, Frames::new(device, 1)?);
    // SAFETY: the queue is idle before anything is destroyed.
    unsafe {
        let adopted = Image::adopt(device, image.raw(), &desc, Layout::UNDEFINED)?;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.handles().queue_family);
        let pool = gpu.create_command_pool(&info, None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = gpu.allocate_command_buffers(&info).unwrap();
        gpu.begin_command_buffer(commands[0], &Default::default()).unwrap();
        frames.record_into(commands[0], |frame| {
            frame.draw(&pipeline, [], &[], &adopted)?;
            frame.download(&adopted, pixel.all())?;
            frame.transition(&adopted, Layout::TRANSFER_SRC_OPTIMAL)
        })?;
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let extent = vk::Extent3D { width: 1, height: 1, depth: 1 };
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
        gpu.cmd_copy_image_to_buffer(commands[0], image.raw(), adopted.layout(), pixel.raw(), &[region]);
        gpu.end_command_buffer(commands[0]).unwrap();
        let submit = vk::SubmitInfo::default().command_buffers(&commands);
        gpu.queue_submit(device.handles().queue, &[submit], vk::Fence::null()).unwrap();
        gpu.queue_wait_idle(device.handles().queue).unwrap();
        assert_says(pixel.mapped(), "in use");
        frames.assume_done()?;
        gpu.destroy_command_pool(pool, None);
    }
    assert_eq!(pixel.mapped()?, [51, 0, 255, 255]);
    Ok(())
}

#[test]
fn a_failed_frame_leaves_no_trace() -> Result<()> {
    let vulkan = Vulkan::new();
    let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let image = Image::new(vulkan.device(), &ImageDesc { format: vk::Format::R32_UINT, size: [2, 1], usage })?;
    let (mut small, mut frames) = (zeroed(vulkan.device(), 4)?, Frames::new(vulkan.device(), 1)?);
    let failed = frames.submit(|frame| frame.clear(&image).and_then(|()| frame.download(&image, small.all())));
    assert_says(failed, "takes 8 bytes");
    assert_eq!(image.layout(), Layout::UNDEFINED);
    small.mapped()?;
    frames.submit(|frame| frame.clear(&image))?;
    assert_eq!(image.layout(), Layout::TRANSFER_DST_OPTIMAL);
    Ok(())
}

#[test]
fn what_the_device_cannot_do_is_refused_before_it_is_tried() -> Result<()> {
    let vulkan = Vulkan::new();
    let device = vulkan.device();
    let image = |format, size| Image::new(device, &ImageDesc { format, size, usage: Usage::STORAGE });
    assert_says(image(vk::Format::R8_UNORM, [1 << 20, 1]), "1048576x1 is past");
    assert_says(image(vk::Format::R8_UNORM, [0, 1]), "cannot be 0x1");
    assert_says(image(vk::Format::R8G8B8_SRGB, [1, 1]), "no R8G8B8_SRGB images");
    assert_says(image(vk::Format::D16_UNORM, [1, 1]), "not an uncompressed colour format");
    for size in [1 << 50, u64::MAX] {
        assert_says(Buffer::new(device, size, Memory::Device), "is past the device's limit");
    }
    assert_says(Device::open(&Options { index: 99, ..Options::default() }), "no Vulkan device 99");

    let compute = |device, source| Pipeline::compute(device, &tools::glsl_to_spirv("comp", source), &[]);
    assert_says(
        compute(device, "#version 450\n layout(local_size_x = 64, local_size_y = 64) in; void main() {}"),
        "64x64x1",
    );
    // SAFETY: fewer features are claimed than the device has.
    let bare = unsafe { Device::adopt(&Handles { features: Features::empty(), ..*device.handles() }) }?;
    assert_says(compute(&bare, "#version 450\n shared double x; void main() { x = 1; }"), "needs shaderFloat64");
    assert_says(Pipeline::compute(device, &APPEND[..6], &[]), "not SPIR-V");
    assert_says(Pipeline::fragment(device, &APPEND, &[], vk::Format::R8_UNORM), "no Fragment entry point");

    let (pipeline, data) = (Pipeline::compute(device, &APPEND, &APPEND_BINDINGS)?, zeroed(device, 1024)?);
    let mut frames = Frames::new(device, 1)?;
    let mut dispatch = |first, groups| {
        frames.submit(|frame| frame.dispatch(&pipeline, &[first, Resource::Uniforms(&[0; 4])], &[], [1, groups, 1]))
    };
    assert_says(dispatch(Resource::Buffer(data.all()), u32::MAX), "workgroups are past");
    assert_says(dispatch(Resource::Buffer(data.slice(768, 512)), 1), "not a part of a buffer of 1024");
    assert_says(dispatch(Resource::Buffer(data.slice(1, 4)), 1), "not a multiple");
    assert_says(dispatch(Resource::Uniforms(&[]), 1), "binding 0 is a StorageBuffer");
    Ok(())
}

#[test]
fn the_pipeline_cache_is_saved_and_loaded() -> Result<()> {
    let vulkan = Vulkan::new();
    let saved = vulkan.device().save_cache()?;
    assert_eq!(values::<u32>(&saved[..8]), [32, 1], "the size and version of a cache's header");
    vulkan.device().load_cache(&saved)?;
    vulkan.device().load_cache(b"saved by some other driver, in another year")
}

/// Without this, the silence of the layers in the other tests would prove nothing about barriers.
#[test]
#[should_panic(expected = "SYNC-HAZARD")]
fn the_layers_check_synchronization() {
    let vulkan = Vulkan::new();
    let (gpu, buffer) = (vulkan.device().raw(), zeroed(vulkan.device(), 4).unwrap());
    // SAFETY: the commands are never submitted.
    unsafe {
        let pool = gpu.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = gpu.allocate_command_buffers(&info).unwrap()[0];
        gpu.begin_command_buffer(commands, &Default::default()).unwrap();
        gpu.cmd_fill_buffer(commands, buffer.raw(), 0, 4, 1);
        gpu.cmd_fill_buffer(commands, buffer.raw(), 0, 4, 2);
        gpu.destroy_command_pool(pool, None);
    }
}

#[test]
fn a_steady_frame_allocates_nothing() -> Result<()> {
    let vulkan = Vulkan::new();
    let pipeline = Pipeline::compute(vulkan.device(), &APPEND, &APPEND_BINDINGS)?;
    let (data, mut frames) = (zeroed(vulkan.device(), 4)?, Frames::new(vulkan.device(), 2)?);
    let mut run = |count| {
        let before = counting::ALLOCATIONS.get();
        (0..count).try_for_each(|_| frames.submit(|frame| append(frame, &pipeline, &data, 1)).map(drop))?;
        Ok(counting::ALLOCATIONS.get() - before)
    };
    assert!(run(2)? > 0);
    assert_eq!(run(40)?, 0);
    Ok(())
}

mod counting {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::Cell;

    thread_local!(pub static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

    struct Counting;

    #[global_allocator]
    static ALLOCATOR: Counting = Counting;

    // SAFETY: the system's allocator does the work.
    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            ALLOCATIONS.set(ALLOCATIONS.get() + 1);
            // SAFETY: the caller's promise.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
            // SAFETY: the caller's promise.
            unsafe { System.dealloc(start, layout) }
        }
    }
}
