//! What an SkSL runtime effect shows beyond its block and samplers.

use super::Reflection;
use hachure_lang::sksl;
use serde::Serialize;

/// An SkSL runtime effect. Its uniforms are the members of its [`Block`](super::Block).
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Effect {
    /// The kind of the effect.
    pub kind: EffectKind,
    /// The effect's children in order of declaration. The children of linked effects come first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Child>,
    /// The names of the uniforms that are `layout(color)`. The host converts their values to its working colour space.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub color_uniforms: Vec<String>,
}

/// What an [`Effect`] or a [`Child`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EffectKind {
    /// A colour from a position.
    Shader,
    /// A colour from a colour.
    ColorFilter,
    /// A colour from a source and a destination colour.
    Blender,
}

/// A `uniform shader`, `colorFilter` or `blender`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Child {
    /// The child's name in the input. The child of a linked effect is named `child.grandchild`.
    pub name: String,
    /// The kind of effect that the child stands for.
    pub kind: EffectKind,
    /// Where the child's colours come from.
    pub source: ChildSource,
    /// If the child is a texture, the name of its [`Sampler`](super::Sampler).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<String>,
}

/// Where the colours of a [`Child`] come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChildSource {
    /// A texture that the host binds.
    Sampler,
    /// Another effect, which was compiled in.
    Linked,
    /// Nothing. An unbound shader gives transparent black, a colour filter leaves the colour unchanged, and a blender
    /// is source-over.
    Unbound,
}

impl Effect {
    pub(super) fn new(effect: &sksl::Effect, rest: &Reflection) -> Effect {
        let child = |child: &sksl::ChildInfo| Child {
            name: child.name.clone(),
            kind: kind_of(child.kind),
            source: match child.binding {
                Some(_) => ChildSource::Sampler,
                None if child.is_linked => ChildSource::Linked,
                None => ChildSource::Unbound,
            },
            sampler: child.sampler().map(|name| output_name(&name, rest)),
        };
        Effect {
            kind: kind_of(effect.kind),
            children: effect.children.iter().map(child).collect(),
            color_uniforms: effect.colors.iter().map(|name| output_name(name, rest)).collect(),
        }
    }
}

fn kind_of(kind: sksl::EffectKind) -> EffectKind {
    match kind {
        sksl::EffectKind::Shader => EffectKind::Shader,
        sksl::EffectKind::ColorFilter => EffectKind::ColorFilter,
        sksl::EffectKind::Blender => EffectKind::Blender,
    }
}

fn output_name(name: &str, reflection: &Reflection) -> String {
    reflection.renamed.iter().find(|rename| rename.from == name).map_or(name, |rename| &rename.to).to_owned()
}
