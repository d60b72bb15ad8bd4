//! Conversion on a Vulkan device.

use super::{List, MAX_PLANES, Shader, Storage};
use crate::vulkan::{self, Buffer, Device, DeviceKind, Error, Image};
use crate::{Options, Target};
use hachure_ir::ImageFormat;
use hachure_pixel::shader::{OUTPUT_BINDING, Resource};
use hachure_vulkan::Error::{Invalid, Unsupported};
use hachure_vulkan::{self as runtime, Kind, Pipeline, vk};
use std::fmt;

/// Mesa's software driver silently leaves a shader's loops after 65,535 rounds in all.
const MAX_SOFTWARE_SAMPLES: u64 = 40_000;

/// The planes of both frames, and as many for an effect.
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

/// Converts frames on a Vulkan device, in one dispatch each.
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
    pipeline: Pipeline,
    resources: Vec<(u32, Resource)>,
    groups: [u32; 3],
    /// The effect, with its pictures on the device.
    #[cfg(feature = "render")]
    effect: Option<(crate::render::Effect, Vec<runtime::Image>)>,
}

fn vulkan_format(format: ImageFormat) -> vk::Format {
    match format {
        ImageFormat::R8 => vk::Format::R8_UNORM,
        ImageFormat::Rg8 => vk::Format::R8G8_UNORM,
        ImageFormat::Rgba8 => vk::Format::R8G8B8A8_UNORM,
        ImageFormat::R16 => vk::Format::R16_UNORM,
        ImageFormat::Rg16 => vk::Format::R16G16_UNORM,
        ImageFormat::Rgba16 => vk::Format::R16G16B16A16_UNORM,
        ImageFormat::R32ui => vk::Format::R32_UINT,
        ImageFormat::Rg32ui => vk::Format::R32G32_UINT,
        ImageFormat::Rgba32ui => vk::Format::R32G32B32A32_UINT,
        ImageFormat::R32f => vk::Format::R32_SFLOAT,
        ImageFormat::Rg32f => vk::Format::R32G32_SFLOAT,
        _ => vk::Format::R32G32B32A32_SFLOAT,
    }
}

impl VulkanConverter {
    /// Optimizes a list and compiles it, for frames that are stored in these ways.
    pub fn new(device: &Device, list: &List, input: Storage, output: Storage) -> Result<VulkanConverter, Error> {
        let shader = Shader::new(list, input, output, &Options::new(Target::Spirv))
            .map_err(|error| Invalid(error.to_string()))?;
        VulkanConverter::from_shader(device, shader, [].into_iter())
    }

    fn from_shader(
        device: &Device,
        shader: Shader,
        more: impl Iterator<Item = (u32, Kind)>,
    ) -> Result<VulkanConverter, Error> {
        if shader.interface.samples > MAX_SOFTWARE_SAMPLES && device.info().kind == DeviceKind::Software {
            return Err(Unsupported("a software driver cannot shrink a picture this much; use the CPU".into()).into());
        }
        let kind = |&(binding, resource): &(u32, Resource)| match resource {
            Resource::Buffer { .. } => (binding, Kind::StorageBuffer),
            Resource::Image { .. } => (binding, Kind::StorageImage),
        };
        let bindings: Vec<_> = shader.interface.resources.iter().map(kind).chain(more).collect();
        let pipeline = Pipeline::compute(&device.0, shader.output().spirv().expect("SPIR-V output"), &bindings)?;
        Ok(VulkanConverter {
            pipeline,
            groups: shader.interface.groups,
            resources: shader.interface.resources,
            #[cfg(feature = "render")]
            effect: None,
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
        self.resources.iter().filter_map(move |&(binding, resource)| match resource {
            Resource::Image { format, size } if is_output == (binding >= OUTPUT_BINDING) => {
                Some((vulkan::Format(vulkan_format(format).as_raw()), [size.width, size.height]))
            }
            _ => None,
        })
    }

    /// Records the conversion of one frame. The input and the output must not overlap.
    pub fn record(&self, frame: &mut vulkan::Frame<'_>, input: Bound<'_>, output: Bound<'_>) -> Result<(), Error> {
        let mut bound = [runtime::Resource::Uniforms(&[]); MAX_BINDINGS];
        for (slot, &(binding, resource)) in bound.iter_mut().zip(&self.resources) {
            *slot = match binding.checked_sub(OUTPUT_BINDING) {
                None => input.resource("input", binding as usize, resource)?,
                Some(plane) => output.resource("output", plane as usize, resource)?,
            };
        }
        let count = self.resources.len();
        #[cfg(feature = "render")]
        let count = count + self.effect_resources().zip(&mut bound[count..]).map(|(it, slot)| *slot = it).count();
        Ok(frame.0.dispatch(&self.pipeline, &bound[..count], &[], self.groups)?)
    }
}

#[cfg(feature = "render")]
impl VulkanConverter {
    /// Like [`new`](Self::new), with an effect as for [`Converter::with_effect`](super::Converter::with_effect).
    /// Decoding, the effect and encoding are one dispatch.
    pub fn with_effect(
        device: &Device,
        list: &List,
        effect: &crate::render::Effect,
        input: Storage,
        output: Storage,
    ) -> Result<VulkanConverter, Error> {
        let shader = Shader::with_effect(list, effect, input, output, &Options::new(Target::Spirv));
        let shader = shader.map_err(|error| Invalid(error.to_string()))?;
        let upload = |picture| crate::render::upload_now(&device.0, &picture);
        let images = super::effect::pictures(effect).map(upload).collect::<Result<Vec<_>, _>>()?;
        let blocks = effect.code.program.interface().blocks.iter().map(|_| Kind::UniformBuffer);
        let kinds: Vec<_> = blocks.chain(images.iter().map(|_| Kind::Texture(vk::Filter::LINEAR))).collect();
        if shader.interface.resources.len() + kinds.len() > MAX_BINDINGS {
            return Err(Unsupported("the effect has too many children for a conversion on a device".into()).into());
        }
        let converter = VulkanConverter::from_shader(device, shader, (super::effect::FIRST_BINDING..).zip(kinds))?;
        Ok(VulkanConverter { effect: Some((effect.clone(), images)), ..converter })
    }

    /// Sets a uniform of the effect for the frames that are recorded from now on. It compiles nothing.
    pub fn set_uniform<T: Copy + Into<f64>>(&mut self, name: &str, numbers: &[T]) -> Result<(), Error> {
        let (effect, _) = self.effect.as_mut().ok_or_else(|| Invalid("the converter has no effect".into()))?;
        Ok(effect.set_uniform(name, numbers).map_err(|error| Invalid(error.to_string()))?)
    }

    fn effect_resources(&self) -> impl Iterator<Item = runtime::Resource<'_>> {
        self.effect.iter().flat_map(|(effect, images)| {
            let blocks = effect.code.program.interface().blocks.iter().map(|(_, words)| &effect.words[words.clone()]);
            let uniforms = blocks.map(|words| runtime::Resource::Uniforms(bytemuck::cast_slice(words)));
            uniforms.chain(images.iter().map(runtime::Resource::Image))
        })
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
        f.debug_struct("VulkanConverter").field("resources", &self.resources).finish_non_exhaustive()
    }
}
