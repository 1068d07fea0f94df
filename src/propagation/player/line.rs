//! A delay line that is cheap to read at many gliding delays.
//!
//! The work of interpolation is done once, when writing: the line holds the coefficients of a cubic B-spline through
//! the signal at twice its rate. A read is then four weights, whatever the fraction of the delay, with a response flat
//! to 0.4 of the rate. Even and odd coefficients lie apart, so that sixteen frames read with four plain loads.

use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::Range;
use std::sync::LazyLock;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use crate::dsp::prefetch::prefetch_beyond;
use crate::dsp::sinc::{kaiser, sinc};
use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};

pub const LANES: usize = 16;
pub const LANE_NUMBERS: [f32; LANES] =
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0];
pub const MIDDLE_LANE: f32 = 7.5;
/// How far the filter that makes the coefficients looks to each side, in frames.
const REACH: usize = 12;
const KAISER_BETA: f64 = 7.0;
/// The least delay covers the filter's reach, the spline's, and a frame for reads that glide.
pub const SHORTEST_DELAY_FRAMES: f64 = REACH as f64 + 3.0;
/// A delay may change by less than one frame per frame.
pub const STEEPEST_SLOPE: f32 = 0.9;
/// Up to this slope (15 m/s), a vector's frames are near enough to one piece of the spline for all to use it.
const GENTLE_SLOPE: f32 = 0.045;
/// What one tick's read can span, in whole ticks.
const WINDOW_FRAMES: usize = 3 * TICK_FRAMES;
/// A read starts this far into its window.
const LEAD_FRAMES: usize = 2;

/// By parity, the weights of the last `2 * REACH` frames, oldest first.
type Filters = [[f32; 2 * REACH]; 2];

pub struct SplineLine {
    filters: &'static Filters,
    /// The end of the last tick, then this one.
    input: [f32; 2 * REACH + TICK_FRAMES],
    /// Even and odd coefficients. Each ring's first [`WINDOW_FRAMES`] are repeated after its end.
    rings: [Vec<f32>; 2],
    ring_frames: usize,
    /// Where in the rings this tick's coefficients go. They describe the signal [`REACH`] frames ago.
    cursor: usize,
    /// The rings are silent from this frame to their end.
    used_frames: usize,
}

impl SplineLine {
    pub fn new(longest_delay_frames: usize) -> Self {
        static FILTERS: LazyLock<Filters> = LazyLock::new(design_filters);
        let ring_frames = longest_delay_frames.next_multiple_of(TICK_FRAMES) + WINDOW_FRAMES;
        let rings = [(); 2].map(|()| vec![0.0; ring_frames + WINDOW_FRAMES]);
        Self { filters: &FILTERS, input: [0.0; _], rings, ring_frames, cursor: 0, used_frames: 0 }
    }

    pub fn reset(&mut self) {
        self.scrub(usize::MAX);
        for ring in &mut self.rings {
            ring[self.ring_frames..].fill(0.0);
        }
        self.input = [0.0; _];
        self.cursor = 0;
    }

    /// Does some of the work of a [`reset`](Self::reset), which must come before the line is used again.
    pub fn scrub(&mut self, frames: usize) {
        let start = self.used_frames.saturating_sub(frames);
        for ring in &mut self.rings {
            ring[start..self.used_frames].fill(0.0);
        }
        self.used_frames = start;
    }

    /// After this much silence, nothing else is left in the line.
    pub fn length_frames(&self) -> usize {
        self.ring_frames + TICK_FRAMES
    }

    pub fn longest_delay_frames(&self) -> f64 {
        (self.ring_frames - WINDOW_FRAMES) as f64
    }

    #[simd]
    pub fn write<S: Simd>(&mut self, simd: S, frames: Range<usize>, input: &Tick) {
        self.input[2 * REACH..][frames.clone()].copy_from_slice(&input[frames.clone()]);
        self.used_frames = self.used_frames.max(self.cursor + TICK_FRAMES);
        let mut coefficients = [SILENT_TICK; 2];
        for first in vectors_of(&frames) {
            let mut sums = [f32x16::splat(simd, 0.0); 2];
            for tap in 0..2 * REACH {
                let samples = f32x16::from_slice(simd, &self.input[first + tap + 1..][..LANES]);
                sums = [samples.mul_add(self.filters[0][tap], sums[0]), samples.mul_add(self.filters[1][tap], sums[1])];
            }
            sums[0].store_slice(&mut coefficients[0][first..][..LANES]);
            sums[1].store_slice(&mut coefficients[1][first..][..LANES]);
        }
        for (ring, coefficients) in self.rings.iter_mut().zip(&coefficients) {
            ring[self.cursor..][frames.clone()].copy_from_slice(&coefficients[frames.clone()]);
            if self.cursor < WINDOW_FRAMES {
                ring[self.ring_frames + self.cursor..][frames.clone()].copy_from_slice(&coefficients[frames.clone()]);
            }
        }
    }

    pub fn end_tick(&mut self) {
        self.input.copy_within(TICK_FRAMES.., 0);
        self.cursor += TICK_FRAMES;
        if self.cursor == self.ring_frames {
            self.cursor = 0;
        }
    }

    /// Sets `frames` of `output`, and maybe some beside them, to the signal `delay_frames + slope * frame` ago.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, frames: &Range<usize>, delay_frames: f64, slope: f32, output: &mut Tick) {
        let position = (self.cursor + self.ring_frames + REACH - LEAD_FRAMES) as f64 - delay_frames;
        let whole = position as i64;
        let start = if whole as usize >= self.ring_frames { whole as usize - self.ring_frames } else { whole as usize };
        let windows = [&self.rings[0][start..][..WINDOW_FRAMES], &self.rings[1][start..][..WINDOW_FRAMES]];
        for window in windows {
            if let Some(tick) = window[LANES..].first_chunk::<TICK_FRAMES>() {
                prefetch_beyond(tick, 1);
            }
        }
        // `offset` is in half frames from the window's start, less two for each frame of the tick: small, and so exact
        // in `f32`.
        let offset = 2.0 * ((position - whole as f64) as f32 + LEAD_FRAMES as f32);
        let drift = -2.0 * slope;
        if slope.abs() > GENTLE_SLOPE {
            return read_singly(windows, frames.clone(), offset, drift, output);
        }
        let lanes = (f32x16::load_array(simd, LANE_NUMBERS) - MIDDLE_LANE) * drift;
        let mut weights = spline_weights(f32x16::splat(simd, offset - (offset as i32) as f32));
        for first in vectors_of(frames) {
            let middle = offset + (2 * first) as i32 as f32 + drift * (first as i32 as f32 + MIDDLE_LANE);
            let mut knot = offset as usize + 2 * first;
            if slope != 0.0 {
                knot = middle as i32 as usize;
                weights = spline_weights(lanes + (middle - knot as i32 as f32));
            }
            let before = &windows[(knot - 1) % 2][(knot - 1) / 2..][..LANES + 1];
            let after = &windows[knot % 2][knot / 2..][..LANES + 1];
            let first_pair = weights[0].mul_add(
                f32x16::from_slice(simd, &before[..LANES]),
                weights[1] * f32x16::from_slice(simd, &after[..LANES]),
            );
            let sum = weights[2].mul_add(f32x16::from_slice(simd, &before[1..]), first_pair);
            weights[3].mul_add(f32x16::from_slice(simd, &after[1..]), sum).store_slice(&mut output[first..][..LANES]);
        }
    }
}

/// The first frame of each vector that `frames` touches.
#[inline(always)]
pub fn vectors_of(frames: &Range<usize>) -> impl Iterator<Item = usize> + use<> {
    (frames.start / LANES..frames.end.min(TICK_FRAMES).div_ceil(LANES)).map(|vector| vector * LANES)
}

fn read_singly(windows: [&[f32]; 2], frames: Range<usize>, offset: f32, drift: f32, output: &mut Tick) {
    for frame in frames {
        let place = offset + (2.0 + drift) * frame as f32;
        let weighted = spline_weights(place.fract()).into_iter().zip(place as usize - 1..);
        output[frame] = weighted.map(|(weight, knot)| weight * windows[knot % 2][knot / 2]).sum();
    }
}

/// Six times the cubic B-spline's weights for the knots at -1, 0, 1 and 2, for one place or a vector of them.
#[inline(always)]
fn spline_weights<T>(fraction: T) -> [T; 4]
where
    T: Copy
        + std::ops::Mul<Output = T>
        + std::ops::Mul<f32, Output = T>
        + std::ops::Add<f32, Output = T>
        + std::ops::Neg<Output = T>,
{
    let rest = -fraction + 1.0;
    let square = fraction * fraction;
    let rest_square = rest * rest;
    [
        rest_square * rest,
        square * (fraction * 3.0 + -6.0) + 4.0,
        rest_square * (rest * 3.0 + -6.0) + 4.0,
        square * fraction,
    ]
}

/// A Kaiser-windowed low-pass at twice the rate, raised by what the spline takes away.
fn design_filters() -> Filters {
    const STEPS: usize = 256;
    let weight = |half_frames: f64| {
        let angles = (0..STEPS).map(|step| FRAC_PI_2 * (step as f64 + 0.5) / STEPS as f64);
        let ideal: f64 = angles.map(|angle| (angle * half_frames).cos() / sinc(0.5 * angle / PI).powi(4)).sum();
        ideal * kaiser(half_frames / (2 * REACH) as f64, KAISER_BETA)
    };
    [0.0, 1.0].map(|parity| {
        let weights: [f64; 2 * REACH] =
            std::array::from_fn(|tap| weight(2.0 * (REACH as f64 - 1.0 - tap as f64) + parity));
        let sum: f64 = weights.iter().sum();
        weights.map(|weight| (weight / sum / 6.0) as f32)
    })
}
