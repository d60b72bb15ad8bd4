//! The instructions inside a block.

use super::Tables;
use super::ids::{Def, Slot};
use super::raw::Raw;
use hachure_ir::grammar::{Defines, Operand};
use hachure_ir::{Args, Builder, Constants, Flags, Op, Result, StorageClass, TypeId, Value, bail, ensure, joined, lit};

/// Passes follow a pointer back to its variable at each use. Types do not nest this deep, so no chain need be this long.
const MAX_POINTER_STEPS: usize = 300;

/// Turns instructions into IR.
pub struct Code<'a> {
    pub words: &'a [u32],
    pub tables: &'a mut Tables,
    pub b: Builder<'a>,
    /// Whether a value was used after its region had ended, which [`super::escapes`] then has to mend.
    pub has_escapes: bool,
}

/// Any lane will do where a shuffle asks for an undefined one, so the IR has no spelling for that.
#[inline]
pub fn settle_undefined_lanes(op: Op, args: &mut [Value], consts: &Constants) {
    if op == Op::VectorShuffle {
        args.iter_mut().filter(|lane| consts.word(**lane) == Some(u32::MAX)).for_each(|lane| *lane = lit(0));
    }
}

impl Code<'_> {
    /// A value that control flow uses.
    #[inline]
    pub fn value(&mut self, id: u32, raw: &Raw<'_>) -> Result<Value> {
        let value = self.tables.ids.operand(id, raw)?;
        if self.b.type_of(value) == TypeId::VOID {
            return Err(self.tables.ids.misused(id, "a value", raw));
        }
        self.has_escapes |= !self.b.is_in_scope(value);
        Ok(value)
    }

    /// The operands of any instruction.
    fn operands(&mut self, raw: &Raw<'_>, signature: &[Operand], words: &[u32]) -> Result<Args> {
        let mut args = self.tables.ids.operands(raw, signature, words, &mut self.b.module.consts)?;
        settle_undefined_lanes(raw.op, &mut args, &self.b.module.consts);
        self.has_escapes |= !self.b.are_in_scope(&args);
        Ok(args)
    }

    /// Reads the parameters that follow an `OpFunction`.
    pub fn read_params(&mut self, head: &Raw<'_>) -> Result<()> {
        let mut raw = Raw::at(self.words, head.end())?;
        while raw.op != Op::Label {
            if raw.op == Op::FunctionParameter {
                let [ty, id] = raw.exactly()?;
                self.b.span = raw.span();
                self.define(&raw, Op::Param, self.tables.ids.ty(ty, &raw)?, id, &[])?;
            }
            raw = Raw::at(self.words, raw.end())?;
        }
        Ok(())
    }

    /// Reads the instructions between two offsets.
    pub fn read_run(&mut self, mut at: u32, end: u32) -> Result<()> {
        while at < end {
            let raw = Raw::at(self.words, at)?;
            self.b.span = raw.span();
            at = raw.end();
            let op = match raw.op {
                Op::Nop | Op::Line | Op::NoLine => None,
                Op::Variable => self.read_variable(&raw).map(|()| None)?,
                Op::Undef => self.read_undef(&raw).map(|()| None)?,
                Op::ExtInst | Op::ExtInstWithForwardRefsKHR => self.read_extended(&raw)?,
                op if op.is_code() && op != Op::UntypedVariableKHR => Some(op),
                op => bail!(raw.span(), "{op} cannot stand here"),
            };
            if let Some(op) = op {
                self.read_by_grammar(&raw, op)?;
            }
        }
        Ok(())
    }

    /// Reads a terminator that leaves the function.
    pub fn read_exit(&mut self, raw: &Raw<'_>) -> Result<()> {
        let args = if raw.op == Op::Return && raw.words.is_empty() {
            Args::new()
        } else {
            self.operands(raw, raw.op.operands(), raw.words)?
        };
        self.b.terminate(raw.op, &args);
        Ok(())
    }

    /// `op` is the instruction's own, or the one of GLSL.std.450 that it names.
    #[inline]
    fn read_by_grammar(&mut self, raw: &Raw<'_>, mut op: Op) -> Result<()> {
        let (ty, id, words) = match op.defines() {
            Defines::Nothing => (TypeId::VOID, None, raw.words),
            _ => {
                let ([ty, id], words) = raw.split()?;
                (self.tables.ids.ty(ty, raw)?, Some(id), if op == raw.op { words } else { &words[2..] })
            }
        };
        let (mut buffer, others) = ([Value::NONE; 8], &mut Args::new());
        let args = match self.tables.ids.usual_operands(op.outline(), words, &mut buffer) {
            Some(args) => args,
            None => {
                *others = self.operands(raw, op.operands(), words)?;
                &others[..]
            }
        };
        self.has_escapes |= !self.b.are_in_scope(args);
        match op {
            Op::Store | Op::CopyMemory => self.check_writable(args[0], raw)?,
            Op::AccessChain | Op::InBoundsAccessChain => self.check_chain(args[0], raw)?,
            Op::CopyObject if !ty.is_numeric() => self.check_chain(args[0], raw)?,
            // Array types that differed only in their ids are one type now.
            Op::CopyLogical if self.b.type_of(args[0]) == ty => op = Op::CopyObject,
            _ => {}
        }
        let Slot { name, annotations, .. } = id.map(|id| *self.tables.ids.slot(id)).unwrap_or_default();
        if let Some(id) = id.filter(|_| annotations != 0) {
            return self.define(raw, op, ty, id, args);
        }
        let value = self.b.emit_exactly(Flags::empty(), op, ty, args, name);
        id.map_or(Ok(()), |id| self.bind(raw, id, ty, value))
    }

    /// Passes take it that nothing changes inputs and uniforms.
    #[inline]
    fn check_writable(&self, pointer: Value, raw: &Raw<'_>) -> Result<()> {
        use StorageClass as Class;
        let module = &*self.b.module;
        let is_constant = self.b.body().root(pointer).as_global().is_some_and(|id| match module[id].class {
            Class::Uniform => !module.is_storage_buffer(&module[id]),
            class => matches!(class, Class::Input | Class::UniformConstant | Class::PushConstant),
        });
        ensure!(!is_constant, raw.span(), "{} cannot write to an input or a uniform", raw.op);
        Ok(())
    }

    #[inline]
    fn check_chain(&self, pointer: Value, raw: &Raw<'_>) -> Result<()> {
        let base = |&pointer: &Value| {
            let def = self.b.body().def(pointer).filter(|def| self.b.module.types.as_pointer(def.ty).is_some())?;
            (def.op.is_access_chain() || def.op == Op::CopyObject).then(|| def.args[0])
        };
        let is_short = self.b.body().len() < MAX_POINTER_STEPS
            || std::iter::successors(Some(pointer), base).nth(MAX_POINTER_STEPS).is_none();
        ensure!(is_short, raw.span(), "a pointer takes over {MAX_POINTER_STEPS} steps to make");
        Ok(())
    }

    #[inline(always)]
    fn bind(&mut self, raw: &Raw<'_>, id: u32, ty: TypeId, value: Value) -> Result<()> {
        self.tables.ids.define(id, Def::Local(if ty == TypeId::VOID { Value::NONE } else { value }), raw)
    }

    /// Emits an instruction with the decorations and the name of its result.
    fn define(&mut self, raw: &Raw<'_>, op: Op, ty: TypeId, id: u32, args: &[Value]) -> Result<()> {
        let Tables { ids, annotations, .. } = &mut *self.tables;
        let value = match annotations.flags(self.words, ids, id)? {
            (flags, None) => self.b.emit_with(flags, op, ty, args),
            (flags, Some(others)) => self.b.emit_decorated(flags, op, ty, args, others),
        };
        self.b.name(value, ids.slot(id).name);
        self.bind(raw, id, ty, value)
    }

    fn read_variable(&mut self, raw: &Raw<'_>) -> Result<()> {
        let ([ty, id, class], init) = raw.split()?;
        ensure!(StorageClass(class) == StorageClass::Function, raw.span(), "a local variable needs class Function");
        ensure!(self.b.depth() == 0, raw.span(), "a local variable must stand in its function's first block");
        let args = if init.is_empty() { Args::new() } else { self.operands(raw, &[Operand::Id], init)? };
        let ty = self.tables.ids.ty(ty, raw)?;
        match self.b.module.types.as_pointer(ty) {
            // Some compilers declare one, and nothing can use it.
            Some((_, TypeId::VOID)) => self.tables.ids.define(id, Def::Local(Value::NONE), raw),
            _ => self.define(raw, Op::Variable, ty, id, &args),
        }
    }

    fn read_undef(&mut self, raw: &Raw<'_>) -> Result<()> {
        let [ty, id] = raw.exactly()?;
        let ty = self.tables.ids.ty(ty, raw)?;
        ensure!(ty != TypeId::VOID, raw.span(), "OpUndef cannot be void");
        self.tables.ids.define(id, Def::Shared(self.b.module.consts.undef(ty)), raw)
    }

    /// Gives the operation if it is one of GLSL.std.450, which is then still to be read.
    fn read_extended(&mut self, raw: &Raw<'_>) -> Result<Option<Op>> {
        let ([ty, id, set, number], operands) = raw.split()?;
        let ids = &mut self.tables.ids;
        let ty = ids.ty(ty, raw)?;
        let is_about_debug = || operands.iter().any(|&operand| ids.def(operand) == Def::Debug);
        match ids.def(set) {
            Def::GlslSet => {
                let op = Op::from_glsl(number);
                ensure!(op.is_some(), raw.span(), "GLSL.std.450 has no instruction {number}");
                return Ok(op);
            }
            Def::OtherSet(name) if !is_about_debug() && raw.op == Op::ExtInst && !name.is_none() => {
                let head = [name.into(), self.b.module.consts.literal(number)];
                let args = joined(&head, &self.operands(raw, &[Operand::Ids], operands)?);
                self.define(raw, Op::ExtInst, ty, id, &args)?;
            }
            Def::OtherSet(name) if self.b.module[name].starts_with("NonSemantic.") => {
                ids.define(id, Def::Debug, raw)?
            }
            Def::Debug => ids.define(id, Def::Debug, raw)?,
            _ => return Err(ids.misused(set, "an instruction set", raw)),
        }
        Ok(None)
    }
}
