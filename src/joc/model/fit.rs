//! Fits the model to measurements by weighted, regularised least squares.
//!
//! Only levels and the interaural delay are fitted. A measured phase turns far too fast with direction for 36 terms.

use glam::DVec3;
use nalgebra::{DMatrix, DVector};

use super::EarModel;
use super::basis::{TERMS, basis};
use super::geometry::{EarPaths, SOUND_SPEED_M_S};
use crate::hrtf::{HrtfSet, LevelSpectrum, Measurement};
use crate::joc::CORE_RATE_HZ;
use crate::joc::filterbank::{BAND_COUNT, BandValues, Filterbank, Subband};
use crate::space::even_directions;

/// How much a field's roughness counts against its error. It keeps a gap in the measurements from overshooting.
const GAIN_SMOOTHING: f64 = 1e-3;
const DETOUR_SMOOTHING: f64 = 1e-4;
/// An error counts for more where the level is low, as it does in decibels, down to this fraction of the band's RMS.
const MIN_LEVEL_FRACTION: f64 = 0.05;
/// What an estimate in a gap counts for beside a measurement. With few directions, these hold up the whole field.
const ESTIMATE_WEIGHT: f64 = 0.1;
/// Spectra are read at four points to a band: `(up to Hz, step in Hz)`.
const GRID_HZ: [(f64, f64); 2] = [(1_500.0, 23.4375), (CORE_RATE_HZ as f64 / 2.0, 93.75)];
/// Enough points to integrate products of two terms over the sphere.
const SPHERE_POINTS: usize = 2_000;

/// A direction's measurement as it is to be played, and how much it counts.
pub struct WeightedMeasurement {
    pub measurement: Measurement,
    pub weight: f64,
}

/// The measured directions, then the estimates for the gaps.
pub fn samples(set: &HrtfSet, equalize: bool) -> Vec<WeightedMeasurement> {
    let equalizer = set.equalizer(equalize);
    let measured_count = set.measurements().len();
    let sample = |(index, measurement): (usize, Measurement)| WeightedMeasurement {
        measurement: Measurement { levels: equalizer.apply(measurement.levels), ..measurement },
        weight: if index < measured_count { 1.0 } else { ESTIMATE_WEIGHT },
    };
    set.completed_measurements().enumerate().map(sample).collect()
}

/// The `[left, right]` ears of a head that was measured from `radius_m`.
pub fn fit(samples: &[WeightedMeasurement], radius_m: f32) -> Box<[EarModel; 2]> {
    let paths = |sample: &WeightedMeasurement| EarPaths::new(sample.measurement.direction.as_dvec3(), radius_m.into());
    let paths: Vec<EarPaths> = samples.iter().map(paths).collect();
    let meter = BandMeter::new();
    let sphere = SphereForms::new();
    Box::new([0, 1].map(|ear_index| fit_ear(samples, &paths, ear_index, &meter, &sphere)))
}

fn fit_ear(
    samples: &[WeightedMeasurement],
    paths: &[EarPaths],
    ear_index: usize,
    meter: &BandMeter,
    sphere: &SphereForms,
) -> EarModel {
    let problem = LeastSquares::new(paths.iter().map(|paths| paths.directions[ear_index]), sphere);
    let weights = DVector::from_iterator(samples.len(), samples.iter().map(|sample| sample.weight));

    // Each ear is fitted to the whole of what the straight paths leave over, sign and all, which is smooth. The
    // renderer takes the positive part, so that the two ears together give it back with no kink to fit.
    let detours_m = samples.iter().zip(paths).map(|(sample, paths)| {
        let right_later_m = f64::from(sample.measurement.interaural_delay_s) * SOUND_SPEED_M_S;
        [-1.0, 1.0][ear_index] * (right_later_m - (paths.lengths_m[1] - paths.lengths_m[0]))
    });
    let detour_m = problem.solve(&DVector::from_iterator(samples.len(), detours_m), &weights, DETOUR_SMOOTHING);
    let mut ear = EarModel {
        band_gains: [BandValues::default(); TERMS],
        detour_m: std::array::from_fn(|term| detour_m[term]),
        diffuse_gains: BandValues::default(),
    };

    let targets = |(sample, paths): (&WeightedMeasurement, &EarPaths)| {
        meter.gains(&sample.measurement.levels[ear_index]).map(|gain| gain / paths.weights()[ear_index])
    };
    let targets: Vec<[f64; BAND_COUNT]> = samples.iter().zip(paths).map(targets).collect();
    for (index, band) in Filterbank::shared().bands.iter().enumerate() {
        let targets = DVector::from_iterator(samples.len(), targets.iter().map(|gains| gains[index]));
        let floor = MIN_LEVEL_FRACTION * targets.norm() / (samples.len() as f64).sqrt() + f64::EPSILON;
        let level_weights = weights.zip_map(&targets, |weight, target| weight / (target + floor));
        let mut field = problem.solve(&targets, &level_weights, GAIN_SMOOTHING);
        // Those weights draw the field down towards the notches, which would dull the treble by a decibel.
        let power = |gains: &DVector<f64>| gains.component_mul(gains).dot(&weights) + f64::MIN_POSITIVE;
        field *= (power(&targets) / power(&(&problem.transposed * &field))).sqrt();
        for (values, &value) in ear.band_gains.iter_mut().zip(&field) {
            values.set(band, value as f32);
        }
        // From far off, each ear's path weight has half the power.
        ear.diffuse_gains.set(band, (sphere.mean_square(&field) / 2.0).sqrt() as f32);
    }
    ear
}

/// Reads a spectrum through the filterbank's passbands.
struct BandMeter {
    frequencies_hz: Vec<f64>,
    /// For each band, the points that it passes and their weights.
    weights: [Vec<(usize, f64)>; BAND_COUNT],
}

impl BandMeter {
    fn new() -> Self {
        let mut cells = Vec::new();
        let mut edge_hz = 0.0;
        for (top_hz, width_hz) in GRID_HZ {
            while edge_hz < top_hz {
                cells.push((edge_hz + width_hz / 2.0, width_hz));
                edge_hz += width_hz;
            }
        }
        let Filterbank { bands, passbands, .. } = Filterbank::shared();
        let weights = |band: &Subband| {
            let passed =
                |&(hz, width_hz): &(f64, f64)| width_hz * (passbands.gain(band, hz) + passbands.gain(band, -hz));
            let passed: Vec<_> = cells.iter().map(passed).enumerate().filter(|(_, passed)| *passed > 0.0).collect();
            let total: f64 = passed.iter().map(|(_, passed)| passed).sum();
            passed.into_iter().map(|(point, passed)| (point, passed / total)).collect()
        };
        Self { weights: bands.each_ref().map(weights), frequencies_hz: cells.iter().map(|cell| cell.0).collect() }
    }

    /// Each band's RMS gain.
    fn gains(&self, levels: &LevelSpectrum) -> [f64; BAND_COUNT] {
        let powers: Vec<f64> =
            self.frequencies_hz.iter().map(|&hz| f64::from(levels.gain(hz as f32)).powi(2)).collect();
        self.weights
            .each_ref()
            .map(|weights| weights.iter().map(|&(point, weight)| weight * powers[point]).sum::<f64>().sqrt())
    }
}

/// `[term][direction]`
fn terms_at(directions: impl ExactSizeIterator<Item = DVec3>) -> DMatrix<f64> {
    DMatrix::from_iterator(TERMS, directions.len(), directions.flat_map(basis))
}

/// Quadratic forms of a field's coefficients: its mean square over the sphere, and that of its gradient.
struct SphereForms {
    power: DMatrix<f64>,
    roughness: DMatrix<f64>,
}

impl SphereForms {
    fn new() -> Self {
        let terms = terms_at(even_directions(SPHERE_POINTS).map(|direction| direction.as_dvec3()));
        let power = &terms * terms.transpose() / SPHERE_POINTS as f64;
        // Made orthonormal in their order, the terms are spherical harmonics, and one of degree l is l (l + 1) rough.
        let harmonics = power.clone().cholesky().expect("the terms are independent").unpack();
        let by_degree = DVector::from_fn(TERMS, |term, _| (term.isqrt() * (term.isqrt() + 1)) as f64);
        Self { roughness: &harmonics * DMatrix::from_diagonal(&by_degree) * harmonics.transpose(), power }
    }

    fn mean_square(&self, field: &DVector<f64>) -> f64 {
        field.dot(&(&self.power * field))
    }
}

/// The least-squares problem for one ear: the basis at the directions from which that ear sees the measurements.
struct LeastSquares<'a> {
    terms: DMatrix<f64>,
    transposed: DMatrix<f64>,
    sphere: &'a SphereForms,
}

impl<'a> LeastSquares<'a> {
    fn new(directions: impl ExactSizeIterator<Item = DVec3>, sphere: &'a SphereForms) -> Self {
        let terms = terms_at(directions);
        Self { transposed: terms.transpose(), terms, sphere }
    }

    /// The field with the least sum of its weighted mean square error and `smoothing` times its roughness.
    fn solve(&self, targets: &DVector<f64>, weights: &DVector<f64>, smoothing: f64) -> DVector<f64> {
        let mut weighted = self.terms.clone();
        let total = weights.sum();
        for (terms, weight) in weighted.as_mut_slice().as_chunks_mut::<TERMS>().0.iter_mut().zip(weights) {
            let normalized_weight = weight / total;
            for term in terms.iter_mut() {
                *term *= normalized_weight;
            }
        }
        let normal = &weighted * &self.transposed + &self.sphere.roughness * smoothing;
        // Roughness bounds every term but the first, and any one sample bounds that, so only a NaN could fail here.
        normal.cholesky().map_or_else(|| DVector::zeros(TERMS), |factors| factors.solve(&(weighted * targets)))
    }
}
