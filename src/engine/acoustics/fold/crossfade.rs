//! The gains of the live path and of the fold, which add up to one.
//!
//! The live path fades before its decoder and the fold after it, half a millisecond apart. So the level is off in
//! proportion to the fade's slope, and any corner in the fade would click.

use crate::dsp::ramp::{StepGains, approach, fade_steps};
use crate::dsp::{CUT_S, STEP_FRAMES};

/// The fold comes in so slowly that the level is off by 0.005 dB.
const FOLDING_S: f32 = 1.0;

pub struct FoldCrossfade {
    /// The fold's gain is `depth`, which rises in a line, times `presence`, which falls along a smooth curve.
    depth: f32,
    presence: f32,
    depth_increment: f32,
    presence_increment: f32,
    live_gains: StepGains,
    folded_gains: StepGains,
    /// The fold's gain at the start of the step and at its end.
    ends: [f32; 2],
}

impl FoldCrossfade {
    pub fn new(rate_hz: u32) -> Self {
        Self {
            depth: 0.0,
            presence: 1.0,
            depth_increment: fade_steps(FOLDING_S, rate_hz).recip(),
            presence_increment: fade_steps(CUT_S, rate_hz).recip(),
            live_gains: [1.0; STEP_FRAMES],
            folded_gains: [0.0; STEP_FRAMES],
            ends: [0.0; 2],
        }
    }

    pub fn reset(&mut self) {
        self.depth = 0.0;
        self.presence = 1.0;
        self.ends = [0.0; 2];
        self.folded_gains.fill(0.0);
    }

    /// Once it has begun to fall, the fold must not be wanted again until it is silent.
    pub fn begin_step(&mut self, is_fold_wanted: bool) {
        let [depth, presence] = [self.depth, self.presence];
        if is_fold_wanted {
            self.depth = approach(depth, 1.0, self.depth_increment);
        } else if depth > 0.0 {
            self.presence = approach(presence, 0.0, self.presence_increment);
        }
        let gain_at = |progress: f32| {
            let presence = presence + (self.presence - presence) * progress;
            (depth + (self.depth - depth) * progress) * presence * presence * (3.0 - 2.0 * presence)
        };
        let ends = [gain_at(0.0), gain_at(1.0)];
        if std::mem::replace(&mut self.ends, ends) != ends {
            self.folded_gains = std::array::from_fn(|frame| gain_at(frame as f32 / STEP_FRAMES as f32));
            self.live_gains = self.folded_gains.map(|gain| 1.0 - gain);
        }
        if self.presence == 0.0 {
            self.depth = 0.0;
            self.presence = 1.0;
        }
    }

    pub fn is_fold_heard(&self) -> bool {
        self.ends != [0.0; 2]
    }

    pub fn is_live_heard(&self) -> bool {
        self.ends != [1.0; 2]
    }

    /// `None` stands for a gain of 1.
    pub fn live_gains(&self) -> Option<&StepGains> {
        self.is_fold_heard().then_some(&self.live_gains)
    }

    /// `None` stands for a gain of 1.
    pub fn folded_gains(&self) -> Option<&StepGains> {
        self.is_live_heard().then_some(&self.folded_gains)
    }
}
