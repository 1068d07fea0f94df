//! What passes between the loading thread and the audio thread. The newest delivery wins.

use std::sync::Arc;

use crate::engine::Engine;
use crate::scene::Score;

#[derive(Default)]
pub struct Deliveries {
    engine: Option<Box<Engine>>,
    /// For that engine, or without one for the engine that is playing.
    score: Option<Arc<Score>>,
    spent: Spent,
}

/// What the loading thread must free. It does so before each delivery, so there is always room for what that replaces.
#[derive(Default)]
pub struct Spent {
    engines: [Option<Box<Engine>>; 3],
    score: Option<Arc<Score>>,
}

impl Deliveries {
    /// Returns what was never played or is spent, to be dropped once the lock is released.
    pub fn deliver(&mut self, engine: Option<Box<Engine>>, score: Arc<Score>) -> Self {
        let unplayed_engine = engine.and_then(|engine| self.engine.replace(engine));
        Self { engine: unplayed_engine, score: self.score.replace(score), spent: self.take_spent() }
    }

    pub fn take_spent(&mut self) -> Spent {
        std::mem::take(&mut self.spent)
    }

    pub(super) fn has_engine(&self) -> bool {
        self.engine.is_some()
    }

    pub(super) fn has_spent(&self) -> bool {
        self.spent.engines.iter().any(Option::is_some) || self.spent.score.is_some()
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
        let (None, spent @ None) = (&self.engine, &mut self.spent.score) else { return };
        *spent = self.score.take();
        if let Some(score) = spent.as_mut().filter(|score| !Arc::ptr_eq(score, engine.score())) {
            engine.revise(score);
        }
    }
}
