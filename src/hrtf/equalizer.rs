//! The diffuse-field equalisation of a set's measured spectra before they are played.

use super::levels::{LevelSpectrum, locate};

/// Below this a head hardly changes sound, and a measurement shows mostly its loudspeaker and its window.
const BASS_HZ: f32 = 200.0;
/// Above this the correction stays as it is, since what falls off there is the measuring chain's own limit.
const TREBLE_HZ: f32 = 16_000.0;
/// More boost would bring up only noise.
const MAX_BOOST_DB: f32 = 20.0;

/// Brings a set's diffuse-field gain to 0 dB: at every frequency, with the bass extended, or only on average.
#[derive(Clone, Debug)]
pub struct Equalizer {
    corrections: [LevelSpectrum; 2],
    /// The level at this point is held down to 0 Hz.
    lowest_point: usize,
}

impl Equalizer {
    pub(super) fn new(diffuse_field: &[LevelSpectrum; 2], equalize: bool) -> Self {
        let gain_db = -10.0 * (diffuse_field.iter().map(LevelSpectrum::pink_power).sum::<f32>() / 2.0).log10();
        let correction = |ear: &LevelSpectrum| {
            let flattening_db = |frequency_hz: f32| -ear.level_db(frequency_hz.min(TREBLE_HZ));
            LevelSpectrum::from_fn(|hz| if equalize { flattening_db(hz).min(gain_db + MAX_BOOST_DB) } else { gain_db })
        };
        let lowest_point = if equalize { locate(BASS_HZ).0 + 1 } else { 0 };
        Self { corrections: diffuse_field.each_ref().map(correction), lowest_point }
    }

    /// A measurement's `[left, right]` spectra as they are played.
    pub fn apply(&self, mut ears: [LevelSpectrum; 2]) -> [LevelSpectrum; 2] {
        for (levels, correction) in ears.iter_mut().zip(&self.corrections) {
            levels.add_scaled(correction, 1.0);
            let lowest_db = levels.0[self.lowest_point];
            levels.0[..self.lowest_point].fill(lowest_db);
        }
        ears
    }
}
