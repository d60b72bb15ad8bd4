//! Statements, as structured regions.

use super::{Lowerer, Slot};
use crate::tree::{ExprId, Facts, Stmt, StmtId, Storage, VarId};
use hachure_ir::{Args, Flags, Label, Op, TypeId};

/// A longer `else if` chain is laid out flat, since regions nest only so deep.
const MAX_NESTED_ARMS: usize = 24;

impl Lowerer<'_, '_> {
    pub fn statement(&mut self, id: StmtId) {
        match self.tree[id] {
            Stmt::Evaluate(expr) => self.effects(expr),
            Stmt::Declare(variable, initializer) => self.declare(variable, initializer),
            Stmt::Hoist(variable) => self.define(variable, None),
            Stmt::Block(list) => self.tree.stmts_of(list).iter().for_each(|&each| self.statement(each)),
            Stmt::If(arms, hint) => self.if_chain(self.tree.stmts_of(arms), hint),
            Stmt::Loop { head, condition, body, step, hint } => {
                let label = self.begin_loop(hint);
                head.inspect(|&head| self.statement(head));
                condition.inspect(|&condition| self.test(condition, label));
                self.loop_body(body, label);
                step.inspect(|&step| self.effects(step));
                self.b.end();
            }
            Stmt::DoWhile { body, condition, hint } => {
                let label = self.begin_loop(hint);
                self.loop_body(body, label);
                self.test(condition, label);
                self.b.end();
            }
            Stmt::Switch(selector, body, hint) => self.switch(selector, self.tree.stmts_of(body), hint),
            Stmt::Break => self.b.exit(self.breakable.expect("an enclosing loop or switch"), &[]),
            Stmt::Continue => self.b.continue_loop(self.continuable.expect("an enclosing loop"), &[]),
            Stmt::Return(None) => self.b.terminate(Op::Return, &[]),
            Stmt::Return(Some(value)) => {
                let value = self.value(value);
                self.b.return_value(value);
            }
            Stmt::Halt(op, span) => {
                self.b.span = span.into();
                if op.is_terminator() { self.b.terminate(op, &[]) } else { _ = self.b.emit(op, TypeId::VOID, &[]) }
            }
            Stmt::Arm(..) | Stmt::Case(_) => unreachable!("these belong to their statements"),
        }
    }

    fn declare(&mut self, id: VarId, initializer: Option<ExprId>) {
        let variable = &self.tree[id];
        if variable.facts.contains(Facts::CONSTANT) && variable.value.is_some() {
            return;
        }
        let value = initializer.map(|initializer| self.value(initializer));
        let has_memory = variable.storage != Storage::Local || variable.facts.contains(Facts::REDECLARED);
        match (self.program.slots[id.0 as usize], value) {
            _ if !has_memory => self.define(id, value),
            (Slot::Pointer(pointer), Some(value)) => self.b.store(pointer, value),
            _ => {}
        }
    }

    fn if_chain(&mut self, arms: &[StmtId], hint: Flags) {
        let depth = self.b.depth();
        let flat = (arms.len() > MAX_NESTED_ARMS).then(|| self.b.begin_block());
        for &arm in arms {
            let Stmt::Arm(condition, body) = self.tree[arm] else {
                self.statement(arm);
                break;
            };
            let condition = self.value(condition);
            let label = self.b.begin_if(condition);
            self.b.hint(label, hint);
            self.statement(body);
            match flat {
                Some(block) => {
                    self.b.exit(block, &[]);
                    self.b.end();
                }
                None => self.b.begin_else(),
            }
        }
        while self.b.depth() > depth {
            self.b.end();
        }
    }

    fn begin_loop(&mut self, hint: Flags) -> Label {
        let (label, _) = self.b.begin_loop(&[]);
        self.b.hint(label, hint);
        label
    }

    /// Leaves the loop unless the condition holds.
    fn test(&mut self, condition: ExprId, label: Label) {
        let condition = self.value(condition);
        if self.b.module.consts.bits(condition) != Some(1) {
            self.b.exit_unless(condition, label);
        }
    }

    /// Makes the rest of a loop's body, and starts its continuing region.
    fn loop_body(&mut self, body: StmtId, label: Label) {
        let outer = (self.breakable.replace(label), self.continuable.replace(label));
        self.statement(body);
        (self.breakable, self.continuable) = outer;
        self.b.begin_continuing();
    }

    fn switch(&mut self, selector: ExprId, body: &[StmtId], hint: Flags) {
        let selector = self.value(selector);
        let label = self.b.begin_switch(selector);
        self.b.hint(label, hint);
        let (tree, outer) = (self.tree, self.breakable.replace(label));
        let case_of = |id: StmtId| if let Stmt::Case(value) = tree[id] { Some(value) } else { None };
        for (index, run) in body.chunk_by(|&a, &b| case_of(a).is_some() == case_of(b).is_some()).enumerate() {
            if case_of(run[0]).is_none() {
                run.iter().for_each(|&each| self.statement(each));
                continue;
            }
            if index > 0 {
                self.b.fallthrough();
            }
            // Labels that stand with `default` need not be told from it.
            let constants: Option<Args> = run.iter().filter_map(|&each| case_of(each)).collect();
            self.b.begin_case(&constants.unwrap_or_default());
        }
        self.breakable = outer;
        self.b.end();
    }
}
