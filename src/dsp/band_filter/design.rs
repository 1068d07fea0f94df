//! From eight band gains to the coefficients of seven shelves, one between each pair of neighbouring bands.
//!
//! Levels here are natural logarithms of amplitude (nepers), in which the shelves of a cascade add.

use std::array::from_fn;
use std::f32::consts::{PI, SQRT_2};

use nalgebra::{SMatrix, SVector};

use crate::dsp::bands::{BAND_CENTRES_HZ, BAND_COUNT, Bands};

pub const SHELF_COUNT: usize = BAND_COUNT - 1;
pub const NEPERS_PER_DB: f32 = std::f32::consts::LN_10 / 20.0;

/// A band is raised to within this of the loudest band.
const RANGE_NEPERS: f32 = 60.0 * NEPERS_PER_DB;
/// A band is also raised to within this of its neighbours, which is about all that second-order shelves can follow.
const MAX_STEP_NEPERS: f32 = 15.0 * NEPERS_PER_DB;
/// A shelf that rose more would only get wider, not steeper.
const MAX_RISE_NEPERS: f32 = 24.0 * NEPERS_PER_DB;
const TOLERANCE_NEPERS: f32 = 0.05 * NEPERS_PER_DB;
const MAX_ROUNDS: usize = 6;
/// The highest midpoint of a shelf, and the highest frequency at which a band is matched.
const MAX_SHELF_CYCLES_PER_SAMPLE: f32 = 0.4;
const MAX_BAND_CYCLES_PER_SAMPLE: f32 = 0.48;

/// A filter whose loudest band has unit gain. Any blend of two shapes is a well-behaved shape.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ShelfShape {
    bass: f32,
    /// How far each shelf rises from its bass to its treble.
    rises: [f32; SHELF_COUNT],
}

impl ShelfShape {
    pub fn lerp(&self, other: &Self, fraction: f32) -> Self {
        let blend = |from: f32, to: f32| from + fraction * (to - from);
        Self {
            bass: blend(self.bass, other.bass),
            rises: from_fn(|shelf| blend(self.rises[shelf], other.rises[shelf])),
        }
    }

    pub fn distance(&self, other: &Self) -> f32 {
        let rises = self.rises.iter().zip(&other.rises);
        rises.fold((self.bass - other.bass).abs(), |most, (a, b)| most.max((a - b).abs()))
    }
}

/// One second-order section in Chamberlin's state-variable form, which keeps its precision in `f32` at any rate:
/// `low += tuning * band; out = in + band_mix * band + low_mix * low; band = retention * band + in - low`.
#[derive(Clone, Copy, Default)]
pub struct SvfSection<T> {
    pub tuning: T,
    pub retention: T,
    pub band_mix: T,
    pub low_mix: T,
}

/// A gain followed by the sections. `T` is one number, or one for each lane.
#[derive(Clone, Copy, Default)]
pub struct Cascade<T> {
    pub gain: T,
    pub sections: [SvfSection<T>; SHELF_COUNT],
}

#[derive(Clone)]
pub struct ShelfDesigner {
    /// How many shelves fit below half the rate; the others stay flat.
    shelf_count: usize,
    /// Each shelf's midpoint, prewarped for the bilinear transform.
    midpoints: [f32; SHELF_COUNT],
    /// By shelf and band: the fourth power of the band's prewarped frequency over the shelf's.
    ratios: [Bands; SHELF_COUNT],
    /// Maps the level steps between bands to the rises that make them, allowing for the shelves' overlap.
    steps_to_rises: SMatrix<f32, SHELF_COUNT, SHELF_COUNT>,
}

impl ShelfDesigner {
    pub fn new(rate_hz: u32) -> Self {
        let centres = BAND_CENTRES_HZ.map(|centre_hz| centre_hz / rate_hz as f32);
        let shelf_count =
            centres[..SHELF_COUNT].iter().filter(|&&centre| centre * SQRT_2 < MAX_SHELF_CYCLES_PER_SAMPLE).count();
        let warped = centres.map(|centre| (PI * centre.min(MAX_BAND_CYCLES_PER_SAMPLE)).tan());
        let midpoints: [f32; SHELF_COUNT] =
            from_fn(|shelf| (PI * (centres[shelf] * SQRT_2).min(MAX_SHELF_CYCLES_PER_SAMPLE)).tan());
        let ratios = midpoints.map(|midpoint| warped.map(|band| (band / midpoint).powi(4)));
        let fraction = |shelf: usize, band: usize| ratios[shelf][band] / (1.0 + ratios[shelf][band]);
        let overlap = SMatrix::<f32, SHELF_COUNT, SHELF_COUNT>::from_fn(|step, shelf| {
            if step.max(shelf) < shelf_count {
                fraction(shelf, step + 1) - fraction(shelf, step)
            } else {
                f32::from(step == shelf)
            }
        });
        let steps_to_rises = overlap.try_inverse().expect("the matrix is diagonally dominant");
        Self { shelf_count, midpoints, ratios, steps_to_rises }
    }

    /// The shape through `gains`, whose largest is 1. Shelves add only nearly linearly, so the solution is corrected
    /// for as long as that helps the loud bands.
    pub fn shape(&self, gains: &Bands) -> ShelfShape {
        let levels = reachable_levels(gains);
        let matched = ..=self.shelf_count;
        let loudest = |levels: &Bands| levels[matched].iter().copied().fold(f32::MIN, f32::max);
        let mut best = ShelfShape::default();
        let mut least_error = f32::INFINITY;
        let mut residuals = levels;
        for _ in 0..MAX_ROUNDS {
            let step =
                |shelf: usize, _| if shelf < self.shelf_count { residuals[shelf + 1] - residuals[shelf] } else { 0.0 };
            let corrections = self.steps_to_rises * SVector::from_fn(step);
            let rises =
                from_fn(|shelf| (best.rises[shelf] + corrections[shelf]).clamp(-MAX_RISE_NEPERS, MAX_RISE_NEPERS));
            let reached = self.levels_of(&rises);
            let bass = loudest(&levels) - loudest(&reached);
            residuals = from_fn(|band| levels[band] - bass - reached[band]);
            let errors = residuals[matched].iter().zip(gains).map(|(residual, gain)| residual.abs() * gain.sqrt());
            let error = errors.fold(0.0, f32::max);
            if error >= least_error {
                break;
            }
            best = ShelfShape { bass, rises };
            least_error = error;
            if error < TOLERANCE_NEPERS {
                break;
            }
        }
        best
    }

    /// A Butterworth shelf that rises by the factor g has the power gain (1 + g r) / (1 + r / g) at the ratio r.
    fn levels_of(&self, rises: &[f32; SHELF_COUNT]) -> Bands {
        let mut powers = [1.0; BAND_COUNT];
        for (rise, ratios) in rises.iter().zip(&self.ratios) {
            let (up, down) = (rise.exp(), (-rise).exp());
            powers = from_fn(|band| powers[band] * (1.0 + up * ratios[band]) / (1.0 + down * ratios[band]));
        }
        powers.map(|power| 0.5 * power.ln())
    }

    pub fn cascade(&self, shape: &ShelfShape) -> Cascade<f32> {
        let tuning_and_damping = |warped_frequency: f32| {
            let scale = 1.0 / (1.0 + warped_frequency * (SQRT_2 + warped_frequency));
            (4.0 * warped_frequency * warped_frequency * scale, 2.0 * SQRT_2 * warped_frequency * scale)
        };
        let mut gain = shape.bass.exp();
        let sections = from_fn(|shelf| {
            let spread = (0.25 * shape.rises[shelf]).exp();
            let (tuning, damping) = tuning_and_damping(self.midpoints[shelf] * spread);
            let (zero_tuning, zero_damping) = tuning_and_damping(self.midpoints[shelf] / spread);
            let bass_gain = zero_tuning / tuning;
            gain /= bass_gain;
            SvfSection { tuning, retention: 1.0 - damping, band_mix: zero_damping - damping, low_mix: bass_gain - 1.0 }
        });
        Cascade { gain, sections }
    }
}

/// Raises the bands that lie deeper than the shelves can follow, so that the loud ones stay right.
fn reachable_levels(gains: &Bands) -> Bands {
    let mut levels = gains.map(|gain| gain.ln().max(-RANGE_NEPERS));
    for band in 1..BAND_COUNT {
        levels[band] = levels[band].max(levels[band - 1] - MAX_STEP_NEPERS);
    }
    for band in (1..BAND_COUNT).rev() {
        levels[band - 1] = levels[band - 1].max(levels[band] - MAX_STEP_NEPERS);
    }
    levels
}
