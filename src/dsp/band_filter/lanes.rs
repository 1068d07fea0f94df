//! Runs the cascades of sixteen channels at once, one in each SIMD lane.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x4, f32x8, f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::design::{Cascade, SHELF_COUNT, SvfSection};
use crate::dsp::fft::{Floats, transpose_quads};
use crate::dsp::{TICK_FRAMES, Tick};

pub const LANE_COUNT: usize = 16;
/// Where the processor's vectors are shorter, or only the first half of the lanes is in use, they are run by halves.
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
        if S::f32s::LEN == LANE_COUNT && channel_count == LANE_COUNT {
            self.filter_either::<S, f32x16<S>>(simd, is_gliding, 0, frames.start, samples);
        } else {
            for first_lane in (0..channel_count).step_by(HALF_LANE_COUNT) {
                self.filter_either::<S, f32x8<S>>(simd, is_gliding, first_lane, frames.start, samples);
            }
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
    fn filter_either<S: Simd, V: Floats<S>>(
        &mut self,
        simd: S,
        is_gliding: bool,
        first_lane: usize,
        first_frame: usize,
        samples: &mut [ChannelLanes],
    ) {
        if is_gliding {
            self.filter::<S, V, true>(simd, first_lane, first_frame, samples);
        } else {
            self.filter::<S, V, false>(simd, first_lane, first_frame, samples);
        }
    }

    /// Filters as many lanes as `V` has.
    #[inline(always)]
    fn filter<S: Simd, V: Floats<S>, const GLIDING: bool>(
        &mut self,
        simd: S,
        first_lane: usize,
        first_frame: usize,
        samples: &mut [ChannelLanes],
    ) {
        let first_lane = first_lane.min(LANE_COUNT - V::LEN);
        let mut lows = [V::splat(simd, 0.0); SHELF_COUNT];
        let mut bands = lows;
        for shelf in 0..SHELF_COUNT {
            lows[shelf] = self.lows[shelf].load(simd, first_lane);
            bands[shelf] = self.bands[shelf].load(simd, first_lane);
        }
        for (frame, sample) in (first_frame as i32..).zip(samples) {
            let time = RampTime::<S, V, GLIDING> { simd, first_lane, elapsed: V::splat(simd, frame as f32) };
            let mut signal: V = sample.load(simd, first_lane);
            for shelf in 0..SHELF_COUNT {
                let start = &self.cascades.sections[shelf];
                let slope = &self.slopes.sections[shelf];
                let band = bands[shelf];
                let low = band.mul_add(time.value(&start.tuning, &slope.tuning), lows[shelf]);
                lows[shelf] = low;
                bands[shelf] = band.mul_add(time.value(&start.retention, &slope.retention), signal - low);
                signal = band.mul_add(time.value(&start.band_mix, &slope.band_mix), signal);
                signal = low.mul_add(time.value(&start.low_mix, &slope.low_mix), signal);
            }
            sample.store(first_lane, signal * time.value(&self.cascades.gain, &self.slopes.gain));
        }
        for shelf in 0..SHELF_COUNT {
            self.lows[shelf].store(first_lane, lows[shelf]);
            self.bands[shelf].store(first_lane, bands[shelf]);
        }
    }
}

impl ChannelLanes {
    #[inline(always)]
    fn load<S: Simd, V: Floats<S>>(&self, simd: S, first_lane: usize) -> V {
        V::from_slice(simd, &self.0[first_lane..][..V::LEN])
    }

    #[inline(always)]
    fn store<S: Simd, V: Floats<S>>(&mut self, first_lane: usize, values: V) {
        values.store_slice(&mut self.0[first_lane..][..V::LEN]);
    }
}

/// One frame of the coefficients' ramps, for some of the lanes.
struct RampTime<S, V, const GLIDING: bool> {
    simd: S,
    first_lane: usize,
    elapsed: V,
}

impl<S: Simd, V: Floats<S>, const GLIDING: bool> RampTime<S, V, GLIDING> {
    #[inline(always)]
    fn value(&self, start: &ChannelLanes, slope: &ChannelLanes) -> V {
        let start = start.load(self.simd, self.first_lane);
        if GLIDING { self.elapsed.mul_add(slope.load::<S, V>(self.simd, self.first_lane), start) } else { start }
    }
}
