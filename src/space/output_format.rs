//! The kinds of output.

use serde::{Deserialize, Serialize};

/// What the output channels carry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OutputFormat {
    /// Two ears, for headphones.
    #[default]
    Binaural,
    /// Equal-power panning, for loudspeakers. It sums to mono without combing.
    Stereo,
    /// Third-order ambisonics in the head's axes: 16 channels, ACN/SN3D.
    Ambix,
    /// One channel, as an omnidirectional microphone hears it.
    Omni,
}

impl OutputFormat {
    pub(crate) const ALL: [Self; 4] = [Self::Binaural, Self::Stereo, Self::Ambix, Self::Omni];

    /// The format's number of channels.
    pub fn channel_count(self) -> usize {
        match self {
            Self::Binaural | Self::Stereo => 2,
            Self::Ambix => 16,
            Self::Omni => 1,
        }
    }

    /// Whether the format has an HRTF and a headphone EQ, and can go through the JOC renderer.
    pub(crate) fn is_for_headphones(self) -> bool {
        match self {
            Self::Binaural => true,
            Self::Stereo | Self::Ambix | Self::Omni => false,
        }
    }
}
