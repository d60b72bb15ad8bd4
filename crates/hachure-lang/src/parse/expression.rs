//! The syntax of expressions.

use super::{Binding, Parsed, Parser, Stop};
use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::language::{Keyword, Meaning};
use crate::lexer::{Kind, Token};
use crate::qualifier::Words;
use crate::source::is_garbled;
use crate::tree::{ExprId, Operator, Traits};
use crate::ty::Ty;
use smallvec::SmallVec;

pub type Arguments = SmallVec<[ExprId; 6]>;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let mut left = self.assignment()?;
        while self.eat(Kind::Comma) {
            let right = self.assignment()?;
            left = self.sequence(left, right);
        }
        Ok(left)
    }

    /// An expression without a comma at its top.
    pub(super) fn assignment(&mut self) -> Parsed<ExprId> {
        self.nested(|p| {
            let left = p.operators(1)?;
            match p.token().kind {
                Kind::Question | Kind::Assign | Kind::Update(_) => p.assignment_tail(left),
                _ => Ok(left),
            }
        })
    }

    fn assignment_tail(&mut self, left: ExprId) -> Parsed<ExprId> {
        let kind = self.advance().kind;
        let if_true = if kind == Kind::Question { Some(self.expression()?) } else { None };
        if if_true.is_some() {
            self.expect(Kind::Colon)?;
        }
        let right = self.assignment()?;
        Ok(match (if_true, kind) {
            (Some(if_true), _) => self.conditional(left, if_true, right),
            (None, Kind::Update(operator)) => self.update(operator, left, right),
            (None, _) => self.assign(left, right),
        })
    }

    /// A chain of the binary operators that bind at least this tightly.
    pub(super) fn operators(&mut self, least: u8) -> Parsed<ExprId> {
        let mut left = self.unary()?;
        while let Kind::Operator(operator) = self.token().kind
            && operator.precedence() >= least
        {
            self.advance();
            let right = self.nested(|p| p.operators(operator.precedence() + 1))?;
            left = self.binary(operator, left, right);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<ExprId> {
        let token = self.token();
        match token.kind {
            Kind::Operator(Operator::Add | Operator::Subtract) | Kind::Bang | Kind::Tilde | Kind::Step(_) => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                Ok(self.prefix(token.kind, operand, self.since(token.span)))
            }
            _ => {
                let base = self.primary()?;
                self.postfix(base)
            }
        }
    }

    fn postfix(&mut self, mut base: ExprId) -> Parsed<ExprId> {
        loop {
            let (token, start) = (self.token(), self.tree[base].span);
            base = match token.kind {
                Kind::OpenBracket => {
                    self.advance();
                    let index = self.expression()?;
                    self.expect(Kind::CloseBracket)?;
                    self.index(base, index, self.since(start))
                }
                Kind::Dot => self.selection(base)?,
                Kind::Step(operator) => {
                    self.advance();
                    self.step(operator, base, true, self.since(start))
                }
                Kind::OpenParen => match self.chooser_of(self.tree.root(base)) {
                    Some(chooser) => self.subroutine_call(chooser, base)?,
                    None => return Ok(base),
                },
                // A swizzle that starts with a constant, as in `v.0x`, looks like a number.
                Kind::Number if self.follows(Rules::RICH_SWIZZLES) && self.names[token.name].starts_with('.') => {
                    self.advance();
                    self.field(base, token.name, token.span)
                }
                _ => return Ok(base),
            };
        }
    }

    fn selection(&mut self, base: ExprId) -> Parsed<ExprId> {
        self.advance();
        if !self.is_at(Kind::Word) {
            return Err(self.unexpected("a member or a swizzle"));
        }
        let Token { name, span, .. } = self.advance();
        if !self.is_at(Kind::OpenParen) {
            return Ok(self.field(base, name, span));
        }
        let args = self.arguments()?;
        Ok(self.method(base, name, &args, self.since(self.tree[base].span)))
    }

    fn primary(&mut self) -> Parsed<ExprId> {
        let token = self.token();
        match token.kind {
            Kind::Word => self.word(token),
            Kind::Number => {
                self.advance();
                Ok(self.number(token))
            }
            Kind::OpenParen => {
                self.advance();
                let inner = self.expression()?;
                self.expect(Kind::CloseParen)?;
                self.tree[inner].span = self.since(token.span);
                Ok(inner)
            }
            Kind::Text if self.has(Feature::DebugPrint) && !is_garbled(&self.names[token.name]) => {
                self.advance();
                let text = self.module.strings.add(&super::literal::text(&self.names[token.name]));
                Ok(self.constant(text.into(), Ty::Void, token.span))
            }
            _ => Err(self.unexpected("an expression")),
        }
    }

    fn word(&mut self, token: Token) -> Parsed<ExprId> {
        let is_call = self.ahead(1).kind == Kind::OpenParen;
        match self.meaning(token) {
            Meaning::Keyword(keyword @ (Keyword::True | Keyword::False)) => {
                self.advance();
                let value = self.module.consts.bool(keyword == Keyword::True);
                Ok(self.constant(value, Ty::BOOL, token.span))
            }
            // `texture2D` is a type to Vulkan, and a function to old shaders.
            Meaning::Type(Ty::Texture(_)) if is_call && self.is_builtin_function(token.name) => self.named_call(),
            Meaning::Type(_) => self.constructor(),
            Meaning::Qualifier(Words::NONUNIFORM) if is_call => self.non_uniform(),
            Meaning::Keyword(_) | Meaning::Qualifier(_) if self.words[token.name.index()].is_reserved => {
                Err(self.unexpected("an expression"))
            }
            _ if matches!(self.scopes.get(token.name), Binding::Type(_)) => self.constructor(),
            _ if is_call && !self.names_subroutine(token) => self.named_call(),
            _ => {
                self.advance();
                Ok(self.named(token.name, token.span))
            }
        }
    }

    fn names_subroutine(&self, token: Token) -> bool {
        matches!(self.scopes.get(token.name), Binding::Variable(id) if self.chooser_of(Some(id)).is_some())
    }

    fn named_call(&mut self) -> Parsed<ExprId> {
        let token = self.advance();
        let args = self.arguments()?;
        Ok(self.call(token.name, &args, token.span, self.since(token.span)))
    }

    fn constructor(&mut self) -> Parsed<ExprId> {
        let start = self.token().span;
        let ty = self.type_specifier()?;
        if !self.is_at(Kind::OpenParen) {
            error!(self, self.since(start), "`{}` is a type, so a constructor's `(` must follow", self.spell(ty));
            return Err(Stop);
        }
        let args = self.arguments()?;
        let span = self.since(start);
        if let Ty::Array(_) = ty {
            self.require(Feature::ArrayValues, span, "an array constructor");
        }
        Ok(self.construct(ty, &args, span))
    }

    fn non_uniform(&mut self) -> Parsed<ExprId> {
        self.take_word();
        self.advance();
        let inner = self.assignment()?;
        self.expect(Kind::CloseParen)?;
        self.tree[inner].traits |= Traits::NON_UNIFORM;
        Ok(inner)
    }

    pub(super) fn arguments(&mut self) -> Parsed<Arguments> {
        self.expect(Kind::OpenParen)?;
        let mut args = Arguments::new();
        self.eat_lone_void();
        while !self.eat(Kind::CloseParen) {
            if !args.is_empty() && !self.eat(Kind::Comma) {
                return Err(self.unexpected("`,` or `)`"));
            }
            args.push(self.nested(Self::assignment)?);
        }
        Ok(args)
    }

    /// Skips the `void` of `(void)`.
    pub(super) fn eat_lone_void(&mut self) {
        if self.meaning(self.token()) == Meaning::Type(Ty::Void) && self.ahead(1).kind == Kind::CloseParen {
            self.advance();
        }
    }

    /// What follows the `=` of a declaration. It has the type `ty`, with any open lengths filled in.
    pub(super) fn initializer(&mut self, ty: Ty) -> Parsed<ExprId> {
        let start = self.token().span;
        if !self.eat(Kind::OpenBrace) {
            let value = self.assignment()?;
            return Ok(self.coerce(value, self.sized_like(ty, self.tree[value].ty)));
        }
        if self.has(Feature::NullInitializers) && self.eat(Kind::CloseBrace) {
            return Ok(self.zero_of(ty, self.since(start)));
        }
        self.require(Feature::InitializerLists, start, "an initializer list");
        let mut parts = Arguments::new();
        while parts.is_empty() || self.eat(Kind::Comma) && !self.is_at(Kind::CloseBrace) {
            let part = self.part_type(ty, parts.len());
            if part.is_none() && ty != Ty::Error {
                error!(self, self.token().span, "a `{}` has no part for this value", self.spell(ty));
            }
            parts.push(self.nested(|p| p.initializer(part.unwrap_or(Ty::Error)))?);
        }
        self.expect(Kind::CloseBrace)?;
        Ok(self.construct_from_list(ty, &parts, self.since(start)))
    }
}
