//! Runs the cascades of eight channels at once, one in each SIMD lane.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x4, f32x8, prelude::*};

use super::design::{Cascade, SHELF_COUNT, SvfSection};
use crate::dsp::{TICK_FRAMES, Tick};

pub const LANE_COUNT: usize = 8;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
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

    pub fn process(
        &mut self,
        simd_level: Level,
        is_gliding: bool,
        frames: Range<usize>,
        channels: &mut [Tick; LANE_COUNT],
    ) {
        dispatch!(simd_level, simd => self.process_with(simd, is_gliding, frames, channels));
    }

    #[inline(always)]
    fn process_with<S: Simd>(
        &mut self,
        simd: S,
        is_gliding: bool,
        frames: Range<usize>,
        channels: &mut [Tick; LANE_COUNT],
    ) {
        let mut by_frame = [f32x8::splat(simd, 0.0); TICK_FRAMES];
        let quads = frames.start / 4..frames.end.div_ceil(4);
        for quad in quads.clone() {
            let mut rows = [f32x8::splat(simd, 0.0); 4];
            for (lane, row) in rows.iter_mut().enumerate() {
                let first = f32x4::from_slice(simd, &channels[lane][4 * quad..][..4]);
                *row = first.combine(f32x4::from_slice(simd, &channels[lane + 4][4 * quad..][..4]));
            }
            by_frame[4 * quad..][..4].copy_from_slice(&transpose_halves(simd, rows));
        }
        if is_gliding {
            self.filter::<S, true>(simd, frames.start, &mut by_frame[frames]);
        } else {
            self.filter::<S, false>(simd, frames.start, &mut by_frame[frames]);
        }
        // Frames of a quad that lie outside the piece go back as they came.
        for quad in quads {
            let rows = transpose_halves(simd, by_frame.as_chunks().0[quad]);
            for (lane, row) in rows.into_iter().enumerate() {
                let (first, second) = row.split();
                first.store_slice(&mut channels[lane][4 * quad..][..4]);
                second.store_slice(&mut channels[lane + 4][4 * quad..][..4]);
            }
        }
    }

    #[inline(always)]
    fn filter<S: Simd, const GLIDING: bool>(&mut self, simd: S, first_frame: usize, samples: &mut [f32x8<S>]) {
        let mut lows = self.lows;
        let mut bands = self.bands;
        for (frame, sample) in (first_frame..).zip(samples) {
            let elapsed = f32x8::splat(simd, frame as f32);
            let mut signal = *sample;
            for shelf in 0..SHELF_COUNT {
                let start = &self.cascades.sections[shelf];
                let slope = &self.slopes.sections[shelf];
                let band = f32x8::load_array(simd, bands[shelf].0);
                let low = band.mul_add(ramp::<S, GLIDING>(&start.tuning, &slope.tuning, elapsed), lows[shelf].0);
                lows[shelf].0 = low.to_array();
                bands[shelf].0 = band
                    .mul_add(ramp::<S, GLIDING>(&start.retention, &slope.retention, elapsed), signal - low)
                    .to_array();
                signal = band.mul_add(ramp::<S, GLIDING>(&start.band_mix, &slope.band_mix, elapsed), signal);
                signal = low.mul_add(ramp::<S, GLIDING>(&start.low_mix, &slope.low_mix, elapsed), signal);
            }
            *sample = signal * ramp::<S, GLIDING>(&self.cascades.gain, &self.slopes.gain, elapsed);
        }
        self.lows = lows;
        self.bands = bands;
    }
}

#[inline(always)]
fn ramp<S: Simd, const GLIDING: bool>(start: &ChannelLanes, slope: &ChannelLanes, elapsed: f32x8<S>) -> f32x8<S> {
    let start = f32x8::load_array(elapsed.simd, start.0);
    if GLIDING { elapsed.mul_add(slope.0, start) } else { start }
}

/// Transposes the two 4 x 4 matrices that lie side by side in `rows`.
#[inline(always)]
fn transpose_halves<S: Simd>(simd: S, rows: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    let [a, b, c, d] = rows;
    let a = a.to_array();
    let b = b.to_array();
    let c = c.to_array();
    let d = d.to_array();
    [
        [a[0], b[0], c[0], d[0], a[4], b[4], c[4], d[4]].simd_into(simd),
        [a[1], b[1], c[1], d[1], a[5], b[5], c[5], d[5]].simd_into(simd),
        [a[2], b[2], c[2], d[2], a[6], b[6], c[6], d[6]].simd_into(simd),
        [a[3], b[3], c[3], d[3], a[7], b[7], c[7], d[7]].simd_into(simd),
    ]
}
