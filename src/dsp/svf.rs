//! A second-order Butterworth filter whose cutoff can move while it plays.
//!
//! The structure is a state-variable filter with trapezoidal integrators, whose state keeps its meaning when the cutoff
//! changes.

use std::f32::consts::{PI, SQRT_2};

/// The gain of a trapezoidal integrator for a cutoff.
pub fn prewarped(cutoff_hz: f32, rate_hz: u32) -> f32 {
    const MIN_CUTOFF_HZ: f32 = 10.0;
    const MAX_CYCLES_PER_SAMPLE: f32 = 0.49;
    (PI * (cutoff_hz.max(MIN_CUTOFF_HZ) / rate_hz as f32).min(MAX_CYCLES_PER_SAMPLE)).tan()
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Butterworth {
    /// The integrators' gain: the prewarped cutoff.
    gain: f32,
    band_state: f32,
    low_state: f32,
}

impl Butterworth {
    pub fn new(cutoff_hz: f32, rate_hz: u32) -> Self {
        let mut filter = Self::default();
        filter.set_cutoff(cutoff_hz, rate_hz);
        filter
    }

    pub fn set_cutoff(&mut self, cutoff_hz: f32, rate_hz: u32) {
        self.gain = prewarped(cutoff_hz, rate_hz);
    }

    pub fn reset(&mut self) {
        self.band_state = 0.0;
        self.low_state = 0.0;
    }

    pub fn is_at_rest(&self) -> bool {
        self.band_state == 0.0 && self.low_state == 0.0
    }

    pub fn low_pass(&mut self, signal: &mut [f32]) {
        self.run(signal, |low, _| low);
    }

    pub fn high_pass(&mut self, signal: &mut [f32]) {
        self.run(signal, |_, high| high);
    }

    fn run(&mut self, signal: &mut [f32], select_output: impl Fn(f32, f32) -> f32) {
        let feedback = SQRT_2 + self.gain;
        let scale = 1.0 / (1.0 + self.gain * feedback);
        for sample in signal {
            let high = (*sample - self.low_state - feedback * self.band_state) * scale;
            let band = self.band_state + self.gain * high;
            let low = self.low_state + self.gain * band;
            self.band_state = band + self.gain * high;
            self.low_state = low + self.gain * band;
            *sample = select_output(low, high);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{RATE_HZ, gain_at};

    #[test]
    fn the_response_is_butterworth() {
        let mut impulse = vec![0.0; 4096];
        impulse[0] = 1.0;
        let mut low = impulse.clone();
        let mut high = impulse;
        Butterworth::new(500.0, RATE_HZ).low_pass(&mut low);
        Butterworth::new(500.0, RATE_HZ).high_pass(&mut high);
        for frequency_hz in [125.0f64, 500.0, 1_500.0] {
            let ratio = (frequency_hz / 500.0).powi(4);
            // Prewarping bends the frequency axis by 0.3% at 1.5 kHz.
            assert!((gain_at(&low, frequency_hz, RATE_HZ) * (1.0 + ratio).sqrt() - 1.0).abs() < 0.01);
            assert!((gain_at(&high, frequency_hz, RATE_HZ) * (1.0 + 1.0 / ratio).sqrt() - 1.0).abs() < 0.01);
        }
    }
}
