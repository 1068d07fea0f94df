//! The clock that clips are played by: the engine's, plus the slip that a host's varispeed has added.

use crate::dsp::STEP_FRAMES;

/// A distant source is heard as it was played, so past slips are kept: for 5 s at 48 kHz.
const KEPT_STEPS: usize = 1_024;

pub struct ClipClock {
    /// The slip where each step begins, in a ring that is indexed by the number of the step.
    slips_frames: Box<[f64; KEPT_STEPS]>,
    /// The step after the present one.
    next_step: usize,
    has_slipped: bool,
}

impl ClipClock {
    pub fn new() -> Self {
        Self { slips_frames: Box::new([0.0; KEPT_STEPS]), next_step: 0, has_slipped: false }
    }

    pub fn reset(&mut self) {
        self.slips_frames.fill(0.0);
        self.next_step = 0;
        self.has_slipped = false;
    }

    /// Sets how far the clock is ahead of the engine's at the end of the step that begins at `step_frame`.
    pub fn aim(&mut self, step_frame: i64, slip_frames: f64) {
        self.next_step = step_frame as usize / STEP_FRAMES + 1;
        self.slips_frames[self.next_step % KEPT_STEPS] = slip_frames;
        self.has_slipped |= slip_frames != 0.0;
    }

    #[inline]
    pub fn slip_frames(&self, engine_frame: f64) -> f64 {
        if !self.has_slipped {
            return 0.0;
        }
        let oldest_step = self.next_step.saturating_sub(KEPT_STEPS - 1);
        let steps = (engine_frame / STEP_FRAMES as f64).clamp(oldest_step as f64, self.next_step as f64);
        let [from, to] = [steps.floor(), steps.ceil()].map(|step| self.slips_frames[step as usize % KEPT_STEPS]);
        from + (to - from) * steps.fract()
    }

    #[inline]
    pub fn time_at(&self, engine_frame: f64) -> f64 {
        engine_frame + self.slip_frames(engine_frame)
    }
}
