//! How one response of a tail gives way to the next.
//!
//! Every new response gives a held note another level, which a slow fade hides. But a convolver ends one fade before it
//! begins the next, so a slow fade also holds up a cut that comes during it.

use super::EnergyField;
use crate::convolver::{Fade, FadeCurve};
use crate::dsp::CUT_S;

pub const FADE_S: f32 = 0.03;
/// Within one block of the convolver's late stages at 48 kHz, so that they work no longer for it.
const MOVING_FADE_S: f32 = 0.08;
const NOISE_FADE_S: f32 = 0.3;

fn lasting(duration_s: f32, curve: FadeCurve, rate_hz: u32) -> Fade {
    Fade { frames: (duration_s * rate_hz as f32) as usize, curve }
}

/// Between responses of the same noise, a fade of constant amplitude does not dip.
pub fn usual(rate_hz: u32) -> Fade {
    lasting(FADE_S, FadeCurve::Smooth, rate_hz)
}

/// A gentler fade, if two fields are as alike as those along a walk.
pub fn on_the_move(fields: [&EnergyField; 2], rate_hz: u32) -> Option<Fade> {
    const MAX_ENERGY_RATIO: f32 = 2.0;
    let [old, new] = fields.map(|field| field.energy().iter().sum::<f32>());
    (old.max(new) < MAX_ENERGY_RATIO * old.min(new)).then(|| lasting(MOVING_FADE_S, FadeCurve::Linear, rate_hz))
}

pub fn between_noises(correlation: f32, is_sudden: bool, rate_hz: u32) -> Fade {
    /// Here a fade of constant amplitude dips by as much as one of constant power swells: 1.5 dB.
    const EVEN_CORRELATION: f32 = 0.41;
    if is_sudden {
        // The corner of a fade of constant power would click at this speed, and a dip of a few milliseconds is not heard.
        return lasting(CUT_S, FadeCurve::Smooth, rate_hz);
    }
    let curve = if correlation > EVEN_CORRELATION { FadeCurve::Smooth } else { FadeCurve::EqualPower };
    lasting(NOISE_FADE_S, curve, rate_hz)
}
