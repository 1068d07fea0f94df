//! The last 64 points of a branch, which are finished in registers. Such a leaf is also the whole transform of two
//! ticks.

use fearless_simd::{f32x16, prelude::*};

use super::butterflies;
use super::complex::{Complex, LANES, Points};
use super::twiddles::{FactorNode, LeafTwiddles};
use crate::dsp::{TICK_FRAMES, Tick};

pub const LEAF_ROWS: usize = TICK_FRAMES / LANES;

pub type Leaf = [Points; LEAF_ROWS];
/// A [`Leaf`] in registers.
pub type LeafRows<S> = [Complex<S>; LEAF_ROWS];

#[inline(always)]
pub fn load_leaf<S: Simd>(simd: S, [a, b, c, d]: &Leaf) -> LeafRows<S> {
    [a.load(simd), b.load(simd), c.load(simd), d.load(simd)]
}

#[inline(always)]
pub fn store_leaf<S: Simd>(rows: LeafRows<S>, leaf: &mut Leaf) {
    for (row, points) in rows.iter().zip(leaf) {
        row.store(points);
    }
}

/// An [`Fft`](super::Fft) of 64 points, for use inside other SIMD kernels.
pub struct TickFft(LeafTwiddles);

impl TickFft {
    pub fn new() -> Self {
        Self(FactorNode::ROOT.leaf_twiddles())
    }

    /// The spectrum of `earlier` followed by `later`.
    #[inline(always)]
    pub fn of_ticks<S: Simd>(&self, simd: S, earlier: &Tick, later: &Tick) -> LeafRows<S> {
        let mut rows = [Complex::zero(simd); LEAF_ROWS];
        for ((row, re), im) in rows.iter_mut().zip(earlier.as_chunks().0).zip(later.as_chunks().0) {
            *row = Complex { re: f32x16::load_array_ref(simd, re), im: f32x16::load_array_ref(simd, im) };
        }
        self.forward(simd, rows)
    }

    #[inline(always)]
    pub fn forward<S: Simd>(&self, simd: S, rows: LeafRows<S>) -> LeafRows<S> {
        butterflies::leaf::<S, true>(simd, rows, &self.0)
    }

    /// Gives the samples times 64: the earlier tick in the real parts, and the later in the imaginary parts.
    #[inline(always)]
    pub fn inverse<S: Simd>(&self, simd: S, rows: LeafRows<S>) -> LeafRows<S> {
        butterflies::leaf::<S, false>(simd, rows, &self.0)
    }
}
