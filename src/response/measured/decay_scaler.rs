//! Scales a response's decay time band by band, in the short-time spectrum.
//!
//! Where a band has fallen by L dB, a gain of L (1 - 1/scale) dB divides its whole decay curve by the scale, bends
//! included. That would raise the noise of a lengthened band too. So from where the decay nears the noise, the band
//! is continued with *donor* spectra from just before, in random phases. All channels get the same phases, which keeps
//! the width and direction of the sound.

use std::f32::consts::{LN_10, SQRT_2, TAU};

use realfft::num_complex::Complex32;

use super::decay_curves::DecayCurve;
use super::short_time::ShortTimeTransform;
use crate::dsp::bands::{BAND_CENTRES_HZ, BAND_COUNT, Bands};
use crate::dsp::denormals::FlushToZero;

const DONOR_COUNT: usize = 16;
/// A band ends where it has fallen this far.
const END_DB: f32 = 80.0;
/// How many different runs of phases there are to draw from.
const PHASE_RUNS: usize = 1 << 14;

/// A bin of the spectrum, which lies between two bands.
struct SpectrumBin {
    lower_band: usize,
    upper_weight: f32,
    last_trusted_hop: usize,
}

impl SpectrumBin {
    fn interpolate(&self, values: &Bands) -> f32 {
        let (lower, upper) = (values[self.lower_band], values[self.lower_band + 1]);
        lower + (upper - lower) * self.upper_weight
    }
}

pub struct DecayScaler {
    transform: ShortTimeTransform,
    curves: Vec<DecayCurve>,
    bins: Vec<SpectrumBin>,
    /// `[channel][donor][bin]`: the last trusted spectra, raised to the level of the onset.
    donors: Vec<Vec<Vec<Complex32>>>,
    phases: Vec<Complex32>,
}

impl DecayScaler {
    /// Measures the decay in the `omni` channels. `None` if they do not decay.
    pub fn new(channels: &[Vec<f32>], omni: &[&[f32]], onset: usize, rate_hz: u32) -> Option<Self> {
        let transform = ShortTimeTransform::new(onset, rate_hz);
        let from_onset: Vec<_> = omni.iter().map(|channel| &channel[onset..]).collect();
        let curves = DecayCurve::of_bands(&from_onset, transform.hop_frames, rate_hz)?;
        let trusted_hops: Bands = std::array::from_fn(|band| curves[band].last_trusted_hop as f32);
        let bins: Vec<_> = (0..=transform.hop_frames)
            .map(|index| {
                let frequency_hz = index as f32 * rate_hz as f32 / (2 * transform.hop_frames) as f32;
                let octaves = (frequency_hz / BAND_CENTRES_HZ[0]).log2().clamp(0.0, (BAND_COUNT - 1) as f32);
                let lower_band = (octaves as usize).min(BAND_COUNT - 2);
                let bin = SpectrumBin { lower_band, upper_weight: octaves - lower_band as f32, last_trusted_hop: 0 };
                SpectrumBin { last_trusted_hop: bin.interpolate(&trusted_hops) as usize, ..bin }
            })
            .collect();
        let mut random = fastrand::Rng::with_seed(1);
        let phases = (0..PHASE_RUNS + bins.len()).map(|_| Complex32::cis(TAU * random.f32())).collect();
        let mut decay_scaler = Self { transform, curves, bins, donors: Vec::new(), phases };
        decay_scaler.donors = channels.iter().map(|channel| decay_scaler.collect_donors(channel)).collect();
        Some(decay_scaler)
    }

    fn falls_db(&self, hop: usize) -> Bands {
        std::array::from_fn(|band| self.curves[band].fall_db(hop))
    }

    /// Each bin's donors come from the last third of its trusted time, repeating if that is short.
    fn collect_donors(&self, channel: &[f32]) -> Vec<Vec<Complex32>> {
        let mut donors = vec![vec![Complex32::ZERO; self.bins.len()]; DONOR_COUNT];
        let mut buffers = self.transform.buffers();
        for hop in 1..=self.bins.iter().map(|bin| bin.last_trusted_hop).max().unwrap_or(0) {
            self.transform.analyse(channel, hop, &mut buffers);
            let falls_db = self.falls_db(hop);
            for (index, bin) in self.bins.iter().enumerate() {
                let span = (bin.last_trusted_hop / 3).clamp(1, DONOR_COUNT);
                let Some(age) = bin.last_trusted_hop.checked_sub(hop).filter(|&age| age < span) else { continue };
                // Random phases spread a frame's energy evenly, and the second window then takes half of it.
                let value = buffers.spectrum[index] * SQRT_2 * amplitude(bin.interpolate(&falls_db));
                for donor in donors.iter_mut().skip(age).step_by(span) {
                    donor[index] = value;
                }
            }
        }
        donors
    }

    /// Renders `channels`, which are the response's from `first_channel` on, until just past `max_frames` after the
    /// onset at the latest.
    pub fn render(
        &self,
        channels: &[Vec<f32>],
        first_channel: usize,
        scales: &Bands,
        max_frames: usize,
        out: &mut [Vec<f32>],
    ) {
        let _flush = FlushToZero::new();
        let ShortTimeTransform { onset, hop_frames, .. } = self.transform;
        let hops = self.hop_count(scales, channels[0].len()).min(max_frames / hop_frames + 1);
        for (output, channel) in out.iter_mut().zip(channels) {
            output.clear();
            output.resize(onset + (hops + 1) * hop_frames, 0.0);
            self.transform.copy_before_first_frame(channel, output);
        }
        let mut buffers = self.transform.buffers();
        let mut gains = vec![(0.0, Complex32::ZERO); self.bins.len()];
        let mut random = fastrand::Rng::with_seed(2);
        for hop in 0..=hops {
            let donor = random.u32(..DONOR_COUNT as u32);
            let phase_run = random.u32(..PHASE_RUNS as u32);
            self.fill_gains(hop, scales, &self.phases[phase_run as usize..], &mut gains);
            for ((channel, donors), output) in channels.iter().zip(&self.donors[first_channel..]).zip(&mut *out) {
                self.transform.analyse(channel, hop, &mut buffers);
                for ((value, donor), (own_gain, donor_gain)) in
                    buffers.spectrum.iter_mut().zip(&donors[donor as usize]).zip(&gains)
                {
                    *value = *value * own_gain + donor * donor_gain;
                }
                self.transform.add_synthesis(&mut buffers, hop, output);
            }
        }
    }

    fn hop_count(&self, scales: &Bands, file_frames: usize) -> usize {
        let file_hops = (file_frames - self.transform.onset).div_ceil(self.transform.hop_frames);
        let hops = self.curves.iter().zip(scales).map(|(curve, &scale)| {
            let to_end = curve.hops_to_fall(END_DB * scale);
            if scale > 1.0 { to_end } else { to_end.min(file_hops) }
        });
        hops.max().unwrap_or(0)
    }

    /// For each bin, the gains of the response's own spectrum and of the donor's.
    fn fill_gains(&self, hop: usize, scales: &Bands, phases: &[Complex32], gains: &mut [(f32, Complex32)]) {
        let falls_db = self.falls_db(hop);
        let new_levels_db: Bands = std::array::from_fn(|band| -falls_db[band] / scales[band]);
        for ((gain, bin), phase) in gains.iter_mut().zip(&self.bins).zip(phases) {
            let level_db = bin.interpolate(&new_levels_db);
            let change_db = level_db + bin.interpolate(&falls_db);
            *gain = if hop > bin.last_trusted_hop && change_db > 0.0 {
                (0.0, phase * amplitude(level_db))
            } else {
                (amplitude(change_db), Complex32::ZERO)
            };
        }
    }
}

/// Decibels to a gain. Unlike `db_to_gain`, this has no floor at which it gives silence.
fn amplitude(level_db: f32) -> f32 {
    (level_db * (LN_10 / 20.0)).exp()
}
