//! What distance does to an object: its own profile (§5), and the renderer's mode.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// How far away an object can be, and whether it sounds in the renderer's own room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Profile {
    /// Within 1 m, and dry.
    Near,
    /// Within 2.193 m, with a little room.
    #[default]
    Mid,
    /// Within 6.402 m, with more room.
    Far,
    /// Not binaural: equal-power panning, dry, with the same latency as the others.
    Off,
}

impl Profile {
    /// The distance that is 1 in object metadata. An object stays within this of the head along each axis.
    pub fn distance_m(self) -> f32 {
        match self {
            Self::Near | Self::Off => 1.0,
            Self::Mid => 2.193,
            Self::Far => 6.402,
        }
    }
}

/// What a [`JocRenderer`](super::JocRenderer) adds to an object's direction.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum JocMode {
    /// Mid and Far objects fade with distance, and sound in the renderer's own room.
    Room {
        /// The time in which the room decays by 60 dB, within [`Self::T60_RANGE_S`].
        t60_s: f32,
    },
    /// Mid and Far objects fade with distance, and there is no room.
    Dry,
    /// Nothing is added: the caller supplies the gain and the room. Objects stay 0.2 m or more from the head's centre.
    DirectionOnly,
}

impl JocMode {
    /// The decay time of the default room.
    pub const DEFAULT_T60_S: f32 = 0.3;
    /// The decay times that a room can have.
    pub const T60_RANGE_S: RangeInclusive<f32> = 0.1..=10.0;
    /// What can be added to the room's level. The least is silence.
    pub const ROOM_RANGE_DB: RangeInclusive<f32> = -100.0..=24.0;
}

impl Default for JocMode {
    fn default() -> Self {
        Self::Room { t60_s: Self::DEFAULT_T60_S }
    }
}
