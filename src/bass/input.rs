//! One source's way into the bank: its signal at the low rate, and a crossfade from one coupling to the next.

use fearless_simd::Simd;

use super::bank::Drives;
use super::coupling::{BassSource, Coupling};
use super::direct_filter::MAX_TAPS;
use super::resampling::{Downsampler, LowRate};
use super::tuning::Tuning;
use super::{BATCH_SAMPLES, Batch, Field, OldAndNew, fade_weights};
use crate::dsp::delay::DelayLine;
use crate::room::RoomControls;
use crate::room::modes::Modes;

/// The time of flight across any room that has modes.
const MAX_FLIGHT_S: f32 = 0.2;

pub struct BassInput {
    pub aim: Option<BassSource>,
    pub downsampler: Downsampler,
    history: DelayLine,
    /// The source that the new coupling is for. `None` while the input is silent, and is not followed.
    playing: Option<BassSource>,
    couplings: OldAndNew<Coupling>,
    is_changing: bool,
}

impl BassInput {
    pub fn new(rate: &LowRate) -> Self {
        Self {
            aim: None,
            downsampler: Downsampler::new(rate),
            history: DelayLine::new(rate.samples(1e-3 * RoomControls::MAX_PREDELAY_MS + MAX_FLIGHT_S) + MAX_TAPS),
            playing: None,
            couplings: Default::default(),
            is_changing: false,
        }
    }

    pub fn reset(&mut self) {
        self.aim = None;
        self.downsampler.reset();
        self.history.reset();
        self.playing = None;
    }

    pub fn is_empty(&self) -> bool {
        self.playing.is_none() && self.downsampler.is_silent()
    }

    /// How far back in its signal the input reads.
    fn reach_samples(&self) -> usize {
        let [old, new] = self.couplings.each_ref().map(Coupling::reach_samples);
        self.playing.map_or(0, |_| if self.is_changing { old.max(new) } else { new })
    }

    /// Takes in the batch that has just been written. Returns whether the input has anything to play.
    #[inline(always)]
    pub fn end_batch<S: Simd>(&mut self, simd: S, rate: &LowRate) -> bool {
        if self.is_empty() {
            return false;
        }
        self.history.write(&self.downsampler.end_batch(simd, rate));
        let is_sounding = self.is_sounding();
        if !is_sounding && self.playing.take().is_some() {
            self.history.reset();
        }
        is_sounding
    }

    fn is_sounding(&self) -> bool {
        let oldest_sample = self.history.written_frames() - (self.reach_samples() + BATCH_SAMPLES) as i64;
        self.aim.is_some() && !self.history.is_silent_since(oldest_sample)
    }

    /// Begins a crossfade to the aim, if that or the tuning has changed.
    #[inline(always)]
    pub fn take_up_aim<S: Simd>(&mut self, simd: S, modes: &Modes, tuning: &Tuning, is_retuned: bool) {
        self.is_changing = false;
        let Some((old, new)) = self.playing.zip(self.aim).filter(|(old, new)| old != new || is_retuned) else { return };
        if 1e3 * (new.predelay_s - old.predelay_s) > RoomControls::MAX_REPLAYED_MS {
            // A much longer delay would play again what has been heard.
            self.history.forget_before(self.reach_samples());
        }
        self.couplings.swap(0, 1);
        self.couplings[1].set(simd, modes, tuning, &new);
        self.playing = Some(new);
        self.is_changing = true;
    }

    /// Couples an input that has just begun to sound, with nothing to fade from.
    #[inline(always)]
    pub fn wake<S: Simd>(&mut self, simd: S, modes: &Modes, tuning: &Tuning) {
        if let Some(source) = self.aim.filter(|_| self.playing.is_none() && self.is_sounding()) {
            self.couplings[1].set(simd, modes, tuning, &source);
            self.playing = Some(source);
            self.is_changing = false;
        }
    }

    /// Adds the newest batch to `drives`, and its direct sound to `direct`.
    #[inline(always)]
    pub fn play<'a, S: Simd>(&'a self, simd: S, progress: &Batch, drives: &mut Drives<'a>, direct: &mut Field) {
        for (coupling, weights) in self.couplings.iter().zip(fade_weights(progress, self.is_changing)) {
            let Some(weights) = weights.filter(|_| self.playing.is_some()) else { continue };
            let samples = self.history.behind(coupling.delay_samples, BATCH_SAMPLES);
            drives.push(&coupling.gains, std::array::from_fn(|sample| weights[sample] * samples[sample]));
            coupling.direct_filter.play(simd, &self.history, coupling.delay_samples, &weights, direct);
        }
    }
}
