//! Head trackers that send OSC or OpenTrack packets over UDP.
//!
//! A [`Tracker`] listens on one port, and keeps every [`TrackedHead`] that follows it up to date.

mod head;
mod packets;
mod receiver;

use serde::{Deserialize, Serialize};

use crate::files::json::is_default;
pub use head::TrackedHead;
#[cfg(fuzzing)]
pub use packets::Reading;
pub use receiver::Tracker;

/// Who is sending. Each has its own messages and signs; `docs/head-tracking.md` lists them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sender {
    #[default]
    Sparta,
    SceneRotator,
    OpentrackUdp,
    OpentrackOsc,
}

impl Sender {
    pub const ALL: [Self; 4] = [Self::Sparta, Self::SceneRotator, Self::OpentrackUdp, Self::OpentrackOsc];

    pub fn label(self) -> &'static str {
        match self {
            Self::Sparta => "SPARTA, Bridgehead",
            Self::SceneRotator => "IEM SceneRotator",
            Self::OpentrackUdp => "OpenTrack UDP",
            Self::OpentrackOsc => "OpenTrack OSC",
        }
    }

    pub fn usual_port(self) -> u16 {
        match self {
            Self::Sparta | Self::SceneRotator => 9_000,
            Self::OpentrackUdp => 4_242,
            Self::OpentrackOsc => 53_101,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrackerSettings {
    pub enabled: bool,
    pub sender: Sender,
    pub port: u16,
    /// Whether other computers may send, too.
    pub from_network: bool,
    /// Whether the sender sends the scene's rotation where the head's is expected, or the reverse.
    #[serde(skip_serializing_if = "is_default")]
    pub invert_rotation: bool,
    /// Yaw, pitch and roll.
    pub invert_angles: [bool; 3],
    pub invert_axes: [bool; 3],
    /// Whether the head's place is followed as well as its turning.
    pub follow_position: bool,
}

impl Default for TrackerSettings {
    fn default() -> Self {
        Self {
            enabled: false,
            sender: Sender::default(),
            port: Sender::default().usual_port(),
            from_network: false,
            invert_rotation: false,
            invert_angles: [false; 3],
            invert_axes: [false; 3],
            follow_position: true,
        }
    }
}
