//! An effect's uniforms and children.

use super::words::SAMPLER;
use super::{EffectKind, Kind, Options, Sksl};
use crate::builtin::texture::{Action, Extras};
use crate::diagnostic::error;
use crate::names::Names;
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers};
use crate::tree::{ExprId, Facts, FunctionId, Operation, Operator, Stmt, Storage, Tree, VarId, Variable};
use crate::ty::Ty;
use crate::{Input, Placement, Span};
use hachure_ir::TypeId;
use rustc_hash::FxHashMap;

/// What a child of an effect is.
#[derive(Clone, Copy, Debug)]
pub enum Child<'a> {
    /// A texture, read bilinearly if its sampler says so. This is the default for a shader.
    Sampler,
    /// Transparent black, the colour unchanged, or source-over. This is the default for the other kinds.
    Unbound,
    /// Another effect, which is linked in. The names of its uniforms and samplers get the prefix `name_`.
    Effect(Input<'a>),
}

/// What the host must supply to an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// What it computes.
    pub kind: EffectKind,
    /// The names of the uniforms that are `layout(color)`.
    pub colors: Vec<String>,
    /// Its children, and those of the effects that are linked in.
    pub children: Vec<ChildInfo>,
}

/// A child of an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChildInfo {
    /// Its name, after those of the children that it belongs to and a dot.
    pub name: String,
    /// What it computes.
    pub kind: EffectKind,
    /// The binding of its sampler, unless it is unbound or linked in.
    pub binding: Option<u32>,
    /// Whether another effect is linked in for it.
    pub is_linked: bool,
}

impl ChildInfo {
    /// The name of its sampler, unless it is unbound or linked in.
    pub fn sampler(&self) -> Option<String> {
        self.binding.map(|_| host_name(&self.name))
    }
}

/// What the host calls the uniform or sampler `child.name`.
fn host_name(path: &str) -> String {
    if path.contains('.') { path.replace('.', "_") } else { path.to_owned() }
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Unbound,
    Texture(VarId),
    Function(FunctionId),
}

/// What has been learnt of an effect and of those linked into it.
#[derive(Debug)]
pub(super) struct Parts {
    /// Set once it is known that the source is an effect.
    pub kind: Option<EffectKind>,
    pub placement: Placement,
    last_binding: u32,
    children: Vec<(VarId, Source, ChildInfo)>,
    linked: Vec<(String, EffectKind, FunctionId)>,
    /// The path of each uniform and sampler, by the host's name for it.
    paths: FxHashMap<String, String>,
}

impl Parts {
    pub fn new(options: &Options<'_>) -> Parts {
        let last_binding = options.uniforms.binding.unwrap_or(0);
        Parts {
            kind: None,
            placement: Placement { binding: Some(last_binding), ..options.uniforms },
            last_binding,
            children: Vec::new(),
            linked: Vec::new(),
            paths: FxHashMap::default(),
        }
    }

    pub fn describe(&mut self, tree: &Tree, names: &Names) -> Option<Effect> {
        let colors = tree.globals().filter(|(_, each)| each.qualifiers.layout.has(Key::Color));
        Some(Effect {
            kind: self.kind?,
            colors: colors.map(|(_, each)| names[each.name].to_owned()).collect(),
            children: self.children.drain(..).map(|(.., info)| info).collect(),
        })
    }
}

/// The colour of a texture at a position in pixels.
fn sample_pixels(p: &mut Parser<'_>, texture: VarId, position: ExprId, span: Span) -> ExprId {
    let (texture, level, lod) =
        (p.variable(texture, span), p.number_of(Ty::INT, 0.0, span), p.number_of(Ty::FLOAT, 0.0, span));
    let size = p.texture_call(Action::Size, Extras::empty(), &[texture, level], span).expect("a 2D texture");
    let size = p.convert(size, Ty::of(TypeId::VEC2));
    let coordinate = p.binary(Operator::Divide, position, size);
    let color = p.texture_call(Action::Sample, Extras::LOD, &[texture, coordinate, lod], span).expect("a 2D texture");
    p.convert(color, Ty::half(4))
}

impl Sksl<'_> {
    /// A texture at the next binding.
    pub(super) fn add_texture(&self, p: &mut Parser<'_>, name: &str, ty: Ty, span: Span) -> (VarId, u32) {
        let mut effect = self.effect.borrow_mut();
        match effect.last_binding.checked_add(1) {
            Some(binding) => effect.last_binding = binding,
            None => _ = error!(p, span, "no binding is left after that of the uniforms"),
        }
        let mut qualifiers = Qualifiers::default();
        qualifiers.layout.set(Key::Set, effect.placement.set);
        qualifiers.layout.set(Key::Binding, effect.last_binding);
        let variable = Variable::new(p.names.intern(name), ty, Storage::Uniform, qualifiers, span);
        (p.tree.add_variable(variable), effect.last_binding)
    }

    pub(super) fn input_colors(&self, p: &mut Parser<'_>, kind: EffectKind, position: ExprId) -> Vec<ExprId> {
        let span = p.tree[position].span;
        let color = |name: &&str| {
            let (texture, _) = self.add_texture(p, name, SAMPLER, span);
            sample_pixels(p, texture, position, span)
        };
        ["sk_Input", "sk_Destination"][..kind.params().len()].iter().map(color).collect()
    }

    pub(super) fn add_effect_uniform(&self, p: &mut Parser<'_>, id: VarId) {
        let is_child = matches!(p.tree[id].ty, Ty::Child(_));
        if !is_child && self.options.children.is_empty() {
            return;
        }
        let path = [&self.prefix, &p.names[p.tree[id].name]].concat();
        if !self.prefix.is_empty() {
            p.tree[id].name = p.names.intern(&host_name(&path));
        }
        if let Ty::Child(kind) = p.tree[id].ty {
            self.add_child(p, id, kind, path);
        } else {
            self.claim_name(p, &path, p.tree[id].span);
        }
    }

    /// Reports a uniform or sampler that the host could not tell from one of another linked effect.
    fn claim_name(&self, p: &mut Parser<'_>, path: &str, span: Span) {
        if self.options.children.is_empty() {
            return;
        }
        let earlier = self.effect.borrow_mut().paths.insert(host_name(path), path.to_owned());
        if let Some(earlier) = earlier.filter(|earlier| earlier != path) {
            error!(p, span, "`{path}` and `{earlier}` would both be called `{}`", host_name(path))
                .help("the uniforms of a linked effect get the child's name as a prefix: rename one of the two");
        }
    }

    fn add_child(&self, p: &mut Parser<'_>, id: VarId, kind: EffectKind, name: String) {
        let (span, mut binding) = (p.tree[id].span, None);
        let linked = self
            .effect
            .borrow()
            .linked
            .iter()
            .find(|(each, ..)| *each == name)
            .map(|&(_, kind, function)| (kind, function));
        let source =
            match (self.options.children.iter().find(|&&(each, _)| each == name).map(|&(_, child)| child), linked) {
                (_, Some((own, function))) if own == kind => Source::Function(function),
                (Some(Child::Sampler) | None, _) if kind == EffectKind::Shader => {
                    self.claim_name(p, &name, span);
                    let (texture, slot) = self.add_texture(p, &host_name(&name), SAMPLER, span);
                    binding = Some(slot);
                    Source::Texture(texture)
                }
                (Some(Child::Unbound) | None, _) => Source::Unbound,
                _ => {
                    error!(p, span, "what was given for `{name}` is no `{}`", p.spell(Ty::Child(kind)));
                    Source::Unbound
                }
            };
        let is_linked = matches!(source, Source::Function(_));
        self.effect.borrow_mut().children.push((id, source, ChildInfo { name, kind, binding, is_linked }));
    }

    /// Reports the children in the options that no source declares.
    pub(super) fn check_children(&self, p: &mut Parser<'_>) {
        let effect = self.effect.borrow();
        for (name, _) in
            self.options.children.iter().filter(|(name, _)| effect.children.iter().all(|(.., info)| info.name != *name))
        {
            error!(p, Span::NONE, "the effect has no child `{name}`");
        }
    }

    pub(super) fn evaluate_child(
        &self,
        p: &mut Parser<'_>,
        base: ExprId,
        args: &[ExprId],
        span: Span,
    ) -> Option<ExprId> {
        let (id, Ty::Child(kind)) = (p.tree.root(base)?, p.tree[base].ty) else { return None };
        if args.len() != kind.params().len() {
            let wanted = p.signature(p.tree[id].name, kind.params().iter().copied()).replace('(', ".eval(");
            error!(p, span, "this child is evaluated as {wanted}");
            return Some(p.poison(span));
        }
        let mut coerced = [base; 2];
        coerced.iter_mut().zip(args.iter().zip(kind.params())).for_each(|(new, (&arg, &ty))| *new = p.coerce(arg, ty));
        let args = &coerced[..args.len()];
        let source = self
            .effect
            .borrow()
            .children
            .iter()
            .find(|&&(each, ..)| each == id)
            .map_or(Source::Unbound, |&(_, source, _)| source);
        let color = match (source, kind) {
            _ if p.is_poisoned(args) => p.poison(span),
            (Source::Texture(texture), _) => sample_pixels(p, texture, args[0], span),
            (Source::Function(function), _) => p.invoke(function, args, span),
            (Source::Unbound, EffectKind::Shader) => {
                let black = p.number_of(Ty::half(4), 0.0, span);
                p.sequence(args[0], black)
            }
            (Source::Unbound, EffectKind::ColorFilter) => p.apply(Operation::Convert, Ty::half(4), args, span),
            (Source::Unbound, EffectKind::Blender) => {
                p.apply(Operation::Builtin(super::blend::FUNCTIONS.get("blend_src_over")?), Ty::half(4), args, span)
            }
        };
        Some(p.convert(color, Ty::half(4)))
    }

    /// Makes `main` fit to be called many times: each call starts with fresh globals.
    pub(super) fn as_function(&self, p: &mut Parser<'_>, main: FunctionId, first_variable: usize) -> FunctionId {
        let Kind::Effect(kind) = self.kind else { unreachable!("only effects become functions") };
        let is_changed =
            |(id, each): &(VarId, &Variable)| id.0 as usize >= first_variable && each.facts.contains(Facts::WRITTEN);
        let changed: Vec<VarId> = p.tree.globals().filter(is_changed).map(|(id, _)| id).collect();
        let mut statements = Vec::new();
        for id in changed {
            let Variable { ty, span, value, .. } = p.tree[id];
            let plain = p.types.plain(p.module, &p.tree.types, p.names, ty);
            let value = value.unwrap_or_else(|| p.module.consts.zero(plain));
            let value = p.constant(value, ty, span);
            statements.push(p.tree.add_stmt(Stmt::Declare(id, Some(value))));
        }
        statements.append(&mut p.tree.prologue);
        statements.extend(p.tree[main].body);
        p.tree[main].body = Some(p.tree.block(&statements));
        let mut effect = self.effect.borrow_mut();
        match self.prefix.strip_suffix('.') {
            Some(name) => effect.linked.push((name.to_owned(), kind, main)),
            None => effect.kind = Some(kind),
        }
        p.tree[main].name = p.names.intern(&format!("{}effect", self.prefix.replace('.', "_")));
        main
    }
}
