//! Conversions between decibels and amplitude gains.

/// At and below this, a level means silence.
pub const SILENCE_DB: f32 = -100.0;

pub fn db_to_gain(level_db: f32) -> f32 {
    if level_db <= SILENCE_DB { 0.0 } else { 10f32.powf(level_db / 20.0) }
}

pub fn gain_to_db(gain: f32) -> f32 {
    (20.0 * gain.log10()).max(SILENCE_DB)
}
