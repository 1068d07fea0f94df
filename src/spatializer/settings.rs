//! What a scene or a game can choose about the source stage.

use serde::{Deserialize, Serialize};

use super::distance::{AirModel, DistanceLaw, DistanceModel, NEAREST_M};
use crate::Result;
use crate::error::{Context, ensure};
use crate::files::json;
use crate::limits::MAX_SOURCES;

/// How sources are heard and how many are rendered. A scene's `spatializer` key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SpatializerSettings {
    /// How level falls with distance.
    pub distance_model: DistanceModel,
    /// Inside this distance, the game models give full level.
    pub ref_distance_m: f32,
    /// At this distance, the game models reach silence.
    pub max_distance_m: f32,
    /// How steeply the game models fall.
    pub rolloff: f32,
    /// How distance dulls the direct sound.
    pub air: AirModel,
    /// Whether sound takes time to arrive, and so has Doppler.
    pub propagation_delay: bool,
    /// The most voices at once, a cluster counting as one. `None` is 64, or 15 with the JOC renderer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_voices: Option<usize>,
    /// When far sources share a voice; `None` is never.
    #[serde(with = "json::switchable")]
    pub clustering: Option<Clustering>,
    /// Ignores heights, for a 2D world.
    pub planar: bool,
    /// How long a source takes to move between voices.
    pub crossfade_s: f32,
    /// A source is inaudible below this gain, and audible again 6 dB above it.
    pub silence_threshold_db: f32,
    /// A loop that has had no voice for this long counts as suspended.
    pub loop_virtualization_delay_s: f32,
}

impl Default for SpatializerSettings {
    fn default() -> Self {
        Self {
            distance_model: DistanceModel::Physical,
            ref_distance_m: 1.0,
            max_distance_m: 100.0,
            rolloff: 1.0,
            air: AirModel::Physical,
            propagation_delay: true,
            max_voices: None,
            clustering: Some(Clustering::default()),
            planar: false,
            crossfade_s: 0.12,
            silence_threshold_db: -60.0,
            loop_virtualization_delay_s: 0.5,
        }
    }
}

impl SpatializerSettings {
    pub(crate) const DEFAULT_VOICES: usize = 64;

    pub(crate) fn voice_budget(&self) -> usize {
        self.max_voices.unwrap_or(Self::DEFAULT_VOICES)
    }

    pub(crate) fn distance_law(&self) -> DistanceLaw {
        let Self { distance_model: model, ref_distance_m, max_distance_m, rolloff, air, .. } = *self;
        DistanceLaw { model, ref_distance_m, max_distance_m, rolloff, air, nearest_m: NEAREST_M }
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.distance_law().check()?;
        let voices = self.voice_budget();
        ensure!((1..=MAX_SOURCES).contains(&voices), "max_voices is {voices}; use 1 to {MAX_SOURCES}");
        ensure!((0.0..=10.0).contains(&self.crossfade_s), "crossfade_s is {}; use 0 to 10", self.crossfade_s);
        ensure!(self.silence_threshold_db <= 0.0, "silence_threshold_db must not be above 0");
        ensure!(self.loop_virtualization_delay_s >= 0.0, "loop_virtualization_delay_s must not be negative");
        self.clustering.as_ref().map_or(Ok(()), Clustering::check).within("clustering")
    }
}

/// When far sources in about the same direction share a voice. Each keeps its own gain and delay.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Clustering {
    /// A member leaves its cluster when it comes this near.
    pub split_distance_m: f32,
    /// A source may join a cluster beyond this distance, which must exceed `split_distance_m`.
    pub merge_distance_m: f32,
    /// The largest angle between a joining source and the cluster's centre.
    pub max_angle_deg: f32,
    /// The largest difference between a joining source's distance and the centre's, as a fraction of the centre's.
    pub max_distance_ratio: f32,
    /// The most sources in one cluster.
    pub max_members: usize,
}

impl Default for Clustering {
    fn default() -> Self {
        Self {
            split_distance_m: 15.0,
            merge_distance_m: 20.0,
            max_angle_deg: 15.0,
            max_distance_ratio: 0.35,
            max_members: 16,
        }
    }
}

impl Clustering {
    fn check(&self) -> Result<()> {
        let Self { split_distance_m: split, merge_distance_m: merge, max_angle_deg: angle, .. } = *self;
        ensure!(split >= 0.0, "split_distance_m must not be negative");
        ensure!(merge > split, "merge_distance_m ({merge}) must exceed split_distance_m ({split}), or sources flap");
        ensure!((0.0..=90.0).contains(&angle), "max_angle_deg is {angle}; use 0 to 90");
        ensure!(self.max_distance_ratio >= 0.0, "max_distance_ratio must not be negative");
        ensure!(self.max_members >= 2, "max_members must be at least 2; to have no clusters, set clustering to false");
        Ok(())
    }
}
