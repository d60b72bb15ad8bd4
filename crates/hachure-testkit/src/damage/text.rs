//! Changes to source text.

use crate::Random;
use std::ops::Range;

/// Words that can stand in for each other, and snippets to insert. `common.txt` explains the notation.
pub struct Vocabulary {
    classes: Vec<Vec<&'static str>>,
    expressions: Vec<&'static str>,
    statements: Vec<&'static str>,
    declarations: Vec<&'static str>,
}

impl Vocabulary {
    /// GLSL's.
    pub fn glsl() -> Vocabulary {
        Vocabulary::parse(include_str!("glsl.txt"))
    }

    /// SkSL's.
    pub fn sksl() -> Vocabulary {
        Vocabulary::parse(include_str!("sksl.txt"))
    }

    fn parse(own: &'static str) -> Vocabulary {
        let section =
            |key| own.lines().chain(include_str!("common.txt").lines()).filter_map(move |line| line.strip_prefix(key));
        Vocabulary {
            classes: section("w ").map(|line| line.split(' ').collect()).collect(),
            expressions: section("e ").collect(),
            statements: section("s ").collect(),
            declarations: section("d ").collect(),
        }
    }

    fn class_of(&self, word: &str, random: &mut Random) -> Option<&[&'static str]> {
        random.choose(self.classes.iter().filter(|class| class.contains(&word))).map(Vec::as_slice)
    }
}

/// Makes one change to a text, which need not be valid.
pub fn text(source: &str, vocabulary: &Vocabulary, random: &mut Random) -> String {
    let tokens = Tokens::new(source);
    tokens.change(vocabulary, random).map_or_else(|| source.to_owned(), |(range, new)| tokens.replaced(range, &new))
}

/// Puts a statement or declaration of `donor` into `source`.
pub fn graft(source: &str, donor: &str, random: &mut Random) -> String {
    let (tokens, donor) = (Tokens::new(source), Tokens::new(donor));
    let is_global = random.below(2) == 0;
    match (tokens.statement(is_global, random), donor.statement(is_global, random)) {
        (Some(before), Some(new)) => tokens.replaced(before.start..before.start, &donor.spell(new)),
        _ => source.to_owned(),
    }
}

/// A text cut into words, operators and single characters. Blanks are tokens too, so nothing is lost.
struct Tokens<'a>(Vec<&'a str>);

fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}

fn is_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit())
}

/// How a token changes the depth of brackets.
fn nesting(token: &str) -> i32 {
    i32::from(matches!(token, "(" | "[" | "{")) - i32::from(matches!(token, ")" | "]" | "}"))
}

impl<'a> Tokens<'a> {
    fn new(mut rest: &'a str) -> Tokens<'a> {
        let mut tokens = Vec::new();
        while let Some(first) = rest.chars().next() {
            let is_operator = |next: char| "+-*/%<>=!&|^".contains(next);
            let continues = |next: char| match first {
                '0'..='9' => next.is_ascii_alphanumeric() || next == '.',
                _ if is_name(rest) => next.is_ascii_alphanumeric() || next == '_',
                _ => is_operator(first) && is_operator(next),
            };
            let len = rest.find(|next| !continues(next)).unwrap_or(rest.len()).max(first.len_utf8());
            tokens.push(&rest[..len]);
            rest = &rest[len..];
        }
        Tokens(tokens)
    }

    fn spell(&self, range: Range<usize>) -> String {
        self.0[range].concat()
    }

    fn replaced(&self, range: Range<usize>, new: &str) -> String {
        self.spell(0..range.start) + new + &self.spell(range.end..self.0.len())
    }

    /// Some tokens, and what to put in their place.
    fn change(&self, vocabulary: &Vocabulary, random: &mut Random) -> Option<(Range<usize>, String)> {
        let is_global = random.below(4) == 0;
        let (range, template) = match random.below(16) {
            0..4 => return self.change_word(vocabulary, random),
            4 => (self.token(|token| !token.trim().is_empty(), random)?, random.pick(&["", "$ $", "$N", "$Q $"])),
            5 => (self.token(is_name, random)?, "$N"),
            6 => (self.token(is_number, random)?, "$I"),
            7 => (self.expression(random)?, "$E"),
            8..10 => (self.expression(random)?, random.pick(&vocabulary.expressions)),
            10..12 => (self.statement(is_global, random)?, random.pick(&["", "", "$ $", "$ $S", "$Q $"])),
            _ if is_global => (self.statement(true, random)?, random.pick(&vocabulary.declarations)),
            _ => (self.statement(false, random)?, random.pick(&vocabulary.statements)),
        };
        let new = self.fill(template, range.clone(), vocabulary, random)?;
        Some((range, new))
    }

    /// Replaces a word with another of its class: once, or wherever it stands.
    fn change_word(&self, vocabulary: &Vocabulary, random: &mut Random) -> Option<(Range<usize>, String)> {
        let (at, class) = (0..20).find_map(|_| {
            let at = random.below(self.0.len().max(1));
            Some((at, vocabulary.class_of(self.0.get(at)?, random)?))
        })?;
        let (old, new) = (self.0[at], random.pick(class));
        Some(match random.below(3) {
            0 => (0..self.0.len(), self.0.iter().map(|&token| if token == old { new } else { token }).collect()),
            _ => (at..at + 1, new.to_owned()),
        })
    }

    fn fill(&self, template: &str, old: Range<usize>, vocabulary: &Vocabulary, random: &mut Random) -> Option<String> {
        let mut pieces = template.split('$');
        let mut text = pieces.next()?.to_owned();
        let fresh = random.below(4);
        for piece in pieces {
            let (hole, rest) = piece.split_at(usize::from(piece.starts_with(|first: char| first.is_ascii_uppercase())));
            text += &match hole {
                "" => self.spell(old.clone()),
                "E" => self.spell(self.expression(random)?),
                "S" => self.spell(self.statement(false, random)?),
                "N" => self.spell(self.token(is_name, random)?),
                "X" => format!("x{fresh}"),
                _ => {
                    let class = vocabulary.class_of(&format!("${hole}"), random)?;
                    random.pick(&class[1..]).to_owned()
                }
            };
            text += rest;
        }
        Some(text.replace("\\n", "\n"))
    }

    fn token(&self, test: impl Fn(&str) -> bool, random: &mut Random) -> Option<Range<usize>> {
        random.choose((0..self.0.len()).filter(|&at| test(self.0[at]))).map(|at| at..at + 1)
    }

    /// An operand, with its calls, indices and fields.
    fn expression(&self, random: &mut Random) -> Option<Range<usize>> {
        let follows_operator = |at: usize| {
            let before = self.0[..at].iter().rfind(|token| !token.trim().is_empty());
            before.is_some_and(|token| {
                token.ends_with(['=', '(', ',', '[', '+', '-', '*', '<', '>', '?']) || *token == "return"
            })
        };
        let starts =
            (0..self.0.len()).filter(|&at| (is_name(self.0[at]) || is_number(self.0[at])) && follows_operator(at));
        let start = random.choose(starts)?;
        let mut depth = 0;
        let end = (start + 1..self.0.len()).find(|&at| {
            let goes_on = depth > 0 || matches!(self.0[at], "(" | "[" | ".") || self.0[at - 1] == ".";
            depth += nesting(self.0[at]);
            !goes_on
        })?;
        Some(start..end)
    }

    /// A declaration outside all braces, or else a statement inside some.
    fn statement(&self, is_global: bool, random: &mut Random) -> Option<Range<usize>> {
        let (mut starts, mut open) = (Vec::new(), Vec::new());
        for (at, &token) in self.0.iter().enumerate() {
            match nesting(token) {
                1 => open.push(token),
                -1 => drop(open.pop()),
                _ => {}
            }
            if matches!(token, ";" | "{" | "}") && open.last() == (!is_global).then_some(&"{") {
                starts.push(at + 1);
            }
        }
        let start = random.choose(starts)?;
        let mut depth = 0;
        let last = (start..self.0.len()).find(|&at| {
            depth += nesting(self.0[at]);
            depth < 0 || depth == 0 && matches!(self.0[at], ";" | "}")
        })?;
        Some(start..last + usize::from(depth == 0))
    }
}
