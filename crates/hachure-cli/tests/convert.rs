//! `hachure convert` and `hachure formats`.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

fn hachure(folder: &Path, arguments: &str, input: &[u8]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hachure"));
    command.args(arguments.split(' ')).current_dir(folder);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refusal may come before all of the input is read.
    _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

fn succeeds(folder: &Path, arguments: &str, input: &[u8]) -> Vec<u8> {
    let output = hachure(folder, arguments, input);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn piped(options: &str, input: &[u8]) -> Vec<u8> {
    succeeds(Path::new("."), &format!("convert - -o - {options}"), input)
}

#[test]
fn raw_frames_stream_through_both_devices() {
    let frames = Vec::from_iter(0..30);
    let swapped: Vec<u8> = frames.chunks(3).flat_map(|pixel| [pixel[2], pixel[1], pixel[0]]).collect();
    for device in ["auto", "cpu", "vulkan"] {
        assert_eq!(piped(&format!("--from rgb24 --size 1x2 --to bgr24 --device {device}"), &frames), swapped);
    }
}

#[test]
fn y4m_keeps_its_timing_and_the_shape_of_its_picture() {
    let input = b"YUV4MPEG2 W2 H2 F30000:1001 Ib A1:1 C420jpeg Xother\nFRAME Xmore\nAAAAuv";
    let header = "YUV4MPEG2 W1 H2 F30000:1001 Ib A2:1 C420jpeg XCOLORRANGE=LIMITED";
    assert_eq!(piped("--resize 1x2", input), format!("{header}\nFRAME\nAAuv").as_bytes());
    assert_eq!(piped("--to nv21", input), b"AAAAvu");
    assert!(piped("--to yuv444p10le", input).starts_with(b"YUV4MPEG2 W2 H2 F30000:1001 Ib A1:1 C444p10 "));
}

#[test]
fn y4m_states_its_range() {
    let white = |range: &str| {
        piped("--to rgb24", &[format!("YUV4MPEG2 W1 H1 C444{range}\nFRAME\n").as_bytes(), &[235, 128, 128]].concat())
    };
    assert_eq!([white(""), white(" XCOLORRANGE=FULL")], [[255; 3], [235; 3]]);
}

#[test]
fn range_and_siting_stay_unless_the_format_changes() {
    let pixels = [0, 9, 99, 255, 1, 2, 3, 4, 0, 255, 255, 0];
    let header = "YUV4MPEG2 W4 H2 F25:1 Ip A0:0 C420jpeg XCOLORRANGE=FULL\nFRAME\n";
    let input = [header.as_bytes(), &pixels].concat();
    assert_eq!(piped("--device cpu", &input), input);
    assert_eq!(piped("--to yuv420p", &input), input);
    assert_eq!(piped("--container raw", &input), pixels);
    assert_eq!(piped("--container raw --to yuv420p", &input)[..4], [16, 24, 101, 235]);
    let deep = b"YUV4MPEG2 W4 H2 F25:1 Ip A0:0 C444p10 XCOLORRANGE=FULL\nFRAME\n\0\0\x24\0\x8d\x01\xff\x03";
    assert!(piped("--to yuv444p10le", &input).starts_with(deep));
}

#[test]
fn pngs_that_follow_each_other_are_frames() {
    let png = |size: &str, pixels: &[u8]| piped(&format!("--from gray --size {size} --container png"), pixels);
    let (first, second, tall) = (png("2x1", &[1, 2]), png("2x1", &[3, 4]), png("1x2", &[5, 6]));
    assert_eq!(piped("--to gray", &[&first[..], &second, &first].concat()), [1, 2, 3, 4, 1, 2]);
    assert_eq!(piped("--to gray", &[&first[..], b"a trailing remark"].concat()), [1, 2]);

    let mut animation = Vec::new();
    let mut encoder = png::Encoder::new(&mut animation, 1, 1);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    [[1], [2]].iter().for_each(|frame| writer.write_image_data(frame).unwrap());
    writer.finish().unwrap();
    let refused = [
        (animation, "an animation of 2 frames"),
        ([&first[..], &tall].concat(), "frame 1, counted from 0: it is gray 1x2, but the first is gray 2x1"),
        ([&first[..], &second[..40]].concat(), "frame 1, counted from 0: "),
        ([&first[..], &second, b"?", &first].concat(), "frame 2, counted from 0: it is no PNG"),
        ([&first[..], b"\n", &first].concat(), "frame 1, counted from 0: it is no PNG"),
    ];
    for (input, cause) in refused {
        let output = hachure(Path::new("."), "convert - -o -", &input);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
    }
}

#[test]
fn threads_that_cannot_start_are_done_without() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.raw"), [1, 2, 3].repeat(512 * 512)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_hachure"));
    command.args("convert in.raw -o - --from rgb24 --size 512x512 --to bgr24 --jobs 4".split(' '));
    // No address space has room for such a stack.
    let output = command.current_dir(folder.path()).env("RUST_MIN_STACK", (1u64 << 60).to_string()).output().unwrap();
    assert!(output.stdout == [3, 2, 1].repeat(512 * 512), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn png_keeps_every_bit() {
    let folder = tempfile::tempdir().unwrap();
    let pixels = Vec::from_iter(100..148);
    for (format, size) in [("bgra64le", "3x2"), ("gbrp", "4x4"), ("ya8", "8x3")] {
        succeeds(folder.path(), &format!("convert - -o a.png --from {format} --size {size}"), &pixels);
        assert_eq!(succeeds(folder.path(), &format!("convert a.png -o - --to {format}"), b""), pixels);
    }
}

#[test]
fn an_effect_runs_on_both_devices() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("dim.sksl"), "uniform half gain; half4 main(half4 c) { return (c * gain).rgb1; }")
        .unwrap();
    for device in ["cpu", "vulkan"] {
        let arguments =
            format!("convert - -o - --from gray --size 2x1 --effect dim.sksl --uniform gain=0.5 --device {device}");
        assert_eq!(succeeds(folder.path(), &arguments, &[100, 40]), [50, 20]);
    }
}

#[test]
fn bad_input_is_explained_and_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.raw"), [0; 7]).unwrap();
    let cases: [(&str, &[u8], i32, &str); 14] = [
        (
            "- -o a --from gray --size 2x2",
            &[0; 7],
            1,
            "<stdin>: frame 1, counted from 0: it is truncated after 3 of 4 bytes",
        ),
        ("- -o a --from gray --size 2x2", &[], 1, "it holds no frame"),
        ("in.raw -o a --from gray --size 2x2", &[], 1, "its 7 bytes are not whole 2x2 gray frames of 4"),
        ("in.raw -o a", &[], 1, "raw video needs --from and --size"),
        ("in.raw -o a --from gray --size 4294967296x1", &[], 2, "from 1 to 65535"),
        ("in.raw -o a --from grey --size 7x1", &[], 2, "did you mean `gray`?"),
        ("in.raw -o a.png --from gray --size 1x1", &[], 1, "a PNG file holds one frame"),
        ("in.raw -o a.y4m --from gray --size 7x1 --to nv12", &[], 2, "Y4M cannot hold nv12"),
        ("in.raw -o a.y4m --from gray --size 7x1 --to gray14le", &[], 2, "Y4M cannot hold gray14le"),
        ("in.raw -o a.JPG --from gray --size 7x1", &[], 2, "cannot write .jpg files"),
        ("- -o a", b"YUV4MPEG2 W0 H2\n", 1, "no width from 1 to 65535"),
        ("- -o a", b"YUV4MPEG2 W2 H2 C423\n", 1, "`C423` is unknown"),
        (
            "- -o a",
            b"YUV4MPEG2 W1 H1 Cmono\nFRAME\nabFRAME\n",
            1,
            "frame 1, counted from 0: it does not start with FRAME",
        ),
        ("- -o a", b"\x89PNG\r\n\x1a\nnot really", 1, "cannot read <stdin>"),
    ];
    for (arguments, input, status, cause) in cases {
        let output = hachure(folder.path(), &format!("convert {arguments}"), input);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(cause), "{arguments}: {message}");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "{arguments}");
    }
}

#[test]
fn a_conversion_is_explained_and_compiled_without_input() {
    let folder = tempfile::tempdir().unwrap();
    let text = succeeds(folder.path(), "convert --from nv12 --size 1024x8 --to rgba --explain --shader a.spv", b"");
    let text = String::from_utf8(text).unwrap();
    assert!(text.starts_with("dispatch 8 1 1\nfrom nv12 1024x8, limited range, bt601, chroma left\n"), "{text}");
    assert!(text.contains("\nmatrix  xyz  x = 1.164384 x + 1.596027 z - 222.9216\n"), "{text}");
    assert!(fs::read(folder.path().join("a.spv")).unwrap().starts_with(&[3, 2, 0x23, 7]));
}

#[test]
fn formats_are_listed_by_name() {
    let list = String::from_utf8(succeeds(Path::new("."), "formats", b"")).unwrap();
    assert!(list.lines().any(|line| line == "p010le          YUV 4:2:0, 10-bit, 2 planes"), "{list}");
}

#[test]
fn deep_grey_shrinks_to_rgb() {
    let input = [&b"YUV4MPEG2 W2 H4 Cmono14\nFRAME\n"[..], &[0xff, 0x3f].repeat(8)].concat();
    assert_eq!(piped("--to rgba --resize 2x2", &input), [255; 16]);
}
