//! A source that has been preprocessed and checked by itself, as OpenGL's shader objects are.

use super::Options;
use super::preprocess::Header;
use crate::lexer::Token;
use crate::names::{Name, Names};
use crate::{Frontend, Input, LooseUniforms, Refused, Sources};
use hachure_ir::Module;
use std::sync::Arc;

/// The tokens of one source, which can be joined with those of others into a stage.
#[derive(Clone, Debug)]
pub struct Unit {
    /// Its texts.
    pub sources: Arc<Sources>,
    /// Whether it made a whole stage by itself.
    pub is_whole: bool,
    tokens: Vec<Token>,
    names: Names,
    header: Header,
}

impl Frontend {
    /// Reads one source like [`Frontend::glsl`], but leaves what only a whole stage can show to [`Frontend::join`].
    pub fn unit(
        &mut self,
        input: Input<'_>,
        options: &Options<'_>,
        loose: &mut LooseUniforms,
        module: &mut Module,
    ) -> Result<Unit, Refused> {
        let is_whole = self.glsl(&[input], options, loose, module).is_ok();
        let (count, header) = self.own_diagnostics.zip(self.preprocessor.header).ok_or(Refused)?;
        if !is_whole {
            self.space.report.list.truncate(count);
        }
        let (sources, mut tokens) = (Arc::new(self.sources.clone()), self.tokens.clone());
        let names = match self.kept_segments() {
            // The kept names are also those of other sources.
            Some(_) => {
                let mut names = Names::default();
                names.clear();
                rename(&mut tokens, &self.space.names, &mut names);
                names
            }
            None => self.space.names.clone(),
        };
        Ok(Unit { sources, is_whole, tokens, names, header })
    }

    /// Makes a stage of units, as [`Frontend::glsl`] does of their texts.
    pub fn join(
        &mut self,
        units: &[&Unit],
        options: &Options<'_>,
        loose: &mut LooseUniforms,
        module: &mut Module,
    ) -> Result<(), Refused> {
        self.start();
        self.stage(units.len(), &|frontend, index| frontend.load(units[index]).ok(), options, loose, module)
    }

    fn load(&mut self, unit: &Unit) -> Result<Header, Refused> {
        let by = self.sources.append(&unit.sources, &mut self.space.report)?;
        self.tokens.clear();
        self.tokens.extend(unit.tokens.iter().map(|&it| Token { span: it.span.moved(by), ..it }));
        rename(&mut self.tokens, &unit.names, &mut self.space.names);
        Ok(*self
            .preprocessor
            .header
            .insert(Header { memory_model: unit.header.memory_model.map(|span| span.moved(by)), ..unit.header }))
    }
}

/// Moves the names of some tokens from one table to another.
fn rename(tokens: &mut [Token], from: &Names, to: &mut Names) {
    let mut known = vec![None; from.bound()];
    for token in tokens.iter_mut().filter(|token| token.name != Name::NONE) {
        token.name = *known[token.name.index()].get_or_insert_with(|| to.intern(&from[token.name]));
    }
}
