//! What the room controls do to the send of a measured response or a custom reverb: the cuts, then the pre-delay.

use super::StepContext;
use super::pre_delay::PreDelay;
use super::send_cuts::SendCuts;
use crate::dsp::Tick;
use crate::dsp::ramp::Piece;

pub struct SendChain {
    cuts: SendCuts,
    pre_delay: PreDelay,
}

impl SendChain {
    pub fn new(rate_hz: u32) -> Self {
        Self { cuts: SendCuts::new(1, rate_hz), pre_delay: PreDelay::new(rate_hz) }
    }

    pub fn reset(&mut self) {
        self.pre_delay.reset();
    }

    pub fn delay_frames(&self) -> usize {
        self.pre_delay.delay_frames()
    }

    pub fn begin_step(&mut self, step: &StepContext) {
        self.cuts.begin_step(step);
        self.pre_delay.begin_step(step);
    }

    /// Overwrites `output` with the filtered and delayed `send`.
    pub fn process(&mut self, piece: &Piece, send: &Tick, output: &mut Tick) {
        self.cuts.sends[0] = *send;
        self.cuts.process(piece);
        self.pre_delay.process(piece, &self.cuts.sends[0], output);
    }
}
