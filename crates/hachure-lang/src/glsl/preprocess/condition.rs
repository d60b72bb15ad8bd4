//! The expressions of `#if` and `#line`.

use super::Preprocessor;
use super::expand::Tokens;
use crate::Span;
use crate::diagnostic::error;
use crate::lexer::{Kind, Token};
use crate::names::Names;
use crate::parse::{MAX_NESTING, literal};
use crate::tree::Operator;

struct Evaluator<'a> {
    tokens: &'a [Token],
    names: &'a Names,
    directive: Span,
    /// The first name that counted as 0.
    undefined: Option<Token>,
    /// Whether numbers have 32 bits, as in glslang, and not 64.
    is_narrow: bool,
}

type Evaluated = Result<i64, (Span, String)>;

impl Preprocessor<'_> {
    fn evaluator<'a>(&'a self, tokens: &'a [Token], directive: Span) -> Evaluator<'a> {
        Evaluator { tokens, names: self.names, directive, undefined: None, is_narrow: self.options.glslang().is_some() }
    }

    /// Reads the rest of the line as a condition.
    pub(super) fn evaluate_line(&mut self, directive: Span) -> bool {
        let mut line = Tokens::new();
        while let Some(token) = self.lex_in_line() {
            line.push(token);
        }
        let tokens = self.read_all(&line, Self::next_operand);
        let mut evaluator = self.evaluator(&tokens, directive);
        let value = evaluator
            .chain(1, true, 0)
            .and_then(|value| if evaluator.tokens.is_empty() { Ok(value) } else { evaluator.fail() });
        if let Some(token) = evaluator.undefined.filter(|_| self.header.version.is_es()) {
            let name = self.names[token.name].to_owned();
            self.pedantic(token.span, format_args!("`{name}` is not defined, and GLSL ES does not take that as 0"));
        }
        value.map_err(|(span, message)| _ = error!(self, span, "{message}")).is_ok_and(|value| value != 0)
    }

    /// The values of some expressions that follow one another, if each is a number that a line can have.
    pub(super) fn evaluate_numbers(&self, tokens: &[Token], directive: Span) -> Option<Vec<u32>> {
        let mut evaluator = self.evaluator(tokens, directive);
        let mut numbers = Vec::new();
        while !evaluator.tokens.is_empty() {
            numbers.push(evaluator.chain(1, true, 0).ok()?.try_into().ok()?);
        }
        evaluator.undefined.is_none().then_some(numbers)
    }

    /// The next expanded token, where `defined` and its operand make a number.
    fn next_operand(&mut self) -> Token {
        let token = self.next_expanded(0);
        if &self.names[token.name] != "defined" {
            return token;
        }
        let first = self.next_raw();
        let has_parens = first.kind == Kind::OpenParen;
        let name = if has_parens { self.next_raw() } else { first };
        if name.kind != Kind::Word || has_parens && self.next_raw().kind != Kind::CloseParen {
            error!(self, token.span, "the name of a macro must follow `defined`");
        }
        let value = self.is_defined(name).into();
        self.number(value, token)
    }
}

impl Evaluator<'_> {
    fn wrap(&self, value: i64) -> i64 {
        if self.is_narrow { i64::from(value as i32) } else { value }
    }

    fn fail(&self) -> Evaluated {
        Err(match self.tokens.first() {
            Some(token) => (token.span, format!("`{}` cannot stand here in a condition", token.text(self.names))),
            None => (self.directive, "the condition ends too soon".to_owned()),
        })
    }

    /// The operators that bind at least this tightly. What is not `is_live` cannot fail by its value.
    fn chain(&mut self, least: u8, is_live: bool, depth: u32) -> Evaluated {
        use Operator::*;
        let mut left = self.operand(is_live, depth)?;
        while let [Token { kind: Kind::Operator(operator), span, .. }, rest @ ..] = self.tokens
            && operator.precedence() >= least
        {
            self.tokens = rest;
            let is_decided = *operator == And && left == 0 || *operator == Or && left != 0;
            let right = self.chain(operator.precedence() + 1, is_live && !is_decided, depth + 1)?;
            left = match operator {
                Divide | Remainder if right == 0 && is_live => return Err((*span, "division by zero".to_owned())),
                Divide => left.checked_div(right).unwrap_or(0),
                Remainder => left.checked_rem(right).unwrap_or(0),
                Add => left.wrapping_add(right),
                Subtract => left.wrapping_sub(right),
                Multiply => left.wrapping_mul(right),
                ShiftLeft => left.wrapping_shl(right as u32),
                ShiftRight => left.wrapping_shr(right as u32),
                BitAnd => left & right,
                BitOr => left | right,
                BitXor => left ^ right,
                Less => (left < right).into(),
                Greater => (left > right).into(),
                LessEqual => (left <= right).into(),
                GreaterEqual => (left >= right).into(),
                Equal => (left == right).into(),
                NotEqual => (left != right).into(),
                And => (left != 0 && right != 0).into(),
                Or => (left != 0 || right != 0).into(),
                Xor | Sequence => ((left != 0) != (right != 0)).into(),
            };
            left = self.wrap(left);
        }
        Ok(left)
    }

    fn operand(&mut self, is_live: bool, depth: u32) -> Evaluated {
        let before = self.tokens;
        let Some(&token) = self.tokens.split_off_first() else { return self.fail() };
        match token.kind {
            _ if depth > MAX_NESTING => {
                Err((token.span, format!("the condition nests more than {MAX_NESTING} levels deep")))
            }
            Kind::Number => match literal::integer(&self.names[token.name]) {
                Ok((value, _)) if self.is_narrow && value >> 32 != 0 => {
                    Err((token.span, format!("`{}` is too large for a condition", &self.names[token.name])))
                }
                Ok((value, "" | "u" | "U" | "l" | "L" | "ul" | "UL")) => Ok(self.wrap(value as i64)),
                _ => Err((
                    token.span,
                    format!("a condition takes only integers, and `{}` is none", &self.names[token.name]),
                )),
            },
            Kind::Word => {
                self.undefined = self.undefined.or(Some(token).filter(|_| is_live));
                Ok(0)
            }
            Kind::Operator(Operator::Add) => self.operand(is_live, depth + 1),
            Kind::Operator(Operator::Subtract) => {
                self.operand(is_live, depth + 1).map(|value| self.wrap(value.wrapping_neg()))
            }
            Kind::Tilde => self.operand(is_live, depth + 1).map(|value| !value),
            Kind::Bang => self.operand(is_live, depth + 1).map(|value| (value == 0).into()),
            Kind::OpenParen => {
                let value = self.chain(1, is_live, depth + 1)?;
                let [Token { kind: Kind::CloseParen, .. }, rest @ ..] = self.tokens else { return self.fail() };
                self.tokens = rest;
                Ok(value)
            }
            _ => {
                self.tokens = before;
                self.fail()
            }
        }
    }
}
