//! The rules for uniforms that stand outside blocks.

use super::declaration::ANYWHERE;
use super::{Glsl, heap, long};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::language::Declarator;
use crate::parse::Parser;
use crate::qualifier::{Key, Layout, Words};
use crate::tree::{ExprId, Traits};
use crate::ty::{Contents, Texture, Ty, Usage};
use hachure_ir::{Dim, ImageFormat, Scalar};

impl Glsl<'_> {
    pub(super) fn check_uniform(&self, p: &mut Parser<'_>, declarator: &mut Declarator) {
        let Declarator { ty, span, initializer, .. } = *declarator;
        let element = p.tree.types.innermost(ty);
        let (words, keys): (_, &[Key]) = match element {
            Ty::Texture(texture) if texture.dim() == Dim::SubpassData => {
                (Words::empty(), &[Key::Binding, Key::Set, Key::InputAttachment])
            }
            Ty::Texture(texture) if texture.usage == Usage::Storage => {
                (Words::MEMORY, &[Key::Binding, Key::Set, Key::Location, Key::Format, Key::TexelSize])
            }
            Ty::AtomicCounter => (Words::empty(), &[Key::Binding, Key::Offset]),
            _ if p.tree.types.contains(ty, Contents::OPAQUE) => {
                (Words::empty(), &[Key::Binding, Key::Set, Key::Location])
            }
            _ => (Words::empty(), &[Key::Location, Key::Set]),
        };
        if p.has(Feature::MemoryScopes) && words.is_empty() {
            // `nonprivate` asks nothing of memory that is never written.
            declarator.qualifiers.words -= Words::SHARING;
        }
        let is_descriptor = match element {
            Ty::Texture(texture) => texture.usage != Usage::Sampled && texture.dim() != Dim::SubpassData,
            _ => matches!(element, Ty::Sampler | Ty::AccelerationStructure),
        };
        let rest = heap::check(p, &declarator.qualifiers, is_descriptor && ty != element);
        p.allow(
            rest.as_ref().unwrap_or(&declarator.qualifiers),
            Words::UNIFORM | ANYWHERE | words,
            keys,
            "this uniform",
        );
        let layout = &mut declarator.qualifiers.layout;
        match element {
            Ty::AtomicCounter => self.place_counters(layout, p.tree.types.summary(ty).scalars),
            Ty::Texture(texture) => check_texture(p, texture, ty != element, layout, span),
            _ => {}
        }
        if long::has_no_layout(p, ty) {
            error!(p, span, "a uniform cannot be a `{}`", p.spell(ty));
        }
        if p.has(Feature::Vulkan) {
            layout.remove(Key::Location);
            check_for_vulkan(p, ty, span);
        }
        initializer.inspect(|&value| check_initializer(p, value, span));
    }

    /// Gives some atomic counters their binding and offset. With none, it only sets where the next ones go.
    pub(super) fn place_counters(&self, layout: &mut Layout, count: u32) {
        let mut offsets = self.standing.counter_offsets.borrow_mut();
        let binding = layout.get(Key::Binding).unwrap_or(0);
        let offset = layout.get(Key::Offset).or(offsets.get(&binding).copied()).unwrap_or(0);
        offsets.insert(binding, offset.saturating_add(4 * count));
        layout.set(Key::Binding, binding);
        layout.set(Key::Offset, offset);
    }
}

fn check_texture(p: &mut Parser<'_>, texture: Texture, is_array: bool, layout: &mut Layout, span: Span) {
    if let Some(size) = layout.get(Key::TexelSize) {
        layout.set(Key::Format, format_of_size(size, texture.scalar).0);
    }
    let needs_index = is_array || !p.has(Feature::UnindexedAttachments);
    if texture.dim() == Dim::SubpassData && needs_index && !layout.has(Key::InputAttachment) {
        error!(p, span, "a subpass input needs `layout(input_attachment_index = N)`");
    } else if layout.get(Key::Format).is_some_and(|format| component_of(format) != texture.scalar) {
        error!(p, span, "this format does not fit a `{}`", p.spell(Ty::Texture(texture)));
    }
}

pub fn check_for_vulkan(p: &mut Parser<'_>, ty: Ty, span: Span) {
    let element = p.tree.types.innermost(ty);
    match element {
        Ty::AtomicCounter => error!(p, span, "Vulkan has no atomic counters").help("use `atomicAdd` on a buffer"),
        Ty::Texture(_) | Ty::Sampler if p.tree.types.summary(ty).depth > 1 => {
            error!(p, span, "Vulkan has no arrays of arrays of `{}`", p.spell(element)).help("use one flat array");
        }
        _ => {}
    }
}

fn check_initializer(p: &mut Parser<'_>, value: ExprId, span: Span) {
    p.require(Feature::UniformInitializers, span, "an initializer for a uniform");
    let value = p.tree[value];
    if value.constant().is_none() && value.ty != Ty::Error {
        let why = if value.traits.contains(Traits::VARIES) {
            "must be a constant expression"
        } else {
            "has no defined value"
        };
        error!(p, value.span, "the initializer of a uniform {why}");
    }
}

/// The format that a [`Key::TexelSize`] stands for. There is no float of 8 bits, so that gives one which does not fit.
fn format_of_size(size: u32, scalar: Scalar) -> ImageFormat {
    use ImageFormat as F;
    let [float, signed, unsigned] = match size {
        0x11 => [F::R8i, F::R8i, F::R8ui],
        0x12 => [F::R16f, F::R16i, F::R16ui],
        0x14 => [F::R32f, F::R32i, F::R32ui],
        0x24 => [F::Rg32f, F::Rg32i, F::Rg32ui],
        _ => [F::Rgba32f, F::Rgba32i, F::Rgba32ui],
    };
    match scalar {
        Scalar::I32 => signed,
        Scalar::U32 => unsigned,
        _ => float,
    }
}

/// The component that shaders see the texels of a format as.
fn component_of(format: u32) -> Scalar {
    match ImageFormat(format).info().map_or("", |info| info.name) {
        "R64ui" => Scalar::U64,
        "R64i" => Scalar::I64,
        name if name.ends_with("ui") => Scalar::U32,
        name if name.ends_with('i') => Scalar::I32,
        _ => Scalar::F32,
    }
}
