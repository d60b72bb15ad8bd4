//! `hachure devices`, and the choice of a device.

use crate::report::Failure;
use crate::{Context, files};
use hachure::render::Effect;
use hachure::vulkan::{self, DeviceInfo, DeviceKind};
use std::path::Path;

/// What `--device` names.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Device {
    Auto,
    Cpu,
    Vulkan,
}

/// About how long a driver takes to start and to compile an effect. The CPU finishes a shorter job first.
pub const VULKAN_START_SECONDS: f64 = 0.5;

/// Whether `--device auto` may give an effect to the first Vulkan device. That must be real hardware, and since it has
/// no step budget, the effect must be sure to end.
pub fn may_move_to_gpu(effect: &Effect) -> bool {
    let is_hardware = |devices: Vec<DeviceInfo>| devices.first().is_some_and(|best| best.kind != DeviceKind::Software);
    effect.is_bounded() && vulkan::devices().is_ok_and(is_hardware)
}

/// List the devices that `render` and `convert` can use. `--device vulkan` takes the first Vulkan device in the list
#[derive(clap::Args)]
pub struct Devices {}

impl Devices {
    pub fn run(self, context: &Context) -> Result<(), Failure> {
        let mut lines = format!("cpu     {}, threads: {}\n", std::env::consts::ARCH, context.jobs());
        match vulkan::devices() {
            Ok(devices) => lines.extend(devices.iter().map(describe)),
            Err(error) => context.reporter.message("warning", &error.to_string()),
        }
        files::write(Path::new("-"), lines.as_bytes())
    }
}

fn describe(DeviceInfo { name, kind, version: (major, minor), .. }: &DeviceInfo) -> String {
    let kind = match kind {
        DeviceKind::Discrete => "discrete GPU",
        DeviceKind::Integrated => "integrated GPU",
        DeviceKind::Software => "software",
        _ => "other",
    };
    format!("vulkan  {name}, {kind}, Vulkan {major}.{minor}\n")
}
