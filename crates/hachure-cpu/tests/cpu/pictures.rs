//! What only a block of pixels shows: derivatives, textures, formats, threads and limits.

use crate::{draw, levels, shader};
use hachure_cpu::{Bindings, Format, Machine, Program, Target, Texture};
use hachure_ir::GlobalId;

const TEXTURE: &str = "global @texture: UniformConstant sampled image(f32 Dim2D)";

fn reds(pixels: Vec<[f32; 4]>) -> Vec<f32> {
    pixels.into_iter().map(|pixel| pixel[0]).collect()
}

#[test]
fn derivatives_look_across_the_quad_even_past_the_edge() {
    let code = "%f = FMul %x, %x; %f = FMul %f, %y; %dx = DPdx %f; %dy = DPdy %f; %w = Fwidth %f
        %c: f32x4 = CompositeConstruct %dx, %dy, %w, 1.0; Store @colour, %c";
    let expected = [[1.0, 0.25, 1.25, 1.0], [1.0, 2.25, 3.25, 1.0], [3.0, 6.25, 9.25, 1.0]];
    assert_eq!(draw(&shader("", code), &Bindings::default(), [3, 1]), expected);
}

#[test]
fn textures_are_filtered_and_clamped() {
    let texel = |x: f32, y: f32| [x, y, x * y, 1.0];
    let texture = Texture::from_rows([40, 3], |y, row| (0..40).for_each(|x| row[x] = texel(x as f32, y as f32)));
    // A translation and a scaling take different paths.
    for (scale, bindings) in [1.0f32, 1.5].into_iter().flat_map(|scale| levels().map(|level| (scale, level))) {
        let code = format!(
            "%t = Load @texture; %at = VectorShuffle %p, %p, #0, #1; %at = Fma %at, f32x2({scale:?}), f32x2(-2.25, -0.5)
             %at = FDiv %at, f32x2(40.0, 3.0); %c: f32x4 = ImageSampleImplicitLod %t, %at; Store @colour, %c"
        );
        let pixels = draw(&shader(TEXTURE, &code), &Bindings { textures: &[Some(&texture)], ..bindings }, [48, 5]);
        for (index, pixel) in pixels.into_iter().enumerate() {
            let [x, y] = [index % 48, index / 48].map(|at| (at as f32 + 0.5) * scale - 0.5);
            let expected = texel((x - 2.25).clamp(0.0, 39.0), (y - 0.5).clamp(0.0, 2.0));
            assert!(
                pixel.iter().zip(expected).all(|(ours, exact)| (ours - exact).abs() < 1e-4),
                "{pixel:?} is not {expected:?}"
            );
        }
    }
}

#[test]
fn wild_positions_and_indices_stay_in_bounds() {
    let texture = Texture::from_rows([2, 2], |_, row| row.fill([0.5; 4]));
    let code = "%t = Load @texture; %at: f32x2 = CompositeConstruct f32(0x7fc00000), %x; %at = FMul %at, f32x2(1e30)
        %c: f32x4 = ImageSampleImplicitLod %t, %at; %v = var [f32; 2u] = [f32; 2u](1.0, 2.0)
        %i: i32 = ConvertFToS %x; %i = IMul %i, -1000; %place = AccessChain %v, %i; %r = Load %place
        %c = CompositeInsert %r, %c, #0; Store @colour, %c";
    let bindings = Bindings { textures: &[Some(&texture)], ..Bindings::default() };
    assert_eq!(reds(draw(&shader(TEXTURE, code), &bindings, [2, 1])), [1.0, 2.0]);
}

#[test]
fn discarded_pixels_are_transparent() {
    for discard in ["Kill", "DemoteToHelperInvocation"] {
        let code = format!("Store @colour, %p; %far = FOrdGreaterThan %x, 1.0; if %far {{ {discard} }}");
        assert_eq!(draw(&shader("", &code), &Bindings::default(), [2, 1]), [[0.5, 0.5, 0.0, 1.0], [0.0; 4]]);
    }
}

#[test]
fn a_loop_counter_differs_once_lanes_have_left() {
    let code = "%n = loop $l (%i = 0.0, %a = 1.0, %b = 2.0) { %done = FOrdGreaterThan %i, %x; if %done { %r = Fma %i, 10.0, %a; exit $l %r } }
        continuing { %j = FAdd %i, 1.0; repeat %j, %b, %a }
        %c = VectorTimesScalar f32x4(1.0), %n; Store @colour, %c";
    assert_eq!(reds(draw(&shader("", code), &Bindings::default(), [3, 1])), [12.0, 21.0, 32.0]);
}

#[test]
fn row_major_uniforms_are_read_by_their_layout() {
    let block = "struct !U <Block> { m: f32x2x3 <Offset 16, RowMajor, MatrixStride 16> }\nglobal @u: Uniform !U";
    let code = "%i: i32 = ConvertFToS %x; %at = AccessChain @u, 0, %i; %v = Load %at
        %c: f32x4 = CompositeConstruct %v, 1.0; Store @colour, %c";
    let uniforms: Vec<u32> = (0..16).map(|word| (word as f32).to_bits()).collect();
    let pixels = draw(&shader(block, code), &Bindings { uniforms: &uniforms, ..Bindings::default() }, [2, 1]);
    assert_eq!(pixels, [[4.0, 8.0, 12.0, 1.0], [5.0, 9.0, 13.0, 1.0]]);
}

#[test]
fn bytes_are_clamped_and_padding_is_left_alone() {
    let program = Program::new(&shader("", "Store @colour, f32x4(0.25, -1.0, 2.0, 0.5)"), None).unwrap();
    for (format, pixel) in [
        (Format::Rgba8, [64, 0, 255, 128]),
        (Format::Bgra8, [255, 0, 64, 128]),
        (Format::StraightRgba8, [128, 0, 255, 128]),
    ] {
        let mut bytes = [7; 9];
        program
            .draw(&Bindings::default(), Target { bytes: &mut bytes, size: [1, 2], stride: 5, format }, None)
            .unwrap();
        assert_eq!(bytes[..], [&pixel[..], &[7], &pixel].concat());
    }
}

#[test]
fn threads_share_a_picture_and_stop_at_a_runaway_loop() {
    // The nested loops never run, but make the program look costly enough for threads.
    let nest = "%never = FOrdLessThan %x, 0.0; if %never {".to_owned()
        + &(0..5).fold(String::new(), |inner, _| format!("loop $l {{ {inner}; if %never {{ exit $l }} }}"))
        + "}";
    let code =
        format!("{nest}; Store @colour, %p; loop $l {{ %ends = FOrdLessThan %y, 40.0; if %ends {{ exit $l }} }}");
    let program = Program::new(&shader("", &code), None).unwrap();
    let mut pixels = vec![[0f32; 4]; 20 * 64];
    let mut draw = |height| {
        let target = Target {
            bytes: bytemuck::cast_slice_mut(&mut pixels),
            size: [20, height],
            stride: 320,
            format: Format::RgbaF32,
        };
        program.draw(&Bindings { step_budget: 1000, ..Bindings::default() }, target, 3.try_into().ok())
    };
    assert!(draw(64).is_err());
    assert_eq!(draw(40), Ok(()));
    assert!((0..800).all(|index| pixels[index][..2] == [(index % 20) as f32 + 0.5, (index / 20) as f32 + 0.5]));
}

#[test]
fn rows_stand_in_for_a_texture() {
    let code = "%t = Load @texture; %c: f32x4 = ImageSampleImplicitLod %t, f32x2(0.0); %c = VectorShuffle %c, %p, #3, #0, #4, #5; Store @colour, %c";
    let program = Program::new(&shader(TEXTURE, code), Some(GlobalId(2))).unwrap();
    let mut planes = [1.0, 2.0, 3.0, 4.0].map(|value| vec![value; 150]);
    Machine::new(&program, &Bindings::default())
        .run_row([10, 3], planes.each_mut().map(|plane| &mut plane[..]))
        .unwrap();
    assert!((0..150).all(|x| planes.each_ref().map(|plane| plane[x]) == [4.0, 1.0, x as f32 + 10.5, 3.5]));
}

#[test]
fn what_the_cpu_lacks_is_refused_by_name() {
    let refusal = |declarations, code| Program::new(&shader(declarations, code), None).unwrap_err().to_string();
    assert_eq!(refusal("", "%d: f64 = FConvert %x"), "the CPU has no 64-bit numbers");
    assert!(refusal("global @uv: Input f32x2 <Location 0>", "%v = Load @uv").starts_with("the CPU cannot supply `uv`"));
}
