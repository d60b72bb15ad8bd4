//! Work on a Vulkan device: one that hachure opens, or the application's own.
//!
//! A [`Device`] holds [`Image`]s and [`Buffer`]s, made here or adopted. [`Frames`] records work on them and submits it,
//! or puts it in the application's command buffer. Barriers and layout transitions are recorded for you.
//!
//! ```
//! use hachure::vulkan::{Buffer, Device, Format, Frames, Image, ImageUsage, Memory};
//!
//! let device = Device::open(0)?;
//! let image = Image::new(&device, Format::RGBA8, [2, 2], ImageUsage::TRANSFER)?;
//! let mut pixels = Buffer::new(&device, 16, Memory::Readback)?;
//! let mut frames = Frames::new(&device, 2)?;
//!
//! let ticket = frames.submit(|frame| {
//!     frame.clear(&image)?;
//!     frame.download(&image, &pixels)
//! })?;
//! frames.wait(ticket)?;
//! assert_eq!(pixels.mapped()?, [0; 16]);
//! # Ok::<(), hachure::vulkan::Error>(())
//! ```
//!
//! Handles and enumerants are plain integers, so any binding of any version will do; with `ash`, use `as_raw` and
//! `from_raw`. Vulkan 1.1 is enough, and the loader is opened only when a device is.
//!
//! Objects may be dropped in any order: each keeps its device alive, and a frame in flight keeps what it uses.

#![allow(unsafe_code)]

mod device;
mod error;
mod frames;
mod resource;

pub use device::{Device, DeviceInfo, DeviceKind, Features, GetInstanceProcAddr, Handles, devices};
pub use error::{Error, ErrorKind};
pub use frames::{Frame, Frames, Semaphore, Ticket};
pub use resource::{Buffer, BufferUsage, Format, Image, ImageUsage, Layout, Memory};
