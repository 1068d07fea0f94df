//! How alike the two ears are when sound comes from all round.

use std::f64::consts::TAU;

use glam::Vec3;
use realfft::num_complex::Complex64;

use super::HrtfSet;
use super::minimum_phase::minimum_phase;
use super::set::PackedMeasurement;
use crate::space::even_directions;

/// Enough to follow the phase between the ears up to where they have no coherence left.
const DIRECTION_COUNT: usize = 300;
const RATE_HZ: u32 = 48_000;
const TAP_COUNT: usize = 128;

/// At each frequency, the correlation between the ears in a diffuse field: 1 in the bass, and near 0 from 500 Hz up.
pub fn diffuse_coherences<const N: usize>(set: &HrtfSet, frequencies_hz: [f64; N]) -> [f64; N] {
    let nearest = |direction: Vec3| {
        set.entries().iter().max_by(|a, b| a.direction.dot(direction).total_cmp(&b.direction.dot(direction)))
    };
    let entries: Vec<&PackedMeasurement> = even_directions(DIRECTION_COUNT).filter_map(nearest).collect();
    // What the equaliser takes out does not depend on direction, and without it the responses ring for longer.
    let equalizer = set.equalizer(true);
    let taps = minimum_phase(entries.iter().flat_map(|entry| equalizer.apply(entry.levels())), TAP_COUNT, RATE_HZ);
    frequencies_hz.map(|frequency_hz| {
        let delay = |delay_s: f64| Complex64::cis(-TAU * frequency_hz * delay_s);
        let phases: [Complex64; TAP_COUNT] = std::array::from_fn(|tap| delay(tap as f64 / f64::from(RATE_HZ)));
        let transfer = |taps: &[f32]| phases.iter().zip(taps).map(|(phase, &tap)| phase * f64::from(tap)).sum();
        let mut energies = [f64::MIN_POSITIVE; 2];
        let mut product = 0.0;
        for (entry, pair) in entries.iter().zip(taps.chunks(2 * TAP_COUNT)) {
            let [left, right]: [Complex64; 2] = [&pair[..TAP_COUNT], &pair[TAP_COUNT..]].map(transfer);
            energies[0] += left.norm_sqr();
            energies[1] += right.norm_sqr();
            product += (left.conj() * right * delay(entry.added_delay_s.into())).re;
        }
        (product / (energies[0].sqrt() * energies[1].sqrt())).clamp(-1.0, 1.0)
    })
}
