//! SPIR-V on a Vulkan device, under the validation layers.

use hachure_vulkan::vk::{self, ImageUsageFlags as Usage};
use hachure_vulkan::{
    Buffer, Device, DeviceKind, Frames, Image, ImageDesc, Kind, Log, Memory, Options, Pipeline, Resource, Result,
};

use crate::{bytes, values};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

/// Held for writing while a device is opened or closed. The validation layers can crash if another thread calls them then.
static DEVICES: RwLock<()> = RwLock::new(());

/// Keeps other threads from opening and closing devices. A thread must not hold two of these.
pub(crate) fn hold_devices() -> RwLockReadGuard<'static, ()> {
    DEVICES.read().unwrap_or_else(PoisonError::into_inner)
}

/// A device whose validation layers must stay silent: any message, up to its destruction, panics when it is dropped.
///
/// That is lavapipe. With `HACHURE_TEST_GPU` set it is the best GPU instead, without the layers.
pub struct Vulkan {
    /// `None` only while it is dropped.
    device: Option<Device>,
    /// Declared last, so that it hears of leaks.
    silence: Silence,
}

struct Silence(Log);

/// What a shader finds at a binding of set 0.
#[derive(Debug)]
pub enum Binding<'a> {
    /// A storage buffer, which is read back afterwards.
    Storage(&'a mut [u32]),
    /// The bytes of a uniform block.
    Uniforms(&'a [u8]),
    /// A `sampler2D` of this size, with these RGBA texels, filtered bilinearly and clamped to its edge.
    Texture([u32; 2], &'a [[f32; 4]]),
    /// A storage image of this format and size, whose texels are read back afterwards.
    Image(vk::Format, [u32; 2], &'a mut [u8]),
}

impl Vulkan {
    /// Opens the device.
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        let _alone = DEVICES.write().unwrap_or_else(PoisonError::into_inner);
        let log = Log::default();
        let mut options = Options { robust: true, ..Options::default() };
        if std::env::var_os("HACHURE_TEST_GPU").is_none() {
            let devices = hachure_vulkan::devices().expect("a Vulkan driver; see scripts/install-test-packages");
            options.index = devices.iter().position(|it| it.kind == DeviceKind::Software).expect("lavapipe");
            options.log = Some(log.clone());
        }
        Self { device: Some(Device::open(&options).unwrap_or_else(|error| panic!("{error}"))), silence: Silence(log) }
    }

    /// The device, for all that the methods here do not cover.
    pub fn device(&self) -> &Device {
        self.device.as_ref().expect("an open device")
    }

    /// Takes what the validation layers have said so far, as an error. Their advice on performance is dropped.
    pub fn complaints(&self) -> Result<(), String> {
        let mut messages = self.silence.0.take();
        messages.retain(|message| !message.starts_with("Validation Performance Warning"));
        if messages.is_empty() { Ok(()) } else { Err(messages.join("\n\n")) }
    }

    /// Runs a compute module. Each binding comes with its number.
    #[track_caller]
    pub fn compute(&self, module: &[u32], groups: [u32; 3], bindings: &mut [(u32, Binding)]) {
        let _devices = hold_devices();
        let run = Pipeline::compute(self.device(), module, &kinds(bindings)).and_then(|pipeline| {
            self.silence.check();
            self.run(bindings, |frame, resources| frame.dispatch(&pipeline, resources, &[], groups))
        });
        run.unwrap_or_else(|error| panic!("{error}"));
    }

    /// Runs a fragment module on each pixel of a cleared image, and returns the rows from the top.
    #[track_caller]
    pub fn fragment(&self, module: &[u32], size: [u32; 2], bindings: &mut [(u32, Binding)]) -> Vec<[f32; 4]> {
        let _devices = hold_devices();
        self.try_fragment(module, size, bindings).unwrap_or_else(|error| panic!("{error}"))
    }

    fn try_fragment(&self, module: &[u32], size: [u32; 2], bindings: &mut [(u32, Binding)]) -> Result<Vec<[f32; 4]>> {
        let pipeline = Pipeline::fragment(self.device(), module, &kinds(bindings), RGBA32F)?;
        self.silence.check();
        let target = self.image(RGBA32F, size, Usage::COLOR_ATTACHMENT)?;
        let mut pixels = Buffer::new(self.device(), u64::from(size[0] * size[1]) * 16, Memory::Readback)?;
        self.run(bindings, |frame, resources| {
            frame.draw(&pipeline, resources.iter().copied(), &[], &target)?;
            frame.download(&target, pixels.all())
        })?;
        Ok(values(pixels.mapped()?))
    }

    /// Uploads the bindings, runs a command on them and reads them back.
    fn run(
        &self,
        bindings: &mut [(u32, Binding)],
        command: impl FnOnce(&mut hachure_vulkan::Frame, &[Resource]) -> Result<()>,
    ) -> Result<()> {
        let mut objects = bindings.iter().map(|(_, binding)| self.allocate(binding)).collect::<Result<Vec<_>>>()?;
        let resources = Vec::from_iter(objects.iter().map(|(buffer, image)| match image {
            Some(image) => Resource::Image(image),
            None => Resource::Buffer(buffer.all()),
        }));
        let images = || objects.iter().filter_map(|(buffer, image)| Some((buffer.all(), image.as_ref()?)));
        let mut frames = Frames::new(self.device(), 1)?;
        let ticket = frames.submit(|frame| {
            images().try_for_each(|(texels, image)| frame.upload(texels, image))?;
            command(frame, &resources)?;
            images().try_for_each(|(texels, image)| frame.download(image, texels))
        })?;
        frames.wait(ticket)?;
        self.silence.check();
        for ((_, binding), (buffer, _)) in bindings.iter_mut().zip(&mut objects) {
            match binding {
                Binding::Storage(words) => words.copy_from_slice(&values(buffer.mapped()?)),
                Binding::Image(_, _, texels) => texels.copy_from_slice(buffer.mapped()?),
                Binding::Uniforms(_) | Binding::Texture(..) => {}
            }
        }
        Ok(())
    }

    fn allocate(&self, binding: &Binding) -> Result<(Buffer, Option<Image>)> {
        let (contents, image) = match binding {
            Binding::Storage(words) => (bytes(words), None),
            Binding::Uniforms(block) => (*block, None),
            Binding::Texture(size, texels) => (bytes(texels), Some(self.image(RGBA32F, *size, Usage::SAMPLED)?)),
            Binding::Image(format, size, texels) => (&**texels, Some(self.image(*format, *size, Usage::STORAGE)?)),
        };
        let mut buffer = Buffer::new(self.device(), contents.len() as u64, Memory::Readback)?;
        buffer.mapped()?.copy_from_slice(contents);
        Ok((buffer, image))
    }

    fn image(&self, format: vk::Format, size: [u32; 2], usage: Usage) -> Result<Image> {
        Image::new(self.device(), &ImageDesc { format, size, usage: usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST })
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        let _alone = DEVICES.write().unwrap_or_else(PoisonError::into_inner);
        self.device = None;
    }
}

const RGBA32F: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

fn kinds(bindings: &[(u32, Binding)]) -> Vec<(u32, Kind)> {
    let kind = |binding: &Binding| match binding {
        Binding::Storage(_) => Kind::StorageBuffer,
        Binding::Uniforms(_) => Kind::UniformBuffer,
        Binding::Texture(..) => Kind::Texture(vk::Filter::LINEAR),
        Binding::Image(..) => Kind::StorageImage,
    };
    bindings.iter().map(|(number, binding)| (*number, kind(binding))).collect()
}

impl Silence {
    fn check(&self) {
        let messages = self.0.take().join("\n\n");
        if std::thread::panicking() {
            eprint!("{messages}");
        } else {
            assert!(messages.is_empty(), "the validation layers said:\n{messages}");
        }
    }
}

impl Drop for Silence {
    fn drop(&mut self) {
        self.check();
    }
}
