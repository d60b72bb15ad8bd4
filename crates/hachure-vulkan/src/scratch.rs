//! What a frame needs until it is done. It grows to fit the largest frame, and is then reused without allocating.

use std::sync::Arc;

use ash::vk;

use crate::buffer::{Buffer, Memory};
use crate::device::Device;
use crate::error::{During, Result};
use crate::{buffer, image, pipeline};

const SETS_PER_POOL: u32 = 16;
const UNIFORM_CHUNK_BYTES: u64 = 1 << 16;

pub(crate) struct Scratch {
    pub device: Device,
    pub pipelines: Vec<Arc<pipeline::Shared>>,
    pub buffers: Vec<Arc<buffer::Shared>>,
    /// With the layout that each has at this point of the frame.
    pub images: Vec<ImageUse>,
    /// Whether the latest command of the frame is a dispatch.
    pub ends_in_dispatch: bool,
    pools: Vec<Pool>,
    /// With the bytes that are taken.
    uniforms: Vec<(Buffer, u64)>,
}

/// Holds `SETS_PER_POOL` sets of up to `width` bindings, whatever their types.
struct Pool {
    raw: vk::DescriptorPool,
    width: u32,
    sets: u32,
}

impl Scratch {
    pub fn new(device: &Device) -> Self {
        let device = device.clone();
        Self {
            device,
            pipelines: vec![],
            buffers: vec![],
            images: vec![],
            ends_in_dispatch: false,
            pools: vec![],
            uniforms: vec![],
        }
    }

    /// Lets go of what the frame used. The device must be done with it.
    pub unsafe fn release(&mut self) -> Result<()> {
        for pool in self.pools.iter_mut().filter(|pool| pool.sets > 0) {
            // SAFETY: the caller's promise.
            unsafe { self.device.raw().reset_descriptor_pool(pool.raw, Default::default()) }
                .during("vkResetDescriptorPool")?;
            pool.sets = 0;
        }
        self.uniforms.iter_mut().for_each(|(_, used)| *used = 0);
        self.pipelines.clear();
        self.buffers.clear();
        self.images.clear();
        self.ends_in_dispatch = false;
        Ok(())
    }

    pub fn descriptor_set(&mut self, pipeline: &pipeline::Shared) -> Result<vk::DescriptorSet> {
        let width = pipeline.bindings.len() as u32;
        let index = match self.pools.iter().position(|pool| pool.width >= width && pool.sets < SETS_PER_POOL) {
            Some(index) => index,
            None => self.add_pool(width.max(8))?,
        };
        let pool = &mut self.pools[index];
        pool.sets += 1;
        let layouts = [pipeline.set_layout];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.raw).set_layouts(&layouts);
        let (gpu, mut set) = (self.device.raw(), vk::DescriptorSet::null());
        // SAFETY: one set is asked for, and the pool has room for it. ash's wrapper would allocate a `Vec`.
        let result = unsafe { (gpu.fp_v1_0().allocate_descriptor_sets)(gpu.handle(), &info, &mut set) };
        result.result_with_success(set).during("vkAllocateDescriptorSets")
    }

    fn add_pool(&mut self, width: u32) -> Result<usize> {
        use vk::DescriptorType as Type;
        let sizes = [Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER, Type::STORAGE_IMAGE, Type::COMBINED_IMAGE_SAMPLER]
            .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: SETS_PER_POOL * width });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS_PER_POOL).pool_sizes(&sizes);
        // SAFETY: no count is zero.
        let raw = unsafe { self.device.raw().create_descriptor_pool(&info, None) }.during("vkCreateDescriptorPool")?;
        self.pools.push(Pool { raw, width, sets: 0 });
        Ok(self.pools.len() - 1)
    }

    /// Copies the contents of a uniform block to where the device can read them.
    pub fn uniforms(&mut self, bytes: &[u8]) -> Result<vk::DescriptorBufferInfo> {
        // A block's size is rounded up to that of a vec4.
        let range = (bytes.len() as u64).max(1).next_multiple_of(16);
        let index = match self.uniforms.iter().position(|(chunk, used)| used + range <= chunk.size()) {
            Some(index) => index,
            None => {
                self.uniforms.push((Buffer::new(&self.device, range.max(UNIFORM_CHUNK_BYTES), Memory::Upload)?, 0));
                self.uniforms.len() - 1
            }
        };
        let (chunk, used) = &mut self.uniforms[index];
        let offset = *used;
        chunk.mapped()?[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        *used = (offset + range).next_multiple_of(self.device.limits().min_uniform_buffer_offset_alignment);
        Ok(vk::DescriptorBufferInfo { buffer: chunk.raw(), offset, range })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for pool in &self.pools {
            // SAFETY: the ring of frames waits for the device before it drops its scratch.
            unsafe { self.device.raw().destroy_descriptor_pool(pool.raw, None) }
        }
    }
}

/// An image of a frame, with the layouts that the frame finds and leaves it in.
pub(crate) struct ImageUse {
    pub image: Arc<image::Shared>,
    pub first: vk::ImageLayout,
    pub last: vk::ImageLayout,
}

impl ImageUse {
    pub fn of(image: &image::Image) -> Self {
        let layout = image.layout();
        Self { image: Arc::clone(&image.0), first: layout, last: layout }
    }
}
