//! The flat list of resources, beside what a driver says of the same sources.

use super::{emitted, try_link};
use crate::{complete, essl};
use hachure::reflection::{Interface, Number, Resource, Supplied};
use hachure_testkit::gl::{Api, Gl, glow};

const VERTEX: (&str, &str) = ("vert", "void main() { gl_Position = COVER; }");

/// The name, type, length, offset and strides of each active uniform, and whether it is stored by rows.
#[allow(unsafe_code)]
fn drivers_uniforms(gl: &Gl, stages: &[(&str, &str)]) -> Vec<(String, [i32; 6])> {
    use glow::HasContext;
    let texts = Vec::from_iter(stages.iter().map(|(stage, text)| (*stage, complete(text))));
    let program = gl.program(&Vec::from_iter(texts.iter().map(|(stage, text)| (*stage, &**text))));
    let properties = [
        glow::UNIFORM_TYPE,
        glow::UNIFORM_SIZE,
        glow::UNIFORM_OFFSET,
        glow::UNIFORM_ARRAY_STRIDE,
        glow::UNIFORM_MATRIX_STRIDE,
        glow::UNIFORM_IS_ROW_MAJOR,
    ];
    // SAFETY: the context is current.
    gl.checked(|gl| unsafe {
        let describe = |index| {
            let number = |property| gl.get_active_uniforms_parameter(program.raw, &[index], property)[0].max(0);
            (gl.get_active_uniform(program.raw, index).unwrap().name, properties.map(number))
        };
        (0..gl.get_active_uniforms(program.raw)).map(describe).collect()
    })
}

#[track_caller]
fn assert_as_driver(fragment: &str) {
    let stages = [VERTEX, ("frag", fragment)];
    let resources = try_link(&stages, &essl()).unwrap().reflection().unwrap().resources().unwrap();
    let describe = |it: Resource| {
        let numbers =
            [it.gl_type, it.array_size, it.offset.unwrap_or(0), it.array_stride, it.matrix_stride, it.row_major.into()];
        (it.name, numbers.map(|number| number as i32))
    };
    let mut ours = Vec::from_iter(resources.into_iter().filter(|it| it.interface == Interface::Uniform).map(describe));
    let mut theirs = drivers_uniforms(&Gl::new(Api::Core), &stages);
    ours.sort();
    theirs.sort();
    assert_eq!(ours, theirs);
}

#[test]
fn uniforms_are_flattened_as_a_driver_does() {
    assert_as_driver(
        "struct Light { vec3 at; float gains[3]; bool is_on; };
        uniform Light lights[2]; uniform float grid[2][3]; uniform int i; layout(binding = 0, offset = 8) uniform atomic_uint counts[2];
        layout(std140) uniform Named { bvec2 flags; layout(row_major) mat2x3 turns[2]; Light inner[2]; } named[2];
        layout(std140) uniform Bare { uvec3 size; dmat2 wide; };
        out vec4 c;
        void main() {
            c = vec4(lights[i].at, lights[i].is_on) * lights[i].gains[i] * grid[i][i] * named[i].turns[i][0].x * size.x * atomicCounter(counts[i]);
        }",
    );
}

#[test]
fn every_type_has_the_drivers_number() {
    let check = |types: Vec<String>, prefix: &str, read: &dyn Fn(&str, usize) -> String| {
        for types in types.chunks(8) {
            let declared =
                String::from_iter(types.iter().enumerate().map(|(at, ty)| format!("{prefix} uniform {ty} u{at};")));
            let used =
                String::from_iter(types.iter().enumerate().map(|(at, ty)| format!("c += float({});", read(ty, at))));
            assert_as_driver(&format!("{declared} out vec4 c; void main() {{ c = vec4(0); {used} }}"));
        }
    };
    let all = |prefixes: &[&str], stems: &str| {
        Vec::from_iter(prefixes.iter().flat_map(|prefix| stems.split(' ').map(move |it| format!("{prefix}{it}"))))
    };
    let numbers = [
        all(&[""], "float int uint bool double"),
        all(&["", "i", "u", "b", "d"], "vec2 vec3 vec4"),
        all(&["mat", "dmat"], "2 3 4 2x3 2x4 3x2 3x4 4x2 4x3"),
    ];
    check(numbers.concat(), "", &|_, at| format!("u{at}"));
    let shapes = "1D 2D 3D Cube 2DRect Buffer 1DArray 2DArray CubeArray 2DMS 2DMSArray";
    let samplers = [
        all(&["sampler", "isampler", "usampler"], shapes),
        all(&["sampler"], "1DShadow 2DShadow CubeShadow 2DRectShadow 1DArrayShadow 2DArrayShadow CubeArrayShadow"),
    ];
    let has_levels = |ty: &str| !["Rect", "Buffer", "MS"].iter().any(|it| ty.contains(it));
    check(samplers.concat(), "", &|ty, at| format!("textureSize(u{at}{})", if has_levels(ty) { ", 0" } else { "" }));
    check(all(&["image", "iimage", "uimage"], shapes), "writeonly", &|_, at| format!("imageSize(u{at})"));
}

#[test]
fn what_any_stage_reads_is_used() {
    let block = "struct S { float a, b; }; layout(binding = 0) uniform U { vec4 tint, spare; S pairs[2]; };";
    let vertex = format!("{block} in vec4 at, normal; void main() {{ gl_Position = at * pairs[gl_VertexID].b; }}");
    let fragment = format!(
        "{block} uniform sampler2D idle, map; buffer B {{ int first, rest[]; }}; out vec4 c;
        void main() {{ c = tint * rest.length() + texture(map, vec2(0)); }}"
    );
    let resources =
        emitted(&[("vert", &vertex), ("frag", &fragment)], &essl()).reflection().unwrap().resources().unwrap();
    let unused = Vec::from_iter(resources.iter().filter(|it| !it.used).map(|it| &*it.name));
    assert_eq!(unused, ["spare", "pairs[0].a", "pairs[1].a", "first", "idle", "normal"]);
}

#[test]
fn the_outputs_resources_lead_back_to_the_sources() {
    let fragment = "#version 130\nstruct S { float sample; vec2 b; }; uniform S precise = S(1.0, vec2(2, 3)); uniform sampler1D ramp;
        void main() { gl_FragColor = texture(ramp, precise.sample + precise.b.x) * gl_LightSource[1].position; }";
    let stages = [("vert", "#version 130\nvoid main() { gl_Position = gl_Vertex; }"), ("frag", fragment)];
    let [declared, written] =
        [try_link(&stages, &essl()).unwrap().reflection(), emitted(&stages, &essl()).reflection()]
            .map(|it| it.unwrap().resources().unwrap());
    let find = |list: &[Resource], name: &str| {
        list.iter().find(|it| it.source_name == name).unwrap_or_else(|| panic!("{name}: {list:#?}")).clone()
    };
    assert_eq!([&declared, &written].map(|list| find(list, "ramp").gl_type), [glow::SAMPLER_1D, glow::SAMPLER_2D]);
    assert_ne!(find(&written, "precise.sample").name, "precise.sample");
    assert_eq!(find(&written, "precise.b").default, [2.0, 3.0].map(Number::Float));
    for name in ["gl_Vertex", "gl_LightSource[1].position"] {
        assert_eq!(find(&written, name).supplied, Some(Supplied::BuiltIn));
    }
}

#[test]
fn a_list_that_would_be_huge_is_refused() {
    let linked =
        try_link(&[("vert", "struct S { float a; }; uniform S many[1000][1000]; void main() {}")], &essl()).unwrap();
    assert!(linked.reflection().unwrap().resources().unwrap_err().to_string().contains("64 MB"));
}

const WHITE: (&str, &str) = ("frag", "out vec4 c; void main() { c = vec4(1); }");

/// What the application is told of one interface, as some property by name.
fn listed<T>(stages: &[crate::Stage<'_>], interface: Interface, property: fn(&Resource) -> T) -> Vec<(String, T)> {
    let mut options = essl();
    (options.link.prune, options.link.separable) = (true, true);
    let all = try_link(stages, &options).unwrap().reflection().unwrap().resources().unwrap();
    all.iter().filter(|it| it.interface == interface).map(|it| (it.name.clone(), property(it))).collect()
}

fn pairs<T: Copy>(list: &[(&str, T)]) -> Vec<(String, T)> {
    list.iter().map(|&(name, value)| (name.to_owned(), value)).collect()
}

#[test]
fn attributes_keep_their_locations_in_every_state() {
    let vertex = "#version 120\nattribute vec4 uv, p; void main() { gl_TexCoord[0] = uv; gl_Position = p + gl_Color; }";
    let stages = [("vert", vertex), ("frag", "#version 120\nvoid main() { gl_FragColor = gl_TexCoord[0]; }")];
    let mut told = listed(&stages, Interface::Input, |it| it.location);
    told.sort();
    assert_eq!(told, pairs(&[("gl_Color", Some(2)), ("p", Some(1)), ("uv", Some(0))]));
    let mut options = essl();
    (options.link.prune, options.fixed_function.sprite_coordinates) = (true, 1);
    let program = emitted(&stages, &options);
    let text = program.stage(hachure::Kind::Vertex).unwrap().text().unwrap();
    assert!(text.contains("layout(location = 1) in vec4 p;") && !text.contains(" uv;"), "{text}");
}

#[test]
fn counters_samplers_and_blocks_have_opengls_numbers() {
    let code = "layout(binding = 0, offset = 4) uniform atomic_uint counts[2][3]; layout(location = 20) uniform sampler2D image;
        layout(std430) buffer Open { float first; vec4 rest[]; }; layout(std140) uniform Idle { float only; };
        layout(location = 7) uniform float unread; out vec4 c;
        void main() { c = texture(image, rest[1].xy) * atomicCounter(counts[1][2]); }";
    let stages = [VERTEX, ("frag", code)];
    let uniforms = listed(&stages, Interface::Uniform, |it| (it.location, it.offset, it.used));
    let wanted = [
        ("counts[1][0]", (None, Some(16), true)),
        ("image", (Some(20), None, true)),
        ("unread", (Some(7), None, false)),
    ];
    assert!(pairs(&wanted).iter().all(|each| uniforms.contains(each)), "{uniforms:?}");
    assert_eq!(listed(&stages, Interface::StorageBlock, |it| it.size), pairs(&[("Open", 32)]));
    assert_eq!(listed(&stages, Interface::UniformBlock, |it| (it.size, it.used)), pairs(&[("Idle", (16, false))]));
}

#[test]
fn the_array_of_vertices_is_no_part_of_a_name() {
    let code = "layout(points) in; layout(points, max_vertices = 1) out; struct S { vec4 x, y; }; layout(location = 0) in S s[];
        void main() { gl_Position = s[0].x + s[0].y; EmitVertex(); }";
    let inputs = listed(&[("geom", code)], Interface::Input, |it| it.location);
    assert_eq!(inputs, pairs(&[("s.x", Some(0)), ("s.y", Some(1))]));
}

#[test]
fn a_captured_struct_is_listed_by_its_members_and_links_though_one_is_not_written() {
    let code =
        "struct S { vec4 a; float b[2]; }; layout(xfb_offset = 0) out S s; void main() { gl_Position = s.a = COVER; }";
    let stages = [("vert", code), WHITE];
    assert_eq!(listed(&stages, Interface::Captured, |it| it.offset), pairs(&[("s.a", Some(0)), ("s.b[0]", Some(16))]));
    let program = emitted(&stages, &essl());
    let texts = [("vert", hachure::Kind::Vertex), ("frag", hachure::Kind::Fragment)]
        .map(|(stage, kind)| (stage, program.stage(kind).unwrap().text().unwrap()));
    let names = Vec::from_iter(program.reflection().unwrap().captured.iter().map(|it| &*it.name));
    Gl::new(Api::Es).link_capturing(&texts, &names).map(drop).unwrap();
}

#[test]
fn a_layout_that_es_cannot_capture_is_refused() {
    for (outputs, is_taken) in [
        ("layout(xfb_offset = 0) out vec4 a; layout(xfb_offset = 16) out vec2 b;", true),
        ("layout(xfb_offset = 0) out vec4 a; layout(xfb_buffer = 1, xfb_offset = 0) out vec2 b;", true),
        ("layout(xfb_offset = 0) out vec4 a; layout(xfb_offset = 32) out vec2 b;", false),
        ("layout(xfb_offset = 0, xfb_stride = 32) out vec4 a;", false),
        ("layout(xfb_buffer = 1, xfb_offset = 0) out vec4 a;", false),
        ("layout(xfb_offset = 0) out Block { vec4 a; } blocks[2];", false),
    ] {
        let code = format!("{outputs} void main() {{ gl_Position = COVER; }}");
        let refusal = try_link(&[("vert", &code), WHITE], &essl()).err();
        assert_eq!(
            refusal.as_ref().map(|it| it.contains("OpenGL ES")),
            (!is_taken).then_some(true),
            "{outputs}: {refusal:?}"
        );
    }
}

#[test]
fn a_subroutine_uniform_lists_its_choices() {
    let code = "subroutine vec4 Shade(); subroutine uniform Shade pick; out vec4 c;
        subroutine(Shade) vec4 dark() { return vec4(0); } subroutine(Shade) vec4 light() { return vec4(1); }
        void main() { c = pick(); }";
    let found = listed(&[VERTEX, ("frag", code)], Interface::Uniform, |it| {
        (it.source_name.clone(), it.supplied, it.subject.clone())
    });
    assert_eq!(found[0].1, ("pick_fragment".to_owned(), Some(Supplied::Subroutine), "dark=0,light=1".to_owned()));
}
