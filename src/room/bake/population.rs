//! Keeps rays where they are needed, by splitting the strong and letting the weak play Russian roulette.
//!
//! Left alone, a few rays that flutter between hard walls come to carry all the late energy, and few reach a room two
//! doors away. A weight window, as in neutron transport, mends both and leaves every mean as it is.

use fastrand::Rng;

use super::ray::{Ray, dot, scaled};
use super::zones::Zones;
use crate::dsp::bands::{BAND_COUNT, Bands};

/// A ray within this factor of its due weight is left alone, since each change adds a little noise.
const WINDOW: f32 = 2.0;
/// A zone gets extra rays once its energy density is this far below the usual.
const QUIET_ZONE: f32 = 0.5;
/// At 1 every zone would get as many rays as any other, however quiet.
const EVENNESS: f32 = 0.9;
const MAX_BOOST: f32 = 1e5;
/// A band with less than this share of its energy left is dropped, before its numbers turn denormal.
const SPENT: f32 = 1e-15;

/// The rays of a batch that are still under way. Together they start with an energy of 1 in each band.
pub struct Population {
    pub rays: Vec<Ray>,
    /// What a unit of each band's energy counts for, so that a band that dies fast is traced as well as any.
    pub worth: Bands,
    spare: Vec<Ray>,
}

impl Population {
    pub fn new(rays: Vec<Ray>) -> Self {
        Self { rays, worth: [1.0; BAND_COUNT], spare: Vec::new() }
    }

    pub fn energy(&self) -> Bands {
        self.rays.iter().fold([0.0; BAND_COUNT], |sum, ray| std::array::from_fn(|band| sum[band] + ray.energy[band]))
    }

    /// Leaves about `count` rays.
    pub fn rebalance(&mut self, count: f32, zones: &Zones, random: &mut Rng) {
        self.worth = self.energy().map(|energy| if energy > SPENT { energy.recip() } else { 0.0 });
        let copies_per_worth = self.copies_per_worth(count, zones);
        // Carrying the remainder from ray to ray rounds each fairly and keeps the count steady.
        let mut remainder = random.f32();
        self.spare.clear();
        for mut ray in self.rays.drain(..) {
            for (energy, worth) in ray.energy.iter_mut().zip(self.worth) {
                *energy = if *energy * worth > SPENT { *energy } else { 0.0 };
            }
            let copies = dot(&ray.energy, &self.worth) * copies_per_worth[ray.zone.index()];
            if (WINDOW.recip()..WINDOW).contains(&copies) {
                self.spare.push(ray);
            } else if copies > 0.0 {
                let whole = (remainder + copies) as usize;
                remainder += copies - whole as f32;
                ray.energy = scaled(&ray.energy, copies.recip());
                self.spare.extend(std::iter::repeat_n(ray, whole));
            }
        }
        std::mem::swap(&mut self.rays, &mut self.spare);
    }

    /// For each zone.
    fn copies_per_worth(&self, count: f32, zones: &Zones) -> Vec<f32> {
        let mut held = vec![0.0; zones.sizes.len()];
        for ray in &self.rays {
            held[ray.zone.index()] += dot(&ray.energy, &self.worth);
        }
        let densities = held.iter().zip(&zones.sizes).map(|(held, size)| held / size.max(f32::EPSILON));
        // The density where the energy is. The highest would be that of some nook with one probe.
        let usual = densities.clone().zip(&held).map(|(density, held)| density.max(f32::MIN_POSITIVE).ln() * held);
        let usual = (usual.sum::<f32>() / held.iter().sum::<f32>()).exp();
        let boost = |density: f32| (QUIET_ZONE * usual / density).powf(EVENNESS).clamp(1.0, MAX_BOOST);
        let boosts: Vec<f32> = densities.map(boost).collect();
        let total: f32 = boosts.iter().zip(&held).map(|(boost, held)| boost * held).sum();
        boosts.iter().map(|boost| boost * count / total).collect()
    }
}
