//! Machine code for runs of arithmetic, on x86-64 with AVX2 or AVX-512.
//!
//! The interpreter sends every result through memory. Here a run of operations becomes one loop over the vectors of a
//! block, which keeps its intermediate results in the CPU's registers. It computes the same bits, and everything else
//! stays with the interpreter: control flow, textures, transcendentals, and what is equal in all lanes.

#![allow(unsafe_code, reason = "it calls the code that it has made")]

mod encode;
mod translate;

use crate::code::{Code, Inst, Mask, Step};
use crate::run::Register;
use encode::{Assembler, Width};
use fearless_simd::Level;
use memmap2::{Mmap, MmapMut};

/// A shorter run saves less than the call costs.
const MIN_RUN: usize = 2;
/// More registers than this are beyond the reach of an instruction's displacement.
const MAX_REGISTERS: u32 = i32::MAX as u32 / size_of::<Register>() as u32;

/// It takes the registers, a bit for each vector that it is to compute, and the literals.
type Function = unsafe extern "sysv64" fn(*mut Register, u32, *const translate::Literals);

/// The machine code of a program.
#[derive(Debug)]
pub struct Native {
    memory: Mmap,
    width: Width,
    registers: usize,
    /// For each instruction that starts a piece, that piece.
    pieces: Vec<Piece>,
    /// Whether lanes that are not active must be computed too, since derivatives look at them.
    needs_all_lanes: bool,
}

/// Consecutive instructions that are all translated, or all interpreted.
#[derive(Clone, Copy, Debug, Default)]
struct Piece {
    end: u32,
    /// Where its function starts.
    entry: Option<u32>,
}

fn width_of(level: Level) -> Option<Width> {
    level.as_avx512().map(|_| Width::Zmm).or(level.as_avx2().map(|_| Width::Ymm))
}

impl Native {
    /// Gives nothing if the level is too low, if nothing is worth translating, or if the system forbids new code.
    pub fn new(code: &Code, level: Level) -> Option<Native> {
        let width = width_of(level).filter(|_| code.registers < MAX_REGISTERS)?;
        let (mut assembler, mut pieces) = (Assembler::new(width), vec![Piece::default(); code.insts.len()]);
        for step in &code.steps[code.body..] {
            let Step::Run { mut start, end } = *step else { continue };
            let is_alike = |a: &Inst, b: &Inst| translate::handles(a) == translate::handles(b);
            for insts in code.insts[start as usize..end as usize].chunk_by(is_alike) {
                let (end, is_worthwhile) = (start + insts.len() as u32, insts.len() >= MIN_RUN);
                let entry = (is_worthwhile && translate::handles(&insts[0]))
                    .then(|| translate::function(&mut assembler, code, insts, end));
                pieces[std::mem::replace(&mut start, end) as usize] = Piece { end, entry };
            }
        }
        let bytes = Some(assembler.finish()).filter(|bytes| !bytes.is_empty())?;
        let mut memory = MmapMut::map_anon(bytes.len()).ok()?;
        memory.copy_from_slice(&bytes);
        let needs_all_lanes = code.steps.iter().any(|step| matches!(step, Step::Derivative { .. }));
        Some(Native {
            memory: memory.make_exec().ok()?,
            width,
            registers: code.registers as usize,
            pieces,
            needs_all_lanes,
        })
    }

    /// Whether it was made for this level.
    pub fn suits(&self, level: Level) -> bool {
        width_of(level) == Some(self.width)
    }

    /// Runs the piece that starts at an instruction, if it was translated. Gives its end, and whether it has run.
    #[inline(always)]
    pub fn run_piece(&self, start: u32, registers: &mut [Register], active: Mask) -> (u32, bool) {
        let Piece { end, entry } = self.pieces[start as usize];
        let Some(entry) = entry else { return (end, false) };
        let vectors = self.vectors_in(if self.needs_all_lanes { Mask::MAX } else { active });
        assert!(registers.len() >= self.registers && vectors != 0);
        // SAFETY: `translate::function` put a function of this type there, for a level that the CPU has. It touches only
        // the literals and the program's registers, and within each of those only the vectors that have a bit.
        unsafe {
            let function = std::mem::transmute::<*const u8, Function>(self.memory[entry as usize..].as_ptr());
            function(registers.as_mut_ptr(), vectors, &translate::LITERALS);
        }
        (end, true)
    }

    /// A bit for each of the CPU's vectors that has an active lane.
    #[inline(always)]
    fn vectors_in(&self, active: Mask) -> u32 {
        let bytes = active.to_le_bytes();
        match self.width {
            Width::Ymm => bytes.iter().rev().fold(0, |bits, &lanes| bits << 1 | u32::from(lanes != 0)),
            Width::Zmm => {
                bytes.as_chunks().0.iter().rev().fold(0, |bits, &lanes| bits << 1 | u32::from(lanes != [0; 2]))
            }
        }
    }
}
