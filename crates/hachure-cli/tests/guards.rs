//! What keeps a command line from losing a file or an option without a word.

#![cfg(unix)]

mod folder;

use folder::Folder;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, SystemTime};

const FRAGMENT: &str = "#include \"tint.glsl\"\nvoid main() { gl_FragColor = TINT; }";

/// A folder with an input of each sort, and with links to some.
fn inputs() -> Folder {
    let folder = Folder::empty();
    for (name, text) in [
        ("a.frag", FRAGMENT),
        ("a.vert", "void main() { gl_Position = vec4(1); }"),
        ("tint.glsl", "#define TINT vec4(1)"),
        ("b.frag", "#include \"a.vert.glsl\"\nvoid main() {}"),
        ("a.vert.glsl", "// It is included, and has the name of an output."),
        ("e.sksl", "uniform shader image; half4 main(float2 p) { return image.eval(p); }"),
        ("child.sksl", "half4 main(float2 p) { return half4(1); }"),
        ("filter.sksl", "half4 main(half4 c) { return c; }"),
        ("u.json", "{}"),
        ("a.y4m", "YUV4MPEG2 W1 H1 C444\nFRAME\nabc"),
    ] {
        folder.write(name, text);
    }
    folder.output("compile a.frag -o frag.spv");
    folder.output("compile a.vert -o vert.spv");
    folder.output("convert a.y4m -o p-0002.png");
    symlink("tint.glsl", folder.path("soft")).unwrap();
    symlink("absent", folder.path("dangling")).unwrap();
    symlink(".", folder.path("here")).unwrap();
    fs::hard_link(folder.path("a.frag"), folder.path("hard")).unwrap();
    folder
}

fn contents(folder: &Folder) -> Vec<(String, Option<Vec<u8>>)> {
    folder.list("").into_iter().map(|name| (name.clone(), fs::read(folder.path(&name)).ok())).collect()
}

/// Checks that each command is wrong usage, whose message has some words, and that it changes no file.
#[track_caller]
fn assert_refused<'a>(cases: impl IntoIterator<Item = (&'a str, &'a str)>) {
    let folder = inputs();
    let before = contents(&folder);
    for (command, words) in cases {
        let said = folder.refusal(command, 2);
        assert!(said.contains(words), "{command}: {said}");
        assert!(contents(&folder) == before, "{command} has changed a file");
    }
}

#[test]
fn no_output_replaces_an_input() {
    let commands = [
        "compile frag.spv -o frag.spv",
        "compile a.frag -o ./a.frag --to glsl",
        "compile a.frag -o hard --to glsl",
        "compile a.frag -o here/a.frag --to glsl",
        "compile a.frag -o tint.glsl --reflect new.json",
        "compile a.frag -o new.spv --reflect soft",
        "compile a.frag -o new.spv --depfile tint.glsl",
        "compile a.frag -o new/../a.frag --to glsl --reflect new/",
        "compile a.vert b.frag -o . --to glsl",
        "compile e.sksl --link image=child.sksl -o child.sksl --to glsl",
        "link a.vert a.frag -o new/ --to essl --reflect soft",
        "link a.vert a.frag -o new/ --to essl --depfile hard",
        "texels to-carrier --format rg8 u.json -o u.json",
        "render e.sksl --size 1x1 -o e.sksl --to f32",
        "render a.frag --size 1x1 -o soft --to f32",
        "render e.sksl --size 1x1 --link image=child.sksl -o child.sksl --to f32",
        "render e.sksl --size 1x1 --uniforms u.json -o u.json --to f32",
        "render e.sksl --child image=p-0002.png -o p-0002.png",
        "render e.sksl --child image=p-0002.png -o p.png --frames 3",
        "render filter.sksl --input p-0002.png -o here/p-%04d.png --frames 4000000000",
        "convert a.y4m -o a.y4m",
        "convert a.y4m -o filter.sksl --effect filter.sksl",
        "convert a.y4m -o p-0002.png --effect e.sksl --child image=p-0002.png",
        "convert frag.spv --from gray --size 1x1 --shader frag.spv",
    ];
    assert_refused(commands.map(|it| (it, "would overwrite an input")));
}

#[test]
fn no_output_replaces_another() {
    let commands = [
        "compile a.frag -o new.spv --reflect ./new.spv",
        "compile a.frag -o new.spv --depfile here/new.spv",
        "compile a.frag -o absent --to spv --reflect dangling",
        "compile a.vert -o a.frag --to spv --reflect hard",
        "link a.vert a.frag -o new/ --to essl --reflect new/frag.essl",
        "convert a.y4m -o new.spv --shader ./new.spv",
    ];
    assert_refused(commands.map(|it| (it, "two outputs would both be written")));
}

#[test]
fn a_file_is_known_as_standard_input_too() {
    let folder = inputs();
    let mut command = folder.command("convert - -o a.y4m --to gray");
    let output = command.stdin(File::open(folder.path("a.y4m")).unwrap()).output().unwrap();
    assert!(output.status.code() == Some(2) && folder.read("a.y4m").ends_with(b"abc"));
}

#[test]
fn what_loses_nothing_is_written() {
    let folder = inputs();
    folder.output("compile a.frag -o /dev/null --to spv --reflect /dev/null");
    folder.output("render e.sksl --child image=p-0002.png -o p.png --frames 2");
    folder.output("compile a.vert -o dangling --to glsl");
    assert!(folder.read("absent").starts_with(b"#version") && folder.path("dangling").is_symlink());
    let both = File::create(folder.path("both")).unwrap();
    assert!(folder.command("compile a.vert -o - --to glsl --reflect -").stdout(both).status().unwrap().success());
}

#[test]
fn an_option_that_cannot_apply_is_wrong_usage() {
    let cases = [
        ("compile a.frag -o new.spv", "--entry main, --flip-y, --lod-bias 0, --high-precision, --link image"),
        (
            "compile a.frag -o new.spv",
            "--as-compute, --invert-y, --glsl-version 450, --extensions A, --unit a=1, --plain-uniforms",
        ),
        ("compile a.frag -o new.spv", "--bindings-per-set 4, --counter-bindings 0, --demote-doubles"),
        ("compile a.frag -o new.spv", "--clip-distances 0, --fetch-attachment 0=0, --views 2, --limit images=8"),
        ("compile a.frag -o new.essl", "--uniform-block 0:1, --glsl-version 330, --fix-depth-range"),
        ("compile a.vert -o new.glsl", "--clip-distances 1, --glsl-version 300"),
        ("compile a.vert -o new.ir", "--strip-names, --remap 0=1, --invert-y"),
        ("compile a.vert -o - --to spv", "--depfile new.d"),
        ("compile frag.spv -o new.essl", "-D A, -I ., --env vulkan1.2, --lenient, --uniform-block 0:1, --invert-y"),
        ("compile frag.spv vert.spv -o new/ --to spv", "-D A"),
        ("compile e.sksl -o new.spv", "-D A, --spec 0=1, --entry main, --invert-y"),
        ("compile e.sksl --kind frag -o new.spv", "--as-compute"),
        ("compile frag.spv -o new.essl", "--draw-buffers 2, --no-clamp-colors"),
        ("compile a.vert -o new.glsl", "--draw-buffers 2, --bind-sampler a=rg16"),
        ("compile a.frag -o new.glsl", "--no-clamp-colors"),
        ("compile e.sksl -o new.spv", "--bind-image a=rgba8"),
        ("convert a.y4m -o new.png --effect filter.sksl", "--fps 3"),
        ("check frag.spv", "-D A, --env vulkan1.2"),
        ("reflect a.frag", "--glsl-version 450, --flip-y"),
        ("link a.vert a.frag -o new/ --to spv", "--glsl-version 450, --flip-y"),
        ("render e.sksl --size 1x1 -o new.png", "-D A, --as-compute, --matrix bt709, --fps 5, --input p-0002.png"),
        ("render e.sksl --size 1x1 -o new.png --device vulkan", "--step-budget 9, --uniform-block 0:1"),
        ("convert a.y4m -o new.png", "--filter area, --fps 5, --out-matrix bt709, --chroma-filter area"),
        ("convert a.y4m -o new --to rgbf32le", "--in-siting left, --out-siting left, --dither ordered"),
        ("convert a.y4m --shader new.spv --effect filter.sksl", "--container raw, --device cpu, --uniform a=1"),
    ];
    let mut commands = Vec::new();
    for (command, options) in cases {
        let name = |option: &str| option.split(' ').next().unwrap().to_owned() + " applies only to";
        commands.extend(options.split(", ").map(|option| (format!("{command} {option}"), name(option))));
    }
    assert_refused(commands.iter().map(|(command, words)| (&**command, &**words)));
}

#[test]
fn an_option_need_apply_to_only_one_input() {
    let folder = inputs();
    folder.output("compile a.frag vert.spv e.sksl -o new/ --to essl -D A --flip-y --invert-y --clip-distances 1");
    folder.output("link a.vert a.frag -o new/ --to essl --invert-y --draw-buffers 2 --no-clamp-colors");
    folder.output("compile a.vert -o new.essl --unit a=1 --remap 7=1 --views 2 --bind-image a=r8 --bind-sampler a=r8");
    folder.output("compile e.sksl -o new.spv --as-compute --bind-image sk_Output=rgba8");
    folder.write("program.sksl", "void main() { sk_FragColor = half4(1); }");
    folder.output("compile program.sksl -o new.spv --bind-image a=r8");
    assert!(folder.refusal("compile frag.spv absent.frag -o new/ --to spv -D A", 1).contains("absent.frag"));
}

/// Whether Make, which must not fail, would build `out` again by the rules in `out.d`.
#[track_caller]
fn is_stale(folder: &Folder, out: &str) -> bool {
    folder.write("Makefile", "%.spv:\n\t@echo stale\ninclude out.d\n");
    let output =
        Command::new("make").args(["-r", out]).env_remove("MAKEFLAGS").current_dir(&folder.0).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout.windows(6).any(|line| line == b"stale\n")
}

fn touch(folder: &Folder, name: &str) {
    File::open(folder.path(name)).unwrap().set_modified(SystemTime::now()).unwrap();
}

/// Dates all files alike, an hour back.
fn age(folder: &Folder) {
    let then = SystemTime::now() - Duration::from_secs(3600);
    folder.list("").iter().for_each(|name| File::open(folder.path(name)).unwrap().set_modified(then).unwrap());
}

#[test]
fn make_follows_an_include_whatever_it_is_called() {
    let marks = (' '..='~').filter(|mark| !mark.is_alphanumeric() && !"/\"".contains(*mark));
    let odd = ["a\\ b.h", "a\\#b.h", "a\\%b.h", "a[x]b.h", "a&", "c:$(x) é.h"].map(String::from);
    for name in marks.map(|mark| format!("a{mark}b.h")).chain(odd) {
        let folder = Folder::empty();
        folder.write("a.vert", format!("#include \"{name}\"\nvoid main() {{}}"));
        folder.write(&name, "");
        folder.write("axb.h", "// A wildcard would find this.");
        folder.output("compile a.vert -o out.spv --depfile out.d");
        age(&folder);
        touch(&folder, "axb.h");
        assert!(!is_stale(&folder, "out.spv"), "{name}");
        touch(&folder, &name);
        assert!(is_stale(&folder, "out.spv"), "{name}");
        fs::remove_file(folder.path(&name)).unwrap();
        assert!(is_stale(&folder, "out.spv"), "{name} is deleted");
    }
}

#[test]
fn make_follows_linked_children_and_the_stages_of_a_program() {
    for (command, out, source) in [
        ("compile e.sksl --link image=child.sksl -o a:%#.spv", "a:%#.spv", "child.sksl"),
        ("link a.vert a.frag -o new/ --to spv", "new/vert.spv", "tint.glsl"),
        ("link a.vert a.frag -o new/ --to spv", "new/frag.spv", "a.vert"),
    ] {
        let folder = inputs();
        fs::remove_file(folder.path("dangling")).unwrap();
        folder.output(&format!("{command} --depfile out.d"));
        age(&folder);
        File::open(folder.path(out)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
        assert!(!is_stale(&folder, out), "{command}");
        touch(&folder, source);
        assert!(is_stale(&folder, out), "{command}");
    }
}

#[test]
fn a_depfile_names_only_what_make_can_read() {
    let folder = inputs();
    assert_eq!(
        folder.pipe("compile - --from glsl --kind frag -o new.spv --depfile -", FRAGMENT.as_bytes()).stdout,
        b"new.spv: tint.glsl\ntint.glsl:\n"
    );
    for name in ["a\nb.spv", "a\tb.spv", "~a.spv", "lib(a.spv)"] {
        let said = folder.refusal(&format!("compile a.vert -o {name} --to spv --depfile new.d"), 1);
        assert!(
            said.contains("Make would misread it") && !folder.path(name).exists() && !folder.path("new.d").exists()
        );
    }
}
