//! The SIMD kernels of the transform. With `FORWARD` false each undoes itself, but for a factor of its radix.

use std::ops::Range;

use fearless_simd::{f32x8, prelude::*};

use super::complex::{Complex, LANES, Points};
use super::twiddles::{LeafTwiddles, Twiddle};

/// The last 64 points of a branch, which are finished in one go.
pub type Leaf = [Points; LANES];

/// Splits `node` into quarters, at the `columns` of each quarter.
#[inline(always)]
pub fn radix_4_pass<S: Simd, const FORWARD: bool>(
    simd: S,
    node: &mut [Points],
    columns: Range<usize>,
    twiddles: &[Twiddle; 3],
) {
    let twiddles =
        [Complex::splat(simd, twiddles[0]), Complex::splat(simd, twiddles[1]), Complex::splat(simd, twiddles[2])];
    let quarter = node.len() / 4;
    let (a, rest) = node.split_at_mut(quarter);
    let (b, rest) = rest.split_at_mut(quarter);
    let (c, d) = rest.split_at_mut(quarter);
    let (a, b, c, d) = (&mut a[columns.clone()], &mut b[columns.clone()], &mut c[columns.clone()], &mut d[columns]);
    for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
        let values = [Complex::load(simd, a), Complex::load(simd, b), Complex::load(simd, c), Complex::load(simd, d)];
        let values = radix_4::<S, FORWARD>(values, twiddles);
        values[0].store(a);
        values[1].store(b);
        values[2].store(c);
        values[3].store(d);
    }
}

/// Splits 64 points into eight rows, and those into single points. The second split would run along the lanes, so
/// the rows are turned into columns for it. They stay so, since the order of a spectrum does not matter.
#[inline(always)]
pub fn leaf<S: Simd, const FORWARD: bool>(simd: S, leaf: &mut Leaf, twiddles: &LeafTwiddles) {
    let mut values = [Complex::splat(simd, [0.0; 2]); LANES];
    for (value, points) in values.iter_mut().zip(&*leaf) {
        *value = Complex::load(simd, points);
    }
    let (mut whole, mut rows) = ([values[0]; 7], [values[0]; 7]);
    for index in 0..7 {
        whole[index] = Complex::splat(simd, twiddles.whole[index]);
        rows[index] = Complex::load(simd, &twiddles.rows[index]);
    }
    values = if FORWARD {
        split_8(transpose(simd, split_8(values, whole)), rows)
    } else {
        join_8(transpose(simd, join_8(values, rows)), whole)
    };
    for (value, points) in values.iter().zip(leaf) {
        value.store(points);
    }
}

/// Evaluates a + b y + c y² + d y³ at y = w, -w, i w and -i w, given w, w² and w³.
#[inline(always)]
fn radix_4<S: Simd, const FORWARD: bool>(
    [a, b, c, d]: [Complex<S>; 4],
    [w1, w2, w3]: [Complex<S>; 3],
) -> [Complex<S>; 4] {
    if FORWARD {
        let (b, c, d) = (b.times(w1), c.times(w2), d.times(w3));
        let (even_sum, even_difference, odd_sum, odd_difference) = (a + c, a - c, b + d, b - d);
        [
            even_sum + odd_sum,
            even_sum - odd_sum,
            even_difference.plus_i_times(odd_difference),
            even_difference.minus_i_times(odd_difference),
        ]
    } else {
        let (even_sum, odd_sum, even_difference, turned_odd_difference) = (a + b, a - b, c + d, c - d);
        [
            even_sum + even_difference,
            odd_sum.minus_i_times(turned_odd_difference).times_conjugate(w1),
            (even_sum - even_difference).times_conjugate(w2),
            odd_sum.plus_i_times(turned_odd_difference).times_conjugate(w3),
        ]
    }
}

/// Splits into halves, and each half into quarters.
#[inline(always)]
fn split_8<S: Simd>(values: [Complex<S>; 8], twiddles: [Complex<S>; 7]) -> [Complex<S>; 8] {
    let (mut low, mut high) = ([values[0]; 4], [values[0]; 4]);
    for index in 0..4 {
        let turned = values[index + 4].times(twiddles[0]);
        (low[index], high[index]) = (values[index] + turned, values[index] - turned);
    }
    let [a, b, c, d] = radix_4::<S, true>(low, [twiddles[1], twiddles[2], twiddles[3]]);
    let [e, f, g, h] = radix_4::<S, true>(high, [twiddles[4], twiddles[5], twiddles[6]]);
    [a, b, c, d, e, f, g, h]
}

/// Undoes [`split_8`].
#[inline(always)]
fn join_8<S: Simd>(mut values: [Complex<S>; 8], twiddles: [Complex<S>; 7]) -> [Complex<S>; 8] {
    let [a, b, c, d, e, f, g, h] = values;
    let low = radix_4::<S, false>([a, b, c, d], [twiddles[1], twiddles[2], twiddles[3]]);
    let high = radix_4::<S, false>([e, f, g, h], [twiddles[4], twiddles[5], twiddles[6]]);
    for index in 0..4 {
        values[index] = low[index] + high[index];
        values[index + 4] = (low[index] - high[index]).times_conjugate(twiddles[0]);
    }
    values
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, mut values: [Complex<S>; LANES]) -> [Complex<S>; LANES] {
    let [a, b, c, d, e, f, g, h] = values;
    let re = transpose_part(simd, [a.re, b.re, c.re, d.re, e.re, f.re, g.re, h.re]);
    let im = transpose_part(simd, [a.im, b.im, c.im, d.im, e.im, f.im, g.im, h.im]);
    for (index, value) in values.iter_mut().enumerate() {
        *value = Complex { re: re[index], im: im[index] };
    }
    values
}

/// Three perfect shuffles transpose an 8 by 8 matrix.
#[inline(always)]
fn transpose_part<S: Simd>(simd: S, mut rows: [f32x8<S>; LANES]) -> [f32x8<S>; LANES] {
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for index in 0..LANES / 2 {
            (rows[2 * index], rows[2 * index + 1]) = simd.interleave_f32x8(before[index], before[index + LANES / 2]);
        }
    }
    rows
}
