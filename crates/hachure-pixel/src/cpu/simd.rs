//! The vector operations that the portable library lacks. Each has a portable form and an exact equal for AVX2.
//!
//! Kernels walk arrays of vectors by reference: an array that is consumed by an iterator does not stay in registers.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i16x16, i32x8, u8x16, u8x32, u16x8, u16x16, u32x4, u32x8, u64x2};

/// Returns the result of some intrinsics if the level is AVX2.
macro_rules! on_avx2 {
    ($simd:ident, |$($name:ident: $ty:ident),+| -> $result:ident { $($body:tt)* }) => {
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

#[inline(always)]
pub fn load<S: Simd, V: Bytes<Bytes = u8x32<S>>>(simd: S, bytes: &[u8], at: usize) -> V {
    V::from_bytes(u8x32::from_slice(simd, &bytes[at..at + 32]))
}

#[inline(always)]
fn load_half<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x16<S> {
    u8x16::from_slice(simd, &bytes[at..at + 16])
}

/// Loads each half of a vector from a place of its own.
#[inline(always)]
pub fn load_halves<S: Simd>(simd: S, bytes: &[u8], low: usize, high: usize) -> u8x32<S> {
    load_half(simd, bytes, low).combine(load_half(simd, bytes, high))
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
    let (low, high) = unsafe { (bytes.get_unchecked(low..low + 16), bytes.get_unchecked(high..high + 16)) };
    u8x16::from_slice(simd, low).combine(u8x16::from_slice(simd, high))
}

/// Stores the first twelve bytes of each half, one after the other. If there is room, four more are overwritten.
#[inline(always)]
pub fn store_twelves<S: Simd>(bytes: &mut [u8], vector: u8x32<S>) {
    let (low, high) = vector.split();
    low.store_slice(&mut bytes[..16]);
    match bytes.get_mut(12..28) {
        Some(room) => high.store_slice(room),
        None => {
            bytes[12..20].copy_from_slice(&high.bitcast::<u64x2<S>>()[0].to_ne_bytes());
            bytes[20..24].copy_from_slice(&high.bitcast::<u32x4<S>>()[2].to_ne_bytes());
        }
    }
}

#[inline(always)]
pub fn store<S: Simd>(bytes: &mut [u8], at: usize, vector: impl Bytes<Bytes = u8x32<S>>) {
    vector.to_bytes().store_slice(&mut bytes[at..at + 32]);
}

/// Stores vectors at the start of some bytes, and leaves the rest in their place.
#[inline(always)]
pub fn store_all<S: Simd, const N: usize>(bytes: &mut &mut [u8], vectors: [impl Bytes<Bytes = u8x32<S>> + Copy; N]) {
    let (start, rest) = std::mem::take(bytes).split_at_mut(32 * N);
    for (index, &vector) in vectors.iter().enumerate() {
        store(start, 32 * index, vector);
    }
    *bytes = rest;
}

#[inline(always)]
pub fn load_u8_as_i16<S: Simd>(simd: S, bytes: &[u8], at: usize) -> i16x16<S> {
    let half = load_half(simd, bytes, at);
    on_avx2!(simd, |half: __m128i| -> __m256i { _mm256_cvtepu8_epi16(half) });
    let (low, high) = half.widen();
    low.combine(high).bitcast()
}

#[inline(always)]
pub fn load_u16_as_i32<S: Simd>(simd: S, bytes: &[u8], at: usize) -> i32x8<S> {
    let half: u16x8<S> = load_half(simd, bytes, at).bitcast();
    on_avx2!(simd, |half: __m128i| -> __m256i { _mm256_cvtepu16_epi32(half) });
    let (low, high) = half.widen();
    low.combine(high).bitcast()
}

#[inline(always)]
pub fn load_u8_as_i32<S: Simd>(simd: S, bytes: &[u8], at: usize) -> i32x8<S> {
    let mut padded = [0; 16];
    padded[..8].copy_from_slice(&bytes[at..at + 8]);
    let half = load_half(simd, &padded, 0);
    on_avx2!(simd, |half: __m128i| -> __m256i { _mm256_cvtepu8_epi32(half) });
    let (low, high) = half.widen().0.widen();
    low.combine(high).bitcast()
}

/// Picks bytes within each half. An index with its top bit set gives zero.
#[inline(always)]
pub fn shuffle<S: Simd>(simd: S, bytes: u8x32<S>, indices: u8x32<S>) -> u8x32<S> {
    on_avx2!(simd, |bytes: __m256i, indices: __m256i| -> __m256i { _mm256_shuffle_epi8(bytes, indices) });
    let (bytes, indices) = (bytes.split(), indices.split());
    bytes.0.swizzle_dyn_precise(indices.0).combine(bytes.1.swizzle_dyn_precise(indices.1))
}

/// `a * b / 2^15`, rounded.
#[inline(always)]
pub fn multiply_fraction<S: Simd>(simd: S, a: i16x16<S>, b: i16x16<S>) -> i16x16<S> {
    on_avx2!(simd, |a: __m256i, b: __m256i| -> __m256i { _mm256_mulhrs_epi16(a, b) });
    let ((low, high), half) = (a.widening_mul(b), i32x8::splat(simd, 1 << 14));
    ((low + half) >> 15).narrow((high + half) >> 15)
}

/// Multiplies bytes by small weights, and adds adjacent products.
#[inline(always)]
pub fn weigh_pairs<S: Simd>(simd: S, bytes: u8x32<S>, weights: u8x32<S>) -> i16x16<S> {
    on_avx2!(simd, |bytes: __m256i, weights: __m256i| -> __m256i { _mm256_maddubs_epi16(bytes, weights) });
    let (bytes, weights): (u16x16<S>, u16x16<S>) = (bytes.bitcast(), weights.bitcast());
    let low = u16x16::splat(simd, 0xff);
    ((bytes & low) * (weights & low) + (bytes >> 8) * (weights >> 8)).bitcast()
}

#[inline(always)]
fn clamp_to_u8<S: Simd>(simd: S, words: i16x16<S>) -> u16x16<S> {
    words.max(i16x16::splat(simd, 0)).min(i16x16::splat(simd, 255)).bitcast()
}

/// Narrows with saturation.
#[inline(always)]
pub fn pack_u8<S: Simd>(simd: S, low: i16x16<S>, high: i16x16<S>) -> u8x32<S> {
    on_avx2!(simd, |low: __m256i, high: __m256i| -> __m256i {
        _mm256_permute4x64_epi64::<0xd8>(_mm256_packus_epi16(low, high))
    });
    clamp_to_u8(simd, low).relaxed_narrow(clamp_to_u8(simd, high))
}

/// Narrows four vectors with saturation.
#[inline(always)]
pub fn pack_i32_to_u8<S: Simd>(simd: S, [a, b, c, d]: [i32x8<S>; 4]) -> u8x32<S> {
    on_avx2!(simd, |a: __m256i, b: __m256i, c: __m256i, d: __m256i| -> __m256i {
        let bytes = _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
        _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
    });
    pack_u8(simd, a.saturating_narrow(b), c.saturating_narrow(d))
}

/// Narrows with saturation.
#[inline(always)]
pub fn pack_u16<S: Simd>(simd: S, low: i32x8<S>, high: i32x8<S>) -> u16x16<S> {
    on_avx2!(simd, |low: __m256i, high: __m256i| -> __m256i {
        _mm256_permute4x64_epi64::<0xd8>(_mm256_packus_epi32(low, high))
    });
    let zero = i32x8::splat(simd, 0);
    low.max(zero).bitcast::<u32x8<S>>().saturating_narrow(high.max(zero).bitcast())
}

/// Interleaves four channels, saturated to bytes, into sixteen pixels.
#[inline(always)]
pub fn pack_pixels<S: Simd>(simd: S, [a, b, c, d]: [i16x16<S>; 4]) -> fearless_simd::u8x64<S> {
    on_avx2!(simd, |a: __m256i, b: __m256i, c: __m256i, d: __m256i| -> Halves {
        let (ac, bd) = (_mm256_packus_epi16(a, c), _mm256_packus_epi16(b, d));
        let (ab, cd) = (_mm256_unpacklo_epi8(ac, bd), _mm256_unpackhi_epi8(ac, bd));
        let (low, high) = (_mm256_unpacklo_epi16(ab, cd), _mm256_unpackhi_epi16(ab, cd));
        Halves(_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high))
    });
    let ab = clamp_to_u8(simd, a) | clamp_to_u8(simd, b) << 8;
    let (low, high) = ab.interleave(clamp_to_u8(simd, c) | clamp_to_u8(simd, d) << 8);
    low.combine(high).to_bytes()
}

#[cfg(target_arch = "x86_64")]
struct Halves(std::arch::x86_64::__m256i, std::arch::x86_64::__m256i);

#[cfg(target_arch = "x86_64")]
impl<S: Simd> SimdFrom<Halves, S> for fearless_simd::u8x64<S> {
    #[inline(always)]
    fn simd_from(simd: S, Halves(low, high): Halves) -> Self {
        u8x32::simd_from(simd, low).combine(u8x32::simd_from(simd, high))
    }
}

/// The sums of adjacent lanes. Each half has two from that half of `a`, and then two from `b`.
#[inline(always)]
pub fn add_pairs<S: Simd>(simd: S, a: i32x8<S>, b: i32x8<S>) -> i32x8<S> {
    on_avx2!(simd, |a: __m256i, b: __m256i| -> __m256i { _mm256_hadd_epi32(a, b) });
    let (a, b) = (a.split(), b.split());
    let (even, odd) = a.0.combine(b.0).deinterleave(a.1.combine(b.1));
    even + odd
}

/// Limits a float. NaN gives the minimum.
#[inline(always)]
pub fn clamp<S: Simd>(simd: S, value: f32x8<S>, min: f32, max: f32) -> f32x8<S> {
    let (min, max) = (f32x8::splat(simd, min), f32x8::splat(simd, max));
    on_avx2!(simd, |value: __m256, min: __m256, max: __m256| -> __m256 {
        _mm256_min_ps(_mm256_max_ps(value, min), max)
    });
    value.max_precise(min).min(max)
}

/// Rounds a float of a magnitude below 2^22 to nearest.
#[inline(always)]
pub fn round<S: Simd>(simd: S, value: f32x8<S>) -> i32x8<S> {
    on_avx2!(simd, |value: __m256| -> __m256i { _mm256_cvtps_epi32(value) });
    let unit = f32x8::splat(simd, 12_582_912.0);
    (value + unit).bitcast::<i32x8<S>>() - unit.bitcast::<i32x8<S>>()
}
