//! The device that draws.

use crate::devices::{Device, VULKAN_START_SECONDS, may_move_to_gpu};
use crate::report::Failure;
use hachure::render::{Effect, Layout, VulkanEffect};
use hachure::vulkan;

pub enum Painter {
    Cpu,
    Vulkan(Box<VulkanEffect>),
}

impl Painter {
    /// `seconds` is about how long the whole job would take the CPU.
    pub fn new(
        device: Device,
        seconds: f64,
        effect: &Effect,
        pixels: &mut [u8],
        layout: Layout,
    ) -> Result<Painter, Failure> {
        let on_vulkan = || VulkanEffect::new(&vulkan::Device::open(0)?, effect).map(Box::new);
        Ok(match device {
            Device::Vulkan => Painter::Vulkan(on_vulkan()?),
            Device::Auto if seconds > VULKAN_START_SECONDS && may_move_to_gpu(effect) => {
                // Only a draw shows whether the device has the formats, sizes and memory that it takes.
                let tried = on_vulkan().and_then(|mut ready| ready.draw(effect, pixels, layout).map(|()| ready));
                tried.map_or(Painter::Cpu, Painter::Vulkan)
            }
            Device::Auto | Device::Cpu => Painter::Cpu,
        })
    }

    pub fn draw(&mut self, effect: &Effect, pixels: &mut [u8], layout: Layout) -> Result<(), Failure> {
        match self {
            Painter::Cpu => Ok(effect.draw(pixels, layout)?),
            Painter::Vulkan(ready) => Ok(ready.draw(effect, pixels, layout)?),
        }
    }
}
