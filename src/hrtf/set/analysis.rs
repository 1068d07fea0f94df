//! From measured responses to levels and interaural delays.

use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::Measurement;
use super::sofa::SofaRecording;
use crate::Result;
use crate::error::ensure;
use crate::hrtf::levels::{LevelSpectrum, POINT_COUNT, frequency_at};
use crate::hrtf::minimum_phase::{fade_out, minimum_phase};

/// More than twice the interaural delay of a real head.
pub const MAX_INTERAURAL_DELAY_S: f32 = 0.002;
/// How much of a response is kept. Whatever comes later is the room in which it was measured.
const WINDOW_S: f32 = 0.012;
const WINDOW_FADE_FRACTION: f32 = 0.25;
/// The window opens this long before the sound first comes within 20 dB of its peak.
const LEAD_IN_S: f32 = 0.001;
const ONSET_GAIN: f32 = 0.1;
/// Half the closest spacing of the levels.
const MAX_BIN_HZ: f32 = 24.0;
/// Levels are read up to this fraction of the Nyquist frequency, below the anti-alias filter, and held from there on.
const TRUSTED_BANDWIDTH: f32 = 0.91;
/// No level is kept further below its spectrum's peak than this power ratio, 70 dB.
const POWER_FLOOR: f32 = 1e-7;
/// The band in which the ears use the delay of the waveform.
const DELAY_BAND_HZ: [f32; 2] = [200.0, 1_500.0];
/// With 2048 steps, the correlation has over 13 to a period at the band's top, and a parabola finds its peak.
const CORRELATION_STEPS: usize = 2_048;

/// Analyses the `chosen` measurements, scaled so that the largest sample is 1.
pub fn measure(recording: &SofaRecording, chosen: &[usize], warnings: &mut Vec<String>) -> Result<Vec<Measurement>> {
    let rate_hz = recording.rate_hz as f32;
    let analyser = ResponseAnalyser::new(recording.rate_hz);
    let largest = chosen.iter().map(|&index| peak(recording.responses(index))).fold(0.0, f32::max);
    let mut whole_energy = 0.0;
    let mut kept_energy = 0.0;
    let mut measurements = Vec::with_capacity(chosen.len());
    for &index in chosen {
        let responses = recording.responses(index);
        let windowed = window(responses, rate_hz, largest.recip());
        whole_energy += responses.map(energy).iter().sum::<f64>() / f64::from(largest).powi(2);
        kept_energy += windowed.iter().map(|taps| energy(taps)).sum::<f64>();
        let spectra = windowed.each_ref().map(|taps| analyser.spectrum(taps));
        let [left_delay, right_delay] = recording.delays_samples[index];
        let interaural_delay_s = analyser.interaural_delay_s(&spectra) + (right_delay - left_delay) / rate_hz;
        ensure!(
            interaural_delay_s.abs() <= MAX_INTERAURAL_DELAY_S,
            OverLimit,
            "measurement {} has {:.1} ms between the ears, and the limit is {} ms; Data.Delay must be in samples",
            index + 1,
            1e3 * interaural_delay_s.abs(),
            1e3 * MAX_INTERAURAL_DELAY_S
        );
        let levels = spectra.each_ref().map(|spectrum| analyser.levels(spectrum));
        measurements.push(Measurement {
            direction: recording.positions[index].normalize(),
            levels,
            interaural_delay_s,
        });
    }
    let lost_percent = 100.0 * (1.0 - kept_energy / whole_energy);
    if lost_percent > 5.0 {
        let window_ms = 1e3 * WINDOW_S;
        warnings.push(format!(
            "only {window_ms:.0} ms of each response are used, which leaves out {lost_percent:.0}% of the energy; \
             an HRTF should be measured without a room"
        ));
    }
    Ok(measurements)
}

fn energy(taps: &[f32]) -> f64 {
    taps.iter().map(|&tap| f64::from(tap).powi(2)).sum()
}

fn peak(responses: [&[f32]; 2]) -> f32 {
    responses.into_iter().flatten().fold(0.0, |peak, tap| peak.max(tap.abs()))
}

/// The same stretch of both responses, so that the delay between them stays.
fn window(responses: [&[f32]; 2], rate_hz: f32, gain: f32) -> [Vec<f32>; 2] {
    let threshold = ONSET_GAIN * peak(responses);
    let onset = responses.iter().filter_map(|taps| taps.iter().position(|tap| tap.abs() >= threshold)).min();
    let start = onset.unwrap_or(0).saturating_sub((LEAD_IN_S * rate_hz) as usize);
    let length = (WINDOW_S * rate_hz) as usize;
    responses.map(|taps| match taps[start..].get(..length) {
        Some(kept) => (0..length).map(|tap| gain * kept[tap] * fade_out(tap, length, WINDOW_FADE_FRACTION)).collect(),
        None => taps[start..].iter().map(|tap| gain * tap).collect(),
    })
}

/// Files disagree with their own `ReceiverPosition`, so the sound decides: a source is louder at the ear on its side.
pub fn fix_swapped_ears(measurements: &mut [Measurement], warnings: &mut Vec<String>) {
    /// Any head shades by more than this; a set of the median plane has nothing to go by, and stays as it is.
    const CLEAR_DB: f32 = 0.5;
    let evidence_db = |Measurement { direction, levels: [left, right], .. }: &Measurement| {
        direction.y * 10.0 * (left.pink_power() / right.pink_power()).log10()
    };
    if measurements.iter().map(evidence_db).sum::<f32>() < -CLEAR_DB * measurements.len() as f32 {
        warnings.push("sources on the left are louder at the second receiver, so the ears were swapped".into());
        for measurement in measurements {
            measurement.levels.reverse();
            measurement.interaural_delay_s *= -1.0;
        }
    }
}

/// Each ear's mean power, with each direction weighted by the area that it stands for.
pub fn diffuse_field(measurements: &[Measurement], area_weights: &[f32]) -> [LevelSpectrum; 2] {
    let level_db = |ear: usize, point: usize| {
        let powers = measurements.iter().map(|measurement| 10f32.powf(measurement.levels[ear].0[point] / 10.0));
        10.0 * powers.zip(area_weights).map(|(power, weight)| power * weight).sum::<f32>().log10()
    };
    [0, 1].map(|ear| LevelSpectrum(std::array::from_fn(|point| level_db(ear, point))))
}

/// The delay that must be added to each pair of minimum-phase responses to give it the measured interaural delay.
/// A shaded ear's low-pass brings some delay of its own, which would otherwise count twice.
pub fn added_delays_s(measurements: &[Measurement]) -> Vec<f32> {
    const RATE_HZ: u32 = 48_000;
    const TAP_COUNT: usize = 256;
    let analyser = ResponseAnalyser::new(RATE_HZ);
    let taps =
        minimum_phase(measurements.iter().flat_map(|measurement| measurement.levels.clone()), TAP_COUNT, RATE_HZ);
    let added_delay_s = |(measurement, pair): (&Measurement, &[f32])| {
        let spectra = [&pair[..TAP_COUNT], &pair[TAP_COUNT..]].map(|taps| analyser.spectrum(taps));
        let added_s = measurement.interaural_delay_s - analyser.interaural_delay_s(&spectra);
        added_s.clamp(-MAX_INTERAURAL_DELAY_S, MAX_INTERAURAL_DELAY_S)
    };
    measurements.iter().zip(taps.chunks(2 * TAP_COUNT)).map(added_delay_s).collect()
}

struct ResponseAnalyser {
    forward: Arc<dyn RealToComplex<f32>>,
    correlation: Arc<dyn ComplexToReal<f32>>,
    bin_hz: f32,
}

impl ResponseAnalyser {
    fn new(rate_hz: u32) -> Self {
        let length = ((rate_hz as f32 / MAX_BIN_HZ) as usize).next_power_of_two();
        let mut planner = RealFftPlanner::new();
        Self {
            forward: planner.plan_fft_forward(length),
            correlation: planner.plan_fft_inverse(CORRELATION_STEPS),
            bin_hz: rate_hz as f32 / length as f32,
        }
    }

    fn spectrum(&self, taps: &[f32]) -> Vec<Complex32> {
        let mut padded = self.forward.make_input_vec();
        let mut spectrum = self.forward.make_output_vec();
        padded[..taps.len()].copy_from_slice(taps);
        self.forward.process(&mut padded, &mut spectrum).expect("the lengths are the plan's");
        spectrum
    }

    /// Each point takes the mean power of the stretch that it stands for.
    fn levels(&self, spectrum: &[Complex32]) -> LevelSpectrum {
        let last_bin = TRUSTED_BANDWIDTH * (spectrum.len() - 1) as f32;
        let mut held = 0.0;
        let powers: [f32; POINT_COUNT] = std::array::from_fn(|point| {
            let [from, to] = [-0.5, 0.5].map(|side| frequency_at(point as f32 + side) / self.bin_hz);
            if to <= last_bin {
                let overlap = |bin: usize| to.min(bin as f32 + 0.5) - from.max(bin as f32 - 0.5);
                let bins = from.round() as usize..=to.round() as usize;
                let sum: f32 = bins.clone().map(|bin| overlap(bin) * spectrum[bin].norm_sqr()).sum();
                held = sum / bins.map(overlap).sum::<f32>();
            }
            held
        });
        let floor = POWER_FLOOR * powers.iter().fold(POWER_FLOOR, |peak, &power| peak.max(power));
        LevelSpectrum(powers.map(|power| 10.0 * power.max(floor).log10()))
    }

    /// The lag at which the right ear best matches the left, both through a fourth-order Butterworth band-pass.
    fn interaural_delay_s(&self, [left, right]: &[Vec<Complex32>; 2]) -> f32 {
        let [low_hz, high_hz] = DELAY_BAND_HZ;
        let mut cross = self.correlation.make_input_vec();
        let mut correlation = self.correlation.make_output_vec();
        for bin in 1..left.len().min(CORRELATION_STEPS / 2) {
            let frequency_hz = bin as f32 * self.bin_hz;
            let detuning = (frequency_hz - low_hz * high_hz / frequency_hz) / (high_hz - low_hz);
            cross[bin] = right[bin] * left[bin].conj() / (1.0 + detuning.powi(8));
        }
        self.correlation.process(&mut cross, &mut correlation).expect("the lengths are the plan's");
        let step_s = 1.0 / (self.bin_hz * CORRELATION_STEPS as f32);
        let at = |lag: isize| correlation[lag.rem_euclid(CORRELATION_STEPS as isize) as usize];
        let reach = (MAX_INTERAURAL_DELAY_S / step_s) as isize - 1;
        let best = (-reach..=reach).max_by(|&a, &b| at(a).total_cmp(&at(b))).unwrap_or(0);
        let curvature = 2.0 * at(best) - at(best - 1) - at(best + 1);
        let vertex = if curvature > 0.0 { 0.5 * (at(best + 1) - at(best - 1)) / curvature } else { 0.0 };
        (best as f32 + vertex.clamp(-0.5, 0.5)) * step_s
    }
}
