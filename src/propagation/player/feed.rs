//! The signal for the tail: the source, as late as its straight line and the pre-delay make it.

use std::ops::Range;

use fearless_simd::Simd;

use super::STEP_FRAMES;
use super::line::SplineLine;
use super::tap::{Conditions, Delay, Fade};
use crate::dsp::{SILENT_TICK, Tick};

#[derive(Clone, Copy, Default)]
pub struct TailFeed {
    delay: Delay,
    /// Where it read before the last cut.
    old_delay_frames: f64,
    /// The share of that old place, at the start of the step and from its end on.
    old_share: f32,
    fade: Fade,
}

impl TailFeed {
    /// Starts a step. With `cut_steps` it crosses over to its new delay in that many, and does not glide.
    pub fn step(&mut self, conditions: &Conditions, cut_steps: Option<u32>) {
        let target = conditions.delay_frames(conditions.predelay_s()).unwrap_or(conditions.longest_delay_frames);
        self.delay.hold();
        if let Some(steps) = cut_steps {
            (self.old_delay_frames, self.delay) = (self.delay.after(0), Delay::at(target));
            self.fade.head_for(1.0, 0);
            self.fade.head_for(0.0, steps);
        }
        self.delay.head_for(target);
        self.old_share = self.fade.level;
        self.fade.step();
    }

    pub fn is_crossing(&self) -> bool {
        !self.fade.is_settled()
    }

    pub fn is_steady(&self) -> bool {
        self.old_share == 0.0 && self.delay.slope() == 0.0
    }

    pub fn longest_delay_frames(&self) -> f64 {
        self.delay.longest().max(if self.old_share > 0.0 { self.old_delay_frames } else { 0.0 })
    }

    #[inline(always)]
    pub fn play<S: Simd>(&self, simd: S, frames: &Range<usize>, elapsed: usize, line: &SplineLine, output: &mut Tick) {
        let mut signal = SILENT_TICK;
        line.read(simd, frames, self.delay.after(elapsed), self.delay.slope(), &mut signal);
        if self.old_share > 0.0 {
            let mut old = SILENT_TICK;
            line.read(simd, frames, self.old_delay_frames, 0.0, &mut old);
            let slope = (self.fade.level - self.old_share) / STEP_FRAMES as f32;
            for frame in frames.clone() {
                signal[frame] += (old[frame] - signal[frame]) * (self.old_share + slope * (elapsed + frame) as f32);
            }
        }
        output[frames.clone()].iter_mut().zip(&signal[frames.clone()]).for_each(|(sum, sample)| *sum += sample);
    }
}
