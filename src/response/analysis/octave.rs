//! Octave-band filters: Butterworth band-passes of eight poles.

use std::f64::consts::{PI, SQRT_2};

use realfft::num_complex::Complex64;

use crate::dsp::biquad::{AnalogPrototype, Biquad};

const SECTIONS: usize = 4;

#[derive(Clone, Copy)]
pub struct OctaveFilter {
    sections: [Biquad; SECTIONS],
}

impl OctaveFilter {
    /// `None` if the band does not fit below half the rate.
    pub fn new(centre_hz: f32, rate_hz: u32) -> Option<Self> {
        let centre_hz = f64::from(centre_hz);
        Self::between(centre_hz / SQRT_2, centre_hz * SQRT_2, rate_hz)
    }

    /// A band of any width, 3 dB down at both edges.
    pub fn between(low_hz: f64, high_hz: f64, rate_hz: u32) -> Option<Self> {
        let rate = f64::from(rate_hz);
        if high_hz >= rate / 2.0 || low_hz >= high_hz {
            return None;
        }
        let [low, high] = [low_hz, high_hz].map(|edge_hz| (PI * edge_hz / rate).tan());
        let centre = (low * high).sqrt();
        let width = (high - low) / centre;
        // Each pole of the low-pass prototype becomes two, one on each side of the centre.
        let sections = std::array::from_fn(|index| {
            let angle = PI / 2.0 + PI * (2 * (index / 2) + 1) as f64 / (2 * SECTIONS) as f64;
            let half = Complex64::from_polar(width / 2.0, angle);
            let side = if index % 2 == 0 { 1.0 } else { -1.0 };
            let pole = half + side * (half * half - 1.0).sqrt();
            let section =
                AnalogPrototype { numerator: [0.0, width, 0.0], denominator: [1.0, -2.0 * pole.re, pole.norm_sqr()] };
            section.to_biquad(centre.atan() * rate / PI, rate_hz)
        });
        Some(Self { sections })
    }

    /// The square of the filtered signal.
    pub fn powers(mut self, signal: impl Iterator<Item = f32>) -> impl Iterator<Item = f64> {
        signal.map(move |sample| {
            self.sections.iter_mut().fold(f64::from(sample), |value, section| section.process(value)).powi(2)
        })
    }

    /// The band's energy in `signal`, with all of the filter's ringing.
    pub fn energy(self, signal: &[f32]) -> f64 {
        self.powers(signal.iter().copied().chain(self.silence())).sum()
    }

    /// The centre in time of the band's energy in `signal`. For a unit impulse this is the filter's delay.
    pub fn centre_frames(self, signal: &[f32]) -> f64 {
        let powers = self.powers(signal.iter().copied().chain(self.silence()));
        powers.enumerate().map(|(frame, power)| frame as f64 * power).sum::<f64>() / self.energy(signal)
    }

    /// Enough zeros for the filter to ring out.
    fn silence(self) -> impl Iterator<Item = f32> {
        const RING_DB: f64 = 100.0;
        std::iter::repeat_n(0.0, self.sections.iter().map(|section| section.ring_frames(RING_DB)).max().unwrap_or(0))
    }
}
