//! What passes between the loading thread and the audio thread. The newest delivery wins.

use crate::player::{Revision, ScenePlayer};

pub enum Delivery {
    Player(Box<ScenePlayer>),
    /// For the player that was delivered last.
    Revision(Box<Revision>),
}

#[derive(Default)]
pub struct Deliveries {
    player: Option<Box<ScenePlayer>>,
    revision: Option<Box<Revision>>,
    spent: Spent,
}

/// What the loading thread must free. It does so before each delivery, so there is always room for what that replaces.
#[derive(Default)]
pub struct Spent {
    players: [Option<Box<ScenePlayer>>; 3],
    revision: Option<Box<Revision>>,
}

impl Deliveries {
    /// Returns what was never played or is spent, to be dropped once the lock is released.
    pub fn deliver(&mut self, delivery: Delivery) -> Self {
        let mut unplayed = Self { player: None, revision: self.revision.take(), spent: self.take_spent() };
        match delivery {
            Delivery::Player(player) => unplayed.player = self.player.replace(player),
            Delivery::Revision(mut revision) => {
                if let Some(earlier) = &mut unplayed.revision {
                    revision.absorb(earlier);
                }
                self.revision = Some(revision);
            }
        }
        unplayed
    }

    pub fn take_spent(&mut self) -> Spent {
        std::mem::take(&mut self.spent)
    }

    pub(super) fn has_engine(&self) -> bool {
        self.player.is_some()
    }

    pub(super) fn has_spent(&self) -> bool {
        self.spent.players.iter().any(Option::is_some) || self.spent.revision.is_some()
    }

    pub(super) fn take_engine_if(&mut self, is_wanted: bool) -> Option<Box<ScenePlayer>> {
        self.player.take_if(|_| is_wanted)
    }

    /// Leaves `engine` where it is if there is no room.
    pub(super) fn retire(&mut self, player: &mut Option<Box<ScenePlayer>>) {
        if let Some(free) = self.spent.players.iter_mut().find(|slot| slot.is_none()) {
            *free = player.take();
        }
    }

    pub(super) fn revise(&mut self, player: &mut ScenePlayer) {
        if self.player.is_none() && self.spent.revision.is_none() {
            self.spent.revision = self.revision.take_if(|revision| player.revise(revision));
        }
    }
}
