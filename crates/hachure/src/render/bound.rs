//! Finds out whether a shader ends, whatever its uniforms, its children and its position are.
//!
//! It runs the code on what is known, which is the constants and the scalars that follow from them. Where a condition is
//! not known it follows both branches, and a loop goes on for as long as some path repeats it.

use hachure_ir::arith::{self, Num};
use hachure_ir::{Body, Flags, Inst, InstId, Module, Op, TypeId, Value};
use smallvec::SmallVec;

/// The bits of a scalar, if they are known.
type Known = Option<u64>;

/// The operations that give the same float on every device.
const EXACT_FLOAT_OPS: [Op; 9] =
    [Op::FAdd, Op::FSub, Op::FMul, Op::FNegate, Op::FAbs, Op::FMin, Op::FMax, Op::ConvertSToF, Op::ConvertUToF];

/// Whether the first entry point, in which all calls have been inlined, is sure to end within that many instructions.
pub fn ends_within(module: &Module, instructions: u64) -> bool {
    let body = &module[module.entry_points[0].function].body;
    let (values, arrivals) = (vec![None; body.len()], vec![None; body.len()]);
    let mut run = Run { module, body, values, arrivals, is_reached: true };
    let mut next = InstId(0);
    for _ in 0..instructions {
        if next.index() == body.len() {
            return true;
        }
        next = run.step(body.get(next));
    }
    false
}

struct Run<'a> {
    module: &'a Module,
    body: &'a Body,
    values: Vec<Known>,
    /// For each marker that some path has jumped to, the parameters on which all those paths agree.
    arrivals: Vec<Option<SmallVec<[Known; 4]>>>,
    /// Whether some path leads to the next instruction.
    is_reached: bool,
}

impl Run<'_> {
    /// Runs an instruction, and gives the next.
    fn step(&mut self, inst: Inst<'_>) -> InstId {
        match inst.op {
            Op::Else | Op::Case | Op::Continuing | Op::End => self.enter(inst.id),
            _ if !self.is_reached => {}
            Op::If => {
                let condition = self.known(inst.args[0]);
                if condition.is_none_or(|bits| bits == 0) {
                    self.arrive(self.body.next_marker(inst.id), &[]);
                }
                self.is_reached = condition != Some(0);
            }
            Op::Switch => {
                let body = self.body;
                body.markers(inst.id)
                    .filter(|&marker| body.op(marker) == Op::Case)
                    .for_each(|case| self.arrive(case, &[]));
            }
            Op::Loop => return self.repeat(inst.id, inst.args),
            Op::Repeat => return self.repeat(inst.target(), &inst.args[1..]),
            Op::Exit | Op::Continue => {
                self.arrive(self.body.destination(inst), &inst.args[1..]);
                self.is_reached = false;
            }
            Op::Param => {}
            // What is called might not end.
            Op::FunctionCall => return inst.id,
            op if op.is_terminator() => self.is_reached = false,
            _ => self.values[inst.id.index()] = self.decide(inst).or_else(|| self.evaluate(inst)),
        }
        InstId(inst.id.0 + 1)
    }

    fn known(&self, value: Value) -> Known {
        match value.as_inst() {
            Some(id) => self.values[id.index()],
            None if value.is_const() => self.module.consts.bits(value),
            None => None,
        }
    }

    /// Notes that a path jumps to a marker.
    fn arrive(&mut self, marker: InstId, args: &[Value]) {
        let new: SmallVec<_> = args.iter().map(|&arg| self.known(arg)).collect();
        let all = self.arrivals[marker.index()].get_or_insert_with(|| new.clone());
        all.iter_mut().zip(new).for_each(|(known, new)| *known = known.filter(|&bits| Some(bits) == new));
    }

    /// Goes on after a marker, with the paths that have jumped to it.
    fn enter(&mut self, marker: InstId) {
        let params = self.arrivals[marker.index()].take();
        self.is_reached = params.is_some();
        for (param, known) in self.body.params_of(marker).zip(params.unwrap_or_default()) {
            self.values[param.id.index()] = known;
        }
    }

    /// Starts a round of a loop.
    fn repeat(&mut self, label: InstId, args: &[Value]) -> InstId {
        self.arrive(label, args);
        self.enter(label);
        InstId(label.0 + 1)
    }

    /// The result, if one operand settles it whatever the others are.
    fn decide(&self, inst: Inst<'_>) -> Known {
        let has = |bits| inst.args.iter().map(|&arg| self.known(arg)).find(|&known| known == Some(bits))?;
        match (inst.op, inst.args) {
            (Op::LogicalAnd, _) => has(0),
            (Op::LogicalOr, _) => has(1),
            (Op::Select, &[condition, yes, no]) if !inst.flags.contains(Flags::RELAXED) => {
                self.known(if self.known(condition)? != 0 { yes } else { no })
            }
            _ => None,
        }
    }

    fn evaluate(&self, inst: Inst<'_>) -> Known {
        (inst.ty.is_scalar() && (!inst.ty.is_float() || EXACT_FLOAT_OPS.contains(&inst.op))).then_some(())?;
        let operand = |&arg: &Value| {
            let bits = self.known(arg)?;
            let ty = arg.as_inst().map_or_else(|| self.module.consts.type_of(arg), |id| self.body.ty(id));
            (!inst.flags.contains(Flags::RELAXED) || fits_16_bits(ty, bits)).then(|| Num::from_fn(ty, |_| bits))
        };
        let args: SmallVec<[Num; 2]> = inst.args.iter().map(operand).collect::<Option<_>>()?;
        let bits = arith::evaluate(inst.op, inst.ty, &args)?.lanes[0];
        (!inst.flags.contains(Flags::RELAXED) || fits_16_bits(inst.ty, bits)).then_some(bits)
    }
}

/// Whether `mediump` holds a number. A device may count in 16 bits, and so get stuck or wrap around.
fn fits_16_bits(ty: TypeId, bits: u64) -> bool {
    match ty {
        TypeId::F32 => half::f16::from_f32(f32::from_bits(bits as u32)).to_f32().to_bits() == bits as u32,
        TypeId::I32 => i16::try_from(bits as i32).is_ok(),
        _ => u16::try_from(bits).is_ok(),
    }
}
