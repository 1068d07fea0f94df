//! One band's energy over time, and Schroeder's backward integral of it with the noise taken out.

use super::echogram_db;
use super::floor::{DecayLine, NoiseFloor, mean, to_db};
use super::octave::OctaveFilter;

const STEPS_PER_SECOND: u32 = 2_000;

pub struct BandDecay {
    pub step_frames: usize,
    pub step_s: f64,
    /// `None` if the response has no steady decay: a few clicks, say.
    pub floor: Option<NoiseFloor>,
    /// The energy still to come at each step up to the floor. The last value is the estimate of what lies under it.
    remaining: Vec<f64>,
}

impl BandDecay {
    /// Measures channels that start at their onset, summed in energy. `None` if the band holds only noise.
    pub fn measure(channels: &[&[f32]], filter: OctaveFilter, centre_hz: f32, rate_hz: u32) -> Option<Self> {
        let step_frames = (rate_hz / STEPS_PER_SECOND) as usize;
        let step_s = step_frames as f64 / f64::from(rate_hz);
        let mut energies = vec![0.0; channels.iter().map(|channel| channel.len()).max()?.div_ceil(step_frames)];
        for channel in channels {
            let mut powers = filter.powers(channel.iter().copied());
            for energy in &mut energies {
                *energy += powers.by_ref().take(step_frames).sum::<f64>();
            }
        }
        // A narrow band fluctuates slowly, and needs a longer average.
        let interval = ((0.01 + 3.0 / f64::from(centre_hz)) / step_s) as usize;
        let is_sparse = channels.iter().all(|channel| is_sparse(channel, interval * step_frames));
        let floor = if is_sparse { None } else { Some(NoiseFloor::find(&energies, interval)?) };
        let floor = floor.filter(|floor| !hides_echo(floor, &energies, interval));

        let (end, noise) = floor.map_or((energies.len(), 0.0), |floor| (floor.crossing, floor.noise));
        let mut remaining = vec![floor.map_or(0.0, |floor| floor.late_decay.energy_after(end)); end + 1];
        let mut sum = remaining[end];
        for step in (0..end).rev() {
            sum += energies[step] - noise;
            remaining[step] = sum.max(remaining[step + 1]);
        }
        Some(Self { step_frames, step_s, floor, remaining })
    }

    /// The decay curve, from 0 dB down to where it meets the floor.
    pub fn levels_db(&self) -> impl Iterator<Item = f64> {
        self.remaining.iter().map(|energy| to_db(energy / self.remaining[0]))
    }

    /// How far the curve falls before it meets the floor.
    pub fn range_db(&self) -> Option<f64> {
        self.floor.map(|_| to_db(self.remaining[0] / self.energy_under_floor()))
    }

    pub fn energy_under_floor(&self) -> f64 {
        self.remaining[self.remaining.len() - 1]
    }

    /// The time to fall by 60 dB at the slope that the curve has between two levels.
    pub fn reverberation_time_s(&self, top_db: f64, bottom_db: f64) -> Option<f64> {
        DecayLine::fit(self.points(top_db, bottom_db).into_iter())
            .map(|line| 60.0 / line.fall_db_per_step * self.step_s)
    }

    /// Whether the curve is a slope between two levels, and not the plateau and cliff of a lone echo: a line explains
    /// half of its variance. In rooms it explains nearly all.
    pub fn is_slope(&self, top_db: f64, bottom_db: f64) -> bool {
        let points = self.points(top_db, bottom_db);
        DecayLine::fit(points.iter().copied()).is_some_and(|line| {
            let mean_db = points.iter().map(|(_, level_db)| level_db).sum::<f64>() / points.len() as f64;
            let squares =
                |of: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(step, db)| of(step, db).powi(2)).sum::<f64>();
            squares(&|step, level_db| level_db - line.level_db(step)) < 0.5 * squares(&|_, level_db| level_db - mean_db)
        })
    }

    fn points(&self, top_db: f64, bottom_db: f64) -> Vec<(f64, f64)> {
        (self.levels_db().enumerate())
            .map(|(step, level_db)| (step as f64, level_db))
            .skip_while(|&(_, level_db)| level_db > top_db)
            .take_while(|&(_, level_db)| level_db > bottom_db)
            .collect()
    }

    /// The first moment of the energy, which equals the area under the curve.
    pub fn centre_time_s(&self) -> f64 {
        let area: f64 = self.remaining.windows(2).map(mean).sum();
        let area_under_floor =
            self.floor.map_or(0.0, |floor| self.energy_under_floor() * floor.late_decay.time_constant());
        (area + area_under_floor) / self.remaining[0] * self.step_s
    }
}

/// Whether the response is too short for a floor to be measured, or falls silent and sounds again, as noise does not.
fn is_sparse(response: &[f32], interval_frames: usize) -> bool {
    const GAP_DB: f32 = 40.0;
    const MIN_INTERVALS: usize = 2;
    let levels_db = echogram_db(response, interval_frames);
    let Some((last_db, earlier_db)) = levels_db[levels_db.len() / 2..].split_last() else { return true };
    levels_db.len() <= MIN_INTERVALS || earlier_db.iter().any(|level_db| level_db + GAP_DB < *last_db)
}

/// Whether what seemed to be the floor holds an echo, too strong to be left out of the figures.
fn hides_echo(floor: &NoiseFloor, energies: &[f64], interval: usize) -> bool {
    const MIN_ENERGY_RATIO: f64 = 0.01;
    const ABOVE_MEDIAN: f64 = 1_000.0;
    let (before, after) = energies.split_at(floor.crossing);
    let mut parts: Vec<f64> = after.chunks(interval).map(|part| part.iter().sum()).collect();
    parts.sort_by(f64::total_cmp);
    parts.last().is_some_and(|&strongest| {
        strongest > ABOVE_MEDIAN * parts[parts.len() / 2] && strongest > MIN_ENERGY_RATIO * before.iter().sum::<f64>()
    })
}
