//! SkSL input.

use super::text;
use crate::features::require;
use crate::{Child, Diagnostic, Environment, Error, Kind, Options, Severity, Source};
use hachure_ir::Module;
use hachure_lang::sksl::{self, Effect, EffectKind};
use hachure_lang::{Frontend, Input};

/// Replaces the contents of `module`. Gives the warnings, and what an effect needs from its host.
pub fn read(
    frontend: &mut Frontend,
    source: &Source<'_>,
    options: &Options,
    module: &mut Module,
) -> Result<(Vec<Diagnostic>, Option<Effect>), Error> {
    require!("sksl-in", "reading SkSL", |error| text::refusal(source, &error));
    text::check_features(source, options)?;
    let kind = source.kind.map(|kind| kind_of(kind).ok_or(kind)).transpose().map_err(|_| {
        let message = "SkSL has no tessellation or geometry programs";
        Error { diagnostics: vec![Diagnostic::new(Severity::Error, source.name, message)] }
    })?;
    let children: Vec<_> =
        options.sksl.children.iter().map(|(name, child)| (name.as_str(), child_of(name, child))).collect();
    let settings = sksl::Options {
        kind,
        is_lenient: options.lenient,
        is_high_precision: options.sksl.high_precision,
        flips: options.sksl.flip_y,
        lod_bias: options.sksl.lod_bias,
        is_compute: options.sksl.compute,
        uniforms: text::placement(options),
        children: &children,
    };
    text::start(module, options.environment.unwrap_or(Environment::Vulkan1_1));
    let effect = frontend.sksl(Input { name: source.name, bytes: source.bytes }, &settings, module);
    text::conclude(frontend, source, effect).inspect(|_| text::add_debug_info(frontend, options, module))
}

/// The warnings for an effect that is to be drawn: a child that is no picture cannot be bound after compiling.
#[cfg(feature = "render")]
pub fn unlinked_children(effect: &Effect, source: &Source<'_>, options: &Options) -> impl Iterator<Item = Diagnostic> {
    let is_named = |name: &str| options.sksl.children.iter().any(|(each, _)| each == name);
    effect.children.iter().filter(move |child| child.binding.is_none() && !is_named(&child.name)).map(|child| {
        let default =
            if child.kind == EffectKind::Blender { "blends source over destination" } else { "changes nothing" };
        let message = format_args!("no effect is linked to the child `{}`, so it {default}", child.name);
        Diagnostic::new(Severity::Warning, source.name, message)
    })
}

fn kind_of(kind: Kind) -> Option<sksl::Kind> {
    Some(match kind {
        Kind::Vertex => sksl::Kind::Vertex,
        Kind::Fragment => sksl::Kind::Fragment,
        Kind::Compute => sksl::Kind::Compute,
        Kind::Shader => sksl::Kind::Effect(EffectKind::Shader),
        Kind::ColorFilter => sksl::Kind::Effect(EffectKind::ColorFilter),
        Kind::Blender => sksl::Kind::Effect(EffectKind::Blender),
        _ => return None,
    })
}

fn child_of<'a>(name: &'a str, child: &'a Child) -> sksl::Child<'a> {
    match child {
        Child::Sampler => sksl::Child::Sampler,
        Child::Unbound => sksl::Child::Unbound,
        Child::Effect(text) => sksl::Child::Effect(Input { name, bytes: text.as_bytes() }),
    }
}
