//! What names mean at the place being read.

use super::Parser;
use crate::Span;
use crate::diagnostic::error;
use crate::names::Name;
use crate::qualifier::Precision;
use crate::tree::{FunctionId, VarId, Variable};
use crate::ty::Ty;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    None,
    /// It has been reported as unknown.
    Unknown,
    Variable(VarId),
    /// A member of a block that has no instance name.
    Member(VarId, u32),
    /// The newest overload.
    Function(FunctionId),
    Type(Ty),
    /// The name of an interface block, which means nothing to the code.
    Block,
}

impl Binding {
    pub fn is_declared(self) -> bool {
        !matches!(self, Binding::None | Binding::Unknown)
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    binding: Binding,
    depth: u32,
    /// The newest function of this name, even if a variable hides it.
    function: Option<FunctionId>,
}

impl Entry {
    const EMPTY: Entry = Entry { binding: Binding::None, depth: 0, function: None };
}

#[derive(Clone, Debug, Default)]
pub struct Scopes {
    /// By name.
    entries: Vec<Entry>,
    /// What the open scopes hide.
    hidden: Vec<(Name, Entry)>,
    /// The default precisions, with the newest last.
    precisions: Vec<(Ty, Precision)>,
    /// For each open scope, the lengths of `hidden` and `precisions` at its start.
    marks: Vec<(usize, usize)>,
}

impl Scopes {
    pub fn reset(&mut self, names: usize) {
        self.entries.clear();
        self.entries.resize(names, Entry::EMPTY);
        self.hidden.clear();
        self.precisions.clear();
        self.marks.clear();
    }

    /// Makes it a copy of another, keeping its memory.
    pub fn copy_from(&mut self, Scopes { entries, hidden, precisions, marks }: &Scopes) {
        self.entries.clone_from(entries);
        self.hidden.clone_from(hidden);
        self.precisions.clone_from(precisions);
        self.marks.clone_from(marks);
    }

    #[inline]
    fn entry(&self, name: Name) -> &Entry {
        self.entries.get(name.index()).unwrap_or(&Entry::EMPTY)
    }

    fn entry_mut(&mut self, name: Name) -> &mut Entry {
        if self.entries.len() <= name.index() {
            self.entries.resize(name.index() + 1, Entry::EMPTY);
        }
        &mut self.entries[name.index()]
    }

    #[inline]
    pub fn get(&self, name: Name) -> Binding {
        self.entry(name).binding
    }

    /// What the innermost scope itself has declared under a name.
    pub fn get_here(&self, name: Name) -> Binding {
        let entry = self.entry(name);
        if entry.depth as usize == self.marks.len() { entry.binding } else { Binding::None }
    }

    /// The newest overload of a name, hidden or not.
    pub fn function(&self, name: Name) -> Option<FunctionId> {
        self.entry(name).function
    }

    pub fn bind(&mut self, name: Name, binding: Binding) {
        let depth = self.marks.len() as u32;
        if depth > 0 {
            self.hidden.push((name, *self.entry(name)));
        }
        let entry = self.entry_mut(name);
        (entry.binding, entry.depth) = (binding, depth);
        if let Binding::Function(id) = binding {
            entry.function = Some(id);
        }
    }

    /// Binds a name that is not bound, in the global scope.
    pub fn bind_global(&mut self, name: Name, binding: Binding) {
        self.entry_mut(name).binding = binding;
    }

    pub fn open(&mut self) {
        self.marks.push((self.hidden.len(), self.precisions.len()));
    }

    pub fn close(&mut self) {
        let (hidden, precisions) = self.marks.pop().expect("an open scope");
        self.precisions.truncate(precisions);
        for (name, Entry { binding, depth, .. }) in self.hidden.drain(hidden..).rev() {
            let entry = &mut self.entries[name.index()];
            (entry.binding, entry.depth) = (binding, depth);
        }
    }

    pub fn set_default_precision(&mut self, ty: Ty, precision: Precision) {
        let start = self.marks.last().map_or(0, |mark| mark.1);
        match self.precisions[start..].iter_mut().find(|(each, _)| *each == ty) {
            Some(entry) => entry.1 = precision,
            None => self.precisions.push((ty, precision)),
        }
    }

    pub fn default_precision(&self, ty: Ty) -> Option<Precision> {
        self.precisions.iter().rfind(|&&(each, _)| each == ty).map(|&(_, precision)| precision)
    }
}

impl Parser<'_> {
    /// Gives a name its meaning in the innermost scope, which must not have one for it yet.
    pub fn declare(&mut self, name: Name, binding: Binding, span: Span) {
        let is_clash = match self.scopes.get_here(name) {
            Binding::Function(_) if self.follows(crate::feature::Rules::SEPARATE_FUNCTION_NAMES) => false,
            Binding::Block => binding != Binding::Block,
            old => old.is_declared(),
        };
        if is_clash {
            error!(self, span, "`{}` is already declared in this scope", &self.names[name]);
        }
        if name != Name::NONE {
            self.scopes.bind(name, binding);
        }
    }

    pub fn declare_variable(&mut self, variable: Variable) -> VarId {
        let (name, span) = (variable.name, variable.span);
        let id = self.tree.add_variable(variable);
        self.declare(name, Binding::Variable(id), span);
        id
    }

    /// Runs a rule in a scope of its own.
    pub(super) fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.open();
        let result = rule(self);
        self.scopes.close();
        result
    }
}
