//! Conversion on a Vulkan device.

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

/// Converts frames on a Vulkan device, in one dispatch each unless several effects need more.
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
}

/// One dispatch.
struct Pass {
    pipeline: Pipeline,
    resources: Vec<(u32, Resource)>,
    groups: [u32; 3],
    lut: Option<Buffer>,
    /// What it writes, unless that is the caller's frame.
    floats: Option<Buffer>,
    /// For each of its effects, the number of that, and its pictures on the device.
    #[cfg(feature = "render")]
    effects: Vec<(usize, Vec<runtime::Image>)>,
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
fn upload(device: &Device, lut: &Lut) -> Result<Buffer, Error> {
    let bytes = (lut.entries().count() * size_of::<[f32; 4]>()) as u64;
    let (mut staged, table) =
        (Buffer::new(device, bytes, vulkan::Memory::Upload)?, Buffer::new(device, bytes, vulkan::Memory::Device)?);
    staged
        .mapped()?
        .as_chunks_mut::<16>()
        .0
        .iter_mut()
        .zip(lut.entries())
        .for_each(|(to, entry)| *to = bytemuck::cast(entry));
    let mut frames = vulkan::Frames::new(device, 1)?;
    let ticket = frames.submit(|frame| frame.copy(&staged, &table))?;
    frames.wait(ticket).map(|()| table)
}

impl Pass {
    /// `more` are the bindings of its effects.
    fn new(
        device: &Device,
        shader: Shader,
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
        let table = lut.map(|_| (LUT_BINDING, Kind::StorageBuffer));
        let bindings: Vec<_> = shader.interface.resources.iter().map(kind).chain(table).chain(more).collect();
        if bindings.len() > MAX_BINDINGS {
            return Err(Unsupported("the effects have too many children for a conversion on a device".into()).into());
        }
        let pipeline = Pipeline::compute(&device.0, shader.output().spirv().expect("SPIR-V output"), &bindings)?;
        Ok(Pass {
            pipeline,
            groups: shader.interface.groups,
            resources: shader.interface.resources,
            lut: lut.map(|lut| upload(device, lut)).transpose()?,
            floats: None,
            #[cfg(feature = "render")]
            effects: Vec::new(),
        })
    }
}

impl VulkanConverter {
    /// Optimizes a list and compiles it, for frames that are stored in these ways.
    pub fn new(device: &Device, list: &List, input: Storage, output: Storage) -> Result<VulkanConverter, Error> {
        let list = list.optimized();
        let has_dots = device.0.handles().features.contains(runtime::Features::INTEGER_DOTS);
        let abilities = Abilities { views: Views::Several, has_dots };
        let shader = Shader::for_platform(&list, [input, output], abilities, &Options::new(Target::Spirv))
            .map_err(|error| Invalid(error.to_string()))?;
        Ok(VulkanConverter {
            passes: vec![Pass::new(device, shader, list.lut(), [].into_iter())?],
            #[cfg(feature = "render")]
            effects: Vec::new(),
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
        self.passes.iter().flat_map(|pass| &pass.resources).filter_map(move |&(binding, resource)| match resource {
            Resource::Image { format, size } if is_output == (binding >= OUTPUT_BINDING) => {
                Some((vulkan::Format(vulkan_format(format).as_raw()), [size.width, size.height]))
            }
            _ => None,
        })
    }

    /// Records the conversion of one frame. The input and the output must not overlap.
    pub fn record(&self, frame: &mut vulkan::Frame<'_>, input: Bound<'_>, output: Bound<'_>) -> Result<(), Error> {
        let mut input = input;
        for pass in &self.passes {
            let (output, mut bound) =
                (pass.floats.as_ref().map_or(output, Bound::Buffer), [runtime::Resource::Uniforms(&[]); MAX_BINDINGS]);
            for (slot, &(binding, resource)) in bound.iter_mut().zip(&pass.resources) {
                *slot = match binding.checked_sub(OUTPUT_BINDING) {
                    None => input.resource("input", binding as usize, resource)?,
                    Some(plane) => output.resource("output", plane as usize, resource)?,
                };
            }
            let (count, others) =
                (pass.resources.len(), pass.lut.iter().map(|table| runtime::Resource::Buffer(table.0.all())));
            #[cfg(feature = "render")]
            let others = others.chain(self.effect_resources(pass));
            let count = count + others.zip(&mut bound[count..]).map(|(it, slot)| *slot = it).count();
            frame.0.dispatch(&pass.pipeline, &bound[..count], &[], pass.groups)?;
            input = output;
        }
        Ok(())
    }
}

#[cfg(feature = "render")]
impl Pass {
    /// One for a list that calls the effects from number `first` on.
    fn with_effects(
        device: &Device,
        list: &List,
        effects: &[crate::render::Effect],
        first: usize,
        [input, output]: [Storage; 2],
    ) -> Result<Pass, Error> {
        let shader = Shader::with_effects(list, &effects[first..], input, output, &Options::new(Target::Spirv));
        let (shader, mut own, mut kinds) =
            (shader.map_err(|error| Invalid(error.to_string()))?, Vec::new(), Vec::new());
        for (number, effect) in effects.iter().enumerate().skip(first) {
            let upload = |picture| crate::render::upload_now(&device.0, &picture);
            let images = super::effect::pictures(effect).map(upload).collect::<Result<Vec<_>, _>>()?;
            kinds.extend(effect.code.program.interface().blocks.iter().map(|_| Kind::UniformBuffer));
            kinds.extend(images.iter().map(|_| Kind::Texture(vk::Filter::LINEAR)));
            own.push((number, images));
        }
        let bindings = (super::shader::first_effect_binding(list)..).zip(kinds);
        Ok(Pass { effects: own, ..Pass::new(device, shader, list.lut(), bindings)? })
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
        VulkanConverter::with_effects(device, list, std::slice::from_ref(effect), input, output)
    }

    /// The same with several effects in a row. Each after the first that reads other pixels than its own starts a new
    /// dispatch, since it would else run all before it again for each of those.
    pub fn with_effects(
        device: &Device,
        list: &List,
        effects: &[crate::render::Effect],
        input: Storage,
        output: Storage,
    ) -> Result<VulkanConverter, Error> {
        let effects = &super::effect::fitted(list, effects).map_err(|error| Invalid(error.to_string()))?;
        let (list, split) = (list.optimized(), super::effect::last_reading_anywhere(effects));
        let (mut passes, first, list, input) =
            match split.and_then(|at| Some((at, list.before_effect(at)?, list.from_effect(at)?))) {
                Some((at, before, after)) => {
                    let mut passes =
                        VulkanConverter::with_effects(device, &before, &effects[..at], input, Storage::Packed)?.passes;
                    let floats = Buffer::new(device, before.output().frame_bytes() as u64, vulkan::Memory::Device)?;
                    passes.last_mut().expect("a pass").floats = Some(floats);
                    (passes, at, after, Storage::Packed)
                }
                None => (Vec::new(), 0, list, input),
            };
        passes.push(Pass::with_effects(device, &list, effects, first, [input, output])?);
        Ok(VulkanConverter { passes, effects: effects.to_vec() })
    }

    /// Sets a uniform as [`Converter::set_uniform`](super::Converter::set_uniform) does, for the frames that are recorded
    /// from now on. It compiles nothing.
    pub fn set_uniform<T: Copy + Into<f64>>(&mut self, name: &str, numbers: &[T]) -> Result<(), Error> {
        Ok(super::effect::set_uniform(&mut self.effects, name, numbers).map_err(|error| Invalid(error.to_string()))?)
    }

    fn effect_resources<'a>(&'a self, pass: &'a Pass) -> impl Iterator<Item = runtime::Resource<'a>> {
        pass.effects.iter().flat_map(|(number, images)| {
            let effect = &self.effects[*number];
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
        let resources = Vec::from_iter(self.passes.iter().map(|pass| &pass.resources));
        f.debug_struct("VulkanConverter").field("resources", &resources).finish_non_exhaustive()
    }
}
