//! The interpreter.
//!
//! Whatever works on vectors is generic over the SIMD level and must end up inside a function that is compiled for that
//! level. So it is either `#[inline(always)]`, or wraps its work in [`vectorized!`].

/// Runs an expression with the instructions of a SIMD level. Without optimization this also keeps stack frames small.
macro_rules! vectorized {
    ($simd:expr, $work:expr) => {
        $simd.vectorize(
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use vectorized;

mod alu;
mod math;
mod texture;

use crate::code::{BLOCK, Code, Given, Indexed, LANES, MASK, Mask, POSITION, ROW_INPUT, Reg, Step};
use crate::native::Native;
use crate::{Bindings, Level, Program, Runaway};
use fearless_simd::{Simd, dispatch, f32x16, i32x16, mask32x16, prelude::*};
pub use texture::Texture;

/// The lanes that one vector holds: a row of a block.
pub const WIDTH: usize = BLOCK[0];
/// The vectors in a register.
pub const VECTORS: usize = BLOCK[1];

/// A register. Integers are kept as the floats with the same bits.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Register(pub [[f32; WIDTH]; VECTORS]);

impl Register {
    fn splat(bits: u32) -> Register {
        Register([[f32::from_bits(bits); WIDTH]; VECTORS])
    }

    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, vector: usize) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0[vector])
    }

    #[inline(always)]
    fn set<S: Simd>(&mut self, vector: usize, value: f32x16<S>) {
        value.store_array(&mut self.0[vector]);
    }

    #[inline(always)]
    fn lanes(&self) -> &[f32] {
        self.0.as_flattened()
    }

    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f32] {
        self.0.as_flattened_mut()
    }
}

/// The state of one thread that runs a [`Program`].
#[derive(Debug)]
pub struct Machine<'a> {
    code: &'a Code,
    native: Option<&'a Native>,
    bindings: Bindings<'a>,
    registers: Vec<Register>,
    /// The lanes that wait at each label.
    waiting: Vec<Mask>,
}

/// The memory of a [`Machine`], which can outlive its bindings.
#[derive(Debug, Default)]
pub struct Workspace(Vec<Register>, Vec<Mask>);

impl Workspace {
    /// Allocates all that a program needs, its machine code too.
    pub fn new(program: &Program) -> Workspace {
        program.make_native(Level::new());
        Workspace(Vec::with_capacity(program.code.registers as usize), Vec::with_capacity(program.code.labels as usize))
    }
}

impl<'a> Machine<'a> {
    /// Makes one, and computes all that does not depend on the pixel.
    pub fn new(program: &'a Program, bindings: &Bindings<'a>) -> Machine<'a> {
        Machine::in_workspace(program, bindings, Workspace::default())
    }

    /// The same, in memory that is there already.
    pub fn in_workspace(program: &'a Program, bindings: &Bindings<'a>, workspace: Workspace) -> Machine<'a> {
        let (code, Workspace(mut registers, mut waiting)) = (&program.code, workspace);
        registers.resize(code.registers as usize, Register::splat(0));
        waiting.resize(code.labels as usize, 0);
        let mut machine = Machine { code, native: None, bindings: *bindings, registers, waiting };
        let setup = dispatch!(bindings.level, simd => machine.run(simd, 0..code.body, !0));
        debug_assert!(setup.is_ok(), "the setup has no loops");
        machine.native = program.native.get().and_then(Option::as_ref).filter(|native| native.suits(bindings.level));
        machine
    }

    /// Gives its memory back, empty.
    pub fn into_workspace(mut self) -> Workspace {
        self.registers.clear();
        self.waiting.clear();
        Workspace(self.registers, self.waiting)
    }

    /// Replaces the colours of a row of pixels, which starts at `[x, y]`, by what the shader makes of them.
    ///
    /// The four planes are red, green, blue and alpha, of one length. Derivatives along y have no meaning here.
    pub fn run_row(&mut self, [x, y]: [u32; 2], mut planes: [&mut [f32]; 4]) -> Result<(), Runaway> {
        let len = planes[0].len();
        dispatch!(self.bindings.level, simd => {
            for start in (0..len).step_by(LANES) {
                let count = LANES.min(len - start);
                for (plane, register) in planes.iter().zip(ROW_INPUT) {
                    copy_lanes(self.registers[register as usize].lanes_mut(), &plane[start..], count);
                }
                self.run_block(simd, [x as usize + start, y as usize], [WIDTH, 0], Mask::MAX >> (LANES - count))?;
                for (plane, channel) in planes.iter_mut().zip(self.colour()) {
                    copy_lanes(&mut plane[start..], channel.lanes(), count);
                }
            }
            Ok(())
        })
    }

    /// Runs the shader on the block whose first lane is at `origin`, and each of whose vectors is `stride` further.
    #[inline(always)]
    pub(crate) fn run_block<S: Simd>(
        &mut self,
        simd: S,
        origin: [usize; 2],
        stride: [usize; 2],
        active: Mask,
    ) -> Result<(), Runaway> {
        let centres = f32x16::from_fn(simd, |lane| lane as f32 + 0.5);
        for vector in 0..VECTORS {
            let [x, y] = [origin[0] + vector * stride[0], origin[1] + vector * stride[1]];
            self.registers[POSITION[0] as usize].set(vector, centres + x as i32 as f32);
            self.registers[POSITION[1] as usize].set(vector, f32x16::splat(simd, y as i32 as f32 + 0.5));
        }
        self.run(simd, self.code.body..self.code.steps.len(), active)
    }

    /// The result of the last block.
    #[inline(always)]
    pub(crate) fn colour(&self) -> [&Register; 4] {
        let [r, g, b, a] = self.code.colour;
        [self.register(r), self.register(g), self.register(b), self.register(a)]
    }

    #[inline(always)]
    fn register(&self, register: Reg) -> &Register {
        &self.registers[register as usize]
    }

    #[inline(never)]
    fn run<S: Simd>(&mut self, simd: S, steps: std::ops::Range<usize>, mut active: Mask) -> Result<(), Runaway> {
        let (mut next, steps, mut budget) = (steps.start, &self.code.steps[..steps.end], self.bindings.step_budget);
        vectorized!(simd, {
            while let Some(step) = steps.get(next) {
                next += 1;
                let skip = match *step {
                    Step::Branch { condition, is_narrow, when, label, skip } => {
                        let truths = self.truths(simd, condition, is_narrow);
                        let leaving = active & if when { truths } else { !truths };
                        self.waiting[label as usize] |= leaving;
                        active ^= leaving;
                        skip
                    }
                    Step::Jump { label, skip } => {
                        self.waiting[label as usize] |= std::mem::take(&mut active);
                        skip
                    }
                    Step::Resume { label, skip } => {
                        active |= std::mem::take(&mut self.waiting[label as usize]);
                        skip
                    }
                    Step::Repeat { start, cost, span } => {
                        let Some(left) = budget.checked_sub(cost.into()) else {
                            self.waiting.fill(0);
                            return Err(Runaway { span });
                        };
                        (next, budget) = (start as usize, left);
                        continue;
                    }
                    _ => {
                        self.compute(simd, step, active);
                        continue;
                    }
                };
                if active == 0 {
                    next = skip as usize;
                }
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn truths<S: Simd>(&self, simd: S, condition: Reg, is_narrow: bool) -> Mask {
        let register = self.register(condition);
        if is_narrow {
            return if register.0[0][0].to_bits() == 0 { 0 } else { !0 };
        }
        let mut truths = 0;
        for vector in 0..VECTORS {
            let mask = mask32x16::from_vector(register.get(simd, vector).bitcast::<i32x16<S>>());
            truths |= (mask.to_bitmask() as Mask) << (vector * WIDTH);
        }
        truths
    }

    /// Runs a step that is no control flow.
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, step: &Step, active: Mask) {
        let (insts, registers) = (&self.code.insts, &mut self.registers[..]);
        match *step {
            Step::Run { mut start, end } => {
                while start < end {
                    let (next, has_run) = match self.native {
                        Some(native) => native.run_piece(start, registers, active),
                        None => (end, false),
                    };
                    if !has_run {
                        alu::run(simd, registers, &insts[start as usize..next as usize]);
                    }
                    start = next;
                }
            }
            Step::ExpandMask => {
                for vector in 0..VECTORS {
                    let mask = mask32x16::from_bitmask(simd, (active >> (vector * WIDTH)) as u16 as u64);
                    registers[MASK as usize].set(vector, mask.to_vector().bitcast::<f32x16<S>>());
                }
            }
            Step::Sample { to, texture, at } => match self.bindings.textures.get(texture as usize) {
                Some(Some(texture)) => texture.sample(simd, registers, at, to, active),
                _ => to.iter().for_each(|&channel| registers[channel as usize] = Register::splat(0)),
            },
            _ => vectorized!(simd, self.move_lanes(step, active)),
        }
    }

    #[inline(always)]
    fn move_lanes(&mut self, step: &Step, active: Mask) {
        let (bindings, registers) = (&self.bindings, &mut self.registers[..]);
        let uniform = |word: u32| bindings.uniforms.get(word as usize).copied().unwrap_or(0);
        match *step {
            Step::Set { to, value } => {
                registers[to as usize] = Register::splat(match value {
                    Given::Const(bits) => bits,
                    Given::Uniform(word) => uniform(word),
                    Given::Size { texture, axis } => bindings
                        .textures
                        .get(texture as usize)
                        .copied()
                        .flatten()
                        .map_or(1, |texture| texture.size()[axis as usize]),
                });
            }
            Step::Clear { first, last } => registers[first as usize..=last as usize].fill(Register::splat(0)),
            Step::LoadUniform { to, index } => {
                let read = |word: f32| f32::from_bits(uniform(word.to_bits()));
                registers[to as usize] = match common(&registers[index as usize]) {
                    Some(word) => Register::splat(uniform(word)),
                    None => Register(registers[index as usize].0.map(|vector| vector.map(read))),
                };
            }
            Step::Load { to, from } => match common(&registers[from.index as usize]) {
                Some(index) => registers[to as usize] = registers[from.at(index)],
                None => (0..LANES).for_each(|lane| {
                    registers[to as usize].lanes_mut()[lane] = registers[from.in_lane(registers, lane)].lanes()[lane]
                }),
            },
            Step::Store { to, from } => match common(&registers[to.index as usize]) {
                Some(index) if active == !0 => registers[to.at(index)] = registers[from as usize],
                _ => (0..LANES).filter(|lane| active >> lane & 1 == 1).for_each(|lane| {
                    registers[to.in_lane(registers, lane)].lanes_mut()[lane] = registers[from as usize].lanes()[lane];
                }),
            },
            Step::Derivative { to, from, axis } => {
                let (values, bit) = (registers[from as usize], if axis == 0 { 1 } else { WIDTH });
                for (lane, slope) in registers[to as usize].lanes_mut().iter_mut().enumerate() {
                    *slope = values.lanes()[lane | bit] - values.lanes()[lane & !bit];
                }
            }
            _ => unreachable!("{step:?} moves no lanes"),
        }
    }
}

/// The bits that all lanes have, if they agree.
#[inline(always)]
fn common(register: &Register) -> Option<u32> {
    let first = register.lanes()[0].to_bits();
    (register.lanes().iter().fold(0, |differing, lane| differing | lane.to_bits() ^ first) == 0).then_some(first)
}

impl Indexed {
    #[inline(always)]
    fn at(self, index: u32) -> usize {
        self.first.saturating_add(index).min(self.last) as usize
    }

    #[inline(always)]
    fn in_lane(self, registers: &[Register], lane: usize) -> usize {
        self.at(registers[self.index as usize].lanes()[lane].to_bits())
    }
}

/// A whole block is copied without a call.
#[inline(always)]
fn copy_lanes(to: &mut [f32], from: &[f32], count: usize) {
    match count {
        LANES => to[..LANES].copy_from_slice(&from[..LANES]),
        _ => to[..count].copy_from_slice(&from[..count]),
    }
}
