//! Channels that know when they are silent, so that whatever follows can skip them.

use super::ramp::{Piece, Ramp};
use super::{SILENT_TICK, Tick};

/// As many as third-order ambisonics has.
const CAPACITY: usize = 16;

/// One tick of several channels, which processors add to.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct TickBus {
    channels: [Tick; CAPACITY],
    /// The channels from this one on are all zeros.
    used_count: usize,
}

impl Default for TickBus {
    fn default() -> Self {
        Self { channels: [SILENT_TICK; CAPACITY], used_count: 0 }
    }
}

impl TickBus {
    pub fn clear(&mut self) {
        self.channels[..self.used_count].fill(SILENT_TICK);
        self.used_count = 0;
    }

    /// The channels that have been added to. The others are silent.
    pub fn used(&self) -> &[Tick] {
        &self.channels[..self.used_count]
    }

    /// The first `count` channels, to add to.
    #[inline]
    pub fn channels_mut(&mut self, count: usize) -> &mut [Tick] {
        self.used_count = self.used_count.max(count);
        &mut self.channels[..count]
    }

    /// Adds `other` times the gain.
    pub fn mix(&mut self, piece: &Piece, gain: Ramp, other: &Self) {
        for (input, output) in other.used().iter().zip(self.channels_mut(other.used_count)) {
            gain.mix(piece, input, output);
        }
    }

    #[inline]
    pub fn all_mut(&mut self) -> &mut [Tick; CAPACITY] {
        self.used_count = CAPACITY;
        &mut self.channels
    }
}
