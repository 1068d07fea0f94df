//! Fits any number of reflections into a player's taps without losing their energy, which the bake does not hold.

use std::array::from_fn;

use glam::Vec3;

use super::{NEAREST_M, Reflection};
use crate::dsp::bands::Bands;

/// A path with less than this share of all reflected energy (-40 dB) is not worth a tap.
const FAINTEST_SHARE: f32 = 1e-4;
/// A path that is playing keeps its tap against one that is up to this much stronger.
const INCUMBENCY: f32 = 1.5;

struct Arrival {
    path: Reflection,
    /// From the listener to the image.
    offset: Vec3,
    length_m: f32,
    energies: Bands,
    merit: f32,
}

/// Adds air to `heard` and keeps the strongest `limit` in `playing`, which holds the last choice when called. Each of
/// the others gives its energy to the kept one that is nearest in time and direction.
pub fn thin(
    heard: &[Reflection],
    source: Vec3,
    listener: Vec3,
    air_loss_per_m: &Bands,
    limit: usize,
    playing: &mut Vec<Reflection>,
) {
    let mut arrivals: Vec<Arrival> =
        heard.iter().map(|path| Arrival::new(path, source, listener, air_loss_per_m)).collect();
    let faintest = FAINTEST_SHARE * arrivals.iter().map(|arrival| arrival.merit).sum::<f32>();
    if arrivals.len() > limit || arrivals.iter().any(|arrival| arrival.merit <= faintest) {
        for arrival in arrivals.iter_mut().filter(|arrival| playing.iter().any(|path| path.is_same_path(&arrival.path)))
        {
            arrival.merit *= INCUMBENCY;
        }
    }
    let mut ranking: Vec<usize> = (0..arrivals.len()).collect();
    ranking.sort_by(|&a, &b| arrivals[b].merit.total_cmp(&arrivals[a].merit));
    let (kept, dropped) =
        ranking.split_at(ranking.partition_point(|&index| arrivals[index].merit > faintest).min(limit));
    for &giver in dropped {
        let unlikeness = |&index: &usize| (arrivals[index].unlikeness(&arrivals[giver]), index);
        if let Some((_, heir)) = kept.iter().map(unlikeness).min_by(|a, b| a.0.total_cmp(&b.0)) {
            arrivals[heir].energies = from_fn(|band| arrivals[heir].energies[band] + arrivals[giver].energies[band]);
        }
    }
    playing.clear();
    playing.extend(kept.iter().map(|&index| {
        let Arrival { path, length_m, energies, .. } = arrivals[index];
        Reflection { gains: energies.map(|energy| energy.sqrt() * length_m), ..path }
    }));
}

impl Arrival {
    fn new(path: &Reflection, source: Vec3, listener: Vec3, air_loss_per_m: &Bands) -> Self {
        let offset = path.mirror.transform_point3(source) - listener;
        let length_m = offset.length().max(NEAREST_M);
        let air = air_gains(air_loss_per_m, length_m);
        let energies: Bands = from_fn(|band| (path.gains[band] * air[band] / length_m).powi(2));
        let path = Reflection { unabsorbed: from_fn(|band| path.unabsorbed[band] * air[band]), ..*path };
        Self { path, offset, length_m, energies, merit: energies.iter().sum() }
    }

    /// Time counts for more than direction, since clarity and the decay curve depend on it alone.
    fn unlikeness(&self, other: &Self) -> f32 {
        const TIME_WEIGHT: f32 = 16.0;
        TIME_WEIGHT * (self.length_m - other.length_m).powi(2) + self.offset.distance_squared(other.offset)
    }
}

/// The amplitudes that are left after `length_m` of air.
pub fn air_gains(energy_loss_per_m: &Bands, length_m: f32) -> Bands {
    energy_loss_per_m.map(|loss| (-0.5 * loss * length_m).exp())
}
