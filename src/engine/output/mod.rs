//! From voices and the room to the output channels: rotation, panning, decoding, level, headphone EQ and limiter.

mod bus_decoder;
mod mixdown;
mod panners;
mod room_decoder;
mod speaker_tail;
mod stems;

use glam::Quat;

use mixdown::DirectSignals;
pub use mixdown::Mixdown;
pub use panners::{GainPanner, HrirPanner, JocPanner, PanLaw, Panner};
pub use room_decoder::{RoomDecoder, RoomDecoding, TurnedRoom};
pub use stems::{Stem, StemOutput};

use super::acoustics::{RoomBusLayout, RoomSignals};
use crate::dsp::limiter::{Limiter, LimiterSettings};
use crate::dsp::ramp::{self, Piece, Ramp, approach, mix_over_tick};
use crate::dsp::{CUT_S, SILENT_TICK, TICK_FRAMES, Tick};
use crate::space::harmonics::MAX_CHANNELS;
use crate::space::{OutputFormat, Rotator};
use crate::spatializer::{Spatializer, UnplacedSignals, Voices};

const FORMAT_FADE_S: f32 = 0.05;

/// A format that the output can be switched to.
struct FormatChoice {
    mixdown: Mixdown,
    /// The mixdown's gain at the start and at the end of the tick. At zero it does not run.
    fade: [f32; 2],
}

pub struct Output {
    choices: Vec<FormatChoice>,
    chosen: usize,
    rotator: Rotator,
    /// Ticks until the room's rotation has caught up with a listener cut; `None` before the first tick.
    cut_ticks_left: Option<u32>,
    bus_layout: RoomBusLayout,
    /// Whether anything is in the room's axes, and has to be turned with the head.
    has_ambisonics: bool,
    turned_room: TurnedRoom,
    unplaced: UnplacedSignals,
    stems: Vec<StemOutput>,
    gain: Ramp,
    limiter: Option<Limiter>,
    channel_count: usize,
    channels: [Tick; MAX_CHANNELS],
    unfaded: [Tick; MAX_CHANNELS],
    tick_s: f32,
    rate_hz: u32,
}

impl Output {
    /// The output starts with the first of `mixdowns`.
    pub fn new(mixdowns: Vec<Mixdown>, bus_layout: RoomBusLayout, rate_hz: u32) -> Self {
        let channel_count = mixdowns.iter().map(|mixdown| mixdown.format().channel_count()).max().unwrap_or(0);
        let has_ambisonics = bus_layout.has_ambisonics() || mixdowns.iter().any(Mixdown::has_fields);
        // Leaves capacity for the mixdown that `replace` adds, so that the audio thread need not allocate.
        let mut choices = Vec::with_capacity(mixdowns.len().max(2));
        choices.extend(mixdowns.into_iter().map(|mixdown| FormatChoice { mixdown, fade: [0.0; 2] }));
        let mut output = Self {
            channel_count,
            choices,
            chosen: 0,
            rotator: Rotator::new(),
            cut_ticks_left: None,
            bus_layout,
            has_ambisonics,
            turned_room: TurnedRoom::default(),
            unplaced: UnplacedSignals::default(),
            stems: Vec::new(),
            gain: Ramp::default(),
            limiter: None,
            channels: [SILENT_TICK; MAX_CHANNELS],
            unfaded: [SILENT_TICK; MAX_CHANNELS],
            tick_s: TICK_FRAMES as f32 / rate_hz as f32,
            rate_hz,
        };
        output.reset();
        output
    }

    pub fn reset(&mut self) {
        for (index, choice) in self.choices.iter_mut().enumerate() {
            choice.mixdown.reset();
            choice.fade = [f32::from(index == self.chosen); 2];
        }
        self.release_limiter();
        for stem in &mut self.stems {
            stem.reset();
        }
        self.cut_ticks_left = None;
    }

    /// Starts with the format and the limiter that another has come to.
    pub fn take_over_from(&mut self, other: &Self) {
        self.chosen = other.chosen;
        for (index, choice) in self.choices.iter_mut().enumerate() {
            choice.fade = [f32::from(index == self.chosen); 2];
        }
        self.limiter = other.limiter.clone();
    }

    /// Their channels follow those of the mix.
    pub fn add_stems(&mut self, stems: impl IntoIterator<Item = StemOutput>) {
        self.stems.extend(stems);
    }

    pub fn decoding(&self) -> &RoomDecoding {
        self.choices[self.chosen].mixdown.decoding()
    }

    pub fn has_near_field(&self) -> bool {
        self.choices[self.chosen].mixdown.has_near_field()
    }

    pub fn is_format_changing(&self) -> bool {
        self.choices[self.chosen].fade != [1.0; 2]
    }

    pub fn may_skip_silence(&self) -> bool {
        !self.is_format_changing() && self.choices[self.chosen].mixdown.may_skip_silence()
    }

    /// Lets the limiter recover at once, before silent ticks are left out.
    pub fn release_limiter(&mut self) {
        if let Some(limiter) = &mut self.limiter {
            limiter.reset();
        }
    }

    /// Crossfades to `format`, if the output has a mixdown for it.
    pub fn choose(&mut self, format: OutputFormat) {
        self.chosen = self.choices.iter().position(|choice| choice.mixdown.format() == format).unwrap_or(self.chosen);
    }

    /// Crossfades to a new mixdown, and leaves in its place one that is to be freed.
    ///
    /// Returns false, having done nothing, while the previous mixdown is still fading out.
    pub fn replace(&mut self, mixdown: &mut Option<Mixdown>) -> bool {
        let spare = usize::from(self.chosen == 0);
        if mixdown.is_some() && self.choices.get(spare).is_some_and(|choice| choice.fade != [0.0; 2]) {
            return false;
        }
        let Some(new) = mixdown.take() else { return true };
        self.channel_count = self.channel_count.max(new.format().channel_count());
        match self.choices.get_mut(spare) {
            Some(choice) => *mixdown = Some(std::mem::replace(&mut choice.mixdown, new)),
            None => self.choices.push(FormatChoice { mixdown: new, fade: [0.0; 2] }),
        }
        self.chosen = spare;
        true
    }

    pub fn bus_layout(&self) -> RoomBusLayout {
        self.bus_layout
    }

    pub fn set_limiter(&mut self, settings: Option<LimiterSettings>) {
        Limiter::update(&mut self.limiter, settings, self.rate_hz);
    }

    pub fn limiter_gain(&self) -> f32 {
        self.limiter.as_ref().map_or(1.0, Limiter::gain)
    }

    pub fn set_joc_room(&mut self, room_db: f32, is_alone: bool) {
        self.choices[self.chosen].mixdown.set_joc_room(room_db, is_alone);
    }

    pub fn latency_frames(&self) -> usize {
        self.choices[self.chosen].mixdown.latency_frames()
    }

    pub fn tail_frames(&self) -> usize {
        self.choices[self.chosen].mixdown.tail_frames()
    }

    pub fn channels(&self) -> impl Iterator<Item = &Tick> {
        self.channels[..self.channel_count].iter().chain(self.stems.iter().flat_map(|stem| &stem.channels))
    }

    pub fn aim_gain(&mut self, gain: f32, jump: bool) {
        self.gain.aim(gain, jump);
    }

    /// Makes the room crossfade to the head's next orientation, and not follow it within a tick.
    pub fn cut(&mut self) {
        self.cut_ticks_left = self.cut_ticks_left.map(|_| (CUT_S / self.tick_s).ceil() as u32);
    }

    pub fn begin_step(&mut self, voices: &Voices) {
        for stem in &mut self.stems {
            stem.begin_step(voices.used());
        }
    }

    /// A change of format waits while `is_room_folded`, since that room is decoded for the old format.
    pub fn begin_tick(&mut self, voices: &Voices, head: Quat, step_progress: f32, is_room_folded: bool) {
        match self.cut_ticks_left {
            _ if !self.has_ambisonics => {}
            None => self.rotator.jump(head),
            Some(ticks_left) => self.rotator.aim(head, 1.0 / ticks_left.max(1) as f32),
        }
        self.cut_ticks_left = Some(self.cut_ticks_left.unwrap_or(0).saturating_sub(1));
        let fade_increment = if is_room_folded { 0.0 } else { self.tick_s / FORMAT_FADE_S };
        for (index, FormatChoice { mixdown, fade }) in self.choices.iter_mut().enumerate() {
            let was_running = *fade != [0.0; 2];
            *fade = [fade[1], approach(fade[1], f32::from(index == self.chosen), fade_increment)];
            if *fade != [0.0; 2] {
                if !was_running {
                    mixdown.join();
                }
                mixdown.begin_tick(voices.used(), head, step_progress);
            } else if was_running {
                mixdown.reset();
            }
        }
        for stem in &mut self.stems {
            stem.begin_tick(head, step_progress);
        }
    }

    pub fn process(&mut self, piece: &Piece, spatializer: &Spatializer, room: &RoomSignals) {
        let frames = || piece.frames.clone();
        self.turned_room.turn(frames(), room, &self.rotator);
        let room = (room, &self.turned_room);
        gather_unplaced(piece, spatializer, |_| true, &self.rotator, &mut self.unplaced);
        let channels = &mut self.channels[..self.channel_count];
        ramp::clear(frames(), channels);
        for FormatChoice { mixdown, fade } in self.choices.iter_mut().filter(|choice| choice.fade != [0.0; 2]) {
            let direct = DirectSignals { voices: spatializer.voices().signals(), unplaced: &self.unplaced };
            let channel_count = mixdown.format().channel_count();
            if *fade == [1.0; 2] {
                mixdown.process(frames(), direct, Some(room), &mut channels[..channel_count]);
                continue;
            }
            let unfaded = &mut self.unfaded[..channel_count];
            ramp::clear(frames(), unfaded);
            mixdown.process(frames(), direct, Some(room), unfaded);
            for (unfaded, channel) in unfaded.iter().zip(channels.iter_mut()) {
                mix_over_tick(frames(), *fade, unfaded, channel);
            }
        }
        for channel in channels.iter_mut() {
            self.gain.apply(piece, channel);
        }
        if let Some(limiter) = &mut self.limiter {
            limiter.process(frames(), channels);
        }
        for stem in &mut self.stems {
            stem.process(piece, spatializer, room, &self.rotator, self.gain);
        }
    }
}

/// Brings `signals` up to the end of the piece, with the sources of some buses that have no position.
fn gather_unplaced(
    piece: &Piece,
    spatializer: &Spatializer,
    is_meant: impl Fn(usize) -> bool,
    rotator: &Rotator,
    signals: &mut UnplacedSignals,
) {
    if piece.frames.start == 0 {
        signals.clear();
    }
    spatializer.add_unplaced(piece, is_meant, signals);
    signals.turn_fields(piece.frames.clone(), rotator);
}
