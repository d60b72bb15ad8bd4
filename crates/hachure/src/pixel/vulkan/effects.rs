//! Effects in a conversion on a Vulkan device.

use super::{Pass, VulkanConverter};
use crate::pixel::shader::first_effect_binding;
use crate::pixel::{List, Shader, Storage, effect};
use crate::render::{Effect, Picture, VulkanEffect, upload_now};
use crate::vulkan::{Buffer, Device, Error, Format, Frame, Image, ImageUsage, Memory};
use crate::{Options, Target};
use hachure_vulkan::Error::{Invalid, Unsupported};
use hachure_vulkan::{self as runtime, Kind, vk};
use std::sync::{Mutex, PoisonError};

/// An effect that is drawn between two dispatches.
pub(super) struct Drawing {
    number: usize,
    on_device: Mutex<VulkanEffect>,
    pub frame: Image,
    pub result: Image,
}

impl Drawing {
    fn new(device: &Device, number: usize, effect: &Effect, size: [u32; 2]) -> Result<Drawing, Error> {
        let (format, mut on_device) = (Format::RGBA32F, VulkanEffect::new(device, effect)?);
        let features = device.0.format_features(vk::Format::from_raw(format.0));
        if !features.contains(vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR) {
            return Err(Unsupported("this device cannot filter a frame of floats for the effect".into()).into());
        }
        let frame = Image::new(device, format, size, ImageUsage::STORAGE | ImageUsage::SAMPLED)?;
        effect::frame_child(effect).map_or(Ok(()), |child| on_device.bind(child, Some(&frame)))?;
        let usage = ImageUsage::STORAGE | ImageUsage::COLOR_ATTACHMENT;
        on_device.prepare(format, usage)?;
        Ok(Drawing { number, on_device: on_device.into(), frame, result: Image::new(device, format, size, usage)? })
    }

    pub fn record(&self, frame: &mut Frame<'_>, effects: &[Effect]) -> Result<(), Error> {
        let mut on_device = self.on_device.lock().unwrap_or_else(PoisonError::into_inner);
        on_device.record(frame, &effects[self.number], &self.result)
    }
}

fn invalid(error: crate::pixel::Error) -> Error {
    Invalid(error.to_string()).into()
}

fn upload_children(device: &runtime::Device, effect: &Effect) -> runtime::Result<Vec<runtime::Image>> {
    effect::pictures(effect).map(|picture| upload_now(device, &picture)).collect()
}

/// The passes for an optimized list and the effects that are fitted to it.
fn passes(device: &Device, list: &List, effects: &[Effect], [input, output]: [Storage; 2]) -> Result<Vec<Pass>, Error> {
    let whole = || Ok(vec![Pass::with_effects(device, list, effects, 0, [input, output])?]);
    let Some(at) = effect::last_apart(effects) else { return whole() };
    let is_drawn = effect::why_drawn(&effects[at]).is_some();
    let halves = match is_drawn {
        true => list.around_effect(at, effects[at].conventions().is_shadertoy),
        false => list.before_effect(at).zip(list.from_effect(at)).map(Into::into),
    };
    let Some([before, after]) = halves else { return whole() };
    let between = if is_drawn { Storage::Images } else { Storage::Packed };
    let mut all = passes(device, &before.optimized(), &effects[..at], [input, between])?;
    let last = all.last_mut().expect("a pass");
    if is_drawn {
        let size = effect::size_of_floats(&before);
        last.drawing = Some(Drawing::new(device, at, &effects[at], [size.width, size.height])?);
    } else {
        last.floats = Some(Buffer::new(device, before.output().frame_bytes() as u64, Memory::Device)?);
    }
    all.push(Pass::with_effects(device, &after, effects, at + usize::from(is_drawn), [between, output])?);
    Ok(all)
}

impl Pass {
    /// One for a list that calls the effects from number `first` on.
    fn with_effects(
        device: &Device,
        list: &List,
        effects: &[Effect],
        first: usize,
        [input, output]: [Storage; 2],
    ) -> Result<Pass, Error> {
        let shader = Shader::with_effects(list, &effects[first..], input, output, &Options::new(Target::Spirv));
        let (shader, mut own, mut kinds) = (shader.map_err(invalid)?, Vec::new(), Vec::new());
        for (number, effect) in effects.iter().enumerate().skip(first) {
            let images = upload_children(&device.0, effect)?;
            kinds.extend(effect.code.program.interface().blocks.iter().map(|_| Kind::UniformBuffer));
            kinds.extend(images.iter().map(|_| Kind::Texture(vk::Filter::LINEAR)));
            own.push((number, images));
        }
        let bindings = (first_effect_binding(list)..).zip(kinds);
        Ok(Pass { effects: own, ..Pass::new(device, shader, list.lut(), bindings)? })
    }
}

impl VulkanConverter {
    /// Like [`new`](Self::new), with an effect as for [`Converter::with_effect`](crate::pixel::Converter::with_effect).
    ///
    /// Decoding, the effect and encoding are one dispatch, unless the effect takes derivatives, discards or has a child
    /// with mipmaps. It is then drawn between two dispatches, for which the queue needs graphics.
    pub fn with_effect(
        device: &Device,
        list: &List,
        effect: &Effect,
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
        effects: &[Effect],
        input: Storage,
        output: Storage,
    ) -> Result<VulkanConverter, Error> {
        let effects = effect::fitted(list, effects).map_err(invalid)?;
        if effects.is_empty() {
            return VulkanConverter::new(device, list, input, output);
        }
        let passes = passes(device, &list.optimized(), &effects, [input, output])?;
        Ok(VulkanConverter { passes, effects, device: device.0.clone() })
    }

    /// Sets a uniform as [`Converter::set_uniform`](crate::pixel::Converter::set_uniform) does, for the frames that are
    /// recorded from now on. It compiles nothing.
    pub fn set_uniform<T: Copy + Into<f64>>(&mut self, name: &str, numbers: &[T]) -> Result<(), Error> {
        effect::set_uniform(&mut self.effects, name, numbers).map_err(invalid)
    }

    /// Sets a child as [`Converter::set_child`](crate::pixel::Converter::set_child) does, for the frames that are
    /// recorded from now on. It may wait until the picture is on the device.
    pub fn set_child(&mut self, name: &str, picture: &Picture) -> Result<(), Error> {
        let changed = effect::set_child(&mut self.effects, name, picture).map_err(invalid)?;
        let all = self.passes.iter_mut().flat_map(|pass| &mut pass.effects);
        for (number, images) in all.filter(|(number, _)| changed.contains(number)) {
            *images = upload_children(&self.device, &self.effects[*number])?;
        }
        Ok(())
    }

    pub(super) fn effect_resources<'a>(&'a self, pass: &'a Pass) -> impl Iterator<Item = runtime::Resource<'a>> {
        pass.effects.iter().flat_map(|(number, images)| {
            let effect = &self.effects[*number];
            let blocks = effect.code.program.interface().blocks.iter().map(|(_, words)| &effect.words[words.clone()]);
            let uniforms = blocks.map(|words| runtime::Resource::Uniforms(bytemuck::cast_slice(words)));
            uniforms.chain(images.iter().map(runtime::Resource::Image))
        })
    }
}
