//! Optimization across stages.

use crate::{Stages, assert_has, assert_lacks, essl, vulkan_to_essl, with};
use hachure::{Options, Target};
use hachure_testkit::gl::{Api, Gl, glow};
use hachure_testkit::{Random, seeds, tools};

fn pruning(options: Options) -> Options {
    with(options, |it| it.link.prune = true)
}

#[test]
fn what_nothing_reads_goes_with_all_that_feeds_it() {
    let stages = [
        (
            "vert",
            "in vec4 normal; uniform Lights { vec4 sun; }; uniform sampler2D heights; out vec4 v[40], w, lit;
            void main() { gl_Position = COVER; w = gl_Position; v[7] = w; lit = texture(heights, normal.xy) * sun; }",
        ),
        (
            "frag",
            "in vec4 v[40], w, lit; uniform float idle; out vec4 c; void main() { vec4 unused = lit; c = w.wwww + v[7].wzww; }",
        ),
    ];
    let pruned = Stages::linked(&stages, &pruning(essl()));
    for (_, text) in pruned.texts() {
        assert_lacks(text, &["[40]", "lit", "normal", "Lights", "heights", "idle"]);
    }
    assert_has(pruned.texts()[1].1, &["float w_w;", "vec2 v_7_zw;"]);
    assert_eq!(pruned.pixel(), [2.0, 1.0, 2.0, 2.0]);
    assert_has(Stages::linked(&stages, &essl()).texts()[1].1, &["[40]", "lit", "idle"]);
    let spirv = Stages::linked(&stages, &pruning(with(essl(), |it| it.target = Target::Spirv)));
    assert!(spirv.0[1].1.reflection().unwrap().inputs.iter().all(|input| input.location < Some(2)));
}

#[test]
fn constants_and_uniforms_move_to_the_reader_and_equal_varyings_merge() {
    let stages = [
        ("vert", "uniform vec2 fog; out vec2 known, given, one, same; out float twice;
            void main() { gl_Position = COVER; known = vec2(1, 2); given = fog; one = same = gl_Position.xy; twice = 1.0; if (fog.x > 0.0) twice = 5.0; }"),
        ("frag", "in vec2 known, given, one, same; in float twice; out vec4 c; void main() { c = vec4(known + given, one.x + same.y, twice); }"),
    ];
    let (linked, gl) = (Stages::linked(&stages, &essl()), Gl::new(Api::Es));
    let inputs = linked.0[1].1.reflection().unwrap().inputs.iter();
    assert_eq!(Vec::from_iter(inputs.filter(|it| it.used).map(|it| &*it.name)), ["one", "twice"]);
    assert_eq!(crate::pixel(linked.program(&gl).uniform("fog", &[10.0, 20.0])), [11.0, 22.0, 0.0, 5.0]);
}

/// A type, with the expressions for its floats.
const SHAPES: [(&str, &str, &[&str]); 7] = [
    ("float", "", &[""]),
    ("vec2", "", &[".x", ".y"]),
    ("vec4", "", &[".x", ".y", ".z", ".w", "[i]"]),
    ("ivec3", "", &[".x", ".z", "[i]"]),
    ("mat2", "", &["[0].x", "[1].y", "[i].x"]),
    ("vec3", "[3]", &["[0].x", "[0].z", "[2].y", "[i].y"]),
    ("S", "", &[".a", ".b.x", ".b.y", ".c[1]"]),
];

/// Stages that pass random varyings, some through a geometry stage.
fn random_program(random: &mut Random, has_locations: bool) -> Vec<(&'static str, String)> {
    let common = "struct S { float a; vec2 b; float c[2]; }; layout(binding = 0) uniform U { vec4 u; int i; };\n";
    let [mut vertex, mut geometry, mut fragment] = [(); 3].map(|()| common.to_owned());
    let (mut writes, mut copies, mut reads, has_geometry) =
        (String::new(), String::new(), String::new(), random.below(3) == 0);
    for index in 0..2 + random.below(4) {
        let (ty, length, floats) = random.pick(&SHAPES);
        let location = if has_locations { format!("layout(location = {}) ", 4 * index) } else { String::new() };
        let qualifier = if ty == "ivec3" { "flat" } else { random.pick(&["", "", "", "flat", "centroid"]) };
        let is_block = ty != "S" && random.below(5) == 0;
        let declare = |direction: &str, name: &str, vertices: &str| {
            match is_block {
            true => format!("{location}{direction} B_{name}{index} {{ vec2 spare; {qualifier} {ty} m{length}; }} {name}{index}{vertices};\n").replace("{ vec2 spare;", if length.is_empty() { "{ vec2 spare;" } else { "{" }),
            false => format!("{location}{qualifier} {direction} {ty} {name}{index}{vertices}{length};\n"),
        }
        };
        let (first, member) = (if has_geometry { "g" } else { "v" }, if is_block { ".m" } else { "" });
        vertex += &declare("out", first, "");
        geometry += &(declare("in", "g", "[]") + &declare("out", "v", ""));
        fragment += &declare("in", "v", "");
        let x = random.pick(&["0.25", "p.x", "p.x", "p.y * u.z", "u.w"]);
        let value = match (ty, random.below(3)) {
            ("S", _) => format!("S({x}, p.yx, float[](1.0, u.x))"),
            ("vec3", _) => format!("vec3[](vec3({x}), p.xyw, u.zyx)"),
            ("mat2", _) => format!("mat2(p * {x})"),
            (_, 0) => format!("{ty}({x} * 4.0)"),
            (_, choice) => format!("{ty}({})", ["u", "p"][choice - 1]),
        };
        writes += &format!("{first}{index}{member} = {value};\n");
        if random.below(4) == 0 {
            writes += &format!("if (p.x > 0.0) {first}{index}{member}{} += 1;\n", floats[0]);
        }
        copies += &format!("v{index}{member} = g{index}[k]{member};\n");
        for _ in 0..random.below(3) {
            reads += &format!("c[{}] += v{index}{member}{};\n", random.below(4), random.pick(floats));
        }
    }
    vertex += &format!("void main() {{ vec4 p = COVER; gl_Position = p;\n{writes}}}");
    geometry += &format!("layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        void main() {{ for (int k = 0; k < 3; k++) {{ gl_Position = gl_in[k].gl_Position;\n{copies} EmitVertex(); }} }}");
    fragment += &format!("layout(location = 0) out vec4 c; void main() {{ c = u * float(i);\n{reads}}}");
    [("vert", vertex), ("geom", geometry), ("frag", fragment)]
        .into_iter()
        .filter(|it| has_geometry || it.0 != "geom")
        .collect()
}

#[test]
fn random_programs_draw_alike_with_and_without_pruning() {
    let (es, desktop) = (Gl::new(Api::Es), Gl::new(Api::Core));
    let uniforms = [0.5_f32, -2.0, 3.0, 7.0, f32::from_bits(1), 0.0, 0.0, 0.0];
    let _buffers = [&es, &desktop].map(|gl| gl.uniform_buffer(0, &uniforms));
    let mut spared = 0;
    for seed in seeds(0..40) {
        let texts = random_program(&mut Random::new(seed), seed % 2 == 1);
        let stages = Vec::from_iter(texts.iter().map(|(stage, text)| (*stage, text.as_str())));
        let whole = Vec::from_iter(stages.iter().map(|(stage, text)| (*stage, crate::complete(text))));
        let expected = desktop.program(&Vec::from_iter(whole.iter().map(|(stage, text)| (*stage, &**text)))).draw(
            glow::TRIANGLES,
            3,
            [2, 2],
        );
        let mut options = if seed % 4 == 3 { vulkan_to_essl() } else { essl() };
        options.optimize = seed % 5 != 0;
        let [kept, pruned] = [options.clone(), pruning(options)].map(|options| Stages::linked(&stages, &options));
        for linked in [&kept, &pruned] {
            let drawn = es.program(&linked.texts()).draw(glow::TRIANGLES, 3, [2, 2]);
            let is_near = drawn.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| (a - b).abs() < 1e-3);
            assert!(is_near, "seed {seed}: {drawn:?} for {expected:?}\n{texts:#?}\n{:#?}", linked.texts());
        }
        spared += usize::from(pruned.texts()[0].1.len() < kept.texts()[0].1.len());
        let spirv = Stages::linked(&stages, &pruning(Options::new(Target::Spirv)));
        spirv.0.iter().for_each(|(_, output)| tools::assert_valid(output.spirv().unwrap()));
    }
    assert!(spared > 0);
}

#[test]
fn uniforms_without_names_are_told_apart_by_their_locations() {
    let [vertex, fragment] = [
        ("vert", "layout(location = 0) uniform vec4 u; layout(location = 0) out vec4 v; void main() { gl_Position = COVER; v = u; }"),
        ("frag", "layout(location = 1) uniform vec4 w; layout(location = 0) in vec4 v; layout(location = 0) out vec4 c; void main() { c = v - w; }"),
    ]
    .map(|(stage, text)| tools::glslang(stage, crate::complete(text).as_bytes(), &["-G", "-g0"]).unwrap());
    let sources = [&vertex, &fragment].map(|words| hachure::Source::spirv_words(words));
    let gl = Gl::new(Api::Es);
    let program = Stages::link(&sources, &essl()).unwrap().program(&gl);
    assert_eq!(crate::pixel(program.uniform("uniform0", &[5.0; 4]).uniform("uniform1", &[2.0; 4])), [3.0; 4]);
}

#[test]
fn an_array_of_blocks_is_passed_whole() {
    let stages = [
        (
            "vert",
            "out B { vec4 x; } b[3]; void main() { gl_Position = COVER; b[0].x = vec4(5); b[1].x = vec4(1); b[2].x = vec4(2); }",
        ),
        ("frag", "in B { vec4 x; } b[3]; out vec4 c; void main() { c = b[0].x - b[2].x; }"),
    ];
    assert_eq!(Stages::linked(&stages, &pruning(essl())).pixel(), [3.0; 4]);
}
