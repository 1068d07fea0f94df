//! What distance does to a source: its gain, its low-pass and its reverb send.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::error::ensure;

/// How level falls with distance. The last three are the usual game curves, faded to silence at the maximum distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DistanceModel {
    /// One over the distance in metres, held inside 0.2 m.
    Physical,
    /// `ref / (ref + rolloff (d - ref))`
    Inverse,
    /// `1 - rolloff (d - ref) / (max - ref)`
    Linear,
    /// `(d / ref) ^ -rolloff`
    Exponential,
}

/// How distance dulls the direct sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AirModel {
    /// ISO 9613-1, with the room's air.
    Physical,
    /// A low-pass that closes from 20 kHz to 600 Hz over the distance range, and further behind the head.
    Game,
    /// Distance does not dull the sound.
    Off,
}

pub const OPEN_CUTOFF_HZ: f32 = 20_000.0;
const FAR_CUTOFF_HZ: f32 = 600.0;
const REAR_CUTOFF_FACTOR: f32 = 0.6;
pub const NEAREST_M: f32 = 0.2;
/// The game models fade out over this last fraction of their range.
const FADE_FRACTION: f32 = 0.1;
const NEAR_SEND: f32 = 0.05;
const FAR_SEND: f32 = 0.6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DistanceLaw {
    pub model: DistanceModel,
    pub ref_distance_m: f32,
    pub max_distance_m: f32,
    pub rolloff: f32,
    pub air: AirModel,
    /// Inside this distance, the physical model gets no louder.
    pub nearest_m: f32,
}

impl DistanceLaw {
    /// This law, overridden by the values that a source gives.
    pub fn with(
        self,
        model: Option<DistanceModel>,
        [near_m, far_m, rolloff]: [Option<f32>; 3],
        air: Option<AirModel>,
    ) -> Self {
        Self {
            model: model.unwrap_or(self.model),
            ref_distance_m: near_m.unwrap_or(self.ref_distance_m),
            max_distance_m: far_m.unwrap_or(self.max_distance_m),
            rolloff: rolloff.unwrap_or(self.rolloff),
            air: air.unwrap_or(self.air),
            ..self
        }
    }

    pub fn check(&self) -> Result<()> {
        let Self { ref_distance_m: near, max_distance_m: far, .. } = *self;
        ensure!(near > 0.0, "ref_distance_m must be above 0");
        ensure!(far > near && far.is_finite(), "max_distance_m ({far}) must exceed ref_distance_m ({near})");
        ensure!(self.rolloff >= 0.0 && self.rolloff.is_finite(), "rolloff must not be negative");
        Ok(())
    }

    /// 0 at the reference distance and 1 at the maximum.
    fn normalized_distance(&self, distance_m: f32) -> f32 {
        ((distance_m - self.ref_distance_m) / (self.max_distance_m - self.ref_distance_m)).clamp(0.0, 1.0)
    }

    #[inline]
    pub fn attenuation(&self, distance_m: f32) -> f32 {
        let relative = || distance_m.max(self.ref_distance_m) / self.ref_distance_m;
        let curve = match self.model {
            DistanceModel::Physical => return 1.0 / distance_m.max(self.nearest_m),
            DistanceModel::Inverse => 1.0 / (1.0 + self.rolloff * (relative() - 1.0)),
            DistanceModel::Linear => 1.0 - self.rolloff.min(1.0) * self.normalized_distance(distance_m),
            DistanceModel::Exponential => relative().powf(-self.rolloff),
        };
        let fade = (1.0 - (1.0 - self.normalized_distance(distance_m)) / FADE_FRACTION).max(0.0);
        curve * (1.0 - fade * fade * (3.0 - 2.0 * fade))
    }

    /// The gain with which the source excites the room. A real source does so from any distance.
    #[inline]
    pub fn room_gain(&self, distance_m: f32) -> f32 {
        if self.model == DistanceModel::Physical {
            return 1.0;
        }
        self.attenuation(distance_m)
            * (NEAR_SEND + (FAR_SEND - NEAR_SEND) * self.normalized_distance(distance_m).sqrt())
    }

    /// How many octaves below [`OPEN_CUTOFF_HZ`] the cutoff of game air is. `frontness` is 1 ahead and -1 behind.
    pub fn game_low_pass_octaves(&self, distance_m: f32, frontness: f32) -> f32 {
        let rear_factor = 1.0 - (1.0 - REAR_CUTOFF_FACTOR) * (-frontness).max(0.0);
        self.normalized_distance(distance_m) * (OPEN_CUTOFF_HZ / FAR_CUTOFF_HZ).log2() - rear_factor.log2()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn law(model: DistanceModel) -> DistanceLaw {
        DistanceLaw {
            model,
            ref_distance_m: 4.0,
            max_distance_m: 44.0,
            rolloff: 0.5,
            air: AirModel::Game,
            nearest_m: NEAREST_M,
        }
    }

    #[test]
    fn the_models_follow_their_formulas() {
        use DistanceModel::*;
        let cases = [
            (Physical, 0.01, 5.0),
            (Physical, 500.0, 0.002),
            (Inverse, 1.0, 1.0),
            (Inverse, 12.0, 0.5),
            (Linear, 24.0, 0.75),
            (Linear, 42.0, 0.525 * 0.5), // Half-way through the final fade.
            (Exponential, 36.0, 1.0 / 3.0),
            (Exponential, 44.0, 0.0),
        ];
        for (model, distance_m, gain) in cases {
            assert!((law(model).attenuation(distance_m) - gain).abs() < 1e-5, "{model:?} at {distance_m} m");
        }
    }

    #[test]
    fn game_air_closes_with_distance_and_behind() {
        let law = law(DistanceModel::Inverse);
        let cutoff_hz =
            |distance_m, frontness| OPEN_CUTOFF_HZ / law.game_low_pass_octaves(distance_m, frontness).exp2();
        assert!((cutoff_hz(44.0, 1.0) - 600.0).abs() < 0.1);
        assert!((cutoff_hz(2.0, -1.0) - 12_000.0).abs() < 0.1);
    }
}
