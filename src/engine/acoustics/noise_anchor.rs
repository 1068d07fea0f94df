//! Decides when a tail takes the noise of its present place.
//!
//! A held note's level depends on the noise, and so does the crossfade between responses. So the noise stays as it is
//! while anything moves, and changes at a cut or once all is at rest. What rests thus sounds the same however it came
//! there.

use glam::Vec3;

use super::StepContext;
use super::reflection_slots::ReflectionSlot;
use crate::spatializer::{SourceId, Spatializer};
use crate::tail::{NoiseChoice, NoisePlace};

/// Longer than the pauses of a drag or of stepwise automation, and shorter than the rest before a fold.
const REST_S: f32 = 0.4;

#[derive(Clone)]
pub struct NoiseAnchor {
    choice: Option<NoiseChoice>,
    /// The tail's source, which the shared tail lacks, and the two positions, as last seen.
    source: Option<SourceId>,
    positions: [Vec3; 2],
    still_since_frame: i64,
    rest_frames: i64,
}

impl NoiseAnchor {
    pub fn new(rate_hz: u32) -> Self {
        let rest_frames = (REST_S * rate_hz as f32) as i64;
        Self { choice: None, source: None, positions: [Vec3::ZERO; 2], still_since_frame: 0, rest_frames }
    }

    pub fn reset(&mut self) {
        self.choice = None;
    }

    pub fn choice(&self) -> Option<NoiseChoice> {
        self.choice
    }

    /// Follows a tail that is in use. The shared tail has no `owner`.
    pub fn follow(
        &mut self,
        step: &StepContext,
        owner: Option<&ReflectionSlot>,
        spatializer: &Spatializer,
        is_ringing: bool,
    ) {
        let listener = spatializer.conditions.listener.position;
        let source = owner.and_then(|slot| slot.source);
        let positions = [owner.map_or(listener, |slot| slot.pose.position), listener];
        let is_new_source = std::mem::replace(&mut self.source, source) != source;
        let has_moved = std::mem::replace(&mut self.positions, positions) != positions;
        if has_moved || is_new_source || self.choice.is_none() {
            self.still_since_frame = step.frame;
        }
        // A tail that a new source takes over may still ring with the last one's notes, which must not step.
        let has_jumped = owner.is_some_and(|slot| slot.since_frame == step.frame);
        let is_sudden = self.choice.is_none() || if is_new_source { !is_ringing } else { has_jumped };
        if !is_sudden && step.frame - self.still_since_frame < self.rest_frames {
            return;
        }
        let place = NoisePlace::new(positions[0], positions[1]);
        if self.choice.is_none_or(|old| old.place != place) {
            // Which tail a source has depends on what came before, and its rank among the sources hardly does.
            let rank = spatializer.sources().iter().position(|other| Some(other.id) == source);
            let variant = rank.map_or(0, |rank| 1 + rank as u64);
            self.choice = Some(NoiseChoice { variant, place, is_sudden });
        }
    }
}
