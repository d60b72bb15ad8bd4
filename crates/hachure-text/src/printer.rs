//! The printer's state, and the order of the output.

use crate::control::Task;
use crate::names::{Name, Names};
use crate::plan::Plan;
use crate::reserved::Words;
use crate::{Dialect, Syntax};
use hachure_ir::{Body, EntryPoint, Error, FuncId, InstId, Module, Result, Span, TypeId, Value};
use hachure_passes::legalize::phases::Choices;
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

/// The memory that printing needs, kept from one module to the next.
#[derive(Debug, Default)]
pub struct Writer {
    /// The names of the module, which must be given before it is printed.
    pub names: Names,
    plan: Plan,
    buffers: Buffers,
}

impl Writer {
    /// Names a module that has been lowered for a language without blocks. Gives its functions, callees first.
    pub fn prepare(
        &mut self,
        module: &mut Module,
        words: &'static Words,
        choices: &Choices<'_>,
        usual_entry_name: &str,
    ) -> Result<Vec<FuncId>> {
        if choices.strips_names {
            hachure_passes::strip_internal_names(module);
        }
        let functions = module.call_order()?;
        self.names.name_module(module, words, &functions, choices.entry_name.unwrap_or(usual_entry_name));
        if let Some(name) = choices.entry_name.filter(|&name| module[module.entry_points[0].name] != *name) {
            hachure_ir::bail!(hachure_ir::Span::NONE, "the target does not allow `{name}` as the entry point's name");
        }
        Ok(functions)
    }
}

/// Prints a part of the text.
type Part<'p, 'a> = &'p dyn Fn(&mut Printer<'a>);

/// Prints one module. Its methods are spread over this crate's modules, by what they print.
pub struct Printer<'a> {
    /// The module.
    pub module: &'a Module,
    /// Its only entry point.
    pub entry: &'a EntryPoint,
    /// The function being printed.
    pub function: FuncId,
    /// That function's code.
    pub body: &'a Body,
    /// The names of everything.
    pub names: &'a mut Names,
    /// The text so far.
    pub out: String,
    /// The levels of indentation.
    pub indent: usize,
    /// What a refusal is blamed on.
    pub span: Span,
    pub(crate) dialect: &'a dyn Dialect,
    pub(crate) syntax: &'static Syntax,
    pub(crate) plan: &'a mut Plan,
    pub(crate) buffers: &'a mut Buffers,
    /// Whether statements go into the header of a `for`, without indentation or semicolon.
    pub(crate) in_header: bool,
    /// How many statements have been ended.
    pub(crate) statements: u32,
    /// Whether the function's outermost level has come to a `return`.
    pub(crate) has_returned: bool,
    /// Whether any function has a loop.
    pub(crate) has_loops: bool,
    error: Option<Error>,
}

impl<'a> Printer<'a> {
    /// Starts on a module that has one entry point.
    pub fn new(module: &'a Module, dialect: &'a dyn Dialect, writer: &'a mut Writer) -> Printer<'a> {
        let (entry, Writer { names, plan, buffers }) = (&module.entry_points[0], writer);
        plan.begin_module(module);
        let mut out = std::mem::take(&mut buffers.text);
        out.clear();
        buffers.types.clear();
        buffers.types.resize(crate::names::type_slots(module), Demand::Unused);
        buffers.constants.clear();
        buffers.constants.resize(module.consts.bound(), Demand::Unused);
        Printer {
            module,
            entry,
            function: entry.function,
            body: &module[entry.function].body,
            names,
            out,
            indent: 0,
            span: Span::NONE,
            dialect,
            syntax: dialect.syntax(),
            plan,
            buffers,
            in_header: false,
            statements: 0,
            has_returned: false,
            has_loops: module.has(hachure_ir::Op::Loop),
            error: None,
        }
    }

    /// Gives the text: a header, the structs and constants, the `globals`, and the functions, callees first.
    ///
    /// They are printed from last to first, since each tells what the one before it must declare.
    pub fn print(mut self, functions: &[FuncId], header: Part<'_, 'a>, globals: Part<'_, 'a>) -> Result<String> {
        functions.iter().for_each(|&function| self.function(function));
        let first_global = self.out.len();
        self.indent = 0;
        globals(&mut self);
        let definitions = self.out.len();
        self.span = Span::NONE;
        self.section(Printer::constants_and_structs);
        let first_line = self.out.len();
        header(&mut self);
        let (mut text, end) = (String::new(), self.out.len());
        if self.error.is_none() {
            text = String::with_capacity(end);
            let parts = [first_line..end, definitions..first_line, first_global..definitions, 0..first_global];
            for part in parts.into_iter().map(|part| &self.out[part]) {
                text.push_str(if text.is_empty() { part.trim_ascii_start() } else { part });
            }
        }
        self.buffers.text = self.out;
        self.error.map_or(Ok(text), Err)
    }

    /// Puts an empty line before whatever `print` prints.
    pub fn section(&mut self, print: impl FnOnce(&mut Self)) {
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

    /// Makes the compilation fail. Printing goes on, so that no caller need check, and the first refusal is reported.
    #[cold]
    pub fn refuse(&mut self, what: impl Display) {
        if self.error.is_none() {
            self.error = Some(Error::new(self.span, format_args!("{} cannot express {what}", self.dialect)));
        }
    }

    /// Appends text.
    #[inline]
    pub fn put(&mut self, text: &str) {
        self.out.push_str(text);
    }

    /// Appends a number, without a suffix.
    #[inline]
    pub fn number(&mut self, number: u32) {
        crate::literal::decimal(&mut self.out, number.into());
    }

    /// Appends a name.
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

    /// Indents.
    pub fn begin_line(&mut self) {
        // A copy of a fixed length needs no call.
        let end = self.out.len() + (4 * self.indent).min(INDENTATION.len());
        self.out.push_str(INDENTATION);
        self.out.truncate(end);
    }

    /// Prints a whole line.
    pub fn line(&mut self, text: &str) {
        self.begin_line();
        self.put(text);
        self.put("\n");
    }

    /// Starts a statement.
    #[inline]
    pub fn begin_statement(&mut self) {
        if !self.in_header {
            self.begin_line();
        }
    }

    /// Ends a statement.
    #[inline]
    pub fn end_statement(&mut self) {
        self.statements += 1;
        if !self.in_header {
            self.put(";\n");
        }
    }

    /// The type of an operand.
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
