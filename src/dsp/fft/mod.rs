//! A real FFT made for convolution and nothing else, which can be run a small part at a time.
//!
//! Take 2n real samples as the coefficients of a polynomial modulo x²ⁿ + 1. Multiplying two of these convolves them,
//! with what runs over the end wrapping round negated, which serves overlap-save as well as the usual wrap does.
//! Setting xⁿ = i folds the polynomial into n complex points without loss: the first half of the samples are the real
//! parts and the second half the imaginary parts. The transform then takes remainders by ever smaller factors of
//! xⁿ - i until single points are left, and those multiply point by point.
//!
//! So there is no pass to untangle a real spectrum from a complex one, no special bin at 0 Hz or Nyquist, and no bit
//! reversal: the bins are left in whatever order they fall.
//!
//! The work is a series of *passes*, each in as many *parts* as there are *tiles*. The outer passes sweep the whole
//! array and leave the tiles independent. The last one finishes each tile while it is in the first-level cache.

mod butterflies;
mod complex;
mod leaf;
mod transpose;
mod twiddles;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

pub use complex::{Complex, Floats, LANES, Points, Strip, strip_count};
pub use leaf::{LEAF_ROWS, Leaf, TickFft, load_leaf, store_leaf};
pub use transpose::within as transpose_quads;
use twiddles::{FactorNode, LeafTwiddles, Twiddle};

const LEAF_SIZE: usize = LEAF_ROWS * LANES;

/// The number of complex points in a tile, unless the whole transform is smaller.
pub const MAX_TILE_SIZE: usize = 1_024;

pub struct Fft {
    size: usize,
    outer_pass_count: usize,
    /// Indexed by the depth in the tree of radix-4 splits, then by node.
    splits: Vec<Vec<[Twiddle; 3]>>,
    leaves: Vec<LeafTwiddles>,
}

impl Fft {
    /// Plans for `size` complex points, which must be a power of four and at least 64.
    pub fn new(size: usize) -> Self {
        let mut nodes = vec![FactorNode::ROOT];
        let mut splits = Vec::new();
        while nodes.len() * LEAF_SIZE < size {
            splits.push(nodes.iter().map(|node| node.radix_4_twiddles()).collect());
            nodes = nodes.into_iter().flat_map(FactorNode::quarters).collect();
        }
        assert_eq!(nodes.len() * LEAF_SIZE, size);
        let outer_pass_count = size.div_ceil(MAX_TILE_SIZE).ilog(4) as usize;
        Self { size, outer_pass_count, splits, leaves: nodes.into_iter().map(FactorNode::leaf_twiddles).collect() }
    }

    pub fn pass_count(&self) -> usize {
        self.outer_pass_count + 1
    }

    /// The number of tiles, and of parts in a pass.
    pub fn tile_count(&self) -> usize {
        1 << (2 * self.outer_pass_count)
    }

    /// The length of a tile in [`Points`].
    pub fn tile_len(&self) -> usize {
        self.size.min(MAX_TILE_SIZE) / LANES
    }

    /// The whole forward transform.
    pub fn forward(&self, simd_level: Level, data: &mut [Points]) {
        for pass in 0..self.pass_count() {
            for part in 0..self.tile_count() {
                self.step::<true>(simd_level, data, pass, part);
            }
        }
    }

    /// One part of one pass. The inverse takes the passes backwards, and gives the samples times the size.
    #[inline]
    pub fn step<const FORWARD: bool>(&self, simd_level: Level, data: &mut [Points], pass: usize, part: usize) {
        if pass < self.outer_pass_count {
            self.outer_pass::<FORWARD>(simd_level, data, pass, part);
        } else {
            let tile = &mut data[part * self.tile_len()..][..self.tile_len()];
            dispatch!(simd_level, simd => self.tile_kernel::<_, FORWARD>(simd, tile, part));
        }
    }

    /// The ranges of the array that a part of pass 0 works on. Samples are best copied in just before that step,
    /// and out just after its inverse, while they are in the cache anyway.
    #[inline]
    pub fn ranges(&self, part: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let (count, len) = if self.outer_pass_count == 0 { (1, self.tile_len()) } else { (4, self.tile_len() / 4) };
        let quarter_len = self.size / LANES / 4;
        (0..count).map(move |quarter| quarter * quarter_len + part * len).map(move |start| start..start + len)
    }

    fn outer_pass<const FORWARD: bool>(&self, simd_level: Level, data: &mut [Points], pass: usize, part: usize) {
        let node_len = data.len() >> (2 * pass);
        let parts_per_node = self.tile_count() >> (2 * pass);
        let node = part >> parts_per_node.ilog2();
        let column_count = self.tile_len() / 4;
        let first_column = (part & (parts_per_node - 1)) * column_count;
        let columns = first_column..first_column + column_count;
        let data = &mut data[node * node_len..][..node_len];
        let twiddles = &self.splits[pass][node];
        dispatch!(simd_level, simd => outer_kernel::<_, FORWARD>(simd, data, columns, twiddles));
    }

    #[simd]
    fn tile_kernel<S: Simd, const FORWARD: bool>(&self, simd: S, data: &mut [Points], tile: usize) {
        let inner_passes = &self.splits[self.outer_pass_count..];
        if FORWARD {
            for (depth, twiddles) in inner_passes.iter().enumerate() {
                inner_pass::<S, true>(simd, data, tile, depth, twiddles);
            }
        }
        let (leaves, _) = data.as_chunks_mut();
        let twiddles = &self.leaves[tile * leaves.len()..];
        for (leaf, twiddles) in leaves.iter_mut().zip(twiddles) {
            store_leaf(butterflies::leaf::<S, FORWARD>(simd, load_leaf(simd, leaf), twiddles), leaf);
        }
        if !FORWARD {
            for (depth, twiddles) in inner_passes.iter().enumerate().rev() {
                inner_pass::<S, false>(simd, data, tile, depth, twiddles);
            }
        }
    }
}

#[simd]
fn outer_kernel<S: Simd, const FORWARD: bool>(
    simd: S,
    data: &mut [Points],
    columns: Range<usize>,
    twiddles: &[Twiddle; 3],
) {
    butterflies::radix_4_pass::<S, FORWARD>(simd, data, columns, twiddles);
}

/// A pass over the nodes that lie `depth` passes below a tile.
#[inline(always)]
fn inner_pass<S: Simd, const FORWARD: bool>(
    simd: S,
    data: &mut [Points],
    tile: usize,
    depth: usize,
    twiddles: &[[Twiddle; 3]],
) {
    let node_count = 1 << (2 * depth);
    let node_len = data.len() >> (2 * depth);
    for (node, twiddles) in twiddles[tile * node_count..][..node_count].iter().enumerate() {
        let node = &mut data[node * node_len..][..node_len];
        butterflies::radix_4_pass::<S, FORWARD>(simd, node, 0..node_len / 4, twiddles);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{convolve_directly, noise, residual_db, simd_levels};

    fn spectrum(fft: &Fft, simd_level: Level, samples: &[f32]) -> Vec<Points> {
        let (first, second) = samples.split_at(fft.size);
        let halves = first.as_chunks().0.iter().zip(second.as_chunks().0);
        let mut data: Vec<Points> = halves.map(|(&re, &im)| Points { re, im }).collect();
        fft.forward(simd_level, &mut data);
        data
    }

    #[test]
    fn multiplying_spectra_convolves_with_a_negated_wrap() {
        for size in [64, 256, 1_024, 4_096, 16_384] {
            let signal = noise(2 * size, 1);
            let mut response = noise(100, 2);
            let mut expected = convolve_directly(&signal, &response);
            let wrapped = expected.split_off(2 * size);
            for (sample, wrapped) in expected.iter_mut().zip(wrapped) {
                *sample -= wrapped;
            }
            response.resize(2 * size, 0.0);

            let fft = Fft::new(size);
            for simd_level in simd_levels() {
                let mut data = spectrum(&fft, simd_level, &signal);
                for (a, b) in data.iter_mut().zip(spectrum(&fft, simd_level, &response)) {
                    dispatch!(simd_level, simd => a.load(simd).times(b.load(simd)).store(a));
                }
                for pass in (0..fft.pass_count()).rev() {
                    for part in 0..fft.tile_count() {
                        fft.step::<false>(simd_level, &mut data, pass, part);
                    }
                }
                let samples = data.iter().flat_map(|points| points.re).chain(data.iter().flat_map(|points| points.im));
                let actual: Vec<f32> = samples.map(|sample| sample / size as f32).collect();
                // Single precision rounds at -144 dB, and three transforms add some tens of roundings to each sample.
                assert!(residual_db(&actual, &expected) < -125.0, "{size} points, {simd_level:?}");
            }
        }
    }
}
