//! The input to the tail: the source, delayed by its straight-line flight and the pre-delay.

use fearless_simd::Simd;

use super::flight::FlightDelay;
use super::line::SplineLine;
use super::tap::{TapContext, TapFade};
use crate::dsp::Tick;
use crate::dsp::ramp::Piece;

#[derive(Clone, Copy, Default)]
pub struct TailFeed {
    flight: FlightDelay,
    before_cut: FlightDelay,
    /// The gain of `before_cut`.
    fade: TapFade,
    is_open: bool,
}

impl TailFeed {
    /// Starts a step. With `cut_steps`, the new delay is crossfaded to in that many steps, and not glided to.
    /// While `is_held`, the present delay is silent.
    pub fn step(&mut self, context: &TapContext, cut_steps: Option<u32>, is_held: bool) {
        if let Some(steps) = cut_steps {
            self.before_cut = std::mem::replace(&mut self.flight, FlightDelay::at(context));
            self.fade.ramp_to(f32::from(self.is_open), 0);
            self.fade.ramp_to(0.0, steps);
        }
        if context.jump {
            self.flight = FlightDelay::at(context);
            self.fade.ramp_to(0.0, 0);
        }
        self.is_open = !is_held;
        self.fade.step();
        self.flight.follow(context);
        self.flight.aim_gain(f32::from(self.is_open) * (1.0 - self.fade.level), context.jump);
        self.before_cut.hold();
        self.before_cut.aim_gain(self.fade.level, context.jump);
    }

    pub fn is_crossfading(&self) -> bool {
        !self.fade.is_settled()
    }

    pub fn is_steady(&self) -> bool {
        self.flight.is_steady() && self.before_cut.is_silent()
    }

    pub fn longest_delay_frames(&self) -> f64 {
        let old_frames = if self.before_cut.is_silent() { 0.0 } else { self.before_cut.longest_delay_frames() };
        self.flight.longest_delay_frames().max(old_frames)
    }

    #[inline(always)]
    pub fn play<S: Simd>(&self, simd: S, piece: &Piece, line: &SplineLine, output: &mut Tick) {
        self.flight.play(simd, piece, line, output);
        if !self.before_cut.is_silent() {
            self.before_cut.play(simd, piece, line, output);
        }
    }
}
