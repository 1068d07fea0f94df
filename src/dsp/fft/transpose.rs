//! Turns eight rows of eight complex numbers into columns.

use fearless_simd::{f32x8, prelude::*};

use super::complex::{Complex, LANES};

#[inline(always)]
pub fn transpose<S: Simd>(simd: S, mut values: [Complex<S>; LANES]) -> [Complex<S>; LANES] {
    let [a, b, c, d, e, f, g, h] = values;
    let re = transpose_part(simd, [a.re, b.re, c.re, d.re, e.re, f.re, g.re, h.re]);
    let im = transpose_part(simd, [a.im, b.im, c.im, d.im, e.im, f.im, g.im, h.im]);
    for (index, value) in values.iter_mut().enumerate() {
        *value = Complex { re: re[index], im: im[index] };
    }
    values
}

/// Transposes the four 4 by 4 corners, and exchanges the two that lie off the diagonal.
#[inline(always)]
fn transpose_part<S: Simd>(simd: S, [a, b, c, d, e, f, g, h]: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    let (upper, lower) = (transpose_halves(simd, [a, b, c, d]), transpose_halves(simd, [e, f, g, h]));
    let mut columns = [a; LANES];
    for index in 0..LANES / 2 {
        let ((upper_left, upper_right), (lower_left, lower_right)) =
            (simd.split_f32x8(upper[index]), simd.split_f32x8(lower[index]));
        columns[index] = simd.combine_f32x4(upper_left, lower_left);
        columns[index + LANES / 2] = simd.combine_f32x4(upper_right, lower_right);
    }
    columns
}

/// Two perfect shuffles transpose a 4 by 4 matrix.
#[inline(always)]
fn transpose_halves<S: Simd>(simd: S, [a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let ([ac_first, ac_last], [bd_first, bd_last]) = (interleave_halves(simd, a, c), interleave_halves(simd, b, d));
    let ([a, b], [c, d]) = (interleave_halves(simd, ac_first, bd_first), interleave_halves(simd, ac_last, bd_last));
    [a, b, c, d]
}

/// Interleaves the left halves of two rows, and apart from them the right halves.
#[inline(always)]
fn interleave_halves<S: Simd>(simd: S, a: f32x8<S>, b: f32x8<S>) -> [f32x8<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let [first, last] = interleave_halves_avx2(avx2, a.to_array().simd_into(avx2), b.to_array().simd_into(avx2));
        return [first.to_array().simd_into(simd), last.to_array().simd_into(simd)];
    }
    let ((a_left, a_right), (b_left, b_right)) = (simd.split_f32x8(a), simd.split_f32x8(b));
    let (left, right) = (simd.interleave_f32x4(a_left, b_left), simd.interleave_f32x4(a_right, b_right));
    [simd.combine_f32x4(left.0, right.0), simd.combine_f32x4(left.1, right.1)]
}

// AVX has an instruction for each result, which the portable form does not compile to.
#[cfg(target_arch = "x86_64")]
use fearless_simd::x86::Avx2;
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn interleave_halves_avx2(avx2: Avx2, a: f32x8<Avx2>, b: f32x8<Avx2>) -> [f32x8<Avx2>; 2] {
        use std::arch::x86_64::{_mm256_unpackhi_ps, _mm256_unpacklo_ps};
        [_mm256_unpacklo_ps(a.into(), b.into()).simd_into(avx2), _mm256_unpackhi_ps(a.into(), b.into()).simd_into(avx2)]
    }
);
