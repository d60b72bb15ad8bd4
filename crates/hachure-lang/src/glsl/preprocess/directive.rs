//! The lines that start with `#`.

use super::{Condition, Kept, Preprocessor, splice};
use crate::diagnostic::{closest, error};
use crate::glsl::extensions::EXTENSIONS;
use crate::glsl::version::Version;
use crate::glsl::{Certainty, Include};
use crate::lexer::{Kind, Token};
use crate::source::{NOT_UTF_8, is_garbled};
use crate::{Input, Severity, Span};
use hachure_ir::ExecutionModel as Model;

const MAX_INCLUDE_DEPTH: usize = 64;
const MAX_INCLUDES: u32 = 10_000;

/// The stages by their names in `#pragma shader_stage`.
#[rustfmt::skip]
pub const STAGE_NAMES: &[(&str, Model)] = &[
    ("vertex", Model::Vertex), ("tesscontrol", Model::TessellationControl), ("tesseval", Model::TessellationEvaluation),
    ("geometry", Model::Geometry), ("fragment", Model::Fragment), ("compute", Model::GLCompute),
    ("task", Model::TaskEXT), ("mesh", Model::MeshEXT), ("raygen", Model::RayGenerationKHR),
    ("intersect", Model::IntersectionKHR), ("anyhit", Model::AnyHitKHR), ("closest", Model::ClosestHitKHR),
    ("miss", Model::MissKHR), ("callable", Model::CallableKHR),
];

/// What ends a group of a conditional.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Divider {
    Elif,
    Else,
    Endif,
}

impl Divider {
    const NAMES: [(&str, Divider); 3] = [("elif", Divider::Elif), ("else", Divider::Else), ("endif", Divider::Endif)];

    #[inline]
    fn named(name: &[u8]) -> Option<Divider> {
        Divider::NAMES.iter().find(|(each, _)| each.as_bytes() == name).map(|&(_, divider)| divider)
    }
}

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self, hash: Token) {
        let Some(word) = self.lex_in_line() else { return };
        let span = hash.span.to(word.span);
        if let (Some(kept), name @ ("version" | "extension" | "pragma")) = (&mut self.kept, &self.names[word.name]) {
            let (&mut mut lexer, text) = self.file.parts(self.sources);
            kept.push(Kept { place: None, span, text: format!("#{name} {}", lexer.rest_of_line(text)) });
        }
        match &self.names[word.name] {
            "define" => self.define(span),
            "undef" => self.undefine(span),
            "if" | "ifdef" | "ifndef" => {
                let holds = self.test(word, span);
                self.conditions.push(Condition { span, was_taken: holds, has_else: false });
                if !holds {
                    self.skip_groups();
                }
            }
            name if let Some(divider) = Divider::named(name.as_bytes()) => {
                if !self.divide(divider, span) {
                    self.skip_groups();
                }
            }
            "pragma" => self.pragma(span),
            _ => self.other_directive(word, span),
        }
    }

    /// Takes a directive that is no definition, pragma or part of a conditional.
    fn other_directive(&mut self, word: Token, span: Span) {
        self.spoil();
        match &self.names[word.name] {
            "version" => self.change_header(span, Self::version),
            "extension" => self.change_header(span, Self::extension),
            "include" => self.include(span),
            "line" => self.line(span),
            "error" => {
                let text = self.rest_of_line();
                error!(self, span, "#error {text}");
            }
            "warning" => {
                let text = self.rest_of_line();
                self.report.add(Severity::Warning, span, format_args!("#warning {text}"));
            }
            _ => {
                error!(self, span, "unknown directive `#{}`", word.text(self.names));
                self.rest_of_line();
            }
        }
    }

    /// Reports what is left of a line that should have ended.
    pub(super) fn end_line(&mut self) {
        if let Some(token) = self.lex_in_line() {
            self.pedantic(token.span, format_args!("the directive should end before this"));
            self.rest_of_line();
        }
    }

    /// Reads the condition of `#if` or one of its kin.
    fn test(&mut self, word: Token, span: Span) -> bool {
        let wanted = match &self.names[word.name] {
            "ifdef" => true,
            "ifndef" => false,
            _ => return self.evaluate_line(span),
        };
        let Some(name) = self.macro_name(span) else { return false };
        self.end_line();
        self.is_defined(name) == wanted
    }

    /// Takes `#elif`, `#else` or `#endif`, and says whether what follows is read.
    fn divide(&mut self, divider: Divider, span: Span) -> bool {
        let is_own = self.conditions.len() > self.file.outer_conditions;
        let Some(mut condition) = self.conditions.pop_if(|_| is_own) else {
            error!(self, span, "`#{}` has no `#if`", Divider::NAMES[divider as usize].0);
            self.rest_of_line();
            return true;
        };
        self.note_divided(condition);
        let (is_end, is_else) = (divider == Divider::Endif, divider == Divider::Else);
        if is_end || is_else {
            self.end_line();
        }
        if is_end {
            return true;
        } else if condition.has_else {
            error!(self, span, "only `#endif` can follow `#else`");
        }
        let is_taken = !condition.was_taken && (is_else || self.evaluate_line(span));
        (condition.was_taken, condition.has_else) = (condition.was_taken || is_taken, is_else);
        self.conditions.push(condition);
        is_taken
    }

    /// Skips to the group of the innermost conditional that is taken, or past its end.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        loop {
            let (lexer, text) = self.file.parts(self.sources);
            let Some((name, span)) = lexer.skip_to_directive(text) else { return };
            match Divider::named(name) {
                None => depth += usize::from(matches!(name, b"if" | b"ifdef" | b"ifndef")),
                Some(divider) if depth > 0 => depth -= usize::from(divider == Divider::Endif),
                Some(divider) if self.divide(divider, span) => return,
                Some(_) => {}
            }
        }
    }

    /// Reads a directive that may change where comments end, and if it does, joins the file's lines again.
    fn change_header(&mut self, span: Span, read: fn(&mut Self, Span)) {
        let (start, old) = (self.file.lexer, self.header);
        read(self, span);
        let has_cut_comments = self.file.spliced.as_ref().is_some_and(|spliced| spliced.has_cut_comments);
        if has_cut_comments && !old.continues_comments() && self.header.continues_comments() {
            self.file.spliced = splice(self.sources.text(self.file.span), true);
            self.file.lexer = start;
            self.rest_of_line();
        }
    }

    fn version(&mut self, span: Span) {
        if std::mem::replace(&mut self.has_begun, true) {
            self.pedantic(span, format_args!("`#version` must come before everything else"));
        }
        let (number, profile) = (self.lex_in_line(), self.lex_in_line());
        let text = |token: Token| token.text(self.names);
        if let Some((forced, forced_profile)) = self.options.glslang().and_then(|glslang| glslang.version) {
            if (number.and_then(|number| text(number).parse().ok()), profile.map(text))
                != (Some(forced), forced_profile)
            {
                let message =
                    format_args!("the version is forced to be {forced}{}", forced_profile.unwrap_or_default());
                self.report.add(Severity::Warning, span, message);
            }
            return self.end_line();
        }
        let exact = number.and_then(|number| Version::parse(text(number), profile.map(text)));
        match (exact, number.and_then(|number| Version::guess(text(number))).filter(|_| self.options.is_lenient)) {
            (Some(version), _) => self.header.version = version,
            (None, Some(version)) => {
                self.header.version = version;
                self.pedantic(span, format_args!("this version of GLSL does not go with this profile"));
            }
            (None, None) => {
                let known = "there are 110 to 150, 330 and 400 to 460, and for ES 100, `300 es`, `310 es` and `320 es`";
                error!(self, profile.or(number).map_or(span, |last| span.to(last.span)), "unknown version of GLSL")
                    .help(known);
            }
        }
        self.end_line();
    }

    fn extension(&mut self, span: Span) {
        let [name, colon, behavior] = [(); 3].map(|()| self.lex_in_line());
        let behavior = behavior.map_or("", |token| &self.names[token.name]);
        let is_whole = colon.is_some_and(|colon| colon.kind == Kind::Colon)
            && ["require", "enable", "warn", "disable"].contains(&behavior);
        let Some(Token { name, span, .. }) = name.filter(|_| is_whole) else {
            error!(self, span, "expected `#extension NAME : enable`, or `require`, `warn` or `disable`");
            self.rest_of_line();
            return;
        };
        let name = &self.names[name];
        match (name.strip_prefix("GL_").and_then(|name| EXTENSIONS.get(name)), behavior) {
            (_, "disable") => {}
            (Some([own, ..]), _) if !own.is_built() => {
                let severity = if behavior == "require" { Severity::Error } else { Severity::Warning };
                self.report.add(severity, span, format_args!("`{name}` needs the Cargo feature `vulkan-extras`"));
            }
            (Some(features), _) => self.header.extensions = self.header.extensions.with(features),
            (None, "warn") if name == "all" => {}
            (None, _) => {
                let severity = if behavior == "require" || name == "all" { Severity::Error } else { Severity::Warning };
                let near = closest(name.trim_start_matches("GL_"), EXTENSIONS.names())
                    .filter(|near| near.len().abs_diff(name.len()) < 5);
                // Build scripts look for glslang's words to learn what a compiler has.
                let diagnostic = match self.options.glslang() {
                    Some(_) => self.report.add(severity, span, format_args!("extension not supported: {name}")),
                    None => self.report.add(severity, span, format_args!("the extension `{name}` is not supported")),
                };
                diagnostic.help = near.map(|near| format!("did you mean `GL_{near}`?"));
            }
        }
        self.end_line();
    }

    fn pragma(&mut self, span: Span) {
        let (lexer, text) = self.file.parts(self.sources);
        let line = lexer.rest_of_line(text);
        let (word, rest) = line.split_at(line.find(|c: char| c.is_whitespace() || c == '(').unwrap_or(line.len()));
        let operands = || rest.split_whitespace().collect::<String>();
        match word {
            "once" if rest.is_empty() => {
                // Each include searches the list, so a repeated pragma must not lengthen it.
                self.read_once.pop_if(|last| *last == self.file.name);
                self.read_once.push(self.file.name.clone());
            }
            "STDGL" if operands() == "invariant(all)" => self.header.is_all_invariant = true,
            "use_vulkan_memory_model" if rest.is_empty() => self.header.memory_model = Some(span),
            "shader_stage" if let Some(name) = operands().strip_prefix('(') => {
                if self.options.certainty != Certainty::Given {
                    self.declare_stage(name.strip_suffix(')').unwrap_or_default(), span);
                }
            }
            // RetroArch's shaders have thousands that are meant for their host.
            _ => return,
        }
        self.spoil();
    }

    fn declare_stage(&mut self, name: &str, span: Span) {
        match STAGE_NAMES.iter().find(|&&(each, _)| each == name) {
            None => error!(self, span, "`#pragma shader_stage` names no stage").help("write one such as `(fragment)`"),
            Some(&(_, stage)) => match self.header.stage.replace(stage) {
                None if self.has_code => _ = error!(self, span, "`#pragma shader_stage` must come before all code"),
                Some(earlier) if earlier != stage => _ = error!(self, span, "an earlier pragma names another stage"),
                _ => {}
            },
        }
    }

    fn include(&mut self, span: Span) {
        let line = self.rest_of_line();
        let quoted = |open, close| line.strip_prefix(open)?.strip_suffix(close);
        self.includes += 1;
        let found = match (quoted('"', '"').or(quoted('<', '>')), self.resolver) {
            (None, _) => Err("expected a name in quotes or angle brackets".to_owned()),
            (Some(name), _) if is_garbled(name) => Err(NOT_UTF_8.to_owned()),
            (_, None) => Err("no resolver for includes was given".to_owned()),
            _ if self.outer.len() >= MAX_INCLUDE_DEPTH => {
                Err(format!("includes nest more than {MAX_INCLUDE_DEPTH} levels deep"))
            }
            _ if self.includes > MAX_INCLUDES => Err(format!("there are more than {MAX_INCLUDES} includes")),
            (Some(name), Some(resolver)) => {
                let (is_quoted, depth) = (line.starts_with('"'), self.outer.len() + 1);
                resolver.resolve(&Include { name, is_quoted, from: &self.file.name, depth })
            }
        };
        match found {
            Ok((name, _)) if self.read_once.contains(&name) => {}
            Ok((name, bytes)) => self.enter(Input { name: &name, bytes: &bytes }, span),
            Err(why) => {
                let before = self.report.errors;
                error!(self, span, "cannot include {line}: {why}");
                // Past the limits, files that include themselves would only repeat their errors.
                let is_within_limits = self.outer.len() < MAX_INCLUDE_DEPTH && self.includes <= MAX_INCLUDES;
                self.missing += if is_within_limits { self.report.errors - before } else { 0 };
            }
        }
    }

    fn line(&mut self, span: Span) {
        let (mut tokens, mut name) = (Vec::new(), None);
        let mut end = span.end;
        loop {
            let before = self.file.lexer;
            let Some(token) = self.lex_in_line() else { break };
            end = token.span.end;
            if token.text(self.names).starts_with('"') {
                self.file.lexer = before;
                name = Some(self.rest_of_line());
                break;
            }
            tokens.push(token);
        }
        let tokens = self.expand_all(&tokens, 0);
        let (line, file) = match self.evaluate_numbers(&tokens, span).as_deref() {
            Some(&[line]) => (line, self.file.number),
            Some(&[line, file]) => (line, file),
            _ => {
                return error!(self, span, "expected a line's number")
                    .help("a source's number or quoted name may follow it");
            }
        };
        // In old versions the number is that of the directive's own line.
        let line = line.saturating_add((!self.header.version.is_from(330, 100)).into());
        let rest = self.sources.bytes(Span { start: end.min(self.file.span.end), end: self.file.span.end });
        if let Some(at) = memchr::memchr(b'\n', rest) {
            (self.file.known_line, self.file.number) = ((end + at as u32 + 1, line), file);
            self.sources.renumber(self.file.known_line.0, line, name.as_deref().map(|name| name.trim_matches('"')));
        }
    }
}
