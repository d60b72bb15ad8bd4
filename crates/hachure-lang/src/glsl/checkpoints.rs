//! Spares the parser the declarations with which recent sources began too.
//!
//! The variants of a shader, and the shaders of a pack, mostly begin with the same tokens. When two have, the parser is
//! saved after the last declaration that they share, and later ones start from there. Nothing needs adjusting, since the
//! tokens must be equal in every way, their spans included. [`super::reuse`] sees to it that they often are.

use super::preprocess::Header;
use super::stage::Shared;
use super::{Glsl, Options, Standing};
use crate::Diagnostic;
use crate::feature::{Features, Rules};
use crate::lexer::{Kind, Token};
use crate::names::Name;
use crate::parse::{LOOKAHEAD, Parser, Saved};
use hachure_ir::{Environment, ExecutionModel, Version};
use rustc_hash::FxHashMap;

/// The fewest tokens that a checkpoint must spare, beyond those that an earlier one does. It is low for tests and
/// fuzzers, so that their short sources have checkpoints too.
const MIN_GAIN: usize = if cfg!(debug_assertions) { 4 } else { 512 };
/// How many checkpoints are kept, and how many tokens they may cover in all. Each takes about 100 bytes.
const MAX_CHECKPOINTS: usize = 16;
const MAX_TOKENS: usize = 1 << 17;
/// For how many sources a start is remembered, and how many starts are.
const MAX_AGE: u64 = 16;
const MAX_STARTS: usize = 1 << 14;

/// All that the parser's work depends on, beside the tokens.
#[derive(Debug, PartialEq)]
struct Setting {
    header: Header,
    dialect: (Features, Rules, ExecutionModel),
    module: (Version, Environment),
    limits: Vec<(String, i32)>,
    glslang_limits: Option<Vec<(usize, i32)>>,
    /// The types that were declared because a later token names them.
    declared: Vec<Name>,
    /// Those of the preprocessor.
    diagnostics: Vec<Diagnostic>,
}

impl Setting {
    fn of(language: &Glsl<'_>, p: &Parser<'_>) -> Setting {
        // Each option is named, so that a new one cannot be forgotten. The rules have two of the others, and the
        // parser does not look at the rest.
        let &Options {
            model,
            glslang,
            limits,
            is_lenient: _,
            zeroes_variables: _,
            certainty: _,
            defines_gl_spirv: _,
            defines: _,
            undefines: _,
            resolver: _,
            announcer: _,
            is_version_open: _,
        } = language.options;
        Setting {
            header: language.header,
            dialect: (p.features, p.rules, model),
            module: (p.module.version, p.module.environment),
            limits: limits.to_vec(),
            glslang_limits: glslang.map(|glslang| glslang.limits.to_vec()),
            declared: p.tree.types.structs.iter().map(|definition| definition.name).collect(),
            diagnostics: p.report.list.clone(),
        }
    }
}

#[derive(Debug)]
struct Checkpoint {
    setting: Setting,
    start: Start,
    /// Those that were read, and those that may have been looked at.
    tokens: Vec<Token>,
    parser: Saved,
    standing: Standing,
    shared: Shared,
}

/// The first declarations of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Start {
    tokens: usize,
    /// Of those, and of the few after them.
    hash: u64,
}

/// The checkpoints, and the starts of recent sources. Their names are those that are kept with them.
#[derive(Debug, Default)]
pub struct Checkpoints {
    /// The one that was used last comes last.
    saved: Vec<Checkpoint>,
    /// By their hashes, the number of the last source that had each start.
    seen: FxHashMap<u64, u64>,
    sources: u64,
    /// Those of the source being read, shortest first.
    starts: Vec<Start>,
}

impl Checkpoints {
    /// Reads the whole source, as [`Parser::read`] does.
    pub(super) fn read(&mut self, language: &Glsl<'_>, p: &mut Parser<'_>) {
        let (setting, tokens) = (Setting::of(language, p), p.tokens());
        self.find_starts(tokens, language.options.model);
        let restored = self.restore(&setting, language, p);
        if let Some(start) = self.longest_seen(restored + MIN_GAIN) {
            p.read_up_to(start.tokens);
            if let Some(parser) = p.save(start.tokens) {
                let (standing, shared) = (language.standing.clone(), language.stage.clone());
                let tokens = tokens[..start.tokens + LOOKAHEAD].to_vec();
                self.add(Checkpoint { setting, start, tokens, parser, standing, shared });
            }
        }
        p.read();
    }

    /// Lists the places where global declarations seem to end.
    fn find_starts(&mut self, tokens: &[Token], model: ExecutionModel) {
        let with = |hash: u64, token: &Token| {
            hash.rotate_left(9).wrapping_add((token.name.index() as u64) << 32 | u64::from(token.span.start))
        };
        self.starts.clear();
        let tokens = &tokens[..tokens.len().min(MAX_TOKENS)];
        let (mut hash, mut depth, mut is_function) = (u64::from(model.0), 0_usize, false);
        for (index, token) in tokens.iter().enumerate() {
            hash = with(hash, token);
            let is_end = match token.kind {
                Kind::OpenBrace => {
                    is_function =
                        if depth == 0 { index > 0 && tokens[index - 1].kind == Kind::CloseParen } else { is_function };
                    depth += 1;
                    false
                }
                Kind::CloseBrace => {
                    depth = depth.saturating_sub(1);
                    is_function
                }
                kind => kind == Kind::Semicolon,
            };
            if is_end & (depth == 0)
                && let Some(ahead) = tokens.get(index + 1..index + 1 + LOOKAHEAD)
            {
                hash = hash.wrapping_mul(0x9e37_79b9_7f4a_7c15);
                self.starts.push(Start { tokens: index + 1, hash: ahead.iter().fold(hash, with) });
            }
        }
    }

    /// Goes to the furthest checkpoint that fits, and gives the number of tokens that it spares.
    fn restore(&mut self, setting: &Setting, language: &Glsl<'_>, p: &mut Parser<'_>) -> usize {
        let has_start = |start: Start| {
            let found = self.starts.binary_search_by_key(&start.tokens, |each| each.tokens);
            found.is_ok_and(|at| self.starts[at] == start)
        };
        let mut best: Option<(usize, usize)> = None;
        for (index, each) in self.saved.iter().enumerate().rev() {
            let is_better = best.is_none_or(|(_, count)| count < each.start.tokens);
            if is_better && has_start(each.start) && each.setting == *setting && p.tokens().starts_with(&each.tokens) {
                best = Some((index, each.start.tokens));
            }
        }
        let Some((index, count)) = best else { return 0 };
        let checkpoint = self.saved.remove(index);
        p.restore(&checkpoint.parser);
        language.standing.copy_from(&checkpoint.standing);
        language.stage.copy_from(&checkpoint.shared);
        self.saved.push(checkpoint);
        count
    }

    /// Remembers the starts that have at least this many tokens, and gives the longest that a recent source had too.
    fn longest_seen(&mut self, least: usize) -> Option<Start> {
        self.sources += 1;
        if self.seen.len() > MAX_STARTS {
            self.seen.clear();
        }
        let mut longest = None;
        for &start in self.starts.iter().filter(|start| start.tokens >= least) {
            if self.seen.insert(start.hash, self.sources).is_some_and(|last| self.sources - last <= MAX_AGE) {
                longest = Some(start);
            }
        }
        longest
    }

    fn add(&mut self, new: Checkpoint) {
        self.saved.push(new);
        while self.saved.len() > MAX_CHECKPOINTS
            || self.saved.iter().map(|it| it.tokens.len()).sum::<usize>() > MAX_TOKENS
        {
            self.saved.remove(0);
        }
    }
}
