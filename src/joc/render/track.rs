//! Where a channel has lately been, so that its controls can wait for its sound to come through the analysis.
//!
//! Places are noted as the samples come in, and read ten slots later. By then the next control point, at most eight
//! slots on, is known as well, and the gains can glide towards it without lagging.

use crate::joc::filterbank::ANALYSIS_DELAY_SLOTS;
use crate::joc::model::Place;

/// The control grid's step: 512 samples (§1).
const CONTROL_SLOTS: i64 = 8;
/// Holds the analysis's delay and the six slots that one tick lasts at the lowest rate.
const RING_SLOTS: i64 = 32;

/// The place at the start of a slot's samples.
#[derive(Clone, Copy)]
pub struct Cue {
    pub place: Place,
    pub is_jump: bool,
}

/// A stretch over which the gains move evenly.
pub struct Leg {
    /// Where it starts, unless that is where the last one ended.
    pub jump_to: Option<Place>,
    pub destination: Place,
    pub slot_count: usize,
}

#[derive(Clone)]
pub struct Track {
    cues: [Cue; RING_SLOTS as usize],
    /// No leg has been taken yet, so the first one starts at once.
    is_new: bool,
}

impl Track {
    /// A track that has always been at `place`.
    pub fn new(place: Place) -> Self {
        Self { cues: [Cue { place, is_jump: false }; RING_SLOTS as usize], is_new: true }
    }

    pub fn note(&mut self, slot: i64, cue: Cue) {
        self.cues[slot.rem_euclid(RING_SLOTS) as usize] = cue;
    }

    fn cue(&self, slot: i64) -> Cue {
        self.cues[slot.rem_euclid(RING_SLOTS) as usize]
    }

    /// The leg that starts with the analysis's output for `slot`, if one does. Legs end at control points and jumps.
    pub fn leg(&mut self, slot: i64) -> Option<Leg> {
        let start = slot - ANALYSIS_DELAY_SLOTS as i64;
        let jumps = std::mem::take(&mut self.is_new) || self.cue(start).is_jump;
        let past_point = start.rem_euclid(CONTROL_SLOTS);
        if past_point != 0 && !jumps {
            return None;
        }
        let next_point = start - past_point + CONTROL_SLOTS;
        let next_jump = (start + 1..=next_point).find(|&slot| self.cue(slot).is_jump);
        Some(Leg {
            jump_to: jumps.then(|| self.cue(start).place),
            destination: self.cue(next_jump.map_or(next_point, |jump| jump - 1)).place,
            slot_count: (next_jump.unwrap_or(next_point) - start) as usize,
        })
    }
}
