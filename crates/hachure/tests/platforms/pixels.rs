//! The kernels that convert pixels give the bytes of their SPIR-V.

use crate::drawing::DRAWING;
use crate::kernel::{PLATFORMS, judge_all};
use hachure::pixel::{Conversion, Frame, Shader, Size, Storage};
use hachure_testkit::Random;
use hachure_testkit::platforms::{Dispatch, Host, Inputs, Language, Resource, Route, Texture, vk};

const SIZE: [u32; 2] = [22, 6];

/// Room for a frame: a buffer that is larger than any here needs, or an image of RGBA.
fn resource(storage: Storage, [width, height]: [u32; 2], byte: impl FnMut() -> u8) -> Resource {
    let bytes = std::iter::repeat_with(byte);
    if !matches!(storage, Storage::Images) {
        return Resource::Buffer(bytes.take(4096).collect());
    }
    Resource::Texture(Texture {
        view: vk::ImageViewType::TYPE_2D,
        format: vk::Format::R8G8B8A8_UNORM,
        size: [width, height, 1],
        layers: 1,
        levels: 1,
        filter: vk::Filter::NEAREST,
        bytes: bytes.take(4 * (width * height) as usize).collect(),
    })
}

/// Each pair has the formats of the input and the output, and the output's size.
fn check(languages: &[Language], storage: Storage, pairs: &[(&str, &str, [u32; 2])]) {
    let (mut random, mut references, mut all) = (Random::new(0), Vec::new(), Vec::new());
    let frame = |format: &str, [width, height]: [u32; 2]| Frame::new(format.parse().unwrap(), Size::new(width, height));
    for &(from, to, size) in pairs {
        let list = Conversion::new(frame(from, SIZE), frame(to, size)).list().unwrap();
        let inputs = Inputs::default().with((0, 0), resource(storage, SIZE, || random.word() as u8));
        let inputs = inputs.with((0, 4), resource(storage, size, || 0));
        let dispatch = |&language: &Language| {
            let route = Route { language, optimize: true };
            let shader = Shader::new(&list, storage, storage, &route.options());
            let shader = shader.unwrap_or_else(|error| panic!("{from} to {to}, {route:?}: {error}"));
            Dispatch { route, shader: shader.output().clone(), groups: shader.workgroups(), inputs: inputs.clone() }
        };
        references.push(dispatch(&Language::Spirv));
        all.extend(languages.iter().map(dispatch));
    }
    let expected =
        Vec::from_iter(Host::new().compute(&references).into_iter().map(|after| after.unwrap().read::<u8>(4)));
    assert!(
        expected.iter().all(|bytes| bytes.iter().filter(|&&byte| byte != 0).count() > 100),
        "a frame is nearly empty"
    );
    judge_all(&all, |index, after| {
        let (pair, found) = (index / languages.len(), after.read::<u8>(4));
        match found.iter().zip(&expected[pair]).position(|(found, expected)| found != expected) {
            Some(at) => Err(format!("{:?}: byte {at} is {}, not {}", pairs[pair], found[at], expected[pair][at])),
            None => Ok(()),
        }
    });
}

#[test]
fn bits_are_repacked() {
    check(
        &PLATFORMS,
        Storage::Packed,
        &[("rgb24", "bgra", SIZE), ("rgb565le", "rgb48be", SIZE), ("yuyv422", "yuv422p", SIZE)],
    );
}

#[test]
fn colours_are_converted_and_scaled() {
    check(
        &PLATFORMS,
        Storage::Packed,
        &[("nv12", "rgba", SIZE), ("rgba", "yuv420p10le", SIZE), ("gray", "rgb24", [9, 11])],
    );
}

#[test]
fn storage_images_are_read_and_written() {
    check(&DRAWING, Storage::Images, &[("rgba", "bgra", SIZE), ("bgra", "rgba", [9, 11])]);
}
