//! Effects on a Vulkan device.

use super::effect::Code;
use super::{Child, Effect, Format, Layout, Picture};
use crate::back::Backs;
use crate::output;
use crate::vulkan::{self, Device, Error, Frame, Image};
use crate::{Options, Target};
use hachure_cpu::Texture;
use hachure_ir::{Decoration, Environment, GlobalId, Module, StorageClass, Type, TypeId};
use hachure_vulkan::Error::{Invalid, Unsupported};
use hachure_vulkan::vk::{self, ImageUsageFlags as Usage};
use hachure_vulkan::{self as runtime, ImageDesc, Kind, Memory, Pipeline, Resource};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// An [`Effect`]'s code on a Vulkan device.
///
/// Each draw takes the uniforms and children from the effect that it was made from, or from a clone of that. Changing
/// them compiles nothing, and does not disturb frames in flight. A [`Picture`] is uploaded when it is first drawn with.
///
/// There is no step budget here: a loop that never ends hangs the device, or the driver cuts it short.
///
/// ```
/// use hachure::render::{Effect, VulkanEffect};
/// use hachure::vulkan::{Device, Format, Frames, Image, ImageUsage};
///
/// fn animate(effect: &mut Effect) -> Result<(), Box<dyn std::error::Error>> {
///     let device = Device::open(0)?;
///     let target = Image::new(&device, Format::RGBA8, [1920, 1080], ImageUsage::COLOR_ATTACHMENT)?;
///     let mut on_device = VulkanEffect::new(&device, effect)?;
///     let mut frames = Frames::new(&device, 3)?;
///     for number in 0..60 {
///         effect.set_uniform("time", &[f64::from(number) / 60.0])?;
///         frames.submit(|frame| on_device.record(frame, effect, &target))?;
///     }
///     Ok(())
/// }
/// ```
pub struct VulkanEffect {
    device: runtime::Device,
    code: Arc<Code>,
    spirv: Vec<u32>,
    /// The uniform blocks, then the textures.
    bindings: Vec<(u32, Kind)>,
    /// Where each uniform block, and the push constants, are in the effect's words.
    blocks: Vec<Range<usize>>,
    push: Range<usize>,
    textures: Vec<Slot>,
    /// What a child is until it is set.
    transparent: Arc<Texture>,
    pipelines: Vec<(vk::Format, Pipeline)>,
    readback: Option<Readback>,
}

/// What a texture of the shader reads.
#[derive(Default)]
struct Slot {
    /// The application's image, which takes the place of the effect's picture.
    bound: Option<runtime::Image>,
    copy: Option<DeviceCopy>,
}

/// A picture on the device.
struct DeviceCopy {
    of: Arc<Texture>,
    image: runtime::Image,
    /// Its texels, until a frame that uploads them has been recorded.
    staging: Option<runtime::Buffer>,
}

/// What [`VulkanEffect::draw`] keeps from one picture to the next.
struct Readback {
    frames: runtime::Frames,
    image: runtime::Image,
    pixels: runtime::Buffer,
}

impl VulkanEffect {
    /// Readies an effect for a device, whose queue must offer graphics.
    pub fn new(device: &Device, effect: &Effect) -> Result<VulkanEffect, Error> {
        let (mut module, interface) = (effect.code.module.clone(), effect.code.program.interface());
        check_interface(&module, &interface.textures)?;
        let (pushed, blocks): (Vec<_>, Vec<_>) =
            interface.blocks.iter().cloned().partition(|&(id, _)| module[id].class == StorageClass::PushConstant);

        let uniforms = blocks.iter().map(|&(id, _)| (id, Kind::UniformBuffer));
        let textures = interface.textures.iter().map(|&id| (id, Kind::Texture(vk::Filter::LINEAR)));
        let mut bindings = Vec::new();
        for ((id, kind), number) in uniforms.chain(textures).zip(0..) {
            module[id].decorations.set(Decoration::DescriptorSet, 0);
            module[id].decorations.set(Decoration::Binding, number);
            bindings.push((number, kind));
        }
        Ok(VulkanEffect {
            device: device.0.clone(),
            code: Arc::clone(&effect.code),
            spirv: write_spirv(module)?,
            bindings,
            blocks: blocks.into_iter().map(|(_, words)| words).collect(),
            push: pushed.first().map_or(0..0, |(_, words)| words.clone()),
            textures: interface.textures.iter().map(|_| Slot::default()).collect(),
            transparent: Arc::new(Texture::from_rows([1, 1], |_, row| row.fill([0.0; 4]))),
            pipelines: Vec::new(),
            readback: None,
        })
    }

    /// Has the driver compile the effect for images of a format now. Otherwise the first draw into one does.
    pub fn prepare(&mut self, format: vulkan::Format) -> Result<(), Error> {
        self.pipeline(vk::Format::from_raw(format.0)).map(drop)
    }

    /// Makes a child or the [input](Effect::input) read an image of the device, or with `None` its picture again.
    ///
    /// The image holds premultiplied colours, and needs [`SAMPLED`](vulkan::ImageUsage::SAMPLED) usage.
    pub fn bind(&mut self, child: &Child, image: Option<&Image>) -> Result<(), Error> {
        let module = &self.code.module;
        let is_it = |&id: &GlobalId| id == child.global && module[module[id].name] == *child.name();
        let index = self.code.program.interface().textures.iter().position(is_it);
        let index = index.ok_or_else(|| Invalid(format!("`{}` is the child of another effect", child.name())))?;
        self.textures[index].bound = image.map(|image| image.0.clone());
        Ok(())
    }

    /// Records a draw that replaces every pixel of `target`, which needs
    /// [`COLOR_ATTACHMENT`](vulkan::ImageUsage::COLOR_ATTACHMENT) usage.
    pub fn record(&mut self, frame: &mut Frame<'_>, effect: &Effect, target: &Image) -> Result<(), Error> {
        self.record_raw(&mut frame.0, effect, &target.0)
    }

    /// Draws into memory as [`Effect::draw`] does, and waits for the result.
    pub fn draw(&mut self, effect: &Effect, bytes: &mut [u8], layout: Layout) -> Result<(), Error> {
        layout.check(bytes.len()).map_err(|error| Invalid(error.to_string()))?;
        if layout.size.contains(&0) {
            return Ok(());
        }
        let format = match layout.format {
            Format::Rgba8 => vk::Format::R8G8B8A8_UNORM,
            Format::Bgra8 => vk::Format::B8G8R8A8_UNORM,
            // Dividing by alpha after rounding to bytes would lose most of a faint colour.
            Format::StraightRgba8 | Format::RgbaF32 => vk::Format::R32G32B32A32_SFLOAT,
        };
        let desc = ImageDesc { format, size: layout.size, usage: Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC };
        let kept = self.readback.take().filter(|kept| *kept.image.desc() == desc);
        let mut readback = kept.map_or_else(|| Readback::new(&self.device, &desc), Ok)?;
        let Readback { frames, image, pixels } = &mut readback;
        let ticket = frames.submit_any(|frame| {
            self.record_raw(frame, effect, image)?;
            Ok::<_, Error>(frame.download(image, pixels.all())?)
        })?;
        frames.wait(ticket)?;

        let rows = pixels.mapped()?.chunks_exact(layout.size[0] as usize * image.texel_bytes() as usize);
        for (from, to) in rows.zip(bytes.chunks_mut(layout.stride)) {
            match layout.format {
                Format::StraightRgba8 => unpremultiply(from, to),
                _ => to[..from.len()].copy_from_slice(from),
            }
        }
        self.readback = Some(readback);
        Ok(())
    }

    fn record_raw(
        &mut self,
        frame: &mut runtime::Frame,
        effect: &Effect,
        target: &runtime::Image,
    ) -> Result<(), Error> {
        if !Arc::ptr_eq(&self.code, &effect.code) {
            return Err(
                Invalid("this is not the effect that was readied for the device, nor a clone of it".into()).into()
            );
        }
        let pipeline = self.pipeline(target.desc().format)?;
        for (slot, child) in self.textures.iter_mut().zip(effect.textures()).filter(|(slot, _)| slot.bound.is_none()) {
            let texture = child.picture.as_ref().map_or(&self.transparent, |Picture(texture)| texture);
            let kept = slot.copy.take().filter(|copy| Arc::ptr_eq(&copy.of, texture));
            slot.copy.insert(kept.map_or_else(|| DeviceCopy::new(&self.device, texture), Ok)?).upload(frame)?;
        }
        let bytes = |words: &Range<usize>| bytemuck::cast_slice(&effect.words[words.clone()]);
        let uniforms = self.blocks.iter().map(|words| Resource::Uniforms(bytes(words)));
        let images =
            self.textures.iter().filter_map(|slot| slot.bound.as_ref().or(slot.copy.as_ref().map(|it| &it.image)));
        Ok(frame.draw(&pipeline, uniforms.chain(images.map(Resource::Image)), bytes(&self.push), target)?)
    }

    fn pipeline(&mut self, format: vk::Format) -> Result<Pipeline, Error> {
        if let Some((_, pipeline)) = self.pipelines.iter().find(|(made_for, _)| *made_for == format) {
            return Ok(pipeline.clone());
        }
        let pipeline = Pipeline::fragment(&self.device, &self.spirv, &self.bindings, format)?;
        self.pipelines.push((format, pipeline.clone()));
        Ok(pipeline)
    }
}

impl fmt::Debug for VulkanEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VulkanEffect").field("bindings", &self.bindings).finish_non_exhaustive()
    }
}

/// Refuses the shaders that the CPU draws, but whose interface this pipeline cannot serve.
fn check_interface(module: &Module, textures: &[GlobalId]) -> runtime::Result<()> {
    let is_partial = |(_, global): (_, &hachure_ir::Global)| {
        global.class == StorageClass::Output
            && global.decorations.get(Decoration::Location) == Some(0)
            && global.ty != TypeId::VEC4
    };
    let problem = if module.environment != Environment::Vulkan {
        "follows OpenGL's rules"
    } else if textures.iter().any(|&id| !matches!(module.types.get(module[id].ty), Type::SampledImage(_))) {
        "has a texture apart from its sampler"
    } else if module.globals().any(is_partial) {
        "has a colour that is not four floats"
    } else {
        return Ok(());
    };
    Err(Unsupported(format!("only the CPU can draw a shader that {problem}")))
}

fn write_spirv(mut module: Module) -> runtime::Result<Vec<u32>> {
    // An effect that read a varying would have been refused, but even an unused one must match the vertex shader.
    let varyings =
        module.globals().filter(|(_, it)| it.class == StorageClass::Input && it.decorations.built_in().is_none());
    Vec::from_iter(varyings.map(|(id, _)| id)).into_iter().for_each(|id| module.remove_global(id));
    hachure_passes::split_divisions(&mut module);
    match Backs::default().write(&mut module, crate::Language::Ir, &Options::new(Target::Spirv)) {
        Ok(output::Code::Spirv(words)) => Ok(words),
        Ok(output::Code::Text(_)) => unreachable!("the target is SPIR-V"),
        Err(error) => Err(Unsupported(error.to_string())),
    }
}

impl DeviceCopy {
    fn new(device: &runtime::Device, texture: &Arc<Texture>) -> runtime::Result<DeviceCopy> {
        // Every device filters half floats, and those of desktops also full ones.
        let (full, half) = (vk::Format::R32G32B32A32_SFLOAT, vk::Format::R16G16B16A16_SFLOAT);
        let filters_full = device.format_features(full).contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR);
        let (format, usage) = (if filters_full { full } else { half }, Usage::SAMPLED | Usage::TRANSFER_DST);
        let image = runtime::Image::new(device, &ImageDesc { format, size: texture.size(), usage })?;
        let mut staging = runtime::Buffer::new(device, image.bytes(), Memory::Upload)?;
        let rows = staging.mapped()?.chunks_exact_mut(texture.size()[0] as usize * image.texel_bytes() as usize);
        for (to, from) in rows.zip(texture.rows()) {
            if filters_full {
                to.copy_from_slice(bytemuck::cast_slice(from));
            } else {
                let halves = from.as_flattened().iter().map(|&number| half::f16::from_f32(number).to_ne_bytes());
                to.as_chunks_mut().0.iter_mut().zip(halves).for_each(|(to, half)| *to = half);
            }
        }
        Ok(DeviceCopy { of: Arc::clone(texture), image, staging: Some(staging) })
    }

    fn upload(&mut self, frame: &mut runtime::Frame) -> runtime::Result<()> {
        // A frame that fails leaves the layout as it was, and the next one then tries again.
        self.staging.take_if(|_| self.image.layout() != vk::ImageLayout::UNDEFINED);
        self.staging.as_ref().map_or(Ok(()), |staging| frame.upload(staging.all(), &self.image))
    }
}

/// Copies a picture to a device, and waits for it.
#[cfg(feature = "pixel")]
pub(crate) fn upload_now(device: &runtime::Device, Picture(texture): &Picture) -> runtime::Result<runtime::Image> {
    let mut copy = DeviceCopy::new(device, texture)?;
    runtime::Frames::new(device, 1)?.submit(|frame| copy.upload(frame))?;
    Ok(copy.image)
}

impl Readback {
    fn new(device: &runtime::Device, desc: &ImageDesc) -> runtime::Result<Readback> {
        let image = runtime::Image::new(device, desc)?;
        let pixels = runtime::Buffer::new(device, image.bytes(), Memory::Readback)?;
        Ok(Readback { frames: runtime::Frames::new(device, 1)?, image, pixels })
    }
}

/// Turns a row of premultiplied floats into straight bytes, by the CPU executor's arithmetic.
fn unpremultiply(floats: &[u8], bytes: &mut [u8]) {
    for (from, to) in floats.chunks_exact(16).zip(bytes.as_chunks_mut().0) {
        let [r, g, b, a]: [f32; 4] = bytemuck::pod_read_unaligned(from);
        let scale = if a > 0.0 { 1.0 / a.min(1.0) } else { 0.0 };
        *to = [r * scale, g * scale, b * scale, a].map(|channel| (channel * 255.0 + 0.5) as u8);
    }
}
