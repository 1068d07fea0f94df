//! Holds a source's level down when the listener comes near it, by turning its direct sound and its room down alike.

use crate::dsp::level::db_to_gain;
use crate::room::RoomControls;

/// The energy that a listener receives from a source of unit energy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ReceivedEnergy {
    pub direct: f32,
    pub room: f32,
}

impl ReceivedEnergy {
    /// At 1 m, with no room.
    pub const FREE_FIELD: Self = Self { direct: 1.0, room: 0.0 };

    pub fn total(self) -> f32 {
        self.direct + self.room
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BoostLimit {
    /// What the room controls multiply each energy by.
    weights: ReceivedEnergy,
    max_energy: f32,
    /// Stands in for a source's own room energy until its first path query is answered.
    pub typical_room_energy: f32,
}

impl BoostLimit {
    /// `typical` is the energy between the room's spots. That is never turned down, so the controls stay faders.
    pub fn new(max_gain: f32, typical: ReceivedEnergy, controls: &RoomControls) -> Self {
        let energy_of = |level_db| db_to_gain(level_db).powi(2);
        let room_weight = energy_of(controls.early_db).max(energy_of(controls.late_db) * controls.decay_scale);
        let weights = ReceivedEnergy { direct: energy_of(controls.direct_db), room: room_weight };
        let max_energy = weighted(typical, weights).max(max_gain.powi(2));
        Self { weights, max_energy, typical_room_energy: typical.room }
    }

    pub fn gain_for(&self, received: ReceivedEnergy) -> f32 {
        (self.max_energy / weighted(received, self.weights)).min(1.0).sqrt()
    }
}

fn weighted(energy: ReceivedEnergy, weights: ReceivedEnergy) -> f32 {
    energy.direct * weights.direct + energy.room * weights.room
}
