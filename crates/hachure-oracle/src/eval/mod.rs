//! The reference evaluator: one invocation, one instruction at a time, as plainly as possible.
//!
//! It judges passes and the CPU executor, so it uses neither. Undefined values are tracked by the scalar: they may be
//! copied and computed with, but a branch or an index that depends on one is an error, as is undefined behaviour.
//! Images, derivatives and subgroups need more than one invocation or a device, and are refused.
//!
//! ```
//! use hachure_oracle::eval::{Datum, Evaluator, Outcome};
//!
//! let module = hachure_ir::text::parse("fn @twice(%x: i32) -> i32 { %y = IAdd %x, %x; return %y }")?;
//! let outcome = Evaluator::new(&module).call(hachure_ir::FuncId(0), &[Datum::from(21)])?;
//! assert_eq!(outcome, Outcome::Returned(Datum::from(42)));
//! # Ok::<(), hachure_ir::Error>(())
//! ```

mod compute;
mod datum;
mod memory;
#[cfg(test)]
mod tests;

pub use datum::{Datum, Pointer};
use hachure_ir::view::Call;
use hachure_ir::{Body, FuncId, GlobalId, Inst, InstId, Module, Op, Result, Span, Value, ValueKind, bail, ensure};

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With this result, which for void is [`Datum::Undefined`].
    Returned(Datum),
    /// The fragment was discarded.
    Killed,
}

/// The state of one invocation of a verified module. Specialization constants have their defaults.
#[derive(Debug)]
pub struct Evaluator<'m> {
    /// How many more instructions it may run.
    pub steps: u64,
    module: &'m Module,
    constants: Vec<Option<Datum>>,
    /// The globals by id, then the variables of the running functions.
    memory: Vec<Datum>,
    is_demoted: bool,
}

/// A running function.
struct Frame<'m> {
    body: &'m Body,
    next: InstId,
    values: Vec<Datum>,
    first_variable: usize,
}

impl Frame<'_> {
    /// Goes on after a marker, or for [`None`] at the start, and sets the `Param`s there.
    fn enter(&mut self, marker: Option<InstId>, values: Vec<Datum>) {
        self.next = InstId(marker.map_or(0, |marker| marker.0 + 1));
        for value in values {
            self.values[self.next.index()] = value;
            self.next.0 += 1;
        }
    }
}

impl<'m> Evaluator<'m> {
    /// An invocation whose globals have their initializers, or else are undefined, with ten million steps to spend.
    pub fn new(module: &'m Module) -> Evaluator<'m> {
        let (constants, memory) = (vec![None; module.consts.bound()], vec![Datum::Undefined; module.global_bound()]);
        let mut evaluator = Evaluator { steps: 10_000_000, module, constants, memory, is_demoted: false };
        // In order, so that a long chain of operations causes no deep recursion.
        module.consts.specs().iter().for_each(|&(value, _)| _ = evaluator.constant(value));
        for (id, global) in module.globals() {
            evaluator.memory[id.index()] = match global.init {
                Some(init) => evaluator.constant(init),
                None => evaluator.filled(global.ty, &Datum::Undefined),
            };
        }
        evaluator
    }

    /// Sets the contents of an input, uniform, buffer or any other global.
    pub fn set(&mut self, global: GlobalId, contents: Datum) {
        self.memory[global.index()] = contents;
    }

    /// The contents of a global.
    pub fn get(&self, global: GlobalId) -> &Datum {
        &self.memory[global.index()]
    }

    /// Runs the first entry point.
    pub fn run(&mut self) -> Result<Outcome> {
        let Some(entry) = self.module.entry_points.first() else { bail!(Span::NONE, "there is no entry point") };
        self.call(entry.function, &[])
    }

    /// Runs a function.
    pub fn call(&mut self, function: FuncId, arguments: &[Datum]) -> Result<Outcome> {
        let (mut frame, mut callers) = (self.frame(function, arguments.to_vec()), Vec::new());
        loop {
            let (inst, span) = (frame.body.get(frame.next), frame.body.span(frame.next));
            ensure!(self.steps > 0, span, "the step budget is spent");
            self.steps -= 1;
            frame.next.0 += 1;
            let skipped = usize::from(inst.op.is_jump() || inst.op == Op::FunctionCall);
            let mut args: Vec<Datum> = inst.args[skipped..].iter().map(|&arg| self.operand(&frame, arg)).collect();
            match inst.op {
                Op::FunctionCall => {
                    let Call { callee, .. } = Call::unpack(inst.args);
                    ensure!(callers.len() < self.module.function_bound(), span, "a function calls itself");
                    callers.push(std::mem::replace(&mut frame, self.frame(callee, args)));
                }
                Op::Return | Op::ReturnValue => {
                    let result = args.pop().unwrap_or(Datum::Undefined);
                    self.memory.truncate(frame.first_variable);
                    match callers.pop() {
                        Some(caller) => frame = caller,
                        None if self.is_demoted => return Ok(Outcome::Killed),
                        None => return Ok(Outcome::Returned(result)),
                    }
                    frame.values[frame.next.index() - 1] = result;
                }
                Op::Kill | Op::TerminateInvocation => return Ok(Outcome::Killed),
                _ => self.step(&mut frame, inst, args).map_err(|error| error.or_at(span))?,
            }
        }
    }

    fn frame(&self, function: FuncId, arguments: Vec<Datum>) -> Frame<'m> {
        let body = &self.module[function].body;
        let values = vec![Datum::Undefined; body.len()];
        let mut frame = Frame { body, next: InstId(0), values, first_variable: self.memory.len() };
        frame.enter(None, arguments);
        frame
    }

    fn operand(&mut self, frame: &Frame<'_>, operand: Value) -> Datum {
        match operand.kind() {
            ValueKind::Inst(id) => frame.values[id.index()].clone(),
            ValueKind::Global(id) => Datum::Pointer(Pointer::to(id.index())),
            _ => self.constant(operand),
        }
    }

    /// Runs an instruction that stays within its function.
    fn step(&mut self, frame: &mut Frame<'m>, inst: Inst<'m>, args: Vec<Datum>) -> Result<()> {
        let body = frame.body;
        match inst.op {
            Op::Nop | Op::Block | Op::Case | Op::Fallthrough | Op::ControlBarrier | Op::MemoryBarrier => {}
            Op::If if args[0].bits("a branch")? != 0 => {}
            Op::If => frame.enter(Some(body.next_marker(inst.id)), Vec::new()),
            Op::Switch => frame.enter(self.case(body, inst.id, args[0].bits("a switch")?), Vec::new()),
            Op::Loop => frame.enter(Some(inst.id), args),
            Op::Exit | Op::Continue | Op::Repeat => frame.enter(Some(body.destination(inst)), args),
            Op::Unreachable => bail!(Span::NONE, "`Unreachable` was reached"),
            Op::DemoteToHelperInvocation => self.is_demoted = true,
            Op::IsHelperInvocationEXT => frame.values[inst.id.index()] = self.is_demoted.into(),
            Op::Variable => self.allocate(&mut frame.values[inst.id.index()], inst.ty, args.first()),
            op => {
                let types: Vec<_> = inst.args.iter().map(|&arg| self.module.type_of(body, arg)).collect();
                let call = compute::Call { op, result: inst.ty, args: &args, types: &types };
                frame.values[inst.id.index()] = self.access(call).unwrap_or_else(|| self.compute(call))?;
            }
        }
        Ok(())
    }

    fn case(&self, body: &Body, switch: InstId, selector: u64) -> Option<InstId> {
        let mut cases = body.markers(switch).filter(|&id| body.op(id) == Op::Case);
        let matches =
            |&id: &InstId| body.get(id).args.iter().any(|&each| self.module.consts.bits(each) == Some(selector));
        cases.clone().find(matches).or_else(|| cases.find(|&id| body.get(id).args.is_empty()))
    }
}
