//! Keeps rays where they are needed, by splitting the strong and letting the weak play Russian roulette.
//!
//! Left alone, a few rays that flutter between hard walls come to carry all the late energy, and few reach a room two
//! doors away. A weight window, as in neutron transport, mends both and leaves every mean as it is.

use std::array;

use fastrand::Rng;

use super::ray::{Ray, dot, product, scaled};
use super::zones::{Zone, Zones};
use crate::dsp::bands::{BAND_COUNT, Bands};

/// A ray within this factor of its due weight is left alone, since each change adds a little noise.
const WEIGHT_WINDOW: f32 = 2.0;
/// A zone gets extra rays once its energy density is below this ratio of the usual.
const QUIET_ZONE: f32 = 0.5;
/// The exponent of a zone's boost. At 1 every zone would get as many rays as any other, however quiet.
const EVENNESS: f32 = 0.9;
const MAX_BOOST: f32 = 1e5;
/// A band with less than this fraction of its energy left is dropped, before its numbers turn denormal.
const MIN_ENERGY_FRACTION: f32 = 1e-15;
/// The sound has died away only when every band has fallen to this fraction of its start.
const DIED_AWAY: f32 = 1e-6;
/// Every zone must also have fallen to this fraction of its own peak, since a distant room has only begun to ring by
/// then.
const DIED_AWAY_IN_ZONE: f32 = 1e-4;
/// A zone below this energy has died away, whatever its peak.
const INAUDIBLE: f32 = 1e-13;

/// The rays of a batch that are still being traced. Together they start with an energy of 1 in each band.
pub struct Population<'a> {
    pub rays: Vec<Ray>,
    /// What a unit of each band's energy counts for, so that a band that dies fast is traced as well as any.
    pub importance: Bands,
    zones: &'a Zones,
    /// The energy in each zone at the last [`measure_energy`](Self::measure_energy).
    held: Vec<Bands>,
    /// The most that each zone has held, after the air's loss.
    peaks: Vec<Bands>,
    /// How many times the usual number of rays carry a unit of energy in each zone.
    boosts: Vec<f32>,
    spare: Vec<Ray>,
}

impl<'a> Population<'a> {
    pub fn new(rays: Vec<Ray>, zones: &'a Zones) -> Self {
        let silence = vec![[0.0; BAND_COUNT]; zones.sizes.len()];
        let held = silence.clone();
        let peaks = silence;
        let boosts = vec![1.0; zones.sizes.len()];
        let mut population =
            Self { rays, importance: [1.0; BAND_COUNT], zones, held, peaks, boosts, spare: Vec::new() };
        population.measure_energy(&[1.0; BAND_COUNT]);
        population
    }

    /// Sums the rays' energy, of which the air has left the fractions `through_air`. Returns whether it has died away.
    pub fn measure_energy(&mut self, through_air: &Bands) -> bool {
        self.held.fill([0.0; BAND_COUNT]);
        for ray in &self.rays {
            let held = &mut self.held[ray.zone.index()];
            *held = array::from_fn(|band| held[band] + ray.energy[band]);
        }
        let total: Bands = array::from_fn(|band| self.held.iter().map(|held| held[band]).sum());
        self.importance = total.map(|energy| if energy > MIN_ENERGY_FRACTION { energy.recip() } else { 0.0 });
        self.choose_boosts();

        let mut has_died_away = product(&total, through_air).iter().all(|&energy| energy < DIED_AWAY);
        for (held, peaks) in self.held.iter().zip(&mut self.peaks) {
            for (energy, peak) in product(held, through_air).into_iter().zip(peaks) {
                *peak = peak.max(energy);
                has_died_away &= energy < INAUDIBLE.max(DIED_AWAY_IN_ZONE * *peak);
            }
        }
        has_died_away
    }

    /// Whether a ray that has come to one zone from another is due to be split for that.
    #[inline(always)]
    pub fn is_much_quieter(&self, zone: Zone, than: Zone) -> bool {
        self.boosts[zone.index()] > WEIGHT_WINDOW * self.boosts[than.index()]
    }

    /// Leaves about `count` rays. [`measure_energy`](Self::measure_energy) must have run since they last moved.
    pub fn rebalance(&mut self, count: f32, random: &mut Rng) {
        let boosted: f32 =
            self.boosts.iter().zip(&self.held).map(|(boost, held)| boost * dot(held, &self.importance)).sum();
        // Carrying the remainder from ray to ray rounds each fairly and keeps the count steady.
        let mut remainder = random.f32();
        self.spare.clear();
        for mut ray in self.rays.drain(..) {
            for (energy, importance) in ray.energy.iter_mut().zip(self.importance) {
                *energy = if *energy * importance > MIN_ENERGY_FRACTION { *energy } else { 0.0 };
            }
            let copies = dot(&ray.energy, &self.importance) * self.boosts[ray.zone.index()] * (count / boosted);
            if (WEIGHT_WINDOW.recip()..WEIGHT_WINDOW).contains(&copies) {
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

    fn choose_boosts(&mut self) {
        let held = self.held.iter().map(|held| dot(held, &self.importance));
        let densities = held.clone().zip(&self.zones.sizes).map(|(held, size)| held / size.max(f32::EPSILON));
        // The density where the energy is. The highest would be that of some nook with one probe.
        let usual =
            densities.clone().zip(held.clone()).map(|(density, held)| density.max(f32::MIN_POSITIVE).ln() * held);
        let usual = (usual.sum::<f32>() / held.sum::<f32>()).exp();
        for (boost, density) in self.boosts.iter_mut().zip(densities) {
            *boost = (QUIET_ZONE * usual / density).powf(EVENNESS).clamp(1.0, MAX_BOOST);
        }
    }
}
