//! Macros.

use super::macros::{Definition, State};
use super::{HOST_ALIASES, HOST_DEFAULTS, HOST_MACROS, Preprocessor};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::glsl::extensions::is_unannounced;
use crate::glsl::version::Profile;
use crate::glsl::{Certainty, glslang};
use crate::lexer::{Kind, Lexer, Token};
use crate::names::Name;
use crate::source::Cause;
use smallvec::SmallVec;
use std::ops::Range;

/// How many tokens macros may make in all, and how deeply their uses may nest in arguments.
pub const MAX_TOKENS: usize = 1 << 22;
const MAX_DEPTH: u32 = 100;

/// The macro that glslang defines in each stage of desktop GLSL, in the order of the execution models.
const STAGE_MACROS: [&str; 6] = [
    "GL_VERTEX_SHADER",
    "GL_TESSELLATION_CONTROL_SHADER",
    "GL_TESSELLATION_EVALUATION_SHADER",
    "GL_GEOMETRY_SHADER",
    "GL_FRAGMENT_SHADER",
    "GL_COMPUTE_SHADER",
];

pub type Tokens = SmallVec<[Token; 16]>;

fn marker(name: Name, span: Span) -> Token {
    Token { kind: Kind::End, starts_line: false, is_spent: false, name, span }
}

impl Preprocessor<'_> {
    #[inline]
    fn state(&mut self, name: Name) -> State {
        self.note_word(name);
        self.macros.state(self.names, name)
    }

    /// The value of a macro that the language defines.
    pub(super) fn predefined(&mut self, name: Name, span: Span) -> Option<u32> {
        let of_place = match &self.names[name] {
            // In a call that spans several lines, glslang gives the last even to the macros in the arguments.
            "__LINE__" if self.options.glslang().is_some() && self.sources.bytes(span) != b"__LINE__" => {
                self.line_of(self.file.lexer.offset().max(1) - 1)
            }
            "__LINE__" => self.line_of(if span.start == self.call.start { self.call.end } else { span.start }),
            "__FILE__" => self.file.number,
            text => {
                let value = self.of_language(text);
                self.note_predefined(name, value);
                return value;
            }
        };
        self.spoil();
        Some(of_place)
    }

    /// The value of such a macro that is the same in every place.
    fn of_language(&self, name: &str) -> Option<u32> {
        let version = self.header.version;
        match name {
            "__VERSION__" => Some(version.number),
            "VULKAN" => self.is_vulkan.then_some(100),
            "GL_SPIRV" => (self.options.defines_gl_spirv && !self.is_vulkan).then_some(100),
            "GL_ES" => version.is_es().then_some(1),
            "GL_FRAGMENT_PRECISION_HIGH" => version.is_from(130, 100).then_some(1),
            "GL_es_profile" if self.options.glslang().is_some() => None,
            "GL_es_profile" => version.is_from(u32::MAX, 300).then_some(1),
            "GL_core_profile" => version.is_from(150, u32::MAX).then_some(1),
            "GL_compatibility_profile" => {
                (version.number >= 150 && version.profile == Profile::Compatibility).then_some(1)
            }
            name if STAGE_MACROS.get(self.options.model.0 as usize) == Some(&name) => {
                (!version.is_es() && self.options.certainty != Certainty::Unknown).then_some(1)
            }
            name if self.options.glslang().is_some() => {
                let is_deliverable = self.options.announcer.and_then(|announcer| (announcer.0)(name)) != Some(false);
                (is_deliverable && glslang::announces(name.strip_prefix("GL_")?, version)).then_some(1)
            }
            name => {
                let extension = name.strip_prefix("GL_").filter(|extension| version.offers(extension))?;
                let by_output = self.options.announcer.and_then(|announcer| (announcer.0)(name));
                by_output.unwrap_or_else(|| !is_unannounced(extension)).then_some(1)
            }
        }
    }

    pub(super) fn is_defined(&mut self, token: Token) -> bool {
        match self.state(token.name) {
            State::Undefined => false,
            State::Reserved => self.predefined(token.name, token.span).is_some(),
            State::Defined(index) => !self.macros.definitions[index as usize].is_alias,
        }
    }

    pub(super) fn macro_name(&mut self, directive: Span) -> Option<Token> {
        let token = self.lex_in_line().filter(|token| token.kind == Kind::Word);
        if token.is_none() {
            error!(self, directive, "the name of a macro must follow");
            self.rest_of_line();
        }
        token
    }

    /// The name after `#define` or `#undef`.
    fn changed_name(&mut self, directive: Span, may_be_predefined: bool) -> Option<Token> {
        let token = self.macro_name(directive)?;
        let is_predefined =
            self.state(token.name) == State::Reserved && self.predefined(token.name, token.span).is_some();
        let (text, is_from_host) = (&self.names[token.name], || self.file.name == HOST_MACROS);
        let is_taken = text.starts_with("GL_") && !self.header.extensions.has(Feature::Intrinsics)
            || is_predefined && text != "VULKAN" && !may_be_predefined;
        if text == "defined" || is_taken && !is_from_host() {
            let text = text.to_owned();
            self.pedantic(token.span, format_args!("the macro `{text}` belongs to the language"));
        }
        Some(token)
    }

    fn change(&mut self, name: Token, state: State) {
        self.note_change(name.name);
        self.macros.set(name.name, state, name.span);
    }

    pub(super) fn undefine(&mut self, directive: Span) {
        // Only GLSL ES forbids undefining `__VERSION__` and its kin.
        if let Some(token) = self.changed_name(directive, !self.header.version.is_es()) {
            self.change(token, State::Undefined);
            self.end_line();
        }
    }

    pub(super) fn define(&mut self, directive: Span) {
        let Some(name) = self.changed_name(directive, false) else { return };
        let start = self.macros.tokens.len();
        let mut next = self.lex_in_line();
        let has_params = next.is_some_and(|token| token.kind == Kind::OpenParen && token.span.start == name.span.end);
        if has_params {
            if self.parameters(start).is_none() {
                error!(self, name.span, "the parameters of this macro must be distinct names between commas");
                self.rest_of_line();
                return;
            }
            next = self.lex_in_line();
        }
        let middle = self.macros.tokens.len();
        while let Some(token) = next {
            self.macros.tokens.push(token);
            next = self.lex_in_line();
        }
        let new = Definition {
            params: has_params.then_some(start..middle),
            body: middle..self.macros.tokens.len(),
            is_default: self.file.name == HOST_DEFAULTS,
            is_alias: self.file.name == HOST_ALIASES,
        };
        let body = &self.macros.tokens[middle..];
        if let Some(paste) = [body.first(), body.last()].into_iter().flatten().find(|token| token.kind == Kind::Paste) {
            error!(self, paste.span, "`##` needs a token on each side");
            return;
        }
        if let State::Defined(old) = self.state(name.name)
            && let old @ Definition { is_default: false, is_alias: false, .. } = &self.macros.definitions[old as usize]
            && !self.macros.are_alike(old, &new)
        {
            let text = self.names[name.name].to_owned();
            self.pedantic(name.span, format_args!("the macro `{text}` is already defined differently"));
        }
        let index = self.macros.add(new);
        self.change(name, State::Defined(index));
    }

    fn parameters(&mut self, start: usize) -> Option<()> {
        loop {
            let token = self.lex_in_line()?;
            let earlier = &self.macros.tokens[start..];
            if token.kind == Kind::CloseParen && earlier.is_empty() {
                return Some(());
            } else if token.kind != Kind::Word
                || earlier.len() > 255
                || earlier.iter().any(|each| each.name == token.name)
            {
                return None;
            }
            self.macros.tokens.push(token);
            match self.lex_in_line()?.kind {
                Kind::Comma => {}
                kind => return (kind == Kind::CloseParen).then_some(()),
            }
        }
    }

    /// Ends the expansions that have been read, and says whether there is a token or a barrier after them.
    #[inline]
    pub(super) fn has_pending(&mut self) -> bool {
        while let Some(marker) = self.pending.pop_if(|token| token.kind == Kind::End && token.name != Name::NONE) {
            self.macros.sites[marker.name.index()].is_expanding = false;
        }
        !self.pending.is_empty()
    }

    /// The next token, as it stands. A barrier is not passed.
    #[inline]
    pub(super) fn next_raw(&mut self) -> Token {
        if !self.has_pending() {
            return self.next_from_file();
        }
        let token = self.pending[self.pending.len() - 1];
        self.pending.pop_if(|token| token.kind != Kind::End);
        token
    }

    /// The next token that is no use of a macro.
    #[inline]
    pub(super) fn next_expanded(&mut self, depth: u32) -> Token {
        loop {
            let mut token = self.next_raw();
            if token.kind != Kind::Word || token.is_spent {
                return token;
            }
            match self.state(token.name) {
                State::Undefined => return token,
                State::Reserved => {
                    return self.predefined(token.name, token.span).map_or(token, |value| self.number(value, token));
                }
                State::Defined(_) if self.macros.sites[token.name.index()].is_expanding => {
                    token.is_spent = true;
                    return token;
                }
                State::Defined(index) if self.expand(token, index as usize, depth) => {}
                State::Defined(_) => return token,
            }
        }
    }

    pub(super) fn number(&mut self, value: u32, place: Token) -> Token {
        let name = match value {
            0 => self.names.intern("0"),
            1 => self.names.intern("1"),
            _ => self.names.intern(&value.to_string()),
        };
        Token { kind: Kind::Number, name, ..place }
    }

    /// Reads `tokens`, and nothing after them, with `next`.
    pub(super) fn read_all(&mut self, tokens: &[Token], mut next: impl FnMut(&mut Self) -> Token) -> Tokens {
        self.pending.push(marker(Name::NONE, Span::NONE));
        self.pending.extend(tokens.iter().rev());
        let mut all = Tokens::new();
        while let token = next(self)
            && token.kind != Kind::End
        {
            all.push(token);
        }
        self.pending.pop();
        all
    }

    pub(super) fn expand_all(&mut self, tokens: &[Token], depth: u32) -> Tokens {
        self.read_all(tokens, |this| this.next_expanded(depth))
    }

    /// Puts the expansion of a macro before the rest of the input. Says whether this is a use of it at all.
    fn expand(&mut self, usage: Token, index: usize, depth: u32) -> bool {
        let Definition { params, body, .. } = self.macros.definitions[index].clone();
        let span = self.macros.sites[usage.name.index()].span;
        let (mut args, mut ends) = (Tokens::new(), SmallVec::<[usize; 8]>::new());
        let mut call = Span { start: usage.span.start, end: usage.span.start };
        if let Some(params) = &params {
            let next = self.next_raw();
            if next.kind != Kind::OpenParen {
                self.pending.extend(Some(next).filter(|next| next.kind != Kind::End));
                return false;
            }
            let Some(end) = self.arguments(usage, params.len(), &mut args, &mut ends) else { return true };
            call.end = end;
        }
        if depth > MAX_DEPTH && std::mem::take(&mut self.budget) > 0 {
            error!(self, usage.span, "macros nest more than {MAX_DEPTH} levels deep in arguments here");
        }
        self.sources.add_cause(usage.span, Cause::Macro(span));
        self.note_use(usage, span);
        let is_plain = params.is_none() && self.macros.tokens[body.clone()].iter().all(|it| it.kind != Kind::Paste);
        if is_plain {
            if self.spend(2 * body.len(), usage) {
                self.begin_expansion(usage);
                self.pending.extend(self.macros.tokens[body].iter().rev().map(|&it| Token { span: usage.span, ..it }));
            }
            return true;
        }
        let mut result = Tokens::new();
        let mut expanded: Vec<Option<Range<usize>>> = ends.iter().map(|_| None).collect();
        let (mut is_pasting, mut was_empty) = (false, false);
        for at in body.clone() {
            let token = self.macros.tokens[at];
            if token.kind == Kind::Paste {
                is_pasting = true;
                continue;
            }
            let is_param =
                |run: &Range<usize>| self.macros.tokens[run.clone()].iter().position(|each| each.name == token.name);
            let is_raw = is_pasting || at + 1 < body.end && self.macros.tokens[at + 1].kind == Kind::Paste;
            let start = result.len();
            match params.as_ref().and_then(is_param) {
                Some(param) => {
                    let raw = &args[param.checked_sub(1).map_or(0, |before| ends[before])..ends[param]];
                    match expanded[param].clone() {
                        _ if is_raw => result.extend_from_slice(raw),
                        Some(run) => run.for_each(|at| result.push(result[at])),
                        None => {
                            result.extend_from_slice(&self.expand_all(raw, depth + 1));
                            expanded[param] = Some(start..result.len());
                        }
                    }
                }
                None => result.push(Token { span: usage.span, ..token }),
            }
            let is_empty = result.len() == start;
            if !self.spend(result.len() - start + 1, usage) {
                return true;
            } else if is_pasting && !is_empty && !was_empty {
                let right = result.remove(start);
                result[start - 1] = self.paste(result[start - 1], right);
            }
            (was_empty, is_pasting) = (is_empty && (was_empty || !is_pasting), false);
        }
        // A call that lies within a macro's body has no extent of its own.
        if call.end > call.start {
            self.call = call;
        }
        self.begin_expansion(usage);
        self.pending.extend(result.iter().rev());
        true
    }

    /// Keeps a macro from being expanded until the tokens that are put in next have been read.
    fn begin_expansion(&mut self, usage: Token) {
        self.macros.sites[usage.name.index()].is_expanding = true;
        self.pending.push(marker(usage.name, usage.span));
    }

    /// Counts tokens against the limit, and says whether they are within it.
    fn spend(&mut self, count: usize, usage: Token) -> bool {
        if (1..=count).contains(&self.budget) {
            error!(self, usage.span, "macros make more than {MAX_TOKENS} tokens");
        }
        self.budget = self.budget.saturating_sub(count);
        self.budget > 0
    }

    /// Reads up to the closing parenthesis, and gives its offset if the arguments fit.
    fn arguments(
        &mut self,
        usage: Token,
        count: usize,
        args: &mut Tokens,
        ends: &mut SmallVec<[usize; 8]>,
    ) -> Option<u32> {
        let mut parens = 0usize;
        let end = loop {
            let token = self.next_raw();
            match token.kind {
                Kind::End => {
                    error!(self, usage.span, "the arguments of the macro `{}` have no end", &self.names[usage.name]);
                    return None;
                }
                Kind::Comma if parens == 0 => ends.push(args.len()),
                Kind::CloseParen if parens == 0 => break token.span.start,
                kind => {
                    parens = parens + usize::from(kind == Kind::OpenParen) - usize::from(kind == Kind::CloseParen);
                    args.push(token);
                }
            }
        };
        if count > 0 || !args.is_empty() || !ends.is_empty() {
            ends.push(args.len());
        }
        if ends.len() != count {
            error!(
                self,
                usage.span,
                "the macro `{}` takes {count} arguments, but has {}",
                &self.names[usage.name],
                ends.len()
            );
        }
        (ends.len() == count && self.spend(args.len(), usage)).then_some(end)
    }

    fn paste(&mut self, left: Token, right: Token) -> Token {
        const MAX_LEN: usize = 1024;
        let text = [left.text(self.names), right.text(self.names)].concat();
        let token = (text.len() <= MAX_LEN).then(|| Lexer::new(0).next(&text, self.names));
        match token.filter(|token| token.span.end as usize == text.len() && token.kind != Kind::End) {
            Some(token) => Token { span: left.span, starts_line: false, ..token },
            None => {
                error!(self, left.span, "pasting gives `{text:.40}`, which is not one token");
                left
            }
        }
    }
}
