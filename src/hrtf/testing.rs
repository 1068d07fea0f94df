//! A synthetic head, and measurements of responses, for this folder's tests.

use std::sync::{Arc, LazyLock};

use glam::Vec3;

use super::{Hrtf, HrtfSet};
use crate::dsp::sinc::sinc;
use crate::testing::{RATE_HZ, gain_at};

pub const SYNTHETIC_TAPS: usize = 128;

/// The default set as the plugin plays it.
pub fn default_hrtf() -> Arc<Hrtf> {
    static HRTF: LazyLock<Arc<Hrtf>> =
        LazyLock::new(|| Arc::new(Hrtf::new(&HrtfSet::built_in("ku100").unwrap(), RATE_HZ, true).unwrap()));
    HRTF.clone()
}

pub fn on_horizon(azimuth_deg: f32) -> Vec3 {
    glam::Vec2::from_angle(azimuth_deg.to_radians()).extend(0.0)
}

/// The synthetic head at [`RATE_HZ`]: 600 µs and 9.5 dB between the ears, and an echo whose notch moves with height.
pub fn synthetic_responses(direction: Vec3) -> [Vec<f32>; 2] {
    let pulse = |offset: f64| sinc(offset) * (-(offset / 10.0).powi(2)).exp();
    [direction.y, -direction.y].map(|facing| {
        let arrival = 50.0 - 14.4 * f64::from(facing);
        let echo = arrival + 3.0 - 0.7 * f64::from(direction.z);
        let tap = |tap: usize| (pulse(tap as f64 - arrival) + 0.6 * pulse(tap as f64 - echo)) as f32;
        (0..SYNTHETIC_TAPS).map(|index| (1.0 + 0.5 * facing) * tap(index)).collect()
    })
}

pub fn level_db(response: &[f32], frequency_hz: f64, rate_hz: u32) -> f64 {
    20.0 * gain_at(response, frequency_hz, rate_hz).log10()
}

/// How much later the right ear hears 500 Hz, from its phase.
pub fn interaural_delay_us([left, right]: &[Vec<f32>; 2], rate_hz: u32) -> f64 {
    const FREQUENCY_HZ: f64 = 500.0;
    let [left, right] = [left, right].map(|taps| transfer(taps, FREQUENCY_HZ, rate_hz));
    1e6 * (left * right.conj()).arg() / (std::f64::consts::TAU * FREQUENCY_HZ)
}

pub fn transfer(response: &[f32], frequency_hz: f64, rate_hz: u32) -> realfft::num_complex::Complex64 {
    let step = realfft::num_complex::Complex64::cis(-std::f64::consts::TAU * frequency_hz / f64::from(rate_hz));
    response.iter().rev().fold(0.0.into(), |sum, &tap| sum * step + f64::from(tap))
}
