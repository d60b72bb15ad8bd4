//! Calls, and the choice among overloads.

use crate::Span;
use crate::builtin::Passing;
use crate::diagnostic::error;
use crate::feature::{EXTRAS, Feature, Rules};
use crate::names::Name;
use crate::parse::{Binding, Parser};
use crate::qualifier::{Key, Words};
use crate::tree::{ExprId, ExprKind, Facts, FunctionId, Storage, Traits, VarId, Variable};
use crate::ty::{Contents, Ty};
use smallvec::SmallVec;

impl Parser<'_> {
    pub fn is_builtin_function(&self, name: Name) -> bool {
        let text = &self.names[name];
        self.language.builtin_functions(text).iter().any(|rows| !rows.is_empty()) || self.language.is_special(text)
    }

    /// A call by name. `at` is the name alone.
    pub fn call(&mut self, name: Name, args: &[ExprId], at: Span, span: Span) -> ExprId {
        let is_hidden = matches!(self.scopes.get(name), Binding::Variable(_) | Binding::Member(..));
        if is_hidden && !self.follows(Rules::SEPARATE_FUNCTION_NAMES) {
            let message = format!("`{}` is a variable here, not a function", &self.names[name]);
            if self.scopes.function(name).is_none() && !self.is_builtin_function(name) {
                error!(self, at, "{message}");
                return self.poison(span);
            }
            self.pedantic(at, message).help("rename the variable that hides the function");
        }
        if self.is_poisoned(args) {
            return self.poison(span);
        }
        let own = self.best_function(name, args);
        let own = own.filter(|&(cost, ..)| cost == 0 || !self.language.is_exact_special(self, name, args));
        let builtin = if let Some((0, ..)) = own { None } else { self.best_builtin(name, args) };
        match (own, &builtin) {
            (Some((cost, id, is_tied)), _) if builtin.as_ref().is_none_or(|builtin| cost <= builtin.cost) => {
                if is_tied {
                    error!(self, span, "several overloads of `{}` fit these arguments equally", &self.names[name]);
                } else if cost > 0 && self.follows(Rules::DOMINANT_OVERLOADS) && !self.is_dominant(id, args) {
                    self.pedantic(
                        span,
                        format!("no overload of `{}` fits all these arguments best", &self.names[name]),
                    );
                }
                self.call_function(id, args, span)
            }
            (_, Some(candidate)) => self.call_builtin(name, candidate, args, span),
            _ => self
                .language
                .special_call(self, name, args, span)
                .unwrap_or_else(|| self.no_match(name, args, at, span)),
        }
    }

    pub fn passing(&self, param: VarId) -> Passing {
        match self.tree[param].qualifiers.words & (Words::INOUT | Words::SPIRV_BY_REFERENCE) {
            Words::OUT => Passing::Out,
            Words::INOUT => Passing::InOut,
            words if words.contains(Words::SPIRV_BY_REFERENCE) => Passing::Reference,
            _ if self.tree.types.contains(self.tree[param].ty, Contents::OPAQUE | Contents::ATOMIC) => Passing::Address,
            _ => Passing::Value,
        }
    }

    /// What it costs to pass an argument of type `arg` for a parameter of type `param`.
    #[inline]
    pub fn passing_cost(&self, arg: Ty, param: Ty, passing: Passing) -> Option<u32> {
        match passing {
            Passing::Value | Passing::Constant | Passing::Known | Passing::Located(_) => self.cost(arg, param),
            Passing::Out if arg.is_foreign() => (arg == param).then_some(0),
            Passing::Out => self.cost(param, arg),
            Passing::InOut => self.cost(arg, param).and(self.cost(param, arg)),
            Passing::Address | Passing::Reference | Passing::Atomic | Passing::AtomicRead | Passing::Input => {
                (arg == param || param == Ty::Error).then_some(0)
            }
        }
    }

    /// What it costs to pass each argument to a function.
    #[inline]
    pub fn costs(&self, id: FunctionId, args: &[ExprId]) -> impl Iterator<Item = Option<u32>> {
        let pairs = self.tree[id].params().zip(args);
        pairs.map(|(param, &arg)| self.passing_cost(self.tree[arg].ty, self.tree[param].ty, self.passing(param)))
    }

    /// Whether no other overload that fits takes any argument more cheaply.
    fn is_dominant(&self, id: FunctionId, args: &[ExprId]) -> bool {
        let fits = |&other: &FunctionId| {
            self.tree[other].params.len() == args.len() && self.costs(other, args).all(|cost| cost.is_some())
        };
        let mut rivals = self.overloads(self.scopes.function(self.tree[id].name)).filter(fits);
        rivals.all(|rival| self.costs(id, args).zip(self.costs(rival, args)).all(|(own, other)| own <= other))
    }

    /// The cheapest of the program's own overloads, and whether another is as cheap.
    fn best_function(&self, name: Name, args: &[ExprId]) -> Option<(u32, FunctionId, bool)> {
        let mut best: Option<(u32, FunctionId, bool)> = None;
        for id in self.overloads(self.scopes.function(name)).filter(|&id| self.tree[id].params.len() == args.len()) {
            match (self.costs(id, args).sum(), &mut best) {
                (Some(cost), Some((least, _, is_tied))) if cost >= *least => *is_tied |= cost == *least,
                (Some(cost), _) => best = Some((cost, id, false)),
                (None, _) => {}
            }
        }
        best
    }

    pub fn call_function(&mut self, id: FunctionId, args: &[ExprId], span: Span) -> ExprId {
        if self.function.is_some() && &self.names[self.tree[id].name] == "main" {
            error!(self, span, "`main` cannot be called");
        } else if EXTRAS && self.tree[id].qualifiers.has(Words::SPIRV_INSTRUCTION) {
            return self.call_instruction(id, args, span);
        }
        self.invoke(id, args, span)
    }

    /// A call that the language itself makes, or one that has been allowed.
    pub fn invoke(&mut self, id: FunctionId, args: &[ExprId], span: Span) -> ExprId {
        if self.has(Feature::Images) {
            self.tree[id].params().zip(args).for_each(|(param, &arg)| self.check_image_access(param, arg));
        }
        let pairs = self.tree[id].params().zip(args);
        let args: SmallVec<[ExprId; 6]> =
            pairs.map(|(param, &arg)| self.argument(arg, self.tree[param].ty, self.passing(param))).collect();
        self.tree.calls.push((id, span));
        let list = self.tree.expr_list(&args);
        let call = self.node(ExprKind::Call(id, list), self.tree[id].result, span, &args, Traits::EFFECT);
        self.tree[call].precision = self.tree[id].qualifiers.precision;
        self.tree[call].traits -= Traits::NON_UNIFORM;
        call
    }

    /// A parameter cannot lift what forbids reading or writing an image.
    fn check_image_access(&mut self, param: VarId, arg: ExprId) {
        let is_image = matches!(self.tree.types.innermost(self.tree[arg].ty), Ty::Texture(_));
        let Some(image) = is_image.then(|| self.tree.root(arg)).flatten() else { return };
        let lost = (self.tree[image].qualifiers.words - self.tree[param].qualifiers.words)
            & (Words::READONLY | Words::WRITEONLY);
        if !lost.is_empty() {
            self.pedantic(
                self.tree[arg].span,
                format_args!("this image is `{}`, so its parameter must be too", lost.spelling()),
            );
        }
    }

    /// An argument as the callee receives it.
    pub fn argument(&mut self, arg: ExprId, param: Ty, passing: Passing) -> ExprId {
        let span = self.tree[arg].span;
        match passing {
            Passing::Value => self.coerce(arg, param),
            Passing::Constant | Passing::Known => {
                if self.tree[arg].constant().is_none() {
                    error!(self, span, "this argument must be a constant expression");
                } else if passing == Passing::Known && self.known(arg).is_none() {
                    error!(self, span, "this argument cannot be a specialization constant");
                }
                self.coerce(arg, param)
            }
            Passing::Located(_) if !EXTRAS => arg,
            Passing::Located(classes) => self.located(arg, &classes.map(Storage::Class)),
            Passing::Out | Passing::InOut => {
                self.write_to(arg);
                let kind = ExprKind::Output { target: arg, is_read: passing == Passing::InOut };
                self.node(kind, param, span, &[arg], Traits::EFFECT)
            }
            Passing::Atomic | Passing::AtomicRead if matches!(self.tree[arg].kind, ExprKind::Apply(crate::tree::Operation::Texture(form), _) if form.gives_pointer()) => {
                arg
            }
            _ => {
                self.check_address(arg, passing);
                self.node(ExprKind::Address(arg), param, span, &[arg], Traits::RUN_TIME)
            }
        }
    }

    /// The address of the variable that has the location which an argument gives.
    #[cold]
    fn located(&mut self, arg: ExprId, storages: &[Storage]) -> ExprId {
        let span = self.tree[arg].span;
        let Some(location) = self.natural(arg, "a location") else { return self.poison(span) };
        let is_it = |each: &Variable| {
            storages.contains(&each.storage) && each.qualifiers.layout.get(Key::Location) == Some(location)
        };
        let Some(&id) = self.tree.payloads.iter().find(|&&id| is_it(&self.tree[id])) else {
            error!(
                self,
                span, "nothing that this function can pass has been declared with `layout(location = {location})`"
            );
            return self.poison(span);
        };
        let variable = self.variable(id, span);
        self.argument(variable, self.tree[id].ty, Passing::Address)
    }

    fn check_address(&mut self, arg: ExprId, passing: Passing) {
        use Storage::*;
        const TASK_PAYLOAD: Storage = Storage::of(hachure_ir::StorageClass::TaskPayloadWorkgroupEXT);
        let (span, storage) = (self.tree[arg].span, self.tree.root(arg).map(|id| self.tree[id].storage));
        let is_swizzled = matches!(self.tree[arg].kind, ExprKind::Swizzle(_, swizzle) if swizzle.len() > 1);
        let is_atomic = self.tree.types.contains(self.tree[arg].ty, Contents::ATOMIC);
        match (passing, storage) {
            (Passing::Atomic, Some(Buffer | Workgroup | TASK_PAYLOAD)) if !is_swizzled => self.write_to(arg),
            (Passing::AtomicRead, Some(Buffer | Workgroup | TASK_PAYLOAD)) if !is_swizzled => {}
            (Passing::Input, Some(Input)) if !is_swizzled => {}
            (Passing::Address, Some(_)) => {}
            (Passing::Reference, Some(_)) if !is_swizzled => {
                self.tree.root(arg).inspect(|&root| self.tree[root].facts |= Facts::WRITTEN | Facts::ADDRESSED);
            }
            (Passing::Atomic | Passing::AtomicRead, Some(Parameter)) if is_atomic => {}
            (Passing::Atomic | Passing::AtomicRead, _) => {
                _ = error!(self, span, "an atomic function needs a buffer or shared variable")
            }
            (Passing::Input, _) => _ = error!(self, span, "only an input can be interpolated"),
            _ => _ = error!(self, span, "this argument must be a variable or a part of one"),
        }
    }

    #[cold]
    fn no_match(&mut self, name: Name, args: &[ExprId], at: Span, span: Span) -> ExprId {
        let own: Vec<FunctionId> = self.overloads(self.scopes.function(name)).collect();
        let is_builtin = self.is_builtin_function(name);
        match own[..] {
            [] if !is_builtin => self.unknown("function", name, at),
            [only] if !is_builtin && self.tree[only].params.len() == args.len() && self.blame_argument(only, args) => {
                return self.call_function(only, args, span);
            }
            _ => {
                let signature =
                    |&id: &FunctionId| self.signature(name, self.tree[id].params().map(|param| self.tree[param].ty));
                let mut known: Vec<String> = own.iter().rev().map(signature).collect();
                known.extend(self.builtin_signatures(name, args));
                known.truncate(6);
                let call = self.signature(name, args.iter().map(|&arg| self.tree[arg].ty));
                let help = (!known.is_empty()).then(|| format!("there is {}", known.join(", ")));
                error!(self, span, "no function matches {call}").help = help;
            }
        }
        self.poison(span)
    }

    /// Whether every argument that does not fit is passed by value, so that converting it says what is wrong.
    fn blame_argument(&self, id: FunctionId, args: &[ExprId]) -> bool {
        self.tree[id].params().zip(args).all(|(param, &arg)| {
            let passing = self.passing(param);
            passing == Passing::Value || self.passing_cost(self.tree[arg].ty, self.tree[param].ty, passing).is_some()
        })
    }

    pub fn signature(&self, name: Name, types: impl Iterator<Item = Ty>) -> String {
        format!("`{}({})`", &self.names[name], types.map(|ty| self.spell(ty)).collect::<Vec<_>>().join(", "))
    }
}
