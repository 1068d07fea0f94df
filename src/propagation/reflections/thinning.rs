//! Fits any number of reflections into a player's taps without losing their energy, which the bake does not hold.

use std::array::from_fn;

use glam::Vec3;

use super::{NEAREST_M, Reflection};
use crate::dsp::bands::Bands;

/// A path with less than this fraction of all reflected energy (-40 dB) is not worth a tap.
const FAINTEST_FRACTION: f32 = 1e-4;
/// A path that is playing keeps its tap against one that is up to this much stronger.
const PLAYING_HYSTERESIS: f32 = 1.5;

struct RankedReflection {
    path: Reflection,
    /// The vector from the listener to the image source.
    offset: Vec3,
    length_m: f32,
    energies: Bands,
    score: f32,
}

/// Applies air absorption to `audible` and keeps the strongest `limit` in `playing`, which holds the last choice when
/// called. Each of the others gives its energy to the kept one that is nearest in time and direction.
pub fn thin(
    audible: &[Reflection],
    source: Vec3,
    listener: Vec3,
    air_loss_per_m: &Bands,
    limit: usize,
    playing: &mut Vec<Reflection>,
) {
    let mut arrivals: Vec<RankedReflection> =
        audible.iter().map(|path| RankedReflection::new(path, source, listener, air_loss_per_m)).collect();
    let faintest = FAINTEST_FRACTION * arrivals.iter().map(|arrival| arrival.score).sum::<f32>();
    if arrivals.len() > limit || arrivals.iter().any(|arrival| arrival.score <= faintest) {
        for arrival in arrivals.iter_mut().filter(|arrival| playing.iter().any(|path| path.is_same_path(&arrival.path)))
        {
            arrival.score *= PLAYING_HYSTERESIS;
        }
    }
    let mut ranking: Vec<usize> = (0..arrivals.len()).collect();
    ranking.sort_by(|&a, &b| arrivals[b].score.total_cmp(&arrivals[a].score));
    let (kept, dropped) =
        ranking.split_at(ranking.partition_point(|&index| arrivals[index].score > faintest).min(limit));
    for &donor in dropped {
        let dissimilarity = |&index: &usize| (arrivals[index].dissimilarity(&arrivals[donor]), index);
        if let Some((_, recipient)) = kept.iter().map(dissimilarity).min_by(|a, b| a.0.total_cmp(&b.0)) {
            arrivals[recipient].energies =
                from_fn(|band| arrivals[recipient].energies[band] + arrivals[donor].energies[band]);
        }
    }
    playing.clear();
    playing.extend(kept.iter().map(|&index| {
        let RankedReflection { path, length_m, energies, .. } = arrivals[index];
        Reflection { gains: energies.map(|energy| energy.sqrt() * length_m), ..path }
    }));
}

impl RankedReflection {
    fn new(path: &Reflection, source: Vec3, listener: Vec3, air_loss_per_m: &Bands) -> Self {
        let offset = path.image_transform.transform_point3(source) - listener;
        let length_m = offset.length().max(NEAREST_M);
        let air = air_gains(air_loss_per_m, length_m);
        let energies: Bands = from_fn(|band| (path.gains[band] * air[band] / length_m).powi(2));
        let path = Reflection { unabsorbed: from_fn(|band| path.unabsorbed[band] * air[band]), ..*path };
        Self { path, offset, length_m, energies, score: energies.iter().sum() }
    }

    /// Time counts for more than direction, since clarity and the decay curve depend on it alone.
    fn dissimilarity(&self, other: &Self) -> f32 {
        const TIME_WEIGHT: f32 = 16.0;
        TIME_WEIGHT * (self.length_m - other.length_m).powi(2) + self.offset.distance_squared(other.offset)
    }
}

/// The amplitudes that are left after `length_m` of air.
pub fn air_gains(energy_loss_per_m: &Bands, length_m: f32) -> Bands {
    energy_loss_per_m.map(|loss| (-0.5 * loss * length_m).exp())
}
