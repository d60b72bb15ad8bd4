//! The optional features that modules may need, and the SPIR-V capabilities that ask for them.

use ash::vk;

/// The feature structures of Vulkan 1.0 to 1.3.
#[derive(Default)]
pub(crate) struct Chain {
    pub v10: vk::PhysicalDeviceFeatures,
    pub v11: vk::PhysicalDeviceVulkan11Features<'static>,
    pub v12: vk::PhysicalDeviceVulkan12Features<'static>,
    pub v13: vk::PhysicalDeviceVulkan13Features<'static>,
}

macro_rules! features {
    ($($bit:literal $flag:ident $name:literal $version:ident.$field:ident $([$capability:pat])?)*) => {
        bitflags::bitflags! {
            /// Optional features that are enabled on a device.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
            pub struct Features: u32 {
                $(#[doc = concat!("`", $name, "`.")] const $flag = 1 << $bit;)*
            }
        }

        impl Features {
            /// The feature that a SPIR-V capability needs, with its name in the specification.
            pub(crate) fn for_capability(capability: u32) -> Option<(Self, &'static str)> {
                match capability {
                    $($($capability => Some((Self::$flag, $name)),)?)*
                    _ => None,
                }
            }

            pub(crate) fn of(chain: &Chain) -> Self {
                let mut features = Self::empty();
                $(features.set(Self::$flag, chain.$version.$field == vk::TRUE);)*
                features
            }

            pub(crate) fn to_chain(self) -> Chain {
                let mut chain = Chain::default();
                $(chain.$version.$field = self.contains(Self::$flag).into();)*
                chain
            }
        }
    };
}

features! {
    0 TIMELINE_SEMAPHORES "timelineSemaphore" v12.timeline_semaphore
    1 ROBUST_BUFFERS "robustBufferAccess" v10.robust_buffer_access
    2 FRAGMENT_STORES "fragmentStoresAndAtomics" v10.fragment_stores_and_atomics
    3 EXTENDED_FORMATS "shaderStorageImageExtendedFormats" v10.shader_storage_image_extended_formats
    4 FLOAT16 "shaderFloat16" v12.shader_float16 [9]
    5 FLOAT64 "shaderFloat64" v10.shader_float64 [10]
    6 INT8 "shaderInt8" v12.shader_int8 [39]
    7 INT16 "shaderInt16" v10.shader_int16 [22]
    8 INT64 "shaderInt64" v10.shader_int64 [11]
    9 STORAGE8 "storageBuffer8BitAccess" v12.storage_buffer8_bit_access [4448]
    10 STORAGE16 "storageBuffer16BitAccess" v11.storage_buffer16_bit_access [4433]
    11 GATHER_EXTENDED "shaderImageGatherExtended" v10.shader_image_gather_extended [25]
    12 READ_WITHOUT_FORMAT "shaderStorageImageReadWithoutFormat" v10.shader_storage_image_read_without_format [55]
    13 WRITE_WITHOUT_FORMAT "shaderStorageImageWriteWithoutFormat" v10.shader_storage_image_write_without_format [56]
    14 INTEGER_DOTS "shaderIntegerDotProduct" v13.shader_integer_dot_product [6016..=6019]
}
