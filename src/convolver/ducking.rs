//! Turns down a late stage that still plays a response much louder than the newest.
//!
//! Such a stage takes up to two of its blocks to change over. After a cut into a dry room, the old one would ring on
//! for that long. Energies are zero, and nothing is ducked, unless the convolver plays a tail.

use crate::dsp::ramp::approach;
use crate::dsp::{AlignedTick, TICK_FRAMES};

/// Stages with shorter blocks change over soon enough.
pub const MIN_BLOCK_FRAMES: usize = 4_096;
/// 2 dB, so that an ordinary walk ducks nothing.
const TOLERATED_ENERGY_RATIO: f32 = 1.6;
const FADE_TICKS: f32 = 16.0;

/// The gain that brings a replaced segment's `energy` within the tolerated ratio of the newest segment's.
pub fn gain_for(energy: f32, newest_energy: f32) -> f32 {
    let tolerated = TOLERATED_ENERGY_RATIO * newest_energy;
    if energy > tolerated { (tolerated / energy).sqrt() } else { 1.0 }
}

/// The segment energy and the gain with which a block of output was computed.
#[derive(Clone, Copy)]
pub struct BlockLevels {
    pub energy: f32,
    /// If a fade begins with the block, the gain that it already gives the old segment.
    pub old_gain: f32,
}

pub struct Ducking {
    playing: BlockLevels,
    computed: BlockLevels,
    gain: f32,
}

impl Default for Ducking {
    fn default() -> Self {
        let block = BlockLevels { energy: 0.0, old_gain: 1.0 };
        Self { playing: block, computed: block, gain: 1.0 }
    }
}

impl Ducking {
    pub fn begin_block(&mut self, next: BlockLevels) {
        self.playing = std::mem::replace(&mut self.computed, next);
        self.gain = if self.gain < self.playing.old_gain { self.gain / self.playing.old_gain } else { 1.0 };
    }

    /// Ducks `channels`, the tick that is about to play.
    #[inline]
    pub fn apply(&mut self, newest_energy: f32, channels: &mut [AlignedTick]) {
        let from = self.gain;
        self.gain = approach(from, gain_for(self.playing.energy, newest_energy), FADE_TICKS.recip());
        if from.min(self.gain) < 1.0 {
            let step = (self.gain - from) / TICK_FRAMES as f32;
            for channel in channels {
                for (sample, frame) in channel.0.iter_mut().zip(1u8..) {
                    *sample *= from + step * f32::from(frame);
                }
            }
        }
    }
}
