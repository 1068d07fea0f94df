//! An object or the LFE, from its samples to its share of the mix. It sleeps while it has nothing but silence in it.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::glide::{Glide, Mix};
use super::resampler::{History, Resampler};
use super::track::{Cue, Leg, Track};
use crate::dsp::{SILENT_TICK, Tick};
use crate::joc::filterbank::{Analyzer, Filterbank, Slot};
use crate::joc::model::{Gains, Place};
use crate::joc::{JocMode, JocModel};

/// A sample beyond this, or one that is not a number, is a fault upstream. Let in, it would ring in the room for ever.
const LOUDEST_SAMPLE: f32 = 1e9;

/// What the channels are rendered with.
pub struct Setting<'a> {
    pub level: Level,
    pub model: &'a JocModel,
    pub mode: JocMode,
    /// Planned for the slot, unless the input is at the core's rate.
    pub to_core: Option<&'a Resampler>,
}

#[derive(Clone)]
pub struct Channel {
    /// Whether the caller's samples are read.
    pub is_playing: bool,
    /// The tick being gathered, and whether any of it is sound.
    input: Tick,
    has_sound: bool,
    awake_ticks: usize,
    place: Place,
    /// The place during the previous tick.
    previous_place: Place,
    /// Whether it jumped at the start of this tick, and whether the track has yet to hear of a jump.
    has_jumped: bool,
    jump_is_due: bool,
    history: Option<History>,
    analyzer: Analyzer,
    track: Track,
    glide: Glide,
    /// Where the glide ends.
    destination: Place,
}

impl Channel {
    pub fn new(history: Option<History>) -> Self {
        Self {
            is_playing: false,
            input: SILENT_TICK,
            has_sound: false,
            awake_ticks: 0,
            place: Place::Lfe,
            previous_place: Place::Lfe,
            has_jumped: false,
            jump_is_due: false,
            history,
            analyzer: Analyzer::new(),
            track: Track::new(Place::Lfe),
            glide: Glide::default(),
            destination: Place::Lfe,
        }
    }

    /// Stops at once. The filters are cleared on waking.
    pub fn reset(&mut self) {
        (self.is_playing, self.input, self.has_sound, self.awake_ticks) = (false, SILENT_TICK, false, 0);
    }

    pub fn start(&mut self, place: Place) {
        (self.is_playing, self.place, self.has_jumped, self.jump_is_due) = (true, place, true, true);
    }

    pub fn aim(&mut self, place: Place) {
        self.place = place;
    }

    pub fn is_awake(&self) -> bool {
        self.awake_ticks > 0
    }

    /// Takes a piece of the tick, which starts at `first_frame`.
    pub fn gather(&mut self, first_frame: usize, samples: &[f32]) {
        // Without the sign, only a zero has no bits. Folding them has no branch, and so vectorises.
        if samples.iter().fold(0, |bits, sample| bits | sample.abs().to_bits()) != 0 {
            self.has_sound = true;
            for (kept, &sample) in self.input[first_frame..].iter_mut().zip(samples) {
                *kept = if sample.abs() < LOUDEST_SAMPLE { sample } else { 0.0 };
            }
        }
    }

    /// Notes the gathered tick and its place. After sound, which it tells of, it stays awake for `ring_ticks`.
    pub fn close_tick(&mut self, tick: i64, slots: impl Iterator<Item = (i64, f32)>, ring_ticks: usize) -> bool {
        if self.has_sound {
            if !self.is_awake() {
                self.wake();
            }
            self.awake_ticks = ring_ticks;
        }
        if self.is_awake() {
            if let Some(history) = &mut self.history {
                history.write(tick, &self.input);
            }
            for (slot, progress) in slots {
                let cue = self.cue(progress);
                self.track.note(slot, cue);
            }
        }
        (self.previous_place, self.has_jumped) = (self.place, false);
        self.has_sound
    }

    /// For a slot that starts `progress` of the way from the previous tick's start to this one's.
    fn cue(&mut self, progress: f32) -> Cue {
        if self.has_jumped && progress < 1.0 {
            return Cue { place: self.previous_place, is_jump: false };
        }
        let place = self.previous_place.towards(self.place, progress);
        Cue { place, is_jump: std::mem::take(&mut self.jump_is_due) }
    }

    /// Makes way for the next tick, once the slots of this one are rendered.
    pub fn open_tick(&mut self) {
        self.awake_ticks = self.awake_ticks.saturating_sub(1);
        if std::mem::take(&mut self.has_sound) {
            self.input = SILENT_TICK;
        }
    }

    fn wake(&mut self) {
        if self.has_jumped {
            self.previous_place = self.place;
        }
        (self.analyzer, self.track) = (Analyzer::new(), Track::new(self.place));
        self.history.iter_mut().for_each(History::reset);
    }

    pub fn render_slot(&mut self, setting: &Setting, slot: i64, mix: &mut Mix) {
        if let Some(leg) = self.track.leg(slot) {
            self.set_off(setting, leg);
        }
        let mut resampled;
        let samples = if let (Some(resampler), Some(history)) = (setting.to_core, &self.history) {
            resampled = SILENT_TICK;
            resampler.read(setting.level, history, &mut resampled);
            &resampled
        } else {
            &self.input
        };
        dispatch!(setting.level, simd => analyze_and_mix(simd, &mut self.analyzer, &mut self.glide, samples, mix));
    }

    fn set_off(&mut self, setting: &Setting, leg: Leg) {
        let gains_at = |place, gains: &mut Gains| setting.model.gains(setting.level, place, setting.mode, gains);
        if let Some(place) = leg.jump_to {
            gains_at(place, self.glide.destination());
            self.destination = place;
        }
        if leg.destination == self.destination {
            self.glide.rest(setting.level);
        } else {
            self.glide.start(setting.level, leg.slot_count, |gains| gains_at(leg.destination, gains));
            self.destination = leg.destination;
        }
    }
}

#[simd]
fn analyze_and_mix<S: Simd>(simd: S, analyzer: &mut Analyzer, glide: &mut Glide, samples: &Tick, mix: &mut Mix) {
    let mut slot = Slot::default();
    analyzer.process(simd, Filterbank::shared(), samples, &mut slot);
    glide.process(simd, &slot, mix);
}
