//! Effects that are written for Shadertoy, WebGL 1 or Flutter, whose hosts put some text around them.
//!
//! None of them is valid GLSL as it stands. So a source is looked at here only once it has been refused, and what was
//! valid never changes its meaning or pays for this, unless it is [drawn](prefer_webgl).

use super::{glsl, text};
use crate::pasted::text::{FLUTTER_INCLUDE, includes_flutter, without_uniform, without_version};
use crate::pasted::turn::turn_over;
use crate::{Diagnostic, Error, Include, Kind, Options, Severity, Source};
use hachure_ir::{Environment, GlobalId, Module};
use hachure_lang::glsl::{HOST_ALIASES, HOST_DEFAULTS, Resolver};
use hachure_lang::{Frontend, LooseUniforms, Span};

const FLUTTER_LIBRARY: &str = "#pragma once
layout(origin_upper_left) in vec4 gl_FragCoord;
highp vec2 FlutterFragCoord() { return gl_FragCoord.xy; }
";

/// Words that GLSL 1.10 has no use for, and WebGL 1 does.
const WEBGL_WORDS: [&str; 4] = ["precision", "lowp", "mediump", "highp"];
const WEBGL_MACROS: [&str; 3] = ["GL_ES", "GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod"];

/// What diagnostics and debug information call the text before and after a Shadertoy effect.
const SHADERTOY_INPUTS: &str = "<Shadertoy's inputs>";
const SHADERTOY_MAIN: &str = "<Shadertoy's main>";

/// Shadertoy's uniforms. They are always all there and in this order, so one host serves every effect.
#[rustfmt::skip]
const SHADERTOY_UNIFORMS: [(&str, &str); 13] = [
    ("iResolution", "vec3"), ("iTime", "float"), ("iMouse", "vec4"), ("iDate", "vec4"), ("iTimeDelta", "float"),
    ("iFrameRate", "float"), ("iFrame", "int"), ("iSampleRate", "float"), ("iChannelTime", "float[4]"),
    ("iChannel0", "sampler2D"), ("iChannel1", "sampler2D"), ("iChannel2", "sampler2D"), ("iChannel3", "sampler2D"),
];

/// The sizes of the channels, which are declared only for an effect that has their name.
const SIZES: &str = "iChannelResolution";
const SIZES_VALUE: &str = "vec3[4](vec3(textureSize(iChannel0, 0).xy, 1), vec3(textureSize(iChannel1, 0).xy, 1),
    vec3(textureSize(iChannel2, 0).xy, 1), vec3(textureSize(iChannel3, 0).xy, 1))";

const SHADERTOY_MACROS: &[(&str, &str)] = &[("HW_PERFORMANCE", "1")];
/// The names that the site once had.
const SHADERTOY_ALIASES: &[(&str, &str)] = &[
    ("iGlobalTime", "iTime"),
    ("iGlobalFrame", "iFrame"),
    ("texture2D", "texture"),
    ("texture2DLod", "textureLod"),
    ("texture2DLodEXT", "textureLod"),
];

/// How an effect is read, beyond the options.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading {
    /// Whether variables without an initializer start as zero. WebGL and Skia see to that, and effects count on it.
    pub zeroes_variables: bool,
    /// Whether it is to be drawn, and so gets its host's conventions later.
    pub is_drawn: bool,
}

/// A source, with all that is needed to read it again.
struct Retry<'a> {
    frontend: &'a mut Frontend,
    source: Source<'a>,
    options: Options,
    loose: &'a mut LooseUniforms,
    module: &'a mut Module,
    /// The source's text, with spaces in place of its `#version`.
    text: String,
}

/// Reads a source that has just been refused as the effect that it seems to be. If it is none, the refusal stands.
pub fn retry(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
    loose: &mut LooseUniforms,
    module: &mut Module,
    refusal: Error,
) -> Result<Vec<Diagnostic>, Error> {
    let kind = source.kind.or(frontend.declared_stage().and_then(Kind::of)).or(source.default_kind);
    if options.like_glslang || frontend.glsl_version().is_none() {
        return Err(refusal);
    }
    let has_token = |words: &[&str]| frontend.tokens().any(|(text, _)| words.contains(&text));
    let may_be_effect = kind.is_none_or(|kind| kind == Kind::Fragment);
    let is_flutter = may_be_effect && frontend.sources().files().any(|(_, text)| includes_flutter(text));
    let may_be_shadertoy = may_be_effect && frontend.sources().files().any(|(_, text)| text.contains("mainImage"));
    let is_modern = frontend.glsl_version().is_some_and(|(number, _)| number >= 300);
    let is_surely_webgl = has_token(&WEBGL_WORDS);
    let may_be_webgl = is_surely_webgl || WEBGL_MACROS.iter().any(|name| frontend.has_word(name));
    let may_be_webgl = may_be_webgl && !is_modern && matches!(kind, Some(Kind::Vertex | Kind::Fragment));
    if !is_flutter && !may_be_shadertoy && !may_be_webgl {
        return Err(refusal);
    }
    let (text, version) = without_version(source.bytes);
    let may_be_webgl = may_be_webgl && version.is_none();
    let version = version.filter(|_| is_modern).unwrap_or_else(|| "#version 300 es".to_owned());

    let source = source.kind(kind.unwrap_or(Kind::Fragment));
    let mut retry = Retry { frontend, source, options: options.clone(), loose, module, text };
    retry.options.overrides.pasted.zeroes_variables = true;
    if is_flutter {
        // Flutter's compiler takes this version, whichever the source names.
        retry.read("#version 460 core", "", &[(FLUTTER_INCLUDE, FLUTTER_LIBRARY)])
    } else if may_be_shadertoy && retry.is_for_shadertoy(&version) {
        retry.read_shadertoy(&version)
    } else if may_be_webgl {
        retry.read_webgl().map_err(|own| if is_surely_webgl { own } else { refusal })
    } else {
        Err(refusal)
    }
}

fn has_main(frontend: &Frontend) -> bool {
    frontend.tokens().zip(frontend.tokens().skip(1)).any(|((name, _), (next, _))| (name, next) == ("main", "("))
}

/// Reads a source that has just passed as GLSL 1.10 again, if it is to be drawn and asks which extensions WebGL has.
pub fn prefer_webgl(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
    loose: &mut LooseUniforms,
    module: &mut Module,
) -> Option<Result<Vec<Diagnostic>, Error>> {
    (options.overrides.pasted.is_drawn && WEBGL_MACROS[1..].iter().any(|name| frontend.has_word(name))).then_some(())?;
    let (text, None) = without_version(source.bytes) else { return None };
    let as_webgl = Retry { frontend, source: *source, options: options.clone(), loose, module, text }.read_webgl();
    Some(as_webgl.or_else(|_| glsl::read_as_glsl(frontend, &[*source], options, loose, module)))
}

/// Whether the source that was read last was taken for Shadertoy's.
pub fn is_shadertoy(frontend: &Frontend) -> bool {
    frontend.sources().files().any(|(name, _)| name == SHADERTOY_MAIN)
}

impl Retry<'_> {
    /// Reads the source between two texts, which may include the `files`. Its lines keep their numbers.
    fn read(&mut self, before: &str, after: &str, files: &[(&str, &str)]) -> Result<Vec<Diagnostic>, Error> {
        let own = self.source.resolver;
        let resolve = |include: &Include<'_>| {
            let (name, bytes) = match (files.iter().find(|(name, _)| *name == include.name), own) {
                (Some(&(name, text)), _) => (name.to_owned(), text.into()),
                (None, Some(Resolver::ByName(resolve))) => resolve(include.name, include.from)?,
                (None, Some(Resolver::ByRequest(resolve))) => resolve(include)?,
                (None, None) => return Err("no resolver for includes was given".to_owned()),
            };
            // Flutter's projects often keep their `#version` in a header.
            Ok((name, without_version(&bytes).0.into()))
        };
        let whole = format!("{before}\n#line 1\n{}{after}", self.text);
        let source = Source { bytes: whole.as_bytes(), ..self.source }.includes_by_request(&resolve);
        glsl::read_as_glsl(self.frontend, &[source], &self.options, self.loose, self.module)
    }

    fn read_webgl(&mut self) -> Result<Vec<Diagnostic>, Error> {
        // Many hosts add the precision.
        self.read("#version 100\nprecision highp float;", "", &[])
    }

    /// Whether the source has `mainImage` and no `main` where the site's macros hold. It leaves those tokens to look at.
    fn is_for_shadertoy(&mut self, version: &str) -> bool {
        if self.frontend.sources().files().any(|(_, text)| text.contains('#')) {
            let before = format!("{version}\n#include \"{HOST_DEFAULTS}\"");
            _ = self.read(&before, "", &[(HOST_DEFAULTS, &definitions(SHADERTOY_MACROS, &|_| false))]);
        }
        self.frontend.has_word("mainImage") && !has_main(self.frontend)
    }

    fn read_shadertoy(&mut self, version: &str) -> Result<Vec<Diagnostic>, Error> {
        let before = format!("{version}\n#include \"{SHADERTOY_INPUTS}\"");
        let (is_drawn, (inputs, mut sets_sizes)) =
            (self.options.overrides.pasted.is_drawn, shadertoy_inputs(self.frontend));
        if let Some(text) =
            without_uniform(&self.text, SIZES).filter(|_| is_drawn && global_names(self.frontend).contains(&SIZES))
        {
            (self.text, sets_sizes) = (text, true);
        }
        let main = shadertoy_main(is_drawn, sets_sizes);
        let [macros, aliases] =
            [SHADERTOY_MACROS, SHADERTOY_ALIASES].map(|all| definitions(all, &|name| declares(self.frontend, name)));
        let files = [
            (SHADERTOY_INPUTS, &*inputs),
            (HOST_DEFAULTS, &*macros),
            (HOST_ALIASES, &*aliases),
            (SHADERTOY_MAIN, &*main),
        ];
        let is_ours = |each: &Diagnostic| each.position.as_ref().is_some_and(|at| at.file == SHADERTOY_MAIN);
        let warnings = match self.read(&before, &format!("\n\n#include \"{SHADERTOY_MAIN}\"\n"), &files) {
            Err(error) if error.diagnostics.iter().any(is_ours) => return Err(self.blame_the_effect(&before, &files)),
            result => result?,
        };
        if !self.options.overrides.pasted.is_drawn && self.module.environment == Environment::Vulkan {
            turn_over_by_resolution(self.module, self.loose.block)
                .map_err(|error| text::refusal(&self.source, &error))?;
        }
        Ok(warnings)
    }

    /// The errors of an effect that `main` cannot follow: those that it has alone, or else that `mainImage` does not fit.
    fn blame_the_effect(&mut self, before: &str, files: &[(&str, &str)]) -> Error {
        match self.read(before, "", files) {
            Err(error) if self.frontend.has_own_errors() => error,
            _ => {
                let message = "a Shadertoy effect needs a function `void mainImage(out vec4 colour, in vec2 position)`";
                let mut diagnostic = Diagnostic::new(Severity::Error, self.source.name, message);
                let found = self.frontend.tokens().find(|&(text, _)| text == "mainImage");
                text::locate(&mut diagnostic, found.map_or(Span::NONE, |(_, span)| span), self.frontend.sources());
                Error { diagnostics: vec![diagnostic] }
            }
        }
    }
}

/// Declares what Shadertoy gives an effect, apart from what the effect declares itself. Says whether `main` must set
/// the sizes of the channels.
fn shadertoy_inputs(frontend: &Frontend) -> (String, bool) {
    let mut text = "#extension GL_EXT_shader_non_constant_global_initializers : enable
precision highp float; precision highp int; precision highp sampler2D; precision highp samplerCube;
precision highp sampler3D;\n"
        .to_owned();
    let own = global_names(frontend);
    for (name, ty) in SHADERTOY_UNIFORMS.into_iter().filter(|(name, _)| !own.contains(name)) {
        text += &format!("uniform {ty} {name};\n");
    }
    text += &format!("#include \"{HOST_DEFAULTS}\"\n#include \"{HOST_ALIASES}\"\n");
    let wants_sizes = !own.contains(&SIZES) && frontend.sources().files().any(|(_, text)| text.contains(SIZES));
    // The sizes of channels that are declared further down are not known up here.
    let has_own_channel = own.iter().any(|name| name.len() == "iChannel0".len() && name.starts_with("iChannel"));
    if wants_sizes {
        let value = if has_own_channel { String::new() } else { format!("= {SIZES_VALUE}") };
        text += &format!("#ifndef {SIZES}\nvec3 {SIZES}[4] {value};\n#endif\n");
    }
    (text, has_own_channel && wants_sizes)
}

/// Whether the effect declares a name, in any scope.
fn declares(frontend: &Frontend, name: &str) -> bool {
    let is_type =
        |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic()) && !["return", "else"].contains(&text);
    let mut pairs = frontend.tokens().zip(frontend.tokens().skip(1));
    pairs.any(|((first, _), (second, _))| is_type(first) && second == name || first == name && second == "=")
        || global_names(frontend).contains(&name)
}

/// Defines those of the macros whose names are not taken, and that the options do not define.
fn definitions(macros: &[(&str, &str)], is_taken: &dyn Fn(&str) -> bool) -> String {
    let mut text = String::new();
    for (name, value) in macros.iter().filter(|(name, _)| !is_taken(name)) {
        text += &format!("#ifndef {name}\n#define {name} {value}\n#endif\n");
    }
    text
}

/// The words that follow a type or a comma outside all brackets and initializers: the names of globals and functions.
fn global_names(frontend: &Frontend) -> Vec<&str> {
    let (mut names, mut depth, mut is_in_initializer) = (Vec::new(), 0usize, false);
    for (text, _) in frontend.tokens() {
        match text {
            "(" | "{" | "[" => depth += 1,
            ")" | "}" | "]" => depth = depth.saturating_sub(1),
            "=" | "," | ";" if depth == 0 => is_in_initializer = text == "=",
            _ if depth == 0 && !is_in_initializer => names.push(text),
            _ => {}
        }
    }
    names
}

/// A drawn effect is made opaque later, when it is known whether another pass reads it.
fn shadertoy_main(keeps_alpha: bool, sets_sizes: bool) -> String {
    let setup = if sets_sizes { format!("\n#ifndef {SIZES}\n{SIZES} = {SIZES_VALUE};\n#endif") } else { String::new() };
    format!(
        "#undef main
layout(location = 0) out highp vec4 shadertoy_colour;
void main() {{ {setup}
    highp vec4 shadertoy_result;
    highp vec2 shadertoy_position = gl_FragCoord.xy;
    mainImage(shadertoy_result, shadertoy_position);
#if {} && !defined(SHADERTOY_BUFFER)
    shadertoy_result[3] = 1.0;
#endif
    shadertoy_colour = shadertoy_result;
}}",
        u8::from(!keeps_alpha)
    )
}

/// Fits an effect to an API that counts rows from the top. The host's `iResolution` says how many there are.
fn turn_over_by_resolution(module: &mut Module, block: Option<GlobalId>) -> hachure_ir::Result<()> {
    let find = |block: GlobalId| {
        let members = &module.types.as_struct(module[block].ty)?.members;
        let fits = |it: &hachure_ir::Member| {
            &module[it.name] == "iResolution" && it.ty.is_vector() && it.ty.scalar() == Some(hachure_ir::Scalar::F32)
        };
        Some((block, members.iter().position(fits)? as u32))
    };
    let Some((block, member)) = block.and_then(find) else {
        hachure_ir::bail!(
            hachure_ir::Span::NONE,
            "this target needs `iResolution` to be a uniform vector, to turn the picture over by"
        );
    };
    turn_over(module, &|b| {
        let resolution = b.access_at(block.into(), member);
        let height = b.access_at(resolution, 1);
        b.load(height)
    })
}
