//! Runs the cascades of sixteen channels at once, one in each SIMD lane.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x4, f32x8, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::design::{Cascade, SHELF_COUNT, SvfSection};
use crate::dsp::fft::{Floats, transpose_quads};
use crate::dsp::{TICK_FRAMES, Tick};

pub const LANE_COUNT: usize = 16;
/// The first half of the lanes can be run alone.
pub const HALF_LANE_COUNT: usize = LANE_COUNT / 2;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct ChannelLanes([f32; LANE_COUNT]);

#[derive(Clone, Default)]
pub struct LaneFilters {
    /// The coefficients at the start of the tick.
    cascades: Cascade<ChannelLanes>,
    /// The coefficients' change in each frame.
    slopes: Cascade<ChannelLanes>,
    lows: [ChannelLanes; SHELF_COUNT],
    bands: [ChannelLanes; SHELF_COUNT],
}

impl<T> Cascade<T> {
    fn coefficients(&mut self) -> impl Iterator<Item = &mut T> {
        let sections = self.sections.iter_mut();
        let of_sections = sections
            .flat_map(|SvfSection { tuning, retention, band_mix, low_mix }| [tuning, retention, band_mix, low_mix]);
        of_sections.chain([&mut self.gain])
    }
}

impl LaneFilters {
    pub fn hold(&mut self, lane: usize, mut cascade: Cascade<f32>) {
        for (lanes, value) in self.cascades.coefficients().zip(cascade.coefficients()) {
            lanes.0[lane] = *value;
        }
        for slopes in self.slopes.coefficients() {
            slopes.0[lane] = 0.0;
        }
    }

    pub fn ramp_to(&mut self, lane: usize, mut cascade: Cascade<f32>, ticks: u32) {
        let per_frame = 1.0 / (ticks as usize * TICK_FRAMES) as f32;
        let present = self.slopes.coefficients().zip(self.cascades.coefficients());
        for ((slopes, lanes), target) in present.zip(cascade.coefficients()) {
            slopes.0[lane] = (*target - lanes.0[lane]) * per_frame;
        }
    }

    pub fn advance_tick(&mut self) {
        for (lanes, slopes) in self.cascades.coefficients().zip(self.slopes.coefficients()) {
            lanes.0 = std::array::from_fn(|lane| lanes.0[lane] + TICK_FRAMES as f32 * slopes.0[lane]);
        }
    }

    pub fn silence(&mut self, lane: usize) {
        for lanes in self.lows.iter_mut().chain(&mut self.bands) {
            lanes.0[lane] = 0.0;
        }
    }

    /// `channels` are all of the lanes, or their first half.
    pub fn process(&mut self, simd_level: Level, is_gliding: bool, frames: Range<usize>, channels: &mut [Tick]) {
        dispatch!(simd_level, simd => self.filter_lanes(simd, is_gliding, frames, channels));
    }

    #[simd]
    fn filter_lanes<S: Simd>(&mut self, simd: S, is_gliding: bool, frames: Range<usize>, channels: &mut [Tick]) {
        let mut by_frame = [ChannelLanes::default(); TICK_FRAMES];
        let quads = frames.start / 4..frames.end.div_ceil(4);
        let channel_count = channels.len();
        // The second half of the lanes, if it is missing, repeats the first and is never stored.
        let channel_at = |lane: usize| if lane < channel_count { lane } else { lane - HALF_LANE_COUNT };
        for quad in quads.clone() {
            let mut rows = [f32x16::splat(simd, 0.0); 4];
            for (lane, row) in rows.iter_mut().enumerate() {
                let mut blocks = [f32x4::splat(simd, 0.0); 4];
                for (index, block) in blocks.iter_mut().enumerate() {
                    *block = f32x4::from_slice(simd, &channels[channel_at(lane + 4 * index)][4 * quad..][..4]);
                }
                *row = blocks[0].combine(blocks[1]).combine(blocks[2].combine(blocks[3]));
            }
            for (lanes, row) in by_frame[4 * quad..][..4].iter_mut().zip(transpose_quads(simd, rows)) {
                row.store_array(&mut lanes.0);
            }
        }

        let samples = &mut by_frame[frames.clone()];
        if is_gliding {
            self.filter_in_passes::<S, true>(simd, channel_count, frames.start, samples);
        } else {
            self.filter_in_passes::<S, false>(simd, channel_count, frames.start, samples);
        }

        // Frames of a quad that lie outside the piece go back as they came.
        for quad in quads {
            let mut rows = [f32x16::splat(simd, 0.0); 4];
            for (row, lanes) in rows.iter_mut().zip(&by_frame[4 * quad..][..4]) {
                *row = f32x16::load_array_ref(simd, &lanes.0);
            }
            for (lane, row) in transpose_quads(simd, rows).into_iter().enumerate() {
                let (low, high) = row.split();
                for (first, half) in [(lane, low), (lane + HALF_LANE_COUNT, high)] {
                    if first < channel_count {
                        let (earlier, later) = half.split();
                        earlier.store_slice(&mut channels[first][4 * quad..][..4]);
                        later.store_slice(&mut channels[first + 4][4 * quad..][..4]);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn filter_in_passes<S: Simd, const GLIDING: bool>(
        &mut self,
        simd: S,
        channel_count: usize,
        first_frame: usize,
        samples: &mut [ChannelLanes],
    ) {
        if channel_count < LANE_COUNT {
            self.filter::<S, f32x8<S>, GLIDING, SHELF_COUNT>(simd, 0, first_frame, samples);
        } else if S::f32s::LEN == LANE_COUNT {
            self.filter::<S, f32x16<S>, GLIDING, SHELF_COUNT>(simd, 0, first_frame, samples);
        } else {
            // Shorter registers hold the states of only a few shelves. Running all lanes through those hides more of
            // the recursion's latency than running half the lanes through all shelves.
            self.filter::<S, f32x16<S>, GLIDING, 3>(simd, 0, first_frame, samples);
            self.filter::<S, f32x16<S>, GLIDING, 2>(simd, 3, first_frame, samples);
            self.filter::<S, f32x16<S>, GLIDING, { SHELF_COUNT - 5 }>(simd, 5, first_frame, samples);
        }
    }

    /// Filters as many lanes as `V` has through `COUNT` shelves, and after the last shelf of all applies the gain.
    #[inline(always)]
    fn filter<S: Simd, V: Floats<S>, const GLIDING: bool, const COUNT: usize>(
        &mut self,
        simd: S,
        first_shelf: usize,
        first_frame: usize,
        samples: &mut [ChannelLanes],
    ) {
        let mut lows = [V::splat(simd, 0.0); COUNT];
        let mut bands = lows;
        for shelf in 0..COUNT {
            lows[shelf] = self.lows[first_shelf + shelf].load(simd);
            bands[shelf] = self.bands[first_shelf + shelf].load(simd);
        }
        for (frame, sample) in (first_frame as i32..).zip(samples) {
            let time = RampTime::<S, V, GLIDING> { simd, elapsed: V::splat(simd, frame as f32) };
            let mut signal: V = sample.load(simd);
            for shelf in 0..COUNT {
                let start = &self.cascades.sections[first_shelf + shelf];
                let slope = &self.slopes.sections[first_shelf + shelf];
                let band = bands[shelf];
                let low = band.mul_add(time.value(&start.tuning, &slope.tuning), lows[shelf]);
                lows[shelf] = low;
                bands[shelf] = band.mul_add(time.value(&start.retention, &slope.retention), signal - low);
                signal = band.mul_add(time.value(&start.band_mix, &slope.band_mix), signal);
                signal = low.mul_add(time.value(&start.low_mix, &slope.low_mix), signal);
            }
            if first_shelf + COUNT == SHELF_COUNT {
                signal *= time.value(&self.cascades.gain, &self.slopes.gain);
            }
            sample.store(signal);
        }
        for shelf in 0..COUNT {
            self.lows[first_shelf + shelf].store(lows[shelf]);
            self.bands[first_shelf + shelf].store(bands[shelf]);
        }
    }
}

impl ChannelLanes {
    /// As many of the first lanes as `V` has.
    #[inline(always)]
    fn load<S: Simd, V: Floats<S>>(&self, simd: S) -> V {
        V::from_slice(simd, &self.0[..V::LEN])
    }

    #[inline(always)]
    fn store<S: Simd, V: Floats<S>>(&mut self, values: V) {
        values.store_slice(&mut self.0[..V::LEN]);
    }
}

/// One frame of the coefficients' ramps.
struct RampTime<S, V, const GLIDING: bool> {
    simd: S,
    elapsed: V,
}

impl<S: Simd, V: Floats<S>, const GLIDING: bool> RampTime<S, V, GLIDING> {
    #[inline(always)]
    fn value(&self, start: &ChannelLanes, slope: &ChannelLanes) -> V {
        let start = start.load(self.simd);
        if GLIDING { self.elapsed.mul_add(slope.load::<S, V>(self.simd), start) } else { start }
    }
}
