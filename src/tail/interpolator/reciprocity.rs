//! Corrects a tail for the offset between a source and the emitters that stand for it.
//!
//! Emitters are few and probes many. But sound is reciprocal: what an emitter near the listener would hear of the
//! source is what the probes at the source hear of that emitter. Set against what the blend says of the same pair, that
//! shows the blend's error over time, which is large where a source stands at a door.

use std::array;

use crate::room::time_bins::BIN_COUNT;
use crate::tail::EnergyField;

/// A value for each time bin.
pub type ErrorProfile = [f32; BIN_COUNT];

/// The error of `blended` in doublings of energy, beyond what noise would explain.
pub fn error(blended: &EnergyField, reciprocal: &EnergyField) -> ErrorProfile {
    /// Bins summed on each side of a bin, which spans from 0.6 to 1.7 times its time.
    const SMOOTHED_BINS: usize = 6;
    /// Errors within 1 dB are taken for noise.
    const NOISE: f32 = 1.0 / 3.0;
    /// The largest correction: 12 dB.
    const LIMIT: f32 = 4.0;
    /// What is weaker than this fraction of the whole is not heard, and was extrapolated.
    const FLOOR_ENERGY_RATIO: f32 = 1e-6;
    let energies = [blended, reciprocal].map(EnergyField::broadband);
    let floor = (FLOOR_ENERGY_RATIO * energies.as_flattened().iter().sum::<f32>()).max(EnergyField::INAUDIBLE);
    array::from_fn(|bin| {
        let around = bin.saturating_sub(SMOOTHED_BINS)..(bin + SMOOTHED_BINS + 1).min(BIN_COUNT);
        let [blended, reciprocal] = energies.each_ref().map(|bins| floor + bins[around.clone()].iter().sum::<f32>());
        let doublings = (blended / reciprocal).log2();
        (doublings - doublings.clamp(-NOISE, NOISE)).clamp(-LIMIT, LIMIT)
    })
}

/// How far the correction can be trusted, from 0 to 1: by half where emitters and probes are equally near the source.
pub fn trust(to_emitters_m: f32, to_probes_m: f32) -> f32 {
    (to_emitters_m / to_probes_m.max(f32::EPSILON) - 0.5).clamp(0.0, 1.0)
}
