//! A shader on desktop OpenGL with the true format, against its translation on OpenGL ES with the carrier.

use crate::{compile, compute, format};
use hachure::Target;
use hachure::images::{ImageFormat, Rows};
use hachure_testkit::gl::{Api, Format, Gl, glow};
use hachure_testkit::{bytes, values};

const TEXELS: usize = 16;

/// How a format's texels are handed to OpenGL.
fn transfer(format: ImageFormat) -> Format {
    let (name, bits) = (format.name(), format.bytes() * 8 / format.channels());
    let is_integer = name.ends_with('i');
    let layouts =
        [[glow::RED, glow::RG, glow::RGB, glow::RGBA], [glow::RED_INTEGER, glow::RG_INTEGER, 0, glow::RGBA_INTEGER]];
    let is_signed = format.code_range(0).is_some_and(|range| *range.start() < 0);
    let unit = match (bits, is_signed) {
        _ if name.starts_with("r11f") => glow::UNSIGNED_INT_10F_11F_11F_REV,
        _ if name.starts_with("rgb10") => glow::UNSIGNED_INT_2_10_10_10_REV,
        _ if name.ends_with('f') => [glow::HALF_FLOAT, glow::FLOAT][bits as usize / 32],
        (_, true) => [glow::BYTE, glow::SHORT, glow::INT][bits as usize / 16],
        (_, false) => [glow::UNSIGNED_BYTE, glow::UNSIGNED_SHORT, glow::UNSIGNED_INT][bits as usize / 16],
    };
    Format(format.gl(), layouts[usize::from(is_integer)][format.channels() as usize - 1], unit, format.bytes() as usize)
}

/// Finite texels. Each is a whole code, so that no rounding is left to the driver when it is stored again.
fn texels(format: ImageFormat) -> Vec<u8> {
    let mask = match format.name() {
        "r11f_g11f_b10f" => 0x7fdf_fbff,
        name if name.ends_with('f') => 0xbfff_bfff,
        _ => u32::MAX,
    };
    let normal = if format.name().ends_with("32f") { 0x2000_0000 } else { 0 };
    let words = (1..=TEXELS as u32 * format.bytes() / 4).map(|n| n.wrapping_mul(0x9e37_79b9) & mask | normal);
    bytes(&Vec::from_iter(words)).to_vec()
}

/// Reports each texel of image 0, copies it to image 1, and reports it again from there, with the size.
fn shader(format: ImageFormat, shape: &str) -> String {
    let prefix = [("ui", "u"), ("i", "i"), ("", "")].iter().find(|(end, _)| format.name().ends_with(end)).unwrap().1;
    let (place, size) = if shape == "2D" { ("ivec2(i, 0)", "imageSize(from).x") } else { ("i", "imageSize(from)") };
    format!(
        "layout(local_size_x = {TEXELS}) in;
         layout(binding = 0, {format}) readonly uniform {prefix}image{shape} from;
         layout(binding = 1, {format}) uniform {prefix}image{shape} to;
         layout(binding = 0, std430) buffer Seen {{ vec4 seen[]; }};
         void main() {{
             int i = int(gl_LocalInvocationID.x);
             {prefix}vec4 texel = imageLoad(from, {place});
             imageStore(to, {place}, texel);
             seen[3 * i] = vec4(texel);
             seen[3 * i + 1] = vec4(imageLoad(to, {place}));
             seen[3 * i + 2] = vec4({size});
         }}"
    )
}

/// What a shader reports, and what it leaves in image 1.
fn run(gl: &Gl, source: &str, shape: &str, allocated: ImageFormat, data: &[u8]) -> (Vec<f32>, Vec<u8>) {
    let (seen, junk) = (gl.storage_buffer(0, &[0f32; 12 * TEXELS]), vec![0x55u8; data.len()]);
    let program = gl.program(&[("comp", source)]);
    if shape == "Buffer" {
        let buffers = [data, &junk].map(|data| gl.buffer(data));
        (0..)
            .zip(&buffers)
            .for_each(|(unit, buffer)| _ = gl.buffer_texture(transfer(allocated), buffer).bind_image(unit));
        program.dispatch([1; 3]);
        return (seen.read(), buffers[1].read());
    }
    let textures =
        [data, &junk].map(|data| gl.texture(glow::TEXTURE_2D, transfer(allocated), [TEXELS as u32, 1, 1], data));
    (0..).zip(&textures).for_each(|(unit, texture)| _ = texture.bind_image(unit));
    program.dispatch([1; 3]);
    (seen.read(), textures[1].read())
}

fn to_carrier(format: ImageFormat, data: &[u8]) -> Vec<u8> {
    let mut carried = vec![0; TEXELS * format.carrier().bytes() as usize];
    format.to_carrier(data, &mut carried, Rows::new(TEXELS, 1)).unwrap();
    carried
}

#[track_caller]
fn assert_close(got: &[f32], wanted: &[f32], what: impl std::fmt::Display) {
    let is_close = |(got, wanted): (&f32, &f32)| (got - wanted).abs() <= wanted.abs() * 1e-6;
    assert!(got.len() == wanted.len() && got.iter().zip(wanted).all(is_close), "{what}: {got:?}\nnot {wanted:?}");
}

#[test]
fn widened_and_word_addressed_images_behave_as_their_true_formats() {
    let (desktop, es) = (Gl::new(Api::Core), Gl::new(Api::Es));
    let names = [
        "rg32f",
        "rg16f",
        "r8",
        "rg8_snorm",
        "rg16i",
        "r8ui",
        "rgba16",
        "r16_snorm",
        "rgb10_a2",
        "rgb10_a2ui",
        "r11f_g11f_b10f",
    ];
    for format in names.map(format) {
        let data = texels(format);
        // A buffer is judged by the 2D image too, since desktop OpenGL has no buffers of some formats.
        let (wanted, stored) = run(&desktop, &format!("#version 450\n{}", shader(format, "2D")), "2D", format, &data);
        for shape in ["2D", "Buffer"] {
            let output = compile(&compute(&shader(format, shape)), Target::Essl, |_| {}).unwrap();
            let carrier = crate::format(output.reflection().unwrap().images[0].carrier.unwrap());
            let convert = |data: &[u8]| if shape == "2D" { to_carrier(format, data) } else { data.to_vec() };
            let (got, held) = run(&es, output.text().unwrap(), shape, carrier, &convert(&data));
            assert_close(&got, &wanted, format_args!("{format} {shape}"));
            // Reading pixels back clamps signed fractions, but the shader has loaded what it stored.
            if carrier.name() != "rgba8_snorm" {
                assert_eq!(held, convert(&stored), "{format} {shape}");
            }
        }
    }
}

#[test]
fn stores_round_ties_away_from_zero_and_never_leave_the_format() {
    let es = Gl::new(Api::Es);
    let stored = |name: &str, prefix: &str, texel: [u32; 4]| {
        let value = if prefix.is_empty() { "uintBitsToFloat(texel)" } else { "texel" };
        let spirv = compute(&format!(
            "layout(binding = 0, {name}) writeonly uniform {prefix}image2D to; layout(binding = 0) buffer In {{ uvec4 texel; }};
             void main() {{ imageStore(to, ivec2(0), {value}); }}"
        ));
        let texture = es.texture(glow::TEXTURE_2D, transfer(format(name).carrier()), [1; 3], &[0u16; 4]);
        texture.bind_image(0);
        es.compute(compile(&spirv, Target::Essl, |_| {}).unwrap().text().unwrap(), [1; 3], &mut texel.clone());
        values::<u16>(&texture.read::<u8>())
    };
    assert_eq!(
        stored("rgba16_snorm", "", [0.5, -0.5, -7.0, 1e30].map(f32::to_bits)),
        [16384, -16384i16 as u16, 0x8001, 0x7fff]
    );
    assert_eq!(stored("rgb10_a2", "", [0.5, -1.0, 9.0, 0.5].map(f32::to_bits)), [512, 0, 1023, 2]);
    assert_eq!(stored("rgb10_a2ui", "u", [1024, 5, u32::MAX, 4]), [1023, 5, 1023, 3]);
    assert_eq!(stored("r11f_g11f_b10f", "", [1.01, -2.0, 1e9, 0.0].map(f32::to_bits)), [0x3c00, 0, 0x7be0, 0x3c00]);
    let special = stored("r11f_g11f_b10f", "", [f32::INFINITY, f32::NAN, 3e-6, 0.0].map(f32::to_bits));
    assert!(special[0] == 0x7c00 && special[1] > 0x7c00 && special[2] == 0x20, "{special:x?}");
}

#[test]
fn a_named_sampler_decodes_its_codes() {
    let code = "layout(local_size_x = 1) in;
        layout(binding = 0) uniform sampler2D normals; layout(binding = 0, std430) buffer Seen { vec4 seen[]; };
        void main() {
            seen[0] = texelFetch(normals, ivec2(3, 0), 0);
            seen[1] = textureLod(normals, vec2(0.6, 0.5), 0.0);
            seen[2] = textureGather(normals, vec2(0.5), 1);
            seen[3] = textureGather(normals, vec2(0.5), 3);
        }";
    let format = format("rg16_snorm");
    let sample = |api, source: &str, allocated, data: &[u8]| {
        let (gl, mut seen) = (Gl::new(api), [0f32; 16]);
        gl.texture(glow::TEXTURE_2D, transfer(allocated), [TEXELS as u32, 1, 1], data).bind(0);
        gl.compute(source, [1; 3], &mut seen);
        seen
    };
    let wanted = sample(Api::Core, &format!("#version 450\n{code}"), format, &texels(format));
    let output =
        compile(&compute(code), Target::Essl, |options| options.sampler_formats = vec![("normals".into(), format)])
            .unwrap();
    let got = sample(Api::Es, output.text().unwrap(), format.carrier(), &to_carrier(format, &texels(format)));
    assert_close(&got, &wanted, "samples");
}
