//! The one way to make code.

mod algebra;
mod composites;
mod control;
mod shorthand;
mod simplify;

use crate::body::{Side, Stored};
use crate::{Args, Body, Decorations, Flags, FuncId, Inst, InstId, Lookup, Module, Op, Span, Symbol, TypeId, Value};
use control::Frame;
pub use control::Label;
pub(crate) use simplify::Draft;
pub use simplify::MAX_SPECULATED;
use std::ops::Range;

/// How freely a [`Builder`] treats what it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// It emits each reachable instruction as it is.
    Exact,
    /// It folds constants and constant branches, applies peepholes, and merges duplicates.
    Simplify,
}

/// The tables that a builder works with.
#[derive(Debug, Default)]
struct Tables {
    frames: Vec<Frame>,
    /// The instructions of the regions that have ended, in order.
    hidden: Vec<Range<u32>>,
    /// The newest instruction of each form that can be merged.
    values: Lookup,
}

#[inline]
fn is_visible(hidden: &[Range<u32>], id: InstId) -> bool {
    hidden.last().is_none_or(|last| last.end <= id.0)
        || id.0 < hidden[hidden.partition_point(|range| range.end <= id.0)].start
}

/// Memory that a module lends to one builder after another.
#[derive(Debug, Default)]
pub(crate) struct Buffers {
    bodies: Vec<Body>,
    tables: Option<Box<Tables>>,
    pub map: Vec<Value>,
}

impl Buffers {
    const MAX_SPARE_BODIES: usize = 16;

    pub fn spare_body(&mut self) -> Body {
        self.bodies.pop().unwrap_or_default()
    }

    pub fn recycle(&mut self, mut body: Body) {
        if self.bodies.len() < Buffers::MAX_SPARE_BODIES && body.insts.capacity() > 0 {
            body.clear();
            self.bodies.push(body);
        }
    }
}

impl Clone for Buffers {
    fn clone(&self) -> Buffers {
        Buffers::default()
    }
}

/// Makes the body of one function, from first instruction to last.
///
/// After a terminator, and after a construct that nothing exits, the code is *dead* until the region ends: whatever is
/// emitted there is dropped and yields an undefined value, so callers need not check.
///
/// ```
/// use hachure_ir::{Builder, Mode, Module, Op, Symbol, TypeId};
///
/// let mut module = Module::default();
/// let abs = module.add_function(Symbol::NONE, TypeId::I32);
/// let mut b = Builder::new(&mut module, Mode::Exact);
/// let (x, zero) = (b.param(TypeId::I32), b.i32(0));
/// let is_negative = b.compare(Op::SLessThan, x, zero);
/// let choice = b.begin_if(is_negative);
/// let negated = b.unary(Op::SNegate, x);
/// b.exit(choice, &[negated]);
/// b.begin_else();
/// b.exit(choice, &[x]);
/// let results = b.end();
/// b.return_value(results[0]);
/// b.finish(abs);
/// assert_eq!(module[abs].body.len(), 10);
/// ```
#[derive(Debug)]
pub struct Builder<'m> {
    /// The module that the function belongs to.
    pub module: &'m mut Module,
    /// The place in the input that new instructions are blamed on.
    pub span: Span,
    /// The flags that new values get.
    pub flags: Flags,
    mode: Mode,
    body: Body,
    tables: Box<Tables>,
    is_dead: bool,
    newest_params: Range<u32>,
}

impl<'m> Builder<'m> {
    /// Starts a body. Only one builder at a time can borrow a module, but the callees may be built later.
    pub fn new(module: &'m mut Module, mode: Mode) -> Builder<'m> {
        let body = module.buffers.spare_body();
        let tables = module.buffers.tables.take().unwrap_or_default();
        Builder {
            module,
            span: Span::NONE,
            flags: Flags::empty(),
            mode,
            body,
            tables,
            is_dead: false,
            newest_params: 0..0,
        }
    }

    /// Makes the code the body of `function`. If its end can be reached, it returns there, with an undefined value.
    pub fn finish(mut self, function: FuncId) {
        debug_assert!(self.tables.frames.is_empty(), "a construct is still open");
        match self.module[function].result {
            _ if self.is_dead => {}
            TypeId::VOID => self.terminate(Op::Return, &[]),
            result => {
                let value = self.module.consts.undef(result);
                self.return_value(value);
            }
        }
        std::mem::swap(&mut self.module[function].body, &mut self.body);
        let (module, old) = self.take();
        if old.insts.capacity() > 0 {
            module.recycle(old);
        }
    }

    /// Gives the module back, with the code as it stands.
    #[inline]
    pub fn take(mut self) -> (&'m mut Module, Body) {
        self.tables.hidden.clear();
        self.tables.values.clear();
        self.module.buffers.tables = Some(self.tables);
        (self.module, self.body)
    }

    /// How freely it treats what it is given.
    #[inline]
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The code so far. Its markers are linked only once their construct has ended.
    #[inline]
    pub fn body(&self) -> &Body {
        &self.body
    }

    /// Whether the place being built cannot be reached.
    #[inline]
    pub fn is_dead(&self) -> bool {
        self.is_dead
    }

    /// Whether an operand can be used here.
    #[inline]
    pub fn is_in_scope(&self, value: Value) -> bool {
        value.as_inst().is_none_or(|id| is_visible(&self.tables.hidden, id))
    }

    /// Whether some operands can all be used here.
    #[inline]
    pub fn are_in_scope(&self, values: &[Value]) -> bool {
        self.tables.hidden.is_empty() || values.iter().all(|&value| self.is_in_scope(value))
    }

    /// The type of an operand, or void if it has none.
    #[inline]
    pub fn type_of(&self, value: Value) -> TypeId {
        self.module.type_of(&self.body, value)
    }

    /// The instruction that gives a value.
    #[inline]
    pub fn def(&self, value: Value) -> Option<Inst<'_>> {
        self.body.def(value)
    }

    /// The function's next parameter. These come before all code.
    pub fn param(&mut self, ty: TypeId) -> Value {
        self.push_function_param(self.flags, ty)
    }

    pub(crate) fn push_function_param(&mut self, flags: Flags, ty: TypeId) -> Value {
        debug_assert!(self.body.insts.last().is_none_or(|stored| stored.op == Op::Param) && self.depth() == 0);
        self.push(Op::Param, flags, ty, &[]).into()
    }

    /// Any instruction but a marker or terminator, with [`Builder::flags`] if it has a result.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: TypeId, args: &[Value]) -> Value {
        self.emit_with(if ty == TypeId::VOID { Flags::empty() } else { self.flags }, op, ty, args)
    }

    /// [`Builder::emit`], with other flags. They may be those of a decorated instruction, whose decorations stay behind.
    #[inline]
    pub fn emit_with(&mut self, flags: Flags, op: Op, ty: TypeId, args: &[Value]) -> Value {
        debug_assert!(!op.is_marker() && !op.is_terminator());
        let flags = flags - Flags::DECORATED;
        if self.is_dead {
            return self.placeholder(ty);
        }
        match self.mode {
            Mode::Exact => self.push(op, flags, ty, args).into(),
            Mode::Simplify => self.emit_simplified(Draft { flags, op, ty, args }),
        }
    }

    /// [`Builder::emit_with`] and [`Builder::name`], for a reader that makes a whole function in this way.
    #[inline(always)]
    pub fn emit_exactly(&mut self, flags: Flags, op: Op, ty: TypeId, args: &[Value], name: Symbol) -> Value {
        debug_assert!(self.mode == Mode::Exact && !flags.contains(Flags::DECORATED));
        if self.is_dead {
            return self.placeholder(ty);
        }
        self.push_with(op, flags, ty, args.iter().copied(), Side { span: self.span, name, link: u32::MAX }).into()
    }

    /// An instruction with decorations that no flag stands for. It is never simplified.
    pub fn emit_decorated(&mut self, flags: Flags, op: Op, ty: TypeId, args: &[Value], more: Decorations) -> Value {
        self.module.inst_decorations.push(more);
        self.emit_linked(flags, op, ty, args, self.module.inst_decorations.len() as u32 - 1)
    }

    pub(crate) fn emit_linked(&mut self, flags: Flags, op: Op, ty: TypeId, args: &[Value], link: u32) -> Value {
        if self.is_dead {
            return self.placeholder(ty);
        }
        let id = self.push(op, flags | Flags::DECORATED, ty, args);
        self.body.sides[id.index()].link = link;
        id.into()
    }

    /// Gives a value its source name, unless it has one or is no instruction's result.
    #[inline]
    pub fn name(&mut self, value: Value, name: Symbol) {
        if let Some(id) = value.as_inst().filter(|_| !name.is_none()) {
            let slot = &mut self.body.sides[id.index()].name;
            if slot.is_none() {
                *slot = name;
            }
        }
    }

    /// Sets the flags of the `Param`s that the last marker made, once each and in order. Any other value is left alone.
    pub fn set_param_flags(&mut self, value: Value, flags: Flags) {
        if let Some(id) = value.as_inst().filter(|id| self.newest_params.contains(&id.0)) {
            self.body.insts[id.index()].flags = flags - Flags::DECORATED;
            self.newest_params.start = id.0 + 1;
        }
    }

    #[cold]
    fn placeholder(&mut self, ty: TypeId) -> Value {
        if ty == TypeId::VOID { Value::NONE } else { self.module.consts.undef(ty) }
    }

    fn push(&mut self, op: Op, flags: Flags, ty: TypeId, args: &[Value]) -> InstId {
        self.push_with(
            op,
            flags,
            ty,
            args.iter().copied(),
            Side { span: self.span, name: Symbol::NONE, link: u32::MAX },
        )
    }

    #[inline(always)]
    pub(crate) fn push_with(
        &mut self,
        op: Op,
        flags: Flags,
        ty: TypeId,
        args: impl ExactSizeIterator<Item = Value>,
        side: Side,
    ) -> InstId {
        let id = InstId(self.body.len() as u32);
        self.body.insts.push(Stored { op, flags, ty, start: self.body.pool.len() as u32, len: args.len() as u32 });
        self.body.sides.push(side);
        self.body.ops.insert(op);
        // There are so few that a loop beats a copy.
        args.for_each(|arg| self.body.pool.push(arg));
        id
    }

    /// Takes back the newest instruction, and gives its operands.
    fn pop(&mut self) -> Args {
        let stored = self.body.insts.pop().expect("an instruction to take back");
        self.body.sides.pop();
        let args = Args::from_slice(&self.body.pool[stored.start as usize..]);
        self.body.pool.truncate(stored.start as usize);
        args
    }
}
