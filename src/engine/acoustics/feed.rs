//! What the room controls do to sound on its way into the room: low cut, high cut and pre-delay.

use super::StepContext;
use crate::dsp::Tick;
use crate::dsp::delay::DelayLine;
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::svf::Butterworth;
use crate::room::RoomControls;

/// The share of a crossfade that one step covers: 21 ms in all at 48 kHz.
const FADE_STRIDE: f32 = 0.25;
/// The most that a cutoff moves in one step.
const MAX_OCTAVES_PER_STEP: f32 = 0.25;

/// A filter that is faded in and out of the signal, since even at the end of its range it is not a wire.
#[derive(Clone, Copy, Default)]
struct Cut {
    filter: Butterworth,
    octaves: f32,
    share: f32,
    fade: Ramp,
}

impl Cut {
    fn begin_step(&mut self, cutoff_hz: f32, is_on: bool, jump: bool, rate_hz: u32) {
        let was_off = self.fade.is_silent();
        self.share = approach(self.share, f32::from(is_on), if jump { 1.0 } else { FADE_STRIDE });
        self.fade.aim(self.share, jump);
        if !is_on {
            return;
        }
        let stride = if jump || was_off { f32::INFINITY } else { MAX_OCTAVES_PER_STEP };
        self.octaves = approach(self.octaves, cutoff_hz.log2(), stride);
        self.filter.set_cutoff(self.octaves.exp2(), rate_hz);
        if jump || was_off {
            self.filter.reset();
        }
    }

    fn process(&mut self, piece: &Piece, signal: &mut Tick, filter: fn(&mut Butterworth, &mut [f32])) {
        if !self.fade.is_silent() {
            let mut filtered = *signal;
            filter(&mut self.filter, &mut filtered[piece.frames.clone()]);
            self.fade.blend(piece, &filtered, signal);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cuts {
    low: Cut,
    high: Cut,
    rate_hz: u32,
}

impl Cuts {
    pub fn new(rate_hz: u32) -> Self {
        Self { low: Cut::default(), high: Cut::default(), rate_hz }
    }

    /// With `jump`, it also forgets what it has heard.
    pub fn begin_step(&mut self, controls: &RoomControls, jump: bool) {
        let RoomControls { low_cut_hz, high_cut_hz, .. } = *controls;
        self.low.begin_step(low_cut_hz, low_cut_hz > RoomControls::LOW_CUT_OFF_HZ, jump, self.rate_hz);
        self.high.begin_step(high_cut_hz, high_cut_hz < RoomControls::HIGH_CUT_OFF_HZ, jump, self.rate_hz);
    }

    pub fn process(&mut self, piece: &Piece, signal: &mut Tick) {
        self.low.process(piece, signal, Butterworth::high_pass);
        self.high.process(piece, signal, Butterworth::low_pass);
    }
}

/// The cuts and the pre-delay for a send. A new delay is crossfaded to, since a glide would detune the whole reverb.
pub struct Feed {
    cuts: Cuts,
    line: DelayLine,
    /// The delay that is fading out, and the present one.
    delays_frames: [usize; 2],
    old_share: f32,
    old_fade: Ramp,
    frames_per_ms: f32,
}

impl Feed {
    pub fn new(rate_hz: u32) -> Self {
        let frames_per_ms = rate_hz as f32 / 1000.0;
        let line = DelayLine::new((RoomControls::MAX_PREDELAY_MS * frames_per_ms).ceil() as usize);
        Self {
            cuts: Cuts::new(rate_hz),
            line,
            delays_frames: [0; 2],
            old_share: 0.0,
            old_fade: Ramp::default(),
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
        self.cuts.begin_step(&step.controls, step.is_first());
        let wanted_frames = (step.controls.predelay_ms * self.frames_per_ms).round() as usize;
        if step.is_first() {
            (self.delays_frames, self.old_share) = ([wanted_frames; 2], 0.0);
        } else if self.old_share == 0.0 && wanted_frames != self.delays_frames[1] {
            (self.delays_frames, self.old_share) = ([self.delays_frames[1], wanted_frames], 1.0);
        }
        self.old_fade.aim(self.old_share, true);
        self.old_share = approach(self.old_share, 0.0, FADE_STRIDE);
        self.old_fade.aim(self.old_share, false);
    }

    /// Sets `output` from `send`.
    pub fn process(&mut self, piece: &Piece, send: &Tick, output: &mut Tick) {
        let frames = piece.frames.clone();
        let mut scratch = *send;
        self.cuts.process(piece, &mut scratch);
        self.line.write(&scratch[frames.clone()]);
        self.line.read_behind(self.delays_frames[1], &mut output[frames.clone()]);
        if !self.old_fade.is_silent() {
            self.line.read_behind(self.delays_frames[0], &mut scratch[frames]);
            self.old_fade.blend(piece, &scratch, output);
        }
    }
}
