//! Parsing a module's declarations.

use super::lex::{Cursor, Kind, Token};
use crate::{
    Args, Builder, Capability, Const, EntryPoint, Environment, ExecutionMode, ExecutionModel, Foreign, FuncId,
    GlobalId, Member, Mode, ModeSetting, Module, Op, Result, SpecInfo, Struct, Symbol, Type, TypeId, Value, Version,
    bail, ensure,
};
use rustc_hash::FxHashMap;

/// Reads the text form. Spans, of errors and in the module, are byte offsets.
///
/// This checks syntax and scope. Whether the types fit is left to the verifier, so that tests can break its rules.
pub fn parse(text: &str) -> Result<Module> {
    let mut module = Module::default();
    parse_into(text, &mut module)?;
    Ok(module)
}

/// [`parse`], into a module whose buffers are kept.
pub fn parse_into(text: &str, module: &mut Module) -> Result<()> {
    module.clear();
    let mut parser = Parser { cursor: Cursor::new(text)?, names: FxHashMap::default(), depth: 0 };
    parser.number_ahead(module)?;
    let mut bodies = Vec::new();
    loop {
        parser.cursor.skip_breaks();
        if parser.cursor.peek().kind == Kind::End {
            break;
        }
        parser.declaration(module, &mut bodies)?;
    }
    for (function, start) in bodies {
        parser.cursor.at = start;
        parser.function_body(Builder::new(module, Mode::Exact), function)?;
    }
    Ok(())
}

pub(super) struct Parser<'a> {
    pub cursor: Cursor<'a>,
    /// What each name, with its sigil, stands for.
    pub names: FxHashMap<&'a str, Value>,
    /// How deep the type or constant being read is nested.
    pub depth: u32,
}

impl<'a> Parser<'a> {
    /// Gives globals and functions their ids, so that they can be named before their declarations.
    fn number_ahead(&mut self, module: &mut Module) -> Result<()> {
        let mut globals = (0..).map(GlobalId);
        for at in 1..self.cursor.tokens.len() {
            let name = self.cursor.tokens[at];
            let value = match self.cursor.tokens[at - 1].text {
                _ if name.kind != Kind::Name(b'@') => continue,
                "global" => globals.next().map_or(Value::NONE, Value::from),
                "fn" => module.add_function(Symbol::NONE, TypeId::VOID).into(),
                _ => continue,
            };
            self.declare(name, value)?;
        }
        Ok(())
    }

    fn declare(&mut self, name: Token<'a>, value: Value) -> Result<()> {
        ensure!(self.names.insert(name.text, value).is_none(), name.span, "`{}` is declared twice", name.text);
        Ok(())
    }

    pub fn look_up(&self, name: Token<'_>) -> Result<Value> {
        let Some(&value) = self.names.get(name.text) else { bail!(name.span, "`{}` is not declared", name.text) };
        Ok(value)
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        loop {
            self.cursor.skip_breaks();
            if self.cursor.eat(close) {
                return Ok(());
            }
            item(self)?;
            if !self.cursor.eat(",") {
                self.cursor.skip_breaks();
                return self.cursor.expect(close);
            }
        }
    }

    fn declaration(&mut self, module: &mut Module, bodies: &mut Vec<(FuncId, usize)>) -> Result<()> {
        let (keyword, cursor) = (self.cursor.next(), &mut self.cursor);
        match keyword.text {
            "version" => {
                let minor = |text: &str| text.strip_prefix("1.")?.parse().ok().filter(|&minor| minor <= 6);
                module.version = Version(cursor.expect_as("a version from 1.0 to 1.6", minor)?);
            }
            "environment" => module.environment = cursor.expect("opengl").map(|()| Environment::OpenGl)?,
            "physical_addressing" => module.physical_addressing = true,
            "vulkan_memory_model" => module.vulkan_memory_model = true,
            "capability" => module.require(self.enumerant("a capability", Capability::from_name, Capability)?),
            "extension" => {
                let name = cursor.eat_kind(Kind::String).ok_or_else(|| cursor.expected("a string"))?;
                module.require_extension(&name.meaning());
            }
            "struct" => self.structure(module)?,
            "pointer" => self.forward_pointer(module)?,
            "foreign" => self.foreign_type(module)?,
            "spec" => self.spec(module)?,
            "global" => self.global(module)?,
            "entry" => self.entry_point(module)?,
            "fn" => bodies.push(self.function_head(module)?),
            other => bail!(keyword.span, "expected a declaration, found `{other}`"),
        }
        Ok(())
    }

    fn structure(&mut self, module: &mut Module) -> Result<()> {
        let (name, decorations) = (self.cursor.name(b'!')?, self.decorations(module)?);
        let mut members = Vec::new();
        self.cursor.expect("{")?;
        self.list("}", |parser| {
            let name = module.strings.add(&parser.cursor.next().meaning());
            parser.cursor.expect(":")?;
            members.push(Member { name, ty: parser.ty(module)?, decorations: parser.decorations(module)? });
            Ok(())
        })?;
        let ty = module.types.add_struct(Struct { name: module.strings.add(&name.meaning()), decorations, members });
        self.declare(name, ty.into())
    }

    /// `pointer !p Class` announces a pointer that its own pointee mentions, and `pointer !p = *Class !S` defines it.
    fn forward_pointer(&mut self, module: &mut Module) -> Result<()> {
        let name = self.cursor.name(b'!')?;
        if !self.cursor.eat("=") {
            let stand_in = Type::Pointer { class: self.class()?, pointee: TypeId::VOID, stride: 0 };
            return self.declare(name, module.types.reserve(stand_in).into());
        }
        let id = self.named_type(name)?;
        let is_open = matches!(module.types.get(id), Type::Pointer { pointee: TypeId::VOID, .. });
        self.cursor.expect("*")?;
        let pointer @ Type::Pointer { pointee, .. } = self.pointer(module)? else { unreachable!() };
        let is_to_struct = module.types.as_struct(module.types.innermost(pointee)).is_some();
        ensure!(is_open && is_to_struct, name.span, "only an announced pointer to a struct can be defined");
        module.types.define(id, pointer);
        Ok(())
    }

    fn foreign_type(&mut self, module: &mut Module) -> Result<()> {
        let (name, decorations) = (self.cursor.name(b'!')?, self.decorations(module)?);
        self.cursor.expect("=")?;
        let (op, args) = (self.op()?, self.operands(module)?);
        self.declare(name, module.types.add_foreign(Foreign { op, args, decorations }).into())
    }

    fn spec(&mut self, module: &mut Module) -> Result<()> {
        let name = self.cursor.name(b'@')?;
        self.cursor.expect(":")?;
        let ty = self.ty(module)?;
        let info = SpecInfo { name: module.strings.add(&name.meaning()), decorations: self.decorations(module)? };
        self.cursor.expect("=")?;
        let is_foreign = self.cursor.eat("foreign");
        let (op, args) = (self.cursor.eat_as(Op::from_name), self.operands(module)?);
        let default = args.first().filter(|&&value| module.consts.type_of(value) == ty);
        let constant = match (op, default.and_then(|&value| module.consts.bits(value))) {
            (Some(op), _) if is_foreign => Const::Foreign(op, &args),
            (Some(Op::SpecConstantComposite), _) => {
                self.check_parts(module, ty, &args, name.span)?;
                Const::SpecComposite(&args)
            }
            (Some(op), _) => Const::SpecOp(op, &args),
            (None, Some(bits)) => Const::Spec(bits),
            (None, None) => bail!(name.span, "expected an operation, or a default of the constant's type"),
        };
        self.declare(name, module.consts.add_spec(ty, constant, info))
    }

    fn global(&mut self, module: &mut Module) -> Result<()> {
        let name = self.cursor.name(b'@')?;
        self.cursor.expect(":")?;
        let (class, ty, decorations) = (self.class()?, self.ty(module)?, self.decorations(module)?);
        let symbol = module.strings.add(&name.meaning());
        let id = module.add_global(symbol, class, ty, decorations);
        module[id].span = name.span;
        if self.cursor.eat("via") {
            module[id].pointer = self.ty(module)?;
        }
        module[id].init = self.cursor.eat("=").then(|| self.operand(module)).transpose()?;
        Ok(())
    }

    fn function_name(&mut self) -> Result<(Token<'a>, FuncId)> {
        let name = self.cursor.name(b'@')?;
        let Some(id) = self.look_up(name)?.as_function() else { bail!(name.span, "`{}` is no function", name.text) };
        Ok((name, id))
    }

    fn entry_point(&mut self, module: &mut Module) -> Result<()> {
        let model = self.enumerant("an execution model", ExecutionModel::from_name, ExecutionModel)?;
        let (name, function) = self.function_name()?;
        let symbol = module.strings.add(&self.cursor.eat_kind(Kind::String).unwrap_or(name).meaning());
        let mut entry = EntryPoint::new(symbol, model, function);
        while !self.cursor.is_at_statement_end() {
            let clause = self.cursor.next();
            self.cursor.expect("(")?;
            let mut values = Args::new();
            self.list(")", |parser| {
                if clause.text == "modes" {
                    let mode = parser.enumerant("an execution mode", ExecutionMode::from_name, ExecutionMode)?;
                    let mut args = Args::new();
                    while !matches!(parser.cursor.peek().text, "," | ")") {
                        args.push(parser.operand(module)?);
                    }
                    entry.modes.push(ModeSetting { mode, args });
                    return Ok(());
                }
                parser.operand(module).map(|value| values.push(value))
            })?;
            let globals: Option<Vec<_>> = values.iter().map(|value| value.as_global()).collect();
            match (clause.text, &values[..], globals) {
                ("modes", ..) => {}
                ("size", &[x, y, z], _) => entry.workgroup_size = Some([x, y, z]),
                ("interface", _, Some(globals)) => entry.interface = globals,
                _ => bail!(clause.span, "expected `size(x, y, z)`, `interface(globals)` or `modes(..)`"),
            }
        }
        module.entry_points.push(entry);
        Ok(())
    }

    /// Reads what callers need to know, skips the rest, and says where the parameters start.
    fn function_head(&mut self, module: &mut Module) -> Result<(FuncId, usize)> {
        let ((name, id), start) = (self.function_name()?, self.cursor.at);
        self.skip_brackets("(", ")")?;
        let result = if self.cursor.eat("->") { self.ty(module)? } else { TypeId::VOID };
        let control = if self.cursor.eat("control") { self.cursor.word()? } else { 0 };
        let (symbol, decorations) = (module.strings.add(&name.meaning()), self.decorations(module)?);
        let function = &mut module[id];
        (function.name, function.span, function.result) = (symbol, name.span, result);
        (function.control, function.decorations) = (control, decorations);
        self.skip_brackets("{", "}")?;
        Ok((id, start))
    }

    fn skip_brackets(&mut self, open: &str, close: &str) -> Result<()> {
        let (span, mut depth) = (self.cursor.peek().span, 1);
        self.cursor.expect(open)?;
        while depth > 0 {
            let token = self.cursor.next();
            ensure!(token.kind != Kind::End, span, "this `{open}` is not closed");
            depth += i32::from(token.text == open) - i32::from(token.text == close);
        }
        Ok(())
    }
}
