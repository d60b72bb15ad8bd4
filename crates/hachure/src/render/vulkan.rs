//! Effects on a Vulkan device.

use super::picture::encode;
use super::pipelines::Pipelines;
use super::{Child, Code, Effect, Filter, Format, Layout};
use crate::vulkan::{self, Device, Error, Frame, Image, ImageUsage};
use hachure_cpu::Texture;
use hachure_ir::{GlobalId, StorageClass};
use hachure_vulkan::Error::Invalid;
use hachure_vulkan::vk::{self, ImageUsageFlags as Usage};
use hachure_vulkan::{self as runtime, ImageDesc, Memory, Resource};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// An [`Effect`]'s code on a Vulkan device.
///
/// Each draw takes the uniforms and children from the effect that it was made from, or from a clone of that. Changing
/// them compiles nothing, and does not disturb frames in flight. A [`Picture`](super::Picture) is uploaded when it is first drawn with.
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
    pipelines: Pipelines,
    /// Where each uniform block, and the push constants, are in the effect's words.
    blocks: Vec<Range<usize>>,
    push: Range<usize>,
    textures: Vec<Slot>,
    /// What a child is until it is set.
    transparent: Arc<Texture>,
    readback: Option<Readback>,
}

/// What a texture of the shader reads.
#[derive(Default)]
struct Slot {
    /// The application's image, which takes the place of the effect's picture.
    bound: Option<runtime::Image>,
    copy: Option<DeviceCopy>,
    /// Whether it is for the smaller levels of a picture whose place an image has taken.
    is_withheld: bool,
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
    /// Readies an effect for a device.
    pub fn new(device: &Device, effect: &Effect) -> Result<VulkanEffect, Error> {
        let (module, interface) = (&effect.code.module, effect.code.program.interface());
        let (pushed, blocks): (Vec<_>, Vec<_>) =
            interface.blocks.iter().cloned().partition(|&(id, _)| module[id].class == StorageClass::PushConstant);
        Ok(VulkanEffect {
            device: device.0.clone(),
            code: Arc::clone(&effect.code),
            pipelines: Pipelines::new(&device.0, module, interface)?,
            blocks: blocks.into_iter().map(|(_, words)| words).collect(),
            push: pushed.first().map_or(0..0, |(_, words)| words.clone()),
            textures: interface.textures.iter().map(|_| Slot::default()).collect(),
            transparent: Arc::new(Texture::from_rows([1, 1], |_, row| row.fill([0.0; 4]))),
            readback: None,
        })
    }

    /// Has the driver compile the effect for images of a format and usage now. Otherwise the first draw into one does.
    pub fn prepare(&mut self, format: vulkan::Format, usage: ImageUsage) -> Result<(), Error> {
        self.pipelines.get(vk::Format::from_raw(format.0), Usage::from_raw(usage.0))?;
        Ok(())
    }

    /// Makes a child or the [input](Effect::input) read an image of the device, or with `None` its picture again.
    ///
    /// The image holds premultiplied colours, and needs [`SAMPLED`](ImageUsage::SAMPLED) usage. Only its first level is
    /// read, so a child that was [told](Effect::set_sampling) to have mipmaps is refused.
    pub fn bind(&mut self, child: &Child, image: Option<&Image>) -> Result<(), Error> {
        let module = &self.code.module;
        let is_it = |&id: &GlobalId| id == child.global && module[module[id].name] == *child.name();
        let index = self.code.program.interface().textures.iter().position(is_it);
        let index = index.ok_or_else(|| Invalid(format!("`{}` is the child of another effect", child.name())))?;
        if image.is_some() && child.is_sampling_set && child.sampling().filter == Filter::Mipmap {
            return Err(Invalid(format!("`{}` has mipmaps, which only a picture can supply", child.name())).into());
        }
        self.textures[index].bound = image.map(|image| image.0.clone());
        if let Some(levels) = self.code.mipmapped.iter().position(|&id| id == child.global) {
            self.textures[self.code.own_textures().len() + levels].is_withheld = image.is_some();
        }
        Ok(())
    }

    /// Records a draw that replaces every pixel of `target`.
    ///
    /// It is a dispatch if the image has [`STORAGE`](ImageUsage::STORAGE) usage, is RGBA8, RGBA16F or RGBA32F, and the
    /// effect takes no derivatives. Otherwise the image needs [`COLOR_ATTACHMENT`](ImageUsage::COLOR_ATTACHMENT) usage,
    /// and the queue graphics.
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
            Format::Rgba8 | Format::Bgra8 => vk::Format::R8G8B8A8_UNORM,
            // Dividing by alpha after rounding to bytes would lose most of a faint colour.
            Format::StraightRgba8 | Format::RgbaF32 => vk::Format::R32G32B32A32_SFLOAT,
        };
        let desc = ImageDesc { format, size: layout.size, usage: self.pipelines.best_usage() | Usage::TRANSFER_SRC };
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
                Format::StraightRgba8 => encode(layout.format, from, to),
                Format::Bgra8 => swap_red_and_blue(from, to),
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
            return Err(Invalid(
                "this is not the effect that was readied for the device, or its sampling has changed since".into(),
            )
            .into());
        }
        for (slot, picture) in self.textures.iter_mut().zip(effect.pictures()).filter(|(slot, _)| slot.bound.is_none())
        {
            let texture = picture.filter(|_| !slot.is_withheld).unwrap_or(&self.transparent);
            let kept = slot.copy.take().filter(|copy| Arc::ptr_eq(&copy.of, texture));
            slot.copy.insert(kept.map_or_else(|| DeviceCopy::new(&self.device, texture), Ok)?).upload(frame)?;
        }
        let all = effect.words_for(target.desc().size);
        let bytes = |words: &Range<usize>| bytemuck::cast_slice(&all[words.clone()]);
        let uniforms = self.blocks.iter().map(|words| Resource::Uniforms(bytes(words)));
        let images =
            self.textures.iter().filter_map(|slot| slot.bound.as_ref().or(slot.copy.as_ref().map(|it| &it.image)));
        Ok(self.pipelines.record(frame, uniforms.chain(images.map(Resource::Image)), bytes(&self.push), target)?)
    }
}

impl fmt::Debug for VulkanEffect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("VulkanEffect").finish_non_exhaustive()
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
pub(crate) fn upload_now(
    device: &runtime::Device,
    super::Picture(texture): &super::Picture,
) -> runtime::Result<runtime::Image> {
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

fn swap_red_and_blue(from: &[u8], to: &mut [u8]) {
    from.as_chunks().0.iter().zip(to.as_chunks_mut().0).for_each(|(&[r, g, b, a], to)| *to = [b, g, r, a]);
}
