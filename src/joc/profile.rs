//! The distance profiles (§5).

use serde::{Deserialize, Serialize};

/// How far away an object can be, and whether it sounds in the renderer's own room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
