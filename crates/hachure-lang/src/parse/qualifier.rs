//! The syntax of qualifiers.

use super::{Parsed, Parser, Stop};
use crate::diagnostic::{closest, error};
use crate::feature::{Feature, Rules};
use crate::language::Meaning;
use crate::lexer::Kind;
use crate::qualifier::{Key, Layout, Precision, Qualifiers, Words, layout_names, layout_spelling, layout_word};
use crate::ty::{Grade, Ty, Usage};
use hachure_ir::Scalar;

/// The place of a qualifier in the order that older versions demand.
fn rank(words: Words) -> usize {
    let order =
        [Words::PRECISE, Words::INVARIANT, Words::INTERPOLATION, Words::AUXILIARY | Words::CONST, Words::STORAGE];
    order.iter().position(|group| group.intersects(words)).unwrap_or(order.len())
}

impl Parser<'_> {
    /// The qualifier that comes next.
    #[inline]
    pub(super) fn next_qualifier(&self) -> Option<Words> {
        let Meaning::Qualifier(words) = self.meaning(self.token()) else { return None };
        let follower = if words.intersects(Words::LAYOUT | Words::INTRINSICS) { Kind::OpenParen } else { Kind::Word };
        let is_reserved = self.words[self.token().name.index()].is_reserved && words != Words::NONUNIFORM;
        (is_reserved || self.ahead(1).kind == follower).then_some(words)
    }

    pub(super) fn qualifiers(&mut self) -> Parsed<Qualifiers> {
        let mut all = Qualifiers { span: self.token().span, ..Qualifiers::default() };
        let mut last_rank = 0;
        while let Some(mut words) = self.next_qualifier() {
            let span = self.take_word().span;
            let is_intrinsic = words.intersects(Words::INTRINSICS);
            if is_intrinsic {
                words = self.nested(|p| p.intrinsic_qualifier(words, &mut all.layout, span))?;
            }
            let groups =
                [Words::PRECISION, Words::INTERPOLATION, Words::AUXILIARY, Words::COHERENCE, words - Words::LAYOUT];
            if let Some(&group) = groups.iter().find(|&&group| group.intersects(words) && all.has(group)) {
                error!(self, span, "`{}` cannot follow `{}`", words.spelling(), (all.words & group).spelling());
            }
            if words == Words::LAYOUT && !is_intrinsic {
                self.layout(&mut all.layout)?;
            } else if !is_intrinsic && !words.intersects(Words::MEMORY | Words::NONUNIFORM) {
                if rank(words) < last_rank {
                    self.require(Feature::AnyQualifierOrder, span, "this order of qualifiers");
                }
                last_rank = rank(words);
            }
            all.words |= words;
            all.span = self.since(all.span);
        }
        self.tree.has_precise |= all.has(Words::PRECISE);
        if all.has(Words::PRECISION) {
            all.precision = if all.has(Words::HIGHP) { Precision::High } else { Precision::Relaxed };
        }
        Ok(all)
    }

    fn layout(&mut self, layout: &mut Layout) -> Parsed<()> {
        self.expect(Kind::OpenParen)?;
        loop {
            if !self.is_at(Kind::Word) {
                return Err(self.unexpected("a layout qualifier"));
            }
            let token = self.advance();
            let text = &self.names[token.name];
            let Some((key, fixed, needs)) = layout_word(text).or_else(|| layout_word(&text.to_ascii_lowercase()))
            else {
                let help = closest(text, layout_names()).map(|found| format!("did you mean `{found}`?"));
                error!(self, token.span, "unknown layout qualifier `{text}`").help = help;
                return Err(Stop);
            };
            if !self.has(needs) {
                self.lacks(needs, token.span, &format!("`{text}`"));
            }
            let value = match fixed {
                Some(value) => Some(value),
                None => {
                    self.expect(Kind::Assign)?;
                    let value = self.assignment()?;
                    self.natural(value, "the value of a layout qualifier")
                }
            };
            value.inspect(|&value| layout.set(key, value));
            if !self.eat(Kind::Comma) {
                return self.expect(Kind::CloseParen);
            }
        }
    }

    /// Reports the qualifiers that `site` does not take.
    pub fn allow(&mut self, qualifiers: &Qualifiers, words: Words, keys: &[Key], site: &str) {
        let extra = qualifiers.words - words - Words::LAYOUT;
        if !extra.is_empty() {
            error!(self, qualifiers.span, "`{}` cannot be used on {site}", extra.spelling());
        } else if let Some((key, value)) =
            qualifiers.layout.iter().find(|(key, _)| !keys.contains(key) && !key.is_intrinsic())
        {
            error!(self, qualifiers.span, "`layout({})` cannot be used on {site}", layout_spelling(key, value));
        }
    }

    /// The type whose default precision `ty` takes, if it has a precision at all.
    pub fn precision_class(&self, ty: Ty) -> Option<Ty> {
        match self.tree.types.innermost(ty) {
            Ty::Numeric(id, Grade::Full) if id.bits() == 32 => {
                Some(if id.scalar() == Some(Scalar::F32) { Ty::FLOAT } else { Ty::INT })
            }
            ty @ (Ty::Texture(_) | Ty::Sampler | Ty::AtomicCounter) => Some(ty),
            _ => None,
        }
    }

    /// Gives a declaration the precision that it asks for, or else the default one.
    pub fn settle_precision(&mut self, qualifiers: &mut Qualifiers, ty: Ty) {
        let class = self.precision_class(ty);
        if class.is_none() && qualifiers.has(Words::PRECISION) && ty != Ty::Error {
            let message = format!("the type `{}` takes no precision qualifier", self.spell(ty));
            self.pedantic(qualifiers.span, message);
        }
        let Some(class) = class.filter(|_| self.follows(Rules::DECLARED_PRECISION)) else {
            qualifiers.precision = Precision::None;
            return;
        };
        if qualifiers.precision == Precision::None {
            let lacks_one = self.follows(Rules::TEXTURE_PRECISION)
                && matches!(class, Ty::Texture(it) if it.usage != Usage::Separate && it.dim().glsl_suffix().is_some());
            let usual = if lacks_one { Precision::None } else { Precision::High };
            qualifiers.precision = self.scopes.default_precision(class).unwrap_or(usual);
        }
        if qualifiers.precision == Precision::None {
            let name = self.spell(class);
            let diagnostic = self.pedantic(qualifiers.span, format_args!("`{name}` has no default precision here"));
            diagnostic.help(format_args!("put `precision highp {name};` at the top of the shader"));
            qualifiers.precision = Precision::High;
            self.scopes.set_default_precision(class, Precision::High);
        }
    }

    /// `precision highp float;`
    pub(super) fn precision_statement(&mut self) -> Parsed<()> {
        self.take_word();
        let qualifiers = self.qualifiers()?;
        let ty = self.type_specifier()?;
        if qualifiers.precision == Precision::None || self.precision_class(ty) != Some(ty) {
            error!(self, self.since(qualifiers.span), "expected a precision, then `float`, `int` or an opaque type");
        }
        self.scopes.set_default_precision(ty, qualifiers.precision);
        self.expect(Kind::Semicolon)
    }
}
