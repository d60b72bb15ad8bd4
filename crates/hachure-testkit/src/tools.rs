//! The Khronos command-line tools, as found on `PATH`.
//!
//! An `env` is a target environment as the tools spell it, such as `vulkan1.1`. A `stage` is a file extension that
//! glslang knows: `vert`, `tesc`, `tese`, `geom`, `frag` or `comp`.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use crate::{bytes, numbered, values};

/// Assembles SPIR-V text for Vulkan 1.1.
#[track_caller]
pub fn assemble(text: &str) -> Vec<u32> {
    assemble_for(text, "vulkan1.1")
}

/// Assembles SPIR-V text, in the newest version that `env` takes.
#[track_caller]
pub fn assemble_for(text: &str, env: &str) -> Vec<u32> {
    let module = run("spirv-as", &["--target-env", env, "in.spvasm", "-o", "out"], &[("in.spvasm", text.as_bytes())]);
    values(&module.unwrap_or_else(|said| panic!("{said}\n{}", numbered(text))))
}

/// The text of a module, or the disassembler's complaint.
pub fn disassemble(module: &[u32]) -> String {
    let text = run("spirv-dis", &["--no-header", "in.spv", "-o", "out"], &[("in.spv", bytes(module))]);
    text.map_or_else(|said| said, |text| String::from_utf8_lossy(&text).into_owned())
}

/// What spirv-val says against a module.
pub fn validate(module: &[u32], env: &str) -> Result<(), String> {
    run("spirv-val", &["--target-env", env, "in.spv"], &[("in.spv", bytes(module))]).map(drop)
}

/// [`validate`], for a device that takes the scalar layout of blocks.
pub fn validate_scalar(module: &[u32], env: &str) -> Result<(), String> {
    run("spirv-val", &["--scalar-block-layout", "--target-env", env, "in.spv"], &[("in.spv", bytes(module))]).map(drop)
}

/// Panics, and shows the module, unless it is valid for Vulkan 1.1.
#[track_caller]
pub fn assert_valid(module: &[u32]) {
    if let Err(said) = validate(module, "vulkan1.1") {
        panic!("{said}\n{}", disassemble(module));
    }
}

/// What `spirv-opt -O` makes of a module, or why it gave up.
pub fn spirv_opt(module: &[u32]) -> Result<Vec<u32>, String> {
    run("spirv-opt", &["-O", "in.spv", "-o", "out"], &[("in.spv", bytes(module))]).map(|module| values(&module))
}

/// Compiles GLSL for Vulkan 1.1 with glslang.
#[track_caller]
pub fn glsl_to_spirv(stage: &str, source: &str) -> Vec<u32> {
    glslang(stage, source.as_bytes(), &["--target-env", "vulkan1.1"])
        .unwrap_or_else(|said| panic!("{said}\n{}", numbered(source)))
}

/// The module that glslang makes of one stage with some options, or its complaint.
pub fn glslang(stage: &str, source: &[u8], options: &[&str]) -> Result<Vec<u32>, String> {
    let name = format!("in.{stage}");
    run("glslangValidator", &[options, &[&name, "-o", "out"]].concat(), &[(&name, source)])
        .map(|module| values(&module))
}

/// Compiles one stage for OpenGL with glslang, which chooses the locations and bindings that it lacks.
#[track_caller]
pub fn glsl_to_opengl_spirv(stage: &str, source: &str) -> Vec<u32> {
    glslang(stage, source.as_bytes(), &["-G", "--aml", "--amb"])
        .unwrap_or_else(|said| panic!("{said}\n{}", numbered(source)))
}

/// What glslang says against the stages of a GLSL or GLSL ES program for OpenGL, each a stage and its text.
pub fn check_glsl(stages: &[(&str, &str)]) -> Result<(), String> {
    check_files(stages, stages.len() > 1)
}

/// [`check_glsl`], with only the loops and indices that WebGL 1 takes.
pub fn check_webgl1(stages: &[(&str, &str)]) -> Result<(), String> {
    static LIMITS: LazyLock<String> = LazyLock::new(|| {
        let usual =
            Command::new("glslangValidator").arg("-c").output().expect("glslang; see scripts/install-test-packages");
        // The switches are the only settings that start in lower case.
        let forbid = |line: &str| match line.split_once(' ') {
            Some((name, _)) if name.starts_with(char::is_lowercase) => format!("{name} 0\n"),
            _ => format!("{line}\n"),
        };
        String::from_utf8_lossy(&usual.stdout).lines().map(forbid).collect()
    });
    check_files(&[stages, &[("conf", &LIMITS)]].concat(), stages.len() > 1)
}

/// Runs glslang on files, each an extension and its text.
fn check_files(texts: &[(&str, &str)], links: bool) -> Result<(), String> {
    let names = Vec::from_iter(texts.iter().map(|(extension, _)| format!("in.{extension}")));
    let files = Vec::from_iter(names.iter().zip(texts).map(|(name, (_, text))| (name.as_str(), text.as_bytes())));
    let link = links.then_some("-l");
    run("glslangValidator", &Vec::from_iter(link.into_iter().chain(files.iter().map(|file| file.0))), &files).map(drop)
}

/// Panics, and shows the shader, unless glslang takes it for OpenGL.
#[track_caller]
pub fn assert_valid_glsl(stage: &str, source: &str) {
    if let Err(said) = check_glsl(&[(stage, source)]) {
        panic!("{said}\n{}", numbered(source));
    }
}

/// Runs a tool in a folder that holds `files`. Returns the file `out`, if it writes one, or what it said as it failed.
fn run(tool: &str, arguments: &[&str], files: &[(&str, &[u8])]) -> Result<Vec<u8>, String> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, contents) in files {
        fs::write(folder.path().join(name), contents).expect("a writable temporary folder");
    }
    let output = Command::new(tool).args(arguments).current_dir(&folder).output();
    let output =
        output.unwrap_or_else(|error| panic!("cannot run {tool} ({error}); see scripts/install-test-packages"));
    if output.status.success() {
        return Ok(fs::read(folder.path().join("out")).unwrap_or_default());
    }
    Err(format!("{tool}: {}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat())))
}
