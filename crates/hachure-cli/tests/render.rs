//! `hachure render`, as a person runs it.

use png::{BitDepth, ColorType};
use std::fs;
use std::io::{BufRead, BufReader, Cursor, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};
use tempfile::TempDir;

const SHOW_CHILD: &str = "uniform shader image; half4 main(float2 p) { return image.eval(p); }";
const SHOW_TIME: &str = "uniform float time; half4 main(float2 p) { return half4(time, time, time, 1); }";

/// A folder with a shader called `a.sksl`.
struct Folder(TempDir);

impl Folder {
    fn with(shader: &str) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("a.sksl", shader);
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_hachure"));
        command.current_dir(self.0.path()).args(["render", "a.sksl"]).args(arguments.split_whitespace());
        command
    }

    /// Checks the exit status, and gives standard error.
    #[track_caller]
    fn run(&self, arguments: &str, status: i32) -> String {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(status), "{said}");
        said
    }

    fn floats(&self, name: &str) -> Vec<f32> {
        self.read(name).as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }

    fn png(&self, name: &str) -> Vec<u8> {
        let mut reader = png::Decoder::new(Cursor::new(self.read(name))).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut pixels).unwrap();
        pixels
    }

    /// Writes a PNG of one pixel. Its only pass is the same whether or not it is interlaced.
    fn write_pixel(&self, name: &str, colour: ColorType, depth: BitDepth, bytes: &[u8]) {
        let (mut file, mut info) = (Vec::new(), png::Info::with_size(1, 1));
        (info.color_type, info.bit_depth, info.interlaced) = (colour, depth, depth == BitDepth::Sixteen);
        if colour == ColorType::Indexed {
            (info.palette, info.trns) = (Some([0, 0, 0, 255, 0, 255][..].into()), Some([255, 51][..].into()));
        }
        png::Encoder::with_info(&mut file, info).unwrap().write_header().unwrap().write_image_data(bytes).unwrap();
        self.write(name, file);
    }
}

#[test]
fn png_is_straight_and_floats_are_untouched_on_both_devices() {
    let folder = Folder::with(
        "uniform half4 c; uniform float2 resolution; half4 main(float2 p) { return c * p.x / resolution.x; }",
    );
    for device in ["cpu", "vulkan", "auto"] {
        for out in ["a.png", "a.f32"] {
            assert_eq!(folder.run(&format!("-o {out} --size 1x1 --uniform c=0.125,-1,4,0.5 --device {device}"), 0), "");
        }
        assert_eq!(
            (folder.png("a.png"), folder.floats("a.f32")),
            (vec![64, 0, 255, 64], vec![0.0625, -0.5, 2.0, 0.25])
        );
    }
}

#[test]
fn a_child_may_be_any_png() {
    let folder = Folder::with(SHOW_CHILD);
    for (colour, depth, bytes, expected) in [
        (ColorType::Grayscale, BitDepth::Two, &[0x40][..], [1.0 / 3.0, 1.0 / 3.0, 1.0 / 3.0, 1.0]),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, &[255, 51], [0.2; 4]),
        (ColorType::Indexed, BitDepth::Four, &[0x10], [0.2, 0.0, 0.2, 0.2]),
        (ColorType::Rgba, BitDepth::Sixteen, &[0, 0, 255, 255, 0, 64, 128, 0], [0.0, 0.500_008, 0.000_488, 0.500_008]),
    ] {
        folder.write_pixel("child.png", colour, depth, bytes);
        folder.run("-o a.f32 --child image=child.png", 0);
        let pixel = folder.floats("a.f32");
        assert!(
            pixel.len() == 4 && pixel.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5),
            "{colour:?}: {pixel:?}"
        );
    }
    assert!(folder.run("-o a.f32 --child image=a.sksl", 1).contains("cannot read a.sksl as a PNG"));
}

#[test]
fn a_colour_filter_reads_the_input() {
    let folder = Folder::with("half4 main(half4 c) { return c.bgra; }");
    folder.write_pixel("in.png", ColorType::Rgb, BitDepth::Eight, &[1, 2, 3]);
    folder.run("-o a.png --input in.png", 0);
    assert_eq!(folder.png("a.png"), [3, 2, 1, 255]);
}

#[test]
fn unknown_names_are_errors_and_unbound_ones_warnings() {
    let folder = Folder::with(
        "uniform int n; uniform float2 at; uniform shader image; uniform colorFilter finish;
        half4 main(float2 p) { return finish.eval(image.eval(at) + half(n)); }",
    );
    folder.write_pixel("in.png", ColorType::Rgb, BitDepth::Eight, &[1, 2, 3]);
    folder.write("values.json", r#"{"n": [2], "elsewhere": "ignored"}"#);
    for (arguments, message) in [
        ("--uniform m=1", "no uniform `m`; it has `n`, `at`"),
        ("--uniform at=1", "`at` takes 2 numbers, not 1"),
        ("--uniform n=1.5", "cannot hold 1.5"),
        ("--child photo=in.png", "no child `photo`; it has `image`"),
    ] {
        assert!(folder.run(&format!("-o a.f32 --size 1x1 {arguments}"), 1).contains(message), "{arguments}");
    }
    assert!(!folder.0.path().join("a.f32").exists());
    let said = folder.run("-o a.f32 --size 1x1 --uniforms values.json", 0);
    assert_eq!(["`n`", "`at`", "`image`", "`finish`"].map(|name| said.contains(name)), [false, true, true, true]);
    assert_eq!(folder.floats("a.f32"), [2.0; 4]);
}

#[test]
fn frames_drive_the_time() {
    let folder = Folder::with(SHOW_TIME);
    folder.run("-o f%02d.png --size 1x1 --frames 3 --fps 5 --uniform time=0.2", 0);
    assert_eq!(["f00.png", "f01.png", "f02.png"].map(|name| folder.png(name)[0]), [51, 102, 153]);
    folder.run("-o f.png --size 1x1 --frames 1", 0);
    assert_eq!(folder.png("f-0000.png"), [0, 0, 0, 255]);
    folder.run("-o a.y4m --size 2x2 --frames 2 --fps 1", 0);
    let header = b"YUV4MPEG2 W2 H2 F1:1 Ip A0:0 C420mpeg2 XCOLORRANGE=LIMITED\n";
    assert_eq!(
        folder.read("a.y4m"),
        [&header[..], b"FRAME\n", &[16; 4], &[128; 2], b"FRAME\n", &[235; 4], &[128; 2]].concat()
    );
    folder.run("-o a.y4m --size 2x2 --frames 2 --fps 0", 2);
}

#[test]
fn a_runaway_loop_is_an_error_with_its_line() {
    let folder = Folder::with("half4 main(float2 p) {\n  while (p.x > 0) { p.y += 1; }\n  return half4(p.y); }");
    let said = folder.run("--kind frag -o a.png --size 4x4 --step-budget 10000 --device cpu", 1);
    assert!(said.contains("a.sksl:2:") && said.contains("step budget"), "{said}");
    assert!(!folder.0.path().join("a.png").exists());
}

/// A `--watch`, which ends even if the test fails.
struct Watcher(Child, Lines<BufReader<ChildStderr>>);

impl Watcher {
    fn start(command: &mut Command) -> Watcher {
        let mut child =
            command.args(["-o", "a.f32", "--size", "1x1", "--watch"]).stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        Watcher(child, lines)
    }

    fn wait_for(&mut self, text: &str) {
        assert!(self.1.any(|line| line.unwrap().contains(text)));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
fn watching_draws_each_save_and_outlives_errors() {
    let folder = Folder::with("uniform shader s; half4 main(float2 p) { return s.eval(p); }");
    folder.write("b.sksl", "half4 main(float2 p) { return half4(1); }");
    let mut watcher = Watcher::start(&mut folder.command("--link s=b.sksl"));
    watcher.wait_for("drew a.f32");
    folder.write("b.sksl", "half4 main(float2 p) { return oops; }");
    watcher.wait_for("oops");
    assert_eq!(folder.floats("a.f32"), [1.0; 4]);
    folder.write("b.sksl", "half4 main(float2 p) { return half4(0.25); }");
    watcher.wait_for("drew a.f32");
    assert_eq!(folder.floats("a.f32"), [0.25; 4]);
    folder.write("a.sksl", "uniform shader s; half4 main(float2 p) { return 2 * s.eval(p); }");
    watcher.wait_for("drew a.f32");
    assert_eq!(folder.floats("a.f32"), [0.5; 4]);
}

#[test]
fn watching_follows_includes() {
    let folder = Folder::with("#version 450\n#include \"b.h\"\nout vec4 c; void main() { c = vec4(LEVEL); }");
    folder.write("b.h", "#define LEVEL oops");
    let mut watcher = Watcher::start(&mut folder.command("--from glsl --kind frag"));
    watcher.wait_for("oops");
    folder.write("b.h", "#define LEVEL 0.5");
    watcher.wait_for("drew a.f32");
    assert_eq!(folder.floats("a.f32"), [0.5; 4]);
}

#[test]
fn the_examples_draw_alike_on_both_devices() {
    let folder = Folder::with("");
    for (source, arguments, out) in [
        (include_str!("../../../examples/contours.sksl"), "--size 48x32 --uniform time=2", "map"),
        (include_str!("../../../examples/halftone.sksl"), "--child image=map-cpu.png --uniform pitch=5", "dots"),
        (
            include_str!("../../../examples/duotone.rtcf"),
            "--input map-cpu.png --uniform shadows=0,0,0.3 --uniform highlights=1,0.8,0.2",
            "toned",
        ),
    ] {
        folder.write("a.sksl", source);
        let [cpu, vulkan] = ["cpu", "vulkan"].map(|device| {
            assert_eq!(folder.run(&format!("-o {out}-{device}.png --device {device} {arguments}"), 0), "");
            folder.png(&format!("{out}-{device}.png"))
        });
        assert!(cpu.chunks(4).any(|pixel| pixel != &cpu[..4]), "{out} is flat");
        let outliers = cpu.iter().zip(&vulkan).filter(|&(a, &b)| a.abs_diff(b) > 3).count();
        assert!(outliers < cpu.len() / 100, "{out}: {outliers} bytes differ");
    }
}

#[test]
fn uniforms_start_with_their_initializers() {
    let folder = Folder::with(
        "#version 330\nuniform float k = 0.5; uniform int n[2] = int[](3, -4); uniform bool b = true; out vec4 c;
        void main() { c = vec4(k, n[0], n[1], b); }",
    );
    let arguments = "--from glsl --kind frag -o a.f32 --size 1x1";
    assert_eq!(folder.run(arguments, 0), "");
    assert_eq!(folder.floats("a.f32"), [0.5, 3.0, -4.0, 1.0]);
    folder.run(&format!("{arguments} --uniform k=2"), 0);
    assert_eq!(folder.floats("a.f32"), [2.0, 3.0, -4.0, 1.0]);
}

#[test]
fn the_flip_turns_nothing_until_it_is_set() {
    let folder = Folder::with("half4 main(float2 p) { return half4(p.y); }");
    for (uniform, rows) in [("", [[0.5; 4], [1.5; 4]]), ("--uniform sk_RTFlip=2,-1", [[1.5; 4], [0.5; 4]])] {
        assert_eq!(folder.run(&format!("-o a.f32 --size 1x2 --flip-y {uniform}"), 0), "");
        assert_eq!(folder.floats("a.f32"), rows.concat());
    }
}

#[test]
fn a_huge_picture_is_refused_by_its_header() {
    let (folder, mut file) = (Folder::with(SHOW_CHILD), Vec::new());
    png::Encoder::new(&mut file, 30_000, 30_000).write_header().unwrap().write_chunk(png::chunk::IDAT, &[0]).unwrap();
    folder.write("huge.png", file);
    assert!(folder.run("-o out.png --child image=huge.png", 1).contains("30000x30000 is over the limit"));
}

#[test]
fn opengl_shaders_are_drawn_by_their_own_conventions() {
    let draw = |globals: &str, body: &str, status| {
        let folder = Folder::with(&format!("#version 450\n{globals} void main() {{ {body}; }}"));
        let said = folder.run("--from glsl --kind frag --env opengl -o out.f32 --size 1x1 --device cpu", status);
        if status == 0 { Ok(folder.floats("out.f32")) } else { Err(said) }
    };
    let whole = "layout(pixel_center_integer) in vec4 gl_FragCoord; out vec4 o[2];";
    assert_eq!(draw(whole, "o[0] = gl_FragCoord + 1; o[1] = vec4(7)", 0).unwrap(), [1.0, 1.0, 1.0, 2.0]);
    let halves = "layout(location = 0) out vec2 a; layout(location = 0, component = 2) out vec2 b;";
    assert!(draw(halves, "a = b = vec2(1)", 1).unwrap_err().contains("one vector"));
}
