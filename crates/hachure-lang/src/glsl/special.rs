//! The built-in functions that no row of a table can describe, told apart by their names.

use super::{cooperative, dot, encoded, rays, tensors, textures};
use crate::Span;
use crate::builtin::Builtin;
use crate::feature::{EXTRAS, Feature, Stages};
use crate::names::Name;
use crate::parse::Parser;
use crate::tree::{ExprId, Operator};
use crate::ty::{Ty, Usage};
use hachure_ir::{Op, TypeId, ValueKind, lit};

const MAX_PRINTED: usize = 256;

pub enum Special {
    Texture(textures::Request),
    Dot((bool, bool)),
    /// An atomic function on a texel, with the name of that for memory.
    ImageAtomic(String),
    /// A function that an extension brought first, with its core name.
    Promoted(String),
    Cooperative(cooperative::Function),
    Tensor(tensors::Function),
    Positions,
    Saturated,
    Print,
    SamplesIdentical,
    Transform,
}

impl Special {
    pub fn of(text: &str) -> Option<Special> {
        let is_promoted = |core: &&str| {
            ["atomicCounter", "anyInvocation", "allInvocations"].iter().any(|stem| core.starts_with(stem))
        };
        let core = || text.strip_suffix("ARB").or(text.strip_suffix("EXT")).filter(is_promoted);
        (textures::request(text).map(Special::Texture))
            .or_else(|| dot::form(text).map(Special::Dot))
            .or_else(|| text.strip_prefix("imageAtomic").map(|rest| Special::ImageAtomic(format!("atomic{rest}"))))
            .or_else(|| core().map(|core| Special::Promoted(core.to_owned())))
            .or_else(|| cooperative::Function::of(text).map(Special::Cooperative))
            .or_else(|| tensors::Function::of(text).filter(|_| EXTRAS).map(Special::Tensor))
            .or_else(|| (EXTRAS && rays::fetches_positions(text)).then_some(Special::Positions))
            .or_else(|| (EXTRAS && text == "saturatedConvertEXT").then_some(Special::Saturated))
            .or_else(|| (text == "debugPrintfEXT").then_some(Special::Print))
            .or_else(|| (text == "textureSamplesIdenticalEXT").then_some(Special::SamplesIdentical))
            .or_else(|| (text == "ftransform").then_some(Special::Transform))
    }

    /// The call, if the arguments fit.
    pub fn call(self, p: &mut Parser<'_>, name: Name, args: &[ExprId], span: Span) -> Option<ExprId> {
        match self {
            Special::Texture(request) => textures::call(p, request, name, args, span),
            Special::Dot(form) => dot::call(p, form, args, span),
            Special::ImageAtomic(atomic) => textures::image_atomic(p, &atomic, args, span),
            Special::Promoted(core) => p.call_by_name(&core, args, span),
            Special::Cooperative(function) => cooperative::call(p, function, args, span),
            Special::Tensor(_) | Special::Positions | Special::Saturated if !EXTRAS => None,
            Special::Tensor(function) => tensors::call(p, function, args, span),
            Special::Positions => rays::fetch_positions(p, p.names[name].starts_with("rayQuery"), args, span),
            Special::Saturated => encoded::convert_saturated(p, args, span),
            Special::Print => print(p, args, span),
            Special::SamplesIdentical => samples_identical(p, args, span),
            Special::Transform => (args.is_empty() && p.stage == Stages::VERTEX).then(|| transform(p, span)),
        }
    }
}

fn print(p: &mut Parser<'_>, args: &[ExprId], span: Span) -> Option<ExprId> {
    static PRINT: Builtin = Builtin::code(|b, call| {
        let head = [b.module.strings.add("NonSemantic.DebugPrintf").into(), lit(1)];
        b.emit(Op::ExtInst, TypeId::VOID, &[&head, call.args].concat())
    })
    .impure();
    let (&format, values) = args.split_first().filter(|_| args.len() <= MAX_PRINTED)?;
    let has_format = matches!(p.tree[format].constant()?.kind(), ValueKind::String(_));
    (has_format && values.iter().all(|&value| p.tree[value].ty.id().is_numeric()))
        .then(|| p.call_code(&PRINT, Ty::Void, args, span))
}

/// Always false, which the extension allows: it only means that the samples may differ.
fn samples_identical(p: &mut Parser<'_>, args: &[ExprId], span: Span) -> Option<ExprId> {
    static NOT_KNOWN: Builtin = Builtin::code(|b, _| b.bool(false));
    let &[sampler, position] = args else { return None };
    let Ty::Texture(texture) = p.tree[sampler].ty else { return None };
    (texture.is_multisampled && texture.usage == Usage::Sampled).then(|| {
        p.require(Feature::SamplesIdentical, span, "`textureSamplesIdenticalEXT`");
        let position = p.coerce(position, Ty::INT.with_lanes(2 + u32::from(texture.is_arrayed)));
        p.call_code(&NOT_KNOWN, Ty::BOOL, &[sampler, position], span)
    })
}

fn transform(p: &mut Parser<'_>, span: Span) -> ExprId {
    let [matrix, vertex] = ["gl_ModelViewProjectionMatrix", "gl_Vertex"].map(|text| {
        let name = p.names.intern(text);
        p.named(name, span)
    });
    p.binary(Operator::Multiply, matrix, vertex)
}
