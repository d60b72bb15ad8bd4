//! `main`, and the entry point that is put around it.

use super::variables::{FLOAT2, FLOAT4, lanes, raw_variable};
use super::words::IMAGE;
use super::{EffectKind, Kind, Sksl};
use crate::Span;
use crate::builtin::texture::{Action, Extras};
use crate::diagnostic::error;
use crate::lexer::{Kind as TokenKind, Token};
use crate::names::Names;
use crate::parse::Parser;
use crate::qualifier::{Key, Words};
use crate::tree::{ExprId, FunctionId, Operator, Stmt, StmtId, Storage, Tree};
use crate::ty::Ty;
use hachure_ir::{Scalar, TypeId};
use std::ops::Range;

/// The side of the square of pixels that a workgroup of an effect draws.
const TILE: u32 = 8;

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

impl Sksl<'_> {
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
        let mut statements = Vec::with_capacity(16);
        let last = match self.kind {
            Kind::Effect(_) if self.options.is_compute => self.draw_to_image(p, main, span),
            _ => {
                let position = (!p.tree[main].params.is_empty()).then(|| self.frag_coord(p, span));
                let position = position.map(|position| lanes(p, position, &[0, 1]));
                let mut result = self.run_main(p, main, position, &mut statements);
                if p.tree[main].result != Ty::Void {
                    let output = raw_variable(p, "sk_FragColor", span);
                    // A `float4` result keeps its precision.
                    let id = p.tree.root(output).expect("a variable");
                    (p.tree[id].ty, p.tree[output].ty) = (p.tree[main].result, p.tree[main].result);
                    result = p.assign(output, result);
                }
                p.tree.add_stmt(Stmt::Evaluate(result))
            }
        };
        statements.push(last);
        statements.extend(adjustment);
        p.wrap_entry(main, &statements, first_call)
    }

    /// What gives the result of `main`, once the statements that this adds have run.
    ///
    /// If `main` returns only at its end, those are its own. That spares most effects all inlining.
    fn run_main(
        &self,
        p: &mut Parser<'_>,
        main: FunctionId,
        position: Option<ExprId>,
        statements: &mut Vec<StmtId>,
    ) -> ExprId {
        let kind = if let Kind::Effect(kind) = self.kind { Some(kind) } else { None };
        self.effect.borrow_mut().kind = kind;
        let args = match kind.zip(position) {
            Some((kind, position)) if kind != EffectKind::Shader => self.input_colors(p, kind, position),
            _ => Vec::from_iter(position),
        };
        let Some((before, result)) = only_return(p.tree, main) else { return p.invoke(main, &args, p.tree[main].span) };
        for (param, arg) in p.tree[main].params().zip(args) {
            p.tree[param].storage = Storage::Local;
            let arg = p.coerce(arg, p.tree[param].ty);
            statements.push(p.tree.add_stmt(Stmt::Declare(param, Some(arg))));
        }
        statements.extend_from_slice(&p.tree.stmt_lists[before]);
        result
    }

    fn draw_to_image(&self, p: &mut Parser<'_>, main: FunctionId, span: Span) -> StmtId {
        [0, 1].into_iter().for_each(|axis| p.tree.input_layout.set(Key::LocalSize(axis), TILE));
        let invocation = raw_variable(p, "sk_GlobalInvocationID", span);
        let pixel = lanes(p, invocation, &[0, 1]);
        let (corner, half) = (p.convert(pixel, FLOAT2), p.number_of(FLOAT2, 0.5, span));
        let (centre, pixel) = (p.binary(Operator::Add, corner, half), p.convert(pixel, Ty::vector(Scalar::I32, 2)));
        let mut statements = Vec::new();
        let color = self.run_main(p, main, Some(centre), &mut statements);
        let (image, _) = self.add_texture(p, "sk_Output", IMAGE, span);
        p.tree[image].qualifiers.words |= Words::WRITEONLY;
        let image = p.variable(image, span);
        let mut build = || {
            let size = p.texture_call(Action::Size, Extras::empty(), &[image], span)?;
            let is_before = p.call_by_name("lessThan", &[pixel, size], span)?;
            let is_inside = p.call_by_name("all", &[is_before], span)?;
            Some((is_inside, p.texture_call(Action::Write, Extras::empty(), &[image, pixel, color], span)?))
        };
        let (is_inside, write) = build().expect("these calls fit their functions");
        statements.push(p.tree.add_stmt(Stmt::Evaluate(write)));
        let draw = p.tree.block(&statements);
        let arm = p.tree.add_stmt(Stmt::Arm(is_inside, draw));
        let arms = p.tree.stmt_list(&[arm]);
        p.tree.add_stmt(Stmt::If(arms, Default::default()))
    }
}

/// The statements of a function before its last, and the value that the last returns, if no other statement returns.
fn only_return(tree: &Tree, function: FunctionId) -> Option<(Range<usize>, ExprId)> {
    let body = tree[function].body?;
    let Stmt::Block(list) = tree[body] else { return None };
    let last = *tree.stmts_of(list).last()?;
    let Stmt::Return(Some(result)) = tree[last] else { return None };
    // A function's statements are all made after the body of the one before it.
    let bodies = tree.functions.iter().filter_map(|each| each.body);
    let first = bodies.filter(|other| other.0 < body.0).map(|other| other.0 + 1).max().unwrap_or(0);
    let returns = tree.stmts[first as usize..last.0 as usize].iter().any(|each| matches!(each, Stmt::Return(_)));
    (!returns).then_some((list.range().start..list.range().end - 1, result))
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
