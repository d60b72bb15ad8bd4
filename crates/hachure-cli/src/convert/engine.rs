//! The loops that take frames from a source through a converter to a sink.

use super::effects::{Change, Effects};
use crate::Context;
use crate::devices::{Device, VULKAN_START_SECONDS, may_move_to_gpu};
use crate::media::{Sink, Source, allocate};
use crate::report::Failure;
use hachure::pixel::{self, Bound, Conversion, Converter, List, Storage, VulkanConverter};
use hachure::vulkan::{self, Buffer, Frames, Memory, Ticket};
use std::time::Instant;

/// The bytes of an input and an output frame below which threads only help an effect.
const MIN_SHARED_BYTES: usize = 1 << 19;

/// What is to be done to each frame.
pub struct Job {
    pub conversion: Conversion,
    pub list: List,
    pub effects: Effects,
}

impl Job {
    /// Converts all frames.
    pub fn run(
        &mut self,
        device: Device,
        context: &Context,
        source: &mut Source,
        sink: &mut Sink,
    ) -> Result<(), Failure> {
        if device == Device::Vulkan {
            return OnVulkan::new(self)?.run(self, source, sink);
        }
        let mut on_cpu = OnCpu::new(self, context)?;
        // Without an effect, the bus takes about as long over a frame as the CPU does.
        let is_movable = device == Device::Auto && !self.effects.all.is_empty();
        let mut seconds = 0.0;
        while let Some(taken) = on_cpu.convert_frame(self, source, sink)? {
            let is_due = seconds < VULKAN_START_SECONDS && seconds + taken >= VULKAN_START_SECONDS;
            seconds += taken;
            if is_due
                && is_movable
                && source.has_more()
                && self.effects.all.iter().all(may_move_to_gpu)
                && let Ok(on_vulkan) = OnVulkan::new(self)
            {
                return on_vulkan.run(self, source, sink);
            }
        }
        Ok(())
    }

    pub fn on_cpu(&self, threads: usize) -> Result<Converter, pixel::Error> {
        Converter::with_effects(&self.list, &self.effects.all, threads)
    }

    fn on_vulkan(&self, device: &vulkan::Device) -> Result<VulkanConverter, vulkan::Error> {
        VulkanConverter::with_effects(device, &self.list, &self.effects.all, Storage::Packed, Storage::Packed)
    }
}

struct OnCpu {
    converter: Converter,
    input: Vec<u8>,
    output: Vec<u8>,
}

impl OnCpu {
    fn new(job @ Job { list, effects, .. }: &Job, context: &Context) -> Result<OnCpu, Failure> {
        let [input, output] =
            [list.input(), list.output()].map(|shape| allocate(shape.frame_bytes()).map_err(Failure::Message));
        let (input, output) = (input?, output?);
        let is_shared = !effects.all.is_empty() || input.len() + output.len() >= MIN_SHARED_BYTES;
        let converter = job.on_cpu(if is_shared { context.start_threads().get() } else { 1 })?;
        Ok(OnCpu { converter, input, output })
    }

    /// If there is another frame, gives the seconds that it took, without reading and writing.
    fn convert_frame(&mut self, job: &mut Job, source: &mut Source, sink: &mut Sink) -> Result<Option<f64>, Failure> {
        if !source.read(&mut self.input)? {
            return Ok(None);
        }
        job.effects.go_to(source.latest(), |name, change| match change {
            Change::Uniform(numbers) => Ok(self.converter.set_uniform(name, numbers)?),
            Change::Child(picture) => Ok(self.converter.set_child(name, picture)?),
        })?;
        let start = Instant::now();
        self.converter.convert_packed(&self.input, &mut self.output)?;
        let seconds = start.elapsed().as_secs_f64();
        sink.write(&self.output).map(|()| Some(seconds))
    }
}

/// A frame in flight.
struct Slot {
    input: Buffer,
    output: Buffer,
    ticket: Option<Ticket>,
}

/// Files are read into and written from the memory that the shader works on, while the device has the other slot.
struct OnVulkan {
    frames: Frames,
    converter: VulkanConverter,
    slots: [Slot; 2],
    /// Resizing or a quarter turn reads each word many times, which should not all cross the bus.
    nearby: Option<Buffer>,
    input_bytes: usize,
    output_bytes: usize,
}

impl OnVulkan {
    fn new(job @ Job { conversion, list, .. }: &Job) -> Result<OnVulkan, vulkan::Error> {
        let device = vulkan::Device::open(0)?;
        let converter = job.on_vulkan(&device)?;
        let (input_bytes, output_bytes) = (list.input().frame_bytes(), list.output().frame_bytes());
        let buffer = |bytes: usize, memory| Buffer::new(&device, bytes.next_multiple_of(4) as u64, memory);
        let slot = || -> Result<Slot, vulkan::Error> {
            let (input, output) = (buffer(input_bytes, Memory::Upload)?, buffer(output_bytes, Memory::Readback)?);
            Ok(Slot { input, output, ticket: None })
        };
        let is_straight =
            conversion.view().is_ok_and(|view| Some(view.size()) == conversion.picture && !view.turn.swaps_axes());
        let nearby = (!is_straight).then(|| buffer(input_bytes, Memory::Device)).transpose()?;
        let (slots, frames) = ([slot()?, slot()?], Frames::new(&device, 2)?);
        Ok(OnVulkan { frames, converter, slots, nearby, input_bytes, output_bytes })
    }

    /// Converts the remaining frames.
    fn run(mut self, job: &mut Job, source: &mut Source, sink: &mut Sink) -> Result<(), Failure> {
        let OnVulkan { frames, converter, slots, nearby, input_bytes, output_bytes } = &mut self;
        loop {
            let [Slot { input, output, ticket }, earlier] = slots;
            let mut has_more = source.read(&mut input.mapped()?[..*input_bytes]);
            if let Ok(true) = has_more {
                let moved = job.effects.go_to(source.latest(), |name, change| match change {
                    Change::Uniform(numbers) => Ok(converter.set_uniform(name, numbers)?),
                    Change::Child(picture) => Ok(converter.set_child(name, picture)?),
                });
                has_more = moved.map(|()| true);
            }
            if let Ok(true) = has_more {
                *ticket = Some(frames.submit(|frame| {
                    nearby.as_ref().map_or(Ok(()), |nearby| frame.copy(input, nearby))?;
                    converter.record(frame, Bound::Buffer(nearby.as_ref().unwrap_or(input)), Bound::Buffer(output))
                })?);
            }
            if let Some(ticket) = earlier.ticket.take() {
                frames.wait(ticket)?;
                sink.write(&earlier.output.mapped()?[..*output_bytes])?;
            }
            if !has_more? {
                return Ok(());
            }
            slots.reverse();
        }
    }
}
