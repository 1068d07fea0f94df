//! The SIMD kernels of the transform. With `FORWARD` false each undoes itself, but for a factor of its radix.

use std::ops::Range;

use fearless_simd::Simd;

use super::complex::{Complex, ComplexLanes, Floats, Points, strip_count};
use super::leaf::LeafRows;
use super::transpose::{transpose_blocks, transpose_within_blocks};
use super::twiddles::{LeafTwiddles, Twiddle};

/// Splits `node` into quarters, at the `columns` of each quarter.
#[inline(always)]
pub fn radix_4_pass<S: Simd, const FORWARD: bool>(
    simd: S,
    node: &mut [Points],
    columns: Range<usize>,
    twiddles: &[Twiddle; 3],
) {
    let twiddles = splat_3(simd, twiddles);
    let quarter = node.len() / 4;
    let (a, rest) = node.split_at_mut(quarter);
    let (b, rest) = rest.split_at_mut(quarter);
    let (c, d) = rest.split_at_mut(quarter);
    let (a, b, c, d) = (&mut a[columns.clone()], &mut b[columns.clone()], &mut c[columns.clone()], &mut d[columns]);
    for (((a, b), c), d) in a.iter_mut().zip(b).zip(c).zip(d) {
        for strip in 0..strip_count::<S>() {
            let values = [
                a.load_strip(simd, strip),
                b.load_strip(simd, strip),
                c.load_strip(simd, strip),
                d.load_strip(simd, strip),
            ];
            let values = radix_4::<S, _, FORWARD>(values, twiddles);
            for (points, values) in [&mut *a, b, c, d].into_iter().zip(values) {
                points.store_strip::<S>(strip, values);
            }
        }
    }
}

/// Splits 64 points three times, down to single ones. The second and third split would run along the lanes, so the
/// rows are transposed for them. They stay so, since the order of a spectrum does not matter.
#[inline(always)]
pub fn leaf<S: Simd, const FORWARD: bool>(simd: S, rows: LeafRows<S>, twiddles: &LeafTwiddles) -> LeafRows<S> {
    let LeafTwiddles { whole, quarters, sixteenths } = twiddles;
    if FORWARD {
        let rows = transpose_blocks(simd, radix_4::<S, _, true>(rows, splat_3(simd, whole)));
        let rows = transpose_within_blocks(simd, radix_4::<S, _, true>(rows, load_3(simd, quarters)));
        radix_4::<S, _, true>(rows, load_3(simd, sixteenths))
    } else {
        let rows = transpose_within_blocks(simd, radix_4::<S, _, false>(rows, load_3(simd, sixteenths)));
        let rows = transpose_blocks(simd, radix_4::<S, _, false>(rows, load_3(simd, quarters)));
        radix_4::<S, _, false>(rows, splat_3(simd, whole))
    }
}

/// Evaluates a + b y + c y² + d y³ at y = w, -w, i w and -i w, given w, w² and w³.
#[inline(always)]
fn radix_4<S: Simd, V: Floats<S>, const FORWARD: bool>(
    [a, b, c, d]: [ComplexLanes<V>; 4],
    [w1, w2, w3]: [ComplexLanes<V>; 3],
) -> [ComplexLanes<V>; 4] {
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

#[inline(always)]
fn load_3<S: Simd>(simd: S, [a, b, c]: &[Points; 3]) -> [Complex<S>; 3] {
    [a.load(simd), b.load(simd), c.load(simd)]
}

#[inline(always)]
fn splat_3<S: Simd, V: Floats<S>>(simd: S, &[a, b, c]: &[Twiddle; 3]) -> [ComplexLanes<V>; 3] {
    [ComplexLanes::splat(simd, a), ComplexLanes::splat(simd, b), ComplexLanes::splat(simd, c)]
}
