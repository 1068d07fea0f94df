//! The crossfade from one response to the next.

use crate::dsp::{SILENT_TICK, TICK_FRAMES, Tick};

/// How a new response takes over from the old one. The default is 1,024 frames of [`FadeCurve::Smooth`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fade {
    /// The length of the fade. Zero switches at once.
    pub frames: usize,
    /// The shape of the fade.
    pub curve: FadeCurve,
}

/// The new response's gain as t runs from 0 to 1. The old response's gain is the same curve, reversed in time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FadeCurve {
    /// t. The gains add up to 1.
    Linear,
    /// 3t² - 2t³. The gains add up to 1, which keeps the level between responses that are alike.
    Smooth,
    /// √(3t² - 2t³). The powers add up to 1, which keeps the level between unrelated responses.
    EqualPower,
}

impl Default for Fade {
    fn default() -> Self {
        Self { frames: 1_024, curve: FadeCurve::Smooth }
    }
}

/// The two responses in a fade.
#[derive(Clone, Copy, PartialEq)]
pub enum FadeSide {
    Old,
    New,
}

impl Fade {
    /// The gains for the tick that begins `position` frames into the fade.
    #[inline(always)]
    pub(super) fn gains(self, side: FadeSide, position: usize) -> Tick {
        let start = position as f32;
        let step = 1.0 / self.frames as f32;
        let mut gains = SILENT_TICK;
        for (frame, gain) in (0..TICK_FRAMES as i32).zip(&mut gains) {
            let progress = ((start + frame as f32) * step).min(1.0);
            *gain = if side == FadeSide::New { progress } else { 1.0 - progress };
        }
        if self.curve != FadeCurve::Linear {
            for t in gains.iter_mut() {
                *t = t.powi(2) * (3.0 - 2.0 * *t);
            }
        }
        if self.curve == FadeCurve::EqualPower {
            for power in gains.iter_mut() {
                *power = power.sqrt();
            }
        }
        gains
    }
}
