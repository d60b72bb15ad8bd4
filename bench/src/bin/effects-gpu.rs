//! Effects at 3840x2160 on the best Vulkan device, by its timestamps. The folder holds `sksl/effects`.

use std::error::Error;

use hachure::render::VulkanEffect;
use hachure::vulkan::{Buffer, Device, DeviceKind, Format, Frames, Image, ImageUsage, Memory};
use hachure_bench::{Arguments, Scene, median, seconds};

const SIZE: [u32; 2] = [3840, 2160];
const IN_FLIGHT: u32 = 8;

fn main() -> Result<(), Box<dyn Error>> {
    let (arguments, device) = (Arguments::parse(), Device::open(0)?);
    if device.info().kind == DeviceKind::Software {
        println!("Not run: there is no GPU.");
        return Ok(());
    }
    let usages = [ImageUsage::STORAGE, ImageUsage::COLOR_ATTACHMENT];
    let targets = usages.map(|usage| Image::new(&device, Format::RGBA8, SIZE, usage).expect("an image"));
    let mut frames = Frames::new(&device, IN_FLIGHT)?;
    println!("On {}:\n", device.info().name);
    println!(
        "| effect | storage image: pipeline | frame | to submit | colour attachment: pipeline | frame | to submit |"
    );
    println!("| --- |{}", " ---: |".repeat(6));
    for mut scene in Scene::all(&arguments, SIZE[0]) {
        scene.uniforms.entry("size".into()).and_modify(|size| *size = SIZE.map(f64::from).into());
        let effect = scene.compile(&[]);
        let mut on_device = VulkanEffect::new(&device, &effect)?;
        for child in effect.children().iter().chain(effect.input()) {
            if let Some(pixels) = scene.pictures.get(child.name()) {
                on_device.bind(child, Some(&upload(&device, &mut frames, pixels)?))?;
            }
        }
        print!("| {} |", scene.name);
        for (target, usage) in targets.iter().zip(usages) {
            let compiling = seconds(|| on_device.prepare(Format::RGBA8, usage));
            let (mut on_gpu, mut on_host) = (Vec::new(), Vec::new());
            for _ in 0..arguments.rounds {
                let mut tickets = Vec::new();
                let mut submit = || frames.submit(|frame| on_device.record(frame, &effect, target));
                on_host.extend((0..IN_FLIGHT).map(|_| seconds(|| tickets.push(submit()))));
                for ticket in tickets {
                    on_gpu.push(frames.elapsed(ticket?)?.ok_or("the queue has no timestamps")?.as_secs_f64());
                }
            }
            let (on_gpu, on_host) = (median(on_gpu) * 1e3, median(on_host) * 1e6);
            print!(" {:.0} ms | {on_gpu:.3} ms | {on_host:.0} µs |", compiling * 1e3);
        }
        println!();
    }
    Ok(())
}

fn upload(device: &Device, frames: &mut Frames, pixels: &[u8]) -> Result<Image, Box<dyn Error>> {
    let image = Image::new(device, Format::RGBA8, SIZE, ImageUsage::SAMPLED | ImageUsage::TRANSFER)?;
    let mut staging = Buffer::new(device, pixels.len() as u64, Memory::Upload)?;
    staging.mapped()?.copy_from_slice(pixels);
    let ticket = frames.submit(|frame| frame.upload(&staging, &image))?;
    frames.wait(ticket)?;
    Ok(image)
}
