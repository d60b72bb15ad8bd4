//! The walk that every pass shares: read an old body, and build a new one.

use crate::builder::{Draft, Label};
use crate::view::Chain;
use crate::{Args, Body, Builder, Flags, FuncId, Inst, InstId, Mode, Module, Op, Result, Value};
use std::convert::Infallible;
use std::ops::{Deref, DerefMut};

/// Rebuilds every function, letting `lower` replace instructions.
///
/// `lower` sees each reachable instruction, with operands that are already values of the new body. It returns [`None`]
/// to keep the instruction (after whatever it has emitted), or else the value that replaces it, which is
/// [`Value::NONE`] where there is no result. It may put code before a label or terminator, and replace a terminator that
/// is no jump. It does not see dividers, `End`s, `Param`s and `Nop`s.
///
/// A kept instruction keeps its type, except that loads, access chains and copies follow their operand's: a pass can
/// retype a global, and then need only lower the instructions that look at what was loaded.
///
/// ```
/// use hachure_ir::{Mode, Module, Op, Value, rewrite};
///
/// fn demote_to_kill(module: &mut Module) {
///     rewrite(module, Mode::Exact, |b, inst| {
///         (inst.op == Op::DemoteToHelperInvocation).then(|| {
///             b.terminate(Op::Kill, &[]);
///             Value::NONE
///         })
///     });
/// }
/// ```
pub fn rewrite(module: &mut Module, mode: Mode, mut lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>) -> Option<Value>) {
    let Ok(()) = try_rewrite::<Infallible>(module, mode, |b, inst| Ok(lower(b, inst)));
}

/// [`rewrite`], for a pass that can refuse. After an error the module is fit only to be cleared.
pub fn try_rewrite<E>(
    module: &mut Module,
    mode: Mode,
    mut lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>) -> Result<Option<Value>, E>,
) -> Result<(), E> {
    for function in (0..module.function_bound() as u32).map(FuncId) {
        if !module[function].body.is_empty() {
            rewrite_function(module, function, mode, &mut lower)?;
        }
    }
    Ok(())
}

/// [`try_rewrite`], for one function.
pub fn rewrite_function<E>(
    module: &mut Module,
    function: FuncId,
    mode: Mode,
    lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>) -> Result<Option<Value>, E>,
) -> Result<(), E> {
    rewrite_picked(module, function, mode, |_, _| true, lower)
}

/// [`rewrite_function`], where `lower` sees only the old instructions that `picks` accepts. The others are copied far
/// more quickly, and keep their types.
pub fn rewrite_picked<E>(
    module: &mut Module,
    function: FuncId,
    mode: Mode,
    picks: impl Fn(&Rewriter<'_>, Inst<'_>) -> bool,
    mut lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>) -> Result<Option<Value>, E>,
) -> Result<(), E> {
    Rewriter::run(module, function, mode, |b, old| {
        for inst in old.iter() {
            let is_structure = || inst.op.is_marker() && !inst.op.is_label() || matches!(inst.op, Op::Param | Op::Nop);
            if !picks(b, inst) || b.is_dead() || is_structure() {
                b.copy(inst);
                continue;
            }
            let args = b.args(inst);
            b.span = old.span(inst.id);
            b.flags = inst.flags & Flags::PRECISE;
            match lower(b, Inst { args: &args, ..inst })? {
                Some(value) => b.replace(inst.id, value),
                None => {
                    let ty = b.follow_type(inst, &args);
                    b.copy_as(Inst { ty, args: &args, ..inst });
                }
            }
        }
        Ok(())
    })
}

/// A [`Builder`] that knows what each value of an old body has become. Passes that steer the walk use it directly.
#[derive(Debug)]
pub struct Rewriter<'a> {
    builder: Builder<'a>,
    old: &'a Body,
    map: Vec<Value>,
    /// What the next `Param`s of the old body stand for, last first.
    received: Args,
    function_params: usize,
}

impl<'a> Deref for Rewriter<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Rewriter<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> Rewriter<'a> {
    /// Replaces a function's body by what `walk` builds from it. Meanwhile the module holds an empty one.
    pub fn run<E>(
        module: &mut Module,
        function: FuncId,
        mode: Mode,
        walk: impl for<'b> FnOnce(&mut Rewriter<'b>, &'b Body) -> Result<(), E>,
    ) -> Result<(), E> {
        let old = module.take_body(function);
        let mut rewriter = Rewriter::new(module, &old, mode);
        walk(&mut rewriter, &old)?;
        rewriter.finish(function);
        module.recycle(old);
        Ok(())
    }

    /// Starts a body that is built from one which the caller holds.
    pub fn new(module: &'a mut Module, old: &'a Body, mode: Mode) -> Rewriter<'a> {
        let mut map = std::mem::take(&mut module.buffers.map);
        map.clear();
        map.resize(old.len(), Value::NONE);
        let (builder, function_params) = (Builder::new(module, mode), old.params().len());
        Rewriter { builder, old, map, received: Args::new(), function_params }
    }

    /// Makes the new code the body of `function`.
    pub fn finish(self, function: FuncId) {
        self.builder.module.buffers.map = self.map;
        self.builder.finish(function);
    }

    /// [`Rewriter::run`], for a walk that cannot fail.
    pub fn walk(
        module: &mut Module,
        function: FuncId,
        mode: Mode,
        walk: impl for<'b> FnOnce(&mut Rewriter<'b>, &'b Body),
    ) {
        let Ok(()) = Rewriter::run::<Infallible>(module, function, mode, |b, old| {
            walk(b, old);
            Ok(())
        });
    }

    /// The body being read.
    #[inline]
    pub fn old(&self) -> &'a Body {
        self.old
    }

    /// Reads from another body for a while, as inlining does. Its parameters stand for `arguments`, and `walk` skips
    /// them.
    pub fn with_body<T>(&mut self, body: &'a Body, arguments: &[Value], walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer =
            (std::mem::replace(&mut self.old, body), std::mem::replace(&mut self.map, vec![Value::NONE; body.len()]));
        self.map[..arguments.len()].copy_from_slice(arguments);
        let function_params = std::mem::take(&mut self.function_params);
        let result = walk(self);
        ((self.old, self.map), self.function_params) = (outer, function_params);
        result
    }

    /// What an old operand has become.
    #[inline]
    pub fn map(&self, old: Value) -> Value {
        old.mapped(&self.map)
    }

    /// What the operands of an old instruction have become.
    #[inline]
    pub fn args(&self, old: Inst<'_>) -> Args {
        self.map_all(old.args)
    }

    /// What some old operands have become.
    #[inline]
    pub fn map_all(&self, old: &[Value]) -> Args {
        let mut inline = [Value::NONE; 8];
        if old.len() > inline.len() {
            return old.iter().map(|&arg| self.map(arg)).collect();
        }
        inline.iter_mut().zip(old).for_each(|(new, &arg)| *new = self.map(arg));
        Args::from_buf_and_len(inline, old.len())
    }

    /// Says what an old instruction's result has become. The new value takes its name.
    #[inline]
    pub fn replace(&mut self, old: InstId, new: Value) {
        self.map[old.index()] = new;
        self.builder.name(new, self.old.name(old));
    }

    /// The open construct that an old label has become.
    #[inline]
    pub fn label(&self, old: InstId) -> Label {
        Label(self.map[old.index()].literal())
    }

    /// Says which open construct an old label has become.
    #[inline]
    pub fn set_label(&mut self, old: InstId, new: Label) {
        self.map[old.index()] = crate::lit(new.0);
    }

    /// Says what the old `Param`s that come next stand for. Any beyond these become undefined.
    #[inline]
    pub fn receive(&mut self, values: Args) {
        self.received = values;
        self.received.reverse();
    }

    /// Emits an old instruction of any kind again.
    pub fn copy(&mut self, old: Inst<'_>) {
        let is_plain = !old.op.is_structure() && !old.flags.contains(Flags::DECORATED) && !self.builder.is_dead();
        if !is_plain {
            return self.copy_any(old);
        }
        // Most instructions of most passes come this way.
        let side = self.old.sides[old.id.index()];
        self.builder.span = side.span;
        if self.builder.mode() == Mode::Exact {
            let args = old.args.iter().map(|&arg| arg.mapped(&self.map));
            self.map[old.id.index()] = self.builder.push_with(old.op, old.flags, old.ty, args, side).into();
        } else {
            let args = self.args(old);
            let value = self.builder.emit_simplified(Draft { flags: old.flags, op: old.op, ty: old.ty, args: &args });
            self.map[old.id.index()] = value;
            self.builder.name(value, side.name);
        }
    }

    #[inline(never)]
    fn copy_any(&mut self, old: Inst<'_>) {
        let args = self.args(old);
        self.copy_as(Inst { args: &args, ..old });
    }

    /// Emits a changed old instruction, whose operands are values of the new body.
    pub fn copy_as(&mut self, inst: Inst<'_>) {
        self.builder.span = self.old.span(inst.id);
        match inst.op {
            op if !op.is_structure() => self.copy_plain(inst),
            Op::Nop => {}
            Op::Param => self.copy_param(inst),
            op if op.is_label() => self.copy_label(inst),
            Op::Else => self.builder.begin_else(),
            Op::Case => self.builder.begin_case(inst.args),
            Op::Continuing | Op::End => {
                let values = if inst.op == Op::End { self.builder.end() } else { self.builder.begin_continuing() };
                self.receive(values);
            }
            Op::Exit => self.builder.exit(Label(inst.args[0].literal()), inst.carried()),
            Op::Continue => self.builder.continue_loop(Label(inst.args[0].literal()), inst.carried()),
            Op::Repeat => self.builder.repeat(inst.carried()),
            Op::Fallthrough => self.builder.fallthrough(),
            op => self.builder.terminate(op, inst.args),
        }
    }

    #[inline]
    fn copy_plain(&mut self, Inst { id, op, flags, ty, args }: Inst<'_>) {
        let value = if flags.contains(Flags::DECORATED) {
            self.builder.emit_linked(flags, op, ty, args, self.old.sides[id.index()].link)
        } else {
            self.builder.emit_with(flags, op, ty, args)
        };
        self.replace(id, value);
    }

    fn copy_param(&mut self, param: Inst<'_>) {
        if param.id.index() < self.function_params {
            let value = match param.flags.contains(Flags::DECORATED) {
                true => self.builder.emit_linked(
                    param.flags,
                    Op::Param,
                    param.ty,
                    &[],
                    self.old.sides[param.id.index()].link,
                ),
                false => self.builder.push_function_param(param.flags, param.ty),
            };
            return self.replace(param.id, value);
        }
        let value = self.received.pop().unwrap_or_else(|| self.builder.module.consts.undef(param.ty));
        self.builder.set_param_flags(value, param.flags);
        self.replace(param.id, value);
    }

    fn copy_label(&mut self, inst: Inst<'_>) {
        let label = match inst.op {
            Op::Block => self.builder.begin_block(),
            Op::If => self.builder.begin_if(inst.condition()),
            Op::Loop => {
                let (label, params) = self.builder.begin_loop(inst.args);
                self.receive(params);
                label
            }
            _ => match self.known_case(inst) {
                Some(case) => self.builder.begin_known_switch(case),
                None => self.builder.begin_switch(inst.condition()),
            },
        };
        self.builder.hint(label, inst.flags);
        self.set_label(inst.id, label);
    }

    /// The case that a switch is sure to enter.
    fn known_case(&self, switch: Inst<'_>) -> Option<u32> {
        let cases = self.old.markers(switch.id).map(|id| self.old.get(id)).filter(|inst| inst.op == Op::Case);
        let consts = &self.module.consts;
        let selector = consts.bits(switch.condition());
        if self.mode() == Mode::Exact || selector.is_none() && cases.clone().nth(1).is_some() {
            return None;
        }
        let matching = cases.clone().position(|case| case.args.iter().any(|&value| consts.bits(value) == selector));
        matching.or_else(|| cases.clone().position(|case| case.args.is_empty())).map(|case| case as u32)
    }

    /// The type of a load, access chain or copy whose first operand may have changed its type.
    #[inline]
    fn follow_type(&mut self, old: Inst<'_>, args: &[Value]) -> crate::TypeId {
        if !(old.op.is_access_chain() || matches!(old.op, Op::Load | Op::CopyObject)) {
            return old.ty;
        }
        let (source, module) = (self.builder.type_of(args[0]), &mut *self.builder.module);
        let pointer = module.types.as_pointer(source);
        match (old.op, pointer) {
            (Op::CopyObject, _) => source,
            (Op::Load, Some((_, pointee))) => pointee,
            (_, Some((class, pointee))) => {
                let step = |ty, &index| module.types.part(ty, module.consts.as_u32(index).unwrap_or(0));
                match Chain::unpack(args).indices.iter().try_fold(pointee, step) {
                    Some(part) if module.types.as_pointer(old.ty) != Some((class, part)) => {
                        module.types.pointer(class, part)
                    }
                    _ => old.ty,
                }
            }
            (_, None) => old.ty,
        }
    }
}
