//! The device that draws, and the pictures that pass from one effect to the next.

use super::scene::{Feed, Pass, Scene};
use crate::devices::{Device, VULKAN_START_SECONDS, may_move_to_gpu};
use crate::media::allocate;
use crate::report::Failure;
use hachure::render::{Child, Filter, Format, Layout, Picture, VulkanEffect};
use hachure::vulkan::{self, Frames, Image, ImageUsage};

pub struct Painter {
    vulkan: Option<OnVulkan>,
    /// One for each pass.
    stores: Vec<Store>,
}

struct OnVulkan {
    frames: Frames,
    /// One for each pass.
    effects: Vec<VulkanEffect>,
}

/// Where a pass's pictures are kept. Of two, the first is the latest, and the other is drawn into next.
enum Store {
    /// Nothing reads them.
    Nowhere,
    /// The CPU draws into them.
    Pictures([Picture; 2]),
    /// They stay on the device.
    Images([Image; 2]),
    /// The latest is made from floats that were drawn into memory: for mipmaps on a device, or since it is also the output.
    Copied(Picture, Vec<u8>),
}

impl Painter {
    /// `seconds` is about how long the whole job would take the CPU.
    pub fn new(
        device: Device,
        seconds: f64,
        scene: &mut Scene,
        pixels: &mut [u8],
        layout: Layout,
    ) -> Result<Painter, Failure> {
        match device {
            Device::Vulkan => Painter::on(Some(&vulkan::Device::open(0)?), scene),
            Device::Auto
                if seconds > VULKAN_START_SECONDS && scene.passes.iter().all(|pass| may_move_to_gpu(&pass.effect)) =>
            {
                // Only a draw shows whether the device has the formats, sizes and memory that it takes.
                let mut try_vulkan = || {
                    let device = vulkan::Device::open(0)?;
                    let mut painter = Painter::on(Some(&device), scene)?;
                    painter.draw(scene, pixels, layout)?;
                    painter.clear(Some(&device), scene).map(|()| painter)
                };
                try_vulkan().or_else(|_| Painter::on(None, scene))
            }
            Device::Auto | Device::Cpu => Painter::on(None, scene),
        }
    }

    fn on(device: Option<&vulkan::Device>, scene: &Scene) -> Result<Painter, Failure> {
        let ready = |device| {
            let effects = scene.passes.iter().map(|pass| VulkanEffect::new(device, &pass.effect));
            Ok::<_, vulkan::Error>(OnVulkan {
                effects: effects.collect::<Result<_, _>>()?,
                frames: Frames::new(device, 2)?,
            })
        };
        let mut painter = Painter { vulkan: device.map(ready).transpose()?, stores: Vec::new() };
        painter.clear(device, scene).map(|()| painter)
    }

    /// Makes the picture of every pass transparent, as it is before the first frame.
    fn clear(&mut self, device: Option<&vulkan::Device>, Scene { passes, size, .. }: &Scene) -> Result<(), Failure> {
        self.stores.clear();
        for index in 0..passes.len() {
            let readers = || passes.iter().flat_map(|pass| children_reading(pass, index));
            let has_mipmaps = readers().any(|child| child.sampling().filter == Filter::Mipmap);
            self.stores.push(match (device, &mut self.vulkan) {
                _ if readers().next().is_none() => Store::Nowhere,
                _ if index + 1 == passes.len() || device.is_some() && has_mipmaps => {
                    let floats = allocate(Layout::new(Format::RgbaF32, *size).bytes()).map_err(Failure::Message)?;
                    Store::Copied(Picture::transparent(*size)?, floats)
                }
                (Some(device), Some(OnVulkan { frames, .. })) => {
                    let usage =
                        ImageUsage::STORAGE | ImageUsage::COLOR_ATTACHMENT | ImageUsage::SAMPLED | ImageUsage::TRANSFER;
                    let image = || Image::new(device, vulkan::Format::RGBA32F, *size, usage);
                    let images = [image()?, image()?];
                    frames.submit(|frame| frame.clear(&images[0]))?;
                    Store::Images(images)
                }
                _ => Store::Pictures([Picture::transparent(*size)?, Picture::transparent(*size)?]),
            });
        }
        Ok(())
    }

    pub fn is_on_cpu(&self) -> bool {
        self.vulkan.is_none()
    }

    /// Draws every pass, and the last into `pixels`.
    pub fn draw(&mut self, scene: &mut Scene, pixels: &mut [u8], layout: Layout) -> Result<(), Failure> {
        let last = scene.passes.len() - 1;
        for (index, pass) in scene.passes.iter_mut().enumerate() {
            self.supply(index, pass)?;
            let (effect, vulkan) = (&pass.effect, &mut self.vulkan);
            let mut draw_to_memory = |bytes: &mut [u8], layout| match vulkan {
                Some(OnVulkan { effects, .. }) => Ok::<_, Failure>(effects[index].draw(effect, bytes, layout)?),
                None => Ok(effect.draw(bytes, layout)?),
            };
            match &mut self.stores[index] {
                Store::Nowhere => draw_to_memory(pixels, layout)?,
                Store::Copied(latest, floats) => {
                    let as_floats = Layout::new(Format::RgbaF32, layout.size);
                    draw_to_memory(floats, as_floats)?;
                    *latest = Picture::new(floats, as_floats)?;
                    if index == last {
                        latest.copy_to(pixels, layout)?;
                    }
                }
                Store::Pictures(pictures) => {
                    effect.draw_into(&mut pictures[1])?;
                    pictures.reverse();
                }
                Store::Images(images) => {
                    let OnVulkan { frames, effects } = vulkan.as_mut().expect("the images' device");
                    frames.submit(|frame| effects[index].record(frame, effect, &images[1]))?;
                    images.reverse();
                }
            }
        }
        Ok(())
    }

    /// Gives a pass the latest pictures of the passes that it reads.
    fn supply(&mut self, reader: usize, pass: &mut Pass) -> Result<(), Failure> {
        for (index, store) in self.stores.iter().enumerate() {
            match (store, &mut self.vulkan) {
                (Store::Pictures([latest, _]) | Store::Copied(latest, _), _) => {
                    pass.supply(Feed::Pass(index), latest)?
                }
                (Store::Images([latest, _]), Some(OnVulkan { effects, .. })) => {
                    let mut children = children_reading(pass, index);
                    children.try_for_each(|child| effects[reader].bind(child, Some(latest)))?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The children of a pass that read the picture of pass number `index`.
fn children_reading(pass: &Pass, index: usize) -> impl Iterator<Item = &Child> {
    pass.reads.iter().filter(move |&&(_, feed)| feed == Feed::Pass(index)).filter_map(|(name, _)| pass.child(name))
}
