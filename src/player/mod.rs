//! Plays scenes, for the CLI and the plugin. A [`Score`] is a scene and its assets worked out for one sample rate, and
//! the sequencer turns that into commands for an engine.

mod offsets;
mod parts;
mod revision;
mod score;
mod sequencer;
#[cfg(test)]
mod tests;
mod timeline;

use std::sync::Arc;

pub use offsets::{OBJECT_COUNT, ObjectOffset, Offsets};
pub use parts::Part;
pub use revision::{Reviser, Revision, Transition};
pub use score::{MAX_EDITABLE_VOICES, Score};
use sequencer::Sequencer;

use crate::Result;
use crate::engine::{Engine, RoomBusLayout, Stem, StemOutput, build_acoustics, build_engine, build_mixdown};
use crate::spatializer::SourceParams;
use crate::spatializer::{ReceivedEnergy, Spatializer, Stats};
use crate::workers::{JobFailure, Workers};

/// Plays a scene.
pub struct ScenePlayer {
    engine: Engine,
    sequencer: Sequencer,
    failure: JobFailure,
}

impl ScenePlayer {
    /// A player for real time, at the start of the scene.
    pub fn new(score: Arc<Score>) -> Result<Self> {
        Self::with_workers(score, &Workers::shared()?)
    }

    fn with_workers(score: Arc<Score>, workers: &Workers) -> Result<Self> {
        let config = &score.config;
        let acoustics = build_acoustics(config, workers)?;
        let typical_energy =
            acoustics.as_ref().map_or(ReceivedEnergy::FREE_FIELD, |acoustics| acoustics.typical_energy());
        let mut engine = build_engine(config, acoustics)?;
        for (index, clip) in score.clips.iter().enumerate() {
            engine.mixer.load_clip(index, clip.clone());
        }
        define_sounds(&score, &mut engine);
        if score.is_streamed {
            engine.connect_disk(config, workers)?;
        }
        Ok(Self { engine, sequencer: Sequencer::new(score, typical_energy), failure: workers.failure.clone() })
    }

    /// Makes the player play `stems` too. Their channels follow those of the mix, stem by stem.
    pub fn with_stems(mut self, stems: &[Stem]) -> Result<Self> {
        /// A source has three voices at most, and in the 50 ms that those take to ring out it cannot leave many more.
        const MAX_VOICES_PER_PART: usize = 20;
        let score = self.score();
        let capacity = self.spatializer().voices().capacity();
        let build = |&stem: &Stem| {
            let is_own = |params: &SourceParams| stem == Stem::Bus(params.bus);
            let mut triggers =
                score.sounds.iter().map(|sound| &sound.trigger).chain(score.events.iter().map(|event| &event.trigger));
            let part_count = score.parts.iter().filter(|part| is_own(&part.params)).count();
            let has_sounds = triggers.any(|trigger| is_own(&trigger.params));
            let voice_count = if has_sounds { capacity } else { (MAX_VOICES_PER_PART * part_count).clamp(1, capacity) };
            let bus_layout = if stem == Stem::Room { self.engine.room_bus_layout() } else { RoomBusLayout::default() };
            Ok(StemOutput::new(stem, build_mixdown(&score.config, score.config.formats[0], bus_layout, voice_count)?))
        };
        let outputs = stems.iter().map(build).collect::<Result<_>>()?;
        self.engine.add_stems(outputs);
        Ok(self)
    }

    /// Overwrites `outputs` as far as the shortest goes; those beyond the format's become silent. Input that is
    /// missing, too short or not finite counts as silence.
    pub fn process(&mut self, inputs: &[impl AsRef<[f32]>], outputs: &mut [impl AsMut<[f32]>]) {
        self.engine.process(&mut self.sequencer, inputs, outputs);
    }

    /// Forgets all sound and returns to scene time 0. What follows is as from a new player.
    pub fn reset(&mut self) {
        self.engine.reset();
        self.sequencer.reset();
    }

    pub fn set_offline(&mut self, is_offline: bool) {
        self.engine.is_offline = is_offline;
    }

    pub fn set_offsets(&mut self, offsets: &Offsets) {
        self.sequencer.offsets.target = *offsets;
    }

    /// Says where in the scene the next frame is. A jump is a cut, a drift or another speed is followed, and while
    /// stopped the pose holds and clips are silent. Without this, scene time counts frames from the reset.
    pub fn locate(&mut self, scene_frame: i64, is_playing: bool) {
        self.sequencer.timeline.locate(self.engine.frame(), scene_frame, is_playing);
    }

    /// Plays the sounds of a MIDI note one step after the next frame. `velocity`, 0 to 1, scales their gain.
    pub fn play_note(&mut self, note: u8, velocity: f32) {
        self.sequencer.play_note(self.engine.frame(), note, velocity);
    }

    /// A reviser, with which another thread prepares edits.
    pub fn reviser(&self) -> Reviser {
        Reviser::new(self.score(), self.engine.room_bus_layout(), self.spatializer().voices().capacity())
    }

    /// Carries out an edit during playback, and leaves in `revision` what is to be freed on another thread.
    ///
    /// Returns false, having done nothing, while the last change of output is still fading.
    pub fn revise(&mut self, revision: &mut Revision) -> bool {
        let is_ready = self.engine.replace_mixdown(&mut revision.mixdown);
        if is_ready {
            self.sequencer.revise(self.engine.frame(), &mut revision.score, revision.transition);
            define_sounds(&self.sequencer.score, &mut self.engine);
        }
        is_ready
    }

    pub fn score(&self) -> &Arc<Score> {
        &self.sequencer.score
    }

    /// The listener, the sources and their voices, for showing.
    pub fn spatializer(&self) -> &Spatializer {
        self.engine.mixer.spatializer()
    }

    pub fn scene_time_s(&self) -> f64 {
        self.sequencer.scene_time_s(self.engine.frame())
    }

    pub fn latency_frames(&self) -> usize {
        self.engine.latency_frames()
    }

    /// For how long there can be output after every source has fallen silent, as things stand now, latency apart.
    pub fn tail_frames(&self) -> usize {
        self.engine.tail_frames()
    }

    /// Set once a worker has failed, so that part of the sound is missing.
    pub fn failure(&self) -> &JobFailure {
        &self.failure
    }

    /// Whether a sound file has been muted because the disk was late, since the last call.
    pub fn take_disk_lateness(&mut self) -> bool {
        self.engine.take_disk_lateness()
    }

    /// The peak of each counter since the reset.
    pub fn peak_stats(&self) -> Stats {
        self.engine.peak_stats()
    }

    /// How many responses the workers have built since the reset.
    pub fn rebuild_count(&self) -> u64 {
        self.engine.rebuild_count()
    }
}

fn define_sounds(score: &Score, engine: &mut Engine) {
    for (index, sound) in score.sounds.iter().enumerate() {
        engine.mixer.define_sound(index, sound.clip, sound.settings);
    }
}
