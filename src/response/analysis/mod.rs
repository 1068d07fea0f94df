//! The room-acoustic figures of ISO 3382-1, in octave bands, from an impulse response that may be noisy.

mod bass;
mod decay;
mod floor;
mod octave;
#[cfg(test)]
mod tests;

pub use bass::bass_response_db;
pub(super) use decay::BandDecay;
pub(super) use octave::OctaveFilter;

use std::f64::consts::FRAC_1_SQRT_2;

use floor::to_db;

use crate::Result;
use crate::dsp::bands::BAND_CENTRES_HZ;
use crate::error::{bail, ensure};
use crate::limits::check_sample_rate;

/// The octaves from 125 Hz to 8 kHz.
const ANALYSED_BANDS: usize = 7;
/// A response starts where it first comes within 20 dB of its peak.
const ONSET_GAIN: f32 = 0.1;
/// How far the bottom of an evaluation range must lie above the floor.
const FLOOR_MARGIN_DB: f64 = 10.0;
/// Clarity and centre time need as much range as the early decay time.
const MIN_RANGE_DB: f64 = 10.0 + FLOOR_MARGIN_DB;
/// Below this product of bandwidth and decay time, what is measured is the filter's own ringing.
const MIN_BANDWIDTH_TIME: f64 = 10.0;

/// The figures of one impulse response.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Analysis {
    /// When the response starts. All other times count from here.
    pub onset_s: f64,
    /// The octaves from 125 Hz to 8 kHz.
    pub bands: Vec<BandAnalysis>,
}

/// One octave's figures: `None` where the noise floor, the length or the sample rate forbids one.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct BandAnalysis {
    /// The middle of the octave.
    pub centre_hz: f32,
    /// The decay time, from the fall between -5 and -25 dB.
    pub t20_s: Option<f64>,
    /// The decay time, from the fall between -5 and -35 dB.
    pub t30_s: Option<f64>,
    /// The early decay time, from the first 10 dB.
    pub edt_s: Option<f64>,
    /// Clarity for speech: the energy of the first 50 ms against the rest.
    pub c50_db: Option<f64>,
    /// Clarity for music: the energy of the first 80 ms against the rest.
    pub c80_db: Option<f64>,
    /// Definition: the fraction of all energy that is in the first 50 ms.
    pub d50: Option<f64>,
    /// The centre time: the energy's centre of gravity.
    pub ts_ms: Option<f64>,
    /// How far the decay curve falls before it meets the noise or the response ends.
    pub range_db: Option<f64>,
    /// The decay curve down to there, a level for every `curve_step_s`.
    pub curve_db: Vec<f32>,
    /// The time between the levels of `curve_db`.
    pub curve_step_s: f64,
}

/// Measures an impulse response by ISO 3382-1. It may have a noise floor.
///
/// # Errors
///
/// If the response is silent or not finite, or the rate is outside 8 to 384 kHz.
pub fn analyze(response: &[f32], rate_hz: u32) -> Result<Analysis> {
    check_sample_rate(rate_hz)?;
    ensure!(response.iter().all(|sample| sample.is_finite()), "the response has a sample that is not finite");
    let Some(onset) = onset_frame(&[response]) else { bail!("the response is silent") };
    let sounding = without_padding(&response[onset..]);
    let band = |&centre_hz| {
        analyze_band(sounding, centre_hz, rate_hz).unwrap_or(BandAnalysis { centre_hz, ..BandAnalysis::default() })
    };
    let bands = BAND_CENTRES_HZ[..ANALYSED_BANDS].iter().map(band).collect();
    Ok(Analysis { onset_s: onset as f64 / f64::from(rate_hz), bands })
}

/// The peak level of each run of `step_frames`, against the highest.
pub fn echogram_db(response: &[f32], step_frames: usize) -> Vec<f32> {
    let highest = peak(response).max(f32::MIN_POSITIVE);
    response.chunks(step_frames).map(|part| to_db(f64::from(peak(part) / highest).powi(2)) as f32).collect()
}

fn peak(signal: &[f32]) -> f32 {
    signal.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

/// The first frame at which any channel comes near the peak of all. `None` if they are silent.
pub(super) fn onset_frame(channels: &[&[f32]]) -> Option<usize> {
    let threshold = ONSET_GAIN * channels.iter().map(|channel| peak(channel)).fold(0.0, f32::max);
    channels.iter().filter_map(|channel| channel.iter().position(|sample| sample.abs() > threshold)).min()
}

/// Drops the zeros at the end, which would pass for a very low noise floor.
pub(super) fn without_padding(response: &[f32]) -> &[f32] {
    &response[..response.iter().rposition(|&sample| sample != 0.0).map_or(0, |last| last + 1)]
}

fn analyze_band(response: &[f32], centre_hz: f32, rate_hz: u32) -> Option<BandAnalysis> {
    let filter = OctaveFilter::new(centre_hz, rate_hz)?;
    let decay = BandDecay::measure(&[response], filter, centre_hz, rate_hz)?;
    let range_db = decay.range_db();
    let shortest_s = MIN_BANDWIDTH_TIME / (f64::from(centre_hz) * FRAC_1_SQRT_2);
    let decay_time_s = |top_db, bottom_db: f64| {
        range_db.filter(|range_db| range_db + bottom_db >= FLOOR_MARGIN_DB)?;
        decay.reverberation_time_s(top_db, bottom_db).filter(|&time_s| time_s >= shortest_s)
    };
    let late_decay_time_s = |bottom_db| decay_time_s(-5.0, bottom_db).filter(|_| decay.is_slope(-5.0, bottom_db));
    let has_range = range_db.is_none_or(|range_db| range_db >= MIN_RANGE_DB);
    let split = |limit_s: f64| {
        has_range.then(|| early_and_late(response, (limit_s * f64::from(rate_hz)).round() as usize, filter, &decay))
    };
    let (at_50_ms, at_80_ms) = (split(0.05), split(0.08));
    let clarity_db =
        |energies: EarlyLateEnergies| energies.is_late_measured.then(|| to_db(energies.early / energies.late));
    Some(BandAnalysis {
        centre_hz,
        t20_s: late_decay_time_s(-25.0),
        t30_s: late_decay_time_s(-35.0),
        // Starting just below 0 dB skips the time that the filter takes to respond.
        edt_s: decay_time_s(-0.1, -10.0),
        c50_db: at_50_ms.and_then(clarity_db),
        c80_db: at_80_ms.and_then(clarity_db),
        d50: at_50_ms.map(|EarlyLateEnergies { early, late, .. }| early / (early + late)),
        ts_ms: has_range.then(|| centre_time_ms(response, filter, &decay, rate_hz)),
        range_db,
        curve_db: decay.levels_db().map(|level_db| level_db as f32).collect(),
        curve_step_s: decay.step_s,
    })
}

#[derive(Clone, Copy)]
struct EarlyLateEnergies {
    early: f64,
    late: f64,
    /// False if all that comes late is under the floor, or past the end.
    is_late_measured: bool,
}

/// The response is split before it is filtered, so that the filter's ringing does not carry early energy past the
/// split.
fn early_and_late(response: &[f32], limit_frames: usize, filter: OctaveFilter, decay: &BandDecay) -> EarlyLateEnergies {
    let end = decay.floor.map_or(usize::MAX, |floor| floor.crossing * decay.step_frames).min(response.len());
    let (early, late) = response[..end].split_at(limit_frames.min(end));
    let noise_per_frame = decay.floor.map_or(0.0, |floor| floor.noise / decay.step_frames as f64);
    let energy = |part: &[f32]| (filter.energy(part) - noise_per_frame * part.len() as f64).max(0.0);
    let late_start = end.max(limit_frames).div_ceil(decay.step_frames);
    let under_floor = decay.floor.map_or(0.0, |floor| floor.late_decay.energy_after(late_start));
    EarlyLateEnergies { early: energy(early), late: energy(late) + under_floor, is_late_measured: !late.is_empty() }
}

fn centre_time_ms(response: &[f32], filter: OctaveFilter, decay: &BandDecay, rate_hz: u32) -> f64 {
    // The curve stops with the response, which would truncate the ringing of a sparse one's last click.
    let centre_frames = match decay.floor {
        Some(_) => decay.centre_time_s() * f64::from(rate_hz),
        None => filter.centre_frames(response),
    };
    (1_000.0 * (centre_frames - filter.centre_frames(&[1.0])) / f64::from(rate_hz)).max(0.0)
}
