//! The loops that take frames from a source through a converter to a sink.

use super::sink::Sink;
use super::source::Source;
use crate::report::Failure;
use hachure::pixel::{self, Bound, Conversion, Converter, List, Storage, VulkanConverter};
use hachure::render::Effect;
use hachure::vulkan::{self, Buffer, Device, Frames, Memory, Ticket};

/// What is to be done to each frame.
pub struct Job {
    pub conversion: Conversion,
    pub list: List,
    pub effect: Option<Effect>,
}

impl Job {
    pub fn on_cpu(&self, threads: usize) -> Result<Converter, pixel::Error> {
        match &self.effect {
            Some(effect) => Converter::with_effect(&self.list, effect, threads),
            None => Converter::with_threads(&self.list, threads),
        }
    }

    fn on_vulkan(&self, device: &Device) -> Result<VulkanConverter, vulkan::Error> {
        match &self.effect {
            Some(effect) => VulkanConverter::with_effect(device, &self.list, effect, Storage::Packed, Storage::Packed),
            None => VulkanConverter::new(device, &self.list, Storage::Packed, Storage::Packed),
        }
    }
}

/// Zeroed memory, which costs nothing until it is used.
pub fn allocate(bytes: usize) -> Result<Vec<u8>, String> {
    Vec::<u8>::new()
        .try_reserve_exact(bytes)
        .map_err(|_| format!("there is no memory for a frame of {bytes} bytes"))?;
    Ok(vec![0; bytes])
}

pub fn on_cpu(
    job @ Job { list, .. }: &Job,
    threads: usize,
    source: &mut Source,
    sink: &mut Sink,
) -> Result<(), Failure> {
    let [input, output] =
        [list.input(), list.output()].map(|shape| allocate(shape.frame_bytes()).map_err(Failure::Message));
    let (mut input, mut output, mut converter) = (input?, output?, job.on_cpu(threads)?);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build();
    let pool = pool.map_err(|error| Failure::Message(format!("cannot start threads: {error}")))?;
    while source.read(&mut input)? {
        pool.install(|| converter.convert_packed(&input, &mut output))?;
        sink.write(&output)?;
    }
    Ok(())
}

fn on_device<T>(result: Result<T, vulkan::Error>) -> Result<T, Failure> {
    result.map_err(|error| Failure::Message(error.to_string()))
}

/// A frame in flight.
struct Slot {
    input: Buffer,
    output: Buffer,
    ticket: Option<Ticket>,
}

/// Files are read into and written from the memory that the shader works on, while the device has the other slot.
pub fn on_vulkan(
    job @ Job { conversion, list, .. }: &Job,
    source: &mut Source,
    sink: &mut Sink,
) -> Result<(), Failure> {
    let device = on_device(Device::open(0))?;
    let converter = on_device(job.on_vulkan(&device))?;
    let (input_bytes, output_bytes) = (list.input().frame_bytes(), list.output().frame_bytes());
    let buffer = |bytes: usize, memory| on_device(Buffer::new(&device, bytes.next_multiple_of(4) as u64, memory));
    let slot = || -> Result<Slot, Failure> {
        Ok(Slot {
            input: buffer(input_bytes, Memory::Upload)?,
            output: buffer(output_bytes, Memory::Readback)?,
            ticket: None,
        })
    };
    // Resizing reads each sample many times, which should not all cross the bus.
    let is_resized = conversion.input.size != conversion.output.size;
    let nearby = is_resized.then(|| buffer(input_bytes, Memory::Device)).transpose()?;
    let (mut slots, mut frames) = ([slot()?, slot()?], on_device(Frames::new(&device, 2))?);
    loop {
        let [Slot { input, output, ticket }, earlier] = &mut slots;
        let has_more = source.read(&mut on_device(input.mapped())?[..input_bytes]);
        if let Ok(true) = has_more {
            *ticket = Some(on_device(frames.submit(|frame| {
                nearby.as_ref().map_or(Ok(()), |nearby| frame.copy(input, nearby))?;
                converter.record(frame, Bound::Buffer(nearby.as_ref().unwrap_or(input)), Bound::Buffer(output))
            }))?);
        }
        if let Some(ticket) = earlier.ticket.take() {
            on_device(frames.wait(ticket))?;
            sink.write(&on_device(earlier.output.mapped())?[..output_bytes])?;
        }
        if !has_more? {
            return Ok(());
        }
        slots.reverse();
    }
}
