//! An edit of the scene that a running player can carry out, so that its room rings on.

use std::sync::Arc;

use super::Score;
use crate::Result;
use crate::engine::{EngineConfig, Mixdown, RoomShape, build_mixdown};

/// How what an edit has moved gets to its new place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transition {
    /// Through the places between, as in a drag.
    #[default]
    Glide,
    Cut,
}

pub struct Revision {
    pub(super) score: Arc<Score>,
    pub(super) transition: Transition,
    /// If the output has changed: its format, its HRTF, its headphone EQ or its renderer.
    pub(super) mixdown: Option<Mixdown>,
}

impl Revision {
    /// Makes it stand for an earlier one too, which was never carried out.
    pub fn absorb(&mut self, earlier: &mut Self) {
        self.transition = self.transition.max(earlier.transition);
        if self.mixdown.is_none() {
            self.mixdown = earlier.mixdown.take();
        }
    }
}

/// Prepares the revisions of one player, off the audio thread.
pub struct Reviser {
    built_from: EngineConfig,
    /// That of the last revision.
    score: Arc<Score>,
    shape: RoomShape,
    voice_count: usize,
}

impl Reviser {
    pub(super) fn new(score: &Arc<Score>, shape: RoomShape, voice_count: usize) -> Self {
        Self { built_from: score.config.clone(), score: Arc::clone(score), shape, voice_count }
    }

    /// `None` if the score needs a new player: for another room, or for other sources or sounds.
    pub fn prepare(&mut self, score: &Arc<Score>, transition: Transition) -> Result<Option<Revision>> {
        let config = &score.config;
        if !self.built_from.can_become(config) || !self.score.has_sources_of(score) {
            return Ok(None);
        }
        let build = || build_mixdown(config, config.formats[0], self.shape, self.voice_count);
        let mixdown = (!self.score.config.has_mixdown_of(config)).then(build).transpose()?;
        self.score = Arc::clone(score);
        Ok(Some(Revision { score: Arc::clone(score), transition, mixdown }))
    }
}
