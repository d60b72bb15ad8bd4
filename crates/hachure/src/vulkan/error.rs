//! Why Vulkan could not do a job.

use std::fmt;

use hachure_vulkan as runtime;

/// Why Vulkan could not do a job. It displays as one line for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub(crate) runtime::Error);

/// What a program can do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no loader, no device or no queue that computes. The CPU can do the job.
    Unavailable,
    /// The device lacks a feature, a format or a size. The CPU can do the job.
    Unsupported,
    /// The host or the device is out of memory.
    OutOfMemory,
    /// The device was lost. Drop everything that was made on it, and open it again.
    DeviceLost,
    /// The arguments do not fit together.
    InvalidArgument,
    /// The driver failed in another way.
    Other,
}

impl Error {
    /// What sort of failure it is.
    pub fn kind(&self) -> ErrorKind {
        use runtime::Error::*;
        match self.0 {
            NoLoader(_) | NoDevice | NoComputeQueue => ErrorKind::Unavailable,
            Unsupported(_) => ErrorKind::Unsupported,
            OutOfMemory => ErrorKind::OutOfMemory,
            DeviceLost => ErrorKind::DeviceLost,
            Invalid(_) => ErrorKind::InvalidArgument,
            Call(..) => ErrorKind::Other,
        }
    }
}

#[doc(hidden)]
impl From<runtime::Error> for Error {
    fn from(error: runtime::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}
