//! Buffers, ours or the caller's.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk;

use crate::device::Device;
use crate::error::{During, Error, Result, ensure};

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// The fastest for shaders. It is not mapped.
    Device,
    /// Mapped, for the host to write. Reading it on the host can be very slow.
    Upload,
    /// Mapped and cached, for the host to read, or to read and write.
    Readback,
}

/// A buffer, usable for storage, uniforms and copies unless it was adopted with fewer usages.
pub struct Buffer(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub device: Device,
    pub raw: vk::Buffer,
    size: u64,
    usage: vk::BufferUsageFlags,
    /// `None` where the buffer is the caller's.
    memory: Option<vk::DeviceMemory>,
    mapped: Option<NonNull<u8>>,
}

// SAFETY: the mapping is reached only through an exclusive reference.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

/// A range of a buffer's bytes.
#[derive(Clone, Copy)]
pub struct Slice<'a> {
    pub(crate) buffer: &'a Arc<Shared>,
    pub(crate) offset: u64,
    pub(crate) size: u64,
}

impl Buffer {
    /// Makes a buffer of `size` bytes, whose contents are unspecified.
    pub fn new(device: &Device, size: u64, memory: Memory) -> Result<Self> {
        use vk::{BufferUsageFlags as Usage, MemoryPropertyFlags as Property};

        ensure!(size > 0, Invalid, "a buffer cannot be empty");
        let mappable = Property::HOST_VISIBLE | Property::HOST_COHERENT;
        let wishes = match memory {
            Memory::Device => &[Property::DEVICE_LOCAL, Property::empty()][..],
            Memory::Upload => &[mappable],
            Memory::Readback => &[mappable | Property::HOST_CACHED, mappable],
        };
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let gpu = device.raw();
        // SAFETY: the memory is allocated to the buffer's requirements, and mapped only if it is visible to the host.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size).usage(usage);
            let raw = gpu.create_buffer(&info, None).during("vkCreateBuffer")?;
            let null = Some(vk::DeviceMemory::null());
            let mut shared = Shared { device: device.clone(), raw, size, usage, memory: null, mapped: None };
            let allocation = *shared.memory.insert(device.allocate(gpu.get_buffer_memory_requirements(raw), wishes)?);
            gpu.bind_buffer_memory(raw, allocation, 0).during("vkBindBufferMemory")?;
            if memory != Memory::Device {
                let start = gpu.map_memory(allocation, 0, vk::WHOLE_SIZE, Default::default()).during("vkMapMemory")?;
                shared.mapped = NonNull::new(start.cast());
            }
            Ok(Self(Arc::new(shared)))
        }
    }

    /// Works on the caller's buffer, which is never destroyed here.
    ///
    /// # Safety
    ///
    /// `raw` must be a buffer of this device with at least this size and these usages, bound to memory and usable by the
    /// queue's family. It must outlive the frames that use it.
    pub unsafe fn adopt(device: &Device, raw: vk::Buffer, size: u64, usage: vk::BufferUsageFlags) -> Self {
        Self(Arc::new(Shared { device: device.clone(), raw, size, usage, memory: None, mapped: None }))
    }

    /// The handle.
    pub fn raw(&self) -> vk::Buffer {
        self.0.raw
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// All of the buffer.
    pub fn all(&self) -> Slice<'_> {
        self.slice(0, self.size())
    }

    /// A part of the buffer. The command that uses it checks the range.
    pub fn slice(&self, offset: u64, size: u64) -> Slice<'_> {
        Slice { buffer: &self.0, offset, size }
    }

    /// The bytes of a mapped buffer. Every frame that used it must have been [waited for](crate::Frames::wait).
    pub fn mapped(&mut self) -> Result<&mut [u8]> {
        let shared = Arc::get_mut(&mut self.0);
        let shared = shared.ok_or_else(|| Error::Invalid("the buffer is in use by a frame in flight".into()))?;
        let start = shared.mapped.ok_or_else(|| Error::Invalid("the buffer is not mapped".into()))?;
        // SAFETY: the mapping spans the buffer, and neither a frame nor another borrow refers to it.
        Ok(unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), shared.size as usize) })
    }
}

impl Slice<'_> {
    pub(crate) fn check(&self, device: &Device, usage: vk::BufferUsageFlags) -> Result<()> {
        let (Self { offset, size, .. }, total) = (*self, self.buffer.size);
        device.check_owns(&self.buffer.device, "buffer")?;
        let fits = size > 0 && offset.checked_add(size).is_some_and(|end| end <= total);
        ensure!(fits, Invalid, "{size} bytes at offset {offset} are not a part of a buffer of {total}");
        ensure!(self.buffer.usage.contains(usage), Invalid, "the buffer was made without the usage {usage:?}");
        Ok(())
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(memory) = self.memory {
            // SAFETY: a frame in flight would hold a reference.
            unsafe {
                self.device.raw().destroy_buffer(self.raw, None);
                self.device.raw().free_memory(memory, None);
            }
        }
    }
}
