//! What passes between the control and the renderer. Commands are checked before they are sent.

use glam::{Quat, Vec3};

use super::{Cluster, OutputFormat, RoomControls, SoundSettings, SpatializerSettings, Stats};
use crate::spatializer::{Clip, Signal, Traits, Trigger};

/// A `slot` is the index in a source handle. The control uses it again only once the renderer has reported its end.
pub(super) enum Command {
    AddSound(Clip, SoundSettings),
    /// A clip's start is filled in when the command is carried out.
    Create {
        slot: usize,
        signal: Signal,
        traits: Traits,
        position: Vec3,
    },
    Play {
        slot: usize,
        trigger: Trigger,
    },
    Change {
        slot: usize,
        change: Change,
    },
    Listener {
        position: Vec3,
        angles_deg: Vec3,
        jumps: bool,
    },
    BusGain {
        bus: usize,
        gain: f32,
    },
    OutputGain(f32),
    Controls(RoomControls),
    Settings(SpatializerSettings),
    Format(OutputFormat),
}

pub(super) enum Change {
    Move { position: Vec3, jumps: bool },
    Turn(Quat),
    Gain(f32),
    Bus(usize),
    Stop,
}

/// The newest angles of the head. They bypass the queue, which is read only once a step.
#[derive(Clone, Copy, Default)]
pub(super) struct Head {
    pub angles_deg: Vec3,
    /// How many teleports came before. The angles must not overtake one.
    pub teleport_count: u64,
}

#[derive(Clone)]
pub(super) struct Report {
    pub stats: Stats,
    pub rebuild_count: u64,
    /// Of fixed length; the clusters come first.
    pub clusters: Vec<Option<Cluster>>,
}

impl Report {
    pub fn new(voice_capacity: usize) -> Self {
        Self { stats: Stats::default(), rebuild_count: 0, clusters: vec![None; voice_capacity] }
    }
}
