//! A delay that keeps near a source's time of flight without taking its Doppler shift.
//!
//! A tail leaves a moving source in all directions, so on average it has the source's own pitch. This delay therefore
//! glides too slowly to be heard. When the true flight runs away from it, it hops: it crossfades to a second delay. The
//! crossfade goes by distance, so a held note swells and fades no faster than it would in a room's standing waves.

use std::f32::consts::FRAC_PI_2;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::line::SplineLine;
use super::tap::{TapContext, TapDelay};
use crate::dsp::ramp::{Piece, Ramp, approach};
use crate::dsp::{SILENT_TICK, STEP_FRAMES, Tick};

/// A shift of 2.6 cents, which keeps up with 0.5 m/s.
const FASTEST_GLIDE_MACH: f32 = 0.0015;
/// A hop begins when the delay is this much too short or too long. A tail that comes early could be heard before the
/// direct sound, so there is less room on that side.
const MAX_EARLY_M: f32 = 0.5;
const MAX_LATE_M: f32 = 1.5;
/// A hop is over when the true flight has changed by this much, or after this time.
const HOP_M: f32 = 1.5;
const LONGEST_HOP_S: f32 = 2.0;
/// While a source goes on receding, each hop begins this far before the flight would overtake the delay.
const RECEDING_MARGIN_M: f32 = 0.5;

/// Reads the line after one flight and the pre-delay.
#[derive(Clone, Copy, Default)]
struct Reader {
    flight_m: f32,
    delay: TapDelay,
    gain: Ramp,
}

impl Reader {
    fn at(flight_m: f32, context: &TapContext) -> Self {
        Self { flight_m, delay: TapDelay::at(delay_frames(flight_m, context)), gain: Ramp::default() }
    }

    fn step(&mut self, context: &TapContext) {
        self.delay.hold();
        self.delay.ramp_to(delay_frames(self.flight_m, context));
    }
}

fn delay_frames(flight_m: f32, context: &TapContext) -> f64 {
    let frames = TapContext { straight_m: flight_m, ..*context }.delay_frames(context.predelay_s());
    frames.unwrap_or(context.longest_delay_frames)
}

fn true_flight_m(context: &TapContext) -> f32 {
    if context.aim.propagation_delay { context.straight_m } else { 0.0 }
}

#[derive(Clone, Copy, Default)]
pub struct FlightDelay {
    present: Reader,
    /// The reader that a hop fades out.
    leaving: Reader,
    /// The fraction of a hop that is still to come.
    hop_left: f32,
    true_m: f32,
}

impl FlightDelay {
    /// The exact delay, silent until its gain is aimed.
    pub fn at(context: &TapContext) -> Self {
        let true_m = true_flight_m(context);
        Self { present: Reader::at(true_m, context), true_m, ..Self::default() }
    }

    /// Starts a step. At rest the delay becomes exact.
    pub fn follow(&mut self, context: &TapContext) {
        let step_s = STEP_FRAMES as f32 / context.frames_per_s;
        let true_m = true_flight_m(context);
        let growth_m = true_m - std::mem::replace(&mut self.true_m, true_m);
        let glide_m = FASTEST_GLIDE_MACH * context.sound_speed_m_s * step_s;
        let late_m = self.present.flight_m - true_m;
        let is_being_overtaken = late_m > 0.0 && growth_m > glide_m;
        let min_late_m = if is_being_overtaken { RECEDING_MARGIN_M } else { -MAX_EARLY_M };
        if self.hop_left == 0.0 && !(min_late_m..=MAX_LATE_M).contains(&late_m) {
            // The flight is likely to go on changing the same way.
            let landing_m = if late_m < min_late_m { true_m + HOP_M + RECEDING_MARGIN_M } else { true_m };
            self.leaving = std::mem::replace(&mut self.present, Reader::at(landing_m, context));
            self.hop_left = 1.0;
        }
        self.hop_left = approach(self.hop_left, 0.0, (growth_m.abs() / HOP_M).max(step_s / LONGEST_HOP_S));
        if !is_being_overtaken {
            self.present.flight_m = approach(self.present.flight_m, true_m, glide_m);
        }
        self.present.step(context);
        self.leaving.step(context);
    }

    /// Starts a step in which the delay stays as it is.
    pub fn hold(&mut self) {
        self.present.delay.hold();
        self.leaving.delay.hold();
    }

    /// A hop's two delays are too far apart to be alike, so their powers add.
    pub fn aim_gain(&mut self, gain: f32, jump: bool) {
        let (leaving, present) = (FRAC_PI_2 * self.hop_left).sin_cos();
        self.present.gain.aim(gain * present, jump);
        self.leaving.gain.aim(gain * leaving, jump);
    }

    pub fn is_silent(&self) -> bool {
        self.present.gain.is_silent() && self.leaving.gain.is_silent()
    }

    pub fn is_steady(&self) -> bool {
        let Reader { flight_m, delay, gain } = self.present;
        flight_m == self.true_m && delay.slope() == 0.0 && gain.is_unity() && self.leaving.gain.is_silent()
    }

    pub fn longest_delay_frames(&self) -> f64 {
        let leaving_frames = if self.leaving.gain.is_silent() { 0.0 } else { self.leaving.delay.longest() };
        self.present.delay.longest().max(leaving_frames)
    }

    /// Adds the delayed signal to `output`.
    #[simd]
    pub fn play<S: Simd>(&self, simd: S, piece: &Piece, line: &SplineLine, output: &mut Tick) {
        for Reader { delay, gain, .. } in [&self.present, &self.leaving] {
            if !gain.is_silent() {
                let mut signal = SILENT_TICK;
                line.read(simd, &piece.frames, delay.after(piece.tick_offset), delay.slope(), &mut signal);
                gain.mix(piece, &signal, output);
            }
        }
    }
}
