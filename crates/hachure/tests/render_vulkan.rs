//! Effects on a device that the test owns, under the validation layers, against the CPU.

#![cfg(all(feature = "render", feature = "vulkan"))]
#![allow(unsafe_code)]

use hachure::render::{Effect, Format, Layout, Picture, VulkanEffect};
use hachure::vulkan::{self, Buffer, Device, ErrorKind, Frames, Image, ImageUsage, Memory};
use hachure::{Compiler, Options, Source, Target};
use hachure_testkit::vulkan::Vulkan;
use hachure_testkit::{bytes, tools, values};
use hachure_vulkan::vk::{self, Handle};

type Outcome = Result<(), Box<dyn std::error::Error>>;

const SHADER: &str = "#version 450
    layout(set = 2, binding = 7) uniform Block { vec3 tint; float gains[2]; };
    layout(push_constant) uniform Push { float alpha; };
    layout(set = 1, binding = 7) uniform sampler2D unset;
    layout(binding = 0) uniform sampler2D photo;
    layout(location = 3) in vec2 unused;
    layout(location = 0) out vec4 colour;
    void main() {
        vec2 at = gl_FragCoord.xy / vec2(7, 5);
        vec4 seen = texture(photo, at) + texture(unset, at);
        colour = vec4(seen.rgb * tint + dFdx(at.x) * gains[1], 1) * alpha;
        if (gl_FragCoord.x == 2.5 && gl_FragCoord.y == 1.5) discard;
    }";

fn effect(glsl: &str) -> Effect {
    let spirv = tools::glsl_to_spirv("frag", glsl);
    Compiler::new().effect(&Source::spirv(bytes(&spirv)), &Options::new(Target::Spirv)).unwrap()
}

fn flat(colour: [u8; 4]) -> Picture {
    Picture::new(&colour, Layout::new(Format::Rgba8, [1, 1])).unwrap()
}

fn adopt(host: &Vulkan) -> Device {
    let raw = host.device().handles();
    // SAFETY: each test makes its host first, and so drops it last. The function types differ in spelling only.
    unsafe {
        let find = std::mem::transmute::<vk::PFN_vkGetInstanceProcAddr, vulkan::GetInstanceProcAddr>(
            raw.get_instance_proc_addr,
        );
        let handles = vulkan::Handles {
            get_instance_proc_addr: find,
            instance: raw.instance.as_raw(),
            api_version: raw.api_version,
            physical_device: raw.physical_device.as_raw(),
            device: raw.device.as_raw(),
            features: vulkan::Features::default(),
            queue_family: raw.queue_family,
            queue: raw.queue.as_raw(),
        };
        Device::adopt(&handles).unwrap()
    }
}

/// [`SHADER`] without its derivative, so that it can be dispatched.
fn dispatchable() -> Effect {
    effect(&SHADER.replace("dFdx(at.x)", "gl_FragCoord.w - gl_FragCoord.z * at.x"))
}

#[test]
fn the_device_draws_what_the_cpu_draws_in_every_format() -> Outcome {
    draws_what_the_cpu_draws(effect(SHADER))
}

#[test]
fn and_so_does_a_dispatch() -> Outcome {
    draws_what_the_cpu_draws(dispatchable())
}

#[test]
fn a_storage_image_takes_an_effect_without_derivatives() -> Outcome {
    let host = Vulkan::new();
    let device = adopt(&host);
    let usage = ImageUsage::STORAGE | ImageUsage::SAMPLED | ImageUsage::TRANSFER;
    let target = Image::new(&device, vulkan::Format::RGBA8, [17, 9], usage)?;
    let (mut pixels, mut frames) = (Buffer::new(&device, 17 * 9 * 4, Memory::Readback)?, Frames::new(&device, 1)?);
    let mut draw = |effect: &Effect, reads_target: bool| {
        let mut on_device = VulkanEffect::new(&device, effect)?;
        on_device.bind(&effect.children()[0], reads_target.then_some(&target))?;
        let ticket = frames
            .submit(|frame| on_device.record(frame, effect, &target).and_then(|()| frame.download(&target, &pixels)))?;
        frames.wait(ticket)
    };
    assert!(draw(&effect(SHADER), false).unwrap_err().to_string().contains("COLOR_ATTACHMENT"));
    let mut effect = dispatchable();
    effect.set_uniform("alpha", &[0.2])?;
    assert_eq!(draw(&effect, true).unwrap_err().kind(), ErrorKind::InvalidArgument);
    draw(&effect, false)?;

    let mut expected = [[51; 4]; 17 * 9];
    expected[17 + 2] = [0; 4];
    assert_eq!(pixels.mapped()?, expected.as_flattened());
    Ok(())
}

fn draws_what_the_cpu_draws(mut effect: Effect) -> Outcome {
    let host = Vulkan::new();
    effect.set_uniform("tint", &[0.9, 0.5, 0.2])?;
    effect.set_uniform("gains", &[9.0, 0.5])?;
    effect.set_uniform("alpha", &[0.1])?;
    let texels = Vec::from_iter((0..24).map(|index| (index * 53) as u8));
    effect.set_child("photo", &Picture::new(&texels, Layout::new(Format::Rgba8, [3, 2]))?)?;
    let mut on_device = VulkanEffect::new(&adopt(&host), &effect)?;

    for format in [Format::Rgba8, Format::Bgra8, Format::StraightRgba8, Format::RgbaF32] {
        let layout = Layout::new(format, [7, 5]).with_stride(128);
        let (mut ours, mut expected) = (vec![77; layout.bytes()], vec![77; layout.bytes()]);
        on_device.draw(&effect, &mut ours, layout)?;
        effect.draw(&mut expected, layout)?;
        let is_close = match format {
            Format::RgbaF32 => {
                values::<f32>(&ours).iter().zip(values::<f32>(&expected)).all(|(a, b)| (a - b).abs() < 1e-3)
            }
            _ => ours.iter().zip(&expected).all(|(a, &b)| a.abs_diff(b) <= 1),
        };
        assert!(is_close, "{format:?}\n{ours:?}\n{expected:?}");
    }
    Ok(())
}

#[test]
fn frames_in_flight_keep_their_own_uniforms_and_children() -> Outcome {
    let host = Vulkan::new();
    let (device, mut effect) = (adopt(&host), effect(SHADER));
    effect.set_uniform("tint", &[1, 1, 1])?;
    let mut on_device = VulkanEffect::new(&device, &effect)?;
    let usage = ImageUsage::COLOR_ATTACHMENT | ImageUsage::SAMPLED | ImageUsage::TRANSFER;
    let [first, second] = [(); 2].map(|()| Image::new(&device, vulkan::Format::RGBA8, [1, 1], usage).unwrap());
    let mut pixels = [(); 3].map(|()| Buffer::new(&device, 4, Memory::Readback).unwrap());
    let mut frames = Frames::new(&device, 3)?;
    let mut draw = |on_device: &mut VulkanEffect, effect: &Effect, target, pixel| {
        frames.submit(|frame| on_device.record(frame, effect, target).and_then(|()| frame.download(target, pixel)))
    };

    effect.set_uniform("alpha", &[1])?;
    effect.set_child("photo", &flat([10, 20, 30, 255]))?;
    draw(&mut on_device, &effect, &first, &pixels[0])?;
    effect.set_child("photo", &flat([200, 100, 50, 255]))?;
    draw(&mut on_device, &effect, &first, &pixels[1])?;
    effect.set_uniform("alpha", &[0.2])?;
    effect.set_child("photo", &flat([0; 4]))?;
    on_device.bind(effect.children().iter().find(|child| child.name() == "photo").unwrap(), Some(&first))?;
    let feedback = draw(&mut on_device, &effect, &first, &pixels[2]);
    assert_eq!(feedback.unwrap_err().kind(), ErrorKind::InvalidArgument);
    let last = draw(&mut on_device, &effect, &second, &pixels[2])?;
    drop(on_device);

    frames.wait(last)?;
    let pixels = pixels.each_mut().map(|pixel| pixel.mapped().unwrap().to_vec());
    assert_eq!(pixels, [[10, 20, 30, 255], [200, 100, 50, 255], [40, 20, 10, 51]]);
    Ok(())
}

#[test]
fn a_picture_survives_a_frame_that_failed() -> Outcome {
    let host = Vulkan::new();
    let (device, mut effect) = (adopt(&host), effect(SHADER));
    effect.set_uniform("tint", &[1, 1, 1])?;
    effect.set_uniform("alpha", &[1])?;
    effect.set_child("photo", &flat([1, 2, 3, 255]))?;
    let mut on_device = VulkanEffect::new(&device, &effect)?;
    let unfit = Image::new(&device, vulkan::Format::RGBA8, [1, 1], ImageUsage::SAMPLED)?;
    let error = Frames::new(&device, 1)?.submit(|frame| on_device.record(frame, &effect, &unfit)).unwrap_err();
    assert!(error.to_string().contains("COLOR_ATTACHMENT"), "{error}");

    let mut pixel = [0; 4];
    on_device.draw(&effect, &mut pixel, Layout::new(Format::Rgba8, [1, 1]))?;
    assert_eq!(pixel, [1, 2, 3, 255]);
    Ok(())
}

#[test]
fn what_does_not_fit_is_refused() -> Outcome {
    let host = Vulkan::new();
    let device = adopt(&host);
    let grey = effect("#version 450\n layout(location = 0) out float grey; void main() { grey = 1; }");
    assert_eq!(VulkanEffect::new(&device, &grey).unwrap_err().kind(), ErrorKind::Unsupported);

    let effect = effect(SHADER);
    let mut on_device = VulkanEffect::new(&device, &effect)?;
    let mut draw =
        |effect, size| on_device.draw(effect, &mut [0; 1 << 18], Layout::new(Format::Rgba8, size)).unwrap_err();
    assert_eq!(draw(&grey, [1, 1]).kind(), ErrorKind::InvalidArgument);
    assert_eq!(draw(&effect, [512, 512]).kind(), ErrorKind::InvalidArgument);
    assert_eq!(draw(&effect, [1 << 16, 1]).kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn a_shader_that_needs_a_missing_feature_never_reaches_the_driver() {
    let host = Vulkan::new();
    for (globals, body) in [
        (
            "#extension GL_EXT_scalar_block_layout : require\nlayout(binding = 0, scalar) uniform U { vec3 a, b; };",
            "b.xyzz",
        ),
        ("layout(push_constant) uniform P { vec4 a[12]; };", "a[11]"),
        ("#extension GL_EXT_demote_to_helper_invocation : require", "vec4(1); demote"),
    ] {
        let effect =
            effect(&format!("#version 450\n{globals}\nlayout(location = 0) out vec4 o; void main() {{ o = {body}; }}"));
        let made = VulkanEffect::new(&adopt(&host), &effect);
        let error =
            made.and_then(|mut it| it.prepare(vulkan::Format::RGBA8, ImageUsage::COLOR_ATTACHMENT)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
    }
}

#[test]
fn push_constants_take_only_the_room_that_they_declare() -> Outcome {
    let host = Vulkan::new();
    let mut effect = effect(
        "#version 450
        layout(push_constant) uniform P { float a[32]; }; layout(location = 0) out vec4 o; void main() { o = vec4(a[31]); }",
    );
    effect.set_uniform("a", &[0.2; 32])?;
    let mut pixel = [0; 4];
    VulkanEffect::new(&adopt(&host), &effect)?.draw(&effect, &mut pixel, Layout::new(Format::Rgba8, [1, 1]))?;
    assert_eq!(pixel, [51; 4]);
    Ok(())
}

#[test]
fn a_frame_that_another_overtook_is_refused() -> Outcome {
    let host = Vulkan::new();
    let device = adopt(&host);
    let image = Image::new(&device, vulkan::Format::RGBA8, [1, 1], ImageUsage::TRANSFER)?;
    let (mut outer, mut inner) = (Frames::new(&device, 1)?, Frames::new(&device, 1)?);
    let overtaken = outer.submit(|frame| frame.clear(&image).and(inner.submit(|frame| frame.clear(&image)).map(drop)));
    assert_eq!(overtaken.unwrap_err().kind(), ErrorKind::InvalidArgument);
    let unknown = outer.submit(|frame| frame.transition(&image, vulkan::Layout(77)));
    assert_eq!(unknown.unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert!(Image::new(&device, vulkan::Format::RGBA8, [1, 1], ImageUsage(1 << 5)).is_err());
    Ok(())
}

#[test]
fn members_of_one_name_are_told_apart_by_their_blocks() -> Outcome {
    let mut effect = effect(
        "#version 450
        layout(binding = 0) uniform A { float x; } a; layout(binding = 1) uniform B { float x; } b;
        layout(location = 0) out vec4 o; void main() { o = vec4(a.x, b.x, 0, 1); }",
    );
    effect.set_uniform("x", &[0.2])?;
    effect.set_uniform("b.x", &[0.4])?;
    let mut pixel = [0; 4];
    effect.draw(&mut pixel, Layout::new(Format::Rgba8, [1, 1]))?;
    assert_eq!(pixel, [51, 102, 0, 255]);
    Ok(())
}
