//! Pasted effects, their children and their passes, as a person gives them to `render`, `convert` and `compile`.

mod folder;

use folder::Folder;

/// Shows its first channel. Its red is the height in the picture, from 0 at the bottom to 1.
const SHADERTOY: &str = "void mainImage(out vec4 c, vec2 p) {
    c = texture(iChannel0, p / iResolution.xy);
    c.r = p.y / iResolution.y;
}";
const WEBGL: &str = "precision mediump float; varying vec2 uv; uniform sampler2D image;
void main() { gl_FragColor = vec4(uv.y, texture2D(image, uv).gb, 1); }";
const FLUTTER: &str = "#include <flutter/runtime_effect.glsl>
uniform vec2 uSize; uniform sampler2D image; out vec4 c;
void main() { vec2 uv = FlutterFragCoord() / uSize; c = vec4(1 - uv.y, texture(image, uv).gb, 1); }";

fn write_png(folder: &Folder, name: &str, [width, height]: [u32; 2], rgba: &[u8]) {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(rgba).unwrap();
    folder.write(name, file);
}

/// The pixels of all frames, which must be the same on both devices and draw no warning.
#[track_caller]
fn render(folder: &Folder, arguments: &str) -> Vec<[f32; 4]> {
    let [on_cpu, on_device] = ["cpu", "vulkan"].map(|device| {
        let run = folder.run(&format!("render {arguments} --to f32 -o - --device {device}"));
        assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""), "{arguments}");
        let rounded = |&bytes| (f32::from_le_bytes(bytes) * 100.0).round() / 100.0;
        Vec::from_iter(run.stdout.as_chunks().0.iter().map(rounded)).as_chunks().0.to_vec()
    });
    assert_eq!(on_cpu, on_device, "{arguments}");
    on_cpu
}

fn reds(pixels: &[[f32; 4]]) -> Vec<f32> {
    pixels.iter().map(|pixel| pixel[0]).collect()
}

#[test]
fn every_command_recognises_a_pasted_effect_whatever_its_file_is_called() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [1, 2], &[0, 255, 0, 255, 0, 0, 255, 255]);
    for (text, child) in [(SHADERTOY, "iChannel0"), (WEBGL, "image"), (FLUTTER, "image")] {
        folder.write("pasted.txt", text);
        let drawn = render(&folder, &format!("pasted.txt --child {child}=in.png"));
        assert_eq!(drawn, [[0.75, 1.0, 0.0, 1.0], [0.25, 0.0, 1.0, 1.0]], "{text}");
        for device in ["cpu", "vulkan"] {
            let run = folder.run(&format!("convert in.png --effect pasted.txt --to rgb24 -o - --device {device}"));
            assert_eq!((run.stdout, run.stderr), (vec![191, 255, 0, 64, 0, 255], String::new()), "{text}");
        }
        assert!(String::from_utf8(folder.output("compile pasted.txt --to wgsl -o -")).unwrap().contains("@fragment"));
    }
}

#[test]
fn shadertoys_uniforms_run_with_the_frames() {
    let folder = Folder::empty();
    folder
        .write("a.glsl", "void mainImage(out vec4 c, vec2 p) { c.rgb = vec3(iTime, iFrame, iTimeDelta + iMouse.x); }");
    assert_eq!(render(&folder, "a.glsl --size 1x1"), [[0.0, 0.0, 0.03, 1.0]]);
    let drawn = render(&folder, "a.glsl --size 1x1 --frames 2 --fps 4 --uniform iTime=5 --uniform iMouse=7,0,0,0");
    assert_eq!(drawn, [[5.0, 0.0, 7.25, 1.0], [5.25, 1.0, 7.25, 1.0]]);
}

#[test]
fn shadertoys_pictures_repeat_have_mipmaps_and_keep_their_colours_under_alpha() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [2, 1], &[255, 0, 0, 0, 51, 0, 0, 0]);
    folder.write(
        "a.glsl",
        "uniform float k;\nvoid mainImage(out vec4 c, vec2 p) { c = texture(iChannel2, p * k + vec2(1, 0)); }",
    );
    let draw = |options: &str| reds(&render(&folder, &format!("a.glsl --child iChannel2=in.png {options}")));
    assert_eq!(draw("--uniform k=0.5"), [1.0, 0.2]);
    assert_eq!(draw("--uniform k=0.5 --tile iChannel2=mirror"), [0.2, 1.0]);
    assert_eq!(draw("--uniform k=0.5 --tile iChannel2=decal"), [0.0, 0.0]);
    assert_eq!(draw("--uniform k=4.5"), [0.6, 0.6]);
    assert_eq!(draw("--uniform k=4.5 --sampling iChannel2=nearest"), [1.0, 0.2]);
    assert!(folder.refusal("render a.glsl -o a.png --tile iChannel2=wrap", 2).contains("clamp|repeat|mirror|decal"));
    assert!(folder.refusal("render a.glsl -o a.png --size 1x1 --tile image=clamp", 1).contains("it has `iChannel0`"));

    let convert = |options: &str| folder.output(&format!("convert in.png --effect b.sksl --to gray -o - {options}"));
    write_png(&folder, "in.png", [2, 1], &[255, 255, 255, 255, 0, 0, 0, 255]);
    folder.write("b.sksl", "uniform shader frame; half4 main(float2 p) { return frame.eval(p + float2(0.8, 0)); }");
    for device in ["cpu", "vulkan"] {
        assert_eq!(convert(&format!("--device {device} --tile frame=repeat")), [51, 204]);
        assert_eq!(convert(&format!("--device {device} --tile frame=repeat --sampling frame=nearest")), [0, 255]);
    }
}

#[test]
fn a_video_plays_at_its_own_rate_and_sets_the_length() {
    let folder = Folder::empty();
    let frames = [16u8, 235, 16].map(|luma| [b"FRAME\n".as_slice(), &[luma; 4], &[128; 2]].concat());
    let video = [b"YUV4MPEG2 W2 H2 F5:1 C420mpeg2\n".to_vec(), frames.concat()].concat();
    folder.write("in.y4m", &video);
    folder.write("a.sksl", "uniform shader film; half4 main(float2 p) { return film.eval(p); }");
    let drawn = render(&folder, "a.sksl --child film=in.y4m --size 1x1 --frames 8 --fps 10");
    assert_eq!(reds(&drawn), [0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    let piped = folder.pipe("render a.sksl --child film=- --to y4m -o -", &video).stdout;
    assert!(piped.starts_with(b"YUV4MPEG2 W2 H2 F5:1") && piped.ends_with(&frames.concat()));

    folder.write("cut.y4m", &video[..video.len() - 1]);
    assert!(folder.refusal("render a.sksl --child film=cut.y4m -o out.y4m", 1).contains("frame 2,"));
    assert!(!folder.path("out.y4m").exists());
}

#[test]
fn a_pass_is_read_by_the_child_of_its_name() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [2, 2], &[[0; 4], [0; 4], [0; 4], [255; 4]].concat());
    folder.write(
        "a.sksl",
        "uniform shader image; uniform float2 by; half4 main(float2 p) { return image.eval(p) + image.eval(p + by); }",
    );
    let both = "a.sksl --pass image=a.sksl --child image=in.png --uniform image:by=1,0 --uniform by=0,1";
    assert_eq!(reds(&render(&folder, both)), [1.0, 2.0, 2.0, 4.0]);
    assert_eq!(reds(&render(&folder, &format!("{both} --sampling main:image=mipmap"))), [1.0, 2.0, 2.0, 4.0]);
    folder.write("half.rtcf", "half4 main(half4 c) { return c / 2; }");
    let filtered = "half.rtcf --pass sum=a.sksl --input @sum --child image=in.png --uniform by=1,0";
    assert_eq!(reds(&render(&folder, filtered)), [0.0, 0.0, 0.5, 1.0]);

    for (options, words) in [
        ("--pass other=a.sksl", "no other pass reads `other`"),
        ("--pass main=a.sksl", "a name of its own"),
        ("--child image=@nothing", "no pass `nothing`"),
        ("--uniform nothing:by=1,0", "no pass `nothing`"),
    ] {
        assert!(
            folder.refusal(&format!("render a.sksl -o a.png --size 1x1 {options}"), 2).contains(words),
            "{options}"
        );
    }
}

#[test]
fn a_pass_that_is_not_earlier_gives_the_frame_before() {
    let folder = Folder::empty();
    folder.write("count.glsl", "void mainImage(out vec4 c, vec2 p) { c = texelFetch(iChannel0, ivec2(p), 0) + p.y; }");
    folder
        .write("show.glsl", "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy).aaaa; }");
    let counts = [1.5, 0.5, 3.0, 1.0, 4.5, 1.5];
    assert_eq!(reds(&render(&folder, "show.glsl --pass iChannel0=count.glsl --size 1x2 --frames 3")), counts);
    assert_eq!(reds(&render(&folder, "count.glsl --child iChannel0=@main --size 1x2 --frames 3")), counts);
    let late = "show.glsl --pass A=count.glsl --pass B=count.glsl --child iChannel0=@B --child B:iChannel0=@A";
    assert_eq!(reds(&render(&folder, &format!("{late} --size 1x1 --frames 3"))), [1.0, 2.0, 3.0]);
}

#[test]
fn the_manuals_commands_draw_the_examples() {
    let (folder, root) = (Folder::empty(), std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    std::fs::create_dir(folder.path("examples")).unwrap();
    for file in root.join("examples").read_dir().unwrap().flatten().filter(|file| file.path().is_file()) {
        std::fs::copy(file.path(), folder.path("examples").join(file.file_name())).unwrap();
    }
    for page in ["docs/effects.md", "docs/render.md"] {
        let text = std::fs::read_to_string(root.join(page)).unwrap().replace("\\\n", "");
        let commands = text.lines().filter_map(|line| line.strip_prefix("hachure "));
        let commands = Vec::from_iter(commands.filter(|line| line.contains("examples/") && !line.contains('|')));
        assert!(commands.len() >= 4, "{page}");
        for command in commands {
            let mut words = Vec::from_iter(command.split_whitespace());
            for (option, small) in [("--size", "32x18"), ("--frames", "2")] {
                words.iter().position(|&word| word == option).inspect(|&at| words[at + 1] = small);
            }
            let run = folder.run(&words.join(" "));
            assert!(run.status == Some(0), "{command}: {}", run.stderr);
        }
    }
}

fn shadertoy(code: &str) -> String {
    format!("void mainImage(out vec4 c, vec2 p) {{ {code} }}")
}

#[test]
fn a_texel_is_not_spoiled_by_its_neighbours() {
    let folder = Folder::empty();
    folder.write("wild.glsl", shadertoy("c = vec4(0.5, 1. / (floor(p.x) - 1.), sqrt(0.75 - p.x), 1);"));
    folder.write("fetch.glsl", shadertoy("c = texelFetch(iChannel0, ivec2(0), 0);"));
    assert_eq!(render(&folder, "fetch.glsl --pass iChannel0=wild.glsl --size 3x1"), [[0.5, -1.0, 0.5, 1.0]; 3]);
}

#[test]
fn min_and_max_pass_over_nan_where_effects_count_on_it() {
    let folder = Folder::empty();
    folder.write("a.glsl", shadertoy("float n = sqrt(-p.x); c = vec4(max(n, 0.), max(0., n), min(p.y, n), 1);"));
    assert_eq!(render(&folder, "a.glsl --size 1x1"), [[0.0, 0.0, 0.5, 1.0]]);
}

#[test]
fn an_effect_that_declares_shadertoys_inputs_itself_gets_their_values() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [2, 1], &[255; 8]);
    let code = shadertoy("c = vec4(iChannelResolution[0].xy, iDate.w + iChannelTime[1], 1);");
    for own in ["", "uniform sampler2D iChannel0;", "uniform vec3 iChannelResolution[4]; // in pixels"] {
        folder.write("a.glsl", format!("{own}\n{code}"));
        let drawn = render(&folder, "a.glsl --child iChannel0=in.png --size 1x1 --uniform iTime=5");
        assert_eq!(drawn, [[2.0, 1.0, 10.0, 1.0]], "{own}");
    }
}

#[test]
fn shadertoy_reads_a_frame_without_premultiplying_it() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [1, 1], &[255, 0, 0, 128]);
    for (place, device) in ["p / iResolution.xy", "p.yx"].into_iter().flat_map(|it| [(it, "cpu"), (it, "vulkan")]) {
        folder.write("a.glsl", shadertoy(&format!("c = texture(iChannel0, {place});")));
        let pixel = folder.output(&format!("convert in.png --effect a.glsl -o - --to rgba --device {device}"));
        assert_eq!(pixel, [255, 0, 0, 255], "{place} on {device}");
    }
}

#[test]
fn neither_comments_nor_variables_decide_the_dialect() {
    let folder = Folder::empty();
    for text in [
        "/*\n#version 300 es\n*/\nprecision mediump float; void main() { gl_FragColor = vec4(1); }".to_owned(),
        format!("/*\n#include <flutter/runtime_effect.glsl>\n*/\n{}", shadertoy("c = vec4(1);")),
        format!("/*\n#define iGlobalTime iTime\n*/\n{}", shadertoy("c = vec4(1. + iGlobalTime);")),
        shadertoy("float main = 1.; c = vec4(main);"),
        "#ifdef GL_ES\nprecision mediump float;\n#endif\nvoid main() {
            #ifdef GL_OES_standard_derivatives\ngl_FragColor = vec4(1);\n#endif\n}"
            .to_owned(),
    ] {
        folder.write("a.txt", &text);
        assert_eq!(render(&folder, "a.txt --size 1x1"), [[1.0; 4]], "{text}");
    }
}

#[test]
fn the_surface_of_glsl_sandbox_is_centred() {
    let folder = Folder::empty();
    let text = "precision mediump float; varying vec2 surfacePosition;
        void main() { gl_FragColor = vec4(surfacePosition, 0, 1); }";
    folder.write("a.frag", text);
    assert_eq!(render(&folder, "a.frag --size 4x2")[0], [-0.75, 0.25, 0.0, 1.0]);
}

#[test]
fn numbered_pictures_follow_a_video_and_a_failure_leaves_none() {
    let folder = Folder::empty();
    std::fs::create_dir(folder.path("out")).unwrap();
    folder.write("slow.glsl", shadertoy("for (int i = 0; i < iFrame * 100000; i++) c = sin(c + p.x);"));
    folder.refusal("render slow.glsl -o out/%d.png --size 2x2 --frames 3 --step-budget 1000", 1);
    assert_eq!(folder.list("out"), [""; 0]);
    folder.write("film.y4m", b"YUV4MPEG2 W1 H1 Cmono\nFRAME\naFRAME\nb");
    folder.write("a.glsl", SHADERTOY);
    folder.output("render a.glsl --child iChannel0=film.y4m -o out/%02d.png --fps 24.99");
    assert_eq!(folder.list("out"), ["00.png", "01.png"]);
}

/// The RGBA bytes of `convert` with some effects, which must be nearly the same on both devices.
#[track_caller]
fn convert(folder: &Folder, arguments: &str) -> Vec<u8> {
    let [on_cpu, on_device] = ["cpu", "vulkan"]
        .map(|device| folder.output(&format!("convert {arguments} --to rgba --container raw -o - --device {device}")));
    assert_near(&on_cpu, &on_device, arguments);
    on_cpu
}

#[track_caller]
fn assert_near(ours: &[u8], theirs: &[u8], what: &str) {
    let is_near = ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(&a, &b)| a.abs_diff(b) <= 1);
    assert!(is_near, "{what}\n{ours:?}\n{theirs:?}");
}

#[test]
fn convert_draws_what_render_draws_with_derivatives_discards_and_mipmaps() {
    let folder = Folder::empty();
    let noise = |count: u32| Vec::from_iter((0..4 * count).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8 | 16));
    write_png(&folder, "in.png", [7, 5], &noise(35));
    write_png(&folder, "noise.png", [32, 32], &noise(1024));
    folder.write("swap.sksl", "half4 main(half4 c) { return c.bgra; }");
    let webgl = |code: &str| {
        format!(
            "#extension GL_OES_standard_derivatives : enable
         precision highp float; varying vec2 uv; uniform sampler2D iChannel0, iChannel1;
         void main() {{ vec4 c = texture2D(iChannel0, uv); {code} gl_FragColor = c; }}"
        )
    };
    let frame = "c = texture(iChannel0, p / iResolution.xy);";
    for text in [
        shadertoy(&format!("{frame} c.rg = texture(iChannel1, p / 5.).rg;")),
        shadertoy(&format!("{frame} c.rg = textureLod(iChannel1, p / 32., 2.5).rg;")),
        shadertoy(&format!("{frame} c.gb = vec2(dFdx(c.r), dFdy(c.r)) + 0.5;")),
        webgl("c.g = fwidth(c.r) * c.a / 2.;"),
        webgl("if (uv.x > uv.y) discard;"),
    ] {
        folder.write("a.glsl", &text);
        let children = "--child iChannel1=noise.png";
        let frame = "--child iChannel0=in.png --tile iChannel0=clamp --sampling iChannel0=linear";
        folder.output(&format!("render a.glsl {frame} {children} -o drawn.png"));
        let (drawn, effect) = (convert(&folder, "drawn.png"), format!("--effect a.glsl {children}"));
        assert_near(&convert(&folder, &format!("in.png {effect}")), &drawn, &text);
        let swaps = "--effect swap.sksl --effect swap.sksl";
        assert_near(&convert(&folder, &format!("in.png {swaps} {effect} {swaps}")), &drawn, &text);
    }
    let refusal = folder.refusal("convert in.png --effect a.glsl --child iChannel1=noise.png --shader a.spv", 1);
    assert!(refusal.contains("discards pixels"), "{refusal}");
}

#[test]
fn a_child_of_convert_may_be_a_video() {
    let folder = Folder::empty();
    let video = |rate: u32, lumas: &[u8]| {
        let frames = lumas.iter().flat_map(|&luma| [b"FRAME\n".as_slice(), &[luma; 4], &[128; 2]].concat());
        Vec::from_iter(format!("YUV4MPEG2 W2 H2 F{rate}:1 C420mpeg2\n").bytes().chain(frames))
    };
    folder.write("in.y4m", video(10, &[16; 7]));
    folder.write("film.y4m", video(5, &[16, 235, 126]));
    for more in ["", "c.b = dFdx(p.x);"] {
        folder.write("a.glsl", shadertoy(&format!("c = texture(iChannel0, p) + texture(iChannel1, p); {more}")));
        let reds = |options: &str| {
            let frames = convert(&folder, &format!("in.y4m --effect a.glsl --child iChannel1=film.y4m{options}"));
            Vec::from_iter(frames.into_iter().step_by(16))
        };
        assert_eq!(reds(""), [0, 0, 255, 255, 128, 128, 128]);
        assert_eq!(reds(" --frame 3"), [255]);
    }
}

#[test]
fn the_first_of_several_colours_is_drawn() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [1, 1], &[0; 4]);
    for text in [
        "precision mediump float; void main() { gl_FragData[0] = vec4(1, 0, 1, 1); }",
        "#version 330\nout vec4 c[2]; void main() { c[1] = vec4(0.5); c[0] = vec4(1, 0, 1, 1); }",
    ] {
        folder.write("a.frag", text);
        assert_eq!(render(&folder, "a.frag --size 1x1"), [[1.0, 0.0, 1.0, 1.0]], "{text}");
        assert_eq!(convert(&folder, "in.png --effect a.frag"), [255, 0, 255, 255], "{text}");
    }
}

#[test]
fn a_ray_stops_where_its_loop_breaks() {
    let folder = Folder::empty();
    let code = "vec3 way = normalize(vec3(p / iResolution.xy - .45, 1)), at = way; float d;
        for (int i = 0; i < 42; i++) { d = box(at); if (d < .05) break; at += d * way; }
        c = vec4(d < .05 ? box(at) == d ? 1 : 2 : 0);";
    let distance = "float box(vec3 p) { return length(max(abs(mod(p, 4.) - 2.) - .5, 0.)); }";
    folder.write("a.glsl", format!("{distance}\n{}", shadertoy(code)));
    let hits = reds(&render(&folder, "a.glsl --size 8x8"));
    assert!(hits.contains(&1.0) && !hits.contains(&2.0), "{hits:?}");
}

#[test]
fn min_and_max_pass_over_a_nan_on_either_side() {
    let folder = Folder::empty();
    for op in ["min", "max"] {
        let code = format!(
            "float n = mod(p.x, iTime), u = iTime / iTime, y = 1. + iTime * p.y;
            c.rgb = vec3({op}(n, y) + {op}(y, n), {op}(y, u) + {op}(u, y), {op}(1., u) + {op}(n, 1.));"
        );
        folder.write("a.glsl", shadertoy(&code));
        // The larger picture gets machine code.
        for size in ["1x1", "512x512"] {
            assert!(
                render(&folder, &format!("a.glsl --size {size}")).iter().all(|&it| it == [2.0, 2.0, 2.0, 1.0]),
                "{op}"
            );
        }
    }
}

#[test]
fn an_effect_of_convert_has_macros_includes_and_any_sampling() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [2, 1], &[0, 0, 0, 255, 200, 100, 50, 255]);
    std::fs::create_dir(folder.path("lib")).unwrap();
    folder.write("lib/read.glsl", "#define READ textureLod(iChannel0, vec2(0), LEVEL)");
    folder.write("a.glsl", format!("#include \"read.glsl\"\n{}", shadertoy("c = READ;")));
    let command = "convert in.png --effect a.glsl -I lib -D LEVEL=1. --sampling iChannel0=mipmap --to rgb24 -o -";
    assert_eq!(folder.output(command), [100, 50, 25, 100, 50, 25]);
    let refusal = folder.refusal("convert - --effect a.glsl --child iChannel1=- -o out.png", 2);
    assert!(refusal.contains("only once"), "{refusal}");
}

#[test]
fn a_faint_pixel_keeps_its_colour_in_an_effect_that_is_drawn_whole() {
    let folder = Folder::empty();
    write_png(&folder, "in.png", [2, 1], &[0; 8]);
    let code = "if (gl_FragCoord.x > 1.) discard; gl_FragColor = vec4(1, .2, 0, 1) * 1e-12;";
    folder.write("a.frag", format!("precision highp float; void main() {{ {code} }}"));
    assert_eq!(convert(&folder, "in.png --effect a.frag"), [255, 51, 0, 0, 0, 0, 0, 0]);
}
