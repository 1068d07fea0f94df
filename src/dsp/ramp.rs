//! Gains that move in a straight line.
//!
//! A frame's gain is computed from its position in the ramp, never accumulated, so block boundaries leave no trace.

use std::ops::Range;

use super::{STEP_FRAMES, TICK_FRAMES, Tick};

/// The frames of one tick that are being processed, and where that tick lies in its step.
#[derive(Clone, Debug)]
pub struct Piece {
    pub frames: Range<usize>,
    /// Frames from the start of the step to the start of the tick.
    pub tick_offset: usize,
}

/// How far along a ramp of `N` frames each frame is.
pub const fn progress<const N: usize>() -> [f32; N] {
    let mut fractions = [0.0; N];
    let mut frame = 0;
    while frame < N {
        fractions[frame] = frame as f32 / N as f32;
        frame += 1;
    }
    fractions
}

pub const TICK_PROGRESS: Tick = progress::<TICK_FRAMES>();
static STEP_PROGRESS: [f32; STEP_FRAMES] = progress();

impl Piece {
    /// The whole of a tick, counted from the start of a step.
    pub fn whole(tick: usize) -> Self {
        Self { frames: 0..TICK_FRAMES, tick_offset: tick * TICK_FRAMES % STEP_FRAMES }
    }

    #[inline]
    fn progress(&self) -> &'static [f32] {
        &STEP_PROGRESS[self.tick_offset..][self.frames.clone()]
    }
}

/// A gain over one step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ramp {
    from: f32,
    to: f32,
}

impl Ramp {
    pub const SILENT: Self = Self { from: 0.0, to: 0.0 };
    pub const UNITY: Self = Self { from: 1.0, to: 1.0 };

    /// Begins the next step, which ends on `gain`; with `jump` it starts there too.
    #[inline]
    pub fn aim(&mut self, gain: f32, jump: bool) {
        *self = Self { from: if jump { gain } else { self.to }, to: gain };
    }

    /// The gain at the end of the step.
    pub fn target(&self) -> f32 {
        self.to
    }

    pub fn is_silent(&self) -> bool {
        self.from == 0.0 && self.to == 0.0
    }

    pub fn is_steady(&self) -> bool {
        self.from == self.to
    }

    pub fn is_unity(&self) -> bool {
        self.from == 1.0 && self.to == 1.0
    }

    /// Adds `input` times the gain to `output`.
    #[inline]
    pub fn mix(&self, piece: &Piece, input: &Tick, output: &mut Tick) {
        if self.is_silent() {
            return;
        }
        let samples = output[piece.frames.clone()].iter_mut().zip(&input[piece.frames.clone()]);
        for ((sum, sample), progress) in samples.zip(piece.progress()) {
            *sum += sample * (self.from + (self.to - self.from) * progress);
        }
    }

    /// Crossfades `signal` to `other`: a gain of 0 keeps `signal`, and 1 replaces it.
    pub fn blend(&self, piece: &Piece, other: &Tick, signal: &mut Tick) {
        let samples = signal[piece.frames.clone()].iter_mut().zip(&other[piece.frames.clone()]);
        for ((sample, other), progress) in samples.zip(piece.progress()) {
            let mix = self.from + (self.to - self.from) * progress;
            *sample = *sample * (1.0 - mix) + other * mix;
        }
    }

    #[inline]
    pub fn apply(&self, piece: &Piece, signal: &mut Tick) {
        if self.is_unity() {
            return;
        }
        for (sample, progress) in signal[piece.frames.clone()].iter_mut().zip(piece.progress()) {
            *sample *= self.from + (self.to - self.from) * progress;
        }
    }
}

/// Adds `input` to `output` with a gain that goes from `from` to `to` over the tick.
#[inline(always)]
pub fn mix_over_tick(frames: Range<usize>, [from, to]: [f32; 2], input: &Tick, output: &mut Tick) {
    let samples = output[frames.clone()].iter_mut().zip(&input[frames.clone()]);
    for ((sum, sample), progress) in samples.zip(&TICK_PROGRESS[frames]) {
        *sum += sample * (from + (to - from) * progress);
    }
}

/// A gain for each frame of a step, for a curve that no [`Ramp`] can follow.
pub type StepGains = [f32; STEP_FRAMES];

/// Adds `input` times `gains` to `output`.
#[inline]
pub fn mix_along(piece: &Piece, gains: &StepGains, input: &Tick, output: &mut Tick) {
    let samples = output[piece.frames.clone()].iter_mut().zip(&input[piece.frames.clone()]);
    for ((sum, sample), gain) in samples.zip(&gains[piece.tick_offset..][piece.frames.clone()]) {
        *sum += sample * gain;
    }
}

/// Adds `input` to `output` with a fixed gain.
#[inline]
pub fn mix(frames: Range<usize>, gain: f32, input: &Tick, output: &mut Tick) {
    for (sum, sample) in output[frames.clone()].iter_mut().zip(&input[frames]) {
        *sum += sample * gain;
    }
}

/// Adds `input` to `output`.
#[inline(always)]
pub fn add(frames: Range<usize>, input: &Tick, output: &mut Tick) {
    // A whole tick is the usual piece, and with its length known the loop unrolls.
    if frames.len() == TICK_FRAMES {
        *output = std::array::from_fn(|frame| output[frame] + input[frame]);
    } else {
        mix(frames, 1.0, input, output);
    }
}

pub fn clear(frames: Range<usize>, channels: &mut [Tick]) {
    for channel in channels {
        channel[frames.clone()].fill(0.0);
    }
}

/// The whole number of steps, at least one, that comes nearest to `length_s`.
#[inline]
pub fn fade_steps(length_s: f32, rate_hz: u32) -> f32 {
    (length_s * rate_hz as f32 / STEP_FRAMES as f32).round().max(1.0)
}

/// Moves `value` towards `target` by at most `max_step`.
#[inline]
pub fn approach(value: f32, target: f32, max_step: f32) -> f32 {
    if (target - value).abs() <= max_step { target } else { value + max_step.copysign(target - value) }
}
