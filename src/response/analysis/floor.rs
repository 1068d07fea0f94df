//! Finds where a decay meets its noise floor, by iteration in the manner of Lundeby's method.
//!
//! The floor is measured well after the crossing, a line is fitted to the decay just above the floor, and where the
//! two meet is the next estimate of the crossing. Times are in steps of the energy curve.

use std::f64::consts::LN_10;
use std::ops::Range;

const ITERATIONS: usize = 6;
/// The line is fitted from 30 down to 10 dB above the floor.
const HEADROOM_DB: f64 = 10.0;
const LATE_RANGE_DB: f64 = 20.0;
/// The curve is averaged over the time that it takes to fall this far.
const INTERVAL_DB: f64 = 2.0;
/// The floor is measured over at least this fraction of the response.
const MIN_NOISE_FRACTION: f64 = 0.1;
const MIN_FIT_POINTS: usize = 3;

pub fn to_db(energy: f64) -> f64 {
    10.0 * energy.max(f64::MIN_POSITIVE).log10()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// A level that falls steadily.
#[derive(Clone, Copy, Debug)]
pub struct DecayLine {
    start_db: f64,
    pub fall_db_per_step: f64,
}

impl DecayLine {
    /// The least-squares line through (step, level) points, if it falls.
    pub fn fit(points: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> Option<Self> {
        let count = points.len() as f64;
        let (mean_step, mean_db) = points.clone().fold((0.0, 0.0), |sums, point| (sums.0 + point.0, sums.1 + point.1));
        let mean_step = mean_step / count;
        let mean_db = mean_db / count;
        let covariance: f64 = points.clone().map(|(step, level_db)| (step - mean_step) * (level_db - mean_db)).sum();
        let fall = -covariance / points.clone().map(|(step, _)| (step - mean_step).powi(2)).sum::<f64>();
        (points.len() >= MIN_FIT_POINTS && fall > 0.0)
            .then_some(Self { start_db: mean_db + fall * mean_step, fall_db_per_step: fall })
    }

    pub fn level_db(&self, step: f64) -> f64 {
        self.start_db - self.fall_db_per_step * step
    }

    fn step_at(&self, level_db: f64) -> f64 {
        (self.start_db - level_db) / self.fall_db_per_step
    }

    /// The steps in which the energy falls by a factor of e.
    pub fn time_constant(&self) -> f64 {
        10.0 / LN_10 / self.fall_db_per_step
    }

    /// All the energy under the line from `step` on.
    pub fn energy_after(&self, step: usize) -> f64 {
        10f64.powf(self.level_db(step as f64) / 10.0) * self.time_constant()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct NoiseFloor {
    /// Where the decay meets the floor, or the response ends.
    pub crossing: usize,
    /// The energy in each step that is not decay: none in a response that merely stops.
    pub noise: f64,
    /// The last of the decay that can be seen, which is taken to go on under the floor.
    pub late_decay: DecayLine,
}

impl NoiseFloor {
    /// Finds the floor of an energy curve. `None` if nothing decays far enough above the floor. `interval` is the first
    /// length to average over.
    pub fn find(energies: &[f64], interval: usize) -> Option<Self> {
        // The end alone would mislead in a file that has been faded out.
        let mut quiet = energies.len() / 2..energies.len();
        let mut line = fit_above_floor(energies, interval, to_db(mean(&energies[quiet.clone()])), f64::INFINITY)?;
        for _ in 0..ITERATIONS {
            let floor_db = to_db(mean(&energies[quiet]));
            quiet = quiet_part(energies.len(), line.step_at(floor_db - HEADROOM_DB));
            let interval = (INTERVAL_DB / line.fall_db_per_step) as usize;
            let floor_db = to_db(mean(&energies[quiet.clone()]));
            line = fit_above_floor(energies, interval, floor_db, LATE_RANGE_DB).unwrap_or(line);
        }
        let floor = mean(&energies[quiet.clone()]);
        let decay_in_floor = (line.energy_after(quiet.start) - line.energy_after(quiet.end)) / quiet.len() as f64;
        Some(Self {
            crossing: (line.step_at(to_db(floor)) as usize).clamp(1, energies.len()),
            noise: (floor - decay_in_floor).max(0.0),
            late_decay: line,
        })
    }
}

/// Where to measure the floor: from `start`, and clear of any fade at the end if there is room.
fn quiet_part(steps: usize, start: f64) -> Range<usize> {
    let shortest = (MIN_NOISE_FRACTION * steps as f64).ceil() as usize;
    let start = (start as usize).min(steps - shortest);
    start..start + shortest.max((steps - start) / 2)
}

/// Fits the lowest `range_db` of the decay that is clear of the floor, in shorter intervals if it is too brief.
fn fit_above_floor(energies: &[f64], interval: usize, floor_db: f64, range_db: f64) -> Option<DecayLine> {
    const SHORTER_TRIES: usize = 3;
    (0..=SHORTER_TRIES).find_map(|halvings| {
        let interval = (interval >> halvings).max(1);
        let levels_db: Vec<f64> = energies.chunks_exact(interval).map(|part| to_db(mean(part))).collect();
        let peak = (0..levels_db.len()).max_by(|&a, &b| levels_db[a].total_cmp(&levels_db[b]))?;
        let bottom_db = floor_db + HEADROOM_DB;
        let end = peak + time_above(&levels_db[peak..], bottom_db);
        let start = peak + time_above(&levels_db[peak..end], bottom_db + range_db);
        // A gap, such as the one after the direct sound, is no part of the decay.
        let points: Vec<_> = (start..end)
            .filter(|&index| levels_db[index] > floor_db + HEADROOM_DB / 2.0)
            .map(|index| ((index as f64 + 0.5) * interval as f64, levels_db[index]))
            .collect();
        DecayLine::fit(points.into_iter())
    })
}

/// How long the levels mostly stay above a threshold. A dip before that time or a click after it does not move it.
fn time_above(levels_db: &[f64], threshold_db: f64) -> usize {
    let mut score = 0.0;
    let mut best_score = 0.0;
    let mut best_count = 0;
    for (index, level_db) in levels_db.iter().enumerate() {
        score += (level_db - threshold_db).clamp(-HEADROOM_DB, HEADROOM_DB);
        if score > best_score {
            best_score = score;
            best_count = index + 1;
        }
    }
    best_count
}
