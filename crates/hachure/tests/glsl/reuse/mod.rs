//! A compiler keeps what large sources have in common. That must never show in a result.

mod conditions;

use crate::inputs::all_inputs;
use hachure::{Compiler, Environment, Kind, Options, Source, Target};
use hachure_testkit::{Random, seeds};

const MACROS: usize = 12;
const FILES: usize = 4;

/// The pieces of a library. `$n` is a new number, `$m` that of a macro, and `$v` a small value.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "#undef M$m\n#define M$m $v",
    "#undef M$m\n#define M$m (SWITCH + $v) // the host decides",
    "#ifndef S$m\n#define S$m $v\n#endif",
    "#undef S$m",
    "#undef TWICE\n#define TWICE(x) \\\n ((x) * $v.0)",
    "/* a comment\n#define M$m oops\n*/",
    "#if 0\n#error never\n' stray\n#endif",
    "const float c$n = float(M$m);\n#define USE$n c$n",
    "const float table$n[] = float[]($v.0, 2.5, float(M$m));\n#define USE$n table$n[int(seed)]",
    "float f$n(float x) { return TWICE(x +\n float(M$m)); }\n#define USE$n f$n(seed)",
    "float JOIN(g, $n)(float x) { for (int i = 0; i < M$m; i++) x *= x; return x; }\n#define USE$n g$n(seed)",
    "float where$n() { return float(__LINE__ + __VERSION__); }\n#define USE$n where$n()",
    "#ifdef GL_FRAGMENT_SHADER\n#define USE$n gl_FragCoord.x\n#endif",
    "struct T$n { float a; vec2 b[M$m + 1]; };\nT$n t$n;\n#define USE$n (t$n.a = seed)",
    "float later$n(float);\nfloat early$n() { return later$n(seed); }\nfloat later$n(float x) { return -x; }\n#define USE$n early$n()",
    "float changing$n = $v.0;\n#define USE$n changing$n++",
    "#ifndef BLOCK$m\n#define BLOCK$m\nlayout(binding = $m) uniform B$n { mat2x3 m$n; };\n#define USE$n m$n[1].x\n#endif",
    "layout(row_major) uniform;",
    "layout(column_major) uniform;",
    "precision mediump float;",
    "precision highp float;",
    "float reserved__$n;",
    "#line 1$n",
    "#pragma optimize(off)",
    "#pragma parameter P$n \"a // b\" $v.0 // c",
];

/// What a variant may have that the library has not.
const EDITS: &[&str] = &[
    "",
    "#undef M3\n#define M3 7",
    "#undef M4\n#define M4 missing",
    "#undef M5",
    "#define M6 9",
    "#define x y",
    "#define seed 0.5",
    "#undef TWICE\n#define TWICE(x, y) x",
    "#else",
    "#endif",
    "#if 1",
    "#error stop",
    "#line 7 2",
    "/* open",
    "TWICE",
    "float broken(",
    "int seed;",
    "float sin(float x) { return x; }",
    "out gl_PerVertex { vec4 gl_Position; };",
];

/// Makes a source large.
fn padded(text: &str) -> String {
    format!("{text}\n/*{:9000}*/", "")
}

/// Pieces within conditionals that span many of them.
fn library(random: &mut Random, numbers: std::ops::Range<usize>) -> Vec<String> {
    let (mut pieces, mut has_else) = (Vec::new(), Vec::new());
    for n in numbers {
        let piece = match (random.below(12), has_else.last_mut()) {
            (0, _) => {
                has_else.push(false);
                random.pick(&["#if M$m > 0", "#if M$m != $v", "#ifndef S$m", "#if SWITCH < 3 || defined GL_ES"])
            }
            (1, Some(false)) => "#elif M$m + SWITCH > $v",
            (2, Some(has_else @ false)) => {
                *has_else = true;
                "#else"
            }
            (3 | 4, Some(_)) => {
                has_else.pop();
                "#endif"
            }
            _ => random.pick(PIECES),
        };
        let [n, m, v] = [n, random.below(MACROS), random.below(4)].map(|number| number.to_string());
        pieces.push(piece.replace("$n", &n).replace("$m", &m).replace("$v", &v));
    }
    pieces.extend(has_else.iter().map(|_| "#endif".to_owned()));
    pieces
}

struct Variant {
    main: String,
    files: Vec<String>,
    kind: Kind,
    options: Options,
}

impl Variant {
    /// Each thing is mostly the usual one, so that the variants have much in common.
    fn new(random: &mut Random, libraries: &[Vec<String>], pieces: usize, is_pasted: bool) -> Variant {
        let mut files = libraries.to_vec();
        if random.below(3) == 0 {
            let file = &mut files[random.below(FILES)];
            let at = random.below(file.len());
            file.splice(at..at + random.below(2), [random.pick(EDITS).to_owned()]);
        }
        let files = Vec::from_iter(files.iter().map(|pieces| pieces.join("\n") + "\n"));
        let mut rarely = || random.below(8) == 0;
        let mut main = if rarely() { "#version 320 es\nprecision highp float;\n" } else { "#version 450\n" }.to_owned();
        main += if rarely() { "#extension GL_EXT_unheard_of : warn\n" } else { "" };
        main += if rarely() { "// This moves all that follows.\n\n" } else { "" };
        main += "#define TWICE(x) (x + x)\n#define JOIN(a, b) a##b\n";
        (0..MACROS).for_each(|m| main += &format!("#define M{m} 1\n"));
        main += "layout(location = 0) in float seed;\nlayout(location = 0) out float result;\n";
        for (index, file) in files.iter().enumerate().filter(|_| !rarely()) {
            main += &if is_pasted { file.clone() } else { format!("#include \"{index}\"\n") };
        }
        let kind = if rarely() { Kind::Vertex } else { Kind::Fragment };
        let mut options = Options::new(if rarely() { Target::Glsl } else { Target::Spirv });
        (options.reflect, options.lenient, options.like_glslang) = (true, rarely(), rarely());
        (options.optimize, options.debug_info) = (rarely(), random.below(2) == 0);
        options.defines = vec![("SWITCH".into(), random.pick(&["0", "0", "0", "0", "1", "(2 + 1)"]).into())];
        main += "void main() {\nresult = 0.0;\n";
        for n in (0..pieces).filter(|_| random.below(4) > 0) {
            main += &format!("#ifdef USE{n}\nresult += USE{n};\n#endif\n");
        }
        Variant { main: main + "}\n", files, kind, options }
    }

    /// All that the compiler says about it.
    fn results(&self, compiler: &mut Compiler, step: usize) -> Result<String, String> {
        let resolve =
            |name: &str, _: &str| Ok((name.to_owned(), self.files[name.parse::<usize>().unwrap()].clone().into()));
        let source = Source::glsl(&self.main, self.kind).includes(&resolve);
        let result = match step % 8 {
            0 => compiler.preprocess(&source, &self.options).map(|output| format!("{output:?}")),
            1 => compiler.check(&source, &self.options).map(|warnings| format!("{warnings:?}")),
            _ => compiler.compile(&source, &self.options).map(|output| format!("{output:?}")),
        };
        result.map_err(|error| format!("{error:?}"))
    }
}

fn family(random: &mut Random, count: usize) -> Vec<Variant> {
    let (each, is_pasted) = (60 + random.below(60), random.below(2) == 0);
    let libraries = Vec::from_iter((0..FILES).map(|file| library(random, file * each..(file + 1) * each)));
    (0..count).map(|_| Variant::new(random, &libraries, FILES * each, is_pasted)).collect()
}

#[test]
fn variants_give_what_a_new_compiler_gives() {
    let (mut compiler, mut outcomes) = (Compiler::new(), [0, 0]);
    for seed in seeds(0..12) {
        for (step, variant) in family(&mut Random::new(seed), 32).iter().enumerate() {
            let results = variant.results(&mut compiler, step);
            assert!(results == variant.results(&mut Compiler::new(), step), "seed {seed}, variant {step}");
            outcomes[usize::from(results.is_ok())] += 1;
        }
    }
    let [refused, compiled] = outcomes;
    assert!(compiled > refused && refused > 0, "{compiled} were compiled, and {refused} refused");
}

#[test]
fn a_large_source_gives_what_it_would_without_its_last_comment() {
    for seed in seeds(0..40) {
        let random = &mut Random::new(seed);
        let libraries = Vec::from_iter((0..FILES).map(|file| library(random, file * 8..(file + 1) * 8)));
        let mut variant = Variant::new(random, &libraries, FILES * 8, true);
        // Debug information quotes the source.
        variant.options.debug_info = false;
        let small = variant.results(&mut Compiler::new(), seed as usize);
        variant.main += &format!("// {}", "-".repeat(20_000));
        assert_eq!(variant.results(&mut Compiler::new(), seed as usize), small, "seed {seed}");
    }
}

#[test]
fn the_parser_can_go_on_after_any_declaration() {
    let mut options = Options::new(Target::Spirv);
    (options.environment, options.reflect) = (Some(Environment::Vulkan1_3), true);
    for (text, kind) in all_inputs() {
        let compile = |compiler: &mut Compiler, text: &str| {
            compiler.compile(&Source::glsl(&padded(text), kind), &options).map(|output| format!("{output:?}"))
        };
        let expected = compile(&mut Compiler::new(), &text).unwrap();
        for (end, _) in text.match_indices('\n') {
            let mut compiler = Compiler::new();
            (0..2).for_each(|_| _ = compile(&mut compiler, &text[..end]));
            assert!(compile(&mut compiler, &text).unwrap() == expected, "after:\n{}", &text[..end]);
        }
    }
}

#[test]
fn objects_outlive_what_their_compiler_keeps() {
    let padding = format!("// {}\n", "-".repeat(20_000));
    let texts = [
        "float half_of(float x) { return x * 0.5; }",
        "float half_of(float);\nvoid main() { gl_PointSize = half_of(3.0); }",
    ];
    let linked = |padding: &str| {
        let (mut compiler, options) = (Compiler::new(), Options::new(Target::Essl));
        let objects = texts.map(|text| {
            let text = format!("#version 330\n{text}\n{padding}");
            compiler.compile_object(&Source::glsl(&text, Kind::Vertex), &options).unwrap()
        });
        let mut other = Compiler::new();
        let linked = other.link_objects(&[&objects[0], &objects[1]], &options).unwrap();
        format!("{:?}", other.emit_program(&linked, &options).unwrap())
    };
    assert!(linked("").contains("gl_PointSize = 1.5"), "{}", linked(""));
    assert_eq!(linked(&padding), linked(""));
}
