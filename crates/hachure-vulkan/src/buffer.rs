//! Buffers, ours or the caller's.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
    /// Whether the host's caches and the device see each other's writes without being told to.
    is_coherent: bool,
    /// Whether the host may have written to a mapping that is not coherent, since it was last flushed.
    needs_flush: AtomicBool,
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
        let most = device.greatest().buffer;
        ensure!(size <= most, Unsupported, "a buffer of {size} bytes is past the device's limit of {most}");
        let [coherent, cached] = [Property::HOST_COHERENT, Property::HOST_CACHED].map(|it| it | Property::HOST_VISIBLE);
        let wishes = match memory {
            Memory::Device => &[Property::DEVICE_LOCAL, Property::empty()][..],
            Memory::Upload => &[coherent],
            // Reading uncached memory takes many times as long as invalidating the caches does.
            Memory::Readback => &[cached | coherent, cached, coherent],
        };
        let usage = Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let gpu = device.raw();
        // SAFETY: the memory is allocated to the buffer's requirements, and mapped only if it is visible to the host.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size).usage(usage);
            let raw = gpu.create_buffer(&info, None).during("vkCreateBuffer")?;
            let mut shared = Shared::new(device, raw, size, usage);
            shared.memory = Some(vk::DeviceMemory::null());
            let (allocation, properties) = device.allocate(gpu.get_buffer_memory_requirements(raw), wishes)?;
            (shared.memory, shared.is_coherent) = (Some(allocation), properties.contains(coherent));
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
        Self(Arc::new(Shared::new(device, raw, size, usage)))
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
        if !shared.is_coherent {
            // Invalidating would lose what the host has written.
            shared.flush()?;
            // SAFETY: the memory is mapped whole.
            unsafe { shared.device.raw().invalidate_mapped_memory_ranges(&[shared.mapping()]) }
                .during("vkInvalidateMappedMemoryRanges")?;
            *shared.needs_flush.get_mut() = true;
        }
        // SAFETY: the mapping spans the buffer, and neither a frame nor another borrow refers to it.
        Ok(unsafe { std::slice::from_raw_parts_mut(start.as_ptr(), shared.size as usize) })
    }
}

impl Shared {
    fn new(device: &Device, raw: vk::Buffer, size: u64, usage: vk::BufferUsageFlags) -> Self {
        let (device, needs_flush) = (device.clone(), AtomicBool::new(false));
        Self { device, raw, size, usage, memory: None, mapped: None, is_coherent: true, needs_flush }
    }

    fn mapping(&self) -> vk::MappedMemoryRange<'static> {
        vk::MappedMemoryRange::default().memory(self.memory.unwrap_or_default()).size(vk::WHOLE_SIZE)
    }

    /// Lets the device see what the host has written.
    pub fn flush(&self) -> Result<()> {
        if self.needs_flush.load(Ordering::Acquire) {
            // SAFETY: only memory that is mapped whole ever needs it.
            unsafe { self.device.raw().flush_mapped_memory_ranges(&[self.mapping()]) }
                .during("vkFlushMappedMemoryRanges")?;
            self.needs_flush.store(false, Ordering::Release);
        }
        Ok(())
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
