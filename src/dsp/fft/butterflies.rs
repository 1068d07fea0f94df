//! The SIMD kernels of the transform. With `FORWARD` false each undoes itself, but for a factor of its radix.

use std::ops::Range;

use fearless_simd::Simd;

use super::complex::{Complex, LANES, Load, Points};
use super::transpose::transpose;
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
    let twiddles = load_3(simd, twiddles);
    let quarter = node.len() / 4;
    let (a, rest) = node.split_at_mut(quarter);
    let (b, rest) = rest.split_at_mut(quarter);
    let (c, d) = rest.split_at_mut(quarter);
    let (a, b, c, d) = (&mut a[columns.clone()], &mut b[columns.clone()], &mut c[columns.clone()], &mut d[columns]);
    for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
        let values = [a.load(simd), b.load(simd), c.load(simd), d.load(simd)];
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
    let mut values = [Complex::zero(simd); LANES];
    for (value, points) in values.iter_mut().zip(&*leaf) {
        *value = points.load(simd);
    }
    values = if FORWARD {
        split_8(simd, transpose(simd, split_8(simd, values, &twiddles.whole)), &twiddles.rows)
    } else {
        join_8(simd, transpose(simd, join_8(simd, values, &twiddles.rows)), &twiddles.whole)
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
fn split_8<S: Simd>(simd: S, values: [Complex<S>; 8], twiddles: &[impl Load; 7]) -> [Complex<S>; 8] {
    let (mut low, mut high) = ([values[0]; 4], [values[0]; 4]);
    for index in 0..4 {
        let turned = values[index + 4].times(twiddles[0].load(simd));
        (low[index], high[index]) = (values[index] + turned, values[index] - turned);
    }
    let [a, b, c, d] = radix_4::<S, true>(low, load_3(simd, &twiddles[1..]));
    let [e, f, g, h] = radix_4::<S, true>(high, load_3(simd, &twiddles[4..]));
    [a, b, c, d, e, f, g, h]
}

/// Undoes [`split_8`].
#[inline(always)]
fn join_8<S: Simd>(simd: S, mut values: [Complex<S>; 8], twiddles: &[impl Load; 7]) -> [Complex<S>; 8] {
    let [a, b, c, d, e, f, g, h] = values;
    let low = radix_4::<S, false>([a, b, c, d], load_3(simd, &twiddles[1..]));
    let high = radix_4::<S, false>([e, f, g, h], load_3(simd, &twiddles[4..]));
    for index in 0..4 {
        values[index] = low[index] + high[index];
        values[index + 4] = (low[index] - high[index]).times_conjugate(twiddles[0].load(simd));
    }
    values
}

#[inline(always)]
fn load_3<S: Simd>(simd: S, twiddles: &[impl Load]) -> [Complex<S>; 3] {
    [twiddles[0].load(simd), twiddles[1].load(simd), twiddles[2].load(simd)]
}
