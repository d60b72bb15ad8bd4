//! Listing, opening and adopting devices.

use std::ffi::{c_char, c_void};
use std::fmt;

use hachure_vulkan::{self as runtime, vk, vk::Handle};

use super::Error;

/// What sort of hardware a device is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with its own memory.
    Discrete,
    /// A GPU that shares the host's memory.
    Integrated,
    /// A virtual or unknown device.
    Other,
    /// A driver that runs on the CPU.
    Software,
}

/// What a driver says about a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The driver's name for it.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The major and minor Vulkan version.
    pub version: (u32, u32),
}

impl DeviceInfo {
    fn of(info: &runtime::DeviceInfo) -> Self {
        let kind = match info.kind {
            runtime::DeviceKind::Discrete => DeviceKind::Discrete,
            runtime::DeviceKind::Integrated => DeviceKind::Integrated,
            runtime::DeviceKind::Other => DeviceKind::Other,
            runtime::DeviceKind::Software => DeviceKind::Software,
        };
        Self { name: info.name.clone(), kind, version: info.version }
    }
}

/// Lists the Vulkan devices, the most capable first. If there is none, the error says why.
pub fn devices() -> Result<Vec<DeviceInfo>, Error> {
    Ok(runtime::devices()?.iter().map(DeviceInfo::of).collect())
}

/// The type of `vkGetInstanceProcAddr`.
pub type GetInstanceProcAddr =
    unsafe extern "system" fn(instance: *mut c_void, name: *const c_char) -> Option<unsafe extern "system" fn()>;

/// The optional features that a device was made with, as far as hachure can use them.
///
/// None is needed, but work that asks for a missing one is refused by its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Features {
    /// `timelineSemaphore`, for semaphores with values.
    pub timeline_semaphore: bool,
    /// `shaderStorageImageReadWithoutFormat`.
    pub storage_image_read_without_format: bool,
    /// `shaderStorageImageWriteWithoutFormat`.
    pub storage_image_write_without_format: bool,
    /// `shaderIntegerDotProduct`, with which 8-bit video shrinks faster.
    pub shader_integer_dot_product: bool,
}

/// What a device consists of, for sharing one between hachure and the application.
#[derive(Clone, Copy, Debug)]
pub struct Handles {
    /// The loader's entry point, through which all other functions are found.
    pub get_instance_proc_addr: GetInstanceProcAddr,
    /// The `VkInstance`.
    pub instance: u64,
    /// The `apiVersion` that the instance was made with.
    pub api_version: u32,
    /// The `VkPhysicalDevice`.
    pub physical_device: u64,
    /// The `VkDevice`.
    pub device: u64,
    /// The features that it was made with.
    pub features: Features,
    /// The family of the queue. It must offer compute, and graphics to draw into colour attachments.
    pub queue_family: u32,
    /// The `VkQueue` that frames are submitted to.
    pub queue: u64,
}

/// A device with one queue. Clones share it, also across threads.
#[derive(Clone)]
pub struct Device(pub(crate) runtime::Device);

impl Device {
    /// Opens the device at a position in the list of [`devices`]; 0 is the most capable.
    ///
    /// Any thread may open and drop devices. The driver gets them back when the last one is dropped.
    pub fn open(index: usize) -> Result<Self, Error> {
        Ok(Self(runtime::Device::open(&runtime::Options { index, robust: true, log: None })?))
    }

    /// Works on the application's device, which hachure never destroys.
    ///
    /// # Safety
    ///
    /// The handles must be valid, belong together and outlive everything made from the result. No other thread may use
    /// the queue while a frame is being submitted. Enable `robustBufferAccess` if effects come from strangers.
    pub unsafe fn adopt(handles: &Handles) -> Result<Self, Error> {
        let mut features = runtime::Features::empty();
        let mut given = handles.features;
        given.flags().into_iter().for_each(|(flag, enabled)| features.set(flag, *enabled));
        // SAFETY: the caller's promise. The two function types differ only in how they spell an instance.
        let device = unsafe {
            runtime::Device::adopt(&runtime::Handles {
                get_instance_proc_addr: std::mem::transmute::<GetInstanceProcAddr, vk::PFN_vkGetInstanceProcAddr>(
                    handles.get_instance_proc_addr,
                ),
                instance: Handle::from_raw(handles.instance),
                api_version: handles.api_version,
                physical_device: Handle::from_raw(handles.physical_device),
                device: Handle::from_raw(handles.device),
                features,
                queue_family: handles.queue_family,
                queue: Handle::from_raw(handles.queue),
            })
        };
        Ok(Self(device?))
    }

    /// The handles, valid while this device or anything made from it lives.
    pub fn handles(&self) -> Handles {
        Handles::of(self.0.handles())
    }

    /// The name, the kind and the version in use.
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::of(self.0.info())
    }

    /// The pipelines compiled so far, to be given to [`load_cache`](Self::load_cache) in a later run.
    pub fn save_cache(&self) -> Result<Vec<u8>, Error> {
        Ok(self.0.save_cache()?)
    }

    /// Adds saved pipelines to the cache. The driver ignores those of another device or version.
    ///
    /// # Safety
    ///
    /// Drivers trust these bytes, so they must be just what [`save_cache`](Self::save_cache) returned.
    pub unsafe fn load_cache(&self, saved: &[u8]) -> Result<(), Error> {
        Ok(self.0.load_cache(saved)?)
    }
}

#[doc(hidden)]
impl From<runtime::Device> for Device {
    fn from(device: runtime::Device) -> Self {
        Self(device)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device").field(&self.0.info().name).finish()
    }
}

impl Handles {
    pub(crate) fn of(handles: &runtime::Handles) -> Self {
        let mut features = Features::default();
        features.flags().into_iter().for_each(|(flag, enabled)| *enabled = handles.features.contains(flag));
        Self {
            // SAFETY: the two function types differ only in how they spell an instance.
            get_instance_proc_addr: unsafe {
                std::mem::transmute::<vk::PFN_vkGetInstanceProcAddr, GetInstanceProcAddr>(
                    handles.get_instance_proc_addr,
                )
            },
            instance: handles.instance.as_raw(),
            api_version: handles.api_version,
            physical_device: handles.physical_device.as_raw(),
            device: handles.device.as_raw(),
            features,
            queue_family: handles.queue_family,
            queue: handles.queue.as_raw(),
        }
    }
}

impl Features {
    fn flags(&mut self) -> [(runtime::Features, &mut bool); 4] {
        [
            (runtime::Features::TIMELINE_SEMAPHORES, &mut self.timeline_semaphore),
            (runtime::Features::READ_WITHOUT_FORMAT, &mut self.storage_image_read_without_format),
            (runtime::Features::WRITE_WITHOUT_FORMAT, &mut self.storage_image_write_without_format),
            (runtime::Features::INTEGER_DOTS, &mut self.shader_integer_dot_product),
        ]
    }
}
