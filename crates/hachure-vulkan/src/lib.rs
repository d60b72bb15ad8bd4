//! Internal to hachure, with no stable API: runs compute and fragment modules on a Vulkan 1.1 device.
//!
//! It takes SPIR-V words and plain descriptions, and knows no IR. The loader is opened at run time.
//!
//! ```no_run
//! # use hachure_vulkan::*;
//! # fn run(spirv: &[u32]) -> Result<()> {
//! let device = Device::open(&Options::default())?;
//! let pipeline = Pipeline::compute(&device, spirv, &[(0, Kind::StorageBuffer)])?;
//! let mut buffer = Buffer::new(&device, 1024, Memory::Readback)?;
//! let mut frames = Frames::new(&device, 2)?;
//!
//! let ticket = frames.submit(|frame| frame.dispatch(&pipeline, &[Resource::Buffer(buffer.all())], &[], [4, 1, 1]))?;
//! frames.wait(ticket)?;
//! println!("{:?}", buffer.mapped()?);
//! # Ok(()) }
//! ```
//!
//! # Lifetimes and ordering
//!
//! Every object keeps its device alive, and a frame keeps what it uses alive until it is known to be done, so they may
//! be dropped in any order. Each command waits for all earlier work on the queue, and later work and the host see its
//! results; nobody writes a barrier by hand.
//!
//! # What is trusted
//!
//! Sizes, usages, formats, features and limits are checked. The module is not: it must be valid for Vulkan, declare the
//! bindings that the pipeline describes, and stay inside its buffers unless [`Options::robust`] is set.

#![allow(unsafe_code)]

mod buffer;
mod device;
mod error;
mod features;
mod frame;
mod frames;
mod image;
mod instance;
mod module;
mod pipeline;
mod pool;
mod scratch;

pub use ash::{self, vk};

pub use buffer::{Buffer, Memory, Slice};
pub use device::{Device, Handles, Options};
pub use error::{Error, Result};
pub use features::Features;
pub use frame::{Frame, Resource};
pub use frames::{Frames, Semaphores, Ticket};
pub use image::{Image, ImageDesc};
pub use instance::{DeviceInfo, DeviceKind, Log, devices};
pub use pipeline::{Kind, PUSH_CONSTANT_BYTES, Pipeline};
