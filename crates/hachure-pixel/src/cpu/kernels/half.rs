//! Floats of 16 bits.

use super::{BLOCK, Job, Kernel};
use fearless_simd::Level;
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};

/// Makes floats of 32 bits from them. It only fills rings, whose rows are aligned and whole.
#[derive(Debug)]
pub struct DecodeHalf;

impl Kernel for DecodeHalf {
    fn name(&self) -> &'static str {
        "decode halves"
    }

    fn run(&self, _: Level, job: Job<'_>) {
        let blocks = bytemuck::cast_slice_mut(job.out).as_chunks_mut::<BLOCK>().0;
        for (floats, bytes) in blocks.iter_mut().zip(job.rows[0].as_chunks::<{ 2 * BLOCK }>().0) {
            bytemuck::cast::<_, [u16; BLOCK]>(*bytes).reinterpret_cast::<f16>().convert_to_f32_slice(floats);
        }
    }
}

/// The reverse. Its input is a ring.
#[derive(Debug)]
pub struct EncodeHalf;

impl Kernel for EncodeHalf {
    fn name(&self) -> &'static str {
        "encode halves"
    }

    fn run(&self, _: Level, job: Job<'_>) {
        let (blocks, mut halves) = (&job.rows[0].as_chunks::<{ 4 * BLOCK }>().0[job.block..], [f16::ZERO; BLOCK]);
        for (bytes, floats) in job.out.as_chunks_mut::<{ 2 * BLOCK }>().0.iter_mut().zip(blocks) {
            halves.convert_from_f32_slice(bytemuck::cast_slice(floats));
            bytes.copy_from_slice(bytemuck::cast_slice(halves.reinterpret_cast()));
        }
    }
}
