//! Effects between decoding and encoding, on both back ends.

use crate::conversion;
use crate::gpu::Gpu;
use hachure::pixel::{Bound, Conversion, Converter, Kernel, Range, Shader, Size, Storage, VulkanConverter};
use hachure::render::{Effect, Format, Layout, Picture};
use hachure::{Compiler, Language, Options, Source, Target};

pub fn effect(text: &str) -> Effect {
    Compiler::new().effect(&Source::new(Language::Sksl, text.as_bytes()), &Options::new(Target::Spirv)).unwrap()
}

/// The results of the CPU and of Vulkan, with the uniform `level` set to a half once they are made.
fn convert(conversion: &Conversion, effect: &Effect, input: &[u8]) -> [Vec<u8>; 2] {
    let (gpu, list) = (Gpu::new(), conversion.list_with_effect().unwrap());
    let mut on_cpu = Converter::with_effect(&list, effect, 2).unwrap();
    let mut on_gpu =
        VulkanConverter::with_effect(&gpu.device, &list, effect, Storage::Packed, Storage::Packed).unwrap();
    if !effect.uniforms().is_empty() {
        on_cpu.set_uniform("level", &[0.5]).unwrap();
        on_gpu.set_uniform("level", &[0.5]).unwrap();
    }
    let mut output = vec![0; list.output().frame_bytes()];
    let (from, mut to) = (gpu.buffer(input), gpu.buffer(&output));
    on_cpu.convert_packed(input, &mut output).unwrap();
    gpu.run(|frame| on_gpu.record(frame, Bound::Buffer(&from), Bound::Buffer(&to))).unwrap();
    [to.mapped().unwrap()[..output.len()].to_vec(), output]
}

#[test]
fn a_colour_filter_sees_premultiplied_colours() {
    let text = "uniform half level; half4 main(half4 c) { return half4(c.b, level * c.a, c.r * c.a, c.a); }";
    let outputs = convert(&conversion("rgba", "rgba", 2, 1), &effect(text), &[200, 0, 40, 255, 200, 0, 40, 51]);
    for output in outputs {
        assert!(matches!(output[..], [40, 127 | 128, 200, 255, 40, 127 | 128, 40, 51]), "{output:?}");
    }
}

#[test]
fn an_effect_is_clamped_into_deep_pixels() {
    let brighten = effect("half4 main(half4 c) { return half4(2 * c.g, c.b - 1, c.r, 1); }");
    for output in convert(&conversion("rgb24", "bgr48be", 1, 1), &brighten, &[3, 200, 100]) {
        assert_eq!(output, [3, 3, 0, 0, 255, 255]);
    }
}

#[test]
fn an_effect_is_clamped_before_it_is_encoded() {
    // The pixel becomes (3, -1, NaN), which is red.
    let wild = effect("half4 main(half4 c) { return half4(3 * c.r, c.g - 1, sqrt(c.b - 1), 1); }");
    let mut limited = conversion("rgb24", "rgb24", 1, 1);
    limited.output.range = Range::Limited;
    let cases: [(_, &[u8]); 3] = [
        (conversion("rgb24", "yuv444p", 1, 1), &[81, 90, 240]),
        (conversion("rgb24", "gray", 1, 1), &[76]),
        (limited, &[235, 16, 16]),
    ];
    for (conversion, codes) in cases {
        assert_eq!(convert(&conversion, &wild, &[255, 0, 0]), [codes; 2]);
    }
    for floats in convert(&conversion("rgb24", "rgbf32le", 1, 1), &wild, &[255, 0, 0]) {
        assert_eq!(floats[..8], [3f32, -1.0].map(f32::to_le_bytes).concat());
    }
}

#[test]
fn rounding_errors_do_not_take_white_beyond_one() {
    let is_within = effect("half4 main(half4 c) { return half4(half3(c.r <= 1 ? 1 : 0), 1); }");
    let mut conversion = conversion("gray", "gray", 97, 41);
    (conversion.output.size, conversion.filter) = (Size::new(23, 13), Kernel::Bilinear);
    assert!(convert(&conversion, &is_within, &[255; 97 * 41]) == [[255; 23 * 13]; 2]);
}

#[test]
fn a_shader_reads_the_centre_of_a_pixel_exactly() {
    let shader = |place: &str| effect(&format!("uniform shader f; half4 main(float2 p) {{ return f.eval({place}); }}"));
    for (width, height) in [(1920, 1), (3, 1081)] {
        // White and transparent pixels take turns.
        let frame = Vec::from_iter((0..8 * width * height).map(|byte| if byte / 8 % 2 == 0 { 255 } else { 0 }));
        let conversion = conversion("rgba64le", "rgba64le", width, height);
        assert!(convert(&conversion, &shader("p"), &frame) == [&frame[..]; 2], "{width}x{height}");
    }
    // A constant position is divided while compiling.
    let column = (1..1920).step_by(2).find(|&x| (x as f32 + 0.5) / 1920.0 * 1920.0 != x as f32 + 0.5).unwrap();
    let (frame, fixed) = ([[255; 4], [0; 4]].concat().repeat(960), format!("float2({column}.5, 0.5)"));
    assert!(convert(&conversion("rgba", "rgba", 1920, 1), &shader(&fixed), &frame) == [[0; 4 * 1920]; 2]);
}

#[test]
fn nv12_becomes_p010_through_an_effect() {
    let (conversion, pixels) = (conversion("nv12", "p010le", 70, 34), 70 * 34);
    let frame =
        Vec::from_iter((0..pixels * 3 / 2).map(|index| if index < pixels { 16 + index % 220 } else { 128 } as u8));
    let inverted = frame.iter().enumerate().map(|(index, &code)| if index < pixels { 251 - code } else { 128 });
    let expected = Vec::from_iter(inverted.flat_map(|code| [0, code]));
    let filter = "half4 main(half4 c) { return half4(1 - c.rgb, 1); }";
    let shader = "uniform shader frame; half4 main(float2 p) { return half4(1 - frame.eval(p).rgb, 1); }";
    for text in [filter, shader] {
        assert!(convert(&conversion, &effect(text), &frame) == [(); 2].map(|()| expected.clone()), "{text}");
    }
}

#[test]
fn a_shader_reads_the_frame_anywhere_beside_its_other_children() {
    let mut effect = effect(
        "uniform shader tint; uniform shader frame; uniform float level;
         half4 main(float2 p) { return frame.eval(float2(p.x + level, 2 - p.y)) * tint.eval(p); }",
    );
    effect.set_child("tint", &Picture::new(&[255, 0, 51, 255], Layout::new(Format::Rgba8, [1, 1])).unwrap()).unwrap();
    for output in convert(&conversion("gray", "rgb24", 2, 2), &effect, &[0, 100, 50, 250]) {
        assert_eq!(output, [150, 0, 30, 250, 0, 50, 50, 0, 10, 100, 0, 20]);
    }
}

#[test]
fn each_effect_of_a_row_sees_the_one_before() {
    let gain = || effect("uniform half level; half4 main(half4 c) { return half4(c.rgb * level, 1); }");
    let shift = || effect("uniform shader f; half4 main(float2 p) { return f.eval(p + float2(1, 0)); }");
    let (gpu, list) = (Gpu::new(), conversion("gray", "gray", 4, 1).list_with(None, 4).unwrap());
    let (effects, input, mut output) = ([shift(), gain(), shift(), gain()], [1, 2, 3, 4], [0; 4]);
    let mut on_cpu = Converter::with_effects(&list, &effects, 2).unwrap();
    let mut on_gpu =
        VulkanConverter::with_effects(&gpu.device, &list, &effects, Storage::Packed, Storage::Packed).unwrap();
    for (name, level) in [("level", 2.0), ("4:level", 5.0)] {
        on_cpu.set_uniform(name, &[level]).unwrap();
        on_gpu.set_uniform(name, &[level]).unwrap();
    }
    assert!(on_cpu.set_uniform("1:level", &[1.0]).is_err() && on_gpu.set_uniform("5:level", &[1.0]).is_err());
    let (from, mut to) = (gpu.buffer(&input), gpu.buffer(&output));
    on_cpu.convert_packed(&input, &mut output).unwrap();
    gpu.run(|frame| on_gpu.record(frame, Bound::Buffer(&from), Bound::Buffer(&to))).unwrap();
    assert_eq!([&output[..], &to.mapped().unwrap()[..4]], [[30, 40, 40, 40]; 2]);
    for target in [Target::Spirv, Target::Wgsl] {
        Shader::with_effects(&list, &effects, Storage::Packed, Storage::Packed, &Options::new(target)).unwrap();
    }
}

#[test]
fn a_shader_without_children_paints_over_the_frame() {
    let ramp = effect("half4 main(float2 p) { return half4(half3((p.x - 0.5) / 3), 1); }");
    for output in convert(&conversion("gray", "gray", 4, 1), &ramp, &[9; 4]) {
        assert_eq!(output, [0, 85, 170, 255]);
    }
}

#[test]
fn a_list_and_its_effect_must_both_be_there() {
    let (conversion, same) = (conversion("gray", "gray", 4, 1), effect("half4 main(half4 c) { return c; }"));
    let error = Converter::with_effect(&conversion.list().unwrap(), &same, 1).unwrap_err();
    assert_eq!(error.to_string(), "the list has no place for an effect");
    let error = Converter::new(&conversion.list_with_effect().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "the list calls an effect, but none was given");
}
