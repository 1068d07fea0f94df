//! Makes a tail's noise depend on where its source and its listener are.
//!
//! Each coefficient of the noise is negated or not by a square wave through space, with a random direction, wavelength
//! and phase. So every cell keeps its energy, and two places' noises are alike only if the places are near: they
//! correlate by a half at 16 cm and by 0.2 at 26 cm, as measured tails do, and not at all from 50 cm on.

use std::array;

use fastrand::Rng;
use glam::Vec3;

use super::mdct::{LANES, MdctLanes};

/// The standard deviation of each component of a wave vector, in periods per centimetre.
const PERIODS_PER_CM: f32 = 0.01;
/// Phases are integers that wrap round in one period.
const PERIOD: f32 = (1u64 << u32::BITS) as f32;

/// A source's position and a listener's in whole centimetres, so that a rounding error changes no noise.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct NoisePlace([i32; 6]);

impl NoisePlace {
    pub fn new(source: Vec3, listener: Vec3) -> Self {
        let centimetres = [source, listener].map(|position| (100.0 * position).round().as_ivec3().to_array());
        Self(bytemuck::cast(centimetres))
    }

    pub fn without_listener(&self) -> Self {
        Self(array::from_fn(|axis| if axis < 3 { self.0[axis] } else { 0 }))
    }
}

/// A sign for each coefficient of a tile. Indexed by even or odd.
pub type TileFlips = [MdctLanes; 2];

/// The square waves of one tile's coefficients.
pub struct TileWaves([[SquareWave; LANES]; 2]);

impl TileWaves {
    pub fn random(random: &mut Rng) -> Self {
        Self(array::from_fn(|_| array::from_fn(|_| SquareWave::random(random))))
    }

    pub fn flips_at(&self, place: &NoisePlace) -> TileFlips {
        self.0.each_ref().map(|waves| waves.each_ref().map(|wave| wave.sign_at(place)))
    }
}

struct SquareWave {
    phase: i32,
    wave_vector: [i32; 6],
}

impl SquareWave {
    fn random(random: &mut Rng) -> Self {
        // This sum is nearly Gaussian, with a variance of 1.
        let mut component = |_| (0..3).map(|_| 2.0 * random.f32() - 1.0).sum::<f32>() * PERIODS_PER_CM * PERIOD;
        Self { wave_vector: array::from_fn(|axis| component(axis) as i32), phase: random.i32(..) }
    }

    fn sign_at(&self, NoisePlace(centimetres): &NoisePlace) -> f32 {
        let advances = self.wave_vector.iter().zip(centimetres).map(|(slope, &distance)| slope.wrapping_mul(distance));
        if advances.fold(self.phase, i32::wrapping_add) < 0 { -1.0 } else { 1.0 }
    }
}
