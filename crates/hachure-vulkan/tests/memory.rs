//! Memory and limits that lavapipe lacks, on a device whose functions the test stands in for.
//!
//! That device offers cached memory only where it is not coherent, and has buffers of at most 4096 bytes.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::mem::transmute;
use std::sync::{Mutex, OnceLock};

use hachure_testkit::vulkan::Vulkan;
use hachure_vulkan::vk::MemoryPropertyFlags as Property;
use hachure_vulkan::*;

const GREATEST_BUFFER: u64 = 4096;

static REAL: OnceLock<(vk::PFN_vkGetInstanceProcAddr, ash::Instance)> = OnceLock::new();
static CALLS: Mutex<Vec<&str>> = Mutex::new(Vec::new());

fn real() -> &'static ash::Instance {
    &REAL.get().unwrap().1
}

/// Both types of memory are the driver's first, under other properties.
unsafe extern "system" fn memory_properties(
    physical: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties,
) {
    // SAFETY: the caller passes what Vulkan asks for.
    let (mut memory, out) = unsafe { (real().get_physical_device_memory_properties(physical), &mut *out) };
    memory.memory_type_count = 2;
    memory.memory_types[0].property_flags = Property::DEVICE_LOCAL | Property::HOST_VISIBLE | Property::HOST_COHERENT;
    memory.memory_types[1] = memory.memory_types[0].property_flags(Property::HOST_VISIBLE | Property::HOST_CACHED);
    *out = memory;
}

unsafe extern "system" fn properties(physical: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2) {
    // SAFETY: the caller passes what Vulkan asks for, and each structure of a chain begins with its type.
    unsafe {
        real().get_physical_device_properties2(physical, &mut *out);
        let mut next = (*out).p_next.cast::<vk::BaseOutStructure>();
        while !next.is_null() {
            if (*next).s_type == vk::StructureType::PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES {
                (*next.cast::<vk::PhysicalDeviceMaintenance4Properties>()).max_buffer_size = GREATEST_BUFFER;
            }
            next = (*next).p_next;
        }
    }
}

unsafe extern "system" fn requirements(device: vk::Device, buffer: vk::Buffer, out: *mut vk::MemoryRequirements) {
    // SAFETY: the caller passes what Vulkan asks for.
    unsafe {
        *out = ash::Device::load(real().fp_v1_0(), device).get_buffer_memory_requirements(buffer).memory_type_bits(3)
    }
}

unsafe extern "system" fn allocate(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    callbacks: *const vk::AllocationCallbacks,
    out: *mut vk::DeviceMemory,
) -> vk::Result {
    // SAFETY: the caller passes what Vulkan asks for.
    unsafe {
        CALLS.lock().unwrap().push(["allocate uncached", "allocate cached"][(*info).memory_type_index as usize]);
        let driver = ash::Device::load(real().fp_v1_0(), device);
        (driver.fp_v1_0().allocate_memory)(device, &(*info).memory_type_index(0), callbacks, out)
    }
}

extern "system" fn flush(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> vk::Result {
    CALLS.lock().unwrap().push("flush");
    vk::Result::SUCCESS
}

extern "system" fn invalidate(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> vk::Result {
    CALLS.lock().unwrap().push("invalidate");
    vk::Result::SUCCESS
}

unsafe fn stand_in(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller passes a string.
    let function = match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"vkGetDeviceProcAddr" => device_function as *const (),
        b"vkGetPhysicalDeviceMemoryProperties" => memory_properties as *const (),
        b"vkGetPhysicalDeviceProperties2" => properties as *const (),
        b"vkGetBufferMemoryRequirements" => requirements as *const (),
        b"vkAllocateMemory" => allocate as *const (),
        b"vkFlushMappedMemoryRanges" => flush as *const (),
        b"vkInvalidateMappedMemoryRanges" => invalidate as *const (),
        _ => return None,
    };
    // SAFETY: each has the signature of the function that it is named for.
    unsafe { transmute::<*const (), vk::PFN_vkVoidFunction>(function) }
}

unsafe extern "system" fn device_function(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller passes what Vulkan asks for.
    unsafe { stand_in(name).or_else(|| real().get_device_proc_addr(device, name)) }
}

unsafe extern "system" fn instance_function(instance: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller passes what Vulkan asks for.
    unsafe { stand_in(name).or_else(|| REAL.get().unwrap().0(instance, name)) }
}

fn calls() -> Vec<&'static str> {
    std::mem::take(&mut CALLS.lock().unwrap())
}

#[test]
fn buffers_keep_to_what_the_device_has() -> Result<()> {
    let vulkan = Vulkan::new();
    let handles @ Handles { get_instance_proc_addr, instance, .. } = *vulkan.device().handles();
    // SAFETY: the handles are those of a device that is dropped last.
    let device = unsafe {
        let functions = ash::Instance::load(&ash::StaticFn { get_instance_proc_addr }, instance);
        REAL.get_or_init(|| (get_instance_proc_addr, functions));
        Device::adopt(&Handles { get_instance_proc_addr: instance_function, ..handles })?
    };
    let refusal = Buffer::new(&device, GREATEST_BUFFER + 1, Memory::Device).err();
    assert_eq!(refusal, Some(Error::Unsupported("a buffer of 4097 bytes is past the device's limit of 4096".into())));

    let mut upload = Buffer::new(&device, GREATEST_BUFFER, Memory::Upload)?;
    let mut readback = Buffer::new(&device, GREATEST_BUFFER, Memory::Readback)?;
    upload.mapped()?.fill(7);
    assert_eq!(calls(), ["allocate uncached", "allocate cached"]);

    readback.mapped()?.fill(1);
    assert_eq!(calls(), ["invalidate"]);
    readback.mapped()?[5] = 2;
    assert_eq!(calls(), ["flush", "invalidate"]);
    let mut frames = Frames::new(&device, 1)?;
    let ticket = frames.submit(|frame| frame.copy(upload.slice(0, 4), readback.slice(0, 4)))?;
    assert_eq!(calls(), ["flush"]);
    frames.wait(ticket)?;
    assert_eq!(readback.mapped()?[..6], [7, 7, 7, 7, 1, 2]);
    assert_eq!(calls(), ["invalidate"]);
    Ok(())
}
