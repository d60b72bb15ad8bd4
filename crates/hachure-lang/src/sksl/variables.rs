//! The built-in variables.

use super::Sksl;
use crate::Span;
use crate::diagnostic::error;
use crate::feature::Stages;
use crate::names::{Name, Table};
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers};
use crate::tree::{ExprId, Facts, Operator, Storage, Swizzle, Variable};
use crate::ty::{Length, Ty};
use hachure_ir::{BuiltIn, Scalar};

pub const FLOAT2: Ty = Ty::vector(Scalar::F32, 2);
pub const FLOAT4: Ty = Ty::vector(Scalar::F32, 4);
const UINT3: Ty = Ty::vector(Scalar::U32, 3);

/// Its type, where it lives, in which stage, and what it is to SPIR-V.
type Row = (Ty, Storage, Stages, Option<BuiltIn>);

const fn input(ty: Ty, stage: Stages, built_in: BuiltIn) -> Row {
    (ty, Storage::Input, stage, Some(built_in))
}

pub static VARIABLES: Table<Row> = Table::new(&[
    ("sk_Position", (FLOAT4, Storage::Output, Stages::VERTEX, Some(BuiltIn::Position))),
    ("sk_PointSize", (Ty::FLOAT, Storage::Output, Stages::VERTEX, Some(BuiltIn::PointSize))),
    ("sk_VertexID", input(Ty::INT, Stages::VERTEX, BuiltIn::VertexIndex)),
    ("sk_InstanceID", input(Ty::INT, Stages::VERTEX, BuiltIn::InstanceIndex)),
    ("sk_FragCoord", input(FLOAT4, Stages::FRAGMENT, BuiltIn::FragCoord)),
    ("sk_Clockwise", input(Ty::BOOL, Stages::FRAGMENT, BuiltIn::FrontFacing)),
    ("sk_FragColor", (Ty::half(4), Storage::Output, Stages::FRAGMENT, None)),
    ("sk_SecondaryFragColor", (Ty::half(4), Storage::Output, Stages::FRAGMENT, None)),
    ("sk_SampleMaskIn", input(Ty::UINT, Stages::FRAGMENT, BuiltIn::SampleMask)),
    ("sk_SampleMask", (Ty::UINT, Storage::Output, Stages::FRAGMENT, Some(BuiltIn::SampleMask))),
    ("sk_RTFlip", (FLOAT2, Storage::Uniform, Stages::FRAGMENT, None)),
    ("sk_NumWorkgroups", input(UINT3, Stages::COMPUTE, BuiltIn::NumWorkgroups)),
    ("sk_WorkgroupID", input(UINT3, Stages::COMPUTE, BuiltIn::WorkgroupId)),
    ("sk_LocalInvocationID", input(UINT3, Stages::COMPUTE, BuiltIn::LocalInvocationId)),
    ("sk_GlobalInvocationID", input(UINT3, Stages::COMPUTE, BuiltIn::GlobalInvocationId)),
    ("sk_LocalInvocationIndex", input(Ty::UINT, Stages::COMPUTE, BuiltIn::LocalInvocationIndex)),
]);

/// The built-in variable itself, made at its first use.
pub fn raw_variable(p: &mut Parser<'_>, text: &str, span: Span) -> ExprId {
    let (name, &(ty, storage, _, mut built_in)) = (p.names.intern(text), VARIABLES.get(text).expect("a built-in"));
    let known =
        p.tree.globals().find(|(_, each)| each.name == name && each.facts.contains(Facts::IMPLICIT)).map(|(id, _)| id);
    // Targets keep a mask in an array of words.
    let is_mask = built_in == Some(BuiltIn::SampleMask);
    let id = known.unwrap_or_else(|| {
        let mut qualifiers = Qualifiers::default();
        if storage == Storage::Output && built_in.is_none() {
            qualifiers.layout.set(Key::Location, 0);
        }
        if text == "sk_SecondaryFragColor" {
            qualifiers.layout.set(Key::Index, 1);
        }
        if p.module.environment == hachure_ir::Environment::OpenGl {
            built_in = built_in.map(|each| match each {
                BuiltIn::VertexIndex => BuiltIn::VertexId,
                BuiltIn::InstanceIndex => BuiltIn::InstanceId,
                _ => each,
            });
        }
        let ty = if is_mask { p.tree.types.array(ty, Length::Fixed(1)) } else { ty };
        p.tree.add_variable(Variable {
            facts: Facts::IMPLICIT,
            built_in,
            ..Variable::new(name, ty, storage, qualifiers, span)
        })
    });
    let variable = p.variable(id, span);
    if !is_mask {
        return variable;
    }
    let first = p.number_of(Ty::INT, 0.0, span);
    p.index(variable, first, span)
}

pub fn lanes(p: &mut Parser<'_>, base: ExprId, lanes: &[u32]) -> ExprId {
    p.swizzle(base, Swizzle::new(lanes.iter().copied()), p.tree[base].span)
}

/// The offset (0) or the sign (1) that turns the y axis.
pub fn flip(p: &mut Parser<'_>, lane: u32, span: Span) -> ExprId {
    let flip = raw_variable(p, "sk_RTFlip", span);
    lanes(p, flip, &[lane])
}

impl Sksl<'_> {
    pub(super) fn builtin_variable(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<ExprId> {
        let &(text, (_, _, stage, _)) = VARIABLES.all(&p.names[name]).first()?;
        if stage != p.stage {
            error!(p, span, "`{text}` belongs to {} programs", stage.noun());
            return Some(p.poison(span));
        }
        Some(match text {
            "sk_FragCoord" => self.frag_coord(p, span),
            "sk_Clockwise" if self.options.flips => {
                let (facing, sign, zero) =
                    (raw_variable(p, text, span), flip(p, 1, span), p.number_of(Ty::FLOAT, 0.0, span));
                let is_flipped = p.binary(Operator::Less, sign, zero);
                p.binary(Operator::Xor, facing, is_flipped)
            }
            _ => raw_variable(p, text, span),
        })
    }

    pub(super) fn frag_coord(&self, p: &mut Parser<'_>, span: Span) -> ExprId {
        let raw = raw_variable(p, "sk_FragCoord", span);
        if !self.options.flips {
            return raw;
        }
        let [x, y, zw] = [&[0][..], &[1], &[2, 3]].map(|picked| lanes(p, raw, picked));
        let (offset, sign) = (flip(p, 0, span), flip(p, 1, span));
        let scaled = p.binary(Operator::Multiply, sign, y);
        let y = p.binary(Operator::Add, offset, scaled);
        p.construct(FLOAT4, &[x, y, zw], span)
    }
}
