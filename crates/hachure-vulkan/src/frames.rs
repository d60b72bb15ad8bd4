//! A ring of frames in flight.

use std::time::Duration;

use ash::vk::{self, PipelineStageFlags as Stages};

use crate::device::Device;
use crate::error::{During, Error, Result, ensure};
use crate::features::Features;
use crate::frame::Frame;
use crate::scratch::Scratch;

/// Names a submitted frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(u64);

/// The caller's semaphores, each with its value. That is 0 for a binary semaphore.
#[derive(Clone, Copy, Debug, Default)]
pub struct Semaphores<'a> {
    /// The frame starts once these are reached.
    pub wait: &'a [(vk::Semaphore, u64)],
    /// These are signalled once it is done.
    pub signal: &'a [(vk::Semaphore, u64)],
}

/// Records frames and keeps a fixed number of them in flight. Dropping it waits for them.
pub struct Frames {
    device: Device,
    pool: vk::CommandPool,
    /// Two for each slot; null if the queue cannot tell the time.
    timestamps: vk::QueryPool,
    slots: Vec<Slot>,
    /// How many frames were recorded. Frame `n` uses slot `n % slots.len()`.
    recorded: u64,
    /// The arrays of a submission: the waits, then the signals.
    semaphores: Vec<vk::Semaphore>,
    values: Vec<u64>,
    stages: Vec<Stages>,
}

struct Slot {
    scratch: Scratch,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    /// The last frame that was submitted from here, until the slot is taken again.
    ticket: Option<Ticket>,
    in_flight: bool,
}

impl Frames {
    /// Makes a ring in which up to `count` frames are in flight.
    pub fn new(device: &Device, count: u32) -> Result<Self> {
        ensure!((1..=1024).contains(&count), Invalid, "the frames in flight must number 1 to 1024, not {count}");
        let mut frames = Self {
            device: device.clone(),
            pool: vk::CommandPool::null(),
            timestamps: vk::QueryPool::null(),
            slots: Vec::new(),
            recorded: 0,
            semaphores: Vec::new(),
            values: Vec::new(),
            stages: Vec::new(),
        };
        let gpu = device.raw();
        // SAFETY: the family is the queue's, and no count is zero.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.handles().queue_family);
            let info = info.flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            frames.pool = gpu.create_command_pool(&info, None).during("vkCreateCommandPool")?;
            if device.family().timestamp_valid_bits > 0 {
                let info =
                    vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2 * count);
                frames.timestamps = gpu.create_query_pool(&info, None).during("vkCreateQueryPool")?;
            }
            let info = vk::CommandBufferAllocateInfo::default().command_pool(frames.pool).command_buffer_count(count);
            for commands in gpu.allocate_command_buffers(&info).during("vkAllocateCommandBuffers")? {
                let fence = gpu.create_fence(&Default::default(), None).during("vkCreateFence")?;
                frames.slots.push(Slot {
                    scratch: Scratch::new(device),
                    commands,
                    fence,
                    ticket: None,
                    in_flight: false,
                });
            }
        }
        Ok(frames)
    }

    /// Records a frame and submits it. If the ring is full, this first waits for the oldest frame.
    ///
    /// If `record` fails, nothing is submitted.
    pub fn submit(&mut self, record: impl FnOnce(&mut Frame) -> Result<()>) -> Result<Ticket> {
        self.submit_any(record)
    }

    /// Like [`submit`](Self::submit), for a caller with errors of its own.
    pub fn submit_any<E: From<Error>>(
        &mut self,
        record: impl FnOnce(&mut Frame) -> Result<(), E>,
    ) -> Result<Ticket, E> {
        // SAFETY: there are no semaphores.
        unsafe { self.submit_with(Semaphores::default(), record) }
    }

    /// Like [`submit`](Self::submit), ordered against the caller's work by semaphores.
    ///
    /// # Safety
    ///
    /// The semaphores must be this device's, outlive the frame and be used by the rules of `vkQueueSubmit`.
    pub unsafe fn submit_with<E: From<Error>>(
        &mut self,
        semaphores: Semaphores,
        record: impl FnOnce(&mut Frame) -> Result<(), E>,
    ) -> Result<Ticket, E> {
        let index = self.take_slot()?;
        let (gpu, slot, first_query) = (self.device.raw(), &mut self.slots[index], 2 * index as u32);
        let (commands, timed) = (slot.commands, self.timestamps != vk::QueryPool::null());
        // SAFETY: the slot is idle, so its command buffer and queries are free.
        let recorded = unsafe {
            let info = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            gpu.reset_command_buffer(commands, Default::default()).during("vkResetCommandBuffer")?;
            gpu.begin_command_buffer(commands, &info).during("vkBeginCommandBuffer")?;
            if timed {
                gpu.cmd_reset_query_pool(commands, self.timestamps, first_query, 2);
                gpu.cmd_write_timestamp(commands, Stages::BOTTOM_OF_PIPE, self.timestamps, first_query);
            }
            let mut frame = Frame { commands, scratch: &mut slot.scratch };
            record(&mut frame).and_then(|()| {
                if timed {
                    gpu.cmd_write_timestamp(commands, Stages::BOTTOM_OF_PIPE, self.timestamps, first_query + 1);
                }
                publish(&mut frame);
                Ok(gpu.end_command_buffer(commands).during("vkEndCommandBuffer")?)
            })
        };
        // SAFETY: the caller's promise.
        if let Err(error) = recorded.and_then(|()| Ok(unsafe { self.enqueue(index, semaphores) }?)) {
            // SAFETY: the device never saw the frame.
            unsafe { self.slots[index].scratch.release() }?;
            return Err(error);
        }
        let ticket = Ticket(self.recorded);
        (self.slots[index].ticket, self.slots[index].in_flight) = (Some(ticket), true);
        self.recorded += 1;
        Ok(ticket)
    }

    /// Records a frame into the caller's command buffer, and submits nothing. The bound pipeline, descriptor sets, push
    /// constants, viewport and scissor are changed.
    ///
    /// # Safety
    ///
    /// `commands` must be a primary command buffer of the queue's family that is recording, outside a render pass. It must
    /// be done running by the time that `count` more frames are recorded or the ring is dropped. Frames that share an
    /// image must run in the order of their recording. After an error it must not be submitted.
    pub unsafe fn record_into<E: From<Error>>(
        &mut self,
        commands: vk::CommandBuffer,
        record: impl FnOnce(&mut Frame) -> Result<(), E>,
    ) -> Result<(), E> {
        let index = self.take_slot()?;
        let mut frame = Frame { commands, scratch: &mut self.slots[index].scratch };
        record(&mut frame)?;
        publish(&mut frame);
        commit(&self.slots[index].scratch, |_| Ok(()))?;
        self.recorded += 1;
        Ok(())
    }

    /// Lets go of what the frames in the caller's command buffers use.
    ///
    /// # Safety
    ///
    /// They must all be done running.
    pub unsafe fn assume_done(&mut self) -> Result<()> {
        self.slots.iter_mut().filter(|slot| !slot.in_flight).try_for_each(Slot::retire)
    }

    /// Waits until a frame and all that were submitted before it are done, and lets go of what they used.
    pub fn wait(&mut self, ticket: Ticket) -> Result<()> {
        self.slots.iter_mut().filter(|slot| slot.in_flight && slot.ticket <= Some(ticket)).try_for_each(Slot::retire)
    }

    /// Waits until every submitted frame is done.
    pub fn wait_all(&mut self) -> Result<()> {
        self.wait(Ticket(u64::MAX))
    }

    /// Waits for a frame, and returns the time that the device spent on it, by its timestamps.
    ///
    /// That is `None` once the ring has moved past the frame, or if the queue cannot tell the time.
    pub fn elapsed(&mut self, ticket: Ticket) -> Result<Option<Duration>> {
        self.wait(ticket)?;
        let index = self.slots.iter().position(|slot| slot.ticket == Some(ticket));
        let Some(index) = index.filter(|_| self.timestamps != vk::QueryPool::null()) else { return Ok(None) };
        let (mut ticks, flags) = ([0u64; 2], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
        // SAFETY: the frame wrote both queries.
        unsafe { self.device.raw().get_query_pool_results(self.timestamps, 2 * index as u32, &mut ticks, flags) }
            .during("vkGetQueryPoolResults")?;
        let ticks = ticks[1].wrapping_sub(ticks[0]) & (u64::MAX >> (64 - self.device.family().timestamp_valid_bits));
        Ok(Some(Duration::from_nanos((ticks as f64 * f64::from(self.device.limits().timestamp_period)) as u64)))
    }

    fn take_slot(&mut self) -> Result<usize> {
        let index = (self.recorded % self.slots.len() as u64) as usize;
        self.slots[index].retire()?;
        self.slots[index].ticket = None;
        Ok(index)
    }

    unsafe fn enqueue(&mut self, index: usize, Semaphores { wait, signal }: Semaphores) -> Result<()> {
        self.semaphores.clear();
        self.values.clear();
        for &(semaphore, value) in wait.iter().chain(signal) {
            self.semaphores.push(semaphore);
            self.values.push(value);
        }
        self.stages.resize(wait.len(), Stages::ALL_COMMANDS);
        let has_timelines = self.device.handles().features.contains(Features::TIMELINE_SEMAPHORES);
        let allowed = has_timelines || self.values.iter().all(|&value| value == 0);
        ensure!(allowed, Unsupported, "a semaphore has a value, but timelineSemaphore is not enabled");

        let (gpu, slot) = (self.device.raw(), &self.slots[index]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&self.values[..wait.len()])
            .signal_semaphore_values(&self.values[wait.len()..]);
        let mut info = vk::SubmitInfo::default()
            .wait_semaphores(&self.semaphores[..wait.len()])
            .wait_dst_stage_mask(&self.stages)
            .command_buffers(std::slice::from_ref(&slot.commands))
            .signal_semaphores(&self.semaphores[wait.len()..]);
        if has_timelines {
            info = info.push_next(&mut values);
        }
        // SAFETY: the slot is idle and its commands are ended; the semaphores are the caller's promise.
        unsafe {
            gpu.reset_fences(&[slot.fence]).during("vkResetFences")?;
            commit(&slot.scratch, |queue| gpu.queue_submit(queue, &[info], slot.fence).during("vkQueueSubmit"))
        }
    }
}

/// Gives a frame its place in the order of the queue. Layouts change only here, so a frame that fails leaves no trace.
fn commit(scratch: &Scratch, submit: impl FnOnce(vk::Queue) -> Result<()>) -> Result<()> {
    scratch.device.with_queue(|queue| {
        let is_current = scratch.images.iter().all(|used| used.image.layout() == used.first);
        ensure!(is_current, Invalid, "another frame changed an image's layout while this one was being recorded");
        submit(queue)?;
        scratch.images.iter().for_each(|used| used.image.set_layout(used.last));
        Ok(())
    })
}

/// Ends a frame: whatever comes next, on the device or the host, sees its results.
fn publish(frame: &mut Frame) {
    frame.barrier(Stages::ALL_COMMANDS | Stages::HOST, vk::AccessFlags::HOST_READ, &[]);
}

impl Slot {
    fn retire(&mut self) -> Result<()> {
        // SAFETY: the fence was submitted with the frame. The caller of `record_into` vouches for frames without one.
        unsafe {
            if self.in_flight {
                self.scratch.device.raw().wait_for_fences(&[self.fence], true, u64::MAX).during("vkWaitForFences")?;
                self.in_flight = false;
            }
            self.scratch.release()
        }
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // A wait fails only if the device is lost or out of memory, and then there is nothing left to wait for.
        let _ = self.wait_all();
        let gpu = self.device.raw();
        // SAFETY: no frame is in flight, and null handles are ignored.
        unsafe {
            self.slots.iter().for_each(|slot| gpu.destroy_fence(slot.fence, None));
            gpu.destroy_query_pool(self.timestamps, None);
            gpu.destroy_command_pool(self.pool, None);
        }
    }
}
