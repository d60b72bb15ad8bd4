//! The loops that AVX-512 makes shorter, since it permutes the bytes of a whole cache line at once.

use super::expand::{EXPAND_SHIFT, Fixed, other_rows};
use super::simd::{NO_BYTE, Table};
use super::{BLOCK, Job, Span};
use bytemuck::{cast, pod_read_unaligned};
use fearless_simd::Avx512;
use std::arch::x86_64::*;

const LINE: usize = 64;
/// The most lines of input that one of output may come from.
const MAX_LINES: usize = 4;

/// Makes each line of output from some bytes of one row.
#[derive(Debug)]
pub struct Permute {
    /// For each line of input, the byte that each of the output takes, and which of them take one.
    lines: Vec<([u8; LINE], u64)>,
    constants: [u8; LINE],
    /// The bytes that a line of output moves on by, and those that it reads.
    advance: usize,
    reach: usize,
    /// The lines of a block.
    per_block: usize,
}

impl Permute {
    /// For each byte of a unit, `origins` has its place in the input, or else its value.
    pub fn new(origins: &[Result<usize, u8>], advance: usize) -> Option<Permute> {
        let origin = |byte: usize| origins[byte % origins.len()].map(|from| from + byte / origins.len() * advance);
        let reach = (0..LINE).filter_map(|byte| origin(byte).ok()).max()? + 1;
        (LINE.is_multiple_of(origins.len()) && reach <= MAX_LINES * LINE).then_some(())?;
        let (mut lines, mut constants) = (vec![([0; LINE], 0); reach.div_ceil(LINE)], [0; LINE]);
        for byte in 0..LINE {
            match origin(byte) {
                Ok(from) => {
                    let (indices, mask) = &mut lines[from / LINE];
                    (indices[byte], *mask) = ((from % LINE) as u8, *mask | 1 << byte);
                }
                Err(value) => constants[byte] = value,
            }
        }
        let (advance, per_block) = (advance * LINE / origins.len(), origins.len() * BLOCK / LINE);
        Some(Permute { lines, constants, advance, reach, per_block })
    }

    /// The bytes of the input that it reads for that many blocks.
    pub fn reach(&self, blocks: usize) -> usize {
        (blocks * self.per_block - 1) * self.advance + self.reach.next_multiple_of(self.load())
    }

    /// The bytes of one load. A short one is less likely to straddle two lines.
    fn load(&self) -> usize {
        if self.reach <= 16 { 16 } else { LINE }
    }

    pub fn run(&self, avx512: Avx512, job: Job<'_>) {
        permute(avx512, self, &job.rows[0][job.block * self.per_block * self.advance..], job.out.as_chunks_mut().0);
    }
}

fearless_simd::kernel!(
    fn permute(_avx512: Avx512, kernel: &Permute, row: &[u8], out: &mut [[u8; LINE]]) {
        macro_rules! with_loads {
            ($count:literal of $bytes:literal, $widen:expr) => {{
                let (lines, constants): ([_; $count], __m512i) =
                    (kernel.lines[..].try_into().expect("its lines"), cast(kernel.constants));
                let input = Span { first: 0, count: out.len() }.read::<{ $count * $bytes }>(row, 0, kernel.advance);
                for at in 0..out.len() {
                    let mut result = constants;
                    for line in 0..$count {
                        let bytes = $widen(pod_read_unaligned(&input.at(at)[$bytes * line..][..$bytes]));
                        result = _mm512_mask_permutexvar_epi8(result, lines[line].1, cast(lines[line].0), bytes);
                    }
                    out[at] = cast(result);
                }
            }};
        }
        match kernel.lines.len() {
            _ if kernel.load() < LINE => with_loads!(1 of 16, _mm512_zextsi128_si512),
            1 => with_loads!(1 of 64, std::convert::identity),
            2 => with_loads!(2 of 64, std::convert::identity),
            3 => with_loads!(3 of 64, std::convert::identity),
            _ => with_loads!(4 of 64, std::convert::identity),
        }
    }
);

/// [`Fixed`] for filtered chroma and pixels of four bytes. It makes two of that kernel's vectors at once.
pub fn expand(avx512: Avx512, kernel: &Fixed, job: Job<'_>) {
    let ([a, b, c, d], [own, shared]) = (other_rows(job.rows), kernel.advances);
    let (rows, span) = ([job.rows[0], a, b, c, d], Span { first: job.block * BLOCK / 16, count: job.out.len() / LINE });
    let rows = std::array::from_fn(|row| span.read(rows[row], 0, if row == 0 { own } else { shared }));
    expand_pairs(avx512, kernel, &rows, &kernel.blends[job.phase], job.out.as_chunks_mut().0.as_chunks_mut().0);
}

fearless_simd::kernel!(
    fn expand_pairs(
        _avx512: Avx512,
        kernel: &Fixed,
        rows: &[super::Strided<'_, 16>; 5],
        blends: &[Table; 2],
        out: &mut [[[u8; LINE]; 2]],
    ) {
        let twice = |table: &Table| _mm512_broadcast_i64x4(cast(table.0));
        let splat = |word: i16| _mm512_set1_epi16(word);
        // The second vector's sixteen bytes are loaded after the first's.
        let (later, none) = (cast::<[[u8; 32]; 2], __m512i>([[0; 32], [16; 32]]), _mm512_set1_epi8(NO_BYTE as i8));
        let pick = |term: usize| {
            (
                _mm512_add_epi8(twice(&kernel.picks[term]), later),
                _mm512_testn_epi8_mask(twice(&kernel.picks[term]), none),
            )
        };
        let (picks, blends, order) =
            ([pick(0), pick(1), pick(2)], [twice(&blends[0]), twice(&blends[1])], twice(&kernel.layout.indices));
        let &Fixed { centres, weights, offset, layout, .. } = kernel;
        let rows = *rows;
        for at in 0..out.len() {
            let picked = |row: usize| {
                let bytes = _mm256_set_m128i(cast(*rows[row].at(2 * at + 1)), cast(*rows[row].at(2 * at)));
                let (indices, mask) = picks[row.div_ceil(2)];
                _mm512_maskz_permutexvar_epi8(mask, indices, _mm512_zextsi256_si512(bytes))
            };
            let filtered = |term: usize| {
                let upper = _mm512_maddubs_epi16(picked(2 * term - 1), blends[0]);
                _mm512_add_epi16(upper, _mm512_maddubs_epi16(picked(2 * term), blends[1]))
            };
            let terms = [picked(0), filtered(1), filtered(2)];
            let product = |index: usize| {
                let centred = _mm512_sub_epi16(terms[index.div_ceil(2)], splat(centres[index.div_ceil(2)]));
                _mm512_mulhrs_epi16(centred, splat(weights[index]))
            };
            let grey = _mm512_add_epi16(product(0), splat(offset));
            let channel = |own| _mm512_srai_epi16::<{ EXPAND_SHIFT as u32 }>(_mm512_add_epi16(grey, own));
            let first = _mm512_packus_epi16(channel(product(1)), channel(_mm512_add_epi16(product(2), product(3))));
            let second = _mm512_packus_epi16(channel(product(4)), splat(layout.constant as i16));
            let (first, second) = (_mm512_castsi512_ps(first), _mm512_castsi512_ps(second));
            let early = _mm512_shuffle_epi8(_mm512_castps_si512(_mm512_shuffle_ps::<0x88>(first, second)), order);
            let late = _mm512_shuffle_epi8(_mm512_castps_si512(_mm512_shuffle_ps::<0xdd>(first, second)), order);
            out[at] = cast([_mm512_shuffle_i64x2::<0x44>(early, late), _mm512_shuffle_i64x2::<0xee>(early, late)]);
        }
    }
);
