//! From magnitude spectra to minimum-phase responses, at any rate, thousands in some milliseconds.
//!
//! The cepstrum c is a linear function of the levels, so it is one matrix product. The response then follows from the
//! recursion n h(n) = Σ k c(k) h(n - k), which is h' = c' h for h = exp(c). No transform is needed, nothing aliases in
//! time, and resampling is only a choice of matrix. Each SIMD lane works on a response of its own.

use std::f64::consts::{LN_10, PI};

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::levels::{LevelSpectrum, POINT_COUNT, locate};

const LANES: usize = 16;
/// Taps that are worked on together: enough independent sums to hide the latency of a multiply-add.
const GROUP: usize = 4;
/// The cepstrum's integral takes this many steps for each tap.
const INTEGRATION_STEPS: usize = 8;
/// The fraction of a response over which it is faded out.
const FADE_FRACTION: f32 = 0.25;

/// One value of each response in a batch.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct ResponseLanes([f32; LANES]);

impl ResponseLanes {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

const ZEROS: ResponseLanes = ResponseLanes([0.0; LANES]);

/// The first `tap_count` taps of the response of each spectrum, one response after another.
/// The count is a multiple of four.
pub fn minimum_phase(mut spectra: impl Iterator<Item = LevelSpectrum>, tap_count: usize, rate_hz: u32) -> Vec<f32> {
    let matrix = cepstrum_matrix(tap_count, rate_hz);
    let fade: Vec<f32> = (0..tap_count).map(|tap| fade_out(tap, tap_count, FADE_FRACTION)).collect();
    let mut levels = vec![ZEROS; POINT_COUNT];
    let mut cepstra = vec![ZEROS; tap_count];
    let mut taps = vec![ZEROS; tap_count];
    let mut responses = Vec::with_capacity(spectra.size_hint().0 * tap_count);
    loop {
        let mut lane_count = 0;
        for spectrum in spectra.by_ref().take(LANES) {
            for (batch, level_db) in levels.iter_mut().zip(spectrum.0) {
                batch.0[lane_count] = level_db;
            }
            lane_count += 1;
        }
        if lane_count == 0 {
            return responses;
        }
        dispatch!(Level::new(), simd => synthesize(simd, &matrix, &levels, &mut cepstra, &mut taps));
        for lane in 0..lane_count {
            responses.extend(taps.iter().zip(&fade).map(|(batch, fade)| batch.0[lane] * fade));
        }
    }
}

/// A window that is 1 until its last `fraction`, and then falls as a raised cosine.
pub fn fade_out(frame: usize, frame_count: usize, fraction: f32) -> f32 {
    let left = (frame_count - frame) as f32 / (fraction * frame_count as f32);
    (0.5 * std::f32::consts::PI * left.min(1.0)).sin().powi(2)
}

/// Row k turns levels into k c(k), and row 0 into c(0).
fn cepstrum_matrix(tap_count: usize, rate_hz: u32) -> Vec<[f32; POINT_COUNT]> {
    let step_count = INTEGRATION_STEPS * tap_count;
    let mut columns = vec![vec![0.0; tap_count]; POINT_COUNT];
    let cosines: Vec<f32> =
        (0..4 * step_count).map(|i| (PI * i as f64 / (2 * step_count) as f64).cos() as f32).collect();
    for step in 0..step_count {
        let (below, fraction) = locate((2 * step + 1) as f32 / (4 * step_count) as f32 * rate_hz as f32);
        let (lower, upper) = columns.split_at_mut(below + 1);
        let mut phase = 0;
        for (lower, upper) in lower[below].iter_mut().zip(&mut upper[0]) {
            *lower += f64::from((1.0 - fraction) * cosines[phase]);
            *upper += f64::from(fraction * cosines[phase]);
            phase += 2 * step + 1;
            phase -= if phase >= cosines.len() { cosines.len() } else { 0 };
        }
    }
    let scale = |tap: usize| (2 * tap).max(1) as f64 * LN_10 / 20.0 / step_count as f64;
    (0..tap_count).map(|tap| std::array::from_fn(|point| (columns[point][tap] * scale(tap)) as f32)).collect()
}

#[simd]
fn synthesize<S: Simd>(
    simd: S,
    matrix: &[[f32; POINT_COUNT]],
    levels: &[ResponseLanes],
    cepstra: &mut [ResponseLanes],
    taps: &mut [ResponseLanes],
) {
    for (cepstra, rows) in cepstra.as_chunks_mut::<GROUP>().0.iter_mut().zip(matrix.as_chunks::<GROUP>().0) {
        let mut sums = [f32x16::splat(simd, 0.0); GROUP];
        for (point, levels) in levels[..POINT_COUNT].iter().enumerate() {
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum = levels.load(simd).mul_add(row[point], *sum);
            }
        }
        for (sum, cepstrum) in sums.into_iter().zip(cepstra) {
            sum.store_array(&mut cepstrum.0);
        }
    }
    taps[0] = ResponseLanes(cepstra[0].0.map(f32::exp));
    for first in (0..taps.len()).step_by(GROUP) {
        let mut sums = [f32x16::splat(simd, 0.0); GROUP];
        for (earlier, cepstra) in taps[..first].iter().rev().zip(cepstra[1..].array_windows::<GROUP>()) {
            for (sum, cepstrum) in sums.iter_mut().zip(cepstra) {
                *sum = cepstrum.load(simd).mul_add(earlier.load(simd), *sum);
            }
        }
        // What is left are the terms by which the group's taps depend on each other.
        for (tap, mut sum) in (first..).zip(sums).filter(|&(tap, _)| tap > 0) {
            for earlier in first..tap {
                sum = cepstra[tap - earlier].load(simd).mul_add(taps[earlier].load(simd), sum);
            }
            (sum * (1.0 / tap as f32)).store_array(&mut taps[tap].0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{gain_at, residual_db};

    #[test]
    fn a_maximum_phase_filter_comes_back_reversed() {
        // At 40 kHz the grid ends at Nyquist, so it describes the whole filter.
        let levels = LevelSpectrum::from_fn(|hz| 20.0 * gain_at(&[0.2, -0.5, 1.0], hz.into(), 40_000).log10() as f32);
        let mut expected = [0.0; 64];
        expected[..3].copy_from_slice(&[1.0, -0.5, 0.2]);
        let responses = minimum_phase(std::iter::repeat_n(levels, LANES + 1), 64, 40_000);
        assert_eq!(responses.len(), (LANES + 1) * 64);
        // Straight lines between the grid's points leave about -80 dB.
        assert!(responses.chunks(64).all(|response| residual_db(response, &expected) < -70.0));
    }
}
