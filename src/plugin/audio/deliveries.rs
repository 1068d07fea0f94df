//! What passes between the loading thread and the audio thread. The newest delivery wins.

use crate::player::{Engine, Revision};

pub enum Delivery {
    Player(Box<Engine>),
    /// For the player that was delivered last.
    Revision(Box<Revision>),
}

#[derive(Default)]
pub struct Deliveries {
    engine: Option<Box<Engine>>,
    revision: Option<Box<Revision>>,
    spent: Spent,
}

/// What the loading thread must free. It does so before each delivery, so there is always room for what that replaces.
#[derive(Default)]
pub struct Spent {
    engines: [Option<Box<Engine>>; 3],
    revision: Option<Box<Revision>>,
}

impl Deliveries {
    /// Returns what was never played or is spent, to be dropped once the lock is released.
    pub fn deliver(&mut self, delivery: Delivery) -> Self {
        let mut unplayed = Self { engine: None, revision: self.revision.take(), spent: self.take_spent() };
        match delivery {
            Delivery::Player(engine) => unplayed.engine = self.engine.replace(engine),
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
        self.engine.is_some()
    }

    pub(super) fn has_spent(&self) -> bool {
        self.spent.engines.iter().any(Option::is_some) || self.spent.revision.is_some()
    }

    pub(super) fn take_engine_if(&mut self, is_wanted: bool) -> Option<Box<Engine>> {
        self.engine.take_if(|_| is_wanted)
    }

    /// Leaves `engine` where it is if there is no room.
    pub(super) fn retire(&mut self, engine: &mut Option<Box<Engine>>) {
        if let Some(free) = self.spent.engines.iter_mut().find(|slot| slot.is_none()) {
            *free = engine.take();
        }
    }

    pub(super) fn revise(&mut self, engine: &mut Engine) {
        if self.engine.is_none() && self.spent.revision.is_none() {
            self.spent.revision = self.revision.take_if(|revision| engine.revise(revision));
        }
    }
}
