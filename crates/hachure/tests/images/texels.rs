use crate::format;
use hachure::images::{ImageFormat, Rows};
use hachure_testkit::gl::glow;
use hachure_testkit::{bytes, values};

#[test]
fn the_table_agrees_with_the_registries() {
    macro_rules! check {
        ($($gl:ident $vulkan:ident)*) => {
            let rows = [$((stringify!($gl), glow::$gl, ash::vk::Format::$vulkan)),*];
            assert_eq!(rows.len(), ImageFormat::all().count());
            for (name, gl, vulkan) in rows {
                assert_eq!((format(name).gl(), format(name).vulkan() as i32), (gl, vulkan.as_raw()), "{name}");
            }
        };
    }
    check! {
        RGBA32F R32G32B32A32_SFLOAT  RG32F R32G32_SFLOAT  R32F R32_SFLOAT
        RGBA16F R16G16B16A16_SFLOAT  RG16F R16G16_SFLOAT  R16F R16_SFLOAT
        RGBA16 R16G16B16A16_UNORM  RG16 R16G16_UNORM  R16 R16_UNORM
        RGBA8 R8G8B8A8_UNORM  RG8 R8G8_UNORM  R8 R8_UNORM
        RGBA16_SNORM R16G16B16A16_SNORM  RG16_SNORM R16G16_SNORM  R16_SNORM R16_SNORM
        RGBA8_SNORM R8G8B8A8_SNORM  RG8_SNORM R8G8_SNORM  R8_SNORM R8_SNORM
        RGBA32I R32G32B32A32_SINT  RG32I R32G32_SINT  R32I R32_SINT
        RGBA16I R16G16B16A16_SINT  RG16I R16G16_SINT  R16I R16_SINT
        RGBA8I R8G8B8A8_SINT  RG8I R8G8_SINT  R8I R8_SINT
        RGBA32UI R32G32B32A32_UINT  RG32UI R32G32_UINT  R32UI R32_UINT
        RGBA16UI R16G16B16A16_UINT  RG16UI R16G16_UINT  R16UI R16_UINT
        RGBA8UI R8G8B8A8_UINT  RG8UI R8G8_UINT  R8UI R8_UINT
        R11F_G11F_B10F B10G11R11_UFLOAT_PACK32  RGB10_A2 A2B10G10R10_UNORM_PACK32  RGB10_A2UI A2B10G10R10_UINT_PACK32
    }
    assert_eq!(ImageFormat::all().filter(|format| format.is_core()).count(), 13);
    assert!(ImageFormat::all().all(|format| format.carrier().is_core()));
}

#[test]
fn a_format_has_three_spellings_and_known_codes() {
    assert_eq!([format("GL_RG16F"), format("0x822f")], [format("rg16f"); 2]);
    assert_eq!(ImageFormat::from_name("rgb8"), None);
    let ranges = [("rgb10_a2", 3), ("r16_snorm", 0), ("r8i", 0), ("r8", 1), ("r16f", 0)]
        .map(|(name, at)| format(name).code_range(at));
    assert_eq!(ranges, [Some(0..=3), Some(-32767..=32767), Some(-128..=127), None, None]);
}

#[test]
fn every_texel_survives_its_carrier() {
    for format in ImageFormat::all() {
        // Without its top exponent bit no small float is a NaN, whose payload need not survive.
        let mask = if format.name() == "r11f_g11f_b10f" { 0x7fdf_fbff } else { u32::MAX };
        let words = Vec::from_iter((0..4000u32).map(|n| n.wrapping_mul(0x9e37_79b9) & mask));
        let count = size_of_val(&words[..]) / format.bytes() as usize;
        let (mut carried, mut back) = (vec![0; count * format.carrier().bytes() as usize], vec![0; 16000]);
        format.to_carrier(bytes(&words), &mut carried, Rows::new(count, 1)).unwrap();
        format.from_carrier(&carried, &mut back, Rows::new(count, 1)).unwrap();
        assert!(back == bytes(&words), "{format}");
    }
}

#[test]
fn uploads_are_padded_as_samplers_expect() {
    let upload = |name: &str, texel: &[u8]| {
        let mut carried = [0; 8];
        format(name).to_carrier(texel, &mut carried, Rows::new(1, 1)).unwrap();
        values::<u16>(&carried)
    };
    assert_eq!(upload("r16", &[1, 2]), [0x201, 0, 0, 0xffff]);
    assert_eq!(upload("r16_snorm", &[1, 2]), [0x201, 0, 0, 0x7fff]);
    assert_eq!(upload("r16f", &[1, 2]), [0x201, 0, 0, 0x3c00]);
    assert_eq!(upload("r16i", &[1, 2]), [0x201, 0, 0, 1]);
    assert_eq!(upload("rgb10_a2", bytes(&[5u32 | 6 << 10 | 7 << 20 | 2 << 30])), [5, 6, 7, 2]);
    assert_eq!(
        upload("r11f_g11f_b10f", bytes(&[0x3c0u32 | 0x400 << 11 | 0x1c0 << 22])),
        [0x3c00, 0x4000, 0x3800, 0x3c00]
    );
}

#[test]
fn readback_brings_stray_values_into_range() {
    let read_back = |name: &str, texel: [u16; 4]| {
        let mut word = [0; 4];
        format(name).from_carrier(bytes(&texel), &mut word, Rows::new(1, 1)).unwrap();
        u32::from_le_bytes(word)
    };
    assert_eq!(read_back("rgb10_a2ui", [5000, 1, 1024, 9]), 1023 | 1 << 10 | 1023 << 20 | 3 << 30);
    let (minus_one, faint_nan, infinity) = (0xbc00, 0x7c01, 0x7c00);
    assert_eq!(read_back("r11f_g11f_b10f", [minus_one, faint_nan, infinity, 0]), 0x7e0 << 11 | 0x3e0 << 22);
}

#[test]
fn strides_skip_padding_and_sizes_are_checked() {
    let (source, mut carried) = ([1, 99, 99, 2], [7; 10]);
    format("r8").to_carrier(&source, &mut carried, Rows::new(1, 2).strides(3, 6)).unwrap();
    assert_eq!(carried, [1, 0, 0, 255, 7, 7, 2, 0, 0, 255]);
    for rows in
        [Rows::new(1, 2).strides(4, 6), Rows::new(1, 2).strides(3, 3), Rows::new(3, 1), Rows::new(usize::MAX, 2)]
    {
        format("r8").to_carrier(&source, &mut carried, rows).unwrap_err();
    }
}
