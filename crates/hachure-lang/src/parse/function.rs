//! Function declarations and definitions.

use super::{Binding, Parsed, Parser};
use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::language::{Declarator, Site};
use crate::lexer::Kind;
use crate::names::Name;
use crate::qualifier::{Qualifiers, Words};
use crate::tree::{Facts, Function, FunctionId, StmtId, Storage, VarId, Variable};
use crate::ty::{Contents, Ty};

impl Parser<'_> {
    pub(super) fn function_declaration(&mut self, mut qualifiers: Qualifiers, result: Ty) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        self.settle_precision(&mut qualifiers, result);
        let mut header = Declarator { qualifiers, ty: result, name, span, initializer: None };
        self.language.check(self, Site::Result, &mut header);
        let is_instruction = header.qualifiers.has(Words::SPIRV_INSTRUCTION);
        let forbidden =
            Contents::UNSIZED | if is_instruction { Contents::empty() } else { Contents::OPAQUE | Contents::ATOMIC };
        if self.tree.types.contains(result, forbidden) {
            error!(self, span, "a function cannot return `{}`", self.spell(result));
            header.ty = Ty::Error;
        } else if matches!(result, Ty::Array(_))
            || self.tree.types.contains(result, Contents::ARRAY) && !self.has(Feature::StructValues)
        {
            self.require(Feature::ArrayResults, span, "a function that returns an array");
        }
        let params = self.parameters()?;
        self.attributes()?;
        if self.has(Feature::Intrinsics) {
            self.check_intrinsic_header(&header, &params);
        }
        let first = self.tree.variables.len() as u32;
        self.tree.variables.extend(params);
        let function = Function {
            name,
            result: header.ty,
            qualifiers: header.qualifiers,
            span,
            params: first..self.tree.variables.len() as u32,
            body: None,
            calls: 0..0,
            previous: self.scopes.function(name),
        };
        let is_definition = self.is_at(Kind::OpenBrace) && self.function.is_none();
        let id = self.declare_function(function, is_definition);
        if is_definition { self.scoped(|p| p.function_body(id)) } else { self.expect(Kind::Semicolon) }
    }

    fn parameters(&mut self) -> Parsed<Vec<Variable>> {
        self.expect(Kind::OpenParen)?;
        self.eat_lone_void();
        let mut params = Vec::new();
        while !self.eat(Kind::CloseParen) {
            if !params.is_empty() && !self.eat(Kind::Comma) {
                return Err(self.unexpected("`,` or `)`"));
            }
            let mut qualifiers = self.qualifiers()?;
            let ty = self.type_specifier()?;
            let mut declarator = if self.is_at(Kind::Word) || ty == Ty::Void {
                self.declarator(&qualifiers, ty)?
            } else {
                self.settle_precision(&mut qualifiers, ty);
                Declarator { ty, name: Name::NONE, span: self.since(qualifiers.span), qualifiers, initializer: None }
            };
            self.language.check(self, Site::Parameter, &mut declarator);
            let Declarator { mut qualifiers, mut ty, name, span, .. } = declarator;
            if self.tree.types.contains(ty, Contents::UNSIZED) {
                error!(self, span, "an array parameter needs a length");
                ty = Ty::Error;
            } else if !qualifiers.has(Words::OUT) {
                qualifiers.words |= Words::IN;
            } else if qualifiers.has(Words::CONST) || self.tree.types.contains(ty, Contents::OPAQUE) {
                error!(self, span, "a constant or opaque parameter cannot be an output");
            }
            params.push(Variable::new(name, ty, Storage::Parameter, qualifiers, span));
        }
        Ok(params)
    }

    /// The overloads from `newest` back.
    pub fn overloads(&self, newest: Option<FunctionId>) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(newest, |&id| self.tree[id].previous)
    }

    fn declare_function(&mut self, function: Function, is_definition: bool) -> FunctionId {
        let (name, span) = (function.name, function.span);
        let has_same_params = |&old: &FunctionId| {
            let type_of = |id: VarId| self.tree[id].ty;
            self.tree[old].params().map(type_of).eq(function.params().map(type_of))
        };
        let declared = self.overloads(function.previous).find(has_same_params);
        let earlier = (0..self.first_function as u32).map(FunctionId).filter(|&old| self.tree[old].name == name);
        let linked = declared.is_none().then(|| earlier.into_iter().find(has_same_params)).flatten();
        let id = match declared.or(linked) {
            Some(old) => {
                if linked.is_some() {
                    self.tree[old].previous = function.previous;
                }
                self.redeclare_function(old, function, is_definition);
                old
            }
            None => {
                let id = self.tree.add_function(function);
                self.language.check_function(self, id);
                id
            }
        };
        let newest = self.scopes.function(name).filter(|_| declared.is_some()).unwrap_or(id);
        match self.scopes.get_here(name) {
            Binding::Function(_) => self.scopes.bind(name, Binding::Function(newest)),
            variable @ Binding::Variable(_) if self.follows(Rules::SEPARATE_FUNCTION_NAMES) => {
                self.scopes.bind(name, Binding::Function(newest));
                self.scopes.bind(name, variable);
            }
            _ => self.declare(name, Binding::Function(newest), span),
        }
        id
    }

    fn redeclare_function(&mut self, id: FunctionId, new: Function, is_definition: bool) {
        let (old, name) = (&self.tree[id], &self.names[new.name]);
        let direction = |param: VarId| {
            self.tree[param].qualifiers.words & (Words::INOUT | Words::SPIRV_BY_REFERENCE | Words::SPIRV_LITERAL)
        };
        if old.result != new.result && old.result != Ty::Error && new.result != Ty::Error {
            error!(self, new.span, "`{name}` was declared to return `{}`", self.spell(old.result));
        } else if !old.params().map(direction).eq(new.params().map(direction)) {
            error!(self, new.span, "the parameters of `{name}` were declared with other qualifiers");
        } else if old.qualifiers.has(Words::SPIRV_INSTRUCTION) != new.qualifiers.has(Words::SPIRV_INSTRUCTION) {
            error!(self, new.span, "`{name}` cannot be both an instruction and a function");
        } else if is_definition && old.body.is_some() {
            error!(self, new.span, "`{name}` is already defined with these parameters");
        }
        if is_definition {
            self.tree[id] = Function { previous: self.tree[id].previous, ..new };
        }
    }

    fn function_body(&mut self, id: FunctionId) -> Parsed<()> {
        for param in self.tree[id].params() {
            self.declare(self.tree[param].name, Binding::Variable(param), self.tree[param].span);
        }
        let (errors, first_call) = (self.report.errors, self.tree.calls.len());
        self.has_returned = false;
        self.function = Some(id);
        let body = if self.follows(Rules::BODY_SCOPES) { self.scoped(Self::braces) } else { self.braces() };
        self.function = None;
        let body = body?;
        (self.tree[id].body, self.tree[id].calls) = (Some(body), first_call..self.tree.calls.len());
        if self.report.errors == errors {
            self.check_body(id, body);
        }
        Ok(())
    }

    fn check_body(&mut self, id: FunctionId, body: StmtId) {
        let Function { name, result, span, .. } = self.tree[id];
        let has_result = !matches!(result, Ty::Void | Ty::Error);
        if self.follows(Rules::CHECKED_FUNCTIONS) {
            if has_result && self.can_finish(body) {
                error!(self, span, "`{}` can reach its end without returning a value", &self.names[name]);
            }
            for param in self.tree[id].params() {
                let param = &self.tree[param];
                if !param.qualifiers.has(Words::IN) && !param.facts.contains(Facts::WRITTEN) {
                    let (span, message) =
                        (param.span, format!("the output `{}` is never set", &self.names[param.name]));
                    self.pedantic(span, message);
                }
            }
        } else if has_result && !self.has_returned {
            self.pedantic(span, format!("`{}` never returns a value", &self.names[name]));
        }
    }
}
