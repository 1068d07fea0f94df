//! The room controls' low cut and high cut, on any number of sends.

use super::StepContext;
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::svf_bank::{ButterworthBank, Pass};
use crate::dsp::{SILENT_TICK, Tick};
use crate::room::RoomControls;

/// The fraction of a crossfade that one step covers: 21 ms in all at 48 kHz.
pub const FADE_INCREMENT: f32 = 0.25;

/// A cutoff after one step toward `target_hz`.
pub fn glide_cutoff_hz(cutoff_hz: f32, target_hz: f32, jump: bool) -> f32 {
    /// A quarter of an octave.
    const MAX_RATIO: f32 = 1.189;
    if jump { target_hz } else { target_hz.max(cutoff_hz / MAX_RATIO).min(cutoff_hz * MAX_RATIO) }
}

/// A filter that is faded in and out of the signal, since even at the end of its range it is not transparent.
struct FadedFilter {
    filter: ButterworthBank<1>,
    cutoff_hz: f32,
    wet_weight: f32,
    fade: Ramp,
}

impl FadedFilter {
    fn new(pass: Pass, send_count: usize, rate_hz: u32) -> Self {
        let filter = ButterworthBank::new(pass, send_count, rate_hz);
        Self { filter, cutoff_hz: 0.0, wet_weight: 0.0, fade: Ramp::default() }
    }

    fn begin_step(&mut self, cutoff_hz: f32, is_on: bool, jump: bool) {
        let was_off = self.fade.is_silent();
        self.wet_weight = approach(self.wet_weight, f32::from(is_on), if jump { 1.0 } else { FADE_INCREMENT });
        self.fade.aim(self.wet_weight, jump);
        if is_on {
            self.cutoff_hz = glide_cutoff_hz(self.cutoff_hz, cutoff_hz, jump || was_off);
            self.filter.set_cutoff(self.cutoff_hz);
        }
        if jump || (!was_off && self.fade.is_silent()) {
            self.filter.reset();
        }
    }

    fn process(&mut self, piece: &Piece, sends: &mut [Tick], scratch: &mut [Tick]) {
        if self.fade.is_unity() {
            self.filter.process(piece.frames.clone(), sends);
        } else if !self.fade.is_silent() {
            scratch.copy_from_slice(sends);
            self.filter.process(piece.frames.clone(), scratch);
            for (filtered, send) in scratch.iter().zip(sends) {
                self.fade.blend(piece, filtered, send);
            }
        }
    }
}

pub struct SendCuts {
    /// Filtered in place. There may be a few more than were asked for, which stay silent.
    pub sends: Vec<Tick>,
    scratch: Vec<Tick>,
    high_pass: FadedFilter,
    low_pass: FadedFilter,
    leaks: bool,
}

impl SendCuts {
    pub fn new(send_count: usize, rate_hz: u32) -> Self {
        let sends = vec![SILENT_TICK; ButterworthBank::<1>::padded_count(send_count)];
        Self {
            scratch: sends.clone(),
            sends,
            high_pass: FadedFilter::new(Pass::High, send_count, rate_hz),
            low_pass: FadedFilter::new(Pass::Low, send_count, rate_hz),
            leaks: false,
        }
    }

    /// Keeps the low cut on at the end of its range. Traced reflections add in phase toward 0 Hz, where a real room leaks.
    pub fn leaking(self) -> Self {
        Self { leaks: true, ..self }
    }

    pub fn is_at_rest(&self) -> bool {
        self.high_pass.filter.is_at_rest() && self.low_pass.filter.is_at_rest()
    }

    pub fn begin_step(&mut self, step: &StepContext) {
        let RoomControls { low_cut_hz, high_cut_hz, .. } = step.controls;
        let has_low_cut = self.leaks || low_cut_hz > RoomControls::LOW_CUT_OFF_HZ;
        self.high_pass.begin_step(low_cut_hz.max(RoomControls::LOW_CUT_OFF_HZ), has_low_cut, step.is_first());
        self.low_pass.begin_step(high_cut_hz, high_cut_hz < RoomControls::HIGH_CUT_OFF_HZ, step.is_first());
    }

    pub fn process(&mut self, piece: &Piece) {
        self.high_pass.process(piece, &mut self.sends, &mut self.scratch);
        self.low_pass.process(piece, &mut self.sends, &mut self.scratch);
    }
}
