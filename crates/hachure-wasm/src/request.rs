//! What the caller asks for. `web/package/src/types.ts` documents the settings.

use hachure::pasted::Dialect;
use hachure::{Child, Environment, Kind, Language, Options, Source, SpecValue, SpirvText, Target};

const LANGUAGES: &[(&str, Language)] =
    &[("glsl", Language::Glsl), ("sksl", Language::Sksl), ("spirv", Language::Spirv)];

/// The targets of this build.
const TARGETS: &[(&str, Target)] = &[
    ("wgsl", Target::Wgsl),
    ("essl", Target::Essl),
    ("glsl", Target::Glsl),
    #[cfg(feature = "all-targets")]
    ("hlsl", Target::Hlsl),
    #[cfg(feature = "all-targets")]
    ("msl", Target::Msl),
    #[cfg(feature = "all-targets")]
    ("spirv", Target::Spirv),
    #[cfg(feature = "all-targets")]
    ("spirv-text", Target::Spirv),
];

const JOBS: &[(&str, Job)] =
    &[("compile", Job::Compile), ("effect", Job::Effect), ("link", Job::Link), ("guess", Job::Guess)];

/// The settings that need some input or target, with how to say which.
const NEEDS: &[(&[&str], Need, &str)] = &[
    (&["defines", "includes", "drawBuffers"], |it| it.has(Language::Glsl), "GLSL input"),
    (&["children", "highPrecision", "flipY"], |it| it.has(Language::Sksl), "SkSL input"),
    (&["lenient"], |it| it.has(Language::Glsl) || it.has(Language::Sksl), "GLSL or SkSL input"),
    (&["entryPoint"], |it| it.has(Language::Spirv), "SPIR-V input"),
    (&["prune"], |it| it.job == Job::Link, "`link`"),
    (
        &["glslVersion", "plainUniforms", "extensions"],
        |it| matches!(it.options.target, Target::Essl | Target::Glsl),
        "the targets `essl` and `glsl`",
    ),
];

type Need = fn(&Request<'_>) -> bool;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Compile,
    Effect,
    Link,
    Guess,
}

pub struct Request<'a> {
    pub job: Job,
    pub inputs: Vec<Input<'a>>,
    pub options: Options,
    /// The files that GLSL may include, by name.
    pub includes: Vec<(&'a str, &'a str)>,
}

/// A shader, with what the caller has said of it.
pub struct Input<'a> {
    pub bytes: &'a [u8],
    name: &'a str,
    language: Option<Language>,
    kind: Option<Kind>,
}

fn look_up<T: Copy>(table: &[(&str, T)], what: &str, name: &str) -> Result<T, String> {
    table.iter().find(|(each, _)| *each == name).map(|&(_, value)| value).ok_or_else(|| {
        let names = Vec::from_iter(table.iter().map(|&(name, _)| name));
        format!("there is no {what} `{name}`; this build has {}", names.join(", "))
    })
}

fn parse<T: std::str::FromStr>(setting: &str, text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{setting}` cannot be `{text}`"))
}

impl<'a> Request<'a> {
    /// Reads settings of three buffers each: the setting's name, a key if it is a table, and the value.
    pub fn read(buffers: &'a [Vec<u8>]) -> Result<Request<'a>, String> {
        let options = Options::new(Target::Wgsl);
        let mut request = Request { job: Job::Compile, inputs: Vec::new(), options, includes: Vec::new() };
        let text = |bytes: &'a Vec<u8>| str::from_utf8(bytes).unwrap_or_default();
        let (settings, _) = buffers.as_chunks();
        for [setting, key, value] in settings {
            match text(setting) {
                "code" => request.inputs.push(Input { bytes: value, name: "shader", language: None, kind: None }),
                setting => request.set(setting, text(key), text(value))?,
            }
        }
        let given = settings.iter().filter(|[.., value]| value != b"false").map(|[setting, ..]| text(setting));
        for setting in given {
            if let Some((.., what)) = NEEDS.iter().find(|(all, is_met, _)| all.contains(&setting) && !is_met(&request))
            {
                return Err(format!("`{setting}` applies only to {what}"));
            }
        }
        Ok(request)
    }

    fn set(&mut self, setting: &str, key: &'a str, value: &'a str) -> Result<(), String> {
        let (options, flag) = (&mut self.options, || parse::<bool>(setting, value));
        match (setting, self.inputs.last_mut()) {
            ("name", Some(input)) => input.name = value,
            ("language", Some(input)) => input.language = Some(look_up(LANGUAGES, setting, value)?),
            ("kind", Some(input)) => input.kind = Some(look_up(Kind::NAMED, setting, value)?),
            ("job", _) => self.job = look_up(JOBS, setting, value)?,
            ("target", _) => {
                options.target = look_up(TARGETS, setting, value)?;
                options.spirv_text = (value == "spirv-text").then_some(SpirvText::Assembly);
            }
            ("optimize", _) => options.optimize = flag()?,
            ("reflect", _) => options.reflect = flag()?,
            ("environment", _) => options.environment = Some(look_up(Environment::NAMED, setting, value)?),
            ("lenient", _) => options.lenient = flag()?,
            ("warningsAsErrors", _) => options.warnings_as_errors = flag()?,
            ("stripNames", _) => options.strip_names = flag()?,
            ("invertY", _) => options.invert_y = flag()?,
            ("fixDepthRange", _) => options.fix_depth_range = flag()?,
            ("entryPoint", _) => options.entry_point = Some(value.into()),
            ("specializations", _) => {
                let exact = value.parse().ok().map(SpecValue::Bool).or(value.parse().ok().map(SpecValue::Int));
                let constant = exact.map_or_else(|| parse(setting, value).map(SpecValue::Float), Ok)?;
                options.specializations.push((parse(setting, key)?, constant));
            }
            ("defines", _) => options.defines.push((key.into(), value.into())),
            ("includes", _) => self.includes.push((key, value)),
            ("drawBuffers", _) => options.draw_buffers = Some(parse(setting, value)?),
            ("children", _) => options.sksl.children.push((key.into(), Child::Effect(value.into()))),
            ("highPrecision", _) => options.sksl.high_precision = flag()?,
            ("flipY", _) => options.sksl.flip_y = flag()?,
            ("glslVersion", _) => options.gl.version = Some(parse(setting, value)?),
            ("plainUniforms", _) => options.gl.plain_uniforms = flag()?,
            ("extensions", _) => options.gl.extensions = Some(value.split_terminator(',').map(String::from).collect()),
            ("prune", _) => options.link.prune = flag()?,
            _ => return Err(format!("there is no option `{setting}`")),
        }
        Ok(())
    }

    fn has(&self, language: Language) -> bool {
        self.inputs.iter().any(|input| input.language() == Some(language))
    }
}

impl<'a> Input<'a> {
    fn language(&self) -> Option<Language> {
        self.language.or(Language::detect(self.bytes)).or_else(|| Dialect::guess(self.bytes).map(|_| Language::Glsl))
    }

    pub fn source(&self) -> Result<Source<'a>, String> {
        let language =
            self.language().ok_or("the source needs a `language`: it is neither SPIR-V nor a pasted effect")?;
        let source = Source::new(language, self.bytes).named(self.name);
        Ok(match self.kind {
            Some(kind) => source.kind(kind),
            None if language == Language::Glsl && Dialect::guess(self.bytes).is_some() => {
                source.default_kind(Kind::Fragment)
            }
            None => source,
        })
    }
}
