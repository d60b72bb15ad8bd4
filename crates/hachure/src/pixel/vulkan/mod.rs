//! Conversion on a Vulkan device.

#[cfg(feature = "render")]
mod effects;

use super::{List, Lut, MAX_PLANES, Shader, Storage};
use crate::vulkan::{self, Buffer, Device, DeviceKind, Error, Image};
use crate::{Options, Target};
use hachure_ir::ImageFormat;
use hachure_pixel::shader::{Abilities, LUT_BINDING, OUTPUT_BINDING, Resource, Views};
use hachure_vulkan::Error::{Invalid, Unsupported};
use hachure_vulkan::{self as runtime, Kind, Pipeline, vk};
use std::fmt;

/// Mesa's software driver silently leaves a shader's loops after 65,535 rounds in all.
const MAX_SOFTWARE_SAMPLES: u64 = 40_000;

/// The planes of both frames, and as many for a lookup table and the effects.
const MAX_BINDINGS: usize = 4 * MAX_PLANES;

/// What holds a frame on the device.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Bound<'a> {
    /// A storage buffer, for [`Storage::Packed`] and [`Storage::Buffer`].
    Buffer(&'a Buffer),
    /// The same from an offset on, which the device's `minStorageBufferOffsetAlignment` must divide.
    BufferAt(&'a Buffer, u64),
    /// A storage image for each plane, for [`Storage::Images`]. It may be larger than the plane.
    Images(&'a [&'a Image]),
}

/// Converts frames on a Vulkan device, in one dispatch each unless effects need more.
///
/// ```
/// use hachure::pixel::{Bound, Conversion, Frame, Size, Storage, VulkanConverter};
/// use hachure::vulkan::{Buffer, Device, Frames, Memory};
///
/// let [from, to] = ["gray", "rgba"].map(|name| Frame::new(name.parse().unwrap(), Size::new(4, 1)));
/// let device = Device::open(0)?;
/// let converter = VulkanConverter::new(&device, &Conversion::new(from, to).list()?, Storage::Packed, Storage::Packed)?;
/// let (mut gray, mut rgba) = (Buffer::new(&device, 4, Memory::Upload)?, Buffer::new(&device, 16, Memory::Readback)?);
/// gray.mapped()?.fill(7);
///
/// let mut frames = Frames::new(&device, 2)?;
/// let ticket = frames.submit(|frame| converter.record(frame, Bound::Buffer(&gray), Bound::Buffer(&rgba)))?;
/// frames.wait(ticket)?;
/// assert_eq!(rgba.mapped()?[..4], [7, 7, 7, 255]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct VulkanConverter {
    /// Each but the last writes the floats that the next reads.
    passes: Vec<Pass>,
    #[cfg(feature = "render")]
    effects: Vec<crate::render::Effect>,
    #[cfg(feature = "render")]
    device: runtime::Device,
}

/// One dispatch.
struct Pass {
    pipeline: Pipeline,
    resources: Vec<(u32, Resource)>,
    groups: [u32; 3],
    table: Option<Buffer>,
    /// What it writes, unless that is the caller's frame.
    floats: Option<Buffer>,
    /// For each of its effects, the number of that, and its pictures on the device.
    #[cfg(feature = "render")]
    effects: Vec<(usize, Vec<runtime::Image>)>,
    /// The effect that is drawn from what it writes, unless that is `floats` or the caller's frame.
    #[cfg(feature = "render")]
    drawing: Option<effects::Drawing>,
}

fn vulkan_format(format: ImageFormat) -> vk::Format {
    match format {
        ImageFormat::R8 => vk::Format::R8_UNORM,
        ImageFormat::Rg8 => vk::Format::R8G8_UNORM,
        ImageFormat::Rgba8 => vk::Format::R8G8B8A8_UNORM,
        ImageFormat::R16 => vk::Format::R16_UNORM,
        ImageFormat::Rg16 => vk::Format::R16G16_UNORM,
        ImageFormat::Rgba16 => vk::Format::R16G16B16A16_UNORM,
        ImageFormat::R16f => vk::Format::R16_SFLOAT,
        ImageFormat::Rg16f => vk::Format::R16G16_SFLOAT,
        ImageFormat::Rgba16f => vk::Format::R16G16B16A16_SFLOAT,
        ImageFormat::R32ui => vk::Format::R32_UINT,
        ImageFormat::Rg32ui => vk::Format::R32G32_UINT,
        ImageFormat::Rgba32ui => vk::Format::R32G32B32A32_UINT,
        ImageFormat::R32f => vk::Format::R32_SFLOAT,
        ImageFormat::Rg32f => vk::Format::R32G32_SFLOAT,
        _ => vk::Format::R32G32B32A32_SFLOAT,
    }
}

/// Puts a table's entries in the device's own memory.
fn upload(device: &Device, entries: &[[f32; 4]]) -> Result<Buffer, Error> {
    let bytes = size_of_val(entries) as u64;
    let (mut staged, table) =
        (Buffer::new(device, bytes, vulkan::Memory::Upload)?, Buffer::new(device, bytes, vulkan::Memory::Device)?);
    staged.mapped()?[..size_of_val(entries)].copy_from_slice(bytemuck::cast_slice(entries));
    let mut frames = vulkan::Frames::new(device, 1)?;
    let ticket = frames.submit(|frame| frame.copy(&staged, &table))?;
    frames.wait(ticket).map(|()| table)
}

impl Pass {
    /// `more` are the bindings of its effects.
    fn new(
        device: &Device,
        mut shader: Shader,
        lut: Option<&Lut>,
        more: impl Iterator<Item = (u32, Kind)>,
    ) -> Result<Pass, Error> {
        if shader.interface.samples > MAX_SOFTWARE_SAMPLES && device.info().kind == DeviceKind::Software {
            return Err(
                Unsupported("each pixel depends on too many others for a software driver; use the CPU".into()).into()
            );
        }
        let kind = |&(binding, resource): &(u32, Resource)| match resource {
            Resource::Buffer { .. } => (binding, Kind::StorageBuffer),
            Resource::Image { .. } => (binding, Kind::StorageImage),
        };
        let entries = shader.interface.table.take().or_else(|| Some(lut?.entries().collect()));
        let table = entries.as_ref().map(|_| (LUT_BINDING, Kind::StorageBuffer));
        let bindings: Vec<_> = shader.interface.resources.iter().map(kind).chain(table).chain(more).collect();
        if bindings.len() > MAX_BINDINGS {
            return Err(Unsupported("the effects have too many children for a conversion on a device".into()).into());
        }
        let pipeline = Pipeline::compute(&device.0, shader.output().spirv().expect("SPIR-V output"), &bindings)?;
        Ok(Pass {
            pipeline,
            groups: shader.interface.groups,
            resources: shader.interface.resources,
            table: entries.map(|entries| upload(device, &entries)).transpose()?,
            floats: None,
            #[cfg(feature = "render")]
            effects: Vec::new(),
            #[cfg(feature = "render")]
            drawing: None,
        })
    }
}

impl VulkanConverter {
    /// Optimizes a list and compiles it, for frames that are stored in these ways.
    pub fn new(device: &Device, list: &List, input: Storage, output: Storage) -> Result<VulkanConverter, Error> {
        let list = list.optimized();
        let has_dots = device.0.handles().features.contains(runtime::Features::INTEGER_DOTS);
        // On some integrated GPUs, as in phones, shared memory is only the cache.
        let has_tables = device.info().kind != DeviceKind::Integrated;
        let abilities = Abilities { views: Views::Several, has_dots, has_tables };
        let shader = Shader::for_platform(&list, [input, output], abilities, &Options::new(Target::Spirv))
            .map_err(|error| Invalid(error.to_string()))?;
        Ok(VulkanConverter {
            passes: vec![Pass::new(device, shader, list.lut(), [].into_iter())?],
            #[cfg(feature = "render")]
            effects: Vec::new(),
            #[cfg(feature = "render")]
            device: device.0.clone(),
        })
    }

    /// The format and the size of the image for each plane of the input, if it is stored in images.
    pub fn input_images(&self) -> impl Iterator<Item = (vulkan::Format, [u32; 2])> {
        self.images(false)
    }

    /// The same for the output.
    pub fn output_images(&self) -> impl Iterator<Item = (vulkan::Format, [u32; 2])> {
        self.images(true)
    }

    fn images(&self, is_output: bool) -> impl Iterator<Item = (vulkan::Format, [u32; 2])> {
        let pass = &self.passes[if is_output { self.passes.len() - 1 } else { 0 }];
        pass.resources.iter().filter_map(move |&(binding, resource)| match resource {
            Resource::Image { format, size } if is_output == (binding >= OUTPUT_BINDING) => {
                Some((vulkan::Format(vulkan_format(format).as_raw()), [size.width, size.height]))
            }
            _ => None,
        })
    }

    /// Records the conversion of one frame. The input and the output must not overlap.
    pub fn record(&self, frame: &mut vulkan::Frame<'_>, input: Bound<'_>, output: Bound<'_>) -> Result<(), Error> {
        self.record_passes(&self.passes, frame, input, output)
    }

    fn record_passes(
        &self,
        passes: &[Pass],
        frame: &mut vulkan::Frame<'_>,
        input: Bound<'_>,
        output: Bound<'_>,
    ) -> Result<(), Error> {
        let [pass, later @ ..] = passes else { return Ok(()) };
        #[cfg(feature = "render")]
        if let Some(drawing) = &pass.drawing {
            self.dispatch(pass, frame, input, Bound::Images(&[&drawing.frame]))?;
            drawing.record(frame, &self.effects)?;
            return self.record_passes(later, frame, Bound::Images(&[&drawing.result]), output);
        }
        let written = pass.floats.as_ref().map_or(output, Bound::Buffer);
        self.dispatch(pass, frame, input, written)?;
        self.record_passes(later, frame, written, output)
    }

    fn dispatch(
        &self,
        pass: &Pass,
        frame: &mut vulkan::Frame<'_>,
        input: Bound<'_>,
        output: Bound<'_>,
    ) -> Result<(), Error> {
        let mut bound = [runtime::Resource::Uniforms(&[]); MAX_BINDINGS];
        for (slot, &(binding, resource)) in bound.iter_mut().zip(&pass.resources) {
            *slot = match binding.checked_sub(OUTPUT_BINDING) {
                None => input.resource("input", binding as usize, resource)?,
                Some(plane) => output.resource("output", plane as usize, resource)?,
            };
        }
        let (count, others) =
            (pass.resources.len(), pass.table.iter().map(|table| runtime::Resource::Buffer(table.0.all())));
        #[cfg(feature = "render")]
        let others = others.chain(self.effect_resources(pass));
        let count = count + others.zip(&mut bound[count..]).map(|(it, slot)| *slot = it).count();
        Ok(frame.0.dispatch(&pass.pipeline, &bound[..count], &[], pass.groups)?)
    }
}

impl<'a> Bound<'a> {
    fn resource(self, side: &str, plane: usize, wanted: Resource) -> runtime::Result<runtime::Resource<'a>> {
        let buffer = |buffer: &'a Buffer, offset: u64, bytes: u64| match buffer.size().saturating_sub(offset) {
            size if size < bytes => Err(Invalid(format!("the {side} takes {bytes} bytes, but its buffer has {size}"))),
            _ => Ok(runtime::Resource::Buffer(buffer.0.slice(offset, bytes))),
        };
        match (self, wanted) {
            (Bound::Buffer(whole), Resource::Buffer { bytes }) => buffer(whole, 0, bytes),
            (Bound::BufferAt(whole, offset), Resource::Buffer { bytes }) => buffer(whole, offset, bytes),
            (Bound::Images(images), Resource::Image { format, size }) => {
                let format = vulkan_format(format);
                let fits = |image: &&&Image| {
                    image.format().0 == format.as_raw()
                        && image.size()[0] >= size.width
                        && image.size()[1] >= size.height
                };
                let image = images.get(plane).filter(fits).map(|image| runtime::Resource::Image(&image.0));
                image.ok_or_else(|| {
                    Invalid(format!("{side} plane {plane} needs a {size} image of the format {format:?}"))
                })
            }
            (_, Resource::Buffer { .. }) => Err(Invalid(format!("the converter takes its {side} in a buffer"))),
            (_, Resource::Image { .. }) => Err(Invalid(format!("the converter takes its {side} in images"))),
        }
    }
}

impl fmt::Debug for VulkanConverter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let resources = Vec::from_iter(self.passes.iter().map(|pass| &pass.resources));
        f.debug_struct("VulkanConverter").field("resources", &resources).finish_non_exhaustive()
    }
}
