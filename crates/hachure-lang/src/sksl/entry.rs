//! `main`, the built-in variables, and the entry point that is put around `main`.

use super::words::IMAGE;
use super::{EffectKind, Kind, Sksl};
use crate::Span;
use crate::builtin::texture::{Action, Extras};
use crate::diagnostic::error;
use crate::feature::Stages;
use crate::lexer::{Kind as TokenKind, Token};
use crate::names::{Name, Names, Table};
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers, Words};
use crate::tree::{ExprId, Facts, FunctionId, Operator, Stmt, StmtId, Storage, Swizzle, Tree, Variable};
use crate::ty::Ty;
use hachure_ir::{BuiltIn, Scalar, TypeId};

const FLOAT2: Ty = Ty::vector(Scalar::F32, 2);
const FLOAT4: Ty = Ty::vector(Scalar::F32, 4);
const UINT3: Ty = Ty::vector(Scalar::U32, 3);
/// The side of the square of pixels that a workgroup of an effect draws.
const TILE: u32 = 8;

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
    ("sk_RTFlip", (FLOAT2, Storage::Uniform, Stages::FRAGMENT, None)),
    ("sk_NumWorkgroups", input(UINT3, Stages::COMPUTE, BuiltIn::NumWorkgroups)),
    ("sk_WorkgroupID", input(UINT3, Stages::COMPUTE, BuiltIn::WorkgroupId)),
    ("sk_LocalInvocationID", input(UINT3, Stages::COMPUTE, BuiltIn::LocalInvocationId)),
    ("sk_GlobalInvocationID", input(UINT3, Stages::COMPUTE, BuiltIn::GlobalInvocationId)),
    ("sk_LocalInvocationIndex", input(Ty::UINT, Stages::COMPUTE, BuiltIn::LocalInvocationIndex)),
]);

impl EffectKind {
    /// The parameters of its `main`, and of `eval`.
    pub(super) fn params(self) -> &'static [Ty] {
        const COLORS: &[Ty] = &[Ty::half(4); 2];
        match self {
            EffectKind::Shader => &[FLOAT2],
            EffectKind::ColorFilter => &COLORS[..1],
            EffectKind::Blender => COLORS,
        }
    }
}

/// The effect that the first `main` fits, or else a fragment program.
pub fn guess_kind(tokens: &[Token], names: &Names) -> Kind {
    let is_main = |run: &[Token]| {
        run[0].kind == TokenKind::Word && run[2].kind == TokenKind::OpenParen && &names[run[1].name] == "main"
    };
    let Some(at) = tokens.windows(3).position(is_main) else {
        let is_shadertoy = tokens.iter().any(|token| &names[token.name] == "mainImage");
        return if is_shadertoy { Kind::Effect(EffectKind::Shader) } else { Kind::Fragment };
    };
    let words = tokens[at + 3..].iter().take_while(|token| token.kind != TokenKind::CloseParen);
    let types = words
        .map(|token| &names[token.name])
        .filter(|text| ["float", "half", "vec"].contains(&text.trim_end_matches(['2', '4'])));
    match types.collect::<Vec<_>>()[..] {
        [only] if only.ends_with('2') => Kind::Effect(EffectKind::Shader),
        [_] => Kind::Effect(EffectKind::ColorFilter),
        [_, _] => Kind::Effect(EffectKind::Blender),
        _ => Kind::Fragment,
    }
}

pub fn workgroup_size(tree: &Tree) -> [u32; 3] {
    [0, 1, 2].map(|axis| tree.input_layout.get(Key::LocalSize(axis)).unwrap_or(1))
}

/// The built-in variable itself, made at its first use.
fn raw_variable(p: &mut Parser<'_>, text: &str, span: Span) -> ExprId {
    let (name, &(ty, storage, _, mut built_in)) = (p.names.intern(text), VARIABLES.get(text).expect("a built-in"));
    let known =
        p.tree.globals().find(|(_, each)| each.name == name && each.facts.contains(Facts::IMPLICIT)).map(|(id, _)| id);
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
        p.tree.add_variable(Variable {
            facts: Facts::IMPLICIT,
            built_in,
            ..Variable::new(name, ty, storage, qualifiers, span)
        })
    });
    p.variable(id, span)
}

fn lanes(p: &mut Parser<'_>, base: ExprId, lanes: &[u32]) -> ExprId {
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
            error!(p, span, "`{text}` belongs to {} programs", stage.name());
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

    fn frag_coord(&self, p: &mut Parser<'_>, span: Span) -> ExprId {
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

    pub(super) fn check_main(&self, p: &mut Parser<'_>, id: FunctionId) {
        let main = &p.tree[id];
        let takes = |wanted: &[Ty]| {
            let fits = |(param, &ty): (crate::tree::VarId, &Ty)| {
                !p.tree[param].qualifiers.has(Words::OUT)
                    && [ty, Ty::of(ty.id()), Ty::Error].contains(&p.tree[param].ty)
            };
            main.params.len() == wanted.len() && main.params().zip(wanted).all(fits)
        };
        let (is_void, is_color) = (main.result == Ty::Void, main.result.id() == TypeId::VEC4);
        let (is_fine, wanted) = match self.kind {
            Kind::Effect(kind @ EffectKind::Shader) => {
                (is_color && takes(kind.params()), "`half4 main(float2 position)`")
            }
            Kind::Effect(kind @ EffectKind::ColorFilter) => {
                (is_color && takes(kind.params()), "`half4 main(half4 color)`")
            }
            Kind::Effect(kind) => (is_color && takes(kind.params()), "`half4 main(half4 src, half4 dst)`"),
            Kind::Fragment => (
                (is_void || is_color) && (takes(&[]) || takes(&[FLOAT2])),
                "`void main()` or `half4 main(float2 position)`",
            ),
            _ => (is_void && takes(&[]), "`void main()`"),
        };
        if !is_fine && main.result != Ty::Error {
            error!(p, main.span, "here `main` must be {wanted}");
        } else if main.previous.is_some() {
            error!(p, main.span, "`main` cannot be overloaded");
        }
    }

    /// The function that the stage starts in.
    pub(super) fn entry_point(&self, p: &mut Parser<'_>, main: FunctionId) -> FunctionId {
        let (span, first_call) = (p.tree[main].span, p.tree.calls.len());
        let is_plain = p.tree[main].result == Ty::Void && p.tree[main].params.is_empty();
        let adjustment = if self.kind == Kind::Vertex { adjust_position(p, span) } else { None };
        if is_plain && adjustment.is_none() && p.tree.prologue.is_empty() {
            return main;
        }
        let statement = match self.kind {
            Kind::Effect(_) if self.options.is_compute => self.draw_to_image(p, main, span),
            _ => {
                let position = (!p.tree[main].params.is_empty()).then(|| self.frag_coord(p, span));
                let position = position.map(|position| lanes(p, position, &[0, 1]));
                let mut call = self.call_main(p, main, position, span);
                if p.tree[main].result != Ty::Void {
                    let output = raw_variable(p, "sk_FragColor", span);
                    // A `float4` result keeps its precision.
                    let id = p.tree.root(output).expect("a variable");
                    (p.tree[id].ty, p.tree[output].ty) = (p.tree[main].result, p.tree[main].result);
                    call = p.assign(output, call);
                }
                p.tree.add_stmt(Stmt::Evaluate(call))
            }
        };
        let statements: Vec<StmtId> = [statement].into_iter().chain(adjustment).collect();
        p.wrap_entry(main, &statements, first_call)
    }

    fn call_main(&self, p: &mut Parser<'_>, main: FunctionId, position: Option<ExprId>, span: Span) -> ExprId {
        let kind = if let Kind::Effect(kind) = self.kind { Some(kind) } else { None };
        self.effect.borrow_mut().kind = kind;
        let args = match kind.zip(position) {
            Some((kind, position)) if kind != EffectKind::Shader => self.input_colors(p, kind, position),
            _ => Vec::from_iter(position),
        };
        p.invoke(main, &args, span)
    }

    fn draw_to_image(&self, p: &mut Parser<'_>, main: FunctionId, span: Span) -> StmtId {
        [0, 1].into_iter().for_each(|axis| p.tree.input_layout.set(Key::LocalSize(axis), TILE));
        let invocation = raw_variable(p, "sk_GlobalInvocationID", span);
        let pixel = lanes(p, invocation, &[0, 1]);
        let (corner, half) = (p.convert(pixel, FLOAT2), p.number_of(FLOAT2, 0.5, span));
        let (centre, pixel) = (p.binary(Operator::Add, corner, half), p.convert(pixel, Ty::vector(Scalar::I32, 2)));
        let color = self.call_main(p, main, Some(centre), span);
        let (image, binding) = self.add_texture(p, "sk_Output", IMAGE, span);
        p.tree[image].qualifiers.words |= Words::WRITEONLY;
        self.effect.borrow_mut().output = Some(binding);
        let image = p.variable(image, span);
        let mut build = || {
            let size = p.texture_call(Action::Size, Extras::empty(), &[image], span)?;
            let is_before = p.call_by_name("lessThan", &[pixel, size], span)?;
            let is_inside = p.call_by_name("all", &[is_before], span)?;
            Some((is_inside, p.texture_call(Action::Write, Extras::empty(), &[image, pixel, color], span)?))
        };
        let (is_inside, write) = build().expect("these calls fit their functions");
        let write = p.tree.add_stmt(Stmt::Evaluate(write));
        let arm = p.tree.add_stmt(Stmt::Arm(is_inside, write));
        let arms = p.tree.stmt_list(&[arm]);
        p.tree.add_stmt(Stmt::If(arms, Default::default()))
    }
}

/// What maps `sk_Position` to device coordinates, if the program declares `sk_RTAdjust`.
fn adjust_position(p: &mut Parser<'_>, span: Span) -> Option<StmtId> {
    let name = p.names.intern("sk_RTAdjust");
    let is_member = |ty| {
        p.tree.types.members(ty).iter().position(|member| member.name == name).filter(|_| p.tree.types.is_block(ty))
    };
    let (id, member) = p.tree.globals().find_map(|(id, each)| {
        (each.name == name).then_some(None).or(is_member(each.ty).map(Some)).map(|member| (id, member))
    })?;
    let whole = p.variable(id, span);
    let adjust = member.map_or(whole, |index| p.member(whole, index as u32, span));
    let position = raw_variable(p, "sk_Position", span);
    let [xy, ww, w] = [&[0, 1][..], &[3, 3], &[3]].map(|picked| lanes(p, position, picked));
    let [scale, offset] = [[0, 2], [1, 3]].map(|picked| lanes(p, adjust, &picked));
    let (scaled, moved) = (p.binary(Operator::Multiply, xy, scale), p.binary(Operator::Multiply, ww, offset));
    let (xy, z) = (p.binary(Operator::Add, scaled, moved), p.number_of(Ty::FLOAT, 0.0, span));
    let adjusted = p.construct(FLOAT4, &[xy, z, w], span);
    let assignment = p.assign(position, adjusted);
    Some(p.tree.add_stmt(Stmt::Evaluate(assignment)))
}
