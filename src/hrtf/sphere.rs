//! The head as a rigid sphere, for what a set did not measure: the directions in its gaps, and each ear's delay.
//!
//! `cosine` is the cosine of the angle between the source and the ear, as seen from the centre.

use std::f32::consts::{PI, TAU};

use super::levels::LevelSpectrum;

const RADIUS_M: f32 = 0.0875;
pub const SOUND_SPEED_M_S: f32 = 343.2;
/// The time that sound takes to cover the radius.
pub const RADIUS_S: f32 = RADIUS_M / SOUND_SPEED_M_S;
/// The frequency at which the wavelength equals the circumference.
pub const CIRCUMFERENCE_HZ: f32 = 1.0 / (TAU * RADIUS_S);

/// How much later the right ear hears a distant source whose direction has this `y` (Woodworth's formula).
pub fn interaural_delay_s(y: f32) -> f32 {
    RADIUS_S * (y + y.clamp(-1.0, 1.0).asin())
}

/// The shadow for a distant source, as a shelf: 6 dB up when facing the ear, and deepest 150° away (Brown and Duda).
pub fn shadow(cosine: f32) -> LevelSpectrum {
    const DEEPEST_GAIN: f32 = 0.1;
    const DEEPEST_ANGLE: f32 = PI * 150.0 / 180.0;
    let angle = cosine.clamp(-1.0, 1.0).acos();
    let treble_gain = 1.0 + DEEPEST_GAIN / 2.0 + (1.0 - DEEPEST_GAIN / 2.0) * (PI * angle / DEEPEST_ANGLE).cos();
    LevelSpectrum::from_fn(|frequency_hz| {
        let ratio = frequency_hz / (2.0 * CIRCUMFERENCE_HZ);
        20.0 * (1f32.hypot(treble_gain * ratio) / 1f32.hypot(ratio)).log10()
    })
}
