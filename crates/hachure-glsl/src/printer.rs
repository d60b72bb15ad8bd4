//! The printer's state, the order of the output, and the record of what the text needs.

use crate::builtins::UsedBuiltIn;
use crate::control::Task;
use crate::names::{Name, Names};
use crate::plan::Plan;
use hachure_ir::{Body, EntryPoint, Error, FuncId, InstId, Module, Result, Span, TypeId, Value};
use hachure_passes::lower::{Feature, Route, Target};
use smallvec::SmallVec;
use std::fmt::Display;

/// Deeper code is indented no further, so that the output stays linear in the input.
const INDENTATION: &str = "                                                                                ";

/// How far the declaration of a struct or of a named constant has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Demand {
    Unused,
    Wanted,
    Declared,
}

/// The memory that a [`Printer`] borrows.
#[derive(Debug, Default)]
pub(crate) struct Buffers {
    text: String,
    pub tasks: Vec<Task>,
    /// The third part of a `for`, until its place is reached.
    pub step: String,
    /// By [`crate::names::type_slot`].
    pub types: Vec<Demand>,
    pub constants: Vec<Demand>,
}

/// Prints one module. Its methods are spread over this crate's modules, by what they print.
pub(crate) struct Printer<'a> {
    pub module: &'a Module,
    pub target: Target<'a>,
    pub entry: &'a EntryPoint,
    /// The function being printed.
    pub body: &'a Body,
    pub names: &'a mut Names,
    pub plan: &'a mut Plan,
    pub buffers: &'a mut Buffers,
    pub out: String,
    pub indent: usize,
    /// Whether statements go into the header of a `for`, without indentation or semicolon.
    pub in_header: bool,
    /// How many statements have been ended.
    pub statements: u32,
    /// What a refusal is blamed on.
    pub span: Span,
    pub built_ins: SmallVec<[UsedBuiltIn; 8]>,
    /// Whether any struct or array has a part narrower than 32 bits.
    pub has_narrow_types: bool,
    features: u128,
    error: Option<Error>,
}

const _: () = assert!(Feature::ALL.len() <= u128::BITS as usize);

impl<'a> Printer<'a> {
    pub fn new(
        module: &'a Module,
        target: Target<'a>,
        names: &'a mut Names,
        plan: &'a mut Plan,
        buffers: &'a mut Buffers,
    ) -> Printer<'a> {
        let entry = &module.entry_points[0];
        let mut out = std::mem::take(&mut buffers.text);
        out.clear();
        buffers.types.clear();
        buffers.types.resize(crate::names::type_slots(module), Demand::Unused);
        buffers.constants.clear();
        buffers.constants.resize(module.consts.bound(), Demand::Unused);
        Printer {
            module,
            target,
            entry,
            body: &module[entry.function].body,
            names,
            plan,
            buffers,
            out,
            indent: 0,
            in_header: false,
            statements: 0,
            span: Span::NONE,
            built_ins: SmallVec::new(),
            has_narrow_types: crate::types::has_narrow_types(module),
            features: 0,
            error: None,
        }
    }

    /// Prints the parts from last to first, since each tells what the one before it must declare.
    pub fn print(mut self, functions: &[FuncId], out: &mut String) -> Result<u32> {
        self.require_stage();
        functions.iter().for_each(|&function| self.function(function));
        let globals = self.out.len();
        self.section(|p| {
            p.stage_layout();
            p.redeclare_built_ins();
        });
        self.section(Printer::globals);
        let definitions = self.out.len();
        self.span = Span::NONE;
        self.section(Printer::constants_and_structs);
        let header = self.out.len();
        let version = self.header();
        if self.error.is_none() {
            out.reserve(self.out.len());
            for part in [header..self.out.len(), definitions..header, globals..definitions, 0..globals] {
                out.push_str(&self.out[part]);
            }
        }
        self.buffers.text = self.out;
        self.error.map_or(Ok(version), Err)
    }

    /// Puts an empty line before whatever `print` prints.
    fn section(&mut self, print: impl FnOnce(&mut Self)) {
        let start = self.out.len();
        self.put("\n");
        print(self);
        if self.out.len() == start + 1 {
            self.out.pop();
        }
        if self.out.ends_with("\n\n") {
            self.out.pop();
        }
    }

    fn header(&mut self) -> u32 {
        let (mut version, mut extensions) = (self.target.floor(), SmallVec::<[&str; 8]>::new());
        let mut rest = self.features;
        while rest != 0 {
            let route = self.target.route(Feature::ALL[rest.trailing_zeros() as usize]);
            if matches!(route, Some(Route::Core(since) | Route::Extension(_, since)) if since > version) {
                version = self.target.ceiling();
            }
            if let Some(Route::Extension(name, _)) = route
                && !extensions.contains(&name)
            {
                extensions.push(name);
            }
            rest &= rest - 1;
        }
        self.put("#version ");
        self.number(version);
        self.put(if self.target.es { " es\n" } else { "\n" });
        for name in extensions {
            self.put("#extension ");
            self.put(name);
            self.put(" : require\n");
        }
        if self.target.es {
            self.put("precision highp float;\nprecision highp int;\n");
        }
        version
    }

    /// Notes that the text uses a feature, and refuses if the target cannot have it.
    #[inline]
    pub fn require(&mut self, feature: Feature) {
        if self.features & 1 << feature as u32 == 0 {
            self.require_anew(feature);
        }
    }

    fn require_anew(&mut self, feature: Feature) {
        self.features |= 1 << feature as u32;
        if self.target.route(feature).is_some() {
            return;
        }
        let what = feature.description();
        match self.target.candidates(feature).first() {
            Some(extension) => self.refuse(format_args!("{what} without {extension}, which the driver does not offer")),
            None if feature == Feature::Doubles => self.refuse("doubles, unless they are demoted to floats"),
            None => self.refuse(what),
        }
    }

    /// Makes the compilation fail. Printing goes on, so that no caller need check, and the first refusal is reported.
    #[cold]
    pub fn refuse(&mut self, what: impl Display) {
        if self.error.is_none() {
            self.error = Some(Error::new(self.span, format_args!("{} cannot express {what}", self.target)));
        }
    }

    #[inline]
    pub fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    #[inline]
    pub fn number(&mut self, number: u32) {
        crate::literal::decimal(&mut self.out, number.into());
    }

    #[inline]
    pub fn name(&mut self, name: Name) {
        self.names.print(name, &mut self.out);
    }

    /// Separates the items of a list: prints a comma unless this is the first.
    #[inline]
    pub fn comma(&mut self, index: usize) {
        if index > 0 {
            self.put(", ");
        }
    }

    #[inline]
    pub fn begin_line(&mut self) {
        self.out.push_str(&INDENTATION[..(4 * self.indent).min(INDENTATION.len())]);
    }

    pub fn line(&mut self, text: &str) {
        self.begin_line();
        self.put(text);
        self.put("\n");
    }

    #[inline]
    pub fn begin_statement(&mut self) {
        if !self.in_header {
            self.begin_line();
        }
    }

    #[inline]
    pub fn end_statement(&mut self) {
        self.statements += 1;
        if !self.in_header {
            self.put(";\n");
        }
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.module.type_of(self.body, value)
    }

    /// The name of the variable that holds an instruction's result.
    #[inline]
    pub fn local(&mut self, id: InstId) {
        self.name(self.names.locals[self.plan.home(id).index()]);
    }
}
