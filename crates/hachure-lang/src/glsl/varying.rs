//! The rules for inputs and outputs.

use super::Glsl;
use super::declaration::ANYWHERE;
use super::version::NEVER;
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Stages};
use crate::language::Declarator;
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers, Words};
use crate::tree::Storage;
use crate::ty::{Contents, Ty};

pub const VARYING: Words = Words::INTERPOLATION
    .union(Words::AUXILIARY)
    .union(Words::INVARIANT)
    .union(Words::PERVERTEX)
    .union(Words::PERPRIMITIVE_EXT)
    .union(ANYWHERE);
pub const INPUT_KEYS: &[Key] = &[Key::Location, Key::Component];
pub const OUTPUT_KEYS: &[Key] =
    &[Key::Location, Key::Component, Key::Index, Key::XfbBuffer, Key::XfbOffset, Key::XfbStride, Key::Stream];

impl Glsl<'_> {
    pub(super) fn check_varying(&self, p: &mut Parser<'_>, storage: Storage, declarator: &mut Declarator) {
        let Declarator { ty, span, ref mut qualifiers, .. } = *declarator;
        let arrays = if self.header.version.is_from(150, u32::MAX) { Contents::empty() } else { Contents::ARRAY };
        let (words, keys, forbidden) = match (storage, p.stage) {
            (Storage::Input, Stages::VERTEX) => (ANYWHERE, INPUT_KEYS, Contents::STRUCT | arrays),
            (Storage::Input, _) => (VARYING, INPUT_KEYS, Contents::empty()),
            (_, Stages::FRAGMENT) => {
                (ANYWHERE | Words::INVARIANT, &OUTPUT_KEYS[..3], Contents::STRUCT | Contents::MATRIX | Contents::DOUBLE)
            }
            (_, Stages::MESH) => (VARYING, INPUT_KEYS, Contents::empty()),
            _ => (VARYING, OUTPUT_KEYS, Contents::empty()),
        };
        let site = if storage == Storage::Input { "an input of this stage" } else { "an output of this stage" };
        p.allow(qualifiers, words | Words::INOUT | Words::NONUNIFORM, keys, site);
        if words == VARYING && qualifiers.layout.has(Key::Location) {
            p.require(Feature::VaryingLocations, span, "a location between stages");
        }
        if p.tree.types.contains(ty, forbidden) {
            error!(p, span, "{site} cannot be a `{}`", p.spell(ty));
        } else if qualifiers.layout.has(Key::Component) && !qualifiers.layout.has(Key::Location) {
            error!(p, span, "`component` needs a `location`");
        } else if qualifiers.layout.get(Key::Index).is_some_and(|index| index > 1 || p.stage != Stages::FRAGMENT) {
            error!(p, span, "`index` is 0 or 1, and only on the output of a fragment shader");
        }
        let is_nested = p.tree.types.summary(ty).depth > 1 && (Stages::VERTEX | Stages::FRAGMENT).contains(p.stage);
        if is_nested && words == VARYING && self.header.version.is_from(NEVER, 300) {
            p.pedantic(span, "in GLSL ES, an array or struct that passes between stages cannot hold another");
        }
        if storage == Storage::Input && words == VARYING && qualifiers.has(Words::INVARIANT) {
            self.check_invariant_input(p, span);
        }
        check_passed_type(p, storage, ty, qualifiers, span);
        if storage == Storage::Output {
            self.inherit_output_defaults(p, qualifiers, false);
        }
    }

    pub(super) fn check_invariant_input(&self, p: &mut Parser<'_>, span: Span) {
        if p.stage == Stages::FRAGMENT && self.header.version.is_from(NEVER, 300) {
            p.pedantic(span, "in this version, only an output can be `invariant`");
        }
    }
}

/// The rules for an input or output, or a member of a block of them.
pub fn check_passed_type(p: &mut Parser<'_>, storage: Storage, ty: Ty, qualifiers: &mut Qualifiers, span: Span) {
    let (contents, element) = (p.tree.types.summary(ty).contents, p.tree.types.innermost(ty).id());
    if contents.contains(Contents::BOOL) {
        error!(p, span, "a `{}` cannot be an input or output, as it holds booleans", p.spell(ty));
    } else if contents.intersects(Contents::FOREIGN | Contents::ENCODED) {
        error!(p, span, "a `{}` cannot be an input or output", p.spell(ty));
    } else if qualifiers.layout.has(Key::Component)
        && (element.columns() != 1 || element.bits() * element.lanes() > 128)
    {
        error!(p, span, "`component` is for scalars and vectors that fit one location");
    } else if contents.intersects(Contents::STRUCT | Contents::INTEGER) {
        p.require(Feature::Interpolation, span, "an input or output that is not made of floats");
    }
    let is_interpolated = (storage, p.stage) == (Storage::Input, Stages::FRAGMENT);
    let is_flat = qualifiers.has(Words::FLAT | Words::PERVERTEX);
    if is_interpolated && !is_flat && contents.intersects(Contents::INTEGER | Contents::DOUBLE) {
        p.pedantic(span, "an input of integers or doubles must be `flat`");
        qualifiers.words = (qualifiers.words - Words::INTERPOLATION) | Words::FLAT;
    }
    let has_patches =
        matches!((storage, p.stage), (Storage::Output, Stages::CONTROL) | (Storage::Input, Stages::EVALUATION));
    if qualifiers.has(Words::PATCH) && !has_patches {
        error!(p, span, "`patch` is only for what passes between the tessellation stages");
    } else if qualifiers.has(Words::PERVERTEX) && !is_interpolated {
        error!(p, span, "`pervertexEXT` is only for the inputs of a fragment shader");
    } else if qualifiers.has(Words::PERPRIMITIVE_EXT) {
        super::mesh::check_per_primitive(p, is_interpolated, span);
    }
    // Only versions before GLSL 4.20 and ES 3.00 want it at both ends.
    if storage == Storage::Input && (!p.has(Feature::Legacy) || p.has(Feature::Vulkan)) {
        qualifiers.words -= Words::INVARIANT;
    }
}
