//! Images and buffers, and the few enumerants that describe them.

use std::fmt;
use std::ops::BitOr;

use hachure_vulkan::{self as runtime, vk, vk::Handle};

use super::{Device, Error};

/// A `VkFormat`: any uncompressed colour format of Vulkan 1.0 with one plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format(pub i32);

impl Format {
    /// `VK_FORMAT_R8G8B8A8_UNORM`.
    pub const RGBA8: Self = Self(vk::Format::R8G8B8A8_UNORM.as_raw());
    /// `VK_FORMAT_B8G8R8A8_UNORM`.
    pub const BGRA8: Self = Self(vk::Format::B8G8R8A8_UNORM.as_raw());
    /// `VK_FORMAT_R16G16B16A16_SFLOAT`.
    pub const RGBA16F: Self = Self(vk::Format::R16G16B16A16_SFLOAT.as_raw());
    /// `VK_FORMAT_R32G32B32A32_SFLOAT`.
    pub const RGBA32F: Self = Self(vk::Format::R32G32B32A32_SFLOAT.as_raw());
}

/// A `VkImageLayout`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout(pub i32);

impl Layout {
    /// `VK_IMAGE_LAYOUT_UNDEFINED`: the contents need not be kept.
    pub const UNDEFINED: Self = Self(vk::ImageLayout::UNDEFINED.as_raw());
}

/// A `VkImageUsageFlags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageUsage(pub u32);

impl ImageUsage {
    /// To be cleared, uploaded and downloaded.
    pub const TRANSFER: Self =
        Self(vk::ImageUsageFlags::TRANSFER_SRC.as_raw() | vk::ImageUsageFlags::TRANSFER_DST.as_raw());
    /// To be the child or the input of an effect.
    pub const SAMPLED: Self = Self(vk::ImageUsageFlags::SAMPLED.as_raw());
    /// To be read or written by a pixel conversion.
    pub const STORAGE: Self = Self(vk::ImageUsageFlags::STORAGE.as_raw());
    /// To be drawn into by an effect.
    pub const COLOR_ATTACHMENT: Self = Self(vk::ImageUsageFlags::COLOR_ATTACHMENT.as_raw());
}

impl BitOr for ImageUsage {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A `VkBufferUsageFlags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferUsage(pub u32);

/// A two-dimensional image. It remembers the layout that the last frame left it in.
pub struct Image(pub(crate) runtime::Image);

impl Image {
    /// Makes an image of a width and a height in the device's memory. Its contents are unspecified.
    pub fn new(device: &Device, format: Format, size: [u32; 2], usage: ImageUsage) -> Result<Self, Error> {
        Ok(Self(runtime::Image::new(&device.0, &describe(format, size, usage))?))
    }

    /// Works on the first level and layer of the application's `VkImage`, which is in `layout`.
    ///
    /// This makes a view, so adopt an image once and not for each frame. hachure never destroys the image.
    ///
    /// # Safety
    ///
    /// It must be an optimally tiled, single-sampled 2D image of this device, as described, bound to memory and usable by
    /// the queue's family. It must outlive the result and the frames that use it.
    pub unsafe fn adopt(
        device: &Device,
        image: u64,
        format: Format,
        size: [u32; 2],
        usage: ImageUsage,
        layout: Layout,
    ) -> Result<Self, Error> {
        let (desc, layout) = (describe(format, size, usage), vk::ImageLayout::from_raw(layout.0));
        // SAFETY: the caller's promise.
        Ok(Self(unsafe { runtime::Image::adopt(&device.0, Handle::from_raw(image), &desc, layout) }?))
    }

    /// The `VkImage`.
    pub fn handle(&self) -> u64 {
        self.0.raw().as_raw()
    }

    /// The format.
    pub fn format(&self) -> Format {
        Format(self.0.desc().format.as_raw())
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.0.desc().size
    }

    /// The layout that it has once the frames recorded so far have run. [`Frame::transition`](super::Frame::transition)
    /// chooses one.
    pub fn layout(&self) -> Layout {
        Layout(self.0.layout().as_raw())
    }

    /// Tells the next frame that the application's own commands will have put the image in `layout`.
    ///
    /// # Safety
    ///
    /// It must be so, or `layout` be [`Layout::UNDEFINED`].
    pub unsafe fn assume_layout(&self, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { self.0.assume_layout(vk::ImageLayout::from_raw(layout.0)) }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Image").field(self.0.desc()).finish()
    }
}

fn describe(format: Format, size: [u32; 2], usage: ImageUsage) -> runtime::ImageDesc {
    runtime::ImageDesc { format: vk::Format::from_raw(format.0), size, usage: vk::ImageUsageFlags::from_raw(usage.0) }
}

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// The fastest for the device. It is not mapped.
    Device,
    /// Mapped, for the host to write. Reading it on the host can be very slow.
    Upload,
    /// Mapped and cached, for the host to read, or to read and write. It may not be coherent, and then what the host
    /// writes reaches the device when a [`Frame`](super::Frame) uses the buffer.
    Readback,
}

/// A buffer.
pub struct Buffer(pub(crate) runtime::Buffer);

impl Buffer {
    /// Makes a buffer of `size` bytes, for storage and transfers. Its contents are unspecified.
    ///
    /// A size beyond the device's greatest is [`Unsupported`](super::ErrorKind::Unsupported).
    pub fn new(device: &Device, size: u64, memory: Memory) -> Result<Self, Error> {
        let memory = match memory {
            Memory::Device => runtime::Memory::Device,
            Memory::Upload => runtime::Memory::Upload,
            Memory::Readback => runtime::Memory::Readback,
        };
        Ok(Self(runtime::Buffer::new(&device.0, size, memory)?))
    }

    /// Works on the application's `VkBuffer`, which hachure never destroys.
    ///
    /// # Safety
    ///
    /// It must be a buffer of this device with at least this size and these usages, bound to memory and usable by the
    /// queue's family. It must outlive the frames that use it.
    pub unsafe fn adopt(device: &Device, buffer: u64, size: u64, usage: BufferUsage) -> Self {
        let usage = vk::BufferUsageFlags::from_raw(usage.0);
        // SAFETY: the caller's promise.
        Self(unsafe { runtime::Buffer::adopt(&device.0, Handle::from_raw(buffer), size, usage) })
    }

    /// The `VkBuffer`.
    pub fn handle(&self) -> u64 {
        self.0.raw().as_raw()
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.0.size()
    }

    /// The bytes of a mapped buffer. It is an error while a frame that used it has not been
    /// [waited for](super::Frames::wait).
    pub fn mapped(&mut self) -> Result<&mut [u8], Error> {
        Ok(self.0.mapped()?)
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Buffer").field("size", &self.size()).finish_non_exhaustive()
    }
}
