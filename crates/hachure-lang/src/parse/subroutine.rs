//! Subroutines. A subroutine uniform becomes an ordinary `uint`, and a call through it a `switch`.

use super::{Binding, Parsed, Parser, Stop};
use crate::Span;
use crate::diagnostic::error;
use crate::language::Meaning;
use crate::lexer::Kind;
use crate::names::Name;
use crate::qualifier::{Key, Qualifiers, Words};
use crate::tree::{ExprId, Function, FunctionId, Stmt, StmtId, Storage, VarId, Variable};
use crate::ty::{Contents, Ty};
use rustc_hash::FxHashMap;

/// How many functions a stage can choose from.
const MAX_CHOICES: usize = 256;

/// What the sources of a stage have declared.
#[derive(Clone, Debug, Default)]
pub struct Subroutines {
    /// The function that chooses for each type. It has the type's parameters, and then the choice.
    choosers: FxHashMap<Name, FunctionId>,
    uniforms: Vec<(VarId, FunctionId)>,
    choices: Vec<Choice>,
}

#[derive(Clone, Debug)]
struct Choice {
    function: FunctionId,
    index: Option<u32>,
    choosers: Vec<FunctionId>,
}

impl Parser<'_> {
    /// A declaration that has come to the word `subroutine`.
    pub(super) fn subroutine_declaration(&mut self, mut qualifiers: Qualifiers) -> Parsed<()> {
        self.take_word();
        let mut choosers = Vec::new();
        if self.eat(Kind::OpenParen) {
            while choosers.is_empty() || self.eat(Kind::Comma) {
                choosers.push(self.subroutine_type()?);
            }
            self.expect(Kind::CloseParen)?;
        } else if self.meaning(self.token()) == Meaning::Qualifier(Words::UNIFORM) {
            self.allow(&qualifiers, Words::empty(), &[Key::Location], "a subroutine uniform");
            return self.subroutine_uniforms();
        }
        let more = self.qualifiers()?;
        qualifiers.layout.inherit(&more.layout, &[Key::Index]);
        let index = qualifiers.layout.get(Key::Index);
        qualifiers.layout.remove(Key::Index);
        let (result, name) = (self.type_specifier()?, self.token().name);
        self.function_declaration(qualifiers, result)?;
        let function = self.scopes.function(name).ok_or(Stop)?;
        if choosers.is_empty() {
            self.add_chooser(function);
        } else {
            self.add_choice(Choice { function, index, choosers });
        }
        Ok(())
    }

    fn subroutine_type(&mut self) -> Parsed<FunctionId> {
        let (name, span) = self.identifier()?;
        self.tree.subroutines.choosers.get(&name).copied().ok_or_else(|| {
            error!(self, span, "`{}` is no subroutine type", &self.names[name]);
            Stop
        })
    }

    fn add_chooser(&mut self, prototype: FunctionId) {
        let prototype = self.tree[prototype].clone();
        if prototype.body.is_some() {
            error!(self, prototype.span, "a subroutine type has no body");
        }
        let first = self.tree.variables.len() as u32;
        self.tree.variables.extend_from_within(prototype.params.start as usize..prototype.params.end as usize);
        let choice = Variable::new(
            self.names.intern("choice"),
            Ty::UINT,
            Storage::Parameter,
            Qualifiers::default(),
            prototype.span,
        );
        let (name, params) = (prototype.name, first..self.tree.add_variable(choice).0 + 1);
        let chooser = self.tree.add_function(Function { params, body: None, previous: None, ..prototype });
        self.tree.subroutines.choosers.entry(name).or_insert(chooser);
    }

    fn add_choice(&mut self, choice: Choice) {
        let (function, choices) = (&self.tree[choice.function], &self.tree.subroutines.choices);
        let key = |id: VarId| (self.tree[id].ty, self.tree[id].qualifiers.words & Words::INOUT);
        let fits = |&chooser: &FunctionId| {
            let (params, result) = (self.tree[chooser].params(), self.tree[chooser].result);
            result == function.result && params.clone().take(params.len() - 1).map(key).eq(function.params().map(key))
        };
        let why = match choices.iter().find(|each| each.function == choice.function) {
            _ if !choice.choosers.iter().all(fits) => "must have the parameters and the result of its type",
            _ if function.previous.is_some() => "cannot be overloaded",
            Some(_) => return,
            None if choices.len() >= MAX_CHOICES => "is one more than a stage can have",
            None if choice.index.is_some() && choices.iter().any(|each| each.index == choice.index) => {
                "has another's index"
            }
            None => return self.tree.subroutines.choices.push(choice),
        };
        error!(self, function.span, "the subroutine `{}` {why}", &self.names[function.name]);
    }

    fn subroutine_uniforms(&mut self) -> Parsed<()> {
        let (qualifiers, chooser) = (self.qualifiers()?, self.subroutine_type()?);
        let base = self.with_lengths(Ty::UINT, qualifiers.span)?;
        loop {
            let mut declarator = self.declarator(&Qualifiers::default(), base)?;
            let (name, span) = (declarator.name, declarator.span);
            if self.tree.types.contains(declarator.ty, Contents::UNSIZED) {
                error!(self, span, "an array of subroutine uniforms needs a length");
            }
            // Each stage has its own, where the stages share an ordinary uniform.
            declarator.name =
                self.names.intern(&format!("{}_{}", &self.names[name], self.stage.noun().replace(' ', "_")));
            let mut known = self.tree.subroutines.uniforms.iter().map(|&(id, _)| id);
            let id = known.find(|&id| self.tree[id].name == declarator.name).unwrap_or_else(|| {
                let variable = self.variable_of(declarator, Storage::Uniform);
                let id = self.tree.add_variable(variable);
                self.tree.subroutines.uniforms.push((id, chooser));
                id
            });
            self.declare(name, Binding::Variable(id), span);
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    /// The function that a call through a variable goes to, if that is a subroutine uniform.
    pub(super) fn chooser_of(&self, variable: Option<VarId>) -> Option<FunctionId> {
        self.tree.subroutines.uniforms.iter().find(|&&(id, _)| Some(id) == variable).map(|&(_, chooser)| chooser)
    }

    /// The arguments of a call through a subroutine uniform.
    pub(super) fn subroutine_call(&mut self, chooser: FunctionId, choice: ExprId) -> Parsed<ExprId> {
        let mut args = self.arguments()?;
        args.push(choice);
        let span = self.since(self.tree[choice].span);
        if args.len() == self.tree[chooser].params.len() && self.costs(chooser, &args).all(|cost| cost.is_some()) {
            return Ok(self.invoke(chooser, &args, span));
        }
        error!(self, span, "these arguments do not fit the subroutine type `{}`", &self.names[self.tree[chooser].name]);
        Ok(self.poison(span))
    }

    /// Numbers the subroutines, tells the host their numbers, and gives the choosers their bodies.
    pub fn finish_subroutines(&mut self) {
        let Subroutines { uniforms, choices, .. } = std::mem::take(&mut self.tree.subroutines);
        let mut free = (0..).filter(|&index| choices.iter().all(|each| each.index != Some(index)));
        let indices: Vec<u32> = choices.iter().filter_map(|each| each.index.or_else(|| free.next())).collect();
        for (uniform, chooser) in uniforms {
            let own = choices.iter().zip(&indices).filter(|(choice, _)| choice.choosers.contains(&chooser));
            let cases: Vec<(FunctionId, u32)> = own.map(|(choice, &index)| (choice.function, index)).collect();
            let list: Vec<String> = cases
                .iter()
                .map(|&(function, index)| format!("{}={index}", &self.names[self.tree[function].name]))
                .collect();
            self.tree[uniform].supplies = self.names.intern(&format!("subroutine({})", list.join(",")));
            if self.tree[chooser].body.is_none() {
                let first_call = self.tree.calls.len();
                self.tree[chooser].body = Some(self.choose(chooser, &cases, self.tree[chooser].span));
                self.tree[chooser].calls = first_call..self.tree.calls.len();
            }
        }
    }

    /// A `switch` that hands a chooser's parameters on. Any other choice takes the last case.
    fn choose(&mut self, chooser: FunctionId, cases: &[(FunctionId, u32)], span: Span) -> StmtId {
        let mut args: Vec<ExprId> = self.tree[chooser].params().map(|param| self.variable(param, span)).collect();
        let (choice, mut body) = (args.pop().expect("a parameter for the choice"), Vec::new());
        for (number, &(function, index)) in (1..).zip(cases) {
            body.push(Stmt::Case((number < cases.len()).then(|| self.module.consts.u32(index))));
            let call = self.invoke(function, &args, span);
            match self.tree[chooser].result {
                Ty::Void => body.extend([Stmt::Evaluate(call), Stmt::Break]),
                _ => body.push(Stmt::Return(Some(call))),
            }
        }
        let body: Vec<StmtId> = body.into_iter().map(|each| self.tree.add_stmt(each)).collect();
        let body = self.tree.stmt_list(&body);
        self.tree.add_stmt(Stmt::Switch(choice, body, Default::default()))
    }
}
