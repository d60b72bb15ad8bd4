//! The syntax of statements. Each rule adds what it reads to the open block.

use super::{Parsed, Parser};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Rules, Stages};
use crate::language::{Keyword, LoopHead, Meaning};
use crate::lexer::Kind;
use crate::qualifier::Key;
use crate::tree::{ExprId, Facts, List, Stmt, StmtId};
use crate::ty::Ty;
use hachure_ir::{ExecutionMode, Flags, Op, Value};
use rustc_hash::FxHashSet;

impl Parser<'_> {
    fn push(&mut self, statement: Stmt) {
        let id = self.tree.add_stmt(statement);
        self.pending.push(id);
    }

    /// The statements that a rule adds.
    fn gather(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<List> {
        let start = self.pending.len();
        let result = rule(self).map(|()| self.tree.stmt_list(&self.pending[start..]));
        self.pending.truncate(start);
        result
    }

    /// Those statements, as one.
    fn gather_one(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<()>) -> Parsed<StmtId> {
        let list = self.gather(rule)?;
        Ok(if let [only] = *self.tree.stmts_of(list) { only } else { self.tree.add_stmt(Stmt::Block(list)) })
    }

    /// Reads between braces with `rule`, and resumes after syntax errors.
    fn each_in_braces(&mut self, mut rule: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.expect(Kind::OpenBrace)?;
        while !matches!(self.token().kind, Kind::CloseBrace | Kind::End) && !self.report.is_full() {
            let start = self.at;
            if rule(self).is_err() {
                self.recover(start);
            }
        }
        self.expect(Kind::CloseBrace)
    }

    /// Statements in braces, in the scope that is open.
    pub(super) fn braces(&mut self) -> Parsed<StmtId> {
        self.gather_one(|p| p.each_in_braces(Self::statement))
    }

    fn statement(&mut self) -> Parsed<()> {
        self.nested(|p| {
            let hint = p.attributes()?;
            match p.meaning(p.token()) {
                _ if p.is_at(Kind::OpenBrace) => p.scoped(|p| p.each_in_braces(Self::statement)),
                Meaning::Keyword(Keyword::If) => p.if_statement(hint),
                Meaning::Keyword(Keyword::For | Keyword::While) => p.scoped(|p| p.loop_statement(hint)),
                Meaning::Keyword(Keyword::Do) => p.do_statement(hint),
                Meaning::Keyword(Keyword::Switch) => p.scoped(|p| p.switch_statement(hint)),
                Meaning::Keyword(
                    keyword @ (Keyword::Break
                    | Keyword::Continue
                    | Keyword::Return
                    | Keyword::Discard
                    | Keyword::Demote
                    | Keyword::Terminate
                    | Keyword::IgnoreIntersection
                    | Keyword::TerminateRay),
                ) => p.jump(keyword),
                _ => p.simple_statement(),
            }
        })
    }

    fn simple_statement(&mut self) -> Parsed<()> {
        if self.is_at_declaration() {
            return self.local_declaration();
        }
        if !self.is_at(Kind::Semicolon) {
            let expr = self.expression()?;
            self.push(Stmt::Evaluate(expr));
        }
        self.expect(Kind::Semicolon)
    }

    /// `[[unroll]]` and its kin, as a hint.
    #[inline]
    pub(super) fn attributes(&mut self) -> Parsed<Flags> {
        let mut hint = Flags::empty();
        while self.is_at(Kind::OpenBracket) && self.ahead(1).kind == Kind::OpenBracket {
            self.require(Feature::Attributes, self.token().span, "an attribute");
            self.at += 2;
            while !matches!(self.token().kind, Kind::CloseBracket | Kind::End) {
                let token = self.advance();
                match &self.names[token.name] {
                    "unroll" | "flatten" => hint = Flags::FLATTEN,
                    "maximally_reconverges" => self.promise(Key::Reconvergence, ExecutionMode::MaximallyReconvergesKHR),
                    "subgroup_uniform_control_flow" => {
                        self.promise(Key::UniformFlow, ExecutionMode::SubgroupUniformControlFlowKHR)
                    }
                    "dont_unroll" | "loop" | "dont_flatten" | "branch" => hint = Flags::DONT_FLATTEN,
                    _ => {}
                }
            }
            self.expect(Kind::CloseBracket)?;
            self.expect(Kind::CloseBracket)?;
        }
        Ok(hint)
    }

    /// Takes an attribute of `main` as a mode of the stage.
    fn promise(&mut self, key: Key, mode: ExecutionMode) {
        self.tree.input_layout.set(key, mode.0);
    }

    /// The statement that another one governs.
    fn governed(&mut self) -> Parsed<StmtId> {
        if self.follows(Rules::BRACED_SCOPES) && self.is_at_declaration() {
            error!(self, self.token().span, "a declaration here needs braces around it");
        }
        self.scoped(|p| p.gather_one(Self::statement))
    }

    fn condition(&mut self) -> Parsed<ExprId> {
        let condition = self.expression()?;
        Ok(self.coerce(condition, Ty::BOOL))
    }

    fn parenthesized(&mut self, rule: fn(&mut Self) -> Parsed<ExprId>) -> Parsed<ExprId> {
        self.expect(Kind::OpenParen)?;
        let inner = rule(self)?;
        self.expect(Kind::CloseParen).map(|()| inner)
    }

    fn if_statement(&mut self, hint: Flags) -> Parsed<()> {
        let arms = self.gather(|p| {
            while p.eat_keyword(Keyword::If) {
                let arm = Stmt::Arm(p.parenthesized(Self::condition)?, p.governed()?);
                p.push(arm);
                if !p.eat_keyword(Keyword::Else) {
                    return Ok(());
                }
            }
            p.governed().map(|last| p.pending.push(last))
        })?;
        self.push(Stmt::If(arms, hint));
        Ok(())
    }

    /// The condition of a loop, and the declaration that it may be.
    fn loop_condition(&mut self) -> Parsed<(Option<StmtId>, ExprId)> {
        if !self.is_at_declaration() || self.follows(Rules::BRACED_SCOPES) {
            return Ok((None, self.condition()?));
        }
        let (qualifiers, ty) = (self.qualifiers()?, self.type_specifier()?);
        let declarator = self.initialized_declarator(&qualifiers, ty)?;
        let (initializer, span) = (declarator.initializer, declarator.span);
        if initializer.is_none() {
            return Err(self.missing(Kind::Assign));
        }
        let id = self.declare_local(declarator);
        // The step sees it too, so it is declared before the loop and assigned in it.
        self.tree[id].facts |= Facts::ADDRESSED | Facts::REDECLARED;
        self.push(Stmt::Hoist(id));
        let value = self.variable(id, span);
        Ok((Some(self.tree.add_stmt(Stmt::Declare(id, initializer))), self.coerce(value, Ty::BOOL)))
    }

    fn loop_statement(&mut self, hint: Flags) -> Parsed<()> {
        let is_for = self.meaning(self.token()) == Meaning::Keyword(Keyword::For);
        let span = self.take_word().span;
        self.expect(Kind::OpenParen)?;
        let start = if is_for { Some(self.gather_one(Self::simple_statement)?) } else { None };
        self.pending.extend(start);
        let (head, condition) = match is_for && self.is_at(Kind::Semicolon) {
            true => (None, None),
            false => self.loop_condition().map(|(head, condition)| (head, Some(condition)))?,
        };
        if is_for {
            self.expect(Kind::Semicolon)?;
        }
        let step = if is_for && !self.is_at(Kind::CloseParen) { Some(self.expression()?) } else { None };
        self.expect(Kind::CloseParen)?;
        if is_for && !self.has(Feature::FreeLoops) {
            self.language.check_loop(self, LoopHead { start, condition, step, span: self.since(span) });
        }
        let has_scope = self.follows(Rules::BRACED_SCOPES) || self.follows(Rules::LENIENT);
        let body = self.loop_body(if has_scope { Self::governed } else { Self::unscoped })?;
        self.push(Stmt::Loop { head, condition, body, step, hint });
        Ok(())
    }

    /// A statement in the scope that is open, even if it has braces.
    fn unscoped(&mut self) -> Parsed<StmtId> {
        if self.is_at(Kind::OpenBrace) { self.nested(Self::braces) } else { self.gather_one(Self::statement) }
    }

    fn loop_body(&mut self, rule: fn(&mut Self) -> Parsed<StmtId>) -> Parsed<StmtId> {
        self.loops += 1;
        let body = rule(self);
        self.loops -= 1;
        body
    }

    fn do_statement(&mut self, hint: Flags) -> Parsed<()> {
        self.take_word();
        let body = self.loop_body(Self::governed)?;
        if !self.eat_keyword(Keyword::While) {
            return Err(self.unexpected("`while`"));
        }
        let condition = self.parenthesized(Self::condition)?;
        self.push(Stmt::DoWhile { body, condition, hint });
        self.expect(Kind::Semicolon)
    }

    fn switch_statement(&mut self, hint: Flags) -> Parsed<()> {
        let span = self.advance().span;
        self.require(Feature::Switch, span, "`switch`");
        let selector = self.parenthesized(Self::expression)?;
        let selector = self.integer(selector, "the selector of a `switch`");
        let (ty, mut labels) = (self.tree[selector].ty, FxHashSet::default());
        let outer = self.loops_around_switch.replace(self.loops);
        let body = self.gather(|p| {
            p.each_in_braces(|p| match p.meaning(p.token()) {
                Meaning::Keyword(Keyword::Case | Keyword::Default) => p.label(ty, &mut labels),
                _ if labels.is_empty() && p.report.errors == 0 => Err(p.unexpected("`case` or `default`")),
                _ => p.statement(),
            })
        });
        self.loops_around_switch = outer;
        let body = body?;
        // A variable of one case is in scope in the next, so it is declared before the switch.
        let statements = self.tree.stmts_of(body).to_vec();
        let last_label = statements.iter().rposition(|&id| matches!(self.tree[id], Stmt::Case(_)));
        for &statement in &statements[..last_label.unwrap_or(0)] {
            if let Stmt::Declare(id, _) = self.tree[statement]
                && self.scopes.get_here(self.tree[id].name) == super::Binding::Variable(id)
                && self.tree[id].value.is_none_or(|_| !self.tree[id].facts.contains(Facts::CONSTANT))
            {
                self.tree[id].facts |= Facts::ADDRESSED | Facts::REDECLARED;
                self.push(Stmt::Hoist(id));
            }
        }
        self.push(Stmt::Switch(selector, body, hint));
        Ok(())
    }

    fn label(&mut self, ty: Ty, labels: &mut FxHashSet<Value>) -> Parsed<()> {
        let start = self.token().span;
        let mut value = None;
        if !self.eat_keyword(Keyword::Default) {
            self.advance();
            let label = self.expression()?;
            value = self.case_value(label, ty);
            if value.is_none() {
                return self.expect(Kind::Colon);
            }
        }
        if !labels.insert(value.unwrap_or(Value::NONE)) {
            error!(self, self.since(start), "the `switch` has this label already");
        }
        self.push(Stmt::Case(value));
        self.expect(Kind::Colon)
    }

    fn jump(&mut self, keyword: Keyword) -> Parsed<()> {
        let span = self.take_word().span;
        let statement = match keyword {
            Keyword::Return => self.return_statement(span)?,
            Keyword::Break => {
                if self.loops == 0 && self.loops_around_switch.is_none() {
                    error!(self, span, "`break` must be inside a loop or a `switch`");
                }
                Stmt::Break
            }
            Keyword::Continue => {
                if self.loops == 0 {
                    error!(self, span, "`continue` must be inside a loop");
                } else if self.follows(Rules::CLOSED_SWITCHES) && self.loops_around_switch == Some(self.loops) {
                    self.pedantic(span, "`continue` cannot leave a `switch`")
                        .help("set a flag, and test it after the `switch`");
                }
                Stmt::Continue
            }
            Keyword::IgnoreIntersection | Keyword::TerminateRay => {
                if self.stage != Stages::ANY_HIT {
                    error!(self, span, "only an any-hit shader can ignore an intersection or terminate its ray");
                }
                Stmt::Halt(
                    if keyword == Keyword::TerminateRay { Op::TerminateRayKHR } else { Op::IgnoreIntersectionKHR },
                    span,
                )
            }
            _ => {
                if self.stage != Stages::FRAGMENT {
                    error!(self, span, "only a fragment shader can discard");
                }
                let op = match keyword {
                    Keyword::Demote => Op::DemoteToHelperInvocation,
                    Keyword::Terminate => Op::TerminateInvocation,
                    _ if self.follows(Rules::DEMOTING_DISCARD) && self.module.version.0 >= 6 => {
                        Op::DemoteToHelperInvocation
                    }
                    _ => Op::Kill,
                };
                Stmt::Halt(op, span)
            }
        };
        self.push(statement);
        self.expect(Kind::Semicolon)
    }

    fn return_statement(&mut self, span: Span) -> Parsed<Stmt> {
        self.has_returned = true;
        let result = self.function.map_or(Ty::Error, |id| self.tree[id].result);
        if self.is_at(Kind::Semicolon) {
            if !matches!(result, Ty::Void | Ty::Error) {
                error!(self, span, "this function must return a `{}`", self.spell(result));
            }
            return Ok(Stmt::Return(None));
        }
        let value = self.expression()?;
        match (result, self.tree[value].ty) {
            (Ty::Void, Ty::Void) => _ = self.pedantic(span, "a `void` function returns nothing, not even a call"),
            (Ty::Void, ty) if ty != Ty::Error => _ = error!(self, span, "a `void` function cannot return a value"),
            _ => return Ok(Stmt::Return(Some(self.coerce(value, result)))),
        }
        self.push(Stmt::Evaluate(value));
        Ok(Stmt::Return(None))
    }
}
