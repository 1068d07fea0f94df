//! What the room controls do to a reverb send: high-pass, low-pass and pre-delay.

use super::StepContext;
use crate::dsp::STEP_FRAMES;
use crate::dsp::Tick;
use crate::dsp::delay::DelayLine;
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::svf::Butterworth;
use crate::room::RoomControls;

/// The fraction of a crossfade that one step covers: 21 ms in all at 48 kHz.
const FADE_INCREMENT: f32 = 0.25;
/// The most that a cutoff moves in one step.
const MAX_OCTAVES_PER_STEP: f32 = 0.25;

/// A filter that is faded in and out of the signal, since even at the end of its range it is not transparent.
#[derive(Clone, Copy, Default)]
struct FadedFilter {
    filter: Butterworth,
    cutoff_log2_hz: f32,
    wet_weight: f32,
    fade: Ramp,
}

impl FadedFilter {
    fn begin_step(&mut self, cutoff_hz: f32, is_on: bool, jump: bool, rate_hz: u32) {
        let was_off = self.fade.is_silent();
        self.wet_weight = approach(self.wet_weight, f32::from(is_on), if jump { 1.0 } else { FADE_INCREMENT });
        self.fade.aim(self.wet_weight, jump);
        if !is_on {
            return;
        }
        let max_octaves = if jump || was_off { f32::INFINITY } else { MAX_OCTAVES_PER_STEP };
        self.cutoff_log2_hz = approach(self.cutoff_log2_hz, cutoff_hz.log2(), max_octaves);
        self.filter.set_cutoff(self.cutoff_log2_hz.exp2(), rate_hz);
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
pub struct SendFilters {
    high_pass: FadedFilter,
    low_pass: FadedFilter,
    rate_hz: u32,
}

impl SendFilters {
    pub fn new(rate_hz: u32) -> Self {
        Self { high_pass: FadedFilter::default(), low_pass: FadedFilter::default(), rate_hz }
    }

    /// With `jump`, the filters take their settings at once and clear their state.
    pub fn begin_step(&mut self, controls: &RoomControls, jump: bool) {
        let RoomControls { low_cut_hz, high_cut_hz, .. } = *controls;
        self.high_pass.begin_step(low_cut_hz, low_cut_hz > RoomControls::LOW_CUT_OFF_HZ, jump, self.rate_hz);
        self.low_pass.begin_step(high_cut_hz, high_cut_hz < RoomControls::HIGH_CUT_OFF_HZ, jump, self.rate_hz);
    }

    pub fn process(&mut self, piece: &Piece, signal: &mut Tick) {
        self.high_pass.process(piece, signal, Butterworth::high_pass);
        self.low_pass.process(piece, signal, Butterworth::low_pass);
    }
}

/// The filters and the pre-delay for a send. A new delay is crossfaded to, since a glide would detune the whole reverb.
pub struct SendChain {
    filters: SendFilters,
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

impl SendChain {
    pub fn new(rate_hz: u32) -> Self {
        let frames_per_ms = rate_hz as f32 / 1000.0;
        let line = DelayLine::new((RoomControls::MAX_PREDELAY_MS * frames_per_ms).ceil() as usize);
        Self {
            filters: SendFilters::new(rate_hz),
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
        self.filters.begin_step(&step.controls, step.is_first());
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

    /// Overwrites `output` with the filtered and delayed `send`.
    pub fn process(&mut self, piece: &Piece, send: &Tick, output: &mut Tick) {
        let frames = piece.frames.clone();
        let mut scratch = *send;
        self.filters.process(piece, &mut scratch);
        self.line.write(&scratch[frames.clone()]);
        self.line.read_behind(self.delays_frames[1], &mut output[frames.clone()]);
        self.gate.apply(piece, output);
        if !self.old_fade.is_silent() {
            self.line.read_behind(self.delays_frames[0], &mut scratch[frames]);
            self.old_fade.blend(piece, &scratch, output);
        }
    }
}
