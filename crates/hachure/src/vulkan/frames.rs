//! Recording and submitting work.

use std::fmt;
use std::time::Duration;

use hachure_vulkan::{self as runtime, vk, vk::Handle};

use super::{Buffer, Device, Error, Image, Layout};

/// Names a submitted frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(runtime::Ticket);

/// A semaphore of the application's, with the value to wait for or to signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Semaphore {
    /// The `VkSemaphore`.
    pub handle: u64,
    /// A point on its timeline, or 0 for a binary semaphore.
    pub value: u64,
}

/// Records frames and keeps a fixed number of them in flight. Dropping it waits for them.
///
/// Once each place in the ring has been used, frames of the same shape allocate nothing.
pub struct Frames {
    pub(crate) ring: runtime::Frames,
    semaphores: Vec<(vk::Semaphore, u64)>,
}

/// A frame that is being recorded.
///
/// Each command waits for all earlier work on the queue, and both later work and the host see its results.
pub struct Frame<'a>(pub(crate) runtime::Frame<'a>);

impl Frames {
    /// Makes a ring in which up to `count` frames are in flight.
    pub fn new(device: &Device, count: u32) -> Result<Self, Error> {
        Ok(Self { ring: runtime::Frames::new(&device.0, count)?, semaphores: Vec::new() })
    }

    /// Records a frame and submits it. If the ring is full, this first waits for the oldest frame.
    ///
    /// If `record` fails, nothing is submitted.
    pub fn submit(&mut self, record: impl FnOnce(&mut Frame) -> Result<(), Error>) -> Result<Ticket, Error> {
        // SAFETY: there are no semaphores.
        unsafe { self.submit_with(&[], &[], record) }
    }

    /// Like [`submit`](Self::submit), but the frame starts once `wait` is reached, and then signals `signal`.
    ///
    /// # Safety
    ///
    /// The semaphores must be this device's, outlive the frame and be used by the rules of `vkQueueSubmit`.
    pub unsafe fn submit_with(
        &mut self,
        wait: &[Semaphore],
        signal: &[Semaphore],
        record: impl FnOnce(&mut Frame) -> Result<(), Error>,
    ) -> Result<Ticket, Error> {
        self.semaphores.clear();
        self.semaphores.extend(wait.iter().chain(signal).map(|it| (vk::Semaphore::from_raw(it.handle), it.value)));
        let (wait, signal) = self.semaphores.split_at(wait.len());
        let semaphores = runtime::Semaphores { wait, signal };
        // SAFETY: the caller's promise.
        unsafe { self.ring.submit_with(semaphores, |frame| record(&mut Frame(frame.reborrow()))) }.map(Ticket)
    }

    /// Records a frame into the application's `VkCommandBuffer`, and submits nothing.
    ///
    /// The bound pipelines, descriptor sets, push constants, viewport and scissor are changed.
    ///
    /// # Safety
    ///
    /// It must be a primary command buffer of the queue's family that is recording, outside a render pass. It must be
    /// done running by the time that the ring comes round again, `count` frames later, or is dropped. Frames that share
    /// an image must run in the order of their recording. After an error it must not be submitted.
    pub unsafe fn record_into(
        &mut self,
        command_buffer: u64,
        record: impl FnOnce(&mut Frame) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { self.ring.record_into(Handle::from_raw(command_buffer), |frame| record(&mut Frame(frame.reborrow()))) }
    }

    /// Lets go of what the frames of [`record_into`](Self::record_into) use, so that their buffers can be mapped.
    ///
    /// # Safety
    ///
    /// The command buffers must all be done running.
    pub unsafe fn assume_done(&mut self) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        Ok(unsafe { self.ring.assume_done() }?)
    }

    /// Waits until a frame and all that were submitted before it are done.
    pub fn wait(&mut self, ticket: Ticket) -> Result<(), Error> {
        Ok(self.ring.wait(ticket.0)?)
    }

    /// Waits for a frame, and returns the time that the device spent on it, by its timestamps.
    ///
    /// That is `None` once the ring has moved past the frame, or if the queue cannot tell the time.
    pub fn elapsed(&mut self, ticket: Ticket) -> Result<Option<Duration>, Error> {
        Ok(self.ring.elapsed(ticket.0)?)
    }
}

impl Frame<'_> {
    /// Sets every bit of an image to zero.
    pub fn clear(&mut self, image: &Image) -> Result<(), Error> {
        Ok(self.0.clear(&image.0)?)
    }

    /// Fills an image from tightly packed rows at the start of a buffer.
    pub fn upload(&mut self, from: &Buffer, to: &Image) -> Result<(), Error> {
        Ok(self.0.upload(from.0.all(), &to.0)?)
    }

    /// Copies an image to tightly packed rows at the start of a buffer.
    pub fn download(&mut self, from: &Image, to: &Buffer) -> Result<(), Error> {
        Ok(self.0.download(&from.0, to.0.all())?)
    }

    /// Copies a buffer to another of its size.
    pub fn copy(&mut self, from: &Buffer, to: &Buffer) -> Result<(), Error> {
        Ok(self.0.copy(from.0.all(), to.0.all())?)
    }

    /// Puts an image in the layout that the application's own commands expect after this frame.
    pub fn transition(&mut self, image: &Image, layout: Layout) -> Result<(), Error> {
        Ok(self.0.transition(&image.0, vk::ImageLayout::from_raw(layout.0))?)
    }
}

impl fmt::Debug for Frames {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Frames").finish_non_exhaustive()
    }
}

impl fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Frame").finish_non_exhaustive()
    }
}
