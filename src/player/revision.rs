//! An edit of the scene that a running player can carry out, so that its room rings on.

use std::sync::Arc;

use super::Score;
use crate::Result;
use crate::engine::{EngineConfig, Mixdown, RoomBusLayout, build_mixdown};

/// How something that an edit has moved gets to its new position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transition {
    /// Through the positions between, as in a drag.
    #[default]
    Glide,
    Cut,
}

pub struct Revision {
    pub(super) score: Arc<Score>,
    pub(super) transition: Transition,
    /// Set if the output has changed: its format, its HRTF, its headphone EQ or its renderer.
    pub(super) mixdown: Option<Mixdown>,
}

impl Revision {
    /// Merges in an earlier revision that was never carried out.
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
    /// The score of the last revision.
    score: Arc<Score>,
    bus_layout: RoomBusLayout,
    voice_count: usize,
}

impl Reviser {
    pub(super) fn new(score: &Arc<Score>, bus_layout: RoomBusLayout, voice_count: usize) -> Self {
        Self { built_from: score.config.clone(), score: Arc::clone(score), bus_layout, voice_count }
    }

    /// `None` if the score needs a new player: for another room, or for other sources or sounds.
    pub fn prepare(&mut self, score: &Arc<Score>, transition: Transition) -> Result<Option<Revision>> {
        let config = &score.config;
        if !self.built_from.can_become(config) || !self.score.has_sources_of(score) {
            return Ok(None);
        }
        let build = || build_mixdown(config, config.formats[0], self.bus_layout, self.voice_count);
        let mixdown = (!self.score.config.has_mixdown_of(config)).then(build).transpose()?;
        self.score = Arc::clone(score);
        Ok(Some(Revision { score: Arc::clone(score), transition, mixdown }))
    }
}
