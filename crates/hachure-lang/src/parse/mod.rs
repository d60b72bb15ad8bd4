//! The shared parser. It reads tokens once, and checks each construct as it builds the [`Tree`].
//!
//! A mistake in meaning is reported and leaves an expression of type [`Ty::Error`]. A mistake in syntax unwinds with
//! [`Stop`] to the enclosing statement or declaration, where reading resumes.

mod declaration;
mod declare;
mod expression;
mod function;
mod intrinsic;
pub mod literal;
mod qualifier;
mod saved;
mod scope;
mod statement;
mod subroutine;

use crate::diagnostic::{Report, closest, error};
use crate::feature::{Feature, Features, Rules, Stages};
use crate::language::{Keyword, Language, Meaning, Word};
use crate::lexer::{Kind, Token};
use crate::lower::TypeCache;
use crate::names::{Name, Names};
use crate::source::{NOT_UTF_8, is_garbled};
use crate::tree::{FunctionId, StmtId, Tree};
use crate::ty::{Length, Ty};
use crate::{Diagnostic, Severity, Span};
pub use declaration::Lengths;
use hachure_ir::{Module, Value};
pub use saved::{LOOKAHEAD, Saved};
pub use scope::{Binding, Scopes};
use std::fmt::Display;
pub use subroutine::Subroutines;

/// A syntax error has been reported.
#[derive(Clone, Copy, Debug)]
pub struct Stop;

pub type Parsed<T> = Result<T, Stop>;

/// How deeply statements, expressions and initializers may nest, all together.
pub const MAX_NESTING: u32 = 160;

/// The memory that outlives one source.
#[derive(Debug, Default)]
pub struct Workspace {
    pub names: Names,
    pub tree: Tree,
    pub report: Report,
    pub types: TypeCache,
    scopes: Scopes,
    words: Vec<Word>,
    numbers: Vec<Option<(Value, Ty)>>,
    pending: Vec<StmtId>,
}

impl Workspace {
    pub fn clear(&mut self) {
        self.names.clear();
        self.tree.clear();
        self.report.clear();
        self.types.clear();
    }
}

/// The variety of a language that one source is in.
#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    pub language: &'a dyn Language,
    pub features: Features,
    pub rules: Rules,
    pub stage: Stages,
}

pub struct Parser<'a> {
    pub language: &'a dyn Language,
    pub features: Features,
    pub rules: Rules,
    pub stage: Stages,
    pub module: &'a mut Module,
    pub names: &'a mut Names,
    pub tree: &'a mut Tree,
    pub report: &'a mut Report,
    pub types: &'a mut TypeCache,
    pub scopes: &'a mut Scopes,
    /// The function whose body is being read.
    pub function: Option<FunctionId>,
    /// The first function and struct of this source. Those before them came from other sources.
    pub first_function: usize,
    first_struct: usize,
    /// Whether the function being read has a `return` so far.
    has_returned: bool,
    /// By name, for those that the tokens have.
    words: &'a mut [Word],
    /// By their spellings, the numbers that have been read without complaint.
    numbers: &'a mut [Option<(Value, Ty)>],
    /// The statements of the open blocks.
    pending: &'a mut Vec<StmtId>,
    /// They end in [`Kind::End`].
    tokens: &'a [Token],
    at: usize,
    nesting: u32,
    loops: u32,
    /// How many loops were open at the start of the innermost `switch`, if there is one.
    loops_around_switch: Option<u32>,
}

impl<'a> Parser<'a> {
    pub fn new(dialect: Dialect<'a>, tokens: &'a [Token], space: &'a mut Workspace, module: &'a mut Module) -> Self {
        let Dialect { language, features, rules, stage } = dialect;
        let Workspace { names, tree, report, types, scopes, words, numbers, pending } = space;
        numbers.clear();
        numbers.resize(names.bound(), None);
        words.clear();
        words.resize(names.bound(), Word::UNKNOWN);
        scopes.reset(names.bound());
        pending.clear();
        types.takes_any_order = rules.contains(Rules::ANY_OFFSET_ORDER);
        types.keeps_precision = !rules.contains(Rules::HIGH_PRECISION);
        Parser {
            language,
            features,
            rules,
            stage,
            module,
            names,
            first_function: tree.functions.len(),
            first_struct: tree.types.structs.len(),
            tree,
            report,
            types,
            scopes,
            function: None,
            has_returned: false,
            words,
            numbers,
            pending,
            tokens,
            at: 0,
            nesting: 0,
            loops: 0,
            loops_around_switch: None,
        }
    }

    /// All the tokens of the source.
    pub fn tokens(&self) -> &'a [Token] {
        self.tokens
    }

    /// Reads the rest of the source.
    pub fn read(&mut self) {
        self.read_up_to(self.tokens.len());
    }

    /// Reads global declarations until it has read at least this many tokens.
    pub fn read_up_to(&mut self, count: usize) {
        for token in &self.tokens[self.at..] {
            if self.words[token.name.index()].is_unknown {
                self.words[token.name.index()] = match self.names.head(token.name) {
                    [b'a'..=b'z' | b'_', 1..=u8::MAX, ..] => self.language.word(&self.names[token.name], self.features),
                    _ => Word::FREE,
                };
            }
        }
        while self.at < count && !self.is_at(Kind::End) && !self.report.is_full() {
            let start = self.at;
            if self.global_declaration().is_err() {
                self.recover(start);
                self.eat(Kind::CloseBrace);
            }
        }
    }

    /// The place after the last token.
    pub fn end(&self) -> Span {
        self.tokens[self.tokens.len() - 1].span
    }

    #[inline]
    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    #[inline]
    fn ahead(&self, count: usize) -> Token {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    #[inline]
    fn is_at(&self, kind: Kind) -> bool {
        self.tokens[self.at].kind == kind
    }

    #[inline]
    fn advance(&mut self) -> Token {
        let token = self.token();
        self.at += usize::from(token.kind != Kind::End);
        token
    }

    #[inline]
    fn eat(&mut self, kind: Kind) -> bool {
        let found = self.is_at(kind);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn expect(&mut self, kind: Kind) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.missing(kind)) }
    }

    /// From `start` to the end of the last token that was read.
    #[inline]
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    /// What a token means to the language, unless the program has taken the word for itself.
    #[inline]
    fn meaning(&self, token: Token) -> Meaning {
        let word = &self.words[token.name.index()];
        if word.is_reserved || self.scopes.get(token.name) == Binding::None { word.meaning } else { Meaning::None }
    }

    fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.meaning(self.token()) == Meaning::Keyword(keyword);
        self.at += usize::from(found);
        found
    }

    /// Takes a word that has a meaning, and checks that this version has it.
    #[inline]
    fn take_word(&mut self) -> Token {
        let token = self.advance();
        let needs = self.words[token.name.index()].needs;
        if !self.has(needs) {
            self.lacks(needs, token.span, &format!("`{}`", &self.names[token.name]));
        }
        token
    }

    /// A name that is being declared.
    fn identifier(&mut self) -> Parsed<(Name, Span)> {
        if !self.is_at(Kind::Word) {
            return Err(self.unexpected("a name"));
        }
        let Token { name, span, .. } = self.advance();
        if self.words[name.index()].is_reserved {
            error!(self, span, "`{}` is a reserved word, so it cannot be a name", &self.names[name]);
            if self.words[name.index()].meaning != Meaning::None {
                return Err(Stop);
            }
        }
        Ok((name, span))
    }

    /// Runs a rule one level deeper.
    #[inline]
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting >= MAX_NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    #[cold]
    fn too_deep(&mut self) -> Stop {
        error!(self, self.token().span, "the code nests more than {MAX_NESTING} levels deep");
        self.at = self.tokens.len() - 1;
        Stop
    }

    #[cold]
    fn missing(&mut self, kind: Kind) -> Stop {
        let is_end_of_line = self.token().starts_line && !self.is_at(Kind::End);
        if kind == Kind::Semicolon && is_end_of_line && self.at > 0 {
            error!(self, self.tokens[self.at - 1].span, "expected `;` after this");
            return Stop;
        }
        self.unexpected(&format!("`{}`", kind.spelling()))
    }

    #[cold]
    fn unexpected(&mut self, wanted: &str) -> Stop {
        let token = self.token();
        let text = token.text(self.names);
        let diagnostic = match token.kind {
            // An earlier error has most likely swallowed what is missing.
            Kind::End if self.report.errors > 0 => return Stop,
            Kind::End => error!(self, token.span, "expected {wanted}, but the source ends here"),
            Kind::OpenComment => error!(self, token.span, "this comment has no end"),
            Kind::Stray | Kind::Text if is_garbled(text) => error!(self, token.span, "{NOT_UTF_8}"),
            Kind::Stray => {
                let shown = String::from_iter(text.chars().flat_map(char::escape_default));
                error!(self, token.span, "the character `{shown}` cannot be used here")
            }
            _ => error!(self, token.span, "expected {wanted}, but found `{text}`"),
        };
        diagnostic.help = self.language.hint(text);
        Stop
    }

    /// Skips to the end of the statement or declaration that began at the token `start`.
    #[cold]
    fn recover(&mut self, start: usize) {
        let count = |kind| self.tokens[start..self.at].iter().filter(|token| token.kind == kind).count();
        let mut braces = count(Kind::OpenBrace).saturating_sub(count(Kind::CloseBrace));
        let is_for = self.meaning(self.tokens[start]) == Meaning::Keyword(Keyword::For);
        let mut parens = if is_for { count(Kind::OpenParen).saturating_sub(count(Kind::CloseParen)) } else { 0 };
        loop {
            match self.token().kind {
                Kind::End => return,
                Kind::CloseBrace if braces == 0 => return,
                Kind::OpenBrace => (braces, parens) = (braces + 1, 0),
                Kind::CloseBrace => braces -= 1,
                Kind::OpenParen if parens > 0 => parens += 1,
                Kind::CloseParen => parens = parens.saturating_sub(1),
                _ => {}
            }
            let ends = matches!(self.advance().kind, Kind::Semicolon | Kind::CloseBrace) && braces + parens == 0;
            let goes_on = self.is_at(Kind::Word) && self.ahead(1).kind == Kind::Semicolon && self.function.is_none();
            if ends && !goes_on && !self.eat_keyword(Keyword::Else) {
                return;
            }
        }
    }

    #[inline(always)]
    pub fn has(&self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    #[inline]
    pub fn follows(&self, rule: Rules) -> bool {
        self.rules.contains(rule)
    }

    /// Reports the use of `what` if the feature is lacking.
    #[inline]
    pub fn require(&mut self, feature: Feature, span: Span, what: &str) {
        if !self.has(feature) {
            self.lacks(feature, span, what);
        }
    }

    /// Reports a missing feature. Where the language has a way to get it, leniency grants it.
    #[cold]
    pub fn lacks(&mut self, feature: Feature, span: Span, what: &str) {
        match self.language.explain(feature).filter(|_| feature.is_built()) {
            Some(help) => self.pedantic(span, format_args!("{what} is not available in this version")).help(help),
            None => {
                let error = error!(self, span, "{what} is not available here");
                if feature == Feature::Vulkan {
                    error.help("only GLSL for Vulkan has it: choose a Vulkan environment, as with `--env vulkan1.1`");
                }
            }
        }
    }

    /// Reports what the rules forbid though its meaning is clear: an error, or when lenient a warning.
    #[cold]
    pub fn pedantic(&mut self, span: Span, message: impl Display) -> &mut Diagnostic {
        let severity = if self.follows(Rules::LENIENT) { Severity::Warning } else { Severity::Error };
        self.report.add(severity, span, format_args!("{message}"))
    }

    /// Reports a name that nothing declares.
    #[cold]
    pub fn unknown(&mut self, what: &str, name: Name, span: Span) {
        if self.scopes.get(name) == Binding::Unknown || self.report.is_full() {
            return;
        }
        let text = &self.names[name];
        let help = self.language.hint(text).or_else(|| {
            let declared = self.names.iter().filter(|&(each, _)| self.scopes.get(each).is_declared());
            let candidates = declared.map(|(_, text)| text).chain(self.language.vocabulary());
            closest(text, candidates).map(|found| format!("did you mean `{found}`?"))
        });
        error!(self, span, "unknown {what} `{text}`").help = help;
        if self.scopes.get(name) == Binding::None {
            self.scopes.bind(name, Binding::Unknown);
        }
    }

    /// The name of a type.
    pub fn spell(&self, ty: Ty) -> String {
        let types = &self.tree.types;
        let base = types.innermost(ty);
        let mut text = match types.as_struct(base) {
            Some(definition) if definition.name == Name::NONE => "struct".to_owned(),
            Some(definition) => self.names[definition.name].to_owned(),
            None if let Some((component, length)) = self.long_parts(base) => {
                let length = if let Length::Fixed(len) = length { len.to_string() } else { "...".to_owned() };
                format!("vector<{}, {length}>", self.language.spell(component))
            }
            None => self.language.spell(base),
        };
        for array in std::iter::successors(types.as_array(ty), |array| types.as_array(array.element)) {
            text += &if let Length::Fixed(len) = array.length { format!("[{len}]") } else { "[]".to_owned() };
        }
        text
    }
}
