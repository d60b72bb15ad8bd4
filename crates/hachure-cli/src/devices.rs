//! `hachure devices`.

use crate::report::Failure;
use crate::{Context, files};
use hachure::vulkan::{self, DeviceInfo, DeviceKind};
use std::path::Path;

/// List the devices that can draw and convert; `--device vulkan` takes the first Vulkan one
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
