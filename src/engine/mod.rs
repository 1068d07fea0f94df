//! The real-time processor. The CLI and the plugin are shells around [`Engine`], and `live` is the one for games.
//!
//! Once built, nothing here allocates, frees, locks or panics on the audio thread. The exception is an offline engine,
//! which waits for its workers at fixed points of the grid, so that every render of a scene is the same.

mod acoustics;
mod assembly;
mod disk;
mod easing;
pub mod live;
mod mixer;
mod offsets;
mod output;
mod sequencer;
#[cfg(test)]
mod tests;
mod timeline;
mod workers;

use std::sync::Arc;

use disk::DiskFeed;
pub use mixer::MAX_INPUT;
use mixer::Mixer;
pub use offsets::{OBJECT_COUNT, ObjectOffset, Offsets};
use sequencer::Sequencer;
pub use workers::JobFailure;
use workers::Workers;

use crate::Result;
use crate::scene::Score;
use crate::spatializer::{HeardEnergy, Spatializer, Stats};

/// A part of the mix. All of them together sum to it, before the limiter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stem {
    /// The direct sound of one bus; 0 is the main one.
    Bus(usize),
    Room,
}

/// Plays a scene.
pub struct Engine {
    mixer: Mixer,
    sequencer: Sequencer,
    failure: JobFailure,
}

impl Engine {
    /// An engine for real time, at the start of the scene.
    pub fn new(score: Arc<Score>) -> Result<Self> {
        Self::with_workers(score, &Workers::shared()?)
    }

    fn with_workers(score: Arc<Score>, workers: &Workers) -> Result<Self> {
        let blueprint = &score.blueprint;
        let acoustics = assembly::build_acoustics(blueprint, workers)?;
        let typical_energy = acoustics.as_ref().map_or(HeardEnergy::FREE_FIELD, |acoustics| acoustics.typical_energy());
        let mut mixer = assembly::build_mixer(blueprint, acoustics)?;
        for clip in &score.clips {
            mixer.stage.spatializer.add_clip(clip.clone());
        }
        for sound in &score.sounds {
            mixer.stage.spatializer.add_sound(sound.clip, sound.settings);
        }
        if score.is_streamed {
            let spatializer = &mut mixer.stage.spatializer;
            mixer.disk = Some(DiskFeed::new(spatializer, blueprint.source_capacity, blueprint.rate_hz, workers)?);
        }
        Ok(Self { mixer, sequencer: Sequencer::new(score, typical_energy), failure: workers.failure.clone() })
    }

    /// Makes it play one stem, with every decision as in the full mix.
    pub fn solo(&mut self, stem: Stem) {
        // No source is on a bus with the last index.
        let bus = if let Stem::Bus(bus) = stem { bus } else { usize::MAX };
        self.mixer.stage.spatializer.conditions.solo_bus = Some(bus);
        self.mixer.room_is_muted = stem != Stem::Room;
        self.sequencer.is_limited = false;
    }

    /// Overwrites `outputs` as far as the shortest goes; those beyond the format's become silent. Input that is
    /// missing, too short or not finite counts as silence.
    pub fn process(&mut self, inputs: &[impl AsRef<[f32]>], outputs: &mut [impl AsMut<[f32]>]) {
        self.mixer.process(&mut self.sequencer, inputs, outputs);
    }

    /// Forgets all sound and returns to scene time 0. What follows is as from a new engine.
    pub fn reset(&mut self) {
        self.mixer.reset();
        self.sequencer.reset();
    }

    pub fn set_offline(&mut self, is_offline: bool) {
        self.mixer.is_offline = is_offline;
    }

    pub fn set_offsets(&mut self, offsets: &Offsets) {
        self.sequencer.offsets.target = *offsets;
    }

    /// Says where in the scene the next frame is. A jump is a cut, a drift or another speed is followed, and while
    /// stopped the pose holds and clips are silent. Without this, scene time counts frames from the reset.
    pub fn locate(&mut self, scene_frame: i64, is_playing: bool) {
        self.sequencer.timeline.locate(self.mixer.frame(), scene_frame, is_playing);
    }

    /// Plays the sounds of a MIDI note one step after the next frame. `velocity`, 0 to 1, scales their gain.
    pub fn play_note(&mut self, note: u8, velocity: f32) {
        self.sequencer.play_note(self.mixer.frame(), note, velocity);
    }

    /// Swaps its score for one that it [can become](Score::can_become). The old one is left in `score`, to be freed
    /// on another thread.
    pub fn revise(&mut self, score: &mut Arc<Score>) {
        self.sequencer.revise(self.mixer.frame(), score);
    }

    pub fn score(&self) -> &Arc<Score> {
        &self.sequencer.score
    }

    /// The listener, the sources and their voices, for showing.
    pub fn spatializer(&self) -> &Spatializer {
        &self.mixer.stage.spatializer
    }

    pub fn scene_time_s(&self) -> f64 {
        self.sequencer.scene_time_s(self.mixer.frame())
    }

    pub fn latency_frames(&self) -> usize {
        self.mixer.stage.output.latency_frames()
    }

    /// For how long there can be output after every source has fallen silent, as things stand now, latency apart.
    pub fn tail_frames(&self) -> usize {
        self.mixer.tail_frames()
    }

    /// Set once a worker has failed, so that part of the sound is missing.
    pub fn failure(&self) -> &JobFailure {
        &self.failure
    }

    /// Whether a sound file has been silent for want of the disk, since this was last asked.
    pub fn take_disk_lateness(&mut self) -> bool {
        self.mixer.disk.as_mut().is_some_and(DiskFeed::take_lateness)
    }

    /// The peak of each counter since the reset.
    pub fn peak_stats(&self) -> Stats {
        self.mixer.peak_stats()
    }

    /// How many responses the workers have built since the reset.
    pub fn rebuild_count(&self) -> u64 {
        self.mixer.rebuild_count()
    }
}
