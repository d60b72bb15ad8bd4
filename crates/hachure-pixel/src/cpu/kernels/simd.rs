//! The vector operations that the portable library lacks. Each has a portable form, and may have an exact equal in one
//! instruction.
//!
//! A vector is two halves of 16 bytes. Most operations stay within each half: that is all that AVX2 does cheaply, and
//! for SSE and NEON a half is a register.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i16x16, i32x8, u8x16, u8x32, u16x8, u16x16, u32x8, u64x4};

/// Returns the result of some intrinsics if the level is AVX2.
macro_rules! on_avx2 {
    ($simd:ident, |$($name:ident: $ty:ident),+| -> $result:ident { $($body:tt)* }) => {
        #[cfg(not(target_arch = "x86_64"))]
        let _ = $simd;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = $simd.level().as_avx2() {
            use std::arch::x86_64::*;
            fearless_simd::kernel!(
                #[inline(always)]
                fn intrinsics(_avx2: Avx2, $($name: $ty),+) -> $result { $($body)* }
            );
            return intrinsics(avx2, $($name.into()),+).simd_into($simd);
        }
    };
}

/// Returns the result of an intrinsic on the halves of two vectors, if the level is the one named.
macro_rules! on_halves {
    ($simd:ident, $arch:ident, $as_level:ident, $level:ident, $intrinsic:ident($a:ident, $b:ident: $ty:ident)) => {
        if let Some(token) = $simd.level().$as_level() {
            use std::arch::$arch::{$intrinsic, $ty};
            fearless_simd::kernel!(
                #[inline(always)]
                fn intrinsic(_token: $level, a: $ty, b: $ty) -> $ty {
                    $intrinsic(a, b)
                }
            );
            let (a, b) = ($a.split(), $b.split());
            let (low, high) = (intrinsic(token, a.0.into(), b.0.into()), intrinsic(token, a.1.into(), b.1.into()));
            return join($simd, low, high);
        }
    };
}

/// Returns the result of one instruction on two vectors of integers, if the level is AVX2 or SSE4.2.
macro_rules! on_x86 {
    ($simd:ident, $avx2:ident, $sse:ident, $a:ident, $b:ident) => {
        on_avx2!($simd, |$a: __m256i, $b: __m256i| -> __m256i { $avx2($a, $b) });
        #[cfg(target_arch = "x86_64")]
        on_halves!($simd, x86_64, as_sse4_2, Sse4_2, $sse($a, $b: __m128i));
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn join<S: Simd, T, V: SimdSplit<S, Split: SimdFrom<T, S>>>(simd: S, low: T, high: T) -> V {
    V::Split::simd_from(simd, low).combine(V::Split::simd_from(simd, high))
}

/// A vector in memory.
pub type Vector = [u8; 32];

/// Any type of vector.
pub trait Lanes<S: Simd>: Bytes<Bytes = u8x32<S>> + Copy {}

impl<S: Simd, V: Bytes<Bytes = u8x32<S>> + Copy> Lanes<S> for V {}

/// The index with which a shuffle gives zero.
pub const NO_BYTE: u8 = 0x80;

/// A constant vector.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Table(pub Vector);

impl Table {
    pub fn of_bytes(byte: impl FnMut(usize) -> u8) -> Table {
        Table(std::array::from_fn(byte))
    }

    pub fn of_words(word: impl FnMut(usize) -> u16) -> Table {
        Table(bytemuck::cast::<[u16; 16], _>(std::array::from_fn(word)))
    }

    #[inline(always)]
    pub(super) fn get<S: Simd, V: Lanes<S>>(&self, simd: S) -> V {
        load(simd, &self.0, 0)
    }
}

#[inline(always)]
pub fn zero<S: Simd, V: Lanes<S>>(simd: S) -> V {
    V::from_bytes(u8x32::splat(simd, 0))
}

#[inline(always)]
pub fn load<S: Simd, V: Lanes<S>>(simd: S, bytes: &[u8], at: usize) -> V {
    V::from_bytes(u8x32::from_slice(simd, &bytes[at..at + 32]))
}

#[inline(always)]
fn load_half<S: Simd>(simd: S, bytes: &[u8]) -> u8x16<S> {
    u8x16::from_slice(simd, &bytes[..16])
}

/// Loads each half of a vector from the start of a slice of its own.
#[inline(always)]
pub fn load_halves<S: Simd>(simd: S, low: &[u8], high: &[u8]) -> u8x32<S> {
    load_half(simd, low).combine(load_half(simd, high))
}

/// [`load_halves`] without its checks, which cost more than all else in the kernels that gather.
///
/// # Safety
///
/// Sixteen bytes from each place must lie within `bytes`.
#[inline(always)]
#[allow(unsafe_code)]
pub unsafe fn load_halves_unchecked<S: Simd>(simd: S, bytes: &[u8], low: usize, high: usize) -> u8x32<S> {
    // SAFETY: the caller's promise.
    unsafe { load_halves(simd, bytes.get_unchecked(low..low + 16), bytes.get_unchecked(high..high + 16)) }
}

#[inline(always)]
pub fn load_u8_as_i16<S: Simd>(simd: S, bytes: &[u8], at: usize) -> i16x16<S> {
    let half = load_half(simd, &bytes[at..]);
    on_avx2!(simd, |half: __m128i| -> __m256i { _mm256_cvtepu8_epi16(half) });
    let (low, high) = half.widen();
    low.combine(high).bitcast()
}

#[inline(always)]
pub fn load_u16_as_i32<S: Simd>(simd: S, bytes: &[u8], at: usize) -> i32x8<S> {
    let half: u16x8<S> = load_half(simd, &bytes[at..]).bitcast();
    on_avx2!(simd, |half: __m128i| -> __m256i { _mm256_cvtepu16_epi32(half) });
    let (low, high) = half.widen();
    low.combine(high).bitcast()
}

#[inline(always)]
pub fn load_u8_as_i32<S: Simd>(simd: S, bytes: &[u8], at: usize) -> i32x8<S> {
    let mut padded = [0; 16];
    padded[..8].copy_from_slice(&bytes[at..at + 8]);
    let half = load_half(simd, &padded);
    on_avx2!(simd, |half: __m128i| -> __m256i { _mm256_cvtepu8_epi32(half) });
    let (low, high) = half.widen().0.widen();
    low.combine(high).bitcast()
}

/// How far ahead of a stream its memory is asked for. The processor's own guesses stop at the end of each page.
pub const AHEAD: usize = 2048;

/// On x86, asks for the memory that lies some way after these bytes, and need not exist. A kernel's copy for
/// AVX-512 does not ask: it is there for a newer processor, whose own guesses are faster.
#[inline(always)]
#[allow(unsafe_code, unused_unsafe, unused_variables)]
pub fn prefetch<S: Simd>(simd: S, bytes: &[u8], ahead: usize) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..if simd.level().as_avx512().is_some() { 0 } else { bytes.len().div_ceil(64) } {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: x86-64 has SSE, and a prefetch of any address does no harm.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(bytes.as_ptr().wrapping_add(ahead + 64 * line).cast()) }
    }
}

#[inline(always)]
pub fn store<S: Simd, const N: usize>(out: &mut [Vector; N], vectors: [impl Lanes<S>; N]) {
    for index in 0..N {
        vectors[index].to_bytes().store_slice(&mut out[index]);
    }
}

/// Stores vectors at the start of a slice, and leaves the rest in its place.
#[inline(always)]
pub fn store_next<S: Simd, const N: usize>(out: &mut &mut [Vector], vectors: [impl Lanes<S>; N]) {
    let (start, rest) = std::mem::take(out).split_first_chunk_mut().expect("whole blocks");
    store(start, vectors);
    *out = rest;
}

/// Stores the low halves of all vectors, and then the high ones.
#[inline(always)]
pub fn store_by_halves<S: Simd, const N: usize>(simd: S, out: &mut [Vector; N], vectors: [u8x32<S>; N]) {
    let ordered: [u8x32<S>; N] = vectors!(simd, N, |index| {
        let (first, second) = (vectors[2 * index % N].split(), vectors[(2 * index + 1) % N].split());
        (if 2 * index < N { first.0 } else { first.1 }).combine(if 2 * index + 1 < N { second.0 } else { second.1 })
    });
    store(out, ordered);
}

/// Stores four vectors whole if `N` is four. If it is three, it stores the first twelve bytes of each half.
#[inline(always)]
pub fn store_pixels<S: Simd, const N: usize>(simd: S, out: &mut [Vector; N], vectors: [u8x32<S>; 4]) {
    let whole: [u8x32<S>; N] =
        vectors!(simd, N, |index| if N == 4 { vectors[index] } else { close_up(simd, index, vectors) });
    prefetch(simd, out.as_flattened(), AHEAD);
    store(out, whole);
}

/// One of the three vectors that the first twelve bytes of each half of four vectors fill.
#[inline(always)]
fn close_up<S: Simd>(simd: S, index: usize, vectors: [u8x32<S>; 4]) -> u8x32<S> {
    let (a, b): (u32x8<S>, u32x8<S>) = (vectors[index].bitcast(), vectors[index + 1].bitcast());
    let words = match index {
        0 => [a[0], a[1], a[2], a[4], a[5], a[6], b[0], b[1]],
        1 => [a[2], a[4], a[5], a[6], b[0], b[1], b[2], b[4]],
        _ => [a[5], a[6], b[0], b[1], b[2], b[4], b[5], b[6]],
    };
    u32x8::simd_from(simd, words).to_bytes()
}

/// Picks bytes within each half. An index with its top bit set gives zero.
#[inline(always)]
pub fn shuffle<S: Simd>(simd: S, bytes: u8x32<S>, indices: u8x32<S>) -> u8x32<S> {
    on_x86!(simd, _mm256_shuffle_epi8, _mm_shuffle_epi8, bytes, indices);
    portable_shuffle(bytes, indices)
}

/// SSE2 has no shuffle, and inlining its stand-in would make up most of the crate's code.
#[cfg_attr(target_arch = "x86_64", inline(never))]
#[cfg_attr(not(target_arch = "x86_64"), inline(always))]
fn portable_shuffle<S: Simd>(bytes: u8x32<S>, indices: u8x32<S>) -> u8x32<S> {
    let (bytes, indices) = (bytes.split(), indices.split());
    bytes.0.swizzle_dyn_precise(indices.0).combine(bytes.1.swizzle_dyn_precise(indices.1))
}

/// In each half, the sums of adjacent lanes of `a`, and then of `b`. The lanes have 32 bits.
#[inline(always)]
pub fn add_neighbours<S: Simd, V: Lanes<S> + std::ops::Add<Output = V>>(a: V, b: V) -> V {
    let [even, odd] = unzip_words(a.to_bytes(), b.to_bytes());
    V::from_bytes(even) + V::from_bytes(odd)
}

/// In each half, the even 32-bit words of `a` and then of `b`; and the odd ones likewise.
#[inline(always)]
pub fn unzip_words<S: Simd>(a: u8x32<S>, b: u8x32<S>) -> [u8x32<S>; 2] {
    #[inline(always)]
    fn unzip<S: Simd>(simd: S, a: f32x8<S>, b: f32x8<S>, is_odd: bool) -> f32x8<S> {
        on_avx2!(simd, |a: __m256, b: __m256, is_odd: bool| -> __m256 {
            if is_odd { _mm256_shuffle_ps::<0xdd>(a, b) } else { _mm256_shuffle_ps::<0x88>(a, b) }
        });
        let (a, b) = (a.split(), b.split());
        let (low, high) = (a.0.deinterleave(b.0), a.1.deinterleave(b.1));
        if is_odd { low.1.combine(high.1) } else { low.0.combine(high.0) }
    }
    let (simd, a, b) = (a.simd, a.bitcast(), b.bitcast());
    [unzip(simd, a, b, false).to_bytes(), unzip(simd, a, b, true).to_bytes()]
}

/// Swaps the second and the third quarter.
#[inline(always)]
pub fn cross_quarters<S: Simd, V: Lanes<S>>(simd: S, vector: V) -> V {
    #[inline(always)]
    fn cross<S: Simd>(simd: S, quarters: u64x4<S>) -> u64x4<S> {
        on_avx2!(simd, |quarters: __m256i| -> __m256i { _mm256_permute4x64_epi64::<0xd8>(quarters) });
        let (low, high) = quarters.split();
        low.zip_low(high).combine(low.zip_high(high))
    }
    V::from_bytes(cross(simd, vector.to_bytes().bitcast()).to_bytes())
}

/// Takes 32-bit words from the two halves by turns.
#[inline(always)]
pub fn zip_halves<S: Simd>(simd: S, bytes: u8x32<S>) -> u8x32<S> {
    on_avx2!(simd, |bytes: __m256i| -> __m256i {
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
    });
    let (low, high) = bytes.bitcast::<u32x8<S>>().split();
    low.zip_low(high).combine(low.zip_high(high)).to_bytes()
}

/// `a * b / 2^15`, rounded. They must not both be the least number.
#[inline(always)]
pub fn multiply_fraction<S: Simd>(simd: S, a: i16x16<S>, b: i16x16<S>) -> i16x16<S> {
    on_x86!(simd, _mm256_mulhrs_epi16, _mm_mulhrs_epi16, a, b);
    #[cfg(target_arch = "aarch64")]
    on_halves!(simd, aarch64, as_neon, Neon, vqrdmulhq_s16(a, b: int16x8_t));
    let ((low, high), half) = (a.widening_mul(b), i32x8::splat(simd, 1 << 14));
    ((low + half) >> 15).narrow((high + half) >> 15)
}

/// `a * b / 2^16`, rounded down.
#[inline(always)]
pub fn multiply_high<S: Simd>(simd: S, a: u16x16<S>, b: u16x16<S>) -> u16x16<S> {
    on_x86!(simd, _mm256_mulhi_epu16, _mm_mulhi_epu16, a, b);
    let (low, high) = a.widening_mul(b);
    simd.unzip_high_u16x16(low.bitcast(), high.bitcast())
}

/// Multiplies bytes by signed bytes, and adds adjacent products. The sums must fit.
#[inline(always)]
pub fn weigh_pairs<S: Simd>(simd: S, bytes: u8x32<S>, weights: u8x32<S>) -> i16x16<S> {
    on_x86!(simd, _mm256_maddubs_epi16, _mm_maddubs_epi16, bytes, weights);
    let (bytes, weights): (u16x16<S>, i16x16<S>) = (bytes.bitcast(), weights.bitcast());
    let (even, odd): (i16x16<S>, i16x16<S>) = ((bytes & u16x16::splat(simd, 0xff)).bitcast(), (bytes >> 8).bitcast());
    even * (weights << 8 >> 8) + odd * (weights >> 8)
}

/// The means of bytes, with ties rounded up.
#[inline(always)]
pub fn mean<S: Simd>(simd: S, a: u8x32<S>, b: u8x32<S>) -> u8x32<S> {
    on_x86!(simd, _mm256_avg_epu8, _mm_avg_epu8, a, b);
    #[cfg(target_arch = "aarch64")]
    on_halves!(simd, aarch64, as_neon, Neon, vrhaddq_u8(a, b: uint8x16_t));
    (a | b) - simd.shr_u8x32(a ^ b, 1)
}

/// Narrows with saturation. Each half has the lanes of that half of `a`, and then of `b`.
#[inline(always)]
pub fn pack_u8<S: Simd>(simd: S, a: i16x16<S>, b: i16x16<S>) -> u8x32<S> {
    on_x86!(simd, _mm256_packus_epi16, _mm_packus_epi16, a, b);
    let (min, max) = (i16x16::splat(simd, 0), i16x16::splat(simd, 255));
    let (a, b) =
        (a.max(min).min(max).bitcast::<u16x16<S>>().split(), b.max(min).min(max).bitcast::<u16x16<S>>().split());
    a.0.relaxed_narrow(b.0).combine(a.1.relaxed_narrow(b.1))
}

/// As [`pack_u8`].
#[inline(always)]
pub fn pack_i16<S: Simd>(simd: S, a: i32x8<S>, b: i32x8<S>) -> i16x16<S> {
    on_x86!(simd, _mm256_packs_epi32, _mm_packs_epi32, a, b);
    let (a, b) = (a.split(), b.split());
    simd.combine_i16x8(a.0.saturating_narrow(b.0), a.1.saturating_narrow(b.1))
}

/// As [`pack_u8`].
#[inline(always)]
pub fn pack_u16<S: Simd>(simd: S, a: i32x8<S>, b: i32x8<S>) -> u16x16<S> {
    on_x86!(simd, _mm256_packus_epi32, _mm_packus_epi32, a, b);
    let zero = i32x8::splat(simd, 0);
    let (a, b) = (a.max(zero).bitcast::<u32x8<S>>().split(), b.max(zero).bitcast::<u32x8<S>>().split());
    a.0.saturating_narrow(b.0).combine(a.1.saturating_narrow(b.1))
}

/// As [`pack_u8`], from four vectors.
#[inline(always)]
pub fn pack_i32_to_u8<S: Simd>(simd: S, [a, b, c, d]: [i32x8<S>; 4]) -> u8x32<S> {
    pack_u8(simd, pack_i16(simd, a, b), pack_i16(simd, c, d))
}

/// Limits a float. NaN gives the minimum.
#[inline(always)]
pub fn clamp<S: Simd>(simd: S, value: f32x8<S>, min: f32, max: f32) -> f32x8<S> {
    let (min, max) = (f32x8::splat(simd, min), f32x8::splat(simd, max));
    on_avx2!(simd, |value: __m256, min: __m256, max: __m256| -> __m256 {
        _mm256_min_ps(_mm256_max_ps(value, min), max)
    });
    // NEON's own maximum gives NaN for a signalling one.
    value.simd_gt(min).select(value, min).min(max)
}

/// Rounds a float of a magnitude below 2^22 to nearest.
#[inline(always)]
pub fn round<S: Simd>(simd: S, value: f32x8<S>) -> i32x8<S> {
    on_avx2!(simd, |value: __m256| -> __m256i { _mm256_cvtps_epi32(value) });
    let unit = f32x8::splat(simd, 12_582_912.0);
    (value + unit).bitcast::<i32x8<S>>() - unit.bitcast::<i32x8<S>>()
}

/// [`clamp`] for two vectors, which are one register with AVX-512.
#[inline(always)]
pub fn clamp_wide<S: Simd>(simd: S, value: f32x16<S>, min: f32, max: f32) -> f32x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        use std::arch::x86_64::*;
        fearless_simd::kernel!(
            #[inline(always)]
            fn intrinsics(_avx512: Avx512, value: __m512, min: f32, max: f32) -> __m512 {
                _mm512_min_ps(_mm512_max_ps(value, _mm512_set1_ps(min)), _mm512_set1_ps(max))
            }
        );
        return intrinsics(avx512, value.into(), min, max).simd_into(simd);
    }
    let (low, high) = value.split();
    clamp(simd, low, min, max).combine(clamp(simd, high, min, max))
}
