//! A ray, and what a surface does to it.

use std::array;

use fastrand::Rng;
use glam::Vec3;

use super::SPECULAR_ORDER;
use super::zones::Zone;
use crate::dsp::bands::Bands;
use crate::room::Material;

/// Between steps a ray rests at a surface, not yet turned, so that copies of it go their own ways at once.
#[derive(Clone, Copy)]
pub struct Ray {
    pub position: Vec3,
    pub direction: Vec3,
    /// The triangle that it has come to; none at the source.
    pub triangle: Option<u32>,
    pub travelled_m: f32,
    /// Without the air's loss, which depends on `travelled_m` alone and is applied to the sums.
    pub energy: Bands,
    pub history: History,
    pub zone: Zone,
}

/// Which part of the response a ray belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum History {
    /// The direct sound.
    Straight,
    /// The direct sound behind a wall.
    StraightThrough,
    /// Mirrored this many times and nothing else: a tap plays it.
    Mirrored(u8),
    /// Everything else.
    Tail,
}

pub struct Surface {
    /// The share of arriving energy that leaves again, on either side.
    kept: Bands,
    /// The shares of that which leave in each way.
    mirrored: Bands,
    scattered: Bands,
    transmitted: Bands,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Mirrored,
    Scattered,
    Transmitted,
}

impl Surface {
    pub fn new(material: &Material) -> Self {
        let (reflected, Material { scattering, transmission, .. }) = (material.reflectance(), material);
        let kept: Bands = array::from_fn(|band| reflected[band] + transmission[band]);
        let of_kept = |shares: Bands| array::from_fn(|band| shares[band] / kept[band].max(f32::MIN_POSITIVE));
        Self {
            kept,
            mirrored: of_kept(product(&reflected, &scattering.map(|share| 1.0 - share))),
            scattered: of_kept(product(&reflected, scattering)),
            transmitted: of_kept(*transmission),
        }
    }

    #[inline(always)]
    pub fn absorb(&self, energy: &mut Bands) {
        *energy = product(energy, &self.kept);
    }

    /// Picks one way on for all bands, and weights each band so that its mean is right. `None` if nothing is left.
    ///
    /// The odds follow the bands that the ray mostly carries, each judged by its `worth`. So no band's weight can run
    /// away where scattering differs between bands (the balance heuristic of Veach and Guibas).
    #[inline(always)]
    pub fn choose(&self, energy: &mut Bands, worth: &Bands, random: &mut Rng) -> Option<Outcome> {
        /// A wall passes so little that the room behind it would otherwise get no rays.
        const MIN_TRANSMISSION_ODDS: f32 = 0.06;
        let carried = product(energy, worth);
        let (mirrored, scattered) = (dot(&carried, &self.mirrored), dot(&carried, &self.scattered));
        let reflected = mirrored + scattered;
        let transmitted = match dot(&carried, &self.transmitted) {
            0.0 => 0.0,
            transmitted => transmitted.max(MIN_TRANSMISSION_ODDS * reflected),
        };
        let total = reflected + transmitted;
        let drawn = random.f32() * total;
        let (outcome, shares, odds) = if drawn < mirrored {
            (Outcome::Mirrored, &self.mirrored, mirrored)
        } else if drawn < reflected {
            (Outcome::Scattered, &self.scattered, scattered)
        } else {
            (Outcome::Transmitted, &self.transmitted, transmitted)
        };
        *energy = scaled(&product(energy, shares), total / odds);
        odds.is_normal().then_some(outcome)
    }
}

impl Ray {
    /// `normal` points to the side that the ray came from.
    #[inline(always)]
    pub fn turn(&mut self, outcome: Outcome, normal: Vec3, random: &mut Rng) {
        match outcome {
            Outcome::Mirrored => self.direction = self.direction.reflect(normal).normalize(),
            Outcome::Scattered => self.direction = lambert_direction(normal, random),
            Outcome::Transmitted => self.zone = Zone::THROUGH_WALL,
        }
        self.history = match (self.history, outcome) {
            (History::Straight | History::StraightThrough, Outcome::Transmitted) => History::StraightThrough,
            (History::Straight, Outcome::Mirrored) => History::Mirrored(1),
            (History::Mirrored(order), Outcome::Mirrored) if usize::from(order) < SPECULAR_ORDER => {
                History::Mirrored(order + 1)
            }
            _ => History::Tail,
        };
    }
}

/// A point on the unit sphere that touches the surface lies in a cosine-distributed direction.
#[inline(always)]
fn lambert_direction(normal: Vec3, random: &mut Rng) -> Vec3 {
    (normal + random_direction(random)).normalize_or(normal)
}

/// Marsaglia's method, which needs no sine.
#[inline(always)]
pub fn random_direction(random: &mut Rng) -> Vec3 {
    loop {
        let (u, v) = (2.0 * random.f32() - 1.0, 2.0 * random.f32() - 1.0);
        let squared = u * u + v * v;
        if squared < 1.0 {
            let scale = 2.0 * (1.0 - squared).sqrt();
            return Vec3::new(u * scale, v * scale, 1.0 - 2.0 * squared);
        }
    }
}

#[inline(always)]
pub fn product(a: &Bands, b: &Bands) -> Bands {
    array::from_fn(|band| a[band] * b[band])
}

#[inline(always)]
pub fn scaled(bands: &Bands, gain: f32) -> Bands {
    array::from_fn(|band| bands[band] * gain)
}

/// Summed in pairs, which vectorises.
#[inline(always)]
pub fn dot(a: &Bands, b: &Bands) -> f32 {
    let terms = product(a, b);
    let halves: [f32; 4] = array::from_fn(|index| terms[index] + terms[index + 4]);
    (halves[0] + halves[2]) + (halves[1] + halves[3])
}
