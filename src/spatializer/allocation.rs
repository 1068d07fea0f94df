//! Decides which sources get voices. The steps, in order:
//!
//! 1. Members that no longer fit leave their clusters.
//! 2. Far sources join the nearest cluster that fits, which costs no voice.
//! 3. Far sources that are close to one another form new clusters.
//! 4. A cluster of one becomes an ordinary voice.
//! 5. Inaudible sources, and those that changed bus, lose their voices.
//! 6. While the budget is exceeded, the quietest voice is released.
//! 7. Sources without a voice get one, the loudest first.
//! 8. Voices that have rung out return to the pool.
//!
//! `clustering` does the first four and `voices` the last.

use glam::Vec3;

use super::clustering::ClusterCandidate;
use super::links::{FadeIncrements, JoinMode};
use super::settings::SpatializerSettings;
use super::source::{Source, VoicePriority};
use super::voices::{Voice, VoiceGroup, Voices};

/// How much louder than a voice's sources others must be to take it, so that two never swap back and forth.
pub const TAKEOVER_MARGIN: f32 = 1.5;

/// Lists that are allocated once, so that the audio thread need not.
pub(super) struct Scratch {
    pub candidates: Vec<ClusterCandidate>,
    pub indices: Vec<usize>,
}

impl Scratch {
    pub fn new(source_capacity: usize, voice_capacity: usize) -> Self {
        let indices = Vec::with_capacity(source_capacity.max(voice_capacity));
        Self { candidates: Vec::with_capacity(source_capacity), indices }
    }
}

pub(super) struct Allocation<'a> {
    pub sources: &'a mut [Source],
    pub voices: &'a mut Voices,
    pub budget: usize,
    pub increments: FadeIncrements,
    /// A source quieter than this wins no voice until another leaves one. The bound saves a search for each of many
    /// sources.
    pub refused_loudness: f32,
}

fn spends_budget(voice: &Voice) -> bool {
    voice.is_budgeted && voice.members > 0
}

impl Allocation<'_> {
    pub fn run(&mut self, settings: &SpatializerSettings, scratch: &mut Scratch) {
        self.count_members();
        self.cluster(settings.clustering.as_ref(), scratch);
        self.release_inaudible();
        while self.spent() > self.budget
            && let Some(quietest) = self.quietest_voice()
        {
            self.release(quietest);
        }
        self.assign_loudest(&mut scratch.indices);
    }

    fn count_members(&mut self) {
        for voice in self.voices.used_mut() {
            voice.members = 0;
            voice.loudness = 0.0;
            voice.offset_sum = Vec3::ZERO;
        }
        for source in self.sources.iter() {
            if let Some(voice) = source.links.voice() {
                self.voices.all[voice].admit(source);
            }
        }
    }

    fn release_inaudible(&mut self) {
        for index in 0..self.sources.len() {
            let source = &self.sources[index];
            let Some(voice) = source.links.voice() else { continue };
            if !source.is_audible || self.voices.all[voice].group != VoiceGroup::of(&source.params) {
                self.leave(index);
            }
        }
    }

    fn assign_loudest(&mut self, waiting: &mut Vec<usize>) {
        waiting.clear();
        for index in 0..self.sources.len() {
            let source = &self.sources[index];
            if !source.is_audible || source.links.voice().is_some() || !source.links.can_join() {
                continue;
            }
            if source.params.priority != VoicePriority::Reserved {
                waiting.push(index);
            } else if let Some(voice) = self.voices.take(&source.params) {
                self.join(index, voice);
            }
        }
        let sources = &*self.sources;
        let louder_first =
            |&a: &usize, &b: &usize| sources[b].loudness().total_cmp(&sources[a].loudness()).then(a.cmp(&b));
        if waiting.len() > self.budget {
            waiting.select_nth_unstable_by(self.budget, louder_first);
            waiting.truncate(self.budget);
        }
        waiting.sort_unstable_by(louder_first);
        for &index in waiting.iter() {
            let Some(voice) = self.obtain_voice(index, self.sources[index].loudness()) else { break };
            self.join(index, voice);
        }
    }

    /// A new voice for sources like `index` whose loudness is `loudness`: within the budget, or in a quieter one's
    /// place.
    pub fn obtain_voice(&mut self, index: usize, loudness: f32) -> Option<usize> {
        if loudness < self.refused_loudness {
            return None;
        }
        if self.spent() >= self.budget {
            let quietest = self.quietest_voice()?;
            self.refused_loudness = TAKEOVER_MARGIN * self.voices.all[quietest].loudness;
            if loudness < self.refused_loudness || !self.voices.has_free() {
                return None;
            }
            self.release(quietest);
        }
        self.voices.take(&self.sources[index].params)
    }

    fn spent(&self) -> usize {
        self.voices.used().iter().filter(|voice| spends_budget(voice)).count()
    }

    fn quietest_voice(&self) -> Option<usize> {
        let spending = self.voices.used().iter().enumerate().filter(|(_, voice)| spends_budget(voice));
        spending.min_by(|(_, a), (_, b)| a.loudness.total_cmp(&b.loudness)).map(|(index, _)| index)
    }

    fn release(&mut self, voice: usize) {
        for index in 0..self.sources.len() {
            if self.sources[index].links.voice() == Some(voice) {
                self.leave(index);
            }
        }
    }

    pub fn join(&mut self, index: usize, voice: usize) {
        self.leave(index);
        let source = &mut self.sources[index];
        let increment = if source.has_jumped { self.increments.cut } else { self.increments.crossfade };
        source.links.join(voice, if source.is_new { JoinMode::AtOnce } else { JoinMode::Fading { increment } });
        self.voices.all[voice].admit(source);
    }

    pub fn leave(&mut self, index: usize) {
        let source = &mut self.sources[index];
        if let Some(voice) = source.links.voice() {
            source.links.leave();
            self.voices.all[voice].dismiss(source);
            self.refused_loudness = 0.0;
        }
    }
}
