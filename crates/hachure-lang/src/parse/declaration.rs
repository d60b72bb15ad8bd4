//! The syntax of types, variables and interface blocks.

use super::{Binding, Parsed, Parser, Stop};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Rules};
use crate::language::{Block, Declarator, Keyword, Meaning, Site};
use crate::lexer::{Kind, Token};
use crate::names::Name;
use crate::qualifier::{Key, Qualifiers};
use crate::tree::{Operator, Stmt};
use crate::ty::{Contents, Length, Member, Ty};
use rustc_hash::FxHashSet;

pub type Lengths = Vec<Length>;

/// How deeply arrays and structs may nest, and how many scalars they may hold.
const MAX_TYPE_DEPTH: u8 = 32;
const MAX_SCALARS: u32 = 1 << 28;

impl Parser<'_> {
    fn names_type(&self, token: Token) -> bool {
        matches!(self.meaning(token), Meaning::Type(_)) || matches!(self.scopes.get(token.name), Binding::Type(_))
    }

    /// Whether a declaration comes next, and not an expression.
    pub(super) fn is_at_declaration(&self) -> bool {
        let token = self.token();
        if token.kind != Kind::Word {
            return false;
        }
        if !self.names_type(token) {
            return match self.meaning(token) {
                Meaning::Keyword(keyword) => {
                    matches!(keyword, Keyword::Struct | Keyword::Precision | Keyword::SpirvType)
                }
                Meaning::Qualifier(_) => self.next_qualifier().is_some(),
                _ => self.ahead(1).kind == Kind::Word && !self.scopes.get(token.name).is_declared(),
            };
        }
        let (mut count, mut brackets) = (1, 0);
        loop {
            match self.ahead(count).kind {
                Kind::Operator(Operator::Less) if count == 1 => brackets += 1,
                Kind::Operator(Operator::Greater) if brackets == 1 && self.ahead(1).kind != Kind::OpenBracket => {
                    brackets = 0
                }
                Kind::OpenBracket => brackets += 1,
                Kind::OpenParen if brackets > 0 => brackets += 1,
                Kind::CloseBracket | Kind::CloseParen if brackets > 0 => brackets -= 1,
                Kind::End | Kind::Semicolon => return true,
                kind if brackets == 0 => return kind != Kind::OpenParen,
                _ => {}
            }
            count += 1;
        }
    }

    pub(super) fn type_specifier(&mut self) -> Parsed<Ty> {
        let token = self.token();
        let base = match (self.meaning(token), self.scopes.get(token.name)) {
            (Meaning::Type(ty), _) | (Meaning::None, Binding::Type(ty)) => {
                if self.meaning(token) == Meaning::None {
                    self.advance()
                } else {
                    self.take_word()
                };
                ty
            }
            (Meaning::Keyword(Keyword::Struct), _) => self.nested(Self::struct_specifier)?,
            (Meaning::Keyword(Keyword::SpirvType), _) => self.nested(Self::intrinsic_type)?,
            (Meaning::None, _) if token.kind == Kind::Word => {
                self.advance();
                self.unknown("type", token.name, token.span);
                Ty::Error
            }
            _ => return Err(self.unexpected("a type")),
        };
        let base = if base.is_template() { self.nested(|p| p.type_arguments(base))? } else { base };
        self.with_lengths(base, token.span)
    }

    /// Whether a type comes next, and not an expression that may start with a constructor.
    pub(super) fn is_at_type(&self) -> bool {
        self.meaning(self.token()) == Meaning::Keyword(Keyword::SpirvType)
            || self.names_type(self.token()) && self.ahead(1).kind != Kind::OpenParen
    }

    /// `<float, 16, 8>` or `<2, true>`
    fn type_arguments(&mut self, template: Ty) -> Parsed<Ty> {
        let start = self.token().span;
        self.expect(Kind::Operator(Operator::Less))?;
        let (component, mut args) = (self.is_at_type().then(|| self.type_specifier()).transpose()?, Vec::new());
        while component.is_none() && args.is_empty() || self.eat(Kind::Comma) {
            args.push(self.operators(Operator::Greater.precedence() + 1)?);
        }
        self.expect(Kind::Operator(Operator::Greater))?;
        Ok(self.language.instantiate(self, template, component, &args, self.since(start)))
    }

    fn lengths(&mut self) -> Parsed<Lengths> {
        let mut lengths = Lengths::new();
        while self.eat(Kind::OpenBracket) {
            if self.eat(Kind::CloseBracket) {
                lengths.push(Length::Open(0));
                continue;
            }
            let length = self.assignment()?;
            lengths.push(self.array_length(length));
            self.expect(Kind::CloseBracket)?;
        }
        Ok(lengths)
    }

    /// The type with any array lengths that come next.
    #[inline]
    pub(super) fn with_lengths(&mut self, ty: Ty, span: Span) -> Parsed<Ty> {
        if !self.is_at(Kind::OpenBracket) {
            return Ok(ty);
        }
        let lengths = self.lengths()?;
        Ok(self.array_of(ty, &lengths, self.since(span)))
    }

    /// The array with these lengths, outermost first.
    pub fn array_of(&mut self, mut ty: Ty, lengths: &[Length], span: Span) -> Ty {
        for &length in lengths.iter().rev() {
            if ty == Ty::Void {
                error!(self, span, "there are no arrays of `void`");
                return Ty::Error;
            }
            if let Ty::Array(_) = ty {
                self.require(Feature::ArraysOfArrays, span, "an array of arrays");
            }
            ty = self.tree.types.array(ty, length);
            ty = self.within_limits(ty, span);
        }
        ty
    }

    fn within_limits(&mut self, ty: Ty, span: Span) -> Ty {
        let summary = self.tree.types.summary(ty);
        if summary.depth > MAX_TYPE_DEPTH {
            error!(self, span, "this type nests more than {MAX_TYPE_DEPTH} levels deep");
        } else if summary.scalars > MAX_SCALARS {
            error!(self, span, "this type holds more than {MAX_SCALARS} scalars");
        } else {
            return ty;
        }
        Ty::Error
    }

    fn struct_specifier(&mut self) -> Parsed<Ty> {
        let start = self.advance().span;
        let (name, span) = if self.is_at(Kind::OpenBrace) { (Name::NONE, start) } else { self.identifier()? };
        let members = self.members(Some(Site::Member))?;
        let is_broken = members.iter().any(|member| member.ty == Ty::Error);
        let ty = match self.struct_of_earlier_source(name, &members) {
            _ if is_broken => Ty::Error,
            Some(ty) => ty,
            None => self.tree.types.add_struct(name, members, false),
        };
        let ty = self.within_limits(ty, span);
        self.declare(name, Binding::Type(ty), span);
        Ok(ty)
    }

    /// The same struct, where another source of this stage has declared it.
    fn struct_of_earlier_source(&self, name: Name, members: &[Member]) -> Option<Ty> {
        let earlier = &self.tree.types.structs[..self.first_struct];
        let key = |member: &Member| (member.name, member.ty);
        let same = earlier.iter().position(|each| {
            each.name == name && !each.is_block && each.members.iter().map(key).eq(members.iter().map(key))
        });
        same.map(|index| Ty::Struct(index as u32))
    }

    /// The braces of a struct, or with no site those of a block.
    fn members(&mut self, site: Option<Site>) -> Parsed<Vec<Member>> {
        let start = self.token().span;
        self.expect(Kind::OpenBrace)?;
        let (mut members, mut seen) = (Vec::new(), FxHashSet::default());
        while !self.eat(Kind::CloseBrace) {
            let qualifiers = self.qualifiers()?;
            if self.meaning(self.token()) == Meaning::Keyword(Keyword::Struct) {
                self.require(Feature::NestedStructs, self.token().span, "a struct definition inside another");
            }
            let base = self.type_specifier()?;
            loop {
                let mut declarator = self.declarator(&qualifiers, base)?;
                site.inspect(|&site| self.language.check(self, site, &mut declarator));
                let Declarator { qualifiers, ty, name, span, .. } = declarator;
                if !seen.insert(name) {
                    error!(self, span, "there is already a member `{}`", &self.names[name]);
                }
                members.push(Member { name, ty, qualifiers, span, built_in: None, is_used: false });
                if !self.eat(Kind::Comma) {
                    break;
                }
            }
            self.expect(Kind::Semicolon)?;
        }
        if members.is_empty() {
            error!(self, start, "a struct or block needs at least one member");
        }
        Ok(members)
    }

    /// A name and its array lengths.
    pub(super) fn declarator(&mut self, qualifiers: &Qualifiers, base: Ty) -> Parsed<Declarator> {
        let (name, span) = self.identifier()?;
        // Each name learns its own length.
        let base = match self.tree.types.as_array(base) {
            Some(array) if array.length == Length::Open(0) => self.tree.types.array(array.element, array.length),
            _ => base,
        };
        let mut ty = self.with_lengths(base, span)?;
        if ty == Ty::Void {
            error!(self, span, "`{}` cannot have the type `void`", &self.names[name]);
            ty = Ty::Error;
        }
        let mut qualifiers = qualifiers.clone();
        self.settle_precision(&mut qualifiers, ty);
        Ok(Declarator { qualifiers, ty, name, span, initializer: None })
    }

    /// A declarator with its initializer, if one follows.
    pub(super) fn initialized_declarator(&mut self, qualifiers: &Qualifiers, base: Ty) -> Parsed<Declarator> {
        let mut declarator = self.declarator(qualifiers, base)?;
        if self.eat(Kind::Assign) {
            self.check_copy(declarator.ty, declarator.span, "an initializer for an array");
            // The name is declared even if its initializer is broken, so that its uses are no errors.
            let value = self.initializer(declarator.ty);
            let value = value.inspect_err(|_| self.scopes.bind(declarator.name, Binding::Unknown))?;
            if self.tree.types.contains(declarator.ty, Contents::UNSIZED) {
                declarator.ty = self.tree[value].ty;
            }
            declarator.initializer = Some(value);
        }
        Ok(declarator)
    }

    /// The names of a declaration, up to its semicolon.
    fn declarators(&mut self, qualifiers: &Qualifiers, base: Ty, declare: fn(&mut Self, Declarator)) -> Parsed<()> {
        loop {
            let declarator = self.initialized_declarator(qualifiers, base)?;
            declare(self, declarator);
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon);
            }
        }
    }

    /// Reads a type, and then the `;` if no name follows.
    fn declared_type(&mut self, qualifiers: &Qualifiers) -> Parsed<Option<Ty>> {
        let is_definition = self.meaning(self.token()) == Meaning::Keyword(Keyword::Struct);
        let ty = self.type_specifier()?;
        let may_end = is_definition || !self.follows(Rules::BRACED_SCOPES);
        if may_end && self.eat(Kind::Semicolon) {
            self.language.declare_type(self, qualifiers.clone(), ty);
            return Ok(None);
        }
        // GLSL's grammar lets the first name be missing, as in `float, x;`.
        if !self.follows(Rules::BRACED_SCOPES) && self.is_at(Kind::Comma) && self.ahead(2).kind != Kind::OpenParen {
            self.advance();
        }
        Ok(Some(ty))
    }

    fn is_at_function(&self) -> bool {
        self.is_at(Kind::Word) && self.ahead(1).kind == Kind::OpenParen
    }

    /// Qualifiers that stand alone or before the names of variables. Says whether that is what came.
    fn requalification(&mut self, qualifiers: &Qualifiers) -> Parsed<bool> {
        let is_name = self.is_at(Kind::Word) && !self.names_type(self.token());
        if qualifiers.words.is_empty() {
            return Ok(false);
        } else if self.eat(Kind::Semicolon) {
            self.language.qualify(self, qualifiers, None);
            return Ok(true);
        } else if !is_name || !matches!(self.ahead(1).kind, Kind::Semicolon | Kind::Comma) {
            return Ok(false);
        }
        loop {
            let name = self.identifier()?;
            self.language.qualify(self, qualifiers, Some(name));
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::Semicolon).map(|()| true);
            }
        }
    }

    pub(super) fn global_declaration(&mut self) -> Parsed<()> {
        if self.eat(Kind::Semicolon) {
            return Ok(());
        } else if self.meaning(self.token()) == Meaning::Keyword(Keyword::Precision) {
            return self.precision_statement();
        }
        self.attributes()?;
        let qualifiers = self.qualifiers()?;
        let is_struct = self.meaning(self.token()) == Meaning::Keyword(Keyword::Struct);
        let is_announced = qualifiers.layout.has(Key::Reference) && self.ahead(1).kind == Kind::Semicolon;
        if self.is_at(Kind::Word) && (self.ahead(1).kind == Kind::OpenBrace && !is_struct || is_announced) {
            return self.block(qualifiers);
        } else if self.meaning(self.token()) == Meaning::Keyword(Keyword::Subroutine) {
            return self.subroutine_declaration(qualifiers);
        } else if self.requalification(&qualifiers)? {
            return Ok(());
        }
        match self.declared_type(&qualifiers)? {
            None => Ok(()),
            Some(ty) if self.is_at_function() => self.function_declaration(qualifiers, ty),
            Some(ty) => self.declarators(&qualifiers, ty, |p, declarator| p.language.declare_global(p, declarator)),
        }
    }

    /// Adds a statement for each variable to the open block.
    pub(super) fn local_declaration(&mut self) -> Parsed<()> {
        if self.meaning(self.token()) == Meaning::Keyword(Keyword::Precision) {
            return self.precision_statement();
        }
        let qualifiers = self.qualifiers()?;
        if self.requalification(&qualifiers)? {
            return Ok(());
        }
        match self.declared_type(&qualifiers)? {
            None => Ok(()),
            Some(ty) if self.is_at_function() && self.has(Feature::LocalPrototypes) => {
                self.function_declaration(qualifiers, ty)
            }
            Some(ty) => self.declarators(&qualifiers, ty, |p, declarator| {
                let (id, initializer) = (p.declare_local(declarator.clone()), declarator.initializer);
                let statement = p.tree.add_stmt(Stmt::Declare(id, initializer));
                p.pending.push(statement);
            }),
        }
    }

    fn block(&mut self, qualifiers: Qualifiers) -> Parsed<()> {
        let (name, span) = self.identifier()?;
        // The members of a buffer reference may refer to its own kind.
        if qualifiers.layout.has(Key::Reference) {
            let (qualifiers, members, lengths) = (qualifiers.clone(), Vec::new(), Lengths::new());
            self.language.declare_block(self, Block { qualifiers, name, span, members, instance: None, lengths });
            if self.eat(Kind::Semicolon) {
                return Ok(());
            }
        }
        let members = self.members(None)?;
        let instance = if self.is_at(Kind::Word) { Some(self.identifier()?) } else { None };
        let lengths = if instance.is_some() { self.lengths()? } else { Lengths::new() };
        if members.is_empty() {
            return Err(Stop);
        }
        self.language.declare_block(self, Block { qualifiers, name, span, members, instance, lengths });
        self.expect(Kind::Semicolon)
    }
}
