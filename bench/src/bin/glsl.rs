//! GLSL in; SPIR-V and GLSL ES out. The folder holds files whose extensions name their stages.
//!
//! With `HACHURE` set to the path of the binary, whole processes race too.

use std::ffi::CString;
use std::process::{Command, Stdio};

use hachure::{Compiler, Environment, Kind, Language, Options, Source, Target};
use hachure_bench::peers::{khronos, spirv_cross};
use hachure_bench::{Arguments, Case, Outcome, race};

const STAGES: [&str; 6] = ["vert", "tesc", "tese", "geom", "frag", "comp"];

const SMALL_SHADER: &str = "#version 450
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() { color = texture(image, uv) * 0.5; }
";

/// One shader, as each side takes it.
struct Job<'a> {
    source: Source<'a>,
    options: Options,
    bytes: &'a [u8],
    preamble: CString,
    stage: &'a str,
    env: &'a str,
}

impl<'a> Job<'a> {
    fn new(case: &'a Case, target: Target) -> Option<Job<'a>> {
        let stage = case.entry["stage"].as_str().or(case.name.rsplit('.').next())?;
        let env = case.entry["env"].as_str().unwrap_or("opengl");
        let mut options = Options::new(target);
        options.optimize = target == Target::Essl;
        options.environment = Some(match env {
            "opengl" => Environment::OpenGl,
            "vulkan1.3" => Environment::Vulkan1_3,
            _ => Environment::Vulkan1_1,
        });
        let defines = case.entry["defines"].as_array().into_iter().flatten().filter_map(|each| each.as_str());
        let pairs = defines.map(|text| text.split_once('=').unwrap_or((text, "1")));
        options.defines = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        let preamble = khronos::preamble(&options.defines);
        let source =
            Source::new(Language::Glsl, &case.bytes).kind(Kind::NAMED.iter().find(|(name, _)| *name == stage)?.1);
        Some(Job { source, options, bytes: &case.bytes, preamble, stage, env })
    }

    fn glslang(&self) -> Option<Vec<u32>> {
        khronos::glslang(self.bytes, &self.preamble, self.stage, self.env)
    }
}

fn main() {
    let arguments = Arguments::parse();
    let cases = arguments.cases("glsl", &STAGES);
    // A manifest says nothing of Vulkan's shaders as ESSL, so they race wherever the chain takes them. Old shaders
    // that glslang takes only after a rewrite are left out.
    let jobs = |job: &'static str, target| {
        let suits =
            move |case: &&Case| case.entry["peers"][job] != false && case.entry["peers"]["spirv"] != "rewritten";
        let suited = cases.iter().filter(suits);
        suited.filter_map(move |case| Some((case.name.as_str(), Job::new(case, target)?)))
    };
    let mut compiler = Compiler::new();
    let mut ours = |job: &Job<'_>| compiler.compile(&job.source, &job.options).ok();
    Outcome::print_header();
    race(&arguments, jobs("spirv", Target::Spirv), &mut ours, Job::glslang).print("GLSL to SPIR-V, `-O0`", "glslang");
    let chain = |job: &Job<'_>| spirv_cross::to_essl(&khronos::spirv_opt(&job.glslang()?)?);
    let outcome = race(&arguments, jobs("essl", Target::Essl), &mut ours, chain);
    outcome.print("GLSL to ESSL, `-O1`", "glslang, spirv-opt -O, SPIRV-Cross");
    if let Ok(binary) = std::env::var("HACHURE") {
        race_processes(&arguments, &binary).print("one small shader, whole process", "glslangValidator -V");
    }
}

fn race_processes(arguments: &Arguments, binary: &str) -> Outcome {
    let input = std::env::temp_dir().join(format!("hachure-race-{}.frag", std::process::id()));
    let output = input.with_extension("spv");
    std::fs::write(&input, SMALL_SHADER).expect("a writable temporary folder");
    let run = |program: &str, verb: &str| {
        let status = Command::new(program)
            .arg(verb)
            .arg(&input)
            .arg("-o")
            .arg(&output)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        status.ok().filter(|status| status.success())
    };
    let outcome =
        race(arguments, [("small.frag", ())], |()| run(binary, "compile"), |()| run("glslangValidator", "-V"));
    [&input, &output].into_iter().for_each(|path| _ = std::fs::remove_file(path));
    outcome
}
