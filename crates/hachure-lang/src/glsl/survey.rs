//! What the preprocessor made of the last source, for a caller that must tell which host it was written for.

use crate::{Frontend, Span};

impl Frontend {
    /// The tokens of the last GLSL source, after preprocessing. They are there even if the source was refused.
    pub fn tokens(&self) -> impl Iterator<Item = (&str, Span)> {
        self.tokens.iter().map(|token| (token.text(&self.space.names), token.span))
    }

    /// Whether the last source has errors other than those of a stage as a whole, such as a missing `main`.
    pub fn has_own_errors(&self) -> bool {
        self.own_diagnostics.is_none()
    }

    /// Whether the last source has a word, in its code or in a directive. Comments and skipped groups do not count.
    pub fn has_word(&self, word: &str) -> bool {
        let Some((name, _)) = self.space.names.iter().find(|&(_, text)| text == word) else { return false };
        self.kept_segments().is_none_or(|it| it.has_met(name) || self.tokens.iter().any(|token| token.name == name))
    }
}
