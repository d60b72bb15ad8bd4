//! Pixel conversion of 4K frames on the best Vulkan device, by its timestamps.

use hachure::pixel::{Bound, Conversion, Frame, Size, Storage, Transfer, VulkanConverter};
use hachure::vulkan::{Buffer, Device, DeviceKind, Error, Frames, Image, ImageUsage, Memory};
use hachure_bench::{Arguments, median};

const SIZE: Size = Size::new(3840, 2160);

/// Enough frames that none is still in a cache when its turn comes again.
const RING: usize = 16;

fn conversion(from: &str, to: &str, size: Size) -> Conversion {
    Conversion::new(Frame::new(from.parse().unwrap(), SIZE), Frame::new(to.parse().unwrap(), size))
}

/// Each conversion, with what its name should say beyond the formats and the size.
fn conversions() -> Vec<(Conversion, &'static str, Storage)> {
    let plain = [
        ("rgba", "bgra", SIZE),
        ("nv12", "rgba", SIZE),
        ("yuv420p", "rgba", SIZE),
        ("rgba", "nv12", SIZE),
        ("rgb24", "bgra", SIZE),
        ("p010le", "rgba64le", SIZE),
        ("p010le", "nv12", SIZE),
        ("nv12", "nv12", Size::new(1920, 1080)),
        ("nv12", "rgba", Size::new(2560, 1440)),
        ("rgba", "nv12", Size::new(2560, 1440)),
        ("nv12", "rgba", Size::new(2080, 1170)),
        ("nv12", "nv12", Size::new(2080, 1170)),
        ("nv12", "rgba", Size::new(854, 480)),
    ];
    let mut all = Vec::from_iter(plain.map(|(from, to, size)| (conversion(from, to, size), "", Storage::Packed)));
    for (transfer, remark) in [(Transfer::Pq, ", HDR10 to SDR"), (Transfer::Hlg, ", HLG to SDR")] {
        let mut hdr = conversion("p010le", "nv12", SIZE);
        (hdr.input.transfer, hdr.output.transfer) = (transfer, Transfer::Bt709);
        all.push((hdr, remark, Storage::Packed));
    }
    all.extend(
        [("rgba", "bgra"), ("nv12", "rgba")].map(|(from, to)| (conversion(from, to, SIZE), "", Storage::Images)),
    );
    all
}

/// One frame, in a buffer and, if the converter wants them, in images.
struct Held(Buffer, Vec<Image>);

impl Held {
    /// The contents are noise, which no device can compress.
    fn new(
        device: &Device,
        bytes: usize,
        images: impl Iterator<Item = (hachure::vulkan::Format, [u32; 2])>,
    ) -> Result<Held, Error> {
        let image = |(format, size)| Image::new(device, format, size, ImageUsage::STORAGE | ImageUsage::TRANSFER);
        let held =
            Held(Buffer::new(device, bytes as u64, Memory::Device)?, images.map(image).collect::<Result<_, _>>()?);
        let (mut noise, mut state) = (Buffer::new(device, bytes as u64, Memory::Upload)?, 1u64);
        for word in noise.mapped()?.as_chunks_mut().0 {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
            *word = (state ^ state >> 32).to_le_bytes();
        }
        Frames::new(device, 1)?.submit(|frame| {
            frame.copy(&noise, &held.0)?;
            held.1.iter().try_for_each(|image| frame.upload(&noise, image))
        })?;
        Ok(held)
    }

    fn bind<T>(&self, then: impl FnOnce(Bound) -> T) -> T {
        let images = Vec::from_iter(&self.1);
        then(if images.is_empty() { Bound::Buffer(&self.0) } else { Bound::Images(&images) })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (arguments, device) = (Arguments::parse(), Device::open(0)?);
    if device.info().kind == DeviceKind::Software {
        println!("Not run: there is no GPU.");
        return Ok(());
    }
    println!("{}\n\n| conversion | in | a frame | bytes moved |\n| --- | --- | ---: | ---: |", device.info().name);
    for (conversion @ Conversion { input, output, .. }, remark, storage) in conversions() {
        let size = if output.size == SIZE { String::new() } else { format!(", {}p", output.size.height) };
        let name = format!("{} to {}{size}{remark}", input.format, output.format);
        if !name.contains(&arguments.matching) {
            continue;
        }
        let list = conversion.list()?;
        let converter = VulkanConverter::new(&device, &list, storage, storage)?;
        let (read, written) = (list.input().frame_bytes(), list.output().frame_bytes());
        let pair = |_| {
            Ok((
                Held::new(&device, read, converter.input_images())?,
                Held::new(&device, written, converter.output_images())?,
            ))
        };
        let ring = (0..RING).map(pair).collect::<Result<Vec<_>, Error>>()?;
        let (mut frames, mut times) = (Frames::new(&device, 2)?, Vec::new());
        // The barrier between one frame and the next is part of the time. A device that has idled while the ring was
        // filled takes a while to raise its clock, so the rounds are long.
        for _ in 0..400 * arguments.rounds {
            let ticket = frames.submit(|frame| {
                ring.iter().try_for_each(|(from, to)| from.bind(|from| to.bind(|to| converter.record(frame, from, to))))
            })?;
            times.push(frames.elapsed(ticket)?.ok_or("the queue cannot tell the time")?.as_secs_f64() / RING as f64);
        }
        let (time, kind) = (median(times), if storage == Storage::Images { "images" } else { "buffers" });
        println!("| {name} | {kind} | {:.1} µs | {:.2} TB/s |", time * 1e6, (read + written) as f64 / time / 1e12);
    }
    Ok(())
}
