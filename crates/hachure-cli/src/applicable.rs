//! What each option needs in order to have an effect. To give one that cannot have any is wrong usage.

use crate::report::Failure;
use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

/// Something about a job that an option may depend on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    SpirvInput,
    SourceInput,
    Rules,
    GlslInput,
    FragmentStage,
    VertexStage,
    FragmentGlsl,
    VertexGlsl,
    SkslInput,
    SpecializableInput,
    EffectInput,
    CompiledEffect,
    GatheredUniforms,
    StorageImages,
    Widening,
    CodeOutput,
    SpirvOutput,
    Compiling,
    TextOutput,
    VersionOfTarget,
    VertexOutput,
    Inverting,
    FragmentText,
    Fetching,
    PlatformOutput,
    DrawnVertices,
    HlslOutput,
    HlslPatches,
    HlslAttributes,
    MslOutput,
    WgslOutput,
    NamedOutput,
    ColourFilter,
    CpuDevice,
    Frames,
    Device,
    Time,
    Matrix,
    YuvOutput,
    Resizing,
    Subsampling,
    SubsampledInput,
    SubsampledOutput,
    Rounding,
    ToneMapping,
}

/// Each need, with the options that have it and how to say it. An option that is not here always applies.
const NEEDS: &[(Need, &str, &str)] = &[
    (Need::SpirvInput, "--entry", "SPIR-V input"),
    (Need::SourceInput, "--lenient", "GLSL or SkSL input"),
    (Need::Rules, "--env", "GLSL or SkSL input, and as `opengl` to SPIR-V that becomes GLSL or ESSL"),
    (Need::GlslInput, "-D -U -I -E --like-glslang --constant", "GLSL input"),
    (Need::FragmentStage, "--alpha-test --sprite-origin-lower-left", "a program with a fragment stage"),
    (Need::VertexStage, "--attribute --capture --clip-planes", "a program with a vertex stage"),
    (Need::FragmentGlsl, "--draw-buffers --two-sided --flat-shading --sprite-coordinates", "a fragment shader in GLSL"),
    (Need::VertexGlsl, "--no-clamp-colors", "a vertex, tessellation or geometry shader in GLSL"),
    (Need::SkslInput, "--high-precision --flip-y --lod-bias", "SkSL input"),
    (Need::SpecializableInput, "--spec", "GLSL or SPIR-V input"),
    (Need::EffectInput, "--link", "an SkSL effect"),
    (Need::CompiledEffect, "--as-compute", "an SkSL effect that is compiled, not drawn"),
    (Need::GatheredUniforms, "--uniform-block", "SkSL, or GLSL under Vulkan's rules, that is compiled, not drawn"),
    (Need::StorageImages, "--bind-image", "a shader that can have storage images, as an effect does with --as-compute"),
    (Need::Widening, "--bind-sampler", "output whose formats are widened: ESSL, or any with --widen"),
    (Need::SpirvOutput, "-g", "SPIR-V output"),
    (
        Need::Compiling,
        "-O -g --strip-names --reflect --spec --invert-y --fix-depth-range --remap",
        "code, which -E does not make",
    ),
    (Need::CodeOutput, "--strip-names --remap", "output that is no IR"),
    (
        Need::TextOutput,
        "--glsl-version --extensions --bindings-per-set --unit --counter-bindings --demote-doubles --views --limit",
        "GLSL or ESSL output",
    ),
    (Need::TextOutput, "--plain-uniforms --workaround", "GLSL or ESSL output"),
    (Need::VersionOfTarget, "--glsl-version", "the language that has that version"),
    (Need::VertexOutput, "--fix-depth-range", "a stage that gives positions, in output that is no IR"),
    (
        Need::Inverting,
        "--invert-y",
        "a stage that gives positions, in output that is no IR, and to OpenGL's fragment shaders as HLSL, MSL or WGSL",
    ),
    (Need::FragmentText, "--clip-distances", "a fragment shader, as GLSL or ESSL"),
    (Need::Fetching, "--fetch-attachment", "a fragment shader, as GLSL, ESSL or MSL"),
    (Need::PlatformOutput, "--entry-name --remap-sampler --push-constant-slot --host-slot", "HLSL, MSL or WGSL output"),
    (Need::DrawnVertices, "--zero-bases", "a vertex shader, as HLSL, MSL or WGSL"),
    (Need::HlslOutput, "--shader-model --read-buffers-as-uav --read-images-as-srv --pack-varyings", "HLSL output"),
    (Need::HlslPatches, "--patch-vertices", "a tessellation shader, as HLSL"),
    (Need::HlslAttributes, "--semantic", "a vertex shader, as HLSL"),
    (Need::MslOutput, "--msl-version --ios --argument-buffers --trusted", "MSL output"),
    (Need::WgslOutput, "--wgsl-subgroups", "WGSL output"),
    (Need::NamedOutput, "--depfile", "output to a file"),
    (Need::ColourFilter, "--input", "a colour filter or a blender"),
    (Need::CpuDevice, "--step-budget", "the CPU"),
    (Need::Frames, "--container --uniform --uniforms --frame", "frames that are written, with -o"),
    (Need::Device, "--device", "frames that are written, with -o, or to --explain"),
    (Need::Time, "--fps --time-uniform", "Y4M output, or an effect whose time runs"),
    (Need::Matrix, "--matrix", "Y4M output"),
    (Need::YuvOutput, "--out-matrix", "YUV or gray output"),
    (Need::Resizing, "--filter --linear-light", "--resize or --fit"),
    (Need::Subsampling, "--chroma-filter", "a format with subsampled chroma"),
    (Need::SubsampledInput, "--in-siting", "input with subsampled chroma"),
    (Need::SubsampledOutput, "--out-siting", "output with subsampled chroma"),
    (Need::Rounding, "--dither", "output in integers"),
    (Need::ToneMapping, "--tonemap --peak", "a conversion from pq or hlg to bt709, srgb or gamma22"),
];

/// The options that the command line names, as the table spells them.
pub struct Given(Vec<String>);

impl Given {
    pub fn new(program: &Command, matches: &ArgMatches) -> Given {
        let chosen = matches.subcommand().and_then(|(name, matches)| Some((program.find_subcommand(name)?, matches)));
        let Some((command, matches)) = chosen else { return Given(Vec::new()) };
        let is_given = |option: &&clap::Arg| {
            matches.ids().any(|id| id == option.get_id())
                && matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine)
        };
        let spell = |option: &clap::Arg| {
            option.get_long().map(|name| format!("--{name}")).or_else(|| Some(format!("-{}", option.get_short()?)))
        };
        Given(command.get_arguments().filter(is_given).filter_map(spell).collect())
    }

    /// Refuses an option whose need is not met. `is_met` is asked only of the needs of given options, and answers
    /// `None` where it has no say.
    pub fn check(&self, is_met: impl Fn(Need) -> Option<bool>) -> Result<(), Failure> {
        for &(need, options, what) in NEEDS {
            if let Some(option) = options.split(' ').find(|&option| self.0.iter().any(|given| given == option))
                && is_met(need) == Some(false)
            {
                return Err(Failure::Usage(format!("{option} applies only to {what}")));
            }
        }
        Ok(())
    }
}
