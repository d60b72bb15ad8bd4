//! What `convert` does with JPEG, the tags of PNG, numbered files, lookup tables and geometry.

mod folder;

use folder::Folder;
use png::chunk::{self, ChunkType};
use std::io::{Cursor, Write};
use std::process::{Command, Stdio};

type Chunk<'a> = (ChunkType, &'a [u8]);

/// A baseline JPEG of flat blocks, whose codes are given in the order of the file. `sampling` has each component's.
fn jpeg([width, height]: [u8; 2], sampling: &[u8], blocks: &[(usize, u8)], orientation: u8) -> Vec<u8> {
    let segment = |marker: u8, body: &[u8]| [&[0xff, marker, 0, body.len() as u8 + 2], body].concat();
    let numbered = || (1..).zip(sampling);
    let exif =
        [b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0", &[orientation, 0, 0, 0, 0, 0, 0][..]].concat();
    let mut frame = vec![8, 0, height, 0, width, sampling.len() as u8];
    frame.extend(numbered().flat_map(|(id, &factors)| [id, factors, 0]));
    // The length of a difference is its own code, in four bits, and a zero bit ends each block.
    let (mut lengths, mut ending) = (vec![0; 17], vec![0; 18]);
    (lengths[4], ending[0], ending[1]) = (12, 0x10, 1);
    lengths.extend(0..12);
    let scan =
        [&[sampling.len() as u8][..], &Vec::from_iter(numbered().flat_map(|(id, _)| [id, 0])), &[0, 63, 0]].concat();
    let (mut bits, mut previous) = (String::new(), [128; 3]);
    for &(component, code) in blocks {
        let difference = i32::from(code) - std::mem::replace(&mut previous[component], code.into());
        let length = 32 - difference.unsigned_abs().leading_zeros() as usize;
        let digits = format!("{:032b}", difference - i32::from(difference < 0));
        bits += &format!("{length:04b}{}0", &digits[32 - length..]);
    }
    let byte = |bits: &[u8]| (0..8).fold(0, |byte, at| byte << 1 | bits.get(at).map_or(1, |bit| bit & 1));
    let data =
        bits.as_bytes().chunks(8).map(byte).flat_map(|byte| if byte == 0xff { vec![byte, 0] } else { vec![byte] });
    let steps = [&[0][..], &[8; 64]].concat();
    let segments = [(0xe1, exif), (0xdb, steps), (0xc0, frame), (0xc4, lengths), (0xc4, ending), (0xda, scan)];
    let head = segments.iter().flat_map(|(marker, body)| segment(*marker, body));
    [0xff, 0xd8].into_iter().chain(head).chain(data).chain([0xff, 0xd9]).collect()
}

/// Four squares of gray: 10 and 20 above 30 and 40.
fn squares(orientation: u8) -> Vec<u8> {
    jpeg([16, 16], &[0x11], &[(0, 10), (0, 20), (0, 30), (0, 40)], orientation)
}

fn png(size: [u32; 2], pixels: &[u8], chunks: &[Chunk<'_>]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0], size[1]);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    chunks.iter().for_each(|&(name, body)| writer.write_chunk(name, body).unwrap());
    writer.write_image_data(pixels).unwrap();
    writer.finish().unwrap();
    file
}

fn info(file: Vec<u8>) -> png::Info<'static> {
    png::Decoder::new(Cursor::new(file)).read_info().unwrap().info().clone()
}

#[test]
fn a_jpeg_is_set_upright() {
    let folder = Folder::empty();
    let upright = [
        [1, 2, 3, 4],
        [2, 1, 4, 3],
        [4, 3, 2, 1],
        [3, 4, 1, 2],
        [1, 3, 2, 4],
        [3, 1, 4, 2],
        [4, 2, 3, 1],
        [2, 4, 1, 3],
    ];
    for (orientation, order) in (1..).zip(upright) {
        folder.write("in.jpg", squares(orientation));
        let small = folder.output("convert in.jpg -o - --resize 2x2 --filter area");
        assert_eq!(small, order.map(|square| 10 * square), "{orientation}");
        assert_eq!(folder.output("convert in.jpg -o - --crop 1x1+15+0"), [10 * order[1]], "{orientation}");
    }
}

#[test]
fn a_jpeg_has_the_full_range_and_bt601() {
    let folder = Folder::empty();
    folder.write(
        "red.jpg",
        jpeg([16, 16], &[0x22, 0x11, 0x11], &[(0, 76), (0, 76), (0, 76), (0, 76), (1, 85), (2, 255)], 1),
    );
    assert_eq!(folder.output("convert red.jpg -o - --to rgb24"), [254, 0, 0].repeat(256));
    assert_eq!(folder.output("convert red.jpg -o -").len(), 384);
}

#[test]
fn a_broken_picture_names_its_place_and_leaves_nothing() {
    let folder = Folder::empty();
    let (whole, mut flawed) = (squares(1), png([1, 1], &[1, 2, 3], &[]));
    folder.write("short.jpg", &whole[..whole.len() - 5]);
    let last_of_data = flawed.len() - 17;
    flawed[last_of_data] ^= 1;
    folder.write("flawed.png", flawed);
    for (name, place) in [("short.jpg", "after byte"), ("flawed.png", "IDAT")] {
        let message = folder.refusal(&format!("convert {name} -o out.png"), 1);
        assert!(message.contains(name) && message.contains(place), "{message}");
    }
    assert_eq!(folder.list(""), ["flawed.png", "short.jpg"]);
}

#[test]
fn the_tags_of_a_png_say_what_its_codes_are() {
    let folder = Folder::empty();
    let linear = 100_000u32.to_be_bytes();
    let cases: [(&[Chunk<'_>], u8); 5] = [
        (&[], 55),
        (&[(chunk::gAMA, &linear)], 128),
        (&[(chunk::sRGB, &[0]), (chunk::gAMA, &linear)], 55),
        (&[(chunk::cICP, &[1, 1, 0, 1]), (chunk::sRGB, &[0])], 49),
        (&[(chunk::cICP, &[1, 8, 0, 0])], 130),
    ];
    for (chunks, light) in cases {
        folder.write("in.png", png([1, 1], &[128; 3], chunks));
        assert_eq!(folder.output("convert in.png -o - --to rgb24 --out-transfer linear"), [light; 3], "{chunks:?}");
    }
    folder.output("convert in.png -o out.png --out-transfer pq");
    let codes = info(folder.read("out.png")).coding_independent_code_points.unwrap();
    assert_eq!((codes.color_primaries, codes.transfer_function), (9, 16));

    folder.write("in.png", png([1, 1], &[128; 3], &[(chunk::gAMA, &55_555u32.to_be_bytes())]));
    assert!(folder.refusal("convert in.png -o - --out-transfer linear", 1).contains("--in-transfer"));
    assert_eq!(folder.output("convert in.png -o - --in-transfer srgb --out-transfer linear"), [55; 3]);
}

#[test]
fn an_icc_profile_is_recognized() {
    let folder = Folder::empty();
    let mut tagged = png::Info::with_size(1, 1);
    tagged.color_type = png::ColorType::Rgb;
    tagged.icc_profile = Some(moxcms::ColorProfile::new_display_p3().encode().unwrap().into());
    let mut file = Vec::new();
    png::Encoder::with_info(&mut file, tagged)
        .unwrap()
        .write_header()
        .unwrap()
        .write_image_data(&[234, 51, 35])
        .unwrap();
    folder.write("in.png", file);
    // That is sRGB's red in Display P3.
    let red = folder.output("convert in.png -o - --out-primaries bt709");
    assert!(matches!(red[..], [255, 0..=2, 0..=2]), "{red:?}");
}

#[test]
fn the_shape_of_pixels_is_read_and_written() {
    let folder = Folder::empty();
    // Its pixels are twice as wide as they are high.
    folder.write("in.png", png([4, 4], &[9; 48], &[(chunk::pHYs, &[0, 0, 0, 1, 0, 0, 0, 2, 0])]));
    for (options, size, density) in [
        ("--flip vertical", (4, 4), Some((1, 2))),
        ("--rotate 90", (4, 4), Some((2, 1))),
        ("--resize 12x", (12, 6), None),
        ("--resize x2", (4, 2), None),
        ("--resize 2x4", (2, 4), Some((1, 4))),
    ] {
        folder.output(&format!("convert in.png -o out.png {options}"));
        let out = info(folder.read("out.png"));
        assert_eq!((out.size(), out.pixel_dims.map(|it| (it.xppu, it.yppu))), (size, density), "{options}");
    }
    assert!(folder.output("convert in.png -o - --container y4m").starts_with(b"YUV4MPEG2 W4 H4 F25:1 Ip A2:1 "));
}

#[test]
fn frames_are_numbered_or_chosen() {
    let folder = Folder::empty();
    folder.write("in", [1, 2, 3]);
    let clip = "convert in --from gray --size 1x1";
    folder.output(&format!("{clip} -o a%02d.png"));
    folder.output(&format!("{clip} -o b%d.png --frame 2"));
    assert_eq!(folder.list(""), ["a00.png", "a01.png", "a02.png", "b2.png", "in"]);
    assert_eq!([folder.output("convert a01.png -o -"), folder.output(&format!("{clip} -o - --frame 1"))], [[2]; 2]);
    assert!(folder.refusal(&format!("{clip} -o c.png --frame 3"), 1).contains("its last is 2"));
    // The second frame is cut short.
    folder.refusal("convert in --from gray --size 2x1 -o d%d.png", 1);
    assert_eq!(folder.list("").len(), 5);
}

#[test]
fn y4m_headers_are_read_as_ffmpeg_reads_them() {
    let folder = Folder::empty();
    for header in
        ["W2 H2", "H2 W2 F0:0 A0:0 I?", "W2  H2 Fx Ax Zzz C420jpeg XYSCSS=444", "W9 W2 H2 XYSCSS=420MPEG2 F-1:1"]
    {
        folder
            .write("in.y4m", [format!("YUV4MPEG2 {header}\nFRAME Ip XA=1\n").as_bytes(), &[1, 2, 3, 4, 5, 6]].concat());
        assert_eq!(folder.output("convert in.y4m -o - --container raw"), [1, 2, 3, 4, 5, 6], "{header}");
    }
}

#[test]
fn y4m_remembers_that_it_is_hdr() {
    let folder = Folder::empty();
    folder.write("in", [128; 3]);
    folder.output("convert in --from rgb24 --size 1x1 -o hdr.y4m --to yuv444p16le --out-transfer pq");
    assert_eq!(folder.output("convert hdr.y4m -o - --to rgb24 --out-transfer srgb --tonemap clip"), [128; 3]);
}

#[test]
fn a_table_is_applied_or_refused_by_its_line() {
    let folder = Folder::empty();
    folder.write("in", [10, 20, 30]);
    folder.write("negative.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n");
    folder.write("broken.cube", "LUT_1D_SIZE 2\n1 1 1\n0 0\n");
    let pixel = "convert in --from rgb24 --size 1x1";
    for device in ["cpu", "vulkan"] {
        let padded = folder.output(&format!("{pixel} -o - --lut negative.cube --pad 3x1 --device {device}"));
        assert_eq!(padded, [0, 0, 0, 245, 235, 225, 0, 0, 0]);
    }
    let message = folder.refusal(&format!("{pixel} -o out --lut broken.cube"), 1);
    assert!(message.contains("broken.cube") && message.contains("line 3") && !folder.path("out").exists(), "{message}");
}

#[test]
fn effects_run_in_a_row_with_uniforms_from_a_file() {
    let folder = Folder::empty();
    folder.write("in", [10, 20]);
    folder.write("gain.sksl", "uniform half gain; half4 main(half4 c) { return half4(c.rgb * gain, 1); }");
    folder.write("mirror.sksl", "uniform shader f; half4 main(float2 p) { return f.eval(float2(2 - p.x, p.y)); }");
    folder.write("values.json", r#"{"gain": [2], "other": [1]}"#);
    let job = "convert in -o - --from gray --size 2x1 --effect gain.sksl --effect mirror.sksl --effect gain.sksl";
    for device in ["cpu", "vulkan"] {
        assert_eq!(folder.output(&format!("{job} --uniforms values.json --device {device}")), [80, 40]);
        assert_eq!(
            folder.output(&format!("{job} --uniforms values.json --uniform 3:gain=3 --device {device}")),
            [120, 60]
        );
    }
    assert!(folder.refusal(&format!("{job} --uniform 2:gain=3"), 1).contains("gain"));
}

#[test]
fn options_that_cannot_apply_are_refused() {
    let folder = Folder::empty();
    folder.write("in", [0; 24]);
    let job = "convert in -o - --from yuv420p --size 4x4";
    for option in
        ["--tonemap hable", "--peak 500", "--linear-light", "--lenient", "--rotate 45", "--resize x", "--peak 0"]
    {
        assert!(folder.refusal(&format!("{job} {option}"), 2).contains(option.split(' ').next().unwrap()), "{option}");
    }
    for (options, cause) in
        [("--crop 4x4+1+0", "crop"), ("--pad 3x8", "pad"), ("--interlaced --rotate 90", "interlaced")]
    {
        let run = folder.run(&format!("{job} {options}"));
        assert!(run.status != Some(0) && run.stdout.is_empty() && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn no_frame_of_a_stream_of_jpegs_is_lost() {
    let (folder, plain) = (Folder::empty(), squares(1));
    let index = b"\xff\xe2\0\x20MPF\0MM\0*\0\0\0\x08\0\x01\xb0\x01\0\x04\0\0\0\x01\0\0\0\x02\0\0\0\0";
    let with_gain_map = [&plain[..2], index, &plain[2..], &jpeg([8, 8], &[0x11], &[(0, 1)], 1)].concat();
    let boundary = b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n";
    for (stream, frames) in [
        ([&plain[..], &[0, 0], &plain, boundary, &plain].concat(), 3),
        (with_gain_map.repeat(3), 3),
        ([&plain[..], b"\0\0\0\x18ftyp", &plain].concat(), 1),
    ] {
        folder.write("in.mjpeg", stream);
        assert_eq!(folder.output("convert in.mjpeg -o -").len(), frames * 256);
    }
    folder.write("in.mjpeg", [&plain[..], &plain, &[1, 2, 3], &plain].concat());
    assert!(folder.refusal("convert in.mjpeg -o out.raw", 1).contains("frame 2, counted from 0: it is no JPEG"));
}

#[test]
fn stray_bytes_between_the_segments_of_a_jpeg_are_passed_over() {
    let (folder, plain) = (Folder::empty(), squares(1));
    let tables = plain.windows(2).position(|marker| marker == [0xff, 0xdb]).unwrap();
    folder.write("plain.jpg", &plain);
    folder.write("stray.jpg", [&plain[..tables], &[1, 2, 3, 4, 5, 6], &plain[tables..]].concat());
    assert_eq!(folder.output("convert stray.jpg -o -"), folder.output("convert plain.jpg -o -"));
}

#[test]
fn no_tag_is_written_that_is_untrue() {
    let folder = Folder::empty();
    let tagged = |codes: &[u8]| png([1, 1], &[9; 3], &[(chunk::cICP, codes)]);
    // These primaries are CIE XYZ.
    folder.write("strange.png", tagged(&[10, 4, 0, 1]));
    let run = folder.run("convert strange.png -o - --container y4m");
    assert!(run.stderr.contains("only PNG can keep the input's cICP"), "{}", run.stderr);
    assert!(run.stdout.starts_with(b"YUV4MPEG2") && !String::from_utf8_lossy(&run.stdout).contains("XCICP"));

    folder.write("mixed.png", [tagged(&[9, 16, 0, 1]), tagged(&[12, 13, 0, 1])].concat());
    assert!(folder.refusal("convert mixed.png -o %d.png", 1).contains("other colours than the first"));
    folder.write("alike.png", [tagged(&[1, 13, 0, 1]), png([1, 1], &[9; 3], &[])].concat());
    folder.output("convert alike.png -o %d.png");

    folder.write("plain.png", png([1, 1], &[255; 3], &[]));
    folder.output("convert plain.png -o limited.png --out-range limited");
    assert_eq!(folder.output("convert limited.png -o - --to rgb24"), [255; 3]);
}

#[test]
fn a_picture_is_fitted_into_a_box_with_whole_blocks_of_chroma() {
    let folder = Folder::empty();
    for (input, options, size) in [
        ("1920x800", "--to yuv420p --fit 1280x720", "1280x534"),
        ("1920x800", "--to rgb24 --fit 1280x720", "1280x533"),
        ("1920x800", "--to yuv420p --fit 1280x720 --interlaced", "1280x532"),
        ("1920x800", "--to rgb24 --fit 256x256 --rotate 90", "107x256"),
        ("100x100", "--to yuv420p --fit 33x99", "32x34"),
        ("9000x2", "--to yuv420p --fit 64x1", "64x1"),
    ] {
        let text = folder.output(&format!("convert --from gray --size {input} --explain {options}"));
        let text = String::from_utf8(text).unwrap();
        assert!(text.lines().nth(1).unwrap().contains(&format!(" {size},")), "{options}: {text}");
    }
}

#[test]
fn numbered_files_come_all_or_not_at_all() {
    let folder = Folder::empty();
    folder.write("one.raw", [1]);
    for name in ["my%20dog.png", "100%done.png"] {
        folder.output(&format!("convert one.raw --from gray --size 1x1 -o {name}"));
        assert!(folder.path(name).exists(), "{name}");
    }
    std::fs::create_dir_all(folder.path("out/1.png")).unwrap();
    assert_eq!(folder.pipe("convert - --from gray --size 1x1 -o out/%d.png", &[1, 2]).status, Some(1));
    assert_eq!(folder.list("out"), ["1.png"]);

    // A job in the background inherits signals that are ignored.
    let mut command = Command::new("env");
    command.args(["--default-signal", folder::HACHURE]).current_dir(folder.path(""));
    command.args("convert - --from gray --size 1x1 -o out/a%d.png --device cpu".split(' '));
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&[1; 64]).unwrap();
    while folder.list("out").len() < 2 && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.list("out"), ["1.png"]);
}
