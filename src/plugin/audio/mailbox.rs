//! Passes new players and revisions to the audio thread, and old ones back to be freed. The newest update wins.

use crate::player::{Revision, ScenePlayer};

pub enum PlayerUpdate {
    Player(Box<ScenePlayer>),
    /// A revised score for the player that was posted last.
    Revision(Box<Revision>),
}

#[derive(Default)]
pub struct UpdateMailbox {
    player: Option<Box<ScenePlayer>>,
    revision: Option<Box<Revision>>,
    garbage: Garbage,
}

/// What the audio thread has finished with. The loader thread frees it before each update, so there is always room for
/// what that update replaces.
#[derive(Default)]
pub struct Garbage {
    players: [Option<Box<ScenePlayer>>; 3],
    revision: Option<Box<Revision>>,
}

impl UpdateMailbox {
    /// Returns the garbage and any update that was never played, to be dropped once the lock is released.
    pub fn post_update(&mut self, update: PlayerUpdate) -> Self {
        let mut discarded = Self { player: None, revision: self.revision.take(), garbage: self.take_garbage() };
        match update {
            PlayerUpdate::Player(player) => discarded.player = self.player.replace(player),
            PlayerUpdate::Revision(mut revision) => {
                if let Some(earlier) = &mut discarded.revision {
                    revision.absorb(earlier);
                }
                self.revision = Some(revision);
            }
        }
        discarded
    }

    pub fn take_garbage(&mut self) -> Garbage {
        std::mem::take(&mut self.garbage)
    }

    pub(super) fn has_player(&self) -> bool {
        self.player.is_some()
    }

    pub(super) fn has_garbage(&self) -> bool {
        self.garbage.players.iter().any(Option::is_some) || self.garbage.revision.is_some()
    }

    pub(super) fn take_player_if(&mut self, is_wanted: bool) -> Option<Box<ScenePlayer>> {
        self.player.take_if(|_| is_wanted)
    }

    /// Moves `player` to the garbage, or leaves it where it is if there is no room.
    pub(super) fn retire(&mut self, player: &mut Option<Box<ScenePlayer>>) {
        if let Some(free) = self.garbage.players.iter_mut().find(|slot| slot.is_none()) {
            *free = player.take();
        }
    }

    pub(super) fn revise(&mut self, player: &mut ScenePlayer) {
        if self.player.is_none() && self.garbage.revision.is_none() {
            self.garbage.revision = self.revision.take_if(|revision| player.revise(revision));
        }
    }
}
