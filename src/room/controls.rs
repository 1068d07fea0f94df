//! The controls that change a room without baking it again, and what each means for a part of its response.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::dsp::bands::{BAND_CENTRES_HZ, Bands};
use crate::dsp::level::{SILENCE_DB, db_to_gain};
use crate::error::ensure;
use crate::files::json::is_default;

/// Levels and shapes of a room's response. The default changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct RoomControls {
    /// The level of the direct sound.
    pub direct_db: f32,
    /// The level of reflections up to 80 ms after the straight-line arrival.
    pub early_db: f32,
    /// The level of all later reflections.
    pub late_db: f32,
    /// Multiplies decay times, early reflections included.
    pub decay_scale: f32,
    /// Treble damping, from -1 to 1. At 1 it halves the decay time at 8 kHz; 1 kHz and below are spared.
    pub damping: f32,
    /// Stretches all time after the straight-line arrival, as a larger room of the same materials would.
    pub size_scale: f32,
    /// Delays all reflections.
    pub predelay_ms: f32,
    /// A high-pass on the reflections. At 20 Hz and below it is off, but for a traced room's own leak at 20 Hz.
    pub low_cut_hz: f32,
    /// A low-pass on the reflections, off at 20 kHz and above.
    pub high_cut_hz: f32,
    /// Plays the bass of a traced room from its modes, if it has any. See [`Room::solve_modes`](crate::Room::solve_modes).
    #[serde(skip_serializing_if = "is_default")]
    pub modes: bool,
}

impl Default for RoomControls {
    fn default() -> Self {
        Self {
            direct_db: 0.0,
            early_db: 0.0,
            late_db: 0.0,
            decay_scale: 1.0,
            damping: 0.0,
            size_scale: 1.0,
            predelay_ms: 0.0,
            low_cut_hz: Self::LOW_CUT_OFF_HZ,
            high_cut_hz: Self::HIGH_CUT_OFF_HZ,
            modes: false,
        }
    }
}

impl RoomControls {
    pub(crate) fn values_mut(&mut self) -> [&mut f32; 9] {
        let Self {
            direct_db,
            early_db,
            late_db,
            decay_scale,
            damping,
            size_scale,
            predelay_ms,
            low_cut_hz,
            high_cut_hz,
            modes: _,
        } = self;
        [direct_db, early_db, late_db, decay_scale, damping, size_scale, predelay_ms, low_cut_hz, high_cut_hz]
    }

    pub(crate) const EARLY_S: f32 = 0.08;
    pub(crate) const LOW_CUT_OFF_HZ: f32 = 20.0;
    pub(crate) const HIGH_CUT_OFF_HZ: f32 = 20_000.0;
    pub(crate) const MAX_LEVEL_DB: f32 = 40.0;
    pub(crate) const DECAY_SCALES: RangeInclusive<f32> = 0.1..=10.0;
    pub(crate) const SIZE_SCALES: RangeInclusive<f32> = 0.25..=4.0;
    pub(crate) const MAX_PREDELAY_MS: f32 = 500.0;
    /// A pre-delay that jumps up by less than this plays that much again, which is heard less than a gap would be.
    pub(crate) const MAX_REPLAYED_MS: f32 = 30.0;

    /// What each band's decay time is multiplied by.
    pub(crate) fn decay_scales(&self) -> Bands {
        const SPARED_HZ: f32 = 1_000.0;
        const OCTAVES_TO_HALVE: f32 = 3.0;
        BAND_CENTRES_HZ.map(|centre_hz| {
            let octaves = (centre_hz / SPARED_HZ).log2().max(0.0);
            self.decay_scale * (-self.damping * octaves / OCTAVES_TO_HALVE).exp2()
        })
    }

    /// The gain of sound that comes `excess_s` after the straight-line arrival, pre-delay apart.
    pub(crate) fn gain_after(&self, excess_s: f32) -> f32 {
        // A reflection that glides across the boundary must not step.
        const BLEND_S: f32 = 0.004;
        let lateness = ((excess_s - Self::EARLY_S) / BLEND_S + 0.5).clamp(0.0, 1.0);
        db_to_gain(self.early_db) * (1.0 - lateness) + db_to_gain(self.late_db) * lateness
    }

    /// Only the controls that are built into an impulse response; the engine applies the others as it plays.
    pub(crate) fn of_response(&self) -> Self {
        let Self { direct_db, predelay_ms, low_cut_hz, high_cut_hz, modes, .. } = Self::default();
        Self { direct_db, predelay_ms, low_cut_hz, high_cut_hz, modes, ..*self }
    }

    fn with_ranges(&mut self) -> [(&'static str, &mut f32, RangeInclusive<f32>); 9] {
        let levels = SILENCE_DB..=Self::MAX_LEVEL_DB;
        [
            ("direct_db", &mut self.direct_db, levels.clone()),
            ("early_db", &mut self.early_db, levels.clone()),
            ("late_db", &mut self.late_db, levels),
            ("decay_scale", &mut self.decay_scale, Self::DECAY_SCALES),
            ("damping", &mut self.damping, -1.0..=1.0),
            ("size_scale", &mut self.size_scale, Self::SIZE_SCALES),
            ("predelay_ms", &mut self.predelay_ms, 0.0..=Self::MAX_PREDELAY_MS),
            ("low_cut_hz", &mut self.low_cut_hz, 0.0..=Self::HIGH_CUT_OFF_HZ),
            ("high_cut_hz", &mut self.high_cut_hz, Self::LOW_CUT_OFF_HZ..=192_000.0),
        ]
    }

    pub(crate) fn check(mut self) -> Result<()> {
        for (key, &mut value, range) in self.with_ranges() {
            let silent = key.ends_with("_db") && value < SILENCE_DB;
            ensure!(silent || range.contains(&value), "{key} is {value}; use {} to {}", range.start(), range.end());
        }
        Ok(())
    }

    /// Brings sums of a scene's and a host's values back into range.
    pub(crate) fn clamped(mut self) -> Self {
        for (_, value, range) in self.with_ranges() {
            *value = value.max(*range.start()).min(*range.end());
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn full_damping_halves_the_decay_at_8_khz_and_spares_1_khz() {
        let scales = RoomControls { damping: 1.0, ..RoomControls::default() }.decay_scales();
        assert_eq!(scales[..4], [1.0; 4]);
        assert!((scales[6] - 0.5).abs() < 1e-6);
    }

    #[test]
    fn a_value_out_of_range_is_named() {
        assert!(RoomControls { late_db: -200.0, ..RoomControls::default() }.check().is_ok());
        let error = RoomControls { decay_scale: 0.0, ..RoomControls::default() }.check().unwrap_err();
        assert_eq!(error.to_string(), "decay_scale is 0; use 0.1 to 10");
    }
}
