//! How the caller's ticks line up with the core's slots. At 48 kHz they are one and the same.

use std::ops::Range;

use super::resampler::reach;
use crate::dsp::TICK_FRAMES;
use crate::joc::CORE_RATE_HZ;
use crate::joc::filterbank::LATENCY_SLOTS;

const CORE_HZ: i64 = CORE_RATE_HZ as i64;
const FRAMES: i64 = TICK_FRAMES as i64;

/// Tick 0 and slot 0 start at the same time.
pub struct SlotClock {
    rate_hz: i64,
    /// How far the resamplers look ahead, each in samples of its own input: `[to the core, from the core]`.
    pub lookahead_frames: [usize; 2],
    /// The tick whose input is being gathered.
    pub tick: i64,
}

impl SlotClock {
    pub fn new(rate_hz: u32) -> Self {
        let lookahead_frames = [reach(rate_hz, CORE_RATE_HZ), reach(CORE_RATE_HZ, rate_hz)];
        Self { rate_hz: rate_hz.into(), lookahead_frames, tick: 0 }
    }

    /// Converts frames at the core's rate to frames at the caller's, rounded up.
    pub fn frames(&self, core_frames: usize) -> usize {
        (core_frames as u64 * self.rate_hz as u64).div_ceil(CORE_HZ as u64) as usize
    }

    /// The least delay at which the next tick's output can always be made from the slots that this tick completes.
    pub fn latency_frames(&self) -> usize {
        let [to_core, from_core] = self.lookahead_frames;
        let misalignment = if self.rate_hz == CORE_HZ { 0 } else { TICK_FRAMES - 1 };
        misalignment + to_core + self.frames(LATENCY_SLOTS * TICK_FRAMES + from_core)
    }

    /// The slots whose input this tick completes. The first are before slot 0, where the resampler rings ahead.
    pub fn completed_slots(&self) -> Range<i64> {
        let slots_before = |tick: i64| {
            let last_core_frame =
                ((tick * FRAMES - self.lookahead_frames[0] as i64) * CORE_HZ - 1).div_euclid(self.rate_hz);
            (last_core_frame + 1).div_euclid(FRAMES)
        };
        slots_before(self.tick)..slots_before(self.tick + 1)
    }

    /// The slots that start after the previous tick does and no later than this one, each with its start as a fraction
    /// of the time between the two. Positions are sampled at these times, so that motion stays even at any rate.
    pub fn started_slots(&self) -> impl Iterator<Item = (i64, f32)> + Clone + use<> {
        let rate_hz = self.rate_hz;
        let previous = (self.tick - 1) * CORE_HZ;
        let slots = previous.div_euclid(rate_hz) + 1..(previous + CORE_HZ).div_euclid(rate_hz) + 1;
        slots.map(move |slot| (slot, (slot * rate_hz - previous) as f32 / CORE_HZ as f32))
    }
}
