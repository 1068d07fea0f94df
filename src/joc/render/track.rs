//! A channel's recent positions, so that its controls can wait for its sound to come through the analysis.
//!
//! Positions are recorded as the samples come in, and read ten slots later. By then the next control point, at most
//! eight slots on, is known as well, and the gains can ramp towards it without lagging.

use crate::joc::filterbank::ANALYSIS_DELAY_SLOTS;
use crate::joc::model::ChannelPosition;

/// The control grid's step: 512 samples (§1).
const CONTROL_SLOTS: i64 = 8;
/// The ring holds the analysis's delay and the six slots that one tick lasts at the lowest rate.
const RING_SLOTS: i64 = 32;

/// The position at the start of a slot's samples.
#[derive(Clone, Copy)]
pub struct SlotPosition {
    pub position: ChannelPosition,
    pub is_jump: bool,
}

/// A run of slots over which the gains ramp linearly.
pub struct RampSegment {
    /// Where the segment starts, unless that is where the last one ended.
    pub jump_to: Option<ChannelPosition>,
    pub destination: ChannelPosition,
    pub slot_count: usize,
}

#[derive(Clone)]
pub struct PositionTrack {
    positions: [SlotPosition; RING_SLOTS as usize],
    /// No segment has been taken yet, so the first one starts at once.
    is_new: bool,
}

impl PositionTrack {
    /// A track that has always been at `position`.
    pub fn new(position: ChannelPosition) -> Self {
        Self { positions: [SlotPosition { position, is_jump: false }; RING_SLOTS as usize], is_new: true }
    }

    pub fn record(&mut self, slot: i64, slot_position: SlotPosition) {
        self.positions[slot.rem_euclid(RING_SLOTS) as usize] = slot_position;
    }

    fn slot_position(&self, slot: i64) -> SlotPosition {
        self.positions[slot.rem_euclid(RING_SLOTS) as usize]
    }

    /// The segment that starts with the analysis's output for `slot`, if one does. Segments end at control points and
    /// jumps.
    pub fn segment_starting_at(&mut self, slot: i64) -> Option<RampSegment> {
        let start = slot - ANALYSIS_DELAY_SLOTS as i64;
        let jumps = std::mem::take(&mut self.is_new) || self.slot_position(start).is_jump;
        let past_point = start.rem_euclid(CONTROL_SLOTS);
        if past_point != 0 && !jumps {
            return None;
        }
        let next_point = start - past_point + CONTROL_SLOTS;
        let next_jump = (start + 1..=next_point).find(|&slot| self.slot_position(slot).is_jump);
        Some(RampSegment {
            jump_to: jumps.then(|| self.slot_position(start).position),
            destination: self.slot_position(next_jump.map_or(next_point, |jump| jump - 1)).position,
            slot_count: (next_jump.unwrap_or(next_point) - start) as usize,
        })
    }
}
