//! How far a fitted model is from its measurements.

use std::f64::consts::PI;
use std::fmt::{self, Display};
use std::ops::Range;

use fearless_simd::Level;
use serde::Serialize;

use super::{ChannelGains, ChannelPosition, JocModel, fit};
use crate::hrtf::{HrtfSet, Measurement};
use crate::joc::filterbank::{BAND_COUNT, Filterbank};
use crate::joc::{CORE_RATE_HZ, JocMode, Profile};

/// The third octaves from 250 Hz to 16 kHz.
const THIRD_COUNT: usize = 19;
const LOWEST_THIRD_HZ: f64 = 250.0;
const POINTS_PER_THIRD: usize = 12;
/// The thirds that are scored together, and their lowest and highest nominal centres.
const RANGES: [(Range<usize>, [u32; 2]); 4] =
    [(0..8, [250, 1_250]), (8..13, [1_600, 4_000]), (13..16, [5_000, 8_000]), (16..19, [10_000, 16_000])];

/// The size of an error over the directions.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct ErrorStats {
    pub mean: f32,
    pub percentile_95: f32,
}

impl ErrorStats {
    fn new(errors: impl Iterator<Item = f64>) -> Self {
        let mut sizes: Vec<f32> = errors.map(|error| error.abs() as f32).collect();
        sizes.sort_by(f32::total_cmp);
        let percentile_95 = sizes.get(sizes.len() * 95 / 100).copied().unwrap_or_default();
        Self { mean: sizes.iter().sum::<f32>() / sizes.len().max(1) as f32, percentile_95 }
    }
}

/// The RMS error of one ear's third-octave levels within a range.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct LevelError {
    pub range_hz: [u32; 2],
    pub error_db: ErrorStats,
}

/// The model's response, through the filterbank, against the measured one.
#[derive(Clone, Debug, Serialize)]
pub struct FitErrors {
    pub levels: [LevelError; RANGES.len()],
    pub interaural_level_db: ErrorStats,
    pub interaural_delay_us: ErrorStats,
}

impl FitErrors {
    /// Fits `set` without equalising it, and scores the fit at its measured directions.
    pub fn of(set: &HrtfSet) -> Self {
        let samples = fit::samples(set, false);
        let measured = samples.iter().take(set.measurements().len()).map(|sample| &sample.measurement);
        let model = JocModel::fit(set, false);
        let meter = ErrorMeter::new();
        let direction_errors: Vec<DirectionErrors> =
            measured.map(|measured| meter.measure(&model, measured, set.facts().radius_m)).collect();
        Self::summarize(&direction_errors)
    }

    pub(super) fn summarize(direction_errors: &[DirectionErrors]) -> Self {
        let rms = |errors: &[f64]| (errors.iter().map(|error| error * error).sum::<f64>() / errors.len() as f64).sqrt();
        let level_error = |(thirds, range_hz): (Range<usize>, [u32; 2])| {
            let ears = direction_errors.iter().flat_map(|errors| &errors.levels_db);
            LevelError { range_hz, error_db: ErrorStats::new(ears.map(|errors| rms(&errors[thirds.clone()]))) }
        };
        Self {
            levels: RANGES.map(level_error),
            interaural_level_db: ErrorStats::new(direction_errors.iter().map(|errors| errors.interaural_level_db)),
            interaural_delay_us: ErrorStats::new(direction_errors.iter().map(|errors| errors.interaural_delay_us)),
        }
    }
}

impl Display for FitErrors {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "errors, as mean / 95th percentile over the directions:")?;
        let mut line = |name: &str, ErrorStats { mean, percentile_95 }, unit: &str| {
            write!(formatter, "\n  {name:<25} {mean:.1} / {percentile_95:.1} {unit}")
        };
        for LevelError { range_hz: [from, to], error_db } in self.levels {
            line(&format!("level, {from} to {to} Hz"), error_db, "dB")?;
        }
        line("interaural level", self.interaural_level_db, "dB")?;
        line("interaural delay", self.interaural_delay_us, "µs")
    }
}

/// The errors at one direction.
pub(super) struct DirectionErrors {
    /// `[ear][third]`
    pub levels_db: [[f64; THIRD_COUNT]; 2],
    pub interaural_level_db: f64,
    pub interaural_delay_us: f64,
}

/// A frequency, and the bands that pass it: their numbers, and their gains at it and at its negative.
struct FrequencyPoint {
    frequency_hz: f64,
    bands: Vec<(usize, [f64; 2])>,
}

pub(super) struct ErrorMeter {
    thirds: [[FrequencyPoint; POINTS_PER_THIRD]; THIRD_COUNT],
}

impl ErrorMeter {
    pub fn new() -> Self {
        let Filterbank { bands, passbands, .. } = Filterbank::shared();
        let point = |third: usize, point: usize| {
            let [from_hz, to_hz] = [-0.5, 0.5].map(|edge| LOWEST_THIRD_HZ * ((third as f64 + edge) / 3.0).exp2());
            let frequency_hz = from_hz + (to_hz - from_hz) * (point as f64 + 0.5) / POINTS_PER_THIRD as f64;
            let gains = bands.iter().map(|band| [frequency_hz, -frequency_hz].map(|hz| passbands.gain(band, hz)));
            FrequencyPoint { frequency_hz, bands: gains.enumerate().filter(|(_, gains)| *gains != [0.0; 2]).collect() }
        };
        Self { thirds: std::array::from_fn(|third| std::array::from_fn(|index| point(third, index))) }
    }

    pub fn measure(&self, model: &JocModel, measured: &Measurement, radius_m: f32) -> DirectionErrors {
        let position = ChannelPosition::Object { position_m: measured.direction * radius_m, profile: Profile::Far };
        let mut gains = ChannelGains::default();
        model.gains(Level::new(), position, JocMode::DirectionOnly, &mut gains);
        let delay_s = f64::from(gains.delay_samples) / f64::from(CORE_RATE_HZ);
        let bands = &Filterbank::shared().bands;
        // The ears' phases are each other's conjugates, which makes no difference to a level.
        let phases: [_; BAND_COUNT] = bands.each_ref().map(|band| (PI * band.centre_hz * delay_s).sin_cos());
        let modelled_power = |ear_index: usize, point: &FrequencyPoint| {
            let (real, imaginary) = point.bands.iter().fold((0.0, 0.0), |sum, &(band, [positive, negative])| {
                let gain = f64::from(gains.ears[ear_index].get(&bands[band]));
                let (sine, cosine) = phases[band];
                (sum.0 + gain * cosine * (positive + negative), sum.1 + gain * sine * (positive - negative))
            });
            real * real + imaginary * imaginary
        };
        let measured_power = |ear_index: usize, point: &FrequencyPoint| {
            f64::from(measured.levels[ear_index].gain(point.frequency_hz as f32)).powi(2)
        };
        let modelled = self.energies(modelled_power);
        let expected = self.energies(measured_power);
        let balance = |[left, right]: &[[f64; THIRD_COUNT]; 2]| left.iter().sum::<f64>() / right.iter().sum::<f64>();
        let error_db =
            |ear_index: usize, third: usize| 10.0 * (modelled[ear_index][third] / expected[ear_index][third]).log10();
        DirectionErrors {
            levels_db: [0, 1].map(|ear_index| std::array::from_fn(|third| error_db(ear_index, third))),
            interaural_level_db: 10.0 * (balance(&modelled) / balance(&expected)).log10(),
            interaural_delay_us: 1e6 * (delay_s - f64::from(measured.interaural_delay_s)),
        }
    }

    /// The energy of white noise in each `[ear][third]`, to a common scale.
    fn energies(&self, power: impl Fn(usize, &FrequencyPoint) -> f64) -> [[f64; THIRD_COUNT]; 2] {
        [0, 1].map(|ear_index| {
            self.thirds.each_ref().map(|points| {
                let spacing_hz = points[1].frequency_hz - points[0].frequency_hz;
                spacing_hz * points.iter().map(|point| power(ear_index, point)).sum::<f64>() + f64::MIN_POSITIVE
            })
        })
    }
}
