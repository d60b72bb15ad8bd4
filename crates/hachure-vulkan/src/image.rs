//! Two-dimensional colour images, ours or the caller's.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use ash::vk::{self, FormatFeatureFlags as Feature, ImageUsageFlags as Usage};

use crate::device::Device;
use crate::error::{During, Error, Result, ensure};
use crate::frame::Resource;
use crate::pipeline::create_render_pass;

/// The first level of the first layer, which is all that is used of an image.
pub(crate) const SUBRESOURCE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

/// The usages that are used here, with what each needs of a format.
const NEEDS: [(Usage, Feature); 5] = [
    (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
    (Usage::STORAGE, Feature::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
    (Usage::TRANSFER_SRC, Feature::TRANSFER_SRC),
    (Usage::TRANSFER_DST, Feature::TRANSFER_DST),
];

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageDesc {
    /// An uncompressed colour format with one plane.
    pub format: vk::Format,
    /// The width and the height.
    pub size: [u32; 2],
    /// What it may be used for.
    pub usage: Usage,
}

/// An image, with its view and the layout that the last frame left it in.
#[derive(Clone)]
pub struct Image(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    device: Device,
    pub raw: vk::Image,
    pub desc: ImageDesc,
    pub features: Feature,
    pub texel_bytes: u32,
    pub view: vk::ImageView,
    pass: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    layout: AtomicI32,
    /// `None` where the image is the caller's.
    memory: Option<vk::DeviceMemory>,
}

impl Image {
    /// Makes an image in the device's memory, whose contents are unspecified.
    pub fn new(device: &Device, desc: &ImageDesc) -> Result<Self> {
        let mut shared = Shared::describe(device, desc)?;
        let others = NEEDS.iter().fold(desc.usage, |rest, &(used, _)| rest & !used);
        ensure!(others.is_empty(), Unsupported, "an image with the usage {others:?} must be made by the application");
        let (most, ImageDesc { format, usage, .. }) = (device.image_limits(desc)?, desc);
        let fits = desc.size[0] <= most.max_extent.width && desc.size[1] <= most.max_extent.height;
        let fits = fits && shared.bytes() <= most.max_resource_size;
        ensure!(fits, Unsupported, "the device has no {format:?} images of {:?} with the usage {usage:?}", desc.size);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(desc.format)
            .extent(shared.extent().into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(desc.usage);
        let wishes = [vk::MemoryPropertyFlags::DEVICE_LOCAL, vk::MemoryPropertyFlags::empty()];
        let gpu = device.raw();
        // SAFETY: the description was checked, and the memory is allocated to the image's requirements.
        unsafe {
            shared.raw = gpu.create_image(&info, None).during("vkCreateImage")?;
            let memory = shared.memory.insert(vk::DeviceMemory::null());
            *memory = device.allocate(gpu.get_image_memory_requirements(shared.raw), &wishes)?.0;
            gpu.bind_image_memory(shared.raw, *memory, 0).during("vkBindImageMemory")?;
        }
        shared.with_view()
    }

    /// Works on the first level and layer of the caller's image, which is in `layout` and is never destroyed here.
    ///
    /// This makes a view, so adopt an image once and not for each frame.
    ///
    /// # Safety
    ///
    /// `raw` must be an optimally tiled, single-sampled 2D image of this device that fits `desc`, bound to memory and
    /// usable by the queue's family. It must outlive the result and the frames that use it.
    pub unsafe fn adopt(device: &Device, raw: vk::Image, desc: &ImageDesc, layout: vk::ImageLayout) -> Result<Self> {
        let mut shared = Shared::describe(device, desc)?;
        shared.raw = raw;
        shared.set_layout(layout);
        shared.with_view()
    }

    /// The handle.
    pub fn raw(&self) -> vk::Image {
        self.0.raw
    }

    /// The format, size and usage.
    pub fn desc(&self) -> &ImageDesc {
        &self.0.desc
    }

    /// The bytes that a texel takes in a buffer.
    pub fn texel_bytes(&self) -> u32 {
        self.0.texel_bytes
    }

    /// The bytes that all its texels take in a buffer.
    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    /// Refuses resources among which this image is, as it is to be drawn into.
    pub fn check_unread<'r>(&self, mut resources: impl Iterator<Item = Resource<'r>>) -> Result<()> {
        let is_read = resources.any(|it| matches!(it, Resource::Image(read) if read.raw() == self.raw()));
        ensure!(!is_read, Invalid, "a shader cannot read the image that it draws into");
        Ok(())
    }

    /// The layout that it has once the frames recorded so far have run.
    pub fn layout(&self) -> vk::ImageLayout {
        self.0.layout()
    }

    /// Tells the next frame that the caller's own commands will have put the image in `layout`.
    ///
    /// # Safety
    ///
    /// It must be so, or `layout` be `UNDEFINED`.
    pub unsafe fn assume_layout(&self, layout: vk::ImageLayout) {
        self.0.set_layout(layout);
    }
}

impl Shared {
    /// Checks a description against the device.
    fn describe(device: &Device, desc: &ImageDesc) -> Result<Self> {
        let ImageDesc { format, size: [width, height], usage } = *desc;
        ensure!(width > 0 && height > 0, Invalid, "an image cannot be {width}x{height}");
        ensure!(!usage.is_empty(), Invalid, "an image needs a usage");
        let limits = device.limits();
        let mut most = limits.max_image_dimension2_d;
        if usage.contains(Usage::COLOR_ATTACHMENT) {
            most = most.min(limits.max_framebuffer_width).min(limits.max_framebuffer_height);
        }
        let name = &device.info().name;
        ensure!(
            width.max(height) <= most,
            Unsupported,
            "{width}x{height} is past the {most}x{most} that {name} allows"
        );
        let texel_bytes = texel_bytes(format).ok_or_else(|| {
            Error::Unsupported(format!("{format:?} is not an uncompressed colour format of one plane"))
        })?;
        let features = device.format_features(format);
        for (used, needed) in NEEDS {
            let works = !usage.contains(used) || features.contains(needed);
            ensure!(works, Unsupported, "{name} has no {format:?} images with the usage {used:?}");
        }
        Ok(Self {
            device: device.clone(),
            raw: vk::Image::null(),
            desc: *desc,
            features,
            texel_bytes,
            view: vk::ImageView::null(),
            pass: vk::RenderPass::null(),
            framebuffer: vk::Framebuffer::null(),
            layout: AtomicI32::new(vk::ImageLayout::UNDEFINED.as_raw()),
            memory: None,
        })
    }

    fn with_view(mut self) -> Result<Image> {
        let ImageDesc { format, size: [width, height], usage } = self.desc;
        if usage.intersects(Usage::SAMPLED | Usage::STORAGE | Usage::COLOR_ATTACHMENT) {
            let info = vk::ImageViewCreateInfo::default()
                .image(self.raw)
                .view_type(vk::ImageViewType::TYPE_2D)
                .format(format)
                .subresource_range(SUBRESOURCE);
            // SAFETY: the image is bound to memory, and has this format and a usage that allows views.
            self.view = unsafe { self.device.raw().create_image_view(&info, None) }.during("vkCreateImageView")?;
        }
        if usage.contains(Usage::COLOR_ATTACHMENT) {
            self.pass = create_render_pass(&self.device, format)?;
            let views = [self.view];
            let info = vk::FramebufferCreateInfo::default().render_pass(self.pass).attachments(&views);
            let info = info.width(width).height(height).layers(1);
            // SAFETY: the pass was made for this view's format.
            let framebuffer = unsafe { self.device.raw().create_framebuffer(&info, None) };
            self.framebuffer = framebuffer.during("vkCreateFramebuffer")?;
        }
        Ok(Image(Arc::new(self)))
    }

    fn bytes(&self) -> u64 {
        self.desc.size.iter().fold(self.texel_bytes.into(), |bytes, &side| bytes * u64::from(side))
    }

    pub fn is_adopted(&self) -> bool {
        self.memory.is_none()
    }

    pub fn extent(&self) -> vk::Extent2D {
        vk::Extent2D { width: self.desc.size[0], height: self.desc.size[1] }
    }

    pub fn layout(&self) -> vk::ImageLayout {
        vk::ImageLayout::from_raw(self.layout.load(Ordering::Relaxed))
    }

    pub fn set_layout(&self, layout: vk::ImageLayout) {
        self.layout.store(layout.as_raw(), Ordering::Relaxed);
    }

    pub fn check(&self, device: &Device, usage: Usage) -> Result<()> {
        device.check_owns(&self.device, "image")?;
        ensure!(self.desc.usage.contains(usage), Invalid, "the image was made without the usage {usage:?}");
        Ok(())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let gpu = self.device.raw();
        // SAFETY: a frame in flight would hold a reference, and null handles are ignored.
        unsafe {
            gpu.destroy_framebuffer(self.framebuffer, None);
            gpu.destroy_render_pass(self.pass, None);
            gpu.destroy_image_view(self.view, None);
            if let Some(memory) = self.memory {
                gpu.destroy_image(self.raw, None);
                gpu.free_memory(memory, None);
            }
        }
    }
}

/// The size of a texel, for the colour formats of Vulkan 1.0 up to 32 bits a component.
pub(crate) fn texel_bytes(format: vk::Format) -> Option<u32> {
    use vk::Format as F;
    // The formats are numbered in runs of one size. These are the last of each run.
    const RUNS: [(F, u32); 17] = [
        (F::UNDEFINED, 0),
        (F::R4G4_UNORM_PACK8, 1),
        (F::A1R5G5B5_UNORM_PACK16, 2),
        (F::R8_SRGB, 1),
        (F::R8G8_SRGB, 2),
        (F::B8G8R8_SRGB, 3),
        (F::A2B10G10R10_SINT_PACK32, 4),
        (F::R16_SFLOAT, 2),
        (F::R16G16_SFLOAT, 4),
        (F::R16G16B16_SFLOAT, 6),
        (F::R16G16B16A16_SFLOAT, 8),
        (F::R32_SFLOAT, 4),
        (F::R32G32_SFLOAT, 8),
        (F::R32G32B32_SFLOAT, 12),
        (F::R32G32B32A32_SFLOAT, 16),
        (F::R64G64B64A64_SFLOAT, 0),
        (F::E5B9G9R9_UFLOAT_PACK32, 4),
    ];
    RUNS.iter().find(|(last, _)| format <= *last).map(|&(_, bytes)| bytes).filter(|&bytes| bytes > 0)
}
