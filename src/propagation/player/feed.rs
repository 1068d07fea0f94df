//! The input to the tail: the source, delayed by its straight-line propagation and the pre-delay.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::STEP_FRAMES;
use super::line::SplineLine;
use super::tap::{TapContext, TapDelay, TapFade};
use crate::dsp::{SILENT_TICK, Tick};

#[derive(Clone, Copy, Default)]
pub struct TailFeed {
    delay: TapDelay,
    /// The delay before the last cut.
    old_delay_frames: f64,
    /// The crossfade weight of the old delay at the start of the step. `fade` holds the weight from the step's end on.
    old_weight: f32,
    fade: TapFade,
    /// The gain of the present delay, at the start of the step and from its end on.
    gain: f32,
    gate: TapFade,
}

impl TailFeed {
    /// Starts a step. With `cut_steps`, the new delay is crossfaded to in that many steps, and not glided to.
    /// While `is_held`, the present delay is silent.
    pub fn step(&mut self, context: &TapContext, cut_steps: Option<u32>, is_held: bool) {
        let target = context.delay_frames(context.predelay_s()).unwrap_or(context.longest_delay_frames);
        self.delay.hold();
        if let Some(steps) = cut_steps {
            self.old_delay_frames = self.delay.after(0);
            self.delay = TapDelay::at(target);
            self.fade.ramp_to(self.gate.level, 0);
            self.fade.ramp_to(0.0, steps);
        }
        if context.jump {
            self.delay = TapDelay::at(target);
            self.fade.ramp_to(0.0, 0);
        }
        self.delay.ramp_to(target);
        self.gate.ramp_to(f32::from(!is_held), u32::from(!is_held && !context.jump));
        self.gain = self.gate.level;
        self.gate.step();
        self.old_weight = self.fade.level;
        self.fade.step();
    }

    pub fn is_crossfading(&self) -> bool {
        !self.fade.is_settled()
    }

    pub fn is_steady(&self) -> bool {
        self.old_weight == 0.0 && self.gain == 1.0 && self.delay.slope() == 0.0
    }

    pub fn longest_delay_frames(&self) -> f64 {
        self.delay.longest().max(if self.old_weight > 0.0 { self.old_delay_frames } else { 0.0 })
    }

    #[simd]
    pub fn play<S: Simd>(&self, simd: S, frames: &Range<usize>, elapsed: usize, line: &SplineLine, output: &mut Tick) {
        let mut signal = SILENT_TICK;
        line.read(simd, frames, self.delay.after(elapsed), self.delay.slope(), &mut signal);
        if self.gain < 1.0 {
            let slope = (self.gate.level - self.gain) / STEP_FRAMES as f32;
            for frame in frames.clone() {
                signal[frame] *= self.gain + slope * (elapsed + frame) as f32;
            }
        }
        if self.old_weight > 0.0 {
            let mut old = SILENT_TICK;
            line.read(simd, frames, self.old_delay_frames, 0.0, &mut old);
            let slope = (self.fade.level - self.old_weight) / STEP_FRAMES as f32;
            for frame in frames.clone() {
                signal[frame] += (old[frame] - signal[frame]) * (self.old_weight + slope * (elapsed + frame) as f32);
            }
        }
        for (sum, sample) in output[frames.clone()].iter_mut().zip(&signal[frames.clone()]) {
            *sum += sample;
        }
    }
}
