//! Turns a probe's noisy sums into the echogram that is stored.

use std::array;

use super::decay::LateDecay;
use super::ray::scaled;
use super::tally::{Tally, TallyCell};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::room::Air;
use crate::room::echogram::{Echogram, GROUP_COUNT, Moments, group_sums};
use crate::room::time_bins::{self, BIN_COUNT};
use crate::space::harmonics::order_of;

/// Bins with fewer rays than this are pooled with their neighbours.
const MIN_HITS: f32 = 12.0;
/// Rays differ in weight and copies are correlated, so they are worth about this fraction of independent ones.
const INDEPENDENT_FRACTION: f32 = 0.5;
/// Every zone fell by 40 dB during a trace that died away, so no decay is much longer than the trace. A probe with a
/// few late rays must not be thought to ring for ever.
const MAX_DECAYS_PER_TRACE: f32 = 2.0;

/// `straight_m` is the distance from the source to the probe.
pub fn condense(tally: &Tally, probe: usize, straight_m: f32, air: &Air) -> Echogram {
    let complete_bins = time_bins::bin_at((tally.complete_m - straight_m) / air.sound_speed_m_s()).min(BIN_COUNT);
    let mut cells: Vec<TallyCell> = tally.cells(probe).take(complete_bins).collect();
    let moments = array::from_fn(|span| {
        let bins = time_bins::bins_of(span);
        let all_cells: Vec<TallyCell> = tally.cells(probe).take(bins.end).skip(bins.start).collect();
        significant_moments(tally.moments(probe, span), &TallyCell::sum(&all_cells))
    });
    let is_truncated = tally.complete_m.is_finite();
    if is_truncated {
        cells.resize(complete_bins, TallyCell::default());
    }
    pool_sparse_bins(&mut cells);
    let mut energies = through_air(&cells, straight_m, air);

    let traced_s = tally.complete_m / air.sound_speed_m_s();
    let longest_s = if tally.has_died_away { MAX_DECAYS_PER_TRACE * traced_s } else { f32::INFINITY };
    let late: [LateDecay; BAND_COUNT] = array::from_fn(|band| {
        LateDecay::fit(&energies.iter().map(|bands| bands[band]).collect::<Vec<_>>(), is_truncated, longest_s)
    });
    // One bin of every band's exponential is stored, as the start of the extrapolation.
    let bin_count = late.iter().map(|late| late.first_bin + 1).fold(0, usize::max).min(BIN_COUNT);
    energies.resize(bin_count, [0.0; BAND_COUNT]);
    for (band, late) in late.iter().enumerate() {
        for (bin, bands) in energies.iter_mut().enumerate().skip(late.first_bin) {
            bands[band] = late.energy_in(bin);
        }
    }
    Echogram::new(&energies, late.map(|late| late.decay_s()), &moments, tally.specular_energy[probe])
}

/// Spreads lone rays over the time between them, which would otherwise be heard as grain. The silence before the
/// first ray is kept, and so is an echo that many rays agree on.
fn pool_sparse_bins(cells: &mut [TallyCell]) {
    let mut start = cells.iter().take_while(|cell| cell.hits == 0.0).count();
    let arrived = cells.iter().rposition(|cell| cell.hits > 0.0).map_or(0, |last| last + 1);
    while start < arrived {
        let mut end = start + 1;
        let mut hits = cells[start].hits;
        while hits < MIN_HITS && end < arrived && cells[end].hits < MIN_HITS {
            hits += cells[end].hits;
            end += 1;
        }
        let pooled = TallyCell::sum(&cells[start..end]).energy;
        let duration_s = time_bins::start_s(end) - time_bins::start_s(start);
        for (bin, cell) in cells.iter_mut().enumerate().take(end).skip(start) {
            cell.energy = scaled(&pooled, time_bins::width_s(bin) / duration_s);
        }
        start = end;
    }
}

fn through_air(cells: &[TallyCell], straight_m: f32, air: &Air) -> Vec<Bands> {
    let loss_per_m = air.energy_loss_per_m();
    let speed_m_s = air.sound_speed_m_s();
    let arriving = |(bin, cell): (usize, &TallyCell)| {
        let path_m = straight_m + speed_m_s * time_bins::centre_s(bin);
        array::from_fn(|band| cell.energy[band] * (-loss_per_m[band] * path_m).exp())
    };
    cells.iter().enumerate().map(arriving).collect()
}

/// Shrinks a direction towards diffuse by as much as chance could explain (the James–Stein estimator), so that the
/// noise of the trace does not lean a tail to one side.
fn significant_moments(sums: &[Moments; GROUP_COUNT], arrived: &TallyCell) -> [Moments; GROUP_COUNT] {
    let energies = group_sums(&arrived.energy);
    array::from_fn(|group| {
        if !energies[group].is_normal() {
            return Moments::default();
        }
        let means = sums[group].map(|sum| sum / energies[group]);
        // In a diffuse field each term has a mean of one over the number of rays.
        let power: f32 = (1..).zip(means).map(|(channel, mean)| (2 * order_of(channel) + 1) as f32 * mean * mean).sum();
        let by_chance = means.len() as f32 / (INDEPENDENT_FRACTION * arrived.hits);
        scaled(&means, (1.0 - by_chance / power).max(0.0))
    })
}
