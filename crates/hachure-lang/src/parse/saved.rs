//! Saves all that the parser knows between two global declarations, so that it can go on from there in another source.

use super::{Parser, Scopes};
use crate::diagnostic::Report;
use crate::language::Word;
use crate::lower::TypeCache;
use crate::tree::Tree;
use crate::ty::Ty;
use hachure_ir::{Module, Value};

/// The parser looks at no token that is this far past the end of a declaration.
pub const LOOKAHEAD: usize = 3;

/// What a parser knew. It suits another that has the same dialect and names, and the same tokens up to there.
#[derive(Debug)]
pub struct Saved {
    at: usize,
    module: Module,
    tree: Tree,
    report: Report,
    types: TypeCache,
    scopes: Scopes,
    words: Vec<Word>,
    numbers: Vec<Option<(Value, Ty)>>,
}

impl Parser<'_> {
    /// Gives nothing unless it has read exactly this many tokens, without an error.
    pub fn save(&self, count: usize) -> Option<Saved> {
        // Each field is named, so that a new one cannot be forgotten. Those left out are constant, or say where in a
        // declaration it is.
        let &Parser {
            ref module,
            ref tree,
            ref report,
            ref types,
            ref scopes,
            ref words,
            ref numbers,
            tokens,
            at,
            language: _,
            features: _,
            rules: _,
            stage: _,
            names: _,
            first_function: _,
            first_struct: _,
            function: _,
            has_returned: _,
            pending: _,
            nesting: _,
            loops: _,
            loops_around_switch: _,
        } = self;
        let names = tokens[..at].iter().map(|token| token.name.index() + 1).max()?;
        (at == count && report.errors == 0).then(|| Saved {
            at,
            module: (**module).clone(),
            tree: (**tree).clone(),
            report: (**report).clone(),
            types: (**types).clone(),
            scopes: (**scopes).clone(),
            words: words[..names].to_vec(),
            numbers: numbers[..names].to_vec(),
        })
    }

    /// Skips to where a parser was saved. This one must not have read anything.
    pub fn restore(&mut self, Saved { at, module, tree, report, types, scopes, words, numbers }: &Saved) {
        self.at = *at;
        self.module.copy_from(module);
        self.tree.copy_from(tree);
        self.report.clone_from(report);
        self.types.clone_from(types);
        self.scopes.copy_from(scopes);
        self.words[..words.len()].copy_from_slice(words);
        self.numbers[..numbers.len()].copy_from_slice(numbers);
    }
}
