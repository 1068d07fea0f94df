//! `GraphicEQ` lines: gains at frequencies, and the minimum-phase response that follows them.

use std::f64::consts::{FRAC_PI_2, LN_10};

use realfft::RealFftPlanner;
use realfft::num_complex::Complex64;

use super::band::GAINS_DB;
use super::tokens::Tokens;
use crate::Result;
use crate::error::{Context, ensure};

/// The response is long enough to follow points a few hertz apart in the bass.
const RESPONSE_S: f64 = 0.25;
/// The cepstrum is computed over this many times the response's length, so that it does not wrap round.
const PADDING: usize = 4;

/// Points of frequency in Hz and gain in dB, by rising frequency. There is at least one.
#[derive(Clone, Debug, PartialEq)]
pub struct GraphicCurve(Vec<(f64, f64)>);

impl GraphicCurve {
    pub fn parse(mut tokens: Tokens) -> Result<Self> {
        let mut points: Vec<(f64, f64)> = Vec::new();
        while tokens.peek().is_some() {
            let point = tokens
                .number("the frequency", 0.0..=192_000.0)
                .and_then(|frequency_hz| Ok((frequency_hz, tokens.number("the gain", GAINS_DB)?)))
                .within(format_args!("point {}", points.len() + 1))?;
            let is_rising = points.last().is_none_or(|last| last.0 <= point.0);
            ensure!(is_rising, "{} Hz comes after a higher frequency; put the points in order", point.0);
            points.push(point);
        }
        ensure!(!points.is_empty(), "there are no points; write them as `GraphicEQ: 20 -1.5; 1000 0`");
        Ok(Self(points))
    }

    /// The gain is linear between the points on a logarithmic frequency axis, and constant beyond them.
    fn gain_db(&self, frequency_hz: f64) -> f64 {
        let next = self.0.partition_point(|point| point.0 <= frequency_hz);
        let (low, high) = (self.0[next.saturating_sub(1)], self.0[next.min(self.0.len() - 1)]);
        if low.0 == high.0 || low.0 == 0.0 {
            return high.1;
        }
        low.1 + (high.1 - low.1) * (frequency_hz / low.0).ln() / (high.0 / low.0).ln()
    }
}

/// The response of all the curves in series, by folding the real cepstrum onto positive time.
pub fn minimum_phase_response(curves: &[GraphicCurve], rate_hz: u32) -> Vec<f32> {
    const SIZED: &str = "the buffers are sized for this transform";
    let frames = (RESPONSE_S * f64::from(rate_hz)) as usize;
    let length = (PADDING * frames).next_power_of_two();
    let mut planner = RealFftPlanner::new();
    let (forward, inverse) = (planner.plan_fft_forward(length), planner.plan_fft_inverse(length));

    let log_gain = |bin: usize| {
        let frequency_hz = bin as f64 * f64::from(rate_hz) / length as f64;
        let gain_db: f64 = curves.iter().map(|curve| curve.gain_db(frequency_hz)).sum();
        Complex64::from(gain_db.clamp(2.0 * GAINS_DB.start(), 2.0 * GAINS_DB.end()) * LN_10 / 20.0)
    };
    let mut spectrum: Vec<Complex64> = (0..=length / 2).map(log_gain).collect();
    let mut signal = inverse.make_output_vec();
    inverse.process(&mut spectrum, &mut signal).expect(SIZED);
    for value in &mut signal[1..length / 2] {
        *value *= 2.0;
    }
    signal[length / 2 + 1..].fill(0.0);
    forward.process(&mut signal, &mut spectrum).expect(SIZED);
    for value in spectrum.iter_mut() {
        *value = (*value / length as f64).exp();
    }
    inverse.process(&mut spectrum, &mut signal).expect(SIZED);

    let fade = |frame: usize| (FRAC_PI_2 * (2.0 * frame as f64 / frames as f64 - 1.0).max(0.0)).cos().powi(2);
    (0..frames).map(|frame| (signal[frame] / length as f64 * fade(frame)) as f32).collect()
}
