//! Delays what the late level adds to the early one, until its time has come.
//!
//! That part begins in a step, whose treble would alias at the low rate. So the delay is also a low-pass.

use std::f32::consts::{PI, TAU};

use fearless_simd::Simd;

use super::filtering::filter_batch;
use super::resampling::LowRate;
use super::{BATCH_SAMPLES, CHANNELS, Field};
use crate::dsp::delay::DelayLine;

const TAP_COUNT: usize = 32;
/// Halfway between the highest mode and where the resampler's images begin to matter.
const CUTOFF_HZ: f32 = 560.0;

pub struct LateDelay {
    lines: [DelayLine; CHANNELS],
    /// A sinc under Blackman's window, with its latest tap first.
    taps: [f32; TAP_COUNT],
    /// The delay of the earliest tap.
    first_sample: usize,
}

impl LateDelay {
    pub fn new(rate: &LowRate, delay_samples: usize) -> Self {
        let taps = std::array::from_fn(|index| {
            let from_middle = index as f32 - (TAP_COUNT / 2) as f32;
            let cycles = CUTOFF_HZ * rate.sample_s;
            let sinc =
                if from_middle == 0.0 { 2.0 * cycles } else { (TAU * cycles * from_middle).sin() / (PI * from_middle) };
            let angle = TAU * from_middle / TAP_COUNT as f32;
            sinc * (0.42 + 0.5 * angle.cos() + 0.08 * (2.0 * angle).cos())
        });
        let sum: f32 = taps.iter().sum();
        Self {
            lines: std::array::from_fn(|_| DelayLine::new(delay_samples + TAP_COUNT)),
            taps: taps.map(|tap| tap / sum),
            first_sample: delay_samples + 1 - TAP_COUNT / 2,
        }
    }

    pub fn reset(&mut self) {
        for line in &mut self.lines {
            line.reset();
        }
    }

    /// Takes in `late`, and adds what is due to `field`.
    #[inline(always)]
    pub fn process<S: Simd>(&mut self, simd: S, late: &Field, field: &mut Field) {
        const COUNT: usize = TAP_COUNT + BATCH_SAMPLES - 1;
        for ((line, late), sums) in self.lines.iter_mut().zip(late).zip(field) {
            line.write(late);
            if !line.is_silent_since(line.written_frames() - (self.first_sample + COUNT) as i64) {
                let due = filter_batch(simd, &self.taps, line.behind(self.first_sample, COUNT), 1);
                *sums = std::array::from_fn(|sample| sums[sample] + due[sample]);
            }
        }
    }
}
