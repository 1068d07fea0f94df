//! The resonators, and what a listener picks up of them.

use fearless_simd::{f32x8, f32x16, prelude::*};

use super::filtering::totals;
use super::tuning::{BassSettings, PerMode, Phasors, Tuning};
use super::{BATCH_SAMPLES, Batch, CHANNELS, Field, MAX_INPUTS};
use crate::dsp::prefetch::prefetch_beyond;
use crate::room::modes::{ModeLanes, Modes, Site};

/// The room's axis that each channel after W points along.
pub const CHANNEL_AXES: [usize; CHANNELS - 1] = [1, 2, 0];

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &ModeLanes) -> f32x16<S> {
    f32x16::load_array_ref(simd, lanes)
}

/// How the resonators are heard at one place.
#[derive(Clone, Default)]
#[repr(align(64))]
pub struct Pickup {
    /// Each mode's pressure, then its gradient along [`CHANNEL_AXES`].
    weights: [PerMode; CHANNELS],
    pub early_gain: f32,
    pub late_gain: f32,
    /// Whether the pickup before this one differed, and is fading out.
    pub is_changing: bool,
}

impl Pickup {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, modes: &Modes, site: &Site, settings: &BassSettings) {
        let [pressures, gradients @ ..] = &mut self.weights;
        modes.shapes.read_pressures(simd, site, pressures);
        for (weights, axis) in gradients.iter_mut().zip(CHANNEL_AXES) {
            modes.shapes.read_slopes(simd, site, axis, weights);
        }
        self.early_gain = settings.early_gain;
        self.late_gain = settings.late_gain;
    }
}

/// What drives the bank in one batch: a signal for each coupling, with its gains into the resonators.
pub struct Drives<'a> {
    /// Each input has an old coupling and a new one.
    entries: [Option<(&'a Phasors, Batch)>; 2 * MAX_INPUTS],
    count: usize,
}

impl<'a> Drives<'a> {
    pub const NONE: Self = Self { entries: [None; _], count: 0 };

    #[inline(always)]
    pub fn push(&mut self, gains: &'a Phasors, batch: Batch) {
        self.entries[self.count] = Some((gains, batch));
        self.count += 1;
    }

    /// One group's input in each sample, through the real or the imaginary `part` of the gains.
    #[inline(always)]
    fn sums<S: Simd>(&self, simd: S, group: usize, part: impl Fn(&Phasors) -> &PerMode) -> [f32x16<S>; BATCH_SAMPLES] {
        let mut sums = [f32x16::splat(simd, 0.0); BATCH_SAMPLES];
        for (gains, batch) in self.entries[..self.count].iter().flatten() {
            // The processor cannot foresee reads that go across all couplings.
            prefetch_beyond(&part(gains)[group], 1);
            let gains = load(simd, &part(gains)[group]);
            for (sum, &sample) in sums.iter_mut().zip(batch) {
                *sum = gains.mul_add(sample, *sum);
            }
        }
        sums
    }
}

#[derive(Default)]
pub struct ResonatorBank {
    states: Phasors,
    /// Each resonator in each sample of the last batch. That sample's own input counts half, by the trapezoidal rule, so
    /// that a response which starts in a step has little treble to alias.
    outputs: [Phasors; BATCH_SAMPLES],
    group_count: usize,
}

impl ResonatorBank {
    pub fn reset(&mut self) {
        self.states = Phasors::default();
    }

    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S, tuning: &Tuning, drives: &Drives) {
        self.group_count = tuning.group_count;
        for group in 0..self.group_count {
            let mut state = (load(simd, &self.states.re[group]), load(simd, &self.states.im[group]));
            let drives_re = drives.sums(simd, group, |gains| &gains.re);
            let drives_im = drives.sums(simd, group, |gains| &gains.im);
            for ((drive_re, drive_im), output) in drives_re.into_iter().zip(drives_im).zip(&mut self.outputs) {
                let (re, im) = times(simd, state, &tuning.poles, group);
                drive_re.mul_add(0.5, re).store_array(&mut output.re[group]);
                drive_im.mul_add(0.5, im).store_array(&mut output.im[group]);
                state = (re + drive_re, im + drive_im);
            }
            state.0.store_array(&mut self.states.re[group]);
            state.1.store_array(&mut self.states.im[group]);
        }
    }

    /// The last batch at a place.
    #[inline(always)]
    pub fn listen<S: Simd>(&self, simd: S, pickup: &Pickup) -> Field {
        self.listen_through(simd, pickup, None)
    }

    /// What the last batch will have become there after the early time, if no more input comes.
    #[inline(always)]
    pub fn listen_ahead<S: Simd>(&self, simd: S, pickup: &Pickup, tuning: &Tuning) -> Field {
        self.listen_through(simd, pickup, Some(&tuning.early_poles))
    }

    #[inline(always)]
    fn listen_through<S: Simd>(&self, simd: S, pickup: &Pickup, factors: Option<&Phasors>) -> Field {
        let mut by_channel = [[f32x8::splat(simd, 0.0); BATCH_SAMPLES]; CHANNELS];
        for (sample, states) in self.outputs.iter().enumerate() {
            let mut sums = [f32x16::splat(simd, 0.0); CHANNELS];
            for group in 0..self.group_count {
                let mut state = (load(simd, &states.re[group]), load(simd, &states.im[group]));
                if let Some(factors) = factors {
                    state = times(simd, state, factors, group);
                }
                for (channel, sum) in sums.iter_mut().enumerate() {
                    *sum = state.1.mul_add(load(simd, &pickup.weights[channel][group]), *sum);
                }
            }
            for (channel, sum) in by_channel.iter_mut().zip(sums) {
                let (low, high) = sum.split();
                channel[sample] = low + high;
            }
        }
        let [w, y, z, x] = by_channel;
        [totals(w), totals(y), totals(z), totals(x)]
    }
}

#[inline(always)]
fn times<S: Simd>(
    simd: S,
    (re, im): (f32x16<S>, f32x16<S>),
    factors: &Phasors,
    group: usize,
) -> (f32x16<S>, f32x16<S>) {
    let (cosine, sine) = (load(simd, &factors.re[group]), load(simd, &factors.im[group]));
    (re.mul_sub(cosine, im * sine), re.mul_add(sine, im * cosine))
}
