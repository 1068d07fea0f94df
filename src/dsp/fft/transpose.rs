//! Two transpositions of four rows of sixteen complex numbers, where a row is four blocks of four.
//!
//! x86 has an instruction for each result, which the portable forms do not compile to.

use fearless_simd::{f32x4, f32x16, prelude::*};

use super::complex::Complex;

type Rows<S> = [Complex<S>; 4];

/// Block j of row i becomes block i of row j.
#[inline(always)]
pub fn transpose_blocks<S: Simd>(simd: S, [a, b, c, d]: Rows<S>) -> Rows<S> {
    join_parts(across(simd, [a.re, b.re, c.re, d.re]), across(simd, [a.im, b.im, c.im, d.im]))
}

/// In every block, number j of row i becomes number i of row j.
#[inline(always)]
pub fn transpose_within_blocks<S: Simd>(simd: S, [a, b, c, d]: Rows<S>) -> Rows<S> {
    join_parts(within(simd, [a.re, b.re, c.re, d.re]), within(simd, [a.im, b.im, c.im, d.im]))
}

#[inline(always)]
fn join_parts<S: Simd>(re: [f32x16<S>; 4], im: [f32x16<S>; 4]) -> Rows<S> {
    let mut rows = [Complex { re: re[0], im: im[0] }; 4];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = Complex { re: re[index], im: im[index] };
    }
    rows
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "only x86 has a kernel to choose"))]
fn across<S: Simd>(simd: S, mut rows: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return x86::load(simd, x86::across_avx512(avx512, x86::store(rows)));
    }
    let [a, b, c, d] = [blocks(rows[0]), blocks(rows[1]), blocks(rows[2]), blocks(rows[3])];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = a[index].combine(b[index]).combine(c[index].combine(d[index]));
    }
    rows
}

/// Transposes the four 4 by 4 matrices that lie side by side in the rows. Two perfect shuffles do that.
#[inline(always)]
pub fn within<S: Simd>(simd: S, [a, b, c, d]: [f32x16<S>; 4]) -> [f32x16<S>; 4] {
    let ([ac_first, ac_last], [bd_first, bd_last]) = (interleave(simd, a, c), interleave(simd, b, d));
    let ([a, b], [c, d]) = (interleave(simd, ac_first, bd_first), interleave(simd, ac_last, bd_last));
    [a, b, c, d]
}

/// Interleaves each block of one row with the same block of another.
#[inline(always)]
fn interleave<S: Simd>(simd: S, a: f32x16<S>, b: f32x16<S>) -> [f32x16<S>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = simd.level().as_avx512() {
        return x86::load(simd, x86::interleave_avx512(avx512, x86::store([a, b])));
    } else if let Some(avx2) = simd.level().as_avx2() {
        return x86::load(simd, x86::interleave_avx2(avx2, x86::store([a, b])));
    }
    let (mut first, mut last) = (blocks(a), blocks(b));
    for (first, last) in first.iter_mut().zip(&mut last) {
        (*first, *last) = simd.interleave_f32x4(*first, *last);
    }
    [row(first), row(last)]
}

#[inline(always)]
fn blocks<S: Simd>(row: f32x16<S>) -> [f32x4<S>; 4] {
    let (left, right) = row.split();
    let ((a, b), (c, d)) = (left.split(), right.split());
    [a, b, c, d]
}

#[inline(always)]
fn row<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> f32x16<S> {
    a.combine(b).combine(c.combine(d))
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use fearless_simd::{f32x16, kernel, prelude::*};

    /// A row that belongs to no SIMD level. It never leaves the registers.
    type Row = [f32; 16];

    #[inline(always)]
    pub fn store<S: Simd, const N: usize>(vectors: [f32x16<S>; N]) -> [Row; N] {
        let mut rows = [[0.0; 16]; N];
        for (row, vector) in rows.iter_mut().zip(&vectors) {
            vector.store_array(row);
        }
        rows
    }

    #[inline(always)]
    pub fn load<S: Simd, const N: usize>(simd: S, rows: [Row; N]) -> [f32x16<S>; N] {
        let mut vectors = [f32x16::splat(simd, 0.0); N];
        for (vector, row) in vectors.iter_mut().zip(&rows) {
            *vector = f32x16::load_array_ref(simd, row);
        }
        vectors
    }

    kernel!(
        #[inline(always)]
        pub fn across_avx512(_avx512: Avx512, rows: [Row; 4]) -> [Row; 4] {
            let unzip = |a, b| (_mm512_shuffle_f32x4::<0x88>(a, b), _mm512_shuffle_f32x4::<0xDD>(a, b));
            let [a, b, c, d]: [__m512; 4] = cast(rows);
            let ((ab_even, ab_odd), (cd_even, cd_odd)) = (unzip(a, b), unzip(c, d));
            let ((a, c), (b, d)) = (unzip(ab_even, cd_even), unzip(ab_odd, cd_odd));
            cast([a, b, c, d])
        }
    );

    kernel!(
        #[inline(always)]
        pub fn interleave_avx512(_avx512: Avx512, rows: [Row; 2]) -> [Row; 2] {
            let [a, b]: [__m512; 2] = cast(rows);
            cast([_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)])
        }
    );

    kernel!(
        #[inline(always)]
        pub fn interleave_avx2(_avx2: Avx2, rows: [Row; 2]) -> [Row; 2] {
            let [a, b, c, d]: [__m256; 4] = cast(rows);
            cast([
                _mm256_unpacklo_ps(a, c),
                _mm256_unpacklo_ps(b, d),
                _mm256_unpackhi_ps(a, c),
                _mm256_unpackhi_ps(b, d),
            ])
        }
    );
}
