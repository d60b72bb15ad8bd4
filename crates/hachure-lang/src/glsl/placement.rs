//! The rules that keep invocations in step: where barriers and interlocks stand, and whose vertex is written.

use super::functions::FUNCTIONS;
use super::vertices::has_vertices;
use crate::builtin::Code;
use crate::feature::{Feature, Stages};
use crate::parse::Parser;
use crate::tree::{ExprId, ExprKind, FunctionId, Operation, Stmt, StmtId, Tree};
use hachure_ir::{BuiltIn, Op};
use rustc_hash::FxHashSet;

pub fn check(p: &mut Parser<'_>, main: FunctionId) {
    if p.stage != Stages::CONTROL && !p.has(Feature::Interlock) {
        return;
    }
    let (certain, mut interlocks) = (certain_expressions(p.tree, main), Vec::new());
    for id in (0..p.tree.exprs.len() as u32).map(ExprId) {
        let span = p.tree[id].span;
        match p.tree[id].kind {
            ExprKind::Apply(Operation::Builtin(builtin), _) => {
                let is_barrier = p.stage == Stages::CONTROL
                    && FUNCTIONS.get("barrier").is_some_and(|row| std::ptr::eq(row, builtin));
                let interlock = match builtin.code {
                    Code::Op(op @ (Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT)) => Some(op),
                    _ => None,
                };
                if (is_barrier || interlock.is_some()) && !certain.contains(&id) {
                    p.pedantic(span, "this must stand in `main`, outside control flow and before any `return`");
                }
                interlocks.extend(interlock.map(|op| (op, span)));
            }
            ExprKind::Assign(target, _) | ExprKind::Update { target, .. } | ExprKind::Output { target, .. }
                if is_foreign_vertex(p, target) =>
            {
                p.pedantic(span, "an invocation can write only its own vertex").help("index it by `gl_InvocationID`");
            }
            _ => {}
        }
    }
    let order = [Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT];
    if let Some((_, &(_, span))) = interlocks.iter().enumerate().find(|&(at, (op, _))| order.get(at) != Some(op)) {
        p.pedantic(span, "an interlock is begun once, and then ended once");
    }
}

/// The expressions that are statements of `main`, and that every invocation reaches.
fn certain_expressions(tree: &Tree, main: FunctionId) -> FxHashSet<ExprId> {
    let body = tree[main].body.as_slice();
    let statements = if let [only] = *body
        && let Stmt::Block(list) = tree[only]
    {
        tree.stmts_of(list)
    } else {
        body
    };
    let reached = statements.iter().take_while(|&&each| !can_return(tree, each));
    reached.filter_map(|&each| if let Stmt::Evaluate(expr) = tree[each] { Some(expr) } else { None }).collect()
}

fn can_return(tree: &Tree, id: StmtId) -> bool {
    match tree[id] {
        Stmt::Return(_) => true,
        Stmt::Block(list) | Stmt::If(list, _) | Stmt::Switch(_, list, _) => {
            tree.stmts_of(list).iter().any(|&each| can_return(tree, each))
        }
        Stmt::Arm(_, body) | Stmt::Loop { body, .. } | Stmt::DoWhile { body, .. } => can_return(tree, body),
        _ => false,
    }
}

/// Whether a place is in a per-vertex array, at another index than `gl_InvocationID`.
fn is_foreign_vertex(p: &Parser<'_>, mut place: ExprId) -> bool {
    let variable = |expr: ExprId| if let ExprKind::Variable(id) = p.tree[expr].kind { Some(&p.tree[id]) } else { None };
    loop {
        place = match p.tree[place].kind {
            ExprKind::Index(base, index) if variable(base).is_some_and(|array| has_vertices(p, array)) => {
                return variable(index).is_none_or(|index| index.built_in != Some(BuiltIn::InvocationId));
            }
            ExprKind::Index(base, _) | ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) => base,
            _ => return false,
        }
    }
}
