//! The room controls' pre-delay, for a send that has no taps to delay it.

use super::StepContext;
use super::send_cuts::FADE_INCREMENT;
use crate::dsp::delay::DelayLine;
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::{SILENT_TICK, STEP_FRAMES, Tick};
use crate::room::RoomControls;

/// A new delay is crossfaded to, since a glide would detune the whole reverb.
pub struct PreDelay {
    line: DelayLine,
    /// The delay that is fading out, and the present one.
    delays_frames: [usize; 2],
    old_weight: f32,
    old_fade: Ramp,
    /// After a jump to a longer delay, how long until that reaches input which has not been played yet.
    held_frames: usize,
    gate: Ramp,
    frames_per_ms: f32,
}

impl PreDelay {
    pub fn new(rate_hz: u32) -> Self {
        let frames_per_ms = rate_hz as f32 / 1000.0;
        let line = DelayLine::new((RoomControls::MAX_PREDELAY_MS * frames_per_ms).ceil() as usize);
        Self {
            line,
            delays_frames: [0; 2],
            old_weight: 0.0,
            old_fade: Ramp::default(),
            held_frames: 0,
            gate: Ramp::UNITY,
            frames_per_ms,
        }
    }

    pub fn reset(&mut self) {
        self.line.reset();
    }

    pub fn delay_frames(&self) -> usize {
        self.delays_frames[1]
    }

    pub fn begin_step(&mut self, step: &StepContext) {
        let wanted_frames = (step.controls.predelay_ms * self.frames_per_ms).round() as usize;
        if step.is_first() {
            self.delays_frames = [wanted_frames; 2];
            self.old_weight = 0.0;
            self.held_frames = 0;
        } else if self.old_weight == 0.0 && wanted_frames != self.delays_frames[1] {
            let replayed_frames = (self.held_frames + wanted_frames).saturating_sub(self.delays_frames[1]);
            let is_audible = replayed_frames as f32 > RoomControls::MAX_REPLAYED_MS * self.frames_per_ms;
            self.held_frames = if is_audible { replayed_frames } else { 0 };
            self.delays_frames = [self.delays_frames[1], wanted_frames];
            self.old_weight = f32::from(self.gate.is_unity());
        }
        let is_held = self.held_frames > STEP_FRAMES;
        self.gate.aim(f32::from(!is_held), is_held || step.is_first());
        self.held_frames = self.held_frames.saturating_sub(STEP_FRAMES);
        self.old_fade.aim(self.old_weight, true);
        self.old_weight = approach(self.old_weight, 0.0, FADE_INCREMENT);
        self.old_fade.aim(self.old_weight, false);
    }

    /// Overwrites `output` with the delayed `send`.
    pub fn process(&mut self, piece: &Piece, send: &Tick, output: &mut Tick) {
        let frames = piece.frames.clone();
        self.line.write(&send[frames.clone()]);
        self.line.read_behind(self.delays_frames[1], &mut output[frames.clone()]);
        self.gate.apply(piece, output);
        if !self.old_fade.is_silent() {
            let mut scratch = SILENT_TICK;
            self.line.read_behind(self.delays_frames[0], &mut scratch[frames]);
            self.old_fade.blend(piece, &scratch, output);
        }
    }
}
