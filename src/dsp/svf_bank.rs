//! One Butterworth filter for many channels, which run side by side in SIMD lanes.

use std::f32::consts::PI;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x4, prelude::*};
use fearless_simd_macros::simd;

use super::svf::prewarped;
use super::{TICK_FRAMES, Tick, is_silent};

const LANES: usize = 4;
/// A filter that has rung out to here is set to rest, so that what follows sees silence: -180 dB.
const RESTING_STATE: f32 = 1e-9;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Low,
    High,
}

/// One second-order section of a state-variable filter with trapezoidal integrators. Its output and the change of each
/// state are mixes of the input and the two states. In that form no state waits for the other, which halves the time.
#[derive(Clone, Copy, Default)]
struct Section {
    output: [f32; 3],
    next_band: [f32; 3],
    next_low: [f32; 3],
}

/// Band and low, by lane.
type States = [[f32; LANES]; 2];

/// The filter's order is twice `SECTIONS`. Its cutoff can move while it plays.
pub struct ButterworthBank<const SECTIONS: usize> {
    pass: Pass,
    rate_hz: u32,
    cutoff_hz: f32,
    sections: [Section; SECTIONS],
    groups: Vec<[States; SECTIONS]>,
    simd_level: Level,
}

impl<const SECTIONS: usize> ButterworthBank<SECTIONS> {
    /// The number of channels that a buffer for `channel_count` must have.
    pub fn padded_count(channel_count: usize) -> usize {
        channel_count.next_multiple_of(LANES)
    }

    /// It passes nothing until it has a cutoff.
    pub fn new(pass: Pass, channel_count: usize, rate_hz: u32) -> Self {
        let groups = vec![[States::default(); SECTIONS]; channel_count.div_ceil(LANES)];
        Self {
            pass,
            rate_hz,
            cutoff_hz: 0.0,
            sections: [Section::default(); SECTIONS],
            groups,
            simd_level: Level::new(),
        }
    }

    pub fn reset(&mut self) {
        self.groups.fill([States::default(); SECTIONS]);
    }

    pub fn is_at_rest(&self) -> bool {
        self.groups.iter().all(|group| is_silent(group.as_flattened().as_flattened()))
    }

    pub fn set_cutoff(&mut self, cutoff_hz: f32) {
        if std::mem::replace(&mut self.cutoff_hz, cutoff_hz) == cutoff_hz {
            return;
        }
        let gain = prewarped(cutoff_hz, self.rate_hz);
        for (index, section) in self.sections.iter_mut().enumerate() {
            let damping = 2.0 * (PI * (index as f32 + 0.5) / (2 * SECTIONS) as f32).cos();
            let feedback = damping + gain;
            let high = [1.0, -feedback, -1.0].map(|mix| mix / (1.0 + gain * feedback));
            let band = [gain * high[0], 1.0 + gain * high[1], gain * high[2]];
            let low = [gain * band[0], gain * band[1], 1.0 + gain * band[2]];
            *section = Section {
                output: if self.pass == Pass::High { high } else { low },
                next_band: [2.0 * band[0], 2.0 * band[1] - 1.0, 2.0 * band[2]],
                next_low: [2.0 * low[0], 2.0 * low[1], 2.0 * gain * band[2]],
            };
        }
    }

    /// Filters `channels` in place. There are [`Self::padded_count`] of them.
    pub fn process(&mut self, frames: Range<usize>, channels: &mut [Tick]) {
        dispatch!(self.simd_level, simd => self.filter(simd, frames, channels));
    }

    #[simd]
    fn filter<S: Simd>(&mut self, simd: S, frames: Range<usize>, channels: &mut [Tick]) {
        for (states, channels) in self.groups.iter_mut().zip(channels.as_chunks_mut::<LANES>().0) {
            let is_at_rest = is_silent(states.as_flattened().as_flattened());
            if is_at_rest && channels.iter().all(|channel| is_silent(&channel[frames.clone()])) {
                continue;
            }
            let mut vectors = states.map(|section| section.map(|state| f32x4::load_array(simd, state)));
            for frame in frames.start..frames.end.min(TICK_FRAMES) {
                let mut signal = f32x4::load_array(simd, std::array::from_fn(|lane| channels[lane][frame]));
                for (section, [band, low]) in self.sections.iter().zip(&mut vectors) {
                    let Section { output, next_band, next_low } = *section;
                    let (input, old_band, old_low) = (signal, *band, *low);
                    signal = old_low.mul_add(output[2], old_band.mul_add(output[1], input * output[0]));
                    *band = old_low.mul_add(next_band[2], old_band.mul_add(next_band[1], input * next_band[0]));
                    // The low state changes so little that its own factor would be lost beside 1.
                    *low = old_low.mul_add(next_low[2], old_band.mul_add(next_low[1], input * next_low[0])) + old_low;
                }
                for (channel, sample) in channels.iter_mut().zip(signal.to_array()) {
                    channel[frame] = sample;
                }
            }
            *states = vectors.map(|section| section.map(|state| state.to_array()));
            if frames.end == TICK_FRAMES {
                settle(states.as_flattened_mut());
            }
        }
    }
}

fn settle(states: &mut [[f32; LANES]]) {
    for lane in 0..LANES {
        if states.iter().all(|state| state[lane].abs() < RESTING_STATE) {
            for state in states.iter_mut() {
                state[lane] = 0.0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dsp::SILENT_TICK;
    use crate::testing::{RATE_HZ, gain_at};

    fn response<const SECTIONS: usize>(pass: Pass, cutoff_hz: f32) -> Vec<f32> {
        let mut bank = ButterworthBank::<SECTIONS>::new(pass, 6, RATE_HZ);
        bank.set_cutoff(cutoff_hz);
        let ticks = (0..400).flat_map(|tick| {
            let mut channels = [SILENT_TICK; 8];
            channels[5][0] = f32::from(tick == 0);
            bank.process(0..7, &mut channels);
            bank.process(7..TICK_FRAMES, &mut channels);
            assert!(is_silent(channels[..5].as_flattened()));
            channels[5]
        });
        let response = ticks.collect();
        assert!(bank.is_at_rest());
        response
    }

    #[test]
    fn the_responses_are_butterworth_and_end() {
        for (response, cutoff_hz, order) in [
            (response::<1>(Pass::High, 20.0), 20.0, -2),
            (response::<4>(Pass::High, 120.0), 120.0, -8),
            (response::<1>(Pass::Low, 400.0), 400.0, 2),
        ] {
            for ratio in [0.5f64, 0.9, 1.0, 1.2, 3.0] {
                let gain = gain_at(&response, ratio * cutoff_hz, RATE_HZ) * (1.0 + ratio.powi(2 * order)).sqrt();
                assert!((gain - 1.0).abs() < 0.01, "{gain} at {ratio} of {cutoff_hz} Hz");
            }
        }
    }
}
