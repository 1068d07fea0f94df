//! The source stage: any number of sources in, a few voices and two reverb sends out.
//!
//! Every source has its own gain and propagation delay, which are cheap and so stay exact. Filters and panning are
//! costly, and belong to voices, which the loudest sources get and far ones share. Once a step, [`Spatializer::update`]
//! works out every gain, delay and direction; [`Spatializer::process`] then glides there.

mod allocation;
mod boost;
mod clip;
mod clip_clock;
mod clustering;
mod conditions;
mod device;
mod distance;
mod links;
mod pool;
mod prefetch;
mod propagation_state;
mod reader;
mod render;
mod settings;
mod signal;
mod sounds;
mod source;
mod stats;
#[cfg(test)]
mod tests;
mod unplaced;
mod voices;
mod window;

use glam::Quat;

pub use allocation::TAKEOVER_MARGIN;
use allocation::{Allocation, Scratch};
pub use boost::{BoostLimit, ReceivedEnergy};
pub use clip::Clip;
pub use conditions::{ListeningConditions, Sends};
pub use device::Device;
use device::DeviceFilters;
pub use distance::{AirModel, DistanceLaw, DistanceModel, NEAREST_M};
use links::FadeIncrements;
use pool::SourcePool;
pub use settings::{Clustering, SpatializerSettings};
use signal::{Gate, SignalStore};
pub use signal::{Playback, Signal};
use sounds::Sound;
pub use sounds::{SoundSettings, Steal, Trigger, check_level, check_pitch, speed_of};
pub use source::{Anchor, Source, SourceId, SourceParams, VoicePriority};
pub use stats::{Cluster, Stats, VoiceState};
pub use unplaced::{FieldChannel, Unplaced, UnplacedSignals};
pub use voices::{PolarPosition, Voice, Voices};
pub use window::EmissionWindow;

use crate::dsp::delay::DelayLine;
use crate::dsp::ramp;
use crate::dsp::sinc::MAX_REACH;
use crate::dsp::{CUT_S, SILENT_TICK, Tick};
use crate::room::Air;
use crate::space::Pose;

/// An inaudible source becomes audible again at this many times the silence threshold.
const AUDIBILITY_HYSTERESIS: f32 = 2.0;

/// What is fixed for a spatializer's life.
#[derive(Clone, Copy, Debug)]
pub struct SpatializerConfig {
    pub rate_hz: u32,
    pub input_count: usize,
    /// The longest propagation delay of an input.
    pub max_delay_s: f32,
    pub source_capacity: usize,
    /// The most that the settings may raise the budget of voices to.
    pub max_voices: usize,
    /// How many sources may claim a voice outside the budget.
    pub reserved_voices: usize,
    pub clip_capacity: usize,
    pub bus_count: usize,
    pub air: Air,
    pub sends: Sends,
    /// The JOC renderer has a distance gain of its own.
    pub renderer_applies_distance: bool,
}

pub struct Spatializer {
    pub conditions: ListeningConditions,
    pub sends: [Tick; 2],
    pub window: EmissionWindow,
    devices: DeviceFilters,
    sources: SourcePool,
    signals: SignalStore,
    sounds: Vec<Sound>,
    voices: Voices,
    scratch: Scratch,
    stats: Stats,
    /// Whether any source has no position, as of the last update.
    has_unplaced: bool,
    rate_hz: u32,
    /// When the present step began, in frames since the reset.
    step_frame: i64,
}

impl Spatializer {
    pub fn new(spatializer_config: &SpatializerConfig, settings: SpatializerSettings) -> Self {
        let SpatializerConfig { rate_hz, source_capacity, air, .. } = *spatializer_config;
        // While the listener is cut away, every voice has a successor; those that are fading out need one more each.
        let voice_capacity =
            3 * (spatializer_config.max_voices + spatializer_config.reserved_voices).min(source_capacity) + 8;
        let max_delay_frames = (spatializer_config.max_delay_s * rate_hz as f32) as usize;
        Self {
            conditions: ListeningConditions::new(spatializer_config, settings),
            sends: [SILENT_TICK; 2],
            window: EmissionWindow::OPEN,
            devices: DeviceFilters::new(source_capacity, rate_hz),
            sources: SourcePool::new(source_capacity),
            signals: SignalStore::new(
                spatializer_config.input_count,
                max_delay_frames,
                Vec::with_capacity(spatializer_config.clip_capacity),
            ),
            sounds: Vec::with_capacity(spatializer_config.clip_capacity),
            voices: Voices::new(voice_capacity, air.energy_loss_per_m(), rate_hz),
            scratch: Scratch::new(source_capacity, voice_capacity),
            stats: Stats::default(),
            has_unplaced: false,
            rate_hz,
            step_frame: 0,
        }
    }

    /// Removes every source; clips and sounds stay.
    pub fn reset(&mut self) {
        self.sources.remove_where(|_| true);
        for line in &mut self.signals.inputs {
            line.reset();
        }
        self.signals.clock.reset();
        self.voices.reset();
        self.window = EmissionWindow::OPEN;
        self.forget_starts();
        self.stats = Stats::default();
        self.step_frame = 0;
    }

    /// Takes up the settings, the clips, the sounds and the sources of another, whose clock is `lead_frames` ahead.
    /// Both must have the same capacities, so that nothing is allocated.
    pub fn take_over_from(&mut self, other: &Self, lead_frames: i64) {
        self.conditions.settings = other.conditions.settings;
        self.conditions.listener = other.conditions.listener;
        self.signals.clips.extend_from_slice(&other.signals.clips);
        self.sounds.extend_from_slice(&other.sounds);
        self.forget_starts();
        self.sources.copy_from(&other.sources);
        self.sources.remove_where(|source| source.gate.is_closing());
        for source in self.sources.all_mut() {
            let mut signal = source.signal;
            if let Signal::Clip(playback) = &mut signal {
                playback.start_frame -= lead_frames;
            }
            *source = Source { sound: source.sound, ..Source::new(source.id, signal, source.params, source.pose) };
        }
    }

    /// Adds a clip at the next free index, or where one has been taken. Within the capacity, this does not allocate.
    pub fn set_clip(&mut self, index: usize, clip: Clip) {
        set_or_push(&mut self.signals.clips, index, clip);
    }

    /// Takes a clip out and leaves an empty one, unless a source still plays it.
    pub fn take_unused_clip(&mut self, index: usize) -> Option<Clip> {
        let is_used = self.sources.all().iter().any(|source| source.signal.clip() == Some(index));
        (!is_used).then(|| std::mem::take(&mut self.signals.clips[index]))
    }

    pub fn step_frame(&self) -> i64 {
        self.step_frame
    }

    /// Sets how far clips will have run ahead of the engine's clock by the end of the step.
    pub fn slip_clips(&mut self, slip_frames: f64) {
        self.signals.clock.aim(self.step_frame, slip_frames);
    }

    /// Sounds are numbered as clips are, and have the same capacity.
    pub fn set_sound(&mut self, index: usize, clip: usize, settings: SoundSettings) {
        set_or_push(&mut self.sounds, index, Sound { settings, clip, last_start_frame: None });
    }

    /// Moves a source. `is_cut` is ignored for a new source, which has no position to jump from.
    #[inline]
    pub fn place_source(&mut self, id: SourceId, pose: Pose, is_cut: bool) {
        if let Some(source) = self.sources.get_mut(id) {
            source.has_jumped |= is_cut && !source.is_new;
            source.pose = pose;
        }
    }

    pub fn add_source(&mut self, signal: Signal, params: SourceParams, pose: Pose) -> Option<SourceId> {
        Some(self.sources.insert(Source::new(self.sources.next_id()?, signal, params, pose)))
    }

    /// Fades a source in from the start of the step, for one that starts in mid-sound.
    pub fn fade_in(&mut self, id: SourceId) {
        if let Some(source) = self.sources.get_mut(id) {
            source.gate.opens_frame = self.step_frame as f64;
        }
    }

    /// Fades a source out from the start of the step, and then removes it.
    pub fn stop(&mut self, id: SourceId) {
        self.stop_at(id, self.step_frame as f64);
    }

    pub fn stop_at(&mut self, id: SourceId, frame: f64) {
        if let Some(source) = self.sources.get_mut(id) {
            source.gate.closes_frame = source.gate.closes_frame.min(frame);
        }
    }

    /// Stops the sources that play the clips with these indices.
    pub fn stop_clips(&mut self, is_meant: impl Fn(usize) -> bool) {
        for source in self.sources.all_mut().iter_mut().filter(|source| source.signal.clip().is_some_and(&is_meant)) {
            source.gate.closes_frame = source.gate.closes_frame.min(self.step_frame as f64);
        }
    }

    /// Marks every source as having jumped. `head` is the listener's orientation before the cut.
    pub fn cut_listener(&mut self, head: Quat) {
        self.voices.freeze(head);
        for source in self.sources.all_mut() {
            source.has_jumped = true;
        }
    }

    pub fn source(&self, id: SourceId) -> Option<&Source> {
        self.sources.get(id)
    }

    pub fn source_mut(&mut self, id: SourceId) -> Option<&mut Source> {
        self.sources.get_mut(id)
    }

    pub fn sources(&self) -> &[Source] {
        self.sources.all()
    }

    pub fn sources_mut(&mut self) -> &mut [Source] {
        self.sources.all_mut()
    }

    pub fn pose_in_room(&self, source: &Source) -> Pose {
        source.pose_in_room(&self.conditions.listener, self.conditions.settings.planar)
    }

    pub fn voices(&self) -> &Voices {
        &self.voices
    }

    pub fn inputs_mut(&mut self) -> &mut [DelayLine] {
        &mut self.signals.inputs
    }

    pub fn are_inputs_silent_since(&self, frame: i64) -> bool {
        self.signals.inputs.iter().all(|line| line.is_silent_since(frame))
    }

    /// Whether any source plays a clip.
    pub fn has_clips(&self) -> bool {
        self.sources().iter().any(|source| source.signal.clip().is_some())
    }

    /// Brings the voices' filters up to date, after silent ticks have been left out.
    pub fn finish_glides(&mut self) {
        self.voices.finish_glides();
    }

    /// The counters as of the last allocation.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    fn gate_fade_frames(&self) -> f64 {
        Gate::FADE_S * f64::from(self.rate_hz)
    }

    /// The fraction of a fade of about `length_s` that one step covers.
    pub fn fade_increment(&self, length_s: f32) -> f32 {
        ramp::fade_steps(length_s, self.rate_hz).recip()
    }

    /// Moves on to the step that begins at `frame`, and removes the sources whose last sound has arrived.
    pub fn begin_step(&mut self, frame: i64) {
        self.step_frame = frame;
        self.signals.pages.clear_wanted();
        let signals = &self.signals;
        let closed_frame = frame as f64 - self.gate_fade_frames();
        self.sources.remove_where(|source| {
            let emitted_frame =
                signals.clock.time_at(frame as f64 - source.delay_frames().trunc()) as i64 - MAX_REACH as i64;
            source.gate.closes_frame <= closed_frame
                || signals.last_frame(&source.signal).is_some_and(|last| last < emitted_frame)
        });
    }

    /// Sets up the step from the poses that it ends on. Voices are reallocated if `reallocate`, or if a source needs
    /// one.
    pub fn update(&mut self, mut reallocate: bool) {
        if self.conditions.settings.propagation_delay {
            for line in &mut self.signals.inputs {
                line.lengthen();
            }
        }
        let threshold = self.conditions.silence_threshold();
        self.has_unplaced = false;
        for source in self.sources.all_mut() {
            self.has_unplaced |= !source.params.anchor.is_placed();
            source.measure(&self.conditions, self.signals.max_delay_frames(&source.signal));
            let margin = if source.is_audible || source.is_new { 1.0 } else { AUDIBILITY_HYSTERESIS };
            let is_loud_enough =
                source.params.priority == VoicePriority::Reserved || source.loudness() > margin * threshold;
            source.is_audible = is_loud_enough && source.params.anchor.is_placed();
            reallocate |= source.is_new || source.has_jumped;
        }
        let settings = &self.conditions.settings;
        let increments =
            FadeIncrements { crossfade: self.fade_increment(settings.crossfade_s), cut: self.fade_increment(CUT_S) };
        if reallocate {
            let sources = self.sources.all_mut();
            let budget = settings.voice_budget();
            Allocation { sources, voices: &mut self.voices, budget, increments, refused_loudness: 0.0 }
                .run(settings, &mut self.scratch);
        }
        for source in self.sources.all_mut() {
            if source.params.device.is_some() {
                match source.is_new {
                    true => self.devices.reset(source.id),
                    false if source.has_jumped => self.devices.cut(source.id),
                    false => {}
                }
            }
            source.links.advance(source.levels, increments);
            self.voices.accumulate(source);
            let is_voiceless = source.links.voice().is_none() && source.params.anchor.is_placed();
            source.voiceless_steps = if is_voiceless { source.voiceless_steps.saturating_add(1) } else { 0 };
            source.is_new = false;
            source.has_jumped = false;
        }
        self.voices.settle();
        if reallocate {
            self.stats = self.count();
        }
    }
}

fn set_or_push<T>(list: &mut Vec<T>, index: usize, item: T) {
    match list.get_mut(index) {
        Some(place) => *place = item,
        None => list.push(item),
    }
}
