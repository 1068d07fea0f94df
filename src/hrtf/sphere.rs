//! The head as a rigid sphere, for what a set did not measure: other distances, and the directions in its gaps.
//!
//! `cosine` is the cosine of the angle between the source and the ear, as seen from the centre.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::levels::LevelSpectrum;

const RADIUS_M: f32 = 0.0875;
const SOUND_SPEED_M_S: f32 = 343.2;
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

/// How much louder an ear hears a close source than a distant one that is as loud at the centre.
#[derive(Clone, Copy)]
pub struct NearField {
    pub bass_gain: f32,
    pub treble_gain: f32,
}

impl NearField {
    pub fn new(cosine: f32, distance_m: f32) -> Self {
        /// What a wave of some kilohertz loses as it creeps round the sphere.
        const CREEP_NEPERS_PER_RADIAN: f32 = 1.05;
        let closeness = RADIUS_M / distance_m;
        // From the source to the ear in a straight line, in units of the distance.
        let chord = (1.0 - 2.0 * cosine * closeness + closeness * closeness).sqrt();
        // The sphere's series at 0 Hz, Σ (2m + 1) / (m + 1) closeness^m P_m(cosine), summed in closed form.
        let bass_gain = 2.0 / chord - ((chord + 1.0 + closeness) / (chord + 1.0 - closeness)).ln() / closeness;
        // A close source sees less than half the sphere, so its sound has further to creep.
        let horizon = closeness.acos();
        let further = cosine.clamp(-1.0, 1.0).acos().clamp(horizon, FRAC_PI_2) - horizon;
        Self { bass_gain, treble_gain: (-CREEP_NEPERS_PER_RADIAN * further).exp() / chord }
    }

    /// Where the bass gain gives way to the treble gain: 530 Hz facing the ear and 4.2 kHz opposite, fitted to the
    /// series.
    pub fn corner_hz(cosine: f32) -> f32 {
        1_500.0 * (-1.5 * cosine).exp2()
    }

    pub fn relative_to(self, reference: Self) -> Self {
        Self { bass_gain: self.bass_gain / reference.bass_gain, treble_gain: self.treble_gain / reference.treble_gain }
    }
}
