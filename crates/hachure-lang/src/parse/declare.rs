//! Makes the variables and blocks that declarations have described.

use super::{Binding, Parser};
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::language::{Block, Declarator, Site};
use crate::names::Name;
use crate::qualifier::{Key, Words};
use crate::tree::{Facts, Stmt, Storage, Traits, VarId, Variable};
use crate::ty::{Length, Member, Ty};

impl Parser<'_> {
    pub(super) fn declare_local(&mut self, mut declarator: Declarator) -> VarId {
        self.language.check(self, Site::Local, &mut declarator);
        if let Binding::Variable(old) = self.scopes.get_here(declarator.name)
            && self.give_length(old, &Declarator { initializer: None, ..declarator.clone() })
        {
            // With an initializer nothing is left of the old array, so the new one takes its name.
            match declarator.initializer {
                Some(_) => self.scopes.bind(declarator.name, Binding::None),
                None => declarator.name = Name::NONE,
            }
        }
        let variable = self.variable_of(declarator, Storage::Local);
        self.declare_variable(variable)
    }

    /// Takes the second declaration of an open array as its length. Says whether it is one.
    pub fn give_length(&mut self, id: VarId, declarator: &Declarator) -> bool {
        let (old, new) = (self.tree.types.as_array(self.tree[id].ty), self.tree.types.as_array(declarator.ty));
        let (Some(old), Some(new)) = (old, new) else { return false };
        let Length::Open(least) = old.length else { return false };
        if old.element != new.element || declarator.initializer.is_some() {
            return false;
        }
        if let Length::Fixed(len) = new.length {
            if len < least {
                error!(self, declarator.span, "the array has been indexed at {}, beyond this length", least - 1);
            }
            self.tree[id].ty = declarator.ty;
        }
        true
    }

    /// The variable that a declarator describes, with what follows from `const`.
    pub fn variable_of(&mut self, declarator: Declarator, storage: Storage) -> Variable {
        let Declarator { qualifiers, ty, name, span, initializer } = declarator;
        let mut variable = Variable::new(name, ty, storage, qualifiers, span);
        if variable.qualifiers.layout.has(Key::Decorations) {
            if variable.qualifiers.has(Words::CONST) {
                error!(self, span, "a constant cannot be decorated");
            }
            // A decoration needs a variable to stand on.
            variable.facts |= Facts::WRITTEN | Facts::USED;
        }
        variable.initializer = initializer;
        let initializer = initializer.map(|id| self.tree[id]);
        variable.value = initializer.and_then(|expr| expr.constant());
        if !variable.qualifiers.has(Words::CONST) || ty == Ty::Error {
            return variable;
        }
        match initializer {
            None => _ = error!(self, span, "the constant `{}` needs an initializer", &self.names[name]),
            Some(expr) if expr.ty == Ty::Error => variable.ty = Ty::Error,
            Some(expr) if !expr.traits.contains(Traits::VARIES) => variable.facts |= Facts::CONSTANT,
            Some(_) if storage == Storage::Local && self.has(Feature::RunTimeConstants) => {}
            Some(expr) => _ = self.pedantic(expr.span, "the initializer of a `const` must be a constant expression"),
        }
        variable
    }

    /// Declares a global that is no part of the interface.
    pub fn declare_private(&mut self, declarator: Declarator) -> VarId {
        let initializer = declarator.initializer;
        let variable = self.variable_of(declarator, Storage::Private);
        let id = self.declare_variable(variable);
        if let Some(value) = initializer.filter(|&value| self.tree[value].constant().is_none()) {
            if self.tree[value].traits.contains(Traits::VARIES) && !self.has(Feature::RunTimeGlobals) {
                self.pedantic(self.tree[value].span, "the initializer of a global must be a constant expression");
            }
            let statement = self.tree.add_stmt(Stmt::Declare(id, initializer));
            self.tree.prologue.push(statement);
        }
        id
    }

    /// The struct of a block, which takes the block's members.
    pub fn block_type(&mut self, block: &mut Block, storage: Storage) -> Ty {
        let (qualifiers, mut members) = (&block.qualifiers, std::mem::take(&mut block.members));
        if let Some(last) = members.last_mut().filter(|_| storage == Storage::Buffer)
            && let Some(array) = self.tree.types.as_array(last.ty).filter(|array| array.length == Length::Open(0))
        {
            last.ty = self.tree.types.array(array.element, Length::RunTime);
        }
        let shared = qualifiers.words & (Words::MEMORY | Words::INTERPOLATION | Words::AUXILIARY | Words::INVARIANT);
        members.iter_mut().for_each(|member| member.qualifiers.words |= shared);
        self.tree.types.add_struct(block.name, members, true)
    }

    /// Makes the variable of a block, and declares its instance name or its members.
    pub fn add_block(&mut self, mut block: Block, storage: Storage) -> VarId {
        let definition = self.block_type(&mut block, storage);
        let Block { qualifiers, span, instance, lengths, .. } = block;
        let ty = self.array_of(definition, &lengths, span);
        let (name, span) = instance.unwrap_or((Name::NONE, span));
        let id = self.declare_variable(Variable::new(name, ty, storage, qualifiers, span));
        if instance.is_none() {
            self.tree[id].facts |= Facts::ANONYMOUS;
            for index in 0..self.tree.types.members(ty).len() {
                let Member { name, span, .. } = self.tree.types.members(ty)[index];
                self.declare(name, Binding::Member(id, index as u32), span);
            }
        }
        id
    }
}
