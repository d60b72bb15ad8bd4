//! What can go wrong, in words that a user can act on.

use std::fmt;

use ash::vk;

/// The result of anything that touches Vulkan.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why Vulkan could not do a job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The loader library could not be opened, for the reason given.
    NoLoader(String),
    /// The loader found no driver for Vulkan 1.1.
    NoDevice,
    /// The device or queue runs no compute shaders.
    NoComputeQueue,
    /// The host or the device is out of memory.
    OutOfMemory,
    /// The device was lost, and everything made on it is useless.
    DeviceLost,
    /// The job needs a feature, a format or a size that the device lacks.
    Unsupported(String),
    /// The arguments do not fit together.
    Invalid(String),
    /// The named call failed in another way.
    Call(&'static str, vk::Result),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoLoader(why) => write!(f, "cannot open the Vulkan loader: {why}"),
            Self::NoDevice => f.write_str("no Vulkan 1.1 device was found; is a driver installed?"),
            Self::NoComputeQueue => f.write_str("the Vulkan device offers no queue that runs compute shaders"),
            Self::OutOfMemory => f.write_str("Vulkan is out of memory"),
            Self::DeviceLost => f.write_str("the Vulkan device was lost; a shader may have run for too long"),
            Self::Unsupported(why) | Self::Invalid(why) => f.write_str(why),
            Self::Call(call, result) => write!(f, "{call} failed with VK_{result:?}"),
        }
    }
}

impl std::error::Error for Error {}

/// Names the call that a Vulkan result came from.
pub(crate) trait During<T> {
    fn during(self, call: &'static str) -> Result<T>;
}

impl<T> During<T> for Result<T, vk::Result> {
    fn during(self, call: &'static str) -> Result<T> {
        self.map_err(|result| match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Error::OutOfMemory,
            vk::Result::ERROR_DEVICE_LOST => Error::DeviceLost,
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Error::NoDevice,
            _ => Error::Call(call, result),
        })
    }
}

/// Returns the given kind of error, with a formatted message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::$kind(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_say_what_happened() {
        let message = |result| Err::<(), _>(result).during("vkQueueSubmit").unwrap_err().to_string();
        assert!(message(vk::Result::ERROR_DEVICE_LOST).contains("was lost"));
        assert!(message(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY).contains("out of memory"));
        assert_eq!(message(vk::Result::ERROR_UNKNOWN), "vkQueueSubmit failed with VK_ERROR_UNKNOWN");
    }
}
