//! A magnitude spectrum on one fixed grid of frequencies, whatever the sample rate.

use crate::dsp::level::db_to_gain;

pub const POINT_COUNT: usize = 160;
/// The frequency of the last point, whose level holds above it.
pub const TOP_HZ: f32 = 20_000.0;
/// The points are this far apart at 0 Hz, and then ever wider, up to 211 Hz: still fine enough for a pinna's notches.
const FIRST_SPACING_HZ: f32 = 40.0;
const LAST_POINT: f32 = (POINT_COUNT - 1) as f32;
const WIDENING_HZ: f32 = (TOP_HZ - FIRST_SPACING_HZ * LAST_POINT) / (LAST_POINT * LAST_POINT);

/// The frequency at a position on the grid, which may lie between points.
pub fn frequency_at(point: f32) -> f32 {
    point * (FIRST_SPACING_HZ + WIDENING_HZ * point)
}

/// The point at or below a frequency, which is never the last one, and how far on the frequency is towards the next.
pub fn locate(frequency_hz: f32) -> (usize, f32) {
    let root = (FIRST_SPACING_HZ * FIRST_SPACING_HZ + 4.0 * WIDENING_HZ * frequency_hz).sqrt();
    let position = (2.0 * frequency_hz / (root + FIRST_SPACING_HZ)).clamp(0.0, LAST_POINT);
    let below = (position as usize).min(POINT_COUNT - 2);
    (below, position - below as f32)
}

/// Decibels at each point of the grid.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelSpectrum(pub(super) [f32; POINT_COUNT]);

impl LevelSpectrum {
    pub(super) fn from_fn(mut level_db: impl FnMut(f32) -> f32) -> Self {
        Self(std::array::from_fn(|point| level_db(frequency_at(point as f32))))
    }

    pub fn level_db(&self, frequency_hz: f32) -> f32 {
        let (below, fraction) = locate(frequency_hz);
        self.0[below] + fraction * (self.0[below + 1] - self.0[below])
    }

    pub fn gain(&self, frequency_hz: f32) -> f32 {
        db_to_gain(self.level_db(frequency_hz))
    }

    pub(super) fn add_scaled(&mut self, other: &Self, scale: f32) {
        for (level, other) in self.0.iter_mut().zip(&other.0) {
            *level += scale * other;
        }
    }

    /// The mean power gain for pink noise over the range in which measurements can be trusted.
    pub(super) fn pink_power(&self) -> f32 {
        const LOWEST_HZ: f32 = 200.0;
        const STEPS_PER_OCTAVE: f32 = 24.0;
        const STEPS_TO_16_KHZ: usize = 152;
        let frequencies = (0..STEPS_TO_16_KHZ).map(|step| LOWEST_HZ * (step as f32 / STEPS_PER_OCTAVE).exp2());
        frequencies.map(|frequency_hz| self.gain(frequency_hz).powi(2)).sum::<f32>() / STEPS_TO_16_KHZ as f32
    }
}
