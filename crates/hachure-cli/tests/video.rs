//! What `convert` and `render` do with colour and time when no option says.

mod folder;

use folder::Folder;
use png::chunk::{self, ChunkType};
use std::io::Cursor;

const DEVICES: [&str; 2] = ["cpu", "vulkan"];

fn y4m(header: &str, frames: &[&[u8]]) -> Vec<u8> {
    [&[format!("YUV4MPEG2 {header}\n").as_bytes()], frames].concat().join(&b"FRAME\n"[..])
}

/// The header and the only frame of a Y4M file.
fn parts(file: &[u8]) -> (String, &[u8]) {
    let end = file.iter().position(|&byte| byte == b'\n').unwrap();
    (String::from_utf8_lossy(&file[..end]).into_owned(), &file[end + b"\nFRAME\n".len()..])
}

#[test]
fn the_matrix_goes_by_the_size_of_the_yuv_side() {
    let folder = Folder::empty();
    for (options, luma) in [
        ("--size 1279x1", 145),
        ("--size 1280x1", 173),
        ("--size 1x577", 173),
        ("--size 1280x1 --resize 8x1", 145),
        ("--size 8x1 --resize 1280x1", 173),
        ("--size 1280x1 --matrix bt601", 145),
        ("--size 8x1 --out-matrix bt709", 173),
    ] {
        let (width, height) = options.split(' ').nth(1).unwrap().split_once('x').unwrap();
        folder.write("in", [0, 255, 0].repeat(width.parse::<usize>().unwrap() * height.parse::<usize>().unwrap()));
        assert_eq!(
            folder.output(&format!("convert in -o - --from rgb24 --to yuv444p {options}"))[0],
            luma,
            "{options}"
        );
    }
    folder.write("green.sksl", "half4 main(float2 p) { return half4(0, 1, 0, 1); }");
    for (options, luma) in [("64x2", 145), ("1280x2", 173), ("1280x2 --matrix bt601", 145), ("2x2 --matrix bt709", 173)]
    {
        let video = folder.output(&format!("render green.sksl -o - --to y4m --size {options}"));
        assert_eq!(parts(&video).1[0], luma, "{options}");
    }
}

#[test]
fn y4m_is_read_back_by_the_matrix_that_it_was_written_with() {
    let folder = Folder::empty();
    for (name, width) in [("hd", 1280), ("sd", 64)] {
        folder.write("in", [0, 191, 0].repeat(width * 2));
        folder.output(&format!("convert in -o {name}.png --from rgb24 --size {width}x2"));
        assert_eq!(folder.run(&format!("convert {name}.png -o {name}.y4m --to yuv420p")).stderr, "");
        assert!(!parts(&folder.read(&format!("{name}.y4m"))).0.contains("XMATRIX"));
    }
    folder.write("green.sksl", "half4 main(float2 p) { return half4(0, 0.75, 0, 1); }");
    for (command, warns) in [
        ("convert hd.png --to yuvj420p", true),
        ("convert hd.y4m --to yuvj420p", true),
        ("convert hd.y4m --resize 64x4", true),
        ("convert sd.y4m --resize 1280x2 --to yuv444p10le", true),
        ("convert sd.y4m --out-matrix bt2020", false),
        ("render green.sksl --size 2x2 --matrix bt709", false),
    ] {
        assert_eq!(folder.run(&format!("{command} -o out.y4m")).stderr.contains("other programs"), warns, "{command}");
        folder.output("convert out.y4m -o copy.y4m");
        let pixel = &folder.output("convert copy.y4m -o - --to rgb24")[..3];
        assert!(pixel.iter().zip([0, 191, 0]).all(|(ours, exact)| ours.abs_diff(exact) <= 2), "{command}: {pixel:?}");
    }
    let named = folder.output("convert out.y4m -o - --to rgb24 --matrix bt601");
    assert!(named[1] > 220, "{named:?}");
}

#[test]
fn deep_y4m_is_read_back_with_its_siting() {
    let (folder, codes) = (Folder::empty(), Vec::from_iter((0..24u8).map(|index| index.wrapping_mul(97))));
    for tag in ["C420jpeg", "C420mpeg2", "C420paldv"] {
        folder.write("in", y4m(&format!("W4 H4 F30000:1001 A1280:1171 {tag} XMATRIX=709"), &[&codes]));
        folder.output("convert in -o deep.y4m --to yuv420p10le");
        assert!(parts(&folder.read("deep.y4m")).0.len() < 96, "FFmpeg reads no longer header");
        assert_eq!(folder.output("convert deep.y4m -o - --to yuv420p"), folder.output("convert in -o -"), "{tag}");
    }
}

#[test]
fn a_change_of_depth_or_layout_moves_no_chroma() {
    let (folder, codes) = (Folder::empty(), Vec::from_iter((0..24u8).map(|index| index.wrapping_mul(97))));
    let deeper: Vec<u8> = codes.iter().flat_map(|&code| (u16::from(code) * 4).to_le_bytes()).collect();
    for tag in ["C420jpeg", "C420mpeg2", "C420paldv"] {
        folder.write("in", y4m(&format!("W4 H4 {tag}"), &[&codes]));
        assert_eq!(parts(&folder.output("convert in -o - --to yuv420p10le")).1, deeper, "{tag}");
        assert_eq!(folder.output("convert in -o - --to yuv420p --container raw"), codes, "{tag}");
        assert!(parts(&folder.output("convert in -o - --to yuv420p")).0.contains(tag));
    }
}

#[test]
fn chroma_goes_where_the_header_of_y4m_says() {
    let folder = Folder::empty();
    folder.write("in", y4m("W4 H2 C420jpeg", &[&[16, 16, 16, 16, 16, 16, 16, 16, 40, 120, 0, 0]]));
    assert_eq!(folder.output("convert in -o - --to yuv422p --container raw")[8..10], [40, 120]);
    assert_eq!(parts(&folder.output("convert in -o - --to yuv422p")).1[8..10], [40, 100]);
    assert!(folder.refusal("convert in -o - --to yuv422p --out-siting center", 2).contains("is centred"));
}

#[test]
fn an_effect_is_told_the_time_and_the_size() {
    let folder = Folder::empty();
    let shader = "uniform float iTime; uniform float2 resolution;
        half4 main(half4 c) { return half4(iTime, resolution / 255, 1); }";
    folder.write("e.sksl", shader);
    for (rate, options, times) in [
        ("F5:2", "", [0, 102, 204]),
        ("F5:2", " --fps 5", [0, 51, 102]),
        ("F5:1", " --uniform iTime=0.4", [102, 153, 204]),
        ("F0:0", "", [0, 10, 20]),
    ] {
        folder.write("in", y4m(&format!("W1 H1 Cmono {rate}"), &[&[0][..]; 3]));
        for device in DEVICES {
            let run = folder
                .run(&format!("convert in -o - --effect e.sksl --resize 1x2 --to rgb24 --device {device}{options}"));
            let expected: Vec<u8> = times.iter().flat_map(|&time| [time, 1, 2, time, 1, 2]).collect();
            assert_eq!((run.stdout, &*run.stderr), (expected, ""), "{rate}{options} on {device}");
        }
    }
}

#[test]
fn nan_from_an_effect_is_zero() {
    let folder = Folder::empty();
    folder.write("e.sksl", "half4 main(half4 c) { return half4(sqrt(c.rgb - 2), 1); }");
    folder.write("in", [0]);
    for device in DEVICES {
        let command = format!("convert in -o - --from gray --size 1x1 --effect e.sksl --device {device} --to");
        assert_eq!(folder.output(&format!("{command} yuv444p")), [16, 128, 128]);
        assert_eq!(folder.output(&format!("{command} grayf32le")), [0; 4]);
    }
}

/// A PNG of one pixel with some chunks, and with an ICC profile if that is not empty.
fn tagged_png(chunks: &[(ChunkType, &[u8])], profile: &[u8]) -> Vec<u8> {
    let (mut file, mut info) = (Vec::new(), png::Info::with_size(1, 1));
    (info.color_type, info.icc_profile) = (png::ColorType::Rgb, (!profile.is_empty()).then(|| profile.into()));
    let mut writer = png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap();
    chunks.iter().for_each(|(name, body)| writer.write_chunk(*name, body).unwrap());
    writer.write_image_data(&[60, 100, 200]).unwrap();
    writer.finish().unwrap();
    file
}

fn holds(file: &[u8], (name, body): (ChunkType, &[u8])) -> bool {
    let chunk = [&name.0, body].concat();
    file.windows(chunk.len()).any(|bytes| bytes == chunk)
}

fn profile(file: Vec<u8>) -> Option<Vec<u8>> {
    png::Decoder::new(Cursor::new(file)).read_info().unwrap().info().icc_profile.as_deref().map(Vec::from)
}

#[test]
fn a_png_keeps_what_it_says_of_its_colours() {
    let folder = Folder::empty();
    let primaries = [31270u32, 32900, 68000, 32000, 26500, 69000, 15000, 6000].map(u32::to_be_bytes).concat();
    let chunks: [(ChunkType, &[u8]); 6] = [
        (chunk::cICP, &[9, 16, 0, 1]),
        (chunk::mDCV, &[1; 24]),
        (chunk::cLLI, &[0, 0, 9, 9, 0, 0, 1, 1]),
        (chunk::sRGB, &[1]),
        (chunk::gAMA, &100_000u32.to_be_bytes()),
        (chunk::cHRM, &primaries),
    ];
    folder.write("in.png", tagged_png(&chunks, b"a profile"));
    folder.write("filter.sksl", "half4 main(half4 c) { return c; }");
    folder.write("shader.sksl", "uniform shader image; half4 main(float2 p) { return image.eval(p); }");
    for command in [
        "convert in.png --resize 2x2 --to rgba64be",
        "convert in.png --effect filter.sksl",
        "render filter.sksl --input in.png --size 2x2",
        "render shader.sksl --child image=in.png",
        "render shader.sksl --child image=in.png --size 2x2",
    ] {
        folder.output(&format!("{command} -o out.png"));
        assert!(chunks.iter().all(|&chunk| holds(&folder.read("out.png"), chunk)), "{command}");
        assert_eq!(profile(folder.read("out.png")).unwrap(), b"a profile", "{command}");
    }
}

#[test]
fn a_png_keeps_nothing_that_has_become_untrue() {
    let folder = Folder::empty();
    folder.write("in.png", tagged_png(&[(chunk::cICP, &[1, 1, 0, 0]), (chunk::gAMA, &[7])], b"a profile"));
    assert!(folder.run("convert in.png -o out.png --to gray").stderr.contains("the ICC profile is left out"));
    assert_eq!(profile(folder.read("out.png")), None);
    assert!(!holds(&folder.read("out.png"), (chunk::gAMA, &[])));
    folder.output("convert in.png -o out.png --in-range limited");
    assert!(holds(&folder.read("out.png"), (chunk::cICP, &[1, 1, 0, 1])));
}
