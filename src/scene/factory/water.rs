//! Loops of the drops that fall on one patch of ground. Many sources that start at different times make rain.

use fastrand::Rng;

use super::synthesis::{MonoMix, burst, decaying_sine};

const LOOP_S: f32 = 17.0;

/// Rain on stone: a tick for each drop.
pub fn rain() -> Vec<f32> {
    drops(1, 9.0, |random| {
        let low_hz = 250.0 * (3.5 * random.f32()).exp2();
        let decay_s = 0.004 + 0.014 * random.f32();
        burst(random, [low_hz, 5.0 * low_hz], 0.0, decay_s)
    })
}

/// Drips into water: each drop traps a bubble, whose note rises as it nears the surface. Small ones die sooner.
pub fn drips() -> Vec<f32> {
    drops(2, 5.0, |random| {
        let frequency_hz = 700.0 * (2.5 * random.f32()).exp2();
        decaying_sine(frequency_hz, 70.0 / frequency_hz, 0.3 + 0.6 * random.f32())
    })
}

fn drops(seed: u64, per_s: f32, drop: impl Fn(&mut Rng) -> Vec<f32>) -> Vec<f32> {
    let mut mixdown = MonoMix::new(LOOP_S);
    let mut random = Rng::with_seed(seed);
    for _ in 0..(per_s * LOOP_S) as usize {
        // Most drops are small.
        let time_s = LOOP_S * random.f32();
        let gain = 0.15 + random.f32().powi(3);
        mixdown.add(time_s, gain, &drop(&mut random));
    }
    mixdown.finish()
}
