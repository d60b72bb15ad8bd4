//! Parsing a function's code. Open constructs are kept on a stack, so any depth is fine.

use super::Implied;
use super::lex::{Kind, Token};
use super::parse::Parser;
use crate::{Args, Builder, Flags, FuncId, Label, Op, Result, StorageClass, TypeId, Value, bail, ensure};

/// A name that is about to be given to a value.
struct Binding<'a> {
    name: Token<'a>,
    ty: Option<TypeId>,
    flags: Flags,
}

struct Open<'a> {
    /// The marker that started the current region.
    region: Op,
    label: Label,
    name: Option<&'a str>,
    results: Vec<Binding<'a>>,
}

struct BodyParser<'p, 'a, 'm> {
    parser: &'p mut Parser<'a>,
    b: Builder<'m>,
    open: Vec<Open<'a>>,
    locals: Vec<&'a str>,
}

impl Parser<'_> {
    /// Reads from the `(` of the parameters to the closing brace.
    pub fn function_body(&mut self, b: Builder<'_>, function: FuncId) -> Result<()> {
        let mut body = BodyParser { parser: self, b, open: Vec::new(), locals: Vec::new() };
        body.parameters()?;
        while !body.parser.cursor.eat("{") {
            body.parser.cursor.next();
        }
        while body.statement()? {}
        body.b.finish(function);
        body.locals.iter().for_each(|name| _ = body.parser.names.remove(name));
        Ok(())
    }
}

impl<'a> BodyParser<'_, 'a, '_> {
    fn eat(&mut self, text: &str) -> bool {
        self.parser.cursor.eat(text)
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        self.parser.cursor.expect(text)
    }

    fn define(&mut self, name: Token<'a>, value: Value) {
        let symbol = self.b.module.strings.add(&name.meaning());
        self.b.name(value, symbol);
        self.parser.names.insert(name.text, value);
        self.locals.push(name.text);
    }

    fn parameters(&mut self) -> Result<()> {
        self.expect("(")?;
        while !self.eat(")") {
            let name = self.parser.cursor.name(b'%')?;
            self.b.span = name.span;
            self.expect(":")?;
            let ty = self.parser.ty(self.b.module)?;
            let value = self.emit(Op::Param, ty, &[])?;
            self.define(name, value);
            self.eat(",");
        }
        Ok(())
    }

    /// Emits an instruction with the attributes that come next.
    fn emit(&mut self, op: Op, ty: TypeId, args: &[Value]) -> Result<Value> {
        let (flags, decorations) = self.parser.attributes(self.b.module)?;
        Ok(match op {
            _ if !decorations.is_empty() => self.b.emit_decorated(flags, op, ty, args, decorations),
            Op::Param => self.b.push_function_param(flags, ty),
            _ => self.b.emit_with(flags, op, ty, args),
        })
    }

    fn in_scope(&self, value: Value) -> Result<Value> {
        ensure!(self.b.is_in_scope(value), self.b.span, "an operand is used after the end of its region");
        Ok(value)
    }

    fn operand(&mut self) -> Result<Value> {
        self.parser.operand(self.b.module).and_then(|value| self.in_scope(value))
    }

    fn operands(&mut self) -> Result<Args> {
        self.parser.operands(self.b.module)?.into_iter().map(|value| self.in_scope(value)).collect()
    }

    fn binding(&mut self) -> Result<Binding<'a>> {
        let name = self.parser.cursor.name(b'%')?;
        let ty = self.eat(":").then(|| self.parser.ty(self.b.module)).transpose()?;
        Ok(Binding { name, ty, flags: self.parser.attributes(self.b.module)?.0 })
    }

    /// Bindings separated by commas, up to and including `close`.
    fn bindings(&mut self, close: &str) -> Result<Vec<Binding<'a>>> {
        let mut bindings = vec![self.binding()?];
        while self.eat(",") {
            bindings.push(self.binding()?);
        }
        self.expect(close)?;
        Ok(bindings)
    }

    /// Names the `Param`s that the last marker made.
    fn receive(&mut self, bindings: &[Binding<'a>], values: &[Value]) -> Result<()> {
        for (index, binding) in bindings.iter().enumerate() {
            let value = match values.get(index) {
                Some(&value) => value,
                None if self.b.is_dead() => self.b.module.consts.undef(binding.ty.unwrap_or(TypeId::I32)),
                None => bail!(binding.name.span, "no jump carries a value for `{}`", binding.name.text),
            };
            self.b.set_param_flags(value, binding.flags);
            self.define(binding.name, value);
        }
        Ok(())
    }

    /// Reads a statement or a closing brace, and says whether the function goes on.
    fn statement(&mut self) -> Result<bool> {
        self.parser.cursor.skip_breaks();
        let first = self.parser.cursor.peek();
        self.b.span = first.span;
        if self.eat("}") {
            return self.close();
        }
        if matches!(first.text, "case" | "default") {
            return self.case().map(|()| true);
        }
        let results = if first.kind == Kind::Name(b'%') { self.bindings("=")? } else { Vec::new() };
        let op = if self.eat("var") {
            Op::Variable
        } else if self.eat("yield") {
            Op::Exit
        } else {
            self.parser.op()?
        };
        if op.is_label() {
            return self.construct(op, results).map(|()| true);
        }
        ensure!(!op.is_marker() && op != Op::Param, first.span, "`{}` cannot stand here", op.name());
        ensure!(results.len() <= usize::from(!op.is_terminator()), first.span, "too many results");
        if op.is_terminator() { self.terminator(op) } else { self.instruction(op, results.first()) }?;
        if self.parser.cursor.is_at_statement_end() { Ok(true) } else { Err(self.parser.cursor.expected("a new line")) }
    }

    fn instruction(&mut self, op: Op, result: Option<&Binding<'a>>) -> Result<()> {
        let stated = result.and_then(|binding| binding.ty);
        let (implied, args) = if op == Op::Variable && stated.is_none() {
            let pointee = self.parser.ty(self.b.module)?;
            let initializer = self.eat("=").then(|| self.operand()).transpose()?;
            (Some(Implied::Pointer(StorageClass::Function, pointee)), initializer.into_iter().collect())
        } else {
            let args = self.operands()?;
            (Implied::of(self.b.module, op, &args, |value| self.b.type_of(value)), args)
        };
        let ty = match (stated, implied) {
            (Some(ty), _) => ty,
            _ if result.is_none() && op != Op::FunctionCall => TypeId::VOID,
            (_, Some(Implied::Type(ty))) => ty,
            (_, Some(Implied::Pointer(class, pointee))) => self.b.module.types.pointer(class, pointee),
            (_, None) => bail!(self.b.span, "the operands do not give the result's type"),
        };
        let value = self.emit(op, ty, &args)?;
        if let Some(result) = result.filter(|_| value != Value::NONE) {
            self.define(result.name, value);
        }
        Ok(())
    }

    fn terminator(&mut self, op: Op) -> Result<()> {
        let name = if op.is_jump() { self.parser.cursor.eat_kind(Kind::Name(b'$')) } else { None };
        let values = self.operands()?;
        if !op.is_jump() {
            self.b.terminate(if op == Op::Return && !values.is_empty() { Op::ReturnValue } else { op }, &values);
            return Ok(());
        }
        let target = match (name, op) {
            (Some(name), Op::Exit | Op::Continue) => self.open.iter().rfind(|open| open.name == Some(name.text)),
            (_, Op::Continue) => self.open.iter().rfind(|open| matches!(open.region, Op::Loop | Op::Continuing)),
            _ => self.open.last(),
        };
        match (op, target.map(|open| (open.region, open.label))) {
            (Op::Exit, Some((_, label))) => self.b.exit(label, &values),
            (Op::Continue, Some((Op::Loop, label))) => self.b.continue_loop(label, &values),
            (Op::Repeat, Some((Op::Continuing, _))) => self.b.repeat(&values),
            (Op::Fallthrough, Some((Op::Case, _))) if values.is_empty() => self.b.fallthrough(),
            _ => bail!(self.b.span, "no enclosing construct fits this jump"),
        }
        Ok(())
    }

    fn construct(&mut self, op: Op, results: Vec<Binding<'a>>) -> Result<()> {
        let name = self.parser.cursor.eat_kind(Kind::Name(b'$')).map(|name| name.text);
        let label = match op {
            Op::Block => self.b.begin_block(),
            Op::If => self.operand().map(|condition| self.b.begin_if(condition))?,
            Op::Switch => self.operand().map(|selector| self.b.begin_switch(selector))?,
            _ => self.loop_head()?,
        };
        let hint = self.parser.attributes(self.b.module)?.0;
        self.b.hint(label, hint);
        self.open.push(Open { region: op, label, name, results });
        self.expect("{")?;
        if op == Op::Switch {
            self.parser.cursor.skip_breaks();
            self.case()?;
        }
        Ok(())
    }

    fn loop_head(&mut self) -> Result<Label> {
        let (mut bindings, mut initial) = (Vec::new(), Args::new());
        if self.eat("(") {
            while !self.eat(")") {
                bindings.push(self.binding()?);
                self.expect("=")?;
                initial.push(self.operand()?);
                self.eat(",");
            }
        }
        let (label, params) = self.b.begin_loop(&initial);
        self.receive(&bindings, &params)?;
        Ok(label)
    }

    fn case(&mut self) -> Result<()> {
        let Some(open) = self.open.last_mut().filter(|open| matches!(open.region, Op::Switch | Op::Case)) else {
            bail!(self.b.span, "a case stands directly in a switch");
        };
        open.region = Op::Case;
        let constants =
            if self.eat("default") { Args::new() } else { self.expect("case").and_then(|()| self.operands())? };
        self.b.begin_case(&constants);
        self.expect(":")
    }

    /// Goes on after a closing brace, and says whether the function does.
    fn close(&mut self) -> Result<bool> {
        let Some(mut open) = self.open.pop() else { return Ok(false) };
        self.parser.cursor.skip_breaks();
        if open.region == Op::If && self.eat("else") {
            self.b.begin_else();
            open.region = Op::Else;
        } else if open.region == Op::Loop && self.eat("continuing") {
            let bindings = if self.eat("(") { self.bindings(")")? } else { Vec::new() };
            let values = self.b.begin_continuing();
            self.receive(&bindings, &values)?;
            open.region = Op::Continuing;
        } else {
            let values = self.b.end();
            return self.receive(&open.results, &values).map(|()| true);
        }
        self.open.push(open);
        self.expect("{").map(|()| true)
    }
}
