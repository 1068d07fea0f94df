//! Bakes a project's own room in the background: a quick draft, then the real thing.

use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use crate::Result;
use crate::error::{Context, contain_panic};
use crate::room::{BakeMonitor, DRAFT_RAYS, ProbeBundle, Recipe};
use crate::scene::{EmbeddedBytes, Id, Loader, RoomAsset, RoomChoice};
use crate::sharing::{Shared, lock};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Begun,
    Drafted,
    /// Or failed.
    Done,
}

#[derive(Default)]
struct Work {
    draft_monitor: BakeMonitor,
    monitor: BakeMonitor,
    result: Mutex<(Stage, Option<Result<RoomAsset>>)>,
}

/// All instances that want the same room share one, and it is cancelled when the last of them lets go.
pub struct Bake {
    work: Arc<Work>,
    thread: Option<JoinHandle<()>>,
}

impl Bake {
    /// `origin` is where the recipe came from.
    pub(super) fn shared(recipe: &EmbeddedBytes, origin: &RoomChoice) -> Result<Arc<Self>> {
        static BAKES: Shared<Id, Bake> = Shared::new();
        BAKES.get_or_make(recipe.id, || {
            let (recipe, origin, work) =
                (Recipe::from_bytes(recipe).within("the saved room")?, origin.clone(), Arc::new(Work::default()));
            let own = Arc::clone(&work);
            let run = move || {
                let room = contain_panic(|| own.run(recipe, &origin));
                *lock(&own.result) = (Stage::Done, Some(room));
            };
            let thread = std::thread::Builder::new().name("roomwalk-bake".to_owned()).spawn(run);
            Ok(Self { work, thread: Some(thread.within("starting the bake")?) })
        })
    }

    pub fn stage(&self) -> Stage {
        lock(&self.work.result).0
    }

    pub(super) fn result(&self) -> (Stage, Option<Result<RoomAsset>>) {
        lock(&self.work.result).clone()
    }

    /// Of the real bake: the share that is done, and the time that is left if it is known.
    pub fn progress(&self) -> (f32, Option<Duration>) {
        let share = self.work.monitor.progress();
        (share, self.work.monitor.estimate().map(|estimate| estimate.mul_f32(1.0 - share)))
    }
}

impl Drop for Bake {
    fn drop(&mut self) {
        self.work.draft_monitor.cancel();
        self.work.monitor.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

impl Work {
    fn run(&self, recipe: Recipe, origin: &RoomChoice) -> Result<RoomAsset> {
        if let Some(room) = already_baked(&recipe, origin) {
            return Ok(room);
        }
        let bake = |recipe, monitor| Loader::new(0, monitor).baked(recipe).map(RoomAsset::Traced);
        if recipe.bake.rays.is_none_or(|rays| rays > 2 * DRAFT_RAYS) {
            let mut draft = recipe.clone();
            draft.bake.rays = Some(DRAFT_RAYS);
            let room = bake(draft, &self.draft_monitor)?;
            *lock(&self.result) = (Stage::Drafted, Some(Ok(room)));
        }
        bake(recipe, &self.monitor)
    }
}

/// From the bundle that the user chose if that is still the same, or from the cache.
fn already_baked(recipe: &Recipe, origin: &RoomChoice) -> Option<RoomAsset> {
    // With this monitor, what is not at hand is not baked.
    let cancelled = BakeMonitor::default();
    cancelled.cancel();
    let mut loader = Loader::new(0, &cancelled);
    let is_bundle = matches!(origin, RoomChoice::File(path) if ProbeBundle::is_meant_by(path));
    let chosen = (is_bundle || matches!(origin, RoomChoice::Factory(_))).then(|| loader.room(origin).ok()).flatten();
    let chosen = chosen.filter(|room| room.traced().is_some_and(|room| room.recipe() == recipe));
    chosen.or_else(|| loader.baked(recipe.clone()).ok().map(RoomAsset::Traced))
}
