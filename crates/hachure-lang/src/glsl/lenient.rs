//! Gives a meaning to what only some drivers accept.

use super::fixed::assignment;
use crate::diagnostic::error;
use crate::feature::Rules;
use crate::parse::Parser;
use crate::qualifier::Qualifiers;
use crate::tree::{ExprKind, Facts, Storage, VarId, Variable};
use rustc_hash::FxHashMap;

/// Makes the code use a private copy of each input and uniform that it changes.
pub fn copy_changed_inputs(p: &mut Parser<'_>) {
    if !p.follows(Rules::WRITABLE_INPUTS) || p.report.errors > 0 {
        return;
    }
    let is_changed = |each: &Variable| {
        matches!(each.storage, Storage::Input | Storage::Uniform) && each.facts.contains(Facts::WRITTEN)
    };
    let changed: Vec<VarId> = p.tree.globals().filter(|(_, each)| is_changed(each)).map(|(id, _)| id).collect();
    if changed.is_empty() {
        return;
    }
    let (mut copies, mut statements, code) = (FxHashMap::default(), Vec::new(), p.tree.exprs.len());
    for id in changed {
        let Variable { name, ty, span, ref qualifiers, .. } = p.tree[id];
        let qualifiers = Qualifiers { precision: qualifiers.precision, ..Qualifiers::default() };
        let copy = p.tree.add_variable(Variable::new(name, ty, Storage::Private, qualifiers, span));
        let (target, value) = (p.variable(copy, span), p.variable(id, span));
        statements.push(assignment(p, target, value));
        copies.insert(id, copy);
    }
    for expr in &p.tree.exprs[..code] {
        if matches!(expr.kind, ExprKind::Address(input) if p.tree.root(input).is_some_and(|id| copies.contains_key(&id)))
        {
            error!(p, expr.span, "an input that is changed cannot be interpolated");
        }
    }
    for expr in &mut p.tree.exprs[..code] {
        if let ExprKind::Variable(id) = &mut expr.kind {
            *id = copies.get(id).copied().unwrap_or(*id);
        }
    }
    p.tree.prologue.splice(..0, statements);
}
