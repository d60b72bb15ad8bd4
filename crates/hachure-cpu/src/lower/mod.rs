//! From the IR to the scalar graph: the walk, with calls and constructs.

mod image;
mod math;
mod memory;
mod vector;

use crate::Interface;
use crate::code::Alu;
use crate::graph::{Graph, Id, Label, Node, Scalars};
use hachure_ir::view::Call;
use hachure_ir::{Body, ExecutionModel, GlobalId, Inst, InstId, Module, Op, Result, Span, TypeId, Value, ValueKind};
use hachure_ir::{bail, ensure};
use memory::Pointer;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How many instructions and scalars a shader may come to once its calls are inlined.
const MAX_WORK: usize = 1 << 22;

/// What a value of the IR has become.
#[derive(Clone, Debug)]
enum Lowered {
    /// The scalars of a number or composite, in order. A literal is a constant.
    Data(Rc<[Id]>),
    Pointer(Pointer),
    /// A texture, or the pointer to one. [`None`] is the caller's row.
    Texture(Option<u32>),
    /// A label, by its place among the open constructs.
    Construct(usize),
    Nothing,
}

impl Lowered {
    fn scalars(&self) -> &[Id] {
        if let Lowered::Data(scalars) = self { scalars } else { &[] }
    }
}

struct Construct {
    end: Label,
    /// The labels of the regions to come, nearest last.
    dividers: Vec<Label>,
    header: Option<Label>,
}

/// A function that is being inlined.
struct Frame<'m> {
    body: &'m Body,
    next: InstId,
    values: Vec<Lowered>,
    /// Where its returns go.
    end: Label,
}

struct Lowering<'m> {
    module: &'m Module,
    graph: Graph,
    interface: Interface,
    frame: Frame<'m>,
    callers: Vec<Frame<'m>>,
    constructs: Vec<Construct>,
    globals: Vec<Lowered>,
    constants: FxHashMap<Value, Lowered>,
    sizes: FxHashMap<TypeId, u32>,
    /// The colour output, and the variable that says whether the pixel was demoted.
    colour: Option<Pointer>,
    demoted: Option<Pointer>,
    /// Where all lanes end, with their colour.
    finish: Label,
    /// Where lanes go that reach `Unreachable`.
    nowhere: Label,
    work: usize,
    variable_scalars: u32,
}

pub fn lower(module: &Module, row_input: Option<GlobalId>) -> Result<(Graph, Interface)> {
    let Some(entry) = module.entry_points.iter().find(|entry| entry.model == ExecutionModel::Fragment) else {
        bail!(Span::NONE, "only fragment shaders can be drawn");
    };
    let (mut graph, body) = (Graph::new(), &module[entry.function].body);
    let (nowhere, finish) = (graph.open(), graph.open());
    let mut lowering = Lowering {
        module,
        graph,
        interface: Interface::default(),
        frame: Frame { body, next: InstId(0), values: vec![Lowered::Nothing; body.len()], end: finish },
        callers: Vec::new(),
        constructs: Vec::new(),
        globals: vec![Lowered::Nothing; module.global_bound()],
        constants: FxHashMap::default(),
        sizes: FxHashMap::default(),
        colour: None,
        demoted: None,
        finish,
        nowhere,
        work: 0,
        variable_scalars: 0,
    };
    lowering.declare_globals(row_input)?;
    lowering.walk()?;
    let Lowering { mut graph, interface, .. } = lowering;
    let colour = graph.place(finish);
    graph.place(nowhere);
    graph.colour.iter_mut().zip(colour).for_each(|(channel, value)| *channel = value);
    Ok((graph, interface))
}

impl<'m> Lowering<'m> {
    fn walk(&mut self) -> Result<()> {
        loop {
            let Frame { body, next, end, .. } = self.frame;
            if next.index() < body.len() {
                self.frame.next.0 += 1;
                self.instruction(body.get(next)).map_err(|error| error.or_at(body.span(next)))?;
                continue;
            }
            let Some(caller) = self.callers.pop() else { return Ok(()) };
            self.frame = caller;
            self.graph.close_region();
            let (call, result) = (InstId(self.frame.next.0 - 1), self.graph.place(end));
            self.receive([self.frame.body.get(call)].into_iter(), &result)?;
        }
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work = self.work.saturating_add(work);
        ensure!(self.work.max(self.graph.nodes.len()) <= MAX_WORK, Span::NONE, "the shader is too large for the CPU");
        Ok(())
    }

    fn type_of(&self, value: Value) -> TypeId {
        self.module.type_of(self.frame.body, value)
    }

    fn operand(&mut self, value: Value) -> Result<Lowered> {
        match value.kind() {
            ValueKind::Inst(id) => Ok(self.frame.values[id.index()].clone()),
            ValueKind::Global(id) => self.global(id),
            ValueKind::Const(_) => self.constant(value),
            _ => Ok(Lowered::Nothing),
        }
    }

    /// The scalars of some operands, one after another.
    fn scalars(&mut self, values: &[Value]) -> Result<Scalars> {
        let mut scalars = Scalars::new();
        for &value in values {
            let Lowered::Data(more) = self.operand(value)? else {
                bail!(Span::NONE, "the CPU cannot choose between pointers or textures, or keep them in composites");
            };
            self.spend(more.len())?;
            scalars.extend_from_slice(&more);
        }
        Ok(scalars)
    }

    /// Shares out what jumps carried. If there were none, the values are zero.
    fn receive(&mut self, params: impl Iterator<Item = Inst<'m>>, scalars: &[Id]) -> Result<()> {
        let mut scalars = scalars.iter().copied().chain(std::iter::repeat(Id::ZERO));
        for param in params {
            let size = self.size(param.ty)?;
            self.spend(size as usize)?;
            self.frame.values[param.id.index()] = Lowered::Data(scalars.by_ref().take(size as usize).collect());
        }
        Ok(())
    }

    fn instruction(&mut self, inst: Inst<'m>) -> Result<()> {
        self.spend(1)?;
        match inst.op {
            Op::Nop | Op::Param => {}
            Op::FunctionCall => self.call(inst)?,
            op if op.is_label() => self.open(inst)?,
            op if op.is_marker() => self.divide(inst)?,
            op if op.is_terminator() => self.terminate(inst)?,
            op => {
                self.frame.values[inst.id.index()] = match self.memory(inst)? {
                    Some(result) => result,
                    None if image::is_image_op(op) => self.image(inst)?,
                    None => {
                        let size = self.size(inst.ty)?;
                        self.spend(size as usize)?;
                        Lowered::Data(self.compute(inst.op, inst.ty, inst.args)?[..].into())
                    }
                }
            }
        }
        Ok(())
    }

    fn call(&mut self, inst: Inst<'m>) -> Result<()> {
        let Call { callee, arguments } = Call::unpack(inst.args);
        ensure!(self.callers.len() < self.module.function_bound(), Span::NONE, "a function calls itself");
        let body = &self.module[callee].body;
        let mut values = arguments.iter().map(|&arg| self.operand(arg)).collect::<Result<Vec<_>>>()?;
        values.resize(body.len(), Lowered::Nothing);
        let frame = Frame { body, next: InstId(0), values, end: self.graph.open() };
        self.graph.open_region();
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }

    fn open(&mut self, inst: Inst<'m>) -> Result<()> {
        let (body, operands) = (self.frame.body, self.scalars(inst.args)?);
        let (end, mut header) = (self.graph.open(), None);
        if inst.op == Op::Loop {
            // A loop is blamed by way of its first instruction, which front ends place more exactly than the label.
            let first = InstId(inst.id.0 + 1 + inst.args.len() as u32);
            let (label, params) = self.graph.begin_loop(&operands, body.span(first));
            self.receive(body.params_of(inst.id), &params)?;
            header = Some(label);
        }
        let markers = body.markers(inst.id).skip(1).map(|id| body.get(id)).filter(|marker| marker.op != Op::End);
        let dividers: Vec<Label> = markers.clone().map(|_| self.graph.open()).collect();
        self.graph.open_region();
        match inst.op {
            // The test of a loop has an empty first arm, whose lanes can go straight to the end.
            Op::If
                if body.region(inst.id).start == body.terminator(inst.id).id
                    && body.terminator(inst.id).args == [inst.value()] =>
            {
                self.graph.branch(operands[0], true, end);
                self.frame.next.0 += 1;
            }
            Op::If => self.graph.branch(operands[0], false, dividers[0]),
            Op::Switch => self.dispatch(operands[0], markers.zip(dividers.iter().rev().copied()))?,
            _ => {}
        }
        self.frame.values[inst.id.index()] = Lowered::Construct(self.constructs.len());
        self.constructs.push(Construct { end, dividers, header });
        Ok(())
    }

    fn dispatch(&mut self, selector: Id, cases: impl Iterator<Item = (Inst<'m>, Label)>) -> Result<()> {
        let mut default = self.nowhere;
        for (case, label) in cases {
            default = if case.args.is_empty() { label } else { default };
            for constant in self.scalars(case.args)? {
                let matches = self.graph.alu(Alu::IEqual, [selector, constant]);
                self.graph.branch(matches, true, label);
            }
        }
        self.graph.jump(default, &[]);
        Ok(())
    }

    /// Lowers an `Else`, `Case`, `Continuing` or `End`.
    fn divide(&mut self, marker: Inst<'m>) -> Result<()> {
        self.graph.close_region();
        let label = match self.constructs.last_mut().and_then(|construct| construct.dividers.pop()) {
            Some(label) => {
                self.graph.open_region();
                label
            }
            None => {
                let construct = self.constructs.pop().expect("an open construct");
                construct.header.inspect(|_| self.graph.end_loop());
                construct.end
            }
        };
        let carried = self.graph.place(label);
        self.receive(self.frame.body.params_of(marker.id), &carried)
    }

    fn terminate(&mut self, inst: Inst<'m>) -> Result<()> {
        let mut values = self.scalars(inst.args_without_label())?;
        let label = match inst.op {
            Op::Unreachable => self.nowhere,
            Op::Return if self.callers.is_empty() => {
                values = self.final_colour()?;
                self.finish
            }
            Op::Return | Op::ReturnValue => self.frame.end,
            Op::Kill | Op::TerminateInvocation => {
                values = [Id::ZERO; 4].into();
                self.finish
            }
            op if op.is_jump() => {
                let Lowered::Construct(depth) = self.frame.values[inst.target().index()] else { unreachable!() };
                match (op, &self.constructs[depth]) {
                    (Op::Repeat, &Construct { header: Some(header), .. }) => {
                        self.graph.repeat(header, &values);
                        return Ok(());
                    }
                    (Op::Exit, construct) => construct.end,
                    (_, construct) => construct.dividers[construct.dividers.len() - 1],
                }
            }
            op => bail!(Span::NONE, "the CPU cannot run {op}"),
        };
        self.graph.jump(label, &values);
        Ok(())
    }

    fn final_colour(&mut self) -> Result<Scalars> {
        let mut colour = self.colour.map(|pointer| self.load(pointer)).transpose()?.unwrap_or_default();
        let one = self.graph.float(1.0);
        colour.resize(colour.len().max(3), Id::ZERO);
        colour.resize(4, one);
        if let Some(pointer) = self.demoted {
            let is_demoted = self.load(pointer)?[0];
            colour
                .iter_mut()
                .for_each(|channel| *channel = self.graph.alu(Alu::Select, [is_demoted, Id::ZERO, *channel]));
        }
        Ok(colour)
    }

    fn input(&mut self, registers: &[u32]) -> Scalars {
        registers.iter().map(|&register| self.graph.pure(Node::Input(register))).collect()
    }
}
