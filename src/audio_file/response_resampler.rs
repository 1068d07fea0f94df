//! Moves an impulse response to another rate with its frequency response and timing intact.
//!
//! Resampling makes a response ring before its first sample and after its last. Truncating that colours one that starts
//! at once: a unit impulse taken to twice the rate would lose 2.5 dB of bass. So the ringing is compensated in the taps
//! at each end, by the least-squares correction that has the same spectrum over the pass band.

use std::f64::consts::TAU;

use nalgebra::{DMatrix, DVector};

use super::resample::{BlockResampler, resampled_frames};

/// The pass band is this fraction of the lower rate, up to the limit of hearing.
const PASS_BAND: f64 = 0.455;
const MAX_PASS_BAND_HZ: f64 = 20_000.0;
/// How many taps at each end take the correction, counted at the lower rate.
const END_TAPS: usize = 24;
const MAX_END_TAPS: usize = 192;
/// What the correction's own energy costs against the error, which bounds its gain above the pass band.
const REGULARIZATION: f64 = 1e-4;

/// Resamples one response. The result covers the same time, rounded up to a frame.
pub fn resample_response(response: &[f32], from_hz: u32, to_hz: u32) -> Vec<f32> {
    if from_hz == to_hz { response.to_vec() } else { ResponseResampler::new(from_hz, to_hz).resample(response) }
}

/// [`resample_response`] for many responses, which share the cost of setting up.
pub struct ResponseResampler {
    resampler: BlockResampler,
    from_hz: u32,
    to_hz: u32,
    /// How alike two taps are over the pass band, indexed by their lag.
    correlation: Vec<f64>,
    /// The Cholesky factor of the end taps' correlation matrix. Its top left corner serves fewer taps.
    factor: DMatrix<f64>,
}

impl ResponseResampler {
    pub fn new(from_hz: u32, to_hz: u32) -> Self {
        let resampler = BlockResampler::new(1, from_hz, to_hz);
        let end_taps = (END_TAPS * to_hz.div_ceil(from_hz) as usize).min(MAX_END_TAPS);
        let band_edge = TAU * (PASS_BAND * f64::from(from_hz.min(to_hz))).min(MAX_PASS_BAND_HZ) / f64::from(to_hz);
        let correlation: Vec<f64> = (0..=end_taps + resampler.delay_frames())
            .map(|lag| band_edge * lag as f64)
            .map(|phase| if phase == 0.0 { 1.0 } else { phase.sin() / phase })
            .collect();
        let mut matrix = DMatrix::from_fn(end_taps, end_taps, |row, column| correlation[row.abs_diff(column)]);
        matrix.fill_diagonal(1.0 + REGULARIZATION);
        let factor = matrix.cholesky().expect("a regularized correlation matrix is positive definite").unpack();
        Self { resampler, from_hz, to_hz, correlation, factor }
    }

    pub fn resample(&mut self, response: &[f32]) -> Vec<f32> {
        if self.from_hz == self.to_hz || response.is_empty() {
            return response.to_vec();
        }
        let frames = resampled_frames(response.len() as u64, self.from_hz, self.to_hz) as usize;
        let mut ringing = self.resampler.process_with_ringing(response, frames);
        let (before, rest) = ringing.split_at_mut(self.resampler.delay_frames());
        let (taps, after) = rest.split_at_mut(frames);
        self.compensate_ringing(before.iter().rev(), taps.iter_mut());
        self.compensate_ringing(after.iter(), taps.iter_mut().rev());
        // More taps in the same time would add up to more gain.
        let scale = self.from_hz as f32 / self.to_hz as f32;
        taps.iter().map(|tap| tap * scale).collect()
    }

    /// Adds to `taps` the correction that makes up for the dropped `ringing`. Both run away from the point of
    /// truncation.
    fn compensate_ringing<'a>(
        &self,
        ringing: impl Iterator<Item = &'a f32> + Clone,
        taps: impl ExactSizeIterator<Item = &'a mut f32>,
    ) {
        let count = taps.len().min(self.factor.nrows());
        let mut correction = DVector::from_fn(count, |tap, _| {
            ringing.clone().zip(&self.correlation[tap + 1..]).map(|(&sample, weight)| f64::from(sample) * weight).sum()
        });
        let factor = self.factor.view((0, 0), (count, count));
        factor.solve_lower_triangular_unchecked_mut(&mut correction);
        factor.tr_solve_lower_triangular_unchecked_mut(&mut correction);
        for (tap, &change) in taps.zip(correction.as_slice()) {
            *tap += change as f32;
        }
    }
}
