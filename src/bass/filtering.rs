//! The one filter kernel of the bass: a batch of outputs from a set of taps.

use fearless_simd::{f32x8, prelude::*};

use super::{BATCH_SAMPLES, Batch};

/// A filter's length is a multiple of this.
pub const TAP_LANES: usize = 8;

/// The sums of `taps` times the `input` from 0 on, from `stride` on, and so forth.
#[inline(always)]
pub fn filter_batch<S: Simd>(simd: S, taps: &[f32], input: &[f32], stride: usize) -> Batch {
    let taps = taps.as_chunks::<TAP_LANES>().0;
    let inputs: [_; BATCH_SAMPLES] =
        std::array::from_fn(|sample| &input[sample * stride..].as_chunks::<TAP_LANES>().0[..taps.len()]);
    let mut sums = [f32x8::splat(simd, 0.0); BATCH_SAMPLES];
    for (index, taps) in taps.iter().enumerate() {
        let taps = f32x8::load_array_ref(simd, taps);
        for (sum, input) in sums.iter_mut().zip(inputs) {
            *sum = f32x8::load_array_ref(simd, &input[index]).mul_add(taps, *sum);
        }
    }
    totals(sums)
}

/// The sum of the lanes of each vector.
#[inline(always)]
pub fn totals<S: Simd>([a, b, c, d]: [f32x8<S>; BATCH_SAMPLES]) -> Batch {
    let halves = paired(paired(a, b), paired(c, d));
    let (low, high) = halves.split();
    let (evens, odds) = low.deinterleave(high);
    (evens + odds).to_array()
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn paired<S: Simd>(a: f32x8<S>, b: f32x8<S>) -> f32x8<S> {
    let (evens, odds) = a.deinterleave(b);
    evens + odds
}
