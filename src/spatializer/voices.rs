//! The pool of voices. A voice is the costly part of a source's chain, its filters and its panner, and may be shared.

use std::ops::Range;

use glam::{Quat, Vec3};

use super::distance::{AirModel, OPEN_CUTOFF_HZ};
use super::links::LinkState;
use super::source::{Anchor, Source, SourceParams, VoicePriority};
use crate::dsp::band_filter::{BATCH_CHANNELS, BandFilterBank};
use crate::dsp::bands::{BAND_COUNT, Bands};
use crate::dsp::svf::Butterworth;
use crate::dsp::{SILENT_TICK, STEP_FRAMES, Tick};
use crate::joc::Profile;

/// How long a voice's filters ring on after its last source has faded.
const RING_OUT_S: f32 = 0.05;
/// Filters are left alone until a gain or a cutoff has changed by this fraction.
const FILTER_DEAD_BAND: f32 = 0.005;
/// Keeps the average defined when every member is silent.
const MIN_WEIGHT: f32 = 1e-6;

/// What sources must have in common to share a voice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct VoiceGroup {
    bus: usize,
    profile: Profile,
}

impl VoiceGroup {
    pub fn of(params: &SourceParams) -> Self {
        Self { bus: params.bus, profile: params.profile }
    }
}

/// A direction and a distance from the listener.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PolarPosition {
    pub direction: Vec3,
    pub distance_m: f32,
}

/// Loudness-weighted sums over the sources that a voice carries.
#[derive(Clone, Copy, Default)]
struct WeightedSums {
    weight: f32,
    direction: Vec3,
    distance_m: f32,
    air_m: f32,
    low_pass_octaves: f32,
    uses_game_air: bool,
    /// The spectra's departures from 1, so that unfiltered sources need add nothing.
    spectrum_offsets: Bands,
}

#[derive(Clone, Copy, Default)]
pub struct Voice {
    /// A new number each time that the voice is taken from the pool; `None` while it is free.
    pub generation: Option<u32>,
    pub(super) group: VoiceGroup,
    pub(super) is_budgeted: bool,
    pub(super) is_cluster: bool,
    pub(super) members: usize,
    /// The members' summed loudness, and the sum of their offsets from the listener.
    pub(super) loudness: f32,
    pub(super) offset_sum: Vec3,
    /// The members' mean position, as clustering last worked it out.
    pub(super) centre: PolarPosition,
    /// Whether `positions` are in the head's axes.
    follows_head: bool,
    /// The position at the start and at the end of the step.
    positions: [PolarPosition; 2],
    is_new: bool,
    is_linked: bool,
    unlinked_steps: u32,
    sums: WeightedSums,
    band_gains: Bands,
    low_pass: Option<(f32, Butterworth)>,
}

impl Voice {
    pub fn bus(&self) -> usize {
        self.group.bus
    }

    pub fn profile(&self) -> Profile {
        self.group.profile
    }

    /// The position in the head's axes, at the fraction `progress` of the step.
    pub fn position_in_head(&self, head: Quat, progress: f32) -> PolarPosition {
        let [from, to] = self.positions;
        let direction = from.direction.lerp(to.direction, progress).normalize_or(to.direction);
        PolarPosition {
            direction: if self.follows_head { direction } else { head.inverse() * direction },
            distance_m: from.distance_m + (to.distance_m - from.distance_m) * progress,
        }
    }

    /// The position at the end of the step, in the axes of the sources' anchor.
    pub(super) fn end_position(&self) -> PolarPosition {
        self.positions[1]
    }

    #[inline]
    pub(super) fn admit(&mut self, source: &Source) {
        self.members += 1;
        self.loudness += source.direct_sound.loudness;
        self.offset_sum += source.direct_sound.direction * source.direct_sound.distance_m;
    }

    pub(super) fn dismiss(&mut self, source: &Source) {
        self.members -= 1;
        self.loudness -= source.direct_sound.loudness;
        self.offset_sum -= source.direct_sound.direction * source.direct_sound.distance_m;
    }

    fn set_low_pass(&mut self, cutoff_hz: f32, rate_hz: u32) {
        let (present_hz, filter) = self.low_pass.get_or_insert_default();
        if (cutoff_hz - *present_hz).abs() > FILTER_DEAD_BAND * cutoff_hz {
            *present_hz = cutoff_hz;
            filter.set_cutoff(cutoff_hz, rate_hz);
        }
    }
}

pub struct Voices {
    pub(super) all: Vec<Voice>,
    pub(super) signals: Vec<Tick>,
    /// No voice from this index on has been used since the reset. The lowest free one is always taken.
    used: usize,
    last_generation: u32,
    filters: BandFilterBank,
    air_loss_per_m: Bands,
    rate_hz: u32,
}

impl Voices {
    pub(super) fn new(capacity: usize, air_loss_per_m: Bands, rate_hz: u32) -> Self {
        let all = vec![Voice::default(); capacity];
        let signals = vec![SILENT_TICK; capacity.next_multiple_of(BATCH_CHANNELS)];
        let filters = BandFilterBank::new(rate_hz, signals.len());
        Self { all, signals, used: 0, last_generation: 0, filters, air_loss_per_m, rate_hz }
    }

    pub(super) fn reset(&mut self) {
        self.all.fill(Voice::default());
        self.signals.fill(SILENT_TICK);
        self.filters.reset();
        self.used = 0;
    }

    /// Every voice that is or has been in use, by voice index.
    pub fn used(&self) -> &[Voice] {
        &self.all[..self.used]
    }

    pub(super) fn used_mut(&mut self) -> &mut [Voice] {
        &mut self.all[..self.used]
    }

    pub fn signals(&self) -> &[Tick] {
        &self.signals
    }

    pub fn capacity(&self) -> usize {
        self.all.len()
    }

    pub(super) fn has_free(&self) -> bool {
        self.all.iter().any(|voice| voice.generation.is_none())
    }

    pub(super) fn take(&mut self, params: &SourceParams) -> Option<usize> {
        let index = self.all.iter().position(|voice| voice.generation.is_none())?;
        self.last_generation = self.last_generation.wrapping_add(1);
        self.used = self.used.max(index + 1);
        self.all[index] = Voice {
            generation: Some(self.last_generation),
            group: VoiceGroup::of(params),
            is_budgeted: params.priority != VoicePriority::Reserved,
            follows_head: params.anchor == Anchor::Head,
            is_new: true,
            ..Voice::default()
        };
        Some(index)
    }

    /// Makes the voices in use stay where the head last heard them, to fade out there while the listener is cut away.
    pub(super) fn freeze(&mut self, head: Quat) {
        for voice in self.used_mut() {
            voice.positions = [voice.position_in_head(head, 1.0); 2];
            voice.follows_head = true;
        }
    }

    /// Adds a source to the averages of the voices that carry it.
    #[inline]
    pub(super) fn accumulate(&mut self, source: &Source) {
        let direct_sound = &source.direct_sound;
        for link in source.links.iter() {
            let voice = &mut self.all[link.voice];
            voice.is_linked = true;
            if matches!(link.state, LinkState::Cut { .. }) {
                continue;
            }
            let sums = &mut voice.sums;
            let weight = (direct_sound.loudness * link.fade).max(MIN_WEIGHT);
            sums.weight += weight;
            sums.direction += weight * direct_sound.direction;
            sums.distance_m += weight * direct_sound.distance_m;
            sums.low_pass_octaves += weight * direct_sound.low_pass_octaves;
            sums.uses_game_air |= source.params.law.air == AirModel::Game;
            if source.params.law.air == AirModel::Physical {
                sums.air_m += weight * direct_sound.distance_m;
            }
            if let Some(spectrum) = &direct_sound.spectrum {
                for (sum, gain) in sums.spectrum_offsets.iter_mut().zip(spectrum) {
                    *sum += weight * (gain - 1.0);
                }
            }
        }
    }

    /// Turns the averages into this step's positions and filters, and returns voices that have rung out to the pool.
    pub(super) fn settle(&mut self) {
        let ring_out_steps = (RING_OUT_S * self.rate_hz as f32 / STEP_FRAMES as f32).ceil() as u32;
        for index in 0..self.used {
            let voice = &mut self.all[index];
            if voice.generation.is_none() {
                continue;
            }
            voice.unlinked_steps = if std::mem::take(&mut voice.is_linked) { 0 } else { voice.unlinked_steps + 1 };
            voice.positions[0] = voice.positions[1];
            let sums = std::mem::take(&mut voice.sums);
            if sums.weight > 0.0 {
                self.follow(index, &sums);
            } else if voice.is_new || voice.unlinked_steps > ring_out_steps {
                *voice = Voice::default();
                self.signals[index] = SILENT_TICK;
                self.filters.jump(index, &[1.0; BAND_COUNT]);
            }
        }
    }

    fn follow(&mut self, index: usize, sums: &WeightedSums) {
        let voice = &mut self.all[index];
        let scale = sums.weight.recip();
        let direction = (sums.direction * scale).normalize_or(Vec3::X);
        voice.positions[1] = PolarPosition { direction, distance_m: sums.distance_m * scale };
        if sums.uses_game_air {
            voice.set_low_pass(OPEN_CUTOFF_HZ / (sums.low_pass_octaves * scale).exp2(), self.rate_hz);
        }
        // Amplitudes fall half as fast as energy.
        let air = self.air_loss_per_m.map(|loss_per_m| (-0.5 * loss_per_m * sums.air_m * scale).exp());
        let gains: Bands = std::array::from_fn(|band| (1.0 + sums.spectrum_offsets[band] * scale).max(0.0) * air[band]);
        let moved = |(new, old): (&f32, &f32)| (new - old).abs() > FILTER_DEAD_BAND * old;
        if std::mem::take(&mut voice.is_new) {
            voice.positions[0] = voice.positions[1];
            self.filters.jump(index, &gains);
        } else if gains.iter().zip(&voice.band_gains).any(moved) {
            self.filters.glide(index, &gains);
        } else {
            return;
        }
        voice.band_gains = gains;
    }

    pub(super) fn finish_glides(&mut self) {
        self.filters.finish_glides();
    }

    pub(super) fn clear_signals(&mut self, frames: Range<usize>) {
        for (_, signal) in
            self.all[..self.used].iter().zip(&mut self.signals).filter(|(voice, _)| voice.generation.is_some())
        {
            signal[frames.clone()].fill(0.0);
        }
    }

    pub(super) fn filter(&mut self, frames: Range<usize>) {
        let count = self.used.next_multiple_of(BATCH_CHANNELS);
        self.filters.process(frames.clone(), &mut self.signals[..count]);
        for (voice, signal) in self.all[..self.used].iter_mut().zip(&mut self.signals) {
            if let Some((_, filter)) = &mut voice.low_pass {
                filter.low_pass(&mut signal[frames.clone()]);
            }
        }
    }
}
