//! The loader, the instance, its validation layers and its list of devices.

use std::ffi::{CStr, c_void};
use std::sync::{Arc, Mutex, PoisonError};

use ash::vk;

use crate::error::{During, Error, Result};

/// The newest version that an instance of ours asks for.
pub(crate) const NEWEST_VERSION: u32 = vk::API_VERSION_1_3;

/// What sort of hardware a device is, the most capable first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
pub struct DeviceInfo {
    /// The driver's name for it.
    pub name: String,
    /// What sort of hardware it is.
    pub kind: DeviceKind,
    /// The major and minor Vulkan version.
    pub version: (u32, u32),
}

impl DeviceInfo {
    pub(crate) fn of(properties: &vk::PhysicalDeviceProperties) -> Self {
        Self {
            name: properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned(),
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
                vk::PhysicalDeviceType::CPU => DeviceKind::Software,
                _ => DeviceKind::Other,
            },
            version: (vk::api_version_major(properties.api_version), vk::api_version_minor(properties.api_version)),
        }
    }
}

/// Lists the Vulkan 1.1 devices, the most capable first. The list is never empty.
pub fn devices() -> Result<Vec<DeviceInfo>> {
    Ok(Instance::get(None)?.devices()?.into_iter().map(|(_, info)| info).collect())
}

/// Collects the warnings and errors of the validation layers. It outlives the device, so it also hears of leaks.
#[derive(Clone, Debug, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    /// Removes the messages so far and returns them.
    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn messenger_info(&self) -> vk::DebugUtilsMessengerCreateInfoEXT<'static> {
        use vk::{DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type};

        unsafe extern "system" fn push(
            _: Severity,
            _: Type,
            data: *const vk::DebugUtilsMessengerCallbackDataEXT,
            log: *mut c_void,
        ) -> vk::Bool32 {
            // SAFETY: the layer passes valid data, and the instance keeps the log alive.
            let (message, log) = unsafe { ((*data).message_as_c_str(), &*log.cast::<Mutex<Vec<String>>>()) };
            let message = message.unwrap_or_default().to_string_lossy().into_owned();
            log.lock().unwrap_or_else(PoisonError::into_inner).push(message);
            vk::FALSE
        }

        vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(Type::VALIDATION | Type::PERFORMANCE)
            .pfn_user_callback(Some(push))
            .user_data(Arc::as_ptr(&self.0).cast_mut().cast())
    }
}

/// An instance that is ours to destroy.
pub(crate) struct Instance {
    pub raw: ash::Instance,
    messenger: Option<(ash::ext::debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    log: Option<Log>,
    pub entry: ash::Entry,
}

impl Instance {
    /// A new instance if there is a log, and otherwise the process's own, which is made once and never destroyed.
    ///
    /// The loader unloads a driver with its last instance. NVIDIA's crashes if another thread loads it meanwhile, and
    /// does not load a thirtieth time.
    pub fn get(log: Option<Log>) -> Result<Arc<Self>> {
        static PLAIN: Mutex<Option<Arc<Instance>>> = Mutex::new(None);

        if log.is_some() {
            return Instance::new(log).map(Arc::new);
        }
        let mut plain = PLAIN.lock().unwrap_or_else(PoisonError::into_inner);
        let instance = plain.clone().map_or_else(|| Instance::new(None).map(Arc::new), Ok)?;
        Ok(plain.insert(instance).clone())
    }

    /// Opens the loader. With a log, the validation layers are on, synchronization included.
    fn new(log: Option<Log>) -> Result<Self> {
        const LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

        // SAFETY: the system's loader has no requirements on when it is opened.
        let entry = unsafe { ash::Entry::load() }.map_err(|error| Error::NoLoader(error.to_string()))?;
        let application = vk::ApplicationInfo::default().engine_name(c"hachure").api_version(NEWEST_VERSION);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);

        let mut extensions = Vec::new();
        // SAFETY: there are no arguments to get wrong.
        let offered = unsafe { entry.enumerate_instance_extension_properties(None) }.unwrap_or_default();
        // Drivers layered on Metal are hidden without this.
        if offers(&offered, ash::khr::portability_enumeration::NAME) {
            extensions.push(ash::khr::portability_enumeration::NAME.as_ptr());
            info = info.flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }

        let layers = [LAYER.as_ptr()];
        let checks = [vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION];
        let mut validation = vk::ValidationFeaturesEXT::default().enabled_validation_features(&checks);
        let mut messenger = log.as_ref().map(Log::messenger_info);
        if let Some(messenger) = &mut messenger {
            extensions.extend([ash::ext::debug_utils::NAME.as_ptr(), ash::ext::validation_features::NAME.as_ptr()]);
            info = info.enabled_layer_names(&layers).push_next(&mut validation).push_next(messenger);
        }

        // SAFETY: everything that `info` points to is alive.
        let raw = match unsafe { entry.create_instance(&info.enabled_extension_names(&extensions), None) } {
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => {
                return Err(Error::Unsupported("the Vulkan validation layers are not installed".into()));
            }
            result => result.during("vkCreateInstance")?,
        };
        let mut instance = Self { raw, messenger: None, log, entry };
        if let Some(log) = &instance.log {
            let utils = ash::ext::debug_utils::Instance::new(&instance.entry, &instance.raw);
            // SAFETY: the extension is enabled, and the log is dropped after the messenger.
            let messenger = unsafe { utils.create_debug_utils_messenger(&log.messenger_info(), None) };
            instance.messenger = Some((utils, messenger.during("vkCreateDebugUtilsMessengerEXT")?));
        }
        Ok(instance)
    }

    pub fn is_validated(&self) -> bool {
        self.log.is_some()
    }

    /// The Vulkan 1.1 devices, the most capable first; at least one.
    pub fn devices(&self) -> Result<Vec<(vk::PhysicalDevice, DeviceInfo)>> {
        // SAFETY: the instance is alive.
        let all = match unsafe { self.raw.enumerate_physical_devices() } {
            // How the loader reports drivers that are installed but find no hardware.
            Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
            result => result.during("vkEnumeratePhysicalDevices")?,
        };
        // SAFETY: the handles come from this instance.
        let describe = |device| (device, DeviceInfo::of(&unsafe { self.raw.get_physical_device_properties(device) }));
        let mut devices: Vec<_> = all.into_iter().map(describe).filter(|(_, info)| info.version >= (1, 1)).collect();
        devices.sort_by_key(|(_, info)| info.kind);
        if devices.is_empty() { Err(Error::NoDevice) } else { Ok(devices) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        // SAFETY: the devices that hold this instance are destroyed first.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}

pub(crate) fn offers(extensions: &[vk::ExtensionProperties], name: &CStr) -> bool {
    extensions.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name))
}
