//! Turns a probe's noisy sums into the echogram that is stored.

use std::array;

use super::decay::LateDecay;
use super::ray::scaled;
use super::tally::{Cell, Tally};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::room::Air;
use crate::room::echogram::{Echogram, GROUP_COUNT, Moments, group_sums};
use crate::room::time_bins::{self, BIN_COUNT};
use crate::space::harmonics::order_of;

/// Bins with fewer rays than this are pooled with their neighbours.
const MIN_HITS: f32 = 12.0;
/// Rays differ in weight and copies share a past, so they are worth about this share of independent ones.
const INDEPENDENT_SHARE: f32 = 0.5;
/// Every zone fell by 40 dB during a trace that died away, so no decay is much longer than the trace. A probe with a
/// few late rays must not be thought to ring for ever.
const MAX_DECAYS_PER_TRACE: f32 = 2.0;

/// `straight_m` is the distance from the source to the probe.
pub fn condense(tally: &Tally, probe: usize, straight_m: f32, air: &Air) -> Echogram {
    let complete_bins = time_bins::bin_at((tally.complete_m - straight_m) / air.sound_speed_m_s()).min(BIN_COUNT);
    let mut cells: Vec<Cell> = tally.cells(probe).take(complete_bins).collect();
    let moments = array::from_fn(|span| {
        let bins = time_bins::bins_of(span);
        let all_cells: Vec<Cell> = tally.cells(probe).take(bins.end).skip(bins.start).collect();
        significant_moments(tally.moments(probe, span), &Cell::sum(&all_cells))
    });
    let is_cut_short = tally.complete_m.is_finite();
    if is_cut_short {
        cells.resize(complete_bins, Cell::default());
    }
    pool_sparse_bins(&mut cells);
    let mut energies = through_air(&cells, straight_m, air);

    let traced_s = tally.complete_m / air.sound_speed_m_s();
    let longest_s = if tally.has_died_away { MAX_DECAYS_PER_TRACE * traced_s } else { f32::INFINITY };
    let late: [LateDecay; BAND_COUNT] = array::from_fn(|band| {
        LateDecay::fit(&energies.iter().map(|bands| bands[band]).collect::<Vec<_>>(), is_cut_short, longest_s)
    });
    // One bin of every band's exponential is stored, for it to go on from.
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
fn pool_sparse_bins(cells: &mut [Cell]) {
    let mut start = cells.iter().take_while(|cell| cell.hits == 0.0).count();
    let arrived = cells.iter().rposition(|cell| cell.hits > 0.0).map_or(0, |last| last + 1);
    while start < arrived {
        let (mut end, mut hits) = (start + 1, cells[start].hits);
        while hits < MIN_HITS && end < arrived && cells[end].hits < MIN_HITS {
            hits += cells[end].hits;
            end += 1;
        }
        let pooled = Cell::sum(&cells[start..end]).energy;
        let duration_s = time_bins::start_s(end) - time_bins::start_s(start);
        for (bin, cell) in cells.iter_mut().enumerate().take(end).skip(start) {
            cell.energy = scaled(&pooled, time_bins::width_s(bin) / duration_s);
        }
        start = end;
    }
}

fn through_air(cells: &[Cell], straight_m: f32, air: &Air) -> Vec<Bands> {
    let (loss_per_m, speed_m_s) = (air.energy_loss_per_m(), air.sound_speed_m_s());
    let arriving = |(bin, cell): (usize, &Cell)| {
        let path_m = straight_m + speed_m_s * time_bins::centre_s(bin);
        array::from_fn(|band| cell.energy[band] * (-loss_per_m[band] * path_m).exp())
    };
    cells.iter().enumerate().map(arriving).collect()
}

/// Shrinks a direction towards diffuse by as much as chance could explain (the James–Stein estimator), so that the
/// noise of the trace does not lean a tail to one side.
fn significant_moments(sums: &[Moments; GROUP_COUNT], arrived: &Cell) -> [Moments; GROUP_COUNT] {
    let energies = group_sums(&arrived.energy);
    array::from_fn(|group| {
        if !energies[group].is_normal() {
            return Moments::default();
        }
        let means = sums[group].map(|sum| sum / energies[group]);
        // In a diffuse field each term has a mean of one over the number of rays.
        let power: f32 = (1..).zip(means).map(|(channel, mean)| (2 * order_of(channel) + 1) as f32 * mean * mean).sum();
        let by_chance = means.len() as f32 / (INDEPENDENT_SHARE * arrived.hits);
        scaled(&means, (1.0 - by_chance / power).max(0.0))
    })
}
