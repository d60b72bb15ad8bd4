//! A device and its one queue, opened here or adopted from the caller.

use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;

use crate::error::{During, Error, Result, ensure};
use crate::features::{Chain, Features};
use crate::image::{ImageDesc, texel_bytes};
use crate::instance::{DeviceInfo, Instance, Log, NEWEST_VERSION, offers};
use crate::pool::{Lease, Made, Pool};

/// Which device to open, and how.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A position in the list of [`devices`](crate::devices).
    pub index: usize,
    /// Keeps shaders inside their buffers, at some cost in speed.
    pub robust: bool,
    /// Turns the validation layers on, and receives what they say.
    pub log: Option<Log>,
}

/// What a device consists of, for sharing one between hachure and its host.
#[derive(Clone, Copy, Debug)]
pub struct Handles {
    /// The loader's `vkGetInstanceProcAddr`.
    pub get_instance_proc_addr: vk::PFN_vkGetInstanceProcAddr,
    /// The instance.
    pub instance: vk::Instance,
    /// The `apiVersion` that the instance was made with.
    pub api_version: u32,
    /// The physical device.
    pub physical_device: vk::PhysicalDevice,
    /// The device.
    pub device: vk::Device,
    /// The optional features that the device was made with.
    pub features: Features,
    /// The family of the queue.
    pub queue_family: u32,
    /// The queue that frames are submitted to.
    pub queue: vk::Queue,
}

/// A shared reference to a device.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    raw: ash::Device,
    instance: ash::Instance,
    handles: Handles,
    info: DeviceInfo,
    limits: vk::PhysicalDeviceLimits,
    memory: vk::PhysicalDeviceMemoryProperties,
    greatest: Greatest,
    family: vk::QueueFamilyProperties,
    queue: Mutex<vk::Queue>,
    /// Locked for use too, because a merge must have the cache to itself.
    cache: Mutex<vk::PipelineCache>,
    /// `None` where the instance and the device are the caller's.
    _lease: Option<Lease>,
}

/// The greatest sizes that a device allows, in bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Greatest {
    pub allocation: u64,
    pub buffer: u64,
}

impl Greatest {
    /// # Safety
    ///
    /// The physical device must belong to the instance, and both must have that version, which is at least 1.1.
    unsafe fn of(instance: &ash::Instance, physical: vk::PhysicalDevice, version: (u32, u32)) -> Greatest {
        let mut allocations = vk::PhysicalDeviceMaintenance3Properties::default();
        // An older device does not tell, and is then limited by its allocations alone.
        let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut query = vk::PhysicalDeviceProperties2::default().push_next(&mut allocations);
        if version >= (1, 3) {
            query = query.push_next(&mut buffers);
        }
        // SAFETY: the chain holds only structures that the version knows.
        unsafe { instance.get_physical_device_properties2(physical, &mut query) };
        let allocation = allocations.max_memory_allocation_size;
        Greatest { allocation, buffer: buffers.max_buffer_size.min(allocation) }
    }
}

impl Device {
    /// Opens a device with every feature of [`Features`] that it offers.
    pub fn open(options: &Options) -> Result<Self> {
        static POOL: Pool = Pool::new();
        Self::open_from(&POOL, options)
    }

    pub(crate) fn open_from(pool: &'static Pool, options: &Options) -> Result<Self> {
        let instance = Instance::get(options.log.clone())?;
        let devices = instance.devices()?;
        let Some(&(physical_device, ref info)) = devices.get(options.index) else {
            let (index, last) = (options.index, devices.len() - 1);
            return Err(Error::Invalid(format!("there is no Vulkan device {index}; the last is number {last}")));
        };
        // SAFETY: the physical device comes from this instance.
        let families = unsafe { instance.raw.get_physical_device_queue_family_properties(physical_device) };
        let queue_family = choose_family(&families)?;
        let lease = pool.open((physical_device, options.robust), || {
            let (raw, features) = create_device(&instance.raw, physical_device, info, queue_family, options)?;
            Ok(Made { raw, features, instance: instance.clone() })
        })?;
        let Made { raw: ref device, features, .. } = lease.device;
        let handles = Handles {
            get_instance_proc_addr: instance.entry.static_fn().get_instance_proc_addr,
            instance: instance.raw.handle(),
            api_version: NEWEST_VERSION,
            physical_device,
            device: device.handle(),
            features,
            queue_family,
            // SAFETY: the device was made with this queue.
            queue: unsafe { device.get_device_queue(queue_family, 0) },
        };
        // SAFETY: the handles were just made, and stay with the device.
        unsafe { Self::from_handles(&handles, Some(lease)) }
    }

    /// Works on the caller's device, which is never destroyed here.
    ///
    /// # Safety
    ///
    /// The handles must be valid, belong together and outlive everything made from the result. No other thread may use
    /// the queue while a frame is being submitted.
    pub unsafe fn adopt(handles: &Handles) -> Result<Self> {
        ensure!(handles.api_version >= vk::API_VERSION_1_1, Unsupported, "the instance must be made for Vulkan 1.1");
        // SAFETY: the caller's promise.
        unsafe { Self::from_handles(handles, None) }
    }

    unsafe fn from_handles(handles: &Handles, lease: Option<Lease>) -> Result<Self> {
        let loader = ash::StaticFn { get_instance_proc_addr: handles.get_instance_proc_addr };
        // SAFETY: the handles are valid and belong together.
        unsafe {
            let instance = ash::Instance::load(&loader, handles.instance);
            let mut properties = instance.get_physical_device_properties(handles.physical_device);
            properties.api_version = properties.api_version.min(handles.api_version);
            let families = instance.get_physical_device_queue_family_properties(handles.physical_device);
            let family = families.get(handles.queue_family as usize).copied().unwrap_or_default();
            let mut shared = Shared {
                raw: ash::Device::load(instance.fp_v1_0(), handles.device),
                memory: instance.get_physical_device_memory_properties(handles.physical_device),
                greatest: Greatest::default(),
                instance,
                handles: *handles,
                info: DeviceInfo::of(&properties),
                limits: properties.limits,
                family,
                queue: Mutex::new(handles.queue),
                cache: Mutex::default(),
                _lease: lease,
            };
            if shared.info.version < (1, 1) {
                return Err(Error::NoDevice);
            }
            choose_family(&[family])?;
            shared.greatest = Greatest::of(&shared.instance, handles.physical_device, shared.info.version);
            let cache = shared.raw.create_pipeline_cache(&Default::default(), None).during("vkCreatePipelineCache")?;
            shared.cache = Mutex::new(cache);
            Ok(Self(Arc::new(shared)))
        }
    }

    /// The device's functions.
    pub fn raw(&self) -> &ash::Device {
        &self.0.raw
    }

    /// The handles and the enabled features.
    pub fn handles(&self) -> &Handles {
        &self.0.handles
    }

    /// The name, the kind and the version in use.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The device's limits.
    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.0.limits
    }

    /// What optimally tiled images of a format can do.
    pub fn format_features(&self, format: vk::Format) -> vk::FormatFeatureFlags {
        if texel_bytes(format).is_none() {
            return vk::FormatFeatureFlags::empty();
        }
        // SAFETY: the physical device belongs to the instance.
        unsafe { self.0.instance.get_physical_device_format_properties(self.0.handles.physical_device, format) }
            .optimal_tiling_features
    }

    /// How large such images can be: not at all, if the device has none.
    pub(crate) fn image_limits(&self, desc: &ImageDesc) -> Result<vk::ImageFormatProperties> {
        // SAFETY: the physical device belongs to the instance, and the caller has checked the format and the usage.
        let limits = unsafe {
            self.0.instance.get_physical_device_image_format_properties(
                self.0.handles.physical_device,
                desc.format,
                vk::ImageType::TYPE_2D,
                vk::ImageTiling::OPTIMAL,
                desc.usage,
                vk::ImageCreateFlags::empty(),
            )
        };
        match limits {
            Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED) => Ok(vk::ImageFormatProperties::default()),
            _ => limits.during("vkGetPhysicalDeviceImageFormatProperties"),
        }
    }

    /// The compiled pipelines so far, to be given to [`load_cache`](Self::load_cache) in a later run.
    pub fn save_cache(&self) -> Result<Vec<u8>> {
        // SAFETY: the cache belongs to the device.
        self.with_cache(|cache| unsafe { self.raw().get_pipeline_cache_data(cache) }).during("vkGetPipelineCacheData")
    }

    /// Adds saved pipelines to the cache. The driver ignores those of another device or version.
    pub fn load_cache(&self, saved: &[u8]) -> Result<()> {
        let info = vk::PipelineCacheCreateInfo::default().initial_data(saved);
        // SAFETY: both caches belong to the device, and no other thread uses them.
        self.with_cache(|cache| unsafe {
            let loaded = self.raw().create_pipeline_cache(&info, None).during("vkCreatePipelineCache")?;
            let merged = self.raw().merge_pipeline_caches(cache, &[loaded]);
            self.raw().destroy_pipeline_cache(loaded, None);
            merged.during("vkMergePipelineCaches")
        })
    }

    pub(crate) fn with_cache<T>(&self, work: impl FnOnce(vk::PipelineCache) -> T) -> T {
        work(*self.0.cache.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn with_queue<T>(&self, work: impl FnOnce(vk::Queue) -> T) -> T {
        work(*self.0.queue.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn greatest(&self) -> Greatest {
        self.0.greatest
    }

    pub(crate) fn family(&self) -> &vk::QueueFamilyProperties {
        &self.0.family
    }

    pub(crate) fn check_owns(&self, other: &Self, what: &str) -> Result<()> {
        ensure!(self.raw().handle() == other.raw().handle(), Invalid, "the {what} belongs to another Vulkan device");
        Ok(())
    }

    /// Allocates from the first type that has the first of `wishes` that can be met, and gives its properties too.
    ///
    /// Objects here are few, large and long-lived, so each has an allocation of its own.
    pub(crate) fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        wishes: &[vk::MemoryPropertyFlags],
    ) -> Result<(vk::DeviceMemory, vk::MemoryPropertyFlags)> {
        let (memory, size, most) = (&self.0.memory, needs.size, self.0.greatest.allocation);
        ensure!(size <= most, Unsupported, "an allocation of {size} bytes is past the device's limit of {most}");
        for &wish in wishes {
            let Some((index, ty)) = (0..).zip(memory.memory_types_as_slice()).find(|(index, ty)| {
                needs.memory_type_bits >> index & 1 == 1
                    && ty.property_flags.contains(wish)
                    && needs.size <= memory.memory_heaps[ty.heap_index as usize].size
            }) else {
                continue;
            };
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            // SAFETY: the type exists, and its heap is large enough.
            match unsafe { self.raw().allocate_memory(&info, None) }.during("vkAllocateMemory") {
                Err(Error::OutOfMemory) => {}
                result => return Ok((result?, ty.property_flags)),
            }
        }
        Err(Error::OutOfMemory)
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // SAFETY: every object holds a reference to the device, so none is left.
        unsafe {
            self.raw.destroy_pipeline_cache(*self.cache.get_mut().unwrap_or_else(PoisonError::into_inner), None);
        }
    }
}

/// A family that computes, and if possible also draws.
fn choose_family(families: &[vk::QueueFamilyProperties]) -> Result<u32> {
    let with = |flags| families.iter().position(|family| family.queue_flags.contains(flags));
    let family = with(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS).or_else(|| with(vk::QueueFlags::COMPUTE));
    family.map(|index| index as u32).ok_or(Error::NoComputeQueue)
}

fn create_device(
    instance: &ash::Instance,
    physical: vk::PhysicalDevice,
    info: &DeviceInfo,
    family: u32,
    options: &Options,
) -> Result<(ash::Device, Features)> {
    let (has_newer_features, has_newest_features) = (info.version >= (1, 2), info.version >= (1, 3));
    let mut offered = Chain::default();
    let mut query = vk::PhysicalDeviceFeatures2::default();
    if has_newer_features {
        query = query.push_next(&mut offered.v11).push_next(&mut offered.v12);
    }
    if has_newest_features {
        query = query.push_next(&mut offered.v13);
    }
    // SAFETY: the chain holds only structures that the device's version knows.
    unsafe { instance.get_physical_device_features2(physical, &mut query) };
    offered.v10 = query.features;
    let mut features = Features::of(&offered);
    if !options.robust {
        features.remove(Features::ROBUST_BUFFERS);
    }

    // SAFETY: the physical device comes from this instance.
    let extensions = unsafe { instance.enumerate_device_extension_properties(physical) }.unwrap_or_default();
    let subset = ash::khr::portability_subset::NAME;
    let extensions = Vec::from_iter(offers(&extensions, subset).then_some(subset.as_ptr()));

    let mut enabled = features.to_chain();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_features(&enabled.v10)
        .enabled_extension_names(&extensions);
    if has_newer_features {
        info = info.push_next(&mut enabled.v11).push_next(&mut enabled.v12);
    }
    if has_newest_features {
        info = info.push_next(&mut enabled.v13);
    }
    // SAFETY: only what the device offers is asked for.
    Ok((unsafe { instance.create_device(physical, &info, None) }.during("vkCreateDevice")?, features))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_queue_must_compute_and_should_draw() {
        let choose = |flags: &[vk::QueueFlags]| {
            let family = |&queue_flags| vk::QueueFamilyProperties { queue_flags, ..Default::default() };
            choose_family(&flags.iter().map(family).collect::<Vec<_>>())
        };
        let (compute, graphics) = (vk::QueueFlags::COMPUTE, vk::QueueFlags::GRAPHICS);
        assert_eq!(choose(&[compute, compute | graphics]), Ok(1));
        assert_eq!(choose(&[graphics, compute]), Ok(1));
        assert_eq!(choose(&[graphics, vk::QueueFlags::TRANSFER]), Err(Error::NoComputeQueue));
    }
}
