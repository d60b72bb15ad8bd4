//! Checks of whole functions and programs.

use crate::diagnostic::error;
use crate::feature::Rules;
use crate::parse::Parser;
use crate::tree::{FunctionId, Stmt, StmtId, Tree};

bitflags::bitflags! {
    /// The ways out of a statement, apart from leaving the function.
    #[derive(Clone, Copy, PartialEq)]
    struct Exits: u8 {
        const END = 1;
        const BREAK = 2;
        const CONTINUE = 4;
    }
}

impl Parser<'_> {
    /// Whether control can reach the end of a function's body. As in Skia, a loop is taken to run at least once.
    pub fn can_finish(&self, body: StmtId) -> bool {
        self.exits(body).contains(Exits::END)
    }

    fn exits_of_run(&self, statements: &[StmtId], start: Exits) -> Exits {
        statements.iter().fold(start, |exits, &id| match self.tree[id] {
            Stmt::Case(_) => exits | Exits::END,
            _ if exits.contains(Exits::END) => (exits - Exits::END) | self.exits(id),
            _ => exits,
        })
    }

    fn exits(&self, id: StmtId) -> Exits {
        let ends_if = |holds| if holds { Exits::END } else { Exits::empty() };
        match self.tree[id] {
            Stmt::Block(list) => self.exits_of_run(self.tree.stmts_of(list), Exits::END),
            Stmt::If(arms, _) => {
                let mut exits = Exits::empty();
                for &arm in self.tree.stmts_of(arms) {
                    match self.tree[arm] {
                        Stmt::Arm(condition, _) if self.known(condition) == Some(0.0) => {}
                        Stmt::Arm(condition, body) if self.known(condition).is_none() => exits |= self.exits(body),
                        Stmt::Arm(_, body) => return exits | self.exits(body),
                        _ => return exits | self.exits(arm),
                    }
                }
                exits | Exits::END
            }
            Stmt::Loop { condition: None, body, .. } => ends_if(self.exits(body).contains(Exits::BREAK)),
            Stmt::Loop { condition: Some(condition), body, .. } | Stmt::DoWhile { body, condition, .. } => {
                let leaving = if self.known(condition) == Some(1.0) { Exits::BREAK } else { Exits::all() };
                ends_if(self.exits(body).intersects(leaving))
            }
            Stmt::Switch(_, list, _) => {
                let statements = self.tree.stmts_of(list);
                let has_default = statements.iter().any(|&id| matches!(self.tree[id], Stmt::Case(None)));
                let exits = self.exits_of_run(statements, Exits::empty());
                exits & Exits::CONTINUE | ends_if(!has_default || exits.intersects(Exits::END | Exits::BREAK))
            }
            Stmt::Break => Exits::BREAK,
            Stmt::Continue => Exits::CONTINUE,
            Stmt::Return(_) | Stmt::Halt(..) => Exits::empty(),
            _ => Exits::END,
        }
    }

    /// The definition of `main` among the functions from `first` on. Its absence is reported.
    pub fn find_main(&mut self, first: usize) -> Option<FunctionId> {
        let mut ids = (first as u32..self.tree.functions.len() as u32).map(FunctionId);
        let main = ids.find(|&id| &self.names[self.tree[id].name] == "main" && self.tree[id].body.is_some());
        if main.is_none() && self.report.errors == 0 {
            let has_image = self.tokens().iter().any(|token| &self.names[token.name] == "mainImage");
            let help = has_image.then(|| self.language.hint("mainImage")).flatten();
            error!(self, self.end(), "there is no function `main`").help = help;
        }
        main
    }

    /// Reports recursion, and calls of functions that have no definition.
    pub fn check_calls(&mut self, main: FunctionId) {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            Open,
            Done,
        }
        let tree: &Tree = self.tree;
        let mut visits = vec![Visit::Unseen; tree.functions.len()];
        let all = (0..tree.functions.len() as u32).map(FunctionId);
        let mut stack = Vec::new();
        for root in [main].into_iter().chain(all) {
            let must_exist = root == main || self.rules.contains(Rules::CHECKED_FUNCTIONS);
            if visits[root.0 as usize] == Visit::Unseen {
                stack.push((root, tree[root].calls.clone()));
            }
            while let Some((caller, calls)) = stack.last_mut() {
                visits[caller.0 as usize] = Visit::Open;
                let Some((callee, span)) = calls.next().map(|index| tree.calls[index]) else {
                    visits[caller.0 as usize] = Visit::Done;
                    stack.pop();
                    continue;
                };
                let name = &self.names[tree[callee].name];
                match visits[callee.0 as usize] {
                    _ if tree[callee].body.is_none() && must_exist => {
                        error!(self, span, "`{name}` is declared, but never defined");
                    }
                    Visit::Open => _ = error!(self, span, "`{name}` ends up calling itself, which shaders cannot"),
                    Visit::Unseen => stack.push((callee, tree[callee].calls.clone())),
                    Visit::Done => {}
                }
            }
        }
    }

    /// An entry point that runs the prologue and then `statements`.
    pub fn wrap_entry(&mut self, main: FunctionId, statements: &[StmtId], first_call: usize) -> FunctionId {
        let mut all = std::mem::take(&mut self.tree.prologue);
        all.extend_from_slice(statements);
        let entry = crate::tree::Function {
            result: crate::ty::Ty::Void,
            qualifiers: Default::default(),
            params: 0..0,
            body: Some(self.tree.block(&all)),
            calls: first_call..self.tree.calls.len(),
            ..self.tree[main].clone()
        };
        self.tree[main].name = self.names.intern("main_body");
        self.tree.add_function(entry)
    }
}
