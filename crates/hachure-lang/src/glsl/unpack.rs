//! Takes apart the structs that hold samplers, which Vulkan cannot have.
//!
//! Each member becomes a uniform or parameter of its own, and arrays move inwards: `lights[i].map` is `lights.map[i]`.

use super::uniform::check_for_vulkan;
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::parse::Parser;
use crate::qualifier::Key;
use crate::tree::{Expr, ExprId, ExprKind, Facts, FunctionId, Stmt, Tree, VarId, Variable};
use crate::ty::{Contents, Length, Ty};
use rustc_hash::FxHashMap;

/// How many variables may be made in all.
const MAX_PARTS: usize = 1 << 14;

/// The variables that replace one, each with the members that lead to it.
type Parts = Vec<(Vec<u32>, VarId)>;

/// Whether it is a struct with something opaque in it, or an array of such.
fn is_mixed(tree: &Tree, ty: Ty) -> bool {
    tree.types.contains(ty, Contents::OPAQUE) && tree.types.contains(ty, Contents::STRUCT)
}

/// With `is_glslang` it refuses such a uniform, whose parts glslang lays out and binds in another way.
pub fn unpack_structs(p: &mut Parser<'_>, is_glslang: bool) {
    let has_any = || (0..p.tree.types.structs.len() as u32).any(|index| is_mixed(p.tree, Ty::Struct(index)));
    if p.report.errors > 0 || !has_any() {
        return;
    } else if !p.has(Feature::Vulkan) {
        let is_changed = |each: &&Variable| is_mixed(p.tree, each.ty) && each.facts.contains(Facts::WRITTEN);
        if let Some(span) = p.tree.variables.iter().find(is_changed).map(|each| each.span) {
            error!(p, span, "a parameter that holds a sampler cannot be changed").help("copy the member to a variable");
        }
        return;
    }
    if let Some(span) = p.tree.globals().find(|(_, it)| is_glslang && is_mixed(p.tree, it.ty)).map(|(_, it)| it.span) {
        error!(p, span, "hachure cannot lay out a struct that holds a sampler as glslang does");
        return;
    }
    let mut unpacker = Unpacker { p, parts: FxHashMap::default(), budget: MAX_PARTS };
    unpacker.uniforms();
    (0..unpacker.p.tree.functions.len() as u32).for_each(|id| unpacker.parameters(FunctionId(id)));
    unpacker.refuse_bare_uses();
    if unpacker.p.report.errors == 0 {
        (0..unpacker.p.tree.exprs.len() as u32).for_each(|id| unpacker.rewrite(ExprId(id)));
    }
}

struct Unpacker<'a, 'p> {
    p: &'a mut Parser<'p>,
    parts: FxHashMap<VarId, Parts>,
    budget: usize,
}

impl Unpacker<'_, '_> {
    fn uniforms(&mut self) {
        let tree = &*self.p.tree;
        for id in tree.globals().filter(|(_, each)| is_mixed(tree, each.ty)).map(|(id, _)| id).collect::<Vec<_>>() {
            self.replace(id);
            self.p.tree[id].facts = Facts::IMPLICIT;
            // The samplers take the bindings from the struct's on.
            let mut binding = self.p.tree[id].qualifiers.layout.get(Key::Binding);
            for &(_, part) in &self.parts[&id] {
                let Variable { ty, span, .. } = self.p.tree[part];
                check_for_vulkan(self.p, ty, span);
                if let Some(next) = binding.as_mut().filter(|_| self.p.tree.types.contains(ty, Contents::OPAQUE)) {
                    self.p.tree[part].qualifiers.layout.set(Key::Binding, *next);
                    *next += 1;
                }
            }
        }
    }

    /// A function's parameters are one run of variables, so all move if one is taken apart.
    fn parameters(&mut self, function: FunctionId) {
        let (tree, first) = (&*self.p.tree, self.p.tree.variables.len() as u32);
        if tree[function].params().any(|param| is_mixed(tree, tree[param].ty)) {
            tree[function].params().for_each(|param| self.replace(param));
            self.p.tree[function].params = first..self.p.tree.variables.len() as u32;
        }
    }

    fn replace(&mut self, id: VarId) {
        let mut parts = Parts::new();
        self.add_parts(self.p.tree[id].clone(), &[], &[], &mut parts);
        self.parts.insert(id, parts);
    }

    /// Adds the variables for `whole`, which `path` leads to through arrays of these lengths.
    fn add_parts(&mut self, whole: Variable, path: &[u32], lengths: &[Length], parts: &mut Parts) {
        if !is_mixed(self.p.tree, whole.ty) {
            let ty = lengths.iter().rfold(whole.ty, |ty, &length| self.p.tree.types.array(ty, length));
            return parts.push((path.to_vec(), self.p.tree.add_variable(Variable { ty, ..whole })));
        } else if let Some(array) = self.p.tree.types.as_array(whole.ty) {
            return self.add_parts(
                Variable { ty: array.element, ..whole },
                path,
                &[lengths, &[array.length]].concat(),
                parts,
            );
        }
        for (index, member) in (0..).zip(self.p.tree.types.members(whole.ty).to_vec()) {
            let Some(budget) = self.budget.checked_sub(1) else {
                error!(self.p, whole.span, "the structs that hold samplers have more than {MAX_PARTS} members in all");
                return;
            };
            self.budget = budget;
            let name = format!("{}.{}", &self.p.names[whole.name], &self.p.names[member.name]);
            let mut part = Variable { name: self.p.names.intern(&name), ty: member.ty, ..whole.clone() };
            part.qualifiers.precision = member.qualifiers.precision;
            self.add_parts(part, &[path, &[index]].concat(), lengths, parts);
        }
    }

    /// Apart from picking a member or making a call, the one thing that can be done with such a struct is nothing.
    fn refuse_bare_uses(&mut self) {
        let tree = &*self.p.tree;
        for statement in &tree.stmts {
            if let Stmt::Evaluate(expr) | Stmt::Loop { step: Some(expr), .. } = *statement
                && is_mixed(tree, tree[expr].ty)
            {
                error!(self.p, tree[expr].span, "a struct that holds a sampler cannot stand alone");
            }
        }
    }

    fn rewrite(&mut self, id: ExprId) {
        let Expr { kind, ty, .. } = self.p.tree[id];
        let is_whole = match kind {
            ExprKind::Variable(variable) => self.parts.contains_key(&variable),
            ExprKind::Member(base, _) => is_mixed(self.p.tree, self.p.tree[base].ty),
            ExprKind::Call(function, args) => {
                let args: Vec<ExprId> =
                    self.p.tree.exprs_of(args).to_vec().into_iter().flat_map(|arg| self.spread(arg)).collect();
                return self.p.tree[id].kind = ExprKind::Call(function, self.p.tree.expr_list(&args));
            }
            _ => false,
        };
        if is_whole && !is_mixed(self.p.tree, ty) {
            let part = self.places(id)[0];
            self.p.tree[id].kind = self.p.tree[part].kind;
        }
    }

    /// The arguments that stand for one.
    fn spread(&mut self, arg: ExprId) -> Vec<ExprId> {
        let whole = match self.p.tree[arg].kind {
            ExprKind::Address(whole) if is_mixed(self.p.tree, self.p.tree[whole].ty) => whole,
            _ => return vec![arg],
        };
        let (.., indices) = self.trace(whole);
        if indices.iter().any(|&index| self.p.has_effect(index)) {
            error!(self.p, self.p.tree[arg].span, "the index of a struct that holds a sampler must be simpler here")
                .help("put it in a variable first");
        }
        let mut places = self.places(whole);
        for place in &mut places {
            if self.p.tree.types.contains(self.p.tree[*place].ty, Contents::OPAQUE) {
                *place = self.p.tree.add_expr(Expr { kind: ExprKind::Address(*place), ..self.p.tree[*place] });
            }
        }
        places
    }

    /// The variable that a place is in, and the members and the indices on the way from there.
    fn trace(&self, mut place: ExprId) -> (VarId, Vec<u32>, Vec<ExprId>) {
        let (mut path, mut indices) = (Vec::new(), Vec::new());
        loop {
            place = match self.p.tree[place].kind {
                ExprKind::Variable(id) => return (id, path, indices),
                ExprKind::Member(base, member) => {
                    path.insert(0, member);
                    base
                }
                ExprKind::Index(base, index) => {
                    indices.insert(0, index);
                    base
                }
                _ => unreachable!("nothing else can give what is opaque"),
            }
        }
    }

    /// The places in the new variables that make up a place in an old one.
    fn places(&mut self, old: ExprId) -> Vec<ExprId> {
        let ((root, path, indices), like) = (self.trace(old), self.p.tree[old]);
        let place = |(_, part): &(Vec<u32>, VarId)| {
            let tree = &mut *self.p.tree;
            let (ty, precision) = (tree[*part].ty, tree[*part].qualifiers.precision);
            let start = tree.add_expr(Expr { kind: ExprKind::Variable(*part), ty, precision, ..like });
            indices.iter().fold(start, |base, &index| {
                let ty = tree.types.as_array(tree[base].ty).expect("an array for each index").element;
                tree.add_expr(Expr { kind: ExprKind::Index(base, index), ty, ..tree[base] })
            })
        };
        self.parts[&root].iter().filter(|(own, _)| own.starts_with(&path)).map(place).collect()
    }
}
